"""z3, as a program of its own. It can crash when a limit interrupts it, and must not take the caller with it."""

import atexit
import os
import shutil
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from subprocess import DEVNULL, PIPE, Popen
from threading import RLock

# z3 counts its own steps, so that a replay gets the same answer on a slower machine.
STEP_LIMIT = 150_000
RUNAWAY_MILLISECONDS = 3000  # its count misses work on huge numbers, which only this stops
_END = b"end"


def _executable() -> str:
    """The package z3-solver puts it in `bin`, under the prefix at which the package is installed."""
    package = find_spec("z3")
    prefixes = Path(package.origin).parents if package and package.origin else ()
    if found := shutil.which("z3", path=os.pathsep.join(str(prefix / "bin") for prefix in prefixes)):
        return found
    raise FileNotFoundError("the program z3 is missing: reinstall the package z3-solver")


class Session:
    """Starts z3 when it is first asked."""

    def __init__(self) -> None:
        self.program: Popen[bytes] | None = None
        self._lock = RLock()

    def ask(self, script: str) -> str:
        """`sat`, `unsat` or `unknown`, for a script that has one check."""
        with self._lock:
            answer = None
            try:
                # It may have died while it was idle, or of an earlier question, so it has a second try.
                answer = self._exchange(script) or self._exchange(script)
            finally:
                if answer not in ("sat", "unsat"):
                    self.end()  # what an interruption leaves in its memory is not to be trusted
            return answer if answer in ("sat", "unsat") else "unknown"

    def _exchange(self, script: str) -> str | None:
        """All that it prints, or `None` if it has died."""
        if self.program is None:
            self.program = Popen([_executable(), "-in"], stdin=PIPE, stdout=PIPE, stderr=DEVNULL)
            script = f"(set-option :rlimit {STEP_LIMIT})(set-option :timeout {RUNAWAY_MILLISECONDS}){script}"
        questions, answers, printed = self.program.stdin, self.program.stdout, b""
        if questions and answers:
            with suppress(OSError):
                questions.write(b'%s(echo "%s")\n' % (script.encode(), _END))
                questions.flush()
                for line in map(bytes.strip, answers):
                    if line == _END:
                        return printed.decode()
                    printed += line
        self.end()
        return None

    def end(self) -> None:
        program, self.program = self.program, None
        if program:
            with suppress(OSError), program:
                program.kill()


_sessions: dict[int, Session] = {}


def session() -> Session:
    """This process's own: a fork must not talk to its parent's z3."""
    return _sessions.setdefault(os.getpid(), Session())


atexit.register(lambda: session().end())
