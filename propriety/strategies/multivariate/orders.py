"""Replacing a factor in one variable by powers and logarithms, read from its expansions at the two ends."""

from __future__ import annotations

from collections.abc import Iterator

from propriety.kernel.analysis.simplify import simplify
from propriety.kernel.asymptotics.expansion import Expander
from propriety.kernel.asymptotics.monomials import LEVELS
from propriety.kernel.claims import End, Integral, Reduction, Variable
from propriety.kernel.context import Context
from propriety.kernel.multivariate import bounds
from propriety.kernel.refusals import Refusal, TooShallow
from propriety.kernel.theorem import Theorem
from propriety.kernel.univariate.intervals import ends
from propriety.strategies.depths import deepening
from propriety.strategies.lemmas import with_lemmas
from propriety.terms import ZERO, Add, Call, Term, base_and_exponent, call, factors, log, mul

_KINKS = ("Abs", "Max", "Min")


def special_factors(integral: Integral) -> Iterator[tuple[Term, Variable]]:
    """Powers of sums that hold a special function of a single real variable, and in which terms may cancel."""
    for factor in factors(integral.density):
        base = base_and_exponent(factor)[0]
        used = [v for v in integral.variables if factor.mentions(v.symbol)]
        special = any(isinstance(n, Call) and n.name not in _KINKS and n.symbols for n in base.walk())
        if special and isinstance(base, Add) and len(used) == 1 and not used[0].summed and used[0].family is None:
            yield factor, used[0]


def _near(context: Context, base: Term, end: End, depth: int) -> Term:
    """A term of the order of the base near this end, and of order 1 away from it."""
    x, expander = end.variable, Expander(context, end, depth)
    large = call("Max", x * -end.side, ZERO) if end.point is None else ((x - end.point) * end.side) ** -1
    terms, errors = expander.log_of(base)
    if any(expander.growth(error) > 0 for error in errors):
        raise TooShallow(f"found no order for {base}")
    powers = {monomial: expander.normal(power) for monomial, power in terms.items() if expander.growth(monomial) > 0}
    found = (large + 1) ** powers.pop(LEVELS[1], ZERO) * log(large + 2) ** powers.pop(LEVELS[2], ZERO)
    if powers:
        raise Refusal(f"{base} is not of the order of a power")
    return found


def by_orders(context: Context, integral: Integral, factor: Term, variable: Variable) -> Theorem[Reduction]:
    base = base_and_exponent(factor)[0]

    def attempt(depth: int) -> Theorem[Reduction]:
        simpler = simplify(
            mul(*(_near(context, base, end, depth) for end in ends(variable))), context.assume(variable.domain)
        )
        return with_lemmas(
            context,
            (variable,),
            lambda lemmas: bounds.compare_factor(context, integral, factor, simpler, depth, lemmas),
        )

    return deepening(attempt)
