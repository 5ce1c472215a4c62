"""Multivariate normal densities with an unknown covariance. The bounds are derived in docs/theory/covariances.md."""

from fractions import Fraction
from typing import Any

from propriety.kernel.claims import Mass, Reduction
from propriety.kernel.context import Context
from propriety.kernel.models.algebra.polynomials import Polynomials, polynomials_of
from propriety.kernel.models.algebra.ranks import Equation, System, restricted
from propriety.kernel.models.algebra.rows import Row, terms_of
from propriety.kernel.models.algebra.symbolic import as_term
from propriety.kernel.models.checks import chosen, describe, require_fixed_size
from propriety.kernel.models.enclosure import spreads
from propriety.kernel.models.enclosure.ranges import Ranges, domain_ranges
from propriety.kernel.refusals import Refusal
from propriety.kernel.theorem import rule
from propriety.model.distributions import HALF, density
from propriety.model.graph import Node, Scalar, add, apply, div, is_op, log, matrix, mul, node, power, sqrt, sub, varies
from propriety.model.model import Factor, Model
from propriety.terms import FALSE, TRUE

NORMALS = ("multi_normal", "multi_normal_prec", "multi_normal_cholesky")
# The prior that falls exponentially as a covariance becomes singular, and how its scale changes to halve that rate.
GUARDS = {"multi_normal": ("inv_wishart", HALF), "multi_normal_prec": ("wishart", Fraction(2))}


def is_normal(value: Any) -> bool:
    return is_op(value, "density") and value.args[0] in NORMALS


def _residuals(factor: Factor) -> list[Scalar]:
    call: Any = factor.log
    if not is_normal(call):
        raise Refusal(f"{describe(factor)} is not a multivariate normal density")
    return [sub(y, mean) for y, mean in zip(call.args[1].args, call.args[2].args, strict=True)]


def covariance_of(call: Any) -> Node | None:
    name, spread = call.args[0], call.args[3]
    return spread if name == "multi_normal" else spreads.factored(spread) if name.endswith("cholesky") else None


@rule
def compare_with_nugget(context: Context, model: Model, indices: tuple[int, ...], above: bool) -> Reduction:
    """A covariance of size n that is a diagonal nugget plus a semidefinite matrix lies between the nugget and n times
    its own diagonal. That bounds the density from above, or from below, by one with independent entries."""
    ranges, bounds = domain_ranges(context, model), []
    for factor in chosen(model.factors, indices):
        residuals = _residuals(factor)
        spread: Any = covariance_of(factor.log)
        parts = spread and spreads.split(ranges, spread)
        if not parts or any(x == 0 for x in parts.diagonal):
            raise Refusal(f"the covariance in {describe(factor)} has no nugget")
        for k, (residual, nugget) in enumerate(zip(residuals, parts.diagonal, strict=True)):
            whole = spread.args[k].args[k]
            variance = mul(len(residuals), whole) if above else nugget
            bounds.append(Factor(density("normal", residual, 0, sqrt(variance)), factor.place))
            if k or not above:
                bounds.append(Factor(mul(HALF if above else -HALF, log(div(whole, nugget))), factor.place))
    return Reduction(model, "at most" if above else "at least", (model.without(factors=set(indices), plus=bounds),))


def _columns(polynomials: Polynomials, residuals: list[list[Scalar]]) -> list[Equation]:
    """A row for each vector of residuals, with a column for each entry and each monomial in it, or None for 1."""
    return [
        {
            ((k, varying or None), constant): x
            for k, residual in enumerate(row)
            for _, varying, constant, x in terms_of(polynomials, Row(residual, 1), ())
        }
        for row in residuals
    ]


def _spans(ranges: Ranges, equations: list[Equation], size: int) -> tuple[bool, bool]:
    """Whether the residuals are proved always to span all directions, and whether they are proved sometimes not to.

    The second holds if the monomials are free, and all entries have the same span of regressors.
    """
    regressors = {column for equation in equations for column, _ in equation if column[1]}  # type: ignore[index]
    part, whole = System(ranges, restricted(equations, regressors)), System(ranges, equations)
    spanning = whole.least_rank >= part.greatest_rank + size
    return spanning, not spanning and whole.greatest_rank < part.least_rank + size


def _trace(name: str, spread: Node) -> Scalar:
    rows = [row.args for row in spread.args]
    if name == "multi_normal_prec":
        return add(*(node("entry", node("inverse", spread), k, k) for k in range(len(rows))))
    if name == "multi_normal":
        return add(*(row[k] for k, row in enumerate(rows)))
    return add(*(power(x, 2) for row in rows for x in row))


@rule
def bound_by_trace(
    context: Context, model: Model, indices: tuple[int, ...], examined: tuple[int, ...], prior: int | None
) -> Reduction:
    """Normal vectors of size K with one covariance are bounded by independent entries of weight 1/K, with the scale
    2 + 2 sqrt(trace), if the density vanishes exponentially as the covariance becomes singular.

    It does if the residuals in `examined` always span all directions, or else by half of an inverse Wishart `prior`.
    """
    ranges, factors = domain_ranges(context, model), chosen(model.factors, indices)
    residuals = [_residuals(factor) for factor in factors]
    shared = {(factor.log.args[0], factor.log.args[3]) for factor in factors}  # type: ignore[union-attr]
    if len(shared) != 1 or not set(examined) <= set(indices):
        raise Refusal("the densities do not share a covariance")
    ((name, spread),), size, bounds = shared, len(residuals[0]), []
    if prior is None:
        sample = [_residuals(factor) for factor in chosen(model.factors, examined)]
        if not _spans(ranges, _columns(polynomials_of(model), sample), size)[0]:
            raise Refusal("the residuals may lie in a hyperplane, where a singular covariance fits them")
    else:
        call: Any = chosen(model.factors, (prior,))[0].log
        guard, multiple = GUARDS.get(name, (None, 1))
        if not is_op(call, "density") or call.args[:2] != (guard, spread) or any(map(varies, call.args[2:])):
            raise Refusal("the covariance has no fixed inverse Wishart prior")
        scale = matrix([mul(multiple, x) for x in row.args] for row in call.args[3].args)
        bounds.append(Factor(density(*call.args[:3], scale), model.factors[prior].place))
    width = add(2, mul(2, sqrt(node("abs", _trace(name, spread)))))
    for factor, row in zip(factors, residuals, strict=True):
        bounds += [Factor(mul(Fraction(1, size), density("normal", x, 0, width)), factor.place) for x in row]
    return Reduction(
        model, "at most", (model.without(factors=set(indices if prior is None else (*indices, prior)), plus=bounds),)
    )


def _determinant_power(ranges: Ranges, polynomials: Polynomials, value: Any, spread: Node) -> "Scalar | None":
    """The constant c, if the value is c times the logarithm of the determinant.

    It is read as written: multiplying out would lose a term that has no weight and is undefined somewhere.
    """
    if is_op(value, "mul", "div"):
        inner, constant = value.args if value.op == "div" or varies(value.args[0]) else value.args[::-1]
        found = None if varies(constant) else _determinant_power(ranges, polynomials, inner, spread)
        return None if found is None else apply(value.op, found, constant)
    if not is_op(value, "log"):
        return None
    rows = [row.args for row in spread.args]
    inner = value.args[0].args[0] if is_op(value.args[0], "abs") else value.args[0]
    two = len(rows) == 2 and polynomials(sub(mul(rows[0][0], rows[1][1]), mul(rows[0][1], rows[1][0])))
    written_out = polynomials(inner) == two and ranges(inner).finite
    return 1 if inner is node("determinant", spread) or written_out else None


@rule
def wishart_integral(context: Context, model: Model, index: int) -> Mass:
    """Take n normal vectors of size K, with p flat coefficients for each entry on common regressors, and the prior
    det^c on their covariance. The mass is finite if and only if the residuals have rank K and n - p - 2c > 2K.

    With the prior det^c on the precision, the second condition is n - p + 2c > -2.
    """
    require_fixed_size(model)
    ranges, polynomials = domain_ranges(context, model), polynomials_of(model)
    (parameter,) = chosen(model.parameters, (index,))
    others = [p for p in model.parameters if p is not parameter]
    free = all(p.kind == "real" and (p.lower, p.upper) == (-float("inf"), float("inf")) for p in others)
    if parameter.kind != "cov_matrix" or not free:
        raise Refusal("the parameters are not a covariance matrix and unbounded coefficients")
    spread, names, residuals, weights = parameter.value, set(), [], []
    for factor in model.factors:
        call: Any = factor.log
        if is_normal(call) and call.args[3] is spread and all(ranges(x).finite for x in call.args[1:3]):
            names.add(call.args[0])
            residuals.append(_residuals(factor))
        elif (weight := _determinant_power(ranges, polynomials, call, spread)) is not None and ranges(weight).finite:
            weights.append(weight)
        elif varies(call) or not ranges(call).finite:
            raise Refusal(f"{describe(factor)} is neither a normal density nor a power of the determinant")
    size, equations = len(spread.args), _columns(polynomials, residuals)
    regressors: set[Any] = {column for equation in equations for column, _ in equation if column[1]}  # type: ignore[index]
    rank = System(ranges, restricted(equations, regressors)).greatest_rank
    own = [{column for column in regressors if column[0] == k} for k in range(size)]
    coefficients = [monomial for _, monomial in regressors]
    if len(coefficients) != len(others) or set(coefficients) != {((p.value, 1),) for p in others}:
        raise Refusal("the entries do not have linear means with coefficients of their own")
    if any(len(part) != rank or System(ranges, restricted(equations, part)).least_rank != rank for part in own):
        raise Refusal("the entries do not share regressors of full rank")
    if names not in ({"multi_normal"}, {"multi_normal_prec"}):
        raise Refusal("the matrix is not the covariance, or the precision, of all the observations")
    excess, weight = len(residuals) - rank, mul(2, add(*weights))
    enough = as_term(sub(excess - 2 * size, weight) if "multi_normal" in names else add(excess + 2, weight)) > 0
    spanning, flat = _spans(ranges, equations, size)
    return Mass(model, enough if spanning else FALSE, TRUE if flat else ~enough, TRUE)
