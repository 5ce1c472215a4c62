"""Orders of magnitude of a model's factors as its scales tend to their ends.

Each scale has a coordinate u on the real line: it is `lower + e^u`, `upper - e^u`, `lower + width * inv_logit(u)`, or u
itself if it has no bound. A positive expression has the order f if it is comparable to exp(f(u)), and f is piecewise
linear and homogeneous.
"""

from collections.abc import Iterable, Mapping
from fractions import Fraction
from functools import reduce
from itertools import combinations
from math import inf
from typing import Any, NamedTuple, TypeAlias

from propriety.kernel.models.algebra.polynomials import Polynomials, Rational, as_scalar
from propriety.kernel.models.enclosure.ranges import Ranges
from propriety.kernel.refusals import Refusal
from propriety.model.distributions import expand
from propriety.model.graph import Node, Scalar, add, div, exp, is_op, is_rational, mul, show, unknowns, varies
from propriety.model.model import Model, Parameter

Form: TypeAlias = tuple[tuple[int, Rational], ...]  # a linear form in the coordinates, by index of parameter
Direction: TypeAlias = Mapping[int, Rational]

MAX_FORMS = 256


def combined(left: Form, right: Form, multiple: Rational = 1) -> Form:
    total = dict(left)
    for i, x in right:
        total[i] = total.get(i, 0) + multiple * x
    return tuple(sorted((i, x) for i, x in total.items() if x))


def _sums(left: frozenset[Form], right: frozenset[Form]) -> frozenset[Form]:
    if len(left) * len(right) > MAX_FORMS:
        raise Refusal("an expression in the scales is too intricate")
    return frozenset(combined(a, b) for a in left for b in right)


class Order(NamedTuple):
    """The maximum of the forms in `top` less the maximum of those in `bottom`."""

    top: frozenset[Form] = frozenset(((),))
    bottom: frozenset[Form] = frozenset(((),))

    def at(self, u: Direction) -> Rational:
        top, bottom = (max(sum(x * u.get(i, 0) for i, x in form) for form in forms) for forms in self)
        return top - bottom

    def plus(self, other: "Order") -> "Order":
        return Order(_sums(self.top, other.top), _sums(self.bottom, other.bottom))

    def times(self, multiple: Rational) -> "Order":
        top, bottom = (frozenset(combined((), form, max(multiple, -multiple)) for form in forms) for forms in self)
        return Order(top, bottom) if multiple > 0 else Order(bottom, top)

    def larger(self, other: "Order") -> "Order":
        if self.bottom == other.bottom:
            return Order(self.top | other.top, self.bottom)
        return Order(_sums(self.top, other.bottom) | _sums(other.top, self.bottom), _sums(self.bottom, other.bottom))

    def walls(self) -> set[Form]:
        """Hyperplanes between which the order is linear."""
        return {combined(a, b, -1) for forms in self for a, b in combinations(forms, 2)}


FLAT = Order()


class Growth(NamedTuple):
    """A log density, up to a bounded term: the sum of the `powers`, less a term for each cutoff.

    That term is bounded where the cutoff is at most a constant, and outgrows every multiple of it elsewhere.
    """

    powers: tuple[tuple[Scalar, Order], ...] = ()
    cutoffs: tuple[Order, ...] = ()

    def exponent(self, u: Direction) -> "Scalar | None":
        """The rate at which it grows along a ray, or None if it falls faster than linearly."""
        if any(cutoff.at(u) > 0 for cutoff in self.cutoffs):
            return None
        return add(*(mul(order.at(u), weight) for weight, order in self.powers))


def joined(parts: Iterable[Growth]) -> Growth:
    growths = list(parts)
    return Growth(tuple(x for g in growths for x in g.powers), tuple(x for g in growths for x in g.cutoffs))


class Orders:
    """Orders in the coordinates of the parameters at `indices`, valid wherever `ranges` are."""

    def __init__(self, ranges: Ranges, polynomials: Polynomials, model: Model, indices: Iterable[int]) -> None:
        self._ranges, self._polynomials = ranges, polynomials
        self._scales: dict[Node, tuple[Order, Parameter]] = {}
        self._known: dict[Scalar, Order] = {}
        for i in indices:
            parameter = model.parameters[i]
            bounds = [bound for bound in (parameter.lower, parameter.upper) if type(bound) is not float]
            fixed = all(not varies(bound) and ranges(bound).finite for bound in bounds)
            if parameter.kind != "real" or parameter.plate or not fixed or not self._has_room(parameter):
                raise Refusal(f"found no proper prior for {parameter.name}, and it is not a scale")
            self._scales[parameter.value] = Order(frozenset((((i, 1),),))), parameter

    def _has_room(self, parameter: Parameter) -> bool:
        return self._ranges(add(parameter.upper, mul(-1, parameter.lower))).above(0)

    def jacobian(self, parameter: Parameter) -> Growth:
        u, ends = self._scales[parameter.value][0], (parameter.lower != -inf) + (parameter.upper != inf)
        return Growth(((1, u), (-2, u.larger(FLAT)))[:ends])

    def __call__(self, value: Scalar) -> Order:
        """The order of a value, which is thereby positive."""
        if value not in self._known:
            try:
                self._known[value] = self._order(value)
            except RecursionError:
                raise Refusal("an expression in the scales is too deep") from None
        return self._known[value]

    def _order(self, value: Any) -> Order:
        found = self._ranges(value)
        if self._ranges.positive(value) and (not varies(value) or (found.low > 0 and found.high < inf)):
            return FLAT
        if varies(value):
            if len(unknowns(value)) == 1 and (order := self._affine(value)) is not None:
                return order
            args = value.args
            match value.op:
                case "add" if any(not varies(arg) and self._ranges.positive(arg) for arg in args):
                    if all(self._ranges(arg).low >= 0 and self._ranges(arg).finite for arg in args):
                        return reduce(Order.larger, map(self.size, args))
                case "add" | "max":
                    return reduce(Order.larger, map(self, args))
                case "min":
                    return reduce(Order.larger, (self(arg).times(-1) for arg in args)).times(-1)
                case "mul" | "div":
                    return self(args[0]).plus(self(args[1]).times(1 if value.op == "mul" else -1))
                case "pow" if is_rational(args[1]):
                    return self(args[0]).times(args[1])
                case "abs":
                    return self(args[0])
                case "inv_logit":
                    return self(exp(mul(-1, args[0]))).larger(FLAT).times(-1)
                case "exp":
                    powers, cutoffs = self.growth(args[0])
                    if not cutoffs and all(is_rational(weight) for weight, _ in powers):
                        return reduce(Order.plus, (order.times(weight) for weight, order in powers), FLAT)  # type: ignore[arg-type]
        raise Refusal(f"the order of magnitude of {show(value)} is not known")

    def _affine(self, value: Node) -> Order | None:
        """The order of a function that is affine in one bounded scale, from its values at the ends."""
        (x,) = unknowns(value)
        slopes, rest = self._polynomials.affine(value, self._scales) or ({}, 0)
        if x not in slopes or not self._ranges(value).total:
            return None
        u, parameter = self._scales[x]
        ends = [add(mul(slopes[x], end), rest) for end in (parameter.lower, parameter.upper) if type(end) is not float]
        if not ends:
            return None
        weights = ends if len(ends) == 2 else [ends[0], mul(1 if parameter.upper == inf else -1, slopes[x])]
        present = [(w, order) for w, order in zip(weights, (FLAT, u), strict=True) if self._polynomials(w)]
        if not present or not all(self._ranges.positive(weight) for weight, _ in present):
            return None
        top = reduce(Order.larger, (order for _, order in present))
        return Order(top.top, u.larger(FLAT).top) if len(ends) == 2 else top

    def size(self, value: Any) -> Order:
        """The order of 1 + |value|."""
        if self._is_bounded(value):
            return FLAT
        if is_op(value, "abs") or (is_op(value, "pow") and is_rational(value.args[1]) and value.args[1] > 0):
            return self.size(value.args[0]).times(value.args[1] if value.op == "pow" else 1)
        if (parts := self._multiple(value)) and self._ranges(parts[0]).nonzero:
            return self.size(parts[1])
        large = [m for m in self._polynomials(value) if not self._is_bounded(as_scalar(m))]
        if len(large) == 1 and self._ranges(value).finite:
            return self(as_scalar(large[0])).larger(FLAT)
        return self(value).larger(FLAT)

    def bound(self, atom: Node, power: int, ray: Direction) -> Rational:
        """A rate that |atom|^power does not exceed along a ray."""
        try:
            return power * self(atom).at(ray)
        except Refusal:
            if power < 0:
                raise
            return power * self.size(atom).at(ray)

    def _is_bounded(self, value: Scalar) -> bool:
        found = self._ranges(value)
        return found.finite and (found.bounded or not varies(value))

    def _multiple(self, value: Any) -> "tuple[Scalar, Scalar] | None":
        """A constant and what it multiplies."""
        if is_op(value, "mul", "div"):
            left, right = value.args
            if not varies(right):
                left, right = right if value.op == "mul" else div(1, right), left
            elif varies(left) or value.op == "div":
                return None
            return (left, right) if self._ranges(left).finite else None
        return None

    def growth(self, value: Any, weight: Scalar = 1) -> Growth:
        """The growth of a constant weight times a value."""
        if self._is_bounded(value):
            return Growth()
        if is_op(value, "add"):
            return joined(self.growth(arg, weight) for arg in value.args)
        if parts := self._multiple(value):
            return self.growth(parts[1], mul(weight, parts[0]))
        if is_op(value, "log"):
            return Growth(((weight, self(value.args[0])),))
        if is_op(value, "log_sum_exp"):
            return Growth(((weight, self(add(*map(exp, value.args)))),))
        if is_op(value, "density", "log_ccdf") and self._ranges(value).finite and (terms := expand(value)) is not None:
            return self.growth(terms, weight)
        if value in self._scales and (scale := self._scales[value])[1].lower == -inf and scale[1].upper == inf:
            return Growth(((weight, scale[0]),))
        if self._ranges(weight).under(0) and self._ranges(value).finite and self._ranges(value).low > -inf:
            return Growth((), self._cutoffs(value))
        raise Refusal(f"the order of magnitude of {show(value)} is not known")

    def _cutoffs(self, value: Any) -> tuple[Order, ...]:
        try:
            return (self.size(value),)
        except Refusal:
            if not is_op(value, "pow") or value.args[1] != 2:
                raise
            powers, cutoffs = self.growth(value.args[0])
            if cutoffs or len(powers) != 1 or not self._ranges(powers[0][0]).nonzero:
                raise
            return powers[0][1], powers[0][1].times(-1)


def normalised(form: Form) -> Form:
    return combined((), form, 1 / Fraction(form[0][1]))
