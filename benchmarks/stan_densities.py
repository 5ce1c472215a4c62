"""The density that the Stan reader builds, against CmdStan's `log_prob` at random points, up to a constant.

python -m benchmarks.stan_densities CMDSTAN PROGRAM DATA [PROGRAM DATA ...]
python -m benchmarks.stan_densities CMDSTAN --posteriordb CHECKOUT --count 60
python -m benchmarks.stan_densities CMDSTAN --laws

Stan draws the points, as it draws initial values. Each is also tried with one coordinate moved far enough to cross a
bound, so that rejections are compared too. The status is 1 if any program differs.
"""

import argparse
import json
import math
import random
import re
import tempfile
import zipfile
from collections import Counter
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

import numpy as np

from propriety.model.distributions import DISTRIBUTIONS
from propriety.model.graph import below
from propriety.model.model import Model
from propriety.readers.stan import StanPosterior, read_stan
from propriety.readers.stan.language.parser import parse
from propriety.readers.stan.library import builtin
from propriety.readers.stan.library.signatures import Use
from propriety.readers.stan.runtime.kinds import INT
from tests.model.test_distributions import REFERENCE
from tests.readers.stan import cmdstan
from tests.readers.stan.evaluation import log_density

Outcome = tuple[str, str]  # A mark, and its details.

DRAWS = 4
# One entry of these can move alone, and leave a value of the same shape.
_MOVABLE = ("real", "vector", "row_vector", "matrix", "ordered", "positive_ordered")


def varied_programs(checkout: Path, count: int) -> list[tuple[Path, Path]]:
    """Each program with its smallest data set. The next one is that whose functions and types are least used so far."""
    folder, smallest = checkout / "posterior_database", dict[Path, Path]()
    for path in sorted(folder.glob("posteriors/*.json")):
        entry = json.loads(path.read_text())
        program, data = (
            folder / f"models/stan/{entry['model_name']}.stan",
            folder / f"data/data/{entry['data_name']}.json.zip",
        )
        if program.exists() and data.exists():
            smallest[program] = min(data, smallest.get(program, data), key=lambda file: file.stat().st_size)
    features = {
        program: _features(program.read_text()) for program, data in smallest.items() if data.stat().st_size < 200_000
    }
    used, chosen = Counter[str](), []
    while features and len(chosen) < count:
        chosen.append(max(features, key=lambda program: sum(4.0 ** -used[name] for name in features[program])))
        used.update(features.pop(chosen[-1]))
    return [(program, smallest[program]) for program in chosen]


def _features(text: str) -> set[str]:
    code = re.sub(r"//[^\n]*|/\*.*?\*/", "", text, flags=re.DOTALL).split("generated quantities")[0]
    return set(
        re.findall(r"\w+(?=\s*\()|\w*(?:vector|matrix|simplex|ordered|factor_co\w+)\b|T\s*\[|\.[*/]|[?'%^]", code)
    )


def drawn_points(posterior: StanPosterior, executable: Path, data: Path) -> list[cmdstan.Point]:
    rng = random.Random(0)
    declared = {declaration.name: declaration.type.name for declaration in parse(posterior.source).parameters}
    found = []
    for seed in range(1, DRAWS + 1):
        if drawn := cmdstan.initial_values(executable, data, seed, radius=rng.choice((0.3, 1))):
            point = {name: drawn.get(name, []) for name in declared}
            found.append(point)
            if movable := [name for name, kind in declared.items() if kind in _MOVABLE and name in drawn]:
                moved = np.array(point[name := rng.choice(movable)])
                moved.flat[rng.randrange(moved.size)] += rng.choice((-1, 1)) * rng.uniform(1, 2)
                found.append(point | {name: moved.tolist()})
    return found


def compare(model: Model, executable: Path, data: Path | cmdstan.Point, points: list[cmdstan.Point]) -> Outcome:
    pairs = [(log_density(model, point), cmdstan.log_density(executable, data, point)) for point in points]
    finite = [(ours, theirs) for ours, theirs in pairs if theirs is not None]
    if any((ours == -math.inf) != (theirs is None) for ours, theirs in pairs):
        return "DIFFERS", f"in what is rejected: {pairs}"
    base = min(finite, key=lambda pair: abs(pair[1]), default=(0, 0))
    errors = [abs(ours - base[0] - (theirs - base[1])) / max(1, abs(ours), abs(theirs)) for ours, theirs in finite]
    details = f"{len(finite)} values, {len(pairs) - len(finite)} rejections, error {max(errors, default=0):.0e}"
    return "untested" if not pairs else "agrees" if all(error < 1e-6 for error in errors) else "DIFFERS", details


def obstacle(model: Model) -> Outcome | None:
    parts = below(factor.log for factor in model.factors)
    return next((("unsupported", part.args[0]) for part in parts if part.op == "opaque"), None)


def compare_program(home: Path, build: Path, program: Path, data: Path) -> Outcome:
    posterior = read_stan(program, data)
    if unsupported := obstacle(posterior.model):
        return unsupported
    executable = cmdstan.compiled(home, program, build)
    if data.suffix == ".zip":
        with zipfile.ZipFile(data) as archive:
            (data := build / "data.json").write_bytes(archive.read(archive.namelist()[0]))
    return compare(posterior.model, executable, data, drawn_points(posterior, executable, data))


def statements_of_laws() -> Iterator[str]:
    """Each univariate distribution in each way of using it, with arguments that nothing constrains."""
    for name, entry in DISTRIBUTIONS.items():
        if name in REFERENCE and builtin(f"{name}_log", [INT] * len(entry.domains), Use()):
            variate, *rest = (("k", "n", "n", "n") if d in ("count", "binary") else "xabc" for d in entry.domains)
            names = [choices[i] for i, choices in enumerate((variate, *rest))]
            arguments, law = ", ".join(names[1:]), f"{name}_lp{'m' if entry.discrete else 'd'}f"
            yield f"{names[0]} ~ {name}({arguments});"
            yield f"target += log_mix(0.5, {law}({names[0]} | {arguments}), b);"
            if builtin(f"{name}_lcdf", [INT] * len(entry.domains), Use()) and name != "loglogistic":
                yield from (f"target += {name}_{tail}({names[0]} | {arguments});" for tail in ("lcdf", "lccdf"))


def compare_laws(home: Path, build: Path) -> Iterator[tuple[str, Outcome]]:
    statements, rng = list(statements_of_laws()), random.Random(0)
    template = "data { int part, k, n; }\nparameters { real x, a, b, c; }\nmodel {\n%s\n}\n"
    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder, "laws.stan")
        program.write_text(template % "\n".join(f"if (part == {i}) {line}" for i, line in enumerate(statements)))
        executable = cmdstan.compiled(home, program, build)
    for part, line in enumerate(statements):
        counts = (-1, 0, 1, 3) if re.search(r"\bk\b", line) else (0,)
        for k in counts:
            points = [{name: rng.uniform(-0.4, 1.5) for name in "xabc"} for _ in range(8 if counts[1:] else 24)]
            model = read_stan(template % line, data := {"part": part, "k": k, "n": 2}).model
            yield (
                line.replace("k |", f"{k} |").replace("k ~", f"{k} ~"),
                obstacle(model) or compare(model, executable, data, points),
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("cmdstan", type=Path)
    parser.add_argument("files", nargs="*", type=Path, help="programs, each followed by its data")
    parser.add_argument("--posteriordb", type=Path)
    parser.add_argument("--count", type=int, default=60, help="how many programs to take from posteriordb")
    parser.add_argument("--laws", action="store_true", help="compare the functions of each univariate distribution")
    parser.add_argument("--build", type=Path, help="a folder in which to keep the compiled programs")
    arguments = parser.parse_args()
    pairs = list(zip(arguments.files[::2], arguments.files[1::2], strict=True))
    pairs += varied_programs(arguments.posteriordb, arguments.count) if arguments.posteriordb else []
    marks = Counter[str]()
    with tempfile.TemporaryDirectory() as scratch:
        tools = arguments.cmdstan, arguments.build or Path(scratch)
        programs = ((program.stem, compare_program(*tools, program, data)) for program, data in pairs)
        for name, (mark, details) in chain(programs, compare_laws(*tools) if arguments.laws else ()):
            marks[mark] += 1
            print(f"{mark:12}{name}: {details}", flush=True)
    print(f"{marks.total()} comparisons:", dict(marks))
    raise SystemExit("DIFFERS" in marks)


if __name__ == "__main__":
    main()
