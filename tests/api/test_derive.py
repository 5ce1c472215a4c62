import json
import multiprocessing
import os
from pathlib import Path

import pytest

from propriety import InputError, check, derive, load
from propriety.api.search import solvers
from propriety.strategies import posterior

FIXTURES = Path(__file__).parent.parent / "fixtures"
SCALE = FIXTURES / "prior-and-likelihood.toml"


def test_every_way_to_name_a_problem():
    path = FIXTURES / "hierarchy.toml"
    sources = (path, str(path), load(path), dict(load(path).document.values))
    assert {derive(source).summary()["proper"] for source in sources} == {"2 - J < a < 1"}


def test_given_adds_to_a_files_own():
    assert derive(FIXTURES / "hierarchy.toml", given="a == 0").summary()["proper"] == "J >= 3"


def test_derive_does_not_read_the_claim():
    assert derive("exp(-x)", "x > 0", claim="((").verdict == "proper"


def test_a_new_prior_is_one_argument():
    result = derive(SCALE, prior="exp(-sigma)", given="s > 0")
    assert (result.verdict, result.prior["verdict"]) == ("proper", "proper")
    with pytest.raises(InputError, match="`prior` and `likelihood`"):
        derive(FIXTURES / "hierarchy.toml", prior="1")


@pytest.mark.parametrize(
    ("prior", "over", "shifts", "rescalings"),
    [
        ("1", "x", "true", "false"),
        ("1/x", "x > 0", "false", "true"),
        ("x^(-a)", "x > 0", "false", "a == 1"),
        ("1/x", "x > 1", "false", "false"),
        ("exp(a*x)", "x", "a == 0", "false"),
        ("1/(1 + x)", "x > 0", "false", "false"),
        ("exp(-Abs(x))", "x", "false", "false"),
    ],
)
def test_invariance(prior, over, shifts, rescalings):
    found = derive(prior=prior, over=over).prior["invariance"]
    assert [(entry["under"], entry["invariant"]) for entry in found] == [("shifts", shifts), ("rescalings", rescalings)]
    assert all(entry["not_invariant"] == "true" for entry in found if entry["invariant"] == "false")


def test_a_stan_program_with_data_in_python():
    data = json.loads((FIXTURES / "regression.data.json").read_text())
    assert derive(FIXTURES / "regression.stan", data=data).verdict == "proper"
    exact_fit = data | {"y": data["x"]}
    assert derive((FIXTURES / "regression.stan").read_text(), data=exact_fit).verdict == "improper"
    with pytest.raises(InputError, match="not data that was left out"):
        derive(FIXTURES / "regression.toml", given="M > 0")


def test_a_negative_density_is_bad_input():
    with pytest.raises(InputError, match="negative") as caught:
        derive("-exp(-x)", "x > 0", timeout=30)
    assert caught.value.place.source == "density"


def test_an_error_in_a_strategy_is_undecided(monkeypatch):
    monkeypatch.setattr(posterior, "solve_integral", lambda *_: [][0])
    result = derive("exp(-x)", "x > 0")
    assert result.verdict == "undecided"
    assert "IndexError" in result.summary()["obstacles"][0]


def test_a_theorem_about_another_problem_is_no_verdict(monkeypatch):
    other = derive("exp(-x)", "x > 0").theorems["main"]
    monkeypatch.setattr(solvers, "conclude", lambda *_: other)
    assert derive("exp(x)", "x > 0").verdict == "undecided"


def test_a_timeout_holds_inside_a_call_into_c(monkeypatch, tmp_path):
    def stuck(*_):
        (tmp_path / "pid").write_text(str(os.getpid()))
        return pow(3, 10**9)

    monkeypatch.setattr(posterior, "solve_integral", stuck)
    result = derive("exp(-x)", "x > 0", timeout=0.5)
    assert (result.verdict, result.obstacles) == ("undecided", ["ran out of time after 0.5 s"])
    with pytest.raises(ProcessLookupError):
        os.kill(int((tmp_path / "pid").read_text()), 0)


def _verdict(density):
    return derive(density, "x > 0", timeout=60).verdict


def test_a_timeout_works_within_the_callers_pool():
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply(_verdict, ["exp(-x)"]) == "proper"


def test_a_notebook_shows_the_condition_typeset():
    result = derive("x^alpha", "0 < x < 1")
    assert r"$\alpha > -1$" in result._repr_latex_()
    assert r"$\alpha > -1$" in result._repr_markdown_()


def test_a_result_under_a_timeout_has_its_proof():
    within, free = derive(SCALE, timeout=60), derive(SCALE)
    assert within.summary() == free.summary()
    assert within.proof.latex() == free.proof.latex()


def test_saving_refuses_to_overwrite_an_input(tmp_path):
    (data := tmp_path / "data.json").write_text(content := (FIXTURES / "regression.data.json").read_text())
    with pytest.raises(InputError, match="is an input"):
        derive(FIXTURES / "regression.stan", data=data).proof.save(data)
    assert data.read_text() == content


def test_the_marginal_and_the_posteriors_law():
    from sympy import Symbol, beta, gammasimp

    n, x = Symbol("n"), Symbol("x")
    haldane = derive("theta^(x-1) * (1-theta)^(n-x-1)", "0 < theta < 1", given="0 < x < n")
    (law,) = haldane.marginal["laws"]
    assert (law["law"], law["arguments"], law["mean"]) == ("beta", [x, n - x], x / n)
    assert gammasimp((haldane.marginal["value"] / beta(x, n - x)).rewrite("gamma")) == 1
    assert check(haldane.proof.json()).summary()["marginal"] == haldane.summary()["marginal"]
    assert derive("exp(-x^3 - x)", "x > 0").marginal is None


def test_the_gibbs_trap():
    density = "Product(exp(-(y[j] - t[j])^2/2 - (t[j] - mu)^2/(2*tau^2))/tau, (j, 1, J)) / tau"
    result = derive(density, ["mu", "tau > 0", "t[j] for j in 1..J"], given="J >= 3", gibbs=True)
    assert (result.verdict, result.summary()["gibbs"]["trap"]) == ("improper", "true")
    assert "Gibbs sampler" in result.proof.text()
    assert len(check(result.proof.json()).conclusion()["conditionals"]) == 3
    with pytest.raises(InputError, match="does not apply"):
        derive(FIXTURES / "regression.toml", gibbs=True)


@pytest.mark.parametrize(("fault", "words"), [(lambda *_: pow(3, 10**9), "out of time"), (None, "internal error")])
def test_further_work_that_fails_does_not_cost_the_verdict(monkeypatch, fault, words):
    monkeypatch.setattr(solvers, "closed_forms", fault)
    result = derive("exp(-x)", "x > 0", marginal=True, timeout=0.7)
    assert result.verdict == "proper"
    assert words in result.failure


def test_a_slip_is_a_python_warning():
    with pytest.warns(UserWarning, match="`bx` is read as one name") as caught:
        derive("x^a * exp(-bx)", "x > 0")
    assert caught[0].filename == __file__


def test_a_notebook_does_not_call_an_infinite_moment_improper():
    assert "infinite moment" in derive("1/(1 + x^2)", "x", moment="x")._repr_latex_()
