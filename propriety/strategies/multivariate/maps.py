"""The changes of variable that the search makes. Each is a case of one rule."""

from __future__ import annotations

from functools import partial
from typing import Any

from propriety.kernel import ranges
from propriety.kernel.claims import Integral, Mass, Reduction, Variable
from propriety.kernel.context import Context
from propriety.kernel.refusals import Refusal
from propriety.kernel.theorem import RULES, Theorem
from propriety.strategies.depths import deepening
from propriety.terms import ONE, ZERO, Call, Pow, Symbol, Term, all_of, exp, log


def _put(
    context: Context, integral: Integral, x: Variable, new: Variable, offset: Term, scale: Term, shape: Term
) -> Theorem[Reduction]:
    return deepening(partial(ranges.change_variable, context, integral, x.symbol, new, offset, scale, shape))


def to_half_line(context: Context, integral: Integral, x: Variable, t: Symbol) -> Theorem[Reduction] | Theorem[Mass]:
    """x = L + t, x = U - t or x = L + (U - L)·t/(1 + t), unless the range is empty. A sum then starts at 1."""
    lower, upper, start = x.lower, x.upper, int(x.summed)
    new = Variable(t, ONE if x.summed else ZERO)
    if lower is not None and upper is not None:
        if ranges.is_nonnegative(context, lower - upper, integral.variables[: integral.variables.index(x)]):
            return ranges.over_empty_range(context, integral, x.symbol)
        return _put(context, integral, x, new, lower, upper - lower, t / (t + 1))
    if lower is not None:
        return _put(context, integral, x, new, lower - start, ONE, t)
    if upper is not None:
        return _put(context, integral, x, new, upper + start, -ONE, t)
    raise Refusal(f"{x.symbol} ranges over the whole line")


def exponentiate(context: Context, integral: Integral, x: Variable, t: Symbol) -> Theorem[Reduction]:
    """x = log t, on the line."""
    return _put(context, integral, x, Variable(t, ZERO), ZERO, ONE, log(t))


def take_logarithm(context: Context, integral: Integral, x: Variable, t: Symbol) -> Theorem[Reduction]:
    """x = exp(t), for x > 0."""
    if x.lower is None:
        raise Refusal(f"{x.symbol} is not positive")
    held = ranges.inside(context, ranges.outside(context, integral, x.symbol))
    held.require(all_of(bound > 0 for bound in ranges.limits(x) if bound is not ZERO))
    lower, upper = (None if b is None or b is ZERO else log(b) for b in (x.lower, x.upper))
    return _put(context, integral, x, Variable(t, lower, upper), ZERO, ONE, exp(t))


def from_one(context: Context, integral: Integral, x: Variable, t: Symbol, side: int) -> Theorem[Reduction]:
    """x = exp(t) for x > 1, or x = exp(-t) for 0 < x < 1."""
    return _put(context, integral, x, Variable(t, ZERO), ZERO, ONE, exp(t * side))


def take_root(context: Context, integral: Integral, x: Variable, t: Symbol, order: int) -> Theorem[Reduction]:
    """x = t^k, for x > 0."""
    return _put(context, integral, x, Variable(t, ZERO), ZERO, ONE, t**order)


def rescale(context: Context, integral: Integral, x: Variable, t: Symbol, scale: Term) -> Theorem[Reduction]:
    """x = s·t, on the line or on one side of zero."""
    return _put(context, integral, x, Variable(t, x.lower, x.upper), ZERO, scale, t)


def is_curved(step: Theorem[Any]) -> bool:
    """Whether the step put in a logarithm or a power, which may now simplify."""
    return RULES[step.rule] is ranges.change_variable and isinstance(step.arguments[5], Call | Pow)
