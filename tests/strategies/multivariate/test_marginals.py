"""Closed forms against quadrature, and the full conditionals."""

from fractions import Fraction

import mpmath
import pytest
import sympy

from propriety import derive
from propriety.api.answers.to_sympy import to_sympy
from propriety.kernel.multivariate import marginals as rules
from propriety.kernel.problem import canonical_variable
from propriety.kernel.refusals import Refusal
from propriety.readers.posterior import read_posterior
from propriety.strategies.multivariate.marginals import gibbs, gibbs_trap, marginal
from propriety.terms import FALSE, TRUE, Symbol, canonical, number, substitute
from tests.notation import condition, term

VALUES = {"a": Fraction(5, 2), "b": Fraction(3, 2), "c": Fraction(2, 5), "n": 6, "s": 3}
GROUPS = "Product(exp(-(y[j] - theta[j])^2/(2*s[j]^2) - (theta[j] - mu)^2/(2*tau^2))/tau, (j, 1, J))"


def read(density, *over, **keys):
    return read_posterior({"density": density, "over": list(over), **keys})


def function_of(node, *symbols):
    fixed = substitute(node, {s: number(VALUES[s.name]) for s in node.symbols if s.name in VALUES})
    names = {s.name: sympy.Symbol(s.name) for s in symbols}
    expression = to_sympy(fixed, names)
    return sympy.lambdify(list(names.values()), expression, "mpmath")


def quadrature(density, variable):
    lower, upper = (None if b is None else function_of(b)() for b in (variable.lower, variable.upper))
    f = function_of(density, variable.symbol)
    if variable.summed:
        return mpmath.fsum(f(k) for k in range(lower, 150 if upper is None else upper + 1))
    low, high = -mpmath.inf if lower is None else lower, mpmath.inf if upper is None else upper
    if "exp(" in repr(density).partition("exp(")[2]:
        low, high = -60, 60
    return mpmath.quad(f, [low, *(p for p in (-3, -1, 0, 1, 3, 8) if low < p < high), high])


@pytest.mark.parametrize(
    ("density", "over", "law"),
    [
        ("exp(-n*(x - a)^2/(2*s))", "x", "normal"),
        ("c^x*exp(-(x - a)^2 - b*(2*x + c)^2 + s*x - x^2)", "x", "normal"),
        ("exp(-(x - a)^2 - (x - b)^2/s - (x - c)^2 - (2*x + 1)^2)", "x", "normal"),
        ("x^(-n - 1)*exp(-s/(2*x^2))", "x > 0", "inverse gamma"),
        ("(2*x - 2*c)^a*exp(-b*x + 1)", "x > c", "gamma"),
        ("(c - x)^a*exp(b*x)", "x < c", "gamma"),
        ("x^a*exp(-(s*x)^3)", "x > 0", "gamma"),
        ("exp(-b*(2 - 2*x)^2)", "x > 1", "gamma"),
        ("exp(a*x - b*exp(c*x + 1))", "x", "gamma"),
        ("exp(-a*x - b*exp(-2*x))", "x", "gamma"),
        ("(x - c)^a*(2*s - 2*x)^b", "c < x < s", "beta"),
        ("x^b*(c + s*x)^(-n)*(1/s + x/c)^(-a)", "x > 0", "beta prime"),
        ("x^(-n)*(b + s/x^2)^(-n)", "x > 0", "beta prime"),
        ("x^(-n)", "x > a", "beta prime"),
        ("(s + b*(x - c)^2)^(-a)", "x", "student"),
        ("b^k/factorial(k - 2)", "k >= 2", "poisson"),
        ("c^k*gamma(k + a)/factorial(k)", "k >= 0", "negative binomial"),
        ("c^k", "k >= 3", "negative binomial"),
        ("binomial(n, k)*a^k*c^(n - k)", "0 <= k <= n", "binomial"),
    ],
)
def test_closed_form_and_mean(density, over, law):
    problem = read(density, over, integer=["k", "n"], given=["a > 1", "b > 0", "0 < c < 1", "n >= 4", "s > 1"])
    found = marginal(problem.context, problem.subject).claim
    f, variable = canonical(problem.subject.density), canonical_variable(problem.subject.variables[0])
    total = quadrature(f, variable)
    assert found.laws[0].name == law
    assert mpmath.almosteq(function_of(found.value)(), total, 1e-7)
    if found.laws[0].mean is not None:
        mean = quadrature(f * found.laws[0].statistic, variable) / total
        assert mpmath.almosteq(function_of(found.laws[0].mean)(), mean, 1e-6)


def test_dirichlet_integral():
    problem = read("x^(a - 1)*y^(b - 1)*(1 - x - y)^(s - 1)", "0 < x < 1", "0 < y < 1 - x")
    found = marginal(problem.context, problem.subject).claim
    assert set(found.condition.parts) == {condition(f"{name} > 0") for name in "abs"}
    assert mpmath.almosteq(function_of(found.value)(), mpmath.gammaprod([2.5, 1.5, 3], [7]))


@pytest.mark.slow
def test_a_family_and_a_mean_together():
    data = {"y[1]": 1, "y[2]": -2, "y[3]": 4, "s[1]": 1, "s[2]": 2, "s[3]": 3}
    problem = read(GROUPS, "mu", "theta[j] for j in 1..J", integer=["J"], given=["J >= 1", "s[j] > 0", "tau > 0"])
    found = marginal(problem.context, problem.subject).claim
    value = to_sympy(substitute(found.value, {Symbol("J", True): number(3), Symbol("tau"): number(2)}), {}).doit()
    value = value.xreplace({datum: sympy.Integer(data[str(datum)]) for datum in value.atoms(sympy.Indexed)})

    def group(mu, j):
        y, s = data[f"y[{j}]"], data[f"s[{j}]"]
        return 2 * mpmath.pi * s * mpmath.npdf(y, mu, mpmath.sqrt(s * s + 4))

    expected = mpmath.quad(lambda mu: group(mu, 1) * group(mu, 2) * group(mu, 3), [-40, -5, 0, 5, 40])
    assert mpmath.almosteq(float(value), expected, 1e-9)
    assert [(law.variable.name, law.given) for law in found.laws] == [("mu", ()), ("theta", (Symbol("mu"),))]


def test_a_flat_prior_on_a_normal_mean():
    problem = read(
        "Product(exp(-(x[i] - mu)^2/(2*sigma^2)), (i, 1, n))", "mu", integer=["n"], given=["n >= 1", "sigma > 0"]
    )
    (law,) = marginal(problem.context, problem.subject).claim.laws
    assert (law.name, law.arguments) == ("normal", (term("Sum(x[i], (i, 1, n))/n", "n"), term("sigma^2/n", "n")))


def test_haldane():
    problem = read("p^(x - 1)*(1 - p)^(n - x - 1)", "0 < p < 1", integer=["n", "x"], given=["0 <= x <= n"])
    found = marginal(problem.context, problem.subject).claim
    assert (found.value, found.laws[0].mean) == (term("beta(x, n - x)", "nx"), term("x/n", "nx"))
    assert not problem.context.allows(found.condition & condition("x == 0 or x == n", "nx"))


@pytest.mark.parametrize("density", ["exp(-x*y)", "exp(-x^3 - x - y)"])
def test_no_marginal_is_made_up(density):
    problem = read(density, "x > 0", "y > 0")
    assert marginal(problem.context, problem.subject) is None


def test_a_marginal_needs_an_unbroken_chain():
    problem = read("exp(-a*x - y)", "x > 0", "y > 0")
    context, (stated, posed, steps) = problem.context, marginal(problem.context, problem.subject).arguments
    for arguments in (
        (TRUE, posed, steps),
        (stated, posed, steps[:2]),
        (stated, posed, steps[2:]),
        (stated, steps[0], steps),
    ):
        with pytest.raises(Refusal):
            rules.in_closed_form(context, *arguments)


def test_the_gibbs_trap_of_the_normal_hierarchy():
    keys = {"density": f"{GROUPS}/tau", "over": ["mu", "tau > 0", "theta[j] for j in 1..J"], "integer": ["J"]}
    result = derive(keys | {"given": ["J >= 2", "s[j] > 0"]}, gibbs=True)
    assert result.verdict == "improper"
    assert "Every full conditional is proper and the joint posterior is not" in " ".join(result.proof.text().split())


def test_conditionals_on_a_triangle():
    problem = read("x^a*y^b", "0 < x < 1", "0 < y < x")
    theorem = gibbs(problem.context, problem.subject)
    x, y = theorem.claim.conditionals
    assert (x.proper, x.improper, y.proper) == (TRUE, FALSE, condition("b > -1"))
    trap = gibbs_trap(problem.context, theorem.claim, condition("b <= -1 or a + b <= -2"))
    assert set(trap.parts) == {condition("b > -1"), condition("a + b <= -2")}
    stated, posed, (first, (proof, _, improper)) = theorem.arguments
    for forged in ((first, (proof, TRUE, improper)), (first, (None, TRUE, FALSE)), (first, first), (first,)):
        with pytest.raises(Refusal):
            rules.of_full_conditionals(problem.context, stated, posed, forged)


def test_a_conditional_that_is_proper_for_only_some_values_is_not_called_proper():
    problem = read("exp(-x*y - y^2)", "x > 0", "y")
    x, _ = gibbs(problem.context, problem.subject).claim.conditionals
    assert x.proper is FALSE
