"""For each hypothesis of a rule, an instance in which it alone fails."""

from dataclasses import replace

import pytest

from propriety.kernel import continuation, integrals, problem, ranges, structure
from propriety.kernel.claims import End, Family, Germ, Integral, Variable
from propriety.kernel.context import Context
from propriety.kernel.refusals import Refusal
from propriety.kernel.theorem import Theorem, rule
from propriety.kernel.univariate import ends, inequalities, intervals, periodic, zeros
from propriety.readers.posterior import read_posterior
from propriety.strategies.integrals import solve_integral
from propriety.terms import FALSE, ONE, PI, TRUE, ZERO, Aggregate, Symbol
from tests.notation import condition, integral, term

X, U, K = Symbol("x"), Symbol("u"), Symbol("k", True)
INFINITY, ORIGIN = End(X, None, -1), End(X, ZERO, 1)
HALF_LINE = Variable(X, ZERO)
NOTHING = Context()


def accepts_only_first(apply, good, *bad):
    assert isinstance(apply(*good), Theorem)
    for arguments in bad:
        with pytest.raises(Refusal):
            apply(*arguments)


def interior(density, over, **keys):
    context, whole = integral(density, over, **keys)
    return context, intervals.Interior(whole.density, whole.variables[0])


def test_only_a_rule_of_the_kernel_makes_a_theorem():
    with pytest.raises(TypeError):
        Theorem()
    with pytest.raises(TypeError):
        rule(lambda context: None)
    with pytest.raises(TypeError):
        intervals.localise(*integral("1", "x")).claim = None


@pytest.mark.parametrize(
    ("density", "given", "missing"),
    [
        ("a/a*exp(-x)", "a != 0", "a >= 0"),
        ("sqrt(x - a)^2*exp(-x)", "a <= 0", "a <= 1"),
        ("exp(log(x + a) - x)", "a >= 0", "a >= -1"),
        ("(x + a)*exp(-x)", "a >= 0", "a > -1"),
        ("Piecewise((1, x < a), (0, x > 1))", "a >= 1", "a > 0"),
        ("1/Max(0, x - a)", "a <= 0", "a <= 1"),
        ("1/Abs(a*x - a)", "a > 0", "a >= 0"),
    ],
)
def test_a_posterior_is_defined_and_nonnegative_as_written(density, given, missing):
    def apply(assumption):
        stated = read_posterior({"density": density, "over": ["x > 0"], "given": [assumption]})
        return problem.well_posed(stated.context, stated.subject, ())

    accepts_only_first(apply, [given], [missing])


def test_a_sum_must_be_defined_at_every_term():
    def apply(density):
        stated = read_posterior({"density": density, "over": ["k >= 0"], "integer": ["k"]})
        return problem.well_posed(stated.context, stated.subject, ())

    accepts_only_first(apply, ["1/Abs(k - 1/2)"], ["1/Abs(k - 2)"])


def test_a_conclusion_must_follow():
    context, whole = integral("x^a", "0 < x < 1")
    mass = solve_integral(context, whole)
    good = (condition("a > -1"), condition("a <= -1"))
    accepts_only_first(
        lambda *stated: problem.conclude(context, mass, *stated),
        good,
        (condition("a >= -1"), FALSE),
        (FALSE, condition("a < 0")),
    )


def test_premises_must_be_about_the_parts_and_rest_on_the_context():
    context, whole = integral("x^a", "x > 0")
    step = ranges.cut(context, whole, X, ONE)
    low, high = (solve_integral(context, part) for part in step.claim.parts)
    assumed = solve_integral(context.assume(condition("a > 0")), step.claim.parts[0])
    accepts_only_first(
        lambda *masses: structure.by_reduction(context, step, masses), (low, high), (high, low), (low,), (assumed, high)
    )


def test_a_case_is_claimed_only_where_it_was_assumed():
    context, whole = integral("x^a", "0 < x < 1")
    case = condition("a > 0")
    mass = structure.by_cases(context, whole, ((case, solve_integral(context.assume(case), whole)),)).claim
    assert not context.entails(mass.finite)
    with pytest.raises(Refusal):
        structure.by_cases(context, whole, ((X > 1, solve_integral(context, whole)),))


def test_an_interval_is_empty_or_not_as_the_rule_needs():
    def apply(which, given):
        return which(*integral("1", "a < x < 1", given=[given]))

    accepts_only_first(apply, (intervals.localise, "a < 1"), (intervals.localise, "a <= 1"))


def test_no_hypothesis_may_mention_the_variable():
    context, whole = integral("1/x", "x > 0")
    for apply in (intervals.localise, integrals.rewrite, integrals.take_out_constant):
        accepts_only_first(apply, (context, whole), (context.assume(X > 1), whole))
    accepts_only_first(lambda c: ends.expand(c, Germ(1 / X, ORIGIN), 1), [context], [context.assume(X > 1)])


@pytest.mark.parametrize("density", ["1/Abs(x - 1)", "Abs(x - 1)^a", "log(Abs(x - 1))", "tan(x)", "Abs(x - 1)^(x - 1)"])
def test_continuity_fails_at_a_singular_point(density):
    accepts_only_first(
        lambda over: intervals.continuous_inside(*interior(density, over), (), ()), ["0 < x < 1"], ["0 < x < 2"]
    )


def test_a_piecewise_density_is_not_taken_to_be_continuous():
    with pytest.raises(Refusal):
        intervals.continuous_inside(*interior("Piecewise((1, x < 1), (2, true))", "0 < x < 2"), (), ())


def test_a_density_that_jumps_is_locally_bounded_only_without_poles():
    def apply(density):
        return intervals.bounded_inside(*interior(density, "0 < x < 2"))

    jump = "Piecewise((1 - x, x < 1), (2, true))"
    accepts_only_first(
        apply, [f"exp({jump})"], [f"1/{jump}"], [f"log({jump})"], ["Piecewise((1/(1 - x), x < 1), (2, true))"]
    )


def test_a_zero_at_the_sample_points_does_not_make_the_mass_zero():
    mass = intervals.continuous_inside(*interior("(x - 1)^2", "0 < x < 2"), (), (ONE,)).claim
    assert (mass.positive, mass.zero) == (FALSE, FALSE)


def test_boundedness_at_an_end_needs_continuity_there():
    def apply(density, end=ORIGIN):
        return ends.bounded_at_end(NOTHING, Germ(term(density), end))

    accepts_only_first(apply, ["sqrt(x)"], ["1/x"], ["x^a"], ["log(x)"], ["x^(-x)/x"], ["sqrt(x)", INFINITY])


def test_only_a_bounded_factor_is_dropped():
    def apply(factor):
        return ends.drop_bounded_factor(NOTHING, Germ(term(factor) / X**2, INFINITY), term(factor), 9)

    accepts_only_first(apply, ["sin(x)^2"], ["1/sin(x)^2"], ["x + 1"])


def test_the_test_claims_nothing_that_the_remainder_could_upset():
    germ = Germ(term("exp(x^2*log(1 + 1/x) - x)"), INFINITY)
    shallow, deep = (ends.integrability_test(NOTHING, ends.expand(NOTHING, germ, depth)).claim for depth in (1, 3))
    assert (shallow.finite, shallow.infinite, deep.infinite) == (FALSE, FALSE, TRUE)


@pytest.mark.parametrize("density", ["1 + sin(x)", "x^sin(x)/x", "exp(x*sin(x))", "1/(x^2*sin(x)^2 + 1)"])
def test_an_oscillating_coefficient_has_no_order(density):
    with pytest.raises(Refusal):
        ends.integrability_test(NOTHING, ends.expand(NOTHING, Germ(term(density), INFINITY), 2))


def test_averaging_needs_the_period_and_a_steady_factor_without_zeros_or_poles():
    def apply(steady, period=PI * 2, over="x > 1", integer=()):
        context, whole = integral(f"sin(x)^2*({steady})", over, integer=integer)
        expansion = ends.expand(context, Germ(term(steady), INFINITY), 2)
        return periodic.average_periodic_factor(context, whole, period, expansion)

    bad = (["1/x", ONE], ["1/x", PI * -2], ["1/x", PI * 2, "x > 0"], ["(x - 2)^2"], ["1/x", PI * 2, "1 < x < 9"])
    accepts_only_first(apply, ["1/x"], *bad, ["1/x", PI * 2, "x >= 1", ["x"]])


def test_equidistribution_needs_an_irrational_period_and_continuity():
    def apply(cyclic, period):
        end = End(K, None, -1)
        expansion = ends.expand(NOTHING, Germ(1 / K, end), 1)
        return periodic.equidistribute(NOTHING, Germ(term(cyclic, ["k"]) / K, end), term(period), expansion)

    accepts_only_first(apply, ("sin(k)^2", "2*pi"), ("sin(pi*k)^2", "2"), ("1/sin(k)^2", "2*pi"))


def test_a_phase_is_separated_only_from_what_varies_slowly():
    def apply(density):
        return periodic.separate_phase(*integral(density, "x > 1"), PI * 2, U)

    bad = (["1/(1 + exp(x^2)*sin(x)^2)"], ["1/(x + x*sin(x) + 1/x)"], ["sin(x)^(2*x)"], ["1/((x - 2)^2 + sin(x)^2)"])
    accepts_only_first(apply, ["1/(1 + x*sin(x)^2)"], *bad)


def test_zeros_must_be_simple_and_distinct():
    def apply(factor, **keys):
        context, inside = interior(factor, "x", **keys)
        return zeros.at_simple_zeros(context, inside, inside.density, (), 2)

    accepts_only_first(apply, ["Abs(x^3 + x)^a"], ["Abs(x^3 + x^2)^a"], ["Abs(x)^x"])
    product = "Product(Abs(x - j*h)^a, (j, 1, n))"
    accepts_only_first(lambda h: apply(product, given=["n >= 1", h], integer=["n"]), ["h > 0"], ["h >= 0"])
    assert apply("Abs(x^2 + 1)^a").claim.infinite is FALSE


def test_positivity_by_calculus():
    def rising(text, variable=HALF_LINE):
        return inequalities.positive_by_monotonicity(NOTHING, variable, term(text), 1, 2, ())

    def descending(text, variable=HALF_LINE):
        return inequalities.positive_by_descent(NOTHING, variable, term(text), 1, 2, ())

    accepts_only_first(rising, ["x"], ["x - 1"], ["log(x)"], ["-x"], ["1/(1 - x)"])
    accepts_only_first(descending, ["1/x"], ["1/x - 1"], ["-1/x"], ["1/x", replace(HALF_LINE, upper=ONE)])


def test_terms_are_separated_from_below_only_if_none_is_negative():
    def relation(density):
        context, whole = integral(density, "x > 0")
        return integrals.term_by_term(context, whole, whole.density).claim.relation

    assert (relation("x + 1"), relation("exp(x) - 1")) == ("equal", "at most")
    with pytest.raises(Refusal):
        relation("1/(x + 1)")


def test_a_sum_is_integrated_index_by_index_only_if_occupied_and_nonnegative():
    def apply(*given):
        context, whole = integral("Sum(y[j]*x + 1, (j, 1, n))", "0 < x < 1", given=given, integer=["n"])
        assert isinstance(whole.density, Aggregate)
        each = solve_integral(*integrals.general_term(context, whole, whole.density))
        return integrals.index_by_index(context, whole, whole.density, each)

    accepts_only_first(apply, ("n >= 1", "y[j] > 0"), ("n >= 0", "y[j] > 0"), ("n >= 1",))


FAMILY = Variable(X, ZERO, None, Family(Symbol("j", True), ONE, Symbol("n", True)))


def test_a_germ_keeps_to_its_end_and_its_factors():
    accepts_only_first(lambda p: ends.bounded_at_end(NOTHING, Germ(ONE, End(X, p, 1))), [ZERO], [X])
    germ = Germ(term("sin(x)/x"), INFINITY)
    accepts_only_first(lambda f: ends.drop_bounded_factor(NOTHING, germ, term(f), 9), ["sin(x)"], ["cos(x)"])


def test_calculus_is_for_a_free_real_variable_between_defined_bounds():
    def apply(variable, context=NOTHING):
        return inequalities.positive_by_weight(context, variable, ONE, ONE, ())

    bad = ([Variable(K, ZERO)], [FAMILY], [HALF_LINE, Context(X > 1)], [Variable(X, X)], [Variable(X, term("1/a"))])
    accepts_only_first(apply, [HALF_LINE], *bad)


def test_a_descent_goes_to_the_right():
    def apply(text, step):
        return inequalities.positive_by_descent(NOTHING, Variable(X), term(text), step, 1, ())

    accepts_only_first(apply, ("exp(-x)", 1), ("-exp(-x)", -1))


def test_a_weight_is_positive_and_so_is_the_product():
    def apply(text, weight):
        return inequalities.positive_by_weight(NOTHING, HALF_LINE, term(text), term(weight), ())

    bad = (("-x", "-1"), ("x - 1", "1/x"), ("1/a^2", "1"), ("x", "1/a^2"))
    accepts_only_first(apply, ("x^2 + x", "1/x"), *bad)


def test_logarithms_are_compared_only_of_positive_functions():
    def apply(greater, smaller):
        return inequalities.positive_by_logarithms(NOTHING, HALF_LINE, term(greater), term(smaller), ())

    accepts_only_first(apply, ("2*x", "x"), ("-2*x", "x"), ("x", "2*x"), ("2/a^2", "1/a^2"))


def test_only_a_free_real_variable_is_given_whole_values():
    def apply(real, *hypotheses):
        lemma = inequalities.positive_by_weight(NOTHING, HALF_LINE, X, ONE, ())
        return inequalities.at_whole_numbers(Context(*hypotheses), lemma, real, K)

    accepts_only_first(apply, [X], [X, X > 1], [Symbol("n", True)])


def test_a_lemma_is_applied_only_at_defined_values():
    lemma = inequalities.positive_by_weight(NOTHING, Variable(U, ZERO), U, ONE, ())
    accepts_only_first(lambda z: inequalities.at_values(NOTHING, HALF_LINE, lemma, U, term(z)), ["1/x"], ["log(-x)"])


def test_localisation_is_for_one_variable():
    def apply(*variables):
        return intervals.localise(NOTHING, Integral(ONE, variables))

    accepts_only_first(apply, [HALF_LINE], [FAMILY], [HALF_LINE, Variable(U)])


def test_a_value_is_taken_at_a_defined_point_of_the_domain():
    def apply(point, variable=HALF_LINE):
        return intervals.continuous_inside(NOTHING, intervals.Interior(ONE, variable), (), (term(point),))

    accepts_only_first(apply, ["1"], ["-1"], ["x^2 + 1"], ["1 + 1/a^2"], ["1/2", Variable(K, ZERO)])


def test_a_phase_is_new_and_its_period_fits_a_real_half_line():
    def apply(variable=HALF_LINE, period=PI * 2, phase=U, density=ONE):
        return periodic.separate_phase(NOTHING, Integral(density, (variable,)), period, phase)

    varying = term("x^2 + 1")
    domains = ([Variable(K, ZERO)], [Variable(X)], [Variable(X, ZERO, ONE)], [HALF_LINE, varying])
    phases = ([HALF_LINE, PI, phase, U**2] for phase in (K, U, X))
    accepts_only_first(apply, [], *domains, *phases, [HALF_LINE, PI, U, term("Piecewise((1/x, x > 0), (1, true))")])


def test_the_expansion_is_that_of_the_steady_factor_and_gives_its_order():
    def apply(steady, expanded=None, depth=1):
        expansion = ends.expand(NOTHING, Germ(term(expanded or steady, ["k"]), End(K, None, -1)), depth)
        germ = Germ(term(f"sin(k)^2*({steady})", ["k"]), End(K, None, -1))
        return periodic.equidistribute(NOTHING, germ, PI * 2, expansion)

    accepts_only_first(apply, ["1/k"], ["1/k", "k"], ["Min(k, 0)"], ["(1 + 1/k)^(k^2)"])


def test_equidistribution_is_for_the_tail_of_a_sum():
    def apply(end, period=PI * 2, density=ONE):
        expansion = ends.expand(NOTHING, Germ(density, End(end.variable, None, -1)), 1)
        return periodic.equidistribute(NOTHING, Germ(density, end), period, expansion)

    tail = End(K, None, -1)
    accepts_only_first(apply, [tail], [INFINITY], [tail, PI * -2], [tail, PI * 2, term("exp(k)")])


def test_residue_classes_are_for_the_tail_of_a_sum():
    def apply(end, modulus):
        return periodic.by_residue(NOTHING, Germ(ONE, end), modulus)

    accepts_only_first(apply, (End(K, None, -1), 2), (End(K, None, -1), 0), (INFINITY, 2), (End(K, ZERO, 1), 2))


def test_simple_zeros_are_those_of_one_smooth_factor():
    def apply(factor, cofactor="1", points=(), over="-1 < x < 1", given=("n >= 1",), integer=("n",), whole=None):
        context, inside = interior(whole or f"({factor})*({cofactor})", over, given=given, integer=integer)
        return zeros.at_simple_zeros(context, inside, term(factor, integer), points, 2)

    assert apply("Abs(x)^a", points=(ZERO,))
    assert apply("Product(Abs(x - j)^a, (j, 1, n))")
    for keys in (
        {"factor": "Abs(x)^a", "whole": "Abs(x - 1)^a"},
        {"factor": "Abs(x)^a", "cofactor": "1/(2*x - 1)^2"},
        {"factor": "Abs(x)^a", "points": (term("2"),)},
        {"factor": "Abs(x)^a", "over": "-1 <= x <= 1", "integer": ("n", "x")},
        {"factor": "Abs(1/x)^a"},
        {"factor": "Product(Abs(x - j)^j, (j, 1, n))"},
        {"factor": "Product(Abs((x - j + 1)^3)^a, (j, 1, n))"},
        {"factor": "Product(Abs(x - j + 1)^a, (j, 1, n))", "given": ("n >= 0",)},
        {"factor": "Product(Abs(x - j)^a if j + x^2 > 0, (j, 1, n))"},
    ):
        with pytest.raises(Refusal):
            apply(**keys)


def test_only_a_constant_has_its_value_for_its_mass():
    accepts_only_first(lambda *over: integrals.of_constant(NOTHING, Integral(ONE, over)), [], [HALF_LINE])


def test_terms_are_separated_only_within_a_fixed_power_of_a_sum_that_is_a_factor():
    def apply(density, factor=None):
        return integrals.term_by_term(*integral(density, "x > 0"), term(factor or density))

    accepts_only_first(apply, ["(x + 1)^2"], ["x + 1", "x + 2"], ["x^2"], ["(x + 1)^(x^2 + 1)"], ["(x - 1)^2"])


def test_only_a_sum_over_a_fixed_range_is_integrated_index_by_index():
    def apply(density):
        context, whole = integral(density, "0 < x < 1", given=["n >= 1"], integer=["n"])
        inside, general = integrals.general_term(context, whole, whole.density)
        return integrals.index_by_index(context, whole, whole.density, structure.unknown(inside, general, ""))

    bad = (["Product(x + j, (j, 1, n))"], ["Sum(x + j if j + x^2 > 0, (j, 1, n))"])
    accepts_only_first(apply, ["Sum(x + j, (j, 1, n))"], *bad)


def test_the_variables_of_a_posterior_are_distinct_and_ordered_and_its_moment_is_defined():
    def apply(*variables, moment=None):
        return problem.well_posed(NOTHING, problem.Posterior(ONE, variables, moment), ())

    bad = ([Variable(K, term("1/2"))], [HALF_LINE, HALF_LINE], [Variable(U, X), HALF_LINE])
    accepts_only_first(apply, [HALF_LINE, Variable(U, X)], *bad)
    accepts_only_first(lambda moment: apply(HALF_LINE, moment=term(moment)), ["log(x)"], ["log(x - 1)"])


def test_only_a_tabulated_continuation_is_used():
    posterior = problem.Posterior(term("zeta(x)"), (HALF_LINE,))
    accepts_only_first(lambda name: continuation.continue_function(NOTHING, posterior, name), ["gamma"], ["zeta"])
