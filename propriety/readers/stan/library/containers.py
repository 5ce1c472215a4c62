"""Functions that build, cut, join and summarise containers."""

import math
from decimal import MAX_PREC, Decimal, localcontext
from fractions import Fraction
from functools import partial
from itertools import accumulate, product

import numpy as np

from propriety.model.graph import (
    Node,
    Scalar,
    add,
    apply,
    div,
    log,
    mul,
    node,
    power,
    product_of,
    sqrt,
    sub,
    symbol,
    vector,
)
from propriety.readers.stan.library.scalars import in_range, log_sum_exp
from propriety.readers.stan.library.signatures import define
from propriety.readers.stan.runtime.kinds import INTS, MATRIX, REAL, ROW, VECTOR, Kind
from propriety.readers.stan.runtime.run import Run
from propriety.readers.stan.runtime.symbolic import plate_sum, size_term
from propriety.readers.stan.runtime.values import (
    Array,
    Fault,
    NotUnderstood,
    Plate,
    Value,
    alike,
    array_of,
    checked_shape,
    entries,
    entrywise,
    exact,
    filled,
    is_table,
    same_shape,
    select,
    whole,
)

_BY_ROWS = (MATRIX, ROW, Kind("row_vector", 1), Kind("real", 2))


def _size(value: Value, axis: int = 0) -> Scalar:
    return symbol(value.size) if type(value) is Plate else int(value.shape[axis])


def _count(value: Value) -> Scalar:
    return _size(value) if type(value) is Plate else int(np.size(value))


def total(value: Value) -> Scalar:
    if is_table(value) and np.isfinite(value).all():
        with localcontext(prec=MAX_PREC):
            return add(Fraction(sum(map(Decimal, map(repr, value.ravel().tolist())))))
    return plate_sum(value.entry, value.size) if type(value) is Plate else add(*entries(value))


def _nonempty(value: Value) -> Value:
    if _count(value) == 0:
        raise Fault("a container that must have an entry is empty")
    return value


def _mean(value: Value) -> Scalar:
    return div(total(_nonempty(value)), _count(value))


def squares(value: Value) -> Scalar:
    return total(entrywise(lambda entry: power(entry, 2), value))


def _squared_distance(first: Value, second: Value) -> Scalar:
    return squares(entrywise(sub, first, second))


def _squared_gap(run: Run, first: Scalar, second: Scalar) -> Scalar:
    return run.may_throw(_squared_distance(first, second))


def _variance(value: Array) -> Scalar:
    return 0 if value.size == 1 else div(squares(entrywise(sub, value, _mean(value))), value.size - 1)


def _extreme(which: str, value: Array, empty: float | None = None) -> Scalar:
    if not value.size and empty is not None:
        return empty
    distinct = list(dict.fromkeys(entries(_nonempty(value))))
    return distinct[0] if len(distinct) == 1 else apply(which, *distinct)


def _order(value: Array, descending: bool = False) -> Array:
    numbers = entries(value)
    if Node in map(type, numbers):
        raise NotUnderstood("values that are not plain numbers are sorted")
    if len(set(numbers)) < len(numbers):
        # Stan's sort is not stable, so only the sorted values are determined.
        raise NotUnderstood("the indices of tied values are sorted")
    return array_of([i + 1 for i in sorted(range(len(numbers)), key=numbers.__getitem__, reverse=descending)])


def _sorted(run: Run, value: Array, descending: bool = False) -> Array:
    run.rejects_nan(value)
    numbers = entries(value)
    if Node not in map(type, numbers):
        return array_of(sorted(numbers, reverse=descending))
    ordered = [node("order_statistic", vector(numbers), i) for i in range(len(numbers))]
    return array_of(ordered[::-1] if descending else ordered)


def _repeated(value: Value, *sizes: Value) -> Value:
    if len(sizes) == 1 and type(sizes[0]) is Node and type(value) is not np.ndarray:
        return Plate(size_term(sizes[0]), value)
    if type(value) is np.ndarray:
        return np.broadcast_to(value, checked_shape((*sizes, *value.shape))).copy()
    return filled(sizes, value)


def as_matrix(value: Value, axis: int) -> Array:
    """A line as a matrix that is one wide along `axis`."""
    return value if value.ndim == 2 else np.expand_dims(value, axis)


def _joined(axis: int, *parts: Value) -> Array:
    arrays = [part if type(part) is np.ndarray else array_of([part]) for part in parts]
    # A column of small whole numbers is the usual intercept, and must not turn a table of data into a graph.
    if any(array.dtype != object for array in arrays):
        arrays = [
            a.astype(float) if a.dtype == object and all(type(x) is int and abs(x) < 10**15 for x in a.flat) else a
            for a in arrays
        ]
    arrays = [array for array in arrays if array.shape[axis]] or arrays[:1]
    same_shape(*(array.shape[:axis] + array.shape[axis + 1 :] for array in arrays))
    checked_shape([sum(array.size for array in arrays)])
    return np.concatenate(alike(*arrays), axis)


def _side_by_side(axis: int, *parts: Array) -> Array:
    return _joined(axis, *(as_matrix(part, axis) for part in parts))


def _stacked(*items: Value) -> Array:
    if not items or type(items[0]) is not np.ndarray:
        return array_of(items)
    return _joined(0, *(item[np.newaxis] for item in items))


def _literal_kind(*kinds: Kind) -> Kind | None:
    common = next((kind for kind in kinds if all(map(kind.accepts, kinds))), None)
    return common and Kind(common.base, common.dimensions + 1)


def _row_literal_kind(*kinds: Kind) -> Kind | None:
    return ROW if all(map(REAL.accepts, kinds)) else MATRIX if set(kinds) == {ROW} else None


def _segment(first: Value, count: Value) -> tuple[int, int]:
    if whole(count) < 0:
        raise Fault(f"a segment has the negative length {count}")
    return whole(first), first + count - 1


def _by_columns(value: Array) -> Array:
    return value.ravel(order="F")


def _reshaped(value: Array, rows: Value, columns: Value, column_major: Value = 1) -> Array:
    same_shape((value.size,), (math.prod(checked_shape((rows, columns))),))
    return _by_columns(value).reshape((rows, columns), order="F" if whole(column_major) else "C")


def _linspaced(count: Value, low: Scalar, high: Scalar) -> Array:
    (count,) = checked_shape([count])
    if apply("less", high, low) == 1:
        raise Fault("the upper end of a sequence is below its lower end")
    step = div(sub(high, low), max(count - 1, 1))
    return array_of([sub(high, mul(count - 1 - i, step)) for i in range(count)])


def _linspaced_integers(count: Value, low: Value, high: Value) -> Array:
    if whole(count) != whole(high) - whole(low) + 1:
        raise NotUnderstood("`linspaced_int_array` is used with a step other than 1")
    return _linspaced(count, low, high)


def _one_hot(size: Value, position: Value) -> Array:
    array = filled([size], 0)
    select(array, [position])
    array[position - 1] = 1
    return array


def _softmax(value: Array) -> Array:
    logits = vector(entries(value))
    return array_of([node("softmax", logits, i) for i in range(value.size)])


def _mixture(run: Run, weights: list[Scalar], logs: list[Scalar]) -> Scalar:
    same_shape((len(weights),), (len(logs),))
    return run.may_throw(log_sum_exp(*map(add, map(log, weights), logs)))


def _general_mixture(run: Run, weights: Array, logs: Array) -> Scalar:
    # Stan asks only that each weight lie in [0, 1], and that each log density be finite.
    for weight in entries(weights):
        if not (type(weight) is Node and weight.op == "softmax"):
            run.require(apply("less_equal", weight, 1))
    for term in entries(logs):
        if not run.ranges(term).above(-math.inf):
            run.require(apply("less", -math.inf, term))
    return add(*(_mixture(run, entries(weights), entries(row)) for row in (logs if logs.ndim == 2 else [logs])))


def _hidden_markov(run: Run, logs: Array, transitions: Array, initial: Array) -> Scalar:
    """The forward algorithm. Column n of `logs` holds each state's log density for observation n."""
    states = len(_nonempty(logs))
    same_shape((states, states, states), (*transitions.shape, len(initial)))
    for chances in (initial, *transitions):
        run.require(node("is_simplex", vector(entries(chances))))
    first, *later = exact(logs).T.tolist()
    forward, into = list(map(add, map(log, entries(initial)), first)), entrywise(log, transitions).T.tolist()
    for column in later:
        forward = [add(log_sum_exp(*map(add, forward, steps)), own) for steps, own in zip(into, column, strict=True)]
    return log_sum_exp(*forward)


def _transposed_kind(kind: Kind) -> Kind:
    return {VECTOR: ROW, ROW: VECTOR}.get(kind, kind)


def _either(first: Kind, second: Kind) -> Kind | None:
    return first if first.accepts(second) else second if second.accepts(first) else None


define("size", "real", "int", lambda x: 1)
define("size", "array", "int", _size, plates=True)
define("size num_elements", "container", "int", _count, plates=True)
define("rows", "row", "int", lambda x: 1, plates=True)
define("cols", "vector", "int", lambda x: 1, plates=True)
define("rows", "grid", "int", _size, plates=True)
define("cols", "grid", "int", partial(_size, axis=-1), plates=True)
define("dims", "any", lambda kind: INTS if kind.base == "vector" else None, lambda x: array_of([*x.shape, 1]))
define(
    "dims",
    "any",
    lambda kind: INTS if kind.base == "row_vector" else None,
    lambda x: array_of([*x.shape[:-1], 1, x.shape[-1]]),
)
define("dims", "any", "ints", lambda x: array_of(np.shape(x)))

define("sum", "ints", "int", in_range(total), plates=True)
define("prod", "ints", "int", in_range(lambda x: product_of(entries(x))))
define("sum", "flat", "real", total, plates=True)
define("prod", "flat", "real", lambda x: product_of(entries(x)))
define("mean", "flat", "real", _mean, plates=True)
define("variance", "flat", "real", _variance)
define("sd", "flat", "real", lambda x: sqrt(_variance(x)))
define("dot_self", "line", "real", squares, plates=True)
define("norm1", "list", "real", lambda x: total(entrywise(partial(apply, "abs"), x)))
define("norm2", "list", "real", lambda x: sqrt(squares(x)))
define("squared_distance", "line line", "real", _squared_distance, plates=True)
define("squared_distance", "real real", "real", _squared_gap, stateful=True)
define("distance", "line line", "real", lambda x, y: sqrt(_squared_distance(x, y)))
for _which, _empty in (("max", -math.inf), ("min", math.inf)):
    define(_which, "ints", "int", partial(_extreme, _which))
    define(_which, "flat", "real", partial(_extreme, _which, empty=_empty))
    define(_which, "real real", "real", partial(apply, _which))  # old syntax
define("log_sum_exp", "flat", "real", lambda x: log_sum_exp(*entries(x)))
define("log_mix", "real real real", "real", lambda run, w, a, b: _mixture(run, [w, sub(1, w)], [a, b]), stateful=True)
for _patterns in ("list list", "list lines"):
    define("log_mix", _patterns, "real", _general_mixture, stateful=True)
define("hmm_marginal", "matrix matrix vector", "real", _hidden_markov, stateful=True)
define("softmax", "vector", "same", _softmax)
define("log_softmax", "vector", "same", lambda x: entrywise(log, _softmax(x)))
define("cumulative_sum", "list", "same", lambda x: array_of(list(accumulate(entries(x), add))))
define("sort_asc", "list", "same", _sorted, stateful=True)
define("sort_desc", "list", "same", partial(_sorted, descending=True), stateful=True)
define("sort_indices_asc", "list", "ints", _order)
define("sort_indices_desc", "list", "ints", partial(_order, descending=True))
define("rank", "list int", "int", lambda x, i: total(entrywise(partial(apply, "less"), x, select(x, [i]))))

define("{}", None, _literal_kind, _stacked)
define("[]", None, _row_literal_kind, _stacked)
define("rep_vector", "real int", "vector", _repeated)
define("rep_row_vector", "real int", "row", _repeated)
define("rep_matrix", "real int int", "matrix", _repeated)
define("rep_matrix", "row int", "matrix", _repeated)
define("rep_matrix", "vector int", "matrix", lambda x, n: _repeated(x, n).T)
for _count_of_sizes in (1, 2, 3):
    define(
        "rep_array", "any" + " int" * _count_of_sizes, lambda k, *ns: Kind(k.base, k.dimensions + len(ns)), _repeated
    )
for _suffix, _result in (("vector", "vector"), ("row_vector", "row"), ("array", "reals"), ("int_array", "ints")):
    define(f"zeros_{_suffix}", "int", _result, partial(_repeated, 0))
    define(f"ones_{_suffix}", "int", _result, partial(_repeated, 1))
    define(f"one_hot_{_suffix}", "int int", _result, _one_hot)
    if _result != "ints":
        define(f"linspaced_{_suffix}", "int real real", _result, _linspaced)
define("linspaced_int_array", "int int int", "ints", _linspaced_integers)
define("uniform_simplex", "int", "vector", lambda n: filled([n], div(1, n)))

define("transpose", "grid", _transposed_kind, lambda x: x if type(x) is Plate else x.T, plates=True)
for _name, _result in (("to_vector", "vector"), ("to_row_vector", "row")):
    define(_name, "list", _result, lambda x: x, plates=True)
    define(_name, "matrix", _result, _by_columns)
define("to_array_1d", "grid", "reals", _by_columns)
define("to_array_1d", "scalars", lambda kind: Kind(kind.base, 1), np.ravel)
define("to_array_2d", "matrix", lambda kind: Kind("real", 2), lambda x: x)
define("to_matrix", "vector", "matrix", partial(as_matrix, axis=1))
define("to_matrix", "container", lambda kind: MATRIX if kind.real in _BY_ROWS else None, partial(as_matrix, axis=0))
define("to_matrix", "flat int int", "matrix", _reshaped)
define("to_matrix", "flat int int int", "matrix", _reshaped)

define("row", "matrix int", "row", lambda x, i: select(x, [i]))
define("col", "matrix int", "vector", lambda x, j: select(x.T, [j]))
define("head", "sequence int", "same", lambda x, n: select(x, [_segment(1, n)]))
define("tail", "sequence int", "same", lambda x, n: select(x, [_segment(len(x) - whole(n) + 1, n)]))
define("segment", "sequence int int", "same", lambda x, i, n: select(x, [_segment(i, n)]))
define("block", "matrix int int int int", "matrix", lambda x, i, j, m, n: select(x, [_segment(i, m), _segment(j, n)]))
define("sub_col", "matrix int int int", "vector", lambda x, i, j, n: select(x, [_segment(i, n), j]))
define("sub_row", "matrix int int int", "row", lambda x, i, j, n: select(x, [i, _segment(j, n)]))
define("reverse", "sequence", "same", lambda x: x[::-1])
define("append_array", "array array", _either, partial(_joined, 0))
for _name, _line, _across, _axis in (("append_row", "vector", "row", 0), ("append_col", "row", "vector", 1)):
    for _patterns in (f"{_line} {_line}", f"real {_line}", f"{_line} real"):
        define(_name, _patterns, _line, partial(_joined, 0))
    for _first, _second in product(("matrix", _across), repeat=2):
        define(_name, f"{_first} {_second}", "matrix", partial(_side_by_side, _axis))
