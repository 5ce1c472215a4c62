"""Finds the simplest point of a region, with concrete data. A point is returned only if evaluation confirms it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from fractions import Fraction
from itertools import combinations, islice, pairwise, product
from math import ceil, floor

from propriety.errors import InputError
from propriety.kernel.analysis.domains import require_defined
from propriety.kernel.arithmetic.balls import enclosure
from propriety.kernel.claims import Family, Subject, Variable
from propriety.kernel.context import Context
from propriety.kernel.problem import Posterior
from propriety.kernel.refusals import Refusal
from propriety.terms import (
    FALSE,
    ONE,
    TRUE,
    ZERO,
    Aggregate,
    Call,
    Condition,
    Every,
    Indexed,
    Node,
    Number,
    Pow,
    Relation,
    Symbol,
    Term,
    add,
    all_of,
    base_and_exponent,
    call,
    canonical,
    exp,
    factors,
    log,
    mul,
    number,
    piecewise,
    replace,
    substitute,
    term_at,
    transform,
)
from propriety.terms.algebra import coefficients, factorise, linear, separate, separate_sum

MAX_TRIALS = 1500
MAX_DATA = 128
MAX_BOUNDARIES = 60
_SMALL = [Fraction(text) for text in ("-1", "2", "-2", "3", "-3", "4", "5", "10", "-10", "100", "1/2", "-1/2", "1/10")]

Values = dict[Symbol, Term]


def simplest_point(context: Context, region: Condition, subject: Subject) -> dict[Term, Term] | None:
    """A value for each parameter, such that the context holds and the point lies in the region.

    Data are given only if the region depends on them. Whole numbers are chosen first, and each value is the simplest
    that the earlier ones leave possible.
    """
    if not context.allows(region):
        return None
    conditions, (terms, bound) = [*context.assumptions, region], _terms_of(subject)
    families = {part.base for node in (*conditions, *terms) for part in node.walk() if isinstance(part, Indexed)}
    unknowns = {symbol for node in (*conditions, *terms) for symbol in node.symbols} - families - bound
    search = _Search()
    for values in search.assignments(conditions, sorted(unknowns, key=lambda s: (not s.integer, s.name))):
        used = _data(transform(substitute(term, values), _written_out) for term in terms)
        data = search.data_for([substitute(c, values) for c in conditions], {d for d in used if d.base not in bound})
        if data is not None:
            return {**dict(values.items()), **(data if families & region.symbols else {})}
    return None


def _terms_of(subject: Subject) -> tuple[list[Term], set[Symbol]]:
    """The terms that state the subject, and those of their symbols that are not parameters."""
    if not isinstance(subject, Posterior):
        return [], set()
    families = [variable.family for variable in subject.variables if variable.family]
    ranges: list[Variable | Family] = [*subject.variables, *families]
    written = (subject.density, subject.moment, *(limit for part in ranges for limit in (part.lower, part.upper)))
    bound = {*subject.bound_symbols(), *(family.index for family in families)}
    return [canonical(term) for term in written if term is not None], bound


class _Search:
    def __init__(self) -> None:
        self.trials = MAX_TRIALS

    def assignments(self, conditions: list[Condition], unknowns: list[Symbol]) -> Iterator[Values]:
        if not unknowns:
            yield {}
            return
        unknown, *others = unknowns
        for value in _candidates(unknown, conditions):
            if self.trials <= 0:
                return
            self.trials -= 1
            if (rest := _after(conditions, {unknown: value})) is not None:
                yield from ({unknown: value} | values for values in self.assignments(rest, others))

    def data_for(self, conditions: list[Condition], used: set[Indexed]) -> dict[Term, Term] | None:
        """Data that satisfy conditions in which nothing else is unknown."""
        plain = [transform(c, _written_out) for c in conditions if not isinstance(c, Every)]
        general = [c for c in conditions if isinstance(c, Every)]
        indices = sorted({i for datum in _data(plain) | used for i in datum.indices} or {ONE}, key=repr)
        for every in general:
            for chosen in product(indices, repeat=len(every.indices)):
                instance = substitute(every.condition, dict(zip(every.indices, chosen, strict=True)))
                plain.append(transform(instance, _written_out))
        data = sorted(
            _data(plain) | used, key=lambda datum: (datum.base.name, [_size(index) for index in datum.indices])
        )
        if len(data) > 3 * MAX_DATA or any(isinstance(part, Aggregate) for c in plain for part in c.walk()):
            return None
        names = {datum: Symbol(repr(datum), datum.base.integer) for datum in data}
        plain = [replace(condition, dict(names.items())) for condition in plain]
        for values in self.assignments(plain, list(names.values())):
            if Context().entails(substitute(all_of(plain), values)):
                return {datum: values[name] for datum, name in names.items()}
        return None


def _data(nodes: Iterable[Node]) -> set[Indexed]:
    """The data at numerical indices."""
    parts = (part for node in nodes for part in node.walk())
    return {part for part in parts if isinstance(part, Indexed) and part.symbols == {part.base}}


def _written_out(node: Node) -> Node | None:
    """An aggregate between two numbers, term by term."""
    match node:
        case Aggregate(kind, _, _, Number(int(lower)), Number(int(upper)), only) if upper - lower < MAX_DATA:
            pairs = [term_at(node, number(k)) for k in range(lower, upper + 1)]
            if kind == "Max":
                whole = call("Max", *(term for term, _ in pairs)) if pairs and only is TRUE else None
            else:
                unit, join = (ZERO, add) if kind == "Sum" else (ONE, mul)
                whole = join(*(piecewise(((term, taken), (unit, TRUE))) for term, taken in pairs))
            return None if whole is None else transform(whole, _written_out)
    return None


def _after(conditions: list[Condition], values: Values) -> list[Condition] | None:
    """The conditions at these values, unless they then have no solution or no meaning."""
    try:
        changed = (substitute(condition, values) for condition in conditions)
        written = (
            new if new is old else transform(new, _written_out) for new, old in zip(changed, conditions, strict=True)
        )
        rest = [condition for condition in written if condition is not TRUE]
        for condition in rest:
            for part in condition.walk():
                if isinstance(part, Term) and not part.symbols:
                    require_defined(part, Context())
    except (Refusal, InputError):
        return None
    return None if any(c is FALSE for c in rest) or (rest and not Context(*rest).allows()) else rest


def _size(constant: Term) -> Fraction:
    """A constant's value, roughly."""
    if isinstance(constant, Number):
        return Fraction(constant.value)
    bounds = None if constant.symbols else enclosure(constant)
    return bounds[0].limit_denominator(10**9) if bounds else Fraction(0)


def _boundaries(unknown: Symbol, conditions: list[Condition]) -> set[Term]:
    """Values of the unknown at which the answer may change: roots, once the other unknowns are eliminated."""
    found = (part.term for condition in conditions for part in condition.walk() if isinstance(part, Relation))
    smooth = islice((branch for term in found for branch in _branches(term)), 4 * MAX_BOUNDARIES)
    terms = dict.fromkeys(base_and_exponent(factor)[0] for term in smooth for factor in factors(factorise(term)))
    for other in sorted({s for term in terms for s in term.symbols} - {unknown}, key=lambda s: s.name):
        lines = [line for term in terms if term.mentions(other) and (line := linear(term, other))][:12]
        crossings = (b * c - a * d for (a, b), (c, d) in combinations(lines, 2))
        kept = (*(term for term in terms if not term.mentions(other)), *crossings, *(p for line in lines for p in line))
        terms = dict.fromkeys([term for term in kept if term.symbols][:MAX_BOUNDARIES])
    return {root for term in terms if term.symbols == {unknown} for root in _roots(term, unknown)}


def _branches(term: Term) -> Iterator[Term]:
    """The term with each absolute value, maximum and minimum replaced by each thing that it may equal."""
    kink = next((part for part in term.walk() if isinstance(part, Call) and part.name in ("Abs", "Max", "Min")), None)
    if kink is None or any(symbol.name[0] == "#" for symbol in kink.symbols):
        yield term
        return
    for value in (*kink.arguments, -kink.arguments[0]) if kink.name == "Abs" else kink.arguments:
        yield from _branches(replace(term, {kink: value}))


def _undone(term: Term, unknown: Symbol) -> Term | None:
    """An equation with the same root, if the term is a constant plus a multiple of one power or logarithm."""
    constant, varying = separate_sum(term, unknown)
    slope, core = separate(varying, unknown)
    value = -constant / slope
    match core:
        case Call("log", (inner,)):
            return inner - exp(value)
        case Pow(base, exponent) if _size(value) > 0 and not base.mentions(unknown):
            return exponent - log(value) / log(base)
        case Pow(base, exponent) if _size(value) > 0 and not exponent.mentions(unknown):
            return base - value ** (1 / exponent)
    return None


def _roots(term: Term, unknown: Symbol) -> Iterator[Term]:
    if (simpler := _undone(term, unknown)) is not None:
        yield from _roots(simpler, unknown)
    match coefficients(term, unknown):
        case (constant, slope) if slope is not ZERO:
            yield -constant / slope
        case (c, b, a) if a is not ZERO and _size(discriminant := b * b - 4 * a * c) >= 0:
            half_width = (discriminant / (4 * a * a)) ** Fraction(1, 2)
            yield from (-b / (2 * a) + sign * half_width for sign in (1, -1))


def _simplest_between(low: Fraction, high: Fraction) -> Fraction:
    whole = floor(low)
    if whole + 1 < high:
        return Fraction(whole + 1)
    if low == whole:
        return whole + Fraction(1, floor(1 / (high - whole)) + 1)
    return whole + 1 / _simplest_between(1 / (high - whole), 1 / (low - whole))


def _candidates(unknown: Symbol, conditions: list[Condition]) -> Iterator[Term]:
    yield from (ZERO, ONE)
    boundaries = _boundaries(unknown, conditions)
    marks = sorted({_size(boundary) for boundary in boundaries})
    values = {*_SMALL, *(Fraction(k) for mark in marks for k in range(floor(mark) - 1, ceil(mark) + 3))}
    values |= {Fraction(b.value) for b in boundaries if isinstance(b, Number)}
    values |= {_simplest_between(low, high) for low, high in pairwise(marks)}
    for value in sorted(values - {0, 1}, key=lambda v: (v.denominator, abs(v), v < 0)):
        if value.denominator == 1 or not unknown.integer:
            yield number(value)
    if not unknown.integer:
        yield from sorted((b for b in boundaries if not isinstance(b, Number)), key=repr)
