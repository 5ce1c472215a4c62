"""Each rule about a countable space refuses when just one of its hypotheses fails."""

from dataclasses import replace

from propriety.kernel.countable import paradoxes, shells
from propriety.strategies.countable import questions
from propriety.strategies.limits.priors import solve_priors
from propriety.terms import HALF, ONE, TRUE, ZERO, Symbol, log, number, sqrt
from tests.kernel.limits.instances import EMPTY, a, priors_of, problem, refuses

TREE = {
    "shells": "Piecewise((1, l == 0), (d*(d - 1)^(l - 1), true))",
    "steps": ["+1: Piecewise((1, l == 0), ((d - 1)/d, true))", "-1: Piecewise((0, l == 0), (1/d, true))"],
    "where": "d = 3",
}
c = Symbol("c")


def asked(*names, **keys):
    stated = problem(**TREE | keys)
    found = questions(stated.context, stated.subject)
    return [found[name]() for name in names]


def test_a_model_must_be_one():
    ray = problem(shells="1", steps=["+1: 1"], event="true").subject
    assert not shells.well_posed(EMPTY, ray).claim.tree
    for changes in (
        {"length": Symbol("l")},
        {"observed": Symbol("k")},
        {"prior": ray.observed**2},
        {"prior": ray.length**-2},
        {"event": 1 / ray.length > 0},
        {"degree": 1 / a},
        {"steps": ((1, HALF),)},
    ):
        refuses(shells.well_posed, replace(ray, **changes), match="a != 0" if "degree" in changes else None)


def test_tables_are_checked():
    model, posterior = asked("model", "given_data")
    rows = posterior.claim.rows
    refuses(shells.tabulated, model, "given_data", 0, rows[:1])
    refuses(shells.tabulated, model, "given_data", 0, ((TRUE, rows[0][1]),))
    refuses(shells.tabulated, model, "risk_of_parent", 0, asked("risk_of_parent", degree="d")[0].claim.rows)
    refuses(shells.in_the_limit, posterior, rows)


def test_a_limit_is_checked_and_taken_once():
    (found,) = asked("limit_at_fixed_data", prior="1 + l/n^2", given="n > 0", as_="n -> oo")
    posterior, rows = found.arguments
    refuses(shells.in_the_limit, posterior, ((TRUE, ONE),), under=found.context)
    refuses(shells.in_the_limit, found, rows, under=found.context)


def test_a_gap_is_checked():
    (gap,) = asked("gap")
    sampling, posterior, witnesses, paradox, outside = gap.arguments
    for stated in ((~paradox, outside), (paradox, ~outside), (sqrt(a) >= 0, outside)):
        refuses(paradoxes.conglomerability, sampling, posterior, witnesses, *stated)
    refuses(paradoxes.conglomerability, sampling, *asked("given_data", prior="2"), witnesses, paradox, outside)
    for least in (ZERO, None, number(-1), number(3) / 2):
        refuses(paradoxes.extreme, sampling.claim, least, 1)
    (short,) = asked("given_data", prior="Piecewise((1, l <= 2), (0, true))")
    refuses(paradoxes.value_at, short.claim, number(9))


def test_a_solution_is_the_only_one_that_the_hypotheses_allow():
    (solved,) = asked("solution", prior="c^l", given="c > 0", solve="c")
    assert solved.claim.value is HALF
    for wrong in (ONE, c):
        refuses(
            paradoxes.balanced,
            *solved.arguments[:2],
            wrong,
            under=solved.context,
            match="mentions" if wrong is c else None,
        )
    refuses(paradoxes.balanced, *solved.arguments, under=solved.context.assume(c > 1))
    refuses(paradoxes.balanced, *asked("given_parameter", "given_data"), HALF)


def test_a_solution_is_defined():
    (solved,) = asked("solution", prior="c^l", given="c > 0", solve="c")
    half = log(a) * (a + 1) - log(a) * a - log(a) + HALF
    assert paradoxes.balanced(solved.context.assume(a > 0), *solved.arguments[:2], half).claim.value is half
    refuses(paradoxes.balanced, *solved.arguments[:2], half, under=solved.context, match="a > 0")


def test_the_limit_of_the_priors_is_that_of_this_model():
    flat = solve_priors(EMPTY, priors_of("exp(-l/n)", "l >= 0", integer="l"))
    refuses(paradoxes.limit_of_priors, *asked("model"), flat, match="nothing tends")
    refuses(paradoxes.limit_of_priors, *asked("model", prior="exp(-l*n)", as_="n -> oo"), flat)


def test_domination_is_of_this_model_and_needs_two_neighbours():
    model, risk = asked("model", "risk_of_parent", degree="d")
    assert paradoxes.dominates(EMPTY, model, risk).claim.equivariant is number(2) / 3
    refuses(paradoxes.dominates, *asked("model"), risk)
    thin = shells.well_posed(EMPTY, problem(**TREE | {"where": "d = 3/2", "degree": "d"}).subject)
    inside = shells.lengths(EMPTY, thin.claim.subject, "risk_of_parent")
    rows = shells.formula(inside, thin.claim, "risk_of_parent", 0)
    refuses(paradoxes.dominates, thin, shells.tabulated(EMPTY, thin, "risk_of_parent", 0, rows))


def test_no_hypothesis_fixes_the_length_that_is_summed_over():
    model, mass = asked("model", "prior_mass", prior="(1/4)^l")
    fixed = EMPTY.assume(model.claim.subject.length.equals(0))
    refuses(shells.tabulated, model, "prior_mass", 0, mass.claim.rows, under=fixed, match="mentions a variable")
