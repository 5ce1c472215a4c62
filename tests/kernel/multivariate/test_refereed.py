"""Uses of the rules in which one hypothesis fails, or in which a name could be taken for another."""

from dataclasses import replace

import pytest

from propriety import check, derive
from propriety.kernel import structure
from propriety.kernel.context import Context
from propriety.kernel.multivariate import bounds, elimination, marginals
from propriety.kernel.multivariate.conjugate import conjugate
from propriety.kernel.multivariate.estimates import Orthant
from propriety.kernel.multivariate.linearity import open_range, total_over
from propriety.kernel.multivariate.rewriting import _rationalised
from propriety.kernel.refusals import Refusal, Undetermined
from propriety.strategies.integrals import solve_integral
from propriety.terms import NEGATIVE, ONE, Aggregate, Symbol, aggregate, fresh_index, substitute
from tests.notation import condition, integral, term

X, Y, T, C = Symbol("x"), Symbol("y"), Symbol("t"), Symbol("c")
LIKE_AN_INDEX = fresh_index()


def with_parameter(whole, symbol):
    return replace(whole, density=substitute(whole.density, {C: symbol}))


def test_completing_a_square_captures_no_parameter():
    context, whole = integral("exp(-(c^2 + 1)*Sum((x - y[j])^2, (j, 1, J)))", "x", given=["J >= 1"], integer=["J"])
    plain, disguised = (
        elimination.integrate_out(context, with_parameter(whole, c), X).claim.parts[0] for c in (C, LIKE_AN_INDEX)
    )
    assert disguised.density is with_parameter(plain, LIKE_AN_INDEX).density


def test_a_floor_beside_a_sum_captures_no_parameter():
    orthant = Orthant(Context(condition("J >= 1", ["J"])), (X,))
    total = term("Sum((x^2 - y[j])^2, (j, 1, J))", ["J"])
    found = orthant.beside(total, orthant.size((X + 1) ** 2 * (1 / X + 1) ** LIKE_AN_INDEX**2))
    assert found.term((X,)).mentions(LIKE_AN_INDEX)


def test_a_member_of_a_family_is_not_a_parameter():
    context, whole = integral("Product(exp(-(c^2 + 1)*t[j]^2), (j, 1, J))", "t[j] for j in 1..J", integer=["J"])
    member = elimination.slice_of(context, whole, T).variable.symbol
    with pytest.raises(Refusal, match="means something else"):
        elimination.integrate_out(context, with_parameter(whole, member), T)


def test_a_root_beside_parts_that_cancel_keeps_its_sign():
    orthant = Orthant(Context(), (X, Y))
    parts = [term("(x + y)^2"), term("-x*(x + 2*y)"), term("-y^2"), term("-sqrt(x + y)")]
    found = _rationalised(parts, X + Y, orthant)
    assert orthant.estimate(found).signs == NEGATIVE


def test_gamma_functions_that_are_one_function_add_their_powers():
    def law(density):
        context, whole = integral(density, "k >= 0", integer=["k"], given=["a > 0"])
        return conjugate(whole.density, whole.variables[0], context).law

    assert law("gamma(k + (a + 1)^2)/(2^k*k!)") == "negative binomial"
    with pytest.raises(Refusal, match="no closed form"):
        law("gamma(k + (a + 1)^2)*gamma(k + a^2 + 2*a + 1)/(2^k*k!)")


def test_a_base_under_the_sum_of_a_family_must_be_positive():
    def slice_given(hypothesis):
        over = "t[j] >= 0 for j in 1..J"
        context, whole = integral("c^Sum(t[j], (j, 1, J))", over, given=[hypothesis], integer=["J", "t"])
        return elimination.slice_of(context, whole, whole.variables[0].symbol)

    assert slice_given("c > 0").rest is ONE
    with pytest.raises(Refusal, match="c > 0"):
        slice_given("c >= 0")


def test_factors_whose_ratio_swings_without_bound_are_not_comparable():
    context, whole = integral("exp(-x*y)/(1 + 1/x)", "x > 1", "y > 0")
    factor = term("1/(1 + 1/x)")
    assert bounds.compare_factor(context, whole, factor, ONE, 2, ()).claim.relation == "comparable"
    with pytest.raises(Refusal, match="of the order of"):
        bounds.compare_factor(context, whole, factor, term("exp(x*sin(x))"), 2, ())


def test_a_change_of_scale_sets_a_variable_apart():
    result = derive("x^a*(exp(x) - 1 - x)*gamma(x)/x^x*exp(-y/x^2 - x^2/y)", over=["x > 0", "y > 0"])
    assert result.summary()["proper"] == "-4 < a < -5/2"
    assert "y = t*x^2" in " ".join(result.proof.text().split())
    assert check(result.proof.json()).conclusion() == result.conclusion()


@pytest.mark.parametrize(
    ("density", "over", "claim"),
    [
        ("exp(-Sum((x - y)^2/J, (j, 1, J)) - y^2)", ["x", "y"], "J >= 1"),
        ("Product(x^(1/J), (j, 1, J))*(x + y)^a", ["0 < x < 1", "0 < y < 1"], "a > -2 or (J >= 1 and a > -3)"),
    ],
)
def test_nothing_undefined_is_taken_out_of_an_empty_sum_or_product(density, over, claim):
    context, whole = integral(density, *over, given=["J >= 0"], integer=["J"])
    mass, claim = solve_integral(context, whole).claim, condition(claim, ["J"])
    assert context.entails((mass.proper & claim) | (mass.improper & ~claim))
    assert not context.allows(mass.proper & ~claim)


def test_a_power_that_is_undefined_without_factors_does_not_cancel_their_count():
    count = "Count(y[i] > 0, (i, 1, J))"
    product = f"Product(Piecewise((1 + x^(1/{count}^2), y[j] > 0), (1, true)), (j, 1, J))"
    context, whole = integral(f"(1 + x + z)^(-a)*{product}^{count}", "x > 0", "z > 0", given=["J >= 1"])
    mass = solve_integral(context, whole).claim
    assert context.entails(mass.proper | ~condition(f"a > 2 and {count} == 0", ["J"]))
    assert context.entails(mass.improper | ~condition(f"a <= 3 and {count} >= 1", ["J"]))


@pytest.mark.parametrize("undefined", ["x^(1/b)", "1/(b*x + b)", "log(b)"])
def test_a_condition_on_the_index_may_empty_a_range_only_if_its_parts_stay_defined(undefined):
    def opened(body):
        only = substitute(condition("b*y[j] > 0", ["j"]), {Symbol("j", True): LIKE_AN_INDEX})
        whole = aggregate("Product", term(body), LIKE_AN_INDEX, ONE, term("J", ["J"]), only)
        return open_range(whole, (X,), Context(condition("J >= 1", ["J"]), condition("b >= 0")), domain=X > 0)[1]

    assert opened("x^b + 1/x") is term("x^b + 1/x")
    with pytest.raises(Undetermined):
        opened(undefined)


def test_nothing_undefined_is_taken_out_of_a_sum_over_some_indices():
    whole, context = term("Count(s[j] > 0, (j, 1, J))", ["J"]), Context(condition("J >= 1", ["J"]))
    assert total_over(whole, C, LIKE_AN_INDEX, context) is C * whole
    assert isinstance(total_over(whole, 1 / C, LIKE_AN_INDEX, context), Aggregate)


def test_a_sum_over_all_the_members_is_not_taken_for_one_member():
    density = "Product(1/(1 + Sum(t[i]^2, (i, 2, J))), (j, 1, J))"  # t[1] is free, so the integral is infinite
    context, whole = integral(density, "t[j] for j in 1..J", given=["J >= 2"], integer=["J"])
    with pytest.raises(Refusal, match="not independent"):
        elimination.slice_of(context, whole, T)


def test_a_family_whose_size_is_summed_over_gives_that_size_no_conditional():
    context, whole = integral("2^(-J)", "J >= 1", "t[j] for j in 1..J", integer=["J"])
    with pytest.raises(Refusal, match="could not find the range"):
        marginals.full_conditional(context, whole, whole.variables[0])


def test_a_condition_that_a_rule_is_given_must_be_defined():
    context, whole = integral("exp(-x - y)", "x > 0", "y > 0", given=["c < 0"])
    each = structure.unknown(*bounds.sliced(context, whole, (Y,)), "")
    with pytest.raises(Refusal, match="undefined"):
        bounds.by_slices(context, whole, (Y,), each, condition("Abs(sqrt(c)) < 0"))
