"""Lower bounds: ways of sending a few parameters to the edge of their domains, tried one after another."""

import random
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from fractions import Fraction
from functools import cached_property
from itertools import chain, combinations, product
from math import inf
from typing import Any, NamedTuple

from propriety.kernel.claims import Mass
from propriety.kernel.context import Context
from propriety.kernel.models import curves, support
from propriety.kernel.models.algebra.polynomials import Rational
from propriety.kernel.models.algebra.rows import rows_of
from propriety.kernel.models.curves import Curve, as_tree
from propriety.kernel.models.enclosure.ranges import Ranges, domain_ranges
from propriety.kernel.models.growth.expansions import TIME
from propriety.kernel.models.growth.germs import LOG, Germ, Series
from propriety.kernel.refusals import Refusal
from propriety.kernel.theorem import Theorem
from propriety.model.graph import Node, Scalar, add, below, is_op, log, mul, power, sub, unknowns, varies
from propriety.model.model import Model, Parameter
from propriety.strategies.models import formulas, steps
from propriety.strategies.models.reading import points, roles
from propriety.strategies.models.reading.points import Point
from propriety.strategies.models.reading.symmetries import symmetries
from propriety.terms import FALSE

# Curves are tried until about this many operations on germs have been made.
MAX_WORK = 25_000
MAX_CURVES = 1200
# One curve through a mixture of more nodes, such as a long hidden Markov model, outlasts that budget many times.
MAX_MIXTURE = 5_000


class Way(NamedTuple):
    """A parameter is shift + width * u, with u near `value`, or near the parameter's own value if that is None."""

    shift: Scalar
    width: Scalar
    value: Rational | None = None


Plan = Mapping[int, Way]


class Prospector:
    """Tries plans on one model, within a budget, and keeps those that prove something."""

    def __init__(self, context: Context, model: Model) -> None:
        self.context, self.model, self.ranges = context, model, domain_ranges(context, model)
        self.found: list[Theorem[Mass]] = []
        self.work = self.trials = 0
        self._random = random.Random(0)
        self._offsets = {i: self._random.uniform(0.05, 0.6) for i in range(len(model.parameters))}
        self.by_support: defaultdict[frozenset[Node], list[int]] = defaultdict(list)
        for i, factor in enumerate(model.factors):
            self.by_support[unknowns(factor.log)].append(i)

    def generic(self) -> Rational:
        """A positive number that no data is likely to single out."""
        return Fraction(self._random.randint(1001, 1999), 1009)

    @cached_property
    def point(self) -> Point:
        """A point in general position, or else any at which the density is positive."""
        point = points.interior_point(self.context, self.model, offsets=self._offsets)
        ranges = Ranges(self.context)
        for parameter, value in zip(self.model.parameters, point, strict=True):
            support.hold(ranges, parameter, value)
        if not all(self.ranges(f.log).finite or ranges(f.log).finite for f in self.model.factors):
            with suppress(Refusal):
                point = points.prove_positive(self.context, self.model).arguments[1]
        return point

    def ways(self, index: int, speed: Rational = 1) -> list[Way]:
        """Each way of sending one parameter to an end of its domain that its own factors allow."""
        parameter, far = self.model.parameters[index], power(TIME, speed)
        if parameter.kind != "real":
            return []
        found, u = [], self.generic()
        for bound, other, side in ((parameter.lower, parameter.upper, 1), (parameter.upper, parameter.lower, -1)):
            if type(bound) is not float:
                found += [Way(bound, mul(side, far), u)] if type(other) is float else []
                found.append(Way(bound, mul(side, power(TIME, -speed)), u))
        if not found:
            found = [
                way for side in (1, -1) for way in (Way(mul(side * speed, log(TIME)), 1), Way(0, mul(side, far), u))
            ]
        return [way for way in found if self._is_alive(index, way)]

    def _is_alive(self, index: int, way: Way) -> bool:
        parameter = self.model.parameters[index]
        own = [self.model.factors[i] for i in self.by_support.get(frozenset((parameter.value,)), ())]
        if not own or varies(parameter.lower) or varies(parameter.upper):
            return True
        alone = Model((parameter,), tuple(own))
        self.work += 2
        try:
            curve = Curve(
                self.context, alone, ((0, as_tree(way.shift), as_tree(way.width)),), (way.value or self.point[index],)
            )
            return not _falls_fast(curve, curve.growth())
        except Refusal:
            return False

    def certificate(self, plan: Plan, point: Point | None = None) -> tuple[tuple[curves.Move, ...], Point]:
        values = list(point or self.point)
        for i, way in plan.items():
            values[i] = values[i] if way.value is None else way.value
        return tuple((i, as_tree(way.shift), as_tree(way.width)) for i, way in plan.items()), tuple(values)

    def curve(self, plan: Plan, point: Point | None = None) -> Curve:
        return curves.curve_of(self.context, self.model, *self.certificate(plan, point))

    def succeeds(self, plan: Plan, point: Point | None = None) -> bool:
        """Try a plan. True once the mass is known to be infinite everywhere."""
        self.trials += 1
        try:
            curve = self.curve(plan, point)
        except Refusal:
            return False
        try:
            outcome = self._follow(curve, plan, point)
        except Refusal:
            return False
        finally:
            self.work += len(self.model.parameters) // 4 + curve.germs.operations
        if isinstance(outcome, bool):
            return outcome
        if point is not None or not isinstance(outcome, Series) or outcome.terms[0][0] < LOG:
            return False
        rate = outcome.terms[0][1]
        with suppress(Refusal):
            others = (x for x in self._elsewhere(plan, rate) if not self.is_spent or self._may_grow(plan, x, rate))
            return any(self.succeeds(plan, other) for other in others)
        return False

    def _follow(self, curve: Curve, plan: Plan, point: Point | None) -> "bool | Germ":
        """Whether the plan succeeds, or else the germ of the log density, which falls."""
        moved = [i for found, part in self.by_support.items() if not found.isdisjoint(curve.moving) for i in part]
        parts = list(curve.jacobian)
        for i in moved:
            value = self.model.factors[i].log
            parts.append(curve.factor(value))
            if is_op(value, "density", "log_cdf", "log_ccdf") and _falls_fast(curve, parts[-1]):
                return False
        total = curve.germs.sum(parts)
        if curve.bounded_below(total) is not FALSE:
            return self._keep(curves.escapes_along(self.context, self.model, *self.certificate(plan, point)))
        return total

    @property
    def is_spent(self) -> bool:
        return self.work > MAX_WORK or self.trials > MAX_CURVES

    def _may_grow(self, plan: Plan, point: Point, rate: Scalar) -> bool:
        """Whether a rate that was found at one point may fail to be negative at this one. That needs no germs."""
        with suppress(Refusal):
            return not self.curve(plan, point).ranges(rate).under(0)
        return False

    def _elsewhere(self, plan: Plan, rate: Scalar) -> Iterator[Point]:
        """The rate of decay may depend on parameters that are held, such as a shape."""
        held = sorted({self.model.position[x] for x in unknowns(rate)}.difference(plan))
        for sides in product((-6.0, 6.0), repeat=len(held)) if 0 < len(held) <= 2 else ():
            yield points.interior_point(
                self.context, self.model, offsets=self._offsets | dict(zip(held, sides, strict=True))
            )

    def _keep(self, theorem: Theorem[Mass]) -> bool:
        context, infinite = self.context, theorem.claim.infinite
        if context.allows(infinite):
            self.found = steps.strongest(context, self.found, theorem, lambda mass: mass.infinite)
        return bool(self.found) and context.entails(steps.gathered(context, self.model, self.found).claim.infinite)

    def search(self, plans: Iterable[Plan]) -> Theorem[Mass] | None:
        for plan in plans:
            if self.succeeds(plan) or self.is_spent:
                break
        return steps.gathered(self.context, self.model, self.found) if self.found else None

    @cached_property
    def _priors(self) -> dict[int, tuple[Scalar, Scalar]]:
        """The centre and the scale of each parameter that has a location-scale density, in terms of the others."""
        found: dict[int, tuple[Scalar, Scalar]] = {}
        for factor in self.model.factors:
            call: Any = factor.log
            if is_op(call, "density") and is_op(x := call.args[1], "unknown") and x in self.model.position:
                rows = rows_of(self.ranges, call)
                if len(rows) == 1 and x not in unknowns(call.args[-2]) | unknowns(call.args[-1]):
                    found.setdefault(self.model.position[x], (call.args[-2], call.args[-1]))
        return found

    def followed(self, plan: Plan) -> Plan | None:
        """The plan, with each parameter keeping its place within its bounds, or in its prior, as those move."""
        whole, moving = dict(plan), {self.model.parameters[i].value for i in plan}
        for _ in range(4):
            for i, parameter in enumerate(self.model.parameters):
                if i not in whole and (way := self._following(i, parameter, moving)):
                    whole[i] = way
                    moving.add(parameter.value)
        return in_order(self.model, whole) if len(whole) > len(plan) else None

    def _following(self, index: int, parameter: Parameter, moving: set[Node]) -> Way | None:
        lower, high = parameter.lower, parameter.upper
        if not moving.isdisjoint(unknowns(lower) | unknowns(high)):
            if lower != -inf and high != inf:
                return Way(lower, sub(high, lower), Fraction(self.generic(), 2))
            return Way(lower, 1, self.generic()) if high == inf else Way(high, -1, self.generic())
        centre, scale = self._priors.get(index, (0, 1))
        return None if moving.isdisjoint(unknowns(centre) | unknowns(scale)) else Way(centre, scale, self.generic())


def in_order(model: Model, plan: Plan) -> Plan:
    """Each move after those that it depends on."""
    ordered: dict[int, Way] = {}
    waiting = {model.parameters[i].value for i in plan}
    for _ in range(6):
        for i, way in sorted(plan.items(), key=lambda item: item[0]):
            if i not in ordered and waiting.isdisjoint(unknowns(way.shift) | unknowns(way.width)):
                ordered[i] = way
                waiting.remove(model.parameters[i].value)
    return ordered


def _falls_fast(curve: Curve, germ: Any) -> bool:
    """Whether a log density falls faster than any multiple of log t."""
    beyond = not isinstance(germ, Series) or (bool(germ.terms) and germ.terms[0][0] > LOG)
    with suppress(Refusal):
        return beyond and curve.germs.drift(germ) < 0
    return False


def by_unused(context: Context, model: Model) -> Theorem[Mass] | None:
    """An unbounded parameter that occurs nowhere settles the question before any upper bound is sought."""
    unused = roles.unused(model)
    if not unused or any(parameter.plate for parameter in model.parameters):
        return None
    prospector = Prospector(context, model)
    return prospector.search({unused[0]: way} for way in prospector.ways(unused[0]))


def by_single_curves(context: Context, model: Model) -> Theorem[Mass] | None:
    """Move one parameter that has no proper prior, and perhaps what hangs on it."""
    prospector = Prospector(context, model)
    if any(parameter.plate for parameter in model.parameters):
        return None
    flat = sorted(roles.without_prior(context, model, roles.assign_priors(context, model)))
    uses = defaultdict[Node, int](int)
    for found, indices in prospector.by_support.items():
        for x in found:
            uses[x] += len(indices)
    flat.sort(key=lambda i: uses[model.parameters[i].value])
    plans = ({i: way} for i in flat for way in prospector.ways(i))
    return prospector.search(chain(_empty_components(prospector, flat), _with_followers(prospector, plans)))


def _empty_components(prospector: Prospector, flat: Collection[int]) -> Iterator[Plan]:
    """The location and the scale of one component of a mixture, growing together."""
    model = prospector.model
    mixtures = [factor.log for factor in model.factors if is_op(factor.log, "log_sum_exp")]
    pairs = dict.fromkeys(part.args[-2:] for part in below(mixtures[:4]) if part.op == "density")
    for pair in reversed(pairs):
        indices = [model.position.get(x, -1) for x in pair]
        if len(set(indices)) == 2 and all(i in flat for i in indices):
            far = (
                [way for way in prospector.ways(i) if TIME in (way.width, *getattr(way.width, "args", ())[1:])]
                for i in indices
            )
            yield from (in_order(model, dict(zip(indices, ways, strict=True))) for ways in product(*far))


def _with_followers(prospector: Prospector, plans: Iterable[Plan]) -> Iterator[Plan]:
    for plan in plans:
        yield in_order(prospector.model, plan)
        if (whole := prospector.followed(plan)) is not None:
            yield whole


def by_joint_curves(context: Context, model: Model) -> Theorem[Mass] | None:
    """Move along a symmetry of the density, or move a few parameters or whole vectors together.

    This is the longest search, so a model that will be tried again in real coordinates is searched only then.
    """
    if any(parameter.plate for parameter in model.parameters) or formulas.can_unfold(model):
        return None
    if any(is_op(factor.log, "log_sum_exp") and len(below((factor.log,))) > MAX_MIXTURE for factor in model.factors):
        return None
    prospector = Prospector(context, model)
    return prospector.search(chain(_along_symmetries(prospector), _with_followers(prospector, _together(prospector))))


def _along_symmetries(prospector: Prospector) -> Iterator[Plan]:
    for symmetry in symmetries(prospector.model):
        for sign in (1, -1):
            yield {
                i: Way(mul(sign * shift, log(TIME)), power(TIME, add(sign * degree)))
                for i, (degree, shift) in symmetry.items()
            }


def _together(prospector: Prospector) -> Iterator[Plan]:
    model = prospector.model
    names = defaultdict[str, list[int]](list)
    for i, parameter in enumerate(model.parameters):
        names[parameter.name].append(i)
    assigned = roles.assign_priors(prospector.context, model)
    flat = roles.without_prior(prospector.context, model, assigned)
    groups = sorted(names.values(), key=lambda group: (group[0] not in flat, len(group)))
    entries = [[i] for group in groups if len(group) > 1 for i in group[:3]]
    options = {tuple(group): _alike(prospector, group, 1) for group in (*groups, *entries)}
    options = {group: plans for group, plans in options.items() if plans}
    # Proper priors are pressed to their edges only where the likelihood may be unbounded or something else is flat.
    unbounded = any(
        i not in assigned and not prospector.ranges.bounded_above(f.log) for i, f in enumerate(model.factors)
    )
    for count in (1, 2, 3, 4):
        for chosen in combinations(options, count):
            moved = {i for group in chosen for i in group}
            if len(moved) == sum(map(len, chosen)) and (unbounded or not moved.isdisjoint(flat)):
                for parts in product(*(options[group] for group in chosen)):
                    yield {i: way for part in parts for i, way in part.items()}
        for first, second in product(options, repeat=2) if count == 2 else ():
            if set(first).isdisjoint(second):
                for one, other in product(options[first], _alike(prospector, second, 2)):
                    yield {**one, **other}


def _alike(prospector: Prospector, group: Iterable[int], speed: int) -> list[Plan]:
    """The entries of a vector, all moving in the same way."""
    indices = list(group)
    first = prospector.ways(indices[0], speed)
    parameter = prospector.model.parameters[indices[0]]
    if parameter.on_whole_line:
        first.append(Way(0, power(TIME, -speed), prospector.generic()))
    if not first or len(indices) == 1:
        return [{indices[0]: way} for way in first]
    values = sorted(prospector.generic() for _ in indices)
    return [
        {i: way._replace(value=way.value and value) for i, value in zip(indices, values, strict=True)} for way in first
    ]
