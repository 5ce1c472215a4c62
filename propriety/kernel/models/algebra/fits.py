"""Three reasons why some nonlinear residuals are never all near zero. They are proved in docs/theory/misses.md."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from propriety.kernel.models.algebra.polynomials import Monomial, Polynomial, Polynomials, as_scalar, product
from propriety.kernel.models.algebra.ranks import Equation, System
from propriety.kernel.models.enclosure.intervals import MONOTONE
from propriety.kernel.models.enclosure.ranges import Ranges
from propriety.model.graph import Node, Scalar, add, apply, div, is_op, log, mul, sub, unknown

MAX_DEPTH = 12


def _parted(monomial: Monomial) -> tuple[Monomial, Monomial]:
    """The atoms that vary, and those that do not."""
    return tuple(x for x in monomial if x[0].varies), tuple(x for x in monomial if not x[0].varies)


def _summed(form: Polynomial) -> Scalar:
    return add(*(as_scalar(*term) for term in form.items()))


class Fits:
    def __init__(self, ranges: Ranges, polynomials: Polynomials) -> None:
        self._ranges, self._polynomials = ranges, polynomials

    def equation(self, value: Scalar) -> Equation:
        """That the value is zero, with each monomial that varies taken as a column of its own."""
        terms = ((*_parted(monomial), x) for monomial, x in self._polynomials(value).items())
        return {(varying or None, constant): x for varying, constant, x in terms}

    def coefficients(self, value: Scalar) -> dict[Monomial, Scalar]:
        """The constant that multiplies each monomial that varies, and 1."""
        found: defaultdict[Monomial, Scalar] = defaultdict(int)
        for monomial, x in self._polynomials(value).items():
            varying, constant = _parted(monomial)
            found[varying] = add(found[varying], as_scalar(constant, x))
        return dict(found)

    def observed_and_mean(self, residual: Scalar) -> tuple[Scalar, Scalar]:
        """The constant term, and what is subtracted from it."""
        terms = self.coefficients(residual)
        return terms.pop((), 0), add(*(mul(mul(-1, x), as_scalar(monomial)) for monomial, x in terms.items()))

    def combine_to_one(self, residuals: Sequence[Scalar], multipliers: Sequence[Scalar]) -> bool:
        """Whether 1 is a linear combination of the residuals and of their products with the multipliers."""
        multiples = [mul(multiplier, residual) for multiplier in (1, *multipliers) for residual in residuals]
        return System(self._ranges, list(map(self.equation, multiples))).inconsistent

    def clash_when_linked(self, residuals: Sequence[Scalar]) -> bool:
        """Whether the equations that they give under a log or logit link have no solution."""
        linked = [value for residual in residuals if (value := self.linked(residual)) is not None]
        return System(self._ranges, list(map(self.equation, linked))).inconsistent

    def linked(self, residual: Scalar) -> "Scalar | None":
        """The residual on the scale of a link, if its mean is one product. It is near zero where the residual is."""
        terms = self.coefficients(residual)
        observed = terms.pop((), 0)
        if len(terms) != 1:
            return None
        ((monomial, slope),) = terms.items()
        (first, exponent), *others = monomial
        alone, target = exponent == 1 and not others, div(observed, mul(-1, slope))
        found = self._ranges(target)
        if alone and first.op == "log" and len(inner := self._polynomials(first.args[0])) == 1:
            return add(observed, mul(slope, self._log_size(*next(iter(inner.items())))))
        if not (found.finite and found.nonzero):
            return None
        if alone and first.op == "inv_logit" and found.above(0) and found.under(1):
            return sub(first.args[0], log(div(target, sub(1, target))))
        return self._log_size(monomial, div(1, target))

    def _log_size(self, monomial: Monomial, multiple: Scalar) -> Scalar:
        return add(log(apply("abs", multiple)), *(mul(n, self._log_of_atom(atom)) for atom, n in monomial))

    def _log_of_atom(self, atom: Node) -> Scalar:
        if atom.op == "pow" and self._ranges.positive(atom.args[0]):
            return mul(atom.args[1], log(atom.args[0]))
        return atom.args[0] if atom.op == "exp" else log(apply("abs", atom))

    def out_of_order(self, residuals: Sequence[Scalar]) -> bool:
        """Whether, of three rows, the second mean always lies between the others, and its observation does not."""
        if len(residuals) != 3:
            return False
        (first, second, third), means = zip(*map(self.observed_and_mean, residuals), strict=True)
        return self._ranges.positive(mul(sub(second, first), sub(second, third))) and self._between(means, 0)

    def _between(self, values: Sequence[Scalar], depth: int) -> bool:
        """Whether the second value lies between the first and the third, wherever all three are defined."""
        if self._on_segment(*values):
            return True
        forms = list(map(self._polynomials, values))
        forms = [{m: x for m, x in form.items() if any(other.get(m) != x for other in forms)} for form in forms]
        powers = [{pair for monomial in form for pair in monomial} for form in forms]
        own = [found - set.intersection(*powers) for found in powers]
        return depth < MAX_DEPTH and (self._in_one_atom(forms, own, depth + 1) or self._mediant(forms, own, depth + 1))

    def _on_segment(self, first: Scalar, second: Scalar, third: Scalar) -> bool:
        """Whether the two steps are multiples of one expression, by constants of one sign."""
        before, after = self.coefficients(sub(second, first)), self.coefficients(sub(third, second))
        if not before or not after:
            return True
        if before.keys() != after.keys():
            return False
        (a, b), *others = ((before[monomial], after[monomial]) for monomial in before)
        parallel = not any(self._polynomials(sub(mul(a, y), mul(b, x))) for x, y in others)
        return parallel and self._ranges.positive(mul(a, b))

    def _in_one_atom(self, forms: list[Polynomial], own: list[set[tuple[Node, int]]], depth: int) -> bool:
        """Whether the forms are one multiple of one power of three atoms that are in order."""
        if any(len(pairs) != 1 for pairs in own):
            return False
        atoms, exponents = zip(*(next(iter(pairs)) for pairs in own), strict=True)
        cofactors = list(map(_divided, forms, atoms, exponents))
        if len(set(exponents)) != 1 or not cofactors[0] == cofactors[1] == cofactors[2]:
            return False
        return (exponents[0] == 1 or self._one_sign(atoms)) and self._arguments_between(atoms, depth)

    def _arguments_between(self, atoms: Sequence[Any], depth: int) -> bool:
        """Whether the atoms are one monotone function of three values that are in order."""
        op = atoms[0].op
        if not all(is_op(atom, op) and len(atom.args) == len(atoms[0].args) for atom in atoms):
            return False
        if op == "add":
            return self._between(atoms, depth)
        differing = [args for args in zip(*(atom.args for atom in atoms), strict=True) if len(set(args)) > 1]
        positive_power = op == "pow" and all(self._ranges.positive(atom.args[0]) for atom in atoms)
        step = op == "select" and all(is_op(atom.args[0], "less", "less_equal") for atom in atoms)
        # These may be defined where an argument is not.
        several = op in ("max", "min", "less", "less_equal") or positive_power or step
        monotone = op in MONOTONE or (several and all(self._ranges(x).total for atom in atoms for x in atom.args))
        return monotone and len(differing) == 1 and self._between(differing[0], depth)

    def _mediant(self, forms: list[Polynomial], own: list[set[tuple[Node, int]]], depth: int) -> bool:
        """Ratios N/D with denominators of one sign are in order if the sums N + tD are, for every t."""
        bottoms = [[atom for atom, exponent in pairs if exponent == -1] for pairs in own]
        if any(len(found) != 1 for found in bottoms) or not self._one_sign([bottom for (bottom,) in bottoms]):
            return False
        t, pairs = unknown("#any", depth), zip(forms, bottoms, strict=True)
        sums = [add(_summed(_divided(form, bottom, -1)), mul(t, bottom)) for form, (bottom,) in pairs]
        return self._between(sums, depth)

    def _one_sign(self, values: Sequence[Scalar]) -> bool:
        found = list(map(self._ranges, values))
        return all(x.finite for x in found) and (all(x.above(0) for x in found) or all(x.under(0) for x in found))


def _divided(form: Polynomial, atom: Node, exponent: int) -> Polynomial:
    return {product(monomial, ((atom, -exponent),)): x for monomial, x in form.items()}
