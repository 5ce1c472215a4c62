"""`migrate`: derives a saved proof's problem again, when the rules have changed since it was saved.

This is a search like any other, and is no part of `check`. Nothing of the old proof is believed.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

from propriety.api.answers.answer import Answer
from propriety.api.answers.result import Result
from propriety.api.search.solving import solve_within
from propriety.api.trusted.conclusions import MAIN
from propriety.api.trusted.replaying import Saved, open_proof
from propriety.errors import AmbiguousInput, InputError
from propriety.readers.document import Text
from propriety.readers.formula.parser import parse
from propriety.terms import canonical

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


def _agreement(answer: Answer, saved: Any) -> str:
    if MAIN not in answer.theorems or not isinstance(saved, Mapping):
        return "unconfirmed"
    if not isinstance(answer, Result):
        return "same" if answer.conclusion() == saved else "unconfirmed"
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


def _respelled(value: Any, doubt: AmbiguousInput) -> Any:
    if isinstance(value, list):
        return [_respelled(entry, doubt) for entry in value]
    return doubt.literal if value == doubt.typed else value


def migrate(saved: Saved, /, *, timeout: float | None = None) -> Migration:
    """A new proof of the problem that a saved proof holds. Save it with `.answer.proof.save(path)`."""
    document, proof = open_proof(saved)
    while True:
        try:
            answer = solve_within(document, timeout)
            return Migration(answer, _agreement(answer, proof.get("conclusion")))
        except AmbiguousInput as doubt:  # the release that saved the proof read such a formula literally
            respelled = document.updated({key: _respelled(value, doubt) for key, value in document.values.items()})
            if respelled.values == document.values:
                raise
            document = respelled
