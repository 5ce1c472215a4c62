"""Runs a rule, and proves by calculus the signs that the solver could not see for it."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from fractions import Fraction
from typing import TypeVar

from propriety.kernel.analysis.simplify import sign_equivalent, simplify
from propriety.kernel.claims import Variable
from propriety.kernel.context import Context
from propriety.kernel.refusals import Unproved
from propriety.kernel.univariate import inequalities
from propriety.kernel.univariate.intervals import ends
from propriety.strategies.depths import sign_near
from propriety.strategies.positivity import Lemmas, lemmas_in_argument, sign_lemmas
from propriety.strategies.roots import compared_terms
from propriety.terms import (
    Add,
    Aggregate,
    Call,
    Condition,
    Indexed,
    Symbol,
    Term,
    add,
    substitute,
)

T = TypeVar("T")
MAX_LEMMAS = 6


def _troublesome_sums(condition: Condition, x: Symbol, inside: Context) -> Iterator[Term]:
    """The sums within the condition whose signs are not known, outermost first."""
    for term in compared_terms(condition, x, inside):
        for node in term.walk():
            candidate = isinstance(node, Add) and node.mentions(x) and node.symbols <= term.symbols
            if candidate and isinstance(node, Add) and not inside.entails(node > 0) and not inside.entails(node < 0):
                yield node
                needed = [part for part in node.terms if not _is_spare(part, x, inside)]
                if 1 < len(needed) < len(node.terms) and not inside.entails(add(*needed) > 0):
                    yield add(*needed)


def _is_spare(summand: Term, x: Symbol, inside: Context) -> bool:
    """Whether it is positive, and holds a special function, so that the other summands may be positive without it."""
    special = any(isinstance(node, Call) and node.name != "log" and node.mentions(x) for node in summand.walk())
    return special and inside.evidently(summand > 0)


def with_lemmas(context: Context, variables: tuple[Variable, ...], attempt: Callable[[Lemmas], T]) -> T:
    """Run the attempt, and prove the signs that it lacks. The variables before the last one involved are held fixed."""
    lemmas: Lemmas = ()
    tried: set[Term] = set()
    while True:
        try:
            return attempt(lemmas)
        except Unproved as gap:
            involved = [k for k, variable in enumerate(variables) if gap.condition.mentions(variable.symbol)]
            if not involved or len(tried) > MAX_LEMMAS:
                raise
            variable = variables[involved[-1]]
            if variable.family is not None:
                raise
            outer = context.assume(*(earlier.domain for earlier in variables[: involved[-1]]))
            more: Lemmas = ()
            for term in _troublesome_sums(gap.condition, variable.symbol, outer.assume(variable.domain)):
                if term not in tried and len(tried) <= MAX_LEMMAS:
                    tried.add(term)
                    if more := _lemmas_for(outer, variable, term):
                        break
            if not more:
                raise
            lemmas += more


def _lemmas_for(context: Context, variable: Variable, term: Term) -> Lemmas:
    if not variable.summed:
        if found := lemmas_in_argument(context, variable, term) or sign_lemmas(context, variable, term):
            return found
        plain = sign_equivalent(term, context.assume(variable.domain))
        return sign_lemmas(context, variable, plain) if isinstance(plain, Add) and plain is not term else ()
    real = Symbol(variable.symbol.name)
    if variable.lower is not None and not any(
        isinstance(n, Aggregate | Indexed) and n.mentions(variable.symbol) for n in term.walk()
    ):
        for margin in (1, Fraction(1, 2)):
            interval = Variable(
                real, variable.lower - margin, None if variable.upper is None else variable.upper + margin
            )
            if found := sign_lemmas(context, interval, substitute(term, {variable.symbol: real}), cuts=0):
                return tuple(inequalities.at_whole_numbers(context, lemma, real, variable.symbol) for lemma in found)
    for end in ends(variable):
        sign_near(context, term, end)  # for the case split that it may ask for
    for bound in (variable.lower, variable.upper):
        if bound is not None:
            context.sign(simplify(substitute(term, {variable.symbol: bound}), context))
    return ()
