"""Why a function of a given order is integrable at an end, or is not."""

from typing import Any, NamedTuple

from propriety.kernel.analysis.simplify import simplify
from propriety.kernel.asymptotics.expansion import distance_variable
from propriety.kernel.asymptotics.monomials import Order, as_function, deepest_level, level, ratio
from propriety.kernel.asymptotics.series import Arithmetic, Series, oscillates
from propriety.kernel.claims import End
from propriety.kernel.context import Context
from propriety.kernel.refusals import Refusal
from propriety.kernel.univariate.ends import Asymptote, Shape
from propriety.render.document import Math, Phrase
from propriety.render.narration.univariate.estimates import magnitude, near, respelled
from propriety.render.phrases import TIMES, math
from propriety.render.story import Story
from propriety.strategies.conditions import tidy, tidy_with_complement
from propriety.terms import (
    ANY_SIGN,
    FALSE,
    MINUS_ONE,
    NEGATIVE,
    ONE,
    POSITIVE,
    TRUE,
    ZERO,
    Aggregate,
    Call,
    Condition,
    Mul,
    Node,
    Pow,
    Term,
    base_and_exponent,
    mul,
    number,
)
from propriety.terms.layout import Chain, looks_negative, monomials, opposite


class Outcome(NamedTuple):
    context: Context
    finite: Condition
    infinite: Condition


def _in_variable(monomial: Term, context: Context, end: End) -> Term:
    return respelled(simplify(as_function(monomial, distance_variable(end)), near(context, end)), end)


def _in_order(context: Context, terms: dict[Term, Term]) -> list[tuple[Term, Term]]:
    """The unbounded terms from the greatest down, as far as the first whose sign is known."""
    order, found = Order(context), list[tuple[Term, Term]]()
    terms = {m: c for m, c in terms.items() if order.known_growth(m) not in (0, -1)}
    while terms:
        monomial, coefficient, terms = order.dominant(terms)
        if (coefficient := order.normal(coefficient)) is not ZERO:
            found.append((monomial, coefficient))
            if context.signs(order.tested(coefficient)) in (NEGATIVE, POSITIVE):
                break
    return found


def swift_term(context: Context, asymptote: Asymptote) -> tuple[Term, Term, int] | None:
    """The monomial, coefficient and sign of the logarithm's leading term, if it outgrows every power's logarithm."""
    order = Order(context)
    try:
        ranked = _in_order(context, asymptote.logarithm.terms if asymptote.logarithm else {})
        if len(ranked) == 1 and not oscillates(ranked[0][1]) and order.growth(ratio(ranked[0][0], level(1))) > 0:
            return *ranked[0], order.sign(ranked[0][1])
    except Refusal:
        pass
    return None


def _times(coefficient: Term, function: Term) -> Term:
    return Mul((coefficient, function)) if len(monomials(coefficient)) > 1 else mul(coefficient, function)


def _is_jensen_gap(coefficient: Term) -> bool:
    def logarithm(node: Node) -> bool:
        return isinstance(node, Call) and node.name == "log"

    parts = list(coefficient.walk())
    inside = any(isinstance(part, Aggregate) and part.kind == "Sum" and logarithm(part.body) for part in parts)
    return inside and any(logarithm(part) and isinstance(part.children[0], Aggregate) for part in parts)


def swift_words(story: Story, end: End, sign: int) -> Phrase:
    distance = end.variable if end.point is None else respelled(distance_variable(end) ** -1, end)
    return story.phrase("{} faster than any power of {}", "decays" if sign < 0 else "grows", distance)


def leading_term(context: Context, end: End, term: tuple[Term, Term, int]) -> Term:
    return _times(term[1], _in_variable(term[0], context, end))


def _tell_swift(story: Story, context: Context, name: Any, end: End, term: tuple[Term, Term, int]) -> Phrase:
    _, coefficient, sign = term
    if len(monomials(story.abbreviate(coefficient))) == 1:
        return story.phrase(". Thus {} {}", name, swift_words(story, end, sign))
    reason = " by Jensen's inequality" if _is_jensen_gap(coefficient) else ""
    return story.phrase(
        ". In its logarithm the leading term is {}, where {}{}, so {} {}",
        leading_term(context, end, term),
        Chain((coefficient, ZERO), (NEGATIVE if sign < 0 else POSITIVE,)),
        reason,
        name,
        swift_words(story, end, sign),
    )


def comparison_series(context: Context, asymptote: Asymptote, name: Any) -> Math | None:
    """log(x·f(x)), or with further logarithms beside x, as a sum of terms in decreasing order."""
    if asymptote.logarithm is None:
        return None
    end, terms = asymptote.germ.end, asymptote.logarithm.terms
    order = Order(context)
    depth = max(1, deepest_level(m for m in terms if order.known_growth(m) not in (0, -1)))
    weights: dict[Term, Term] = {level(k + 1): ONE for k in range(depth)} | (
        {} if end.point is None else {level(1): number(-1)}
    )
    try:
        ranked = _in_order(context, Arithmetic(context, 1).plus(Series(terms), Series(weights)).terms)
    except Refusal:
        return None
    if not ranked or any(oscillates(coefficient) for _, coefficient in ranked):
        return None
    multiplier = mul(*(_in_variable(level(k) ** weights[level(k + 1)], context, end) for k in range(depth)))
    found = math("log({}{}{}) = ", multiplier, TIMES, name).pieces
    for position, (monomial, coefficient) in enumerate(ranked):
        negative = looks_negative(coefficient)
        sign = (" - " if negative else " + ") if position else "-" * negative
        found += (
            sign,
            _times(opposite(coefficient) if negative else coefficient, _in_variable(monomial, context, end)),
        )
    return Math((*found, " + ⋯"))


def is_exponential(found: Shape, end: End) -> bool:
    return any(isinstance(node, Pow) and node.exponent.mentions(end.variable) for node in found.order.walk())


def _exponent_of_power(order: Term, end: End) -> Term | None:
    """p, if the order is the pth power of the variable, or of its distance from the point."""
    base, exponent = base_and_exponent(order)
    distance = distance_variable(end) if end.point is None else distance_variable(end) ** -1
    return exponent if base in (distance, magnitude(end)) and not exponent.mentions(end.variable) else None


def criterion(
    story: Story, outcome: Outcome, asymptote: Asymptote, found: Shape, name: Any, context: Context
) -> Phrase:
    """What follows an estimate in its sentence. `context` is the asymptote's, and `outcome` may hold more widely."""
    end = asymptote.germ.end
    good, bad = ("summable", "not summable") if end.variable.integer else ("integrable there", "not integrable there")
    words = story.exactly(*outcome, (good, bad))
    holds = tidy_with_complement(outcome.finite, outcome.context)[0]
    decided = tidy(~outcome.finite & ~outcome.infinite, outcome.context) is FALSE
    if swift := swift_term(context, asymptote):
        return story.phrase("{} and is {}", _tell_swift(story, context, name, end, swift), words)
    if found.errors or is_exponential(found, end):
        if not decided or (series := comparison_series(context, asymptote, name)) is None:
            return story.phrase(". The leading term of its logarithm shows that it is {}", words)
        ranked = story.phrase(". Then {}, with the greatest terms first", series)
        if holds in (TRUE, FALSE):
            return story.phrase("{}, so {} is {}", ranked, name, words)
        template = "{}. So {} is {} if and only if the first nonzero coefficient is negative, that is, {}"
        return story.phrase(template, ranked, name, good, holds)
    exponent = _exponent_of_power(found.order, end)
    if decided and exponent is not None and exponent.symbols:
        signs = NEGATIVE if end.point is None else POSITIVE
        if holds in (TRUE, FALSE):
            test = Chain((exponent, MINUS_ONE), (signs if holds is TRUE else ANY_SIGN ^ signs,))
            return story.phrase(", which is {} because {}", words, test)
        if len(monomials(exponent)) > 1 and any(p.coefficient != 1 and p.factors for p in monomials(exponent)):
            test = Chain((exponent, MINUS_ONE), (signs,))
            return story.phrase(", which is {} if and only if {}, that is, {}", good, test, holds)
    if any(
        isinstance(node, Call) and node.name == "log" and node.mentions(end.variable) for node in found.order.walk()
    ):
        return story.phrase(". By Bertrand's test, this is {}", words)
    return story.phrase(", which is {}", words)
