"""Densities with circular functions of an unbounded argument."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from functools import partial

from propriety.kernel import ranges
from propriety.kernel.analysis.simplify import simplify
from propriety.kernel.asymptotics.expansion import Expander
from propriety.kernel.claims import End, Germ, Integral, Reduction, Variable
from propriety.kernel.context import Context
from propriety.kernel.refusals import Refusal, Undetermined, Unproved
from propriety.kernel.theorem import Theorem
from propriety.kernel.univariate import ends, intervals, periodic
from propriety.strategies.depths import deepening
from propriety.strategies.roots import solutions
from propriety.strategies.search import fresh_symbol
from propriety.terms import ONE, PI, ZERO, Call, Symbol, Term, is_integer
from propriety.terms.algebra import linear


def _angles(density: Term, x: Symbol) -> Iterator[Term]:
    for node in density.walk():
        if (
            isinstance(node, Call)
            and node.name in periodic.CIRCULAR
            and node.mentions(x)
            and node.symbols <= density.symbols
        ):
            yield node.arguments[0]


def period_of(density: Term, x: Symbol, context: Context) -> Term | None:
    slopes = [line[0] for angle in _angles(density, x) if (line := linear(angle, x))]
    for multiple in range(1, 13) if slopes else ():
        if all(is_integer(slope * multiple / slopes[0]) for slope in slopes) and (sign := context.sign(slopes[0])):
            return PI * (2 * multiple * sign) / slopes[0]
    return None


def fresh_variable(integral: Integral, context: Context) -> Symbol:
    return fresh_symbol(integral.density, integral.domain, *context.symbols)


def _limit(context: Context, term: Term, end: End) -> Term | None:
    def attempt(depth: int) -> Term | None:
        expander = Expander(context, end, depth)
        infinite, value, _ = expander.limit(expander.of(term))
        return None if infinite else value

    return deepening(attempt)


def _straightened(context: Context, integral: Integral, angle: Term) -> Theorem[Reduction] | None:
    """Take the angle, or its negative, as the variable."""
    variable, u = integral.variables[0], fresh_variable(integral, context)
    limits = [_limit(context, angle, end) for end in intervals.ends(variable)]
    if all(limit is not None for limit in limits):
        return None
    start = next((limit for limit in limits if limit is not None), None)
    for sign in (1, -1):
        new = Variable(u, None if start is None else simplify(start * sign, context))
        with suppress(Refusal):
            for value in solutions(angle, u * sign, variable.symbol, context.assume(new.domain)):
                with suppress(Refusal):
                    change = partial(ranges.change_variable, context, integral, variable.symbol, new, ZERO, ONE, value)
                    return deepening(change)
    return None


def _averaged(context: Context, integral: Integral, period: Term, end: End) -> Theorem[Reduction]:
    cyclic, steady = periodic.periodic_part(integral.density, end, period, context)
    if cyclic is ONE or period_of(steady, end.variable, context) is not None:
        return periodic.separate_phase(context, integral, period, fresh_variable(integral, context))
    expansion = deepening(partial(ends.expand, context, Germ(steady, end)))
    return periodic.average_periodic_factor(context, integral, period, expansion)


def without_oscillation(context: Context, integral: Integral, may_cut: bool) -> Theorem[Reduction] | None:
    """A step towards an integral over one period, if the density oscillates without end."""
    variable, x = integral.variables[0], integral.variables[0].symbol
    curved = [angle for angle in _angles(integral.density, x) if linear(angle, x) is None]
    if curved and (step := _straightened(context, integral, curved[0])) is not None:
        return step
    unbounded = [end for end in intervals.ends(variable) if end.point is None]
    period = period_of(integral.density, x, context) if unbounded else None
    if len(unbounded) == 2 and (curved or period is not None):
        return ranges.cut(context, integral, x, ZERO)
    if period is None:
        return None
    try:
        return _averaged(context, integral, period, unbounded[0])
    except Undetermined:
        raise
    except Unproved:
        start = variable.lower if variable.upper is None else variable.upper
        if may_cut and start is not None:
            return ranges.cut(context, integral, x, simplify(start - period * unbounded[0].side / 2, context))
    except Refusal:
        pass
    return None


def equidistributed(context: Context, germ: Germ) -> Theorem[Reduction] | None:
    """For the tail of a sum with a factor of irrational period."""
    with suppress(Refusal):
        if (period := period_of(germ.density, germ.end.variable, context)) is not None:
            cyclic, steady = periodic.periodic_part(germ.density, germ.end, period, context)
            if cyclic is not ONE:
                expansion = deepening(partial(ends.expand, context, Germ(steady, germ.end)))
                return periodic.equidistribute(context, germ, period, expansion)
    return None
