"""`propriety derive`."""

from collections.abc import Collection, Mapping
from functools import partial
from time import monotonic
from typing import Any

import click

from propriety.api.answers.answer import Answer
from propriety.api.deriving import ADVICE
from propriety.api.search.solving import IF_AT_HAND, preload, solve, split_options
from propriety.api.search.workers import checkpoint
from propriety.api.trusted.loading import gather
from propriety.cli.inputs import inputs_from
from propriety.cli.options import FormulaCommand, output_options, posterior_options
from propriety.cli.reports import FAILED, Report, report_on
from propriety.cli.running import Settings, run

SEARCHING_SHARE = 0.8  # The rest of the time is for writing out what was found.


def derive_one(
    keys: Mapping[str, Any], require_proper: bool, name: str, forms: Collection[str], detail: bool
) -> Report:
    """The action of `derive`. Besides a problem's keys, `keys` may hold the options of the search, and the
    `seconds` within which to find repairs and moments."""
    deadline = monotonic() + keys.get("seconds", 0)
    options, keys = split_options(keys)
    asked, seconds = [option for option in ADVICE if keys.pop(option, False)], keys.pop("seconds", None)
    if set(forms) - {"saved"}:
        options.setdefault("marginal", IF_AT_HAND)

    def report_with(forms: Collection[str], answer: Answer) -> Report:
        report = report_on(answer, forms, detail)
        if require_proper and report.fields.get("improper", "false") != "false":
            report.status = FAILED
        return report

    answer = solve(gather(name, keys)[0], lambda early: checkpoint(report_with((), early)), **options)
    if not asked:
        return report_with(forms, answer)
    from propriety.api.advice.findings import advise
    from propriety.api.output.findings import write_advice

    advise(answer, asked, seconds and deadline - monotonic())
    report = report_with(forms, answer)
    report.headline = "\n\n".join([report.headline, *write_advice(answer, "text")])
    return report


@click.command(cls=FormulaCommand)
@click.argument("arguments", nargs=-1, metavar="FORMULA | FILE... | FOLDER")
@posterior_options
@click.option("--marginal", is_flag=True, help="Give the marginal in closed form. A printed proof has it anyway.")
@click.option("--gibbs", is_flag=True, help="Decide each variable's full conditional too.")
@click.option("--repair", is_flag=True, help="Find proved repairs, and vague priors that hide an improper limit.")
@click.option("--moments", is_flag=True, help="Give the orders at which each parameter's moments are finite.")
@click.option("--require-proper", is_flag=True, help="Exit with status 1 if the posterior is improper anywhere.")
@output_options
def derive(arguments: tuple[str, ...], require_proper: bool, **given: Any) -> None:
    """Derive the condition for a posterior to be proper, with its proof.

    \b
      propriety derive "theta^(x-1) * (1-theta)^(n-x-1)" --over "0 < theta < 1" --integer n,x --given "0 <= x <= n"
      propriety derive problem.toml --prior "1/sigma" -o proof.pdf
      propriety derive model.stan --data data.json
    """
    settings, keys = Settings.split(given)
    inputs = inputs_from(arguments, keys)
    keys["seconds"] = SEARCHING_SHARE * settings.timeout
    run(partial(derive_one, keys, require_proper), inputs, settings, partial(preload, inputs))
