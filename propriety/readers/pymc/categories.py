"""PyMC passes on only the probabilities of categories. These recover the logits or cutpoints that made them."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

from propriety.model.graph import Node, Scalar, add, div, is_op, sub, vector
from propriety.readers.pymc import scalars
from propriety.readers.pymc.laws import Law, Tabled, normalised
from propriety.readers.pymc.scalars import Known
from propriety.readers.pymc.steps import NotUnderstood


def categorical(known: Known, chances: Node) -> Law:
    entries = chances.args
    labels = {"shift": -1, "lower": 0, "upper": len(entries) - 1}
    offered = [p for p in entries if p != 0]
    if offered and is_op(offered[0], "softmax"):
        logits = offered[0].args[0]
        if [is_op(p, "softmax") and p.args for p in offered] == [(logits, i) for i in range(len(logits.args))]:
            return _Choice(entries, logits, **labels)
    for link, name in (("inv_logit", "ordered_logistic"), ("Phi", "ordered_probit")):
        if (below := _cumulative(entries, link)) is not None:
            predictor, cuts = _predictor_and_cuts(below)
            if _are_distinct(known, cuts):
                return Tabled(name, predictor, cuts, **labels)
    return Tabled("categorical", normalised(known, chances), **labels)


class _Choice(Tabled):
    """A categorical law on the scale of logits. A category whose logit is minus infinity is not among them."""

    def __init__(self, chances: Sequence[Any], logits: Node, **labels: Any) -> None:
        super().__init__("categorical_logit", logits, **labels)
        self._chances = dict(enumerate(chances))

    def log(self, y: Any) -> Scalar:
        if type(y) is Node:
            return super().log(y)
        chance = self._chances.get(y, 0)
        return -math.inf if chance == 0 else super().log(chance.args[1])

    def tail(self, y: Any, above: bool) -> Scalar:
        return Law.tail(self, y, above)


def _are_distinct(known: Known, cuts: Node) -> bool:
    """PyMC allows equal cutpoints, and the table does not."""
    return all(known.seldom_zero(sub(after, before)) for before, after in pairwise(cuts.args))


def _cumulative(chances: Sequence[Any], link: str) -> list[Any] | None:
    """The x with P(Y <= k) = link(x[k]), if the probabilities are written as the differences of these."""
    levels: list[Any] = [0]
    for chance in chances[:-1]:
        level = chance.args[0] if is_op(chance, "add") else chance
        if not is_op(level, link) or chance is not scalars.sub(level, levels[-1]):
            return None
        levels.append(level)
    return [level.args[0] for level in levels[1:]] if len(levels) > 1 and chances[-1] is sub(1, levels[-1]) else None


def _predictor_and_cuts(below: list[Any]) -> tuple[Scalar, Node]:
    """Each x is a cutpoint less the predictor, so the predictor is the summand that they share."""
    parts = [list(x.args) if is_op(x, "add") else [x] for x in below]
    shared = [x for x in dict.fromkeys(parts[0]) if all(x in other for other in parts)][len(parts) == 1 :]
    for summands in parts:
        for x in shared:
            summands.remove(x)
    return scalars.mul(-1, add(*shared)), vector(add(*summands) for summands in parts)


def ordered_probit(known: Known, eta: Scalar, cuts: Node, sigma: Scalar) -> Law:
    if known.positive(sigma) != 0:
        raise NotUnderstood("the scale of OrderedProbit may not be positive")
    if not _are_distinct(known, cuts):
        raise NotUnderstood("two cutpoints of OrderedProbit may be equal")
    scaled = vector(div(cut, sigma) for cut in cuts.args)
    return Tabled("ordered_probit", div(eta, sigma), scaled, shift=-1, lower=0, upper=len(cuts.args))
