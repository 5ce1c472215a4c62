"""Limits, truncation, the chance of failure, Bayes factors and paradoxes: the Python functions, and their searches."""

from __future__ import annotations

from pkgutil import resolve_name
from typing import Any

from propriety.api.answers.verification import Refutation, Verification
from propriety.api.search.solvers import Found
from propriety.api.search.solving import solve, solve_within, warn_of_slips
from propriety.api.trusted.conclusions import MAIN
from propriety.api.trusted.kinds import document_of
from propriety.api.trusted.loading import gather
from propriety.errors import InputError
from propriety.kernel.refusals import Refusal
from propriety.readers.document import Document
from propriety.readers.problem import Problem

_SEARCHES = {
    "Priors": "limits.priors:solve_priors",
    "Truncation": "limits.questions:solve_truncation",
    "Sampling": "limits.questions:solve_failure",
    "Comparison": "limits.questions:solve_comparison",
    "Marginalization": "limits.questions:solve_marginalization",
    "Shells": "countable:solve_shells",
}


def gather_question(key: str, problem: Any, keys: dict[str, Any]) -> tuple[Document | Problem, Any]:
    """As `gather`, for a problem that must have the key which marks its kind."""
    source, symbols = gather(problem, keys)
    if key not in (document := document_of(source)):
        hint = 'Say what tends to what, as in --as "n -> oo".' * (key == "as")
        raise InputError(f"the key `{key}` is missing", document.place(), hint)
    return source, symbols


def _ask(key: str, problem: Any, keys: dict[str, Any]) -> Any:
    timeout = keys.pop("timeout", None)
    if isinstance(index := keys.pop("as_", None), tuple):
        index = f"{index[0]} -> {index[1]}"
    source, symbols = gather_question(key, problem, keys | ({"as": index} if index else {}))
    answer = solve_within(source, timeout)
    answer.symbols = symbols
    warn_of_slips(answer)
    return answer


def limit(family: Any = None, /, over: Any = None, as_: Any = None, **keys: Any) -> Any:
    """The q-vague limit of a family of priors and, with a `likelihood`, the limit of their posteriors.

    `as_` is a string such as "n -> oo", or a pair such as (n, oo). The other arguments are those of `derive`.
    """
    return _ask("as", family, {"over": over, "as_": as_, **keys})


def truncate(problem: Any = None, /, over: Any = None, truncation: Any = None, as_: Any = None, **keys: Any) -> Any:
    """How the posteriors under a prior that is restricted to the growing sets of `truncation` approach the
    posterior."""
    return _ask("truncation", problem, {"over": over, "truncation": truncation, "as_": as_, **keys})


def failure_probability(problem: Any = None, /, **keys: Any) -> Any:
    """The probability, under the law `sampling` of the `observed` data, that the posterior is improper.

    Give the `prior` of the parameters in `over`, or else the condition `fails` on the data.
    """
    return _ask("sampling", problem, keys)


def bayes_factor(problem: Any = None, /, **keys: Any) -> Any:
    """The Bayes factor of a `null` model against that of `likelihood` and `prior`, or the reason why there is none."""
    return _ask("null", problem, keys)


def marginalization(problem: Any = None, /, **keys: Any) -> Any:
    """Whether the marginal posterior of the parameter of `interest` could have come from the law of a `statistic`."""
    return _ask("statistic", problem, keys)


def countable(problem: Any = None, /, **keys: Any) -> Any:
    """Probabilities, paradoxes and limits on a countable space that is given by its `shells` and `steps`."""
    return _ask("shells", problem, keys)


def solve_question(problem: Problem) -> Found:
    """The search is chosen by the kind of the subject, and only that one is loaded."""
    from propriety.strategies.limits.cases import Misstated

    search = resolve_name(f"propriety.strategies.{_SEARCHES[type(problem.subject).__name__]}")
    try:
        yield MAIN, search(problem.context, problem.subject)
        if posteriors := problem.parts.get("posterior"):
            yield "posterior", search(problem.context, posteriors)
    except Misstated as fault:
        stated = problem.document.texts(fault.key)
        place = stated[0].place() if len(stated) == 1 else problem.document.place(fault.key)
        raise InputError(fault.message, place, fault.hint) from None


def verify_equations(problem: Problem) -> Verification:
    for key in ("sufficient", "necessary"):
        if key in problem.document:
            raise InputError(f"`{key}` is for conditions of propriety", problem.document.place(key), "Use `claim`.")
    from propriety.api.trusted.equalities import REFUTED, VERIFIED
    from propriety.api.trusted.equations import outcomes_of
    from propriety.api.trusted.quantities import StatedQuantities
    from propriety.api.trusted.statements import UNDECIDED

    answer = solve(problem)
    found = Verification(answer, {"claim": VERIFIED})
    for text in problem.document.texts("claim"):
        try:
            outcomes = list(outcomes_of(StatedQuantities(problem, answer.theorems), text))
        except Refusal:
            outcomes = []
        if wrong := next((outcome for outcome in outcomes if outcome.word == REFUTED), None):
            values = {symbol.name: repr(value) for symbol, value in wrong.point.items()}
            return Verification(
                answer, {"claim": REFUTED}, Refutation("claim", values, answer), notes=[f"`{text.value}` is false"]
            )
        if not outcomes or any(outcome.word == UNDECIDED for outcome in outcomes):
            found.outcomes["claim"] = UNDECIDED
            found.notes.append(f"found neither a proof of `{text.value}` nor a counterexample")
    return found
