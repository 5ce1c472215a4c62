"""The blocks of a program, and the rules on what may stand where that need no types."""

from collections.abc import Iterable, Sequence
from typing import TypeVar

from propriety.errors import InputError
from propriety.readers.stan.language import syntax as ast
from propriety.readers.stan.language.tokens import Token

MAX_NESTING = 500

_BLOCKS = (
    "functions", "data", "transformed data", "parameters", "transformed parameters", "model", "generated quantities",
)  # fmt: skip
_PLAIN_TYPES = ("void", "int", "real", "complex", "vector", "row_vector", "matrix", "tuple")
_PROBABILITIES = ("_lpdf", "_lpmf", "_lcdf", "_lccdf")

# For each statement or suffix of a call, the blocks and the suffixes of the functions in which it may stand.
_HOMES = {
    "~": ("model", "_lp"),
    "target +=": ("model", "_lp"),
    "jacobian +=": ("transformed parameters", "_jacobian"),
    "_lp": ("transformed parameters", "model", "_lp"),
    "_rng": ("transformed data", "generated quantities", "_rng"),
    "_lupdf": ("model", "_lpdf", "_lpmf", "_lp"),
    "_lupmf": ("model", "_lpdf", "_lpmf", "_lp"),
}

Kind = TypeVar("Kind", bound=ast.Statement)


def program_of(blocks: Iterable[tuple[Sequence[Token], tuple[ast.Statement, ...]]]) -> ast.Program:
    found: dict[str, tuple[ast.Statement, ...]] = {}
    for words, statements in blocks:
        name = " ".join(word.value for word in words)
        if name not in _BLOCKS[max((_BLOCKS.index(earlier) + 1 for earlier in found), default=0) :]:
            fault = "is repeated or out of order" if name in _BLOCKS else "is not a block of a Stan program"
            raise InputError(f"`{name}` {fault}", words[0].place, f"The blocks are, in order: {', '.join(_BLOCKS)}.")
        found[name] = statements
        for statement in statements:
            _check_statement(statement, name)
    functions, data, transformed_data, parameters, transformed, model, _ = (found.get(name, ()) for name in _BLOCKS)
    inputs, unknowns = _only(ast.Declaration, data), _only(ast.Declaration, parameters)
    for declaration in (*inputs, *unknowns):
        if declaration.value:
            raise InputError(f"`{declaration.name}` cannot be given a value in this block", declaration.place)
    for statement in (*unknowns, *transformed):
        if isinstance(statement, ast.Declaration) and statement.type.name == "int":
            raise InputError(f"the parameter `{statement.name}` cannot be an `int`", statement.place)
    return ast.Program(_only(ast.Function, functions), inputs, transformed_data, unknowns, transformed, model)


def _only(kind: type[Kind], statements: Iterable[ast.Statement]) -> tuple[Kind, ...]:
    for statement in statements:
        if not isinstance(statement, kind) and statement.token.value != ";":
            raise InputError(f"this block holds only {kind.__name__.lower()}s", statement.place)
    return tuple(statement for statement in statements if isinstance(statement, kind))


def _is_constrained(declared: ast.Type) -> bool:
    plain = declared.name.removeprefix("complex_") in _PLAIN_TYPES
    return not plain or any((declared.lower, declared.upper, declared.offset, declared.multiplier))


def _suffix(name: str) -> str:
    return name[name.rfind("_") :]


def _check_statement(root: ast.Statement, block: str) -> None:
    home = _suffix(root.name) if isinstance(root, ast.Function) else block
    pending: list[tuple[ast.Node, int, bool]] = [(root, 1, False)]
    while pending:
        node, depth, in_loop = pending.pop()
        if depth > MAX_NESTING:
            raise InputError(f"the program is nested deeper than the limit of {MAX_NESTING} levels", node.place)
        match node:
            case ast.Function() if block != "functions" or node is not root:
                raise InputError("a function can be defined only in the functions block", node.place)
            case ast.Function():
                _check_signature(node)
            case ast.Declaration() if (block == "model" or node is not root) and _is_constrained(node.type):
                raise InputError(f"the local variable `{node.name}` cannot have a constraint", node.place)
            case ast.Jump() if not (block == "functions" if node.token.value == "return" else in_loop):
                raise InputError(f"`{node.token.value}` is not allowed here", node.place)
            case ast.Tilde():
                _check_home(node, "~", "~", home)
            case ast.Increment():
                written = "jacobian +=" if node.token.value == "jacobian" else "target +="
                _check_home(node, written, written, home)
            case ast.Call():
                _check_home(node, node.name, _suffix(node.name), home)
        pending.extend(
            (child, depth + 1, in_loop or isinstance(node, ast.For | ast.While)) for child in node.children()
        )


def _check_home(node: ast.Node, written: str, key: str, home: str) -> None:
    if key in _HOMES and home not in _HOMES[key]:
        blocks = " or ".join(name for name in _HOMES[key] if name in _BLOCKS)
        suffixes = " or ".join(f"`{name}`" for name in _HOMES[key] if name not in _BLOCKS)
        raise InputError(f"`{written}` is allowed only in the {blocks} block and in {suffixes} functions", node.place)


def _check_signature(function: ast.Function) -> None:
    suffix, result = _suffix(function.name), function.result
    for declared in (result, *(argument.type for argument in function.arguments)):
        if _is_constrained(declared) or not all(isinstance(size, ast.Span) for size in declared.array):
            raise InputError("a type in a function's signature has no sizes and no constraints", declared.place)
    if suffix in ("_lupdf", "_lupmf"):
        raise InputError(f"`{function.name}` comes with the `{suffix.replace('u', '')}` function", function.place)
    if suffix in _PROBABILITIES and (result.name != "real" or result.array or not function.arguments):
        raise InputError(f"a `{suffix}` function takes a variate and returns a `real`", function.place)
    if suffix in ("_lpdf", "_lpmf"):
        variate = function.arguments[0].type.name
        if variate != "tuple" and (variate == "int") != (suffix == "_lpmf"):
            raise InputError("an `_lpmf` function takes integers first, and an `_lpdf` function reals", function.place)
