"""Vague limits of scaled measures. The theorems are proved in docs/theory/limits.md."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from typing import Any

from propriety.kernel.analysis.domains import require_continuous
from propriety.kernel.analysis.simplify import simplify
from propriety.kernel.claims import Mass, Variable
from propriety.kernel.context import Context
from propriety.kernel.limits.algebra import are_equal, reduced
from propriety.kernel.limits.approach import Approach
from propriety.kernel.limits.envelopes import envelope, fixed_and_moving, require_finite, uniform_limit
from propriety.kernel.limits.families import (
    Atom,
    Concentration,
    Escape,
    Measure,
    Measures,
    Space,
    Vague,
    approach_of,
    components,
)
from propriety.kernel.refusals import Refusal
from propriety.kernel.theorem import Theorem, premise, rule
from propriety.kernel.univariate.intervals import require_inside
from propriety.terms import ONE, ZERO, Term, base_and_exponent, call, factors, is_integer, substitute
from propriety.terms.algebra import expand, is_zero, linear


def sample_points(variable: Variable) -> Iterator[Term]:
    lower, upper = variable.lower, variable.upper
    if lower is not None and upper is not None and not variable.summed:
        yield from (lower + (upper - lower) * Fraction(k, 7) for k in (3, 5, 1))
    elif lower is not None or upper is None:
        yield from ((ZERO if lower is None else lower) + k for k in (1, 2, 3, 0))
    else:
        yield from (upper - k for k in (1, 2, 3, 0))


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
    the space are at most one integrable function, then the scaled measures converge vaguely."""
    approach, variable = approach_of(context, family), family.space.variable
    approach.require_positive(scale, family.x)
    fixed, moving = fixed_and_moving(approach, family)
    inside = approach.context.assume(variable.domain)
    limit = uniform_limit(approach, moving / scale, Space(variable)) if fixed is not ZERO else ZERO
    if not variable.summed:
        require_continuous(fixed, family.x, inside)
    germs = [envelope(approach, family, scale, end, slack) for end in family.space.closed_ends]
    require_finite(approach, germs, masses)
    if limit is ZERO:
        return Vague(family, scale, Measure())
    _require_not_null(approach.context, fixed, variable)
    return Vague(family, scale, Measure(((variable, simplify(call("Abs", fixed) * limit, inside)),)))


def sole_atom(approach: Approach, family: Measures) -> Atom:
    """The one atom of a family, or of a sum with one term. Its weight is eventually positive, or is ZERO."""
    variable = family.space.variable
    if variable.summed and variable.lower is not None and variable.lower is variable.upper and not family.atoms:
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
    """The limit of an atom's position, or None if it leaves every compact set."""
    direction, point = approach.limit(atom.point)
    return None if direction or not approach.context.decide(space.contains(point)) else point


@rule
def of_atom(context: Context, family: Measures) -> Vague:
    """Point masses whose positions converge within the space tend to the point mass at the limit."""
    approach = approach_of(context, family)
    atom = sole_atom(approach, family)
    if atom.weight is ZERO or (point := resting_point(approach, family.space, atom)) is None:
        raise Refusal("the atom vanishes, or leaves the space")
    return Vague(family, atom.weight, Measure(atoms=(Atom(point, ONE),)))


@rule
def without_atom(context: Context, family: Measures) -> Escape:
    """A point mass that has no weight, or that leaves every compact set, eventually gives such a set no mass."""
    approach = approach_of(context, family)
    atom = sole_atom(approach, family)
    if atom.weight is not ZERO and resting_point(approach, family.space, atom) is not None:
        raise Refusal("the atom stays within a compact set")
    return Escape(family)


@rule
def of_departed_atom(context: Context, family: Measures, scale: Term) -> Vague:
    """A point mass that has no weight, or that leaves every compact set, tends vaguely to zero at any scale."""
    without_atom(context, family)
    approach_of(context, family).require_positive(scale, family.x)
    return Vague(family, scale, Measure())


@rule
def of_concentration(context: Context, theorem: Theorem[Concentration]) -> Vague:
    """Weak convergence to a point of the space is vague convergence."""
    claim = premise(theorem, Concentration, context)
    approach_of(context, claim.subject).context.require(claim.subject.space.contains(claim.point))
    return Vague(claim.subject, claim.mass, Measure(atoms=(Atom(claim.point, ONE),)), claim.exact)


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
    atoms = () if limit is ZERO else (Atom(point, simplify(substitute(limit, {family.x: point}), approach.context)),)
    return Vague(family, scale, Measure(atoms=atoms))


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
    kept: list[Vague] = []
    for claim in _claims_on_parts(context, family, point, parts, Vague):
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
    return Vague(family, scale, Measure(densities, tuple(Atom(*item) for item in weights.items())), exact)


def outweighs(approach: Approach, part: Measures, scale: Term) -> bool:
    """Whether the part's density, divided by the scale, tends to infinity almost everywhere."""
    if part.atoms or (part.x.integer and part.space.variable.lower is part.space.variable.upper is not None):
        return False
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
