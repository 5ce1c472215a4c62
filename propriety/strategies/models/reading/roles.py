"""Which factors are priors, of which parameters, and the order in which those integrate out."""

from collections import Counter, defaultdict
from collections.abc import Collection
from math import inf
from typing import Any

from propriety.kernel.context import Context
from propriety.kernel.models import priors
from propriety.kernel.models.algebra.rows import weighted_density
from propriety.kernel.models.checks import in_bounds, occurring
from propriety.kernel.models.enclosure.ranges import domain_ranges
from propriety.model.graph import is_op, unknowns, varies
from propriety.model.model import Model


def parameters_in(model: Model, value: Any) -> set[int]:
    return {model.position[x] for x in unknowns(value) if x in model.position}


def unused(model: Model) -> list[int]:
    """The unbounded reals that occur nowhere."""
    unbounded = [k for k, p in enumerate(model.parameters) if p.kind == "real" and (p.lower == -inf or p.upper == inf)]
    used = occurring(model) if unbounded else set()
    return [k for k in unbounded if model.parameters[k].value not in used]


def distribution_in(value: Any) -> Any:
    """The density node within a factor that is summed over a plate or truncated, or the first of a mixture."""
    while is_op(value, "plate_sum", "truncated"):
        value = value.args[0]
    return weighted_density(value.args[0])[0] if is_op(value, "log_sum_exp") else value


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
        entries = variate.args if is_op(variate, "vector") else (variate,)
        own = tuple(dict.fromkeys(k for x in entries for k in sorted(parameters_in(model, x) - taken)[-1:]))
        if own and priors.normalises(ranges, model, model.factors[i].log, [model.parameters[k] for k in own]):
            assigned[i] = own
            taken.update(own)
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
