"""Enclosures against exact or high-precision values."""

import random
from fractions import Fraction
from math import inf

import mpmath
import numpy as np
import pytest

from propriety.kernel.context import Context
from propriety.kernel.models.enclosure.intervals import POSITIVE, REAL, Range
from propriety.kernel.models.enclosure.ranges import Ranges
from propriety.model.distributions import density
from propriety.model.graph import Node, apply, log, matrix, node, table_times, unknown, vector

X, Y = unknown("x"), unknown("y")
FUNCTIONS = {
    "add": lambda a, b: a + b,
    "mul": lambda a, b: a * b,
    "div": lambda a, b: a / b,
    "pow": lambda a, b: a**b,
    "min": min,
    "max": max,
    "log_sum_exp": lambda a, b: mpmath.log(mpmath.exp(a) + mpmath.exp(b)),
    "less": lambda a, b: mpmath.mpf(a < b),
    "less_equal": lambda a, b: mpmath.mpf(a <= b),
    "abs": abs,
    "inv_logit": lambda a: 1 / (1 + mpmath.exp(-a)),
    "Phi": mpmath.ncdf,
    "lgamma": mpmath.loggamma,
    **{name: getattr(mpmath, name) for name in ("exp", "log", "tanh", "sin", "cos", "atan", "floor")},
}
BINARY = list(FUNCTIONS)[:9]


def expression(generator, depth):
    if not depth:
        return generator.choice([X, Y, X, Y, 1, -1, 2, 3, Fraction(1, 2), Fraction(1, 10)])
    op = generator.choice([*FUNCTIONS, "add", "mul"])
    return node(op, *(expression(generator, generator.randrange(depth)) for _ in range(1 + (op in BINARY))))


def evaluated(value, point):
    if not isinstance(value, Node):
        return mpmath.mpf(value.numerator) / value.denominator
    if value in point:
        return point[value]
    result = FUNCTIONS[value.op](*(evaluated(arg, point) for arg in value.args))
    if not isinstance(result, mpmath.mpf) or not mpmath.isfinite(result):
        raise ValueError
    if abs(result) > 1e4:
        raise OverflowError
    return result


def test_random_expressions_are_enclosed():
    generator, checked = random.Random(1), 0
    boxes = [REAL, POSITIVE, Range(0.0, 1.0), Range(0.0, 1.0, True, True), Range(-2.5, 0.3), Range(0.7, 0.7)]
    with mpmath.workdps(60):
        for _ in range(1500):
            value, box = expression(generator, 4), {X: generator.choice(boxes), Y: generator.choice(boxes)}
            found = Ranges(Context(), box)(value)
            point = {}
            for x, within in box.items():
                inner = generator.uniform(max(within.low, -4), min(within.high, 4))
                point[x] = mpmath.mpf(inner if within.low_open else generator.choice([inner, within.low, within.high]))
            try:
                exact = evaluated(value, point)
            except OverflowError:
                continue
            except (ValueError, ZeroDivisionError):
                assert not found.finite or "log" in repr(value), value  # log(0) may be -inf on the way
                continue
            checked += 1
            assert found.low - mpmath.mpf(10) ** -50 <= exact <= found.high + mpmath.mpf(10) ** -50, value
    assert checked > 1000


def test_open_ends_survive_rounding():
    ranges = Ranges(Context(), {X: REAL, Y: Range(900.0, 901.0)})
    assert ranges(log(1 - apply("inv_logit", X))).finite
    assert ranges.positive(apply("exp", -Y))
    assert not Ranges(Context(), {X: Range(0.0, 1.0)})(log(1 - X)).finite


def test_a_product_with_a_table_is_enclosed_despite_cancellation():
    (row,) = table_times(np.array([[1e16, 0.1, -1e16]]), [X, X, X])
    found = Ranges(Context(), {X: Range(1.0, 1.0)})(row)
    assert found.low < 0.1 < found.high


@pytest.mark.parametrize(
    ("call", "bounded", "positive"),
    [
        (density("normal", 1, X, 2), True, True),
        (density("normal", 1, X, Y), False, True),
        (density("normal", 1, Y, X), False, False),
        (density("exponential", 2, Y), True, True),
        (density("exponential", 0, Y), False, True),
        (density("gamma", 0, Y, 1), False, False),
        (density("gamma", Y, Fraction(1, 2), 1), False, True),
        (density("poisson", 2, X), True, False),
        (density("binomial", 3, 2, Fraction(1, 2)), True, False),
        (density("bernoulli", 1, 0), True, False),
        (density("dirichlet", vector([Y, 1 - Y]), vector([Fraction(1, 2), 1])), False, False),
        (density("categorical_logit", 3, vector([X, Y])), True, False),
        (density("no_such_family", 1, X), False, False),
        (-density("bernoulli_logit", 1, X), False, True),
    ],
)
def test_densities(call, bounded, positive):
    ranges = Ranges(Context(), {X: REAL, Y: POSITIVE})
    assert ranges.bounded_above(call) is bounded
    assert (ranges(call).total and ranges(call).above(-inf)) is positive


def test_a_singular_or_asymmetric_matrix_is_not_a_covariance():
    ranges = Ranges(Context(), {Y: POSITIVE})
    assert ranges.inside(matrix([[2 * Y, Y], [Y, Y]]), "covariance")
    for rows in ([[1, 1], [1, 1]], [[Y, Y], [Y, Y]], [[2, 1], [0, 2]], [[Y, 1], [1, Y]]):
        assert not ranges.inside(matrix(rows), "covariance")
