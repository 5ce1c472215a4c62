"""The limit of a family of priors as it was written, and that of its posteriors."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import partial
from itertools import product
from typing import Any

from propriety.kernel.analysis.domains import require_continuous, require_defined
from propriety.kernel.analysis.simplify import simplify
from propriety.kernel.asymptotics.expansion import distance_variable
from propriety.kernel.claims import End, Integral, Mass, Reduction
from propriety.kernel.context import Context
from propriety.kernel.limits.algebra import reduced
from propriety.kernel.limits.approach import Approach
from propriety.kernel.limits.envelopes import uniform_limit
from propriety.kernel.limits.families import (
    Atom,
    Escape,
    Measure,
    Measures,
    Peak,
    Priors,
    Space,
    Vague,
    approach_of,
    is_tight,
    limit_germs,
    point_mass,
    sample_points,
)
from propriety.kernel.limits.vague import runaways
from propriety.kernel.problem import Posterior, canonical_variable
from propriety.kernel.ranges import limits
from propriety.kernel.refusals import Refusal
from propriety.kernel.structure import check_parametric
from propriety.kernel.theorem import Theorem, premise, rule
from propriety.kernel.univariate.intervals import is_occupied
from propriety.terms import ZERO, Condition, Mul, Symbol, Term, all_of, any_of, canonical, is_integer, substitute


@dataclass(frozen=True)
class Posed:
    """For all late values of the index the priors, times the likelihood if there is one, are these measures."""

    subject: Priors
    family: Measures


@dataclass(frozen=True)
class Limit:
    """Priors tend q-vaguely to the measure, and posteriors weakly to it once it is normalised. With a scale, the limit
    is that of the measures as they were written, divided by the scale."""

    subject: Priors
    measure: Measure
    scale: Term | None = None


@dataclass(frozen=True)
class NoLimit:
    """Priors have no q-vague limit. Posteriors exist, and give each compact set a probability that tends to zero, or
    if `partly` is eventually at most some number below 1. If `in_closure`, those sets may hold the finite ends."""

    subject: Priors
    in_closure: bool = True
    partly: bool = False


@dataclass(frozen=True)
class NoPosteriors:
    """For all late values of the index, the prior times the likelihood has a mass that is zero or infinite."""

    subject: Priors


def density_as_written(priors: Priors) -> Posterior:
    written = priors.written
    density = written.density if priors.likelihood is None else Mul((written.density, priors.likelihood))
    return Posterior(density, (written.space.variable, *priors.others))


def _require_density(approach: Approach, priors: Priors, density: Theorem[Reduction]) -> None:
    approach.require_context(density.context, *priors.bound_symbols())
    reduction = premise(density, Reduction, density.context)
    if density.rule != "problem.well_posed" or reduction.subject != density_as_written(priors):
        raise Refusal("a premise is about something else")


@rule
def jointly(context: Context, priors: Priors, density: Theorem[Reduction], scale: Term) -> Limit:
    """Scaled densities in several variables converge vaguely on an open set if they converge uniformly on its compact
    subsets to a function that is continuous and not zero."""
    check_parametric(context, priors)
    written, symbols, approach = priors.written, priors.bound_symbols(), Approach(context, priors.written.end)
    _require_density(approach, priors, density)
    first, *others = variables = tuple(map(canonical_variable, density_as_written(priors).variables))
    if written.atoms or written.space.closed or priors.likelihood is not None or approach.index in symbols:
        raise Refusal("in several variables, only the limit of densities on an open set is known")
    if any(variable.family or variable.domain.mentions(approach.index) for variable in variables):
        raise Refusal("in several variables, the space must be fixed and of a fixed dimension")
    approach.require_positive(scale, *symbols)
    inside = approach.context
    for variable in variables:
        for bound, x in product(limits(variable), symbols):
            require_continuous(bound, x, inside)
        inside.require(is_occupied(variable))
        inside = inside.assume(variable.domain)
    limit = uniform_limit(approach, canonical(written.density) / scale, Space(first), *others)
    if limit is ZERO:
        raise Refusal("the limit is zero")
    return Limit(priors, Measure(((first, limit),)), scale)


@rule
def well_posed(context: Context, priors: Priors, density: Theorem[Reduction]) -> Posed:
    """For all late values of the index, the density is defined and nonnegative almost everywhere, and each atom is in
    the space and has a nonnegative weight."""
    written, x = priors.written, priors.written.x
    space = Space(canonical_variable(written.space.variable), written.space.closed)
    approach = approach_of(context, replace(written, space=space))
    _require_density(approach, priors, density)
    if priors.others:
        raise Refusal("the rule is for one variable")
    atoms = []
    for atom in written.atoms:
        require_defined(atom.point, approach.near(atom.point))
        point, weight = canonical(atom.point), atom.weight
        if priors.likelihood is not None:
            near = approach.near(atom.point, priors.likelihood, variables=frozenset((x,)))
            require_defined(priors.likelihood, near.assume(x.equals(point)))
            weight = Mul((weight, substitute(canonical(priors.likelihood), {x: point})))
        require_defined(atom.weight, near := approach.near(weight))
        atoms.append(Atom(point, simplify(canonical(weight), near)))
        approach.require_eventually(space.contains(point) & (atoms[-1].weight >= 0))
    return Posed(priors, Measures(space, written.end, canonical(density_as_written(priors).density), tuple(atoms)))


def _about(context: Context, posed: Theorem[Posed], theorem: Theorem[Any]) -> tuple[Priors, Any]:
    """The priors, and the claim of a premise about their measures. Posteriors may be taken on the closure."""
    problem = premise(posed, Posed, context)
    claim: Any = premise(theorem, object, context)
    family = problem.family
    on_closure = problem.subject.likelihood is not None and claim.subject == replace(family, space=family.space.closure)
    if claim.subject != family and not on_closure:
        raise Refusal("a premise is about something else")
    return problem.subject, claim


@rule
def converges(context: Context, posed: Theorem[Posed], theorem: Theorem[Vague | Peak]) -> Limit:
    """Priors tend q-vaguely to a measure that is not zero if positive multiples of them tend to it vaguely. If such
    multiples of prior times likelihood are also tight, their total masses converge, and so do the posteriors."""
    priors, claim = _about(context, posed, theorem)
    if not isinstance(claim, Vague | Peak) or (isinstance(claim, Vague) and claim.limit.is_zero):
        raise Refusal("the limit is zero")
    if priors.likelihood is not None and not is_tight(claim):
        raise Refusal("the posteriors are not shown to be tight")
    if isinstance(claim, Peak):
        return Limit(priors, point_mass(claim.point))
    return Limit(priors, claim.limit, claim.scale if claim.exact else None)


def whole_density(family: Measures) -> Integral:
    return Integral(family.density, (family.space.variable,))


def are_proper(family: Measures, density: Mass) -> Condition:
    return density.finite & (density.positive | any_of(atom.weight > 0 for atom in family.atoms))


def are_improper(family: Measures, density: Mass) -> Condition:
    return density.infinite | (density.zero & all_of(atom.weight <= 0 for atom in family.atoms))


@rule
def no_posteriors(context: Context, posed: Theorem[Posed], total: Theorem[Mass]) -> NoPosteriors:
    """There is no posterior unless the prior times the likelihood has a finite and positive mass."""
    problem = premise(posed, Posed, context)
    if problem.subject.likelihood is None:
        raise Refusal("a prior need not be proper")
    family = problem.family
    approach_of(context, family).require_mass(whole_density(family), total, partial(are_improper, family))
    return NoPosteriors(problem.subject)


@rule
def diverges(
    context: Context,
    posed: Theorem[Posed],
    theorem: Theorem[Escape | Vague],
    total: Theorem[Mass] | None = None,
    infinite: Theorem[Mass] | None = None,
) -> NoLimit:
    """If each compact set is eventually null or outweighed by another, then any vague limit of multiples is zero.
    Posteriors, if they exist, then leave each compact set. They also do if the scaled measures tend vaguely to an
    infinite one, by Fatou's lemma, or if an atom leaves that outweighs the scale. Such an atom takes a part of the
    mass with it if it is of the order of the scale."""
    priors, claim = _about(context, posed, theorem)
    if not isinstance(claim, Escape) and not (isinstance(claim, Vague) and priors.likelihood is not None):
        raise Refusal("the mass is not shown to escape")
    if priors.likelihood is None:
        return NoLimit(priors)
    if total is None:
        raise Refusal("the posteriors are not shown to exist")
    approach, family = approach_of(context, claim.subject), claim.subject
    approach.require_mass(whole_density(family), total, partial(are_proper, family))
    found = NoLimit(priors, in_closure=family.space == family.space.closure)
    if isinstance(claim, Escape):
        return found
    if infinite is not None:
        if premise(infinite, Mass, approach.context).subject not in limit_germs(claim):
            raise Refusal("a premise is about something else")
        approach.context.require(infinite.claim.infinite)
        return found
    shares = [approach.ratio(weight, claim.scale) for weight in runaways(approach, family)]
    if any(share.direction for share in shares):
        return found
    if not found.in_closure or all(share.value is ZERO for share in shares):
        raise Refusal("no mass is shown to leave")
    return replace(found, partly=True)


def subsequence(context: Context, family: Measures, term: Term, index: Symbol) -> Measures:
    """The family at the values of a term that takes its own index to the same end, as that tends to infinity."""
    old, end = family.end, End(index, None, -1)
    parts = [family.density, family.space.domain, distance_variable(old)]
    parts += (part for atom in family.atoms for part in (atom.point, atom.weight))
    if (
        term.symbols != {index}
        or index in context.symbols
        or index is family.x
        or any(p.mentions(index) for p in parts)
    ):
        raise Refusal("the index of a subsequence must be new")
    approach = Approach(Context(), end)
    require_defined(term, approach.near())
    if approach.limit(distance := substitute(distance_variable(old), {old.variable: term})).direction <= 0:
        raise Refusal(f"{distance} does not tend to infinity")
    if old.variable.integer and not is_integer(term):
        raise Refusal(f"{term} is not a whole number")

    def along(part: Term) -> Term:
        return simplify(substitute(part, {old.variable: term}), approach.near())

    atoms = tuple(Atom(along(atom.point), along(atom.weight)) for atom in family.atoms)
    return Measures(family.space, end, along(family.density), atoms)


def _not_proportional(context: Context, first: Measure, second: Measure) -> bool:
    if len(first.densities) + len(first.atoms) != 1 or len(second.densities) + len(second.atoms) != 1:
        return False
    if first.atoms and second.atoms:
        return context.entails(first.atoms[0].point.differs(second.atoms[0].point))
    if first.atoms or second.atoms:
        return not (*first.densities, *second.densities)[0][0].summed
    (cell, f), (other, g) = first.densities[0], second.densities[0]
    p, q = ({cell.symbol: point} for point in list(sample_points(cell))[:2])
    cross = substitute(f, p) * substitute(g, q) - substitute(f, q) * substitute(g, p)
    inside = substitute(cell.domain & other.domain, p) & substitute(cell.domain & other.domain, q)
    return context.entails(inside) and context.entails(reduced(cross, context).differs(0))


@rule
def oscillates(
    context: Context, posed: Theorem[Posed], index: Symbol, along: tuple[tuple[Term, Theorem[Vague]], ...]
) -> NoLimit:
    """A q-vague limit is unique up to a factor, so there is none if two subsequences have limits that differ by
    more."""
    problem = premise(posed, Posed, context)
    claims = [premise(theorem, Vague, context) for _, theorem in along]
    families = [subsequence(context, problem.family, term, index) for term, _ in along]
    if problem.subject.likelihood is not None or len(along) != 2 or [c.subject for c in claims] != families:
        raise Refusal("the premises are not about two subsequences of the priors")
    if not _not_proportional(approach_of(context, problem.family).context, claims[0].limit, claims[1].limit):
        raise Refusal("the limits of the subsequences may be proportional")
    return NoLimit(problem.subject)
