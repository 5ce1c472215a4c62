"""The parameters block."""

import math
from itertools import repeat

import numpy as np

from propriety.model.graph import Node, Scalar, add, apply, mul, unknown, vector
from propriety.model.model import Parameter, declare_constrained, declare_reals
from propriety.readers.stan.blocks.constraints import UNCONSTRAINED, evaluate_bound, spread
from propriety.readers.stan.compiler.assignments import compile_shape
from propriety.readers.stan.compiler.scope import Frame, Scope
from propriety.readers.stan.language import syntax as ast
from propriety.readers.stan.runtime.conditions import unless_nan
from propriety.readers.stan.runtime.symbolic import size_term
from propriety.readers.stan.runtime.values import (
    PLATE_INDEX,
    Array,
    Fault,
    NotUnderstood,
    Plate,
    Value,
    array_of,
    checked_shape,
    entries,
    entrywise,
    filled,
)

_KINDS = {
    "sum_to_zero_vector": "sum_to_zero", "cholesky_factor_corr": "cholesky_corr", "cholesky_factor_cov": "cholesky_cov",
}  # fmt: skip
STEPS_PER_UNKNOWN = 4


def declare_parameter(declaration: ast.Declaration, scope: Scope, frame: Frame) -> tuple[Value, list[Parameter]]:
    """The variable's value, and the parameters of the model that it is made of."""
    declared, run = declaration.type, scope.run
    sizes = compile_shape(declared, scope)(frame)
    lower = evaluate_bound(declared.lower, -math.inf, declared, scope, frame)
    upper = evaluate_bound(declared.upper, math.inf, declared, scope, frame)
    conditions = _checks_of_scaling(declared, scope, frame)
    if len(sizes) == 1 and type(sizes[0]) is Node and declared.name in UNCONSTRAINED:
        if any(run.decided(condition) != 1 for condition in conditions):
            raise NotUnderstood("a parameter of symbolic size has an offset or a multiplier that may be invalid")
        value = Plate(size_term(sizes[0]), unknown(declaration.name, PLATE_INDEX.name))
        low, high = (entrywise(lambda _, end: end, value, end).entry for end in (lower, upper))
        return value, [Parameter(value.entry, run.place, low, high, plate=(PLATE_INDEX.name, value.size))]  # type: ignore[arg-type]
    shape = checked_shape(sizes)
    run.spend(STEPS_PER_UNKNOWN * math.prod(shape))
    if declared.name not in UNCONSTRAINED:
        return _constrained(declaration, shape, scope)
    ends = (entries(spread(end, shape)) if type(end) in (np.ndarray, Plate) else repeat(end) for end in (lower, upper))
    parameters = declare_reals(declaration.name, shape, *ends, run.place)  # type: ignore[call-arg, arg-type]
    for condition in conditions:
        run.require(condition)
    return (array_of([p.value for p in parameters], shape) if shape else parameters[0].value), parameters


def _checks_of_scaling(declared: ast.Type, scope: Scope, frame: Frame) -> list[Scalar]:
    """An offset and a multiplier change only the sampler's coordinates, but Stan checks them."""
    offsets, multipliers = (
        dict.fromkeys(entries(evaluate_bound(part, 1, declared, scope, frame)))
        for part in (declared.offset, declared.multiplier)
    )
    finite = [0 if type(value) is float else unless_nan(value, 1, 0) for value in (*offsets, *multipliers)]
    return [*finite, *(apply("less", 0, multiplier) for multiplier in multipliers)]


def _constrained(declaration: ast.Declaration, shape: tuple[int, ...], scope: Scope) -> tuple[Array, list[Parameter]]:
    name, kind, place = declaration.name, declaration.type.name, scope.run.place
    outer, inner = shape[: len(declaration.type.array)], shape[len(declaration.type.array) :]
    if kind == "cholesky_factor_cov" and inner[0] < inner[1]:
        raise Fault(f"the Cholesky factor `{name}` has fewer rows than columns")
    if kind in ("simplex", "unit_vector") and not inner[0] and all(outer):
        raise Fault(f"the {kind} `{name}` has no entries")
    if kind == "unit_vector" and inner == (1,):
        raise NotUnderstood("a unit vector has one entry")
    value, parameters = filled(shape, 0), []
    for at in np.ndindex(outer) if value.size else ():
        numbered = tuple(index + 1 for index in at)
        if kind.endswith("stochastic_matrix"):
            for i, line in enumerate(value[at] if kind.startswith("row") else value[at].T, 1):
                indices = [(i, k) if kind.startswith("row") else (k, i) for k in range(1, len(line) + 1)]
                line[:] = array_of([unknown(name, *numbered, *pair) for pair in indices]) if len(line) > 1 else 1
                parameters += [Parameter(vector(line), place, kind="simplex")] * (len(line) > 1)
        elif kind == "sum_to_zero_matrix":
            matrix: Value = value[at]
            for i, j in np.ndindex(matrix[:-1, :-1].shape):
                matrix[i, j] = unknown(name, *numbered, i + 1, j + 1)
                parameters.append(Parameter(matrix[i, j], place))
            for line in (*matrix[:-1], *matrix.T):
                line[-1] = mul(-1, add(*line[:-1]))
        else:
            made, declared = declare_constrained(name, _KINDS.get(kind, kind), inner, numbered, place)
            value[at] = array_of([entry for row in made for entry in row] if len(inner) == 2 else made, inner)
            parameters += declared
    return value, parameters
