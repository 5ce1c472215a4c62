"""Tables with as few rows as can be found."""

from __future__ import annotations

from propriety.kernel.analysis.simplify import solved_equations
from propriety.kernel.arithmetic.linear import is_linear, solvable
from propriety.kernel.context import Context
from propriety.kernel.limits.algebra import pinned
from propriety.kernel.limits.tables import Rows, agree
from propriety.strategies.conditions import tidy, tidy_with_complement
from propriety.strategies.conditions.atoms import tightened, with_simple_atoms
from propriety.terms import NONZERO, NULL, TRUE, Condition, Relation, Term, all_of, any_of, conjuncts


def _plain(own: list[Condition], others: list[Condition], context: Context) -> Condition:
    """The union of some cases. Often the comparisons that they all satisfy keep out the others, with no search."""

    def apart(*conditions: Condition) -> bool:
        return solvable([*context.assumptions, *conditions]) is False

    def inequalities(atom: Condition, case: Condition) -> tuple[Condition, ...]:
        if isinstance(atom, Relation) and atom.signs == NULL and len(own) > 1:
            return atom.term >= 0, atom.term <= 0
        sides = (atom.term > 0, atom.term < 0) if isinstance(atom, Relation) and atom.signs == NONZERO else ()
        return (next((tightened(side) for side in sides if apart(case, ~side)), atom),)

    known = {c: [i for atom in conjuncts(with_simple_atoms(c, context)) for i in inequalities(atom, c)] for c in own}
    atoms = dict.fromkeys(atom for implied in known.values() for atom in implied)
    hull = [atom for atom in atoms if all(atom in known[case] or apart(case, ~atom) for case in own)]
    exact = len(own) == 1 and all(isinstance(atom, Relation) and atom.signs != NONZERO for atom in hull)
    if not all(map(is_linear, hull)) or not (exact or all(apart(*hull, other) for other in others)):
        whole = any_of(own)
        return tidy(whole, context) if is_linear(whole) else tidy_with_complement(whole, context)[0]
    for atom in hull[::-1]:
        if apart(*(other for other in hull if other is not atom), ~atom):
            hull.remove(atom)
    for atom in hull:
        if isinstance(atom, Relation) and atom.signs & NULL and apart(*hull, atom.term.differs(0)):
            return atom.term.equals(0) & all_of(other for other in hull if other is not atom)
    return all_of(hull)


def tabulate(context: Context, cases: Rows) -> Rows:
    """A general formula takes in each case that fixes a value, if it is also right there."""
    values = sorted(dict.fromkeys(value for _, value in cases), key=lambda v: 1 if v is None else -len(v.symbols))
    rows: dict[Term | None, list[Condition]] = {}
    for case, found in cases:
        inside = context.assume(case)
        rivals = [v for v in values[: values.index(found)] if found is not None and v is not None and v.symbols]
        general = (v for v in rivals if solved_equations(pinned(inside)) and agree(v, found, inside, context))
        rows.setdefault(next(general, found), []).append(case)
    if len(rows) == 1:
        return ((TRUE, next(iter(rows))),)
    return tuple((_plain(own, [c for c, _ in cases if c not in own], context), value) for value, own in rows.items())
