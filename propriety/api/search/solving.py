"""From a problem to its answer, with or without a time limit."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from importlib import import_module
from inspect import signature
from time import perf_counter
from typing import Any

from propriety.api.answers.answer import Answer, answer_to
from propriety.api.trusted.conclusions import MAIN, Theorems
from propriety.api.trusted.kinds import KINDS, document_of, kind_of, read_problem
from propriety.api.trusted.replaying import RejectedProof, replay
from propriety.errors import InputError, Place, describe_failure
from propriety.kernel.theorem import Theorem
from propriety.readers.document import Document, Text
from propriety.readers.formula.parser import parse
from propriety.readers.problem import Problem

Carried = tuple[dict[str, Any] | None, str]
# The arguments of `derive` that ask for more than the verdict. They go to the kind's solver.
OPTIONS = ("marginal", "gibbs")
# The value of an option that the caller did not ask for, and that may come to nothing without comment.
IF_AT_HAND = "if at hand"


def split_options(keys: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """The options that are set, and the keys of the problem."""
    options = {name: keys[name] for name in OPTIONS if keys.get(name)}
    return options, {key: value for key, value in keys.items() if key not in OPTIONS}


def solve(source: Document | Problem, early: Callable[[Answer], None] | None = None, **options: Any) -> Answer:
    """Read a problem and search for its proof. Whatever goes wrong, other than the input, leaves it undecided.

    `early` is given the main theorem's answer before the search goes on to anything else.
    """
    start, solver = perf_counter(), kind_of(document_of(source)).part("solver")
    accepted = signature(solver).parameters
    for name in options.keys() - accepted.keys():
        if options[name] != IF_AT_HAND:
            raise InputError(f"`{name}` does not apply to this kind of problem", document_of(source).place())
    theorems: dict[str, Theorem[Any]] = {}
    failure = ""
    try:
        source = read_problem(source)
        for name, theorem in solver(source, **{name: options[name] for name in options.keys() & accepted.keys()}):
            theorems[name] = theorem
            if name == MAIN and early:
                early(_confirmed(source, dict(theorems), ""))
    except InputError as error:
        if isinstance(source, Document):
            raise
        if MAIN not in theorems:
            raise InputError(error.message, error.place or _main_place(source.document), error.hint) from None
        failure = error.message
    except Exception as error:
        failure = describe_failure(error)
    answer = _confirmed(source, theorems, failure)
    answer.options, answer.seconds = options, perf_counter() - start
    return answer


def _confirmed(source: Document | Problem, theorems: Theorems, failure: str) -> Answer:
    """The answer, if it is one to this problem. A fault in a further theorem does not cost the main one."""
    answer = answer_to(source, theorems, failure)
    try:
        if theorems:
            answer.proved.confirm()
            answer.summary()
    except Exception as error:
        kept = {MAIN: theorems[MAIN]} if MAIN in theorems and len(theorems) > 1 else {}
        return _confirmed(source, kept, describe_failure(error))
    return answer


def _main_place(document: Document) -> Place | None:
    """Where to point when the search finds that the problem itself is at fault."""
    key = next((key for key in ("density", "likelihood", "prior") if isinstance(document.values.get(key), str)), None)
    return document.text(key).place() if key else None


def carried(answer: Answer) -> Carried:
    """What another process needs to have the same answer, since only a rule can make a theorem there."""
    return answer.proof.derivation() if answer.theorems else None, answer.failure


def restored(source: Document | Problem, sent: Carried) -> Answer:
    derivation, failure = sent
    if not derivation:
        return answer_to(source, {}, failure)
    try:
        proved = replay(read_problem(source), derivation)
    except RejectedProof as rejection:
        return answer_to(source, {}, f"the proof did not replay: {rejection}")
    return answer_to(proved.problem, proved.theorems, failure)


def _solve_and_carry(source: Document | Problem, options: dict[str, Any]) -> Carried:
    from propriety.api.search.workers import checkpoint

    return carried(solve(source, lambda early: checkpoint(carried(early)), **options))


def solve_within(source: Document | Problem, timeout: float | None, **options: Any) -> Answer:
    """With a timeout the search runs in another process, and its proof is replayed in this one."""
    if timeout is None:
        return solve(source, **options)
    from propriety.api.search.workers import Stopped, run_task

    start = perf_counter()
    outcome = run_task(partial(_solve_and_carry, document_of(source), options), timeout)
    if isinstance(outcome, Stopped):
        outcome = (outcome.checkpoint and outcome.checkpoint[0], outcome.reason)
    answer = restored(source, outcome)
    answer.options, answer.seconds = options, perf_counter() - start
    return answer


def warn_of_slips(answer: Answer) -> None:
    """To the caller of a public function. With no theorem, the problem may be one that took too long to read."""
    for slip in answer.problem.declarations.warnings if answer.theorems else ():
        warnings.warn(slip, stacklevel=3)


def preload(names: Sequence[str]) -> None:
    """Load the search for formulas before workers are forked, so that each has it and no problem's time includes it."""
    if not all(name.lower().endswith(".stan") for name in names):
        import_module("propriety.strategies.posterior")
        KINDS[-1].part("solver")
        parse(Text("1"))
