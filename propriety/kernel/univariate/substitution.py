"""Change of variable."""

from __future__ import annotations

from propriety.kernel.analysis.calculus import derivative
from propriety.kernel.analysis.domains import require_defined, require_smooth
from propriety.kernel.analysis.simplify import simplify
from propriety.kernel.asymptotics.expansion import Expander
from propriety.kernel.claims import Integral, Reduction, Variable
from propriety.kernel.context import Context
from propriety.kernel.refusals import Refusal
from propriety.kernel.theorem import rule
from propriety.kernel.univariate.intervals import ends, is_occupied, sole_variable
from propriety.terms import Term, substitute


@rule
def change_variable(context: Context, integral: Integral, new: Variable, value: Term, depth: int) -> Reduction:
    """Put x = φ(u), where φ is smooth and strictly monotone on an interval, and its limits there are the ends for x."""
    old, u = sole_variable(context, integral), new.symbol
    bounds = [bound for bound in (new.lower, new.upper) if bound is not None]
    taken = (integral.density, old.domain, *context.assumptions)
    if old.summed or new.summed or new.family or any(part.mentions(u) for part in (*taken, *bounds)):
        raise Refusal("the new variable must be real, and new")
    if any(part.mentions(old.symbol) for part in (value, *bounds)):
        raise Refusal("the substitution mentions the old variable")
    for bound in bounds:
        require_defined(bound, context)
    context.require(is_occupied(new))
    inside = require_defined(value, context.assume(new.domain))
    require_smooth(value, u, inside)
    slope = simplify(derivative(value, u), inside)
    direction = 1 if inside.entails(slope > 0) else -1
    inside.require(slope * direction > 0)
    for end, target in zip(ends(new), ends(old)[::direction], strict=True):
        expander = Expander(context, end, depth)
        infinite, limit, _ = expander.limit(expander.of(value))
        if bool(infinite) != (target.point is None):
            raise Refusal("the substitution does not cover the interval")
        if target.point is not None:
            context.require(simplify(limit - target.point, context).equals(0))
    density = simplify(substitute(integral.density, {old.symbol: value}) * slope * direction, inside)
    return Reduction(integral, "equal", (Integral(density, (new,)),))
