"""Expansions of sums and products over a symbolic, fixed range: the general term is expanded once.

There are finitely many indices, so what holds for each holds uniformly. Where the expansion depends on a condition on
the index, the range is partitioned by it.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from propriety.kernel.analysis.domains import has_defined_parts
from propriety.kernel.analysis.simplify import open_aggregate, over_same_range, simplify
from propriety.kernel.asymptotics import running
from propriety.kernel.asymptotics.monomials import EXP, LEVELS, Monomial, T, exponential_of, logarithm_of, ratio
from propriety.kernel.asymptotics.series import Series, Vanishes, oscillates
from propriety.kernel.context import Context
from propriety.kernel.refusals import Refusal, Undetermined
from propriety.terms import ONE, TRUE, Aggregate, Condition, Symbol, Term, mul, replace, size, term_at
from propriety.terms.algebra import expand

if TYPE_CHECKING:
    from propriety.kernel.asymptotics.expansion import Expander

MAX_PARTITIONS = 5


def require_positive_factors(outer: Expander, whole: Aggregate) -> None:
    """So that the product is the exponential of the sum of the logarithms of the absolute values."""
    index, body, inside = open_aggregate(whole, outer.context)
    if any(part.mentions(outer.x) for part in (whole.lower, whole.upper, whole.only)):
        outer.context.assume(running.ever_counted(whole, index, outer.x)).require(body >= 0)
    elif not inside.evidently(body >= 0) and outer.within(inside).eventual_sign(outer.within(inside).of(body)) < 0:
        raise Refusal(f"the factors of {whole} are negative")


def total(outer: Expander, whole: Aggregate, logarithms: bool, partitions: int = MAX_PARTITIONS) -> Series:
    """The sum of the terms, or of the logarithms of their absolute values."""
    context = outer.context
    occupied = simplify(size(whole), context) >= 1
    if context.entails(~occupied):
        return Series({})
    index, body, inside = open_aggregate(whole, context, *([] if outer.end.point is None else [outer.end.point]))
    inner = outer.within(inside)
    try:
        body = simplify(body, inside)
        general = inner.log_of(body) if logarithms else inner.of(body)
        if logarithms:
            general = _without_exponentially_small(inner, general, index)
        if not context.entails(occupied) and not _holds_when_empty(general, index, context):
            raise Undetermined(occupied, ~occupied)
        parts = [_sum_of_term(inner, outer, whole, index, m, c) for m, c in general.terms.items()]
        errors = [_sum_of_term(inner, outer, whole, index, error, ONE).monomials for error in general.errors]
    except Undetermined as split:
        test = split.cases[0]
        if not test.mentions(index):
            raise
        if not partitions or oscillates(test):
            raise Refusal(f"could not tell for which indices {test}") from None
        sides = (over_same_range(whole, whole.kind, term_at(whole, index)[0], index, side) for side in (test, ~test))
        halves = [half for half in sides if isinstance(half, Aggregate)]
        joined = outer.plus(*(total(outer, half, logarithms, partitions - 1) for half in halves))
        return _with_counts_joined(outer, joined, whole, halves)
    except (Vanishes, Refusal):
        context.decide(occupied)
        raise
    return outer.plus(*parts, *(Series({}, error) for error in errors))


def _with_counts_joined(outer: Expander, series: Series, whole: Aggregate, halves: list[Aggregate]) -> Series:
    """Where a coefficient counts the indices of both halves alike, it counts those of the whole."""
    *sizes, both = (simplify(size(part), outer.context) for part in (*halves, whole))
    if len(sizes) < 2 or not isinstance(sizes[1], Aggregate):
        return series
    joined = {m: expand(replace(c, {sizes[1]: both - sizes[0]})) for m, c in series.terms.items()}
    alike = {m: c for m, c in joined.items() if sizes[0] not in c.walk()}
    return outer.series((series.terms | alike).items(), series.errors)


def _without_exponentially_small(inner: Expander, general: Series, index: Symbol) -> Series:
    """What varies with the index and is below the power that the depth asks for goes into the remainder."""
    floor = T**-inner.depth
    small = [m for m in general.monomials if m.mentions(index) and inner.known_growth(ratio(m, floor)) == -1]
    if not small:
        return general
    terms = {m: c for m, c in general.terms.items() if m not in small}
    return Series(terms, (*(error for error in general.errors if error not in small), floor))


def _holds_when_empty(general: Series, index: Symbol, context: Context) -> bool:
    """Whether the sum's expansion still means something, namely zero, if no index takes part."""
    if any(m.mentions(index, EXP) for m in general.monomials):
        return False
    return all(
        has_defined_parts(part, context, index, *LEVELS) for part in (*general.monomials, *general.terms.values())
    )


def _sum_of_term(
    inner: Expander, outer: Expander, whole: Aggregate, index: Symbol, monomial: Monomial, coefficient: Term
) -> Series:
    """Σ coefficient·monomial. If the monomial varies with the index, the indices at which it is greatest lead.

    At the others it is smaller by a factor exp(-δ·key) with δ > 0, which is O(1/key).
    """
    varying = {key: weight for key, weight in logarithm_of(monomial) if (key * weight).mentions(index)}
    if oscillates(monomial) or any(key.mentions(index) for key in varying):
        raise Refusal("the terms of a sum differ too much in order")
    greatest, keys = ratio(monomial, exponential_of(varying)), []
    leaders: Condition = TRUE
    while varying:
        key, weight, varying = inner.dominant(varying)
        largest = simplify(over_same_range(whole, "Max", weight, index, leaders), outer.context)
        leaders &= inner.tested(weight - largest).equals(0)
        greatest = mul(greatest, exponential_of({key: expand(largest)}))
        keys.append(key)
    if oscillates(coefficient):  # each index has a phase of its own
        return Series({}, (greatest,))
    summed = outer.normal(over_same_range(whole, "Sum", coefficient, index, leaders))
    return outer.series(((greatest, summed),), (ratio(greatest, key) for key in keys))
