"""`propriety library`."""

from collections.abc import Collection, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import click

from propriety.api.library import library as entries_under
from propriety.api.library import library_folder
from propriety.api.search.solving import preload
from propriety.cli.console import refusing_bad_input
from propriety.cli.options import output_options
from propriety.cli.reports import Report
from propriety.cli.running import Settings, run
from propriety.cli.verify import stopped, verify_one
from propriety.readers.document import read_document


def _entries(topics: Sequence[str]) -> dict[str, Path]:
    with refusing_bad_input():
        return {name: path for topic in topics or [""] for name, path in entries_under(topic).items()}


def _verify_entry(entries: Mapping[str, Path], name: str, forms: Collection[str], detail: bool) -> Report:
    return verify_one({}, str(entries[name]), forms, detail)


@click.group()
def library() -> None:
    """List, show or verify the propositions that come with the package.

    \b
      propriety library list survival
      propriety library show infinite-mass/haldane > mine.toml
      propriety library verify -o appendix.pdf
    """


@library.command("list")
@click.argument("topics", nargs=-1, metavar="[TOPIC]...")
def list_entries(topics: tuple[str, ...]) -> None:
    """Print the name and the title of each entry."""
    entries = _entries(topics)
    for name, path in entries.items():
        click.echo(f"{name:{max(map(len, entries))}}  {read_document(path).string('title')}")


@library.command()
@click.argument("name")
def show(name: str) -> None:
    """Print an entry's problem file."""
    path, *others = _entries([name]).values()
    if others:
        raise click.UsageError(f"That is a topic. See its entries with: propriety library list {name}")
    click.echo(path.read_text(encoding="utf-8"), nl=False)


@library.command()
def path() -> None:
    """Print the folder of the problem files."""
    click.echo(library_folder())


@library.command()
@click.argument("topics", nargs=-1, metavar="[TOPIC | NAME]...")
@output_options
def verify(topics: tuple[str, ...], **given: Any) -> None:
    """Prove the claim of each entry."""
    entries, (settings, _) = _entries(topics), Settings.split(given)
    prepare = partial(preload, list(map(str, entries.values())))
    run(partial(_verify_entry, entries), list(entries), settings, prepare, stopped, tally="claim")
