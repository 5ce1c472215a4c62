"""Recognising the correlation functions of Gaussian processes from a matrix's entries, and the points behind them.

What is recognised is positive semidefinite, by the results in docs/theory/covariances.md.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from fractions import Fraction
from math import prod
from typing import TYPE_CHECKING, Any, NamedTuple

from propriety.kernel.models.algebra.polynomials import Monomial, Polynomials, Rational, as_scalar
from propriety.model.distributions import HALF
from propriety.model.graph import Node, Scalar, add, div, exp, is_op, is_rational, matrix, mul, node, power, sub

if TYPE_CHECKING:
    from propriety.kernel.models.enclosure.ranges import Ranges

Column = list[Rational]
Root = tuple[Rational, Rational]  # a number times the square root of another
MAX_OPERATIONS = 1_000_000


class Stationary(NamedTuple):
    """A Matérn correlation, or with no `smoothness` a squared exponential, of `rate` times the squared distance."""

    smoothness: Fraction | None
    rate: Scalar
    axes: list[Column]  # the points' coordinates, each up to a factor


def spanning_columns(rows: Sequence[Sequence[Rational]]) -> list[Column] | None:
    """Columns c such that a symmetric matrix is a positive combination of the c c', if it is positive semidefinite."""
    rest, columns = [list(row) for row in rows], list[Column]()
    for k in range(len(rest)):
        column = rest[k]
        if any(column):
            if column[k] <= 0 or (len(columns) + 1) * len(rest) ** 2 > MAX_OPERATIONS:
                return None
            columns.append(column)
            multiples = (Fraction(x, column[k]) for x in column)
            rest = [
                [x - m * y for x, y in zip(row, column, strict=True)] if m else row
                for row, m in zip(rest, multiples, strict=True)
            ]
    return columns


def _axes(size: int, squared: dict[tuple[int, int], Rational]) -> list[Column] | None:
    """Points at these squared distances, which are given for i > j or else zero, from their Gram matrix."""
    full = [[squared.get((max(i, j), min(i, j)), 0) for j in range(size)] for i in range(size)]
    return spanning_columns([[row[0] + full[0][j] - x for j, x in enumerate(row)] for row in full])


def _polynomials(ranges: Ranges) -> Polynomials:
    found: Polynomials = ranges.memory.setdefault("polynomials", Polynomials())
    return found


def _profiles(polynomials: Polynomials, entry: Scalar) -> list[tuple[Fraction | None, Scalar]] | None:
    """The entry as a product of exp(-q), with the smoothness None, and of Matérn functions of sqrt(q)."""
    form = polynomials(entry)
    atoms = {atom for monomial in form for atom, _ in monomial if atom.op == "exp"}
    if len(atoms) != 1:
        return None
    (atom,) = atoms
    z = polynomials.tidy(mul(-1, atom.args[0]))
    if is_op(z, "pow") and z.args[1] == HALF:  # type: ignore[union-attr]
        q = z.args[0]  # type: ignore[union-attr]
        leading = {HALF: 1, 3 * HALF: add(1, z), 5 * HALF: add(1, z, div(q, 3))}
        return [(nu, q) for nu, x in leading.items() if polynomials(mul(x, atom)) == form] or None
    return [(None, as_scalar(*term)) for term in polynomials(z).items()] if form == {((atom, 1),): 1} else None


def stationary_factors(ranges: Ranges, kernel: Node) -> list[Stationary] | None:
    """Correlations whose entrywise product has the entries of this matrix below its diagonal."""
    if ("stationary", kernel) not in ranges.memory:
        ranges.memory["stationary", kernel] = _factors(ranges, kernel)
    found: list[Stationary] | None = ranges.memory["stationary", kernel]
    return found


def _factors(ranges: Ranges, kernel: Node) -> list[Stationary] | None:
    polynomials, size = _polynomials(ranges), len(kernel.args)
    multiples: defaultdict[tuple[Fraction | None, Monomial], dict[tuple[int, int], Root]] = defaultdict(dict)
    for i, row in enumerate(kernel.args):
        for j, entry in enumerate(row.args[:i]):
            profiles = [] if entry == 1 else _profiles(polynomials, entry)
            if profiles is None or any(len(polynomials(q)) != 1 for _, q in profiles):
                return None
            for smoothness, q in profiles:
                ((monomial, multiple),) = polynomials(q).items()
                rate, radicand = _without_roots(monomial)
                if multiple < 0 or (i, j) in multiples[smoothness, rate] or not ranges.positive(as_scalar(rate)):
                    return None
                multiples[smoothness, rate][i, j] = multiple, radicand
    found = [_embedded(size, smoothness, as_scalar(rate), table) for (smoothness, rate), table in multiples.items()]
    return None if None in found else list(filter(None, found))


def _without_roots(monomial: Monomial) -> tuple[Monomial, Rational]:
    """The monomial less its square roots of positive numbers, and the square of those."""
    roots = [
        (x, n) for x, n in monomial if x.op == "pow" and x.args[1] == HALF and is_rational(x.args[0]) and x.args[0] > 0
    ]
    return tuple(pair for pair in monomial if pair not in roots), prod(Fraction(x.args[0]) ** n for x, n in roots)


def _embedded(
    size: int, smoothness: Fraction | None, rate: Scalar, table: dict[tuple[int, int], Root]
) -> Stationary | None:
    """exp(-q) is the Matérn function of smoothness 1/2 if q is a distance, and not its square."""
    if smoothness is None and (axes := _axes(size, {at: x * x * radicand for at, (x, radicand) in table.items()})):
        return Stationary(HALF, power(rate, 2), axes)
    rational = all(radicand == 1 for _, radicand in table.values())
    axes = _axes(size, {at: x for at, (x, _) in table.items()}) if rational else None
    return Stationary(smoothness, rate, axes) if axes else None


def with_correlations(ranges: Ranges, spread: Node) -> Node:
    """An equal matrix, in which kernels that were written out with `exp` are marked as correlations."""
    polynomials, size = _polynomials(ranges), len(spread.args)
    first_row = (entry for row in spread.args[:1] for entry in row.args[1:])
    if not any(atom.op == "exp" for entry in first_row for m in polynomials(entry) for atom, _ in m):
        return spread
    on_diagonal = {atom for i, row in enumerate(spread.args) for m in polynomials(row.args[i]) for atom, _ in m}
    plain: defaultdict[tuple[int, int], list[Scalar]] = defaultdict(list)
    exponents: defaultdict[Scalar, dict[tuple[int, int], Scalar]] = defaultdict(dict)
    for i, row in enumerate(spread.args):
        for j, entry in enumerate(row.args):
            for monomial, x in polynomials(entry).items():
                rest, exponent = _without_exponentials(polynomials, monomial, on_diagonal)
                if exponent == 0 or (i, j) in exponents[as_scalar(rest, x)]:
                    plain[i, j].append(as_scalar(rest if exponent == 0 else monomial, x))
                else:
                    exponents[as_scalar(rest, x)][i, j] = exponent
    for weight, table in exponents.items():
        kernel = matrix([exp(table.get((i, j), 0)) for j in range(size)] for i in range(size))
        if any(table.get((j, i)) != x for (i, j), x in table.items()) or not stationary_factors(ranges, kernel):
            return spread
        for i, j in ((i, j) for i in range(size) for j in range(size) if i != j):
            marked = node("correlation", kernel, max(i, j), min(i, j))
            plain[i, j].append(mul(weight, marked if (i, j) in table else sub(marked, 1)))
    return matrix([add(*plain[i, j]) for j in range(size)] for i in range(size)) if exponents else spread


def _without_exponentials(polynomials: Polynomials, monomial: Monomial, kept: set[Node]) -> tuple[Monomial, Scalar]:
    """The monomial less its varying exponentials, and their joint exponent. Those in `kept` stay, unless they are 1."""
    gone: list[Any] = [
        (x, n) for x, n in monomial if x.op == "exp" and x.varies and not (x in kept and polynomials(x.args[0]))
    ]
    exponent = polynomials.tidy(add(*(mul(n, x.args[0]) for x, n in gone))) if gone else 0
    return tuple(pair for pair in monomial if pair not in gone), exponent


def rational_columns(size: int, entries: dict[tuple[int, int], Scalar]) -> list[Column] | None:
    """Columns that span a matrix with these entries, if it is rational, symmetric and positive semidefinite."""
    if any(not is_rational(x) or entries.get((j, i)) != x for (i, j), x in entries.items()):
        return None
    return spanning_columns([[entries.get((i, j), 0) for j in range(size)] for i in range(size)])  # type: ignore[misc]
