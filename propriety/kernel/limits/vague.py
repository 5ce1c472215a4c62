"""Vague limits of scaled measures. The theorems are proved in docs/theory/limits.md."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace
from typing import Any

from propriety.kernel.analysis.domains import require_continuous
from propriety.kernel.analysis.simplify import simplify
from propriety.kernel.claims import Germ, Mass, Variable
from propriety.kernel.context import Context
from propriety.kernel.limits.algebra import are_equal, reduced
from propriety.kernel.limits.approach import Approach
from propriety.kernel.limits.envelopes import envelope, fixed_and_moving, require_finite, uniform_limit
from propriety.kernel.limits.families import (
    Atom,
    Escape,
    Measure,
    Measures,
    Peak,
    Space,
    Vague,
    approach_of,
    components,
    is_tight,
    point_mass,
    sample_points,
)
from propriety.kernel.limits.ripples import smoothed
from propriety.kernel.refusals import Refusal
from propriety.kernel.theorem import Theorem, premise, rule
from propriety.kernel.univariate.intervals import require_inside
from propriety.terms import ONE, ZERO, Term, base_and_exponent, call, factors, is_integer, substitute
from propriety.terms.algebra import expand, is_zero, linear


def _require_not_null(context: Context, density: Term, variable: Variable) -> None:
    """The density is continuous, so it is enough that it is not zero at one point."""
    if context.assume(variable.domain).entails(density.differs(0)):
        return
    for point in sample_points(variable):
        at = {variable.symbol: point}
        if context.entails(substitute(variable.domain, at) & simplify(substitute(density, at), context).differs(0)):
            return
    raise Refusal(f"could not prove that {density} is not zero")


@rule
def dominated(
    context: Context, family: Measures, scale: Term, slack: Term | None, masses: tuple[Theorem[Mass], ...]
) -> Vague:
    """If the scaled densities converge uniformly on compact subsets of the interior, and near each end that belongs to
    the space are at most one integrable function, then the scaled measures converge vaguely. By the lemma of Riemann
    and Lebesgue, a trigonometric polynomial that oscillates ever faster counts as its mean."""
    approach, variable = approach_of(context, family), family.space.variable
    approach.require_positive(scale, family.x)
    smooth = smoothed(approach, family)
    fixed, moving = fixed_and_moving(approach, smooth)
    inside = approach.context.assume(variable.domain)
    limit = uniform_limit(approach, moving / scale, Space(variable)) if fixed is not ZERO else ZERO
    if not variable.summed:
        require_continuous(fixed, family.x, inside)
    germs = [envelope(approach, smooth, scale, end, slack) for end in family.space.closed_ends]
    require_finite(approach, germs, masses)
    if limit is ZERO:
        return Vague(family, scale, Measure())
    _require_not_null(approach.context, fixed, variable)
    return Vague(family, scale, Measure(((variable, simplify(call("Abs", fixed) * limit, inside)),)))


def sole_atom(approach: Approach, family: Measures) -> Atom:
    """The one atom of a family, or of a sum with one term. Its weight is eventually positive, or is ZERO."""
    variable = family.space.variable
    if family.space.is_point and variable.lower is not None and not family.atoms:
        weight = substitute(family.density, {family.x: variable.lower})
        atom = Atom(variable.lower, simplify(call("Abs", weight), approach.near(weight)))
    elif family.density is ZERO and len(family.atoms) == 1:
        atom = family.atoms[0]
    else:
        raise Refusal("the family is not a single atom")
    if variable.summed and not is_integer(atom.point):
        raise Refusal(f"{atom.point} is not a whole number")
    approach.require_eventually(family.space.contains(atom.point) & (atom.weight >= 0))
    return atom if approach.eventually(atom.weight > 0) else Atom(atom.point, ZERO)


def resting_point(approach: Approach, space: Space, atom: Atom) -> Term | None:
    """The limit of an atom's position, or None if it has no weight or leaves every compact set."""
    if atom.weight is ZERO:
        return None
    direction, point = approach.limit(atom.point)
    return None if direction or not approach.context.decide(space.contains(point)) else point


@rule
def of_atom(context: Context, family: Measures, scale: Term | None = None) -> Vague | Escape:
    """Point masses whose positions converge within the space tend to the point mass at the limit. If they have no
    weight, or leave every compact set, then each such set is eventually null, and at any scale the limit is zero."""
    approach = approach_of(context, family)
    atom = sole_atom(approach, family)
    if (point := resting_point(approach, family.space, atom)) is not None:
        return Vague(family, atom.weight, point_mass(point), tight=True)
    if scale is None:
        return Escape(family)
    approach.require_positive(scale, family.x)
    return Vague(family, scale, Measure())


def runaways(approach: Approach, family: Measures) -> list[Term]:
    """The weights of the atoms that do not stay in a compact set."""
    atoms = (sole_atom(approach, part) for part in components(approach, family) if part.atoms)
    return [atom.weight for atom in atoms if resting_point(approach, family.space, atom) is None]


def tails(approach: Approach, family: Measures, scale: Term, slack: Term | None) -> list[Germ]:
    """Bounds on each component of the density at each open end."""
    parts = (smoothed(approach, part) for part in components(approach, family) if not part.atoms)
    return [envelope(approach, part, scale, end, slack) for part in parts for end in family.space.open_ends]


@rule
def tight(
    context: Context, theorem: Theorem[Vague | Peak], slack: Term | None, masses: tuple[Theorem[Mass], ...]
) -> Vague | Peak:
    """Scaled measures are tight if near each open end their densities are at most one integrable function, and each
    atom stays in a compact set or has a negligible weight."""
    claim = premise(theorem, object, context)
    if not isinstance(claim, Vague | Peak) or claim.scale is None:
        raise Refusal("no scale is known for the measures")
    approach = approach_of(context, claim.subject)
    if any(approach.ratio(weight, claim.scale) != (0, ZERO) for weight in runaways(approach, claim.subject)):
        raise Refusal("an atom carries mass out of every compact set")
    require_finite(approach, tails(approach, claim.subject, claim.scale, slack), masses)
    return replace(claim, tight=True)


def singular_power(approach: Approach, family: Measures, side: int) -> tuple[Term, Term, Term]:
    """A closed end p, an a and a g such that the density is |x - p|^(a - 1)·g."""
    point = next((end.point for end in family.space.closed_ends if end.side == side), None)
    if point is None:
        raise Refusal("that end is not in the space")
    fixed, moving = fixed_and_moving(approach, family)
    order: Term = ONE
    rest: Term = ONE
    for factor in factors(fixed * moving):
        base, exponent = base_and_exponent(factor)
        line = linear(base, family.x) if base.mentions(family.x) and not exponent.mentions(family.x) else None
        if line and is_zero(line[0] * point + line[1]):
            order, rest = order + exponent, rest * simplify(call("Abs", line[0]), approach.context) ** exponent
        else:
            rest *= factor
    return point, expand(order), rest


@rule
def at_singular_end(context: Context, family: Measures, side: int, scale: Term) -> Vague:
    """If a decreases to 0, and g tends to a continuous limit uniformly on compact sets that may hold the end p, then
    a·|x - p|^(a - 1)·g(x) tends vaguely to that limit's value at p times the point mass there."""
    approach = approach_of(context, family)
    approach.require_positive(scale, family.x)
    point, order, rest = singular_power(approach, family, side)
    approach.require_eventually(order > 0)
    approach.context.require(approach.finite_limit(order).equals(0))
    limit = uniform_limit(approach, rest / (order * scale), family.space)
    return Vague(family, scale, point_mass(point, simplify(substitute(limit, {family.x: point}), approach.context)))


def parts_of(approach: Approach, family: Measures, point: Term | None) -> tuple[Measures, ...]:
    """The components, or else the two sides of a point, each closed there. In a sum it goes with the lower side."""
    if point is None:
        return components(approach, family)
    variable, closed = family.space.variable, family.space.closed
    if family.atoms or point.mentions(approach.index):
        raise Refusal("only a density can be cut, and only at a fixed point")
    require_inside(approach.context, variable, point)
    below = Space(replace(variable, upper=point), closed | {-1})
    above = Space(replace(variable, lower=point + int(variable.summed)), closed | {1})
    return replace(family, space=below), replace(family, space=above)


def _claims_on_parts(
    context: Context, family: Measures, point: Term | None, theorems: tuple[Theorem[Any], ...], kind: type
) -> list[Any]:
    claims: list[Any] = [premise(theorem, kind, context) for theorem in theorems]
    if tuple(claim.subject for claim in claims) != parts_of(approach_of(context, family), family, point):
        raise Refusal("the premises are not about the parts of the family")
    return claims


@rule
def added(
    context: Context, family: Measures, point: Term | None, parts: tuple[Theorem[Vague], ...], scale: Term
) -> Vague:
    """The limit of a sum of measures is the sum of their limits, each weighted by the limit of its scale's share. The
    parts are the terms of the family, or its restrictions to the two sides of a point."""
    approach = approach_of(context, family)
    approach.require_positive(scale, family.x)
    claims = _claims_on_parts(context, family, point, parts, Vague)
    kept: list[Vague] = []
    for claim in claims:
        direction, share = approach.ratio(claim.scale, scale)
        if direction:
            raise Refusal("a part is larger than the scale")
        if share is not ZERO and not claim.limit.is_zero:
            kept.append(replace(claim, limit=claim.limit.times(share)))
    exact = all(claim.exact for claim in kept)
    if not exact and len(kept) > 1:
        raise Refusal("the weight of a point mass has no closed form")
    weights: dict[Term, Term] = {}
    for atom in (atom for claim in kept for atom in claim.limit.atoms):
        at = next((other for other in weights if are_equal(other, atom.point, approach.context)), atom.point)
        weights[at] = reduced(weights.get(at, ZERO) + atom.weight, approach.context)
    densities = tuple(density for claim in kept for density in claim.limit.densities)
    limit = Measure(densities, tuple(Atom(*item) for item in weights.items()))
    return Vague(family, scale, limit, exact, all(map(is_tight, claims)))


def outweighs(approach: Approach, part: Measures, scale: Term) -> bool:
    """Whether the part's density, divided by the scale, tends to infinity almost everywhere."""
    with suppress(Refusal):
        fixed, moving = fixed_and_moving(approach, part)
        variable = part.space.variable
        nowhere_zero = approach.context.assume(variable.domain).entails(fixed.differs(0))
        return nowhere_zero and uniform_limit(approach, scale / moving, Space(variable)) is ZERO
    return False


@rule
def all_escape(
    context: Context, family: Measures, point: Term | None, parts: tuple[Theorem[Escape | Vague], ...]
) -> Escape:
    """The mass of a sum escapes if that of each part does, or is at most a scale which an escaping part outweighs."""
    approach, claims = approach_of(context, family), _claims_on_parts(context, family, point, parts, object)
    escaping = [claim.subject for claim in claims if isinstance(claim, Escape)]
    for claim in claims:
        bounded = isinstance(claim, Vague) and any(outweighs(approach, part, claim.scale) for part in escaping)
        if not bounded and not isinstance(claim, Escape):
            raise Refusal("a part of the mass may stay in a compact set")
    return Escape(family)
