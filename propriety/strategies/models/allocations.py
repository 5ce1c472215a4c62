"""Mixtures and hidden Markov models whose components have unknown scales."""

from collections import Counter, defaultdict
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from math import comb, inf
from typing import Any

from propriety.kernel import structure
from propriety.kernel.claims import Mass
from propriety.kernel.context import Context
from propriety.kernel.models import mixtures
from propriety.kernel.models.algebra.rows import representative, rows_of
from propriety.kernel.models.algebra.ties import MAX_OPERATIONS
from propriety.kernel.models.enclosure.ranges import domain_ranges
from propriety.kernel.refusals import Refusal
from propriety.kernel.theorem import Theorem
from propriety.model.graph import Node, below, is_op, unknowns, varies
from propriety.model.model import Model, factors
from propriety.strategies.models import steps
from propriety.strategies.models.above import upper
from propriety.strategies.models.above.comparisons import finish_above
from propriety.strategies.models.below.escapes import by_escape
from propriety.strategies.models.reading import roles
from propriety.strategies.models.reading.layout import layout_of
from propriety.terms import FALSE

MAX_COMPONENTS = 20
MAX_ALTERNATIVES = 200
MAX_PATH = 100_000


def _unbounded_mixtures(context: Context, model: Model) -> tuple[int, ...]:
    ranges = domain_ranges(context, model)
    return tuple(
        i for i, f in enumerate(model.factors) if is_op(f.log, "log_sum_exp") and not ranges.bounded_above(f.log)
    )


def by_components(context: Context, model: Model) -> Theorem[Mass] | None:
    if not _unbounded_mixtures(context, model):
        return None
    separate = partial(_separate_scales, indices=_unbounded_mixtures(context, model))
    attempts = (lambda: steps.widened(context, model, separate), lambda: _one_scale(context, model))
    return steps.first_finite(context, model, attempts)


def by_untied_rows(context: Context, model: Model) -> Theorem[Mass] | None:
    """Observations that each have a scale of their own are a mixture with one allocation."""
    layout = layout_of(context, model)
    logs: dict[int, Any] = {i: model.factors[i].log for i in layout.rows}
    observed = (i for i, log in logs.items() if is_op(log, "density") and not varies(log.args[1]))
    indices = tuple(i for i in observed if not layout.ranges.bounded_above(logs[i]))
    if len({representative(layout.ranges, layout.rows[i][0].scale) for i in indices}) < 2:
        return None
    return steps.widened(context, model, partial(_separate_scales, indices=indices))


def _one_scale(context: Context, model: Model) -> Theorem[Mass]:
    indices = _unbounded_mixtures(context, model)
    examined = tuple({model.factors[i].log: i for i in indices}.values())[: 4 * MAX_COMPONENTS]
    return steps.then(context, mixtures.too_few_components(context, model, indices, examined), upper.bound_above)


def _separate_scales(context: Context, model: Model, indices: tuple[int, ...]) -> Theorem[Mass]:
    found = mixtures.components(domain_ranges(context, model), model, indices)
    if any(own and comb(len(rows), len(own)) > MAX_OPERATIONS for own, rows in found.items()):
        raise Refusal("too many subsets of the rows might be fitted exactly")
    locations = sorted({model.position[x] for own in found for x in own})
    prior_of = {own[0]: i for i, own in roles.assign_priors(context, model).items()}
    used = {*indices, *(prior_of.get(k) for k in locations)}
    dropped = {
        i for i, f in enumerate(model.factors) if i not in used and roles.parameters_in(model, f.log) & {*locations}
    }
    position = steps.positions_after(model, dropped)

    def integrate(context: Context, rest: Model) -> Theorem[Mass]:
        priors = tuple((position[prior_of[k]] if k in prior_of else None, k) for k in locations)
        reduction = mixtures.integrate_components(context, rest, tuple(position[i] for i in indices), priors)
        return steps.then(context, reduction, upper.bound_above)

    return steps.dropping(context, model, dropped, integrate)


def by_collapse(context: Context, model: Model) -> Theorem[Mass] | None:
    """Give one component the commonest observation and nothing else, so that its scale can vanish."""
    ranges, indices = domain_ranges(context, model), _unbounded_mixtures(context, model)
    logs: dict[int, Any] = {i: model.factors[i].log for i in indices}
    for component in range(min(MAX_COMPONENTS, *(len(log.args) for log in logs.values())) if logs else 0):
        alike: defaultdict[frozenset[Any], list[int]] = defaultdict(list)
        for i, log in logs.items():
            alike[frozenset(f.log for f in factors(log.args[component]) if not ranges.bounded_above(f.log))].append(i)
        tied = max(map(set, alike.values()), key=len)
        choices = tuple((i, (component if i in tied else int(component == 0),)) for i in indices)
        if theorem := _escape_within(context, model, choices):
            return theorem
    return None


def _escape_within(context: Context, model: Model, choices: tuple[Any, ...]) -> Theorem[Mass] | None:
    with suppress(Refusal):
        reduction = mixtures.keep_components(context, model, choices)
        if theorem := by_escape(context, reduction.claim.parts[0]):  # type: ignore[arg-type]
            return structure.by_reduction(context, reduction, (theorem,))
    return None


def by_unvisited_state(context: Context, model: Model) -> Theorem[Mass] | None:
    """Take the allocation, or the path of hidden states, that least involves a parameter without a prior."""
    logs: dict[int, Any] = {i: f.log for i, f in enumerate(model.factors) if is_op(f.log, "log_sum_exp")}
    flat = sorted(roles.without_prior(context, model, roles.assign_priors(context, model))) if logs else []
    nested = _nested(model) if flat else []
    for k in flat[::-1][:MAX_COMPONENTS]:
        x = model.parameters[k].value
        avoidable = all(any(x not in unknowns(term) for term in log.args) for log in logs.values())
        if not avoidable and not nested:
            continue
        if theorem := _along_cheapest(context, model, nested or list(logs), x, None):
            return theorem
    return None


def by_collapsing_state(context: Context, model: Model) -> Theorem[Mass] | None:
    """Follow the path on which one state emits its commonest observation and nothing else."""
    ranges, nested = domain_ranges(context, model), _nested(model)
    counts = sum((mixtures.unbounded_parts(ranges, model.factors[i].log) for i in nested), Counter[Node]())
    for part, count in counts.most_common(MAX_COMPONENTS):
        scales = [x for row in rows_of(ranges, part) for x in unknowns(row.scale)]
        if count > 1 and len(scales) == 1 and (theorem := _along_cheapest(context, model, nested, scales[0], part)):
            return theorem
    return None


def _nested(model: Model) -> list[int]:
    return [i for i, f in enumerate(model.factors) if is_op(f.log, "log_sum_exp") and _is_nested(f.log)]


def _along_cheapest(
    context: Context, model: Model, nested: list[int], x: Node, wanted: Node | None
) -> Theorem[Mass] | None:
    def price(part: Any) -> int:
        return -1 if part is wanted else x in unknowns(part)

    return _escape_within(context, model, tuple((i, _cheapest_path(model.factors[i].log, price)) for i in nested))


def _is_nested(mixture: Any) -> bool:
    return any(part.op == "log_sum_exp" for part in below(mixture.args, mixtures.Leaves()))


def _cheapest_path(mixture: Any, price: Callable[[Any], int]) -> tuple[int, ...]:
    costs: dict[Any, int] = {}

    def cost(part: Any) -> int:
        return costs[part] if part in costs else MAX_PATH if part == -inf else price(part)

    for part in below((mixture,), mixtures.Leaves()):
        costs[part] = (sum if part.op == "add" else min)(map(cost, part.args))
    path: list[int] = []
    pending = [mixture]
    while pending and len(path) < MAX_PATH:
        part = pending.pop()
        if is_op(part, "log_sum_exp"):
            path.append(part.args.index(min(part.args, key=cost)))
            pending.append(part.args[path[-1]])
        elif is_op(part, "add"):
            pending += reversed(part.args)
    return tuple(path)


def by_alternatives(context: Context, model: Model) -> Theorem[Mass] | None:
    """One mixture of whole likelihoods, as over a change point, is a sum of models."""
    indices = _unbounded_mixtures(context, model)
    mixture: Any = model.factors[indices[0]].log if len(indices) == 1 else None
    if mixture is None or len(mixture.args) > MAX_ALTERNATIVES or _is_nested(mixture):
        return None
    reduction, masses = mixtures.expand_mixture(context, model, indices[0]), []
    for part in reduction.claim.parts:
        masses.append(finish_above(context, part))  # type: ignore[arg-type]
        if masses[-1].claim.finite is FALSE:
            return None
    return structure.by_reduction(context, reduction, tuple(masses))
