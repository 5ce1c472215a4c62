"""Runs every tactic on random small programs: `python -m benchmarks.fuzz_tactics [COUNT [FIRST_SEED [JOBS]]]`.

An upper bound and a lower bound rest on different rules, so a fault in either shows as a mass that is proved both
finite and infinite, or both positive and zero. The status is then 1. Programs that no tactic decides are printed too.
"""

import random
import sys
from collections import Counter, defaultdict
from contextlib import suppress
from functools import partial

from propriety.api.search.workers import Stopped, checkpoint, run_tasks, usable_cores
from propriety.kernel.context import Context
from propriety.kernel.refusals import Refusal
from propriety.readers.stan import read_stan
from propriety.strategies.models.search import TACTICS, apply_tactic
from propriety.terms import TRUE

TIMEOUT = 5
# Each has its statement for row i, the outcomes to draw from, and whether it has the positive parameter k.
LIKELIHOODS = [
    ("{y} ~ bernoulli_logit({eta});", (0, 1), False),
    ("{y} ~ bernoulli(Phi({eta}));", (0, 1), False),
    ("{y} ~ bernoulli(inv_cloglog({eta}));", (0, 1), False),
    ("{y} ~ bernoulli(Phi(({eta}) / k));", (0, 1), True),
    ("{y} ~ binomial_logit(2, {eta});", (0, 1, 2), False),
    ("target += {y} * ({eta}) - 2 * log1p_exp({eta});", (0, 1, 2), False),
    ("{y} ~ poisson_log({eta});", (0, 0, 1, 3), False),
    ("{y} ~ poisson(k * exp({eta}));", (0, 0, 1, 3), True),
    ("target += {y} * ({eta}) - exp({eta});", (0, 0, 1, 3), False),
    ("{y} ~ neg_binomial_2_log({eta}, k);", (0, 0, 1, 3), True),
    ("{y} ~ ordered_logistic({eta}, [0, k]');", (1, 2, 3), True),
    ("{y} ~ categorical_logit([0, {eta}, a]');", (1, 2, 3), False),
    ("{y} ~ beta_binomial(2, k * inv_logit({eta}), k * (1 - inv_logit({eta})));", (0, 1, 2), True),
    ("{y} ~ gamma(k, k / exp({eta}));", (1, 1, 2), True),
    ("target += {y} ? weibull_lpdf(2 | k, exp({eta})) : weibull_lccdf(3 | k, exp({eta}));", (0, 1), True),
    ("target += {y} ? normal_lpdf(1 | {eta}, k) : normal_lcdf(0 | {eta}, k);", (0, 1), True),
    ("target += log_diff_exp(normal_lcdf({y} + 2 | {eta}, k), normal_lcdf({y} | {eta}, k));", (0, 1, 3), True),
    ("{y} ~ normal(0, exp({eta}));", (0, 1, 2), False),
]
ON_THE_LINE = ["", "", "{} ~ normal(0, 1);", "{} ~ cauchy(0, 1);", "{} ~ student_t(2, 0, 1);", "{} ~ logistic(0, 1);"]
SCALE_PRIORS = [
    "",
    "",
    "target += -log(S);",
    "target += -2 * log(S);",
    "target += log(S);",
    "target += -0.5 * log(S);",
    "target += -log1p(S);",
    "target += -sqrt(S);",
    "S ~ exponential(1);",
    "S ~ cauchy(0, 1);",
    "S ~ gamma(3, 1);",
    "S ~ inv_gamma(1, 1);",
    "S ~ lognormal(0, 1);",
    "S ~ uniform(0, 2);",
    "square(S) ~ inv_gamma(1, 1);",
]
LOCATION_PRIORS = ["", "", "m ~ normal(0, 1);", "m ~ cauchy(0, 1);", "m ~ normal(0, s);", "m ~ normal(1, t);"]
MEANS = ["m", "m", "m", "2 * m + 1", "m * t", "m + s", "0", "m * s", "square(m)", "m + t"]
SCALES = ["s", "s", "s", "t", "s * t", "sqrt(s)", "1 / s", "s + t", "sqrt(1 + square(s))", "1", "s / t"]
ROWS = [
    "Y ~ normal(M, S);",
    "Y ~ normal(M, S);",
    "Y ~ normal(M, S);",
    "Y ~ cauchy(M, S);",
    "Y ~ student_t(2, M, S);",
    "Y ~ double_exponential(M, S);",
    "target += normal_lccdf(Y | M, S);",
    "target += -square(Y - (M)) / (S);",
    "target += log_mix(0.5, normal_lpdf(Y | M, S), normal_lpdf(Y | 0, 1));",
]


def random_regression(generator):
    statement, outcomes, has_shape = generator.choice(LIKELIHOODS)
    parameters, model, terms = ["real a;"], [generator.choice(ON_THE_LINE).format("a")], ["a"]
    if generator.random() < 0.6:
        parameters.append(generator.choice(("real b;", "real b;", "real<lower=0> b;")))
        model.append(generator.choice(ON_THE_LINE).format("b"))
        terms.append("b * {x}")
    if generator.random() < 0.4:
        centred = generator.random() < 0.5
        parameters.append("vector[3] u; real<lower=0> tau;")
        model += [generator.choice(SCALE_PRIORS).replace("S", "tau"), f"u ~ normal(0, {'tau' if centred else 1});"]
        terms.append("u[{g}]" if centred else "tau * u[{g}]")
    if has_shape:
        parameters.append("real<lower=0> k;")
        model.append(generator.choice(SCALE_PRIORS).replace("S", "k"))
    for _ in range(generator.randint(2, 6)):
        predictor = " + ".join(terms).format(x=generator.randint(-1, 2), g=generator.randint(1, 3))
        model.append(statement.format(y=generator.choice(outcomes), eta=predictor))
    return f"parameters {{ {' '.join(parameters)} }} model {{ {' '.join(filter(None, model))} }}"


def random_location_scale_model(generator):
    pick = generator.choice
    body = pick(LOCATION_PRIORS)
    for _ in range(generator.randint(1, 2)):
        row = pick(ROWS).replace("M", pick(MEANS)).replace("S", pick(SCALES))
        body += "".join(row.replace("Y", pick("1123")) for _ in range(generator.randint(1, 3)))
    names = [name for name in "st" if any(f"{a}{name}{b}" in body for a in " (" for b in " ),")]
    body += "".join(pick(SCALE_PRIORS).replace("S", name) for name in names)
    bounds = ["<lower=0>"] * 4 + ["<lower=0, upper=1>", "<lower=1>"]
    declared = "".join(f"real{pick(bounds)} {name};" for name in names)
    location = pick(["", "", "", "<lower=0>", "<lower=-1, upper=1>"])
    return f"parameters {{ real{location} m; {declared} }}\nmodel {{ {body} }}"


def program(seed):
    return (random_regression if seed % 2 else random_location_scale_model)(random.Random(seed))


def findings(text, report=lambda found: None):
    """For each of finite, infinite, positive and zero, the tactics that prove it. `report` sees them as they grow."""
    context, model, found = Context(), read_stan(text, {}).model, defaultdict(list)
    for tactic in TACTICS:
        with suppress(Refusal):
            if theorem := apply_tactic(context, model, tactic, TACTICS):
                for name in ("finite", "infinite", "positive", "zero"):
                    if getattr(theorem.claim, name) is TRUE:
                        found[name].append(tactic.__name__)
                report(found)
    return dict(found)


def mark(found):
    if {"finite", "infinite"} <= found.keys() or {"positive", "zero"} <= found.keys():
        return "CONTRADICTION"
    proofs = len(found.get("finite") or found.get("infinite", ()))
    return "confirmed" if proofs > 1 else "decided once" if proofs else "open"


def main(count=400, first=0, jobs=0):
    texts, tally = list(map(program, range(first, first + count))), Counter()
    outcomes = run_tasks([partial(findings, text, checkpoint) for text in texts], TIMEOUT, jobs or usable_cores())
    for text, outcome in zip(texts, outcomes, strict=True):
        found = (outcome.checkpoint or {}) if isinstance(outcome, Stopped) else outcome
        tally[mark(found)] += 1
        if mark(found) in ("CONTRADICTION", "open"):
            print(mark(found), dict(found), " ".join(text.split()), flush=True)
    print(dict(tally))
    return int(tally["CONTRADICTION"] > 0)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
