"""Models whose verdicts are known by construction: `python -m benchmarks.model_campaign [COUNT [FIRST_SEED [JOBS]]]`.

Each of COUNT regressions gets its verdict from a textbook theorem, which is stated where the model is drawn. It is
written plainly in Stan, then in three other ways that cannot change the verdict, and for one seed in four in PyMC too.
Power priors are drawn on and beside the boundary. The status is 1 if any verdict is wrong or any derivation fails.
"""

import random
import sys
from collections import Counter
from collections.abc import Sequence
from fractions import Fraction as F
from functools import partial
from itertools import combinations
from math import inf
from typing import Any, NamedTuple

from flint import fmpz_mat

from benchmarks.regressions import CHANGES, Prior, Regression, in_pymc, in_stan, symbolic_powers
from propriety import InputError, derive
from propriety.api.search.workers import Stopped, run_tasks, usable_cores
from propriety.terms import TRUE, Symbol, number, substitute

TIMEOUT = 10
STAN_VARIANTS = 4
PYMC_EVERY = 4
PROPER_PRIORS = [
    Prior(0, -inf, "exponential(1)", "Exponential(1)"),
    Prior(0, -inf, "normal(0, 2)", "HalfNormal(2)"),
    Prior(0, -2, "cauchy(0, 5)", "HalfCauchy(5)"),
    Prior(0, -4, "student_t(3, 0, 2.5)", "HalfStudentT(3, 2.5)"),
    Prior(2, -inf, "gamma(3, 1)", "Gamma(3, 1)"),
    Prior(-0.5, -inf, "gamma(0.5, 1)", "Gamma(0.5, 1)"),
    Prior(inf, -1.5, "inv_gamma(0.5, 1)", "InverseGamma(0.5, 1)"),
    Prior(inf, -inf, "lognormal(0, 1)", "LogNormal(0, 1)"),
]
BINARY = ("logit", "logit", "inv_logit", "probit", "cloglog")
COUNTS = ("poisson", "exp_poisson", "negative_binomial")
Known = tuple[Regression, bool]  # with whether it is proper


def rank(rows: Sequence[Sequence[int]]) -> int:
    return int(fmpz_mat(list(rows)).rank()) if rows and rows[0] else 0


def dot(row: Sequence[int], other: Sequence[int]) -> int:
    return sum(a * b for a, b in zip(row, other, strict=True))


def scale_prior(rng: random.Random, *boundaries: int) -> Prior:
    if rng.random() < 0.35:
        return rng.choice(PROPER_PRIORS)
    power = rng.choice([*boundaries, *boundaries, 0, -1]) + rng.choice([0, 0, 0.5, -0.5])
    return Prior(power, power)


def design(rng: random.Random, n: int, p: int) -> list[list[int]]:
    """An intercept and small whole numbers, so that ties and dependences occur."""
    return [[1, *(rng.randint(-2, 3) for _ in range(p - 1))] for _ in range(n)]


def some_flat(rng: random.Random, p: int) -> list[bool]:
    return [True] * p if rng.random() < 0.6 else [rng.random() < 0.5 for _ in range(p)]


def flat_rank_is_full(rows: list[list[int]], flat: list[bool]) -> bool:
    return rank([[x for x, kept in zip(row, flat, strict=True) if kept] for row in rows]) == sum(flat)


def fits(rows: Sequence[Sequence[int]], outcomes: Sequence[int]) -> bool:
    return rank([[*row, y] for row, y in zip(rows, outcomes, strict=True)]) == rank(rows)


def linear(rng: random.Random) -> Known:
    """With f flat coefficients of full rank, the marginal likelihood has the order s^(f - n) at ∞. At 0 it has the
    order s^(rank - n) if the fit is exact, and otherwise vanishes faster than any power."""
    p = rng.randint(1, 4)
    n = rng.choice([p, p + 1, p + 2, p + 3, 12, 40])
    rows, flat = design(rng, n, p), some_flat(rng, p)
    if p > 2 and rng.random() < 0.2:
        rows = [[*row[:-1], 2 * row[0] - row[1]] for row in rows]
    truth, noise = [rng.randint(-2, 2) for _ in range(p)], rng.choice([0, 1, 3])
    outcomes = [dot(row, truth) + rng.randint(-noise, noise) for row in rows]
    prior = scale_prior(rng, n - sum(flat) - 1, n - rank(rows) - 1)
    proper = flat_rank_is_full(rows, flat) and prior.infinity + sum(flat) - n < -1
    proper &= not fits(rows, outcomes) or prior.zero + rank(rows) - n > -1
    family = rng.choice(["normal", "normal", "normal", "laplace", "logistic", "gumbel"])
    return Regression(family, rows, outcomes, flat, prior), proper


def heavy_tailed(rng: random.Random) -> Known:
    """With nu degrees of freedom and at most k rows on one fit, the order at 0 is s^(p - k + (n - k) nu)."""
    p = rng.randint(1, 2)
    n, (family, nu) = rng.randint(p + 1, 7), rng.choice([("cauchy", 1), ("student", 3)])
    rows, outcomes = design(rng, n, p), [rng.choice([1, 1, 1, 2, 4]) for _ in range(n)]
    subsets = (part for size in range(n, 0, -1) for part in combinations(range(n), size))
    k = next(len(part) for part in subsets if fits([rows[i] for i in part], [outcomes[i] for i in part]))
    at_zero = p - k + (n - k) * nu
    prior = scale_prior(rng, n - p - 1, -1 - at_zero)
    proper = rank(rows) == p and prior.infinity + p - n < -1 and prior.zero + at_zero > -1
    return Regression(family, rows, outcomes, [True] * p, prior), proper


def hierarchy(rng: random.Random) -> Known:
    """J groups with f flat coefficients on the groups' own covariates. With variation within a group, the marginal
    likelihood has the order sigma^(J - n) (sigma + tau)^(f - J) away from sigma = 0, where it vanishes quickly."""
    p = rng.randint(1, 2)
    count = rng.choice([p, p + 1, p + 2, p + 3, 8])
    covariates, flat, known_sigma = design(rng, count, p), some_flat(rng, p), rng.random() < 0.5
    groups = [1] * (not known_sigma) + [j + 1 for j in range(count) for _ in range(rng.randint(1, 3))]
    outcomes = [5, *(rng.randint(-4, 4) for _ in groups[1:])]
    n, f, sigma = len(groups), sum(flat), None
    tau = scale_prior(rng, count - f - 1, count - f - 2)
    proper = flat_rank_is_full(covariates, flat) and tau.zero > -1 and tau.infinity + f - count < -1
    if not known_sigma:
        sigma = scale_prior(rng, n - f - 1, n - f - 2 - int(max(tau.infinity, -1)))
        proper &= sigma.infinity + f - n < -1 and sigma.infinity + tau.infinity + f - n < -2
    rows = [covariates[group - 1] for group in groups]
    return Regression("normal", rows, outcomes, flat, sigma, tau, tuple(groups)), proper


def overlapping(rng: random.Random) -> Known:
    """Rows of full rank whose signed sum, with positive weights, is zero confine the coefficients, as do positive
    counts on rows of full rank. Further rows and proper priors are bounded factors."""
    p, family = rng.randint(1, 4), rng.choice(BINARY + COUNTS)
    while rank(rows := design(rng, p, p)) < p:
        pass
    if family in COUNTS:
        outcomes = [rng.randint(1, 5) for _ in rows]
    else:
        weights, side = [rng.randint(1, 3) for _ in rows], rng.randint(0, 1)
        rows, outcomes = [*rows, [dot(column, weights) for column in zip(*rows, strict=True)]], [side] * p + [1 - side]
    extra = design(rng, rng.choice([0, 2, 10, 40]), p)
    return Regression(family, rows + extra, outcomes + [rng.randint(0, 1) for _ in extra], some_flat(rng, p)), True


def separated(rng: random.Random) -> Known:
    """No row's likelihood falls along a direction. That is improper if the direction moves only flat coefficients,
    and proper if none is flat."""
    p, family = rng.randint(1, 4), rng.choice(BINARY + COUNTS)
    direction = [rng.choice([-1, -2]), *(rng.randint(-1, 2) for _ in range(p - 1))]
    rows = [[1] + [0] * (p - 1), *design(rng, rng.choice([2, 5, 10, 40]), p)]
    rows = [row for row in rows if family in BINARY or dot(row, direction) <= 0]
    tie = partial(rng.randint, 0, 1 if family in BINARY else 4)
    outcomes = [int(dot(row, direction) > 0) if dot(row, direction) else tie() for row in rows]
    proper = rng.random() < 0.25
    return Regression(
        family, rows, outcomes, [not proper and (x != 0 or rng.random() < 0.5) for x in direction]
    ), proper


def mixed(rng: random.Random) -> Known:
    """Each of k groups that confines its own effect gives 1/tau as tau grows, and any other gives a constant. A flat
    intercept gives tau, and must be confined by the pooled data."""
    family, count, flat = rng.choice(BINARY + COUNTS), rng.randint(1, 6), rng.random() < 0.7
    choices = [[0], [0, 0], [1, 1], [0, 1], [1, 0, 0]] if family in BINARY else [[0], [0, 0], [2], [0, 1], [3, 1]]
    samples = [rng.choice(choices) for _ in range(count)]
    outcomes = [y for sample in samples for y in sample]

    def confines(sample: list[int]) -> bool:
        return any(sample) and not (family in BINARY and all(sample))

    k = sum(map(confines, samples))
    tau = scale_prior(rng, k - flat - 1, k - flat - 2)
    proper = (not flat or confines(outcomes)) and tau.zero > -1 and tau.infinity + flat - k < -1
    groups = tuple(j + 1 for j, sample in enumerate(samples) for _ in sample)
    return Regression(family, [[1]] * len(groups), outcomes, [flat], None, tau, groups), proper


KINDS = [linear, linear, heavy_tailed, hierarchy, hierarchy, overlapping, separated, mixed, mixed]


def generate(seed: int) -> tuple[str, Regression, bool]:
    """A parameter that nothing uses, or a flat copy of a flat coefficient, may come on top."""
    rng = random.Random(seed)
    kind = rng.choice(KINDS)
    model, proper = kind(rng)
    extra = rng.choice(["flat", "normal", "copy", *[""] * 22])
    if extra == "copy" and model.flat[-1]:
        model, proper = model._replace(rows=[[*r, F(r[-1], 2)] for r in model.rows], flat=[*model.flat, True]), False
    elif extra in ("flat", "normal"):
        model, proper = model._replace(unused=extra), proper and extra != "flat"
    return kind.__name__, model, proper


class Outcome(NamedTuple):
    mark: str
    description: str


def changes_of(seed: int, variant: int) -> list[str]:
    rng = random.Random(f"{seed} {variant}")
    return rng.sample(CHANGES, rng.randint(1, 4)) if variant else []


def _pymc_model(source: str, data: dict[str, Any]) -> Any:
    import numpy as np
    import pymc as pm
    import pytensor.tensor as pt

    with pm.Model() as model:
        exec(source, {"pm": pm, "pt": pt, **{k: np.array(v) if type(v) is list else v for k, v in data.items()}})
    return model


def grade(seed: int, variant: int) -> Outcome:
    """Variant 0 is the plain Stan program, and the one after Stan's is the PyMC model."""
    _, model, proper = generate(seed)
    is_stan, changes = variant < STAN_VARIANTS, changes_of(seed, variant)
    source, data = (in_stan if is_stan else in_pymc)(model, changes, random.Random(seed + variant))
    expected = "proper" if proper else "improper"
    description = f"{expected}: {source} {data}"
    try:
        result = derive(source, data=data) if is_stan else derive(_pymc_model(source, data))
    except InputError as error:
        return Outcome("WRONG", f"{description} was called bad input: {error}")
    if result.failure:
        return Outcome("CRASH", f"{description}: {result.failure}")
    values = {Symbol(name): number(value) for name, value in symbolic_powers(model, changes).items()}
    if proved := {name for name in ("proper", "improper") if substitute(result.regions[name], values) is TRUE}:
        return Outcome("exact" if proved == {expected} else "WRONG", description)
    return Outcome("undecided", f"{description}: {result.headline()}")


def main(count: int = 1000, first: int = 0, jobs: int = 0) -> int:
    import pymc  # noqa: F401  The workers inherit it.

    programs = [(s, v) for s in range(first, first + count) for v in range(STAN_VARIANTS + (s % PYMC_EVERY == 0))]
    outcomes = run_tasks([partial(grade, *program) for program in programs], TIMEOUT, jobs or usable_cores())
    marks: dict[str, Counter[str]] = {}
    for (seed, variant), outcome in zip(programs, outcomes, strict=True):
        mark, description = ("stopped", outcome.reason) if isinstance(outcome, Stopped) else outcome
        kind, language = generate(seed)[0], "Stan" if variant < STAN_VARIANTS else "PyMC"
        changes = changes_of(seed, variant)
        for label in ("all", f"in {language}", f"kind {kind}", *(f"with {c}" for c in changes or ["no change"])):
            marks.setdefault(label, Counter())[mark] += 1
        if mark != "exact":
            print(mark, seed, variant, kind, changes, description, flush=True)
    for label, counts in sorted(marks.items()):
        shown = (f"{mark} {counts[mark]}" for mark in ("exact", "undecided", "stopped", "CRASH", "WRONG"))
        print(f"{label:18}", "  ".join(shown))
    return int(marks["all"]["WRONG"] + marks["all"]["CRASH"] > 0)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
