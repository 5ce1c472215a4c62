"""From the variables of a piece of the domain back to the user's own, to say where the mass escapes."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from itertools import chain, islice
from typing import Any
from weakref import WeakKeyDictionary

from propriety.kernel import ranges
from propriety.kernel.analysis.simplify import simplify
from propriety.kernel.claims import End, Integral
from propriety.kernel.multivariate.estimates import Orthant
from propriety.kernel.multivariate.fans import Point, dot
from propriety.kernel.multivariate.sizes import Size
from propriety.kernel.refusals import Refusal
from propriety.kernel.theorem import Theorem
from propriety.render.document import Phrase
from propriety.render.story import Story, made_by
from propriety.terms import (
    HALF,
    NEGATIVE,
    ONE,
    ZERO,
    Add,
    Call,
    E,
    Node,
    Pow,
    Symbol,
    Term,
    as_term,
    base_and_exponent,
    call,
    content,
    exp,
    factors,
    log,
    mul,
    sqrt,
    substitute,
    summands,
    transform,
)
from propriety.terms.algebra import as_fraction, expand, factorise, separate_sum

MOST_PARTS = 10
MOST_PARTS_SHOWN = 30
MOST_PARTS_ESTIMATED = 150


def is_short(node: Node, most: int = MOST_PARTS) -> bool:
    return len(list(node.walk())) <= most


def _under_roots(node: Node) -> Term | None:
    """A map and its inverse cancel there only in a factorisation."""
    if isinstance(node, Pow) and node.exponent is HALF:
        parts = [(*content(base), power) for base, power in map(base_and_exponent, factors(factorise(node.base)))]
        top, bottom = as_fraction(mul(*(as_term(c) ** p for c, _, p in parts), *(rest**p for _, rest, p in parts)))
        return sqrt(expand(top) / bottom)
    return None


@dataclass(frozen=True)
class Chart:
    """`values` gives the user's variables in terms of the present ones, and `inverse` the reverse. `edges` are terms in
    the user's variables that vanish on the boundary of the piece, and `sums` are those of the user's density."""

    values: dict[Symbol, Term]
    inverse: dict[Symbol, Term]
    edges: tuple[Term, ...] = ()
    sums: tuple[Term, ...] = ()

    def changed(self, old: Symbol, value: Term, inverse: dict[Symbol, Term]) -> Chart:
        values = {x: substitute(term, {old: value}) for x, term in self.values.items()}
        inverses = self.inverse | {t: substitute(term, self.inverse) for t, term in inverse.items()}
        return replace(self, values=values, inverse=inverses)

    def with_edge(self, gap: Term) -> Chart:
        top = as_fraction(factorise(transform(substitute(gap, self.inverse), _under_roots)))[0]
        sums = (base for base, _ in map(base_and_exponent, factors(top)) if isinstance(base, Add))
        return replace(self, edges=tuple(dict.fromkeys((*self.edges, *sums))))

    def after(self, step: Theorem[Any]) -> Chart:
        """The chart of the parts of a cut or a substitution."""
        integral, x, *more = step.arguments
        if made_by(step, ranges.cut):
            return self.with_edge(x - more[0])
        (new, offset, scale, shape, _), variable, chart = more, ranges.find(integral, x), self
        for bound in ranges.limits(variable):
            chart = chart.with_edge(x - bound)
        inverse = _inverse(shape, new.symbol, (x - offset) / scale)
        return chart.changed(x, offset + scale * shape, {new.symbol: inverse})


def _inverse(shape: Term, t: Symbol, value: Term) -> Term:
    """The t at which the shape has this value, for the shapes that the search uses."""
    base, exponent = base_and_exponent(shape)
    if base is t:
        return value ** (1 / exponent)
    if base is E:
        return log(value) * t / exponent
    return exp(value) if isinstance(shape, Call) else factorise(value / (1 - value))


_CHARTS: WeakKeyDictionary[Story, Chart] = WeakKeyDictionary()


def chart_of(story: Story, integral: Integral) -> Chart:
    """The chart in force, for the user's variables that the integral still holds."""
    symbols = [variable.symbol for variable in integral.variables]
    outer = _CHARTS.get(story, Chart({}, {}))
    values = {x: term for x, term in outer.values.items() if term.mentions(*symbols)}
    own = {x: x for x in symbols if not any(term.mentions(x) for term in values.values())}
    sums = (n for n in integral.density.walk() if isinstance(n, Add) and n.symbols <= integral.density.symbols)
    return replace(outer, values={**values, **own}, sums=outer.sums or tuple(sums))


@contextmanager
def using(story: Story, chart: Chart) -> Iterator[None]:
    outer = _CHARTS.get(story, Chart({}, {}))
    _CHARTS[story] = chart
    try:
        yield
    finally:
        _CHARTS[story] = outer


def _is_exponential(value: Term) -> bool:
    varying = [factor for factor in factors(value) if factor.symbols]
    return len(varying) == 1 and base_and_exponent(varying[0])[0] is E


class _Path:
    """The curve on which each present variable is r^direction, as r → ∞."""

    def __init__(self, chart: Chart, orthant: Orthant, direction: Point) -> None:
        self.chart, self.orthant, self.direction = chart, orthant, direction

    def present(self, quantity: Term) -> Term:
        if not is_short(found := substitute(quantity, self.chart.values), MOST_PARTS_ESTIMATED):
            raise Refusal("it is too long to be worth a remark")
        return found

    def _size(self, term: Term) -> Size:
        """A whole variable less one has no exact size, but grows like the variable."""
        exact = self.orthant.estimate(term).exact
        return self.orthant.size(term) if exact else self.orthant.beside(term, self.orthant.one)

    def _slope_of(self, size: Size) -> Term:
        if size.logs or (
            size.exponent is not ZERO and self._slope_of(self._size(call("Abs", size.exponent) + 1)) is not ZERO
        ):
            raise Refusal("the order is not that of a power")
        found = as_term(dot(size.monomial, self.direction))
        for polytope, power in size.sums:
            found += call("Max", *(as_term(dot(point, self.direction)) for point in polytope)) * power
        return simplify(found, self.orthant.context)

    def slope(self, quantity: Term) -> Term:
        return self._slope_of(self._size(self.present(quantity)))

    def magnitude(self, quantity: Term) -> Term:
        return -quantity if self.orthant.estimate(self.present(quantity)).signs & NEGATIVE else quantity

    def _cancels(self, edge: Term) -> bool:
        """Whether the sum is smaller than one of its terms."""
        terms = (term for term in summands(edge) if self.orthant.estimate(self.present(term)).exact)
        return any(self.orthant.context.entails(self.slope(edge) < self.slope(term)) for term in terms)

    def moves(self) -> Iterator[tuple[Term, Term]]:
        """Each variable that moves, with its slope."""
        for x, value in self.chart.values.items():
            logarithmic = isinstance(value, Call) and value.name == "log"
            quantity = exp(x) if logarithmic else log(x) if _is_exponential(value) else x
            with suppress(Refusal):
                try:
                    slope = self.slope(quantity)
                except Refusal:  # it may grow exponentially
                    slope = self.slope(quantity := log(self.magnitude(x)))
                if self.orthant.context.sign(slope):
                    yield self.magnitude(quantity), slope

    def approaches(self, edges: Iterable[Term]) -> Iterator[tuple[Term, Term]]:
        """Each edge that the path runs along, with its slope."""
        for edge in edges:
            with suppress(Refusal):
                if self._cancels(edge):
                    yield self.magnitude(edge), self.slope(edge)

    def vanishing(self, terms: Iterable[Term]) -> Iterator[tuple[Term, Term]]:
        for term in terms:
            with suppress(Refusal):
                if self.orthant.context.entails((slope := self.slope(term)) < 0):
                    yield self.magnitude(term), slope


def _limit(story: Story, path: _Path, quantity: Term, rising: bool) -> Any:
    """In the form "x → a" if the quantity is the distance of one variable from a point."""
    users = [x for x in path.chart.values if quantity.mentions(x)]
    if len(users) == 1:
        x, (constant, varying) = users[0], separate_sum(quantity, users[0])
        if quantity is exp(x):
            return End(x, None, -1 if rising else 1)
        if rising and quantity in (log(x), -log(x)):
            return End(x, None, -1) if quantity is log(x) else End(x, ZERO, 1)
        if varying in (x, -x):
            side = 1 if varying is x else -1
            return End(x, None, -side) if rising else End(x, constant * -side, side)
    return story.phrase("${} → ∞$" if rising else "${} → 0$", quantity)


def way_out(story: Story, chart: Chart, orthant: Orthant, direction: Point) -> Phrase:
    """As in "as σ → 0 with τ ≍ σ²"."""
    path, context, variables = _Path(chart, orthant, direction), orthant.context, orthant.variables
    moves = list(dict((*path.moves(), *path.approaches(filter(is_short, chart.edges)))).items())
    moves = moves or list(islice(chain(path.approaches(chart.edges), path.vanishing((*chart.sums, *chart.edges))), 1))
    leading = [(quantity, slope) for quantity, slope in moves if context.entails(slope.differs(0))]
    if not leading:
        return story.phrase("along the ray $({})$ in the variables $({})$", list(direction), list(variables))
    pace, unit = min(leading, key=lambda move: (bool(move[1].symbols), abs(getattr(move[1], "value", 0))))
    limit = _limit(story, path, pace, context.entails(unit > 0))
    others = [
        story.phrase("${} ≍ {}$", quantity, ONE if slope is ZERO else pace ** factorise(slope / unit))
        for quantity, slope in moves
        if quantity is not pace
    ]
    return story.phrase("as {} with {}", limit, others) if others else story.phrase("as {}", limit)
