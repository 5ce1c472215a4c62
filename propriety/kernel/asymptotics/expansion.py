"""The expansion of a term at an end, by recursion on the term.

A periodic function of an unbounded argument becomes a coefficient in a `phase` symbol. Coefficients are continuous and
periodic in the phases, and a sign is used only if it holds for all of them, so every estimate is uniform.
"""

from __future__ import annotations

from copy import copy
from functools import reduce

from propriety.kernel.analysis.domains import require_bounded_near
from propriety.kernel.analysis.simplify import logarithm, open_aggregate, over_same_range
from propriety.kernel.asymptotics import differences, indexed, running, tabulated
from propriety.kernel.asymptotics.monomials import T, raised, ratio
from propriety.kernel.asymptotics.series import Arithmetic, Series, Vanishes, constant, oscillates
from propriety.kernel.claims import End
from propriety.kernel.context import Context
from propriety.kernel.functions.entry import Estimate
from propriety.kernel.refusals import Refusal, TooShallow, Undetermined
from propriety.terms import (
    NEGATIVE,
    NULL,
    ONE,
    POSITIVE,
    Add,
    Aggregate,
    And,
    Call,
    Condition,
    E,
    Mul,
    Or,
    Piecewise,
    Pow,
    Relation,
    Symbol,
    Term,
    call,
    number,
    substitute,
    term_at,
)
from propriety.terms.algebra import expand, whole_exponent

MAX_DEPTH = 16
MAX_MULTIPLIED_POWER = 4


def distance_variable(end: End) -> Term:
    """The t that tends to infinity, as a term in the variable."""
    return end.variable * -end.side if end.point is None else ((end.variable - end.point) * end.side) ** -1


class Expander(Arithmetic):
    def __init__(self, context: Context, end: End, depth: int) -> None:
        if not 1 <= depth <= MAX_DEPTH or end.side not in (1, -1) or end.variable in context.symbols:
            raise Refusal("the expansion is not well formed")
        if end.point is not None and (end.point.mentions(end.variable) or end.variable.integer):
            raise Refusal("the variable cannot tend to that point")
        super().__init__(context, depth)
        self.end, self.x = end, end.variable
        self._found: dict[Term, Series] = {}

    def within(self, context: Context, end: End | None = None) -> Expander:
        return Expander(context, end or self.end, self.depth)

    def within_bounded_distance(self, real: Symbol) -> Expander:
        """For a real variable that stays within a bounded distance of this one, at an infinite end.

        It must stand in no sum or product over an index, since those are expanded with the exact variable.
        """
        near = copy(self)
        near.x, near.end = real, End(real, None, self.end.side)
        near._found = {real: Series({T: number(-self.end.side)}, (ONE,))}
        return near

    def of(self, term: Term) -> Series:
        if term not in self._found:
            self._found[term] = self._expand(term) if term.mentions(self.x) else constant(expand(term))
        return self._found[term]

    def _expand(self, term: Term) -> Series:
        match term:
            case Symbol():
                if self.end.point is None:
                    return Series({T: number(-self.end.side)})
                return self.plus(self.of(self.end.point), Series({ratio(ONE, T): number(self.end.side)}))
            case Add(terms):
                return self.plus(*map(self.of, terms))
            case Mul(parts):
                return reduce(self.times, map(self.of, parts))
            case Pow(base, exponent):
                return self._power(term, base, exponent)
            case Call("log", (inner,)):
                return self._log_of_defined(inner)
            case Call("Abs", (inner,)):
                return self._absolute(self.of(inner))
            case Call() | Piecewise():
                found = self._estimate(term)
                return found if isinstance(found, Series) else self.of_estimate(found)
            case Aggregate() if (fixed := running.with_fixed_limits(term, self.x)) is not None:
                return self.of(fixed)
            case Aggregate(kind="Sum"):
                return self._total(term, logarithms=False)
            case Aggregate(kind="Product"):
                indexed.require_positive_factors(self, term)
                return self._through_logarithm(term)
        raise Refusal(f"{term} has no known expansion")

    def _through_logarithm(self, term: Term) -> Series:
        try:
            return self.exp(self.log_of(term))
        except Vanishes:
            return Series({})

    def _log_of_defined(self, term: Term) -> Series:
        try:
            return self.log_of(term)
        except Vanishes:
            raise Refusal(f"{term} vanishes where its logarithm is taken") from None

    def _power(self, term: Term, base: Term, exponent: Term) -> Series:
        if exponent.mentions(self.x):
            if base is not E and self.eventual_sign(self.of(base)) < 0:
                raise Refusal(f"the sign of {term} alternates")
            return self._through_logarithm(term)
        series = self.of(base)
        if 0 < (times := whole_exponent(term) or 0) <= MAX_MULTIPLIED_POWER:
            return reduce(self.times, [series] * times)
        try:
            return self.power(series, exponent)
        except Undetermined as split:
            if not oscillates(split.cases[0]) or not self.context.decide(exponent > 0):
                raise
        if len(series.terms) == 1 and not series.errors:
            return Series({raised(m, expand(exponent)): c**exponent for m, c in series.terms.items()})
        return self.series((), (raised(m, expand(exponent)) for m in series.monomials))

    def _absolute(self, series: Series) -> Series:
        try:
            return self.scaled(series, number(self.eventual_sign(series)))
        except Undetermined as split:
            if not oscillates(split.cases[0]):
                raise
        monomial, coefficient, rest = self.dominant(series.terms)
        return self.series(((monomial, call("Abs", coefficient)),), (*rest, *series.errors))

    def of_estimate(self, estimate: Estimate) -> Series:
        errors = (monomial for error in estimate.errors for monomial in self.of(error).monomials)
        return self.plus(self.of(estimate.main), Series({}, tuple(errors)))

    def eventually(self, condition: Condition) -> bool:
        """Whether the condition holds near the end. If not, it fails there."""
        match condition:
            case Relation(term, signs) if term.mentions(self.x):
                return bool((NULL, POSITIVE, NEGATIVE)[self.eventual_sign(self.of(term))] & signs)
            case And(parts) | Or(parts):
                return (all if isinstance(condition, And) else any)(map(self.eventually, parts))
        return self.context.decide(condition)

    def grows(self, term: Term) -> bool:
        """Whether the term tends to +∞."""
        return self.limit(self.of(term))[0] > 0

    def _estimate(self, term: Call | Piecewise) -> Estimate | Series:
        """The function near the end, in terms of simpler ones if it can be."""
        if isinstance(term, Piecewise):
            for value, condition in term.branches:
                if self.eventually(condition):
                    return Estimate(value)
            raise Refusal(f"no branch of {term} applies")
        if term.name in ("Max", "Min"):
            side = 1 if term.name == "Max" else -1
            return Estimate(reduce(lambda a, b: a if self.eventually((a - b) * side >= 0) else b, term.arguments))
        return tabulated.estimate(self, term)

    def _total(self, whole: Aggregate, logarithms: bool) -> Series:
        if not any(part.mentions(self.x) for part in (whole.lower, whole.upper, whole.only)):
            return indexed.total(self, whole, logarithms)
        return self.of_estimate(running.total(self, whole, logarithms))

    def log_of(self, term: Term) -> Series:
        """The expansion of log |term|, which asks less of its factors than that of the term would."""
        if not term.mentions(self.x):
            if self.vanishes(term):
                raise Vanishes
            return constant(logarithm(term, self.context))
        match term:
            case Mul(parts):
                return self.plus(*map(self.log_of, parts))
            case Pow(base, exponent):
                try:
                    return self.of(exponent) if base is E else self.times(self.of(exponent), self.log_of(base))
                except Vanishes:
                    if (sign := self.eventual_sign(self.of(exponent))) > 0:
                        raise
                if sign < 0:
                    raise Refusal(f"{base} vanishes identically, and has a negative exponent")
                return Series({})
            case Aggregate() if (fixed := running.with_fixed_limits(term, self.x)) is not None:
                return self.log_of(fixed)
            case Aggregate(kind="Product"):
                return self._total(term, logarithms=True)
            case Aggregate(kind="Max") if not any(part.mentions(self.x) for part in (term.lower, term.upper)):
                # The greatest of a bounded number of nonnegative terms is comparable to their sum.
                index, body, inside = open_aggregate(term, self.context)
                if inside.entails(body >= 0):
                    return self.plus(self.log_of(over_same_range(term, "Sum", body, index)), Series({}, (ONE,)))
            case Aggregate(kind="Sum") if running.is_led_by_last_term(self, term):
                return self.plus(self.log_of(term_at(term, term.upper)[0]), Series({}, (ONE,)))
            case Aggregate(kind="Sum") if running.has_positive_limit(self, term):
                return Series({}, (ONE,))
            case Call("Abs", (inner,)):
                return self.log_of(inner)
            case Call() | Piecewise() if not (isinstance(term, Call) and term.name == "log"):
                found = self._estimate(term)
                if isinstance(found, Estimate) and not found.errors:
                    return self.log_of(found.main)
                return self.log_abs(found if isinstance(found, Series) else self.of_estimate(found))
        try:
            return self.log_abs(self.of(term))
        except TooShallow:
            if not isinstance(term, Add) or (logarithm_of_sum := differences.log_of_sum(self, term)) is None:
                raise
            return logarithm_of_sum
        except Undetermined:
            if not self._has_nonzero_value(term):
                raise
        return Series({}, (ONE,))

    def _has_nonzero_value(self, term: Term) -> bool:
        """At a finite end. As it was written a term may show its sign, where its multiplied-out expansion does not."""
        if self.end.point is None:
            return False
        try:
            require_bounded_near(term, self.x, self.end.point, self.context)
        except Refusal:
            return False
        return self.context.entails(substitute(term, {self.x: self.end.point}).differs(0))
