"""Markdown with TeX formulas, as GitHub and Jupyter show it."""

import re
from collections.abc import Sequence

from propriety.render.document import Listing, Math, Phrase
from propriety.render.writers.latex import TexFormulas, aligned
from propriety.render.writers.text import printable
from propriety.render.writers.writer import Display

_ENTITIES = {"&": "&amp;", "<": "&lt;", ">": "&gt;", "$": "<span>&#36;</span>", "\\": "&#92;"}
_ESCAPES = str.maketrans(_ENTITIES | {mark: f"\\{mark}" for mark in "`*_[]#|~"})

# Some viewers take a backslash before punctuation for Markdown's own, even within a formula.
_COMMANDS = {",": "thinspace", "{": "lbrace", "}": "rbrace", "|": "Vert", "\\": "cr", "#": "sharp"}


def _portable(tex: str) -> str:
    tex = tex.replace(r"\textnormal", r"\text")
    return re.sub(r"\\([,{}|#\\]) ?", lambda found: f"\\{_COMMANDS[found[1]]} ", tex).replace(" $", "$")


def escape(text: str) -> str:
    return printable(text).translate(_ESCAPES)


def fence(text: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])


class MarkdownWriter(TexFormulas):
    def text(self, text: str) -> str:
        return escape(text)

    def undisplayed(self, formula: Math) -> str:
        return _portable(super().undisplayed(formula))

    def code(self, text: str) -> str:
        marks, space = fence(text, 1), " " * ("`" in text)
        return f"{marks}{space}{printable(text)}{space}{marks}"

    def paragraph(self, lead: str, parts: Sequence[str | Display], depth: int) -> str:
        written = [part if isinstance(part, str) else self._display(part) for part in parts]
        if lead and parts and isinstance(parts[0], str):
            return f"**{lead}** " + "\n\n".join(written)
        return "\n\n".join([f"**{lead}**", *written] if lead else written)

    def _display(self, display: Display) -> str:
        rows = self.rows(display)
        body = rows[0] if len(rows) == 1 else f"\\begin{{aligned}}\n{aligned(rows)}\n\\end{{aligned}}"
        return f"$$\n{_portable(body)}\n$$"

    def listing(self, listing: Listing, depth: int) -> str:
        text = "\n".join(f"{number:>4} | {printable(line)}" for number, line in listing.lines)
        return f"{fence(text, 3)}\n{text}\n{fence(text, 3)}"

    def item(self, words: Phrase, diff: Sequence[str]) -> str:
        marks = fence("\n".join(diff), 3)
        block = "".join(f"\n  {printable(line)}" for line in ("", f"{marks}diff", *diff, marks)) if diff else ""
        return f"- {self.line(words)}{block}\n"

    def section(self, heading: str, note: str, items: str) -> str:
        return f"{f'**{heading}.** {note}'.rstrip()}\n\n{items}".rstrip("\n")

    def write(self) -> str:
        return self.headed_sections()
