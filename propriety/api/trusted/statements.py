"""What each claim about limits, probabilities or paradoxes says, as the keys of an answer."""

from __future__ import annotations

from functools import singledispatch
from typing import Any

from propriety.kernel.context import Context
from propriety.kernel.countable.paradoxes import Balance, Gap, PriorLimit, Risks
from propriety.kernel.countable.shells import Model, Quantity
from propriety.kernel.limits.bayes_factors import Arbitrary, BayesFactor, NoMarginal
from propriety.kernel.limits.cases import Cases, Together
from propriety.kernel.limits.failure import Chance
from propriety.kernel.limits.formulas import formula_of_limit
from propriety.kernel.limits.marginalization import Marginals
from propriety.kernel.limits.priors import Limit, NoLimit, NoPosteriors
from propriety.kernel.limits.tables import as_term
from propriety.kernel.limits.truncation import Approximation, Leak
from propriety.terms import FALSE, TRUE, ZERO, Piecewise, canonical

UNDECIDED = "undecided"
MODELS = ("null model", "alternative")
# `headline` is the answer in words, and is left out of the JSON.
Values = dict[str, Any]


@singledispatch
def values_of(claim: Any, context: Context) -> Values:
    """Any other claim is no answer."""
    return {"verdict": UNDECIDED}


@values_of.register
def _cases(claim: Cases, context: Context) -> Values:
    """What all the cases agree on is stated once. A limit that exists in some cases only has no verdict."""
    cases = [(condition, values_of(inner, context.assume(condition))) for condition, inner in claim.cases]
    shared = {key: value for key, value in cases[0][1].items() if all(v.get(key) == value for _, v in cases)}
    if all(values == shared for _, values in cases):
        return shared
    verdicts = {values.get("verdict") for _, values in cases}
    if verdicts == {"converges"} and "limit" not in shared and all("limit" in values for _, values in cases):
        shared["limit"] = Piecewise(tuple((values["limit"], condition) for condition, values in cases))
    is_open = UNDECIDED in verdicts or verdicts == {"converges", "diverges"}
    verdict = UNDECIDED if is_open else verdicts.pop() if len(verdicts) == 1 else "conditional"
    return shared | {"verdict": verdict, "cases": [{"if": condition, **values} for condition, values in cases]}


@values_of.register
def _together(claim: Together, context: Context) -> Values:
    found: Values = {"verdict": UNDECIDED}
    words = []
    for inner in claim.claims:
        values = values_of(inner, context)
        if values.get("verdict") == UNDECIDED:
            values = {key: value for key, value in values.items() if key != "verdict"} | {"unfinished": True}
        words += [values["headline"]] if "headline" in values else []
        for key, value in values.items():
            found[key] = {**found.get(key, {}), **value} if isinstance(value, dict) else value
    return found | {"headline": "; ".join(words) or found["verdict"]}


@values_of.register
def _limit(claim: Limit, context: Context) -> Values:
    shape, scaling = formula_of_limit(claim, context)
    found: Values = {"verdict": "converges", "limit": shape}
    if scaling is not None and claim.subject.likelihood is None:
        found["scaling"] = scaling
    return found | {"headline": f"converges to {shape}"}


@values_of.register
def _no_limit(claim: NoLimit, context: Context) -> Values:
    if claim.subject.likelihood is None:
        return {"verdict": "diverges", "headline": "diverges: there is no q-vague limit"}
    words = f"{'part of ' * claim.partly}the mass leaves every compact set"
    return {"verdict": "diverges" if claim.in_closure else "escapes", "headline": words}


@values_of.register
def _no_posteriors(claim: NoPosteriors, context: Context) -> Values:
    return {"verdict": "undefined", "headline": "they do not exist, as their mass is zero or infinite"}


@values_of.register
def _approximation(claim: Approximation, context: Context) -> Values:
    known = {key: term for key, term in (("distance", claim.distance), ("order", claim.order)) if term is not None}
    words = "".join(f", {key} {term}" for key, term in known.items())
    return {"verdict": "converges", **known, "headline": f"converges in total variation{words}"}


@values_of.register
def _leak(claim: Leak, context: Context) -> Values:
    shares = {
        f"{end.variable} -> {('-oo' if end.side > 0 else 'oo') if end.point is None else end.point}": share
        for end, share in claim.shares
    }
    words = " and".join(f" {share} of it to {end}" for end, share in shares.items())
    return {"verdict": "escapes", "shares": shares, "headline": f"the mass leaves every set{':' * bool(words)}{words}"}


@values_of.register
def _chance(claim: Chance, context: Context) -> Values:
    probability = as_term(claim.rows)
    words = f"the posterior fails with probability {probability}"
    region = {"fails" if claim.exact else "fails_only_if": claim.region}
    return {"verdict": "derived", **region, "probability": probability, "headline": words}


@values_of.register
def _bayes_factor(claim: BayesFactor, context: Context) -> Values:
    if claim.value is None:
        return {"verdict": "defined", "headline": "the Bayes factor is defined, and no closed form was found"}
    found = {"verdict": "defined", "bayes_factor": claim.value, "headline": f"the Bayes factor is {claim.value}"}
    if claim.limit is None:
        return found
    limit = "oo" if claim.limit.direction else claim.limit.value
    return found | {"limit": limit, "headline": f"{found['headline']}, and tends to {limit}"}


@values_of.register
def _arbitrary(claim: Arbitrary, context: Context) -> Values:
    constants = [f"c{k}, the factor of the improper prior of the {MODELS[k]}" for k in claim.models]
    words = f"there is no Bayes factor: it depends on the arbitrary constant {' and on '.join(constants)}"
    return {"verdict": "arbitrary", "constants": constants, "headline": words}


@values_of.register
def _no_marginal(claim: NoMarginal, context: Context) -> Values:
    words = f"there is no Bayes factor: the marginal likelihood of the {MODELS[claim.model]} is zero or infinite"
    return {"verdict": "undefined", "headline": words}


@values_of.register
def _marginals(claim: Marginals, context: Context) -> Values:
    found = {"posterior": claim.posterior, "law": claim.law}
    source = f"the marginal posterior {claim.posterior} from the law {claim.law} of {claim.subject.name}"
    if claim.prior is None:
        return {"verdict": "paradox", **found, "headline": f"paradox: no prior gives {source}"}
    words = f"no paradox: the prior {claim.prior} gives {source}"
    return {"verdict": "no paradox", **found, "matching_prior": claim.prior, "headline": words}


@values_of.register
def _model(claim: Model, context: Context) -> Values:
    return {"conditional_on": "x" if claim.tree or claim.subject.alike else "the length of x"}


@values_of.register
def _quantity(claim: Quantity, context: Context) -> Values:
    term = as_term(claim.rows)
    if claim.position:
        event = repr(canonical(claim.subject.events[claim.position - 1]))
        return {"limits" if claim.in_limit else "probabilities": {event: term}}
    if claim.in_limit:
        return {"limit_at_fixed_data" if claim.name == "given_data" else "limit_under_marginal": term}
    return {claim.name: term}


@values_of.register
def _gap(claim: Gap, context: Context) -> Values:
    verdict = "paradox" if claim.paradox is TRUE else "no paradox" if claim.paradox is FALSE else "conditional"
    words = f"paradox if and only if {claim.paradox}" if verdict == "conditional" else verdict
    gap = f", with the gap {claim.gap}" * (claim.gap is not ZERO)
    if claim.paradox is FALSE and claim.outside is not FALSE:
        gap = f", though the posterior probability is outside the range of the sampling ones if {claim.outside}"
    return {
        "verdict": verdict,
        "paradox": claim.paradox,
        "gap": claim.gap,
        "outside": claim.outside,
        "headline": words + gap,
    }


@values_of.register
def _balance(claim: Balance, context: Context) -> Values:
    return {"solution": claim.value, "headline": f"the probabilities agree at {claim.subject.unknown} = {claim.value}"}


@values_of.register
def _prior_limit(claim: PriorLimit, context: Context) -> Values:
    return {"limit_of_priors": _limit(claim.limit, context)["limit"]}


@values_of.register
def _risks(claim: Risks, context: Context) -> Values:
    return {"equivariant_risk": claim.equivariant}
