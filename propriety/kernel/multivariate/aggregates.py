"""Sizes of sums and products over a symbolic range. The general term is estimated once, whatever the range is."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING

from propriety.kernel.analysis.simplify import over_same_range
from propriety.kernel.context import Context
from propriety.kernel.multivariate.fans import Scalar, scalar
from propriety.kernel.multivariate.linearity import collect, open_range, total_over
from propriety.kernel.multivariate.sizes import Estimate, Size
from propriety.kernel.refusals import Refusal, Undetermined
from propriety.terms import (
    NEGATIVE,
    NONZERO,
    NULL,
    ONE,
    POSITIVE,
    TRUE,
    ZERO,
    Aggregate,
    Call,
    Symbol,
    Term,
    add,
    all_of,
    as_term,
    base_and_exponent,
    call,
    factors,
    size,
    substitute,
)
from propriety.terms.algebra import expand, separate, separate_sum

if TYPE_CHECKING:
    from propriety.kernel.multivariate.estimates import Orthant


def _open(whole: Aggregate, orthant: Orthant, *avoid: Term) -> tuple[Symbol, Term, Orthant]:
    domain = all_of(x > 0 for x in orthant.variables)
    index, body, inside = open_range(whole, orthant.variables, orthant.context, *avoid, domain=domain)
    return index, body, orthant.within(inside)


def _by_kinds_of_index(whole: Aggregate, index: Symbol, body: Term, obstacle: Refusal) -> list[Term]:
    """The aggregate over the indices that have a property and over the rest, if the obstacle asks about one."""
    if not isinstance(obstacle, Undetermined) or whole.kind == "Max":
        raise obstacle
    case = obstacle.cases[0]
    if not case.mentions(index) or any(symbol.name[0] == "'" for symbol in case.symbols - body.symbols - {index}):
        raise obstacle
    pieces = [over_same_range(whole, whole.kind, body, index, kind) for kind in (case, ~case)]
    if whole in pieces:
        raise obstacle
    return pieces


def _same_for_all(each: Size, index: Symbol, orthant: Orthant) -> Size:
    if each.term(orthant.variables).mentions(index) or each.exponent.mentions(index):
        raise Refusal("the terms of a sum or product differ in their order of magnitude")
    return each


def _is_occupied(whole: Aggregate, context: Context) -> bool:
    return context.decide(whole.upper >= whole.lower if whole.only is TRUE else size(whole) >= 1)


def beside(whole: Aggregate, floor: Size, orthant: Orthant) -> Size:
    """The size of floor + |whole|, for a sum whose terms have one sign."""
    index, body, inside = _open(whole, orthant, floor.term(orthant.variables), floor.exponent)
    try:
        each = _same_for_all(inside.beside(body, floor), index, orthant)
    except Refusal as obstacle:
        return orthant.total([orthant.beside(part, floor) for part in _by_kinds_of_index(whole, index, body, obstacle)])
    return each if each == floor or _is_occupied(whole, orthant.context) else floor


def estimate(whole: Aggregate, orthant: Orthant) -> Estimate:
    index, body, inside = _open(whole, orthant)
    each, context = inside.estimate(body), orthant.context
    if whole.kind == "Product":
        if each.signs == NULL:
            return orthant.estimate(ZERO if _is_occupied(whole, context) else ONE)
        if not each.exact:
            return orthant.of_product(_by_kinds_of_index(whole, index, body, inside.obstacle(body)))
        return Estimate(
            POSITIVE if each.signs == POSITIVE else NONZERO, _product(whole, inside.size(body), index, orthant)
        )
    if each.signs == NULL:
        return each
    bound = each.size and _same_for_all(each.size, index, orthant)
    if each.is_settled:
        return Estimate(each.signs, bound) if _is_occupied(whole, context) else orthant.estimate(ZERO)
    found = Estimate(each.signs | NULL, bound, False, inside.obstacle(body))
    results = [orthant.or_else(whole, found, other) for other in _other_forms(whole, index, body, inside, context)]
    return next((result for result in results if result.is_settled), results[0] if results else found)


def _other_forms(whole: Aggregate, index: Symbol, body: Term, inside: Orthant, context: Context) -> Iterator[Term]:
    """Terms that are comparable to a sum whose general term may vanish."""
    obstacle = inside.obstacle(body)
    with suppress(Refusal):
        yield add(*_by_kinds_of_index(whole, index, body, obstacle))
    with suppress(Refusal):
        if (spread := _about_first(whole, index, body, inside)) is not None:
            yield spread
        elif whole.kind == "Sum" and not inside.estimate(body).is_one_sided and not isinstance(obstacle, Undetermined):
            yield total_over(whole, expand(body), index, context)


def _product(whole: Aggregate, each: Size, index: Symbol, orthant: Orthant) -> Size:
    """Factors that differ only in their powers multiply by adding those."""

    def summed(power: Scalar) -> Scalar:
        return scalar(total_over(whole, expand(as_term(power)), index, orthant.context))

    bases = Size(orthant.one.monomial, tuple((p, 1) for p, _ in each.sums), tuple((a, 1) for a, _ in each.logs))
    _same_for_all(bases, index, orthant)
    exponent: Term = ZERO
    for key, value in collect(each.exponent, orthant.variables).items():
        shared, own = separate(key, index)
        exponent += shared * total_over(whole, value * own, index, orthant.context)
    sums, logs = ((p, summed(a)) for p, a in each.sums), ((inner, summed(a)) for inner, a in each.logs)
    return orthant.one * Size(tuple(map(summed, each.monomial)), tuple(sums), tuple(logs), exponent)


def _about_first(whole: Aggregate, index: Symbol, body: Term, inside: Orthant) -> Term | None:
    """For p > 0, weights of one size and a nonempty range, Σ w_j·|v + c_j|^p ≍ w_1·(|v + c_1|^p + Σ (c_j - c_1)²)."""
    loose = [factor for factor in factors(body) if not inside.estimate(factor).exact]
    if whole.kind != "Sum" or whole.only is not TRUE or len(loose) != 1 or not inside.estimate(body).is_one_sided:
        return None
    (inner, power), weight = base_and_exponent(loose[0]), body / loose[0]
    inner = inner.arguments[0] if isinstance(inner, Call) and inner.name == "Abs" else inner
    offset = separate_sum(inner, index)[1]
    if not inside.varies(inner) or inside.varies(offset) or inside.varies(power) or power.mentions(index):
        return None
    inside.context.require(power > 0)
    _same_for_all(inside.size(weight), index, inside)
    first = {index: whole.lower}
    spread = over_same_range(whole, "Sum", (offset - substitute(offset, first)) ** 2, index)
    sign = -1 if inside.estimate(body).signs & NEGATIVE else 1
    return call("Abs", substitute(weight, first)) * (call("Abs", substitute(inner, first)) ** power + spread) * sign
