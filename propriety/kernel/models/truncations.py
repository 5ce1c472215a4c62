"""Truncated densities, whose normalising constants are unbounded factors on their own."""

from math import inf
from typing import Any

from propriety.kernel.claims import Reduction
from propriety.kernel.context import Context
from propriety.kernel.models.checks import chosen, describe
from propriety.kernel.models.enclosure.ranges import Ranges, domain_ranges
from propriety.kernel.refusals import Refusal
from propriety.kernel.theorem import rule
from propriety.model.distributions import DISTRIBUTIONS, density
from propriety.model.graph import Scalar, add, div, exp, is_op, log, mul, node, sub, varies
from propriety.model.model import Factor, Model


def normaliser(value: Any) -> "tuple[int, tuple[Any, ...], Scalar, Scalar] | None":
    """If the value is -n log P(lower < Y <= upper): n, the distribution with its arguments, and the two ends."""
    if not is_op(value, "mul") or type(value.args[0]) is not int or value.args[0] >= 0:
        return None
    count, mass = -value.args[0], value.args[1]
    if is_op(mass, "log_cdf", "log_ccdf"):
        ends = (-inf, mass.args[1]) if mass.op == "log_cdf" else (mass.args[1], inf)
        return count, family_of(mass), ends[0], ends[1]
    terms: Any = mass.args[0].args if is_op(mass, "log") and is_op(mass.args[0], "add") else ()
    if terms and is_op(terms[0], "mul") and mass is log(sub(1, terms[0].args[1])):
        return (count, family, 0, inf) if (family := _with_chance_of_zero(terms[0].args[1])) else None
    if (
        len(terms) != 2
        or not is_op(terms[0], "exp")
        or not is_op(terms[1], "mul")
        or not is_op(terms[1].args[1], "exp")
    ):
        return None
    high, low = terms[0].args[0], terms[1].args[1].args[0]
    if not is_op(high, "log_cdf") or not is_op(low, "log_cdf") or mass is not log(sub(exp(high), exp(low))):
        return None
    return (count, family_of(high), low.args[1], high.args[1]) if family_of(high) == family_of(low) else None


def family_of(call: Any) -> tuple[Any, ...]:
    """The name and the arguments of a density. The mean of a count is taken off the log scale."""
    name, _, *arguments = call.args
    if name in ("poisson_log", "neg_binomial_2_log"):
        return name.removesuffix("_log"), exp(arguments[0]), *arguments[1:]
    return name, *arguments


def _with_chance_of_zero(chance: Any) -> tuple[Any, ...]:
    """A distribution of counts under which zero has this probability, if its form shows one."""
    inner: Any = chance.args[0] if is_op(chance, "exp", "pow") else 0
    if is_op(chance, "exp") and is_op(inner, "density") and inner.args[1] == 0:
        return family_of(inner) if DISTRIBUTIONS[inner.args[0]].discrete else ()
    if is_op(chance, "exp") and is_op(inner, "mul") and inner.args[0] == -1:
        return "poisson", inner.args[1]
    if is_op(chance, "pow") and is_op(inner, "div") and is_op(total := inner.args[1], "add"):
        shape = chance.args[1]
        for mean in total.args:
            if inner is div(shape, add(mean, shape)) or inner is div(shape, add(shape, mean)):
                return "neg_binomial_2", mean, shape
    return ()


def _bounds(ranges: Ranges, call: Any, lower: Scalar, upper: Scalar) -> list[Scalar]:
    """Factors whose product bounds the truncated density."""
    name, y = call.args[:2]
    above, under = ranges(sub(y, lower)), ranges(sub(upper, y))
    discrete = DISTRIBUTIONS[name].discrete
    if not (above.above(0) if discrete else above.low >= 0) or under.low < 0:
        raise Refusal("a variate is not confined to the interval of its truncation")
    if discrete:
        return []
    if name == "normal" and not any(map(varies, (y, lower, upper))) and above.above(0) and under.above(0):
        centre, scale = call.args[2:]
        margin = add(1, 0 if lower == -inf else div(3, sub(y, lower)), 0 if upper == inf else div(3, sub(upper, y)))
        wide = mul(margin, mul(scale, add(1, scale)))
        return [density("double_exponential", y, centre, wide), mul(2, log(add(1, scale)))]
    return [node("truncated", call, lower, upper)]


@rule
def bound_truncated(context: Context, model: Model, groups: tuple[tuple[int, tuple[int, ...]], ...]) -> Reduction:
    """A truncated probability is at most one, and a truncated density still integrates to one.

    That of a normal observation strictly inside its interval is at most a multiple of (1 + sigma)^2, times a Laplace
    density about the mean whose scale is a multiple of sigma (1 + sigma). Each group is a normalising factor with the
    densities that it belongs to.
    """
    ranges, used, bounds = domain_ranges(context, model), [i for index, own in groups for i in (index, *own)], []
    chosen(model.factors, used)
    for index, own in groups:
        found = normaliser(model.factors[index].log)
        if found is None or found[0] != len(own) or found[1][0] not in DISTRIBUTIONS:
            raise Refusal(f"{describe(model.factors[index])} does not normalise these densities")
        for factor in (model.factors[i] for i in own):
            call: Any = factor.log
            if not is_op(call, "density") or family_of(call) != found[1]:
                raise Refusal(f"{describe(factor)} is not the density that is truncated")
            bounds += [Factor(value, factor.place) for value in _bounds(ranges, call, *found[2:])]
    return Reduction(model, "at most", (model.without(factors=set(used), plus=bounds),))
