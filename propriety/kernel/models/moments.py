"""Integrating priors that have enough moments against a factor that grows like a polynomial."""

from collections.abc import Iterable
from math import ceil
from typing import Any

from propriety.kernel.claims import Reduction
from propriety.kernel.context import Context
from propriety.kernel.models.algebra.polynomials import polynomials_of
from propriety.kernel.models.algebra.rows import rows_of
from propriety.kernel.models.checks import chosen, describe, require_fixed_size
from propriety.kernel.models.enclosure.ranges import Ranges, domain_ranges
from propriety.kernel.models.priors import integrate_priors
from propriety.kernel.refusals import Refusal
from propriety.kernel.theorem import rule
from propriety.model.distributions import HALF
from propriety.model.graph import (
    Node,
    Scalar,
    add,
    apply,
    is_op,
    is_rational,
    log,
    mul,
    power,
    show,
    unknowns,
    varies,
)
from propriety.model.model import Factor, Model

# With fixed arguments these have every moment.
_ALL_MOMENTS = frozenset(("exponential", "gamma", "chi_square", "lognormal", "weibull", "rayleigh"))


def spread_of(ranges: Ranges, model: Model, prior: Any, x: Node, order: float) -> list[Scalar] | None:
    """Values v for which |x| is at most (1 + sum of |v|) times a variable whose prior has a moment of this order."""
    if ranges(x).bounded:
        return []
    if not is_op(prior, "density"):
        return None
    name, variate, *args = prior.args
    if name in _ALL_MOMENTS:
        return [] if variate is x and not any(map(varies, args)) else None
    if name in ("multi_normal", "multi_normal_cholesky") and x in variate.args:
        i = variate.args.index(x)
        row = args[1].args[i].args
        return [args[0].args[i], *(row if name.endswith("cholesky") else (power(row[i], HALF),))]
    rows = rows_of(ranges, prior) if not is_op(variate, "vector") else []
    slopes, rest = (rows and polynomials_of(model).affine(rows[0].residual, (x,))) or ({}, 0)
    if x not in slopes or varies(slopes[x]):
        return None
    if rows[0].tail is not None and (varies(rows[0].tail) or not ranges(rows[0].tail).above(order)):
        return None
    return [rest, rows[0].scale]


class _Majorants:
    """Bounds |value| by a positive expression in the parameters that stay, times a random variable."""

    def __init__(self, ranges: Ranges, model: Model, priors: dict[Node, Any]) -> None:
        self._ranges, self._model, self._priors = ranges, model, priors
        self._known: dict[tuple[Node, float], Scalar] = {}

    def __call__(self, value: Any, order: float) -> Scalar:
        """The variable has a moment of this order. In a product, Hölder's inequality needs twice the order of each."""
        found = self._ranges(value)
        if found.bounded or (found.finite and not varies(value)):
            return 1
        if type(value) is not Node:
            raise Refusal("a term is infinite")
        if (value, order) not in self._known:
            self._known[value, order] = self._majorant(value, order)
        return self._known[value, order]

    def _sum(self, values: Iterable[Scalar], order: float) -> Scalar:
        parts: list[Any] = [self(value, order) for value in values]
        return add(*dict.fromkeys(x for part in parts for x in (part.args if is_op(part, "add") else (part,))))

    def _is_random(self, value: Scalar) -> bool:
        return any(x in self._priors for x in unknowns(value))

    def _majorant(self, value: Node, order: float) -> Scalar:
        op, args = value.op, value.args
        if op in ("add", "abs", "vector"):
            return self._sum(args, order)
        if op in ("mul", "dot") or (op == "div" and self._is_random(value)):
            left, right = args[0], power(args[1], -1) if op == "div" else args[1]
            order *= 2 if self._is_random(left) and self._is_random(right) else 1
            return mul(self(left, order), self(right, order))
        if op == "row_dot":
            return self(args[2], order)
        if op == "pow" and is_rational(args[1]) and args[1] > 0:
            return power(self(args[0], order * ceil(args[1])), args[1])
        if op == "entry" and is_op(args[0], "cholesky"):
            return power(self(args[0].args[0].args[args[1]].args[args[1]], order), HALF)
        if not self._is_random(value):
            return value if self._ranges.positive(value) else add(1, apply("abs", value))
        spread = spread_of(self._ranges, self._model, self._priors[value], value, order) if op == "unknown" else None
        if spread is None:
            raise Refusal(f"{show(value)} is not known to have enough moments")
        return self._sum((1, *spread), order)


@rule
def integrate_moments(
    context: Context, model: Model, index: int, steps: tuple[tuple[int | None, tuple[int, ...]], ...]
) -> Reduction:
    """Against a positive power of a polynomial, a prior with enough moments integrates to at most that power with the
    size of its centre plus its scale in place of its variate. The steps are those of `integrate_priors`, once the
    factor at `index`, which is that power, is taken out."""
    require_fixed_size(model)
    (factor,) = chosen(model.factors, (index,))
    value: Any = factor.log
    exponent, value = value.args if is_op(value, "mul") else (1, value)
    if not is_op(value, "log") or not is_rational(exponent) or exponent <= 0:
        raise Refusal(f"{describe(factor)} is not a positive power")
    others = model.without(factors=(index,))
    (rest,) = integrate_priors(context, others, steps).claim.parts
    priors = {
        x: None if i is None else others.factors[i].log
        for i, own in steps
        for k in own
        for x in model.parameters[k].unknowns
    }
    try:
        bound = _Majorants(domain_ranges(context, model), model, priors)(value.args[0], ceil(exponent))
    except RecursionError:
        raise Refusal("the priors are nested too deeply") from None
    return Reduction(model, "at most", (rest.without(plus=[Factor(mul(exponent, log(bound)), factor.place)]),))  # type: ignore[attr-defined]
