"""Mass that escapes along a curve: which parameters move, where to, and what each statement does meanwhile."""

from collections import defaultdict
from contextlib import suppress
from typing import Any

from propriety.kernel.claims import Mass
from propriety.kernel.models import curves
from propriety.kernel.models.algebra.polynomials import polynomials_of
from propriety.kernel.models.algebra.symbolic import as_term
from propriety.kernel.models.curves import Curve, from_tree
from propriety.kernel.models.growth.expansions import TIME, start
from propriety.kernel.models.growth.germs import LOG, UNIT, Germ, Series
from propriety.kernel.refusals import Refusal
from propriety.kernel.theorem import Theorem
from propriety.model.distributions import DISTRIBUTIONS
from propriety.model.graph import Node, add, below, is_op, mul, show, varies
from propriety.model.model import Model, Parameter
from propriety.render.document import Code, Phrase
from propriety.render.narration.models.words import (
    MOST_LISTED,
    free_letters,
    lines_at,
    listed,
    names,
    rows_at,
    statements,
    symbol_of,
)
from propriety.render.story import Story, narrates
from propriety.terms import ONE, TRUE, Indexed, Symbol, Term, number

PAGE = "docs/theory/escapes.md"


@narrates(curves.escapes_along)
def _escape(story: Story, theorem: Theorem[Mass]) -> None:
    model, moves, point = theorem.arguments
    curve = curves.curve_of(theorem.context, model, moves, point)
    t, u = (story.fresh(*free_letters(story, model, letters)) for letters in ("trT", "uvw"))
    lemma = story.cite(
        "escape lemma",
        PAGE,
        "Let $φ_{t}$ map a box one to one into the domain, with Jacobian $J_{t}$, and let one coordinate of $φ_{t}(u)$ "
        "tend to infinity, or to a constant, for each $u$. If $f(φ_{t}(u)) J_{t}(u)$ stays above zero as $t → ∞$, for "
        "each $u$, then the integral of $f$ is infinite.",
    )
    moved = [model.parameters[index] for index, _, _ in moves]
    story.say(
        "Let ${} → ∞$ with {}, where {}{}.",
        t,
        _substitution(story, model, moves, t, u),
        _box(story, moves, point, u),
        ", and hold every other parameter near a fixed value" if len(moved) < len(model.parameters) else "",
    )
    cause = _tell_factors(story, model, curve, t)
    volume = _order(model, curve.germs.sum(curve.jacobian), t)
    if volume is not None:
        story.say("The Jacobian is {}.", "constant" if volume is ONE else story.phrase("of order ${}$", volume))
    total = _order(model, curve.growth(), t)
    if theorem.claim.infinite is TRUE or total is None:
        story.say("The density times the Jacobian stays above zero, so by {} the mass is infinite.", lemma)
    else:
        story.say(
            "The density times the Jacobian has order ${}$, so by {} the mass is {}.",
            total,
            lemma,
            story.finiteness(theorem),
        )
    story.escape(theorem, theorem.claim.infinite, "as {}{}", _destinations(story, model, curve, moved), cause)


def _substitution(story: Story, model: Model, moves: tuple[curves.Move, ...], t: Symbol, u: Symbol) -> Phrase:
    known: dict[Node, Term] = {TIME: t}
    for k, (index, _, _) in enumerate(moves, 1):
        known[start(model.parameters[index].value)] = u if len(moves) == 1 else Indexed(u, (number(k),))
    parts: list[Phrase | Code] = []
    for index, shift, width in moves[: MOST_LISTED + 1]:
        x = model.parameters[index].value
        value = add(from_tree(shift), mul(from_tree(width), start(x)))
        others = {y: symbol_of(y) for y in below((value,), known) if y.op in ("unknown", "#start")}
        try:
            parts.append(story.phrase("{} $= {}$", Code(show(x)), as_term(value, known | others)))
        except Refusal:
            parts.append(Code(f"{show(x)} = {show(value)}"))
    if len(moves) > MOST_LISTED + 1:
        parts[-1] = story.phrase("likewise {} more", str(len(moves) - MOST_LISTED))
    return story.phrase("{}", parts)


def _box(story: Story, moves: tuple[curves.Move, ...], point: tuple[Any, ...], u: Symbol) -> Phrase:
    if len(moves) > MOST_LISTED:
        return story.phrase("${}$ ranges over a small box", u)
    values = ", ".join(f"{float(point[index]):.4g}" for index, _, _ in moves)
    return story.phrase("${}$ is near {}", u, values if len(moves) == 1 else f"({values})")


def _order(model: Model, germ: Germ, t: Symbol) -> Term | None:
    """The power of t that is the order of exp(germ), if there is one."""
    if isinstance(germ, Series) and (germ.order or UNIT) <= UNIT:
        return ONE
    if isinstance(germ, Series) and germ.terms and germ.terms[0][0] == LOG:
        with suppress(Refusal):
            return t ** as_term(polynomials_of(model).tidy(germ.terms[0][1]))
    return None


def _is_certain(curve: Curve, call: Any) -> bool:
    """Whether the probability of an outcome, or of surviving past a limit, tends to 1."""
    if is_op(call, "log_cdf", "log_ccdf") or (is_op(call, "density") and DISTRIBUTIONS[call.args[0]].discrete):
        germ = curve(call)
        return isinstance(germ, Series) and (germ.order is None or germ.order < UNIT)
    return False


def _tell_factors(story: Story, model: Model, curve: Curve, t: Symbol) -> Phrase:
    """Say what becomes of each statement, and return the cause in a few words."""
    certain, level = list[int](), list[int]()
    changing: defaultdict[Any, list[Germ]] = defaultdict(list)
    for i, factor in enumerate(model.factors):
        if curve.moves(factor.log):
            germ = curve.factor(factor.log)
            if germ != Series():
                changing[factor.place].append(germ)
            else:
                (certain if _is_certain(curve, factor.log) else level).append(i)
    if not (certain or level or changing):
        story.say("No statement of the model involves what moves.")
        return story.phrase(", on which the density does not depend")
    if certain:
        story.say("The probability of {} tends to 1.", rows_at(story, model, certain))
    if level:
        where = rows_at(story, model, level) if certain else lines_at(story, model, level)
        story.say("The factors from {} stay between positive constants.", where)
    for place, germs in list(changing.items())[: 2 * MOST_LISTED]:
        with suppress(Refusal):
            if (order := _order(model, curve.germs.sum(germs), t)) is not None:
                story.say("The product from {} has order ${}$.", statements(story, [place]), order)
    if certain:
        return story.phrase(", which predicts {} perfectly", rows_at(story, model, certain))
    if not changing:
        return story.phrase(", along which the density of {} does not fall", lines_at(story, model, level))
    return story.phrase("")


def _destinations(story: Story, model: Model, curve: Curve, moved: list[Parameter]) -> Phrase:
    """As in "b (line 8) → ∞ and a (line 7) → -∞"."""
    ends: defaultdict[tuple[Any, Any], list[Parameter]] = defaultdict(list)
    for parameter in moved:
        with suppress(Refusal):
            germ = curve(parameter.value)
            drift = curve.germs.drift(germ)
            end = ("$∞$" if drift > 0 else "$-∞$") if drift else curve.germs.limit(germ)[0]
            if not varies(end):
                ends[end, parameter.place].append(parameter)
    parts = [
        story.phrase(
            "{}{} $→$ {}",
            names(story, model, parameters),
            f" (line {place.line})" if place and place.line else "",
            story.phrase(end) if isinstance(end, str) else Code(show(end)),
        )
        for (end, place), parameters in ends.items()
    ]
    return listed(story, parts)
