"""The conclusion about a posterior: where it is proper, and where it is not."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from propriety.api.trusted.conclusions import MAIN, Conclusion
from propriety.kernel.analysis.domains import is_meaningful
from propriety.kernel.analysis.simplify import simplify
from propriety.kernel.claims import Mass
from propriety.kernel.context import Context
from propriety.kernel.invariance import Invariance
from propriety.kernel.problem import Verdict
from propriety.kernel.theorem import Theorem
from propriety.readers.assertions import Assertion, read_assertions
from propriety.readers.problem import ASSERTING_KEYS, Problem
from propriety.terms import FALSE, Condition, Every

ALMOST_ALL_DATA, MARGINAL, GIBBS = "almost all data", "marginal", "gibbs"
_EXTRA_CLAIMS = {MARGINAL: "Marginal", GIBBS: "Conditionals"}
Show = Callable[[Any], Any]
Shorten = Callable[[Condition, Context], Condition]


def verdict_of(regions: dict[str, Condition]) -> str:
    if regions["undecided"] is not FALSE:
        return "undecided"
    return "proper" if regions["improper"] is FALSE else "improper" if regions["proper"] is FALSE else "conditional"


def summarised(regions: dict[str, Condition]) -> dict[str, Any]:
    return {"verdict": verdict_of(regions)} | {name: repr(region) for name, region in regions.items()}


def regions_of(verdict: Theorem[Verdict], shorten: Shorten | None = None) -> dict[str, Condition]:
    """`shorten` may reword what is left open, but only the kernel may say that nothing is."""
    context, claim = verdict.context, verdict.claim
    is_exact = claim.improper is ~claim.proper or context.entails(claim.proper | claim.improper)
    undecided = FALSE if is_exact else claim.undecided
    if shorten and not is_exact and (shorter := shorten(undecided, context)) is not FALSE:
        undecided = shorter
    return {"proper": claim.proper, "improper": claim.improper, "undecided": undecided}


def asserted(problem: Problem, assertion: Assertion) -> Verdict | None:
    """What a theorem must say to verify the assertion. There is none if a term of it may be undefined, since the kernel
    answers a question about such a term arbitrarily: it takes gamma(a) to be positive."""
    if not is_meaningful(assertion.written, problem.context):
        return None
    return Verdict(problem.subject, assertion.proper, assertion.improper)


def contradicts(problem: Problem, verdict: Theorem[Verdict], assertion: Assertion) -> bool:
    """Whether the assertion is defined and false wherever the problem's hypotheses hold, and these are defined too."""
    context, claim = problem.context, verdict.claim
    given = (written.condition if isinstance(written, Every) else written for written in problem.given)
    if not all(is_meaningful(condition, context) for condition in (assertion.written, *given)):
        return False
    clash = (assertion.proper & claim.improper) | (assertion.improper & claim.proper)
    return context.entails(clash) or context.entails(simplify(clash, context))


class Conditions(Conclusion):
    def is_about_problem(self, name: str, claim: Any) -> bool:
        if isinstance(claim, Invariance) and name.startswith("invariance"):
            return bool(claim.subject == self.problem.parts.get("prior"))
        if isinstance(claim, Mass) and name == ALMOST_ALL_DATA:
            from propriety.kernel.models.generic_data import Averaged

            if not isinstance(claim.subject, Averaged) or claim.subject.model is not self.problem.subject:
                return False
            return self.problem.are_separate_data(claim.subject.variates()) and self.problem.context.entails(
                claim.finite
            )
        if name in _EXTRA_CLAIMS:
            from propriety.kernel.multivariate import marginals

            return isinstance(claim, getattr(marginals, _EXTRA_CLAIMS[name])) and super().is_about_problem(name, claim)
        if name in ASSERTING_KEYS:
            return isinstance(claim, Verdict) and claim == asserted(self.problem, read_assertions(self.problem)[name])
        return (
            isinstance(claim, Verdict) and name in (MAIN, *self.problem.parts) and super().is_about_problem(name, claim)
        )

    def stated(self) -> dict[str, Any]:
        found: dict[str, Any] = {}
        for name, theorem in self.theorems.items():
            if isinstance(claim := theorem.claim, Verdict):
                stated = {"proper": repr(claim.proper), "improper": repr(claim.improper)}
                found |= stated if name == MAIN else {name: stated}
        extras = {"invariance": self.invariances(), "almost_all_data": ALMOST_ALL_DATA in self.theorems}
        extras |= {MARGINAL: self.marginal(repr), "conditionals": self.conditionals(repr)}
        return found | {key: value for key, value in extras.items() if value}

    def summary(self) -> dict[str, Any]:
        verdict = {"verdict": "almost-all-data"} if ALMOST_ALL_DATA in self.theorems else {}
        return summarised(regions_of(self.theorems[MAIN])) | self.stated() | verdict

    def invariances(self) -> list[dict[str, Any]]:
        return [
            {
                "variable": claim.variable.name,
                "under": claim.group,
                "invariant": repr(claim.holds),
                "not_invariant": repr(claim.fails),
                "up_to_a_constant": claim.relative,
            }
            for theorem in self.theorems.values()
            if isinstance(claim := theorem.claim, Invariance)
        ]

    def marginal(self, show: Show) -> dict[str, Any] | None:
        if MARGINAL not in self.theorems:
            return None
        claim = self.theorems[MARGINAL].claim
        laws = [
            {
                "of": show(law.statistic),
                "given": list(map(show, law.given)),
                "law": law.name,
                "arguments": list(map(show, law.arguments)),
                "mean": None if law.mean is None else show(law.mean),
            }
            for law in claim.laws
        ]
        return {"condition": show(claim.condition), "value": show(claim.value), "laws": laws}

    def conditionals(self, show: Show) -> list[dict[str, Any]]:
        found = self.theorems[GIBBS].claim.conditionals if GIBBS in self.theorems else ()
        return [{"variable": show(c.variable), "proper": show(c.proper), "improper": show(c.improper)} for c in found]
