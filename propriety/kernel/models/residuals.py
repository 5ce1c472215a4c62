"""Normal, Laplace and Student-t densities that were written out, put back in the table's form."""

from collections import Counter
from typing import Any

from propriety.kernel.claims import Reduction
from propriety.kernel.context import Context
from propriety.kernel.models.algebra.rows import representative
from propriety.kernel.models.checks import chosen, describe, require_fixed_size
from propriety.kernel.models.enclosure.ranges import Ranges, domain_ranges
from propriety.kernel.refusals import Refusal
from propriety.kernel.theorem import rule
from propriety.model.distributions import HALF, density
from propriety.model.graph import Node, Scalar, div, is_op, is_rational, log, mul, power, sub, varies
from propriety.model.model import Factor, Model

MAX_DEPTH = 8


def _terms(ranges: Ranges, value: Any, weight: Scalar, depth: int = MAX_DEPTH) -> list[tuple[Scalar, Any]]:
    """Weights that are finite and never zero, and what they multiply, with the sum weight * value."""

    def signed(x: Scalar) -> bool:
        return ranges(x).finite and ranges(x).nonzero

    args = value.args if depth and varies(value) else ()
    if args and value.op == "add":
        return [term for arg in args for term in _terms(ranges, arg, weight, depth - 1)]
    if args and value.op == "div" and signed(args[1]):
        return _terms(ranges, args[0], div(weight, args[1]), depth - 1)
    for multiple, rest in (args, args[::-1]) if args and value.op == "mul" and args[0] is not args[1] else ():
        if signed(multiple):
            return _terms(ranges, rest, mul(weight, multiple), depth - 1)
    if args and value.op == "dot" and args[0] is args[1]:
        return [(weight, power(x, 2)) for x in args[0].args]
    return [(weight, value)]


def _centred(ranges: Ranges, name: str, residual: Any, scale: Scalar, *shapes: Scalar) -> Node:
    """The density of a residual, after any positive divisor of it has gone into the scale."""
    if is_op(residual, "div") and ranges.positive(residual.args[1]):
        residual, scale = residual.args[0], mul(scale, residual.args[1])
    return density(name, residual, *shapes, 0, scale)


def _root(value: Any) -> "Scalar | None":
    squared = (is_op(value, "pow") and value.args[1] == 2) or (is_op(value, "mul") and value.args[0] is value.args[1])
    return value.args[0] if squared else None


def _as_density(ranges: Ranges, weight: Scalar, value: Any) -> Node | None:
    """A density whose logarithm, plus that of its scale, is -weight * value and a constant."""
    if not ranges.positive(weight):
        return None
    if (root := _root(value)) is not None:
        return _centred(ranges, "normal", root, power(mul(2, weight), -HALF))
    if is_op(value, "abs"):
        return _centred(ranges, "double_exponential", value.args[0], div(1, weight))
    freedom = sub(mul(2, weight), 1)
    if not is_op(value, "log") or varies(freedom) or not ranges.positive(freedom):
        return None
    match _terms(ranges, value.args[0], 1):
        case [(multiple, square), (1, 1)] if ranges.positive(multiple) and (root := _root(square)) is not None:
            return _centred(ranges, "student_t", root, power(mul(multiple, freedom), -HALF), freedom)
    return None


def densities_in(ranges: Ranges, value: Scalar) -> list[Node]:
    """A density for each term of a factor, or none."""
    found = [_as_density(ranges, weight, term) for weight, term in _terms(ranges, value, -1)]
    return [] if None in found else list(filter(None, found))


def _divisor(ranges: Ranges, value: Any) -> "Scalar | None":
    """The order of exp(-value), if the value is a rational multiple of the logarithm of something positive."""
    if is_op(value, "mul") and is_rational(value.args[0]) and is_op(inner := value.args[1], "log"):
        return representative(ranges, power(inner.args[0], -value.args[0])) if ranges.positive(inner.args[0]) else None
    return None


@rule
def recognise_residuals(context: Context, model: Model, indices: tuple[int, ...]) -> Reduction:
    """For w > 0, exp(-w r^2) and exp(-w |r|) are constant multiples of a normal and a Laplace density times its scale.
    So is (1 + w r^2)^-c of a Student-t density, for a constant c > 1/2. A factor that is comparable to the reciprocal
    of such a scale cancels it."""
    require_fixed_size(model)
    ranges, made, scales = domain_ranges(context, model), list[Factor](), Counter[Any]()
    for factor in chosen(model.factors, indices):
        if not (calls := densities_in(ranges, factor.log)):
            raise Refusal(f"{describe(factor)} is not the kernel of a density")
        made += [Factor(call, factor.place) for call in calls]
        scales.update((representative(ranges, call.args[-1]), factor.place) for call in calls)
    gone = set(indices)
    for i, factor in enumerate(model.factors):
        if i not in gone and scales[key := (_divisor(ranges, factor.log), factor.place)]:
            scales[key] -= 1
            gone.add(i)
    made += [Factor(mul(count, log(scale)), place) for (scale, place), count in scales.items() if count and scale != 1]
    return Reduction(model, "comparable", (model.without(factors=gone, plus=made),))
