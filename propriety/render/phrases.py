"""Sentences from templates.

In a template, `{}` takes the next value, `$…$` is a formula and `$$…$$` a displayed one. Outside a formula a string
value is text, a list is joined with commas and "and", a condition is set as words and comparisons, and whatever
`pieces` knows is a formula of its own. A formula that is too long for a line is displayed by the writers.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from functools import singledispatch
from typing import Any

from propriety.kernel.claims import End, Family, Integral, Variable
from propriety.render.document import Code, Glyph, Math, Phrase, Piece, Span, Written
from propriety.terms import (
    FALSE,
    ONE,
    TRUE,
    Add,
    And,
    Condition,
    Every,
    Indexed,
    Node,
    Or,
    Relation,
    Symbol,
    Term,
    Truth,
    canonical,
    number,
)
from propriety.terms.algebra import linear
from propriety.terms.layout import Chain, clauses

Rewrite = Callable[[Any], Any]
THIN = Glyph(r"\,", " ")
TIMES = Glyph(r"\,", "*")
_FORMULAS = re.compile(r"(\$\$.*?\$\$|\$.*?\$)")


@singledispatch
def pieces(value: object) -> tuple[Piece, ...]:
    """How a value appears in a formula. Register a type to let templates take it."""
    if isinstance(value, Node | Chain | Written | Glyph):
        return (value,)
    if isinstance(value, int | Fraction):
        return (number(value),)
    if isinstance(value, str):
        return (Symbol(value),)
    if isinstance(value, list | tuple):
        return tuple(piece for item in value for piece in (", ", *pieces(item)))[1:]
    if isinstance(value, Math):
        return value.pieces
    raise TypeError(f"a {type(value).__name__} has no notation")


def math(template: str, *values: Any) -> Math:
    """A formula. A string value is a name, and a list is joined with commas."""
    first, *others = template.split("{}")
    found: list[Piece] = [first]
    for value, literal in zip(values, others, strict=True):
        found += (*pieces(value), literal)
    return Math(tuple(piece for piece in found if not isinstance(piece, str) or piece))


def coordinate(variable: Variable) -> Term:
    return variable.symbol if variable.family is None else Indexed(variable.symbol, (variable.family.index,))


@pieces.register
def _approach(end: End) -> tuple[Piece, ...]:
    if end.point is None:
        return (end.variable, " → ∞" if end.side < 0 else " → -∞")
    if not isinstance(end.point, Add | Indexed) and not end.point.children:
        return (end.variable, " → ", end.point, Glyph("^{+}", "+") if end.side > 0 else Glyph("^{-}", "-"))
    return (end.variable, " ↓ " if end.side > 0 else " ↑ ", end.point)


@pieces.register
def _index_range(family: Family) -> tuple[Piece, ...]:
    return math("{} = {}, …, {}", family.index, family.lower, family.upper).pieces


@pieces.register
def _domain(variable: Variable) -> tuple[Piece, ...]:
    x, lower, upper = coordinate(variable), variable.lower, variable.upper
    if lower is None and upper is None:
        found = math("{} ∈ ℤ" if variable.summed else "{} ∈ ℝ", x)
    elif lower is None:
        found = math("{} = {}, {}, …", x, upper, canonical(upper) - 1) if variable.summed else math("{} < {}", x, upper)  # type: ignore[type-var,operator]
    elif upper is None:
        found = math("{} = {}, {}, …", x, lower, canonical(lower) + 1) if variable.summed else math("{} > {}", x, lower)
    else:
        found = math("{} = {}, …, {}", x, lower, upper) if variable.summed else math("{} < {} < {}", lower, x, upper)
    return found.pieces if variable.family is None else (*found.pieces, THIN, "(", *pieces(variable.family), ")")


def interval(variable: Variable) -> Math:
    """The open interval over which a real variable ranges."""
    return math("ℝ") if variable.lower is None and variable.upper is None else math("({}, {})", *_limits(variable))


def _limits(variable: Variable) -> tuple[Any, Any]:
    lower, upper = variable.lower, variable.upper
    return math("-∞") if lower is None else lower, math("∞") if upper is None else upper


def integral_of(integrand: Any, variables: tuple[Variable, ...]) -> Math:
    """The integral or sum of a term, or of a formula such as a function's name."""
    signs: list[Piece] = []
    differentials: list[Piece] = []
    several = sum(not variable.summed for variable in variables) > 3
    for variable in variables:
        x, (lower, upper) = variable.symbol, _limits(variable)
        if variable.summed:
            signs += (math("∑_{{}}", x) if variable.family else math("∑_{{} = {}}^{{}}", x, lower, upper)).pieces
        else:
            if not several or not differentials:
                signs += ("∫",) if variable.family or several else math("∫_{{}}^{{}}", lower, upper).pieces
            differentials[:0] = (THIN, Glyph(r"\mathrm{d}", "d"), x)
    body = math("({})" if isinstance(integrand, Add) and variables else "{}", integrand)
    return Math((*signs, " " if signs else "", *body.pieces, *differentials))


@pieces.register
def _integral(integral: Integral) -> tuple[Piece, ...]:
    return integral_of(integral.density, integral.variables).pieces


def _range_of(index: Symbol, condition: Condition) -> tuple[Family, Condition] | None:
    """The range, if the condition says that the index is below one limit or above another, or else something holds."""
    if not isinstance(condition, Or) or len(condition.parts) < 3:
        return None
    limits = []
    for part in map(canonical, condition.parts[:2]):
        line = linear(part.term, index) if isinstance(part, Relation) else None
        if line is None or line[0] not in (ONE, -ONE):
            return None
        limits.append(-line[1] / line[0])
    rest = condition.parts[2:]
    return Family(index, *limits), Or(rest) if len(rest) > 1 else rest[0]


def _clauses(condition: Condition, as_written: bool, inner: bool = False) -> list[Span]:
    if isinstance(condition, Every):
        if found := _range_of(condition.indices[0], condition.condition):
            return [*_clauses(found[1], as_written), " for ", math("{}", found[0])]
        stated = _clauses(condition.condition, as_written)
        return [*stated, " for every ", *_joined([[math("{}", index)] for index in condition.indices])]
    if isinstance(condition, Truth):
        return ["true" if condition.value else "false"]
    if not isinstance(condition, And | Or):
        return [Math((Written(condition) if as_written else condition,))]
    parts = clauses(condition, as_written=as_written)
    spans: list[list[Span]] = [
        [Math((Written(part) if as_written else part,))]
        if isinstance(part, Chain)
        else _clauses(part, as_written, True)
        for part in parts
    ]
    word = "and" if isinstance(condition, And) else "or"
    plain = all(isinstance(part, Chain) for part in parts)
    joined = (
        _joined(spans, word)
        if plain and not inner and word == "and"
        else [span for part in spans for span in (f" {word} ", *part)][1:]
    )
    return ["(", *joined, ")"] if inner and len(parts) > 1 else joined


def _joined(items: list[list[Span]], word: str = "and") -> list[Span]:
    found: list[Span] = []
    for position, item in enumerate(items):
        found += item if not position else [f" {word} " if position == len(items) - 1 else ", ", *item]
    return found


def _spans(value: Any, rewrite: Rewrite, listed: bool = False) -> list[Span]:
    """Alternatives that are `listed` among other items are bracketed."""
    if isinstance(value, str | Code):
        return [value]
    if isinstance(value, Phrase):
        return list(value.spans)
    if isinstance(value, list):
        return _joined([_spans(item, rewrite, len(value) > 1) for item in value])
    if isinstance(value, Condition):
        return _clauses(rewrite(value), as_written=False, inner=listed and isinstance(value, Or))
    if isinstance(value, Written) and isinstance(value.node, Condition):
        return _clauses(value.node, as_written=True, inner=listed and isinstance(value.node, Or))
    if isinstance(value, int):
        return [str(value) if value >= 0 else math("{}", value)]
    return [_rewritten(value if isinstance(value, Math) else math("{}", value), rewrite)]


def _rewritten(formula: Math, rewrite: Rewrite, displayed: bool = False) -> Math:
    return Math(
        tuple(rewrite(p) if isinstance(p, Node | Chain) else p for p in formula.pieces), displayed or formula.displayed
    )


def _unchanged(node: Any) -> Any:
    return node


def phrase(template: str, *values: Any, rewrite: Rewrite = _unchanged) -> Phrase:
    """`rewrite` is applied to each term and condition, and can bring in the user's abbreviations."""
    if template.count("{}") != len(values):
        raise TypeError(f"{template!r} does not take {len(values)} values")
    remaining: Iterator[Any] = iter(values)
    found: list[Span] = []
    for position, part in enumerate(_FORMULAS.split(template)):
        if position % 2:
            formula = math(part.strip("$"), *(next(remaining) for _ in range(part.count("{}"))))
            found.append(_rewritten(formula, rewrite, part.startswith("$$")))
        else:
            first, *others = part.split("{}")
            found.append(first)
            for literal in others:
                found += (*_spans(next(remaining), rewrite), literal)
    return Phrase(tuple(span for span in found if span != ""))


def joined_by(separator: str, parts: Sequence[Phrase]) -> Phrase:
    return Phrase(tuple(span for part in parts for span in (separator, *part.spans))[1:])


def either(items: Sequence[Any], rewrite: Rewrite = _unchanged) -> Phrase:
    """The items joined with commas and "or"."""
    return Phrase(tuple(_joined([_spans(item, rewrite) for item in items], "or")))


def dichotomy(
    words: tuple[Any, Any], holds: Condition, fails: Condition, *, exact: bool, rewrite: Rewrite = _unchanged
) -> Phrase | None:
    """As in "finite", "finite if and only if a < 1", or "finite if a < 1 and infinite if a > 2".

    `exact` says that one of the two conditions always holds. There are no words if neither ever does.
    """
    if holds is TRUE or fails is TRUE or (exact and holds is FALSE):
        return phrase("{}", words[holds is not TRUE])
    if exact:
        return phrase("{} if and only if {}", words[0], holds, rewrite=rewrite)
    sides = zip(words, (holds, fails), strict=True)
    known = [phrase("{} if {}", word, where, rewrite=rewrite) for word, where in sides if where is not FALSE]
    return phrase("{}", known) if known else None
