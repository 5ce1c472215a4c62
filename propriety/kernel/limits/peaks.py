"""Mass that gathers at a point, or that leaves every compact set. The theorems are proved in docs/theory/limits.md."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from typing import Literal, NamedTuple

from propriety.kernel.analysis.calculus import derivative
from propriety.kernel.analysis.domains import (
    require_almost_everywhere,
    require_continuous,
    require_defined,
    require_locally_bounded,
    require_smooth,
)
from propriety.kernel.analysis.simplify import sign_equivalent, simplify
from propriety.kernel.asymptotics.expansion import Expander
from propriety.kernel.asymptotics.monomials import ratio
from propriety.kernel.asymptotics.series import Vanishes, oscillates
from propriety.kernel.claims import End, Germ, Integral, Mass, Variable
from propriety.kernel.context import Context
from propriety.kernel.functions.gamma import gamma
from propriety.kernel.limits.algebra import factored, reduced
from propriety.kernel.limits.approach import Approach
from propriety.kernel.limits.envelopes import fixed_and_moving, logarithm_of_product, uniform_limit
from propriety.kernel.limits.families import (
    Escape,
    Measures,
    Peak,
    Space,
    Vague,
    approach_of,
    eventually_inside,
    limit_germs,
    point_mass,
)
from propriety.kernel.limits.memory import once
from propriety.kernel.limits.vague import parts_of
from propriety.kernel.limits.values import law_of, moment, total
from propriety.kernel.multivariate.factoring import magnitude
from propriety.kernel.refusals import Refusal, TooShallow
from propriety.kernel.structure import mass_of
from propriety.kernel.theorem import Theorem, premise, rule
from propriety.kernel.univariate.intervals import ends, require_inside
from propriety.terms import (
    ZERO,
    E,
    Node,
    Number,
    Relation,
    Symbol,
    Term,
    add,
    base_and_exponent,
    call,
    exp,
    factors,
    mul,
    relation,
    substitute,
    summands,
    transform,
)
from propriety.terms.algebra import separate, separate_sum

PILE_RADIUS = Fraction(1, 64)  # any would do, so long as it does not shrink with the index


class Tilt(NamedTuple):
    """log density = A + speed·(height + o(1)), uniformly on compact sets, beside a continuous factor without the index.

    A is free of the variable, and the speed tends to infinity.
    """

    speed: Term
    height: Term


def _varying(coefficient: Term, monomial: Term, x: Symbol) -> Term:
    """The part of the coefficient whose term may differ from point to point. A phase does not show whether its angle
    has the variable."""
    return add(*(part for part in summands(coefficient) if part.mentions(x) or oscillates(part * monomial)))


@once
def tilt(approach: Approach, family: Measures) -> Tilt | None:
    """None if each compact set eventually has no mass."""
    x, (fixed, moving) = family.x, fixed_and_moving(approach, family)
    within = approach.context.assume(family.space.domain)

    def leading(expander: Expander) -> Tilt:
        series = logarithm_of_product(expander, separate(moving, x)[1])
        varying = {m: _varying(expander.normal(c), m, x) for m, c in series.terms.items()}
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


def _has_no_maximum(context: Context, height: Term, space: Space) -> bool:
    for end in space.open_ends:
        with suppress(Refusal):
            if _rises(context, height, space.variable, end.side):
                return True
        with suppress(Refusal):
            if Approach(context, end).limit(height).direction > 0:
                return True
    return False


@once
def drop_from(approach: Approach, family: Measures, point: Term) -> tuple[Term, Term]:
    """The speed of the tilt, and how far its height is below that at the point, where alone it is greatest."""
    base, x, variable = approach.context, family.x, family.space.variable
    if (found := tilt(approach, family)) is None or point.mentions(approach.index):
        raise Refusal("the family has no peak")
    if all(point is not end.point for end in family.space.closed_ends):
        require_inside(base, variable, point)
    drop = simplify(substitute(found.height, {x: point}), base) - found.height
    if not base.assume(family.space.domain, x.differs(point)).entails(drop > 0):
        if x.integer:
            raise Refusal(f"could not tell where {found.height} is greatest")
        apart = base.assume(variable.domain, x.differs(point))
        require_smooth(found.height, x, apart)
        apart.require(derivative(found.height, x) * (x - point) < 0)
    return found.speed, drop


@rule
def tilted(context: Context, family: Measures, point: Term | None) -> Peak | Escape:
    """Let the logarithm of the density be A + s·(h(x) + o(1)) uniformly on compact sets, where s tends to infinity.
    Each compact set is outweighed by a neighbourhood of any point where h is greater. So the measures tend q-vaguely
    to a point mass if h is greatest at just one point, and the mass escapes if h has no maximum."""
    approach = approach_of(context, family)
    if point is not None:
        drop_from(approach, family, point)
        return Peak(family, point)
    if (found := tilt(approach, family)) and not _has_no_maximum(approach.context, found.height, family.space):
        raise Refusal(f"could not tell where {found.height} is greatest")
    return Escape(family)


def beside_peak(approach: Approach, family: Measures, point: Term, order: Term) -> Term:
    """What is left of the moving factors once s^(1/k)·exp(s·(h(x) - h(p))) is taken out."""
    speed, drop = drop_from(approach, family, point)
    return fixed_and_moving(approach, family)[1] * exp(speed * drop) * speed ** (-1 / order)


def sides_of(space: Space, point: Term) -> list[End]:
    at_ends = [end for end in space.closed_ends if end.point is point]
    return at_ends or [End(space.variable.symbol, point, side) for side in (-1, 1)]


@rule
def laplace(context: Context, family: Measures, point: Term, order: Term, scale: Term) -> Vague:
    """Let h be greatest at p alone, and on each side be h(p) - c·|x - p|^k·(1 + o(1)). As s tends to infinity,
    s^(1/k)·exp(s·(h(x) - h(p))) tends vaguely to the point mass at p, with the weight Γ(1 + 1/k)/c^(1/k) from each
    side. A factor that converges uniformly on compact sets to a continuous function adds its value at p."""
    approach, x = approach_of(context, family), family.x
    if not isinstance(order, Number) or order.value <= 0:
        raise Refusal("the order of a peak must be a positive number")
    approach.require_positive(scale, x)
    base, area = approach.context, []
    for end in sides_of(family.space, point):
        drop = drop_from(approach, family, point)[1]
        steepness = Approach(base, end).proportion(drop, ((x - point) * end.side) ** order)
        area.append(gamma(1 + 1 / order) * steepness ** (-1 / order))
    level = uniform_limit(approach, beside_peak(approach, family, point, order) / scale, family.space)
    value = simplify(substitute(call("Abs", fixed_and_moving(approach, family)[0]) * level, {x: point}), base)
    weight = reduced(value * add(*area), base) if base.decide(value > 0) else ZERO
    return Vague(family, scale, point_mass(point, weight))


def _concentrated(approach: Approach, family: Measures, point: Term, mass: Term, exact: bool = True) -> Vague:
    """Normalised, the measures tend weakly to the point mass. Their totals are asymptotic to `mass`."""
    approach.context.require(family.space.contains(point))
    return Vague(family, mass, point_mass(point), exact, tight=True)


def summary(approach: Approach, family: Measures, order: Literal[0, 1, 2]) -> Term:
    """The total mass, the mean or the variance, for all late values of the index."""
    if family.atoms:
        raise Refusal("the rule is for a density")
    near, variable = approach.near(family.density, variables=family.bound_symbols()), family.space.variable
    density = simplify(family.density, near.assume(variable.domain))
    if order:
        return moment(near, density, variable, order)
    return reduced(magnitude(law_of(near, density, variable).value, near), near)


def is_an_end(context: Context, variable: Variable, point: Term) -> bool:
    return any(b is not None and context.entails(point.equals(b)) for b in (variable.lower, variable.upper))


@rule
def by_markov(context: Context, family: Measures) -> Vague:
    """By Markov's inequality, laws tend weakly to a point mass if their means tend to an end of the space, or if their
    means converge and their variances tend to zero."""
    approach, variable = approach_of(context, family), family.space.variable
    point = approach.finite_limit(summary(approach, family, 1))
    if not is_an_end(approach.context, variable, point):
        approach.context.require(approach.finite_limit(summary(approach, family, 2)).equals(0))
    approach.require_positive(mass := summary(approach, family, 0))
    return _concentrated(approach, family, point, mass)


@once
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
def by_rescaling(context: Context, family: Measures, centre: Term, width: Term, shape: Theorem[Mass]) -> Vague:
    """If g is integrable, the centre converges within the space and the width tends to zero, then the laws that are
    proportional to g((x - centre)/width) tend weakly to the point mass at the limit of the centre."""
    approach = approach_of(context, family)
    size, integral = rescaled(approach, family, centre, width)
    approach.require_positive(size)
    approach.context.require(mass_of(integral, shape, approach.context).proper)
    point = approach.finite_limit(centre)
    with suppress(Refusal):
        approach.context.assume(integral.domain).require(integral.density >= 0)
        area = reduced(total(approach.context, integral.density, integral.variables[0]), approach.context)
        return _concentrated(approach, family, point, size * area)
    return _concentrated(approach, family, point, size, exact=False)


def weight_and_rest(approach: Approach, family: Measures) -> tuple[Term, Term]:
    """The factors that are free of the index, with such terms of an exponential, and what is left."""
    fixed, moving = fixed_and_moving(approach, family)
    exponents = (exponent for base, exponent in map(base_and_exponent, factors(moving)) if base is E)
    part = exp(separate_sum(add(*exponents), approach.index)[0])
    return fixed * part, moving / part


@rule
def reweighted(context: Context, family: Measures, theorem: Theorem[Vague]) -> Vague:
    """Measures that are tight, and tend to a point mass, still do after they are weighted by a bounded continuous
    function that is not zero at the point."""
    approach, claim = approach_of(context, family), premise(theorem, Vague, context)
    base, variable = approach.context, family.space.variable
    weight, moving = weight_and_rest(approach, family)
    if claim.subject != replace(family, density=moving):
        raise Refusal("a premise is about something else")
    if not claim.tight or claim.limit.densities or len(claim.limit.atoms) != 1:
        raise Refusal("the measures are not shown to gather at one point")
    require_continuous(weight, family.x, base.assume(variable.domain))
    at_ends = {end.point: Approach(base, end).finite_limit(weight) for end in ends(variable)}
    if (point := claim.limit.atoms[0].point) not in at_ends:
        require_inside(base, variable, point)
    value = simplify(call("Abs", at_ends[point] if point in at_ends else substitute(weight, {family.x: point})), base)
    base.require(value > 0)
    return replace(claim, subject=family, scale=claim.scale * value)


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
    """Let the measures be finite on one neighbourhood of a point, and without the point let them, at one scale, tend
    vaguely to a measure that is infinite near it. By Fatou's lemma they tend q-vaguely to the point mass there."""
    approach, infinite = approach_of(context, family), list[Germ]()
    claims = [premise(inner, Vague, context) for inner, _ in sides]
    parts = punctured(approach, family, point)
    if [claim.subject for claim in claims] != [part for part, _ in parts] or len({c.scale for c in claims}) != 1:
        raise Refusal("the premises must be about the sides of the point, at one scale")
    for claim, (part, end), (_, each) in zip(claims, parts, sides, strict=True):
        beside = eventually_inside(approach, part).assume((family.x - point) * end.side < PILE_RADIUS)
        require_locally_bounded(simplify(family.density, beside), family.x, beside)  # no pole moves towards the point
        approach.require_mass(Germ(family.density, end), each, lambda mass: mass.finite)
        infinite += (germ for germ in limit_germs(claim) if germ.end == end)
    if premise(limit, Mass, approach.context).subject not in infinite:
        raise Refusal("a premise is about something else")
    approach.context.require(limit.claim.infinite)
    return Peak(family, point, claims[0].scale)
