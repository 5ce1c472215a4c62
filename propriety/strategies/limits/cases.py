"""Case splits on demand, for claims that are not about a mass."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar

from propriety.errors import InputError
from propriety.kernel import structure
from propriety.kernel.analysis.domains import Undefined
from propriety.kernel.claims import Mass, Subject
from propriety.kernel.context import Context
from propriety.kernel.limits import cases as rules
from propriety.kernel.refusals import Refusal, Undetermined, Unproved
from propriety.kernel.theorem import Theorem
from propriety.strategies.conditions import tidy
from propriety.strategies.search import is_parametric
from propriety.terms import TRUE, Condition, Symbol

T = TypeVar("T")
MAX_SPLITS = 5


class Misstated(InputError):
    """The search finds that what the problem has under this key is not what it claims to be."""

    def __init__(self, key: str, message: str, hint: str = "") -> None:
        super().__init__(message, hint=hint)
        self.key = key


def in_cases(
    context: Context, subject: Subject, attempt: Callable[[Context], Theorem[Any]], *moving: Symbol
) -> Theorem[Any]:
    """Run the attempt in each case that the kernel asks for. No case mentions a symbol that moves.

    Input that is bad in some cases only leaves those undecided.
    """

    def leaves(case: Condition, splits: int) -> Iterator[tuple[Condition, Theorem[Any]]]:
        inside = context.assume(case)
        try:
            yield case, attempt(inside)
        except Refusal as refusal:
            found = [c for c in cases_of(refusal) if inside.allows(c)]
            usable = is_about_parameters(refusal, subject, *moving) and not any(map(inside.entails, found))
            if splits and len(found) > 1 and usable:
                for further in found:
                    yield from leaves(tidy(case & further, context), splits - 1)
            else:
                yield case, structure.unknown(inside, subject, str(refusal))
        except InputError as fault:
            if case is TRUE:
                raise
            yield case, structure.unknown(inside, subject, f"{fault.message}, so assume that {tidy(~case, context)}")

    found = tuple(leaves(TRUE, MAX_SPLITS))
    return found[0][1] if len(found) == 1 else rules.in_cases(context, subject, found)


def cases_of(refusal: Refusal) -> tuple[Condition, ...]:
    if isinstance(refusal, Undetermined):
        return refusal.cases
    if isinstance(refusal, Unproved) and not isinstance(refusal, Undefined):
        return refusal.condition, ~refusal.condition
    return ()


def first_success(attempts: Iterable[Callable[[], T]], subject: Subject, *moving: Symbol) -> T:
    """If every attempt is refused, the refusal is one that asks about the parameters, or else the first."""
    refusals: list[Refusal] = []
    for attempt in attempts:
        try:
            return attempt()
        except Refusal as refusal:
            refusals.append(refusal)
    raise most_useful(refusals, subject, *moving)


def is_about_parameters(refusal: Refusal, subject: Subject, *moving: Symbol) -> bool:
    cases = cases_of(refusal)
    return bool(cases) and all(is_parametric(case, subject) and not case.mentions(*moving) for case in cases)


def most_useful(refusals: list[Refusal], subject: Subject, *moving: Symbol) -> Refusal:
    asking = (refusal for refusal in refusals if is_about_parameters(refusal, subject, *moving))
    return next(asking, refusals[0] if refusals else Refusal("no rule applies"))


def require_mass(theorem: Theorem[Mass], holds: Condition, fails: Condition, failure: str) -> Theorem[Mass]:
    """Refuse unless a condition of the theorem holds, and ask for a case split if it may."""
    context = theorem.context
    if context.entails(holds):
        return theorem
    if context.allows(holds):
        raise Undetermined(tidy(holds, context), tidy(~holds, context))
    raise Refusal(failure if context.entails(fails) else f"could not tell whether {failure}")
