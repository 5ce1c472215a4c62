"""Hypotheses, and the questions that can be asked under them. Every question may be answered with "unknown"."""

from __future__ import annotations

from itertools import chain, combinations
from typing import Any

from propriety.kernel.arithmetic import solver
from propriety.kernel.arithmetic.pairs import over_pairs
from propriety.kernel.arithmetic.signs import SignTable
from propriety.kernel.refusals import Undetermined, Unproved
from propriety.terms import (
    ANY_SIGN,
    NEGATIVE,
    NONNEGATIVE,
    NONPOSITIVE,
    NONZERO,
    NULL,
    ONE,
    POSITIVE,
    TRUE,
    Add,
    Aggregate,
    And,
    Call,
    Condition,
    Every,
    Indexed,
    Mul,
    Node,
    Or,
    Pow,
    Relation,
    Symbol,
    Term,
    any_of,
    conjuncts,
    fresh_index,
    is_integer,
    relation,
    remembered,
    substitute,
    summands,
    term_at,
)
from propriety.terms.algebra import join_sums


@remembered
def _has_aggregate(node: Node) -> bool:
    return type(node) is Aggregate or any(map(_has_aggregate, node.children))


class Context:
    """A list of assumptions. Terms that it is asked about are taken to be defined wherever the assumptions hold."""

    def __init__(self, *assumptions: Condition) -> None:
        self.assumptions = tuple(dict.fromkeys(chain.from_iterable(map(conjuncts, assumptions))))
        self.symbols: frozenset[Symbol] = frozenset().union(*[a.symbols for a in self.assumptions])
        self.memory: dict[Any, Any] = {}  # for results that depend on the context alone
        self._assumed = frozenset(self.assumptions)
        self._table = SignTable(self.assumptions)
        self._entailed: dict[Condition, bool] = {}
        self._extensions: dict[tuple[Condition, ...], Context] = {}

    def __repr__(self) -> str:
        return ", ".join(map(repr, self.assumptions))

    def __reduce__(self) -> tuple[Any, ...]:
        return Context, self.assumptions

    def assume(self, *conditions: Condition) -> Context:
        if conditions not in self._extensions:
            if self._assumed.issuperset(chain.from_iterable(map(conjuncts, conditions))):
                return self
            self._extensions[conditions] = Context(*self.assumptions, *conditions)
        return self._extensions[conditions]

    def includes(self, other: Context) -> bool:
        return other is self or other._assumed <= self._assumed

    def evident_signs(self, term: Term) -> int:
        """The signs that the term's shape allows. This is quick, and calls no solver."""
        return self._table.signs(term)

    def evidently(self, condition: Condition) -> bool:
        """Whether the condition follows without the solver."""
        if condition is TRUE or condition in self._assumed:
            return True
        if type(condition) is Relation:
            return self._table.shows(condition)
        if type(condition) is And:
            return all(map(self.evidently, condition.parts))
        return type(condition) is Or and any(map(self.evidently, condition.parts))

    def entails(self, condition: Condition) -> bool:
        """True if the condition is proved; False says nothing."""
        if condition not in self._entailed:
            self._entailed[condition] = self._prove(condition)
        return self._entailed[condition]

    def _prove(self, condition: Condition) -> bool:
        if self.evidently(condition):
            return True
        if type(condition) is And:
            return all(map(self.entails, condition.parts))
        if self.evidently(~condition):
            return False
        alternatives = list(filter(_has_aggregate, condition.parts)) if type(condition) is Or else [condition]
        if any(type(part) is Relation and not self._signs_by_parts(part.term) & ~part.signs for part in alternatives):
            return True
        return solver.refutes(self.assumptions, ~condition)

    def _signs_by_parts(self, term: Term) -> int:
        """The solver does better on each factor, or on a general term, than on the whole."""
        if type(term) is Aggregate and not (term.kind == "Sum" and term.body is ONE):
            body, counted = term_at(term, fresh_index(term, *self.symbols))
            found = self._table.of_aggregate(term, self.assume(counted)._firm_signs(body))
            if term.kind == "Sum" and found in (NONNEGATIVE, NONPOSITIVE):
                members = (term_at(term, index) for index in self._named_indices())
                if self.entails(any_of(counted & value.differs(0) for value, counted in members)):
                    return found & NONZERO
            return found
        if type(term) is Add and _has_aggregate(term):
            if (found := self._signs_by_pairs(term)) != ANY_SIGN:
                return found
            found = 0
            ranges = (n for n in term.walk() if type(n) is Aggregate and n.symbols <= term.symbols)
            for summand in summands(join_sums(term, all(self.evidently(n.upper >= n.lower) for n in ranges))):
                signs = self._firm_signs(summand)
                if (found | signs) & NONZERO == NONZERO:
                    return ANY_SIGN
                found = (found | signs) & (NONZERO if not signs & NULL or found in (POSITIVE, NEGATIVE) else ANY_SIGN)
            return found or NULL
        if type(term) in (Mul, Pow, Call):
            return self._table.by_shape(term, self._firm_signs)
        return ANY_SIGN

    def _named_indices(self) -> list[Term]:
        """Those of the particular data that the assumptions speak of."""
        data = (node for a in self.assumptions if type(a) is not Every for node in a.walk() if type(node) is Indexed)
        named = (i for datum in data for i in datum.indices if is_integer(i) and i.symbols <= self.symbols)
        return list(dict.fromkeys(named))

    def _signs_by_pairs(self, form: Term) -> int:
        """A quadratic form in sums has the sign of its term at a pair of indices, strictly if a named pair's is."""
        i = fresh_index(form, *self.symbols)
        j = fresh_index(form, i, *self.symbols)
        if (pairs := over_pairs(form, i, j)) is None or not self.entails(pairs.whole.upper >= pairs.whole.lower):
            return ANY_SIGN
        counted, general = term_at(pairs.whole, i)[1] & term_at(pairs.whole, j)[1], pairs.term * pairs.denominator
        found = self.assume(counted)._firm_signs(general)
        if found & NONZERO == NONZERO:
            return ANY_SIGN
        named = ({i: first, j: second} for first, second in combinations(self._named_indices(), 2))
        strict = any(self.entails(substitute(counted & general.differs(0), pair)) for pair in named)
        return (found & NONZERO or found) if strict else found

    def _firm_signs(self, term: Term) -> int:
        """Like `signs`, in fewer questions when there is little to learn."""
        possible = self._table.signs(term)
        if possible in (NEGATIVE, NULL, POSITIVE):
            return possible
        for weak, strict in ((NONNEGATIVE, POSITIVE), (NONPOSITIVE, NEGATIVE)):
            if possible & strict and self.has_signs(term, weak):
                return strict if self.has_signs(term, strict) else weak
        return possible & (NONZERO if self.has_signs(term, NONZERO) else ANY_SIGN)

    def allows(self, condition: Condition = TRUE) -> bool:
        """False if the condition is proved impossible; True says nothing."""
        if condition is TRUE:
            return not solver.refutes(self.assumptions, TRUE)
        return not self.entails(~condition)

    def require(self, condition: Condition) -> None:
        for part in conjuncts(condition):
            if not self.entails(part):
                raise Unproved(part)

    def has_signs(self, term: Term, signs: int) -> bool:
        """Whether the term's sign is proved to be one of these."""
        return not self._table.signs(term) & ~signs or self.entails(relation(term, signs))

    def signs(self, term: Term) -> int:
        """The signs that are not proved impossible."""
        possible = self._table.signs(term)
        for sign in (NULL, NEGATIVE, POSITIVE):
            if possible & sign and possible != sign and self.entails(relation(term, ANY_SIGN ^ sign)):
                possible ^= sign
        return possible

    def sign(self, term: Term) -> int:
        """-1, 0 or 1. Raises `Undetermined`, with the cases to split into, if the hypotheses leave it open."""
        possible = self.signs(term)
        if possible not in (NEGATIVE, NULL, POSITIVE):
            raise Undetermined(*(relation(term, sign) for sign in (POSITIVE, NULL, NEGATIVE) if possible & sign))
        return {NEGATIVE: -1, NULL: 0, POSITIVE: 1}[possible]

    def decide(self, condition: Condition) -> bool:
        """Whether the condition holds. Raises `Undetermined` if the hypotheses leave it open."""
        if self.entails(condition):
            return True
        if self.entails(~condition):
            return False
        raise Undetermined(condition, ~condition)
