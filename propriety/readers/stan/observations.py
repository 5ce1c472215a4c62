"""Whether some densities of a program each have a datum of their own, which nothing else uses."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from propriety.model.graph import Node, is_op
from propriety.readers.stan import StanPosterior
from propriety.readers.stan.language import syntax as ast
from propriety.readers.stan.language.parser import parse

_DENSITIES = re.compile(r"~|\w+_(lpdf|lupdf|log)")
_SHAPES = re.compile("size|rows|cols|dims|num_elements")


def _first_arguments(nodes: Iterable[ast.Node], loops: set[str], functions: re.Pattern[str]) -> Iterator[str]:
    """The variables that these functions are given first, whole or at the counters of loops."""
    for node in nodes:
        if (
            isinstance(node, ast.Tilde | ast.Call)
            and functions.fullmatch(getattr(node, "name", "~"))
            and node.arguments
        ):
            first = node.arguments[0]
            while isinstance(first, ast.Indexed) and all(getattr(i, "name", "") in loops for i in first.subscripts):
                first = first.base
            if isinstance(first, ast.Variable):
                yield first.name


def _outcomes_only(program: ast.Program) -> Iterator[str]:
    """The real data that one statement gives a density, and that no other expression reads."""
    blocks = (program.data, program.transformed_data, program.parameters, program.transformed_parameters, program.model)
    nodes = [node for block in blocks for statement in block for node in statement.walk()]
    loops = {node.name for node in nodes if isinstance(node, ast.For)}
    uses = Counter(node.name for node in nodes if isinstance(node, ast.Variable))
    uses -= Counter(_first_arguments(nodes, loops, _SHAPES))
    statements: Counter[str] = Counter()
    for statement in nodes:
        if isinstance(statement, ast.Tilde | ast.Increment | ast.Assignment | ast.Declaration):
            outcomes = list(_first_arguments(statement.walk(), loops, _DENSITIES))
            uses -= Counter(outcomes)
            statements.update(set(outcomes))
    return (d.name for d in program.data if d.type.name != "int" and statements[d.name] == 1 and not uses[d.name])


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
    for name in _outcomes_only(parse(stan.source)):
        free.update(np.asarray(supplied[name], dtype=float).ravel().tolist() if name in supplied else [name])
    return Counter(entry for variate in variates for entry in _entries(variate)) == free
