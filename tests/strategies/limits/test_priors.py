"""Limits of families of priors and of their posteriors. Each expected limit was worked out on paper."""

import mpmath
import pytest
import sympy

from propriety import InputError, check, limit, verify

N, EPS = "n -> oo", "eps -> 0"
WHOLE = {"integer": "k"}


def normal(mean, variance):
    return f"exp(-(t - ({mean}))^2/(2*({variance})))/sqrt(2*pi*({variance}))"


def only(value, condition):
    return f"Piecewise(({value}, {condition}), (0, true))"


DENSITIES = [
    (normal("n", "n^2"), "t", N, "1"),
    (normal("3*n", "n"), "t", N, "exp(3*t)"),
    (normal("1/n", 1), "t", N, "exp(-t^2/2)"),
    ("t^(eps - 1)*exp(-t)/gamma(eps)", "t > 0", EPS, "exp(-t)/t"),
    ("t^(-eps - 1)*exp(-eps/t)", "t > 0", EPS, "1/t"),
    ("exp(-log(t)^2/(2*n))/(t*sqrt(n))", "t > 0", N, "1/t"),
    ("n/(pi*(n^2 + t^2))", "t", N, "1"),
    ("eps/(eps^2 + t^2)", "t > 0", EPS, "1/t^2"),
    ("(1 + t^2/n)^(-(n + 1)/2)", "t", N, "exp(-t^2/2)"),
    ("exp(-abs(t - n))", "t", N, "exp(t)"),
    ("exp(-t/n)/(n*(1 + exp(-t/n))^2)", "t", N, "1"),
    ("eps*t^(eps - 1)*exp(-t^eps)", "t > 0", EPS, "1/t"),
    ("exp(-t/n)/n", "t >= 0", N, "1"),
    ("t^2*exp(-t^4/n)", "t", N, "t^2"),
    (f"{normal('n', 'n')} + {normal('-n', 'n')}", "t", N, "cosh(t)"),
    (f"{normal(0, 1)} + {normal('n', 1)}", "t", N, "exp(-t^2/2)"),
]
OTHERS = [
    ("1/(2*n)", "-n < t < n", N, "1"),
    ("1/t", "1/n < t < n", N, "1/t"),
    ("(1 - t/n)^n", "0 < t < n", N, "exp(-t)"),
    (only("1/n", "0 < t < n"), "t", N, only(1, "t > 0")),
    ("exp(-abs(t)^n)", "t", N, only(1, "abs(t) < 1")),
    ("2*Phi(n*t)*exp(-t^2/2)", "t", N, only("exp(-t^2/2)", "t > 0")),
    ("1", "n < t < n + 1", N, None),
    (normal("n", 1), "t", N, None),
    (normal("n^2", "n"), "t", N, None),
    (normal("sin(n)", 1), "t", N, None),
    (normal("(-1)^n", 1), "t", N, None),
    ("t^(n - 1)*exp(-t)", "t >= 0", N, None),
    ("n*exp(-n*t)", "t > 0", N, None),
    ("n*exp(-n*t)", "t >= 0", N, "DiracDelta(t)"),
    ("t^(-eps - 1)*exp(-eps/t)", "t >= 0", EPS, "DiracDelta(t)"),
    ("(1 + t^2/eps)^(-(eps + 1)/2)", "t", EPS, "DiracDelta(t)"),
    ("n/2", "-1/n < t < 1/n", N, "DiracDelta(t)"),
    ("eps/(eps^2 + t^2)", "t", EPS, "DiracDelta(t)"),
    ("exp(-n*cosh(t))", "t", N, "DiracDelta(t)"),
    ("t^(n - 1)*(1 - t)^(2*n - 1)", "0 < t < 1", N, "DiracDelta(t - 1/3)"),
    ("DiracDelta(t - n)", "t", N, None),
    ("DiracDelta(t)/n + (1 - 1/n)*DiracDelta(t - n)", "t", N, "DiracDelta(t)"),
    (f"DiracDelta(t)/n + {normal(0, 'n^2')}", "t", N, "DiracDelta(t) + 1/sqrt(2*pi)"),
    (f"DiracDelta(t)/n^2 + {normal(0, 'n^2')}", "t", N, "1"),
    ("exp(-n)*DiracDelta(t) + exp(-(t - n)^2/2)", "t", N, "DiracDelta(t)"),
    ("exp(-n^2)*DiracDelta(t) + exp(-(t - n)^2/2)", "t", N, None),
    ("exp(-n*(t^2 - 1)^2)*exp(t)", "t", N, "exp(2)*DiracDelta(t - 1) + DiracDelta(t + 1)"),
    ("exp(-n*t^2*(t - 1)^4)", "t", N, "DiracDelta(t - 1)"),
    ("exp(n*cos(2*t))", "-1 < t < 4", N, "DiracDelta(t) + DiracDelta(t - pi)"),
    ("exp(-n*cosh(t) + n)*sqrt(n) + 1", "t", N, "sqrt(2*pi)*DiracDelta(t) + 1"),
    ("log(1 + 4*n^2/t^2)", "t", N, "1"),
    ("log(1 + eps^2/t^2)", "t", EPS, "DiracDelta(t)"),
    ("1 + sin(n*t)", "t", N, "1"),
    ("sin(n*t)^4*exp(-t^2) + DiracDelta(t)", "t", N, "3*exp(-t^2) + 8*DiracDelta(t)"),
    ("eps*t^(eps - 1)*(1 - t^eps)^2", "0 < t < 1", EPS, "log(t)^2/t"),
    ("Max(0, 1 - abs(t)/n)/n", "t", N, "1"),
    ("1/cosh(t - n)", "t", N, "exp(t)"),
    ("exp(n - t - exp(n - t))", "t", N, None),
    # These converge to 1 at every point, and yet keep a point mass.
    ("1 + n^2*exp(-n^4*(t - 1/n)^2)", "t", N, "1 + sqrt(pi)*DiracDelta(t)"),
    (f"1 + {only('n', '0 < t < 1/n')}", "t", N, "1 + DiracDelta(t)"),
    ("sqrt(eps*u)*exp(-eps*u*t^2/2)*u^(eps - 1)*exp(-eps*u)", ["t", "u > 0"], EPS, "1/sqrt(u)"),
]
DISCRETE = [
    ("eps*(1 - eps)^k", "k >= 0", EPS, "1"),
    ("exp(-eps)*eps^k/k!", "k >= 1", EPS, "DiracDelta(k - 1)"),
    ("binomial(n, k)*(2/n)^k*(1 - 2/n)^(n - k)", "0 <= k <= n", N, "2^k/k!"),
    ("eps*beta(k, eps + 1)", "k >= 1", EPS, "1/k"),
    ("exp(-n*(k - 3/2)^2)", "k >= 0", N, "DiracDelta(k - 1) + DiracDelta(k - 2)"),
    ("binomial(n, k)/2^n", "0 <= k <= n", N, None),
    ("k^(-1 - eps)/zeta(1 + eps)", "k >= 1", EPS, "1/k"),
    ("1/(2*n + 1)", "-n <= k <= n", N, "1"),
    ("binomial(4, k)*beta(k + eps, 4 - k + eps)", "0 <= k <= 4", EPS, "DiracDelta(k) + DiracDelta(k - 4)"),
    ("DiracDelta(k)/2 + exp(-n)*n^k/k!/2", "k >= 0", N, "DiracDelta(k)"),
]
ALL = [(*row, {}) for row in (*DENSITIES, *OTHERS)] + [(*row, WHOLE) for row in DISCRETE]


def assert_limit(family, over, index, expected, keys):
    claim = "diverges" if expected is None else f"limit = {expected}"
    found = verify({"density": family, "over": over, "as": index, "claim": claim, **keys})
    assert found.claim == "verified", found
    return found.result


@pytest.mark.parametrize("row", ALL[::4], ids=lambda row: row[0])
def test_some_limits(row):
    assert_limit(*row)


@pytest.mark.slow
@pytest.mark.parametrize("row", ALL, ids=lambda row: row[0])
def test_each_limit_renders_and_replays(row):
    answer = assert_limit(*row)
    assert check(answer.proof.json()).summary() == answer.summary()
    assert "q-vague" in answer.proof.text(detail=True) and "proof" in answer.proof.latex()


@pytest.mark.slow
@pytest.mark.parametrize(("family", "over", "index", "_"), DENSITIES, ids=[row[0] for row in DENSITIES])
def test_the_scaled_densities_approach_the_limit_numerically(family, over, index, _):
    answer, (t, n, eps) = limit(family, over, index), sympy.symbols("t n eps")
    scaled = sympy.lambdify((t, n, eps), sympy.sympify(family) * answer.scaling / answer.limit, "mpmath")
    with mpmath.workdps(60):
        late = mpmath.mpf(10) ** 10
        assert all(abs(scaled(mpmath.mpf(point), late, 1 / late) - 1) < 1e-6 for point in (0.3, 1.7))


@pytest.mark.parametrize(
    ("prior", "likelihood", "over", "claim"),
    [
        (normal("n", "n"), "exp(-(x - t)^2/2)", "t", "posterior.limit = exp(-(t - x - 1)^2/2)"),
        (normal("n", "n"), "1/(1 + (x - t)^2)", "t", "posterior.verdict = diverges"),
        ("1/(n^2 + t^2)", "exp(-abs(x - t))", "t", "posterior.limit = exp(-abs(x - t))"),
        (normal(0, "1/n"), "1/(1 + (x - t)^2)", "t", "posterior.limit = DiracDelta(t)"),
        ("t^(1/n - 1)*exp(-t/n)", "exp(-t)", "t > 0", "posterior.limit = DiracDelta(t)"),
        ("t^(-1/n - 1)*exp(-1/(n*t))", "1/sqrt(1 + t)", "t > 0", "posterior.limit = DiracDelta(t)"),
        ("exp(-n*abs(t))", "exp(-(x - t)^2/2)", "t", "posterior.limit = DiracDelta(t)"),
        ("n*exp(-n^2*t^2) + exp(-t^2/n)", "1/(1 + t^2)", "t", "posterior.limit = sqrt(pi)*DiracDelta(t) + 1/(1 + t^2)"),
        ("exp(-n*cosh(t))", "1/(1 + (t - 1)^2)", "t", "posterior.limit = DiracDelta(t)"),
        ("exp(-n*(t^2 - 1)^2)", "exp(t)", "t", "posterior.limit = exp(2)*DiracDelta(t - 1) + DiracDelta(t + 1)"),
        ("1 + cos(n*t)", "exp(-t^2)", "t", "posterior.limit = exp(-t^2)"),
        ("DiracDelta(t) + DiracDelta(t - n)", "1 + t^2", "t", "posterior.verdict = diverges"),
        ("1/(1 + t^2/n)", "exp(t)", "t", "posterior.verdict = undefined"),
    ],
)
def test_posteriors(prior, likelihood, over, claim):
    found = verify({"prior": prior, "likelihood": likelihood, "over": over, "as": N, "claim": claim})
    assert found.claim == "verified", found
    assert check(found.result.proof.json()).summary() == found.result.summary()
    assert "Posteriors" in found.result.proof.text()


def test_no_successes_give_the_point_mass_by_markov():
    family = "t^(eps - 1)*(1 - t)^(eps - 1)"
    answer = limit(family, "0 < t < 1", EPS, likelihood="(1 - t)^n", given="n >= 1")
    text = " ".join(answer.proof.text().split())
    assert "the mean eps/(2*eps + n)" in text and "Markov" in text


@pytest.mark.parametrize("runaway", ["n^2*DiracDelta(t - n)", "n^2*exp(-(t - n)^2)"])
def test_posteriors_that_are_not_tight_are_not_said_to_converge(runaway):
    answer = limit(f"{runaway} + 1/(1 + t^2)", "t", N, likelihood="1/(1 + t^2)")
    assert answer.summary()["limit"] == "1/(t^2 + 1)"
    assert answer.posterior["verdict"] == ("diverges" if "Dirac" in runaway else "undecided")


def test_a_limit_that_depends_on_a_parameter_is_given_by_cases():
    answer = limit(normal("n^a", "n"), "t", N).summary()
    cases = {case["if"]: case.get("limit") for case in answer["cases"]}
    assert answer["verdict"] == "undecided" and cases == {"a > 1": None, "a == 1": "exp(t)", "a < 1": "1"}


def test_a_weight_of_unknown_sign_names_the_missing_assumption():
    answer = limit(f"r*DiracDelta(t) + {normal(0, 'n')}", "t", N)
    assert answer.verdict == "undecided" and "r >= 0" in answer.obstacles[0]
    cases = {case["if"]: case.get("limit") for case in answer.summary()["cases"]}
    assert cases == {"r > 0": "DiracDelta(t)", "r == 0": "1", "r < 0": None}


def test_sympy_objects():
    t, n = sympy.Symbol("t", real=True), sympy.Symbol("n", positive=True)
    assert limit(sympy.exp(-((t - n) ** 2) / (2 * n)), t, (n, sympy.oo)).limit == sympy.exp(t)
    assert limit(sympy.DiracDelta(t) + sympy.exp(-(t**2) / n) / n, t, (n, sympy.oo)).limit == sympy.DiracDelta(t)


@pytest.mark.parametrize(
    ("family", "over", "index", "cause"),
    [
        ("t/n", "t", N, "negative"),
        ("exp(-t^2) - 1/n", "t", N, "negative"),
        ("DiracDelta(t) - DiracDelta(t - 1)/n", "t", N, "negative weight"),
        ("DiracDelta(t + 1) + exp(-t/n)", "t > 0", N, "outside the space"),
        ("DiracDelta(t)^2/n", "t", N, "multiplied by a weight"),
        ("DiracDelta(t^2 - 1)/n", "t", N, "not a point mass"),
        ("0*n", "t", N, "zero"),
        ("exp(-t^2/m)", "t", N, "not in the formulas"),
        ("exp(-t^2/n)", "t", "n", "what tends to what"),
        ("exp(-t^2/n)", "t", "t -> oo", "cannot be the index"),
        ("exp(-t^2/n)", "t", None, "`as` is missing"),
    ],
)
def test_bad_families(family, over, index, cause):
    with pytest.raises(InputError, match=cause):
        limit(family, over, index)


def test_assumptions_choose_the_side_and_must_allow_the_limit():
    assert limit("(1 - p)*p^k", "k >= 0", "p -> 1", given="0 < p < 1", **WHOLE).summary()["limit"] == "1"
    with pytest.raises(InputError, match="do not let"):
        limit("exp(-t^2/n)", "t", N, given="0 < n < 5")
