"""One-sided rules: positivity, bounds on a factor, parts of a sum, and slices."""

from __future__ import annotations

from propriety.kernel.analysis.domains import require_continuous, require_defined, require_meaningful
from propriety.kernel.analysis.simplify import open_aggregate, over_same_range, simplify, unfold
from propriety.kernel.claims import Germ, Holds, Integral, Mass, Reduction, Variable
from propriety.kernel.context import Context
from propriety.kernel.multivariate.estimates import Orthant, prepared
from propriety.kernel.multivariate.linearity import has_fixed_range
from propriety.kernel.ranges import (
    continuous_symbols,
    inside,
    is_half_line,
    limits,
    require_almost_surely,
    require_first,
)
from propriety.kernel.refusals import Refusal, TooShallow
from propriety.kernel.structure import check_parametric, mass_of, with_lemmas
from propriety.kernel.theorem import Theorem, premise, rule
from propriety.kernel.univariate.ends import expand, shape
from propriety.kernel.univariate.intervals import ends
from propriety.terms import (
    NULL,
    TRUE,
    ZERO,
    Add,
    Aggregate,
    Call,
    Condition,
    Mul,
    Pow,
    Symbol,
    Term,
    all_of,
    base_and_exponent,
    call,
    exp,
    factors,
    fresh_index,
    log,
    mul,
    size,
    substitute,
    summands,
)
from propriety.terms.algebra import factorise

_CEILING = 1000  # any constant would do, but the solver needs one


def _require_occupied(context: Context, variables: tuple[Variable, ...]) -> None:
    """The domain has positive measure, because almost every range is not empty."""
    for position, variable in enumerate(variables):
        if variable.lower is not None and variable.upper is not None:
            held, width = inside(context, variables[:position]), variable.upper - variable.lower
            if family := variable.family:
                index = fresh_index(width, *held.symbols, family.lower, family.upper)
                held = held.assume(index >= family.lower, index <= family.upper)
                width = substitute(width, {family.index: index})
            require_almost_surely(width >= 0 if variable.summed else width > 0, held, variables[:position])


def require_nonzero(term: Term, held: Context, variables: tuple[Variable, ...]) -> None:
    match term:
        case _ if not held.evident_signs(term) & NULL:
            return
        case Mul(parts):
            for part in parts:
                require_nonzero(part, held, variables)
        case Pow(base, exponent) if held.entails(exponent <= 0):
            return
        case Pow(base, _) | Call("Abs", (base,)):
            require_nonzero(base, held, variables)
        case Aggregate(kind="Product") if has_fixed_range(term, (v.symbol for v in variables)):
            _, body, each = open_aggregate(term, held)
            require_nonzero(body, each, variables)
        case _:
            require_almost_surely(term.differs(0), held, variables)


@rule
def almost_nowhere_zero(context: Context, integral: Integral) -> Mass:
    """A density that is zero almost nowhere, on a domain of positive measure, has positive mass."""
    check_parametric(context, integral)
    _require_occupied(context, integral.variables)
    require_nonzero(integral.density, inside(context, integral.variables), integral.variables)
    return Mass(integral, positive=TRUE)


@rule
def keep_part(context: Context, reduction: Theorem[Reduction], position: int) -> Reduction:
    """A sum of masses is at least any one of them."""
    claim = premise(reduction, Reduction, context)
    if claim.combination != "sum" or claim.relation == "at most" or not 0 <= position < len(claim.parts):
        raise Refusal("the mass is not at least that of this part")
    return Reduction(claim.subject, "at least", (claim.parts[position],))


def _require_bounded(context: Context, integral: Integral, ratio: Term) -> None:
    orthant = Orthant(context, tuple(v.symbol for v in integral.variables if is_half_line(v)))
    if all(is_half_line(v) for v in integral.variables if ratio.mentions(v.symbol)):
        bound = orthant.estimate(prepared(ratio, context)).size
        if bound is not None and orthant.is_bounded(bound):
            return
    if not inside(context, integral.variables).entails(call("Abs", ratio) <= _CEILING):
        raise Refusal(f"could not prove that {ratio} is bounded")


@rule
def bound_factor(context: Context, integral: Integral, factor: Term, bound: Term, above: bool) -> Reduction:
    """Let g and h be defined, and h not zero, almost everywhere. If g/h is bounded then ∫ |f·g| ≲ ∫ |f·h|. If g is not
    zero either and h/g is bounded, then ∫ |f·g| ≳ ∫ |f·h|."""
    check_parametric(context, integral)
    held = inside(context, integral.variables)
    for term in (factor, bound):
        require_defined(term, held, continuous_symbols(integral.variables))
        require_nonzero(term, held, integral.variables)
    _require_bounded(context, integral, factor / bound if above else bound / factor)
    part = Integral(integral.density / factor * bound, integral.variables)
    return Reduction(integral, "at most" if above else "at least", (part,))


@rule
def compare_factor(
    context: Context,
    integral: Integral,
    factor: Term,
    simpler: Term,
    depth: int,
    lemmas: tuple[Theorem[Holds], ...],
) -> Reduction:
    """Two positive, continuous functions of one variable are comparable on its interval if they are near both ends. So
    one may replace the other as the base of a fixed power."""
    check_parametric(context, integral)
    (base, power), symbols = base_and_exponent(factor), integral.bound_symbols()
    used = [v for v in integral.variables if base.mentions(v.symbol) or simpler.mentions(v.symbol)]
    if factor not in factors(integral.density) or len(used) != 1 or power.mentions(*symbols):
        raise Refusal(f"{factor} is not a factor that is a fixed power of a function of one variable")
    variable = used[0]
    if variable.summed or variable.family or any(bound.mentions(*symbols) for bound in limits(variable)):
        raise Refusal(f"{variable.symbol} does not range over a fixed interval")
    held = with_lemmas(context.assume(variable.domain), lemmas)
    for term in (base, simpler):
        require_defined(term, held)
        require_continuous(term, variable.symbol, held)
        held.require(term > 0)
    for end in ends(variable):
        found = shape(context, expand(context, Germ(base / simpler, end), depth).claim)
        if found is None or found.constant is None or found.logarithm is not ZERO:
            raise TooShallow(f"could not show that {base} is of the order of {simpler}")
    return Reduction(
        integral, "comparable", (Integral(integral.density / factor * simpler**power, integral.variables),)
    )


def _beside_product(integral: Integral, factor: Aggregate) -> Term:
    fixed = has_fixed_range(factor, integral.bound_symbols())
    if factor not in factors(integral.density) or factor.kind != "Product" or not fixed:
        raise Refusal(f"{factor} is not a factor that is a product over a fixed range")
    return mul(*(other for other in factors(integral.density) if other is not factor))


@rule
def bound_product(context: Context, integral: Integral, factor: Aggregate, above: bool) -> Reduction:
    """For n ≥ 1 factors, |Π u_j| ≤ Σ |u_j|^n. If each u_j is a sum a_j + b_j + … with no negative term, then also
    Π u_j ≥ Π a_j + Π b_j + …"""
    check_parametric(context, integral)
    cofactor = _beside_product(integral, factor)
    count = factor.upper - factor.lower + 1 if factor.only is TRUE else size(factor)
    context.require(count >= 1)
    index, body, each = open_aggregate(factor, inside(context, integral.variables))
    if not isinstance(body, Add) or not all(each.entails(term >= 0) for term in body.terms):
        raise Refusal(f"{body} is not a sum of nonnegative terms")
    if above:
        bounds = [over_same_range(factor, "Sum", body**count, index)]
    else:
        bounds = [over_same_range(factor, "Product", term, index) for term in body.terms]
    parts = tuple(Integral(cofactor * bound, integral.variables) for bound in bounds)
    return Reduction(integral, "at most" if above else "at least", parts)


@rule
def by_greater_term(context: Context, integral: Integral, factor: Aggregate) -> Reduction:
    """For positive u and v, u + v ≍ max(u, v) = √(u·v)·exp(|log u - log v|/2). In a product over a fixed range, this
    may be used in each factor that is a fixed power of such a sum."""
    check_parametric(context, integral)
    cofactor, symbols = _beside_product(integral, factor), integral.bound_symbols()
    index, body, each = open_aggregate(factor, inside(context, integral.variables))
    parts = []
    for part in factors(unfold(body)):
        total, power = base_and_exponent(part)
        terms = summands(total)
        if len(terms) == 2 and not power.mentions(*symbols) and each.entails(all_of(term > 0 for term in terms)):
            u, v = (simplify(log(term), each) for term in terms)
            parts.append(exp((factorise(u + v) + call("Abs", factorise(u - v))) * power / 2))
        else:
            parts.append(part)
    product = over_same_range(factor, "Product", mul(*parts), index)
    return Reduction(integral, "comparable", (Integral(cofactor * product, integral.variables),))


def sliced(context: Context, integral: Integral, fixed: tuple[Symbol, ...]) -> tuple[Context, Integral]:
    """The integral over the other variables, and the context in which the fixed ones are parameters."""
    check_parametric(context, integral)
    outer = tuple(v for v in integral.variables if v.symbol in fixed)
    inner = Integral(integral.density, tuple(v for v in integral.variables if v not in outer))
    if any(bound.mentions(*inner.bound_symbols()) for v in outer for bound in limits(v)):
        raise Refusal("the range of a fixed variable depends on one that moves")
    require_first(context, integral, outer)
    return inside(context, outer), inner


def check_conditions(context: Context, integral: Integral, *conditions: Condition) -> None:
    for condition in conditions:
        if condition.mentions(*integral.bound_symbols()):
            raise Refusal("a condition mentions a variable of integration")
        require_meaningful(condition, context)


@rule
def by_slices(
    context: Context, integral: Integral, fixed: tuple[Symbol, ...], each: Theorem[Mass], infinite: Condition
) -> Mass:
    """By Tonelli's theorem, an integral is infinite if its inner integral is at almost all values of the outer
    variables, and those have positive measure."""
    held, inner = sliced(context, integral, fixed)
    outer = tuple(v for v in integral.variables if v.symbol in fixed)
    check_conditions(context, integral, infinite)
    _require_occupied(context, outer)
    require_almost_surely(~infinite | mass_of(inner, each, held).infinite, held, outer)
    return Mass(integral, infinite=infinite, positive=infinite)


@rule
def by_finite_sum(
    context: Context, integral: Integral, symbol: Symbol, each: Theorem[Mass], finite: Condition, zero: Condition
) -> Mass:
    """A sum over a fixed, finite range is finite or zero if every term is. It is infinite or positive if its first or
    its last term is."""
    held, inner = sliced(context, integral, (symbol,))
    variable = next((v for v in integral.variables if v.symbol is symbol), None)
    if variable is None or not variable.summed or variable.family or variable.lower is None or variable.upper is None:
        raise Refusal(f"{symbol} is not summed over a finite range")
    check_conditions(context, integral, finite, zero)
    mass, occupied = mass_of(inner, each, held), variable.lower <= variable.upper
    held.require((~finite | mass.finite) & (~zero | mass.zero))
    infinite, positive = (
        occupied & (substitute(c, {symbol: variable.lower}) | substitute(c, {symbol: variable.upper}))
        for c in (mass.infinite, mass.positive)
    )
    return Mass(integral, finite | ~occupied, infinite, positive, zero | ~occupied)
