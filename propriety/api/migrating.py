"""`migrate`: brings what an earlier release stored up to date.

A saved proof's problem is derived again. That is a search like any other, and is no part of `check`: nothing of the old
proof is believed. A problem file has its ambiguous formulas respelled.
"""

from __future__ import annotations

import re
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from propriety.api.answers.answer import Answer
from propriety.api.answers.result import Result
from propriety.api.search.solving import solve_within
from propriety.api.trusted.conclusions import MAIN
from propriety.api.trusted.kinds import read_problem
from propriety.api.trusted.replaying import Saved, open_proof
from propriety.errors import AmbiguousInput, InputError
from propriety.readers.document import Document, Text, read_document
from propriety.readers.formula.parser import parse, parse_list
from propriety.readers.problem import ASSERTING_KEYS
from propriety.terms import canonical

_STEP_LABEL = r"(?:\s*[+−-]?\d+\s*:\s*)?"
_MEANINGS = {
    "same": "the new conclusion is the same as the saved one",
    "stronger": "the new conclusion contains the saved one, and says more",
    "contradicts": "the new conclusion CONTRADICTS the saved one",
    "unconfirmed": "the saved conclusion was not confirmed",
}


class Migration(NamedTuple):
    """`agreement` compares the new answer with the saved conclusion: same, stronger, contradicts or unconfirmed."""

    answer: Answer
    agreement: str

    def headline(self) -> str:
        return f"derived again, without checking the saved steps: {_MEANINGS[self.agreement]}"


def _in_any_order(stated: Any) -> Any:
    """With its cases sorted, and without the formulas that only put those cases together."""
    if not isinstance(stated, Mapping):
        return stated
    found = {key: _in_any_order(value) for key, value in stated.items()}
    cases = stated.get("cases")
    if isinstance(cases, list) and all(isinstance(case, Mapping) for case in cases):
        repeated = {key for case in cases for key in case if str(found.get(key)).startswith("Piecewise(")}
        found = {key: value for key, value in found.items() if key not in repeated} | {"cases": sorted(cases, key=str)}
    return found


def _agreement(answer: Answer, saved: Any) -> str:
    if MAIN not in answer.theorems or not isinstance(saved, Mapping):
        return "unconfirmed"
    if not isinstance(answer, Result):
        return "same" if _in_any_order(answer.conclusion()) == _in_any_order(saved) else "unconfirmed"
    context, new = answer.problem.context, answer.regions
    try:
        texts = (Text(str(saved.get(key)), key) for key in ("proper", "improper"))
        proper, improper = (canonical(answer.problem.declarations.parametric(parse(text))) for text in texts)
    except InputError:
        return "unconfirmed"
    if saved.get("almost_all_data") and answer.verdict not in ("almost-all-data", "proper"):
        return "unconfirmed"
    if context.entails((~proper | new["proper"]) & (~improper | new["improper"])):
        return "same" if context.entails(new["undecided"] | proper | improper) else "stronger"
    clash = (proper & new["improper"]) | (improper & new["proper"])
    return "unconfirmed" if answer.point_in(clash) is None else "contradicts"


def _respelled(document: Document, doubt: AmbiguousInput) -> Document:
    """With the formula spelled as it was read by the release that stored it."""

    def changed(value: Any) -> Any:
        if isinstance(value, list):
            return list(map(changed, value))
        return value.replace(doubt.typed, doubt.literal) if typed.fullmatch(str(value)) else value

    typed = re.compile(_STEP_LABEL + re.escape(doubt.typed))
    respelled = document.updated({key: changed(value) for key, value in document.values.items()})
    if respelled.values == document.values:
        raise doubt
    return respelled


def migrate(saved: Saved, /, *, timeout: float | None = None) -> Migration:
    """A new proof of the problem that a saved proof holds. Save it with `.answer.proof.save(path)`."""
    document, proof = open_proof(saved)
    while True:
        try:
            answer = solve_within(document, timeout)
            return Migration(answer, _agreement(answer, proof.get("conclusion")))
        except AmbiguousInput as doubt:
            document = _respelled(document, doubt)


def _first_doubt(document: Document) -> AmbiguousInput | None:
    try:
        read_problem(document)
    except AmbiguousInput as doubt:
        return doubt
    for text in (text for key in ASSERTING_KEYS for text in document.texts(key)):
        try:
            parse_list(text)
        except AmbiguousInput as doubt:
            return doubt
        except InputError:  # `verify` reads more forms of claim, and names their faults
            continue
    return None


def _in_strings(content: str, doubt: AmbiguousInput) -> str:
    quoted = rf"""(["']\n?{_STEP_LABEL}){re.escape(doubt.typed)}(?=["'])"""
    return re.sub(quoted, lambda found: found[1] + doubt.literal, content)


def migrate_file(path: Path) -> tuple[str, list[AmbiguousInput]]:
    """The text of a problem file, with its comments, and the ambiguous formulas that were respelled in it."""
    document = read_document(path)
    content, doubts = document.content, []
    while doubt := _first_doubt(document):
        document = _respelled(document, doubt)
        content = _in_strings(content, doubt)
        doubts.append(doubt)
    if tomllib.loads(content) != document.values:  # the file spells the formula with escapes
        raise doubts[0]
    return content, doubts
