"""Operators and functions of real numbers, which Stan also applies entry by entry."""

import math
from collections.abc import Callable
from fractions import Fraction
from functools import partial
from inspect import signature
from typing import Any

from propriety.model.graph import (
    PI,
    UNDEFINED,
    Node,
    Scalar,
    add,
    apply,
    div,
    exp,
    is_op,
    is_rational,
    log,
    mul,
    node,
    power,
    sqrt,
    sub,
)
from propriety.readers.stan.library.signatures import ResultRule, define
from propriety.readers.stan.runtime.conditions import compare, negation, never_nan, truth, unless_nan
from propriety.readers.stan.runtime.kinds import REAL, Kind
from propriety.readers.stan.runtime.run import Run
from propriety.readers.stan.runtime.symbolic import plate_sum
from propriety.readers.stan.runtime.values import (
    Array,
    NotUnderstood,
    Plate,
    Rejected,
    Value,
    entrywise,
    is_table,
    shifted,
)

HALF = Fraction(1, 2)
SMALLEST_INT = -(2**31)
_LONG_COLUMN = 1000


def quotient(top: Any, bottom: Any) -> Scalar:
    if type(top) is not Node and type(bottom) is not Node:
        if bottom == 0:
            return mul(top, math.inf)
        if type(bottom) is float:
            return UNDEFINED if type(top) is float else 0
    return div(top, bottom)


def in_range(function: Callable[..., Scalar]) -> Callable[..., Scalar]:
    def checked(*operands: Scalar) -> Scalar:
        result = function(*operands)
        if type(result) is int and not SMALLEST_INT <= result < -SMALLEST_INT:
            raise NotUnderstood("a whole number overflows Stan's 32 bits")
        return result

    return checked


def _truncated(x: Scalar) -> Scalar:
    return apply("select", apply("less", x, 0), _ceiling(x), apply("floor", x))


def _ceiling(x: Scalar) -> Scalar:
    return mul(-1, apply("floor", mul(-1, x)))


def _rounded(x: Scalar) -> Scalar:
    return apply("select", apply("less", x, 0), _ceiling(sub(x, HALF)), apply("floor", add(x, HALF)))


def _whole_quotient(top: Any, bottom: Any) -> Scalar:
    if bottom == 0:
        raise Rejected("a whole number is divided by zero")
    if type(top) is int and type(bottom) is int:
        return abs(top) // abs(bottom) * (1 if (top < 0) == (bottom < 0) else -1)
    if type(bottom) is Node:
        raise NotUnderstood("a whole number is divided by one that is not known")
    return _truncated(div(top, bottom))


def _extreme(which: str, x: Scalar, y: Scalar) -> Scalar:
    return unless_nan(x, unless_nan(y, apply(which, x, y), x), y)


def _lgamma(x: Any) -> Scalar:
    return math.inf if type(x) is int and x <= 0 else apply("lgamma", x)


def _gamma(run: Run, x: Any) -> Scalar:
    if type(x) is int and x <= 0:
        raise Rejected("`tgamma` is applied at a pole")
    if type(x) is int and x < 170:
        return math.factorial(x - 1)
    return exp(_lgamma(x)) if run.ranges.positive(x) else node("tgamma", x)


def _log_choose(n: Any, k: Any) -> Scalar:
    return add(_lgamma(add(n, 1)), mul(-1, _lgamma(add(k, 1))), mul(-1, _lgamma(add(sub(n, k), 1))))


def _choose(n: Any, k: Any) -> Scalar:
    if type(n) is not int or type(k) is not int or min(k, n - k) > 40:
        raise NotUnderstood("`choose` is applied to numbers that are large or not known")
    if min(n, k) < 0:
        raise Rejected("`choose` is applied to a negative number")
    return math.comb(n, k)


def _log_beta(a: Scalar, b: Scalar) -> Scalar:
    return add(_lgamma(a), _lgamma(b), mul(-1, _lgamma(add(a, b))))


def log1m(x: Scalar) -> Scalar:
    return log(sub(1, x))


def _logistic(x: Scalar) -> Scalar:
    return apply("inv_logit", x)


def log_sum_exp(*terms: Scalar) -> Scalar:
    return apply("log_sum_exp", *(term for term in terms if not is_minus_infinity(term)))


def is_minus_infinity(term: Scalar) -> bool:
    """Whether a short sum has the summand -inf, and none that could make it NaN. A density rejects instead."""
    summands: list[Scalar] = []
    pending = [term]
    while pending and len(summands) + len(pending) < 100:
        top = pending.pop()
        if type(top) is Node and top.op == "add":
            pending.extend(top.args)
        else:
            summands.append(top)
    if pending or not any(type(summand) is float for summand in summands) or math.inf in summands:
        return False
    return all(is_op(summand, "density") or never_nan(summand) for summand in summands)


def log_diff_exp(x: Scalar, y: Scalar) -> Scalar:
    return x if y == -math.inf else log(sub(exp(x), exp(y)))


def _log_base(base: int, x: Any) -> Scalar:
    if type(x) is int and x > 0 and base ** (guess := round(math.log(x, base))) == x:
        return guess
    return div(log(x), log(base))


def _times_log(weight: Scalar, x: Scalar) -> Scalar:
    if weight == 0 and (x == 0 or type(x) is Node):
        return 0 if x == 0 else apply("select", compare("equal", x, 0), 0, mul(0, log(x)))
    return mul(weight, log(x))


def _is_infinite(x: Scalar) -> Scalar:
    if type(x) is Node and x is not UNDEFINED and not never_nan(x):
        raise NotUnderstood("`is_inf` is applied to a value that may be infinite")
    return int(type(x) is float)


def _asin(x: Scalar) -> Scalar:
    return mul(2, apply("atan", div(x, add(1, sqrt(sub(1, power(x, 2)))))))


def _sinh(x: Scalar, sign: int = -1) -> Scalar:
    return mul(HALF, add(exp(x), mul(sign, exp(mul(-1, x)))))


_OF_THE_KERNEL = ("exp", "log", "inv_logit", "tanh", "sin", "cos", "atan", "floor")

_FUNCTIONS: dict[str, Callable[..., Scalar]] = {
    **{name: partial(lambda op, x: apply(op, x), name) for name in _OF_THE_KERNEL},
    "fabs abs": lambda x: apply("abs", x),
    "sqrt": sqrt,
    "square": lambda x: power(x, 2),
    "inv": lambda x: quotient(1, x),
    "inv_sqrt": lambda x: quotient(1, sqrt(x)),
    "inv_square": lambda x: quotient(1, power(x, 2)),
    "pow ^ .^": power,
    "exp2": lambda x: power(2, x),
    "expm1": lambda x: add(exp(x), -1),
    "log2": partial(_log_base, 2),
    "log10": partial(_log_base, 10),
    "logit": lambda x: sub(log(x), log1m(x)),
    "inv_cloglog": lambda x: sub(1, exp(mul(-1, exp(x)))),
    "log1p_exp": lambda x: log_sum_exp(0, x),
    "log1m_exp": lambda x: log1m(exp(x)),
    "log_inv_logit": lambda x: log(_logistic(x)),
    "log1m_inv_logit": lambda x: log(_logistic(mul(-1, x))),
    "log_inv_logit_diff": lambda x, y: log(sub(_logistic(x), _logistic(y))),
    "log_sum_exp": lambda x, y: log_sum_exp(x, y),
    "log_diff_exp": log_diff_exp,
    "lmultiply multiply_log": _times_log,
    "Phi_approx": lambda x: _logistic(add(mul(Fraction("0.07056"), power(x, 3)), mul(Fraction("1.5976"), x))),
    "erf": lambda x: add(mul(2, apply("Phi", mul(sqrt(2), x))), -1),
    "erfc": lambda x: mul(2, apply("Phi", mul(-1, mul(sqrt(2), x)))),
    "lgamma": _lgamma,
    "beta": lambda a, b: exp(_log_beta(a, b)),
    "tan": lambda x: div(apply("sin", x), apply("cos", x)),
    "asin": _asin,
    "acos": lambda x: sub(mul(HALF, PI), _asin(x)),
    "sinh": lambda x: _sinh(x),
    "cosh": lambda x: _sinh(x, 1),
    "asinh": lambda x: log(add(x, sqrt(add(power(x, 2), 1)))),
    "hypot": lambda x, y: sqrt(add(power(x, 2), power(y, 2))),
    "ceil": _ceiling,
    "trunc": _truncated,
    "round": _rounded,
    "fmax": partial(_extreme, "max"),
    "fmin": partial(_extreme, "min"),
    "fdim": lambda x, y: apply("max", sub(x, y), 0),
    "fmod": lambda x, y: sub(x, mul(y, _truncated(quotient(x, y)))),
    "if_else": lambda condition, x, y: apply("select", truth(condition), x, y),
    # These never reject a point. The kernel knows nothing else of them.
    **{name: partial(lambda op, x: node(op, x), name) for name in ("cbrt", "digamma", "trigamma")},
}  # fmt: skip

# Outside their domains these make Stan reject the point, even if the value is not used. The first two reject NaN too.
_THROWING: dict[str, Callable[..., Scalar]] = {
    "Phi": lambda x: apply("Phi", x),
    "inv_Phi std_normal_qf": lambda x: node("inv_Phi", x),
    "log1p": lambda x: log(add(1, x)),
    "log1m": log1m,
    "atanh": lambda x: mul(HALF, sub(log(add(1, x)), log1m(x))),
    "acosh": lambda x: log(add(x, sqrt(add(power(x, 2), -1)))),
}

# The formulas of these have values where Stan rejects: there one of the margins that come with them is negative.
_WITH_MARGINS: dict[str, tuple[Callable[..., Scalar], Callable[..., tuple[Scalar, ...]]]] = {
    "lbeta": (_log_beta, lambda a, b: (a, b)),
    "lchoose binomial_coefficient_log": (_log_choose, lambda n, k: (add(n, 1), add(k, 1), add(sub(n, k), 1))),
    "log_rising_factorial": (lambda x, n: sub(_lgamma(add(x, n)), _lgamma(x)), lambda x, n: (-1 if x == 0 else x,)),
}

_ON_INTEGERS: dict[str, Callable[..., Scalar]] = {
    "+ add": lambda x, y: x + y,
    "- subtract": lambda x, y: x - y,
    "* .* multiply elt_multiply": mul,
    "/ %/% ./ divide elt_divide": _whole_quotient,
    "%": lambda x, y: sub(x, mul(y, _whole_quotient(x, y))),
    "u- minus": lambda x: -x,
    "abs": lambda x: apply("abs", x),
    "max": lambda x, y: apply("max", x, y),
    "min": lambda x, y: apply("min", x, y),
    "choose": _choose,
}

_TO_INTEGERS: dict[str, Callable[..., Scalar]] = {
    "< logical_lt": partial(compare, "less"),
    "<= logical_lte": partial(compare, "less_equal"),
    "> logical_gt": lambda x, y: compare("less", y, x),
    ">= logical_gte": lambda x, y: compare("less_equal", y, x),
    "== logical_eq": partial(compare, "equal"),
    "!= logical_neq": lambda x, y: negation(compare("equal", x, y)),
    "! logical_negation": negation,
    "int_step": lambda x: compare("less", 0, x),
    "is_nan": lambda x: unless_nan(x, 0, 1),
    "is_inf": _is_infinite,
    "to_int": in_range(_truncated),
}

_CONSTANTS: dict[str, Scalar] = {
    "pi": PI, "e": exp(1), "sqrt2": sqrt(2), "log2": log(2), "log10": log(10), "not_a_number": UNDEFINED,
    "positive_infinity": math.inf, "negative_infinity": -math.inf, "machine_precision": Fraction(1, 2**52),
}  # fmt: skip


def broadcast_kind(*kinds: Kind) -> Kind | None:
    """The type of a function that is applied entry by entry to containers of one type, and to scalars."""
    containers = {kind.real for kind in kinds if kind.rank} or {REAL}
    return containers.pop() if len(containers) == 1 else None


def _algebraic_kind(*kinds: Kind) -> Kind | None:
    """Arrays have no arithmetic."""
    return None if any(kind.dimensions for kind in kinds) else broadcast_kind(*kinds)


def _arity(function: Callable[..., Scalar]) -> int:
    return len(signature(function).parameters)


def _define_entrywise(
    names: str, function: Callable[..., Scalar], arity: int, result: ResultRule = broadcast_kind
) -> None:
    define(names, "real " * arity, "real", function)
    define(names, "any " * arity, result, partial(entrywise, function), plates=True)


def _throwing(function: Callable[..., Scalar], passes_nan: bool, run: Run, value: Value) -> Value:
    if type(value) is not Plate:
        return entrywise(lambda x: run.may_throw(function(x), x if passes_nan else 0), value)
    entry = function(value.entry)
    run.may_throw(plate_sum(unless_nan(value.entry, entry, 0) if passes_nan else entry, value.size))
    return Plate(value.size, entry)


def _within_margins(
    function: Callable[..., Scalar], margins: Callable[..., tuple[Scalar, ...]], run: Run, *values: Value
) -> Value:
    for position in range(len(margins(1, 1))):
        margin = entrywise(lambda *xs, at=position: margins(*xs)[at], *values)
        run.require_each(entrywise(lambda x: negation(compare("less", x, 0)), margin), "an argument is too small")
    return entrywise(function, *values)


def _log_loss(run: Run, outcome: Scalar, chance: Scalar) -> Scalar:
    if type(outcome) is Node:
        raise NotUnderstood("the outcome of `binary_log_loss` is not a known number")
    return mul(-1, log(chance) if outcome else run.may_throw(log1m(chance), chance))


def _centred(column: Array, centre: Scalar) -> Value:
    if is_table(column) and len(column) >= _LONG_COLUMN and is_rational(centre):
        return shifted(column, mul(-1, centre))
    return entrywise(sub, column, centre)


def _define_all() -> None:
    for names, function in _ON_INTEGERS.items():
        define(names, "int " * _arity(function), "int", in_range(function))
    for names, function in _TO_INTEGERS.items():
        define(names, "real " * _arity(function), "int", function)
    for name, constant in _CONSTANTS.items():
        define(name, "", "real", partial(lambda value: value, constant))
    for names, function in (("abs", _FUNCTIONS["fabs abs"]), ("u- minus", partial(mul, -1))):
        define(names, "array", "same", partial(entrywise, function), plates=True)
    define("to_int", "scalars", lambda kind: Kind("int", kind.dimensions), partial(entrywise, _TO_INTEGERS["to_int"]))
    define("-", "vector real", "vector", _centred, plates=True)
    for names, function in (("+ add", add), ("- subtract", sub), (".* elt_multiply", mul), ("./ elt_divide", quotient)):
        _define_entrywise(names, function, 2, _algebraic_kind)
    _define_entrywise("fma", lambda x, y, z: add(mul(x, y), z), 3, _algebraic_kind)
    _define_entrywise("u- minus", partial(mul, -1), 1)
    for names, function in (("* multiply", mul), ("/ divide", quotient)):
        define(names, "real real", "real", function)
        define(names, "grid real", "same", partial(entrywise, function), plates=True)
        define(names, "real grid", broadcast_kind, partial(entrywise, function), plates=True)
    define("step", "real", "real", lambda x: negation(compare("less", x, 0)))
    define("ldexp", "any int", lambda x, n: x.real, partial(entrywise, lambda x, n: mul(x, power(2, n))), plates=True)
    define("binary_log_loss", "int real", "real", _log_loss, stateful=True)
    define("tgamma", "any", broadcast_kind, lambda run, x: entrywise(partial(_gamma, run), x), stateful=True)
    for names, function in _FUNCTIONS.items():
        _define_entrywise(names, function, _arity(function))
    for names, function in _THROWING.items():
        checked = partial(_throwing, function, "Phi" not in names)
        define(names, "any", broadcast_kind, checked, stateful=True, plates=True)
    for names, formulas in _WITH_MARGINS.items():
        define(names, "any any", broadcast_kind, partial(_within_margins, *formulas), stateful=True, plates=True)


_define_all()
