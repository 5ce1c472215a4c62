"""Likelihoods that a program writes out term by term."""

from typing import Any, NamedTuple

from propriety.kernel.claims import Reduction
from propriety.kernel.context import Context
from propriety.kernel.models.algebra.polynomials import Polynomials, polynomials_of
from propriety.kernel.models.checks import chosen, describe
from propriety.kernel.models.enclosure.ranges import Ranges, domain_ranges
from propriety.kernel.models.growth.walls import Envelope
from propriety.kernel.refusals import Refusal
from propriety.kernel.theorem import rule
from propriety.model.distributions import density
from propriety.model.graph import Node, Scalar, add, is_op, mul, sub, varies
from propriety.model.model import Factor, Model


class Cumulant(NamedTuple):
    """The term -exp(x) of a Poisson log probability, or -n log(1 + exp(x)) of a binomial one."""

    family: str
    predictor: Scalar
    trials: tuple[int, ...]


def _within_log1p_exp(value: Any) -> Any:
    """The x for which the value is log(1 + exp(x)), in any spelling, or None."""
    if is_op(value, "log_sum_exp") and len(value.args) == 2 and 0 in value.args:
        return value.args[value.args[0] == 0]
    if is_op(value, "log") and is_op(total := value.args[0], "add") and total.args[1:] == (1,):
        return total.args[0].args[0] if is_op(total.args[0], "exp") else None
    return None


def cumulant_of(ranges: Ranges, polynomials: Polynomials, value: Any) -> Cumulant | None:
    """The predictor must be finite: at -∞ the term is finite, and the probability of y > 0 is not."""
    if not is_op(value, "mul"):
        return None
    multiple, inner = value.args
    if type(multiple) is int and multiple < 0 and (logit := _within_log1p_exp(inner)) is not None:
        return Cumulant("binomial_logit", logit, (-multiple,)) if ranges(logit).finite else None
    if (envelope := Envelope(ranges, polynomials)).is_hazard(value):
        return Cumulant("poisson_log", envelope.logarithm(envelope.opposite(value)), ())
    return None


def probability_of(polynomials: Polynomials, terms: Scalar, cumulant: Cumulant) -> Node | None:
    """The log probability of y, if the terms are a constant plus y times the predictor, for a possible count y."""
    name, predictor, trials = cumulant
    varying = ((m, x) for m, x in polynomials(predictor).items() if any(atom.varies for atom, _ in m))
    monomial, slope = next(varying, ((), 0))
    y = polynomials(terms).get(monomial, 0) // slope if slope else 0
    if 0 <= y <= min(trials, default=y) and not varies(polynomials.tidy(sub(terms, mul(y, predictor)))):
        return density(name, y, *trials, predictor)
    return None


@rule
def recognise_counts(context: Context, model: Model, groups: tuple[tuple[tuple[int, ...], int], ...]) -> Reduction:
    """Up to constants, y x - exp(x) is a Poisson log probability, and y x - n log(1 + exp(x)) is a binomial one.

    Each group is the factors that make y x, and the factor that is the rest.
    """
    ranges, polynomials = domain_ranges(context, model), polynomials_of(model)
    used, whole = [i for indices, last in groups for i in (*indices, last)], []
    if not all(ranges(factor.log).finite for factor in chosen(model.factors, used)):
        raise Refusal("a term may be undefined or infinite")
    for indices, last in groups:
        cumulant = cumulant_of(ranges, polynomials, model.factors[last].log)
        found = cumulant and probability_of(polynomials, add(*(model.factors[i].log for i in indices)), cumulant)
        if not found:
            raise Refusal(f"{describe(model.factors[last])} is not part of the probability of a count")
        whole.append(Factor(found, model.factors[last].place))
    return Reduction(model, "comparable", (model.without(factors=set(used), plus=whole),))
