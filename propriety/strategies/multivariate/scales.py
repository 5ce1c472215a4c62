"""A variable that occurs only in its ratio to a function of the others, which a change of scale sets apart."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import islice

from propriety.kernel import integrals, ranges
from propriety.kernel.claims import Integral, Reduction, Variable
from propriety.kernel.context import Context
from propriety.kernel.multivariate import elimination
from propriety.kernel.refusals import Refusal
from propriety.kernel.theorem import Theorem
from propriety.strategies.multivariate import maps
from propriety.terms import ZERO, Mul, Number, Symbol, Term, base_and_exponent
from propriety.terms.algebra import separate

SCALES_TRIED = 3


def _scales(integral: Integral, x: Symbol) -> Iterator[Term]:
    """c^(-1/p) for each product c·x^p within the density, where c holds the other variables."""
    for node in integral.density.walk():
        if isinstance(node, Mul) and node is not integral.density and node.symbols <= integral.density.symbols:
            rest, own = separate(node, x)
            (base, power), scale = base_and_exponent(own), separate(rest, *integral.bound_symbols())[1]
            if base is x and isinstance(power, Number) and scale.symbols:
                yield scale ** (-1 / power)


def separating(context: Context, integral: Integral, name: Callable[[Variable], Symbol]) -> Theorem[Reduction] | None:
    """A change of scale after which the integral is a product of two."""
    for variable in integral.variables:
        if variable.summed or variable.family or ranges.limits(variable) not in ([], [ZERO]):
            continue
        for scale in islice(dict.fromkeys(_scales(integral, variable.symbol)), SCALES_TRIED):
            with suppress(Refusal):
                step = maps.rescale(context, integral, variable, name(variable), scale)
                part = step.claim.parts[0]
                if isinstance(part, Integral) and len(elimination.blocks(integrals.simplified(context, part))) > 1:
                    return step
    return None
