"""Signs that the solver cannot see, proved by calculus in one variable."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from functools import partial
from typing import TypeVar

from propriety.kernel.analysis.domains import require_defined
from propriety.kernel.analysis.simplify import sign_equivalent, simplify, unfold
from propriety.kernel.asymptotics.expansion import Expander
from propriety.kernel.claims import End, Holds, Variable
from propriety.kernel.context import Context
from propriety.kernel.refusals import Refusal, TooShallow, Undetermined, Unproved
from propriety.kernel.theorem import Theorem
from propriety.kernel.univariate import inequalities
from propriety.kernel.univariate.intervals import ends
from propriety.strategies.roots import roots
from propriety.terms import ZERO, Add, Aggregate, Call, Condition, Indexed, Node, Relation, Symbol, Term, substitute

T = TypeVar("T")
Lemmas = tuple[Theorem[Holds], ...]
DEPTHS = (1, 2, 3, 4, 6, 9)
MAX_DERIVATIVES = 5
MAX_LEMMAS = 6
MAX_SIZE = 80
_RECURRENT = ("polygamma", "loggamma")


def deepening(attempt: Callable[[int], T]) -> T:
    """The result at the first depth that is enough."""
    for depth in DEPTHS[:-1]:
        try:
            return attempt(depth)
        except TooShallow:
            continue
    return attempt(DEPTHS[-1])


def sign_near(context: Context, term: Term, end: End) -> int:
    def attempt(depth: int) -> int:
        expander = Expander(context, end, depth)
        return expander.eventual_sign(expander.of(term))

    return deepening(attempt)


def compared_terms(node: Node, x: Symbol, context: Context) -> list[Term]:
    """The terms in x whose signs the node asks about."""
    found = (part.term for part in node.walk() if isinstance(part, Relation) and part.mentions(x))
    return [term for term in dict.fromkeys(found) if all(s.name[0] not in "'#" for s in term.symbols - context.symbols)]


def inner_roots(context: Context, variable: Variable, term: Term) -> Iterator[Term]:
    for guess in roots(term, variable.symbol, context):
        try:
            require_defined(guess, context)
        except Unproved:
            continue
        root = simplify(guess, context)
        if all(context.decide(simplify(side, context)) for side in _sides(variable, root)):
            yield root


def _sides(variable: Variable, point: Term) -> Iterator[Condition]:
    if variable.lower is not None:
        yield point > variable.lower
    if variable.upper is not None:
        yield point < variable.upper


def _evident_signs_near_ends(context: Context, variable: Variable, term: Term) -> set[int]:
    found = set()
    for end in ends(variable):
        with suppress(Refusal):
            found.add(sign_near(context, term, end))
    return found


def _by_descent(context: Context, variable: Variable, term: Term) -> Lemmas | None:
    if variable.upper is None and any(isinstance(n, Call) and n.name in _RECURRENT for n in unfold(term).walk()):
        for step in (1, 2):
            with suppress(Refusal):
                return (
                    deepening(
                        partial(_at_depth, inequalities.positive_by_descent, (context, variable, term, step), ())
                    ),
                )
    return None


def _at_depth(rule: Callable[..., T], arguments: tuple[object, ...], lemmas: Lemmas, depth: int) -> T:
    return rule(*arguments, depth, lemmas)


def _positive(context: Context, variable: Variable, term: Term, derivatives: int) -> Lemmas | None:
    """Lemmas from which the term is positive on the interval."""
    if (found := _by_descent(context, variable, term)) is not None:
        return found
    with suppress(Refusal):
        slope = inequalities.slope(term, variable, context)
        signs = _evident_signs_near_ends(context, variable, slope) if derivatives else set()
        if signs in ({1}, {-1}) and len(list(slope.walk())) < MAX_SIZE:
            side = signs.pop()
            plain = context.assume(variable.domain).entails(slope * side > 0)
            lemmas = () if plain else _positive(context, variable, slope * side, derivatives - 1)
            if lemmas is not None:
                rule = inequalities.positive_by_monotonicity
                return (deepening(partial(_at_depth, rule, (context, variable, term, side), lemmas)),)
    return None


def sign_lemmas(context: Context, variable: Variable, term: Term, cuts: int = 2) -> Lemmas:
    """Lemmas that give the term's sign on the interval, or on the pieces between its zeros."""
    signs = _evident_signs_near_ends(context, variable, term)
    if signs in ({1}, {-1}):
        positive = term * signs.pop()
        wider = replace(variable, lower=ZERO, upper=None)  # an inequality is often easier from its natural end
        for interval in dict.fromkeys(
            (variable, wider if context.assume(variable.domain).entails(wider.domain) else variable)
        ):
            if (found := _positive(context, interval, positive, MAX_DERIVATIVES)) is not None:
                return found
    try:
        for root in inner_roots(context, variable, term) if cuts else ():
            halves = (replace(variable, upper=root), replace(variable, lower=root))
            return tuple(lemma for half in halves for lemma in sign_lemmas(context, half, term, cuts - 1))
        for end in ends(variable):
            sign_near(context, term, end)  # for the case split that it may ask for
    except Refusal as refusal:
        if isinstance(refusal, Undetermined):
            raise
    return ()


def _troublesome_sums(condition: Condition, x: Symbol, inside: Context) -> Iterator[Term]:
    """The sums within the condition whose signs are not known, outermost first."""
    for term in compared_terms(condition, x, inside):
        for node in term.walk():
            candidate = isinstance(node, Add) and node.mentions(x) and node.symbols <= term.symbols
            if candidate and isinstance(node, Add) and not inside.entails(node > 0) and not inside.entails(node < 0):
                yield node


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
        plain = sign_equivalent(term, context.assume(variable.domain))
        return sign_lemmas(context, variable, term) or (
            sign_lemmas(context, variable, plain) if isinstance(plain, Add) and plain is not term else ()
        )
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
