"""The statement of a model, and the steps that need little of its structure."""

import re
from collections import Counter
from typing import Any

from propriety.kernel.claims import Mass, Reduction
from propriety.kernel.models import (
    covariances,
    generic_data,
    latents,
    majorants,
    mixtures,
    priors,
    residuals,
    squares,
    support,
    truncations,
)
from propriety.kernel.models.algebra.symbolic import as_term
from propriety.kernel.models.enclosure.ranges import domain_ranges
from propriety.kernel.theorem import Theorem
from propriety.model.distributions import DISTRIBUTIONS
from propriety.model.graph import below, is_op, show, varies
from propriety.model.model import Model
from propriety.render.claims import mass_name
from propriety.render.document import Code, Listing, Phrase
from propriety.render.narration.models.words import added, counted, declared, lines_at, lines_of, listed, names, rows_at
from propriety.render.propositions import set_out, state_assumptions
from propriety.render.story import Story, leads, narrates

MOST_LINES = 40
MOST_TERMS = 2


def _lines(model: Model, program: str) -> list[tuple[int, str]]:
    """The program from its first parameter to the end of its last statement, or else the statements that count."""
    found = dict.fromkeys((*(p.place for p in model.parameters), *(factor.place for factor in model.factors)))
    places = sorted((place for place in found if place and place.text), key=lambda place: place.line)
    texts = [line.partition("//")[0].rstrip() for line in re.split(r"\r\n?|\n", program)]
    if program and places:
        last = next((n for n in range(places[-1].line, len(texts)) if ";" in texts[n - 1]), len(texts))
        first = places[0].line - (places[0].line > 1 and texts[places[0].line - 2].endswith("{"))
        while last < len(texts) and _unclosed(texts[first - 1 : last]) and texts[last].strip() in ("}", ""):
            last += 1
        stretch = [(n, texts[n - 1]) for n in range(first, last + 1) if texts[n - 1]]
        if len(stretch) <= MOST_LINES:
            return stretch
    return list(dict.fromkeys((place.line, place.text.strip()) for place in places))


def _unclosed(lines: list[str]) -> bool:
    return sum(line.count("{") - line.count("}") for line in lines) > 0


@set_out.register
def _set_out(model: Model, story: Story) -> None:
    symbolic = [factor.log for factor in model.factors if getattr(factor.log, "symbolic", False)]
    state_assumptions(
        story,
        [part.args[0] for part in below(symbolic) if part.op == "symbol" and not part.args[0].children],
        frozenset(),
    )
    lines = _lines(model, story.problem.program)
    opening = "Consider the posterior of {}, given the data" if model.parameters else "Consider the model{}"
    unknowns = names(story, model, model.parameters) if model.parameters else ""
    if not 0 < len(lines) <= MOST_LINES:
        story.say(opening + ".", unknowns)
        return
    story.say(opening + ", under these declarations and statements.", unknowns)
    story.add(Listing(tuple(lines)))


@mass_name.register
def _of_averaged(subject: generic_data.Averaged, story: Story) -> Phrase:
    return story.phrase("the mass, integrated over the observations,")


@narrates(support.positive_near)
def _positive(story: Story, theorem: Theorem[Mass]) -> None:
    model, point, _ = theorem.arguments
    values = [
        Code(f"{show(p.value)} = {float(x):.4g}") for p, x in zip(model.parameters, point, strict=True) if x is not None
    ]
    where = story.phrase("near {}", values) if 0 < len(values) <= 4 and len(values) == len(point) else "on a small box"
    story.say("By interval arithmetic, every factor is positive {}, so the mass is not zero.", where)


@narrates(support.vanishing_factor)
def _vanishing(story: Story, theorem: Theorem[Mass]) -> None:
    model, index = theorem.arguments
    story.say(
        "The factor {}, from {}, is zero or rejected at every allowed value of the parameters. So the mass is zero.",
        Code(show(model.factors[index].log, 3)),
        rows_at(story, model, (index,)),
    )


@narrates(support.empty_domain)
def _empty(story: Story, theorem: Theorem[Mass]) -> None:
    model, index = theorem.arguments
    story.say("No interval is left for {}, so the mass is zero.", declared(story, model.parameters[index]))


@narrates(support.narrow)
def _narrow(story: Story, theorem: Theorem[Reduction]) -> None:
    changed = support.implied_bounds(theorem.arguments[0]).values()
    domains = dict.fromkeys(f"{show(p.lower)} < {show(p.value)} < {show(p.upper)}" for p in changed)
    plain = [Code(domain.removeprefix("-inf < ").removesuffix(" < inf")) for domain in domains]
    story.say("The density vanishes unless {}.", listed(story, plain))


@narrates(priors.drop_bounded)
def _drop(story: Story, theorem: Theorem[Reduction]) -> None:
    model, indices = theorem.arguments
    dropped = [model.factors[i] for i in indices if varies(model.factors[i].log)]
    if any(is_op(factor.log, "marginal") for factor in dropped):
        story.say("This function of the scales is bounded.")
    if plain := [factor for factor in dropped if not is_op(factor.log, "marginal")]:
        story.say("The factors from {} are bounded, so an upper bound may omit them.", lines_of(story, plain))


@narrates(priors.bound_by_peaks)
def _peaks(story: Story, theorem: Theorem[Reduction]) -> None:
    model, indices = theorem.arguments
    bounds = added(theorem, len(indices))
    story.say(
        "Each density from {} is at most its peak, which adds {} to the log density.",
        lines_at(story, model, indices),
        listed(story, [Code(show(factor.log)) for factor in bounds]),
    )


@narrates(majorants.bound_by_majorants)
def _majorants(story: Story, theorem: Theorem[Reduction]) -> None:
    model, indices = theorem.arguments
    bounds = added(theorem, len(indices))
    story.say(
        "In {}, bound each density by its peak, and each sum and product by the sizes of its terms. Up to a constant, "
        "these factors then add at most {} to the log density.",
        lines_at(story, model, indices),
        listed(story, [Code(show(factor.log, 6)) for factor in bounds]),
    )


@narrates(priors.drop_samples)
def _samples(story: Story, theorem: Theorem[Reduction]) -> None:
    model, samples = theorem.arguments
    where = lines_at(story, model, (i for sample in samples for i in sample))
    story.say("The observations of {} are not all equal, so their likelihood is bounded.", where)


@narrates(priors.widen)
def _widen(story: Story, theorem: Theorem[Reduction]) -> None:
    model = theorem.arguments[0]
    tied = [p for p in model.parameters if varies(p.lower) or varies(p.upper)]
    story.say(
        "For an upper bound, ignore the dependence of the bounds of {} on other parameters.", names(story, model, tied)
    )


@narrates(priors.integrate_priors)
def _priors(story: Story, theorem: Theorem[Reduction]) -> None:
    model, steps = theorem.arguments
    if proper := [(index, own) for index, own in steps if index is not None]:
        story.say(
            "Integrate over {}, which occurs only in its own density ({})."
            if len({model.parameters[k].name for _, own in proper for k in own}) == 1
            else "Integrate over {}, in that order: each occurs only in its own density ({}).",
            names(story, model, (model.parameters[k] for _, own in proper for k in own)),
            lines_at(story, model, (index for index, _ in proper)),
        )
    if mixed := [index for index, _ in proper if is_op(model.factors[index].log, "log_sum_exp")]:
        story.say("In {}, that is a mixture of densities with bounded weights.", lines_at(story, model, mixed))
    if compact := [model.parameters[k] for index, own in steps if index is None for k in own]:
        story.say("The domain of {} has finite volume.", names(story, model, compact))


@narrates(priors.nothing_left)
def _nothing_left(story: Story, theorem: Theorem[Mass]) -> None:
    story.say("So the mass is finite.")


@narrates(mixtures.keep_components)
def _keep(story: Story, theorem: Theorem[Reduction]) -> None:
    model, choices = theorem.arguments
    if any(len(path) != 1 for _, path in choices):
        where = lines_at(story, model, (i for i, _ in choices))
        story.say("For a lower bound, keep one path of states from the sum of {}.", where)
        return
    sizes = Counter(path for _, path in choices)
    shares = [
        story.phrase("{} to component {}", rows_at(story, model, [i for i, c in choices if c == k]), str(k[0] + 1))
        for k in sorted(sizes, key=sizes.__getitem__)
    ]
    story.say("For a lower bound, keep the one term of the mixture that allocates {}.", listed(story, shares))


@leads(mixtures.expand_mixture)
def _alternatives(story: Story, theorem: Theorem[Mass]) -> None:
    reduction, masses = theorem.arguments
    model, index = reduction.arguments
    where, terms = lines_at(story, model, (index,)), counted(len(masses), "term")
    story.say("The mixture of {} is a sum of {}, and it is enough to bound each.", where, terms)
    for position, mass in enumerate(masses[:MOST_TERMS], 1):
        story.paragraph("Term {}.", position)
        story.tell(mass)
    if len(masses) > MOST_TERMS:
        story.paragraph()
        story.say("The other terms are bounded by the same rules.")


@narrates(mixtures.integrate_components)
def _components(story: Story, theorem: Theorem[Reduction]) -> None:
    model, indices, own = theorem.arguments
    bounds = added(theorem, len(indices) + sum(i is not None for i, _ in own))
    mixed = any(is_op(model.factors[i].log, "log_sum_exp") for i in indices)
    story.say(
        ("Expand the mixture of {} over its allocations" if mixed else "Take the densities of {}")
        + ", and integrate over {}. A density whose residual is not near zero is bounded, whatever its scale, and "
        "those with linearly independent residuals integrate to a constant.",
        lines_at(story, model, indices),
        names(story, model, (model.parameters[k] for _, k in own)) if own else "no location",
    )
    if bounds:
        story.say("Ties in the data add {} to the log density.", listed(story, [Code(show(f.log)) for f in bounds]))
    else:
        story.say("The data have no ties, so the integral is bounded.")


@narrates(mixtures.too_few_components)
def _few(story: Story, theorem: Theorem[Reduction]) -> None:
    model, indices, _ = theorem.arguments
    story.say(
        "The components of {} share a scale and are fewer than the distinct observations, so the likelihood is "
        "bounded.",
        lines_at(story, model, indices),
    )


@narrates(truncations.bound_truncated)
def _truncated(story: Story, theorem: Theorem[Reduction]) -> None:
    model, groups = theorem.arguments
    bounds = [factor.log for factor in added(theorem, sum(1 + len(own) for _, own in groups))]
    where = lines_at(story, model, (index for index, _ in groups))
    if counts := [i for i, own in groups if DISTRIBUTIONS[model.factors[own[0]].log.args[0]].discrete]:
        story.say(
            "Each truncated probability of {}, with its normalising constant, is at most 1.",
            lines_at(story, model, counts),
        )
    if any(is_op(bound, "truncated") for bound in bounds):
        story.say("Each truncated density of {}, with its normalising constant, still integrates to 1.", where)
    if any(is_op(bound, "density") for bound in bounds):
        lemma = story.cite(
            "truncation bound",
            "docs/theory/linear-models.md",
            "At a fixed point strictly inside a fixed interval, the normal density with the scale $σ$, truncated to "
            "that interval, is at most a multiple of $(1 + σ)^{2}$ times a Laplace density with the same mean and a "
            "scale of order $σ(1 + σ)$.",
        )
        story.say(
            "By {}, each truncated normal observation of {} that is strictly inside its interval gives way to "
            "$(1 + σ)^{2}$ times a Laplace density with a scale of order $σ(1 + σ)$, where $σ$ is its own scale.",
            lemma,
            where,
        )


@narrates(squares.complete_squares)
def _squares(story: Story, theorem: Theorem[Reduction]) -> None:
    model, indices = theorem.arguments
    count = len(added(theorem, len(indices)))
    story.say(
        "The quadratic form of {} is a weighted sum of {}.", lines_at(story, model, indices), counted(count, "square")
    )


@narrates(residuals.recognise_residuals)
def _residuals(story: Story, theorem: Theorem[Reduction]) -> None:
    model, indices = theorem.arguments
    ranges = domain_ranges(theorem.context, model)
    families = (call.args[0] for i in indices for call in residuals.densities_in(ranges, model.factors[i].log))
    story.say(
        "Up to constants, the terms of {} are {} densities, each times its scale.",
        lines_at(story, model, indices),
        list(map(Code, dict.fromkeys(families))),
    )


@narrates(squares.subtract_means)
def _deviations(story: Story, theorem: Theorem[Reduction]) -> None:
    story.say("Write each vector of {} as its mean plus a deviation.", lines_at(story, *theorem.arguments))


@narrates(squares.correlate_normals)
def _correlated(story: Story, theorem: Theorem[Reduction]) -> None:
    model, root, groups = theorem.arguments
    entries = (model.parameters[model.position[model.factors[i].log.args[1]]] for group in groups for i in group)
    story.say(
        "Replace each vector in {} by its product with {}, which is normal with that Cholesky factor.",
        names(story, model, entries),
        Code(model.parameters[root].name),
    )


@narrates(latents.decorrelate)
def _decorrelated(story: Story, theorem: Theorem[Reduction]) -> None:
    model, prior, indices = theorem.arguments
    story.say(
        "A normal density with the correlation matrix $R$ is at most a multiple of $|R|^{-1/2}$ times one with "
        "independent entries and proportional scales. Bound {} of {} in this way. That lowers the shape of the LKJ "
        "density of {} to ${}$, which leaves it proper.",
        counted(len(indices), "vector"),
        lines_at(story, model, indices),
        lines_at(story, model, (prior,)),
        as_term(added(theorem, 1 + len(indices))[0].log.args[2]),  # type: ignore[union-attr]
    )


@narrates(latents.integrate_normals)
def _normals(story: Story, theorem: Theorem[Reduction]) -> None:
    model, latent = theorem.arguments
    story.say(
        "Integrate out {} exactly. Each density of {} gives way to the normal density of its variate given the earlier "
        "ones.",
        names(story, model, (model.parameters[k] for k, _ in latent)),
        lines_at(story, model, (i for _, own in latent for i in own[1:])),
    )


@narrates(covariances.compare_with_nugget)
def _nugget(story: Story, theorem: Theorem[Reduction]) -> None:
    model, indices, above = theorem.arguments
    story.say(
        "The covariance of {} lies between its diagonal nugget and a multiple of its own diagonal. That bounds the "
        "density from {} by one with independent entries, in which the correlations play no part.",
        lines_at(story, model, indices),
        "above" if above else "below",
    )


@narrates(covariances.bound_by_trace)
def _trace(story: Story, theorem: Theorem[Reduction]) -> None:
    model, indices, _, prior = theorem.arguments
    reason: Any = story.phrase(
        "The residuals of {} span every direction, whatever the means are", lines_at(story, model, indices)
    )
    if prior is not None:
        reason = story.phrase("The prior of {} has an exponential factor", lines_at(story, model, (prior,)))
    story.say(
        "{}, so the density vanishes exponentially as the covariance becomes singular. The likelihood is therefore at "
        "most a multiple of a power of one with independent entries, whose scale exceeds 1 and the root of the trace.",
        reason,
    )


@narrates(covariances.wishart_integral)
def _wishart(story: Story, theorem: Theorem[Mass]) -> None:
    model, index = theorem.arguments
    matrix = model.parameters[index]
    story.say(
        "Integrating out the coefficients leaves a Wishart integral over {}. It converges exactly when the residuals "
        "of the {} have full rank and leave enough degrees of freedom, so the mass is {}.",
        Code(matrix.name),
        counted(sum(covariances.is_normal(factor.log) for factor in model.factors), "observation"),
        story.finiteness(theorem),
    )
    story.escape(theorem, theorem.claim.infinite, "as an eigenvalue of {} tends to 0 or to infinity", Code(matrix.name))


@narrates(generic_data.average_over_data)
def _averaged(story: Story, theorem: Theorem[Reduction]) -> None:
    story.say("Integrating over the observations of {} leaves the prior.", lines_at(story, *theorem.arguments))
