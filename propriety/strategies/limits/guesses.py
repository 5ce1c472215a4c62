"""Guesses at the scale of a family of measures, and at the points where its mass gathers."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction

from propriety.kernel.analysis.calculus import derivative
from propriety.kernel.analysis.simplify import simplify
from propriety.kernel.asymptotics.expansion import Expander, distance_variable
from propriety.kernel.asymptotics.monomials import exponential_of
from propriety.kernel.asymptotics.series import Vanishes
from propriety.kernel.claims import Variable
from propriety.kernel.limits.approach import Approach
from propriety.kernel.limits.envelopes import logarithm_of_product
from propriety.kernel.limits.families import Measures
from propriety.kernel.limits.formulas import constant_and_shape
from propriety.kernel.limits.peaks import tilt
from propriety.kernel.multivariate.factoring import magnitude
from propriety.kernel.refusals import Refusal
from propriety.strategies.roots import roots
from propriety.terms import ZERO, Add, Call, Pow, Term, exp, substitute
from propriety.terms.algebra import expand, factorise, linear

_WIDTH_ORDERS = (1, Fraction(1, 2), 2, 3, Fraction(1, 3), Fraction(3, 2))


def guess_scale(approach: Approach, density: Term, *variables: Variable) -> Term:
    """The factors that are free of the variables, times what grows in the logarithm of the others."""
    x, *others = symbols = [variable.symbol for variable in variables]
    near = approach.near(density, variables=frozenset(symbols))
    constant, shape = constant_and_shape(density, x, near, *others)

    def growing(expander: Expander) -> Term:
        large = expander.by_size(logarithm_of_product(expander, shape))[0]
        large = {monomial: expander.normal(coefficient) for monomial, coefficient in large.items()}
        if any((c * m).mentions(*symbols) for m, c in large.items()):
            raise Refusal("the ratio of the densities at two points tends to zero or to infinity")
        return approach.function(exponential_of(large))

    try:
        rest = approach.expanding(growing, approach.context.assume(*(v.domain for v in variables)), *symbols)
    except Vanishes:
        raise Refusal("each compact set eventually has no mass") from None
    return simplify(magnitude(constant, near) * rest, near)


def rescalings(approach: Approach, family: Measures) -> Iterator[tuple[Term, Term]]:
    """Centres and widths. There are none if a power moves with the index, since then the shape does."""
    powers = (node for node in family.density.walk() if isinstance(node, Pow) and node.base.mentions(family.x))
    if any(power.exponent.mentions(approach.index) for power in powers):
        return
    t = distance_variable(family.end)
    centres: dict[Term, None] = {}
    widths: dict[Term, None] = {}
    for node in family.density.walk():
        if (
            isinstance(node, Add)
            and node.mentions(family.x)
            and (line := linear(node, family.x))
            and line[0] is not ZERO
        ):
            with suppress(Refusal):
                root = expand(-line[1] / line[0])
                limit = approach.finite_limit(root)
                centres |= dict.fromkeys((limit, root))
                if sign := approach.sign(root - limit):
                    widths[(root - limit) * sign] = None
    for centre in {**centres, ZERO: None}:
        for width in (*widths, *(t**-order for order in _WIDTH_ORDERS), exp(-t)):
            yield centre, width


def kinks(term: Term) -> list[Term]:
    return [node.arguments[0] for node in term.walk() if isinstance(node, Call) and node.name == "Abs"]


def critical_points(approach: Approach, family: Measures) -> list[Term]:
    """Where the height of the tilt is level, or has a kink. The troughs come first."""
    if (found := tilt(approach, family)) is None:
        raise Refusal("each compact set eventually has no mass")
    x, context, slope = family.x, approach.context, derivative(found.height, family.x)
    level = list(roots(factorise(slope), x, context))
    with suppress(Refusal):
        level = sorted(level, key=lambda p: not context.evidently(substitute(derivative(slope, x), {x: p}) > 0))
    return [*level, *(point for term in kinks(found.height) for point in roots(term, x, context))]
