"""Cutting the domain of one variable into ends and stretches on which the density is continuous."""

from __future__ import annotations

from dataclasses import dataclass

from propriety.kernel.analysis.domains import require_continuous, require_defined, require_locally_bounded
from propriety.kernel.analysis.simplify import simplify
from propriety.kernel.claims import End, Germ, Holds, Integral, Mass, Reduction, Subject, Variable
from propriety.kernel.context import Context
from propriety.kernel.functions import FUNCTIONS
from propriety.kernel.functions.gamma import binomial_is_positive
from propriety.kernel.refusals import Refusal
from propriety.kernel.structure import check_parametric, with_lemmas
from propriety.kernel.theorem import Theorem, rule
from propriety.terms import FALSE, TRUE, Call, Condition, Mul, Number, Pow, Symbol, Term, all_of, is_integer, substitute


@dataclass(frozen=True)
class Interior(Subject):
    """The integral or sum of |density| over every large enough compact part of the domain."""

    density: Term
    variable: Variable

    def bound_symbols(self) -> frozenset[Symbol]:
        return frozenset((self.variable.symbol,))


def sole_variable(context: Context, integral: Integral) -> Variable:
    check_parametric(context, integral)
    if len(integral.variables) != 1 or integral.variables[0].family is not None:
        raise Refusal("the rule is for one variable")
    return integral.variables[0]


def is_occupied(variable: Variable) -> Condition:
    if variable.lower is None or variable.upper is None:
        return TRUE
    return variable.lower <= variable.upper if variable.summed else variable.lower < variable.upper


def ends(variable: Variable) -> tuple[End, ...]:
    """A sum has no end where it stops."""
    both = (End(variable.symbol, variable.lower, 1), End(variable.symbol, variable.upper, -1))
    return tuple(end for end in both if end.point is None or not variable.summed)


def require_inside(context: Context, variable: Variable, point: Term) -> None:
    if point.mentions(variable.symbol) or (variable.summed and not is_integer(point)):
        raise Refusal(f"{point} is not a value of {variable.symbol}")
    require_defined(point, context)
    context.require(substitute(variable.domain, {variable.symbol: point}))


@rule
def localise(context: Context, integral: Integral) -> Reduction:
    """A nonempty interval is covered by a compact part and small neighbourhoods of its ends."""
    variable = sole_variable(context, integral)
    context.require(is_occupied(variable))
    germs = (Germ(integral.density, end) for end in ends(variable))
    return Reduction(integral, "comparable", (Interior(integral.density, variable), *germs))


def _is_not_zero(value: Term) -> Condition:
    """Factor by factor, so that where it fails is an equation that can be solved."""
    match value:
        case Mul(parts):
            return all_of(map(_is_not_zero, parts))
        case Pow(base, Number(exponent)) if exponent > 0:
            return _is_not_zero(base)
        case Call("binomial", arguments):
            return binomial_is_positive(*arguments)
        case Call(name, arguments) if (alike := FUNCTIONS[name].same_sign(*arguments)) is not None:
            return _is_not_zero(alike)
    return value.differs(0)


@rule
def continuous_inside(
    context: Context, interior: Interior, lemmas: tuple[Theorem[Holds], ...], points: tuple[Term, ...]
) -> Mass:
    """A continuous function has finite mass on a compact set, as has a sum of finitely many terms. The mass is
    positive if the function is not zero at one of the points, and zero if it is zero there and elsewhere."""
    check_parametric(context, interior)
    variable, density = interior.variable, interior.density
    inside = with_lemmas(context.assume(variable.domain), lemmas)
    if not variable.summed:
        require_continuous(density, variable.symbol, inside)
    positive: Condition = FALSE
    for point in points:
        require_inside(context, variable, point)
        positive |= simplify(_is_not_zero(substitute(density, {variable.symbol: point})), context)
    elsewhere = inside.assume(*(variable.symbol.differs(point) for point in points)) if variable.summed else inside
    vanishes = bool(points) and positive is not TRUE and elsewhere.entails(positive | ~_is_not_zero(density))
    return Mass(interior, finite=TRUE, positive=positive, zero=~positive if vanishes else FALSE)


@rule
def bounded_inside(context: Context, interior: Interior) -> Mass:
    """A function that has jumps but no poles is bounded on each compact set, and has finite mass there."""
    check_parametric(context, interior)
    require_locally_bounded(interior.density, interior.variable.symbol, context.assume(interior.variable.domain))
    return Mass(interior, finite=TRUE)
