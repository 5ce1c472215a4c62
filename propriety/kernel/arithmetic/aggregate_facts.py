"""True statements about sums, products and maxima over a symbolic range, for the solver.

A claim about every index is reduced to a claim about one witness, such as an index at which the maximum is reached.
A question may hold an aggregate where it is undefined, as in `a <= 0 or Sum(log(a*y[j])) > 0`. So a fact that rewrites
the general term, which can cancel a root or a denominator, holds only where that term is defined.
"""

from collections.abc import Iterator
from itertools import combinations

from propriety.kernel.arithmetic.facts import parts_exist, unmerged, witness
from propriety.kernel.functions.entry import implies
from propriety.terms import (
    ONE,
    TRUE,
    Aggregate,
    Call,
    Condition,
    Indexed,
    Node,
    Symbol,
    Term,
    aggregate,
    all_of,
    any_of,
    base_and_exponent,
    fresh_index,
    log,
    remembered,
    size,
    substitute,
    term_at,
)
from propriety.terms.algebra import expand


def _exists_at(whole: Aggregate, index: Term) -> Condition:
    """The condition for the term at a particular index, and the test on that index, to mean what they say."""
    return all_of(parts_exist(part, ((whole.index, index),)) for part in (whole.only, whole.body))


def _member(whole: Aggregate, index: Term) -> tuple[Term, Condition]:
    """The term at a particular index, and the condition for it to be defined and to take part."""
    value, counted = term_at(whole, index)
    return value, counted & _exists_at(whole, index)


def _is_count(whole: Aggregate) -> bool:
    return whole.kind == "Sum" and whole.body is ONE


def _span(whole: Aggregate) -> Term:
    return whole.upper - whole.lower + 1


def _size(whole: Aggregate) -> Term:
    """The number of indices, when there is at least one."""
    return _span(whole) if whole.only is TRUE else size(whole)


def _extreme(kind: str, whole: Aggregate) -> Term:
    index = fresh_index(whole)
    at = {whole.index: index}
    return aggregate(kind, substitute(whole.body, at), index, whole.lower, whole.upper, substitute(whole.only, at))


@remembered
def facts_of_aggregate(whole: Aggregate, indices: tuple[Term, ...]) -> tuple[Condition, ...]:
    """`indices` are the particular indices that the query speaks of."""
    return tuple(_of_count(whole, indices) if _is_count(whole) else _of_aggregate(whole, indices))


def _of_count(count: Aggregate, indices: tuple[Term, ...]) -> Iterator[Condition]:
    span = _span(count)
    yield implies(span <= 0, count.equals(0))
    if count.only is TRUE:
        yield implies(span >= 0, count.equals(span))
        return
    yield (count >= 0) & implies(span >= 0, count <= span)
    inside, outside = witness("inside", count), witness("outside", count)
    yield implies(count >= 1, term_at(count, inside)[1])
    yield implies((count < span), _in_range(count, outside) & ~term_at(count, outside)[1])
    for index in indices:
        counted = term_at(count, index)[1]
        bounds = implies(counted, count >= 1) & implies(_in_range(count, index) & ~counted, count < span)
        yield implies(_exists_at(count, index), bounds)
    for first, second in combinations(indices, 2):
        yield implies(first.differs(second) & _member(count, first)[1] & _member(count, second)[1], count >= 2)


def _in_range(whole: Aggregate, index: Term) -> Condition:
    return (index >= whole.lower) & (index <= whole.upper)


def _holds_bare(node: Node, index: Symbol) -> bool:
    """Whether the index occurs other than as a subscript, so that the first or the last term may be special."""
    return node is index or (not isinstance(node, Indexed) and any(_holds_bare(part, index) for part in node.children))


def _of_aggregate(whole: Aggregate, indices: tuple[Term, ...]) -> Iterator[Condition]:
    count = _size(whole)
    occupied = count >= 1
    if whole.kind == "Max":
        ends = (whole.lower, whole.upper) if _holds_bare(whole.body, whole.index) else ()
        members = [_member(whole, index) for index in (*indices, *ends)]
        value, counted = term_at(whole, witness("largest", whole))
        yield implies(occupied, counted & whole.equals(value))
        yield from (implies(counted, whole >= value) for value, counted in members)
        return
    least, most = _extreme("Min", whole), _extreme("Max", whole)
    yield occupied | whole.equals(int(whole.kind == "Product"))
    if whole.kind == "Product":
        yield implies(occupied & (least > 0), whole > 0) & implies(occupied & (least >= 0), whole >= 0)
        yield implies(occupied & least.equals(0), whole.equals(0))
        yield implies(occupied & (least >= 0) & (most <= 1), whole <= least)
        yield implies(occupied & (least >= 1), whole >= most)
        return
    yield implies(TRUE if expand(whole.body) is whole.body else parts_exist(whole), whole.equals(expand(whole)))
    yield implies(occupied, (whole >= most + (count - 1) * least) & (whole <= least + (count - 1) * most))


@remembered
def facts_between_aggregates(first: Aggregate, second: Aggregate, indices: tuple[Term, ...]) -> tuple[Condition, ...]:
    if first.kind == second.kind == "Max":
        return (*_at_other_witness(first, second, indices), *_at_other_witness(second, first, indices))
    for product, count in ((first, second), (second, first)):
        if product.kind == "Product" and _is_count(count):
            value, counted = _member(product, witness("inside", count))
            return (implies(counted & value.equals(0), product.equals(0)),)
    if (first.kind, second.kind, first.lower, first.upper) != ("Sum", "Sum", second.lower, second.upper):
        return ()
    if _is_count(first) and _is_count(second):
        return tuple(_between_counts(first, second))
    return (*_jensen(first, second, indices), *_jensen(second, first, indices))


def _at_other_witness(stated: Aggregate, other: Aggregate, indices: tuple[Term, ...]) -> Iterator[Condition]:
    """A maximum in the query is at least its term at the index where one that the facts brought in is reached."""
    if witness("largest", stated) in indices and (index := witness("largest", other)) not in indices:
        value, counted = _member(stated, index)
        yield implies(counted, stated >= value)


def _between_counts(first: Aggregate, second: Aggregate) -> Iterator[Condition]:
    span = _span(first)
    for role, hypothesis, in_first, in_second in (
        ("first only", first > second, True, False),
        ("second only", first < second, False, True),
        ("both", (first + second > span) & (span >= 0), True, True),
        ("neither", first + second < span, False, False),
    ):
        index = witness(role, first, second)
        one, other = term_at(first, index)[1], term_at(second, index)[1]
        yield implies(
            hypothesis, _in_range(first, index) & (one if in_first else ~one) & (other if in_second else ~other)
        )


def _jensen(plain: Aggregate, curved: Aggregate, indices: tuple[Term, ...]) -> Iterator[Condition]:
    """Where one sum is of u and the other of u² or log u. The inequality is strict unless all terms are equal."""
    index = fresh_index(plain, curved)
    (u, counted), (image, also_counted) = term_at(plain, index), term_at(curved, index)
    if counted is not also_counted or u is ONE:
        return
    count, (base, exponent) = _size(plain), base_and_exponent(u)
    if image is u**2:
        gap, defined = unmerged(count, curved) - unmerged(plain, plain), count >= 1
    elif isinstance(image, Call) and image in (log(u), log(base)) and not exponent.mentions(index):
        positive = (
            aggregate(
                "Min", image.arguments[0], index, plain.lower, plain.upper, substitute(plain.only, {plain.index: index})
            )
            > 0
        )
        logarithms = curved if image is log(u) else curved * exponent
        gap, defined = count * (log(plain) - log(count)) - logarithms, (count >= 1) & positive
    else:
        return
    members = [_member(plain, i) for i in indices]
    spread = _extreme("Max", plain) > _extreme("Min", plain)
    unequal = any_of(a.differs(b) & one & other for (a, one), (b, other) in combinations(members, 2))
    yield implies(
        defined & parts_exist(plain),
        (gap >= 0) & implies(unequal | spread, gap > 0) & (spread | gap.equals(0)),
    )
