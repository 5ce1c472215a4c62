"""Every field of every entry of the table of functions, against mpmath."""

from fractions import Fraction as F
from functools import partial
from itertools import pairwise, product

import mpmath
import pytest

from propriety.kernel.arithmetic.balls import enclosure
from propriety.kernel.asymptotics.expansion import Expander
from propriety.kernel.claims import End
from propriety.kernel.context import Context
from propriety.kernel.functions import FUNCTIONS
from propriety.numerics import evaluate, holds
from propriety.terms import PI, Call, Symbol, number
from tests.notation import term

ORDERS = [F(-3, 2), -1, F(-1, 3), 0, F(1, 2), F(3, 4), 1, 2, F(7, 3)]
POINTS = [-7, -2, F(-1, 3), 0, F(1, 50), F(1, 2), 1, F(3, 2), 2, 4, 8]
Z = Symbol("z")
each_function = pytest.mark.parametrize("function", FUNCTIONS.values(), ids=FUNCTIONS)


@pytest.fixture(autouse=True)
def precision():
    with mpmath.workdps(40):
        yield


def orders(function):
    fixed = 1 if function.arity < 0 else function.arity - 1
    return list(product(map(number, ORDERS if fixed < 2 else ORDERS[2::2]), repeat=fixed))


def points(function):
    angles = [PI * F(k, 12) for k in range(-14, 27, 1)] if function.period is not None else []
    for fixed, z in product(orders(function), [*map(number, POINTS), *angles]):
        if holds(function.domain(*fixed, z), {}, 1e-30):
            yield (*fixed, z)


def value(function, *arguments, **values):
    return evaluate(Call(function.name, arguments), values)


def close(left, right):
    return abs(left - right) <= 1e-15 * max(abs(left), abs(right), 1e-10)


@each_function
def test_identities(function):
    assert list(points(function))
    for arguments in points(function):
        true, (*fixed, z) = value(function, *arguments), arguments
        if function.definition:
            assert close(evaluate(function.definition(*arguments), {}), true), arguments
        if (simpler := function.value(*arguments)) is not None:
            assert close(evaluate(simpler, {}), true), arguments
        if (step := function.increment(*arguments)) is not None:
            assert close(evaluate(step, {}) + true, value(function, *fixed, z + 1)), arguments
        if function.period is not None:
            assert close(value(function, z + function.period), true)
        if ends := enclosure(Call(function.name, arguments)):
            assert evaluate(number(ends[0]), {}) - 1e-30 <= true <= evaluate(number(ends[1]), {}) + 1e-30, arguments


@pytest.mark.parametrize("function", [f for f in FUNCTIONS.values() if f.continuation], ids=lambda f: f.name)
def test_continuations(function):
    for z, *rest in product(
        map(number, (F(-7, 3), F(-1, 2), F(5, 4))), *[map(number, (-1, 0, 1, 3))] * (function.arity - 1)
    ):
        assert close(evaluate(function.continuation(z, *rest), {}), value(function, z, *rest)), (z, rest)


@each_function
def test_signs_and_inequalities(function):
    for arguments in points(function):
        if (alike := function.same_sign(*arguments)) is not None:
            assert mpmath.sign(evaluate(alike, {})) == mpmath.sign(value(function, *arguments)), arguments
        assert all(holds(fact, {}, 1e-35) for fact in function.facts(Call(function.name, arguments), *arguments)), (
            arguments
        )
    for first, second in pairwise(points(function)) if function.monotone else ():
        if first[:-1] == second[:-1]:
            assert (value(function, *second) - value(function, *first)) * function.monotone > 0


@pytest.mark.parametrize("function", [f for f in FUNCTIONS.values() if f.derivative], ids=lambda f: f.name)
def test_derivatives(function):
    step = number(F(1, 10**12))
    for *fixed, z in list(points(function))[::3]:
        if z is not function.special_point:
            slope = (value(function, *fixed, z + step) - value(function, *fixed, z - step)) * 10**12 / 2
            assert close(evaluate(function.derivative(*fixed, z), {}), slope), (fixed, z)


def assert_remainder_is_bounded(exact, estimate, approach):
    """The error, relative to the claimed remainder, must not grow as the point is approached."""
    ratios = []
    for z in approach:
        error = abs(evaluate(exact, {"z": z}) - evaluate(estimate.main, {"z": z}))
        claimed = sum(abs(evaluate(bound, {"z": z})) for bound in estimate.errors)
        ratios.append(error / (claimed + 1e-80 * abs(evaluate(exact, {"z": z}))))
    assert ratios[1] <= 2 * ratios[0] + 1e-5, (exact, estimate, ratios)


EXPANSIONS = {
    "near_special_point": lambda f: [evaluate(f.special_point, {}) + mpmath.mpf(10) ** -k for k in (3, 8)],
    "near_infinity": lambda f: [20, 90] if f.name == "zeta" else [300, 10**4],
    "near_minus_infinity": lambda f: [-300, -(10**4)],
}


@pytest.mark.parametrize(
    ("function", "field"),
    [pytest.param(f, e, id=f"{f.name}-{e}") for f in FUNCTIONS.values() for e in EXPANSIONS if getattr(f, e)],
)
def test_expansions(function, field):
    with mpmath.workdps(100):
        approach = EXPANSIONS[field](function)
        for fixed, depth in product(orders(function), (1, 3)):
            if holds(function.domain(*fixed, Z), {"z": approach[0]}):
                estimate = getattr(function, field)(depth, lambda condition: holds(condition, {}), *fixed, Z)
                assert_remainder_is_bounded(Call(function.name, (*fixed, Z)), estimate, approach)


# An order and a variable, as z grows, for each regime of the expansions in both.
PATHS = [
    "z, 3",
    "z, 1/z",
    "z, sqrt(z)",
    "z, z/2",
    "z, z - z^(3/4)",
    "z, z",
    "z, z + sqrt(z)",
    "z, z + z^(3/4)",
    "z, 3*z",
]
PATHS += ["1/z, 2", "1/z, 1/z", "2 + 1/z, 1/z", "2 + 1/z, z", "-z, 2"]


@pytest.mark.parametrize("function", [f for f in FUNCTIONS.values() if f.with_moving_order], ids=lambda f: f.name)
def test_expansions_with_a_moving_order(function):
    approach, found = [F(121, 4), F(1201, 4)], 0
    with mpmath.workdps(100):
        for path, depth in product(PATHS, (1, 3)):
            arguments = tuple(map(term, path.split(", ")))
            near = Expander(Context(), End(Z, None, -1), depth)
            inside = holds(function.domain(*arguments), {"z": approach[0]})
            if inside and (estimate := function.with_moving_order(depth, near, *arguments)):
                assert_remainder_is_bounded(Call(function.name, arguments), estimate, approach)
                found += 1
    assert found >= len(PATHS)


def assert_comparable(left, right, function, fixed):
    """The ratio is positive, and all but settles towards each end of the domain."""
    special = evaluate(function.special_point, {})
    for inner, outer in ((special + 1e-12, special + 1e-15), (150, 600), (-150, -600)):
        if holds(function.domain(*fixed, Z), {"z": inner}):
            near, far = (evaluate(left, {"z": z}) / evaluate(right(z), {"z": z}) for z in (inner, outer))
            assert near > 0, (left, inner)
            assert 0.8 < far / near < 1.25, (left, inner)


@pytest.mark.parametrize("function", [f for f in FUNCTIONS.values() if f.comparable], ids=lambda f: f.name)
def test_comparable_terms(function):
    def comparable(fixed, constant, z):
        return function.comparable(lambda part: int(mpmath.sign(evaluate(part, {"z": z}))), *fixed, Z, number(constant))

    for fixed, constant in product(orders(function), (0, -1)):
        if function.name != "polygamma" or fixed[0].value >= 1:
            assert_comparable(Call(function.name, (*fixed, Z)), partial(comparable, fixed, constant), function, fixed)


@each_function
def test_complements(function):
    with mpmath.workdps(120):
        for arguments in points(function):
            for level, gap in function.complements(*arguments):
                if function.arity == 1 or arguments[0].value > 0:
                    true, claimed = evaluate(level, {}) - value(function, *arguments), evaluate(gap, {})
                    assert close(true, claimed) or 1 / 4 < true / claimed < 4, arguments
