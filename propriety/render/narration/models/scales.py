"""Power counting: what the integrand does along each ray of the scales."""

from collections import defaultdict
from typing import Any

from propriety.kernel.claims import Mass
from propriety.kernel.models import designs, scales
from propriety.kernel.models.algebra.polynomials import Rational
from propriety.kernel.models.algebra.symbolic import as_term
from propriety.kernel.models.growth.orders import Direction
from propriety.kernel.theorem import Theorem
from propriety.model.graph import add, is_rational, mul
from propriety.model.model import Model
from propriety.render.narration.models.counts import Count
from propriety.render.narration.models.words import (
    MOST_LISTED,
    counted,
    names,
    ray_words,
    statements,
)
from propriety.render.story import Story, narrates

MOST_RAYS = 6


@narrates(scales.by_power_counting)
def _power_counting(story: Story, theorem: Theorem[Mass]) -> None:
    model = theorem.arguments[0]
    if not model.parameters:
        story.say("What remains is a finite constant.")
        return
    story.say("For the integral over {}, count powers.", names(story, model, model.parameters))
    powers, cut = [], []
    for ray, pieces in scales.fan(theorem.context, model):
        exponent = scales.exponent_along(ray, pieces)
        if isinstance(exponent, scales.Piece):
            cut.append((ray, exponent))
        else:
            powers.append((ray, pieces, exponent))
    if any(len(ray) > 1 for ray, _, _ in powers) or any(len(ray) > 1 for ray, _ in cut):
        story.say(
            "In logarithmic coordinates the order of the bound is linear on cones spanned by {}, so it is enough to "
            "check those rays.",
            counted(len(powers) + len(cut), "ray"),
        )
    _tell_cutoffs(story, model, cut)
    symbolic = sum(not is_rational(exponent) for *_, exponent in powers)
    if len(powers) > MOST_RAYS:
        powers.sort(key=lambda found: (1, -found[2]) if is_rational(found[2]) else (0, 0))
    shown = len(powers) if len(powers) <= MOST_RAYS else max(1, min(MOST_RAYS, symbolic))
    for ray, pieces, exponent in powers[:shown]:
        if shown > 1:
            story.paragraph()
        count = _count_pieces(story, model, ray, pieces)
        opening = story.phrase("As {}{},", ray_words(story, model, ray, with_speeds=False), count.rates())
        converges = as_term(exponent) < 0
        closing = story.phrase(
            ", which {}", story.exactly(theorem.context, converges, ~converges, ("converges", "diverges"))
        )
        count.tell(opening, exponent, closing, above=True)
    if shown < len(powers):
        others = counted(len(powers) - shown, "other ray")
        outcome = "further conditions" if symbolic > shown else "convergent integrals"
        story.say("The same count along {} gives {}.", others, outcome)
    if shown > 1:
        story.paragraph()
    story.say("Thus the mass is {}.", story.finiteness(theorem))


def _tell_cutoffs(story: Story, model: Model, cut: list[tuple[Direction, scales.Piece]]) -> None:
    """The rays along which the integrand falls faster than any power, by what makes it fall."""
    causes: defaultdict[tuple[str, tuple[Any, ...]], list[Direction]] = defaultdict(list)
    for ray, piece in cut:
        if piece.design:
            groups = zip(piece.design.groups, piece.scales, strict=True)
            light = {g: group for g, (group, scale) in enumerate(groups) if scale.at(ray) < 0 and group.tail is None}
            alone = [group for g, group in light.items() if piece.design.inconsistent(frozenset((g,)))]
            shrinking = alone[:1] or list(light.values())
            fit = "exact fit" + " that respects the censoring" * any(group.censored for group in shrinking)
            causes[fit, tuple(dict.fromkeys(place for group in shrinking for place in group.places))].append(ray)
        elif piece.factor:
            causes["", (piece.factor.place,)].append(ray)
    for (fit, places), rays in list(causes.items())[:MOST_LISTED]:
        single = [ray for ray in rays if len(ray) == 1][:MOST_LISTED] or rays[:1]
        story.say(
            "The terms of {} have no " + fit + ", so the bound falls faster than any power as {}{}."
            if fit
            else "The factor from {} falls faster than any power as {}{}.",
            statements(story, places),
            story.either([ray_words(story, model, ray) for ray in single]),
            f", and along {counted(len(rays) - len(single), 'more ray')}" * (len(rays) > len(single)),
        )
    if left := sum(map(len, list(causes.values())[MOST_LISTED:])):
        story.say("For like reasons it does so along {}.", counted(left, "more ray"))


def _count_pieces(story: Story, model: Model, ray: Direction, pieces: list[scales.Piece]) -> Count:
    count, places = Count(story, model, ray), list[Any]()
    for piece in pieces:
        if piece.design:
            _count_design(count, piece.design, [scale.at(ray) for scale in piece.scales])
            places += (place for group in piece.design.groups for place in group.places)
    count.factors(((p.factor.place, p.exponent(ray) or 0) for p in pieces if p.factor and not p.design), places)
    return count


def _count_design(count: Count, design: designs.Design, levels: list[Rational]) -> None:
    for group, level in zip(design.groups, levels, strict=True):
        plain = len(group.weights) >= len(group.equations) and all(weight == 1 for weight in group.weights)
        noun = "uncensored term" if group.censored else "term"
        count.rows(len(group.weights) if plain else None, group.places, mul(-level, group.weight), noun)
        if level < 0 and group.tail is not None:
            missing = mul(level * group.unfitted, add(group.tail, 1))
            count.include(missing, "the tails of the {} that any fit misses give ${}$", counted(group.unfitted, "term"))
    if any(levels):
        count.volume(
            len(design.locations),
            levels,
            lambda level: design.rank(frozenset(g for g, x in enumerate(levels) if x <= level)),
            designs.log_volume(levels, len(design.locations), design.rank),
        )
