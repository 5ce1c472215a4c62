"""The answer about a posterior."""

from __future__ import annotations

from functools import cached_property
from typing import Any

from propriety.api.answers.answer import Answer
from propriety.api.trusted.conclusions import MAIN
from propriety.api.trusted.conditions import (
    ALMOST_ALL_DATA,
    GIBBS,
    MARGINAL,
    Conditions,
    Show,
    regions_of,
    summarised,
    verdict_of,
)
from propriety.errors import InputError, describe_failure
from propriety.kernel.context import Context
from propriety.kernel.problem import Posterior
from propriety.terms import FALSE, TRUE, Condition

WITH_MOMENT = {"proper": "proper with a finite moment", "improper": "improper or with an infinite moment"}


def _tidy(condition: Condition, context: Context) -> Condition:
    from propriety.strategies.conditions import tidy

    return tidy(condition, context)


def in_words(regions: dict[str, Condition], moment: bool) -> str:
    verdict, words = verdict_of(regions), WITH_MOMENT if moment else {}
    if verdict == "conditional":
        return f"{words.get('proper', 'proper')} if and only if {regions['proper']}"
    if verdict != "undecided" or regions["undecided"] is TRUE:
        return words.get(verdict, verdict)
    return "; ".join(f"{words.get(name, name)} if {region}" for name, region in regions.items() if region is not FALSE)


class Result(Answer):
    """`proper`, `improper` and `undecided` are SymPy Booleans that partition the parameters under `given`."""

    @property
    def proved(self) -> Conditions:
        return Conditions(self.problem, self.theorems)

    @cached_property
    def regions(self) -> dict[str, Condition]:
        """The three regions, as the kernel's conditions."""
        return self.regions_of(MAIN)

    def regions_of(self, name: str) -> dict[str, Condition]:
        if name not in self.theorems:
            return {"proper": FALSE, "improper": FALSE, "undecided": TRUE}
        return regions_of(self.theorems[name], _tidy)

    @property
    def verdict(self) -> str:
        return "almost-all-data" if ALMOST_ALL_DATA in self.theorems else verdict_of(self.regions)

    def to_sympy(self, node: Any) -> Any:
        """A term or condition of the kernel, in the caller's symbols."""
        from propriety.api.answers.to_sympy import to_sympy

        return to_sympy(node, self.symbols)

    @property
    def proper(self) -> Any:
        return self.to_sympy(self.regions["proper"])

    @property
    def improper(self) -> Any:
        return self.to_sympy(self.regions["improper"])

    @property
    def undecided(self) -> Any:
        return self.to_sympy(self.regions["undecided"])

    def point_in(self, region: Condition) -> dict[str, str] | None:
        """The simplest values of the parameters that lie in a region, if some are found."""
        from propriety.strategies.counterexamples import simplest_point

        point = simplest_point(self.problem.context, region, self.problem.subject)
        return None if point is None else {repr(name): repr(value) for name, value in point.items()}

    @property
    def prior(self) -> dict[str, Any] | None:
        """Where the prior itself is proper, and its invariances, if the problem gives the prior apart."""
        if "prior" not in self.theorems:
            return None
        return summarised(self.regions_of("prior")) | {"invariance": self.proved.invariances()}

    @property
    def marginal(self) -> dict[str, Any] | None:
        """The density's integral, `value`, where `condition` holds, and the posterior's `laws`, if they are found."""
        self._search_for(MARGINAL)
        return self.proved.marginal(self.to_sympy) if MARGINAL in self.theorems else None

    @property
    def gibbs(self) -> dict[str, Any] | None:
        """Where each of the full `conditionals` is proper, and the `trap`, where all are and the posterior is not."""
        self._search_for(GIBBS)
        return self._gibbs(self.to_sympy)

    @property
    def repairs(self) -> list[Any]:
        """Small changes, each proved to make the posterior proper, with a `description`, a `diff` and a `proof`."""
        return self._findings("repairs")

    @property
    def vague_priors(self) -> list[Any]:
        """The proper priors whose limits are proved to make the posterior improper."""
        return self._findings("vague_priors")

    @property
    def moments(self) -> dict[str, Any]:
        """For each parameter, the `orders` at which its absolute moment is finite, its `mean` and its `variance`."""
        return {moment.parameter: moment for moment in self._findings("moments")}

    def _findings(self, topic: str) -> list[Any]:
        from propriety.api.advice.findings import findings

        return findings(self, topic)

    def _search_for(self, option: str) -> None:
        """Do now what `derive` was not asked to do."""
        if MAIN in self.theorems and option not in (*self.theorems, *self.options):
            from propriety.api.search.solvers import closed_forms

            if not isinstance(self.problem.subject, Posterior):
                raise InputError(f"`{option}` does not apply to this kind of problem")
            self.options = {**self.options, option: True}
            try:
                self.theorems = {**self.theorems, **dict(closed_forms(self.theorems[MAIN], **{option: True}))}
            except Exception as error:
                self.failure = describe_failure(error)

    def _gibbs(self, show: Show) -> dict[str, Any] | None:
        if GIBBS not in self.theorems:
            return None
        from propriety.strategies.multivariate.marginals import gibbs_trap

        trap = gibbs_trap(self.problem.context, self.theorems[GIBBS].claim, self.regions["improper"])
        return {"conditionals": self.proved.conditionals(show), "trap": show(trap)}

    @property
    def decided(self) -> bool:
        return self.regions["undecided"] is FALSE

    def summary(self) -> dict[str, Any]:
        found = summarised(self.regions) | {"verdict": self.verdict}
        extras = {
            "obstacles": self.obstacles,
            "prior": self.prior,
            MARGINAL: self.proved.marginal(repr) if MARGINAL in self.theorems else None,
            GIBBS: self._gibbs(repr),
        }
        advice = {topic: [finding.summary() for finding in listed] for topic, listed in self.advice.items()}
        return found | {key: value for key, value in extras.items() if value} | advice

    def _repr_latex_(self) -> str:
        from propriety.api.output.rendering import typeset_verdict

        return typeset_verdict(self)

    def headline(self) -> str:
        if ALMOST_ALL_DATA in self.theorems:
            return "undecided for this data, and proper for almost every data set"
        words = in_words(self.regions, "moment" in self.document)
        return words + "".join(f" ({obstacle})" for obstacle in self.obstacles[:1])
