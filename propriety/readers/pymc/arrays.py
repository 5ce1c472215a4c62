"""The steps on arrays. Data stays an array of floats or integers until arithmetic needs its entries exactly."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import accumulate, count
from typing import Any

import numpy as np

from propriety.model import graph
from propriety.model.graph import UNDEFINED, Node, Scalar, apply, node, vector
from propriety.readers.pymc.scalars import DECIDING, PLAIN, Known
from propriety.readers.pymc.steps import NotUnderstood, Step, array_in

Array = Any
MAX_ENTRIES = 20_000_000
MAX_CHOICES = 200
MIN_TABLE_ENTRIES = 32


def each(function: Callable[..., Any], *arrays: Array) -> Array:
    """The function of each entry, after broadcasting."""
    result = np.empty(checked(np.broadcast_shapes(*(array.shape for array in arrays))), object)
    with np.errstate(all="ignore"):
        return np.frompyfunc(function, len(arrays), 1)(*arrays, out=result)


def checked(shape: Sequence[int]) -> tuple[int, ...]:
    if math.prod(shape) > MAX_ENTRIES:
        raise NotUnderstood(f"an array has more than {MAX_ENTRIES:,} entries")
    return tuple(shape)


def exact(array: Array) -> Array:
    if not isinstance(array, np.ndarray):
        raise NotUnderstood("a random variable is used that is not a variable of the model")
    if array.dtype.kind == "f":
        distinct, where = np.unique(array, return_inverse=True)
        return from_list(list(map(graph.number, distinct.tolist())))[where.ravel()].reshape(array.shape)
    return array if array.dtype == object else array.astype(np.int64).astype(object)


def from_list(entries: Sequence[Any], shape: Sequence[int] | None = None) -> Array:
    return np.fromiter(entries, object, len(entries)).reshape(len(entries) if shape is None else shape)


def along_last(function: Callable[[list[Any]], Any], array: Array) -> Array:
    """One value for each line along the last axis."""
    lines = array.reshape(math.prod(array.shape[:-1]), array.shape[-1]).tolist()
    return from_list(list(map(function, lines)), array.shape[:-1])


def packed(array: Array, core: int) -> Array:
    """The array with its last axis as vector nodes, or its last two as matrix nodes."""
    if core > 2:
        raise NotUnderstood("a distribution is over arrays of more than two dimensions")
    array = exact(array)
    for op in ("vector", "matrix")[:core]:
        array = along_last(lambda line, op=op: node(op, *line), array)  # type: ignore[misc]
    return array


def whole(array: Array) -> Array:
    """An array of sizes or indices."""
    if array.dtype == object and any(type(entry) is not int for entry in array.flat):
        raise NotUnderstood("a size or an index depends on a parameter")
    return array.astype(np.int64)


def _sizes(arrays: Sequence[Array]) -> tuple[int, ...]:
    return checked([int(whole(array)) for array in arrays])


def _alike(arrays: Sequence[Array]) -> list[Array]:
    """The arrays with one type of entry, so that joining them rounds nothing."""
    return list(arrays if len({array.dtype for array in arrays}) == 1 else map(exact, arrays))


def _subscripts(at: Sequence[Any], inputs: Iterator[Array]) -> tuple[Any, ...]:
    def read(entry: Any) -> Any:
        if isinstance(entry, list):
            return slice(*(None if part is None else int(whole(next(inputs))) for part in entry))
        if entry is None:
            return None
        index = next(inputs)
        return whole(index).astype(bool) if entry == "mask" else whole(index)

    return tuple(map(read, at))


def _index(step: Step, array: Array, *indices: Array) -> Array:
    latent = [i for i, index in enumerate(indices) if index.dtype == object and any(map(graph.varies, index.flat))]
    if not latent:
        return np.asarray(array[_subscripts(step["at"], iter(indices))], array.dtype)
    # An index that is a discrete parameter chooses among the results for each value that it can take.
    if any(entry not in ("input", [None] * 3) for entry in step["at"]):
        raise NotUnderstood("a slice or a mask is used together with an index that is a parameter")
    axis = [axis for axis, entry in enumerate(step["at"]) if entry == "input"][latent[0]]
    size, index = array.shape[axis], indices[latent[0]]
    if size > MAX_CHOICES:
        raise NotUnderstood(f"a parameter indexes more than {MAX_CHOICES} entries")

    def at(values: Array, choice: Array) -> Array:
        return exact(_index(step, values, *indices[: latent[0]], choice, *indices[latent[0] + 1 :]))

    first = np.zeros(index.shape, np.int64)
    numbers = np.arange(index.size).reshape(index.size, *(1,) * (array.ndim - axis - 1))
    layout = np.broadcast_to(numbers, (*array.shape[:axis], index.size, *array.shape[axis + 1 :]))
    owners = index.ravel()[whole(at(layout, np.arange(index.size).reshape(index.shape))).ravel()]
    options = [at(array, first + k) for k in range(size)]
    return each(_choose, owners.reshape(options[0].shape), packed(np.stack(options, -1), 1))


def _choose(index: Scalar, options: Node) -> Scalar:
    """An index out of range stops the sampler, and is given no value."""
    size, chosen = len(options.args), graph.opaque("an index may be out of range", index)
    for k in reversed(range(-size, size)):
        chosen = apply("select", apply("equal", index, k), options.args[k], chosen)  # type: ignore[assignment]
    return chosen


def _update(step: Step, array: Array, values: Array, *indices: Array) -> Array:
    result, at = exact(array).copy(), _subscripts(step["at"], iter(indices))
    positions = np.asarray(np.arange(result.size).reshape(result.shape)[at])
    flat = result.reshape(-1)
    for position, value in zip(positions.flat, np.broadcast_to(exact(values), positions.shape).flat, strict=True):
        flat[position] = graph.add(flat[position], value) if step["adds"] else value
    return result


def _dimshuffle(step: Step, array: Array) -> Array:
    kept = [axis for axis in step["order"] if axis != "x"]
    moved = array.transpose(kept + [axis for axis in range(array.ndim) if axis not in kept])
    return moved.reshape([1 if axis == "x" else array.shape[axis] for axis in step["order"]])


def _reduce(step: Step, array: Array) -> Array:
    axes = list(range(array.ndim)) if step["axes"] is None else step["axes"]
    moved = np.moveaxis(exact(array), axes, range(-len(axes), 0))
    outer = moved.shape[: moved.ndim - len(axes)]
    return along_last(
        lambda line: PLAIN[step["by"]](*line), moved.reshape(*outer, math.prod(moved.shape[len(outer) :]))
    )


def _on_lines(function: Callable[[list[Scalar]], Any], array: Array, axis: int | None) -> Array:
    moved = exact(array).ravel() if axis is None else np.moveaxis(exact(array), axis, -1)
    result = from_list([x for line in along_last(function, moved).flat for x in line], moved.shape)
    return result if axis is None else np.moveaxis(result, -1, axis)


def _softmax(step: Step, array: Array) -> Array:
    def shares(line: list[Scalar]) -> list[Scalar]:
        logits, places = vector(x for x in line if x != -math.inf), count()
        absent = 0 if logits.args else UNDEFINED
        return [absent if x == -math.inf else node("softmax", logits, next(places)) for x in line]

    result = _on_lines(shares, array, step["axis"]).reshape(array.shape)
    return each(graph.log, result) if step["log"] else result


def _times_vector(rows: Array, column: Array) -> list[Scalar]:
    entries = exact(column).tolist()
    tabular = rows.dtype.kind in "fi" and rows.size >= MIN_TABLE_ENTRIES and any(map(graph.varies, entries))
    if tabular and np.isfinite(rows).all():
        return graph.table_times(rows, entries)
    return [graph.dot(row, entries) for row in exact(rows).tolist()]


def _matmul(left: Array, right: Array) -> Array:
    if left.ndim > 2 or right.ndim > 2:
        batch = np.broadcast_shapes(left.shape[:-2], right.shape[:-2])
        left, right = (np.broadcast_to(side, batch + side.shape[-2:]) for side in (left, right))
        result = np.empty(checked((*batch, left.shape[-2], right.shape[-1])), object)
        for at in np.ndindex(batch):
            result[at] = _matmul(left[at], right[at])
        return result
    if left.shape[-1] != right.shape[0]:
        raise ValueError(f"the shapes {left.shape} and {right.shape} cannot be multiplied")
    shape = checked(left.shape[:-1] + right.shape[1:])
    rows, columns = np.atleast_2d(left), np.atleast_2d(right.T)
    if rows.dtype == object and columns.dtype != object:
        return from_list([x for row in rows for x in _times_vector(columns, row)], shape)
    products = [x for column in columns for x in _times_vector(rows, column)]
    return from_list(products, (len(columns), len(rows))).T.reshape(shape)


def from_lower_triangle(square: Node) -> Node:
    """The symmetric matrix that a Cholesky decomposition sees."""
    rows = [row.args for row in square.args]
    return graph.matrix([rows[max(i, j)][min(i, j)] for j in range(len(rows))] for i in range(len(rows)))


def _cholesky(_: Step, array: Array) -> Array:
    root = node("cholesky", from_lower_triangle(packed(array, 2).item()))
    return from_list([node("entry", root, i, j) if j <= i else 0 for i, j in np.ndindex(array.shape)], array.shape)


def _inverse(_: Step, array: Array) -> Array:
    inverse = node("inverse", packed(array, 2).item())
    return from_list([node("entry", inverse, i, j) for i, j in np.ndindex(array.shape)], array.shape)


def _shape(step: Step, array: Array) -> Array:
    return np.asarray(array.shape[step["axis"]] if "axis" in step else array.shape, np.int64)


def _check(step: Step, value: Array, *tests: Array) -> Array:
    """A failed check of a distribution's parameters makes its log density minus infinity. Any other one raises."""
    passed = PLAIN["and"](*(test for array in tests for test in exact(array).flat))
    if passed == 1:
        return value
    if not step["rejects"]:
        raise NotUnderstood("an assertion may fail")
    return each(lambda x: apply("select", passed, x, -math.inf), exact(value))


def _band(make: Callable[..., Array], rows: Array, columns: Array, offset: Array) -> Array:
    return make(*_sizes([rows, columns]), int(whole(offset)), dtype=np.int64)


def _arange(_: Step, *ends: Array) -> Array:
    start, stop, stride = (exact(end).item() for end in ends)
    if not all(map(graph.is_rational, (start, stop, stride))) or not stride:
        raise NotUnderstood("a range depends on a parameter, or has no end")
    # Rounding decides how many entries there are, as it does in NumPy.
    (size,) = checked([math.ceil((float(stop) - float(start)) / float(stride))])
    if type(start) is int and type(stride) is int:
        return start + stride * np.arange(size)
    return from_list([graph.add(start, graph.mul(i, stride)) for i in range(size)])


def _repeat(step: Step, array: Array, times: Array) -> Array:
    checked([array.size, whole(times).max(initial=0)])
    return np.repeat(array, whole(times), step["axis"])


def _nonzero(step: Step, array: Array) -> Array:
    return np.nonzero(whole(array) if array.dtype == object else array)[step["axis"]]


_OPERATIONS: dict[str, Callable[..., Array]] = {
    "constant": array_in,
    "identity": lambda _, x: x,
    "shape": _shape,
    "dimshuffle": _dimshuffle,
    "reshape": lambda _, x, shape: x.reshape(whole(shape)),
    "alloc": lambda _, x, *sizes: np.broadcast_to(x, _sizes(sizes)),
    "empty": lambda _, *sizes: np.full(_sizes(sizes), UNDEFINED, object),
    "broadcast": lambda _, x, other: np.broadcast_to(x, np.broadcast_shapes(x.shape, other.shape)),
    "stack": lambda _, *xs: np.stack(_alike(xs)) if xs else np.zeros(0, np.int64),
    "join": lambda _, axis, *xs: np.concatenate(_alike(xs), int(whole(axis))),
    "repeat": _repeat,
    "arange": _arange,
    "eye": lambda _, n, m, k: _band(np.eye, n, m, k),
    "tri": lambda _, n, m, k: _band(np.tri, n, m, k),
    "diag": lambda _, x: np.diag(x),
    "diagonal": lambda step, x: np.diagonal(x, step["offset"], *step["axes"]),
    "nonzero": _nonzero,
    "index": _index,
    "update": _update,
    "reduce": _reduce,
    "accumulate": lambda step, x: _on_lines(lambda line: list(accumulate(line, PLAIN[step["by"]])), x, step["axis"]),
    "softmax": _softmax,
    "dot": lambda _, x, y: _matmul(x, y),
    "matmul": lambda _, x, y: _matmul(x, y),
    "cholesky": _cholesky,
    "inverse": _inverse,
    "check": _check,
}


def _require_fits(array: Array, kind: str, known: Known) -> None:
    """Integers wrap round silently. A discrete parameter is taken not to reach the end of 32 bits."""
    low, high = (0, 1) if kind == "bool" else (np.iinfo(kind).min, np.iinfo(kind).max)
    for x in set(exact(array).flat):
        if type(x) is Node:
            fits = (low < 0 and high >= 2**31 - 1) or low <= known.ranges(x).low <= known.ranges(x).high <= high
        else:
            fits = type(x) is int and low <= x <= high
        if not fits:
            raise NotUnderstood(f"the value {graph.show(x, 2)} may not fit the type {kind}")


def run(step: Step, inputs: Sequence[Array], known: Known) -> Array:
    op = step["op"]
    if op not in ("shape", "broadcast", "identity"):
        for value in inputs:
            if not isinstance(value, np.ndarray):
                exact(value)
    if op in _OPERATIONS:
        result = _OPERATIONS[op](step, *inputs)
    else:
        result = each(PLAIN[op] if op in PLAIN else partial(DECIDING[op], known), *map(exact, inputs))
    if "fits" in step:
        _require_fits(result, step["fits"], known)
    return result
