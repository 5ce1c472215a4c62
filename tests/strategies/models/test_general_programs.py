import random
import tomllib
from pathlib import Path

import numpy as np
import pytest
from scipy.optimize import linprog

import propriety
from propriety.kernel.context import Context
from propriety.readers.stan import read_stan
from propriety.strategies.models.above import overlap
from propriety.strategies.models.reading import polyhedra

GENERAL, CONTINUOUS, APPLIED = (
    tomllib.loads(Path(__file__).with_name(f"{name}_programs.toml").read_text())
    for name in ("general", "continuous", "applied")
)
CASES = GENERAL | CONTINUOUS | APPLIED
QUICK = set(list(GENERAL)[::5])
# For each of these programs, words of the step that decides it.
STEPS = {
    "hill--ratio-form": "the mean of number 5 lies between the other two",
    "log-link--two-covariates": "On the log or logit scale",
    "ma--priors": "a positive constant over `exp(th) + exp(-th)`",
    "state-ar--noise": "Divide the domain by the scale of that term",
    "garch--flat-mean": "at most 1 can be near zero at once",
    "seven-scientists": "Take the densities of line 4",
    "gamma-mixture--priors": "bound each density by its peak",
    "gp--inverse-gamma-length": "annuls the polynomials of degree less than 7",
    "mixed-model--marginal": "annuls the range of each singular term",
    "gp-latent--normal-noise": "Integrate over `f`",
    "by-hand--student-regression": "are `student_t` densities",
    "kalman--local-level": "by leaving out nonnegative terms",
    "measurement-error--flat-covariate-law": "Integrate out `z` exactly",
    "slopes-noncentred--flat-scales": "lowers the shape of the LKJ density",
    "truncated-regression--priors": "Lemma (truncation bound)",
    "mixture-effects--separated": "a mixture of densities with bounded weights",
    "inflated-regression--flat": "counts as one term",
}


def declaration(name, value):
    array = np.array(value)
    sizes = ", ".join(map(str, array.shape))
    if array.dtype.kind == "i":
        return f"array[{sizes}] int {name};" if sizes else f"int {name};"
    return f"{('real', f'vector[{sizes}]', f'matrix[{sizes}]')[array.ndim]} {name};"


def program(parameters, model, data, symbolic=""):
    header = " ".join(declaration(*item) for item in data.items())
    return f"data {{ {header} {symbolic} }}\nparameters {{ {parameters} }}\nmodel {{\n{model}\n}}\n"


def derive(parameters, model, **data):
    return propriety.derive(program(parameters, model, data), data=data)


@pytest.mark.parametrize("name", [n if n in QUICK else pytest.param(n, marks=pytest.mark.slow) for n in CASES])
def test_the_condition_is_exact(name):
    case = CASES[name]
    data = case.get("data", {})
    text = program(case["parameters"], case["model"], data, case.get("symbolic", ""))
    result = propriety.verify(text, data=data, given=case.get("given"), claim=case["claim"])
    assert result.summary()["claim"] in (("verified", "undecided") if case.get("open") else ("verified",))


@pytest.mark.parametrize("name", [*sorted(QUICK)[::4], *STEPS])
def test_the_proof_is_told_and_replays(name):
    case = CASES[name]
    data = case.get("data", {})
    text = program(case["parameters"], case["model"], data, case.get("symbolic", ""))
    result = propriety.derive(text, data=data, given=case.get("given"))
    told = " ".join(result.proof.text().split())
    assert "#" not in told and STEPS.get(name, "") in told
    assert propriety.check(result.proof.json()).summary()["proper"] == result.summary()["proper"]


def test_the_report_names_the_parameter_its_line_and_the_rows():
    result = derive("real a; real b;", "y ~ bernoulli_logit(a + b * x);", x=[0.0, 0, 0, 1, 1], y=[0, 1, 0, 1, 1])
    told = " ".join(result.proof.text().split())
    assert "`b` (line 2) → ∞" in told and "`a` (line 2) →" not in told
    assert "predicts observations 4 and 5 of line 4 perfectly" in told


def test_a_long_latent_process_is_integrated_one_value_at_a_time():
    covariance = "add_diag(gp_exp_quad_cov(to_array_1d(x), 1.0, rho), 1e-9)"
    body = (
        f"rho ~ gamma(2, 1); s ~ std_normal(); z ~ std_normal(); y ~ normal(cholesky_decompose({covariance}) * z, s);"
    )
    data = {"x": np.arange(12.0), "y": np.arange(12.0) % 5}
    assert derive("real<lower=0> rho; real<lower=0> s; vector[12] z;", body, **data).summary()["verdict"] == "proper"


def is_separated(design, outcomes):
    """Whether some direction opposes no row, by one plain linear program."""
    signed = design * (2 * outcomes - 1)[:, None]
    best = linprog(-signed.sum(axis=0), A_ub=-signed, b_ub=np.zeros(len(signed)), bounds=(-1, 1))
    return np.linalg.matrix_rank(design) < design.shape[1] or best.fun < -1e-7


@pytest.mark.parametrize("seed", range(12))
def test_random_logistic_designs_agree_with_a_linear_program(seed):
    generator = np.random.default_rng(seed)
    design = generator.integers(-2, 3, size=(generator.integers(4, 12), 3)).astype(float)
    outcomes = generator.integers(0, 2, size=len(design))
    result = derive("vector[3] b;", "y ~ bernoulli_logit(X * b);", X=design, y=outcomes)
    assert result.summary()["verdict"] == ("improper" if is_separated(design, outcomes) else "proper")


@pytest.mark.parametrize(("failures", "verdict"), [(0, "improper"), (1, "proper")])
def test_a_rare_level_is_found_among_many_rows(failures, verdict):
    generator = np.random.default_rng(0)
    design, outcomes = generator.normal(size=(4000, 12)).round(3), generator.integers(0, 2, size=4000)
    design[:, -1] = 0
    design[[7, 1234, 3001], -1] = 1
    outcomes[[7, 1234, 3001]] = 1, 1, 1 - failures
    result = derive("real a; vector[12] b;", "y ~ bernoulli_logit_glm(X, a, b);", X=design, y=outcomes)
    assert result.summary()["verdict"] == verdict


def test_overlap_by_one_unit_in_the_last_place_is_never_called_separation():
    x = [-1.0, 0.30000000000000004, 0.3, 1.0]
    result = derive("real a; real b;", "y ~ bernoulli_logit(a + b * x);", x=x, y=[0, 0, 1, 1])
    assert result.summary()["verdict"] in ("proper", "undecided")


@pytest.mark.parametrize("seed", range(8))
def test_random_groups_agree_with_the_mixed_criterion(seed):
    """With m of J groups showing both outcomes the cone has dimension J + 1 - m, so the condition is 2 - m < s < 1."""
    generator = random.Random(seed)
    counts = [0, 3, *(generator.randint(0, 3) for _ in range(generator.randint(1, 4)))]
    mixed = sum(0 < count < 3 for count in counts)
    effects = generator.choice(
        ("u ~ normal(0, tau); y ~ binomial_logit(3, mu + u);", "u ~ std_normal(); y ~ binomial_logit(3, mu + tau * u);")
    )
    parameters = f"real mu; real<lower=0> tau; vector[{len(counts)}] u;"
    text = program(parameters, "target += -s * log(tau);" + effects, {"y": counts}, "real s;")
    result = propriety.verify(text, data={"y": counts}, claim=f"{2 - mixed} < s < 1")
    assert result.summary()["claim"] == "verified"


def crossed_effects(last_size):
    """A logistic regression with seven crossed effects under flat priors on their scales."""
    generator, sizes = np.random.default_rng(0), [4] * 6 + [last_size]
    data = {f"g{k}": generator.integers(1, size + 1, 80).tolist() for k, size in enumerate(sizes)}
    data["y"] = generator.integers(0, 2, 80).tolist()
    parameters = "real a; " + " ".join(f"vector[{size}] u{k}; real<lower=0> s{k};" for k, size in enumerate(sizes))
    priors = " ".join(f"u{k} ~ normal(0, s{k});" for k in range(7))
    likelihood = "y ~ bernoulli_logit(a + " + " + ".join(f"u{k}[g{k}]" for k in range(7)) + ");"
    return read_stan(program(parameters, priors + likelihood, data), data).model


@pytest.mark.parametrize(("last_size", "finite"), [(4, True), (2, False)])
def test_sets_of_scales_that_can_pin_no_more_rows_cost_no_linear_programme(last_size, finite, monkeypatch):
    solved, solve = [], polyhedra._solve
    monkeypatch.setattr(polyhedra, "_solve", lambda *arguments: solved.append(1) or solve(*arguments))
    assert (overlap.by_overlap(Context(), crossed_effects(last_size)) is not None) is finite
    assert 0 < len(solved) < 20
