"""Truncation, failure, Bayes factors and marginalization: each rule refuses when one hypothesis fails."""

from dataclasses import replace

import pytest

from propriety.kernel.claims import End, Family, Variable
from propriety.kernel.context import Context
from propriety.kernel.limits import bayes_factors, failure, marginalization, truncation
from propriety.kernel.limits.approach import Approach
from propriety.kernel.limits.failure import given_values
from propriety.strategies.integrals import solve_integral
from propriety.strategies.limits.questions import solve_failure, solve_truncation
from propriety.strategies.posterior import solve_posterior
from propriety.terms import FALSE, HALF, ONE, TRUE, TWO, ZERO, Symbol, sqrt
from tests.kernel.limits.instances import EMPTY, a, n, problem, refuses, t, u
from tests.notation import condition, term

x, y, z, p = (Symbol(name) for name in "xyzp")
TWICE = Family(Symbol("i", True), ONE, TWO)


def truncated(density, over, sets, **keys):
    keys |= {"likelihood" if "prior" in keys else "density": density}
    return problem(over=over, truncation=sets, as_="n -> oo", **keys).subject


def masses(subject):
    near = Approach(EMPTY, subject.end).near()
    on_sets = tuple(solve_integral(near, integral) for integral in truncation.restricted(subject))
    return subject, solve_posterior(EMPTY, subject.posterior), on_sets


def test_the_sets_must_be_boxes_in_a_fixed_domain():
    good = truncated("exp(-t - u)", ["t > 0", "u > 0"], ["t < n", "u < n"])
    posterior, (first, second) = good.posterior, good.sets
    assert len(truncation.edges(EMPTY, good)) == 2
    for wrong in (
        replace(good, sets=(first, replace(second, upper=t * n))),
        replace(good, sets=(first, replace(second, family=TWICE))),
        replace(good, sets=(first, replace(second, lower=None))),
        replace(good, posterior=replace(posterior, density=n)),
        replace(good, posterior=replace(posterior, moment=t)),
    ):
        refuses(truncation.edges, wrong, match="variables|boxes|beyond|index")
    for whole in (Variable(u, ZERO, None, TWICE), Variable(u, ZERO, n)):
        refuses(truncation.edges, replace(good, posterior=replace(posterior, variables=(Variable(t, ZERO), whole))))
    for wrong in (replace(good, end=End(u, None, -1)), replace(good, sets=(second, first))):
        refuses(truncation.edges, wrong, match="in their order")
    refuses(truncation.edges, truncated("exp(-t)", "t > 0", "t < n + Abs(sin(n))/2"), match="sin.n. != 0")


@pytest.mark.parametrize(
    "sets",
    [
        "t < 1 - 1/n",
        "1 + 1/n < t < n",
        "-1/n < t < n",
        "t < n + 1/a - 1/a",
        "t < Piecewise((n, n > 5), (1, true))",
    ],
)
def test_the_sets_must_grow_steadily_to_the_domain(sets):
    refuses(truncation.edges, truncated("exp(-t)", "t > 0", sets))


@pytest.mark.parametrize("density", ["1/(1 + t^2)", "1/(1 + t^2 + exp(-t))"])
def test_truncation_checks_the_order_and_the_mass(density):
    subject, mass, on_sets, order = solve_truncation(EMPTY, truncated(density, "t > 0", "t < n")).arguments
    assert order is 1 / n
    for wrong in (n**-2, n**-HALF, 1 + 1 / n, -1 / n):
        refuses(truncation.approximates, subject, mass, on_sets, wrong)
    refuses(truncation.approximates, subject, mass, (), order)
    refuses(truncation.leaks, subject, mass, on_sets)


def test_an_order_without_a_closed_form_needs_one_variable_and_a_steady_fall():
    plane = truncated("1/((1 + t^4)*(1 + u^4))", ["t > 0", "u > 0"], ["t < n", "u < n"])
    refuses(truncation.approximates, *masses(plane), n**-3)
    refuses(
        truncation.approximates, *masses(truncated("1/k^2", "k >= 1", "k <= 2*n", integer="k, n")), term("1/n", "n")
    )
    wavy = masses(truncated("1/(1 + t^4)", "t > 0", "t < n"))
    refuses(truncation.approximates, *wavy, term("1/n^3 + sin(n^2)/n^4"), match="whether cos")


def test_the_masses_must_be_what_each_rule_is_for():
    refuses(truncation.approximates, *masses(truncated("1", "t > 0", "t < n")), None)
    refuses(truncation.leaks, *masses(truncated("1/t", "t > 0", "t < n")))
    refuses(truncation.approximates, *masses(truncated("t*exp(-t)", "t > 0", "t < n", prior="1/t")), None)


def test_shares_are_given_only_where_the_rule_of_l_hopital_holds():
    assert not truncation.leaks(EMPTY, *masses(truncated("Max(0, -t)", "t", "-n < t < n"))).claim.shares
    refuses(truncation.leaks, *masses(truncated("exp(a*t)", "t", "-n < t < n")), match="whether")


POISSON = {"sampling": "exp(-t)*t^x/x!", "observed": "x >= 0", "over": "t > 0", "integer": "x"}


def test_failure_checks_the_region_and_the_value():
    subject, mass, region, rows = solve_failure(EMPTY, problem(**POISSON, prior="1/t").subject).arguments
    assert rows[0][1] is term("exp(-t)")
    refuses(failure.by_summation, subject, mass, region, ((TRUE, ZERO),))
    refuses(failure.by_summation, subject, mass, FALSE, ((TRUE, ZERO),))
    refuses(failure.by_summation, subject, mass, TRUE, ((TRUE, ONE),))
    refuses(failure.almost_never, subject, mass, region)
    refuses(failure.almost_never, subject, None, FALSE)


def test_the_event_must_be_defined_and_the_data_have_a_fixed_range():
    subject = problem(sampling="t*exp(-t*x)", observed="x > 0", over="t > 0", fails="x == 1").subject
    refuses(failure.almost_never, replace(subject, event=sqrt(x - 1) < 0), None, FALSE)
    refuses(failure.almost_never, subject, None, x.equals(1) | (sqrt(a) < 0))
    refuses(failure.almost_never, replace(subject, data=(Variable(x, ZERO, t),)), None, x.equals(1))


@pytest.mark.parametrize(
    "event",
    ["x[1] == Sum(x[i], (i, 1, n))", "Sum(x[i], (i, 2, n)) == 0", "Sum(x[i] - x[n + 1 - i], (i, 1, n)) == 0"],
)
def test_a_polynomial_that_may_be_zero_is_no_null_set(event):
    law = {"sampling": "Product(t*exp(-t*x[i]), (i, 1, n))", "observed": "x[i] > 0 for i in 1..n", "over": "t > 0"}
    stated = problem(**law, fails=event, given="n >= 1")
    region = condition(event, "n")
    refuses(failure.almost_never, stated.subject, None, region, under=stated.context)


def comparison(prior, likelihood="exp(-t^2)", over="t", **keys):
    subject = problem(null="t = 0", likelihood=likelihood, prior=prior, over=over, **keys).subject
    held = given_values(EMPTY, subject.common)
    return subject, tuple(solve_integral(held, bayes_factors.own_prior(EMPTY, subject, m)) for m in subject.models)


def marginals(subject):
    return tuple(solve_integral(EMPTY, bayes_factors.marginal(EMPTY, subject, model)) for model in subject.models)


def test_a_bayes_factor_needs_proper_priors_and_marginal_likelihoods():
    flat, priors = comparison("1")
    refuses(bayes_factors.defined, flat, priors, marginals(flat))
    refuses(bayes_factors.defined, flat, (None, None), marginals(flat))
    wild, proper = comparison("exp(-t^2)", "exp(t^2)")
    refuses(bayes_factors.defined, wild, proper, marginals(wild))
    refuses(bayes_factors.arbitrary, wild, proper)
    refuses(bayes_factors.undefined, wild, proper, 0, marginals(wild)[0])
    both, priors = comparison("1", "1")
    refuses(bayes_factors.undefined, both, priors, 1, marginals(both)[1])


def test_what_has_no_closed_form_has_no_limit_and_cannot_be_normalised_away():
    subject, priors = comparison("exp(-t^4)/(1 + n^2 + t^2)", as_="n -> oo")
    refuses(bayes_factors.defined, subject, priors, marginals(subject))
    shared = problem(
        null="t = 0", likelihood="u", prior="exp(-t^4 - u*t^2)", over=["u > 0", "t"], common="u", common_prior="1"
    ).subject
    refuses(bayes_factors.normaliser, shared, shared.models[1])


RATES = {"sampling": "t*p^2*exp(-p*(t*x + y))", "observed": ["x > 0", "y > 0"], "over": ["t > 0", "p > 0"]}


def rates(**keys):
    return problem(**RATES | {"statistic": "z = y/x", "interest": "t", "prior": "1"} | keys).subject


def test_a_marginalization_must_be_well_formed():
    good, k = rates(), Symbol("k", True)
    assert marginalization.compare(EMPTY, good, y).claim.prior is None
    refuses(marginalization.compare, good, t)
    refuses(marginalization.compare, replace(good, data=(*good.data, Variable(k)), statistic=k / x), k, match="real")
    for changes, reason in (
        ({"interest": x}, "distinct"),
        ({"name": x}, "distinct"),
        ({"data": (good.data[0], Variable(y, x))}, "box"),
        ({"parameters": (*good.parameters, Variable(k)), "interest": k}, "real"),
        ({"statistic": t * y / x}, "function of real data"),
        ({"law": good.law * z**2}, "mentions"),
        ({"prior": x}, "mentions"),
    ):
        refuses(marginalization.compare, replace(good, **changes), y, match=reason)


@pytest.mark.parametrize(
    ("keys", "reason"),
    [
        ({"statistic": "z = y/x + 0*sqrt(x - 1)"}, None),
        ({"statistic": "z = y^2/x"}, "solve"),
        ({"statistic": "z = x/(y - x)"}, "x != y|y != x"),
        ({"statistic": "z = x"}, "does not depend"),
        ({"statistic": "z = x + y"}, "range"),
        ({"prior": "exp(-p)"}, "through z alone"),
        ({"sampling": "t*p*exp(-x - t*p*y)", "prior": "exp(-p)", "statistic": "z = y"}, "on t alone"),
        ({"prior": "Max(0, t - 1)/p"}, "> 0|> 1"),
        ({"prior": "(1 + Abs(t - 1))/p"}, "t != 1"),
    ],
)
def test_the_statistic_and_the_two_densities(keys, reason):
    refuses(marginalization.compare, rates(**keys), y, match=reason)


def test_a_paradox_needs_a_point_where_the_mixed_derivative_is_not_zero():
    """At a = u = 0 the rate is constant, and there is no paradox."""
    subject = rates(sampling="r*p^2*exp(-p*(r*x + y))", where="r = 1 + a*t + u*t^2")
    assert marginalization.compare(Context(a > 0, u >= 0), subject, y).claim.prior is None
    refuses(marginalization.compare, subject, y, under=Context(a >= 0, u >= 0))
