"""Sums and products whose limits move, by the Euler–Maclaurin formula.

For a monomial m in powers and logarithms, the sum of m(j) up to N is a constant, plus ∫ m + m(N)/2 + O(m(N)/N).
"""

from __future__ import annotations

from itertools import pairwise
from typing import TYPE_CHECKING

from propriety.kernel.analysis.simplify import simplify
from propriety.kernel.asymptotics.monomials import EXP, LEVELS, Monomial, T, as_function, logarithm_of, ratio
from propriety.kernel.asymptotics.series import Series, Vanishes, oscillates
from propriety.kernel.claims import End
from propriety.kernel.context import Context
from propriety.kernel.functions.entry import Estimate
from propriety.kernel.refusals import Refusal
from propriety.terms import (
    HALF,
    ONE,
    TRUE,
    ZERO,
    Aggregate,
    Condition,
    Symbol,
    Term,
    add,
    aggregate,
    base_and_exponent,
    factors,
    fresh_index,
    is_integer,
    mul,
    substitute,
    term_at,
)
from propriety.terms.algebra import factorise, linear

if TYPE_CHECKING:
    from propriety.kernel.asymptotics.expansion import Expander

_DEEPER: dict[Symbol, Term] = dict(pairwise(LEVELS))
_SHALLOWER: dict[Symbol, Term] = dict(pairwise(reversed(LEVELS)))


def with_fixed_limits(whole: Aggregate, x: Symbol) -> Term | None:
    """Counted from its lower limit, if that moves with x and the number of its terms does not."""
    if not whole.lower.mentions(x) or whole.only is not TRUE or (span := whole.upper - whole.lower).mentions(x):
        return None
    index = fresh_index(whole)
    return aggregate(whole.kind, term_at(whole, whole.lower + index)[0], index, ZERO, span)


def ever_counted(whole: Aggregate, index: Symbol, x: Symbol) -> Condition:
    """What is known of an index that takes part, whatever x is."""
    return TRUE if whole.lower.mentions(x) else index >= whole.lower


def total(outer: Expander, whole: Aggregate, logarithms: bool) -> Estimate:
    """The sum of the terms, or of the logarithms of their absolute values, if the upper limit tends to infinity."""
    context, window = outer.context, whole.lower.mentions(outer.x)
    if whole.only is not TRUE or whole.body.mentions(outer.x) or not outer.grows(whole.upper):
        raise Refusal(f"{whole} has no known expansion")
    if window and not (outer.grows(whole.lower) and outer.eventually(whole.upper >= whole.lower)):
        raise Refusal(f"the lower limit of {whole} moves, and does not follow the upper one")
    index = fresh_index(whole, *context.symbols)
    body = term_at(whole, index)[0]
    inner = outer.within(context, End(index, None, -1))
    if logarithms and not window:
        lines = (linear(base_and_exponent(factor)[0], index) for factor in factors(factorise(body)))
        roots = [-line[1] / line[0] for line in lines if line and line[0] in (ONE, -ONE)]
        for start in (whole.lower, *filter(is_integer, roots)):  # from a factor that is zero, so is the product
            if context.decide(start >= whole.lower) and outer.vanishes(simplify(term_at(whole, start)[0], context)):
                raise Vanishes
        context.assume(index >= whole.lower).require(body.differs(0))
    general = inner.log_of(body) if logarithms else inner.of(body)
    steady = {m: c for m, c in general.terms.items() if not oscillates(c)}
    rough = (*general.errors, *(m for m in general.terms if m not in steady))
    found = inner.plus(
        *(inner.scaled(_sum(inner, m, window), c) for m, c in steady.items()),
        *(Series({}, _sum(inner, m, window).monomials) for m in rough),
        Series({}, () if window else (ONE,)),
    )
    limits = ((whole.upper, 1), (whole.lower - 1, -1))[: 1 + window]
    main = add(*(c * as_function(m, limit) * sign for limit, sign in limits for m, c in found.terms.items()))
    return Estimate(main, tuple(as_function(error, limit) for limit, _ in limits for error in found.errors))


def _general_term(outer: Expander, whole: Aggregate) -> tuple[Symbol, Term, Context] | None:
    """Of a sum from a fixed index to one that tends to infinity, with the context of all its indices."""
    moving = whole.body.mentions(outer.x) or whole.lower.mentions(outer.x)
    if whole.only is not TRUE or moving or not outer.grows(whole.upper):
        return None
    index = fresh_index(whole, *outer.context.symbols)
    return index, term_at(whole, index)[0], outer.context.assume(index >= whole.lower)


def has_positive_limit(outer: Expander, whole: Aggregate) -> bool:
    """Whether this is a bounded sum of nonnegative terms, of which the first is positive."""
    if (general := _general_term(outer, whole)) is None or outer.of(whole) != Series({}, (ONE,)):
        return False
    return general[2].entails((general[1] >= 0) & (term_at(whole, whole.lower)[0] > 0))


def is_led_by_last_term(outer: Expander, whole: Aggregate) -> bool:
    """Whether this is a sum of positive terms that grow at least geometrically."""
    if (general := _general_term(outer, whole)) is None or not general[2].entails(general[1] > 0):
        return False
    index, body, _ = general
    inner = outer.within(outer.context, End(index, None, -1))
    step = inner.plus(inner.log_of(term_at(whole, index + 1)[0]), inner.scaled(inner.log_of(body), -ONE))
    direction, rate, _ = inner.limit(step)
    return (direction or inner.sign(rate)) > 0


def _sum(inner: Expander, monomial: Monomial, tails: bool) -> Series:
    """Up to a constant if `tails`, and otherwise up to O(1)."""
    if oscillates(monomial):
        raise Refusal("the order of the terms of a sum oscillates")
    if EXP in monomial.symbols:
        if inner.growth(mul(monomial, T, T)) > 0:
            raise Refusal("the terms of a sum are not of the order of a power")
        return Series({}, (ratio(ONE, T),))
    edge = Series({monomial: HALF}, (ratio(monomial, T),))
    return inner.plus(_integral(inner, monomial, inner.depth, tails), edge)


def _integral(inner: Expander, monomial: Monomial, steps: int, tails: bool) -> Series:
    """An antiderivative, by parts, or by substituting log t where the power of t is -1."""
    powers = dict(logarithm_of(monomial))
    rise = powers.pop(LEVELS[1], ZERO) + 1
    sign = inner.sign(rise)
    if sign < 0 and not tails:
        return Series({})
    if sign == 0:
        found = _integral(inner, substitute(ratio(monomial, T ** (rise - 1)), _SHALLOWER), steps, tails)
        deeper = {substitute(m, _DEEPER): c for m, c in found.terms.items()}
        return Series(deeper, tuple(substitute(error, _DEEPER) for error in found.errors))
    if steps < 0:
        return Series({}, (mul(monomial, T),))
    parts = [Series({mul(monomial, T): 1 / rise})]
    for key, power in powers.items():
        smaller = ratio(monomial, mul(*LEVELS[1 : LEVELS.index(key)]))
        parts.append(inner.scaled(_integral(inner, smaller, steps - 1, tails), -power / rise))
    return inner.plus(*parts)
