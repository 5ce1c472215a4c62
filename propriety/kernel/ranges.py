"""The range of one variable among any number: finding it empty, cutting it, and changing the variable."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from typing import TYPE_CHECKING, cast

from propriety.kernel.analysis.calculus import derivative
from propriety.kernel.analysis.domains import require_almost_everywhere, require_defined, require_smooth
from propriety.kernel.analysis.simplify import simplify
from propriety.kernel.asymptotics.expansion import Expander
from propriety.kernel.claims import End, Integral, Mass, Reduction, Variable
from propriety.kernel.context import Context
from propriety.kernel.multivariate.linearity import collect
from propriety.kernel.refusals import Refusal, Unproved
from propriety.kernel.structure import check_parametric
from propriety.kernel.theorem import rule
from propriety.terms import (
    NEGATIVE,
    ONE,
    POSITIVE,
    TRUE,
    ZERO,
    Add,
    Aggregate,
    Condition,
    Every,
    Indexed,
    Number,
    Symbol,
    Term,
    fresh_index,
    is_integer,
    substitute,
    term_at,
)
from propriety.terms.algebra import as_fraction, expand, is_zero

if TYPE_CHECKING:
    from propriety.kernel.multivariate.sizes import Estimate

Variables = tuple[Variable, ...]
_NO_HYPOTHESES = Context()


def limits(variable: Variable) -> list[Term]:
    """Every term that the variable's range is written with."""
    family = () if variable.family is None else (variable.family.lower, variable.family.upper)
    return [bound for bound in (variable.lower, variable.upper, *family) if bound is not None]


def is_half_line(variable: Variable) -> bool:
    """Whether a real variable ranges over (0, ∞), or a whole one over 1, 2, ..."""
    return variable.lower is (ONE if variable.summed else ZERO) and variable.upper is None and variable.family is None


def find(integral: Integral, symbol: Symbol) -> Variable:
    for variable in integral.variables:
        if variable.symbol is symbol and variable.family is None:
            return variable
    raise Refusal(f"{symbol} is not a single variable of the integral")


def continuous_symbols(variables: Variables) -> frozenset[Symbol]:
    return frozenset(v.symbol for v in variables if not v.summed and v.family is None)


def inside(context: Context, variables: Variables) -> Context:
    return context.assume(*(variable.domain for variable in variables))


def require_first(context: Context, integral: Integral, first: Variables) -> None:
    """These variables can come first. A bound may have been defined only because an earlier range was not empty."""
    passed = False
    for variable in integral.variables:
        if variable not in first:
            passed |= variable.lower is not None and variable.upper is not None
        elif passed:
            earlier = first[: first.index(variable)]
            for bound in limits(variable):
                require_defined(bound, inside(context, earlier), continuous_symbols(earlier))


def outside(context: Context, integral: Integral, symbol: Symbol) -> Variables:
    """The variables that can be held fixed while this one moves: all whose ranges do not depend on it."""
    moving, fixed = {symbol}, []
    for variable in integral.variables:
        if variable.symbol is symbol or any(bound.mentions(*moving) for bound in limits(variable)):
            moving.add(variable.symbol)
        else:
            fixed.append(variable)
    require_first(context, integral, tuple(fixed))
    return tuple(fixed)


def with_range(integral: Integral, outer: Variables, old: Symbol, new: Variables, value: Term) -> Integral:
    """With `value` for a variable, and the new ones in its place, after those that are `outside` it."""
    inner = []
    for variable in integral.variables:
        if variable not in outer and variable.symbol is not old:
            if variable.family is not None:
                raise Refusal(f"the range of {variable.symbol} depends on {old}")
            lower, upper = (
                None if b is None else substitute(b, {old: value}) for b in (variable.lower, variable.upper)
            )
            inner.append(Variable(variable.symbol, lower, upper))
    density = integral.density if value is old else substitute(integral.density, {old: value})
    return Integral(density, (*outer, *new, *inner))


def _generic_members(condition: Condition, held: Context, variables: Variables) -> Iterator[Condition]:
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


def require_almost_surely(condition: Condition, held: Context, variables: Variables) -> None:
    """The condition holds at almost all values of the variables, whose domain the context holds."""
    if not held.entails(condition):
        held = held.assume(*_generic_members(condition, held, variables))
    try:
        require_almost_everywhere(condition, held, continuous_symbols(variables))
    except Unproved as gap:
        raise Unproved(gap.condition) from None  # this says nothing of where the density is defined


def estimate_on_orthant(context: Context, term: Term, variables: Variables) -> Estimate | None:
    """If those of the variables that the term holds range over half-lines. Its obstacle tells where to cut."""
    used = [variable for variable in variables if term.mentions(variable.symbol)]
    if not all(map(is_half_line, used)):
        return None
    from propriety.kernel.multivariate.estimates import Orthant, prepared

    orthant, plain = Orthant(context, tuple(v.symbol for v in variables if is_half_line(v))), prepared(term, context)
    return orthant.estimate(plain)._replace(obstacle=orthant.obstacle(plain))


def is_nonnegative(context: Context, term: Term, variables: Variables) -> bool:
    """True if the term is nonnegative on the domain of the variables, False if it is nonpositive there."""
    if not term.mentions(*(variable.symbol for variable in variables)):
        return context.decide(term >= 0)
    found = estimate_on_orthant(context, term, variables)
    if found is not None and found.is_one_sided:
        return not found.signs & NEGATIVE
    for answer, condition in ((True, term >= 0), (False, term <= 0)):
        if (found is None or any(v.summed for v in variables)) and inside(context, variables).entails(condition):
            return answer
    raise (found and found.obstacle) or Refusal(f"could not find the sign of {term}")


def require_positive(context: Context, term: Term, variables: Variables) -> None:
    """The term is positive at almost all values of the variables."""
    held = inside(context, variables)
    if not held.evidently(term > 0):
        found = estimate_on_orthant(context, term, variables) if variables else None
        if found is None or found.signs != POSITIVE:
            require_almost_surely(term > 0, held, variables)


def _require_fixed(context: Context, integral: Integral, outer: Variables, term: Term) -> None:
    """The term is a function of the outer variables, and is defined at almost all their values."""
    if not term.symbols & integral.bound_symbols() <= {v.symbol for v in outer if v.family is None}:
        raise Refusal(f"{term} is not fixed while the variable moves")
    if not isinstance(term, Number):
        require_defined(term, inside(context, outer), continuous_symbols(outer))


@rule
def over_empty_range(context: Context, integral: Integral, symbol: Symbol) -> Mass:
    """If the range of a variable is empty whatever the earlier ones are, there is no mass."""
    check_parametric(context, integral)
    variable = find(integral, symbol)
    earlier = integral.variables[: integral.variables.index(variable)]
    if variable.lower is None or variable.upper is None:
        raise Refusal(f"the range of {symbol} is unbounded")
    if not is_nonnegative(context, variable.lower - variable.upper - int(variable.summed), earlier):
        raise Refusal(f"the range of {symbol} is not empty")
    return Mass(integral, finite=TRUE, zero=TRUE)


@rule
def cut(context: Context, integral: Integral, symbol: Symbol, point: Term) -> Reduction:
    """An integral is the sum of those up to and beyond a point of the variable's range, which may move with the other
    variables. A sum is the sum of the terms below the point, and those from it on."""
    check_parametric(context, integral)
    variable, outer = find(integral, symbol), outside(context, integral, symbol)
    _require_fixed(context, integral, outer, point)
    if variable.summed and not is_integer(point):
        raise Refusal(f"{point} is not a whole number")
    last = point - 1 if variable.summed else point
    gaps = [] if variable.lower is None else [point - variable.lower]
    gaps += [] if variable.upper is None else [variable.upper - last]
    if not all(is_nonnegative(context, gap, outer) for gap in gaps):
        raise Refusal(f"{point} is outside the range of {symbol}")
    pieces = (replace(variable, upper=last), replace(variable, lower=point))
    return Reduction(integral, "equal", tuple(with_range(integral, outer, symbol, (p,), symbol) for p in pieces))


def _image(context: Context, new: Variable, shape: Term, depth: int) -> tuple[Term, Term | None, Term | None]:
    """|φ'|, and the ends of the range of a smooth φ whose derivative is never zero, on an interval."""
    t, key = new.symbol, (_image, new, shape, depth)
    if shape is t:
        return ONE, new.lower, new.upper
    if key not in context.memory:
        if new.lower is not None and new.upper is not None:
            context.require(new.lower < new.upper)
        held = require_defined(shape, context.assume(new.domain))
        require_smooth(shape, t, held)
        slope = simplify(derivative(shape, t), held)
        if isinstance(slope, Add):
            top, bottom = as_fraction(slope)
            slope = expand(top) / bottom
        direction = 1 if held.entails(slope > 0) else -1
        held.require(slope * direction > 0)
        ends = []
        for end in (End(t, new.lower, 1), End(t, new.upper, -1))[::direction]:
            expander = Expander(context, end, depth)
            infinite, limit, _ = expander.limit(expander.of(shape))
            ends.append(None if infinite else limit)
        context.memory[key] = (slope * direction, *ends)
    return cast("tuple[Term, Term | None, Term | None]", context.memory[key])


@rule
def change_variable(
    context: Context,
    integral: Integral,
    symbol: Symbol,
    new: Variable,
    offset: Term,
    scale: Term,
    shape: Term,
    depth: int,
) -> Reduction:
    """Put x = a + b·φ(t), where φ is smooth with a derivative that is never zero, b has one strict sign, and the ends
    of the range of t go to those for x. All of a, b, φ and that range may depend on the variables that can be held
    fixed while x moves. In a sum, a is whole, b is ±1 and φ(t) = t."""
    check_parametric(context, integral)
    old, outer, t = find(integral, symbol), outside(context, integral, symbol), new.symbol
    written = [integral.density, *(bound for v in (*integral.variables, new) for bound in limits(v)), offset, scale]
    indices = {v.family.index for v in integral.variables if v.family is not None}
    if t in context.symbols | integral.bound_symbols() | indices or any(term.mentions(t) for term in written):
        raise Refusal(f"{t} is not a new variable")
    if new.summed != old.summed or new.family or not t.name[:1].isalpha():
        raise Refusal(f"{t} is not a variable of the same kind as {symbol}")
    if old.summed and not (shape is t and scale in (ONE, -ONE) and all(map(is_integer, (offset, *limits(new))))):
        raise Refusal("a sum can only be shifted or reflected")
    for term in (offset, scale, *limits(new)):
        _require_fixed(context, integral, outer, term)
    if shape.mentions(*integral.bound_symbols() - {v.symbol for v in outer}):
        raise Refusal(f"{shape} is not a function of the new variable and those that stay fixed")
    sign = 1 if is_nonnegative(context, scale, outer) else -1
    require_positive(context, scale * sign, outer)
    held, closed = inside(context, outer), shape.symbols | new.domain.symbols <= {t}
    slope, *ends = _image(_NO_HYPOTHESES if closed else held, new, shape, depth)
    for end, target in zip(ends[::sign], (old.lower, old.upper), strict=True):
        if (end is None) != (target is None):
            raise Refusal("the substitution does not cover the range")
        if end is not None and target is not None and not is_zero(gap := offset + scale * end - target):
            held.require(simplify(gap, held).equals(0))
    part = with_range(integral, outer, symbol, (new,), offset + scale * shape)
    return Reduction(integral, "equal", (Integral(part.density * scale * sign * slope, part.variables),))
