"""Power counting: a model in scales alone is finite if its density falls along every ray of a fan."""

from collections.abc import Iterator
from fractions import Fraction
from itertools import combinations, product
from math import comb
from typing import Any, NamedTuple

from propriety.kernel.claims import Mass
from propriety.kernel.context import Context
from propriety.kernel.models.algebra.polynomials import polynomials_of
from propriety.kernel.models.algebra.ranks import Echelon, as_fraction
from propriety.kernel.models.algebra.symbolic import as_term
from propriety.kernel.models.checks import require_fixed_size
from propriety.kernel.models.designs import Design
from propriety.kernel.models.enclosure.ranges import domain_ranges
from propriety.kernel.models.growth.orders import FLAT, Direction, Form, Growth, Order, Orders, normalised
from propriety.kernel.refusals import Refusal
from propriety.kernel.theorem import rule
from propriety.model.graph import Scalar, add, is_op
from propriety.model.model import Factor, Model
from propriety.terms import all_of

MAX_RAYS = 5000


class Piece(NamedTuple):
    """One factor: its growth, and for a design the orders of its scales."""

    growth: Growth
    design: Design | None = None
    scales: tuple[Order, ...] = ()
    factor: Factor | None = None  # None for the Jacobian of a coordinate

    def exponent(self, ray: Direction) -> "Scalar | None":
        """The rate at which it grows along a ray, or None if it falls faster than linearly."""
        if self.design:
            return self.design.exponent([scale.at(ray) for scale in self.scales])
        return self.growth.exponent(ray)

    def orders(self) -> list[Order]:
        return [*(order for _, order in self.growth.powers), *self.growth.cutoffs, *self.scales]

    def coordinates(self) -> set[int]:
        return {i for order in self.orders() for forms in order for form in forms for i, _ in form}

    def walls(self) -> set[Form]:
        """Between these, every order is linear, no cutoff changes sign, and no two scales change places."""
        pairs = combinations(dict.fromkeys((*self.scales, FLAT)), 2)
        kinked = [*self.orders(), *(cutoff.larger(FLAT) for cutoff in self.growth.cutoffs)]
        return {wall for order in (*kinked, *(a.larger(b) for a, b in pairs)) for wall in order.walls()}


def fan(context: Context, model: Model) -> Iterator[tuple[Direction, list[Piece]]]:
    """Each ray, with the pieces that may change along it. Designs come last, since their ranks are costly."""
    require_fixed_size(model)
    orders = Orders(domain_ranges(context, model), polynomials_of(model), model, range(len(model.parameters)))
    pieces = [Piece(orders.jacobian(parameter)) for parameter in model.parameters]
    for factor in model.factors:
        log: Any = factor.log
        if is_op(log, "marginal"):
            pieces.append(Piece(Growth(), log.args[0], tuple(map(orders, log.args[1:])), factor))
        else:
            pieces.append(Piece(orders.growth(log), factor=factor))
    for coordinates, linked in _components(len(model.parameters), pieces):
        linked.sort(key=lambda piece: piece.design is not None)
        for ray in rays(coordinates, {wall for piece in linked for wall in piece.walls()}):
            yield ray, linked


def exponent_along(ray: Direction, pieces: list[Piece]) -> "Scalar | Piece":
    """The rate of growth of the density in the coordinates, or a piece that falls faster than linearly."""
    parts = []
    for piece in pieces:
        if (part := piece.exponent(ray)) is None:
            return piece
        parts.append(part)
    return add(*parts)


def _components(size: int, pieces: list[Piece]) -> Iterator[tuple[list[int], list[Piece]]]:
    """The integral is a product over sets of coordinates that no factor links."""
    blocks: dict[int, tuple[list[int], list[Piece]]] = {i: ([i], []) for i in range(size)}
    for piece in pieces:
        touched = list({id(blocks[i]): blocks[i] for i in sorted(piece.coordinates())}.values())
        for other in touched[1:]:
            touched[0][0].extend(other[0])
            touched[0][1].extend(other[1])
            blocks.update(dict.fromkeys(other[0], touched[0]))
        if touched:
            touched[0][1].append(piece)
    return iter({id(block): block for block in blocks.values()}.values())


def rays(coordinates: list[int], walls: set[Form]) -> Iterator[Direction]:
    """The rays of the fan that these hyperplanes and those of the coordinates cut out, and perhaps more."""
    planes = sorted({normalised(wall) for wall in walls if wall} | {((i, 1),) for i in coordinates})
    simple = all(len(plane) == 1 or (len(plane) == 2 and plane[1][1] == -1) for plane in planes)
    if (2 ** len(coordinates) if simple else comb(len(planes), len(coordinates) - 1)) > MAX_RAYS:
        raise Refusal(f"{len(coordinates)} scales are linked, which is too many")
    lines: dict[Form, None] = {}
    if simple:  # The hyperplanes only order the coordinates and zero.
        for members in product((0, 1), repeat=len(coordinates)):
            lines[tuple((i, 1) for i, member in zip(coordinates, members, strict=True) if member)] = None
    for meeting in () if simple else combinations(planes, len(coordinates) - 1):
        echelon = Echelon()
        for plane in meeting:
            echelon.add(dict(plane))
        free = next(i for i in coordinates if i not in echelon.rows)
        line = {free: Fraction(1)} | {i: -as_fraction(row[free]) for i, row in echelon.rows.items() if free in row}
        lines[normalised(tuple(sorted(line.items())))] = None
    for form in sorted(filter(None, lines), key=lambda form: (len(form), form)):
        yield dict(form)
        yield {i: -x for i, x in form}


@rule
def by_power_counting(context: Context, model: Model) -> Mass:
    """Let the log density in the coordinates u be T(u) + O(1), less cutoffs, with T linear on each cone of a fan.

    The mass is finite if T < 0 on each ray of the fan on which no cutoff is positive.
    """
    exponents = (exponent_along(ray, pieces) for ray, pieces in fan(context, model))
    return Mass(model, finite=all_of(as_term(x) < 0 for x in exponents if not isinstance(x, Piece)))
