"""Reading a model as a generalised linear one: the walls of each factor, and the parameters that are locations."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from math import inf
from typing import TYPE_CHECKING, Any

from propriety.kernel.context import Context
from propriety.kernel.models.algebra.polynomials import polynomials_of
from propriety.kernel.models.algebra.rows import Row, rows_of
from propriety.kernel.models.checks import in_bounds
from propriety.kernel.models.enclosure.ranges import domain_ranges
from propriety.kernel.models.growth.walls import Envelope, unscaled
from propriety.kernel.refusals import Refusal
from propriety.model.graph import Node, is_op, log, mul, unknowns, varies
from propriety.model.model import Model
from propriety.strategies.models.reading.layout import MAX_TERMS, Layout

if TYPE_CHECKING:
    from propriety.strategies.models.reading.polyhedra import Cone, Face

# Up to this many terms, all rows are multiplied out rather than chosen in rounds.
FEW_TERMS = 40_000
MAX_ROUNDS = 100


class Walls(Layout):
    """Factors are read only when they are asked for, since a few rows of a large regression usually settle it."""

    def __init__(self, context: Context, model: Model) -> None:
        self.context, self.model, self.ranges = context, model, domain_ranges(context, model)
        self.rows, self.in_scales, self._locations = {}, set(), {}
        self.heavy: dict[int, Row] = {}
        self._exponents = Counter[Any]()
        self._unsampled: set[Node] = set()
        self.whole: tuple[Cone, Face] | None = None  # of all observations, if the last working set has fewer
        self._sets: list[list[int]] = []
        self._pending = self._working_sets()

    def read(self, indices: Iterable[int]) -> None:
        polynomials = polynomials_of(self.model)
        for i in indices:
            if i in self.rows:
                continue
            value, envelope = self.model.factors[i].log, Envelope(self.ranges, polynomials)
            envelope.include(value)
            rows = self.rows[i] = [unscaled(self.ranges, wall).row for wall in envelope.walls]
            if not rows and len(found := rows_of(self.ranges, value)) == 1 and not found[0].side:
                self.heavy[i] = found[0]
                rows += found
            else:
                for base, exponent in envelope.powers.items():
                    if exponent and not self.ranges.bounded_above(mul(exponent, log(base))):
                        rows.append(Row(base, 1, 0))
                    self._exponents[base] += exponent
                for term in filter(varies, envelope.terms):
                    if not self.ranges.bounded_above(term) or polynomials.affine(term, unknowns(term)):
                        rows.append(Row(term, 1, 0))
            for row in rows:
                if varies(row.scale) or row.shapes:
                    self.in_scales.update(*map(unknowns, (row.scale, *row.shapes)))

    def locations(self, indices: Iterable[int], with_poles: bool = False) -> set[Node]:
        """Unless it is asked for, a parameter whose density has a pole is left to be treated as a scale."""
        negative = () if with_poles else ((b, x) for b, x in self._exponents.items() if x < 0)
        poles = (base for base, x in negative if not self.ranges.bounded_above(mul(x, log(base))))
        # Bounds are walls too, and a rare level may be missing from the sample.
        bounded = in_bounds(self.model.parameters) | {p.value for p in self.model.parameters if in_bounds([p])}
        key = -1
        self.rows[key] = [Row(x, 1, 0) for x in bounded | self._unsampled]
        self.rows[key] += (Row(b, 1, 0) for p in self.model.parameters for b in (p.lower, p.upper) if varies(b))
        found = super().locations((*indices, key)).difference(*map(unknowns, poles))
        del self.rows[key]
        return found

    def has_walls(self, indices: Iterable[int], locations: Iterable[Node]) -> bool:
        """Whether there is anything here that the rules for linear models do not see."""
        if in_bounds(self.model.parameters) or any(self.ranges(x)[:2] != (-inf, inf) for x in locations):
            return True
        read = ((self.rows[i], self.model.factors[i].log) for i in indices if self.rows[i])
        return any(any(row.side for row in rows) or rows != rows_of(self.ranges, value) for rows, value in read)

    def examined(self, locations: Iterable[Node], indices: Iterable[int]) -> list[int]:
        """Those of these factors that say something of the locations, heavy tails apart."""
        return [i for i in self.touching(frozenset(locations), indices) if self.rows[i] and i not in self.heavy]

    def working_sets(self) -> Iterator[list[int]]:
        """A sample of the factors, and then all that matter."""
        yield from self._sets
        for found in self._pending:
            self._sets.append(found)
            yield found

    def _working_sets(self) -> Iterator[list[int]]:
        factors = self.model.factors
        self.read(sample := self._sample(3 * len(self.model.parameters) + 30))
        yield sample
        if len(sample) == len(factors):
            return
        self.read(range(len(factors)))
        size = sum(len(unknowns(factor.log)) for factor in factors)
        if size > FEW_TERMS:
            with suppress(Refusal):
                yield self._in_rounds(sample)
                return
        if size <= MAX_TERMS:
            yield list(range(len(factors)))

    def _sample(self, size: int) -> list[int]:
        """Every factor but the bounded observations of large statements, of which about `size` each are taken."""
        statements: defaultdict[int, list[int]] = defaultdict(list)
        found: list[int] = []
        for i, factor in enumerate(self.model.factors):
            (statements[id(factor.place)] if self._is_observation(i) else found).append(i)
        for part in statements.values():
            if len(part) > 2 * size:
                self._unsampled.update(*{unknowns(self.model.factors[i].log) for i in part})
            found += part if len(part) <= 2 * size else (part[k * len(part) // size] for k in range(size))
        return sorted(found)

    def _in_rounds(self, sample: list[int]) -> list[int]:
        """Add the rows that cut the cone of those already chosen, until none does."""
        from propriety.strategies.models.reading.polyhedra import cone_of_rows

        locations, chosen = sorted(self.locations(sample), key=lambda x: x.serial), set(sample)
        observed = filter(self._is_observation, range(len(self.model.factors)))
        rows = [(i, row) for i in observed for row in self.rows[i] if not varies(row.scale)]
        cone = cone_of_rows(self.ranges, [row for _, row in rows], locations)
        for _ in range(MAX_ROUNDS):
            face = cone.face([k for k, (i, _) in enumerate(rows) if i in chosen])
            more = {rows[k][0] for k in cone.cutting(face, len(locations) + 20)} - chosen
            if not more:
                self.whole = cone, face
                return sorted(chosen)
            chosen |= more
        raise Refusal("found no small set of rows that settles the question of separation")

    def _is_observation(self, index: int) -> bool:
        """Whether a factor is a bounded mixture or density of data, which an upper bound can do without."""
        call: Any = self.model.factors[index].log
        if is_op(call, "log_sum_exp"):
            return self.ranges(call).high < inf
        return is_op(call, "density") and not varies(call.args[1]) and self.ranges(call).high <= 0


def walls_of(context: Context, model: Model) -> Walls:
    key = ("walls", context, model)
    if key not in model.memory:
        model.memory[key] = Walls(context, model)
    found: Walls = model.memory[key]
    return found
