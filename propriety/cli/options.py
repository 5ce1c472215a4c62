"""Options that several commands share."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

F = TypeVar("F", bound=Callable[..., Any])
DEFAULT_TIMEOUT = 60
_SETTINGS = ("form", "timeout", "jobs")  # a later one may override that of an alias
_NEGATED_FORMULA = re.compile(r"-(?!-)(?!o.*\.\w+$)(?!j\d+$)..")


class FormulaCommand(click.Command):
    """A command whose argument may be a formula, even one that starts with a minus sign."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """Click would keep only the last of two priors, or of two data files."""
        for option in self.params:
            single = isinstance(option, click.Option) and not (option.multiple or option.is_flag)
            if single and option.name not in _SETTINGS and sum(a.partition("=")[0] in option.opts for a in args) > 1:
                ctx.fail(f"{option.opts[-1]} is given twice.")
        return super().parse_args(ctx, [f" {arg}" if _NEGATED_FORMULA.match(arg) else arg for arg in args])


def _positive(_: click.Context, __: click.Parameter, seconds: float) -> float:
    if not seconds > 0:
        raise click.BadParameter("it must be a positive number of seconds")
    return seconds


def _all_of(*options: Callable[[F], F]) -> Callable[[F], F]:
    def decorate(command: F) -> F:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def declaring_options(command: F) -> F:
    """The keys `over`, `where`, `integer`, `given` and `title`."""
    return _all_of(
        click.option("--over", multiple=True, metavar="RANGE", help='A variable, as in "0 < theta < 1". Repeatable.'),
        click.option("--given", multiple=True, metavar="CONDITION", help="An assumption on parameters. Repeatable."),
        click.option("--where", multiple=True, metavar="NAME=FORMULA", help="An abbreviation. Repeatable."),
        click.option("--integer", multiple=True, metavar="NAMES", help="The whole numbers, as in n,x."),
        click.option("--title", metavar="TEXT", help="The title of the typeset proposition."),
    )(command)


def posterior_options(command: F) -> F:
    return _all_of(
        declaring_options,
        click.option("--prior", metavar="FORMULA", help="The prior, in place of the problem file's."),
        click.option("--likelihood", metavar="FORMULA", help="The likelihood, in place of the problem file's."),
        click.option("--moment", metavar="FORMULA", help="Also require that this has a finite posterior mean."),
        click.option("--data", metavar="FILE", help="A Stan program's data: JSON, zipped JSON or an R dump."),
    )(command)


def output_options(command: F) -> F:
    """The fields of `running.Settings`."""
    forms = click.Choice(["text", "json", "latex", "markdown"], case_sensitive=False)
    return _all_of(
        click.option("--format", "form", type=forms, default="text", help="What is printed."),
        click.option(
            "-o",
            "--output",
            "outputs",
            multiple=True,
            type=Path,
            metavar="FILE",
            help="Write a .tex, .pdf, .md or .txt file, or the .json that `check` replays. Repeatable.",
        ),
        click.option("--proof/--no-proof", default=None, help="Print proofs as text. The default for a single input."),
        click.option("--detail", is_flag=True, help="Unfold every step of the kernel."),
        click.option("--fragment", is_flag=True, help="Write LaTeX without a preamble, for \\input."),
        time_options,
    )(command)


def time_options(command: F) -> F:
    return _all_of(
        click.option(
            "--timeout",
            type=float,
            default=DEFAULT_TIMEOUT,
            show_default=True,
            callback=_positive,
            metavar="SECONDS",
            help="The time for each problem. Running out gives `undecided`.",
        ),
        click.option(
            "-j", "--jobs", type=click.IntRange(1), metavar="N", help="Problems at once. Default: every core."
        ),
    )(command)
