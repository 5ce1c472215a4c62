"""Upper bounds: drop what is bounded, integrate out the priors, and count powers in the scales that remain."""

from propriety.kernel.claims import Mass
from propriety.kernel.context import Context
from propriety.kernel.models import majorants, priors, scales
from propriety.kernel.models.algebra.polynomials import polynomials_of
from propriety.kernel.models.algebra.rows import rows_of
from propriety.kernel.models.checks import describe
from propriety.kernel.models.enclosure.ranges import domain_ranges
from propriety.kernel.models.growth.orders import Orders
from propriety.kernel.refusals import Refusal
from propriety.kernel.theorem import Theorem
from propriety.model.graph import is_op, unknowns, varies
from propriety.model.model import Model
from propriety.strategies.models.reading.roles import assign_priors, integration_order, parameters_in, without_prior
from propriety.strategies.models.steps import dropping, positions_after, then, widened

# Bounded factors that link several scales are kept for power counting only while they are few.
MAX_LINKING_FACTORS = 24


def _with_rows(context: Context, model: Model) -> dict[int, tuple[int, ...]]:
    """The priors, and for each location that has none, a row of the likelihood that serves as one."""
    ranges, assigned = domain_ranges(context, model), assign_priors(context, model)
    flat = without_prior(context, model, assigned)
    for i, factor in enumerate(model.factors):
        if not flat:
            break
        if i not in assigned and is_op(factor.log, "density") and rows_of(ranges, factor.log):
            own = flat & parameters_in(model, factor.log)
            normalised = [k for k in sorted(own) if priors.normalises(ranges, model, factor.log, [model.parameters[k]])]
            if normalised:
                assigned[i] = (normalised[0],)
                flat -= own
    return assigned


def bound_above(context: Context, model: Model) -> Theorem[Mass]:
    """Where the mass is finite by its priors and by power counting, without integrating any likelihood."""
    return widened(context, model, lambda context, wide: by_priors(context, wide, _with_rows(context, wide)))


def by_priors(context: Context, model: Model, assigned: dict[int, tuple[int, ...]]) -> Theorem[Mass]:
    """The same, with these factors as the densities of these parameters."""
    ranges = domain_ranges(context, model)
    kept = without_prior(context, model, assigned)
    bounded = {i for i, factor in enumerate(model.factors) if i not in assigned and ranges.bounded_above(factor.log)}
    needed = {model.factors[i].log for i in range(len(model.factors)) if i not in assigned and i not in bounded}
    for found in {unknowns(log) for log in needed}:
        kept |= {model.position[x] for x in found if x in model.position}
    for factor in model.factors:
        if is_op(factor.log, "marginal") and kept & parameters_in(model, factor.log):
            kept |= parameters_in(model, factor.log)
    steps = integration_order(model, assigned, kept)
    left = sorted(set(range(len(model.parameters))).difference(*(own for _, own in steps)))
    used = {index for index, _ in steps}
    orders, scale_set = Orders(ranges, polynomials_of(model), model, left), {model.parameters[k].value for k in left}
    varying = (i for i in bounded if left and varies(model.factors[i].log))
    optional = {i for i in varying if unknowns(model.factors[i].log) <= scale_set}
    if len(optional) > MAX_LINKING_FACTORS:
        optional = {
            i for i in optional if len(unknowns(model.factors[i].log)) == 1 or is_op(model.factors[i].log, "marginal")
        }
    dropped = set()
    for i, factor in enumerate(model.factors):
        if i in used:
            continue
        if i in bounded and i not in optional:
            dropped.add(i)
        elif not is_op(factor.log, "marginal"):
            try:
                orders.growth(factor.log)
            except Refusal:
                if not ranges.bounded_above(factor.log):
                    raise Refusal(f"could not bound {describe(factor)}") from None
                dropped.add(i)
    position = positions_after(model, dropped)
    renumbered = tuple((None if index is None else position[index], own) for index, own in steps)

    def integrate(context: Context, rest: Model) -> Theorem[Mass]:
        return (
            then(context, priors.integrate_priors(context, rest, renumbered), _count)
            if steps
            else _count(context, rest)
        )

    return dropping(context, model, dropped, integrate)


def _count(context: Context, model: Model) -> Theorem[Mass]:
    if model.parameters or model.factors:
        return scales.by_power_counting(context, model)
    return priors.nothing_left(context, model)


def by_peaks(context: Context, model: Model) -> Theorem[Mass] | None:
    """Bound each unbounded density that is not a prior by its peak."""
    ranges, assigned = domain_ranges(context, model), _with_rows(context, model)
    peaked = tuple(
        i
        for i, factor in enumerate(model.factors)
        if i not in assigned and not ranges.bounded_above(factor.log) and priors.peak_of(ranges, factor.log) is not None
    )
    return then(context, priors.bound_by_peaks(context, model, peaked), bound_above) if peaked else None


def by_majorants(context: Context, model: Model) -> Theorem[Mass] | None:
    """The same for densities within mixtures, and for likelihoods that were written out."""
    ranges, assigned = domain_ranges(context, model), assign_priors(context, model)
    logs = {i: f.log for i, f in enumerate(model.factors) if i not in assigned and not ranges.bounded_above(f.log)}
    if all(is_op(log, "density") for log in logs.values()):
        return None
    return then(context, majorants.bound_by_majorants(context, model, tuple(logs)), bound_above)
