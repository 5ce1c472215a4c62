"""Sums taken apart: by what their terms hold of the variables, and over the range of an aggregate."""

from collections.abc import Iterable

from propriety.kernel.analysis.simplify import over_same_range
from propriety.kernel.context import Context
from propriety.terms import (
    ONE,
    TRUE,
    ZERO,
    Add,
    Aggregate,
    Symbol,
    Term,
    add,
    coefficient_and_rest,
    content,
    fresh_index,
    size,
    summands,
    term_at,
)
from propriety.terms.algebra import expand, separate


def collect(term: Term, variables: Iterable[Symbol]) -> dict[Term, Term]:
    """The term as Σ coefficient · key, where the coefficients are free of the variables. Products stay as they are."""
    symbols = tuple(variables)
    found: dict[Term, Term] = {}

    def visit(part: Term, weight: Term) -> None:
        for summand in summands(part):
            constant, varying = separate(summand, *symbols)
            if isinstance(varying, Add):
                visit(varying, weight * constant)
            else:
                found[varying] = found.get(varying, ZERO) + weight * constant

    visit(term, ONE)
    return {key: value for key, value in found.items() if expand(value) is not ZERO}


def total_over(whole: Aggregate, body: Term, index: Symbol, context: Context) -> Term:
    """The sum of `body` over the aggregate's range, with what is free of the index taken out."""
    count = whole.upper - whole.lower + 1
    plain = whole.only is TRUE and context.entails(count >= 0)
    parts = collect(body, (index,)).items()
    return add(
        *(c * (count if plain and key is ONE else over_same_range(whole, "Sum", key, index)) for key, c in parts)
    )


def merge_sums(term: Term) -> Term:
    """With the sums over one range written as one, so that what is known of each term can be used."""
    index, bodies = fresh_index(term), dict[Term, tuple[Aggregate, Term]]()
    rest: Term = ZERO
    for summand in summands(term):
        weight, whole = coefficient_and_rest(summand)
        if isinstance(whole, Aggregate) and whole.kind == "Sum" and whole.body is not ONE:
            earlier = bodies.get(size(whole), (whole, ZERO))[1]
            bodies[size(whole)] = whole, earlier + term_at(whole, index)[0] * weight
        else:
            rest += summand
    for whole, body in bodies.values():
        weight, rest_of_body = content(body)
        rest += over_same_range(whole, "Sum", rest_of_body, index) * weight
    return rest
