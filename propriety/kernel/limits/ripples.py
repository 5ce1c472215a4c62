"""A factor that oscillates ever faster, and so acts as its mean."""

from __future__ import annotations

from dataclasses import replace
from fractions import Fraction
from math import prod

from propriety import terms
from propriety.kernel.limits.approach import Approach
from propriety.kernel.limits.families import Measures
from propriety.kernel.limits.memory import once
from propriety.kernel.refusals import Refusal
from propriety.terms import Call, Symbol, Term, add, call
from propriety.terms.algebra import coefficients, linear, separate

_SINE, _COSINE = Symbol("#sine"), Symbol("#cosine")


def _mean_of_powers(j: int, k: int) -> Fraction:
    """Of sin^j·cos^k over a period."""
    if j % 2 or k % 2:
        return Fraction(0)
    return Fraction(prod(range(1, j, 2)) * prod(range(1, k, 2)), prod(range(2, j + k + 1, 2)))


def _coefficients(polynomial: Term, symbol: Symbol) -> enumerate[Term]:
    if (found := coefficients(polynomial, symbol)) is None:
        raise Refusal("found no mean for the factor that oscillates")
    return enumerate(found)


@once
def smoothed(approach: Approach, family: Measures) -> Measures:
    """With a nonnegative polynomial in the sine and cosine of s·x + φ replaced by its mean, if s is unbounded."""
    x, density = family.x, family.density
    waves = (node for node in density.walk() if isinstance(node, Call) and node.name in ("sin", "cos"))
    for angle in (wave.arguments[0] for wave in waves if wave.symbols <= density.symbols and not x.integer):
        if (line := linear(angle, x)) and line[0].mentions(approach.index) and approach.limit(line[0]).direction:
            named = terms.replace(density, {call("sin", angle): _SINE, call("cos", angle): _COSINE})
            rest, ripple = separate(named, _SINE, _COSINE)
            if ripple.mentions(x, approach.index):
                raise Refusal("the factor that oscillates also moves in another way")
            if not approach.context.assume((_SINE**2 + _COSINE**2).equals(1)).entails(ripple >= 0):
                raise Refusal("the factor that oscillates may be negative")
            rows = ((j, _coefficients(row, _COSINE)) for j, row in _coefficients(ripple, _SINE))
            return replace(family, density=rest * add(*(c * _mean_of_powers(j, k) for j, row in rows for k, c in row)))
    return family
