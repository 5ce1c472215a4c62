"""The cone theorem: integrability on the positive orthant, read from the rays of one fan."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

from propriety.kernel.analysis.simplify import sign_equivalent
from propriety.kernel.claims import Integral, Mass
from propriety.kernel.context import Context
from propriety.kernel.multivariate.estimates import Crossing, Orthant, prepared
from propriety.kernel.multivariate.fans import Fan, Ray, Scalar, is_null, rank, scalar, scalar_sign
from propriety.kernel.multivariate.linearity import merge_sums
from propriety.kernel.multivariate.sizes import Size, fan_of, surely
from propriety.kernel.ranges import is_half_line
from propriety.kernel.refusals import Refusal, Undetermined
from propriety.kernel.structure import check_parametric
from propriety.kernel.theorem import rule
from propriety.terms import (
    NULL,
    ONE,
    POSITIVE,
    TRUE,
    ZERO,
    Condition,
    Number,
    Symbol,
    Term,
    add,
    all_of,
    any_of,
    as_term,
    coefficient_and_rest,
    factors,
    mul,
    summands,
)
from propriety.terms.algebra import as_fraction, expand


class Test(NamedTuple):
    """The integral is finite near the cone that `rays` span exactly if `condition` holds.

    `order` is the slope on a ray. On a cone tested for its logarithms, it is their total power plus the dimension.
    """

    rays: tuple[Ray, ...]
    order: Term
    condition: Condition
    logarithmic: bool = False


@dataclass(frozen=True)
class Analysis:
    """|density| ≍ size, and its exponent lies between two negative multiples of `decay`, up to a bounded term.

    With `growth`, the exponent instead tends to +∞ as a power along that ray. With no size, the density is zero.
    """

    variables: tuple[Symbol, ...]
    size: Size | None
    decay: Size | None = None
    growth: Ray | None = None
    tests: tuple[Test, ...] = ()


def _groupings(exponent: Term, orthant: Orthant) -> Iterator[list[Term]]:
    """Ways to write the exponent as a sum."""
    yield orthant.parts(exponent)
    yield [exponent]
    top, bottom = as_fraction(exponent)
    if orthant.estimate(bottom).is_settled:
        yield [part / bottom for part in orthant.parts(expand(top))]


def _within(walls: list[Size], fan: Fan, context: Context) -> list[Ray]:
    return [ray for ray in fan.rays if not any(scalar_sign(wall.slope(fan, ray), context) for wall in walls)]


def _inner_exponent(part: Term, orthant: Orthant) -> Term | None:
    """If |part| ≍ exp(H) with H bounded below: H, which is then no larger, and is bounded exactly where the part is."""
    found = orthant.estimate(part)
    if not found.exact or found.size is None or found.size.exponent is ZERO:
        return None
    rest = replace(found.size, exponent=ZERO)
    if not orthant.is_bounded(rest) or not orthant.is_bounded(rest**-1) or orthant.weak_sign(found.size.exponent) < 0:
        return None
    return found.size.exponent


def _decay_or_growth(parts: list[Term], walls: list[Size], orthant: Orthant) -> Size | Ray:
    """The size of 1 + R, if the parts add up to -R + G, with R ≥ 0 and G ≤ εR + C; or else a ray where G outgrows R."""
    context = orthant.context
    parts = [part for part in parts if not orthant.is_below(part, orthant.one)]
    falling = [part for part in parts if not orthant.estimate(part).signs & POSITIVE]
    others = [part for part in parts if part not in falling]
    steep = {part: inner for part in falling if (inner := _inner_exponent(part, orthant)) is not None}
    falling = [steep.get(part, part) for part in falling]
    decay = orthant.total([orthant.one, *(orthant.size(part) for part in falling if orthant.estimate(part).exact)])
    decay = orthant.total([decay, *(orthant.beside(part, decay) for part in falling)])
    if not decay.is_algebraic:
        raise Refusal("an exponent is not comparable to a product of powers")
    if not others:
        return decay
    doubtful = [orthant.obstacle(part) for part in others if not orthant.estimate(part).is_settled]
    growth = orthant.bound([ONE, *others])
    if growth is not None and growth.exponent is ZERO:
        fan = fan_of((decay, growth, *walls), context)
        rays = _within(walls, fan, context)
        leads = {ray: scalar(growth.slope(fan, ray) - decay.slope(fan, ray)) for ray in rays}
        rising = [ray for ray in rays if not all(is_null(s.slope(fan, ray)) for s in (growth, *dict(growth.logs)))]
        if all(surely(-leads[ray], context, strictly=True) for ray in rising):
            return decay
        if not doubtful and not steep and growth.is_algebraic:
            for ray in rising:
                if scalar_sign(leads[ray], context) > 0:
                    return ray
    raise doubtful[0] if doubtful else Crossing(add(*parts))


def _of_exponent(exponent: Term, walls: list[Size], orthant: Orthant) -> Size | Ray:
    obstacles: list[Refusal] = []
    for parts in _groupings(exponent, orthant):
        try:
            return _decay_or_growth(parts, walls, orthant)
        except Refusal as obstacle:
            if len(parts) < 2 or not isinstance(obstacle, Crossing) or obstacle.term is not add(*parts):
                obstacles.append(obstacle)
            if isinstance(obstacle, Undetermined):
                break
    raise obstacles[0] if obstacles else Crossing(exponent)


def _signed(value: Scalar, context: Context) -> Term:
    """A term of the same sign, without the factors that symbolic coordinates bring."""
    term = as_term(value)
    linear = all(isinstance(coefficient_and_rest(summand)[1], Symbol | Number) for summand in summands(term))
    return term if linear else mul(*map(merge_sums, factors(sign_equivalent(term, context))))


def _tests(size: Size, decay: Size, walls: list[Size], orthant: Orthant) -> Iterator[Test]:
    context = orthant.context
    fan = fan_of((size, decay, *walls), context)
    if size.logs and not fan.pointed:
        fan = fan_of((size, decay, *walls, *(orthant.size(x + 1) for x in orthant.variables)), context)
    rays = _within(walls, fan, context)
    if size.logs:
        rays = [ray for ray in rays if not scalar_sign(decay.slope(fan, ray), context)]
    slopes, beside_logarithms = {ray: _signed(size.slope(fan, ray), context) for ray in rays}, {}
    for ray in rays:
        beside_logarithms[ray] = [inner for inner, _ in size.logs if scalar_sign(inner.slope(fan, ray), context)]
        suppressed = _signed(decay.slope(fan, ray), context) > 0
        if suppressed is not TRUE:
            small = slopes[ray] <= 0 if beside_logarithms[ray] else slopes[ray] < 0
            yield Test((ray,), as_term(size.slope(fan, ray)), suppressed | small)
    critical = [ray for ray in rays if beside_logarithms[ray] and context.allows(slopes[ray].equals(0))]
    for face in fan.faces(critical):
        powers = (as_term(p) for inner, p in size.logs if any(inner in beside_logarithms[ray] for ray in face))
        order = add(*powers) + rank([ray.direction for ray in face], context)
        yield Test(face, order, any_of(slopes[ray] < 0 for ray in face) | (order < 0), logarithmic=True)


def analyse(context: Context, integral: Integral) -> Analysis:
    if not integral.variables or not all(map(is_half_line, integral.variables)):
        raise Refusal("the domain is not the positive orthant")
    variables = tuple(variable.symbol for variable in integral.variables)
    orthant, density = Orthant(context, variables), prepared(integral.density, context)
    if orthant.estimate(density).signs == NULL:
        return Analysis(variables, None)
    size = orthant.size(density)
    walls = [orthant.size(1 / x + 1) for x in variables if x.integer]
    decay = _of_exponent(size.exponent, walls, orthant)
    if isinstance(decay, Ray):
        return Analysis(variables, size, growth=decay)
    weighted = replace(size, exponent=ZERO) * Size((1,) * len(variables))
    return Analysis(variables, size, decay, tests=tuple(_tests(weighted, decay, walls, orthant)))


@rule
def by_cones(context: Context, integral: Integral) -> Mass:
    """Let |f| ≍ x^α · Π P_k^(c_k) · Π (1 + log⁺ A_l)^(b_l) · exp(-R) on the orthant, where the P_k are sums of
    monomials, and the A_l and 1 + R ≥ 1 are comparable to products of powers of such sums.

    Put x = r^u with r → ∞, and let T(u) be the power of r in x_1 ⋯ x_n · x^α · Π P_k^(c_k). Take a pointed fan on whose
    cones T and the powers of r in each A_l and in 1 + R are linear. The integral is finite if and only if T ≤ 0 on each
    ray along which R is bounded, and dim F + Σ b_l < 0 for each cone F ≠ {0} on which R is bounded and T vanishes, with
    the sum over the A_l that are unbounded on F. A whole variable adds the constraint u_i ≥ 0. A term G may join the
    exponent if its power is below that of R on each ray where it is unbounded. If G > 0 has a positive power that is
    above that of R on some ray, the integral is infinite. But for that last clause, a term ≍ exp(H) of R counts as H.
    """
    check_parametric(context, integral)
    analysis = analyse(context, integral)
    if analysis.size is None:
        return Mass(integral, finite=TRUE, zero=TRUE)
    if analysis.growth is not None:
        return Mass(integral, infinite=TRUE, positive=TRUE)
    finite = all_of(test.condition for test in analysis.tests if not context.evidently(test.condition))
    return Mass(integral, finite=finite, infinite=~finite, positive=TRUE)
