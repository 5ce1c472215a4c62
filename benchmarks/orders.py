"""Proved expansions against mpmath: `python -m benchmarks.orders [COUNT [FIRST_SEED]]`.

The blocks of `campaign` are composed, subtracted, shifted and summed over data, with parameters that stay symbolic
while the logarithm is expanded. What is left of it, in units of the claimed remainder, must not grow as the end is
approached. The status is 1 if it does.
"""

import random
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from fractions import Fraction as F
from functools import partial
from typing import Any

import mpmath

from benchmarks.campaign import BOUNDED, HALVES, put, random_block
from propriety.api.search.workers import Stopped, run_tasks, usable_cores
from propriety.kernel.asymptotics.monomials import as_function
from propriety.kernel.asymptotics.series import Series, oscillates
from propriety.kernel.claims import End, Germ
from propriety.kernel.context import Context
from propriety.kernel.refusals import Refusal, Undetermined
from propriety.kernel.univariate import ends
from propriety.numerics import evaluate, holds
from propriety.readers.posterior import read_posterior
from propriety.terms import ZERO, Symbol, Term, canonical

SPECIAL = ("lowergamma", "uppergamma", "besselk", "besseli")
TIMEOUT = 5
X, T = Symbol("x"), Symbol("t")
# What seems to grow at some distances is tried at the next, since a power can take long to overtake a logarithm.
DISTANCES = ((13, 37, 101, 307), (10**2 + 3, 10**4 + 7, 10**6 + 1, 10**12 + 9), (10**30, 10**40, 10**55))
SLOW = (*SPECIAL, "expint", "zeta")  # in mpmath, at large arguments
INNER = ["x", "x^c", "c*x", "1/x", "log(1 + x)", "x + c", "x/(c + x)", "x^2 + x", "sqrt(x) + c"]
SHAPES = [
    "({f})^a*({g})",
    "{f} - ({g})",
    "({f})^a + b*({g})",
    "log(1 + {f})^a",
    "({f})/({g}) - 1",
    "({f})*({bounded})^b",
    "{shifted} - ({f})",
    "exp(-({shifted})) - exp(-({f}))",
    "Product({each}, (j, 1, n))^a",
    "Sum(({each})^a, (j, 1, n))",
    "{special}({u}, {v})",
    "hyp1f1(c, c + 1/2, b*({u}))",
]


def expression(rng: random.Random) -> str:
    f, g = (put(random_block(rng, 1).text, rng.choice(INNER)) for _ in range(2))
    parts = {"f": f, "g": g, "shifted": put(f, "x + c"), "each": put(f, "s[j]*x"), "bounded": rng.choice(BOUNDED)}
    return rng.choice(SHAPES).format(special=rng.choice(SPECIAL), u=rng.choice(INNER), v=rng.choice(INNER), **parts)


def expansion(context: Context, germ: Germ, depth: int, values: dict[str, Any]) -> Series | None:
    """In the case that holds at these values."""
    try:
        return ends.expand(context, germ, depth).claim.logarithm
    except Undetermined as split:
        if oscillates(split.cases[0]) or any(symbol.name not in values for symbol in split.cases[0].symbols):
            raise
        case = next(case for case in split.cases if holds(case, values, 1e-12))
        return expansion(context.assume(case), germ, depth, values)


def excess(density: Term, series: Series, values: dict[str, Any], digits: int) -> Any:
    """What the expansion misses, over its remainder. An oscillating term counts with the remainder."""
    with mpmath.workdps(digits):
        steady = {m: c for m, c in series.terms.items() if not oscillates(c)}
        main = mpmath.fsum(evaluate(c * as_function(m, T), values) for m, c in steady.items())
        rest = mpmath.fsum(evaluate(as_function(m, T), values) for m in series.monomials if m not in steady)
        if 0 < rest < mpmath.mpf(10) ** (10 - digits):  # below the rounding of a logarithm near zero
            return mpmath.nan
        return abs(mpmath.log(abs(evaluate(density, values))) - main) / (rest or mpmath.mpf(10) ** -40)


def excesses(density: Term, series: Series, points: Iterable[dict[str, Any]]) -> Iterator[Any]:
    """As far as mpmath can evaluate them, and rounding does not take over."""
    with suppress(ArithmeticError, ValueError, mpmath.libmp.NoConvergence):
        for point in points:
            rough, fine = (excess(density, series, point, digits) for digits in (90, 130))
            if not abs(rough - fine) < 0.01:
                return
            yield fine


def grade(seed: int) -> tuple[str, str]:
    rng = random.Random(seed)
    text, at_zero, depth = expression(rng), rng.random() < 0.4, rng.randint(1, 3)
    values = {"a": rng.choice(HALVES), "b": rng.choice(HALVES), "c": rng.choice([F(1, 3), F(1), F(2)]), "n": 3}
    description = f"{text} at {'0' if at_zero else 'oo'}, depth {depth}, {values}"
    values["s"] = lambda j: F(j, 2)
    problem = read_posterior(
        {"density": text, "over": ["x > 0"], "integer": ["n"], "given": ["c > 0", "n >= 1", "s[j] > 0"]}
    )
    germ = Germ(canonical(problem.subject.density), End(X, ZERO, 1) if at_zero else End(X, None, -1))
    try:
        series = expansion(problem.context, germ, depth, values)
    except Refusal:
        return "refused", description
    if series is None:
        return "not evaluated", description
    mark = "not evaluated"
    for distances in DISTANCES[not any(name in text for name in SLOW) :]:
        points = (values | {"t": t, "x": F(1, t) if at_zero else t} for t in distances)
        if len(found := list(excesses(germ.density, series, points))) < 2:
            break
        if found[-1] <= 1.5 * max(found[:-1]) + 0.5:
            return "confirmed", description
        mark = "WRONG"
    return mark, description


def main(count: int = 3000, first: int = 0) -> int:
    marks, seeds = Counter[str](), range(first, first + count)
    for seed, outcome in zip(
        seeds, run_tasks([partial(grade, s) for s in seeds], TIMEOUT, usable_cores()), strict=True
    ):
        mark, description = ("stopped", outcome) if isinstance(outcome, Stopped) else outcome
        marks[mark] += 1
        if mark in ("WRONG", "stopped"):
            print(mark, seed, description, flush=True)
    print("  ".join(f"{mark} {marks[mark]}" for mark in ("confirmed", "refused", "not evaluated", "stopped", "WRONG")))
    return int(marks["WRONG"] > 0)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
