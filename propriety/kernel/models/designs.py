"""Integrating out the locations of a linear model: an upper bound in the scales alone, from ranks.

The theorem is proved in docs/theory/linear-models.md.
"""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from itertools import pairwise
from math import inf
from typing import Any

from propriety.kernel.claims import Reduction
from propriety.kernel.context import Context
from propriety.kernel.models.algebra.polynomials import Monomial, Rational, polynomials_of
from propriety.kernel.models.algebra.ranks import Equation, System, restricted
from propriety.kernel.models.algebra.rows import linearise, representative, rows_of
from propriety.kernel.models.algebra.ties import most_fitted
from propriety.kernel.models.checks import chosen, describe, occurring, require_fixed_size
from propriety.kernel.models.enclosure.ranges import Ranges, domain_ranges
from propriety.kernel.refusals import Refusal
from propriety.kernel.theorem import rule
from propriety.model.graph import Node, Scalar, add, log, mul, node, varies
from propriety.model.model import Factor, Model


@dataclass
class Group:
    """Rows whose scales are comparable, and whose tails are light, or at most as heavy as `tail`."""

    scale: Scalar
    tail: "Scalar | None"
    weights: list[Scalar] = field(default_factory=list)
    equations: list[Equation] = field(default_factory=list)  # of the rows that were examined
    censored: list[tuple[int, Equation]] = field(default_factory=list)
    places: dict[Any, None] = field(default_factory=dict)
    unfitted: int = 0  # At least this many heavy-tailed rows miss, whatever the locations and offsets are.

    @cached_property
    def weight(self) -> Scalar:
        return add(*self.weights)


class Design:
    """Groups of rows over some locations. As a factor, it is the theorem's bound on the integral over those."""

    def __init__(self, ranges: Ranges, groups: list[Group], locations: frozenset[Node]) -> None:
        self.groups, self.locations, self._ranges = groups, locations, ranges
        self.rescaled: dict[Node, Monomial] = {}  # what each location was multiplied by, for telling the proof
        self._ranks: dict[frozenset[int], int] = {frozenset(): 0}
        self._inconsistent: dict[frozenset[int], bool] = {frozenset(): False}

    def __str__(self) -> str:
        return f"{len(self.locations)} locations"

    def _equations(self, groups: frozenset[int]) -> list[Equation]:
        return [equation for g in sorted(groups) for equation in self.groups[g].equations]

    def rank(self, groups: frozenset[int]) -> int:
        """A lower bound on the rank of these groups' rows in the locations."""
        if groups not in self._ranks:
            full = any(rank == len(self.locations) and part <= groups for part, rank in self._ranks.items())
            self._ranks[groups] = (
                len(self.locations)
                if full
                else System(self._ranges, restricted(self._equations(groups), self.locations)).least_rank
            )
        return self._ranks[groups]

    def inconsistent(self, groups: frozenset[int]) -> bool:
        """Whether it is proved that no locations and offsets fit the light-tailed rows of these groups."""
        light = frozenset(g for g in groups if self.groups[g].tail is None)
        if light not in self._inconsistent:
            if len(light) > 1 and any(self.inconsistent(frozenset((g,))) for g in sorted(light)):
                return True
            system = System(self._ranges, self._equations(light))
            self._inconsistent[light] = system.inconsistent or self._violates_censoring(light, system)
        return self._inconsistent[light]

    def _violates_censoring(self, groups: frozenset[int], system: System) -> bool:
        """Whether the rows determine the value of a censored one, on the side on which it is improbable."""
        censored = [pair for g in groups for pair in self.groups[g].censored]
        solution = system.solution({}) if censored else None
        return solution is not None and any(
            side * (residual_at(equation, solution) or 0) > 0
            and System(self._ranges, [*self._equations(groups), equation]).greatest_rank == system.least_rank
            for side, equation in censored
        )

    def exponent(self, levels: Sequence[Rational]) -> "Scalar | None":
        """The growth of the bound when scale g has order `levels[g]`; None if it falls faster than any power."""
        if self.inconsistent(frozenset(g for g, level in enumerate(levels) if level < 0)):
            return None
        total = [log_volume(levels, len(self.locations), self.rank)]
        for group, level in zip(self.groups, levels, strict=True):
            total.append(mul(-level, group.weight))
            if level < 0 and group.tail is not None:
                total.append(mul(level * group.unfitted, add(group.tail, 1)))
        return add(*total)

    def bounded(self, ranges: Ranges, scales: Sequence[Scalar]) -> bool:
        """Each group's scale is bounded below, or the group's likelihood is bounded as the scale vanishes.

        The scales are the factor's own arguments, since a change of variables leaves those of the groups behind.
        """
        for g, (group, scale) in enumerate(zip(self.groups, scales, strict=True)):
            if not varies(scale):
                continue
            rank = min(len(group.equations), len(self.locations))
            if ranges(add(group.weight, -rank)).low < 0 and ranges(scale).high == inf:
                return False
            if ranges(scale).low <= 0 and not self.inconsistent(frozenset((g,))):
                decay = mul(group.unfitted, add(group.tail or 0, 1))
                if ranges(add(decay, mul(-1, group.weight))).low < 0:
                    return False
        return True


def log_volume(levels: Sequence[Rational], dimension: int, rank: Any) -> Scalar:
    """The order of the volume on which each group's rows are within its scale. The smallest scales bind first."""
    steps = sorted(set(levels))
    total: Scalar = mul(dimension, steps[-1]) if steps else 0
    for level, following in pairwise(steps):
        total = add(total, (level - following) * rank(frozenset(g for g, x in enumerate(levels) if x <= level)))
    return total


def residual_at(equation: Equation, solution: dict[Hashable, Rational]) -> Rational | None:
    """The value of a rational equation, with 0 for each column that the solution leaves out."""
    if any(constant for _, constant in equation):
        return None
    return sum(x * (1 if column is None else solution.get(column, 0)) for (column, _), x in equation.items())


@rule
def integrate_locations(
    context: Context,
    model: Model,
    locations: tuple[int, ...],
    examined: tuple[int, ...],
    others: tuple[int, ...],
    block: int,
) -> Reduction:
    """Rows that are linear in the locations, with full rank in them, integrate to at most a function of their scales.

    The bound holds whatever the rest of each residual is. The factors in `examined` give the ranks, and those in
    `others` only count. Ties among heavy-tailed rows are sought within blocks of `block` rows.
    """
    require_fixed_size(model)
    ranges, parameters = domain_ranges(context, model), chosen(model.parameters, locations)
    columns = frozenset(parameter.value for parameter in parameters)
    parsed = [(factor, rows_of(ranges, factor.log)) for factor in chosen(model.factors, examined + others)]
    for factor, found in parsed:
        if not found:
            raise Refusal(f"{describe(factor)} is not a location-scale density")
    rows = [(row, factor.place) for factor, found in parsed for row in found]
    count = sum(len(found) for _, found in parsed[: len(examined)])
    linear = linearise(ranges, polynomials_of(model), [row for row, _ in rows[:count]], columns)
    groups: dict[tuple[Scalar, Any], Group] = {}
    for i, (row, place) in enumerate(rows):
        tail = Fraction(max(ranges(row.tail).low, 0)) if varies(row.tail) else row.tail
        key = representative(ranges, linear.scales[i] if i < count else row.scale), tail
        group = groups.get(key) or groups.setdefault(key, Group(*key))
        group.places[place] = None
        group.weights += [] if row.side else [row.weight]
        if i < count and row.side:
            group.censored.append((row.side, linear.equations[i]))
        elif i < count:
            group.equations.append(linear.equations[i])
    for group in groups.values():
        if group.tail is not None and varies(group.scale) and block > 0:
            group.unfitted = _unfitted(ranges, group.equations, block)
    design = Design(ranges, list(groups.values()), columns)
    design.rescaled = linear.rescaled
    if design.rank(frozenset(range(len(groups)))) < len(columns):
        raise Refusal("the design is not proved to have full column rank")
    place = rows[0][1] if rows else None
    bound = [Factor(mul(x, log(atom)), place) for atom, x in sorted(linear.jacobian.items(), key=repr) if x]
    bound.append(Factor(node("marginal", design, *(group.scale for group in design.groups)), place))
    rest = model.without(set(locations), {*examined, *others}, bound)
    if not columns.isdisjoint(occurring(rest)):
        raise Refusal("a location occurs in a factor that is not a row")
    return Reduction(model, "at most", (rest,))


def _unfitted(ranges: Ranges, equations: list[Equation], block: int) -> int:
    """Rows with the same columns go together, since a block proves something only if it has more rows than columns."""
    alike: defaultdict[frozenset[Hashable], list[Equation]] = defaultdict(list)
    for equation in equations:
        alike[frozenset(column for column, _ in equation if column is not None)].append(equation)
    ordered = [equation for part in alike.values() for equation in part]
    blocks = (ordered[start : start + block] for start in range(0, len(ordered), block))
    return sum(len(part) - len(most_fitted(ranges, part)) for part in blocks)
