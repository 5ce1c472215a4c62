"""PyMC's distributions in terms of the table. Each takes the arguments that PyMC's own `logp` takes."""

import math
from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np

from propriety.model.distributions import density
from propriety.model.graph import PI, Scalar, add, div, is_op, log, mul, power, sub
from propriety.readers.pymc import categories, scalars, vectors
from propriety.readers.pymc.arrays import along_last, checked, each, packed, whole
from propriety.readers.pymc.laws import Censored, Formula, Half, Law, Laws, Mixture, Tabled, Truncated
from propriety.readers.pymc.scalars import Known
from propriety.readers.pymc.steps import NotUnderstood, Step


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
    "Categorical": Family(categories.categorical, (1,)),
    "OrderedProbit": Family(categories.ordered_probit, (0, 1, 0)),
    "Multinomial": Family(partial(vectors.counts, "multinomial"), (0, 1)),
    "DirichletMultinomial": Family(partial(vectors.counts, "dirichlet_multinomial"), (0, 1)),
    "Dirichlet": Family(vectors.dirichlet, (1,)),
    "MvNormal": Family(partial(vectors.multivariate, "multi_normal"), (1, 2)),
    "MvStudentT": Family(partial(vectors.multivariate, "multi_student_t"), (0, 1, 2)),
    "ZeroSumNormal": Family(vectors.zero_sum_normal, (0, 1)),
    "ICAR": Family(vectors.icar, (2, 0, 0)),
    "LKJCorr": Family(vectors.lkj),
    "LKJCholeskyCov": Family(vectors.lkj, (0, 0, 1), (2,)),
    "Truncated": Family(Truncated, laws=(0,)),
    "Censored": Family(Censored, laws=(0,)),
    "Mixture": Family(Mixture, (1, 1), (1,)),
    "Hurdle": Family(partial(Mixture, hurdle=True), (1, 1), (1,)),
    "RandomWalk": Family(vectors.random_walk, (0, 1), (0, 1)),
    "AR": Family(vectors.autoregression, (1, 0, 1, 0), (2,)),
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
