"""What a declared type asks of a value: checked for data, and a part of the density for transformed parameters."""

import math
from collections.abc import Iterator
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from propriety.model.graph import UNDEFINED, Node, Scalar, apply, is_rational, node, number, sub, vector
from propriety.readers.stan.compiler.expressions import compile_expression
from propriety.readers.stan.compiler.scope import Frame, Scope
from propriety.readers.stan.language import syntax as ast
from propriety.readers.stan.library.containers import squares, total
from propriety.readers.stan.library.densities import TOLERANCE
from propriety.readers.stan.library.matrices import as_node, symmetrized
from propriety.readers.stan.runtime.kinds import INT, REAL, Kind
from propriety.readers.stan.runtime.values import (
    Array,
    Fault,
    NotUnderstood,
    Plate,
    Value,
    entries,
    entrywise,
    exact,
    is_table,
    nodes_in,
    same_shape,
)

UNCONSTRAINED = ("int", "real", "vector", "row_vector", "matrix")


class Demand(NamedTuple):
    condition: Scalar
    complaint: str


def evaluate_bound(
    bound: ast.Expression | None, default: Scalar, declared: ast.Type, scope: Scope, frame: Frame
) -> Value:
    if bound is None:
        return default
    kind, evaluate = compile_expression(bound, scope)
    whole = Kind.declared(declared)
    if not any(allowed.accepts(kind) for allowed in (INT if whole.base == "int" else REAL, whole, Kind(whole.base))):
        raise Fault(f"a bound of type `{kind}` does not fit a variable of type `{whole}`")
    return evaluate(frame)


def spread(bound: Value, shape: tuple[int, ...]) -> Value:
    """A bound for a vector or a matrix, repeated over the array of them."""
    if type(bound) is not np.ndarray:
        return bound
    same_shape(shape[len(shape) - bound.ndim :], bound.shape)
    return np.broadcast_to(bound, shape)


def demands(declaration: ast.Declaration, value: Value, scope: Scope, frame: Frame) -> Iterator[Demand]:
    """The conditions that are not evidently met. For a container of symbolic size they hold the general entry."""
    declared, name = declaration.type, declaration.name
    for end, infinity, side in ((declared.lower, -math.inf, "at least"), (declared.upper, math.inf, "at most")):
        if end:
            bound = spread(evaluate_bound(end, infinity, declared, scope, frame), np.shape(value))
            yield from _within(name, value, bound, side)
    if declared.name not in UNCONSTRAINED:
        if type(value) is Plate:
            raise NotUnderstood(f"a `{declared.name}` of symbolic size is not supported")
        for at in np.ndindex(value.shape[: len(declared.array)]):
            for condition in _conditions(declared.name, exact(value[at])):
                if condition != 1:
                    yield Demand(condition, f"`{entry_name(name, at)}` is not a valid `{declared.name}`")


def entry_name(name: str, at: tuple[Any, ...]) -> str:
    return f"{name}[{', '.join(str(index + 1) for index in at)}]" if at else name


def _within(name: str, value: Value, bound: Value, side: str) -> Iterator[Demand]:
    def holds(entry: Scalar, end: Scalar) -> Scalar:
        if UNDEFINED in (entry, end):
            return 0
        return apply("less_equal", *((end, entry) if side == "at least" else (entry, end)))

    if is_table(value) and is_rational(bound) and value.size:
        nearest = number(float(value.min() if side == "at least" else value.max()))
        if holds(nearest, bound):
            return
    conditions = entrywise(holds, value, bound)
    if type(conditions) is Plate:
        yield Demand(conditions.entry, f"`{name}` must be {side} its bound")
        return
    for position, condition in enumerate(entries(conditions)):
        if type(condition) is Node:
            yield Demand(condition, f"`{name}` must be {side} its bound")
        elif not condition:
            at = np.unravel_index(position, np.shape(value))
            found, end = (_shown(entries(part)[position if np.ndim(part) else 0]) for part in (value, bound))
            yield Demand(0, f"`{entry_name(name, at)}` is {found}, but is declared to be {side} {end}")
            return


def _shown(value: Any) -> str:
    if value is UNDEFINED:
        return "missing or not a number"
    return f"{float(value):.15g}" if is_rational(value) and abs(value) < 1e300 else str(value)[:40]


def _near(value: Any, target: int) -> Scalar:
    return apply("less_equal", apply("abs", sub(value, target)), TOLERANCE)


def _positive_definite(matrix: Array) -> Scalar:
    matrix = symmetrized(matrix)
    if nodes_in(matrix):
        return node("is_positive_definite", as_node(matrix))
    # This only admits data to the program. A density that needs the property has it checked exactly by the kernel.
    if any(abs(entry) > 1e300 for entry in matrix.flat):
        return 0
    doubles = matrix.astype(float)
    return int(np.array_equal(matrix, matrix.T) and np.all(np.linalg.eigvalsh(doubles) > 0))


def _conditions(kind: str, value: Array) -> Iterator[Scalar]:
    numbers = entries(value)
    if UNDEFINED in numbers:
        yield 0
    elif kind == "simplex":
        if nodes_in(value):
            yield node("is_simplex", vector(numbers))
        else:
            yield int(bool(numbers) and min(numbers) >= 0 and _near(total(value), 1) == 1)
    elif kind.endswith("stochastic_matrix"):
        for line in value if kind.startswith("row") else value.T:
            yield from _conditions("simplex", line)
    elif kind.endswith("ordered"):
        yield from (apply("less", *pair) for pair in pairwise(numbers))
        yield from (apply("less_equal", 0, first) for first in numbers[: kind == "positive_ordered"])
    elif kind == "unit_vector":
        yield _near(squares(value), 1)
    elif kind.startswith("sum_to_zero"):
        yield from (_near(total(line), 0) for line in ([value] if value.ndim == 1 else [*value, *value.T]))
    elif kind.startswith("cholesky"):
        yield int(value.shape[0] >= value.shape[1])
        yield from (apply("equal", entry, 0) for entry in value[np.triu_indices(value.shape[0], 1, value.shape[1])])
        yield from (apply("less", 0, entry) for entry in value.diagonal())
        yield from (_near(squares(row), 1) for row in value if kind.endswith("corr"))
    else:
        yield from (_near(entry, 1) for entry in value.diagonal() if kind == "corr_matrix")
        yield _positive_definite(value)
