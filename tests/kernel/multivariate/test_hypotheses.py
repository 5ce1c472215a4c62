"""Tables of instances in which one hypothesis alone fails: of the estimates, the closed forms and the rules."""

from dataclasses import replace

import pytest

from propriety.kernel import integrals, problem, structure
from propriety.kernel.claims import Family, Integral, Variable
from propriety.kernel.context import Context
from propriety.kernel.multivariate import aggregates, bounds, cone, elimination, fans, marginals, regions, ridges, sizes
from propriety.kernel.multivariate.conjugate import conjugate
from propriety.kernel.multivariate.estimates import Orthant
from propriety.kernel.refusals import Refusal, Undetermined
from propriety.readers.posterior import read_posterior
from propriety.strategies.integrals import solve_integral
from propriety.terms import FALSE, ONE, TRUE, ZERO, Piecewise, Symbol, factors, fresh_index, term_at
from tests.notation import condition, integral, term

X, Y, T, K = Symbol("x"), Symbol("y"), Symbol("t"), Symbol("k", True)
QUADRANT, WHOLE = ("x > 0", "y > 0"), "Jkmn"


def posed(density, *over, given=()):
    return integral(density, *over, given=["J >= 1", *given], integer=WHOLE)


def orthant():
    return Orthant(Context(condition("J >= 2 and q >= 0", WHOLE)), (X, Y, K))


@pytest.mark.parametrize(
    ("text", "obstacle"),
    [
        ("Product(x + y, (j, 1, k))", "range of .* varies"),
        ("Product(x - y - s[j]^2, (j, 1, J))", "zeros of"),
        ("Product(q + x, (j, 1, J))", "whether q > 0"),
        ("Max(s[j]^2*x, (j, 1, J))", r"whether s\[.*\] > 0"),
        ("Product(Max(Abs(s[i] + t[j])*x, (i, 1, J)), (j, 1, J))", "whether Abs"),
        ("Sum(x^s[j], (j, 1, J))", "differ in their order"),
        ("Sum(exp(s[j]*x), (j, 1, J))", "differ in their order"),
        ("s[k]", "no order"),
        ("(-x)^k", "not positive"),
        ("(2 + sin(x)/(1 + y) + 2*cos(x))^y", "oscillates"),
        ("(exp(x) + y)^y", "none dominates"),
        ("log(1 + exp(x)*(1 + y))", "logarithm of"),
        ("log(2 + log(2 + x))", "logarithm of"),
        ("uppergamma(x, y)", "no order"),
        ("tanh(x)", "no order"),
        ("Max(x - y, 1)", "zeros of"),
        ("1 + (1 + x)*exp(-(1 + x + y)^2/log(2 + x + y))", "none dominates"),
        ("exp(x) + exp(y)", "zeros of"),
        ("1 + exp(x)*y", "none dominates"),
        ("log(2 + x) + log(2 + y)^2", "differ by logarithms"),
        ("y*log(2 + x) + 1", "differ by logarithms"),
        ("Piecewise((1, x < y), (x, true))", "zeros of"),
        ("1 + sin(x)", "could not prove"),
        ("(1 + x + y + k)^12 - (2 + x + 3*y + k)^11", "too many terms"),
    ],
)
def test_a_term_without_a_known_order(text, obstacle):
    with pytest.raises(Refusal, match=obstacle):
        orthant().size(term(text, WHOLE))


def test_a_term_without_a_known_sign():
    for sign in (orthant().sign, orthant().weak_sign):
        with pytest.raises(Refusal, match="zeros of"):
            sign(X - Y)


def test_a_sum_of_distances_is_compared_with_its_first_term_only_to_a_positive_power():
    whole = term("Sum(1/Abs(x - s[j]), (j, 1, J))", WHOLE)
    with pytest.raises(Refusal):
        aggregates._about_first(whole, *aggregates._open(whole, orthant()))


def test_a_function_with_no_branch_has_no_order():
    with pytest.raises(Refusal, match="no branch"):
        orthant().size(Piecewise(((X, X < 0),)))


def test_indices_are_not_divided_twice_by_one_property():
    whole, index = term("Count(s[j] > 0, (j, 1, J))", WHOLE), fresh_index()
    case = next(part for part in term_at(whole, index)[1].parts if part.mentions(Symbol("s")))
    with pytest.raises(Undetermined):
        aggregates._by_kinds_of_index(whole, index, ONE, Undetermined(case, ~case))


@pytest.mark.parametrize(
    ("module", "limit", "density"),
    [
        (fans, "MAX_COMPARISONS", "1/((1 + x + y)*(1 + x*y))"),
        (fans, "MAX_FACES", "1/((1 + x)*(1 + y)*log(2 + x + y)^3)"),
        (sizes, "MAX_POINTS", "1/(x + y)"),
    ],
)
def test_work_past_a_limit_is_refused(monkeypatch, module, limit, density):
    monkeypatch.setattr(module, limit, 1)
    with pytest.raises(Refusal, match="too"):
        cone.by_cones(*posed(density, *QUADRANT))


def test_the_cone_theorem_needs_a_variable_and_an_exponent_that_is_at_least_a_power():
    with pytest.raises(Refusal, match="orthant"):
        cone.by_cones(Context(), Integral(ONE, ()))
    with pytest.raises(Refusal, match="product of powers"):
        cone.by_cones(*posed("exp(-(1 + x + y)^2/log(2 + x + y))", *QUADRANT))


@pytest.mark.parametrize(
    ("density", "finite", "infinite"),
    [
        ("x^a*exp(-(x + y)*log(2 + x + y))", "a > -1", "a <= -1"),
        ("(1 + x)^a*y*exp(-y*log(2 + x))", "a < -1", "false"),
        ("log(2 + x)^a*y*exp(-y*log(2 + x))/(1 + x)", "a < -1", "false"),
    ],
)
def test_a_logarithm_in_the_exponent_leaves_a_condition_only_sufficient_where_it_may_matter(density, finite, infinite):
    """The last two are finite for a <= -1 and for a < 1."""
    context, whole = posed(density, *QUADRANT)
    mass = cone.by_cones(context, whole).claim
    for found, expected in ((mass.finite, condition(finite)), (mass.infinite, condition(infinite))):
        assert context.entails((found & expected) | (~found & ~expected))


@pytest.mark.parametrize(
    ("density", "over"),
    [
        ("exp(y - exp(c*y))", "y"),
        ("exp(-y^2)/(1 + y^2)", "y"),
        ("1/((1 + y^2)*(2 + y^2))", "y"),
        ("Abs(y + 1)^(-2)", "y"),
        ("exp(-y^2 - sin(y))", "y"),
        ("exp(-y^2 + y^3)", "y"),
        ("1/(1 + y)", "0 < y < 1"),
        ("exp(-y)/(1 + y)", "y > 0"),
        ("exp(-atan(y))", "y > 0"),
        ("exp(-y^(1 + y^2))", "y > 0"),
        ("exp(-y^c)", "y > 0"),
        ("1/(1 + exp(y))", "y > 0"),
        ("1/(1 + y^c)", "y > 0"),
        ("1/((1 + y)*(1 + y^2))", "y > 0"),
        ("1/((1 + y)*(2 + y))", "y > 0"),
        ("((y + 1)^2 - y^2 - 2*y)^(-2)", "y > 0"),
        ("Product(1/(1 + s[j]^2 + y), (j, 1, J))", "y > 0"),
        ("exp(-k^2)/k!", "k >= 0"),
        ("2^k", "k <= 0"),
        ("1/(k + 1)^2", "k >= 0"),
        ("1/k!", "0 <= k <= J"),
        ("gamma(k + 2)*gamma(k + 3)/(k!*2^k)", "k >= 0"),
        ("gamma(2*k + 1)/(k!*2^k)", "k >= 0"),
        ("gamma(k + 2)/k!", "k >= 0"),
    ],
)
def test_what_is_not_in_the_table_of_integrals(density, over):
    context, whole = posed(density, over)
    with pytest.raises(Refusal):
        conjugate(whole.density, whole.variables[0], context)


@pytest.mark.parametrize(
    ("rule", "density", "over", "more"),
    [
        (regions.fold, "2^(-k^2)", ("k",), (K,)),
        (regions.unroll, "x", ("0 < x < 1",), (X,)),
        (regions.unroll, "k", ("k <= 1",), (K,)),
        (regions.unroll, "k", ("k >= 1",), (K,)),
        (regions.unroll, "k", ("1 <= k <= 100",), (K,)),
        (regions.exchange, "k", ("n >= 1", "k >= 1"), (K,)),
        (regions.exchange, "k", ("n >= 1", "1 <= k <= 5"), (K,)),
        (regions.exchange, "y", ("n >= 1", "1 < y < n"), (Y,)),
        (regions.exchange, "k", ("n", "1 <= k <= n"), (K,)),
        (regions.exchange, "k", ("0 < x < c", "n >= Piecewise((1, c > 0), (2, c < -1))", "1 <= k <= n"), (K,)),
        (elimination.integrate_out, "exp(-x)", ("x > 0",), (Y,)),
        (elimination.integrate_out, "exp(-x)", ("x > 0", "0 < y < 1", "0 < t < x"), (X,)),
        (elimination.slice_of, "1", ("0 < x < c", "0 < y < sqrt(c)"), (X,)),
        (bounds.sliced, "1", ("0 < x < c", "0 < y < sqrt(c)"), ((Y,),)),
        (bounds.almost_nowhere_zero, "Max(x - y, 0)^2", QUADRANT, ()),
        (bounds.almost_nowhere_zero, "Product(s[j]*x, (j, 1, J))", QUADRANT, ()),
        (bounds.bound_factor, "y", QUADRANT, (ONE, term("2 + Abs(sqrt(x - 1))"), True)),
        (bounds.bound_factor, "y", QUADRANT, (term("Piecewise((1, x < 1), (0, true))"), ONE, True)),
        (bounds.bound_product, "x", QUADRANT, (term("Product(x + y, (j, 1, J))", WHOLE), True)),
    ],
)
def test_a_rule_refuses(rule, density, over, more):
    with pytest.raises(Refusal):
        rule(*posed(density, *over), *more)


def test_a_sum_is_not_exchanged_with_an_integral():
    with pytest.raises(Refusal, match="triangle"):
        regions.exchange(Context(), Integral(X, (Variable(X, ONE), Variable(K, ONE, X))), K)


def test_there_must_be_a_variable_to_set_apart():
    with pytest.raises(Refusal, match="nothing"):
        elimination.separate_blocks(Context(), Integral(ZERO, ()))


@pytest.mark.parametrize("over", [("t > 0",), ("t[j] > 0 for j in 1..J", "x > 0")])
def test_members_are_taken_one_by_one_only_in_a_family_alone(over):
    context, whole = posed("1", *over)
    with pytest.raises(Refusal, match="one family"):
        elimination.member_by_member(context, whole, structure.unknown(context, whole, ""))


def test_a_member_is_not_a_parameter_of_the_hypotheses():
    context, whole = posed("Product(exp(-t[j]^2), (j, 1, J))", "t[j] for j in 1..J")
    member = elimination.slice_of(context, whole, T).variable.symbol
    with pytest.raises(Refusal, match="means something else"):
        elimination.slice_of(context.assume(member > 0), whole, T)


def test_an_upper_bound_has_no_part_that_bounds_it_below():
    context, whole = posed("x - y", *QUADRANT)
    with pytest.raises(Refusal, match="not at least"):
        bounds.keep_part(context, integrals.term_by_term(context, whole, whole.density), 0)


@pytest.mark.parametrize(
    ("density", "over", "factor", "simpler"),
    [
        ("y", QUADRANT, "2 + x", "1 + x"),
        ("2", QUADRANT, "2", "1"),
        ("(2 + x)^y", QUADRANT, "(2 + x)^y", "1 + x"),
        ("2 + k", ("k >= 1",), "2 + k", "1 + k"),
        ("2 + y^2", ("x > 0", "y > x"), "2 + y^2", "1 + y^2"),
        ("2 + x", QUADRANT, "2 + x", "1 + x + Abs(sqrt(c))"),
        ("2 + x", QUADRANT, "2 + x", "1 + x + Piecewise((1/(1 - x), x < 1), (0, true))"),
        ("2 + x", QUADRANT, "2 + x", "(1 + x)*exp(1/x)"),
        ("Abs(J) - J", ("1 < x < 1/J",), "Abs(J) - J", "1 + x"),
    ],
)
def test_comparable_factors_are_continuous_functions_on_one_fixed_interval(density, over, factor, simpler):
    with pytest.raises(Refusal):
        bounds.compare_factor(*posed(density, *over), term(factor, WHOLE), term(simpler, WHOLE), 2, ())


def test_a_family_has_no_interval_on_which_to_compare():
    with pytest.raises(Refusal, match="fixed interval"):
        bounds.compare_factor(*posed("2", "t[j] for j in 1..J"), term("2"), term("2 + 1/(1 + t[1]^2)"), 2, ())


@pytest.mark.parametrize(
    "density", ["Sum(x + s[j]^2, (j, 1, J))", "Product(x + k, (j, 1, k))", "Product(x*s[j]^2, (j, 1, J))"]
)
def test_only_a_product_of_sums_over_a_fixed_range_is_bounded_by_its_terms(density):
    context, whole = posed(density, "x > 0", "k >= 1")
    with pytest.raises(Refusal, match="is not a"):
        bounds.bound_product(context, whole, factors(whole.density)[0], False)


@pytest.mark.parametrize(
    ("over", "symbol"),
    [("1 <= k <= J", X), ("0 < x < 1", X), ("1 <= k[j] <= 2 for j in 1..J", K), ("k <= 1", K), ("k >= 1", K)],
)
def test_a_finite_sum_is_over_one_whole_variable_between_two_limits(over, symbol):
    context, whole = posed("1", over, "0 < y < 1")
    each = structure.unknown(*bounds.sliced(context, whole, (symbol,)), "")
    with pytest.raises(Refusal, match="finite range"):
        bounds.by_finite_sum(context, whole, symbol, each, FALSE, FALSE)


@pytest.mark.parametrize(
    "change",
    [
        {2: (ONE,)},
        {0: ZERO, 1: (), 2: ()},
        {2: (ONE, term("1 + x^2"))},
        {2: (ONE, term("1 + Abs(sqrt(c))"))},
        {0: term("x + y + Abs(sqrt(c))"), 1: (X, term("y + Abs(sqrt(c))"))},
    ],
)
def test_dirichlet_shapes_and_weights(change):
    arguments = (change.get(k, a) for k, a in enumerate([X + Y, (X, Y), (ONE, ONE), ONE]))
    with pytest.raises(Refusal, match=r"weight each|not constant|defined"):
        ridges.bound_dirichlet_constant(*posed("1/beta(x, y)", *QUADRANT), *arguments, True)


def well_posed(density, *over, given=()):
    read = read_posterior({"density": density, "over": list(over), "given": list(given), "integer": ["J"]})
    return read.context, problem.well_posed(read.context, read.subject, ())


def test_a_marginal_follows_from_equal_steps_that_leave_a_positive_constant():
    context, first = well_posed("exp(-x)", "x > 0")
    whole, other = first.claim.parts[0], posed("exp(-2*x)", "x > 0")[1]
    step = elimination.integrate_out(context, whole, X)
    assert marginals.in_closed_form(context, TRUE, first, (step,)).claim.value is ONE
    for start, steps in (
        (integrals.rewrite(context, whole), (step,)),
        (first, (elimination.integrate_out(context, other, X),)),
        (first, (bounds.bound_factor(context, whole, term("2"), term("2"), True), step)),
        (first, ()),
    ):
        with pytest.raises(Refusal):
            marginals.in_closed_form(context, TRUE, start, steps)
    context, first = well_posed("c*exp(-x)", "x > 0", given=["c >= 0"])
    with pytest.raises(Refusal, match="c != 0"):
        marginals.in_closed_form(context, TRUE, first, (elimination.integrate_out(context, first.claim.parts[0], X),))


def test_the_index_of_a_law_is_not_a_parameter():
    context, whole = posed("Product(exp(-(t[i] - J)^2), (i, 1, J))", "t[j] for j in 1..J")
    family = Family(Symbol("J", True), ONE, Symbol("J", True))
    step = elimination.integrate_out(context, replace(whole, variables=(Variable(T, family=family),)), T)
    with pytest.raises(Refusal, match="both an index"):
        marginals.law_of(step)


@pytest.mark.parametrize(
    "over",
    [
        ("x > 0", "y > x^2"),
        ("x > 0", "y > q*x"),
        ("x > 0", "t[j] > x for j in 1..J"),
        ("x > 0", "k >= 1", "y > 0"),
        ("k >= 1", "y > 2*k"),
    ],
)
def test_the_range_of_a_full_conditional_must_be_an_interval_that_can_be_read(over):
    context, whole = posed("1", *over, given=["q > 0"])
    if over[1] == "k >= 1":
        whole = replace(whole, variables=(whole.variables[0], Variable(K, X)))
    with pytest.raises(Refusal, match="could not find the range"):
        marginals.full_conditional(context, whole, whole.variables[0])


def test_what_is_said_of_a_full_conditional_must_be_proved():
    context, first = well_posed("x^a", "0 < x < 1")
    whole, good, bad = first.claim.parts[0], condition("a > -1"), condition("a <= -1")
    proof = solve_integral(*marginals.full_conditional(context, whole, whole.variables[0]))
    assert marginals.of_full_conditionals(context, TRUE, first, ((proof, good, bad),)).claim.conditionals
    for proofs in ((), ((None, good, FALSE),), ((proof, TRUE, bad),), ((proof, good, TRUE),)):
        with pytest.raises(Refusal):
            marginals.of_full_conditionals(context, TRUE, first, proofs)
