"""The distribution of one number or vector, and the ways in which PyMC builds one from others."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from propriety.model.distributions import DISTRIBUTIONS, density
from propriety.model.graph import (
    Node,
    Scalar,
    add,
    apply,
    div,
    exp,
    is_op,
    is_rational,
    log,
    mul,
    node,
    show,
    sub,
    vector,
)
from propriety.readers.pymc.scalars import Known
from propriety.readers.pymc.steps import NotUnderstood

_SUPPORTS = {
    "positive": (0, math.inf), "nonnegative": (0, math.inf), "count": (0, math.inf), "open_unit": (0, 1),
    "binary": (0, 1),
}  # fmt: skip
WEIGHT_TOLERANCE = 1e-5


class Law:
    """`log` is the log density of a value, which has the shape `event`. All mass lies from `lower` to `upper`."""

    event: tuple[int, ...] = ()
    lower: Scalar = -math.inf
    upper: Scalar = math.inf
    discrete = False
    # The words for the one domain on which the density lives, if that has no volume, and the arguments of an LKJ law.
    confined: tuple[str, ...] = ()
    lkj: tuple[Any, ...] = ()

    def log(self, y: Any) -> Scalar:
        raise NotImplementedError

    def tail(self, y: Scalar, above: bool) -> Scalar:
        """The logarithm of P(Y > y), or of P(Y <= y)."""
        raise NotUnderstood("a distribution function is not in the table")

    def is_valid(self, known: Known) -> bool:
        """Whether the arguments pass PyMC's checks everywhere. These apply even where the density is not needed."""
        return True


@dataclass(frozen=True)
class Laws:
    """An array of laws, whose values together have the shape `shape`."""

    laws: Any
    event: tuple[int, ...]

    @property
    def shape(self) -> tuple[int, ...]:
        return (*self.laws.shape, *self.event)


class Formula(Law):
    """A law that is given by its log density alone."""

    def __init__(self, log: Callable[[Any], Scalar], **attributes: Any) -> None:
        vars(self).update(attributes, log=log)


class Tabled(Law):
    """A distribution of the table, for the value less `shift`. `admissible` is what PyMC demands besides."""

    def __init__(
        self, name: str, *arguments: Scalar, shift: int = 0, admissible: Scalar = 0, **attributes: Any
    ) -> None:
        self.name, self.arguments, self.shift, self.admissible = name, arguments, shift, admissible
        entry = DISTRIBUTIONS[name]
        self.discrete = entry.discrete
        if entry.domains[0] in _SUPPORTS:
            self.lower, self.upper = (end + shift for end in _SUPPORTS[entry.domains[0]])
        vars(self).update(attributes)

    def log(self, y: Any) -> Scalar:
        if self.discrete and is_rational(y) and (y < self.lower or (is_rational(self.upper) and y > self.upper)):
            return -math.inf
        if type(y) is Node and DISTRIBUTIONS[self.name].domains[0] == "category":
            chosen: Scalar = -math.inf
            for label in range(self.upper + 1):  # type: ignore[arg-type]
                chosen = apply("select", apply("equal", y, label), self.log(label), chosen)
            return chosen
        value = density(self.name, add(y, -self.shift) if self.shift else y, *self.arguments)
        return add(self.admissible, value) if self.admissible else value

    def tail(self, y: Any, above: bool) -> Scalar:
        low: Any = self.lower
        if y == -math.inf or (is_rational(y) and y == low and not self.discrete):
            return 0 if above else -math.inf
        if y == math.inf:
            return -math.inf if above else 0
        if self.discrete and type(y) is Node:
            raise NotUnderstood("a discrete distribution is truncated or censored at a parameter")
        y = math.floor(y) if self.discrete else y
        value: Scalar = node("log_ccdf" if above else "log_cdf", self.name, add(y, -self.shift), *self.arguments)
        # The table's tails hold inside the support, and PyMC's go on outside it.
        before, after = (0, -math.inf) if above else (-math.inf, 0)
        if self.upper != math.inf:
            value = apply("select", apply("less", y, self.upper), value, after)
        if low != -math.inf:
            value = apply("select", apply("less", y, low), before, value)
        return add(self.admissible, value)

    def is_valid(self, known: Known) -> bool:
        inside = map(known.ranges.inside, self.arguments, DISTRIBUTIONS[self.name].domains[1:])
        return self.admissible == 0 and all(inside) and known.at_most(self.lower, self.upper) == 0


class _Part(Law):
    """A law that is made from another by treating its ends differently."""

    def __init__(self, known: Known, whole: Law, lower: Scalar, upper: Scalar) -> None:
        self._known, self._whole, self._ends, self.discrete = known, whole, (lower, upper), whole.discrete
        self.lower, self.upper = (
            whole.lower if lower == -math.inf else lower,
            whole.upper if upper == math.inf else upper,
        )

    def is_valid(self, known: Known) -> bool:
        return self._whole.is_valid(known) and known.at_most(*self._ends) == 0


class Half(_Part):
    """A symmetric law, folded at its centre."""

    def __init__(self, known: Known, whole: Law, centre: Scalar = 0) -> None:
        super().__init__(known, whole, centre, math.inf)

    def log(self, y: Any) -> Scalar:
        return _within(self._known.at_most(self.lower, y), lambda: add(self._whole.log(y), log(2)))

    def tail(self, y: Scalar, above: bool) -> Scalar:
        beyond = add(self._whole.tail(y, True), log(2))
        inside = self._known.decided(apply("less", self.lower, y))
        return apply("select", inside, beyond if above else log(sub(1, exp(beyond))), 0 if above else -math.inf)


def _within(indicator: Scalar, log_density: Callable[[], Scalar]) -> Scalar:
    return indicator if indicator == -math.inf else add(indicator, log_density())


def _require_valid(known: Known, law: Law) -> None:
    if not law.is_valid(known):
        raise NotUnderstood("a distribution may have invalid parameters, at a value whose density does not use them")


class Truncated(_Part):
    def log(self, y: Any) -> Scalar:
        lower, upper = self._ends
        before = add(lower, -1) if self.discrete else lower
        if upper == math.inf:
            mass = self._whole.tail(before, True)
        else:
            mass, below = self._whole.tail(upper, False), self._whole.tail(before, False)
            mass = mass if below == -math.inf else log(sub(exp(mass), exp(below)))
        if mass == -math.inf:
            raise NotUnderstood("a distribution is truncated to where it has no mass")
        return _within(self._known.at_most(lower, y, upper), lambda: add(self._whole.log(y), mul(-1, mass)))


class Censored(_Part):
    def log(self, y: Any) -> Scalar:
        known, whole, (lower, upper) = self._known, self._whole, self._ends
        if type(y) is Node and y.varies:
            raise NotUnderstood("a censored variable is not observed")
        at_lower, at_upper = (known.decided(apply("equal", y, end)) for end in self._ends)
        if Node in (type(at_lower), type(at_upper)):
            raise NotUnderstood("the point of censoring is a parameter")
        if at_lower or at_upper:
            value = whole.tail(y, False) if at_lower else whole.tail(add(y, -1) if self.discrete else y, True)
            if not is_op(value, "log_cdf", "log_ccdf"):
                _require_valid(known, whole)
            return add(known.at_most(lower, upper), value)
        return _within(known.at_most(lower, y, upper), lambda: whole.log(y))


class Mixture(Law):
    """With `hurdle`, the first of two components is an atom at zero, which the second cannot give."""

    def __init__(self, known: Known, weights: Node, components: Sequence[Law], hurdle: bool = False) -> None:
        weights = normalised(known, weights)
        self._known, self._weights, self._components, self._hurdle = known, weights.args, components, hurdle
        self.event, self.discrete = components[0].event, all(component.discrete for component in components)
        self.admissible = _simplex_requirement(known, weights)

    def log(self, y: Any) -> Scalar:
        if self._hurdle:
            if type(y) is Node:
                raise NotUnderstood("a hurdle variable is not observed")
            if not y:
                _require_valid(self._known, self._components[1])
            return add(self.admissible, log(self._weights[y != 0]), self._components[1].log(y) if y else 0)
        terms = []
        for weight, component in zip(self._weights, self._components, strict=True):
            value = component.log(y)
            found = self._known.ranges(value)
            if weight != 0 and found.high != -math.inf:
                # PyMC would give such a component no density and keep the others.
                if not found.total:
                    raise NotUnderstood(f"the mixture's component {show(value, 2)} may have invalid parameters")
                terms.append(add(log(weight), value))
            else:
                _require_valid(self._known, component)
        return add(self.admissible, apply("log_sum_exp", *terms))


def normalised(known: Known, chances: Node) -> Node:
    """PyMC lets probabilities add up to nearly 1. Dividing by a constant sum changes no verdict."""
    total: Any = known.polynomials.tidy(add(*chances.args))
    if is_rational(total) and 0 < abs(total - 1) <= WEIGHT_TOLERANCE:
        return vector(div(chance, total) for chance in chances.args)
    return chances


def _simplex_requirement(known: Known, weights: Node) -> Scalar:
    entries = weights.args
    if all(map(is_rational, entries)):
        return 0 if min(entries) >= 0 and sum(entries) == 1 else -math.inf
    if len(entries) == 2 and (entries[0] is sub(1, entries[1]) or entries[1] is sub(1, entries[0])):
        return add(*(known.at_most(0, weight) for weight in entries))
    return apply("require", known.decided(apply("is_simplex", weights)))
