"""The user's `where` names and sums, put back into terms that the kernel has written out."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from typing import Any

from propriety.kernel.analysis.simplify import normal_form
from propriety.kernel.context import Context
from propriety.kernel.refusals import Refusal
from propriety.terms import (
    ONE,
    Add,
    Aggregate,
    Indexed,
    Mul,
    Named,
    Node,
    Number,
    Pow,
    Symbol,
    Term,
    base_and_exponent,
    canonical,
    coefficient_and_rest,
    factors,
    mul,
    number,
    substitute,
    summands,
)
from propriety.terms.layout import Chain


class Abbreviations:
    """`formulas` are searched for sums of data, such as Σ(y - m)², which expansions multiply out."""

    def __init__(self, definitions: Iterable[Named], formulas: Iterable[Term], context: Context) -> None:
        self._given, self._formulas, self._context = tuple(definitions), tuple(formulas), context
        self._done: dict[Node, Node] = {}

    @cached_property
    def _spellings(self) -> list[tuple[Term, Term]]:
        """What to show, and the canonical term that it equals. Later names are longer, so they go first."""
        names = [d for d in reversed(self._given) if len(d.label.children) <= 2 and _is_worth_a_name(canonical(d))]
        found: list[tuple[Term, Term]] = [(name, canonical(name)) for name in names]
        sums = [
            part
            for f in self._formulas
            for part in f.walk()
            if isinstance(part, Aggregate) and part.symbols <= f.symbols
        ]
        for shown in (*(name for name in names if isinstance(name.label, Symbol)), *sums):
            if (
                isinstance(term := canonical(shown), Aggregate)
                and term.kind == "Sum"
                and isinstance(base_and_exponent(term.body)[0], Add)
            ):
                with suppress(Refusal):
                    if isinstance(expanded := normal_form(term, self._context), Add):
                        found.append((shown if isinstance(shown, Named) else term, expanded))
        return found

    def __call__(self, node: Any) -> Any:
        """An equal node, for display only."""
        if isinstance(node, Chain):
            return Chain(self(node.sides), node.signs)
        if type(node) is tuple:
            return tuple(map(self, node))
        if not isinstance(node, Node) or not node.children or isinstance(node, Named | Indexed) or not self._spellings:
            return node
        if node not in self._done:
            found = self._abbreviated(node) if isinstance(node, Term) else None
            self._done[node] = type(node)(*self(node.fields)) if found is None else found
        return self._done[node]

    def _instances(self, term: Term) -> Iterator[tuple[Term, Term]]:
        for shown, body in self._spellings:
            label = shown.label if isinstance(shown, Named) else None
            if isinstance(label, Indexed) and isinstance(slot := label.indices[0], Symbol):
                used = (node.indices[0] for node in term.walk() if isinstance(node, Indexed))
                for index in dict.fromkeys(i for i in used if i.symbols <= term.symbols):
                    instance = substitute(body, {slot: index})
                    yield Named(Indexed(label.base, (index,)), instance), instance
            else:
                yield shown, body

    def _abbreviated(self, term: Term) -> Term | None:
        for shown, body in self._instances(term):
            if body is term:
                return shown
            if body.symbols <= term.symbols:
                found = (self._in_sum if isinstance(body, Add) else self._in_product)(term, shown, body)
                if found is not None:
                    return found
        return None

    def _in_sum(self, term: Term, shown: Term, body: Term) -> Term | None:
        """A multiple of the abbreviation among the summands."""
        terms, wanted = summands(term), summands(body)
        for summand in terms if len(terms) >= len(wanted) else ():
            multiple = summand / wanted[0]
            if (found := {part * multiple for part in wanted}) <= set(terms) and len(found) == len(wanted):
                parts = (Mul((self(multiple), shown)), *(self(other) for other in terms if other not in found))
                return Add(parts) if len(parts) > 1 else parts[0]
        return None

    def _in_product(self, term: Term, shown: Term, body: Term) -> Term | None:
        """A whole power of the abbreviation among the factors."""
        scale, product = coefficient_and_rest(body)
        wanted = dict(map(base_and_exponent, factors(product)))
        present = dict(map(base_and_exponent, factors(term)))
        if not isinstance(term, Mul | Pow | Aggregate) or not wanted.keys() <= present.keys():
            return None
        (times, *others) = {present[base] / exponent for base, exponent in wanted.items()}
        if others or not isinstance(times, Number) or type(times.value) is not int or times.value < 1:
            return None
        rest = mul(number(scale) ** -times, *(f for f in factors(term) if base_and_exponent(f)[0] not in wanted))
        raised = shown if times is ONE else Pow(shown, times)
        return raised if rest is ONE else Mul((self(rest), raised))


def _is_worth_a_name(body: Term) -> bool:
    """A name for a mere multiple or power of one symbol would turn up where the user did not mean it."""
    return sum(isinstance(node, Symbol | Aggregate) for node in body.walk()) > 1 or isinstance(body, Add)
