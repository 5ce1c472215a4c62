"""A problem as the user stated it."""

from dataclasses import dataclass

from propriety.kernel.analysis.domains import (
    require_almost_everywhere,
    require_defined,
    require_meaningful,
    without_boundary,
)
from propriety.kernel.claims import Family, Holds, Integral, Mass, Reduction, Subject, Variable
from propriety.kernel.context import Context
from propriety.kernel.refusals import Refusal
from propriety.kernel.structure import check_parametric, with_lemmas
from propriety.kernel.theorem import Theorem, premise, rule
from propriety.terms import FALSE, Condition, Symbol, Term, canonical, is_integer


@dataclass(frozen=True)
class Posterior(Subject):
    """A density over variables. Its mass is the integral of the density, times 1 + |moment| if there is one.

    Every term, the bounds included, is as it was written, so that its domain can still be read. The mass exists only
    where the density is defined and nonnegative almost everywhere. The bounds of a summed variable are whole numbers.
    """

    density: Term
    variables: tuple[Variable, ...]
    moment: Term | None = None

    def bound_symbols(self) -> frozenset[Symbol]:
        return frozenset(variable.symbol for variable in self.variables)


@dataclass(frozen=True)
class Verdict:
    """Where the subject's mass is finite and not zero, and where it is not."""

    subject: Subject
    proper: Condition
    improper: Condition

    @property
    def undecided(self) -> Condition:
        return ~self.proper & ~self.improper


def canonical_variable(variable: Variable) -> Variable:
    lower, upper = (None if bound is None else canonical(bound) for bound in (variable.lower, variable.upper))
    if variable.summed and not all(bound is None or is_integer(bound) for bound in (lower, upper)):
        raise Refusal(f"the limits of {variable.symbol} are not whole numbers")
    family = variable.family and Family(
        variable.family.index, *map(canonical, (variable.family.lower, variable.family.upper))
    )
    return Variable(variable.symbol, lower, upper, family)


@rule
def well_posed(context: Context, posterior: Posterior, lemmas: tuple[Theorem[Holds], ...]) -> Reduction:
    """If the bounds are defined, and so, almost everywhere, are the moment and a nonnegative density, then the mass is
    the integral of the density plus that of the density times the moment."""
    check_parametric(context, posterior)
    variables = tuple(map(canonical_variable, posterior.variables))
    if len(posterior.bound_symbols()) < len(variables):
        raise Refusal("a variable is integrated twice")
    continuous = frozenset(v.symbol for v in variables if not v.summed)
    inside = context
    for position, (written, variable) in enumerate(zip(posterior.variables, variables, strict=True)):
        if (family := variable.family) and any(
            family.index in part.symbols for part in (inside, family.lower, family.upper)
        ):
            raise Refusal(f"{family.index} is both an index and a parameter")
        limits = (written.family.lower, written.family.upper) if written.family else ()
        for bound in (written.lower, written.upper, *limits):
            if bound is not None:
                if bound.mentions(*(later.symbol for later in variables[position:])):
                    raise Refusal(f"a bound of {variable.symbol} mentions a later variable")
                inside = require_defined(bound, inside, continuous)
        inside = inside.assume(variable.domain)
    inside = with_lemmas(inside, lemmas)
    for lemma in lemmas:
        inside = without_boundary(~lemma.claim.condition, inside, continuous)
    inside = require_defined(posterior.density, inside, continuous)
    density = canonical(posterior.density)
    inside = require_almost_everywhere(density >= 0, inside, continuous)
    parts = [Integral(density, variables)]
    if posterior.moment is not None:
        require_defined(posterior.moment, inside, continuous)
        parts.append(Integral(density * canonical(posterior.moment), variables))
    return Reduction(posterior, "equal", tuple(parts))


def _implied(context: Context, known: Mass | Verdict, proper: Condition, improper: Condition) -> Verdict:
    check_parametric(context, known.subject)
    for stated, proved in ((proper, known.proper), (improper, known.improper)):
        if stated.mentions(*known.subject.bound_symbols()):
            raise Refusal("the conclusion mentions a variable of integration")
        if stated is not FALSE and stated is not proved:
            context.require(~stated | proved)
    return Verdict(known.subject, proper, improper)


@rule
def conclude(context: Context, theorem: Theorem[Mass], proper: Condition, improper: Condition) -> Verdict:
    """A finite and positive mass is proper, and an infinite or zero one is not."""
    return _implied(context, premise(theorem, Mass, context), proper, improper)


@rule
def weaken(context: Context, theorem: Theorem[Verdict], proper: Condition, improper: Condition) -> Verdict:
    """Each condition of a verdict may be replaced by one that implies it."""
    known = premise(theorem, Verdict, context)
    for stated, proved in ((proper, known.proper), (improper, known.improper)):
        if stated is not FALSE and stated is not proved:
            require_meaningful(proved, context)
    return _implied(context, known, proper, improper)
