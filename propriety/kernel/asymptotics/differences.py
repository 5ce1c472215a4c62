"""The logarithm of a sum whose summands have no expansion, or cancel to all orders."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from math import prod
from typing import TYPE_CHECKING

from propriety.kernel.analysis.calculus import derivative
from propriety.kernel.analysis.domains import smoothness
from propriety.kernel.asymptotics.monomials import ratio
from propriety.kernel.asymptotics.series import Series, Vanishes, constant, oscillates
from propriety.kernel.refusals import Refusal, TooShallow, Undetermined
from propriety.terms import ONE, ZERO, Add, Aggregate, Mul, Number, Pow, Symbol, Term, add, number, substitute
from propriety.terms.algebra import linear

if TYPE_CHECKING:
    from propriety.kernel.asymptotics.expansion import Expander

_BETWEEN = Symbol("#between")


def log_of_sum(outer: Expander, total: Add) -> Series | None:
    """Cases are not split on at the first depth, where one more term of the plain expansion is often all it takes."""
    for way in (_by_ratio, _by_mean_value):
        try:
            if (found := way(outer, total)) is not None:
                return found
        except Undetermined:
            if outer.depth > 1:
                raise
        except Refusal:
            continue
    return None


def _by_ratio(outer: Expander, total: Add) -> Series | None:
    """log |u + v| = log |u| + log |1 + v/u|, where |v/u| is known through the difference of the logarithms."""
    with suppress(TooShallow):
        outer.of(total)
        return None
    parts, logarithms = (total.terms[0], add(*total.terms[1:])), []
    for part, other in (parts, parts[::-1]):
        try:
            logarithms.append(outer.log_of(part))
        except Vanishes:
            return outer.log_of(other)
    gap = outer.plus(logarithms[1], outer.scaled(logarithms[0], -ONE))
    direction = outer.limit(gap)[0]
    if direction and (lead := outer.leading(gap)):  # exp(-|gap|) is O(1/gap)
        return outer.plus(logarithms[direction > 0], Series({}, (ratio(ONE, lead.monomial),)))
    quotient = outer.scaled(outer.exp(gap), number(prod(_sign(outer, part) for part in parts)))
    return outer.plus(logarithms[0], outer.log_abs(outer.plus(constant(ONE), quotient)))


def _sign(outer: Expander, term: Term) -> int:
    """Near the end, without expanding a power of a positive base."""
    if isinstance(term, Mul):
        return prod(_sign(outer, factor) for factor in term.factors)
    return 1 if isinstance(term, Pow) and _sign(outer, term.base) > 0 else outer.eventual_sign(outer.of(term))


def _intercepts(term: Term, x: Symbol) -> Iterator[Term]:
    """0, and b/a for each part a·x + b in which a is a number."""
    yield ZERO
    for part in term.walk():
        if isinstance(part, Add) and (line := linear(part, x)) and isinstance(line[0], Number) and line[0] is not ZERO:
            yield line[1] / line[0]


def as_increment(total: Term, x: Symbol) -> tuple[Term, Term] | None:
    """g and h, if the term is g(x + h) - g(x), and x is in no sum or product over an index."""
    if not isinstance(total, Add) or len(total.terms) != 2:
        return None
    if any(isinstance(part, Aggregate) and part.mentions(x) for part in total.walk()):
        return None
    moved, start = total.terms[0], -total.terms[1]
    steps = (b - a for a in _intercepts(start, x) for b in _intercepts(moved, x))
    return next(((start, h) for h in steps if substitute(start, {x: x + h}) is moved), None)


def _by_mean_value(outer: Expander, total: Add) -> Series | None:
    """g(x + h) - g(x) = h·g'(ξ), where ξ = x + O(1), if g is smooth at all large real values."""
    if outer.end.point is not None or (increment := as_increment(total, outer.x)) is None:
        return None
    real, near = substitute(increment[0], {outer.x: _BETWEEN}), outer.within_bounded_distance(_BETWEEN)
    if not all(near.eventually(needed) for _, needed in smoothness(real, _BETWEEN, outer.context)):
        return None
    found = outer.plus(outer.log_of(increment[1]), near.log_of(derivative(real, _BETWEEN)))
    # A phase at ξ could be mistaken for that at another point.
    return None if any(map(oscillates, (*found.monomials, *found.terms.values()))) else found
