"""Faults that let the kernel prove something false. In each test, one hypothesis alone fails."""

import pytest

from propriety import verify
from propriety.errors import InputError
from propriety.kernel import continuation, integrals, invariance, problem, structure
from propriety.kernel.analysis.simplify import by_recurrences
from propriety.kernel.arithmetic.balls import enclosure
from propriety.kernel.asymptotics.monomials import T, logarithm_of
from propriety.kernel.claims import End, Family, Germ, Integral, Variable
from propriety.kernel.context import Context
from propriety.kernel.refusals import Refusal
from propriety.kernel.replay import Replay
from propriety.kernel.univariate import ends, inequalities, intervals, zeros
from propriety.numerics import holds
from propriety.readers.posterior import read_posterior
from propriety.strategies.conclusion import conclude
from propriety.strategies.posterior import solve_posterior
from propriety.terms import FALSE, ONE, TRUE, ZERO, Symbol, canonical, fresh_index
from tests.notation import condition, integral, term

X, K = Symbol("x"), Symbol("k", True)


def read(density, over, given=(), integer=()):
    return read_posterior({"density": density, "over": [over], "given": list(given), "integer": list(integer)})


def verdict(*stated, **keys):
    found = read(*stated, **keys)
    return conclude(found.context, solve_posterior(found.context, found.subject)).claim


def test_a_maximum_over_a_growing_range_is_not_comparable_to_the_sum():
    found = verdict("Max(j^2, (j, 1, k))/k^a", "k >= 1", integer=["k"])
    assert not holds(found.improper, {"a": 3.5})


@pytest.mark.parametrize(
    "mean", ["Sum(y[j]/J, (j, 1, J))", "Sum(y[j]/sqrt(J), (j, 1, J))^2", "Sum(y[j]*Abs(1/J), (j, 1, J))"]
)
def test_a_denominator_within_an_empty_sum_is_not_cleared(mean):
    found = verdict(f"x^(-a + {mean})", "x > 1", ["J >= 0"])
    assert holds(found.proper, {"a": 2, "J": 0})
    assert not holds(found.improper, {"a": 2, "J": 0})


def test_positive_column_sums_do_not_make_the_trace_positive():
    found = verdict("x^(-1 - Sum(m[i, i], (i, 1, n)))", "x > 1", ["n >= 2", "Sum(m[i, j], (i, 1, n)) > 0"])
    assert holds(found.improper, {"n": 2, "m": lambda i, j: -1 if i == j else 2})


def test_distinct_data_may_be_many():
    context = read("1", "x", ["Count(y[i] == y[j], (i, 1, n)) <= 1"]).context
    context.signs(term("Sum(y[i], (i, 1, n))", ["n"]))
    assert not context.entails(condition("Sum(1, (i, 1, n)) <= 1", ["n"]))


@pytest.mark.parametrize(("first", "second"), [("2", "2^62"), ("plumless", "buckeroo")])
def test_arguments_with_one_hash_do_not_share_a_phase(first, second):
    assert term(f"{first}*x").rank == term(f"{second}*x").rank
    with pytest.raises(Refusal, match="oscillation"):
        ends.expand(
            Context(term(first) > 0, term(second) > 0),
            Germ(term(f"sin({first}*x) - sin({second}*x)"), End(X, None, -1)),
            1,
        )


def test_a_function_with_a_pole_at_some_phase_is_not_bounded():
    end = End(K, None, -1)
    assert ends.expand(Context(), Germ(term("gamma(1 + sin(k)^2)", ["k"]), end), 2).claim.logarithm
    with pytest.raises(Refusal):
        ends.expand(Context(), Germ(term("gamma(sin(k)^2)", ["k"]), end), 2)


def test_a_sum_of_monomials_is_not_taken_for_a_bounded_monomial():
    with pytest.raises(Refusal):
        logarithm_of(T + T**2)


def test_an_assumption_does_not_use_a_function_outside_its_table():
    assert verdict("exp(-b*x)", "x > 0", ["b > gamma(a)", "a > 0"]).proper is TRUE
    assert read("1", "x", ["y[j] > 0 for j in 1..J", "gamma(y[j]) < 2 for j in 1..J"]).given
    with pytest.raises(InputError, match="only where a > 0"):
        read("exp(-b*x)", "x > 0", ["b > gamma(a)"])


def test_a_bound_on_a_free_index_is_a_contradiction():
    with pytest.raises(InputError, match="contradict"):
        read("x^(-Sum(y[j], (j, 1, J)))", "x > 1", ["1 <= m <= J and y[m] > 1"], ["m"])


def test_a_ball_says_nothing_outside_the_tabulated_domain():
    assert enclosure(term("gamma(1/3)"))
    assert enclosure(term("gamma(-1/2)")) is None
    assert Context(condition("gamma(-1/2) > 0")).allows()


@pytest.mark.parametrize(
    "guarded",
    ["1/a > 0 and polygamma(1, 1/a) > 0", "1/a > 0 and (1/a)^n > 0 and (1/a)^(n + 1) > 0"],
)
def test_facts_say_nothing_where_a_denominator_vanishes(guarded):
    context = Context(condition("a >= 0"), condition(f"a == 0 or ({guarded})", ["n"]))
    assert not context.entails(condition("a > 0"))


def test_a_count_in_a_branch_that_is_not_taken_says_nothing():
    ties = "Piecewise((Count(y[j]/y[1] == 1, (j, 1, J)), y[1] > 0), (0, true))"
    found = verdict(f"x^(-1 - {ties})", "x > 1", ["J >= 1", "0 <= y[j] <= y[1] for j in 1..J", "y[1] >= 0"])
    assert holds(found.proper, {"J": 2, "y": lambda j: 1})
    assert not holds(found.proper, {"J": 2, "y": lambda j: 0})


# This follows from the hypotheses wherever it is defined, and yet it implies that a is not zero.
UNDEFINED_AT_ZERO = condition("a*Sum((y[j]^2 + 1)/a, (j, 1, J)) + Sum(z[j]^2, (j, 1, J)) > 0", ["J"])
OCCUPIED = Context(condition("J >= 1", ["J"]))
CONSTANT = Integral(term("a"), ())


def test_the_hypotheses_of_a_lemma_must_be_defined():
    def lemma(*hypotheses):
        return inequalities.positive_by_monotonicity(
            Context(*map(condition, hypotheses)), Variable(X, ZERO), X, 1, 1, ()
        )

    assert structure.with_lemmas(Context(), (lemma("a*b > 0", "b == 1/a"),))
    with pytest.raises(Refusal, match="undefined"):
        structure.with_lemmas(Context(), (lemma("b == 1/a"),))


def test_an_undefined_case_counts_for_nothing():
    inner = integrals.of_constant(OCCUPIED.assume(UNDEFINED_AT_ZERO), CONSTANT)
    assert structure.by_cases(OCCUPIED, CONSTANT, ((UNDEFINED_AT_ZERO, inner),)).claim.positive is FALSE


def test_an_undefined_verdict_is_not_weakened():
    mass, weaker = integrals.of_constant(OCCUPIED, CONSTANT), condition("a > 1")
    assert problem.weaken(OCCUPIED, problem.conclude(OCCUPIED, mass, condition("a > 0"), FALSE), weaker, FALSE)
    stated = problem.conclude(OCCUPIED, mass, condition("a*(1/a + 1) > 1"), FALSE)
    with pytest.raises(Refusal, match="undefined"):
        problem.weaken(OCCUPIED, stated, weaker, FALSE)


@pytest.mark.parametrize(
    ("rule", "function"),
    [
        (inequalities.positive_by_monotonicity, "sqrt(a)*(sqrt(a)*x + x/sqrt(a)) - a*x"),
        (inequalities.positive_by_descent, "sqrt(a)*(sqrt(a)/x + 1/(x*sqrt(a))) - a/x"),
    ],
)
def test_the_constants_of_a_positive_function_must_be_defined(rule, function):
    arguments = (Variable(X, ZERO), term(function), 1, 2, ())
    assert rule(Context(condition("a > 0")), *arguments)
    with pytest.raises(Refusal, match="defined"):
        rule(Context(), *arguments)


def test_a_recurrence_does_not_confuse_two_indices():
    whole = term("Sum(gamma(j + 1), (j, 0, J))", ["J"])
    assert by_recurrences(whole, Context(fresh_index() >= 1)) is whole


def test_the_index_of_a_family_is_not_a_parameter():
    stated = ("exp(-Sum(t[j], (j, 1, J)))", "t[j] > Abs(j - 3) for j in 1..J")
    with pytest.raises(Refusal, match="both an index and a parameter"):
        integrals.rewrite(*integral(*stated, given=["j >= 5"], integer=["j"]))
    found = read(*stated, ["j >= 5"], ["j"])
    with pytest.raises(Refusal, match="both an index and a parameter"):
        problem.well_posed(found.context, found.subject, ())


def test_a_continuation_captures_no_index():
    written = read("exp(-x)*Sum(binomial(y[j], k), (j, 1, J))^2", "x > 0", integer=["k"]).subject
    assert continuation.continue_function(Context(), written, "binomial")
    with pytest.raises(Refusal, match="capture"):
        continuation.continue_function(
            Context(), problem.Posterior(canonical(written.density), written.variables), "binomial"
        )


def test_a_saved_proof_cannot_pass_a_term_as_it_was_written():
    replay = Replay({"problem": read("a*a", "x").subject})
    replay.add_context([None])
    written = {"new": ["kernel.claims.Integral", {"within": ["problem", "density"]}, []]}
    with pytest.raises(Refusal, match="canonical"):
        replay.add_step({"rule": "integrals.of_constant", "context": 0, "arguments": [written]})


def test_an_empty_interval_holds_no_zero():
    def mass(*given):
        context, whole = integral("1/Abs(x)", "a < x < -1", given=given)
        return zeros.at_simple_zeros(context, intervals.Interior(whole.density, *whole.variables), whole.density, (), 1)

    assert mass("a < -1").claim.infinite is FALSE
    with pytest.raises(Refusal):
        mass("a > 0")


def test_a_null_domain_is_not_denied_invariance():
    def fails(upper):
        prior = problem.Posterior(term("exp(x)"), (Variable(X), Variable(Symbol("y"), ZERO, term(upper))))
        return invariance.by_rate(Context(), prior, 0, "shifts", ((ZERO, term("1/2")),)).claim.fails

    assert fails("1 + x^2") is TRUE
    with pytest.raises(Refusal, match="jump"):
        fails("Piecewise((1, x == 0), (0, true))")


def test_the_index_of_a_sum_is_not_a_variable_of_integration():
    total = term("Sum(2^(-j^2)*exp(-j*x), (j, 1, J))", ["J"])
    whole = Integral(total, (Variable(X, ZERO), Variable(fresh_index())))
    assert not integrals.general_term(OCCUPIED, whole, total)[1].density.mentions(fresh_index())


@pytest.mark.parametrize("upper", ["k", "Max(j, (j, 1, n))"])
def test_the_range_of_a_family_is_defined_before_it(upper):
    def posed(limit):
        family = Variable(X, ZERO, ONE, Family(Symbol("i", True), ONE, term(limit, ["k", "n"])))
        return problem.well_posed(Context(), problem.Posterior(ONE, (family, Variable(K, ZERO, ONE))), ())

    assert posed("n")
    with pytest.raises(Refusal):
        posed(upper)


def test_a_claim_does_not_use_a_function_outside_its_table():
    assert verify("exp(-x)*x^(a^2)", "x > 0", given="a > 0", claim="gamma(a) > 0").claim == "verified"
    assert verify("exp(-x)*x^(a^2)", "x > 0", claim="gamma(a) > 0").claim != "verified"


def test_an_end_is_not_confused_with_the_index_of_a_sum():
    density = term("Sum(1/(x - j + 1)^2, (j, 1, J))", ["J"])
    assert ends.bounded_at_end(Context(), Germ(density, End(X, term("-1"), 1)))
    with pytest.raises(Refusal, match="confused"):
        ends.bounded_at_end(Context(), Germ(density, End(X, fresh_index(), 1)))
