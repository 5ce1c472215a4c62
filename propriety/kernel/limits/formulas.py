"""A limit as one formula, in which `DiracDelta` stands for a point mass."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from itertools import combinations
from typing import NamedTuple

from propriety.kernel.analysis.simplify import simplify
from propriety.kernel.claims import Variable
from propriety.kernel.context import Context
from propriety.kernel.limits.algebra import reduced
from propriety.kernel.limits.approach import Approach
from propriety.kernel.limits.families import Measure, Space
from propriety.kernel.limits.priors import Limit
from propriety.kernel.problem import canonical_variable
from propriety.terms import (
    ONE,
    TRUE,
    ZERO,
    Call,
    Condition,
    Symbol,
    Term,
    add,
    any_of,
    base_and_exponent,
    call,
    factors,
    piecewise,
)
from propriety.terms.algebra import expand, separate_sum

DELTA = "DiracDelta"


class Formula(NamedTuple):
    """The measure is `constant` times `shape`."""

    constant: Term
    shape: Term


def constant_and_shape(density: Term, x: Symbol, context: Context, *others: Symbol) -> tuple[Term, Term]:
    constant: Term = ONE
    shape: Term = ONE
    for factor in factors(density):
        base, exponent = base_and_exponent(factor)
        if not base.mentions(x, *others) and (not exponent.mentions(x, *others) or context.entails(base > 0)):
            fixed, varying = separate_sum(expand(exponent), x, *others)
            constant, shape = constant * base**fixed, shape * base**varying
        else:
            shape *= factor
    return constant, shape


def formula_of_limit(claim: Limit, context: Context) -> tuple[Term, Term | None]:
    """The limit, and the constants c with which c times the measures tends to it, if they are known."""
    written, others = claim.subject.written, (variable.symbol for variable in claim.subject.others)
    approach = Approach(context, written.end)
    space = Space(canonical_variable(written.space.variable))
    constant, shape = formula_of(claim.measure, space, approach.context, *others)
    return shape, None if claim.scale is None else reduced(1 / (claim.scale * constant), approach.near(claim.scale))


def _merged(densities: Iterable[tuple[Variable, Term]]) -> list[tuple[Variable, Term]]:
    """With each run of neighbouring cells that have one density made into one cell."""
    found: list[tuple[Variable, Term]] = []
    for cell, density in densities:
        last = found[-1][0] if found and found[-1][1] is density else None
        if last and last.upper is not None and cell.lower is last.upper + int(cell.summed):
            found[-1] = replace(last, upper=cell.upper), density
        else:
            found.append((cell, density))
    return found


def _within(cell: Variable, whole: Variable) -> Condition:
    x = cell.symbol
    above = TRUE if cell.lower is None or cell.lower is whole.lower else x >= cell.lower
    return above & (TRUE if cell.upper is None or cell.upper is whole.upper else x <= cell.upper)


def formula_of(measure: Measure, space: Space, context: Context, *others: Symbol) -> Formula:
    """For a measure that is not zero."""
    whole, x = space.variable, space.variable.symbol
    first = (
        constant_and_shape(measure.densities[0][1], x, context, *others)[0]
        if measure.densities
        else measure.atoms[0].weight
    )
    constant = simplify(call("Abs", first), context)
    layers: list[tuple[Term, Condition]] = []  # the cells of one layer do not overlap
    densities = _merged(measure.densities)
    for cell, density in densities:
        weight, shape = constant_and_shape(density, x, context, *others)
        if any(isinstance(node, Call) and node.name == "gamma" for node in shape.walk()):
            unit, shape = constant_and_shape(reduced(shape, context.assume(cell.domain)), x, context, *others)
            weight *= unit
        term, region = reduced(weight / constant, context) * shape, _within(cell, whole)
        alike = (k for k, (t, c) in enumerate(layers) if t is term and context.entails(~(c & cell.domain)))
        if (k := next(alike, None)) is None:
            layers.append((term, region))
        else:
            layers[k] = term, layers[k][1] | region
    inside = context.assume(whole.domain)
    parts = [term for term, region in layers if inside.entails(region)]
    local = [(term, region) for term, region in layers if not inside.entails(region)]
    cells = [cell.domain for cell, _ in densities if not inside.entails(_within(cell, whole))]
    apart = all(context.entails(~(first & second)) for first, second in combinations(cells, 2))
    for group in [local] if apart and local else [[layer] for layer in local]:
        covers = inside.entails(any_of(region for _, region in group))
        parts.append(piecewise((*group[:-1], (group[-1][0], TRUE)) if covers else (*group, (ZERO, TRUE))))
    parts += [reduced(atom.weight / constant, context) * Call(DELTA, (x - atom.point,)) for atom in measure.atoms]
    return Formula(constant, add(*parts))
