"""The largest number of rows that one choice of the locations fits exactly."""

from collections import defaultdict
from functools import reduce
from itertools import combinations
from math import comb, gcd, lcm
from typing import TypeAlias

from propriety.kernel.models.algebra.polynomials import as_scalar
from propriety.kernel.models.algebra.ranks import Equation, System
from propriety.kernel.models.enclosure import intervals as iv
from propriety.kernel.models.enclosure.ranges import Ranges
from propriety.kernel.refusals import Refusal

MAX_OPERATIONS = 3_000_000
MAX_SUBSETS = 1_000

# An equation's index, and its whole coefficients: of the columns, and then of each constant term.
Numbered: TypeAlias = list[tuple[int, list[int]]]


def most_fitted(ranges: Ranges, equations: list[Equation]) -> list[int]:
    """The indices of some equations, such that no greater number of them has a common solution.

    Where all is rational, these do have one. The first equation of a solvable set is either empty or fixes a column.
    """
    keys = dict.fromkeys(key for equation in equations for key in equation)
    columns = [key for key in keys if key[0] is not None]
    if any(constant for _, constant in columns):
        return _in_general_position(ranges, equations, len({column for column, _ in columns}))
    terms = [key for key in keys if key[0] is None]
    values = [ranges(as_scalar(constant)) for _, constant in terms]
    budget = MAX_OPERATIONS

    def may_vanish(rest: list[int]) -> bool:
        if terms == [(None, ())] or not any(rest):
            return not any(rest)
        return not reduce(iv.plus, map(iv.times, map(iv.exactly, rest), values)).nonzero

    def best(rows: Numbered, width: int, divisor: int, to_beat: int) -> list[int]:
        nonlocal budget
        active = [(i, row) for i, row in rows if any(row[:width])]
        settled = [i for i, row in rows if not any(row[:width]) and may_vanish(row[width:])]
        if width == 1 and terms == [(None, ())]:
            return settled + _commonest_root(active)
        found: list[int] = []
        for start, (i, pivot) in enumerate(active):
            needed = max(len(found), to_beat - len(settled))
            if len(active) - start <= needed:
                break
            budget -= (len(active) - start) * len(pivot)
            if budget < 0:
                raise Refusal("too many subsets of the rows might be fitted exactly")
            k = next(k for k, x in enumerate(pivot) if x)
            rest = [(j, _eliminated(row, pivot, k, divisor)) for j, row in active[start + 1 :]]
            found = max(found, [i, *best(rest, width - 1, pivot[k], needed - 1)], key=len)
        return settled + found

    rows = []
    for i, equation in enumerate(equations):
        common = lcm(*(x.denominator for x in equation.values()))
        rows.append((i, [int(equation.get(key, 0) * common) for key in (*columns, *terms)]))
    return best(rows, len(columns), 1, 0)


def _commonest_root(rows: Numbered) -> list[int]:
    roots: defaultdict[tuple[int, int], list[int]] = defaultdict(list)
    for i, (slope, rest) in rows:
        common = gcd(slope, rest) * (1 if slope > 0 else -1)
        roots[slope // common, rest // common].append(i)
    return max(roots.values(), key=len, default=[])


def _eliminated(row: list[int], pivot: list[int], k: int, divisor: int) -> list[int]:
    """A step of Bareiss's elimination: the entries are minors, so the previous pivot divides them."""
    a, b = pivot[k], row[k]
    rest = [(a * x - b * y) // divisor for x, y in zip(row, pivot, strict=True)]
    del rest[k]
    return rest


def _in_general_position(ranges: Ranges, equations: list[Equation], width: int) -> list[int]:
    """With irrational columns, only the best case is recognised: any `width` + 1 equations are inconsistent."""
    subsets = combinations(equations, width + 1)
    general = comb(len(equations), width + 1) <= MAX_SUBSETS and all(System(ranges, s).inconsistent for s in subsets)
    return list(range(min(width, len(equations)) if general else len(equations)))
