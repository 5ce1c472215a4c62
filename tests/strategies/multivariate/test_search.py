"""Whole derivations: known answers, replay, the words of the proof, and agreement under changes of variable."""

import random
import re
import tomllib
from pathlib import Path

import pytest

from propriety import check, derive
from propriety.readers.posterior import read_posterior
from propriety.strategies.multivariate import search
from propriety.strategies.posterior import solve_posterior
from tests.notation import condition

CASES = tomllib.loads((Path(__file__).parent / "cases.toml").read_text())["case"]
HIERARCHY = next(case for case in CASES if case["id"] == "hierarchy-with-group-means")


def mass_of(keys):
    problem = read_posterior(keys)
    return problem.context, solve_posterior(problem.context, problem.subject)


@pytest.mark.parametrize(
    "case",
    [pytest.param(case, id=case["id"], marks=[pytest.mark.slow] if k % 8 else []) for k, case in enumerate(CASES)],
)
def test_exact_condition(case):
    context, theorem = mass_of(case)
    claim = condition(case["claim"], case.get("integer", ()))
    assert context.entails((theorem.claim.proper & claim) | (theorem.claim.improper & ~claim))
    assert not context.allows(theorem.claim.proper & theorem.claim.improper)


@pytest.mark.slow
@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
def test_proof_replays_and_explains_each_divergence(case):
    result = derive(case)
    assert check(result.proof.json()).summary()["proper"] == result.summary()["proper"]
    assert result.verdict == "proper" or "escapes" in result.proof.text()
    assert "in the variables" not in result.proof.text()
    assert r"\begin{proof}" in result.proof.latex()


@pytest.mark.parametrize(
    ("density", "over", "words"),
    [
        ("(sigma^2 + tau)^(-a)", ["0 < sigma < 1", "0 < tau < 1"], "as sigma → 0+ with tau ≍ sigma^2"),
        ("(1 - x^2 - y^2)^a", ["0 < x < 1", "0 < y < sqrt(1 - x^2)"], "as sqrt(1 - x^2) - y → 0"),
        ("(1 - x*y)^(-a)", ["0 < x < 1", "0 < y < 1"], "as x → 1- with 1 - y ≍ 1 - x"),
        ("x^a*exp(-(x*y - 1)^2)/(1 + y)", ["x > 1", "y > 0"], "as x → ∞ with y ≍ 1/x"),
        ("beta(x, y + 1)*x^a/(1 + y)^2", ["x > 1", "y > 0"], "as x → ∞ with y ≍ 1/log(x)"),
    ],
)
def test_the_way_out_is_in_the_variables_of_the_problem(density, over, words):
    text = " ".join(derive({"density": density, "over": over}).proof.text().split())
    assert words in text and "Lemma (cone theorem)" in text


def test_the_lemmas_use_no_letter_of_the_problem():
    result = derive({"density": "d^a*T^b*exp(-d*R - d/T - T)", "over": ["d > 0", "T > 0"], "given": ["R > 0"]})
    proof, lemma = " ".join(result.proof.text().split()).split("Lemma (cone theorem)")
    assert "S(-1, 0) = -a - 1" in proof and "let S be the slope" in lemma
    assert not re.search(r"\b[dTR](\b|_)", lemma)
    assert r"\omega" in result.proof.latex()


def test_the_proof_does_not_grow_with_the_number_of_groups():
    sizes = {len(mass_of(HIERARCHY | {"given": [f"J >= {least}", "s[j] > 0"]})[1].steps()) for least in (3, 10**6)}
    assert len(sizes) == 1


def test_what_lies_between_two_bounds_is_undecided():
    result = derive({"density": "sin(x*y)^2*x^a/(1 + x + y)^3", "over": ["x > 0", "y > 0"]})
    context, regions = result.problem.context, result.regions
    assert context.entails(~condition("-1 < a < 1") | regions["proper"])
    assert context.entails(~condition("a == 1") | ~regions["proper"])
    assert result.verdict == "undecided"


def test_a_search_past_its_budget_is_undecided(monkeypatch):
    monkeypatch.setattr(search, "BUDGET", 3)
    result = derive({"density": "Abs(x - y)^a*Abs(x - 2*y)^b/(1 + x^2 + y^2)^9", "over": ["x", "y"]})
    assert result.verdict == "undecided" and "budget" in result.headline()


@pytest.mark.slow
def test_a_conic_with_free_coefficients_uses_up_the_budget_and_keeps_what_was_found():
    over = ["0 < x < 1", "0 < y < 1"]
    context, theorem = mass_of(
        {"density": "Abs(a*x^2 + b*x*y + c*y^2)^(-p)", "over": over, "given": ["a > 0", "c > 0"]}
    )
    assert context.entails(~condition("b >= 0 and p < 1") | theorem.claim.proper)
    assert any("budget" in step.arguments[1] for step in theorem.steps() if step.rule == "structure.unknown")


SUMS = ["x + y", "1 + x", "1 + x*y", "x^2 + y", "Abs(x - y)", "Abs(1 - x*y)", "1 + (x - y)^2", "Abs(y - x^2)", "1 + y"]
SUMS += ["x + (y - 1)^2", "Max(x, y)", "log(2 + x + y)", "log(1 + x/y)", "1 - exp(-x*y)", "Abs(x - 1)"]
DECAYS = ["0", "x", "x + y", "x*y", "y/x", "(x - y)^2", "1/y + y*x", "x/(1 + y)", "(x - 1)^2/y", "x^2 + y^2 - x*y"]
DECAYS += ["x*log(2 + y)", "y*log(1 + x/y)", "(x + y)*log(1 + x*y)"]
CHANGES = [
    {"x": "(1/x)", "jacobian": "x^(-2)"},
    {"y": "(x*y)", "jacobian": "x"},
    {"x": "y", "y": "x", "jacobian": "1"},
    {"x": "(x^2)", "jacobian": "x"},
    {"y": "(y/(1 + x))", "jacobian": "1/(1 + x)"},
    {"x": "(x*y/(1 + y))", "y": "(x/(1 + y))", "jacobian": "x/(1 + y)^2"},
]


def check_changes_of_variable(seed, count):
    """A substitution sends the search down another path, which must lead to the same answer."""
    generator, compared = random.Random(seed), 0
    for _ in range(count):
        first, second = generator.sample(SUMS, 2)
        density = (
            f"x^a*y^b*({first})^c*({second})^({generator.choice(['d', '-1', '-2'])})*exp(-({generator.choice(DECAYS)}))"
        )
        change = generator.choice(CHANGES)
        changed = re.sub(r"\b[xy]\b", lambda name, change=change: change.get(name[0], name[0]), density)
        (context, one), (_, other) = (
            mass_of({"density": f, "over": ["x > 0", "y > 0"]}) for f in (density, f"{changed}*{change['jacobian']}")
        )
        one, other = one.claim, other.claim
        assert not context.allows((one.proper | other.proper) & (one.improper | other.improper)), (density, change)
        compared += context.entails((one.proper | one.improper) & (other.proper | other.improper))
    assert compared > count / 2


def test_changes_of_variable():
    check_changes_of_variable(1, 8)


@pytest.mark.slow
def test_many_changes_of_variable():
    check_changes_of_variable(2, 120)
