"""Writes theorems as the JSON that `kernel.replay` reads. Nothing here is trusted."""

from __future__ import annotations

import math
from collections.abc import Mapping
from fractions import Fraction
from typing import Any

from propriety.kernel.context import Context
from propriety.kernel.replay import members, record_fields
from propriety.kernel.theorem import Theorem
from propriety.terms import Node, canonical

Path = tuple[str | int, ...]
# A model's factors are searched only when something cannot be written without them.
_LONG_TUPLE = 50


class Encoder:
    """Gathers the tables of terms, contexts and steps. `roots` are the parts of the problem, by name."""

    def __init__(self, roots: Mapping[str, Any]) -> None:
        self.tables: dict[str, list[Any]] = {"terms": [], "contexts": [], "steps": []}
        self._terms: dict[Node, int] = {}
        self._contexts: dict[tuple[Node, ...], int] = {}
        self._steps: dict[Theorem[Any], int] = {}
        self._paths: dict[int, Path] = {}
        self._unopened: list[tuple[Any, Path]] = []
        for name, root in roots.items():
            self._remember(root, (name,))

    def step(self, theorem: Theorem[Any]) -> int:
        for step in () if theorem in self._steps else theorem.steps():
            if step not in self._steps:
                arguments = [self._value(argument) for argument in step.arguments]
                self._steps[step] = number = len(self._steps)
                row = {"rule": step.rule, "context": self._context(step.context), "arguments": arguments}
                self.tables["steps"].append(row)
                self._remember(step.claim, (number,))
        return self._steps[theorem]

    def _remember(self, value: Any, path: Path, fully: bool = False) -> None:
        if id(value) in self._paths or not (isinstance(value, Node | tuple) or hasattr(value, "__dict__")):
            return
        self._paths[id(value)] = path
        if not fully and (isinstance(value, Node) or (type(value) is tuple and len(value) > _LONG_TUPLE)):
            self._unopened.append((value, path))
            return
        for key, member in members(value):
            self._remember(member, (*path, key), fully)

    def _reference(self, value: Any) -> dict[str, Any] | None:
        while id(value) not in self._paths and self._unopened:
            whole, path = self._unopened.pop()
            for key, member in members(whole):
                self._remember(member, (*path, key), fully=True)
        return {"within": list(self._paths[id(value)])} if id(value) in self._paths else None

    def _context(self, context: Context) -> int:
        hypotheses = context.assumptions
        if hypotheses not in self._contexts:
            kept = next((k for k in range(len(hypotheses), 0, -1) if hypotheses[:k] in self._contexts), 0)
            base = self._contexts[hypotheses[:kept]] if kept else None
            self.tables["contexts"].append([base, *({"term": self._term(h)} for h in hypotheses[kept:])])
            self._contexts[hypotheses] = len(self._contexts)
        return self._contexts[hypotheses]

    def _term(self, node: Node) -> int:
        if node not in self._terms:
            self.tables["terms"].append([type(node).__name__, *map(self._field, node.fields)])
            self._terms[node] = len(self._terms)
        return self._terms[node]

    def _field(self, field: Any) -> Any:
        if isinstance(field, Node):
            return {"term": self._term(field)}
        return list(map(self._field, field)) if isinstance(field, tuple) else self._value(field)

    def _value(self, value: Any) -> Any:
        if value is None or type(value) in (bool, str):
            return value
        if type(value) is int:
            return value if value.bit_length() <= 53 else {"ratio": [hex(value)]}
        if type(value) is Fraction:
            return {"ratio": [hex(value.numerator), hex(value.denominator)]}
        if type(value) is float and math.isinf(value):
            return {"infinity": 1 if value > 0 else -1}
        if type(value) is tuple:
            return list(map(self._value, value))
        if type(value) is frozenset:
            return {"set": sorted(map(self._value, value), key=str)}
        if isinstance(value, Theorem):
            return {"step": self._steps[value]}
        if isinstance(value, Node):
            tidy = canonical(value)  # type: ignore[type-var]
            return (tidy is not value and self._reference(value)) or {"term": self._term(tidy)}
        return self._record(value)

    def _record(self, value: Any) -> Any:
        kind = type(value)
        if id(value) in self._paths or kind.__module__.startswith("propriety.model") or record_fields(kind) is None:
            if reference := self._reference(value):
                return reference
            if record_fields(kind) is None:
                raise TypeError(f"a rule's argument of the type {kind.__name__} cannot be saved")
        name = f"{kind.__module__.removeprefix('propriety.')}.{kind.__name__}"
        return {"new": [name, *(self._value(member) for _, member in members(value))]}
