"""A proof, to show or to save."""

from __future__ import annotations

import json
import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from propriety import __version__
from propriety.api.output.files import check_output, write_output
from propriety.api.trusted.replaying import FORMAT, VERSION, roots_of
from propriety.errors import InputError
from propriety.readers.problem import Problem

if TYPE_CHECKING:
    from propriety.api.answers.answer import Answer
    from propriety.api.answers.verification import Verification

FORMS = {".tex": "latex", ".pdf": "latex", ".md": "markdown", ".txt": "text", ".json": "saved"}


def inputs_of(problem: Problem) -> list[Path]:
    """The files that the problem was read from."""
    return [*problem.files, *([Path(problem.document.name)] if problem.document.content else [])]


def assemble(form: str, sections: Sequence[str], fragment: bool = False) -> str:
    """One document of several answers' sections."""
    if form == "latex":
        from propriety.render import latex_document, latex_fragment

        return latex_fragment(sections) if fragment else latex_document(sections)
    return "\n\n".join(section.rstrip("\n") for section in sections) + "\n"


class Proof:
    def __init__(self, answer: Answer, verification: Verification | None = None) -> None:
        self._answer, self._verification = answer, verification

    @property
    def exists(self) -> bool:
        """Whether anything was proved. A search that runs out of time leaves no proof."""
        return bool(self._answer.theorems)

    def section(self, form: str, detail: bool = False) -> str:
        """The statement and its proof, as "text", "markdown" or "latex" without a preamble; or the "saved" proof."""
        if form == "saved":
            return self.json()
        from propriety.api.output.rendering import render_answer

        return render_answer(self._answer, form, detail, self._verification)

    def text(self, *, detail: bool = False) -> str:
        return self.section("text", detail)

    def markdown(self, *, detail: bool = False) -> str:
        return self.section("markdown", detail)

    def latex(self, *, detail: bool = False, fragment: bool = False) -> str:
        """A whole document, or a fragment to `\\input`."""
        return assemble("latex", [self.section("latex", detail)], fragment)

    def derivation(self) -> dict[str, Any]:
        """The rule applications, and which of them are the theorems."""
        from propriety.api.output.encoding import Encoder

        encoder = Encoder(roots_of(self._answer.problem))
        return {"theorems": {name: encoder.step(t) for name, t in self._answer.theorems.items()}, **encoder.tables}

    def json(self) -> str:
        """The proof that `check` replays, with one term or step a line."""
        answer = self._answer
        if not answer.theorems:
            raise InputError(f"there is no proof to save: {answer.failure}")
        problem = {**answer.document.values, **answer.problem.embed()}
        head = {"format": FORMAT, "version": VERSION, "saved_by": __version__, "problem": problem}
        lines = []
        for key, value in (head | {"conclusion": answer.conclusion()} | self.derivation()).items():
            rows = ",\n  ".join(map(_compact, value)) if isinstance(value, list) else None
            lines.append(f' "{key}": ' + (_compact(value) if rows is None else f"[\n  {rows}\n ]"))
        return "{\n" + ",\n".join(lines) + "\n}\n"

    def save(self, path: str | os.PathLike[str], *, detail: bool = False, fragment: bool = False) -> None:
        """Write a .tex, .pdf, .md, .txt or .json file, whole or not at all."""
        path = Path(path)
        check_output(path, FORMS, inputs_of(self._answer.problem))
        form = FORMS[path.suffix.lower()]
        write_output(path, assemble(form, [self.section(form, detail)], fragment and path.suffix.lower() == ".tex"))

    def __repr__(self) -> str:
        return self.text()

    def _repr_markdown_(self) -> str:
        return self.markdown()


def _compact(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, default=str)
