"""For each parameter, the orders k > 0 at which its absolute moment is finite."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain, count
from typing import Any, NamedTuple

from propriety.api.advice.attempts import OUT_OF_TIME, Attempt, Outcome
from propriety.api.advice.findings import Finding, plain_document
from propriety.api.answers.result import Result
from propriety.kernel.context import Context
from propriety.model.model import Model
from propriety.readers.document import Document
from propriety.render import Phrase, phrase
from propriety.render.document import Code
from propriety.render.phrases import dichotomy
from propriety.strategies.conditions import tidy
from propriety.terms import FALSE, TRUE, Condition, Symbol, number, substitute

MAX_SEPARATE_ENTRIES = 12


class Regions(NamedTuple):
    """Where something is proved finite, and where infinite. `exact` says that these leave nothing out."""

    finite: Condition
    infinite: Condition
    exact: bool

    def summary(self) -> dict[str, Any]:
        return {"finite": repr(self.finite), "infinite": repr(self.infinite), "exact": self.exact}

    def words(self, yes: str, no: str) -> Phrase:
        return dichotomy((yes, no), self.finite, self.infinite, exact=self.exact) or phrase("is undecided")


@dataclass(frozen=True, repr=False)
class Moment(Finding):
    """All conditions hold where the posterior is proper. For an array, `finite` means finite for every entry."""

    parameter: str
    order: Symbol
    orders: Regions
    mean: Regions
    variance: Regions
    array: bool = False

    def summary(self) -> dict[str, Any]:
        facts = {"mean": self.mean.summary(), "variance": self.variance.summary()}
        return {"parameter": self.parameter, "order": self.order.name, **self.orders.summary(), **facts}

    def words(self) -> Phrase:
        name = phrase("{}{}", Code(self.parameter), ", all entries together" * self.array)
        if self.orders.finite is TRUE:
            return phrase("{}: every moment is finite.", name)
        if self.orders.finite is self.orders.infinite is FALSE:
            return phrase("{}: nothing was proved of its moments.", name)
        orders = phrase(
            "{}: the absolute moment of order ${} > 0$ {}.",
            name,
            self.order,
            self.orders.words("is finite", "is infinite"),
        )
        if self.mean.infinite is TRUE:
            return phrase("{} The posterior mean does not exist, and nor does the variance.", orders)
        if self.variance.finite is TRUE:
            return phrase("{} The posterior mean and variance exist.", orders)
        if not self.mean.exact and self.mean.finite is self.variance.infinite is FALSE:
            return phrase("{} Whether the posterior mean and variance exist is undecided.", orders)
        mean, variance = (regions.words("exists", "does not exist") for regions in (self.mean, self.variance))
        return phrase("{} The posterior mean {}. The variance {}.", orders, mean, variance)


def _regions(context: Context, finite: Condition, infinite: Condition) -> Regions:
    return Regions(tidy(finite, context), tidy(infinite, context), context.entails(finite | infinite))


def _subjects(subject: Any) -> Iterator[tuple[str, list[str]]]:
    """Each parameter's name, with those of its entries."""
    if not isinstance(subject, Model):
        for variable in subject.variables:
            name = variable.symbol.name
            yield f"{name}[{variable.family.lower}]" if variable.family else name, []
        return
    arrays: dict[str, list[str]] = {}
    for x in subject.position:
        arrays.setdefault(x.args[0], []).extend([f"[{', '.join(map(str, x.args[1:]))}]"] if x.args[1:] else [])
    yield from arrays.items()


class _Search:
    def __init__(self, result: Result, attempt: Attempt) -> None:
        problem, proper = result.problem, result.regions["proper"]
        self._attempt, self._is_model = attempt, isinstance(problem.subject, Model)
        document = plain_document(result)
        spelled = repr(
            [
                value
                for key, value in document.values.items()
                if key not in ("stan", "data", "pymc", "title", "why", "id")
            ]
        )
        taken = {
            *(name for name, _ in _subjects(problem.subject)),
            *(s.name for s in problem.context.symbols | proper.symbols),
        }
        taken |= set("".join(c if c.isalnum() or c == "_" else " " for c in spelled).split())
        self._k = Symbol(next(name for name in chain("krp", (f"k{i}" for i in count(1))) if name not in taken))
        self._context = problem.context.assume(proper)
        self._document = document if proper is TRUE else document.amended({"given": [repr(proper)]})

    def _problem(self, name: str, at: str, order: Any) -> Document:
        quoted = name if not self._is_model or name.isidentifier() else f"`{name}`"
        changes: dict[str, Any] = {"moment": f"Abs({quoted}{at})^{order}"}
        if order is self._k and not self._is_model:
            changes["given"] = [f"{order} > 0"]
        return self._document.amended(changes)

    def moment(self, name: str, at: str = "") -> Moment:
        k, context, document = self._k, self._context, self._problem(name, at, self._k)
        general = self._attempt(document)
        facts, hopeful = {}, general.verdict != OUT_OF_TIME
        for order in (2, 1):
            found = Outcome("", *(substitute(c, {k: number(order)}) for c in general[1:]))
            if hopeful and not context.entails(found.proper | found.improper):
                own = self._attempt(self._problem(name, at, order))
                found = Outcome("", found.proper | own.proper, found.improper | own.improper)
            # A finite moment bounds those of lower orders.
            general = Outcome(
                "", general.proper | (found.proper & (k <= order)), general.improper | (found.improper & (k >= order))
            )
            facts[order] = _regions(context, found.proper, found.improper)
        orders = _regions(context.assume(k > 0), general.proper, general.improper)
        variance = _regions(context, facts[2].finite, facts[2].infinite | facts[1].infinite)
        return Moment(document, name + at, k, orders, facts[1], variance)


def find_moments(result: Result, attempt: Attempt) -> Iterator[Moment]:
    """An array's entries are told apart if they are few, and differ."""
    if result.regions["proper"] is FALSE:
        return
    search = _Search(result, attempt)
    for name, entries in _subjects(result.problem.subject):
        whole = replace(search.moment(name), array=len(entries) > 1)
        if (
            whole.orders.finite is TRUE
            or whole.orders[:2] == (FALSE, FALSE)
            or not 1 < len(entries) <= MAX_SEPARATE_ENTRIES
        ):
            yield whole
            continue
        apart = [search.moment(name, at) for at in entries]
        yield from [whole] if all(one.orders == whole.orders for one in apart) else apart
