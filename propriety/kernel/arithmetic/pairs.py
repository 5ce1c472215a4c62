"""A quadratic form in sums over one range, as a sum over pairs of indices. Its term often shows the sign, as in
Lagrange's identity for the Cauchy–Schwarz inequality."""

from __future__ import annotations

from typing import NamedTuple

from propriety.terms import (
    TRUE,
    Aggregate,
    Symbol,
    Term,
    add,
    base_and_exponent,
    factors,
    mul,
    substitute,
    summands,
    term_at,
)
from propriety.terms.algebra import as_fraction, expand, factorise, whole_exponent


class Pairs(NamedTuple):
    """Twice the form is the sum of `term` over both indices in the range of `whole`, divided by `denominator`.

    This needs the range not to be empty.
    """

    whole: Aggregate
    term: Term
    denominator: Term


def _sums(summand: Term) -> list[Aggregate]:
    """The factors that are sums over a whole range, each as often as it is multiplied."""
    powers = ((base_and_exponent(f)[0], whole_exponent(f) or int(isinstance(f, Aggregate))) for f in factors(summand))
    return [
        base
        for base, times in powers
        if isinstance(base, Aggregate) and base.kind == "Sum" and base.only is TRUE
        for _ in range(min(times, 3))
    ]


def over_pairs(form: Term, i: Symbol, j: Symbol) -> Pairs | None:
    """The indices are new."""
    top, bottom = as_fraction(form)
    parts = [(summand, _sums(summand)) for summand in summands(expand(top))]
    ranges = {(whole.lower, whole.upper): whole for _, sums in parts for whole in sums}
    if len(ranges) != 1 or max(len(sums) for _, sums in parts) != 2:
        return None
    (whole,) = ranges.values()
    count = whole.upper - whole.lower + 1
    general = add(
        *(
            mul(
                summand / mul(*sums),
                count ** (len(sums) - 2),
                *(term_at(s, k)[0] for s, k in zip(sums, (i, j), strict=False)),
            )
            for summand, sums in parts
        )
    )
    return Pairs(whole, factorise(general + substitute(general, {i: j, j: i})), bottom)
