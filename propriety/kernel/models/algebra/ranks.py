"""Exact ranks and consistency of linear equations whose coefficients may be irrational constants.

Columns of rationals are eliminated exactly, and sparsely. What that leaves of the other columns is bounded from
below by interval arithmetic, and from above by taking each irrational constant as a column of its own,
once logarithms of fractions are written in those of primes.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from fractions import Fraction
from functools import cached_property
from typing import Any, TypeAlias

from propriety.kernel.models.algebra.polynomials import Monomial, Rational, as_scalar
from propriety.kernel.models.enclosure import intervals as iv
from propriety.kernel.models.enclosure.intervals import Range
from propriety.kernel.models.enclosure.ranges import Ranges
from propriety.kernel.refusals import Refusal
from propriety.model.graph import is_op, is_rational, node

# The equation sum(coefficient * constant * column) = 0, keyed by (column, constant). The column None has the value 1.
Equation: TypeAlias = dict[tuple[Hashable, Monomial], Rational]

MAX_OPERATIONS = 30_000_000
MAX_FACTORISED = 2**80
MIN_DENSE_CELLS = 150
PRIME = 2**61 - 1


class Echelon:
    """A reduced echelon form over the rationals that grows by one sparse row at a time.

    Columns are whole numbers. Only those from 0 up are pivots; negative ones are carried along.
    """

    def __init__(self) -> None:
        self.rows: dict[int, dict[int, Any]] = {}  # by pivot, whose coefficient 1 is left out
        self._users: defaultdict[int, set[int]] = defaultdict(set)
        self._operations = 0

    def add(self, entries: dict[int, Rational]) -> dict[int, Any]:
        """Add a row. If it has no new pivot, return what is left of it in the carried columns."""
        from flint import fmpq

        row = {column: fmpq(x.numerator, x.denominator) for column, x in entries.items()}
        for column in [column for column in row if column in self.rows]:
            self._subtract(row, row.pop(column), self.rows[column])
        free = [column for column in row if column >= 0]
        if not free:
            return row
        pivot = min(free, key=lambda column: len(self._users[column]))
        scale = row.pop(pivot)
        row = {column: x / scale for column, x in row.items()}
        users = self._users.pop(pivot)
        for user in users:
            if pivot in self.rows[user]:
                self._subtract(self.rows[user], self.rows[user].pop(pivot), row)
        users.add(pivot)
        for column in row:
            if column >= 0:
                self._users[column] |= users
        self.rows[pivot] = row
        return {}

    def _subtract(self, row: dict[int, Any], multiple: Any, other: dict[int, Any]) -> None:
        self._operations += len(other)
        if self._operations > MAX_OPERATIONS:
            raise Refusal("the design is too large for exact elimination")
        for column, x in other.items():
            if column not in row:
                row[column] = -multiple * x
            elif value := row[column] - multiple * x:
                row[column] = value
            else:
                del row[column]


def as_fraction(value: Any) -> Fraction:
    return Fraction(int(value.p), int(value.q))


def _in_primes(constant: Monomial) -> list[tuple[Monomial, int]]:
    """A constant as a sum of multiples of others: the logarithm of a short fraction in those of primes."""
    from flint import fmpz

    value: Any = as_scalar(constant)
    value = value.args[0] if is_op(value, "log") else None
    if not is_rational(value) or not 0 < value.numerator * value.denominator < MAX_FACTORISED:
        return [(constant, 1)]
    parts = ((value.numerator, 1), (value.denominator, -1))
    return [(((node("log", int(p)), 1),), sign * k) for whole, sign in parts for p, k in fmpz(whole).factor()]


class System:
    """What can be proved of a list of equations. Elimination goes only as far as each question needs."""

    def __init__(self, ranges: Ranges, equations: Sequence[Equation]) -> None:
        self._ranges, self._count = ranges, len(equations)
        constants: defaultdict[Hashable, dict[Monomial, None]] = defaultdict(dict)
        for equation in equations:
            for column, constant in equation:
                constants[column][constant] = None
        self._pivots: list[tuple[Hashable, Monomial]] = []
        self._carried: list[tuple[Hashable, Monomial]] = []
        for column, found in constants.items():
            # A column that is rational but for one nonzero factor has the ranks of a rational column.
            rational = column is not None and len(found) == 1 and self._value(next(iter(found))).nonzero
            (self._pivots if rational else self._carried).extend((column, constant) for constant in found)
        index = {key: i for i, key in enumerate(self._pivots)} | {key: ~i for i, key in enumerate(self._carried)}
        self._irrational = list(dict.fromkeys(column for column, _ in self._carried if column is not None))
        self._pending = ({index[key]: x for key, x in equation.items()} for equation in sorted(equations, key=len))
        self._equations = equations
        self._echelon = Echelon()
        self._left: list[dict[int, Any]] = []
        self._enclosed: list[tuple[Hashable, dict[Hashable, Range]]] = []  # an echelon form of `_left`
        self._contradicted = False
        self._suspect = False  # An equation says 0 = 1, if it is a combination of those in `_enclosed`.

    def _value(self, constant: Monomial) -> Range:
        found = self._ranges(as_scalar(constant))
        return found if found.finite else iv.REAL

    def _advance(self) -> bool:
        """Take in one more equation, if there is one."""
        equation = next(self._pending, None)
        if equation is not None and (left := self._echelon.add(equation)):
            self._left.append(left)
            if not (self._contradicted and len(self._enclosed) == len(self._irrational)):
                self._enclose(left)
        return equation is not None

    def _enclose(self, left: dict[int, Any]) -> None:
        row: dict[Hashable, Range] = {}
        for i, x in left.items():
            column, constant = self._carried[~i]
            term = iv.times(iv.exactly(as_fraction(x)), self._value(constant))
            row[column] = iv.plus(row[column], term) if column in row else term
        for pivot, other in self._enclosed:
            if pivot in row:
                multiple = iv.negative(iv.times(row.pop(pivot), iv.reciprocal(other[pivot])))
                for column in other.keys() - {pivot}:
                    row[column] = iv.plus(row.get(column, Range(0.0, 0.0)), iv.times(multiple, other[column]))
        pivots = [column for column, x in row.items() if column is not None and x.nonzero]
        if pivots:
            self._enclosed.append((max(pivots, key=lambda column: iv.absolute(row[column]).low), row))
            self._suspect = False
        elif None in row and row[None].nonzero:
            self._contradicted |= len(row) == 1
            self._suspect = True

    def _modular_rank(self, columns: list[tuple[Hashable, Monomial]]) -> int:
        """A quick lower bound for dense, rational rows: the rank of some of them modulo a prime."""
        rows = self._equations[:: 1 + self._count // (4 * len(columns) + 1)]
        cells = len(rows) * len(columns)
        if self._irrational or cells < MIN_DENSE_CELLS or 4 * sum(map(len, rows)) < cells:
            return 0
        from flint import nmod_mat

        entries = [row.get(key, 0) for row in rows for key in columns]
        inverses = {d: pow(d, PRIME - 2, PRIME) for d in {x.denominator for x in entries}}
        residues = [x.numerator * inverses[x.denominator] % PRIME for x in entries]
        return int(nmod_mat(len(rows), len(columns), residues, PRIME).rank()) if all(inverses.values()) else 0

    @cached_property
    def _quick_rank(self) -> int:
        return self._modular_rank(self._pivots)

    @cached_property
    def least_rank(self) -> int:
        if self._quick_rank == min(len(self._pivots) + len(self._irrational), self._count):
            return self._quick_rank
        while len(self._echelon.rows) + len(self._enclosed) < len(self._pivots) + len(self._irrational):
            if not self._advance():
                break
        return len(self._echelon.rows) + len(self._enclosed)

    @cached_property
    def greatest_rank(self) -> int:
        if self.least_rank in (len(self._pivots) + len(self._irrational), self._count):
            return self.least_rank
        stacked, place = Echelon(), {column: i for i, column in enumerate(self._irrational)}
        rows = 0
        for left in self._left:
            by_constant: defaultdict[Monomial, dict[int, Rational]] = defaultdict(dict)
            for i, x in left.items():
                column, constant = self._carried[~i]
                for part, multiple in _in_primes(constant) if column is not None else ():
                    row = by_constant[part]
                    row[place[column]] = row.get(place[column], 0) + multiple * as_fraction(x)
            rows += bool(by_constant)
            for row in by_constant.values():
                stacked.add({i: x for i, x in row.items() if x})
        return len(self._echelon.rows) + min(rows, len(stacked.rows))

    @cached_property
    def inconsistent(self) -> bool:
        """True if the equations are proved to have no solution."""
        if all(column is not None for column, _ in self._carried) or self._quick_rank == self._count:
            return False
        if self._carried == [(None, ())] and self._modular_rank([*self._pivots, (None, ())]) > len(self._pivots):
            return True
        while not self._contradicted and self._advance():
            pass
        return self._contradicted or (self._suspect and self.least_rank == self.greatest_rank)

    @cached_property
    def consistent(self) -> bool:
        """True if the equations are proved to have a solution."""
        if self.inconsistent:
            return False
        homogeneous = all(self._carried[~i][0] is not None for left in self._left for i in left)
        return homogeneous or self.least_rank == self._count

    def solution(self, free: dict[Hashable, Rational]) -> dict[Hashable, Rational] | None:
        """A solution of rational equations. Columns that the equations leave free have these values, or 0."""
        if self._irrational or any(constant for _, constant in (*self._pivots, *self._carried)) or not self.consistent:
            return None
        while self._advance():
            pass
        values = {i: free.get(column, 0) for i, (column, _) in enumerate(self._pivots)} | {-1: 1}
        for pivot, row in self._echelon.rows.items():
            values[pivot] = -sum(as_fraction(x) * values[i] for i, x in row.items())
        return {column: values[i] for i, (column, _) in enumerate(self._pivots)}

    def null_direction(self) -> dict[Hashable, Rational] | None:
        """A nonzero solution of homogeneous rational equations, with one free column."""
        if self._carried or self.least_rank == len(self._pivots):
            return None
        while self._advance():
            pass
        free = next(column for i, (column, _) in enumerate(self._pivots) if i not in self._echelon.rows)
        solution = self.solution({free: 1})
        return solution and {column: x for column, x in solution.items() if x}


def restricted(equations: Iterable[Equation], columns: Any) -> list[Equation]:
    """The equations with every other column, and the constant term, left out."""
    return [{key: x for key, x in equation.items() if key[0] in columns} for equation in equations]
