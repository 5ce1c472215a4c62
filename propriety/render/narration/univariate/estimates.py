"""Asymptotes in the form in which they are printed.

Those of a density's factors let a reader check the whole. The kernel proves them too, though no theorem rests on them.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from typing import Any, NamedTuple

from propriety.kernel.analysis.simplify import normal_form, over_same_range, simplify
from propriety.kernel.asymptotics.differences import as_increment
from propriety.kernel.asymptotics.expansion import Expander, distance_variable
from propriety.kernel.claims import End, Germ
from propriety.kernel.context import Context
from propriety.kernel.refusals import Refusal, TooShallow
from propriety.kernel.univariate import ends
from propriety.kernel.univariate.ends import Asymptote, Shape, shape
from propriety.render.document import Math, Written
from propriety.render.phrases import math
from propriety.render.story import Story
from propriety.strategies.conditions.atoms import weight
from propriety.strategies.depths import deepening, sign_near
from propriety.terms import (
    MINUS_ONE,
    NEGATIVE,
    ONE,
    ZERO,
    Add,
    Aggregate,
    Call,
    E,
    Mul,
    Node,
    Number,
    Pow,
    Term,
    base_and_exponent,
    call,
    canonical,
    exp,
    factors,
    fresh_index,
    is_integer,
    log,
    term_at,
    transform,
)
from propriety.terms.layout import Monomial, gathered_constants, looks_negative

HEAVIEST_CONSTANT = 10


class Factor(NamedTuple):
    """`shown` is the factor as the user wrote it, if that is known. `signed` says that it may be negative."""

    shown: Term | Written
    term: Term
    shape: Shape
    signed: bool
    converges: bool  # whether its ratio to its order has a limit

    @property
    def is_evident(self) -> bool:
        """Whether the factor is its own order."""
        return self.shape.order is self.term


def near(context: Context, end: End) -> Context:
    t = distance_variable(end)
    return context.assume(t > 0, t**-1 > 0)


def magnitude(end: End) -> Term:
    """|x - point|, or |x| at infinity, with no numerical factor taken out."""
    return Call("Abs", (end.variable if end.point is None else end.variable - end.point,))


def respelled(term: Term, end: End, *, both_sides: bool = False) -> Term:
    """An equal term near the end, with log(1/x) for -log x as x → 0, and |x| for -x."""
    t = distance_variable(end)
    distance = t if end.point is None else t**-1
    size = magnitude(end) if both_sides or distance is -end.variable else distance
    spellings = {distance: ONE, distance**-1: MINUS_ONE}
    logarithm = log(distance)
    large = () if end.point is None else (-logarithm, call("Abs", logarithm), log(t))

    def change(node: Node) -> Node | None:
        if node in large:
            return log(size**-1)
        if end.point is not None and isinstance(node, Mul) and logarithm in node.factors and looks_negative(node):
            return respelled(-node / logarithm, end, both_sides=both_sides) * log(size**-1)
        if node is term and distance is -end.variable and isinstance(node, Mul) and looks_negative(node):
            times = dict(map(base_and_exponent, node.factors)).get(end.variable, ZERO)
            if isinstance(times, Number) and times.value % 2 == 1:
                return respelled(-node / end.variable**times, end) * size**times
        if (
            size is not distance
            and isinstance(node, Pow)
            and node.base in spellings
            and not is_integer(node.exponent / 2)
        ):
            return size ** (spellings[node.base] * node.exponent)
        return log(size) if node is logarithm else None

    return size if term is distance else transform(term, change)


def by_mean_value(context: Context, germ: Germ, depth: int) -> Iterator[Term]:
    """The factors g(x + h) - g(x) that their series do not resolve."""
    for base, _ in map(base_and_exponent, factors(germ.density)):
        if germ.end.point is None and as_increment(base, germ.end.variable) is not None:
            expander = Expander(context, germ.end, depth)
            with suppress(Refusal):
                series = expander.of(base)
                try:
                    expander.leading(series)
                except TooShallow:
                    yield base


def _as_product(factor: Term) -> Term:
    """Π u for exp Σ log u."""
    base, exponent = base_and_exponent(factor)
    if base is E and isinstance(exponent, Aggregate) and exponent.kind == "Sum":
        body = term_at(exponent, index := fresh_index(exponent))[0]
        if isinstance(body, Call) and body.name == "log":
            return over_same_range(exponent, "Product", body.arguments[0], index)
    return factor


def _plain_constant(constant: Term) -> Term:
    parts = map(_as_product, factors(constant))
    return Monomial(1, tuple(gathered_constants(parts, constant.symbols))).term


_shape = lru_cache(maxsize=64)(shape)


@lru_cache(maxsize=64)
def printed_shape(context: Context, asymptote: Asymptote) -> Shape | None:
    found, end = _shape(context, asymptote), asymptote.germ.end
    if found is None:
        return None
    constant = None if found.constant is None else _plain_constant(found.constant)
    return Shape(
        respelled(found.order, end),
        None if constant is None or weight(constant) > HEAVIEST_CONSTANT else constant,
        found.logarithm,
        tuple(respelled(simplify(error, near(context, end)), end) for error in found.errors),
    )


def rough(found: Shape) -> Shape:
    return replace(found, constant=None)


def _bases(product: Term) -> set[Term]:
    return {base_and_exponent(factor)[0] for factor in factors(product)}


def estimate(left: Any, found: Shape, signed: bool = False) -> Math:
    """A shape is that of the absolute value, which shows if the left side is `signed`."""
    left = math("|{}|", left) if signed else left
    if found.errors:
        bound = found.errors[0] if len(found.errors) == 1 else Add(found.errors)
        return math("log {} = {} + {}", left, found.logarithm, Call("O", (bound,)))
    if found.constant is None:
        return math("{} ≍ {}", left, found.order)
    if found.order is ONE:
        return math("{} → {}", left, found.constant)
    if not _bases(found.constant).isdisjoint(_bases(found.order) - {E}):
        return math("{} ∼ {}", left, found.constant * found.order)
    return math("{} ∼ {}", left, Mul((*factors(found.constant), *factors(found.order))))


@lru_cache(maxsize=64)
def factor_of(context: Context, written: Term, end: End, as_written: bool = False) -> Factor | None:
    term = canonical(written)
    try:
        asymptote = deepening(lambda depth: ends.expand(context, Germ(term, end), depth)).claim
        exact, found = _shape(context, asymptote), printed_shape(context, asymptote)
        if exact is None or found is None or found.errors:
            return None
        signed = bool(near(context, end).evident_signs(term) & NEGATIVE) and _may_be_negative(context, term, end)
        plain = term if found.order is term else respelled(simplify(term, near(context, end)), end)
        if isinstance(term, Pow) and term.base is E and exp(normal_form(term.exponent, context)) is found.order:
            plain = found.order
    except Refusal:
        return None
    return Factor(Written(written) if as_written else term, plain, found, signed, exact.constant is not None)


def limit_of(context: Context, term: Term, end: End) -> Term | None:
    """The limit, if it is finite and short."""

    def attempt(depth: int) -> Term | None:
        expander = Expander(context, end, depth)
        direction, value, *_ = expander.limit(expander.of(canonical(term)))
        return None if direction or weight(value) > HEAVIEST_CONSTANT else value

    try:
        return deepening(attempt)
    except Refusal:
        return None


def _may_be_negative(context: Context, term: Term, end: End) -> bool:
    try:
        return sign_near(context, term, end) < 0
    except Refusal:
        return True


def _varying_factors(term: Term, end: End) -> Iterator[Term]:
    """A denominator is given without its exponent of -1."""
    if isinstance(term, Mul):
        for factor in term.factors:
            yield from _varying_factors(factor, end)
    elif isinstance(term, Pow) and term.exponent is MINUS_ONE:
        yield from _varying_factors(term.base, end)
    elif term.mentions(end.variable):
        yield term


def factors_of(story: Story, context: Context, germ: Germ) -> list[Factor] | None:
    """None unless the order of every factor is known."""
    name = story.names.get(germ.density)
    written = None if name is None else story.written.get(name)
    parts = dict.fromkeys(_varying_factors(germ.density if written is None else written, germ.end))
    found = [factor_of(context, part, germ.end, written is not None) for part in parts]
    return None if None in found else [factor for factor in found if factor is not None]
