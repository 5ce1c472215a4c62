"""Lower bounds for regressions: directions that no observation opposes, while some scales grow or stay fixed."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping
from contextlib import suppress
from fractions import Fraction
from itertools import chain, combinations, islice, product
from typing import TYPE_CHECKING, Any

from propriety.kernel.claims import Mass
from propriety.kernel.context import Context
from propriety.kernel.models.algebra.polynomials import Monomial, Rational, as_scalar, inverse, polynomials_of
from propriety.kernel.models.algebra.ranks import Echelon, Equation, as_fraction
from propriety.kernel.models.algebra.rows import Row, linearise, representative
from propriety.kernel.models.cones import Enclosure
from propriety.kernel.models.growth.expansions import TIME, start
from propriety.kernel.models.growth.germs import Series
from propriety.kernel.refusals import Refusal
from propriety.kernel.theorem import Theorem
from propriety.model.graph import Node, Scalar, add, below, is_op, mul, power, unknowns, varies
from propriety.model.model import Model
from propriety.strategies.models.below.curves import Plan, Prospector, Way, in_order
from propriety.strategies.models.reading.walls import Walls, walls_of

if TYPE_CHECKING:
    from propriety.strategies.models.reading.polyhedra import Face

MAX_CONES = 64
_SLOW_DENSITIES = ("inv_gamma", "inv_chi_square", "scaled_inv_chi_square", "pareto", "pareto_type_2")


def by_separation(context: Context, model: Model) -> Theorem[Mass] | None:
    if any(parameter.plate for parameter in model.parameters):
        return None
    walls = walls_of(context, model)
    sample = next(walls.working_sets())
    if not walls.has_walls(sample, walls.locations(sample)):
        return None
    *_, indices = walls.working_sets()
    # What concerns one parameter alone, and is not a wall, may allow that parameter to grow, as a heavy tail does.
    alone = {i: next(iter(found)) for i in indices if len(found := unknowns(model.factors[i].log)) == 1}
    tails = {i: Row(x, 1) for i, x in alone.items() if i not in walls.heavy and _is_slow(model.factors[i].log)}
    indices = [i for i in indices if i not in tails]
    locations = walls.locations(indices, with_poles=True)
    if not locations:
        return None
    prospector = Prospector(context, model)
    return prospector.search(_Cones(prospector, walls, locations, indices, tails | walls.heavy).plans())


def _is_slow(value: Any) -> bool:
    """Whether a factor is a power of a polynomial, or a density that falls like one."""
    value = value.args[1] if is_op(value, "mul") and not varies(value.args[0]) else value
    if is_op(value, "density"):
        return varies(value.args[1]) and value.args[0] in _SLOW_DENSITIES
    return is_op(value, "log") and not any(part.op in ("exp", "inv_logit", "Phi") for part in below((value,)))


class _Cones:
    def __init__(
        self, prospector: Prospector, walls: Walls, locations: set[Node], indices: list[int], slow: Mapping[int, Row]
    ) -> None:
        from propriety.strategies.models.reading.polyhedra import cone_of

        self._prospector, self._model, self._walls = prospector, prospector.model, walls
        enclosure = Enclosure(walls.context, self._model, locations, walls.examined(locations, indices))
        tails = [slow[i] for i in walls.touching(locations, slow)]
        heavy = linearise(walls.ranges, polynomials_of(self._model), tails, locations)
        self._rescaled = heavy.rescaled | enclosure.linear.rescaled
        self._equations = [*enclosure.equations, enclosure.tilt, *heavy.equations]
        self._scales = [*enclosure.scales, 1, *(representative(walls.ranges, scale) for scale in heavy.scales)]
        self._heavy = range(len(self._equations) - len(tails), len(self._equations))
        self._locations = sorted(locations, key=lambda x: x.serial)
        self._sides = [*enclosure.sides, -1, *[0] * len(tails)]
        self._cone = cone_of(walls.ranges, self._equations, self._sides, self._locations)

    def plans(self) -> Iterator[Plan]:
        for growing, loose in islice(product(self._moving(1), self._loose()), MAX_CONES):
            with suppress(Refusal):
                rates = self._rates(growing)
                if min(rates.values()) < 0:
                    continue
                face = self._cone.face([i for i, s in enumerate(self._scales) if not rates[s] and i not in loose])
                if self._cone.rank(face.pinned, self._locations) < len(self._locations):
                    far = power(TIME, min(filter(None, rates.values()), default=1))
                    yield from self._along(growing, face, far)
        for shrinking in self._moving(-1)[1:] if any(self._sides[: self._heavy.start - 1]) else ():
            with suppress(Refusal):
                yield from self._about_a_fit(shrinking)

    def _about_a_fit(self, shrinking: Plan) -> Iterator[Plan]:
        """As some scales vanish, the locations close in on the set where the rows with those scales are satisfied."""
        from propriety.strategies.models.reading.polyhedra import columns_of, cone_of, short

        rates = self._rates(shrinking)
        rows = [i for i, scale in enumerate(self._scales) if rates[scale] < 0 and i not in self._heavy]
        one: Equation = {(None, ()): 1}
        equations, sides = [*(self._equations[i] for i in rows), one], [*(self._sides[i] for i in rows), -1]
        face = cone_of(self._prospector.ranges, equations, sides, [None, *columns_of(equations)]).face(
            range(len(equations))
        )
        if len(rows) in face.pinned:
            return
        pivots = self._solved([equations[i] for i in face.pinned], constants=True)
        values = {x: short(face.direction.get(x, 0) / face.direction[None], 9) for x in self._locations}
        ways = {x: Way(0, 1, values[x]) for x in self._locations if x not in pivots and x in face.direction}
        for x, row in pivots.items():
            centre = add(*(mul(c, start(y) if varies(y) else y) for y, c in row.items()))
            ways[x] = Way(centre, power(TIME, min(rates.values())))
        yield in_order(self._model, {**shrinking, **{self._model.position[x]: way for x, way in ways.items()}})

    def _rates(self, plan: Plan) -> dict[Scalar, Rational]:
        """The power of t at which each scale grows."""
        curve = self._prospector.curve(plan)
        germs = {scale: curve(scale) for scale in set(self._scales)}
        if not all(isinstance(germ, Series) and germ.terms for germ in germs.values()):
            raise Refusal("a scale does not grow like a power")
        return {scale: add(germ.terms[0][0][0]) for scale, germ in germs.items()}  # type: ignore[union-attr, misc]

    def _moving(self, side: int) -> list[Plan]:
        """Sets of parameters, the empty one first, each moving so that some scale is of order t^side."""
        in_scales = {self._model.position[x] for scale in set(self._scales) for x in unknowns(scale)}
        singles = {i: way for i in sorted(in_scales)[:MAX_CONES] if (way := self._way(i, side))}
        sizes = (0, 1, len(singles), *range(2, len(singles)))
        subsets = chain.from_iterable(combinations(singles, size) for size in sizes)
        return [{i: singles[i] for i in subset} for subset in dict.fromkeys(islice(subsets, MAX_CONES))]

    def _way(self, index: int, side: int, speed: Rational = 1) -> Way | None:
        for way in self._prospector.ways(index, speed):
            with suppress(Refusal):
                rate = max(side * rate for rate in self._rates({index: way}).values())
                if rate > 0:
                    return way if rate == 1 or speed != 1 else self._way(index, side, Fraction(1, rate))
        return None

    def _loose(self) -> list[frozenset[int]]:
        """Sets of heavy-tailed rows that may grow."""
        sizes = (0, len(self._heavy), *range(1, len(self._heavy))) if len(self._heavy) <= 12 else (0, len(self._heavy))
        subsets = chain.from_iterable(combinations(self._heavy, size) for size in sizes)
        return list(dict.fromkeys(map(frozenset, islice(subsets, MAX_CONES // 2))))

    def _along(self, growing: Plan, face: "Face", far: Scalar) -> Iterator[Plan]:
        """First a tube round one ray of the cone, which names the culprits, and then all of the cone."""
        pivots = self._solved([self._equations[i] for i in face.pinned])
        free = [x for x in self._locations if x not in pivots]
        if not free:
            return
        ray, spread = self._inside(face, free, pivots)
        if not growing:
            slopes = ray | {x: sum(c * ray[y] for y, c in row.items()) for x, row in pivots.items()}
            yield self._plan({}, {x: Way(mul(add(slope), far), 1) for x, slope in slopes.items() if slope})
        if growing or self._heavy:
            ways = {x: Way(0, far, spread[x]) for x in free}
            for x, row in pivots.items():
                ways[x] = Way(mul(far, add(*(mul(c, start(y)) for y, c in row.items()))), 1)
            yield self._plan(growing, ways)

    def _plan(self, growing: Plan, ways: Mapping[Node, Way]) -> Plan:
        """Undo the change of scale that made the rows linear."""
        plan, moving = dict(growing), {self._model.parameters[i].value for i in growing}
        for x, way in ways.items():
            unit = as_scalar(inverse(self._rescaled.get(x, ())))
            if varies(way.shift) or varies(way.width) or not moving.isdisjoint(unknowns(unit)):
                plan[self._model.position[x]] = way._replace(shift=mul(way.shift, unit), width=mul(way.width, unit))
        return in_order(self._model, plan)

    def _solved(self, equations: list[Equation], constants: bool = False) -> dict[Node, dict[Any, Rational]]:
        """Some locations in terms of the others, such that these rows vanish, each irrational constant by itself."""
        column, echelon = {x: j for j, x in enumerate(self._locations)}, Echelon()
        carried: dict[Monomial, int] = {}
        for equation in sorted(equations, key=len):
            parts = defaultdict[Any, dict[int, Rational]](dict)
            for (x, constant), value in equation.items():
                if x in column:
                    parts[constant][column[x]] = value
                elif x is None and constants:
                    parts[()][~carried.setdefault(constant, len(carried))] = value
            for part in parts.values():
                echelon.add(part)
        at: list[Any] = [*self._locations, *map(as_scalar, reversed(carried))]
        return {at[j]: {at[k]: -as_fraction(c) for k, c in row.items()} for j, row in echelon.rows.items()}

    def _inside(
        self, face: "Face", free: list[Node], pivots: Mapping[Node, Mapping[Node, Rational]]
    ) -> tuple[dict[Node, Rational], dict[Node, Rational]]:
        """The free coordinates of two points inside the cone: one with short entries, and one in general position."""
        from propriety.strategies.models.reading.polyhedra import short

        def is_inside(values: Mapping[Node, Rational]) -> bool:
            whole: dict[Hashable, float] = {x: float(value) for x, value in values.items()}
            whole |= {x: sum(float(c) * whole[y] for y, c in row.items()) for x, row in pivots.items()}
            return self._cone.is_inside(face, whole) and not (self._walls.whole and self._walls.whole[0].opposes(whole))

        direction = face.direction
        if self._walls.whole and self._cone.is_inside(face, self._walls.whole[1].direction):
            direction = self._walls.whole[1].direction
        size = max(abs(direction[x]) for x in free)
        exact = {x: direction[x] / size if size else float(x is free[0]) for x in free}
        tidy = ({x: Fraction(f"{v:.{digits}f}") for x, v in exact.items()} for digits in range(17))
        ray: dict[Node, Rational] = next(filter(is_inside, tidy), {x: short(v, 17) for x, v in exact.items()})  # type: ignore[arg-type]
        nudged = ({x: v + self._prospector.generic() / 10**digits for x, v in ray.items()} for digits in range(1, 17))
        return ray, next(filter(is_inside, nudged), ray)
