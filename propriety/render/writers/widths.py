"""The approximate width of a formula in TeX, in ems, and the places at which to break one that is too long."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

LINE = 33.0  # a little less than a line of LaTeX's `article`
INDENT = 2.0
TIMES = "\u2062"  # stands between factors until the lines are settled

_TOKEN = re.compile(r"\\(?:begin|end)\{\w+\}|\\[A-Za-z]+|\\.|.", re.DOTALL)
_RELATIONS = {"=", "<", ">", r"\le", r"\ge", r"\ne", r"\sim", r"\asymp", r"\to", r"\in", r"\lesssim", r"\gtrsim"}
_WORDS = {r"\log", r"\exp", r"\max", r"\min", r"\sin", r"\cos", r"\tan", r"\arctan", r"\sinh", r"\cosh", r"\tanh"}
_SIZES = {f"\\{size}{side}" for size in ("big", "Big", "bigg") for side in "lr"}
_WIDTHS = {" ": 0, TIMES: 0.05, ",": 0.45, r"\,": 0.17, r"\!": 0, "+": 1.25, "-": 1.25, r"\times": 1.25, r"\cdot": 0.75}
_WIDTHS |= {r"\quad": 1, r"\qquad": 2, r"\sum": 1.6, r"\prod": 1.5, r"\int": 1.0, r"\sqrt": 1.0, r"\dots": 1.4, "&": 1}
_WIDTHS |= {r"\infty": 1.0, r"\lvert": 0.3, r"\rvert": 0.3, "m": 0.88, "w": 0.75} | dict.fromkeys("()[]|ijlt", 0.39)
_WIDTHS |= dict.fromkeys(_RELATIONS, 1.35) | dict.fromkeys(_SIZES, 0.25)
_WIDTHS |= dict.fromkeys((r"\mathrm", r"\operatorname", r"\text", r"\textnormal", r"\mathbb", r"\hat", r"\bar"), 0)


def _group(tokens: list[str], at: int, small: bool) -> tuple[float, int]:
    """The width of the token or the braced group at a position, and the position after it."""
    if at >= len(tokens):
        return 0, at
    token = tokens[at]
    if token == "{" or token.startswith(r"\begin"):
        rows, at = [0.0], at + 1
        while at < len(tokens) and tokens[at] != "}" and not tokens[at].startswith(r"\end"):
            if tokens[at] == "\\\\":
                rows.append(0)
            size, at = _group(tokens, at, small)
            rows[-1] += size
        return max(rows) + (0 if token == "{" else 1.2), at + 1
    if token in (r"\frac", r"\tfrac", r"\binom"):
        top, at = _group(tokens, at + 1, small)
        bottom, at = _group(tokens, at, small)
        return max(top, bottom) + (1.5 if token == r"\binom" else 0.3), at
    if token in "^_":
        size, at = _group(tokens, at + 1, True)
        if at < len(tokens) and tokens[at] in "^_":
            other, at = _group(tokens, at + 1, True)
            size = max(size, other)
        return size * 0.78 + 0.05, at
    size = _WIDTHS.get(token, len(token) * 0.45 if token in _WORDS else 0.8 if token.isupper() else 0.55)
    return min(size, 0.8) if small and token not in _WORDS else size, at + 1


@lru_cache(maxsize=1024)
def width(tex: str) -> float:
    return _group(["{", *_TOKEN.findall(tex)], 0, False)[0]


class _Break(NamedTuple):
    position: int
    reached: float
    penalty: float


def _breaks(tokens: list[str]) -> Iterator[_Break]:
    """Before relations, signs and factors that are in no braces. The fewer brackets around, the better."""
    at, reached, depth, previous = 0, 0.0, 0, "("
    while at < len(tokens):
        token = tokens[at]
        if (
            token in _RELATIONS
            or token in (TIMES, r"\qquad", r"\quad")
            or (token in "+-" and previous not in ("(", *_RELATIONS))
        ):
            yield _Break(
                at,
                reached,
                depth * 4
                + (2 + 2 * (depth > 0) if token == TIMES else 1 if token in "+-" else -0.5 if "quad" in token else 0),
            )
        elif previous == ",":
            yield _Break(at, reached, depth * 4 + 3)
        depth += (token in ("(", "[", r"\lvert", r"\{")) - (token in (")", "]", r"\rvert", r"\}"))
        size, at = _group(tokens, at, False)
        reached, previous = reached + size, previous if token == " " else token
    yield _Break(at, reached, 0)


def longest_run(tex: str) -> float:
    """The width of the longest stretch within which running text cannot break."""
    reached = [0, *(found.reached for found in _breaks(_TOKEN.findall(tex)))]
    return max(after - before for before, after in pairwise(reached))


def lines(tex: str) -> list[str]:
    """The formula in as few lines as will hold it, of about equal length."""
    tokens = _TOKEN.findall(tex)
    breaks = [_Break(0, 0, 0), *(found for found in _breaks(tokens) if found.position)]
    best: list[tuple[float, int]] = [(0, 0)]
    for end in range(1, len(breaks) if breaks[-1].reached > LINE else 0):
        options: list[tuple[float, int]] = []
        for start in range(end - 1, -1, -1):
            used = breaks[end].reached - breaks[start].reached + (INDENT + 1 if start else 0)
            if used > LINE and options:
                break
            options.append((best[start][0] + 5 + breaks[end].penalty + 4 * (1 - used / LINE) ** 2, start))
        best.append(min(options))
    cuts, end = [len(tokens)], len(best) - 1
    while end:
        end = best[end][1]
        cuts.insert(0, breaks[end].position)
    found = ["".join(tokens[a:b]) for a, b in pairwise(cuts)] or [tex]
    found = [r"\times " + line if line.startswith(TIMES) else re.sub(r"^\\q?quad\b", "", line) for line in found]
    return [without_marks(line) for line in found]


def without_marks(tex: str) -> str:
    return re.sub(" +", " ", tex.replace(TIMES, " ")).strip()
