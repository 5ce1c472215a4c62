"""Cuts and substitutions. A run of them is told as one list of pieces."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

from propriety.kernel import integrals, ranges, structure
from propriety.kernel.analysis.simplify import sign_equivalent
from propriety.kernel.arithmetic.linear import is_linear
from propriety.kernel.claims import Mass, Reduction, Subject, Variable
from propriety.kernel.context import Context
from propriety.kernel.multivariate import bounds, cone, regions
from propriety.kernel.theorem import Theorem
from propriety.render.document import Phrase
from propriety.render.narration.integrals import name_integrand
from propriety.render.narration.multivariate.charts import MOST_PARTS_SHOWN, Chart, chart_of, is_short, using
from propriety.render.phrases import math
from propriety.render.story import Story, leads, made_by, narrates
from propriety.terms import TRUE, Condition, all_of, substitute
from propriety.terms.algebra import factorise

_CHANGES = (ranges.cut, ranges.change_variable)


class _Piece(NamedTuple):
    """`chart` leads back to the user's variables, `local` to those at the start of the run, in which `sides` are."""

    theorem: Theorem[Mass]
    chart: Chart
    local: Chart
    sides: tuple[Condition, ...] = ()


def _change(reduction: Theorem[Reduction]) -> Theorem[Reduction]:
    return reduction.arguments[0] if made_by(reduction, bounds.keep_part) else reduction


def _side(step: Theorem[Reduction], part: Subject, local: Chart, region: Context) -> Condition:
    _, x, point = step.arguments
    gap = sign_equivalent(substitute(x - point, local.inverse), region)
    return gap < 0 if part == step.claim.parts[0] else gap >= 0 if x.integer else gap > 0


def _pieces(piece: _Piece, region: Context, met: list[Theorem[Reduction]]) -> Iterator[_Piece]:
    theorem = piece.theorem
    if met and made_by(theorem, structure.by_reduction) and made_by(theorem.arguments[0], integrals.rewrite):
        yield from _pieces(piece._replace(theorem=theorem.arguments[1][0]), region, met)
        return
    if made_by(theorem, ranges.over_empty_range):
        return
    if not made_by(theorem, structure.by_reduction) or not made_by(step := _change(theorem.arguments[0]), *_CHANGES):
        yield piece
        return
    met.append(theorem.arguments[0])
    chart, local = piece.chart.after(step), piece.local.after(step)
    for mass in theorem.arguments[1]:
        side = (_side(step, mass.claim.subject, piece.local, region),) if made_by(step, ranges.cut) else ()
        yield from _pieces(_Piece(mass, chart, local, (*piece.sides, *side)), region.assume(*side), met)


def _substitutions(story: Story, piece: _Piece) -> list[Phrase]:
    shortest = {
        x: min((value, factorise(value)), key=lambda term: len(list(term.walk())))
        for x, value in piece.local.values.items()
    }
    return [story.phrase("${} = {}$", x, value) for x, value in shortest.items() if value is not x]


def _without_implied(sides: tuple[Condition, ...]) -> list[Condition]:
    kept = list(sides)
    for side in sides:
        if is_linear(side) and Context(*(other for other in kept if other is not side)).entails(side):
            kept.remove(side)
    return kept


def _ranges(variables: tuple[Variable, ...]) -> Any:
    if len(variables) > 1 and all(ranges.is_half_line(v) and not v.summed for v in variables):
        return math("{} > 0", [v.symbol for v in variables])
    return list(variables)


def _tell_piece(story: Story, piece: _Piece, same_as: int | None = None) -> None:
    part: Any = piece.theorem.claim.subject
    story.taken |= {variable.symbol.name for variable in part.variables}
    described = bool(piece.sides) and all(map(is_short, piece.sides))
    if described:
        single = {
            v.symbol: v.symbol.equals(v.lower) for v in part.variables if v.summed and v.lower is v.upper is not None
        }
        sides = (side for side in _without_implied(piece.sides) if not side.symbols <= single.keys())
        story.say("Let {}.", all_of((*single.values(), *sides)))
        if piece.theorem.claim.zero is TRUE:
            story.say("The integrand vanishes there.")
            return
    if changes := _substitutions(story, piece):
        story.say("Put {}, so that {}.", changes, _ranges(part.variables))
    elif not described:
        story.say("Let {}.", list(part.variables))
    if same_as is not None:
        story.say("This gives the integral of piece {} again.", same_as)
        return
    with using(story, piece.chart):
        if changes and piece.theorem.claim.zero is not TRUE and part.density not in story.names:
            name = story.introduce(part.density, part.variables, "g", "h", "q")
            if made_by(piece.theorem, cone.by_cones) or not is_short(part.density, MOST_PARTS_SHOWN):
                story.say("Write {} for the integrand times the Jacobian.", name)
            else:
                story.say("With the Jacobian, the integrand becomes ${} = {}$.", name, part.density)
        story.tell(piece.theorem)


@leads(bounds.keep_part)
def tell_pieces(story: Story, theorem: Theorem[Mass]) -> None:
    if not made_by(_change(theorem.arguments[0]), *_CHANGES):
        story.say("It is enough to show that one of the terms has infinite mass.")
        name_integrand(story, theorem.arguments[1][0].claim.subject)
        story.tell(theorem.arguments[1][0])
        return
    whole, met = _change(theorem.arguments[0]).arguments[0], list[Theorem[Reduction]]()
    start = _Piece(theorem, chart_of(story, whole), Chart({v.symbol: v.symbol for v in whole.variables}, {}))
    pieces = list(_pieces(start, ranges.inside(theorem.context, whole.variables), met))
    if not pieces:
        story.say("The domain is empty, so the mass is zero.")
    elif any(made_by(step, bounds.keep_part) for step in met):
        story.say("It is enough to find a part of the domain with infinite mass.")
    elif len(pieces) > 1:
        story.say("Up to a null set, the domain is the union of the following pieces.")
    if len(pieces) == 1:
        _tell_piece(story, pieces[0])
    elif pieces:
        first: dict[Theorem[Mass], int] = {}
        for position, piece in enumerate(pieces, 1):
            story.paragraph("Piece {}.", position)
            with story.aside() as blocks:
                _tell_piece(story, piece, first.get(piece.theorem))
            story.continue_with(blocks)
            first.setdefault(piece.theorem, position)
        story.paragraph()
        story.sum_up("Taking the pieces together, the mass is {}.", story.finiteness(theorem))


@leads(regions.unroll)
def _unroll(story: Story, theorem: Theorem[Mass]) -> None:
    reduction, masses = theorem.arguments
    whole, symbol = reduction.arguments
    first = ranges.limits(ranges.find(whole, symbol))[0]
    chart = chart_of(story, whole)
    if not masses:
        story.say("The sum over {} is empty.", symbol)
    for position, mass in enumerate(masses):
        value = {symbol: first + position}
        if len(masses) > 1:
            story.paragraph()
        story.say("Take the term with ${} = {}$.", symbol, value[symbol])
        at = replace(chart, values={x: substitute(term, value) for x, term in chart.values.items()})
        with using(story, at), story.aside() as blocks:
            name_integrand(story, mass.claim.subject)
            story.tell(mass)
        story.continue_with(blocks)


@narrates(regions.exchange)
def _exchange(story: Story, theorem: Theorem[Reduction]) -> None:
    part: Any = theorem.claim.parts[0]
    story.say("The terms are nonnegative, so we may sum in the other order, over {}.", list(part.variables[:2]))


@leads(regions.fold)
def _fold(story: Story, theorem: Theorem[Mass]) -> None:
    symbols = []
    while made_by(theorem, structure.by_reduction) and made_by(theorem.arguments[0], regions.fold):
        symbols.append(theorem.arguments[0].arguments[1])
        theorem = theorem.arguments[1][0]
    story.say("By symmetry, we may suppose that {}.", all_of(symbol > 0 for symbol in symbols))
    story.tell(theorem)
