"""The R dump format, as `dump` and `stan_rdump` write it. Nothing in it is run."""

import re
from typing import Any

import numpy as np
from numpy.dtypes import StringDType
from numpy.typing import NDArray

from propriety.errors import InputError, Place

MAX_ENTRIES = 5_000_000
MAX_NESTING = 20
MAX_OTHER_VALUES = 150_000

_BLANK = re.compile(r"(?:\s++|#[^\r\n]*+)*+")
_NUMERAL = r"[-+]?+(?:[0-9]++\.?+[0-9]*+|\.[0-9]++)(?:[eE][-+]?+[0-9]++)?+[Ll]?+"
_NUMBER = re.compile(_NUMERAL)
_NUMBERS = re.compile(rf"(?:\s*+(?:{_NUMERAL}|NA|NaN|-?Inf|TRUE|FALSE)\s*+,){{1,100000}}+")
_NAME = re.compile(r"""[^\W\d][\w.]*+|\.[\w.]*+|"[^"\n]*+"|'[^'\n]*+'|`[^`\n]*+`""")
_LABEL = re.compile(rf"({_NAME.pattern})\s*+=(?!=)")
_WORDS = {"true": "1", "false": "0", "t": "1", "f": "0", "inf": "inf", "infinity": "inf", "nan": "nan"}
_WORDS |= dict.fromkeys(("na", "na_real_", "na_integer_"), "nan")
_HINT = "Only values are read, not R code. Write the file with `rstan::stan_rdump` or `cmdstanr::write_stan_json`."

Texts = NDArray[Any]


def read_dump(text: str, source: str) -> dict[str, object]:
    """Each variable as an array of numerals. The entries of a list at the top, as BUGS writes data, are variables."""
    return _Reader(text, source).variables()


def _texts(values: object) -> Texts:
    return np.asarray(values, dtype=StringDType())


class _Reader:
    def __init__(self, text: str, source: str) -> None:
        self.text, self.source = text, source
        self.position = self.entries = self.other_values = 0
        self.in_list = False

    def variables(self) -> dict[str, object]:
        found: dict[str, object] = {}
        while self._skip() < len(self.text):
            name = self._match(_NAME)
            if name == "list" and self._take("("):
                self.in_list = True
                found |= self._arguments(1)[1]
            elif name and (self._take("<-") or self._take("=")):
                found[name.strip("\"'`")] = self._value(0)
            else:
                raise self._error("expected `name <- value`")
            self._take(";")
        if not found:
            raise InputError("the data file holds no variables", Place(self.source))
        return found

    def _value(self, depth: int) -> Texts:
        self.other_values += 1
        if self.other_values > MAX_OTHER_VALUES:
            raise self._error(f"the file has more than the limit of {MAX_OTHER_VALUES:,} variables, calls and strings")
        if depth > MAX_NESTING:
            raise self._error(f"values are nested deeper than the limit of {MAX_NESTING}")
        if number := self._match(_NUMBER):
            first = _texts(number.rstrip("Ll"))
            if not self._take(":"):
                return first
            start, stop = self._whole(first), self._whole(_texts(self._match(_NUMBER).rstrip("Ll")))
            self._count(abs(stop - start) + 1)
            step = 1 if stop >= start else -1
            return _texts(np.arange(start, stop + step, step))
        sign = "-" if self._take("-") else "+" if self._take("+") else ""
        name = self._match(_NAME)
        if name and not sign and self._take("("):
            start = self.position
            arguments, named = self._arguments(depth + 1)
            if (value := self._call(name, arguments, named)) is None:
                self.position = start - 1 - len(name)
                raise self._error(f"cannot read this call of `{name}`")
            return value
        if name.lower() in _WORDS:
            return _texts(sign + _WORDS[name.lower()])
        if name == "NULL" or name.startswith(('"', "'")):
            return _texts([] if name == "NULL" else name)
        self.position -= len(name)
        raise self._error("expected a number, `c(...)` or `structure(...)`")

    def _arguments(self, depth: int) -> tuple[list[Texts], dict[str, Texts]]:
        arguments, named = [], {}
        while not self._take(")"):
            if run := self._match(_NUMBERS):
                arguments.append(_texts(re.sub(r"\s+|[Ll](?!SE)", "", run).split(",")[:-1]))
                continue
            label = self._match(_LABEL).rstrip("= \t\r\n").strip("\"'`")
            arguments.append(self._value(depth))
            if label:
                named[label] = arguments[-1]
            if not self._take(",") and not self.text.startswith(")", self.position):
                raise self._error("expected `,` or `)`")
        return arguments, named

    def _call(self, name: str, arguments: list[Texts], named: dict[str, Texts]) -> Texts | None:
        if name == "c":
            return np.concatenate([_texts([]), *(argument.ravel(order="F") for argument in arguments)])
        if name == "list":
            # RStan takes a list of equal arrays for an array of them. Any other list serves only as an attribute.
            return np.stack(arguments) if len({argument.shape for argument in arguments}) == 1 else _texts("list(...)")
        if name in ("integer", "double", "numeric", "logical", "character") and len(arguments) <= 1:
            length = self._whole(arguments[0]) if arguments else 0
            self._count(abs(length))
            return _texts(["0"] * length)
        if name in ("as.numeric", "as.double", "as.integer") and len(arguments) == 1:
            truncates = name == "as.integer" and not np.all(np.strings.isdecimal(np.strings.lstrip(arguments[0], "-")))
            return None if truncates else arguments[0].ravel(order="F")
        if name == "structure" and arguments:
            values, sizes = named.get(".Data", arguments[0]), named.get(".Dim", named.get("dim"))
            if self.in_list and ".Data" in named and sizes is not None and sizes.size > 1:
                hint = "Write the array with `rstan::stan_rdump`, or as JSON."
                raise self._error("BUGS fills an array by rows and R by columns, so this one is ambiguous", hint)
            if sizes is None:
                return values.T if "row.names" in named else values
            shape = [self._whole(_texts(size)) for size in sizes.flat]
            if len(shape) > 30 or min(shape, default=0) < 0 or np.prod(shape, dtype=float) != values.size:
                raise self._error(f"the sizes {shape[:30]} do not match the {values.size} values", hint="")
            return values.reshape(shape, order="F") if values.size else _texts([])
        return None

    def _whole(self, text: Texts) -> int:
        try:
            value = float(text.item())
        except ValueError:
            value = 0.5
        if not value.is_integer() or abs(value) >= 2**31:
            raise self._error("expected a whole number", hint="")
        return int(value)

    def _count(self, entries: int) -> None:
        self.entries += entries
        if self.entries > MAX_ENTRIES:
            raise self._error(f"the ranges hold more than the limit of {MAX_ENTRIES:,} numbers", hint="")

    def _skip(self) -> int:
        blank = _BLANK.match(self.text, self.position)
        self.position = blank.end() if blank else self.position
        return self.position

    def _take(self, symbol: str) -> bool:
        found = self.text.startswith(symbol, self._skip())
        self.position += len(symbol) * found
        return found

    def _match(self, pattern: re.Pattern[str]) -> str:
        match = pattern.match(self.text, self._skip())
        self.position = match.end() if match else self.position
        return match[0] if match else ""

    def _error(self, message: str, hint: str = _HINT) -> InputError:
        return InputError(message, place_at(self.text, self.position, self.source), hint)


def place_at(text: str, position: int, source: str) -> Place:
    start, end = text.rfind("\n", 0, position) + 1, text.find("\n", position)
    line = text[start : end if end >= 0 else len(text)]
    return Place(source, text.count("\n", 0, position) + 1, position - start + 1, 1, line if len(line) < 10_000 else "")
