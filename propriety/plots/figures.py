"""What all the figures share: their colours, their headings and the notice that they are not evidence."""

import re
from collections.abc import Iterable
from io import BytesIO
from math import ceil
from textwrap import fill

from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator

from propriety.api.answers.result import Result
from propriety.render.writers.names import GREEK

NOTICE = "An illustration in floating point, not evidence. The verdict rests on the proof alone."
COLOURS = {"proper": "#0072b2", "improper": "#d55e00", "undecided": "#777777"}
_LETTERS = {tex: letter for letter, tex in GREEK.items() if len(letter) == 1 and "α" <= letter <= "ω"}
_CHARACTERS_AN_INCH = 12


def lettered(text: object) -> str:
    """A formula in the input syntax, with Greek letters, and with nothing that matplotlib would read as TeX."""
    plain = re.sub(r"\b[a-z]+\b(?!\()", lambda word: _LETTERS.get(GREEK.get(word[0], ""), word[0]), str(text))
    return plain.replace("<=", "≤").replace(">=", "≥").replace("$", r"\$")


class Illustration(Figure):
    """A figure that needs no backend, and shows itself in Jupyter."""

    def _repr_png_(self) -> bytes:
        return self.to_bytes("png")

    def to_bytes(self, form: str, dpi: float | None = None) -> bytes:
        buffer = BytesIO()
        self.savefig(buffer, format=form, dpi=dpi)
        return buffer.getvalue()


def illustration(result: Result, lines: Iterable[str], width: float = 6.6, height: float = 3.8) -> Illustration:
    """An empty figure under the problem's title and the further lines. `height` is what those leave."""
    columns = ceil(width * _CHARACTERS_AN_INCH)
    texts = [result.problem.title.replace("$", r"\$"), *map(lettered, lines)]
    heading = "\n".join(fill(text, columns, max_lines=3, placeholder=" …") for text in texts if text)
    figure = Illustration(figsize=(width, height + 0.18 * len(heading.splitlines())), layout="constrained")
    figure.suptitle(heading, fontsize=10)
    figure.supxlabel(NOTICE, fontsize=8, style="italic", color="#555555")
    return figure


def mark_as_powers_of_ten(axis: Axis) -> None:
    """For an axis that holds logarithms, since a likelihood may lie far beyond the range of a float."""
    axis.set_major_locator(MaxNLocator(7, integer=True))
    axis.set_major_formatter(FuncFormatter(lambda exponent, _: f"$10^{{{round(exponent, 6) + 0:g}}}$"))
