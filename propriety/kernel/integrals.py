"""Rules for an integral in any number of variables that rest on linearity alone."""

from __future__ import annotations

from dataclasses import replace

from propriety.kernel.analysis.simplify import by_recurrences, open_aggregate, over_same_range, simplify, unfold
from propriety.kernel.claims import Integral, Mass, Reduction
from propriety.kernel.context import Context
from propriety.kernel.refusals import Refusal
from propriety.kernel.structure import check_parametric, mass_of
from propriety.kernel.theorem import Theorem, rule
from propriety.terms import (
    ONE,
    TRUE,
    ZERO,
    Add,
    Aggregate,
    Condition,
    Node,
    Symbol,
    Term,
    add,
    base_and_exponent,
    factors,
    mul,
    size,
    transform,
)
from propriety.terms.algebra import factorise, separate


@rule
def of_constant(context: Context, integral: Integral) -> Mass:
    """Zero has no mass. Without a variable, the mass is the absolute value of the density."""
    check_parametric(context, integral)
    if integral.variables and integral.density is not ZERO:
        raise Refusal("there is something to integrate")
    zero = simplify(integral.density.equals(0), context)
    return Mass(integral, finite=TRUE, positive=~zero, zero=zero)


def simplified(context: Context, integral: Integral) -> Integral:
    variables, inside = [], context
    for variable in integral.variables:
        if variable.family and variable.family.index in inside.symbols:
            raise Refusal(f"{variable.family.index} is both an index and a parameter")
        lower, upper = (None if b is None else simplify(b, inside) for b in (variable.lower, variable.upper))
        variables.append(replace(variable, lower=lower, upper=upper))
        inside = inside.assume(variables[-1].domain)
    return Integral(simplify(integral.density, inside), tuple(variables))


@rule
def rewrite(context: Context, integral: Integral) -> Reduction:
    """The density and the bounds may be simplified under the hypotheses and the domain."""
    check_parametric(context, integral)
    return Reduction(integral, "equal", (simplified(context, integral),))


def _factorised(node: Node) -> Term | None:
    return factorise(add(*(transform(term, _factorised) for term in node.terms))) if isinstance(node, Add) else None


@rule
def factorise_density(context: Context, integral: Integral) -> Reduction:
    """Functions may be rewritten by their definitions and recurrences, and each sum may be factorised."""
    check_parametric(context, integral)
    plain = simplified(context, integral)
    density = transform(by_recurrences(unfold(plain.density), context.assume(plain.domain)), _factorised)
    return Reduction(integral, "equal", (simplified(context, Integral(density, plain.variables)),))


@rule
def take_out_constant(context: Context, integral: Integral) -> Reduction:
    """∫ |c·f| = |c|·∫ |f|, where c is the product of the factors without a variable. If the domain is empty c may be
    undefined, but both sides are then zero."""
    check_parametric(context, integral)
    constant, rest = separate(integral.density, *integral.bound_symbols())
    return Reduction(integral, "equal", (Integral(constant, ()), Integral(rest, integral.variables)), "product")


def _cofactor(integral: Integral, factor: Term) -> Term:
    if factor not in factors(integral.density):
        raise Refusal(f"{factor} is not a factor of the density")
    return mul(*(other for other in factors(integral.density) if other is not factor))


@rule
def term_by_term(context: Context, integral: Integral, factor: Term) -> Reduction:
    """For p > 0, |Σ uᵢ|^p is at most a multiple of Σ |uᵢ|^p, and at least one if no term is negative."""
    check_parametric(context, integral)
    cofactor, (total, power) = _cofactor(integral, factor), base_and_exponent(factor)
    if not isinstance(total, Add) or power.mentions(*integral.bound_symbols()):
        raise Refusal(f"{factor} is not a fixed power of a sum")
    context.require(power > 0)
    inside = context.assume(integral.domain)
    alike = all(inside.entails(term >= 0) for term in total.terms)
    if not alike and power is not ONE:
        raise Refusal(f"a term of {total} may be negative")
    parts = tuple(Integral(cofactor * term**power, integral.variables) for term in total.terms)
    return Reduction(integral, "at most" if not alike else "equal" if power is ONE else "comparable", parts)


def _opened(context: Context, integral: Integral, factor: Aggregate) -> tuple[Symbol, Term, Context]:
    return open_aggregate(factor, context, integral.density, integral.domain, *integral.bound_symbols())


def general_term(context: Context, integral: Integral, factor: Aggregate) -> tuple[Context, Integral]:
    """The integral with one term of a sum in its place, and the context in which that term's index is any one."""
    _, body, inside = _opened(context, integral, factor)
    return inside, Integral(_cofactor(integral, factor) * body, integral.variables)


@rule
def index_by_index(context: Context, integral: Integral, factor: Aggregate, each: Theorem[Mass]) -> Mass:
    """A finite sum of nonnegative terms over a fixed, nonempty range is integrated term by term."""
    check_parametric(context, integral)
    bound = integral.bound_symbols()
    if factor.kind != "Sum" or any(part.mentions(*bound) for part in (factor.lower, factor.upper, factor.only)):
        raise Refusal(f"{factor} is not a sum over a fixed range")
    context.require(size(factor) >= 1)
    index, body, inside = _opened(context, integral, factor)
    inside.assume(integral.domain).require(body >= 0)
    mass = mass_of(general_term(context, integral, factor)[1], each, inside)

    def somewhere(condition: Condition) -> Condition:
        return over_same_range(factor, "Sum", ONE, index, condition) >= 1 if condition.mentions(index) else condition

    return Mass(
        integral, ~somewhere(~mass.finite), somewhere(mass.infinite), somewhere(mass.positive), ~somewhere(~mass.zero)
    )
