"""Upper bounds for regressions whose outcomes overlap: which locations to integrate out, and what confines them."""

from collections.abc import Iterator
from functools import partial
from itertools import chain, combinations
from math import inf
from typing import Any

from propriety.kernel.claims import Mass, Reduction
from propriety.kernel.context import Context
from propriety.kernel.models import changes, cones, moments, squares
from propriety.kernel.models.algebra.ranks import Equation
from propriety.kernel.models.algebra.rows import rows_of
from propriety.kernel.models.cones import Combination, Enclosure
from propriety.kernel.models.enclosure.ranges import ON_ONE_PREDICTOR, domain_ranges
from propriety.kernel.refusals import Refusal
from propriety.kernel.theorem import Theorem
from propriety.model.graph import Node, Scalar, is_op, unknowns, varies
from propriety.model.model import Model
from propriety.strategies.models import steps
from propriety.strategies.models.above import linear
from propriety.strategies.models.reading import roles
from propriety.strategies.models.reading.walls import Walls, walls_of

MAX_SCALES = 7
MANY_ROWS = 500
# Beyond the first few, sets of scales are examined until their linear programmes have had this many entries.
FEW_SETS = 15
MAX_WORK = 3_000_000


def by_overlap(context: Context, model: Model) -> Theorem[Mass] | None:
    return None if _is_regression(model) else steps.first_finite(context, model, _attempts(context, model, True))


def by_overlap_at_once(context: Context, model: Model) -> Theorem[Mass] | None:
    """A large regression with a discrete outcome is spared the passes of the other tactics over its rows, and one with
    several flat coefficients is spared a count of powers along hundreds of rays."""
    return steps.first_finite(context, model, _attempts(context, model, True)) if _is_regression(model) else None


def _is_regression(model: Model) -> bool:
    calls: list[Any] = [factor.log for factor in model.factors]
    families = {x.args[0] if is_op(x, "density") else "" for x in calls}
    if len(calls) > MANY_ROWS:
        return families <= ON_ONE_PREDICTOR
    return len(model.parameters) > 2 and families <= {*ON_ONE_PREDICTOR, "categorical_logit"}


def _attempts(context: Context, model: Model, restate: bool) -> Iterator[partial[Theorem[Mass]]]:
    walls = walls_of(context, model)
    if any(parameter.plate for parameter in model.parameters):
        return
    assigned = roles.assign_priors(context, model)
    flat = {model.parameters[k].value for k in roles.without_prior(context, model, assigned)}
    children = {i: {model.parameters[k].value for k in own} for i, own in assigned.items()}
    for indices in walls.with_plain(walls.working_sets(), flat):
        possible = walls.locations(indices)
        if not walls.has_walls(indices, possible if flat else set()):
            return
        light = [i for i in assigned if walls.rows.get(i) and i not in walls.heavy]
        fewest = flat & possible
        while more := set().union(*(children[i] for i in walls.touching(fewest, light))) & possible - fewest:
            fewest |= more
        most = fewest | (possible & set().union(*(children[i] for i in light)))
        for locations in dict.fromkeys(map(frozenset, (fewest, most, possible))):
            if locations:
                yield partial(_confine, walls, locations, walls.examined(locations, indices), False)
    if flat & possible:
        yield partial(_confine, walls, frozenset(flat & possible), walls.examined(flat & possible, indices), True)
    if not restate:
        return
    heavy = tuple(walls.touching(possible, walls.heavy))
    if 0 < len(heavy) <= MAX_SCALES:
        yield partial(_restated, context, partial(changes.mix_heavy_tails, context, model, heavy))
    # A prior that is not a wall, about a mean that is flat, is set aside by measuring from that mean.
    priors: dict[int, Any] = {
        i: model.factors[i].log for i in assigned if i in walls.heavy or not rows_of(walls.ranges, model.factors[i].log)
    }
    if loose := tuple(i for i, call in priors.items() if len(call.args) > 3 and flat & unknowns(call.args[-2])):
        yield partial(_restated, context, partial(squares.subtract_means, context, model, loose))
    positive = [k for k, p in enumerate(model.parameters) if (p.kind, p.lower, p.upper) == ("real", 0, inf)]
    in_rows = set().union(*{unknowns(row.residual) for i in indices if i not in assigned for row in walls.rows[i]})
    rates = tuple(k for k in positive if model.parameters[k].value in in_rows - walls.in_scales)
    for chosen in dict.fromkeys((tuple(k for k in rates if model.parameters[k].value not in possible), rates)):
        if chosen:
            yield partial(_restated, context, partial(changes.take_logarithms, context, model, chosen))


def _restated(context: Context, change: partial[Theorem[Reduction]]) -> Theorem[Mass]:
    def finish(context: Context, model: Model) -> Theorem[Mass]:
        if (found := steps.first_finite(context, model, _attempts(context, model, False))) is None:
            raise Refusal("the data are not proved to confine the coefficients in every direction")
        return found

    return steps.then(context, change(), finish)


def _confine(walls: Walls, locations: frozenset[Node], examined: list[int], frozen: bool) -> Theorem[Mass]:
    from propriety.strategies.models.reading.polyhedra import cone_of

    context, model = walls.context, walls.model
    enclosure = Enclosure(context, model, locations, examined)
    tilt = None
    if enclosure.is_tilted:
        limits = [
            (0, 0) if varies(s) else (w.low, w.high)
            for w, s in zip(enclosure.walls, enclosure.linear.scales, strict=False)
        ]
        tilt = cone_of(walls.ranges, enclosure.equations, enclosure.sides).shares(walls.ranges, enclosure.tilt, limits)
        enclosure.absorb(tilt or ((), ()))
    if frozen and enclosure.freeze() == 1:
        raise Refusal("the data are not proved to confine the coefficients in every direction")
    scales = [scale for scale in dict.fromkeys(enclosure.scales) if scale != 1]
    search = _Search(enclosure)
    if not search.confines(frozenset((1,))) and not search.confines(frozenset((1, *scales))):
        raise Refusal("the data are not proved to confine the coefficients in every direction")

    def attempt() -> Theorem[Mass]:
        indices = tuple(sorted(model.position[x] for x in locations))
        reduction = cones.integrate_confined(
            context, model, indices, tuple(examined), tuple(search.found), tilt, frozen
        )
        return steps.then(context, reduction, partial(steps.widened, finish=_by_moments) if frozen else linear.finish)

    theorem = attempt()
    if not scales or context.entails(theorem.claim.finite):
        return theorem
    known = len(search.found)
    sizes = range(1, len(scales) + 1) if len(scales) <= MAX_SCALES else (1,)
    for count, subset in enumerate(chain.from_iterable(combinations(scales, size) for size in sizes)):
        if count >= FEW_SETS and search.work > MAX_WORK:
            break
        if search.may_pin_more(frozenset((1, *subset))):
            search.confines(frozenset((1, *subset)))
        search.contradict(frozenset(subset))
    return attempt() if len(search.found) > known else theorem


def _by_moments(context: Context, model: Model) -> Theorem[Mass]:
    """Integrate out the priors that have all moments, against the power of a polynomial that is the last factor."""
    ranges, index = domain_ranges(context, model), len(model.factors) - 1
    others = model.without(factors=(index,))
    assigned = roles.assign_priors(context, others)
    prior_of = {k: others.factors[i].log for i, own in assigned.items() for k in own}
    loose = {i for i in range(index) if i not in assigned and not is_op(model.factors[i].log, "marginal")}
    dropped = {
        i for i in loose if len(unknowns(model.factors[i].log)) > 1 and ranges.bounded_above(model.factors[i].log)
    }
    if dropped:
        return steps.dropping(context, model, dropped, _by_moments)
    kept = roles.without_prior(context, others, assigned)
    kept = kept.union(*(roles.parameters_in(model, f.log) for i, f in enumerate(others.factors) if i not in assigned))
    for k, parameter in enumerate(model.parameters):
        is_scale = parameter.kind == "real" and ranges.positive(parameter.value) and not ranges(parameter.value).bounded
        if is_scale or any(moments.spread_of(ranges, model, prior_of.get(k), x, 1) is None for x in parameter.unknowns):
            kept.add(k)
    order = tuple(roles.integration_order(others, assigned, kept))
    return steps.then(context, moments.integrate_moments(context, model, index, order), linear.finish)


class _Search:
    """Gathers the combinations that pin rows down, for sets of scales."""

    def __init__(self, enclosure: Enclosure) -> None:
        from propriety.strategies.models.reading.polyhedra import cone_of

        self._enclosure, self._cone = enclosure, cone_of(enclosure.ranges, enclosure.equations, enclosure.sides)
        self._full: dict[frozenset[Scalar], bool] = {}
        self._contradictory: list[frozenset[Scalar]] = []
        self._pinned: dict[frozenset[Scalar], list[int]] = {}
        self.found: list[Combination] = []
        self.work = 0

    def _rows(self, scales: frozenset[Scalar]) -> list[int]:
        return [i for i, scale in enumerate(self._enclosure.scales) if scale in scales]

    def may_pin_more(self, scales: frozenset[Scalar]) -> bool:
        """Whether these scales have a one-sided row that fewer of them have not pinned down."""
        loose = {i for i in self._rows(scales) if self._enclosure.sides[i]}
        return bool(loose.difference(*(rows for part, rows in self._pinned.items() if part <= scales)))

    def confines(self, scales: frozenset[Scalar]) -> bool:
        """Whether the rows with these scales pin down every location."""
        if any(full and part <= scales for part, full in self._full.items()):
            return True
        if scales not in self._full:
            locations, rows = list(self._enclosure.locations), self._rows(scales)
            pinned = [i for i in rows if not self._enclosure.sides[i]]
            if self._cone.rank(pinned, locations) < len(locations):
                pinned, combination = self._cone.pinned(rows)
                self.work += len(rows) * len(locations)
                if combination[1]:
                    self.found.append(combination)
                    self._pinned[scales] = pinned
            self._full[scales] = self._cone.rank(pinned, locations) == len(locations)
        return self._full[scales]

    def contradict(self, scales: frozenset[Scalar]) -> None:
        """Look for a proof that the rows with these scales cannot all be satisfied, as a row that makes 1 vanish."""
        from propriety.strategies.models.reading.polyhedra import cone_of

        enclosure, rows = self._enclosure, self._rows(scales)
        if any(part <= scales for part in self._contradictory) or not any(enclosure.sides[i] for i in rows):
            return
        one: Equation = {(None, ()): 1}
        last = len(enclosure.equations)
        cone = cone_of(
            enclosure.ranges, [*enclosure.equations, one], [*enclosure.sides, -1], [None, *self._cone.columns]
        )
        pinned = cone.face([*rows, last]).pinned
        self.work += len(rows) * len(cone.columns)
        if last in pinned and (combination := cone.combination(pinned, (last,))):
            self._contradictory.append(scales)
            self.found.append((combination[0], tuple(i for i in combination[1] if i != last)))
