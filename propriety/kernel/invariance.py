"""Whether a prior is unchanged by shifts or rescalings of one variable."""

from dataclasses import dataclass
from typing import Literal

from propriety.kernel.analysis.calculus import derivative
from propriety.kernel.analysis.domains import require_continuous, require_defined, require_smooth
from propriety.kernel.analysis.simplify import simplify
from propriety.kernel.claims import Mass, Variable
from propriety.kernel.context import Context
from propriety.kernel.problem import Posterior, canonical_variable
from propriety.kernel.refusals import Refusal
from propriety.kernel.structure import check_parametric
from propriety.kernel.theorem import Theorem, premise, rule
from propriety.terms import FALSE, TRUE, ZERO, Condition, Symbol, Term, all_of, canonical, is_integer, substitute
from propriety.terms.algebra import expand, factorise

Group = Literal["shifts", "rescalings"]


@dataclass(frozen=True)
class Invariance:
    """The measure is unchanged by every x → x + c, or every x → c·x with c > 0, where `holds`, and not where `fails`.

    If `relative`, each of these maps multiplies it by a constant, whatever the parameters are.
    """

    subject: Posterior
    variable: Symbol
    group: Group
    holds: Condition
    fails: Condition
    relative: bool = False


def _moved(context: Context, prior: Posterior, position: int) -> tuple[Variable, tuple[Variable, ...]]:
    check_parametric(context, prior)
    variables = tuple(map(canonical_variable, prior.variables))
    if not 0 <= position < len(variables) or variables[position].summed or variables[position].family:
        raise Refusal("invariance is about one continuous variable")
    if prior.moment is not None:
        raise Refusal("invariance is about a prior, not a moment")
    return variables[position], variables


def _too_small(variable: Variable, group: Group) -> Condition:
    """Where the range holds no orbit of the group, other than the point 0."""
    if group == "shifts":
        return FALSE if variable.lower is None and variable.upper is None else TRUE
    if variable.lower is None:
        return FALSE if variable.upper is None else variable.upper < 0
    return variable.lower > 0 if variable.upper is None else TRUE


@rule
def not_invariant(
    context: Context, theorem: Theorem[Mass], position: int, group: Group, fails: Condition
) -> Invariance:
    """An invariant measure with a density is zero or infinite, and is zero if its support holds no whole orbit."""
    mass = premise(theorem, Mass, context)
    if not isinstance(prior := mass.subject, Posterior):
        raise Refusal("the premise is not about a prior")
    variable, _ = _moved(context, prior, position)
    small = _too_small(variable, group)
    if fails.mentions(*prior.bound_symbols()):
        raise Refusal("the conclusion mentions a variable of integration")
    small = FALSE if small.mentions(*prior.bound_symbols()) else small
    context.require(~fails | mass.proper | (small & (mass.positive | mass.infinite)))
    return Invariance(prior, variable.symbol, group, FALSE, fails)


def rate_of_change(context: Context, prior: Posterior, position: int, group: Group) -> Term:
    """The derivative of the measure's logarithm along the group: π'/π, or 1 + xπ'/π, for a smooth positive density."""
    variable, variables = _moved(context, prior, position)
    if any(other.family for other in variables):
        raise Refusal("the prior has an indexed variable")
    inside, real = context, [other.symbol for other in variables if not other.summed]
    for written, other in zip(prior.variables, variables, strict=True):
        for bound in (written.lower, written.upper):
            if bound is not None:
                require_defined(bound, inside)
                for symbol in real:  # so that the domain holds a neighbourhood of each of its points
                    require_continuous(canonical(bound), symbol, inside)
        inside = inside.assume(other.domain)
    require_defined(prior.density, inside)
    density, x = canonical(prior.density), variable.symbol
    inside.require(density > 0)
    for symbol in real:
        require_smooth(density, symbol, inside)
    slope = expand(derivative(density, x)) / density
    return simplify(factorise(expand(slope if group == "shifts" else x * slope + 1)), inside)


def _require_inside(context: Context, variables: tuple[Variable, ...], point: tuple[Term, ...]) -> dict[Symbol, Term]:
    symbols = [variable.symbol for variable in variables]
    if len(point) != len(variables) or any(value.mentions(*symbols) for value in point):
        raise Refusal("a point gives each variable a value in the parameters")
    if any(variable.summed and not is_integer(value) for variable, value in zip(variables, point, strict=True)):
        raise Refusal("a summed variable takes whole values")
    for value in point:
        require_defined(value, context)
    values = dict(zip(symbols, point, strict=True))
    context.require(substitute(all_of(variable.domain for variable in variables), values))
    return values


@rule
def by_rate(
    context: Context, prior: Posterior, position: int, group: Group, points: tuple[tuple[Term, ...], ...]
) -> Invariance:
    """A smooth positive density gives a measure that is not invariant if its rate of change is not zero at a point.

    If the domain is a union of orbits and the rate is a constant r, the maps multiply the measure by e^(rc) or c^r.
    """
    rate = rate_of_change(context, prior, position, group)
    variable, variables = _moved(context, prior, position)
    fails: Condition = FALSE
    for point in points:
        fails |= substitute(rate, _require_inside(context, variables, point)).differs(0)
    bounds = [bound for other in variables for bound in (other.lower, other.upper) if bound is not None]
    own = [bound for bound in (variable.lower, variable.upper) if bound is not None]
    whole_orbits = not own or (group == "rescalings" and own == [ZERO])
    relative = (
        whole_orbits
        and not rate.mentions(*prior.bound_symbols())
        and not any(b.mentions(variable.symbol) for b in bounds)
    )
    found = (rate.equals(0) if relative else FALSE, fails)
    holds, fails = (TRUE if context.entails(c) else c if context.allows(c) else FALSE for c in found)
    return Invariance(prior, variable.symbol, group, holds, fails, relative)
