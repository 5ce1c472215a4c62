"""The statement of a posterior that is given by formulas, and the first and last steps of its proof."""

from typing import Any

from propriety.kernel import continuation, problem
from propriety.kernel.claims import Mass, Reduction
from propriety.kernel.problem import Posterior, Verdict
from propriety.kernel.theorem import Theorem
from propriety.render.document import Glyph, Math, Written
from propriety.render.phrases import TIMES, math
from propriety.render.propositions import set_out, state_assumptions, state_definitions, verdict_words
from propriety.render.story import Story, leads, narrates
from propriety.terms import FALSE, NEGATIVE, Call, Mul, Named, Symbol, Term, canonical

COMMA = Glyph(r",\ ", ", ")
QUAD = Glyph(r"\qquad ", "   ")


def _formulas(posterior: Posterior) -> list[Term]:
    bounds = (bound for v in posterior.variables for bound in (v.lower, v.upper, v.family.upper if v.family else None))
    return [term for term in (posterior.density, posterior.moment, *bounds) if term is not None]


@set_out.register
def _set_out_posterior(posterior: Posterior, story: Story) -> None:
    variables, density = posterior.variables, posterior.density
    state_assumptions(
        story, _formulas(posterior), posterior.bound_symbols() | {v.family.index for v in variables if v.family}
    )
    state_definitions(story, density, posterior.moment)
    name = story.introduce(canonical(density), variables, "f", "p", "g", "q")
    story.written[name] = density
    prior = story.problem.parts.get("prior")
    role = "prior" if posterior is prior else "posterior"
    domain = Math(tuple(piece for variable in variables for piece in math("{}{}", COMMA, variable).pieces)[1:])
    if role == "posterior" and prior is not None and isinstance(density, Mul) and density.factors[0] is prior.density:
        story.say("Take the prior {} and the likelihood {}.", *map(Written, density.factors))
        story.say("Write {} for their product, the unnormalized posterior on {}.", name, domain)
    else:
        story.say("Let the {} be proportional to $${} = {},{}{}$$.", role, name, Written(density), QUAD, domain)


@narrates(continuation.continue_function)
def _continue_function(story: Story, theorem: Theorem[Reduction]) -> None:
    (continued,) = theorem.claim.parts
    if isinstance(continued, Posterior):
        how = (
            "the reflection formula and the defining product"
            if theorem.arguments[1] == "binomial"
            else "the reflection formula"
        )
        story.say("By {}, the density is $${}$$.", how, Written(continued.density))
        story.introduce(canonical(continued.density), continued.variables, "g", "h", "q")


@leads(problem.well_posed)
def _well_posed(story: Story, theorem: Theorem[Mass]) -> None:
    reduction, masses = theorem.arguments
    posterior, integrals = reduction.claim.subject, reduction.claim.parts
    story.tell_all(reduction.premises)
    if reduction.premises:
        story.say("So {} is defined and nonnegative.", story.function(integrals[0].density))
        story.paragraph()
    story.tell(masses[0])
    if posterior.moment is None:
        return
    story.moments.append((story.hypotheses(theorem), masses[0].claim, masses[1].claim))
    story.sum_up("So the total mass is {}.", story.finiteness(masses[0]))
    if masses[0].claim.finite is not FALSE and integrals[1].density is not integrals[0].density:
        density, story.part = story.function(integrals[0].density), 1
        name = story.introduce(integrals[1].density, integrals[1].variables, "g", "h", "q")
        story.paragraph("The moment.")
        inside = theorem.context.assume(integrals[0].domain)
        size = (
            Call("Abs", (posterior.moment,))
            if inside.evident_signs(canonical(posterior.moment)) & NEGATIVE
            else posterior.moment
        )
        if isinstance(density, Math) and isinstance(letter := density.pieces[0], Symbol):
            label = Call(letter.name, tuple(variable.symbol for variable in posterior.variables))
            story.written[name] = Mul((size, Named(label, posterior.density)))
        story.say("The absolute mean is a multiple of the mass of ${} = {}{}{}$.", name, Written(size), TIMES, density)
        story.tell(masses[1])
        story.part = 0


@narrates(problem.conclude)
def _conclude(story: Story, theorem: Theorem[Verdict]) -> None:
    mass: Theorem[Any] = theorem.arguments[0]
    story.tell(mass)
    story.retract("So the mass is ", story.phrase(" if and only if {}", theorem.claim.proper))
    story.close()
    story.say("Hence {}.", verdict_words(story, theorem))


@narrates(problem.weaken)
def _weaken(story: Story, theorem: Theorem[Verdict]) -> None:
    story.tell(theorem.arguments[0])
    story.say("In particular, {}.", verdict_words(story, theorem))
