"""Programs and certificates that once led to a false theorem, each beside a twin that is sound."""

from fractions import Fraction

import pytest

from propriety import derive, terms
from propriety.kernel import structure
from propriety.kernel.context import Context
from propriety.kernel.models import (
    changes,
    cones,
    covariances,
    curves,
    designs,
    expectations,
    generic_data,
    priors,
    processes,
    support,
)
from propriety.kernel.models.enclosure.ranges import domain_ranges
from propriety.kernel.refusals import Refusal
from propriety.model import graph
from propriety.readers.stan import read_stan
from propriety.terms import TRUE, Indexed, Symbol

CONTEXT = Context()
TIME = curves.as_tree(curves.TIME)


def program(parameters, body, data=""):
    return f"data {{ {data} }} parameters {{ {parameters} }} model {{ {body} }}"


def model(parameters, body, data=""):
    return read_stan(program(parameters, body, data), None if data else {}).model


def verdict(tmp_path, text):
    path = tmp_path / "model.stan"
    path.write_text(text)
    return derive({"stan": str(path)}).summary()["verdict"]


# The verdict, a program of which it is true, and an edit after which it is false.
TWINS = {
    "a distribution function at the edge of its support": (
        "proper",
        program("real<lower=0> r;", "r ~ gamma(2, 2); target += exponential_lcdf(1 | r);"),
        ("(1 |", "(0 |"),
    ),
    "left-out data that may be on that edge": (
        "proper",
        program("real<lower=0> r;", "r ~ gamma(2, 2); target += exponential_lcdf(t | r);", "real<lower=1> t;"),
        ("lower=1", "lower=0"),
    ),
    "a survival function at that edge": (
        "improper",
        program("real<lower=0> r;", "r ~ gamma(2, 2); if (exponential_lccdf(1 | r) < 0) reject(1);"),
        ("(1 |", "(0 |"),
    ),
    "a zero in a Dirichlet observation": (
        "proper",
        program("real m;", "m ~ normal(0, 1); target += dirichlet_lpdf([0.2, 0.3, 0.5]' | [2, 2, 2]');"),
        ("0.2, 0.3", "0, 0.5"),
    ),
    "a periodic distribution function outside its period": (
        "proper",
        program("real m;", "m ~ normal(0, 1); target += normal_lcdf(-100 | 0, 1);"),
        ("normal_lcdf", "von_mises_lcdf"),
    ),
    "an LKJ density on rows that are not of unit length": (
        "proper",
        program("cholesky_factor_corr[2] L;", "L ~ lkj_corr_cholesky(2); for (i in 1:2) L[i, 1:i] ~ cauchy(0, 1);"),
        ("factor_corr", "factor_cov"),
    ),
    "a bound at infinity": (
        "proper",
        program("real<upper=2 * exp(1)> b;", "1 ~ bernoulli_logit(b);"),
        ("2 *", "positive_infinity() *"),
    ),
    "an offset that may be infinite": (
        "proper",
        program("real b;", "0 ~ bernoulli(inv_logit(log(t) + b)); 1 ~ bernoulli_logit(b);", "real<lower=1> t;"),
        ("lower=1", "lower=0"),
    ),
    "a logit that may be infinite": (
        "proper",
        program("real b;", "target += -log_sum_exp(log(t), b); 1 ~ bernoulli_logit(b);", "real<lower=1> t;"),
        ("lower=1", "lower=0"),
    ),
    "a growing factor that may be infinite": (
        "proper",
        program(
            "real<lower=0> b;",
            "target += log(b + abs(log(t))); 1 ~ bernoulli_logit(b); 0 ~ bernoulli_logit(b);",
            "real<lower=1> t;",
        ),
        ("lower=1", "lower=0"),
    ),
    "an undefined term of no weight beside a Wishart integral": (
        "improper",
        program(
            "cov_matrix[2] S;",
            "[1, 0]' ~ multi_normal([0, 0]', S); [0, 1]' ~ multi_normal([0, 0]', S); target += 0 * log_determinant(S);",
        ),
        ("0 * log_determinant(S)", "0 * log(1 - S[1, 1]) + 0 * log(1 - S[2, 2])"),
    ),
    "the same term inside a determinant that is written out": (
        "improper",
        program(
            "cov_matrix[2] S;",
            "[1, 0]' ~ multi_normal([0, 0]', S); [0, 1]' ~ multi_normal([0, 0]', S);"
            "target += log(S[1, 1] * S[2, 2] - S[1, 2] * S[2, 1] + 0);",
        ),
        ("+ 0)", "+ 0 * log(1 - S[1, 1]) + 0 * log(1 - S[2, 2]))"),
    ),
    "an offset that may be infinite in a likelihood that is written out": (
        "proper",
        program("real b;", "target += b - 2 * log1p_exp(b + log(t));", "real<lower=1> t;"),
        ("lower=1", "lower=0"),
    ),
    "a division by zero beside negative divisors": (
        "proper",
        program("real x;", "x ~ normal(0, 1); target += 10 * x^2 * (inv_logit(1 / fmin(x, -1)) - 0.6);"),
        ("x, -1", "x, 0"),
    ),
    "a maximum that may pass over an undefined entry": (
        "proper",
        program("real<lower=-1, upper=1> x;", "target += -sum({sqrt(x), 1.0}) - 2 * log(abs(x + 0.37));"),
        ("sum", "max"),
    ),
    "the arctangent of infinity": (
        "improper",
        program("real m;", "m ~ normal(0, 1); if (atan(positive_infinity()) > pi() / 3) reject(1);"),
        ("/ 3", "/ 2"),
    ),
}


@pytest.mark.parametrize("name", TWINS)
def test_a_verdict_does_not_pass_to_a_twin_of_which_it_is_false(name, tmp_path):
    expected, text, edit = TWINS[name]
    assert verdict(tmp_path, text) == expected
    assert verdict(tmp_path, text.replace(*edit)) != expected


def test_a_wall_is_not_rescaled_by_a_negative_coefficient():
    def confine(bounds):
        subject = model(f"real z; real<{bounds}> b;", "1 ~ bernoulli_logit(z * b); 0 ~ bernoulli_logit(z * exp(b));")
        return cones.integrate_confined(CONTEXT, subject, (0,), (0, 1), ((((0, -1), (1, 1)), ()),), None, False)

    assert confine("lower=1, upper=2").claim.relation == "at most"
    with pytest.raises(Refusal, match="positive"):
        confine("lower=-2, upper=-1")


def test_a_row_is_not_rescaled_by_a_coefficient_of_either_sign():
    def integrate(lower):
        subject = model(f"real z; real<lower={lower}, upper=1> b;", "1 ~ normal(z * b, 1); 1 ~ normal(z * exp(b), 1);")
        return designs.integrate_locations(CONTEXT, subject, (0,), (0, 1), (), 0)

    assert integrate(0).claim.relation == "at most"
    with pytest.raises(Refusal, match="positive"):
        integrate(-1)


@pytest.mark.parametrize("wrap", [lambda m: m, lambda m: generic_data.Averaged(m, ())])
def test_no_case_is_about_the_general_entry_of_a_plate(wrap):
    """Entries that are all positive, or all negative, leave some mass. Entries of both signs leave none."""
    subject = model("real t;", "for (n in 1:N) x[n] * t ~ exponential(1);", "int<lower=1> N; vector[N] x;")
    positive = Indexed(Symbol("x"), (Symbol("j", True),)) > 0
    assert support.positive_near(CONTEXT.assume(positive), subject, (1,), False).claim.positive is TRUE
    subject = wrap(subject)
    with pytest.raises(Refusal, match="variable of integration"):
        structure.by_cases(CONTEXT, subject, ((positive, structure.unknown(CONTEXT, subject, "")),))


ROOT = ("symbol", terms.power(Symbol("a"), terms.number(Fraction(1, 2))))


@pytest.mark.parametrize(
    "shift",
    [ROOT, ("mul", 1, 1, -1), ("exp", 0, 1), ("add", "1"), ("add", ("vector", 1, 2)), ("floor", 1), None],
)
def test_a_move_brings_in_nothing_but_arithmetic(shift):
    subject = model("real x;", "")
    assert curves.escapes_along(CONTEXT, subject, ((0, ("exp", 1), TIME),), (1,)).claim.infinite is TRUE
    with pytest.raises(Refusal, match="arithmetic"):
        curves.escapes_along(CONTEXT, subject, ((0, shift, TIME),), (1,))


@pytest.mark.parametrize(
    "make", [lambda x: graph.power(x, Fraction(2)), lambda x: curves.from_tree(("pow", curves.as_tree(x), Fraction(2)))]
)
def test_a_whole_exponent_is_never_held_as_a_fraction(make):
    """The node is shared, and a fractional power confines its base to the positive numbers."""
    x = graph.unknown("base of a square", id(make))
    held = make(x)
    assert held is graph.power(x, 2)
    assert type(held.args[1]) is int


def test_a_bound_on_a_design_follows_its_scale_through_a_change_of_variables():
    """The scale r[1] becomes an exponential, and its name goes to a new parameter that is above 1."""
    subject = model("vector<lower=0>[1] r; real x;", "1 ~ normal(1, r[1]); x ~ cauchy(0, 1);")
    (subject,) = designs.integrate_locations(CONTEXT, subject, (), (0,), (), 0).claim.parts
    (subject,) = changes.take_logarithms(CONTEXT, subject, (0,)).claim.parts
    (subject,) = changes.mix_heavy_tails(CONTEXT, subject, (0,)).claim.parts
    assert subject.factors[0].log.op == "marginal"
    with pytest.raises(Refusal, match="could not bound"):
        priors.drop_bounded(CONTEXT, subject, (0,))


def test_a_shift_stays_where_the_rows_are_defined():
    def shift(mean):
        posterior = model("real m; real<lower=0> s;", f"1 ~ normal({mean}, s);")
        subject = expectations.Expectation(posterior, (graph.unknown("m"),), 1, Symbol("m"))
        return expectations.by_shifting(CONTEXT, subject, (0,), 0)

    assert shift("m").claim.relation == "at least"
    with pytest.raises(Refusal, match="defined"):
        shift("m + 0 * log(1 - m^2)")


@pytest.mark.parametrize(("bound", "weight"), [("lower=0", "b"), ("upper=0", "-b")])
def test_a_contrast_has_a_positive_variance_whatever_the_sign_of_a_parameter(bound, weight):
    subject = model(
        f"real<{bound}> b; real<lower=0> c; real<lower=0> s;",
        f"[1, 2, 0]' ~ multi_normal([0, 0, 0]', add_diag({weight} * gp_exp_quad_cov({{0.0, 1, 3}}, 1, c), s));",
    )
    (rest,) = processes.bound_by_contrast(CONTEXT, subject, len(subject.factors) - 1, 1).claim.parts
    (marginal,) = (factor.log for factor in rest.factors if graph.is_op(factor.log, "marginal"))
    assert all(map(domain_ranges(CONTEXT, rest).positive, marginal.args[1:]))


def test_an_empty_covariance_has_a_nugget_and_no_contrast():
    subject = model("real x;", "vector[0] y; matrix[0, 0] K; y ~ multi_normal(y, K);")
    assert not covariances.compare_with_nugget(CONTEXT, subject, (0,), True).claim.parts[0].factors
    with pytest.raises(Refusal):
        processes.bound_by_contrast(CONTEXT, subject, 0, 0)
