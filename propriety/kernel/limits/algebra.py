"""Cancellation between powers with symbolic exponents, and between gamma functions."""

from __future__ import annotations

from collections.abc import Iterator
from fractions import Fraction
from math import floor, gcd, lcm

from propriety.kernel.analysis.simplify import logarithm, sign_equivalent, simplify, unfold
from propriety.kernel.context import Context
from propriety.kernel.functions import FUNCTIONS
from propriety.kernel.limits.memory import once
from propriety.kernel.refusals import Refusal
from propriety.terms import (
    ONE,
    ZERO,
    Add,
    Aggregate,
    Call,
    Node,
    Number,
    Piecewise,
    Pow,
    Relation,
    Symbol,
    Term,
    base_and_exponent,
    call,
    coefficient_and_rest,
    factors,
    is_integer,
    mul,
    number,
    substitute,
    summands,
    transform,
)
from propriety.terms.algebra import as_fraction, expand, factorise, is_zero, whole_exponent

MAX_SHIFT = 30


class _Indeterminates:
    """Writes a term as a rational function of symbols that stand for its other parts."""

    def __init__(self, context: Context) -> None:
        self.context = context
        self.parts: dict[Symbol, Term] = {}

    def rational(self, term: Term) -> Term:
        return transform(term, self._part)

    def restored(self, term: Term) -> Term:
        return substitute(term, self.parts)

    def _named(self, part: Term) -> Term:
        if isinstance(part, Number):
            return part
        name = Symbol(f"#part{part.rank}")
        if self.parts.setdefault(name, part) is not part:  # a rank is a hash, so two terms may share one
            raise Refusal(f"cannot tell {part} from another term")
        return name

    def _part(self, node: Node) -> Term | None:
        match node:
            case Call("gamma", (z,)):
                return self._gamma(expand(z))
            case Call("beta" | "factorial" as name, arguments) if define := FUNCTIONS[name].definition:
                return self.rational(define(*arguments))
            case Call("binomial") if not isinstance(ratio := simplify(unfold(node), self.context), Piecewise):
                return self.rational(ratio)
            case Call(name, arguments):
                return self._named(call(name, *(_cancelled(self.context, argument) for argument in arguments)))
            case Piecewise() | Aggregate():
                return self._named(node)
            case Pow(base, exponent) if whole_exponent(node) is None:
                powers = [expand(_cancelled(self.context, summand)) for summand in summands(expand(exponent))]
                return mul(*(self._power(b, e * k) for b, k in self._bases(base) for p in powers for e in summands(p)))
        return None

    def _gamma(self, z: Term) -> Term:
        if isinstance(z, Number):
            value = simplify(call("gamma", z), self.context)
            return self._named(value) if isinstance(value, Call) else self.rational(value)
        constant = next((s.value for s in summands(z) if isinstance(s, Number)), 0)
        for shift in (floor(constant), floor(constant) - 1):
            if abs(shift) <= MAX_SHIFT and self.context.entails(z - shift > 0):
                steps = mul(*(z - shift + k for k in range(min(shift, 0), max(shift, 0))))
                return self._named(call("gamma", z - shift)) * self.rational(steps) ** (1 if shift > 0 else -1)
        return self._named(call("gamma", z))

    def _bases(self, base: Term) -> Iterator[tuple[Term, Term]]:
        """A positive base as a product of powers of positive irreducible ones, if it can be."""
        parts = list(_irreducible(base, self.context))
        signed = [(b if self.context.entails(b > 0) else -b, k) for b, k in parts]
        if not all(self.context.entails(b > 0) for b in (base, *(b for b, _ in signed))):
            yield base, ONE
            return
        for part, times in signed:
            if isinstance(part, Number):
                for summand in summands(logarithm(part, self.context)):
                    count, prime = coefficient_and_rest(summand)
                    yield prime.children[0], times * count  # type: ignore[misc]
            else:
                yield part, times

    def _power(self, base: Term, exponent: Term) -> Term:
        coefficient, rest = coefficient_and_rest(exponent)
        if not self.context.entails(base > 0):
            raise Refusal(f"{base} may not be positive")
        whole = floor(coefficient)
        if abs(whole) > MAX_SHIFT:
            return self._named(base**exponent)
        unit = self.rational(base) if rest is ONE else self._named(base**rest)
        return unit**whole * self._named(base ** (rest * (coefficient - whole)))


def _irreducible(term: Term, context: Context) -> Iterator[tuple[Term, Term]]:
    """Factors with their whole exponents. A sum has coprime whole coefficients, and is positive if either sign is."""
    for factor in factors(factorise(term)):
        base, times = base_and_exponent(factor) if whole_exponent(factor) else (factor, ONE)
        if isinstance(base, Add):
            numbers = [Fraction(coefficient_and_rest(summand)[0]) for summand in base.terms]
            unit = Fraction(gcd(*(n.numerator for n in numbers)), lcm(*(n.denominator for n in numbers)))
            unit *= 1 if numbers[0] > 0 else -1
            named = any(symbol.name[0] == "#" for symbol in base.symbols)
            if not named and not context.evidently(base / unit >= 0) and context.entails(base / unit <= 0):
                unit = -unit
            yield number(unit), times
            base /= unit
        yield base, times


def _product(term: Term, context: Context) -> Term:
    return mul(*(base**times for base, times in _irreducible(term, context)))


def _joined(product: Term, context: Context) -> Term:
    """With an exponent that has denominators brought over a common one."""
    parts = map(base_and_exponent, factors(product))
    return mul(
        *(base ** (power if as_fraction(power)[1] is ONE else _product(power, context)) for base, power in parts)
    )


@once
def _cancelled(context: Context, term: Term) -> Term:
    if not term.children:
        return term
    parts = _Indeterminates(context)
    try:
        return _joined(parts.restored(_product(parts.rational(term), context)), context)
    except Refusal:
        return _product(term, context)


def factored(term: Term, context: Context) -> Term:
    """The term as a product, with whatever cancels cancelled. It is equal to the term wherever that is defined."""
    return _cancelled(context, simplify(term, context))


def sign_of(term: Term, context: Context) -> Term:
    """A term of the same sign, without the factors that are proved positive."""
    kept = (
        factor for factor in factors(factored(term, context)) if not context.entails(base_and_exponent(factor)[0] > 0)
    )
    return sign_equivalent(mul(*kept), context)


def _length(node: Node) -> int:
    return 1 + sum(map(_length, node.children))


def reduced(term: Term, context: Context) -> Term:
    """The term as a product, unless another form is clearly shorter."""
    product = factored(term, context)
    other = min(simplify(term, context), expand(product), key=_length)
    return other if _length(other) + 1 < _length(product) else product


def are_equal(left: Term, right: Term, context: Context) -> bool:
    """True if they are proved equal wherever both are defined; False says nothing."""
    if left is right or is_zero(left - right):
        return True
    if factored(left, context) is factored(right, context):
        return True
    difference = unfold(left - right)
    return factored(difference, context) is ZERO or factored(difference, pinned(context)) is ZERO


@once
def pinned(context: Context) -> Context:
    """The context with the equations that its inequalities between whole numbers force."""
    bounds = (a.term for a in context.assumptions if isinstance(a, Relation) and is_integer(a.term))
    equations = (term.equals(value) for term in dict.fromkeys(bounds) for value in (0, 1, -1))
    return context.assume(*filter(context.entails, equations))
