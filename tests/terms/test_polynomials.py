"""The shortcut for plainly irreducible polynomials gives what FLINT does."""

from fractions import Fraction
from random import Random

from propriety.terms import Symbol, add, algebra, mul, number, polynomials

SYMBOLS = [Symbol(name) for name in "abcd"]


def random_polynomial(random):
    def monomial():
        coefficient = Fraction(random.choice([-6, -2, -1, 1, 2, 3, 4]), random.choice([1, 1, 2, 3]))
        return mul(number(coefficient), *(x ** random.choice([0, 0, 1, 1, 2]) for x in SYMBOLS[: random.randint(1, 4)]))

    return add(*(monomial() for _ in range(random.randint(2, 4))))


def test_the_factors_are_those_of_flint(monkeypatch):
    factorise = algebra._factorise_polynomial.__wrapped__
    terms = [random_polynomial(Random(seed)) for seed in range(400)]
    quick = [factorise(term) for term in terms]
    assert all(algebra.is_zero(term - product) for term, product in zip(terms, quick, strict=True))
    monkeypatch.setattr(algebra, "irreducible_factors", polynomials._by_flint)
    assert [factorise(term) for term in terms] == quick
