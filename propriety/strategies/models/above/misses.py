"""Upper bounds for nonlinear means and scales: which rows show that not all can be fitted at once."""

import random
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from itertools import combinations_with_replacement, islice
from typing import Any

from propriety.kernel import structure
from propriety.kernel.claims import Mass
from propriety.kernel.context import Context
from propriety.kernel.models import misses, priors, support
from propriety.kernel.models.algebra.fits import Fits
from propriety.kernel.models.algebra.polynomials import polynomials_of
from propriety.kernel.models.algebra.rows import Row, representative
from propriety.kernel.models.enclosure.ranges import Ranges
from propriety.kernel.theorem import Theorem
from propriety.model.graph import Node, product_of, unknowns, varies
from propriety.model.model import Model
from propriety.strategies.models import formulas, steps
from propriety.strategies.models.above import linear
from propriety.strategies.models.above.comparisons import finish_above
from propriety.strategies.models.reading.layout import layout_of
from propriety.strategies.models.reading.points import interior_point
from propriety.terms import FALSE

Kind = tuple[Any, Any]  # a scale and a tail
Sets = tuple[tuple[int, ...], ...]
Certificate = tuple[Sets, str, Sets]  # the sets of rows, the reason, and the multipliers

MAX_FAILED_TRIPLES = 40
MAX_LINKED_ROWS = 400
MAX_UNKNOWNS = 24
MAX_MULTIPLES = 250
MAX_KINDS = 4
MAX_FILTER_PARAMETERS = 3
RUN = 7  # An identity is sought among this many successive rows of each scale.


def _rows(context: Context, model: Model) -> dict[int, Row]:
    """The factors that are one row with an unknown scale."""
    found = layout_of(context, model).rows.items()
    return {i: rows[0] for i, rows in found if len(rows) == 1 and not rows[0].side and varies(rows[0].scale)}


class _Search:
    def __init__(self, context: Context, model: Model) -> None:
        self.context, self.model, self.rows = context, model, _rows(context, model)
        self.ranges = layout_of(context, model).ranges
        self.fits = Fits(self.ranges, polynomials_of(model))
        self.kinds: defaultdict[Kind, list[int]] = defaultdict(list)
        for i, row in self.rows.items():
            if not self.ranges.bounded_above(model.factors[i].log):
                self.kinds[misses.kind_of(self.ranges, row)].append(i)

    def within(self, kind: Kind) -> Iterator[Certificate]:
        """One set is enough for light tails. Heavy ones need all that can be found."""
        indices = self.kinds.get(kind, [])
        for reason, sets in (("order", self._triples(indices)), ("link", self._linked(indices))):
            if found := tuple(islice(sets, 1 if kind[1] is None else None)):
                yield found, reason, ()
        yield from self.identity(indices[:RUN])

    def _residuals(self, indices: Any) -> list[Any]:
        return [self.rows[i].residual for i in indices]

    def _triples(self, indices: list[int]) -> Iterator[tuple[int, ...]]:
        """Sort the rows by their means at some point, and look for a turn in the observations."""
        generator, at = random.Random(0), Ranges(self.context)
        offsets = {k: generator.uniform(0.1, 0.5) for k in range(len(self.model.parameters))}
        for parameter, value in zip(
            self.model.parameters, interior_point(self.context, self.model, None, offsets), strict=True
        ):
            support.hold(at, parameter, value)
        curves: defaultdict[frozenset[Node], list[tuple[float, int, float]]] = defaultdict(list)
        for i in indices:
            observed, mean = self.fits.observed_and_mean(self.rows[i].residual)
            curves[unknowns(mean)].append((at(mean).low, i, at(observed).low))
        failed = 0
        for curve in curves.values():
            window: list[tuple[float, int, float]] = []
            for row in sorted(curve):
                window = [*window[-2:], row] if not window or row[2] != window[-1][2] else window
                if len(window) == 3 and (window[1][2] - window[0][2]) * (window[1][2] - window[2][2]) > 0:
                    triple = tuple(i for _, i, _ in window)
                    if self.fits.out_of_order(self._residuals(triple)):
                        yield triple
                        window = []
                    elif (failed := failed + 1) > MAX_FAILED_TRIPLES:
                        return

    def _linked(self, indices: list[int]) -> Iterator[tuple[int, ...]]:
        """Successive runs of rows, each lengthened until it is inconsistent."""
        usable = [i for i in indices[:MAX_LINKED_ROWS] if self.fits.linked(self.rows[i].residual) is not None]
        size = 2
        while usable:
            if self.fits.clash_when_linked(self._residuals(usable[:size])):
                yield tuple(usable[:size])
                usable = usable[size:]
            elif size >= len(usable):
                return
            else:
                size += 1 + size // 4

    def identity(self, indices: list[int]) -> Iterator[Certificate]:
        """Multiply by bounded parameters, which cost nothing, before the others; then leave out all that can be."""
        residuals, position = self._residuals(indices), self.model.position
        found = sorted(frozenset().union(*map(unknowns, residuals)), key=position.__getitem__)
        real = [x for x in found if self.model.parameters[position[x]].value is x] if len(found) <= MAX_UNKNOWNS else []
        bounded = [x for x in real if self.ranges(x).bounded]

        def suffice(monomials: list[tuple[Node, ...]]) -> bool:
            affordable = len(monomials) * len(residuals) <= MAX_MULTIPLES
            return affordable and self.fits.combine_to_one(residuals, list(map(product_of, monomials)))

        for among, degree in ((bounded, 1), (bounded, 2), (real, 1)):
            monomials = [m for d in range(1, degree + 1) for m in combinations_with_replacement(among, d)]
            if suffice(monomials):
                for monomial in sorted(monomials, key=lambda m: set(m) <= set(bounded)):
                    if suffice(fewer := [m for m in monomials if m != monomial]):
                        monomials = fewer
                yield (tuple(indices),), "identity", tuple(tuple(position[x] for x in m) for m in monomials)
                return


def by_misses(context: Context, model: Model) -> Theorem[Mass] | None:
    """First each scale on its own, as each of several responses has one; then a miss at one scale or another."""
    search = _Search(context, model)
    kinds = sorted(search.kinds, key=lambda kind: -len(search.kinds[kind]))[:MAX_KINDS]
    attempts = (partial(_in_turn, context, model, kinds), partial(_jointly, search, kinds))
    return steps.first_finite(context, model, attempts)


def _in_turn(context: Context, model: Model, kinds: list[Kind]) -> Theorem[Mass] | None:
    search = _Search(context, model)
    for position, kind in enumerate(kinds, 1):
        if certificate := next(search.within(kind), None):
            reduction, later = misses.some_row_misses(context, model, *certificate), kinds[position:]
            return steps.then(context, reduction, partial(_after, later))
    return None


def _after(kinds: list[Kind], context: Context, model: Model) -> Theorem[Mass]:
    if kinds and (theorem := _in_turn(context, model, kinds)):
        return theorem
    attempts = (partial(tactic, context, model) for tactic in (linear.finish, finish_above))
    return steps.first_finite(context, model, attempts) or structure.unknown(context, model, "no rule applies")


def _jointly(search: _Search, kinds: list[Kind]) -> Theorem[Mass] | None:
    """The scale that misses gives up all its rows, and those of the others integrate out the latent values."""
    context, model = search.context, search.model
    indices = [i for kind in kinds for i in search.kinds[kind][:RUN]]
    if len(kinds) < 2 or not (certificate := next(search.identity(indices), None)):
        return None
    reduction, masses = misses.some_row_misses(context, model, *certificate), []
    parts: Any = reduction.claim.parts
    for kind, part in zip(kinds, parts, strict=True):
        alike = {model.factors[i].log for i in search.kinds[kind][RUN:]}
        rest = tuple(i for i, factor in enumerate(part.factors) if factor.log in alike)
        peaks = priors.bound_by_peaks(context, part, rest) if rest else None
        masses.append(steps.then(context, peaks, partial(_after, [])) if peaks else _after([], context, part))
        if masses[-1].claim.finite is FALSE:
            return None
    return structure.by_reduction(context, reduction, tuple(masses))


def by_floor(context: Context, model: Model) -> Theorem[Mass] | None:
    """Rows whose scales share only a lower bound, as in a GARCH model."""
    ranges, rows = layout_of(context, model).ranges, _rows(context, model)
    rows = {i: row for i, row in rows.items() if not ranges.bounded_above(model.factors[i].log)}
    if len({misses.kind_of(ranges, row) for row in rows.values()}) < 2:
        return None

    def attempt(x: Node) -> Theorem[Mass] | None:
        indices = tuple(
            i for i, row in rows.items() if misses.floor_power(ranges, representative(ranges, row.scale), x)
        )
        if len(indices) < 2 or not ranges.positive(x):
            return None
        return steps.then(context, misses.bound_by_floor(context, model, indices, model.position[x]), finish_above)

    candidates = sorted(unknowns(rows[max(rows)].scale), key=model.position.__getitem__)[:MAX_UNKNOWNS]
    return steps.first_finite(context, model, (partial(attempt, x) for x in candidates))


def by_first_rows(context: Context, model: Model) -> Theorem[Mass] | None:
    """A recursion in a few scales, as in a Kalman filter: its first steps as a formula, and a floor under the rest."""
    ranges, rows = layout_of(context, model).ranges, _rows(context, model)
    later = tuple(i for i in rows if not ranges.bounded_above(model.factors[i].log))[len(model.parameters) :]
    if len(model.parameters) > MAX_FILTER_PARAMETERS or len({rows[i].scale for i in later}) < MAX_KINDS:
        return None
    scale = representative(ranges, rows[later[0]].scale)
    floors = tuple(k for k, p in enumerate(model.parameters) if misses.floor_power(ranges, scale, p.value))
    if len(floors) < 2:
        return None
    return steps.then(context, misses.peaks_at_floor(context, model, later, floors), formulas.solve_formula)
