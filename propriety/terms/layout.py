"""How a person arranges a formula, whatever the notation: the order of terms, fractions, and the sides of a comparison.

The nodes that come out are for display. They equal those that went in, and need not be canonical.
"""

from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from math import gcd, lcm
from typing import Any, NamedTuple

from propriety.terms.build import base_and_exponent, is_integer, mirrored, mul, number, remembered
from propriety.terms.nodes import (
    HALF,
    MINUS_ONE,
    NEGATIVE,
    NONZERO,
    NULL,
    ONE,
    PI,
    POSITIVE,
    ZERO,
    Add,
    Aggregate,
    And,
    Call,
    Condition,
    Constant,
    E,
    Indexed,
    Mul,
    Named,
    Node,
    Number,
    Or,
    Pow,
    Rational,
    Relation,
    Symbol,
    Term,
)


class Monomial(NamedTuple):
    coefficient: Rational
    factors: tuple[Term, ...]

    def times(self, factor: Rational) -> "Monomial":
        return Monomial(self.coefficient * factor, self.factors)

    @property
    def term(self) -> Term:
        parts = self.factors if self.coefficient == 1 else (number(self.coefficient), *self.factors)
        return Mul(parts) if len(parts) > 1 else parts[0] if parts else ONE


class Chain(NamedTuple):
    """`sides[0] R sides[1] R ...`, where each R is given as the signs of its left side minus its right."""

    sides: tuple[Term, ...]
    signs: tuple[int, ...]


@remembered
def monomial(term: Term) -> Monomial:
    """The term as a number times other factors. The largest of some negatives shows as minus the least."""
    if type(term) is Number:
        return Monomial(term.value, ())
    if type(term) is Aggregate and term.kind == "Max" and looks_negative(term.body):
        return Monomial(-1, (Aggregate("Min", opposite(term.body), *term.fields[2:]),))
    if type(term) is Pow and type(term.base) is Add and len(kept := monomials(term.base)) < len(term.base.terms):
        return Monomial(1, (Pow(total(kept), term.exponent),))  # a zero is not shown, so x - 0 needs no brackets
    if type(term) is not Mul:
        return Monomial(1, (term,))
    coefficient: Rational = 1
    others: list[Term] = []
    for part in map(monomial, term.factors):
        coefficient *= part.coefficient
        others += part.factors
    return Monomial(coefficient, tuple(others))


@remembered
def monomials(term: Term) -> tuple[Monomial, ...]:
    if type(term) is Add:
        return tuple(part for summand in term.terms for part in monomials(summand))
    return (part,) if (part := monomial(term)).coefficient else ()


def total(parts: Iterable[Monomial]) -> Term:
    terms = tuple(part.term for part in parts)
    return Add(terms) if len(terms) > 1 else terms[0] if terms else ZERO


def looks_negative(term: Term) -> bool:
    return term is not ZERO and all(part.coefficient < 0 for part in monomials(term))


def opposite(term: Term) -> Term:
    return total(part.times(-1) for part in monomials(term))


def name_order(name: str) -> str:
    """Alphabetical, with c2 before c10."""
    stem = name.rstrip("0123456789")
    return stem.lower() + name[len(stem) :].rjust(9)


@remembered
def _spelling(node: Node) -> tuple[str, ...]:
    if isinstance(node, Symbol | Constant):
        return (name_order(node.name),)
    if isinstance(node, Aggregate | Named):
        return _spelling(node.children[0])
    return tuple(name for child in node.children for name in _spelling(child))


def _factor_order(factor: Term) -> tuple[Any, ...]:
    base = base_and_exponent(factor)[0]
    if base is E and factor is not E:
        return (9,)
    kinds: dict[type, int] = {Symbol: 2, Indexed: 2, Named: 2, Call: 5, Aggregate: 6}
    return (kinds.get(type(base), 4) if base.symbols else int(type(base) is not Number), _spelling(base))


def ordered_factors(factors: Iterable[Term], variables: frozenset[Symbol] = frozenset()) -> list[Term]:
    """Those that mention the variables come last."""
    return sorted(factors, key=lambda factor: (factor.mentions(*variables), _factor_order(factor)))


def with_sign_outside(part: Monomial) -> Monomial:
    """-x·(a + b) for x·(-a - b), and (a + b)² for (-a - b)²."""
    coefficient, found = part.coefficient, []
    for factor in part.factors:
        base, exponent = base_and_exponent(factor)
        if type(base) is Add and looks_negative(base) and type(exponent) is Number and type(exponent.value) is int:
            coefficient *= -1 if exponent.value % 2 else 1
            factor = opposite(base) if exponent is ONE else Pow(opposite(base), exponent)
        found.append(factor)
    return Monomial(coefficient, tuple(found))


def with_coefficient_absorbed(part: Monomial) -> Monomial:
    """4·3^(n - 1) for 4·3^n/3, and 2^(-1/2) for 2^(3/2)/4."""
    coefficient, found = Fraction(part.coefficient), []
    for factor in part.factors:
        base, exponent = base_and_exponent(factor)
        if type(base) is Number and type(base.value) is int and base.value > 1:
            shift = 0
            while coefficient.denominator % base.value == 0:
                coefficient, shift = coefficient * base.value, shift - 1
            if coefficient == base.value and exponent.symbols:
                coefficient, shift = Fraction(1), shift + 1
            factor = Pow(base, exponent + shift) if shift else factor
        found.append(factor)
    return Monomial(coefficient, tuple(found))


def gathered_constants(factors: Iterable[Term], variables: frozenset[Symbol]) -> list[Term]:
    """With (2π)^p for 2^p·π^p, √(2n) for √2·√n, and 2^(1/2) for (1/2)^(-1/2)."""
    by_exponent: dict[Term, list[Term]] = {}
    others = []
    for factor in factors:
        base, exponent = base_and_exponent(factor)
        if type(base) is Number and base.value > 0 and base.value.numerator == 1 and looks_negative(exponent):
            base, exponent = number(base.value.denominator), opposite(exponent)
        root = type(base) is Symbol and exponent in (HALF, -HALF) and not base.symbols & variables
        if exponent is not ONE and (root or base is PI or (type(base) is Number and base.value > 0)):
            by_exponent.setdefault(exponent, []).append(base)
        else:
            others.append(factor)
    return [*(Pow(mul(*bases), exponent) for exponent, bases in by_exponent.items()), *others]


def _summand_order(part: Monomial) -> tuple[Any, ...]:
    term = Monomial(1, tuple(ordered_factors(part.factors))).term
    exponents = (base_and_exponent(factor)[1] for factor in part.factors)
    degree = sum(exponent.value for exponent in exponents if type(exponent) is Number)
    return (not part.factors, not term.symbols, part.coefficient < 0, -degree, _spelling(term))


def ordered_summands(parts: Iterable[Monomial]) -> list[Monomial]:
    """Alphabetical, with the constant last, except that a sum starts with a positive term if it has one."""
    found = sorted(parts, key=_summand_order)
    first = next((k for k, part in enumerate(found) if part.coefficient > 0), 0)
    return found[first : first + 1] + found[:first] + found[first + 1 :]


def over_common_denominator(parts: Sequence[Monomial]) -> Monomial | None:
    """(n - p - 1)/2 for n/2 - p/2 - 1/2. None unless all the terms have one denominator."""
    denominators = {part.coefficient.denominator for part in parts}
    if len(parts) < 2 or len(denominators) > 1 or denominators == {1}:
        return None
    if any(type(factor) is Pow and looks_negative(factor.exponent) for part in parts for factor in part.factors):
        return None
    multiple = denominators.pop() * (-1 if all(part.coefficient < 0 for part in parts) else 1)
    return Monomial(Fraction(1, multiple), (total(part.times(multiple) for part in parts),))


def whole_multiple(parts: Iterable[Monomial]) -> Fraction:
    """The positive number that turns the coefficients into whole numbers with no common divisor."""
    values = [part.coefficient for part in parts]
    return Fraction(lcm(*(v.denominator for v in values)), gcd(*(v.numerator for v in values)) or 1)


def _claim_to_be_subject(term: Term) -> tuple[Any, ...]:
    """Conditions are about exponents and hyperparameters, in terms of sample sizes and data."""
    data = any(isinstance(node, Indexed | Aggregate) for node in term.walk())
    whole = all(symbol.integer for symbol in term.symbols)
    size = isinstance(term, Symbol) and (term.name[0] in "nm" or term.name[0].isupper())
    return (not term.symbols, data, whole, size, type(term) is not Symbol, _spelling(term))


def _subjects(parts: tuple[Monomial, ...]) -> list[Monomial]:
    return sorted((p for p in parts if p.factors), key=lambda p: _claim_to_be_subject(Monomial(1, p.factors).term))


def _solved(relation: Relation, left: list[Monomial], factor: Rational) -> Chain:
    right = (part.times(-factor) for part in monomials(relation.term) if part not in left)
    sides = total(part.times(factor) for part in left), total(right)
    return Chain(sides, (relation.signs if factor > 0 else mirrored(relation.signs),))


@remembered
def comparison(relation: Relation) -> Chain:
    """The subject and the terms of its sign on the left, and the rest on the right: `a + 2*b < n + 1`."""
    base, exponent = base_and_exponent(relation.term)
    if relation.signs in (NULL, NONZERO) and type(exponent) is Number and exponent is not ONE and exponent.value > 0:
        return comparison(Relation(base, relation.signs))
    parts = monomials(relation.term)
    subjects = _subjects(parts)
    if not subjects:
        return Chain((relation.term, ZERO), (relation.signs,))
    leading = subjects[0].coefficient
    varying = [part for part in subjects if part.term.symbols] or subjects
    left = [part for part in varying if (part.coefficient > 0) == (leading > 0)]
    if len(left) == 1 and any(p not in left and set(left[0].factors) < set(p.factors) for p in varying):
        left, leading = varying, max(varying, key=lambda part: len(part.factors)).coefficient  # c*d - c > 1
    lone_real = [is_integer(part.term) for part in left] == [False] + [True] * (len(left) - 1)
    if abs(leading) == 1 and lone_real and (len(varying) == 2 or len(left) < len(varying)):
        left = left[:1]
    if len(varying) == 1 or (len(left) == 1 and abs(leading) == 1 and whole_multiple(varying) == 1):
        return _solved(relation, left, 1 / Fraction(leading))
    return _solved(relation, left, whole_multiple(varying) * (1 if leading > 0 else -1))


def _bounds(relations: list[Relation]) -> dict[Term, list[tuple[Relation, Chain]]]:
    """For each term that can stand alone on one side of some of the inequalities, those inequalities solved for it."""
    found: dict[Term, list[tuple[Relation, Chain]]] = {}
    for relation in relations:
        for part in monomials(relation.term):
            if part.term.symbols:
                chain = _solved(relation, [part], 1 / Fraction(part.coefficient))
                if type(chain.sides[0]) is not Symbol or chain.sides[0] not in chain.sides[1].symbols:
                    found.setdefault(chain.sides[0], []).append((relation, chain))
    return found


def _double_inequalities(relations: list[Relation]) -> Iterator[tuple[tuple[Any, ...], Relation, Relation, Chain]]:
    for subject, bounds in _bounds(relations).items():
        for below, lower in bounds:
            for above, upper in bounds:
                if lower.signs[0] & POSITIVE and upper.signs[0] & NEGATIVE:
                    ends = lower.sides[1], upper.sides[1]
                    loose = sum(bool(end.symbols) for end in ends)
                    awkward = any(p.factors and p.coefficient.denominator > 1 for e in ends for p in monomials(e))
                    sizes_only = not awkward and all(symbol.integer for end in ends for symbol in end.symbols)
                    if is_integer(subject) and not all(symbol.integer for end in ends for symbol in end.symbols):
                        continue
                    if sizes_only or not loose or (len(bounds) == 2 and not (awkward and loose == 2)):
                        chain = Chain((ends[0], subject, ends[1]), (mirrored(lower.signs[0]), upper.signs[0]))
                        if loose and chain.signs[0] == chain.signs[1] and ends[0] is opposite(ends[1]):
                            chain = Chain((Call("Abs", (subject,)), ends[1]), upper.signs)
                        yield (loose, awkward, _claim_to_be_subject(subject)), below, above, chain


def written_comparison(relation: Relation) -> Chain:
    """The two sides that a reader was given."""
    match relation.term:
        case Add((left, Number(value))):
            return Chain((left, number(-value)), (relation.signs,))
        case Add((left, Mul((sign, right)))) if sign is MINUS_ONE:
            return Chain((left, right), (relation.signs,))
    return Chain((relation.term, ZERO), (relation.signs,))


def _written_clauses(condition: And | Or) -> list[Chain | Condition]:
    found: list[Chain | Condition] = []
    for part in condition.parts:
        link = written_comparison(part) if isinstance(part, Relation) else part
        last = found[-1] if found and isinstance(condition, And) else None
        if isinstance(link, Chain) and isinstance(last, Chain) and last.sides[-1] is link.sides[0]:
            found[-1] = Chain((*last.sides, link.sides[1]), last.signs + link.signs)
        else:
            found.append(link)
    return found


def clauses(condition: And | Or, *, as_written: bool = False) -> list[Chain | Condition]:
    """The parts of a conjunction or disjunction: comparisons first, with two bounds on one term joined in a chain."""
    if as_written:
        return _written_clauses(condition)
    parts = condition.parts
    relations = [part for part in parts if isinstance(part, Relation)]
    found: list[Chain] = []
    if isinstance(condition, And) and len(relations) > 1:
        candidates = _double_inequalities([r for r in relations if r.signs not in (NULL, NONZERO)])
        for _, below, above, chain in sorted(candidates, key=lambda candidate: candidate[0]):
            if below in relations and above in relations:
                relations = [r for r in relations if r is not below and r is not above]
                found.append(chain)
    found += map(comparison, relations)

    def order(chain: Chain) -> tuple[Any, ...]:
        subject = chain.sides[-2]
        return (chain.signs != (NULL,), len(monomials(subject)), _spelling(subject), chain.signs[0] & POSITIVE)

    return [*sorted(found, key=order), *(part for part in parts if not isinstance(part, Relation))]
