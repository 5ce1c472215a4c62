"""The sign of a term on an interval, by derivatives and differences."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import product

from propriety.kernel.analysis.simplify import simplify, unfold
from propriety.kernel.claims import Holds, Variable
from propriety.kernel.context import Context
from propriety.kernel.refusals import Refusal, Undetermined
from propriety.kernel.theorem import Theorem
from propriety.kernel.univariate import inequalities
from propriety.kernel.univariate.intervals import ends
from propriety.strategies.depths import deepening, sign_near
from propriety.strategies.roots import inner_roots, solutions
from propriety.strategies.search import fresh_symbol
from propriety.terms import (
    ONE,
    ZERO,
    Call,
    Node,
    Symbol,
    Term,
    base_and_exponent,
    coefficient_and_rest,
    factors,
    mul,
    substitute,
    summands,
)
from propriety.terms import replace as replace_parts
from propriety.terms.algebra import as_fraction, coefficients, expand, factorise, linear

Lemmas = tuple[Theorem[Holds], ...]
MAX_DERIVATIVES = 6
# Whether to weight, and the number of steps. Without weights the terms swell, so a long chain of those comes last.
_WAYS = ((False, 2), (True, MAX_DERIVATIVES), (False, MAX_DERIVATIVES))
MAX_SIZE = 80
_KERNEL = Symbol("#function")
_RECURRENT = ("polygamma", "loggamma")


def _evident_signs_near_ends(context: Context, variable: Variable, term: Term) -> set[int]:
    found = set()
    for end in ends(variable):
        with suppress(Refusal):
            found.add(sign_near(context, term, end))
    return found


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
    steps: int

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
        return (deepening(lambda depth: rule(self.context, self.variable, term, way, depth, lemmas)),)

    def _as_it_is(self, term: Term) -> Lemmas:
        recurrent = any(isinstance(node, Call) and node.name in _RECURRENT for node in unfold(term).walk())
        if recurrent and self.variable.upper is None:
            for step in (1, 2):
                with suppress(Refusal):
                    return self._by(inequalities.positive_by_descent, term, step, ())
            if self.weighting:
                fall = inequalities.decrement(term, self.variable, 1, self.inside)
                return self._by(inequalities.positive_by_descent, term, 1, self._lemmas_for(fall))
        slope = inequalities.slope(term, self.variable, self.context)
        signs = _evident_signs_near_ends(self.context, self.variable, slope) if _size(slope) < MAX_SIZE else set()
        if signs not in ({1}, {-1}):
            raise Refusal(f"{term} is not seen to be monotone")
        side = signs.pop()
        return self._by(inequalities.positive_by_monotonicity, term, side, self._lemmas_for(slope * side))


def _kinks(term: Term, x: Symbol) -> Iterator[Term]:
    for node in term.walk():
        if isinstance(node, Call) and node.name == "Abs" and node.mentions(x) and node.symbols <= term.symbols:
            yield node.arguments[0]


def lemmas_in_argument(context: Context, variable: Variable, term: Term) -> Lemmas:
    """With the positive argument of a recurrent or periodic function as the variable, if it is not linear."""
    x, inside = variable.symbol, context.assume(variable.domain)
    calls = (node for node in unfold(term).walk() if isinstance(node, Call) and node.symbols <= term.symbols)
    arguments = [c.arguments[-1] for c in calls if c.name in (*_RECURRENT, "gamma", "sin", "cos") and c.mentions(x)]
    if not arguments or linear(least := min(arguments, key=_size), x) or not inside.entails(least > 0):
        return ()
    multiple, rest = coefficient_and_rest(least)
    value = rest if multiple > 0 else -rest
    u = Variable(fresh_symbol(term, *inside.symbols), ZERO)
    held = context.assume(u.domain)
    with suppress(Refusal):
        for inverse in solutions(value, u.symbol, x, held):
            plain = simplify(substitute(term, {x: inverse}), held)
            signed = (plain * sign for sign in (1, -1) if held.entails(plain * sign > 0))
            evident = [inequalities.positive_by_weight(context, u, positive, ONE, ()) for positive in signed]
            found = evident or sign_lemmas(context, u, plain)
            return tuple(inequalities.at_values(context, variable, lemma, u.symbol, value) for lemma in found)
    return ()


def sign_lemmas(context: Context, variable: Variable, term: Term, cuts: int = 2) -> Lemmas:
    """Lemmas that give the term's sign on the interval, or on the pieces between its zeros and kinks."""
    roots = (root for part in (term, *_kinks(term, variable.symbol)) for root in inner_roots(context, variable, part))
    seen = _evident_signs_near_ends(context, variable, term)
    wider = replace(variable, lower=ZERO, upper=None)  # an inequality is often easier from its natural end
    intervals = dict.fromkeys((variable, wider if context.assume(variable.domain).entails(wider.domain) else variable))
    for (weighting, steps), interval, sign in product(_WAYS, intervals, (s for s in (1, -1) if seen <= {s})):
        with suppress(Refusal):
            return _Calculus(context, interval, weighting, steps).positive(term * sign)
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
