"""Symmetry of a domain, and sums that are written out or taken in another order."""

from __future__ import annotations

from dataclasses import replace

from propriety.kernel.analysis.simplify import MAX_UNROLLED
from propriety.kernel.claims import Integral, Reduction, Variable
from propriety.kernel.context import Context
from propriety.kernel.ranges import find, limits, outside, require_first, with_range
from propriety.kernel.refusals import Refusal
from propriety.kernel.structure import check_parametric
from propriety.kernel.theorem import rule
from propriety.terms import TWO, ZERO, Number, Symbol, call, substitute


@rule
def fold(context: Context, integral: Integral, symbol: Symbol) -> Reduction:
    """If x → -x changes neither the density nor the domain, the integral is twice that over x > 0."""
    check_parametric(context, integral)
    variable = find(integral, symbol)
    others = [bound for v in integral.variables if v is not variable for bound in limits(v)]
    symmetric = variable.lower is (None if variable.upper is None else -variable.upper)
    if (
        variable.summed
        or not symmetric
        or any(substitute(t, {symbol: -symbol}) is not t for t in (integral.density, *others))
    ):
        raise Refusal(f"the integral is not symmetric in {symbol}")
    half = with_range(integral, outside(context, integral, symbol), symbol, (replace(variable, lower=ZERO),), symbol)
    return Reduction(integral, "equal", (half,), factor=TWO)


@rule
def unroll(context: Context, integral: Integral, symbol: Symbol) -> Reduction:
    """A sum with a small, known number of terms is written out."""
    check_parametric(context, integral)
    variable, outer = find(integral, symbol), outside(context, integral, symbol)
    if not variable.summed or variable.lower is None or variable.upper is None:
        raise Refusal(f"{symbol} is not summed over a finite range")
    span = variable.upper - variable.lower
    if not isinstance(span, Number) or span.value >= MAX_UNROLLED:
        raise Refusal(f"the sum over {symbol} has too many terms to write out")
    terms = (with_range(integral, outer, symbol, (), variable.lower + k) for k in range(int(span.value) + 1))
    return Reduction(integral, "equal", tuple(terms))


@rule
def exchange(context: Context, integral: Integral, symbol: Symbol) -> Reduction:
    """Σ_{n ≥ a} Σ_{b ≤ m ≤ n + c} is Σ_{m ≥ b} Σ_{n ≥ max(a, m - c)}, for a, b and c free of the variables."""
    check_parametric(context, integral)
    m = find(integral, symbol)
    upper = ZERO if m.upper is None else m.upper
    outer = [v.symbol for v in integral.variables if upper.mentions(v.symbol)]
    if not outer:
        raise Refusal(f"the upper limit of {symbol} does not depend on a variable")
    n = find(integral, outer[0])
    shift = upper - n.symbol
    if not m.summed or not n.summed or n.lower is None or n.upper is not None:
        raise Refusal("the sums are not over a triangle")
    if any(term is not None and term.mentions(*integral.bound_symbols()) for term in (shift, n.lower, m.lower)):
        raise Refusal("the sums are not over a triangle")
    require_first(context, integral, (n, m))
    swapped = (Variable(symbol, m.lower), Variable(n.symbol, call("Max", n.lower, symbol - shift)))
    others = (v for v in integral.variables if v is not m and v is not n)
    return Reduction(integral, "equal", (Integral(integral.density, (*swapped, *others)),))
