"""The common normal fan of some polytopes, by one double description of the cone {h_k ≥ m·u for each m in P_k}.

Coordinates are numbers, or terms in the parameters. The context decides the signs of those, or asks for a case split.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from fractions import Fraction
from functools import lru_cache
from math import gcd, lcm
from typing import NamedTuple, cast

from propriety.kernel.analysis.simplify import sign_equivalent
from propriety.kernel.context import Context
from propriety.kernel.refusals import Refusal
from propriety.terms import Number, Rational, Term
from propriety.terms.algebra import expand

Scalar = Rational | Term
Point = tuple[Scalar, ...]
Polytope = tuple[Point, ...]

MAX_RAYS = 3000
MAX_FACES = 3000
MAX_COMPARISONS = 20_000_000
_TOO_LARGE = "the fan of the integrand's Newton polytopes is too large to list"


class Ray(NamedTuple):
    """`heights` holds the maximum of m·direction on each polytope; `tight` has a bit for each point that reaches it."""

    direction: Point
    heights: Point
    tight: int


def scalar(value: Scalar) -> Scalar:
    """In a form in which equal scalars are usually the same object."""
    if isinstance(value, Term):
        value = expand(value)
        return value.value if isinstance(value, Number) else value
    return value.numerator if value.denominator == 1 else value


def is_null(value: Scalar) -> bool:
    return not isinstance(value, Term) and value == 0


def scalar_sign(value: Scalar, context: Context) -> int:
    return context.sign(sign_equivalent(value, context)) if isinstance(value, Term) else (value > 0) - (value < 0)


def dot(left: Iterable[Scalar], right: Iterable[Scalar]) -> Scalar:
    total: Scalar = 0
    for a, b in zip(left, right, strict=False):
        total = total + a * b
    return scalar(total)


def is_numerical(points: Iterable[Point]) -> bool:
    return not any(isinstance(entry, Term) for point in points for entry in point)


def _combine(a: Scalar, left: Point, b: Scalar, right: Point) -> Point:
    """A positive multiple of a·left - b·right."""
    vector = tuple(scalar(a * x - b * y) for x, y in zip(left, right, strict=True))
    if not is_numerical((vector,)):
        return vector
    numbers = cast("tuple[Rational, ...]", vector)
    common = lcm(*(x.denominator for x in numbers))
    whole = [int(x * common) for x in numbers]
    divisor = gcd(*whole) or 1
    return tuple(x // divisor for x in whole)


class _Cone:
    """The cone spanned by `lines` in both directions and `rays`, each with the constraints that it meets exactly."""

    def __init__(self, polytopes: Sequence[Polytope], dimension: int, context: Context) -> None:
        count = len(polytopes)
        self.context, self.dimension, self.comparisons = context, dimension, 0
        self.constraints = count  # the first point of each polytope
        self.lines: list[Point] = [
            (*(int(i == k) for k in range(dimension)), *(p[0][i] for p in polytopes)) for i in range(dimension)
        ]
        self.rays: list[tuple[Point, int]] = [
            ((*[0] * dimension, *(int(i == k) for k in range(count))), (1 << count) - 1 ^ 1 << i) for i in range(count)
        ]

    def impose(self, polytope: int, point: Point) -> int:
        """Add the constraint h ≥ point·u, and return its bit."""
        bit = 1 << self.constraints
        self.constraints += 1

        def slack(vector: Point) -> Scalar:
            return scalar(vector[self.dimension + polytope] - dot(point, vector))

        for line in sorted(self.lines, key=lambda line: isinstance(slack(line), Term)):
            if sign := scalar_sign(slack(line), self.context):
                self.lines.remove(line)
                pivot = tuple(x * sign for x in line)
                self.lines = [_combine(slack(pivot), v, slack(v), pivot) for v in self.lines]
                self.rays = [(_combine(slack(pivot), v, slack(v), pivot), tight | bit) for v, tight in self.rays]
                self.rays.append((pivot, bit - 1))
                return bit
        sides: dict[int, list[tuple[Point, int, Scalar]]] = {-1: [], 0: [], 1: []}
        for vector, tight in self.rays:
            gap = slack(vector)
            sides[scalar_sign(gap, self.context)].append((vector, tight, gap))
        kept = [(v, tight) for v, tight, _ in sides[1]] + [(v, tight | bit) for v, tight, _ in sides[0]]
        for inner, first, above in sides[1]:
            for outer, second, below in sides[-1]:
                if self._adjacent(first & second, len(inner)):
                    kept.append((_combine(above, outer, below, inner), first & second | bit))
        if len(kept) > MAX_RAYS:
            raise Refusal(_TOO_LARGE)
        self.rays = kept
        return bit

    def _adjacent(self, shared: int, space: int) -> bool:
        """Two rays span a face if no third meets all the constraints that both meet."""
        if shared.bit_count() < space - len(self.lines) - 2:
            return False
        self.comparisons += len(self.rays)
        if self.comparisons > MAX_COMPARISONS:
            raise Refusal(_TOO_LARGE)
        return sum(tight & shared == shared for _, tight in self.rays) == 2


class Fan:
    """Each maximum is linear on each cone, and each cone is spanned by its rays.

    If the cones contain a line, `pointed` is false and both directions of each line of a basis count as rays.
    """

    def __init__(self, polytopes: Sequence[Polytope], dimension: int, context: Context) -> None:
        self.polytopes = tuple(polytopes)
        cone = _Cone(polytopes, dimension, context)
        self.bits = [[1 << k, *(cone.impose(k, point) for point in p[1:])] for k, p in enumerate(polytopes)]
        self._masks = [sum(bits) for bits in self.bits]
        everything = sum(self._masks)
        found = [(tuple(x * side for x in line), everything) for line in cone.lines for side in (1, -1)]
        found += [(vector, tight) for vector, tight in cone.rays if self._is_on_graph(tight)]
        self.rays = [Ray(vector[:dimension], vector[dimension:], tight) for vector, tight in found]
        self.pointed = not cone.lines

    def _is_on_graph(self, tight: int) -> bool:
        return all(tight & mask for mask in self._masks)

    def share_a_cone(self, first: Ray, second: Ray) -> bool:
        return self._is_on_graph(first.tight & second.tight)

    def faces(self, rays: Sequence[Ray]) -> list[tuple[Ray, ...]]:
        """The cones, of every positive dimension, whose rays are all among these. The fan must be pointed."""
        allowed, found = set(rays), []
        queue = [ray.tight for ray in rays]
        seen = set(queue)
        for tight in queue:
            members = tuple(ray for ray in self.rays if ray.tight & tight == tight)
            if allowed.issuperset(members):
                found.append(members)
                for larger in (tight & ray.tight for ray in rays):
                    if larger not in seen and self._is_on_graph(larger):
                        seen.add(larger)
                        queue.append(larger)
            if len(queue) > MAX_FACES:
                raise Refusal(_TOO_LARGE)
        return found


def rank(points: Sequence[Point], context: Context) -> int:
    rows, found = list(points), 0
    for column in range(len(rows[0])):
        pivot = next((row for row in rows if scalar_sign(row[column], context)), None)
        if pivot is not None:
            rows = [_combine(pivot[column], row, row[column], pivot) for row in rows]
            found += 1
    return found


def _order(point: Point) -> tuple[tuple[int, Rational], ...]:
    return tuple((1, x.rank) if isinstance(x, Term) else (0, x) for x in point)


def hull(points: Iterable[Point]) -> Polytope:
    """A polytope with the same convex hull, in a fixed order."""
    distinct = tuple(sorted(set(points), key=_order))
    return _vertices(distinct) if len(distinct) > 2 and is_numerical(distinct) else distinct


@lru_cache(maxsize=1 << 12)
def _vertices(points: Polytope) -> Polytope:
    """A vertex is the only point that reaches the maximum on all the rays on which it does."""
    fan = Fan((points,), len(points[0]), Context())
    kept = []
    for point, bit in zip(points, fan.bits[0], strict=True):
        shared = sum(fan.bits[0])
        for ray in fan.rays:
            if ray.tight & bit:
                shared &= ray.tight
        if shared == bit:
            kept.append(point)
    return tuple(kept)


def reciprocal(value: Scalar) -> Scalar:
    return scalar(1 / value if isinstance(value, Term) else 1 / Fraction(value))
