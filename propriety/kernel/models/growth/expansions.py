"""The germ of each expression of a model, given those of the parameters that move. See docs/theory/escapes.md."""

from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import suppress
from math import inf
from typing import Any

from propriety.kernel.context import Context
from propriety.kernel.models.algebra.admissible import constraints, entries_of, is_symmetric
from propriety.kernel.models.algebra.polynomials import polynomials_of
from propriety.kernel.models.enclosure.ranges import Ranges, domain_ranges, formula, needs_of
from propriety.kernel.models.growth.germs import (
    BOUNDED,
    LOG,
    NEGLIGIBLE,
    ONE,
    UNIT,
    ZERO,
    Germ,
    Germs,
    Series,
    constant,
)
from propriety.kernel.refusals import Refusal
from propriety.model import graph
from propriety.model.distributions import DISTRIBUTIONS, HALF, PERIODIC, Distribution, expand, other_tail
from propriety.model.graph import PI, Node, Scalar, is_op, is_rational, node, show, sub, unknowns
from propriety.model.model import Model

TIME = graph.unknown("#t")
MAX_SPARSE = 4
_SLOPES: dict[str, Callable[[Scalar], Scalar]] = {
    "Phi": lambda x: graph.mul(graph.exp(graph.mul(-HALF, graph.mul(x, x))), graph.power(2 * PI, -HALF)),
    "atan": lambda x: graph.div(1, graph.add(1, graph.mul(x, x))),
    "sin": lambda x: graph.apply("cos", x),
}


def start(x: Node) -> Node:
    """The u of a parameter, for use in the shifts and widths of later moves."""
    return node("#start", x)


def _complement(chance: Any) -> Node | None:
    """One minus a probability, in a form that keeps a small tail."""
    if is_op(chance, "inv_logit", "Phi"):
        return node(chance.op, graph.mul(-1, chance.args[0]))
    if is_op(chance, "exp") and is_op(tail := chance.args[0], "log_cdf", "log_ccdf") and expand(tail) is None:
        return node("exp", other_tail(tail))
    return None


class Expansions:
    """`ranges` is to hold the box of the points u, and `_known` the germ of each unknown in `moving`."""

    def __init__(self, context: Context, model: Model, moving: Iterable[Node]) -> None:
        self._everywhere, self._polynomials = domain_ranges(context, model), polynomials_of(model)
        self.ranges = Ranges(context)
        self.germs = Germs(self.ranges, self._polynomials)
        self.moving = frozenset((TIME, *moving))
        self._known: dict[Node, Germ] = {TIME: Series((((1, 0), 1),))}
        self._motion: dict[frozenset[Node], bool] = {}
        self._tables: dict[Node, tuple[list[Any], Any]] = {}

    def moves(self, value: Any) -> bool:
        found = unknowns(value)
        if found not in self._motion:
            self._motion[found] = not found.isdisjoint(self.moving)
        return self._motion[found]

    def __call__(self, value: Any) -> Germ:
        if not self.moves(value):
            if not self.ranges(value).finite:
                raise Refusal(f"{show(value)} may not be finite")
            return constant(value)
        if value not in self._known:
            self._known[value] = self._germ(value)
        return self._known[value]

    def _sign(self, value: Scalar) -> int:
        return self.germs.sign(self(value))

    def _germ(self, value: Node) -> Germ:
        germs, args = self.germs, value.args
        match value.op:
            case "#start" if is_op(args[0], "unknown") and self.ranges(args[0]).finite:
                return constant(args[0])
            case "add":
                return self._sum(value)
            case "mul":
                return germs.times(self(args[0]), self(args[1]))
            case "div":
                return germs.times(self(args[0]), germs.power(self(args[1]), -1))
            case "pow" if is_rational(args[1]):
                return germs.power(self(args[0]), args[1])
            case "pow":
                return germs.exp(germs.times(self(args[1]), germs.log(self(args[0]))))
            case "dot":
                return germs.sum(map(germs.times, map(self, args[0].args), map(self, args[1].args)))
            case "row_dot":
                return self._row_dot(*args)
            case "exp":
                return germs.exp(self(args[0]))
            case "log":
                return germs.log(self(args[0]))
            case "log_sum_exp":
                return germs.log_sum_exp([self(arg) for arg in args if not self._is_absent(arg)])
            case "softmax":
                return germs.exp(self(sub(args[0].args[args[1]], node("log_sum_exp", *args[0].args))))
            case "density" | "log_cdf" | "log_ccdf" if args[0] in DISTRIBUTIONS:
                return self._distribution(value, DISTRIBUTIONS[args[0]])
            case "abs":
                return germs.scaled(self(args[0]), self._sign(args[0]))
            case "max" | "min":
                best = args[0]
                for other in args[1:]:
                    best = other if (self._sign(sub(other, best)) > 0) == (value.op == "max") else best
                return self(best)
            case "select":
                return self(args[1 if self._sign(args[0]) else 2])
            case "require" if self._sign(args[0]):
                return ZERO
            case "less" | "less_equal" | "equal" | "and" | "or" | "not" | "defined":
                return constant(int(self._holds(value.op, args)))
            case "inv_logit" | "tanh" | "Phi" | "atan" | "lgamma" | "sin" | "cos":
                return self._function(value.op, args[0])
        raise Refusal(f"the behaviour of {show(value, 2)} along the curve is not known")

    def _is_absent(self, component: Scalar) -> bool:
        """Whether a component of a mixture is the logarithm of zero."""
        return not self.moves(component) and (found := self.ranges(component)).total and found.high == -inf

    def _holds(self, op: str, args: tuple[Any, ...]) -> bool:
        if op in ("less", "less_equal", "equal"):
            return self._sign(sub(args[1], args[0])) in {"less": (1,), "less_equal": (0, 1), "equal": (0,)}[op]
        if op == "defined":
            return self(args[0]) is not None
        truths = [self._sign(arg) != 0 for arg in args]
        return all(truths) if op == "and" else any(truths) if op == "or" else not truths[0]

    def _sum(self, value: Node) -> Germ:
        """Like terms are collected first, since 1 - (1 - x) must keep x however small that is."""
        if all(is_op(arg, "unknown", "row_dot") for arg in value.args):
            return self.germs.sum(map(self, value.args))
        terms: dict[Any, Any] = Counter()
        pending: list[tuple[Any, Any, int]] = [(1, value, 4)]
        while pending:
            multiple, term, depth = pending.pop()
            if is_rational(term):
                terms[1] += multiple * term
            elif depth and is_op(term, "add"):
                pending += ((multiple, arg, depth - 1) for arg in term.args)
            elif is_op(term, "mul") and is_rational(term.args[0]):
                pending.append((multiple * term.args[0], term.args[1], depth))
            else:
                terms[term] += multiple
        for term, multiple in terms.items():
            if len(terms) == 2 and terms.get(1) == -multiple and (complement := _complement(term)) is not None:
                return self.germs.scaled(self(complement), -multiple)
        return self.germs.sum(self.germs.scaled(self(term), multiple) for term, multiple in terms.items())

    def _row_dot(self, table: graph.Table, row: int, vector: Node) -> Germ:
        """Each order has one vector of coefficients, so that the table's rows are enclosed all at once."""
        if vector not in self._tables:
            entries = [self.germs.series(self(entry)) for entry in vector.args]
            error = max((entry.error for entry in entries if entry.error), default=None)
            columns = []
            for order in sorted({order for entry in entries for order, _ in entry.terms}, reverse=True):
                coefficients = [dict(entry.terms).get(order, 0) for entry in entries]
                used = [(j, x) for j, x in enumerate(coefficients) if x != 0]
                columns += [(order, graph.vector(coefficients), used)] if error is None or order > error else []
            self._tables[vector] = columns, error
        columns, error = self._tables[vector]
        terms: list[tuple[Any, Scalar]] = []
        for order, whole, used in columns:
            if len(used) > MAX_SPARSE:
                terms.append((order, node("row_dot", table, row, whole)))
            elif products := [graph.mul(graph.number(v), x) for j, x in used if (v := table.values[row, j].item())]:
                terms.append((order, graph.add(*products)))
        series = Series(tuple(terms), error)
        return (
            series
            if not terms or terms[0][0] <= UNIT or self.ranges(terms[0][1]).nonzero
            else self.germs.sum((series,))
        )

    def _function(self, op: str, x: Any) -> Germ:
        germs, germ = self.germs, self(x)
        if op == "inv_logit":
            return germs.exp(germs.scaled(germs.log_sum_exp([ZERO, germs.scaled(germ, -1)]), -1))
        if op == "tanh":
            return self(sub(graph.mul(2, node("inv_logit", graph.mul(2, x))), 1))
        if op == "lgamma" and germs.sign(germ) <= 0:
            raise Refusal(f"{show(x)} is not positive")
        if drift := germs.drift(germ):
            return self._far_out(op, graph.mul(drift, x), drift)
        value, small = germs.limit(germ)
        if op == "lgamma" and value == 0:
            return germs.minus(Series((), small.order), germs.log(germ))
        if op in _SLOPES:
            return germs.tangent(graph.apply(op, value), _SLOPES[op](value), small)
        return germs.sum((constant(graph.apply(op, value)), Series((), small.order)))

    def _far_out(self, op: str, size: Any, side: int) -> Germ:
        """A function at side * size, where the size tends to infinity."""
        germs, reciprocal = self.germs, graph.div(1, size)
        if op == "Phi":
            tail = germs.exp(germs.sum((self(-HALF * graph.power(size, 2) - graph.log(size)), BOUNDED)))
            return tail if side < 0 else germs.minus(ONE, tail)
        if op == "atan":
            return self(side * (HALF * PI - node("atan", reciprocal)))
        if op == "lgamma":
            stirling = (size - HALF) * graph.log(size) - size + HALF * graph.log(2 * PI)
            return germs.sum((self(stirling), Series((), germs.series(self(reciprocal)).order)))
        return BOUNDED

    def _distribution(self, call: Node, entry: Distribution) -> Germ:
        whole = self._everywhere(call)
        if whole.finite and whole.low == whole.high == 0:  # a tail from below the support, which has no formula
            return ZERO
        if call.op == "density" and entry.name.startswith("multi_") and not any(map(self.moves, call.args[2:-2])):
            with suppress(Refusal):
                return self._multivariate(call, entry)
        if not whole.finite:
            self._require_admissible(call, entry)
        y, last = call.args[1], call.args[-1]
        if call.op == "density" and entry.name == "bernoulli_logit" and y in (0, 1):
            x = self(last)
            if isinstance(x, Series) and x.terms and x.terms[0][0] > LOG and self.germs.sign(x) == 2 * y - 1:
                return NEGLIGIBLE
            return self.germs.scaled(self.germs.log_sum_exp([ZERO, self.germs.scaled(x, 1 - 2 * y)]), -1)
        if (value := expand(call)) is not None:
            return self(value)
        if call.op == "density" and entry.name in PERIODIC and not self.moves(last):
            return BOUNDED
        if call.op != "density" and (pivot := self._pivot(call, entry)) is not None:
            falls = self.germs.drift(self(pivot)) == (-1 if call.op == "log_cdf" else 1)
            if not falls:
                return BOUNDED
        raise Refusal(f"the behaviour of {show(call, 2)} along the curve is not known")

    def _pivot(self, call: Node, entry: Distribution) -> "Scalar | None":
        """A value of which the distribution function is a fixed function, increasing from 0 to 1."""
        y, *args = call.args[1:]
        if entry.residual and not any(self.moves(call.args[1 + i]) for i in entry.shapes):
            return graph.div(*formula(entry.residual, call, (1, 0)))
        if entry.name == "gamma" and not self.moves(args[0]):
            return graph.log(graph.mul(y, args[1]))
        return graph.mul(-1, graph.log(args[0])) if entry.name == "poisson" and not self.moves(y) else None

    def _multivariate(self, call: Node, entry: Distribution) -> Germ:
        """Each coordinate is measured in a power of t, in which the matrix has an admissible limit."""
        y, *shapes, centre, spread = call.args[1:]
        rows, kind = [row.args for row in spread.args], entry.domains[-1]
        if not all(map(self.ranges.positive, shapes)) or any(len(row) != len(rows) for row in rows):
            raise Refusal("an argument may not be admissible")
        exact = (
            is_symmetric(self._polynomials, rows)
            if kind == "covariance"
            else all(not any(x != 0 for x in row[i + 1 :]) for i, row in enumerate(rows))
        )
        if self.moves(spread) and not exact:
            raise Refusal("a matrix may not be admissible")
        orders = [(self.germs.series(self(row[i])).order or UNIT)[0] for i, row in enumerate(rows)]
        rates = [graph.mul(order, HALF if kind == "covariance" else 1) for order in orders]
        units = [graph.power(TIME, graph.mul(-1, rate)) for rate in rates]
        columns = units if kind == "covariance" else [1] * len(rows)
        limit = graph.matrix(
            (
                self.germs.limit(self(graph.mul(x, graph.mul(unit, other))))[0]
                for x, other in zip(row, columns, strict=True)
            )
            for row, unit in zip(rows, units, strict=True)
        )
        side = -1 if entry.name.endswith("prec") else 1
        residuals = (
            graph.mul(sub(a, b), graph.power(unit, side)) for a, b, unit in zip(y.args, centre.args, units, strict=True)
        )
        if not self.ranges.inside(limit, kind) or any(self.germs.drift(self(r)) for r in residuals):
            raise Refusal("the matrix has no admissible limit, or a residual outgrows it")
        return self.germs.sum((Series(((LOG, graph.mul(-side, graph.add(*rates))),)), BOUNDED))

    def _require_admissible(self, call: Node, entry: Distribution) -> None:
        def known(arg: Any, domain: str) -> bool:
            return self._everywhere.inside(arg, domain) or (not self.moves(arg) and self.ranges.inside(arg, domain))

        for arg in call.args[1:]:
            for x in entries_of(arg):
                self(x)
        needs = needs_of(entry, call, (0,))
        found = constraints(self._polynomials, call, known)
        if any(self._sign(x) <= 0 for x in (*needs, *(constraint.value for constraint in found))):
            raise Refusal(f"the curve leaves the support of {show(call, 2)}")
