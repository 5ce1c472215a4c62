"""Where to cut a domain, so that a term keeps one sign on each piece."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator
from math import floor

from propriety.kernel.claims import Integral
from propriety.kernel.context import Context
from propriety.kernel.multivariate.estimates import Crossing, Orthant
from propriety.kernel.multivariate.fans import scalar, scalar_sign
from propriety.kernel.multivariate.linearity import collect
from propriety.kernel.multivariate.rewriting import smoothed
from propriety.kernel.ranges import limits
from propriety.kernel.refusals import Refusal, Undetermined
from propriety.terms import (
    HALF,
    NULL,
    ONE,
    ZERO,
    Add,
    Node,
    Number,
    Pow,
    Symbol,
    Term,
    base_and_exponent,
    factors,
    is_integer,
    number,
    sqrt,
)
from propriety.terms.algebra import as_fraction, coefficients, expand, factorise, linear

Cut = tuple[Symbol, Term]
MAX_NESTING = 4


def _vertex(context: Context, integral: Integral, x: Symbol) -> Term | None:
    """Of a quadratic under a power, whose zeros would bring roots of parameters. About its vertex it is a binomial."""
    symbols = integral.bound_symbols()
    bases = (base for base, _ in map(base_and_exponent, factors(integral.density)))
    for node in (node for base in bases for node in base.walk() if isinstance(node, Add)):
        match coefficients(node, x) if node.symbols <= integral.density.symbols else None:
            case (_, b, a) if not a.mentions(*symbols) and not context.evident_signs(a) & NULL:
                if b.symbols - symbols and not context.evidently(node >= 0):
                    return factorise(-b / a / 2)
    return None


def centre(context: Context, integral: Integral, x: Symbol) -> Term:
    """A point of the real line at which a part of the density vanishes, so that one cut may do for that too."""
    dependent = [v.symbol for v in integral.variables if v.family or any(b.mentions(x) for b in limits(v))]
    loose = bool(dependent)
    if not loose and (vertex := _vertex(context, integral, x)) is not None:
        return vertex
    roots: Counter[Term] = Counter()

    def visit(node: Node) -> None:
        line = linear(node, x) if isinstance(node, Add) else None
        if node is x:
            roots[ZERO] += 2
        elif line and not context.evident_signs(line[0]) & NULL and node.symbols <= integral.density.symbols:
            root = factorise(-line[1] / line[0])
            roots[ZERO if loose and root.mentions(*integral.bound_symbols()) else root] += 1
        else:
            for child in node.children:
                if child.mentions(x):
                    visit(child)

    visit(integral.density)
    return ZERO if ZERO in roots or not roots else roots.most_common(1)[0][0]


def _by_power(polynomial: Term, y: Symbol, context: Context) -> list[tuple[Term, Term]] | None:
    """Exponents of y, in rising order, with their coefficients."""
    found = []
    for key, coefficient in collect(polynomial, (y,)).items():
        base, exponent = (y, ZERO) if key is ONE else base_and_exponent(key)
        if base is not y or exponent.mentions(y):
            return None
        found.append((exponent, coefficient))
    if not 2 <= len(found) <= 3:
        return None
    ranks = {e: sum(scalar_sign(scalar(e - other), context) > 0 for other, _ in found) for e, _ in found}
    return sorted(found, key=lambda item: ranks[item[0]])


def is_parametric_root(node: Node, variables: Iterable[Symbol]) -> bool:
    """Signs that involve the square root of a sum with parameters are hard for the solver."""
    is_root = isinstance(node, Pow) and isinstance(node.base, Add) and node.exponent is HALF
    return is_root and bool(node.symbols.difference(variables))


def _root(terms: list[tuple[Term, Term]], orthant: Orthant) -> Term | None:
    """A positive zero of a binomial or of a quadratic, or the quadratic's vertex if it has no simple zero."""
    exponents, weights = zip(*terms, strict=True)
    step = exponents[1] - exponents[0]
    if step is ZERO or (len(terms) == 3 and expand(exponents[2] - exponents[1] - step) is not ZERO):
        return None
    signs = [orthant.sign(coefficient) for coefficient in weights]
    if 0 in signs or len(set(signs)) == 1:
        return None
    if len(terms) == 2:
        return smoothed(factorise(-weights[0] / weights[1]) ** (1 / step), orthant)
    c, b, a = (coefficient * signs[2] for coefficient in weights)
    discriminant = factorise(b**2 - a * c * 4)
    simple = signs[0] != signs[2] or orthant.sign(discriminant) > 0
    offset = smoothed(sqrt(discriminant), orthant) if simple else ZERO
    if any(is_parametric_root(node, orthant.variables) for node in offset.walk()):
        if signs[0] != signs[2]:
            return None
        offset = ZERO
    return smoothed(factorise((offset - b) / (a * 2)) ** (1 / step), orthant)


def _whole_cut(polynomial: Term, k: Symbol, orthant: Orthant) -> Term | None:
    line = linear(polynomial, k)
    if line is None or not isinstance(line[0], Number):
        return None
    root = -line[1] / line[0]
    if isinstance(root, Number):
        return number(floor(root.value) + 1)
    return root + 1 if is_integer(root) and orthant.sign(root) > 0 else None


def _cuts(term: Term, orthant: Orthant, nesting: int) -> Iterator[Cut]:
    polynomial = expand(as_fraction(smoothed(term, orthant))[0])
    variables = [y for y in reversed(orthant.variables) if polynomial.mentions(y)]
    shapes = [(y, terms) for y in variables if not y.integer and (terms := _by_power(polynomial, y, orthant.context))]
    shapes.sort(key=lambda shape: shape[1][1][0] - shape[1][0][0] is not ONE)
    for count in (2, 3):  # a binomial brings no root of a sum, so it is worth a cut for one of its coefficients
        obstacles: list[Refusal] = []
        for y, terms in shapes:
            try:
                if len(terms) == count and (root := _root(terms, orthant)) is not None:
                    yield y, root
            except Refusal as obstacle:
                obstacles.append(obstacle)
        for first in obstacles:
            if isinstance(first, Undetermined):
                raise first
            if isinstance(first, Crossing) and nesting < MAX_NESTING:
                yield from _cuts(first.term, orthant, nesting + 1)
    for k in variables:
        if k.integer and (point := _whole_cut(polynomial, k, orthant)) is not None:
            yield k, point


def cut_for(crossing: Crossing, orthant: Orthant) -> Cut:
    """A cut along the zeros of the term, or first along those of a coefficient on which they depend."""
    if all(s.name[0] not in "'#" for s in crossing.term.symbols - orthant.context.symbols):
        for cut in _cuts(crossing.term, orthant, 0):
            return cut
    raise crossing
