"""PyMC's distributions in terms of the table. Each takes the arguments that PyMC's own `logp` takes."""

import math
from collections.abc import Callable, Sequence
from functools import cache, partial
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from propriety.model.distributions import HALF, density
from propriety.model.graph import PI, Node, Scalar, add, div, is_op, is_rational, log, matrix, mul, power, sub, vector
from propriety.readers.pymc import scalars
from propriety.readers.pymc.arrays import along_last, checked, each, from_lower_triangle, packed, whole
from propriety.readers.pymc.laws import (
    Censored,
    Formula,
    Half,
    Law,
    Laws,
    Mixture,
    Tabled,
    Truncated,
    normalised,
    scaled_square,
    zero_sum_normal,
)
from propriety.readers.pymc.scalars import Known
from propriety.readers.pymc.steps import NotUnderstood, Step

ROUNDING = 1e-9


class Family(NamedTuple):
    """`make` takes what is known and one value of each argument. `cores` gives the dimensions of such values.

    The arguments at `laws` are distributions.
    """

    make: Callable[..., Law]
    cores: tuple[int, ...] = ()
    laws: tuple[int, ...] = ()


def _same(name: str) -> Family:
    return Family(lambda _, *arguments: Tabled(name, *arguments))


def _rate(scale: Any) -> Scalar:
    return scale.args[1] if is_op(scale, "div") and scale.args[0] == 1 else div(1, scale)


def _linked(
    name: str, link: str, suffix: str, before: Sequence[Scalar], value: Any, *after: Scalar, **rest: Any
) -> Law:
    """The form of a distribution on the scale of its link, if the argument is the link's inverse of something."""
    if is_op(value, link) and not _has_infinity(value.args[0]):
        return Tabled(name + suffix, *before, value.args[0], *after, **rest)
    return Tabled(name, *before, value, *after, **rest)


def _has_infinity(predictor: Any) -> bool:
    """As the logarithm of a zero exposure has. The table's predictors are finite."""
    parts = predictor.args if is_op(predictor, "add") else (predictor,)
    return any(type(x) is float for part in parts for x in (part.args if is_op(part, "add", "mul") else (part,)))


def _geometric(known: Known, p: Scalar) -> Law:
    """A negative binomial cannot have the mean zero."""
    if known.seldom_zero(sub(1, p)):
        return Tabled("neg_binomial_2", div(sub(1, p), p), 1, shift=1)
    return Formula(
        lambda y: add(density("bernoulli", 1, p), density("binomial", 0, sub(y, 1), p)), discrete=True, lower=1
    )


def _negative_binomial(known: Known, n: Any, p: Any) -> Law:
    """Given `mu` and `alpha`, PyMC passes on n = alpha and p = n/(mu + n)."""
    if is_op(p, "div") and p.args[0] == n and is_op(total := p.args[1], "add"):
        mean = total.args[0] if total.args[1:] == (n,) else scalars.sub(total, n)
    else:
        mean = div(mul(n, sub(1, p)), p)
    return _linked("neg_binomial_2", "exp", "_log", (), mean, n)


def _categorical(known: Known, chances: Node) -> Law:
    entries = chances.args
    labels = {"shift": -1, "lower": 0, "upper": len(entries) - 1}
    offered = [p for p in entries if p != 0]
    if offered and is_op(offered[0], "softmax"):
        logits = offered[0].args[0]
        if [is_op(p, "softmax") and p.args for p in offered] == [(logits, i) for i in range(len(logits.args))]:
            return _Choice(entries, logits, **labels)
    for link, name in (("inv_logit", "ordered_logistic"), ("Phi", "ordered_probit")):
        if (below := _cumulative(entries, link)) is not None:
            predictor, cuts = _predictor_and_cuts(below)
            if _are_distinct(known, cuts):
                return Tabled(name, predictor, cuts, **labels)
    return Tabled("categorical", normalised(known, chances), **labels)


class _Choice(Tabled):
    """A categorical law on the scale of logits. A category whose logit is minus infinity is not among them."""

    def __init__(self, chances: Sequence[Any], logits: Node, **labels: Any) -> None:
        super().__init__("categorical_logit", logits, **labels)
        self._chances = dict(enumerate(chances))

    def log(self, y: Any) -> Scalar:
        if type(y) is Node:
            return super().log(y)
        chance = self._chances.get(y, 0)
        return -math.inf if chance == 0 else super().log(chance.args[1])

    def tail(self, y: Any, above: bool) -> Scalar:
        return Law.tail(self, y, above)


def _are_distinct(known: Known, cuts: Node) -> bool:
    """PyMC allows equal cutpoints, and the table does not."""
    return all(known.seldom_zero(sub(after, before)) for before, after in pairwise(cuts.args))


def _cumulative(chances: Sequence[Any], link: str) -> list[Any] | None:
    """The x with P(Y <= k) = link(x[k]), if the probabilities are written as the differences of these."""
    levels: list[Any] = [0]
    for chance in chances[:-1]:
        level = chance.args[0] if is_op(chance, "add") else chance
        if not is_op(level, link) or chance is not scalars.sub(level, levels[-1]):
            return None
        levels.append(level)
    return [level.args[0] for level in levels[1:]] if len(levels) > 1 and chances[-1] is sub(1, levels[-1]) else None


def _predictor_and_cuts(below: list[Any]) -> tuple[Scalar, Node]:
    """Each x is a cutpoint less the predictor, so the predictor is the summand that they share."""
    parts = [list(x.args) if is_op(x, "add") else [x] for x in below]
    shared = [x for x in dict.fromkeys(parts[0]) if all(x in other for other in parts)][len(parts) == 1 :]
    for summands in parts:
        for x in shared:
            summands.remove(x)
    return scalars.mul(-1, add(*shared)), vector(add(*summands) for summands in parts)


def _ordered_probit(known: Known, eta: Scalar, cuts: Node, sigma: Scalar) -> Law:
    if known.positive(sigma) != 0:
        raise NotUnderstood("the scale of OrderedProbit may not be positive")
    if not _are_distinct(known, cuts):
        raise NotUnderstood("two cutpoints of OrderedProbit may be equal")
    scaled = vector(div(cut, sigma) for cut in cuts.args)
    return Tabled("ordered_probit", div(eta, sigma), scaled, shift=-1, lower=0, upper=len(cuts.args))


def _multivariate(name: str, known: Known, *arguments: Any, form: str) -> Law:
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
        return max(map(abs, known.polynomials(value).values()), default=0)

    return rows[i][j] == rows[j][i] or bool(
        size(sub(rows[i][j], rows[j][i])) <= ROUNDING * min(size(rows[i][i]), size(rows[j][j]))
    )


def _rank(value: Scalar) -> int:
    return value.serial if type(value) is Node else -1


def _counts(name: str) -> Family:
    def make(known: Known, n: Scalar, weights: Node) -> Law:
        weights = normalised(known, weights) if name == "multinomial" else weights

        def log_density(y: Node) -> Scalar:
            return add(known.at_most(n, add(*y.args), n), density(name, y, weights))

        return Formula(log_density, event=(len(weights.args),), discrete=True, lower=0, upper=n)

    return Family(make, (0, 1))


def _dirichlet(known: Known, weights: Node) -> Law:
    """PyMC does not check the sum of an observation, which rounding often spoils."""

    def log_density(y: Node) -> Scalar:
        if known.ranges.inside(y, "simplex"):
            return density("dirichlet", y, weights)
        if not all(is_rational(x) and 0 < x <= 1 for x in y.args):
            raise NotUnderstood("a value of Dirichlet may lie off the simplex")
        total = add(*y.args)
        excess = mul(add(*weights.args, -len(y.args)), log(total))
        return add(density("dirichlet", vector(div(x, total) for x in y.args), weights), excess)

    return Formula(log_density, event=(len(weights.args),), simplex=True)


def _wald(known: Known, mu: Scalar, shape: Scalar, shift: Scalar) -> Law:
    return Formula(lambda y: add(known.at_most(0, shift), density("wald", sub(y, shift), mu, shape)))


def _discrete_uniform(known: Known, lower: Scalar, upper: Scalar) -> Law:
    def log_density(y: Scalar) -> Scalar:
        return add(known.at_most(lower, y, upper), mul(-1, log(add(sub(upper, lower), 1))))

    return Formula(log_density, discrete=True, lower=lower, upper=upper)


def _asymmetric_laplace(known: Known, b: Scalar, kappa: Scalar, mu: Scalar) -> Law:
    total = add(1, power(kappa, 2))
    scale, quantile = div(mul(2, kappa), mul(b, total)), div(1, add(1, power(kappa, -2)))
    return Tabled("skew_double_exponential", mu, scale, quantile, admissible=known.positive(kappa))


def _von_mises(known: Known, mu: Scalar, kappa: Scalar) -> Law:
    return Formula(
        lambda y: add(known.positive(kappa), known.at_most(mul(-1, PI), y, PI), density("von_mises", y, mu, kappa))
    )


def _icar(known: Known, neighbours: Node, sigma: Scalar, slack: Scalar) -> Law:
    """PyMC's density has no power of sigma in front."""
    edges = [(i, j) for i, row in enumerate(neighbours.args) for j in range(i) if row.args[j] == 1]
    if neighbours.varies:
        raise NotUnderstood("the neighbours of ICAR depend on a parameter")

    def log_density(y: Node) -> Scalar:
        squares = (scaled_square(sub(y.args[i], y.args[j]), sigma) for i, j in edges)
        return add(known.positive(sigma), *squares, density("normal", add(*y.args), 0, mul(slack, len(y.args))))

    return Formula(log_density, event=(len(neighbours.args),))


def _autoregression(_: Known, rho: Node, sigma: Scalar, start: Any, steps: int, *, order: int, constant: bool) -> Law:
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


def _random_walk(_: Known, start: Law, innovations: Sequence[Law]) -> Law:
    def log_density(y: Node) -> Scalar:
        pairs = zip(y.args[1:], y.args, strict=False)
        moves = (vector(map(sub, a.args, b.args)) if start.event else sub(a, b) for a, b in pairs)
        return add(start.log(y.args[0]), *map(_log_of, innovations, moves))

    return Formula(log_density, event=(len(innovations) + 1, *start.event), discrete=start.discrete)


def _unobservable(y: Node) -> Scalar:
    raise NotUnderstood("an LKJ distribution is used other than as a prior")


def _lkj(_: Known, n: Any, eta: Scalar, deviations: Any = None) -> Law:
    """`domains.py` gives these their parameters: a correlation matrix, or its factor and the standard deviations."""
    if not is_rational(eta) or isinstance(deviations, Law):
        raise NotUnderstood("LKJ has a shape that is not constant, or a multivariate `sd_dist`")
    size = n * (n - 1) // 2 + (n if deviations else 0)
    return Formula(_unobservable, event=(size,), lkj=(n, eta, deviations))


FAMILIES: dict[str, Family] = {
    "Flat": Family(lambda _: Formula(lambda y: 0)),
    "HalfFlat": Family(lambda known: Formula(lambda y: known.at_most(0, y), lower=0)),
    "Uniform": Family(lambda _, a, b: Tabled("uniform", a, b, lower=a, upper=b)),
    "Normal": _same("normal"),
    "HalfNormal": Family(lambda known, centre, sigma: Half(known, Tabled("normal", centre, sigma), centre)),
    "TruncatedNormal": Family(lambda known, mu, sigma, a, b: Truncated(known, Tabled("normal", mu, sigma), a, b)),
    "StudentT": _same("student_t"),
    "HalfStudentT": Family(lambda known, nu, sigma: Half(known, Tabled("student_t", nu, 0, sigma))),
    "Cauchy": _same("cauchy"),
    "HalfCauchy": Family(lambda known, scale: Half(known, Tabled("cauchy", 0, scale))),
    "Laplace": _same("double_exponential"),
    "AsymmetricLaplace": Family(_asymmetric_laplace),
    "Logistic": _same("logistic"),
    "Gumbel": _same("gumbel"),
    "Moyal": _same("moyal"),
    "SkewNormal": _same("skew_normal"),
    "ExGaussian": Family(lambda _, mu, sigma, nu: Tabled("exp_mod_normal", mu, sigma, _rate(nu))),
    "VonMises": Family(_von_mises),
    "LogNormal": _same("lognormal"),
    "Exponential": Family(lambda _, scale: Tabled("exponential", _rate(scale))),
    "Gamma": Family(lambda _, alpha, scale: Tabled("gamma", alpha, _rate(scale))),
    "InverseGamma": _same("inv_gamma"),
    "Weibull": _same("weibull"),
    "Pareto": Family(lambda _, alpha, m: Tabled("pareto", m, alpha, lower=m)),
    "Wald": Family(_wald),
    "Beta": _same("beta"),
    "Bernoulli": Family(lambda _, p: _linked("bernoulli", "inv_logit", "_logit", (), p)),
    "Binomial": Family(lambda _, n, p: _linked("binomial", "inv_logit", "_logit", (n,), p, upper=n)),
    "BetaBinomial": Family(lambda _, n, a, b: Tabled("beta_binomial", n, a, b, upper=n)),
    "Poisson": Family(lambda _, mu: _linked("poisson", "exp", "_log", (), mu)),
    "NegativeBinomial": Family(_negative_binomial),
    "Geometric": Family(_geometric),
    "HyperGeometric": Family(lambda _, good, bad, n: Tabled("hypergeometric", n, good, bad, upper=n)),
    "DiscreteUniform": Family(_discrete_uniform),
    "DiracDelta": Family(lambda known, c: Formula(lambda y: known.at_most(c, y, c), discrete=True, lower=c, upper=c)),
    "Categorical": Family(_categorical, (1,)),
    "OrderedProbit": Family(_ordered_probit, (0, 1, 0)),
    "Multinomial": _counts("multinomial"),
    "DirichletMultinomial": _counts("dirichlet_multinomial"),
    "Dirichlet": Family(_dirichlet, (1,)),
    "MvNormal": Family(partial(_multivariate, "multi_normal"), (1, 2)),
    "MvStudentT": Family(partial(_multivariate, "multi_student_t"), (0, 1, 2)),
    "ZeroSumNormal": Family(lambda known, sigma, shape: zero_sum_normal(known, sigma, shape.args), (0, 1)),
    "ICAR": Family(_icar, (2, 0, 0)),
    "LKJCorr": Family(_lkj),
    "LKJCholeskyCov": Family(_lkj, (0, 0, 1), (2,)),
    "Truncated": Family(Truncated, laws=(0,)),
    "Censored": Family(Censored, laws=(0,)),
    "Mixture": Family(Mixture, (1, 1), (1,)),
    "Hurdle": Family(partial(Mixture, hurdle=True), (1, 1), (1,)),
    "RandomWalk": Family(_random_walk, (0, 1), (0, 1)),
    "AR": Family(_autoregression, (1, 0, 1, 0), (2,)),
}


def _arranged(family: str, arguments: list[Any]) -> list[Any]:
    """The arguments, with the axis that one law takes whole as the last."""
    if family in ("Mixture", "Hurdle") and len(arguments) > 2:
        weights, *components = arguments
        return [
            weights,
            Laws(np.stack(np.broadcast_arrays(*(part.laws for part in components)), -1), components[0].event),
        ]
    if family == "RandomWalk":
        start, innovations = arguments
        return [Laws(start.laws[0, ...], start.event), Laws(np.moveaxis(innovations.laws, 0, -1), innovations.event)]
    if family == "ZeroSumNormal":
        sigma, shape = arguments
        if sigma.ndim and math.prod(sigma.shape[-len(shape) :]) != 1:
            raise NotUnderstood("the scale of ZeroSumNormal varies along an axis that sums to zero")
        return [sigma.reshape(sigma.shape[: -len(shape)]), shape]
    return arguments


def _one_each(family: str, position: int, argument: Any, core: int) -> Any:
    if position not in FAMILIES[family].laws:
        return packed(argument, core)
    if family in ("AR", "LKJCholeskyCov") and argument.event:
        return argument.laws
    return along_last(tuple, argument.laws) if core else argument.laws


def distribution(step: Step, inputs: Sequence[Any], known: Known) -> Laws:
    name, family = step["family"], FAMILIES[step["family"]]
    arguments = _arranged(name, list(inputs[: len(inputs) - step["sized"]]))
    pairs = zip(arguments, family.cores or [0] * len(arguments), strict=True)
    columns = [_one_each(name, position, *pair) for position, pair in enumerate(pairs)]
    make = cache(partial(family.make, known, **step["options"]))
    laws = each(make, *columns) if columns else np.full((), make(), object)
    event = laws.flat[0].event if laws.size else ()
    if not laws.size and family.cores and name not in ("Categorical", "OrderedProbit", "Mixture", "Hurdle"):
        raise NotUnderstood(f"a {name} has no entries")
    return Laws(np.broadcast_to(laws, checked(whole(inputs[-1]).tolist())) if step["sized"] else laws, event)
