"""Cuts and changes of variable, in one variable and in several: uses that hold, and uses in which one thing fails."""

import pytest

from propriety.kernel import ranges
from propriety.kernel.claims import Family, Variable
from propriety.kernel.refusals import Refusal
from propriety.terms import ONE, TRUE, ZERO, Symbol
from tests.notation import integral, term

Y, K, T, M = Symbol("y"), Symbol("k", True), Symbol("t"), Symbol("m", True)
SQUARE, QUADRANT = ("0 < x < 1", "0 < y < 1"), ("x > 0", "y > 0")


def problem(over):
    density = "k" if any("k" in entry for entry in over) else "y"
    return integral(f"{density}*w^2", *over, given=["a >= 0"], integer="knJ")


def moving(over):
    return K if any("k" in entry for entry in over) else Y


@pytest.mark.parametrize(
    ("over", "good", "bad"),
    [
        (("y > 0",), "a", "-1"),
        (("y > 0",), "a", "1 + 1/a"),
        (("y > 0",), "a", "y + 1"),
        (SQUARE, "x", "2*x"),
        (SQUARE, "1/2", "c"),
        (QUADRANT, "x", "x - 1"),
        (("x", "y < 0"), "-x^2", "-x"),
        (("0 < y < 1", "0 < x < y"), "1/2", "x"),
        (("y", "x > y"), "0", "x"),
        (("x", "y"), "1/x", "sqrt(x)"),
        (("k >= 1",), "3", "5/2"),
    ],
)
def test_a_cut_is_at_a_defined_point_of_the_range(over, good, bad):
    assert len(ranges.cut(*problem(over), moving(over), term(good)).claim.parts) == 2
    with pytest.raises(Refusal):
        ranges.cut(*problem(over), moving(over), term(bad))


def test_a_term_that_changes_sign_is_neither_nonnegative_nor_nonpositive():
    context, whole = problem(QUADRANT)
    with pytest.raises(Refusal, match="zeros of"):
        ranges.is_nonnegative(context, term("x - y"), whole.variables)


def test_a_sum_is_cut_between_whole_numbers():
    below, above = (part.variables[0] for part in ranges.cut(*problem(["k >= 1"]), K, term("3")).claim.parts)
    assert (below.upper, above.lower) == (term("2"), term("3"))


@pytest.mark.parametrize(
    ("over", "words"),
    [
        (("y[j] > 0 for j in 1..J",), "not a single variable"),
        (("y > 0", "t[j] > y for j in 1..J"), "depends on y"),
        (("0 < y < c^3 + c + 1", "0 < x < sqrt(c + 1)"), "is defined"),
    ],
)
def test_the_other_variables_must_fit_round_the_one_that_is_cut(over, words):
    with pytest.raises(Refusal, match=words):
        ranges.cut(*integral("1", *over, integer="J"), Y, ZERO)


@pytest.mark.parametrize(
    ("empty", "other"),
    [
        (("a + 1 < y < 1",), ("a < y < 1",)),
        (("x > 0", "x < y < 0"), ("x > 0", "0 < y < x")),
        (("x > 0", "x < y < 0"), ("x > 0", "y > x")),
        (("x > 0", "x < y < 0"), ("x > 0", "y < x")),
        (("n <= k <= n - 1",), ("n <= k <= n",)),
    ],
)
def test_only_an_empty_range_has_no_mass(empty, other):
    assert ranges.over_empty_range(*problem(empty), moving(empty)).claim.zero is TRUE
    with pytest.raises(Refusal):
        ranges.over_empty_range(*problem(other), moving(other))


def put(over, shape="t", offset="0", scale="1", ends=("0", None), new=None, family=None):
    x = moving(over)
    t = (M if x.integer else T) if new is None else new
    lower, upper = (end and term(end, "mn") for end in ends)
    parts = [term(text, "mn") for text in (offset, scale)] + [t if shape == "t" else term(shape, "mn")]
    return ranges.change_variable(*problem(over), x, Variable(t, lower, upper, family), *parts, 2).claim.parts[0]


@pytest.mark.parametrize(
    ("over", "change", "density"),
    [
        (("y > 0",), {"shape": "1/t"}, "t^(-3)"),
        (("y",), {"shape": "log(t)"}, "log(t)/t"),
        (("y < a",), {"offset": "a", "scale": "-1"}, "a - t"),
        (QUADRANT, {"scale": "1/x", "shape": "t^2"}, "2*t^3/x^2"),
        (("x", "y"), {"scale": "x^2", "ends": (None, None)}, "t*x^4"),
        (("x > 0", "0 < y < x"), {"scale": "x", "shape": "t/(1 + t)"}, "x^2*t/(1 + t)^3"),
        (("x > 1", "1 < y < x"), {"shape": "exp(t)", "ends": ("0", "log(x)")}, "exp(2*t)"),
        (("k <= n",), {"offset": "n + 1", "scale": "-1", "ends": ("1", None)}, "n + 1 - m"),
    ],
)
def test_a_change_of_variable_brings_its_jacobian(over, change, density):
    assert put(over, **change).density is term(density, "mn") * term("w^2")


@pytest.mark.parametrize(
    ("over", "change"),
    [
        (QUADRANT, {"new": Symbol("x")}),
        (QUADRANT, {"new": Symbol("a")}),
        (QUADRANT, {"new": Symbol("w")}),
        (QUADRANT, {"scale": "1 + t^2"}),
        (("x[j] for j in 1..J", "k >= 0"), {"new": Symbol("j", True)}),
        (QUADRANT, {"new": Symbol("'1")}),
        (QUADRANT, {"new": M}),
        (QUADRANT, {"family": Family(K, ONE, ONE)}),
        (("k >= 0",), {"shape": "2*m"}),
        (("k >= 0",), {"scale": "2"}),
        (("k",), {"offset": "1/2", "ends": (None, None)}),
        (QUADRANT, {"scale": "y"}),
        (("y > 0", "x > y"), {"scale": "x"}),
        (QUADRANT, {"scale": "1 + sqrt(x - 1)"}),
        (QUADRANT, {"shape": "t*(1 + y^2)"}),
        (QUADRANT, {"scale": "x - 1"}),
        (QUADRANT, {"scale": "a"}),
        (("x", "y > 0"), {"scale": "Max(x, 0)"}),
        (("y < 0",), {}),
        (("y > 1",), {}),
        (("y > 0",), {"shape": "t/(1 + t)"}),
        (("y > 0",), {"shape": "t^2", "ends": (None, None)}),
        (("y > 0",), {"shape": "(t - 1)^2/t^3"}),
        (("y > 0",), {"shape": "t - 1/(t - 1) - 1"}),
        (("y > 0",), {"shape": "t*(1 + sqrt(c))"}),
        (("-1 < y < 1",), {"shape": "t^3 - 3*t", "scale": "1/2", "ends": ("1", "-1")}),
    ],
)
def test_a_change_of_variable_is_new_monotone_and_onto(over, change):
    with pytest.raises(Refusal):
        put(over, **change)


def test_a_change_of_variable_is_smooth():
    with pytest.raises(Refusal, match="kink"):
        put(("y > 0",), "Max(t, 2*t - 1)")
