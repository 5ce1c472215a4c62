"""Feeds damaged Stan programs and data files to the readers, which must read each or refuse it with an `InputError`.

python -m benchmarks.fuzz_programs --count 20000
"""

import argparse
import io
import random
import re
import tempfile
import traceback
import zipfile
from collections import Counter
from functools import partial
from pathlib import Path

from propriety import InputError
from propriety.api.search.workers import Stopped, run_tasks, usable_cores
from propriety.readers.stan import read_stan
from propriety.readers.stan.language.source import Source
from tests.readers.stan.test_against_stan import DATA, PROGRAMS, parts

TIMEOUT = 30
TOUR = PROGRAMS[0].read_text()
_TOKEN = re.compile(r"[A-Za-z_]\w*\(|[A-Za-z_]\w*|[\d.]+\d|\d|[-+*/.^=<>!&|%]+|\S")
_POOL = (
    _TOKEN.findall(TOUR[TOUR.index("model {") :]) + ["0", "-1", "1e300", "negative_infinity()", "not_a_number()"] * 30
)
_PIECES = """( ) [ ] { } , : ; " ' - . e E L # // /* <- = 0 9e9 1e-400 NA NaN Inf null true [] {} c( list( 1:0
    NULL structure( integer(0) .Dim= \\ é ٣ \0""".split()  # noqa: SIM905

SMALL_PROGRAM = """
functions { real own_lpdf(vector y, real m) { if (m < 0) reject("m"); return -dot_self(y - m); } }
data { int<lower=0> N; matrix[N, 3] X; vector<lower=0>[N] y; array[N] int<upper=9> k;
       simplex[2] p; array[0] real none; }
transformed data { real m = 0; for (n in 1:N) m += y[n] / N; }
parameters { vector[3] v; real<lower=m, upper=9> s; vector[N] t; }
transformed parameters { vector<lower=0>[N] rate = exp(t); }
model { y ~ normal(X * v, s) T[0, ]; for (n in 1:N) k[n] ~ poisson(rate[n]); t ~ own(s); 1 ~ categorical(p); }
"""
_DATA_BLOCK = SMALL_PROGRAM[SMALL_PROGRAM.index("data {") : SMALL_PROGRAM.index("transformed data")]
JSON = b"""{"N": 2, "X": [[0.1, 2, 3e0], [-4, 5.50, 1e+06]], "y": [0.5, 1.00000000000000000001], "k": [0, 3],
"p": [0.25, 0.75], "none": [], "more": {"a": [1, [null]]}}"""
DUMP = b"""# made by dump()
"N" <- 2L
X <- structure(c(0.1, -4, 2L, 5.5,
3, 1e+06), .Dim = 2:3, .Dimnames = list(NULL, c("a", "b", "c")));
y <- c(first = 0.5, 1.00000000000000000001)
k <- as.integer(0:1); p = c(.25, .75)
`none` <- numeric(0)
"""


def damaged(content: bytes, rng: random.Random) -> bytes:
    """A few stretches of it are replaced by others of its own, or by pieces of syntax."""
    result = bytearray(content)
    for _ in range(rng.choice((1, 1, 2, 3))):
        at, source = rng.randrange(len(result)), rng.randrange(len(result))
        piece = rng.choice(_PIECES).encode() if rng.random() < 0.5 else result[source : source + rng.randrange(9)]
        result[at : at + rng.choice((len(piece), 0, 1, 3))] = piece
    return bytes(result)


def mutated(text: str, rng: random.Random, kept: int = 0) -> str:
    """A few tokens are replaced by others of their sort, so that the program is often still valid."""

    def sort(token: str) -> tuple[object, ...]:
        return token[-1] == "(", token[-1].isalnum() or len(token) > 9, token in "()[]{},;:~|'" and token

    tokens = _TOKEN.findall(text)
    for _ in range(rng.randint(1, 3)):
        at = rng.randrange(kept, len(tokens))
        alike = [token for token in _POOL + tokens * 20 if sort(token) == sort(tokens[at])]
        tokens[at] = rng.choice(alike if rng.random() < 0.9 else _POOL)
    return " ".join(tokens)


def _tour(rng: random.Random, folder: Path) -> None:
    part = rng.choice(parts(PROGRAMS[0])[2:])
    start = TOUR.index(f"  if (part == {part})")
    end = TOUR.find("\n  if (part", start)
    head, body = TOUR[: TOUR.index("  if (part <= 2)")], TOUR[start : end if end > 0 else TOUR.rindex("}")]
    if not re.search(r"kink|guarded|clipped|ramp|chunk", body):
        head = head[head.index("data {") :]
    data = {name: value for name, value in DATA.items() if rng.random() < 0.95} | {"part": part}
    read_stan(Source("m.stan", head + mutated(body, rng, kept=6) + "}"), data)


def _small_program(rng: random.Random, folder: Path) -> None:
    text = mutated(SMALL_PROGRAM, rng).encode() if rng.random() < 0.7 else damaged(SMALL_PROGRAM.encode(), rng)
    (folder / "m.stan").write_bytes(text)
    (folder / "d.json").write_bytes(JSON)
    read_stan(folder / "m.stan", folder / "d.json" if rng.random() < 0.5 else None)


def _data_file(name: str, content: bytes, rng: random.Random, folder: Path) -> None:
    (folder / name).write_bytes(damaged(content, rng))
    read_stan(_DATA_BLOCK, folder / name).to_json()


def _zipped(content: bytes) -> bytes:
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        archive.writestr(zipfile.ZipInfo("d.json"), content, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


READERS = {
    "tour": _tour,
    "program": _small_program,
    "JSON": partial(_data_file, "d.json", JSON),
    "R dump": partial(_data_file, "d.R", DUMP),
    "zip": partial(_data_file, "d.json.zip", _zipped(JSON)),
}


def trial(kind: str, seed: int) -> str:
    with tempfile.TemporaryDirectory() as folder:
        try:
            READERS[kind](random.Random(seed), Path(folder))
        except InputError as error:
            return "refused" if str(error) else "CRASH: no message"
        except Exception:
            return f"CRASH\n{traceback.format_exc(-3)}"
    return "read"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=20_000)
    parser.add_argument("--jobs", type=int, default=usable_cores())
    arguments = parser.parse_args()
    trials = [(list(READERS)[seed % len(READERS)], seed) for seed in range(arguments.count)]
    counts = {kind: Counter[str]() for kind in READERS}
    outcomes = run_tasks([partial(trial, *pair) for pair in trials], TIMEOUT, arguments.jobs)
    for (kind, seed), outcome in zip(trials, outcomes, strict=True):
        word = "HANG" if isinstance(outcome, Stopped) else outcome
        counts[kind][word.split()[0]] += 1
        if word not in ("read", "refused"):
            print(f"{kind}, seed {seed}: {word}", flush=True)
    for kind, count in counts.items():
        print(f"{kind}:", dict(count))
    raise SystemExit(any(count.keys() - {"read", "refused"} for count in counts.values()))


if __name__ == "__main__":
    main()
