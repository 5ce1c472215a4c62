"""Questions whose answers are known at one point: `python -m benchmarks.entailment [COUNT [FIRST_SEED]]`.

Random hypotheses are made to hold at a random point. Some have a term that is undefined there, beside an alternative
that holds. The kernel must not exclude the sign that a term has at that point, and its rewritings must keep the value.
The search for examples is switched off, since it would hide a false fact from the solver.
"""

import random
import sys
from collections import Counter
from contextlib import suppress
from fractions import Fraction as F
from functools import partial
from unittest.mock import patch

import mpmath

from propriety import InputError
from propriety import terms as t
from propriety.api.search.workers import Stopped, run_tasks, usable_cores
from propriety.kernel.analysis.simplify import simplify
from propriety.kernel.arithmetic import solver
from propriety.kernel.arithmetic.facts import domain_of_power
from propriety.kernel.context import Context
from propriety.kernel.functions import FUNCTIONS
from propriety.kernel.refusals import Refusal
from propriety.numerics.witness import Values, evaluate, holds
from propriety.terms.algebra import expand, factorise

A, B, Y = t.Symbol("a"), t.Symbol("b"), t.Symbol("y")
N, K, J = (t.Symbol(name, True) for name in "nkj")
POOL = [F(v) for v in ("-2", "-1", "-1/2", "0", "0", "1/2", "1", "1", "2", "3")]
DIGITS, ROUNDING, LARGEST = 60, 1e-45, 1e6
TIMEOUT = 20


def datum(index: t.Term) -> t.Term:
    return t.Indexed(Y, (index,))


def random_term(rng: random.Random, depth: int, leaves: list[t.Term]) -> t.Term:
    part = partial(random_term, rng, depth - 1, leaves)
    match (
        rng.choice(["leaf", "+", "-", "*", "*", "/", "^", "^", "exp", "log", "call", "over", "cases"]) if depth else 0
    ):
        case "+":
            return part() + part()
        case "-":
            return part() - part()
        case "*":
            return part() * part()
        case "/":
            return part() / part()
        case "^":
            return part() ** rng.choice([2, 2, 3, -1, F(1, 2), F(1, 2), F(-1, 2), F(1, 3), A, K])
        case "exp":
            return t.exp(part())
        case "log":
            return t.log(part())
        case "call":
            function = FUNCTIONS[rng.choice([*FUNCTIONS, "Abs", "Abs", "Max", "Min"])]
            return t.call(function.name, *(part() for _ in range(2 if function.arity < 0 else function.arity)))
        case "cases":
            return t.piecewise(((part(), t.relation(part(), rng.randint(1, 6))), (part(), t.TRUE)))
        case "over" if J not in leaves:
            return random_aggregate(rng, random_term(rng, depth, [A, J, datum(t.ONE), *[datum(J)] * 4]))
    return rng.choice(leaves) if rng.random() < 0.8 else t.number(rng.choice(POOL))


def random_aggregate(rng: random.Random, body: t.Term) -> t.Term:
    only = t.relation(datum(J) - rng.choice([0, 1, A]), rng.randint(1, 6)) if rng.random() < 0.25 else t.TRUE
    return t.aggregate(rng.choice(["Sum", "Sum", "Sum", "Product", "Max", "Min"]), body, J, t.ONE, N, only)


def random_terms(rng: random.Random) -> list[t.Term]:
    """Later terms are built from earlier ones, so that the facts that relate two terms come into play."""
    found = [A, B, K, N, datum(t.ONE), datum(t.TWO)]
    body = random_term(rng, 2, [A, J, datum(t.ONE), *[datum(J)] * 4])
    if rng.random() < 0.4:
        found += (random_aggregate(rng, each) for each in (body, rng.choice([body, body**2, t.log(body), t.ONE])))
    if rng.random() < 0.15:  # a divergence, and the gap between two means
        u, v = (random_term(rng, 1, found[:6]) for _ in range(2))
        logarithms, total = (t.aggregate("Sum", each, J, t.ONE, N) for each in (t.log(body), body))
        found += (u - v - v * t.log(u) + v * t.log(v), total - N * t.exp(logarithms / N))
    for _ in range(3):
        found.append(random_term(rng, 2, found + found[6:] * 2))
    return found[6:]


def is_defined(node: t.Node, point: Values) -> bool:
    """And of a moderate size, so that rounding is far below the tolerance."""
    if isinstance(node, t.Aggregate):
        span = range(int(evaluate(node.lower, point)), int(evaluate(node.upper, point)) + 1)
        parts = all(is_defined(part, {**point, node.index.name: k}) for k in span for part in (node.body, node.only))
    else:
        parts = isinstance(node, t.Indexed) or all(is_defined(child, point) for child in node.children)
    domain = t.TRUE
    if isinstance(node, t.Pow):
        domain = domain_of_power(node.base, node.exponent)
    elif isinstance(node, t.Call):
        domain = FUNCTIONS[node.name].domain(*node.arguments)
    with suppress(ArithmeticError, ValueError, mpmath.libmp.NoConvergence):
        if parts and holds(domain, point, ROUNDING):
            size = abs(evaluate(node, point)) if isinstance(node, t.Term) else 0
            return size == 0 or 1 / LARGEST < size < LARGEST
    return False


def sign_at(term: t.Term, point: Values) -> int:
    value = evaluate(term, point)
    return t.NULL if abs(value) < ROUNDING else t.sign_of_number(value)


def hypotheses(rng: random.Random, terms: list[t.Term], point: Values) -> list[t.Condition]:
    def true_of(term: t.Term) -> t.Condition:
        gap = term - rng.choice([0, F(round(evaluate(term, point) * 2), 2), F(round(evaluate(term, point)))])
        return t.relation(gap, sign_at(gap, point) | rng.choice([0, 0, 0, t.NULL, t.POSITIVE, t.NEGATIVE]))

    found = [true_of(leaf) for leaf in (A, B, K, N, datum(t.ONE), datum(t.TWO)) if rng.random() < 0.8]
    data = [point["y"](k) for k in range(3)]
    found.append(t.Every((J,), (datum(J) >= min(data)) & (datum(J) <= max(data))))
    for term in terms:
        if not is_defined(term, point):
            found.append(A.equals(point["a"]) | t.relation(term - rng.choice(POOL), rng.randint(1, 6)))
            found.append(A.equals(point["a"]))
        elif rng.random() < 0.5:
            found.append(true_of(term))
    return found


def grade(seed: int) -> tuple[str, str]:
    """`sharp` if the kernel found a term's sign, `loose` if it left it open, and a description."""
    rng = random.Random(seed)
    data = rng.choices(POOL, k=3) if rng.random() < 0.7 else [rng.choice(POOL)] * 3
    point = {"a": rng.choice(POOL), "b": rng.choice(POOL), "k": rng.randint(-2, 3), "n": rng.randint(0, 3)}
    point["y"] = lambda k: data[k % 3]
    mark = "loose"
    with mpmath.workdps(DIGITS), patch.object(solver, "has_example", return_value=False), suppress(InputError):
        terms = random_terms(rng)
        context = Context(*hypotheses(rng, terms, point))
        where = f"under {context} at {point | {'y': data}}"
        if not context.allows():
            return "WRONG", f"no point is allowed {where}"
        for term in (term for term in terms if is_defined(term, point)):
            if not (signs := context.signs(term)) & sign_at(term, point):
                return "WRONG", f"the sign of {term} {where}"
            mark = "sharp" if signs == sign_at(term, point) and term.symbols else mark
            for rewrite in (expand, factorise, partial(simplify, context=context)):
                with suppress(Refusal):
                    if is_defined(other := rewrite(term), point) and sign_at(t.Add((other, -term)), point) != t.NULL:
                        return "WRONG", f"{term} is rewritten as {other} {where}"
    return mark, ""


def main(count: int = 20_000, first: int = 0) -> int:
    marks: Counter[str] = Counter()
    seeds = range(first, first + count)
    outcomes = run_tasks([partial(grade, seed) for seed in seeds], TIMEOUT, usable_cores())
    for seed, outcome in zip(seeds, outcomes, strict=True):
        mark, description = ("stopped", outcome.reason) if isinstance(outcome, Stopped) else outcome
        marks[mark] += 1
        if description:
            print(mark, seed, description, flush=True)
    print("  ".join(f"{mark} {marks[mark]}" for mark in ("sharp", "loose", "stopped", "WRONG")))
    return int(marks["WRONG"] > 0)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
