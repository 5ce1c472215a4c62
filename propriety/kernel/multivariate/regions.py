"""Cutting a domain into pieces, and changes of variable."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from itertools import product

from propriety.kernel.analysis.domains import require_almost_everywhere, require_defined
from propriety.kernel.analysis.simplify import MAX_UNROLLED, simplify
from propriety.kernel.claims import Integral, Reduction, Variable
from propriety.kernel.context import Context
from propriety.kernel.multivariate.cone import is_half_line, prepared
from propriety.kernel.multivariate.estimates import Orthant
from propriety.kernel.multivariate.linearity import collect
from propriety.kernel.refusals import Refusal, Unproved
from propriety.kernel.structure import check_parametric
from propriety.kernel.theorem import rule
from propriety.terms import (
    NEGATIVE,
    ONE,
    TWO,
    ZERO,
    Aggregate,
    Condition,
    Every,
    Indexed,
    Node,
    Number,
    Symbol,
    Term,
    all_of,
    call,
    exp,
    fresh_index,
    is_integer,
    log,
    substitute,
    term_at,
)


def limits(variable: Variable) -> list[Term]:
    """Every term that the variable's range is written with."""
    family = () if variable.family is None else (variable.family.lower, variable.family.upper)
    return [bound for bound in (variable.lower, variable.upper, *family) if bound is not None]


def find(integral: Integral, symbol: Symbol, *, family: bool = False) -> Variable:
    for variable in integral.variables:
        if variable.symbol is symbol and (variable.family is not None) == family:
            return variable
    raise Refusal(f"{symbol} is not a variable of the kind that the rule needs")


def is_innermost(integral: Integral, symbol: Symbol) -> bool:
    """Whether the variable can be integrated first, as no bound mentions it."""
    return not any(bound.mentions(symbol) for variable in integral.variables for bound in limits(variable))


def continuous_symbols(integral: Integral) -> frozenset[Symbol]:
    return frozenset(v.symbol for v in integral.variables if not v.summed and v.family is None)


def inside(context: Context, variables: tuple[Variable, ...]) -> Context:
    return context.assume(*(variable.domain for variable in variables))


def _generic_members(condition: Condition, held: Context, variables: tuple[Variable, ...]) -> Iterator[Condition]:
    """Almost surely, no member of a real family is equal to a given function of the other variables."""
    families = {v.symbol: v.family for v in variables if v.family is not None and not v.summed}
    for whole in condition.walk() if families else ():
        if isinstance(whole, Aggregate) and whole.symbols <= condition.symbols:
            index = fresh_index(condition, *held.symbols)
            body = term_at(whole, index)[0]
            nodes = [node for node in body.walk() if isinstance(node, Term) and node.symbols <= body.symbols]
            for node, (symbol, family) in product(nodes, families.items()):
                parts, member = collect(node, (symbol,)), Indexed(symbol, (index,))
                if parts.keys() - {ONE} == {member} and isinstance(parts[member], Number):
                    yield Every((index,), (index < family.lower) | (index > family.upper) | node.differs(0))


def require_almost_surely(condition: Condition, held: Context, variables: tuple[Variable, ...]) -> None:
    """The condition holds at almost all values of the variables, whose domain the context holds."""
    if not held.entails(condition):
        held = held.assume(*_generic_members(condition, held, variables))
    try:
        require_almost_everywhere(condition, held, continuous_symbols(Integral(ONE, variables)))
    except Unproved as gap:
        raise Unproved(gap.condition) from None  # this says nothing of where the density is defined


def orthant_of(context: Context, integral: Integral) -> Orthant:
    return Orthant(context, tuple(v.symbol for v in integral.variables if is_half_line(v)))


def is_nonnegative(context: Context, integral: Integral, term: Term, outer: tuple[Variable, ...]) -> bool:
    """True if the term is nonnegative on the domain of the outer variables, False if it is nonpositive there."""
    if not term.mentions(*integral.bound_symbols()):
        return context.decide(term >= 0)
    orthant = orthant_of(context, integral)
    obstacle: Refusal | None = None
    if term.symbols & integral.bound_symbols() <= set(orthant.variables):
        found = orthant.estimate(plain := prepared(term, context))
        if found.is_one_sided:
            return not found.signs & NEGATIVE
        obstacle = orthant.obstacle(plain)
    for answer, condition in ((True, term >= 0), (False, term <= 0)):
        if (obstacle is None or any(v.summed for v in outer)) and inside(context, outer).entails(condition):
            return answer
    raise obstacle or Refusal(f"could not find the sign of {term}")


def _outside(integral: Integral, symbol: Symbol) -> tuple[Variable, ...]:
    """The variables that can be held fixed while this one moves: all whose ranges do not depend on it."""
    moving, fixed = {symbol}, []
    for variable in integral.variables:
        if variable.symbol is symbol or any(bound.mentions(*moving) for bound in limits(variable)):
            moving.add(variable.symbol)
        else:
            fixed.append(variable)
    return tuple(fixed)


def _with(
    integral: Integral, old: Symbol, new: Variable | None, value: Term | None = None, jacobian: Term = ONE
) -> Integral:
    """With a new range for a variable, or with a new variable in its place. Those that it may depend on come first."""
    outer = _outside(integral, old)
    at = {} if value is None else {old: value}
    inner = []
    for variable in integral.variables:
        if variable not in outer and variable.symbol is not old:
            if variable.family is not None:
                raise Refusal(f"the range of {variable.symbol} depends on {old}")
            lower, upper = (None if b is None else substitute(b, at) for b in (variable.lower, variable.upper))
            inner.append(Variable(variable.symbol, lower, upper))
    return Integral(substitute(integral.density, at) * jacobian, (*outer, *([] if new is None else [new]), *inner))


def _check_point(context: Context, integral: Integral, variable: Variable, point: Term) -> tuple[Variable, ...]:
    outer = _outside(integral, variable.symbol)
    allowed = {v.symbol for v in outer if v.family is None}
    if not point.symbols & integral.bound_symbols() <= allowed:
        raise Refusal(f"{point} depends on {variable.symbol}")
    if variable.summed and not is_integer(point):
        raise Refusal(f"{point} is not a whole number")
    require_defined(point, inside(context, outer), continuous_symbols(integral) & allowed)
    return outer


def _check_new(context: Context, integral: Integral, variable: Variable, new: Symbol) -> None:
    used: list[Node] = [integral.density, *(bound for v in integral.variables for bound in limits(v))]
    indices = {v.family.index for v in integral.variables if v.family is not None}
    taken = new in context.symbols | integral.bound_symbols() | indices or any(node.mentions(new) for node in used)
    if taken or new.integer != variable.summed or not new.name[:1].isalpha():
        raise Refusal(f"{new} is not a new variable of the same kind as {variable.symbol}")


@rule
def cut(context: Context, integral: Integral, symbol: Symbol, point: Term) -> Reduction:
    """An integral is the sum of those up to and beyond a point of the variable's range, which may move with the other
    variables. A sum is the sum of the terms below the point, and those from it on."""
    check_parametric(context, integral)
    variable = find(integral, symbol)
    outer = _check_point(context, integral, variable, point)
    last = point - 1 if variable.summed else point
    gaps = [] if variable.lower is None else [point - variable.lower]
    gaps += [] if variable.upper is None else [variable.upper - last]
    if not all(is_nonnegative(context, integral, gap, outer) for gap in gaps):
        raise Refusal(f"{point} is outside the range of {symbol}")
    pieces = (replace(variable, upper=last), replace(variable, lower=point))
    return Reduction(integral, "equal", tuple(_with(integral, symbol, piece) for piece in pieces))


@rule
def fold(context: Context, integral: Integral, symbol: Symbol) -> Reduction:
    """If x → -x changes neither the density nor the domain, the integral is twice that over x > 0."""
    check_parametric(context, integral)
    variable = find(integral, symbol)
    others = [bound for v in integral.variables if v is not variable for bound in limits(v)]
    symmetric = variable.lower is (None if variable.upper is None else -variable.upper)
    if (
        variable.summed
        or not symmetric
        or any(substitute(t, {symbol: -symbol}) is not t for t in (integral.density, *others))
    ):
        raise Refusal(f"the integral is not symmetric in {symbol}")
    return Reduction(integral, "equal", (_with(integral, symbol, replace(variable, lower=ZERO)),), factor=TWO)


def half_line_map(variable: Variable, t: Term) -> tuple[Term, Term]:
    """The variable in terms of one that ranges over a half-line, and the absolute value of the derivative."""
    lower, upper, start = variable.lower, variable.upper, int(variable.summed)
    if lower is not None and upper is None:
        return lower + t - start, ONE
    if lower is None and upper is not None:
        return upper - t + start, ONE
    if lower is None or upper is None or variable.summed:
        raise Refusal(f"the range of {variable.symbol} is not a half-line or an interval")
    return (lower + upper * t) / (t + 1), (upper - lower) / (t + 1) ** 2


@rule
def to_half_line(context: Context, integral: Integral, symbol: Symbol, new: Symbol) -> Reduction:
    """Put x = L + t on (L, ∞), x = U - t on (-∞, U), and x = (L + U·t)/(1 + t) on (L, U), so that t > 0. If U ≤ L the
    integral is zero. A sum over a half-line is shifted or reflected so that it runs over 1, 2, ..."""
    check_parametric(context, integral)
    variable = find(integral, symbol)
    _check_new(context, integral, variable, new)
    value, jacobian = half_line_map(variable, new)
    if variable.lower is not None and variable.upper is not None:
        outer = _outside(integral, symbol)
        if is_nonnegative(context, integral, variable.lower - variable.upper, outer):
            return Reduction(integral, "equal", ())
        if (width := variable.upper - variable.lower).mentions(*integral.bound_symbols()):
            _require_nonzero(context, integral, width, outer)
    half_line = Variable(new, ONE if variable.summed else ZERO)
    return Reduction(integral, "equal", (_with(integral, symbol, half_line, value, jacobian),))


def _require_nonzero(context: Context, integral: Integral, term: Term, outer: tuple[Variable, ...]) -> None:
    """Where a range is empty the density need not be defined, so the new one would not be either."""
    orthant = orthant_of(context, integral)
    if term.symbols & integral.bound_symbols() <= set(orthant.variables):
        orthant.sign(prepared(term, context))
    else:
        inside(context, outer).require(term.differs(0))


@rule
def exponentiate(context: Context, integral: Integral, symbol: Symbol, new: Symbol) -> Reduction:
    """Put x = log t, for a real x that ranges over the whole line."""
    check_parametric(context, integral)
    variable = find(integral, symbol)
    _check_new(context, integral, variable, new)
    if variable.summed or limits(variable):
        raise Refusal(f"{symbol} does not range over the real line")
    return _simplified(context, integral, _with(integral, symbol, Variable(new, ZERO), log(new), 1 / new))


@rule
def take_logarithm(context: Context, integral: Integral, symbol: Symbol, new: Symbol) -> Reduction:
    """Put x = exp(t), for a real x > 0."""
    check_parametric(context, integral)
    variable = find(integral, symbol)
    _check_new(context, integral, variable, new)
    if variable.summed or variable.lower is None:
        raise Refusal(f"{symbol} is not real and positive")
    ends = [bound for bound in limits(variable) if bound is not ZERO or bound is variable.upper]
    inside(context, _outside(integral, symbol)).require(all_of(bound > 0 for bound in ends))
    lower, upper = (None if b is None or b is ZERO else log(b) for b in (variable.lower, variable.upper))
    return _simplified(context, integral, _with(integral, symbol, Variable(new, lower, upper), exp(new), exp(new)))


@rule
def take_root(context: Context, integral: Integral, symbol: Symbol, new: Symbol, order: int) -> Reduction:
    """Put x = t^k, for a real x > 0 and k ≥ 1."""
    check_parametric(context, integral)
    variable = find(integral, symbol)
    _check_new(context, integral, variable, new)
    if variable.summed or not is_half_line(variable) or order < 1:
        raise Refusal(f"{symbol} does not range over the positive reals, or the power is not positive")
    return _simplified(
        context, integral, _with(integral, symbol, Variable(new, ZERO), new**order, new ** (order - 1) * order)
    )


def is_scale_free(variable: Variable) -> bool:
    """Whether a real variable ranges over the whole line, or over one side of zero."""
    return not variable.summed and variable.family is None and limits(variable) in ([], [ZERO])


@rule
def rescale(context: Context, integral: Integral, symbol: Symbol, new: Symbol, scale: Term) -> Reduction:
    """Put x = s·t, for a real x that ranges over the line or one side of zero, and an s that is positive at almost all
    values of the variables that can be held fixed while x moves."""
    check_parametric(context, integral)
    variable = find(integral, symbol)
    _check_new(context, integral, variable, new)
    if not is_scale_free(variable) or scale.mentions(new):
        raise Refusal(f"the range of {symbol} changes with its scale, or {new} is not new")
    outer = _check_point(context, integral, variable, scale)
    require_almost_surely(scale > 0, inside(context, outer), outer)
    return _simplified(context, integral, _with(integral, symbol, replace(variable, symbol=new), scale * new, scale))


def _simplified(context: Context, integral: Integral, changed: Integral) -> Reduction:
    density = simplify(changed.density, inside(context, changed.variables))
    return Reduction(integral, "equal", (Integral(density, changed.variables),))


@rule
def unroll(context: Context, integral: Integral, symbol: Symbol) -> Reduction:
    """A sum with a small, known number of terms is written out."""
    check_parametric(context, integral)
    variable = find(integral, symbol)
    if not variable.summed or variable.lower is None or variable.upper is None:
        raise Refusal(f"{symbol} is not summed over a finite range")
    span = variable.upper - variable.lower
    if not isinstance(span, Number) or span.value >= MAX_UNROLLED:
        raise Refusal(f"the sum over {symbol} has too many terms to write out")
    terms = (_with(integral, symbol, None, variable.lower + k) for k in range(int(span.value) + 1))
    return Reduction(integral, "equal", tuple(terms))


@rule
def exchange(context: Context, integral: Integral, symbol: Symbol) -> Reduction:
    """Σ_{n ≥ a} Σ_{b ≤ m ≤ n + c} is Σ_{m ≥ b} Σ_{n ≥ max(a, m - c)}, for a, b and c free of the variables."""
    check_parametric(context, integral)
    m, bound = find(integral, symbol), integral.bound_symbols()
    outer = [v for v in integral.variables if m.upper is not None and m.upper.mentions(v.symbol)]
    if len(outer) != 1 or m.upper is None:
        raise Refusal(f"the upper limit of {symbol} does not depend on just one variable")
    n = find(integral, outer[0].symbol)
    shift = m.upper - n.symbol
    if not (m.summed and n.summed) or n.lower is None or n.upper is not None:
        raise Refusal("the sums are not over a triangle")
    if any(term is not None and term.mentions(*bound) for term in (shift, n.lower, m.lower)):
        raise Refusal("the sums are not over a triangle")
    swapped = (Variable(symbol, m.lower), Variable(n.symbol, call("Max", n.lower, symbol - shift)))
    others = (v for v in integral.variables if v is not m and v is not n)
    return Reduction(integral, "equal", (Integral(integral.density, (*swapped, *others)),))
