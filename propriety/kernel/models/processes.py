"""Gaussian processes whose variances may all vanish. The theorem is proved in docs/theory/covariances.md."""

from collections.abc import Iterator
from fractions import Fraction
from itertools import combinations_with_replacement, count
from math import ceil, comb
from operator import mul as times
from typing import Any, NamedTuple

from propriety.kernel.claims import Reduction
from propriety.kernel.context import Context
from propriety.kernel.models.algebra.fits import Fits
from propriety.kernel.models.algebra.polynomials import polynomials_of
from propriety.kernel.models.algebra.ranks import Equation, System
from propriety.kernel.models.algebra.rows import representative
from propriety.kernel.models.checks import chosen, describe
from propriety.kernel.models.covariances import covariance_of, is_normal
from propriety.kernel.models.designs import Group
from propriety.kernel.models.enclosure import spreads
from propriety.kernel.models.enclosure.ranges import Ranges, domain_ranges
from propriety.kernel.models.enclosure.stationary import Column, Stationary, stationary_factors
from propriety.kernel.models.misses import missed
from propriety.kernel.refusals import Refusal
from propriety.kernel.theorem import rule
from propriety.model.graph import Node, Scalar, add, div, mul, power, sqrt, sub
from propriety.model.model import Factor, Model

MAX_CELLS = 100_000


class Spectrum(NamedTuple):
    """Up to constants, a matrix is at least `least` times the identity, and its quadratic form is at most `form` on
    the unit vectors that are orthogonal to `columns`."""

    least: Scalar
    form: Scalar
    columns: list[Column]


def _monomials(axes: list[Column], degree: int) -> list[Column]:
    """The values at the points of the monomials of less than this degree."""
    if comb(degree - 1 + len(axes), len(axes)) * len(axes[0]) > MAX_CELLS:
        raise Refusal("the Gaussian process has too many inputs")
    values: dict[tuple[int, ...], Column] = {(): [1] * len(axes[0])}
    for powers in (p for d in range(1, degree) for p in combinations_with_replacement(range(len(axes)), d)):
        values[powers] = list(map(times, values[powers[:-1]], axes[powers[-1]]))
    return list(values.values()) if degree else []


def _equations(columns: list[Column], size: int) -> list[Equation]:
    return [{(k, ()): column[i] for k, column in enumerate(columns) if column[i]} for i in range(size)]


def smoothness_of(ranges: Ranges, process: Stationary) -> Fraction:
    """For a squared exponential at distinct points, the degree of the polynomials that interpolate there."""
    size, width = len(process.axes[0]), len(process.axes)
    degrees = (m for m in count() if comb(m + width, width) >= size)
    return process.smoothness or Fraction(
        next(m for m in degrees if System(ranges, _equations(_monomials(process.axes, m + 1), size)).least_rank == size)
    )


def distinct_process(ranges: Ranges, kernel: Node) -> Stationary | None:
    """The correlation function of a matrix, if it has just one, at distinct points."""
    found = stationary_factors(ranges, kernel) or []
    return found[0] if len(found) == 1 and len(set(zip(*found[0].axes, strict=True))) == len(kernel.args) else None


def _spectrum(ranges: Ranges, term: "Node | list[Column]", degree: int) -> Spectrum:
    """Of a correlation matrix, or of a constant matrix that these columns span."""
    if isinstance(term, list):
        return Spectrum(0, 0, term) if degree else Spectrum(0, 1, [])
    if process := distinct_process(ranges, term):
        smoothness, small = smoothness_of(ranges, process), div(1, add(1, div(1, process.rate)))
        columns = _monomials(process.axes, min(degree, ceil(smoothness)))
        return Spectrum(power(small, smoothness), power(small, min(degree, smoothness)), columns)
    found = stationary_factors(ranges, term)
    if not found or not degree:
        return Spectrum(0, 1, [])
    points = list(zip(*(axis for process in found for axis in process.axes), strict=True))
    return Spectrum(0, 0, [[int(point == other) for point in points] for other in dict.fromkeys(points)])


def spectra(ranges: Ranges, parts: spreads.Split, degree: int) -> Iterator[Spectrum]:
    """Of each term of a covariance."""
    for weight, term in parts.singular:
        least, form, columns = _spectrum(ranges, term, degree)
        yield Spectrum(0 if least == 0 else mul(weight, least), 0 if form == 0 else mul(weight, form), columns)
    nuggets = {representative(ranges, x) if x != 0 else 0 for x in parts.diagonal}
    if len(nuggets) != 1:
        raise Refusal("the entries of the nugget are not comparable")
    yield from (Spectrum(weight, weight, []) for weight in (*nuggets, *parts.definite))


def totals(terms: list[Spectrum]) -> tuple[Scalar, Scalar]:
    return add(*(x.least for x in terms)), add(*(x.form for x in terms))


def _escapes_span(ranges: Ranges, residuals: list[Equation], columns: list[Column]) -> bool:
    """Whether the residuals are never in the span of the columns."""
    size = len(residuals)
    # Regressors that the first columns span are left out, as a design of full rank is much the quicker to examine.
    first = _equations(columns[:3], size)
    rank, spanned = System(ranges, first).least_rank, set()
    for key in {key for residual in residuals for key in residual if key[0] is not None}:
        joined = [
            {**row, (-1, ()): residual[key]} if key in residual else row
            for row, residual in zip(first, residuals, strict=True)
        ]
        spanned |= {key} if System(ranges, joined).greatest_rank == rank else set()
    rest = ({key: x for key, x in residual.items() if key not in spanned} for residual in residuals)
    return System(ranges, list(map(dict.__or__, _equations(columns, size), rest))).inconsistent


@rule
def bound_by_contrast(context: Context, model: Model, index: int, degree: int) -> Reduction:
    """Let a covariance of size n be at least l times the identity. Let a fixed contrast of the residuals be a nonzero
    constant, and have a variance of at most w. Then the density is at most a multiple of l^(-n/2) exp(-c/w), times
    exp(-|residual|^2 / (4 trace)).

    The covariance is a sum of terms. A stationary correlation of smoothness m and rate r, at distinct points, adds
    min(1, r)^m to l. It adds min(1, r)^min(m, degree) to w, for a contrast that annuls the polynomials of less than
    that degree. With a positive `degree`, the contrast annuls any term that is singular at every value.
    """
    ranges, (factor,) = domain_ranges(context, model), chosen(model.factors, (index,))
    call: Any = factor.log
    spread: Any = is_normal(call) and covariance_of(call)
    parts = spread and spreads.split(ranges, spread)
    if not parts or degree < 0:
        raise Refusal(f"the covariance in {describe(factor)} is not a sum of terms of known kinds")
    terms = list(spectra(ranges, parts, degree))
    least, form = totals(terms)
    if least == 0:
        raise Refusal(f"the covariance in {describe(factor)} may be singular")
    residuals = list(map(sub, call.args[1].args, call.args[2].args))
    equations = list(map(Fits(ranges, polynomials_of(model)).equation, residuals))
    if not _escapes_span(ranges, equations, [column for x in terms for column in x.columns]):
        raise Refusal(f"no contrast of the observations in {describe(factor)} is proved to be nonzero")
    group = Group(sqrt(least), None, [1] * len(residuals), places={factor.place: None})
    trace = add(*(row.args[k] for k, row in enumerate(spread.args)))
    squares = [Factor(div(mul(Fraction(-1, 4), power(x, 2)), trace), factor.place) for x in residuals]
    bounds = [missed(ranges, group, sqrt(form), 1, factor.place), *squares]
    return Reduction(model, "at most", (model.without(factors={index}, plus=bounds),))
