"""Whether a marginal posterior that depends on the data through a statistic could have come from that
statistic's law."""

from __future__ import annotations

from dataclasses import dataclass

from propriety.kernel.analysis.calculus import derivative
from propriety.kernel.analysis.domains import require_defined, require_smooth
from propriety.kernel.analysis.simplify import logarithm, simplify
from propriety.kernel.claims import Integral, Subject, Variable
from propriety.kernel.context import Context
from propriety.kernel.limits.algebra import factored, reduced
from propriety.kernel.limits.approach import Approach
from propriety.kernel.limits.failure import given_values
from propriety.kernel.limits.families import sample_points
from propriety.kernel.limits.formulas import constant_and_shape
from propriety.kernel.limits.tables import checked_density
from propriety.kernel.limits.values import value_of
from propriety.kernel.problem import canonical_variable
from propriety.kernel.refusals import Refusal
from propriety.kernel.structure import check_parametric
from propriety.kernel.theorem import rule
from propriety.kernel.univariate.intervals import ends
from propriety.terms import Symbol, Term, canonical, substitute
from propriety.terms.algebra import as_fraction, factorise, linear, separate


@dataclass(frozen=True)
class Marginalization(Subject):
    """`name` stands for the `statistic` of the data, and `interest` is one of the parameters."""

    law: Term
    prior: Term
    parameters: tuple[Variable, ...]
    data: tuple[Variable, ...]
    interest: Symbol
    name: Symbol
    statistic: Term

    def bound_symbols(self) -> frozenset[Symbol]:
        return frozenset((self.name, *(variable.symbol for variable in (*self.parameters, *self.data))))


@dataclass(frozen=True)
class Marginals:
    """The marginal posterior is proportional to `posterior`, and `law` is the statistic's density on `statistic`.

    `prior` times that law gives the posterior. It is None if no prior does, and `mixed` is then the mixed derivative
    of the logarithm of their ratio.
    """

    subject: Marginalization
    statistic: Variable
    inverse: tuple[Symbol, Term]
    posterior: Term
    law: Term
    prior: Term | None
    mixed: Term


def _change_of_variable(context: Context, subject: Marginalization, datum: Variable) -> tuple[Variable, Term]:
    """The range of the statistic and the datum in terms of it. The context holds the other data fixed."""
    y, z, statistic = datum.symbol, subject.name, canonical(subject.statistic)
    inside = context.assume(datum.domain)
    require_defined(subject.statistic, inside, frozenset(v.symbol for v in subject.data))
    top, bottom = as_fraction(statistic)
    if (line := linear(top - z * bottom, y)) is None:
        raise Refusal(f"could not solve {z} = {statistic} for a datum")
    require_smooth(statistic, y, inside)
    if not (slope := inside.sign(factorise(derivative(statistic, y)))):
        raise Refusal(f"{statistic} does not depend on {y}")
    limits = [Approach(context, end).limit(statistic) for end in ends(datum)][::slope]
    bounds = [None if direction else reduced(value, context) for direction, value in limits]
    if any(bound is not None and bound.mentions(*subject.bound_symbols()) for bound in bounds):
        raise Refusal(f"the range of {z} depends on the other data")
    return Variable(z, bounds[0], bounds[1]), factorise(-line[1] / line[0])


def _is_not_zero(context: Context, term: Term, first: Variable, second: Variable) -> bool:
    for p, q in zip(sample_points(first), reversed(list(sample_points(second))), strict=False):
        at = {first.symbol: p, second.symbol: q}
        inside = context.entails(substitute(first.domain & second.domain, at))
        if inside and context.entails(reduced(substitute(term, at), context).differs(0)):
            return True
    return False


@rule
def compare(context: Context, subject: Marginalization, replaced: Symbol) -> Marginals:
    """Let the marginal posterior p(θ | z) depend on the data through z alone, and the law f(z | θ) of z on θ alone.
    Some prior gives p from f if and only if p/f is a function of θ times a function of z. For smooth positive
    functions on a rectangle, that is so if and only if the mixed derivative of log(p/f) vanishes."""
    check_parametric(context, subject)
    parameters, data = (tuple(map(canonical_variable, group)) for group in (subject.parameters, subject.data))
    theta, z, everything = subject.interest, subject.name, subject.bound_symbols()
    interest = next((v for v in parameters if v.symbol is theta), None)
    datum = next((v for v in data if v.symbol is replaced), None)
    if interest is None or datum is None or len(everything) != len(parameters) + len(data) + 1:
        raise Refusal("the parameter of interest and the datum must be among distinct variables")
    if any(v.family or v.domain.mentions(*everything - {v.symbol}) for v in (*parameters, *data)):
        raise Refusal("the variables must range over a box")
    if interest.summed or datum.summed or subject.statistic.mentions(z, *(v.symbol for v in parameters)):
        raise Refusal("the statistic must be a function of real data, and the parameter of interest must be real")
    if subject.law.mentions(z) or subject.prior.mentions(z, *(v.symbol for v in data)):
        raise Refusal("the law mentions the statistic, or the prior mentions the data")
    nuisance, others = tuple(v for v in parameters if v is not interest), tuple(v for v in data if v is not datum)
    law = checked_density(given_values(context, parameters), subject.law, subject.data)
    prior = checked_density(context, subject.prior, subject.parameters)
    statistic, inverse = _change_of_variable(given_values(context, others), subject, datum)
    plane = context.assume(interest.domain, statistic.domain)
    law = substitute(law, {replaced: inverse})

    held = given_values(plane, others)
    posterior = constant_and_shape(factored(value_of(held, Integral(prior * law, nuisance)), held), theta, held)[1]
    if posterior.mentions(*(v.symbol for v in others)):
        raise Refusal(f"the marginal posterior, {posterior}, is not seen to depend on the data through {z} alone")
    held = given_values(plane, nuisance)
    slope = factorise(derivative(inverse, z))
    jacobian = slope * given_values(held, others).sign(slope)
    own = factored(value_of(held, Integral(law * jacobian, others)), held)
    if own.mentions(*(v.symbol for v in nuisance)):
        raise Refusal(f"the density of {z}, {own}, is not seen to depend on {theta} alone")

    plane.require((posterior > 0) & (own > 0))
    ratio = factored(posterior / own, plane)
    for symbol in (theta, z):
        require_smooth(ratio, symbol, plane)
    mixed = factored(derivative(derivative(logarithm(ratio, plane), theta), z), plane)
    constant, varying = separate(mixed, theta, z)
    fitting = None
    if context.decide(constant.equals(0)):
        at = simplify(substitute(ratio, {z: next(sample_points(statistic))}), plane)
        fitting = constant_and_shape(factored(at, plane), theta, plane)[1]
    elif not _is_not_zero(context, varying, interest, statistic):
        raise Refusal(f"could not tell whether {mixed} vanishes")
    return Marginals(subject, statistic, (replaced, inverse), posterior, own, fitting, mixed)
