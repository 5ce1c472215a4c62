"""Each claimed order, and its constant, against mpmath."""

from fractions import Fraction as F

import mpmath
import pytest

from benchmarks import orders
from propriety.kernel.claims import End, Germ
from propriety.kernel.refusals import TooShallow
from propriety.kernel.univariate import ends
from propriety.numerics import evaluate
from propriety.strategies.depths import DEPTHS
from tests.notation import integral, term

DATA = {"n": 3, "y": lambda j: F(j, 3), "a": F(3, 2)}
GIVEN = ["n >= 2", "y[j] > 0", "y[1] < y[2]", "1 < a < 2"]


def asymptote(context, germ):
    for depth in DEPTHS:
        try:
            found = ends.shape(context, ends.expand(context, germ, depth).claim)
        except TooShallow:
            continue
        if found.constant is not None:
            break
    return found


@pytest.mark.parametrize(
    ("density", "point", "side"),
    [
        ("x - sin(x)", "0", 1),
        ("(1 + a/x)^(x^2)", None, -1),
        ("sqrt(x^2 + 3*x) - x - 3/2", None, -1),
        ("sqrt(x^2 + 3*x) - x", None, 1),
        ("x - 1 - log(x)", "1", -1),
        ("tan(x)", "pi/2", -1),
        ("x^x - 1", "0", 1),
        ("gamma(x + a)/gamma(x) - x^a", None, -1),
        ("binomial(3*x, x)", None, -1),
        ("trigamma(x) - 1/x - 1/(2*x^2)", None, -1),
        ("Phi(-a*x)/Phi(x)", None, -1),
        ("erfc(log(x))", None, -1),
        ("besselk(a, x)*besseli(2, x)", "0", 1),
        ("1 - besseli(1, x)/besseli(0, x)", None, -1),
        ("expint(a, x)", None, -1),
        ("uppergamma(-a, x)", "0", 1),
        ("lowergamma(x, a)", None, -1),
        ("uppergamma(x, 2*x)", None, -1),
        ("lowergamma(x, x)", None, -1),
        ("Phi(log(x + a)/9) - Phi(log(x)/9)", None, -1),
        ("exp(-(x + 1)^a) + x*exp(-x^a)", None, -1),
        ("hyp1f1(a, 3, -x)", None, -1),
        ("log(zeta(x))", "1", 1),
        ("Max(x^2, Abs(x)^a) + Piecewise((1, x < -1), (x^4, true))", "0", -1),
        ("Product(1 - exp(-y[j]*x), (j, 1, n))", "0", 1),
        ("Sum(y[j]^x, (j, 1, n))", None, -1),
        ("Product(Phi(-y[j]*x), (j, 1, n))", None, -1),
        ("n*Sum(1/(x + y[j])^2, (j, 1, n)) - Sum(1/(x + y[j]), (j, 1, n))^2", None, -1),
    ],
)
def test_the_density_is_asymptotic_to_what_is_claimed(density, point, side):
    context, whole = integral(density, "x", given=GIVEN, integer=["n"])
    end = End(term("x"), point and term(point), side)
    found = asymptote(context, Germ(whole.density, end))
    with mpmath.workdps(80):
        x = -side * mpmath.mpf(10) ** 4 if point is None else evaluate(end.point, {}) + side * mpmath.mpf(10) ** -30
        x = mpmath.mpf(10) ** 30 if "erfc" in density else x
        values = {**DATA, "x": x}
        ratio = abs(evaluate(whole.density, values)) / evaluate(found.constant * found.order, values)
    assert abs(ratio - 1) < 0.02


@pytest.mark.parametrize("factor", ["(2*j - 1)/(2*j)", "1 + 1/sqrt(j)", "1 + 2/(j*log(j))", "j + 1/2", "log(j)^(1/j)"])
def test_a_running_product_is_comparable_to_what_is_claimed(factor):
    context, whole = integral(f"Product({factor}, (j, 3, k))", "k >= 3", integer=["k"])
    found = asymptote(context, Germ(whole.density, End(term("k", ["k"]), None, -1)))
    near, far = (evaluate(whole.density, {"k": k}) / evaluate(found.order, {"k": k}) for k in (300, 1500))
    assert not found.errors
    assert abs(far / near - 1) < 0.03


@pytest.mark.parametrize(
    "whole", ["Sum(j^(-3/2), (j, k, 2*k))", "Product(1 + 1/j^2, (j, k, 3*k)) - 1", "Product(j, (j, k - 2, k))"]
)
def test_a_sum_or_product_between_moving_limits_is_asymptotic_to_what_is_claimed(whole):
    context, whole = integral(whole, "k >= 3", integer=["k"])
    found = asymptote(context, Germ(whole.density, End(term("k", ["k"]), None, -1)))
    assert abs(evaluate(whole.density / (found.constant * found.order), {"k": 400}) - 1) < 0.02


@pytest.mark.parametrize("seed", [0, 1, 2, *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(21, 90))])
def test_a_generated_expansion_agrees_with_mpmath(seed):
    mark, description = orders.grade(seed)
    assert mark != "WRONG", description
