"""Values that differ from case to case, and the check that a table gives them."""

from __future__ import annotations

from propriety.kernel.analysis.domains import require_defined, require_meaningful
from propriety.kernel.analysis.simplify import simplify
from propriety.kernel.claims import Variable
from propriety.kernel.context import Context
from propriety.kernel.limits.algebra import are_equal
from propriety.kernel.limits.memory import once
from propriety.kernel.problem import Posterior, well_posed
from propriety.kernel.refusals import Refusal, Undetermined
from propriety.terms import (
    ZERO,
    Aggregate,
    Condition,
    Mul,
    Node,
    Piecewise,
    Relation,
    Term,
    any_of,
    canonical,
    mul,
    rebuild,
    remembered,
)

# Each value is the quantity where its condition holds. `None` says that the quantity is not defined there.
Rows = tuple[tuple[Condition, Term | None], ...]


@once
def checked_density(context: Context, written: Term, variables: tuple[Variable, ...]) -> Term:
    """The canonical form of a density that is shown to be defined and nonnegative almost everywhere."""
    well_posed(context, Posterior(written, variables), ())
    return canonical(written)


def _holds(condition: Condition, context: Context) -> bool:
    if (evident := context.evidently(condition)) or context.evidently(~condition):
        return evident
    condition = simplify(condition, context)
    _decide_each(condition, context)
    return context.decide(condition)


def _decide_each(node: Term | Condition, context: Context) -> None:
    for part in _comparisons(node):
        context.decide(part)


@remembered
def _comparisons(node: Node) -> list[Relation]:
    return [part for part in node.walk() if isinstance(part, Relation) and part.symbols <= node.symbols]


@remembered
def _has_branches(node: Node) -> bool:
    """Outside any sum or product over an index."""
    return isinstance(node, Piecewise) or (not isinstance(node, Aggregate) and any(map(_has_branches, node.children)))


@once
def _chosen(context: Context, term: Term) -> Term:
    """With the branches that apply. Nothing is asked of a product that has a factor of zero."""
    if not _has_branches(term):
        return term
    if isinstance(term, Piecewise):
        value = next((value for value, condition in term.branches if _holds(condition, context)), None)
        return term if value is None else _chosen(context, value)
    if not isinstance(term, Mul):
        return rebuild(term, lambda part: _chosen(context, part))
    found, splits = [], []
    for factor in term.factors:
        try:
            found.append(_chosen(context, factor))
        except Undetermined as split:
            splits.append(split)
    if splits and ZERO not in found:
        raise splits[0]
    return mul(*found)


def resolved(term: Term, context: Context) -> Term:
    """The term without branches. Raises `Undetermined` unless the context chooses them."""
    term = simplify(_chosen(context, term), context)
    _decide_each(term, context)
    return term


@once
def is_defined(context: Context, value: Term) -> bool:
    try:
        require_defined(value, context)
    except Refusal:
        return False
    return True


def agree(value: Term | None, other: Term | None, context: Context, wider: Context) -> bool:
    """Whether a value that a certificate brings in is equal to the other, and defined. `wider` has fewer hypotheses."""
    if value is None or other is None or value is other:
        return value is other
    return are_equal(value, other, context) and (is_defined(wider, value) or is_defined(context, value))


def require_table(context: Context, cases: Rows, rows: Rows) -> None:
    """The rows say what the cases do, which cover the context."""
    for condition, _ in rows:
        require_meaningful(condition, context)
    context.require(any_of(condition for condition, _ in rows))
    for case, found in cases:
        for condition, value in rows:
            inside = context.assume(case)
            if value is found or not inside.allows(condition):
                continue
            if not agree(value, found, inside if inside.entails(condition) else inside.assume(condition), context):
                raise Refusal(f"could not confirm the value {value}")


def as_term(rows: Rows) -> Term:
    """One formula for a table. It has no branch where the quantity is not defined."""
    defined = [(value, condition) for condition, value in rows if value is not None]
    if len(rows) == len(defined) == 1:
        return defined[0][0]
    return Piecewise(tuple(defined))
