"""Families of measures on an interval or a range of whole numbers, and what can be claimed of their limits."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from itertools import islice

from propriety.kernel.analysis.simplify import simplify
from propriety.kernel.claims import End, Germ, Subject, Variable
from propriety.kernel.context import Context
from propriety.kernel.limits.approach import Approach
from propriety.kernel.limits.memory import once
from propriety.kernel.refusals import Refusal
from propriety.kernel.structure import check_parametric
from propriety.kernel.univariate.intervals import ends, is_occupied
from propriety.terms import (
    ONE,
    TRUE,
    ZERO,
    Add,
    Condition,
    Piecewise,
    Symbol,
    Term,
    all_of,
    conjuncts,
    factors,
    mul,
    piecewise,
    substitute,
)

MAX_PIECES = 24


@dataclass(frozen=True)
class Space:
    """The variable's domain, with those of its finite ends whose sides (1 lower, -1 upper) are in `closed`."""

    variable: Variable
    closed: frozenset[int] = frozenset()

    @cached_property
    def closed_ends(self) -> tuple[End, ...]:
        return tuple(end for end in ends(self.variable) if end.side in self.closed and end.point is not None)

    @cached_property
    def open_ends(self) -> tuple[End, ...]:
        return tuple(end for end in ends(self.variable) if end not in self.closed_ends)

    @property
    def is_point(self) -> bool:
        return self.variable.summed and self.variable.lower is not None and self.variable.lower is self.variable.upper

    @property
    def closure(self) -> Space:
        return Space(self.variable, frozenset(end.side for end in ends(self.variable) if end.point is not None))

    @cached_property
    def domain(self) -> Condition:
        x, found = self.variable.symbol, self.variable.domain
        for end in self.closed_ends:
            found = found if end.point is None else _weakened(found, (x - end.point) * end.side)
        return found

    def contains(self, point: Term) -> Condition:
        return substitute(self.domain, {self.variable.symbol: point})


def _weakened(domain: Condition, distance: Term) -> Condition:
    return all_of(distance >= 0 if part is (distance > 0) else part for part in conjuncts(domain))


@dataclass(frozen=True)
class Atom:
    point: Term
    weight: Term


@dataclass(frozen=True)
class Measures(Subject):
    """For each value of an index, the measure with |density| and the atoms, on a space that does not move.

    A product with a factor that is zero is zero, even where another factor is undefined.
    """

    space: Space
    end: End
    density: Term
    atoms: tuple[Atom, ...] = ()

    @property
    def x(self) -> Symbol:
        return self.space.variable.symbol

    def bound_symbols(self) -> frozenset[Symbol]:
        return frozenset((self.x,))


@dataclass(frozen=True)
class Priors(Subject):
    """A family of priors as it was written, with a likelihood if the question is about their posteriors.

    With `others`, the density is one of several variables, on the open set that their bounds describe.
    """

    written: Measures
    likelihood: Term | None = None
    others: tuple[Variable, ...] = ()

    def bound_symbols(self) -> frozenset[Symbol]:
        return self.written.bound_symbols() | {variable.symbol for variable in self.others}


@dataclass(frozen=True)
class Measure:
    """A sum of densities on intervals, each continuous inside its own, and of atoms with positive weights."""

    densities: tuple[tuple[Variable, Term], ...] = ()
    atoms: tuple[Atom, ...] = ()

    def times(self, factor: Term) -> Measure:
        densities = tuple((cell, density * factor) for cell, density in self.densities)
        return Measure(densities, tuple(Atom(atom.point, atom.weight * factor) for atom in self.atoms))

    @property
    def is_zero(self) -> bool:
        """No density that is listed is zero almost everywhere."""
        return not self.densities and not self.atoms


@dataclass(frozen=True)
class Vague:
    """The measures, divided by the positive `scale`, tend vaguely to `limit`, or unless `exact` to a positive multiple.

    If `tight`, their masses outside a large enough compact set are eventually as small a part of the scale as we like.
    """

    subject: Measures
    scale: Term
    limit: Measure
    exact: bool = True
    tight: bool = False


@dataclass(frozen=True)
class Escape:
    """Each compact set is eventually null, or has a mass that is negligible beside that of another compact set."""

    subject: Measures


@dataclass(frozen=True)
class Peak:
    """The measures tend q-vaguely to a point mass. A `scale` is negligible beside the mass near the point, and `tight`
    then means what it does for a vague limit."""

    subject: Measures
    point: Term
    scale: Term | None = None
    tight: bool = False


def point_mass(point: Term, weight: Term = ONE) -> Measure:
    return Measure(atoms=() if weight is ZERO else (Atom(point, weight),))


def is_tight(claim: Vague | Peak) -> bool:
    return claim.tight or not claim.subject.space.open_ends


def sample_points(variable: Variable) -> Iterator[Term]:
    lower, upper = variable.lower, variable.upper
    if lower is not None and upper is not None and not variable.summed:
        yield from (lower + (upper - lower) * Fraction(k, 7) for k in (3, 5, 1))
    elif lower is not None or upper is None:
        yield from ((ZERO if lower is None else lower) + k for k in (1, 2, 3, 0))
    else:
        yield from (upper - k for k in (1, 2, 3, 0))


def limit_germs(claim: Vague) -> list[Germ]:
    """The densities of the limit, at the open ends of the space that they reach."""
    open_ends = claim.subject.space.open_ends
    return [Germ(density, end) for cell, density in claim.limit.densities for end in ends(cell) if end in open_ends]


@once
def approach_of(context: Context, family: Measures) -> Approach:
    """The approach of the index, once the family is found to be well formed."""
    check_parametric(context, family)
    variable, index = family.space.variable, family.end.variable
    bounds = [bound for bound in (variable.lower, variable.upper) if bound is not None]
    if variable.family or index is family.x or any(bound.mentions(index, family.x) for bound in bounds):
        raise Refusal("the space must be that of one variable, and must not move")
    if any(part.mentions(family.x) for atom in family.atoms for part in (atom.point, atom.weight)):
        raise Refusal("an atom mentions the variable")
    if family.end.point is not None and family.end.point.mentions(family.x):
        raise Refusal("the limit of the index mentions the variable")
    approach = Approach(context, family.end)
    approach.context.require(is_occupied(variable))
    return approach


def eventually_inside(approach: Approach, family: Measures) -> Context:
    """What holds inside the space, for all late values of the index."""
    return approach.near(family.density, variables=family.bound_symbols()).assume(family.space.variable.domain)


def indicator(condition: Condition) -> Term:
    return piecewise(((ONE, condition), (ZERO, TRUE)))


def is_indicator(term: Term) -> bool:
    return isinstance(term, Piecewise) and term is indicator(term.branches[0][1])


def pieces(approach: Approach, family: Measures) -> list[Term]:
    """Products whose absolute values add up to that of the density, with each branch as a factor of an indicator."""
    inside = eventually_inside(approach, family)

    def split(product: Term) -> Iterator[Term]:
        for factor in factors(product):
            if not factor.mentions(family.x):
                continue
            if isinstance(factor, Piecewise) and not is_indicator(factor):
                terms, earlier = [], TRUE
                for value, condition in factor.branches:
                    terms.append(value * indicator(earlier & condition))
                    earlier &= ~condition  # type: ignore[assignment]
            elif (
                isinstance(factor, Add)
                and product.mentions(approach.index)
                and _are_components(factor, approach, inside)
            ):
                terms = list(factor.terms)
            else:
                continue
            rest = mul(*(other for other in factors(product) if other is not factor))
            for term in terms:
                yield from split(term * rest)
            return
        if product is not ZERO:
            yield product

    found = list(islice(split(simplify(family.density, inside)), MAX_PIECES + 1))
    if len(found) > MAX_PIECES:
        raise Refusal("the family has too many components")
    return found


def _are_components(total: Add, approach: Approach, inside: Context) -> bool:
    return total.mentions(approach.index) and all(inside.entails(term >= 0) for term in total.terms)


@once
def components(approach: Approach, family: Measures) -> tuple[Measures, ...]:
    """Families that add up to this one: a product or a single atom each."""
    continuous = (replace(family, density=piece, atoms=()) for piece in pieces(approach, family))
    return (*continuous, *(replace(family, density=ZERO, atoms=(atom,)) for atom in family.atoms))
