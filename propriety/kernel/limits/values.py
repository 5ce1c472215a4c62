"""Integrals and sums in closed form, over whole domains and parts of them."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from math import factorial
from typing import Literal

from propriety.kernel.analysis.simplify import MAX_UNROLLED, simplify
from propriety.kernel.claims import Integral, Variable
from propriety.kernel.context import Context
from propriety.kernel.functions.gamma import gamma
from propriety.kernel.functions.special import erfc
from propriety.kernel.limits.algebra import factored, reduced
from propriety.kernel.limits.memory import once
from propriety.kernel.limits.runs import Run, runs
from propriety.kernel.limits.tables import is_defined
from propriety.kernel.multivariate.conjugate import Conjugate, conjugate
from propriety.kernel.multivariate.elimination import slice_of
from propriety.kernel.multivariate.factoring import magnitude
from propriety.kernel.refusals import Refusal, Undetermined, Unproved
from propriety.kernel.univariate.intervals import is_occupied
from propriety.terms import (
    HALF,
    NONNEGATIVE,
    NONPOSITIVE,
    ONE,
    PI,
    POSITIVE,
    TWO,
    ZERO,
    Condition,
    Number,
    Symbol,
    Term,
    add,
    base_and_exponent,
    call,
    factors,
    is_integer,
    log,
    mul,
    sqrt,
    substitute,
    summands,
)
from propriety.terms.algebra import coefficients, expand, is_zero, linear, separate


class NoClosedForm(Refusal):
    def __init__(self, x: Symbol, needs: Condition | None = None) -> None:
        super().__init__(x, needs)

    def __str__(self) -> str:
        x, needs = self.args
        unless = "" if needs is None else f"; there is one if {needs}"
        return f"found no closed form for the {'sum' if x.integer else 'integral'} over {x}{unless}"


def value_of(context: Context, integral: Integral) -> Term:
    return reduced(closed_form(context, integral), context)


@once
def closed_form(context: Context, integral: Integral) -> Term:
    """The integral of a density that is nonnegative. By Tonelli's theorem, its variables may be taken in any order."""
    if not integral.variables:
        return integral.density
    obstacle = None
    for variable in reversed(integral.variables):
        outer = tuple(v for v in integral.variables if v is not variable)
        if any(v.domain.mentions(variable.symbol) for v in outer):
            continue
        try:
            if variable.family:
                part = slice_of(context, integral, variable.symbol)
                each = total(part.context, call("Abs", part.density), part.variable)
                inner = magnitude(part.rest, part.context) * part.over_family("Product", reduced(each, part.context))
            else:
                inner = total(context.assume(*(v.domain for v in outer)), integral.density, variable)
            return closed_form(context, Integral(inner, outer))
        except Refusal as refusal:
            obstacle = obstacle or refusal
    raise obstacle or NoClosedForm(integral.variables[0].symbol)


@once
def total(context: Context, density: Term, variable: Variable) -> Term:
    """The integral or sum over one variable, with its sign. It converges absolutely."""
    if (x := variable.symbol) in context.symbols or variable.family:
        raise Refusal(f"{x} is not free")
    if not variable.summed:  # which may bring kinks to light
        density = simplify(density, context.assume(variable.domain))
    return add(*(over_run(context, run, x) for run in runs(context, density, variable)))


@once
def over_run(context: Context, run: Run, x: Symbol) -> Term:
    density, variable = run.density, run.domain(x, context)
    lower, upper = variable.lower, variable.upper
    span = upper - lower if variable.summed and lower is not None and upper is not None else None
    if span is not None and context.evidently(span < 0):
        return ZERO
    if lower is not None and isinstance(span, Number) and span.value < MAX_UNROLLED:
        return add(*(simplify(substitute(density, {x: lower + k}), context) for k in range(int(span.value) + 1)))
    if span is not None and context.decide(span >= -1) and is_defined(context, density):
        with suppress(NoClosedForm):  # a difference of primitives is right for an empty sum too, which saves a split
            return _telescoped(context, density, variable)
    if not context.decide(is_occupied(variable)):
        return ZERO
    if lower is not None and span is not None and context.entails(span <= 0):
        return simplify(substitute(density, {x: lower}), context)
    density = simplify(density, context.assume(variable.domain))
    if density is ZERO:
        return ZERO
    with suppress(NoClosedForm):
        return _of_product(context, density, variable)
    return add(*(_of_product(context, term, variable) for term in summands(expand(density))))


def _of_product(context: Context, density: Term, variable: Variable) -> Term:
    x = variable.symbol
    constant, rest = separate(density, x)
    with suppress(NoClosedForm):
        return constant * (_telescoped if x.integer else _of_power)(context, rest, variable)
    inside = context.assume(variable.domain)
    sign = 1 if inside.has_signs(rest, NONNEGATIVE) else -1 if inside.has_signs(rest, NONPOSITIVE) else 0
    needs = None
    for whole in _wider(context, variable) if sign else ():
        try:
            law = law_of(context, rest, whole)
            return constant * magnitude(law.value, context) * _probability(context, law, whole, variable) * sign
        except Undetermined:
            raise
        except Refusal as refusal:
            if isinstance(refusal, Unproved) and whole == variable:
                needs = refusal.condition
    raise NoClosedForm(x, needs)


@once
def law_of(context: Context, density: Term, variable: Variable) -> Conjugate:
    """The tabulated law to which the density is proportional."""
    law = conjugate(density, variable, context)
    for term in (*law.hypotheses, *law.conditions):
        if not context.has_signs(term, POSITIVE):
            raise Unproved(term > 0)
    return law


def _wider(context: Context, variable: Variable) -> Iterator[Variable]:
    """The domain, and the usual domains of laws that contain it."""
    x, lower, upper = variable.symbol, variable.lower, variable.upper
    yield variable
    options = ((None, None), (lower, None), (None, upper), (ZERO, None), (ZERO, ONE))
    for whole in dict.fromkeys(Variable(x, *bounds) for bounds in options):
        if whole != variable and context.assume(variable.domain).entails(whole.domain):
            yield whole


def _probability(context: Context, law: Conjugate, whole: Variable, part: Variable) -> Term:
    lower, upper = (None if b is w else b for b, w in ((part.lower, whole.lower), (part.upper, whole.upper)))
    if upper is None:
        return ONE if lower is None else _tails(context, law, lower)[1]
    below, above = _tails(context, law, upper + int(part.summed))
    return below if lower is None else _tails(context, law, lower)[1] - above


def _tails(context: Context, law: Conjugate, point: Term) -> tuple[Term, Term]:
    """P(x < point) and P(x ≥ point), for a point inside the law's domain."""
    y = simplify(((point - law.origin) * law.side) ** law.power, context)
    match law.law, law.arguments:
        case "normal", (mean, variance):
            z = (y - mean) / sqrt(variance * 2)
            found = erfc(-z) / 2, erfc(z) / 2
        case "student", (freedom, centre, square) if freedom in (ONE, TWO):
            z = (y - centre) / sqrt(square)
            half = call("atan", z) / PI if freedom is ONE else z / sqrt(z**2 + 2) / 2
            found = HALF + half, HALF - half
        case "gamma", (order, rate):
            found = (
                call("lowergamma", order, rate * y) / gamma(order),
                call("uppergamma", order, rate * y) / gamma(order),
            )
        case "beta" | "beta prime", (a, b, width) if ONE in (a, b):
            share = y / width if law.law == "beta" else y / (y + width)
            rest = factored(1 - share, context)
            found = (share**a, 1 - share**a) if b is ONE else (1 - rest**b, rest**b)
        case "poisson", (mean,):
            context.require(y >= 1)
            found = call("uppergamma", y, mean) / gamma(y), call("lowergamma", y, mean) / gamma(y)
        case _:
            raise Refusal("found no closed form for the distribution function")
    return found if context.sign(law.power * law.side) > 0 else (found[1], found[0])


def _of_power(context: Context, density: Term, variable: Variable) -> Term:
    """∫ (a·x + b)^p dx over a bounded interval."""
    x, (base, power) = variable.symbol, base_and_exponent(density)
    if variable.lower is None or variable.upper is None:
        raise NoClosedForm(x)
    if density is ONE:
        return variable.upper - variable.lower
    if power.mentions(x) or (line := linear(base, x)) is None or not context.entails(line[0].differs(0)):
        raise NoClosedForm(x)
    low, high = (simplify(substitute(base, {x: bound}), context) for bound in (variable.lower, variable.upper))
    natural = is_integer(power) and context.entails(power >= 0)
    if not natural and not context.entails((low > 0) & (high > 0) | (low >= 0) & (high >= 0) & (power > -1)):
        raise NoClosedForm(x)
    if context.decide(power.equals(-1)):
        return (log(high) - log(low)) / line[0]
    return (high ** (power + 1) - low ** (power + 1)) / (line[0] * (power + 1))


def _telescoped(context: Context, density: Term, variable: Variable) -> Term:
    """Σ p(k)·q^k for a polynomial p, by summation by parts, or by Newton's series if q = 1."""
    k, lower, upper = variable.symbol, variable.lower, variable.upper
    polynomial: Term = ONE
    growth: Term = ONE
    quotient: Term = ONE
    for factor in factors(density):
        base, exponent = base_and_exponent(factor)
        if coefficients(factor, k) is not None:
            polynomial *= factor
        elif not base.mentions(k) and (line := linear(exponent, k)) and context.entails(base > 0):
            growth, quotient = growth * factor, quotient * base ** line[0]
        else:
            raise NoClosedForm(k)
    quotient = reduced(quotient, context)
    if lower is None or (upper is None and not context.entails(quotient < 1)):
        raise NoClosedForm(k)
    differences = [polynomial]
    while not is_zero(step := expand(substitute(differences[-1], {k: k + 1}) - differences[-1])):
        differences.append(step)
    if upper is not None and context.decide(quotient.equals(1)):
        counts = (
            mul(*(upper - lower + 1 - i for i in range(j + 1))) / factorial(j + 1) for j in range(len(differences))
        )
        return substitute(growth * add(*(d * count for d, count in zip(differences, counts, strict=True))), {k: lower})
    parts = (d * (-quotient) ** j / (quotient - 1) ** (j + 1) for j, d in enumerate(differences))
    primitive = growth * add(*parts)
    return (ZERO if upper is None else substitute(primitive, {k: upper + 1})) - substitute(primitive, {k: lower})


@once
def moment(context: Context, density: Term, variable: Variable, order: Literal[1, 2]) -> Term:
    """The mean, or the variance, of the tabulated law to which a density is proportional."""
    law = law_of(context, density, variable)
    match law.law, law.arguments:
        case "normal", (mean, variance):
            return reduced(mean if order == 1 else variance, context)
        case "student", (freedom, centre, square):
            context.require(freedom > order)
            return reduced(centre if order == 1 else square * freedom / (freedom - 2), context)
        case "poisson", (mean,):
            return reduced(mean + law.origin if order == 1 else mean, context)
        case "beta", (a, b, width):
            mean, variance = law.origin + width * a / (a + b), width**2 * a * b / (a + b) ** 2 / (a + b + 1)
            return reduced(mean if order == 1 else variance, context)
    distance = (variable.symbol - law.origin) * law.side
    raw = magnitude(law_of(context, density * distance**order, variable).value, context) / magnitude(law.value, context)
    if order == 1:
        return reduced(law.origin + factored(raw, context) * law.side, context)
    return reduced(factored(raw, context) - (moment(context, density, variable, 1) - law.origin) ** 2, context)
