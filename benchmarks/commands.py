"""Whole commands, replay and scaling, against the time of `import sympy`: `python -m benchmarks.commands`."""

import json
import os
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path
from statistics import geometric_mean, median
from time import perf_counter

from benchmarks.clock import forked, least_time
from benchmarks.peers import WARM_UP
from propriety import check, derive

ROOT = Path(__file__).parent.parent
FIXTURES = ROOT / "tests/fixtures"
CASE_FILES = [ROOT / f"tests/strategies/{family}/cases.toml" for family in ("univariate", "multivariate")]
PROPRIETY = [sys.executable, "-m", "propriety"]
# A child's peak memory counts its parent's at the time of the fork, so a small process starts each command.
LAUNCH = "import os, sys; print(os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)[2].ru_maxrss)"


def wall_time(command: list, repeats: int = 5) -> float:
    def once() -> float:
        start = perf_counter()
        subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
        return perf_counter() - start

    return min(once() for _ in range(repeats))


def megabytes(command: list) -> float:
    output = subprocess.run([sys.executable, "-c", LAUNCH, *command], capture_output=True, check=True).stdout
    return int(output.split()[-1]) / 1024


def small_commands(baseline: float) -> None:
    hierarchy = FIXTURES / "hierarchy.toml"
    for label, arguments in {
        "derive": ["derive", hierarchy],
        "derive, JSON": ["derive", hierarchy, "--format", "json"],
        "derive, LaTeX": ["derive", hierarchy, "--format", "latex"],
        "derive, Markdown": ["derive", hierarchy, "--format", "markdown"],
        "derive --moments": ["derive", hierarchy, "--moments"],
        "derive --repair": ["derive", "exp(-x)/x", "--over", "x > 0", "--repair"],
        "derive, two variables": ["derive", FIXTURES / "two-variables.toml"],
        "derive, Stan": ["derive", FIXTURES / "regression.toml"],
        "verify": ["verify", hierarchy],
        "check": ["check", FIXTURES / "proofs/hierarchy.json"],
        "limit": ["limit", "exp(-(theta-n)^2/(2*n))", "--over", "theta", "--as", "n -> oo"],
        "countable model": ["derive", min((ROOT / "theorems/countable").glob("*.toml"))],
    }.items():
        seconds = wall_time(command := [*PROPRIETY, *arguments])
        print(
            f"{label:24} {seconds:.2f} s  {seconds / baseline:.2f} of the import  {megabytes(command):.0f} MB",
            flush=True,
        )


def cases(path: Path) -> list[dict]:
    found = tomllib.loads(path.read_text(encoding="utf-8"))["case"]
    return [{key: value for key, value in case.items() if key not in ("id", "why", "family")} for case in found]


def each_case(baseline: float) -> None:
    for density, over in (*WARM_UP, ("(y^2 + z^2 - y*z)^c*exp(-y - z*d^2)", ["y > 0", "z > 0"])):
        check(derive(density, over).proof.json())
    for path in CASE_FILES:
        derived = [least_time(lambda case=case: derive(case).summary()["verdict"])[0] for case in cases(path)]
        proofs = [forked(lambda case=case: derive(case).proof.json())[1] for case in cases(path)]
        checked = [least_time(lambda proof=proof: check(proof) is not None)[0] for proof in proofs]
        ratios = [replay / search for replay, search in zip(checked, derived, strict=True)]
        print(
            f"{path.parent.name}, {len(derived)} cases: median {median(derived) * 1000:.0f} ms,"
            f" slowest {max(derived):.2f} s"
            f" ({max(derived) / baseline:.1f} of import sympy);"
            f" check takes {geometric_mean(ratios):.2f} of derive, at most {max(ratios):.2f}",
            flush=True,
        )


def factors() -> None:
    times = []
    for count in (20, 200):
        density = "x^a*" + "*".join(f"(1 + (x - {k})^2)^(-b)" for k in range(count))
        times.append(forked(lambda density=density: derive(density, "x > 0").summary())[0])
    print(f"20 and 200 factors: {times[0]:.3f} s and {times[1]:.3f} s, {times[1] / times[0]:.1f} times")


def folder() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        for number, case in enumerate(case for path in CASE_FILES for case in cases(path)):
            lines = (f"{key} = {json.dumps(value)}\n" for key, value in case.items())
            Path(scratch, f"{number:03}.toml").write_text("".join(lines), encoding="utf-8")
        one, two = (wall_time([*PROPRIETY, "derive", scratch, "--format", "json", "-j", jobs], 1) for jobs in "12")
        print(f"{len(os.listdir(scratch))} files: {one:.1f} s on one core, {two:.1f} s on two, ratio {one / two:.2f}")


def main() -> None:
    baseline = wall_time([sys.executable, "-c", "import sympy"])
    print(f"import sympy: {baseline:.2f} s")
    small_commands(baseline)
    each_case(baseline)
    factors()
    folder()


if __name__ == "__main__":
    main()
