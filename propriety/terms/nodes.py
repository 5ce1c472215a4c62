"""Immutable, interned terms and conditions: two nodes are equal exactly when they are one object.

Calling a class builds that node as written. The functions of `build` make canonical nodes, which everything but the
statement of a problem uses.
"""

from __future__ import annotations

from collections.abc import Iterator
from fractions import Fraction
from typing import Any, ClassVar, Self
from weakref import ref
from zlib import crc32

Rational = int | Fraction

# A set of signs is a mask of these bits.
NEGATIVE, NULL, POSITIVE = 1, 2, 4
NONPOSITIVE, NONZERO, NONNEGATIVE, ANY_SIGN = 3, 5, 6, 7

_NO_SYMBOLS: frozenset[Symbol] = frozenset()


class _Entry(ref[Any]):
    """A weak reference that knows its key. A WeakValueDictionary would double the cost of a new node."""

    __slots__ = ("fields", "table")
    fields: tuple[Any, ...]
    table: dict[tuple[Any, ...], _Entry]

    def forget(self) -> None:
        if self.table.get(self.fields) is self:
            del self.table[self.fields]


class Node:
    """`symbols` holds the free symbols. `rank` orders nodes in the same way in every process."""

    __slots__ = ("__weakref__", "children", "fields", "rank", "symbols")
    __match_args__: ClassVar[tuple[str, ...]] = ()
    _code: ClassVar[int]
    _alive: ClassVar[dict[tuple[Any, ...], _Entry]]
    rank: int
    symbols: frozenset[Symbol]
    fields: tuple[Any, ...]
    children: tuple[Node, ...]

    def __init_subclass__(cls) -> None:
        cls._code, cls._alive = crc32(cls.__name__.encode()), {}

    def __new__(cls, *fields: Any) -> Self:
        entry = cls._alive.get(fields)
        known: Self | None = None if entry is None else entry()
        if known is not None:
            return known
        node = object.__new__(cls)
        for name, field in zip(cls.__match_args__, fields, strict=True):
            setattr(node, name, field)
        children: list[Node] = []
        node.rank = _rank([cls._code], fields, children)
        node.fields, node.children = fields, tuple(children)
        node.symbols = node._free_symbols()
        entry = _Entry(node, _Entry.forget)
        entry.table, entry.fields = cls._alive, fields
        known = cls._alive.setdefault(fields, entry)()  # another thread may have made the node
        if known is None:
            known, cls._alive[fields] = node, entry
        return known

    def _free_symbols(self) -> frozenset[Symbol]:
        found = _NO_SYMBOLS
        for child in self.children:
            if not child.symbols <= found:
                found = found | child.symbols if found else child.symbols
        return found

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), self.fields

    def __bool__(self) -> bool:
        raise TypeError("a term or condition has no truth value; ask a context")

    def __repr__(self) -> str:
        from propriety.terms.printing import show

        return show(self)

    def mentions(self, *symbols: Symbol) -> bool:
        return not self.symbols.isdisjoint(symbols)

    def walk(self) -> Iterator[Node]:
        """Each distinct node within this one, parents first."""
        stack: list[Node] = [self]
        seen = {self}
        while stack:
            node = stack.pop()
            yield node
            for child in reversed(node.children):
                if child not in seen:
                    seen.add(child)
                    stack.append(child)


def _rank(codes: list[int], fields: tuple[Any, ...], children: list[Node]) -> int:
    for field in fields:
        if isinstance(field, Node):
            children.append(field)
            codes.append(field.rank)
        elif type(field) is tuple:
            codes.append(_rank([], field, children))
        elif type(field) is str:
            codes.append(crc32(field.encode()))
        else:
            codes += (2 * field.numerator, field.denominator)  # doubled, as hash(-1) is hash(-2)
    return hash(tuple(codes))


class Term(Node):
    """A real-valued expression. Arithmetic on canonical terms gives canonical terms."""

    __slots__ = ()

    def __add__(self, other: Term | Rational) -> Term:
        return build.add(self, other if isinstance(other, Term) else build.number(other))

    def __sub__(self, other: Term | Rational) -> Term:
        return build.add(self, build.scaled(MINUS_ONE, other) if isinstance(other, Term) else build.number(-other))

    def __rsub__(self, other: Rational) -> Term:
        return build.add(build.number(other), -self)

    def __neg__(self) -> Term:
        return build.scaled(MINUS_ONE, self)

    def __mul__(self, other: Term | Rational) -> Term:
        return build.mul(self, other) if isinstance(other, Term) else build.scaled(build.number(other), self)

    def __truediv__(self, other: Term | Rational) -> Term:
        return build.mul(self, build.power(build.as_term(other), MINUS_ONE))

    def __rtruediv__(self, other: Rational) -> Term:
        return build.scale(other, self**-1)

    def __pow__(self, other: Term | Rational) -> Term:
        return build.power(self, other if isinstance(other, Term) else build.number(other))

    def __radd__(self, other: Rational) -> Term:
        return self + other

    def __rmul__(self, other: Rational) -> Term:
        return self * other

    def __lt__(self, other: Term | Rational) -> Condition:
        return build.compared(self, other, NEGATIVE)

    def __le__(self, other: Term | Rational) -> Condition:
        return build.compared(self, other, NONPOSITIVE)

    def __gt__(self, other: Term | Rational) -> Condition:
        return build.compared(self, other, POSITIVE)

    def __ge__(self, other: Term | Rational) -> Condition:
        return build.compared(self, other, NONNEGATIVE)

    def equals(self, other: Term | Rational) -> Condition:
        return build.compared(self, other, NULL)

    def differs(self, other: Term | Rational) -> Condition:
        return build.compared(self, other, NONZERO)


class Number(Term):
    __slots__ = __match_args__ = ("value",)
    value: Rational

    def __new__(cls, value: Rational) -> Self:
        if type(value) not in (int, Fraction):
            raise TypeError(f"{value!r} is not an exact number")
        return super().__new__(cls, value.numerator if value.denominator == 1 else value)


class Constant(Term):
    """`pi` or `e`. An exponential is a power of `e`."""

    __slots__ = __match_args__ = ("name",)
    name: str


class Symbol(Term):
    """A real or whole-number unknown, or the name of an indexed family of them."""

    __slots__ = __match_args__ = ("name", "integer")
    name: str
    integer: bool

    def __new__(cls, name: str, integer: bool = False) -> Self:
        return super().__new__(cls, name, bool(integer))

    def _free_symbols(self) -> frozenset[Symbol]:
        return frozenset((self,))


class Indexed(Term):
    __slots__ = __match_args__ = ("base", "indices")
    base: Symbol
    indices: tuple[Term, ...]


class Add(Term):
    """In canonical form, a constant term comes last."""

    __slots__ = __match_args__ = ("terms",)
    terms: tuple[Term, ...]


class Mul(Term):
    """In canonical form, a numerical factor comes first."""

    __slots__ = __match_args__ = ("factors",)
    factors: tuple[Term, ...]


class Pow(Term):
    """Defined for a positive base, a zero base with exponent >= 0 (0^0 = 1), or a negative base with whole exponent."""

    __slots__ = __match_args__ = ("base", "exponent")
    base: Term
    exponent: Term


class Call(Term):
    """A function of the kernel's table."""

    __slots__ = __match_args__ = ("name", "arguments")
    name: str
    arguments: tuple[Term, ...]


class Piecewise(Term):
    """The value of the first branch whose condition holds."""

    __slots__ = __match_args__ = ("branches",)
    branches: tuple[tuple[Term, Condition], ...]


class Aggregate(Term):
    """The `Sum`, `Product`, `Max` or `Min` of `body` over the whole numbers lower <= index <= upper with `only`.

    A count is a sum of ones. The bounds are whole numbers. `Max` and `Min` are undefined over no index.
    """

    __slots__ = __match_args__ = ("kind", "body", "index", "lower", "upper", "only")
    kind: str
    body: Term
    index: Symbol
    lower: Term
    upper: Term
    only: Condition

    def _free_symbols(self) -> frozenset[Symbol]:
        return (self.body.symbols | self.only.symbols) - {self.index} | self.lower.symbols | self.upper.symbols


class Named(Term):
    """A use of a `where` abbreviation, such as `w[j]`, with what it stands for. It is never canonical."""

    __slots__ = __match_args__ = ("label", "body")
    label: Term
    body: Term

    def _free_symbols(self) -> frozenset[Symbol]:
        return self.body.symbols


class Condition(Node):
    __slots__ = ()

    def __and__(self, other: Condition) -> Condition:
        return build.all_of((self, other))

    def __or__(self, other: Condition) -> Condition:
        return build.any_of((self, other))

    def __invert__(self) -> Condition:
        return build.negate(self)


class Truth(Condition):
    __slots__ = __match_args__ = ("value",)
    value: bool


class Relation(Condition):
    """The sign of `term` is one of `signs`."""

    __slots__ = __match_args__ = ("term", "signs")
    term: Term
    signs: int


class And(Condition):
    __slots__ = __match_args__ = ("parts",)
    parts: tuple[Condition, ...]


class Or(Condition):
    __slots__ = __match_args__ = ("parts",)
    parts: tuple[Condition, ...]


class Every(Condition):
    """An assumption that holds for all whole values of its indices. It cannot be negated."""

    __slots__ = __match_args__ = ("indices", "condition")
    indices: tuple[Symbol, ...]
    condition: Condition

    def _free_symbols(self) -> frozenset[Symbol]:
        return self.condition.symbols.difference(self.indices)


ZERO, ONE, MINUS_ONE, TWO, HALF = Number(0), Number(1), Number(-1), Number(2), Number(Fraction(1, 2))
E, PI = Constant("e"), Constant("pi")
TRUE, FALSE = Truth(True), Truth(False)

from propriety.terms import build  # noqa: E402  (the operators above need it, and it needs the classes)
