"""Upper bounds that need little of a model's structure: bounded factors, and densities that integrate to one."""

from collections import Counter
from fractions import Fraction
from math import inf
from typing import Any

from propriety.kernel.claims import Mass, Reduction
from propriety.kernel.context import Context
from propriety.kernel.models.algebra.polynomials import polynomials_of
from propriety.kernel.models.algebra.rows import rows_of, weighted_density
from propriety.kernel.models.checks import chosen, describe, in_bounds, require_declared
from propriety.kernel.models.enclosure.intervals import absolute
from propriety.kernel.models.enclosure.ranges import Ranges, domain_ranges, formula
from propriety.kernel.refusals import Refusal
from propriety.kernel.theorem import rule
from propriety.model.distributions import BOUNDED_UNLESS_TIED, DISTRIBUTIONS, PERIODIC
from propriety.model.graph import Node, Scalar, is_op, log, mul, sub, unknowns, varies
from propriety.model.model import COMPACT_KINDS, Factor, Model, Parameter
from propriety.terms import TRUE

# The kind of parameter on which a density of each support integrates to one.
_KIND_OF_SUPPORT = {
    "simplex": ("simplex",),
    "correlation": ("corr_matrix",),
    "cholesky_corr": ("cholesky_corr",),
    "covariance": ("cov_matrix",),
    "cholesky": ("cholesky_cov",),
}


@rule
def drop_bounded(context: Context, model: Model, indices: tuple[int, ...]) -> Reduction:
    """A factor that is bounded on the domain may be left out of an upper bound."""
    ranges = domain_ranges(context, model)
    for factor in chosen(model.factors, indices):
        if not ranges.bounded_above(factor.log):
            raise Refusal(f"could not bound {describe(factor)}")
    return Reduction(model, "at most", (model.without(factors=set(indices)),))


def peak_of(ranges: Ranges, value: Any) -> "Scalar | None":
    """The table's bound on a density whose variate is inside its support."""
    entry = DISTRIBUTIONS.get(value.args[0]) if is_op(value, "density") else None
    if (
        not entry
        or not entry.peak
        or not (entry.domains[0] == "real" or ranges.inside(value.args[1], entry.domains[0]))
    ):
        return None
    peak: Scalar | None = formula(entry.peak, value, None)
    return peak


@rule
def bound_by_peaks(context: Context, model: Model, indices: tuple[int, ...]) -> Reduction:
    """A density is at most its peak, as 1/sigma bounds a normal density whatever its mean."""
    ranges, peaks = domain_ranges(context, model), Counter[tuple[Scalar, Any]]()
    for factor in chosen(model.factors, indices):
        peak = peak_of(ranges, factor.log)
        if peak is None:
            raise Refusal(f"no bound on {describe(factor)} is known")
        peaks[peak, factor.place] += 1
    bounds = [Factor(mul(count, log(peak)), place) for (peak, place), count in peaks.items()]
    return Reduction(model, "at most", (model.without(factors=set(indices), plus=bounds),))


@rule
def drop_samples(context: Context, model: Model, samples: tuple[tuple[int, ...], ...]) -> Reduction:
    """A sample that is not constant has a bounded likelihood, in each family for which the table says so."""
    ranges, used = domain_ranges(context, model), [i for sample in samples for i in sample]
    chosen(model.factors, used)
    for sample in samples:
        calls: list[Any] = [model.factors[i].log for i in sample]
        if not all(is_observed(ranges, call) for call in calls) or len({(c.args[0], *c.args[2:]) for c in calls}) != 1:
            raise Refusal("the factors are not a sample from one member of such a family")
        if not any(ranges(sub(call.args[1], calls[0].args[1])).nonzero for call in calls):
            raise Refusal("the observations may all be equal")
    return Reduction(model, "at most", (model.without(factors=set(used)),))


def is_observed(ranges: Ranges, value: Any) -> bool:
    if not is_op(value, "density") or value.args[0] not in BOUNDED_UNLESS_TIED or varies(value.args[1]):
        return False
    return ranges.inside(value.args[1], DISTRIBUTIONS[value.args[0]].domains[0])


@rule
def widen(context: Context, model: Model) -> Reduction:
    """A bound that depends on other parameters may give way to the furthest value that it takes."""
    ranges = domain_ranges(context, model)

    def furthest(bound: Scalar, side: int) -> Scalar:
        end = ranges(bound).high if side > 0 else ranges(bound).low
        return bound if not varies(bound) else side * inf if abs(end) == inf else Fraction(end)

    parameters = tuple(p._replace(lower=furthest(p.lower, -1), upper=furthest(p.upper, 1)) for p in model.parameters)
    return Reduction(model, "at most", (Model(parameters, model.factors),))


def has_finite_volume(ranges: Ranges, parameter: Parameter) -> bool:
    """Whether the domain's volume is bounded, wherever the other parameters are."""
    if parameter.kind != "real":
        return parameter.kind in COMPACT_KINDS
    if inf in (parameter.upper, mul(-1, parameter.lower)):
        return False
    return ranges.bounded_above(sub(parameter.upper, parameter.lower))


def normalises(ranges: Ranges, model: Model, value: Any, parameters: list[Parameter]) -> bool:
    """Whether the integral of exp(value) over these parameters is bounded, whatever the others are.

    It is a density whose variate, or residual, is affine in the parameter with a slope that stays away from zero.
    Or it is a mixture of such densities, with bounded weights.
    """
    if is_op(value, "plate_sum") and [p.plate for p in parameters] == [value.args[1:]]:
        value = value.args[0]
    elif any(parameter.plate for parameter in parameters):
        return False
    if is_op(value, "log_sum_exp"):
        return all(
            normalises(ranges, model, call, parameters) and all(map(ranges.bounded_above, weights))
            for call, weights in map(weighted_density, value.args)
        )
    ends = value.args[1:] if is_op(value, "truncated") else ()
    value = value.args[0] if ends else value
    entry = DISTRIBUTIONS.get(value.args[0]) if is_op(value, "density") else None
    if entry is None or entry.name in PERIODIC:
        return False
    own = {x for parameter in parameters for x in parameter.unknowns}
    variate: Any = value.args[1]
    if entry.discrete:  # A probability of floor(x) is a density of x.
        if ends or not is_op(variate, "floor"):
            return False
        variate = variate.args[0]
    arguments = [*value.args[2:], *ends]
    if not ends and own.isdisjoint(unknowns(variate)) and (rows := rows_of(ranges, value)) and entry.residual:
        variate, arguments = rows[0].residual, [rows[0].scale, *rows[0].shapes]
    if entry.domains[0] in _KIND_OF_SUPPORT:
        matches = [(p.value, p.kind in _KIND_OF_SUPPORT[entry.domains[0]]) for p in parameters] == [(variate, True)]
        return matches and all(own.isdisjoint(unknowns(argument)) for argument in arguments)
    variates = variate.args if entry.domains[0] == "vector" else (variate,)
    if len(variates) != len(parameters) or not all(own.isdisjoint(unknowns(argument)) for argument in arguments):
        return False
    for entry_value, parameter in zip(variates, parameters, strict=True):
        if parameter.kind != "real":
            return False
        if entry_value is not parameter.value:
            slopes = (polynomials_of(model).affine(entry_value, own) or ({}, 0))[0]
            slope = slopes.get(parameter.value, 0)
            if len(slopes) != 1 or not (absolute(ranges(slope)).low > 0 if varies(slope) else ranges(slope).nonzero):
                return False
    return True


@rule
def integrate_priors(
    context: Context, model: Model, steps: tuple[tuple[int | None, tuple[int, ...]], ...]
) -> Reduction:
    """Parameters that occur in just one factor, which is their density, integrate to at most a constant.

    So do parameters of finite volume that occur in no factor. Each step names the factor, if any, and the parameters,
    and sees the model that the earlier steps leave.
    """
    require_declared(model)
    ranges = domain_ranges(context, model)
    used = [index for index, _ in steps if index is not None]
    gone = [i for _, indices in steps for i in indices]
    chosen(model.factors, used), chosen(model.parameters, gone)
    uses = Counter[Node]()
    for found, count in Counter(unknowns(factor.log) for factor in model.factors).items():
        uses.update(dict.fromkeys(found, count))
    for parameter in model.parameters:
        uses.update(in_bounds([parameter]))
    for index, indices in steps:
        parameters = [model.parameters[i] for i in indices]
        names = ", ".join(dict.fromkeys(parameter.name for parameter in parameters))
        if index is None:
            if not all(has_finite_volume(ranges, parameter) for parameter in parameters):
                raise Refusal(f"{names} has no proper prior")
        else:
            if not normalises(ranges, model, model.factors[index].log, parameters):
                raise Refusal(f"{describe(model.factors[index])} is not a density of {names}")
            uses.subtract(unknowns(model.factors[index].log))
        for parameter in parameters:
            uses.subtract(in_bounds([parameter]))
        if any(uses[x] for parameter in parameters for x in parameter.unknowns):
            raise Refusal(f"{names} occurs elsewhere than in its prior")
    return Reduction(model, "at most", (model.without(set(gone), set(used)),))


@rule
def nothing_left(context: Context, model: Model) -> Mass:
    """A model with no parameters and no factors has mass one."""
    if model.parameters or model.factors:
        raise Refusal("something is left to integrate")
    return Mass(model, finite=TRUE, positive=TRUE)
