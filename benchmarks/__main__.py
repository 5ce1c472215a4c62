"""Every timing of docs/benchmarks.md: `python -m benchmarks [--rscript PATH]`. The campaigns run on their own."""

import subprocess
import sys

for module, *arguments in (
    ["peers"],
    ["commands"],
    ["several_variables"],
    ["limits"],
    ["linear_models"],
    ["separation", *sys.argv[1:]],
    ["pymc_twins"],
    ["peers", "--cases", "tests/strategies/univariate/cases.toml", "--every", "32"],
):
    print(f"\n== {module}", *arguments, flush=True)
    subprocess.run([sys.executable, "-m", f"benchmarks.{module}", *arguments], check=True)
