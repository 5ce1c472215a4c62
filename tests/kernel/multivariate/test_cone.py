"""The cone rule against linear arithmetic, which knows nothing of fans."""

import random
from fractions import Fraction
from itertools import combinations

import pytest
import z3

from propriety.kernel.claims import Integral, Variable
from propriety.kernel.context import Context
from propriety.kernel.multivariate import fans
from propriety.kernel.multivariate.cone import by_cones
from propriety.kernel.multivariate.fans import Fan, hull
from propriety.kernel.refusals import Refusal
from propriety.terms import FALSE, TRUE, ZERO, Symbol, add, exp, log, mul
from tests.notation import condition, integral


def random_integrand(generator, dimension):
    def polytope():
        return [tuple(generator.randint(-2, 3) for _ in range(dimension)) for _ in range(generator.randint(2, 5))]

    def power():
        return Fraction(generator.randint(-8, 2), 2)

    powers = [(polytope(), power()) for _ in range(generator.randint(1, 3))]
    decays = [(polytope()[:2], polytope()[:2]) for _ in range(generator.randint(0, 2))]
    return [Fraction(generator.randint(-3, 3), 2) for _ in range(dimension)], powers, decays


def has_a_way_out(alpha, powers, decays):
    """Whether T(u) ≥ 0 for some u ≠ 0 along which no decay grows."""
    u = [z3.Real(f"u{i}") for i in range(len(alpha))]

    def height(points):
        best, *others = (z3.Sum([m * x for m, x in zip(point, u, strict=True)]) for point in points)
        for other in others:
            best = z3.If(other > best, other, best)
        return best

    slope = z3.Sum([z3.RealVal(a + 1) * x for a, x in zip(alpha, u, strict=True)])
    solver = z3.Solver()
    solver.add(z3.Or([x != 0 for x in u]), slope + z3.Sum([z3.RealVal(c) * height(p) for p, c in powers]) >= 0)
    solver.add([height(top) <= height(bottom) for top, bottom in decays])
    return solver.check() == z3.sat


def check_random_integrands(seed, count):
    generator, verdicts = random.Random(seed), []
    for _ in range(count):
        xs = [Symbol(f"x{i}") for i in range(generator.randint(2, 4))]
        alpha, powers, decays = random_integrand(generator, len(xs))

        def polynomial(points, xs=xs):
            return add(*(mul(*(x**m for x, m in zip(xs, p, strict=True))) * generator.randint(1, 5) for p in points))

        density = polynomial([alpha]) * mul(*(polynomial(points) ** c for points, c in powers))
        density *= exp(-add(*(polynomial(top) / polynomial(bottom) for top, bottom in decays)))
        mass = by_cones(Context(), Integral(density, tuple(Variable(x, ZERO) for x in xs))).claim
        verdicts.append(has_a_way_out(alpha, powers, decays))
        assert (mass.infinite, mass.finite) == ((TRUE, FALSE) if verdicts[-1] else (FALSE, TRUE)), density
    assert count / 5 < sum(verdicts) < count * 4 / 5


def test_random_integrands():
    check_random_integrands(1, 60)


@pytest.mark.slow
def test_many_random_integrands():
    check_random_integrands(2, 300)


def test_logarithms_agree_with_powers_in_logarithmic_coordinates():
    """On x > 1, Π (1 + Σ log x_i)^b dx/x is Π (1 + Σ s_i)^b ds, which needs |S| + Σ b < 0 for each set S."""
    generator, verdicts = random.Random(3), set()
    xs = [Symbol(name) for name in "xyz"]
    for _ in range(40):
        groups = [(generator.sample(xs, generator.randint(1, 3)), generator.randint(-4, 1)) for _ in range(3)]
        density = mul(*(1 / (x + 1) for x in xs), *(log(mul(*(x + 2 for x in group))) ** b for group, b in groups))
        sets = (set(chosen) for size in (1, 2, 3) for chosen in combinations(xs, size))
        finite = all(len(chosen) + sum(b for group, b in groups if chosen & set(group)) < 0 for chosen in sets)
        mass = by_cones(Context(), Integral(density, tuple(Variable(x, ZERO) for x in xs))).claim
        assert mass.finite is (TRUE if finite else FALSE), density
        verdicts.add(finite)
    assert verdicts == {True, False}


@pytest.mark.parametrize(
    ("density", "finite"),
    [
        ("(x + y)^(-2)/((1 + x)^2*(1 + y)^2)", "false"),
        ("x^a/(1 + x)^3", "false"),
        ("exp(-x^2 - y^2 + c*x)", "true"),
        ("exp(-x - y + x*y)", "false"),
        ("exp(-exp(x) - exp(y))*x^a", "a > -1"),
        ("(1 + x^p + y)^(-a)", "a*p > p + 1"),
    ],
)
def test_verdict(density, finite):
    context, subject = integral(density, "x > 0", "y > 0", given=["p > 0"] if "^p" in density else [])
    mass, expected = by_cones(context, subject).claim, condition(finite)
    assert context.entails((mass.finite & expected) | (mass.infinite & ~expected))


@pytest.mark.parametrize(
    ("density", "over"),
    [
        ("1/(1 + x^2 + y^2)^2", ("x", "y > 0")),
        ("1/(1 + x + y)^3", ("x > 1", "y > 0")),
        ("1/(1 + x + y)^3", ("0 < x < 1", "y > 0")),
        ("exp(-(x - y)^2)/(1 + x)^2", ("x > 0", "y > 0")),
        ("exp(-x^2 - y^2 + 3*x*y)", ("x > 0", "y > 0")),
        ("exp(-exp(x) + x^2 - y)", ("x > 0", "y > 0")),
        ("c*exp(-x - y)", ("x > 0", "y > 0")),
        ("sin(x)^2*exp(-y)/x^2", ("x > 0", "y > 0")),
    ],
)
def test_refuses_what_is_outside_the_theorem(density, over):
    with pytest.raises(Refusal):
        by_cones(*integral(density, *over))


def test_refuses_a_hypothesis_on_a_variable():
    context, subject = integral("exp(-x - y)", "x > 0", "y > 0")
    with pytest.raises(Refusal, match="hypothesis"):
        by_cones(context.assume(condition("x > y")), subject)


def test_hull_keeps_the_vertices_only():
    assert hull([(0, 0), (1, 1), (2, 2), (2, 0), (1, 0), (0, 2)]) == ((0, 0), (0, 2), (2, 0), (2, 2))
    assert hull([(0, 0, 1), (1, 1, 1), (3, 3, 1)]) == ((0, 0, 1), (3, 3, 1))


def test_a_fan_past_its_budget_is_refused(monkeypatch):
    monkeypatch.setattr(fans, "MAX_RAYS", 5)
    with pytest.raises(Refusal, match="too large"):
        Fan([((0, 0), (1, k)) for k in range(5)], 2, Context())
