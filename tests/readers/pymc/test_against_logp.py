"""The density that the reader builds, against PyMC's own logp, at points that PyMC's transforms reach."""

import math

import numpy as np
import pytest

from propriety.model.graph import Node, below
from propriety.model.model import Factor, Model
from propriety.readers.pymc.lowering import Lowering
from tests.readers.stan import evaluation

pytestmark = pytest.mark.slow

X = np.sin(np.arange(36.0) ** 2).reshape(12, 3).round(2)
NAMES = {
    "np": np, "X": X, "y": np.array([0.4, -1.2, 2.5]), "w": np.array([0.4, 1.2, 2.5]), "u": np.array([0.2, 0.5, 0.9]),
    "k": np.array([0, 3, 1]), "c": np.array([0, 2, 1]), "z": np.array([1, 0, 1]), "g": np.array([0, 2, 2]),
    "S": np.array([[2, 0.5, 0.1], [0.5, 1, 0.2], [0.1, 0.2, 1.5]]), "W": np.array([[0, 1, 0], [1, 0, 1], [0, 1, 0]]),
    "nan": np.nan, "inf": np.inf,
}  # fmt: skip
PARAMETERS = {
    "a": "pm.Flat('a')", "b": "pm.Flat('b')", "s": "pm.HalfFlat('s')", "t": "pm.HalfFlat('t')",
    "p": "pm.Uniform('p')", "v": "pm.Flat('v', shape=3)", "q": "pm.Dirichlet('q', w)",
    "cut": "pm.Flat('cut', shape=2, transform=tr.ordered)",
}  # fmt: skip

# Each is tried as the likelihood of the values after the colon.
OBSERVED = """
Normal(a, s): y | Normal(a, tau=s): y | Normal(a, b): y | HalfNormal(s): w | HalfNormal(tau=s): w | HalfNormal(s): y
Uniform(-2 - s, 2 + t): y | StudentT(t, mu=a, sigma=s): y | StudentT(t, mu=a, lam=s): y | HalfStudentT(t, sigma=s): w
Cauchy(a, s): y | HalfCauchy(s): w | Laplace(a, s): y | Logistic(a, s): y | Gumbel(a, s): y
AsymmetricLaplace(kappa=t, mu=a, b=s): y | AsymmetricLaplace(q=p, mu=a, b=s): y | SkewNormal(alpha=b, mu=a, sigma=s): y
ExGaussian(a, s, nu=s + t): y | VonMises(a, s): y | LogNormal(a, s): w | LogNormal(a, tau=s): w | Exponential(s): w
Exponential(scale=s): w | Gamma(s, t): w | Gamma(mu=s, sigma=t): w | InverseGamma(s, t): w | ChiSquared(s): w
InverseGamma(mu=s, sigma=t): w | Weibull(s, t): w | Pareto(s, t / 3): w | Beta(s, t): u | Beta(mu=p, nu=s): u
Beta(mu=0.5, sigma=p / 3): u | Wald(s, t): w | Kumaraswamy(s, t): u | Moyal(a, s): y | LogitNormal(a, s): u
Triangular(lower=-2 - s, c=p, upper=3 + t): y | TruncatedNormal(a, s, lower=-2): y | TruncatedNormal(a, s, upper=3): y
TruncatedNormal(a, s, lower=-2, upper=2 + t): y
Bernoulli(p): z | Bernoulli(logit_p=a + v): z | Bernoulli(pm.math.invprobit(v)): z | Binomial(5, p): k
Binomial(5, logit_p=v): k | Binomial(2, p): k | BetaBinomial(alpha=s, beta=t, n=5): k | Poisson(s): k
Poisson(pt.exp(v)): k | NegativeBinomial(mu=s, alpha=t): k | NegativeBinomial(mu=pt.exp(v), alpha=2): k
NegativeBinomial(mu=s + 1, alpha=2): k | NegativeBinomial(p=p, n=t): k | Geometric(p): k + 1 | Geometric(p): k
HyperGeometric(N=12, k=5, n=4): k | DiscreteUniform(0, 4): k | DiscreteWeibull(p, s): k | Categorical(q): c
Categorical(logit_p=v): c | Categorical(q): k | OrderedLogistic(a + v, cut): c | OrderedLogistic(0.5, cut): c
OrderedProbit(a * y, cut): c | OrderedProbit(a, cut, sigma=s): c | Multinomial(4, q): k | Multinomial(5, q): k
DirichletMultinomial(4, s * w): k | Dirichlet(s * w): [0.25, 0.5, 0.25] | MvNormal(v, cov=s * S): [y, w]
MvNormal(v, tau=s * S): y | MvNormal(a, chol=s * np.tril(S)): y | MvNormal(v, chol=np.triu(S), lower=False): y
MvNormal(v, cov=np.tril(S)): y | MvStudentT(t, mu=v, scale=s * S): y | MvStudentT(t, mu=v, chol=np.tril(S)): y
ZeroInflatedPoisson(p, s): k | ZeroInflatedBinomial(p, 4, pm.math.sigmoid(a)): k
ZeroInflatedNegativeBinomial(p, mu=s, alpha=t): k | HurdlePoisson(p, s): k | HurdleGamma(p, s, t): w * z
HurdleLogNormal(p, a, sigma=s): w * z | NormalMixture(q, v, s): y | Mixture(q, pm.Poisson.dist(pt.exp(v))): k
Mixture([p, 1 - p], [pm.Normal.dist(a, s), pm.Exponential.dist(t)]): y
Mixture([0.3, 0.7], [pm.HalfNormal.dist(s), pm.HalfCauchy.dist(t)]): w
Mixture([0.3, 0.7], [pm.MvNormal.dist(v, S), pm.MvNormal.dist(-v, S)]): [y, w]
Truncated(pm.Exponential.dist(s), 0.1, 3): w | Truncated(pm.Logistic.dist(a, s), lower=-2): y
Truncated(pm.Poisson.dist(s), lower=1): k + 1 | Truncated(pm.Poisson.dist(s), 1, 5): k + 1
Truncated(pm.HalfNormal.dist(s), upper=3): w | Truncated(pm.Weibull.dist(s, 2), lower=a / 4): w
Censored(pm.Normal.dist(a, s), -1.2, 2.5): y | Censored(pm.Weibull.dist(s, t), None, [1, 1.2, inf]): w
Censored(pm.Pareto.dist(s, t), None, 1): np.ones(2) | Truncated(pm.Uniform.dist(0, 1 + s), upper=2): u
Wald(s, t, alpha=a / 2): w | Geometric(pt.minimum(s, 1)): z * 0 + 1 | Geometric(pt.minimum(s, 1)): k + 1
Binomial(2 + s, p): k | Dirichlet(s * w): [0.3, 0.3, 0.3] | Categorical(logit_p=pt.switch(z, v, -inf)): g
Censored(pm.Poisson.dist(s), 0, 3): k | Censored(pm.Normal.dist(a, s), None, 2): y
GaussianRandomWalk(mu=a, sigma=s, init_dist=pm.Normal.dist(b, 2), steps=2): y
AR([a, b], sigma=s, constant=True, init_dist=pm.Normal.dist(0, t), shape=3): y
AR(v[:2], sigma=s, init_dist=pm.Normal.dist(0, t), shape=12): X[:, 0]
"""

PROGRAMS = """
pm.Normal('x', a, s, shape=(2, 3))
pm.Uniform('x', a, a + s)
pm.Pareto('x', s, t)
pm.VonMises('x', a, s)
pm.HalfNormal('x', s, default_transform=None)
pm.Normal('x', a, s, transform=tr.log)
pm.Normal('x', a, s, transform=tr.Interval(-1, 2))
pm.Normal('x', v, s, transform=tr.Ordered(ascending=False))
pm.HalfNormal('x', s, shape=3, transform=tr.ordered)
pm.Beta('x', s, t, shape=3, transform=tr.ordered)
pm.Uniform('x', a, a + 2, shape=3, transform=tr.ordered)
pm.Beta('x', s, t, shape=3, transform=tr.Ordered(ascending=False))
pm.TruncatedNormal('x', a, upper=b, shape=3, transform=tr.ordered)
pm.TruncatedNormal('x', lower=pm.Data('l', -inf), upper=0, shape=3, transform=tr.ordered)
pm.Uniform('x', v[:, None], v[:, None] + s, shape=(3, 2), transform=tr.ordered)
pm.Truncated('x', pm.Cauchy.dist(a, s), lower=b)
pm.Dirichlet('x', s * w, shape=(2, 3))
pm.ZeroSumNormal('x', s, shape=4)
pm.ZeroSumNormal('x', s, shape=(3, 4), n_zerosum_axes=2)
pm.ZeroSumNormal('x', pt.exp(v)[:, None], shape=(3, 4))
pm.GaussianRandomWalk('x', sigma=pt.exp(v), init_dist=pm.Normal.dist(a), shape=(3, 4))
pm.MvGaussianRandomWalk('x', mu=v, cov=S, init_dist=pm.MvNormal.dist(v, S), steps=3)
pm.RandomWalk('x', init_dist=pm.Flat.dist(), innovation_dist=pm.Laplace.dist(a, s), steps=3)
pm.ICAR('x', W=W, sigma=s)
pm.Moyal('x', v, s)
pm.Normal('o', X @ v + pm.math.dot(X, w), s, observed=X[:, 0])
pm.Normal('o', pt.dot(v, X.T) + (X * v).sum(axis=1) + pt.mean(v), s, observed=X[:, 0])
pm.Normal('o', pt.outer(v, v)[g, ::-1].T @ S, s, observed=S)
pm.Normal('o', pt.concatenate([[a], pt.cumsum(v)])[1:] + v[z == 1].prod() + v[-1], s, observed=y)
pm.Normal('o', pt.zeros(3)[g].inc(v)[0].set(a) + pt.diag(pt.diag(v)) + pt.max(v), s, observed=y)
pm.Normal('o', pt.switch(v > a, abs(v), pt.clip(v, -0.5, b)) + pt.tanh(a) ** 2 + pt.softplus(v), s, observed=y)
pm.Normal('o', pt.log1p(s) + pt.expm1(a) + pt.erf(b) + pt.logaddexp(a, b) + pt.special.softmax(v), observed=y)
pm.Normal('o', pt.linalg.cholesky(s * S) @ v + pt.tile(v, 2).reshape((3, 2))[:, 1], observed=y)
pm.Normal('o', pt.einsum('ij,j->i', S, v) + pt.linalg.kron(S, pt.diag(v[:2], 1))[0, :3] + pt.pad(v, 1)[:3], observed=y)
pm.Normal('o', pt.repeat(v, c) + pt.arange(0.1, 0.35, 0.1) * a, observed=y)
pm.Normal('o', v[pm.Data('i', g)] * pm.Data('d', w), s, observed=pm.Data('e', y))
pm.Potential('f', -2 * pt.log(s) + pt.switch(a > b, 0, -inf) + pm.logp(pm.Gamma.dist(s, 2), w).sum())
pm.Normal('o', pm.Normal('first', a, s, observed=y), t, observed=w)
pm.Normal('o', v, s, observed=[1.5, nan, 0.5])
pm.MvNormal('o', v, s * S, observed=[[1.5, nan, 0.5], [nan, 1, 2]])
pm.CustomDist('o', a, s, logp=lambda x, a, s: -abs(x - a) / s, observed=y)
pm.CustomDist('o', a, s, dist=lambda a, s, size: pt.exp(pm.Normal.dist(a, s, size=size)), observed=w)
pm.Normal('o', v[pm.Categorical('n', q, shape=3)], s, observed=y)
pm.Normal('o', pt.outer(v, v + w)[:, pm.Categorical('n', q, shape=2)], s, observed=S[:, :2])
pm.Poisson('o', pt.switch(pm.DiscreteUniform('n', 0, 3) > np.arange(3), s, t), observed=k)
pm.Binomial('o', pm.Poisson('n', s) + 3, p, observed=k)
"""


def likelihoods():
    for line in OBSERVED.strip().splitlines():
        for entry in line.split(" | "):
            call, values = entry.rsplit("): ", 1)
            family, arguments = call.split("(", 1)
            yield f"pm.{family}('o', {arguments}, observed=np.array({values}))"


def build(source):
    import pymc as pm
    import pytensor.tensor as pt

    scope = {**NAMES, "pm": pm, "pt": pt, "tr": pm.distributions.transforms}
    code = compile(source, "model", "eval")
    with pm.Model() as model:
        scope |= {name: eval(text, scope) for name, text in PARAMETERS.items() if name in code.co_names}
        eval(code, scope)
    return model


def lowered(model):
    from propriety.readers.pymc.describing import describe

    lowering = Lowering(describe(model))
    lowering.run()
    return lowering


def reference(model):
    """From values of the sampler's coordinates to the log density on the constrained scale, and the point there."""
    import pytensor
    from pymc.logprob.utils import local_check_parameter_to_ninf_switch
    from pytensor.graph.rewriting.basic import in2out
    from pytensor.graph.rewriting.utils import rewrite_graph

    outputs = [model.logp(jacobian=False), *model.replace_rvs_by_values(model.free_RVs)]
    outputs = rewrite_graph(outputs, include=(), custom_rewrite=in2out(local_check_parameter_to_ninf_switch))
    mode = pytensor.compile.Mode("py", None)
    return pytensor.function(model.value_vars, outputs, mode=mode, on_unused_input="ignore", accept_inplace=True)


def points(model, count=4):
    random, function = np.random.default_rng(1), reference(model)
    start = dict(zip(model.value_vars, shapes(model), strict=True))
    for _ in range(count):
        draws = [
            random.normal(0, 0.7, shape) if "float" in value.dtype else random.integers(0, 3, shape)
            for value, shape in start.items()
        ]
        with np.errstate(all="ignore"):
            log, *values = function(*draws)
        yield float(log), {variable.name: value for variable, value in zip(model.free_RVs, values, strict=True)}


def shapes(model):
    import pytensor
    from pymc.pytensorf import constant_fold

    for variable in model.free_RVs:
        sizes = constant_fold(tuple(variable.shape), raise_not_constant=False)
        shape = [
            int(size.eval(mode=pytensor.compile.Mode("py", None)) if hasattr(size, "eval") else size) for size in sizes
        ]
        transform = model.rvs_to_transforms[variable]
        name = getattr(transform, "name", "")
        for axis in transform.zerosum_axes if name == "zerosum" else [-1] * (name == "simplex"):
            shape[axis] -= 1
        yield tuple(shape)


@pytest.fixture(autouse=True)
def more_formulas(monkeypatch):
    """Densities for which the table has no formula, in Stan's parameterisations."""
    from scipy import stats

    def skew_laplace(y, mu, s, tau):
        return np.log(2 * tau * (1 - tau) / s) - 2 * (y - mu) * (tau - (y < mu)) / s

    for name, function in {
        "skew_double_exponential": skew_laplace,
        "von_mises": lambda y, mu, kappa: stats.vonmises.logpdf(y, kappa, mu),
        "multi_student_t": lambda y, nu, mu, scale: stats.multivariate_t.logpdf(y, mu, scale, nu),
        "multi_student_t_cholesky": lambda y, nu, mu, root: stats.multivariate_t.logpdf(y, mu, root @ root.T, nu),
        "lkj_corr": lambda matrix, eta: (eta - 1) * np.linalg.slogdet(matrix)[1],
    }.items():
        monkeypatch.setitem(evaluation.MULTIVARIATE, name, function)
    monkeypatch.setitem(evaluation.OPERATIONS, "whole_power", np.power)


def ours(lowering, point):
    return evaluation.log_density(Model((), tuple(lowering.logs)), point)


def within_bounds(model, point):
    def value(scalar):
        return evaluation.log_density(Model((), (Factor(scalar),)), point)

    return all(value(p.lower) <= value(p.value) <= value(p.upper) for p in model.parameters if p.kind == "real")


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("source", [*likelihoods(), *PROGRAMS.strip().splitlines()])
def test_log_density_is_pymcs(source):
    model = build(source)
    lowering = lowered(model)
    assert not any(part.op == "opaque" and "index" not in part.args[0] for part in below(f.log for f in lowering.logs))
    tried = list(points(model))
    theirs, found = zip(*((log, ours(lowering, point)) for log, point in tried), strict=True)
    if any(name in source for name in ("ZeroSumNormal", "ICAR")):
        found = [value - found[0] + theirs[0] for value in found]
    assert list(found) == pytest.approx([-math.inf if math.isnan(log) else log for log in theirs], rel=1e-6, abs=1e-5)
    assert all(within_bounds(lowering.model(), point) for _, point in tried)


@pytest.mark.parametrize(
    "source",
    [
        "pm.Normal('o', v[pm.Categorical('n', q, shape=2)], s, observed=y[:2])",
        "pm.Normal('o', a * pm.Bernoulli('n', p, shape=2).sum(), s, observed=y)",
        "pm.Poisson('o', pt.switch(pm.DiscreteUniform('n', 0, 2, shape=2).max() > np.arange(3), s, t), observed=k)",
    ],
)
def test_discrete_parameters_are_summed_out(source):
    model = build(source)
    lowering = lowered(model)
    summed = lowering.model()
    assert "n" not in {parameter.name for parameter in summed.parameters}
    gaps = []
    for _, point in points(model):
        terms = [
            ours(lowering, point | {"n": np.array(n)}) for n in np.ndindex(3, 3) if "Bern" not in source or 2 not in n
        ]
        gaps.append(np.logaddexp.reduce(terms) - evaluation.log_density(summed, point))
    assert gaps == pytest.approx([gaps[0]] * len(gaps))


def test_lkj_on_correlations():
    model = build("pm.MvNormal('o', v, cov=pm.LKJCorr('x', n=3, eta=2.5, return_matrix=True), observed=y)")
    lowering, gaps = lowered(model), []
    for log, point in points(model):
        matrix = np.eye(3)
        matrix[np.triu_indices(3, 1)] = point["x"]
        gaps.append(log - ours(lowering, point | {"x": matrix.T}))
    assert gaps == pytest.approx([gaps[0]] * 4)


def test_lkj_factor_differs_by_its_jacobian():
    """Row i of L is sd times a unit vector whose last entry c is determined, so dL = sd^i dsd dC / c."""
    model = build(
        "pm.MvNormal('o', v, chol=pm.LKJCholeskyCov('x', n=3, eta=2.5, sd_dist=pm.Gamma.dist(2, w))[0], observed=y)"
    )
    lowering, gaps = lowered(model), []
    for log, point in points(model):
        factor = np.zeros((3, 3))
        factor[np.tril_indices(3)] = point["x"]
        deviations = np.linalg.norm(factor, axis=1)
        unit = factor / deviations[:, None]
        jacobian = np.arange(3) @ np.log(deviations) - np.log(unit.diagonal()).sum()
        gaps.append(log + jacobian - ours(lowering, point | {"x_stds": deviations, "x_corr": unit}))
    assert gaps == pytest.approx([gaps[0]] * 4)


@pytest.mark.parametrize(
    ("source", "name"),
    [
        ("pm.Bernoulli('o', logit_p=v, observed=z)", "bernoulli_logit"),
        ("pm.NegativeBinomial('o', mu=pt.exp(v), alpha=s, observed=k)", "neg_binomial_2_log"),
        ("pm.Categorical('o', logit_p=v, observed=c)", "categorical_logit"),
        ("pm.OrderedLogistic('o', a * y, cut, observed=c)", "ordered_logistic"),
        ("pm.OrderedProbit('o', a * y, cut, observed=c)", "ordered_probit"),
        ("pm.MvNormal('o', v, chol=s * np.tril(S), observed=y)", "multi_normal_cholesky"),
    ],
)
def test_links_are_recovered(source, name):
    log = lowered(build(source)).model().factors[-1].log
    assert type(log) is Node and log.args[0] == name
