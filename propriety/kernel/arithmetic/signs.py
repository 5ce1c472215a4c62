"""The signs that a term's shape allows, given the assumptions that bound a single term. No solver is called."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from fractions import Fraction
from functools import reduce
from itertools import product
from math import inf

from propriety.kernel.arithmetic.balls import enclosure
from propriety.kernel.functions import FUNCTIONS
from propriety.terms import (
    ANY_SIGN,
    NEGATIVE,
    NONNEGATIVE,
    NONPOSITIVE,
    NULL,
    POSITIVE,
    TRUE,
    Add,
    Aggregate,
    And,
    Call,
    Condition,
    Constant,
    E,
    Every,
    Indexed,
    Mul,
    Number,
    Or,
    Piecewise,
    Pow,
    Rational,
    Relation,
    Symbol,
    Term,
    by_rank,
    coefficient_and_rest,
    conjuncts,
    content,
    is_integer,
    mirrored,
    number,
    remembered,
    sign_of_number,
    substitute,
)
from propriety.terms.algebra import linear

MAX_SUBSTITUTIONS = 3

# A lower bound, and whether it is strict. An upper bound is kept as a lower bound of the negative.
Bound = tuple[Rational | float, bool]
Signs = Callable[[Term], int]
_UNBOUNDED: Bound = (-inf, False)
_BITS = {NEGATIVE: -1, NULL: 0, POSITIVE: 1}
_TIMES = {
    (a, b): sum({sign_of_number(_BITS[s] * _BITS[t]) for s in _BITS for t in _BITS if a & s and b & t})
    for a in range(8)
    for b in range(8)
}


@remembered
def affine_form(term: Term) -> tuple[Rational, Term, Rational]:
    """(a, u, b) with term = a·u + b, where u is the same for all terms that differ only in a and b."""
    offset = term.terms[-1].value if type(term) is Add and type(term.terms[-1]) is Number else 0
    return *content(term - number(offset) if offset else term), offset


@remembered
def _bounds_in(assumption: Relation) -> list[tuple[tuple[Term, int], Bound]]:
    slope, core, offset = affine_form(assumption.term)
    found = []
    for side, excluded in ((1, NEGATIVE), (-1, POSITIVE)):
        if slope == 1 and not assumption.signs & excluded:
            bound: Bound = (-offset * side, not assumption.signs & NULL)
            if is_integer(core):
                bound = (bound[0] // 1 + 1 if bound[1] else -(-bound[0] // 1), False)
            found.append(((core, side), bound))
    return found


def instances(assumption: Every, datum: Indexed) -> Iterator[Condition]:
    """The instances of an assumption on every index that speak of this datum."""
    for pattern in assumption.condition.walk():
        if type(pattern) is Indexed and pattern.base is datum.base:
            choices = [[i for i in datum.indices if is_integer(i)]] * len(assumption.indices)
            exact = dict(zip(pattern.indices, datum.indices, strict=False))
            if all(index in exact and is_integer(exact[index]) for index in assumption.indices):
                choices = [[exact[index]] for index in assumption.indices]
            for values in product(*choices):
                yield substitute(assumption.condition, dict(zip(assumption.indices, values, strict=True)))


class SignTable:
    """Where a term is undefined the answer is arbitrary, but it is never the empty set."""

    def __init__(self, assumptions: Iterable[Condition]) -> None:
        self._assumed: dict[Term, int] = {}
        self._bounds: dict[tuple[Term, int], Bound] = {}
        self._general = [a for a in assumptions if type(a) is Every]
        self._found: dict[Term, int] = {}
        for assumption in assumptions:
            self._absorb(assumption)

    def _absorb(self, assumption: Condition) -> None:
        if type(assumption) is Relation:
            self._assumed[assumption.term] = self._assumed.get(assumption.term, ANY_SIGN) & assumption.signs
            for key, bound in _bounds_in(assumption):
                self._bounds[key] = max(bound, self._bounds[key]) if key in self._bounds else bound

    def signs(self, term: Term) -> int:
        found = self._found.get(term)
        if found is None:
            if type(term) is Number:
                return self._found.setdefault(term, sign_of_number(term.value.numerator))
            found = self._by_shape(term)
            if self._assumed and found not in _BITS:
                found &= self._by_assumption(term)
            if found not in _BITS and not term.symbols and (ends := enclosure(term)):
                found &= POSITIVE if ends[0] > 0 else NEGATIVE if ends[1] < 0 else ANY_SIGN
            found = self._found[term] = found or ANY_SIGN
        return found

    def shows(self, condition: Condition) -> bool:
        if type(condition) is Relation:
            return not self.signs(condition.term) & ~condition.signs
        if type(condition) is And:
            return all(map(self.shows, condition.parts))
        return condition is TRUE or (type(condition) is Or and any(map(self.shows, condition.parts)))

    def is_bounded_below(self, term: Term, strictly: bool, depth: int = MAX_SUBSTITUTIONS) -> bool:
        """By zero. A term that is affine in a symbol, with a slope of known sign, is least at that symbol's bound."""
        if not self.signs(term) & (NONPOSITIVE if strictly else NEGATIVE):
            return True
        for symbol in sorted(term.symbols, key=by_rank) if depth and type(term) is Add else ():
            if ((symbol, 1) in self._bounds or (symbol, -1) in self._bounds) and (line := linear(term, symbol)):
                slope, intercept = line
                for side in (1, -1):
                    bound, is_strict = self._bounds.get((symbol, side), _UNBOUNDED)
                    if not isinstance(bound, float) and self.is_bounded_below(slope * side, False, depth - 1):
                        exceeded = is_strict and self.signs(slope * side) == POSITIVE
                        least = slope * (bound * side) + intercept
                        return self.is_bounded_below(least, strictly and not exceeded, depth - 1)
        return False

    def _by_assumption(self, term: Term) -> int:
        factor, rest = content(term)
        assumed = self._assumed.get(rest, ANY_SIGN)
        slope, core, offset = affine_form(term)
        lower, upper = self._bounds.get((core, 1), _UNBOUNDED), self._bounds.get((core, -1), _UNBOUNDED)
        if offset:
            shift = offset if slope == 1 else -offset if slope == -1 else Fraction(offset, slope)
            lower = lower if lower is _UNBOUNDED else (lower[0] + shift, lower[1])
            upper = upper if upper is _UNBOUNDED else (upper[0] - shift, upper[1])
        bounded = _between(lower, upper)
        return (assumed if factor > 0 else mirrored(assumed)) & (bounded if slope > 0 else mirrored(bounded))

    def _lower_bound(self, terms: tuple[Term, ...], side: int) -> Bound:
        """Of the sum of the terms, times `side`."""
        total: Rational | float = 0
        strict = False
        for term in terms:
            if type(term) is Number:
                total += term.value * side
                continue
            factor, core = coefficient_and_rest(term)
            direction = side if factor > 0 else -side
            signs = self.signs(core) if direction > 0 else mirrored(self.signs(core))
            bound = self._bounds.get((core, direction), _UNBOUNDED)
            if not signs & NEGATIVE:
                bound = max(bound, (0, signs == POSITIVE))
            if type(core) is Pow:
                bound = max(bound, self._bound_on_power(core, direction))
            if bound is _UNBOUNDED:
                return _UNBOUNDED
            if bound[0]:
                total += bound[0] * (factor if factor > 0 else -factor)
            strict |= bound[1]
        return total, strict

    def _bound_on_power(self, term: Pow, side: int) -> Bound:
        """For a positive base, `side` times (base^exponent - 1) has the sign of `side`·(base - 1)·exponent."""
        if self.signs(term.base) != POSITIVE:
            return _UNBOUNDED
        excess = _TIMES[POSITIVE if term.base is E else self.signs(term.base - 1), self.signs(term.exponent)]
        excess = excess if side > 0 else mirrored(excess)
        return _UNBOUNDED if excess & NEGATIVE else (side, excess == POSITIVE)

    def by_shape(self, term: Term, signs: Signs) -> int:
        """Of a product, a power or a function's value, given a way to find the signs of its parts."""
        if type(term) is Mul:
            found = POSITIVE
            for factor in term.factors:
                found = _TIMES[found, signs(factor)]
            return found or ANY_SIGN
        if type(term) is Pow:
            return _of_power(signs(term.base), term.exponent, signs) or ANY_SIGN
        if type(term) is Call:
            return _of_call(term.name, term.arguments, signs)
        return ANY_SIGN

    def _by_shape(self, term: Term) -> int:
        match term:
            case Mul() | Pow() | Symbol():
                pass
            case Add(terms):
                for summand in terms:
                    self.signs(summand)  # so that what is assumed of its data is absorbed
                return _between(self._lower_bound(terms, 1), self._lower_bound(terms, -1))
            case Constant():
                return POSITIVE
            case Indexed():
                for assumption in self._general:
                    for instance in instances(assumption, term):
                        for part in conjuncts(instance):
                            self._absorb(part)
            case Piecewise(branches):
                last = next((k for k, (_, condition) in enumerate(branches) if self.shows(condition)), len(branches))
                return reduce(int.__or__, (self.signs(value) for value, _ in branches[: last + 1]))
            case Call(name, arguments) if define := FUNCTIONS[name].definition:
                # A definition could cancel a part that is undefined, and then contradict the facts about the function.
                partial = any(type(part) in (Pow, Call) for argument in arguments for part in argument.walk())
                if not partial and FUNCTIONS[name].same_sign(*arguments) is None:
                    return self.signs(define(*arguments))
            case Aggregate():
                return self.of_aggregate(term, self.signs(term.body))
        return self.by_shape(term, self.signs)

    def of_aggregate(self, whole: Aggregate, each: int) -> int:
        """Given the signs of its terms."""
        if whole.kind == "Max":
            return each
        if whole.kind == "Product":
            return each | POSITIVE
        if each & POSITIVE and each & NEGATIVE:
            return ANY_SIGN
        occupied = whole.only is TRUE and not self.signs(whole.upper - whole.lower) & NEGATIVE
        return each if occupied else each | NULL


def _of_power(base: int, exponent: Term, signs: Signs) -> int:
    found = POSITIVE if base & POSITIVE else 0
    if base & NULL:
        rising = signs(exponent)
        found |= (NULL if rising & POSITIVE else 0) | (POSITIVE if rising & NULL else 0)
    if base & NEGATIVE:
        if type(exponent) is not Number:
            found |= POSITIVE if is_integer(exponent / 2) else POSITIVE | NEGATIVE
        else:
            found |= NEGATIVE if exponent.value % 2 == 1 else POSITIVE
    return found


def _of_call(name: str, arguments: tuple[Term, ...], signs: Signs) -> int:
    if name == "Abs":
        return NONNEGATIVE if signs(arguments[0]) & NULL else POSITIVE
    if name in ("Max", "Min"):
        choose = max if name == "Max" else min
        return reduce(
            lambda a, b: sum({choose(s, t) for s in _BITS for t in _BITS if a & s and b & t}), map(signs, arguments)
        )
    alike = FUNCTIONS[name].same_sign(*arguments)
    return ANY_SIGN if alike is None else signs(alike)


def _between(lower: Bound, negated_upper: Bound) -> int:
    above = POSITIVE if lower > (0, False) else NONNEGATIVE if lower[0] == 0 else ANY_SIGN
    return above & (NEGATIVE if negated_upper > (0, False) else NONPOSITIVE if negated_upper[0] == 0 else ANY_SIGN)
