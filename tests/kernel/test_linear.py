import random
from fractions import Fraction

import pytest
import z3

from propriety.kernel.arithmetic.linear import solvable
from propriety.terms import Symbol, add, any_of, number, relation

a, b, m, n = Symbol("a"), Symbol("b"), Symbol("m", True), Symbol("n", True)


@pytest.mark.parametrize(
    ("conditions", "expected"),
    [
        ([a > 0, a < 1], True),
        ([n > 0, n < 1], False),
        ([a >= b, a <= b], True),
        ([a > b, a <= b], False),
        ([a >= 0, a <= 0, a.differs(0)], False),
        ([(2 * n).equals(1)], False),
        ([n > a, a > 0, n < 1], False),
        ([n > a, n < a + Fraction(1, 2)], True),
    ],
)
def test_boundaries_and_whole_numbers(conditions, expected):
    assert solvable(conditions) is expected


def test_every_definite_answer_agrees_with_z3():
    rng, symbols = random.Random(1), (a, b, m, n)
    unknowns = [z3.Int(s.name) if s.integer else z3.Real(s.name) for s in symbols]
    answers = []
    for _ in range(150):
        conditions, solver = [], z3.Solver()
        for _ in range(rng.randint(4, 9)):
            ours, theirs = [], []
            for _ in range(rng.choice((1, 1, 2))):
                slopes, offset, signs = rng.choices((0, 0, 0, 1, -1, 2, -3), k=4), rng.randint(-3, 3), rng.randint(1, 6)
                ours.append(
                    relation(add(*(s * k for s, k in zip(symbols, slopes, strict=True)), number(offset)), signs)
                )
                value = z3.Sum([u * k for u, k in zip(unknowns, slopes, strict=True)]) + offset
                theirs += [test for bit, test in ((1, value < 0), (2, value == 0), (4, value > 0)) if signs & bit]
            conditions.append(any_of(ours))
            solver.add(z3.Or(theirs))
        answers.append(solvable(conditions))
        assert answers[-1] in (None, solver.check() == z3.sat), conditions
    assert answers.count(True) > 20
    assert answers.count(False) > 20
