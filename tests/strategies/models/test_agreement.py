"""A seeded share of the campaigns on models: verdicts known by construction, and tactics against each other."""

import random
from collections import Counter
from math import inf

import pytest

from benchmarks import fuzz_tactics, model_campaign, regressions
from propriety import derive


def marks(seeds, variants):
    outcomes = [model_campaign.grade(seed, variant) for seed in seeds for variant in variants]
    assert [outcome for outcome in outcomes if outcome.mark not in ("exact", "undecided")] == []
    return Counter(outcome.mark for outcome in outcomes)


def test_ways_of_writing_a_model_keep_its_verdict():
    assert marks(range(12), range(model_campaign.STAN_VARIANTS)) == {"exact": 48}


@pytest.mark.parametrize("form", regressions.SCALES)
def test_a_prior_keeps_its_tail_on_a_function_of_the_parameter(form):
    """With as many groups as flat coefficients, only the prior's own tail makes the mass finite."""
    prior = regressions.Prior(2, -inf, "gamma(3, 1)")
    model = regressions.Regression("normal", [[1, 0], [1, 1]], [1, 3], [True, True], tau=prior, groups=(1, 2))
    source, data = regressions.in_stan(model, [form], random.Random(0))
    assert derive(source, data=data).verdict == "proper"


@pytest.mark.slow
def test_pymc_twins_keep_it_too():
    assert marks(range(30, 50), [model_campaign.STAN_VARIANTS]) == {"exact": 20}


@pytest.mark.slow
def test_no_two_tactics_disagree():
    found = {text: fuzz_tactics.mark(fuzz_tactics.findings(text)) for text in map(fuzz_tactics.program, range(24))}
    assert [text for text, mark in found.items() if mark == "CONTRADICTION"] == []
    assert Counter(found.values())["confirmed"] >= 10
