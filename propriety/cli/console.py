"""What the commands print."""

import json
import os
import sys
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from typing import Any

from propriety.api.output.proofs import assemble
from propriety.cli.reports import BAD_INPUT, Report
from propriety.errors import InputError, printable

BROKEN_PIPE = 141  # the shell's usual status


def complain(level: str, message: str) -> None:
    print(printable(f"{level}: {message}"), file=sys.stderr, flush=True)


@contextmanager
def refusing_bad_input() -> Iterator[None]:
    try:
        yield
    except InputError as error:
        complain("error", str(error))
        sys.exit(BAD_INPUT)


class Console:
    """Prints each input's report as it arrives. `must_finish` says that the work matters even if nobody reads this."""

    def __init__(self, inputs: Sequence[str], form: str, *, with_proofs: bool, must_finish: bool) -> None:
        self._form, self._with_proofs, self._must_finish = form, with_proofs, must_finish
        self._several, self._width = len(inputs) > 1, min(max(map(len, inputs)), 70)

    def _say(self, text: str) -> None:
        try:
            print(printable(text), flush=True)
        except BrokenPipeError:  # as with `| head`. Click would exit with 1, which means that a claim is refuted
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            if not self._must_finish:
                sys.exit(BROKEN_PIPE)

    def show(self, name: str, report: Report) -> None:
        if self._form == "json":
            extra = {"warnings": report.warnings} if report.warnings else {}
            self._say(json.dumps({"input": name.strip(), **report.fields, **extra}))
            return
        for warning in report.warnings:
            complain("warning", warning)
        if is_bad := report.status == BAD_INPUT:
            complain("error", report.fields["message"])
        label = " ".join(name.split())
        text = (report.sections.get("text", report.headline) if self._with_proofs else report.headline).rstrip("\n")
        if self._form != "text":
            if not is_bad and self._form not in report.sections:
                complain(label, report.headline)
        elif self._several and self._with_proofs:
            self._say(f"{label}\n{'=' * min(len(label), 100)}\n{text}\n")
        elif self._several:
            self._say(f"{label:{self._width}}  {text}")
        elif not is_bad:
            self._say(text)

    def finish(self, reports: Sequence[Report], tally: str, *, fragment: bool) -> None:
        """The one document of all the proofs, or the last line of a table, which counts the field `tally`."""
        if self._form in ("latex", "markdown"):
            if sections := [report.sections[self._form] for report in reports if self._form in report.sections]:
                self._say(assemble(self._form, sections, fragment).rstrip("\n"))
        elif self._form == "text" and self._several:
            counts = Counter(report.fields.get(tally, report.fields["verdict"]) for report in reports)
            self._say(f"\n{len(reports)} inputs: " + ", ".join(f"{n} {word}" for word, n in counts.most_common()))


@contextmanager
def progress(total: int) -> Iterator[Callable[[], Any]]:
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
