"""Dimensional analysis: changes of unit and of origin that leave a density the same up to a power of the change."""

from collections.abc import Iterator
from fractions import Fraction
from itertools import islice
from typing import Any, TypeAlias

from propriety.kernel.models.algebra.polynomials import Monomial, Rational, polynomials_of, product
from propriety.kernel.models.algebra.ranks import Echelon, as_fraction
from propriety.kernel.refusals import Refusal
from propriety.model.distributions import expand
from propriety.model.graph import Node, is_rational, sub, unknowns, varies
from propriety.model.model import Model

MAX_TERMS = 60_000
MAX_SYMMETRIES = 6

# Parameter i becomes t^degree * x + shift * log t. Its degree is variable 2i and its shift is variable 2i + 1.
# A form is linear in those variables, with coefficients that are rational multiples of constants.
Form: TypeAlias = dict[tuple[int, Monomial], Rational]


def _combined(*parts: tuple[Rational, Monomial, Form]) -> Form:
    total: Form = {}
    for multiple, constant, form in parts:
        for (variable, own), x in form.items():
            key = variable, product(own, constant)
            total[key] = total.get(key, 0) + multiple * x
    return {key: x for key, x in total.items() if x}


class _Analysis:
    """Finds each expression's degree and shift, and gathers the equations under which it has them."""

    def __init__(self, model: Model) -> None:
        self.equations, self._polynomials = Echelon(), polynomials_of(model)
        self._known: dict[Node, tuple[Form, Form]] = {
            p.value: ({(2 * i, ()): 1}, {(2 * i + 1, ()): 1})
            for i, p in enumerate(model.parameters)
            if p.kind == "real"
        }

    def vanish(self, form: Form) -> None:
        for constant in {constant for _, constant in form}:
            self.equations.add({variable: x for (variable, own), x in form.items() if own == constant})

    def degree(self, value: Any) -> Form:
        degree, shift = self(value)
        self.vanish(shift)
        return degree

    def shift(self, value: Any) -> Form:
        degree, shift = self(value)
        self.vanish(degree)
        return shift

    def __call__(self, value: Any) -> tuple[Form, Form]:
        if not varies(value):
            return {}, {}
        if value not in self._known:
            self._known[value] = self._analyse(value)
        return self._known[value]

    def _analyse(self, value: Node) -> tuple[Form, Form]:
        op, args = value.op, value.args
        if op in ("density", "log_cdf", "log_ccdf") and (formula := expand(value)) is not None:
            return self(formula)
        if op == "exp":
            return self.shift(args[0]), {}
        if op == "log":
            return {}, self.degree(args[0])
        if op == "abs" or (op == "pow" and is_rational(args[1])):
            return _combined((args[1] if op == "pow" else 1, (), self.degree(args[0]))), {}
        if op in ("log_sum_exp", "softmax"):
            first, *others = map(self.shift, args if op == "log_sum_exp" else args[0].args)
            for other in others:
                self.vanish(_combined((1, (), first), (-1, (), other)))
            return {}, first if op == "log_sum_exp" else {}
        if op in ("less", "less_equal"):
            self.degree(sub(*args))
            return {}, {}
        form = self._polynomials(value)
        if form != {((value, 1),): 1}:
            return self._polynomial(form)
        for arg in args:
            self.vanish(self.degree(arg))
        return {}, {}

    def _polynomial(self, form: dict[Monomial, Rational]) -> tuple[Form, Form]:
        degrees, shifts = [], []
        for monomial, coefficient in form.items():
            atoms = [pair for pair in monomial if pair[0].varies]
            if len(atoms) == 1 and atoms[0][1] == 1:
                degree, shift = self(atoms[0][0])
                shifts.append((coefficient, tuple(pair for pair in monomial if not pair[0].varies), shift))
            else:
                degree = _combined(*((power, (), self.degree(atom)) for atom, power in atoms))
            degrees.append(degree)
        for degree in degrees[1:]:
            self.vanish(_combined((1, (), degree), (-1, (), degrees[0])))
        return degrees[0] if degrees else {}, _combined(*shifts)


def symmetries(model: Model) -> Iterator[dict[int, tuple[Rational, Rational]]]:
    """For each symmetry that is found, the degree and the shift of each parameter that it moves."""
    if sum(len(unknowns(factor.log)) for factor in model.factors) > MAX_TERMS:
        return
    analysis = _Analysis(model)
    try:
        for factor in model.factors:
            analysis.shift(factor.log)
        for parameter in model.parameters:
            for bound in (parameter.lower, parameter.upper):
                if type(bound) is not float:
                    analysis.degree(sub(parameter.value, bound))
    except (Refusal, RecursionError):
        return
    rows = analysis.equations.rows
    free = (v for v in range(2 * len(model.parameters)) if v not in rows and model.parameters[v // 2].kind == "real")
    for variable in islice(free, MAX_SYMMETRIES):
        values = {variable: Fraction(1)} | {
            v: -as_fraction(row[variable]) for v, row in rows.items() if variable in row
        }
        yield {v // 2: (values.get(v & ~1, 0), values.get(v | 1, 0)) for v in sorted(values)}
