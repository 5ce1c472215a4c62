"""Periodic factors in an integral, and residue classes in a sum."""

from __future__ import annotations

from typing import cast

from propriety.kernel.analysis.domains import require_continuous, require_defined
from propriety.kernel.analysis.simplify import simplify
from propriety.kernel.asymptotics.expansion import Expander
from propriety.kernel.asymptotics.monomials import EXP
from propriety.kernel.claims import End, Germ, Integral, Reduction, Variable
from propriety.kernel.context import Context
from propriety.kernel.refusals import Refusal
from propriety.kernel.structure import check_parametric
from propriety.kernel.theorem import Theorem, premise, rule
from propriety.kernel.univariate.ends import Asymptote, shape
from propriety.kernel.univariate.intervals import sole_variable
from propriety.terms import (
    PI,
    ZERO,
    Add,
    Call,
    Mul,
    Node,
    Number,
    Pow,
    Symbol,
    Term,
    all_of,
    factors,
    is_integer,
    mul,
    rebuild,
    substitute,
)
from propriety.terms.algebra import linear

MAX_MODULUS = 24
CIRCULAR = ("sin", "cos", "tan")


def has_circular_function(term: Term, x: Symbol) -> bool:
    return any(isinstance(node, Call) and node.name in CIRCULAR and node.mentions(x) for node in term.walk())


def has_period(node: Node, end: End, period: Term, context: Context) -> bool:
    """Whether the variable stands only in circular functions, whose arguments gain whole turns over the period."""
    if isinstance(node, Call) and node.name in CIRCULAR and (line := linear(node.arguments[0], end.variable)):
        return is_integer(simplify(line[0] * period / (PI * 2), context))
    return node is not end.variable and all(has_period(child, end, period, context) for child in node.children)


def periodic_part(density: Term, end: End, period: Term, context: Context) -> tuple[Term, Term]:
    """The product of the factors that vary with this period, and that of the others."""
    periodic = [f for f in factors(density) if f.mentions(end.variable) and has_period(f, end, period, context)]
    return mul(*periodic), mul(*(f for f in factors(density) if f not in periodic))


def _half_line(context: Context, integral: Integral, period: Term) -> tuple[End, Term, Context]:
    """The end at infinity, the other end, and the context of the closed half-line."""
    variable = sole_variable(context, integral)
    x, side = variable.symbol, -1 if variable.upper is None else 1
    start, other = (variable.lower, variable.upper) if side < 0 else (variable.upper, variable.lower)
    if variable.summed or start is None or other is not None or period.mentions(x):
        raise Refusal("the domain is not a half-line")
    require_defined(period, context).require(period > 0)
    return End(x, None, side), start, context.assume((start - x) * side >= 0)


def _order_of(context: Context, steady: Term, end: End, expansion: Theorem[Asymptote]) -> Germ:
    claim = premise(expansion, Asymptote, context)
    found = shape(context, claim)
    if claim.germ != Germ(steady, end) or found is None or found.errors:
        raise Refusal("the order of the factor that is not periodic is unknown")
    return Germ(found.order, end)


@rule
def average_periodic_factor(
    context: Context, integral: Integral, period: Term, expansion: Theorem[Asymptote]
) -> Reduction:
    """Let f = p·g on a half-line, where p has the period, and g is continuous and not zero on the closed half-line and
    has the order of a monomial m at infinity. Then the mass of f is comparable to that of p over one period, times
    that of m at infinity. For m is monotone from some point on, so on each period it lies between its end values."""
    end, start, closed = _half_line(context, integral, period)
    periodic, steady = periodic_part(integral.density, end, period, context)
    require_continuous(steady, end.variable, closed)
    closed.require(steady.differs(0))
    lower = start if end.side < 0 else start - period
    one_period = Variable(end.variable, lower, lower + period)
    parts = (Integral(periodic, (one_period,)), _order_of(context, steady, end, expansion))
    return Reduction(integral, "comparable", parts, "product")


@rule
def equidistribute(context: Context, germ: Germ, period: Term, expansion: Theorem[Asymptote]) -> Reduction:
    """Let the terms of a sum be p(k)·g(k), where p is continuous with an irrational period, and g has the order of a
    monomial m. Unless p is zero, there is an N such that |p| exceeds a positive constant at one of any N successive
    whole numbers. As m is monotone from some point on, the tail is comparable to the mass of p over a period times the
    tail of m."""
    check_parametric(context, germ)
    k, turns = germ.end.variable, period / PI
    if not k.integer or not isinstance(turns, Number) or turns.value <= 0:
        raise Refusal("the period of the terms is not a rational multiple of pi")
    periodic, steady = periodic_part(germ.density, germ.end, period, context)
    x = Symbol(k.name)
    if x in germ.density.symbols | context.symbols:
        raise Refusal(f"{x} has two meanings")
    real = substitute(periodic, {k: x})
    require_continuous(real, x, context)
    parts = (Integral(real, (Variable(x, ZERO, period),)), _order_of(context, steady, germ.end, expansion))
    return Reduction(germ, "comparable", parts, "product")


def _with_phase(term: Term, end: End, period: Term, phase: Symbol, closed: Context, context: Context) -> Term:
    """The term with the phase in its periodic parts. For a fixed phase, it must change by at most a constant factor
    when the variable moves by a period: a function of polynomial order does so, and hence do products, fixed powers and
    sums of nonnegative terms."""
    x = end.variable
    if has_period(term, end, period, context):
        return substitute(term, {x: phase})
    if not has_circular_function(term, x):
        require_continuous(term, x, closed)
        closed.require(term > 0)
        expander = Expander(context, end, 1)
        lead = expander.leading(expander.of(term))
        if lead is not None and EXP not in lead.monomial.symbols:
            return term
    elif isinstance(term, Mul | Add) or (isinstance(term, Pow) and not term.exponent.mentions(x)):
        parts = {
            part: _with_phase(part, end, period, phase, closed, context)
            for part in term.children
            if isinstance(part, Term)
        }
        if isinstance(term, Add):
            closed.require(all_of(part >= 0 for part in parts.values()))
        return rebuild(term, lambda part: parts[cast("Term", part)])
    raise Refusal(f"{term} may change too fast for its oscillation to be separated")


@rule
def separate_phase(context: Context, integral: Integral, period: Term, phase: Symbol) -> Reduction:
    """Let f(x) = F(x, x) on a half-line, where F has the period in its second argument, and changes by at most a
    constant factor when its first moves by a period. Then the mass of f is comparable to the double integral of F over
    the half-line and one period."""
    end, _, closed = _half_line(context, integral, period)
    if phase.integer or phase in integral.density.symbols | period.symbols | closed.symbols | {end.variable}:
        raise Refusal("the phase must be a new real variable")
    density = _with_phase(integral.density, end, period, phase, closed, context)
    return Reduction(integral, "comparable", (Integral(density, (*integral.variables, Variable(phase, ZERO, period))),))


@rule
def by_residue(context: Context, germ: Germ, modulus: int) -> Reduction:
    """The tail of a sum is the sum of its tails over the residue classes."""
    check_parametric(context, germ)
    k = germ.end.variable
    if not k.integer or germ.end.point is not None or not 1 <= modulus <= MAX_MODULUS:
        raise Refusal("residue classes are for the tail of a sum")
    classes = (simplify(substitute(germ.density, {k: k * modulus + residue}), context) for residue in range(modulus))
    return Reduction(germ, "comparable", tuple(Germ(density, germ.end) for density in classes))
