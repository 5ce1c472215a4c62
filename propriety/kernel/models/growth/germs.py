"""How a quantity behaves as t tends to infinity, for each fixed point u of a box.

Nothing here is uniform in u. A coefficient is an expression in u that is finite on the box.
"""

from __future__ import annotations

from collections.abc import Iterable
from fractions import Fraction
from math import floor, inf
from typing import NamedTuple, TypeAlias

from propriety.kernel.models.algebra.polynomials import Polynomials, Rational
from propriety.kernel.models.enclosure.ranges import Ranges
from propriety.kernel.refusals import Refusal
from propriety.model import graph
from propriety.model.graph import Scalar, is_rational, show

Order: TypeAlias = tuple[Rational, Rational]  # (a, b) stands for t^a (log t)^b

UNIT: Order = (0, 0)
LOG: Order = (0, 1)
MAX_TERMS = 5


class Series(NamedTuple):
    """The sum of the terms, largest order first, plus O(error) unless that is None."""

    terms: tuple[tuple[Order, Scalar], ...] = ()
    error: Order | None = None

    @property
    def order(self) -> Order | None:
        """An order that it does not exceed, or None if it is zero."""
        return self.terms[0][0] if self.terms else self.error


class Exponential(NamedTuple):
    """sign * exp(log), where that is not a series."""

    sign: int
    log: Germ


Germ: TypeAlias = Series | Exponential

ZERO = Series()
BOUNDED = Series((), UNIT)
NEGLIGIBLE = Series((), (-64, 0))  # stands in for what falls faster than every power


def constant(value: Scalar) -> Series:
    return ZERO if value == 0 else Series(((UNIT, value),))


ONE = constant(1)


def _shifted(order: Order, by: Order, multiple: Rational = 1) -> Order:
    a, b = order[0] + multiple * by[0], order[1] + multiple * by[1]
    return a.numerator if a.denominator == 1 else a, b.numerator if b.denominator == 1 else b


class Germs:
    """Arithmetic on germs. Each operation refuses unless its result is defined for all large t."""

    def __init__(self, ranges: Ranges, polynomials: Polynomials) -> None:
        self._ranges, self._polynomials = ranges, polynomials
        self.operations = 0

    def _vanishes(self, value: Scalar, order: Order) -> bool:
        """A bounded term is multiplied out only if it seems to be zero, and has not just lost precision."""
        found = self._ranges(value)
        blurred = order <= UNIT and 1e-9 < found.high - found.low < inf
        return not (found.nonzero or blurred or self._polynomials(value))

    def _collected(self, terms: Iterable[tuple[Order, Scalar]], errors: Iterable[Order | None]) -> Series:
        self.operations += 1
        error = max((order for order in errors if order is not None), default=None)
        alike: dict[Order, list[Scalar]] = {}
        for order, value in terms:
            if error is None or order > error:
                alike.setdefault(order, []).append(value)
        kept: list[tuple[Order, Scalar]] = []
        for order in sorted(alike, reverse=True):
            if len(kept) == MAX_TERMS:
                return Series(tuple(kept), order)
            value = graph.add(*alike[order])
            if value != 0 and not ((order > UNIT or not kept) and self._vanishes(value, order)):
                kept.append((order, value))
        return Series(tuple(kept), error)

    def sign(self, x: Germ) -> int:
        """Its sign for all large t."""
        if isinstance(x, Exponential):
            return x.sign
        if x.order is None:
            return 0
        if not x.terms or not (lead := self._ranges(x.terms[0][1])).nonzero:
            raise Refusal(f"the sign of {show(x.terms[0][1]) if x.terms else 'a difference'} is not known")
        return 1 if lead.above(0) else -1

    def drift(self, x: Germ) -> int:
        """1 if it tends to +∞, -1 if it tends to -∞, and 0 if it is bounded."""
        if isinstance(x, Exponential):
            return x.sign if self.drift(x.log) > 0 else 0
        return 0 if x.order is None or x.order <= UNIT else self.sign(x)

    def series(self, x: Germ) -> Series:
        """A series for it. Of an exponential this keeps only a bound."""
        if isinstance(x, Series):
            return x
        drift = self.drift(x.log)
        if drift == 0:
            return BOUNDED
        if isinstance(x.log, Series) and x.log.terms[0][0] <= LOG:
            order, rate = x.log.terms[0]
            high = self._ranges(rate).high if order == LOG else 0
            if -inf < high < inf:
                return Series((), (Fraction(floor(Fraction(high) * 1024) + 1, 1024), 0))
        elif drift < 0 and (isinstance(x.log, Series) or self._is_powerful(x.log)):
            return NEGLIGIBLE
        raise Refusal("a term grows faster than any power")

    def _is_powerful(self, x: Exponential) -> bool:
        """Whether an exponential that tends to infinity outgrows some positive power of t."""
        return self._is_powerful(x.log) if isinstance(x.log, Exponential) else x.log.terms[0][0] >= LOG

    def limit(self, x: Germ) -> tuple[Scalar, Series]:
        """Its finite limit, and the rest, which tends to zero."""
        terms, error = self.series(x)
        if (terms and terms[0][0] > UNIT) or (error is not None and error >= UNIT):
            raise Refusal("a term has no limit")
        has_constant = bool(terms) and terms[0][0] == UNIT
        return terms[0][1] if has_constant else 0, Series(terms[has_constant:], error)

    def scaled(self, x: Germ, multiple: Scalar) -> Germ:
        if multiple == 1:
            return x
        if is_rational(multiple) and multiple and isinstance(x, Series):
            return Series(tuple((order, graph.mul(multiple, value)) for order, value in x.terms), x.error)
        return self.times(x, constant(multiple))

    def minus(self, x: Germ, y: Germ) -> Germ:
        return self.sum((x, self.scaled(y, -1)))

    def sum(self, parts: Iterable[Germ]) -> Germ:
        germs = [x for x in parts if x is not ZERO]
        plain = [x for x in germs if isinstance(x, Series)]
        total: Germ = self._collected((term for x in plain for term in x.terms), (x.error for x in plain))
        for x in germs:
            if isinstance(x, Exponential):
                total = x if total == ZERO else self._plus_exponential(total, x)
        return total

    def _plus_exponential(self, x: Germ, y: Exponential) -> Germ:
        if isinstance(x, Series) and self.drift(y.log) <= 0:
            bound = self.series(y)
            if not x.terms or bound is NEGLIGIBLE:
                return self.sum((x, bound))
        if isinstance(x, Series) and not x.terms:
            small = self.series(self.times(x, self.power(y, -1)))
            return self.times(y, self.sum((ONE, small)))
        gap, agree = self.minus(y.log, self.log(self.scaled(x, self.sign(x)))), self.sign(x) * y.sign
        larger, gap = (y, self.scaled(gap, -1)) if self.drift(gap) > 0 else (x, gap)
        factor = self.sum((ONE, self.scaled(self.series(self.exp(gap)), agree)))
        vague = agree > 0 and isinstance(factor, Series) and not factor.terms
        return self.times(larger, Exponential(1, BOUNDED) if vague else factor)

    def times(self, x: Germ, y: Germ) -> Germ:
        if ZERO in (x, y):
            return ZERO
        if isinstance(x, Series) and isinstance(y, Series):
            terms = ((_shifted(p, q), graph.mul(a, b)) for p, a in x.terms for q, b in y.terms)
            errors = (_shifted(a.error, b.order) for a, b in ((x, y), (y, x)) if a.error and b.order)
            return self._collected(terms, errors)
        try:
            signs = self.sign(x), self.sign(y)
        except Refusal:
            return self.times(self.series(x), self.series(y))
        logs = (
            z.log if isinstance(z, Exponential) else self.log(self.scaled(z, sign))
            for z, sign in zip((x, y), signs, strict=True)
        )
        return self.exp(self.sum(logs), signs[0] * signs[1])

    def _relative(self, x: Series) -> tuple[Order, Scalar, Series]:
        """Write a series with a nonzero leading term as that term times 1 + (a series that tends to zero)."""
        order, lead = x.terms[0]
        rest = tuple((_shifted(p, order, -1), graph.div(value, lead)) for p, value in x.terms[1:])
        return order, lead, Series(rest, x.error and _shifted(x.error, order, -1))

    def tangent(self, value: Scalar, slope: Scalar, small: Series) -> Germ:
        """f(c + small), for a smooth f with this value and slope at c."""
        square = Series((), small.order and _shifted(small.order, small.order))
        return self.sum((constant(value), self.scaled(small, slope), square))

    def power(self, x: Germ, exponent: Rational) -> Germ:
        if type(exponent) is int and 0 < exponent <= 4:
            return x if exponent == 1 else self.times(x, self.power(x, exponent - 1))
        sign = self.sign(x)
        if sign == 0 and exponent > 0:
            return ZERO
        if sign == 0 or (sign < 0 and type(exponent) is not int):
            raise Refusal("a power is not defined")
        if isinstance(x, Exponential):
            return self.exp(self.scaled(x.log, exponent), sign if exponent % 2 else 1)
        order, lead, small = self._relative(x)
        leading = Series(((_shifted(UNIT, order, exponent), graph.power(lead, exponent)),))
        return self.times(leading, self.tangent(1, exponent, small))

    def log(self, x: Germ) -> Germ:
        if self.sign(x) <= 0:
            raise Refusal("the argument of a logarithm is not positive")
        if isinstance(x, Exponential):
            return x.log
        (a, b), lead, small = self._relative(x)
        # log log t is within any positive power of log t.
        leading = Series(((LOG, a),) if a else (), (0, Fraction(1, 2)) if b else None)
        return self.sum((leading, self.tangent(graph.log(self._polynomials.tidy(lead) if a else lead), 1, small)))

    def exp(self, x: Germ, sign: int = 1) -> Germ:
        rate: Scalar = 0
        rest = x
        if isinstance(x, Series) and x.terms and x.terms[0][0] == LOG:
            rate, rest = self._polynomials.tidy(x.terms[0][1]), Series(x.terms[1:], x.error)
        if not is_rational(rate) or (isinstance(rest, Series) and (rest.order or UNIT) > UNIT):
            return Exponential(sign, x)
        try:
            value, small = self.limit(rest)
        except Refusal:
            return Exponential(sign, x)
        leading = Series((((rate, 0), graph.mul(sign, graph.exp(value))),))  # type: ignore[arg-type]
        return self.times(leading, self.tangent(1, 1, small))

    def log_sum_exp(self, parts: list[Germ]) -> Germ:
        total, *others = parts
        for other in others:
            gap = self.minus(other, total)
            if self.drift(gap) > 0:
                total, gap = other, self.scaled(gap, -1)
            ratio = self.series(self.exp(gap))
            if not ratio.terms:  # 0 <= log(1 + r) <= r, and r is bounded.
                total = self.sum((total, Series((), min(ratio.error or UNIT, UNIT))))
            else:
                total = self.sum((total, self.log(self.sum((ONE, ratio)))))
        return total
