"""Mixtures: one allocation of the rows bounds the mass from below, and the ties within the data bound it from above."""

from collections import Counter, defaultdict
from typing import Any

from propriety.kernel.claims import Reduction
from propriety.kernel.context import Context
from propriety.kernel.models.algebra.polynomials import polynomials_of
from propriety.kernel.models.algebra.ranks import Equation, System, restricted
from propriety.kernel.models.algebra.rows import Row, linearise, representative, rows_of
from propriety.kernel.models.algebra.ties import most_fitted
from propriety.kernel.models.checks import chosen, describe, occurring, require_fixed_size
from propriety.kernel.models.enclosure.ranges import Ranges, domain_ranges
from propriety.kernel.models.priors import normalises
from propriety.kernel.refusals import Refusal
from propriety.kernel.theorem import rule
from propriety.model.graph import Node, add, below, div, is_op, log, mul, show, unknowns
from propriety.model.model import Factor, Model, factors


@rule
def keep_components(context: Context, model: Model, choices: tuple[tuple[int, tuple[int, ...]], ...]) -> Reduction:
    """A sum of nonnegative terms is at least any one of them.

    Each choice is a factor, and a component for each mixture that is met within it, depth first: a path of states.
    """
    ranges, indices = domain_ranges(context, model), [index for index, _ in choices]
    kept: list[Factor] = []
    for factor, (index, path) in zip(chosen(model.factors, indices), choices, strict=True):
        if not ranges(factor.log).total:
            raise Refusal(f"{describe(factor)} is not a mixture that is defined everywhere")
        pending: list[Any] = [factor.log]
        start = len(kept)
        for component in path:
            while pending and not is_op(term := pending.pop(), "log_sum_exp"):
                if is_op(term, "add"):
                    pending += reversed(term.args)
                else:
                    kept += factors(term, factor.place)
            if not is_op(term, "log_sum_exp"):
                raise Refusal("a path is longer than its mixture")
            pending += chosen(term.args, (component,))
        kept += [part for term in reversed(pending) for part in factors(term, factor.place)]
        if len(path) == 1:
            kept[start:] = [part._replace(row=model.row_numbers[index]) for part in kept[start:]]
    return Reduction(model, "at least", (model.without(factors=set(indices), plus=kept),))


@rule
def expand_mixture(context: Context, model: Model, index: int) -> Reduction:
    """The mass is at most the sum of those with each component of a mixture in its place."""
    (factor,) = chosen(model.factors, (index,))
    mixture: Any = factor.log
    if not is_op(mixture, "log_sum_exp"):
        raise Refusal(f"{describe(factor)} is not a mixture")
    parts = (model.without(factors=(index,), plus=factors(term, factor.place)) for term in mixture.args)
    return Reduction(model, "at most", tuple(parts))


def unbounded_parts(ranges: Ranges, value: Any) -> Counter[Node]:
    """The unbounded terms of nested sums and mixtures, each with the most times that one allocation holds it.

    A mixture's components are alternatives, so it needs only the greatest count among them.
    """
    if ("unbounded parts", value) not in ranges.memory:
        ranges.memory["unbounded parts", value] = _count_unbounded(ranges, value)
    found: Counter[Node] = ranges.memory["unbounded parts", value]
    return found


def _count_unbounded(ranges: Ranges, value: Any) -> Counter[Node]:
    nested = [part for part in below((value,), Leaves()) if not ranges.bounded_above(part)]
    readers = Counter(arg for part in nested for arg in part.args)
    counts: dict[Any, Counter[Node]] = {}

    def count(part: Any) -> Counter[Node]:
        if part not in counts:
            return Counter(() if ranges.bounded_above(part) else (part,))
        readers[part] -= 1
        return counts[part] if readers[part] > 0 else counts.pop(part)

    for part in nested:
        total, *rest = sorted(map(count, part.args), key=len, reverse=True)
        total = total.copy()
        for other in rest:
            if part.op == "add":
                total.update(other)
            else:
                dict.update(total, [(x, n) for x, n in other.items() - total.items() if n > total[x]])
        counts[part] = total
    return count(value)


class Leaves:
    """What nested sums and mixtures are made of."""

    def __contains__(self, part: Any) -> bool:
        return part.op not in ("add", "log_sum_exp")


def components(ranges: Ranges, model: Model, indices: tuple[int, ...]) -> dict[frozenset[Node], list[Row]]:
    """The rows that some allocation can give to each component, which is known by its locations."""
    total = Counter[Node]()
    for factor in chosen(model.factors, indices):
        total.update(unbounded_parts(ranges, factor.log))
    found: defaultdict[frozenset[Node], list[Row]] = defaultdict(list)
    for part, count in total.items():
        rows = rows_of(ranges, part)
        if len(rows) != 1 or rows[0].weight != 1:
            raise Refusal(f"{show(part)} is not a bounded or location-scale component")
        found[unknowns(rows[0].residual)] += rows * count
    return found


@rule
def integrate_components(
    context: Context, model: Model, indices: tuple[int, ...], priors: tuple[tuple[int | None, int], ...]
) -> Reduction:
    """Under bounded, proper priors on its locations, a component's rows integrate to at most (1 + sum of 1/scale)^e.

    Here e is the greatest excess of number over rank among sets of rows that can be fitted exactly: a row that misses
    is bounded, and independent rows integrate to one. Each of `priors` is a location's density, or None if it has
    finite volume, and the location. Different components have different locations. One density is a mixture of one.
    """
    require_fixed_size(model)
    ranges, used = domain_ranges(context, model), [index for index, _ in priors if index is not None]
    parameters = chosen(model.parameters, [i for _, i in priors])
    chosen(model.factors, [*indices, *used])
    columns = {parameter.value for parameter in parameters}
    for (index, _), parameter in zip(priors, parameters, strict=True):
        prior = None if index is None else model.factors[index].log
        if prior is None:
            proper = parameter.kind == "real" and ranges(parameter.value).bounded
        else:
            alone = columns & unknowns(prior) == {parameter.value}
            proper = alone and normalises(ranges, model, prior, [parameter]) and ranges.bounded_above(prior)
        if not proper:
            raise Refusal(f"{parameter.name} has no bounded, proper prior")
    bounds, seen = [], set[Node]()
    for locations, rows in components(ranges, model, indices).items():
        if not locations <= columns or not seen.isdisjoint(locations):
            raise Refusal("the components do not have locations of their own")
        seen |= locations
        linear = linearise(ranges, polynomials_of(model), rows, columns)
        if excess := _excess(ranges, linear.equations, locations):
            peaks = dict.fromkeys(div(1, representative(ranges, row.scale)) for row in rows)
            bounds.append(Factor(mul(excess, log(add(1, *peaks))), model.factors[indices[0]].place))
    rest = model.without({i for _, i in priors}, {*indices, *used}, bounds)
    if not columns.isdisjoint(occurring(rest)):
        raise Refusal("a component's location occurs elsewhere")
    return Reduction(model, "at most", (rest,))


def _excess(ranges: Ranges, equations: list[Equation], locations: frozenset[Node]) -> int:
    """A solvable set extends to a maximal one, which has full rank, and gains at least as many rows as rank."""
    return len(most_fitted(ranges, equations)) - System(ranges, restricted(equations, locations)).least_rank


@rule
def too_few_components(
    context: Context, model: Model, indices: tuple[int, ...], examined: tuple[int, ...]
) -> Reduction:
    """Mixtures of K light-tailed components with one scale are bounded if K + 1 of the observations differ.

    Some observation is then far from every centre, and its factor vanishes faster than the others grow. `examined`
    names those observations, each of whose components holds a row with the residual (observation - centre).
    """
    ranges, polynomials = domain_ranges(context, model), polynomials_of(model)
    every_row = [row for rows in components(ranges, model, indices).values() for row in rows]
    if any(row.tail is not None for row in every_row):
        raise Refusal("a component has heavy tails")
    scales = {representative(ranges, row.scale) for row in every_row}
    values, centres = set(), set()
    for factor in chosen(model.factors, examined):
        mixture: Any = factor.log
        observed = set()
        for component in mixture.args if is_op(mixture, "log_sum_exp") else (mixture,):
            rows = [
                row
                for term in factors(component)
                if not ranges.bounded_above(term.log)
                for row in rows_of(ranges, term.log)
            ]
            if len(rows) != 1:
                raise Refusal(f"{describe(factor)} is not a mixture of single rows")
            form = polynomials(rows[0].residual)
            observed.add(form.get((), 0))
            centres.add(frozenset(item for item in form.items() if item[0]))
        if len(observed) != 1:
            raise Refusal(f"{describe(factor)} is not a mixture for one observation")
        values |= observed
    if len(scales) != 1 or len(values) <= len(centres) or not set(examined) <= set(indices):
        raise Refusal("the components may fit all the observations")
    return Reduction(model, "at most", (model.without(factors=set(indices)),))
