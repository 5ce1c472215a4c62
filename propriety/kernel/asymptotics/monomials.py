"""Monomials in t → ∞, and their order.

A monomial is a product of powers of the levels t, log t, log log t, …, and perhaps exp(Σ cᵢ·mᵢ), in which each mᵢ is a
monomial that tends to infinity. Exponents and coefficients may hold parameters. It is stored as a term in symbols of
its own, so that multiplying terms multiplies monomials.

The logarithm of a monomial is a combination of unbounded monomials with fewer nested exponentials, so two monomials are
compared by induction: their ratio tends to ∞ or to 0 with the leading term of its logarithm, or else it is 1.
"""

from __future__ import annotations

from collections.abc import Iterable

from propriety.kernel.analysis.simplify import normal_form, sign_equivalent
from propriety.kernel.context import Context
from propriety.kernel.refusals import Refusal, Undetermined
from propriety.terms import (
    NEGATIVE,
    NONZERO,
    NULL,
    ONE,
    POSITIVE,
    ZERO,
    Condition,
    E,
    Mul,
    Number,
    Pow,
    Symbol,
    Term,
    add,
    base_and_exponent,
    factors,
    log,
    mul,
    relation,
    remembered,
    substitute,
    summands,
)
from propriety.terms.algebra import distribute, separate

LEVELS = tuple(Symbol(f"#level{k}") for k in range(9))
T = LEVELS[0]
EXP = Symbol("#e")  # not `e` itself, which would merge with a coefficient
Monomial = Term
Terms = dict[Monomial, Term]


def level(k: int) -> Monomial:
    if k >= len(LEVELS):
        raise Refusal("logarithms are nested too deeply")
    return LEVELS[k]


def deepest_level(monomials: Iterable[Monomial]) -> int:
    return max((k for m in monomials for k, symbol in enumerate(LEVELS) if symbol in m.symbols), default=0)


@remembered
def raised(monomial: Monomial, exponent: Term) -> Monomial:
    return mul(*(base ** distribute(power, exponent) for base, power in map(base_and_exponent, factors(monomial))))


@remembered
def ratio(top: Monomial, bottom: Monomial) -> Monomial:
    return mul(top, raised(bottom, -ONE))


@remembered
def logarithm_of(monomial: Monomial) -> tuple[tuple[Monomial, Term], ...]:
    """Pairs of an unbounded monomial and its coefficient. Those that come from the levels are in decreasing order."""
    powers = dict(map(base_and_exponent, factors(monomial)))
    if not powers.keys() <= {EXP, *LEVELS}:  # an exponent was too long to be multiplied out
        raise Refusal("an expansion grew too long")
    found: Terms = {level(k + 1): powers[symbol] for k, symbol in enumerate(LEVELS) if symbol in powers}
    for summand in summands(powers.get(EXP, ZERO)):
        coefficient, key = separate(summand, EXP, *LEVELS)
        found[key] = add(found.get(key, ZERO), coefficient)
    return tuple(found.items())


def exponential_of(large: Terms) -> Monomial:
    """exp of a combination of unbounded monomials."""
    parts = (LEVELS[LEVELS.index(m) - 1] ** c if m in LEVELS[1:] else EXP ** distribute(c, m) for m, c in large.items())
    return mul(*parts)


def as_function(monomial: Monomial, t: Term) -> Term:
    """The monomial as an ordinary term in t."""
    values: dict[Symbol, Term] = {EXP: E}
    for symbol in LEVELS[: deepest_level([monomial]) + 1]:
        values[symbol], t = t, log(t)
    return substitute(monomial, values)


def _is_zero(factor: Term) -> Condition:
    base, exponent = base_and_exponent(factor)
    return relation(base if isinstance(exponent, Number) and exponent.value > 0 else factor, NULL)


class Order:
    """Signs of coefficients and comparisons of monomials under a context. Both may raise `Undetermined`."""

    def __init__(self, context: Context) -> None:
        self.context = context
        self._growth: dict[Monomial, int | Undetermined] = context.memory.setdefault(Order, {ONE: 0})
        self._bounded: dict[Monomial, bool] = context.memory.setdefault(Order.is_evidently_bounded, {ONE: True})

    def tested(self, coefficient: Term) -> Term:
        """A term of the same sign, in the form in which to ask about it."""
        if type(coefficient) is Number or self.context.evident_signs(coefficient) in (NEGATIVE, POSITIVE):
            return coefficient
        return sign_equivalent(coefficient, self.context)

    def sign(self, coefficient: Term) -> int:
        tested = self.tested(coefficient)
        return 0 if type(tested) in (Mul, Pow) and self.vanishes(tested) else self.context.sign(tested)

    def vanishes(self, coefficient: Term) -> bool:
        """A product is split on factor by factor, since an equation that can be solved simplifies what follows."""
        tested = self.tested(coefficient)
        if type(tested) not in (Mul, Pow) or self.context.has_signs(tested, NULL):
            return self.context.decide(relation(tested, NULL))
        return not self.context.has_signs(tested, NONZERO) and any(
            self.context.decide(_is_zero(f)) for f in factors(tested)
        )

    def growth(self, monomial: Monomial) -> int:
        """1 if the monomial tends to infinity, -1 if to zero, and 0 if it is identically 1."""
        if monomial not in self._growth:
            try:
                self._growth[monomial] = self._find_growth(monomial)
            except Undetermined as split:
                self._growth[monomial] = split
        found = self._growth[monomial]
        if isinstance(found, Undetermined):
            raise Undetermined(*found.cases)
        return found

    def _find_growth(self, monomial: Monomial) -> int:
        if EXP not in monomial.symbols:
            return next((sign for _, power in logarithm_of(monomial) if (sign := self.sign(power))), 0)
        rest = dict(logarithm_of(monomial))
        while rest:
            _, coefficient, rest = self.dominant(rest)
            if sign := self.sign(coefficient):
                return sign
        return 0

    def known_growth(self, monomial: Monomial) -> int | None:
        try:
            return self.growth(monomial)
        except Undetermined:
            return None

    def is_evidently_bounded(self, monomial: Monomial) -> bool:
        """False says nothing. This never splits, and seldom calls the solver."""
        if monomial not in self._bounded:
            bounded = True
            if EXP in monomial.symbols:
                bounded = self.known_growth(monomial) in (-1, 0)
            else:
                for _, power in logarithm_of(monomial):
                    if (signs := self.context.evident_signs(power)) & POSITIVE or signs == NEGATIVE:
                        bounded = signs == NEGATIVE
                        break
            self._bounded[monomial] = bounded
        return self._bounded[monomial]

    def dominant(self, terms: Terms) -> tuple[Monomial, Term, Terms]:
        """The greatest monomial, its whole coefficient, which may vanish, and the terms of smaller order."""
        contenders: list[Monomial] = []
        for monomial in terms:  # so that no case is split on two monomials that a third exceeds
            growths = [self.known_growth(ratio(monomial, other)) for other in contenders]
            if -1 not in growths:
                contenders = [*(c for c, growth in zip(contenders, growths, strict=True) if growth != 1), monomial]
        greatest = contenders[:1]
        for monomial in contenders[1:]:
            growth = self.growth(ratio(monomial, greatest[0]))
            greatest = [monomial] if growth > 0 else greatest if growth < 0 else [*greatest, monomial]
        coefficient = add(*(terms[m] for m in greatest))
        return greatest[0], coefficient, {m: c for m, c in terms.items() if m not in greatest}

    def normal(self, coefficient: Term) -> Term:
        return normal_form(coefficient, self.context)
