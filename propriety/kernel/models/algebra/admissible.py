"""Where the arguments of a distribution are admissible, as inequalities."""

from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import Any, NamedTuple

from propriety import terms
from propriety.kernel.models.algebra.polynomials import Polynomials
from propriety.kernel.models.algebra.symbolic import as_term
from propriety.kernel.models.enclosure.ranges import DOMAINS
from propriety.kernel.refusals import Refusal
from propriety.model.distributions import DISTRIBUTIONS, MAX_EXPLICIT_SIZE, determinant
from propriety.model.graph import Node, Scalar, add, is_op, show, sub, varies


class Constraint(NamedTuple):
    """The value is positive or, if not `strict`, at least zero. `on_variate` marks the edge of the support."""

    value: Scalar
    strict: bool = True
    on_variate: bool = False


def entries_of(value: Any) -> list[Scalar]:
    return [x for arg in value.args for x in entries_of(arg)] if is_op(value, "vector", "matrix") else [value]


def constraints(polynomials: Polynomials, call: Node, known: Callable[[Any, str], bool]) -> Iterator[Constraint]:
    """Finite arguments lie in their domains exactly if these hold. `known` says which do so anyway."""
    name, *args = call.args
    domains = DISTRIBUTIONS[name].domains
    if domains[0] == "category" and args[0] not in range(1, len(args[-1].args) + 1 + ("ordered" in domains)):
        raise Refusal(f"the outcome of {show(call, 2)} is not one of its categories")
    for i, (arg, domain) in enumerate(zip(args, domains, strict=True)):
        if known(arg, domain):
            continue
        entries = entries_of(arg)
        whole = domain not in ("count", "counts", "binary") or all(
            not varies(x) and terms.is_integer(as_term(x)) for x in entries
        )
        if domain in DOMAINS and whole:
            allowed = DOMAINS[domain]
            yield from (Constraint(x, allowed.low_open, not i) for x in entries if allowed.low == 0)
            yield from (Constraint(sub(1, x), allowed.high_open, not i) for x in entries if allowed.high == 1)
        elif domain == "ordered":
            yield from (Constraint(sub(after, before)) for before, after in pairwise(entries))
        elif domain == "simplex" and polynomials.tidy(add(*entries)) == 1:
            yield from (Constraint(x, not i, not i) for x in entries)
        else:
            yield from _on_matrix(polynomials, arg, domain, name)


def _on_matrix(polynomials: Polynomials, value: Any, domain: str, name: str) -> Iterator[Constraint]:
    rows = [row.args for row in value.args] if is_op(value, "matrix") else []
    size = len(rows)
    square = size > 0 and all(len(row) == size for row in rows)
    above = [(i, j) for j in range(size) for i in range(j)]
    if square and domain == "cholesky" and all(rows[i][j] == 0 for i, j in above):
        yield from (Constraint(row[i]) for i, row in enumerate(rows))
    elif square and domain == "covariance" and size <= MAX_EXPLICIT_SIZE and is_symmetric(polynomials, rows):
        yield from (Constraint(determinant([row[:k] for row in rows[:k]])) for k in range(1, size + 1))
    else:
        raise Refusal(f"{show(value, 2)} may not be admissible in {name}")


def is_symmetric(polynomials: Polynomials, rows: list[Any]) -> bool:
    pairs = ((rows[i][j], rows[j][i]) for j in range(len(rows)) for i in range(j))
    return all(a is b or not polynomials(sub(a, b)) for a, b in pairs)
