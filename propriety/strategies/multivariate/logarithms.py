"""A term of the exponent that grows only as a logarithm along a ray. In logarithmic coordinates it is a power."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from propriety.kernel import ranges
from propriety.kernel.claims import Integral, Mass, Variable
from propriety.kernel.context import Context
from propriety.kernel.multivariate import cone
from propriety.kernel.multivariate.fans import Point, dot, is_null, rank, scalar, scalar_sign
from propriety.kernel.multivariate.sizes import Size
from propriety.kernel.theorem import Theorem
from propriety.strategies.multivariate import maps
from propriety.strategies.search import Attempt, Solve, splitting
from propriety.terms import ONE, as_term, mul

if TYPE_CHECKING:
    from propriety.strategies.multivariate.search import Search


def _ratios(argument: Size) -> list[Point]:
    """Monomials of which the size is a function."""
    edges = (
        tuple(scalar(a - b) for a, b in zip(point, first, strict=True))
        for first, *others in argument.polytopes()
        for point in others
    )
    corners = [(argument.monomial, 1), *((polytope[0], power) for polytope, power in argument.sums)]
    corner = (dot((p[k] for p, _ in corners), (c for _, c in corners)) for k in range(len(argument.monomial)))
    return [*edges, tuple(corner)]


def _in_boxes(
    search: Search, solve: Solve, pending: list[Variable], context: Context, whole: Integral
) -> Theorem[Mass]:
    if not pending:
        return solve(context, whole)
    halves = ranges.cut(context, whole, pending[0].symbol, ONE)
    return search.follow(context, halves, partial(_in_boxes, search, solve, pending[1:]))


def _in_logarithm(
    search: Search, solve: Solve, whole: Integral, x: Variable, side: int, case: Context
) -> Theorem[Mass]:
    """x = exp(±t), on the side of 1 where the logarithm is large."""
    halves = ranges.cut(case, whole, x.symbol, ONE)

    def of_half(context: Context, half: Integral) -> Theorem[Mass]:
        if half != halves.claim.parts[side > 0]:
            return solve(context, half)
        step = maps.from_one(context, half, x, search.new_variable(context, half, x), side)
        return search.follow(context, step, partial(search.rewritten, solve))

    return search.follow(case, halves, of_half)


def _in_ratio(search: Search, solve: Solve, whole: Integral, at: int, ratio: Point, case: Context) -> Theorem[Mass]:
    """The ratio, to a power, takes the place of one variable."""
    x = whole.variables[at]
    others = (y.symbol ** -(as_term(p) / ratio[at]) for y, p in zip(whole.variables, ratio, strict=True) if y is not x)
    return search.follow(case, maps.rescale(case, whole, x, search.new_variable(case, whole, x), mul(*others)), solve)


def _attempt(search: Search, solve: Solve, context: Context, integral: Integral) -> Attempt | None:
    """If a logarithm is a function of one monomial, that becomes a variable. Otherwise each variable is cut at 1."""
    tests = [test for test in cone.analyse(context, integral).tests if test.slow and context.allows(~test.condition)]
    for test in tests:
        ratios, direction = _ratios(test.slow[0]), test.rays[0].direction
        held = [k for k, x in enumerate(integral.variables) if any(not is_null(ratio[k]) for ratio in ratios)]
        real = [k for k in held if not integral.variables[k].summed]
        moving = [k for k in real if not is_null(direction[k])]
        boxed = not search.boxed.isdisjoint(search.used(integral))
        if moving and (boxed or rank(ratios, context) == 1):
            x, side = integral.variables[moving[0]], scalar_sign(direction[moving[0]], context)
            if boxed or len(held) == 1:
                return partial(_in_logarithm, search, solve, integral, x, side)
            return partial(_in_ratio, search, solve, integral, moving[0], ratios[0])
        pending = [integral.variables[k] for k in real]
        if pending and not boxed:
            search.boxed.update(x.symbol for x in pending)
            return partial(_in_boxes, search, solve, pending, whole=integral)
    return None


def straightened(search: Search, solve: Solve, context: Context, integral: Integral) -> Theorem[Mass] | None:
    """For an integral on the orthant, of which the cone theorem has left a part open."""
    attempt = _attempt(search, solve, context, integral)
    return attempt and splitting(context, integral, attempt)
