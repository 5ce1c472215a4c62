"""Expressions multiplied out, with rational coefficients. Each form equals its expression wherever that is defined.

An atom is an unknown, an irrational or symbolic constant, or any expression that is not multiplied out. Atoms may be
related, as log(4) and log(2) are: equal forms are equal values, and nothing follows from unequal ones.
"""

from collections.abc import Container
from fractions import Fraction
from typing import Any, TypeAlias

from propriety.model import graph
from propriety.model.graph import Node, Scalar, below, is_op, is_rational, node, unknowns
from propriety.model.model import Model

Rational: TypeAlias = int | Fraction
Monomial: TypeAlias = tuple[tuple[Node, int], ...]  # atoms with their powers, in the order of their serials
Polynomial: TypeAlias = dict[Monomial, Rational]

MAX_PRODUCT_TERMS = 400
MAX_CONSTANT_TERMS = 12
MAX_DEGREE = 8
_MULTIPLIED_OUT = frozenset(("add", "mul", "div", "pow", "dot", "row_dot", "vector", "log", "exp"))


def product(left: Monomial, right: Monomial) -> Monomial:
    if not left or not right:
        return left or right
    powers = dict(left)
    for atom, power in right:
        powers[atom] = powers.get(atom, 0) + power
    return tuple(sorted(((atom, power) for atom, power in powers.items() if power), key=lambda pair: pair[0].serial))


def inverse(monomial: Monomial) -> Monomial:
    return tuple((atom, -power) for atom, power in monomial)


def as_scalar(monomial: Monomial, coefficient: Rational = 1) -> Scalar:
    return graph.mul(coefficient, graph.product_of(graph.power(atom, power) for atom, power in monomial))


def _accumulate(total: Polynomial, left: Polynomial, right: Polynomial) -> Polynomial:
    for first, a in left.items():
        for second, b in right.items():
            monomial = product(first, second)
            term = b if a == 1 else a if b == 1 else a * b
            if monomial in total:
                term += total.pop(monomial)
            if term:
                total[monomial] = term
    return total


def _unwieldy(part: Node, form: Polynomial) -> bool:
    """Long constants, and the high degrees that a recursion builds, are better left as they are."""
    if len(form) <= MAX_CONSTANT_TERMS:
        return False
    if not part.varies:
        return True
    return part.op == "mul" and any(sum(abs(power) for _, power in monomial) > MAX_DEGREE for monomial in form)


class Polynomials:
    """Multiplies expressions out, and remembers the results, which callers must not change."""

    def __init__(self) -> None:
        self._known: dict[Node, Polynomial] = {}

    def __contains__(self, part: Any) -> bool:
        return part.op not in _MULTIPLIED_OUT or part in self._known

    def __call__(self, value: Any) -> Polynomial:
        if type(value) is not Node:
            return {((node("add", value), 1),): 1} if type(value) is float else {(): value} if value else {}
        if value not in self:
            for part in below((value,), self):
                found = self._multiply_out(part)
                self._known[part] = {((part, 1),): 1} if found is None or _unwieldy(part, found) else found
        return self._known.get(value, {((value, 1),): 1})

    def _multiply_out(self, part: Node) -> Polynomial | None:
        args = part.args
        match part.op:
            case "add":
                return self._sum_of_products([(1, arg) for arg in args])
            case "mul":
                return self._sum_of_products([args])
            case "dot":
                return self._sum_of_products(list(zip(args[0].args, args[1].args, strict=True)))
            case "row_dot":
                return self._sum_of_products(list(zip(args[0].row(args[1]), args[2].args, strict=True)))
            case "div":
                return _accumulate({}, self(args[0]), self._whole_power(args[1], -1))
            case "pow" if type(args[1]) is int and abs(args[1]) <= 8:
                return self._whole_power(*args)
            case "log":
                return self._logarithm(args[0])
        return None

    def _sum_of_products(self, pairs: list[Any]) -> Polynomial | None:
        total: Polynomial = {}
        for first, second in pairs:
            left, right = self(first), self(second)
            if min(len(left), len(right)) > 1 and len(left) * len(right) > MAX_PRODUCT_TERMS:
                return None
            _accumulate(total, left, right)
        return total

    def _whole_power(self, base: Any, exponent: int) -> Polynomial:
        form = self(base)
        if not form and exponent > 0:
            return {}
        if len(form) != 1:
            return {((base if type(base) is Node else node("add", base), exponent),): 1}
        ((monomial, coefficient),) = form.items()
        return {tuple((atom, power * exponent) for atom, power in monomial): Fraction(coefficient) ** exponent}

    def _logarithm(self, value: Any) -> Polynomial | None:
        """The logarithm of a constant times an exponential."""
        form = self(value)
        if len(form) != 1:
            return None
        ((monomial, coefficient),) = form.items()
        exponentials = [(power, atom.args[0]) for atom, power in monomial if is_op(atom, "exp")]
        rest = as_scalar(tuple(pair for pair in monomial if not is_op(pair[0], "exp")), coefficient)
        if not exponentials or not is_rational(rest):
            return None
        return self._sum_of_products([*exponentials, (1, graph.log(rest))])

    def tidy(self, value: Scalar) -> Scalar:
        """The value multiplied out, in one spelling for equal forms."""
        form = sorted(self(value).items(), key=lambda item: [(atom.serial, power) for atom, power in item[0]])
        return graph.add(*(as_scalar(monomial, coefficient) for monomial, coefficient in form))

    def affine(self, value: Scalar, among: Container[Node]) -> tuple[dict[Node, Scalar], Scalar] | None:
        """The coefficient of each of these unknowns that occurs, and the rest, if none of them has any of these."""
        coefficients: dict[Node | None, list[Scalar]] = {None: []}
        for monomial, coefficient in self(value).items():
            inner = [pair for pair in monomial if any(x in among for x in unknowns(pair[0]))]
            if len(inner) > 1 or (inner and (inner[0][1] != 1 or inner[0][0].op != "unknown")):
                return None
            rest = as_scalar(tuple(pair for pair in monomial if pair not in inner), coefficient)
            coefficients.setdefault(inner[0][0] if inner else None, []).append(rest)
        return {x: graph.add(*parts) for x, parts in coefficients.items() if x}, graph.add(*coefficients[None])


def polynomials_of(model: Model) -> Polynomials:
    found: Polynomials = model.memory.setdefault("polynomials", Polynomials())
    return found
