"""Lower bounds for linear models: rays in the scales along which mass may escape, and a tube round each."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import combinations, islice
from math import inf
from typing import Any

from propriety.kernel.claims import Mass
from propriety.kernel.context import Context
from propriety.kernel.models import squares, tubes
from propriety.kernel.models.algebra.polynomials import Rational, polynomials_of
from propriety.kernel.models.algebra.ranks import Equation, System
from propriety.kernel.models.algebra.rows import linearise, rows_of
from propriety.kernel.models.algebra.ties import most_fitted
from propriety.kernel.models.checks import in_bounds
from propriety.kernel.models.covariances import is_normal
from propriety.kernel.models.enclosure.ranges import Ranges, domain_box, domain_ranges
from propriety.kernel.models.growth.orders import Direction, Orders, joined
from propriety.kernel.models.support import hold
from propriety.kernel.refusals import Refusal
from propriety.kernel.theorem import Theorem
from propriety.model.graph import Node, below, unknowns, varies
from propriety.model.model import Model
from propriety.strategies.models import steps
from propriety.strategies.models.reading import roles
from propriety.strategies.models.reading.layout import MAX_TERMS, Layout, layout_of
from propriety.strategies.models.reading.points import interior_point, prove_positive
from propriety.terms import FALSE

# Rays are tried until their number, times the size of the model, comes to this.
MAX_WORK = 100_000
MAX_RAYS = 600
MAX_PLAIN_FACTORS = 60


def by_unused_parameter(context: Context, model: Model) -> Theorem[Mass] | None:
    if not (unused := roles.unused(model)):
        return None
    return tubes.mass_escapes(context, model, ((unused[0], 1),), (), prove_positive(context, model).arguments[1], ())


def by_escape_at_once(context: Context, model: Model) -> Theorem[Mass] | None:
    """For a model whose parameters are linked by rows alone, which needs no linear programme."""
    return by_escape(context, model) if _is_linear(context, model) else None


def by_escape_later(context: Context, model: Model) -> Theorem[Mass] | None:
    return None if _is_linear(context, model) else by_escape(context, model)


def by_centring(context: Context, model: Model) -> Theorem[Mass] | None:
    """Correlated effects, written as a Cholesky factor times standard normals, are rows once they are centred."""
    layout = layout_of(context, model)
    for root, parameter in enumerate(model.parameters):
        if parameter.kind == "cholesky_corr" and (groups := layout.standard_vectors(parameter.value)):
            return steps.then(context, squares.correlate_normals(context, model, root, groups), _centred)
    return None


def _centred(context: Context, model: Model) -> Theorem[Mass]:
    if (theorem := by_centring(context, model) or by_escape(context, model)) is None:
        raise Refusal("no mass escapes from the centred form")
    return theorem


def _is_linear(context: Context, model: Model) -> bool:
    ranges = domain_ranges(context, model)
    logs = (factor.log for factor in model.factors)
    return all(len(unknowns(log)) < 2 or rows_of(ranges, log) or is_normal(log) or ranges(log).bounded for log in logs)


def by_escape(context: Context, model: Model) -> Theorem[Mass] | None:
    held = _with_correlations_held(context, model)
    layout = Layout(context, model, held) if held else layout_of(context, model)
    size = sum(len(unknowns(factor.log)) for factor in model.factors) + len(model.parameters)
    if size > MAX_TERMS:
        return None
    size = max(size, len(below(factor.log for factor in model.factors)))
    locations = layout.locations(layout.rows)
    found: list[Theorem[Mass]] = []
    for ray in islice(_rays(context, layout, locations), min(MAX_RAYS, max(3, MAX_WORK // (size + 1)))):
        with suppress(Refusal):
            theorem = _tube(context, layout, locations, ray)
            infinite = theorem.claim.infinite
            if context.entails(infinite):
                return theorem
            if infinite is not FALSE and context.allows(infinite):
                found = steps.strongest(context, found, theorem, lambda mass: mass.infinite)
    return steps.gathered(context, model, found) if found else None


def _with_correlations_held(context: Context, model: Model) -> Ranges | None:
    """Near one correlation matrix, a multivariate normal density is comparable to rows."""
    calls: list[Any] = [factor.log for factor in model.factors if is_normal(factor.log)]
    inside = frozenset().union(*{unknowns(call.args[3]) for call in calls})
    if not inside:
        return None
    ranges = Ranges(context)
    for parameter, value in zip(model.parameters, interior_point(context, model), strict=True):
        box = domain_box(ranges, parameter)
        if any(x in inside and within.bounded and within.low < 0 for x, within in box.items()):
            hold(ranges, parameter, value)
        else:
            ranges.known.update(box)
    return ranges


def _rays(context: Context, layout: Layout, locations: set[Node]) -> Iterator[Direction]:
    """No ray, for a design without full rank; then sets of scales that move together, or in opposite ways."""
    model = layout.model
    flat = roles.without_prior(context, model, roles.assign_priors(context, model))
    if any(model.position[x] in flat for x in locations):
        yield {}
    own: dict[Node, list[int]] = {
        p.value: [] for p in model.parameters if p.kind == "real" and p.value not in locations
    }
    for i, factor in enumerate(model.factors):
        if len(found := unknowns(factor.log)) == 1 and (x := next(iter(found))) in own:
            own[x].append(i)
    # Coefficients of a likelihood without rows are left to the rules on separation and on curves.
    elsewhere = {
        unknowns(f.log)
        for i, f in enumerate(model.factors)
        if i not in layout.rows and not layout.ranges(f.log).bounded
    }
    if len(model.factors) > MAX_PLAIN_FACTORS:
        own = {x: indices for x, indices in own.items() if x in layout.in_scales or not any(x in s for s in elsewhere)}
    ends: dict[int, list[int]] = {-1: [], 1: []}
    singles = []
    for x, indices in own.items():
        k = model.position[x]
        with suppress(Refusal):
            orders, growths = Orders(layout.ranges, polynomials_of(model), model, (k,)), []
            for i in indices:
                with suppress(Refusal):
                    growths.append(orders.growth(model.factors[i].log))
            for side in ends:
                exponent = joined([*growths, orders.jacobian(model.parameters[k])]).exponent({k: side})
                if exponent is not None:
                    ends[side].append(k)
                    singles.append((layout.ranges(exponent).under(0), side, k))
    # An end at which a prior is not integrable is the likeliest.
    yield from ({k: side} for _, side, k in sorted(singles))
    for count in range(2, 8):
        for side, scales in ends.items():
            sets = [scales] if count == 2 and len(scales) > 2 else []
            yield from (dict.fromkeys(chosen, side) for chosen in sets)
            yield from (dict.fromkeys(chosen, side) for chosen in combinations(scales, count))
    for a, b in ((1, 1), (1, 2), (2, 1)):
        yield from ({i: -a, k: b} for i in ends[-1] for k in ends[1] if i != k)
    for side, scales in ends.items():
        yield from ({i: side, k: 2 * side} for i in scales for k in scales if i != k)


def _tube(context: Context, layout: Layout, candidates: set[Node], ray: Direction) -> Theorem[Mass]:
    model, ranges = layout.model, layout.ranges
    moving = {model.parameters[k].value for k in ray}
    elsewhere = {
        unknowns(f.log) for i, f in enumerate(model.factors) if i not in layout.rows and not ranges(f.log).bounded
    }
    held = in_bounds(model.parameters).union(*elsewhere)
    held |= {p.value for p in model.parameters if p.lower != -inf or p.upper != inf}
    indices = layout.touching(candidates, layout.rows)
    rows = [(i, row) for i in indices for row in layout.rows[i]]
    linear = linearise(ranges, polynomials_of(model), [row for _, row in rows], candidates)
    locations = candidates - (held & linear.rescaled.keys())
    # Few degrees of freedom give the heaviest tails.
    offsets = {model.position[x]: -8.0 for tail in {row.tail for _, row in rows} for x in unknowns(tail)}
    start = interior_point(context, model, offsets=offsets)
    orders = Orders(tubes.region(context, model, ray, start), polynomials_of(model), model, ray)
    light: list[Equation] = []
    heavy: list[tuple[int, Equation]] = []
    for (i, row), equation, scale in zip(rows, linear.equations, linear.scales, strict=True):
        if varies(scale) and not moving.isdisjoint(unknowns(scale)) and orders(scale).at(ray) < 0 and not row.side:
            equation = {key: x for key, x in equation.items() if key[0] is None or key[0] in locations}
            if row.tail is None:
                light.append(equation)
            else:
                heavy.append((i, equation))
    if System(ranges, light).inconsistent:
        raise Refusal("no exact fit")
    tied = {heavy[n][0] for n in most_fitted(ranges, [equation for _, equation in heavy])}
    values: dict[int, Rational] = {}
    if held & locations:
        defaults = {x: value for x in locations if (value := start[model.position[x]]) is not None}
        solution = System(ranges, [*light, *(e for i, e in heavy if i in tied)]).solution(dict(defaults.items())) or {}
        values = {model.position[x]: solution[x] for x in held & locations if x in solution}
    point = interior_point(context, model, values, offsets)
    free = {model.position[x] for x in locations - held} | ray.keys()
    return tubes.mass_escapes(
        context,
        model,
        tuple(ray.items()),
        tuple(sorted(model.position[x] for x in locations)),
        tuple(None if k in free else value for k, value in enumerate(point)),
        tuple(i for i, _ in heavy if i not in tied),
    )
