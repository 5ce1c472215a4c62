"""Ranges that concern a whole vector or matrix: products with a table of data, and constrained types."""

from __future__ import annotations

from functools import reduce
from itertools import pairwise
from math import inf
from typing import TYPE_CHECKING, Any

from propriety.kernel.models.enclosure import intervals as iv
from propriety.kernel.models.enclosure import spreads
from propriety.kernel.models.enclosure.definiteness import ROUNDING, TOLERANCE, positive_definite
from propriety.kernel.models.enclosure.intervals import ANYTHING, POSITIVE, REAL, Range
from propriety.model.graph import Node, Table, is_op, node
from propriety.model.model import Parameter

if TYPE_CHECKING:
    from propriety.kernel.models.enclosure.ranges import Ranges

MAX_DETERMINANT = 200


def row_dot(ranges: Ranges, table: Table, row: int, vector: Node) -> Range:
    """The products of all rows are enclosed at once, by the standard bound on the error of a dot product."""
    whole = ranges(vector)
    if not whole.finite:
        return ANYTHING
    if not whole.bounded:
        return REAL
    if (table, vector) not in ranges.memory:
        import numpy as np

        low, high = np.array([ranges(entry)[:2] for entry in vector.args]).reshape(-1, 2).T
        slack = 2 * (len(low) + 4) * ROUNDING
        with np.errstate(all="ignore"):
            centre = table.values @ low
            size = np.abs(table.values, dtype=float) + 1e-300
            error = size @ (high - low + slack * np.abs(low)) * (1 + slack) + 1e-300
            ranges.memory[table, vector] = (centre - error).tolist(), (centre + error).tolist()
    lows, highs = ranges.memory[table, vector]
    return Range(lows[row], highs[row], True, True) if -inf < lows[row] <= highs[row] < inf else REAL


def entry(ranges: Ranges, array: Node, *at: int) -> Range:
    """An entry of the Cholesky factor or the inverse of a positive definite matrix."""
    if not is_op(array, "cholesky", "inverse") or not ranges.inside(array.args[0], "covariance"):
        return ANYTHING
    found = POSITIVE if at[0] == at[1] else REAL
    if array.op == "inverse":
        return found
    if at[0] == at[1] and (floor := spreads.floors(ranges, array.args[0])[at[0]]) > 0:
        found = iv.increasing("sqrt", Range(floor, inf, False, True))  # It is the root of a Schur complement.
    length = iv.increasing("sqrt", ranges(array.args[0].args[at[0]].args[at[0]]))
    return iv.meet(found, iv.hull((length, iv.negative(length))))


def determinant(ranges: Ranges, array: Node) -> Range:
    from flint import arb, arb_mat

    if len(array.args) > MAX_DETERMINANT or not (ranges(array).total and ranges(array).bounded):
        return ANYTHING
    balls = [[arb(x.low).union(arb(x.high)) for x in map(ranges, row.args)] for row in array.args]
    return Range(*iv.ends_of(arb_mat(balls).det()), True, True)


def inside(ranges: Ranges, value: Any, domain: str) -> bool:
    if not is_op(value, "vector", "matrix") or not ranges(value).finite:
        return False
    if domain == "simplex" and _is_softmax(value.args):
        return True
    if domain == "simplex":
        return ranges(value).low >= 0 and _near(reduce(iv.plus, map(ranges, value.args), Range(0.0, 0.0)), iv.ONE)
    if domain == "ordered":
        return all(ranges(after - before).above(0) for before, after in pairwise(value.args))
    rows = [row.args for row in value.args]
    diagonal = [ranges(row[i]) for i, row in enumerate(rows)]
    if domain in ("cholesky", "cholesky_corr"):
        above = [ranges(entry) for i, row in enumerate(rows) for entry in row[i + 1 :]]
        lengths = (reduce(iv.plus, [iv.whole_power(ranges(entry), 2) for entry in row]) for row in rows)
        triangular = all(x.low == x.high == 0 for x in above) and all(x.above(0) for x in diagonal)
        return triangular and (domain == "cholesky" or all(_near(length, iv.ONE) for length in lengths))
    if domain == "correlation" and not all(_near(x, iv.ONE) for x in diagonal):
        return False
    return _is_inverse(rows) or positive_definite(ranges, rows) or spreads.is_definite(ranges, value)


def _near(x: Range, y: Range) -> bool:
    return iv.absolute(iv.plus(x, iv.negative(y))).high < TOLERANCE


def _is_softmax(entries: tuple[Any, ...]) -> bool:
    logits = entries[0].args[0] if entries and is_op(entries[0], "softmax") else None
    return logits is not None and entries == tuple(node("softmax", logits, i) for i in range(len(logits.args)))


def _is_inverse(rows: list[tuple[Any, ...]]) -> bool:
    """Whether the entries are those of one inverse. They are finite, so it is that of a positive definite matrix."""
    source = rows[0][0].args[0] if rows and is_op(rows[0][0], "entry") else None
    return is_op(source, "inverse") and all(
        is_op(x, "entry") and x.args == (source, i, j) for i, row in enumerate(rows) for j, x in enumerate(row)
    )


def domain_box(parameter: Parameter) -> dict[Node, Range]:
    """A box that holds almost every point of a constrained vector or matrix."""
    kind, unit = parameter.kind, Range(0.0, 1.0, True, True)
    if kind == "simplex":
        return dict.fromkeys(parameter.unknowns, unit)
    if kind == "unit_vector":
        return dict.fromkeys(parameter.unknowns, Range(-1.0, 1.0))
    on, off = (unit, Range(-1.0, 1.0, True, True)) if "corr" in kind else (POSITIVE, REAL)
    return {x: on if x.args[-1] == x.args[-2] else off for x in parameter.unknowns}
