"""Each rule on priors, support and linear models accepts a certificate, and refuses it once one hypothesis fails."""

from fractions import Fraction

import pytest

from propriety.kernel.context import Context
from propriety.kernel.models import (
    covariances,
    designs,
    generic_data,
    mixtures,
    priors,
    scales,
    shifts,
    squares,
    support,
    truncations,
    tubes,
)
from propriety.kernel.refusals import Refusal
from propriety.readers.stan import read_stan
from propriety.strategies.models.reading.points import prove_positive
from propriety.terms import FALSE, TRUE, Symbol

CONTEXT = Context()
MS = "real m; real<lower=0> s;"
MIX = "real a; real b; real<lower=0> s;"
COV = "vector[2] m; cov_matrix[2] S;"
FOUR = "[1,0]' ~ multi_normal(m, S); [0,1]' ~ multi_normal(m, S); [2,2]' ~ multi_normal(m, S);"
KERNEL = "[1,2]' ~ multi_normal([0,0]', add_diag(gp_exp_quad_cov({0.0, 1.0}, 1, s), 0.5));"


def model(parameters, body):
    return read_stan(f"parameters {{ {parameters} }} model {{ {body} }}", {}).model


def mixture(*values):
    return "".join(f"target += log_mix(0.5, normal_lpdf({y} | a, s), normal_lpdf({y} | b, s));" for y in values)


def flat_direction(context, subject, direction):
    return shifts.flat_direction(context, subject, direction, prove_positive(context, subject))


# The rule, the parameters, the statements, the certificate, and edits of the program that each break a hypothesis.
RULES = [
    (
        support.positive_near,
        "real<lower=0> s;",
        "2 ~ uniform(0, s);",
        ((3,), False),
        [("2 ~", "3 ~"), ("lower=0", "lower=3"), ("lower=0", "upper=3"), ("(0, s)", "(0, sqrt(1 - s))")],
    ),
    (support.vanishing_factor, "real<lower=0, upper=1> s;", "2 ~ uniform(0, s);", (0,), [("upper=1", "upper=2.5")]),
    (support.empty_domain, "real<lower=0> a; real<lower=a, upper=0> s;", "", (1,), [("upper=0", "upper=0.1")]),
    (priors.drop_bounded, MS, "1 ~ normal(m, s + 1);", ((0,),), [("s + 1", "s")]),
    (priors.bound_by_peaks, MS, "1 ~ gamma(s, s);", ((0,),), [("1 ~", "0 ~"), ("1 ~", "m ~")]),
    (
        priors.drop_samples,
        MS,
        "1 ~ gamma(s, m); 2 ~ gamma(s, m);",
        (((0, 1),),),
        [("2 ~", "1 ~"), ("2 ~", "0 ~"), ("2 ~ gamma(s, m)", "2 ~ gamma(s, 2 * m)"), ("gamma", "cauchy")],
    ),
    (
        priors.integrate_priors,
        MS,
        "m ~ normal(0, s); s ~ exponential(1);",
        (((0, (0,)), (1, (1,))),),
        [
            ("m ~", "exp(m) ~"),
            ("m ~", "s * m ~"),
            ("m ~", "m - m ~"),
            ("(0, s)", "(m, s)"),
            ("normal", "von_mises"),
            ("exponential(1)", "exponential(exp(m))"),
            ("lower=0", "lower=m"),
            ("m ~ normal(0, s)", "target += 0.5 * normal_lpdf(m | 0, s)"),
        ],
    ),
    (
        priors.integrate_priors,
        "real<lower=0> a; real<lower=0, upper=1> s;",
        "",
        (((None, (1,)),),),
        [("upper=1", "upper=a"), (", upper=1", "")],
    ),
    (
        priors.integrate_priors,
        "cov_matrix[2] S;",
        "S ~ inv_wishart(3, identity_matrix(2));",
        (((0, (0,)),),),
        [("S ~", "2 * S ~"), ("identity_matrix(2)", "S"), ("inv_wishart(3, identity_matrix(2))", "lkj_corr(2)")],
    ),
    (priors.nothing_left, "", "", (), [("parameters {", "parameters { real m;")]),
    (
        designs.integrate_locations,
        MS,
        "1 ~ normal(m, s); 2 ~ normal(m, s);",
        ((0,), (0, 1), (), 0),
        [
            ("(m, s)", "(m - m, s)"),
            ("2 ~ normal(m,", "2 ~ normal(m * m,"),
            ("2 ~ normal(m, s)", "2 ~ normal(m, exp(m))"),
            ("2 ~ normal(m, s)", "2 ~ gamma(m, s)"),
            ("lower=0", "lower=m"),
            ("1 ~", "target += m; 1 ~"),
            ("normal(m,", "normal((s - 1) * m,"),
        ],
    ),
    (
        scales.by_power_counting,
        "real<lower=0> s;",
        "target += -s;",
        (),
        [("-s", "s"), ("-s", "sin(s) * s"), ("real<lower=0> s", "real s; simplex[2] p")],
    ),
    (
        tubes.mass_escapes,
        MS,
        "1 ~ normal(m, s); 1 ~ normal(m, s); s ~ exponential(1);",
        (((1, -1),), (0,), (None, None), ()),
        [
            ("s); 1 ~", "s); 2 ~"),
            ("exponential(1)", "inv_gamma(1, 1)"),
            ("exponential(1)", "uniform(1, 2)"),
            ("real m", "real<upper=0> m"),
            ("s ~ exponential(1)", "target += normal_lccdf(2 | m, s)"),
            ("s ~ exponential(1)", "if (m < 2) reject(1)"),
            ("s ~ exponential(1)", "target += -sqrt(s - 1)"),
            ("s); 1 ~ normal(m,", "s); 1 ~ normal(m + sqrt(s),"),
        ],
    ),
    (
        tubes.mass_escapes,
        MS,
        "1 ~ normal(m, s); 1 ~ normal(m, s); m ~ gamma(2, 1);",
        (((1, -1),), (0,), (1, None), ()),
        [("1 ~", "2 ~"), ("gamma(2, 1)", "uniform(0, 1)")],
    ),
    (
        flat_direction,
        "real a; real b;",
        "1 ~ normal(a + 2 * b, 1);",
        (((0, 2), (1, -1)),),
        [("2 * b", "b"), ("real b", "real<lower=0> b"), (", 1)", ", exp(a))"), ("real b;", "real b; real<lower=a> c;")],
    ),
    (mixtures.keep_components, MIX, mixture(1), (((0, (0,)),),), [("| b, s", "| b, s - 1")]),
    (mixtures.expand_mixture, MIX, mixture(1), (0,), [("+= log_mix", "+= -log_mix")]),
    (
        mixtures.integrate_components,
        MIX,
        "a ~ normal(0, 1); b ~ normal(0, 1);" + mixture(1, 2),
        ((2, 3), ((0, 0), (1, 1))),
        [
            ("a ~ normal(0, 1)", "a ~ gamma(0.5, 1)"),
            ("b ~ normal(0,", "b ~ normal(a,"),
            ("| b, s", "| a + b, s"),
            ("normal_lpdf", "2 * normal_lpdf"),
        ],
    ),
    (
        mixtures.too_few_components,
        MIX,
        mixture(1, 2, 3),
        ((0, 1, 2), (0, 1, 2)),
        [("(3 |", "(2 |"), ("| b, s", "| b, s * s"), ("(3 | b", "(3 | 2 * b"), ("normal", "cauchy")],
    ),
    (
        truncations.bound_truncated,
        MS,
        "1 ~ normal(m, s); target += -normal_lccdf(0 | m, s);",
        (((1, (0,)),),),
        [("(0 |", "(2 |"), ("0 | m, s", "0 | m, 2 * s"), ("-normal", "-2 * normal")],
    ),
    (
        squares.complete_squares,
        "real a; real b;",
        "target += -a * (a + b); target += -b * b;",
        ((0, 1),),
        [("a + b", "a + 3 * b"), ("-b * b", "-b * b * b"), ("-b * b", "-b * sin(b)")],
    ),
    (
        squares.subtract_means,
        COV + "vector[2] u;",
        "u ~ multi_normal(m, S);",
        ((0,),),
        [("vector[2] u", "ordered[2] u"), ("(m, S)", "(m + u, S)")],
    ),
    (
        covariances.compare_with_nugget,
        MS,
        KERNEL,
        ((0,), True),
        [("0.5", "0"), ("0.5", "m"), ("gp_exp_quad_cov({0.0, 1.0}, 1, s)", "[[1, s], [s, 1]]")],
    ),
    (
        covariances.bound_by_trace,
        COV,
        FOUR,
        ((0, 1, 2), (0, 1, 2), None),
        [("[2,2]", "[2,-1]"), ("[2,2]' ~ multi_normal(m, S", "[2,2]' ~ multi_normal(m, 2 * S")],
    ),
    (
        covariances.wishart_integral,
        COV,
        FOUR,
        (2,),
        [
            ("vector[2] m", "vector<lower=0>[2] m"),
            ("(m, S)", "([m[1], m[1]]', S)"),
            ("[1,0]' ~", "m ~ std_normal(); [1,0]' ~"),
            ("[2,2]' ~ multi_normal(m,", "[2,2]' ~ multi_normal([2 * m[1], m[2]]',"),
            ("[2,2]' ~ multi_normal", "[2,2]' ~ multi_normal_prec"),
        ],
    ),
    (
        generic_data.average_over_data,
        MS,
        "1 ~ normal(m, s);",
        ((0,),),
        [("1 ~", "s ~"), ("normal(m, s)", "poisson(s)")],
    ),
]


@pytest.mark.parametrize(
    ("rule", "parameters", "body", "certificate", "edits"), RULES, ids=[r[0].__name__ for r in RULES]
)
def test_only_the_whole_hypothesis_is_accepted(rule, parameters, body, certificate, edits):
    program = f"parameters {{ {parameters} }} model {{ {body} }}"
    rule(CONTEXT, read_stan(program + "\n", {}).model, *certificate)
    for old, new in edits:
        assert old in program
        broken = read_stan(program.replace(old, new) + "\n", {}).model
        with pytest.raises(Refusal):
            rule(CONTEXT, broken, *certificate)
            pytest.fail(f"accepted with {new}")


def test_a_certificate_may_not_count_a_factor_twice():
    subject = model(MS, "1 ~ normal(m, s); 2 ~ normal(m, s);")
    for examined, others in (((0, 1), (1,)), ((0, -1), ()), ((0, 1, 2), ())):
        with pytest.raises(Refusal):
            designs.integrate_locations(CONTEXT, subject, (0,), examined, others, 0)


def test_a_prior_cannot_be_integrated_before_its_children():
    subject = model(MS, "m ~ normal(0, s); s ~ exponential(1);")
    with pytest.raises(Refusal):
        priors.integrate_priors(CONTEXT, subject, ((1, (1,)), (0, (0,))))


@pytest.mark.parametrize(("body", "finite"), [("-2 * log1p(s)", TRUE), ("-log1p(s)", FALSE), ("-s - log(s)", FALSE)])
def test_power_counting_is_strict(body, finite):
    assert scales.by_power_counting(CONTEXT, model("real<lower=0> s;", f"target += {body};")).claim.finite is finite


def test_power_counting_looks_between_the_axes():
    body = "target += 9 * log(a) + 4 * log(b) - 10 * log(square(a) + b);"  # flat only along b = a^2
    assert scales.by_power_counting(CONTEXT, model("real<lower=0> a; real<lower=0> b;", body)).claim.finite is FALSE


def test_a_tube_that_loses_mass_proves_nothing():
    subject = model(MS, "1 ~ normal(m, s); 2 ~ normal(m, s); 4 ~ normal(m, s);")
    assert tubes.mass_escapes(CONTEXT, subject, ((1, Fraction(1, 2)),), (0,), (None, None), ()).claim.infinite is FALSE


def test_a_symbolic_lower_bound_does_not_reverse_the_ray():
    program = "data { real c; } parameters { real<lower=c, upper=5> s; } model { target += 3 * log(5 - s); }"
    subject, context = read_stan(program, {}).model, Context(Symbol("c") <= 0)
    assert tubes.measure(context, subject, {0: 1}, (), (None,), ()).exponent == -4
