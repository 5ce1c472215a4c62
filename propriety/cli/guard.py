"""`propriety guard`, which the pre-commit hook runs."""

from collections.abc import Collection, Sequence
from functools import partial
from pathlib import Path

import click

from propriety.api.search.solving import preload
from propriety.cli.derive import derive_one
from propriety.cli.options import time_options
from propriety.cli.reports import ANSWERED, FAILED, NOT_DECIDED, Report, not_decided
from propriety.cli.running import Settings, run

DATA_SUFFIXES = (".data.json", ".data.R", ".json")


def _data_of(program: Path) -> Path | None:
    return next((path for suffix in DATA_SUFFIXES if (path := program.with_suffix(suffix)).is_file()), None)


def _problems(files: Sequence[str]) -> list[str]:
    """A data file stands for the program of its name, and is passed over if there is none."""
    found = []
    for name in files:
        suffix = next((suffix for suffix in DATA_SUFFIXES if name.endswith(suffix)), None)
        if suffix is None:
            found.append(name)
        elif (program := Path(name.removesuffix(suffix) + ".stan")).is_file():
            found.append(str(program))
    return list({Path(name): name for name in found}.values())


def _lenient(allow_undecided: bool, report: Report) -> Report:
    if allow_undecided and report.status == NOT_DECIDED:
        report.status = ANSWERED
    return report


def _stopped(allow_undecided: bool, reason: str) -> Report:
    return _lenient(allow_undecided, not_decided(reason))


def _guard_one(allow_undecided: bool, name: str, forms: Collection[str], detail: bool) -> Report:
    data = _data_of(Path(name)) if name.lower().endswith(".stan") else None
    report = derive_one({"data": str(data)} if data else {}, True, name, forms, detail)
    if report.status == FAILED:
        report.headline += f" (see: propriety derive {name}{f' --data {data}' if data else ''} --repair)"
    return _lenient(allow_undecided, report)


@click.command()
@click.argument("files", nargs=-1, required=True, metavar="FILE...")
@click.option("--allow-undecided", is_flag=True, help="Fail only on a proof of impropriety, or on bad input.")
@click.option("--format", "form", type=click.Choice(["text", "json"]), default="text", help="What is printed.")
@time_options
def guard(files: tuple[str, ...], allow_undecided: bool, form: str, timeout: float, jobs: int | None) -> None:
    """Fail unless each Stan program or problem file is proved proper.

    The data of model.stan is model.data.json, model.data.R or model.json, whichever is found first. Naming a data file
    checks its program.
    """
    if inputs := _problems(files):
        settings = Settings(form, timeout, jobs, proof=False)
        stopped = partial(_stopped, allow_undecided)
        run(partial(_guard_one, allow_undecided), inputs, settings, partial(preload, inputs), stopped)
