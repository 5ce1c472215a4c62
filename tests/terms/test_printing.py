import random
from fractions import Fraction

import pytest

from propriety.readers.document import Text
from propriety.readers.formula.parser import parse
from propriety.readers.formula.scope import Scope
from propriety.terms import PI, ZERO, Add, Pow, Symbol, canonical, number, substitute
from propriety.terms.algebra import is_zero
from propriety.terms.printing import show


def condition(text):
    return Scope({"J", "n", "x"}).condition(parse(Text(text)))


def term(text):
    return Scope({"J", "n", "x"}).term(parse(Text(text)))


@pytest.mark.parametrize(
    ("typed", "printed"),
    [
        ("a < 1 and J + a - 2 > 0", "2 - J < a < 1"),
        ("1 - a <= 0 or J + a <= 2", "a <= 2 - J or a >= 1"),
        ("n - x >= 1 and x >= 1", "1 <= x <= n - 1"),
        ("1 > 2*a", "a < 1/2"),
        ("c < a/5 + 3*b/10", "2*a + 3*b > 10*c"),
        ("b > a and a > 0", "0 < a < b"),
        ("a + b > -4 and a < 1 and a > -1", "-1 < a < 1 and a + b > -4"),
        ("a < n and a + n > 0", "Abs(a) < n"),
        ("a > 1 or (b > 1 and a == 1)", "a > 1 or (a == 1 and b > 1)"),
        ("a > 0 and (b > 0 or c > 0)", "a > 0 and (b > 0 or c > 0)"),
        ("Min(y[k], (k, 1, n)) > a", "a < Min(y[j], (j, 1, n))"),
        ("Count(y[k] == 0, (k, 1, n)) > j", "j < Count(y[i] == 0, (i, 1, n))"),
    ],
)
def test_conditions_are_arranged_as_a_person_would(typed, printed):
    original = canonical(condition(typed))
    assert show(original) == printed


@pytest.mark.parametrize(
    "typed",
    [
        "Sum(y[j]*Sum(y[i]*s[j], (i, 1, j)), (j, 1, J))",
        "Sum(log(y[j]) if y[j] > 0, (j, 1, J))",
        "Max(-y[j] if y[j] != 0, (j, 2, J)) + j",
        "Piecewise((a, 0 < a < 1), (1/a, true))",
        "(a^b)^c + a^(b^c) - (-2)^n + (1/2)^a",
        "-(a + b)^2/(2*c*(1 - c))",
        "e*pi - exp(-a^2/2)/sqrt(2*pi)",
    ],
)
def test_terms_read_back_in(typed):
    original = canonical(term(typed))
    assert canonical(term(show(original))) is original
    assert canonical(term(show(term(typed), as_written=True))) is original


def random_formula(rng, depth):
    if not depth:
        return rng.choice(["a", "b", "n", "2", "3", "(1/2)", "(-3/4)", "d"])
    left, right = random_formula(rng, depth - 1), random_formula(rng, rng.randrange(depth))
    shapes = [
        "({} + {})",
        "({} - {})",
        "({}*{})",
        "({}/(c + {}))",
        "(c^(n/2 - 1/2)*{} - {})",
        "(-{}^2 + {})",
        "(Abs(b)*{}/2 + {}/2)",
    ]
    return rng.choice(shapes).format(left, right)


def test_random_terms_and_comparisons_read_back_in():
    rng = random.Random(0)
    for _ in range(200):
        original = canonical(term(random_formula(rng, 3)))
        assert is_zero(canonical(term(show(original))) - original), original
        again = canonical(condition(show(comparison := original > 0)))
        for _ in range(3):
            point = {Symbol(name): number(Fraction(rng.randint(-999, 999), 101)) for name in "abd"}
            point |= {Symbol("c"): number(Fraction(9, 49)), Symbol("n", True): number(rng.randint(0, 4))}
            assert substitute(again, point) is substitute(comparison, point), comparison


def test_a_zero_that_is_not_shown_leaves_no_brackets():
    assert repr(Pow(Add((Symbol("x"), ZERO)), number(2))) == "x^2"


def test_the_constant_pi_is_not_mistaken_for_a_parameter_of_that_name():
    assert show(Symbol("pi") + PI) == "pi + (4*atan(1))"
