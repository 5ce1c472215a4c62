"""Whether a stated quantity is the derived one: exactly, as a measure up to a factor, or in the limit of an index."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from fractions import Fraction
from itertools import islice, product
from typing import NamedTuple

from propriety.api.trusted.statements import UNDECIDED
from propriety.kernel.analysis.domains import require_almost_everywhere, require_defined
from propriety.kernel.analysis.simplify import unfold
from propriety.kernel.claims import End, Variable
from propriety.kernel.context import Context
from propriety.kernel.limits.algebra import are_equal, factored, reduced
from propriety.kernel.limits.approach import Approach
from propriety.kernel.limits.cases import leaves
from propriety.kernel.limits.families import Atom, Space, indicator
from propriety.kernel.limits.formulas import constant_and_shape
from propriety.kernel.limits.tables import resolved
from propriety.kernel.refusals import Refusal
from propriety.terms import (
    FALSE,
    TRUE,
    ZERO,
    Condition,
    Relation,
    Symbol,
    Term,
    add,
    all_of,
    canonical,
    conjuncts,
    number,
    substitute,
)

VERIFIED, REFUTED = "verified", "refuted"
_VALUES_TRIED = (1, 2, 3, Fraction(1, 2), 0, 4, Fraction(1, 3), -1, 7)
_POINTS_TRIED = 300
Mixture = tuple[Term, tuple[Atom, ...]]  # a density and point masses


class Outcome(NamedTuple):
    word: str
    point: Mapping[Symbol, Term] = {}


def _point_where(context: Context, condition: Condition) -> Mapping[Symbol, Term] | None:
    """Simple values of all the symbols, at which the hypotheses and the condition are proved."""
    whole = all_of((*context.assumptions, condition))
    symbols = sorted(whole.symbols, key=lambda symbol: symbol.name)
    options = []
    for symbol in symbols:
        own = all_of(part for part in conjuncts(whole) if part.symbols == {symbol})
        tried = (number(value) for value in _VALUES_TRIED if isinstance(value, int) or not symbol.integer)
        options.append([value for value in tried if substitute(own, {symbol: value}) is not FALSE])
    for values in islice(product(*options), _POINTS_TRIED):
        point: dict[Symbol, Term] = dict(zip(symbols, values, strict=True))
        with suppress(Refusal):
            require_defined(there := substitute(whole, point), Context())
            if Context().entails(there):
                return point
    return None


def refuted_where(context: Context, condition: Condition) -> Outcome:
    """A refutation, if a point is found at which the condition holds."""
    point = _point_where(context, condition)
    if point is None:
        return Outcome(UNDECIDED)
    return Outcome(REFUTED, {s: point[s] for s in point if s in condition.symbols})


def refuted(context: Context, condition: Condition = TRUE) -> Outcome:
    """The same, where the point would say nothing to the reader."""
    return refuted_where(context, condition)._replace(point={})


def compare_terms(context: Context, derived: Term, stated: Term) -> Iterator[Outcome]:
    for case, (left, right) in leaves(context, lambda inside: (resolved(derived, inside), resolved(stated, inside))):
        inside = context.assume(case)
        yield Outcome(VERIFIED) if are_equal(left, right, inside) else refuted_where(inside, left.differs(right))


def compare_in_limit(context: Context, name: str, derived: Term, stated: Term, end: End) -> Outcome:
    """A distance is known only for late values of the index. An order counts up to any factor, and a scaling up to one
    that tends to 1."""
    if all(outcome.word == VERIFIED for outcome in compare_terms(context, derived, stated)):
        return Outcome(VERIFIED)
    approach = Approach(context, end)
    if name == "distance":
        agrees = approach.eventually(derived.equals(stated))
    elif agrees := approach.eventually(stated > 0):
        direction, ratio = approach.ratio(derived, stated)
        agrees = not direction and ratio is not ZERO and (name == "order" or approach.context.decide(ratio.equals(1)))
    return Outcome(VERIFIED) if agrees else refuted(approach.context)


class _Part(NamedTuple):
    """A point mass or a piece of density, of the derived and of the stated measure, where `context` holds.

    A difference between the two counts only where `witness` holds.
    """

    context: Context
    derived: Term
    stated: Term
    witness: Condition


def _atoms(context: Context, derived: Iterable[Atom], stated: Iterable[Atom], space: Space) -> Iterator[_Part]:
    weights: dict[Term, list[Term]] = {}
    for side, atoms in enumerate((derived, stated)):
        for atom in atoms:
            point = next((other for other in weights if are_equal(other, atom.point, context)), atom.point)
            weights.setdefault(point, [ZERO, ZERO])[side] += canonical(atom.weight)
    for point, both in weights.items():
        alone = all_of(point.differs(other) for other in weights if other is not point)
        yield from _pieces(context, both, frozenset(), alone & space.closure.contains(point))


def _pieces(context: Context, both: list[Term], real: frozenset[Symbol], witness: Condition = TRUE) -> Iterator[_Part]:
    """Each branch that is not proved to be taken on a null set only."""
    for case, (derived, stated) in leaves(context, lambda inside: [resolved(unfold(term), inside) for term in both]):
        with suppress(Refusal):
            require_almost_everywhere(~case, context, real)
            continue
        walls = (node.term for node in case.walk() if isinstance(node, Relation) and node.mentions(*real))
        yield _Part(context.assume(case), derived, stated, witness & all_of(wall.differs(0) for wall in walls))


def _parts(context: Context, derived: Mixture, stated: Mixture, variables: tuple[Variable, ...]) -> Iterator[_Part]:
    first, real = variables[0], frozenset(variable.symbol for variable in variables if not variable.summed)
    densities = [canonical(density) for density, _ in (derived, stated)]
    if first.summed:
        for side, (_, atoms) in enumerate((derived, stated)):
            densities[side] += add(*(canonical(a.weight) * indicator(first.symbol.equals(a.point)) for a in atoms))
    else:
        yield from _atoms(context, derived[1], stated[1], Space(first))
    yield from _pieces(context, densities, real)


def compare_measures(
    context: Context, derived: Mixture, stated: Mixture, variables: tuple[Variable, ...]
) -> Iterator[Outcome]:
    """Up to one positive factor, which may depend on the parameters, and off a null set."""
    x, *others = symbols = [variable.symbol for variable in variables]
    copy = {symbol: Symbol(f"{symbol}'", symbol.integer) for symbol in symbols}
    earlier: list[tuple[Condition, Term, Condition]] = []  # at a second point, for the same parameters
    for inside, left, right, witness in _parts(context, derived, stated, variables):
        if left is ZERO or right is ZERO:
            yield Outcome(VERIFIED) if left is right else refuted(inside, witness & (left + right).differs(0))
            continue
        constant, shape = constant_and_shape(factored(left / right, inside), x, inside, *others)
        ratio = constant if are_equal(constant * shape, constant, inside) else reduced(constant * shape, inside)
        here = all_of(inside.assumptions)
        earlier.append((substitute(here, copy), substitute(ratio, copy), substitute(witness, copy)))
        try:
            require_defined(constant, inside)
        except Refusal:  # the stated factor may be zero, which the quotient hides
            yield refuted(inside, witness & right.equals(0) & left.differs(0))
        if not inside.entails(ratio > 0):
            yield refuted(inside, witness & (ratio < 0))
        for region, other, seen in earlier:
            twice = inside.assume(region)
            agrees = ratio is other or are_equal(ratio, other, twice) or not twice.allows()
            yield Outcome(VERIFIED) if agrees else refuted(twice, witness & seen & ratio.differs(other))
