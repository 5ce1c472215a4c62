import random
from fractions import Fraction
from itertools import combinations

import pytest
from flint import fmpz_mat

from propriety.kernel.context import Context
from propriety.kernel.models.algebra.ranks import PRIME, System
from propriety.kernel.models.algebra.ties import most_fitted
from propriety.kernel.models.enclosure.ranges import Ranges
from propriety.model.graph import log, sqrt

RANGES = Ranges(Context())


def equations(rows):
    """The last entry of a row is its constant term. An entry is a number or an irrational constant."""

    def term(column, x):
        return ((column, ()), x) if isinstance(x, int | Fraction) else ((column, ((x, 1),)), 1)

    return [dict(term(k if k < len(row) - 1 else None, x) for k, x in enumerate(row) if x != 0) for row in rows]


def rank(rows):
    return fmpz_mat(rows).rank() if rows else 0


@pytest.mark.parametrize(("width", "runs"), [(3, 150), (14, 20)])
def test_rational_systems_agree_with_dense_ranks(width, runs):
    generator = random.Random(width)
    for _ in range(runs):
        basis = fmpz_mat([[generator.randint(-2, 2) for _ in range(width + 1)] for _ in range(width + 1)])
        used, count = generator.randint(width - 2, width + 1), generator.randint(width - 1, 2 * width)
        mix = [[generator.randint(-1, 1) * (k < used) for k in range(width + 1)] for _ in range(count)]
        rows = [list(map(int, row)) for row in (fmpz_mat(mix) * basis).tolist()]
        system, left = System(RANGES, equations(rows)), rank([row[:-1] for row in rows])
        assert system.least_rank == system.greatest_rank == left
        assert system.inconsistent == (rank(rows) > left) != system.consistent
        if system.consistent:
            solution = system.solution({})
            assert all(sum(x * solution.get(k, 0) for k, x in enumerate(row[:-1])) == -row[-1] for row in rows)


def test_a_multiple_of_the_prime_does_not_lose_a_rank():
    rows = [[(PRIME if i == k else PRIME * 2) + (i == k != 0) for k in range(13)] + [0] for i in range(13)]
    assert System(RANGES, equations(rows)).least_rank == 13


def test_related_constants_are_taken_neither_as_independent_nor_as_dependent():
    hidden = System(RANGES, equations([[1, sqrt(2), 0], [2, sqrt(8), 0]]))
    assert (hidden.least_rank, hidden.greatest_rank) == (1, 2)
    fit = System(RANGES, equations([[1, log(2)], [2, log(4)]]))
    assert not fit.inconsistent and not fit.consistent


def test_irrational_ranks_that_can_be_proved():
    assert System(RANGES, equations([[1, log(2), 0], [1, log(3), 0]])).least_rank == 2
    assert System(RANGES, equations([[log(2), log(2), 0], [log(3), log(3), 0]])).greatest_rank == 1
    assert System(RANGES, equations([[1, log(2), 1], [1, log(3), 2], [1, log(5), sqrt(2)]])).inconsistent


def test_a_coefficient_too_small_to_see_does_not_make_a_contradiction():
    almost = log(4 + Fraction(1, 10**30))
    assert not System(RANGES, equations([[1, log(2), 0], [2, almost, 1]])).inconsistent
    assert not System(RANGES, equations([[1, log(2), 0], [2, almost, 1], [0, 0, 0]])).inconsistent


@pytest.mark.parametrize("order", [(0, 1, 2), (0, 2, 1)])
def test_a_row_that_seems_absurd_before_a_pivot_is_found_is_no_contradiction(order):
    """The first two rows leave e y + 1 = 0, for an e too small to see. The third gives y a pivot, and says the same."""
    almost = log(4 + Fraction(1, 10**30))
    rows = [[1, log(2), 0], [2, almost, 1], [3, 3 * log(2) + 1, 1 / (almost - 2 * log(2))]]
    system = System(RANGES, equations([rows[i] for i in order]))
    assert system.least_rank == system.greatest_rank == 2
    assert not system.inconsistent


def test_the_most_rows_fitted_agrees_with_brute_force():
    generator = random.Random(0)
    for _ in range(60):
        rows = [[generator.randint(-1, 1) for _ in range(3)] for _ in range(6)]
        subsets = (part for size in range(7) for part in combinations(rows, size))
        best = max(len(part) for part in subsets if rank(list(part)) == rank([row[:-1] for row in part]))
        assert len(most_fitted(RANGES, equations(rows))) == best
