"""Tonelli's theorem: independent blocks, and integrating out one variable or one indexed family in closed form."""

from __future__ import annotations

from dataclasses import dataclass

from propriety.kernel import ranges
from propriety.kernel.analysis.simplify import solved_equations
from propriety.kernel.claims import Family, Integral, Mass, Reduction, Variable
from propriety.kernel.context import Context
from propriety.kernel.multivariate.conjugate import Conjugate, conjugate
from propriety.kernel.multivariate.linearity import collect
from propriety.kernel.ranges import inside, limits
from propriety.kernel.refusals import Refusal
from propriety.kernel.structure import check_parametric, mass_of
from propriety.kernel.theorem import Theorem, rule
from propriety.terms import (
    ONE,
    TRUE,
    Aggregate,
    Call,
    Condition,
    E,
    Indexed,
    Mul,
    Pow,
    Symbol,
    Term,
    aggregate,
    base_and_exponent,
    call,
    exp,
    factors,
    fresh_index,
    mul,
    replace,
    substitute,
    term_at,
)


def blocks(integral: Integral) -> list[Integral]:
    """The finest partition of the variables such that each factor, and each bound, stays within one block."""
    symbols = integral.bound_symbols()
    pieces: list[Term] = []
    for factor in factors(integral.density):
        base, exponent = base_and_exponent(factor)
        pieces += [exp(key * c) for key, c in collect(exponent, symbols).items()] if base is E else [factor]
    links = [piece.symbols & symbols for piece in pieces]
    links += [bound.symbols & symbols | {v.symbol} for v in integral.variables for bound in limits(v)]
    groups = [frozenset((v.symbol,)) for v in integral.variables]
    for link in links:
        if touched := [k for k, group in enumerate(groups) if group & link]:
            groups[touched[0]] = frozenset().union(*(groups[k] for k in touched))
            groups = [group for k, group in enumerate(groups) if k not in touched[1:]]
    constant = mul(*(piece for piece in pieces if not piece.mentions(*symbols)))
    return [
        Integral(
            mul(*(piece for piece in pieces if piece.mentions(*group)), ONE if k else constant),
            tuple(v for v in integral.variables if v.symbol in group),
        )
        for k, group in enumerate(groups)
    ]


@rule
def separate_blocks(context: Context, integral: Integral) -> Reduction:
    """By Tonelli's theorem, the integral of f(x)·g(y) over a product of domains is the product of the integrals."""
    check_parametric(context, integral)
    if not integral.variables:
        raise Refusal("there is nothing to integrate")
    return Reduction(integral, "equal", tuple(blocks(integral)), "product")


@dataclass(frozen=True)
class Slice:
    """The integral over one variable with the `outer` ones held fixed, as they are in `context`.

    For a family, whole density = `rest` · Π `density` over `index`, and `variable` stands for the member at that index.
    """

    context: Context
    outer: tuple[Variable, ...]
    variable: Variable
    density: Term
    family: Family | None = None
    rest: Term = ONE

    def over_family(self, kind: str, body: Term, only: Condition = TRUE) -> Term:
        if self.family is None:
            return body
        return aggregate(kind, body, self.family.index, self.family.lower, self.family.upper, only)

    def somewhere(self, condition: Condition) -> Condition:
        """That the condition holds for some member."""
        if self.family is None:
            return condition
        if not condition.mentions(self.family.index):
            return condition & (self.family.upper >= self.family.lower)
        return self.over_family("Sum", ONE, condition) >= 1


def _per_index(term: Term, symbol: Symbol, family: Family, held: Context) -> tuple[Term, Term]:
    """c free of the symbol, and g, with |term| = |c| · Π |g| over the family's index."""

    def body(whole: Term, kind: str) -> Term:
        shape = (kind, family.lower, family.upper, TRUE)
        if not isinstance(whole, Aggregate) or (whole.kind, whole.lower, whole.upper, whole.only) != shape:
            raise Refusal(f"the density is not a product with one factor for each member of {symbol}")
        return term_at(whole, family.index)[0]

    match term:
        case _ if not term.mentions(symbol):
            return term, ONE
        case Mul(parts):
            rests, bodies = zip(*(_per_index(part, symbol, family, held) for part in parts), strict=True)
            return mul(*rests), mul(*bodies)
        case Call("Abs", (inner,)):
            return _per_index(inner, symbol, family, held)
        case Pow(base, exponent) if not exponent.mentions(symbol):
            rest, each = _per_index(base, symbol, family, held)
            return call("Abs", rest) ** exponent, call("Abs", each) ** exponent
        case Pow(base, exponent) if not base.mentions(symbol):
            held.require(base > 0)
            parts_of = collect(exponent, (symbol,))
            rest = base ** parts_of.pop(ONE) if ONE in parts_of else ONE
            return rest, mul(*(base ** (c * body(key, "Sum")) for key, c in parts_of.items()))
    return ONE, body(term, "Product")


def is_innermost(integral: Integral, symbol: Symbol) -> bool:
    """Whether the variable can be integrated first, as no bound mentions it."""
    return not any(bound.mentions(symbol) for variable in integral.variables for bound in limits(variable))


def slice_of(context: Context, integral: Integral, symbol: Symbol) -> Slice:
    check_parametric(context, integral)
    variable = next((v for v in integral.variables if v.symbol is symbol), None)
    if variable is None or not is_innermost(integral, symbol):
        raise Refusal(f"{symbol} cannot be integrated first")
    outer = tuple(v for v in integral.variables if v is not variable)
    ranges.require_first(context, integral, outer)
    held = inside(context, outer)
    if variable.family is None:
        solved = solved_equations(context)
        lower, upper = (None if b is None else substitute(b, solved) for b in (variable.lower, variable.upper))
        return Slice(held, outer, Variable(symbol, lower, upper), substitute(integral.density, solved))
    index = fresh_index(integral.density, *held.symbols, *limits(variable))
    family = Family(index, variable.family.lower, variable.family.upper)
    rest, each = _per_index(integral.density, symbol, family, held)
    member = Symbol(f"{symbol.name}[]", symbol.integer)
    if member in held.symbols or any(term.mentions(member) for term in (integral.density, *limits(variable))):
        raise Refusal(f"{member} already means something else")
    if each.mentions(index):  # otherwise `replace` may give the same name to the index of a sum over all the members
        each = replace(each, {Indexed(symbol, (index,)): member})
    if each.mentions(symbol):
        raise Refusal(f"the members of {symbol} are not independent given the other variables")
    at = {variable.family.index: index}
    lower, upper = (None if b is None else substitute(b, at) for b in (variable.lower, variable.upper))
    held = held.assume(index >= family.lower, index <= family.upper)
    return Slice(held, outer, Variable(member, lower, upper), each, family, rest)


def require_positive(context: Context, part: Slice, term: Term) -> None:
    """The term is positive at almost all values of the outer variables."""
    if part.family is None:
        ranges.require_positive(context, term, part.outer)
    else:
        ranges.require_almost_surely(term > 0, part.context, part.outer)


def closed_form(context: Context, part: Slice) -> Conjugate:
    found = conjugate(part.density, part.variable, part.context)
    for hypothesis in found.hypotheses:
        require_positive(context, part, hypothesis)
    return found


@rule
def integrate_out(context: Context, integral: Integral, symbol: Symbol) -> Reduction:
    """By Tonelli's theorem a variable on which no bound depends can be integrated first. If the table gives that inner
    integral, and its conditions hold at almost all values of the other variables, its value takes its place. The
    members of a family are integrated one by one, if the density has one factor for each."""
    part = slice_of(context, integral, symbol)
    found = closed_form(context, part)
    for condition in found.conditions:
        require_positive(context, part, condition)
    return Reduction(integral, "equal", (Integral(part.rest * part.over_family("Product", found.value), part.outer),))


def always_fails(context: Context, part: Slice, condition: Term) -> bool:
    """Whether, whatever the outer variables are, the condition of the inner integral fails for some member."""
    return inside(context, part.outer).entails(part.somewhere(condition <= 0))


@rule
def diverges_inside(context: Context, integral: Integral, symbol: Symbol, support: Theorem[Mass]) -> Mass:
    """If a condition of the inner integral fails at all values of the other variables, each inner integral is zero or
    infinite. So the whole is infinite wherever it is not zero."""
    part = slice_of(context, integral, symbol)
    if not any(always_fails(context, part, condition) for condition in closed_form(context, part).conditions):
        raise Refusal(f"the integral over {symbol} may converge")
    known = mass_of(integral, support, context)
    return Mass(integral, finite=known.zero, infinite=known.positive, positive=known.positive, zero=known.zero)


@rule
def member_by_member(context: Context, integral: Integral, each: Theorem[Mass]) -> Mass:
    """The integral over a family alone, of a product with one factor for each member, is the product of theirs."""
    if len(integral.variables) != 1 or integral.variables[0].family is None:
        raise Refusal("the integral is not over one family")
    part = slice_of(context, integral, integral.variables[0].symbol)
    mass = mass_of(Integral(part.density, (part.variable,)), each, part.context)
    zero = part.somewhere(mass.zero) | part.rest.equals(0)
    positive = ~part.somewhere(~mass.positive) & part.rest.differs(0)
    return Mass(
        integral, ~part.somewhere(~mass.finite) | zero, part.somewhere(mass.infinite) & positive, positive, zero
    )
