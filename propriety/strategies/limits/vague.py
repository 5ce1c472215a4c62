"""The search for the vague limit of a family of measures, or for the escape of its mass."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from functools import partial
from typing import Any, NoReturn, TypeVar

from propriety.kernel.analysis.calculus import derivative
from propriety.kernel.analysis.simplify import simplify
from propriety.kernel.asymptotics.expansion import Expander, distance_variable
from propriety.kernel.asymptotics.monomials import exponential_of
from propriety.kernel.asymptotics.series import Vanishes
from propriety.kernel.claims import Germ, Mass, Variable
from propriety.kernel.context import Context
from propriety.kernel.limits import peaks, vague
from propriety.kernel.limits.approach import Approach
from propriety.kernel.limits.envelopes import envelope, fixed_and_moving, logarithm_of_product
from propriety.kernel.limits.families import (
    Concentration,
    Escape,
    Measures,
    Peak,
    Vague,
    approach_of,
    components,
    is_indicator,
    limit_germs,
)
from propriety.kernel.limits.formulas import constant_and_shape
from propriety.kernel.multivariate.factoring import magnitude
from propriety.kernel.refusals import Refusal
from propriety.kernel.theorem import Theorem
from propriety.strategies.integrals import solve_integral
from propriety.strategies.limits.cases import cases_of, first_success, most_useful, require_mass
from propriety.strategies.roots import roots
from propriety.strategies.univariate.ends import solve_germ
from propriety.terms import (
    HALF,
    ONE,
    ZERO,
    Add,
    Call,
    Number,
    Piecewise,
    Relation,
    Term,
    exp,
    factors,
    is_integer,
    number,
    substitute,
)
from propriety.terms.algebra import expand, factorise, linear, separate

T = TypeVar("T")
MAX_CUTS = 4
SLACKS = (None, HALF, number(Fraction(1, 64)))
_WIDTH_ORDERS = (1, Fraction(1, 2), 2, 3, Fraction(1, 3), Fraction(3, 2))


def finite_germs(context: Context, germs: list[Germ]) -> tuple[Theorem[Mass], ...]:
    found = []
    for germ in germs:
        theorem = solve_germ(context, germ)
        failure = f"{germ.density} is not integrable at an end of the space"
        found.append(require_mass(theorem, theorem.claim.finite, theorem.claim.infinite, failure))
    return tuple(found)


def guess_scale(approach: Approach, density: Term, *variables: Variable) -> Term:
    """The factors that are free of the variables, times what grows in the logarithm of the others."""
    x, *others = symbols = [variable.symbol for variable in variables]
    near = approach.near(density, variables=frozenset(symbols))
    constant, shape = constant_and_shape(density, x, near, *others)

    def growing(expander: Expander) -> Term:
        large = expander.by_size(logarithm_of_product(expander, shape))[0]
        large = {monomial: expander.normal(coefficient) for monomial, coefficient in large.items()}
        if any((c * m).mentions(*symbols) for m, c in large.items()):
            raise Refusal("the ratio of the densities at two points tends to zero or to infinity")
        return approach.function(exponential_of(large))

    try:
        rest = approach.expanding(growing, approach.context.assume(*(v.domain for v in variables)), *symbols)
    except Vanishes:
        raise Refusal("each compact set eventually has no mass") from None
    return simplify(magnitude(constant, near) * rest, near)


class Search:
    """Each method proves what its name says of one family, or refuses."""

    def __init__(self, context: Context, family: Measures) -> None:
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
        if family.atoms or _is_point(family):
            if scale is None:
                return vague.of_atom(self.context, family)
            return vague.of_departed_atom(self.context, family, scale)
        try:
            return self._dominated(family, scale)
        except Refusal as refusal:
            obstacle = refusal
        ways: list[Callable[[], Theorem[Vague]]] = []
        if scale is None and not self.x.integer:
            ways.append(lambda: vague.of_concentration(self.context, self.concentration(family)))
            ways += (partial(self._at_singular_end, family, end.side) for end in family.space.closed_ends)
        if cuts and (point := self._cut_point(family, obstacle)) is not None:
            ways.append(partial(self._added, family, point, scale, cuts - 1))
        return self.first(partial(_fail, obstacle), *ways)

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

    def _dominated(self, family: Measures, scale: Term | None) -> Theorem[Vague]:
        fixed, moving = fixed_and_moving(self.approach, family)
        chosen = self._scale(family, moving) if scale is None else scale
        if fixed is ZERO and scale is None:
            raise Refusal("the density is zero")

        def with_slack(slack: Term | None) -> Theorem[Vague]:
            germs = [envelope(self.approach, family, chosen, end, slack) for end in family.space.closed_ends]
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
            for part in (term, *_kinks(term)):
                with suppress(Refusal):
                    points += roots(part, self.x, self.base)
        if self.x.integer:
            whole = [number(p.value // 1) if isinstance(p, Number) else p for p in points]
            points = [*(q for p in whole if is_integer(p) for q in (p, p - 1))]
            points += [] if variable.lower is None else [variable.lower]
            variable = replace(variable, upper=None if variable.upper is None else variable.upper - 1)
        elif (
            family.space == self.subject.space.closure
            and len(family.space.closed_ends) == 2
            and variable.lower is not None
            and variable.upper is not None
        ):
            points.append((variable.lower + variable.upper) / 2)
        usable = (p for p in points if p.symbols <= family.density.symbols | variable.domain.symbols)
        return next((p for p in usable if self.base.decide(substitute(variable.domain, {self.x: p}))), None)

    def concentration(self, family: Measures) -> Theorem[Concentration]:
        def ways() -> Iterator[Callable[[], Theorem[Concentration]]]:
            yield partial(peaks.by_markov, self.context, family)
            yield from (partial(self._rescaled, family, *guess) for guess in self._rescalings(family))
            weight, moving = fixed_and_moving(self.approach, family)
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

    def _rescaled(self, family: Measures, centre: Term, width: Term) -> Theorem[Concentration]:
        shape = solve_integral(self.base, peaks.rescaled(self.approach, family, centre, width)[1])
        return peaks.by_rescaling(self.context, family, centre, width, shape)

    def _rescalings(self, family: Measures) -> Iterator[tuple[Term, Term]]:
        t = distance_variable(family.end)
        centres: dict[Term, None] = {}
        widths: dict[Term, None] = {}
        for node in family.density.walk():
            if (
                isinstance(node, Add)
                and node.mentions(self.x)
                and (line := linear(node, self.x))
                and line[0] is not ZERO
            ):
                with suppress(Refusal):
                    root = expand(-line[1] / line[0])
                    limit = self.approach.finite_limit(root)
                    centres |= dict.fromkeys((limit, root))
                    if sign := self.approach.sign(root - limit):
                        widths[(root - limit) * sign] = None
        for centre in {**centres, ZERO: None}:
            for width in (*widths, *(t**-order for order in _WIDTH_ORDERS), exp(-t)):
                yield centre, width

    def peak(self, family: Measures) -> Theorem[Peak]:
        if (found := peaks.tilt(self.approach, family)) is None:
            raise Refusal("each compact set eventually has no mass")
        points = [end.point for end in family.space.closed_ends if end.point is not None]
        variable = family.space.variable
        points += [bound for bound in (variable.lower, variable.upper) if bound is not None and variable.summed]
        for term in (factorise(derivative(found.height, self.x)), *_kinks(found.height)):
            points += roots(term, self.x, self.base)
        return self.first(*(partial(peaks.peaks, self.context, family, point) for point in points))

    def escape(self, family: Measures, cuts: int = MAX_CUTS) -> Theorem[Escape]:
        def of_part(part: Measures) -> Theorem[Any]:
            level = magnitude(
                separate(part.density, self.x)[0], self.approach.near(part.density, variables=part.bound_symbols())
            )
            ways: list[Callable[[], Theorem[Any]]] = [partial(self.escape, part, cuts - 1)]
            return self.first(*ways, partial(self.limit, part, None, 0), partial(self.limit, part, level, 0))

        def by_parts(point: Term | None) -> Theorem[Escape]:
            parts = vague.parts_of(self.approach, family, point)
            return vague.all_escape(self.context, family, point, tuple(map(of_part, parts)))

        if (family.density is ZERO and len(family.atoms) == 1) or (_is_point(family) and not family.atoms):
            return vague.without_atom(self.context, family)
        try:
            return peaks.drifts(self.context, family)
        except Refusal as refusal:
            ways: list[Callable[[], Any]] = [partial(_fail, refusal)]
            if cuts and len(components(self.approach, family)) != 1:
                ways.append(partial(by_parts, None))
            elif cuts and (point := self._cut_point(family, refusal)) is not None:
                ways.append(partial(by_parts, point))
            elif cuts == MAX_CUTS and family.space.closed_ends:
                ways.append(partial(by_parts, next(vague.sample_points(family.space.variable))))
        theorem: Theorem[Escape] = self.first(*ways)
        return theorem


def _fail(refusal: Refusal) -> NoReturn:
    raise refusal


def _is_point(family: Measures) -> bool:
    variable = family.space.variable
    return variable.summed and variable.lower is not None and variable.lower is variable.upper


def _has_branches(density: Term) -> bool:
    return any(isinstance(factor, Piecewise) and not is_indicator(factor) for factor in factors(density))


def _kinks(term: Term) -> list[Term]:
    return [node.arguments[0] for node in term.walk() if isinstance(node, Call) and node.name == "Abs"]
