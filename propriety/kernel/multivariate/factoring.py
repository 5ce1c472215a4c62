"""A density as a function of one variable: its powers, its exponent, and the squares within a quadratic."""

from __future__ import annotations

from dataclasses import dataclass, field
from fractions import Fraction
from itertools import combinations
from typing import NamedTuple

from propriety.kernel.analysis.simplify import over_same_range, simplify
from propriety.kernel.context import Context
from propriety.kernel.multivariate.linearity import collect, open_range, total_over
from propriety.kernel.refusals import Refusal
from propriety.terms import (
    MINUS_ONE,
    NEGATIVE,
    ONE,
    POSITIVE,
    TWO,
    ZERO,
    Add,
    Aggregate,
    Call,
    E,
    Mul,
    Pow,
    Symbol,
    Term,
    add,
    base_and_exponent,
    call,
    coefficient_and_rest,
    exp,
    factors,
    log,
    mul,
    number,
)
from propriety.terms.algebra import coefficients, expand, factorise, is_zero, linear, separate, separate_sum

MAX_PAIRED_SQUARES = 3


def magnitude(term: Term, context: Context) -> Term:
    return simplify(call("Abs", term), context) if context.evident_signs(term) & NEGATIVE else term


@dataclass
class Factored:
    """|density| = |rest| · Π |base|^power · exp(exponent). The variable is in the bases and the exponent only."""

    x: Symbol
    context: Context
    rest: Term = ONE
    powers: dict[Term, Term] = field(default_factory=dict)
    exponent: Term = ZERO

    def include(self, term: Term, power: Term = ONE) -> Factored:
        x = self.x
        match term:
            case _ if not term.mentions(x):
                self.rest *= term if power is ONE else magnitude(term, self.context) ** power
            case Mul(parts):
                for factor in parts:
                    self.include(factor, power)
            case Call("Abs", (inner,)):
                self.include(inner, power)
            case Pow(base, exponent) if not exponent.mentions(x):
                self.include(base, exponent * power)
            case Pow(base, exponent) if base is E:
                self.exponent += exponent * power
            case Pow(base, exponent) if not base.mentions(x):
                self.context.require(base > 0)
                for key, value in collect(exponent * power, (x,)).items():
                    if key is ONE:
                        self.rest *= base**value
                    else:
                        self.exponent += key * value * log(base)
            case Aggregate(kind="Product"):
                self._include_product(term, power)
            case Add() if self._may_factor(term) and isinstance(product := factorise(term), Mul | Pow):
                self.include(product, power)
            case _:
                self._raise(term, power)
        return self

    def _may_factor(self, total: Add) -> bool:
        """Not a line, nor a square above a positive level, whose sign would be lost if it were multiplied out."""
        level, varying = separate_sum(total, self.x)
        weight, shape = separate(varying, self.x)
        base, exponent = base_and_exponent(shape)
        if exponent is TWO and self.context.evident_signs(weight) == self.context.evident_signs(level) == POSITIVE:
            return linear(base, self.x) is None
        return linear(total, self.x) is None

    def _raise(self, base: Term, power: Term) -> None:
        self.powers[base] = self.powers.get(base, ZERO) + power
        if is_zero(self.powers[base]):
            del self.powers[base]

    def _include_product(self, whole: Aggregate, power: Term) -> None:
        index, body, inside = open_range(whole, (self.x,), self.context)
        each = Factored(self.x, inside).include(body)
        self.include(over_same_range(whole, "Product", each.rest, index), power)
        self.exponent += total_over(whole, each.exponent, index, self.context) * power
        for base, own in each.powers.items():
            if base.mentions(index):
                raise Refusal(f"the factors of {whole} differ in how they depend on {self.x}")
            self._raise(base, total_over(whole, own, index, self.context) * power)


def by_function(term: Term, x: Symbol, context: Context) -> dict[Term, Term]:
    """The coefficient of each function of x in the term. A sum over an index is opened where that frees a function."""
    found: dict[Term, Term] = {}
    for key, value in collect(term, (x,)).items():
        pieces: dict[Term, Term] = {key: ONE}
        if isinstance(key, Pow) and key.base is E and (line := linear(key.exponent, x)):
            pieces = {exp(line[0] * x): exp(line[1])}
        elif isinstance(key, Aggregate) and key.kind == "Sum":
            index, body, inside = open_range(key, (x,), context)
            each = by_function(body, x, inside)
            if not any(function.mentions(index) for function in each):
                pieces = {function: total_over(key, c, index, context) for function, c in each.items()}
        for function, coefficient in pieces.items():
            found[function] = found.get(function, ZERO) + value * coefficient
    return found


class _Square(NamedTuple):
    """weight · (slope·x + intercept)², summed over the range of `whole` if there is one."""

    weight: Term
    slope: Term
    intercept: Term
    whole: tuple[Aggregate, Symbol] | None = None

    def total(self, body: Term, context: Context) -> Term:
        if self.whole is None:
            return self.weight * body
        whole, index = self.whole
        return add(
            *(total_over(whole, self.weight * c * key, index, context) for key, c in collect(body, (index,)).items())
        )


class Quadratic(NamedTuple):
    """curvature · (x - centre)² + least, wherever the curvature is not zero."""

    curvature: Term
    centre: Term
    least: Term


def _without_content(product: Term) -> Term:
    """With the numbers that all terms of a sum share taken out of it."""
    found: list[Term] = []
    for factor in factors(product):
        base, exponent = base_and_exponent(factor)
        if isinstance(base, Add) and exponent in (ONE, MINUS_ONE):
            common = number(min(abs(Fraction(coefficient_and_rest(term)[0])) for term in base.terms))
            found += [common**exponent, (base / common) ** exponent]
        else:
            found.append(factor)
    return mul(*found)


def _squares(term: Term, x: Symbol, context: Context) -> tuple[list[_Square], Term, Term]:
    """Squares, a slope and a constant that add up to the term."""
    squares: list[_Square] = []
    slope: Term = ZERO
    constant: Term = ZERO
    for key, value in collect(term, (x,)).items():
        base, exponent = base_and_exponent(key)
        if exponent is TWO and (line := linear(base, x)):
            squares.append(_Square(_without_content(value), *line))
            continue
        if isinstance(key, Aggregate) and key.kind == "Sum":
            index, body, inside = open_range(key, (x,), context, term)  # the weight and the centre go under the sum
            inner, tilt, level = _squares(body, x, inside)
            if not any(square.whole for square in inner):
                squares += [_Square(value * s.weight, s.slope, s.intercept, (key, index)) for s in inner]
                slope += value * total_over(key, tilt, index, context)
                constant += value * total_over(key, level, index, context)
                continue
        found = coefficients(key, x)
        if found is None or len(found) > 3:
            raise Refusal(f"{term} is not quadratic in {x}")
        c, b, a = (*found, ZERO, ZERO)[:3]
        squares += [] if a is ZERO else [_Square(value * a, ONE, ZERO)]
        slope, constant = slope + value * b, constant + value * c
    return squares, slope, constant


def complete_square(term: Term, x: Symbol, context: Context) -> Quadratic:
    """The least value stays a sum of squares if the term is one, so that its sign can still be seen."""
    squares, slope, constant = _squares(term, x, context)
    curvature = _without_content(factorise(add(*(s.total(s.slope**2, context) for s in squares))))
    if curvature is ZERO:
        return Quadratic(ZERO, ZERO, ZERO)
    centre = factorise(-add(*(s.total(expand(s.slope * s.intercept), context) for s in squares)) / curvature)
    if len(squares) <= MAX_PAIRED_SQUARES and not any(square.whole for square in squares):
        pairs = combinations(squares, 2)  # Lagrange's identity
        least = add(
            *(
                s.weight * t.weight * factorise(s.slope * t.intercept - t.slope * s.intercept) ** 2 / curvature
                for s, t in pairs
            )
        )
    else:
        least = add(*(s.total(_residual(s, centre) ** 2, context) for s in squares))
    slope = factorise(slope)
    return Quadratic(
        curvature, centre - slope / curvature / 2, least + slope * centre - slope**2 / curvature / 4 + constant
    )


def _residual(square: _Square, centre: Term) -> Term:
    residual = square.slope * centre + square.intercept
    return residual if square.whole else factorise(residual)
