"""The mass at one end: expand until the test decides."""

from __future__ import annotations

from fractions import Fraction
from functools import partial
from math import lcm

from propriety.kernel import structure
from propriety.kernel.claims import Germ, Mass
from propriety.kernel.context import Context
from propriety.kernel.refusals import Refusal, TooShallow, Undetermined, Unproved
from propriety.kernel.theorem import Theorem
from propriety.kernel.univariate import ends, periodic
from propriety.strategies.depths import DEPTHS
from propriety.strategies.search import is_known, is_parametric, reduce_with, says_nothing, splitting
from propriety.terms import (
    FALSE,
    PI,
    TRUE,
    Aggregate,
    Call,
    Condition,
    Number,
    Pow,
    Term,
    coefficient_and_rest,
    factors,
)
from propriety.terms.algebra import linear

_GENEROUS_BOUND = 10**6


def _modulus(germ: Germ) -> int:
    """The common period of what alternates in the terms of a sum."""
    k, periods = germ.end.variable, [1]
    for node in germ.density.walk():
        match node:
            case Pow(base, exponent) if coefficient_and_rest(base)[0] < 0 and exponent.mentions(k):
                periods.append(2)
            case Call("sin" | "cos" | "tan", (z,)) if line := linear(z, k):
                if isinstance(turns := line[0] / (PI * 2), Number):
                    periods.append(Fraction(turns.value).denominator)
    return lcm(*periods)


def _by_expansion(context: Context, germ: Germ) -> Theorem[Mass]:
    best: Theorem[Mass] | None = None
    obstacle: Refusal = TooShallow("every term that was computed cancels")
    for depth in DEPTHS:
        try:
            found = ends.integrability_test(context, ends.expand(context, germ, depth))
        except TooShallow as shallow:
            obstacle = shallow
            continue
        except Undetermined:
            raise
        except Refusal as refusal:
            obstacle = refusal
            break
        if is_known(context, found):
            return found
        best = best if best and best.claim == found.claim else found  # the shorter expansion reads better
    if best is None or (best.claim.finite is FALSE and best.claim.infinite is FALSE):
        raise obstacle
    return best


def solve_germ(context: Context, germ: Germ) -> Theorem[Mass]:
    if germ.end.variable.integer and 1 < (modulus := _modulus(germ)) <= periodic.MAX_MODULUS:
        return reduce_with(context, periodic.by_residue(context, germ, modulus), _solve_aperiodic)
    return _solve_aperiodic(context, germ)


def _is_plain(condition: Condition) -> bool:
    return not any(isinstance(node, Call | Aggregate) for node in condition.walk())


def _attempt(context: Context, germ: Germ) -> Theorem[Mass]:
    try:
        return _by_expansion(context, germ)
    except Refusal as refusal:
        try:
            return ends.bounded_at_end(context, germ)
        except Refusal as second:
            awkward = not isinstance(refusal, Undetermined) or not _is_plain(refusal.cases[0])
            if (
                awkward
                and isinstance(second, Unproved)
                and _is_plain(second.condition)
                and is_parametric(second.condition, germ, context)
                and context.allows(second.condition)
            ):
                raise second from None
        raise


def _without(germ: Germ, factor: Term, context: Context) -> Theorem[Mass]:
    return reduce_with(context, ends.drop_bounded_factor(context, germ, factor, _GENEROUS_BOUND), _solve_aperiodic)


def _solve_aperiodic(context: Context, germ: Germ) -> Theorem[Mass]:
    theorem = splitting(context, germ, lambda case: _attempt(case, germ))
    if is_known(context, theorem):
        return theorem
    for factor in factors(germ.density):
        if periodic.has_circular_function(factor, germ.end.variable):
            bounded = splitting(context, germ, partial(_without, germ, factor), splits=0)
            if not says_nothing(bounded):
                return structure.by_cases(context, germ, ((TRUE, theorem), (TRUE, bounded)))
    return theorem
