"""Truncation, the chance of failure, Bayes factors and marginalization, and the claims that can be made of them."""

from pathlib import Path

import mpmath
import pytest
import sympy

from propriety import InputError, bayes_factor, check, failure_probability, marginalization, truncate, verify

THEOREMS = Path(__file__).parents[3] / "theorems"
FILES = sorted((*THEOREMS.glob("limits/*.toml"), *THEOREMS.glob("countable/*.toml")))
J = "j -> oo"
BINOMIAL = {
    "sampling": "binomial(n, x)*t^x*(1 - t)^(n - x)",
    "observed": "0 <= x <= n",
    "over": "0 < t < 1",
    "integer": "n, x",
    "given": "n >= 1",
}
RATES = {
    "statistic": "z = y/x",
    "sampling": "t*p^2*exp(-p*(t*x + y))",
    "observed": ["x > 0", "y > 0"],
    "over": ["t > 0", "p > 0"],
    "interest": "t",
}


@pytest.mark.slow
@pytest.mark.parametrize("path", FILES, ids=lambda path: path.stem)
def test_each_theorem_is_verified_renders_and_replays(path):
    found = verify(path)
    assert found.claim == "verified", found
    assert check(found.result.proof.json()).summary() == found.result.summary()
    assert all("Proposition" in found.proof.section(form, True) for form in ("text", "markdown"))


@pytest.mark.parametrize(
    ("name", "claim"),
    [
        ("limits/normal-drifting", "limit = 1"),
        ("limits/normal-drifting", "limit = -exp(theta)"),
        ("limits/normal-drifting", "diverges"),
        ("limits/normal-widening", "limit = 1 + DiracDelta(theta)"),
        ("limits/beta-on-closed-interval", "limit = DiracDelta(theta) + 2*DiracDelta(theta - 1)"),
        ("limits/haldane-failure", "probability = (1 - theta)^n"),
        ("limits/lindley", "limit = 0"),
        ("limits/marginalization-paradox", "no paradox"),
        ("countable/flatland", "risk_ratio = 9"),
        ("countable/free-group", "paradox = r >= 1"),
    ],
)
def test_false_claims_are_refuted(name, claim):
    assert verify(THEOREMS / f"{name}.toml", claim=claim).claim == "refuted"


@pytest.mark.parametrize(
    ("density", "lower", "sets", "bounds"),
    [
        ("exp(-(t - 1)^2)", -mpmath.inf, "-j < t < j", (-3, 3)),
        ("t^2*exp(-2*t)", 0, "1/j < t < j", (mpmath.mpf(1) / 3, 3)),
        ("t^(-4)*exp(-1/t^2)", 0, "1/j < t < j^2", (mpmath.mpf(1) / 3, 9)),
        ("1/(4 + t^2)", 0, "t < j", (0, 3)),
        ("(2 + t^2)^(-3/2)", -mpmath.inf, "-j < t < 2*j", (-3, 6)),
        ("(3 + t)^(-5/2)", 0, "1/j < t < j", (mpmath.mpf(1) / 3, 3)),
    ],
)
def test_the_distance_agrees_with_quadrature(density, lower, sets, bounds):
    answer = truncate(density, "t > 0" if lower == 0 else "t", sets, J)
    f = sympy.lambdify("t", sympy.sympify(density), "mpmath")
    expected = 1 - mpmath.quad(f, [bounds[0], 1, bounds[1]]) / mpmath.quad(f, [lower, 1, mpmath.inf])
    assert float(answer.distance.subs("j", 3)) == pytest.approx(float(expected), rel=1e-8)


@pytest.mark.parametrize(
    ("density", "over", "sets", "order"),
    [
        ("1/(1 + t^4)", "t", "-j < t < j", "1/j^3"),
        ("exp(-t^4)", "t", "-j < t < j", "exp(-j^4)/j^3"),
        ("1/(t*log(t)^2)", "t > 2", "t < j", "1/log(j)"),
        ("1/k^2", "k >= 1", "k <= j", "1/j"),
    ],
)
def test_the_order_without_a_closed_form(density, over, sets, order):
    assert truncate(density, over, sets, J, integer="k, j" if "k" in over else None).summary()["order"] == order


def test_two_ends_share_the_mass_of_an_improper_posterior():
    assert truncate("1/t", "t > 0", "1/j < t < j^2", J).summary()["shares"] == {"t -> 0": "1/3", "t -> oo": "2/3"}


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"truncation": "t < 1 - 1/j"}, "does not tend to the end"),
        ({"truncation": "-1/j < t < j"}, "do not grow within"),
        ({"truncation": "t <= j", "integer": "t"}, "whole numbers"),
        ({"truncation": "u < j"}, "not a variable"),
        ({"truncation": "t < j", "prior": "1/t"}, "infinite mass on the sets"),
    ],
)
def test_sets_that_break_a_hypothesis(keys, cause):
    with pytest.raises(InputError, match=cause):
        truncate({"prior": "1", "likelihood": "t*exp(-t)", "over": "t > 0", "as": J} | keys)


@pytest.mark.parametrize(
    ("keys", "probability"),
    [
        (BINOMIAL | {"prior": "1"}, "0"),
        (BINOMIAL | {"prior": "1/t^2"}, "(1 - t)^n + n*t*(1 - t)^(n - 1)"),
        (BINOMIAL | {"fails": "x == n"}, "t^n"),
        ({"sampling": "exp(-t)*t^x/x!", "observed": "x >= 0", "integer": "x", "prior": "1/t"}, "exp(-t)"),
        ({"sampling": "t*exp(-t*x)", "observed": "x > 0", "prior": "exp(t)"}, "1 - exp(-t)"),
    ],
)
def test_the_chance_of_failure(keys, probability):
    assert verify({"over": "t > 0"} | keys, claim=f"probability = {probability}").claim == "verified"


def test_a_law_must_sum_to_one():
    with pytest.raises(InputError, match="total mass 2"):
        failure_probability(BINOMIAL | {"sampling": f"2*{BINOMIAL['sampling']}", "prior": "1"})


def test_a_polynomial_that_is_zero_is_no_null_set():
    keys = {"sampling": "Product(t*exp(-t*x[i]), (i, 1, n))", "observed": "x[i] > 0 for i in 1..n", "over": "t > 0"}
    tied = "n*Sum(x[i]^2, (i, 1, n)) == Sum(x[i], (i, 1, n))^2"
    assert failure_probability(keys, fails=tied, given="n >= 2").probability == 0
    assert failure_probability(keys, fails=tied, given="n >= 1").summary().get("probability") != "0"


def test_a_prior_is_normalised_before_it_enters_a_bayes_factor():
    keys = {"null": "t = 1/2", "likelihood": "t^3*(1 - t)", "over": "0 < t < 1"}
    assert {bayes_factor(keys, prior=prior).bayes_factor for prior in ("1", "7")} == {sympy.Rational(5, 4)}


def test_an_improper_prior_is_refused_unless_it_is_common():
    keys = {
        "null": "m = 0",
        "likelihood": "exp(-(R + (x - m)^2)/(2*s^2))/s^3",
        "over": ["s > 0", "m"],
        "given": "R > 0",
    }
    apart = bayes_factor(keys, prior="exp(-m^2/(2*s^2))/s^2", null_prior="1/s")
    assert apart.verdict == "arbitrary" and len(apart.constants) == 2
    assert bayes_factor(keys, prior="exp(-m^2/(2*s^2))", common="s", common_prior="1/s").verdict == "defined"
    with pytest.raises(InputError, match="null_prior"):
        bayes_factor(keys, prior="exp(-m^2 - s)")


def test_a_common_prior_can_leave_no_marginal_likelihood():
    keys = {"null": "m = 0", "likelihood": "exp(-m^2)", "prior": "exp(-m^2)", "over": ["s > 0", "m"]}
    assert bayes_factor(keys, common="s", common_prior="1/s").verdict == "undefined"


def test_which_priors_give_a_marginalization_paradox():
    cases = marginalization(RATES, prior="exp(-t)*p^a", given="a > -3").summary()["cases"]
    assert {case["if"]: case.get("matching_prior") for case in cases} == {"a == -1": "exp(-t)", "a != -1": None}
    assert marginalization(RATES | {"statistic": "z = y/(x + y)"}, prior="1").verdict == "paradox"


def test_a_posterior_that_is_no_function_of_the_statistic_gives_no_verdict():
    answer = marginalization(RATES, prior="exp(-p)")
    assert answer.verdict == "undecided" and "through z alone" in answer.obstacles[0]


WAITING = {"sampling": "t*exp(-t*x)", "observed": "x > 0", "over": "t > 0"}


def test_a_condition_for_failure_is_solved_for_the_datum():
    assert failure_probability(**WAITING, fails="log(x) < c").summary()["probability"] == "1 - exp(-t*exp(c))"
    cases = failure_probability(**WAITING, fails="a*x < 1").summary()["cases"]
    assert {case["if"]: case["probability"] for case in cases} == {
        "a > 0": "1 - exp(-t/a)",
        "a == 0": "1",
        "a < 0": "1",
    }


def test_a_probability_without_a_closed_form_is_named_as_the_obstacle():
    (obstacle,) = failure_probability(**WAITING, fails="x*exp(x) < 1").summary()["obstacles"]
    assert obstacle.startswith("found no closed form for the probability")


def test_a_bayes_factor_keeps_its_short_form():
    coin = bayes_factor(
        null="t = 1/2", likelihood="t^x*(1 - t)^(n - x)", prior="1", over="0 < t < 1", given="0 <= x <= n"
    )
    assert coin.summary()["bayes_factor"] == "(1/2)^n/beta(x + 1, n - x + 1)"
