"""What can be asked of a result beyond its verdict: repairs, vague priors and moments."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from importlib import import_module
from pkgutil import resolve_name
from time import monotonic
from typing import TYPE_CHECKING, Any

from propriety.api.advice.attempts import Attempt
from propriety.api.answers.result import Result
from propriety.api.output.findings import write_finding
from propriety.api.search.solving import solve
from propriety.api.trusted.conclusions import MAIN
from propriety.errors import InputError
from propriety.kernel.problem import Posterior
from propriety.model.model import Model
from propriety.readers.document import Document
from propriety.readers.problem import ASSERTING_KEYS

if TYPE_CHECKING:
    from propriety.render import Phrase

_SEARCHES = {
    "repairs": "advice.repairs:find_repairs",
    "vague_priors": "advice.repairs:find_vague_priors",
    "moments": "advice.moments:find_moments",
}
_TOPICS = {"repair": ("repairs", "vague_priors"), "moments": ("moments",)}


@dataclass(frozen=True, repr=False)
class Finding(ABC):
    """Something that was proved of another problem, which is `document`."""

    document: Document

    @cached_property
    def result(self) -> Any:
        """The result for that problem, with its proof."""
        return solve(self.document)

    @property
    def proof(self) -> Any:
        return self.result.proof

    @property
    def listing(self) -> str:
        return ""

    @abstractmethod
    def words(self) -> Phrase: ...

    @abstractmethod
    def summary(self) -> dict[str, Any]: ...

    def __repr__(self) -> str:
        return write_finding(self, "text").rstrip()

    def _repr_markdown_(self) -> str:
        return write_finding(self, "markdown")


def plain_document(result: Result) -> Document:
    """The result's problem, with its files' contents and without any claim."""
    problem = result.problem
    return problem.document.updated({**dict.fromkeys(ASSERTING_KEYS), **problem.embed(), "source": None})


def findings(result: Result, topic: str, seconds: float | None = None) -> list[Any]:
    """Search once, and keep what is found with the result."""
    if topic not in result.advice:
        subject = result.problem.subject
        if type(subject) not in (Posterior, Model) or "moment" in result.document:
            raise InputError(f"`{topic}` does not apply to this kind of problem, or to one with a `moment`")
        # Loaded here, or else each worker would load it again.
        import_module(f"propriety.strategies.{'models.expectations' if type(subject) is Model else 'posterior'}")
        attempt = Attempt(seconds, result.seconds)
        found = resolve_name(f"propriety.api.{_SEARCHES[topic]}")(result, attempt) if MAIN in result.theorems else []
        result.advice = {**result.advice, topic: list(found)}
        if attempt.cut_short:
            result.failure = result.failure or f"the search for {topic.replace('_', ' ')} ran out of time in part"
    return result.advice[topic]


def advise(answer: Any, asked: list[str], seconds: float | None) -> None:
    """Search for all that was asked for, within a common time."""
    start = monotonic()
    for option in asked:
        if not isinstance(answer, Result):
            raise InputError(f"`{option}` does not apply to this kind of problem")
        for topic in _TOPICS[option]:
            findings(answer, topic, None if seconds is None else seconds - (monotonic() - start))
