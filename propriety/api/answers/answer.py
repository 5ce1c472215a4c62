"""What every kind of answer shares."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any

from propriety.api.trusted.conclusions import MAIN, Conclusion, Theorems
from propriety.api.trusted.kinds import conclusion_of, document_of, kind_of, read_problem
from propriety.readers.document import Document
from propriety.readers.problem import Problem

if TYPE_CHECKING:
    from propriety.api.output.proofs import Proof


class Answer(ABC):
    """The theorems that were proved of a problem, by name. With none, `failure` says what stopped the search."""

    def __init__(self, source: Problem | Document, theorems: Theorems, failure: str = "") -> None:
        self._source, self.theorems, self.failure = source, theorems, failure
        self.document = document_of(source)
        self.seconds = 0.0
        self.options: Mapping[str, Any] = {}  # what was asked for beside the verdict
        self.advice: Mapping[str, list[Any]] = {}  # the repairs and moments that have been searched for
        self.symbols: Mapping[str, Any] = {}  # the caller's own SymPy symbols, by name

    @cached_property
    def problem(self) -> Problem:
        return read_problem(self._source)

    @property
    def proved(self) -> Conclusion:
        return conclusion_of(self.problem, self.theorems)

    @property
    def proof(self) -> Proof:
        from propriety.api.output.proofs import Proof

        return Proof(self)

    def conclusion(self) -> dict[str, Any]:
        """What the theorems say, as JSON. A saved proof holds this."""
        return self.proved.stated()

    @abstractmethod
    def summary(self) -> dict[str, Any]:
        """The keys of `--format json`, with a `verdict` among them."""

    @abstractmethod
    def headline(self) -> str:
        """The answer in one line."""

    @property
    def decided(self) -> bool:
        return self.summary()["verdict"] not in ("undecided", "almost-all-data")

    @property
    def obstacles(self) -> list[str]:
        """What stood in the way, wherever the main theorem says nothing."""
        steps = self.theorems[MAIN].steps() if MAIN in self.theorems and not self.decided else []
        found = [step.arguments[1] for step in steps if step.rule == "structure.unknown"]
        return list(dict.fromkeys([self.failure, *found] if self.failure else found))

    def __repr__(self) -> str:
        return self.headline()

    def _repr_markdown_(self) -> str:
        return self.proof.markdown()


def answer_to(source: Problem | Document, theorems: Theorems, failure: str = "") -> Answer:
    """An answer of the class that suits the kind of problem."""
    answer: Answer = kind_of(document_of(source)).part("answer")(source, theorems, failure)
    return answer
