"""Runs a command over its inputs, prints the reports in order, writes the outputs and sets the exit status."""

from __future__ import annotations

import gc
import sys
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, fields
from functools import partial
from pathlib import Path
from typing import Any, NoReturn

from propriety.api.output.files import check_output, write_output
from propriety.api.output.proofs import FORMS, assemble
from propriety.api.search.workers import Stopped, run_tasks, usable_cores
from propriety.cli.console import Console, complain, progress, refusing_bad_input
from propriety.cli.reports import ANSWERED, BAD_INPUT, FAILED, NOT_DECIDED, Report, guarded, not_decided
from propriety.errors import InputError

# An action takes an input, the forms in which its proof is wanted, and whether in detail.
Action = Callable[[str, Collection[str], bool], Report]


@dataclass(frozen=True)
class Settings:
    form: str
    timeout: float
    jobs: int | None
    outputs: tuple[Path, ...] = ()
    proof: bool | None = None
    detail: bool = False
    fragment: bool = False

    @classmethod
    def split(cls, arguments: Mapping[str, Any]) -> tuple[Settings, dict[str, Any]]:
        """The settings, and those of the command's other options that were given."""
        own = [field.name for field in fields(cls)]
        others = {key: value for key, value in arguments.items() if key not in own and value not in (None, (), False)}
        if "title" in others:
            others["title"] = others["title"].strip()  # one that starts with a minus sign has gained a space
        return cls(**{name: arguments[name] for name in own}), others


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
        console = Console(inputs, settings.form, with_proofs=with_proofs, must_finish=bool(settings.outputs))
        reports = []
        values = run_tasks(tasks, settings.timeout, settings.jobs or usable_cores())
        with closing(values), progress(len(inputs)) as advance:
            for name, value in zip(inputs, values, strict=True):
                report = value if isinstance(value, Report) else _stopped(stopped, value)
                reports.append(report)
                with advance():
                    console.show(name, report)
        console.finish(reports, tally, fragment=settings.fragment)
        _write_outputs(reports, settings)
    statuses = {report.status for report in reports}
    sys.exit(next((status for status in (BAD_INPUT, FAILED, NOT_DECIDED) if status in statuses), ANSWERED))


def _stopped(make: Callable[[str], Report], value: Stopped) -> Report:
    report: Report = value.checkpoint or make(value.reason)
    if value.checkpoint:
        report.warnings.append(f"the work after the verdict was not finished: {value.reason}")
    report.fields["seconds"] = round(value.seconds, 6)
    return report


def _write_outputs(reports: list[Report], settings: Settings) -> None:
    for path in settings.outputs:
        check_output(path, FORMS, (other for report in reports for other in report.inputs))
    for path in settings.outputs:
        form = FORMS[path.suffix.lower()]
        if missing := sum(form not in report.sections for report in reports):
            reason = "there is no proof" if len(reports) == 1 else f"{missing} of the inputs gave no proof"
            complain("error", f"{path} was not written, as {reason}")
            reports[0].status = reports[0].status or NOT_DECIDED
            continue
        fragment = settings.fragment and path.suffix.lower() == ".tex"
        write_output(path, assemble(form, [report.sections[form] for report in reports], fragment))
