"""From what a caller has (a path, a formula, SymPy objects, a mapping) to a problem's document."""

from __future__ import annotations

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from propriety.api.trusted.kinds import read_problem
from propriety.errors import InputError, Place
from propriety.readers.document import ADDED_KEYS, Document, read_document
from propriety.readers.problem import DESCRIBING_KEYS, Problem

FILE_SUFFIXES = (".toml", ".stan", ".json")
# Replacing one of these makes another problem, which the file's title and source do not describe.
_DEFINING_KEYS = {"prior", "likelihood", "density", "over", "moment"}
_FILE_KEYS = ("stan", "data", "pymc")


def load(path: str | os.PathLike[str]) -> Problem:
    """Read a problem file, or a Stan program without data."""
    return read_problem(document_at(Path(path)))


def document_at(path: Path) -> Document:
    if path.suffix.lower() == ".stan":
        return Document({"stan": path.name}, str(path), folder=path.parent.absolute())
    if path.suffix.lower() == ".json" and os.path.exists(path):
        hint = "Replay a saved proof with `propriety check`, and give a Stan program's data with `--data`."
        raise InputError("a JSON file is not a problem file", Place(str(path)), hint)
    if os.path.isdir(path):
        raise InputError(
            "this is a folder, and no problem file was found to read", Place(str(path)), "Their names end in .toml."
        )
    if not path.suffix[1:].isalpha() and not os.path.exists(path):
        raise InputError(f"there is no file or folder {path}", hint="A formula needs its variables, in `over`.")
    document = read_document(path)
    if not document.values:
        raise InputError("the file is empty", Place(str(path)), "A problem file needs `density` and `over`, or `stan`.")
    return document


def names_a_file(text: str, keys: Mapping[str, Any]) -> bool:
    """A formula needs `over`, so without that key a string is a path if it can be one."""
    if text.lower().endswith(FILE_SUFFIXES):
        return True
    return not keys.get("over") and (os.path.exists(text) or not any(sign in text for sign in "()^*+"))


def gather(problem: Any, keys: Mapping[str, Any]) -> tuple[Document | Problem, Mapping[str, Any]]:
    """The problem with the keys applied, and the caller's SymPy symbols by name."""
    keys = {key: value for key, value in keys.items() if value is not None}
    if isinstance(problem, Problem) and not keys:
        return problem, {}
    document = Document(folder=Path())
    if isinstance(problem, Problem):
        document = problem.document
    elif isinstance(problem, Mapping):
        keys = dict(Document(problem).amended(keys).values)
    elif isinstance(problem, str) and "{" in problem and "parameters" in problem:
        keys["stan"] = {"name": "model.stan", "text": problem, "includes": {}}
    elif isinstance(problem, os.PathLike) or (isinstance(problem, str) and names_a_file(problem, keys)):
        document = document_at(Path(problem))
    elif _is_pymc_model(problem):
        from propriety.readers.pymc import written_down

        keys["pymc"] = written_down(problem)
    elif "density" in keys and problem is not None:
        raise InputError("the density is given twice", hint="Give it as the first argument, or as `density`.")
    elif problem is not None:
        keys["likelihood" if "prior" in keys and "likelihood" not in keys else "density"] = problem
    return _applied(keys, document)


def _is_pymc_model(value: Any) -> bool:
    """This does not import PyMC."""
    return any(k.__name__ == "Model" and k.__module__.startswith(("pymc.", "bambi.")) for k in type(value).__mro__)


def _applied(keys: Mapping[str, Any], document: Document) -> tuple[Document, Mapping[str, Any]]:
    symbols: Mapping[str, Any] = {}
    formulas = {key: value for key, value in keys.items() if key not in _FILE_KEYS}
    if not all(_is_plain(key, value) for key, value in formulas.items()):
        from propriety.readers.sympy_objects import spell_out

        formulas, symbols = spell_out(formulas, document)
    files = {
        k: os.path.abspath(v) if isinstance(v, str | os.PathLike) else v for k, v in keys.items() if k in _FILE_KEYS
    }
    if "prior" in formulas and "density" in document:
        message = "this problem does not give its prior apart, so it cannot be replaced"
        raise InputError(message, document.place("density"), "Split its `density` into `prior` and `likelihood`.")
    if any(key in document for key in formulas.keys() & _DEFINING_KEYS):
        formulas = dict.fromkeys(DESCRIBING_KEYS) | formulas
    return document.amended(formulas | files), symbols


def _is_plain(key: str, value: Any) -> bool:
    if key == "alike":  # the one key that holds a truth value
        return True
    if isinstance(value, list | tuple):
        return all(isinstance(entry, str) for entry in value)
    return type(value) in (str, int, float) or (isinstance(value, Mapping) and key not in ADDED_KEYS)
