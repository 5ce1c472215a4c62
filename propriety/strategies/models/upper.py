"""Upper bounds: drop what is bounded, integrate out the priors, and count powers in the scales that remain."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable
from typing import Any

from propriety.kernel import structure
from propriety.kernel.claims import Mass, Reduction
from propriety.kernel.context import Context
from propriety.kernel.models import majorants, priors, scales
from propriety.kernel.models.algebra.polynomials import polynomials_of
from propriety.kernel.models.algebra.rows import rows_of
from propriety.kernel.models.checks import describe, in_bounds
from propriety.kernel.models.enclosure.ranges import domain_ranges
from propriety.kernel.models.growth.orders import Orders
from propriety.kernel.refusals import Refusal
from propriety.kernel.theorem import Theorem
from propriety.model.graph import is_op, unknowns, varies
from propriety.model.model import Model
from propriety.terms import FALSE, TRUE

Finish = Callable[[Context, Model], Theorem[Mass]]

# Bounded factors that link several scales are kept for power counting only while they are few.
MAX_LINKING_FACTORS = 24


def distribution_in(value: Any) -> Any:
    """The density node within a factor that is summed over a plate, or truncated."""
    while is_op(value, "plate_sum", "truncated"):
        value = value.args[0]
    return value


def then(context: Context, reduction: Theorem[Reduction], finish: Finish) -> Theorem[Mass]:
    """Finish the one model that a reduction leaves."""
    (rest,) = reduction.claim.parts
    return structure.by_reduction(context, reduction, (finish(context, rest),))  # type: ignore[arg-type]


def gathered(context: Context, model: Model, theorems: list[Theorem[Mass]]) -> Theorem[Mass]:
    """All that these theorems show between them."""
    return theorems[0] if len(theorems) == 1 else structure.by_cases(context, model, tuple((TRUE, t) for t in theorems))


def first_finite(
    context: Context, model: Model, attempts: Iterable[Callable[[], Theorem[Mass] | None]]
) -> Theorem[Mass] | None:
    """The first attempt that shows the mass finite everywhere, or else those that show the most."""
    found: list[Theorem[Mass]] = []
    refusal = None
    for attempt in attempts:
        try:
            theorem = attempt()
        except Refusal as obstacle:
            refusal = refusal or obstacle
            continue
        if theorem is None:
            continue
        finite = theorem.claim.finite
        if context.entails(finite):
            return theorem
        if finite is not FALSE and not any(context.entails(~finite | t.claim.finite) for t in found):
            found = [*(t for t in found if not context.entails(~t.claim.finite | finite)), theorem]
    if refusal and not found:
        raise refusal
    return gathered(context, model, found) if found else None


def parameters_in(model: Model, value: Any) -> set[int]:
    return {model.position[x] for x in unknowns(value) if x in model.position}


def assign_priors(context: Context, model: Model) -> dict[int, tuple[int, ...]]:
    """For each factor that is taken as a prior, the parameters of which it is the density. Each has at most one."""
    ranges = domain_ranges(context, model)
    candidates = []
    for i, factor in enumerate(model.factors):
        call = distribution_in(factor.log)
        if is_op(call, "density") and varies(variate := call.args[1]):
            candidates.append(
                (variate.op not in ("unknown", "vector", "matrix"), ranges.bounded_above(factor.log), i, variate)
            )
    assigned: dict[int, tuple[int, ...]] = {}
    taken: set[int] = set()
    for _, _, i, variate in sorted(candidates, key=lambda candidate: candidate[:3]):
        open_ones = sorted(parameters_in(model, variate) - taken)
        own = tuple(open_ones if is_op(variate, "vector") else open_ones[-1:])
        if own and priors.normalises(ranges, model, model.factors[i].log, [model.parameters[k] for k in own]):
            assigned[i] = own
            taken.update(own)
    return assigned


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


def without_prior(context: Context, model: Model, assigned: dict[int, tuple[int, ...]]) -> set[int]:
    """The parameters that have neither a prior nor a finite volume."""
    ranges, taken = domain_ranges(context, model), {k for own in assigned.values() for k in own}
    return {k for k, p in enumerate(model.parameters) if k not in taken and not priors.has_finite_volume(ranges, p)}


def integration_order(
    model: Model, assigned: dict[int, tuple[int, ...]], kept: Collection[int]
) -> list[tuple[int | None, tuple[int, ...]]]:
    """Steps that integrate out all that can be besides `kept`, each parameter before those its prior depends on."""
    taken = {k for own in assigned.values() for k in own}
    steps: list[tuple[int | None, tuple[int, ...]]] = [*assigned.items()]
    steps += [(None, (k,)) for k in range(len(model.parameters)) if k not in taken]
    step_of = {k: s for s, (_, own) in enumerate(steps) for k in own}
    parents, children = defaultdict[int, set[int]](set), Counter[int]()
    for s, (index, own) in enumerate(steps):
        used = in_bounds(model.parameters[k] for k in own) | unknowns(index is not None and model.factors[index].log)
        parents[s] = {step_of[model.position[x]] for x in used if x in model.position} - {s}
        children.update(parents[s])
    children.update({step_of[k] for k in kept})
    order = [s for s in range(len(steps)) if not children[s]]
    for s in order:
        for parent in sorted(parents[s]):
            children[parent] -= 1
            if not children[parent]:
                order.append(parent)
    return [steps[s] for s in order]


def positions_after(model: Model, dropped: Collection[int]) -> dict[int, int]:
    """Where each factor stands once these are dropped."""
    return {i: new for new, i in enumerate(i for i in range(len(model.factors)) if i not in dropped)}


def dropping(context: Context, model: Model, indices: Collection[int], finish: Finish) -> Theorem[Mass]:
    if not indices:
        return finish(context, model)
    return then(context, priors.drop_bounded(context, model, tuple(sorted(indices))), finish)


def widened(context: Context, model: Model, finish: Finish) -> Theorem[Mass]:
    return (
        then(context, priors.widen(context, model), finish) if in_bounds(model.parameters) else finish(context, model)
    )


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
    optional = {i for i in bounded if varies(model.factors[i].log) and unknowns(model.factors[i].log) <= scale_set}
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
