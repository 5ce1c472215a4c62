"""Problems that are stated by a Stan program and its data."""

import os
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

from propriety.errors import InputError
from propriety.kernel.context import Context
from propriety.readers.declarations import Declarations, is_contradictory
from propriety.readers.document import Document
from propriety.readers.expectations import symbolic_order, with_moment
from propriety.readers.problem import Problem
from propriety.readers.stan import read_stan
from propriety.readers.stan.language.source import Source
from propriety.readers.stan.observations import are_separate_data


def _path(document: Document, key: str) -> Path:
    value: Any = document.values[key]
    if document.folder is None or not isinstance(value, str | os.PathLike):
        wanted = "held in full, since a saved proof opens no file" if document.folder is None else "a path, in quotes"
        raise InputError(f"`{key}` must be {wanted}", document.place(key))
    path = document.folder / Path(os.fspath(value).replace("\\", "/")).expanduser()
    if not os.path.exists(path):
        hint = "A path in a problem file is relative to that file." * bool(document.content)
        raise InputError(f"cannot find {path}", document.place(key) if document.content else None, hint)
    return path


def read_stan_problem(document: Document) -> Problem:
    for key in ("over", "where"):
        if key in document:
            raise InputError(f"`{key}` does not apply to a Stan program", document.place(key))
    program, data = document.values["stan"], document.values.get("data", {})
    files = {key: _path(document, key) for key, v in (("stan", program), ("data", data)) if not hasattr(v, "items")}
    source = files.get("stan") or Source.from_json(program)
    stan = read_stan(source, files.get("data", data))
    symbols = symbolic_order(document) | {symbol.name: symbol for symbol in stan.symbols}
    declared = Declarations(
        document,
        integers=[name for name, symbol in symbols.items() if symbol.integer],
        variables={parameter.name for parameter in stan.model.parameters},
        parameters=symbols,
    )
    for name, use in declared.scope.uses.items():
        if name not in symbols:
            left_out = ", ".join(symbols) or "none"
            raise use.error(
                f"`{name}` is not data that was left out", f"`given` may speak of such data only: {left_out}."
            )
    for name in declared.scope.integers.intersection(symbols):
        if not symbols[name].integer:
            raise InputError(
                f"the program declares `{name}` as real", document.place("integer"), "Declare it as `int`."
            )
    context = Context(*stan.given, *declared.context.assumptions)
    if declared.given and is_contradictory(context):
        raise InputError("`given` contradicts the bounds that the program declares", document.place("given"))

    def embed() -> Mapping[str, Any]:
        return {"stan": stan.source.to_json(), "data": stan.data.to_json()}

    included = [files["stan"].parent / name.lstrip("/") for name in stan.source.includes if "stan" in files]
    text = "" if stan.source.includes else stan.source.text
    inputs, separate = (*files.values(), *included), partial(are_separate_data, stan)
    return with_moment(Problem(declared, context, stan.model, {}, embed, inputs, stan.notes, separate, text))
