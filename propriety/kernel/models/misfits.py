"""Nonlinear regressions that no value of the parameters fits exactly, even in the limit.

The theorem is proved in docs/theory/separation.md.
"""

from __future__ import annotations

from collections.abc import Collection, Sequence
from fractions import Fraction
from functools import reduce
from math import lcm
from typing import Any

from propriety.kernel.claims import Reduction
from propriety.kernel.context import Context
from propriety.kernel.models.algebra.polynomials import Polynomials, as_scalar, polynomials_of
from propriety.kernel.models.algebra.rows import representative, rows_of
from propriety.kernel.models.checks import chosen, describe, require_fixed_size
from propriety.kernel.models.cones import Confinement, Pinned
from propriety.kernel.models.designs import Group
from propriety.kernel.models.enclosure import intervals as iv
from propriety.kernel.models.enclosure.intervals import Range
from propriety.kernel.models.enclosure.ranges import domain_ranges
from propriety.kernel.refusals import Refusal
from propriety.kernel.theorem import rule
from propriety.model.graph import Node, Scalar, below, exp, is_rational, mul, node, show, varies
from propriety.model.model import Factor, Model

MAX_DEGREE = 200
MAX_RATIO_DEGREE = 40 * MAX_DEGREE
MAX_ROWS = 12


class Ratio:
    """A rational function of one variable, in lowest terms."""

    def __init__(self, top: Any, bottom: Any = 1) -> None:
        from flint import fmpq_poly

        top, bottom = fmpq_poly(top), fmpq_poly(bottom)
        if bottom.is_zero() or max(top.degree(), bottom.degree()) > MAX_RATIO_DEGREE:
            raise Refusal("a residual is undefined, or has too high a degree")
        common = top.gcd(bottom)
        self.top, self.bottom = top // common, bottom // common

    def __add__(self, other: Ratio) -> Ratio:
        return Ratio(self.top * other.bottom + other.top * self.bottom, self.bottom * other.bottom)

    def __mul__(self, other: Ratio) -> Ratio:
        return Ratio(self.top * other.top, self.bottom * other.bottom)

    def __pow__(self, exponent: int) -> Ratio:
        top, bottom = (self.top, self.bottom) if exponent >= 0 else (self.bottom, self.top)
        if abs(exponent) * max(top.degree(), bottom.degree(), 1) > MAX_DEGREE:
            raise Refusal("a residual has too high a degree")
        return Ratio(top ** abs(exponent), bottom ** abs(exponent))

    def avoids_zero(self, interval: Range) -> bool:
        """Whether it stays away from zero on the interval, and towards its ends."""
        if self.top.is_zero() or (not interval.bounded and self.top.degree() < self.bottom.degree()):
            return False
        repeated = self.top.gcd(self.top.derivative())  # It is never negative, so each real root is repeated.
        roots = (iv.ends_of(root.real) for root, _ in repeated.complex_roots() if root.imag.contains(0))
        return all(high < interval.low or low > interval.high for low, high in roots)


def _dot(left: Sequence[Ratio], right: Sequence[Ratio]) -> Ratio:
    return reduce(Ratio.__add__, map(Ratio.__mul__, left, right))


def _least_squares(columns: list[list[Ratio]]) -> Ratio:
    """The squared distance of the last column from the span of the others, by Gram-Schmidt."""
    first, *rest = columns
    length = _dot(first, first)
    if rest and not length.top.is_zero():
        multiples = (_dot(first, column) * Ratio(-length.bottom, length.top) for column in rest)
        rest = [
            [x + m * y for x, y in zip(column, first, strict=True)] for column, m in zip(rest, multiples, strict=True)
        ]
    return _least_squares(rest) if rest else length


def _rates(polynomials: Polynomials, values: Sequence[Scalar]) -> tuple[Node, dict[Node, Fraction]]:
    """A node x such that the values are rational in x, or else in exponentials of these multiples of x."""
    leaves = {arg for part in below(values, _Leaves()) for arg in part.args if varies(arg) and arg in _Leaves()}
    leaves |= {value for value in values if isinstance(value, Node) and value.varies and value in _Leaves()}
    if len(leaves) == 1:
        return leaves.pop(), {}
    forms = {leaf: polynomials(leaf.args[0]) if leaf.op == "exp" else {} for leaf in leaves}
    monomials = {monomial for form in forms.values() for monomial in form}
    if len(monomials) != 1 or any(leaf.op != "exp" for leaf in leaves):
        raise Refusal("the residuals are not rational in one function of the parameters")
    (monomial,) = monomials
    return node("add", as_scalar(monomial)), {leaf: Fraction(form.get(monomial, 0)) for leaf, form in forms.items()}


class _Leaves:
    def __contains__(self, part: Any) -> bool:
        return part.op not in ("add", "mul", "div") and not (part.op == "pow" and type(part.args[1]) is int)


def _as_ratio(value: Any, known: dict[Node, Ratio]) -> Ratio:
    from flint import fmpq

    if is_rational(value):
        return Ratio([fmpq(value.numerator, value.denominator)])
    if value not in known:
        if type(value) is not Node or value in _Leaves():
            raise Refusal(f"{show(value)} is not a rational function")
        parts = [_as_ratio(arg, known) for arg in value.args]
        if value.op == "pow":
            known[value] = parts[0] ** value.args[1]
        elif value.op == "div":
            known[value] = parts[0] * Ratio(parts[1].bottom, parts[1].top)
        else:
            known[value] = reduce(Ratio.__add__ if value.op == "add" else Ratio.__mul__, parts)
    return known[value]


def misfits(context: Context, model: Model, residuals: Sequence[Scalar], linear: Collection[Node]) -> bool:
    """Whether the residuals, which are affine in these unknowns, are never all near zero."""
    ranges, polynomials = domain_ranges(context, model), polynomials_of(model)
    forms = [form for residual in residuals if (form := polynomials.affine(residual, linear))]
    if len(forms) < len(residuals):
        raise Refusal("a residual is not linear in the coefficients")
    columns = [*([slopes.get(x, 0) for slopes, _ in forms] for x in linear), [rest for _, rest in forms]]
    variable, rates = _rates(polynomials, [entry for column in columns for entry in column])
    z, unit = Ratio([0, 1]), lcm(*(rate.denominator for rate in rates.values()))
    known = {leaf: z ** int(rate * unit) for leaf, rate in rates.items()} or {variable: z}
    interval = ranges(exp(mul(Fraction(1, unit), variable)) if rates else variable)
    return _least_squares([[_as_ratio(entry, known) for entry in column] for column in columns]).avoids_zero(interval)


@rule
def bound_by_misfit(context: Context, model: Model, indices: tuple[int, ...], linear: tuple[int, ...]) -> Reduction:
    """Let light-tailed rows share a scale s, be affine in some parameters, and be rational in one function z of the
    others. Their least sum of squares is a rational function of z. If that stays away from zero, they are together at
    most a multiple of s^-n exp(-c/s)."""
    require_fixed_size(model)
    ranges, rows = domain_ranges(context, model), []
    for factor in chosen(model.factors, indices):
        found = rows_of(ranges, factor.log)
        if len(found) != 1 or found[0].side or found[0].tail is not None:
            raise Refusal(f"{describe(factor)} is not a light-tailed density")
        rows += found
    scales = {representative(ranges, row.scale) for row in rows}
    coefficients = [parameter.value for parameter in chosen(model.parameters, linear)]
    if len(scales) != 1 or len(rows) > MAX_ROWS:
        raise Refusal("the rows are too many, or do not share a scale")
    if not misfits(context, model, [row.residual for row in rows], coefficients):
        raise Refusal("the curve may fit these rows exactly, or in the limit")
    (scale,) = scales
    groups = [Group(1, None), Group(scale, None, [row.weight for row in rows])]
    design = Confinement(ranges, groups, frozenset(), [Pinned(frozenset((1,)), [], True)])
    bound = Factor(node("marginal", design, 1, scale), model.factors[indices[0]].place)
    return Reduction(model, "at most", (model.without(factors=set(indices), plus=[bound]),))
