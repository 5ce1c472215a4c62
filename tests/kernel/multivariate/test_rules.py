"""Each hypothesis of each rule: one use in which it holds, and one in which only it fails."""

import pytest

from propriety.kernel import ranges, structure
from propriety.kernel.claims import Integral, Variable
from propriety.kernel.multivariate import bounds, elimination, regions, ridges
from propriety.kernel.refusals import Refusal
from propriety.strategies.integrals import solve_integral
from propriety.terms import FALSE, TRUE, Symbol, factors
from tests.notation import condition, integral, term

X, Y, T, K = Symbol("x"), Symbol("y"), Symbol("t"), Symbol("k", True)
SQUARE, QUADRANT, TRIANGLE = ("0 < x < 1", "0 < y < 1"), ("x > 0", "y > 0"), ("0 < x < 1", "0 < y < x")


@pytest.mark.parametrize(
    ("density", "over"),
    [("x^2 + x", ("x", "y")), ("x^2", ("-1 < x < 2", "y")), ("x^2", ("x > 0", "y")), ("x^2", ("x", "y > x"))],
)
def test_only_a_symmetric_integral_is_folded(density, over):
    assert regions.fold(*integral("x^2", "-1 < x < 1", "y > x^2"), X).claim.factor is term("2")
    with pytest.raises(Refusal):
        regions.fold(*integral(density, *over), X)


def test_unroll_and_exchange():
    assert len(regions.unroll(*integral("k*x", "2 <= k <= 4", "x", integer="k"), K).claim.parts) == 3
    with pytest.raises(Refusal):
        regions.unroll(*integral("k*x", "2 <= k <= n", "x", integer="kn"), K)
    swapped = regions.exchange(*integral("k/n", "n >= 5", "1 <= k <= n + 1", integer="kn"), K).claim.parts[0]
    assert swapped.variables[1].lower is term("Max(5, k - 1)", "k")
    for over in (("n >= 1", "1 <= k <= 2*n"), ("1 <= n <= 9", "1 <= k <= n"), ("n >= 1", "-n <= k <= n")):
        with pytest.raises(Refusal):
            regions.exchange(*integral("k/n", *over, integer="kn"), K)


@pytest.mark.parametrize(
    ("density", "over", "count"),
    [("exp(-x - y)*x", QUADRANT, 2), ("exp(-x*y)", QUADRANT, 1), ("x*y", TRIANGLE, 1), ("x + y", SQUARE, 1)],
)
def test_blocks(density, over, count):
    assert len(elimination.separate_blocks(*integral(density, *over)).claim.parts) == count


@pytest.mark.parametrize(
    ("density", "over", "needed"),
    [
        ("exp(-c*y^2)", "y", "c > 0"),
        ("exp(-(x + c)*y^2)", "y", "c >= 0"),
        ("y^c*exp(-x*y)", "y > 0", "c > -1"),
        ("exp(-c*y)", "y > 0", "c > 0"),
        ("y^c*exp(-1/y)", "y > 0", "c < -1"),
        ("y^(-2)*exp(-y^c)", "y > 0", "c < 0"),
        ("(x - y)^c", "0 < y < x", "c > -1"),
        ("y", "0 < y < c", "c > 0"),
        ("(x + y)^c", "y > 0", "c < -1"),
        ("(c + y)^(-2)", "y > 0", "c > 0"),
        ("(c + y^2)^(-2)", "y", "c > 0"),
        ("(x + y^2)^c", "y", "c < -1/2"),
        ("exp(c*y - exp(y))", "y", "c > 0"),
        ("c^y*exp(-y^2)", "y", "c > 0"),
    ],
)
def test_an_inner_integral_brings_its_condition(density, over, needed):
    context, subject = integral(density, "x > 0", over)
    assert (
        not elimination.integrate_out(context.assume(condition(needed)), subject, Y).claim.parts[0].density.mentions(Y)
    )
    with pytest.raises(Refusal):
        elimination.integrate_out(context, subject, Y)


@pytest.mark.parametrize(
    ("density", "over", "symbol"),
    [
        ("x*y", TRIANGLE, X),
        ("exp(-y^2)", ("x > 0", "0 < y < 1"), Y),
        ("exp(-y^2)", ("x > 0", "y > 1"), Y),
        ("exp(-y - y^2)", QUADRANT, Y),
        ("1/((1 + y)*(2 + y))", QUADRANT, Y),
        ("exp(-y^4)", ("x > 0", "y"), Y),
        ("exp(-Sum(y[j], (j, 1, J))^2)", ("y[j] for j in 1..J",), Y),
        ("exp(-Sum(y[j]^2, (j, 2, J)))", ("y[j] for j in 1..J",), Y),
        ("exp(-Sum((y[j] - y[1])^2, (j, 1, J)))", ("y[j] for j in 1..J",), Y),
    ],
)
def test_no_closed_form(density, over, symbol):
    with pytest.raises(Refusal):
        elimination.integrate_out(*integral(density, *over, integer="J"), symbol)


def test_divergence_needs_a_failing_condition_and_support():
    context, subject = integral("w*exp(-c*x*y)", *QUADRANT)
    unknown, failing = structure.unknown(context, subject, ""), context.assume(condition("c <= 0 and w > 0"))
    assert (
        elimination.diverges_inside(failing, subject, Y, bounds.almost_nowhere_zero(failing, subject)).claim.infinite
        is TRUE
    )
    assert elimination.diverges_inside(failing, subject, Y, unknown).claim.infinite is FALSE
    with pytest.raises(Refusal):
        elimination.diverges_inside(context, subject, Y, unknown)


def test_an_empty_family_does_not_diverge():
    context, subject = integral(
        "Product(exp(y[j]), (j, 1, J))", "y[j] > 0 for j in 1..J", integer="J", given=["J >= 0"]
    )
    mass = solve_integral(context, subject).claim
    assert context.entails((mass.proper & condition("J == 0", "J")) | (mass.infinite & condition("J > 0", "J")))


@pytest.mark.parametrize(
    ("density", "over"),
    [("c*x", QUADRANT), ("Max(x - y, 0)", QUADRANT), ("x", ("x > 0", "x < y < c")), ("x", ("1 < x < 1", "y"))],
)
def test_positivity_is_refused(density, over):
    assert bounds.almost_nowhere_zero(*integral("(x - y)^2", *QUADRANT)).claim.positive is TRUE
    with pytest.raises(Refusal):
        bounds.almost_nowhere_zero(*integral(density, *over))


def test_only_a_part_of_a_sum_bounds_it_below():
    context, subject = integral("x*y", *QUADRANT)
    halves = ranges.cut(context, subject, X, term("1"))
    assert bounds.keep_part(context, halves, 1).claim.relation == "at least"
    for reduction, position in ((halves, 2), (halves, -1), (elimination.separate_blocks(context, subject), 0)):
        with pytest.raises(Refusal):
            bounds.keep_part(context, reduction, position)


@pytest.mark.parametrize(("factor", "above"), [("1/(1 + x*y)", True), ("1 + (x - y)^2", False), ("exp(-x)*x", True)])
def test_a_factor_is_bounded_on_one_side_only(factor, above):
    problem = integral(f"({factor})*y", *QUADRANT)
    assert bounds.bound_factor(*problem, term(factor), term("1"), above).claim.parts[0].density is Y
    with pytest.raises(Refusal):
        bounds.bound_factor(*problem, term(factor), term("1"), not above)


@pytest.mark.parametrize(
    ("factor", "good", "bad"),
    [
        ("exp(1/(1 + x)) + x", "1 + x", "x"),
        ("exp(1/(1 + x)) + x", "1 + x", "1 + x^2"),
        ("exp(1/(1 + x)) + x", "1 + x", "(x - 1)^2/(1 + x)"),
        ("exp(1/(1 + x)) + x", "1 + x", "1 + x + y"),
    ],
)
def test_compare_factor(factor, good, bad):
    problem = integral(f"({factor})*y", *QUADRANT)
    assert bounds.compare_factor(*problem, term(factor), term(good), 2, ()).claim.relation == "comparable"
    with pytest.raises(Refusal):
        bounds.compare_factor(*problem, term(factor), term(bad), 2, ())


@pytest.mark.parametrize(("body", "given"), [("x - y", "n >= 1"), ("x + y", "n >= 0")])
def test_bound_product(body, given):
    def apply(body, given):
        context, subject = integral(f"Product({body}, (i, 1, n))", *QUADRANT, integer="n", given=[given])
        return bounds.bound_product(context, subject, factors(subject.density)[0], False)

    assert len(apply("x + y", "n >= 1").claim.parts) == 2
    with pytest.raises(Refusal):
        apply(body, given)


@pytest.mark.parametrize(
    ("body", "replaced"),
    [("(1 + x)^a", True), ("(1 - x)^2", False), ("(1 + x)^y", False), ("(1 + x + y)^a", False)],
)
def test_only_a_fixed_power_of_two_positive_terms_is_compared_with_the_greater(body, replaced):
    context, subject = integral(f"Product({body}, (i, 1, n))", *QUADRANT, integer="n")
    (part,) = bounds.by_greater_term(context, subject, subject.density).claim.parts
    assert (part != subject) == replaced


def test_slices_must_diverge_on_a_set_of_positive_measure():
    def apply(over, infinite):
        context, subject = integral("y^(a*x - 1)", over, "0 < y < 1")
        each = solve_integral(*bounds.sliced(context, subject, (X,)))
        return bounds.by_slices(context, subject, (X,), each, condition(infinite))

    assert apply("x > 0", "a <= 0").claim.infinite is condition("a <= 0")
    for over, infinite in (("x > 0", "a <= 1"), ("x > 0", "a*x <= 0"), ("0 < x < c", "a <= 0")):
        with pytest.raises(Refusal):
            apply(over, infinite)
    with pytest.raises(Refusal):
        bounds.sliced(*integral("x", *TRIANGLE), (Y,))


def test_every_term_of_a_finite_sum_must_be_finite():
    context, subject = integral("x^(a - k)", "1 <= k <= n", "0 < x < 1", integer="kn", given=["n >= 2"])
    each = solve_integral(*bounds.sliced(context, subject, (K,)))
    mass = bounds.by_finite_sum(context, subject, K, each, condition("a > n - 1", "n"), FALSE).claim
    assert context.entails(mass.finite | mass.infinite) and not context.allows(mass.finite & mass.infinite)
    with pytest.raises(Refusal):
        bounds.by_finite_sum(context, subject, K, each, condition("a > 0"), FALSE)
    endless = Integral(subject.density, (Variable(K, term("1")), subject.variables[1]))
    with pytest.raises(Refusal):
        bounds.by_finite_sum(context, endless, K, each, FALSE, FALSE)


@pytest.mark.parametrize(
    "change",
    [{0: term("x + 2*y")}, {0: term("x - y"), 1: (X, -Y)}, {2: (X, Y)}, {2: (term("1"), term("c"))}, {3: term("-1")}],
)
def test_dirichlet_constant(change):
    problem, arguments = integral("1/beta(x, y)", *QUADRANT), [X + Y, (X, Y), (term("1"), term("1")), term("1")]
    assert ridges.bound_dirichlet_constant(*problem, *arguments, True).claim.relation == "at most"
    with pytest.raises(Refusal):
        ridges.bound_dirichlet_constant(*problem, *(change.get(k, a) for k, a in enumerate(arguments)), True)
