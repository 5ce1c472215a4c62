"""Expansions of a family's logarithm, and bounds near an end of the space that are uniform in the index."""

from __future__ import annotations

from contextlib import suppress

from propriety.kernel.analysis.simplify import simplify
from propriety.kernel.asymptotics.expansion import Expander
from propriety.kernel.asymptotics.series import Series, Vanishes, oscillates
from propriety.kernel.claims import End, Germ, Mass, Variable
from propriety.kernel.context import Context
from propriety.kernel.limits.approach import Approach
from propriety.kernel.limits.families import Measures, Space, eventually_inside, is_indicator
from propriety.kernel.limits.memory import once
from propriety.kernel.refusals import Refusal
from propriety.kernel.structure import mass_of
from propriety.kernel.theorem import Theorem
from propriety.terms import (
    ONE,
    ZERO,
    Add,
    Call,
    E,
    Mul,
    Number,
    Pow,
    Relation,
    Symbol,
    Term,
    add,
    base_and_exponent,
    call,
    exp,
    factors,
    log,
    mul,
    summands,
)
from propriety.terms.algebra import expand, separate, separate_sum


@once
def fixed_and_moving(approach: Approach, family: Measures) -> tuple[Term, Term]:
    """The factors of the density that are free of the index, and the others. No branch may depend on the point
    alone."""
    if family.atoms:
        raise Refusal("the rule is for a density")
    inside = eventually_inside(approach, family)
    density = simplify(family.density, inside)
    for node in density.walk():
        if isinstance(node, Relation) and not node.mentions(approach.index) and node.symbols <= density.symbols:
            approach.context.assume(family.space.variable.domain).decide(node)
    fixed, moving = separate(density, approach.index)
    return fixed, moving


def logarithm_of_product(expander: Expander, product: Term) -> Series:
    """Indicators come first, since the other factors may be undefined where one vanishes."""
    return expander.plus(*map(expander.log_of, sorted(factors(product), key=lambda f: not is_indicator(f))))


@once
def uniform_limit(approach: Approach, term: Term, space: Space, *others: Variable) -> Term:
    """The limit of |term|, which is uniform on compact sets of the space and the others, and either zero or
    positive throughout."""
    within = approach.context.assume(space.domain, *(other.domain for other in others))
    symbols = [variable.symbol for variable in (space.variable, *others)]
    try:
        direction, value, _ = approach.expanding(
            lambda expander: expander.limit(logarithm_of_product(expander, term)), within, *symbols
        )
    except Vanishes:
        return ZERO
    if direction > 0 or oscillates(value):
        raise Refusal("the scaled densities " + ("are unbounded" if direction else "oscillate"))
    return ZERO if direction else simplify(exp(value), within)


@once
def envelope(approach: Approach, family: Measures, scale: Term, end: End, slack: Term | None) -> Germ:
    """A germ of an H such that, near the end and for all late values of the index, |density| ≤ C·scale·|H|.

    A factor that expands uniformly up to a finite end stays as it is. Each other one is bounded by a term in the index
    times a term in the variable. `slack` is the room that is left in an exponent that converges.
    """
    if slack is not None and not (isinstance(slack, Number) and slack.value > 0):
        raise Refusal("the slack must be a positive number")
    x, variable = family.x, family.space.variable
    inside = eventually_inside(approach, family)
    bound, moving = separate(simplify(family.density, inside), approach.index)
    beside = Space(variable, frozenset((end.side,)))
    close = inside.assume(x * end.side < -1) if end.point is None else inside
    kept = [1 / scale]
    for factor in factors(moving):
        if not factor.mentions(x) or _expands(approach, factor, beside, end):
            kept.append(factor)
        else:
            in_index, in_variable = _majorant(approach, factor, end, close, slack)
            kept.append(in_index)
            bound *= in_variable
    uniform_limit(approach, mul(*kept), beside)
    return Germ(bound, end)


def _expands(approach: Approach, factor: Term, space: Space, end: End) -> bool:
    if end.point is None or base_and_exponent(factor)[0] is (end.variable - end.point) * end.side:
        return False
    with suppress(Refusal):
        with suppress(Vanishes):
            within = approach.context.assume(space.domain)
            approach.expanding(
                lambda expander: expander.by_size(expander.log_of(factor)), within, space.variable.symbol
            )
        return True
    return False


def _majorant(approach: Approach, factor: Term, end: End, close: Context, slack: Term | None) -> tuple[Term, Term]:
    x, (base, exponent) = end.variable, base_and_exponent(factor)
    if is_indicator(base):
        return ONE, ONE
    if slack is not None and not base.mentions(approach.index):
        close.require(base > 0)
        steep, others = _steep_parts(approach, expand(exponent * log(base)), end)
        bounds = [(exp((1 - speed) / slack), exp(height)) for speed, height in steep]
        bounds += (_exponential(approach, term, x, close, slack) for term in summands(others))
        return mul(*(bound[0] for bound in bounds)), simplify(mul(*(bound[1] for bound in bounds)), close)
    for level in (separate_sum(base, x)[0], ONE) if base is not E and not exponent.mentions(x) else (ONE,):
        falls, rises = (base >= level) & (exponent <= 0), (base >= 0) & (base <= level) & (exponent >= 0)
        if close.entails(level > 0) and (close.entails(falls) or close.entails(rises)):
            return level**exponent, ONE
    return _separated(factor, x, approach.index, close)


def _separated(term: Term, x: Symbol, index: Symbol, close: Context) -> tuple[Term, Term]:
    """A term in the index and one in the variable, whose product is at least |term|."""
    if not term.mentions(x) or not term.mentions(index):
        size = simplify(call("Abs", term), close)
        return (ONE, size) if term.mentions(x) else (size, ONE)
    match term:
        case Add(parts) | Mul(parts):
            in_index, in_variable = zip(*(_separated(part, x, index, close) for part in parts), strict=True)
            join = add if isinstance(term, Add) else mul
            return join(*in_index), join(*in_variable)
        case Pow(base, exponent) if not exponent.mentions(x, index) and close.entails(exponent >= 0):
            u, v = _separated(base, x, index, close)
            return u**exponent, v**exponent
        case Call("log", (inner,)) if close.entails(inner >= 1):
            u, v = _separated(inner, x, index, close)
            return log(u + 1) + 1, log(v + 1) + 1
    raise Refusal(f"found no bound for {term} that is uniform in {index}")


def _steep_parts(approach: Approach, exponent: Term, end: End) -> tuple[list[tuple[Term, Term]], Term]:
    """The products s·h in which s tends to ∞ with the index and h to -∞ at the end, and the rest of the exponent.

    For any M, near enough to the end, s·h ≤ (1 - s)·M + h.
    """
    heights: dict[Term, Term] = {}
    for in_index, in_variable in (separate(term, end.variable) for term in summands(exponent)):
        constant, speed = separate(in_index, approach.index)
        if not in_variable.mentions(approach.index):
            heights[speed] = heights.get(speed, ZERO) + constant * in_variable
    steep = []
    for speed, height in heights.items():
        with suppress(Refusal):
            if approach.limit(speed).direction > 0 and Approach(approach.context, end).limit(height).direction < 0:
                steep.append((speed, height))
    return steep, expand(exponent - add(*(speed * height for speed, height in steep)))


def _exponential(approach: Approach, term: Term, x: Symbol, close: Context, slack: Term) -> tuple[Term, Term]:
    """If u tends to c from above, then eventually exp(u·v) ≤ exp(c·v)·(1 + exp(slack·v))."""
    u, v = separate(term, x)
    if v is ONE:
        return exp(u), ONE
    if v.mentions(approach.index) or (limit := approach.limit(u)).direction:
        close.require(term <= 0)
        return ONE, ONE
    if close.entails((u - limit.value) * v <= 0):
        return ONE, exp(limit.value * v)
    return ONE, exp(limit.value * v) * (exp(slack * v * approach.sign(u - limit.value)) + 1)


def require_finite(approach: Approach, germs: list[Germ], masses: tuple[Theorem[Mass], ...]) -> None:
    if len(germs) != len(masses):
        raise Refusal("each end needs one theorem")
    for germ, mass in zip(germs, masses, strict=True):
        approach.context.require(mass_of(germ, mass, approach.context).finite)
