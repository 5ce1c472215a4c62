"""The error function, the modified Bessel functions, Kummer's function and the zeta function."""

from collections.abc import Iterator
from fractions import Fraction
from math import factorial, prod

from propriety.kernel.functions.entry import (
    Decide,
    Estimate,
    Function,
    Near,
    Sign,
    distance_from_zero,
    implies,
    relative,
    same_sign,
)
from propriety.kernel.functions.gamma import EULER, gamma
from propriety.terms import (
    HALF,
    ONE,
    PI,
    TRUE,
    TWO,
    ZERO,
    Condition,
    Number,
    Term,
    add,
    call,
    exp,
    log,
    mul,
    number,
    sqrt,
)


def erfc(z: Term) -> Term:
    return call("erfc", z)


def _erfc_tail(depth: int, _: Decide, z: Term) -> Estimate:
    terms = (z ** -(2 * k + 1) * (Fraction(-1, 2) ** k * prod(range(1, 2 * k, 2))) for k in range(depth))
    return Estimate(exp(-(z**2)) / sqrt(PI) * add(*terms), (exp(-(z**2)) * z ** -(2 * depth + 1),))


def _hankel_constant(sign: int) -> Term:
    return sqrt(PI / 2) if sign < 0 else 1 / sqrt(PI * 2)


def _hankel(depth: int, nu: Term, z: Term, sign: int) -> Estimate:
    """The common expansion of K (sign -1) and I (sign 1)."""
    scale = exp(z * sign) / sqrt(z)
    terms = (
        mul(*(nu**2 * 4 - (2 * i + 1) ** 2 for i in range(k))) * z**-k * (Fraction(-sign, 8) ** k / factorial(k))
        for k in range(depth)
    )
    return Estimate(_hankel_constant(sign) * scale * add(*terms), (scale * z**-depth,))


def _besselk_near_zero(depth: int, decide: Decide, order: Term, z: Term) -> Estimate:
    half = z / 2
    if decide(order.equals(0)):
        return Estimate(-log(half) - EULER, (z**2 * log(z),))
    nu = order if decide(order > 0) else -order
    first = gamma(nu) / 2 * half**-nu
    if depth == 1:
        return Estimate(first, (z ** (2 - nu) * log(z), z**nu * log(z)))
    if decide(nu < 1):
        return Estimate(first - gamma(1 - nu) / (nu * 2) * half**nu, (z ** (2 - nu),))
    if decide(nu > 1):
        return Estimate(first * (1 - half**2 / (nu - 1)), (z ** (4 - nu) * log(z), z**nu * log(z)))
    return Estimate(1 / z + half * (log(half) + EULER - HALF), (z**3 * log(z),))


def _besselk_value(nu: Term, z: Term) -> Term | None:
    if isinstance(nu, Number) and nu.value < 0:
        return call("besselk", -nu, z)
    return sqrt(PI / 2) * exp(-z) / sqrt(z) if nu is HALF else None


def _besselk_comparable(sign: Sign, order: Term, z: Term, _: Term) -> Term:
    near_zero = (1 / z + 1) ** (order * sign(order)) if sign(order) else log(1 / z + 1) * (z + 1)
    return near_zero * exp(-z) / sqrt(z + 1)


def _besseli_comparable(sign: Sign, nu: Term, z: Term, _: Term) -> Term:
    distance = z * sign(z)
    return z**nu * (distance + 1) ** (-nu - HALF) * exp(distance)


def _is_natural(nu: Term) -> bool:
    return isinstance(nu, Number) and isinstance(nu.value, int) and nu.value >= 0


def _besseli_domain(nu: Term, z: Term) -> Condition:
    return TRUE if _is_natural(nu) else ((nu > -1) & (z > 0)) | ((nu > 0) & z.equals(0))


def _besseli_derivative(nu: Term, z: Term) -> Term:
    """Downwards where that stays in the domain, so that the orders 0 and 1 bring in no other."""
    step = -1 if isinstance(nu, Number) and nu.value > 0 else 1
    return call("besseli", nu + step, z) + nu * step / z * call("besseli", nu, z)


def _besseli_facts(value: Term, nu: Term, z: Term) -> Iterator[Condition]:
    yield implies(nu.equals(0), same_sign(value - 1, z**2))
    below = call("besseli", nu - 1, z)
    if not isinstance(nu, Number):
        yield implies((nu >= HALF) & (z > 0), value < below)
    elif nu.value >= HALF.value:  # the ratio of the two increases with z, and this is its slope
        yield implies(z > 0, z * value**2 + (nu * 2 - 1) * value * below < z * below**2)


def _bessel_moving(near: Near, nu: Term, z: Term, sign: int) -> Estimate | None:
    """K (sign -1) or I (sign 1) of large order: the first term of its series if z is small beside that, or Debye's."""
    if not near.grows(nu):
        return Estimate(call("besselk", -nu, z)) if sign < 0 and near.grows(-nu) else None
    if near.grows(nu / z**2):
        return relative((z / 2) ** (nu * sign) * (gamma(nu) / 2 if sign < 0 else 1 / gamma(nu + 1)), z**2 / nu)
    r = sqrt(nu**2 + z**2)
    return relative(_hankel_constant(sign) * exp((r - nu * log((nu + r) / z)) * sign) / sqrt(r), 1 / nu)


def _besseli_near_zero(depth: int, _: Decide, nu: Term, z: Term) -> Estimate:
    terms = ((z / 2) ** (2 * k) / (_rising(nu + 1, k) * factorial(k)) for k in range(depth))
    return Estimate((z / 2) ** nu / gamma(nu + 1) * add(*terms), (z ** (nu + 2 * depth),))


def _rising(a: Term, count: int) -> Term:
    return mul(*(a + i for i in range(count)))


def _kummer_tail(depth: int, _: Decide, a: Term, b: Term, z: Term) -> Estimate:
    scale = exp(z) * z ** (a - b)
    terms = (_rising(b - a, k) * _rising(1 - a, k) * z**-k / factorial(k) for k in range(depth))
    return Estimate(gamma(b) / gamma(a) * scale * add(*terms), (scale * z**-depth,))


def _erfc_difference(u: Term, v: Term) -> Term:
    """The integral of exp(-t²) gathers within 1/(1 + m) of the point m that is nearest to zero."""
    m = distance_from_zero(u, v)
    return exp(-(m**2)) * (v - u) / (call("Abs", v - u) * (m + 1) + 1)


SPECIAL = (
    Function(
        "erfc",
        same_sign=lambda _: ONE,
        facts=lambda value, z: (value < 2, same_sign(1 - value, z)),
        monotone=-1,
        derivative=lambda z: exp(-(z**2)) * -2 / sqrt(PI),
        value=lambda z: ONE if z is ZERO else None,
        near_infinity=_erfc_tail,
        near_minus_infinity=lambda _, __, z: Estimate(2 - erfc(-z)),
        comparable=lambda sign, z, c: exp(-(z**2)) / (call("Abs", z) + 1) if sign(z - c) > 0 else ONE,
        complements=lambda z: ((ONE, z / (call("Abs", z) + 1)), (TWO, erfc(-z))),
        difference=_erfc_difference,
        ball=lambda z: z.erfc(),
    ),
    Function("erf", definition=lambda z: 1 - erfc(z), same_sign=lambda z: z, monotone=1),
    Function("Phi", definition=lambda z: erfc(-z / sqrt(TWO)) / 2, same_sign=lambda _: ONE, monotone=1),
    Function(
        "besselk",
        arity=2,
        domain=lambda _, z: z > 0,
        same_sign=lambda *_: ONE,
        monotone=-1,
        derivative=lambda nu, z: -call("besselk", nu - 1, z) - nu / z * call("besselk", nu, z),
        value=_besselk_value,
        facts=lambda value, nu, z: (implies(nu > 0, value * (z / 2) ** nu < gamma(nu) / 2),),
        with_moving_order=lambda _, near, nu, z: _bessel_moving(near, nu, z, -1),
        near_special_point=_besselk_near_zero,
        near_infinity=lambda depth, _, nu, z: _hankel(depth, nu, z, -1),
        comparable=_besselk_comparable,
        ball=lambda nu, z: z.bessel_k(nu),
    ),
    Function(
        "besseli",
        arity=2,
        domain=_besseli_domain,
        same_sign=lambda nu, z: z**nu,
        facts=_besseli_facts,
        derivative=_besseli_derivative,
        with_moving_order=lambda _, near, nu, z: _bessel_moving(near, nu, z, 1),
        value=lambda nu, z: ZERO**nu if z is ZERO else None,
        near_special_point=_besseli_near_zero,
        near_infinity=lambda depth, _, nu, z: _hankel(depth, nu, z, 1),
        near_minus_infinity=lambda _, __, nu, z: Estimate(number(-1) ** nu * call("besseli", nu, -z)),
        comparable=_besseli_comparable,
        ball=lambda nu, z: z.bessel_i(nu),
    ),
    Function(
        "hyp1f1",
        arity=3,
        domain=lambda a, b, z: (a > 0) & (b > 0) & ((z >= 0) | (b > a)),
        same_sign=lambda *_: ONE,
        facts=lambda value, _, __, z: (same_sign(value - 1, z),),
        monotone=1,
        derivative=lambda a, b, z: a / b * call("hyp1f1", a + 1, b + 1, z),
        value=lambda a, b, z: ONE if z is ZERO else exp(z) if a is b else None,
        near_infinity=_kummer_tail,
        near_minus_infinity=lambda _, __, a, b, z: Estimate(exp(z) * call("hyp1f1", b - a, b, -z)),
        ball=lambda a, b, z: z.hypgeom_1f1(a, b),
    ),
    Function(
        "erfi",
        definition=lambda z: z * 2 / sqrt(PI) * call("hyp1f1", HALF, HALF + 1, z**2),
        same_sign=lambda z: z,
        monotone=1,
    ),
    Function(
        "zeta",
        domain=lambda z: z > 1,
        same_sign=lambda _: ONE,
        facts=lambda value, z: (value > 1, value * (z - 1) > 1, value * (z - 1) < z),
        monotone=-1,
        special_point=ONE,
        near_special_point=lambda _, __, z: Estimate(1 / (z - 1) + EULER, (z - 1,)),
        near_infinity=lambda depth, _, z: Estimate(
            add(*(number(k) ** -z for k in range(1, depth + 1))), (number(depth + 1) ** -z,)
        ),
        comparable=lambda _, z, __: z / (z - 1),
        ball=lambda z: z.zeta(),
    ),
)
