"""Remarks on the maps that leave a prior as it is."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from propriety.kernel.context import Context
from propriety.kernel.invariance import Invariance
from propriety.kernel.theorem import Theorem
from propriety.render.document import Phrase
from propriety.render.phrases import dichotomy, either, phrase
from propriety.strategies.conditions import tidy
from propriety.terms import TRUE, Condition, Symbol


def invariance_remarks(context: Context, theorems: Iterable[Theorem[Any]]) -> Iterator[Phrase]:
    """Maps under which the prior is invariant in the same cases share a sentence."""
    alike: dict[tuple[Condition, Condition], list[Invariance]] = {}
    for theorem in theorems:
        if isinstance(claim := theorem.claim, Invariance):
            alike.setdefault((tidy(claim.holds, context), tidy(claim.fails, context)), []).append(claim)
    for (holds, fails), claims in sorted(alike.items(), key=lambda item: item[0][1] is TRUE):
        words = (
            phrase("invariant under {}", _maps(claims, list)),
            phrase("not invariant under {}", _maps(claims, either)),
        )
        if said := dichotomy(words, holds, fails, exact=context.entails(holds | fails)):
            yield phrase("It is {}.", said)
    if relative := [c for (holds, _), claims in alike.items() for c in claims if c.relative and holds is not TRUE]:
        yield phrase("Under {} it changes by a constant factor at most.", _maps(relative, list))


def _maps(claims: Sequence[Invariance], join: Callable[[list[Any]], Any]) -> Any:
    """As in "shifts and rescalings of a and b", or "shifts of a and rescalings of b"."""
    variables: dict[str, list[Symbol]] = {}
    for claim in claims:
        variables.setdefault(claim.group, []).append(claim.variable)
    groups: dict[tuple[Symbol, ...], list[str]] = {}
    for group, moved in variables.items():
        groups.setdefault(tuple(moved), []).append(group)
    return join([phrase("{} of {}", join(names), join(list(moved))) for moved, names in groups.items()])
