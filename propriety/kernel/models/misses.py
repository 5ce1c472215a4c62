"""Upper bounds from rows that must miss their means, whatever those are. The proofs are in docs/theory/misses.md."""

from collections.abc import Sequence
from fractions import Fraction
from math import ceil
from typing import Any

from propriety.errors import Place
from propriety.kernel.claims import Reduction
from propriety.kernel.context import Context
from propriety.kernel.models.algebra.fits import Fits
from propriety.kernel.models.algebra.polynomials import polynomials_of
from propriety.kernel.models.algebra.rows import Row, representative, rows_of
from propriety.kernel.models.algebra.ties import most_fitted
from propriety.kernel.models.checks import chosen, describe, require_fixed_size
from propriety.kernel.models.designs import Design, Group
from propriety.kernel.models.enclosure.ranges import Ranges, domain_ranges
from propriety.kernel.models.majorants import size_of
from propriety.kernel.refusals import Refusal
from propriety.kernel.theorem import rule
from propriety.model.distributions import density
from propriety.model.graph import Node, Scalar, add, div, is_rational, log, mul, node, power, product_of, sub
from propriety.model.model import Factor, Model

MAX_DEPTH = 6


def single_row(ranges: Ranges, factor: Factor) -> Row:
    rows = rows_of(ranges, factor.log)
    if len(rows) != 1 or rows[0].side:
        raise Refusal(f"{describe(factor)} is not a location-scale density")
    return rows[0]


def kind_of(ranges: Ranges, row: Row) -> tuple[Scalar, "Scalar | None"]:
    """The order of the row's scale, and the heaviest tail that it can have."""
    varying = isinstance(row.tail, Node) and row.tail.varies
    return representative(ranges, row.scale), Fraction(max(ranges(row.tail).low, 0)) if varying else row.tail


def missed(ranges: Ranges, group: Group, reach: Scalar, count: int, place: Place | None) -> Factor:
    """The peaks of a group's rows, times the tails of `count` rows that miss by a constant at the scale `reach`."""
    far = group if reach is group.scale else Group(reach, group.tail)
    far.equations, far.unfitted, far.places = [{(None, ()): 1}], count, group.places
    groups = [group] if far is group else [group, far]
    return Factor(node("marginal", Design(ranges, groups, frozenset()), *(g.scale for g in groups)), place)


def slack(ranges: Ranges, multipliers: Sequence[Sequence[Node]]) -> Scalar:
    """At least a multiple of 1, and of each of these products."""
    degrees = {x: max(monomial.count(x) for monomial in multipliers) for monomial in multipliers for x in monomial}
    return product_of(power(size_of(ranges, x), degree) for x, degree in degrees.items())


@rule
def some_row_misses(
    context: Context,
    model: Model,
    sets: tuple[tuple[int, ...], ...],
    reason: str,
    multipliers: tuple[tuple[int, ...], ...],
) -> Reduction:
    """Take disjoint sets of rows, in each of which some residual is always at least c/G in size. Then the mass is at
    most a sum over the rows' scales s: in each term the rows of scale s give way to their peaks, times the tails of
    their share of the misses at c/(sG).

    The `reason` is "order" (a mean lies between two others, and its observation does not), "link" (the rows are
    inconsistent under a log or logit link), or "identity" (1 is a combination of the residuals and their products with
    the `multipliers`, which are products of parameters). G bounds 1 and the multipliers.
    """
    require_fixed_size(model)
    ranges, indices = domain_ranges(context, model), [i for some in sets for i in some]
    rows = {i: single_row(ranges, factor) for i, factor in zip(indices, chosen(model.factors, indices), strict=True)}
    monomials = [[chosen(model.parameters, (k,))[0].unknowns[0] for k in monomial] for monomial in multipliers]
    fits = Fits(ranges, polynomials_of(model))
    checks: dict[str, Any] = {
        "order": fits.out_of_order,
        "link": fits.clash_when_linked,
        "identity": lambda residuals: fits.combine_to_one(residuals, list(map(product_of, monomials))),
    }
    if not sets or reason not in checks or not all(checks[reason]([rows[i].residual for i in some]) for some in sets):
        raise Refusal("the rows may be fitted exactly, or in the limit")
    kinds: dict[tuple[Scalar, Any], list[int]] = {}
    for i, row in rows.items():
        kinds.setdefault(kind_of(ranges, row), []).append(i)
    parts = []
    for (scale, tail), own in kinds.items():
        places = dict.fromkeys(model.factors[i].place for i in own)
        group = Group(scale, tail, [rows[i].weight for i in own], places=places)
        reach = mul(slack(ranges, monomials), scale)
        bound = missed(ranges, group, reach, ceil(len(sets) / len(kinds)), next(iter(places)))
        parts.append(model.without(factors=set(own), plus=[bound]))
    return Reduction(model, "at most", tuple(parts))


def floor_power(ranges: Ranges, value: Any, x: Node, depth: int = MAX_DEPTH) -> Fraction | None:
    """A p such that the value is at least a positive multiple of x^p, for a positive x."""
    if value is x:
        return Fraction(1)
    if type(value) is not Node or not depth:
        return None
    args = value.args
    inner: Sequence[Any] = ()
    if value.op == "pow" and is_rational(args[1]) and args[1] > 0:
        found = floor_power(ranges, args[0], x, depth - 1)
        return found and found * args[1]
    if value.op == "add" and all(ranges(arg).low >= 0 for arg in args):
        inner = args
    elif value.op == "mul":
        inner = tuple(arg for arg, other in (args, args[::-1]) if ranges(other).low > 0)
    return next(filter(None, (floor_power(ranges, arg, x, depth - 1) for arg in inner)), None)


def _unweighted_rows(ranges: Ranges, factors: Sequence[Factor]) -> list[Row]:
    rows = [single_row(ranges, factor) for factor in factors]
    if any(row.weight != 1 for row in rows):
        raise Refusal("a density is weighted")
    return rows


def _floor(ranges: Ranges, rows: Sequence[Row], x: Node) -> Scalar:
    powers = {floor_power(ranges, representative(ranges, row.scale), x) for row in rows}
    if len(powers) != 1 or None in powers or not ranges.positive(x):
        raise Refusal("the scales have no common lower bound")
    return power(x, powers.pop())


def most_near(ranges: Ranges, model: Model, rows: Sequence[Row]) -> int:
    """No more rows than this are near zero at once."""
    fits = Fits(ranges, polynomials_of(model))
    return len(most_fitted(ranges, [fits.equation(row.residual) for row in rows]))


@rule
def bound_by_floor(context: Context, model: Model, indices: tuple[int, ...], parameter: int) -> Reduction:
    """Take n densities of any tails, whose scales are all at least a multiple of f, a power of a positive parameter.
    If at most m of them can be fitted at once, their product is at most a multiple of (1 + 1/f)^m (1 + f)^-n.

    If the residuals differ only by constants, a Cauchy density of one, with the scale 1 + f, stands for a 1/(1 + f).
    """
    require_fixed_size(model)
    ranges, factors = domain_ranges(context, model), chosen(model.factors, indices)
    rows, x = _unweighted_rows(ranges, factors), chosen(model.parameters, (parameter,))[0].unknowns[0]
    floor, place, first = _floor(ranges, rows, x), factors[0].place, rows[0].residual
    gaps = (Fits(ranges, polynomials_of(model)).coefficients(sub(row.residual, first)) for row in rows)
    kept = [density("cauchy", first, 0, add(1, floor))] if rows[1:] and all(gap.keys() <= {()} for gap in gaps) else []
    near = mul(most_near(ranges, model, rows), log(add(1, div(1, floor))))
    bounds = [Factor(bound, place) for bound in (near, mul(len(kept) - len(rows), log(add(1, floor))), *kept)]
    return Reduction(model, "at most", (model.without(factors=set(indices), plus=bounds),))


@rule
def peaks_at_floor(context: Context, model: Model, indices: tuple[int, ...], parameters: tuple[int, ...]) -> Reduction:
    """If each of n scales is at least a multiple of one power of each of some positive parameters, the n densities are
    together at most a multiple of the sum of those powers, to the power -n."""
    require_fixed_size(model)
    ranges, factors = domain_ranges(context, model), chosen(model.factors, indices)
    rows = _unweighted_rows(ranges, factors)
    if not parameters:
        raise Refusal("a floor needs a parameter")
    floor = add(*(_floor(ranges, rows, parameter.unknowns[0]) for parameter in chosen(model.parameters, parameters)))
    bound = Factor(mul(-len(rows), log(floor)), factors[0].place)
    return Reduction(model, "at most", (model.without(factors=set(indices), plus=[bound]),))
