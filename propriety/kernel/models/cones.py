"""Integrating out locations that walls confine: the converse of separation, with or without random effects.

The theorem is proved in docs/theory/separation.md.
"""

from collections.abc import Collection, Hashable, Sequence
from fractions import Fraction
from functools import reduce
from itertools import product
from math import inf
from typing import Any, NamedTuple, TypeAlias

from propriety.kernel.claims import Reduction
from propriety.kernel.context import Context
from propriety.kernel.models.algebra.polynomials import Rational, as_scalar, polynomials_of
from propriety.kernel.models.algebra.ranks import Equation, System, restricted
from propriety.kernel.models.algebra.rows import Row, linearise, representative
from propriety.kernel.models.checks import chosen, describe, occurring, require_fixed_size
from propriety.kernel.models.designs import Design, Group
from propriety.kernel.models.enclosure import intervals as iv
from propriety.kernel.models.enclosure.intervals import Range
from propriety.kernel.models.enclosure.ranges import Ranges, domain_ranges
from propriety.kernel.models.growth.walls import Envelope, unscaled, wall
from propriety.kernel.refusals import Refusal
from propriety.kernel.theorem import rule
from propriety.model.graph import (
    Node,
    Scalar,
    add,
    apply,
    is_rational,
    log,
    mul,
    node,
    show,
    sub,
    unknowns,
    varies,
)
from propriety.model.model import Factor, Model

# Weights for some rows, and further rows whose weights follow from the requirement that the unknowns cancel.
Combination: TypeAlias = tuple[tuple[tuple[int, Rational], ...], tuple[int, ...]]

MAX_DENSE = 200
MAX_BOUNDED_SCALES = 6


class Enclosure:
    """The walls that some factors, and the bounds, put round the locations, as equations with constant coefficients."""

    def __init__(self, context: Context, model: Model, locations: Collection[Node], examined: Sequence[int]) -> None:
        self.ranges, self.locations = domain_ranges(context, model), frozenset(locations)
        polynomials = polynomials_of(model)
        envelope = Envelope(self.ranges, polynomials)
        self.sources: list[int | None] = []  # the factor of each wall
        for index, factor in zip(examined, chosen(model.factors, examined), strict=True):
            envelope.include(factor.log)
            self.sources += [index] * (len(envelope.walls) - len(self.sources))
        self.walls = [unscaled(self.ranges, found) for found in envelope.walls]
        for parameter in model.parameters:
            if parameter.value in self.locations:
                self.walls += [wall(sub(parameter.value, parameter.lower), -inf, 0)] * (parameter.lower != -inf)
                self.walls += [wall(sub(parameter.value, parameter.upper), 0, inf)] * (parameter.upper != inf)
        self.sources += [None] * (len(self.walls) - len(self.sources))
        self.rest: list[Scalar] = []
        self.growing: list[Scalar] = []  # bases of positive powers, linear in the locations
        linear_terms = []
        for base, exponent in envelope.powers.items():
            if exponent and not self._has_location(base):
                self.rest.append(mul(exponent, log(base)))
            elif exponent and not self.ranges.bounded_above(mul(exponent, log(base))):
                if exponent < 0:
                    raise Refusal(f"a negative power of {show(base)} is not bounded")
                self.growing.append(base)
        for term in envelope.terms:
            if not self._has_location(term):
                self.rest.append(term)
            elif polynomials.affine(term, self.locations) or not self.ranges.bounded_above(term):
                linear_terms.append(term)
        rows = [found.row for found in self.walls] + [Row(x, 1, 0) for x in (add(*linear_terms), *self.growing)]
        self.linear = linearise(self.ranges, polynomials, rows, self.locations)
        count = len(self.walls)
        self.equations, self.tilt = self.linear.equations[:count], self.linear.equations[count]
        self.scales = [representative(self.ranges, scale) for scale in self.linear.scales[:count]]
        self.sides = [found.row.side for found in self.walls]
        for i, equation in enumerate(self.equations):
            if self.sides[i] and not self.is_finite(equation):
                self.equations[i] = {}  # A wall that may stand at infinity holds nothing.
        if self.linear.scales[count] != 1:
            raise Refusal("a linear term has a coefficient that depends on other parameters")

    def is_finite(self, equation: Equation) -> bool:
        return all(self.ranges(as_scalar(constant)).finite for _, constant in equation if constant)

    def _has_location(self, value: Scalar) -> bool:
        return not self.locations.isdisjoint(unknowns(value))

    @property
    def is_tilted(self) -> bool:
        return any(column is not None for column, _ in self.tilt)

    def weights(self, combination: Combination, target: Equation) -> tuple[dict[int, Range], list[Equation]]:
        """The weights that make the rows sum to the target plus a constant, and equations that the rows span."""
        given, basis = combination
        rows = chosen(self.equations, [*(i for i, _ in given), *basis])
        if not all(is_rational(weight) for _, weight in given):
            raise Refusal("a weight is not a rational number")
        known = [(-1, target), *((weight, self.equations[i]) for i, weight in given)]
        columns = list(dict.fromkeys(column for row in (*rows, target) for column, _ in row if column is not None))
        free = rows[len(given) :]
        solved = self._by_balls(known, free, columns) if 0 < len(basis) == len(columns) <= MAX_DENSE else None
        spanned: list[Equation] = rows if solved is None else [{(column, ()): 1} for column in columns]
        weights = {i: iv.exactly(weight) for i, weight in given}
        return weights | dict(zip(basis, solved or self._exactly(known, free), strict=True)), spanned

    def _by_balls(
        self, known: list[tuple[Rational, Equation]], free: list[Equation], columns: list[Hashable]
    ) -> list[Range] | None:
        from flint import arb, arb_mat, fmpq

        def dense(equation: Equation) -> list[Any]:
            entries = dict.fromkeys(columns, arb(0))
            for (column, constant), x in equation.items():
                if column is not None:
                    ball = arb(fmpq(x.numerator, x.denominator))
                    if constant:
                        found = self.ranges(as_scalar(constant))
                        ball *= arb(found.low).union(arb(found.high)) if found.finite else arb.nan()
                    entries[column] += ball
            return list(entries.values())

        weights = arb_mat([[arb(fmpq(-w.numerator, w.denominator)) for w, _ in known]])
        total = weights * arb_mat([dense(equation) for _, equation in known])
        try:
            solution = arb_mat(list(map(dense, free))).transpose().solve(total.transpose())
        except ZeroDivisionError:
            return None
        found = [Range(*iv.ends_of(ball)) for ball in solution.entries()]
        return found if all(weight.nonzero for weight in found) else None

    def _exactly(self, known: list[tuple[Rational, Equation]], free: list[Equation]) -> list[Range]:
        """Each irrational constant must cancel by itself."""
        system: dict[Any, Equation] = {}
        for weight, equation in known:
            for key, x in equation.items():
                totals = system.setdefault(key, {})
                totals[None, ()] = totals.get((None, ()), 0) + weight * x
        for i, equation in enumerate(free):
            for key, x in equation.items():
                system.setdefault(key, {})[i, ()] = x
        equations = [{k: x for k, x in row.items() if x} for key, row in system.items() if key[0] is not None]
        solution = System(self.ranges, equations).solution({})
        if solution is None:
            raise Refusal("the rows of the certificate do not cancel")
        return [iv.exactly(Fraction(solution.get(i, 0))) for i in range(len(free))]

    def freeze(self) -> Scalar:
        """Leave out the terms in other parameters from now on. Returns one plus the sum of their sizes."""
        offsets = dict.fromkeys(c for equation in self.equations for c, _ in equation if type(c) is tuple)
        self.equations = restricted(self.equations, self.locations)
        return add(1, *(apply("abs", as_scalar(offset)) for offset in offsets))

    def absorb(self, combination: Combination) -> None:
        """Share the linear terms out among walls that are steeper. Each wall that takes a share becomes two-sided."""
        for i, weight in self.weights(combination, self.tilt)[0].items():
            found = self.walls[i]
            if weight.low == weight.high == 0:
                continue
            low, high = (iv.exactly(end) for end in (found.low, found.high))
            if varies(self.linear.scales[i]) or not (weight.above(low.high) and weight.under(high.low)):
                raise Refusal("a linear term is steeper than the wall that is to hold it")
            self.sides[i] = 0


class Pinned(NamedTuple):
    """What a vanishing combination of rows shows, once the rows of these groups are within their scales."""

    groups: frozenset[int]
    equations: list[Equation]  # These are bounded on both sides.
    contradictory: bool  # The scales are not all small.


class Confinement(Design):
    """A design with one-sided rows. Group 0 has the scale 1."""

    def __init__(self, ranges: Ranges, groups: list[Group], locations: frozenset[Node], pinned: list[Pinned]) -> None:
        super().__init__(ranges, groups, locations)
        self.pinned = pinned
        self._confined: dict[frozenset[int], int] = {}

    def rank(self, groups: frozenset[int]) -> int:
        found = [equation for p in self.pinned if p.groups <= groups for equation in p.equations]
        if 0 not in groups or not found:
            return super().rank(groups)
        if groups not in self._confined:
            equations = restricted((*found, *self._equations(groups)), self.locations)
            self._confined[groups] = System(self._ranges, equations).least_rank
        return self._confined[groups]

    def inconsistent(self, groups: frozenset[int]) -> bool:
        return any(p.contradictory and p.groups <= groups for p in self.pinned) or super().inconsistent(groups)

    def bounded(self, ranges: Ranges, scales: Sequence[Scalar]) -> bool:
        """The bound does not grow as any set of the scales grows together, or shrinks together."""
        if len(self.groups) > MAX_BOUNDED_SCALES + 1:
            return False
        sizes = list(map(ranges, scales[1:]))
        growing = product(*((0, 1) if size.high == inf else (0,) for size in sizes))
        shrinking = product(*((0, -1) if size.low <= 0 else (0,) for size in sizes))
        exponents = (self.exponent((0, *levels)) for levels in (*growing, *shrinking))
        return all(x is None or ranges(x).high <= 0 for x in exponents)


def _pinned(enclosure: Enclosure, combination: Combination, group_of: dict[Scalar, int]) -> Pinned:
    weights, spanned = enclosure.weights(combination, {})
    terms = [Range(0.0, 0.0)]
    for i, weight in weights.items():
        side = enclosure.sides[i]
        if side and not (weight.above(0) if side > 0 else weight.under(0)):
            raise Refusal("a one-sided row of the certificate has a weight of the wrong sign")
        for (column, constant), x in enclosure.equations[i].items():
            if column is None:
                terms.append(iv.times(weight, enclosure.ranges(as_scalar(constant, x))))
    groups = frozenset(group_of[enclosure.scales[i]] for i in weights)
    return Pinned(groups, spanned, reduce(iv.plus, terms).above(0))


@rule
def integrate_confined(
    context: Context,
    model: Model,
    locations: tuple[int, ...],
    examined: tuple[int, ...],
    combinations: tuple[Combination, ...],
    tilt: Combination | None,
    frozen: bool,
) -> Reduction:
    """If a combination of one-sided rows with positive weights is constant, each of them is bounded on both sides.

    Where such rows and the two-sided ones have full rank in the locations, those integrate to at most a function of the
    rows' scales. The factors in `examined` give the rows; any other that holds a location must be bounded. `tilt`
    shares out the terms of the log density that are linear in the locations. If `frozen`, the combinations need
    cancel only in the locations, at the cost of a power of what else is in the rows, which is the last factor left.
    """
    require_fixed_size(model)
    parameters = chosen(model.parameters, locations)
    enclosure = Enclosure(context, model, [parameter.value for parameter in parameters], examined)
    ranges, columns, linear = enclosure.ranges, enclosure.locations, enclosure.linear
    touches = {found: not columns.isdisjoint(found) for found in {unknowns(factor.log) for factor in model.factors}}
    dropped = {i for i, factor in enumerate(model.factors) if touches[unknowns(factor.log)]}.difference(examined)
    for i in dropped:
        if not ranges.bounded_above(model.factors[i].log):
            raise Refusal(f"could not bound {describe(model.factors[i])}")
    if enclosure.is_tilted:
        enclosure.absorb(tilt or ((), ()))
    group_of = {scale: g for g, scale in enumerate(dict.fromkeys((1, *enclosure.scales)))}
    groups = [Group(scale, None) for scale in group_of]
    for i, found in enumerate(enclosure.walls):
        group, source = groups[group_of[enclosure.scales[i]]], enclosure.sources[i]
        group.weights += [found.row.weight] if found.row.weight else []
        group.equations += [] if enclosure.sides[i] else [enclosure.equations[i]]
        group.places.update({} if source is None else {model.factors[source].place: None})
    if enclosure.growing:
        plain = all(column is None or column in columns for equation in linear.equations for column, _ in equation)
        bases = linear.equations[-len(enclosure.growing) :]
        if not plain or any(map(varies, linear.scales)) or not all(map(enclosure.is_finite, bases)):
            raise Refusal(f"the power of {show(enclosure.growing[0])} is not bounded")
    growth = [mul(len(columns), log(enclosure.freeze()))] if frozen else []
    design = Confinement(ranges, groups, columns, [_pinned(enclosure, c, group_of) for c in combinations])
    if design.rank(frozenset(range(len(groups)))) < len(columns):
        raise Refusal("the data are not proved to confine the coefficients in every direction")
    place = model.factors[examined[0]].place if examined else None
    constants = add(*(as_scalar(constant, x) for (column, constant), x in enclosure.tilt.items() if column is None))
    left = [*enclosure.rest, *(mul(x, log(atom)) for atom, x in linear.jacobian.items() if x)]
    left += [] if ranges(constants).finite else [constants]
    left += [node("marginal", design, *group_of), *growth]
    rest = model.without(set(locations), dropped.union(examined), (Factor(term, place) for term in left))
    if not columns.isdisjoint(occurring(rest)):
        raise Refusal("a location occurs in the bounds of another parameter")
    return Reduction(model, "at most", (rest,))
