"""Sums and products whose upper limit N tends to infinity, by the Euler–Maclaurin formula.

For a monomial m in powers and logarithms, Σ m(j) = ∫ m + m(N)/2 + O(m(N)/N) + O(1).
"""

from __future__ import annotations

from itertools import pairwise
from typing import TYPE_CHECKING

from propriety.kernel.analysis.simplify import simplify
from propriety.kernel.asymptotics.monomials import EXP, LEVELS, Monomial, T, as_function, logarithm_of, ratio
from propriety.kernel.asymptotics.series import Series, Vanishes, oscillates
from propriety.kernel.claims import End
from propriety.kernel.functions.entry import Estimate
from propriety.kernel.refusals import Refusal
from propriety.terms import HALF, ONE, TRUE, ZERO, Aggregate, Symbol, Term, add, fresh_index, mul, substitute, term_at

if TYPE_CHECKING:
    from propriety.kernel.asymptotics.expansion import Expander

_DEEPER: dict[Symbol, Term] = dict(pairwise(LEVELS))
_SHALLOWER: dict[Symbol, Term] = dict(pairwise(reversed(LEVELS)))


def total(outer: Expander, whole: Aggregate, logarithms: bool) -> Estimate:
    """The sum of the terms, or of the logarithms of their absolute values."""
    context, last = outer.context, whole.upper
    if whole.only is not TRUE or whole.body.mentions(outer.x) or outer.limit(outer.of(last))[0] != 1:
        raise Refusal(f"{whole} has no known expansion")
    if whole.lower.mentions(outer.x):
        raise Refusal(f"both limits of {whole} move")
    index = fresh_index(whole, *context.symbols)
    body = term_at(whole, index)[0]
    inner = outer.within(context, End(index, None, -1))
    if logarithms:
        if outer.vanishes(simplify(term_at(whole, whole.lower)[0], context)):
            raise Vanishes
        context.assume(index >= whole.lower).require(body.differs(0))
    general = inner.log_of(body) if logarithms else inner.of(body)
    steady = {m: c for m, c in general.terms.items() if not oscillates(c)}
    parts = [inner.scaled(_sum(inner, m), c) for m, c in steady.items()]
    parts += [
        Series({}, _sum(inner, m).monomials)
        for m in (*general.errors, *general.terms)
        if m in general.errors or m not in steady
    ]
    found = inner.plus(*parts, Series({}, (ONE,)))
    main = add(*(c * as_function(m, last) for m, c in found.terms.items()))
    return Estimate(main, tuple(as_function(error, last) for error in found.errors))


def has_positive_limit(outer: Expander, whole: Aggregate) -> bool:
    """Whether this is a bounded sum of positive terms whose upper limit tends to infinity."""
    if not whole.upper.mentions(outer.x) or outer.of(whole) != Series({}, (ONE,)):
        return False
    index = fresh_index(whole, *outer.context.symbols)
    return outer.context.assume(index >= whole.lower).entails(term_at(whole, index)[0] > 0)


def is_led_by_last_term(outer: Expander, whole: Aggregate) -> bool:
    """Whether this is a sum of positive terms that grow at least geometrically, whose upper limit tends to infinity."""
    if whole.only is not TRUE or whole.body.mentions(outer.x) or whole.lower.mentions(outer.x):
        return False
    index = fresh_index(whole, *outer.context.symbols)
    body = term_at(whole, index)[0]
    if outer.limit(outer.of(whole.upper))[0] != 1 or not outer.context.assume(index >= whole.lower).entails(body > 0):
        return False
    inner = outer.within(outer.context, End(index, None, -1))
    step = inner.plus(inner.log_of(term_at(whole, index + 1)[0]), inner.scaled(inner.log_of(body), -ONE))
    direction, rate, _ = inner.limit(step)
    return (direction or inner.sign(rate)) > 0


def _sum(inner: Expander, monomial: Monomial) -> Series:
    """Up to O(1)."""
    if oscillates(monomial):
        raise Refusal("the order of the terms of a sum oscillates")
    if EXP in monomial.symbols:
        if inner.growth(mul(monomial, T, T)) > 0:
            raise Refusal("the terms of a sum are not of the order of a power")
        return Series({})
    return inner.plus(_integral(inner, monomial, inner.depth), Series({monomial: HALF}, (ratio(monomial, T),)))


def _integral(inner: Expander, monomial: Monomial, steps: int) -> Series:
    """An antiderivative up to O(1), by parts, or by substituting log t where the power of t is -1."""
    powers = dict(logarithm_of(monomial))
    rise = powers.pop(LEVELS[1], ZERO) + 1
    sign = inner.sign(rise)
    if sign < 0:
        return Series({})
    if sign == 0:
        found = _integral(inner, substitute(ratio(monomial, T ** (rise - 1)), _SHALLOWER), steps)
        deeper = {substitute(m, _DEEPER): c for m, c in found.terms.items()}
        return Series(deeper, tuple(substitute(error, _DEEPER) for error in found.errors))
    if steps < 0:
        return Series({}, (mul(monomial, T),))
    parts = [Series({mul(monomial, T): 1 / rise})]
    for key, power in powers.items():
        smaller = ratio(monomial, mul(*LEVELS[1 : LEVELS.index(key)]))
        parts.append(inner.scaled(_integral(inner, smaller, steps - 1), -power / rise))
    return inner.plus(*parts)
