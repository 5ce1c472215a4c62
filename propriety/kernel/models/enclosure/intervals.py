"""Interval arithmetic on the extended reals, with open and closed ends, rounded outward.

Sums and products rely on IEEE rounding to nearest. Every other function is enclosed by FLINT's ball arithmetic.
"""

import math
from collections.abc import Callable, Iterable
from fractions import Fraction
from functools import lru_cache
from math import inf, nextafter
from typing import Any, NamedTuple


class Range(NamedTuple):
    """Holds the value wherever it is defined; it is defined everywhere if `total`. A closed infinite end may occur."""

    low: float
    high: float
    low_open: bool = False
    high_open: bool = False
    total: bool = True

    def above(self, bound: float) -> bool:
        return self.low > bound or (self.low == bound and self.low_open)

    def under(self, bound: float) -> bool:
        return self.high < bound or (self.high == bound and self.high_open)

    @property
    def finite(self) -> bool:
        """Defined everywhere and never infinite, though perhaps unbounded."""
        return self.total and self.above(-inf) and self.under(inf)

    @property
    def bounded(self) -> bool:
        return self.low > -inf and self.high < inf

    @property
    def nonzero(self) -> bool:
        return self.above(0) or self.under(0)

    def within(self, other: "Range") -> bool:
        low = self.above(other.low) or (self.low == other.low and not other.low_open)
        return low and (self.under(other.high) or (self.high == other.high and not other.high_open))

    def only_if(self, total: bool) -> "Range":
        return self if total or not self.total else self._replace(total=False)


REAL = Range(-inf, inf, True, True)
POSITIVE = Range(0.0, inf, True, True)
ANYTHING = Range(-inf, inf, total=False)
ONE = Range(1.0, 1.0)
End = tuple[float, bool]


def exactly(value: int | Fraction | float) -> Range:
    if type(value) is float:
        return Range(value, value)
    try:
        near = float(value)
    except OverflowError:
        return Range(1e308, inf, True, True) if value > 0 else Range(-inf, -1e308, True, True)
    if near.as_integer_ratio() == value.as_integer_ratio():
        return Range(near, near)
    return Range(*_around(near, value > 0), True, True)


def _around(near: float, positive: bool) -> tuple[float, float]:
    """Strict bounds on a nonzero number of known sign that rounds to `near`."""
    low, high = nextafter(near, -inf), nextafter(near, inf)
    return (max(low, 0.0), high) if positive else (low, min(high, 0.0))


def hull(ranges: Iterable[Range]) -> Range:
    parts = list(ranges)
    if not parts:
        return Range(0.0, 0.0)
    low, low_open = min((part.low, part.low_open) for part in parts)
    high, closed = max((part.high, not part.high_open) for part in parts)
    return Range(low, high, low_open, not closed, all(part.total for part in parts))


def meet(x: Range, y: Range) -> Range:
    """The common part of two enclosures of one value, defined where the first is."""
    low, low_open = max((x.low, x.low_open), (y.low, y.low_open))
    high, closed = min((x.high, not x.high_open), (y.high, not y.high_open))
    return Range(low, high, low_open, not closed, x.total) if low <= high else x


def negative(x: Range) -> Range:
    return Range(-x.high, -x.low, x.high_open, x.low_open, x.total)


def _sum_end(a: float, a_open: bool, b: float, b_open: bool, toward: float) -> End:
    total = a + b
    if math.isfinite(total):
        exact = total - a == b and total - b == a
        return (total, a_open or b_open) if exact else (nextafter(total, toward), True)
    if toward in (a, b) and not (math.isnan(total) and (a_open if a == toward else b_open)):
        return toward, (a != toward or a_open) and (b != toward or b_open)
    return (nextafter(total, toward), True) if math.isfinite(a) and math.isfinite(b) else (-toward, False)


def plus(x: Range, y: Range) -> Range:
    low, low_open = _sum_end(x.low, x.low_open, y.low, y.low_open, -inf)
    high, high_open = _sum_end(x.high, x.high_open, y.high, y.high_open, inf)
    clash = not ((low_open or low > -inf) or (high_open or high < inf))
    return Range(low, high, low_open, high_open, x.total and y.total and not clash)


def _product_ends(a: float, a_open: bool, b: float, b_open: bool) -> tuple[float, float, bool]:
    if a == 0 or b == 0:
        return 0.0, 0.0, (a != 0 or a_open) and (b != 0 or b_open)
    product = a * b
    if math.isinf(a) or math.isinf(b):
        return product, product, (a_open or math.isfinite(a)) and (b_open or math.isfinite(b))
    scaled = 0.5 in (abs(math.frexp(a)[0]), abs(math.frexp(b)[0])) and 1e-300 < abs(product) < inf
    if scaled or (abs(product) < 2**53 and a.is_integer() and b.is_integer()):
        return product, product, a_open or b_open
    return *_around(product, (a > 0) == (b > 0)), True


def times(x: Range, y: Range) -> Range:
    if (x is REAL and y.finite) or (y is REAL and x.finite):
        return REAL
    corners = [
        _product_ends(a, a_open, b, b_open)
        for a, a_open in ((x.low, x.low_open), (x.high, x.high_open))
        for b, b_open in ((y.low, y.low_open), (y.high, y.high_open))
    ]
    low, low_open = min([(corner[0], corner[2]) for corner in corners])
    high, closed = max([(corner[1], not corner[2]) for corner in corners])
    total = x.total and y.total and (x.finite or y.nonzero) and (y.finite or x.nonzero)
    return Range(low, high, low_open, not closed, total)


def reciprocal(x: Range) -> Range:
    """A program takes 1/0 to be +∞, from whichever side the other values approach 0."""
    if x.low < 0:
        return negative(reciprocal(negative(x))) if x.under(0) else ANYTHING

    def end(value: float, is_open: bool, side: int) -> End:
        if value in (0, inf):
            return (0.0 if value else inf), is_open
        if math.frexp(value)[0] == 0.5 and 1e-300 < value < 1e300:
            return 1 / value, is_open
        return _around(1 / value, True)[side], True

    (low, low_open), (high, high_open) = end(x.high, x.high_open, 0), end(x.low, x.low_open, 1)
    return Range(low, high, low_open, high_open, x.total and x.nonzero)


def absolute(x: Range) -> Range:
    if x.low >= 0:
        return x
    return negative(x) if x.high <= 0 else hull((x, negative(x)))._replace(low=0.0, low_open=False)


def whole_power(x: Range, exponent: int) -> Range:
    if exponent < 0:
        return reciprocal(whole_power(x, -exponent))
    if exponent == 1:
        return x
    half = absolute(whole_power(x, exponent // 2))
    return times(times(half, half), x) if exponent % 2 else times(half, half)


class _Increasing(NamedTuple):
    """A strictly increasing function: how to compute it on a ball, and its exact values, those at its ends first."""

    on_ball: Callable[[Any], Any]
    values: dict[float, float]


_INCREASING = {
    "exp": _Increasing(lambda x: x.exp(), {-inf: 0.0, inf: inf, 0.0: 1.0}),
    "log": _Increasing(lambda x: x.log(), {0.0: -inf, inf: inf, 1.0: 0.0}),
    "sqrt": _Increasing(lambda x: x.sqrt(), {0.0: 0.0, inf: inf, 1.0: 1.0}),
    "inv_logit": _Increasing(lambda x: 1 / (1 + (-x).exp()), {-inf: 0.0, inf: 1.0, 0.0: 0.5}),
    "Phi": _Increasing(lambda x: (-x / type(x)(2).sqrt()).erfc() / 2, {-inf: 0.0, inf: 1.0, 0.0: 0.5}),
    "tanh": _Increasing(lambda x: x.tanh(), {-inf: -1.0, inf: 1.0, 0.0: 0.0}),
    "atan": _Increasing(lambda x: x.atan(), {-inf: -1.5707963267948968, inf: 1.5707963267948968, 0.0: 0.0}),
}
MONOTONE = frozenset(_INCREASING)


def ends_of(ball: Any) -> tuple[float, float]:
    if not ball.is_finite():
        return -inf, inf
    return nextafter(float(ball.lower()), -inf), nextafter(float(ball.upper()), inf)


@lru_cache(maxsize=1 << 14)
def _value_at(name: str, point: float) -> tuple[float, float]:
    from flint import arb

    return ends_of(_INCREASING[name].on_ball(arb(point)))


def increasing(name: str, x: Range) -> Range:
    values = _INCREASING[name].values
    (start, least), (_, greatest) = list(values.items())[:2]
    if name == "atan":  # Its values at the ends are rounded outward, so each bounds it on one side only.
        x = x._replace(low=min(x.low, 1e300), high=max(x.high, -1e300))
    if x.high < start:
        return ANYTHING
    if x.low < start:
        x = Range(start, x.high, False, x.high_open, False)
    low, low_open = (values[x.low], x.low_open) if x.low in values else (max(_value_at(name, x.low)[0], least), True)
    if x.high in values:
        return Range(low, values[x.high], low_open, x.high_open, x.total)
    return Range(low, min(_value_at(name, x.high)[1], greatest), low_open, True, x.total)


def on_ball(name: str, x: Range) -> Range:
    """`sin`, `cos` or `lgamma`, which are not monotone."""
    from flint import arb

    whole = Range(-1.0, 1.0) if name != "lgamma" else Range(-0.125, inf, True, True)
    if name == "lgamma" and not (x.above(0) and x.under(inf)):
        return ANYTHING
    if not x.bounded:
        return whole.only_if(x.finite)
    ball = getattr(arb(x.low).union(arb(x.high)), name)()
    return meet(whole, Range(*ends_of(ball), True, True)).only_if(x.total)


def real_power(base: Range, exponent: Range) -> Range:
    if base.low < 0:
        return ANYTHING
    result = increasing("exp", times(exponent, increasing("log", base)))
    return result if result.total else hull((result, ONE))


def largest(parts: list[Range]) -> Range:
    """The maximum. Stan's passes over an argument that is not a number."""
    whole = hull(parts)
    if not whole.total:
        return whole
    low, low_open = max((part.low, part.low_open) for part in parts)
    return whole._replace(low=low, low_open=low_open)


def log_sum_exp(parts: list[Range]) -> Range:
    """Between the maximum and that plus the logarithm of the count; computed outright where all parts are narrow."""
    whole = hull(parts)
    low, low_open = max((part.low, part.low_open) for part in parts)
    high, high_open = _sum_end(whole.high, whole.high_open, float(len(parts)), False, inf)
    coarse = Range(low, high, low_open, high_open, whole.total and whole.under(inf))
    if not coarse.bounded:
        return coarse
    shift, total = Range(whole.high, whole.high), Range(0.0, 0.0)
    for part in parts:
        total = plus(total, increasing("exp", plus(part, negative(shift))))
    return meet(coarse, plus(shift, increasing("log", total)))


def truth(holds: bool, fails: bool, total: bool) -> Range:
    """The value of a condition that is known to hold, or to fail, wherever its operands are defined."""
    return Range(float(holds and total), float(not (fails and total)), total=total)
