"""Crude upper bounds, by sums and products of powers, for likelihoods whose priors have every moment that they need."""

from collections import Counter
from fractions import Fraction
from functools import cache
from math import inf
from typing import Any

from propriety.kernel.claims import Reduction
from propriety.kernel.context import Context
from propriety.kernel.models.checks import chosen, require_fixed_size
from propriety.kernel.models.enclosure.ranges import Ranges, domain_ranges
from propriety.kernel.models.priors import peak_of
from propriety.kernel.theorem import rule
from propriety.model.graph import (
    Node,
    Scalar,
    add,
    apply,
    div,
    exp,
    is_op,
    is_rational,
    log,
    mul,
    power,
    product_of,
    sub,
)
from propriety.model.model import Factor, Model


def size_of(ranges: Ranges, x: Node) -> Scalar:
    """At least a multiple of 1 + |x|, in a form whose order is known."""
    low, high = ranges(x)[:2]
    if low == -inf:
        return add(exp(x), exp(-x)) if high == inf else sub(Fraction(high) + 1, x)
    return sub(x, Fraction(low) - 1) if high == inf else 1


def _sum(terms: Any) -> Scalar:
    """Comparable to the sum of nonnegative terms, and the same for every order of them."""
    return add(*sorted(set(terms), key=lambda term: getattr(term, "serial", -1)))


def _majorant(ranges: Ranges, log_density: Scalar) -> Scalar:
    @cache
    def size(value: Any) -> Scalar:
        """At least a multiple of |value|."""
        if ranges(value).finite and ranges(value).bounded:
            return 1
        match getattr(value, "op", ""):
            case "unknown":
                return size_of(ranges, value)
            case "add":
                return _sum(map(size, value.args))
            case "mul":
                return product_of(map(size, value.args))
            case "div" if ranges.positive(value.args[1]):
                return div(size(value.args[0]), value.args[1])
            case "pow" if is_rational(value.args[1]) and value.args[1] > 0:
                return power(size(value.args[0]), value.args[1])
            case "exp":
                return exponential(value.args[0])
        return apply("abs", value)

    @cache
    def exponential(value: Any) -> Scalar:
        """At least a multiple of exp(value)."""
        if ranges.bounded_above(value):
            return 1
        if (peak := peak_of(ranges, value)) is not None:
            return size(peak)
        if is_op(value, "add", "log_sum_exp"):
            return (product_of if value.op == "add" else _sum)(map(exponential, value.args))
        if is_op(value, "mul") and is_rational(value.args[0]) and value.args[0] > 0:
            return power(exponential(value.args[1]), value.args[0])
        return size(value.args[0]) if is_op(value, "log") else exp(value)

    return exponential(log_density)


@rule
def bound_by_majorants(context: Context, model: Model, indices: tuple[int, ...]) -> Reduction:
    """Within a factor, sums, products and positive powers rise with the sizes of their arguments. So up to a constant
    each density in it may give way to its peak, each bounded part to 1, and each parameter x to a bound on 1 + |x|."""
    require_fixed_size(model)
    ranges = domain_ranges(context, model)
    counts = Counter((_majorant(ranges, factor.log), factor.place) for factor in chosen(model.factors, indices))
    bounds = [Factor(mul(count, log(bound)), place) for (bound, place), count in counts.items()]
    return Reduction(model, "at most", (model.without(factors=set(indices), plus=bounds),))
