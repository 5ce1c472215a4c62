"""Factors of a location-scale kind as rows of a linear system, with the scales that make its coefficients constant."""

from collections import Counter
from collections.abc import Collection, Sequence
from fractions import Fraction
from math import inf
from typing import Any, NamedTuple

from propriety.kernel.models.algebra.polynomials import Monomial, Polynomials, as_scalar, inverse, product
from propriety.kernel.models.algebra.ranks import Equation
from propriety.kernel.models.enclosure.ranges import Ranges, formula
from propriety.kernel.models.enclosure.spreads import row_scales
from propriety.kernel.refusals import Refusal
from propriety.model.distributions import DISTRIBUTIONS, HALF
from propriety.model.graph import (
    Node,
    Scalar,
    add,
    div,
    is_op,
    is_rational,
    mul,
    power,
    product_of,
    show,
    sub,
    unknowns,
    varies,
)


class Row(NamedTuple):
    """The factor k(residual/scale) / scale^weight, for a positive, bounded and continuous k.

    With a `tail` nu, k is a density of order |x|^-(nu+1); without, it falls at least exponentially. With a `side`, k is
    a distribution function, which tends to 1 where side * residual is negative and falls on the other side.
    """

    residual: Scalar
    scale: Scalar
    weight: Scalar = 1
    tail: "Scalar | None" = None
    shapes: tuple[Scalar, ...] = ()
    side: int = 0


def rows_of(ranges: Ranges, value: Any) -> list[Row]:
    """Rows whose product is comparable to exp(value) wherever that is defined, or none.

    Between rows of a multivariate normal the comparison holds with different constants in k on the two sides.
    """
    known: dict[Any, list[Row]] = ranges.memory.setdefault("rows", {})
    if value not in known:
        known[value] = _rows_of(ranges, value)
    return known[value]


def _rows_of(ranges: Ranges, value: Any) -> list[Row]:
    if is_op(value, "log_sum_exp"):
        return _scale_mixture(ranges, value.args)
    weight: Scalar = 1
    if is_op(value, "mul") and not varies(value.args[0]) and is_op(value.args[1], "density"):
        weight, value = value.args
    if not is_op(value, "density", "log_cdf", "log_ccdf"):
        return _squares(ranges, value, 1, 6)
    entry = DISTRIBUTIONS.get(value.args[0])
    if entry is None or (weight != 1 and (entry.tail or not ranges.positive(weight))):
        return []
    if entry.name.startswith("multi_normal") and value.op == "density":
        y, mean, spread = value.args[1:]
        fixed = not varies(spread) and ranges.inside(spread, entry.domains[2])
        scales = [1] * len(y.args) if fixed else row_scales(ranges, entry.name, spread)
        return [Row(sub(a, b), s, weight) for a, b, s in zip(y.args, mean.args, scales, strict=True)] if scales else []
    variate = value.args[1]
    if entry.residual is None or (entry.domains[0] != "real" and (varies(variate) or not ranges.positive(variate))):
        return []
    residual, scale = formula(entry.residual, value, (0, 0))
    if not varies(scale) and not ranges.positive(scale):
        return []
    shapes = tuple(value.args[1 + i] for i in entry.shapes)
    if entry.domains[-1] == "open_unit" and not 0 < ranges(shapes[0]).low <= ranges(shapes[0]).high < 1:
        return []
    tail = formula(entry.tail, value, None) if entry.tail else None
    side = {"density": 0, "log_ccdf": 1, "log_cdf": -1}[value.op]
    return [Row(residual, scale, 0 if side else weight, tail, shapes, side)]


def _scale_mixture(ranges: Ranges, components: Sequence[Scalar]) -> list[Row]:
    """Light rows with one residual and comparable scales mix to one row. Their bounded weights are among its shapes."""
    rows: list[Row] = []
    for component in components:
        call, weights = weighted_density(component)
        found = rows_of(ranges, call)
        if len(found) != 1 or found[0].tail is not None or (rows and found[0].residual is not rows[0].residual):
            return []
        if not all(ranges(x).finite and ranges.bounded_above(x) for x in weights):
            return []
        rows.append(found[0]._replace(shapes=(*found[0].shapes, *weights)))
    comparable = len({representative(ranges, row.scale) for row in rows}) == 1
    return [rows[0]._replace(shapes=tuple(x for row in rows for x in row.shapes))] if comparable else []


def weighted_density(component: Any) -> tuple[Node | None, list[Scalar]]:
    """The last density among the terms of a mixture's component, and the other terms."""
    terms = list(component.args) if is_op(component, "add") else [component]
    at = max((i for i, term in enumerate(terms) if is_op(term, "density")), default=None)
    return None if at is None else terms.pop(at), terms


def _squares(ranges: Ranges, value: Any, weight: Scalar, depth: int) -> list[Row]:
    """The rows of a sum of squares with a negative weight."""
    if not depth or not varies(value):
        return []
    args = value.args
    if (value.op == "pow" and args[1] == 2) or (value.op in ("mul", "dot") and args[0] is args[1]):
        if not ranges(weight).under(0):
            return []
        scale = power(mul(-1, weight), -HALF) if varies(weight) else 1
        return [Row(x, scale, 0) for x in (args[0].args if value.op == "dot" else args[:1])]
    if value.op == "add":
        parts = [_squares(ranges, arg, weight, depth - 1) for arg in args]
        return [row for part in parts for row in part] if all(parts) else []
    if value.op == "div":
        return _squares(ranges, args[0], div(weight, args[1]), depth - 1)
    if value.op == "mul":
        return _squares(ranges, args[1], mul(weight, args[0]), depth - 1) or _squares(
            ranges, args[0], mul(weight, args[1]), depth - 1
        )
    return []


def representative(ranges: Ranges, scale: Scalar) -> Scalar:
    """An expression that is comparable to the scale wherever that is positive, and is shared by rows of one order."""
    if ("representative", scale) not in ranges.memory:
        ranges.memory["representative", scale] = _product(_powers(ranges, scale, 12))
    found: Scalar = ranges.memory["representative", scale]
    return found


def _product(powers: dict[Node, Fraction]) -> Scalar:
    return product_of(power(base, add(powers[base])) for base in sorted(powers, key=lambda base: base.serial))


def _powers(ranges: Ranges, value: Any, depth: int) -> dict[Node, Fraction]:
    found = ranges(value)
    if not varies(value) or (found.low > 0 and found.high < inf):
        return {}
    args, op = value.args, value.op if depth else ""
    if op in ("mul", "div", "add") and (not varies(args[0]) or not varies(args[-1])) and value.symbolic:
        op = op if all(varies(arg) or ranges.positive(arg) for arg in args) else ""
    if op in ("mul", "div") and any(ranges(arg).low >= 0 for arg in args):
        total = _powers(ranges, args[0], depth - 1)
        for base, x in _powers(ranges, args[1], depth - 1).items():
            total[base] = total.get(base, 0) + (x if op == "mul" else -x)
        return total
    if op == "mul" and not varies(args[0]) and ranges(args[0]).under(0) and is_op(args[1], "mul"):
        inner = args[1].args
        return _powers(ranges, mul(mul(args[0], inner[0]), inner[1]), depth - 1)
    if op == "pow" and is_rational(args[1]) and (type(args[1]) is Fraction or ranges(args[0]).low >= 0):
        return {base: x * args[1] for base, x in _powers(ranges, args[0], depth - 1).items()}
    if op == "add" and all(ranges(arg).above(0) for arg in args):
        parts = dict.fromkeys(_product(_powers(ranges, arg, depth - 1)) for arg in args)
        whole = add(*sorted(parts, key=lambda part: getattr(part, "serial", -1)))
        return {whole: Fraction(1)} if isinstance(whole, Node) else {}
    return {value: Fraction(1)}


class Linearised(NamedTuple):
    """Rows with constant coefficients, after each location is multiplied by a monomial in the other parameters.

    Row i is then `equations[i]` at the scale `scales[i]`. A column is a location, None, or an offset: a monomial in
    other parameters. The change of variables multiplies the density by the atoms of `jacobian` to their powers.
    """

    equations: list[Equation]
    scales: list[Scalar]
    jacobian: Counter[Node]
    rescaled: dict[Node, Monomial]


def terms_of(
    polynomials: Polynomials, row: Row, locations: Collection[Node]
) -> list[tuple[Node | None, Monomial, Monomial, Any]]:
    """Each term of the residual as its location, its varying cofactor, its constant cofactor and its coefficient."""
    found = []
    for monomial, coefficient in polynomials(row.residual).items():
        location, varying, constant = None, [], []
        for pair in monomial:
            atom = pair[0]
            if atom in locations and pair[1] == 1 and location is None:
                location = atom
            elif not atom.varies:
                constant.append(pair)
            elif any(x in locations for x in unknowns(atom)):
                raise Refusal(f"{show(row.residual)} is not linear in the locations")
            else:
                varying.append(pair)
        found.append((location, tuple(varying), tuple(constant), coefficient))
    return found


def linearise(ranges: Ranges, polynomials: Polynomials, rows: Sequence[Row], locations: Collection[Node]) -> Linearised:
    """Centre a non-centred model: tau * z becomes a location of its own, whose standard prior gets the scale tau."""
    expanded = [terms_of(polynomials, row, locations) for row in rows]
    rescaled = {x: varying for terms in expanded for x, varying, _, _ in terms if x is not None and varying}
    result = Linearised([], [], Counter(), rescaled)
    for monomial in rescaled.values():
        if not all(ranges.positive(atom) for atom, _ in monomial):
            raise Refusal(f"the coefficient {show(as_scalar(monomial))} may vanish")
        result.jacobian.subtract(dict(monomial))
    for row, terms in zip(rows, expanded, strict=True):
        if any(x in locations for value in (row.scale, *row.shapes) for x in unknowns(value)):
            raise Refusal(f"the scale {show(row.scale)} depends on a location")
        common = {product(varying, inverse(rescaled.get(x, ()))) for x, varying, _, _ in terms if x is not None}
        if len(common) > 1:
            raise Refusal(f"the coefficients in {show(row.residual)} depend on other parameters")
        unit = inverse(common.pop()) if common else ()
        if not all(ranges.positive(atom) for atom, _ in unit):
            raise Refusal(f"a coefficient in {show(row.residual)} may not be positive")
        if unit and row.weight not in (0, 1):
            raise Refusal("a weighted density is not centred")
        result.equations.append(
            {(x or product(varying, unit) or None, constant): c for x, varying, constant, c in terms}
        )
        result.scales.append(mul(row.scale, as_scalar(unit)))
        result.jacobian.update(dict(unit) if row.weight else {})
    return result
