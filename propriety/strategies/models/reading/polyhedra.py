"""Cones of linear inequalities, in floating point. What is found here is only a guess for the kernel to check."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from fractions import Fraction
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from propriety.kernel.models.algebra.polynomials import as_scalar
from propriety.kernel.models.algebra.ranks import Equation
from propriety.kernel.models.algebra.rows import Row
from propriety.kernel.models.cones import Combination
from propriety.kernel.models.enclosure.ranges import Ranges
from propriety.kernel.refusals import Refusal
from propriety.model.graph import Node, Table, varies

MAX_ENTRIES = 20_000_000
TOLERANCE = 1e-9
ROUNDING = 1e-12


class Face(NamedTuple):
    """The rows that vanish on the whole cone, and a direction that makes each other row strictly negative."""

    pinned: list[int]
    loose: list[int]
    direction: dict[Hashable, float]


def short(value: float, digits: int = 3) -> Fraction:
    return Fraction(f"{value:.{digits}g}")


def _solve(cost: Any, lower: Any, upper: Any, matrix: Any, row_lower: Any, row_upper: Any, slack: Any = ()) -> Any:
    """Minimise between bounds on x and on matrix x. Each row in `slack` has a further column of its own."""
    import highspy

    solver = highspy.Highs()
    for option, value in (
        ("output_flag", False),
        ("presolve", "off"),
        ("threads", 1),
        ("simplex_iteration_limit", 10**5),
    ):
        solver.setOptionValue(option, value)
    columns, rows = np.nonzero(matrix.T)
    values = np.concatenate([matrix[rows, columns], np.ones(len(slack))])
    columns = np.concatenate([columns, matrix.shape[1] + np.arange(len(slack))])
    problem = highspy.HighsLp()
    problem.num_col_, problem.num_row_ = len(cost), len(matrix)
    problem.col_cost_, problem.col_lower_, problem.col_upper_ = cost, lower, upper
    problem.row_lower_, problem.row_upper_ = row_lower, row_upper
    problem.a_matrix_.start_ = np.searchsorted(columns, np.arange(len(cost) + 1)).tolist()
    problem.a_matrix_.index_ = np.concatenate([rows, slack]).astype(int).tolist()
    problem.a_matrix_.value_ = values.tolist()
    solver.passModel(problem)
    solver.run()
    optimal = solver.getModelStatus() == highspy.HighsModelStatus.kOptimal
    return np.array(solver.getSolution().col_value) if optimal else None


def _independent(matrix: Any, first: Sequence[int] = ()) -> list[int]:
    """Rows that span all rows, by Gram-Schmidt with pivoting. Those in `first` are preferred."""
    rest, found = matrix.copy(), list[int]()
    preference = np.full(len(matrix), 1e-12)
    preference[list(first)] = 1
    for _ in range(min(matrix.shape)):
        lengths = np.einsum("ij,ij->i", rest, rest)
        best = int(((lengths > TOLERANCE**2) * lengths * preference).argmax())
        if lengths[best] <= TOLERANCE**2:
            break
        found.append(best)
        pivot, support = rest[best].copy(), np.nonzero(rest[best])[0]
        along = rest[:, support] @ pivot[support] / lengths[best]
        changed = np.nonzero(along)[0]
        rest[changed] -= np.outer(along[changed], pivot)
    return found


def _size(matrix: Any, axis: int) -> Any:
    """Powers of two near the largest entries along an axis."""
    return np.ldexp(1.0, np.frexp(np.abs(matrix).max(axis=axis, initial=0))[1])


def _zeros(rows: int, columns: int) -> Any:
    if rows * columns > MAX_ENTRIES:
        raise Refusal("the design is too large to search for separation")
    return np.zeros((rows, columns))


def _in_floats(ranges: Ranges, equations: Sequence[Equation], columns: Sequence[Hashable]) -> Any:
    matrix, position = _zeros(len(equations), len(columns)), {column: j for j, column in enumerate(columns)}
    value = cache(lambda constant: sum(ranges(as_scalar(constant))[:2]) / 2)
    for i, equation in enumerate(equations):
        row = [0.0] * len(columns)
        for (column, constant), x in equation.items():
            if column in position:
                try:
                    row[position[column]] += x.numerator / x.denominator * (value(constant) if constant else 1)
                except OverflowError:
                    raise Refusal("the design has entries beyond floating point") from None
        matrix[i] = row
    return matrix


def cone_of(
    ranges: Ranges, equations: Sequence[Equation], sides: Sequence[int], columns: Sequence[Hashable] | None = None
) -> "Cone":
    """The cone in these columns, or else in all but that of the constant terms."""
    if columns is None:
        columns = columns_of(equations)
    return Cone(_in_floats(ranges, equations, columns), sides, columns)


def columns_of(equations: Sequence[Equation]) -> list[Hashable]:
    return list(dict.fromkeys(column for equation in equations for column, _ in equation if column is not None))


def cone_of_rows(ranges: Ranges, rows: Sequence[Row], columns: Sequence[Node]) -> "Cone":
    """The same for rows that are plainly linear, without multiplying them out: a table of data stays an array."""
    matrix, position = _zeros(len(rows), len(columns)), {column: j for j, column in enumerate(columns)}
    products = defaultdict[tuple[Table, Node], list[tuple[int, int, float]]](list)
    for i, row in enumerate(rows):
        for term, multiple in _linear_terms(ranges, row.residual):
            if term.op == "row_dot":
                products[term.args[0], term.args[2]].append((i, term.args[1], multiple))
            elif term in position:
                matrix[i, position[term]] += multiple
    for (table, vector), uses in products.items():
        coefficients = cone_of_rows(ranges, [Row(entry, 1) for entry in vector.args], columns).unscaled()
        targets, sources, multiples = map(np.array, zip(*uses, strict=True))
        np.add.at(matrix, targets, table.values[sources] @ coefficients * multiples[:, None])
    return Cone(matrix, [row.side for row in rows], columns)


def _linear_terms(ranges: Ranges, value: Any) -> Iterator[tuple[Node, float]]:
    """Multiples of unknowns, and of rows of a table's product with a vector."""
    pending = [(value, 1.0)]
    while pending:
        term, multiple = pending.pop()
        if not varies(term):
            continue
        if term.op in ("row_dot", "unknown"):
            yield term, multiple
        elif term.op == "add":
            pending += ((arg, multiple) for arg in term.args)
        elif term.op not in ("mul", "dot"):
            raise Refusal("a row is not linear")
        else:
            pairs = zip(term.args[0].args, term.args[1].args, strict=True) if term.op == "dot" else [term.args]
            for left, right in pairs:
                if varies(left) and varies(right):
                    raise Refusal("a row is not linear")
                number, part = (right, left) if varies(left) else (left, right)
                pending.append((part, multiple * ranges(number).low))


class Cone:
    """The set on which side * row <= 0 for each row, and row = 0 if its side is 0. The matrix is equilibrated."""

    def __init__(self, matrix: Any, sides: Sequence[int], columns: Sequence[Hashable]) -> None:
        self.columns = {column: j for j, column in enumerate(columns)}
        if not np.isfinite(matrix).all():
            raise Refusal("the design has entries that are not known numbers")
        self.sides = np.array(sides, dtype=int)
        self._column_scale = _size(matrix, 0)
        matrix /= self._column_scale
        self._row_scale = _size(matrix, 1) * np.where(self.sides < 0, -1, 1)
        matrix /= self._row_scale[:, None]
        self.matrix = matrix

    def unscaled(self) -> Any:
        return self.matrix * self._row_scale[:, None] * self._column_scale

    def _excess(self, direction: Mapping[Hashable, float]) -> Any:
        """By how much each row fails along a direction, relative to the size of its terms."""
        point = np.array([direction.get(column, 0) for column in self.columns]) * self._column_scale
        slopes = self.matrix @ point
        return np.where(self.sides == 0, np.abs(slopes), slopes) / (np.abs(point).sum() + 1e-300)

    def opposes(self, direction: Mapping[Hashable, float]) -> bool:
        return bool((self._excess(direction) > ROUNDING).any())

    def cutting(self, face: Face, count: int) -> list[int]:
        """Rows that oppose the face's direction, or else some that are level along it but not on its whole span."""
        excess = self._excess(face.direction)
        if not (excess > ROUNDING).any():
            excess = (excess > -ROUNDING) * np.abs(self._excess(self._within(face.pinned)))
        found = np.nonzero(excess > ROUNDING)[0]
        worst = found[np.argsort(-excess[found])]
        return [*worst[:count].tolist(), *worst[:: len(worst) // count + 1].tolist()]

    def face(self, rows: Sequence[int]) -> Face:
        """Of the cone that these rows cut out. Each one-sided row has a slack of up to 1, whose sum is maximised."""
        chosen = np.array(rows, dtype=int)
        matrix, one_sided, width = self.matrix[chosen], np.nonzero(self.sides[chosen])[0], len(self.columns)
        loose, solution = np.zeros(len(chosen), dtype=bool), np.zeros(width)
        if len(one_sided) and width:
            count = len(one_sided)
            bounds = (np.r_[np.full(width, -np.inf), np.zeros(count)], np.r_[np.full(width, np.inf), np.ones(count)])
            limits = np.where(self.sides[chosen] == 0, 0, -np.inf), np.zeros(len(chosen))
            solution = _solve(np.r_[np.zeros(width), -np.ones(count)], *bounds, matrix, *limits, one_sided)
            if solution is None:
                raise Refusal("the search for a separating direction failed")
            loose[one_sided] = solution[width:] > 0.5
        direction = solution[:width] / self._column_scale * loose.any()
        return Face(
            chosen[~loose].tolist(), chosen[loose].tolist(), dict(zip(self.columns, direction.tolist(), strict=True))
        )

    def is_inside(self, face: Face, direction: Mapping[Hashable, float]) -> bool:
        point = np.array([direction.get(column, 0) for column in self.columns]) * self._column_scale
        rows = self.matrix[face.loose]
        return bool((rows @ point < -1e-13 * (np.abs(rows) @ np.abs(point))).all())

    def _within(self, rows: Sequence[int]) -> dict[Hashable, float]:
        """A direction in general position on which these rows vanish."""
        direction = np.random.default_rng(0).uniform(1, 2, len(self.columns))
        spanning = self.matrix[list(rows)][_independent(self.matrix[list(rows)])]
        if len(spanning):
            direction -= spanning.T @ np.linalg.lstsq(spanning.T, direction, rcond=None)[0]
        direction[np.abs(direction) < TOLERANCE] = 0
        return dict(zip(self.columns, (direction / self._column_scale).tolist(), strict=True))

    def rank(self, rows: Sequence[int], among: Sequence[Hashable]) -> int:
        return len(_independent(self.matrix[np.ix_(rows, [self.columns[x] for x in among if x in self.columns])]))

    def pinned(self, rows: Sequence[int]) -> tuple[list[int], Combination]:
        """The rows that vanish on the whole cone, with a certificate. Most often that is all of them."""
        if (found := self.combination(rows)) is not None and len(found[1]) == len(self.columns):
            return list(rows), found
        pinned = self.face(rows).pinned
        return pinned, self.combination(pinned) or ((), ())

    def combination(self, rows: Sequence[int], first: Sequence[int] = ()) -> Combination | None:
        """A vanishing combination of few of these rows that has the rank of all, if all are pinned."""
        matrix, sides = self.matrix[list(rows)], self.sides[list(rows)]
        preferred = [k for k, i in enumerate(rows) if i in first] if first else np.nonzero(sides == 0)[0].tolist()
        basis = _independent(matrix, preferred)
        lower = np.where(sides == 0, -np.inf, 0.0)
        lower[basis] += 1
        if not len(basis) or not sides[basis].any():
            return (), ()
        zeros = np.zeros(matrix.shape[1])
        weights = _solve((sides != 0).astype(float), lower, np.full(len(rows), np.inf), matrix.T, zeros, zeros)
        return None if weights is None else self._certificate(rows, weights, basis)

    def shares(self, ranges: Ranges, target: Equation, limits: Sequence[tuple[float, float]]) -> Combination | None:
        """Weights, each strictly between its limits, with which the rows sum to the target."""
        rows = [i for i, (low, high) in enumerate(limits) if low < high]
        ends = np.sort(np.array([limits[i] for i in rows], dtype=float).reshape(-1, 2) * self._row_scale[rows, None])
        goal = _in_floats(ranges, [target], list(self.columns))[0] / self._column_scale
        room = np.minimum(ends[:, 1] - ends[:, 0], 1.0)
        for margin in (1e-2, 1e-5) if rows else ():
            lower, upper = ends[:, 0] + margin * room, ends[:, 1] - margin * room
            weights = _solve(np.zeros(len(rows)), lower, upper, self.matrix[rows].T, goal, goal)
            if weights is not None:
                return self._certificate(rows, weights, _independent(self.matrix[rows]))
        return None

    def _certificate(self, rows: Sequence[int], weights: Any, basis: list[int]) -> Combination:
        others = sorted(set(np.nonzero(np.abs(weights) > 1e-12)[0].tolist()) - set(basis))
        given = tuple((rows[k], short(weights[k] / self._row_scale[rows[k]], 12)) for k in others)
        return given, tuple(rows[k] for k in basis)
