"""Uses of the rules in which one hypothesis fails, or in which a name could be taken for another."""

from dataclasses import replace

import pytest

from propriety import check, derive
from propriety.kernel.context import Context
from propriety.kernel.multivariate import bounds, elimination
from propriety.kernel.multivariate.conjugate import conjugate
from propriety.kernel.multivariate.estimates import Orthant
from propriety.kernel.multivariate.rewriting import _rationalised
from propriety.kernel.refusals import Refusal
from propriety.terms import NEGATIVE, ONE, Symbol, fresh_index, substitute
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
