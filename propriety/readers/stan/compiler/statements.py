"""Statements, compiled to actions on a frame."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from propriety.errors import InputError
from propriety.model.graph import Node
from propriety.readers.stan.compiler.assignments import compile_assignment, compile_declaration
from propriety.readers.stan.compiler.expressions import compile_as, compile_call, compile_expression
from propriety.readers.stan.compiler.loops import over_plate, over_values
from propriety.readers.stan.compiler.obscure import Obscurer, assigned_in, deferring
from propriety.readers.stan.compiler.overloads import OF_SHAPE
from propriety.readers.stan.compiler.scope import Action, Frame, Scope
from propriety.readers.stan.compiler.tilde import compile_tilde
from propriety.readers.stan.language import syntax as ast
from propriety.readers.stan.runtime.branches import either, write
from propriety.readers.stan.runtime.conditions import truth
from propriety.readers.stan.runtime.kinds import INT, REAL, VOID
from propriety.readers.stan.runtime.values import Fault, NotUnderstood, Plate, Rejected, entries, exact

WHILE_STEPS = 10


def compile_statement(statement: ast.Statement, scope: Scope) -> Action:
    """The action. If it meets something that is not understood, it records that in place of the whole statement."""
    if isinstance(statement, ast.Block):
        with scope.nested():
            return compile_sequence(statement.statements, scope)
    first_local, run, place = scope.frame_size, scope.run, statement.place
    action: Action = deferring(lambda: _compile(statement, scope))
    obscure = Obscurer(statement, scope, first_local)

    def guarded(frame: Frame) -> str | None:
        run.place = place
        try:
            return action(frame)
        except NotUnderstood as obstacle:
            obscure(frame, str(obstacle))
        return None

    return guarded


def compile_sequence(statements: Sequence[ast.Statement], scope: Scope) -> Action:
    actions = [compile_statement(statement, scope) for statement in statements]

    def sequence(frame: Frame) -> str | None:
        for action in actions:
            if jump := action(frame):
                return jump
        return None

    return actions[0] if len(actions) == 1 else sequence


def _compile(statement: ast.Statement, scope: Scope) -> Action:
    match statement:
        case ast.Increment(_, value):
            return _increment(value, scope)
        case ast.Tilde():
            return compile_tilde(statement, scope)
        case ast.Declaration():
            return compile_declaration(statement, scope)
        case ast.Assignment():
            return compile_assignment(statement, scope)
        case ast.Perform(_, call):
            return _perform(call, scope)
        case ast.Conditional():
            return _conditional(statement, scope)
        case ast.For():
            return _for(statement, scope)
        case ast.While():
            return _while(statement, scope)
        case ast.Jump():
            return _jump(statement, scope)
    raise InputError("a function can be defined only in the functions block", statement.place)


def _increment(expression: ast.Expression, scope: Scope) -> Action:
    run, evaluate = scope.run, compile_expression(expression, scope).evaluate
    return lambda frame: run.increment(evaluate(frame))


def _perform(call: ast.Call, scope: Scope) -> Action:
    if call.name == "fatal_error":
        return partial(_stop, Fault, f"the program stops with the error {_message(call)}")
    if call.name == "reject":
        return partial(_stop, Rejected, f"the program rejects with {_message(call)}")
    if call.name == "print":
        evaluators = [compile_expression(part, scope).evaluate for part in call.arguments if _may_act(part)]
    else:
        kind, evaluate = compile_call(call, scope)
        if kind != VOID:
            raise InputError(f"the value of `{call.name}` is not used", call.place)
        evaluators = [evaluate]

    def perform(frame: Frame) -> None:
        for evaluate in evaluators:
            evaluate(frame)

    return perform


def _may_act(printed: ast.Expression) -> bool:
    """What is printed matters only if working it out can reject the point or change the target."""
    return any(isinstance(part, ast.Call) and part.name not in ("target", "get_lp") for part in printed.walk())


def _message(call: ast.Call) -> str:
    return next((a.token.value[:200] for a in call.arguments if isinstance(a, ast.Opaque)), "no message")


def _stop(kind: type[Exception], message: str, frame: Frame) -> None:
    raise kind(message)


def _conditional(statement: ast.Conditional, scope: Scope) -> Action:
    run, condition = scope.run, compile_as(REAL, statement.condition, scope)
    then, otherwise = (
        compile_statement(ast.Block(statement.token, (branch,) if branch else ()), scope)
        for branch in (statement.then, statement.otherwise)
    )

    def conditional(frame: Frame) -> str | None:
        value = condition(frame)
        if type(value) is Node:
            return either(run, truth(value), partial(then, frame), partial(otherwise, frame))  # type: ignore[no-any-return]
        return then(frame) if value else otherwise(frame)

    return conditional


def _for(statement: ast.For, scope: Scope) -> Action:
    run, over = scope.run, statement.over
    if isinstance(over, ast.Span):
        kind, ends = INT, [compile_as(INT, end, scope) for end in (over.first, over.last) if end]
    else:
        kind, container = compile_expression(over, scope)
        if not kind.rank:
            raise InputError(f"a loop cannot run over a value of type `{kind}`", over.place)
        # Stan's compiler visits a matrix row by row, although its manual says column by column.
        by_entries = not kind.dimensions
        kind = REAL if by_entries else kind.indexed([True])
    with scope.nested():
        position = scope.declare(statement.name, kind, statement).position
        body = compile_statement(statement.body, scope)
    assigned = assigned_in(statement.body)
    if _may_change(over.last if isinstance(over, ast.Span) else over, assigned, scope):
        raise NotUnderstood("a loop changes its own end or container, which Stan reads again in each round")
    outer = (scope.names[name] for name in assigned if name in scope.names)
    scalars = [slot.position for slot in outer if slot.kind in (INT, REAL)]

    def counted(frame: Frame) -> str | None:
        first, last = ends[0](frame), ends[1](frame)
        if type(first) is int and type(last) is int:
            return over_values(run, frame, position, range(first, last + 1), body)
        over_plate(run, frame, position, (first, last), body, scalars)
        return None

    def each(frame: Frame) -> str | None:
        values = container(frame)
        if type(values) is Plate:
            raise NotUnderstood("a loop runs over the entries of a container of symbolic size")
        return over_values(run, frame, position, entries(values) if by_entries else list(exact(values).copy()), body)

    return counted if isinstance(over, ast.Span) else each


def _may_change(expression: ast.Node | None, assigned: Sequence[str], scope: Scope, shape_only: bool = False) -> bool:
    """Whether working the expression out once more, after these variables are assigned, could make a difference."""
    parts: list[tuple[ast.Node, bool]]
    match expression:
        case ast.Variable(_, name):
            return name in assigned and not shape_only
        case ast.Indexed(_, base, subscripts):
            parts = [(base, shape_only), *((subscript, False) for subscript in subscripts)]
        case ast.Call(_, name) if name.endswith(("_lp", "_jacobian", "_rng")):
            return True
        case _:
            of_shape = isinstance(expression, ast.Call) and expression.name in OF_SHAPE - scope.functions.keys()
            parts = [(child, of_shape) for child in (expression.children() if expression else ())]
    return any(_may_change(part, assigned, scope, of_shape) for part, of_shape in parts)


def _while(statement: ast.While, scope: Scope) -> Action:
    run, condition = scope.run, compile_as(REAL, statement.condition, scope)
    body = compile_statement(ast.Block(statement.token, (statement.body,)), scope)

    steps = WHILE_STEPS + sum(1 for _ in statement.walk())

    def loop(frame: Frame) -> str | None:
        while type(value := condition(frame)) is not Node:
            run.spend(steps)
            jump = body(frame) if value else "break"
            if jump in ("break", "return"):
                return jump if jump == "return" else None
        raise NotUnderstood("the number of rounds of a `while` loop is not a known number")

    return loop


def _jump(statement: ast.Jump, scope: Scope) -> Action:
    jump = {word: word for word in ("break", "continue", "return")}[statement.token.value]
    if bool(statement.value) != (jump == "return" and scope.result != VOID):
        raise InputError(f"this `{jump}` {'cannot have' if statement.value else 'needs'} a value", statement.place)
    if statement.value is None:
        return lambda frame: jump
    run, evaluate = scope.run, compile_as(scope.result, statement.value, scope)

    def give(frame: Frame) -> str:
        value = evaluate(frame)
        # On a branch the array may be a local one, whose entries are about to be taken back.
        write(run, frame, 0, value.copy() if run.journal is not None and type(value) is np.ndarray else value)
        return jump

    return give
