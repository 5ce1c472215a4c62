"""Terms and conditions evaluated by mpmath, at its working precision."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from fractions import Fraction
from typing import Any

import mpmath

from propriety.terms import (
    NEGATIVE,
    NULL,
    POSITIVE,
    Add,
    Aggregate,
    And,
    Call,
    Condition,
    Constant,
    Indexed,
    Mul,
    Named,
    Number,
    Or,
    Piecewise,
    Pow,
    Relation,
    Symbol,
    Term,
    Truth,
)

# By name: a number, or for indexed data a function of the indices.
Values = Mapping[str, Any]

_OWN_NAMES = """log sin cos tan asin acos atan sinh cosh tanh asinh atanh erf erfc gamma loggamma beta factorial
binomial digamma polygamma expint besselk besseli zeta hyp1f1 erfi"""
_FUNCTIONS: dict[str, Callable[..., Any]] = {
    **{name: getattr(mpmath, name) for name in _OWN_NAMES.split()},
    "Abs": abs,
    "Max": max,
    "Min": min,
    "Phi": mpmath.ncdf,
    "trigamma": lambda z: mpmath.polygamma(1, z),
    "lowergamma": lambda s, z: mpmath.gammainc(s, 0, z),
    "uppergamma": mpmath.gammainc,
}
_AGGREGATES: dict[str, Callable[..., Any]] = {"Sum": mpmath.fsum, "Product": mpmath.fprod, "Max": max, "Min": min}


def _real(value: Any) -> Any:
    return mpmath.mpf(value.numerator) / value.denominator if isinstance(value, Fraction) else mpmath.mpf(value)


def _power(base: Any, exponent: Any) -> Any:
    """mpmath needs as many bits as the exponent has, so exp(-exp(10^6)) is taken to be zero."""
    if (bits := mpmath.mag(exponent)) < 64 or base <= 0 or base == 1:
        return base**exponent
    if bits > 4096:
        return mpmath.inf if (base > 1) == (exponent > 0) else mpmath.mpf(0)
    return mpmath.exp(exponent * mpmath.log(base))


def evaluate(term: Term, values: Values) -> Any:
    """Raises `ArithmeticError` or `ValueError` where the term is not a real number."""
    value = _evaluate(term, values)
    if mpmath.im(value):
        raise ValueError(f"{term} is not real")
    return mpmath.re(value)


def _evaluate(term: Term, values: Values) -> Any:
    match term:
        case Number(value):
            return _real(value)
        case Constant(name):
            return +mpmath.pi if name == "pi" else +mpmath.e
        case Symbol(name):
            return _real(values[name])
        case Indexed(base, indices):
            return _real(values[base.name](*(int(evaluate(index, values)) for index in indices)))
        case Named(_, body):
            return evaluate(body, values)
        case Add(parts) | Mul(parts):
            return (mpmath.fsum if isinstance(term, Add) else mpmath.fprod)(evaluate(part, values) for part in parts)
        case Pow(base, exponent):
            return _power(evaluate(base, values), evaluate(exponent, values))
        case Call(name, arguments):
            return _FUNCTIONS[name](*(evaluate(argument, values) for argument in arguments))
        case Piecewise(branches):
            for branch, condition in branches:
                if holds(condition, values):
                    return evaluate(branch, values)
        case Aggregate(kind, body, index, lower, upper, only):
            span = range(int(evaluate(lower, values)), int(evaluate(upper, values)) + 1)
            points = ({**values, index.name: k} for k in span)
            return _AGGREGATES[kind]([evaluate(body, point) for point in points if holds(only, point)])
    raise ValueError(f"{term} has no value")


def holds(condition: Condition, values: Values, tolerance: float = 0) -> bool:
    """A difference no larger than `tolerance` counts as zero."""
    match condition:
        case Truth(value):
            return value
        case Relation(term, signs):
            gap = evaluate(term, values)
            return bool(signs & (NULL if abs(gap) <= tolerance else POSITIVE if gap > 0 else NEGATIVE))
        case And(parts) | Or(parts):
            return (all if isinstance(condition, And) else any)(holds(part, values, tolerance) for part in parts)
    raise ValueError("an assumption on every index cannot be evaluated")
