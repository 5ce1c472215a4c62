"""Expressions in a model's unknowns: an interned graph whose leaves are exact numbers.

A node stands for one real number, or for a vector or a matrix that is an argument of something else. Nothing is
simplified except arithmetic on rationals, so an expression is undefined exactly where the program's is. A node
without unknowns, such as `log(3/2)`, is an exact irrational constant. A matrix of data stays one NumPy array, and
a row of its product with a vector is one node, so a regression costs a few nodes a row however wide it is.

Operations that the kernel knows; any other name is an unknown function of its arguments:

    leaves       unknown(name, indices...)  symbol(term)  undefined  pi  opaque(reason, dependencies...)
    arithmetic   add(...)  mul  div  pow  min(...)  max(...)  log_sum_exp(...)  softmax(vector, i)
    functions    exp log abs lgamma inv_logit Phi tanh sin cos atan floor
    conditions   less less_equal equal and or not (1 or 0)  select(condition, then, otherwise)
                 is_simplex(vector)  is_positive_definite(matrix)  defined(value)
    rejection    require(condition), the logarithm of its indicator
    arrays       vector(...)  matrix(row vectors...)  dot(vector, vector)  row_dot(table, i, vector)
                 cholesky(matrix)  inverse(matrix)  entry(array, indices...)
                 correlation(matrix, i, j), for i > j: an entry of a matrix that the reader knows to be
                 positive semidefinite, with a unit diagonal, wherever its entries are finite
    densities    density(name, variate, arguments...), log_cdf and log_ccdf likewise; all are logarithms
    any size     plate_sum(body, index name, size term), the sum over 1..size where the size is symbolic
"""

from __future__ import annotations

import gc
import math
import operator
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from contextlib import contextmanager
from decimal import Decimal
from fractions import Fraction
from functools import lru_cache
from itertools import count
from typing import TYPE_CHECKING, Any, TypeAlias
from weakref import WeakValueDictionary

if TYPE_CHECKING:
    from numpy.typing import NDArray

MAX_FOLDED_BITS = 4096

# A float is only ever +inf or -inf.
Scalar: TypeAlias = "int | Fraction | float | Node"


class Node:
    """One operation. Equal expressions are the same object, and `serial` orders every node after its arguments."""

    __slots__ = ("__weakref__", "_unknowns", "args", "op", "serial", "symbolic", "varies")
    op: str
    args: tuple[Any, ...]
    serial: int
    varies: bool  # It depends on an unknown.
    symbolic: bool  # It depends on data that was left out.
    _unknowns: frozenset[Node]

    def __add__(self, other: Scalar) -> Scalar:
        return add(self, other)

    def __radd__(self, other: Scalar) -> Scalar:
        return add(other, self)

    def __sub__(self, other: Scalar) -> Scalar:
        return sub(self, other)

    def __rsub__(self, other: Scalar) -> Scalar:
        return sub(other, self)

    def __mul__(self, other: Scalar) -> Scalar:
        return mul(self, other)

    def __rmul__(self, other: Scalar) -> Scalar:
        return mul(other, self)

    def __truediv__(self, other: Scalar) -> Scalar:
        return div(self, other)

    def __rtruediv__(self, other: Scalar) -> Scalar:
        return div(other, self)

    def __neg__(self) -> Scalar:
        return mul(-1, self)

    def __repr__(self) -> str:
        return show(self)


class Table:
    """A matrix of finite data. A float in it means its shortest round-trip decimal."""

    def __init__(self, values: NDArray[Any]) -> None:
        self.values = values

    def row(self, i: int) -> list[Scalar]:
        return [number(value) for value in self.values[i].tolist()]


_interned: WeakValueDictionary[tuple[str, tuple[Any, ...]], Node] = WeakValueDictionary()
_serials = count()


def node(op: str, *args: Any) -> Node:
    """The node for `op` on `args`, as it stands."""
    key = (op, args)
    made = _interned.get(key)
    if made is None:
        made = _interned[key] = Node()
        made.op, made.args, made.serial = op, args, next(_serials)
        varies, symbolic = op == "unknown", op in ("symbol", "plate_sum")
        for arg in args:
            if type(arg) is Node:
                varies |= arg.varies
                symbolic |= arg.symbolic
        made.varies, made.symbolic = varies, symbolic
    return made


@contextmanager
def uncollected() -> Iterator[None]:
    """Collecting garbage while millions of nodes are made is wasted."""
    collecting = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if collecting:
            gc.enable()


UNDEFINED = node("undefined")
PI = node("pi")


def number(value: int | float) -> Scalar:
    """A Python number as an exact one: a float means its shortest round-trip decimal."""
    if not isinstance(value, float):
        return value
    if math.isfinite(value):
        top, bottom = Decimal(repr(value)).as_integer_ratio()
        return top if bottom == 1 else Fraction(top, bottom)
    return UNDEFINED if math.isnan(value) else value


def is_rational(value: object) -> bool:
    return type(value) is int or type(value) is Fraction


def varies(value: object) -> bool:
    return type(value) is Node and value.varies


def is_op(value: object, *ops: str) -> bool:
    return type(value) is Node and value.op in ops


def _lowest(value: Any) -> Any:
    return value.numerator if value.denominator == 1 else value


def _is_long(value: int | Fraction) -> bool:
    """Such a number stays a node, so that a long chain of arithmetic on data costs linear time."""
    return max(value.numerator.bit_length(), value.denominator.bit_length()) > MAX_FOLDED_BITS


def unknown(name: str, *indices: int | str) -> Node:
    """An entry of a parameter. Indices count from 1; a string is the index of a plate of symbolic size."""
    return node("unknown", name, *indices)


def symbol(term: object) -> Node:
    """Data that was left out, as a term such as `a` or `y[j]`."""
    return node("symbol", term)


def opaque(reason: str, *dependencies: Scalar) -> Node:
    """A value that was not understood. It must list everything that it may depend on."""
    return node("opaque", reason, next(_serials), *dependencies)


def add(*terms: Scalar) -> Scalar:
    constant: Any = 0
    rest: list[Scalar] = []
    for term in terms:
        if type(term) is Node or type(term) is float:
            rest.append(term)
        else:
            constant = constant + term if constant else term
            if type(constant) is Fraction and _is_long(constant):
                rest.append(node("add", constant, 0))
                constant = 0
    if not rest:
        return _lowest(constant)  # type: ignore[no-any-return]
    if all(type(term) is float for term in rest):
        return number(sum(rest))  # type: ignore[arg-type]
    if constant:
        rest.append(_lowest(constant))
    return rest[0] if len(rest) == 1 else node("add", *rest)


def sub(left: Scalar, right: Scalar) -> Scalar:
    return add(left, mul(-1, right))


def mul(left: Any, right: Any) -> Scalar:
    """A product. A numeric factor comes first."""
    if type(right) is not Node:
        left, right = right, left
    if type(right) is not Node:
        product = left * right
        if type(product) is not float and _is_long(product):
            return node("mul", left, right)
        return number(product) if type(product) is float else _lowest(product)
    if type(left) is not Node:
        if left == 1:
            return right
        if left == 0 and right.op == "unknown":
            return 0
    return node("mul", left, right)


def product_of(values: Iterable[Scalar]) -> Scalar:
    total: Scalar = 1
    for value in values:
        total = mul(total, value)
    return total


def div(left: Scalar, right: Any) -> Scalar:
    """Real division."""
    if is_rational(right) and right:
        return mul(Fraction(right.denominator, right.numerator), left)
    return node("div", left, right)


def power(base: Any, exponent: Any) -> Scalar:
    if exponent == 1:
        return base  # type: ignore[no-any-return]
    if exponent == 0 or base == 1:
        return 1
    if is_rational(base) and is_rational(exponent) and (base or exponent > 0):
        size = base.numerator.bit_length() + base.denominator.bit_length()
        if exponent.denominator == 1 and size * abs(exponent) <= MAX_FOLDED_BITS:
            return _lowest(Fraction(base) ** int(exponent))  # type: ignore[no-any-return]
        if exponent.denominator == 2 and base >= 0:
            root = Fraction(math.isqrt(base.numerator), math.isqrt(base.denominator))
            if root * root == base:
                return power(_lowest(root), exponent.numerator)
    # Equal numbers share a node, and the kernel takes an exponent that is a Fraction not to be whole.
    return node("pow", base, _lowest(exponent) if type(exponent) is Fraction else exponent)


def sqrt(value: Scalar) -> Scalar:
    return power(value, Fraction(1, 2))


_EXACT_VALUES: dict[tuple[str, Scalar], Scalar] = {
    ("exp", 0): 1, ("exp", -math.inf): 0, ("exp", math.inf): math.inf,
    ("log", 1): 0, ("log", 0): -math.inf, ("log", math.inf): math.inf,
    ("lgamma", 1): 0, ("lgamma", 2): 0, ("inv_logit", 0): Fraction(1, 2), ("Phi", 0): Fraction(1, 2),
    ("tanh", 0): 0, ("sin", 0): 0, ("cos", 0): 1, ("atan", 0): 0,
}  # fmt: skip

_ON_NUMBERS: dict[str, Callable[..., Any]] = {
    "abs": abs,
    "floor": lambda x: x if type(x) is float else math.floor(x),
    "min": lambda *xs: min(xs),
    "max": lambda *xs: max(xs),
    "less": lambda x, y: int(x < y),
    "less_equal": lambda x, y: int(x <= y),
    "equal": lambda x, y: int(x == y),
    "and": lambda *xs: int(all(xs)),
    "or": lambda *xs: int(any(xs)),
    "not": lambda x: int(operator.not_(x)),
    "defined": lambda x: 1,
    "require": lambda x: 0 if x else -math.inf,
}

_BUILDERS: dict[str, Callable[..., Scalar]] = {"add": add, "mul": mul, "div": div, "pow": power}


def apply(op: str, *args: Any) -> Scalar:
    """Any operation, worked out where its arguments are numbers and the result is rational."""
    if op in _BUILDERS:
        return _BUILDERS[op](*args)
    if op == "select" and type(args[0]) is not Node:
        return args[1] if args[0] else args[2]  # type: ignore[no-any-return]
    if op == "log_sum_exp":
        args = tuple(arg for arg in args if arg != -math.inf)
        if len(args) < 2:
            return args[0] if args else -math.inf
    if not any(type(arg) is Node for arg in args):
        if op in _ON_NUMBERS:
            return _ON_NUMBERS[op](*args)  # type: ignore[no-any-return]
        if len(args) == 1 and (op, args[0]) in _EXACT_VALUES:
            return _EXACT_VALUES[op, args[0]]
    return node(op, *args)


def log(value: Scalar) -> Scalar:
    return apply("log", value)


def exp(value: Scalar) -> Scalar:
    return apply("exp", value)


def vector(entries: Iterable[Scalar]) -> Node:
    return node("vector", *entries)


def matrix(rows: Iterable[Iterable[Scalar]]) -> Node:
    return node("matrix", *map(vector, rows))


def dot(left: Sequence[Scalar], right: Sequence[Scalar]) -> Scalar:
    if len(left) > 8 and (any(map(varies, left)) or any(map(varies, right))):
        # As in `mul`, an unknown times zero goes, so that a triangular matrix shows what each row depends on.
        pairs = [(a, b) for a, b in zip(left, right, strict=True) if not (a == 0 and is_op(b, "unknown"))]
        return node("dot", *map(vector, zip(*pairs, strict=True))) if pairs else 0
    return add(*map(mul, left, right))


def table_times(values: NDArray[Any], entries: Sequence[Scalar]) -> list[Scalar]:
    """The product of a finite matrix of floats or integers with a vector, without touching the matrix."""
    table, coefficients = Table(values), vector(entries)
    return [node("row_dot", table, i, coefficients) for i in range(len(values))]


def below(roots: Iterable[object], known: Container[Node] = ()) -> list[Node]:
    """The nodes that `roots` are made of, arguments first, without entering those in `known`."""
    seen: set[Node] = set()
    pending = list(roots)
    while pending:
        top = pending.pop()
        if type(top) is Node and top not in seen and top not in known:
            seen.add(top)
            pending.extend(top.args)
    return sorted(seen, key=operator.attrgetter("serial"))


_NOTHING: frozenset[Node] = frozenset()


class _Traced:
    def __contains__(self, item: Any) -> bool:
        return not item.varies or hasattr(item, "_unknowns")


@lru_cache(maxsize=256)
def _union(*sets: frozenset[Node]) -> frozenset[Node]:
    """The rows of a regression all share one set."""
    largest = max(sets, key=len)
    return largest if all(other <= largest for other in sets) else largest.union(*sets)


def unknowns(value: object) -> frozenset[Node]:
    """The unknowns that occur in a value."""
    if type(value) is not Node or not value.varies:
        return _NOTHING
    if not hasattr(value, "_unknowns"):
        for part in below((value,), _Traced()):
            sets = [arg._unknowns for arg in part.args if type(arg) is Node and arg.varies]
            part._unknowns = sets[0] if len(sets) == 1 else _union(*sets) if sets else frozenset((part,))
    return value._unknowns


_INFIX = {"add": " + ", "mul": "*", "div": "/", "pow": "^", "less": " < ", "less_equal": " <= ", "equal": " == "}


def show(value: object, depth: int = 4) -> str:
    """A short rendering for reports, cut off with an ellipsis."""
    if not isinstance(value, Node):
        return "X" if isinstance(value, Table) else str(value)
    op, args = value.op, value.args
    if op == "unknown":
        return f"{args[0]}[{', '.join(map(str, args[1:]))}]" if args[1:] else str(args[0])
    if op in ("symbol", "opaque"):
        return str(args[0])
    if not depth:
        return "..."
    if op == "density":
        op, args = args[0], args[1:]
    if op == "pow" and args[1] == Fraction(1, 2):
        op, args = "sqrt", args[:1]
    parts = [show(arg, depth - 1) for arg in args[:5]] + ["..."] * (len(args) > 5)
    if op not in _INFIX:
        return f"{op}({', '.join(parts)})" if parts else op
    loose = {"mul": ("add",), "div": ("add", "mul", "div"), "pow": ("add", "mul", "div", "pow")}.get(op, ())
    for i, arg in enumerate(args[:5]):
        if is_op(arg, *loose) or (op in ("div", "pow") and type(arg) is Fraction):
            parts[i] = f"({parts[i]})"
    return _INFIX[op].join(parts).replace("-1*", "-").replace("+ -", "- ")
