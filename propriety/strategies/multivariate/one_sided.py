"""Attempts that hold some variables fixed, or that bound the integral from one side."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

from propriety.kernel import integrals, ranges
from propriety.kernel.claims import Integral, Mass, Variable
from propriety.kernel.context import Context
from propriety.kernel.multivariate import bounds, elimination, ridges
from propriety.kernel.refusals import Unproved
from propriety.kernel.theorem import Theorem
from propriety.strategies.multivariate.ridges import Ridge, find_ridge
from propriety.strategies.search import Attempt
from propriety.terms import (
    ANY_SIGN,
    FALSE,
    ONE,
    TRUE,
    Add,
    Aggregate,
    And,
    Call,
    Condition,
    Or,
    Symbol,
    Term,
    all_of,
    any_of,
    factors,
    substitute,
)
from propriety.terms.algebra import coefficients

if TYPE_CHECKING:
    from propriety.strategies.multivariate.search import Search


def almost_surely(condition: Condition, held: Context, variables: tuple[Variable, ...]) -> Condition:
    """A condition on the parameters under which this one holds at almost all values of the variables."""
    if not condition.mentions(*(v.symbol for v in variables)):
        return condition
    if isinstance(condition, And | Or):
        parts = [almost_surely(part, held, variables) for part in condition.parts]
        found = all_of(parts) if isinstance(condition, And) else any_of(parts)
        if found is not FALSE or isinstance(condition, And):
            return found
    try:
        ranges.require_almost_surely(condition, held, variables)
    except Unproved:
        return FALSE
    return TRUE


def by_members(search: Search, integral: Integral, context: Context) -> Theorem[Mass]:
    part = elimination.slice_of(context, integral, integral.variables[0].symbol)
    each = search.solve(part.context, Integral(part.density, (part.variable,)))
    return elimination.member_by_member(context, integral, each)


def by_finite_sum(search: Search, context: Context, integral: Integral, variable: Variable) -> Theorem[Mass]:
    held, inner = bounds.sliced(context, integral, (variable.symbol,))
    each = search.any_way(held, inner)

    def throughout(condition: Condition) -> Condition:
        at_ends = all_of(substitute(condition, {variable.symbol: end}) for end in ranges.limits(variable))
        return at_ends if held.entails(~at_ends | condition) else almost_surely(condition, held, (variable,))

    finite, zero = throughout(each.claim.finite), throughout(each.claim.zero)
    return bounds.by_finite_sum(context, integral, variable.symbol, each, finite, zero)


def _by_slices(search: Search, integral: Integral, moving: Symbol, context: Context) -> Theorem[Mass]:
    outer = tuple(v for v in integral.variables if v.symbol is not moving)
    fixed = tuple(v.symbol for v in outer)
    held, inner = bounds.sliced(context, integral, fixed)
    each = search.any_way(held, inner)
    return bounds.by_slices(context, integral, fixed, each, almost_surely(each.claim.infinite, held, outer))


def _by_index(search: Search, context: Context, integral: Integral) -> Theorem[Mass]:
    for factor in factors(integral.density):
        if isinstance(factor, Aggregate) and factor.kind == "Sum" and factor.mentions(*integral.bound_symbols()):
            each = search.any_way(*integrals.general_term(context, integral, factor))
            return integrals.index_by_index(context, integral, factor, each)
    return search.any_way(context, integral)


def _by_product(search: Search, integral: Integral, factor: Aggregate, above: bool, context: Context) -> Theorem[Mass]:
    reduction = bounds.bound_product(context, integral, factor, above)
    return search.follow(context, reduction, partial(_by_index, search) if above else search.any_way)


def _by_bound(search: Search, integral: Integral, factor: Term, above: bool, context: Context) -> Theorem[Mass]:
    return search.follow(context, bounds.bound_factor(context, integral, factor, ONE, above), search.any_way)


def _by_ridge(search: Search, integral: Integral, ridge: Ridge, above: bool, context: Context) -> Theorem[Mass]:
    reduction = ridges.bound_dirichlet_constant(context, integral, *ridge, above)
    return search.follow(context, reduction, partial(search.on_orthant, 0))


def _has_plain_zeros(context: Context, integral: Integral, x: Symbol) -> bool:
    """The roots of a polynomial whose coefficients hold the other variables would swamp the solver."""
    held = ranges.inside(context, integral.variables)
    sums = (node for node in integral.density.walk() if isinstance(node, Add) and len(node.symbols) > 2)
    return not any(held.evident_signs(s) == ANY_SIGN and len(coefficients(s, x) or ()) > 2 for s in sums)


def attempts(search: Search, context: Context, integral: Integral) -> Iterator[Attempt]:
    varying = [factor for factor in factors(integral.density) if factor.mentions(*integral.bound_symbols())]
    if ridge := find_ridge(context, integral):
        yield from (partial(_by_ridge, search, integral, ridge, above) for above in (True, False))
    for factor in varying:
        if isinstance(factor, Aggregate) and factor.kind == "Sum":
            yield lambda case: _by_index(search, case, integral)
        if isinstance(factor, Aggregate) and factor.kind == "Product" and isinstance(factor.body, Add):
            yield from (partial(_by_product, search, integral, factor, above) for above in (False, True))
    for factor in varying:
        if any(isinstance(node, Call) and node.mentions(*integral.bound_symbols()) for node in factor.walk()):
            yield from (partial(_by_bound, search, integral, factor, above) for above in (True, False))
    if len(integral.variables) > 1:
        for variable in integral.variables:
            if elimination.is_innermost(integral, variable.symbol) and _has_plain_zeros(
                context, integral, variable.symbol
            ):
                yield partial(_by_slices, search, integral, variable.symbol)
    yield lambda case: bounds.almost_nowhere_zero(case, integral)
