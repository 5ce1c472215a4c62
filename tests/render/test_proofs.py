import re

import pytest

from propriety import derive

HIERARCHY = {
    "density": "tau^(-a) * Product(sqrt(w[j]), (j, 1, J)) / sqrt(W) * exp(-Sum(w[j]*(y[j] - m)^2, (j, 1, J))/2)",
    "over": ["tau > 0"],
    "where": ["w[j] = 1/(s[j]^2 + tau^2)", "W = Sum(w[j], (j, 1, J))", "m = Sum(w[j]*y[j], (j, 1, J))/W"],
    "integer": ["J"],
    "given": ["J >= 2", "s[j] > 0"],
}


def prose(density, over, **keys):
    return " ".join(derive(density, over, **keys).proof.text().split())


def test_the_hierarchy_is_proved_briefly_in_the_users_names():
    text = derive(HIERARCHY).proof.text()
    proof = " ".join(text[text.index("Proof.") : text.index("∎")].split())
    assert "w[j] ~ 1/tau^2" in proof
    assert "f(tau) ~ tau^(1 - a - J)/sqrt(J)" in proof
    assert "if and only if 2 - J < a < 1" in proof
    assert "s[j]^2" not in proof
    assert len(proof) < 1000


def test_latex_has_greek_letters_and_subscripts():
    latex = derive(HIERARCHY).proof.latex()
    assert r"w_{j} = \frac{1}{s_{j}^{2} + \tau^{2}}" in latex
    assert "$2 - J < a < 1$" in latex
    assert latex.startswith(r"\documentclass")
    assert r"\documentclass" not in derive(HIERARCHY).proof.latex(fragment=True)


def test_each_improper_region_says_where_the_mass_escapes():
    text = " ".join(derive(HIERARCHY).proof.text().split())
    assert "If a >= 1, the mass escapes as tau → 0+." in text
    assert "If a <= 2 - J, the mass escapes as tau → ∞." in text


def test_cases_with_one_order_are_merged():
    text = prose("x^(a - 1)*exp(-x^b)", "x > 1")
    assert "If b <= 0" in text
    assert "b == 0" not in text


def test_cases_whose_terms_rank_differently_stay_apart():
    text = prose("x^(-b)*exp(-c*log(x)^a)", "x > 2")
    assert "= (1 - b)*log(x) - c*log(x)^a" in text
    assert "= -c*log(x)^a + (1 - b)*log(x)" in text


def test_an_order_at_minus_infinity_is_written_as_a_positive_term():
    assert "≍ exp(-x^2/2)/Abs(x)" in prose("Phi(x)", "x < 0")


def test_no_mass_escapes_where_a_constant_factor_is_zero():
    assert "If c != 0 and p >= 1, the mass escapes as x → 0+." in prose("c^2*x^(-p)", "0 < x < 1")


def test_a_count_is_explained_by_the_two_kinds_of_term():
    text = prose("Product(s/(s^2 + x[i]^2), (i, 1, n))/s", "s > 0", given="n >= 1")
    assert "≍ 1/s for each i with x[i] == 0" in text
    assert "≍ s for each i with x[i] != 0" in text


def test_invariances_are_gathered():
    text = " ".join(derive(prior="1/s", likelihood="exp(-m^2 - s)", over=["m", "s > 0"]).proof.text().split())
    assert "It is invariant under shifts of m and rescalings of s." in text
    assert "It is not invariant under rescalings of m or shifts of s." in text
    text = prose("exp(-a - b)", ["a > 0", "b > 0"], prior="(a + b)^(-5/2)")
    assert "It is not invariant under shifts or rescalings of a or b." in text


def test_a_regular_end_takes_no_paragraph():
    text = prose("x^(-a)*log(x)^(-b)", "x > 2")
    assert "bounded near 2" in text
    assert "x → 2" not in text


def test_two_like_sides_of_a_point_are_told_once():
    assert "As x → 1 from either side we have f(x) ≍ Abs(x - 1)^(-p)" in prose("Abs(x - 1)^(-p)", "0 < x < 2")


def test_two_unlike_sides_of_a_point_are_told_apart():
    text = prose("exp(-1/x)*Abs(x)^(-p)", "-1 < x < 1")
    assert "either side" not in text
    assert "escapes as x → 0-" in text


def test_a_constant_is_shown_only_with_a_proved_limit():
    assert "f(x) ~ x^(2 - p)/2" in prose("(1 - cos(x))*x^(-p)", "0 < x < 1")
    assert "~" not in prose("(2 + sin(1/x))*x^(-p)", "0 < x < 1")


def test_a_negative_factor_is_estimated_in_absolute_value():
    assert "|log(x*(1 + x))| ~ log(1/x)" in prose("-log(x*(1 + x))*x^(-p)", "0 < x < 1/2")


def test_the_two_failures_of_a_moment_are_told_apart():
    text = prose("x^(-a)", "x > 1", moment="x")
    assert "If a <= 1, the posterior itself is improper" in text
    assert "If 1 < a <= 2, the posterior is proper, but the absolute mean is infinite" in text


def test_undecided_names_the_region_and_the_obstacle():
    text = prose("c*exp(-x)", "x > 0")
    assert "Nothing is claimed if c < 0" in text
    assert re.search(r"If c < 0, the question is undecided: .*negative", text)


def test_a_sum_of_squares_is_not_multiplied_out():
    where = ["S = Sum((y[i] - m)^2, (i, 1, n))"]
    text = prose("s^(-n)*exp(-S/(2*s^2))", "s > 0", where=where, given=["n >= 1", "S > 0"])
    assert "exp(-S/(2*s^2))" in text.partition("Proof.")[2]
    assert "Sum" not in text.partition("Proof.")[2]


def test_a_new_function_does_not_take_a_users_name():
    assert "p(x) = x^f" in prose("x^f", "0 < x < 1")


@pytest.mark.parametrize("form", ["text", "markdown", "latex"])
def test_detail_lists_every_step_and_no_internal_name(form):
    result = derive(HIERARCHY)
    written = getattr(result.proof, form)(detail=True)
    assert f"Step {len(result.theorems['main'].steps())}." in written
    assert not re.search(r"['#]\d|#level|#phase|by_reduction|Series\(", written)


def test_jupyter_gets_markdown_with_formulas():
    assert "$2 - J < a < 1$" in derive(HIERARCHY)._repr_markdown_()


def test_a_deeply_nested_condition_is_listed():
    text = prose("x^(a-1) * exp(-b*x^c) / (1+x)^2", "x > 0")
    assert "one of the following holds: (i) " in text and "((" not in text.partition("Proof.")[0]
    assert "Hence the posterior is proper if and only if one of (i)–(iv) holds." in text


def test_latex_explains_its_notation_if_it_is_used():
    assert "Notation." in derive(HIERARCHY).proof.latex(fragment=True)
    assert "Notation." not in derive("x^a", "0 < x < 1").proof.latex()


def test_alternatives_among_the_hypotheses_are_bracketed():
    assert "Suppose that b > 0 and (a < 0 or c > 1)." in prose("x^a", "0 < x < 1", given=["b > 0", "a < 0 or c > 1"])


def test_a_cone_proof_lists_only_the_free_rays_and_says_what_they_need():
    text = prose("exp(-y^p)*(1 + x + y)^(-a)", ["x > 0", "y > 0"], given="p > 0")
    assert "T(p, 0) = p - a*p, each of which must be negative" in text
    assert "T(1, 1)" not in text
