"""Feeds damaged problem files to the readers, which must read each one or refuse it with an `InputError`.

python -m benchmarks.fuzz_formulas --count 50000
"""

import argparse
import random
import tempfile
import traceback
from collections import Counter
from functools import partial
from pathlib import Path

from propriety import InputError, load
from propriety.api.search.workers import Stopped, run_tasks, usable_cores
from propriety.readers.assertions import read_assertions

ROOT = Path(__file__).parent.parent
_SIGNS = r"""( ) [ ] , ^ ** * / - + < <= > == != = | ! .. . { \ " ' # ² ⁻ √ ½ ∞ τ π ٣"""
_OPERANDS = "0 1 9^9 1e400 0.5 3.0 oo -oo e pi x j J w"
_WORDS = "and or not if for in true false Sum( Product( Count( Max( Piecewise( Eq( Not( exp( gamma( [j] [1] (j,1,J)"
PIECES = [
    *_SIGNS.split(),
    *_OPERANDS.split(),
    *(f" {word} " for word in _WORDS.split()),
    " for j in 1..J",
    " in (0,1)",
    "\n",
    "\0",
    " ",
]


def damaged(text: str, rng: random.Random) -> str:
    lines = text.splitlines()
    for _ in range(rng.choice((1, 1, 2, 4))):
        number = rng.randrange(len(lines))
        line, chance = lines[number], rng.random()
        start = rng.randint(min(line.find('"') + 1, len(line)) * (chance > 0.05), len(line))
        other = rng.choice(lines).replace('"', "")
        new = rng.choice(PIECES) if chance < 0.7 else other[rng.randint(0, len(other)) :][: rng.randint(0, 25)]
        lines[number] = line[:start] + new + line[start + rng.choice((0, 0, 1, 2, 5)) :]
        if chance > 0.85:
            key = rng.choice(("density", "over", "where", "given", "integer", "claim", "moment"))
            value = "".join(rng.choices(PIECES, k=rng.randint(1, 7)))
            lines = [*(line for line in lines if not line.startswith(key)), f"{key} = '{value}'"]
    return "\n".join(lines)


def trial(texts: list[str], folder: Path, seed: int) -> str:
    rng = random.Random(seed)
    path = folder / f"{seed}.toml"
    path.write_text(text := damaged(rng.choice(texts), rng), encoding="utf-8")
    try:
        read_assertions(load(path))
    except InputError as error:
        return "refused" if str(error) else "CRASH: no message"
    except Exception:
        return f"CRASH\n{text}\n{traceback.format_exc(-3)}"
    finally:
        path.unlink()
    return "read"


def samples(*folders: Path) -> list[str]:
    texts = (path.read_text(encoding="utf-8") for folder in folders for path in sorted(folder.rglob("*.toml")))
    return ["\n".join(line for line in text.splitlines() if line and not line.startswith("#")) for text in texts]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=50_000)
    parser.add_argument("--jobs", type=int, default=usable_cores())
    arguments = parser.parse_args()
    texts, counts = samples(ROOT / "tests" / "fixtures", ROOT / "theorems"), Counter[str]()
    with tempfile.TemporaryDirectory() as folder:
        tasks = [partial(trial, texts, Path(folder), seed) for seed in range(arguments.count)]
        for seed, outcome in enumerate(run_tasks(tasks, 5, arguments.jobs)):
            word = "HANG" if isinstance(outcome, Stopped) else outcome
            counts[word.split()[0]] += 1
            if word not in ("read", "refused"):
                print(f"seed {seed}: {word}", flush=True)
    print(f"{arguments.count} files:", dict(counts))
    raise SystemExit(bool(counts.keys() - {"read", "refused"}))


if __name__ == "__main__":
    main()
