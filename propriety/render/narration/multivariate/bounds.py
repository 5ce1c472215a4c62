"""The one-sided steps."""

from __future__ import annotations

from typing import Any

from propriety.kernel.claims import Mass, Reduction
from propriety.kernel.integrals import simplified
from propriety.kernel.multivariate import bounds, ridges
from propriety.kernel.ranges import limits
from propriety.kernel.theorem import Theorem
from propriety.render.narration.integrals import tell_in_turn
from propriety.render.narration.multivariate.letters import cite
from propriety.render.story import Story, leads, made_by, narrates
from propriety.strategies.multivariate.one_sided import almost_surely
from propriety.terms import ONE, any_of, base_and_exponent, call, exp, log, sqrt, substitute

_SIDES = {True: "at most a multiple of", False: "at least a multiple of"}


@narrates(bounds.almost_nowhere_zero)
def _almost_nowhere_zero(story: Story, _: Theorem[Mass]) -> None:
    story.say("The integrand is positive almost everywhere, so the mass is not zero.")


@narrates(bounds.bound_factor)
def _bound_factor(story: Story, theorem: Theorem[Reduction]) -> None:
    _, factor, bound, above = theorem.arguments
    side, part = "most" if above else "least", theorem.claim.parts[0]
    if bound is ONE:
        story.say("In absolute value, the factor {} is at {} a positive constant.", factor, side)
    else:
        story.say("In absolute value, the factor {} is at {} a positive multiple of {}.", factor, side, bound)
    _tell_bound(story, _SIDES[above], part)


def _tell_bound(story: Story, side: str, part: Any) -> None:
    name = story.introduce(part.density, part.variables, "g", "h", "q")
    story.say("So the mass is {} that of ${} = {}$.", side, name, part.density)


@leads(bounds.bound_product)
def _bound_product(story: Story, theorem: Theorem[Mass]) -> None:
    reduction, masses = theorem.arguments
    if reduction.arguments[2]:
        story.say("A product of $k$ nonnegative numbers is at most the sum of their $k$th powers.")
        _tell_bound(story, _SIDES[True], masses[0].claim.subject)
        story.tell(masses[0])
        return
    story.say("Multiplied out, {} has only nonnegative terms.", reduction.arguments[1])
    story.say("For a lower bound, keep those that take the same summand from every factor.")
    tell_in_turn(story, "Term {}.", masses)


@narrates(bounds.by_greater_term)
def _by_greater_term(story: Story, theorem: Theorem[Reduction]) -> None:
    with story.aside() as blocks:
        u, v = story.fresh("u", "p", "A"), story.fresh("v", "q", "B")
        greater = sqrt(u * v) * exp(call("Abs", log(u / v)) / 2)
        story.say("In each factor of the product use ${} ≍ {} = {}$,", u + v, call("Max", u, v), greater)
        story.say("which holds for positive {} and {}.", u, v)
    story.continue_with(blocks)
    part: Any = theorem.claim.parts[0]
    _tell_bound(story, "comparable to", plain := simplified(theorem.context, part))
    story.names[part.density] = story.names[plain.density]


@narrates(bounds.by_slices)
def _by_slices(story: Story, theorem: Theorem[Mass]) -> None:
    _, fixed, each, _ = theorem.arguments
    story.say("Hold {} fixed.", list(fixed))
    _tell_slice(story, theorem, each)
    story.say("By Tonelli's theorem the whole is infinite if almost every such slice is.")


def _tell_slice(story: Story, theorem: Theorem[Mass], each: Theorem[Mass]) -> None:
    """The slice's ways out hold under conditions on the fixed variables, of which a finding must be free."""
    before, integral = len(story.escapes), theorem.arguments[0]
    fixed = tuple(v for v in integral.variables if v.symbol not in each.claim.subject.bound_symbols())
    story.tell(each)
    found, story.escapes[before:] = story.escapes[before:], []
    for finding in found:
        if made_by(theorem, bounds.by_finite_sum):
            region = any_of(substitute(finding.region, {fixed[0].symbol: end}) for end in limits(fixed[0]))
        else:
            region = almost_surely(finding.region, each.context, fixed)
        story.escape(theorem, theorem.claim.infinite & region, "{}", finding.words)


@narrates(bounds.by_finite_sum)
def _by_finite_sum(story: Story, theorem: Theorem[Mass]) -> None:
    _, symbol, each, *_ = theorem.arguments
    story.say("The sum over {} has finitely many terms, so take any one of them.", symbol)
    _tell_slice(story, theorem, each)
    story.paragraph()
    story.say("Taking all the terms together, the mass is {}.", story.finiteness(theorem))


@narrates(bounds.compare_factor)
def _compare_factor(story: Story, theorem: Theorem[Reduction]) -> None:
    _, factor, simpler, _, lemmas = theorem.arguments
    story.tell_all(lemmas)
    base, part = base_and_exponent(factor)[0], theorem.claim.parts[0]
    story.say(
        "The function {} is positive and continuous, and its expansions at the two ends of its interval show that it "
        "is comparable to {} throughout.",
        base,
        simpler,
    )
    _tell_bound(story, "comparable to", part)


def _outline(theorem: Theorem[Mass]) -> tuple[Any, ...]:
    """The steps of a proof, with what each finds, but not the densities."""
    return tuple((s.rule, s.context.assumptions, getattr(s.claim, "finite", None)) for s in theorem.steps())


@leads(ridges.bound_dirichlet_constant)
def _bound_dirichlet_constant(story: Story, theorem: Theorem[Mass]) -> None:
    step, (mass,) = theorem.arguments
    _, total, shapes, weights, _, above = step.arguments
    if (key := (step.arguments[:-1], _outline(mass))) in story.told:
        story.say(
            "The lemma's other bound differs only by positive constant factors in the terms of the exponent. The same "
            "steps show that its mass is {}, and the two bounds enclose the integrand.",
            story.finiteness(mass),
        )
        with story.aside():  # only for where the mass escapes
            story.tell(mass)
        return
    story.told.add(key)
    bound = cite(
        story,
        "bound on Dirichlet's constant",
        "Let $z_{1}, …, z_{k} > 0$ have the sum $Z$, and fix a positive probability vector $q$. Put $W = Z + k$ and "
        "$p_{i} = (1 + z_{i})/W$. Then $Γ(Z)/∏ Γ(z_{i})$ is comparable to "
        "$W^{1/2 - k} Z^{-1} e^{-W K} ∏ z_{i} (1 + z_{i})^{1/2} q_{i}^{-z_{i}}$, where "
        "$∑ (p_{i} - q_{i})^{2}/2 ≤ K ≤ ∑ (p_{i} - q_{i})^{2}/q_{i}$.",
    )
    story.say(
        "Apply {} to {}, whose sum is {}, with weights proportional to {}.", bound, list(shapes), total, list(weights)
    )
    _tell_bound(story, _SIDES[above], mass.claim.subject)
    story.tell(mass)
