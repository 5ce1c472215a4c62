"""The density that the reader builds, against Stan's own.

Beside each program a JSON file holds what CmdStan gives for each of its parts at each point. With CMDSTAN set to a
CmdStan folder, the slow test compiles the programs and checks the records; run this file to write them again.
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

PROGRAMS = [Path(__file__).with_name(name) for name in ("tour.stan", "corners.stan")]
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


def parts(program):
    return range(1, max(map(int, re.findall(r"part == (\d+)", program.read_text()))) + 1)


def record_of(program):
    return program.with_name(f"{program.stem}_log_densities.json")


def record(program, folder):
    executable = cmdstan.compiled(Path(os.environ["CMDSTAN"]), program, folder)
    return {str(n): [cmdstan.log_density(executable, DATA | {"part": n}, at) for at in POINTS] for n in parts(program)}


def write_record(program, folder):
    lines = [f'"{part}": {json.dumps(values)}' for part, values in record(program, folder).items()]
    record_of(program).write_text("{\n" + ",\n".join(lines) + "\n}\n")


@pytest.mark.parametrize(
    ("program", "part"), [pytest.param(p, part, id=f"{p.stem}-{part}") for p in PROGRAMS for part in parts(p)]
)
def test_density_is_stans_up_to_a_constant(program, part):
    model = read_stan(program, DATA | {"part": part}).model
    theirs = json.loads(record_of(program).read_text())[str(part)]
    ours = [log_density(model, at) for at in POINTS]
    assert [value == -math.inf for value in ours] == [value is None for value in theirs]
    gaps = [our - their for our, their in zip(ours, theirs, strict=True) if their is not None]
    assert len(gaps) >= 2
    assert gaps == pytest.approx([gaps[0]] * len(gaps), abs=1e-7)


@pytest.mark.slow
@pytest.mark.skipif("CMDSTAN" not in os.environ, reason="needs CmdStan")
@pytest.mark.parametrize("program", PROGRAMS, ids=lambda program: program.stem)
def test_record_is_what_cmdstan_gives(program, tmp_path):
    for part, values in record(program, tmp_path).items():
        assert values == pytest.approx(json.loads(record_of(program).read_text())[part])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for each in PROGRAMS:
            write_record(each, scratch)
