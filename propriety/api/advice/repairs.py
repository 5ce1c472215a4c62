"""Proved repairs of an improper posterior, and vague priors that hide one."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from propriety.api.advice.attempts import Attempt
from propriety.api.advice.findings import Finding, plain_document
from propriety.api.answers.result import Result
from propriety.render import Phrase
from propriety.render.document import Code
from propriety.strategies.repairs import editor_for, search
from propriety.strategies.repairs.changes import Edit
from propriety.terms import FALSE


@dataclass(frozen=True, repr=False)
class Revision(Finding):
    """A changed problem. `program` is its Stan program, and `diff` shows the change in the user's own language."""

    description: str
    diff: str
    program: str | None

    @classmethod
    def of(cls, edit: Edit, description: str) -> "Revision":
        program = edit.document.values.get("stan")
        return cls(edit.document, description, edit.diff, program and program["text"])

    @property
    def listing(self) -> str:
        return self.diff

    def words(self) -> Phrase:
        return Phrase(
            tuple(Code(part) if i % 2 else part for i, part in enumerate(self.description.split("`")) if part)
        )

    def summary(self) -> dict[str, Any]:
        values = self.document.values
        formulas = {} if "stan" in values or "pymc" in values else {"problem": dict(values)}
        return {"description": self.description, "diff": self.diff, **formulas} | (
            {"program": self.program} if self.program else {}
        )


def find_repairs(result: Result, attempt: Attempt) -> Iterator[Revision]:
    """A posterior that is only undecided gets them too, since a change may bring it within reach of a proof."""
    if result.verdict == "proper":
        return
    editor = editor_for(result.problem, plain_document(result), result.regions["proper"], attempt)
    for edit in search.repairs(editor, attempt):
        words = "; and ".join(edit.phrases)
        yield Revision.of(edit, f"{words[0].upper()}{words[1:]}.")


def find_vague_priors(result: Result, attempt: Attempt) -> Iterator[Revision]:
    if result.regions["proper"] is FALSE:
        return
    editor = editor_for(result.problem, plain_document(result), result.regions["proper"], attempt)
    for edit in search.improper_limits(editor, attempt):
        yield Revision.of(
            edit,
            "A vague prior only hides an improper limit: the posterior is improper if you"
            f" {'; and '.join(edit.phrases)}. So the inference can depend strongly on how vague the prior is.",
        )
