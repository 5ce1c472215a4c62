"""From a command's arguments to its inputs."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

_OPERATORS = ("+", "-", "*", "/", "^", "<", "<=", ">", ">=")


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


def inputs_from(arguments: Sequence[str], keys: dict[str, Any]) -> list[str]:
    """With no argument, `--likelihood` or `--prior` is the input."""
    if not arguments:
        if "prior" not in keys:
            raise click.UsageError(
                "A --likelihood needs a --prior. The flat one is 1."
                if "likelihood" in keys
                else "Give a formula, a problem file, a folder of them or a Stan program."
            )
        return [keys.pop("likelihood", "1")]
    if "over" not in keys:
        return expand_folders(arguments)
    if len(arguments) > 1 and any(argument in _OPERATORS for argument in arguments):
        raise click.UsageError("The shell has split a formula at its spaces. Put each formula and option in quotes.")
    return list(arguments)
