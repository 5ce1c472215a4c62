"""Rigorous enclosures of constants, by FLINT's ball arithmetic. A ball can prove a sign, and never a zero."""

from fractions import Fraction
from functools import reduce
from operator import add, mul
from typing import Any

from propriety.kernel.functions import FUNCTIONS
from propriety.terms import (
    NEGATIVE,
    PI,
    POSITIVE,
    TRUE,
    Add,
    And,
    Call,
    Condition,
    E,
    Mul,
    Number,
    Or,
    Pow,
    Relation,
    Term,
    remembered,
)

_KNOWN = {
    PI: (Fraction(314159265358979, 10**14), Fraction(314159265358980, 10**14)),
    E: (Fraction(271828182845904, 10**14), Fraction(271828182845905, 10**14)),
}
_MAX_EXPONENT = 2000


@remembered
def _ball(term: Term) -> Any:
    from flint import arb, fmpq

    match term:
        case Number(value):
            return arb(fmpq(*value.as_integer_ratio()))
        case Add(parts) | Mul(parts):
            return reduce(add if isinstance(term, Add) else mul, map(_ball, parts))
        case Pow(base, exponent):
            return _ball(base) ** _ball(exponent)
        case Call(name, arguments) if not _certainly(FUNCTIONS[name].domain(*arguments)):
            return arb.nan()  # FLINT's continuation would contradict what the table says of the function's sign
        case Call(_, arguments) if not all(_ball(argument).is_finite() for argument in arguments):
            return arb.nan()  # a definition could cancel what is undefined, as in sinh(log(-2))
        case Call(name, arguments) if (function := FUNCTIONS[name]).definition:
            return _ball(function.definition(*arguments))
        case Call(name, arguments) if ball := FUNCTIONS[name].ball:
            return ball(*map(_ball, arguments))
    return arb.pi() if term is PI else arb.const_e() if term is E else arb.nan()


def _certainly(condition: Condition) -> bool:
    match condition:
        case Relation(term, signs):
            return bool((signs & POSITIVE and _ball(term) > 0) or (signs & NEGATIVE and _ball(term) < 0))
        case And(parts) | Or(parts):
            return (all if isinstance(condition, And) else any)(map(_certainly, parts))
    return condition is TRUE


@remembered
def enclosure(constant: Term) -> tuple[Fraction, Fraction] | None:
    """Rationals between which a term with no symbols lies."""
    if constant in _KNOWN:
        return _KNOWN[constant]
    ball = _ball(constant)
    if not ball.is_finite():
        return None
    (middle, shift), (radius, scale) = (map(int, part.man_exp()) for part in (ball.mid(), ball.rad()))
    if max(abs(shift), abs(scale)) > _MAX_EXPONENT:
        return None
    centre, width = middle * Fraction(2) ** shift, radius * Fraction(2) ** scale
    return centre - width, centre + width
