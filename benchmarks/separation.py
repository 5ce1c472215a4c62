"""Time and memory of `propriety derive` on logistic regression with flat priors, reading included.

    python -m benchmarks.separation [--rows 1000 10000 100000] [--columns 50] [--rscript PATH]

Each line is one run of the command in a process of its own: CPU seconds, and the peak of resident memory. With
--rscript, R's detectseparation is timed on the overlapping data of 10,000 rows, without reading it, and so is
`propriety.derive` on the same arrays in memory.
"""

import argparse
import json
import subprocess
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.clock import cpu_time
from benchmarks.linear_models import report, write

PROGRAM = """
data { int N; int K; matrix[N, K] X; array[N] int<lower=0, upper=1> y; }
parameters { real alpha; vector[K] beta; }
model { y ~ bernoulli_logit_glm(X, alpha, beta); }
"""

PEER = """
library(detectseparation)
table <- as.matrix(read.table(commandArgs(TRUE)[1]))
used <- system.time(found <- detect_separation(cbind(1, table[, -1]), table[, 1], family = binomial()))
cat(used[["user.self"]] + used[["sys.self"]], found$outcome)
"""

KINDS = ("overlap", "a rare level separated", "completely separated")
COMPARED_ROWS = 10_000


def logistic(generator, rows, columns, kind):
    design = generator.normal(size=(rows, columns)).round(6)
    predictor = design @ generator.normal(size=columns) / np.sqrt(columns)
    outcomes = predictor + (kind != "completely separated") * generator.logistic(size=rows) > 0
    if kind == "a rare level separated":
        design[:, -1] = 0
        design[generator.choice(np.nonzero(outcomes)[0], 3, replace=False), -1] = 1
    return {"N": rows, "K": columns, "X": design.tolist(), "y": outcomes.astype(int).tolist()}


def compare(rscript, columns, folder):
    import propriety

    data = logistic(np.random.default_rng(0), COMPARED_ROWS, columns, "overlap")
    data |= {name: np.array(data[name]) for name in ("X", "y")}
    np.savetxt(folder / "table.txt", np.column_stack([data["y"], data["X"]]), fmt="%.6f")
    (folder / "peer.R").write_text(PEER)
    answer = subprocess.run([rscript, folder / "peer.R", folder / "table.txt"], capture_output=True, check=True)
    peer, separated = answer.stdout.split()
    propriety.derive(
        PROGRAM, data=logistic(np.random.default_rng(1), 40, 2, "overlap")
    )  # Both have their imports done.
    started = cpu_time()
    verdict = propriety.derive(PROGRAM, data=data).summary()["verdict"]
    seconds = cpu_time() - started
    figures = {"propriety": round(seconds, 3), "verdict": verdict, "detectseparation": float(peer)}
    print(json.dumps(figures | {"separated": separated == b"TRUE", "ratio": round(float(peer) / seconds, 1)}))


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rows", type=int, nargs="*", default=[1_000, 10_000, 100_000])
    parser.add_argument("--columns", type=int, default=50)
    parser.add_argument("--rscript", help="an Rscript that has the package detectseparation")
    options = parser.parse_args()
    print(f"{'data':<34}{'rows':>8}{'CPU s':>9}{'µs a row':>10}{'MB':>7}  verdict")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for kind in KINDS:
            for rows in options.rows:
                write(folder, PROGRAM, logistic, rows, options.columns, kind)
                report(kind, rows, folder)
        if options.rscript:
            compare(options.rscript, options.columns, folder)


if __name__ == "__main__":
    main()
