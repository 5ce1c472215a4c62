"""Bayes factors: when they are defined, their value, and their limit in a parameter of a prior."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass
from typing import Literal

from propriety.kernel.claims import End, Integral, Mass, Subject, Variable
from propriety.kernel.context import Context
from propriety.kernel.limits.algebra import reduced
from propriety.kernel.limits.approach import Approach, Tendency
from propriety.kernel.limits.failure import given_values
from propriety.kernel.limits.memory import once
from propriety.kernel.limits.tables import checked_density
from propriety.kernel.limits.values import closed_form, value_of
from propriety.kernel.problem import canonical_variable
from propriety.kernel.refusals import Refusal
from propriety.kernel.structure import check_parametric, mass_of
from propriety.kernel.theorem import Theorem, rule
from propriety.terms import ONE, POSITIVE, Symbol, Term

# A theorem for each model, where a closed form does not settle the matter.
Masses = tuple[Theorem[Mass] | None, Theorem[Mass] | None]


@dataclass(frozen=True)
class Hypothesis:
    """A likelihood, and a prior for the model's own variables given the common ones. The prior need not be
    normalised."""

    likelihood: Term
    prior: Term
    variables: tuple[Variable, ...]


@dataclass(frozen=True)
class Comparison(Subject):
    """A null and an alternative model, which share the `common` variables and one prior for them."""

    models: tuple[Hypothesis, Hypothesis]
    common: tuple[Variable, ...]
    common_prior: Term
    end: End | None

    def bound_symbols(self) -> frozenset[Symbol]:
        return frozenset(v.symbol for v in (*self.common, *self.models[0].variables, *self.models[1].variables))


@dataclass(frozen=True)
class BayesFactor:
    """The ratio of the null's marginal likelihood to the alternative's is finite and positive.

    `marginals` and `value` are there if they have closed forms, and `limit` is that of the value at the subject's end.
    """

    subject: Comparison
    marginals: tuple[Term, ...]
    value: Term | None
    limit: Tendency | None


@dataclass(frozen=True)
class Arbitrary:
    """The priors of these models (0 is the null) have infinite mass, so each is known only up to a constant."""

    subject: Comparison
    models: tuple[int, ...]


@dataclass(frozen=True)
class NoMarginal:
    """The priors of the models' own variables are proper, but this model's marginal likelihood is zero or infinite."""

    subject: Comparison
    model: int


@once
def own_prior(context: Context, subject: Comparison, model: Hypothesis) -> Integral:
    check_parametric(context, subject)
    prior = checked_density(given_values(context, subject.common), model.prior, model.variables)
    return Integral(prior, tuple(map(canonical_variable, model.variables)))


@once
def normaliser(context: Context, subject: Comparison, model: Hypothesis) -> Term | None:
    """The mass of a proper prior. It is None if it has no closed form, and then does not depend on a variable."""
    prior = own_prior(context, subject, model)
    try:
        return value_of(given_values(context, subject.common), prior)
    except Refusal:
        if any(part.mentions(v.symbol) for v in subject.common for part in (prior.density, prior.domain)):
            raise
        return None


@once
def marginal(context: Context, subject: Comparison, model: Hypothesis) -> Integral:
    variables, mass = (*subject.common, *model.variables), normaliser(context, subject, model)
    common = checked_density(context, subject.common_prior, subject.common)
    joint = common * own_prior(context, subject, model).density * checked_density(context, model.likelihood, variables)
    foreign = subject.bound_symbols() - {variable.symbol for variable in variables}
    if any(part.mentions(*foreign) for part in (joint, *(variable.domain for variable in variables))):
        raise Refusal("a model mentions a variable of the other one")
    return Integral(joint / (ONE if mass is None else mass), tuple(map(canonical_variable, variables)))


def has_positive_value(context: Context, integral: Integral) -> bool:
    """An integral with a closed form is finite, so that it then needs no theorem."""
    with suppress(Refusal):
        evident = context.evident_signs(closed_form(context, integral)) == POSITIVE
        return evident or context.entails(value_of(context, integral) > 0)
    return False


def _require_proper(context: Context, integral: Integral, theorem: Theorem[Mass] | None) -> None:
    if theorem is not None:
        context.require(mass_of(integral, theorem, context).proper)
    elif not has_positive_value(context, integral):
        raise Refusal("a mass is not shown to be finite and positive")


def _require_proper_priors(context: Context, subject: Comparison, priors: Masses) -> None:
    for model, theorem in zip(subject.models, priors, strict=True):
        _require_proper(given_values(context, subject.common), own_prior(context, subject, model), theorem)


@rule
def defined(
    context: Context,
    subject: Comparison,
    priors: Masses,
    marginals: Masses,
) -> BayesFactor:
    """If each model's own prior is proper, and is normalised, then only the common prior has an arbitrary constant, and
    that cancels in the ratio of the marginal likelihoods."""
    _require_proper_priors(context, subject, priors)
    integrals = [marginal(context, subject, model) for model in subject.models]
    for integral, theorem in zip(integrals, marginals, strict=True):
        _require_proper(context, integral, theorem)
    values: tuple[Term, ...] = ()
    if all(normaliser(context, subject, model) is not None for model in subject.models):
        with suppress(Refusal):
            values = tuple(closed_form(context, integral) for integral in integrals)
    value = reduced(values[0] / values[1], context) if values else None
    if subject.end is None:
        return BayesFactor(subject, values, value, None)
    if value is None:
        raise Refusal("found no closed form for the Bayes factor, whose limit is asked for")
    approach = Approach(context, subject.end)
    approach.require_context(context)  # the value is known only under the hypotheses
    return BayesFactor(subject, values, value, approach.ratio(value, ONE))


@rule
def arbitrary(context: Context, subject: Comparison, priors: Masses) -> Arbitrary:
    """A prior of infinite mass can be multiplied by any constant, and its model's marginal likelihood with it."""
    held = given_values(context, subject.common)
    masses = (
        theorem and mass_of(own_prior(context, subject, m), theorem, held)
        for m, theorem in zip(subject.models, priors, strict=True)
    )
    if not (models := tuple(k for k, mass in enumerate(masses) if mass and held.entails(mass.infinite))):
        raise Refusal("no prior is shown to be improper")
    return Arbitrary(subject, models)


@rule
def undefined(
    context: Context,
    subject: Comparison,
    priors: Masses,
    model: Literal[0, 1],
    mass: Theorem[Mass],
) -> NoMarginal:
    """There is no Bayes factor unless both marginal likelihoods are finite and positive."""
    _require_proper_priors(context, subject, priors)
    context.require(mass_of(marginal(context, subject, subject.models[model]), mass, context).improper)
    return NoMarginal(subject, model)
