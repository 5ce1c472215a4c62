"""An exponent on the orthant: how fast it falls, or a ray along which it rises."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from propriety.kernel.context import Context
from propriety.kernel.multivariate.estimates import Crossing, Orthant
from propriety.kernel.multivariate.fans import Fan, Ray, is_null, scalar, scalar_sign
from propriety.kernel.multivariate.sizes import Size, fan_of, surely
from propriety.kernel.refusals import Refusal, Undetermined
from propriety.terms import ONE, POSITIVE, ZERO, Call, Term, add, factors
from propriety.terms.algebra import as_fraction, expand, separate


class Decay(NamedTuple):
    """The exponent is -R, with R bounded below and `size` ≲ 1 + |R|. R is bounded where `size` and each of `slow` are.

    The size is algebraic. Each slow one is a part of it times positive powers of logarithms.
    """

    size: Size
    slow: tuple[Size, ...] = ()


def within(walls: list[Size], fan: Fan, context: Context) -> list[Ray]:
    return [ray for ray in fan.rays if not any(scalar_sign(wall.slope(fan, ray), context) for wall in walls)]


def _logarithms_joined(parts: list[Term], orthant: Orthant) -> list[Term]:
    """With the multiples of logarithms that share a cofactor in one part, where they may cancel."""
    shared: dict[Term, Term] = {}
    others = []
    for part in parts:
        constant, varying = separate(part, *orthant.variables)
        match [factor for factor in factors(varying) if isinstance(factor, Call) and factor.name == "log"]:
            case [logarithm]:
                shared[varying / logarithm] = shared.get(varying / logarithm, ZERO) + constant * logarithm
            case _:
                others.append(part)
    return [*others, *(cofactor * total for cofactor, total in shared.items())]


def _groupings(exponent: Term, orthant: Orthant) -> Iterator[list[Term]]:
    """Ways to write the exponent as a sum."""
    yield (parts := orthant.parts(exponent))
    if len(joined := _logarithms_joined(parts, orthant)) < len(parts):
        yield joined
    yield [exponent]
    top, bottom = as_fraction(exponent)
    if orthant.estimate(bottom).is_settled:
        yield [part / bottom for part in orthant.parts(expand(top))]


def _inner_exponent(part: Term, orthant: Orthant) -> Term | None:
    """If |part| ≍ exp(H) with H bounded below: H, which is then no larger, and is bounded exactly where the part is."""
    found = orthant.estimate(part)
    if not found.exact or found.size is None or found.size.exponent is ZERO:
        return None
    rest = replace(found.size, exponent=ZERO)
    if not orthant.is_bounded(rest) or not orthant.is_bounded(rest**-1) or orthant.weak_sign(found.size.exponent) < 0:
        return None
    return found.size.exponent


def _decay(falling: list[Term], orthant: Orthant) -> Decay:
    known = [orthant.size(part) for part in falling if orthant.estimate(part).exact]
    slow = [s for s in known if s.logs and s.exponent is ZERO and all(surely(p, orthant.context) for _, p in s.logs)]
    size = orthant.total([orthant.one, *(s.algebraic_part if s in slow else s for s in known)])
    size = orthant.total([size, *(orthant.beside(part, size) for part in falling if not orthant.estimate(part).exact)])
    if not size.is_algebraic:
        raise Refusal("an exponent is not comparable to a product of powers")
    return Decay(size, tuple(s for s in slow if not orthant.is_bounded(s / size)))


def _decay_or_growth(parts: list[Term], walls: list[Size], orthant: Orthant) -> Decay | Ray:
    """The decay of R, if the parts add up to -R + G, with R ≥ 0 and G ≤ εR + C; or else a ray where G outgrows R."""
    context = orthant.context
    parts = [part for part in parts if not orthant.is_below(part, orthant.one)]
    falling = [part for part in parts if not orthant.estimate(part).signs & POSITIVE]
    others = [part for part in parts if part not in falling]
    steep = {part: inner for part in falling if (inner := _inner_exponent(part, orthant)) is not None}
    decay = _decay([steep.get(part, part) for part in falling], orthant)
    if not others:
        return decay
    doubtful = [orthant.obstacle(part) for part in others if not orthant.estimate(part).is_settled]
    growth = orthant.bound([ONE, *others])
    if growth is not None and growth.exponent is ZERO:
        fan = fan_of((decay.size, growth, *walls), context)
        rays = within(walls, fan, context)
        leads = {ray: scalar(growth.slope(fan, ray) - decay.size.slope(fan, ray)) for ray in rays}
        rising = [ray for ray in rays if not all(is_null(s.slope(fan, ray)) for s in (growth, *dict(growth.logs)))]
        if all(surely(-leads[ray], context, strictly=True) for ray in rising):
            return decay
        if not doubtful and not steep and growth.is_algebraic:
            for ray in rising:
                if scalar_sign(leads[ray], context) > 0:
                    return ray
    raise doubtful[0] if doubtful else Crossing(add(*parts))


def decay_or_growth(exponent: Term, walls: list[Size], orthant: Orthant) -> Decay | Ray:
    obstacles: list[Refusal] = []
    for parts in _groupings(exponent, orthant):
        try:
            return _decay_or_growth(parts, walls, orthant)
        except Refusal as obstacle:
            if len(parts) < 2 or not isinstance(obstacle, Crossing) or obstacle.term is not add(*parts):
                obstacles.append(obstacle)
            if isinstance(obstacle, Undetermined):
                break
    curable = (obstacle for obstacle in obstacles if isinstance(obstacle, Crossing | Undetermined))
    raise next(curable, obstacles[0] if obstacles else Crossing(exponent))
