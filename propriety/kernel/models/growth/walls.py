"""Upper bounds on factors by walls: linear predictors that a factor keeps from growing on one side or on both.

The bounds are derived in docs/theory/separation.md.
"""

from collections import defaultdict
from collections.abc import Sequence
from fractions import Fraction
from math import inf
from typing import Any, NamedTuple

from propriety.kernel.models.algebra.polynomials import Polynomials
from propriety.kernel.models.algebra.rows import Row, rows_of
from propriety.kernel.models.enclosure.ranges import Ranges
from propriety.model.distributions import DISTRIBUTIONS, HALF, density, expand, other_tail
from propriety.model.graph import Node, Scalar, add, apply, div, is_op, is_rational, log, mul, power, sub, varies

MAX_DEPTH = 12
MAX_RECENT = 12
_WITH_MOVING_SUPPORT = frozenset(name for name, entry in DISTRIBUTIONS.items() if entry.needs)


class Wall(NamedTuple):
    """A row whose kernel falls at least exponentially where side * residual grows, or on both sides if side is 0.

    If low < high, the factor is at most a constant times exp(-max(a * residual, b * residual)), for all finite a and b
    in [low, high]. A `capped` row's kernel stops falling where the residual passes 1,
    and comes with walls at the scale 1.
    """

    row: Row
    low: Any = 0
    high: Any = 0
    capped: bool = False


def wall(residual: Any, low: Any, high: Any) -> Wall:
    """A residual a x^3 + b x, for positive a and b, has the sign of x and is at least b |x| in size."""
    parts = [term.args if is_op(term, "mul") else (0, 0) for term in residual.args] if is_op(residual, "add") else []
    if len(parts) == 2 and all(is_rational(c) and c > 0 for c, _ in parts) and parts[0][1] is power(parts[1][1], 3):
        residual = mul(*parts[1])
    return Wall(Row(residual, 1, 0, side=0 if low < 0 < high else 1 if high > 0 else -1), low, high)


def _scaled(residual: Scalar, scale: Scalar, weight: int, side: int = 0) -> Wall:
    return Wall(Row(residual, scale, weight, side=side))


def unscaled(ranges: Ranges, found: Wall) -> Wall:
    """A positive multiple of a sum, such as an item's discrimination, may go into the row's scale."""
    row: Any = found.row
    residual, number = row.residual, 1
    while is_op(residual, "mul") and is_rational(residual.args[0]):
        residual, number = residual.args[1], number * residual.args[0]
    pairs = [residual.args, residual.args[::-1]] if is_op(residual, "mul") else []
    pairs += [(div(1, residual.args[1]), residual.args[0])] if is_op(residual, "div") else []
    for multiple, inner in () if row.weight or found.capped else pairs:
        if varies(multiple) and is_op(inner, "add") and varies(inner) and ranges.positive(multiple):
            return Wall(row._replace(residual=mul(number, inner), scale=div(row.scale, multiple)))
    return found


class Envelope:
    """A product of factors is at most a constant times the walls, the powers, and exp(sum of the terms)."""

    def __init__(self, ranges: Ranges, polynomials: Polynomials) -> None:
        self._ranges, self._polynomials = ranges, polynomials
        self.walls: list[Wall] = []
        self.powers: defaultdict[Scalar, Any] = defaultdict(int)  # the exponent of each base
        self.terms: list[Scalar] = []

    def logarithm(self, value: Any, depth: int = MAX_DEPTH) -> Scalar:
        """The logarithm of a positive value, spread over its products."""
        args = value.args if depth and type(value) is Node else ()
        if args and value.op == "exp":
            return args[0]  # type: ignore[no-any-return]
        if args and value.op in ("mul", "div") and any(map(self._ranges.positive, args)):
            left, right = (self.logarithm(arg, depth - 1) for arg in args)
            return add(left, right) if value.op == "mul" else sub(left, right)
        if args and value.op == "pow" and self._ranges.positive(args[0]):
            return mul(args[1], self.logarithm(args[0], depth - 1))
        return log(value)

    def include(self, value: Any, weight: Any = 1, depth: int = MAX_DEPTH) -> None:
        """Take in exp(weight * value), for a rational weight."""
        if not weight or not varies(value):
            self.terms += [mul(weight, value)] if weight and not self._ranges(value).finite else []
            return
        op, args = value.op if depth else "", value.args
        if op == "add":
            for arg in args:
                self.include(arg, weight, depth - 1)
        elif op == "mul" and is_rational(args[0]):
            self.include(args[1], weight * args[0], depth - 1)
        elif op == "log":
            self._power(args[0], weight, depth - 1)
        elif op == "log_sum_exp" and weight < 0:
            self._normaliser(args, -weight)
        elif op == "log_sum_exp" and (common := self._common_walls(args, depth - 1)):
            self.walls += common
        elif op == "require" and is_op(args[0], "less", "less_equal") and weight > 0:
            self.walls.append(wall(sub(*args[0].args), 0, inf))
        elif op == "abs" and weight < 0:
            self.walls.append(wall(args[0], weight, -weight))
        elif not (op in ("density", "log_cdf", "log_ccdf") and weight > 0 and self._distribution(value, weight, depth)):
            self._other(mul(weight, value))

    def _other(self, value: Any) -> None:
        rows = rows_of(self._ranges, value)
        if rows and all(row.tail is None for row in rows):
            squares = not any(row.weight or row.side or varies(row.scale) for row in rows)
            self.walls += (Wall(row, -inf, inf) if squares else Wall(row) for row in rows)
        elif self.is_hazard(value):
            self.walls.append(wall(self.logarithm(self.opposite(value)), 0, inf))
        elif walls := self._tempered(value):
            self.walls += walls
        else:
            self.terms.append(value)

    def is_hazard(self, value: Scalar) -> bool:
        """Whether the value is minus a positive multiple of an exponential."""
        size = self.opposite(value)
        return size is not None and self._ranges.positive(size) and _is_exponential(size)

    def _tempered(self, value: Any) -> list[Wall]:
        """A positive power of a factor has the same walls, at other rates."""
        if not is_op(value, "mul") or varies(value.args[0]) or not is_op(value.args[1], "density"):
            return []
        inner = Envelope(self._ranges, self._polynomials)
        if not is_rational(value.args[0]) and self._ranges.positive(value.args[0]):
            inner.include(value.args[1])
        plain = not (inner.terms or inner.powers or any(found.row.weight for found in inner.walls))
        return [Wall(found.row) for found in inner.walls] if plain else []

    def opposite(self, value: Any, depth: int = 4) -> "Scalar | None":
        """Minus a product, as a product of positive values."""
        if not varies(value):
            return mul(-1, value)
        if depth and value.op in ("mul", "div"):
            left, right = value.args
            if self._ranges.positive(right) and (part := self.opposite(left, depth - 1)) is not None:
                return mul(part, right) if value.op == "mul" else div(part, right)
            if value.op == "mul" and self._ranges.positive(left) and (part := self.opposite(right, depth - 1)):
                return mul(left, part)
        return None

    def _normaliser(self, logits: Sequence[Scalar], weight: Any) -> None:
        """A sum of exponentials is at least each of them. The one that the latest terms cancel is taken out."""
        for start in reversed(range(max(len(self.terms) - MAX_RECENT, 0), len(self.terms))):
            for logit in logits:
                rest = self._polynomials.tidy(sub(add(*self.terms[start:]), mul(weight, logit)))
                if not varies(rest) and self._ranges(rest).finite:
                    del self.terms[start:]
                    self._choice(logits, logit, weight)
                    return
        self.terms += [mul(-weight, logits[0])] if varies(logits[0]) or not self._ranges(logits[0]).finite else []
        self._choice(logits, logits[0], weight)

    def _common_walls(self, components: Sequence[Scalar], depth: int) -> list[Wall]:
        """A mixture has the walls at a fixed scale that all its components have, if the rest of each is bounded."""
        common: dict[tuple[Scalar, int], None] | None = None
        for component in components:
            inner = Envelope(self._ranges, self._polynomials)
            inner.include(component, 1, depth)
            rows = [found.row for found in inner.walls]
            rest = (*inner.terms, *(mul(exponent, log(base)) for base, exponent in inner.powers.items() if exponent))
            if any(row.weight and varies(row.scale) for row in rows) or not all(map(self._ranges.bounded_above, rest)):
                return []
            own = [
                (row.residual, side) for row in rows if not varies(row.scale) for side in (1, -1) if side != -row.side
            ]
            common = dict.fromkeys(own) if common is None else {key: None for key in own if key in common}
            if not common:
                return []
        return [Wall(Row(residual, 1, 0, side=side)) for residual, side in common or ()]

    def _choice(self, logits: Sequence[Scalar], chosen: Scalar, weight: Any) -> None:
        rate = Fraction(weight, max(len(logits) - 1, 1))
        self.walls += (wall(sub(other, chosen), 0, rate) for other in logits if other is not chosen)

    def _power(self, value: Any, exponent: Any, depth: int) -> None:
        """Take in value^exponent, where the value is not negative."""
        if not exponent or not varies(value):
            self.include(log(value), exponent, 0)
            return
        op, args = value.op if depth > 0 else "", value.args
        if op == "exp":
            self.include(args[0], exponent, depth - 1)
        elif op in ("mul", "div") and any(map(self._ranges.positive, args)):
            self._power(args[0], exponent, depth - 1)
            self._power(args[1], exponent if op == "mul" else -exponent, depth - 1)
        elif op == "pow" and is_rational(args[1]) and self._ranges(args[0]).low >= 0:
            self._power(args[0], exponent * args[1], depth - 1)
        elif op == "pow" and varies(args[1]) and self._ranges.positive(args[0]):
            self.include(self.logarithm(value), exponent, depth - 1)
        elif op == "add" and exponent < 0 and all(map(self._ranges.positive, args)) and any(map(_is_exponential, args)):
            self._normaliser([self.logarithm(arg) for arg in args], -exponent)
        elif not (op and exponent > 0 and self._probability(value, exponent, depth)):
            self.powers[value] += exponent

    def _probability(self, value: Node, exponent: Any, depth: int) -> bool:
        if value.op in ("inv_logit", "Phi"):
            self.walls.append(wall(value.args[0], -inf if value.op == "Phi" else -exponent, 0))
            return True
        if value.op == "softmax":
            self._choice(value.args[0].args, value.args[0].args[value.args[1]], exponent)
            return True
        above, below = _difference(value)
        if is_op(below, "inv_logit", "Phi") and (above == 1 or is_op(above, below.op)):
            # F(a) - F(b) is at most both F(a) and F(-b), and so at most their geometric mean.
            share = exponent if above == 1 else Fraction(exponent, 2)
            self.walls.append(wall(below.args[0], 0, inf if below.op == "Phi" else share))
            self._power(above, share, depth - 1)
            if above != 1:
                self._narrow(sub(above.args[0], below.args[0]), exponent)
        elif is_op(above, "exp") and is_op(below, "exp"):
            return self._interval(above.args[0], below.args[0], exponent)
        elif above == 1 and is_op(below, "exp") and is_op(below.args[0], "log_cdf", "log_ccdf"):
            self.include(other_tail(below.args[0]), exponent, depth - 1)
        elif above == 1 and is_op(below, "exp") and (hazard := self.opposite(below.args[0])) is not None:
            if not self._ranges.positive(hazard):
                return False
            self.walls.append(wall(self.logarithm(hazard), -exponent, 0))
        elif above == 1 and (inner := _difference(below))[0] == 1:
            self._power(inner[1], exponent, depth - 1)
        elif (
            above == 1 and is_op(below, "div") and is_op(total := below.args[1], "add") and below.args[0] in total.args
        ):
            others = list(total.args)
            others.remove(below.args[0])
            self._power(div(add(*others), total), exponent, depth - 1)
        else:
            return False
        return True

    def _narrow(self, width: Scalar, exponent: Any) -> None:
        """The probability of an interval is at most its width times the greatest density on it."""
        width = self._polynomials.tidy(width)
        if varies(width) and self._ranges.positive(width):
            self.terms.append(mul(exponent, log(apply("min", 1, width))))

    def _interval(self, larger: Any, smaller: Any, exponent: Any) -> bool:
        """The difference of two tails of one light-tailed distribution."""
        if not is_op(larger, "log_cdf", "log_ccdf") or not is_op(smaller, larger.op):
            return False
        if (larger.args[0], larger.args[2:]) != (smaller.args[0], smaller.args[2:]):
            return False
        ends = [row for tail in (larger, smaller) for row in rows_of(self._ranges, tail) if row.tail is None]
        if len(ends) != 2:
            return False
        outer, inner = self._spread_logs(ends[0], larger), self._spread_logs(ends[1], smaller)
        self.walls += Wall(outer), Wall(inner._replace(side=-inner.side))
        self._narrow(div(mul(outer.side, sub(inner.residual, outer.residual)), outer.scale), exponent)
        return True

    def _distribution(self, call: Node, weight: Any, depth: int) -> bool:
        name, y, *args = call.args
        if call.op == "density" and not varies(y) and self._observation(name, y, args, weight, depth):
            return True
        if call.op == "density" and name == "lognormal" and varies(y):
            self.include(sub(density("normal", self.logarithm(y), *args), log(y)), weight, depth - 1)
            return True
        if rows := rows_of(self._ranges, mul(weight, call)):
            if weight == 1 and len(rows) == 1 and self._log_scale(rows[0]):
                return True
            if any(row.tail is not None for row in rows):
                return False
            rate = inf if name in ("normal", "lognormal") and call.op == "density" and not varies(rows[0].scale) else 0
            self.walls += (Wall(self._spread_logs(row, call), -rate, rate) for row in rows)
            return True
        # Outside its domains a density is zero, but a tail is not.
        valid = call.op == "density" or (self._ranges.positive(y) and name not in _WITH_MOVING_SUPPORT)
        fixed = call.op != "density" or not any(map(varies, args)) or name in ("exponential", "rayleigh")
        if valid and fixed and (value := expand(call)) is not None:
            self.include(value, weight, depth - 1)
            return True
        return False

    def _log_scale(self, row: Row) -> bool:
        """A fixed residual that is not zero confines the logarithm of its scale."""
        fixed = not row.side and not varies(row.residual) and self._ranges(row.residual).nonzero
        if not fixed or not _is_exponential(row.scale) or not (row.tail is None or is_rational(row.tail)):
            return False
        self.walls.append(wall(self.logarithm(row.scale), -inf if row.tail is None else -row.tail, 1))
        return True

    def _spread_logs(self, row: Row, call: Node) -> Row:
        name, y, *args = call.args
        if name not in ("weibull", "frechet", "loglogistic"):
            return row
        return row._replace(residual=sub(log(y), self.logarithm(args[name != "loglogistic"])))

    def _observation(self, name: str, y: Any, args: list[Any], weight: Any, depth: int) -> bool:
        """The likelihood of one outcome, as a function of its linear predictor."""
        match name:
            case "bernoulli" | "binomial" | "bernoulli_logit" | "binomial_logit" | "beta_binomial":
                trials = 1 if name.startswith("bernoulli") else args[0]
                if type(y) is not int or type(trials) is not int or not 0 <= y <= trials:
                    return False
                if name == "beta_binomial":
                    self._shares(args[1:], weight * HALF * (y > 0), weight * HALF * (y < trials), depth)
                elif not name.endswith("logit"):
                    chance = self._unclamped(args[-1])
                    self._power(chance, weight * y, depth)
                    self._power(sub(1, chance), weight * (trials - y), depth)
                    self._at_most_one(chance)
                elif trials:
                    self.walls.append(wall(args[-1], -weight * y, weight * (trials - y)))
            case "poisson" | "poisson_log" if type(y) is int:
                if name == "poisson" and not (self._ranges.positive(args[0]) and _is_exponential(args[0])):
                    self.walls.append(Wall(Row(args[0], 1, 0)))
                else:
                    self.walls.append(wall(self.logarithm(args[0]) if name == "poisson" else args[0], -weight * y, inf))
            case "neg_binomial" | "neg_binomial_2" | "neg_binomial_2_log" if type(y) is int and weight == 1:
                mean, shape = (div(*args), args[0]) if name == "neg_binomial" else args
                predictor = mean if name.endswith("log") else self.logarithm(mean)
                self.walls.append(_scaled(predictor, add(1, div(1, shape)), int(y > 0), int(y == 0)))
            case "exponential" if self._ranges.positive(y) and _is_exponential(args[0]):
                self.walls.append(wall(self.logarithm(args[0]), -weight, inf))
            case "gamma" | "inv_gamma" if weight == 1 and self._ranges.positive(y):
                shape, predictor = args[0], self.logarithm(args[1])
                if is_rational(shape) and shape > 0:
                    self.walls.append(wall(predictor, -shape, inf))
                else:
                    residual = add(predictor, mul(-1, self.logarithm(shape)), mul(1 if name == "gamma" else -1, log(y)))
                    self.walls.append(_scaled(residual, add(div(1, shape), power(shape, -HALF)), 1))
            case "beta" | "beta_proportion" if self._ranges.inside(y, "open_unit"):
                shapes: Any = args if name == "beta" else (mul(*args), mul(sub(1, args[0]), args[1]))
                before = len(self.walls)
                self._shares(shapes, weight, weight, depth)
                self._power(precision := self._polynomials.tidy(add(*shapes)), weight, depth)
                for mean in shapes[0].args if is_op(shapes[0], "mul") and varies(precision) else ():
                    is_mean = is_op(mean, "inv_logit") and not self._polynomials(sub(shapes[0], mul(mean, precision)))
                    if is_mean and self._is_walled(mean.args[0], before):
                        row = Row(sub(mean.args[0], log(div(y, sub(1, y)))), power(precision, -HALF), 0)
                        self.walls.append(Wall(row, capped=True))
            case "categorical_logit" | "categorical" | "ordered_logistic" | "ordered_probit" if type(y) is int:
                if not 1 <= y <= len(args[-1].args) + name.startswith("ordered"):
                    return False
                if name == "categorical_logit":
                    self._choice(args[0].args, args[0].args[y - 1], weight)
                else:
                    self.include(expand(density(name, y, *args)), weight, depth)
            case "multinomial_logit" | "multinomial" if all(type(count) is int and count >= 0 for count in y.args):
                for count, entry in zip(y.args, args[0].args, strict=True):
                    if count and name == "multinomial":
                        self._power(entry, weight * count, depth)
                    elif count:
                        self._choice(args[0].args, entry, weight * count)
            case _:
                return False
        return True

    def _is_walled(self, predictor: Scalar, start: int) -> bool:
        """Whether the latest walls hold the predictor on both sides, at the scale 1."""
        latest = (unscaled(self._ranges, found).row for found in self.walls[start:])
        return {row.side for row in latest if row.residual is predictor and row.scale == 1} >= {-1, 1}

    def _unclamped(self, value: Any) -> Scalar:
        """A probability without the maxima and minima that never bind."""
        while is_op(value, "max", "min") and len(inner := list(filter(varies, value.args))) == 1:
            found, limits = self._ranges(inner[0]), [self._ranges(arg) for arg in value.args if not varies(arg)]
            idle = all(x.total and (x.high <= found.low if value.op == "max" else found.high <= x.low) for x in limits)
            if not (idle and found.total):
                break
            value = inner[0]
        return value  # type: ignore[no-any-return]

    def _at_most_one(self, chance: Scalar) -> None:
        """A point is rejected where a probability is outside [0, 1]."""
        if self._ranges(chance).high > 1 and self._ranges.positive(chance) and _is_exponential(chance):
            self.walls.append(wall(self.logarithm(chance), 0, inf))
        elif is_op(chance, "add", "row_dot", "dot") and not self._ranges(chance).bounded:
            self.walls.append(wall(chance, -inf, inf))

    def _shares(self, shapes: Sequence[Scalar], first: Any, second: Any, depth: int) -> None:
        """Take in powers of a/(a + b) and of b/(a + b)."""
        self._power(shapes[0], first, depth)
        self._power(shapes[1], second, depth)
        self._power(self._polynomials.tidy(add(*shapes)), -first - second, depth)


def _difference(value: Any) -> tuple[Any, Any]:
    """(a, b), if the value is written a - b, or else (None, None)."""
    terms: Any = value.args if is_op(value, "add") else ()
    for above, negated in (terms, terms[::-1]) if len(terms) == 2 else ():
        if is_op(negated, "mul") and negated.args[0] == -1:
            return above, negated.args[1]
    return None, None


def _is_exponential(value: Any, depth: int = 6) -> bool:
    """Whether a product has a factor with a varying exponent."""
    if not depth or not varies(value):
        return False
    if value.op in ("mul", "div", "pow"):
        varying_exponent = value.op == "pow" and varies(value.args[1])
        return varying_exponent or any(_is_exponential(arg, depth - 1) for arg in value.args)
    return bool(value.op == "exp")
