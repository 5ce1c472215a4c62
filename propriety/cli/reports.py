"""What a worker sends back about one input."""

from __future__ import annotations

from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from pathlib import Path
from time import perf_counter
from typing import Any, Protocol

from propriety.api.output.proofs import Proof, inputs_of
from propriety.errors import InputError, describe_failure
from propriety.readers.problem import Problem

ANSWERED, FAILED, BAD_INPUT, NOT_DECIDED = 0, 1, 2, 3
UNDECIDED = {"verdict": "undecided", "proper": "false", "improper": "false", "undecided": "true"}


class Outcome(Protocol):
    """An answer, or a verification."""

    @property
    def problem(self) -> Problem: ...
    @property
    def proof(self) -> Proof: ...
    @property
    def decided(self) -> bool: ...
    @property
    def failure(self) -> str: ...
    def summary(self) -> dict[str, Any]: ...
    def headline(self) -> str: ...


@dataclass
class Report:
    """`fields` is the line of JSON. `sections` has the proof in each form that was asked for and could be made."""

    fields: dict[str, Any]
    headline: str
    status: int
    sections: dict[str, str] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    inputs: list[Path] = field(default_factory=list)


def bad_input(error: InputError) -> Report:
    return Report({"verdict": "error", "message": str(error)}, f"error: {error.message}", BAD_INPUT)


def not_decided(reason: str) -> Report:
    return Report({**UNDECIDED, "obstacles": [reason]}, f"undecided ({reason})", NOT_DECIDED)


def report_on(outcome: Outcome, forms: Collection[str], detail: bool) -> Report:
    report = Report(outcome.summary(), outcome.headline(), ANSWERED if outcome.decided else NOT_DECIDED)
    report.inputs, report.warnings = inputs_of(outcome.problem), list(outcome.problem.warnings)
    if outcome.failure and outcome.failure not in report.fields.get("obstacles", ()):
        report.warnings.append(f"part of the work was not finished: {outcome.failure}")
    for form in forms if outcome.proof.exists else ():
        try:
            report.sections[form] = outcome.proof.section(form, detail)
        except Exception as error:
            report.warnings.append(f"the proof could not be written out: {describe_failure(error)}")
    return report


def guarded(task: Callable[[], Report]) -> Report:
    """The task's report, with its time. No exception escapes."""
    start = perf_counter()
    try:
        report = task()
    except InputError as error:
        report = bad_input(error)
    except Exception as error:
        report = not_decided(describe_failure(error))
    report.fields["seconds"] = round(perf_counter() - start, 6)
    return report
