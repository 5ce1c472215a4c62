"""Finding a Dirichlet constant in a density, and the direction of the ridge that its exponentials leave."""

from __future__ import annotations

from itertools import combinations
from typing import NamedTuple

from propriety.kernel.analysis.simplify import open_aggregate, simplify, unfold
from propriety.kernel.claims import Integral
from propriety.kernel.context import Context
from propriety.kernel.multivariate.linearity import collect, total_over
from propriety.kernel.ranges import inside
from propriety.terms import ZERO, Aggregate, Call, Pow, Symbol, Term, add, base_and_exponent, exp, factors, log
from propriety.terms.algebra import expand, is_zero

MAX_SHAPES = 6


class Ridge(NamedTuple):
    """The density holds (Γ(total)/Π Γ(shape) · Π weight^shape)^power."""

    total: Term
    shapes: tuple[Term, ...]
    weights: tuple[Term, ...]
    power: Term


def _exponent(density: Term, symbols: frozenset[Symbol], context: Context) -> Term:
    """The logarithm of the factors that are powers of constants."""
    found: Term = ZERO
    for factor in factors(density):
        if isinstance(factor, Pow) and factor.exponent.mentions(*symbols) and not factor.base.mentions(*symbols):
            found += factor.exponent * log(factor.base)
        elif isinstance(factor, Aggregate) and factor.kind == "Product":
            index, body, each = open_aggregate(factor, context)
            found += total_over(factor, expand(_exponent(body, symbols, each)), index, context)
    return found


def _slopes(exponent: Term, shapes: tuple[Term, ...], symbols: frozenset[Symbol]) -> dict[Term, Term]:
    """Multiples of the shapes that account for the exponent, each found from a monomial that it alone holds."""
    left = {shape: collect(expand(shape), symbols) for shape in shapes}
    slopes: dict[Term, Term] = dict.fromkeys(shapes, ZERO)
    while own := [
        (z, key) for z in left for key in left[z] if key.symbols and sum(key in p for p in left.values()) == 1
    ]:
        shape, key = own[0]
        slopes[shape] = collect(expand(exponent), symbols).get(key, ZERO) / left.pop(shape)[key]
        exponent -= slopes[shape] * shape
    return slopes


def find_ridge(context: Context, integral: Integral) -> Ridge | None:
    symbols = integral.bound_symbols()
    density = simplify(unfold(integral.density), inside(context, integral.variables))
    powers = {
        base.arguments[0]: power
        for base, power in map(base_and_exponent, factors(density))
        if isinstance(base, Call) and base.name == "gamma" and base.mentions(*symbols) and not power.mentions(*symbols)
    }
    for total, power in powers.items():
        below = [shape for shape in powers if powers[shape] is -power][:MAX_SHAPES]
        for shapes in (group for count in range(2, len(below) + 1) for group in combinations(below, count)):
            if is_zero(total - add(*shapes)) and context.entails(power > 0):
                slopes = _slopes(_exponent(density, symbols, context), shapes, symbols)
                return Ridge(
                    total, shapes, tuple(simplify(exp(expand(slopes[z] / power)), context) for z in shapes), power
                )
    return None
