"""The orders at which moments are finite, against values that are worked out by hand."""

import json

import pytest

from propriety import InputError, check, derive, verify

Y = [2.8, 0.8, -0.3, 0.7, -0.1, 0.1, 1.8, 1.2]
X = [1, 2, 3, 5, 6, 8, 9, 12]


def program(parameters, model, **data):
    declared = "".join(
        f"array[{len(v)}] int {name}; " if name in "gz" else f"vector[{len(v)}] {name}; " for name, v in data.items()
    )
    return derive(f"data {{ {declared}}}\nparameters {{ {parameters} }}\nmodel {{ {model} }}\n", data=data)


def hierarchy(size, model="theta ~ normal(mu, tau); y ~ normal(theta, 1);"):
    return program(f"real mu; real<lower=0> tau; vector[{size}] theta;", model, y=Y[:size])


def orders(result):
    """Each parameter's condition for a finite moment, if it is exact."""
    return {name: repr(m.orders.finite) if m.orders.exact else None for name, m in result.moments.items()}


# The marginal of tau has the order tau^(1 - J), and given tau, mu has a spread of the order of tau.
@pytest.mark.parametrize("size", [3, pytest.param(4, marks=pytest.mark.slow), pytest.param(5, marks=pytest.mark.slow)])
def test_normal_hierarchy(size):
    result = hierarchy(size)
    assert orders(result) == {"mu": f"k < {size - 2}", "tau": f"k < {size - 2}", "theta": "true"}
    tau = result.moments["tau"].summary()
    assert (tau["mean"]["finite"], tau["variance"]["finite"]) == (str(size >= 4).lower(), str(size >= 5).lower())
    assert ("mean does not exist" in repr(result.moments["tau"]).replace("\n  ", " ")) == (size == 3)


MODELS = {
    # Student's t with n - 1 degrees of freedom.
    "normal sample": (
        ("real mu; real<lower=0> sigma;", "target += -log(sigma); y ~ normal(mu, sigma);", {"y": Y[:5]}),
        {"mu": "k < 4", "sigma": "k < 4"},
    ),
    # Student's t with n - p - 1 degrees of freedom.
    "regression": (
        ("real a; real b; real<lower=0> sigma;", "y ~ normal(a + b * x, sigma);", {"x": X, "y": Y}),
        {"a": "k < 5", "b": "k < 5", "sigma": "k < 5"},
    ),
    # The prior adds tau^-2 to the tail.
    "half-Cauchy hierarchy": (
        (
            "real mu; real<lower=0> tau; vector[3] e;",
            "tau ~ cauchy(0, 5); e ~ std_normal(); y ~ normal(mu + tau * e, 1);",
            {"y": Y[:3]},
        ),
        {"mu": "k < 3", "tau": "k < 3", "e": "true"},
    ),
    # An inverse gamma with the shape n - 1.
    "exponential mean": (
        ("real<lower=0> m;", "x ~ exponential(1 / m);", {"x": X[:4]}),
        {"m": "k < 3"},
    ),
    # A Pareto law with the shape n - 1.
    "uniform endpoint": (("real<lower=5> top;", "x ~ uniform(0, top);", {"x": X[:4]}), {"top": "k < 3"}),
    "logistic regression": (
        ("real a; real b;", "z ~ bernoulli_logit(a + b * x);", {"x": X, "z": [0, 1, 0, 0, 1, 1, 0, 1]}),
        {"a": "true", "b": "true"},
    ),
    # The likelihood tends to 1 as b grows, so the prior's tail stays.
    "separation under a Cauchy prior": (
        ("real b;", "b ~ cauchy(0, 2.5); z ~ bernoulli_logit(b * x);", {"x": X[:3], "z": [1, 1, 1]}),
        {"b": "k < 1"},
    ),
    "overlap under a Cauchy prior": (
        ("real b;", "b ~ cauchy(0, 2.5); z ~ bernoulli_logit(b * x);", {"x": X[:3], "z": [1, 0, 1]}),
        {"b": "true"},
    ),
    # Only the second group's likelihood levels off.
    "independent groups": (
        ("vector[2] u;", "u ~ cauchy(0, 1); z ~ poisson_log(u);", {"z": [3, 0]}),
        {"u[1]": "true", "u[2]": "k < 1"},
    ),
    # The prior of c stands apart, and must not decide what is known of the other parameters.
    "a sample beside an unrelated parameter": (
        ("real c; real mu; real<lower=0> sigma;", "c ~ normal(0, 1); y ~ normal(mu, sigma);", {"y": Y[:5]}),
        {"c": "true", "mu": "k < 3", "sigma": "k < 3"},
    ),
    "binomial chance": (("real<lower=0, upper=1> p;", "z ~ bernoulli(p);", {"z": [1, 0]}), {"p": "true"}),
}


@pytest.mark.slow
@pytest.mark.parametrize("name", MODELS)
def test_known_moments(name):
    (parameters, model, data), known = MODELS[name]
    result = program(parameters, model, **data)
    assert orders(result) == known
    for moment in result.moments.values():
        assert "∎" in moment.proof.text() and check(moment.proof.json()).conclusion() == moment.result.conclusion()


@pytest.mark.slow
def test_bounds_enclose_the_true_range():
    """Three Cauchy densities fall like mu^-6, so the true condition is k < 5."""
    mu = program("real mu;", "y ~ cauchy(mu, 1);", y=Y[:3]).moments["mu"]
    assert mu.orders.summary() == {"finite": "k < 3", "infinite": "k >= 5", "exact": False}
    assert repr(mu.variance.finite) == "true"


def test_formula_with_a_symbolic_size():
    result = derive(
        "Product(sqrt(w[j]), (j, 1, J)) / sqrt(W) * exp(-Sum(w[j]*(y[j] - m)^2, (j, 1, J))/2)",
        over="tau > 0",
        where=["w[j] = 1/(s[j]^2 + tau^2)", "W = Sum(w[j], (j, 1, J))", "m = Sum(w[j]*y[j], (j, 1, J))/W"],
        integer="J",
        given=["J >= 2", "s[j] > 0"],
        moments=True,
    )
    (tau,) = result.summary()["moments"]
    assert (tau["mean"]["finite"], tau["variance"]["finite"]) == ("J >= 4", "J >= 5")
    assert tau["exact"] and tau["finite"] in ("k < J - 2", "J > k + 2")


def test_a_wrong_claim_about_a_moment_is_refuted():
    found = verify(hierarchy(4).problem, moment="tau^k", claim="k < 3")
    assert (found.claim, found.summary()["counterexample"]) == ("refuted", {"k": "2"})
    with pytest.raises(InputError, match="no positive order"):
        derive(hierarchy(4).problem, moment="tau^k", given="k < 0")


def test_order_gets_a_name_of_its_own():
    moment = derive("(1 + x)^(-k)", over="x > 0").moments["x"]
    assert moment.order.name == "r" and repr(moment.mean.finite) == "k > 2"


def test_improper_posterior_has_none():
    assert hierarchy(2).moments == {}


def test_proof_of_a_moment_is_written_and_replays():
    proof = hierarchy(4).moments["mu"].proof
    assert "if and only if k < 2" in " ".join(proof.text().split())
    assert check(proof.json()).conclusion()["proper"] == "k < 2"
    forged = json.loads(proof.json())
    forged["problem"]["moment"] = "Abs(theta)^k"
    with pytest.raises(Exception, match="fails"):
        check(forged)


@pytest.mark.parametrize(
    ("moment", "message"),
    [
        ("tua", "not among"),
        ("theta[0]", "not among"),
        ("mu + tau", "not among"),
        ("tau^0", "positive"),
        ("exp(tau)", "power"),
    ],
)
def test_bad_moment_of_a_program(moment, message):
    with pytest.raises(InputError, match=message):
        derive(hierarchy(4).problem, moment=moment)


def test_a_moment_need_exist_only_within_a_bound_that_is_not_whole():
    keys = {"density": "k^(-p)", "over": "k > a", "integer": "k", "given": "a > 0", "moment": "1/k"}
    assert verify(keys, claim="p > 1").claim == "verified"
