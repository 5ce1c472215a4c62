import json
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from propriety import render
from propriety.cli import commands
from propriety.strategies import posterior

FIXTURES = Path(__file__).parent.parent / "fixtures"
HIERARCHY = FIXTURES / "hierarchy.toml"
GAMMA = ("x^(a-1)*exp(-x)", "--over", "x > 0")


def run(*arguments):
    return CliRunner().invoke(commands, [str(argument) for argument in arguments], catch_exceptions=False)


def lines(result):
    return [json.loads(line) for line in result.stdout.splitlines()]


def test_a_formula_prints_its_proof():
    result = run(
        "derive",
        "theta^(x-1) * (1-theta)^(n-x-1)",
        "--over",
        "0 < theta < 1",
        "--integer",
        "n,x",
        "--given",
        "0 <= x <= n",
    )
    assert result.exit_code == 0
    assert "if and only if" in result.stdout
    assert "Proof." in result.stdout


def test_a_formula_may_start_with_a_minus_sign():
    assert run("derive", "-log(x)", "--over", "0 < x < 1", "--no-proof").stdout == "proper\n"


def test_no_repeated_option_is_dropped():
    assert run("verify", *GAMMA, "--claim", "a > 5", "--claim", "a > 0").exit_code == 1
    twice = run("derive", *GAMMA, "--prior", "1/x", "--prior=1")
    assert (twice.exit_code, "--prior is given twice" in twice.stderr) == (2, True)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (("derve", HIERARCHY), "`derive`"),
        (("derive", "x^a", "+", "1", "--over", "x > 0"), "in quotes"),
        (("derive", "--likelihood", "exp(-x)", "--over", "x > 0"), "needs a --prior"),
    ],
)
def test_slips_on_the_command_line(arguments, words):
    result = run(*arguments)
    assert (result.exit_code, words in result.stderr) == (2, True)


@pytest.mark.parametrize(("saves", "status"), [(True, 0), (False, 141)])
def test_a_closed_pipe_loses_no_file_and_refutes_no_claim(tmp_path, saves, status):
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-m", "propriety", "derive", *GAMMA, *["-o", tmp_path / "proof.tex"] * saves]
    done = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE, check=False)
    os.close(writer)
    assert (done.returncode, done.stderr, (tmp_path / "proof.tex").exists()) == (status, b"", saves)


def test_each_input_gives_a_line_in_order_and_a_bad_one_stops_nothing():
    inputs = [HIERARCHY, "missing.toml", FIXTURES / "summed.toml", HIERARCHY]
    result = run("derive", *inputs, "--format", "json", "-j", "2")
    first, second, *_ = found = lines(result)
    assert [line["input"] for line in found] == list(map(str, inputs))
    assert first | {"seconds": 0} == {
        "input": str(HIERARCHY),
        "verdict": "conditional",
        "proper": "2 - J < a < 1",
        "improper": "a <= 2 - J or a >= 1",
        "undecided": "false",
        "seconds": 0,
    }
    assert (second["verdict"], result.exit_code) == ("error", 2)
    assert "missing.toml" in second["message"]


@pytest.mark.parametrize(
    ("arguments", "status"),
    [
        (("derive", "1/x", "--over", "x > 0"), 0),
        (("derive", "1/x", "--over", "x > 0", "--require-proper"), 1),
        (("derive", *GAMMA, "--given", "a > 1", "--require-proper"), 0),
        (("derive", "b*exp(-x)", "--over", "x > 0"), 3),
        (("derive", "exp(-x)"), 2),
        (("derive", *GAMMA, "--timeout", "nan"), 2),
        (("derive", "--prior", "1/x", "--likelihood", "x*exp(-x)", "--over", "x > 0", "--require-proper"), 0),
        (("derive", FIXTURES / "regression.stan", "--data", FIXTURES / "regression.data.json"), 0),
        (("verify", *GAMMA, "--claim", "a > 0"), 0),
        (("verify", *GAMMA, "--claim", "a >= 0"), 1),
        (("verify", *GAMMA), 2),
        (("verify", "b*exp(-x)", "--over", "x > 0", "--claim", "b > 0"), 3),
        (("check", HIERARCHY), 2),
    ],
    ids=lambda value: " ".join(Path(str(part)).name for part in value) if isinstance(value, tuple) else value,
)
def test_exit_status(arguments, status):
    assert run(*arguments).exit_code == status


def test_a_folder_gives_one_table(tmp_path):
    (tmp_path / "à part").mkdir()
    for name, claim in (("true.toml", "a > 0"), ("à part/false.toml", "a >= 0")):
        (tmp_path / name).write_text(f'density = "x^(a-1)"\nover = "0 < x < 1"\nclaim = "{claim}"')
    result = run("verify", tmp_path)
    first, second, _, total = result.stdout.splitlines()
    assert ("verified" in first, "refuted: improper at a = 0" in second) == (True, True)
    assert (total, result.exit_code) == ("2 inputs: 1 verified, 1 refuted", 1)


def test_a_timeout_or_a_crash_costs_only_its_own_input(monkeypatch):
    solve = posterior.solve_integral

    def unreliable(context, integral):
        name = integral.variables[0].symbol.name
        return pow(3, 10**9) if name == "tau" else os._exit(9) if name == "k" else solve(context, integral)

    monkeypatch.setattr(posterior, "solve_integral", unreliable)
    inputs = [HIERARCHY, FIXTURES / "summed.toml", FIXTURES / "prior-and-likelihood.toml"]
    result = run("derive", *inputs, "--format", "json", "--timeout", "1.5", "-j", "2")
    slow, crashed, fine = lines(result)
    assert "out of time" in slow["obstacles"][0]
    assert "abruptly" in crashed["obstacles"][0]
    assert (slow["undecided"], fine["verdict"], result.exit_code) == ("true", "conditional", 3)


def test_outputs_and_check(tmp_path):
    outputs = [tmp_path / f"proof.{suffix}" for suffix in ("tex", "md", "json")]
    assert run("derive", *GAMMA, *(f"-o{path}" for path in outputs)).exit_code == 0
    assert sorted(tmp_path.iterdir()) == sorted(outputs)
    assert "\\begin{document}" in outputs[0].read_text()
    accepted = run("check", outputs[2])
    assert (accepted.exit_code, GAMMA[0] in accepted.stdout, "a > 0" in accepted.stdout) == (0, True, True)
    outputs[2].write_text(outputs[2].read_text().replace("a-1", "a-2"))
    assert run("check", outputs[2]).exit_code == 1
    assert run("migrate", outputs[2]).exit_code == 1


@pytest.mark.parametrize(
    ("stored", "status"),
    [
        ('density = "x^(a - 1)*(1 + x)^(-b)*xⁿ¹"\nover = "x > 0"\ngiven = ["0 < a, b < 3", "n1 >= 0"]', 0),
        ('density = \'exp(-x)*x^(a - 1)*(1 + x)^b\'\nover = "x > 0"\nclaim = "0 < a, b < oo"', 0),
        ('density = """\nexp(-π*x)*(π + 1)"""\nover = ["x > 0", "0 < pi < 1"]', 0),
        ('shells = "1"\nsteps = ["+1: 1ⁿ¹"]', 0),
        ('density = "x^a*x\\u207f¹"\nover = "0 < x < 1"', 2),
    ],
)
def test_a_problem_file_is_respelled(tmp_path, stored, status):
    (old := tmp_path / "old.toml").write_text(f"# 0 < a, b < 3\n{stored}\n", encoding="utf-8")
    new, command = tmp_path / "new.toml", "verify" if "claim" in stored else "derive"
    assert run(command, old).exit_code == 2
    assert "is an input" in run("migrate", old, "-o", old).stderr
    assert (run("migrate", old, "-o", new).exit_code, new.exists()) == (status, not status)
    if not status:
        assert new.read_text(encoding="utf-8").startswith("# 0 < a, b < 3\n")
        assert run(command, new).exit_code == 0
        assert run("migrate", new).stdout == new.read_text(encoding="utf-8")


def test_no_output_is_damaged(tmp_path, monkeypatch):
    for name in ("regression.toml", "regression.stan", "regression.data.json"):
        shutil.copy(FIXTURES / name, tmp_path)
    (kept := tmp_path / "kept.tex").write_text("earlier")
    (tmp_path / "link.md").symlink_to("regression.stan")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert "is an input" in run("derive", tmp_path / "regression.toml", "-o", tmp_path / "link.md").stderr
    assert "not a saved proof" in run("derive", *GAMMA, "-o", tmp_path / "regression.data.json").stderr
    assert run("derive", "1/2x", "--over", "x > 0", "-o", kept).exit_code == 2
    assert run("derive", *GAMMA, "-o", tmp_path / "proof.docx").exit_code == 2
    monkeypatch.setattr(render, "article", None)
    broken = run("derive", *GAMMA, "-o", kept)
    assert (broken.exit_code, broken.stdout) == (3, "proper if and only if a > 0\n")
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_titles_and_paths_stay_text_on_a_terminal():
    for arguments in ((*GAMMA, "--title", "\x1b[2Jgone"), ("\x1b[2J.toml",)):
        assert "\x1b" not in CliRunner().invoke(commands, ["derive", *arguments], color=True).output


def test_a_small_command_imports_no_large_library():
    command = [sys.executable, "-X", "importtime", "-m", "propriety", "derive", *GAMMA]
    imported = {
        line.split()[-1] for line in subprocess.run(command, capture_output=True, text=True).stderr.splitlines()
    }
    assert "lark" in imported
    assert not imported & {"sympy", "numpy", "rich", "mpmath"}


@pytest.mark.skipif(sys.platform != "linux", reason="it looks for the workers in a process group")
def test_ctrl_c_leaves_no_process_and_no_file(tmp_path):
    program = (
        "from propriety import cli; from propriety.strategies import posterior;"
        "posterior.solve_integral = lambda *_: (print(flush=True), pow(3, 10**9)); cli.main()"
    )
    command = [sys.executable, "-c", program, "derive", *GAMMA, "-o", "proof.tex"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, cwd=tmp_path, start_new_session=True, **pipes) as process:
        process.stdout.readline()
        os.killpg(process.pid, signal.SIGINT)
        assert process.communicate(timeout=30) == (b"", b"")
    assert process.returncode == 130
    with pytest.raises(ProcessLookupError):
        os.killpg(process.pid, 0)
    assert not list(tmp_path.iterdir())


@pytest.mark.slow
def test_a_folder_makes_one_pdf(tmp_path):
    assert run("verify", FIXTURES, "-o", tmp_path / "appendix.pdf").exit_code == 0
    assert (tmp_path / "appendix.pdf").read_bytes().startswith(b"%PDF")
