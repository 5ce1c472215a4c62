"""The covariance of a multivariate normal density, compared with diagonal matrices in the Loewner order."""

from __future__ import annotations

from collections import defaultdict
from typing import TYPE_CHECKING, Any, NamedTuple

from propriety.kernel.models.algebra.polynomials import Monomial, Polynomials, as_scalar, inverse, product
from propriety.kernel.models.enclosure.definiteness import positive_definite
from propriety.kernel.models.enclosure.stationary import Column, rational_columns, with_correlations
from propriety.model.distributions import HALF
from propriety.model.graph import Node, Scalar, add, is_op, mul, power, sub

if TYPE_CHECKING:
    from propriety.kernel.models.enclosure.ranges import Ranges

Entries = dict[tuple[int, int], Scalar]


class Split(NamedTuple):
    """A matrix as a sum of positive semidefinite ones, each a positive monomial times something of a known kind."""

    diagonal: list[Scalar]  # the sum of the diagonal terms
    definite: list[Scalar]  # the monomials whose matrices are constant and positive definite
    singular: list[tuple[Scalar, Node | list[Column]]]  # the others, with a correlation matrix or a constant one's span


def factored(spread: Node) -> Node | None:
    """The matrix of which this is the Cholesky factor."""
    rows = [row.args for row in spread.args]
    source: Any = rows[0][0].args[0] if rows and is_op(rows[0][0], "entry") else None
    same = is_op(source, "cholesky") and all(
        (is_op(x, "entry") and x.args == (source, i, j)) if j <= i else x == 0
        for i, row in enumerate(rows)
        for j, x in enumerate(row)
    )
    return source.args[0] if same and len(source.args[0].args) == len(rows) else None


def _terms(ranges: Ranges, value: Scalar) -> list[tuple[Monomial, Scalar]]:
    """Each term as the part that varies, correlations included, and the constant."""
    polynomials = ranges.memory.setdefault("polynomials", Polynomials())
    terms = []
    for monomial, coefficient in polynomials(value).items():
        varying = tuple(pair for pair in monomial if pair[0].varies or pair[0].op == "correlation")
        terms.append((varying, as_scalar(product(monomial, inverse(varying)), coefficient)))
    return terms


def split(ranges: Ranges, spread: Node) -> Split | None:
    if ("split", spread) not in ranges.memory:
        square = all(len(row.args) == len(spread.args) for row in spread.args)
        ranges.memory["split", spread] = _split(ranges, spread) if square and ranges(spread).finite else None
    found: Split | None = ranges.memory["split", spread]
    return found


def _split(ranges: Ranges, spread: Node) -> Split | None:
    size, spread = len(spread.args), with_correlations(ranges, spread)
    constant: defaultdict[Monomial, Entries] = defaultdict(dict)
    kernels: defaultdict[tuple[Node, Monomial, Scalar], int] = defaultdict(int)
    for i, row in enumerate(spread.args):
        for j, value in enumerate(row.args):
            for varying, multiple in _terms(ranges, value):
                marks = [atom for atom, x in varying if x == 1 and atom.op == "correlation"]
                if len(marks) == 1 and marks[0].args[1:] == (max(i, j), min(i, j)) and i != j:
                    kernels[marks[0].args[0], product(varying, ((marks[0], -1),)), multiple] += 1
                else:
                    constant[varying][i, j] = add(constant[varying].get((i, j), 0), multiple)
    for (_, varying, multiple), count in kernels.items():
        if count != size * (size - 1) or not ranges.positive(mul(multiple, as_scalar(varying))):
            return None
        for i in range(size):
            constant[varying][i, i] = ranges.memory["polynomials"].tidy(sub(constant[varying].get((i, i), 0), multiple))
    diagonal: list[Scalar] = [0] * size
    parts = Split(diagonal, [], [(mul(x, as_scalar(varying)), kernel) for kernel, varying, x in kernels])
    for varying, entries in constant.items():
        present = {at: x for at, x in entries.items() if x != 0}
        if present and not ranges.positive(as_scalar(varying)):
            return None
        if all(i == j and ranges.positive(x) for (i, j), x in present.items()):
            for (i, _), x in present.items():
                diagonal[i] = add(diagonal[i], mul(x, as_scalar(varying)))
        elif _is_definite(ranges, size, present):
            parts.definite.append(as_scalar(varying))
        elif columns := rational_columns(size, present):
            parts.singular.append((as_scalar(varying), columns))
        else:
            return None
    return parts


def _is_definite(ranges: Ranges, size: int, entries: Entries) -> bool:
    rows = [tuple(entries.get((i, j), 0) for j in range(size)) for i in range(size)]
    return all(ranges(x).finite for x in entries.values()) and _symmetric(rows) and positive_definite(ranges, rows)


def _symmetric(rows: list[tuple[Scalar, ...]]) -> bool:
    """Exactly so: Stan's tolerance does not survive multiplication by a scale."""
    return rows == list(zip(*rows, strict=True))


def is_definite(ranges: Ranges, spread: Node) -> bool:
    """Whether the matrix's form shows that it is positive definite."""
    parts = split(ranges, spread)
    if parts is None:
        return _is_scaled(ranges, spread)
    return bool(parts.definite) or all(x != 0 for x in parts.diagonal)


def floors(ranges: Ranges, spread: Node) -> list[float]:
    """Numbers such that the matrix is at least the diagonal one that they make."""
    parts = split(ranges, spread)
    return [ranges(x).low for x in parts.diagonal] if parts else [0.0] * len(spread.args)


def row_scales(ranges: Ranges, name: str, spread: Node) -> list[Scalar] | None:
    """Scales s such that the covariance lies between two constant multiples of diag(s^2)."""
    if ("row scales", name, spread) not in ranges.memory:
        ranges.memory["row scales", name, spread] = _row_scales(ranges, name, spread)
    found: list[Scalar] | None = ranges.memory["row scales", name, spread]
    return found


def _row_scales(ranges: Ranges, name: str, spread: Node) -> list[Scalar] | None:
    if name.endswith("cholesky") and (source := factored(spread)) is not None:
        name, spread = "", source
    diagonal = [row.args[i] for i, row in enumerate(spread.args)]
    if name.endswith("cholesky"):
        return diagonal if _is_scaled_triangle(ranges, spread) else None
    parts = split(ranges, spread)
    if (parts is not None and not parts.singular and is_definite(ranges, spread)) or _is_scaled(ranges, spread):
        return [power(x, -HALF if name.endswith("prec") else HALF) for x in diagonal]
    return None


def _unbounded_part(ranges: Ranges, value: Scalar) -> Monomial:
    """Of a single term, the positive atoms that are not between two positive constants."""
    terms = _terms(ranges, value)
    atoms = terms[0][0] if len(terms) == 1 else ()
    return tuple((x, n) for x, n in atoms if ranges.positive(x) and not (ranges(x).bounded and ranges(x).low > 0))


def _divided(ranges: Ranges, value: Scalar, monomial: Monomial) -> Scalar:
    return add(*(mul(x, as_scalar(product(varying, inverse(monomial)))) for varying, x in _terms(ranges, value)))


def _is_scaled_triangle(ranges: Ranges, spread: Node) -> bool:
    """Whether it is a positive diagonal matrix times a bounded lower triangle whose diagonal stays away from zero."""
    if not ranges.inside(spread, "cholesky"):
        return False
    for i, row in enumerate(spread.args):
        scale = _unbounded_part(ranges, row.args[i])
        ratios = [ranges(_divided(ranges, x, scale)) for x in row.args]
        if not all(ratio.bounded for ratio in ratios) or ratios[i].low <= 0:
            return False
    return True


def _is_scaled(ranges: Ranges, spread: Node) -> bool:
    """Whether it is D R D, for a positive diagonal D and an R that is bounded and uniformly positive definite."""
    if not ranges(spread).finite or any(len(row.args) != len(spread.args) for row in spread.args):
        return False
    squares = [_unbounded_part(ranges, row.args[i]) for i, row in enumerate(spread.args)]
    scales = [tuple((x, n // 2) for x, n in square if n % 2 == 0) for square in squares]
    rows = [
        tuple(_divided(ranges, x, product(scales[i], scales[j])) for j, x in enumerate(row.args))
        for i, row in enumerate(spread.args)
    ]
    return _symmetric(rows) and positive_definite(ranges, rows)
