"""Infinite mass along a curve: a box of parameter values that runs off to the edge of the domain and keeps its mass.

The theorem is proved in docs/theory/escapes.md.
"""

from collections.abc import Container
from contextlib import suppress
from fractions import Fraction
from math import inf
from typing import Any, TypeAlias

from propriety.kernel.claims import Mass
from propriety.kernel.context import Context
from propriety.kernel.models.algebra.polynomials import Rational
from propriety.kernel.models.algebra.symbolic import as_term
from propriety.kernel.models.checks import chosen, describe, require_fixed_size
from propriety.kernel.models.enclosure import intervals as iv
from propriety.kernel.models.enclosure.ranges import ON_ONE_PREDICTOR
from propriety.kernel.models.growth.expansions import TIME, Expansions, start
from propriety.kernel.models.growth.germs import LOG, UNIT, ZERO, Germ, Series
from propriety.kernel.models.support import hold, near
from propriety.kernel.refusals import Refusal
from propriety.kernel.theorem import rule
from propriety.model import graph
from propriety.model.graph import Node, Scalar, is_rational, node, sub, unknowns, varies
from propriety.model.model import Model
from propriety.terms import FALSE, TRUE, Condition

_ARITIES: dict[str, Container[int]] = {
    "add": range(1, 2**32),
    "pi": (0,),
    **dict.fromkeys(("mul", "div", "pow"), (2,)),
    **dict.fromkeys(("exp", "log", "abs", "#start"), (1,)),
}

# An expression as nested tuples, so that a certificate is plain data.
Tree: TypeAlias = Any
# (index, shift, width): that parameter is shift + width * u, with u near its entry of the point.
Move: TypeAlias = tuple[int, Tree, Tree]


def as_tree(value: Any) -> Tree:
    return (value.op, *map(as_tree, value.args)) if type(value) is Node else value


def from_tree(tree: Tree) -> Any:
    if type(tree) is tuple:
        return node(tree[0], *map(from_tree, tree[1:]))
    return graph.add(tree) if isinstance(tree, int | Fraction) else tree


def _require_arithmetic(model: Model, values: list[Any]) -> None:
    """A certificate's expressions are arithmetic on rationals, the time and parts of the model, and nothing else."""

    def is_scalar(x: Any) -> bool:
        return is_rational(x) or (type(x) is Node and x.op not in ("vector", "matrix"))

    foreign = {
        part
        for part in graph.below(values)
        if part is not TIME
        and part not in model.position
        and not (len(part.args) in _ARITIES.get(part.op, ()) and all(map(is_scalar, part.args)))
    }
    if foreign:
        bounds = (bound for parameter in model.parameters for bound in (parameter.lower, parameter.upper))
        foreign.difference_update(graph.below((*bounds, *(factor.log for factor in model.factors))))
    if foreign or not all(map(is_scalar, values)):
        raise Refusal("a move is not arithmetic on parts of the model")


class Curve(Expansions):
    """A family of boxes within a model's domain, and the growth of its mass."""

    def __init__(self, context: Context, model: Model, moves: tuple[Move, ...], point: tuple[Rational | None, ...]):
        moved = chosen(model.parameters, [index for index, _, _ in moves])
        super().__init__(context, model, (parameter.value for parameter in moved))
        self._model = model
        if len(point) != len(model.parameters) or any(parameter.kind != "real" for parameter in moved):
            raise Refusal("each parameter needs a value, and only real ones move")
        carried = []
        for parameter, value in zip(model.parameters, point, strict=True):
            if parameter.kind != "real" or not any(
                map(self.moves, (parameter.value, parameter.lower, parameter.upper))
            ):
                hold(self.ranges, parameter, value)
            elif value is not None and is_rational(value):
                self.ranges.known[parameter.value] = near(iv.exactly(value))
                carried.append(parameter)
            else:
                raise Refusal(f"{parameter.name} needs a value")
        self.jacobian: list[Germ] = []
        later = set(self.moving - {TIME})
        for parameter, (_, *trees) in zip(moved, moves, strict=True):
            shift, width = map(from_tree, trees)
            if not later.isdisjoint(unknowns(shift) | unknowns(width)):
                raise Refusal("a move depends on itself or on a later one")
            later.remove(parameter.value)
            self.jacobian.append(self(node("log", node("abs", width))))
            self._known[parameter.value] = self(graph.add(shift, graph.mul(width, start(parameter.value))))
        for parameter in carried:
            for bound, side in ((parameter.lower, -1), (parameter.upper, 1)):
                if bound != side * inf and self._sign(sub(bound, parameter.value)) != side:
                    raise Refusal(f"{parameter.name} leaves its bounds")

    def escapes(self, x: Node) -> bool:
        """Whether a parameter tends to infinity, or to one point that does not depend on u."""
        with suppress(Refusal):
            return self.germs.drift(self(x)) != 0 or not varies(self.germs.limit(self(x))[0])
        return False

    def factor(self, value: Scalar) -> Germ:
        """The germ of one factor's logarithm, of which a bounded part may be left out."""
        if not self.moves(value):
            if not self._everywhere(value).finite:
                self(value)
            return ZERO
        try:
            if self._has_steady_predictor(value):
                return ZERO
            germ = self(value)
        except RecursionError:
            for part in graph.below((value,)):
                with suppress(Refusal, RecursionError):
                    self(part)
            if value not in self._known:
                raise Refusal("its behaviour along the curve is not known") from None
            germ = self(value)
        return germ if not isinstance(germ, Series) or (germ.order or UNIT) > UNIT else ZERO

    def _has_steady_predictor(self, call: Any) -> bool:
        """Whether an outcome's probability is a positive, continuous function of a bounded predictor alone."""
        plain = call.op == "density" and call.args[0] in ON_ONE_PREDICTOR and not any(map(varies, call.args[1:-1]))
        return plain and self._everywhere(call).finite and not self.germs.drift(self(call.args[-1]))

    def growth(self) -> Germ:
        """The logarithm of the density times the volume of the box, up to a bounded term."""
        parts = list(self.jacobian)
        for factor in self._model.factors:
            try:
                parts.append(self.factor(factor.log))
            except Refusal as refusal:
                raise Refusal(f"in {describe(factor)}, {refusal}") from None
        return self.germs.sum(parts)

    def bounded_below(self, x: Germ) -> Condition:
        """A condition under which a germ does not tend to -∞."""
        if isinstance(x, Series) and x.terms and x.terms[0][0] == LOG:
            rate = self._polynomials.tidy(x.terms[0][1])
            if not varies(rate):
                rest = Series(x.terms[1:], x.error)
                return as_term(rate) >= 0 if (rest.order or UNIT) <= UNIT else as_term(rate) > 0
        return TRUE if self.germs.drift(x) >= 0 else FALSE


def curve_of(context: Context, model: Model, moves: tuple[Move, ...], point: tuple[Rational | None, ...]) -> Curve:
    """The latest curve is kept, since the search, the rule and the report follow it in turn."""
    key = (context, model, moves, point)
    if model.memory.get("curve", (None,))[0] != key:
        model.memory["curve"] = key, Curve(*key)
    found: Curve = model.memory["curve"][1]
    return found


@rule
def escapes_along(context: Context, model: Model, moves: tuple[Move, ...], point: tuple[Rational | None, ...]) -> Mass:
    """Let a family of boxes, indexed by t, leave for infinity or shrink towards a hyperplane as t grows.

    If at each point of the box the density times the Jacobian stays above zero, then by Fatou's lemma the boxes keep
    a positive mass, which no finite measure allows.
    """
    require_fixed_size(model)
    _require_arithmetic(model, [from_tree(tree) for _, *trees in moves for tree in trees])
    curve = curve_of(context, model, moves, point)
    if not any(curve.escapes(model.parameters[index].value) for index, _, _ in moves):
        raise Refusal("no parameter reaches the edge of its domain")
    return Mass(model, infinite=curve.bounded_below(curve.growth()), positive=TRUE)
