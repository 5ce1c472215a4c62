"""Damages saved proofs at random, and counts the mutants that `check` accepts although they state something false.

    python -m benchmarks.mutants --count 10000

Each mutant is judged twice. As a file, it must be refused, or else state what is true of its problem. And since a
forger would also rewrite the conclusion, every theorem that its steps make must agree with the original proof.
"""

import argparse
import json
import random
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import Any

from propriety import InputError, RejectedProof, check, derive, load
from propriety.api.answers.result import Result
from propriety.api.search.workers import Stopped, run_tasks, usable_cores
from propriety.api.trusted.conclusions import MAIN
from propriety.api.trusted.replaying import roots_of
from propriety.kernel.claims import Mass
from propriety.kernel.replay import NODES, Replay
from propriety.kernel.theorem import RULES
from propriety.strategies.counterexamples import simplest_point

ROOT = Path(__file__).parent.parent
FAILURES = ("FALSE", "CRASH")
JUNK = (None, True, -1, 0, 2, 0.5, "", "x", [], {}, [[]], {"term": 0}, {"step": 0}, {"ratio": ["0x1", "0x0"]})


@cache
def original(path: Path) -> tuple[Any, str]:
    result = derive(load(path))
    return result, result.proof.json()


def slots(value: Any) -> Iterator[tuple[Any, Any]]:
    """Each container within a JSON value, with each of its keys."""
    for key in list(value) if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from slots(value[key])


def reworded(text: str, rng: random.Random) -> str:
    if text in RULES or text in NODES:
        return rng.choice(sorted(RULES if text in RULES else NODES))
    swaps = {"<": "<=", "<=": "<", ">": ">=", ">=": ">", "+": "-", "-": "+", "*": "/", "/": "*", "and": "or"}
    swaps |= {"true": "false", "false": "true"}
    if not (words := list(re.finditer(r"[<>]=?|[-+*/]|\b(\d+|and|true|false)\b", text))):
        return text + "x"
    word = rng.choice(words)
    new = swaps.get(word.group()) or str(int(word.group()) + rng.choice((-1, 1, 2)))
    return text[: word.start()] + new + text[word.end() :]


def mutate(proof: dict[str, Any], others: list[dict[str, Any]], rng: random.Random) -> None:
    part = rng.choice(["problem", "conclusion", "theorems", "contexts", *["terms"] * 3, *["steps"] * 5])
    if rng.random() < 0.04 or not (choices := list(slots(proof[part]))):
        proof[part] = rng.choice(others)[part]
        return
    container, key = rng.choice(choices)
    value, chance = container[key], rng.random()
    if chance < 0.12:
        del container[key]
    elif chance < 0.2:
        container[key] = json.loads(json.dumps(rng.choice(JUNK)))
    elif type(value) is bool:
        container[key] = not value
    elif type(value) is int:
        container[key] = rng.choice((value + 1, value - 1, -value, rng.randrange(abs(value) + 3)))
    elif type(value) is str:
        container[key] = reworded(value, rng)
    else:
        alike = [other[k] for other, k in choices if type(other[k]) is type(value)]
        container[key] = json.loads(json.dumps(rng.choice(alike)))


def clashes(first: Any, second: Any) -> bool:
    """Whether two theorems about one mass disagree at some point."""
    a, b = first.claim, second.claim
    if isinstance(a, Mass):
        region = (a.finite & b.infinite) | (a.infinite & b.finite) | (a.zero & b.positive) | (a.positive & b.zero)
    else:
        region = (a.proper & b.improper) | (a.improper & b.proper)
    return simplest_point(first.context.assume(*second.context.assumptions), region, a.subject) is not None


def makes_false_theorem(result: Any, mutant: dict[str, Any]) -> bool:
    run = Replay(roots_of(result.problem))
    with suppress(Exception):
        for table, add in (("terms", run.add_term), ("contexts", run.add_context), ("steps", run.add_step)):
            for row in mutant[table]:
                add(row)
    known = [step for step in result.theorems[MAIN].steps() if isinstance(step.claim, Mass)]
    made = [step for step in run.theorems if isinstance(step.claim, Mass) and all(step.claim != k.claim for k in known)]
    return any(clashes(step, other) for step in made for other in known if step.claim.subject == other.claim.subject)


def trial(paths: list[Path], seed: int) -> str:
    rng = random.Random(seed)
    result, text = original(rng.choice(paths))
    mutant, others = json.loads(text), [json.loads(original(path)[1]) for path in rng.sample(paths, 2)]
    for _ in range(rng.choice((1, 1, 1, 2, 3))):
        mutate(mutant, others, rng)
    if makes_false_theorem(result, mutant):
        return "FALSE"
    try:
        accepted = check(json.dumps(mutant))
    except (RejectedProof, InputError):
        return "refused"
    except Exception:
        return "CRASH"
    if mutant["problem"] != json.loads(text)["problem"]:
        result = derive(accepted.problem)
    if isinstance(accepted, Result):
        false = MAIN in result.theorems and clashes(accepted.theorems[MAIN], result.theorems[MAIN])
    else:
        false = accepted.summary() != result.summary()
    return "FALSE" if false else "accepted and true"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="*", type=Path, default=[ROOT / "tests" / "fixtures", ROOT / "theorems"])
    parser.add_argument("--count", type=int, default=10_000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--jobs", type=int, default=usable_cores())
    arguments = parser.parse_args()
    paths = sorted(path for folder in arguments.folders for path in folder.rglob("*.toml"))
    for path in paths:
        original(path)
    seeds, counts = range(arguments.seed, arguments.seed + arguments.count), Counter[str]()
    outcomes = run_tasks([partial(trial, paths, seed) for seed in seeds], 20, arguments.jobs)
    for seed, outcome in zip(seeds, outcomes, strict=True):
        counts[word := "stopped by the timeout" if isinstance(outcome, Stopped) else outcome] += 1
        if word in FAILURES or isinstance(outcome, Stopped):
            print(f"seed {seed}: {word}", flush=True)
    print(f"{arguments.count} mutants of {len(paths)} proofs:", dict(counts))
    raise SystemExit(any(counts[word] for word in FAILURES))


if __name__ == "__main__":
    main()
