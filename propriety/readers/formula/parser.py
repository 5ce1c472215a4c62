"""From tokens to a syntax tree with source positions, by the LALR grammar in grammar.lark."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import pairwise
from typing import Any

from lark import Lark, Transformer, UnexpectedToken

from propriety.errors import InputError
from propriety.readers.document import Text
from propriety.readers.formula.tokens import ENDS_OPERAND, Token, tokenize
from propriety.readers.tables import lalr_parser

MAX_NESTING = 60
_MIRRORED = str.maketrans("<>", "><")
_HINTS = {
    "OPEN_SQUARE": "Square brackets are for indices, as in y[i, j]. Group with round ones.",
    "_POWER": "Use brackets to show what is raised, as in sqrt(x)^2 or x^(-3/2).",
    "_FOR": "`for j in 1..J` ends an entry of `over` or `given`. Write a sum as Sum(y[j], (j, 1, J)).",
    "_IF": "Write branches as Piecewise((x, x < 1), (1/x, true)).",
    "_DOTS": "Write an interval as `0 < x < 1`, and a range of whole numbers as `k in 0..n`.",
    "_IN": "`in` takes a whole entry. Within a condition, write `0 < a < 1`.",
    "COMPARE": "The comparisons are < <= > >= == !=.",
}


class Syntax:
    """`kind` is a rule of the grammar, or NAME or NUMBER. `word` is the name or numeral, or the operators, spaced."""

    __slots__ = ("depth", "end", "kind", "parts", "start", "text", "word")
    __match_args__ = ("kind", "word", "parts")
    text: Text

    def __init__(self, kind: str, word: str, items: Sequence[Syntax | Token]) -> None:
        self.kind, self.word = kind, word
        self.parts: tuple[Syntax, ...] = tuple(item for item in items if isinstance(item, Syntax))
        self.start: int = items[0].start
        self.end: int = items[-1].end
        self.depth: int = max([part.depth + 1 for part in self.parts], default=0)

    @property
    def source(self) -> str:
        """What was typed, cut short if it is long."""
        typed = " ".join(self.text.value[self.start : self.end].split())
        return typed if len(typed) <= 60 else typed[:57] + "..."

    def error(self, message: str, hint: str = "") -> InputError:
        return InputError(message, self.text.place(self.start, self.end), hint)

    def walk(self) -> Iterator[Syntax]:
        stack = [self]
        while stack:
            yield (node := stack.pop())
            stack += reversed(node.parts)


class _Builder(Transformer[Any, Any]):
    def start(self, entries: list[Syntax]) -> list[Syntax]:
        return entries

    def leaf(self, items: list[Token]) -> Syntax:
        return Syntax(items[0].type, items[0].value, items)

    def group(self, items: list[Any]) -> Syntax:
        if len(items) > 3:
            return Syntax("tuple", "", items)
        inner: Syntax = items[1]
        inner.start, inner.end = items[0].start, items[2].end
        return inner

    def __default__(self, rule: str, items: list[Any], meta: object) -> Any:
        if rule.startswith("_"):
            return super().__default__(rule, items, meta)  # type: ignore[no-untyped-call]
        words = [item.value for item in items if isinstance(item, Token)]
        return Syntax(str(rule), words[0] if rule in ("call", "indexed") else " ".join(words), items)


@cache
def _parser() -> Lark:
    return lalr_parser(__file__, _Builder())


def parse_list(text: Text) -> list[Syntax]:
    """The entries of a text, which commas separate."""
    parsed = text.document.parsed if text.document else {}
    if (key := (text.key, text.value)) not in parsed:
        parsed[key] = _entries(text)
    return list(parsed[key])


def _entries(text: Text) -> list[Syntax]:
    tokens = tokenize(text)
    if not tokens:
        raise InputError(f"`{text.key}` has an empty formula", text.place())
    _check_brackets(text, tokens)
    parser, position = _parser().parse_interactive(""), 0
    try:
        for position, token in enumerate(tokens):  # noqa: B007
            parser.feed_token(token)  # type: ignore[arg-type]
        position += 1
        entries: list[Syntax] = parser.feed_eof()  # type: ignore[no-untyped-call]
    except UnexpectedToken:
        raise _unexpected(text, tokens, position) from None
    for entry in entries:
        for node in entry.walk():
            node.text = text
        if entry.depth > 2 * MAX_NESTING:
            raise entry.error(f"the formula is nested more deeply than the limit of {2 * MAX_NESTING} operations")
    for entry, following in pairwise(entries):
        refuse_decimal_comma(text, entry.end - 1, entry.end + 2)
        _refuse_shared_bounds(entry, following)
    return entries


def parse(text: Text) -> Syntax:
    first, *others = parse_list(text)
    if others:
        raise others[0].error(f"`{text.key}` takes one formula, and a comma starts another")
    return first


def refuse_decimal_comma(text: Text, start: int, end: int) -> None:
    """Explain a comma that is out of place, if it stands between digits."""
    for found in re.finditer(r"(?<![\w.])(\d+),(\d+)", text.value):
        if start <= found.end(1) < end:
            whole, rest = found.groups()
            hint = f"Write {whole}.{rest} for a decimal" + f", or {whole}{rest} for thousands" * (len(rest) == 3) + "."
            raise InputError(f"`{found.group()}` has a comma inside a number", text.place(*found.span()), hint)


def _refuse_shared_bounds(first: Syntax, second: Syntax) -> None:
    """On paper, `0 < a, b < 1` bounds both names on both sides."""
    if any(entry.kind != "comparison" or len(entry.parts) != 2 for entry in (first, second)):
        return
    (low, a), (b, high), names = first.parts, second.parts, ("NAME", "indexed")
    if (
        {first.word[0], second.word[0]} in ({"<"}, {">"})
        and a.kind in names
        and b.kind in names
        and a.source != b.source
        and not any(part.kind in names for part in low.walk())
        and not any(part.word == a.word for part in high.walk())
    ):
        both = " and ".join(f"`{low.source} {first.word} {n.source} {second.word} {high.source}`" for n in (a, b))
        hint = f"Write {both}, or else give the two conditions separate entries."
        apart = f"{a.source} {first.word.translate(_MIRRORED)} {low.source}, {second.source}"
        message = "it is ambiguous whether both bounds apply to both names"
        raise first.text.ambiguous(first.start, second.end, message, hint, apart)


def _check_brackets(text: Text, tokens: list[Token]) -> None:
    opened: list[Token] = []
    for token in tokens:
        if token.type.startswith("OPEN"):
            opened.append(token)
            if len(opened) > MAX_NESTING:
                message = f"brackets are nested more deeply than the limit of {MAX_NESTING}"
                raise InputError(message, text.place(token.start, token.end))
        elif token.type.startswith("CLOSE"):
            if not opened:
                raise InputError(f"this `{token.value}` closes nothing", text.place(token.start, token.end))
            opened.pop()
    if opened:
        last = opened[-1]
        raise InputError(f"this `{last.value}` is never closed", text.place(last.start, last.end))


def _unexpected(text: Text, tokens: list[Token], position: int) -> InputError:
    before = tokens[position - 1]
    if position == len(tokens):
        hint = "Write `x in (0, 1)` or `k in 0..n`. In `over`, a bare `x` is the real line."
        is_set = len(tokens) > 2 and tokens[-2].type == "_IN"
        place = text.place(before.start, before.end)
        return InputError(f"the formula stops short after `{before.value}`", place, hint * is_set)
    token = tokens[position]
    if position and before.type in ENDS_OPERAND and token.type in ("NAME", "NUMBER", "OPEN", "ROOT", "OPEN_BAR"):
        return _missing_operator(text, tokens[:position], token)
    return InputError(f"unexpected `{token.value}`", text.place(token.start, token.end), _HINTS.get(token.type, ""))


def _missing_operator(text: Text, earlier: list[Token], token: Token) -> InputError:
    def shown(operand: Token) -> str:
        return {"OPEN": "(...)", "CLOSE": "(...)", "CLOSE_SQUARE": "...]"}.get(operand.type, operand.value)

    before, place = earlier[-1], text.place(token.start, token.end)
    left, right = shown(before), shown(token)
    if before.type == "NUMBER" and re.fullmatch(r"_?\d{3}(_\d{3})*", right):
        return InputError("a number has a separator in it", place, f"Write {left}{right.replace('_', '')}.")
    if before.type in ("NAME", "NUMBER") and len(earlier) > 2 and earlier[-2].value in ("/", "^"):
        first = shown(earlier[-3]) + earlier[-2].value
        hint = f"Write `{first}({left}*{right})` or `({first}{left})*{right}`."
        return InputError("a product without `*` is ambiguous here", place, hint)
    hint = f"Write `{left}*{right}` for a product"
    if before.type == "NAME":
        hint += f", or `{left}({right})` for a function"
    if token.type == "NAME" and token.value[0] == "d" and len(token.value) > 1:
        hint += ". Leave out a differential"
    return InputError(f"an operator is missing before `{token.value}`", place, hint + ".")
