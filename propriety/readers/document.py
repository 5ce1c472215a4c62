"""The keys of a problem, from a file, a command line or Python, with the place of each for error messages."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from propriety.errors import AmbiguousInput, InputError, Place

MAX_FILE_BYTES = 1_000_000
MAX_ENTRIES = 500
ADDED_KEYS = ("given", "where", "integer")


def place_in(name: str, text: str, start: int, length: int = 1) -> Place:
    begin = text.rfind("\n", 0, start) + 1
    line = text[begin:].partition("\n")[0]
    return Place(name, text.count("\n", 0, start) + 1, start - begin + 1, length, line)


def as_list(value: Any) -> list[Any]:
    """One entry may stand in place of a list."""
    return list(value) if isinstance(value, list | tuple) else [value]


def suggestion(word: str, choices: Iterable[str]) -> str:
    from difflib import get_close_matches

    spelled = {choice.lower(): choice for choice in choices}
    close = get_close_matches(word[:100].lower(), spelled, 1, 0.7)
    return f"Did you mean `{spelled[close[0]]}`?" if close else ""


@dataclass(frozen=True)
class Text:
    """One formula, and where it came from."""

    value: str
    key: str = "formula"
    document: Document | None = None

    def place(self, start: int = 0, end: int | None = None) -> Place:
        length = (len(self.value) if end is None else end) - start
        if (document := self.document) and document.content and self.value:
            for opening in ('"', "'", '"\n', "'\n"):
                if (found := document.content.find(opening + self.value, document.offset(self.key))) >= 0:
                    return place_in(document.name, document.content, found + len(opening) + start, length)
        name = f"{document.name}: {self.key}" if document and document.name else self.key
        return replace(
            place_in(name, self.value, start, length), line=0 if "\n" not in self.value else self._line(start)
        )

    def ambiguous(self, start: int, end: int, message: str, hint: str, literal: str) -> AmbiguousInput:
        respelled = self.value[:start] + literal + self.value[end:]
        return AmbiguousInput(message, self.place(start, end), hint, self.value, respelled)

    def _line(self, start: int) -> int:
        return self.value.count("\n", 0, start) + 1


@dataclass(frozen=True, eq=False)
class Document:
    """`content` is the file's text, if there is one. Without a `folder`, no key may name a file."""

    values: Mapping[str, Any] = field(default_factory=dict)
    name: str = ""
    content: str = field(default="", repr=False)
    folder: Path | None = None
    parsed: dict[tuple[str, str], Any] = field(default_factory=dict, repr=False)  # shared with its updated copies

    def __contains__(self, key: str) -> bool:
        return key in self.values

    def updated(self, changes: Mapping[str, Any]) -> Document:
        """The document with some keys replaced. `None` removes a key."""
        return replace(self, values={k: v for k, v in {**self.values, **changes}.items() if v is not None})

    def amended(self, changes: Mapping[str, Any]) -> Document:
        """As `updated`, except that hypotheses and abbreviations are added to those that the document has."""
        both = {key: (self.values[key], changes[key]) for key in ADDED_KEYS if key in self and key in changes}
        joined = {key: [entry for value in pair for entry in as_list(value)] for key, pair in both.items()}
        return self.updated({**changes, **joined})

    def offset(self, key: str) -> int:
        found = re.search(rf"""^[ \t\["']*{re.escape(key)}["']?[ \t]*[=\].]""", self.content, re.MULTILINE)
        return found.start() + found.group().index(key) if found else 0

    def place(self, key: str | None = None) -> Place | None:
        if key and self.content.startswith(key, start := self.offset(key)):
            return place_in(self.name, self.content, start, len(key))
        return Place(self.name) if self.name else None

    def allow(self, keys: Iterable[str], also_suggest: Iterable[str] = ()) -> None:
        """Refuse every other key, since a misspelt one would silently drop a hypothesis."""
        keys = tuple(keys)
        for key in map(str, self.values):
            if key not in keys:
                hint = suggestion(key, {*keys, *also_suggest} - {key}) or f"The keys here are {', '.join(keys)}."
                raise InputError(f"unknown key `{key[:60]}`", self.place(key), hint)

    def string(self, key: str) -> str:
        """Free text, which is empty if the key is absent."""
        value = self.values.get(key, "")
        if not isinstance(value, str):
            raise InputError(f"`{key}` must be a string", self.place(key), "Put it in quotes.")
        return value

    def text(self, key: str) -> Text:
        """The one formula of a key that must be present."""
        if key not in self.values:
            raise InputError(f"the key `{key}` is missing", self.place())
        found = self.texts(key)
        if len(found) != 1:
            raise InputError(f"`{key}` must be one formula, and holds {len(found)}", self.place(key))
        return found[0]

    def texts(self, key: str) -> list[Text]:
        """The formulas of a key that holds a list, or one formula in place of a list."""
        entries = as_list(self.values.get(key, ()))
        if len(entries) > MAX_ENTRIES:
            raise InputError(f"`{key}` has more than the limit of {MAX_ENTRIES} entries", self.place(key))
        for entry in entries:
            if not isinstance(entry, str | int | float):
                raise InputError(f"`{key}` must hold formulas, as strings", self.place(key), "Put each in quotes.")
        return [Text(str(entry), key, self) for entry in entries]


def read_text(path: Path, limit: int) -> str:
    try:
        with path.open("rb") as file:
            content = file.read(limit + 1)
    except (OSError, ValueError) as error:
        siblings = (other.name for other in path.parent.glob("*")) if isinstance(error, FileNotFoundError) else ()
        reason = getattr(error, "strerror", None) or error
        raise InputError(f"cannot read {path}: {reason}", hint=suggestion(path.name, siblings)) from None
    if len(content) > limit:
        raise InputError(f"the file is larger than the limit of {limit:,} bytes", Place(str(path)))
    try:
        return content.decode("utf-8-sig").replace("\r\n", "\n").replace("\r", "\n")
    except UnicodeDecodeError as error:
        place = Place(str(path), content.count(b"\n", 0, error.start) + 1)
        raise InputError("the file is not UTF-8 text", place, "Save it with the encoding UTF-8.") from None


def read_document(path: Path) -> Document:
    """A problem file."""
    import tomllib

    content = read_text(path, MAX_FILE_BYTES)
    try:
        return Document(tomllib.loads(content), str(path), content, path.parent.absolute())
    except RecursionError:
        raise InputError("the file is nested too deeply", Place(str(path))) from None
    except ValueError as error:
        raise _toml_error(str(error), str(path), content) from None


def _toml_error(message: str, name: str, content: str) -> InputError:
    reason, _, position = message.partition(" (at ")
    lines = content.rstrip("\n").split("\n")
    line, column = map(int, re.findall(r"\d+", position) or (len(lines), len(lines[-1]) + 1))
    text = lines[min(line, len(lines)) - 1]
    hint = 'Each line is `key = "formula"` or `key = ["formula", ...]`.'
    if "\0" in content:
        reason, hint = "it is not UTF-8 text", "Save it with the encoding UTF-8."
    elif re.search("[“”‘’]", text):
        hint = 'Use straight quotes, ", in place of curly ones.'
    elif "\xa0" in text[:column]:
        hint = "This line has a no-break space, as text pasted from a web page often does. Retype the space."
    elif text.lstrip().startswith("```"):
        hint = "Remove the lines of backquotes that were pasted with the problem."
    elif "\\" in text:
        hint = "Between double quotes a backslash is an escape. Use single quotes, or / in a path."
    elif "overwrite" in reason:
        reason, hint = "a key is given twice", "Put its entries in one list."
    return InputError(
        f"not a valid TOML file: {reason[:1].lower()}{reason[1:]}", Place(name, line, column, 1, text), hint
    )
