"""The values at which a picture is drawn."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from fractions import Fraction
from functools import lru_cache, partial
from typing import Any, TypeVar

import mpmath

from propriety.api.answers.answer import Answer
from propriety.api.answers.result import Result
from propriety.api.deriving import derive
from propriety.api.trusted.conclusions import MAIN
from propriety.errors import InputError
from propriety.numerics import evaluate, holds
from propriety.readers.document import suggestion
from propriety.terms import Aggregate, Condition, Every, Indexed, Node, Symbol, Term, number, replace, substitute

N = TypeVar("N", Term, Condition)
DIGITS = 50  # enough to tell a point from an end that it is very near
TOLERANCE = 1e-40
_MEANS = {"proper": "a finite", "improper": "no finite", "undecided": "an undecided"}


def result_of(problem: Any) -> Result:
    result = problem if isinstance(problem, Answer) else derive(problem)
    if not isinstance(result, Result):
        raise InputError("only a question of propriety can be plotted")
    if MAIN not in result.theorems:
        raise InputError(f"there is no proof to illustrate: {result.failure}")
    return result


def exact(name: str, value: Any) -> Fraction:
    """A float means its shortest decimal, as it does everywhere else."""
    try:
        return Fraction(str(value))
    except (ValueError, ZeroDivisionError):
        raise InputError(f"`{name}` needs a finite number, and has {value!r}") from None


@lru_cache(maxsize=64)
def _innermost_first(term: Term) -> tuple[tuple[str, Term], ...]:
    """Steps that name each sum within a sum, so that it is evaluated once and not for each term of the outer one."""
    sums = [node for node in term.walk() if isinstance(node, Aggregate)]
    indices = [node.index for node in sums]
    nested = {node for outer in sums for node in outer.body.walk() if node in sums and not node.mentions(*indices)}
    names: dict[Term, Term] = {}
    steps: list[tuple[str, Term]] = []
    for inner in sorted(filter(nested.__contains__, sums), key=lambda node: len(list(node.walk()))):
        steps.append((f"'{len(steps)}", replace(inner, names)))
        names[inner] = Symbol(steps[-1][0])
    return (*steps, ("'", replace(term, names) if names else term))


def value_of(term: Term, values: Mapping[str, Any]) -> Any:
    """NaN where the term has no real value."""
    known = dict(values)
    try:
        for name, step in _innermost_first(term):
            known[name] = evaluate(step, known)
        return known["'"]
    except InputError:
        raise
    except (ArithmeticError, ValueError):
        return mpmath.nan


class Point:
    """Exact values for some of a problem's parameters, and lists for its data, which count from 1."""

    def __init__(self, result: Result, at: Mapping[Any, Any] | None) -> None:
        self.result, problem = result, result.problem
        stated = [*problem.context.assumptions, *result.regions.values(), *problem.declarations.terms.values()]
        stated += [variable.domain for variable in problem.declarations.variables]
        bound = {variable.symbol for variable in problem.declarations.variables}
        self.parameters = {symbol.name: symbol for node in stated for symbol in node.symbols - bound}
        self.families = {part.base.name for node in stated for part in node.walk() if isinstance(part, Indexed)}
        self.scalars: dict[Symbol, Fraction] = {}
        self.data: dict[str, list[Fraction]] = {}
        for name, value in (at or {}).items():
            self._fix(self.parameter(str(name)), value)
        self.values: dict[str, Any] = {symbol.name: value for symbol, value in self.scalars.items()}
        self.values |= {name: partial(self._datum, name) for name in self.data}
        for assumption in problem.context.assumptions:
            if not self.lacking([assumption]) and not self.satisfies(assumption):
                raise InputError(f"these values break the assumption `{assumption}`")

    def parameter(self, name: str) -> Symbol:
        if name not in self.parameters:
            hint = suggestion(name, self.parameters) or f"It has {', '.join(sorted(self.parameters)) or 'none'}."
            raise InputError(f"`{name}` is not a parameter of the problem", hint=hint)
        return self.parameters[name]

    def _fix(self, symbol: Symbol, value: Any) -> None:
        name = symbol.name
        listed = isinstance(value, Iterable) and not isinstance(value, str)
        numbers = [exact(name, entry) for entry in (value if listed else [value])]
        if symbol.integer and any(entry.denominator != 1 for entry in numbers):
            raise InputError(f"`{name}` must be whole")
        if name in self.families:
            self.data[name] = numbers
        elif len(numbers) == 1:
            self.scalars[symbol] = numbers[0]
        else:
            raise InputError(f"`{name}` is one number, and has {len(numbers)}")

    def _datum(self, name: str, index: int, *further: int) -> Fraction:
        if further:
            raise InputError(f"`{name}` has several indices, and a plot takes data with one")
        if not 1 <= index <= len(self.data[name]):
            raise InputError(f"the problem uses {name}[{index}], and `{name}` has {len(self.data[name])} values")
        return self.data[name][index - 1]

    def lacking(self, nodes: Iterable[Node]) -> set[Symbol]:
        """The symbols of these nodes that have no value."""
        return {symbol for node in nodes for symbol in node.symbols if symbol.name not in self.values}

    def require(self, nodes: Iterable[Node], but: Iterable[Symbol]) -> None:
        if names := sorted(symbol.name for symbol in self.lacking(nodes).difference(but)):
            options = " ".join(f"--at {name}={'1,2,3' if name in self.families else 1}" for name in names)
            hint = f"Give each in `at`, or on the command line as in: {options}"
            raise InputError(f"this plot needs a value for {', '.join(names)}", hint=hint)

    def fixed(self, node: N) -> N:
        return substitute(node, {symbol: number(value) for symbol, value in self.scalars.items()})

    def satisfies(self, condition: Condition) -> bool:
        if isinstance(condition, Every):
            count = min((len(self.data[s.name]) for s in condition.symbols if s.name in self.data), default=0)
            cases = (dict.fromkeys(condition.indices, number(k)) for k in range(1, count + 1))
            return all(self.satisfies(substitute(condition.condition, case)) for case in cases)
        with mpmath.workdps(DIGITS):
            return holds(self.fixed(condition), self.values, TOLERANCE)

    @property
    def verdict(self) -> str:
        return next((name for name in ("proper", "improper") if self.satisfies(self.result.regions[name])), "undecided")

    @property
    def caption(self) -> str:
        words = self.verdict
        if (moment := self.result.problem.declarations.terms.get("moment")) is not None:
            words = f"{_MEANS[words]} posterior mean of {moment}"
        return f"{words} at {self}" if str(self) else words

    def __str__(self) -> str:
        shown = [f"{symbol}\u00a0=\u00a0{_short(value)}" for symbol, value in self.scalars.items()]
        for name, values in self.data.items():
            shown.append(f"{name}\u00a0=\u00a0({', '.join([*map(_short, values[:8]), *['…'][: len(values) > 8]])})")
        return ", ".join(shown)


def _short(value: Fraction) -> str:
    return (
        str(value)
        if value.denominator in (1, 3, 6, 7, 9)
        else mpmath.nstr(mpmath.mpf(value.numerator) / value.denominator, 6)
    )
