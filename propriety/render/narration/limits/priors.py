"""The statement of a family of priors, and the first and last steps of the proof of its limit."""

from dataclasses import replace
from typing import Any

from propriety.kernel.claims import End
from propriety.kernel.limits import priors
from propriety.kernel.limits.families import Escape, Measure, Measures, Priors, Space
from propriety.kernel.limits.formulas import DELTA, formula_of_limit
from propriety.kernel.limits.priors import Limit, NoLimit, NoPosteriors, Posed
from propriety.kernel.theorem import Theorem
from propriety.render.claims import describe
from propriety.render.document import Math, Phrase, Written
from propriety.render.narration.limits.cases import QUAD, tell_mass
from propriety.render.phrases import math, pieces
from propriety.render.propositions import set_out, state_assumptions, state_definitions
from propriety.render.story import Story, narrates
from propriety.terms import ONE, ZERO, Add, Call, Mul, Term


@pieces.register
def _space(space: Space) -> tuple[Any, ...]:
    v, sides = space.variable, {end.side for end in space.closed_ends}
    if not sides:
        return pieces(v)
    left = () if v.lower is None else (v.lower, " ≤ " if 1 in sides else " < ")
    return (*left, v.symbol, *(() if v.upper is None else (" ≤ " if -1 in sides else " < ", v.upper)))


def eventually(story: Story, end: End) -> Phrase:
    if end.point is None:
        return story.phrase("for all large {}", end.variable * -end.side)
    return story.phrase("for all {} close enough to {}", end.variable, end.point)


def as_one_term(family: Measures) -> Term:
    deltas = [(atom.weight, Call(DELTA, (family.x - atom.point,))) for atom in family.atoms]
    terms: list[Term] = [delta if weight is ONE else Mul((weight, delta)) for weight, delta in deltas]
    terms += [] if family.density is ZERO and terms else [family.density]
    return Add(tuple(terms)) if len(terms) > 1 else terms[0]


def member(story: Story, priors_: Priors) -> Math:
    """The name of the prior with the general index."""
    if priors_.written not in story.names:
        story.names[priors_.written] = math("{}_{{}}", story.fresh("p", "q", "w"), priors_.written.end.variable)
    return story.names[priors_.written]


@set_out.register
def _set_out(subject: Priors, story: Story) -> None:
    written, family = subject.written, as_one_term(subject.written)
    formulas = [family, *([] if subject.likelihood is None else [subject.likelihood])]
    state_assumptions(story, formulas, subject.bound_symbols() | {written.end.variable})
    state_definitions(story, *formulas)
    symbols = [written.x, *(variable.symbol for variable in subject.others)]
    story.taken |= {symbol.name for symbol in symbols}
    story.variables |= set(symbols)
    spaces = [written.space, *subject.others]
    story.say("Take the priors $${}({}) = {},{}{}$$.", member(story, subject), symbols, Written(family), QUAD, spaces)
    if subject.likelihood is not None:
        story.say("Hold the data fixed, with the likelihood {}.", Written(subject.likelihood))


def measure_words(story: Story, measure: Measure, shape: Term) -> Phrase:
    if not measure.densities and len(measure.atoms) == 1:
        return story.phrase("the point mass at {}", measure.atoms[0].point)
    return story.phrase("the flat measure") if shape is ONE else story.phrase("{}", shape)


@describe.register
def _limit(claim: Limit, story: Story, theorem: Theorem[Any]) -> Phrase:
    written, (shape, scaling) = claim.subject.written, formula_of_limit(claim, theorem.context)
    words = measure_words(story, claim.measure, shape)
    if claim.subject.likelihood is not None:
        law = "{}" if not claim.measure.densities and len(claim.measure.atoms) == 1 else "the law proportional to {}"
        return story.phrase(f"as {{}} the posteriors converge weakly to {law}", written.end, words)
    found = story.phrase("as {} the priors converge q-vaguely to {}", written.end, words)
    return found if scaling is None else story.phrase("{}, with the scaling constants {}", found, scaling)


@describe.register
def _no_limit(claim: NoLimit, story: Story, theorem: Theorem[Any]) -> Phrase:
    if claim.subject.likelihood is None:
        return story.phrase("as {} the priors have no q-vague limit", claim.subject.written.end)
    fate = "stays away from 1" if claim.partly else "tends to zero"
    limit = "no weak limit" if claim.in_closure else "no limit within the space"
    words = "as {} the posterior probability of each compact set {}: the posteriors have {}"
    return story.phrase(words, claim.subject.written.end, fate, limit)


@describe.register
def _none(claim: NoPosteriors, story: Story, theorem: Theorem[Any]) -> Phrase:
    return story.phrase("there is no posterior {}", eventually(story, claim.subject.written.end))


@describe.register
def _posed(claim: Posed, story: Story, theorem: Theorem[Any]) -> Phrase:
    return story.phrase("the formula gives a measure {}", eventually(story, claim.family.end))


@narrates(priors.well_posed)
def _well_posed(story: Story, theorem: Theorem[Posed]) -> None:
    subject, family = theorem.claim.subject, theorem.claim.family
    story.tell_all(theorem.arguments[1].premises)
    if subject.likelihood is None:
        story.names[family] = member(story, subject)
    else:
        name = story.names[family] = math("{}_{{}}", story.fresh("f", "g", "h"), family.end.variable)
        story.say("Write ${}$ for the product of ${}$ and the likelihood.", name, member(story, subject))
        story.names[replace(family, space=family.space.closure)] = name
    story.say("All limits are taken as {}.", family.end)


def _finish(story: Story, theorem: Theorem[Any], reason: str, *values: Any) -> None:
    story.paragraph()
    story.say(reason, *values)
    story.say("Hence {}.", describe(theorem.claim, story, theorem))


@narrates(priors.converges)
def _converges(story: Story, theorem: Theorem[Limit]) -> None:
    story.tell_all(theorem.premises)
    if theorem.claim.subject.likelihood is None:
        _finish(story, theorem, "That limit is a Radon measure, and is not zero.")
    else:
        _finish(story, theorem, "No mass is lost in that limit, and normalised, the measures are the posteriors.")


@narrates(priors.jointly)
def _jointly(story: Story, theorem: Theorem[Limit]) -> None:
    subject, density, scale = theorem.arguments
    story.tell_all(density.premises)
    story.say(
        "Expand the logarithm as {}. The coefficients are continuous in the variables, so {} divided by {} tends to {} "
        "uniformly on compact sets.",
        subject.written.end, member(story, subject), scale, theorem.claim.measure.densities[0][1],
    )  # fmt: skip
    _finish(story, theorem, "That limit is continuous and positive.")


@narrates(priors.diverges)
def _diverges(story: Story, theorem: Theorem[NoLimit]) -> None:
    posed, limit, *masses = theorem.arguments
    total, infinite = (*masses, None, None)[:2]
    story.tell_all((posed, limit))
    if infinite is not None:
        story.paragraph()
        story.tell(infinite)
        story.say("By Fatou's lemma the scaled total masses tend to infinity; those of a compact set stay bounded.")
    elif not isinstance(limit.claim, Escape):
        story.say("So the scaled masses of a compact set stay bounded. That of an atom which leaves does not vanish.")
    if total is not None:
        tell_mass(story, total, "The posteriors exist.")
        _finish(story, theorem, "So the total masses are finite and positive.")
        return
    reason = (
        "If positive multiples of the priors converged vaguely, they would be bounded on each compact set. They would "
        "then tend to zero on every compact set, and the limit would be zero."
    )
    _finish(story, theorem, reason)


@narrates(priors.no_posteriors)
def _no_posteriors(story: Story, theorem: Theorem[NoPosteriors]) -> None:
    story.tell(theorem.arguments[0])
    tell_mass(story, theorem.arguments[1], "")
    _finish(story, theorem, "So the product cannot be normalised.")


@narrates(priors.oscillates)
def _oscillates(story: Story, theorem: Theorem[NoLimit]) -> None:
    posed, index, along = theorem.arguments
    story.tell(posed)
    for term, limit in along:
        story.paragraph("Along ${} = {}$, for whole {}.", posed.claim.family.end.variable, term, index)
        story.tell(limit)
    _finish(story, theorem, "The two limits are not proportional, and a q-vague limit is unique up to a factor.")
