"""`propriety plot`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from propriety.api.output.files import check_output, write_atomically
from propriety.api.output.proofs import inputs_of
from propriety.api.search.solving import solve_within
from propriety.api.trusted.loading import gather
from propriety.cli.console import refusing_bad_input
from propriety.cli.options import DEFAULT_TIMEOUT, FormulaCommand, posterior_options
from propriety.errors import InputError

SUFFIXES = (".png", ".svg", ".pdf")


def _named(entries: Sequence[str], separator: str) -> dict[str, list[str] | None]:
    """Each entry is a name, perhaps with `=` and a list."""
    found: dict[str, list[str] | None] = {}
    for entry in entries:
        name, sign, listed = (part.strip() for part in entry.partition("="))
        if name in found:
            raise InputError(f"`{name}` is given twice")
        found[name] = listed.split(separator) if sign else None
    return found


@click.command(cls=FormulaCommand)
@click.argument("kind", type=click.Choice(["region", "density", "mass"]))
@click.argument("problem", metavar="FORMULA | FILE")
@click.option("-o", "--output", type=Path, required=True, metavar="FILE", help="The .png, .svg or .pdf to write.")
@click.option("--at", multiple=True, metavar="NAME=VALUE", help="A value, as in a=1/2 or y=28,8,-3. Repeatable.")
@click.option("--axis", multiple=True, metavar="NAME[=LOW..HIGH]", help="An axis of a region. At most two.")
@click.option("--decades", type=float, metavar="N", help="How far a density or a mass runs, in powers of ten.")
@posterior_options
@click.option(
    "--timeout",
    type=click.FloatRange(0, min_open=True),
    default=DEFAULT_TIMEOUT,
    metavar="SECONDS",
    help="The time for the proof.",
)
def plot(
    kind: str,
    problem: str,
    output: Path,
    at: tuple[str, ...],
    axis: tuple[str, ...],
    decades: float | None,
    timeout: float,
    **keys: Any,
) -> None:
    """Illustrate a result: its region of propriety, its density with the asymptotes, or its truncated mass.

    \b
      propriety plot region problem.toml --axis a=-6..2 --axis J -o region.png
      propriety plot density "x^(a-1) * exp(-x)" --over "x > 0" --at a=1/2 -o density.svg
      propriety plot mass "x^(a-1) * exp(-x)" --over "x > 0" --at a=0 -o mass.pdf
    """
    if (decades is not None) if kind == "region" else axis:
        raise click.UsageError(f"{'--decades' if kind == 'region' else '--axis'} does not apply to a {kind}.")
    with refusing_bad_input():
        from propriety import plots

        check_output(output, SUFFIXES, [Path(problem)])
        options: dict[str, Any] = {"axes": _named(axis, "..")} if kind == "region" else {}
        options |= {"at": _named(at, ",")} | ({} if decades is None else {"decades": decades})
        result = solve_within(gather(problem, {key: value for key, value in keys.items() if value})[0], timeout)
        check_output(output, SUFFIXES, inputs_of(result.problem))
        figure = getattr(plots, f"plot_{kind}")(result, **options)
        write_atomically(output, figure.to_bytes(output.suffix[1:].lower(), dpi=150))
