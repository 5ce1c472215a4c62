"""The search for a verdict on a model: each tactic in turn, until the mass is known to be finite or not."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from math import inf
from typing import Any

from propriety.kernel import structure
from propriety.kernel.claims import Mass, Reduction
from propriety.kernel.context import Context
from propriety.kernel.models import generic_data, support
from propriety.kernel.models.enclosure.ranges import domain_ranges
from propriety.kernel.refusals import Refusal
from propriety.kernel.theorem import Theorem
from propriety.model.graph import Node, below, sub, uncollected
from propriety.model.model import Factor, Model
from propriety.strategies.models import allocations, formulas, steps
from propriety.strategies.models.above import comparisons, latents, linear, misfits, misses, overlap, processes, upper
from propriety.strategies.models.below import curves, escapes, separation
from propriety.strategies.models.reading import points
from propriety.strategies.search import is_settled, reduce_with, says_nothing
from propriety.terms import FALSE

# A tactic that only restates the model returns the reduction, and the search starts again on its parts.
Tactic = Callable[[Context, Model], "Theorem[Mass] | Theorem[Reduction] | None"]

# Cheap and common first. The searches for curves, and those that start again on a restated model, are the slowest.
TACTICS: list[Tactic] = [
    escapes.by_unused_parameter,
    curves.by_unused,
    overlap.by_overlap_at_once,
    linear.by_collinearity,
    linear.by_ranks,
    upper.bound_above,
    upper.by_peaks,
    allocations.by_unvisited_state,
    allocations.by_components,
    allocations.by_alternatives,
    comparisons.by_wishart,
    comparisons.by_comparison,
    processes.by_latent_values,
    processes.by_contrast,
    allocations.by_untied_rows,
    misses.by_floor,
    misses.by_misses,
    upper.by_majorants,
    latents.by_decorrelation,
    latents.by_latent_normals,
    escapes.by_escape_at_once,
    formulas.by_recognition,
    formulas.by_residuals,
    overlap.by_overlap,
    separation.by_separation,
    escapes.by_escape_later,
    escapes.by_centring,
    comparisons.by_nugget_alone,
    curves.by_single_curves,
    allocations.by_collapse,
    allocations.by_collapsing_state,
    misfits.by_misfit,
    formulas.by_count_bounds,
    formulas.by_conjugacy,
    misses.by_first_rows,
    curves.by_joint_curves,
    formulas.by_unfolding,
    formulas.by_formula,
]
# A term that is not understood leaves positivity open, and so the verdict. These may still show the mass to be finite.
_WHATEVER_THE_TERMS = (linear.by_ranks, upper.bound_above, upper.by_peaks, comparisons.by_comparison)
# Whether a component collapses does not change when the model is restated.
_ONCE = (allocations.by_collapse, allocations.by_collapsing_state)


def solve_model(context: Context, model: Model, tactics: Sequence[Tactic] = TACTICS) -> Theorem[Mass]:
    """All that can be proved of a model's mass. What is left open comes with its obstacle."""
    with uncollected():
        return _narrowed(context, model, partial(_solve, tactics=tactics))


def apply_tactic(context: Context, model: Model, tactic: Tactic, tactics: Sequence[Tactic]) -> Theorem[Mass] | None:
    theorem: Any = tactic(context, model)
    if theorem is not None and isinstance(theorem.claim, Reduction):
        tried = tactics[: tactics.index(tactic)]
        again = [other for other in tactics if not (other in _ONCE and other in tried)]
        return reduce_with(context, theorem, partial(solve_model, tactics=again))
    return theorem  # type: ignore[no-any-return]


def _narrowed(context: Context, model: Model, finish: steps.Finish) -> Theorem[Mass]:
    if support.implied_bounds(model):
        return steps.then(context, support.narrow(context, model), finish)
    return finish(context, model)


def _solve(context: Context, model: Model, tactics: Sequence[Tactic]) -> Theorem[Mass]:
    if (zero := _without_mass(context, model)) is not None:
        return zero
    if (restated := comparisons.as_squares(context, model)) is not None:
        return steps.then(context, restated, partial(_solve, tactics=tactics))
    ranges = domain_ranges(context, model)
    if _not_understood(factor for factor in model.factors if not ranges(factor.log).total):
        tactics = [tactic for tactic in tactics if tactic in _WHATEVER_THE_TERMS]
    found: list[Theorem[Mass]] = []
    obstacles: list[str] = []
    for tactic in tactics:
        try:
            theorem = apply_tactic(context, model, tactic, tactics)
        except Refusal as refusal:
            obstacles.append(str(refusal))
            continue
        except RecursionError:
            obstacles.append("an expression is nested too deeply")
            continue
        if theorem is None or says_nothing(theorem):
            continue
        alone = context.entails(theorem.claim.finite | theorem.claim.improper)
        found = [theorem] if alone else [*found, theorem]
        mass = steps.gathered(context, model, found).claim
        if context.entails(mass.finite | mass.improper):
            obstacles = []
            break
    else:
        obstacles = obstacles or ["no rule bounds the mass from above or from below"]
    if any(t.claim.finite is not FALSE for t in found) and not is_settled(
        context, steps.gathered(context, model, found)
    ):
        try:
            found.append(points.prove_positive(context, model))
        except Refusal as refusal:
            obstacles.insert(0, str(refusal))
    if obstacles:
        found.append(structure.unknown(context, model, _not_understood(model.factors) or obstacles[0]))
    return steps.gathered(context, model, found)


def _without_mass(context: Context, model: Model) -> Theorem[Mass] | None:
    ranges = domain_ranges(context, model)
    for i, parameter in enumerate(model.parameters):
        bounded = parameter.lower != -inf and parameter.upper != inf and not parameter.plate
        if bounded and ranges(sub(parameter.upper, parameter.lower)).high <= 0:
            return support.empty_domain(context, model, i)
    for i, factor in enumerate(model.factors):
        if ranges(factor.log).high == -inf:
            return support.vanishing_factor(context, model, i)
    return None


def _not_understood(factors: Iterable[Factor]) -> str:
    seen: set[Node] = set()
    for factor in factors:
        for part in below((factor.log,), seen):
            if part.op == "opaque":
                return str(part.args[0]) + (
                    f" (line {factor.place.line})" if factor.place and factor.place.line else ""
                )
            seen.add(part)
    return ""


def almost_all_data(context: Context, model: Model) -> Theorem[Mass] | None:
    """A theorem that the mass, averaged over the continuous observations, is finite, if the prior is proper."""
    ranges = domain_ranges(context, model)
    observed = tuple(i for i, factor in enumerate(model.factors) if generic_data.is_observation(ranges, factor.log))
    if not observed:
        return None
    # Only a finite mass is of use here, so the longest search for an infinite one is left out.
    tactics = [tactic for tactic in TACTICS if tactic is not curves.by_joint_curves]
    try:
        reduction = generic_data.average_over_data(context, model, observed)
        theorem = steps.then(context, reduction, partial(solve_model, tactics=tactics))
    except Refusal:
        return None
    return theorem if context.entails(theorem.claim.finite) and theorem.claim.zero is FALSE else None
