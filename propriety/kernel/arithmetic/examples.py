"""A quick search, in floating point, for values that satisfy some conditions.

Finding one only saves a call to the solver that could not have succeeded. It never supports a theorem.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from itertools import product
from typing import Any

from propriety.kernel.functions import FUNCTIONS
from propriety.terms import (
    Add,
    Aggregate,
    And,
    Call,
    Condition,
    Constant,
    Every,
    Indexed,
    Mul,
    Number,
    Or,
    Piecewise,
    Pow,
    Relation,
    Symbol,
    Term,
    Truth,
    remembered,
    sign_of_number,
)
from propriety.terms.algebra import whole_exponent

POINTS = 8
_CONSTANT_POINTS = {6: 0.0, 7: 1.0}  # equations seldom hold at a random point, and often at these
REDRAWS = 30
MAX_INDICES = 5
_REALS = (0.125, 0.375, 0.5, 0.875, 1.0, 1.25, 2.0, 2.75, 5.0, 0.0, -0.25, -1.0, -3.5)
_WHOLES = (0.0, 1.0, 1.0, 2.0, 2.0, 3.0, 4.0, -1.0)
# Within these sizes, rounding cannot change a sign.
_SMALLEST, _LARGEST = 1e-5, 1e5
_OPERATIONS: dict[str, Callable[..., Any]] = {
    **{name: getattr(math, name) for name in ("log", "sin", "cos", "atan", "erfc", "gamma")},
    "loggamma": math.lgamma,
    "Abs": abs,
    "Max": max,
    "Min": min,
}
_Indices = dict[Symbol, float]


@remembered
def _is_small_polynomial(term: Term) -> bool:
    if type(term) is Pow:
        return type(term.base) is Symbol and whole_exponent(term) in (2, 3)
    return type(term) in (Symbol, Number) or (
        type(term) in (Add, Mul) and all(map(_is_small_polynomial, term.children))
    )


class _Point:
    """Values are drawn when they are first needed, by a hash, so that they are the same in every run."""

    def __init__(self, seed: int) -> None:
        self.seed, self.settling = seed, True
        self.redraws: dict[tuple[int, ...], int] = {}
        self.used: list[tuple[int, ...]] = []

    def _draw(self, symbol: Symbol, indices: tuple[int, ...] = ()) -> float:
        key, pool = (symbol.rank, *indices), _WHOLES if symbol.integer else _REALS
        self.used.append(key)
        if self.seed in _CONSTANT_POINTS and key not in self.redraws:
            return _CONSTANT_POINTS[self.seed]
        return pool[(hash((self.seed, self.redraws.get(key, 0), key)) >> 20) % len(pool)]

    def value(self, term: Term, bound: _Indices) -> float:
        found = self._value(term, bound)
        if _SMALLEST < abs(found) < _LARGEST or (not found and self._is_true_zero(term, bound)):
            return found
        raise ArithmeticError

    def _is_true_zero(self, term: Term, bound: _Indices) -> bool:
        """And not one that comes of rounding. The values that are drawn have few binary digits."""
        if type(term) is Pow:
            return not self.value(term.base, bound)
        return type(term) is not Call and (type(term) is not Add or _is_small_polynomial(term))

    def _value(self, term: Term, bound: _Indices) -> float:
        match term:
            case Symbol():
                return bound[term] if term in bound else self._draw(term)
            case Number(value):
                return float(value)
            case Add(parts) | Mul(parts):
                return (sum if isinstance(term, Add) else math.prod)([self.value(part, bound) for part in parts])
            case Pow(base, exponent):
                return math.pow(self.value(base, bound), self.value(exponent, bound))
            case Indexed(base, indices):
                at = tuple(int(self.value(index, bound)) for index in indices)
                if not self.settling and not all(0 <= k <= MAX_INDICES for k in at):
                    raise ArithmeticError  # the assumptions were not imposed there
                return self._draw(base, at)
            case Constant(name):
                return math.pi if name == "pi" else math.e
            case Call(name, arguments) if name in _OPERATIONS:
                return float(_OPERATIONS[name](*(self.value(argument, bound) for argument in arguments)))
            case Call(name, arguments) if define := FUNCTIONS[name].definition:
                return self.value(define(*arguments), bound)
            case Piecewise(branches):
                for branch, condition in branches:
                    if self.holds(condition, bound):
                        return self.value(branch, bound)
            case Aggregate(kind, body, index, lower, upper, only):
                span = range(int(self.value(lower, bound)), int(self.value(upper, bound)) + 1)
                if len(span) <= MAX_INDICES:
                    values = [self.value(body, inner) for k in span if self.holds(only, inner := {**bound, index: k})]
                    return float(max(values) if kind == "Max" else sum(values) if kind == "Sum" else math.prod(values))
        raise NotImplementedError

    def holds(self, condition: Condition, bound: _Indices) -> bool:
        match condition:
            case Relation(term, signs):
                return bool(sign_of_number(self.value(term, bound)) & signs)  # type: ignore[arg-type]
            case And(parts) | Or(parts):
                return (all if isinstance(condition, And) else any)(self.holds(part, bound) for part in parts)
        return isinstance(condition, Truth) and condition.value

    def satisfies(self, condition: Condition, bound: _Indices) -> bool:
        self.used = []
        try:
            return self.holds(condition, bound)
        except (ArithmeticError, ValueError):
            return False

    def settle(self, requirements: Sequence[tuple[Condition, _Indices]]) -> bool:
        """Redraw one of the values that a failing requirement uses, until none fails."""
        failures = 0
        while failures < REDRAWS + 2 * len(requirements):
            before = failures
            for condition, bound in requirements:
                while not self.satisfies(condition, bound):
                    if not self.used or (failures := failures + 1) > REDRAWS + 2 * len(requirements):
                        return False
                    key = self.used[failures % len(self.used)]
                    self.redraws[key] = self.redraws.get(key, 0) + 1
            if failures == before:
                return True
        return False


def _requirements(assumptions: Sequence[Condition]) -> Iterator[tuple[Condition, _Indices]]:
    for assumption in assumptions:
        if isinstance(assumption, Every):
            for indices in product(range(MAX_INDICES + 1), repeat=len(assumption.indices)):
                yield assumption.condition, dict(zip(assumption.indices, indices, strict=True))
        else:
            yield assumption, {}


@lru_cache(maxsize=1 << 12)
def _point(assumptions: tuple[Condition, ...], seed: int) -> _Point | None:
    point = _Point(seed)
    settled = point.settle(list(_requirements(assumptions)))
    point.settling = False
    return point if settled else None


def has_example(assumptions: tuple[Condition, ...], goal: Condition) -> bool:
    if any(isinstance(a, Every) and len(a.indices) > 2 for a in assumptions):
        return False
    try:
        return any((point := _point(assumptions, seed)) and point.satisfies(goal, {}) for seed in range(POINTS))
    except NotImplementedError:
        return False
