"""Compiles a program with CmdStan, and asks it for points and for its log density."""

import csv
import json
import math
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

Point = dict[str, Any]


def compiled(home: Path, program: Path, folder: Path) -> Path:
    """The executable. It is built again only if the program has changed."""
    copy = Path(folder, program.name).resolve()
    if not copy.exists() or copy.read_text() != program.read_text():
        copy.write_text(program.read_text())
    executable = copy.with_suffix("")
    subprocess.run(
        ["make", "-s", "-C", home, "O=0", "PRECOMPILED_HEADERS=true", executable], check=True, stdout=subprocess.DEVNULL
    )
    return executable


def _first_row(executable: Path, data: Path | Point, arguments: str, point: Point) -> dict[str, str] | None:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "point.json").write_text(json.dumps(point))
        if not isinstance(data, Path):
            Path(folder, "data.json").write_text(json.dumps(data))
            data = Path(folder, "data.json")
        command = [
            executable,
            *arguments.split(),
            "data",
            f"file={data.resolve()}",
            "output",
            "file=out.csv",
            "sig_figs=15",
        ]
        if subprocess.run(command, cwd=folder, capture_output=True).returncode:
            return None
        lines = Path(folder, "out.csv").read_text().splitlines()
    return next(csv.DictReader(line for line in lines if not line.startswith("#")), None)


def log_density(executable: Path, data: Path | Point, point: Point) -> float | None:
    """The target on the constrained scale, or None where Stan rejects the point or gives it no density."""
    row = _first_row(executable, data, "log_prob jacobian=0 constrained_params=point.json", point)
    return float(row["lp__"]) if row and math.isfinite(float(row["lp__"])) else None


def initial_values(executable: Path, data: Path, seed: int, radius: float) -> Point:
    """Every variable that Stan writes, at a random point that it accepts. Empty if it finds none."""
    arguments = f"sample algorithm=fixed_param num_warmup=0 num_samples=1 init={radius} random seed={seed}"
    columns: dict[str, dict[tuple[int, ...], float]] = {}
    for column, text in (_first_row(executable, data, arguments, {}) or {}).items():
        name, *indices = column.split(".")
        columns.setdefault(name, {})[tuple(map(int, indices))] = float(text)
    return {name: np.reshape([at[key] for key in sorted(at)], max(at)).tolist() for name, at in columns.items()}
