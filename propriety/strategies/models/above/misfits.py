"""Upper bounds for nonlinear regressions: which few rows show that the curve never fits exactly."""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from typing import Any

from propriety.kernel.claims import Mass
from propriety.kernel.context import Context
from propriety.kernel.models import misfits
from propriety.kernel.models.algebra.polynomials import polynomials_of
from propriety.kernel.models.algebra.rows import representative, rows_of
from propriety.kernel.models.enclosure.ranges import domain_ranges
from propriety.kernel.theorem import Theorem
from propriety.model.graph import Node, Scalar, is_op, unknowns, varies
from propriety.model.model import Model
from propriety.strategies.models import steps
from propriety.strategies.models.above import linear

MAX_PARAMETERS = 4


def by_misfit(context: Context, model: Model) -> Theorem[Mass] | None:
    def attempt(indices: tuple[int, ...], coefficients: tuple[int, ...]) -> Theorem[Mass]:
        return steps.then(context, misfits.bound_by_misfit(context, model, indices, coefficients), linear.finish)

    return steps.first_finite(context, model, (partial(attempt, *choice) for choice in _choices(context, model)))


def _choices(context: Context, model: Model) -> Iterator[tuple[tuple[int, ...], tuple[int, ...]]]:
    """Among observations with one scale and the same few parameters: the first rows, and rows spread over all."""
    ranges, polynomials = domain_ranges(context, model), polynomials_of(model)
    alike: defaultdict[tuple[Scalar, frozenset[Node]], dict[int, Scalar]] = defaultdict(dict)
    for i, factor in enumerate(model.factors):
        call: Any = factor.log
        if is_op(call, "density") and not varies(call.args[1]) and len(unknowns(call)) <= MAX_PARAMETERS + 1:
            for row in rows_of(ranges, call)[:1]:
                if row.tail is None and varies(row.scale):
                    alike[representative(ranges, row.scale), unknowns(row.residual)][i] = row.residual
    for (_, found), rows in sorted(alike.items(), key=lambda item: -len(item[1]))[:2]:
        indices, size = list(rows), len(found) + 2
        for some in dict.fromkeys((tuple(indices[:size]), tuple(indices[:: len(indices) // size or 1][:size]))):
            coefficients: list[Node] = []
            for x in sorted(found, key=lambda x: x.serial):
                if all(polynomials.affine(rows[i], (*coefficients, x)) for i in some):
                    coefficients.append(x)
            if len(coefficients) < len(found):
                yield some, tuple(model.position[x] for x in coefficients)
