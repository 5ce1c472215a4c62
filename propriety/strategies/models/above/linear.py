"""Upper bounds for linear models: which locations to integrate out, and which rows to examine."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from math import comb
from typing import Any

from propriety.kernel import structure
from propriety.kernel.claims import Mass
from propriety.kernel.context import Context
from propriety.kernel.models import designs, shifts
from propriety.kernel.models.algebra.polynomials import polynomials_of
from propriety.kernel.models.algebra.ranks import System, restricted
from propriety.kernel.models.algebra.rows import Row, linearise
from propriety.kernel.models.algebra.ties import MAX_OPERATIONS
from propriety.kernel.refusals import Refusal
from propriety.kernel.theorem import Theorem
from propriety.model.graph import Node, unknowns, varies
from propriety.model.model import Model
from propriety.strategies.models import steps
from propriety.strategies.models.above import upper
from propriety.strategies.models.reading import roles
from propriety.strategies.models.reading.layout import Layout, layout_of
from propriety.strategies.models.reading.points import prove_positive

Plan = tuple[frozenset[Node], list[int], list[int]]  # the locations, the rows, and those to examine


def by_ranks(context: Context, model: Model) -> Theorem[Mass] | None:
    layout = layout_of(context, model)
    return steps.first_finite(
        context, model, (partial(follow, context, layout, *plan) for plan in _plans(context, layout))
    )


def by_collinearity(context: Context, model: Model) -> Theorem[Mass] | None:
    """In a long design, find a dependence among the columns on a few rows, and have it checked on the rest."""
    layout = layout_of(context, model)
    flat = {model.parameters[k].value for k in roles.without_prior(context, model, roles.assign_priors(context, model))}
    for sample in layout.samples(list(layout.rows)) if flat - layout.in_scales else ():
        if len(sample) == len(layout.rows):
            return None
        locations = flat & layout.locations(sample)
        rows = [row for i in sample for row in layout.rows[i]]
        equations = linearise(layout.ranges, polynomials_of(model), rows, locations).equations
        null: Any = System(layout.ranges, restricted(equations, locations)).null_direction()
        if not null:
            return None
        with suppress(Refusal):
            direction = tuple(sorted((model.position[x], speed) for x, speed in null.items()))
            return shifts.flat_direction(context, model, direction, prove_positive(context, model))
    return None


def _plans(context: Context, layout: Layout) -> Iterator[Plan]:
    """First integrate only the locations without a prior and what hangs on them, then every location."""
    model, ranges = layout.model, layout.ranges
    assigned = roles.assign_priors(context, model)
    flat = {model.parameters[k].value for k in roles.without_prior(context, model, assigned)}
    likelihood = [i for i in layout.rows if i not in assigned]
    unbounded = {i for i in likelihood if not ranges.bounded_above(model.factors[i].log)}
    if not unbounded and not flat:
        return
    children = {i: {model.parameters[k].value for k in own} for i, own in assigned.items()}
    dependants: defaultdict[Node, set[Node]] = defaultdict(set)
    for i, own in children.items():
        for x in unknowns(model.factors[i].log):
            dependants[x] |= own
    for sample in layout.with_plain(layout.samples(list(layout.rows)), flat):
        possible = layout.locations(sample)
        fewest = flat & possible
        pending = list(fewest)
        while pending:
            more = (dependants[pending.pop()] & possible) - fewest
            fewest |= more
            pending += more
        rowless = set().union(*(own for i, own in children.items() if i not in layout.rows))
        bare = {x for x in possible if ranges(x).bounded} - set().union(*children.values())
        for locations in dict.fromkeys(map(frozenset, (fewest, fewest | (possible - rowless - bare)))):
            rows = unbounded.union(layout.touching(locations, layout.rows))
            if rows:
                yield locations, sorted(rows), [i for i in sample if i in rows]


def follow(
    context: Context, layout: Layout, locations: frozenset[Node], rows: list[int], examined: list[int]
) -> Theorem[Mass]:
    model = layout.model
    dropped = set(layout.touching(locations, set(range(len(model.factors))).difference(rows)))
    position = steps.positions_after(model, dropped)
    indices = tuple(sorted(model.position[x] for x in locations))
    others = sorted(set(rows).difference(examined))
    certificate = (indices, tuple(position[i] for i in examined), tuple(position[i] for i in others))

    def integrate(context: Context, rest: Model) -> Theorem[Mass]:
        def attempt(block: int) -> Theorem[Mass]:
            return steps.then(context, designs.integrate_locations(context, rest, *certificate, block), finish)

        found = steps.first_finite(
            context, rest, (partial(attempt, block) for block in _blocks(layout, examined, others))
        )
        return found or structure.unknown(context, rest, "the scales' priors do not offset the likelihood")

    return steps.dropping(context, model, dropped, lambda context, rest: steps.widened(context, rest, integrate))


def finish(context: Context, model: Model) -> Theorem[Mass]:
    """A peak forgets a density's tails, so where peaks do not suffice the densities themselves are counted."""
    attempts = (partial(tactic, context, model) for tactic in (upper.by_peaks, upper.bound_above))
    found = steps.first_finite(context, model, attempts)
    return found or structure.unknown(context, model, "the scales' priors do not offset the likelihood")


def _blocks(layout: Layout, examined: list[int], others: list[int]) -> list[int]:
    """Sizes of block in which to seek ties among heavy-tailed rows, up to the largest that is affordable.

    A block of b rows in p columns misses at least b - p of them, and each miss pays for nu + 1 rows.
    """

    def heavy_rows(indices: list[int]) -> list[Row]:
        return [row for i in indices for row in layout.rows[i] if row.tail is not None and varies(row.scale)]

    heavy = heavy_rows(examined)
    if not heavy or heavy_rows(others):
        return [0]
    width, largest = max(len(unknowns(row.residual)) for row in heavy), len(heavy)
    while largest > 1 and comb(largest, min(width, largest // 2)) * len(heavy) > largest * MAX_OPERATIONS / 20:
        largest = largest * 15 // 16
    tail = min(layout.ranges(row.tail).low for row in heavy)
    enough = int(width * (1 + 1 / tail)) + 1 if tail > 0.1 else largest
    return sorted({0, min(largest, enough), min(largest, enough + 2), largest})
