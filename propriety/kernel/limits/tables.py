"""Values that differ from case to case, and the check that a table gives them."""

from __future__ import annotations

from collections.abc import Callable

from propriety.kernel.analysis.domains import require_defined
from propriety.kernel.analysis.simplify import simplify
from propriety.kernel.claims import Variable
from propriety.kernel.context import Context
from propriety.kernel.limits.algebra import are_equal
from propriety.kernel.limits.cases import leaves
from propriety.kernel.problem import Posterior, well_posed
from propriety.kernel.refusals import Refusal
from propriety.terms import Condition, Piecewise, Relation, Term, any_of, canonical

# Each value is the quantity where its condition holds. `None` says that the quantity is not defined there.
Rows = tuple[tuple[Condition, Term | None], ...]
Compute = Callable[[Context], Term | None]


def checked_density(context: Context, written: Term, variables: tuple[Variable, ...]) -> Term:
    """The canonical form of a density that is shown to be defined and nonnegative almost everywhere."""
    well_posed(context, Posterior(written, variables), ())
    return canonical(written)


def resolved(term: Term, context: Context) -> Term:
    """The term without branches. Raises `Undetermined` unless the context chooses them."""
    term = simplify(term, context)
    for node in term.walk():
        if isinstance(node, Relation) and node.symbols <= term.symbols:
            context.decide(node)
    return term


def agree(value: Term | None, other: Term | None, context: Context) -> bool:
    """Whether a value that a certificate brings in is defined, and equal to the other."""
    if value is None or other is None:
        return value is other
    try:
        if value is not other:
            require_defined(value, context)
    except Refusal:
        return False
    return are_equal(value, other, context)


def require_table(context: Context, compute: Compute, rows: Rows) -> None:
    context.require(any_of(condition for condition, _ in rows))
    for case, found in leaves(context, compute):
        for condition, value in rows:
            inside = context.assume(case)
            if inside.allows(condition) and not agree(
                value, found, inside if inside.entails(condition) else inside.assume(condition)
            ):
                raise Refusal(f"could not confirm the value {value}")


def as_term(rows: Rows) -> Term:
    """One formula for a table. It has no branch where the quantity is not defined."""
    defined = [(value, condition) for condition, value in rows if value is not None]
    if len(rows) == len(defined) == 1:
        return defined[0][0]
    return Piecewise(tuple(defined))
