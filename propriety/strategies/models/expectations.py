"""The search for the orders at which a parameter's absolute moment is finite."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from itertools import combinations
from typing import Any, cast

from propriety.kernel import structure
from propriety.kernel.claims import Mass, Reduction
from propriety.kernel.context import Context
from propriety.kernel.models import expectations
from propriety.kernel.models.algebra.rows import representative
from propriety.kernel.models.checks import in_bounds
from propriety.kernel.models.expectations import Expectation, is_adjustable, is_heavy, linear_system
from propriety.kernel.refusals import Refusal, Unproved
from propriety.kernel.theorem import Theorem
from propriety.model.graph import Node, Scalar, unknowns, varies
from propriety.model.model import Model
from propriety.strategies.models.reading import roles
from propriety.strategies.models.reading.layout import Layout
from propriety.strategies.models.search import solve_model
from propriety.strategies.search import is_settled, splitting
from propriety.terms import FALSE, TRUE

Reduce = Callable[[Context], Theorem[Reduction]]
MAX_SCALES = 5
HEAVY_GROUPS = (6, 4, 3, 2, 1)  # Rows with heavy tails share the power between this many groups.
MAX_WEIGHTED_ENTRIES = 12


def solve_expectation(context: Context, subject: Expectation) -> Iterator[Theorem[Mass]]:
    """Better and better theorems, since the last ways that are tried can take long."""
    if len(block := _block_of(subject)) < len(subject.model.parameters):
        with suppress(Refusal):
            split = expectations.within_block(context, subject, block)
            part, rest = cast(tuple[Expectation, Model], split.claim.parts)
            if (others := solve_model(context, rest)).claim.proper is TRUE:
                for own in solve_expectation(context, part):
                    yield structure.by_reduction(context, split, (own, others))
                return
    base = solve_model(context, subject.model)

    def finish(reduce: Reduce, case: Context) -> Theorem[Mass]:
        reduction = reduce(case)
        parts: Any = reduction.claim.parts
        side = {"at most": "finite", "at least": "infinite"}.get(reduction.claim.relation)
        masses = tuple(base if part is subject.model else _only(side, solve_model(case, part)) for part in parts)
        return structure.by_reduction(case, reduction, masses)

    found = [finish(_applied(expectations.at_least_the_mass, subject), context)]
    best = found[0]
    for reduce in _reductions(context, subject) if base.claim.proper is not FALSE else ():
        theorem = splitting(context, subject, partial(finish, reduce))
        if _is_outdone(context, theorem.claim, best.claim):
            continue
        found = [*(t for t in found if t is found[0] or not _is_outdone(context, t.claim, theorem.claim)), theorem]
        best = structure.by_cases(context, subject, tuple((TRUE, t) for t in found))
        yield best
        if is_settled(context, best):
            return
    obstacle = structure.unknown(context, subject, "no rule bounds the moment")
    yield best if is_settled(context, best) else structure.by_cases(context, subject, ((TRUE, best), (TRUE, obstacle)))


def _block_of(subject: Expectation) -> tuple[int, ...]:
    """The parameters that factors and bounds link to the entries."""
    model = subject.model
    links = {unknowns(factor.log) for factor in model.factors}
    links |= {frozenset((*parameter.unknowns, *in_bounds([parameter]))) for parameter in model.parameters}
    holding: defaultdict[Node, list[frozenset[Node]]] = defaultdict(list)
    for link in links:
        for x in link:
            holding[x].append(link)
    found, pending = set(subject.entries), list(subject.entries)
    while pending:
        for link in holding.pop(pending.pop(), ()):
            if link in links:
                links.remove(link)
                pending += link - found
                found |= link
    return tuple(sorted({model.position[x] for x in found if x in model.position}))


def _only(side: str | None, theorem: Theorem[Mass]) -> Theorem[Mass]:
    """The part of a proof that a one-sided bound can use."""
    if side is None or theorem.rule != "structure.by_cases":
        return theorem
    wanted = getattr(theorem.claim, side)
    parts = (part for part in theorem.premises if part.context is theorem.context)
    return next((part for part in parts if getattr(part.claim, side) is wanted), theorem)


def _applied(rule: Callable[..., Theorem[Reduction]], *arguments: Any) -> Reduce:
    return lambda case: rule(case, *arguments)


def _is_outdone(context: Context, old: Mass, new: Mass) -> bool:
    return context.entails((~old.finite | new.finite) & (~old.infinite | new.infinite))


def _reductions(context: Context, subject: Expectation) -> Iterator[Reduce]:
    layout = Layout(context, subject.model)
    unbounded = [x for x in subject.entries if not layout.ranges(x).bounded]
    weights = _applied(expectations.by_weights, subject)
    one_sided = all(layout.ranges(x).low >= 0 for x in unbounded)
    if not unbounded:
        yield weights
    yield _applied(expectations.by_concavity, subject, ())
    if one_sided and len(unbounded) <= MAX_WEIGHTED_ENTRIES:
        yield weights
    yield from _upper_bounds(context, subject, layout, heavy=False)
    yield from _lower_bounds(subject, layout)
    shapes = expectations.Concavity(layout.ranges)
    if others := tuple(i for i, factor in enumerate(subject.model.factors) if not shapes.concave(factor.log)):
        yield _applied(expectations.by_concavity, subject, others)
    yield from _upper_bounds(context, subject, layout, heavy=True)
    if not one_sided and len(unbounded) <= MAX_WEIGHTED_ENTRIES:
        yield weights


def _positions(model: Model, locations: set[Node]) -> tuple[int, ...]:
    return tuple(sorted(model.position[x] for x in locations))


def _upper_bounds(context: Context, subject: Expectation, layout: Layout, heavy: bool) -> Iterator[Reduce]:
    """The parameter's own priors, and then the smallest sets of scales whose rows determine it."""
    model, ranges = subject.model, layout.ranges
    usable = [
        i
        for i in layout.rows
        if is_adjustable(ranges, model.factors[i].log) and (heavy or not is_heavy(model.factors[i].log))
    ]
    groups: dict[Scalar, list[int]] = {}
    for i in usable:
        groups.setdefault(representative(ranges, layout.rows[i][0].scale), []).append(i)
    scales = [scale for scale in groups if varies(scale)]
    subsets = (
        [c for size in range(len(scales) + 1) for c in combinations(scales, size)]
        if len(scales) <= MAX_SCALES
        else [(), tuple(scales)]
    )
    worked: list[set[Scalar]] = []
    plans = [(set(c), sorted(i for s in groups if s in c or not varies(s) for i in groups[s])) for c in subsets]
    for chosen, indices in ((None, _ancestry(context, subject, layout, set(usable))), *plans):
        if chosen is not None and any(smaller <= chosen for smaller in worked):
            continue
        if not indices or (heavy and not any(is_heavy(model.factors[i].log) for i in indices)):
            continue
        for sample in layout.samples(indices):
            linear = layout.locations(sample) if chosen is not None else _linear_in(layout, sample)
            positions = _positions(model, linear)
            splits = (tuple(tuple(sample[i::m]) for i in range(m)) for m in (HEAVY_GROUPS if heavy else (1,)))
            if groups_of_rows := next(
                (split for split in splits if _determine(context, subject, positions, split)), None
            ):
                worked += [] if chosen is None else [chosen]
                yield _applied(expectations.by_residuals, subject, positions, groups_of_rows)
                break


def _determine(context: Context, subject: Expectation, *certificate: Any) -> bool:
    try:
        expectations.by_residuals(context, subject, *certificate)
    except Refusal as refusal:
        return isinstance(refusal, Unproved)  # It only remains to split on the order.
    return True


def _linear_in(layout: Layout, indices: list[int]) -> set[Node]:
    rows = [row for i in indices for row in layout.rows[i]]
    spread = {x for row in rows for x in unknowns(row.scale)}
    real = {parameter.value for parameter in layout.model.parameters if parameter.kind == "real"}
    return ({x for row in rows for x in unknowns(row.residual)} - spread) & real


def _ancestry(context: Context, subject: Expectation, layout: Layout, usable: set[int]) -> list[int]:
    """The priors of the entries, of what these are centred on, and so on."""
    model = subject.model
    prior_of = {model.parameters[k].value: i for i, own in roles.assign_priors(context, model).items() for k in own}
    found: set[int] = set()
    pending = list(subject.entries)
    while pending:
        if (i := prior_of.get(pending.pop())) in usable and i is not None and i not in found:
            found.add(i)
            pending += [x for row in layout.rows[i] for x in unknowns(row.residual)]
    return sorted(found)


def _lower_bounds(subject: Expectation, layout: Layout) -> Iterator[Reduce]:
    model, ranges = subject.model, layout.ranges
    adjustable = {i for i in layout.rows if is_adjustable(ranges, model.factors[i].log)}
    held = in_bounds(model.parameters).union(
        *{unknowns(f.log) for i, f in enumerate(model.factors) if i not in adjustable}
    )
    free = {p.value for p in model.parameters if p.on_whole_line}
    locations = (layout.locations(adjustable) & free) - held
    if locations.isdisjoint(subject.entries):
        return
    try:
        system = linear_system(
            ranges, model, frozenset(locations), layout.touching(locations, range(len(model.factors)))
        )
    except Refusal:
        return
    rows = {representative(ranges, scale): row for row, scale in enumerate(system.scales)}
    for row in [row for scale, row in rows.items() if varies(scale)][:MAX_SCALES]:
        yield _applied(expectations.by_shifting, subject, _positions(model, locations), row)
