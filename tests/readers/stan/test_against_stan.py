"""The density that the reader builds, against Stan's own.

tour_log_densities.json holds what CmdStan gives for each part of tour.stan at each point. With CMDSTAN set to a
CmdStan folder, the slow test compiles the program and checks the record; run this file to write the record again.
"""

import json
import math
import os
import re
import tempfile
from pathlib import Path

import numpy as np
import pytest

from propriety.readers.stan import read_stan
from tests.readers.stan import cmdstan
from tests.readers.stan.evaluation import log_density

PROGRAM = Path(__file__).with_name("tour.stan")
RECORD = Path(__file__).with_name("tour_log_densities.json")
PARTS = range(1, max(map(int, re.findall(r"part == (\d+)", PROGRAM.read_text()))) + 1)
DATA = {
    "X": [[1, 0.5, -1.25], [1, 0, 0.3], [1, -2, 0], [0, 1.5, 0.75]],
    "y": [0.4, -1.2, 2.5, 0.9],
    "k": [0, 3, 1, 2],
    "c": [1, 3, 2, 2],
    "z": [1, 0, 0, 1],
}


def wave(count, phase):
    return np.sin(phase * 7.3 + 2.1 * np.arange(1, count + 1) ** 2)


def point(phase, a, b, s, p):
    square, lower = wave(9, phase).reshape(3, 3), np.tril(np.abs(wave(9, phase + 1).reshape(3, 3)) + 0.1)
    weights, zero = np.exp(wave(3, phase + 2)), wave(3, phase + 3)
    values = {
        "a": a, "b": b, "s": s, "p": p, "between": a + s * p, "v": wave(3, phase + 4), "r": wave(3, phase + 5),
        "M": wave(6, phase + 6).reshape(2, 3), "A": wave(6, phase + 7).reshape(2, 3), "w": weights / weights.sum(),
        "cut": np.sort(wave(2, phase + 8)), "zero": zero - zero.mean(), "S": square @ square.T + np.eye(3) / 2,
        "L": lower / np.linalg.norm(lower, axis=1, keepdims=True),
    }  # fmt: skip
    return {name: np.asarray(value).tolist() for name, value in values.items()}


POINTS = [
    point(1, 0.3, 0.8, 1.1, 0.4),
    point(2, 1.4, -0.7, 0.6, 0.7),
    point(3, -0.9, 0.2, 2.3, 0.15),
    point(4, -0.2, -1.6, 0.65, 0.55),
    point(5, 0.7, 1.9, 1.7, 0.9),
]


def record(folder):
    executable = cmdstan.compiled(Path(os.environ["CMDSTAN"]), PROGRAM, folder)
    return {str(n): [cmdstan.log_density(executable, DATA | {"part": n}, at) for at in POINTS] for n in PARTS}


@pytest.mark.parametrize("part", PARTS)
def test_density_is_stans_up_to_a_constant(part):
    model = read_stan(PROGRAM, DATA | {"part": part}).model
    theirs = json.loads(RECORD.read_text())[str(part)]
    ours = [log_density(model, at) for at in POINTS]
    assert [value == -math.inf for value in ours] == [value is None for value in theirs]
    gaps = [our - their for our, their in zip(ours, theirs, strict=True) if their is not None]
    assert len(gaps) >= 2
    assert gaps == pytest.approx([gaps[0]] * len(gaps), abs=1e-7)


@pytest.mark.slow
@pytest.mark.skipif("CMDSTAN" not in os.environ, reason="needs CmdStan")
def test_record_is_what_cmdstan_gives(tmp_path):
    for part, values in record(tmp_path).items():
        assert values == pytest.approx(json.loads(RECORD.read_text())[part])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        lines = [f'"{part}": {json.dumps(values)}' for part, values in record(scratch).items()]
    RECORD.write_text("{\n" + ",\n".join(lines) + "\n}\n")
