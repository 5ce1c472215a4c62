"""Expressions, checked for types and compiled to functions of a frame."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from propriety.errors import InputError
from propriety.model.graph import Node, dot, node, vector
from propriety.readers.stan.compiler.overloads import bound, resolve, unresolved, use_of
from propriety.readers.stan.compiler.scope import Compiled, Evaluator, Frame, Scope
from propriety.readers.stan.language import syntax as ast
from propriety.readers.stan.library.signatures import SIGNATURES, Use
from propriety.readers.stan.runtime.branches import either
from propriety.readers.stan.runtime.conditions import truth
from propriety.readers.stan.runtime.kinds import INT, INTS, REAL, REALS, ROW, VECTOR, VOID, Kind
from propriety.readers.stan.runtime.run import Run
from propriety.readers.stan.runtime.values import (
    GENERAL_INDEX,
    UNSUPPORTED_TYPE,
    Fault,
    NotUnderstood,
    Plate,
    Unshaped,
    Value,
    array_of,
    datum,
    entries,
    same_shape,
    select,
)


def compile_expression(expression: ast.Expression, scope: Scope) -> Compiled:
    """Subscripts are looked at more than once, which would cost exponential time if they were compiled each time."""
    if expression not in scope.compiled:
        scope.compiled[expression] = _compile(expression, scope)
    return scope.compiled[expression]


def _compile(expression: ast.Expression, scope: Scope) -> Compiled:
    match expression:
        case ast.Number(_, value):
            constant = value.numerator if value.denominator == 1 else value
            return Compiled(INT if type(value) is int else REAL, lambda frame: constant)
        case ast.Variable():
            return _variable(expression, scope)
        case ast.Indexed():
            return _indexed(expression, scope)
        case ast.Ternary():
            return _ternary(expression, scope)
        case ast.Call(_, "&&" | "||"):
            return _connective(expression, scope)
        case ast.Call():
            if (compiled := compile_call(expression, scope)).kind == VOID:
                raise InputError(f"`{expression.name}` returns no value", expression.place)
            return compiled
    raise NotUnderstood("tuples, complex numbers and strings are not supported")


def compile_as(kind: Kind, expression: ast.Expression, scope: Scope) -> Evaluator:
    compiled = compile_expression(expression, scope)
    if kind.base == "other":
        raise NotUnderstood(UNSUPPORTED_TYPE)
    if not kind.accepts(compiled.kind):
        raise InputError(f"expected a value of type `{kind}`, and this has type `{compiled.kind}`", expression.place)
    return compiled.evaluate


def _variable(variable: ast.Variable, scope: Scope, indexed: bool = False) -> Compiled:
    if variable.name not in scope.names and (variable.name in scope.functions or variable.name == "lp__"):
        raise NotUnderstood(f"`{variable.name}` is used as a value")
    position, kind, _ = scope.find(variable)
    if kind.base == "other":
        raise NotUnderstood(UNSUPPORTED_TYPE)
    if not kind.rank:
        return Compiled(kind, lambda frame: frame[position])

    def container(frame: Frame) -> Value:
        if type(value := frame[position]) is Unshaped:
            raise NotUnderstood(value.reason)
        return value if indexed else scope.run.outside_loop(value)

    return Compiled(kind, container)


def flattened(expression: ast.Indexed, scope: Scope) -> tuple[ast.Expression, tuple[ast.Expression, ...]]:
    """`x[i][j]` as `x[i, j]`, where `i` is a single index."""
    inner = expression.base
    if isinstance(inner, ast.Indexed) and all(_subscript(part, scope)[0] for part in inner.subscripts):
        return flattened(ast.Indexed(expression.token, inner.base, inner.subscripts + expression.subscripts), scope)
    return inner, expression.subscripts


def _subscript(subscript: ast.Expression, scope: Scope) -> tuple[bool, Evaluator]:
    """Whether it is a single index, and its value in the form that `subscript_key` takes."""
    if isinstance(subscript, ast.Span):
        first, last = (
            compile_as(INT, end, scope) if end else lambda frame: None for end in (subscript.first, subscript.last)
        )
        return False, lambda frame: (first(frame), last(frame))
    kind, evaluate = compile_expression(subscript, scope)
    if kind not in (INT, INTS):
        raise InputError(f"an index must be an `int` or an array of them, not `{kind}`", subscript.place)
    return kind == INT, evaluate


def compile_subscripts(kind: Kind, subscripts: Sequence[ast.Expression], scope: Scope) -> tuple[Kind, list[Evaluator]]:
    if len(subscripts) > kind.rank:
        raise InputError(f"too many indices for a value of type `{kind}`", subscripts[-1].place)
    compiled = [_subscript(subscript, scope) for subscript in subscripts]
    return kind.indexed([single for single, _ in compiled]), [evaluate for _, evaluate in compiled]


def covers(run: Run, plate: Plate, subscript: Value) -> bool:
    """Whether the subscript is the index of a loop over exactly this container."""
    return subscript is GENERAL_INDEX and run.plate_size is plate.size


def _indexed(expression: ast.Indexed, scope: Scope) -> Compiled:
    base_expression, subscripts = flattened(expression, scope)
    if isinstance(base_expression, ast.Variable):
        base_kind, base = _variable(base_expression, scope, indexed=True)
    else:
        base_kind, base = compile_expression(base_expression, scope)
    kind, indices = compile_subscripts(base_kind, subscripts, scope)
    run, first, last = scope.run, indices[0], indices[-1]

    def general(frame: Frame) -> Value:
        container = base(frame)
        return part(container, [index(frame) for index in indices])

    def part(container: Value, values: list[Value]) -> Value:
        if type(container) is Plate and covers(run, container, values[0]):
            return container.entry
        return select(container, values)

    # These two do what `general` does, faster: most of a run is spent in them.
    def of_line(frame: Frame) -> Value:
        line, i = base(frame), first(frame)
        if type(i) is int and type(line) is np.ndarray and 0 < i <= len(line):
            return line[i - 1] if line.dtype.char == "O" else datum(line.item(i - 1))
        return part(line, [i])

    def of_grid(frame: Frame) -> Value:
        grid, i, j = base(frame), first(frame), last(frame)
        if type(i) is int and type(j) is int and 0 < i <= len(grid) and 0 < j <= grid.shape[1]:
            return grid[i - 1, j - 1] if grid.dtype.char == "O" else datum(grid.item(i - 1, j - 1))
        return part(grid, [i, j])

    return Compiled(kind, general if kind.rank or len(indices) > 2 else (of_line, of_grid)[len(indices) - 1])


def _ternary(expression: ast.Ternary, scope: Scope) -> Compiled:
    condition = compile_as(REAL, expression.condition, scope)
    then, otherwise = compile_expression(expression.then, scope), compile_expression(expression.otherwise, scope)
    kind = then.kind if then.kind.accepts(otherwise.kind) else otherwise.kind
    if not kind.accepts(then.kind):
        raise InputError(f"the branches have the types `{then.kind}` and `{otherwise.kind}`", expression.place)
    return Compiled(kind, _choice(scope.run, condition, then.evaluate, otherwise.evaluate))


def _choice(run: Run, condition: Evaluator, then: Evaluator, otherwise: Evaluator) -> Evaluator:
    def evaluate(frame: Frame) -> Value:
        value = condition(frame)
        if type(value) is Node:
            return either(run, truth(value), partial(then, frame), partial(otherwise, frame))
        return then(frame) if value else otherwise(frame)

    return evaluate


def _connective(call: ast.Call, scope: Scope) -> Compiled:
    """The right operand is evaluated only where the left does not settle the result."""
    left, right = (compile_as(REAL, operand, scope) for operand in call.arguments)
    branches: tuple[Evaluator, Evaluator] = (lambda frame: truth(right(frame)), lambda frame: int(call.name == "||"))
    return Compiled(INT, _choice(scope.run, left, *(branches if call.name == "&&" else branches[::-1])))


def compile_call(call: ast.Call, scope: Scope) -> Compiled:
    name = call.name
    built_in = name not in scope.functions
    if built_in and name in ("reduce_sum", "reduce_sum_static") and len(call.arguments) >= 3:
        return _reduce_sum(call, scope)
    if built_in and name == "map_rect" and len(call.arguments) == 5:
        return _map_rect(call, scope)
    if name not in SIGNATURES and any(
        isinstance(a, ast.Variable) and a.name in scope.functions and a.name not in scope.names for a in call.arguments
    ):
        raise NotUnderstood(f"`{name}` is not supported")
    arguments = [compile_expression(argument, scope) for argument in call.arguments]
    kinds = [argument.kind for argument in arguments]
    try:
        function = resolve(name, kinds, scope, use_of(call.arguments, scope) if "_lup" in name else Use())
        if function is None:
            raise unresolved(name, kinds, scope)
    except Fault as fault:
        raise InputError(str(fault), call.place) from None
    evaluators = [argument.evaluate for argument in arguments]
    on_containers = built_in and any(kind.rank for kind in (function.result, *kinds))
    applied = _applied(
        bound(function, name, scope.run) if function.stateful or on_containers else function.function, evaluators
    )
    if built_in and name in ("*", "dot_product") and set(kinds) <= {ROW, VECTOR} and function.result == REAL:
        applied = _row_product(call, evaluators, applied, scope)
    if function.result == INT and REAL in kinds:
        return Compiled(INT, _applied(scope.run.decided, [applied]))
    return Compiled(function.result, applied)


def _applied(function: Callable[..., Value], arguments: Sequence[Evaluator]) -> Evaluator:
    if len(arguments) == 1:
        (only,) = arguments
        return lambda frame: function(only(frame))
    if len(arguments) == 2:
        left, right = arguments
        return lambda frame: function(left(frame), right(frame))
    return lambda frame: function(*[argument(frame) for argument in arguments])


def _reduce_sum(call: ast.Call, scope: Scope) -> Compiled:
    """Stan may cut the array in any way, so a valid program gives the same sum for one slice. An empty one has none."""
    function, sliced, _, *shared = call.arguments
    if not isinstance(function, ast.Variable):
        raise InputError("expected the name of a function", function.place)
    size = ast.Call(call.token, "size", (sliced,))
    one_slice = ast.Call(call.token, function.name, (sliced, ast.Number(call.token, 1), size, *shared))
    count, total = compile_as(INT, size, scope), compile_as(REAL, one_slice, scope)
    return Compiled(REAL, lambda frame: 0 if count(frame) == 0 else total(frame))


def _map_rect(call: ast.Call, scope: Scope) -> Compiled:
    named, *arguments = call.arguments
    function = isinstance(named, ast.Variable) and resolve(named.name, (VECTOR, VECTOR, REALS, INTS), scope, Use())
    if not function or function.result != VECTOR:
        raise InputError("expected a function from two vectors and two arrays to a vector", named.place)
    kinds = (VECTOR, Kind("vector", 1), Kind("real", 2), Kind("int", 2))

    def mapped(shared: Value, *jobs: Value) -> Value:
        same_shape(*(job.shape[:1] for job in jobs))
        return array_of(
            [entry for job in zip(*jobs, strict=True) for entry in entries(function.function(shared, *job))]
        )

    return Compiled(VECTOR, _applied(mapped, [compile_as(*pair, scope) for pair in zip(kinds, arguments, strict=True)]))


def _row_product(call: ast.Call, operands: Sequence[Evaluator], general: Evaluator, scope: Scope) -> Evaluator:
    """`X[n] * beta` as one node that points into the data, however wide the row is."""
    for operand, other in zip(call.arguments, operands[::-1], strict=True):
        match operand:
            case ast.Indexed(_, ast.Variable() as matrix, [index] | [index, ast.Span(_, None, None)]) | ast.Call(
                _, "row", [ast.Variable() as matrix, index]
            ) if scope.find(matrix).kind.rank == 2 and _subscript(index, scope)[0]:
                return partial(
                    _table_row, scope.run, scope.find(matrix).position, _subscript(index, scope)[1], other, general
                )
    return general


def _table_row(run: Run, position: int, index: Evaluator, other: Evaluator, general: Evaluator, frame: Frame) -> Value:
    if (table := run.table(frame[position])) is None:
        return general(frame)
    row, line = select(table.values, [i := index(frame)]), entries(other(frame))
    if len(line) != len(row):
        raise Fault(f"the sizes [{len(row)}] and [{len(line)}] do not match")
    if Node in map(type, line):
        return node("row_dot", table, i - 1, vector(line))
    return dot(entries(row), line)
