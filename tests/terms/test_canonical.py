"""Rewriting keeps a term's value wherever the term is defined."""

from fractions import Fraction as F

import mpmath
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from propriety.kernel.analysis.simplify import normal_form, sign_equivalent, simplify
from propriety.kernel.context import Context
from propriety.numerics import evaluate
from propriety.terms import (
    ONE,
    TRUE,
    Add,
    Aggregate,
    Call,
    E,
    Indexed,
    Mul,
    Number,
    Pow,
    Symbol,
    add,
    aggregate,
    canonical,
    exp,
    log,
    mul,
    number,
    substitute,
)
from propriety.terms.algebra import expand, factorise

X, Y, N, J = Symbol("x"), Symbol("y"), Symbol("n", True), Symbol("j", True)
DATUM = Indexed(Symbol("d"), (J,))
NUMBERS = st.sampled_from([-2, -1, F(-1, 2), 0, F(1, 2), 1, 2, 3])


def compound(terms):
    return st.one_of(
        st.tuples(terms, terms).map(Add),
        st.tuples(terms, terms).map(Mul),
        st.builds(Pow, terms, st.one_of(NUMBERS.map(Number), st.sampled_from([Y, N]))),
        st.builds(Pow, st.just(E), terms),
        st.builds(Call, st.sampled_from(["log", "Abs"]), st.tuples(terms)),
        st.builds(Call, st.just("Max"), st.tuples(terms, terms)),
        st.builds(
            lambda kind, body: Aggregate(kind, body, J, ONE, N, TRUE), st.sampled_from(["Sum", "Product"]), terms
        ),
    )


TERMS = st.recursive(st.one_of(st.sampled_from([X, Y, N, J, DATUM]), NUMBERS.map(Number)), compound, max_leaves=6)


def defined_value(term, values):
    """None where the term, or a part of it outside an index's range, is undefined or huge."""
    try:
        parts = [evaluate(part, values) for part in term.walk() if part not in (TRUE, DATUM.base)]
    except (ArithmeticError, ValueError):
        return None
    return parts[0] if all(abs(part) < 1e12 and (part == 0 or abs(part) > 1e-12) for part in parts) else None


@settings(max_examples=300, deadline=None, derandomize=True)
@given(TERMS, NUMBERS, NUMBERS, st.integers(0, 3))
def test_each_rewriting_keeps_the_value(term, x, y, n):
    values = {"x": x, "y": y, "n": n, "j": 2, "d": lambda j: F(2 * j - 3, 2)}
    with mpmath.workdps(50):
        expected = defined_value(term, values)
        assume(expected is not None)
        context = Context(X > 0 if x > 0 else X <= 0, Y.equals(y) if n % 2 else Y.differs(7), min(n, 1) <= N)
        plain = canonical(term)
        for rewritten in (
            plain,
            expand(plain),
            factorise(plain),
            simplify(plain, context),
            normal_form(plain, context),
        ):
            assert mpmath.almosteq(evaluate(rewritten, values), expected, 1e-20, 1e-20), rewritten
        sign = mpmath.sign(mpmath.chop(evaluate(sign_equivalent(plain, context), values), 1e-30))
        assert sign == mpmath.sign(expected)


def test_aggregates_that_differ_in_their_index_are_one_term():
    k = Symbol("k", True)
    assert aggregate("Sum", DATUM, J, ONE, N) is aggregate("Sum", substitute(DATUM, {J: k}), k, ONE, N)


def test_substitution_does_not_capture_an_index():
    total = substitute(aggregate("Sum", DATUM * X, J, ONE, N), {X: J})
    assert evaluate(total, {"n": 2, "j": 10, "d": lambda j: j}) == 30


def test_an_empty_sum_is_zero():
    assert aggregate("Sum", ONE, J, ONE, number(-2)) is number(0)


def test_a_condition_is_not_a_bool():
    with pytest.raises(TypeError):
        bool(X > 0)


def test_the_exponential_of_many_logarithms_is_their_product():
    parts = [X + k for k in range(2000)]
    assert exp(add(Y, *map(log, parts))) is mul(exp(Y), *parts)
