"""Small questions of linear arithmetic, by Fourier–Motzkin elimination. Most are answered before z3 could be loaded.

Whatever is not a sum counts as an unknown of its own, so "unsolvable" is always sound.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count
from math import gcd, lcm

from propriety.terms import (
    FALSE,
    NEGATIVE,
    NONZERO,
    NULL,
    ONE,
    POSITIVE,
    And,
    Condition,
    Or,
    Relation,
    Symbol,
    Term,
    Truth,
    coefficient_and_rest,
    conjuncts,
    is_integer,
    remembered,
    summands,
)

MAX_ROWS = 100
MAX_BRANCHES = 40


@dataclass(eq=False, slots=True)
class Row:
    """Σ slope·unknown + offset is positive if `strict`, and otherwise nonnegative."""

    slopes: dict[Term, int]
    offset: int
    strict: bool


@remembered
def is_linear(node: Term | Condition) -> bool:
    """Whether only sums of multiples of symbols occur."""
    if isinstance(node, Term):
        return all(type(rest := coefficient_and_rest(s)[1]) is Symbol or rest is ONE for s in summands(node))
    return isinstance(node, Relation | And | Or | Truth) and all(map(is_linear, node.children))


def _row(slopes: dict[Term, int], offset: int, strict: bool) -> Row:
    """In lowest terms. Over whole numbers, the bound is rounded inwards."""
    if slopes and all(map(is_integer, slopes)):
        divisor, offset, strict = gcd(*slopes.values()), offset - strict, False
    else:
        divisor = gcd(offset, *slopes.values()) or 1
    lowest = slopes if divisor == 1 else {unknown: slope // divisor for unknown, slope in slopes.items()}
    return Row(lowest, offset // divisor, strict)


@remembered
def _rows(relation: Relation) -> tuple[Row, ...]:
    """None for `!=`, two for `==`, and one for an inequality."""
    parts = [coefficient_and_rest(summand) for summand in summands(relation.term)]
    multiple = lcm(*(coefficient.denominator for coefficient, _ in parts))
    slopes: dict[Term, int] = {}
    for coefficient, unknown in parts:
        slopes[unknown] = slopes.get(unknown, 0) + int(coefficient * multiple)
    offset = slopes.pop(ONE, 0)
    return tuple(
        _row({u: slope * side for u, slope in slopes.items() if slope}, offset * side, not relation.signs & NULL)
        for side, excluded in ((1, NEGATIVE), (-1, POSITIVE))
        if not relation.signs & excluded
    )


@remembered
def _eliminate(unknown: Term, lower: Row, upper: Row) -> Row:
    p, q = -upper.slopes[unknown], lower.slopes[unknown]
    slopes = ((u, p * lower.slopes.get(u, 0) + q * upper.slopes.get(u, 0)) for u in lower.slopes | upper.slopes)
    return _row({u: s for u, s in slopes if s}, p * lower.offset + q * upper.offset, lower.strict or upper.strict)


def _rows_solvable(rows: list[Row]) -> bool | None:
    exact = True
    while True:
        below: dict[Term, list[Row]] = {}
        above: dict[Term, list[Row]] = {}
        for row in rows:
            if not row.slopes and row.offset < row.strict:
                return False
            for unknown, slope in row.slopes.items():
                (below if slope > 0 else above).setdefault(unknown, []).append(row)
        if below.keys().isdisjoint(above):
            return exact or None
        if one_sided := below.keys() ^ above.keys():
            rows = [row for row in rows if one_sided.isdisjoint(row.slopes)]
            continue
        unknown = min(below, key=lambda u: (is_integer(u), len(below[u]) * len(above[u])))
        lowers, uppers = below[unknown], above[unknown]
        if len(lowers) * len(uppers) > MAX_ROWS:
            return None
        if is_integer(unknown):  # between two bounds that are not whole there may be no whole number
            exact &= {row.slopes[unknown] for row in lowers} == {1} or {row.slopes[unknown] for row in uppers} == {-1}
        rows = [row for row in rows if row.slopes and unknown not in row.slopes]
        rows += [_eliminate(unknown, lower, upper) for lower in lowers for upper in uppers]


@remembered
def _parts(condition: Condition) -> tuple[list[Row], list[Sequence[Condition]]]:
    """The rows that must hold, and the lists of which one condition must."""
    rows: list[Row] = []
    choices: list[Sequence[Condition]] = []
    for part in conjuncts(condition):
        if part is FALSE:
            rows.append(Row({}, -1, False))
        elif type(part) is Or:
            choices.append(part.parts)
        elif type(part) is Relation and part.signs == NONZERO:
            choices.append((Relation(part.term, POSITIVE), Relation(part.term, NEGATIVE)))
        elif type(part) is Relation:
            rows += _rows(part)
    return rows, choices


def solvable(conditions: Sequence[Condition]) -> bool | None:
    """Whether the conditions can hold together. None if that is beyond a short search. `Every` is passed over."""
    return _search([], [], conditions, count(1))


def _search(
    rows: list[Row], choices: list[Sequence[Condition]], added: Sequence[Condition], branches: Iterator[int]
) -> bool | None:
    if next(branches) > MAX_BRANCHES:
        return None
    rows, choices = list(rows), list(choices)
    for own_rows, own_choices in map(_parts, added):
        rows += own_rows
        choices += own_choices
    answer = _rows_solvable(rows)
    if answer is False or not choices:
        return answer
    choices.sort(key=len)
    answer = False
    for choice in choices[0]:
        if found := _search(rows, choices[1:], (choice,), branches):
            return True
        answer = None if found is None else answer
    return answer
