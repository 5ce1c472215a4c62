"""CPU time of a PyMC model against its Stan twin, from the model or the program's text to the finished proof.

    python -m benchmarks.pymc_twins [--rows 1000 10000]

PyMC is imported, and the model is built, before the clock starts. Each figure is the least of a few runs. Small models
are the twins of the tests, on six rows; larger ones repeat their data with new noise.
"""

import argparse
import gc
import statistics

import numpy as np

from benchmarks.clock import cpu_time
from propriety import derive
from tests.readers.pymc.twins import DATA, TWINS, Twin, build, stan_data

SCALED = ("flat regression", "hierarchy", "overlap", "counts by group", "free shifts")


def least_time(runs: int, *arguments: object, **keys: object) -> tuple[float, str]:
    times = []
    for _ in range(runs):
        gc.collect()
        start = cpu_time()
        verdict = derive(*arguments, **keys).verdict
        times.append(cpu_time() - start)
    return min(times), verdict


def larger(rows: int) -> dict[str, np.ndarray]:
    random = np.random.default_rng(0)
    data = {name: np.resize(values, rows) for name, values in DATA.items()}
    return data | {name: (data[name] + random.normal(size=rows)).round(3) for name in ("x", "y")}


def compare(name: str, twin: Twin, data: dict, runs: int) -> float:
    stan, expected = least_time(runs, twin.stan, data=stan_data(data))
    pymc, verdict = least_time(runs, build(twin.lines, data))
    if verdict != expected:
        raise SystemExit(f"{name}: Stan is {expected} and PyMC is {verdict}")
    print(f"{name:36}{len(data['y']):8}{verdict:>10}{1000 * stan:10.1f}{1000 * pymc:10.1f}{pymc / stan:8.2f}")
    return pymc / stan


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="*", default=[1000, 10_000])
    sizes = parser.parse_args().rows
    build([])
    gc.freeze()  # or each collection would walk through all of PyMC
    print(f"{'model':36}{'rows':>8}{'verdict':>10}{'Stan ms':>10}{'PyMC ms':>10}{'ratio':>8}")
    ratios = [compare(name, twin, DATA, 5) for name, twin in TWINS.items()]
    ratios += [compare(name, TWINS[name], larger(rows), 2) for rows in sizes for name in SCALED]
    print(f"ratio of PyMC to Stan: median {statistics.median(ratios):.2f}, largest {max(ratios):.2f}")


if __name__ == "__main__":
    main()
