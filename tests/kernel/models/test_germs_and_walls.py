"""Germs and walls are compared with the values that mpmath gives."""

import random
from fractions import Fraction
from math import inf

import mpmath
import pytest

from propriety.kernel.context import Context
from propriety.kernel.models.algebra.polynomials import polynomials_of
from propriety.kernel.models.curves import Curve
from propriety.kernel.models.enclosure.ranges import domain_ranges
from propriety.kernel.models.growth.germs import Series
from propriety.kernel.models.growth.walls import Envelope, unscaled
from propriety.kernel.refusals import Refusal
from propriety.model import graph
from propriety.model.distributions import expand
from propriety.model.model import Model, Parameter
from propriety.readers.stan import read_stan

X, Y = graph.unknown("x"), graph.unknown("y")
FUNCTIONS = {
    "add": lambda *xs: sum(xs), "mul": lambda x, y: x * y, "div": lambda x, y: x / y, "pow": lambda x, y: x**y,
    "exp": mpmath.exp, "log": mpmath.log, "abs": abs, "max": max, "min": min, "lgamma": mpmath.loggamma,
    "inv_logit": lambda x: 1 / (1 + mpmath.exp(-x)), "Phi": mpmath.ncdf, "atan": mpmath.atan, "tanh": mpmath.tanh,
    "log_sum_exp": lambda *xs: mpmath.log(sum(map(mpmath.exp, xs))), "pi": lambda: +mpmath.pi,
}  # fmt: skip


def value_of(x, point):
    if type(x) is float:
        raise OverflowError
    if type(x) is not graph.Node:
        return mpmath.mpf(x.numerator) / x.denominator
    if x.op in ("density", "log_cdf", "log_ccdf"):
        return value_of(expand(x), point)
    if x.op == "unknown":
        return point[x.args[0]]
    arguments = [value_of(arg, point) for arg in x.args]
    if x.op in ("exp", "inv_logit", "Phi", "tanh", "log_sum_exp") and max(map(abs, arguments)) > 1e300:
        raise OverflowError
    return FUNCTIONS[x.op](*arguments)


def random_expression(generator, depth):
    if not depth:
        return generator.choice((X, X, Y, Y, 1, 2, -1, Fraction(1, 2)))
    op = generator.choice(("add", "add", "mul", "mul", "div", "sub", "pow", *FUNCTIONS))
    left, right = (random_expression(generator, generator.randrange(depth)) for _ in range(2))
    if op in ("sub", "pi"):
        return graph.sub(left, right)
    if op == "pow":
        return graph.power(left, generator.choice((2, -1, Fraction(1, 2), Fraction(-3, 2))))
    return graph.apply(op, *((left, right) if op in ("add", "mul", "div", "max", "min", "log_sum_exp") else (left,)))


@pytest.mark.parametrize("seed", [0, *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(1, 8))])
def test_a_series_is_within_its_error_term(seed):
    generator, time, compared = random.Random(seed), ("unknown", "#t"), 0
    start = {"x": Fraction(13, 10), "y": Fraction(7, 9)}
    moves = ((0, 0, time), (1, 0, ("pow", time, -1)))
    curve = Curve(Context(), Model((Parameter(X), Parameter(Y)), ()), moves, tuple(start.values()))
    with mpmath.workdps(400):
        u = {name: value_of(x, {}) for name, x in start.items()}
        for _ in range(400):
            expression = random_expression(generator, 5)
            try:
                germ = curve(expression)
                excess = []
                for t in (mpmath.mpf(10) ** 6, mpmath.mpf(10) ** 18):
                    value = value_of(expression, {"x": t * u["x"], "y": u["y"] / t})
                    assert mpmath.im(value) == 0, expression
                    if not isinstance(germ, Series):
                        assert value * germ.sign >= 0, expression
                        continue
                    error = max(germ.error or (-9, 0), (-2, 0))  # Smaller errors may set in only at larger t.
                    sizes = {
                        o: t ** value_of(o[0], {}) * mpmath.log(t) ** value_of(o[1], {})
                        for o in (*dict(germ.terms), error)
                    }
                    gap = abs(value - sum(value_of(c, u) * sizes[order] for order, c in germ.terms))
                    excess.append(max(gap - (1 + abs(value)) * mpmath.mpf(10) ** -150, 0) / sizes[error])
            except (Refusal, OverflowError):
                continue
            compared += bool(excess)
            assert not excess or excess[1] <= 20 * excess[0] + 100, (expression, germ)
    assert compared > 200


@pytest.mark.parametrize(
    "statement",
    [
        "1 ~ bernoulli(Phi(x));",
        "0 ~ bernoulli(inv_cloglog(x));",
        "1 ~ bernoulli(inv_cloglog(x));",
        "0 ~ bernoulli(exp(x) / (1 + exp(x)));",
        "2 ~ binomial_logit(3, x);",
        "0 ~ bernoulli(Phi_approx(x));",
        "0 ~ bernoulli(normal_cdf(x | 0, 1));",
        "0 ~ poisson_log(x);",
        "target += log_mix(0.5, poisson_log_lpmf(0 | x), poisson_log_lpmf(2 | x) + bernoulli_logit_lpmf(1 | y));",
        "3 ~ poisson(y * exp(x));",
        "0 ~ neg_binomial_2_log(x, y);",
        "3 ~ neg_binomial_2(exp(x), y);",
        "2.5 ~ gamma(y, y / exp(x));",
        "2.5 ~ inv_gamma(y, y * exp(x));",
        "2.5 ~ exponential(exp(x));",
        "2.5 ~ weibull(y, exp(x));",
        "target += weibull_lccdf(2.5 | y, exp(x));",
        "0.3 ~ beta_proportion(inv_logit(x), y);",
        "1 ~ beta_binomial(3, y * inv_logit(x), y * (1 - inv_logit(x)));",
        "2 ~ ordered_logistic(x, [0, y]');",
        "2 ~ ordered_probit(x, [0, y]');",
        "1 ~ categorical_logit([x, 0, 2 * x]');",
        "target += log_diff_exp(normal_lcdf(2 | x, y), normal_lcdf(1 | x, y));",
        "2 ~ student_t(3, 0, exp(x));",
        "target += 2 * x - 3 * log1p_exp(x);",
        "1 ~ bernoulli_logit(y * (x - 1));",
    ],
)
def test_a_factor_is_below_its_walls(statement):
    model = read_stan(f"parameters {{ real x; real<lower=0> y; }} model {{ {statement} }}", {}).model
    ranges = domain_ranges(Context(), model)
    envelope = Envelope(ranges, polynomials_of(model))
    for factor in model.factors:
        envelope.include(factor.log)
    assert envelope.walls
    with mpmath.workdps(120):
        for x in (-200, -15, -2, 0, 0.9, 1.5, 15, 200):
            for y in (1e-6, 1e-2, 1, 1e2, 1e6):
                point = {"x": mpmath.mpf(x), "y": mpmath.mpf(y)}
                bound = sum(value_of(term, point) for term in envelope.terms)
                bound += sum(value_of(k, {}) * mpmath.log(value_of(base, point)) for base, k in envelope.powers.items())
                for row, low, high, capped in (unscaled(ranges, wall) for wall in envelope.walls):
                    scale = value_of(row.scale, point)
                    r = value_of(row.residual, point)
                    r = (min(abs(r), 1) if capped else r) / scale
                    rates = (low, high) if low < high else (-0.3 * (row.side <= 0), 0.3 * (row.side >= 0))
                    bound -= max(float(max(-3, min(3, rate))) * r for rate in rates) + row.weight * mpmath.log(scale)
                try:
                    actual = mpmath.re(sum(value_of(factor.log, point) for factor in model.factors))
                except OverflowError:
                    actual = -inf
                assert actual <= bound + 12, (x, y)
