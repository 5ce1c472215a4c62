"""Each rule about moments refuses when just one of its hypotheses fails."""

import pytest

from propriety.api.trusted.kinds import read_problem
from propriety.api.trusted.loading import gather
from propriety.kernel.context import Context
from propriety.kernel.models import expectations, priors
from propriety.kernel.models.enclosure.ranges import Ranges, domain_ranges
from propriety.kernel.refusals import Refusal
from propriety.model.distributions import density
from propriety.model.graph import apply, mul, unknown
from propriety.model.model import Model, Parameter


def stated(parameters, model, moment="m^k"):
    problem = read_problem(gather(f"parameters {{ {parameters} }}\nmodel {{ {model} }}\n", {"moment": moment})[0])
    return problem.context, problem.subject


def test_order_must_be_positive():
    context, subject = stated("real m;", "m ~ normal(0, 1);")
    assert len(expectations.by_weights(context, subject).claim.parts) == 2
    with pytest.raises(Refusal, match="positive"):
        expectations.by_weights(Context(), subject)


@pytest.mark.parametrize(
    ("model", "rows", "reason"),
    [
        ("m ~ normal(u, s); u ~ normal(0, 1);", (0, 1), None),
        ("m ~ normal(u, s); u ~ normal(0, 1);", (0,), "do not determine"),
        ("m ~ normal(exp(s), 1); u ~ normal(0, 1);", (0, 1), "do not determine"),
        ("1 ~ normal(s * m, 1); u ~ normal(0, 1);", (0, 1), "not a location"),
        ("target += normal_lcdf(0 | m, s);", (0,), "symmetric"),
        ("m ~ student_t(s, 0, 1);", (0,), "symmetric"),
        ("m ~ student_t(3, 0, 1);", (0,), "k < 3"),
    ],
)
def test_residuals(model, rows, reason):
    context, subject = stated("real m; real u; real<lower=0> s;", model)
    if reason is None:
        assert len(expectations.by_residuals(context, subject, (0, 1), (rows,)).claim.parts) == 3
        return
    with pytest.raises(Refusal, match=reason):
        expectations.by_residuals(context, subject, (0, 1), (rows,))


def test_groups_are_disjoint_and_each_determines_the_parameter():
    context, subject = stated("real m; real u;", "1 ~ cauchy(m, 1); 2 ~ cauchy(m, 1); u ~ normal(0, 1);", "m^1.5")
    assert expectations.by_residuals(context, subject, (0, 1), ((0,), (1,))).claim.relation == "at most"
    for groups in (((0,), (0,)), ((0,), (2,)), ((0, 1),), ((0,), ()), ()):
        with pytest.raises(Refusal):
            expectations.by_residuals(context, subject, (0, 1), groups)


@pytest.mark.parametrize(
    ("parameters", "model", "reason"),
    [
        ("real m; real u;", "m ~ normal(u, s); u ~ normal(0, 1);", None),
        ("real m; real u;", "m ~ normal(u, s); m ~ normal(0, 1);", "hold the parameter"),
        ("real m; real u;", "m ~ normal(u, s); m ~ normal(0, sqrt(s));", "hold the parameter"),
        ("real<upper=1> m; real u;", "m ~ normal(u, s); u ~ normal(0, 1);", "bounded"),
        ("real m; real u; ", "m ~ normal(u, s); target += -m^4;", "symmetric"),
    ],
)
def test_shifting(parameters, model, reason):
    context, subject = stated(f"{parameters} real<lower=0> s;", model)
    if reason is None:
        assert expectations.by_shifting(context, subject, (0, 1), 0).claim.relation == "at least"
        return
    with pytest.raises(Refusal, match=reason):
        expectations.by_shifting(context, subject, (0, 1), 0)


@pytest.mark.parametrize(
    ("parameters", "model", "concave"),
    [
        ("real m; real<lower=m> u;", "1 ~ bernoulli_logit(2 * m - u); target += -square(u);", True),
        ("real m; real<lower=m^2> u;", "1 ~ bernoulli_logit(2 * m - u);", False),
        ("real m; real u;", "1 ~ bernoulli_logit(m * u);", False),
        ("real m; real u;", "1 ~ bernoulli_logit(1 / m);", False),
        ("real m; real<lower=0> u;", "1 ~ normal(m, u);", False),
        ("real m;", "1 ~ cauchy(m, 1);", False),
        ("real m;", "target += -normal_lpdf(1 | m, 1);", False),
        ("real m;", "target += square(m);", False),
    ],
)
def test_concavity(parameters, model, concave):
    context, subject = stated(parameters, model)
    if concave:
        assert expectations.by_concavity(context, subject, ()).claim.parts == (subject.model,)
        return
    with pytest.raises(Refusal, match=r"convex|concave"):
        expectations.by_concavity(context, subject, ())


def test_a_block_holds_the_entries_and_stands_apart():
    context, subject = stated("real m; real u; real v;", "m ~ normal(u, 1); v ~ normal(0, 1);")
    assert expectations.within_block(context, subject, (0, 1)).claim.combination == "product"
    for block, reason in (((0,), "linked"), ((2,), "outside")):
        with pytest.raises(Refusal, match=reason):
            expectations.within_block(context, subject, block)


def test_only_a_bounded_factor_is_left_out():
    context, subject = stated("real m;", "1 ~ cauchy(m, 1); target += m^4;")
    with pytest.raises(Refusal, match="bound"):
        expectations.by_concavity(context, subject, (0, 1))


def test_a_probability_is_a_density_only_of_what_it_takes_the_floor_of():
    x, y = unknown("x"), unknown("y")
    model = Model((Parameter(x, lower=0, upper=2), Parameter(y, lower=0)), ())
    ranges: Ranges = domain_ranges(Context(), model)
    assert (ranges(apply("floor", x)).low, ranges(apply("floor", x)).high) == (0, 1)
    assert ranges.inside(apply("floor", y) + 1, "count") and not ranges.inside(apply("floor", y) + x, "count")
    for variate, rate, normalised in [
        (apply("floor", x), y, True),
        (x, y, False),
        (apply("floor", x), x, False),
        (apply("floor", mul(x, y)), 1, False),
    ]:
        assert priors.normalises(ranges, model, density("poisson", variate, rate), [model.parameters[0]]) == normalised
