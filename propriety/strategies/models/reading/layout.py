"""Reading a model as a linear one: which factors are rows, and which parameters are locations."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from functools import cached_property
from typing import Any

from propriety.kernel.context import Context
from propriety.kernel.models.algebra.polynomials import polynomials_of
from propriety.kernel.models.algebra.rows import Row, rows_of
from propriety.kernel.models.enclosure.ranges import Ranges, domain_ranges
from propriety.kernel.models.squares import standard_normal
from propriety.model.graph import Node, Table, below, unknowns
from propriety.model.model import Model

# Rows are all multiplied out only while they have no more terms than this between them.
MAX_TERMS = 1_500_000
MIN_SAMPLE = 60


class Layout:
    def __init__(self, context: Context, model: Model, ranges: Ranges | None = None) -> None:
        self.model, self.ranges = model, ranges or domain_ranges(context, model)
        parsed = ((i, rows_of(self.ranges, factor.log)) for i, factor in enumerate(model.factors))
        self.rows: dict[int, list[Row]] = {i: rows for i, rows in parsed if rows}
        spreads = {value for rows in self.rows.values() for row in rows for value in (row.scale, *row.shapes)}
        self.in_scales: set[Node] = set().union(*map(unknowns, spreads))

    @cached_property
    def _locations(self) -> dict[tuple[int, ...], set[Node]]:
        return {}

    def touching(self, among: Collection[Node], indices: Iterable[int]) -> list[int]:
        """Those of these factors in which one of these unknowns occurs."""
        chosen = frozenset(among)
        return [i for i in indices if not chosen.isdisjoint(unknowns(self.model.factors[i].log))]

    def locations(self, indices: Iterable[int]) -> set[Node]:
        """The unknowns in which these rows are linear, with coefficients that a change of scale makes constant."""
        key = tuple(indices)
        if key not in self._locations:
            self._locations[key] = self._find_locations(key)
        return set(self._locations[key])

    def _find_locations(self, indices: Iterable[int]) -> set[Node]:
        polynomials, banned = polynomials_of(self.model), set(self.in_scales)
        cofactors: defaultdict[Node, set[Any]] = defaultdict(set)
        expanded = []
        for row in (row for i in indices for row in self.rows[i]):
            terms = []
            for monomial in polynomials(row.residual):
                atoms = [pair for pair in monomial if pair[0].varies]
                signed = atoms if len(atoms) == 1 else [pair for pair in atoms if not self.ranges.positive(pair[0])]
                lead = signed[0] if len(signed) == 1 and signed[0][0].op == "unknown" and signed[0][1] == 1 else None
                rest = tuple(pair for pair in atoms if pair is not lead)
                banned.update(*(unknowns(atom) for atom, _ in rest))
                if lead:
                    cofactors[lead[0]].add(rest)
                    terms.append((lead[0], rest))
            expanded.append(terms)
        banned |= {x for x, found in cofactors.items() if len(found - {()}) > 1}
        for terms in expanded:  # A rescaled location may not stand bare beside one that is scaled otherwise.
            bare = {x: max(cofactors[x], key=len) for x, rest in terms if not rest and x not in banned}
            if len(set(bare.values())) > 1 or any(rest for _, rest in terms):
                banned |= {x for x, scale in bare.items() if scale}
        real = {parameter.value for parameter in self.model.parameters if parameter.kind == "real"}
        return (cofactors.keys() & real) - banned

    def standard_vectors(self, root: Node) -> tuple[tuple[int, ...], ...]:
        """The densities of each standard normal vector that a Cholesky factor's last row multiplies in a residual."""
        prior_of = {x: i for i, factor in enumerate(self.model.factors) if (x := standard_normal(factor.log))}
        last, groups = root.args[-1].args, []
        for row in (row for i in self.touching(last[-1:], self.rows) for row in self.rows[i]):
            terms = [{atom for atom, _ in monomial} for monomial in polynomials_of(self.model)(row.residual)]
            groups.append(
                tuple(prior_of[x] for at in last for term in terms if at in term for x in prior_of.keys() & term)
            )
        return tuple(group for group in dict.fromkeys(groups) if len(group) == len(last))

    def with_plain(self, samples: Iterable[list[int]], flat: Collection[Node]) -> Iterator[list[int]]:
        """Each sample, and then its part in which no flat coefficient multiplies another unknown."""
        polynomials, signed = polynomials_of(self.model), {x for x in flat if not self.ranges.positive(x)}

        def is_plain(row: Row) -> bool:
            terms = ([atom for atom, _ in monomial if atom.varies] for monomial in polynomials(row.residual))
            return all(len(atoms) < 2 or signed.isdisjoint(atoms) for atoms in terms)

        for sample in samples:
            yield sample
            if signed and len(plain := [i for i in sample if all(map(is_plain, self.rows[i]))]) < len(sample):
                yield plain

    def samples(self, indices: list[int]) -> Iterator[list[int]]:
        """Larger and larger parts of these rows, ending with all of them if that is affordable."""
        if len(indices) <= MIN_SAMPLE:
            yield indices
            return
        supports = [unknowns(self.model.factors[i].log) for i in indices]
        size = 2 * len(frozenset().union(*set(supports))) + 20
        statements: defaultdict[Any, list[int]] = defaultdict(list)
        for i in indices:
            statements[id(self.model.factors[i].place)].append(i)
        if any(len(part) > 3 * size for part in statements.values()):
            some = {i for part in statements.values() for i in _spread(part, size)}
            yield sorted(some)
            if spanning := self._spanning(indices):
                yield sorted(some | spanning)
        if sum(map(len, supports)) <= MAX_TERMS:
            yield indices

    def _spanning(self, indices: list[int]) -> set[int]:
        """Factors whose rows of a table of data seem, in floating point, to span it."""
        users: defaultdict[Table, dict[int, int]] = defaultdict(dict)
        for i in indices:
            for part in below((self.model.factors[i].log,), _Vectors()):
                if part.op == "row_dot":
                    users[part.args[0]][part.args[1]] = i
        found = set()
        for table, factor_of in users.items():
            import numpy as np

            rest = np.column_stack([table.values[list(factor_of)], np.ones(len(factor_of))])
            rest /= np.abs(rest).max(axis=0) + 1e-300
            factors = list(factor_of.values())
            for _ in range(min(rest.shape)):
                lengths = np.einsum("ij,ij->i", rest, rest)
                best = int(lengths.argmax())
                if lengths[best] < 1e-28:
                    break
                found.add(factors[best])
                rest -= np.outer(rest @ rest[best], rest[best] / lengths[best])
        return found


def layout_of(context: Context, model: Model) -> Layout:
    if (key := ("layout", context, model)) not in model.memory:
        model.memory[key] = Layout(context, model)
    layout: Layout = model.memory[key]
    return layout


class _Vectors:
    def __contains__(self, part: Any) -> bool:
        return bool(part.op == "vector")


def _spread(items: list[int], size: int) -> list[int]:
    """About `size` of the items, in adjacent pairs, since neighbouring rows often share a group."""
    if len(items) <= 3 * size:
        return items
    starts = (k * (len(items) - 1) // (size // 2) for k in range(size // 2))
    return [item for start in starts for item in items[start : start + 2]]
