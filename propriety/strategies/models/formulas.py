"""Restating a model, and handing small blocks of it to the engine for formulas."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress

from propriety.kernel.claims import Mass, Reduction
from propriety.kernel.context import Context
from propriety.kernel.models import changes, formulas, likelihoods, residuals
from propriety.kernel.models.algebra.polynomials import polynomials_of
from propriety.kernel.models.checks import in_bounds
from propriety.kernel.models.enclosure.ranges import domain_ranges
from propriety.kernel.refusals import Refusal
from propriety.kernel.theorem import Theorem
from propriety.model.graph import Node, add, below, is_op, unknowns, varies
from propriety.model.model import Model
from propriety.strategies.models import steps
from propriety.strategies.models.above import upper
from propriety.strategies.search import reduce_with, splitting

MAX_TERMS = 12
MAX_UNFOLDED = 40
MAX_VARIABLES = 8
MAX_FACTORS = 400
FEW_FUNCTIONS, MAX_FUNCTIONS = 6, 15
_SPECIAL = frozenset(("exp", "inv_logit", "Phi", "tanh", "sin", "cos", "atan", "max", "min", "log_sum_exp"))


def by_recognition(context: Context, model: Model) -> Theorem[Reduction] | None:
    """Put together likelihoods that were written term by term."""
    groups = tuple(_written_out(context, model))
    return likelihoods.recognise_counts(context, model, groups) if groups else None


def _written_out(context: Context, model: Model) -> Iterator[tuple[tuple[int, ...], int]]:
    """Each factor -exp(eta) or -n log(1 + exp(eta)), after the factors just before it that make y eta."""
    ranges, polynomials = domain_ranges(context, model), polynomials_of(model)
    free = 0
    for i, factor in enumerate(model.factors):
        cumulant = likelihoods.cumulant_of(ranges, polynomials, factor.log)
        if not cumulant or not ranges(factor.log).finite:
            continue
        for first in reversed(range(max(free, i - MAX_TERMS), i)):
            terms = add(*(earlier.log for earlier in model.factors[first:i]))
            if ranges(terms).finite and likelihoods.probability_of(polynomials, terms, cumulant):
                yield tuple(range(first, i)), i
                break
        free = i + 1


def by_residuals(context: Context, model: Model) -> Theorem[Reduction] | None:
    """Put location-scale densities that were written out in the table's form."""
    ranges = domain_ranges(context, model)
    logs = ((i, f.log) for i, f in enumerate(model.factors) if varies(f.log) and not is_op(f.log, "density"))
    indices = tuple(i for i, log in logs if residuals.densities_in(ranges, log))
    return residuals.recognise_residuals(context, model, indices) if indices else None


def by_conjugacy(context: Context, model: Model) -> Theorem[Reduction] | None:
    """Integrate out latent probabilities and rates."""
    latent = tuple(_conjugates(context, model))
    return changes.integrate_conjugates(context, model, latent) if latent else None


def _conjugates(context: Context, model: Model) -> Iterator[tuple[int, tuple[int, ...]]]:
    """Each parameter that can be integrated out, with its factors. No two share a factor."""
    priors = (f.log for f in model.factors if type(f.log) is Node and f.log.op == "density")
    latent = {call.args[1] for call in priors if call.args[0] in ("beta", "gamma")} - in_bounds(model.parameters)
    touching, taken = defaultdict[Node, list[int]](list), set[int]()
    for i, factor in enumerate(model.factors if latent else ()):
        for x in latent & unknowns(factor.log):
            touching[x].append(i)
    for k, parameter in enumerate(model.parameters):
        if (indices := touching.get(parameter.value)) and taken.isdisjoint(indices):
            with suppress(Refusal):
                if parameter.value not in unknowns(changes.conjugate_integral(context, model, parameter, indices)):
                    taken.update(indices)
                    yield k, tuple(indices)


def by_unfolding(context: Context, model: Model) -> Theorem[Reduction] | None:
    """Write simplexes and small matrices in real coordinates."""
    return changes.unfold(context, model) if can_unfold(model) else None


def can_unfold(model: Model) -> bool:
    return 0 < sum(len(p.unknowns) for p in model.parameters if changes.is_unfoldable(p)) < MAX_UNFOLDED


def by_count_bounds(context: Context, model: Model) -> Theorem[Mass] | None:
    counts = tuple(i for i, factor in enumerate(model.factors) if changes.is_overdispersed(factor.log))
    if not 0 < len(counts) <= MAX_FACTORS:
        return None
    return steps.then(context, changes.bound_counts(context, model, counts), upper.bound_above)


def by_formula(context: Context, model: Model) -> Theorem[Mass] | Theorem[Reduction] | None:
    if model.parameters and _is_small(model) and (len(model.parameters) < 3 or not any(_blocks(model))):
        return solve_formula(context, model)
    for block in _blocks(model):
        if len(block) <= MAX_VARIABLES:
            return formulas.split_blocks(context, model, block)
    return None


def solve_formula(context: Context, model: Model) -> Theorem[Mass]:
    from propriety.strategies.posterior import solve_posterior

    return splitting(context, model, lambda case: reduce_with(case, formulas.as_formula(case, model), solve_posterior))


def _is_small(model: Model) -> bool:
    """The engine's work grows steeply with the variables, and with the different special functions of them."""
    count, logs = len(model.parameters), {factor.log for factor in model.factors}
    if count < 3:
        return len(logs) <= 4 * MAX_FACTORS
    if count > MAX_VARIABLES or len(logs) > MAX_FACTORS:
        return False
    functions = sum(part.varies and _is_special(part) for part in below(logs))
    return functions <= max(FEW_FUNCTIONS, MAX_FUNCTIONS // (count - 2))


def _is_special(part: Node) -> bool:
    return part.op in _SPECIAL or (part.op == "pow" and varies(part.args[1]))


def _blocks(model: Model) -> Iterator[tuple[int, ...]]:
    """The independent blocks of parameters, if there are a few."""
    if any(parameter.plate for parameter in model.parameters) or any(
        getattr(f.log, "op", "") == "plate_sum" for f in model.factors
    ):
        return
    block_of = {i: {i} for i in range(len(model.parameters))}
    links = [
        *{unknowns(factor.log) for factor in model.factors},
        *({*p.unknowns, *in_bounds([p])} for p in model.parameters),
    ]
    for link in links:
        blocks = sorted({id(b): b for x in link if (b := block_of[model.position[x]])}.values(), key=len)
        for block in blocks[:-1]:
            blocks[-1].update(block)
            block_of.update(dict.fromkeys(block, blocks[-1]))
    distinct = {id(block): block for block in block_of.values()}.values()
    if 1 < len(distinct) <= 4 * MAX_VARIABLES:
        yield from sorted(tuple(sorted(block)) for block in distinct)
