"""Bad input, as data: what is wrong, where, and what to do about it."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Place:
    """A stretch of one line of the user's input. Lines and columns count from 1."""

    source: str
    line: int = 0
    column: int = 0
    length: int = 1
    text: str = ""

    def __str__(self) -> str:
        return ":".join(str(part) for part in (self.source, self.line, self.column) if part)

    def excerpt(self, width: int = 100) -> str:
        """The line, cut to `width`, with the stretch underlined."""
        start = max(0, self.column - 1 - width // 2) if len(self.text) > width else 0
        shown = "".join(c if c.isprintable() else " " for c in self.text[start : start + width])
        gutter = f"{self.line or '':>4} | "
        marker = " " * (self.column - 1 - start) + "^" * max(1, min(self.length, width // 2))
        return gutter + shown + (f"\n{' ' * (len(gutter) - 2)}| {marker}" if self.column else "")


class InputError(ValueError):
    """The input cannot be read, or does not state a problem."""

    def __init__(self, message: str, place: Place | None = None, hint: str = "") -> None:
        super().__init__(message, place, hint)
        self.message, self.place, self.hint = message, place, hint

    def __str__(self) -> str:
        lines = [f"{self.place}: {self.message}" if self.place else self.message]
        if self.place and self.place.text:
            lines.append(self.place.excerpt())
        return "\n".join([*lines, self.hint] if self.hint else lines)


class AmbiguousInput(InputError):
    """The formula `typed` has two readings. `literal` spells out the one that takes each symbol as it comes."""

    def __init__(self, message: str, place: Place, hint: str, typed: str = "", literal: str = "") -> None:
        super().__init__(message, place, hint)
        self.typed, self.literal = typed, literal


def describe_failure(error: Exception) -> str:
    """Why a search ended, for a user. The package's own exceptions carry their reasons."""
    if type(error).__module__.startswith("propriety."):
        return str(error)
    if isinstance(error, RecursionError | MemoryError):
        return "the problem is too large for the search"
    return f"internal error, which is worth reporting: {type(error).__name__}: {error}"[:300]


def printable(text: str) -> str:
    """Text for a terminal, in which no character from a title or a path can act as a command."""
    if text.replace("\n", "").isprintable():
        return text
    return "".join(c if c.isprintable() or c in "\n\xa0" else ascii(c)[1:-1] for c in text)
