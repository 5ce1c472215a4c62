"""Stan's tokens, with `#include` expanded and the place of each one kept."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from propriety.errors import InputError, Place
from propriety.readers.stan.language.source import MAX_PROGRAM_BYTES, Source

MAX_TOKENS = 100_000
MAX_INCLUDE_DEPTH = 20

TYPES = frozenset(
    """void int real complex vector row_vector matrix complex_vector complex_row_vector complex_matrix ordered
    positive_ordered simplex unit_vector sum_to_zero_vector sum_to_zero_matrix cholesky_factor_corr cholesky_factor_cov
    corr_matrix cov_matrix column_stochastic_matrix row_stochastic_matrix""".split()  # noqa: SIM905
)

_SPELLINGS = {
    "IF": "if", "_ELSE": "else", "WHILE": "while", "FOR": "for", "_IN": "in", "JUMP": "break continue return",
    "EQUALS": "=", "COMPOUND": "+= -= *= /= .*= ./=", "LESS": "<", "GREATER": ">", "LOGICAL": "|| && == != <= >=",
    "SIGN": "+ -", "ARITHMETIC": "* / % %/% \\ .* ./", "POWER": "^ .^", "BANG": "!", "COLON": ":", "TRANSPOSE": "'",
    "LBRACKET": "[", "_RBRACKET": "]", "_LPAREN": "(", "_RPAREN": ")", "LBRACE": "{", "_RBRACE": "}", "_COMMA": ",",
    "_SEMICOLON": ";", "_TILDE": "~", "_BAR": "|", "_QUESTION": "?", "TYPE": " ".join(TYPES),
}  # fmt: skip
_KINDS = {text: kind for kind, texts in _SPELLINGS.items() for text in texts.split()}

# Older programs use these words as names, so each is a keyword only before what it introduces.
_KEYWORDS_BEFORE = {
    "array": ("_ARRAY", {"["}),
    "tuple": ("TUPLE", {"("}),
    "profile": ("_PROFILE", {"("}),
    "data": ("_DATA", TYPES | {"array", "tuple"}),
}

_TOKEN = re.compile(
    r"""(?P<blank>[ \t\f\n]+|//[^\n]*|/\*.*?\*/|\#(?!include\b)[^\n]*)
    |(?P<NAME>[^\W\d_]\w*)
    |(?P<NUMBER>(?:[0-9][0-9_]*(?:\.[0-9_]*)?|\.[0-9][0-9_]*)(?:[eE][-+]?[0-9][0-9_]*)?i?)
    |(?P<STRING>"[^"\n]*")
    |\#include\s+(?P<include>"[^"\n]*"|<[^>\n]*>|'[^'\n]*'|\S+)
    |(?P<symbol>%/%|\.[*/]=?|\.\^|[-+*/<>=!]=|\|\||&&|/(?!\*)|[-+*<>=!%\\^:'\[\](){},;~|?])
    |(?P<stray>/\*|.)""",
    re.VERBOSE | re.DOTALL,
)


@dataclass(slots=True)
class Token:
    type: str
    value: str
    source: str
    line: int
    column: int
    line_text: str
    accumulates: bool = False  # It is `target`, or `jacobian` in a program that has no variable of that name.

    @property
    def place(self) -> Place:
        return Place(self.source, self.line, self.column, len(self.value), self.line_text)


def tokenize(source: Source) -> list[Token]:
    tokens: list[Token] = []
    for token in _Scanner(source).scan(source.name, source.text, ()):
        tokens.append(token)
        if len(tokens) > MAX_TOKENS:
            raise InputError(f"the program has more than the limit of {MAX_TOKENS:,} tokens", token.place)
    return list(_in_context(tokens))


class _Scanner:
    def __init__(self, source: Source) -> None:
        self.source = source
        self.characters = 0

    def scan(self, name: str, text: str, including: tuple[str, ...]) -> Iterator[Token]:
        self.characters += len(text)
        if self.characters > MAX_PROGRAM_BYTES:
            limit = f"{MAX_PROGRAM_BYTES:,} bytes"
            raise InputError(f"with its included files, the program is larger than the limit of {limit}", Place(name))
        text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
        lines = text.split("\n")
        line, line_start = 1, 0
        for match in _TOKEN.finditer(text):
            kind, value = str(match.lastgroup), match[0]
            if kind != "blank":
                token = Token(
                    _KINDS.get(value, kind), value, name, line, match.start() - line_start + 1, lines[line - 1]
                )
                if kind == "stray":
                    raise _stray(token)
                if kind == "include":
                    yield from self._include(match[kind].strip("\"'<>"), token.place, including)
                else:
                    yield token
            if "\n" in value:
                line += value.count("\n")
                line_start = match.start() + value.rindex("\n") + 1

    def _include(self, name: str, place: Place, including: tuple[str, ...]) -> Iterator[Token]:
        if name in including:
            raise InputError(f"`{name}` includes itself: {' → '.join((*including, name))}", place)
        if len(including) >= MAX_INCLUDE_DEPTH:
            raise InputError(f"includes are nested deeper than the limit of {MAX_INCLUDE_DEPTH}", place)
        return self.scan(name, self.source.included(name, place), (*including, name))


def _stray(token: Token) -> InputError:
    if token.value == "/*":
        return InputError("this comment is never closed", token.place)
    if token.value == '"':
        return InputError("this string is not closed on its line", token.place)
    if token.value in "\0\ufffd":
        return InputError("the program is not UTF-8 text", token.place, "Save it with the encoding UTF-8.")
    plain = {"−": "-", "–": "-", "×": "*", "≤": "<=", "≥": ">=", "∼": "~", "’": "'", "&": "&&"}
    if token.value.isspace():
        return InputError(f"unexpected character {token.value!r}", token.place, "Replace it with a plain space.")
    hint = f"Stan writes this as `{plain[token.value]}`." if token.value in plain else ""
    return InputError(f"unexpected character {token.value!r}", token.place, hint)


def _in_context(tokens: list[Token]) -> Iterator[Token]:
    """The tokens, with those that depend on their neighbours settled."""
    depth, assigned, skip = 0, False, False
    # Older programs may declare `jacobian`, and then use it other than before `+=`.
    variable = any(first.value == "jacobian" and second.value != "+=" for first, second in pairwise(tokens))
    for position, token in enumerate(tokens):
        if skip:
            skip = False
            continue
        following = tokens[min(position + 1, len(tokens) - 1)]
        if token.value in _KEYWORDS_BEFORE and following.value in _KEYWORDS_BEFORE[token.value][1]:
            token.type = _KEYWORDS_BEFORE[token.value][0]
        elif token.value[1:].isdecimal() and token.value[0] == "." and _ends_operand(tokens[position - 1], token):
            token.type = "PROJECTION"
        elif token.value == "<" and following.value == "-" and _adjacent(token, following) and not (depth or assigned):
            token.type, token.value, skip = "EQUALS", "=", True  # The old assignment, `<-`.
        token.accumulates = token.value == "target" or (token.value == "jacobian" and not variable)
        depth += (token.value in ("(", "[")) - (token.value in (")", "]"))
        assigned = token.value != ";" and (assigned or token.type in ("EQUALS", "COMPOUND", "JUMP"))
        yield token


def _adjacent(first: Token, second: Token) -> bool:
    return first.line == second.line and first.column + len(first.value) == second.column


def _ends_operand(first: Token, second: Token) -> bool:
    return first.type in ("NAME", "_RPAREN", "_RBRACKET", "PROJECTION") and _adjacent(first, second)
