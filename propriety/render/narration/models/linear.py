"""Linear models: the integral over the locations, and the ways in which mass escapes."""

from collections import defaultdict
from collections.abc import Sequence
from fractions import Fraction
from functools import cache
from typing import Any

from propriety.kernel.claims import Mass, Reduction
from propriety.kernel.models import designs, shifts, tubes
from propriety.kernel.models.algebra.polynomials import Monomial, Rational, as_scalar
from propriety.kernel.models.algebra.ranks import System, restricted
from propriety.kernel.models.checks import occurring
from propriety.kernel.models.enclosure.ranges import domain_ranges
from propriety.kernel.models.growth.orders import Direction
from propriety.kernel.theorem import Theorem
from propriety.model.graph import Node, Scalar, add, is_op, show, varies
from propriety.model.model import Model, Parameter
from propriety.render.document import Code, Phrase
from propriety.render.narration.models.counts import Count
from propriety.render.narration.models.words import (
    MOST_LISTED,
    counted,
    declared,
    lines_at,
    listed,
    names,
    ray_words,
    rows_at,
    statements,
)
from propriety.render.story import Story, narrates

PAGE = "docs/theory/linear-models.md"
ROUNDED_TO = 1000
MOST_VALUES = 3


@narrates(designs.integrate_locations)
def _locations(story: Story, theorem: Theorem[Reduction]) -> None:
    model, locations, examined, others, _ = theorem.arguments
    design: designs.Design = theorem.claim.parts[0].factors[-1].log.args[0]  # type: ignore[attr-defined]
    lemma = story.cite(
        "rank bound",
        PAGE,
        "Let the terms of a product be $k(r_{i}/s_{i})/s_{i}$, for a bounded density $k$ and residuals $r_{i}$ that "
        "are affine in $d$ locations, with rank $d$. Choose $d$ independent residuals, from the smallest scale upward. "
        "The integral over the locations is at most a constant times the product of their scales, over the product of "
        "all the $s_{i}$. If some light-tailed terms have no exact fit, which means that their residuals have no "
        "common zero, it also vanishes exponentially as their scales tend to 0.",
    )
    rows = statements(story, (place for group in design.groups for place in group.places))
    _tell_mixtures(story, model, (*examined, *others))
    _tell_centring(story, model, design.rescaled)
    if locations:
        story.say(
            "The residuals of {} are linear in {}, with full rank {}. By {}, integrating these out leaves at most a "
            "function of the scales.",
            rows,
            names(story, model, (model.parameters[k] for k in locations)),
            str(len(locations)),
            lemma,
        )
    else:
        story.say("By {}, the factors of {} are at most a function of their scales.", lemma, rows)
    varying = [(g, group) for g, group in enumerate(design.groups) if varies(group.scale) and group.weights]
    for g, group in varying[:MOST_LISTED]:
        facts = [f"rank {'at least ' * bool(others)}{design.rank(frozenset((g,)))}"] if locations else []
        facts += ["no exact fit"] if design.inconsistent(frozenset((g,))) else []
        facts += (
            [f"at most {len(group.weights) - group.unfitted} that any one fit makes exact"] if group.unfitted else []
        )
        story.say(
            "The scale {} belongs to {}{}.",
            Code(show(group.scale)),
            counted(len(group.weights), "term"),
            story.phrase(", with {}", facts) if facts else "",
        )


def _count_tube(
    story: Story, model: Model, ray: Direction, tube: tubes.Tube, locations: Sequence[int]
) -> tuple[Count, Scalar]:
    """The count and its sum, in which the tails are rounded down if that leaves the mass infinite."""
    count, total = Count(story, model, ray), tube.exponent
    rows: defaultdict[tuple[Any, str], list[Scalar]] = defaultdict(list)
    for index, exponent, kind in tube.shares:
        if kind != "factor" and exponent != 0:
            rows[model.factors[index].place, kind].append(exponent)
    for (place, kind), exponents in rows.items():
        exponent = add(*exponents)
        if isinstance(exponent, Fraction) and isinstance(total, int | Fraction) and exponent.denominator > ROUNDED_TO:
            lost = exponent % Fraction(1, ROUNDED_TO)
            if lost <= total:
                exponent, total = add(exponent, -lost), add(total, -lost)
        count.rows(len(exponents), [place], exponent, "unfitted term" if kind == "unfitted" else "term")
    levels = [level for level, equations in tube.by_level.items() if equations]
    columns = {model.parameters[k].value for k in locations}

    @cache
    def rank(level: Rational) -> int:
        equations = (equation for x in levels if x <= level for equation in tube.by_level[x])
        return System(tube.ranges, restricted(equations, columns)).greatest_rank

    if any(levels):
        order = designs.log_volume(levels, len(columns), lambda groups: rank(max(levels[g] for g in groups)))
        count.volume(len(columns), levels, rank, order)
    others = ((model.factors[i].place, exponent) for i, exponent, kind in tube.shares if kind == "factor")
    count.factors(others, (place for place, _ in rows))
    return count, total


def _tell_mixtures(story: Story, model: Model, rows: Sequence[int]) -> None:
    if mixed := [i for i in rows if is_op(model.factors[i].log, "log_sum_exp")]:
        story.say(
            "Each mixture of {} counts as one term: its components have light tails, one residual, comparable scales "
            "and bounded weights.",
            lines_at(story, model, mixed),
        )


def _tell_centring(story: Story, model: Model, rescaled: dict[Node, Monomial]) -> None:
    by_factor: defaultdict[Monomial, list[Parameter]] = defaultdict(list)
    for x, monomial in rescaled.items():
        by_factor[monomial].append(model.parameters[model.position[x]])
    if by_factor:
        products = [
            story.phrase("{} by {}", names(story, model, own), Code(show(as_scalar(monomial))))
            for monomial, own in by_factor.items()
        ]
        story.say("Pass to the centred form: multiply {}, and take the products as locations.", listed(story, products))


def _tell_flat(story: Story, theorem: Theorem[Mass], words: Phrase) -> None:
    story.say("The design lacks full column rank: the density is constant {}. So the mass is infinite.", words)
    story.escape(theorem, theorem.claim.infinite, "{}", words)


def _along(story: Story, model: Model, direction: list[tuple[int, Any]]) -> Phrase:
    if len(direction) == 1:
        return story.phrase("along {}, on which no term depends", declared(story, model.parameters[direction[0][0]]))
    unit = direction[0][1]
    steps = [story.phrase("{} by ${}$", declared(story, model.parameters[k]), Fraction(x, unit)) for k, x in direction]
    return story.phrase("along the direction that moves {}", listed(story, steps))


@narrates(shifts.flat_direction)
def _flat_direction(story: Story, theorem: Theorem[Mass]) -> None:
    model, direction, positive = theorem.arguments
    story.tell(positive)
    _tell_flat(story, theorem, _along(story, model, list(direction)))


def _null_direction(story: Story, theorem: Theorem[Mass], tube: tubes.Tube) -> Phrase:
    """A direction of the locations along which no residual changes."""
    model, _, locations, *_ = theorem.arguments
    present = {column for equation in tube.equations for column, _ in equation}
    unused = [(k, 1) for k in locations if model.parameters[k].value not in present]
    null = None if unused else System(domain_ranges(theorem.context, model), tube.equations).null_direction()
    if unused or null:
        return _along(story, model, sorted((model.position[x], v) for x, v in null.items()) if null else unused[:1])
    columns = names(story, model, (model.parameters[k] for k in locations))
    return story.phrase("along a linear dependence among the columns of {}", columns)


def _held(story: Story, model: Model, held: list[Parameter], point: Sequence[Any]) -> Phrase:
    """The count can depend on a value, as on the degrees of freedom, so a few values are given."""
    values = [point[model.position[p.unknowns[0]]] for p in held]
    if len(held) > MOST_VALUES or None in values:
        return story.phrase("{} in a small box", names(story, model, held))
    pairs = zip(held, values, strict=True)
    return listed(story, [story.phrase("{} near {}", Code(show(p.value)), f"{float(x):.5g}") for p, x in pairs])


@narrates(tubes.mass_escapes)
def _escapes(story: Story, theorem: Theorem[Mass]) -> None:
    model, direction, locations, point, loose = theorem.arguments
    ray = dict(direction)
    tube = tubes.measure(theorem.context, model, ray, locations, point, loose)
    if tube.deficient:
        _tell_flat(story, theorem, _null_direction(story, theorem, tube))
        return
    if len(ray) == 1 and (absent := model.parameters[next(iter(ray))]).value not in occurring(model):
        words = declared(story, absent)
        story.say("No factor depends on {}, whose range is unbounded, and the density is positive somewhere.", words)
        story.escape(theorem, theorem.claim.infinite, "along {}, which has no prior and no likelihood", words)
        return
    count, exponent = _count_tube(story, model, ray, tube, locations)
    held = [p for k, p in enumerate(model.parameters) if k not in ray and k not in locations]
    story.say(
        "Let {}{}{}.",
        ray_words(story, model, ray, with_speeds=False),
        count.rates(),
        story.phrase(", and hold {}", _held(story, model, held, point)) if held else "",
    )
    _tell_mixtures(story, model, [share.factor for share in tube.shares if share.kind != "factor"])
    _tell_centring(story, model, tube.rescaled)
    subject = names(story, model, (model.parameters[k] for k in locations)) if locations else "the parameters"
    if tube.fitted:
        censored = [share.factor for share in tube.shares if share.kind == "censored"]
        story.say(
            "One choice of {} fits {} exactly{}.",
            subject,
            rows_at(story, model, tube.fitted),
            story.phrase(", and respects the censoring of {}", lines_at(story, model, censored)) if censored else "",
        )
    opening = story.phrase("Then")
    if locations:
        lemma = story.cite(
            "tube bound",
            PAGE,
            "Let the terms of a product be $k(r_{i}/s_{i})/s_{i}$, for a positive, continuous $k$ and residuals "
            "$r_{i}$ that are affine in $d$ locations, with rank $d$. Let the scales move as powers of $t → ∞$, and "
            "let the residuals whose scales vanish have a common zero. Choose $d$ independent residuals, from the "
            "smallest scale upward. The set on which every $r_{i}/s_{i}$ is bounded has a volume of the order of the "
            "product of their scales, and there each term is at least a constant over its scale.",
        )
        loosely = ", or bounded if its term is unfitted" * any(share.kind == "unfitted" for share in tube.shares)
        story.say("Restrict {} to where each residual is within its scale{}.", subject, loosely)
        opening = story.phrase("By {},", lemma)
    infinite = theorem.claim.infinite
    closing = story.phrase(", which {}", story.exactly(theorem.context, infinite, ~infinite, ("diverges", "converges")))
    count.tell(opening, exponent, closing, above=False)
    cause = story.phrase(", where {} can be fitted exactly", rows_at(story, model, tube.fitted)) if tube.fitted else ""
    story.escape(theorem, theorem.claim.infinite, "as {}{}", ray_words(story, model, ray, with_lines=True), cause)
