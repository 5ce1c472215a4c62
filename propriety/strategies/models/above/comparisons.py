"""Tactics that first replace some factors by simpler ones, and then try the bounds for linear models on the result."""

from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from propriety.kernel import structure
from propriety.kernel.claims import Mass, Reduction
from propriety.kernel.context import Context
from propriety.kernel.models import covariances, priors, squares, truncations
from propriety.kernel.models.algebra.rows import rows_of
from propriety.kernel.models.enclosure import spreads
from propriety.kernel.models.enclosure.ranges import domain_ranges
from propriety.kernel.refusals import Refusal
from propriety.kernel.theorem import Theorem
from propriety.model.distributions import DISTRIBUTIONS
from propriety.model.graph import below, is_op, unknowns, varies
from propriety.model.model import Model
from propriety.strategies.models import steps
from propriety.strategies.models.above import linear, upper
from propriety.strategies.models.below import escapes
from propriety.strategies.models.reading import roles

Step = Callable[[Context, Model], "Theorem[Reduction] | None"]

_POLYNOMIAL = frozenset(("add", "mul", "div", "dot", "row_dot", "vector", "pow"))


def loose_normals(context: Context, model: Model) -> list[int]:
    """The multivariate normal factors that are not comparable to rows."""
    ranges = domain_ranges(context, model)
    return [i for i, f in enumerate(model.factors) if covariances.is_normal(f.log) and not rows_of(ranges, f.log)]


def _truncated(context: Context, model: Model) -> Theorem[Reduction] | None:
    found = {
        i: parsed for i, f in enumerate(model.factors) if varies(f.log) and (parsed := truncations.normaliser(f.log))
    }
    above_zero = any(lower == 0 for _, _, lower, _ in found.values())
    densities: defaultdict[Any, list[int]] = defaultdict(list)
    for i, factor in enumerate(model.factors if found else ()):
        call: Any = factor.log
        if is_op(call, "density") and not (call.args[1] == 0 and DISTRIBUTIONS[call.args[0]].discrete and above_zero):
            densities[truncations.family_of(call)].append(i)
    groups = []
    for i, (count, family, _, _) in found.items():
        own, densities[family] = densities[family][:count], densities[family][count:]
        groups += [(i, tuple(own))] if len(own) == count else []
    return truncations.bound_truncated(context, model, tuple(groups)) if groups else None


def _samples(context: Context, model: Model) -> Theorem[Reduction] | None:
    ranges = domain_ranges(context, model)
    samples: defaultdict[Any, dict[int, Any]] = defaultdict(dict)
    for i, factor in enumerate(model.factors):
        call: Any = factor.log
        if priors.is_observed(ranges, call) and not ranges.bounded_above(call):
            samples[call.args[0], *call.args[2:]][i] = call.args[1]
    varied = tuple(tuple(sample) for sample in samples.values() if len(set(sample.values())) > 1)
    return priors.drop_samples(context, model, varied) if varied else None


def deviations(context: Context, model: Model) -> Theorem[Reduction] | None:
    """Latent vectors whose means have no prior."""
    assigned = roles.assign_priors(context, model)
    calls: dict[int, Any] = {i: model.factors[i].log for i in loose_normals(context, model) if i in assigned}
    flat = roles.without_prior(context, model, assigned)
    chosen = tuple(i for i, call in calls.items() if flat & roles.parameters_in(model, call.args[2]))
    return squares.subtract_means(context, model, chosen) if chosen else None


def _nuggets(context: Context, model: Model, above: bool = True) -> Theorem[Reduction] | None:
    ranges, assigned, chosen = domain_ranges(context, model), roles.assign_priors(context, model), []
    for i in loose_normals(context, model):
        spread = covariances.covariance_of(model.factors[i].log)
        parts = spread and not (above and i in assigned) and spreads.split(ranges, spread)
        if parts and 0 not in parts.diagonal:
            chosen.append(i)
    return covariances.compare_with_nugget(context, model, tuple(chosen), above) if chosen else None


def _trace(context: Context, model: Model) -> Theorem[Reduction] | None:
    assigned = roles.assign_priors(context, model)
    calls: dict[int, Any] = {i: model.factors[i].log for i in loose_normals(context, model) if i not in assigned}
    if not calls:
        return None
    first = next(iter(calls.values()))
    shared = tuple(i for i, call in calls.items() if (call.args[0], call.args[3]) == (first.args[0], first.args[3]))
    for i in assigned:
        if roles.distribution_in(model.factors[i].log).args[1] is first.args[3]:
            with suppress(Refusal):
                return covariances.bound_by_trace(context, model, shared, (), i)
    size = 4 * len(frozenset().union(*(unknowns(calls[i].args[2]) for i in shared))) + 8 * len(first.args[1].args)
    with suppress(Refusal):
        return covariances.bound_by_trace(context, model, shared, shared[:: 1 + len(shared) // size], None)
    return covariances.bound_by_trace(context, model, shared, shared, None)


_STEPS: tuple[Step, ...] = (_truncated, _samples, deviations, _nuggets, _trace)


def by_comparison(context: Context, model: Model) -> Theorem[Mass] | None:
    """Take every step that applies."""
    for step in _STEPS:
        if (reduction := step(context, model)) is not None:
            return steps.then(context, reduction, finish_above)
    return None


def finish_above(context: Context, model: Model) -> Theorem[Mass]:
    if (theorem := by_comparison(context, model)) is not None:
        return theorem
    attempts = (partial(tactic, context, model) for tactic in (linear.by_ranks, upper.bound_above, upper.by_peaks))
    return steps.first_finite(context, model, attempts) or structure.unknown(context, model, "no rule applies")


def by_nugget_alone(context: Context, model: Model) -> Theorem[Mass] | None:
    """A Gaussian process has at least the mass of its noise, whatever its correlations are."""
    if (reduction := _nuggets(context, model, above=False)) is None:
        return None
    theorem = escapes.by_escape(context, reduction.claim.parts[0])  # type: ignore[arg-type]
    return None if theorem is None else structure.by_reduction(context, reduction, (theorem,))


def by_wishart(context: Context, model: Model) -> Theorem[Mass] | None:
    matrices = [i for i, parameter in enumerate(model.parameters) if parameter.kind == "cov_matrix"]
    with suppress(Refusal):
        return covariances.wishart_integral(context, model, matrices[0]) if len(matrices) == 1 else None
    return None


def as_squares(context: Context, model: Model) -> Theorem[Reduction] | None:
    """Rewrite a statement that is a quadratic form, but not yet a sum of squares."""
    ranges = domain_ranges(context, model)
    statements: defaultdict[int, list[int]] = defaultdict(list)
    products = {i: f.log for i, f in enumerate(model.factors) if is_op(f.log, "mul", "div", "dot")}
    products = {i: log for i, log in products.items() if not rows_of(ranges, log)}
    others = set[Any]()  # what is not a polynomial, apart from positive scales
    for part in below(products.values(), _Scales(ranges.positive)):
        if part.op != "unknown" and (part.op not in _POLYNOMIAL or not others.isdisjoint(part.args)):
            others.add(part)
    for i, log in products.items():
        if log not in others and any(not ranges.positive(x) for x in unknowns(log)):
            statements[id(model.factors[i].place)].append(i)
    for indices in statements.values():
        with suppress(Refusal):
            reduction = squares.complete_squares(context, model, tuple(indices))
            made = reduction.claim.parts[0].factors[len(model.factors) - len(indices) :]  # type: ignore[attr-defined]
            if any(rows_of(ranges, factor.log) for factor in made):
                return reduction
    return None


class _Scales:
    def __init__(self, positive: Callable[[Any], bool]) -> None:
        self._positive = positive

    def __contains__(self, part: Any) -> bool:
        return not part.varies or (part.op != "vector" and self._positive(part))
