"""CPU time of each theorem about limits and countable spaces, beside a typical `derive`: `python -m benchmarks.limits`.

A typical `derive` is the median over the tests' case files. Every time is the least of twelve, each in a fresh fork of
a process that has loaded the code and answered other problems. A file that asks several questions is timed as a whole,
and then each question alone, with the reading of the file and all that the question rests on.
"""

import tomllib
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from random import Random
from statistics import median

from benchmarks.clock import forked
from benchmarks.commands import CASE_FILES, cases
from benchmarks.peers import WARM_UP
from propriety import derive
from propriety.api.trusted.kinds import read_problem
from propriety.readers.document import Document
from propriety.strategies.countable import questions
from propriety.strategies.limits.priors import solve_priors

Label = tuple[str, str, str]  # the kind of job, its problem, and its question
ROUNDS = 12
NEAR_THE_MEDIAN = (0.7, 1.8)  # only cases within these ratios of it are timed again
THEOREMS = Path(__file__).parent.parent / "theorems"
OTHER_PROBLEMS = [
    *({"density": density, "over": over} for density, over in WARM_UP),
    {"density": "(y^2 + z^2 - y*z)^c*exp(-y - z*d^2)", "over": ["y > 0", "z > 0"]},
    {"prior": "exp(-u^2/m)", "likelihood": "1/(1 + u^2)", "over": "u", "as": "m -> oo"},
    {"density": "1/u^2", "over": "u > 1", "truncation": "u < m", "as": "m -> oo"},
    {"shells": "1", "steps": ["+1: 1"], "lengths": "u, w"},
]


def about_shells(keys: dict, name: str) -> bool:
    problem = read_problem(Document(keys))
    return questions(problem.context, problem.subject)[name]() is not None


def about_priors(keys: dict, name: str) -> bool:
    problem = read_problem(Document(keys))
    return solve_priors(problem.context, problem.parts.get(name, problem.subject)) is not None


def names_of_questions(keys: dict) -> list[str]:
    problem = read_problem(Document(keys))
    return list(questions(problem.context, problem.subject))


def separate_questions(keys: dict) -> Iterator[tuple[str, Callable[[], bool]]]:
    if "shells" in keys:
        for name in forked(partial(names_of_questions, keys))[1]:
            yield name, partial(about_shells, keys, name)
    elif "likelihood" in keys and not keys.keys() & {"null", "truncation"}:
        yield from ((name, partial(about_priors, keys, name)) for name in ("prior", "posterior"))


def is_decided(keys: dict) -> bool:
    return derive(keys).decided


def typical_of(times: dict[Label, float]) -> float:
    return median(seconds for (kind, _, _), seconds in times.items() if kind == "case")


def least_times(jobs: dict[Label, Callable[[], bool]]) -> dict[Label, float]:
    """Of the jobs that give an answer. Each round takes them in a new order, since a machine's speed drifts."""
    times: dict[Label, float] = {}
    labels = list(jobs)
    for turn in range(ROUNDS):
        for label in Random(turn).sample(labels, len(labels)):
            seconds, answered = forked(jobs[label])
            if answered:
                times[label] = min(seconds, times.get(label, seconds))
        low, high = (typical_of(times) * ratio for ratio in NEAR_THE_MEDIAN)
        labels = [label for label, seconds in times.items() if label[0] != "case" or low < seconds < high]
    return {label: times[label] for label in jobs if label in times}


def measure() -> dict[Label, float]:
    for keys in OTHER_PROBLEMS:
        derive(keys)
    posteriors = [case for path in CASE_FILES for case in cases(path)]
    jobs = {("case", f"case {k}", ""): partial(is_decided, case) for k, case in enumerate(posteriors)}
    paths = sorted((*THEOREMS.glob("limits/*.toml"), *THEOREMS.glob("countable/*.toml")))
    problems = {path.stem: tomllib.loads(path.read_text(encoding="utf-8")) for path in paths}
    for name, keys in problems.items():
        jobs["file", name, ""] = partial(is_decided, keys)
        jobs |= {("question", name, part): job for part, job in separate_questions(keys)}
    ball = problems["flatland"] | {"prior": "Piecewise((1, l <= M), (0, true))"}
    for radius in (20, 200, 2000):
        jobs["ball", f"a ball of radius {radius}", ""] = partial(
            is_decided, ball | {"where": ["d = 4", f"M = {radius}"]}
        )
    times = least_times(jobs)
    if missing := [label[1] for label in jobs if label[0] != "question" and label not in times]:
        raise SystemExit(f"not decided: {', '.join(missing)}")
    return times


def report(times: dict[Label, float]) -> None:
    typical = typical_of(times)

    def show(label: str, seconds: float) -> None:
        print(f"{label:48} {seconds * 1000:7.1f} ms {seconds / typical:6.2f}")

    show("a typical derive", typical)
    for (kind, name, part), seconds in times.items():
        if kind != "case":
            show(f"    {part}" if part else name, seconds)
    files = {name: seconds for (kind, name, _), seconds in times.items() if kind == "file"}
    parts = [(name, seconds) for (kind, name, _), seconds in times.items() if kind == "question"]
    answers = [seconds for _, seconds in parts] + [
        seconds for name, seconds in files.items() if name not in dict(parts)
    ]
    for label, found in (("files", list(files.values())), ("questions", answers)):
        show(f"median of {len(found)} {label}", median(found))
        show(f"slowest; {sum(seconds > typical for seconds in found)} take longer than a typical derive", max(found))


if __name__ == "__main__":
    report(measure())
