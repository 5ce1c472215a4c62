"""More good instances of the rules, each with variants in which one side condition fails, or one limit is passed."""

from math import inf

import pytest

from propriety.kernel.context import Context
from propriety.kernel.models import (
    changes,
    cones,
    covariances,
    curves,
    designs,
    expectations,
    formulas,
    likelihoods,
    misfits,
    mixtures,
    moments,
    priors,
    scales,
    shifts,
    squares,
    support,
    truncations,
    tubes,
)
from propriety.kernel.models.algebra import ranks, ties
from propriety.kernel.models.algebra.polynomials import polynomials_of
from propriety.kernel.models.enclosure.ranges import domain_ranges
from propriety.kernel.models.growth import orders
from propriety.kernel.models.growth.germs import BOUNDED, NEGLIGIBLE
from propriety.kernel.refusals import Refusal
from propriety.model import graph
from propriety.model.model import Factor, Model, Parameter
from propriety.readers.stan import read_stan
from propriety.terms import Symbol

CONTEXT = Context()
T = ("unknown", "#t")
A, AB, MS = "real a;", "real a; real b;", "real m; real<lower=0> s;"
COV = "vector[2] m; cov_matrix[2] S;"
THREE = "[1,0]' ~ multi_normal(m, S); [0,1]' ~ multi_normal(m, S); [2,2]' ~ multi_normal(m, S);"
BOTH_SIDES = "0 ~ bernoulli_logit(a); 1 ~ bernoulli_logit(a);"
PINNED = ((((0, 1), (1, -1)), ()),)
MIXTURE = "target += log_mix(0.5, normal_lpdf(1 | a, s), normal_lpdf(1 | b, s));"
MIXTURES = "".join(MIXTURE.replace("(1 |", f"({y} |") for y in (1, 2, 3, 4))
DECAY = "8 ~ normal(a * exp(-k), s); 4 ~ normal(a * exp(-2 * k), s); 2 ~ normal(a * exp(-4 * k), s);"
AKS = "real a; real<lower=0> k; real<lower=0> s;"


def program(parameters, body):
    """The data are left out."""
    return f"data {{ int<lower=1> N; vector[N] y; real c; }} parameters {{ {parameters} }} model {{ {body} }}"


def read(text):
    return read_stan(text, None).model


def flat_direction(context, model, direction):
    positive = support.positive_near(context, model, (1,) * len(model.parameters), False)
    return shifts.flat_direction(context, model, direction, positive)


def of_mean(rule):
    def apply(context, model, *certificate):
        return rule(context, expectations.Expectation(model, (graph.unknown("m"),), 1, Symbol("m")), *certificate)

    apply.__name__ = rule.__name__
    return apply


def forged(*certificate):
    return "", "", certificate


# A vector of symbolic size, which gives the rules for fixed sizes a parameter that they would miscount.
PLATE = ("} model", "vector[N] z; } model")
ROWS = ("} model {", "} model { y ~ normal(0, 1);")

# The rule, the parameters, the statements and the certificate. A variant edits the program, and perhaps replaces the
# certificate.
RULES = [
    (
        changes.take_logarithms,
        "real<lower=0> s;",
        "",
        ((0,),),
        [PLATE, ROWS],
    ),
    (
        changes.unfold,
        "corr_matrix[2] R; simplex[2] p; real<lower=0> s;",
        "R ~ lkj_corr(s);",
        (),
        [PLATE, ("(s)", "(p[1])")],
    ),
    (
        changes.bound_counts,
        "real<lower=0> s;",
        "2 ~ neg_binomial_2(s, 1);",
        ((0,),),
        [("neg_binomial_2", "gamma")],
    ),
    (
        changes.mix_heavy_tails,
        MS,
        "target += student_t_lpdf(m | 3, 0, s);",
        ((0,),),
        [
            PLATE,
            ("lpdf", "lcdf"),
            ("student_t_lpdf(m | 3,", "normal_lpdf(m |"),
            ("student_t_lpdf(m | 3,", "gamma_lpdf(m | 1 +"),
            ("0, s", "0, s - 1"),
        ],
    ),
    (
        changes.integrate_conjugates,
        "real<lower=0> x; real<lower=0> e;",
        "x ~ gamma(2, 1); 3 ~ poisson(e * x);",
        (((0, (0, 1)),),),
        [
            PLATE,
            ("(e * x)", "(e * 2)"),
            ("e * x", "(e - 1) * x"),
            ("e * x", "x * x"),
            ("(2, 1)", "(2, x)"),
            ("lower=0> e", "lower=0, upper=x> e"),
            ("e * x);", "e * x); 1 ~ poisson(x);"),
            ("3 ~ poisson(e * x);", "", (((0, (0,)),),)),
        ],
    ),
    (
        likelihoods.recognise_counts,
        A,
        "target += a - 2 * log1p_exp(a);",
        ((((0,), 1),),),
        [("+= a", "+= a * (sqrt(a) / sqrt(a))"), ("exp(a)", "exp(a + log(abs(c)))"), ("- 2 * log1p_exp", "+ exp")],
    ),
    (
        cones.integrate_confined,
        "real a; real<lower=0> s;",
        BOTH_SIDES + "target += log(2 + sin(a));",
        ((0,), (0, 1, 2), PINNED, None, False),
        [
            PLATE,
            ("log(2 + sin(a))", "-log(a)"),
            ("log(2 + sin(a))", "log(a + s)"),
            ("log(2 + sin(a));", "log(a); 1 ~ normal(a, s);", ((0,), (0, 1, 2, 3), PINNED, None, False)),
            forged((0,), (0, 1, 2), ((((0, 1.0), (1, -1.0)), ()),), None, False),
        ],
    ),
    (
        cones.integrate_confined,
        "real a; real<lower=0> s;",
        "target += -2 * abs(a); target += a;",
        ((0,), (0, 1), (), ((), (0,)), False),
        [("abs(a)", "abs(s * a)"), ("abs(a); target += a", "abs(a); target += s * a")],
    ),
    (
        covariances.compare_with_nugget,
        MS,
        "[1,2]' ~ multi_normal([m,m]', [[s, 0], [0, s]]);",
        ((0,), True),
        [("multi_normal", "multi_normal_prec"), ("multi_normal(", "multi_student_t(1, ")],
    ),
    (
        covariances.bound_by_trace,
        COV,
        THREE,
        ((0, 1, 2), (0, 1, 2), None),
        [forged((0,), (0, 1, 2), None), ("multi_normal(m, S)", "multi_student_t(1, m, S)")],
    ),
    (
        covariances.bound_by_trace,
        COV,
        "[1,0]' ~ multi_normal(m, S); S ~ inv_wishart(3, [[1, 0], [0, 1]]);",
        ((0,), (), 1),
        [
            ("inv_wishart", "wishart"),
            ("[[1,", "[[exp(m[1]),"),
            ("S ~ inv_wishart(3, [[1, 0], [0, 1]])", "target += log(0)"),
        ],
    ),
    (
        covariances.wishart_integral,
        COV,
        THREE + "target += log(2);",
        (2,),
        [ROWS, ("log(2)", "log(c)"), ("cov_matrix", "corr_matrix")],
    ),
    (
        covariances.wishart_integral,
        "cov_matrix[2] S; vector[2] m;",
        THREE.replace("(m,", "([m[1], m[rows(m)]]',"),
        (0,),
        [("vector[2] m", "vector[1] m")],
    ),
    (
        curves.escapes_along,
        "real a; simplex[2] p;",
        "",
        (((0, T, 1),), (1, None)),
        [
            ROWS,
            forged(((0, T, 1),), (1,)),
            ("simplex[2] p", "real<lower=a, upper=0> b"),
        ],
    ),
    (
        curves.escapes_along,
        A,
        "target += student_t_lccdf(1 | 3, a, 1); target += log(2 + atan(sin(1 / a)));",
        (((0, T, 1),), (1,)),
        [("lccdf", "lcdf"), ("sin(1 / a)", "sin(a)"), ("2 + atan(sin(1 / a))", "a * (a - 1) - a^2 + a + sin(a)")],
    ),
    (
        curves.escapes_along,
        AB,
        "target += log(a * (b + 1));",
        (((0, T, 1),), (1, 1)),
        [("b + 1", "b - 1"), ("log(a * (b + 1))", "a * (b - 1)")],
    ),
    (
        curves.escapes_along,
        A,
        "[1, 2]' ~ multi_student_t(3, [0, 0]', [[a, 0], [0, a]]);",
        (((0, T, 1),), (1,)),
        [("(3,", "(c,"), ("[[a, 0]", "[[a, 1]"), ("[0, 0]'", "[a, 0]'"), ("[[a, 0], [0, a]]", "[[1, a], [a, 1]]")],
    ),
    (
        designs.integrate_locations,
        MS + "real b;",
        "1 ~ student_t(3, s * m, 1); target += normal_lpdf(m | 0, 1);",
        ((0,), (0, 1), (), 0),
        [
            PLATE,
            ("t(3,", "t(exp(m),"),
            ("normal_lpdf(m", "2 * normal_lpdf(m"),
            ("s * m, 1); target += normal_lpdf(m", "b * m, 1); target += normal_lpdf(b * m"),
        ],
    ),
    (of_mean(expectations.by_weights), MS, "", (), [("real m", "real n")]),
    (of_mean(expectations.by_residuals), MS, "1 ~ normal(m, s);", ((0,), ((0,),)), [PLATE]),
    (
        of_mean(expectations.by_shifting),
        MS,
        "1 ~ normal(m, s);",
        ((0,), 0),
        [PLATE, ("lower=0", "lower=0, upper=exp(m)")],
    ),
    (of_mean(expectations.by_concavity), MS, "1 ~ normal(m, 1);", ((),), [PLATE]),
    (
        formulas.as_formula,
        "real a; real<lower=exp(a), upper=9> b;",
        "a ~ normal(0, 1); if (!(a < 1 && b < 2)) reject(1);",
        (),
        [
            ("real a;", "simplex[2] p; real a;"),
            ("exp(a)", "sqrt(a)"),
            ("exp(a)", "positive_infinity()"),
            ("upper=9", "upper=negative_infinity()"),
            ("(0, 1)", "(0, c)"),
            ("normal(0, 1)", "von_mises(0, 1)"),
            ("normal(0, 1)", "normal(floor(b), 1)"),
            ("b < 2", "b == 2"),
            ("a ~ normal(0, 1)", "[1, 2]' ~ multi_normal([0, 0]', [[1, 0], [tanh(a), 1]])"),
            ("(0, 1)", "(max({sqrt(b - 1), 1.0}), 1)"),
        ],
    ),
    (
        formulas.as_formula,
        "vector[N] z;",
        "for (n in 1:N) target += -exp(z[n]);",
        (),
        [("exp", "sqrt")],
    ),
    (formulas.split_blocks, AB, "", ((0,),), [PLATE]),
    (
        misfits.bound_by_misfit,
        AKS,
        DECAY,
        ((0, 1, 2), (0,)),
        [
            PLATE,
            ("8 ~ normal(a * exp(-k), s)", "target += normal_lcdf(8 | a * exp(-k), s)"),
            ("8 ~ normal(", "8 ~ gamma("),
            ("-4 * k", "-4 * k + s"),
            ("-4 * k", "-400 * k"),
            ("8 ~", "log(3) ~"),
            ("8 ~", "positive_infinity() ~"),
            ("} model {", "} model { 1 ~ normal(a * a, s);", ((0, 1, 2, 3), (0,))),
            ("8 ~ normal(", "8 ~ normal(1 / (exp(-k) - exp(-k)) +"),
            ("} model {", "} model {" + DECAY * 4, (tuple(range(15)), (0,))),
        ],
    ),
    (mixtures.keep_components, AB + "real<lower=0> s;", MIXTURE, (((0, (0,)),),), [forged(((0, (0, 0)),))]),
    (
        mixtures.integrate_components,
        "real<lower=0, upper=1> a; real<lower=0, upper=1> b; real<lower=0> s;",
        MIXTURE,
        ((0,), ((None, 0), (None, 1))),
        [
            PLATE,
            forged((0,), ((None, 0),)),
            ("normal_lpdf(1 | b", "gamma_lpdf(1 | s + b"),
            ("normal_lpdf(1 | b", "2 * normal_lpdf(1 | b"),
            ("s));", "s)); target += -log(a);"),
        ],
    ),
    (
        mixtures.too_few_components,
        AB + "real<lower=0> s;",
        MIXTURES,
        ((0, 1, 2, 3), (0, 1, 2, 3)),
        [
            forged((0, 1), (0, 1, 2, 3)),
            ("(4 | b", "(5 | b"),
            ("normal_lpdf(4 | b, s)", "0"),
        ],
    ),
    (
        moments.integrate_moments,
        MS,
        "target += 2 * log(1 + abs(m)); m ~ normal(0, 1);",
        (0, ((0, (0,)),)),
        [PLATE, ("2 * log", "2 * exp"), ("2 * log", "s * log"), ("1 +", "positive_infinity() +")],
    ),
    (priors.nothing_left, "", "", (), [("model {", "model { target += log(c);")]),
    (
        scales.by_power_counting,
        "real<lower=0, upper=9> s; real<lower=0> t;",
        "target += -log(s)^2;",
        (),
        [
            ROWS,
            ("lower=0> t", "lower=s> t"),
            ("log(s)^2", "log(s)^4"),
            ("log(s)^2", "abs(log(s))"),
            ("log(s)^2", "(log(s) - t)^2"),
            ("log(s)^2", "(log(s) - log(t))^2"),
            ("log(s)^2", "(c * log(s))^2"),
        ],
    ),
    (scales.by_power_counting, "real<lower=0, upper=9> s;", "", (), [("upper=9", "upper=c")]),
    (
        flat_direction,
        AB,
        "b ~ normal(0, 1);",
        (((0, 1),),),
        [PLATE, forged(()), forged(((0, 0),)), ("b ~ normal(0, 1)", "target += -a^2")],
    ),
    (
        squares.complete_squares,
        AB,
        "target += -a * a;",
        ((0,),),
        [PLATE, ("-a * a", "-a * a * (sqrt(b) / sqrt(b))")],
    ),
    (
        squares.subtract_means,
        AB + "real<lower=0> s;",
        "a ~ normal(b, 1);",
        ((0,),),
        [
            PLATE,
            ("normal", "lognormal"),
            ("a ~", "s ~"),
            ("(b,", "(sqrt(b),"),
            ("1);", "1); a ~ normal(0, 1);", ((0, 1),)),
        ],
    ),
    (
        support.positive_near,
        "real a; real<lower=fmin(a, 0), upper=fmax(a, 9)> b;",
        "target += exp(a);",
        ((-1, 1), False),
        [
            forged((-1,), False),
            ("fmin(a, 0)", "tanh(sqrt(a)) - 1"),
            ("fmax(a, 9)", "9 + tanh(sqrt(a))"),
            ("exp(a)", "tanh(sqrt(a))"),
        ],
    ),
    (
        support.empty_domain,
        "real<lower=0> a; vector<lower=a, upper=0>[1] z;",
        "",
        (1,),
        [("[1] z", "[N - 1] z")],
    ),
    (
        truncations.bound_truncated,
        MS,
        "1 ~ normal(m, s); target += -normal_lcdf(2 | m, s);",
        (((1, (0,)),),),
        [("(2 |", "(0 |"), ("-normal", "normal"), ("1 ~ normal(m, s)", "target += normal_lccdf(1 | m, s)")],
    ),
    (
        tubes.mass_escapes,
        MS + "real<lower=0> n; simplex[2] p;",
        "1 ~ student_t(n, m, s);",
        (((1, -1),), (0,), (1, None, 1, None), ()),
        [
            ROWS,
            ("n, m,", "n, s * m,", (((1, 1),), (0,), (1, None, 1, None), ())),
            ("t(n,", "t(1 + 1 / s,"),
            ("t(n,", "t(s / (1 + s),"),
            ("t(n,", "t(inv_logit(log(s)),"),
            ("s);", "s); target += normal_lcdf(log(9) | m, s);"),
            forged(((1, -1),), (0, 3), (1, None, 1, None), ()),
            forged(((1, 0),), (0,), (1, None, 1, None), ()),
            forged(((1, -1),), (0,), (1, None, 1), ()),
            forged((), (0,), (1, 1, 1, None), ()),
        ],
    ),
    (
        tubes.mass_escapes,
        MS + "real b;",
        "0 ~ normal(m + s * b, s);",
        (((1, -1),), (0,), (None, None, -1), ()),
        [("s * b", "s / (-s^2 - s^3)")],
    ),
]


@pytest.mark.parametrize(
    ("rule", "parameters", "body", "certificate", "variants"), RULES, ids=[r[0].__name__ for r in RULES]
)
def test_no_side_condition_may_fail(rule, parameters, body, certificate, variants):
    text = program(parameters, body)
    rule(CONTEXT, read(text), *certificate)
    for old, new, *other in variants:
        assert old in text
        broken = read(text.replace(old, new))
        with pytest.raises(Refusal):
            rule(CONTEXT, broken, *(other[0] if other else certificate))
            pytest.fail(f"accepted with {new or other}")


SAMPLE = "1 ~ cauchy(a, s); 2 ~ cauchy(a + b, s); 4 ~ cauchy(a + 2 * b, s); 9 ~ cauchy(a + 3 * b, s);"
TWO_SCALES = ("real<lower=0> s; real<lower=0> t;", "target += -3 * log(s * t + 1);")


@pytest.mark.parametrize(
    ("module", "limit", "rule", "parameters", "body", "certificate"),
    [
        (ranks, "MAX_OPERATIONS", designs.integrate_locations, AB + "real s;", SAMPLE, ((0, 1), (1, 2, 3), (0,), 0)),
        (ties, "MAX_OPERATIONS", designs.integrate_locations, AB + "real s;", SAMPLE, ((0, 1), (0, 1, 2, 3), (), 4)),
        (squares, "MAX_OPERATIONS", squares.complete_squares, A, "target += -a * a;", ((0,),)),
        (formulas, "MAX_NODES", formulas.as_formula, A, "target += a;", ()),
        (orders, "MAX_FORMS", scales.by_power_counting, *TWO_SCALES, ()),
        (scales, "MAX_RAYS", scales.by_power_counting, *TWO_SCALES, ()),
        (misfits, "MAX_RATIO_DEGREE", misfits.bound_by_misfit, AKS, DECAY, ((0, 1, 2), (0,))),
    ],
)
def test_work_past_a_limit_is_refused(module, limit, rule, parameters, body, certificate, monkeypatch):
    text = program(parameters, body)
    rule(CONTEXT, read(text), *certificate)
    monkeypatch.setattr(module, limit, 0)
    with pytest.raises(Refusal, match="too "):
        rule(CONTEXT, read(text), *certificate)


def with_factor(parameters, make, body=""):
    """A model whose first factor no Stan program of a few lines would give."""
    model = read(program(parameters, body))
    return Model(model.parameters, (Factor(make(model.parameters[0].value)), *model.factors))


def nested(depth, innermost="abs"):
    def make(x):
        x = graph.node(innermost, x)
        for _ in range(depth):
            x = graph.node("abs", graph.node("add", x, x))
        return graph.log(x)

    return make


@pytest.mark.parametrize(
    ("rule", "body", "certificate", "innermost"),
    [
        (formulas.as_formula, "", (), "abs"),
        (scales.by_power_counting, "", (), "abs"),
        (moments.integrate_moments, "s ~ exponential(1);", (0, ((0, (0,)),)), "abs"),
        (curves.escapes_along, "", (((0, 0, T),), (1,)), "floor"),
    ],
)
def test_deep_nesting_is_refused_and_is_no_crash(rule, body, certificate, innermost):
    rule(CONTEXT, with_factor("real<lower=0> s;", nested(2), body), *certificate)
    with pytest.raises(Refusal, match=r"deep|not known"):
        rule(CONTEXT, with_factor("real<lower=0> s;", nested(1500, innermost), body), *certificate)


@pytest.mark.parametrize(
    "make",
    [
        lambda a: graph.node("density", "no_such_family", 1, a),
        lambda a: graph.node("require", graph.node("and", graph.node("less", a, 1), 0)),
        lambda a: graph.mul(a, inf),
    ],
)
def test_what_has_no_formula_is_given_none(make):
    with pytest.raises(Refusal):
        formulas.as_formula(CONTEXT, with_factor(A, make))


def test_a_formula_needs_a_plate_that_is_indexed_by_its_own_index():
    (parameter,) = read(program("vector[N] z;", "")).parameters
    formulas.as_formula(CONTEXT, Model((parameter,), ()))
    with pytest.raises(Refusal):
        formulas.as_formula(CONTEXT, Model((parameter._replace(value=graph.unknown("z", 1, "j")),), ()))


def test_a_vector_of_symbolic_size_is_not_a_scale():
    model = read(program("real<lower=0> s; vector<lower=0>[N] z;", ""))
    arguments = domain_ranges(CONTEXT, model), polynomials_of(model), model
    orders.Orders(*arguments, (0,))
    with pytest.raises(Refusal):
        orders.Orders(*arguments, (1,))


def test_a_new_parameter_does_not_take_a_name_that_is_in_use():
    model = read(program("real<lower=0> s;", ""))
    with pytest.raises(Refusal, match="taken"):
        changes.take_logarithms(CONTEXT, Model((*model.parameters, Parameter(graph.unknown("log s"))), ()), (0,))


def test_the_order_of_a_moment_is_a_constant():
    model = read(program(MS, ""))
    m, s = (parameter.value for parameter in model.parameters)
    with pytest.raises(Refusal):
        expectations.by_weights(CONTEXT, expectations.Expectation(model, (m,), s, Symbol("m")))


def test_only_a_known_family_is_truncated():
    (parameter,) = read(program(A, "")).parameters
    calls = (graph.node(op, "no_such_family", y, parameter.value) for op, y in (("density", 1), ("log_ccdf", 0)))
    model = Model((parameter,), (Factor(next(calls)), Factor(-next(calls))))
    with pytest.raises(Refusal):
        truncations.bound_truncated(CONTEXT, model, ((1, (0,)),))


@pytest.mark.parametrize("outcome", [0, 3])
def test_an_outcome_that_is_no_category_has_no_density_along_a_curve(outcome):
    def categorical(y):
        return with_factor(A, lambda a: graph.node("density", "categorical_logit", y, graph.vector([a, 0])))

    curves.escapes_along(CONTEXT, categorical(1), ((0, T, 1),), (1,))
    with pytest.raises(Refusal, match="categories"):
        curves.escapes_along(CONTEXT, categorical(outcome), ((0, T, 1),), (1,))


@pytest.mark.parametrize(
    ("rule", "certificate"), [(priors.integrate_priors, (((0, (0,)),),)), (formulas.as_formula, ())]
)
def test_an_entry_of_a_plate_has_one_name(rule, certificate):
    model = read(program("vector[N] z;", "z ~ normal(0, 1);"))
    rule(CONTEXT, model, *certificate)
    with pytest.raises(Refusal, match="more than one index"):
        rule(CONTEXT, model.without(plus=[Factor(graph.power(graph.unknown("z", 1), 2))]), *certificate)


def test_only_a_real_parameter_moves():
    with pytest.raises(Refusal, match="only real ones"):
        curves.escapes_along(CONTEXT, read(program("simplex[2] p;", "")), ((0, T, 1),), (1,))


def test_a_spread_along_a_curve_is_square():
    def density(*more):
        y = graph.vector([0])
        return with_factor(
            A, lambda a: graph.node("density", "multi_student_t_cholesky", y, 3, y, graph.matrix([[a, *more]]))
        )

    curves.escapes_along(CONTEXT, density(), ((0, T, 1),), (1,))
    with pytest.raises(Refusal):
        curves.escapes_along(CONTEXT, density(0), ((0, T, 1),), (1,))


def test_a_bounded_germ_need_not_have_a_limit():
    germs = curves.Curve(CONTEXT, read(program(A, "")), (), (1,)).germs
    assert germs.limit(NEGLIGIBLE)[0] == 0
    with pytest.raises(Refusal):
        germs.limit(BOUNDED)
