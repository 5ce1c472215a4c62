"""The kinds of problem. Their parts are named, not imported, so that checking a proof loads no strategy."""

from functools import cache
from pkgutil import resolve_name
from typing import Any, NamedTuple

from propriety.api.trusted.conclusions import Conclusion, Theorems
from propriety.readers.declarations import DECLARING_KEYS
from propriety.readers.document import Document
from propriety.readers.problem import ASSERTING_KEYS, DESCRIBING_KEYS, Problem

# A case of a test collection is a problem file with these keys added.
_BOOKKEEPING_KEYS = ("id", "family", "why")

_resolved = cache(resolve_name)


class Kind(NamedTuple):
    """A document is of the first kind whose first key it has.

    `reader` takes the document to a `Problem`, and `solver` takes that, with the caller's options, to theorems by
    name. `conclusion` is the subclass of `Conclusion` that reads those, and `answer` that of `Answer` which the caller
    gets. `verifier` takes the problem to a `Verification` of its claims.
    """

    keys: tuple[str, ...]
    reader: str
    solver: str
    conclusion: str = "api.trusted.conditions:Conditions"
    answer: str = "api.answers.result:Result"
    verifier: str = "api.verifying:verify_conditions"

    def part(self, role: str) -> Any:
        return _resolved(f"propriety.{getattr(self, role)}")


def _question(module: str, name: str, *keys: str) -> Kind:
    """A kind whose answer is a list of quantities."""
    reader, solver = f"readers.{module}:read_{name}", "api.questions:solve_question"
    conclusion, answer = "api.trusted.quantities:StatedQuantities", "api.answers.quantities:Quantities"
    return Kind(keys, reader, solver, conclusion, answer, "api.questions:verify_equations")


KINDS = (
    Kind(("stan", "data", "moment"), "readers.programs:read_stan_problem", "api.search.solvers:solve_program"),
    _question(
        "countable", "shells", "shells", "steps", "lengths", "prior", "length_prior", "event", "degree", "alike",
        "probability", "solve", "as",
    ),
    _question("questions", "truncation", "truncation", "as", "density", "prior", "likelihood"),
    _question("questions", "comparison", "null", "null_prior", "likelihood", "prior", "common", "common_prior", "as"),
    _question("questions", "marginalization", "statistic", "sampling", "observed", "prior", "interest"),
    _question("questions", "failure", "sampling", "observed", "prior", "fails"),
    _question("limits", "limit", "as", "density", "prior", "likelihood"),
    Kind(("pymc", "moment"), "readers.pymc:read_pymc_problem", "api.search.solvers:solve_program"),
    Kind(
        ("density", "prior", "likelihood", "moment"),
        "readers.posterior:read_posterior",
        "api.search.solvers:solve_formula",
    ),
)  # fmt: skip


def kind_of(document: Document) -> Kind:
    return next((kind for kind in KINDS if kind.keys[0] in document), KINDS[-1])


def read_problem(source: Document | Problem) -> Problem:
    if isinstance(source, Problem):
        return source
    kind = kind_of(source)
    shared = (*DECLARING_KEYS, *ASSERTING_KEYS, *DESCRIBING_KEYS, *_BOOKKEEPING_KEYS)
    source.allow((*kind.keys, *shared), also_suggest=[other.keys[0] for other in KINDS])
    for key in DESCRIBING_KEYS:
        source.string(key)
    problem: Problem = kind.part("reader")(source)
    return problem


def document_of(source: Document | Problem) -> Document:
    return source if isinstance(source, Document) else source.document


def conclusion_of(problem: Problem, theorems: Theorems) -> Conclusion:
    conclusion: Conclusion = kind_of(problem.document).part("conclusion")(problem, theorems)
    return conclusion
