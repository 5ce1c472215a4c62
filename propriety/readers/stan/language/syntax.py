"""The syntax tree of a Stan program. Each node keeps the token at which it is reported."""

from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction

from propriety.errors import Place
from propriety.readers.stan.language.tokens import Token


@dataclass(slots=True, eq=False)
class Node:
    token: Token

    @property
    def place(self) -> Place:
        return self.token.place

    def children(self) -> Iterator["Node"]:
        for name in self.__match_args__:
            value = getattr(self, name)
            if isinstance(value, Node):
                yield value
            elif isinstance(value, tuple):
                yield from (item for item in value if isinstance(item, Node))

    def walk(self) -> Iterator["Node"]:
        """This node and every node below it."""
        pending = [self]
        while pending:
            yield (current := pending.pop())
            pending.extend(current.children())


@dataclass(slots=True, eq=False)
class Expression(Node):
    """A node that has a value."""


@dataclass(slots=True, eq=False)
class Number(Expression):
    value: int | Fraction


@dataclass(slots=True, eq=False)
class Opaque(Expression):
    """A string or an imaginary number: neither has a value that is used."""


@dataclass(slots=True, eq=False)
class Variable(Expression):
    name: str


@dataclass(slots=True, eq=False)
class Call(Expression):
    """A function or an operator. Prefix operators are named `u-` and `!`, and literals `{}`, `[]` and `()`."""

    name: str
    arguments: tuple[Expression, ...]


@dataclass(slots=True, eq=False)
class Ternary(Expression):
    condition: Expression
    then: Expression
    otherwise: Expression


@dataclass(slots=True, eq=False)
class Span(Expression):
    """The subscript `first:last`. With neither end it is the whole dimension."""

    first: Expression | None
    last: Expression | None


@dataclass(slots=True, eq=False)
class Indexed(Expression):
    base: Expression
    subscripts: tuple[Expression, ...]


@dataclass(slots=True, eq=False)
class Projected(Expression):
    base: Expression
    position: int


@dataclass(slots=True, eq=False)
class Type(Node):
    """A declared type. In a function's signature every size is an empty `Span`."""

    name: str
    array: tuple[Expression, ...] = ()
    sizes: tuple[Expression, ...] = ()
    lower: Expression | None = None
    upper: Expression | None = None
    offset: Expression | None = None
    multiplier: Expression | None = None
    members: tuple["Type", ...] = ()


@dataclass(slots=True, eq=False)
class Statement(Node):
    """A node that is run."""


@dataclass(slots=True, eq=False)
class Declaration(Statement):
    type: Type
    name: str
    value: Expression | None = None


@dataclass(slots=True, eq=False)
class Assignment(Statement):
    """`target = value`. A compound assignment is written out in `value`."""

    target: Expression
    value: Expression


@dataclass(slots=True, eq=False)
class Increment(Statement):
    """`target +=`, and `jacobian +=`, which adds to the target too."""

    value: Expression


@dataclass(slots=True, eq=False)
class Tilde(Statement):
    distribution: str
    arguments: tuple[Expression, ...]  # The outcome comes first.
    lower: Expression | None = None
    upper: Expression | None = None


@dataclass(slots=True, eq=False)
class Perform(Statement):
    """A call that is made for its effect."""

    call: Call


@dataclass(slots=True, eq=False)
class Conditional(Statement):
    condition: Expression
    then: Statement
    otherwise: Statement | None


@dataclass(slots=True, eq=False)
class While(Statement):
    condition: Expression
    body: Statement


@dataclass(slots=True, eq=False)
class For(Statement):
    name: str
    over: Expression  # A `Span`, or a container.
    body: Statement


@dataclass(slots=True, eq=False)
class Jump(Statement):
    """`break`, `continue` or `return`, as the token says."""

    value: Expression | None


@dataclass(slots=True, eq=False)
class Block(Statement):
    statements: tuple[Statement, ...]


@dataclass(slots=True, eq=False)
class Function(Statement):
    result: Type
    name: str
    arguments: tuple[Declaration, ...]
    body: Statement | None  # None where the function is only declared.


@dataclass(frozen=True)
class Program:
    """The blocks that bear on the density. Generated quantities are parsed and then dropped."""

    functions: tuple[Function, ...]
    data: tuple[Declaration, ...]
    transformed_data: tuple[Statement, ...]
    parameters: tuple[Declaration, ...]
    transformed_parameters: tuple[Statement, ...]
    model: tuple[Statement, ...]
