"""Integrating a variable out in closed form, with the condition that its integral brings."""

from __future__ import annotations

from collections.abc import Iterator

from propriety.kernel import ranges
from propriety.kernel.analysis.simplify import sign_equivalent
from propriety.kernel.claims import Integral, Mass, Reduction, Variable
from propriety.kernel.context import Context
from propriety.kernel.multivariate import bounds, elimination
from propriety.kernel.multivariate.conjugate import Conjugate, conjugate
from propriety.kernel.multivariate.elimination import Slice
from propriety.kernel.multivariate.linearity import collect
from propriety.kernel.refusals import Refusal, Undetermined, Unproved
from propriety.kernel.theorem import Theorem
from propriety.strategies.roots import inner_roots
from propriety.strategies.search import is_parametric
from propriety.terms import Symbol, Term, substitute


def closed_forms(context: Context, integral: Integral, gaps: list[Unproved]) -> dict[Symbol, Conjugate]:
    """The variables whose integral the table may give. What it would need for others is added to `gaps`."""
    found = {}
    for variable in reversed(integral.variables):
        try:
            part = elimination.slice_of(context, integral, variable.symbol)
            found[variable.symbol] = conjugate(part.density, part.variable, part.context)
        except Undetermined as split:
            if is_parametric(split.cases[0], integral, context):
                raise
        except Refusal as refusal:
            gaps += [refusal] if isinstance(refusal, Unproved) else []
    return found


def _holds(context: Context, part: Slice, condition: Term) -> bool:
    try:
        elimination.require_positive(context, part, condition)
    except Unproved:
        return False
    return True


def _sign_changes(context: Context, variable: Variable, condition: Term) -> Iterator[Term]:
    """For a sum, it is enough to take off a first term at which the condition fails."""
    if not variable.summed:
        yield from inner_roots(context, variable, condition)
    elif variable.lower is not None and context.decide(substitute(condition, {variable.symbol: variable.lower}) <= 0):
        yield variable.lower + 1


def _settle(context: Context, integral: Integral, part: Slice, condition: Term) -> Theorem[Reduction]:
    """Split the parameters or cut the outer domain, so that the condition may hold or fail throughout a piece."""
    symbols = integral.bound_symbols()
    condition = sign_equivalent(condition, part.context)
    outer = [v for v in part.outer if condition.mentions(v.symbol)]
    if not outer:
        context.decide(part.somewhere(condition <= 0))
    elif len(outer) == 1 and outer[0].family is None and part.family is None:
        moving = any(bound.mentions(*symbols) for bound in ranges.limits(outer[0]))
        for point in () if moving else _sign_changes(context, outer[0], condition):
            return ranges.cut(context, integral, outer[0].symbol, point)
    for coefficient in collect(condition, symbols).values():
        context.sign(coefficient)
    raise Refusal(f"could not tell where the integral over {part.variable.symbol} converges")


def eliminate(context: Context, integral: Integral, symbol: Symbol) -> Theorem[Reduction] | Theorem[Mass]:
    """The integral without the variable, or its divergence, or a cut that leads to one of those."""
    part = elimination.slice_of(context, integral, symbol)
    conditions = elimination.closed_form(context, part).conditions
    doubtful = [condition for condition in conditions if not _holds(context, part, condition)]
    if not doubtful:
        return elimination.integrate_out(context, integral, symbol)
    if any(elimination.always_fails(context, part, condition) for condition in doubtful):
        return elimination.diverges_inside(context, integral, symbol, bounds.almost_nowhere_zero(context, integral))
    simplest = min(doubtful, key=lambda condition: condition.mentions(*integral.bound_symbols()))
    return _settle(context, integral, part, simplest)
