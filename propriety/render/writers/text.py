"""Plain text for a terminal. Formulas are in the input syntax, so they can be pasted into a problem file."""

import re
import textwrap
from collections.abc import Sequence

from propriety.render.document import Glyph, Listing, Math, Phrase
from propriety.render.writers.writer import Display, Writer

WIDTH = 100
_LONGEST_INLINE = 70
_TIE = "\0"  # a space at which a line does not break
_PLAIN_SCRIPT = re.compile(r"([_^])\{([\w∞]+)\}")
_BRACKETS = str.maketrans("{}⦃⦄", "(){}")


def printable(text: str) -> str:
    """No user's text can move the cursor or change the colours."""
    return text if text.isprintable() else "".join(c if c.isprintable() else " " for c in text)


class TextWriter(Writer):
    def text(self, text: str) -> str:
        return printable(text)

    def code(self, text: str) -> str:
        return f"`{printable(text)}`"

    def notation(self, piece: str | Glyph) -> str:
        return piece.text if isinstance(piece, Glyph) else piece.replace("∼", "~")

    def undisplayed(self, formula: Math) -> str:
        text = _PLAIN_SCRIPT.sub(r"\1\2", self.formula(formula))
        return printable(text.translate(_BRACKETS).replace("`", ""))

    def inline(self, formula: Math) -> str | None:
        text = self.undisplayed(formula)
        return text.replace(" ", _TIE) if len(text) <= _LONGEST_INLINE else None

    def line(self, words: Phrase) -> str:
        return super().line(words).replace(_TIE, " ")

    def paragraph(self, lead: str, parts: Sequence[str | Display], depth: int) -> str:
        if lead:
            parts = [f"{lead} {parts[0]}", *parts[1:]] if parts and isinstance(parts[0], str) else [lead, *parts]
        margin = "  " * depth
        filled = (
            _fill(part, margin, margin)
            if isinstance(part, str)
            else _fill(self._breakable(part), margin + " " * 4, margin + " " * 8)
            for part in parts
        )
        return "\n".join(filled)

    def _breakable(self, display: Display) -> str:
        """A long formula breaks before a sign or a factor, in as few brackets as will do."""
        text = self.undisplayed(display.formula) + display.punctuation
        formula, gap, domain = text.rpartition(",   ")
        if gap and len(domain) < _LONGEST_INLINE / 2:
            text = formula + gap + domain.replace(" ", _TIE)
        for allowed in range(-1, 12 if len(text) > WIDTH - 12 else -1):
            depth, marked = 0, ""
            for token in re.findall(r" [-+=<>≍~≤≥]=? |, +|.", text):
                depth += (token in "([") - (token in ")]")
                if (depth <= allowed or token == ",   ") and (token in "*/" or len(token) > 1):
                    marked += f" {token}{_TIE}" if len(token) == 1 else token if token[0] == "," else token[:-1] + _TIE
                else:
                    marked += token.replace(" ", _TIE)
            if max(map(len, marked.split(" "))) <= WIDTH - 12:
                return marked
        return text

    def listing(self, listing: Listing, depth: int) -> str:
        return "\n".join(f"{'  ' * depth}{number:>6} | {printable(line)}" for number, line in listing.lines)

    def item(self, words: Phrase, diff: Sequence[str]) -> str:
        sentence = _fill(" ".join(self.line(words).split()), "- ", "  ")
        lines = "".join(f"\n    {printable(line)}".rstrip(" ") for line in diff)
        return f"{sentence}\n{lines}\n\n" if diff else f"{sentence}\n"

    def section(self, heading: str, note: str, items: str) -> str:
        return f"{_fill(f'{heading}. {note}', '', '')}\n\n{items}".rstrip("\n")

    def write(self) -> str:
        return self.headed_sections()


def _fill(text: str, first: str, later: str) -> str:
    return textwrap.fill(
        text, WIDTH, initial_indent=first, subsequent_indent=later, break_long_words=False, break_on_hyphens=False
    ).replace(_TIE, " ")
