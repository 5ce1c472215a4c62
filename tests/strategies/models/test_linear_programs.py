import runpy
from pathlib import Path

import numpy as np
import pytest

import propriety
from propriety.kernel.context import Context
from propriety.readers.posterior import read_posterior
from propriety.readers.stan import read_stan
from propriety.strategies.models.search import almost_all_data, solve_model

CASES = runpy.run_path(str(Path(__file__).with_name("linear_programs.py")))["CASES"]


@pytest.mark.parametrize(("program", "data", "claim"), [case[1:] for case in CASES], ids=[case[0] for case in CASES])
def test_the_condition_is_exact(program, data, claim):
    posterior = read_stan(program, data)
    context = Context(*posterior.given)
    mass = solve_model(context, posterior.model).claim
    if claim in ("true", "false"):
        assert context.entails(mass.proper if claim == "true" else mass.improper)
        return
    (expected,) = read_posterior({"density": "z", "over": ["0 < z < 1"], "given": [claim]}).given
    expected = propriety.terms.canonical(expected)
    assert context.entails((expected & mass.proper) | (~expected & mass.improper))


@pytest.mark.parametrize(("prior", "holds"), [("s ~ exponential(1);", True), ("", False)])
def test_almost_all_data_needs_a_proper_prior(prior, holds):
    program = f"parameters {{ real m; real<lower=0> s; }} model {{ m ~ normal(0, 1); {prior} 1 ~ normal(sin(m), s); }}"
    assert (almost_all_data(Context(), read_stan(program, {}).model) is not None) is holds


@pytest.mark.slow
@pytest.mark.parametrize(("program", "data"), [case[1:3] for case in CASES], ids=[case[0] for case in CASES])
def test_the_proof_is_told_and_replays(program, data):
    result = propriety.derive(program, data=data)
    assert "Proof." in result.proof.text() and r"\begin{proof}" in result.proof.latex()
    assert propriety.check(result.proof.json()).verdict == result.verdict


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("constant column", "moves `a` (line 2) by 1 and `b` (line 2) by -1/2"),
        ("cauchy, most tied", "as `s` → 0 (line 2), where observations 1, 2 and 3 of line 4 can be fitted exactly"),
        ("observation outside the support", "from observation 2 of line 4"),
    ],
)
def test_the_report_names_the_cause(name, words):
    ((_, program, data, _),) = (case for case in CASES if case[0] == name)
    assert words in " ".join(propriety.derive(program, data=data).proof.text().split())


@pytest.mark.parametrize(("last", "verdict"), [(0, "improper"), (1, "proper")])
def test_one_row_of_a_long_design_can_decide_its_rank(last, verdict):
    generator = np.random.default_rng(0)
    design = generator.integers(0, 9, size=(600, 3)) / 10
    design[:, 2] = design[:, 0]
    design[317, 2] += last
    program = """
    data { matrix[600, 3] X; vector[600] y; }
    parameters { vector[3] b; real<lower=0> s; }
    model { y ~ normal(X * b, s); }"""
    assert propriety.derive(program, data={"X": design, "y": generator.normal(size=600)}).verdict == verdict


LABS = """
parameters { real mu; real<lower=0> tau; vector[3] theta; }
model {
  target += %s * log(tau);
  theta ~ normal(mu, tau);
  [1, 2, 4]' ~ normal(theta, 1);
}"""
TIED = "parameters { real m; real<lower=0> s; real<lower=0> nu; }\nmodel { nu ~ gamma(2, 1);\n%s }"


@pytest.mark.parametrize(
    ("program", "words"),
    [
        (LABS % -1, "3 terms of line 5 give 1/tau^3, the 4 locations fill a volume tau^3 (rank 3 among the terms"),
        (LABS % -1, "line 4 gives 1/tau; any other factor is bounded away from 0"),
        (LABS % -1, "at least a multiple of the integral of 1/tau near 0, which diverges"),
        (LABS % -0.5, "As `tau` → ∞, 3 terms of line 5 give 1/tau^3, the 4 locations fill a volume tau (rank 3"),
        (LABS % -0.5, "at most a multiple of the integral of 1/tau^(5/2) near ∞, which converges"),
        (LABS % -0.5, "at most a multiple of the integral of 1/sqrt(tau) near 0, which converges"),
        (TIED % "[1, 2, 4] ~ normal(m, s);", "The terms of line 3 have no exact fit, so the bound falls faster"),
        (TIED % "[1, 1, 1, 4] ~ student_t(nu, m, s); s ~ exponential(1);", "1 unfitted term of line 3 gives"),
    ],
)
def test_the_proof_shows_the_count_of_powers(program, words):
    told = " ".join(propriety.derive(program, data={}).proof.text().split())
    assert words in told and "the centring gives" not in told


def test_a_parameter_is_typeset_in_one_way():
    latex = propriety.derive(LABS % -1, data={}).proof.latex()
    assert r"\mathtt{tau}" in latex and r"\tau" not in latex
