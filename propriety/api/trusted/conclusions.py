"""What a set of theorems says of a problem."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any

from propriety.kernel.refusals import Refusal
from propriety.kernel.replay import members
from propriety.kernel.theorem import Theorem
from propriety.readers.problem import Problem
from propriety.terms import Condition, Node

MAIN = "main"
Theorems = Mapping[str, Theorem[Any]]


class Conclusion(ABC):
    """Theorems by name. They answer the problem only if `confirm` passes."""

    def __init__(self, problem: Problem, theorems: Theorems) -> None:
        self.problem, self.theorems = problem, theorems

    def is_about_problem(self, name: str, claim: Any) -> bool:
        """Whether a theorem of this name may make this claim. One named after a part of the problem is about it."""
        return bool(claim.subject == self.problem.parts.get(name, self.problem.subject))

    def stated_conditions(self, claim: Any) -> list[Condition]:
        """The conditions that a claim is printed with."""
        found = []
        for key, part in members(claim):
            if isinstance(part, Condition):
                found.append(part)
            elif key != "subject" and not isinstance(part, Node):
                found += self.stated_conditions(part)
        return found

    def confirm(self) -> None:
        """Refuse unless every theorem is about the problem, under exactly its hypotheses."""
        if MAIN not in self.theorems:
            raise Refusal("it has no main theorem")
        for name, theorem in self.theorems.items():
            if not self.is_about_problem(name, theorem.claim):
                raise Refusal("its conclusion is not about the stated problem")
            if not all(map(self.problem.declarations.reads_back, self.stated_conditions(theorem.claim))):
                raise Refusal("its conclusion has a name that means something else in the stated problem")
            if set(theorem.context.assumptions) != set(self.problem.context.assumptions):
                raise Refusal("the hypotheses of its conclusion are not those of the stated problem")

    @abstractmethod
    def stated(self) -> dict[str, Any]:
        """What the theorems say, as JSON. A saved proof holds this."""

    def summary(self) -> dict[str, Any]:
        """What `check` prints as JSON, with a `verdict` among the keys."""
        return {"verdict": "proved", **self.stated()}
