"""Problems whose answers are known by construction: `python -m benchmarks.campaign [COUNT [FIRST_SEED]]`.

A density on (0, ∞) is built from blocks whose orders at both ends are tabulated here, by powers, products, sums,
rescalings, bounded factors and cancelling terms. It is then disguised by a substitution, summed instead of integrated,
repeated over symbolic data, or mixed with a second variable. Each answer is compared, in exact arithmetic, on and
beside every boundary. The status is 1 if any verdict is wrong or any derivation fails.
"""

import random
import re
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from fractions import Fraction as F
from functools import partial
from typing import Any, NamedTuple

from propriety import InputError, derive
from propriety.api.search.workers import Stopped, run_tasks, usable_cores
from propriety.terms import FALSE, TRUE, Symbol, number, substitute

# With t → ∞, the order exp(rate·t)·t^power·(log t)^logs is (rate, power, logs). At zero, t is 1/x.
Order = tuple[F, F, F]
Point = dict[str, F]
TIMEOUT = 10


class Block(NamedTuple):
    text: str
    zero: Order
    infinity: Order


def block(text: str, zero: str, infinity: str) -> Block:
    return Block(text, *(tuple(map(F, order.split())) for order in (zero, infinity)))  # type: ignore[arg-type]


BLOCKS = [
    block("1 + x", "0 0 0", "0 1 0"),
    block("x + x^3", "0 -1 0", "0 3 0"),
    block("x^2 - x + 1", "0 0 0", "0 2 0"),
    block("log(1 + x)", "0 -1 0", "0 0 1"),
    block("log(2 + 1/x)", "0 0 1", "0 0 0"),
    block("log(1 + 1/x^2)", "0 0 1", "0 -2 0"),
    block("x - log(1 + x)", "0 -2 0", "0 1 0"),
    block("1 - exp(-x)", "0 -1 0", "0 0 0"),
    block("exp(x) - 1 - x", "0 -2 0", "1 0 0"),
    block("exp(-1/x)", "-1 0 0", "0 0 0"),
    block("sqrt(1 + x) - 1", "0 -1 0", "0 1/2 0"),
    block("sqrt(x^2 + 1) - x", "0 0 0", "0 -1 0"),
    block("(1 + 1/x)^x", "0 0 0", "0 0 0"),
    block("atan(x)", "0 -1 0", "0 0 0"),
    block("pi/2 - atan(x)", "0 0 0", "0 -1 0"),
    block("x - atan(x)", "0 -3 0", "0 1 0"),
    block("tanh(x)", "0 -1 0", "0 0 0"),
    block("sinh(x)", "0 -1 0", "1 0 0"),
    block("cosh(x) - 1", "0 -2 0", "1 0 0"),
    block("x - sin(x)", "0 -3 0", "0 1 0"),
    block("Min(x, 1)", "0 -1 0", "0 0 0"),
    block("Max(x^2, 1/x)", "0 1 0", "0 2 0"),
    block("Abs(x - 2) + 1", "0 0 0", "0 1 0"),
    block("Piecewise((sqrt(x), x < 3), (1/x, true))", "0 -1/2 0", "0 -1 0"),
    block("erf(x)", "0 -1 0", "0 0 0"),
    block("erfc(sqrt(x))", "0 0 0", "-1 -1/2 0"),
    block("Phi(x) - 1/2", "0 -1 0", "0 0 0"),
    block("gamma(x + 3/2)/gamma(x)", "0 -1 0", "0 3/2 0"),
    block("gamma(x)/x^x", "0 1 0", "-1 -1/2 0"),
    block("beta(x, 2)", "0 1 0", "0 -2 0"),
    block("trigamma(x)", "0 2 0", "0 -1 0"),
    block("log(x) - digamma(x)", "0 1 0", "0 -1 0"),
    block("lowergamma(5/2, x)", "0 -5/2 0", "0 0 0"),
    block("uppergamma(-1/2, x)", "0 1/2 0", "-1 -3/2 0"),
    block("expint(1, x)", "0 0 1", "-1 -1 0"),
    block("besselk(0, x)", "0 0 1", "-1 -1/2 0"),
    block("besselk(2, x)", "0 2 0", "-1 -1/2 0"),
    block("besseli(1, x)", "0 -1 0", "1 -1/2 0"),
    block("zeta(1 + x)", "0 1 0", "0 0 0"),
]
BOUNDED = ["2 + sin(x)", "3 - cos(x^2)", "exp(sin(1/x))", "(2 + x)/(1 + 3*x)", "1 + Phi(x)", "2 - tanh(x - 1)"]
# The old variable in terms of the new one, the Jacobian, and the new domain.
SUBSTITUTIONS = [
    ("1/x", "1/x^2", "x > 0"),
    ("x^2", "2*x", "x > 0"),
    ("3*x", "3", "x > 0"),
    ("x - 2", "1", "x > 2"),
    ("-x", "1", "x < 0"),
    ("exp(x)", "exp(x)", "x"),
    ("x/(1 - x)", "(1 - x)^(-2)", "0 < x < 1"),
    ("-log(x)", "1/x", "0 < x < 1"),
    ("tan(x)", "cos(x)^(-2)", "0 < x < pi/2"),
]
HALVES = [F(k, 2) for k in range(-6, 7) if k]


def put(text: str, value: str, name: str = "x") -> str:
    return re.sub(rf"\b{name}\b", f"({value})", text)


def combine(weights: list[F], orders: list[Order]) -> Order:
    return tuple(sum(w * order[k] for w, order in zip(weights, orders, strict=True)) for k in range(3))  # type: ignore[return-value]


def random_block(rng: random.Random, depth: int) -> Block:
    kind = rng.choice(["leaf"] * 4 + ["sum", "product", "power", "rescale", "cancel"]) if depth else "leaf"
    if kind == "leaf":
        return rng.choice(BLOCKS)
    first, second = random_block(rng, depth - 1), rng.choice(BLOCKS)
    if kind == "sum":
        return Block(
            f"{first.text} + 2*({second.text})", max(first.zero, second.zero), max(first.infinity, second.infinity)
        )
    if kind == "rescale":
        c = rng.choice([F(1, 2), F(2), F(3)])
        if "x^x" in first.text:
            return first
        return Block(
            put(first.text, f"{c}*x"),
            (first.zero[0] / c, *first.zero[1:]),
            (first.infinity[0] * c, *first.infinity[1:]),
        )
    if kind == "cancel":
        return first._replace(text=f"(1 + x)*(({first.text})/(1 + x) + 1) - x - 1")
    weights = [rng.choice(HALVES), F(kind == "product")]
    text = f"({first.text})^({weights[0]})" + (f"*({second.text})" if kind == "product" else "")
    return Block(text, combine(weights, [first.zero, second.zero]), combine(weights, [first.infinity, second.infinity]))


class Generated(NamedTuple):
    keys: dict[str, Any]
    ends: Callable[[Point], list[Order]]  # of the density times t, at each end: it is proper if all are below 1/log t
    repeated: bool = False


def half_line(rng: random.Random, repeated: bool = False) -> Generated:
    """x^(a-1)·B^b·C, where B may be repeated n times."""
    raised, plain = random_block(rng, 0 if repeated else 2), random_block(rng, 1)
    repeated = repeated and not raised.zero[0] and not raised.infinity[0] and "Piecewise" not in raised.text
    rate = rng.choice([0, 0, 1, -plain.infinity[0]])
    main = f"Product(({put(raised.text, 's[j]*x')})^b, (j, 1, n))" if repeated else f"({raised.text})^b"
    factors = ["x^(a - 1)", main, f"({plain.text})", f"exp({rate}*x)"]
    if rng.random() < 0.2:
        factors.append(f"({rng.choice(BOUNDED)})")
    rng.shuffle(factors)

    def ends(point: Point) -> list[Order]:
        weights = [point["b"] * (point["n"] if repeated else 1), F(1), F(1)]
        zero, infinity = (F(0), -point["a"], F(0)), (F(rate), point["a"], F(0))
        return [
            combine(weights, [raised.zero, plain.zero, zero]),
            combine(weights, [raised.infinity, plain.infinity, infinity]),
        ]

    keys = {"density": "*".join(factors), "over": ["x > 0"]}
    return Generated(keys | ({"integer": ["n"], "given": ["n >= 1", "s[j] > 0"]} if repeated else {}), ends, repeated)


def generate(rng: random.Random) -> tuple[str, Generated]:
    kind = rng.choice(["plain", "substituted", "substituted", "summed", "indexed", "two variables", "renamed"])
    problem = half_line(rng, repeated=kind == "indexed")
    density, ends = problem.keys["density"], problem.ends
    if kind == "substituted":
        value, jacobian, over = rng.choice(SUBSTITUTIONS)
        return kind, Generated({"density": f"{put(density, value)}*({jacobian})", "over": [over]}, ends)
    if kind == "summed":
        keys = {"density": density, "over": [f"x >= {rng.randint(1, 4)}"], "integer": ["x"]}
        return kind, Generated(keys, lambda point: ends(point)[1:])
    if kind == "two variables":
        value, jacobian = rng.choice([("y", "1"), ("x*y", "x"), ("y/x^2", "x^(-2)"), ("y/(1 + x)", "1/(1 + x)")])
        other = put(rng.choice(["exp(-y)", "y/(1 + y)^3", "exp(-y - 1/y)", "1/(sqrt(y) + y^2)"]), value, "y")
        return kind, Generated(
            {"density": f"{density}*{other}*({jacobian})", "over": rng.sample(["x > 0", "y > 0"], 2)}, ends
        )
    if kind == "renamed":
        name = rng.choice(["gamma", "lambda", "τ", "E", "I", "N", "t", "u"])
        return kind, Generated({"density": put(density, name), "over": [f"{name} > 0"]}, ends)
    return kind, problem


def probes(problem: Generated, rng: random.Random) -> Iterator[Point]:
    """Values of b that tie the rates or the logarithms, and for each the values of a on and beside each boundary."""
    point = {"a": F(0), "b": F(0), "n": F(rng.randint(1, 4))}
    values = {F(0), *rng.sample(HALVES, 2)}
    for at_zero, at_one in zip(problem.ends(point), problem.ends(point | {"b": F(1)}), strict=True):
        values |= {
            (tie - at_zero[k]) / (at_one[k] - at_zero[k]) for k, tie in ((0, 0), (2, -1)) if at_one[k] != at_zero[k]
        }
    for b in sorted(values):
        point["b"] = b
        for at_zero, at_one in zip(problem.ends(point), problem.ends(point | {"a": F(1)}), strict=True):
            boundary = at_zero[1] / (at_zero[1] - at_one[1])
            yield from (point | {"a": boundary + step} for step in (0, F(1, 7), F(-1, 7)))


def grade(seed: int) -> tuple[str, str, str]:
    """The kind of problem, its mark, and a description of it."""
    rng = random.Random(seed)
    kind, problem = generate(rng)
    keys, points = problem.keys, list(probes(problem, rng))
    if rng.random() < 0.15:  # fixing the parameters before deriving must agree with fixing them after
        points = [rng.choice(points)]
        keys = keys | {"density": put(put(keys["density"], str(points[0]["a"]), "a"), str(points[0]["b"]), "b")}
    try:
        result = derive(keys)
    except InputError as error:
        return kind, "WRONG", f"{keys} was called bad input: {error}"
    if result.failure:
        return kind, "CRASH", f"{keys}: {result.failure}"
    mark = "exact"
    for point in points:
        values = {Symbol(name, name == "n"): number(value) for name, value in point.items()}
        proper, improper = (substitute(result.regions[name], values) for name in ("proper", "improper"))
        truth = all(order < (0, 0, -1) for order in problem.ends(point))
        if (improper if truth else proper) is TRUE:
            return kind, "WRONG", f"{keys} at {point}"
        if (proper, improper) != ((TRUE, FALSE) if truth else (FALSE, TRUE)):
            mark = "undecided"
    return kind, mark, str(keys)


def main(count: int = 20_000, first: int = 0) -> int:
    marks: dict[str, Counter[str]] = {}
    seeds = range(first, first + count)
    for seed, outcome in zip(
        seeds, run_tasks([partial(grade, s) for s in seeds], TIMEOUT, usable_cores()), strict=True
    ):
        kind, mark, description = ("stopped", "stopped", outcome) if isinstance(outcome, Stopped) else outcome
        marks.setdefault(kind, Counter())[mark] += 1
        if mark != "exact":
            print(mark, seed, description, flush=True)
    total = sum(marks.values(), Counter[str]())
    for kind, counts in (*sorted(marks.items()), ("all", total)):
        print(
            f"{kind:14}",
            "  ".join(f"{mark} {counts[mark]}" for mark in ("exact", "undecided", "stopped", "CRASH", "WRONG")),
        )
    return int(total["WRONG"] + total["CRASH"] > 0)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
