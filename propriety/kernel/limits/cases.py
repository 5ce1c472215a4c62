"""Answers that differ from case to case."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, TypeVar

from propriety.kernel.analysis.domains import require_meaningful
from propriety.kernel.claims import Subject
from propriety.kernel.context import Context
from propriety.kernel.refusals import Refusal, Undetermined
from propriety.kernel.structure import check_parametric
from propriety.kernel.theorem import Theorem, premise, rule
from propriety.terms import TRUE, Condition, any_of

T = TypeVar("T")
MAX_SPLITS = 12


@dataclass(frozen=True)
class Cases:
    """Each claim holds where its condition does, and the conditions cover all parameters."""

    subject: Subject
    cases: tuple[tuple[Condition, Any], ...]


@rule
def in_cases(context: Context, subject: Subject, cases: tuple[tuple[Condition, Theorem[Any]], ...]) -> Cases:
    """What is proved under a further hypothesis holds where that hypothesis does."""
    claims = []
    for condition, theorem in cases:
        check_parametric(Context(condition), subject)
        require_meaningful(condition, context)
        claim: Any = premise(theorem, object, context.assume(condition))
        if isinstance(claim, Cases) or claim.subject != subject:
            raise Refusal("a premise is about something else")
        claims.append((condition, claim))
    context.require(any_of(condition for condition, _ in cases))
    return Cases(subject, tuple(claims))


def leaves(
    context: Context, compute: Callable[[Context], T], within: Condition = TRUE, splits: int = MAX_SPLITS
) -> Iterator[tuple[Condition, T]]:
    """The result in each of the cases that the computation asks for. They are exclusive and cover `within`."""
    inside = context.assume(within)
    try:
        found = compute(inside)
    except Undetermined as split:
        if not splits or any((within & case) is within for case in split.cases):
            raise Refusal(str(split)) from None
        for case in filter(inside.allows, split.cases):
            yield from leaves(context, compute, within & case, splits - 1)
    else:
        yield within, found


@dataclass(frozen=True)
class Together:
    """Each of the claims holds."""

    subject: Subject
    claims: tuple[Any, ...]


@rule
def together(context: Context, subject: Subject, theorems: tuple[Theorem[Any], ...]) -> Together:
    """Several theorems about one subject are stated as one."""
    claims: tuple[Any, ...] = tuple(premise(theorem, object, context) for theorem in theorems)
    if any(claim.subject != subject for claim in claims):
        raise Refusal("a premise is about something else")
    return Together(subject, claims)
