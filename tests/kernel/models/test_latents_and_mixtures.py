"""Latent normals, mixtures as rows and as priors, and truncations: the value of each bound, and its hypotheses."""

from fractions import Fraction as F
from itertools import product
from math import exp, log

import pytest
from scipy import integrate, stats

from propriety.kernel.context import Context
from propriety.kernel.models import latents, misses, priors, squares, truncations
from propriety.kernel.models.algebra.ranks import System
from propriety.kernel.models.algebra.rows import rows_of
from propriety.kernel.models.enclosure import intervals
from propriety.kernel.models.enclosure.intervals import Range
from propriety.kernel.models.enclosure.ranges import Ranges, domain_ranges
from propriety.kernel.refusals import Refusal
from propriety.model import graph
from propriety.model.graph import show
from propriety.readers.stan import read_stan

CONTEXT = Context()
SCALARS = "real a; real z; real<lower=0> s; real<lower=0> t; real<lower=0, upper=1> w;"
ROOT = "cholesky_factor_corr[2] L; vector[2] z; vector<lower=0>[2] t; real a;"
LATENT = "z ~ normal(1, t); 2 ~ normal(z, 0.5); 3 ~ normal(1 + a * z, s);"
EFFECTS = "z ~ std_normal(); 1 ~ normal((L * z)[2], 1);"
CORRELATED = "L ~ lkj_corr_cholesky(1); z ~ multi_normal_cholesky([a, 0]', diag_pre_multiply(t, L));"
PLATE = ("} model", "vector[N] v; } model")


def program(parameters, body):
    return f"data {{ int<lower=1> N; }} parameters {{ {parameters} }} model {{ {body} }}"


def read(parameters, body):
    return read_stan(program(parameters, body), None).model


def log_density(model, **values):
    box = {x: intervals.exactly(F(values[show(x)])) for x in model.position if show(x) in values}
    return sum(Ranges(CONTEXT, box, sharp=True)(factor.log).low for factor in model.factors)


RULES = [
    (
        latents.integrate_normals,
        SCALARS,
        LATENT,
        (((1, (0, 1, 2)),),),
        [
            PLATE,
            ("real z;", "real<lower=0> z;"),
            ("real<lower=0, upper=1> w;", "real<lower=z> w;"),
            ("z ~ normal(1, t)", "2 * z ~ normal(1, t)"),
            ("2 ~ normal", "2 ~ cauchy"),
            ("2 ~ normal(z, 0.5)", "target += normal_lcdf(2 | z, 0.5)"),
            ("0.5", "a"),
            (LATENT, "z ~ normal(1, 1 + abs(z));", (((1, (0,)),),)),
            ("a * z", "z * z"),
            ("", "", (((1, (0, 1)),),)),
            ("", "", (((1, ()),),)),
            ("z ~ normal(1, t)", "z + a ~ normal(1, t)", (((0, (0,)), (1, (0,))),)),
            (LATENT, "z + a ~ normal(1, t);", (((0, (0,)), (1, (0,))),)),
        ],
    ),
    (
        latents.decorrelate,
        ROOT,
        CORRELATED,
        (0, (1,)),
        [
            ("cholesky(1)", "cholesky(0.5)"),
            ("cholesky(1)", "cholesky(1 + t[1])"),
            ("cholesky_factor_corr[2]", "cholesky_factor_cov[2]"),
            ("L ~ lkj_corr_cholesky(1)", "a ~ normal(0, 1)"),
            ("(t, L)", "([a, 1]', L)"),
            ("diag_pre_multiply(t, L)", "diag_post_multiply(L, t)"),
            ("multi_normal_cholesky", "multi_normal"),
            (
                "z ~ multi_normal_cholesky([a, 0]', diag_pre_multiply(t, L))",
                "[a]' ~ multi_normal_cholesky([0]', [[1]])",
            ),
        ],
    ),
    (
        latents.decorrelate,
        ROOT.replace("cholesky_factor_corr", "corr_matrix"),
        "L ~ lkj_corr(1); z ~ multi_normal([a, 0]', quad_form_diag(L, t));",
        (0, (1,)),
        [("quad_form_diag(L, t)", "quad_form_diag(L * L, t)"), ("multi_normal", "multi_normal_prec")],
    ),
    (
        squares.correlate_normals,
        ROOT,
        EFFECTS,
        (0, ((0, 1),)),
        [
            PLATE,
            ("cholesky_factor_corr", "corr_matrix"),
            ("vector[2] z", "vector<lower=0>[2] z"),
            ("real a;", "real<lower=z[1]> a;"),
            ("std_normal()", "normal(0, 2)"),
            ("z ~", "{z[1], z[1]} ~"),
            ("", "", (0, ((0,),))),
        ],
    ),
    (
        misses.peaks_at_floor,
        SCALARS,
        "1 ~ normal(a, sqrt(s + t)); 2 ~ normal(a, sqrt(s + t + w));",
        ((0, 1), (2, 3)),
        [PLATE, ("s + t + w", "s + w"), ("s + t + w", "s + t + a"), ("", "", ((), ())), ("", "", ((), (2,)))],
    ),
    (
        priors.integrate_priors,
        SCALARS,
        "target += log_mix(w, normal_lpdf(a | 0, s), cauchy_lpdf(a | z, t));",
        (((0, (0,)),),),
        [("cauchy_lpdf(a", "cauchy_lpdf(1"), ("a | z, t)", "a | z, t) + s"), ("cauchy_lpdf(a | z, t)", "0")],
    ),
    (
        truncations.bound_truncated,
        SCALARS,
        "1 ~ poisson_log(a); target += -log1m_exp(-exp(a));",
        (((1, (0,)),),),
        [("1 ~", "0 ~"), ("(-exp(a))", "(-2 * exp(a))"), ("log1m_exp(-exp(a))", "log(0.5 - exp(-exp(a)))")],
    ),
    (
        truncations.bound_truncated,
        SCALARS,
        "1 ~ neg_binomial_2(s, t); target += -log1m((t / (s + t))^t);",
        (((1, (0,)),),),
        [(")^t", ")^s"), ("(t / (s", "(s / (s"), ("s + t)", "s + t + w)")],
    ),
    (
        truncations.bound_truncated,
        SCALARS,
        "1 ~ poisson(s); target += -log1m_exp(poisson_lpmf(0 | s));",
        (((1, (0,)),),),
        [
            ("(0 |", "(1 |"),
            ("poisson(s); target += -log1m_exp(poisson_lpmf", "exponential(s); target += -log1m_exp(exponential_lpdf"),
        ],
    ),
]


@pytest.mark.parametrize(
    ("rule", "parameters", "body", "certificate", "variants"), RULES, ids=[r[0].__name__ for r in RULES]
)
def test_no_hypothesis_may_fail(rule, parameters, body, certificate, variants):
    text = program(parameters, body)
    rule(CONTEXT, read(parameters, body), *certificate)
    for old, new, *other in variants:
        assert old in text
        broken = read_stan(text.replace(old, new) if old else text, None).model
        with pytest.raises(Refusal):
            rule(CONTEXT, broken, *(other[0] if other else certificate))
            pytest.fail(f"accepted with {new or other}")


@pytest.mark.parametrize(
    "cycle", ["a ~ normal(z, 1); z ~ normal(a, 1);", "a ~ normal(0, exp(z)); z ~ normal(0, exp(a));"]
)
def test_latent_values_are_not_integrated_in_a_cycle(cycle):
    """Each density integrates to 1 over its own variate, but the mass of their product is not 1."""
    latent = ((0, (0,)), (1, (1,)))
    independent = read("real a; real z;", "a ~ normal(0, 1); z ~ normal(0, 1);")
    assert not latents.integrate_normals(CONTEXT, independent, latent).claim.parts[0].factors
    with pytest.raises(Refusal, match="two latent values"):
        latents.integrate_normals(CONTEXT, read("real a; real z;", cycle), latent)


def test_a_latent_normal_integrates_to_the_value_of_quadrature():
    (rest,) = latents.integrate_normals(CONTEXT, read(SCALARS, LATENT), ((1, (0, 1, 2)),)).claim.parts
    pdf = stats.norm.pdf
    expected, _ = integrate.quad(lambda z: pdf(z, 1, 2) * pdf(2, z, 0.5) * pdf(3, 1 - 0.75 * z, 1.5), -9, 9)
    assert exp(log_density(rest, a=-0.75, s=1.5, t=2)) == pytest.approx(expected)


def test_correlated_normals_keep_the_density_up_to_the_jacobian():
    model = read(ROOT, EFFECTS)
    (changed,) = squares.correlate_normals(CONTEXT, model, 0, ((0, 1),)).claim.parts
    root = {"L[2, 1]": F(3, 5), "L[2, 2]": F(4, 5)}
    before = log_density(model, **root, **{"z[1]": 1, "z[2]": 2})
    assert log_density(changed, **root, **{"z[1]": 1, "z[2]": F(11, 5)}) == pytest.approx(before - log(0.8))


def test_each_decorrelated_vector_costs_half_of_the_shape():
    (rest,) = latents.decorrelate(CONTEXT, read(ROOT, CORRELATED), 0, (1,)).claim.parts
    assert rest.factors[0].log.args[2] == F(1, 2)
    assert [show(factor.log) for factor in rest.factors[1:]] == ["normal(z[1], a, 2*t[1])", "normal(z[2], 0, 2*t[2])"]


def test_a_truncated_normal_density_stays_under_its_bound():
    model = read(SCALARS, "0.25 ~ normal(a, s); target += -normal_lccdf(0 | a, s);")
    (rest,) = truncations.bound_truncated(CONTEXT, model, ((1, (0,)),)).claim.parts
    for mean, scale in product((-4096, -30, -1, 0, 0.25, 7, 4096), (2**-6, 1, 30, 4096)):
        exact = stats.norm.logpdf(0.25, mean, scale) - stats.norm.logsf(0, mean, scale)
        assert exact <= log_density(rest, a=mean, s=scale) + log(200)


MIXTURE = "target += log_mix(w, normal_lpdf(1 | a, s), normal_lpdf(1 | a, 3 * s));"


@pytest.mark.parametrize(
    ("good", "old", "new"),
    [
        (MIXTURE, "a, 3 * s", "z, 3 * s"),
        (MIXTURE, "3 * s", "t * s"),
        (MIXTURE, "normal_lpdf(1 | a, 3", "cauchy_lpdf(1 | a, 3"),
        (MIXTURE, "normal_lpdf(1 | a, 3", "normal_lcdf(1 | a, 3"),
        (MIXTURE, "3 * s)", "3 * s) + t"),
        (MIXTURE, "(w,", "(floor(2 * w),"),
        ("1 ~ skew_double_exponential(a, s, 0.25 + w / 2);", "0.25 + w / 2", "w / 2"),
        ("1 ~ skew_double_exponential(a, s, 0.25 + w / 2);", "0.25 + w / 2", "0.5 + w / 2"),
    ],
)
def test_what_is_one_row(good, old, new):
    for body, count in ((good, 1), (good.replace(old, new), 0)):
        model = read(SCALARS, body)
        assert len(rows_of(domain_ranges(CONTEXT, model), model.factors[0].log)) == count


@pytest.mark.parametrize(("last", "rank"), [(F(45, 2), 2), (F(47, 2), 3)])
def test_the_logarithm_of_a_product_is_a_dependent_column(last, rank):
    rows = [(2, 3, 6), (4, 7, 28), (11, F(1, 3), F(11, 3)), (F(5, 2), 9, last)]
    equations = [{(k, ((graph.log(x), 1),)): 1 for k, x in enumerate(row)} for row in rows]
    assert System(Ranges(CONTEXT), equations).greatest_rank == rank


def test_a_share_of_positive_terms_is_less_than_one():
    model = read(SCALARS, "")
    a, _, s, t, w = (parameter.value for parameter in model.parameters)
    ranges = domain_ranges(CONTEXT, model)
    assert ranges(s / (s + t)) == Range(0.0, 1.0, True, True)
    assert ranges((w + 1) / graph.node("add", w + 1, w + 1)).within(Range(0.33, 0.67))
    assert not ranges(s / (s + a)).bounded


def test_a_determinant_is_enclosed_where_its_entries_are_bounded():
    model = read(SCALARS, "")
    a, *_, w = (parameter.value for parameter in model.parameters)
    ranges = domain_ranges(CONTEXT, model)
    found = ranges(graph.node("determinant", graph.matrix([[1, w], [3, 2]])))
    assert found.bounded and found.low <= -1 and found.high >= 2
    assert not ranges(graph.node("determinant", graph.matrix([[1, a], [3, 2]]))).bounded
