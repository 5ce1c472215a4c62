"""Mass that gathers at a point, or that leaves every compact set. The theorems are proved in docs/theory/limits.md."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from propriety.kernel.analysis.calculus import derivative
from propriety.kernel.analysis.domains import (
    require_almost_everywhere,
    require_continuous,
    require_defined,
    require_smooth,
)
from propriety.kernel.analysis.simplify import sign_equivalent, simplify
from propriety.kernel.asymptotics.expansion import Expander
from propriety.kernel.asymptotics.monomials import ratio
from propriety.kernel.asymptotics.series import Vanishes, oscillates
from propriety.kernel.claims import End, Germ, Integral, Mass, Variable
from propriety.kernel.context import Context
from propriety.kernel.limits.algebra import factored, reduced
from propriety.kernel.limits.approach import Approach
from propriety.kernel.limits.envelopes import fixed_and_moving, logarithm_of_product
from propriety.kernel.limits.families import (
    Concentration,
    Escape,
    Measures,
    Peak,
    Space,
    Vague,
    approach_of,
    limit_germs,
)
from propriety.kernel.limits.vague import parts_of
from propriety.kernel.limits.values import law_of, mean_and_variance, total
from propriety.kernel.multivariate.factoring import magnitude
from propriety.kernel.refusals import Refusal, TooShallow
from propriety.kernel.structure import mass_of
from propriety.kernel.theorem import Theorem, premise, rule
from propriety.kernel.univariate.intervals import require_inside
from propriety.terms import ZERO, Node, Relation, Term, call, mul, relation, substitute, transform
from propriety.terms.algebra import separate, separate_sum


class Tilt(NamedTuple):
    """log density = A + speed·(height + o(1)), uniformly on compact sets, beside a continuous factor without the index.

    A is free of the variable, and the speed tends to infinity.
    """

    speed: Term
    height: Term


def tilt(approach: Approach, family: Measures) -> Tilt | None:
    """None if each compact set eventually has no mass."""
    x, (fixed, moving) = family.x, fixed_and_moving(approach, family)
    within = approach.context.assume(family.space.domain)

    def leading(expander: Expander) -> Tilt:
        series = logarithm_of_product(expander, separate(moving, x)[1])
        varying = {m: separate_sum(expander.normal(c), x)[1] for m, c in series.terms.items()}
        if any(monomial.mentions(x) for monomial in series.monomials):
            raise Refusal("the order of the logarithm of the density varies from point to point")
        if not (varying := {m: c for m, c in varying.items() if c is not ZERO}):
            raise TooShallow("no term depends on the point")
        speed, height, _ = expander.dominant(varying)
        if any(expander.growth(ratio(error, speed)) >= 0 for error in series.errors):
            raise TooShallow("the remainder is too large")
        if expander.growth(speed) <= 0 or oscillates(height * speed):
            raise Refusal("the ratios of the densities at two points stay bounded")
        return Tilt(approach.function(speed), height)

    try:
        found = approach.expanding(leading, within, x) if fixed is not ZERO else None
    except Vanishes:
        return None
    if found is not None:
        approach.require_eventually(separate(moving, x)[0].differs(0))
        if not x.integer:
            require_continuous(fixed, x, within)
        require_almost_everywhere(fixed.differs(0), within, frozenset(() if x.integer else (x,)))
    return found


def _rises(context: Context, height: Term, variable: Variable, side: int) -> bool:
    """Whether the height rises strictly towards the lower end, for side 1, or the upper one."""
    x, inside = variable.symbol, context.assume(variable.domain)
    if x.integer:
        return inside.entails(simplify(substitute(height, {x: x - side}) - height, inside) > 0)
    require_smooth(height, x, inside)
    return inside.entails(derivative(height, x) * side < 0)


@rule
def drifts(context: Context, family: Measures) -> Escape:
    """Let the logarithm of the density be A + s·(h(x) + o(1)) uniformly on compact sets, where s tends to infinity. If
    h has no maximum, then each compact set is outweighed by a neighbourhood of a point where h is greater."""
    approach = approach_of(context, family)
    if (found := tilt(approach, family)) is None:
        return Escape(family)
    for end in family.space.open_ends:
        with suppress(Refusal):
            if _rises(approach.context, found.height, family.space.variable, end.side):
                return Escape(family)
        with suppress(Refusal):
            if Approach(approach.context, end).limit(found.height).direction > 0:
                return Escape(family)
    raise Refusal(f"could not tell where {found.height} is greatest")


@rule
def peaks(context: Context, family: Measures, point: Term) -> Peak:
    """Let the logarithm of the density be A + s·(h(x) + o(1)) uniformly on compact sets, where s tends to infinity. If
    h is greatest at just one point, then the measures tend q-vaguely to the point mass there."""
    approach, x, variable = approach_of(context, family), family.x, family.space.variable
    base = approach.context
    if (found := tilt(approach, family)) is None or point.mentions(approach.index):
        raise Refusal("the family has no peak")
    if all(point is not end.point for end in family.space.closed_ends):
        require_inside(base, variable, point)
    elsewhere = base.assume(family.space.domain, x.differs(point))
    if not elsewhere.entails(found.height < simplify(substitute(found.height, {x: point}), base)):
        if x.integer:
            raise Refusal(f"could not tell where {found.height} is greatest")
        apart = base.assume(variable.domain, x.differs(point))
        require_smooth(found.height, x, apart)
        apart.require(derivative(found.height, x) * (x - point) < 0)
    return Peak(family, point)


class Moments(NamedTuple):
    mass: Term
    mean: Term
    variance: Term


def moments(approach: Approach, family: Measures) -> Moments:
    if family.atoms:
        raise Refusal("the rule is for a density")
    near, variable = approach.near(family.density, variables=family.bound_symbols()), family.space.variable
    density = simplify(family.density, near.assume(variable.domain))
    mass = reduced(magnitude(law_of(near, density, variable).value, near), near)
    return Moments(mass, *mean_and_variance(near, density, variable))


@rule
def by_markov(context: Context, family: Measures) -> Concentration:
    """By Markov's inequality, laws tend weakly to a point mass if their means tend to an end of the space, or if their
    means converge and their variances tend to zero."""
    approach, variable = approach_of(context, family), family.space.variable
    mass, mean, variance = moments(approach, family)
    approach.require_positive(mass)
    point = approach.finite_limit(mean)
    if not any(b is not None and approach.context.entails(point.equals(b)) for b in (variable.lower, variable.upper)):
        approach.context.require(approach.finite_limit(variance).equals(0))
    return Concentration(family, point, mass)


def rescaled(approach: Approach, family: Measures, centre: Term, width: Term) -> tuple[Term, Integral]:
    """An s, and an integral of a g without the index, such that width·density(centre + width·x) = s·g(x)."""
    x, variable = family.x, family.space.variable
    if family.atoms or x.integer or centre.mentions(x):
        raise Refusal("the rule is for a density on an interval")
    approach.require_positive(width, x)
    require_defined(centre, approach.near(centre))
    approach.context.require(approach.finite_limit(width).equals(0))
    line = Variable(x, ZERO if centre is variable.lower else None, ZERO if centre is variable.upper else None)
    if line == Variable(x):
        require_inside(approach.context, variable, approach.finite_limit(centre))
    near = approach.near(family.density, width, variables=family.bound_symbols())
    inside = near.assume(line.domain)

    def normalised(node: Node) -> Node | None:
        if isinstance(node, Relation):
            return relation(sign_equivalent(node.term, inside), node.signs)
        return None

    moved = transform(substitute(family.density, {x: centre + width * x}), normalised)
    size, shape = separate(mul(width, factored(moved, inside)), x)
    if shape.mentions(approach.index):
        raise Refusal("the family is not one of location and scale")
    require_defined(shape, approach.context.assume(line.domain), family.bound_symbols())
    return magnitude(size, near), Integral(shape, (line,))


@rule
def by_rescaling(context: Context, family: Measures, centre: Term, width: Term, shape: Theorem[Mass]) -> Concentration:
    """If g is integrable, the centre converges within the space and the width tends to zero, then the laws that are
    proportional to g((x - centre)/width) tend weakly to the point mass at the limit of the centre."""
    approach = approach_of(context, family)
    size, integral = rescaled(approach, family, centre, width)
    approach.require_positive(size)
    approach.context.require(mass_of(integral, shape, approach.context).proper)
    point = approach.finite_limit(centre)
    with suppress(Refusal):
        approach.context.assume(integral.domain).require(integral.density >= 0)
        area = total(approach.context, integral.density, integral.variables[0])
        return Concentration(family, point, size * reduced(area, approach.context))
    return Concentration(family, point, size, exact=False)


@rule
def reweighted(context: Context, family: Measures, theorem: Theorem[Concentration]) -> Concentration:
    """Laws that tend weakly to a point mass still do after they are weighted by a bounded continuous function that is
    not zero at the point."""
    approach, claim = approach_of(context, family), premise(theorem, Concentration, context)
    weight, moving = fixed_and_moving(approach, family)
    if claim.subject != replace(family, density=moving):
        raise Refusal("a premise is about something else")
    space = family.space if approach.context.entails(family.space.contains(claim.point)) else family.space.closure
    require_continuous(weight, family.x, approach.context.assume(space.domain))
    for end in space.open_ends:
        Approach(approach.context, end).finite_limit(weight)
    value = simplify(call("Abs", substitute(weight, {family.x: claim.point})), approach.context)
    approach.context.require(value > 0)
    return Concentration(family, claim.point, claim.mass * value, claim.exact)


def punctured(approach: Approach, family: Measures, point: Term) -> list[tuple[Measures, End]]:
    """The density on each side of a point of the space, without that point, and the end that it leaves open."""
    at_ends = [(family, end.side) for end in family.space.closed_ends if end.point is point]
    if family.atoms or family.x.integer:
        raise Refusal("the rule is for a density on an interval")
    sides = at_ends or zip(parts_of(approach, family, point), (-1, 1), strict=True)
    return [
        (replace(part, space=Space(part.space.variable, part.space.closed - {side})), End(family.x, point, side))
        for part, side in sides
    ]


@rule
def piles_up(
    context: Context,
    family: Measures,
    point: Term,
    sides: tuple[tuple[Theorem[Vague], Theorem[Mass]], ...],
    limit: Theorem[Mass],
) -> Peak:
    """Let the measures be finite near a point, and without it let them, at one scale, tend vaguely to a measure that is
    infinite near it. By Fatou's lemma they tend q-vaguely to the point mass there."""
    approach, infinite = approach_of(context, family), list[Germ]()
    claims = [premise(inner, Vague, context) for inner, _ in sides]
    parts = punctured(approach, family, point)
    if [claim.subject for claim in claims] != [part for part, _ in parts] or len({c.scale for c in claims}) != 1:
        raise Refusal("the premises must be about the sides of the point, at one scale")
    for claim, (_, end), (_, each) in zip(claims, parts, sides, strict=True):
        approach.require_context(each.context, family.x)
        if not each.context.entails(finite := mass_of(Germ(family.density, end), each, each.context).finite):
            approach.require_eventually(finite)
        infinite += (germ for germ in limit_germs(claim) if germ.end == end)
    if premise(limit, Mass, approach.context).subject not in infinite:
        raise Refusal("a premise is about something else")
    approach.context.require(limit.claim.infinite)
    return Peak(family, point)
