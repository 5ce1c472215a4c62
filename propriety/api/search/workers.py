"""Runs searches in worker processes, since only a process can be stopped in the middle of a call into C."""

from __future__ import annotations

import os
import signal
import sys
from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass
from functools import partial
from multiprocessing import Pipe, Process
from multiprocessing.connection import Connection, wait
from time import monotonic
from typing import Any, TypeVar

from propriety.errors import InputError
from propriety.kernel.arithmetic.z3_process import session

T = TypeVar("T")
RECURSION_LIMIT = 5_000
MAX_TIMEOUT = 1_000_000
GRACE_SECONDS = 0.2  # for a worker to end its z3. One that is inside a call into C is then killed


@dataclass(frozen=True)
class Stopped:
    """A task that did not finish, with the last value that it left at a `checkpoint`."""

    reason: str
    seconds: float
    checkpoint: Any = None


@dataclass(frozen=True)
class _Checkpoint:
    value: Any


_to_parent: list[Connection] = []


def checkpoint(value: Any) -> None:
    """Within a task, leave a value in case time runs out."""
    _to_parent[-1].send(_Checkpoint(value))


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _serve(tasks: Sequence[Callable[[], Any]], pipe: Connection, parent_ends: list[Connection], limit: float) -> None:
    for end in parent_ends:  # a forked copy would keep a pipe open after the parent has gone
        end.close()
    _to_parent.append(pipe)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    sys.setrecursionlimit(max(RECURSION_LIMIT, sys.getrecursionlimit()))
    outcome: tuple[Any, Exception | None]
    try:
        pipe.send(None)
        while True:
            task = tasks[pipe.recv()]
            _end_after(limit + 2)
            try:
                outcome = task(), None
            except Exception as error:
                outcome = None, error
            _end_after(0)
            pipe.send(outcome)
    except (EOFError, OSError):
        return
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        session().end()


def _end_after(seconds: float) -> None:
    """Have the system end this process, so that it cannot outlive a parent that was killed."""
    if hasattr(signal, "setitimer"):
        signal.signal(signal.SIGALRM, signal.SIG_DFL)
        signal.setitimer(signal.ITIMER_REAL, seconds)


class _Forked:
    """Unlike a process of `multiprocessing`, this can be started from within a pool of the caller's."""

    def __init__(self, work: Callable[[], None]) -> None:
        self.pid = os.fork()
        if not self.pid:
            try:
                work()
            finally:
                os._exit(0)

    def terminate(self) -> None:
        os.kill(self.pid, signal.SIGTERM)

    def kill(self) -> None:
        os.kill(self.pid, signal.SIGKILL)

    def join(self) -> None:
        os.waitpid(self.pid, 0)


class _Worker:
    def __init__(self, tasks: Sequence[Callable[[], Any]], limit: float, others: Sequence[_Worker]) -> None:
        self.pipe, theirs = Pipe()
        self.process: _Forked | Process
        if hasattr(os, "fork"):
            ends: list[Connection] = [self.pipe, *(other.pipe for other in others)]
            self.process = _Forked(partial(_serve, tasks, theirs, ends, limit))
        else:
            self.process = Process(target=_serve, args=(tasks, theirs, [], limit), daemon=True)
            self.process.start()
        theirs.close()
        self.pipe.recv()
        self.task: int | None = None
        self.started, self.checkpoint = 0.0, None

    def begin(self, task: int) -> None:
        self.task, self.started, self.checkpoint = task, monotonic(), None
        self.pipe.send(task)

    def stop(self) -> None:
        if not self.pipe.closed:
            self.process.terminate()
            wait([self.pipe], GRACE_SECONDS)
            self.pipe.close()
            self.process.kill()
            self.process.join()

    def outcome(self, limit: float) -> tuple[Any, Exception | None] | None:
        """What the task returned or raised, or `None` while it may go on."""
        seconds = monotonic() - self.started
        reason = f"ran out of time after {limit:g} s"
        try:
            while self.pipe.poll():
                received: _Checkpoint | tuple[Any, Exception | None] = self.pipe.recv()
                if not isinstance(received, _Checkpoint):
                    return received
                self.checkpoint = received.value
            if seconds < limit:
                return None
        except (EOFError, OSError):
            reason = reason if seconds >= limit else "the search ended abruptly, perhaps for lack of memory"
        self.stop()
        return Stopped(reason, seconds, self.checkpoint), None


def run_tasks(
    tasks: Sequence[Callable[[], T]], timeout: float | None, jobs: int = 1
) -> Generator[T | Stopped, None, None]:
    """The value of each task, in order, as soon as it is known. No worker outlives the iterator."""
    limit = min(timeout or MAX_TIMEOUT, MAX_TIMEOUT)
    workers: list[_Worker] = []
    outcomes: dict[int, tuple[Any, Exception | None]] = {}
    waiting = list(reversed(range(len(tasks))))
    try:
        for position in range(len(tasks)):
            while True:
                while waiting and (len(workers) < jobs or any(worker.task is None for worker in workers)):
                    if all(worker.task is not None for worker in workers):
                        workers.append(_Worker(tasks, limit, workers))
                    next(worker for worker in workers if worker.task is None).begin(waiting.pop())
                if position in outcomes:
                    break
                busy = [worker for worker in workers if worker.task is not None]
                wait([worker.pipe for worker in busy], max(0, min(w.started for w in busy) + limit - monotonic()))
                for worker in busy:
                    if worker.task is not None and (outcome := worker.outcome(limit)):
                        outcomes[worker.task], worker.task = outcome, None
                workers = [worker for worker in workers if not worker.pipe.closed]
            value, error = outcomes.pop(position)
            if error:
                raise error
            yield value
    finally:
        for worker in workers:
            worker.stop()


def run_task(task: Callable[[], T], timeout: float) -> T | Stopped:
    if not timeout > 0:
        raise InputError("the timeout must be a positive number of seconds")
    (value,) = run_tasks([task], timeout)
    return value
