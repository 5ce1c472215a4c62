"""The order in which the rules for several variables are tried, and the budget of that search."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import count, islice
from typing import Any, cast

from propriety.kernel import integrals, ranges, structure
from propriety.kernel.analysis.simplify import MAX_UNROLLED
from propriety.kernel.arithmetic.linear import is_linear
from propriety.kernel.claims import Integral, Mass, Reduction, Subject, Variable
from propriety.kernel.context import Context
from propriety.kernel.multivariate import bounds, cone, elimination, regions
from propriety.kernel.multivariate.conjugate import Conjugate
from propriety.kernel.multivariate.estimates import Crossing, Orthant
from propriety.kernel.multivariate.rewriting import MAX_EXPANSION, terms_when_expanded
from propriety.kernel.refusals import Refusal, Undetermined
from propriety.kernel.theorem import RULES, Theorem
from propriety.strategies.multivariate import inner, logarithms, maps, one_sided, orders, scales
from propriety.strategies.multivariate.zeros import centre, cut_for, is_parametric_root
from propriety.strategies.search import Attempt, Solve, first_of, is_known, is_settled, splitting
from propriety.terms import (
    ONE,
    TRUE,
    ZERO,
    Add,
    Aggregate,
    Call,
    E,
    Mul,
    Node,
    Number,
    Pow,
    Relation,
    Symbol,
    Term,
    base_and_exponent,
    factors,
    log,
)
from propriety.terms.algebra import as_fraction

BUDGET = 3000
MAX_CUTS = 10
_OUTGROWN = "the search over several variables outgrew its budget"
_HYPERBOLIC = ("sinh", "cosh", "tanh")
NEW_NAMES = "tuvwsz"


def solve_several(context: Context, integral: Integral, solve: Solve) -> Theorem[Mass]:
    """`solve` decides integrals over one variable or none."""
    return Search(integral, solve).any_way(context, integral)


def _is_exponential_in(node: Node, x: Symbol, variables: frozenset[Symbol], in_exponent: bool = False) -> bool:
    """Whether x occurs only in exponents, with constant slopes, so that the node is algebraic in exp(x)."""
    if not node.mentions(x) or node is x:
        return in_exponent or node is not x
    fixed_base = isinstance(node, Pow) and not node.base.mentions(*variables)
    if fixed_base or (isinstance(node, Call) and node.name in _HYPERBOLIC):
        return _is_exponential_in(node.children[-1], x, variables, True)
    scaled = isinstance(node, Mul) and sum(factor.mentions(*variables) for factor in node.factors) == 1
    is_linear = in_exponent and (scaled or isinstance(node, Add | Aggregate))
    return all(_is_exponential_in(child, x, variables, is_linear) for child in node.children)


def _root_taken(integral: Integral) -> tuple[Variable, int] | None:
    """A real variable on a half-line that stands under a root, and the order of that root."""
    real = {v.symbol: v for v in integral.variables if ranges.is_half_line(v) and not v.summed}
    wholes = (n.exponent if isinstance(n, Pow) else n for n in integral.density.walk() if isinstance(n, Pow | Add))
    for node in (part for whole in wholes for part in whole.walk()):
        match node:
            case Pow(Symbol() as base, Number(value)) if base in real and value.denominator > 1:
                return real[base], value.denominator
    return None


def _has_varying_power(integral: Integral) -> bool:
    """Such a density is seldom within reach of the cone theorem."""
    symbols = integral.bound_symbols()
    powers = [node for node in integral.density.walk() if isinstance(node, Pow) and node.exponent.mentions(*symbols)]
    return any(power.base is not E or _is_transcendental(power.exponent, integral) for power in powers)


def _is_transcendental(term: Term, integral: Integral) -> bool:
    symbols = integral.bound_symbols()
    return any(isinstance(n, Call | Pow) and n.children[-1].mentions(*symbols) for n in term.walk())


def _under_logarithms(integral: Integral) -> tuple[Symbol, ...]:
    """The real variables whose own logarithms occur, or which are raised to a power that varies."""
    nodes, symbols = list(integral.density.walk()), integral.bound_symbols()
    powers = (node for node in nodes if isinstance(node, Pow) and node.exponent.mentions(*symbols))
    logged = {*nodes, *(log(base_and_exponent(f)[0]) for power in powers for f in factors(power.base))}
    return tuple(v.symbol for v in integral.variables if not v.summed and log(v.symbol) in logged)


def _folded(context: Context, integral: Integral) -> Theorem[Reduction] | None:
    for variable in integral.variables:
        if variable.lower is not ZERO and variable.upper is not ZERO:
            with suppress(Refusal):
                return regions.fold(context, integral, variable.symbol)
    return None


def _as_laplace(context: Context, integral: Integral) -> Theorem[Reduction] | None:
    """A logistic factor would need a cut for each datum. The step helps if it leaves distances from one variable."""
    symbols = integral.bound_symbols()
    for product in factors(integral.density):
        if isinstance(product, Aggregate) and product.kind == "Product" and _is_transcendental(product, integral):
            with suppress(Refusal):
                step = bounds.by_greater_term(context, integral, product)
                left = integrals.simplified(context, cast("Integral", step.claim.parts[0])).density
                new = set(left.walk()).difference(integral.density.walk())
                sums = [node for node in new if isinstance(node, Aggregate) and isinstance(node.body, Call)]
                if any(whole.kind == "Sum" and len(whole.symbols & symbols) == 1 for whole in sums):
                    return step
    return None


def _is_finite_sum(variable: Variable) -> bool:
    return variable.summed and variable.family is None and None not in (variable.lower, variable.upper)


def _names_an_obstacle(theorem: Theorem[Mass]) -> bool:
    return any(RULES[step.rule] is structure.unknown for step in theorem.steps())


def _mentions_data(theorem: Theorem[Mass]) -> bool:
    return any(isinstance(node, Aggregate) for node in theorem.claim.finite.walk())


class Search:
    def __init__(self, root: Integral, solve: Solve) -> None:
        self.solve, self.spent = solve, 0
        self.names = {s.name for s in root.density.symbols | root.domain.symbols | root.bound_symbols()}
        self.earlier: dict[Subject, frozenset[Symbol]] = {}  # the variables of the integrals that led to each one
        self.boxed: set[Symbol] = set()  # the variables that have been cut at 1 for the sake of a logarithm
        self.found: dict[tuple[Context, Integral, bool], Theorem[Mass]] = {}

    def _spend(self, context: Context, integral: Integral) -> None:
        """The budget counts work and not time, so that the answer does not depend on the machine. A step costs more
        with the size of the density and of its sums multiplied out, and with what is hard for the solver: curved
        hypotheses, and roots of sums that hold parameters."""
        nodes = list(integral.density.walk())
        terms = sum(min(terms_when_expanded(as_fraction(n)[0]), MAX_EXPANSION) for n in nodes if isinstance(n, Add))
        curved = sum(isinstance(a, Relation) and not is_linear(a) for a in context.assumptions)
        roots = sum(is_parametric_root(node, integral.bound_symbols()) for node in nodes)
        self.spent += 1 + len(nodes) ** 2 // 300 + terms // 5 + 15 * curved + 20 * roots
        if self.spent > BUDGET:
            raise Refusal(_OUTGROWN)

    def used(self, subject: Subject) -> frozenset[Symbol]:
        return subject.bound_symbols() | self.earlier.get(subject, frozenset())

    def new_variable(self, context: Context, integral: Integral, old: Variable) -> Symbol:
        taken = self.names | {s.name for s in context.symbols | self.used(integral)}
        letters = "klmnij" if old.summed else NEW_NAMES
        names = (f"{letter}{round_ or ''}" for round_ in count() for letter in letters)
        return Symbol(next(name for name in names if name not in taken), old.summed)

    def follow(self, context: Context, step: Theorem[Any], solve: Solve) -> Theorem[Mass]:
        """Solve the parts of a reduction. One part of a sum is enough if it is infinite."""
        if isinstance(step.claim, Mass):
            return step
        reduction: Theorem[Reduction] = step
        claim, masses = reduction.claim, list[Theorem[Mass]]()
        for position, part in enumerate(claim.parts):
            self.earlier[part] = self.used(part) | self.used(claim.subject)
            masses.append(solve(context, part))
            suffices = len(claim.parts) > 1 and claim.combination == "sum" and claim.relation != "at most"
            if suffices and context.entails(masses[-1].claim.infinite):
                return structure.by_reduction(context, bounds.keep_part(context, reduction, position), (masses[-1],))
        return structure.by_reduction(context, reduction, tuple(masses))

    def any_way(self, context: Context, integral: Integral) -> Theorem[Mass]:
        key = (context, integral, False)
        if key not in self.found:
            self.found[key] = splitting(context, integral, partial(self._simplify_and_solve, integral))
        return self.found[key]

    def _simplify_and_solve(self, integral: Integral, context: Context) -> Theorem[Mass]:
        self._spend(context, integral)
        if not integral.variables or (len(integral.variables) == 1 and integral.variables[0].family is None):
            return self._in_one_variable(context, integral)
        return self.rewritten(self._solve_simplified, context, integral)

    def rewritten(self, solve: Solve, context: Context, integral: Integral) -> Theorem[Mass]:
        step = integrals.rewrite(context, integral)
        return solve(context, integral) if step.claim.parts == (integral,) else self.follow(context, step, solve)

    def _in_one_variable(self, context: Context, integral: Integral) -> Theorem[Mass]:
        """An expansion multiplies a sum of squares out. The cone theorem leaves it whole, and so can see its sign."""
        found = self.solve(context, integral)
        if integral.variables and (not is_settled(context, found) or _mentions_data(found)):
            other = self.on_orthant(0, context, integral)
            if is_settled(context, other) and (not _mentions_data(other) or not is_settled(context, found)):
                return other
        return found

    def _solve_simplified(self, context: Context, integral: Integral) -> Theorem[Mass]:
        if integral.density is ZERO:
            return integrals.of_constant(context, integral)
        if len(elimination.blocks(integral)) > 1:
            return self.follow(context, elimination.separate_blocks(context, integral), self.any_way)
        found = first_of(context, integral, self._attempts(context, integral))
        if is_settled(context, found) or (self.spent <= BUDGET and _names_an_obstacle(found)):
            return found
        failed = self.found.get((context, integral, True))
        if self.spent > BUDGET or failed is None:
            failed = structure.unknown(
                context, integral, _OUTGROWN if self.spent > BUDGET else "no rule gives the order of the integrand"
            )
        return structure.by_cases(context, integral, ((TRUE, found), (TRUE, failed)))

    def _attempts(self, context: Context, integral: Integral) -> Iterator[Attempt]:
        """Cheap and natural steps first: normal integrals and families, then the cone theorem, then the rest."""
        if isinstance(integral.density, Add):
            yield partial(self._term_by_term, integral, integral.density)
        forms = inner.closed_forms(context, integral, [])
        families = {v.symbol for v in integral.variables if v.family is not None}
        varying = _has_varying_power(integral)

        def is_natural(symbol: Symbol, form: Conjugate) -> bool:
            return symbol in families or symbol.integer or form.law in ("normal", "student") or varying

        ordered = sorted(forms, key=lambda symbol: (symbol not in families, forms[symbol].law != "normal"))
        early = [symbol for symbol in ordered if is_natural(symbol, forms[symbol])]
        for symbol in early[:1]:
            yield partial(self.eliminate, integral, symbol)
        if not families and (laplace := _as_laplace(context, integral)):
            yield lambda case: self.follow(case, laplace, self.any_way)
        if families and len(integral.variables) == 1:
            yield partial(one_sided.by_members, self, integral)
        if finite := [v for v in integral.variables if _is_finite_sum(v)]:
            yield partial(self._over_finite_range, integral, finite[-1])
        elif not families:
            yield lambda case: self.on_orthant(0, case, integral)
        for symbol in ordered:
            if symbol not in early[:1]:
                yield partial(self.eliminate, integral, symbol)
        if varying and (half := _folded(context, integral)):
            yield lambda case: self.follow(case, half, self.any_way)
        if step := scales.separating(context, integral, partial(self.new_variable, context, integral)):
            yield lambda case: self.follow(case, step, self.any_way)
        for factor, variable in islice(orders.special_factors(integral), 1):
            yield partial(self._by_orders, integral, factor, variable)
        if not families and (logged := _under_logarithms(integral)):
            yield lambda case: self._in_logarithms(logged, case, integral)
        for factor in factors(integral.density):
            base, exponent = base_and_exponent(factor)
            mixture = isinstance(base, Add) and base is not integral.density and _is_transcendental(base, integral)
            if mixture and not exponent.mentions(*integral.bound_symbols()) and context.entails(exponent >= 0):
                yield partial(self._term_by_term, integral, factor)
        yield from one_sided.attempts(self, context, integral)

    def _by_orders(self, integral: Integral, factor: Term, variable: Variable, context: Context) -> Theorem[Mass]:
        return self.follow(context, orders.by_orders(context, integral, factor, variable), self.any_way)

    def _in_logarithms(self, symbols: tuple[Symbol, ...], context: Context, integral: Integral) -> Theorem[Mass]:
        if not symbols:
            return self._solve_simplified(context, integral)
        variable = ranges.find(integral, symbols[0])
        step = maps.take_logarithm(context, integral, variable, self.new_variable(context, integral, variable))
        return self.follow(context, step, partial(self.rewritten, partial(self._in_logarithms, symbols[1:])))

    def _term_by_term(self, integral: Integral, factor: Term, context: Context) -> Theorem[Mass]:
        if not context.decide(base_and_exponent(factor)[1].differs(0)):
            return self.any_way(context, integral)
        return self.follow(context, integrals.term_by_term(context, integral, factor), self.any_way)

    def eliminate(self, integral: Integral, symbol: Symbol, context: Context) -> Theorem[Mass]:
        self._spend(context, integral)
        step = inner.eliminate(context, integral, symbol)
        if step.rule.endswith(".cut"):
            return self.follow(context, step, lambda c, part: splitting(c, part, partial(self.eliminate, part, symbol)))
        return self.follow(context, step, self.any_way)

    def _over_finite_range(self, integral: Integral, variable: Variable, context: Context) -> Theorem[Mass]:
        lower, upper = ranges.limits(variable)
        if isinstance(span := upper - lower, Number) and span.value < MAX_UNROLLED:
            return self.follow(context, regions.unroll(context, integral, variable.symbol), self.any_way)
        if upper.mentions(*integral.bound_symbols()):
            return self.follow(context, regions.exchange(context, integral, variable.symbol), self.any_way)
        return one_sided.by_finite_sum(self, context, integral, variable)

    def on_orthant(self, cuts: int, context: Context, integral: Integral) -> Theorem[Mass]:
        key = (context, integral, True)
        if key not in self.found:
            self.found[key] = splitting(context, integral, partial(self._towards_orthant, integral, cuts))
        return self.found[key]

    def _towards_orthant(self, integral: Integral, cuts: int, context: Context) -> Theorem[Mass]:
        """Map each range to a half-line, cut wherever a part of the density vanishes, and apply the cone theorem."""
        self._spend(context, integral)
        if not integral.variables:
            return self.solve(context, integral)
        variable = next((v for v in integral.variables if not ranges.is_half_line(v)), None)
        if variable is not None and _is_finite_sum(variable):
            return self._over_finite_range(integral, variable, context)
        try:
            step = cone.by_cones(context, integral) if variable is None else self._map(context, integral, variable)
        except (Crossing, Undetermined) as obstacle:
            if cuts >= MAX_CUTS or (isinstance(obstacle, Undetermined) and is_linear(obstacle.cases[0])):
                raise
            if root := _root_taken(integral):  # squaring it away would bring needless cases
                step = maps.take_root(
                    context, integral, root[0], self.new_variable(context, integral, root[0]), root[1]
                )
            elif isinstance(obstacle, Crossing):
                orthant = Orthant(context, tuple(v.symbol for v in integral.variables if ranges.is_half_line(v)))
                step = ranges.cut(context, integral, *cut_for(obstacle, orthant))
            else:
                raise
            cuts += 1
        if RULES[step.rule] is cone.by_cones and cuts < MAX_CUTS and not is_known(context, step):
            further = logarithms.straightened(self, partial(self.on_orthant, cuts + 1), context, integral)
            return further if further and is_known(context, further) else step
        solve: Solve = partial(self.on_orthant, cuts)
        return self.follow(context, step, partial(self.rewritten, solve) if maps.is_curved(step) else solve)

    def _map(self, context: Context, integral: Integral, variable: Variable) -> Theorem[Any]:
        x, new = variable.symbol, self.new_variable(context, integral, variable)
        if half := _folded(context, integral):
            return half
        symmetric = variable.lower is not None and variable.upper is -variable.lower and variable.upper is not ZERO
        if symmetric and centre(context, integral, x) is ZERO:
            with suppress(Refusal):
                return ranges.cut(context, integral, x, ZERO)
        if ranges.limits(variable):
            return maps.to_half_line(context, integral, variable, new)
        exponential = not variable.summed and _is_exponential_in(integral.density, x, integral.bound_symbols())
        if exponential and elimination.is_innermost(integral, x):
            return maps.exponentiate(context, integral, variable, new)
        return ranges.cut(context, integral, x, ONE if variable.summed else centre(context, integral, x))
