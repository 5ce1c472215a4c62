"""The table of distributions against SciPy."""

import math
import random
from fractions import Fraction as F
from itertools import product

import pytest
from scipy import special, stats

from propriety.kernel.context import Context
from propriety.kernel.models.enclosure.ranges import Ranges
from propriety.model.distributions import DISTRIBUTIONS, MAX_SUMMED_COUNT, density, exact_arguments, expand
from propriety.model.graph import matrix, node, vector

REFERENCE = {
    "normal": stats.norm,
    "cauchy": stats.cauchy,
    "double_exponential": stats.laplace,
    "logistic": stats.logistic,
    "gumbel": stats.gumbel_r,
    "moyal": stats.moyal,
    "student_t": stats.t,
    "skew_normal": lambda mu, s, a: stats.skewnorm(a, mu, s),
    "exp_mod_normal": lambda mu, s, rate: stats.exponnorm(1 / (s * rate), mu, s),
    "skew_double_exponential": lambda mu, s, t: stats.laplace_asymmetric(
        math.sqrt(t / (1 - t)), mu, s / (2 * math.sqrt(t * (1 - t)))
    ),
    "von_mises": lambda mu, kappa: stats.vonmises(kappa, mu),
    "lognormal": lambda mu, s: stats.lognorm(s, scale=math.exp(mu)),
    "exponential": lambda rate: stats.expon(scale=1 / rate),
    "gamma": lambda a, b: stats.gamma(a, scale=1 / b),
    "inv_gamma": lambda a, b: stats.invgamma(a, scale=b),
    "chi_square": stats.chi2,
    "inv_chi_square": lambda nu: stats.invgamma(nu / 2, scale=0.5),
    "scaled_inv_chi_square": lambda nu, s: stats.invgamma(nu / 2, scale=nu * s * s / 2),
    "weibull": lambda a, s: stats.weibull_min(a, scale=s),
    "frechet": lambda a, s: stats.invweibull(a, scale=s),
    "loglogistic": lambda s, a: stats.fisk(a, scale=s),
    "rayleigh": lambda s: stats.rayleigh(scale=s),
    "pareto": lambda low, a: stats.pareto(a, scale=low),
    "pareto_type_2": lambda mu, s, a: stats.lomax(a, mu, s),
    "uniform": lambda a, b: stats.uniform(a, b - a),
    "wald": lambda mu, a: stats.invgauss(mu / a, scale=a),
    "beta": stats.beta,
    "beta_proportion": lambda mu, k: stats.beta(mu * k, (1 - mu) * k),
    "bernoulli": stats.bernoulli,
    "bernoulli_logit": lambda x: stats.bernoulli(special.expit(x)),
    "binomial": stats.binom,
    "binomial_logit": lambda n, x: stats.binom(n, special.expit(x)),
    "beta_binomial": stats.betabinom,
    "hypergeometric": lambda n, a, b: stats.hypergeom(a + b, a, n),
    "poisson": stats.poisson,
    "poisson_log": lambda x: stats.poisson(math.exp(x)),
    "neg_binomial": lambda a, b: stats.nbinom(a, b / (1 + b)),
    "neg_binomial_2": lambda mu, phi: stats.nbinom(phi, phi / (mu + phi)),
    "neg_binomial_2_log": lambda x, phi: stats.nbinom(phi, phi / (math.exp(x) + phi)),
}


def value(expression):
    found = Ranges(Context(), sharp=True)(expression)
    assert found.total and found.high - found.low < 1e-6
    return found.low


def draws(name):
    """Arguments, with a variate at a moderate quantile."""
    generator, entry = random.Random(name), DISTRIBUTIONS[name]
    pick = {"real": (-200, 200), "unit": (5, 95), "open_unit": (5, 95)}
    for _ in range(6):
        args = [
            generator.randint(3, 6) if domain == "count" else F(generator.randint(*pick.get(domain, (40, 600))), 100)
            for domain in entry.domains[1:]
        ]
        args = sorted(args) if name == "uniform" else args
        law = REFERENCE[name](*(x if type(x) is int else float(x) for x in args))
        y = law.ppf(generator.uniform(0.1, 0.9))
        yield entry, law, int(y) if entry.discrete else F(float(y)), args


def test_every_scalar_distribution_has_a_reference():
    scalar = {"real", "positive", "nonnegative", "unit", "open_unit", "count", "binary"}
    assert {name for name, entry in DISTRIBUTIONS.items() if scalar.issuperset(entry.domains)} == set(REFERENCE)


@pytest.mark.parametrize("name", REFERENCE)
def test_formulas_and_bounds(name):
    for entry, law, y, args in draws(name):
        call = density(name, y, *args)
        expected = law.logpmf(y) if entry.discrete else law.logpdf(float(y))
        coarse = Ranges(Context())(call)
        assert coarse.finite and expected <= coarse.high
        if entry.log_density:
            assert value(expand(call)) == pytest.approx(expected, abs=1e-6)
        if entry.log_ccdf:
            assert value(expand(node("log_ccdf", *call.args))) == pytest.approx(law.logsf(float(y)), abs=1e-6)
            assert value(expand(node("log_cdf", *call.args))) == pytest.approx(law.logcdf(float(y)), abs=1e-6)


@pytest.mark.parametrize("name", [name for name, entry in DISTRIBUTIONS.items() if entry.peak])
def test_a_peak_bounds_the_density_at_extreme_arguments(name):
    entry = DISTRIBUTIONS[name]
    choices = {"real": (-3, 2), "open_unit": (F(1, 100), F(9, 10))}
    for args in product(*(choices.get(domain, (F(1, 20), 1, 30)) for domain in entry.domains[1:])):
        if name == "uniform" and args[0] >= args[1]:
            continue
        law = REFERENCE[name](*map(float, args))
        for y in law.rvs(4, random_state=0):
            if 0 < (found := law.pdf(y)) < math.inf and (entry.domains[0] == "real" or 1e-100 < y < 1e100):
                assert found <= Ranges(Context())(entry.peak(*exact_arguments(density(name, F(y), *args)))).high * 1.001


@pytest.mark.parametrize("name", [name for name in REFERENCE if DISTRIBUTIONS[name].domains[0] == "count"])
def test_tails_of_counts(name):
    for _, law, y, args in draws(name):
        if (below := expand(node("log_cdf", name, y, *args))) is not None and law.sf(y) > 1e-6:
            assert value(below) == pytest.approx(law.logcdf(y), abs=1e-6)
            assert value(expand(node("log_ccdf", name, y, *args))) == pytest.approx(law.logsf(y), abs=1e-6)
        else:
            assert name == "hypergeometric" or y > MAX_SUMMED_COUNT or law.sf(y) <= 1e-6


@pytest.mark.parametrize("name", [name for name, entry in DISTRIBUTIONS.items() if entry.tail])
def test_the_order_of_a_heavy_tail(name):
    for entry, law, y, args in draws(name):
        slope = (law.logpdf(1e9) - law.logpdf(1e8)) / math.log(10)
        assert slope == pytest.approx(-1 - entry.tail(y, *args), abs=1e-5)


@pytest.mark.parametrize("name", [name for name, entry in DISTRIBUTIONS.items() if entry.residual])
def test_a_location_scale_density_depends_on_its_standardised_residual(name):
    """At one quantile, the standardised residual and the density times the scale are the same for all arguments."""
    seen = []
    for entry, _, _, args in draws(name):
        args = [F(1, 3) if i + 1 in entry.shapes else x for i, x in enumerate(args)]
        law = REFERENCE[name](*map(float, args))
        y = law.ppf(0.3)
        residual, scale = map(value, entry.residual(*exact_arguments(density(name, F(y), *args))))
        seen.append((residual / scale, law.pdf(y) * scale * (y if entry.domains[0] == "positive" else 1)))
    assert all(pair == pytest.approx(seen[0], abs=1e-6) for pair in seen)


def test_formulas_on_vectors():
    p, x = [F(1, 5), F(3, 10), F(1, 2)], [F(-1), F(1, 2), F(2)]
    floats = list(map(float, p))
    root = [[2, 0], [F(-1, 2), 1]]
    spread = [[4, -1], [-1, F(5, 4)]]
    gaussian = stats.multivariate_normal([0, 3], [[4, -1], [-1, 1.25]]).logpdf([1, 2])
    expected = [
        (density("multi_normal", vector([1, 2]), vector([0, 3]), matrix(spread)), gaussian),
        (density("multi_normal_cholesky", vector([1, 2]), vector([0, 3]), matrix(root)), gaussian),
        (
            density("multinomial_logit", vector([1, 0, 3]), vector(x)),
            stats.multinomial(4, special.softmax([-1, 0.5, 2])).logpmf([1, 0, 3]),
        ),
        (
            density("dirichlet_multinomial", vector([1, 0, 3]), vector(p)),
            stats.dirichlet_multinomial(floats, 4).logpmf([1, 0, 3]),
        ),
        (density("dirichlet", vector(p), vector([2, 3, 4])), stats.dirichlet([2, 3, 4]).logpdf(floats)),
        (density("multinomial", vector([1, 0, 3]), vector(p)), stats.multinomial(4, floats).logpmf([1, 0, 3])),
        (density("categorical", 2, vector(p)), math.log(0.3)),
        (density("categorical_logit", 2, vector(x)), special.log_softmax([-1, 0.5, 2])[1]),
        (density("ordered_logistic", 2, 1, vector(x)), math.log(special.expit(2) - special.expit(0.5))),
        (density("ordered_probit", 4, 1, vector(x)), stats.norm.logcdf(-1)),
    ]
    for call, reference in expected:
        assert value(expand(call)) == pytest.approx(reference)
