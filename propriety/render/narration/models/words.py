"""A model's parameters, statements and terms in the modeller's own words."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from math import inf
from typing import Any

from propriety.kernel.claims import Reduction
from propriety.kernel.models.growth.orders import Direction
from propriety.kernel.theorem import Theorem
from propriety.model.graph import is_op, is_rational, show, varies
from propriety.model.model import Factor, Model, Parameter
from propriety.render.document import Code, Phrase
from propriety.render.story import Story
from propriety.terms import Symbol

MOST_LISTED = 6


def listed(story: Story, items: Sequence[Any]) -> Phrase:
    """The items, of which only the first few are named if there are many."""
    if len(items) <= MOST_LISTED + 1:
        return story.phrase("{}", list(items))
    return story.phrase("{}", [*items[:MOST_LISTED], f"{len(items) - MOST_LISTED} more"])


def symbol_of(x: Any) -> Symbol:
    """An unknown within a formula, where it looks as it does in the text."""
    return Symbol(f"`{show(x)}`" if is_plain(x) else show(x))


def is_plain(x: Any) -> bool:
    return is_op(x, "unknown") and bool(re.fullmatch(r"\w+(\[[\d, ]+\])?", show(x), re.ASCII))


def free_letters(story: Story, model: Model, letters: str) -> list[str]:
    """Those that name nothing in the model or its program, or else the first with a subscript."""
    used = {*story.taken, *(p.name for p in model.parameters), *re.findall(r"\w+", story.problem.program)}
    return [x for x in (*letters, *(f"{letters[0]}{k}" for k in range(len(used) + 1))) if x not in used]


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}" + "s" * (number != 1)


def names(story: Story, model: Model, parameters: Iterable[Parameter]) -> Phrase:
    """A whole array goes by its name, and a part of one by its entries."""
    chosen = list(parameters)
    whole, some = Counter(p.name for p in model.parameters), Counter(p.name for p in chosen)
    labels = (p.name if some[p.name] == whole[p.name] or p.kind != "real" else show(p.value) for p in chosen)
    return listed(story, [Code(label) for label in dict.fromkeys(labels)])


def declared(story: Story, parameter: Parameter) -> Phrase:
    line = parameter.place.line if parameter.place else 0
    return story.phrase("{}{}", Code(show(parameter.value)), f" (line {line})" if line else "")


def statements(story: Story, places: Iterable[Any]) -> Phrase:
    """As in "lines 12 and 14". A statement with no line goes by its text."""
    found = [place for place in dict.fromkeys(places) if place]
    if found and all(place.line for place in found):
        lines = sorted({place.line for place in found})
        return story.phrase("line {}" if len(lines) == 1 else "lines {}", listed(story, list(map(str, lines))))
    return listed(story, [Code(place.text or place.source) for place in found] or ["the model"])


def lines_of(story: Story, factors: Iterable[Factor]) -> Phrase:
    return statements(story, (factor.place for factor in factors))


def lines_at(story: Story, model: Model, indices: Iterable[int]) -> Phrase:
    return lines_of(story, (model.factors[i] for i in indices))


def _is_observation(log: Any) -> bool:
    return is_op(log, "density", "log_cdf", "log_ccdf") and not varies(log.args[1])


def rows_at(story: Story, model: Model, indices: Sequence[int]) -> Phrase:
    """As in "observations 1, 3 and 5 of line 12", or "every term of line 12"."""
    rows: dict[Any, list[int]] = {}
    for i in sorted(indices):
        rows.setdefault(model.factors[i].place, []).append(i)
    seen = Counter(factor.place for factor in model.factors)
    parts = []
    for place, own in rows.items():
        noun = "observation" if all(_is_observation(model.factors[i].log) for i in own) else "term"
        numbers = [model.row_numbers[i] for i in own]
        words = listed(story, list(map(str, numbers)))
        if len(numbers) > 3 and numbers == list(range(numbers[0], numbers[-1] + 1)):
            words = story.phrase("{} to {}", numbers[0], numbers[-1])
        which = story.phrase("{} {}", noun + "s" * (len(own) > 1), words)
        if len(own) == seen[place]:
            which = story.phrase("{}", f"every {noun}" if len(own) > 1 else f"the {noun}")
        parts.append(story.phrase("{} of {}", which, statements(story, [place])))
    return listed(story, parts)


def ray_words(
    story: Story, model: Model, ray: Direction, *, with_lines: bool = False, with_speeds: bool = True
) -> Phrase:
    """As in "tau → 0 and sigma → ∞"."""
    parts = []
    for i, speed in ray.items():
        parameter = model.parameters[i]
        upward = (speed > 0) != (parameter.lower == -inf and parameter.upper != inf)
        end = parameter.upper if upward else parameter.lower
        limit = story.phrase("${}$", end) if is_rational(end) else Code(show(end))
        if type(end) is float:
            limit = story.phrase("$∞$" if end == inf else "$-∞$")
        line = f" (line {parameter.place.line})" if with_lines and parameter.place and parameter.place.line else ""
        parts.append(story.phrase("{} $→$ {}{}", Code(show(parameter.value)), limit, line))
    speeds = [abs(speed) for speed in ray.values()]
    ratio = f" (at logarithmic speeds {' : '.join(map(str, speeds))})" if len(set(speeds)) > 1 else " together"
    return story.phrase("{}{}", listed(story, parts), ratio if with_speeds and len(parts) > 1 else "")


def added(theorem: Theorem[Reduction], removed: int) -> Sequence[Factor]:
    """The factors that a reduction puts in the place of so many others."""
    part: Any = theorem.claim.parts[0]
    model: Any = theorem.claim.subject
    return tuple(part.factors[len(model.factors) - removed :])
