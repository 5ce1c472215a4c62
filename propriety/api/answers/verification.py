"""Whether a problem's claims are true."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from propriety.api.answers.answer import Answer
from propriety.api.answers.result import Result
from propriety.readers.problem import Problem

if TYPE_CHECKING:
    from propriety.api.output.proofs import Proof


@dataclass(frozen=True)
class Refutation:
    """`result` is about the problem with `values` among its hypotheses, and contradicts the assertion under `key`."""

    key: str
    values: dict[str, str]
    result: Answer


@dataclass
class Verification:
    """`outcomes` has "verified", "refuted" or "undecided" for each of the problem's asserting keys.

    `result` has the exact condition. `sharp` says whether verified assertions leave nothing of it out.
    """

    result: Any
    outcomes: dict[str, str]
    refutation: Refutation | None = None
    sharp: bool | None = None
    notes: list[str] = field(default_factory=list)

    @property
    def claim(self) -> str:
        return next((word for word in ("refuted", "undecided") if word in self.outcomes.values()), "verified")

    @property
    def counterexample(self) -> dict[str, str] | None:
        return self.refutation.values if self.refutation else None

    @property
    def problem(self) -> Problem:
        problem: Problem = self.result.problem
        return problem

    @property
    def decided(self) -> bool:
        return self.claim != "undecided"

    @property
    def failure(self) -> str:
        return str(self.result.failure)

    @property
    def proof(self) -> Proof:
        from propriety.api.output.proofs import Proof

        return Proof(self.result, self)

    def summary(self) -> dict[str, Any]:
        found: dict[str, Any] = self.result.summary() | {"claim": self.claim, "assertions": self.outcomes}
        if self.refutation:
            found["counterexample"] = self.refutation.values
            found["at_counterexample"] = self.refutation.result.summary()["verdict"]
        if self.notes:
            found["obstacles"] = [*found.get("obstacles", ()), *self.notes]
        return found | ({} if self.sharp is None else {"sharp": self.sharp})

    def headline(self) -> str:
        truth = self.result.headline()
        if self.refutation and self.refutation.values:
            values = [f"{name} = {value}" for name, value in self.refutation.values.items()]
            point = ", ".join(values if len(values) <= 16 else [*values[:12], "...", *values[-3:]])
            if not isinstance(self.result, Result):
                return f"refuted at {point}: in fact {truth}"
            return f"refuted: {self.refutation.result.headline()} at {point}; in fact {truth}"
        if self.claim == "verified":
            return f"verified{', but not sharp' * (self.sharp is False)}: {truth}"
        notes = "".join(f" ({note})" for note in self.notes)
        return f"refuted: in fact {truth}" if self.claim == "refuted" else f"claim undecided{notes}: {truth}"

    def __repr__(self) -> str:
        return self.headline()

    def __bool__(self) -> bool:
        raise TypeError('a claim may be undecided: test `.claim == "verified"`')

    def _repr_markdown_(self) -> str:
        return self.proof.markdown()
