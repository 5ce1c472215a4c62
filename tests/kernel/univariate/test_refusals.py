"""What has no expansion, and what is not continuous or smooth, beside something like it that is."""

import pytest

from propriety.kernel.analysis.calculus import derivative
from propriety.kernel.analysis.domains import (
    require_continuous,
    require_defined,
    require_locally_bounded,
    require_smooth,
)
from propriety.kernel.asymptotics.expansion import Expander
from propriety.kernel.asymptotics.series import Vanishes
from propriety.kernel.claims import End
from propriety.kernel.context import Context
from propriety.kernel.functions import FUNCTIONS
from propriety.kernel.refusals import Refusal, TooShallow, Undetermined
from propriety.terms import HALF, ONE, ZERO, Call, Indexed, Symbol
from tests.notation import condition, integral, term

X, K = Symbol("x"), Symbol("k", True)
NOTHING = Context()


def expanded(text, *given, how="of", depth=1, point=None):
    """In k if the text holds it, and otherwise in x."""
    variable = K if term(text, "kn").mentions(K) else X
    context, whole = integral(text, "unused", given=given, integer=["k", "n"])
    return getattr(Expander(context, End(variable, point, -1), depth), how)(whole.density)


def test_an_expansion_is_well_formed():
    assert Expander(NOTHING, End(X, ZERO, 1), 1)
    for end, depth in ((End(X, ZERO, 1), 0), (End(X, ZERO, 2), 1), (End(X, X, 1), 1), (End(K, ZERO, 1), 1)):
        with pytest.raises(Refusal):
            Expander(NOTHING, end, depth)


NESTED = "log(" * 8 + "x" + ")" * 8
SIX_CASES = " + ".join(f"Piecewise((1, {name}[j] > 0), (x, true))" for name in "yzuvwt")
STEPS = "Sum(Piecewise((x, x < j), (2, true)), (j, 1, n))"
WIDE = [" + ".join(f"x^({m}/{denominator})" for m in range(1, 14)) for denominator in (17, 19)]


@pytest.mark.parametrize(
    ("good", "bad", "reason"),
    [
        ("log(Max(x, 0))", "log(Min(x, 0))", "logarithm"),
        ("2^k", "(-2)^k", "alternates"),
        ("1/Max(x, 0)", "1/Min(x, 0)", "denominator"),
        ("sqrt(x - 1)", "sqrt(1 - x)", "negative"),
        ("sqrt(1 + sin(x))", "1/(1 + sin(x))", "tell whether"),
        ("sqrt(x + 1)", "sqrt(a*x + 1)", "tell whether"),
        ("Abs(sin(x)*x + 1)", "Abs(a*x + 1)", "tell whether"),
        ("x^(1/x)", "exp(x^a)", "tell whether"),
        ("exp(log(1 + 1/x))", "exp(x*log(1 + 1/x))", "remainder"),
        ("atan(log(1 + 1/x))", "atan(x*log(1 + 1/x))", "remainder"),
        ("atan(x + x*log(1 + 1/x))", "atan(x + x^(3 + a^2 - a)*log(1 + 1/x))", "remainder"),
        (NESTED, f"log({NESTED})", "nested"),
        (WIDE[0], f"({WIDE[0]})*({WIDE[1]})", "too long"),
        ("gamma(x)", "gamma(-x)", "no known expansion there"),
        ("gamma(1/x + 1/2)", "gamma(1/x - 1/2)", "leaves the domain"),
        ("besselk(x, 1)", "polygamma(k, 1)", "in its order"),
        ("lowergamma(x, 1/x)", "lowergamma(x, -1/x)", "in its order"),
        ("besselk(-x, 2)", "besseli(-x, 2)", "at that order"),
        ("besseli(1/x, 2)", "besseli(1/x - 1, 2)", "at that order"),
        ("besselk(1/x, 2)", "besselk(1/x, 1/x)", "at that order"),
        ("uppergamma(1/x - 1, 2)", "uppergamma(-1/x - x, 1/x + x^4*log(1 + 1/x)^2)", "cancels"),
        ("Product(x + j, (j, 1, n))", "Product(j - x, (j, 1, n))", "negative"),
        ("Product(1 + 1/j^2, (j, k, 2*k))", "Product(-1 - 1/j^2, (j, k, 2*k))", "could not prove"),
        ("Sum(exp(-j*x), (j, 1, n))", "Sum(exp(-x^j), (j, 1, n))", "differ too much"),
        ("Sum(x^j, (j, 1, n))", "Sum(x^(j*sin(x)), (j, 1, n))", "differ too much"),
        ("Sum(Max(y[j]*x, 1), (j, 1, n))", "Sum(Max(y[j] + sin(x), 0), (j, 1, n))", "which indices"),
        ("Sum(Max(y[j]*x, 1), (j, 1, n))", f"Sum({SIX_CASES}, (j, 1, n))", "which indices"),
        ("Sum(Max(x, y[j]), (j, 1, n))", "Sum(Max(a*x, y[j]), (j, 1, n))", "tell whether a"),
        ("Sum(1/j, (j, 1, k))", "Sum(1/j, (j, 1, -k))", "no known expansion"),
        ("Sum(1/j, (j, 1, k))", "Sum(1/(j + k), (j, 1, k))", "no known expansion"),
        ("Sum(1/j, (j, 1, k))", "Sum(1/j if y[j] > 0, (j, 1, k))", "no known expansion"),
        ("Sum(1/j, (j, k, 2*k))", "Sum(1/j, (j, 2*k, k))", "does not follow"),
        ("Sum(1/j, (j, k, 2*k))", "Sum(2^(-j), (j, -k, k))", "does not follow"),
        ("Sum(sin(j)/j, (j, 1, k))", "Sum(j^(sin(j) - 3), (j, 1, k))", "oscillates"),
        ("Sum(exp(-j), (j, 1, k))", "Sum(exp(j), (j, 1, k))", "order of a power"),
    ],
    ids=lambda text: text[:30],
)  # fmt: skip
def test_only_the_first_has_an_expansion(good, bad, reason):
    assert expanded(good, "n >= 1").monomials
    with pytest.raises(Refusal, match=reason):
        expanded(bad, "n >= 1")


@pytest.mark.parametrize(
    ("text", "outcome", "reason"),
    [
        ("x*(sin(pi) + a - Max(a, a - 1))", Vanishes, None),
        ("Min(x, 0) + Min(2*x, 0)", Vanishes, None),
        ("Min(x, 0)^x", Vanishes, None),
        ("Product(j - 1, (j, 1, k))", Vanishes, None),
        ("Product(j - 5, (j, 1, k))", Vanishes, None),
        ("Min(x, 0)^(-x)", Refusal, "negative exponent"),
        ("Product(2^j - 8, (j, 1, k))", Refusal, "could not prove"),
        ("log(log(1 + 1/x))", TooShallow, None),
        ("exp(x*sin(x))*exp(x^2) - exp((x + 1)^2)*Max(sin(x), 0)", Refusal, None),
    ],
)
def test_a_logarithm_may_not_exist(text, outcome, reason):
    with pytest.raises(outcome, match=reason):
        expanded(text, how="log_of")


@pytest.mark.parametrize("text", ["Sum(x^j, (j, 1, n))", "Sum(y[j]/(x*n + 1), (j, 1, n))"])
def test_a_sum_that_may_be_empty_is_split_on(text):
    assert expanded("Sum(y[j]*x, (j, 1, n))", "n >= 0").terms
    with pytest.raises(Undetermined):
        expanded(text, "n >= 0", "a > 0")


def test_a_coefficient_is_not_taken_out_of_an_empty_sum_that_it_would_make_undefined():
    assert expanded("Sum(x*y[j]/(n + 1), (j, 1, n))", "n >= 0").terms
    with pytest.raises(Undetermined):
        expanded("Sum(x*y[j]/n, (j, 1, n))", "n >= 0")


def test_a_value_at_the_end_bounds_only_a_continuous_term():
    assert expanded("1 + a^2*(1 + x^2)^b", how="log_of", point=ZERO).errors
    with pytest.raises(Undetermined):
        expanded("1 + Abs(x)^(a*x^2 + b)*c^2", how="log_of", point=ZERO)


def test_the_mean_value_theorem_needs_a_smooth_function_of_a_real_variable():
    assert expanded("Phi(log(k + 1)) - Phi(log(k))", how="log_of").terms
    for term_at in ("Phi(log({}))*cos(2*pi*({}))", "Phi(log({}))*(-1)^(2*({}))", "Sum(Phi(log(j*({}))), (j, 1, n))"):
        with pytest.raises(Refusal):
            expanded(f"{term_at.replace('{}', 'k + 1')} - {term_at.replace('{}', 'k')}", "n >= 1", how="log_of")


def test_a_difference_is_split_on_only_after_the_first_depth():
    text = "Phi(log(x + 1))^c - Phi(log(x))^c"
    with pytest.raises(TooShallow):
        expanded(text, how="log_of")
    with pytest.raises(Undetermined):
        expanded(text, "c >= 0", how="log_of", depth=2)


@pytest.mark.parametrize("order", [ZERO, Symbol("n", True)])
def test_only_a_polygamma_function_of_known_sign_has_a_comparable_term(order):
    assert FUNCTIONS["polygamma"].comparable(NOTHING.sign, ONE, X, ZERO).mentions(X)
    with pytest.raises(Refusal, match="sign" if order is ZERO else "order"):
        FUNCTIONS["polygamma"].comparable(NOTHING.sign, order, X, ZERO)


@pytest.mark.parametrize("node", [Call("floor", (X,)), Call("gamma", (ONE, X)), Indexed(X, (HALF,))])
def test_a_malformed_term_is_not_defined(node):
    with pytest.raises(Refusal):
        require_defined(node, NOTHING)


@pytest.mark.parametrize(
    ("check", "good", "bad"),
    [
        (require_continuous, "Sum(x*j, (j, 1, n))", "Sum(j if y[j] < x, (j, 1, n))"),
        (require_smooth, "Abs(x^2 + 1)", "Abs(x)"),
        (require_smooth, "x + Max(a, 1)", "Max(x, 1)"),
        (require_smooth, "asin(sin(x)/2)", "asin(sin(x))"),
        (require_locally_bounded, "1/Piecewise((1, x < 1), (exp(x), true))", "1/Piecewise((x, x < 1), (1, true))"),
        (require_locally_bounded, STEPS, f"1/{STEPS}"),
        (lambda f, x, _: derivative(f, x), "besselk(2, x)", "besselk(x, 2)"),
    ],
)  # fmt: skip
def test_only_the_first_is_regular(check, good, bad):
    check(term(good, ["n"]), X, NOTHING)
    with pytest.raises(Refusal):
        check(term(bad, ["n"]), X, NOTHING)


def test_only_the_zeros_of_a_smooth_function_are_a_null_set():
    real = frozenset((X,))
    assert require_defined(term("1/(sqrt(x) + x - 1)"), Context(condition("x > 0")), real)
    with pytest.raises(Refusal):
        require_defined(term("1/(2*x + Abs(x) - 1)"), NOTHING, real)
