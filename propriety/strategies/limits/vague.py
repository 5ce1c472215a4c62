"""The search for the vague limit of a family of measures, or for the escape of its mass."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from functools import partial
from typing import Any, NoReturn, TypeVar

from propriety.kernel.asymptotics.expansion import distance_variable
from propriety.kernel.claims import Germ, Mass
from propriety.kernel.context import Context
from propriety.kernel.limits import peaks, vague
from propriety.kernel.limits.approach import Approach
from propriety.kernel.limits.envelopes import envelope, fixed_and_moving, uniform_limit
from propriety.kernel.limits.families import (
    Escape,
    Measures,
    Peak,
    Space,
    Vague,
    approach_of,
    components,
    is_indicator,
    is_tight,
    limit_germs,
    sample_points,
)
from propriety.kernel.limits.memory import Kept, once
from propriety.kernel.limits.ripples import smoothed
from propriety.kernel.multivariate.factoring import magnitude
from propriety.kernel.refusals import Refusal, Undetermined
from propriety.kernel.theorem import Theorem
from propriety.strategies.conditions.atoms import with_simple_atoms
from propriety.strategies.integrals import solve_integral
from propriety.strategies.limits.cases import cases_of, first_success, is_about_parameters, most_useful
from propriety.strategies.limits.guesses import critical_points, guess_scale, kinks, rescalings
from propriety.strategies.roots import roots
from propriety.strategies.univariate.ends import solve_germ
from propriety.terms import (
    HALF,
    ONE,
    TRUE,
    ZERO,
    Condition,
    Number,
    Piecewise,
    Relation,
    Term,
    factors,
    is_integer,
    log,
    number,
    substitute,
)
from propriety.terms.algebra import separate

T = TypeVar("T")
Earlier = defaultdict[tuple[Measures, Term | None], Kept[tuple[Term, tuple[Theorem[Mass], ...]]]]
MAX_CUTS = 4
SLACKS = (None, HALF, number(Fraction(1, 64)))


germ_mass = once(solve_germ)


class _NotIntegrable(Refusal):
    """Its arguments are a germ, and whether the mass is proved infinite. The message is seldom read."""

    def __str__(self) -> str:
        germ, proved = self.args
        return "could not tell whether " * (not proved) + f"{germ.density} is not integrable at an end of the space"


def require_finite(context: Context, masses: Iterable[Theorem[Mass]]) -> tuple[Theorem[Mass], ...]:
    """The ends that the parameters decide are asked about together, which saves an attempt for each."""
    found: list[Theorem[Mass]] = []
    cases: list[Condition] = []
    finite: Condition = TRUE
    for theorem in masses:
        found.append(theorem)
        if context.entails(holds := theorem.claim.finite):
            continue
        if not cases and not context.allows(holds):
            raise _NotIntegrable(theorem.claim.subject, context.entails(theorem.claim.infinite))
        cases.append(finite & ~holds)
        finite &= holds
    if cases:
        raise Undetermined(*(with_simple_atoms(case, context) for case in (finite, *cases)))
    return tuple(found)


def finite_germs(context: Context, germs: list[Germ]) -> tuple[Theorem[Mass], ...]:
    return require_finite(context, (germ_mass(context, germ) for germ in germs))


class Search:
    """Each method proves what its name says of one family, or refuses."""

    def __init__(self, context: Context, family: Measures, earlier: Earlier | None = None) -> None:
        self.earlier: Earlier = defaultdict(Kept) if earlier is None else earlier
        self.context, self.approach = context, approach_of(context, family)
        self.base, self.subject, self.x = self.approach.context, family, family.x

    def first(self, *attempts: Callable[[], T]) -> T:
        return first_success(attempts, self.subject, self.approach.index)

    def limit(self, family: Measures, scale: Term | None = None, cuts: int = MAX_CUTS) -> Theorem[Vague]:
        """At its own scale, where the limit is not zero, or else at the one that is given."""
        parts = components(self.approach, family)
        mixed = len(parts) != 1 or _has_branches(family.density) or (family.atoms and family.density is not ZERO)
        if mixed and parts != (family,):
            return self._added(family, None, scale, cuts)
        if family.atoms or family.space.is_point:
            return _of_kind(vague.of_atom(self.context, family, scale), Vague, "the atom vanishes, or leaves the space")
        try:
            return self._dominated(family, scale)
        except Refusal as refusal:
            if isinstance(refusal, Undetermined) and is_about_parameters(refusal, family, self.approach.index):
                raise
            obstacle = refusal

        def ways() -> Iterator[Callable[[], Theorem[Vague]]]:
            yield partial(_fail, obstacle)
            if scale is None and not self.x.integer:
                yield partial(self.concentration, family)
                yield from (partial(self._at_singular_end, family, end.side) for end in family.space.closed_ends)
            if cuts and (point := self._cut_point(family, obstacle)) is not None:
                yield partial(self._added, family, point, scale, cuts - 1)
            if scale is None:
                yield partial(self._at_peaks, family, cuts)

        return first_success(ways(), family, self.approach.index)

    def tight(self, theorem: Theorem[Any]) -> Theorem[Any]:
        """The same vague limit or peak, with its tightness: that of the whole, or of each part."""
        claim = theorem.claim
        if is_tight(claim):
            return theorem
        if claim.scale is None:
            raise Refusal("found no bound on the mass far from the peak")
        finite_germs(self.base, limit_germs(claim) if isinstance(claim, Vague) else [])

        def with_slack(slack: Term | None) -> Theorem[Any]:
            masses = finite_germs(self.base, vague.tails(self.approach, claim.subject, claim.scale, slack))
            return vague.tight(self.context, theorem, slack, masses)

        def by_parts() -> Theorem[Any]:
            family, point, parts, scale = theorem.arguments
            return vague.added(self.context, family, point, tuple(map(self.tight, parts)), scale)

        is_sum = theorem.rule == "limits.vague.added"
        return self.first(*(partial(with_slack, slack) for slack in SLACKS), *[by_parts] * is_sum)

    def _at_peaks(self, family: Measures, cuts: int) -> Theorem[Vague]:
        """By Laplace's method if one point is highest, and otherwise on each side of a level point."""
        inner = [p for p in critical_points(self.approach, family) if self.base.entails(family.space.contains(p))]
        ends = [end.point for end in family.space.closed_ends if end.point is not None]
        for point in () if self.x.integer else (*inner, *ends):
            try:
                drop = peaks.drop_from(self.approach, family, point)[1]
            except Refusal:
                continue
            near = Approach(self.base, peaks.sides_of(family.space, point)[0])
            order = near.ratio(log(drop), log(distance_variable(near.end))).value
            if order is ZERO:
                raise Refusal("the peak is not that of a power")
            chosen = self._scale(family, peaks.beside_peak(self.approach, family, point, order))
            theorem = peaks.laplace(self.context, family, point, order, chosen)
            if theorem.claim.limit.is_zero:
                raise Refusal("the density vanishes at its peak")
            return theorem
        if not cuts or (cut := self._inner_point(family, inner)) is None:
            raise Refusal("found no highest point")
        return self._added(family, cut, None, cuts - 1)

    def _added(self, family: Measures, point: Term | None, scale: Term | None, cuts: int) -> Theorem[Vague]:
        parts = vague.parts_of(self.approach, family, point)
        found: dict[Measures, Theorem[Vague]] = {}
        refusals = []
        for part in parts:
            try:
                found[part] = self.limit(part, None, cuts)
            except Refusal as refusal:
                refusals.append(refusal)
        if scale is None:
            if not found:
                raise most_useful(refusals, family, self.approach.index)
            for theorem in found.values():
                if scale is None or self.approach.ratio(theorem.claim.scale, scale).direction:
                    scale = theorem.claim.scale
        try:
            theorems = tuple(found.get(part) or self.limit(part, scale, cuts) for part in parts)
        except Refusal as refusal:
            raise most_useful([refusal, *refusals], family, self.approach.index) from None
        return vague.added(self.context, family, point, theorems, ONE if scale is None else scale)

    def _scale(self, family: Measures, moving: Term) -> Term:
        return guess_scale(self.approach, moving, family.space.variable)

    def _scale_and_ends(self, family: Measures, scale: Term | None) -> tuple[Term, tuple[Theorem[Mass], ...]]:
        """The scale, and the masses of the pointwise limit at the closed ends."""
        fixed, moving = fixed_and_moving(self.approach, smoothed(self.approach, family))
        chosen, ends = self._scale(family, moving) if scale is None else scale, family.space.closed_ends
        if fixed is ZERO and scale is None:
            raise Refusal("the density is zero")
        masses: tuple[Theorem[Mass], ...] = ()
        if fixed is not ZERO and ends:
            limit = fixed * uniform_limit(self.approach, moving / chosen, Space(family.space.variable))
            masses = tuple(germ_mass(self.base, Germ(limit, end)) for end in ends)
        return chosen, masses

    def _dominated(self, family: Measures, scale: Term | None) -> Theorem[Vague]:
        smooth = smoothed(self.approach, family)
        chosen, at_ends = self.earlier[family, scale].get(self.base, self._scale_and_ends, family, scale)
        require_finite(self.base, at_ends)  # by Fatou's lemma, no bound is integrable unless the limit is

        def with_slack(slack: Term | None) -> Theorem[Vague]:
            germs = [envelope(self.approach, smooth, chosen, end, slack) for end in family.space.closed_ends]
            return vague.dominated(self.context, family, chosen, slack, finite_germs(self.base, germs))

        theorem = self.first(*(partial(with_slack, s) for s in (SLACKS if family.space.closed_ends else (None,))))
        if scale is None and theorem.claim.limit.is_zero:
            raise Refusal("the limit is zero")
        return theorem

    def _at_singular_end(self, family: Measures, side: int) -> Theorem[Vague]:
        _, order, rest = vague.singular_power(self.approach, family, side)
        if not order.mentions(self.approach.index):
            raise Refusal("the power at the end does not move")
        return vague.at_singular_end(self.context, family, side, self._scale(family, rest) / order)

    def _cut_point(self, family: Measures, obstacle: Refusal) -> Term | None:
        """A point at which a sign that the kernel asked about changes, or else one that parts the ends."""
        variable = family.space.variable
        atoms = (node for case in cases_of(obstacle) for node in case.walk() if isinstance(node, Relation))
        points: list[Term] = []
        for term in dict.fromkeys(atom.term for atom in atoms if not atom.mentions(self.approach.index)):
            for part in (term, *kinks(term)):
                with suppress(Refusal):
                    points += roots(part, self.x, self.base)
        if self.x.integer:
            points += [] if variable.lower is None else [variable.lower]
        elif family.space == self.subject.space.closure and variable.lower is not None and variable.upper is not None:
            points.append((variable.lower + variable.upper) / 2)
        return self._inner_point(family, points)

    def _inner_point(self, family: Measures, points: list[Term]) -> Term | None:
        """The first that cuts the space in two, or a whole number beside it."""
        variable = family.space.variable
        if self.x.integer:
            whole = [number(p.value // 1) if isinstance(p, Number) else p for p in points]
            points = [q for p in whole if is_integer(p) for q in (p, p - 1)]
            variable = replace(variable, upper=None if variable.upper is None else variable.upper - 1)
        usable = (p for p in points if p.symbols <= family.density.symbols | variable.domain.symbols)
        return next((p for p in usable if self.base.decide(substitute(variable.domain, {self.x: p}))), None)

    def concentration(self, family: Measures) -> Theorem[Vague]:
        def ways() -> Iterator[Callable[[], Theorem[Vague]]]:
            yield partial(peaks.by_markov, self.context, family)
            yield from (partial(self._rescaled, family, *guess) for guess in rescalings(self.approach, family))
            weight, moving = peaks.weight_and_rest(self.approach, family)
            if weight.mentions(self.x):
                yield lambda: peaks.reweighted(
                    self.context, family, self.concentration(replace(family, density=moving))
                )

        return first_success(ways(), family, self.approach.index)

    def pile(self, family: Measures) -> Theorem[Peak]:
        points = [end.point for end in family.space.closed_ends if end.point is not None]
        try:
            self._dominated(family, None)
        except Refusal as refusal:
            points += [] if (point := self._cut_point(family, refusal)) is None else [point]
        return self.first(*(partial(self._pile_at, family, point) for point in points))

    def _pile_at(self, family: Measures, point: Term) -> Theorem[Peak]:
        near = self.approach.near(family.density, variables=family.bound_symbols())
        sides: list[tuple[Theorem[Vague], Theorem[Mass]]] = []
        germs: list[Germ] = []
        for part, end in peaks.punctured(self.approach, family, point):
            inner = self.limit(part, sides[0][0].claim.scale if sides else None)
            sides.append((inner, solve_germ(near, Germ(family.density, end))))
            germs += (germ for germ in limit_germs(inner.claim) if germ.end == end)
        limits = (solve_germ(self.base, germ) for germ in germs)
        return self.first(*(partial(peaks.piles_up, self.context, family, point, tuple(sides), m) for m in limits))

    def _rescaled(self, family: Measures, centre: Term, width: Term) -> Theorem[Vague]:
        shape = solve_integral(self.base, peaks.rescaled(self.approach, family, centre, width)[1])
        return peaks.by_rescaling(self.context, family, centre, width, shape)

    def peak(self, family: Measures) -> Theorem[Any]:
        variable = family.space.variable
        points = [end.point for end in family.space.closed_ends if end.point is not None]
        points += [bound for bound in (variable.lower, variable.upper) if bound is not None and variable.summed]
        points += critical_points(self.approach, family)
        return self.first(*(partial(peaks.tilted, self.context, family, point) for point in points))

    def escape(self, family: Measures, cuts: int = MAX_CUTS) -> Theorem[Any]:
        def of_part(part: Measures) -> Theorem[Any]:
            level = magnitude(
                separate(part.density, self.x)[0], self.approach.near(part.density, variables=part.bound_symbols())
            )
            ways: list[Callable[[], Theorem[Any]]] = [partial(self.escape, part, cuts - 1)]
            return self.first(*ways, partial(self.limit, part, None, 0), partial(self.limit, part, level, 0))

        def by_parts(point: Term | None) -> Theorem[Escape]:
            parts = vague.parts_of(self.approach, family, point)
            return vague.all_escape(self.context, family, point, tuple(map(of_part, parts)))

        if (family.density is ZERO and len(family.atoms) == 1) or (family.space.is_point and not family.atoms):
            return _of_kind(vague.of_atom(self.context, family), Escape, "the atom stays within a compact set")
        try:
            return peaks.tilted(self.context, family, None)
        except Refusal as refusal:
            ways: list[Callable[[], Any]] = [partial(_fail, refusal)]
            if cuts and len(components(self.approach, family)) != 1:
                ways.append(partial(by_parts, None))
            elif cuts and (point := self._cut_point(family, refusal)) is not None:
                ways.append(partial(by_parts, point))
            elif cuts == MAX_CUTS and family.space.closed_ends:
                ways.append(partial(by_parts, next(sample_points(family.space.variable))))
        theorem: Theorem[Escape] = self.first(*ways)
        return theorem


def _of_kind(theorem: Theorem[Any], kind: type[T], failure: str) -> Theorem[T]:
    if not isinstance(theorem.claim, kind):
        raise Refusal(failure)
    return theorem


def _fail(refusal: Refusal) -> NoReturn:
    raise refusal


def _has_branches(density: Term) -> bool:
    return any(isinstance(factor, Piecewise) and not is_indicator(factor) for factor in factors(density))
