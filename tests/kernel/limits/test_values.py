"""Closed forms of sums and integrals, and tables of them."""

from itertools import product

import pytest

from propriety.kernel.claims import Family, Variable
from propriety.kernel.context import Context
from propriety.kernel.limits.algebra import factored
from propriety.kernel.limits.cases import leaves
from propriety.kernel.limits.tables import require_table, resolved
from propriety.kernel.limits.values import law_of, moment, total, value_of
from propriety.kernel.refusals import Undetermined
from propriety.terms import ONE, TRUE, TWO, ZERO, Symbol, number, substitute
from tests.kernel.limits.instances import EMPTY, a, refuses, t
from tests.notation import condition, integral, term


@pytest.mark.parametrize(
    ("density", "over", "keys"),
    [
        ("1", "t > 0", {}),
        ("1", "t < 0", {}),
        ("1/t", "t > 1", {}),
        ("1/t", "t < -1", {}),
        ("1/t^2", "-1 < t < 1", {}),
        ("(1 + t)^t", "0 < t < 1", {}),
        ("sqrt(1 + t^2)", "0 < t < 1", {}),
        ("sqrt(1 + a*t)", "0 < t < 1", {"given": "a >= 0"}),
        ("exp(-a*t)", "t > 0", {"given": "a <= 0"}),
        ("sqrt(t*(1 - t))", "0 < t < 1/2", {}),
        ("exp(t)", "t > 0", {}),
        ("1/k!", "k >= m", {"integer": "k, m", "given": "m >= 0"}),
        ("2^k", "k >= 0", {"integer": "k"}),
        ("2^k", "k <= 0", {"integer": "k"}),
        ("2^(-k)/k", "k >= 1", {"integer": "k"}),
    ],
)
def test_a_closed_form_is_given_only_where_its_formula_holds(density, over, keys):
    context, whole = integral(density, over, **{key: [value] for key, value in keys.items()})
    refuses(value_of, whole, under=context, match="closed form")


def test_the_variable_must_be_free_and_single():
    refuses(total, ONE, Variable(t, ZERO, TWO), under=Context(t > 1))
    refuses(total, ONE, Variable(t, ZERO, TWO, Family(Symbol("j", True), ONE, TWO)))


def test_a_split_is_asked_for_where_a_law_needs_one():
    context, whole = integral("t^(a - 1)*exp(-t^a)", "t > 1", given=["a != 0"])
    with pytest.raises(Undetermined):
        value_of(context, whole)


def test_a_law_must_have_a_finite_mass():
    refuses(law_of, term("exp(t)"), Variable(t, ZERO))


def test_the_moments_of_a_beta_law_on_any_interval():
    density, variable = term("(t - 1)*(4 - t)^2"), Variable(t, ONE, number(4))
    raw = [factored(total(EMPTY, density * t**order, variable), EMPTY) for order in range(3)]
    assert moment(EMPTY, density, variable, 1) is raw[1] / raw[0]
    assert moment(EMPTY, density, variable, 2) is raw[2] / raw[0] - (raw[1] / raw[0]) ** 2


def test_a_moment_must_exist():
    refuses(moment, term("1/(1 + t^2)"), Variable(t), 1)
    refuses(moment, term("(1 + t^2)^(-3/2)"), Variable(t), 2)
    assert moment(EMPTY, term("(1 + t^2)^(-3/2)"), Variable(t), 1) is ZERO


@pytest.mark.parametrize(
    "text",
    [
        "Piecewise((2^k, k <= p), (k, k == q), (1, true))",
        "Piecewise((k^2, p < k and k != q), (0, true))",
        "Abs(k - p)*Piecewise((3, 2*k > 3), (1, q - k >= 1), (2, true))",
    ],
)
def test_a_sum_with_branches_agrees_with_its_terms(text):
    k, p, q = (Symbol(name, True) for name in "kpq")
    density = term(text, "kpq")
    cases = list(leaves(EMPTY, lambda case: resolved(total(case, density, Variable(k, ZERO, q + 1)), case)))
    for first, second in product(range(-3, 5), repeat=2):
        at = {p: number(first), q: number(second)}
        (value,) = (value for case, value in cases if substitute(case, at) is TRUE)
        assert substitute(value, at).value == sum(
            substitute(density, at | {k: number(i)}).value for i in range(second + 2)
        )


def test_a_power_is_split_only_if_its_base_is_positive():
    """At a = 0 and b = 2 the first is 1, and its split form divides by zero."""
    assert factored(term("a^(b - 1) + 1"), Context(a >= 0)) is term("a^(b - 1) + 1")
    assert factored(term("a^(b - 1) + 1"), Context(a > 0)) is term("(a^b + a)/a")


def test_a_table_covers_everything_with_values_that_are_defined_and_right():
    cases = ((TRUE, a + 1),)
    require_table(EMPTY, cases, ((a > 0, a + 1), (a <= 0, a + 1)))
    for rows in (
        ((a > 0, a + 1),),
        ((TRUE, a),),
        ((TRUE, None),),
        ((TRUE, term("(a^2 - 1)/(a - 1)")),),
        ((condition("sqrt(a) >= 0"), a + 1),),
    ):
        refuses(require_table, cases, rows)


def test_a_branch_is_chosen_only_if_it_matters():
    sign = "Piecewise((1, a > 0), (2, true))"
    with pytest.raises(Undetermined):
        resolved(term(f"t*{sign}"), EMPTY)
    assert resolved(term(f"Piecewise((0, t > 0), (1, true))*{sign}"), Context(t > 0)) is ZERO
