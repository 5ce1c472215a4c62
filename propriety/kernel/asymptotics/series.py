"""Arithmetic on expansions. Terms are left unordered until something depends on their order."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from fractions import Fraction
from math import factorial
from typing import NamedTuple
from weakref import WeakKeyDictionary

from propriety.kernel.analysis.simplify import logarithm, simplify
from propriety.kernel.asymptotics.monomials import (
    Monomial,
    Order,
    Terms,
    exponential_of,
    logarithm_of,
    raised,
    ratio,
)
from propriety.kernel.context import Context
from propriety.kernel.refusals import Refusal, TooShallow
from propriety.terms import ONE, ZERO, Node, Symbol, Term, add, exp, is_integer, mul, number
from propriety.terms.algebra import distribute, expand

MAX_TERMS = 150
_PHASE_ARGUMENTS: WeakKeyDictionary[Symbol, Term] = WeakKeyDictionary()


class Series(NamedTuple):
    """Σ coefficient·monomial, plus O(error) for each error. With no error it is exact from some t on."""

    terms: Terms
    errors: tuple[Monomial, ...] = ()

    @property
    def monomials(self) -> tuple[Monomial, ...]:
        return (*self.terms, *self.errors)


class Leading(NamedTuple):
    """coefficient·monomial·(1 + rest), where the coefficient is not zero and the rest tends to zero."""

    coefficient: Term
    monomial: Monomial
    rest: Series


class Vanishes(Exception):
    """A function whose logarithm was asked for is zero from some t on."""


def phase(argument: Term) -> Symbol:
    """A symbol that stands for an unbounded argument of a periodic function."""
    symbol = Symbol(f"#phase{argument.rank}")
    if _PHASE_ARGUMENTS.setdefault(symbol, argument) is not argument:  # a rank is a hash, so two terms may share one
        raise Refusal(f"cannot tell the oscillation of {argument} from another")
    return symbol


def oscillates(node: Node) -> bool:
    return any(symbol.name.startswith("#phase") for symbol in node.symbols)


def constant(value: Term) -> Series:
    return Series({} if value is ZERO else {ONE: value})


class Arithmetic(Order):
    """`depth` is how many terms of each Taylor series are taken."""

    def __init__(self, context: Context, depth: int) -> None:
        super().__init__(context)
        self.depth = depth

    def series(self, terms: Iterable[tuple[Monomial, Term]], errors: Iterable[Monomial]) -> Series:
        """Collect like terms, and drop what an error covers."""
        kept: list[Monomial] = []
        for error in dict.fromkeys(errors):
            if not self._covered(error, kept):
                kept = [*(other for other in kept if not self._covered(other, (error,))), error]
        collected: dict[Monomial, list[Term]] = {}
        for monomial, coefficient in terms:
            collected.setdefault(monomial, []).append(coefficient)
        sums = ((m, parts[0] if len(parts) == 1 else add(*parts)) for m, parts in collected.items())
        found = {m: c for m, c in sums if c is not ZERO and not self._covered(m, kept)}
        if len(found) > MAX_TERMS:
            raise Refusal("an expansion grew too long")
        return Series(found, tuple(kept))

    def _covered(self, monomial: Monomial, errors: Sequence[Monomial]) -> bool:
        return any(self.is_evidently_bounded(ratio(monomial, error)) for error in errors)

    def plus(self, *parts: Series) -> Series:
        return self.series((item for p in parts for item in p.terms.items()), (e for p in parts for e in p.errors))

    def times(self, left: Series, right: Series) -> Series:
        errors = [mul(e, m) for e in left.errors for m in right.monomials]
        errors += [mul(e, m) for e in right.errors for m in left.terms]
        pairs = ((mul(m, n), c, d) for m, c in left.terms.items() for n, d in right.terms.items())
        return self.series(((m, distribute(c, d)) for m, c, d in pairs if not self._covered(m, errors)), errors)

    def scaled(self, series: Series, coefficient: Term, monomial: Monomial = ONE) -> Series:
        if coefficient is ZERO:
            return Series({})
        terms = {mul(m, monomial): distribute(c, coefficient) for m, c in series.terms.items()}
        return Series(terms, tuple(mul(e, monomial) for e in series.errors))

    def taylor(self, coefficients: Sequence[Term], small: Series) -> Series:
        """Σ coefficients[k]·small^k + O(small^n), where n is the number of coefficients."""
        greatest = self.series((), small.monomials).errors
        remainder = Series({}, tuple(raised(m, number(len(coefficients))) for m in greatest))
        parts, power = [remainder], constant(ONE)
        for k, coefficient in enumerate(coefficients):
            power = self.plus(self.times(power, small), remainder) if k else power
            parts.append(self.scaled(power, expand(coefficient)))
        return self.plus(*parts)

    def leading(self, series: Series) -> Leading | None:
        """None if the series is exactly zero."""
        rest = series.terms
        while rest:
            monomial, coefficient, rest = self.dominant(rest)
            if any(self.growth(ratio(error, monomial)) >= 0 for error in series.errors):
                break
            if not self.vanishes(coefficient):
                coefficient = simplify(coefficient, self.context)
                relative = self.scaled(Series(rest, series.errors), coefficient**-1, ratio(ONE, monomial))
                return Leading(coefficient, monomial, relative)
        if series.errors:
            raise TooShallow("every term that was computed cancels")
        return None

    def eventual_sign(self, series: Series) -> int:
        lead = self.leading(series)
        return 0 if lead is None else self.sign(lead.coefficient)

    def by_size(self, series: Series) -> tuple[Terms, Term, Terms]:
        """The unbounded terms, the constant, and the terms that tend to zero."""
        groups: dict[int, Terms] = {1: {}, 0: {}, -1: {}}
        for monomial, coefficient in series.terms.items():
            groups[self.growth(monomial)][monomial] = coefficient
        return groups[1], add(*groups[0].values()), groups[-1]

    def _require_small(self, errors: Iterable[Monomial]) -> None:
        if any(self.growth(error) >= 0 for error in errors):
            raise TooShallow("the remainder of an expansion does not tend to zero")

    def limit(self, series: Series) -> tuple[int, Term, Series]:
        """(±1, _, _) for ±∞, or else 0, the limit, and the difference from it."""
        large, value, small = self.by_size(series)
        while large:
            monomial, coefficient, large = self.dominant(large)
            self._require_small(ratio(error, monomial) for error in series.errors)
            if sign := self.sign(coefficient):
                return sign, ZERO, series
        self._require_small(series.errors)
        return 0, self.normal(value), Series(small, series.errors)

    def exp(self, series: Series) -> Series:
        self._require_small(series.errors)
        large, value, small = self.by_size(series)
        near_one = self.taylor(
            [number(Fraction(1, factorial(k))) for k in range(self.depth)], Series(small, series.errors)
        )
        monomial = exponential_of({m: self.normal(c) for m, c in large.items()})
        return self.scaled(near_one, simplify(exp(value), self.context), monomial)

    def log_abs(self, series: Series) -> Series:
        lead = self.leading(series)
        if lead is None:
            raise Vanishes
        near_zero = self.taylor(
            [number(Fraction((-1) ** (k + 1), k) if k else 0) for k in range(self.depth)], lead.rest
        )
        return self.plus(
            Series(dict(logarithm_of(lead.monomial))), constant(logarithm(lead.coefficient, self.context)), near_zero
        )

    def power(self, series: Series, exponent: Term) -> Series:
        """The exponent is constant."""
        lead = self.leading(series)
        if lead is None:
            if (sign := self.sign(exponent)) < 0:
                raise Refusal("a denominator vanishes identically")
            return constant(ZERO if sign else ONE)
        if not is_integer(exponent) and self.sign(lead.coefficient) < 0:
            raise Refusal("the base of a power is negative")
        binomials = [mul(*(exponent - i for i in range(k))) / factorial(k) for k in range(self.depth)]
        coefficient = simplify(lead.coefficient**exponent, self.context)
        return self.scaled(self.taylor(binomials, lead.rest), coefficient, raised(lead.monomial, expand(exponent)))
