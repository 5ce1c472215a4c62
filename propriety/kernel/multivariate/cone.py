"""The cone theorem: integrability on the positive orthant, read from the rays of one fan."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

from propriety.kernel.analysis.simplify import sign_equivalent
from propriety.kernel.claims import Integral, Mass
from propriety.kernel.context import Context
from propriety.kernel.multivariate.estimates import Orthant, prepared
from propriety.kernel.multivariate.exponents import Decay, decay_or_growth, within
from propriety.kernel.multivariate.fans import Fan, Ray, Scalar, is_null, rank, scalar_sign
from propriety.kernel.multivariate.linearity import merge_sums
from propriety.kernel.multivariate.sizes import Size, fan_of, surely
from propriety.kernel.ranges import is_half_line
from propriety.kernel.refusals import Refusal
from propriety.kernel.structure import check_parametric
from propriety.kernel.theorem import rule
from propriety.terms import (
    NULL,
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


class Test(NamedTuple):
    """The integral is finite near the cone that `rays` span exactly if `condition` holds.

    `order` is the slope on a ray. On a cone tested for its logarithms, it is their total power plus the dimension.
    If the exponent may grow there as the logarithm of one of `slow`, the condition is only sufficient.
    """

    rays: tuple[Ray, ...]
    order: Term
    condition: Condition
    logarithmic: bool = False
    slow: tuple[Size, ...] = ()
    free: Condition = TRUE  # where the exponent stays bounded along the ray


@dataclass(frozen=True)
class Analysis:
    """|density| ≍ size, whose exponent falls as `decay` says.

    With `growth`, the exponent instead tends to +∞ as a power along that ray. With no size, the density is zero.
    """

    variables: tuple[Symbol, ...]
    size: Size | None
    decay: Decay | None = None
    growth: Ray | None = None
    tests: tuple[Test, ...] = ()


def _signed(value: Scalar, context: Context) -> Term:
    """A term of the same sign, without the factors that symbolic coordinates bring."""
    term = as_term(value)
    linear = all(isinstance(coefficient_and_rest(summand)[1], Symbol | Number) for summand in summands(term))
    return term if linear else mul(*map(merge_sums, factors(sign_equivalent(term, context))))


def _slow_logarithms(decay: Decay, fan: Fan, rays: Iterable[Ray], context: Context) -> tuple[Size, ...]:
    """The arguments of the logarithms that may make R unbounded along one of the rays."""
    level = ((s, ray) for s in decay.slow for ray in rays if not surely(-s.slope(fan, ray), context, strictly=True))
    return tuple(inner for s, ray in level for inner, _ in s.logs if not is_null(inner.slope(fan, ray)))


def _tests(size: Size, falling: Decay, walls: list[Size], orthant: Orthant) -> Iterator[Test]:
    context, decay = orthant.context, falling.size
    fan = fan_of(sizes := (size, decay, *falling.slow, *walls), context)
    if size.logs and not fan.pointed:
        fan = fan_of((*sizes, *(orthant.size(x + 1) for x in orthant.variables)), context)
    rays = within(walls, fan, context)
    if size.logs:
        rays = [ray for ray in rays if not scalar_sign(decay.slope(fan, ray), context)]
    slopes, beside_logarithms = {ray: _signed(size.slope(fan, ray), context) for ray in rays}, {}
    for ray in rays:
        beside_logarithms[ray] = [inner for inner, _ in size.logs if scalar_sign(inner.slope(fan, ray), context)]
        suppressed = _signed(decay.slope(fan, ray), context) > 0
        if suppressed is not TRUE:
            small = slopes[ray] <= 0 if beside_logarithms[ray] else slopes[ray] < 0
            slow = _slow_logarithms(falling, fan, (ray,), context)
            yield Test((ray,), as_term(size.slope(fan, ray)), suppressed | small, False, slow, ~suppressed)
    critical = [ray for ray in rays if beside_logarithms[ray] and context.allows(slopes[ray].equals(0))]
    for face in fan.faces(critical):
        powers = (as_term(p) for inner, p in size.logs if any(inner in beside_logarithms[ray] for ray in face))
        order = add(*powers) + rank([ray.direction for ray in face], context)
        finite = any_of(slopes[ray] < 0 for ray in face) | (order < 0)
        yield Test(face, order, finite, True, _slow_logarithms(falling, fan, face, context))


def analyse(context: Context, integral: Integral) -> Analysis:
    if not integral.variables or not all(map(is_half_line, integral.variables)):
        raise Refusal("the domain is not the positive orthant")
    variables = tuple(variable.symbol for variable in integral.variables)
    orthant, density = Orthant(context, variables), prepared(integral.density, context)
    if orthant.estimate(density).signs == NULL:
        return Analysis(variables, None)
    size = orthant.size(density)
    walls = [orthant.size(1 / x + 1) for x in variables if x.integer]
    decay = decay_or_growth(size.exponent, walls, orthant)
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
    A term of R may also hold positive powers of logarithms. They are left out, and then a condition is only sufficient
    on a ray or cone where they may make that term unbounded.
    """
    check_parametric(context, integral)
    analysis = analyse(context, integral)
    if analysis.size is None:
        return Mass(integral, finite=TRUE, zero=TRUE)
    if analysis.growth is not None:
        return Mass(integral, infinite=TRUE, positive=TRUE)
    tests = [test for test in analysis.tests if not context.evidently(test.condition)]
    finite, necessary = all_of(test.condition for test in tests), all_of(t.condition for t in tests if not t.slow)
    return Mass(integral, finite=finite, infinite=~necessary, positive=TRUE)
