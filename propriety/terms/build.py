"""Canonical constructors and substitution.

Each result is defined, and equal to the expression that was asked for, wherever that expression is defined. It may be
defined in more places (`a/a` is 1), so the kernel reads a problem's domain from its terms as they were written.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from fractions import Fraction
from functools import lru_cache
from itertools import count
from math import factorial
from operator import attrgetter
from typing import Any, TypeVar, cast

from propriety.errors import InputError
from propriety.terms.nodes import (
    ANY_SIGN,
    FALSE,
    HALF,
    MINUS_ONE,
    NEGATIVE,
    NULL,
    ONE,
    POSITIVE,
    TRUE,
    ZERO,
    Add,
    Aggregate,
    And,
    Call,
    Condition,
    Constant,
    E,
    Every,
    Indexed,
    Mul,
    Named,
    Node,
    Number,
    Or,
    Piecewise,
    Pow,
    Rational,
    Relation,
    Symbol,
    Term,
    Truth,
)

MAX_NUMBER_BITS = 100_000
N = TypeVar("N", Term, Condition)
by_rank = attrgetter("rank")
remembered = lru_cache(maxsize=1 << 15)


@lru_cache(maxsize=1 << 12, typed=True)
def number(value: Rational) -> Number:
    return Number(value)


def as_term(value: Term | Rational) -> Term:
    return value if isinstance(value, Term) else number(value)


def summands(term: Term) -> tuple[Term, ...]:
    return term.terms if type(term) is Add else () if term is ZERO else (term,)


def factors(term: Term) -> tuple[Term, ...]:
    return term.factors if type(term) is Mul else () if term is ONE else (term,)


def base_and_exponent(term: Term) -> tuple[Term, Term]:
    return (term.base, term.exponent) if type(term) is Pow else (term, ONE)


@remembered
def coefficient_and_rest(term: Term) -> tuple[Rational, Term]:
    if type(term) is Number:
        return term.value, ONE
    if type(term) is Mul and type(first := term.factors[0]) is Number:
        return first.value, term.factors[1] if len(term.factors) == 2 else Mul(term.factors[1:])
    return 1, term


def _with_coefficient(first: Term, rest: Term) -> Term:
    if first is ONE:
        return rest
    if first is ZERO or rest is ONE:
        return first
    return Mul((first, *rest.factors) if type(rest) is Mul else (first, rest))


@remembered
def add(*terms: Term) -> Term:
    collected: dict[Term, Term] = {}
    merged: dict[Term, Rational] = {}
    for term in terms:
        for summand in term.terms if type(term) is Add else (term,):
            coefficient, rest = coefficient_and_rest(summand)
            if rest in collected:
                coefficient += merged[rest] if rest in merged else coefficient_and_rest(collected[rest])[0]
                merged[rest], collected[rest] = coefficient, _with_coefficient(number(coefficient), rest)
            else:
                collected[rest] = summand if coefficient else ZERO
    constant = collected.pop(ONE, ZERO)
    kept = [summand for rest in sorted(collected, key=by_rank) if (summand := collected[rest]) is not ZERO]
    if constant is not ZERO:
        kept.append(constant)
    return Add(tuple(kept)) if len(kept) > 1 else kept[0] if kept else ZERO


def scale(factor: Rational, term: Term) -> Term:
    return scaled(number(factor), term)


@remembered
def scaled(factor: Term, term: Term) -> Term:
    """By a number, which is quicker to look up as a node than as a fraction."""
    if factor is ONE or term is ZERO:
        return term
    if factor is ZERO or term is ONE:
        return factor
    if type(term) is Add:
        return Add(tuple([scaled(factor, summand) for summand in term.terms]))
    if type(term) is Number:
        return number(term.value * coefficient_and_rest(factor)[0])
    if type(term) is Mul and type(first := term.factors[0]) is Number:
        return _with_coefficient(scaled(factor, first), coefficient_and_rest(term)[1])
    return _with_coefficient(factor, term)


@remembered
def mul(*terms: Term) -> Term:
    coefficient: Term = ONE
    alike: dict[Term, Term] = {}
    repeated: dict[Term, list[Term]] = {}
    for term in terms:
        for factor in term.factors if type(term) is Mul else (term,):
            if type(factor) is Number:
                coefficient = scaled(coefficient, factor)
            elif (base := factor.base if type(factor) is Pow else factor) in alike:
                repeated.setdefault(base, [alike[base]]).append(factor)
            else:
                alike[base] = factor
    regroup = False
    for base, group in repeated.items():
        merged = alike[base] = power(base, add(*[base_and_exponent(factor)[1] for factor in group]))
        regroup |= merged is not ONE and (type(merged) in (Number, Mul) or base_and_exponent(merged)[0] is not base)
    kept = [factor for base in sorted(alike, key=by_rank) if (factor := alike[base]) is not ONE]
    if regroup:
        return mul(coefficient, *kept)
    if len(kept) < 2 or coefficient is ZERO:
        return scaled(coefficient, kept[0]) if kept else coefficient
    return Mul(tuple(kept) if coefficient is ONE else (coefficient, *kept))


def _is_positive_constant(term: Term) -> bool:
    return type(term) is Constant or (type(term) is Number and term.value > 0)


@remembered
def power(base: Term, exponent: Term) -> Term:
    if exponent is ZERO or base is ONE:
        return ONE
    if exponent is ONE:
        return base
    whole = type(exponent) is Number and type(exponent.value) is int
    if type(base) is Number and type(exponent) is Number:
        return _power_of_number(base, exponent)
    if type(base) is Pow and (whole or _is_positive_constant(base.base)):
        return power(base.base, mul(base.exponent, exponent))
    if type(base) is Mul and whole:
        return mul(*(power(factor, exponent) for factor in base.factors))
    if base is E:
        powers, others = [], []
        for summand in summands(exponent):
            coefficient, rest = coefficient_and_rest(summand)
            if type(rest) is Call and rest.name == "log":
                powers.append(power(rest.arguments[0], number(coefficient)))
            else:
                others.append(summand)
        if powers:
            return mul(*powers, power(E, add(*others)))
    return Pow(base, exponent)


def _power_of_number(base: Number, exponent: Number) -> Term:
    value, (top, bottom) = base.value, exponent.value.as_integer_ratio()
    if value == 0:
        return ZERO if top > 0 else Pow(base, exponent)
    bits = max(abs(value.numerator), value.denominator).bit_length() - 1
    if bits * abs(top) > MAX_NUMBER_BITS * bottom:
        raise InputError(f"a power has more than {MAX_NUMBER_BITS} binary digits", hint="Use a symbol in its place.")
    if bottom == 1:
        return number(value**top if top > 0 else Fraction(1, value**-top))
    if value > 0 and bottom <= bits < 1000:
        root = Fraction(*(round(part ** (1 / bottom)) for part in value.as_integer_ratio()))
        if root**bottom == value:
            return number(root**top)
    return Pow(base, exponent)


def exp(term: Term) -> Term:
    return power(E, term)


def log(term: Term) -> Term:
    return call("log", term)


def sqrt(term: Term) -> Term:
    return power(term, HALF)


def call(name: str, *arguments: Term) -> Term:
    first = arguments[0]
    if name in ("Max", "Min"):
        return _extremum(name, arguments)
    if name == "log" and (first is ONE or base_and_exponent(first)[0] is E):
        return ZERO if first is ONE else base_and_exponent(first)[1]
    if name == "Abs":
        coefficient, rest = content(first)
        return scale(max(coefficient, -coefficient), rest if rest is ONE else Call(name, (rest,)))
    if type(first) is Number and type(first.value) is int:
        if name == "gamma" and 0 < first.value < 200:
            return number(factorial(first.value - 1))
        if name == "factorial" and 0 <= first.value < 200:
            return number(factorial(first.value))
    return Call(name, arguments)


def _extremum(name: str, arguments: Iterable[Term]) -> Term:
    flat = {part for a in arguments for part in (a.arguments if type(a) is Call and a.name == name else (a,))}
    kept = sorted((a for a in flat if type(a) is not Number), key=by_rank)
    if numbers := [a.value for a in flat if type(a) is Number]:
        kept.append(number(max(numbers) if name == "Max" else min(numbers)))
    return Call(name, tuple(kept)) if len(kept) > 1 else kept[0]


def piecewise(branches: Iterable[tuple[Term, Condition]]) -> Term:
    branches = tuple(branches)
    kept = []
    for value, condition in branches:
        if condition is not FALSE:
            kept.append((value, condition))
        if condition is TRUE:
            break
    if kept and all(value is kept[0][0] for value, _ in kept):
        return kept[0][0]
    return Piecewise(tuple(kept) or branches)


def fresh_index(*nodes: Node) -> Symbol:
    """A whole-number symbol that is free in none of the nodes, and that no user can write."""
    return next(s for k in count(1) if not any((s := Symbol(f"'{k}", True)) in n.symbols for n in (ONE, *nodes)))


@remembered
def _height(node: Node) -> int:
    return max(map(_height, node.children), default=0) + (type(node) is Aggregate)


@remembered
def aggregate(kind: str, body: Term, index: Symbol, lower: Term, upper: Term, only: Condition = TRUE) -> Term:
    """The index is renamed after the depth of nesting, so aggregates that differ only in its name are one term."""
    if kind == "Min":
        return -aggregate("Max", -body, index, lower, upper, only)
    span = upper - lower
    unit = {"Sum": ZERO, "Product": ONE}.get(kind)
    if unit is not None and (body is unit or only is FALSE or (type(span) is Number and span.value < 0)):
        return unit
    if kind == "Max" and not body.mentions(index):
        return body
    # The index of another aggregate is free here when a fact is instantiated at that aggregate's own term.
    taken = (body.symbols | only.symbols) - {index}
    names = (Symbol(f"#{k}", True) for k in count(max(_height(body), _height(only)) + 1))
    bound = next(name for name in names if name not in taken)
    rename = {index: bound}
    return Aggregate(kind, substitute(body, rename), bound, lower, upper, substitute(only, rename))


def term_at(whole: Aggregate, index: Term) -> tuple[Term, Condition]:
    """The aggregate's term at an index, and the condition for that index to take part."""
    at = {whole.index: index}
    return substitute(whole.body, at), all_of((index >= whole.lower, index <= whole.upper, substitute(whole.only, at)))


def size(whole: Aggregate) -> Term:
    """How many indices take part."""
    index = fresh_index(whole)
    return aggregate("Sum", ONE, index, whole.lower, whole.upper, substitute(whole.only, {whole.index: index}))


@remembered
def content(term: Term) -> tuple[Rational, Term]:
    """A number and a cofactor that is the same for all nonzero numerical multiples of the term."""
    if type(term) is not Add:
        return coefficient_and_rest(term)
    leading = coefficient_and_rest(term.terms[0])[0]
    return leading, scale(leading if leading in (1, -1) else Fraction(1, leading), term)


def mirrored(signs: int) -> int:
    """The signs of the negatives."""
    return (signs & NULL) | (signs & NEGATIVE) << 2 | (signs & POSITIVE) >> 2


def sign_of_number(value: Rational) -> int:
    return POSITIVE if value > 0 else NEGATIVE if value < 0 else NULL


@remembered
def relation(term: Term, signs: int) -> Condition:
    if type(term) is Number:
        return TRUE if sign_of_number(term.value) & signs else FALSE
    if signs in (0, ANY_SIGN):
        return TRUE if signs else FALSE
    coefficient, rest = content(term)
    return Relation(rest, signs if coefficient > 0 else mirrored(signs))


@lru_cache(maxsize=1 << 15, typed=True)
def compared(left: Term, right: Term | Rational, signs: int) -> Condition:
    return relation(left - right, signs)


def conjuncts(condition: Condition) -> tuple[Condition, ...]:
    return condition.parts if type(condition) is And else () if condition is TRUE else (condition,)


def disjuncts(condition: Condition) -> tuple[Condition, ...]:
    return condition.parts if type(condition) is Or else () if condition is FALSE else (condition,)


def all_of(conditions: Iterable[Condition]) -> Condition:
    return _join(And, (part for c in conditions for part in conjuncts(c)), int.__and__, TRUE, FALSE)


def any_of(conditions: Iterable[Condition]) -> Condition:
    return _join(Or, (part for c in conditions for part in disjuncts(c)), int.__or__, FALSE, TRUE)


def _join(
    kind: type[And | Or], parts: Iterable[Condition], merge: Callable[[int, int], int], unit: Truth, absorbing: Truth
) -> Condition:
    """The parts keep their order. Relations on one term become one."""
    kept: dict[Node, Condition] = {}
    for part in parts:
        key = part.term if type(part) is Relation else part
        if type(part) is Relation and type(earlier := kept.get(key)) is Relation:
            part = relation(part.term, merge(part.signs, earlier.signs))
        if part is absorbing:
            return absorbing
        kept[key] = part
    return kind(tuple(kept.values())) if len(kept) > 1 else next(iter(kept.values()), unit)


@remembered
def negate(condition: Condition) -> Condition:
    match condition:
        case Truth(value):
            return FALSE if value else TRUE
        case Relation(term, signs):
            return Relation(term, ANY_SIGN ^ signs)
        case And(parts):
            return any_of(map(negate, parts))
        case Or(parts):
            return all_of(map(negate, parts))
    raise ValueError("an assumption on every index cannot be negated")


def rebuild(node: N, change: Callable[[Any], Any]) -> N:
    """The canonical node of the same shape, with `change` applied to each child. Binders are for the caller."""
    if (construct := _CONSTRUCTORS.get(type(node))) is None:
        if node.children:
            raise TypeError("a binder must be opened first")
        return node
    result: N = construct(node, change)
    return result


_CONSTRUCTORS: dict[type[Node], Callable[[Any, Callable[[Any], Any]], Any]] = {
    Add: lambda node, new: add(*map(new, node.terms)),
    Mul: lambda node, new: mul(*map(new, node.factors)),
    Pow: lambda node, new: power(new(node.base), new(node.exponent)),
    Call: lambda node, new: call(node.name, *map(new, node.arguments)),
    Indexed: lambda node, new: Indexed(node.base, tuple(map(new, node.indices))),
    Relation: lambda node, new: relation(new(node.term), node.signs),
    And: lambda node, new: all_of(map(new, node.parts)),
    Or: lambda node, new: any_of(map(new, node.parts)),
    Piecewise: lambda node, new: piecewise((new(value), new(condition)) for value, condition in node.branches),
    Named: lambda node, new: new(node.body),
}


def substitute(node: N, values: Mapping[Symbol, Term]) -> N:
    """Replace free symbols at once, without capture. The name of an indexed family is not replaced."""
    return node if node.symbols.isdisjoint(values) else _Substitution(values).of(node)


class _Substitution:
    def __init__(self, values: Mapping[Symbol, Term]) -> None:
        self.values, self.replaced = values, frozenset(values)
        self.done: dict[Node, Any] = dict(values.items())

    def of(self, node: N) -> N:
        if node.symbols.isdisjoint(self.replaced):
            return node
        found: N | None = self.done.get(node)
        if found is None:
            binds = type(node) is Aggregate or type(node) is Every
            found = self.done[node] = cast("N", _under_binder(node, self.values)) if binds else rebuild(node, self.of)
        return found


def _under_binder(node: Node, values: Mapping[Symbol, Term]) -> Node:
    if isinstance(node, Every):
        indices: list[Symbol] = []
        for _ in node.indices:
            indices.append(fresh_index(node, *values.values(), *indices))
        return Every(
            tuple(indices), substitute(node.condition, {**values, **dict(zip(node.indices, indices, strict=True))})
        )
    whole = cast("Aggregate", node)
    index = fresh_index(whole, *values.values())
    inside = {**values, whole.index: index}
    lower, upper = substitute(whole.lower, values), substitute(whole.upper, values)
    return aggregate(whole.kind, substitute(whole.body, inside), index, lower, upper, substitute(whole.only, inside))


@remembered
def is_integer(term: Term) -> bool:
    """Whether the term's shape shows that it is a whole number."""
    match term:
        case Number(value):
            return type(value) is int
        case Symbol() | Indexed():
            return (term.base if isinstance(term, Indexed) else term).integer
        case Add(parts) | Mul(parts) | Call("Max" | "Min" | "Abs", parts):
            return all(map(is_integer, parts))
        case Pow(base, exponent):
            natural = type(exponent) is Number and exponent.value > 0
            return is_integer(base) and is_integer(exponent) and (natural or base is MINUS_ONE)
        case Aggregate() | Named():
            return is_integer(term.body)
        case Piecewise(branches):
            return all(is_integer(value) for value, _ in branches)
    return False
