"""The answer to a question that is not about propriety: a verdict in one word, and quantities by name."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property
from typing import Any

from propriety.api.answers.answer import Answer
from propriety.api.trusted.conclusions import MAIN
from propriety.api.trusted.quantities import StatedQuantities, without_headlines
from propriety.api.trusted.statements import UNDECIDED, Values
from propriety.terms import Node


def _is_decided(values: Mapping[str, Any]) -> bool:
    inner = [*values.get("cases", ()), *(part for part in values.values() if isinstance(part, Mapping))]
    return values.get("verdict") != UNDECIDED and "unfinished" not in values and all(map(_is_decided, inner))


def _in_words(values: Values) -> str:
    if "cases" in values and "headline" not in values:
        return "; ".join(f"if {case['if']}: {_in_words(case)}" for case in values["cases"])
    return str(values.get("headline", values["verdict"]))


class Quantities(Answer):
    """Each key of `summary()` is also an attribute, with its formulas as SymPy objects: `verdict`, `limit`, and
    so on."""

    @cached_property
    def values(self) -> Values:
        """The keys of `summary()`, with the kernel's terms and conditions."""
        return StatedQuantities(self.problem, self.theorems).values if self.theorems else {"verdict": UNDECIDED}

    @property
    def verdict(self) -> str:
        return str(self.values["verdict"])

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name in ("theorems", "values") or name not in self.values:
            raise AttributeError(f"this answer has no `{name}`")
        return self._in_sympy(without_headlines(self.values[name]))

    def _in_sympy(self, value: Any) -> Any:
        from propriety.api.answers.to_sympy import to_sympy

        if isinstance(value, Mapping):
            return {key: self._in_sympy(part) for key, part in value.items()}
        if isinstance(value, list):
            return list(map(self._in_sympy, value))
        return to_sympy(value, self.symbols) if isinstance(value, Node) else value

    def summary(self) -> dict[str, Any]:
        stated = self.conclusion() if self.theorems else self.values
        return stated | ({"obstacles": self.obstacles} if self.obstacles else {})

    @property
    def decided(self) -> bool:
        return _is_decided(self.values)

    @property
    def obstacles(self) -> list[str]:
        steps = (step for theorem in self.theorems.values() for step in theorem.steps()) if not self.decided else ()
        found = [step.arguments[1] for step in steps if step.rule == "structure.unknown"]
        return list(dict.fromkeys([self.failure, *found] if self.failure else found))

    def headline(self) -> str:
        words = [
            _in_words(self.values),
            *(f"{name}s: {_in_words(self.values[name])}" for name in self.theorems if name != MAIN),
        ]
        return "; ".join(words) + "".join(f" ({obstacle})" for obstacle in self.obstacles[:1])
