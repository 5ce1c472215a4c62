"""Reads a Stan program and its data into a model, by running it once with symbols for its parameters.

Each folder imports only those above it:

    language   from text to the syntax tree
    runtime    values, types, and the state of a run
    library    Stan's own operators, functions and distributions
    compiler   expressions and statements, checked for types and turned into closures
    blocks     data, parameters and their constraints, and the order in which the blocks run
"""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from propriety.errors import InputError
from propriety.model.model import Model
from propriety.readers.data.dataset import Dataset
from propriety.readers.stan.blocks.lowering import Lowering
from propriety.readers.stan.language.parser import parse
from propriety.readers.stan.language.source import Source
from propriety.terms import Condition, Symbol

PathLike = str | os.PathLike[str]


@dataclass(frozen=True, eq=False)
class StanPosterior:
    """`symbols` names the data that was left out, and `given` holds what its declarations say of it."""

    model: Model
    source: Source
    data: Dataset
    symbols: tuple[Symbol, ...]
    given: tuple[Condition, ...]
    notes: tuple[str, ...]

    def to_json(self) -> dict[str, object]:
        """The program with its included files and the data that it uses: all that `from_json` needs."""
        return {"program": self.source.to_json(), "data": self.data.to_json()}

    @staticmethod
    def from_json(saved: object) -> "StanPosterior":
        """Reads the program again. No file is opened."""
        match saved:
            case {"program": program, "data": Mapping() as data}:
                return read_stan(Source.from_json(program), data)
        raise InputError("a saved Stan posterior needs a `program` and its `data`")


def read_stan(
    program: PathLike | Source, data: PathLike | Mapping[Any, object] | Dataset | None = None
) -> StanPosterior:
    """`program` is a path, or the text itself: a string with a `{` and a `;` or a line break in it."""
    if isinstance(program, str) and "{" in program and (";" in program or "\n" in program):
        program = Source("model.stan", program, folder=Path())
    source = program if isinstance(program, Source) else Source.from_file(Path(program))
    tree = parse(source)
    dataset = Dataset.of(data)
    lowering = Lowering(tree, dataset)
    model = lowering.model()
    inputs = lowering.inputs
    given = tuple(dict.fromkeys(lowering.run.given))
    return StanPosterior(model, source, dataset, tuple(inputs.symbols), given, tuple(inputs.slips()))
