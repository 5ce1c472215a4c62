"""The gamma function and its relatives."""

from collections.abc import Iterator
from fractions import Fraction
from functools import cache
from math import comb, factorial, prod

from propriety.kernel.functions.elementary import cos, sin
from propriety.kernel.functions.entry import Decide, Estimate, Function, Near, Sign, implies, relative, same_sign
from propriety.kernel.refusals import Refusal
from propriety.terms import (
    FALSE,
    HALF,
    MINUS_ONE,
    ONE,
    PI,
    TRUE,
    TWO,
    ZERO,
    Condition,
    Number,
    Term,
    add,
    aggregate,
    call,
    exp,
    fresh_index,
    is_integer,
    log,
    mul,
    number,
    piecewise,
    sqrt,
)


def gamma(z: Term) -> Term:
    return call("gamma", z)


def polygamma(order: Term, z: Term) -> Term:
    return call("polygamma", order, z)


EULER = -polygamma(ZERO, ONE)


@cache
def _bernoulli(n: int) -> Fraction:
    return Fraction(1) if n == 0 else -sum((comb(n + 1, k) * _bernoulli(k) for k in range(n)), Fraction(0)) / (n + 1)


def _stirling(depth: int, _: Decide, z: Term) -> Estimate:
    count = (depth + 1) // 2
    terms = (z ** (1 - 2 * k) * (_bernoulli(2 * k) / (2 * k * (2 * k - 1))) for k in range(1, count))
    return Estimate(add((z - HALF) * log(z), -z, log(PI * 2) / 2, *terms), (z ** (1 - 2 * count),))


def _reflected(name: str, z: Term, elsewhere: Term) -> Term:
    return piecewise(((call(name, z), z > 0), (elsewhere, TRUE)))


def _gamma_continued(z: Term) -> Term:
    return _reflected("gamma", z, PI / (sin(PI * z) * gamma(1 - z)))


def _gamma_value(z: Term) -> Term | None:
    if isinstance(z, Number) and z.value.denominator == 2 and 0 < z.value < 50:
        return sqrt(PI) * prod((Fraction(2 * k + 1, 2) for k in range(int(z.value))), start=Fraction(1))
    return None


def _gamma_comparable(sign: Sign, z: Term, constant: Term) -> Term:
    """Stirling's formula, in a form in which the exponentials cancel between arguments that differ by a constant."""
    rest = z - constant if constant is not ZERO and sign(z - constant) > 0 else z
    return (rest + 1) ** (z + HALF) * exp(-rest) / z


def _order(order: Term) -> int:
    if isinstance(order, Number) and isinstance(order.value, int) and 0 <= order.value < 100:
        return order.value
    raise Refusal("the order of a polygamma function must be a small whole number")


def _polygamma_increment(m: Term, z: Term) -> Term:
    return z ** -(m + 1) * MINUS_ONE**m * gamma(m + 1)


def _polygamma_value(order: Term, z: Term) -> Term | None:
    if isinstance(order, Number) and isinstance(z, Number) and 1 < z.value < 50:
        return polygamma(order, z - 1) + _polygamma_increment(order, z - 1)
    return None


def _polygamma_tail(depth: int, decide: Decide, m: Term, z: Term) -> Estimate:
    count = (depth + 1) // 2
    first = -log(z) if decide(m.equals(0)) else z**-m * gamma(m)
    rest = (z ** -(m + 2 * k) * gamma(m + 2 * k) * (_bernoulli(2 * k) / factorial(2 * k)) for k in range(1, count))
    main = add(first, z ** -(m + 1) * gamma(m + 1) / 2, *rest)
    return Estimate(main * MINUS_ONE ** (m + 1), (z ** -(m + 2 * count),))


def _polygamma_facts(value: Term, order: Term, z: Term) -> Iterator[Condition]:
    yield implies(order >= 1, value.differs(0))
    if order in (ZERO, ONE):  # which are monotone
        yield value.equals(call("digamma" if order is ZERO else "trigamma", z))
    if order is ZERO:
        yield (value > log(z) - 1 / z) & (value < log(z) - HALF / z)
    if order is ONE:
        yield (value > 1 / z + HALF / z**2) & (value > 1 / z**2) & (value < 1 / z + 1 / z**2)


def _polygamma_comparable(_: Sign, order: Term, z: Term, __: Term) -> Term:
    if not (m := _order(order)):
        raise Refusal("the digamma function changes sign")
    return (z + 1) * z ** -(m + 1) * MINUS_ONE ** (m + 1)


def _upper_comparable(sign: Sign, s: Term, z: Term, _: Term) -> Term:
    if not sign(s):
        return log(1 / z + 1) * exp(-z)
    return exp(-z) * ((z + 1) ** (s - 1) if sign(s) > 0 else z**s / (z + 1))


def binomial_is_positive(n: Term, k: Term) -> Condition:
    return (k > -1) & (n - k > -1)


def _binomial_domain(n: Term, k: Term) -> Condition:
    return (n > -1) & (TRUE if is_integer(n) and is_integer(k) else binomial_is_positive(n, k))


def _binomial(n: Term, k: Term) -> Term:
    ratio = gamma(n + 1) / (gamma(k + 1) * gamma(n - k + 1))
    return piecewise(((ratio, binomial_is_positive(n, k)), (ZERO, TRUE)))


def _binomial_continued(n: Term, k: Term) -> Term:
    """By the reflection formula for 1/gamma(n - k + 1) if n > -1, and otherwise by the defining product."""
    j, reflected = fresh_index(n, k), gamma(n + 1) * gamma(k - n) * sin(PI * (k - n)) / (PI * gamma(k + 1))
    branches = [(call("binomial", n, k), (n > -1) & binomial_is_positive(n, k)), (reflected, (n > -1) & (k > -1))]
    if is_integer(k):
        branches += [(aggregate("Product", (n - j + 1) / j, j, ONE, k), k >= 0), (ZERO, TRUE)]
    return piecewise(branches)


def _lower_series(depth: int, s: Term, z: Term, start: int = 0) -> Term:
    return add(*(z ** (s + k) / (s + k) * Fraction((-1) ** k, factorial(k)) for k in range(start, depth)))


def _upper_near_zero(depth: int, decide: Decide, s: Term, z: Term) -> Estimate:
    if decide(s > 0):
        return Estimate(gamma(s) - _lower_series(depth, s, z), (z ** (s + depth),))
    if decide(s.equals(0)):
        return Estimate(-EULER - log(z) - _lower_series(depth, ZERO, z, start=1), (z**depth,))
    if depth == 1:
        return Estimate(-(z**s) / s, (z ** (s + 1) * log(z), log(z)))
    raised = _upper_near_zero(depth - 1, decide, s + 1, z)
    return Estimate((raised.main - z**s * exp(-z)) / s, raised.errors)


def _upper_tail(depth: int, _: Decide, s: Term, z: Term) -> Estimate:
    terms = (mul(*(s - i for i in range(1, k + 1))) * z**-k for k in range(depth))
    return Estimate(z ** (s - 1) * exp(-z) * add(*terms), (z ** (s - 1 - depth) * exp(-z),))


def _lower_moving(depth: int, near: Near, s: Term, z: Term) -> Estimate | None:
    scale = z**s * exp(-z)
    if near.grows(s) and near.grows(s / z):
        terms = (z**k / mul(*(s + i for i in range(k + 1))) for k in range(depth))
        return Estimate(scale * add(*terms), (scale * z**depth * s ** -(depth + 1),))
    if near.grows(1 / z):
        return Estimate(_lower_series(depth, s, z), (z ** (s + depth),))
    if near.grows(1 / s):
        return Estimate((call("lowergamma", s + 1, z) + scale) / s)
    if near.grows((s - z) ** 2 / z):
        below = near.eventually(z < s)
        return relative(scale / (s - z), z / (s - z) ** 2) if below else Estimate(gamma(s) - call("uppergamma", s, z))
    return relative(gamma(s) * call("Phi", (z - s) / sqrt(s)), 1 / sqrt(s)) if near.grows(s) else None


def _upper_moving(_: int, near: Near, s: Term, z: Term) -> Estimate | None:
    if near.grows(z - s) and near.grows((z - s) ** 2 / z):
        return relative(z**s * exp(-z) / (z - s), z / (z - s) ** 2)
    if near.eventually(s > 0) and (near.grows(s) or near.grows(1 / z)):
        return Estimate(gamma(s) - call("lowergamma", s, z))
    return None


def _upper_domain(s: Term, z: Term) -> Condition:
    return (z > 0) | (z.equals(0) & (s > 0))


GAMMA = (
    Function(
        "gamma",
        domain=lambda z: z > 0,
        same_sign=lambda _: ONE,
        facts=lambda value, z: (same_sign(value - 1, (z - 1) * (z - 2)),),
        derivative=lambda z: gamma(z) * polygamma(ZERO, z),
        continuation=_gamma_continued,
        value=_gamma_value,
        increment=lambda z: (z - 1) * gamma(z),
        near_special_point=lambda _, __, z: Estimate(gamma(z + 1) / z),
        near_infinity=lambda _, __, z: Estimate(exp(call("loggamma", z))),
        comparable=_gamma_comparable,
        ball=lambda z: z.gamma(),
    ),
    Function(
        "loggamma",
        domain=lambda z: z > 0,
        same_sign=lambda z: (z - 1) * (z - 2),
        derivative=lambda z: polygamma(ZERO, z),
        value=lambda z: log(gamma(z)) if isinstance(z, Number) else None,
        increment=log,
        near_special_point=lambda _, __, z: Estimate(call("loggamma", z + 1) - log(z)),
        near_infinity=_stirling,
        ball=lambda z: z.lgamma(),
    ),
    Function(
        "factorial",
        domain=lambda z: z > -1,
        continuation=lambda z: _gamma_continued(z + 1),
        definition=lambda z: gamma(z + 1),
        same_sign=lambda _: ONE,
    ),
    Function(
        "beta",
        arity=2,
        domain=lambda a, b: (a > 0) & (b > 0),
        definition=lambda a, b: gamma(a) * gamma(b) / gamma(a + b),
        same_sign=lambda *_: ONE,
    ),
    Function(
        "binomial",
        arity=2,
        domain=_binomial_domain,
        continuation=_binomial_continued,
        definition=_binomial,
        value=lambda n, k: ONE if k is ZERO or k is n else n if k is ONE or k is n - 1 else None,
    ),
    Function(
        "polygamma",
        arity=2,
        domain=lambda m, z: (m >= 0) & (z > 0) if is_integer(m) else FALSE,
        same_sign=lambda m, _: number(-1) ** (m + 1) if isinstance(m, Number) and m is not ZERO else None,
        facts=_polygamma_facts,
        derivative=lambda m, z: polygamma(m + 1, z),
        value=_polygamma_value,
        increment=_polygamma_increment,
        near_special_point=lambda _, __, m, z: Estimate(polygamma(m, z + 1) - _polygamma_increment(m, z)),
        near_infinity=_polygamma_tail,
        comparable=_polygamma_comparable,
        ball=lambda m, z: z.digamma() if m == 0 else (m + 1).cos_pi() * (m + 1).gamma() * (m + 1).zeta(z),
    ),
    Function(
        "digamma",
        domain=lambda z: z > 0,
        continuation=lambda z: _reflected("digamma", z, call("digamma", 1 - z) - PI * cos(PI * z) / sin(PI * z)),
        definition=lambda z: polygamma(ZERO, z),
        monotone=1,
    ),
    Function(
        "trigamma",
        continuation=lambda z: _reflected("trigamma", z, (PI / sin(PI * z)) ** 2 - call("trigamma", 1 - z)),
        domain=lambda z: z > 0,
        definition=lambda z: polygamma(ONE, z),
        same_sign=lambda _: ONE,
        monotone=-1,
    ),
    Function(
        "lowergamma",
        arity=2,
        domain=lambda s, z: (s > 0) & (z >= 0),
        same_sign=lambda _, z: z,
        facts=lambda value, s, _: (value < gamma(s),),
        monotone=1,
        derivative=lambda s, z: z ** (s - 1) * exp(-z),
        value=lambda s, z: ZERO if z is ZERO else 1 - exp(-z) if s is ONE else None,
        near_special_point=lambda depth, _, s, z: Estimate(_lower_series(depth, s, z), (z ** (s + depth),)),
        near_infinity=lambda _, __, s, z: Estimate(gamma(s) - call("uppergamma", s, z)),
        comparable=lambda _, s, z, __: (z / (z + 1)) ** s,
        complements=lambda s, z: ((gamma(s), call("uppergamma", s, z)),),
        with_moving_order=_lower_moving,
        ball=lambda s, z: z.gamma_lower(s),
    ),
    Function(
        "uppergamma",
        arity=2,
        domain=_upper_domain,
        same_sign=lambda *_: ONE,
        facts=lambda value, s, z: (implies(s > 0, same_sign(gamma(s) - value, z)),),
        monotone=-1,
        derivative=lambda s, z: -(z ** (s - 1)) * exp(-z),
        value=lambda s, z: gamma(s) if z is ZERO else exp(-z) * {ONE: ONE, TWO: z + 1}[s] if s in (ONE, TWO) else None,
        near_special_point=_upper_near_zero,
        near_infinity=_upper_tail,
        comparable=_upper_comparable,
        complements=lambda s, z: ((gamma(s), call("lowergamma", s, z)),),
        with_moving_order=_upper_moving,
        ball=lambda s, z: z.gamma_upper(s),
    ),
    Function(
        "expint",
        arity=2,
        domain=lambda _, z: z > 0,
        definition=lambda nu, z: z ** (nu - 1) * call("uppergamma", 1 - nu, z),
        same_sign=lambda *_: ONE,
        monotone=-1,
    ),
)
