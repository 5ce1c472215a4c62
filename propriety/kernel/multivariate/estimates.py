"""The sign and the size of a term on the positive orthant, uniformly in all the variables.

Each statement is about the points at which the term is defined. What cannot be found is not raised at once but kept
as an obstacle, since the caller may not need it: a bounded term of unknown sign does no harm inside an exponential.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import reduce

from propriety.kernel.analysis.simplify import sign_equivalent, solved_equations, unfold
from propriety.kernel.context import Context
from propriety.kernel.functions import FUNCTIONS
from propriety.kernel.multivariate import aggregates, rewriting
from propriety.kernel.multivariate.fans import reciprocal, scalar
from propriety.kernel.multivariate.linearity import collect
from propriety.kernel.multivariate.sizes import SIGNS, Estimate, Size, exact_sum, is_bounded, upper_sum
from propriety.kernel.refusals import Refusal, Undetermined
from propriety.terms import (
    ANY_SIGN,
    NEGATIVE,
    NONZERO,
    NULL,
    ONE,
    POSITIVE,
    ZERO,
    Add,
    Aggregate,
    Call,
    E,
    Mul,
    Number,
    Piecewise,
    Pow,
    Symbol,
    Term,
    add,
    base_and_exponent,
    log,
    mirrored,
    mul,
    relation,
    substitute,
    summands,
)
from propriety.terms.algebra import separate_sum

MAX_NESTED_REWRITINGS = 6
MAX_QUOTED = 60


class Crossing(Refusal):
    """A term may vanish inside the domain. Cutting the domain there may help."""

    def __init__(self, term: Term) -> None:
        super().__init__(term)
        self.term = term

    def __str__(self) -> str:
        short = len(written := repr(self.term)) <= MAX_QUOTED
        return f"could not locate the zeros of {written if short else 'a sum within the density'}"


def prepared(term: Term, context: Context) -> Term:
    """In the form in which it is estimated."""
    return unfold(substitute(term, solved_equations(context)))


def _urgency(part: Estimate) -> tuple[bool, int]:
    """A cut in few variables comes first, since a later one would bend it."""
    return part.exact, len(part.obstacle.term.symbols) if isinstance(part.obstacle, Crossing) else 0


def _times(a: int, b: int) -> int:
    return (b if a & POSITIVE else 0) | (mirrored(b) if a & NEGATIVE else 0) | (a & NULL)


class Orthant:
    """Estimates on the set where all of `variables` are positive, and whole if so declared."""

    def __init__(self, context: Context, variables: tuple[Symbol, ...]) -> None:
        self.context, self.variables = context, variables
        self.one = Size((0,) * len(variables))
        self._found: dict[Term, Estimate] = {}
        self._opened: dict[Context, Orthant] = {}
        self._rewritings = 0

    def varies(self, term: Term) -> bool:
        return term.mentions(*self.variables)

    def estimate(self, term: Term) -> Estimate:
        if term not in self._found:
            try:
                self._found[term] = self._estimate(term)
            except Refusal as obstacle:
                self._found.setdefault(term, Estimate(ANY_SIGN, None, False, obstacle))
        return self._found[term]

    def obstacle(self, term: Term) -> Refusal:
        return self.estimate(term).obstacle or Crossing(term)

    def sign(self, term: Term) -> int:
        if (signs := self.estimate(term).signs) not in SIGNS:
            raise self.obstacle(term)
        return SIGNS[signs]

    def size(self, term: Term) -> Size:
        found = self.estimate(term)
        if (size := found.size if found.exact else None) is None:
            raise self.obstacle(term)
        return size

    def is_below(self, term: Term, bound: Size) -> bool:
        found = self.estimate(term)
        return found.signs == NULL or (found.size is not None and self.is_bounded(found.size / bound))

    def is_bounded(self, size: Size) -> bool:
        """An exponent that tends to -∞ may make up for powers that grow."""
        parts = [part for part in self.parts(size.exponent) if not self.is_below(part, self.one)]
        if any(self.estimate(part).signs & POSITIVE for part in parts):
            return False
        known = [self.size(part) for part in parts if self.estimate(part).exact]
        try:
            decay = upper_sum([self.one, *(s for s in known if s.is_algebraic)], self.context) if known else None
        except Refusal:
            decay = None
        return is_bounded(replace(size, exponent=ZERO), self.context, decay)

    def parts(self, term: Term) -> list[Term]:
        """The summands, with like terms gathered, but for those that vanish."""
        gathered = (key * value for key, value in collect(term, self.variables).items())
        return [part for part in gathered if self.estimate(part).signs != NULL]

    def _estimate(self, term: Term) -> Estimate:
        if not self.varies(term):
            return self._of_constant(term)
        match term:
            case Symbol():
                return Estimate(POSITIVE, Size(tuple(int(x is term) for x in self.variables)))
            case Mul(factors):
                return self.of_product(factors)
            case Add():
                return self._of_sum(term)
            case Pow(base, exponent):
                return self._of_exponential(base, exponent) if self.varies(exponent) else self._of_power(base, exponent)
            case Call("Abs", (inner,)):
                found = self.estimate(inner)
                signs = found.signs & NULL | (POSITIVE if found.signs & NONZERO else 0)
                return found._replace(signs=signs, obstacle=None if found.exact else found.obstacle)
            case Call("log", (inner,)):
                return self._of_logarithm(inner)
            case Call("Max" | "Min") | Piecewise():
                return self._of_kink(term)
            case Call():
                return self._of_call(term)
            case Aggregate():
                return aggregates.estimate(term, self)
        raise Refusal(f"found no order of magnitude for {term}")

    def _of_constant(self, term: Term) -> Estimate:
        signs = self.context.evident_signs(term)
        if signs not in SIGNS:
            if isinstance(term, Mul):
                return self.of_product(term.factors)
            if isinstance(term, Pow) and isinstance(term.exponent, Number):
                found = self._of_power(term.base, term.exponent)
                return found._replace(size=self.one)
            term = sign_equivalent(term, self.context) if isinstance(term, Add) and signs == ANY_SIGN else term
            signs = self.context.signs(term)
        cases = Undetermined(*(relation(term, sign) for sign in (POSITIVE, NULL, NEGATIVE) if signs & sign))
        return Estimate(signs, self.one, not signs & NULL, None if signs in SIGNS else cases)

    def of_product(self, factors: Sequence[Term]) -> Estimate:
        found = [self.estimate(factor) for factor in factors]
        if any(part.signs == NULL for part in found):
            return Estimate(NULL, self.one, False)
        sizes = [part.size for part in found if part.size is not None]
        obstacles = (part.obstacle for part in sorted(found, key=_urgency) if part.obstacle)
        return Estimate(
            reduce(_times, (part.signs for part in found)),
            reduce(Size.__mul__, sizes) if len(sizes) == len(found) else None,
            all(part.exact for part in found),
            next(obstacles, None),
        )

    def _of_power(self, base: Term, exponent: Term) -> Estimate:
        found = self.estimate(base)
        if found.signs == NULL:
            return self.estimate(ZERO if self.context.decide(exponent > 0) else ONE)
        rising = self.context.has_signs(exponent, POSITIVE) if not found.exact else False
        signs = found.signs & POSITIVE
        if found.signs & NULL:
            signs |= NULL if rising else NULL | POSITIVE
        if found.signs & NEGATIVE:
            signs |= (NEGATIVE if exponent.value % 2 == 1 else POSITIVE) if isinstance(exponent, Number) else NONZERO
        bounded = found.exact or rising or self.context.entails(exponent >= 0)
        power = found.size ** scalar(exponent) if found.size is not None and bounded else None
        return Estimate(signs, power, found.exact, None if found.exact and signs in SIGNS else found.obstacle)

    def _of_exponential(self, base: Term, exponent: Term) -> Estimate:
        if self.sign(base) != 1:
            raise Refusal(f"{base} is not positive, and its exponent varies")
        parts = collect(exponent, self.variables)
        fixed = self.size(base) ** scalar(parts.pop(ONE, ZERO))
        if base is E and (powers := rewriting.powers_in_exponent(parts, self)) is not None:
            return self.of_product(powers)
        logarithm = ONE if base is E else rewriting.split_logarithm(base, self)
        varying = add(*(key * value * piece for key, value in parts.items() for piece in summands(logarithm)))
        return Estimate(POSITIVE, fixed * replace(self.one, exponent=varying))

    def _of_logarithm(self, inner: Term) -> Estimate:
        """log(1 + A) ≍ A/(1 + A) · (1 + log(1 + A)), for A = z - 1 or A = 1/z - 1."""
        base, exponent = base_and_exponent(inner)
        if exponent is not ONE and self.estimate(base).signs == POSITIVE:
            return self.estimate(exponent * log(base))
        gap, whole = self.estimate(inner - 1), self.size(inner)
        if gap.signs == NULL:
            return gap
        if not gap.is_settled:
            return Estimate(gap.signs, self._logarithm(self.total((whole, whole**-1))), False, self.obstacle(inner - 1))
        larger = whole if gap.signs == POSITIVE else whole**-1
        return Estimate(
            gap.signs, self.size(inner - 1) / (whole if gap.signs == POSITIVE else self.one) * self._logarithm(larger)
        )

    def _logarithm(self, large: Size) -> Size:
        """Of 1 + log⁺ A, for a size A that is bounded away from zero."""
        if large.is_algebraic:
            return self.one if large.is_one else replace(self.one, logs=((large, 1),))
        rest, height = replace(large, exponent=ZERO), self.beside(large.exponent, self.one)
        decay = height if height.is_algebraic else None
        if not all(is_bounded(rest**side, self.context, decay) for side in (1, -1)):
            raise Refusal("found no order of magnitude for a logarithm of logarithms or exponentials")
        return height

    def _of_kink(self, term: Call | Piecewise) -> Estimate:
        if isinstance(term, Call) and all(self.estimate(z).signs == POSITIVE for z in term.arguments):
            side = 1 if term.name == "Max" else -1
            found = self.estimate(add(*(z**side for z in term.arguments)) ** side)
            if found.exact:
                return found
        return self.estimate(rewriting.branch(term, self))

    def _of_call(self, term: Call) -> Estimate:
        function, (*fixed, z) = FUNCTIONS[term.name], term.arguments
        if function.period is not None:
            try:
                return self.estimate(rewriting.between_zeros(term, self))
            except Refusal as obstacle:
                return Estimate(ANY_SIGN, self.one, False, obstacle)
        if function.comparable is None or any(map(self.varies, fixed)):
            raise Refusal(f"found no order of magnitude for {term}")
        constant, varying = separate_sum(z, *self.variables)
        if not self.estimate(varying).is_settled and self.estimate(z).is_settled:
            constant = ZERO
        return self.estimate(function.comparable(self.sign, *fixed, z, constant))

    def _of_sum(self, term: Add) -> Estimate:
        parts = self.parts(term)
        found = self._found[term] = self._of_parts(term, parts)  # stored first, since a rewriting may lead back here
        if found.is_one_sided:
            return found
        if self._rewritings >= MAX_NESTED_REWRITINGS:
            return found
        self._rewritings += 1
        try:
            other = self.estimate(rewriting.comparable_sum(term, parts, self))
        except Refusal as obstacle:
            return found._replace(obstacle=obstacle)
        finally:
            self._rewritings -= 1
        return other if other.size is not None or other.signs == NULL else other._replace(size=found.size)

    def _of_parts(self, term: Term, parts: list[Term]) -> Estimate:
        found = [self.estimate(part) for part in parts]
        if len(found) < 2:
            return found[0] if found else self.estimate(ZERO)
        signs = reduce(int.__or__, (part.signs for part in found))
        obstacle = next((part.obstacle for part in found if not part.is_one_sided), None) or Crossing(term)
        if signs & NONZERO == NONZERO:
            signs = ANY_SIGN
        else:
            signs &= ANY_SIGN if all(part.signs & NULL for part in found) else NONZERO
            try:
                return Estimate(signs, self._of_like_signs(parts))
            except Refusal as refusal:
                obstacle = refusal
        return Estimate(signs, self.bound(parts), False, obstacle)

    def _of_like_signs(self, parts: list[Term]) -> Size:
        known = [self.size(part) for part in parts if self.estimate(part).exact] or [self.size(parts[0])]
        floor = self.total(known)
        return self.total([floor, *(self.beside(part, floor) for part in parts if not self.estimate(part).exact)])

    def bound(self, parts: Sequence[Term]) -> Size | None:
        """An upper bound on the sum of the absolute values, if one is found."""
        sizes = [size for part in parts if (size := self.estimate(part).size) is not None]
        try:
            return upper_sum(self._dominant(sizes), self.context) if len(sizes) == len(parts) else None
        except Refusal:
            return None

    def total(self, sizes: Sequence[Size]) -> Size:
        return exact_sum(self._dominant(sizes), self.context)

    def _dominant(self, sizes: Sequence[Size]) -> list[Size]:
        """Sizes with one exponential part, whose sum is comparable to that of these."""
        top = sizes[0].exponent  # in the end it exceeds each of the others, up to a constant
        for candidate in sizes:
            gap = candidate.exponent - top
            if not self.is_below(gap, self.one) and self.weak_sign(gap) > 0:
                top = candidate.exponent
        kept = [replace(s, exponent=top) for s in sizes if self.is_below(top - s.exponent, self.one)]
        for small in sizes:
            if not self.is_below(gap := top - small.exponent, self.one):
                decay, lifted = self.beside(gap, self.one), replace(small, exponent=top)
                if not decay.is_algebraic or not any(is_bounded(lifted / s, self.context, decay) for s in kept):
                    raise Refusal("the terms of a sum differ by exponentials, and none dominates")
        return kept

    def weak_sign(self, term: Term) -> int:
        """1 if the term is bounded below, or else -1 if it is bounded above."""
        varying = add(*(part for part in self.parts(term) if not self.is_below(part, self.one)))
        found = self.estimate(varying)
        if not found.is_one_sided:
            raise self.obstacle(varying)
        return -1 if found.signs & NEGATIVE else 1

    def beside(self, term: Term, floor: Size) -> Size:
        """The size of floor + |term|. Whatever is no larger than the floor can be left out of the term."""
        found = self.estimate(term)
        if found.exact:
            return self.total((floor, self.size(term)))
        if self.is_below(term, floor):
            return floor
        match term:
            case Mul(factors) if len(loose := [f for f in factors if not self.estimate(f).exact]) == 1:
                rest = self.size(mul(*(f for f in factors if f is not loose[0])))
                return rest * self.beside(loose[0], floor / rest)
            case Pow(base, exponent) if not self.varies(exponent) and self.context.has_signs(exponent, POSITIVE):
                return self.beside(base, floor ** reciprocal(scalar(exponent))) ** scalar(exponent)
            case Call("Abs", (inner,)):
                return self.beside(inner, floor)
            case Call("log", (inner,)) if floor.is_one and self.varies(inner):
                return self._logarithm(self.total((self.size(inner), self.size(inner) ** -1)))
            case Add() if self.varies(term):
                return self._sum_beside(term, floor)
            case Aggregate(kind="Sum") if self.varies(term) and found.is_one_sided:
                return aggregates.beside(term, floor, self)
        raise self.obstacle(term)

    def _sum_beside(self, term: Add, floor: Size) -> Size:
        parts = self.parts(term)
        large = [part for part in parts if not self.is_below(part, floor)]
        signs = reduce(int.__or__, (self.estimate(part).signs for part in large), 0)
        if signs & NONZERO != NONZERO or len(large) == 1:
            floor = self.total([floor, *(self.size(part) for part in large if self.estimate(part).exact)])
            return self.total([floor, *(self.beside(part, floor) for part in large)])
        if len(large) < len(parts):
            return self.beside(add(*large), floor)
        raise self.obstacle(term)

    def or_else(self, term: Term, found: Estimate, other: Term) -> Estimate:
        """The estimate of a comparable term if that is settled, and otherwise the one that was found."""
        self._found[term] = found  # the other term may lead back to this one
        better = self.estimate(other)
        return better if better.is_settled else found._replace(obstacle=better.obstacle or found.obstacle)

    def within(self, context: Context) -> Orthant:
        """The same orthant, under further hypotheses."""
        return self._opened.setdefault(context, Orthant(context, self.variables))
