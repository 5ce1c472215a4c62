"""`verify`: proves or refutes what a problem asserts."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from time import perf_counter
from typing import Any

from propriety.api.answers import MAIN, Answer
from propriety.api.deriving import carried, restored, solve, unanswered
from propriety.api.kinds import document_of, kind_of, read_problem
from propriety.api.loading import gather
from propriety.api.proofs import Proof
from propriety.api.results import Result
from propriety.errors import InputError, describe_failure
from propriety.kernel import problem as rules
from propriety.kernel.analysis.simplify import simplify
from propriety.kernel.refusals import Refusal
from propriety.readers.assertions import Assertion, read_assertions
from propriety.readers.document import Document
from propriety.readers.problem import ASSERTING_KEYS, Problem
from propriety.terms import FALSE, TRUE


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


def verify_conditions(problem: Problem) -> Verification:
    assertions = read_assertions(problem)
    result = solve(problem)
    found = Verification(result, dict.fromkeys(assertions, "undecided"))
    if not isinstance(result, Result) or MAIN not in result.theorems:
        return found
    for key, assertion in assertions.items():
        try:
            if _prove(result, key, assertion):
                found.outcomes[key] = "verified"
            elif refutation := next(_refutations(result, key, assertion), None):
                found.outcomes[key], found.refutation = "refuted", found.refutation or refutation
            elif result.decided:
                found.notes.append(f"found neither a proof that `{key}` agrees with the condition nor a counterexample")
        except Exception as error:
            found.notes.append(describe_failure(error))
    if found.claim == "verified":
        found.sharp = _is_sharp(result, assertions)
    return found


def _prove(result: Result, key: str, assertion: Assertion) -> bool:
    main = result.theorems[MAIN]
    for rule, premise in ((rules.weaken, main), (rules.conclude, main.premises[0])):
        with suppress(Refusal):
            result.theorems = {**result.theorems, key: rule(main.context, premise, *assertion)}
            return True
    return False


def _is_sharp(result: Result, assertions: dict[str, Assertion]) -> bool | None:
    """Whether an assertion is the exact condition, or `None` if that is not known."""
    context, regions = result.problem.context, result.regions
    gaps = [~a.proper & ~a.improper for a in assertions.values()]
    exact = [
        gap & ~regions["proper" if key == "necessary" else "improper"]
        for key, gap in zip(assertions, gaps, strict=True)
    ]
    if not all(context.allows(region) for region in exact):
        return True
    return False if all(result.point_in(region & ~regions["undecided"]) is not None for region in exact) else None


def _refutations(result: Result, key: str, assertion: Assertion) -> Iterator[Refutation]:
    """First where the derived condition says otherwise, and then where it is silent."""
    regions = result.regions
    wrong = (assertion.proper & regions["improper"], assertion.improper & regions["proper"])
    for region in (wrong[0] | wrong[1], *(part & regions["undecided"] for part in assertion)):
        if (values := result.point_in(region)) is None:
            continue
        for at_point in _results_at(result, values):
            context, verdict = at_point.problem.context, at_point.theorems[MAIN].claim
            clash = (assertion.proper & verdict.improper) | (assertion.improper & verdict.proper)
            if context.entails(clash) or context.entails(simplify(clash, context)):
                yield Refutation(key, values, at_point)


def _results_at(result: Result, values: dict[str, str]) -> Iterator[Answer]:
    """A proof made for the point, which is the shorter, and then the general one."""
    if not values:
        yield result
        return
    document = result.document.updated(dict.fromkeys(ASSERTING_KEYS))
    equations = [f"{name} == {value}" for name, value in values.items()]
    problem = read_problem(document.updated({"given": [*(text.value for text in document.texts("given")), *equations]}))
    with suppress(InputError):
        if MAIN in (fresh := solve(problem)).theorems:
            yield fresh
    problem = replace(problem, subject=result.problem.subject)
    for proper, improper in ((TRUE, FALSE), (FALSE, TRUE)):
        with suppress(Refusal):
            theorem = rules.conclude(problem.context, result.theorems[MAIN].premises[0], proper, improper)
            yield Result(problem, {MAIN: theorem})


def verify_source(source: Document | Problem) -> Verification:
    problem = read_problem(source)
    document = problem.document
    if not any(document.texts(key) for key in ASSERTING_KEYS):
        hint = "State the condition in `claim`, or one direction of it in `sufficient` or `necessary`."
        raise InputError("there is no claim to verify", document.place(), hint)
    verification: Verification = kind_of(document).part("verifier")(problem)
    return verification


def _carried(source: Document | Problem) -> tuple[Verification, Any, Any]:
    """A verification without its theorems, which cannot leave their process, and then their derivations."""
    found = verify_source(source)
    at_point = None
    if refutation := found.refutation:
        document = refutation.result.document
        at_point = (refutation.key, refutation.values, document.values.get("given"), carried(refutation.result))
    return replace(found, result=None, refutation=None), carried(found.result), at_point


def _verify_within(source: Document | Problem, timeout: float) -> Verification:
    from propriety.api.workers import Stopped, run_task

    document = document_of(source)
    outcome = run_task(partial(_carried, document), timeout)
    if isinstance(outcome, Stopped):
        outcomes = {key: "undecided" for key in ASSERTING_KEYS if key in document}
        return Verification(unanswered(source, outcome.reason), outcomes or {"claim": "undecided"})
    found, general, at_point = outcome
    found.result = restored(source, general)
    if at_point:
        key, values, given, proof = at_point
        found.refutation = Refutation(key, values, restored(document.updated({"given": given}), proof))
    return found


def verify(problem: Any = None, /, over: Any = None, *, timeout: float | None = None, **keys: Any) -> Verification:
    """Prove or refute `claim`, `sufficient` and `necessary`, which are keys of the problem or further arguments.

    The arguments are otherwise those of `derive`.
    """
    start = perf_counter()
    source, symbols = gather(problem, {"over": over, **keys})
    found = verify_source(source) if timeout is None else _verify_within(source, timeout)
    found.result.symbols, found.result.seconds = symbols, perf_counter() - start
    return found
