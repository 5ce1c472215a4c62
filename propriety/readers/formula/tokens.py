"""From a formula, as people type or paste it, to tokens."""

import re
from collections.abc import Iterator
from typing import NamedTuple
from unicodedata import name as character_name
from unicodedata import normalize

from propriety.errors import InputError
from propriety.readers.document import Text

MAX_FORMULA_LENGTH = 50_000
MAX_NAME_LENGTH = 100


class Token(NamedTuple):
    type: str
    value: str
    start: int
    end: int


_SPELLINGS = {
    ("SIGN", "+"): "+",
    ("SIGN", "-"): "- − – ‐ ‑ —",
    ("TIMES", "*"): "* × · ⋅ ∗ ∙",
    ("TIMES", "/"): "/ ÷ ∕ ⁄",
    ("_POWER", "^"): "^ ** ˆ",
    ("COMPARE", "<"): "<",
    ("COMPARE", ">"): ">",
    ("COMPARE", "<="): "<= ≤ ⩽ ≦",
    ("COMPARE", ">="): ">= ≥ ⩾ ≧",
    ("COMPARE", "=="): "== = :=",
    ("COMPARE", "!="): "!= ≠ <>",
    ("_AND", "and"): "and AND & && ∧",
    ("_OR", "or"): "or OR ∨",
    ("NOT", "not"): "not NOT ¬ ~",
    ("_IF", "if"): "if",
    ("_FOR", "for"): "for",
    ("_IN", "in"): "in ∈",
    ("_DOTS", ".."): ".. ... …",
    ("_COMMA", ","): ", ;",
    ("OPEN", "("): "(",
    ("CLOSE", ")"): ")",
    ("OPEN_SQUARE", "["): "[",
    ("CLOSE_SQUARE", "]"): "]",
    ("ROOT", "√"): "√",
    ("BANG", "!"): "!",
    ("NAME", "oo"): "∞",
}
_MEANINGS = {spelling: meaning for meaning, spellings in _SPELLINGS.items() for spelling in spellings.split()}
_RAISED = "⁰¹²³⁴-⁾ⁿⁱʰ-ʸˡˢˣᵃ-ᵡᶜᶠᶻᶿ"
_LETTER = rf"[^\W\d{_RAISED}¼-¾⅐-⅟ˆ]"
_PATTERN = re.compile(
    rf"(?P<space>[\s\u200b-\u200f\u2060-\u2062\ufeff]+)"
    rf"|(?P<NUMBER>(?:[0-9]+(?:\.(?!\.)[0-9]*)?|\.[0-9]+)(?:[eE][-+−]?[0-9]+)?)"
    rf"|(?P<NAME>{_LETTER}(?:{_LETTER}|[0-9\u0300-\u036f])*)"
    rf"|(?P<raised>[{_RAISED}]+)|(?P<fraction>[¼-¾⅐-⅞])"
    r"|(?P<other>\*\*|[<>=!:]=|<>|&&|\.\.\.?|\\[A-Za-z]*|.)"
)
# Between double quotes, TOML and Python turn the start of \tau or \frac into a control character.
_ESCAPES = {"\a": "a", "\b": "b", "\f": "f", "\n": "n", "\r": "r", "\t": "t", "\v": "v"}
_ESCAPED_LATEX = re.compile(
    r"[\a\x08\f\v][a-z]+|(?:\t(?:au|heta|imes|frac|ilde|ext)|\r(?:ho|ight)|\n(?:u|eq))(?![a-z])"
)
# In an exponent, ˣ² would become the name x2, and the ^a of x²^a would apply to the 2.
_JOINED_NAME = re.compile(r"[^\W\d]\w")
_RAISED_AGAIN = re.compile(r"\s*(?:[\^ˆ]|\*\*|!(?!=))")
ENDS_OPERAND = ("NUMBER", "NAME", "CLOSE", "CLOSE_SQUARE", "CLOSE_BAR", "BANG")
_LATEX = {
    "frac": "(a)/(b)", "dfrac": "(a)/(b)", "tfrac": "(a)/(b)", "sqrt": "sqrt(x)", "exp": "exp(x)", "log": "log(x)",
    "ln": "log(x)", "Gamma": "gamma(x)", "sum": "Sum(y[j], (j, 1, J))", "prod": "Product(y[j], (j, 1, J))",
    "cdot": "*", "times": "*", "infty": "oo", "le": "<=", "leq": "<=", "ge": ">=", "geq": ">=", "ne": "!=",
    "neq": "!=", "left": "a plain bracket", "right": "a plain bracket", "binom": "binomial(n, k)", "bar": "xbar",
}  # fmt: skip
_HINTS = {
    "{}": "Braces are LaTeX. Write x^{a+b} as x^(a+b), and y_{j} as y[j].",
    "$": "Leave out LaTeX's dollar signs.",
    "%": "Write a percentage as a fraction, such as 5/100.",
    "'′’": "A name holds only letters, digits and underscores.",
    '"“”‘': "Leave out the inner quotes.",
    ".": "A name holds only letters, digits and underscores, and a number one decimal point.",
    ":": "Write a range as `1..J`.",
    "∑": "Write a sum as Sum(y[j], (j, 1, J)).",
    "∏": "Write a product as Product(y[j], (j, 1, J)).",
    "#": "A comment goes outside the quotes.",
    "∝": "Give only the right-hand side.",
}


def tokenize(text: Text) -> list[Token]:
    if len(text.value) > MAX_FORMULA_LENGTH:
        raise InputError(f"a formula is longer than the limit of {MAX_FORMULA_LENGTH:,} characters", text.place(0, 1))
    escaped = _ESCAPED_LATEX.search(text.value)
    if escaped and not (text.document and text.value in text.document.content):
        raise _unknown(text, "\\" + _ESCAPES[escaped.group()[0]] + escaped.group()[1:], *escaped.span())
    tokens: list[Token] = []
    bars = [0]  # how many |...| are open within each open bracket
    for token in _scan(text, text.value):
        if token.type == "bar":
            after_operand = bool(tokens) and tokens[-1].type in ENDS_OPERAND
            if tokens and tokens[-1].type == "_OR" and tokens[-1].end == token.start and tokens[-1].value == "|":
                continue
            token = token._replace(type="OPEN_BAR" if not after_operand else "CLOSE_BAR" if bars[-1] else "_OR")
            bars[-1] += {"OPEN_BAR": 1, "CLOSE_BAR": -1, "_OR": 0}[token.type]
        elif token.type in ("OPEN", "OPEN_SQUARE"):
            bars.append(0)
        elif token.type in ("CLOSE", "CLOSE_SQUARE") and len(bars) > 1:
            bars.pop()
        tokens.append(token)
    return tokens


def _scan(text: Text, characters: str, span: tuple[int, int] | None = None) -> Iterator[Token]:
    for found in _PATTERN.finditer(characters):
        kind, word, (start, end) = found.lastgroup, found.group(), span or found.span()
        if kind == "NUMBER":
            yield Token(kind, word.replace("−", "-"), start, end)
        elif word in _MEANINGS:
            yield Token(*_MEANINGS[word], start, end)
        elif kind == "NAME" and len(word) > MAX_NAME_LENGTH:
            raise InputError(f"a name is longer than the limit of {MAX_NAME_LENGTH} characters", text.place(start, end))
        elif kind == "NAME" and (name := normalize("NFKC", word)).isidentifier():
            yield Token(kind, name, start, end)
        elif kind in ("raised", "fraction") and not span:
            plain = normalize("NFKC", word)
            if kind == "raised" and (_JOINED_NAME.search(plain) or _RAISED_AGAIN.match(characters, end)):
                hint = "Write it with ^ and brackets, as in exp(-x^2), x^(n*a) or (x^2)^a."
                raise text.ambiguous(start, end, "this exponent could be read in two ways", hint, f"^({plain})")
            yield from _scan(text, f"{'^' * (kind == 'raised')}({plain})", (start, end))
        elif word == "|":
            yield Token("bar", word, start, end)
        elif kind != "space":
            raise _unknown(text, word, start, end)


def _unknown(text: Text, word: str, start: int, end: int) -> InputError:
    place = text.place(start, end)
    if word.startswith("\\"):
        spelling = _LATEX.get(word[1:], word[1:] or "a name without its backslash")
        return InputError("LaTeX is not understood here", place, f"Write {spelling}, with * between factors.")
    shown = f"`{word}`" if word.isprintable() else character_name(word[0], f"U+{ord(word[0]):04X}")
    return InputError(f"unexpected {shown}", place, next((h for signs, h in _HINTS.items() if word in signs), ""))
