"""Which part of an entry of `over` is the variable, and which are its bounds."""

from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from propriety.readers.formula.parser import Syntax
from propriety.readers.formula.scope import CONSTANTS, INFINITIES, TRUTHS

OVER_HINT = "Write `x`, `x > 0`, `0 < x < 1` or `x[j] > 0 for j in 1..J`, with one variable in each entry."


class Range(NamedTuple):
    """An entry of `over`. Each bound comes with whether it is strict."""

    variable: Syntax
    lower: tuple[Syntax, bool] | None = None
    upper: tuple[Syntax, bool] | None = None


def ranges_of(over: Iterable[Syntax], used: Collection[str]) -> dict[str, Range]:
    """By the variables' names, in order. `used` has the names in the problem's formulas."""
    ranges: dict[str, Range] = {}
    for entry in over:
        found = _range(entry.parts[0] if entry.kind == "family" else entry, ranges, used)
        ranges[found.variable.word] = found
    return ranges


def _range(entry: Syntax, earlier: Collection[str], used: Collection[str]) -> Range:
    def is_new(side: Syntax) -> bool:
        return side.kind in ("NAME", "indexed") and not any(side.word in s for s in (earlier, INFINITIES, TRUTHS))

    parts, operators = entry.parts, entry.word.split()
    found = Range(entry)
    if entry.kind == "interval":
        found = Range(parts[0], (parts[1], operators[0] == "("), (parts[2], operators[1] == ")"))
    elif entry.kind == "member":
        found = Range(parts[0], (parts[1].parts[0], False), (parts[1].parts[1], False))
    elif entry.kind == "comparison" and len(parts) <= 3 and {o[0] for o in operators} in ({"<"}, {">"}):
        position = 1 if len(parts) == 3 or (not is_new(parts[0]) and is_new(parts[1])) else 0
        if len(parts) == 2 and operators[0][0] == "<" and all(map(is_new, parts)):
            left, right = (part.word for part in parts)
            if left not in used and right in used:
                raise entry.error("it is ambiguous which side is the variable", _sides_hint(left, right))
        before = (parts[0], "=" not in operators[0]) if position else None
        after = (parts[-1], "=" not in operators[-1]) if position + 1 < len(parts) else None
        found = Range(parts[position], *((before, after) if operators[0][0] == "<" else (after, before)))
    if found.variable.kind == "NAME" and found.variable.word in earlier:
        raise found.variable.error(f"`{found.variable.word}` is in `over` twice", "Give both bounds in one entry.")
    if not is_new(found.variable):
        raise entry.error("this does not give a variable and its bounds", OVER_HINT)
    return found


def unclear_sides(over: Iterable[Syntax], undeclared: Collection[str]) -> Iterator[str]:
    """Warnings. `xmin < theta` is read as the range of xmin, which is in doubt unless theta is declared elsewhere."""
    for entry in over:
        if entry.word in ("<", "<=") and all(part.kind == "NAME" for part in entry.parts):
            left, right = (part.word for part in entry.parts)
            if right in undeclared and right not in CONSTANTS:
                message = f"`{left}` is read as the variable, and `{right}` as its bound"
                yield str(entry.error(message, _sides_hint(left, right)))


def _sides_hint(left: str, right: str) -> str:
    return f"Write `{right} > {left}` to integrate over {right}, or `-oo < {left} < {right}` for {left}."
