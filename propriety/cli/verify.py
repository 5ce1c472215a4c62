"""`propriety verify`."""

from collections.abc import Collection, Mapping
from functools import partial
from typing import Any

import click

from propriety.api.answers.verification import Verification
from propriety.api.search.solving import preload
from propriety.api.search.workers import checkpoint
from propriety.api.trusted.loading import gather
from propriety.api.verifying import verify_source
from propriety.cli.inputs import inputs_from
from propriety.cli.options import FormulaCommand, output_options, posterior_options
from propriety.cli.reports import FAILED, Report, not_decided, report_on
from propriety.cli.running import Settings, run

_assertion = partial(click.option, multiple=True, metavar="CONDITION")


def verify_one(keys: Mapping[str, Any], name: str, forms: Collection[str], detail: bool) -> Report:
    verification = verify_source(gather(name, keys)[0])
    if forms:
        checkpoint(_report(verification, (), detail))
    return _report(verification, forms, detail)


def _report(verification: Verification, forms: Collection[str], detail: bool) -> Report:
    report = report_on(verification, forms, detail)
    if verification.claim == "refuted":
        report.status = FAILED
    return report


def stopped(reason: str) -> Report:
    report = not_decided(reason)
    report.fields["claim"] = "undecided"
    return report


@click.command(cls=FormulaCommand)
@click.argument("arguments", nargs=-1, metavar="FORMULA | FILE... | FOLDER")
@_assertion("--claim", help="Assert that the posterior is proper if and only if this holds.")
@_assertion("--sufficient", help="Assert that it is proper if this holds.")
@_assertion("--necessary", help="Assert that it is proper only if this holds.")
@posterior_options
@output_options
def verify(arguments: tuple[str, ...], **given: Any) -> None:
    """Prove or refute the claim of each problem.

    \b
      propriety verify theorems/
      propriety verify "x^a * exp(-x)" --over "x > 0" --claim "a >= -1"
    """
    settings, keys = Settings.split(given)
    inputs = inputs_from(arguments, keys)
    run(partial(verify_one, keys), inputs, settings, partial(preload, inputs), stopped, tally="claim")
