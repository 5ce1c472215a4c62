"""Signs and sizes on the orthant, against ball arithmetic far out along rays."""

import random
from itertools import product

import pytest
from flint import arb, ctx

from propriety.errors import InputError
from propriety.kernel.analysis.simplify import unfold
from propriety.kernel.context import Context
from propriety.kernel.multivariate.estimates import Crossing, Orthant
from propriety.kernel.refusals import Undetermined
from propriety.terms import NEGATIVE, NULL, ONE, POSITIVE, ZERO, Symbol, substitute
from tests.notation import ball, condition, term

X, Y = Symbol("x"), Symbol("y")
DIRECTIONS = [(0, 0), *((i, j) for i, j in product((-1, 0, 1), repeat=2) if i or j), (2, 1), (-1, -2), (1, -2), (-2, 1)]


@pytest.fixture(autouse=True)
def many_digits():
    with ctx.workprec(6000):
        yield


def log_ratio(formula, size, start, direction, digits):
    values = {v: arb(c) * arb(10) ** (digits * u) for v, c, u in zip((X, Y), start, direction, strict=True)}
    value = ball(formula, values)
    gap = abs(value).log() - ball(size.term((X, Y)), values).log() - ball(size.exponent, values)
    return value, float(gap.mid()) if gap.is_finite() and gap.rad() < 0.01 else None


def check_estimate(formula, found):
    """Returns how many rays could be evaluated. A missing power of a logarithm shows as a drift of 2.3 times it."""
    checked, waves = 0, any(name in repr(formula) for name in ("sin", "cos"))
    for start, direction in product(((1, 1), (0.75, 2.5)), DIRECTIONS):
        (value, near), (_, far) = (log_ratio(formula, found.size, start, direction, digits) for digits in (12, 120))
        assert not (value > 0 and not found.signs & POSITIVE), (formula, start, direction)
        assert not (value < 0 and not found.signs & NEGATIVE), (formula, start, direction)
        assert not (value.is_zero() and not found.signs & NULL), (formula, start, direction)
        if near is not None and far is not None:
            checked += 1
            slack = 12 if waves else 0.6
            assert far < max(near + slack, 0), (formula, found.size, start, direction, near, far)
            assert not found.exact or far > near - slack, (formula, found.size, start, direction, near, far)
    return checked


@pytest.mark.parametrize(
    "text",
    [
        "1 - exp(-x*y)",
        "exp(x/y) - 1",
        "1 - (1 + x)^(-1/3)",
        "sqrt(x^2 + y^2) - x",
        "1 + (x - 3)^2 + y",
        "log(1 + x/y)",
        "log(x/(x + y))",
        "1 + log(x)^2 + log(y)^2",
        "log(2 + x) + log(1 + y)",
        "log(1 + exp(x + y))",
        "exp(x + y) + x^2*exp(x)/(1 + x)^2",
        "gamma(x + 7/2)/gamma(x)",
        "gamma(x*y)",
        "erfc(x - 2) * erfc(-y)",
        "erf(x*y)",
        "1 - Phi(x/y)",
        "atan(x/y)",
        "pi/2 - atan(x*y)",
        "tanh(x + y)",
        "trigamma(x/y) * polygamma(2, y)",
        "lowergamma(5/2, x) * uppergamma(3/2, y)",
        "uppergamma(0, x) * uppergamma(-3/2, y)",
        "gamma(5/2) - lowergamma(5/2, x)",
        "gamma(5/2) - uppergamma(5/2, x)",
        "besselk(0, x) * besselk(-3/4, y)",
        "besseli(1/3, x) * besseli(1, -y)",
        "zeta(1 + x/(1 + x))",
        "sin(pi*x/(1 + x)) * cos(pi*y/(2 + 2*y))",
        "2 - cos(x/(1 + x)) - cos(y/(1 + y))",
        "3 + sin(x) - cos(x*y)",
        "Max(x, y^2) * Min(1, x)",
        "erfc(x) - erfc(x + y)",
        "erfc(-x - y) - erfc(-x)",
        "Phi(x + y) - Phi(-y)",
        "atan(x + y) - atan(x)",
        "sin((x + y)/(1 + x + y)) - sin(x/(1 + x + y))",
        "cos((x + y)/(1 + x + y)) - cos(x/(1 + x + y))",
    ],
)
def test_exact_size(text):
    formula = term(text)
    found = Orthant(Context(), (X, Y)).estimate(unfold(formula))
    assert found.is_settled
    with ctx.workprec(1500):
        assert check_estimate(formula, found) >= 4


@pytest.mark.parametrize("text", ["x - y", "(x - y)^2", "log(x*y)", "x^2 + (x - 1)^2*y", "sin(x)", "1 - x*exp(-y)"])
def test_a_term_that_nearly_vanishes_has_no_exact_size(text):
    assert not Orthant(Context(), (X, Y)).estimate(term(text)).exact


def test_the_obstacle_names_the_zero_set_or_the_case_split():
    orthant = Orthant(Context(condition("c >= 0")), (X, Y))
    assert isinstance(crossing := orthant.obstacle(term("y/(x - y)^2")), Crossing) and crossing.term is term("x - y")
    assert isinstance(split := orthant.obstacle(term("c + x")), Undetermined)
    assert set(split.cases) == {condition("c > 0"), condition("c == 0")}
    assert orthant.estimate(term("1 + x + c*x/(1 + y)")).is_settled


def test_a_whole_variable_is_at_least_one():
    m, n = Symbol("m", True), Symbol("n", True)
    orthant = Orthant(Context(), (m, n))
    assert orthant.size(m + n - 1) == orthant.size(m + n + 1)
    assert not orthant.estimate(m + n - 2).exact
    assert not orthant.estimate(m * n - m - n + 2).exact


def test_a_product_counts_the_data_of_each_kind():
    context = Context(condition("J >= 1", "J"))
    size = Orthant(context, (X,)).size(term("Product(s[j]^2 + x, (j, 1, J))", "J"))
    assert size.monomial == (term("Count(s[j] == 0, (j, 1, J))", "J"),) and size.exponent is ZERO


def test_the_kinds_of_index_cover_those_whose_inner_range_is_empty():
    """Within the inner product n[j] ≥ 1, so a split that is complete there misses the indices with n[j] = 0."""
    integers = ["J", "n"]
    product = term("Product(x*Product(n[j] - 1 + x, (i, 1, n[j])), (j, 1, J))", integers)
    (power,) = Orthant(Context(condition("J >= 1", integers)), (X,)).size(product).monomial
    empty = Context(condition("n[1] == 0", integers))
    assert empty.entails(substitute(power, {Symbol("J", True): ONE}).equals(1))


def random_formula(generator, depth):
    if not depth:
        return generator.choice(["x", "y", "x", "y", "1", "2", "x*y", "x/(1 + x)", "1/y", "x^2"])
    a, b = (random_formula(generator, generator.randrange(depth)) for _ in "ab")
    shapes = (
        ["{0} + {1}"] * 4 + ["{0} - {1}"] * 3 + ["{0}*{1}", "{0}/{1}", "{0}^2", "Abs({0})^(1/2)", "Abs({0})^(-2/3)"]
    )
    shapes += ["1 + {0}^2", "log(Abs({0}))", "log(1 + Abs({0}))", "exp(-{0})", "Max({0}, {1})", "Min({0}, {1})"]
    return "(" + generator.choice([*shapes, "atan({0})", "erfc({0})", "1 - {0}", "{0}^2 + {1}^2"]).format(a, b) + ")"


def check_random_formulas(seed, count):
    generator, checked = random.Random(seed), 0
    for _ in range(count):
        try:
            formula = term(random_formula(generator, 4))
        except InputError:
            continue
        found = Orthant(Context(), (X, Y)).estimate(formula)
        if found.size is not None and formula.symbols:
            checked += check_estimate(formula, found) > 0
    return checked


def test_random_formulas():
    assert check_random_formulas(1, 40) > 20


@pytest.mark.slow
def test_many_random_formulas():
    assert check_random_formulas(2, 300) > 150
