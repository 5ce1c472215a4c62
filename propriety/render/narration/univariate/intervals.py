"""Where a density in one variable is continuous, and the points that are left to examine."""

from collections.abc import Iterator
from itertools import groupby
from typing import Any

from propriety.kernel import integrals, ranges, structure
from propriety.kernel.analysis.calculus import derivative
from propriety.kernel.claims import Integral, Mass, Variable
from propriety.kernel.theorem import Theorem
from propriety.kernel.univariate import intervals, zeros
from propriety.render.claims import mass_name
from propriety.render.document import Math, Phrase, Written
from propriety.render.narration.integrals import changes_formula, name_integrand
from propriety.render.narration.structure import tell_parts
from propriety.render.narration.univariate.ends import is_harmless, place_of, tell_both_sides
from propriety.render.phrases import interval, math
from propriety.render.story import Story, leads, made_by, narrates
from propriety.strategies.conditions import tidy
from propriety.terms import FALSE, TRUE, ZERO, Add, Aggregate, Call, Pow, Term, any_of


@mass_name.register
def _of_interior(subject: intervals.Interior, story: Story) -> Phrase:
    part = (
        "a finite set of terms"
        if subject.variable.summed
        else story.phrase("a compact part of {}", interval(subject.variable))
    )
    return story.phrase("the mass of {} on {}", story.function(subject.density), part)


def _range(variable: Variable) -> Any:
    return variable if variable.summed else interval(variable)


@narrates(intervals.continuous_inside)
def _continuous(story: Story, theorem: Theorem[Mass]) -> None:
    interior = theorem.arguments[0]
    story.tell_all(theorem.premises)
    if interior.variable.summed:
        story.say("Each term {} is finite.", story.function(interior.density))
    else:
        story.say("The function {} is continuous on {}.", story.function(interior.density), interval(interior.variable))
    _tell_values(story, theorem)


@narrates(intervals.bounded_inside)
def _bounded(story: Story, theorem: Theorem[Mass]) -> None:
    interior = theorem.arguments[0]
    name, where = story.function(interior.density), interval(interior.variable)
    story.say("The function {} may jump, but has no pole in {}, so it is bounded on each compact part.", name, where)


def _tell_values(story: Story, theorem: Theorem[Mass]) -> None:
    interior, _, points = theorem.arguments
    mass = theorem.claim
    if points and (mass.positive is not FALSE or mass.zero is not FALSE):
        at = [math("{} = {}", interior.variable.symbol, point) for point in dict.fromkeys(points)]
        words = story.exactly(theorem.context, mass.positive, mass.zero, ("positive", "zero"))
        elsewhere = ", and it vanishes elsewhere" if mass.zero is not FALSE else ""
        story.say(
            "Its value{} at {} show{} that the mass is {}{}.",
            "s" * (len(at) > 1),
            at,
            "s" * (len(at) == 1),
            words,
            elsewhere,
        )


def _is_named_in(name: Any, variable: Variable) -> bool:
    """Whether the name has this variable as its only argument."""
    return isinstance(name, Math) and name.pieces[1:] == ("(", variable.symbol, ")")


def _reduced_by(theorem: Theorem[Mass], *rules: Any) -> bool:
    return made_by(theorem, structure.by_reduction) and made_by(theorem.arguments[0], *rules)


def _pieces(theorem: Theorem[Mass]) -> Iterator[Theorem[Mass]]:
    """The theorems about the stretches between the cuts, from left to right."""
    if _reduced_by(theorem, ranges.cut, integrals.rewrite):
        for mass in theorem.arguments[1]:
            yield from _pieces(mass)
    else:
        yield theorem


def _is_plain(piece: Theorem[Mass]) -> bool:
    """Whether the density is continuous within the piece, with no case split."""
    return _reduced_by(piece, intervals.localise) and made_by(piece.arguments[1][0], intervals.continuous_inside)


@leads(intervals.localise)
def tell_stretches(story: Story, theorem: Theorem[Mass]) -> None:
    whole: Integral = theorem.arguments[0].claim.subject
    name_integrand(story, whole)
    name, variable, pieces = story.names[whole.density], whole.variables[0], list(_pieces(theorem))
    parts: list[Any] = [piece.claim.subject for piece in pieces]
    cuts = [part.variables[0].upper for part in parts[:-1]]
    if len(pieces) == 1 and not _is_plain(theorem):
        if theorem.claim.finite is not FALSE:
            story.say("Consider the interior of {} and its ends in turn.", _range(variable))
        tell_parts(story, theorem)
    elif all(map(_is_plain, pieces)) and not any(changes_formula(whole.density, part.density) for part in parts):
        story.names.update((part.density, name) for part in parts)
        _tell_ends(story, theorem, variable, cuts, pieces)
    else:
        story.say("Cut the range at {}.", [math("{} = {}", variable.symbol, point) for point in cuts])
        for piece, part in zip(pieces, parts, strict=True):
            story.paragraph("On {}.", _range(part.variables[0]))
            with story.aside() as blocks:
                story.names[part.density] = name
                if changes_formula(whole.density, part.density) and part.density is not ZERO:
                    story.written.pop(name, None)
                    story.say("Here ${} = {}$.", name, part.density)
                story.tell(piece)
            story.continue_with(blocks)


def _tell_ends(
    story: Story, theorem: Theorem[Mass], variable: Variable, cuts: list[Term], pieces: list[Theorem[Mass]]
) -> None:
    insides = [piece.arguments[1][0] for piece in pieces]
    germs = [germ for piece in pieces for germ in piece.arguments[1][1:]]
    name = story.function(insides[0].arguments[0].density)
    story.tell_all(lemma for inside in insides for lemma in inside.premises)
    if fatal := [germ for germ in germs if germ.context.entails(germ.claim.infinite)]:
        story.tell(fatal[0])
        with story.aside():  # only for where else the mass escapes
            story.tell_all(germ for germ in germs if germ is not fatal[0])
        return
    density = insides[0].arguments[0].density
    positive = not cuts and theorem.context.assume(variable.domain).entails(density > 0)
    harmless = [germ for germ in germs if is_harmless(story, germ)]
    others = [germ for germ in germs if germ not in harmless]
    places = list(dict.fromkeys(place_of(germ.claim.subject.end) for germ in others))
    if variable.summed:
        matter = "only the tails matter" if len(germs) > 1 else "only the tail matters"
        story.say(
            "Each term {} is finite{}, {}.",
            name,
            " and positive" * positive,
            f"so {matter}" if germs else "and there are finitely many",
        )
    else:
        bounded = [p for p in dict.fromkeys(place_of(g.claim.subject.end) for g in harmless) if p not in places]
        others = [germ for germ in germs if place_of(germ.claim.subject.end) in places]
        story.say(
            "{} {} is continuous{} on {}{}{}, so its integral {}.",
            "The function" if _is_named_in(name, variable) else story.phrase("As a function of {},", variable.symbol),
            name,
            " and positive" * positive,
            interval(variable),
            story.phrase(" except perhaps at {}{}", cuts, "," * bool(bounded)) if cuts else "",
            story.phrase("{} and bounded near {}", "," * positive, bounded) if bounded else "",
            story.phrase("can diverge only at {}", story.either(places)) if places else "there is finite",
        )
    by_ends = theorem.context.entails(~theorem.claim.proper | any_of(germ.claim.positive for germ in germs))
    for inside in insides if not positive and not (by_ends and theorem.claim.zero is FALSE) else ():
        _tell_values(story, inside)
    tails = [germ for germ in others if germ.claim.subject.end.point is None]
    if others:
        story.paragraph()
    if len(tails) == 2 and tell_both_sides(story, *tails):
        others = [germ for germ in others if germ not in tails]
    for _, sides in groupby(others, key=lambda germ: place_of(germ.claim.subject.end)):
        story.paragraph()
        first, *second = sides
        if not second or not tell_both_sides(story, first, second[0]):
            for germ in (first, *second):
                story.tell(germ)
    seen = [germ.claim.subject.end for germ in germs if germ.claim.positive is TRUE]
    needed = not positive and not story.part and by_ends
    if needed and seen and tidy(theorem.claim.finite, theorem.context) is not FALSE:
        story.say("The mass is not zero, since {} is eventually positive as {}.", name, seen[-1])


@narrates(zeros.at_simple_zeros)
def _simple_zeros(story: Story, theorem: Theorem[Mass]) -> None:
    interior, factor = theorem.arguments[:2]
    x, each = interior.variable.symbol, isinstance(factor, Aggregate)
    g, exponent = zeros.vanishing_part(factor.body if each else factor)
    with story.aside() as blocks:
        z = story.fresh("z", "c", "r")
        apart = ", and no two of these functions share a zero" if each else ""
        story.say("The zeros of {} in {} are simple{}.", g, interval(interior.variable), apart)
        order = Pow(Call("Abs", (Add((x, -z)),)), exponent)
        bound = "is at most a multiple of" if theorem.claim.infinite is FALSE else "has the order of"
        story.say(
            "Near a zero {}, {} {} {}, and it is continuous elsewhere.",
            z,
            story.function(interior.density),
            bound,
            Written(order),
        )
    story.continue_with(blocks)
    exist = "there is a zero, since the function changes sign, so" if theorem.claim.infinite is not FALSE else "so"
    story.say("{} on compact parts of the interval the mass is {}.", exist.capitalize(), story.finiteness(theorem))
    story.escape(theorem, theorem.claim.infinite, "at the zeros of {}", g)


def tell_substitution(story: Story, theorem: Theorem[Mass]) -> None:
    step, (mass,) = theorem.arguments
    old, _, new, offset, scale, shape, _ = step.arguments
    value, part = offset + scale * shape, integrals.simplified(step.context, mass.claim.subject)
    rising = theorem.context.assume(new.domain).entails(derivative(value, new.symbol) > 0)
    for end, original in zip(
        intervals.ends(new), intervals.ends(old.variables[0])[:: 1 if rising else -1], strict=True
    ):
        story.original_ends[end] = story.original_ends.get(original, original)
    name = story.names[mass.claim.subject.density] = story.introduce(part.density, part.variables, "g", "h", "q", "r")
    story.say(
        "The substitution ${} = {}$, for {}, turns the integrand into ${} = {}$.",
        old.variables[0].symbol,
        value,
        new,
        name,
        part.density,
    )
    story.tell(mass)
