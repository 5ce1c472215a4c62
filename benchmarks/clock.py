"""CPU time that counts z3's, and a way to time a job that has nothing remembered from the last one."""

import ctypes
import multiprocessing
import resource
from collections.abc import Callable
from contextlib import suppress
from time import clock_gettime, process_time
from typing import Any

from propriety.kernel.arithmetic.z3_process import session

PATIENCE = 10
REPEATS = 3


def cpu_time() -> float:
    """Of this process, of the children that it has ended, and of the z3 that is running."""
    seconds = process_time() + sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    if program := session().program:
        clock = ctypes.c_int()
        ctypes.CDLL(None).clock_getcpuclockid(program.pid, ctypes.byref(clock))
        seconds += clock_gettime(clock.value)
    return seconds


def forked(job: Callable[[], Any]) -> tuple[float, Any]:
    """The CPU time and the result, which is None after a failure or a long wait. z3 is started first."""
    forks = multiprocessing.get_context("fork")
    reader, writer = forks.Pipe(duplex=False)

    def run() -> None:
        for command in ("(check-sat)", "(check-sat-using qfnra-nlsat)"):
            session().ask(f"(push)(declare-const x Real)(assert (> x 1.0)){command}(pop)")
        start, result = cpu_time(), None
        with suppress(Exception):
            result = job()
        writer.send((cpu_time() - start, result))

    process = forks.Process(target=run)
    process.start()
    outcome = reader.recv() if reader.poll(PATIENCE) else (PATIENCE, None)
    process.kill()
    process.join()
    return outcome


def least_time(job: Callable[[], Any]) -> tuple[float, Any]:
    first = forked(job)
    return min([first, *(forked(job) for _ in range(REPEATS - 1) if first[0] < 1)], key=lambda outcome: outcome[0])
