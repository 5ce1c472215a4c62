"""The order of a density at an end, and the test that decides its mass there."""

from __future__ import annotations

from dataclasses import dataclass

from propriety.kernel.analysis.domains import require_bounded_near
from propriety.kernel.analysis.simplify import simplify
from propriety.kernel.asymptotics.expansion import Expander, distance_variable
from propriety.kernel.asymptotics.monomials import (
    Order,
    Terms,
    as_function,
    deepest_level,
    exponential_of,
    level,
    ratio,
)
from propriety.kernel.asymptotics.series import Arithmetic, Series, Vanishes, oscillates
from propriety.kernel.claims import Germ, Mass, Reduction
from propriety.kernel.context import Context
from propriety.kernel.refusals import Refusal
from propriety.kernel.structure import check_parametric
from propriety.kernel.theorem import Theorem, premise, rule
from propriety.terms import (
    FALSE,
    NEGATIVE,
    NULL,
    ONE,
    TRUE,
    ZERO,
    Aggregate,
    Call,
    Condition,
    Indexed,
    Term,
    add,
    exp,
    factors,
    mul,
    number,
    relation,
)


@dataclass(frozen=True, eq=False)
class Asymptote:
    """log |density| has this expansion at the germ's end. With none, the density is zero near it."""

    germ: Germ
    logarithm: Series | None


@dataclass(frozen=True)
class Shape:
    """An asymptote in the user's variable: |density| = exp(logarithm + O(errors)).

    With no errors, |density| ≍ order, and |density| ~ constant·order if there is a constant.
    """

    order: Term
    constant: Term | None
    logarithm: Term
    errors: tuple[Term, ...]


def shape(context: Context, asymptote: Asymptote) -> Shape | None:
    """None for a density that vanishes. A term of undetermined size is kept in the order."""
    if asymptote.logarithm is None:
        return None
    order, (terms, errors) = Order(context), asymptote.logarithm
    t = distance_variable(asymptote.germ.end)
    growths = {m: order.known_growth(m) for m in (*terms, *errors)}
    kept = {m: order.normal(c) for m, c in terms.items() if growths[m] not in (0, -1)}
    wandering = tuple(m for m, c in kept.items() if oscillates(c * m))
    large = {m: c for m, c in kept.items() if m not in wandering}
    value = add(*(c for m, c in terms.items() if growths[m] == 0))
    unbounded = tuple(as_function(m, t) for m in (*errors, *wandering) if growths[m] not in (0, -1))
    sharp = not unbounded and not oscillates(value) and all(growths[error] == -1 for error in errors)
    logarithm = add(*(c * as_function(m, t) for m, c in large.items()))
    near = context.assume(t > 0, t**-1 > 0)
    return Shape(
        simplify(as_function(exponential_of(large), t), near),
        simplify(exp(order.normal(value)), context) if sharp else None,
        simplify(logarithm, near),
        unbounded,
    )


@rule
def expand(context: Context, germ: Germ, depth: int) -> Asymptote:
    """Expand by the arithmetic of series and the table of functions, with `depth` terms of each Taylor series."""
    try:
        return Asymptote(germ, Expander(context, germ.end, depth).log_of(germ.density))
    except Vanishes:
        return Asymptote(germ, None)


@rule
def bounded_at_end(context: Context, germ: Germ) -> Mass:
    """A density that is continuous at a finite end is bounded near it, and has finite mass there."""
    check_parametric(context, germ)
    x, point = germ.end.variable, germ.end.point
    if point is None or point.mentions(x):
        raise Refusal("the end is not a finite point")
    require_bounded_near(germ.density, x, point, context)
    return Mass(germ, finite=TRUE)


@rule
def drop_bounded_factor(context: Context, germ: Germ, factor: Term, bound: int) -> Reduction:
    """A factor that is bounded for all values of the variable can only make the mass smaller, up to a constant."""
    check_parametric(context, germ)
    if factor not in factors(germ.density):
        raise Refusal(f"{factor} is not a factor of the density")
    context.require((factor <= bound) & (factor >= -bound))
    rest = mul(*(other for other in factors(germ.density) if other is not factor))
    return Reduction(germ, "at most", (Germ(rest, germ.end),))


@rule
def integrability_test(context: Context, expansion: Theorem[Asymptote]) -> Mass:
    """Comparison with Bertrand's integrals, for an integral or a sum over t → ∞.

    Let g = log f + log t + log log t + …, with one logarithm more than log f holds. If the leading term of g is
    negative, f ≤ 1/(t·log t ⋯ ℓ²) from some t on, where ℓ is the last of those logarithms, and the mass is finite. If
    it is positive, f ≥ 1/(t·log t ⋯ ℓ), and the mass is infinite. At a finite end f includes the Jacobian t⁻².
    """
    claim = premise(expansion, Asymptote, context)
    if claim.logarithm is None:
        return Mass(claim.germ, finite=TRUE, zero=TRUE)
    series = Arithmetic(context, 1)
    terms, errors = claim.logarithm
    terms = {m: c for m, c in terms.items() if not series.is_evidently_bounded(m)}
    scale: Terms = {level(k + 1): ONE for k in range(deepest_level([level(1), *terms]) + 1)}
    jacobian: Terms = {level(1): ZERO if claim.germ.end.point is None else number(-2)}
    rest = series.plus(Series(terms), Series(scale), Series(jacobian)).terms
    finite: Condition = FALSE
    tied: Condition = TRUE
    while tied is not FALSE:
        monomial, coefficient, rest = series.dominant(rest)
        if any(series.growth(ratio(error, monomial)) >= 0 for error in errors):
            break
        sign = series.tested(coefficient)
        if oscillates(sign):
            sign = number(context.sign(sign))
        below, level_with = (_evaluated(context, relation(sign, signs)) for signs in (NEGATIVE, NULL))
        finite, tied = finite | (tied & below), tied & level_with
    return Mass(claim.germ, finite, ~finite & ~tied, positive=TRUE)


def _evaluated(context: Context, condition: Condition) -> Condition:
    """The solver is asked only about what would be out of place in an answer."""
    polynomial = not any(isinstance(node, Aggregate | Call | Indexed) for node in condition.walk())
    proves = context.evidently if polynomial else context.entails
    return TRUE if proves(condition) else FALSE if proves(~condition) else condition
