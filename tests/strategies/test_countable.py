"""Countable spaces. The formulas are compared with counts over the points themselves."""

from collections import Counter
from fractions import Fraction
from functools import cache

import pytest
import sympy

from propriety import InputError, countable

FREE = {
    "shells": "Piecewise((1, l == 0), (d*(d - 1)^(l - 1), true))",
    "steps": ["+1: Piecewise((1, l == 0), ((d - 1)/d, true))", "-1: Piecewise((0, l == 0), (1/d, true))"],
    "degree": "d",
}
BALL = {"prior": "Piecewise((1, l <= M), (0, true))", "probability": ["k == M or k == M + 1", "k <= j"]}


def free_group(generators):
    letters = [sign * g for g in range(1, generators + 1) for sign in (1, -1)]
    return (), lambda word: [word[:-1] if word[-1:] == (-a,) else (*word, a) for a in letters]


def joint_law(origin, neighbours, radius, prior):
    """The length of each point within one step of a ball, and the weight of each pair of a point and its datum."""
    length, shell = {origin: 0}, [origin]
    for distance in range(1, radius + 2):
        shell = list({x for point in shell for x in neighbours(point)} - length.keys())
        length |= dict.fromkeys(shell, distance)
    weights = Counter()
    for point in (point for point in length if length[point] <= radius):
        for x in (near := neighbours(point)):
            weights[point, x] += Fraction(prior(length[point])) / len(near)
    return length, weights


def longer_given(weights, length, key):
    """The probability that the datum is the longer, given each value of a function of the pair."""
    totals, events = Counter(), Counter()
    for (point, x), weight in weights.items():
        totals[key(point, x)] += weight
        events[key(point, x)] += weight * (length[x] > length[point])
    return {value: events[value] / total for value, total in totals.items()}


def at(formula, **values):
    return formula.subs({sympy.Symbol(name): value for name, value in values.items()})


@cache
def on_a_ball(generators):
    keys = {"where": f"d = {2 * generators}", "integer": "M, j", "given": ["M >= 1", "j >= 0"]}
    return countable(FREE | BALL | keys)


@pytest.mark.parametrize(
    ("generators", "radius"),
    [(2, 1), (2, 2), (1, 3), *(pytest.param(*p, marks=pytest.mark.slow) for p in ((2, 4), (3, 3)))],
)
def test_the_uniform_prior_on_a_ball_agrees_with_the_words(generators, radius):
    answer = on_a_ball(generators)
    length, weights = joint_law(*free_group(generators), radius, lambda _: 1)
    words = sum(weights.values())
    assert at(answer.prior_mass, M=radius) == words
    for x, chance in longer_given(weights, length, lambda _, x: x).items():
        assert at(answer.given_data, M=radius, k=length[x]) == chance
    assert at(answer.probability, M=radius) == longer_given(weights, length, lambda *_: 0)[0]
    edge, short = answer.probabilities.values()
    assert at(edge, M=radius) == sum(w for (_, x), w in weights.items() if length[x] >= radius) / words
    for j in range(radius + 3):
        assert at(short, M=radius, j=j) == sum(w for (_, x), w in weights.items() if length[x] <= j) / words


@pytest.mark.parametrize(("generators", "c"), [(1, 1), (2, 1), (2, Fraction(1, 3)), (3, 2)])
def test_the_geometric_prior_agrees_with_the_words(generators, c):
    answer = countable(FREE, prior="c^l", integer="d", given=["d >= 2", "c > 0"])
    length, weights = joint_law(*free_group(generators), 4, lambda n: c**n)
    values = {"d": 2 * generators, "c": c}
    for point, chance in longer_given(weights, length, lambda point, _: point).items():
        if point == () or set(point) == {1}:
            assert at(answer.given_parameter, l=length[point], **values) == chance
            assert at(answer.risk_of_parent, l=length[point], **values) == 1 - chance
    posterior = longer_given(weights, length, lambda _, x: x)
    assert all(at(answer.given_data, k=k, **values) == posterior[(1,) * k] for k in range(4))


def test_the_square_lattice_is_conditioned_on_the_length_alone():
    steps = [
        "+1: Piecewise((1, l == 0), ((2*l + 1)/(4*l), true))",
        "-1: Piecewise((0, l == 0), ((2*l - 1)/(4*l), true))",
    ]
    answer = countable(shells="Piecewise((1, l == 0), (4*l, true))", steps=steps)
    length, weights = joint_law(0, lambda z: [z + 1, z - 1, z + 1j, z - 1j], 6, lambda _: 1)
    by_length = longer_given(weights, length, lambda _, x: length[x])
    assert all(at(answer.given_data, k=k) == by_length[k] for k in range(6))
    assert answer.conditional_on == "the length of x" and (answer.verdict, answer.gap) == ("paradox", 0)


def test_a_lazy_walk_on_a_rooted_binary_tree():
    steps = ["+1: 1/2", "0: Piecewise((1/2, l == 0), (1/4, true))", "-1: Piecewise((0, l == 0), (1/4, true))"]
    answer = countable(shells="2^l", steps=steps, prior="(1/3)^l", alike=True)
    length, weights = joint_law((), lambda w: [(*w, 0), (*w, 1), w, w[:-1]], 6, lambda n: Fraction(1, 3) ** n)
    posterior = longer_given(weights, length, lambda _, x: x)
    assert all(at(answer.given_data, k=k) == posterior[(0,) * k] for k in range(6))
    assert (answer.prior_mass, answer.probability, answer.conditional_on) == (3, sympy.Rational(1, 2), "x")


def test_the_cost_does_not_depend_on_the_radius():
    proofs = [countable(FREE, where=["d = 2", f"M = {m}"], prior=BALL["prior"]) for m in (10, 10**12)]
    assert proofs[1].prior_mass == 2 * 10**12 + 1
    assert len({len(answer.theorems["main"].steps()) for answer in proofs}) == 1


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"steps": ["+1: 3/4"]}, "do not sum to 1"),
        ({"steps": ["+1: 3/4", "-1: 1/4"]}, "negative length"),
        ({"steps": ["+1: 5/4", "0: -1/4"]}, "step \\+0 is negative"),
        ({"steps": ["+1: 1/2", "1: 1/2"]}, "twice"),
        ({"steps": ["up"]}, "not a step"),
        ({"prior": "3 - l"}, "prior is negative at l = 4"),
        ({"shells": "(3/2)^l"}, "3/2 points"),
        ({"shells": "l - 1"}, "not positive"),
        ({"degree": "6"}, "do not fit"),
        ({"prior": "k"}, "cannot depend on `k`"),
        ({"prior": "Piecewise((1, l <= 20000), (0, true))"}, "4,000 digits"),
        ({"alike": "yes"}, "true or false"),
    ],
)
def test_bad_models(keys, cause):
    with pytest.raises(InputError, match=cause):
        countable(FREE | {"where": "d = 4"} | keys)


WALK = ["+1: Piecewise((1, l == 0), (p, true))", "-1: Piecewise((0, l == 0), (1 - p, true))"]


def test_a_row_of_another_case_does_not_bound_the_probability():
    ball = "Piecewise((1, l <= M), (0, true))"
    found = countable(shells="1", steps=WALK, prior=ball, integer="M", given=["0 < p < 1", "M >= 0"])
    assert found.verdict == "no paradox"


def test_a_conflict_that_has_no_short_form_leaves_the_verdict_standing():
    steps = [
        "+1: Piecewise((1, l == 0), ((2*l + 1)/(4*l), true))",
        "-1: Piecewise((0, l == 0), ((2*l - 1)/(4*l), true))",
    ]
    shells = "Piecewise((1, l == 0), (4*l, true))"
    found = countable(shells=shells, steps=steps, prior="l*(1/5)^l", event="k > l and l >= 1")
    assert found.verdict == "no paradox"
    assert found.summary()["risk_ratio"].endswith("k >= 2))")


def test_a_limit_that_is_defined_nowhere_is_not_a_number():
    prior = "Piecewise((1, l >= M), (0, true))"
    found = countable(shells="1", steps=["+1: 1"], prior=prior, integer="M", given="M >= 1", as_="M -> oo")
    assert found.limit_at_fixed_data is sympy.nan
