"""Users' names and text in TeX. Only the fonts of `texlive-latex-base` are used, and no text runs as a command."""

import re
import unicodedata
from functools import lru_cache

_GREEK_NAMES = (
    "alpha", "beta", "gamma", "delta", "epsilon", "zeta", "eta", "theta", "iota", "kappa", "lambda", "mu", "nu", "xi",
    "pi", "rho", "sigma", "tau", "upsilon", "phi", "chi", "psi", "omega",
    "Gamma", "Delta", "Theta", "Lambda", "Xi", "Pi", "Sigma", "Upsilon", "Phi", "Psi", "Omega",
)  # fmt: skip
GREEK = {name: f"\\{name}" for name in _GREEK_NAMES}
GREEK |= dict(zip("αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΥΦΨΩ", GREEK.values(), strict=True))
GREEK |= {"eps": r"\varepsilon", "ε": r"\varepsilon", "ϵ": r"\epsilon", "φ": r"\varphi", "ϕ": r"\phi", "µ": r"\mu"}
GREEK |= {"lam": r"\lambda", "ell": r"\ell", "ℓ": r"\ell", "ϑ": r"\vartheta", "varphi": r"\varphi"}

SYMBOLS = {
    "→": r"\to", "↓": r"\downarrow", "↑": r"\uparrow", "↦": r"\mapsto", "∞": r"\infty", "≍": r"\asymp", "∼": r"\sim",
    "≤": r"\le", "≥": r"\ge", "≠": r"\ne", "≲": r"\lesssim", "≳": r"\gtrsim", "≪": r"\ll", "≫": r"\gg", "≈": r"\approx",
    "∝": r"\propto", "∈": r"\in", "∉": r"\notin", "⊂": r"\subset", "⊆": r"\subseteq", "∪": r"\cup", "∩": r"\cap",
    "∅": r"\emptyset", "∫": r"\int", "∑": r"\sum", "∏": r"\prod", "·": r"\cdot", "×": r"\times", "±": r"\pm",
    "…": r"\dots", "⋯": r"\cdots", "ℝ": r"\mathbb{R}", "ℤ": r"\mathbb{Z}", "ℕ": r"\mathbb{N}", "∂": r"\partial",
    "‖": r"\|", "∣": r"\mid", "⟨": r"\langle", "⟩": r"\rangle", "−": "-", "′": "'", "½": r"\tfrac12", "√": r"\surd",
    "⊤": r"\top", "≡": r"\equiv", "⇒": r"\Rightarrow", "⇔": r"\Leftrightarrow", "⦃": r"\{", "⦄": r"\}", "∘": r"\circ",
    "§": r"\mathsection", "¶": r"\mathparagraph", "°": r"{}^\circ", "†": r"\dagger", "÷": r"\div",
    "⌊": r"\lfloor", "⌋": r"\rfloor", "⌈": r"\lceil", "⌉": r"\rceil", "∇": r"\nabla", "∖": r"\setminus",
}  # fmt: skip
SYMBOLS |= {letter: tex for letter, tex in GREEK.items() if len(letter) == 1}

_TEXT = {
    "#": r"\#", "%": r"\%", "&": r"\&", "_": r"\_", "$": r"\textup{\char36}", "{": r"\ensuremath{\{}",
    "}": r"\ensuremath{\}}", "\\": r"\ensuremath{\backslash}", "^": r"\^{}", "~": r"\~{}", "<": r"\ensuremath{<}",
    ">": r"\ensuremath{>}", "|": r"\ensuremath{|}", "[": "{[}", "]": "{]}", '"': "''", "`": "{`}", "–": "--",
    "—": "---", "‘": "`", "’": "'", "“": "``", "”": "''", "ß": r"\ss{}", "ø": r"\o{}", "Ø": r"\O{}", "æ": r"\ae{}",
    "Æ": r"\AE{}", "œ": r"\oe{}", "ł": r"\l{}", "Ł": r"\L{}", "ı": r"\i{}", "…": r"\dots{}", "\u00a0": "~",
}  # fmt: skip
_ACCENTS = dict(
    zip("\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327", "`'^~=u.\"rHvc", strict=True)
)
_DECORATIONS = {"hat": "hat", "bar": "bar", "tilde": "tilde", "\u0302": "hat", "\u0304": "bar", "\u0303": "tilde"}
_OPERATORS = re.compile(r"(?<![A-Za-z\\])(log|exp|max|min|det|dim|sup|inf|lim|rank)(?![A-Za-z])")
_LONGEST_WORD, _SHORT_CODE = 24, 16
_PLAIN_WORDS = re.compile(rf"(?:[A-Za-z0-9.,;:()'-]{{0,{_LONGEST_WORD - 1}}}+(?: |\Z))*+")


def _character(character: str) -> str:
    if character in _TEXT:
        return _TEXT[character]
    if character.isspace() or " " <= character <= "~":
        return " " if character.isspace() else character
    if character in SYMBOLS:
        return rf"\ensuremath{{{SYMBOLS[character]}}}"
    base, *marks = list(unicodedata.normalize("NFKD", character))
    if script := {"<super>": "^", "<sub>": "_"}.get(unicodedata.decomposition(character).partition(" ")[0]):
        return rf"\ensuremath{{{{}}{script}{{\text{{{_character(base)}}}}}}}"
    if base.isascii() and base.isalpha() and len(marks) == 1 and marks[0] in _ACCENTS:
        return f"\\{_ACCENTS[marks[0]]}{{{_character('ı') if base == 'i' else base}}}"
    return f"{{[}}U+{ord(character):04X}{{]}}"


def _with_breaks(text: str, spelled: list[str], after: str = "") -> str:
    """A word may break after the given marks, and anywhere in a long stretch without them."""
    for word in re.finditer(r"\S{10,}", text):
        for position in range(word.start(), word.end() - 1):
            spelled[position] += r"\allowbreak{}" * (text[position] in after)
    for stretch in re.finditer(rf"[^\s{re.escape(after)}]{{{_LONGEST_WORD},}}", text):
        for position in range(stretch.start() + 7, stretch.end() - 1, 8):
            spelled[position] += r"\allowbreak{}"
    return "".join(spelled)


def escape_text(text: str) -> str:
    if _PLAIN_WORDS.fullmatch(text):
        return text
    text = unicodedata.normalize("NFC", text)
    return _with_breaks(text, [_character(character) for character in text])


def _code_character(character: str) -> str:
    if character == "~":
        return r"\ensuremath{\sim}"
    return rf"\symbol{{{ord(character)}}}" if character in '#%&_${}\\^<>|"`' else _character(character)


def escape_code(text: str) -> str:
    text = text.replace(" ", "\u00a0") if len(text) < _SHORT_CODE else text  # so that it does not break
    return rf"\textup{{\texttt{{{_with_breaks(text, [_code_character(c) for c in text], after='(,*+/|')}}}}}"


@lru_cache(maxsize=1024)
def notation(text: str) -> str:
    """The prover's own notation."""
    text = _OPERATORS.sub(lambda m: r"\operatorname{rank}" if m[0] == "rank" else f"\\{m[0]} ", text)
    for script, digits in (("^", "⁰¹²³⁴⁵⁶⁷⁸⁹⁻⁺ⁿ"), ("_", "₀₁₂₃₄₅₆₇₈₉ᵢⱼₖₙ")):
        for run in sorted(set(re.findall(f"[{digits}]+", text)), key=len, reverse=True):
            text = text.replace(run, f"{script}{{{unicodedata.normalize('NFKC', run)}}}")
    return "".join(
        f"{SYMBOLS[c]} " if c in SYMBOLS else c if c.isascii() else rf"\text{{{_character(c)}}}" for c in text
    )


def _letter(word: str) -> str | None:
    if word in GREEK or (len(word) == 1 and word.isascii() and word.isalpha()):
        return GREEK.get(word, word)
    for suffix, accent in _DECORATIONS.items():
        if word.endswith(suffix) and (inner := _letter(word.removesuffix(suffix))):
            return rf"\{accent}{{{inner}}}"
    return None


def upright(word: str) -> str:
    if word.isascii() and word.replace("_", "").isalnum():
        return r"\mathrm{" + word.replace("_", r"\_") + "}"
    return rf"\textnormal{{{''.join(map(_character, word))}}}"


@lru_cache(maxsize=1024)
def symbol_parts(name: str) -> tuple[str, tuple[str, ...]]:
    """A name's letter and its subscripts: `sigma_y` is σ with y, `nu0` is ν with 0, and `ybar` is ȳ.

    A name between backquotes is a program's own, and stays as it was typed.
    """
    if re.fullmatch(r"`[\w\[\], ]+`", name, re.ASCII):
        return r"\mathtt{" + name.strip("`").replace("_", r"\_") + "}", ()
    name = re.sub(r"_(hat|bar|tilde)(?=_|$)", r"\1", unicodedata.normalize("NFD", name))
    head, *subscripts = name.split("_")
    if _letter(head) is None and (found := re.fullmatch(r"(.+?)([0-9]+|min|max)", head)):
        head, subscripts = found[1], [found[2], *subscripts]
    letter = _letter(head)
    if (letter is None and not (head.isalpha() and all(s.isdigit() for s in subscripts))) or "" in subscripts:
        return upright(unicodedata.normalize("NFC", name)), ()
    return letter or upright(unicodedata.normalize("NFC", head)), tuple(
        s if s.isascii() and s.isdigit() else _letter(s) or upright(s) for s in subscripts
    )
