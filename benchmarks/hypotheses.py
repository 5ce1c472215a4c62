"""Which of the kernel's guards has no test of its own: `python -m benchmarks.hypotheses [PREFIX [TESTS...]]`.

A guard is a `raise`, one of the alternatives that lead to it in `if a or b: raise`, or a statement `require...(...)`.
Each is switched off alone, and some test that trips it must then fail. The status is 1 if a guard in a file under
PREFIX is left without such a test. A condition inside a function that returns a truth value counts with its caller.
"""

import ast
import os
import sys
from functools import partial
from importlib import import_module
from importlib.machinery import SourceFileLoader
from pathlib import Path
from types import CodeType
from typing import Any, NamedTuple

import pytest
from _pytest.runner import runtestprotocol

ROOT = Path(__file__).parent.parent
KERNEL = ROOT / "propriety" / "kernel"
TIMEOUT = 60


class Guard(NamedTuple):
    path: str
    line: int
    text: str


GUARDS: list[Guard] = []
TRIPPED: set[int] = set()
SWITCHED_OFF: set[int] = set()


def trips(guard: int) -> bool:
    TRIPPED.add(guard)
    return guard not in SWITCHED_OFF


class Switches(ast.NodeTransformer):
    """Makes each guard ask `trips` before it refuses."""

    def __init__(self, path: str) -> None:
        self.path = path

    def switch(self, node: ast.expr | ast.stmt) -> ast.expr:
        GUARDS.append(Guard(self.path, node.lineno, ast.unparse(node)[:100]))
        return ast.Call(ast.Name("_trips", ast.Load()), [ast.Constant(len(GUARDS) - 1)], [])

    def alternatives(self, test: ast.expr, refuses_if: bool) -> ast.expr:
        match test:
            case ast.UnaryOp(ast.Not(), operand):
                return ast.UnaryOp(ast.Not(), self.alternatives(operand, not refuses_if))
            case ast.BoolOp(operator, values) if isinstance(operator, ast.Or) == refuses_if:
                return ast.BoolOp(operator, [self.alternatives(value, refuses_if) for value in values])
        if refuses_if:
            return ast.BoolOp(ast.And(), [test, self.switch(test)])
        return ast.BoolOp(ast.Or(), [test, ast.UnaryOp(ast.Not(), self.switch(test))])

    def visit_If(self, node: ast.If) -> ast.AST:
        if not isinstance(node.body[-1], ast.Raise):
            return self.generic_visit(node)
        return ast.If(self.alternatives(node.test, True), node.body, [self.visit(other) for other in node.orelse])

    def visit_Raise(self, node: ast.Raise) -> ast.AST:
        return ast.If(self.switch(node), [node], [])

    def visit_Expr(self, node: ast.Expr) -> ast.AST:
        if not isinstance(node.value, ast.Call) or "require" not in ast.unparse(node.value.func).split(".")[-1]:
            return node
        again = ast.If(self.switch(node), [ast.Raise()], [])
        return ast.Try([node], [ast.ExceptHandler(ast.Name("Exception", ast.Load()), None, [again])], [], [])


def load_kernel(prefix: str) -> None:
    """Import the whole kernel, with switches in the files under the prefix."""
    plain = SourceFileLoader.get_code

    def get_code(loader: SourceFileLoader, name: str) -> CodeType | None:
        path = os.path.relpath(loader.path, ROOT)
        if not path.startswith(prefix):
            return plain(loader, name)
        tree = Switches(path).visit(ast.parse(loader.get_data(loader.path)))
        sys.modules[name]._trips = trips
        return compile(ast.fix_missing_locations(tree), loader.path, "exec")

    SourceFileLoader.get_code = get_code
    for file in sorted(KERNEL.rglob("*.py")):
        import_module(".".join(file.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"))


def passes(test: pytest.Item, *switched_off: int) -> bool:
    SWITCHED_OFF.update(switched_off)
    return not any(report.failed for report in runtestprotocol(test, log=False))


def guards_tripped(tests: list[pytest.Item]) -> list[set[int]]:
    """For each test. One that fails as it stands vouches for nothing."""
    found = []
    for test in tests:
        TRIPPED.clear()
        found.append(set(TRIPPED) if passes(test) else set())
    return found


class Audit:
    """A pytest plugin. Tests run in forks, so that none sees what another has remembered."""

    def __init__(self) -> None:
        self.untested: dict[Guard, str] = {}

    def pytest_runtestloop(self, session: pytest.Session) -> bool:
        from propriety.api.search.workers import run_task

        tripped: Any = run_task(partial(guards_tripped, session.items), 60 * TIMEOUT)
        narrowest_first = sorted(zip(session.items, tripped, strict=True), key=lambda pair: len(pair[1]))
        for number, guard in enumerate(GUARDS):
            tests = [test for test, guards in narrowest_first if number in guards]
            if all(run_task(partial(passes, test, number), TIMEOUT) is True for test in tests):
                self.untested[guard] = "never alone" if tests else "never tripped"
        return True


def main(prefix: str = "propriety/kernel", *tests: str) -> int:
    load_kernel(prefix)
    audit = Audit()
    if failure := pytest.main([*(tests or [str(ROOT / "tests" / "kernel")]), "-qq"], [audit]):
        return failure
    for guard, reason in sorted(audit.untested.items()):
        print(f"{guard.path}:{guard.line}: {reason}: {guard.text}")
    print(f"{len(GUARDS)} guards, {len(audit.untested)} without a test of their own")
    return int(bool(audit.untested))


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
