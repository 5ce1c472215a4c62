"""Other forms of a term whose size on the orthant cannot be read from its shape, because its parts may cancel."""

from __future__ import annotations

from collections import Counter
from functools import reduce
from itertools import product
from math import comb, prod
from typing import TYPE_CHECKING, cast

from propriety.kernel.analysis.simplify import over_same_range
from propriety.kernel.functions import FUNCTIONS
from propriety.kernel.multivariate.linearity import collect
from propriety.kernel.refusals import Refusal
from propriety.terms import (
    NEGATIVE,
    ONE,
    PI,
    POSITIVE,
    ZERO,
    Add,
    Aggregate,
    And,
    Call,
    Condition,
    E,
    Mul,
    Node,
    Number,
    Or,
    Piecewise,
    Pow,
    Relation,
    Symbol,
    Term,
    add,
    base_and_exponent,
    call,
    content,
    exp,
    factors,
    fresh_index,
    is_integer,
    log,
    mul,
    remembered,
    sqrt,
    substitute,
    term_at,
    transform,
)
from propriety.terms.algebra import (
    MAX_EXPANDED_POWER,
    as_fraction,
    coefficients,
    expand,
    factorise,
    is_zero,
    separate,
    whole_exponent,
)

if TYPE_CHECKING:
    from propriety.kernel.multivariate.estimates import Orthant

MAX_HALF_TURNS = 4
MAX_EXPANSION = 1000


def _holds(condition: Condition, orthant: Orthant) -> bool:
    match condition:
        case _ if not condition.mentions(*orthant.variables):
            return orthant.context.decide(condition)
        case And(parts) | Or(parts):
            return (all if isinstance(condition, And) else any)(_holds(part, orthant) for part in parts)
        case Relation(term, signs):
            possible = orthant.estimate(term).signs
            if not possible & signs or not possible & ~signs:
                return bool(possible & signs)
    raise orthant.obstacle(cast("Relation", condition).term)


def branch(term: Call | Piecewise, orthant: Orthant) -> Term:
    """The branch of a `Piecewise`, `Abs`, `Max` or `Min` that is taken on the whole orthant."""
    if isinstance(term, Piecewise):
        for value, condition in term.branches:
            if _holds(condition, orthant):
                return value
        raise Refusal(f"no branch of {term} applies")
    best, *others = (term.arguments[0], -term.arguments[0]) if term.name == "Abs" else term.arguments
    for other in others:
        gap = other - best if term.name == "Min" else best - other
        if not orthant.estimate(gap).is_one_sided:
            raise orthant.obstacle(gap)
        if orthant.estimate(gap).signs & NEGATIVE:
            best = other
    return best


def _positive_factors(term: Term, orthant: Orthant) -> list[tuple[Term, Term]] | None:
    """Positive bases and their exponents, whose product is |term|."""
    found = []
    for factor in factors(factorise(term)):
        base, exponent = base_and_exponent(factor)
        signs = orthant.estimate(base).signs
        if signs not in (POSITIVE, NEGATIVE):
            return None
        found.append((base if signs == POSITIVE else -base, exponent))
    return found


def split_logarithm(positive: Term, orthant: Orthant) -> Term:
    """The logarithm of a positive term, with its constant factor apart."""
    constant, varying = separate(positive, *orthant.variables)
    return log(constant) + log(varying) if orthant.estimate(constant).signs == POSITIVE else log(positive)


def powers_in_exponent(parts: dict[Term, Term], orthant: Orthant) -> list[Term] | None:
    """Factors of exp(Σ coefficient · key), if a key is a logarithm, or a sum over an index that may hold some."""
    powers: list[Term] = []
    rest: Term = ZERO
    for key, value in parts.items():
        if isinstance(key, Call) and key.name == "log":
            powers.append(key.arguments[0] ** value)
        elif (
            isinstance(key, Aggregate)
            and key.kind == "Sum"
            and any(map(_is_logarithm, collect(key.body, orthant.variables)))
        ):
            index = fresh_index(key, value)
            powers.append(over_same_range(key, "Product", exp(term_at(key, index)[0] * value), index))
        else:
            rest += key * value
    return [*powers, exp(rest)] if powers else None


def _is_logarithm(term: Term) -> bool:
    return isinstance(term, Call) and term.name == "log"


def smoothed(term: Term, orthant: Orthant) -> Term:
    """The same function, with its kinks resolved and its roots of products taken factor by factor."""

    def change(node: Node) -> Node | None:
        if not node.mentions(*orthant.variables) or isinstance(node, Aggregate):
            return node
        if isinstance(node, Piecewise) or (isinstance(node, Call) and node.name in ("Abs", "Max", "Min")):
            return smoothed(branch(node, orthant), orthant)
        if isinstance(node, Pow) and node.base is not E and whole_exponent(node) is None:
            base = smoothed(node.base, orthant)
            if orthant.estimate(base).signs == POSITIVE and (found := _positive_factors(base, orthant)) is not None:
                return mul(*(part ** (power * node.exponent) for part, power in found))
        return None

    return transform(term, change)


def between_zeros(wave: Call, orthant: Orthant) -> Term:
    """Between two neighbouring zeros, a sine or cosine is comparable to the product of the distances from them."""
    z = wave.arguments[0] + (PI / 2 if wave.name == "cos" else 0)
    if orthant.is_below(z, orthant.one):
        turn = 0
        while abs(turn) <= MAX_HALF_TURNS:
            above, below = z - PI * turn, PI * (turn + 1) - z
            if orthant.sign(above) < 0:
                turn -= 1
            elif orthant.sign(below) < 0:
                turn += 1
            else:
                return above * below * (-1 if turn % 2 else 1)
    raise Refusal(f"{wave} oscillates")


def _in_sines(term: Term, orthant: Orthant) -> Term:
    """With cos z written as 1 - 2·sin²(z/2), where z is bounded."""

    def change(node: Node) -> Node | None:
        if isinstance(node, Call) and node.name == "cos" and orthant.varies(node):
            z = node.arguments[0]
            return 1 - call("sin", z / 2) ** 2 * 2 if orthant.is_below(z, orthant.one) else node
        return node if isinstance(node, Aggregate) else None

    return transform(term, change)


def _one_logarithm(term: Term, orthant: Orthant) -> Term | None:
    """A constant plus numerical multiples of logarithms, as a single logarithm."""
    parts = collect(term, orthant.variables)
    constant = parts.pop(ONE, ZERO)
    weights = {key.arguments[0]: c for key, c in parts.items() if isinstance(key, Call) and key.name == "log"}
    if not parts or len(weights) < len(parts):
        return None
    unit = next(iter(weights.values()))
    if not orthant.estimate(unit).exact or not all(isinstance(c / unit, Number) for c in weights.values()):
        return None
    return unit * log(mul(exp(constant / unit), *(z ** (c / unit) for z, c in weights.items())))


@remembered
def _degrees(term: Term) -> Counter[Term]:
    """Of a polynomial, in each of its indeterminates."""
    if isinstance(term, Add | Mul):
        parts = map(_degrees, term.terms if isinstance(term, Add) else term.factors)
        return reduce(Counter.__or__ if isinstance(term, Add) else Counter.__add__, parts)
    if isinstance(term, Pow) and (times := whole_exponent(term) or 0) > 0:
        return Counter({atom: degree * times for atom, degree in _degrees(term.base).items()})
    return Counter((term,) if term.symbols else ())


@remembered
def terms_when_expanded(term: Term) -> int:
    """An upper bound."""
    if isinstance(term, Add | Mul):
        counts = map(terms_when_expanded, term.terms if isinstance(term, Add) else term.factors)
        unmerged = sum(counts) if isinstance(term, Add) else prod(counts)
    elif isinstance(term, Pow) and 0 < (times := whole_exponent(term) or 0) <= MAX_EXPANDED_POWER:
        unmerged = comb(terms_when_expanded(term.base) + times - 1, times)
    else:
        return 1
    return min(unmerged, prod(degree + 1 for degree in _degrees(term).values()))


def comparable_sum(term: Term, parts: list[Term], orthant: Orthant) -> Term:
    """A term of the same sign as the sum of the parts, and comparable to it."""
    if (plain := smoothed(term, orthant)) is not term:
        return plain
    if (logarithm := _one_logarithm(term, orthant)) is not None:
        return logarithm
    if len(parts) == 2:
        if (difference := _difference(*parts)) is not None:
            return difference
        for first, second in (parts, parts[::-1]):
            if orthant.estimate(first).exact and (found := _one_minus(-second / first, orthant)) is not None:
                return first * found
    if terms_when_expanded(as_fraction(term)[0]) > MAX_EXPANSION:
        raise Refusal("a sum has too many terms to factorise")
    factored = factorise(term)
    if content(factored)[1] is not content(term)[1]:
        return factored
    for part in parts:
        for factor in factors(part):
            if _is_square_root(factor) and orthant.varies(factor):
                return _rationalised(parts, base_and_exponent(factor)[0], orthant)
    if (shifted := _from_one(term, orthant)) is not None:
        return shifted
    if (sines := _in_sines(term, orthant)) is not term and orthant.estimate(sines).is_one_sided:
        return sines
    return _level(term, orthant)


def _difference(first: Term, second: Term) -> Term | None:
    """A term like the sum of two parts that are c·f(u) and -c·f(v), if the table of functions has one."""
    for left, right in product(factors(first), factors(second)):
        match left, right:
            case Call(name, (u,)), Call(other, (v,)) if name == other and first / left is -second / right:
                if like := FUNCTIONS[name].difference:
                    return first / left * like(u, v)
    return None


def _is_square_root(factor: Term) -> bool:
    exponent = base_and_exponent(factor)[1]
    return isinstance(exponent, Number) and exponent.value.denominator == 2


def _rationalised(parts: list[Term], base: Term, orthant: Orthant) -> Term:
    """P + Q is (P² - Q²)/(P - Q), where Q holds the odd powers of the root of `base`."""
    odd = [p for p in parts if any(_is_square_root(f) and base_and_exponent(f)[0] is base for f in factors(p))]
    p, q = add(*(part for part in parts if part not in odd)), add(*odd)
    if p is ZERO:
        return sqrt(base) * add(*(part / sqrt(base) for part in odd))
    sign, magnitude = orthant.sign(p), call("Abs", p) + call("Abs", q)
    if not sign:
        return q
    return magnitude * sign if orthant.sign(q) != -sign else expand(p**2 - q**2) / magnitude * sign


def _from_one(term: Term, orthant: Orthant) -> Term | None:
    """Write a polynomial in whole variables k ≥ 1 as q(k - 1). If the terms of q have one sign, and each divisor of a
    monomial is there too, then q(k - 1) ≍ q(k)."""
    whole = [k for k in orthant.variables if k.integer and term.mentions(k)]
    if not whole or any(coefficients(term, k) is None for k in whole):
        return None
    shifted = expand(substitute(term, {k: k + 1 for k in whole}))
    parts = collect(shifted, orthant.variables)
    if any(key.mentions(k) and key / k not in parts for key in parts for k in whole):
        return None
    signs = {orthant.estimate(key * value).signs for key, value in parts.items()}
    return shifted if signs in ({POSITIVE}, {NEGATIVE}) else None


def _level(term: Term, orthant: Orthant) -> Term:
    """The constant part, if the rest is made of sines and cosines that cannot outweigh it."""
    parts = collect(term, orthant.variables)
    level = parts.pop(ONE, ZERO)
    waves = (base_and_exponent(factor) for key in parts for factor in factors(key))
    if all(
        isinstance(b, Call) and b.name in ("sin", "cos") and isinstance(e, Number) and e.value > 0 for b, e in waves
    ):
        orthant.context.require(call("Abs", level) > add(*(call("Abs", value) for value in parts.values())))
        return level
    return term


def _one_minus(ratio: Term, orthant: Orthant) -> Term | None:
    """A term of the sign and size of 1 - ratio, where the ratio is a special function, an exponential or a power."""
    constant, varying = separate(ratio, *orthant.variables)
    if isinstance(varying, Call) and not any(map(orthant.varies, varying.arguments[:-1])):
        gaps = FUNCTIONS[varying.name].complements(*varying.arguments)
        return next((constant * gap for level, gap in gaps if is_zero(level * constant - 1)), None)
    powers = [base_and_exponent(factor) for factor in factors(varying)]
    if any(orthant.estimate(base).signs != POSITIVE for base in (constant, *(base for base, _ in powers))):
        return None
    if any(orthant.varies(exponent) for _, exponent in powers):
        z = add(log(constant), *(exponent * log(base) for base, exponent in powers))
        return -z * (ratio + 1) / (call("Abs", z) + 1)
    unit = next((e for base, e in powers if not is_integer(e) or e.symbols if not isinstance(base, Symbol)), None)
    if unit is None or not all(isinstance(exponent / unit, Number) for _, exponent in powers):
        return None
    if not orthant.sign(unit):
        return 1 - constant
    root = mul(constant ** (1 / unit), *(base ** (exponent / unit) for base, exponent in powers))
    return unit * (1 - root) / (root + 1) * (ratio + 1)
