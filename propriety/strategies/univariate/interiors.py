"""The mass on the compact parts of an interval, where no more cuts can be found."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from functools import partial

from propriety.kernel import structure
from propriety.kernel.analysis.domains import require_continuous
from propriety.kernel.claims import Mass, Variable
from propriety.kernel.context import Context
from propriety.kernel.refusals import Refusal, Undetermined, Unproved
from propriety.kernel.theorem import Theorem
from propriety.kernel.univariate import intervals, zeros
from propriety.kernel.univariate.intervals import Interior
from propriety.strategies.depths import deepening
from propriety.strategies.lemmas import with_lemmas
from propriety.strategies.search import is_known, is_parametric, splitting
from propriety.terms import PI, TRUE, ZERO, Indexed, Term, by_rank, factors, substitute


def sample_points(variable: Variable) -> tuple[Term, ...]:
    lower, upper = variable.lower, variable.upper
    if lower is not None and upper is not None:
        return (lower, upper) if variable.summed else ((lower + upper) / 2, (lower * 2 + upper) / 3)
    steps = (0, 1) if variable.summed else (1, 2)
    return tuple((ZERO if lower is None else lower) + k if upper is None else upper - k for k in steps)


def _singular_factors(context: Context, interior: Interior) -> Iterator[Term]:
    for factor in factors(interior.density):
        try:
            require_continuous(factor, interior.variable.symbol, context.assume(interior.variable.domain))
        except Refusal:
            yield factor


def _probes(context: Context, variable: Variable) -> tuple[Term, ...]:
    candidates = (ZERO, ZERO + 1, PI, *sample_points(variable))
    return tuple(p for p in candidates if context.entails(substitute(variable.domain, {variable.symbol: p})))[:2]


def _at_simple_zeros(context: Context, interior: Interior, factor: Term) -> Theorem[Mass]:
    try:
        theorem = deepening(partial(zeros.at_simple_zeros, context, interior, factor, ()))
    except Unproved as gap:
        data = {node.base for node in factor.walk() if isinstance(node, Indexed)}
        for symbol in sorted(gap.condition.symbols & factor.symbols - data, key=by_rank):
            if is_parametric(symbol, interior) and not symbol.integer:  # zeros often merge where a parameter vanishes
                context.decide(symbol.differs(0))
        raise
    if not is_known(context, theorem):
        try:
            return deepening(
                partial(zeros.at_simple_zeros, context, interior, factor, _probes(context, interior.variable))
            )
        except Refusal:
            return theorem
    return theorem


def solve_interior(context: Context, interior: Interior, points: tuple[Term, ...] = ()) -> Theorem[Mass]:
    """`points` are where to look for a value that is not zero."""

    def continuous(case: Context) -> Theorem[Mass]:
        return with_lemmas(
            case, (interior.variable,), lambda ls: intervals.continuous_inside(case, interior, ls, points)
        )

    def attempt(case: Context) -> Theorem[Mass]:
        try:
            return continuous(case)
        except Undetermined:
            raise
        except Refusal as refusal:
            with suppress(Refusal):
                return intervals.bounded_inside(case, interior)
            obstacle = structure.unknown(case, interior, str(refusal))
            singular = list(_singular_factors(case, interior))
            if len(singular) != 1:
                raise
        found = splitting(case, interior, lambda inner: _at_simple_zeros(inner, interior, singular[0]))
        if is_known(case, found):
            return found
        return structure.by_cases(case, interior, ((TRUE, obstacle), (TRUE, found)))

    return splitting(context, interior, attempt)
