"""Declarations of variables, and assignments to them."""

import math
from collections.abc import Sequence

import numpy as np

from propriety.errors import InputError
from propriety.model.graph import UNDEFINED, Node, opaque
from propriety.readers.stan.compiler.expressions import compile_as, compile_subscripts, covers, flattened
from propriety.readers.stan.compiler.obscure import Obscurer, deferring
from propriety.readers.stan.compiler.scope import Action, Evaluator, Frame, Scope
from propriety.readers.stan.language import syntax as ast
from propriety.readers.stan.library.scalars import SMALLEST_INT
from propriety.readers.stan.runtime.branches import write
from propriety.readers.stan.runtime.kinds import INT, Kind
from propriety.readers.stan.runtime.run import Run
from propriety.readers.stan.runtime.symbolic import size_term
from propriety.readers.stan.runtime.values import (
    UNSUPPORTED_TYPE,
    NotUnderstood,
    Plate,
    Unshaped,
    Value,
    checked_shape,
    entries,
    entrywise,
    exact,
    filled,
    is_table,
    same_shape,
    select,
    shifted,
    subscript_key,
)

# A large matrix starts as floats, and stays so for as long as only data is copied into it.
_LARGE = 999


def compile_shape(declared: ast.Type, scope: Scope) -> Evaluator:
    if Kind.declared(declared).base == "other":
        raise NotUnderstood(UNSUPPORTED_TYPE)
    sizes = (
        declared.sizes * 2 if Kind.declared(declared).base == "matrix" and len(declared.sizes) == 1 else declared.sizes
    )
    evaluators = [compile_as(INT, size, scope) for size in (*declared.array, *sizes)]
    return lambda frame: [size(frame) for size in evaluators]


def compile_declaration(declaration: ast.Declaration, scope: Scope) -> Action:
    run, kind = scope.run, Kind.declared(declaration.type)
    sizes = deferring(lambda: compile_shape(declaration.type, scope))
    position = scope.declare(declaration.name, kind, declaration).position
    blank = SMALLEST_INT if kind.base == "int" else UNDEFINED
    value = (initial := declaration.value) and deferring(lambda: compile_as(kind, initial, scope))

    def declare(frame: Frame) -> None:
        frame[position] = blank
        if shape := sizes(frame):
            if len(shape) == 1 and type(shape[0]) is Node:
                frame[position] = Plate(size_term(shape[0]), blank)
            else:
                run.spend((count := math.prod(checked_shape(shape))) // 64)
                large = count > _LARGE and len(shape) > 1 and blank is UNDEFINED
                frame[position] = np.full(shape, np.nan) if large else filled(shape, blank)
        if value:
            _replace(run, frame, position, value(frame))

    return declare


def compile_assignment(assignment: ast.Assignment, scope: Scope) -> Action:
    run, target = scope.run, assignment.target
    variable, subscripts = flattened(target, scope) if isinstance(target, ast.Indexed) else (target, ())
    if isinstance(variable, ast.Indexed | ast.Projected) or (isinstance(variable, ast.Call) and variable.name == "()"):
        raise NotUnderstood("assignments to tuples, and through nested ranges of indices, are not supported")
    if not isinstance(variable, ast.Variable):
        raise InputError("only a variable, or a part of one, can be assigned", target.place)
    if variable.name == "lp__":
        raise NotUnderstood("`lp__` is assigned")
    position, kind, declaration = scope.find(variable)
    if position < scope.first_writable or isinstance(declaration, ast.For):
        raise InputError(f"`{variable.name}` cannot be assigned here", variable.place)
    if kind.base == "other":
        raise NotUnderstood(UNSUPPORTED_TYPE)
    kind, indices = compile_subscripts(kind, subscripts, scope)
    if not indices:
        whole_value = compile_as(kind, assignment.value, scope)
        return lambda frame: _replace(run, frame, position, whole_value(frame))
    value = deferring(lambda: compile_as(kind, assignment.value, scope))
    obscure = Obscurer(assignment.value, scope, scope.frame_size)

    def assign_part(frame: Frame) -> None:
        at = [index(frame) for index in indices]
        try:
            assigned = value(frame)
        except NotUnderstood as obstacle:
            # Only the entries that are assigned become unknown.
            former, effect = select(frame[position], at), obscure(frame, reason := str(obstacle))
            assigned = entrywise(lambda _: opaque(reason, effect), former)
        _store(run, frame, position, assigned, at)

    return assign_part


def _replace(run: Run, frame: Frame, position: int, value: Value) -> None:
    former = frame[position]
    if type(former) is np.ndarray and type(value) is np.ndarray:
        if former.size:  # Stan lets an empty container take any size.
            same_shape(former.shape, value.shape)
        if run.journal is None:
            frame[position] = value.copy()
        elif former.shape != value.shape:
            raise NotUnderstood("an empty container is given entries on a branch, or in a loop of symbolic length")
        else:
            _store(run, frame, position, value, [])
        return
    if type(former) is Unshaped:
        raise NotUnderstood(former.reason)
    if Plate in (type(former), type(value)) and (type(former) is not type(value) or former.size is not value.size):
        raise NotUnderstood("a container of symbolic size is assigned in a way that may not fit")
    write(run, frame, position, value)


def _store(run: Run, frame: Frame, position: int, value: Value, subscripts: Sequence[Value]) -> None:
    array = frame[position]
    if type(array) is Plate and covers(run, array, subscripts[0]):
        write(run, frame, position, Plate(array.size, value))
        return
    if type(array) is not np.ndarray or type(value) is Plate:
        raise NotUnderstood(
            array.reason if type(array) is Unshaped else "a part of a container of symbolic size is assigned"
        )
    key = subscript_key(array.shape, subscripts)
    several = type(value) is np.ndarray
    if several:
        same_shape(array[key].shape, value.shape)
    if array.dtype != object:
        if run.journal is None and (value.dtype != object if several else type(value) is int and abs(value) < 1e15):
            data = np.asarray(value, dtype=None if several else float)
            if data.dtype != array.dtype:
                array, data = (shifted(part, 0) if is_table(part) else part for part in (array, data))
            array[key], frame[position] = data, array
            return
        array = frame[position] = exact(array)
    if run.journal is None:
        array[key] = exact(value).copy() if several else value  # The value may be a view of the array.
    elif several:
        positions = zip(*(axis[key].ravel().tolist() for axis in np.indices(array.shape)), strict=True)
        for at, entry in zip(positions, entries(value), strict=True):
            write(run, array, at, entry)
    else:
        write(run, array, key, value)
