"""Overlap in generalised linear models, the changes of form that prepare for it, and the passage to a formula."""

from propriety.kernel.claims import Mass, Reduction
from propriety.kernel.models import changes, cones, formulas, likelihoods, misfits, moments
from propriety.kernel.problem import Posterior
from propriety.kernel.theorem import Theorem
from propriety.model.graph import is_op, show, varies
from propriety.model.model import Model
from propriety.render.document import Code
from propriety.render.narration.models.words import MOST_LISTED, lines_at, listed, names, rows_at
from propriety.render.story import Story, leads, narrates
from propriety.terms import canonical

PAGE = "docs/theory/separation.md"


def _rest(theorem: Theorem[Reduction]) -> Model:
    rest = theorem.claim.parts[0]
    if not isinstance(rest, Model):
        raise TypeError("the rule leaves no model")
    return rest


@narrates(cones.integrate_confined)
def _confined(story: Story, theorem: Theorem[Reduction]) -> None:
    model, locations, examined, combinations, tilt, frozen = theorem.arguments
    lemma = story.cite(
        "overlap theorem",
        PAGE,
        "Let a density in $d$ locations fall at least exponentially in each $r_{i}/s_{i}$ as that grows, for affine "
        "forms $r_{i}$ and positive scales $s_{i}$. Call $r_{i}$ pinned at a level if it has a positive weight in a "
        "constant combination of the forms whose scales are at most that level. If those pinned at the top level have "
        "rank $d$, the integral is at most a constant times the product of the levels, each to the power by which it "
        "raises the rank of the pinned forms.",
    )
    parameters = [model.parameters[k] for k in locations]
    subject = names(story, model, parameters)
    story.say(
        "Each factor from {} falls at least exponentially as some linear form in {} tends to $∞$, to $-∞$, or to "
        "either.",
        lines_at(story, model, examined),
        subject,
    )
    if tilt is not None:
        story.say("The terms that are linear in these are shared out among factors that fall faster.")
    if combinations:
        sources = cones.Enclosure(theorem.context, model, [p.value for p in parameters], examined).sources
        used = {sources[i] for given, basis in combinations for i in (*(i for i, _ in given), *basis)}
        parts = [rows_at(story, model, sorted(i for i in used if i is not None))] if used != {None} else []
        story.say(
            "There is no separation: a combination of {}, with weights whose signs were checked exactly, {}.",
            [*parts, *(["the declared bounds"] if None in used else [])],
            story.phrase("is free of {}", subject) if frozen else "is constant",
        )
    design = next(f.log.args[0] for f in reversed(_rest(theorem).factors) if is_op(f.log, "marginal"))  # type: ignore[union-attr]
    scaled = [(g, group) for g, group in enumerate(design.groups) if varies(group.scale)]
    story.say(
        "The forms that are confined on both sides are pinned, and have full rank {}. So by {} the integral over {} is "
        "at most {}{}.",
        str(len(locations)),
        lemma,
        subject,
        "a function of the scales" if scaled else "a constant",
        story.phrase(", times a polynomial of degree {} in the rest of each form", str(len(locations)))
        if frozen
        else "",
    )
    for g, group in scaled[:MOST_LISTED]:
        story.say(
            "As the scale {} grows alone, at most {} of these dimensions grow with it.",
            Code(show(group.scale)),
            str(len(locations) - design.rank(frozenset(range(len(design.groups))) - {g})),
        )


@narrates(moments.integrate_moments)
def _moments(story: Story, theorem: Theorem[Reduction]) -> None:
    model, _, steps = theorem.arguments
    if steps:
        story.say(
            "The priors of {} have enough moments. Integrating over them turns that polynomial into at most {}.",
            names(story, model, (model.parameters[k] for _, own in steps for k in own)),
            Code(f"exp({show(_rest(theorem).factors[-1].log, 5)})" if varies(_rest(theorem).factors[-1].log) else "1"),
        )


@narrates(likelihoods.recognise_counts)
def _recognised(story: Story, theorem: Theorem[Reduction]) -> None:
    model, groups = theorem.arguments
    story.say(
        "Up to constants, the terms of {} make up Poisson or binomial probabilities.",
        lines_at(story, model, (last for _, last in groups)),
    )


@narrates(misfits.bound_by_misfit)
def _misfit(story: Story, theorem: Theorem[Reduction]) -> None:
    model, indices, linear = theorem.arguments
    story.say(
        "The sum of squared residuals of {}{} is a rational function of one variable. By exact root isolation it stays "
        "away from zero, also at the ends of the domain. So their densities vanish exponentially as their scale tends "
        "to 0.",
        rows_at(story, model, indices),
        story.phrase(", minimised over {},", names(story, model, (model.parameters[k] for k in linear)))
        if linear
        else "",
    )


@narrates(changes.take_logarithms)
def _logarithms(story: Story, theorem: Theorem[Reduction]) -> None:
    model, indices = theorem.arguments
    story.say("Change variables to the logarithm of {}.", names(story, model, (model.parameters[k] for k in indices)))


@narrates(changes.unfold)
def _unfold(story: Story, theorem: Theorem[Reduction]) -> None:
    model = theorem.arguments[0]
    story.say(
        "Write {} in real coordinates: a simplex by stick breaking, a matrix by its free entries or its correlation.",
        names(story, model, filter(changes.is_unfoldable, model.parameters)),
    )


@narrates(changes.mix_heavy_tails)
def _mixed(story: Story, theorem: Theorem[Reduction]) -> None:
    story.say(
        "Up to a constant, each density from {} is at most a normal one whose scale is inflated by some $r > 1$, "
        "averaged against $r^{-ν-1}$, for its degrees of freedom $ν$.",
        lines_at(story, *theorem.arguments),
    )


@narrates(changes.bound_counts)
def _counts(story: Story, theorem: Theorem[Reduction]) -> None:
    model, indices = theorem.arguments
    added = _rest(theorem).factors[len(model.factors) - len(indices) :]
    story.say(
        "A rising factorial of length $k$ is comparable to $x(1 + x)^{k-1}$, so up to a constant the log likelihood of "
        "{} is at most the sum of {}.",
        lines_at(story, model, indices),
        listed(story, [Code(show(factor.log)) for factor in added] or ["nothing"]),
    )


@narrates(changes.integrate_conjugates)
def _conjugates(story: Story, theorem: Theorem[Reduction]) -> None:
    model, latent = theorem.arguments
    story.say(
        "Integrating out {} exactly leaves beta-binomial or negative binomial probabilities for the counts of {}.",
        names(story, model, (model.parameters[k] for k, _ in latent)),
        lines_at(story, model, (own[-1] for _, own in latent)),
    )


@narrates(formulas.as_formula)
def _formula(story: Story, theorem: Theorem[Reduction]) -> None:
    (posterior,) = theorem.claim.parts
    if isinstance(posterior, Posterior):
        density = canonical(posterior.density)
        name = story.introduce(density, posterior.variables, "f", "g", "h")
        unknowns = names(story, theorem.arguments[0], theorem.arguments[0].parameters) if posterior.variables else ""
        story.say(
            "Up to a positive constant, the density{}{} is $${} = {}$$.", unknowns and " of ", unknowns, name, density
        )


@leads(formulas.split_blocks)
def _blocks(story: Story, theorem: Theorem[Mass]) -> None:
    reduction, masses = theorem.arguments
    model, block = reduction.arguments
    own = names(story, model, (model.parameters[k] for k in block))
    story.say("No factor links {} to the other parameters, so the mass is a product of two.", own)
    for lead, mass in zip((story.phrase("The integral over {}.", own), "The other integral."), masses, strict=True):
        story.paragraph("{}", lead)
        story.tell(mass)
