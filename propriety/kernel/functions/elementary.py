"""Logarithm, kinks, and the circular and hyperbolic functions."""

from collections.abc import Iterator
from fractions import Fraction

from propriety.kernel.functions.entry import Decide, Estimate, Function, distance_from_zero, implies, same_sign
from propriety.terms import (
    HALF,
    ONE,
    PI,
    TWO,
    ZERO,
    Condition,
    Mul,
    Number,
    Pow,
    Term,
    add,
    all_of,
    any_of,
    call,
    coefficient_and_rest,
    exp,
    is_integer,
    log,
    number,
    sqrt,
    summands,
)
from propriety.terms.algebra import expand


def sin(z: Term) -> Term:
    return call("sin", z)


def cos(z: Term) -> Term:
    return call("cos", z)


_SINES = {Fraction(0): ZERO, Fraction(1, 6): HALF, Fraction(1, 4): sqrt(HALF), Fraction(1, 2): ONE}
_SINES[Fraction(1, 3)] = sqrt(number(3)) / 2


def _sine_value(z: Term, phase: Fraction = Fraction(0)) -> Term | None:
    """sin(z + phase·π), once whole turns and quarter turns are taken out, if there are any."""
    turns, flips, rest = phase, add(), add()
    for summand in summands(expand(z)):
        multiple = summand / PI
        if isinstance(multiple, Number):
            turns += multiple.value
        elif is_integer(multiple):
            flips += ZERO if is_integer(multiple / 2) else multiple
        else:
            rest += summand
    sign = number(-1) ** (flips + turns // 1 % 2)
    within = turns % 1
    if rest is ZERO and min(within, 1 - within) in _SINES:
        return sign * _SINES[min(within, 1 - within)]
    if within in (0, Fraction(1, 2)) and rest is not expand(z):
        return sign * (cos(rest) if within else sin(rest))
    return None


def _circle_facts(z: Term) -> Iterator[Condition]:
    yield add(Mul((sin(z), sin(z))), Mul((cos(z), cos(z)))).equals(1)
    yield (sin(z) >= -1) & (sin(z) <= 1) & (cos(z) >= -1) & (cos(z) <= 1)
    yield same_sign(z - sin(z), z)
    for turn in range(-2, 3):
        centre, sign = z - PI * turn, (-1) ** (turn % 2)
        yield implies((centre > -PI) & (centre < PI), same_sign(sin(z) * sign, centre))
        yield implies((centre > -PI / 2) & (centre < PI / 2), cos(z) * sign > 0)
        yield implies(centre.equals(PI / 2), cos(z).equals(0))


def log_by_primes(value: Fraction) -> Term:
    """The logarithm of a positive number, with its small prime factors apart."""
    parts = []
    for whole, sign in ((value.numerator, 1), (value.denominator, -1)):
        for prime in (2, 3, 5, 7, 11, 13):
            while whole % prime == 0:
                whole //= prime
                parts.append(log(number(prime)) * sign)
        parts.append(log(number(whole)) * sign)
    return add(*parts)


def _logarithm_facts(value: Term, z: Term) -> Iterator[Condition]:
    yield (value < z - 1) | z.equals(1)
    if isinstance(z, Mul):
        yield implies(all_of(factor > 0 for factor in z.factors), value.equals(add(*map(log, z.factors))))
    elif isinstance(z, Number) and z.value > 0:
        yield value.equals(log_by_primes(Fraction(z.value)))
    elif isinstance(z, Pow):
        yield implies(z.base > 0, value.equals(z.exponent * log(z.base)))


def _arctangent_tail(depth: int, _: Decide, z: Term, end: int) -> Estimate:
    terms = (z ** -(2 * k + 1) * Fraction((-1) ** (k + 1), 2 * k + 1) for k in range(depth))
    return Estimate(add(PI * Fraction(end, 2), *terms), (z ** -(2 * depth + 1),))


def _odd_value(name: str, z: Term) -> Term | None:
    return ZERO if z is ZERO else -call(name, -z) if coefficient_and_rest(z)[0] < 0 else None


ELEMENTARY = (
    Function(
        "log",
        domain=lambda z: z > 0,
        same_sign=lambda z: z - 1,
        facts=_logarithm_facts,
        monotone=1,
        derivative=lambda z: 1 / z,
        ball=lambda z: z.log(),
    ),
    Function(
        "Abs",
        facts=lambda value, z: (implies(z >= 0, value.equals(z)), implies(z <= 0, value.equals(-z))),
        ball=abs,
    ),
    Function(
        "Max",
        arity=-1,
        facts=lambda value, *zs: (*(value >= z for z in zs), any_of(value.equals(z) for z in zs)),
    ),
    Function(
        "Min",
        arity=-1,
        facts=lambda value, *zs: (*(value <= z for z in zs), any_of(value.equals(z) for z in zs)),
    ),
    Function(
        "sin",
        facts=lambda _, z: _circle_facts(z),
        derivative=cos,
        value=_sine_value,
        period=PI * 2,
        difference=lambda u, v: cos((u + v) / 2) * sin((u - v) / 2),
        ball=lambda z: z.sin(),
    ),
    Function(
        "cos",
        facts=lambda _, z: _circle_facts(z),
        derivative=lambda z: -sin(z),
        value=lambda z: _sine_value(z, Fraction(1, 2)),
        period=PI * 2,
        difference=lambda u, v: sin((u + v) / 2) * sin((v - u) / 2),
        ball=lambda z: z.cos(),
    ),
    Function("tan", domain=lambda z: cos(z).differs(0), definition=lambda z: sin(z) / cos(z)),
    Function(
        "atan",
        same_sign=lambda z: z,
        facts=lambda value, z: (value < PI / 2, value > -PI / 2, same_sign(z - value, z)),
        monotone=1,
        derivative=lambda z: 1 / (z**2 + 1),
        value=lambda z: PI / 4 if z is ONE else _odd_value("atan", z),
        near_infinity=lambda depth, decide, z: _arctangent_tail(depth, decide, z, 1),
        near_minus_infinity=lambda depth, decide, z: _arctangent_tail(depth, decide, z, -1),
        comparable=lambda _, z, __: z / (call("Abs", z) + 1),
        complements=lambda z: ((PI / 2, 1 / (call("Max", z, ZERO) + 1)), (-PI / 2, -1 / (call("Max", -z, ZERO) + 1))),
        difference=lambda u, v: (u - v) / (distance_from_zero(u, v) + 1) / (call("Abs", u) + call("Abs", v) + 1),
        ball=lambda z: z.atan(),
    ),
    Function(
        "asin",
        domain=lambda z: (z >= -1) & (z <= 1),
        definition=lambda z: call("atan", z / (sqrt(1 - z**2) + 1)) * 2,
        same_sign=lambda z: z,
        monotone=1,
    ),
    Function(
        "acos",
        domain=lambda z: (z >= -1) & (z <= 1),
        definition=lambda z: PI / 2 - call("asin", z),
        same_sign=lambda z: 1 - z,
        monotone=-1,
    ),
    Function("asinh", definition=lambda z: log(z + sqrt(z**2 + 1)), same_sign=lambda z: z, monotone=1),
    Function(
        "atanh",
        domain=lambda z: (z > -1) & (z < 1),
        definition=lambda z: (log(z + 1) - log(1 - z)) / 2,
        same_sign=lambda z: z,
        monotone=1,
    ),
    Function(
        "sinh",
        definition=lambda z: (exp(z) - exp(-z)) / 2,
        same_sign=lambda z: z,
        facts=lambda value, z: (same_sign(value - z, z),),
        monotone=1,
    ),
    Function(
        "cosh",
        definition=lambda z: (exp(z) + exp(-z)) / 2,
        same_sign=lambda _: ONE,
        facts=lambda value, z: (value >= 1, (value > 1) | z.equals(0)),
    ),
    Function(
        "tanh",
        definition=lambda z: 1 - TWO / (exp(z * 2) + 1),
        same_sign=lambda z: z,
        facts=lambda value, z: (value < 1, value > -1, same_sign(z - value, z)),
        monotone=1,
    ),
)
