"""Countable spaces with a length."""

from typing import Any

from propriety.kernel.countable import paradoxes, shells
from propriety.kernel.countable.paradoxes import Balance, Gap, PriorLimit, Risks
from propriety.kernel.countable.shells import Model, Quantity, Shells
from propriety.kernel.theorem import Theorem
from propriety.render.claims import describe
from propriety.render.document import Phrase, Written
from propriety.render.narration.limits.cases import QUAD, by_rows
from propriety.render.narration.limits.priors import member
from propriety.render.phrases import math
from propriety.render.propositions import set_out, state_assumptions, state_definitions
from propriety.render.story import Story, narrates
from propriety.terms import FALSE, TRUE, ZERO, canonical


@set_out.register
def _set_out(space: Shells, story: Story) -> None:
    formulas = [space.size, space.prior, *(chance for _, chance in space.steps)]
    n, k = space.length, space.observed
    state_assumptions(story, (*formulas, space.event, *space.events), space.bound_symbols())
    state_definitions(story, *formulas)
    story.taken |= {n.name, k.name}
    size, prior = story.fresh("N", "S"), story.fresh("q", "u")
    story.taken |= {"p", "s", "w"}
    story.say(
        "Let a countable space have ${}({})$ points of each length {}, each with the prior weight ${}({})$, where "
        "$${}({}) = {},{}{}({}) = {}$$.",
        size, n, n, prior, n, size, n, Written(space.size), QUAD, prior, n, Written(space.prior),
    )  # fmt: skip
    chances = [math("p_{{}}({}) = {}", by, n, Written(chance)) for by, chance in space.steps]
    story.say(
        "If the parameter has the length {}, let the datum have the length ${} = {} + s$ with the probability "
        "$p_{s}({})$, where $$" + ",{}".join(["{}"] * len(chances)) + "$$.",
        n, k, n, n, *[part for chance in chances for part in (QUAD, chance)][1:],
    )  # fmt: skip
    if space.degree is not None:
        words = "The space is a Cayley graph of degree {}, and the datum is a random neighbour of the parameter."
        story.say(words, Written(space.degree))
    story.say("Call the event {} by the name $A$.", Written(space.event))


@describe.register
def _model(claim: Model, story: Story, theorem: Theorem[Any]) -> Phrase:
    if claim.tree or claim.subject.alike:
        words = "{} the points of a shell look alike: a probability given a length is also that given the point itself"
        return story.phrase(words, "The graph is a tree, so" if claim.tree else "By assumption")
    return story.phrase(
        "Each probability below is conditional on a length, and not on the parameter or the datum itself"
    )


def _noun(story: Story, claim: Quantity) -> Phrase:
    space = claim.subject
    n, k = space.length, space.observed
    if claim.name == "probability":
        event = (
            story.phrase("that {}", canonical(space.events[claim.position - 1]))
            if claim.position
            else story.phrase("of $A$")
        )
        return story.phrase("probability {} under the marginal model", event)
    return {
        "induced_prior": story.phrase("prior weight of the length {}", n),
        "risk_ratio": story.phrase("risk ratio of the length {} to the length {}", k + 1, k - 1),
        "given_parameter": story.phrase("probability of $A$ given {}", n),
        "given_data": story.phrase("posterior probability of $A$ given {}", k),
        "prior_mass": story.phrase("total mass of the prior"),
        "risk_of_parent": story.phrase("risk of guessing the datum's shorter neighbour, under 0/1 loss,"),
    }[claim.name]


@describe.register
def _quantity(claim: Quantity, story: Story, theorem: Theorem[Any]) -> Phrase:
    if not claim.in_limit:
        return story.phrase("The {} is {}", _noun(story, claim), by_rows(story, claim.rows))
    paradigm = "with the datum held fixed" if claim.name == "given_data" else "with the datum moving with the prior"
    words = "As {}, {}, the {} tends to {}"
    return story.phrase(words, claim.subject.end, paradigm, _noun(story, claim), by_rows(story, claim.rows))


@describe.register
def _gap(claim: Gap, story: Story, theorem: Theorem[Any]) -> Phrase:
    gap = story.phrase(", with the gap {}", claim.gap) if claim.gap is not ZERO else ", though the two ranges touch"
    if claim.paradox is TRUE:
        return story.phrase("Conglomerability fails for $A${}", gap)
    found = (
        story.phrase("Conglomerability does not fail for $A$")
        if claim.paradox is FALSE
        else story.phrase("Conglomerability fails for $A$ if and only if {}{}", claim.paradox, gap)
    )
    if claim.outside in (TRUE, FALSE):
        return found
    words = "{}. The posterior probability is outside the range of those given the parameter just when {}"
    return story.phrase(words, found, claim.outside)


@describe.register
def _balance(claim: Balance, story: Story, theorem: Theorem[Any]) -> Phrase:
    words = "For great lengths the two probabilities of $A$ agree if and only if ${} = {}$"
    return story.phrase(words, claim.subject.unknown, claim.value)


@describe.register
def _prior_limit(claim: PriorLimit, story: Story, theorem: Theorem[Any]) -> Phrase:
    return story.phrase("Point by point, {}", describe(claim.limit, story, theorem))


@describe.register
def _risks(claim: Risks, story: Story, theorem: Theorem[Any]) -> Phrase:
    words = "The best equivariant estimator has the risk {}, and the datum's shorter neighbour dominates it"
    return story.phrase(words, claim.equivariant)


@narrates(shells.well_posed)
def _well_posed(story: Story, theorem: Theorem[Model]) -> None:
    space = theorem.claim.subject
    story.say(
        "The steps are a probability law on lengths. Write $w({})$ for the size of a shell times the prior. Summing "
        "over shells, the lengths {} and ${} + s$ have the joint weight $w({}) p_{s}({})$.", *[space.length] * 5,
    )  # fmt: skip
    if theorem.claim.tree:
        story.say(
            "Each point but the identity has a shorter neighbour. By the law of the steps it has one on average, and "
            "so exactly one, and none of its own length. The graph is therefore a tree, whose symmetries about the "
            "identity take any point of a shell to any other."
        )


@narrates(shells.tabulated)
def _tabulated(story: Story, theorem: Theorem[Quantity]) -> None:
    claim = theorem.claim
    n, k = claim.subject.length, claim.subject.observed
    template, *values = {
        "induced_prior": ("$w({})$", n),
        "risk_ratio": ("$w({})/w({})$", k + 1, k - 1),
        "given_parameter": ("the sum of $p_{s}({})$ over the steps that give $A$", n),
        "given_data": ("by Bayes' rule, the share of the steps that give $A$ in $∑_{s} w({} - s) p_{s}({} - s)$", k, k),
        "prior_mass": ("$∑_{{}} w({})$, which telescopes", n, n),
        "probability": ("the sum of the joint weights over the event, divided by the total mass",),
        "risk_of_parent": ("$1 - p_{1}({})$, since that guess is right just when the step was outwards", n),
    }[claim.name]
    if claim.name in ("given_parameter", "prior_mass", "risk_of_parent"):
        story.paragraph()
    story.say("The {} is {}.", _noun(story, claim), story.phrase(str(template), *values))
    story.say("That is {}.", by_rows(story, claim.rows))


@narrates(shells.in_the_limit)
def _in_the_limit(story: Story, theorem: Theorem[Quantity]) -> None:
    claim = theorem.claim
    if claim.name == "given_data":
        story.paragraph("Limits.")
    words = "Of the formulas for the {}, the one that comes to apply as {} tends to {}."
    story.say(words, _noun(story, claim), claim.subject.end, by_rows(story, claim.rows))


@narrates(paradoxes.conglomerability)
def _conglomerability(story: Story, theorem: Theorem[Gap]) -> None:
    claim = theorem.claim
    story.paragraph()
    story.say(
        "Given the parameter, the probabilities of $A$ have the infimum {} and the supremum {}. Given {}, "
        "they have the "
        "infimum {} and the supremum {}.", *claim.given_parameter, claim.subject.observed, *claim.given_data,
    )  # fmt: skip
    story.say("Under a proper prior both would average to one number, so that the two ranges would meet.")
    story.say("{}.", describe(claim, story, theorem))


@narrates(paradoxes.balanced)
def _balanced(story: Story, theorem: Theorem[Balance]) -> None:
    unknown, difference = paradoxes.imbalance(theorem.context, *theorem.arguments[:2])
    words = "For great lengths the two probabilities differ by {}, which vanishes just at ${} = {}$."
    story.say(words, difference, unknown, theorem.claim.value)


@narrates(paradoxes.limit_of_priors)
def _limit_of_priors(story: Story, theorem: Theorem[PriorLimit]) -> None:
    limit = theorem.arguments[1]
    story.paragraph()
    story.say("Write {} for the prior weight of a point.", member(story, limit.claim.subject))
    story.tell(limit)


@narrates(paradoxes.dominates)
def _dominates(story: Story, theorem: Theorem[Risks]) -> None:
    story.say(
        "An equivariant estimator multiplies the datum by a fixed element, and is right only if the step was its "
        "inverse. So its risk is at least {}, which a generator attains. The risk of the shorter neighbour is nowhere "
        "greater, and is less at the identity.", theorem.claim.equivariant,
    )  # fmt: skip
