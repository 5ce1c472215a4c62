"""Upper bounds for Gaussian processes, latent or integrated out, whose noise may vanish."""

from collections import Counter
from contextlib import suppress
from math import ceil
from typing import Any

from propriety.kernel.claims import Mass, Reduction
from propriety.kernel.context import Context
from propriety.kernel.models import covariances, priors, processes
from propriety.kernel.models.enclosure import spreads
from propriety.kernel.models.enclosure.ranges import Ranges, domain_ranges
from propriety.kernel.refusals import Refusal
from propriety.kernel.theorem import Theorem
from propriety.model.graph import Node, is_op, varies
from propriety.model.model import Model
from propriety.strategies.models import steps
from propriety.strategies.models.above import upper
from propriety.strategies.models.above.comparisons import finish_above, loose_normals
from propriety.strategies.models.reading import roles

MAX_TRIALS = 4
MAX_PROCESSES = 50


def by_latent_values(context: Context, model: Model) -> Theorem[Mass] | None:
    """If each observation has a latent value of its own with a bounded prior, it serves as that value's density."""
    return steps.widened(context, model, _by_latent_values) if _matched(context, model) else None


def _matched(context: Context, model: Model) -> dict[int, tuple[int, ...]] | None:
    """For each unbounded density that is not a prior, a parameter over which it integrates: the least used first."""
    ranges, assigned = domain_ranges(context, model), roles.assign_priors(context, model)
    free = {k for i, own in assigned.items() if ranges.bounded_above(model.factors[i].log) for k in own}
    logs = {i: f.log for i, f in enumerate(model.factors) if i not in assigned and not ranges.bounded_above(f.log)}
    if len(logs) > len(free) or not all(is_op(log, "density") for log in logs.values()):
        return None
    inside = {i: roles.parameters_in(model, log) for i, log in logs.items()}
    uses, matched = Counter(k for found in inside.values() for k in found), dict[int, tuple[int, ...]]()
    for i, log in logs.items():
        candidates = sorted(inside[i] & free, key=lambda k: (uses[k], -k))[:MAX_TRIALS]
        own = next((k for k in candidates if priors.normalises(ranges, model, log, [model.parameters[k]])), None)
        if own is None:
            return None
        matched[i] = (own,)
        free.remove(own)
    return matched


def _by_latent_values(context: Context, model: Model) -> Theorem[Mass]:
    matched = _matched(context, model) or {}
    latent = {k for (k,) in matched.values()}
    others = {i: own for i, own in roles.assign_priors(context, model).items() if latent.isdisjoint(own)}
    return upper.by_priors(context, model, others | matched)


def by_contrast(context: Context, model: Model) -> Theorem[Mass] | None:
    """Bound each observed process in turn."""
    ranges = domain_ranges(context, model)
    logs: dict[int, Any] = {i: model.factors[i].log for i in loose_normals(context, model)}
    observed = [i for i, log in logs.items() if not varies(log.args[1]) and not ranges.bounded_above(log)]
    if not 0 < len(observed) <= MAX_PROCESSES:
        return None
    reduction = _sharpest(context, model, observed[0])
    return steps.then(context, reduction, lambda case, rest: by_contrast(case, rest) or finish_above(case, rest))


def _sharpest(context: Context, model: Model, index: int) -> Theorem[Reduction]:
    """The higher the degree of the contrast, the better the bound. Each regressor in the mean may cost one."""
    highest = _highest_degree(domain_ranges(context, model), covariances.covariance_of(model.factors[index].log))
    for degree in range(highest, max(0, highest - MAX_TRIALS), -1):
        with suppress(Refusal):
            return processes.bound_by_contrast(context, model, index, degree)
    return processes.bound_by_contrast(context, model, index, 0)


def _highest_degree(ranges: Ranges, spread: Node | None) -> int:
    parts = spread and spreads.split(ranges, spread)
    kernels = [term for _, term in (parts.singular if parts else ()) if isinstance(term, Node)]
    found = filter(None, (processes.distinct_process(ranges, kernel) for kernel in kernels))
    return max((ceil(processes.smoothness_of(ranges, process)) for process in found), default=1)
