"""`propriety limit`, as a user runs it."""

import json
import subprocess
import sys

DRIFTING = ["exp(-(theta-n)^2/(2*n))", "--over", "theta", "--as", "n -> oo"]


def run(*arguments):
    done = subprocess.run([sys.executable, "-m", "propriety", *arguments], capture_output=True, text=True, timeout=60)
    return done.returncode, done.stdout, done.stderr


def test_the_limit_is_printed_saved_and_checked(tmp_path):
    saved = str(tmp_path / "proof.json")
    status, output, _ = run("limit", *DRIFTING, "--format", "json", "-o", saved)
    line = json.loads(output)
    assert (status, line["verdict"], line["limit"]) == (0, "converges", "exp(theta)") and line["seconds"] > 0
    status, output, _ = run("check", saved)
    assert status == 0 and "exp(theta)" in output


def test_each_input_has_a_line_and_bad_input_sets_the_status():
    families = ["exp(n*theta)", "exp(sin(n*theta^2))", "theta/n"]
    status, output, _ = run("limit", *families, *DRIFTING[1:], "--format", "json")
    assert status == 2
    assert [json.loads(line)["verdict"] for line in output.splitlines()] == ["diverges", "undecided", "error"]


def test_the_index_must_be_named():
    status, _, error = run("limit", *DRIFTING[:3])
    assert status == 2 and "--as" in error and "Traceback" not in error
