"""The program's own functions."""

from collections.abc import Callable, Sequence

from propriety.errors import InputError
from propriety.model.graph import UNDEFINED
from propriety.readers.stan.compiler.scope import Scope, UserFunction
from propriety.readers.stan.compiler.statements import compile_statement
from propriety.readers.stan.language import syntax as ast
from propriety.readers.stan.runtime.kinds import VOID, Kind
from propriety.readers.stan.runtime.values import Fault, Value

MAX_CALL_DEPTH = 200
CALL_STEPS = 10


def _always_leaves(statement: ast.Statement | None) -> bool:
    match statement:
        case ast.Block(_, statements):
            return any(map(_always_leaves, statements))
        case ast.Conditional(_, _, then, otherwise):
            return _always_leaves(then) and _always_leaves(otherwise)
        case ast.Jump() | ast.Perform():
            return statement.token.value in ("return", "reject", "fatal_error")
    return False


def _without_early_returns(statement: ast.Statement, budget: int = 50) -> ast.Statement:
    """`if (c) return a; rest` as `if (c) return a; else rest`, so that both branches end alike."""
    if isinstance(statement, ast.Block) and budget:
        for i, part in enumerate(statement.statements):
            rest = statement.statements[i + 1 :]
            if isinstance(part, ast.Conditional) and _always_leaves(part.then):
                following = (ast.Block(part.token, (part.otherwise,)), *rest) if part.otherwise and rest else None
                if isinstance(part.otherwise, ast.Conditional):
                    following = (part.otherwise, *rest)
                otherwise = ast.Block(part.token, following or rest or ((part.otherwise,) if part.otherwise else ()))
                branches = (_without_early_returns(branch, budget - 1) for branch in (part.then, otherwise))
                return ast.Block(
                    statement.token, (*statement.statements[:i], ast.Conditional(part.token, part.condition, *branches))
                )
    return statement


def compile_functions(definitions: Sequence[ast.Function], outer: Scope) -> None:
    for definition in definitions:
        kinds = tuple(Kind.declared(argument.type) for argument in definition.arguments)
        overloads = outer.functions.setdefault(definition.name, [])
        earlier = next((f for f in overloads if f.kinds == kinds and Kind("other") not in kinds), None)
        if earlier is None:
            overloads.append(UserFunction(definition, kinds, Kind.declared(definition.result)))
        elif definition.body and earlier.definition.body:
            raise InputError(f"`{definition.name}` is defined twice", definition.place)
        elif definition.body:
            earlier.definition = definition
    for overloads in outer.functions.values():
        for function in overloads:
            if function.definition.body:
                function.call = _function(function, function.definition.body, outer)


def _function(function: UserFunction, body: ast.Statement, outer: Scope) -> Callable[..., Value]:
    run, name = outer.run, function.definition.name
    scope = Scope(run, outer.functions, function.result)
    for argument, kind in zip(function.definition.arguments, function.kinds, strict=True):
        scope.declare(argument.name, kind, argument)
    scope.first_writable = scope.frame_size
    action = compile_statement(_without_early_returns(body), scope)
    locals_ = [UNDEFINED] * (scope.frame_size - scope.first_writable)

    def call(*arguments: Value) -> Value:
        if run.call_depth >= MAX_CALL_DEPTH:
            raise Fault(f"calls of `{name}` are nested deeper than the limit of {MAX_CALL_DEPTH}")
        frame, place = [None, *arguments, *locals_], run.place
        run.spend(CALL_STEPS)
        run.call_depth += 1
        # A call writes only to its own variables, which the branch that makes it need not merge.
        journal, run.journal = run.journal, None
        try:
            action(frame)
        finally:
            run.journal = journal
            run.call_depth -= 1
        run.place = place
        if frame[0] is None and function.result != VOID:
            raise Fault(f"`{name}` ends without returning a value")
        return frame[0]

    return call
