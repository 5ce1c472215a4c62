"""Cancellation between powers with symbolic exponents, and between gamma functions."""

from __future__ import annotations

from collections.abc import Iterator
from math import floor, gcd, lcm
from typing import Any

from propriety.kernel.analysis.simplify import logarithm, sign_equivalent, simplify, unfold
from propriety.kernel.arithmetic.linear import solvable
from propriety.kernel.context import Context
from propriety.kernel.functions import FUNCTIONS
from propriety.kernel.limits.memory import once
from propriety.kernel.refusals import Refusal
from propriety.terms import (
    NEGATIVE,
    NONNEGATIVE,
    NONPOSITIVE,
    NONZERO,
    ONE,
    POSITIVE,
    ZERO,
    Add,
    Aggregate,
    Call,
    Constant,
    Mul,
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
    relation,
    remembered,
    substitute,
    summands,
    transform,
)
from propriety.terms.algebra import as_fraction, expand, factorise, is_zero, whole_exponent

MAX_SHIFT = 30
# The whole numbers with these signs that are nearest to zero.
_NEAREST = {POSITIVE: (1,), NEGATIVE: (-1,), NONZERO: (1, -1), NONNEGATIVE: (0,), NONPOSITIVE: (0,)}


class _Indeterminates:
    """Writes a term as a rational function of symbols that stand for its other parts."""

    def __init__(self, context: Context) -> None:
        self.context = context
        self.parts: dict[Symbol, Term] = {}
        self.memory: dict[Any, Any] = {}

    def rational(self, term: Term) -> Term:
        return transform(term, self._part)

    def restored(self, term: Term) -> Term:
        return substitute(term, {name: self.parts[name] for name in term.symbols & self.parts.keys()})

    def _named(self, part: Term) -> Term:
        if isinstance(part, Number):
            return part
        name = Symbol(f"#part{part.rank}")
        if self.parts.setdefault(name, part) is not part:  # a rank is a hash, so two terms may share one
            raise Refusal(f"cannot tell {part} from another term")
        return name

    def _part(self, node: Node) -> Term | None:
        return None if isinstance(node, Add | Mul) or not node.children else self._compound(node)

    @once
    def _compound(self, node: Node) -> Term | None:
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
            if abs(shift) <= MAX_SHIFT and self._is_positive(z - shift):
                steps = mul(*(z - shift + k for k in range(min(shift, 0), max(shift, 0))))
                return self._named(call("gamma", z - shift)) * self.rational(steps) ** (1 if shift > 0 else -1)
        return self._named(call("gamma", z))

    @once
    def _bases(self, base: Term) -> list[tuple[Term, Term]]:
        """A positive base as a product of powers of positive irreducible ones, if it can be."""
        if isinstance(base, Symbol | Constant):
            return [(base, ONE)]
        signed = [(b if self._is_positive(b) else -b, k) for b, k in _irreducible(base, self.context)]
        if not all(map(self._is_positive, (base, *(b for b, _ in signed)))):
            return [(base, ONE)]
        found = [(part, times) for part, times in signed if not isinstance(part, Number)]
        for part, times in signed:
            for summand in summands(logarithm(part, self.context)) if isinstance(part, Number) else ():
                count, prime = coefficient_and_rest(summand)
                found.append((prime.children[0], times * count))  # type: ignore[arg-type]
        return found

    def _is_positive(self, term: Term) -> bool:
        return self.context.has_signs(term, POSITIVE)

    def _power(self, base: Term, exponent: Term) -> Term:
        coefficient, rest = coefficient_and_rest(exponent)
        if not self._is_positive(base):
            raise Refusal(f"{base} may not be positive")
        whole = floor(coefficient)
        if abs(whole) > MAX_SHIFT:
            return self._named(base**exponent)
        unit = ONE if not whole else self.rational(base) if rest is ONE else self._named(base**rest)
        return unit**whole * self._named(base ** (exponent - rest * whole))


@once
def _indeterminates_of(context: Context) -> _Indeterminates:
    return _Indeterminates(context)


def _irreducible(term: Term, context: Context) -> Iterator[tuple[Term, Term]]:
    """Factors with their whole exponents. A sum has coprime whole coefficients, and is positive if either sign is."""
    for factor in factors(factorise(term)):
        base, times = base_and_exponent(factor) if whole_exponent(factor) else (factor, ONE)
        if isinstance(base, Add):
            numbers = [coefficient_and_rest(summand)[0] for summand in base.terms]
            top, bottom = gcd(*(n.numerator for n in numbers)), lcm(*(n.denominator for n in numbers))
            unit = number(top if numbers[0] > 0 else -top) / bottom
            named = any(symbol.name[0] == "#" for symbol in base.symbols)
            if not named and not context.evidently(base / unit >= 0) and context.entails(base / unit <= 0):
                unit = -unit
            yield unit, times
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
    if all(isinstance(factor, Number | Symbol | Constant) for factor in factors(term)):
        return term
    parts = _indeterminates_of(context)
    try:
        return _joined(parts.restored(_product(parts.rational(term), context)), context)
    except Refusal:
        return _product(term, context)


def factored(term: Term, context: Context) -> Term:
    """The term as a product, with whatever cancels cancelled. It is equal to the term wherever that is defined."""
    return _cancelled(context, simplify(term, context))


@once
def _sign_of_product(context: Context, product: Term) -> Term:
    kept = mul(*(f for f in factors(product) if not context.has_signs(base_and_exponent(f)[0], POSITIVE)))
    return kept if isinstance(kept, Number) else sign_equivalent(kept, context)


def sign_of(term: Term, context: Context) -> Term:
    """A term of the same sign, without the factors that are proved positive."""
    return _sign_of_product(context, factored(term, context))


@remembered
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
    context = pinned(context)
    if simplify(left, context) is simplify(right, context) or factored(left, context) is factored(right, context):
        return True
    return factored(unfold(left - right), context) is ZERO


@once
def pinned(context: Context) -> Context:
    """The context with the equations that its inequalities between whole numbers force."""
    bounds = [a for a in context.assumptions if isinstance(a, Relation) and is_integer(a.term)]
    slack = {
        bound.term.equals(value): relation(bound.term - value, bound.signs & NONZERO)
        for bound in bounds
        for value in _NEAREST.get(bound.signs, ())
    }
    if solvable([*context.assumptions, *slack.values()]):
        return context
    return context.assume(*(e for e, loose in slack.items() if solvable([*context.assumptions, loose]) is False))
