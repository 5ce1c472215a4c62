from pathlib import Path

import pytest

from benchmarks import fuzz_formulas
from propriety import InputError, load
from propriety.readers.posterior import read_posterior
from propriety.terms import ONE, PI, ZERO, Every, Named, Piecewise, Symbol, canonical, number

FIXTURES = Path(__file__).parent.parent / "fixtures"
HIERARCHY = (FIXTURES / "hierarchy.toml").read_text()
a, x = Symbol("a"), Symbol("x")


def read(density="x", over="x > 0", **keys):
    return read_posterior({"density": density, "over": over, **keys})


@pytest.mark.parametrize(
    ("over", "lower", "upper"),
    [
        ("x", None, None),
        ("x > 0", ZERO, None),
        ("0 < x", ZERO, None),
        ("x < a", None, a),
        ("x > a", a, None),
        ("1 >= x > a", a, ONE),
        ("-oo < x < 1", None, ONE),
        ("x ∈ [0, ∞)", ZERO, None),
    ],
)
def test_bounds(over, lower, upper):
    (variable,) = read("x*a", over).subject.variables
    assert (variable.symbol, variable.lower, variable.upper) == (x, lower, upper)


@pytest.mark.parametrize(
    ("over", "first", "last"),
    [("0 < k < 5", 1, 4), ("3.0 <= k <= 7", 3, 7), ("-2.5 < k <= 7/2", -2, 3), ("k in 1..4", 1, 4)],
)
def test_the_bounds_of_a_sum_are_made_whole(over, first, last):
    (variable,) = read("k", over, integer="k").subject.variables
    assert (canonical(variable.lower), canonical(variable.upper)) == (number(first), number(last))


def test_a_real_bound_of_a_sum_cuts_the_density():
    posterior = read("k", "0 < k < a", integer="k").subject
    assert posterior.variables[0].upper is None
    assert isinstance(posterior.density, Piecewise)
    assert canonical(posterior.density.branches[0][1]) is (Symbol("k", True) < a)


def test_an_indexed_variable():
    (variable,) = read("Product(t[j], (j, 1, J))", "t[i] > c[i] for i in 1..J").subject.variables
    assert variable.family.upper is Symbol("J", True)
    assert variable.lower.indices == (variable.family.index,)


@pytest.mark.parametrize(
    ("keys", "constant"),
    [({}, True), ({"given": "0 < a < pi"}, True), ({"given": "0 < pi < 1"}, False), ({"integer": "pi"}, False)],
)
def test_pi_is_the_constant_unless_declared(keys, constant):
    assert (read("pi", **keys).subject.density is PI) == constant


def test_a_free_index_means_every_index_and_a_parameter_does_not():
    problem = read("Sum(y[j], (j, 1, n)) + y[k]", integer="n k", given=["y[j] > 0", "y[n] > 1", "y[k] > 2"])
    assert [isinstance(c, Every) for c in problem.context.assumptions] == [True, False, False]


def test_an_abbreviation_does_not_capture_an_index():
    short = read("Sum(d[j], (j, 1, n))", where="d[i] = Sum(y[i]/y[j], (j, 1, n))").subject.density
    long = read("Sum(Sum(y[i]/y[j], (j, 1, n)), (i, 1, n))").subject.density
    assert isinstance(short.body, Named)
    assert canonical(short) is canonical(long)


def test_a_function_may_be_defined():
    assert canonical(read("f(2*x)", where="f(t) = t^2 + a").subject.density) is 4 * x**2 + a


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"over": "x, y > 0"}, "ambiguous"),
        ({"over": "a < x"}, "`x > a`"),
        ({"over": ["x > y", "y > 0"]}, "earlier variables"),
        ({"over": ["x > 0", "x < 1"]}, "twice"),
        ({"over": "x > oo"}, "no value"),
        ({"over": "x in 1..5"}, "`integer`"),
        ({"over": []}, "no variable"),
        ({"given": "x > 1"}, "variable of integration"),
        ({"given": "w > 1", "where": "w = 2*x"}, "variable of integration"),
        ({"given": "a, b > 0"}, "its own condition"),
        ({"given": "a > 0,5"}, "0.5"),
        ({"given": ["a > 0", "b > 0", "a < 0"]}, "`a < 0` cannot hold"),
        ({"given": ["s[j] > 0", "s[j] < 0"]}, "contradict"),
        ({"given": "0 < n < 1", "integer": "n"}, "contradict"),
        ({"where": ["w = v", "v = x"]}, "before it is defined"),
        ({"where": ["w = x", "w = 2"]}, "already defined"),
        ({"where": "c = 1/j", "density": "Sum(c, (j, 1, n))"}, "`c[j]`"),
        ({"where": ["w0 = x", *(f"w{k + 1} = w{k}*sin(w{k})" for k in range(40))]}, "limit"),
        ({"where": ["w0 = 1e400", *(f"w{k + 1} = w{k}*w{k}" for k in range(40))]}, "limit"),
        ({"prior": "1"}, "cannot both"),
        ({"density": "tua^2", "over": "tau > 0"}, "looks like `tau`"),
        ({"density": "τ*exp(-tau)", "over": "tau > 0"}, "looks like `tau`"),
    ],
)
def test_bad_declarations(keys, words):
    with pytest.raises(InputError) as caught:
        read(**keys)
    assert words in str(caught.value)


@pytest.mark.parametrize(
    ("used", "declared", "warned"),
    [
        ("alpah", "alpha", True),
        ("α", "alpha", True),
        ("s_1", "s1", True),
        ("N", "n", False),
        ("zeta", "beta", False),
        ("nu1", "nu2", False),
    ],
)
def test_slips_are_pointed_out(used, declared, warned):
    assert bool(read(f"x^({used} + {declared})", given=f"{declared} > 0").warnings) == warned


@pytest.mark.parametrize(
    ("density", "keys", "words"),
    [
        ("x^a * exp(-bx)", {}, "`b*x`"),
        ("x^a * exp(-λx)", {}, "`λ*x`"),
        ("x^a * exp(-x2)", {}, "`x^2`"),
        ("theta^n * exp(-thetan)", {"over": "theta > 0"}, "`n*theta`"),
        ("exp(-t^2)", {}, "no formula mentions `x`"),
        ("E^(-x)", {}, "The constant is `e`"),
        ("Exp[-k]", {"over": "k > 0", "integer": "k"}, "exp(x)"),
        ("π^a * (1 - pi)", {"over": "0 < pi < 1"}, "is the constant here"),
        ("x^(θ - ϑ)", {}, "one name"),
        ("xmin / x^2", {"over": "xmin < x"}, "`xmin` is read as the variable"),
        ("x * xmin", {"over": "x < xmin", "given": "xmin > 0"}, None),
        ("x^a * exp(-bx)", {"given": "bx > 0"}, None),
        ("exp(-(x - x1)^2 - (x - x2)^2 - xbar - xm + E)", {}, None),
        ("u^nu", {"over": "u > 0"}, None),
        ("1", {}, None),
    ],
)
def test_a_name_that_would_silently_be_a_parameter(density, keys, words):
    warnings = read(density, **keys).warnings
    assert words in warnings[0] if words else not warnings


@pytest.mark.parametrize(
    ("density", "keys", "words"),
    [
        ("e⁻ˣ²", {}, "could be read in two ways"),
        ("x²^a", {}, "could be read in two ways"),
        ("x*y", {"over": "0 < x, y < 1"}, "both bounds"),
        ("x^a", {"given": "-1 <= a, b <= 1"}, "both bounds"),
        ("π^a", {"over": "0 < pi < 1"}, "is the constant here"),
        ("1 000 * x", {}, "separator"),
        ("y[1]/2^k", {"over": "k > 0", "integer": "k", "given": "y[j] > 0 for j in 1..k"}, "not a parameter"),
    ],
)
def test_what_could_mean_two_things_is_refused(density, keys, words):
    with pytest.raises(InputError, match=words):
        read(density, **keys)


def test_two_conditions_with_one_comma_between_them():
    assert len(read("x^a", given="0 < a, b < a, c > 0, d < 1").given) == 4


@pytest.mark.parametrize(
    "saved",
    [
        b"\xef\xbb\xbf" + HIERARCHY.replace("\n", "\r\n").encode(),
        HIERARCHY.replace('["tau > 0"]', '"tau > 0"').replace('["J"]', '"J"').encode(),
        HIERARCHY.replace('"J >= 2", "s', '"J ≥ 2.0, s').replace("^2", "²").encode(),
    ],
    ids=["windows", "strings for lists", "unicode"],
)
def test_files_as_people_save_them(tmp_path, saved):
    (path := tmp_path / "mon modèle.toml").write_bytes(saved)
    problem, clean = load(path), load(FIXTURES / "hierarchy.toml")
    assert (problem.subject, problem.context.assumptions) == (clean.subject, clean.context.assumptions)


@pytest.mark.parametrize(
    ("saved", "words"),
    [
        (HIERARCHY.replace("sqrt(W)", "sqr(W)").encode(), "p.toml:2:56: unknown function `sqr`"),
        (HIERARCHY.replace("given", "givne").encode(), "p.toml:6:1: unknown key `givne`"),
        (HIERARCHY.replace('"J"]', "“J”]").encode(), "straight quotes"),
        (HIERARCHY.replace("tau^(-a)", r"\sigma").encode(), "backslash"),
        (HIERARCHY.encode("utf-16"), "UTF-8"),
        (b"density = " + b"[" * 5000, "nested too deeply"),
        (b"#" * 1_000_001, "limit"),
        (b"", "empty"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_files(tmp_path, saved, words):
    (path := tmp_path / "p.toml").write_bytes(saved)
    with pytest.raises(InputError) as caught:
        load(path)
    assert words in str(caught.value)


def test_a_missing_file_suggests_its_neighbour():
    with pytest.raises(InputError, match=r"Did you mean `hierarchy\.toml`"):
        load(FIXTURES / "hierachy.toml")


def test_damaged_files_are_read_or_refused(tmp_path):
    texts = fuzz_formulas.samples(FIXTURES)
    assert {fuzz_formulas.trial(texts, tmp_path, seed) for seed in range(400)} == {"read", "refused"}
