"""Runs the examples of the README and the manual. The blocks of a page run in order, in a folder of their own.

- `sh`, `console` or no language: each command that starts with `propriety`. Output that is shown must match, up to
  spacing, and `...` stands for any text.
- `python`: the blocks from the first that imports `propriety`, as one script.
- `toml`: a problem, which must be decided, and verified if it has a claim.
- A block whose paragraph begins with a file's name, in backticks, is saved as that file.
"""

import doctest
import os
import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path
from typing import NamedTuple

import pytest

from propriety import derive, library, verify
from propriety.kernel.functions import FUNCTIONS

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[2]
FIXTURES = ROOT / "tests" / "fixtures"
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# The manual's names for the reader's own files.
STAND_INS = {
    "problem.toml": library()["infinite-mass/power-prior"],
    "model.stan": FIXTURES / "regression.stan",
    "data.json": FIXTURES / "regression.data.json",
    "models/model.stan": FIXTURES / "regression.stan",
    "models/model.data.json": FIXTURES / "regression.data.json",
    "old.json": FIXTURES / "proofs" / "hierarchy.json",
}
# An example that mentions one of these needs something that its page does not give.
NOT_SELF_CONTAINED = ("cmdstanpy", "flat.stan")


class Block(NamedTuple):
    language: str
    text: str
    file: str | None


def blocks_of(page):
    text = page.read_text(encoding="utf-8")
    for found in re.finditer(r"^```(\w*)\n(.*?)^```", text, re.DOTALL | re.MULTILINE):
        named = re.match(r"`([\w.-]+\.(?:stan|json|toml))`", text[: found.start()].strip().rpartition("\n\n")[2])
        if not any(word in found[2] for word in NOT_SELF_CONTAINED):
            yield Block(found[1], found[2], named and named[1])


def commands_of(page):
    """Each command, with the output that is shown for it."""
    for block in blocks_of(page):
        text = block.text.replace("\\\n", " ")
        if block.language == "console":
            yield from re.findall(r"^\$ (propriety .*)\n((?:(?!\$ ).*\n)*)", text, re.MULTILINE)
        elif block.language in ("sh", "bash", ""):
            yield from ((command, "") for command in re.findall(r"^propriety .*", text, re.MULTILINE))


def script_of(page):
    texts = [block.text for block in blocks_of(page) if block.language == "python"]
    imports = [k for k, text in enumerate(texts) if re.search(r"^(from|import) propriety", text, re.MULTILINE)]
    return "\n".join(texts[imports[0] :]) if imports else ""


def problems_of(page):
    tables = (tomllib.loads(block.text) for block in blocks_of(page) if block.language == "toml")
    return [table for table in tables if table.keys() & {"over", "shells", "stan"}]


def pages_with(examples):
    return pytest.mark.parametrize("page", [page for page in PAGES if any(examples(page))], ids=lambda page: page.name)


@pytest.fixture
def folder(page, tmp_path, monkeypatch):
    (tmp_path / "models").mkdir()
    for name, source in STAND_INS.items():
        shutil.copy(source, tmp_path / name)
    for shipped in ("theorems", "docs/examples"):
        shutil.copytree(ROOT / shipped, tmp_path / shipped)
    for block in blocks_of(page):
        if block.file:
            (tmp_path / block.file).write_text(block.text, encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)


def run(*words):
    return subprocess.run(words, capture_output=True, encoding="utf-8", check=False)


@pages_with(commands_of)
def test_commands(page, folder):
    for command, shown in commands_of(page):
        done = run("sh", "-c", command)
        may_fail = "refuted" in shown or re.search(r" guard |--require-proper", command)
        assert done.returncode in ((0, 1) if may_fail else (0, 3) if "undecided" in shown else (0,)), (
            command + done.stderr
        )
        assert "Traceback" not in done.stderr, command
        if shown.strip():
            flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
            assert doctest.OutputChecker().check_output(shown, done.stdout, flags), f"{command}\n{done.stdout}"


@pages_with(script_of)
def test_python(page, folder):
    done = run(sys.executable, "-c", script_of(page))
    assert done.returncode == 0, done.stderr


@pages_with(problems_of)
def test_problem_files(page, folder):
    for problem in problems_of(page):
        assert verify(problem).claim == "verified" if "claim" in problem else derive(problem).decided, problem


def test_the_readme_shows_the_proof_that_is_printed():
    (shown,) = (block.text for block in blocks_of(ROOT / "README.md") if block.language == "text")
    assert derive(ROOT / "docs" / "examples" / "hierarchy.toml").proof.text().strip() == shown.strip()


def test_every_function_is_listed():
    listed = re.findall(r"\w+", (ROOT / "docs" / "formulas.md").read_text(encoding="utf-8"))
    assert not FUNCTIONS.keys() - {*listed}


def test_examples_are_found():
    page = ROOT / "docs" / "verifying.md"
    assert [shown.partition(":")[0] for _, shown in commands_of(page)][:1] == ["refuted"]
    assert "counterexample" in script_of(page)
    assert problems_of(ROOT / "docs" / "problem-files.md")
