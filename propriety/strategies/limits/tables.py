"""Tables with as few rows as can be found."""

from __future__ import annotations

from propriety.kernel.context import Context
from propriety.kernel.limits.tables import Rows, agree
from propriety.strategies.conditions import tidy
from propriety.terms import TRUE, Condition, Term, any_of


def tabulate(context: Context, cases: Rows) -> Rows:
    """A general formula takes in each special case for which it is also right."""
    values = sorted(dict.fromkeys(value for _, value in cases), key=lambda v: 1 if v is None else -len(v.symbols))
    rows: dict[Term | None, list[Condition]] = {}
    for case, found in cases:
        inside = context.assume(case)
        rows.setdefault(next(value for value in values if agree(value, found, inside, context)), []).append(case)
    if len(rows) == 1:
        return ((TRUE, next(iter(rows))),)
    return tuple((tidy(any_of(conditions), context), value) for value, conditions in rows.items())
