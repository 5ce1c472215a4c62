"""What a Stan expression evaluates to.

A scalar is a scalar of the model's graph. A container is a NumPy array with one axis for each dimension: of such
scalars, or, while it holds only data, of floats that stand for their shortest decimals. A long column of data plus a
constant is kept as `SHIFTED` pairs, so that a design matrix with centred columns, as brms makes it, stays a table.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from propriety.model.graph import Node, Scalar, add, number, symbol
from propriety.terms import Symbol, Term

Array: TypeAlias = NDArray[Any]
Value: TypeAlias = Any

PLATE_INDEX = Symbol("j", integer=True)
GENERAL_INDEX = symbol(PLATE_INDEX)
MAX_ENTRIES = 12_000_000
UNSUPPORTED_TYPE = "tuples and complex numbers are not supported"
SHIFTED = np.dtype([("datum", float), ("shift", object)])


class NotUnderstood(Exception):
    """Valid Stan, as far as is known, that the model cannot express."""


class Fault(Exception):
    """Stan would refuse this program, or stop with an error."""


class Rejected(Exception):
    """Stan would reject every point that reaches this place."""


@dataclass(frozen=True)
class Plate:
    """A vector of symbolic size, given by its entry at `GENERAL_INDEX`."""

    size: Term
    entry: Scalar


@dataclass(frozen=True)
class Unshaped:
    """The content of a variable of which not even the shape is known."""

    reason: str
    dependencies: tuple[Node, ...] = ()


def exact(value: Value) -> Value:
    """The value with scalars of the graph for entries."""
    if type(value) is not np.ndarray or value.dtype == object:
        return value
    if value.dtype == SHIFTED:
        return entrywise(add, value["datum"], value["shift"])
    if np.all((np.abs(value) < 1e15) & (value == np.rint(value))):
        return value.astype(np.int64).astype(object)
    distinct, positions = np.unique(value.ravel(), return_inverse=True)
    return array_of([number(entry) for entry in distinct.tolist()])[positions].reshape(value.shape)


def datum(item: Any) -> Scalar:
    """An item of an array of data."""
    if type(item) is not float:
        return add(number(item[0]), item[1])
    return int(item) if item.is_integer() and abs(item) < 1e15 else number(item)


def is_table(value: Value) -> bool:
    """Whether the value is an array of plain floats."""
    return type(value) is np.ndarray and value.dtype == float


def shifted(data: Array, shift: Scalar) -> Array:
    pairs = np.empty(data.shape, SHIFTED)
    pairs["datum"], pairs["shift"] = data, shift
    return pairs


def entries(value: Value) -> list[Any]:
    """The scalars in a value, in row-major order."""
    if type(value) is Plate:
        raise NotUnderstood("a container of symbolic size is used entry by entry")
    return exact(value).ravel().tolist() if type(value) is np.ndarray else [value]


def array_of(scalars: Sequence[Any], shape: Sequence[int] | None = None) -> Array:
    array = np.fromiter(scalars, dtype=object, count=len(scalars))
    return array if shape is None else array.reshape(shape)


def filled(shape: Sequence[int], scalar: Scalar) -> Array:
    array = np.empty(checked_shape(shape), dtype=object)
    array.fill(scalar)
    return array


def checked_shape(shape: Sequence[Value]) -> tuple[int, ...]:
    sizes, count = tuple(map(whole, shape)), 1
    for size in sizes:
        if size < 0:
            raise Fault(f"a size of {size} is negative")
        count *= max(size, 1)
    if count > MAX_ENTRIES or len(sizes) > 30:
        raise Fault(f"a container is larger than the limit of {MAX_ENTRIES:,} entries and 30 dimensions")
    return sizes


def whole(value: Value) -> int:
    if type(value) is not int:
        raise NotUnderstood("an index or a size depends on a parameter, or on data that is left out")
    return value


def nodes_in(value: Value) -> list[Node]:
    """Everything that the value depends on."""
    if type(value) is Unshaped:
        return list(value.dependencies)
    if type(value) is Plate:
        return [symbol(value.size), *nodes_in(value.entry)]
    if type(value) is np.ndarray:
        return [entry for entry in value.flat if type(entry) is Node] if value.dtype == object else []
    return [value] if type(value) is Node else []


def entrywise(function: Callable[..., Scalar], *values: Value) -> Value:
    """The function of matching entries. A scalar matches every entry."""
    if plates := [value for value in values if type(value) is Plate]:
        if any(plate.size is not plates[0].size for plate in plates) or np.ndarray in map(type, values):
            raise NotUnderstood("containers of different symbolic sizes are combined")
        return Plate(plates[0].size, function(*(value.entry if type(value) is Plate else value for value in values)))
    shapes = [value.shape for value in values if type(value) is np.ndarray]
    if not shapes:
        return function(*values)
    same_shape(*shapes)
    count = int(np.prod(shapes[0]))
    columns = (entries(value) if type(value) is np.ndarray else [value] * count for value in values)
    return array_of(list(map(function, *columns)), shapes[0])


def same_shape(first: tuple[int, ...], *others: tuple[int, ...]) -> None:
    for other in others:
        if other != first:
            raise Fault(f"the sizes {list(first)} and {list(other)} do not match")


def alike(*arrays: Array) -> Sequence[Array]:
    """The arrays with one kind of entry, ready to be joined."""
    return [exact(array) for array in arrays] if len({array.dtype for array in arrays}) > 1 else arrays


def subscript_key(shape: tuple[int, ...], subscripts: Sequence[Value]) -> tuple[Any, ...]:
    """Stan's subscripts as a NumPy key. Each is an integer, an array of them, or a pair of optional ends."""
    key: list[Any] = []
    for size, index in zip(shape, subscripts, strict=False):
        if type(index) is not int or not 0 < index <= size:
            return _general_key(shape, subscripts)
        key.append(index - 1)
    return tuple(key)


def _general_key(shape: tuple[int, ...], subscripts: Sequence[Value]) -> tuple[Any, ...]:
    key: list[Any] = []
    for size, subscript in zip(shape, subscripts, strict=False):
        if type(subscript) is tuple:
            first = 1 if subscript[0] is None else whole(subscript[0])
            last = size if subscript[1] is None else whole(subscript[1])
            key.append(slice(_position(first, size), _position(last, size) + 1) if first <= last else slice(0, 0))
        elif type(subscript) in (np.ndarray, Plate):
            key.append(np.array([_position(whole(entry), size) for entry in entries(subscript)], dtype=np.int64))
        else:
            key.append(_position(whole(subscript), size))
    if np.ndarray not in map(type, key):
        return tuple(key)
    # NumPy pairs up arrays of indices, where Stan takes every combination.
    axes = [np.arange(shape[i])[part] if type(part) is slice else part for i, part in enumerate(key)]
    checked_shape([len(axis) for axis in axes if type(axis) is not int] + list(shape[len(key) :]))
    grids = iter(np.ix_(*(axis for axis in axes if type(axis) is not int)))
    return tuple(axis if type(axis) is int else next(grids) for axis in axes)


def _position(index: int, size: int) -> int:
    if not 1 <= index <= size:
        raise Fault(f"the index {index} is outside the range 1 to {size}")
    return index - 1


def select(container: Value, subscripts: Sequence[Value]) -> Value:
    if type(container) is Unshaped:
        raise NotUnderstood(container.reason)
    if type(container) is Plate:
        raise NotUnderstood("a container of symbolic size is indexed by other than a loop over all of it")
    found = container[subscript_key(container.shape, subscripts)]
    return datum(found.item()) if isinstance(found, np.generic) else found
