from fractions import Fraction

import numpy as np
import pytest
import sympy as sp
from sympy import Eq, IndexedBase, Product, Sum, Symbol, exp, oo, sqrt

from propriety import InputError, check, derive, verify

x, a, b = sp.symbols("x a b", real=True)


def test_the_hierarchy_in_the_callers_symbols():
    tau, J, j = Symbol("tau", positive=True), Symbol("J", integer=True), Symbol("j", integer=True)
    s, y = IndexedBase("s", positive=True), IndexedBase("y")
    w = 1 / (s[j] ** 2 + tau**2)
    total = Sum(w, (j, 1, J))
    mean = Sum(w * y[j], (j, 1, J)) / total
    density = tau**-a * Product(sqrt(w), (j, 1, J)) / sqrt(total) * exp(-Sum(w * (y[j] - mean) ** 2, (j, 1, J)) / 2)
    result = derive(density, over=(tau, 0, oo), given=[J >= 2])
    assert result.proper == (a > 2 - J) & (a < 1)
    assert result.improper == (a <= 2 - J) | (a >= 1)
    assert result.undecided is sp.false
    assert check(result.proof.json()).verdict == "conditional"


def test_assumptions_join_given():
    assert derive(x ** (Symbol("p", positive=True) - 1), over=(x, 0, 1)).proper is sp.true
    n = Symbol("n", integer=True)
    assert derive(x ** (n - sp.Rational(3, 2)), over=(x, 0, 1)).proper == (n >= 1)


def test_ranges():
    t, k = Symbol("t", positive=True), Symbol("k", integer=True, positive=True)
    assert derive(exp(-t), over=t).verdict == "proper"
    assert derive(exp(-x), over=x).verdict == "improper"
    assert derive(x**a, over=x > 1).proper == derive(k**a, over=k).proper == (a < -1)
    assert derive(exp(-x - t), over=[(x, 0, oo), "t > 0"]).verdict == "proper"


@pytest.mark.parametrize("name", ["pi", "e", "oo", "in", r"\alpha_{1}", "a b", "1", "x'", "true", "²"])
@pytest.mark.filterwarnings("ignore:density")
def test_any_name_is_a_symbol(name):
    odd = Symbol(name, real=True)
    assert derive(sp.pi * x ** (odd - sp.pi / sp.pi) * exp(-x), over=(x, 0, oo)).proper == (odd > 0)


@pytest.mark.parametrize("value", [0.1, np.float64(0.1), np.float32(0.1), Fraction(1, 10)])
def test_a_float_is_its_shortest_decimal(value):
    assert derive((x - sp.Rational(1, 10)) ** a, over=(x, value, 1)).proper == (a > -1)
    assert derive(x ** (a - 0.1), over=(x, 0, 1)).proper == (a > sp.Rational(-9, 10))


def test_operators_keep_their_meaning():
    density = sp.Piecewise((x**a / (2 * (1 - x) ** b), x < sp.Rational(1, 2)), (-3 / (x - 1) / (1 - x) ** b, True))
    assert verify(density, over=(x, 0, 1), claim=(a > -1) & (b < 0)).claim == "verified"


def test_conditions_on_data():
    result = derive("Product(x^y[i], (i, 1, n))", over="0 < x < 1", given="n >= 1")
    y, n = IndexedBase("y"), Symbol("n")
    assert result.proper.subs(n, 2).doit().subs({y[1]: -2, y[2]: 2})
    assert not result.proper.subs(n, 2).doit().subs({y[1]: -2, y[2]: 1})


@pytest.mark.parametrize(
    ("density", "keys", "words"),
    [
        (x**a, {"given": [a == 1]}, "Eq"),
        (x**a, {"given": a != 1}, "Ne"),
        (x * Symbol("x"), {}, "two different symbols"),
        (sp.Function("f")(x), {}, "not supported"),
        (sp.I * x, {}, "not supported"),
        (x ** Symbol("n", even=True), {}, "even"),
        (lambda x: x, {}, "string or a SymPy object"),
        (x, {"over": (Symbol("t", positive=True), -1, 1)}, "assumptions on t"),
        (x, {"over": (x, float("nan"), 1)}, "nan"),
    ],
)
def test_bad_input(density, keys, words):
    with pytest.raises(InputError, match=words):
        derive(density, **{"over": (x, 0, 1), **keys})


def test_an_equation():
    assert derive(x**-a, over=(x, 0, 1), given=[Eq(a, 1)]).verdict == "improper"


def test_a_bare_symbol_on_each_side_of_a_bound_is_ambiguous():
    with pytest.raises(InputError, match="which side is the variable"):
        derive(exp(-x), over=a < x)


def test_a_float_below_the_range_of_a_double_is_not_zero():
    assert derive(exp(-sp.Float("1e-380") * x), over=x > 0).verdict == "proper"


def test_a_new_prior_may_use_a_positive_symbol_for_the_files_variable(tmp_path):
    (path := tmp_path / "p.toml").write_text('prior = "1"\nlikelihood = "exp(-t)"\nover = "t > 0"')
    assert derive(path, prior=1 / Symbol("t", positive=True)).verdict == "improper"
    with pytest.raises(InputError, match="goes beyond"):
        derive(path, prior=-Symbol("t", negative=True))


def test_steps_and_intervals():
    result = derive(exp(-a * x) * sp.Heaviside(x), over=x, given=sp.Contains(a, sp.Interval(0, 1)))
    assert result.summary()["improper"] == "a == 0"


@pytest.mark.filterwarnings("ignore:density")
def test_a_primed_symbol_does_not_take_the_name_that_a_string_uses():
    assert derive(exp(-(Symbol("x'") ** 2)) / x**2, over="0 < x < 1").verdict == "improper"


def test_a_maximum_within_a_sum_can_be_compared():
    result = derive("x^(-a - Sum(1/(j + Max(y[i]^2, (i, 1, J))), (j, 1, J)))", "x > 1", given="J >= 1")
    assert result.proper.lhs == Symbol("a")
    assert result.proper.rhs.has(sp.Lambda)
