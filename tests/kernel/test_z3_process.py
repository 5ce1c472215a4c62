"""z3 may die or be interrupted at any moment, and no answer may be wrong for it."""

import os
import signal
import subprocess
import sys

import pytest

from propriety.api.search.workers import Stopped, run_task
from propriety.kernel.arithmetic import z3_process
from propriety.kernel.arithmetic.z3_process import Session, session

pytestmark = pytest.mark.skipif(os.name != "posix", reason="sends signals")
IMPOSSIBLE = "(push)(declare-const x Real)(assert (< (* x x) 0.0))(check-sat-using qfnra-nlsat)(pop)"
POSSIBLE = IMPOSSIBLE.replace("<", ">")
# Three cubes whose sum is 33 have sixteen digits.
ENDLESS = (
    "(set-option :rlimit 0)(set-option :timeout 60000)(declare-const x Int)(declare-const y Int)(declare-const z Int)"
    "(assert (= (+ (* x x x) (* y y y) (* z z z)) 33))(check-sat)"
)


@pytest.fixture
def own():
    found = Session()
    yield found
    found.end()


def test_a_z3_that_has_died_is_replaced(own):
    assert own.ask(POSSIBLE) == "sat"
    own.program.kill()
    assert own.ask(IMPOSSIBLE) == "unsat"


def test_a_question_that_always_kills_z3_is_unknown(own, tmp_path, monkeypatch):
    crashing = tmp_path / "z3"
    crashing.write_text("#!/bin/sh\nread question\necho unsat\nkill -KILL $$\n")
    crashing.chmod(0o755)
    monkeypatch.setattr(z3_process, "_executable", lambda: str(crashing))
    assert own.ask(IMPOSSIBLE) == "unknown"


def test_an_answer_beside_an_error_is_unknown_and_leaves_nothing_asserted(own):
    assert own.ask("(assert false)(assert undeclared)(check-sat)") == "unknown"
    assert own.ask(POSSIBLE) == "sat"


def test_the_answer_to_an_interrupted_question_is_not_given_to_the_next(own):
    previous = signal.signal(signal.SIGALRM, signal.default_int_handler)
    signal.setitimer(signal.ITIMER_REAL, 0.2)
    with pytest.raises(KeyboardInterrupt):
        own.ask(ENDLESS)
    signal.signal(signal.SIGALRM, previous)
    assert own.ask(IMPOSSIBLE) == "unsat"


def test_a_worker_has_its_own_z3_which_ends_with_it(tmp_path):
    def endless():
        session().ask(POSSIBLE)
        (tmp_path / "pid").write_text(str(session().program.pid))
        session().ask(ENDLESS)

    assert session().ask(POSSIBLE) == "sat"
    assert isinstance(run_task(endless, 1), Stopped)
    assert session().ask(IMPOSSIBLE) == "unsat"
    with pytest.raises(ProcessLookupError):
        os.kill(int((tmp_path / "pid").read_text()), 0)


def test_a_program_that_used_z3_ends_without_a_warning():
    program = f"from {z3_process.__name__} import session; print(session().ask({IMPOSSIBLE!r}))"
    finished = subprocess.run([sys.executable, "-X", "dev", "-c", program], capture_output=True, text=True)
    assert (finished.stdout, finished.stderr) == ("unsat\n", "")


def test_a_missing_z3_is_named(own, monkeypatch):
    monkeypatch.setattr(z3_process, "find_spec", lambda _: None)
    with pytest.raises(FileNotFoundError, match="z3-solver"):
        own.ask(POSSIBLE)
