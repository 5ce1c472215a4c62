"""`propriety limit`."""

from collections.abc import Collection, Mapping
from functools import partial
from importlib import import_module
from typing import Any

import click

from propriety.api.questions import gather_question
from propriety.api.search.solving import preload, solve
from propriety.cli.inputs import inputs_from
from propriety.cli.options import FormulaCommand, declaring_options, output_options
from propriety.cli.reports import NOT_DECIDED, Report, report_on
from propriety.cli.running import Settings, run


def _limit_one(keys: Mapping[str, Any], name: str, forms: Collection[str], detail: bool) -> Report:
    return report_on(solve(gather_question("as", name, dict(keys))[0]), forms, detail)


def _stopped(reason: str) -> Report:
    return Report({"verdict": "undecided", "obstacles": [reason]}, f"undecided ({reason})", NOT_DECIDED)


def _prepare(inputs: list[str]) -> None:
    preload(inputs)
    for module in ("readers.limits", "strategies.limits.priors", "api.answers.quantities"):
        import_module(f"propriety.{module}")


@click.command(cls=FormulaCommand)
@click.argument("arguments", nargs=-1, required=True, metavar="FAMILY | FILE... | FOLDER")
@click.option("--as", "as", metavar="LIMIT", help='What tends to what, as in "n -> oo" or "eps -> 0".')
@click.option("--likelihood", metavar="FORMULA", help="Also find the limit of the posteriors, at fixed data.")
@declaring_options
@output_options
def limit(arguments: tuple[str, ...], **given: Any) -> None:
    """Find the q-vague limit of a family of priors, or prove that there is none.

    \b
      propriety limit "exp(-(theta-n)^2/(2*n))" --over theta --as "n -> oo"
      propriety limit "theta^(eps-1) * exp(-eps*theta)" --over "theta > 0" --as "eps -> 0"
      propriety limit "DiracDelta(theta) + exp(-theta^2/(2*n^2))/n" --over theta --as "n -> oo"
    """
    settings, keys = Settings.split(given)
    inputs = inputs_from(arguments, keys)
    run(partial(_limit_one, keys), inputs, settings, partial(_prepare, inputs), _stopped)
