"""Linear algebra: exact on matrices of rationals, and as operations of the graph otherwise."""

from collections.abc import Callable
from fractions import Fraction
from functools import partial
from typing import Any

import numpy as np

from propriety.model import graph
from propriety.model.graph import Node, Scalar, add, apply, div, exp, is_rational, log, mul, node, power, sqrt, sub
from propriety.readers.stan.library.containers import as_matrix, squares, total
from propriety.readers.stan.library.signatures import define
from propriety.readers.stan.runtime.run import Run
from propriety.readers.stan.runtime.values import (
    SHIFTED,
    Array,
    Fault,
    NotUnderstood,
    Plate,
    Rejected,
    Value,
    array_of,
    checked_shape,
    entries,
    entrywise,
    exact,
    filled,
    is_table,
    nodes_in,
    same_shape,
    whole,
)

MAX_EXACT_INVERSE = 60


def as_node(matrix: Array) -> Node:
    return graph.matrix(exact(matrix).tolist())


def dot(left: Value, right: Value) -> Scalar:
    if Plate in (type(left), type(right)):
        return total(entrywise(mul, left, right))
    same_shape(left.shape, right.shape)
    return graph.dot(entries(left), entries(right))


def product(run: Run, left: Array, right: Array) -> Value:
    """The matrix product, in which a line on the left is a row and a line on the right is a column."""
    same_shape(left.shape[-1:], right.shape[:1])
    shape = checked_shape(left.shape[:-1] + right.shape[1:])
    if not shape:
        return dot(left, right)
    rows, columns = np.atleast_2d(left), np.atleast_2d(right.T)
    run.spend(len(rows) * len(columns))
    if left.dtype == SHIFTED and right.ndim == 1 and nodes_in(right) and (rows["shift"] == rows["shift"][0]).all():
        return entrywise(add, product(run, left["datum"], right), dot(rows["shift"][0], right))
    if rows.size and is_table(rows) and nodes_in(columns) and np.isfinite(rows).all():
        table = run.table(left) if left.ndim == 2 else None
        table = table or graph.Table(rows.copy())
        vectors = [graph.vector(column) for column in columns.tolist()]
        return array_of([node("row_dot", table, i, column) for i in range(len(rows)) for column in vectors], shape)
    run.spend(rows.size * len(columns) // 4)
    row_lists, column_lists = exact(rows).tolist(), exact(columns).tolist()
    dense = all(0 not in row for row in row_lists)  # A triangular matrix keeps its shape in `graph.dot`.
    if dense and len(right) > 8 and any(map(graph.varies, (*nodes_in(rows), *nodes_in(columns)))):
        row_nodes, column_nodes = list(map(graph.vector, row_lists)), list(map(graph.vector, column_lists))
        return array_of([node("dot", row, column) for row in row_nodes for column in column_nodes], shape)
    return array_of([graph.dot(row, column) for row in row_lists for column in column_lists], shape)


def _square(matrix: Array) -> Array:
    if matrix.shape[0] != matrix.shape[1]:
        raise Fault(f"a matrix of size {list(matrix.shape)} is not square")
    return exact(matrix)  # type: ignore[no-any-return]


def _tabulated(shape: tuple[int, ...], entry: Callable[[int, int], Scalar]) -> Array:
    rows, columns = checked_shape(shape)
    return array_of([entry(i, j) for i in range(rows) for j in range(columns)], shape)


def _symmetric(size: int, entry: Callable[[int, int], Scalar]) -> Array:
    """The symmetric matrix with `entry` on and below the diagonal."""
    matrix = filled((size, size), 0)
    for i in range(size):
        matrix[i, : i + 1] = matrix[: i + 1, i] = array_of([entry(i, j) for j in range(i + 1)])
    return matrix


def _diagonal_matrix(line: Array) -> Array:
    matrix = filled((len(line), len(line)), 0)
    np.fill_diagonal(matrix, exact(line))
    return matrix


def _is_diagonal(matrix: Array) -> bool:
    return all(entry == 0 for entry in matrix[~np.eye(len(matrix), dtype=bool)].tolist())


def _rational(matrix: Array) -> Any:
    """A small matrix of rationals in FLINT's form, or None."""
    numbers = entries(matrix)
    if len(matrix) > MAX_EXACT_INVERSE or not all(map(is_rational, numbers)):
        return None
    from flint import fmpq, fmpq_mat

    return fmpq_mat(*matrix.shape, [fmpq(number.numerator, number.denominator) for number in numbers])


def _fraction(number: Any) -> Scalar:
    return div(int(number.p), int(number.q))


def _inverse(matrix: Array) -> Array:
    matrix = _square(matrix)
    if _is_diagonal(matrix):
        return _diagonal_matrix(entrywise(partial(div, 1), matrix.diagonal()))
    if (rational := _rational(matrix)) is not None and rational.det() != 0:
        return array_of([_fraction(entry) for entry in rational.inv().entries()], matrix.shape)
    inverse = node("inverse", as_node(matrix))
    # Stan tolerates rounding when it checks symmetry, and the exact inverse of a symmetric matrix is symmetric.
    if np.array_equal(matrix, matrix.T):
        return _symmetric(len(matrix), lambda i, j: node("entry", inverse, i, j))
    return _tabulated(matrix.shape, lambda i, j: node("entry", inverse, i, j))


def symmetrized(matrix: Array) -> Array:
    """A matrix of numbers that is symmetric within Stan's tolerance, made exactly so. Any other as it is."""
    matrix = _square(matrix)
    if not all(map(is_rational, matrix.flat)) or not all(
        abs(gap) <= Fraction(1, 10**8) for gap in (matrix - matrix.T).flat
    ):
        return matrix
    return _lower_mirrored(matrix)


def _lower_mirrored(matrix: Array) -> Array:
    return np.where(np.tri(len(matrix), dtype=bool), _square(matrix), exact(matrix).T)


def _positive_definite_inverse(run: Run, matrix: Array) -> Array:
    matrix = symmetrized(matrix)
    run.require(node("is_positive_definite", as_node(matrix)))
    return _inverse(matrix)


def _cholesky(run: Run, matrix: Array) -> Array:
    factor = node("cholesky", as_node(symmetrized(matrix)))
    run.may_throw(factor)
    return _tabulated(matrix.shape, lambda i, j: node("entry", factor, i, j) if j <= i else 0)


def _determinant(matrix: Array) -> Scalar:
    matrix = _square(matrix)
    if (rational := _rational(matrix)) is not None:
        return _fraction(rational.det())
    if len(matrix) == 2:
        return sub(mul(matrix[0, 0], matrix[1, 1]), mul(matrix[0, 1], matrix[1, 0]))
    return matrix[0, 0] if len(matrix) == 1 else node("determinant", as_node(matrix))


def lower_triangle(matrix: Array) -> Array:
    return np.where(np.tri(len(matrix), matrix.shape[1], dtype=bool), exact(matrix), 0)


def _gram(run: Run, matrix: Array) -> Array:
    """The matrix times its transpose."""
    run.spend(matrix.size * len(matrix) // 8)
    rows = exact(matrix).tolist()
    return _symmetric(len(rows), lambda i, j: graph.dot(rows[i], rows[j]))


def _scaled_rows(line: Array, matrix: Array) -> Array:
    same_shape(line.shape, matrix.shape[:1])
    return entrywise(mul, np.broadcast_to(line[:, np.newaxis], matrix.shape), matrix)  # type: ignore[no-any-return]


def _scaled_both(matrix: Array, line: Array) -> Array:
    matrix, scales = _square(matrix), entries(line)
    same_shape(line.shape, matrix.shape[:1])
    return _tabulated(matrix.shape, lambda i, j: mul(mul(scales[min(i, j)], scales[max(i, j)]), matrix[i, j]))


def _quadratic_form(run: Run, matrix: Array, other: Array) -> Value:
    form = product(run, other.T, product(run, matrix, other))
    return _lower_mirrored(form) if other.ndim == 2 and np.array_equal(exact(matrix), exact(matrix).T) else form


def _symmetric_form(run: Run, matrix: Array, other: Array) -> Value:
    if not np.array_equal(matrix := symmetrized(matrix), matrix.T):
        raise NotUnderstood("`quad_form_sym` is applied to a matrix that may not be symmetric")
    return _quadratic_form(run, matrix, other)


def _matrix_power(run: Run, matrix: Array, exponent: Value) -> Array:
    if whole(exponent) < 0:
        raise Rejected("`matrix_power` is given a negative exponent")
    if exponent < 2:
        run.rejects_nan(matrix)
        return _square(matrix) if exponent else _diagonal_matrix(filled([len(_square(matrix))], 1))
    half = _matrix_power(run, matrix, exponent // 2)
    return product(run, product(run, half, half), _matrix_power(run, matrix, exponent % 2))  # type: ignore[no-any-return]


def _plus_diagonal(matrix: Array, diagonal: Value) -> Array:
    result: Array = exact(matrix).copy()
    np.fill_diagonal(result, entrywise(add, result.diagonal(), diagonal))
    return result


def _thin_qr(run: Run, matrix: Array) -> tuple[Array, Array]:
    """By Gram-Schmidt in rationals, so that only the columns' lengths are irrational."""
    if matrix.shape[1] > min(MAX_EXACT_INVERSE, len(matrix)) or not all(map(is_rational, entries(matrix))):
        raise NotUnderstood("a QR decomposition is taken of other than a narrow matrix of plain numbers")
    run.spend(matrix.size * matrix.shape[1])
    reduced = _gram(run, matrix.T)
    size = len(reduced)
    for k in range(size):
        if not is_rational(reduced[k, k]) or reduced[k, k] == 0:
            raise NotUnderstood("a QR decomposition is taken of a matrix without full rank")
        for i in range(k + 1, size):
            reduced[i] = entrywise(sub, reduced[i], entrywise(mul, div(reduced[i, k], reduced[k, k]), reduced[k]))
    lengths = entrywise(sqrt, reduced.diagonal())
    unit = _scaled_rows(entrywise(partial(div, 1), reduced.diagonal()), reduced)
    orthogonal = product(run, matrix, _inverse(unit))
    return _scaled_rows(entrywise(partial(div, 1), lengths), orthogonal.T).T, _scaled_rows(lengths, unit)


def _sparse_product(rows: Value, columns: Value, weights: Array, indices: Array, starts: Array, line: Array) -> Array:
    numbers, values, ends = entries(weights), entries(line), [whole(start) - 1 for start in entries(starts)]
    positions = [whole(index) - 1 for index in entries(indices)]
    same_shape((whole(rows) + 1, whole(columns), len(numbers)), (len(ends), len(values), len(positions)))
    if not all(0 <= p < columns for p in positions) or ends != sorted(ends) or ends[0] < 0 or ends[-1] > len(numbers):
        raise Fault("an index of a sparse matrix is out of range")
    return array_of(
        [add(*(mul(numbers[k], values[positions[k]]) for k in range(*ends[i : i + 2]))) for i in range(rows)]
    )


def _sparse_part(part: str, matrix: Array) -> Array:
    if nodes_in(matrix):
        raise NotUnderstood("a matrix that is not plain numbers is made sparse")
    kept = (matrix if is_table(matrix) else exact(matrix)) != 0
    if part == "w":
        return matrix[kept]  # type: ignore[no-any-return]
    positions = np.nonzero(kept)[1] if part == "v" else np.concatenate(([0], np.cumsum(kept.sum(axis=1))))
    return array_of((positions + 1).tolist())


def _matern(order: int, squared: Scalar) -> Scalar:
    scaled = sqrt(mul(order, squared))
    polynomial = add(1, scaled if order > 1 else 0, mul(Fraction(order, 3), squared) if order == 5 else 0)
    return mul(polynomial, exp(mul(-1, scaled)))


_CORRELATIONS: dict[str, Callable[[Scalar], Scalar]] = {
    "gp_exp_quad_cov cov_exp_quad": lambda squared: exp(mul(Fraction(-1, 2), squared)),
    "gp_exponential_cov": partial(_matern, 1),
    "gp_matern32_cov": partial(_matern, 3),
    "gp_matern52_cov": partial(_matern, 5),
}


def _covariance(correlation: Callable[[Scalar], Scalar], run: Run, *arguments: Value) -> Array:
    """`correlation` is a function of the squared distance in units of the length scale."""
    *points, magnitude, scale = arguments
    for positive in (magnitude, *entries(scale)):
        run.require(apply("less", 0, positive))
    first, second = exact(points[0]), exact(points[-1])
    run.rejects_nan(*points)
    run.spend(len(first) * len(second))

    def entry(i: int, j: int) -> Scalar:
        gap = entrywise(sub, first[i], second[j])
        if all(part == 0 for part in entries(gap)):
            return 1
        squared = squares(entrywise(div, gap, scale)) if np.ndim(scale) else div(squares(gap), power(scale, 2))
        return correlation(squared)

    variance = power(magnitude, 2)
    if len(points) > 1:
        return _tabulated((len(first), len(second)), lambda i, j: mul(variance, entry(i, j)))
    kernel = as_node(_symmetric(len(first), entry))
    return _symmetric(
        len(first), lambda i, j: mul(variance, 1 if i == j else node("correlation", kernel, max(i, j), min(i, j)))
    )


def _solve(invert: Callable[[Run, Array], Array], run: Run, matrix: Array, other: Array) -> Value:
    return product(run, invert(run, matrix), other)


def _solve_right(invert: Callable[[Run, Array], Array], run: Run, other: Array, matrix: Array) -> Value:
    return product(run, other, invert(run, matrix))


def _dots(left: Array, right: Array) -> Array:
    same_shape(left.shape, right.shape)
    return array_of(list(map(dot, left, right)))


define("* multiply", "row vector", "real", dot, plates=True)
for _patterns in ("line line", "reals reals"):
    define("dot_product", _patterns, "real", dot, plates=True)
define("* multiply", "vector row", "matrix", lambda run, x, y: product(run, x[:, None], y[None]), stateful=True)
for _patterns, _result in (("matrix vector", "vector"), ("row matrix", "row"), ("matrix matrix", "matrix")):
    define("* multiply", _patterns, _result, product, stateful=True)
for _kind, _axis in (("matrix", 0), ("vector", 1), ("row", 0)):
    for _name, _result, _turn in (("rows", "vector", np.asarray), ("columns", "row", np.transpose)):
        _paired = partial(
            lambda turn, axis, *xs: _dots(*(turn(as_matrix(x, axis)) for x in (xs[0], xs[-1]))), _turn, _axis
        )
        define(f"{_name}_dot_product", f"{_kind} {_kind}", _result, _paired)
        define(f"{_name}_dot_self", _kind, _result, _paired)
define("tcrossprod", "matrix", "matrix", _gram, stateful=True)
define("crossprod", "matrix", "matrix", lambda run, x: _gram(run, x.T), stateful=True)
define(
    "multiply_lower_tri_self_transpose", "matrix", "matrix", lambda run, x: _gram(run, lower_triangle(x)), stateful=True
)
define("quad_form", "matrix vector", "real", _quadratic_form, stateful=True)
define("quad_form", "matrix matrix", "matrix", _quadratic_form, stateful=True)
define("quad_form_sym", "matrix vector", "real", _symmetric_form, stateful=True)
define("quad_form_sym", "matrix matrix", "matrix", _symmetric_form, stateful=True)
define(
    "trace_quad_form",
    "matrix matrix",
    "real",
    lambda run, x, y: total(_quadratic_form(run, x, y).diagonal()),
    stateful=True,
)
define("matrix_power", "matrix int", "matrix", _matrix_power, stateful=True)
define("quad_form_diag", "matrix line", "matrix", _scaled_both)
define("diag_pre_multiply", "line matrix", "matrix", _scaled_rows)
define("diag_post_multiply", "matrix line", "matrix", lambda x, line: _scaled_rows(line, x.T).T)
define("diag_matrix", "vector", "matrix", _diagonal_matrix)
define("identity_matrix", "int", "matrix", lambda size: _diagonal_matrix(filled([size], 1)))
define("diagonal", "matrix", "vector", np.diagonal)
define("trace", "matrix", "real", lambda x: total(x.diagonal()))
for _patterns in ("matrix real", "matrix line"):
    define("add_diag", _patterns, "matrix", _plus_diagonal)
define("symmetrize_from_lower_tri", "matrix", "matrix", _lower_mirrored)
define("determinant", "matrix", "real", _determinant)
define("log_determinant", "matrix", "real", lambda x: log(apply("abs", _determinant(x))))
define("cholesky_decompose", "matrix", "matrix", _cholesky, stateful=True)
define("inverse", "matrix", "matrix", _inverse)
define("inverse_spd", "matrix", "matrix", _positive_definite_inverse, stateful=True)
for _left, _right, _invert in (
    ("\\ mdivide_left", "/ mdivide_right", lambda run, x: _inverse(x)),
    ("mdivide_left_spd", "mdivide_right_spd", _positive_definite_inverse),
    ("mdivide_left_tri_low", "mdivide_right_tri_low", lambda run, x: _inverse(lower_triangle(x))),
):
    for _column, _row in (("vector", "row"), ("matrix", "matrix")):
        define(_left, f"matrix {_column}", _column, partial(_solve, _invert), stateful=True)
        define(_right, f"{_row} matrix", _row, partial(_solve_right, _invert), stateful=True)
define("qr_thin_Q", "matrix", "matrix", lambda run, x: _thin_qr(run, x)[0], stateful=True)
define("qr_thin_R", "matrix", "matrix", lambda run, x: _thin_qr(run, x)[1], stateful=True)
define("csr_matrix_times_vector", "int int vector ints ints vector", "vector", _sparse_product)
for _part, _result in (("w", "vector"), ("v", "ints"), ("u", "ints")):
    define(f"csr_extract_{_part}", "matrix", _result, partial(_sparse_part, _part))
for _names, _correlation in _CORRELATIONS.items():
    for _points, _scale in (("reals", "real"), ("lines", "real"), ("lines", "reals")):
        for _patterns in (f"{_points} real {_scale}", f"{_points} {_points} real {_scale}"):
            define(_names, _patterns, "matrix", partial(_covariance, _correlation), stateful=True)
