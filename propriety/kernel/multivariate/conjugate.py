"""The table of integrals and sums that have a closed form."""

from __future__ import annotations

from typing import NamedTuple

from propriety.kernel.analysis.simplify import simplify, unfold
from propriety.kernel.claims import Variable
from propriety.kernel.context import Context
from propriety.kernel.functions.gamma import gamma
from propriety.kernel.multivariate.factoring import Factored, by_function, complete_square, magnitude
from propriety.kernel.multivariate.linearity import collect
from propriety.kernel.refusals import Refusal
from propriety.terms import (
    HALF,
    MINUS_ONE,
    NEGATIVE,
    ONE,
    PI,
    ZERO,
    Call,
    E,
    Pow,
    Symbol,
    Term,
    add,
    base_and_exponent,
    call,
    coefficient_and_rest,
    exp,
    sqrt,
)
from propriety.terms.algebra import expand, factorise, is_zero, linear


class Conjugate(NamedTuple):
    """If each of `hypotheses` is positive, the mass is |value| when each of `conditions` is positive, and is otherwise
    zero or infinite. Normalised, (side · (x - origin))^power has the law with this name and these arguments;
    for "log gamma", exp(power·x) has a gamma law."""

    law: str
    arguments: tuple[Term, ...]
    conditions: tuple[Term, ...]
    value: Term
    hypotheses: tuple[Term, ...] = ()
    origin: Term = ZERO
    side: int = 1
    power: Term = ONE


def conjugate(density: Term, variable: Variable, context: Context) -> Conjugate:
    """The context holds the other variables fixed."""
    x, lower, upper = variable.symbol, variable.lower, variable.upper
    if variable.summed:
        density = simplify(unfold(density), context.assume(variable.domain))
    factored = Factored(x, context).include(density)
    if variable.summed:
        return _series(factored, lower, upper)
    if lower is not None and upper is not None:
        return _beta(factored, lower, upper)
    if lower is not None:
        return _on_half_line(factored, lower, 1)
    if upper is not None:
        return _on_half_line(factored, upper, -1)
    if factored.powers:
        return _student(factored)
    exponential = any(type(node) is Pow and node.exponent.mentions(x) for node in factored.exponent.walk())
    return (_log_gamma(factored) if exponential else None) or _normal(factored)


def _no_closed_form(x: Symbol) -> Refusal:
    return Refusal(f"found no closed form for the integral over {x}")


def _beta_function(a: Term, b: Term) -> Term:
    return 1 / b if a is ONE else 1 / a if b is ONE else call("beta", a, b)


def _normal(f: Factored) -> Conjugate:
    """∫ exp(-A(x - m)²) dx = √(π/A)."""
    curvature, centre, least = complete_square(-f.exponent, f.x, f.context)
    if curvature is ZERO:
        return Conjugate("normal", (), (ZERO,), ZERO)
    weight, rest = coefficient_and_rest(curvature)
    value = (
        f.rest * sqrt(PI / (weight if weight > 0 else -weight)) * (rest if weight > 0 else -rest) ** -HALF * exp(-least)
    )
    return Conjugate("normal", (centre, HALF / curvature), (curvature,), value)


def _log_gamma(f: Factored) -> Conjugate | None:
    """∫ exp(s·x - B·exp(c·x)) dx = Γ(s/c) · B^(-s/c) / |c|."""
    functions = by_function(f.exponent, f.x, f.context)
    constant, slope = functions.pop(ONE, ZERO), functions.pop(f.x, ZERO)
    match list(functions.items()):
        case [(Pow(base, exponent), coefficient)] if base is E and not (c := exponent / f.x).mentions(f.x):
            f.context.require(c.differs(0))
            order, rate = expand(slope / c), -coefficient
            if order is ZERO:
                return Conjugate("log gamma", (order, rate), (order, rate), ZERO, power=c)
            value = f.rest * exp(constant) * gamma(order) * rate**-order / magnitude(c, f.context)
            return Conjugate("log gamma", (order, rate), (order, rate), value, power=c)
    return None


def _student(f: Factored) -> Conjugate:
    """∫ (A(x - m)² + D)^(-c) dx = A^(-1/2) · D^(1/2 - c) · B(1/2, c - 1/2)."""
    if len(f.powers) > 1 or f.exponent.mentions(f.x):
        raise _no_closed_form(f.x)
    ((base, power),) = f.powers.items()
    curvature, centre, least = complete_square(base, f.x, f.context)
    if curvature is ZERO:
        raise _no_closed_form(f.x)
    freedom = expand(power * -2 - 1)
    value = f.rest * exp(f.exponent) * curvature**-HALF * least ** (power + HALF) * _beta_function(HALF, freedom / 2)
    squared_scale = least / curvature / freedom if freedom is not ZERO else ZERO
    return Conjugate("student", (freedom, centre, squared_scale), (freedom,), value, (curvature, least))


def _take_zero_at(f: Factored, end: Term) -> Term:
    """Remove the bases that are multiples of x - end, and return their total power plus one."""
    shape: Term = ONE
    for base, power in list(f.powers.items()):
        if (line := linear(base, f.x)) and is_zero(line[0] * end + line[1]):
            del f.powers[base]
            f.include(line[0], power)
            shape += power
    return expand(shape)


def _beta(f: Factored, lower: Term, upper: Term) -> Conjugate:
    """∫ (x - L)^(a - 1) · (U - x)^(b - 1) dx = (U - L)^(a + b - 1) · B(a, b)."""
    a, b = _take_zero_at(f, lower), _take_zero_at(f, upper)
    if f.powers or f.exponent.mentions(f.x):
        raise _no_closed_form(f.x)
    width = upper - lower
    value = f.rest * exp(f.exponent) * width ** (a + b - 1) * (_beta_function(a, b) if ZERO not in (a, b) else ZERO)
    return Conjugate("beta", (a, b, width), (a, b), value, (width,), lower)


def _on_half_line(f: Factored, end: Term, side: int) -> Conjugate:
    shape = _take_zero_at(f, end)
    functions = by_function(f.exponent, f.x, f.context)
    f.rest *= exp(functions.pop(ONE, ZERO))
    if len(functions) > 1 or (functions and f.powers):
        raise _no_closed_form(f.x)
    found = _beta_prime(f, shape, end, side) if f.powers else _gamma(f, shape, end, side, functions or {f.x: ZERO})
    return found._replace(origin=end, side=side)


def _gamma(f: Factored, shape: Term, end: Term, side: int, functions: dict[Term, Term]) -> Conjugate:
    """∫ y^(s - 1) · exp(-B·y^p) dy = Γ(s/p) · B^(-s/p) / |p| on y > 0."""
    ((function, coefficient),) = functions.items()
    base, power = base_and_exponent(function)
    line = linear(base, f.x)
    if line is None or power.mentions(f.x):
        raise _no_closed_form(f.x)
    slope, start = line[0] * side, line[0] * end + line[1]
    if power is not ONE and not is_zero(start):
        raise _no_closed_form(f.x)
    if power is not ONE:
        f.context.require(slope.differs(0) & power.differs(0))
    rate, order = -coefficient * slope**power, expand(shape / power)
    if ZERO in (rate, order):
        return Conjugate("gamma", (order, rate), (order, rate), ZERO, power=power)
    rest = f.rest * exp(coefficient * start) if power is ONE else f.rest
    value = rest * gamma(order) * rate**-order / magnitude(power, f.context)
    return Conjugate("gamma", (order, rate), (order, rate), value, power=power)


def _in_a_power(base: Term, x: Symbol, end: Term, side: int) -> tuple[Term, Term, Term]:
    """(A, B, p) with base = A + B·y^p, for y = side·(x - end)."""
    if line := linear(base, x):
        return line[0] * end + line[1], line[0] * side, ONE
    parts = collect(base, (x,))
    level = parts.pop(ONE, ZERO)
    match list(parts.items()):
        case [(Pow(inner, power), slope)] if inner is x and end is ZERO and side > 0 and not power.mentions(x):
            return level, slope, power
    raise _no_closed_form(x)


def _beta_prime(f: Factored, shape: Term, end: Term, side: int) -> Conjugate:
    """∫ y^(s - 1) · (A + B·y^p)^(-c) dy = A^(s/p - c) · B^(-s/p) · B(s/p, c - s/p) / |p| on y > 0."""
    bases = [(*_in_a_power(base, f.x, end, side), power) for base, power in f.powers.items()]
    level, slope, order, _ = bases[0]
    if f.context.evident_signs(slope) == NEGATIVE:
        level, slope = -level, -slope
    f.context.require(order.differs(0))
    for own_level, own_slope, own_order, power in bases:
        if own_order is not order or own_slope is ZERO or not is_zero(own_level * slope - level * own_slope):
            raise _no_closed_form(f.x)
        f.include(factorise(own_slope / slope), power)
    shape = expand(shape / order)
    tail = expand(-add(*f.powers.values()) - shape)
    value = f.rest * level**-tail * slope**-shape * (_beta_function(shape, tail) if ZERO not in (shape, tail) else ZERO)
    arguments = (shape, tail, level / slope)
    return Conjugate(
        "beta prime", arguments, (shape, tail), value / magnitude(order, f.context), (level, slope), power=order
    )


def _series(f: Factored, lower: Term | None, upper: Term | None) -> Conjugate:
    """With k = x - L: Σ z^k/k! = exp(z), Σ Γ(k + r)·z^k/k! = Γ(r)/(1 - z)^r and Σ z^k/(k!(n - k)!) = (1 + z)^n/n!."""
    functions = by_function(f.exponent, f.x, f.context)
    constant, slope = functions.pop(ONE, ZERO), functions.pop(f.x, ZERO)
    if lower is None or functions:
        raise _no_closed_form(f.x)
    z, rest = (
        simplify(exp(expand(slope)), f.context),
        f.rest * simplify(exp(expand(constant + slope * lower)), f.context),
    )
    gammas: dict[tuple[Term, Term], Term] = {}  # the power of Γ(a·k + b)
    for base, power in f.powers.items():
        line = linear(base.arguments[0], f.x) if isinstance(base, Call) and base.name == "gamma" else None
        if line is None:
            raise _no_closed_form(f.x)
        key = line[0], expand(line[0] * lower + line[1])
        gammas[key] = gammas.get(key, ZERO) + power
    if upper is not None:
        n = expand(upper - lower)
        if gammas != {(ONE, ONE): MINUS_ONE, (MINUS_ONE, n + 1): MINUS_ONE}:
            raise _no_closed_form(f.x)
        value = rest * factorise(z + 1) ** n / gamma(n + 1)
        return Conjugate("binomial", (n, factorise(z / (z + 1))), (), value, (n + 1,), lower)
    rising = {
        key: power
        for key, power in {**gammas, (ONE, ONE): gammas.get((ONE, ONE), ZERO) + 1}.items()
        if power is not ZERO
    }
    if not rising:
        return Conjugate("poisson", (z,), (), rest * exp(z), origin=lower)
    (step, r), power = rising.popitem()
    if rising or step is not ONE or power is not ONE or z is ONE:
        raise _no_closed_form(f.x)
    return Conjugate("negative binomial", (r, 1 - z), (1 - z,), rest * gamma(r) * (1 - z) ** -r, (r,), lower)
