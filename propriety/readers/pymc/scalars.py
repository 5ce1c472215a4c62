"""PyTensor's functions of numbers, on exact scalars."""

import math
from collections.abc import Callable
from fractions import Fraction
from functools import reduce
from itertools import pairwise
from typing import Any

from propriety.kernel.context import Context
from propriety.kernel.models.algebra.polynomials import Polynomials
from propriety.kernel.models.enclosure.ranges import Ranges, domain_box
from propriety.model import graph
from propriety.model.distributions import HALF
from propriety.model.graph import PI, Node, Scalar, apply, div, exp, is_op, is_rational, log, node, power, sqrt
from propriety.model.model import Parameter

_ROOT_TWO = sqrt(2)


class Known:
    """What the domains of the parameters declared so far show of an expression."""

    def __init__(self) -> None:
        self.ranges = Ranges(Context())
        self.polynomials = Polynomials()

    def declare(self, parameter: Parameter) -> None:
        self.ranges.known.update(domain_box(self.ranges, parameter))
        if parameter.kind == "simplex":  # A box cannot show this.
            self.ranges.memory["simplex", parameter.value] = True

    def decided(self, condition: Any) -> Any:
        """1 or 0 where the condition has one value on the whole domain, and otherwise itself."""
        if type(condition) is not Node:
            return condition
        found = self.ranges(condition)
        return int(found.nonzero) if found.total and (found.nonzero or found.low == found.high) else condition

    def compare(self, op: str, left: Scalar, right: Scalar) -> Any:
        """A comparison, which is false where either side is not a number."""
        test = apply(op, left, right)
        for side in (left, right):
            if type(side) is Node and not self.ranges(side).total:
                test = apply("select", apply("defined", side), test, 0)
        return self.decided(test)

    def at_most(self, *chain: Scalar) -> Any:
        """The log of the indicator that the values are in order."""
        pairs = ((a, b) for a, b in pairwise(chain) if a != -math.inf and b != math.inf)
        return graph.add(*(apply("require", self.decided(apply("less_equal", a, b))) for a, b in pairs))

    def positive(self, value: Scalar) -> Any:
        return apply("require", self.decided(apply("less", 0, value)))

    def seldom_zero(self, value: Scalar) -> bool:
        """Whether the value vanishes on a null set at most, as a polynomial in the unknowns does."""
        if self.ranges(value).nonzero:
            return True
        form = self.polynomials(value)
        plain = all(atom.op == "unknown" for monomial in form for atom, _ in monomial)
        return bool(form) and (plain or self.ranges(self.polynomials.tidy(value)).nonzero)


def _is_shifted(value: Any) -> bool:
    return is_op(value, "add") and len(value.args) == 2 and is_rational(value.args[1]) and graph.varies(value)


def add(left: Any, right: Any) -> Scalar:
    """A sum in which numbers meet, so that 1/2 + (2*Phi(x) - 1)/2 comes out as Phi(x)."""
    if is_rational(left):
        left, right = right, left
    return graph.add(*left.args, right) if is_rational(right) and _is_shifted(left) else graph.add(left, right)


def mul(left: Any, right: Any) -> Scalar:
    if is_rational(right):
        left, right = right, left
    if type(right) is Node and is_rational(left) and left:
        if right.op == "mul" and is_rational(right.args[0]) and right.varies:
            return graph.mul(graph.mul(left, right.args[0]), right.args[1])
        if _is_shifted(right) and not _is_shifted(right.args[0]):
            return graph.add(mul(left, right.args[0]), graph.mul(left, right.args[1]))
    return graph.mul(left, right)


def sub(left: Scalar, right: Scalar) -> Scalar:
    return add(left, mul(-1, right))


def _sum(*values: Scalar) -> Scalar:
    return add(*values) if len(values) == 2 else graph.add(*values)


def _product(*values: Scalar) -> Scalar:
    return reduce(mul, values) if values else 1


def _divide(left: Scalar, right: Any) -> Scalar:
    if right == 0 or type(right) is float:  # Floating point gives these a value.
        return _floating(left, right)
    return mul(div(1, right), left) if is_rational(right) else div(left, right)


def _floating(left: Any, right: Any) -> Scalar:
    if is_rational(left):
        return 0 if right else math.copysign(math.inf, left) if left else graph.UNDEFINED
    return graph.opaque("a division by zero or infinity", left)


def _log(value: Any) -> Scalar:
    """PyTensor takes the logarithm of a sum of exponentials as one operation."""
    if is_op(value, "exp"):
        return value.args[0]  # type: ignore[no-any-return]
    if is_op(value, "add") and all(is_op(arg, "exp") or (is_rational(arg) and arg > 0) for arg in value.args):
        return apply("log_sum_exp", *map(_log, value.args))
    return log(value)


def _normal_cdf(scaled: Any) -> Scalar:
    """Phi(x) for scaled = x/sqrt(2)."""
    weight, rest = scaled.args if is_op(scaled, "mul") and is_rational(scaled.args[0]) else (1, scaled)
    exact = is_op(rest, "div") and rest.args[1] is _ROOT_TWO
    return apply("Phi", mul(weight, rest.args[0]) if exact else graph.mul(_ROOT_TWO, scaled))


def _absolute(known: Known, value: Scalar) -> Scalar:
    return value if known.ranges(value).low >= 0 else apply("abs", value)


def _sign(known: Known, value: Scalar) -> Scalar:
    return sub(known.decided(apply("less", 0, value)), known.decided(apply("less", value, 0)))


def _power(known: Known, base: Scalar, exponent: Scalar) -> Scalar:
    if type(exponent) is Node and not known.ranges(base).low >= 0 and any(map(_is_latent, graph.below([exponent]))):
        return node("whole_power", base, exponent)  # A negative base has a value only under a whole exponent.
    return power(base, exponent)


def _is_latent(part: Node) -> bool:
    return part.op in ("floor", "select", "less", "less_equal", "equal")


def _switch(known: Known, test: Scalar, then: Scalar, otherwise: Scalar) -> Scalar:
    return apply("select", known.decided(test), then, otherwise)


def _truncate(known: Known, value: Scalar) -> Scalar:
    return _switch(known, apply("less", value, 0), _ceiling(value), apply("floor", value))


def _ceiling(value: Scalar) -> Scalar:
    return mul(-1, apply("floor", mul(-1, value)))


def _clip(known: Known, value: Scalar, low: Scalar, high: Scalar) -> Scalar:
    capped = _switch(known, known.compare("less", high, value), high, value)
    return _switch(known, known.compare("less", value, low), low, capped)


def _extreme(op: str) -> Callable[..., Scalar]:
    return lambda *values: apply(op, *values) if len(values) > 1 else values[0]


def _logical(op: str, neutral: int) -> Callable[..., Scalar]:
    def combined(*tests: Scalar) -> Scalar:
        if any(type(test) is not Node and bool(test) != neutral for test in tests):
            return 1 - neutral
        open_ones = [test for test in tests if type(test) is Node]
        return apply(op, *open_ones) if open_ones else neutral

    return combined


def _named(op: str) -> Callable[..., Scalar]:
    return lambda value: apply(op, value)


PLAIN: dict[str, Callable[..., Scalar]] = {
    "add": _sum,
    "sub": sub,
    "mul": _product,
    "neg": lambda x: mul(-1, x),
    "true_div": _divide,
    "reciprocal": lambda x: _divide(1, x),
    "int_div": lambda x, y: apply("floor", div(x, y)),
    "mod": lambda x, y: sub(x, mul(y, apply("floor", div(x, y)))),
    "sqr": lambda x: power(x, 2),
    "sqrt": sqrt,
    "exp": exp,
    "exp2": lambda x: power(2, x),
    "expm1": lambda x: sub(exp(x), 1),
    "log": _log,
    "log2": lambda x: div(log(x), log(2)),
    "log10": lambda x: div(log(x), log(10)),
    "log1p": lambda x: _log(add(x, 1)),
    "log1mexp": lambda x: log(sub(1, exp(x))),
    "softplus": lambda x: apply("log_sum_exp", 0, x),
    "erf": lambda x: sub(mul(2, _normal_cdf(x)), 1),
    "erfc": lambda x: mul(2, _normal_cdf(mul(-1, x))),
    "erfcx": lambda x: mul(exp(power(x, 2)), mul(2, _normal_cdf(mul(-1, x)))),
    "sinh": lambda x: mul(HALF, sub(exp(x), exp(mul(-1, x)))),
    "cosh": lambda x: mul(HALF, add(exp(x), exp(mul(-1, x)))),
    "tan": lambda x: div(apply("sin", x), apply("cos", x)),
    "deg2rad": lambda x: mul(x, mul(Fraction(1, 180), PI)),
    "ceil": _ceiling,
    "maximum": _extreme("max"),
    "minimum": _extreme("min"),
    "and": _logical("and", 1),
    "or": _logical("or", 0),
    "invert": _named("not"),
    "sigmoid": _named("inv_logit"),
    "gammaln": _named("lgamma"),
    "arctan": _named("atan"),
}
PLAIN |= {name: _named(name) for name in ("tanh", "sin", "cos", "floor")}

# These look at what is known of their arguments.
DECIDING: dict[str, Callable[..., Scalar]] = {
    "abs": _absolute,
    "sign": _sign,
    "pow": _power,
    "switch": _switch,
    "trunc": _truncate,
    "clip": _clip,
    "lt": lambda known, x, y: known.compare("less", x, y),
    "gt": lambda known, x, y: known.compare("less", y, x),
    "le": lambda known, x, y: known.compare("less_equal", x, y),
    "ge": lambda known, x, y: known.compare("less_equal", y, x),
    "eq": lambda known, x, y: known.compare("equal", x, y),
    "neq": lambda known, x, y: apply("not", known.compare("equal", x, y)),
    "bool": lambda known, x: apply("not", known.compare("equal", x, 0)),
    "isnan": lambda known, x: 1 if x is graph.UNDEFINED else apply("not", known.decided(apply("defined", x))),
    "isinf": lambda known, x: 0 if known.ranges(x).finite else known.compare("equal", apply("abs", x), math.inf),
}
SCALAR_OPERATIONS = frozenset((*PLAIN, *DECIDING))
