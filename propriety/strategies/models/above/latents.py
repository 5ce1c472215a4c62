"""Latent normal variables that the rules for linear models cannot take as locations."""

from collections import defaultdict
from contextlib import suppress
from functools import partial
from math import ceil
from typing import Any

from propriety.kernel.claims import Mass
from propriety.kernel.context import Context
from propriety.kernel.models import designs, latents, squares
from propriety.kernel.models.enclosure.ranges import domain_ranges
from propriety.kernel.refusals import Refusal
from propriety.kernel.theorem import Theorem
from propriety.model.graph import Node, is_op, is_rational, unknowns
from propriety.model.model import Model
from propriety.strategies.models import steps
from propriety.strategies.models.above import comparisons, linear
from propriety.strategies.models.reading import roles
from propriety.strategies.models.reading.layout import layout_of

MAX_DENSITIES = 5


def by_latent_normals(context: Context, model: Model) -> Theorem[Mass] | None:
    """A true covariate or a factor score, which an unknown slope multiplies."""
    layout = layout_of(context, model)
    touching = defaultdict[Node, list[int]](list)
    for i, factor in enumerate(model.factors if layout.rows else ()):
        for x in unknowns(factor.log):
            touching[x].append(i)
    latent, taken = [], set[int]()
    for i, (k, *_) in roles.assign_priors(context, model).items():
        parameter = model.parameters[k]
        own = (i, *(j for j in touching[parameter.value] if j != i))
        if 1 < len(own) <= MAX_DENSITIES and taken.isdisjoint(own) and parameter.on_whole_line:
            with suppress(Refusal):
                latents.normal_integral(layout.ranges, model, parameter.value, own)
                latent.append((k, own))
                taken.update(own)
    if len(latent) < 3 or layout.locations(taken) >= {model.parameters[k].value for k, _ in latent}:
        return None
    return steps.then(context, latents.integrate_normals(context, model, tuple(latent)), _by_misses)


def _by_misses(context: Context, model: Model) -> Theorem[Mass]:
    """The new scales are too intricate to count, but rows with no exact fit are bounded whatever their scale is."""
    layout, assigned = layout_of(context, model), roles.assign_priors(context, model)
    rows = tuple(i for i in layout.rows if i not in assigned and not layout.ranges.bounded_above(model.factors[i].log))

    def finish(context: Context, rest: Model) -> Theorem[Mass]:
        return steps.dropping(context, rest, (len(rest.factors) - 1,), comparisons.finish_above)

    return steps.then(context, designs.integrate_locations(context, model, (), rows, (), 0), finish)


def by_decorrelation(context: Context, model: Model) -> Theorem[Mass] | None:
    """Correlated effects whose scales have no prior. A few groups, taken as independent, confine those scales."""
    assigned = roles.assign_priors(context, model)
    flat = {model.parameters[k].value for k in roles.without_prior(context, model, assigned)}
    calls: dict[int, Any] = {i: model.factors[i].log for i in assigned}
    priors = [call for call in calls.values() if is_op(call, "density") and call.args[0] in latents.LKJ]
    priors = [call for call in priors if is_rational(call.args[2]) and call.args[2] > 1]
    if not priors or not any(map(domain_ranges(context, model).positive, flat)):
        return None
    return _decorrelated(priors, frozenset(flat), context, model)


def _decorrelated(priors: list[Any], locations: frozenset[Node], context: Context, model: Model) -> Theorem[Mass]:
    if not priors:
        return _by_ranks(locations, context, model)
    prior, count = priors[0], ceil(2 * priors[0].args[2]) - 1
    ranges, logs = domain_ranges(context, model), [factor.log for factor in model.factors]
    if indices := [i for i, log in enumerate(logs) if latents.standard_deviations(ranges, model, log, prior)][:count]:
        freed = locations.union(*(unknowns(logs[i].args[1]) for i in indices))  # type: ignore[union-attr]
        reduction = latents.decorrelate(context, model, logs.index(prior), tuple(indices))
        return steps.then(context, reduction, partial(_decorrelated, priors[1:], freed))
    if groups := layout_of(context, model).standard_vectors(prior.args[1])[:count]:
        reduction = squares.correlate_normals(context, model, model.position[min(unknowns(prior), key=repr)], groups)
        return steps.then(context, reduction, partial(_decorrelated, priors, locations))
    return _decorrelated(priors[1:], locations, context, model)


def _by_ranks(wanted: frozenset[Node], context: Context, model: Model) -> Theorem[Mass]:
    if (reduction := comparisons.deviations(context, model)) is not None:
        return steps.then(context, reduction, partial(_by_ranks, wanted))
    layout, assigned = layout_of(context, model), roles.assign_priors(context, model)
    locations = wanted & layout.locations(layout.rows)
    rows = sorted({*layout.touching(locations, layout.rows), *layout.rows.keys() - assigned})
    return linear.follow(context, layout, locations, rows, rows)
