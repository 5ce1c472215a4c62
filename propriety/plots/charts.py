"""A density in one variable, seen from each of the points at which its proof cuts the range."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import mpmath

from propriety.api.trusted.conclusions import MAIN
from propriety.errors import InputError
from propriety.kernel.claims import End, Germ
from propriety.kernel.problem import Posterior
from propriety.kernel.theorem import Theorem
from propriety.kernel.univariate.ends import Asymptote
from propriety.plots.points import TOLERANCE, Point, value_of
from propriety.terms import Term, canonical

MAX_DECADES = 20


@dataclass(frozen=True)
class Chart:
    """The points origin + side·d for 0 < d < reach. `singular` says whether the origin is an end or a cut."""

    origin: Any
    side: int
    reach: Any = mpmath.inf
    singular: bool = True

    def place(self, distance: Any) -> Any:
        return self.origin + self.side * distance

    def distances(self, level: Any) -> tuple[Any, Any]:
        """The range of d that the truncation at this level keeps. It is empty at the level 1, unless it starts at 0."""
        middle = 1 if mpmath.isinf(self.reach) else self.reach
        return middle / level if self.singular else 0, min(self.reach, middle * level)


class Curve:
    """The density of a posterior in one variable, at a point of the parameters."""

    def __init__(self, point: Point, decades: float) -> None:
        posterior = point.result.problem.subject
        if not isinstance(posterior, Posterior) or len(posterior.variables) != 1 or posterior.variables[0].family:
            raise InputError("this plot needs a formula in one variable", hint="Integrate the other variables out.")
        if not 1 <= decades <= MAX_DECADES:
            raise InputError(f"`decades` must be from 1 to {MAX_DECADES}")
        self.point, self.posterior, self.variable = point, posterior, posterior.variables[0]
        moments = [] if posterior.moment is None else [posterior.moment]
        point.require([posterior.density, self.variable.domain, *moments], but=[self.variable.symbol])
        self.density = canonical(posterior.density)

    def value(self, term: Term, x: Any) -> Any:
        return value_of(term, {**self.point.values, self.variable.symbol.name: x})

    def position(self, end: End) -> Any:
        return -end.side * mpmath.inf if end.point is None else value_of(end.point, self.point.values)

    def ratio_to(self, germ: Germ) -> Any | None:
        """The density over the germ's, if that is a constant: a proof may drop factors, or change the variable."""
        position, side = self.position(germ.end), germ.end.side
        near = [
            -side * 10 * k if mpmath.isinf(position) else position + side * mpmath.mpf(k) / 10**7 for k in (97, 113)
        ]
        theirs = [self.value(germ.density, x) for x in near]
        if not all(theirs):
            return None
        first, second = (self.value(self.density, x) / value for x, value in zip(near, theirs, strict=True))
        return abs(first) if abs(first - second) < abs(first) * 1e-12 else None

    def _applies(self, step: Theorem[Any], germ: Germ) -> bool:
        general = self.point.result.problem.context.assumptions
        cases = [case for case in step.context.assumptions if case not in general]
        if germ.end.variable is not self.variable.symbol or self.point.lacking([germ.density]) - {germ.end.variable}:
            return False
        if self.point.lacking([*cases, *([] if germ.end.point is None else [germ.end.point])]):
            return False
        return all(map(self.point.satisfies, cases)) and self.ratio_to(germ) is not None

    def steps_at_ends(self) -> Iterator[tuple[Theorem[Any], Germ]]:
        """The steps of the proof that speak of this density near an end, in the cases that hold here."""
        for step in self.point.result.theorems[MAIN].steps():
            germ = step.claim.germ if isinstance(step.claim, Asymptote) else getattr(step.claim, "subject", None)
            if isinstance(germ, Germ) and self._applies(step, germ):
                yield step, germ

    def bounds(self) -> tuple[Any, Any]:
        lower, upper = (
            self.position(End(self.variable.symbol, bound, side))
            for bound, side in ((self.variable.lower, 1), (self.variable.upper, -1))
        )
        if not (lower <= upper if self.variable.summed else lower < upper):
            raise InputError(f"the range of `{self.variable.symbol}` is empty at these values")
        return lower, upper

    def charts(self) -> list[Chart]:
        """They cover the range, from left to right."""
        lower, upper = self.bounds()
        inner = {x for _, germ in self.steps_at_ends() if lower < (x := self.position(germ.end)) < upper}
        charts = []
        for left, right in pairwise([lower, *sorted(inner), upper]):
            if mpmath.isinf(left) and mpmath.isinf(right):
                charts += [Chart(mpmath.mpf(0), side, singular=False) for side in (-1, 1)]
            elif right - left > TOLERANCE:
                charts += [
                    Chart(x, side, (right - left) / 2) for x, side in ((left, 1), (right, -1)) if mpmath.isfinite(x)
                ]
        return charts
