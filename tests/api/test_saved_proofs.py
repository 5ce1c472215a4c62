import json
import subprocess
import sys
from functools import cache
from pathlib import Path

import pytest

from benchmarks import mutants
from propriety import InputError, RejectedProof, check, derive, migrate, verify

FIXTURES = Path(__file__).parent.parent / "fixtures"
PROBLEMS = sorted(FIXTURES.glob("*.toml"))


@cache
def _saved(name):
    return derive(FIXTURES / f"{name}.toml").proof.json()


def saved(name="hierarchy"):
    return json.loads(_saved(name))


@pytest.mark.parametrize("path", PROBLEMS, ids=lambda path: path.stem)
def test_each_kind_of_problem_file_is_verified_and_replays(path):
    found = verify(path)
    assert found.claim == "verified"
    assert check(found.proof.json()).conclusion() == found.result.conclusion()


@pytest.mark.parametrize("path", sorted(FIXTURES.glob("proofs/*.json")), ids=lambda path: path.stem)
def test_a_proof_from_an_earlier_release_still_opens(path):
    """These files are never rewritten. Once a rule has changed they no longer replay, and must still migrate."""
    migration = migrate(path)
    assert migration.agreement in ("same", "stronger")
    assert check(migration.answer.proof.json()).conclusion() == migration.answer.conclusion()


@pytest.mark.parametrize("path", sorted(FIXTURES.glob("false-proofs/*.json")), ids=lambda path: path.stem)
def test_a_false_conclusion_that_an_earlier_release_saved_is_rejected_as_false(path):
    with pytest.raises(RejectedProof):
        check(path)
    assert migrate(path).agreement == "contradicts"


def test_a_proof_with_any_step_removed_is_rejected():
    for position in range(len(saved()["steps"])):
        proof = saved()
        del proof["steps"][position]
        proof["theorems"]["main"] -= 1
        with pytest.raises(RejectedProof):
            check(proof)


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("hierarchy", '"proper": "2 - J < a < 1"', '"proper": "2 - J < a <= 1"'),
        ("hierarchy", "tau^(-a)", "tau^(1-a)"),
        ("hierarchy", '"tau > 0"', '"tau > 1"'),
        ("hierarchy", '"J >= 2"', '"J >= 1"'),
        ("hierarchy", '"J >= 2"', '"J >= 3"'),
        ("hierarchy", ', "s[j] > 0"', ""),
        ("prior-and-likelihood", '"prior": "sigma^(-a)"', '"prior": "exp(-sigma)"'),
        ("regression", "alpha + beta * x", "alpha + beta + 0 * x"),
    ],
)
def test_a_changed_problem_or_conclusion_is_rejected(name, old, new):
    assert old in _saved(name)
    with pytest.raises(RejectedProof):
        check(_saved(name).replace(old, new))


def test_a_proof_is_bound_to_its_data():
    proof = saved("regression")
    proof["problem"]["data"]["y"] = proof["problem"]["data"]["x"]
    with pytest.raises(RejectedProof):
        check(proof)


def test_a_theorem_about_a_part_cannot_stand_for_the_whole():
    proof = saved("prior-and-likelihood")
    proof["theorems"] = {"main": proof["theorems"]["prior"]}
    proof["conclusion"] = proof["conclusion"]["prior"]
    with pytest.raises(RejectedProof, match="not about the stated problem"):
        check(proof)


def test_a_further_hypothesis_is_rejected():
    proof = json.loads(derive("x^a", "0 < x < 1", given="a > 0").proof.json())
    del proof["problem"]["given"]
    with pytest.raises(RejectedProof, match="hypotheses"):
        check(proof)


@pytest.mark.parametrize(
    ("name", "twin"), [("a", ["Symbol", "a", True]), ("pi", ["Constant", "pi"])], ids=["whole number", "constant"]
)
def test_a_conclusion_cannot_borrow_a_parameters_name(name, twin):
    """`0 < a < 1` is impossible for the twin, so the kernel grants that it implies anything."""
    proof = json.loads(derive(f"x^{name}", "0 < x < 1", given=f"{name} > 0").proof.json())
    at = [{"term": len(proof["terms"]) + k} for k in range(6)]
    proof["terms"] += [
        twin,
        ["Number", -1],
        ["Add", at[:2]],
        ["Relation", at[0], 4],
        ["Relation", at[2], 1],
        ["And", at[3:5]],
    ]
    proof["steps"][-1]["arguments"][2] = at[5]
    proof["conclusion"]["improper"] = f"0 < {name} < 1"
    with pytest.raises(RejectedProof, match="means something else"):
        check(proof)


def test_a_saved_proof_opens_no_file():
    proof = saved("regression")
    proof["problem"]["data"] = str(FIXTURES / "regression.data.json")
    with pytest.raises(InputError, match="opens no file"):
        check(proof)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("{", "not valid JSON"),
        ('{"N": 5}', "not a saved proof"),
        ('{"a":' * 100_000, "nested too deeply"),
        ('{"problem": {}, "problem": {}}', "twice"),
        ('{"format": "propriety-proof", "version": 99, "problem": {}}', "Upgrade"),
        ('{"format": "propriety-proof", "version": "1", "problem": {}}', "not a positive whole number"),
    ],
    ids=range(6),
)
def test_what_is_no_proof_is_bad_input(text, words):
    with pytest.raises(InputError, match=words):
        check(text)


def test_migration_derives_again_and_believes_nothing():
    proof = saved()
    proof["steps"][0]["rule"] = "structure.since_removed"
    with pytest.raises(RejectedProof, match="no rule"):
        check(proof)
    assert migrate(proof).agreement == "same"
    assert migrate(proof | {"conclusion": {"proper": "0 < a < 1", "improper": "false"}}).agreement == "stronger"
    assert migrate(proof | {"conclusion": {"proper": "a <= 1", "improper": "a > 1"}}).agreement == "contradicts"


def test_the_order_of_cases_does_not_matter_to_a_migration():
    family = {"prior": "t^(h - 1)", "likelihood": "t^x", "over": "0 < t < 1", "given": "x >= 0", "as": "h -> 0"}
    proof = json.loads(derive(family).proof.json())
    cases = proof["conclusion"]["posterior"]["cases"]
    cases.reverse()
    assert migrate(proof).agreement == "same"
    cases[0]["if"], cases[1]["if"] = cases[1]["if"], cases[0]["if"]
    assert migrate(proof).agreement == "unconfirmed"


def test_check_imports_no_strategy_and_needs_no_assertion(tmp_path):
    names = ("prior-and-likelihood", "regression")
    for name in names:
        (tmp_path / name).write_text(_saved(name))
    (tmp_path / "forged").write_text(_saved("hierarchy").replace("tau^(-a)", "tau^(1-a)"))
    program = f"""
import sys
from propriety.cli.check import _check_one
print([_check_one(name, (), False).status for name in {(*names, "forged")}])
print([name for name in sys.modules if name.startswith(("propriety.strategies", "propriety.render", "sympy"))])
"""
    run = subprocess.run([sys.executable, "-O", "-c", program], cwd=tmp_path, capture_output=True, text=True)
    assert run.stdout.split("\n")[:2] == ["[0, 0, 1]", "[]"], run.stderr


@pytest.mark.parametrize("seeds", [range(60), pytest.param(range(60, 1500), marks=pytest.mark.slow)], ids=str)
def test_no_mutant_states_something_false(seeds):
    assert {mutants.trial(PROBLEMS, seed) for seed in seeds} == {"refused", "accepted and true"}


def test_the_judge_of_mutants_notices_a_false_theorem():
    proper, improper = (derive(density, "0 < x < 1").theorems["main"] for density in ("x^a", "x^(a-1)"))
    assert mutants.clashes(proper, improper)
