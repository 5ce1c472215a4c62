"""Orders of magnitude on the positive orthant. The constants of a comparison never depend on any of the variables."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, TypeVar, cast

from propriety.kernel.context import Context
from propriety.kernel.multivariate.fans import Fan, Point, Polytope, Ray, Scalar, dot, hull, is_null, scalar
from propriety.kernel.refusals import Refusal
from propriety.terms import (
    NEGATIVE,
    NONZERO,
    NULL,
    POSITIVE,
    ZERO,
    Rational,
    Symbol,
    Term,
    add,
    as_term,
    log,
    mul,
    summands,
)

K = TypeVar("K")
MAX_POINTS = 200
SIGNS = {NEGATIVE: -1, NULL: 0, POSITIVE: 1}


def _merged(*lists: Iterable[tuple[K, Scalar]]) -> tuple[tuple[K, Scalar], ...]:
    found: dict[K, Scalar] = {}
    for items in lists:
        for key, power in items:
            found[key] = scalar(found[key] + power) if key in found else power
    return tuple(item for item in found.items() if not is_null(item[1]))


@dataclass(frozen=True)
class Size:
    """x^monomial · Π (Σ_{m in P} x^m)^power · Π (1 + log⁺ A)^power · exp(exponent).

    Each A is a size with no logarithm and no exponential, and is bounded away from zero.
    """

    monomial: Point
    sums: tuple[tuple[Polytope, Scalar], ...] = ()
    logs: tuple[tuple[Size, Scalar], ...] = ()
    exponent: Term = ZERO

    def __mul__(self, other: Size) -> Size:
        monomial = tuple(scalar(a + b) for a, b in zip(self.monomial, other.monomial, strict=True))
        sums, logs = _merged(self.sums, other.sums), _merged(self.logs, other.logs)
        return Size(monomial, sums, logs, self.exponent + other.exponent)

    def __pow__(self, power: Scalar) -> Size:
        return Size(
            tuple(scalar(a * power) for a in self.monomial),
            _merged((polytope, scalar(a * power)) for polytope, a in self.sums),
            _merged((inner, scalar(a * power)) for inner, a in self.logs),
            add(*(summand * power for summand in summands(self.exponent))),
        )

    def __truediv__(self, other: Size) -> Size:
        return self * other**-1

    @property
    def is_algebraic(self) -> bool:
        return not self.logs and self.exponent is ZERO

    @property
    def algebraic_part(self) -> Size:
        return Size(self.monomial, self.sums)

    @property
    def is_one(self) -> bool:
        return self.is_algebraic and not self.sums and all(map(is_null, self.monomial))

    def polytopes(self) -> Iterator[Polytope]:
        yield from (polytope for polytope, _ in self.sums)
        for inner, _ in self.logs:
            yield from inner.polytopes()

    def slope(self, fan: Fan, ray: Ray) -> Scalar:
        """The power of r in the algebraic part, at x = r^direction as r → ∞."""
        heights = [ray.heights[fan.polytopes.index(polytope)] for polytope, _ in self.sums]
        return dot((*self.monomial, *(power for _, power in self.sums)), (*ray.direction, *heights))

    def term(self, variables: Sequence[Symbol]) -> Term:
        """A term of this size, but for the exponential."""

        def monomial(point: Point) -> Term:
            return mul(*(x**power for x, power in zip(variables, point, strict=True)))

        sums = (add(*map(monomial, polytope)) ** power for polytope, power in self.sums)
        logs = (log(inner.term(variables) + 2) ** power for inner, power in self.logs)
        return mul(monomial(self.monomial), *sums, *logs)


class Estimate(NamedTuple):
    """The term's sign is among `signs`, and |term| ≲ `size` if there is one. If `exact`, |term| ≍ `size`."""

    signs: int
    size: Size | None
    exact: bool = True
    obstacle: Refusal | None = None  # to knowing both the sign and the exact size

    @property
    def is_settled(self) -> bool:
        return self.signs == NULL or (self.exact and self.signs in SIGNS)

    @property
    def is_one_sided(self) -> bool:
        return self.signs & NONZERO != NONZERO


def fan_of(sizes: Sequence[Size], context: Context) -> Fan:
    """A fan on whose cones the slope of each size, and of the argument of each logarithm, is linear."""
    polytopes = tuple(dict.fromkeys(polytope for size in sizes for polytope in size.polytopes()))
    key = (Fan, polytopes, len(sizes[0].monomial))
    if key not in context.memory:
        context.memory[key] = Fan(polytopes, len(sizes[0].monomial), context)
    return cast("Fan", context.memory[key])


def surely(value: Scalar, context: Context, *, strictly: bool = False) -> bool:
    """Whether the value is proved to be at least zero, or strictly above it."""
    if isinstance(value, Term):
        return context.entails(value > 0 if strictly else value >= 0)
    return value > 0 if strictly else value >= 0


def is_bounded(size: Size, context: Context, decay: Size | None = None) -> bool:
    """Whether the size is proved to be bounded, or with a `decay` ≳ 1, to be below some power of that."""
    if size.is_one or size.exponent is not ZERO:
        return size.is_one
    try:
        fan = fan_of((size,) if decay is None else (size, decay), context)
    except Refusal:
        return False
    growing = [inner for inner, power in size.logs if not surely(-power, context)]
    for ray in fan.rays:
        if decay is None or not surely(decay.slope(fan, ray), context, strictly=True):
            beside_logarithm = any(not is_null(inner.slope(fan, ray)) for inner in growing)
            if not surely(-size.slope(fan, ray), context, strictly=beside_logarithm):
                return False
    return True


def _extreme(powers: Iterable[Scalar], side: int, context: Context) -> Scalar:
    """The largest if `side` is 1, the least if it is -1."""
    best, *others = powers
    for power in others:
        gap = scalar((best - power) * side)
        if not surely(gap, context) and (surely(-gap, context) or not context.decide(as_term(gap) >= 0)):
            best = power
    return best


def _shared(lists: Sequence[Iterable[tuple[K, Scalar]]], side: int, context: Context) -> tuple[tuple[K, Scalar], ...]:
    tables = [dict(items) for items in lists]
    keys = dict.fromkeys(key for table in tables for key in table)
    return _merged((key, _extreme((table.get(key, 0) for table in tables), side, context)) for key in keys)


def _hull(points: Iterable[Point]) -> Polytope:
    if len(distinct := set(points)) > MAX_POINTS:
        raise Refusal("a sum has too many terms")
    return hull(distinct)


def _points(size: Size) -> Polytope:
    """The Newton polytope of an algebraic size whose powers are nonnegative."""
    points: Polytope = (size.monomial,)
    for polytope, power in size.sums:
        points = _hull(
            tuple(scalar(a + b * power) for a, b in zip(p, q, strict=True)) for p in points for q in polytope
        )
    return points


def upper_sum(sizes: Sequence[Size], context: Context) -> Size:
    """A bound on a sum of sizes with one exponential part. If they share their logarithms, it is the sum's size."""
    first = sizes[0]
    if all(size == first for size in sizes):
        return first
    common = Size((0,) * len(first.monomial), _shared([size.sums for size in sizes], -1, context))
    points = _hull(point for size in sizes for point in _points(size.algebraic_part / common))
    if len(points) == 1:
        found = common * Size(points[0])
    else:
        columns = zip(*points, strict=True)
        corner = tuple(
            0 if any(isinstance(x, Term) for x in c) else min(cast("Iterable[Rational]", c)) for c in columns
        )
        moved = tuple(tuple(scalar(a - b) for a, b in zip(point, corner, strict=True)) for point in points)
        found = common * Size(corner, ((moved, 1),))
    return replace(found, logs=_shared([size.logs for size in sizes], 1, context), exponent=first.exponent)


def exact_sum(sizes: Sequence[Size], context: Context) -> Size:
    """The size of a sum of sizes with one exponential part."""
    kept = list(dict.fromkeys(sizes))
    if len({frozenset(size.logs) for size in kept}) > 1:
        for size in list(kept):
            if any(other is not size and is_bounded(size / other, context) for other in kept):
                kept.remove(size)
    if len({frozenset(size.logs) for size in kept}) == 1:
        return upper_sum(kept, context)
    common = Size(
        (0,) * len(kept[0].monomial), (), _shared([size.logs for size in kept], -1, context), kept[0].exponent
    )
    return common * _sum_of_logarithms([size / common for size in kept], context)


def _sum_of_logarithms(sizes: Sequence[Size], context: Context) -> Size:
    """Σ a_i · (1 + log⁺ A_i)^p ≍ (Σ a_i) · (1 + log⁺ Σ A_i)^p, if a_i ≍ Σ a on each cone on which A_i is unbounded."""
    total = upper_sum([size.algebraic_part for size in sizes], context)
    powers = {power for size in sizes for _, power in size.logs}
    fan = fan_of((total, *sizes), context)

    def leads_where_large(size: Size) -> bool:
        large = [ray for inner, _ in size.logs for ray in fan.rays if not is_null(inner.slope(fan, ray))]
        beaten = [ray for ray in fan.rays if not is_null((total / size.algebraic_part).slope(fan, ray))]
        return len(size.logs) < 2 and not any(fan.share_a_cone(first, second) for first in large for second in beaten)

    if len(powers) > 1 or not all(map(leads_where_large, sizes)):
        raise Refusal("the terms of a sum differ by logarithms, and none dominates")
    argument = upper_sum([inner for size in sizes for inner, _ in size.logs], context)
    return replace(total, logs=((argument, powers.pop()),))
