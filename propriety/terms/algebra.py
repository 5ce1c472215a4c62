"""Polynomial algebra on terms. Whatever is not a sum, a product or a whole power counts as an indeterminate."""

from __future__ import annotations

from functools import reduce

from propriety.terms.build import (
    add,
    aggregate,
    base_and_exponent,
    by_rank,
    coefficient_and_rest,
    exp,
    factors,
    fresh_index,
    mul,
    number,
    piecewise,
    power,
    remembered,
    substitute,
    summands,
    term_at,
)
from propriety.terms.nodes import (
    ONE,
    TRUE,
    ZERO,
    Add,
    Aggregate,
    Call,
    Condition,
    Constant,
    E,
    Mul,
    Node,
    Number,
    Pow,
    Rational,
    Symbol,
    Term,
)
from propriety.terms.polynomials import irreducible_factors

MAX_EXPANDED_TERMS = 400
MAX_EXPANDED_POWER = 12


def whole_exponent(term: Term) -> int | None:
    """The exponent, if the term is a power with a whole number for it."""
    if type(term) is Pow and type(term.exponent) is Number and type(term.exponent.value) is int:
        return term.exponent.value
    return None


@remembered
def distribute(left: Term, right: Term) -> Term:
    """The product of two sums, multiplied out unless that would be huge."""
    lefts, rights = summands(left), summands(right)
    if len(lefts) * len(rights) > MAX_EXPANDED_TERMS:
        return mul(left, right)
    return add(*(mul(a, b) for a in lefts for b in rights))


@remembered
def expand(term: Term) -> Term:
    """Multiply out, and take what does not depend on its index out of each `Sum`, unless it is a denominator."""
    result: Term = ONE
    if type(term) is Add:
        return add(*map(expand, term.terms))
    if type(term) is Mul:
        parts = [expand(factor) for factor in term.factors]
        result = mul(*[part for part in parts if type(part) is not Add])
        return reduce(distribute, [part for part in parts if type(part) is Add], result)
    if type(term) is Pow and 1 < (times := whole_exponent(term) or 0) <= MAX_EXPANDED_POWER:
        base = expand(term.base)
        for _ in range(times):
            result = distribute(result, base)
        return result
    if type(term) is Aggregate and term.kind == "Sum":
        index = fresh_index(term)
        body, only = substitute(term.body, {term.index: index}), substitute(term.only, {term.index: index})
        pieces = (_movable_and_rest(summand, index) for summand in summands(expand(body)))
        return add(*(mul(c, aggregate("Sum", rest, index, term.lower, term.upper, only)) for c, rest in pieces))
    return term


def _may_be_reciprocal(node: Node) -> bool:
    if type(node) is not Pow:
        return False
    if type(node.base) in (Constant, Number) and node.base is not ZERO:  # exp(a·log x) is x^a
        return any(type(part) is Call and part.name == "log" for part in node.exponent.walk())
    return type(node.exponent) is not Number or node.exponent.value < 0


def _movable_and_rest(summand: Term, index: Symbol) -> tuple[Term, Term]:
    """An empty sum is zero even where a factor of its term has a pole, so clearing that denominator would be wrong."""
    constant, rest = separate(summand, index)
    poles = [factor for factor in factors(constant) if any(map(_may_be_reciprocal, factor.walk()))]
    return mul(*(factor for factor in factors(constant) if factor not in poles)), mul(rest, *poles)


@remembered
def join_sums(term: Term, spread: bool) -> Term:
    """Multiples of sums over one range become one sum, whose terms may have a sign though theirs have none.

    With `spread`, which needs ranges that are not empty, a multiple of the number of terms goes into the sum too.
    """
    index = fresh_index(term)
    groups: dict[tuple[Term, Term], list[tuple[Term, Aggregate]]] = {}
    others = []
    for summand in summands(term):
        sums = [f for f in factors(summand) if isinstance(f, Aggregate) and f.kind == "Sum"]
        if len(sums) == 1:
            groups.setdefault((sums[0].lower, sums[0].upper), []).append((summand / sums[0], sums[0]))
        else:
            others.append(summand)
    for (lower, upper), group in groups.items():
        by_filter: dict[Condition, Term] = {}
        for weight, whole in group:
            only = substitute(whole.only, {whole.index: index})
            by_filter[only] = by_filter.get(only, ZERO) + weight * term_at(whole, index)[0]
        span = upper - lower + 1
        if spread and len(groups) == 1 and not (share := factorise(add(*others) / span)).mentions(*span.symbols):
            by_filter[TRUE], others = by_filter.get(TRUE, ZERO) + share, []
        body = add(*(piecewise(((factorise(part), only), (ZERO, TRUE))) for only, part in by_filter.items()))
        others.append(aggregate("Sum", body, index, lower, upper))
    return add(*others)


@remembered
def separate(term: Term, *symbols: Symbol) -> tuple[Term, Term]:
    """The product of the factors that are free of the symbols, and that of the others."""
    parts = factors(term)
    return mul(*(f for f in parts if not f.mentions(*symbols))), mul(*(f for f in parts if f.mentions(*symbols)))


def separate_sum(term: Term, *symbols: Symbol) -> tuple[Term, Term]:
    """The sum of the summands that are free of the symbols, and that of the others."""
    parts = summands(term)
    return add(*(s for s in parts if not s.mentions(*symbols))), add(*(s for s in parts if s.mentions(*symbols)))


@remembered
def coefficients(term: Term, symbol: Symbol) -> tuple[Term, ...] | None:
    """The coefficients from the constant one up, if the term is a polynomial in the symbol. Any of them may vanish."""
    if not term.mentions(symbol):
        return (term,)
    by_degree: dict[int, list[Term]] = {}
    for summand in summands(expand(term)):
        coefficient, rest = separate(summand, symbol)
        degree = 0 if rest is ONE else 1 if rest is symbol else whole_exponent(rest)
        if degree is None or not 0 <= degree <= 100 or (degree and base_and_exponent(rest)[0] is not symbol):
            return None
        by_degree.setdefault(degree, []).append(coefficient)
    return tuple(add(*by_degree.get(degree, ())) for degree in range(max(by_degree, default=0) + 1))


def linear(term: Term, symbol: Symbol) -> tuple[Term, Term] | None:
    """The slope and the intercept, if the term has degree at most one in the symbol."""
    found = coefficients(term, symbol)
    return None if found is None or len(found) > 2 else ((*found, ZERO)[1], found[0])


@remembered
def as_fraction(term: Term) -> tuple[Term, Term]:
    """A numerator and a denominator. The denominator is a product of whole powers of the term's own denominators."""
    if type(term) is Mul:
        tops, bottoms = zip(*map(as_fraction, term.factors), strict=True)
        return mul(*tops), mul(*bottoms)
    if type(term) is Pow and (times := whole_exponent(term)) is not None:
        top, bottom = as_fraction(term.base)
        return (top**times, bottom**times) if times > 0 else (bottom**-times, top**-times)
    if type(term) is Add:
        parts = [as_fraction(summand) for summand in term.terms]
        highest: dict[Term, int] = {}
        for _, bottom in parts:
            for factor in factors(bottom):
                base, times = (factor.base, n) if type(factor) is Pow and (n := whole_exponent(factor)) else (factor, 1)
                highest[base] = max(highest.get(base, 0), times)
        common = mul(*(base**times for base, times in highest.items()))
        return add(*(mul(top, common, bottom**-1) for top, bottom in parts)), common
    return term, ONE


@remembered
def is_zero(term: Term) -> bool:
    """Whether the term vanishes identically as a rational function of its indeterminates."""
    expanded = expand(term)
    return expanded is ZERO or (type(expanded) is Add and expand(as_fraction(expanded)[0]) is ZERO)


@remembered
def factorise(term: Term) -> Term:
    """The term as a product of powers of irreducible polynomials."""
    top, bottom = as_fraction(term)
    return mul(_factorise_product(top), _factorise_product(bottom) ** -1)


def _factorise_product(product: Term) -> Term:
    parts = []
    for factor in factors(product):
        base, exponent = base_and_exponent(factor) if whole_exponent(factor) else (factor, ONE)
        parts.append(power(_factorise_polynomial(expand(base)), exponent) if type(base) is Add else factor)
    return mul(*parts)


@remembered
def _factorise_polynomial(polynomial: Term) -> Term:
    rows: list[tuple[Rational, dict[Term, int]]] = []
    for summand in summands(polynomial):
        (coefficient, rest), degrees = coefficient_and_rest(summand), {}
        for factor in factors(rest):
            if 0 < (times := whole_exponent(factor) or 0) <= 100:
                degrees[base_and_exponent(factor)[0]] = times
            elif (
                type(factor) is Pow
                and factor.base is E
                and 1 < (times := coefficient_and_rest(factor.exponent)[0].numerator) <= 12
            ):
                degrees[exp(factor.exponent / times)] = times
            else:
                degrees[factor] = 1
        rows.append((coefficient, degrees))
    if len(rows) < 2 or all(sum(degrees.values()) <= 1 for _, degrees in rows):
        return polynomial
    atoms = sorted({atom for _, degrees in rows for atom in degrees}, key=by_rank)

    def monomial(degrees: tuple[int, ...], coefficient: Rational) -> Term:
        return mul(number(coefficient), *[atom**times for atom, times in zip(atoms, degrees, strict=True) if times])

    found = irreducible_factors({tuple([degrees.get(a, 0) for a in atoms]): c for c, degrees in rows})
    return mul(*[add(*[monomial(*item) for item in part.items()]) ** times for part, times in found])
