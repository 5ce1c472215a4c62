"""Runs a command over its inputs, prints the reports in order, writes the outputs and sets the exit status."""

from __future__ import annotations

import gc
import json
import os
import sys
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, nullcontext
from dataclasses import dataclass, fields
from functools import partial
from pathlib import Path
from typing import Any, NoReturn

from propriety.api.output.files import check_output, write_output
from propriety.api.output.proofs import FORMS, assemble
from propriety.api.search.workers import Stopped, run_tasks, usable_cores
from propriety.cli.reports import ANSWERED, BAD_INPUT, FAILED, NOT_DECIDED, Report, guarded, not_decided
from propriety.errors import InputError, printable

# An action takes an input, the forms in which its proof is wanted, and whether in detail.
Action = Callable[[str, Collection[str], bool], Report]


@dataclass(frozen=True)
class Settings:
    form: str
    outputs: tuple[Path, ...]
    proof: bool | None
    detail: bool
    fragment: bool
    timeout: float
    jobs: int | None

    @classmethod
    def split(cls, arguments: Mapping[str, Any]) -> tuple[Settings, dict[str, Any]]:
        """The settings, and those of the command's other options that were given."""
        own = [field.name for field in fields(cls)]
        others = {key: value for key, value in arguments.items() if key not in own and value not in (None, (), False)}
        return cls(**{name: arguments[name] for name in own}), others


def expand_folders(inputs: Sequence[str], suffix: str = ".toml") -> list[str]:
    """A folder stands for the files of one kind below it, in order of their paths."""
    found = []
    for name in inputs:
        if not os.path.isdir(name):
            found.append(name)
            continue
        below = (
            path for path in Path(name).rglob("*") if path.suffix.lower() == suffix and path.name != "pyproject.toml"
        )
        files = sorted(path for path in below if not any(part[0] == "." for part in path.relative_to(name).parts))
        found += map(str, files) if files else [name]
    return found


@contextmanager
def refusing_bad_input() -> Iterator[None]:
    try:
        yield
    except InputError as error:
        _complain("error", str(error))
        sys.exit(BAD_INPUT)


def run(
    action: Action,
    inputs: Sequence[str],
    settings: Settings,
    prepare: Callable[[], object] = lambda: None,
    stopped: Callable[[str], Report] = not_decided,
    tally: str = "verdict",
) -> NoReturn:
    """`prepare` loads what every worker needs. `tally` is the field that the last line of a table counts."""
    with refusing_bad_input():
        for path in settings.outputs:
            check_output(path, FORMS, map(Path, inputs))
            if path.suffix.lower() == ".json" and len(inputs) > 1:
                raise InputError("a saved proof holds one problem", hint="Run the command once for each input.")
        with_proofs = len(inputs) == 1 if settings.proof is None else settings.proof
        shown = None if settings.form == "json" or (settings.form == "text" and not with_proofs) else settings.form
        forms = {FORMS[path.suffix.lower()] for path in settings.outputs} | ({shown} if shown else set())
        prepare()
        gc.freeze()  # or the workers' collectors would copy every page that they share with this process
        tasks = [partial(guarded, partial(action, name, forms, settings.detail)) for name in inputs]
        reports = []
        values = run_tasks(tasks, settings.timeout, settings.jobs or usable_cores())
        with closing(values), _progress(len(inputs)) as advance:
            for name, value in zip(inputs, values, strict=True):
                report = value if isinstance(value, Report) else _stopped(stopped, value)
                reports.append(report)
                with advance():
                    _print(name, report, settings.form, with_proofs, inputs)
        _finish(reports, settings, tally)
    statuses = {report.status for report in reports}
    sys.exit(next((status for status in (BAD_INPUT, FAILED, NOT_DECIDED) if status in statuses), ANSWERED))


def _stopped(make: Callable[[str], Report], value: Stopped) -> Report:
    report: Report = value.checkpoint or make(value.reason)
    if value.checkpoint:
        report.warnings.append(f"the work after the verdict was not finished: {value.reason}")
    report.fields["seconds"] = round(value.seconds, 6)
    return report


def _say(text: str) -> None:
    print(printable(text.rstrip("\n")), flush=True)


def _complain(level: str, message: str) -> None:
    print(printable(f"{level}: {message}"), file=sys.stderr, flush=True)


def _print(name: str, report: Report, form: str, with_proofs: bool, inputs: Sequence[str]) -> None:
    if form == "json":
        extra = {"warnings": report.warnings} if report.warnings else {}
        print(json.dumps({"input": name.strip(), **report.fields, **extra}), flush=True)
        return
    for warning in report.warnings:
        _complain("warning", warning)
    if report.status == BAD_INPUT:
        _complain("error", report.fields["message"])
    label = " ".join(name.split())
    if form != "text":
        if report.status != BAD_INPUT and form not in report.sections:
            _complain(label, report.headline)
    elif len(inputs) == 1:
        if report.status != BAD_INPUT:
            _say(report.sections.get("text", report.headline) if with_proofs else report.headline)
    elif with_proofs:
        _say(f"{label}\n{'=' * min(len(label), 100)}\n{report.sections.get('text', report.headline)}")
        print()
    else:
        _say(f"{label:{min(max(map(len, inputs)), 70)}}  {report.headline}")


def _finish(reports: list[Report], settings: Settings, tally: str) -> None:
    if settings.form in ("latex", "markdown"):
        if sections := [report.sections[settings.form] for report in reports if settings.form in report.sections]:
            _say(assemble(settings.form, sections, settings.fragment))
    elif settings.form == "text" and len(reports) > 1:
        counts = Counter(report.fields.get(tally, report.fields["verdict"]) for report in reports)
        _say(f"\n{len(reports)} inputs: " + ", ".join(f"{count} {word}" for word, count in counts.most_common()))
    for path in settings.outputs:
        check_output(path, FORMS, (other for report in reports for other in report.inputs))
    for path in settings.outputs:
        form = FORMS[path.suffix.lower()]
        if missing := sum(form not in report.sections for report in reports):
            reason = "there is no proof" if len(reports) == 1 else f"{missing} of the inputs gave no proof"
            _complain("error", f"{path} was not written, as {reason}")
            reports[0].status = reports[0].status or NOT_DECIDED
            continue
        fragment = settings.fragment and path.suffix.lower() == ".tex"
        write_output(path, assemble(form, [report.sections[form] for report in reports], fragment))


@contextmanager
def _progress(total: int) -> Iterator[Callable[[], Any]]:
    """A bar for many inputs on a terminal. It gives a context in which to print, which counts one input as done."""
    if total < 4 or not sys.stderr.isatty():
        yield nullcontext
        return
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress

    # No thread refreshes the bar, since workers are forked while it shows.
    columns = (BarColumn(), MofNCompleteColumn())
    bar = Progress(
        *columns,
        console=Console(stderr=True),
        transient=True,
        auto_refresh=False,
        redirect_stdout=False,
        redirect_stderr=False,
    )
    task = bar.add_task("", total=total)

    @contextmanager
    def advance() -> Iterator[None]:
        bar.stop()
        yield
        bar.advance(task)
        bar.start()

    with bar:
        yield advance
