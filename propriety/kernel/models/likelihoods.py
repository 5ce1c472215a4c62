"""Likelihoods that a program writes out term by term."""

from fractions import Fraction
from typing import Any

from propriety.kernel.claims import Reduction
from propriety.kernel.context import Context
from propriety.kernel.models.algebra.polynomials import Polynomials, polynomials_of
from propriety.kernel.models.enclosure.ranges import domain_ranges
from propriety.kernel.models.growth.walls import Envelope
from propriety.kernel.theorem import rule
from propriety.model.distributions import density
from propriety.model.graph import Node, Scalar, add, is_op, mul, sub, varies
from propriety.model.model import Factor, Model

MAX_TERMS = 12


def _count(polynomials: Polynomials, terms: Scalar, predictor: Scalar) -> int | None:
    """The whole number y >= 0 for which the terms are y times the predictor, plus a constant."""
    varying = ((m, x) for m, x in polynomials(predictor).items() if any(atom.varies for atom, _ in m))
    monomial, slope = next(varying, ((), 0))
    y = Fraction(polynomials(terms).get(monomial, 0), slope) if slope else Fraction(-1)
    whole = y >= 0 and y.denominator == 1
    return int(y) if whole and not varies(polynomials.tidy(sub(terms, mul(int(y), predictor)))) else None


def written_out(context: Context, model: Model) -> dict[int, tuple[range, Node]]:
    """For each factor -exp(eta) or -n log(1 + exp(eta)), the factors just before it that make y eta, and their sum."""
    ranges, polynomials = domain_ranges(context, model), polynomials_of(model)
    envelope, found, free = Envelope(ranges, polynomials), {}, 0
    for i, factor in enumerate(model.factors):
        value: Any = factor.log
        if not is_op(value, "mul") or not ranges(value).finite:
            continue
        multiple, inner = value.args
        if is_op(inner, "log_sum_exp") and type(multiple) is int and multiple < 0 and inner.args[:-1] == (0,):
            name, predictor, trials = "binomial_logit", inner.args[1], [-multiple]
        elif envelope.is_hazard(value):
            name, predictor, trials = "poisson_log", envelope.logarithm(envelope.opposite(value)), []
        else:
            continue
        for first in reversed(range(max(free, i - MAX_TERMS), i)):
            terms = add(*(earlier.log for earlier in model.factors[first:i]))
            y = _count(polynomials, terms, predictor) if ranges(terms).finite else None
            if y and y <= min(trials, default=y):
                found[i] = range(first, i + 1), density(name, y, *trials, predictor)
                break
        free = i + 1
    return found


@rule
def recognise_counts(context: Context, model: Model) -> Reduction:
    """Up to constants, y x - exp(x) is a Poisson log probability, and y x - n log(1 + exp(x)) is a binomial one."""
    found = written_out(context, model)
    used = {i for indices, _ in found.values() for i in indices}
    whole = [Factor(value, model.factors[i].place) for i, (_, value) in found.items()]
    return Reduction(model, "comparable", (model.without(factors=used, plus=whole),))
