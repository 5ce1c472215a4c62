"""Rows that cannot all be fitted, and the contrasts of a Gaussian process."""

from typing import Any

from propriety.kernel.claims import Reduction
from propriety.kernel.models import covariances, misses, processes
from propriety.kernel.models.enclosure import spreads
from propriety.kernel.models.enclosure.ranges import domain_ranges
from propriety.kernel.theorem import Theorem
from propriety.model.graph import product_of, show
from propriety.render.document import Code, Phrase
from propriety.render.narration.models.words import added, counted, lines_at, listed, rows_at
from propriety.render.story import Story, narrates

DEPTH = 9


def _why_missed(story: Story, theorem: Theorem[Reduction]) -> Phrase:
    model, (first, *_), reason, multipliers = theorem.arguments
    rows = rows_at(story, model, first)
    if reason == "order":
        return story.phrase(
            "Among {}, the mean of number {} lies between the other two at every value of the parameters, and its "
            "observation does not",
            rows,
            str(model.row_numbers[first[1]]),
        )
    if reason == "link":
        return story.phrase("On the log or logit scale, the equations that fit {} have no common solution", rows)
    products = [Code(show(product_of(model.parameters[k].value for k in monomial))) for monomial in multipliers]
    return story.phrase(
        "A linear combination of the residuals of {}{} is identically 1",
        rows,
        story.phrase(", and of their products with {},", listed(story, products)) if products else "",
    )


@narrates(misses.some_row_misses)
def _misses(story: Story, theorem: Theorem[Reduction]) -> None:
    model, sets, _, multipliers = theorem.arguments
    monomials = [[model.parameters[k].value for k in monomial] for monomial in multipliers]
    slack = misses.slack(domain_ranges(theorem.context, model), monomials)
    story.say(
        "{}. So one of these residuals is always at least a positive constant{}.",
        _why_missed(story, theorem),
        "" if slack == 1 else story.phrase(" over {}", Code(show(slack, DEPTH))),
    )
    if len(sets) > 1:
        story.say("The same holds of {}, all disjoint.", counted(len(sets) - 1, "more set") + " of terms")
    if len(theorem.claim.parts) > 1:
        story.say("Divide the domain by the scale of that term, and take each part in turn.")
    story.say("The terms of that scale are at most their peaks, times the tail of each density that misses.")


@narrates(misses.bound_by_floor)
def _floor(story: Story, theorem: Theorem[Reduction]) -> None:
    model, indices, _ = theorem.arguments
    ranges = domain_ranges(theorem.context, model)
    rows = [misses.single_row(ranges, model.factors[i]) for i in indices]
    bounds = added(theorem, len(indices))
    story.say(
        "A density with residual $r$ and scale $s$ is at most a multiple of $1/(|r| + s)$. Among the {} of {}, at most "
        "{} can be near zero at once, and the scales have a common lower bound. So up to a constant their log density "
        "is at most {}.",
        counted(len(rows), "residual"),
        lines_at(story, model, indices),
        str(misses.most_near(ranges, model, rows)),
        Code(" + ".join(show(factor.log, DEPTH) for factor in bounds).replace("+ -", "- ")),
    )


@narrates(misses.peaks_at_floor)
def _peaks(story: Story, theorem: Theorem[Reduction]) -> None:
    model, indices, _ = theorem.arguments
    (bound,) = added(theorem, len(indices))
    story.say(
        "Bound the density of {} by its peak, and each scale from below by leaving out nonnegative terms. Up to a "
        "constant, their log density is then at most {}.",
        rows_at(story, model, indices),
        Code(show(bound.log, DEPTH)),
    )


@narrates(processes.bound_by_contrast)
def _contrast(story: Story, theorem: Theorem[Reduction]) -> None:
    model, index, degree = theorem.arguments
    ranges, call = domain_ranges(theorem.context, model), model.factors[index].log
    parts: Any = spreads.split(ranges, covariances.covariance_of(call))  # type: ignore[arg-type]
    spectra = list(processes.spectra(ranges, parts, degree))
    least, form = processes.totals(spectra)
    annulled = "the range of each singular term of the covariance"
    if any(x.columns and x.least != 0 for x in spectra):
        annulled = f"the polynomials of degree less than {degree} in the inputs"
    story.say(
        "The eigenvalues of the covariance of {} are at least a multiple of {}. Some fixed linear combination of the "
        "residuals{} is a nonzero constant, and its variance is at most a multiple of {}. By the Cauchy-Schwarz "
        "inequality, the density falls exponentially as that variance tends to 0.",
        lines_at(story, model, (index,)),
        Code(show(least, DEPTH)),
        f", which annuls {annulled}," if degree else "",
        "the same" if form is least else Code(show(form, DEPTH)),
    )
