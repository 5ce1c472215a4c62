import pytest

from propriety.kernel.invariance import by_rate, not_invariant
from propriety.kernel.problem import conclude, weaken
from propriety.kernel.refusals import Refusal
from propriety.readers.posterior import read_posterior
from propriety.strategies.posterior import solve_posterior
from propriety.terms import FALSE, HALF, ONE, TRUE, Symbol, number


def prior(density, *over, **keys):
    problem = read_posterior({"density": density, "over": list(over), **keys})
    return problem.context, problem.subject


def test_the_right_haar_prior_is_invariant_in_each_variable():
    context, subject = prior("1/s", "m", "s > 0")
    assert by_rate(context, subject, 0, "shifts", ()).claim.holds is TRUE
    assert by_rate(context, subject, 1, "rescalings", ()).claim.holds is TRUE


@pytest.mark.parametrize(
    ("arguments", "group"),
    [(("1", "x > 0"), "shifts"), (("1/x", "x > 1"), "rescalings"), (("1", "x", "y > x"), "shifts")],
)
def test_a_domain_that_moves_is_not_called_invariant(arguments, group):
    assert by_rate(*prior(*arguments), 0, group, ()).claim.holds is FALSE


@pytest.mark.parametrize(
    ("arguments", "keys", "points"),
    [
        (("Piecewise((1, x > 0), (2, true))", "x"), {}, ()),
        (("2 + Abs(x)/x", "x"), {}, ()),
        (("a*exp(x)", "x"), {}, ((ONE,),)),
        (("1", "k"), {"integer": "k"}, ()),
        (("1", "x"), {"moment": "x"}, ()),
        (("exp(x)", "x > 1"), {}, ((HALF,),)),
        (("exp(x)", "x"), {}, ((Symbol("x"),),)),
        (("exp(x)", "x", "k >= 0"), {"integer": "k"}, ((ONE, HALF),)),
    ],
    ids=["jump", "kink", "zero", "summed", "moment", "point outside", "point varies", "point not whole"],
)
def test_by_rate_refuses(arguments, keys, points):
    with pytest.raises(Refusal):
        by_rate(*prior(*arguments, **keys), 0, "shifts", points)


@pytest.mark.parametrize(
    ("arguments", "group"),
    [
        (("1", "x"), "shifts"),
        (("0", "x > 0"), "shifts"),
        (("Piecewise((1/x, x > 0), (0, true))", "x > -1"), "rescalings"),
    ],
)
def test_an_invariant_measure_is_not_denied(arguments, group):
    context, subject = prior(*arguments)
    with pytest.raises(Refusal):
        not_invariant(context, solve_posterior(context, subject), 0, group, TRUE)


def test_a_verdict_can_only_be_weakened():
    context, subject = prior("x^a", "0 < x < 1")
    a = Symbol("a")
    verdict = conclude(context, solve_posterior(context, subject), a > -1, a <= -1)
    assert weaken(context, verdict, a > 0, FALSE).claim.proper is (a > 0)
    for proper, improper in ((a >= -1, FALSE), (FALSE, a < 0), ((a > 0) & (Symbol("x") > number(0)), FALSE)):
        with pytest.raises(Refusal):
            weaken(context, verdict, proper, improper)


@pytest.mark.parametrize(
    ("density", "over", "position", "point", "reason"),
    [
        ("1", ["x"], -1, None, "one continuous"),
        ("1", ["t[j] > 0 for j in 1..J"], 0, None, "one continuous"),
        ("1", ["x", "t[j] > 0 for j in 1..J"], 0, None, "indexed"),
        ("1", ["x > a/a"], 0, None, "defined"),
        ("exp(x)*a/a", ["x"], 0, None, "defined"),
        ("2 + Abs(y)", ["x", "y"], 0, None, "y != 0"),
        ("exp(x)", ["x"], 0, (), "each variable"),
        ("exp(x)", ["x"], 0, (1 / Symbol("a"),), "defined"),
    ],
)
def test_a_rate_needs_a_smooth_prior_and_defined_points(density, over, position, point, reason):
    with pytest.raises(Refusal, match=reason):
        by_rate(*prior(density, *over), position, "shifts", () if point is None else (point,))


def test_invariance_is_denied_of_a_prior_and_by_a_condition_on_the_parameters():
    context, subject = prior("exp(-x)", "x > 0")
    mass = solve_posterior(context, subject)
    assert not_invariant(context, mass, 0, "shifts", TRUE)
    for theorem, fails in ((mass.arguments[1][0], TRUE), (mass, Symbol("x") > 1)):
        with pytest.raises(Refusal):
            not_invariant(context, theorem, 0, "shifts", fails)
