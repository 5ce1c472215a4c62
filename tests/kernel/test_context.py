"""What the kernel can prove under hypotheses, and the near misses that it must not."""

import pytest

from benchmarks import entailment
from propriety.kernel.arithmetic import solver
from propriety.kernel.context import Context
from propriety.readers.document import Text
from propriety.readers.formula.parser import parse
from propriety.readers.posterior import read_posterior
from propriety.terms import Every, Or, Symbol, canonical
from tests.notation import condition

RANGE = "(j, 1, n)"
UNEQUAL = "n >= 2; y[j] > 0; y[1] != y[2]"


@pytest.fixture
def forgetful(monkeypatch):
    """For a test that changes the solver: it neither sees nor leaves a remembered answer."""
    monkeypatch.setattr(solver, "_refutes", solver._refutes.__wrapped__)


def entails(given, goal):
    keys = {"density": "exp(-unused^2)", "over": ["unused"], "integer": ["n"], "given": given.split(";")}
    problem = read_posterior(keys)
    return problem.context.entails(canonical(problem.declarations.scope.condition(parse(Text(goal)))))


@pytest.mark.parametrize(
    ("enough", "too_little", "goal"),
    [
        ("n > 0", "n >= 0", "n >= 1"),
        ("2*n > 1", "2*n > -1", "n >= 1"),
        ("x > 16", "x > 15", "log(log(log(x))) > 0"),
        ("0 < x < pi", "0 < x <= pi", "sin(x) > 0"),
        ("0 < x < 2*pi", "0 < x < 7", "cos(x) < 1"),
        ("x > 0; a > 0", "x > 0; a >= 0", "exp(-a*x) < 1"),
        ("a > b; b > 0; x > 0", "a > b; b > 0; x >= 0", "a^x > b^x"),
        ("x > 1; a > b", "x > 0; a > b", "x^a > x^b"),
        ("x > 1", "x >= 1", "x - 1 > log(x)"),
        ("x > 0; a > 0", "x >= 0; a > 0", "x^a > 0"),
        ("x > 2", "x > 1", "gamma(x) > 1"),
        ("x != 0", "x >= 0", "Abs(x) > 0"),
        ("0 < c < 4/27", "0 < c <= 4/27", "log(c) + 3*log(3) < 2*log(2)"),
        ("n >= 1; y[j] > 0", "n >= 0; y[j] > 0", f"Sum(y[j], {RANGE}) > 0"),
        ("n >= 2; y[2] != 0", "n >= 1; y[2] != 0", f"Sum(y[j]^2, {RANGE}) > 0"),
        ("n >= 1; y[j] >= 1", "n >= 1; y[j] > 0", f"Sum(y[j], {RANGE}) >= n"),
        ("n >= 0; y[j] > 0", "n >= 0; y[j] >= 0", f"Product(y[j], {RANGE}) > 0"),
        ("n >= 1; y[j] < 0", "n >= 1; y[j] <= 0", f"Max(y[j], {RANGE}) < 0"),
        ("n >= 1; y[1] == 0", "n >= 1; y[2] == 0", f"Count(y[j] == 0, {RANGE}) >= 1"),
        (UNEQUAL, "n >= 2; y[j] > 0", f"n*Sum(y[j]^2, {RANGE}) > Sum(y[j], {RANGE})^2"),
        (UNEQUAL, "n >= 2; y[j] > 0", f"Sum(log(y[j]), {RANGE}) < n*(log(Sum(y[j], {RANGE})) - log(n))"),
        (UNEQUAL, "n >= 2; y[j] > 0", f"n*exp(Sum(log(y[j]), {RANGE})/n) < Sum(y[j], {RANGE})"),
        (UNEQUAL, "n >= 2; y[j] > 0", f"Sum(log(y[j]), {RANGE}) > n*log(Min(y[j], {RANGE}))"),
        ("n >= 2; y[j] > 0", "n >= 1; y[j] > 0", f"Sum((n - j)*y[j], {RANGE}) > 0"),
        ("x > a; a > 0", "x >= a; a > 0", "x - a > a*log(x) - a*log(a)"),
        (UNEQUAL, "n >= 1; y[j] > 0; y[1] != y[2]", f"Sum(y[j], {RANGE}) < n*Max(y[j], {RANGE})"),
        (
            "n >= 1; y[j] < 1; z[1] != 0",
            "n >= 1; y[j] <= 1; z[1] != 0",
            f"Sum(z[j]^2, {RANGE}) > Sum(y[j]*z[j]^2, {RANGE})",
        ),
    ],
)
def test_a_hypothesis_is_used_and_needed(enough, too_little, goal):
    assert entails(enough, goal)
    assert not entails(too_little, goal)


@pytest.mark.parametrize(
    ("enough", "too_little", "goal"),
    [
        ("d >= 1; c > 0", "d >= 0; c > 0", "c^2*d - c^2 + 1 > 0"),
        ("g > 0; r < 1", "g > 0; r <= 1", "g - g*r > 0"),
        ("g > 0; r < 1", "g >= 0; r < 1", "g - g*r > 0"),
        ("n >= 1", "n >= 0", "3^n > 1"),
        ("x > 0; a > 0", "x > 0; a >= 0", "(1 + x)^(-a) < 1"),
        ("n >= 2", "n >= 1", "binomial(n, 2) > 0"),
    ],
)
def test_bounds_settle_common_questions_without_z3(enough, too_little, goal, monkeypatch, forgetful):
    monkeypatch.setattr(solver, "_ask", lambda *_, **__: "unknown")
    assert entails(enough, goal)
    assert not entails(too_little, goal)


def test_an_undefined_term_does_not_make_the_hypotheses_contradictory():
    assert not entails("x == 0", "1/x > 0 or a > 0")
    assert not entails("x < 0", "sqrt(x) < 0 or a > 0")


@pytest.mark.parametrize(
    ("given", "goal"),
    [
        (f"a == Sum(y[j], {RANGE}); Min(y[j], {RANGE}) < 0 or Sum(sqrt(y[j]), {RANGE}) > 1", "a >= 0"),
        (f"y[j] == 0; a <= 0 or Sum(sqrt(a)*(sqrt(a) + y[j]), {RANGE}) > 0", "a >= 0"),
        (f"y[j] == 0; a == 0 or Sum((a + y[j])/a, {RANGE}) > 0", "a != 0"),
        (f"y[j] == 0; y[1] == 0 or Max(y[j]/y[1], {RANGE}) > 0", "a != 0"),
        (f"y[j] == 0; y[1] == 0 or Count(y[j]/y[1] == 1, {RANGE}) > 0", "a != 0"),
        (f"y[j] == 0; y[1] == 0 or Count(y[j]/y[1] != 1, {RANGE}) > 0", "a != 0"),
        (f"y[j] == 0; y[1] == 0 or Max(Sum(y[j]/y[1], (i, 1, n)), {RANGE}) > 0", "a != 0"),
        (f"y[j] == 0; y[1] == 0 or Max(Max(y[j]*(z[i]^2 + 1)/y[1], (i, 1, n)), {RANGE}) > 0", "a != 0"),
        (f"y[j] == 0; a <= 0 or Sum(Sum(sqrt(a)*(sqrt(a) + y[1]*y[i]^2*y[j]^2), (i, 1, n)), {RANGE}) > 0", "a >= 0"),
    ],
)
def test_an_aggregate_says_nothing_where_its_term_is_undefined(given, goal, monkeypatch, forgetful):
    monkeypatch.setattr(solver, "has_example", lambda *_: False)
    assert not entails(f"n >= 1; {given}", goal)


@pytest.mark.parametrize(
    ("given", "goal", "true"),
    [
        ("a == -1 or sinh(log(-1/2)) <= -1", "a != -1", "sinh(log(2)) > 1/2"),
        ("a <= 0 or cosh(log(a)) > 1", "a >= 0", "a <= 0 or 2*cosh(log(a)) == a + 1/a"),
        ("a < 0 or besseli(2, sqrt(a)) > 0", "a >= 0 or besseli(2, sqrt(a)) < 0", "a <= 0 or besseli(2, sqrt(a)) > 0"),
        ("a >= 0 and (a == 0 or (1/a > 0 and zeta(1 + 1/a) > 1))", "a > 0", "a == 0 or zeta(1 + 1/a) > a"),
    ],
)
def test_a_fact_cancels_nothing_that_is_undefined_in_an_argument(given, goal, true, monkeypatch, forgetful):
    monkeypatch.setattr(solver, "has_example", lambda *_: False)
    context = Context(condition(given))
    assert context.entails(condition(true))
    assert not context.entails(condition(goal))


def test_taking_an_exponential_cancels_no_undefined_constant(monkeypatch, forgetful):
    monkeypatch.setattr(solver, "has_example", lambda *_: False)
    assert Context(condition("y[1] == 1 and (a == 3 or sqrt(log(1/2)) > -1/2) and log(a/y[1]) > 0")).allows()


def test_no_sign_that_a_term_has_at_a_point_is_excluded():
    marks = [entailment.grade(seed) for seed in range(12)]
    assert [description for mark, description in marks if mark == "WRONG"] == []
    assert ("sharp", "") in marks


def test_a_number_too_large_for_a_float_has_a_sign():
    assert entails("a > 0", "a + 1e400 > 1")
    assert not entails("a > 0", "b + 1e400 > 1")


def test_the_search_for_examples_loses_no_proof_to_rounding_or_to_a_distant_index():
    assert entails("a >= 5", "exp(-a^3) + 1 > 1 - exp(-a^4) or b > 100")
    assert entails("a >= 1", "log(a + 10^(-30)) > log(a) or b > 100")
    assert entails("y[j]^3 > 1", "y[100] + y[101] > 2 or b > 100")


def test_an_assumption_on_every_index_is_no_alternative():
    j = Symbol("j", True)
    with pytest.raises(TypeError):
        solver._translate(Or((j > 0, Every((j,), j < 0))))
