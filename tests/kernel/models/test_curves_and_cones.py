"""The rules on escapes, overlap and formulas accept a certificate, and refuse it once one hypothesis fails."""

from contextlib import nullcontext
from fractions import Fraction

import pytest

from propriety.kernel.context import Context
from propriety.kernel.models import changes, cones, curves, formulas, likelihoods, misfits, moments
from propriety.kernel.models.enclosure.ranges import domain_ranges
from propriety.kernel.refusals import Refusal
from propriety.readers.stan import read_stan
from propriety.terms import TRUE, Piecewise

CONTEXT = Context()
T = ("unknown", "#t")
SMALL = ("pow", T, -1)
AB = "real a; real b;"
OVERLAP = "0 ~ bernoulli_logit(a); 1 ~ bernoulli_logit(a + b); 0 ~ bernoulli_logit(a + 2 * b);"


def model(parameters, statements):
    return read_stan(f"parameters {{ {parameters} }} model {{ {statements} }}", {}).model


def escapes(parameters, statements, moves, point):
    try:
        return curves.escapes_along(CONTEXT, model(parameters, statements), moves, point).claim.infinite is TRUE
    except Refusal:
        return False


@pytest.mark.parametrize(
    ("parameters", "good", "bad", "moves"),
    [
        ("real<lower=1> a;", "target += -log(a);", "target += -1.01 * log(a);", ((0, 0, T),)),
        ("real<lower=0> a;", "target += -log(a);", "target += -0.99 * log(a);", ((0, 0, SMALL),)),
        ("real a;", "1 ~ bernoulli_logit(a);", "0 ~ bernoulli_logit(a);", ((0, T, 1),)),
        ("real a;", "1 ~ bernoulli(inv_logit(a));", "1 ~ bernoulli(1.01 * inv_logit(a));", ((0, T, 1),)),
        ("real a;", "a ~ uniform(0, 2 * a); target += log(a);", "a ~ uniform(0, 9); target += log(a);", ((0, 0, T),)),
        ("real a;", "target += log(a - 5);", "target += log(5 - a);", ((0, T, 1),)),
        ("real a;", "if (a < 0) reject(1);", "if (a > 9) reject(1);", ((0, T, 1),)),
        ("real a;", "1 ~ normal(sin(a), 1);", "1 ~ normal(tan(a), 1);", ((0, T, 1),)),
        ("real a;", "1 ~ student_t(a, 0, 1);", "1 ~ student_t(-a, 0, 1);", ((0, 0, T),)),
        (AB, "b ~ normal(0, 1);", "b ~ uniform(5, 6);", ((0, T, 1),)),
        (AB, "a - b ~ normal(0, 1);", "a - 1.001 * b ~ normal(0, 1);", ((0, T, 1), (1, T, 1))),
        (
            "real a;",
            "[1, 2]' ~ multi_normal([0, 0]', [[2, inv_logit(a)], [inv_logit(a), 2]]);",
            "[1, 2]' ~ multi_normal([0, 0]', [[1, inv_logit(a)], [inv_logit(a), 1]]);",
            ((0, T, 1),),
        ),
    ],
)
def test_an_escape_depends_on_the_density(parameters, good, bad, moves):
    point = (Fraction(3, 2),) * parameters.count(";")
    assert escapes(parameters, good, moves, point)
    assert not escapes(parameters, bad, moves, point)


@pytest.mark.parametrize(
    ("parameters", "moves"),
    [
        (AB, ()),
        (AB, ((0, 0, 1),)),  # Nothing goes anywhere.
        (AB, ((0, SMALL, 1),)),
        (AB, ((0, T, 0),)),
        (AB, ((0, ("mul", T, ("unknown", "a")), 1),)),
        (AB, ((0, ("add", T, ("#start", ("unknown", "b"))), 1), (1, ("#start", ("unknown", "a")), 1))),
        (AB, ((0, T, 1), (0, T, 1))),
        ("real<upper=9> a; real b;", ((0, T, 1),)),
        ("real a; real<lower=a> b;", ((0, T, 1),)),
    ],
)
def test_a_curve_must_be_a_change_of_variables_that_leaves_within_the_domain(parameters, moves):
    assert escapes(AB, "", ((0, T, 1),), (1, 2))
    assert not escapes(parameters, "", moves, (1, 2))


def confine(statements, combinations, parameters=AB, locations=(0, 1), tilt=None, frozen=False, examined=None):
    subject = model(parameters, statements)
    examined = tuple(range(len(subject.factors))) if examined is None else examined
    return cones.integrate_confined(CONTEXT, subject, locations, examined, combinations, tilt, frozen).claim.parts[0]


CERTIFICATE = ((((0, 1),), (1, 2)),)


def test_overlap_confines():
    assert not confine(OVERLAP, CERTIFICATE).parameters


@pytest.mark.parametrize(
    "change",
    [
        {"statements": OVERLAP.replace("0 ~ bernoulli_logit(a + 2", "1 ~ bernoulli_logit(a + 2")},
        {"statements": OVERLAP.replace("2 * b", "b")},
        {"statements": OVERLAP.replace("2 * b", "b * b")},
        {"statements": OVERLAP.replace("0 ~ bernoulli_logit(a);", "target += cauchy_lccdf(a | 0, 1);")},
        {"statements": OVERLAP + "target += a;"},
        {"statements": OVERLAP + "target += a * a;", "examined": (0, 1, 2)},
        {"statements": OVERLAP + "target += -log(abs(a));"},
        {"combinations": ()},
        {"combinations": ((((0, -1),), (1, 2)),)},
        {"combinations": ((((0, 0),), (1, 2)),)},
        {"combinations": ((((0, 1), (1, -2), (2, 2)), ()),)},
        {"parameters": AB + "real c;", "locations": (0, 1, 2)},
        {"parameters": AB + "real<lower=0, upper=exp(a)> c;"},
        {"parameters": AB + "real c;", "statements": OVERLAP.replace("(a);", "(a + c);")},
    ],
)
def test_overlap_is_refused(change):
    with pytest.raises(Refusal):
        confine(**{"statements": OVERLAP, "combinations": CERTIFICATE} | change)


def test_an_offset_that_does_not_cancel_costs_a_power():
    rest = confine(OVERLAP.replace("(a);", "(a + c);"), CERTIFICATE, AB + "real c;", frozen=True)
    assert str(rest.factors[-1].log) == "2*log(abs(c) + 1)"


@pytest.mark.parametrize(("slope", "holds"), [("0.5", True), ("1", False), ("-0.5", False)])
def test_a_linear_term_must_be_less_steep_than_its_wall(slope, holds):
    arguments = (f"0 ~ bernoulli_logit(a); target += {slope} * a;", (), "real a;", (0,), ((), (0,)))
    if holds:
        assert not confine(*arguments).parameters
    else:
        with pytest.raises(Refusal):
            confine(*arguments)


@pytest.mark.parametrize(
    ("prior", "weight", "left"),
    [("normal(0, s)", "2 * log(1 + abs(a))", "2*log(s + 1)"), ("cauchy(0, s)", "2 * log(1 + abs(a))", None),
     ("normal(0, s)", "2 * log(1 + exp(a))", None), ("normal(0, s)", "-2 * log(abs(a))", None)],
)  # fmt: skip
def test_moments_need_light_tails_and_a_polynomial(prior, weight, left):
    subject = model("real a; real<lower=0> s;", f"a ~ {prior}; target += {weight};")
    if left:
        rest = moments.integrate_moments(CONTEXT, subject, 1, ((0, (0,)),)).claim.parts[0]
        assert [str(factor.log) for factor in rest.factors] == [left]
    else:
        with pytest.raises(Refusal):
            moments.integrate_moments(CONTEXT, subject, 1, ((0, (0,)),))


@pytest.mark.parametrize(
    ("change", "good", "bad"),
    [
        (changes.take_logarithms, ("real<lower=0> a;", ""), ("real<lower=-1> a;", "")),
        (changes.mix_heavy_tails, ("real a;", "a ~ cauchy(0, 1);"), ("real a;", "target += cauchy_lcdf(a | 0, 1);")),
        (
            changes.mix_heavy_tails,
            ("real a; real<lower=1> nu;", "a ~ student_t(nu, 0, 1);"),
            ("real a; real<lower=0> nu;", "a ~ student_t(nu, 0, 1);"),
        ),
        (changes.bound_counts, ("real<lower=0> a;", "2 ~ neg_binomial(a, 1);"), ("real a;", "2 ~ neg_binomial(a, 1);")),
        (formulas.split_blocks, (AB, "a ~ normal(0, 1);"), (AB, "a ~ normal(b, 1);")),
        (formulas.split_blocks, (AB, ""), ("real a; real<lower=a> b;", "")),
    ],
)
def test_a_change_of_form_checks_its_hypothesis(change, good, bad):
    change(CONTEXT, model(*good), (0,))
    with pytest.raises(Refusal):
        change(CONTEXT, model(*bad), (0,))


@pytest.mark.parametrize(
    ("extra", "upper", "integrated"),
    [("", "1", True), ("", "0.5", False), ("target += -log(p);", "1", False), ("1 ~ bernoulli(p / 2);", "1", False)],
)
def test_only_a_conjugate_parameter_is_integrated(extra, upper, integrated):
    subject = model(f"real<lower=0, upper={upper}> p;", "p ~ beta(2, 2); 1 ~ binomial(3, p);" + extra)
    with nullcontext() if integrated else pytest.raises(Refusal):
        latent = ((0, tuple(range(len(subject.factors)))),)
        assert not changes.integrate_conjugates(CONTEXT, subject, latent).claim.parts[0].parameters


def test_a_formula_vanishes_where_the_program_rejects():
    (posterior,) = formulas.as_formula(CONTEXT, model("real s;", "1 ~ normal(0, s);")).claim.parts
    assert isinstance(posterior.density, Piecewise)
    assert posterior.density.branches[0][1] is (posterior.variables[0].symbol > 0)


@pytest.mark.parametrize(
    "statement",
    [
        "target += log_mix(0.5, uniform_lpdf(1 | 0, exp(a)), 0);",  # One component may vanish and leave the other.
        "target += lgamma(a);",
        "target += -log(fmax(a, 0));",
        "target += pareto_lccdf(2 | exp(a), 1);",
    ],
)
def test_a_formula_is_refused_where_it_would_lose_part_of_the_domain(statement):
    with pytest.raises(Refusal):
        formulas.as_formula(CONTEXT, model("real a;", statement))


@pytest.mark.parametrize(
    ("outcomes", "curve", "last", "holds"),
    [
        ((4, 6, 9), "a * {} / (k + {})", "normal({}, s)", True),
        ((4, 6, 8), "a * {} / (k + {})", "normal({}, s)", False),  # a = 12 and k = 2
        ((1, 2, 4), "a * {} / (k + {})", "normal({}, s)", False),  # in the limit of large k
        ((3, 3, 3), "a * {} / (k + {})", "normal({}, s)", False),  # in the limit of small k
        ((4, 6, 9), "a * {} / (k + {})", "normal({}, 1)", False),
        ((4, 6, 9), "a * {} / (k + {})", "cauchy({}, s)", False),
        ((8, 4, 2), "a * exp(-k * {})", "normal({}, s)", True),
        ((8, 4, 1), "a * exp(-k * {})", "normal({}, s)", False),  # k = log 2
        ((8, 4, 2), "a * exp(-k * {}) + sin(k * {})", "normal({}, s)", False),
    ],
)
def test_a_misfit_needs_light_tails_one_scale_and_no_fit_even_in_the_limit(outcomes, curve, last, holds):
    shapes = ("normal({}, s)", "normal({}, s)", last)
    rows = (
        f"{y} ~ {shape.format(curve.format(x, x))};" for y, x, shape in zip(outcomes, (1, 2, 4), shapes, strict=True)
    )
    subject = model("real a; real<lower=0> k; real<lower=0> s;", " ".join(rows))
    if holds:
        assert len(misfits.bound_by_misfit(CONTEXT, subject, (0, 1, 2), (0,)).claim.parts[0].factors) == 1
    else:
        with pytest.raises(Refusal):
            misfits.bound_by_misfit(CONTEXT, subject, (0, 1, 2), (0,))


@pytest.mark.parametrize(
    ("terms", "whole"),
    [
        ("2 * a - exp(a)", "poisson_log(2, a)"),
        ("2 * a - 3 * log1p_exp(a)", "binomial_logit(2, 3, a)"),
        ("a - log1p(exp(a))", "binomial_logit(1, 1, a)"),
        ("0 * (a + b) - log_sum_exp(a, 0)", "binomial_logit(0, 1, a)"),
        ("a - log(2 + exp(a))", None),
        ("a - log_sum_exp(a, 1)", None),
        ("-2 * a - exp(a)", None),
        ("0.5 * a - exp(a)", None),
        ("4 * a - 3 * log1p_exp(a)", None),
        ("2 * a - exp(a + b)", None),
    ],
)
def test_only_a_possible_count_is_recognised(terms, whole):
    with nullcontext() if whole else pytest.raises(Refusal):
        rest = likelihoods.recognise_counts(CONTEXT, model(AB, f"target += {terms};"), (((0,), 1),)).claim.parts[0]
        assert [str(factor.log) for factor in rest.factors] == [whole]


@pytest.mark.parametrize(
    ("other", "holds"),
    [("poisson_log_lpmf(1 | a)", True), ("poisson_log_lpmf(0 | a)", False), ("poisson_log_lpmf(1 | a) - 2 * a", False)],
)
def test_a_mixture_has_only_the_walls_of_all_its_components(other, holds):
    arguments = (f"target += log_mix(0.5, poisson_log_lpmf(2 | a), {other});", ((((0, 1),), (1,)),), "real a;", (0,))
    if holds:
        assert not confine(*arguments).parameters
    else:
        with pytest.raises(Refusal):
            confine(*arguments)


@pytest.mark.parametrize(
    ("larger", "smaller", "positive"),
    [
        ("student_t_lcdf(2 | 3, a, 1)", "student_t_lcdf(1 | 3, a, 1)", True),
        ("student_t_lcdf(1 | 3, a, 1)", "student_t_lcdf(2 | 3, a, 1)", False),
        ("student_t_lcdf(2 | 3, a, 1)", "student_t_lcdf(1 | 3, 0, 1)", False),
        ("uniform_lcdf(7 | 0, 1 + inv_logit(a))", "uniform_lcdf(6 | 0, 1 + inv_logit(a))", False),
    ],
)
def test_an_interval_has_positive_probability(larger, smaller, positive):
    subject = model("real a;", f"target += log_diff_exp({larger}, {smaller});")
    assert domain_ranges(CONTEXT, subject)(subject.factors[0].log).finite is positive
