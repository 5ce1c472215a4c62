"""Bayes factors."""

from typing import Any

from propriety.kernel.analysis.simplify import simplify
from propriety.kernel.context import Context
from propriety.kernel.limits import bayes_factors
from propriety.kernel.limits.algebra import factored, reduced
from propriety.kernel.limits.bayes_factors import Arbitrary, BayesFactor, Comparison, NoMarginal
from propriety.kernel.limits.values import value_of
from propriety.kernel.theorem import Theorem
from propriety.render.claims import describe
from propriety.render.document import Phrase, Written
from propriety.render.narration.limits.cases import tell_mass
from propriety.render.phrases import math
from propriety.render.propositions import set_out, state_assumptions, state_definitions
from propriety.render.story import Story, narrates
from propriety.terms import Term

_MODELS = ("the null model", "the alternative")


@set_out.register
def _set_out(subject: Comparison, story: Story) -> None:
    formulas = [subject.common_prior, *(term for model in subject.models for term in (model.likelihood, model.prior))]
    state_assumptions(story, formulas, subject.bound_symbols())
    state_definitions(story, *formulas)
    story.taken |= {symbol.name for symbol in subject.bound_symbols()}
    if subject.common:
        story.say("Let both models have the one prior {} for {}.", Written(subject.common_prior), list(subject.common))
    for name, model in zip(_MODELS, subject.models, strict=True):
        own = story.phrase(", and a prior proportional to {} for {}", Written(model.prior), list(model.variables))
        story.say("Give {} the likelihood {}{}.", name, Written(model.likelihood), own if model.variables else "")


@describe.register
def _bayes_factor(claim: BayesFactor, story: Story, theorem: Theorem[Any]) -> Phrase:
    if claim.value is None:
        return story.phrase("the Bayes factor is defined, finite and positive")
    found = story.phrase("the Bayes factor of the null model against the alternative is $$B = {}$$", claim.value)
    if claim.limit is None:
        return found
    limit = math("∞") if claim.limit.direction else claim.limit.value
    lindley = ": in the limit the null model is preferred, whatever the data are" * claim.limit.direction
    return story.phrase("{}, and $B → {}$ as {}{}", found, limit, claim.subject.end, lindley)


@describe.register
def _arbitrary(claim: Arbitrary, story: Story, theorem: Theorem[Any]) -> Phrase:
    constants = [
        story.phrase("the arbitrary constant $c_{{}}$ in the prior of {}", k, _MODELS[k]) for k in claim.models
    ]
    return story.phrase("there is no Bayes factor, since it would depend on {}", constants)


@describe.register
def _no_marginal(claim: NoMarginal, story: Story, theorem: Theorem[Any]) -> Phrase:
    return story.phrase(
        "there is no Bayes factor: the marginal likelihood of {} is zero or infinite", _MODELS[claim.model]
    )


def _proper_priors(story: Story, theorem: Theorem[Any]) -> None:
    subject, priors = theorem.arguments[:2]
    for name, model, prior in zip(_MODELS, subject.models, priors, strict=True):
        if not model.variables:
            continue
        if (mass := bayes_factors.normaliser(theorem.context, subject, model)) is None:
            tell_mass(story, prior, f"The prior of {name}.")
            story.say("So it is proper, and can be normalised.")
        else:
            story.say("The prior of {} has the mass {}, by which it is divided.", name, mass)
    if subject.common:
        story.say("A constant in the common prior multiplies both marginal likelihoods, and cancels in their ratio.")


def _in_one_form(marginals: tuple[Term, ...], context: Context) -> list[Term]:
    """If one is shortest as a product, both are, so that the reader sees what cancels."""
    shortest, products = ([form(term, context) for term in marginals] for form in (reduced, factored))
    unchanged = {short is simplify(term, context) for short, term in zip(shortest, marginals, strict=True)}
    return products if len(unchanged) > 1 else shortest


@narrates(bayes_factors.defined)
def _defined(story: Story, theorem: Theorem[BayesFactor]) -> None:
    claim = theorem.claim
    values = _in_one_form(claim.marginals, theorem.context)
    _proper_priors(story, theorem)
    for position, (name, mass) in enumerate(zip(_MODELS, theorem.arguments[2], strict=True)):
        integral = bayes_factors.marginal(theorem.context, claim.subject, claim.subject.models[position])
        if mass and not claim.marginals:
            tell_mass(story, mass, f"The marginal likelihood of {name}.")
            story.say("So it is finite and positive.")
            continue
        value = values[position] if values else value_of(theorem.context, integral)
        if integral.variables:
            story.say("The marginal likelihood of {} is $$m_{{}} = {} = {}$$.", name, position, integral, value)
        else:
            story.say("The marginal likelihood of {} is $m_{{}} = {}$.", name, position, value)
    if claim.value is not None:
        story.say("The Bayes factor is $m_{0}/m_{1}$.")
    if claim.limit is not None:
        story.say("Expanding its logarithm as {} gives the limit.", claim.subject.end)


@narrates(bayes_factors.arbitrary)
def _no_normaliser(story: Story, theorem: Theorem[Arbitrary]) -> None:
    for k in theorem.claim.models:
        tell_mass(story, theorem.arguments[1][k], f"The prior of {_MODELS[k]}.")
        story.paragraph()
        story.say(
            "So that prior cannot be normalised, and its multiple by any $c_{{}} > 0$ is the same prior. The constant "
            "multiplies the marginal likelihood of {}, and not that of the other model.", k, _MODELS[k],
        )  # fmt: skip


@narrates(bayes_factors.undefined)
def _undefined(story: Story, theorem: Theorem[NoMarginal]) -> None:
    _proper_priors(story, theorem)
    tell_mass(story, theorem.arguments[3], f"The marginal likelihood of {_MODELS[theorem.claim.model]}.")
