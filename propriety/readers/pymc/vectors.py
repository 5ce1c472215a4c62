"""The laws of vectors: multivariate, constrained, spatial and serial ones."""

import math
from collections.abc import Sequence
from typing import Any

from propriety.model.distributions import HALF, density
from propriety.model.graph import Node, Scalar, add, div, is_rational, log, matrix, mul, power, sub, vector
from propriety.readers.pymc.arrays import from_lower_triangle
from propriety.readers.pymc.laws import Formula, Law, Tabled, normalised
from propriety.readers.pymc.scalars import Known
from propriety.readers.pymc.steps import NotUnderstood

ROUNDING = 1e-9
ZERO_SUM_TOLERANCE = 1e-9


def multivariate(name: str, known: Known, *arguments: Any, form: str) -> Law:
    *shapes, mean, spread = arguments
    rows, event = [row.args for row in spread.args], (len(spread.args),)
    above = [(i, j) for j in range(len(rows)) for i in range(j)]
    if form == "chol" and any(rows[i][j] != 0 for i, j in above):
        raise NotUnderstood("`chol` is not lower triangular")
    # Whether PyMC rejects a negative diagonal depends on how the graph is rewritten.
    if form == "chol" and not all(known.ranges(row[i]).low >= 0 for i, row in enumerate(rows)):
        raise NotUnderstood("the diagonal of `chol` may be negative")
    if form == "tau":
        if shapes:
            raise NotUnderstood("MvStudentT is given by its precision")
        if not all(_is_mirrored(known, rows, i, j) for i, j in above):
            raise NotUnderstood("`tau` may not be symmetric")
        mirrored = zip(rows, zip(*rows, strict=True), strict=True)
        spread = matrix(
            [a if a == b else mul(HALF, add(*sorted((a, b), key=_rank))) for a, b in zip(*pair, strict=True)]
            for pair in mirrored
        )
    suffix = {"chol": "_cholesky", "tau": "_prec", "cov": ""}[form]
    return Tabled(name + suffix, *shapes, mean, from_lower_triangle(spread) if form == "cov" else spread, event=event)


def _is_mirrored(known: Known, rows: list[Any], i: int, j: int) -> bool:
    """Whether an entry equals its mirror image, but for the rounding that an inverse from NumPy has."""

    def size(value: Scalar) -> Any:
        weights: Any = known.polynomials(value).values()
        return max(map(abs, weights), default=0)

    return rows[i][j] == rows[j][i] or bool(
        size(sub(rows[i][j], rows[j][i])) <= ROUNDING * min(size(rows[i][i]), size(rows[j][j]))
    )


def _rank(value: Scalar) -> int:
    return value.serial if type(value) is Node else -1


def counts(name: str, known: Known, n: Scalar, weights: Node) -> Law:
    weights = normalised(known, weights) if name == "multinomial" else weights

    def log_density(y: Node) -> Scalar:
        return add(known.at_most(n, add(*y.args), n), density(name, y, weights))

    return Formula(log_density, event=(len(weights.args),), discrete=True, lower=0, upper=n)


def dirichlet(known: Known, weights: Node) -> Law:
    """PyMC does not check the sum of an observation, which rounding often spoils."""

    def log_density(y: Node) -> Scalar:
        if known.ranges.inside(y, "simplex"):
            return density("dirichlet", y, weights)
        if not all(is_rational(x) and 0 < x <= 1 for x in y.args):
            raise NotUnderstood("a value of Dirichlet may lie off the simplex")
        total = add(*y.args)
        excess = mul(add(*weights.args, -len(y.args)), log(total))
        return add(density("dirichlet", vector(div(x, total) for x in y.args), weights), excess)

    return Formula(log_density, event=(len(weights.args),), confined=("simplex",))


def _scaled_square(x: Scalar, sigma: Scalar) -> Scalar:
    """The exponent of a normal density."""
    return mul(-HALF, div(power(x, 2), power(sigma, 2)))


def zero_sum_normal(known: Known, sigma: Scalar, shape: Node) -> Law:
    """The entries that the others determine count in the sum of squares, and not in the normalising constant."""
    axes = len(shape.args)

    def log_density(y: Node) -> Scalar:
        rows = [row.args for row in y.args] if axes == 2 else [y.args]
        for line in (*rows, *(zip(*rows, strict=True) if axes == 2 else ())):
            mean: Any = known.polynomials.tidy(div(add(*line), len(line)))
            if not is_rational(mean):
                raise NotUnderstood("the entries of ZeroSumNormal may not sum to zero")
            if abs(mean) > ZERO_SUM_TOLERANCE:
                return -math.inf
        *others, last = rows if axes == 2 else (*rows, ())
        squares = (_scaled_square(x, sigma) for x in (*(row[-1] for row in others), *last))
        return add(*(density("normal", x, 0, sigma) for row in others for x in row[:-1]), *squares)

    return Formula(log_density, event=shape.args, confined=("zero-sum",) * axes)


def icar(known: Known, neighbours: Node, sigma: Scalar, slack: Scalar) -> Law:
    """PyMC's density has no power of sigma in front."""
    edges = [(i, j) for i, row in enumerate(neighbours.args) for j in range(i) if row.args[j] == 1]
    if neighbours.varies:
        raise NotUnderstood("the neighbours of ICAR depend on a parameter")

    def log_density(y: Node) -> Scalar:
        squares = (_scaled_square(sub(y.args[i], y.args[j]), sigma) for i, j in edges)
        return add(known.positive(sigma), *squares, density("normal", add(*y.args), 0, mul(slack, len(y.args))))

    return Formula(log_density, event=(len(neighbours.args),))


def autoregression(_: Known, rho: Node, sigma: Scalar, start: Any, steps: int, *, order: int, constant: bool) -> Law:
    def log_density(y: Node) -> Scalar:
        first = start.log(vector(y.args[:order])) if isinstance(start, Law) else add(*map(_log_of, start, y.args))
        means = (
            add(*rho.args[:constant], *(mul(rho.args[constant + lag], y.args[t - 1 - lag]) for lag in range(order)))
            for t in range(order, len(y.args))
        )
        return add(first, *(density("normal", x, mean, sigma) for x, mean in zip(y.args[order:], means, strict=True)))

    return Formula(log_density, event=(order + steps,))


def _log_of(law: Law, y: Scalar) -> Scalar:
    return law.log(y)


def random_walk(_: Known, start: Law, innovations: Sequence[Law]) -> Law:
    def log_density(y: Node) -> Scalar:
        pairs = zip(y.args[1:], y.args, strict=False)
        moves = (vector(map(sub, a.args, b.args)) if start.event else sub(a, b) for a, b in pairs)
        return add(start.log(y.args[0]), *map(_log_of, innovations, moves))

    return Formula(log_density, event=(len(innovations) + 1, *start.event), discrete=start.discrete)


def _unobservable(y: Node) -> Scalar:
    raise NotUnderstood("an LKJ distribution is used other than as a prior")


def lkj(_: Known, n: Any, eta: Scalar, deviations: Any = None) -> Law:
    """`domains.py` gives these their parameters: a correlation matrix, or its factor and the standard deviations."""
    if not is_rational(eta) or isinstance(deviations, Law):
        raise NotUnderstood("LKJ has a shape that is not constant, or a multivariate `sd_dist`")
    size = n * (n - 1) // 2 + (n if deviations else 0)
    return Formula(_unobservable, event=(size,), lkj=(n, eta, deviations))
