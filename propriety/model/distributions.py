"""The table of distributions, in Stan's names and parameterisations. Other readers translate into these."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from propriety.model.graph import PI, Node, Scalar, add, apply, div, exp, is_op, log, mul, node, power, sqrt, sub

Formula = Callable[..., Any]
HALF = Fraction(1, 2)
MAX_SUMMED_COUNT = 10
MAX_EXPLICIT_SIZE = 3  # Larger matrices get no formula.


@dataclass(frozen=True)
class Distribution:
    """A probability distribution for every admissible value of its arguments.

    `domains` lists the variate's support and then each argument's admissible set, as one of: real, positive,
    nonnegative, unit (closed), open_unit, count, binary, category, and the arrays counts, vector, positives, simplex,
    ordered, covariance, cholesky (lower triangular with a positive diagonal), correlation, cholesky_corr.
    The density is zero outside the closure of the support, and a point with an inadmissible argument is rejected.

    The formulas take the variate and the arguments. They are valid inside these domains, where `needs` is positive.
    """

    name: str
    domains: tuple[str, ...]
    log_density: Formula | None = None
    log_ccdf: Formula | None = None
    # Expressions that are all positive only where the density is, and of which one is negative where it is zero.
    needs: Formula | None = None
    # The density is at most this.
    peak: Formula | None = None
    # (r, s) such that the density is k(r/s)/s times a function of the variate alone, for a density k that is positive
    # and continuous on the real line, and depends on nothing else but the arguments at `shapes`.
    residual: Formula | None = None
    shapes: tuple[int, ...] = ()
    # The nu for which k(x) has order |x|^-(nu+1). Without it, k falls at least exponentially, at a rate that is
    # uniform in the shapes, unless one in the open unit interval nears an end.
    tail: Formula | None = None

    @property
    def discrete(self) -> bool:
        return self.domains[0] in ("count", "binary", "category", "counts")


def density(name: str, *args: Scalar) -> Node:
    """The log density of `DISTRIBUTIONS[name]` at the first argument. Vectors and matrices are passed as nodes."""
    return node("density", name, *args)


def exact_arguments(call: Node) -> list[Any]:
    """The arguments of a density node, ready for a formula of the table: integers there would divide to floats."""
    return [Fraction(arg) if type(arg) is int else arg for arg in call.args[1:]]


def expand(call: Node) -> "Scalar | None":
    """A density, log_cdf or log_ccdf node in elementary operations, where the table has a formula."""
    entry = DISTRIBUTIONS.get(call.args[0])
    formula = None if entry is None else entry.log_density if call.op == "density" else entry.log_ccdf
    if entry and call.op != "density" and entry.domains[0] == "count":
        return _tail_of_count(call)
    if entry is None or formula is None:
        return None
    if entry.domains[0] == "category":
        outcomes = len(call.args[-1].args) + (entry.domains[-1] == "ordered")
        if call.args[1] not in range(1, outcomes + 1):
            return None
    try:
        value = formula(*exact_arguments(call))
    except ZeroDivisionError:
        return None
    if value is None:
        return None
    if call.op == "log_cdf":
        return log(sub(1, value.args[0] if is_op(value, "log") else exp(value)))
    return add(value)


def other_tail(call: Node) -> Node:
    """The log_ccdf node for a log_cdf node, and the other way round."""
    return node("log_ccdf" if call.op == "log_cdf" else "log_cdf", *call.args)


def _tail_of_count(call: Node) -> "Scalar | None":
    """A short sum of probabilities."""
    name, y, *arguments = call.args
    if type(y) is not int or not 0 <= y <= MAX_SUMMED_COUNT or (DISTRIBUTIONS[name].needs and not _allows(call)):
        return None
    below = apply("log_sum_exp", *(density(name, k, *arguments) for k in range(y + 1)))
    return below if call.op == "log_cdf" else log(sub(1, exp(below)))


def _allows(call: Node) -> bool:
    """Whether every count up to the variate is within a fixed number of trials."""
    return "binomial" in call.args[0] and type(call.args[2]) is int and call.args[1] <= call.args[2]


def _lgamma(x: Scalar) -> Any:
    return apply("lgamma", x)


def _log_beta(a: Any, b: Any) -> Any:
    return _lgamma(a) + _lgamma(b) - _lgamma(a + b)


def _log_choose(n: Any, k: Any) -> Any:
    return _lgamma(n + 1) - _lgamma(k + 1) - _lgamma(n - k + 1)


def _times_log(weight: Scalar, x: Scalar) -> Any:
    """weight * log(x), with 0 * log(0) = 0."""
    return 0 if weight == 0 else mul(weight, log(x))


def _log1p_exp(x: Scalar) -> Any:
    return apply("log_sum_exp", 0, x)


def _log_phi(x: Scalar) -> Any:
    return log(apply("Phi", x))


def _square(x: Scalar) -> Any:
    return power(x, 2)


def _normal(y: Any, mu: Any, sigma: Any) -> Any:
    return -HALF * _square((y - mu) / sigma) - log(sigma) - HALF * log(2 * PI)


def _student(y: Any, nu: Any, mu: Any, sigma: Any) -> Any:
    scale = _lgamma((nu + 1) / 2) - _lgamma(nu / 2) - HALF * log(nu * PI) - log(sigma)
    return scale - (nu + 1) / 2 * log(1 + _square((y - mu) / sigma) / nu)


def _gamma(y: Any, shape: Any, rate: Any) -> Any:
    return shape * log(rate) - _lgamma(shape) + _times_log(shape - 1, y) - rate * y


def _inv_gamma(y: Any, shape: Any, scale: Any) -> Any:
    return shape * log(scale) - _lgamma(shape) - (shape + 1) * log(y) - scale / y


def _beta(y: Any, a: Any, b: Any) -> Any:
    return _times_log(a - 1, y) + _times_log(b - 1, 1 - y) - _log_beta(a, b)


def _binomial(y: Any, n: Any, p: Any) -> Any:
    return _log_choose(n, y) + _times_log(y, p) + _times_log(n - y, 1 - p)


def _binomial_logit(y: Any, n: Any, x: Any) -> Any:
    return _log_choose(n, y) + y * x - n * _log1p_exp(x)


def _negative_binomial(y: Any, mu: Any, phi: Any) -> Any:
    return _log_choose(y + phi - 1, y) + _times_log(y, mu) + phi * log(phi) - (y + phi) * log(mu + phi)


def _exp_mod_normal(y: Any, mu: Any, sigma: Any, rate: Any) -> Any:
    return log(rate) + rate * (mu - y + HALF * rate * _square(sigma)) + _log_phi((y - mu) / sigma - rate * sigma)


def _dirichlet(y: Node, weights: Node) -> Any:
    terms = (_times_log(a - 1, x) - _lgamma(a) for x, a in zip(y.args, weights.args, strict=True))
    return add(_lgamma(add(*weights.args)), *terms)


def _multinomial(y: Node, p: Node) -> Any:
    terms = (_times_log(k, x) - _lgamma(k + 1) for k, x in zip(y.args, p.args, strict=True))
    return add(_lgamma(add(*y.args, 1)), *terms)


def _multinomial_logit(y: Node, x: Node) -> Any:
    total = apply("log_sum_exp", *x.args)
    terms = (mul(k, sub(logit, total)) - _lgamma(k + 1) for k, logit in zip(y.args, x.args, strict=True))
    return add(_lgamma(add(*y.args, 1)), *terms)


def _dirichlet_multinomial(y: Node, weights: Node) -> Any:
    terms = (_log_choose(k + a - 1, k) for k, a in zip(y.args, weights.args, strict=True) if k != 0)
    return sub(add(*terms), _log_choose(add(*y.args, *weights.args, -1), add(*y.args)))


def determinant(rows: Sequence[Sequence[Scalar]]) -> Any:
    """Of a small matrix, by cofactors."""
    minors = ([(*other[:j], *other[j + 1 :]) for other in rows[1:]] for j in range(len(rows)))
    return add(*(mul((-1) ** j, mul(rows[0][j], determinant(minor))) for j, minor in enumerate(minors))) if rows else 1


def _multi_normal(y: Node, mu: Node, covariance: Node) -> Any:
    """The quadratic form is minus a bordered determinant, over the determinant."""
    if len(y.args) > MAX_EXPLICIT_SIZE:
        return None
    rows, residuals = [row.args for row in covariance.args], list(map(sub, y.args, mu.args))
    bordered = determinant([*((*row, r) for row, r in zip(rows, residuals, strict=True)), (*residuals, 0)])
    return HALF * add(div(bordered, determinant(rows)), -log(determinant(rows)), -len(rows) * log(2 * PI))


def _multi_normal_cholesky(y: Node, mu: Node, factor: Node) -> Any:
    if len(y.args) > MAX_EXPLICIT_SIZE:
        return None
    standard: list[Scalar] = []
    terms = []
    for i, row in enumerate(row.args for row in factor.args):
        centre = add(mu.args[i], *map(mul, row, standard))
        standard.append(div(sub(y.args[i], centre), row[i]))
        terms.append(density("normal", y.args[i], centre, row[i]))
    return add(*terms)


def _ordinal(link: str) -> Formula:
    def log_density(y: Any, x: Any, cuts: Node) -> Any:
        above = [1, *(apply(link, x - cut) for cut in cuts.args), 0]
        return log(above[int(y) - 1] - above[int(y)])

    return log_density


def _location_scale(name: str, log_density: Formula, log_ccdf: Formula | None = None, **rest: Any) -> Distribution:
    return Distribution(
        name, ("real", "real", "positive"), log_density, log_ccdf,
        peak=lambda y, mu, s: 1 / s, residual=lambda y, mu, s: (y - mu, s), **rest,
    )  # fmt: skip


def _entry(name: str, domains: str, *formulas: Any, **rest: Any) -> Distribution:
    return Distribution(name, tuple(domains.split()), *formulas, **rest)


_ENTRIES = (
    _location_scale("normal", _normal, lambda y, mu, s: _log_phi((mu - y) / s)),
    _location_scale(
        "cauchy",
        lambda y, mu, s: -log(PI) - log(s) - log(1 + _square((y - mu) / s)),
        lambda y, mu, s: log(HALF - apply("atan", (y - mu) / s) / PI),
        tail=lambda *_: 1,
    ),
    _location_scale("double_exponential", lambda y, mu, s: -log(2 * s) - apply("abs", y - mu) / s),
    _location_scale(
        "logistic",
        lambda y, mu, s: (y - mu) / s - log(s) - 2 * _log1p_exp((y - mu) / s),
        lambda y, mu, s: -_log1p_exp((y - mu) / s),
    ),
    _location_scale(
        "gumbel",
        lambda y, mu, s: (mu - y) / s - log(s) - exp((mu - y) / s),
        lambda y, mu, s: log(1 - exp(-exp((mu - y) / s))),
    ),
    _location_scale(
        "moyal",
        lambda y, mu, s: ((mu - y) / s - exp((mu - y) / s) - log(2 * PI)) / 2 - log(s),
        lambda y, mu, s: log(2 * apply("Phi", exp((mu - y) / s / 2)) - 1),
    ),
    _entry(
        "student_t", "real positive real positive", _student,
        peak=lambda y, nu, mu, s: 1 / s, residual=lambda y, nu, mu, s: (y - mu, s), shapes=(1,),
        tail=lambda y, nu, mu, s: nu,
    ),
    _entry(
        "skew_normal", "real real positive real",
        lambda y, mu, s, a: _normal(y, mu, s) + log(2) + _log_phi(a * (y - mu) / s),
        peak=lambda y, mu, s, a: 1 / s, residual=lambda y, mu, s, a: (y - mu, s), shapes=(3,),
    ),
    _entry("exp_mod_normal", "real real positive positive", _exp_mod_normal, peak=lambda y, mu, s, rate: 1 / s),
    _entry(
        "skew_double_exponential", "real real positive open_unit",
        lambda y, mu, s, tau: log(2 * tau * (1 - tau) / s) - (apply("abs", y - mu) + (2 * tau - 1) * (y - mu)) / s,
        peak=lambda y, mu, s, tau: 1 / s, residual=lambda y, mu, s, tau: (y - mu, s), shapes=(3,),
    ),
    _entry("von_mises", "real real nonnegative", peak=lambda y, mu, kappa: sqrt(1 + kappa)),
    _entry(
        "lognormal", "positive real positive",
        lambda y, mu, s: _normal(log(y), mu, s) - log(y), lambda y, mu, s: _log_phi((mu - log(y)) / s),
        peak=lambda y, mu, s: 1 / (s * y), residual=lambda y, mu, s: (log(y) - mu, s),
    ),
    _entry(
        "exponential", "nonnegative positive",
        lambda y, rate: log(rate) - rate * y, lambda y, rate: -rate * y,
        peak=lambda y, rate: 1 / (1 / rate + y),
    ),
    _entry("gamma", "positive positive positive", _gamma, peak=lambda y, a, b: sqrt(a) / y),
    _entry("inv_gamma", "positive positive positive", _inv_gamma, peak=lambda y, a, b: sqrt(a) / y),
    _entry("chi_square", "positive positive", lambda y, nu: _gamma(y, nu / 2, HALF), peak=lambda y, nu: 1 + 1 / y),
    _entry(
        "inv_chi_square", "positive positive",
        lambda y, nu: _inv_gamma(y, nu / 2, HALF), peak=lambda y, nu: sqrt(nu) / y,
    ),
    _entry(
        "scaled_inv_chi_square", "positive positive positive",
        lambda y, nu, s: _inv_gamma(y, nu / 2, nu / 2 * _square(s)), peak=lambda y, nu, s: sqrt(nu) / y,
    ),
    _entry(
        "weibull", "positive positive positive",
        lambda y, a, s: log(a) - log(y) + a * log(y / s) - power(y / s, a), lambda y, a, s: -power(y / s, a),
        peak=lambda y, a, s: a / y, residual=lambda y, a, s: (log(y) - log(s), 1 / a),
    ),
    _entry(
        "frechet", "positive positive positive",
        lambda y, a, s: log(a) - log(y) + a * log(s / y) - power(s / y, a),
        lambda y, a, s: log(1 - exp(-power(s / y, a))),
        peak=lambda y, a, s: a / y, residual=lambda y, a, s: (log(y) - log(s), 1 / a),
    ),
    _entry(
        "loglogistic", "positive positive positive",
        lambda y, s, a: log(a) - log(y) + a * log(y / s) - 2 * log(1 + power(y / s, a)),
        lambda y, s, a: -log(1 + power(y / s, a)),
        peak=lambda y, s, a: a / y, residual=lambda y, s, a: (log(y) - log(s), 1 / a),
    ),
    _entry(
        "rayleigh", "positive positive",
        lambda y, s: log(y) - 2 * log(s) - HALF * _square(y / s), lambda y, s: -HALF * _square(y / s),
        peak=lambda y, s: 1 / y,
    ),
    _entry(
        "pareto", "positive positive positive",
        lambda y, low, a: log(a) + a * log(low) - (a + 1) * log(y), lambda y, low, a: a * log(low / y),
        needs=lambda y, low, a: (y - low,), peak=lambda y, low, a: a / y,
    ),
    _entry(
        "pareto_type_2", "real real positive positive",
        lambda y, mu, s, a: log(a / s) - (a + 1) * log(1 + (y - mu) / s),
        lambda y, mu, s, a: -a * log(1 + (y - mu) / s),
        needs=lambda y, mu, s, a: (y - mu,), peak=lambda y, mu, s, a: a / s,
    ),
    _entry(
        "uniform", "real real real", lambda y, a, b: -log(b - a), lambda y, a, b: log((b - y) / (b - a)),
        needs=lambda y, a, b: (y - a, b - y), peak=lambda y, a, b: 1 / (b - a),
    ),
    _entry(
        "wald", "positive positive positive",
        lambda y, mu, a: HALF * log(a / (2 * PI)) - 3 * HALF * log(y) - a * _square(y / mu - 1) / (2 * y),
        peak=lambda y, mu, a: sqrt(a / y) / y,
    ),
    _entry("beta", "open_unit positive positive", _beta, peak=lambda y, a, b: sqrt(a) / (y * (1 - y))),
    _entry(
        "beta_proportion", "open_unit open_unit positive", lambda y, mu, k: _beta(y, mu * k, (1 - mu) * k),
        peak=lambda y, mu, k: sqrt(k) / (y * (1 - y)),
    ),
    _entry("bernoulli", "binary unit", lambda y, p: _times_log(y, p) + _times_log(1 - y, 1 - p)),
    _entry("bernoulli_logit", "binary real", lambda y, x: y * x - _log1p_exp(x)),
    _entry("binomial", "count count unit", _binomial, needs=lambda y, n, p: (n - y + HALF,)),
    _entry("binomial_logit", "count count real", _binomial_logit, needs=lambda y, n, x: (n - y + HALF,)),
    _entry(
        "beta_binomial", "count count positive positive",
        lambda y, n, a, b: _log_choose(n, y) + _log_beta(y + a, n - y + b) - _log_beta(a, b),
        needs=lambda y, n, a, b: (n - y + HALF,),
    ),
    _entry(
        "hypergeometric", "count count count count",
        lambda y, n, a, b: _log_choose(a, y) + _log_choose(b, n - y) - _log_choose(a + b, n),
        needs=lambda y, n, a, b: (a - y + HALF, n - y + HALF, b - n + y + HALF),
    ),
    _entry("poisson", "count nonnegative", lambda y, rate: _times_log(y, rate) - rate - _lgamma(y + 1)),
    _entry("poisson_log", "count real", lambda y, x: y * x - exp(x) - _lgamma(y + 1)),
    _entry("neg_binomial", "count positive positive", lambda y, a, b: _negative_binomial(y, a / b, a)),
    _entry("neg_binomial_2", "count positive positive", _negative_binomial),
    _entry("neg_binomial_2_log", "count real positive", lambda y, x, phi: _negative_binomial(y, exp(x), phi)),
    _entry("categorical", "category simplex", lambda y, p: log(p.args[int(y) - 1])),
    _entry("categorical_logit", "category vector", lambda y, x: x.args[int(y) - 1] - apply("log_sum_exp", *x.args)),
    _entry("ordered_logistic", "category real ordered", _ordinal("inv_logit")),
    _entry("ordered_probit", "category real ordered", _ordinal("Phi")),
    _entry("multinomial", "counts simplex", _multinomial),
    _entry("multinomial_logit", "counts vector", _multinomial_logit),
    _entry("dirichlet_multinomial", "counts positives", _dirichlet_multinomial),
    _entry("dirichlet", "simplex positives", _dirichlet),
    _entry("multi_normal", "vector vector covariance", _multi_normal),
    _entry("multi_normal_prec", "vector vector covariance"),
    _entry("multi_normal_cholesky", "vector vector cholesky", _multi_normal_cholesky),
    _entry("multi_student_t", "vector positive vector covariance"),
    _entry("multi_student_t_cholesky", "vector positive vector cholesky"),
    _entry("lkj_corr", "correlation positive"),
    _entry("lkj_corr_cholesky", "cholesky_corr positive"),
    *(
        _entry(name, f"{kind} positive {kind}", needs=lambda y, nu, scale: (nu - len(y.args) + 1,))
        for name, kind in (
            ("wishart", "covariance"), ("inv_wishart", "covariance"),
            ("wishart_cholesky", "cholesky"), ("inv_wishart_cholesky", "cholesky"),
        )
    ),
)  # fmt: skip

DISTRIBUTIONS = {entry.name: entry for entry in _ENTRIES}

# These densities repeat along the real line, so they integrate to 1 only over one period.
PERIODIC = frozenset({"von_mises"})

# The formula of these densities also holds at the lower end of the support, where the first of `needs` is zero.
CLOSED_BELOW = frozenset({"uniform", "pareto", "pareto_type_2"})

# In these families, which are not of a location-scale kind, a sample has a bounded likelihood unless it is constant.
BOUNDED_UNLESS_TIED = frozenset({"gamma", "inv_gamma", "scaled_inv_chi_square", "beta", "beta_proportion", "pareto"})
