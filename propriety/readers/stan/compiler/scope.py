"""The names that are visible while a program is compiled, and the places of their values in a frame."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from difflib import get_close_matches
from typing import NamedTuple

from propriety.errors import InputError
from propriety.readers.stan.language import syntax as ast
from propriety.readers.stan.runtime.kinds import VOID, Kind
from propriety.readers.stan.runtime.run import Run
from propriety.readers.stan.runtime.values import Value

# A frame holds the variables of the program or of one call. Its first place is for the value that a call returns.
Frame = list[Value]
Evaluator = Callable[[Frame], Value]
# An action returns "break", "continue" or "return" if it ends in one, and otherwise None.
Action = Callable[[Frame], str | None]


class Compiled(NamedTuple):
    kind: Kind
    evaluate: Evaluator


class Slot(NamedTuple):
    position: int
    kind: Kind
    declaration: ast.Node


@dataclass(frozen=True, slots=True)
class Chain:
    name: str
    slot: Slot
    earlier: "Chain | None"


@dataclass
class UserFunction:
    definition: ast.Function
    kinds: tuple[Kind, ...]
    result: Kind
    call: Callable[..., Value] | None = None


@dataclass
class Scope:
    run: Run
    functions: dict[str, list[UserFunction]]
    result: Kind = VOID
    names: dict[str, Slot] = field(default_factory=dict)
    compiled: dict[ast.Expression, Compiled] = field(default_factory=dict)
    frame_size: int = 1
    # Variables in earlier places cannot be assigned, nor can a loop's.
    first_writable: int = 0
    # Stan differentiates by every real variable from this place on. In a function that depends on the call.
    first_differentiated: float = math.inf
    # The same names as a linked list, which a statement can keep without copying them.
    chain: "Chain | None" = None

    def declare(self, name: str, kind: Kind, declaration: ast.Node) -> Slot:
        if name in self.names:
            line = self.names[name].declaration.token.line
            raise InputError(f"`{name}` is already declared, on line {line}", declaration.place)
        self.names[name] = Slot(self.frame_size, kind, declaration)
        self.frame_size += 1
        self.chain = Chain(name, self.names[name], self.chain)
        return self.names[name]

    def find(self, variable: ast.Variable) -> Slot:
        if variable.name not in self.names:
            close = [name for name in self.names if name.lower() == variable.name.lower()]
            close += get_close_matches(variable.name[:50], self.names, 1)
            hint = f"Did you mean `{close[0]}`?" if close else ""
            raise InputError(f"`{variable.name}` is not declared", variable.place, hint)
        return self.names[variable.name]

    def differentiates(self, expression: ast.Expression) -> bool:
        """Whether Stan is sure to take a compiled expression to depend on parameters, which it judges by types."""
        if expression in self.compiled and self.compiled[expression].kind.base == "int":
            return False
        if isinstance(expression, ast.Variable):
            slot = self.names.get(expression.name)  # A loop's variable has the type of what it runs over.
            return bool(slot and slot.position >= self.first_differentiated and type(slot.declaration) is not ast.For)
        if isinstance(expression, ast.Indexed):
            return self.differentiates(expression.base)
        parts = expression.arguments if isinstance(expression, ast.Call) else ()
        return any(map(self.differentiates, parts))

    @contextmanager
    def nested(self) -> Iterator[None]:
        visible, chain = len(self.names), self.chain
        try:
            yield
        finally:
            self.chain = chain
            while len(self.names) > visible:
                self.names.popitem()
