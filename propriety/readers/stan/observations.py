"""Whether some densities of a program each have a datum of their own, which nothing else uses."""

import re
from collections import Counter
from collections.abc import Container, Iterable, Iterator
from typing import Any

import numpy as np

from propriety.model.graph import Node, is_op
from propriety.readers.stan import StanPosterior
from propriety.readers.stan.compiler.overloads import OF_SHAPE
from propriety.readers.stan.language import syntax as ast
from propriety.readers.stan.language.parser import parse
from propriety.readers.stan.library.signatures import SIGNATURES

_DENSITY = re.compile(r"(\w+)_(?:lpdf|lupdf|log)")


def _family(node: ast.Node) -> str | None:
    """The distribution whose density the node takes."""
    if isinstance(node, ast.Call) and node.name not in SIGNATURES and (match := _DENSITY.fullmatch(node.name)):
        return match[1]
    return node.distribution if isinstance(node, ast.Tilde) else None


def _first_arguments(calls: Iterable[ast.Node], loops: set[str]) -> Iterator[str]:
    """The variables that these calls are given first, whole or at the counters of loops."""
    for call in calls:
        if isinstance(call, ast.Tilde | ast.Call) and call.arguments:
            first = call.arguments[0]
            while isinstance(first, ast.Indexed) and all(getattr(i, "name", "") in loops for i in first.subscripts):
                first = first.base
            if isinstance(first, ast.Variable):
                yield first.name


def _outcomes_only(code: Iterable[ast.Node], doubtful: Container[str | None]) -> set[str]:
    """The variables that one statement gives a density, of no `doubtful` family, and that no other expression reads."""
    nodes = [node for part in code for node in part.walk()]
    loops = {node.name for node in nodes if isinstance(node, ast.For)}
    uses = Counter(node.name for node in nodes if isinstance(node, ast.Variable))
    uses -= Counter(_first_arguments((node for node in nodes if getattr(node, "name", "") in OF_SHAPE), loops))
    statements: Counter[str] = Counter()
    for statement in nodes:
        if isinstance(statement, ast.Tilde | ast.Increment | ast.Assignment | ast.Declaration | ast.Jump):
            outcomes = list(_first_arguments((n for n in statement.walk() if _family(n) not in doubtful), loops))
            uses -= Counter(outcomes)
            statements.update(set(outcomes))
    return {name for name, count in statements.items() if count == 1 and not uses[name]}


def _free_data(program: ast.Program) -> Iterator[str]:
    """A density of the program's own may use its variate in any way, so its body is held to the same rule."""
    own = [(match[1], f) for f in program.functions if (match := _DENSITY.fullmatch(f.name))]
    families = {None, *(family for family, _ in own)}
    doubtful = {None} | {
        family
        for family, function in own
        if not (function.body and function.arguments)
        or function.arguments[0].name not in _outcomes_only([function.body], families)
    }
    code = (*program.data, *program.transformed_data, *program.parameters, *program.transformed_parameters)
    outcomes = _outcomes_only((*code, *program.model), doubtful)
    return (d.name for d in program.data if d.type.name != "int" and d.name in outcomes)


def _entries(variate: Any) -> Iterator[object]:
    if is_op(variate, "vector") or is_op(variate, "matrix"):
        yield from (entry for part in variate.args for entry in _entries(part))
    elif is_op(variate, "symbol"):
        yield getattr(variate.args[0], "base", variate.args[0]).name
    else:
        yield variate if isinstance(variate, Node) else float(variate)


def are_separate_data(stan: StanPosterior, variates: Iterable[Any]) -> bool:
    """Whether these variates are the entries, once each, of data that can be changed with nothing else changing."""
    supplied = stan.data.to_json()
    free: Counter[object] = Counter()
    for name in _free_data(parse(stan.source)):
        free.update(np.asarray(supplied[name], dtype=float).ravel().tolist() if name in supplied else [name])
    return Counter(entry for variate in variates for entry in _entries(variate)) == free
