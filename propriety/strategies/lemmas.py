"""Signs that the solver cannot see, proved by calculus in one variable."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import partial
from itertools import product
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
from propriety.terms import (
    ONE,
    ZERO,
    Add,
    Aggregate,
    Call,
    Condition,
    Indexed,
    Node,
    Relation,
    Symbol,
    Term,
    add,
    base_and_exponent,
    factors,
    mul,
    substitute,
    summands,
)
from propriety.terms import replace as replace_parts
from propriety.terms.algebra import as_fraction, coefficients, expand, factorise

T = TypeVar("T")
Lemmas = tuple[Theorem[Holds], ...]
DEPTHS = (1, 2, 3, 4, 6, 9)
MAX_DERIVATIVES = 6
MAX_LEMMAS = 6
MAX_SIZE = 80
_KERNEL = Symbol("#function")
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


def _at_depth(rule: Callable[..., T], arguments: tuple[object, ...], lemmas: Lemmas, depth: int) -> T:
    return rule(*arguments, depth, lemmas)


def _weight(term: Term, x: Symbol, inside: Context) -> Term:
    """A positive factor that clears the denominator, and leaves the highest power of a function bare.

    A derivative or a difference then lowers that power. With no function, an exponential is divided out.
    """
    top, bottom = as_fraction(factorise(simplify(unfold(term), inside)))
    parts = [list(map(base_and_exponent, factors(summand))) for summand in summands(expand(top))]
    calls = {base for part in parts for base, _ in part if isinstance(base, Call) and base.mentions(x)}
    divisor: Term = ONE
    if calls := {c for c in calls if c.name not in ("sin", "cos")}:
        chosen = max(calls, key=lambda c: (c.name != "log", _size(c), c.rank))
        if polynomial := coefficients(replace_parts(top, {chosen: _KERNEL}), _KERNEL):
            divisor = factorise(polynomial[-1])
    elif all(growing := [[base**e for base, e in part if e.mentions(x)] for part in parts]):
        divisor = mul(*growing[0]) if growing else ONE
    signed = (factor * s for factor in (bottom, 1 / divisor) for s in (1, -1) if inside.entails(factor * s > 0))
    return mul(*signed)


def _has_gamma(node: Node, x: Symbol) -> bool:
    return isinstance(node, Call) and node.name in ("gamma", "factorial", "beta", "binomial") and node.mentions(x)


def _size(term: Term) -> int:
    return sum(1 for _ in term.walk())


@dataclass(frozen=True)
class _Calculus:
    """Proves a term positive by its derivative or its difference, and that in turn, at most `steps` times."""

    context: Context
    variable: Variable
    weighting: bool
    steps: int = MAX_DERIVATIVES

    @property
    def inside(self) -> Context:
        return self.context.assume(self.variable.domain)

    def positive(self, term: Term) -> Lemmas:
        """Raises a `Refusal` if it finds no lemmas."""
        if not self.steps or _size(term) >= MAX_SIZE:
            raise Refusal(f"{term} is out of reach")
        if not self.weighting:
            return self._as_it_is(term)
        if (sides := self._sides_with_gamma(term)) is not None:
            lemmas = self._lemmas_for(inequalities.log_ratio(*sides, self.inside))
            return (inequalities.positive_by_logarithms(self.context, self.variable, *sides, lemmas),)
        if any(_has_gamma(part, self.variable.symbol) for part in term.walk()):
            return self._as_it_is(term)
        weight = _weight(term, self.variable.symbol, self.inside)
        scaled = inequalities.weighted(term, weight, self.inside)
        if scaled is term:
            return self._as_it_is(term)
        lemmas = () if self.inside.entails(scaled > 0) else self._as_it_is(scaled)
        return (inequalities.positive_by_weight(self.context, self.variable, term, weight, lemmas),)

    def _sides_with_gamma(self, term: Term) -> tuple[Term, Term] | None:
        """u and v, if the term is u - v, and these are positive products that hold a gamma function."""
        parts, x = summands(term), self.variable.symbol
        powers = (base_and_exponent(f)[0] for part in parts for f in factors(part))
        if len(parts) == 2 and any(_has_gamma(base, x) for base in powers):
            for first, second in (parts, parts[::-1]):
                if self.inside.entails((first > 0) & (second < 0)):
                    return first, -second
        return None

    def _lemmas_for(self, term: Term) -> Lemmas:
        return () if self.inside.entails(term > 0) else replace(self, steps=self.steps - 1).positive(term)

    def _by(self, rule: Callable[..., Theorem[Holds]], term: Term, way: int, lemmas: Lemmas) -> Lemmas:
        return (deepening(partial(_at_depth, rule, (self.context, self.variable, term, way), lemmas)),)

    def _as_it_is(self, term: Term) -> Lemmas:
        recurrent = any(isinstance(node, Call) and node.name in _RECURRENT for node in unfold(term).walk())
        for step in (1, 2) if recurrent and self.variable.upper is None else ():
            with suppress(Refusal):
                fall = inequalities.decrement(term, self.variable, step, self.inside)
                lemmas = self._lemmas_for(fall) if self.weighting and step == 1 else ()
                return self._by(inequalities.positive_by_descent, term, step, lemmas)
        slope = inequalities.slope(term, self.variable, self.context)
        signs = _evident_signs_near_ends(self.context, self.variable, slope) if _size(slope) < MAX_SIZE else set()
        if signs not in ({1}, {-1}) or (recurrent and self.weighting):
            raise Refusal(f"{term} is not seen to be monotone")
        side = signs.pop()
        return self._by(inequalities.positive_by_monotonicity, term, side, self._lemmas_for(slope * side))


def _kinks(term: Term, x: Symbol) -> Iterator[Term]:
    for node in term.walk():
        if isinstance(node, Call) and node.name == "Abs" and node.mentions(x) and node.symbols <= term.symbols:
            yield node.arguments[0]


def sign_lemmas(context: Context, variable: Variable, term: Term, cuts: int = 2) -> Lemmas:
    """Lemmas that give the term's sign on the interval, or on the pieces between its zeros and kinks."""
    roots = (root for part in (term, *_kinks(term, variable.symbol)) for root in inner_roots(context, variable, part))
    seen = _evident_signs_near_ends(context, variable, term)
    wider = replace(variable, lower=ZERO, upper=None)  # an inequality is often easier from its natural end
    intervals = dict.fromkeys((variable, wider if context.assume(variable.domain).entails(wider.domain) else variable))
    for weighting, interval, sign in product((False, True), intervals, (s for s in (1, -1) if seen <= {s})):
        with suppress(Refusal):
            return _Calculus(context, interval, weighting).positive(term * sign)
    try:
        for root in roots if cuts else ():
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
