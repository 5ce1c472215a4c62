"""Singular points that are known to be simple zeros, wherever they lie."""

from __future__ import annotations

from propriety.kernel.analysis.calculus import derivative
from propriety.kernel.analysis.domains import require_continuous, require_smooth
from propriety.kernel.analysis.simplify import open_aggregate, simplify
from propriety.kernel.asymptotics.expansion import Expander
from propriety.kernel.claims import Mass
from propriety.kernel.context import Context
from propriety.kernel.refusals import Refusal
from propriety.kernel.structure import check_parametric
from propriety.kernel.theorem import rule
from propriety.kernel.univariate.intervals import Interior, ends, is_occupied, require_inside
from propriety.terms import FALSE, Aggregate, Call, Symbol, Term, base_and_exponent, factors, mul, substitute, term_at


def vanishing_part(factor: Term) -> tuple[Term, Term]:
    """g and p, for |g|^p or g^p."""
    base, exponent = base_and_exponent(factor)
    return base.arguments[0] if isinstance(base, Call) and base.name == "Abs" else base, exponent


def _require_simple_zeros(g: Term, x: Symbol, inside: Context) -> None:
    require_smooth(g, x, inside)
    inside.require(g.differs(0) | derivative(g, x).differs(0))


def _of_product(whole: Aggregate, x: Symbol, context: Context, inside: Context) -> tuple[Term, Term]:
    """The first g and the common p of a product of factors |g|^p that have simple zeros and share none."""
    index, body, one = open_aggregate(whole, inside)
    other, other_body, two = open_aggregate(whole, one)
    g, exponent = vanishing_part(body)
    if exponent.mentions(index) or any(part.mentions(x) for part in (whole.lower, whole.upper, whole.only)):
        raise Refusal(f"the factors of {whole} are not alike")
    _require_simple_zeros(g, x, one)
    two.require(index.equals(other) | g.differs(0) | vanishing_part(other_body)[0].differs(0))
    context.require(term_at(whole, whole.lower)[1])
    return simplify(substitute(g, {index: whole.lower}), context), exponent


@rule
def at_simple_zeros(context: Context, interior: Interior, factor: Term, points: tuple[Term, ...], depth: int) -> Mass:
    """Let the density be |g|^p·h, where h is continuous and g is smooth with only simple zeros. Near a zero z of g it
    is then at most a multiple of |x - z|^p, so the mass on compact sets is finite if p > -1. It is infinite if p ≤ -1,
    h has no zero in common with g, and g takes both signs, at the points or near the ends."""
    check_parametric(context, interior)
    variable, x = interior.variable, interior.variable.symbol
    if variable.summed or factor not in factors(interior.density):
        raise Refusal("the rule is for a factor of a density in a real variable")
    context.require(is_occupied(variable))
    inside = context.assume(variable.domain)
    if isinstance(factor, Aggregate) and factor.kind == "Product":
        g, exponent = _of_product(factor, x, context, inside)
    else:
        g, exponent = vanishing_part(factor)
        _require_simple_zeros(g, x, inside)
    if exponent.mentions(x):
        raise Refusal(f"the exponent of {factor} varies")
    cofactor = mul(*(other for other in factors(interior.density) if other is not factor))
    require_continuous(cofactor, x, inside)
    expanders = (Expander(context, end, depth) for end in ends(variable))
    signs = {expander.eventual_sign(expander.of(g)) for expander in expanders}
    for point in points:
        require_inside(context, variable, point)
        signs.add(context.sign(simplify(substitute(g, {x: point}), context)))
    singular = signs >= {1, -1} and inside.entails(g.differs(0) | cofactor.differs(0))
    return Mass(interior, finite=exponent > -1, infinite=exponent <= -1 if singular else FALSE)
