"""Finding a point at which a model's density is positive."""

import math
import random
from collections.abc import Mapping
from contextlib import suppress
from fractions import Fraction
from math import inf

from propriety.kernel.claims import Mass
from propriety.kernel.context import Context
from propriety.kernel.models import support
from propriety.kernel.models.algebra.polynomials import Rational
from propriety.kernel.models.enclosure.ranges import Ranges
from propriety.kernel.refusals import Refusal
from propriety.kernel.theorem import Theorem
from propriety.model.graph import unknowns
from propriety.model.model import Factor, Model

Point = tuple[Rational | None, ...]

# The search for a point stops after about this many expressions have been evaluated.
MAX_EVALUATIONS = 400_000
MAX_TRIALS = 600


def _value(low: float, high: float, offset: float) -> Rational | None:
    """The point with this coordinate on the real line, rounded to a short fraction."""
    if not low < high:
        return None
    if low == -inf and high == inf:
        value = math.sinh(offset)
    elif low == -inf or high == inf:
        value = low + math.exp(offset) if high == inf else high - math.exp(offset)
    else:
        value = low + (high - low) / (1 + math.exp(-offset))
    short = Fraction(f"{value:.3g}")
    return short if low < short < high else Fraction(value)


def _place(
    ranges: Ranges, model: Model, offsets: Mapping[int, float], values: Mapping[int, Rational], default: float
) -> Point:
    point: list[Rational | None] = []
    for i, parameter in enumerate(model.parameters):
        value = values.get(i)
        if parameter.kind == "real" and value is None:
            value = _value(ranges(parameter.lower).high, ranges(parameter.upper).low, offsets.get(i, default))
        point.append(value)
        support.hold(ranges, parameter, value)
    return tuple(point)


def interior_point(
    context: Context,
    model: Model,
    values: Mapping[int, Rational] | None = None,
    offsets: Mapping[int, float] | None = None,
) -> Point:
    """A point of the domain with these values. Other reals are central, or offset on an unconstrained scale."""
    return _place(Ranges(context), model, offsets or {}, values or {}, 0.0)


def _first_failure(ranges: Ranges, factors: list[Factor]) -> int | None:
    failing = (i for i, f in enumerate(factors) if not (ranges(f.log).total and ranges(f.log).above(-inf)))
    return next(failing, None)


def prove_positive(context: Context, model: Model) -> Theorem[Mass]:
    """Start from the centre, and move the parameters of each factor that vanishes until it does not."""
    if (key := ("positive", context, model)) not in model.memory:
        model.memory[key] = _find_box(context, model)
    theorem: Theorem[Mass] = model.memory[key]
    return theorem


def _find_box(context: Context, model: Model) -> Theorem[Mass]:
    with suppress(Refusal):
        return support.positive_near(context, model, interior_point(context, model), False)
    generator, factors = random.Random(0), list(model.factors)
    offsets: dict[int, float] = {}
    default, spent, reached, stuck = 0.0, 0, -1, set[int]()
    for trial in range(MAX_TRIALS):
        moved, common = dict(offsets), default
        if trial:
            spread = generator.choice((0.3, 1.0, 3.0, 8.0))
            if trial % 4 == 1:
                common = generator.gauss(0, spread)
                moved = {i: x for i, x in offsets.items() if i not in stuck}
            else:
                share = generator.choice((0.3, 1.0))
                moved |= {i: generator.gauss(0, spread) for i in sorted(stuck) if generator.random() < share}
        ranges = Ranges(context, sharp=True)
        try:
            point = _place(ranges, model, moved, {}, common)
        except Refusal:
            stuck = stuck or set(range(len(model.parameters)))
            continue
        failure = _first_failure(ranges, factors)
        if failure is None:
            return support.positive_near(context, model, point, True)
        if failure > reached:  # Hard factors go to the front, where later trials meet them first.
            offsets, default, reached = moved, common, reached + 1
            factors.insert(reached, factors.pop(failure))
            stuck = {model.position[x] for x in unknowns(factors[reached].log) if x in model.position}
        spent += len(ranges.known)
        if spent > MAX_EVALUATIONS or not stuck:
            break
    return support.positive_near(context, model, _place(Ranges(context), model, offsets, {}, default), True)
