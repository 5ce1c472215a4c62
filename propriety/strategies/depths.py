"""Expansions that go only as deep as they must."""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeVar

from propriety.kernel.asymptotics.expansion import Expander
from propriety.kernel.claims import End
from propriety.kernel.context import Context
from propriety.kernel.refusals import TooShallow
from propriety.terms import (
    Term,
)

T = TypeVar("T")
DEPTHS = (1, 2, 3, 4, 6, 9)


def deepening(attempt: Callable[[int], T]) -> T:
    """The result at the first depth that is enough."""
    for depth in DEPTHS[:-1]:
        try:
            return attempt(depth)
        except TooShallow:
            continue
    return attempt(DEPTHS[-1])


def sign_near(context: Context, term: Term, end: End) -> int:
    def attempt(depth: int) -> int:
        expander = Expander(context, end, depth)
        return expander.eventual_sign(expander.of(term))

    return deepening(attempt)
