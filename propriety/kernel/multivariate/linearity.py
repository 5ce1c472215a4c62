"""Sums taken apart: by what their terms hold of the variables, and over the range of an aggregate."""

from collections.abc import Iterable

from propriety.kernel.analysis.domains import has_defined_parts, is_meaningful
from propriety.kernel.analysis.simplify import open_aggregate, over_same_range
from propriety.kernel.context import Context
from propriety.kernel.refusals import Refusal
from propriety.terms import (
    ONE,
    TRUE,
    ZERO,
    Add,
    Aggregate,
    Condition,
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


def has_fixed_range(whole: Aggregate, variables: Iterable[Symbol]) -> bool:
    symbols = tuple(variables)
    return not any(part.mentions(*symbols) for part in (whole.lower, whole.upper, whole.only))


def open_range(
    whole: Aggregate, variables: Iterable[Symbol], context: Context, *avoid: Term, domain: Condition = TRUE
) -> tuple[Symbol, Term, Context]:
    """As `open_aggregate`, for a range that the variables do not move. An empty range has the unit for its term: what
    is defined or proved only within the range, such as 1/J, must not be taken out of it. A condition on the index may
    leave the range empty unasked, but only if all that could be taken out is defined on the variables' domain."""
    if not has_fixed_range(whole, variables):
        raise Refusal(f"the range of {whole} varies")
    index, body, inside = open_aggregate(whole, context, *avoid)
    harmless = whole.only is TRUE or has_defined_parts(body, context.assume(domain), index)
    if whole.kind == "Max" or context.decide(whole.upper >= whole.lower if harmless else size(whole) >= 1):
        return index, body, inside
    return index, ZERO if whole.kind == "Sum" else ONE, context


def total_over(whole: Aggregate, body: Term, index: Symbol, context: Context) -> Term:
    """The sum of `body` over the aggregate's range. What is free of the index is taken out, unless the sum may be
    empty and that factor undefined."""
    occupied = whole.only is TRUE and context.entails(whole.upper >= whole.lower)
    parts = []
    for key, c in collect(body, (index,)).items():
        if occupied and key is ONE:
            parts.append(c * (whole.upper - whole.lower + 1))
        elif occupied or is_meaningful(c > 0, context):
            parts.append(c * over_same_range(whole, "Sum", key, index))
        else:
            parts.append(over_same_range(whole, "Sum", c * key, index))
    return add(*parts)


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
