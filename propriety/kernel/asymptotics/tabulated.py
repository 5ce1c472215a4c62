"""A function of the table near an end: by its definition, by a tabulated expansion, or by Taylor's theorem."""

from __future__ import annotations

from math import factorial
from typing import TYPE_CHECKING

from propriety.kernel.analysis.calculus import derivative
from propriety.kernel.analysis.simplify import simplify
from propriety.kernel.asymptotics.series import Series, constant, oscillates, phase
from propriety.kernel.functions import FUNCTIONS
from propriety.kernel.functions.entry import Estimate
from propriety.kernel.refusals import Refusal
from propriety.terms import Call, Symbol, Term, call, substitute

if TYPE_CHECKING:
    from propriety.kernel.asymptotics.expansion import Expander

_ARGUMENT = Symbol("#argument")


def estimate(outer: Expander, term: Call) -> Estimate | Series:
    function, (*fixed, z) = FUNCTIONS[term.name], term.arguments
    if function.definition:
        return Estimate(function.definition(*term.arguments))
    if any(argument.mentions(outer.x) for argument in fixed):
        return _with_moving_order(outer, term)
    direction, point, offset = outer.limit(outer.of(z))
    if direction and function.period is not None:
        return constant(call(term.name, phase(z)))
    if not direction and not offset.monomials and not oscillates(point):
        return constant(simplify(call(term.name, *fixed, point), outer.context))
    if direction:
        near = function.near_infinity if direction > 0 else function.near_minus_infinity
    elif function.near_special_point and outer.vanishes(point - function.special_point):
        near = function.near_special_point
    else:
        return _by_taylor(outer, term, point, offset)
    if near is None:
        raise Refusal(f"{term} has no known expansion there")
    return near(outer.depth, outer.context.decide, *term.arguments)


def _with_moving_order(outer: Expander, term: Call) -> Estimate | Series:
    function = FUNCTIONS[term.name]
    if function.with_moving_order is None or not outer.eventually(term.arguments[-1] > 0):
        raise Refusal(f"{term} has no known expansion in its order")
    if found := function.with_moving_order(outer.depth, outer, *term.arguments):
        return found
    directions, point, offsets = zip(*(outer.limit(outer.of(argument)) for argument in term.arguments), strict=True)
    if any(directions) or not outer.context.decide(function.domain(*point) & (point[-1] > 0)):
        raise Refusal(f"{term} has no known expansion at that order")
    errors = tuple(monomial for offset in offsets for monomial in offset.monomials)
    return outer.plus(constant(simplify(call(term.name, *point), outer.context)), Series({}, errors))


def _by_taylor(outer: Expander, term: Call, point: Term, offset: Series) -> Series:
    """At a point where the function is analytic."""
    function, fixed = FUNCTIONS[term.name], term.arguments[:-1]
    if not outer.context.decide(function.domain(*fixed, point)):
        raise Refusal(f"{term} leaves the domain on which it is known")
    derivatives: list[Term] = [Call(term.name, (*fixed, _ARGUMENT))]
    while function.derivative and len(derivatives) < outer.depth:
        derivatives.append(derivative(derivatives[-1], _ARGUMENT))
    values = (simplify(substitute(d, {_ARGUMENT: point}), outer.context) for d in derivatives)
    return outer.taylor([value / factorial(k) for k, value in enumerate(values)], offset)
