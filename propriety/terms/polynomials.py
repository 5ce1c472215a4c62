"""Factorisation of polynomials, each given as a table from its monomials' degrees to their rational coefficients."""

from fractions import Fraction
from math import gcd, lcm
from operator import sub
from typing import Any

from propriety.terms.nodes import Rational

Polynomial = dict[tuple[int, ...], Rational]


def irreducible_factors(polynomial: Polynomial) -> list[tuple[Polynomial, int]]:
    """With their powers, after a monomial. Each has coprime whole coefficients, of which the leading one is positive.

    Most polynomials are a monomial times a·x + b, where a or b is a monomial. They are not worth loading FLINT for.
    """
    shared = tuple(map(min, zip(*polynomial, strict=True)))
    rest = {tuple(map(sub, degrees, shared)): c for degrees, c in polynomial.items()}
    if not any(max(column) == 1 and sum(column) in (1, len(rest) - 1) for column in zip(*rest, strict=True)):
        return _by_flint(polynomial)
    top, bottom = gcd(*(c.numerator for c in rest.values())), lcm(*(c.denominator for c in rest.values()))
    top *= 1 if rest[max(rest)] > 0 else -1
    return [({shared: _ratio(top, bottom)}, 1), ({degrees: c * bottom // top for degrees, c in rest.items()}, 1)]


def _ratio(top: int, bottom: int) -> Rational:
    return top if bottom == 1 else Fraction(top, bottom)


def _by_flint(polynomial: Polynomial) -> list[tuple[Polynomial, int]]:
    from flint import fmpq, fmpq_mpoly_ctx

    def table(part: Any) -> Polynomial:
        return {tuple(map(int, degrees)): _ratio(int(c.p), int(c.q)) for degrees, c in part.to_dict().items()}

    ring = fmpq_mpoly_ctx.get(("x", len(next(iter(polynomial)))), "lex")
    unit, found = ring.from_dict({degrees: fmpq(*c.as_integer_ratio()) for degrees, c in polynomial.items()}).factor()
    return [(table(ring.constant(unit)), 1), *((table(part), int(times)) for part, times in found)]
