"""Latent normal variables: integrating one out, and freeing a few from their correlations.

The bound is derived in docs/theory/covariances.md.
"""

from fractions import Fraction
from typing import Any

from propriety.kernel.claims import Reduction
from propriety.kernel.context import Context
from propriety.kernel.models.algebra.polynomials import as_scalar, polynomials_of
from propriety.kernel.models.checks import chosen, describe, occurring, require_fixed_size
from propriety.kernel.models.enclosure.ranges import Ranges, domain_ranges
from propriety.kernel.refusals import Refusal
from propriety.kernel.theorem import rule
from propriety.model.distributions import density
from propriety.model.graph import Node, Scalar, add, div, is_op, mul, power, sqrt, sub, unknowns, varies
from propriety.model.model import Factor, Model

# For each prior on correlations, the kind of its variate and the normal density that takes that kind.
LKJ = {"lkj_corr": ("corr_matrix", "multi_normal"), "lkj_corr_cholesky": ("cholesky_corr", "multi_normal_cholesky")}


def _affine_in(ranges: Ranges, model: Model, factor: Factor, z: Node) -> tuple[Scalar, Scalar, Scalar]:
    """The slope of a normal density's residual in z, the rest of the residual, and the variance."""
    call: Any = factor.log
    if not is_op(call, "density") or call.args[0] != "normal" or not ranges(call).finite or z in unknowns(call.args[3]):
        raise Refusal(f"{describe(factor)} is not a normal density that is defined everywhere, with a scale of its own")
    slopes, rest = polynomials_of(model).affine(sub(call.args[1], call.args[2]), (z,)) or ({}, 0)
    if z not in slopes:
        raise Refusal(f"the residual of {describe(factor)} is not affine in the latent value")
    return slopes[z], rest, power(call.args[3], 2)


def normal_integral(ranges: Ranges, model: Model, z: Node, indices: tuple[int, ...]) -> list[Factor]:
    """The first density is the law of z. Each later one gives its predictive density, and updates that law."""
    factors = chosen(model.factors, indices)
    (slope, rest, variance), *others = [_affine_in(ranges, model, factor, z) for factor in factors] or [(0, 0, 0)]
    if slope not in (1, -1):
        raise Refusal("the first density is not one of the latent value")
    mean, found = mul(mul(-1, slope), rest), []
    for factor, (slope, rest, noise) in zip(factors[1:], others, strict=True):
        residual, total = add(rest, mul(slope, mean)), add(noise, mul(power(slope, 2), variance))
        found.append(Factor(density("normal", residual, 0, sqrt(total)), factor.place))
        mean, variance = sub(mean, mul(div(mul(slope, variance), total), residual)), mul(variance, div(noise, total))
    return found


@rule
def integrate_normals(context: Context, model: Model, latent: tuple[tuple[int, tuple[int, ...]], ...]) -> Reduction:
    """An unbounded parameter that occurs only in the residuals of normal densities, and affinely, integrates out
    exactly. Each of `latent` is a parameter and its densities, of which the first has the slope 1 or -1 in it. No
    density holds two of these parameters."""
    require_fixed_size(model)
    parameters, used = chosen(model.parameters, [k for k, _ in latent]), [i for _, own in latent for i in own]
    if not all(p.on_whole_line for p in parameters):
        raise Refusal("a latent value is bounded")
    ranges, pairs = domain_ranges(context, model), zip(parameters, latent, strict=True)
    marginals = [factor for p, (_, own) in pairs for factor in normal_integral(ranges, model, p.value, own)]
    values = {parameter.value for parameter in parameters}
    if any(len(values & unknowns(model.factors[i].log)) > 1 for i in used):
        raise Refusal("a density holds two latent values")
    rest = model.without({k for k, _ in latent}, set(used), marginals)
    if not values.isdisjoint(occurring(rest)):
        raise Refusal("a latent value occurs elsewhere")
    return Reduction(model, "equal", (rest,))


def standard_deviations(ranges: Ranges, model: Model, call: Any, prior: Any) -> list[Scalar] | None:
    """The positive d, if the call is a normal density with the covariance diag(d) R diag(d) for the prior's R."""
    if not is_op(call, "density") or call.args[0] != LKJ[prior.args[0]][1]:
        return None
    polynomials, is_root = polynomials_of(model), call.args[0].endswith("cholesky")
    spread, matrix = ([row.args for row in x.args] for x in (call.args[3], prior.args[1]))
    if [len(row) for row in spread] != [len(row) for row in matrix]:
        return None
    variances = (next(iter(polynomials(row[i])), ()) for i, row in enumerate(spread))
    found = [as_scalar(tuple((x, n // 2) for x, n in monomial)) for monomial in variances]
    if is_root:
        found = [polynomials.tidy(div(row[i], matrix[i][i])) for i, row in enumerate(spread)]
    gaps = (
        sub(x, mul(mul(found[i], 1 if is_root else found[j]), matrix[i][j]))
        for i, row in enumerate(spread)
        for j, x in enumerate(row)
    )
    return found if all(map(ranges.positive, found)) and not any(map(polynomials, gaps)) else None


@rule
def decorrelate(context: Context, model: Model, prior: int, indices: tuple[int, ...]) -> Reduction:
    """A normal density of size K with correlations R is at most a multiple of det(R)^-1/2 times one with independent
    entries and K times the standard deviations. So m of them may give way to those, if an LKJ density of R gives up
    m/2 of its shape and keeps some."""
    ranges, (own, *factors) = domain_ranges(context, model), chosen(model.factors, (prior, *indices))
    call: Any = own.log
    name = call.args[0] if is_op(call, "density") else ""
    if name not in LKJ or not any((p.value, p.kind) == (call.args[1], LKJ[name][0]) for p in model.parameters):
        raise Refusal(f"{describe(own)} is not an LKJ density of a parameter")
    shape = sub(call.args[2], Fraction(len(indices), 2))
    if varies(shape) or not ranges.positive(shape):
        raise Refusal("the LKJ density has too small a shape")
    bounds = [own._replace(log=density(name, call.args[1], shape))]
    for factor in factors:
        normal: Any = factor.log
        if (scales := standard_deviations(ranges, model, normal, call)) is None:
            raise Refusal(f"{describe(factor)} is not a normal density with these correlations")
        entries = zip(normal.args[1].args, normal.args[2].args, scales, strict=True)
        bounds += [Factor(density("normal", x, mean, mul(len(scales), s)), factor.place) for x, mean, s in entries]
    return Reduction(model, "at most", (model.without(factors={prior, *indices}, plus=bounds),))
