"""Handing a model to the engine for formulas, whole or in independent blocks."""

from fractions import Fraction
from math import inf
from typing import Any

from propriety import terms
from propriety.kernel.claims import Family, Reduction, Variable
from propriety.kernel.context import Context
from propriety.kernel.models.algebra.admissible import Constraint, constraints, entries_of
from propriety.kernel.models.algebra.polynomials import polynomials_of
from propriety.kernel.models.algebra.symbolic import as_term
from propriety.kernel.models.checks import chosen, in_bounds, require_declared, require_fixed_size
from propriety.kernel.models.enclosure.ranges import domain_ranges, needs_of
from propriety.kernel.problem import Posterior
from propriety.kernel.refusals import Refusal
from propriety.kernel.theorem import rule
from propriety.model import graph
from propriety.model.distributions import DISTRIBUTIONS, expand
from propriety.model.graph import Node, Scalar, below, is_op, is_rational, show, sub, unknowns, varies
from propriety.model.model import Model
from propriety.terms import ONE, TRUE, ZERO, Condition, Indexed, Symbol, Term

MAX_NODES = 20_000


class _Translation:
    """Turns factors into terms, and gathers the conditions under which the program does not reject a point."""

    def __init__(self, context: Context, model: Model) -> None:
        self._ranges, self._polynomials = domain_ranges(context, model), polynomials_of(model)
        self._inside = context
        self._known: dict[Node, Term] = {}
        self.variables: list[Variable] = []
        self.support: list[Condition] = []
        roots = [*(factor.log for factor in model.factors), *(b for p in model.parameters for b in (p.lower, p.upper))]
        parts = below(roots)
        if len(parts) > MAX_NODES:
            raise Refusal("the model is too large to write as one formula")
        taken = {s.name for part in parts if part.op == "symbol" for s in part.args[0].symbols}
        taken |= {s.name for s in context.symbols}
        for parameter in model.parameters:
            if parameter.kind != "real":
                raise Refusal(f"{parameter.name} is not a real number, so the model is not a formula")
            indices = () if parameter.plate else parameter.value.args[1:]
            name = "_".join(map(str, (parameter.name.replace(" ", "_"), *indices)))
            while name in taken:
                name += "_"
            taken.add(name)
            family = Family(Symbol(parameter.plate[0], True), ONE, parameter.plate[1]) if parameter.plate else None
            outer = self._inside
            self._inside = outer.assume(*_within(family))
            lower, upper = (None if type(b) is float else self._exact(b) for b in (parameter.lower, parameter.upper))
            if (
                parameter.lower == inf
                or parameter.upper == -inf
                or (family and parameter.value.args[1:] != (family.index.name,))
            ):
                raise Refusal(f"the domain of {parameter.name} is not an interval")
            self.variables.append(Variable(Symbol(name), lower, upper, family))
            self._known[parameter.value] = Indexed(Symbol(name), (family.index,)) if family else Symbol(name)
            self._inside = outer.assume(self.variables[-1].domain)

    def _exact(self, value: Scalar) -> Term:
        """A value that may not restrict the support."""
        count, term = len(self.support), self.term(value)
        if len(self.support) > count:
            raise Refusal(f"{show(value)} may be undefined")
        return term

    def _surely_positive(self, value: Scalar, strictly: bool = True) -> bool:
        """Whether the value is positive, or not negative, on all the support. A constant may split the proof."""
        found = self._ranges(value)
        if found.finite and (found.above(0) if strictly else found.low >= 0):
            return True
        condition = self._sign_condition(value, strictly)
        if not varies(value):
            self._inside.require(condition)
        return self._inside.entails(condition)

    def _sign_condition(self, value: Scalar, strictly: bool) -> Condition:
        return self.term(value) > 0 if strictly else self.term(value) >= 0

    def _positive(self, value: Scalar, strictly: bool = True) -> None:
        """Restrict the support to where the value is positive, or not negative."""
        if not self._surely_positive(value, strictly):
            self.support.append(self._sign_condition(value, strictly))
            self._inside = self._inside.assume(self.support[-1])

    def _nonzero(self, value: Scalar) -> None:
        """A polynomial in the unknowns that is not zero vanishes on a null set."""
        form = self._polynomials(value)
        thin = form and all(atom.op == "unknown" for monomial in form for atom, _ in monomial)
        if not thin and not self._ranges(value).nonzero and not self._inside.entails(self.term(value).differs(0)):
            raise Refusal(f"{show(value)} may be zero")

    def _logarithm_of(self, value: Scalar) -> None:
        """At zero a logarithm is infinite and not undefined, so that must be rare."""
        self._nonzero(value)
        self._positive(value)

    def _admit(self, call: Node, alone: bool) -> Scalar:
        """The formula of a density or a tail, where its arguments are admissible.

        Outside its support a density is zero, which makes the whole zero only if it stands `alone` as a factor.
        """
        if (value := expand(call)) is None:
            raise Refusal(f"{show(call, 1)} has no formula")
        entry = DISTRIBUTIONS[call.args[0]]
        for arg in call.args[1:]:
            for x in entries_of(arg):
                self.term(x)
        needs = (Constraint(need, True, True) for need in needs_of(entry, call, (0,)))
        for bound, strict, on_variate in (*constraints(self._polynomials, call, self._ranges.inside), *needs):
            if on_variate and not (alone and call.op == "density"):
                if not self._surely_positive(bound, strict or call.op != "density"):
                    raise Refusal(f"{show(call, 2)} has no single formula")
            elif on_variate and strict:  # The density at the edge of its support is not tabulated.
                self._nonzero(bound)
            self._positive(bound, strict)
        return value

    def term(self, value: Any) -> Term:
        """A term that equals the value almost everywhere on the support."""
        if type(value) is not Node or value in self._known:
            return as_term(value, self._known) if type(value) is not Node else self._known[value]
        op, args = value.op, value.args
        if op in ("density", "log_cdf", "log_ccdf"):
            found = self.term(self._admit(value, False))
        elif op in ("dot", "row_dot"):
            left, right = (args[0].args, args[1].args) if op == "dot" else (args[0].row(args[1]), args[2].args)
            found = terms.add(*(self.term(a) * self.term(b) for a, b in zip(left, right, strict=True)))
        elif op == "softmax":
            found = terms.exp(self.term(args[0].args[args[1]])) / terms.add(*map(self.exponential, args[0].args))
        elif op == "log_sum_exp":
            found = terms.log(self.exponential(value))
        elif op == "plate_sum":
            found = self._over_plate("Sum", value, self.term)
        else:
            # A maximum may pass over an undefined argument, and so reject nothing.
            convert = self._exact if op in ("max", "min") else self.term
            parts = {arg: convert(arg) for arg in args if type(arg) is Node}
            if op == "log" or (op == "pow" and type(args[1]) is Fraction):
                self._logarithm_of(args[0])
            elif op == "lgamma" or (op == "pow" and type(args[1]) is not int):
                if not self._surely_positive(args[0]):
                    raise Refusal(f"{show(args[0])} may not be positive")
            elif op == "div" or (op == "pow" and args[1] < 0):
                self._nonzero(args[op == "div"])
            found = as_term(value, parts)
        self._known[value] = found
        return found

    def _over_plate(self, kind: str, value: Node, convert: Any) -> Term:
        family = Family(Symbol(value.args[1], True), ONE, value.args[2])
        outer, known, count = self._inside, dict(self._known), len(self.support)
        self._inside = outer.assume(*_within(family))
        body = convert(value.args[0])
        if len(self.support) > count:
            raise Refusal(f"{show(value.args[0])} may be undefined")
        self._inside, self._known = outer, known
        return terms.aggregate(kind, body, family.index, family.lower, family.upper)

    def exponential(self, value: Any, weight: Scalar = 1, exactly: bool = True) -> Term:
        """exp(weight * value) as a product. Unless it is wanted exactly, positive constants are left out."""
        op, args = (value.op, value.args) if type(value) is Node else ("", ())
        if not exactly and not varies(value) and self._ranges(graph.mul(weight, value)).finite:
            return ONE
        if op == "add":
            return terms.mul(*(self.exponential(arg, weight, exactly) for arg in args))
        if op == "mul" and (not varies(args[0]) or is_op(args[1], "log", "log_sum_exp")):
            return self.exponential(args[1], graph.mul(weight, args[0]), exactly or varies(args[0]))
        if op in ("density", "log_cdf", "log_ccdf"):
            self.term(weight)
            return self.exponential(self._admit(value, not exactly and self._ranges.positive(weight)), weight, exactly)
        if op == "plate_sum":
            return self._over_plate("Product", value, lambda body: self.exponential(body, weight, exactly))
        if op == "require" and weight == 1 and not exactly:
            self._require(args[0])
            return ONE
        if op == "log_sum_exp":
            return terms.add(*map(self.exponential, args)) ** self.term(weight)
        whole = self.term(graph.mul(weight, value))
        if not exactly and not varies(value):
            return ONE
        if op in ("log", "lgamma"):
            return (self.term(args[0]) if op == "log" else terms.call("gamma", self.term(args[0]))) ** self.term(weight)
        return terms.exp(whole)

    def _require(self, test: Any) -> None:
        if is_op(test, "less", "less_equal"):
            self._positive(sub(test.args[1], test.args[0]), strictly=test.op == "less")
        elif is_op(test, "defined"):
            self.term(test.args[0])
        elif is_op(test, "and") or (is_op(test, "select") and test.args[2] == 0):
            for part in test.args if test.op == "and" else test.args[:2]:
                self._require(part)
        elif not (is_rational(test) and test):
            raise Refusal(f"the condition {show(test, 2)} is not a formula")


def _within(family: Family | None) -> tuple[Condition, ...]:
    return (family.index >= family.lower, family.index <= family.upper) if family else ()


@rule
def as_formula(context: Context, model: Model) -> Reduction:
    """Up to a positive constant, a model's density is the product of its factors' formulas where every argument is
    admissible, and zero elsewhere."""
    require_declared(model)
    translation = _Translation(context, model)
    try:
        density = terms.mul(*(translation.exponential(factor.log, exactly=False) for factor in model.factors))
    except RecursionError:
        raise Refusal("the model is too deep to write as one formula") from None
    if translation.support:
        density = terms.piecewise(((density, terms.all_of(translation.support)), (ZERO, TRUE)))
    return Reduction(model, "comparable", (Posterior(density, tuple(translation.variables)),))


@rule
def split_blocks(context: Context, model: Model, block: tuple[int, ...]) -> Reduction:
    """If no factor and no bound links these parameters to the others, the mass is a product of two."""
    require_fixed_size(model)
    parameters = chosen(model.parameters, block)
    own = {x for parameter in parameters for x in parameter.unknowns}
    inside = {i for i, factor in enumerate(model.factors) if not own.isdisjoint(unknowns(factor.log))}
    rest = model.without(set(block), inside)
    part = model.without(set(range(len(model.parameters))) - set(block), set(range(len(model.factors))) - inside)
    used = in_bounds(parameters).union(*(unknowns(factor.log) for factor in part.factors))
    if not used <= own or not own.isdisjoint(in_bounds(rest.parameters)):
        raise Refusal("the block is linked to other parameters")
    return Reduction(model, "equal", (part, rest), "product")
