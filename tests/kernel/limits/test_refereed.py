"""Uses of the rules in which one hypothesis fails, and claims that are true or false for a subtle reason."""

from dataclasses import replace

import pytest

from propriety import InputError, limit, truncate, verify
from propriety.api.trusted.statements import values_of
from propriety.kernel.claims import End, Variable
from propriety.kernel.context import Context
from propriety.kernel.countable import shells
from propriety.kernel.limits import bayes_factors, failure, peaks, priors
from propriety.kernel.limits.algebra import are_equal, factored
from propriety.kernel.limits.approach import Approach
from propriety.kernel.limits.families import Measures, Space
from propriety.kernel.limits.values import value_of
from propriety.kernel.refusals import Refusal, Undetermined
from propriety.strategies.limits.questions import solve_comparison, solve_failure
from propriety.strategies.limits.tables import tabulate
from propriety.terms import HALF, ONE, TRUE, ZERO, Symbol
from tests.kernel.limits.instances import family, problem, refuses
from tests.notation import integral, term

T, N, A = Symbol("t"), Symbol("n"), Symbol("a")
LINE = {"shells": "Piecewise((1, l == 0), (2, true))", "event": "k > l"}
LINE["steps"] = ["+1: Piecewise((1, l == 0), (1/2, true))", "-1: Piecewise((0, l == 0), (1/2, true))"]


def test_the_value_over_a_family_keeps_an_absolute_value():
    over, keys = "0 < t[j] < 1 for j in 1..J", {"given": ["J >= 1"], "integer": ["J"]}
    context, whole = integral("Abs(Product(t[j] - 1/4, (j, 1, J)))", over, **keys)
    assert are_equal(value_of(context, whole), term("(5/16)^J", ["J"]), context)


def test_a_bayes_factor_has_a_limit_only_under_hypotheses_that_last():
    stated = problem(null="t = 0", likelihood="exp(-Abs(t - 1))", prior="1", over="0 < t < n", as_="n -> oo")
    subject, proofs = stated.subject, {}
    for case in (N > 1, (N > 0) & (N < 1)):
        proofs[case] = solve_comparison(Context(case), replace(subject, end=None)).arguments[1:]
    assert bayes_factors.defined(Context(N > 1), subject, *proofs.pop(N > 1)).claim.limit.direction == 1
    ((early, arguments),) = proofs.items()
    with pytest.raises(Refusal, match="does not hold in the limit"):
        bayes_factors.defined(Context(early), subject, *arguments)


def test_a_model_cannot_mention_a_variable_of_the_other():
    stated = problem(null="t = 0", likelihood="exp(-(t - 1)^2)", prior="exp(-t^2)", over="t")
    null, alternative = stated.subject.models
    assert not bayes_factors.marginal(stated.context, stated.subject, null).variables
    mixed = replace(null, likelihood=alternative.likelihood)
    with pytest.raises(Refusal, match="variable of the other"):
        bayes_factors.marginal(stated.context, replace(stated.subject, models=(mixed, alternative)), mixed)


@pytest.mark.parametrize(
    ("keys", "claim"),
    [
        ({"over": ["0 < t < 1", "0 < s < t"]}, "bayes_factor = 3/5"),
        ({"over": ["0 < s < 1", "0 < t < s"]}, "bayes_factor = 3/4"),
        ({"over": ["0 < t < 1", "s > 0"]}, "arbitrary"),
        ({"over": ["0 < t < 1", "0 < u < 1", "0 < s < u"], "null": "1 + u", "null_prior": "1"}, "bayes_factor = 10/9"),
    ],
)
def test_a_variable_that_no_formula_mentions_still_shapes_a_prior(keys, claim):
    assert verify({"null": "t = 0", "likelihood": "1 + t", "prior": "1"} | keys, claim=claim).claim == "verified"


def test_a_null_set_that_only_holds_the_failures_is_not_stated_as_theirs():
    stated = problem(sampling="t*exp(-t*x)", observed="x > 0", over="t > 0", fails="x == 1")
    x = Symbol("x")
    for region, key in ((x.equals(1), "fails"), (x.equals(1) | x.equals(2), "fails_only_if")):
        claim = failure.almost_never(stated.context, stated.subject, None, region).claim
        assert values_of(claim, stated.context).keys() & {"fails", "fails_only_if"} == {key}


def test_summed_data_have_whole_limits():
    stated = problem(sampling="exp(-t)*t^x/x!", observed="x >= 0", over="t > 0", integer="x", fails="x == 0")
    subject, *arguments = solve_failure(stated.context, stated.subject).arguments
    halfway = replace(subject, data=(replace(subject.data[0], lower=-HALF),))
    with pytest.raises(Refusal, match="not whole numbers"):
        failure.by_summation(stated.context, halfway, *arguments)


def test_the_index_of_a_subsequence_is_not_the_point_that_is_approached():
    measures = Measures(Space(Variable(T)), End(N, A, 1), term("exp(-n*t^2)"))
    with pytest.raises(Refusal, match="must be new"):
        priors.subsequence(Context(), measures, A + 1 / A, A)
    assert priors.subsequence(Context(), replace(measures, end=End(N, ZERO, 1)), 1 / A, A).end.variable is A


def quantity(context, space, name, position=0):
    model = shells.well_posed(context, space)
    inside = shells.lengths(context, space, name)
    rows = tabulate(inside, shells.formula(inside, model.claim, name, position))
    return shells.tabulated(context, model, name, position, rows)


def limit_of(context, theorem):
    claim = theorem.claim
    inside = shells.lengths(Context(), claim.subject, claim.name)
    rows = tabulate(inside, shells.limit_of(inside, claim))
    return shells.in_the_limit(context, theorem, rows)


def test_a_probability_on_shells_has_a_limit_only_under_hypotheses_that_last():
    space = problem(**LINE, prior="Min(n, 1)^l", given="n > 0", as_="n -> oo").subject
    late, early = Context(N > 1), Context(N > 0, N < 1)
    assert limit_of(late, quantity(late, space, "given_data")).claim.in_limit
    theorem = quantity(early, space, "given_data")
    with pytest.raises(Refusal, match="does not hold in the limit"):
        limit_of(early, theorem)


def test_only_a_marginal_probability_is_stated_as_one():
    stated = problem(**LINE, prior="n^l", given="0 < n < 1", as_="n -> 0", probability="k == 0")
    context, space = stated.context, stated.subject
    assert quantity(context, space, "probability", 1).claim.position == 1
    with pytest.raises(Refusal, match="no such quantity"):
        quantity(context, space, "given_parameter", 1)
    with pytest.raises(Refusal, match="nothing tends"):
        shells.in_the_limit(context, quantity(context, space, "prior_mass"), ((TRUE, ONE),))


PEAK = {"density": "exp(-n*(t - 1)^2)", "over": "t", "as": "n -> oo"}
FLAT = {"density": "n*exp(-(t - a)^2/n)", "over": "t", "as": "n -> oo"}
PLANE = FLAT | {"density": "exp(-(s^2 + t^2)/n)", "over": ["t", "s"]}
WHOLE = {"density": "exp(-n*(k - 2)^2)", "over": "k >= 0", "integer": "k", "as": "n -> oo"}
TAIL = {"density": "1/t^2", "over": "t > 1", "truncation": "t < n", "as": "n -> oo"}
LINDLEY = {"null": "t = 0", "likelihood": "exp(-t^2)", "prior": "exp(-t^2/n)", "given": "n > 0", "over": "t"}
LINDLEY["as"] = "n -> oo"


@pytest.mark.parametrize(
    ("keys", "true", "false"),
    [
        (PEAK, "limit = DiracDelta(1 - t)", "limit = DiracDelta(1 + t)"),
        (PEAK, "limit = 2*DiracDelta(t - 1)", "limit = -DiracDelta(t - 1)"),
        (WHOLE, "limit = Piecewise((1, k == 2), (0, true))", "limit = Piecewise((1, k == 1), (0, true))"),
        (FLAT, "limit = Piecewise((1, a > 0), (2, true))", "limit = Piecewise((1, t > 0), (2, true))"),
        (PLANE, "limit = Piecewise((2, s == 1), (1, true))", "limit = Piecewise((2, s > 1), (1, true))"),
        (FLAT, "scaling = 1/(n + 1)", "scaling = 2/n"),
        (TAIL, "order = 2/(n + 1)", "order = 1/n^2"),
        (TAIL, "distance = Piecewise((1/n, n > 5), (1, true))", "distance = 1/(n + 1)"),
        (LINDLEY, "limit = inf", "limit = -oo"),
    ],
)
def test_a_claim_is_judged_by_its_meaning(keys, true, false):
    assert verify(keys, claim=true).claim == "verified"
    assert verify(keys, claim=false).claim == "refuted"


@pytest.mark.parametrize(
    "claim",
    ["sqrt(t)^2/t", "Piecewise((2, Abs(t) + t == 0), (1, true))", "Piecewise((2, Max(t^3 - t, 0) == 0), (1, true))"],
)
def test_a_claim_that_fails_on_a_set_of_positive_measure_is_not_verified(claim):
    assert verify(FLAT, claim=f"limit = {claim}").claim != "verified"


@pytest.mark.parametrize("claim", ["DiracDelta(t - 1)^2", "exp(DiracDelta(t - 1)) - 1"])
def test_a_claimed_limit_must_be_a_measure(claim):
    with pytest.raises(InputError, match="multiplied by a weight"):
        verify(PEAK, claim=f"limit = {claim}")


def test_a_claimed_limit_must_not_vanish_at_some_parameters():
    keys = {"density": "exp(-t^2/n)", "over": ["t"], "as": "n -> oo"}
    assert verify(keys | {"given": ["a > 0"]}, claim="limit = a").claim == "verified"
    assert verify(keys | {"given": ["a >= 0"]}, claim="limit = a").claim == "refuted"


@pytest.mark.parametrize("density", ["exp(n^2*sin(log(n) + t) - n*t^2)", "exp(n^2*cos(t + 2*pi*n) + n*t)"])
def test_a_wave_that_travels_is_not_taken_for_a_constant(density):
    """The first has peaks that move for ever. For whole n, the second has the same peaks at each step."""
    assert limit(density, "t", "n -> oo").verdict == "undecided"


def test_terms_that_share_a_rank_do_not_cancel():
    first, second = term("sin(a + 1)"), term("sin(a + 2^61)")
    assert factored(first - second, Context()) is not ZERO and not are_equal(first, second, Context())


def test_a_phase_is_not_held_fixed_by_a_case():
    end, wave = End(N, None, -1), term("n*sin(n)")
    with pytest.raises(Undetermined) as split:
        Approach(Context(), end).sign(wave)
    with pytest.raises(Undetermined):
        Approach(Context(split.value.cases[0]), end).sign(wave)


def test_posteriors_that_do_not_exist_are_not_said_to_move():
    keys = {"prior": "1/(1 + t^2/n)", "likelihood": "exp(t)", "over": "t", "as": "n -> oo"}
    assert verify(keys, claim="posterior.verdict = undefined").claim == "verified"
    assert verify(keys, claim="posterior.verdict = diverges").claim == "refuted"


@pytest.mark.parametrize("likelihood", ["exp(-t)", "(2 + sin(1/t))*exp(-t)"])
def test_posteriors_that_gather_at_an_open_end_are_not_said_to_diverge(likelihood):
    keys = {"prior": "t^(1/n - 1)", "likelihood": likelihood, "over": "t > 0", "as": "n -> oo"}
    assert verify(keys, claim="posterior.verdict = converges").claim != "refuted"
    assert verify(keys, claim="posterior.verdict = diverges").claim != "verified"


def test_a_claimed_condition_must_be_defined():
    keys = LINE | {"prior": "c^l", "given": "c > 0"}
    assert verify(keys, claim="paradox = c > 1").claim == "verified"
    assert verify(keys, claim="paradox = c > 1 and gamma(c - 2) > 0").claim == "undecided"
    assert verify(keys, claim="gap = 0 if c <= 1 and sqrt(c - 2) >= 0").claim == "undecided"


@pytest.mark.parametrize(
    ("finite", "infinite", "over", "index"),
    [
        ("1/(t + 1/n)", "1/Abs(t - 1/n)", "t >= 0", "n -> oo"),
        ("(t^2 + 1 + Abs(t - n))*exp(-(t - 1)^2/n)", "(1/t^2 + Abs(t - n))*exp(-(t - 1)^2/n)", "t", "n -> 0"),
        ("gamma(Min(n, t + 1))*exp(-n*(t - 1)^2)", "gamma(Min(n, t))*exp(-n*(t - 1)^2)", "t >= 0", "n -> oo"),
    ],
)
def test_measures_that_are_infinite_on_one_compact_set_do_not_converge(finite, infinite, over, index):
    assert limit(finite, over, index).verdict == "converges"
    assert limit(infinite, over, index).verdict != "converges"


def test_a_wave_that_travels_in_an_exponent_is_not_taken_for_a_constant():
    refuses(peaks.tilted, family("exp(n^(3 + sin(t + log(n))) - n*(t - 1)^2)"), ONE, match="stay bounded")


def test_a_distance_that_wobbles_has_no_plain_order():
    answer = truncate("1/t^2", "t > 1", "t < n*(10 + sin(log(n)))", "n -> oo").summary()
    assert "distance" in answer and "order" not in answer
