"""The order of a density at an end, factor by factor, and what follows for its mass there."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from propriety.kernel.claims import End, Germ, Mass, Reduction, Variable
from propriety.kernel.context import Context
from propriety.kernel.theorem import Theorem
from propriety.kernel.univariate import ends
from propriety.kernel.univariate.ends import Asymptote, Shape
from propriety.render.claims import describe
from propriety.render.document import Math, Phrase, Written
from propriety.render.narration.univariate.criteria import (
    Outcome,
    criterion,
    is_exponential,
    swift_term,
)
from propriety.render.narration.univariate.estimates import (
    Factor,
    by_mean_value,
    estimate,
    factor_of,
    factors_of,
    limit_of,
    magnitude,
    printed_shape,
    respelled,
    rough,
)
from propriety.render.phrases import math
from propriety.render.propositions import defined_name
from propriety.render.story import Story, made_by, narrates
from propriety.strategies.conditions.atoms import weight
from propriety.terms import (
    ONE,
    TRUE,
    Aggregate,
    Call,
    Named,
    Node,
    Number,
    Term,
    base_and_exponent,
    canonical,
    fresh_index,
    renamed,
    substitute,
)
from propriety.terms.printing import is_internal

LIGHTEST_WORTH_A_WORD = 5


def place_of(end: End) -> Math:
    return math("{}", end.point) if end.point is not None else math("∞" if end.side < 0 else "-∞")


@describe.register
def _asymptote(claim: Asymptote, story: Story, theorem: Theorem[Any]) -> Phrase:
    name, found = story.function(claim.germ.density), printed_shape(theorem.context, claim)
    if found is None:
        return story.phrase("{} is eventually zero as {}", name, claim.germ.end)
    return story.phrase("{} as {}", estimate(name, found), claim.germ.end)


@narrates(ends.bounded_at_end)
def _bounded(story: Story, theorem: Theorem[Mass]) -> None:
    germ = theorem.arguments[0]
    story.say("As {}, {} stays bounded, so it is integrable there.", germ.end, story.function(germ.density))


@narrates(ends.drop_bounded_factor)
def _drop_bounded_factor(story: Story, theorem: Theorem[Reduction]) -> None:
    germ, factor, bound = theorem.arguments
    rest: Any = theorem.claim.parts[0]
    name = story.introduce(rest.density, (Variable(germ.end.variable),), "g", "h", "q", "r")
    story.say(
        "Since ${} ≤ {}$, the mass as {} is at most a multiple of that of ${} = {}$.",
        Call("Abs", (factor,)), bound, germ.end, name, rest.density,
    )  # fmt: skip


def is_harmless(story: Story, theorem: Theorem[Mass]) -> bool:
    """Whether the end is finite, and each factor of the density plainly stays bounded there."""
    if made_by(theorem, ends.bounded_at_end):
        return True
    if not made_by(theorem, ends.integrability_test) or (germ := theorem.arguments[0].claim.germ).end.point is None:
        return False
    found, parts = printed_shape(theorem.context, theorem.arguments[0].claim), factors_of(story, theorem.context, germ)
    if found is None or found.errors or parts is None or theorem.claim.finite is not TRUE:
        return False
    varying = [part for part in parts if part.shape.order is not ONE]
    if found.order is ONE:
        return not varying and not any(isinstance(node, Aggregate) for node in germ.density.walk())
    base, exponent = base_and_exponent(found.order)
    distance = germ.end.variable - germ.end.point
    vanishing = (
        base in (distance, -distance, magnitude(germ.end)) and isinstance(exponent, Number) and exponent.value > 0
    )
    return vanishing and len(varying) == 1


def factor_words(story: Story, parts: Sequence[Factor], *, sharp: bool) -> list[Any]:
    """What the factors do, where that is not plain to see."""
    moving = [part for part in parts if part.shape.order is not ONE and not part.is_evident]
    settling = [part for part in parts if part.shape.order is ONE]
    found: list[Any] = [estimate(p.shown, p.shape if sharp else rough(p.shape), p.signed) for p in moving]
    if settling and (found or any(weight(part.term) >= LIGHTEST_WORTH_A_WORD for part in settling)):
        first = settling[0].shape
        if len(settling) == 1 and first.constant is not None and weight(first.constant) <= 2:
            found.append(estimate(settling[0].shown, first, settling[0].signed))
        else:
            shown = [math("|{}|", part.shown) if part.signed else part.shown for part in settling]
            words = "{} stays between positive constants" if len(shown) == 1 else "{} stay between positive constants"
            if all(part.converges for part in settling):
                words = "{} has a positive limit" if len(shown) == 1 else "{} have positive limits"
            found.append(story.phrase(words, shown))
    return found


def as_clause(story: Story, steps: list[Any]) -> Phrase:
    """Estimates after "we have", and then the clause in words, if there is one."""
    formulas = [step for step in steps if isinstance(step, Math)]
    words = [step for step in steps if isinstance(step, Phrase)]
    if not formulas:
        return story.phrase("the factor{} {}", "" if len(words[0].spans) == 2 else "s", words[0])
    return story.phrase("we have {}" + ", while {}" * len(words), formulas, *words)


def _definition_estimates(story: Story, context: Context, germ: Germ, parts: list[Factor]) -> list[Math]:
    """Of the abbreviations in the factors, if any factor's order depends on them."""

    def names(part: Factor) -> set[Node]:
        inside = part.shown.node.walk() if isinstance(part.shown, Written) and isinstance(part.shown.node, Node) else ()
        return {defined_name(node) for node in inside if isinstance(node, Named)}

    found = []
    used = set[Node]().union(*map(names, parts)) - {node for part in parts for node in _whole_names(part)}
    if any(names(part) & used and part.shape.order is not ONE for part in parts):
        for definition in story.problem.definitions:
            if defined_name(definition) in used and definition.mentions(germ.end.variable):
                own = factor_of(context, definition, germ.end, as_written=True)
                if own is not None and own.shape.order is not ONE:
                    found.append(estimate(own.shown, own.shape, own.signed))
                elif (value := limit_of(context, definition, germ.end)) is not None:
                    found.append(math("{} → {}", definition, value))
    return found


def _general_terms(story: Story, context: Context, germ: Germ, parts: list[Factor], *, sharp: bool) -> list[Phrase]:
    """The estimate of the general term of each product or sum that does not settle."""
    found = []
    for part in parts:
        shown = part.shown.node if isinstance(part.shown, Written) else part.shown
        whole = base_and_exponent(shown)[0] if isinstance(shown, Term) else None
        if isinstance(whole, Aggregate) and part.shape.order is not ONE and whole.index not in context.symbols:
            index = fresh_index(whole, *context.symbols) if is_internal(whole.index) else whole.index
            inside = context.assume(index >= canonical(whole.lower), index <= canonical(whole.upper))
            body, written = renamed(whole.body, whole.index, index), isinstance(part.shown, Written)
            counts = (n for n in part.shape.order.walk() if isinstance(n, Aggregate) and n.only is not TRUE)
            test = next((substitute(count.only, {count.index: index}) for count in counts), TRUE)
            for case in (test, ~test) if test is not TRUE else (TRUE,):
                own = factor_of(inside.assume(case), body, germ.end, written)
                if own is not None and whole.only is TRUE and (case is not TRUE or not own.is_evident):
                    among = "" if case is TRUE else story.phrase(" with {}", case)
                    words = estimate(own.shown, own.shape if sharp else rough(own.shape), own.signed)
                    found.append(story.phrase("{} for each {}{}", words, index, among))
    return found


def _whole_names(part: Factor) -> set[Node]:
    """What needs no further estimate if the factor is itself a name."""
    node = part.shown.node if isinstance(part.shown, Written) else None
    return {defined_name(n) for n in node.walk() if isinstance(n, Named)} if isinstance(node, Named) else set()


def _whole(name: Any, germ: Germ, found: Shape, parts: list[Factor] | None) -> Any:
    """The estimate of the density, or just its name if it is its own order."""
    itself = parts is not None and all(part.is_evident for part in parts)
    if itself and name is not germ.density and found.constant is not None:
        return math("{} = {}", name, canonical(found.constant) * found.order)
    return estimate(name, found)


@narrates(ends.integrability_test)
def _integrability_test(story: Story, theorem: Theorem[Mass]) -> None:
    asymptote: Asymptote = theorem.arguments[0].claim
    context, germ, mass = theorem.context, asymptote.germ, theorem.claim
    name, found = story.function(germ.density), printed_shape(context, asymptote)
    if found is None:
        story.say("As {}, {} is eventually zero.", germ.end, name)
        return
    story.escape(theorem, mass.infinite, "as {}", germ.end)
    for difference in by_mean_value(context, germ, theorem.arguments[0].arguments[1]):
        story.say("The mean value theorem gives the order of {} as {}.", difference, germ.end)
    parts = factors_of(story, context, germ)
    sharp = found.constant is not None and all(
        p.shape.constant is not None or p.shape.order is ONE for p in parts or ()
    )
    sharp &= not is_exponential(found, germ.end)
    found = found if sharp else rough(found)
    reason = criterion(story, Outcome(context, mass.finite, mass.infinite), asymptote, found, name, context)
    if name is germ.density and found.order is germ.density and found.order is not ONE:
        story.say("As {} it remains to consider {}{}.", germ.end, name, reason)
    elif parts and len(parts) == 1 and (general := _general_terms(story, context, germ, parts, sharp=sharp)):
        story.say("As {} we have {}, so {}{}.", germ.end, general, estimate(name, found), reason)
    elif parts and len(parts) > 1 and (steps := factor_words(story, parts, sharp=sharp)):
        if named := _definition_estimates(story, context, germ, parts) or _general_terms(
            story, context, germ, parts, sharp=sharp
        ):
            story.say("As {} we have {}, so that {}.", germ.end, named, steps)
        else:
            story.say("As {} {}.", germ.end, as_clause(story, steps))
        story.say("So {}{}.", estimate(name, found), reason)
    else:
        story.say("As {} we have {}{}.", germ.end, _whole(name, germ, found, parts), reason)


def tell_both_sides(story: Story, left: Theorem[Mass], right: Theorem[Mass]) -> bool:
    """One estimate for the two sides of a point, or for both tails, if they are alike."""
    if not made_by(left, ends.integrability_test) or not made_by(right, ends.integrability_test):
        return False
    told = []
    for side in (left, right):
        asymptote = side.arguments[0].claim
        end, found = asymptote.germ.end, printed_shape(side.context, asymptote)
        parts = factors_of(story, side.context, asymptote.germ)
        if found is None or parts is None or found.errors:
            return False
        if is_exponential(found, end) and not swift_term(side.context, asymptote):
            return False

        def even(own: Shape, end: End = end) -> Shape:
            return replace(rough(own), order=respelled(own.order, end, both_sides=True))

        moving = [part._replace(shape=even(part.shape)) for part in parts]
        moving = [
            p
            for p in moving
            if p.shape.order is not ONE
            and canonical(respelled(p.term, end, both_sides=True)) is not canonical(p.shape.order)
        ]
        steps = [estimate(math("|{}|", p.shown) if p.signed else p.shown, p.shape) for p in moving if len(parts) > 1]
        told.append((steps, even(found), side.claim.finite, side.claim.infinite))
    (steps, found, finite, infinite), other = told[1], told[0]
    if (steps, found.order, finite, infinite) != (other[0], other[1].order, *other[2:]):
        return False
    name, limit = (
        story.function(asymptote.germ.density),
        math("{} → {}", end.variable, math("±∞") if end.point is None else end.point),
    )
    story.escape(right, infinite, "as {}", limit)
    reason = criterion(story, Outcome(right.context, finite, infinite), asymptote, found, name, right.context)
    before = story.phrase("{}, so ", steps) if steps else ""
    story.say(
        "As {}{} we have {}{}{}.",
        limit,
        " from either side" * (end.point is not None),
        before,
        estimate(name, found),
        reason,
    )
    return True
