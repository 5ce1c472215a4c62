"""Restating Gaussian factors: a quadratic form as a sum of squares, and a vector as a deviation from its mean."""

from collections import defaultdict
from fractions import Fraction
from typing import Any, TypeAlias

from propriety.kernel.claims import Reduction
from propriety.kernel.context import Context
from propriety.kernel.models.algebra.admissible import entries_of
from propriety.kernel.models.algebra.polynomials import Monomial, as_scalar, polynomials_of
from propriety.kernel.models.changes import substituted
from propriety.kernel.models.checks import chosen, describe, in_bounds, require_fixed_size
from propriety.kernel.models.enclosure.ranges import domain_ranges
from propriety.kernel.refusals import Refusal
from propriety.kernel.theorem import rule
from propriety.model.distributions import density
from propriety.model.graph import Node, Scalar, add, div, is_op, mul, power, sub, unknowns, vector
from propriety.model.model import Factor, Model

MAX_OPERATIONS = 2_000_000

# A symmetric matrix by rows. The index is that of a parameter, or -1 for the constant 1.
Symmetric: TypeAlias = defaultdict[int, dict[int, Fraction]]

SYMMETRIC = frozenset(("normal", "student_t", "cauchy", "double_exponential", "logistic"))


@rule
def complete_squares(context: Context, model: Model, indices: tuple[int, ...]) -> Reduction:
    """A semidefinite quadratic form is a sum of squares with positive weights, by its exact LDL factorisation.

    The factors add up to such forms in signed parameters, each times a positive monomial, with a negative sign.
    """
    require_fixed_size(model)
    ranges, factors = domain_ranges(context, model), chosen(model.factors, indices)
    forms: defaultdict[Monomial, Symmetric] = defaultdict(lambda: defaultdict(dict))
    if not all(ranges(factor.log).finite for factor in factors):
        raise Refusal("a quadratic form may be undefined")
    for monomial, coefficient in polynomials_of(model)(add(*(factor.log for factor in factors))).items():
        weight = tuple(pair for pair in monomial if ranges.positive(pair[0]))
        signed = [pair for pair in monomial if pair not in weight]
        if any(
            x not in model.position or model.parameters[model.position[x]].value is not x or n < 0 for x, n in signed
        ):
            raise Refusal("the factors are not polynomials in the parameters")
        i, j, *more = [model.position[x] for x, n in signed for _ in range(n)] + [-1] * (2 - sum(n for _, n in signed))
        if more:
            raise Refusal("the factors are not quadratic")
        for a, b in ((i, j), (j, i)):
            forms[weight][a][b] = forms[weight][a].get(b, Fraction(0)) - Fraction(coefficient, 2)
    squares = []
    for weight, form in forms.items():
        for multiple, row in _factorised(form):
            terms = (x if i < 0 else mul(x, model.parameters[i].value) for i, x in row.items())
            squares.append(Factor(mul(as_scalar(weight, -multiple), power(add(*terms), 2)), factors[0].place))
    return Reduction(model, "equal", (model.without(factors=set(indices), plus=squares),))


def _factorised(form: Symmetric) -> list[tuple[Fraction, dict[int, Fraction]]]:
    """The weights and the linear forms. Only the constant, which comes last, may have a negative weight."""
    found, budget = [], MAX_OPERATIONS
    for i in sorted(form, key=lambda i: (i < 0, len(form[i]), i)):
        row = {j: x for j, x in form.pop(i).items() if x and (j == i or j in form)}
        if not row:
            continue
        pivot, budget = row.get(i, 0), budget - len(row) ** 2
        if (pivot <= 0 and i >= 0) or budget < 0:
            raise Refusal("a quadratic form is not semidefinite, or is too large")
        found.append((Fraction(pivot), {j: x / pivot for j, x in row.items()}))
        for j in row.keys() - {i}:
            for k in row.keys() - {i}:
                form[j][k] = form[j].get(k, 0) - row[j] * row[k] / pivot
    return found


@rule
def subtract_means(context: Context, model: Model, indices: tuple[int, ...]) -> Reduction:
    """An unbounded latent vector may be replaced by its mean plus a deviation, which leaves the volume as it is."""
    require_fixed_size(model)
    ranges, centred = domain_ranges(context, model), []
    values: dict[Any, Scalar] = {}
    free = _unbounded(model)
    depended: set[Node] = in_bounds(model.parameters)
    for factor in chosen(model.factors, indices):
        call: Any = factor.log
        name = call.args[0] if is_op(call, "density") else ""
        on_vector = name.startswith("multi_") and is_op(call.args[-2], "vector")
        if not on_vector and name not in SYMMETRIC:
            raise Refusal(f"{describe(factor)} is not a density about a mean")
        for x, mean in zip(entries_of(call.args[1]), entries_of(call.args[-2]), strict=True):
            if x not in free or x in values or not ranges(mean).finite:
                raise Refusal(f"the variate of {describe(factor)} is not a vector of unbounded parameters")
            values[x] = add(x, mean)
        depended.update(*map(unknowns, call.args[2:]))
        zero = vector([0] * len(call.args[1].args)) if on_vector else 0
        centred.append(Factor(density(*call.args[:-2], zero, call.args[-1]), factor.place))
    if not depended.isdisjoint(values):
        raise Refusal("a mean, a covariance or a bound depends on one of the vectors")
    return Reduction(
        model, "equal", (substituted(model.without(factors=set(indices)), values, {}).without(plus=centred),)
    )


@rule
def correlate_normals(context: Context, model: Model, root: int, groups: tuple[tuple[int, ...], ...]) -> Reduction:
    """For a Cholesky factor L, a vector z of standard normal parameters may be replaced by w = Lz, which is normal
    with the covariance LL'. Each group holds the densities of one such vector's entries."""
    require_fixed_size(model)
    (parameter,), used = chosen(model.parameters, (root,)), [i for group in groups for i in group]
    chosen(model.factors, used)
    if parameter.kind != "cholesky_corr" or any(len(group) != len(parameter.value.args) for group in groups):
        raise Refusal(f"{parameter.name} is not a Cholesky factor of the size of the vectors")
    free = _unbounded(model) - in_bounds(model.parameters)
    values: dict[Node, Scalar] = {}
    joint = []
    for group in groups:
        entries: list[Node] = []
        for factor, row in zip(chosen(model.factors, group), parameter.value.args, strict=True):
            x = standard_normal(factor.log)
            if x not in free or x in values:
                raise Refusal(f"{describe(factor)} is not the standard normal density of an unbounded parameter")
            values[x] = div(sub(x, add(*map(mul, row.args, (values[z] for z in entries)))), row.args[len(entries)])
            entries.append(x)
        zero = vector([0] * len(entries))
        joint.append(Factor(density("multi_normal_cholesky", vector(entries), zero, parameter.value), factor.place))
    return Reduction(model, "equal", (substituted(model.without(factors=set(used)), values, {}).without(plus=joint),))


def standard_normal(value: Any) -> Any:
    """The variate, if the value is a standard normal density."""
    return value.args[1] if is_op(value, "density") and value is density("normal", value.args[1], 0, 1) else None


def _unbounded(model: Model) -> set[Node]:
    return {p.value for p in model.parameters if p.on_whole_line}
