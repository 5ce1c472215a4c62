"""The conclusion of a question that is not about propriety: a verdict in one word, and quantities by name."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property
from typing import Any

from propriety.api.trusted.conclusions import MAIN, Conclusion
from propriety.api.trusted.statements import UNDECIDED, Values, values_of
from propriety.kernel.context import Context
from propriety.kernel.limits.memory import once
from propriety.terms import Node


@once
def _stated(context: Context, claim: Any) -> Values:
    return values_of(claim, context)


def _as_json(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {key: _as_json(part) for key, part in value.items()}
    return list(map(_as_json, value)) if isinstance(value, list) else repr(value) if isinstance(value, Node) else value


def without_headlines(values: Any) -> Any:
    if isinstance(values, Mapping):
        return {key: without_headlines(part) for key, part in values.items() if key != "headline"}
    return list(map(without_headlines, values)) if isinstance(values, list) else values


class StatedQuantities(Conclusion):
    @cached_property
    def values(self) -> Values:
        """The keys of `stated()`, with the kernel's terms and conditions."""
        found: Values = {"verdict": UNDECIDED}
        for name, theorem in self.theorems.items():
            stated = _stated(theorem.context, theorem.claim)
            found |= stated if name == MAIN else {name: stated}
        return found

    def stated_conditions(self, claim: Any) -> list[Any]:
        """The terms as well, since they are printed too."""
        found: list[Any] = []
        waiting = [_stated(self.problem.context, claim)]
        while waiting:
            if isinstance(value := waiting.pop(), Node):
                found.append(value)
            elif isinstance(value, Mapping | list):
                waiting += value.values() if isinstance(value, Mapping) else value
        return found

    def stated(self) -> dict[str, Any]:
        found: dict[str, Any] = _as_json(without_headlines(self.values))
        return found
