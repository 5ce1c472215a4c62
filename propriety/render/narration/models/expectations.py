"""The moments of a model's parameters."""

from typing import Any

from propriety.kernel.claims import Mass, Reduction
from propriety.kernel.models import expectations
from propriety.kernel.models.expectations import Expectation
from propriety.kernel.theorem import Theorem
from propriety.model.graph import show
from propriety.render.claims import mass_name
from propriety.render.document import Code, Phrase
from propriety.render.narration.models.words import lines_at, listed, names, rows_at
from propriety.render.propositions import set_out
from propriety.render.story import Story, leads


@set_out.register
def _set_out(subject: Expectation, story: Story) -> None:
    set_out(subject.model, story)
    if len(subject.entries) > 1:
        story.say("A moment of {} is called finite if that of each entry is.", Code(subject.entries[0].args[0]))


@mass_name.register
def _of_expectation(subject: Expectation, story: Story) -> Phrase:
    return story.phrase("the mass with the weight ${}$", 1 + subject.moment)


def _entries(story: Story, subject: Expectation) -> Phrase:
    return listed(story, [Code(show(x)) for x in subject.entries])


def _weight(story: Story, subject: Expectation, part: Any) -> Phrase:
    if len(part.factors) == len(subject.model.factors):
        return story.phrase("no weight")
    size = part.factors[-1].log
    size = (size.args[1] if size.op == "mul" else size).args[0]
    return story.phrase(
        "the weight {}",
        Code(
            f"{show(size)}^{show(subject.order)}"
            if size.op in ("unknown", "abs")
            else f"({show(size)})^{show(subject.order)}"
        ),
    )


def _begin(story: Story, theorem: Theorem[Mass], lead: str) -> None:
    """The model's own mass comes first, and is told once."""
    reduction, masses = theorem.arguments
    story.tell_all(mass for mass in masses if mass.claim.subject is reduction.claim.subject.model)
    story.paragraph(lead)


def _parts(story: Story, theorem: Theorem[Mass]) -> None:
    reduction, masses = theorem.arguments
    subject = reduction.claim.subject
    for part, mass in zip(reduction.claim.parts, masses, strict=True):
        if part is not subject.model:
            story.paragraph()
            story.say("Take {}.", _weight(story, subject, part))
            story.part = 1
            story.tell(mass)
            story.part = 0


@leads(expectations.at_least_the_mass)
def _itself(story: Story, theorem: Theorem[Mass]) -> None:
    story.tell_all(theorem.arguments[1])


@leads(expectations.within_block)
def _block(story: Story, theorem: Theorem[Mass]) -> None:
    reduction, (own, others) = theorem.arguments
    model = reduction.claim.subject.model
    apart = names(story, model, others.claim.subject.parameters)
    story.say("No factor links {} to the other parameters, so the mass is a product. Take these first.", apart)
    story.tell(others)
    story.paragraph()
    story.say("It remains to consider {}.", names(story, model, own.claim.subject.model.parameters))
    story.tell(own)


@leads(expectations.by_weights)
def _weights(story: Story, theorem: Theorem[Mass]) -> None:
    claim: Reduction = theorem.arguments[0].claim
    _begin(story, theorem, "The moment.")
    if len(claim.parts) == 1:
        story.say("The domain bounds {}, so every moment is finite.", _entries(story, claim.subject))  # type: ignore[arg-type]
        return
    story.say("It is a multiple of the mass of the model with a weight as one more factor.")
    _parts(story, theorem)


@leads(expectations.by_concavity)
def _concave(story: Story, theorem: Theorem[Mass]) -> None:
    _begin(story, theorem, "The moment.")
    subject, bounded = theorem.arguments[0].arguments
    if bounded:
        story.say("Omit the factors from {}, which are bounded.", lines_at(story, subject.model, bounded))
    story.say(
        "The domain is convex and every factor is log-concave. A log-concave function of finite mass falls at least"
        " exponentially, and so has every moment."
    )
    if bounded:
        story.tell_all(theorem.arguments[1])


@leads(expectations.by_residuals)
def _residuals(story: Story, theorem: Theorem[Mass]) -> None:
    subject, _, groups = theorem.arguments[0].arguments
    _begin(story, theorem, "An upper bound on the moment.")
    story.say(
        "The residuals of {} determine {} linearly{}, so it is enough to bound their moments. A power of a residual,"
        " times its density, is at most a multiple of that power of its scale, times the density with twice the scale"
        " or, for a t density, with that many fewer degrees of freedom.",
        rows_at(story, subject.model, [i for group in groups for i in group]),
        _entries(story, subject),
        f", and so does each of {len(groups)} groups of them, which share the power equally" * (len(groups) > 1),
    )
    _parts(story, theorem)


@leads(expectations.by_shifting)
def _shifting(story: Story, theorem: Theorem[Mass]) -> None:
    subject, locations, _ = theorem.arguments[0].arguments
    _begin(story, theorem, "A lower bound on the moment.")
    story.say(
        "The locations {} can move, and {} with them, by one scale, while no term of a smaller scale changes. Halving "
        "the scales of their terms covers the cost of the move. So the moment is at least a multiple of the mass of "
        "the model with those scales halved, and with that scale's power as a weight.",
        names(story, subject.model, (subject.model.parameters[k] for k in locations)),
        _entries(story, subject),
    )
    _parts(story, theorem)
