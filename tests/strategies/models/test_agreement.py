"""A seeded share of the campaigns on models: verdicts known by construction, and tactics against each other."""

from collections import Counter

import pytest

from benchmarks import fuzz_tactics, model_campaign


def marks(seeds, variants):
    outcomes = [model_campaign.grade(seed, variant) for seed in seeds for variant in variants]
    assert [outcome for outcome in outcomes if outcome.mark not in ("exact", "undecided")] == []
    return Counter(outcome.mark for outcome in outcomes)


def test_ways_of_writing_a_model_keep_its_verdict():
    assert marks(range(12), range(model_campaign.STAN_VARIANTS)) == {"exact": 48}


@pytest.mark.slow
def test_pymc_twins_keep_it_too():
    assert marks(range(30, 50), [model_campaign.STAN_VARIANTS]) == {"exact": 20}


@pytest.mark.slow
def test_no_two_tactics_disagree():
    found = {text: fuzz_tactics.mark(fuzz_tactics.findings(text)) for text in map(fuzz_tactics.program, range(24))}
    assert [text for text, mark in found.items() if mark == "CONTRADICTION"] == []
    assert Counter(found.values())["confirmed"] >= 10
