"""From tokens to the syntax tree, by the LALR grammar in grammar.lark."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import cache
from typing import Any

from lark import Lark, Transformer, UnexpectedToken, v_args

from propriety.errors import InputError, Place
from propriety.readers.data.decimals import exact_decimal
from propriety.readers.stan.language import syntax as ast
from propriety.readers.stan.language.source import Source
from propriety.readers.stan.language.structure import program_of
from propriety.readers.stan.language.tokens import Token, tokenize
from propriety.readers.tables import lalr_parser

_LEVELS = ("||", "&&", "== !=", "< <= > >=", "+ -", "* / % .* ./", "%/% \\")
_PRECEDENCE = {operator: level for level, operators in enumerate(_LEVELS) for operator in operators.split()}
_CONTAINER_SIZES = {"int": 0, "real": 0, "complex": 0, "matrix": 2, "complex_matrix": 2, "sum_to_zero_matrix": 2}
_CONTAINER_SIZES |= {"column_stochastic_matrix": 2, "row_stochastic_matrix": 2}

Subscripts = tuple[ast.Expression | None, ...]


def parse(source: Source) -> ast.Program:
    tokens = tokenize(source)
    if not tokens:
        raise InputError("the Stan program is empty", Place(source.name))
    parser = _parser().parse_interactive("")
    try:
        for token in tokens:
            parser.feed_token(token)  # type: ignore[arg-type]
    except UnexpectedToken as error:
        raise _unexpected(token, tokens, error.expected) from None
    try:
        blocks = parser.feed_eof()  # type: ignore[no-untyped-call]
    except UnexpectedToken:
        raise InputError("the program ends too early", tokens[-1].place, "A closing `}` may be missing.") from None
    return program_of(blocks)


@cache
def _parser() -> Lark:
    return lalr_parser(__file__, _Builder())


def _unexpected(token: Token, tokens: Sequence[Token], expected: Iterable[str]) -> InputError:
    previous = tokens[max(0, next(i for i, other in enumerate(tokens) if other is token) - 1)]
    if "_SEMICOLON" in expected and (previous.line != token.line or token.value == "}"):
        return InputError(f"expected `;` after `{previous.value}`", previous.place)
    return InputError(f"unexpected `{token.value}`", token.place)


def _flatten(statements: Iterable[Any]) -> tuple[ast.Statement, ...]:
    """One declaration may declare several names, and then comes as a list."""
    return tuple(item for entry in statements for item in (entry if isinstance(entry, list) else [entry]))


def _body(statement: Any) -> ast.Statement:
    return ast.Block(statement[0].token, tuple(statement)) if isinstance(statement, list) else statement


def _sizes(subscripts: Subscripts, token: Token) -> tuple[ast.Expression, ...]:
    sizes = tuple(size for size in subscripts if size and not isinstance(size, ast.Span))
    if len(sizes) != len(subscripts):
        raise InputError(f"a size is missing in the declaration of `{token.value}`", token.place)
    return sizes


def _sized(declared: ast.Type, name: Token) -> ast.Type:
    counts = (1, 2) if declared.name == "cholesky_factor_cov" else (_CONTAINER_SIZES.get(declared.name, 1),)
    if declared.name == "void" or (not declared.members and len(_sizes(declared.sizes, name)) not in counts):
        raise InputError(f"`{name.value}` is not declared with the sizes that `{declared.name}` takes", name.place)
    _sizes(declared.array, name)
    return replace(declared, members=tuple(_sized(member, name) for member in declared.members))


def _unsized(declared: ast.Type) -> ast.Type:
    """In an old signature `vector[]` is an array of vectors."""
    return replace(declared, array=declared.array + declared.sizes, sizes=())


def _filled(subscripts: Subscripts | None, token: Token) -> tuple[ast.Expression, ...]:
    return tuple(subscript or ast.Span(token, None, None) for subscript in subscripts or ())


@v_args(inline=True)
class _Builder(Transformer[Any, Any]):
    """One method for each rule of the grammar."""

    def start(self, *blocks: Any) -> Any:
        return blocks

    def program_block(self, *parts: Any) -> Any:
        brace = next(i for i, part in enumerate(parts) if part.value == "{")
        return parts[:brace], _flatten(parts[brace + 1 :])

    def declaration(self, declared: ast.Type, *declarators: Any) -> list[ast.Declaration]:
        return [
            ast.Declaration(
                name, _sized(replace(declared, array=_filled(old, name) + declared.array), name), name.value, value
            )
            for name, old, _, value in declarators
        ]

    def function(self, result: ast.Type, name: Token, *parts: Any) -> ast.Function:
        body = _body(parts[-1])
        arguments = tuple(part for part in parts[:-1] if part)
        return ast.Function(name, _unsized(result), name.value, arguments, None if body.token.value == ";" else body)

    def argument(self, declared: ast.Type, name: Token) -> ast.Declaration:
        return ast.Declaration(name, _unsized(declared), name.value)

    def assignment(self, target: ast.Expression, operator: Token, value: ast.Expression) -> ast.Statement:
        if isinstance(target, ast.Variable) and target.token.accumulates and operator.value == "+=":
            return ast.Increment(target.token, value)
        if operator.value != "=":
            value = ast.Call(operator, operator.value[:-1], (target, value))
        return ast.Assignment(operator, target, value)

    def tilde(self, outcome: ast.Expression, name: Token, arguments: Any, truncation: Any) -> ast.Tilde:
        return ast.Tilde(name, name.value, (outcome, *(arguments or ())), *(truncation or ()))

    def truncation(self, name: Token, bounds: Subscripts) -> Subscripts:
        if name.value != "T" or len(bounds) != 2 or any(isinstance(bound, ast.Span) for bound in bounds):
            raise InputError("expected `;`, or a truncation `T[lower, upper]`", name.place)
        return bounds

    def expression_statement(self, call: ast.Expression) -> ast.Statement:
        if not isinstance(call, ast.Call) or call.token.type != "NAME":
            raise InputError("this expression is not a statement", call.place)
        if call.name == "increment_log_prob" and len(call.arguments) == 1:
            return ast.Increment(call.token, call.arguments[0])
        return ast.Perform(call.token, call)

    def conditional(self, token: Token, condition: ast.Expression, then: Any, otherwise: Any) -> ast.Conditional:
        return ast.Conditional(token, condition, _body(then), otherwise and _body(otherwise))

    def while_loop(self, token: Token, condition: ast.Expression, body: Any) -> ast.While:
        return ast.While(token, condition, _body(body))

    def for_loop(self, token: Token, name: Token, over: ast.Expression | None, body: Any) -> ast.For:
        if over is None or (isinstance(over, ast.Span) and not (over.first and over.last)):
            raise InputError("a loop needs both of its ends, as in `1:N`", token.place)
        return ast.For(token, name.value, over, _body(body))

    def profile(self, name: Token, body: Any) -> ast.Statement:
        return _body(body)

    def jump(self, token: Token, value: ast.Expression | None) -> ast.Jump:
        return ast.Jump(token, value)

    def block(self, token: Token, *statements: Any) -> ast.Block:
        return ast.Block(token, _flatten(statements))

    empty = block

    def array_type(self, sizes: Subscripts, element: ast.Type) -> ast.Type:
        return replace(element, array=_filled(sizes, element.token))

    def element_type(self, token: Token, constraints: Any, sizes: Subscripts | None) -> ast.Type:
        return ast.Type(token, token.value, (), _filled(sizes, token), **(constraints or {}))

    def tuple_type(self, token: Token, *members: ast.Type) -> ast.Type:
        return ast.Type(token, "tuple", members=members)

    def constraints(self, *parts: Any) -> dict[str, ast.Expression]:
        names = [name.value for name in parts[1:-1:3]]
        if sorted(names) not in (
            ["lower"],
            ["upper"],
            ["lower", "upper"],
            ["offset"],
            ["multiplier"],
            ["multiplier", "offset"],
        ):
            raise InputError("expected `lower` and `upper`, or `offset` and `multiplier`", parts[1].place)
        return dict(zip(names, parts[3::3], strict=True))

    def ternary(self, condition: Any, then: Any, colon: Token, otherwise: Any) -> ast.Ternary:
        return ast.Ternary(colon, condition, then, otherwise)

    def arithmetic(self, first: ast.Expression, *rest: Any) -> ast.Expression:
        """Folds a chain of left-associative operators."""
        operands = [first]
        operators: list[Token] = []

        def fold(level: int) -> None:
            while operators and _PRECEDENCE[operators[-1].value] >= level:
                operator = operators.pop()
                operands[-2:] = [ast.Call(operator, operator.value, tuple(operands[-2:]))]

        for operator, operand in zip(rest[::2], rest[1::2], strict=True):
            fold(_PRECEDENCE[operator.value])
            operators.append(operator)
            operands.append(operand)
        fold(0)
        return operands[0]

    logical = arithmetic

    def power(self, base: ast.Expression, operator: Token, exponent: ast.Expression) -> ast.Call:
        return ast.Call(operator, operator.value, (base, exponent))

    def prefix(self, operator: Token, operand: ast.Expression) -> ast.Expression:
        if operator.value == "+":
            return operand
        return ast.Call(operator, "u-" if operator.value == "-" else "!", (operand,))

    def variable(self, name: Token) -> ast.Variable:
        return ast.Variable(name, name.value)

    def number(self, token: Token) -> ast.Expression:
        text = token.value.replace("_", "")
        if text.endswith("i"):
            return ast.Opaque(token)
        value: Fraction = exact_decimal(text, token.place)
        if text.isdecimal() and value >= 2**31:
            raise InputError("this is past the limit of Stan's integers", token.place, "Write it with `.0` at its end.")
        return ast.Number(token, int(value) if text.isdecimal() else value)

    def string(self, token: Token) -> ast.Opaque:
        return ast.Opaque(token)

    def call(self, name: Token, arguments: Any) -> ast.Call:
        return ast.Call(name, name.value, arguments or ())

    def density_call(self, name: Token, outcome: ast.Expression, arguments: Any) -> ast.Call:
        return ast.Call(name, name.value, (outcome, *(arguments or ())))

    def tuple_literal(self, *members: ast.Expression) -> ast.Call:
        return ast.Call(members[0].token, "()", members)

    def array_literal(self, token: Token, items: Any) -> ast.Call:
        return ast.Call(token, "{}", items)

    def row_literal(self, token: Token, items: Any) -> ast.Call:
        return ast.Call(token, "[]", items or ())

    def indexed(self, base: ast.Expression, subscripts: Subscripts) -> ast.Indexed:
        return ast.Indexed(base.token, base, _filled(subscripts, base.token))

    def transposed(self, base: ast.Expression, token: Token) -> ast.Call:
        return ast.Call(token, "transpose", (base,))

    def projected(self, base: ast.Expression, token: Token) -> ast.Projected:
        return ast.Projected(token, base, int(token.value[1:10]))

    def expressions(self, *items: Any) -> tuple[Any, ...]:
        return items

    declarator = expressions

    def subscripts(self, bracket: Token, *items: ast.Expression | None) -> Subscripts:
        return items

    def span(self, first: Any, colon: Token, last: Any) -> ast.Span:
        return ast.Span(colon, first, last)

    def blank(self) -> None:
        return None
