"""`verify`: proves or refutes what a problem asserts."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from time import perf_counter
from typing import Any

from propriety.api.answers.answer import Answer, answer_to
from propriety.api.answers.result import Result
from propriety.api.answers.verification import Refutation, Verification
from propriety.api.search.solving import carried, restored, solve, warn_of_slips
from propriety.api.trusted.conclusions import MAIN
from propriety.api.trusted.conditions import asserted, contradicts
from propriety.api.trusted.kinds import document_of, kind_of, read_problem
from propriety.api.trusted.loading import gather
from propriety.errors import InputError, describe_failure
from propriety.kernel import problem as rules
from propriety.kernel.analysis.domains import Undefined, require_defined
from propriety.kernel.problem import Verdict
from propriety.kernel.refusals import Refusal
from propriety.readers.assertions import Assertion, read_assertions
from propriety.readers.document import Document
from propriety.readers.problem import ASSERTING_KEYS, Problem
from propriety.terms import FALSE, TRUE


def verify_conditions(problem: Problem) -> Verification:
    assertions = read_assertions(problem)
    result = solve(problem)
    found = Verification(result, dict.fromkeys(assertions, "undecided"))
    if not isinstance(result, Result) or MAIN not in result.theorems:
        return found
    for key, assertion in assertions.items():
        try:
            wanted = asserted(problem, assertion)
            if wanted and _prove(result, key, wanted):
                found.outcomes[key] = "verified"
            elif refutation := next(_refutations(result, key, assertion), None):
                found.outcomes[key], found.refutation = "refuted", found.refutation or refutation
            elif not wanted:
                found.notes.append(f"in `{key}`, {_first_undefined(problem, assertion) or 'a term may be undefined'}")
            elif result.decided:
                found.notes.append(f"found neither a proof that `{key}` agrees with the condition nor a counterexample")
        except Exception as error:
            found.notes.append(describe_failure(error))
    if found.claim == "verified":
        found.sharp = _is_sharp(result, assertions)
    return found


def _first_undefined(problem: Problem, assertion: Assertion) -> Undefined | None:
    try:
        require_defined(assertion.written, problem.context)
    except Undefined as undefined:
        return undefined
    return None


def _prove(result: Result, key: str, wanted: Verdict) -> bool:
    main = result.theorems[MAIN]
    for rule, premise in ((rules.weaken, main), (rules.conclude, main.premises[0])):
        with suppress(Refusal):
            result.theorems = {**result.theorems, key: rule(main.context, premise, wanted.proper, wanted.improper)}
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
    regions, undefined = result.regions, _first_undefined(result.problem, assertion)
    wrong = (assertion.proper & regions["improper"]) | (assertion.improper & regions["proper"])
    within_domain = [wrong & undefined.condition] if undefined else []
    for region in (wrong, *within_domain, *(part & regions["undecided"] for part in assertion[:2])):
        if (values := result.point_in(region)) is None:
            continue
        for at_point in _results_at(result, values):
            if contradicts(at_point.problem, at_point.theorems[MAIN], assertion):
                yield Refutation(key, values, at_point)


def _results_at(result: Result, values: dict[str, str]) -> Iterator[Answer]:
    """A proof made for the point, which is the shorter, and then the general one."""
    if not values:
        yield result
        return
    document = result.document.updated(dict.fromkeys(ASSERTING_KEYS))
    equations = [f"{name} == {value}" for name, value in values.items()]
    problem = read_problem(document.amended({"given": equations}))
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
    from propriety.api.search.workers import Stopped, run_task

    document = document_of(source)
    outcome = run_task(partial(_carried, document), timeout)
    if isinstance(outcome, Stopped):
        outcomes = {key: "undecided" for key in ASSERTING_KEYS if key in document}
        return Verification(answer_to(source, {}, outcome.reason), outcomes or {"claim": "undecided"})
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
    warn_of_slips(found.result)
    return found
