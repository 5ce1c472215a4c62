"""A direction of the locations along which no factor changes. Only the columns that it moves are read."""

from typing import Any

from propriety.kernel.claims import Mass
from propriety.kernel.context import Context
from propriety.kernel.models.algebra.polynomials import Rational
from propriety.kernel.models.algebra.rows import rows_of
from propriety.kernel.models.checks import chosen, describe, require_fixed_size
from propriety.kernel.models.enclosure.ranges import domain_ranges
from propriety.kernel.refusals import Refusal
from propriety.kernel.structure import mass_of
from propriety.kernel.theorem import Theorem, rule
from propriety.model.graph import Node, Table, below, is_rational, number
from propriety.model.model import Model


class _Slopes:
    """The constant rate at which each expression changes along a direction, or None if there is none."""

    def __init__(self, direction: dict[Node, Rational]) -> None:
        self._known: dict[Any, Rational | None] = dict(direction.items())
        self._products: dict[tuple[Table, Node], list[Rational] | None] = {}

    def __contains__(self, part: Any) -> bool:
        return not part.varies or part in self._known

    def __call__(self, value: Any) -> Rational | None:
        if type(value) is not Node:
            return 0
        if value not in self:
            for part in below((value,), self):
                self._known[part] = self._slope(part)
        return self._known.get(value, 0)

    def _slope(self, part: Node) -> Rational | None:
        slopes: list[Any] = list(map(self, part.args))
        if all(slope == 0 for slope in slopes):
            return 0
        if part.op == "row_dot":
            table, row, vector = part.args
            if (table, vector) not in self._products:
                self._products[table, vector] = self._product(table, list(map(self, vector.args)))
            rows = self._products[table, vector]
            return None if rows is None else rows[int(row)]
        if part.op == "add" and None not in slopes:
            return sum(slopes)
        if part.op == "mul" and is_rational(part.args[0]) and slopes[1] is not None:
            return part.args[0] * slopes[1]  # type: ignore[no-any-return]
        return None

    @staticmethod
    def _product(table: Table, slopes: list[Any]) -> list[Rational] | None:
        if None in slopes:
            return None
        moved = [k for k, slope in enumerate(slopes) if slope]
        rows = list(map(tuple, table.values[:, moved].tolist()))
        values = {row: sum(number(x) * slopes[k] for x, k in zip(row, moved, strict=True)) for row in set(rows)}
        return [values[row] for row in rows]


@rule
def flat_direction(
    context: Context, model: Model, direction: tuple[tuple[int, Rational], ...], positive: Theorem[Mass]
) -> Mass:
    """If a shift of some unbounded parameters changes no factor and no bound, a positive mass is infinite."""
    require_fixed_size(model)
    moved = chosen(model.parameters, [i for i, _ in direction])
    if not moved or not all(is_rational(speed) and speed for _, speed in direction):
        raise Refusal("nothing moves")
    if not all(p.on_whole_line for p in moved):
        raise Refusal("a parameter that moves has a bound")
    slopes = _Slopes({p.value: speed for p, (_, speed) in zip(moved, direction, strict=True)})
    if any(slopes(bound) != 0 for p in model.parameters for bound in (p.lower, p.upper)):
        raise Refusal("a bound changes along the direction")
    ranges = domain_ranges(context, model)
    for factor in model.factors:
        if slopes(factor.log) != 0:
            rows = rows_of(ranges, factor.log) if getattr(factor.log, "op", "") == "density" else []
            if len(rows) != 1 or any(slopes(x) != 0 for x in (rows[0].residual, rows[0].scale, *rows[0].shapes)):
                raise Refusal(f"{describe(factor)} changes along the direction")
    where = mass_of(model, positive, context).positive
    return Mass(model, infinite=where, positive=where)
