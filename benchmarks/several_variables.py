"""CPU time of a derivation against the number of variables, and against the least number of groups in a hierarchy.

Run as `python -m benchmarks.several_variables`. Each problem is timed once in a process of its own, after the imports.
"""

import subprocess
import sys
import tomllib
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from statistics import median
from typing import Any

from benchmarks.clock import cpu_time

CASES = Path(__file__).parent.parent / "tests/strategies/multivariate/cases.toml"
GROUPS = "Product(exp(-(y[j] - theta[j])^2/(2*s[j]^2) - (theta[j] - mu)^2/(2*tau^2))/tau, (j, 1, J))"
WARM_UP = {"density": "(x^2 + y^2 - x*y)^a*exp(-x - y*b^2)", "over": ["x > 0", "y > 0"]}


def nested_variances(count: int) -> dict[str, Any]:
    totals = [" + ".join(f"v{i}" for i in range(level + 1)) for level in range(count)]
    factors = (f"v{i}^(-a{i}) * ({total})^(-n{i}/2) * exp(-1/({total}))" for i, total in enumerate(totals))
    return {"density": " * ".join(factors), "over": [f"v{i} > 0" for i in range(count)]}


def cycle(count: int) -> dict[str, Any]:
    factors = (f"x{i}^(a - 1) / (1 + x{i} + x{(i + 1) % count}^2)^b" for i in range(count))
    return {"density": " * ".join(factors), "over": [f"x{i} > 0" for i in range(count)]}


def hierarchy(least: int) -> dict[str, Any]:
    over = ["mu", "tau > 0", "theta[j] for j in 1..J"]
    return {"density": f"tau^(-a) * {GROUPS}", "over": over, "integer": ["J"], "given": [f"J >= {least}", "s[j] > 0"]}


def timed(keys: dict[str, Any]) -> tuple[float, str]:
    from propriety import derive

    derive(WARM_UP)
    start = cpu_time()
    verdict = derive(keys).verdict
    return cpu_time() - start, verdict


def seconds_to_import_sympy() -> float:
    script = "from time import process_time as now; start = now(); import sympy; print(now() - start)"
    return median(float(subprocess.check_output([sys.executable, "-c", script])) for _ in range(3))


def main() -> None:
    problems = {
        f"{shape.__name__}, {n} variables": shape(n) for shape in (nested_variances, cycle) for n in range(2, 7)
    }
    problems |= {f"hierarchy, J >= {least}": hierarchy(least) for least in (2, 1000, 10**9)}
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
        for name, (seconds, verdict) in zip(problems, pool.map(timed, problems.values()), strict=True):
            print(f"{name:34}{seconds * 1000:8.0f} ms  {verdict}")
        times = [seconds for seconds, _ in pool.map(timed, tomllib.loads(CASES.read_text())["case"])]
    print(f"{len(times)} test problems: median {median(times) * 1000:.0f} ms, slowest {max(times) * 1000:.0f} ms")
    print(f"import sympy: {seconds_to_import_sympy() * 1000:.0f} ms")


if __name__ == "__main__":
    main()
