from pathlib import Path

import pytest

from propriety import InputError, RejectedProof, check, verify

FIXTURES = Path(__file__).parent.parent / "fixtures"
HIERARCHY = FIXTURES / "hierarchy.toml"
GAMMA = {"density": "x^(a-1) * exp(-x)", "over": "x > 0"}


@pytest.mark.parametrize(
    ("keys", "claim", "sharp"),
    [
        ({"claim": "not a <= 0"}, "verified", True),
        ({"sufficient": "a > 0"}, "verified", True),
        ({"sufficient": "a >= 1"}, "verified", False),
        ({"necessary": "a >= 0"}, "verified", False),
        ({"claim": "a >= 1"}, "refuted", None),
        ({"sufficient": "a > -1", "necessary": "a > -1"}, "refuted", None),
        ({"necessary": "a > 1"}, "refuted", None),
    ],
)
def test_each_direction(keys, claim, sharp):
    found = verify(GAMMA | keys)
    assert (found.claim, found.sharp) == (claim, sharp)


@pytest.mark.parametrize(
    ("problem", "claim", "point", "verdict"),
    [
        (HIERARCHY, "2 - J < a <= 1", {"J": "2", "a": "1"}, "improper"),
        (HIERARCHY, "0 < a < 1", {"J": "3", "a": "0"}, "proper"),
        (HIERARCHY, "2 - J < a < 1 or (J == 700 and 7*a == 22)", {"J": "700", "a": "22/7"}, "improper"),
        (GAMMA, "a > 0 and a^2 != 2", {"a": "sqrt(2)"}, "proper"),
        (GAMMA, "a > 0 and sqrt(Abs(a - 70)) != 9", {"a": "151"}, "proper"),
        (GAMMA, "a > 0 and not 0.31 < a < 0.32", {"a": "5/16"}, "proper"),
        (GAMMA | {"density": "x^(a-1)*exp(-b*x)", "given": "b > 40"}, "true", {"a": "0", "b": "41"}, "improper"),
        ({"density": "1/x", "over": "x > 0"}, "true", {}, "improper"),
    ],
)
def test_the_simplest_counterexample_with_a_proof_there(problem, claim, point, verdict):
    found = verify(problem, claim=claim)
    assert found.counterexample == point
    assert check(found.refutation.result.proof.json()).verdict == verdict


def test_data_are_concrete_where_they_matter():
    counts = {"density": "Product(x^y[i] * exp(-x), (i, 1, n))/x", "over": "x > 0", "integer": "n, y"}
    counts["given"] = ["n >= 2", "y[i] >= 0"]
    assert verify(counts, claim="Sum(y[i], (i, 1, n)) >= 1").claim == "verified"
    assert verify(counts, claim="y[i] > 0 for i in 1..n").counterexample == {"n": "2", "y[1]": "0", "y[2]": "1"}
    weighted = verify(counts, necessary="Max(y[i], (i, 1, n)) >= 2", given="Sum(y[i], (i, 1, n)) != 1")
    assert weighted.counterexample == {"n": "2", "y[1]": "1", "y[2]": "1"}


def test_a_claim_is_not_verified_where_nothing_is_decided():
    assert verify("b*exp(-x)", "x > 0", claim="b > 0").claim == "undecided"
    assert verify("b*exp(-x)", "x > 0", sufficient="b > 0").claim == "verified"


def test_under_a_timeout_and_in_print():
    found = verify(HIERARCHY, claim="2 - J <= a < 1", timeout=60)
    assert found.counterexample == {"J": "2", "a": "0"}
    assert "Counterexample" in found.proof.latex()
    with pytest.raises(TypeError):
        bool(found)


@pytest.mark.parametrize(
    ("keys", "words"), [({}, "no claim"), ({"claim": "b > 0"}, "not in the problem"), ({"claim": "x > 0"}, "variable")]
)
def test_bad_claims(keys, words):
    with pytest.raises(InputError, match=words):
        verify(GAMMA | keys)


@pytest.mark.parametrize(
    ("keys", "needs"),
    [
        ({"density": "(1 + a^2)*exp(-x)", "claim": "gamma(a) > 0"}, "a > 0"),  # false at a = -1/2
        ({"density": "(1 + a^2)*exp(-x)", "claim": "exp(log(a)) == a"}, "a > 0"),
        ({"sufficient": "gamma(a) < 0"}, "a > 0"),  # false at a = -1/2
        ({"necessary": "gamma(a - 1) > 0"}, "a > 1"),  # false at a = 1/2
        ({"claim": "w > 0", "where": "w = a^3/a^2"}, "a != 0"),
        ({"claim": "a^2/a >= 0"}, "a != 0"),  # and 0 is no counterexample
    ],
)
def test_a_claim_is_neither_verified_nor_refuted_where_it_is_undefined(keys, needs):
    found = verify(GAMMA | keys)
    assert found.claim == "undecided"
    assert f"needs {needs}" in found.headline()


def test_one_part_of_a_claim_may_guard_another():
    assert verify(GAMMA, claim="a > 0 and gamma(a) > 0").claim == "verified"
    assert verify(GAMMA, claim="a <= 0 or log(a) < a").counterexample == {"a": "0"}
    assert verify(GAMMA, claim="0 >= a or sqrt(a) > 1").counterexample == {"a": "0"}


def test_a_claim_is_refuted_within_its_domain():
    assert verify(GAMMA, claim="a^2/a >= -1").counterexample == {"a": "-1"}


def test_a_counterexample_is_in_the_domain_of_the_hypotheses():
    assert verify(GAMMA, given="a/a > 0", claim="a >= 0").claim == "undecided"


def test_check_does_not_vouch_for_an_undefined_claim():
    saved = verify(GAMMA, claim="1*a > 0").proof.json()
    with pytest.raises(RejectedProof):
        check(saved.replace("1*a > 0", "a^3/a^2 > 0"))
