"""The range of every expression of a model, over its whole domain or over a box."""

import math
from collections.abc import Mapping
from contextlib import suppress
from functools import reduce
from math import inf
from typing import Any

from propriety import terms
from propriety.kernel.context import Context
from propriety.kernel.models.algebra.symbolic import as_term
from propriety.kernel.models.enclosure import arrays, spreads
from propriety.kernel.models.enclosure import intervals as iv
from propriety.kernel.models.enclosure.intervals import ANYTHING, POSITIVE, REAL, Range
from propriety.kernel.refusals import Refusal
from propriety.model.distributions import (
    CLOSED_BELOW,
    DISTRIBUTIONS,
    HALF,
    PERIODIC,
    Distribution,
    density,
    exact_arguments,
    expand,
)
from propriety.model.graph import Node, Scalar, add, below, is_op, is_rational, mul, varies
from propriety.model.model import Model, Parameter

NONNEGATIVE = Range(0.0, inf, False, True)
UNIT = Range(0.0, 1.0)
OPEN_UNIT = Range(0.0, 1.0, True, True)
DOMAINS = {
    "real": REAL, "positive": POSITIVE, "nonnegative": NONNEGATIVE, "unit": UNIT, "open_unit": OPEN_UNIT,
    "count": NONNEGATIVE, "binary": UNIT, "category": Range(1.0, inf, False, True),
    "vector": REAL, "positives": POSITIVE, "counts": NONNEGATIVE,
}  # fmt: skip
ON_ONE_PREDICTOR = frozenset(("bernoulli_logit", "binomial_logit", "poisson_log"))
NOWHERE = Range(-inf, -inf, total=False)


class Ranges:
    """Ranges of expressions when each unknown lies in its range in `box`, and left-out data satisfies `context`.

    A log density is only bounded above, and known to be finite or not. With `sharp` its formula is evaluated too.
    """

    def __init__(self, context: Context, box: Mapping[Node, Range] | None = None, sharp: bool = False) -> None:
        self.context, self.sharp = context, sharp
        self.known: dict[Node, Range] = dict(box or {})
        self.memory: dict[Any, Any] = {}

    def __call__(self, value: Any) -> Range:
        if type(value) is not Node:
            return iv.exactly(value)
        found = self.known.get(value)
        if found is None:
            for part in below((value,), self.known):
                if part not in self.known:
                    found = self._evaluate(part)
                    self.known[part] = self._with_signs(part, found) if part.symbolic and not part.varies else found
            return self.known[value]
        return found

    def positive(self, value: Scalar) -> bool:
        """Whether the value is positive and finite everywhere."""
        found = self(value)
        return found.finite and found.above(0)

    def bounded_above(self, value: Any) -> bool:
        """Whether the value, where defined, is at most a constant, which may depend on left-out data."""
        if is_op(value, "marginal"):
            return bool(value.args[0].bounded(self, value.args[1:]))
        found = self(value)
        if found.high < inf or not varies(value):
            return found.under(inf)
        if value.op == "plate_sum":
            return self.bounded_above(value.args[0])
        if value.op == "density" and (entry := DISTRIBUTIONS.get(value.args[0])):
            if entry.peak:
                return self.bounded_above(self._peak(entry, value))
            return self._fixed_spread(entry, value)
        return value.symbolic and value.op in ("add", "log_sum_exp") and all(map(self.bounded_above, value.args))

    def _peak(self, entry: Distribution, call: Node) -> Any:
        """A peak does not depend on a location, so the rows of a regression share theirs."""
        args = zip(call.args[1:], entry.domains, strict=True)
        key = ("peak", entry.name, *(arg for arg, domain in args if domain != "real" or entry.needs))
        if key not in self.memory:
            self.memory[key] = formula(entry.peak, call, inf)
        return self.memory[key]

    def _fixed_spread(self, entry: Distribution, call: Node) -> bool:
        """Whether a density on arrays is bounded: it peaks at its centre or, for a correlation, at the identity."""
        name, args = entry.name, call.args[1:]
        if name in ("multi_normal", "multi_normal_cholesky") and varies(args[-1]):
            covariance = args[-1] if name == "multi_normal" else spreads.factored(args[-1])
            return covariance is not None and min(spreads.floors(self, covariance)) > 0
        if name.startswith("multi_"):
            return not varies(args[-1]) and not ("student" in name and varies(args[1]))
        if name == "lkj_corr_cholesky" and self(args[0]).high > 1:  # Stan does not check the lengths of the rows.
            return False
        return name.startswith(("lkj", "dirichlet")) and not varies(args[1]) and self(args[1]).low >= 1

    def _with_signs(self, part: Node, found: Range) -> Range:
        if not found.finite or found.nonzero or part.op not in ("symbol", "add", "mul"):
            return found
        with suppress(Refusal):
            term = as_term(part)
            signs = self.context.signs(term)
            if not signs & terms.NEGATIVE:
                found = iv.meet(found, NONNEGATIVE if signs & terms.NULL else POSITIVE)
            if not signs & terms.POSITIVE:
                found = iv.meet(found, iv.negative(NONNEGATIVE if signs & terms.NULL else POSITIVE))
            if part.op == "symbol" and found.low == 0 and self.context.entails(term <= 1):
                found = iv.meet(found, Range(0.0, 1.0, False, self.context.entails(term < 1)))
            elif part.op == "symbol" and found.above(0) and self.context.entails(term >= 1):
                found = iv.meet(found, DOMAINS["category"])
        return found

    def _evaluate(self, part: Node) -> Range:
        op, args = part.op, part.args
        match op:
            case "add" if self._is_interval(args):
                return Range(0.0, 1.0, True, False)
            case "add":
                parts = list(map(self, args))
                return REAL if REAL in parts and all(x.finite for x in parts) else reduce(iv.plus, parts)
            case "mul" if args[0] == 0 and self(args[1]).finite:
                return Range(0.0, 0.0)
            case "mul" if args[0] is args[1]:
                return iv.whole_power(self(args[0]), 2)
            case "mul":
                return iv.negative(self(args[1])) if args[0] == -1 else iv.times(self(args[0]), self(args[1]))
            case "div":
                return self._quotient(*args)
            case "density" if args[0] in ON_ONE_PREDICTOR and type(args[1]) is int and not self.sharp:
                key = (*args[:-1], self(args[-1]))  # The rows of a regression mostly share a range.
                if key not in self.memory:
                    self.memory[key] = self._distribution(part, DISTRIBUTIONS[args[0]])
                return self.memory[key]  # type: ignore[no-any-return]
            case "density" | "log_cdf" | "log_ccdf" if args[0] in DISTRIBUTIONS:
                return self._distribution(part, DISTRIBUTIONS[args[0]])
            case "row_dot":
                return arrays.row_dot(self, *args)
            case "dot":
                return reduce(iv.plus, map(iv.times, map(self, args[0].args), map(self, args[1].args)))
            case "pow":
                return self._power(self(args[0]), args[1])
            case "abs":
                return iv.absolute(self(args[0]))
            case "sin" | "cos" | "lgamma":
                return iv.on_ball(op, self(args[0]))
            case "floor":
                return _floor(self(args[0]))
            case "max":
                return iv.largest(list(map(self, args)))
            case "min":
                return iv.negative(iv.largest([iv.negative(self(arg)) for arg in args]))
            case "log_sum_exp":
                return iv.log_sum_exp(list(map(self, args)))
            case "softmax":
                return self._softmax(*args)
            case "vector" | "matrix":
                return iv.hull(map(self, args))
            case "entry":
                return arrays.entry(self, *args)
            case "determinant":
                return arrays.determinant(self, *args)
            case "correlation":
                return iv.meet(self(args[0].args[args[1]].args[args[2]]), Range(-1.0, 1.0))
            case "symbol":
                return REAL
            case "pi":
                return Range(math.pi, math.nextafter(math.pi, 4), True, True)
            case "plate_sum":
                body = self(args[0])
                return iv.times(NONNEGATIVE, body) if body.finite else iv.hull((body, REAL))
            case "select":
                test = self(args[0])
                if test.total and (test.nonzero or test.low == test.high):
                    return self(args[1 if test.nonzero else 2])
                return iv.hull(map(self, args[1:])).only_if(test.total)
            case "require":
                test = self(args[0])
                if test.total and test.nonzero:
                    return Range(0.0, 0.0)
                return NOWHERE if test.low == test.high == 0 else Range(-inf, 0.0, total=test.total)
        return iv.increasing(op, self(args[0])) if op in iv.MONOTONE else self._condition(op, args)

    def _is_interval(self, terms: tuple[Any, ...]) -> bool:
        """Whether the terms are F(b) and -F(a), with a < b, for a distribution function that rises throughout."""
        if self.sharp or len(terms) != 2 or not is_op(terms[0], "exp") or not is_op(terms[1], "mul"):
            return False
        high, (sign, other) = terms[0].args[0], terms[1].args
        low = other.args[0] if sign == -1 and is_op(other, "exp") else None
        if not (is_op(high, "log_cdf") and is_op(low, "log_cdf") and self(high).finite and self(low).finite):
            return False
        (name, b, *shared), (other_name, a, *others) = high.args, low.args  # type: ignore[union-attr]
        rises = name in DISTRIBUTIONS and not DISTRIBUTIONS[name].discrete and name not in PERIODIC
        return rises and (name, shared) == (other_name, others) and self(add(b, mul(-1, a))).above(0)

    def _quotient(self, top: Any, bottom: Any) -> Range:
        """A share a/(a + b) of positive terms is 1/(1 + b/a), which shows that it is less than 1."""
        if is_op(bottom, "add") and top in bottom.args and all(map(self.positive, bottom.args)):
            others = list(bottom.args)
            others.remove(top)
            odds = iv.times(reduce(iv.plus, map(self, others)), iv.reciprocal(self(top)))
            return iv.reciprocal(iv.plus(iv.ONE, odds))
        return iv.times(self(top), iv.reciprocal(self(bottom)))

    def _power(self, base: Range, exponent: Any) -> Range:
        if type(exponent) is int and 0 < abs(exponent) <= 64:
            return iv.whole_power(base, exponent)
        return iv.increasing("sqrt", base) if exponent == HALF else iv.real_power(base, self(exponent))

    def _softmax(self, logits: Node, index: int) -> Range:
        if not self(logits).finite:
            return UNIT.only_if(False)
        if ("softmax", logits) not in self.memory:
            self.memory["softmax", logits] = iv.negative(iv.log_sum_exp(list(map(self, logits.args))))
        share = iv.increasing("exp", iv.plus(self(logits.args[index]), self.memory["softmax", logits]))
        return iv.meet(Range(0.0, 1.0, True, len(logits.args) > 1), share)

    def _condition(self, op: str, args: tuple[Any, ...]) -> Range:
        match op:
            case "less" | "less_equal" | "equal":
                left, right = self(args[0]), self(args[1])
                total, gap = left.total and right.total, iv.plus(right, iv.negative(left))
                if (args[0] is args[1] and total) or (type(args[0]) is not Node and args[0] == args[1]):
                    gap = Range(0.0, 0.0)
                elif not varies(args[0]) and not varies(args[1]) and not gap.nonzero:
                    gap = self(args[1] - args[0])
                if op == "equal":
                    return iv.truth(gap.low == gap.high == 0, gap.nonzero, gap.total)
                if op == "less":
                    return iv.truth(gap.above(0), gap.high <= 0, gap.total)
                return iv.truth(gap.low >= 0, gap.under(0), gap.total)
            case "and" | "or" | "not":
                tests = list(map(self, args))
                true, false = [t.nonzero for t in tests], [t.low == t.high == 0 for t in tests]
                holds, fails = {"and": (all(true), any(false)), "or": (any(true), all(false))}.get(
                    op, (false[0], true[0])
                )
                return iv.truth(holds, fails, all(t.total for t in tests))
            case "defined":
                return iv.truth(self(args[0]).total, False, True)
            case "is_simplex" | "is_positive_definite":
                return iv.truth(self.inside(args[0], "simplex" if op == "is_simplex" else "covariance"), False, True)
        return ANYTHING

    def inside(self, value: Any, domain: str) -> bool:
        """Whether the value is defined and lies in one of the domains of the table of distributions."""
        if domain not in DOMAINS:
            if (domain, value) not in self.memory:
                self.memory[domain, value] = arrays.inside(self, value, domain)
            return bool(self.memory[domain, value])
        if domain == "real" and is_rational(value):
            return True
        found = self(value)
        if domain in ("count", "binary", "category") and type(value) is not int and not self._is_whole(value):
            return False
        return found.total and found.within(DOMAINS[domain])

    def _is_whole(self, value: Any) -> bool:
        if is_op(value, "floor") or (is_op(value, "add") and value.varies):
            return value.op == "floor" or all(type(arg) is int or self._is_whole(arg) for arg in value.args)
        with suppress(Refusal):
            return not varies(value) and terms.is_integer(as_term(value))
        return False

    def _distribution(self, call: Node, entry: Distribution) -> Range:
        args = call.args[1:]
        outside = [
            i for i, (arg, domain) in enumerate(zip(args, entry.domains, strict=True)) if not self.inside(arg, domain)
        ]
        needs = list(map(self, needs_of(entry, call, ())))
        if any(self._excluded(args[i], entry.domains[i]) for i in outside if i or call.op == "density"):
            return NOWHERE
        inside = not outside and all(need.total and need.above(0) for need in needs)
        # These supports hold their edge, at which a tail is 0 or 1, and a Dirichlet density is zero or infinite.
        on_edge = entry.domains[0] in ("nonnegative", "simplex") and not self(args[0]).above(0)
        if (on_edge and entry.domains[0] == "simplex") or (call.op != "density" and entry.name in PERIODIC):
            inside = False
        if call.op != "density":
            if outside == [0] and args[0] == 0 and call.op == "log_ccdf" and not entry.discrete:
                return Range(0.0, 0.0)
            if entry.discrete:  # Neither tail is empty if the outcome itself and the next one are possible.
                outcome = args[0] + (call.op == "log_ccdf")
                inside = inside and self(density(entry.name, outcome, *args[1:])).finite
            found = Range(-inf, 0.0, inside, inside and not entry.discrete, inside)
            if inside and on_edge:
                edge = iv.exactly(-inf if call.op == "log_cdf" else 0)
                found = edge if args[0] == 0 else iv.hull((found, edge))
        elif any(need.under(0) for need in needs):
            return NOWHERE
        elif entry.discrete:
            found = Range(-inf, 0.0, inside and self._possible(entry, args), False, inside)
            if inside and not found.low_open and (value := expand(call)) is not None and self(value).high == -inf:
                return NOWHERE
        else:
            peak = iv.increasing("log", self(self._peak(entry, call))) if entry.peak else ANYTHING
            found = Range(-inf, max(peak.high, -1e300), inside, peak.high_open or (inside and peak.high == inf), inside)
        if self.sharp and inside and (value := expand(call)) is not None and self(value).total:
            return iv.meet(found, self(value))
        return found

    def _excluded(self, value: Any, domain: str) -> bool:
        """Whether the value is nowhere in the closure of the domain."""
        if domain not in DOMAINS or is_op(value, "vector"):
            return False
        found, allowed = self(value), DOMAINS[domain]
        return found.under(allowed.low) or found.above(allowed.high)

    def _possible(self, entry: Distribution, args: tuple[Any, ...]) -> bool:
        """Whether an outcome inside the support has positive probability, with admissible arguments."""
        y, last = args[0], self(args[-1])
        match entry.domains[-1]:
            case "unit":
                trials = args[1] if entry.name == "binomial" else 1
                return (y == 0 or last.above(0)) and (y == trials or last.under(1))
            case "nonnegative":
                return y == 0 or last.above(0)
            case "simplex" if entry.domains[0] == "counts":
                return all(k == 0 or self(p).above(0) for k, p in zip(y.args, args[1].args, strict=True))
        if entry.domains[0] != "category":
            return True
        chances = args[-1].args
        if type(y) is not int or y > len(chances) + (entry.domains[-1] == "ordered"):
            return False
        return entry.domains[-1] != "simplex" or self(chances[y - 1]).above(0)


def _floor(x: Range) -> Range:
    low = x.low if math.isinf(x.low) else float(math.floor(x.low))
    high = x.high if math.isinf(x.high) else float(math.ceil(x.high) - 1 if x.high_open else math.floor(x.high))
    return Range(low, max(low, high), x.low_open and math.isinf(low), x.high_open and math.isinf(high), x.total)


def formula(entry: Any, call: Node, otherwise: Any) -> Any:
    """A formula of the table of distributions, at the arguments of a density node."""
    try:
        return entry(*exact_arguments(call))
    except ZeroDivisionError:
        return otherwise


def needs_of(entry: Distribution, call: Node, otherwise: tuple[Scalar, ...]) -> tuple[Scalar, ...]:
    """What must be positive for the table's formula to hold."""
    needs: tuple[Scalar, ...] = formula(entry.needs, call, otherwise) if entry.needs else ()
    return needs[1:] if call.op == "density" and entry.name in CLOSED_BELOW and needs[:1] == (0,) else needs


def domain_ranges(context: Context, model: Model) -> Ranges:
    """The ranges over the whole domain of the model's parameters."""
    if ("ranges", context) not in model.memory:
        model.memory["ranges", context] = Ranges(context)
    ranges: Ranges = model.memory["ranges", context]
    # The parts of a model share its memory, and any of them may be the first to ask.
    if ("declared", context, model) not in model.memory:
        model.memory["declared", context, model] = True
        for parameter in model.parameters:
            if (parameter.value if parameter.kind == "real" else parameter.unknowns[0]) not in ranges.known:
                ranges.known.update(domain_box(ranges, parameter))
    return ranges


def domain_box(ranges: Ranges, parameter: Parameter) -> dict[Node, Range]:
    """A box that holds almost every point of the parameter's domain."""
    if parameter.kind != "real":
        return arrays.domain_box(parameter)
    if parameter.on_whole_line:
        return {parameter.value: REAL}
    low, high = ranges(parameter.lower).low, ranges(parameter.upper).high
    return {parameter.value: Range(low, high, True, True) if low < high else REAL}
