"""Infinite mass along a ray: some scales tend to their ends while the locations stay within the rows' scales.

The theorem is proved in docs/theory/linear-models.md.
"""

from collections import defaultdict
from dataclasses import dataclass
from fractions import Fraction
from math import inf
from typing import Any, NamedTuple

from propriety.kernel.claims import Mass
from propriety.kernel.context import Context
from propriety.kernel.models.algebra.polynomials import Monomial, Rational, as_scalar, polynomials_of
from propriety.kernel.models.algebra.ranks import Equation, System, restricted
from propriety.kernel.models.algebra.rows import Row, linearise, rows_of
from propriety.kernel.models.algebra.symbolic import as_term
from propriety.kernel.models.checks import chosen, describe, require_fixed_size
from propriety.kernel.models.designs import log_volume, residual_at
from propriety.kernel.models.enclosure.intervals import Range
from propriety.kernel.models.enclosure.ranges import Ranges, domain_box
from propriety.kernel.models.growth.orders import Direction, Orders, joined
from propriety.kernel.models.support import hold
from propriety.kernel.refusals import Refusal
from propriety.kernel.theorem import rule
from propriety.model.graph import Node, Scalar, add, is_rational, log, mul, show, unknowns, varies
from propriety.model.model import Model, Parameter
from propriety.terms import TRUE


class Share(NamedTuple):
    """The part of a tube's exponent that comes from one factor, or from one of its rows."""

    factor: int
    exponent: Scalar
    kind: str  # "factor", "row", "censored", or "unfitted" for a heavy-tailed row that is left to miss


@dataclass(frozen=True)
class Tube:
    """What a tube holds: mass of order exp(exponent * t) dt, or an infinite slice if the rows lack full rank."""

    exponent: Scalar
    deficient: bool
    fitted: tuple[int, ...]  # the factors whose scales vanish while they are fitted exactly
    equations: list[Equation]  # every row, in the locations alone
    # The rest is for telling the proof.
    shares: list[Share]
    rescaled: dict[Node, Monomial]
    by_level: dict[Rational, list[Equation]]  # the rows, by the order of their scales
    ranges: Ranges


def _far_half(ranges: Ranges, parameter: Parameter, speed: Rational) -> Range:
    """A range that holds the scale from some time on."""
    whole = domain_box(ranges, parameter)[parameter.value]
    lower, upper = ranges(parameter.lower).high, ranges(parameter.upper).low
    if parameter.lower == -inf and parameter.upper != inf:
        speed = -speed
    bounded = (whole.low > -inf, whole.high < inf)
    middle = {(True, True): lower / 2 + upper / 2, (True, False): lower + 1, (False, True): upper - 1}.get(bounded, 0.0)
    if not lower < middle < upper:
        return whole
    return whole._replace(low=middle) if speed > 0 else whole._replace(high=middle)


def region(context: Context, model: Model, ray: Direction, point: tuple[Rational | None, ...]) -> Ranges:
    """Ranges on the tube: moving scales are far out, parameters with a value are near it, and the rest are free."""
    ranges = Ranges(context, sharp=True)
    for i, (parameter, value) in enumerate(zip(model.parameters, point, strict=True)):
        if i in ray:
            ranges.known[parameter.value] = _far_half(ranges, parameter, ray[i])
        else:
            hold(ranges, parameter, value)
    return ranges


def measure(
    context: Context,
    model: Model,
    ray: Direction,
    locations: tuple[int, ...],
    point: tuple[Rational | None, ...],
    loose: tuple[int, ...],
) -> Tube:
    require_fixed_size(model)
    columns = {p.value: point[i] for i, p in zip(locations, chosen(model.parameters, locations), strict=True)}
    for i, parameter in enumerate(model.parameters):
        free = parameter.kind == "real" and point[i] is None and i not in ray
        whole_line = parameter.value in columns and parameter.on_whole_line
        if (free and not whole_line) or (parameter.value in columns and (i in ray or parameter.kind != "real")):
            raise Refusal(f"{parameter.name} must move, be held near a value, or be a location on the whole line")
    polynomials, outer = polynomials_of(model), region(context, model, ray, point)
    orders, coarse = Orders(outer, polynomials, model, ray), Ranges(context, outer.known)
    unheld = {model.parameters[i].value for i in ray} | {x for x, value in columns.items() if value is None}
    growths = [orders.jacobian(model.parameters[i]) for i in ray]
    rows: list[tuple[int, Row]] = []
    shares = []
    for i, factor in enumerate(model.factors):
        held = unheld.isdisjoint(unknowns(factor.log))
        if held or not columns.keys().isdisjoint(unknowns(factor.log)):
            if not coarse(factor.log).finite:
                raise Refusal(f"{describe(factor)} may vanish along the ray")
            if found := [] if held else rows_of(coarse, factor.log):
                rows += [(i, row) for row in found]
                continue
        if not held:
            growths.append(orders.growth(factor.log))
            shares.append(Share(i, growths[-1].exponent(ray) or 0, "factor"))
    linear = linearise(coarse, polynomials, [row for _, row in rows], columns)
    if any(columns[x] is not None for x in linear.rescaled):
        raise Refusal("a location that is held has a coefficient that depends on other parameters")
    total = [
        joined([*growths, *(orders.growth(log(atom), x) for atom, x in linear.jacobian.items() if x)]).exponent(ray)
    ]
    if None in total:
        raise Refusal("a prior falls too fast along the ray")
    anchors: list[Equation] = [
        {(x, ()): 1, (None, ()): -v} if v else {(x, ()): 1} for x, v in columns.items() if v is not None
    ]
    by_level: defaultdict[Rational, list[Equation]] = defaultdict(list, {0: list(anchors)})
    fitted, censored, missed = {}, [], set(loose)
    for number, ((i, row), equation, scale) in enumerate(zip(rows, linear.equations, linear.scales, strict=True)):
        if not all(coarse(x).bounded or not varies(x) for x in row.shapes) or (
            varies(row.tail) and coarse(row.tail).low <= 0
        ):
            raise Refusal(f"the shape of {describe(model.factors[i])} is not held")
        level = orders(scale).at(ray)
        total.append(mul(-level, row.weight))
        shares.append(Share(i, mul(-level, row.weight), "censored" if row.side and level < 0 else "row"))
        if i in missed and level < 0 and row.tail is not None and not row.side:
            total.append(mul(level, add(Fraction(coarse(row.tail).high) if varies(row.tail) else row.tail, 1)))
            shares[-1] = Share(i, add(*total[-2:]), "unfitted")  # type: ignore[arg-type]
            level = 0
        equation = _without_offsets(orders, ray, equation, level)
        by_level[level].append(equation)
        if level < 0 and row.side:
            censored.append((row.side, equation))
        elif level < 0:
            fitted[number] = equation
    _require_solution(coarse, [*anchors, *fitted.values()], censored)
    levels = list(by_level)

    def rank(groups: Any) -> int:
        return System(coarse, restricted((e for g in groups for e in by_level[levels[g]]), columns)).greatest_rank

    exponent = add(*total, log_volume(levels, len(columns), rank))  # type: ignore[arg-type]
    exact = tuple(dict.fromkeys(rows[n][0] for n in fitted))
    everything = restricted((equation for equations in by_level.values() for equation in equations), columns)
    deficient = rank(range(len(levels))) < len(columns)
    return Tube(exponent, deficient, exact, everything, shares, linear.rescaled, by_level, coarse)


def _without_offsets(orders: Orders, ray: Direction, equation: Equation, level: Rational) -> Equation:
    """Terms in the other parameters may be ignored if they are within the row's scale."""
    offsets = {column for column, _ in equation if type(column) is tuple}
    for offset in offsets:
        if sum(orders.bound(atom, power, ray) for atom, power in offset) > level:
            raise Refusal(f"{show(as_scalar(offset))} is not small beside the scale of its row")
    return {key: x for key, x in equation.items() if key[0] not in offsets} if offsets else equation


def _require_solution(ranges: Ranges, equations: list[Equation], censored: list[tuple[int, Equation]]) -> None:
    system = System(ranges, equations)
    if not system.consistent:
        raise Refusal("the rows whose scales vanish are not proved to have an exact fit")
    solution = system.solution({}) if censored else {}
    for side, equation in censored:
        value = None if solution is None else residual_at(equation, solution)
        if value is None or side * value > 0:
            raise Refusal("the exact fit is not proved to respect the censoring")


@rule
def mass_escapes(
    context: Context,
    model: Model,
    direction: tuple[tuple[int, Rational], ...],
    locations: tuple[int, ...],
    point: tuple[Rational | None, ...],
    loose: tuple[int, ...],
) -> Mass:
    """The mass is infinite if it does not fall along a tube round a ray in the coordinates of some scales.

    On the tube each parameter with a value in `point` is near it, and each row is within its scale of zero, but for
    the heavy-tailed factors in `loose`, which are bounded. The volume of a slice follows from the ranks of the rows.
    """
    chosen(model.parameters, [i for i, _ in direction])
    if len(point) != len(model.parameters) or not all(is_rational(speed) and speed for _, speed in direction):
        raise Refusal("each parameter needs a value, and each moving scale a speed")
    tube = measure(context, model, dict(direction), locations, point, loose)
    if not tube.deficient and not direction:
        raise Refusal("the rows may have full column rank")
    return Mass(model, infinite=TRUE if tube.deficient else as_term(tube.exponent) >= 0, positive=TRUE)
