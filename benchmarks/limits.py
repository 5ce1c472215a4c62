"""CPU time of each theorem about limits and countable spaces, beside a typical `derive`: `python -m benchmarks.limits`.

A typical `derive` is the median over the tests' case files. Every time is the least of three, each in a fresh fork of a
process that has loaded the code and answered other problems. A file that asks several questions is timed as a whole,
and then each question alone, with the reading of the file and all that the question rests on.
"""

import tomllib
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from statistics import median

from benchmarks.clock import least_time
from benchmarks.commands import CASE_FILES, cases
from benchmarks.peers import WARM_UP
from propriety import derive
from propriety.api.trusted.kinds import read_problem
from propriety.readers.document import Document
from propriety.strategies.countable import questions
from propriety.strategies.limits.priors import solve_priors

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
        for name in least_time(partial(names_of_questions, keys))[1]:
            yield name, partial(about_shells, keys, name)
    elif "likelihood" in keys and not keys.keys() & {"null", "truncation"}:
        yield from ((name, partial(about_priors, keys, name)) for name in ("prior", "posterior"))


def main() -> None:
    for keys in OTHER_PROBLEMS:
        derive(keys)
    typical = median(
        least_time(lambda case=case: derive(case).decided)[0] for path in CASE_FILES for case in cases(path)
    )

    def report(label: str, seconds: float) -> float:
        print(f"{label:48} {seconds * 1000:7.1f} ms {seconds / typical:6.2f}", flush=True)
        return seconds

    def whole(label: str, keys: dict) -> float:
        seconds, decided = least_time(lambda: derive(keys).decided)
        if not decided:
            raise SystemExit(f"not decided: {label}")
        return report(label, seconds)

    report("a typical derive", typical)
    paths = sorted((*THEOREMS.glob("limits/*.toml"), *THEOREMS.glob("countable/*.toml")))
    problems = {path.stem: tomllib.loads(path.read_text(encoding="utf-8")) for path in paths}
    files, answers = [], []
    for name, keys in problems.items():
        files.append(whole(name, keys))
        parts = [(part, *least_time(job)) for part, job in separate_questions(keys)]
        answers += [report(f"    {part}", seconds) for part, seconds, answered in parts if answered] or files[-1:]
    ball = problems["flatland"] | {"prior": "Piecewise((1, l <= M), (0, true))"}
    for radius in (20, 200, 2000):
        whole(f"a ball of radius {radius}", ball | {"where": ["d = 4", f"M = {radius}"]})
    for label, times in (("files", files), ("questions", answers)):
        report(f"median of {len(times)} {label}", median(times))
        report(f"slowest; {sum(time > typical for time in times)} take longer than a typical derive", max(times))


if __name__ == "__main__":
    main()
