"""Tonelli's theorem: blocks, and integrals in closed form."""

from __future__ import annotations

from typing import Any

from propriety.kernel import integrals, structure
from propriety.kernel.analysis.simplify import simplify
from propriety.kernel.claims import End, Integral, Mass, Reduction
from propriety.kernel.multivariate import elimination
from propriety.kernel.multivariate.conjugate import Conjugate
from propriety.kernel.multivariate.elimination import Slice, always_fails, closed_form, slice_of
from propriety.kernel.theorem import Theorem
from propriety.render.abbreviations import Abbreviations
from propriety.render.document import Phrase
from propriety.render.narration.integrals import name_integrand, tell_in_turn
from propriety.render.phrases import coordinate
from propriety.render.story import Story, leads, made_by, narrates
from propriety.terms import TRUE, ZERO, Aggregate, Indexed, Named, Term, substitute
from propriety.terms.algebra import separate

_KERNELS = {
    "normal": "a Gaussian integral",
    "student": "that of a Student t density",
    "gamma": "a gamma integral",
    "log gamma": "a gamma integral, in its exponential",
    "beta": "a beta integral",
    "beta prime": "a beta integral of the second kind",
    "poisson": "the exponential series",
    "binomial": "a binomial sum",
    "negative binomial": "a binomial series",
}


def _over(story: Story, integral: Integral, symbol: Any) -> Phrase:
    variable = next(v for v in integral.variables if v.symbol is symbol)
    return story.phrase(
        "{} over {}{}",
        "sum" if variable.summed else "integral",
        "each " if variable.family else "",
        coordinate(variable),
    )


def _with_own_index(term: Term, integral: Integral, symbol: Any, part: Slice) -> Term:
    family = next(v.family for v in integral.variables if v.symbol is symbol)
    return substitute(term, {part.family.index: family.index}) if part.family and family else term


@leads(elimination.separate_blocks)
def _separate_blocks(story: Story, theorem: Theorem[Mass]) -> None:
    masses = theorem.arguments[1]
    story.say("The variables separate, so by Tonelli's theorem the mass is the product of those of the factors.")
    tell_in_turn(story, "Factor {}.", masses)


def _tell_inner_integral(story: Story, step: Theorem[Reduction], part: Slice, found: Conjugate) -> None:
    integral, symbol = step.arguments
    needs = [c for c in found.conditions if c.symbols and not part.context.evidently(c > 0)]
    reasons = [story.phrase("${} > 0$", _with_own_index(c, integral, symbol, part)) for c in needs]
    because = story.phrase(", which converges because {}", reasons) if reasons else ""
    story.say("The {} is {}{}.", _over(story, integral, symbol), _KERNELS[found.law], because)


def _name_centre(story: Story, part: Slice, found: Conjugate) -> None:
    """A weighted mean is too long to be written out in every formula."""
    centre = simplify(found.arguments[0], part.context) if found.law == "normal" and part.family is None else ZERO
    if any(isinstance(node, Aggregate) for node in centre.walk()):
        name = story.fresh("m", "c", "M")
        story.say("The square is completed about $${} = {}$$.", name, centre)
        inner, own = story.abbreviate, Abbreviations((Named(name, centre),), (), story.context)
        story.abbreviate = lambda node: inner(own(node))  # type: ignore[assignment]


def _next_elimination(theorem: Theorem[Mass]) -> Theorem[Mass] | None:
    """The theorem itself, or the one beyond a simplification, if it starts by integrating a variable out."""
    if made_by(theorem, structure.by_reduction) and made_by(theorem.arguments[0], integrals.rewrite):
        theorem = theorem.arguments[1][0]
    starts = made_by(theorem, structure.by_reduction) and made_by(theorem.arguments[0], elimination.integrate_out)
    return theorem if starts else None


def _is_plain_gaussian(theorem: Theorem[Mass] | None) -> bool:
    """Whether the step needs neither a reason nor a name, so that it can share a sentence with others."""
    if theorem is None:
        return False
    step = theorem.arguments[0]
    part = slice_of(step.context, *step.arguments)
    found = closed_form(step.context, part)
    indexed = any(isinstance(node, Aggregate | Indexed) for node in part.density.walk())
    return found.law == "normal" and not indexed and part.context.evidently(found.conditions[0] > 0)


@leads(elimination.integrate_out)
def _integrate_out(story: Story, theorem: Theorem[Mass]) -> None:
    run, abbreviate = [theorem], story.abbreviate
    while (
        _is_plain_gaussian(run[-1])
        and (after := _next_elimination(run[-1].arguments[1][0]))
        and _is_plain_gaussian(after)
    ):
        run.append(after)
    step, (mass,) = run[-1].arguments
    if len(run) > 1:
        story.say("The integrals over {} are Gaussian.", [each.arguments[0].arguments[1] for each in run])
    else:
        part = slice_of(step.context, *step.arguments)
        found = closed_form(step.context, part)
        _tell_inner_integral(story, step, part, found)
        _name_centre(story, part, found)
    left = mass.claim.subject
    density = integrals.simplified(step.context, left).density
    if left.variables:
        name = story.names[left.density] = story.introduce(density, left.variables, "g", "h", "q")
        story.say(
            "By Tonelli's theorem we may take {} first, which leaves $${} = {}$$.",
            "them" if len(run) > 1 else "it",
            name,
            density,
        )
    else:
        story.say("The mass is {}.", density)
    story.tell(mass)
    story.abbreviate = abbreviate


def _shape_in(integral: Integral, part: Slice, symbol: Any) -> tuple[Term, Term]:
    """The variable, and the factors that hold it."""
    x = coordinate(next(v for v in integral.variables if v.symbol is symbol))
    kernel = separate(simplify(part.density, part.context.assume(part.variable.domain)), part.variable.symbol)[1]
    return x, substitute(_with_own_index(kernel, integral, symbol, part), {part.variable.symbol: x})


def _where(found: Conjugate, part: Slice, position: int, x: Any) -> End:
    """The end at which the integral diverges if the condition at this position fails."""
    start, far = End(x, found.origin, found.side), End(x, None, -found.side)
    if found.law == "beta":
        return End(x, part.variable.upper, -1) if position else start
    if found.law in ("normal", "student", "negative binomial"):
        return far
    start = End(x, None, 1) if found.law == "log gamma" else start
    return start if (position == 0) == part.context.entails(found.power > 0) else far


@narrates(elimination.diverges_inside)
def _diverges_inside(story: Story, theorem: Theorem[Mass]) -> None:
    integral, symbol, _ = theorem.arguments
    part = slice_of(theorem.context, integral, symbol)
    found = closed_form(theorem.context, part)
    position, failing = next(
        item for item in enumerate(found.conditions) if always_fails(theorem.context, part, item[1])
    )
    over = _over(story, integral, symbol)
    if failing is ZERO:
        story.say("As a function of {}, the integrand is a multiple of {}.", *_shape_in(integral, part, symbol))
        story.say("So whatever the other variables are, the {} diverges.", over)
    else:
        story.say(
            "The {} is {}, which converges only if ${} > 0$, and that fails {}whatever the other variables are.",
            over,
            _KERNELS[found.law],
            _with_own_index(failing, integral, symbol, part),
            "for some index " if part.family else "",
        )
    story.say("As the integrand is positive almost everywhere, the mass is infinite by Tonelli's theorem.")
    if found.arguments and part.family is None:
        story.escape(theorem, TRUE, "as {}", _where(found, part, position, symbol))
    else:
        story.escape(theorem, TRUE, "at an end of the range of {}", symbol)


@narrates(elimination.member_by_member)
def _member_by_member(story: Story, theorem: Theorem[Mass]) -> None:
    integral, each = theorem.arguments
    story.say(
        "The integrand has one factor for each {}, so the mass is the product of their masses.",
        coordinate(integral.variables[0]),
    )
    with story.aside() as blocks:
        name_integrand(story, each.claim.subject)
        story.tell(each)
    story.continue_with(blocks)
    story.paragraph()
    story.say("Taking all the factors together, the mass is {}.", story.finiteness(theorem))
