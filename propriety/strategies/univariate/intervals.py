"""Find the singular points of a density in one variable, cut there, and treat each end."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import combinations

from propriety.kernel import integrals, ranges, structure
from propriety.kernel.claims import Germ, Integral, Mass, Subject, Variable
from propriety.kernel.context import Context
from propriety.kernel.refusals import Refusal, Undetermined, Unproved
from propriety.kernel.theorem import Theorem
from propriety.kernel.univariate import intervals
from propriety.kernel.univariate.periodic import has_circular_function
from propriety.strategies.roots import compared_terms, inner_roots
from propriety.strategies.search import Attempt, Solve, first_of, reduce_with, splitting
from propriety.strategies.univariate.ends import solve_germ
from propriety.strategies.univariate.interiors import sample_points, solve_interior
from propriety.strategies.univariate.oscillation import equidistributed, without_oscillation
from propriety.terms import (
    FALSE,
    NULL,
    TRUE,
    ZERO,
    Add,
    Aggregate,
    Call,
    Piecewise,
    Symbol,
    Term,
    base_and_exponent,
    factors,
    is_integer,
)
from propriety.terms.algebra import separate

MAX_CUTS = 12


def _kinks(density: Term, variable: Variable, only_jumps: bool) -> Iterator[Term]:
    """Terms at whose zeros the density changes its formula."""
    x = variable.symbol
    for node in density.walk():
        if node.mentions(x) and node.symbols <= density.symbols:
            if isinstance(node, Piecewise):
                yield from (term for _, condition in node.branches for term in compared_terms(condition, x, Context()))
            elif isinstance(node, Call) and not only_jumps:
                if node.name == "Abs":
                    yield node.arguments[0]
                elif node.name in ("Max", "Min"):
                    yield from (a - b for a, b in combinations(node.arguments, 2))


@dataclass(frozen=True)
class _Search:
    """With `at_kinks`, the domain is also cut where the density is continuous but changes its formula.

    With `averaging`, an oscillation is averaged out, and not merely bounded. `several` solves a double integral.
    """

    several: Solve
    at_kinks: bool = False
    averaging: bool = True
    cuts: int = MAX_CUTS

    def solve(self, context: Context, subject: Subject) -> Theorem[Mass]:
        if isinstance(subject, Germ):
            return self._germ(context, subject)
        if not isinstance(subject, Integral):
            raise TypeError(subject)
        if len(subject.variables) > 1:
            return self.several(context, subject)
        return splitting(context, subject, lambda case: self._attempt(case, subject))

    def _germ(self, context: Context, germ: Germ) -> Theorem[Mass]:
        if self.averaging and germ.end.variable.integer and (step := equidistributed(context, germ)) is not None:
            return reduce_with(context, step, self.solve)
        return solve_germ(context, germ)

    def _attempt(self, context: Context, integral: Integral) -> Theorem[Mass]:
        if not integral.variables or integral.density is ZERO:
            return integrals.of_constant(context, integral)
        if not context.decide(intervals.is_occupied(integral.variables[0])):
            return ranges.over_empty_range(context, integral, integral.variables[0].symbol)
        if integrals.simplified(context, integral) == integral:
            return self._simplified(context, integral)
        return reduce_with(context, integrals.rewrite(context, integral), self._simplified)

    def _simplified(self, context: Context, integral: Integral) -> Theorem[Mass]:
        variable = integral.variables[0]
        if integral.density is ZERO:
            return integrals.of_constant(context, integral)
        constant = separate(integral.density, variable.symbol)[0]
        if context.evident_signs(constant) & NULL and not context.entails(constant.differs(0)):
            return reduce_with(context, integrals.take_out_constant(context, integral), self.solve)
        if self.averaging and self.cuts and not variable.summed:
            step = without_oscillation(context, integral, may_cut=self.cuts > MAX_CUTS - 4)
            if step is not None:
                return reduce_with(context, step, replace(self, cuts=self.cuts - 1).solve)
        for term in _kinks(integral.density, variable, only_jumps=not self.at_kinks):
            if (pieces := self._cut(context, integral, term)) is not None:
                return pieces
        return self._localised(context, integral)

    def _cut(self, context: Context, integral: Integral, term: Term) -> Theorem[Mass] | None:
        for root in inner_roots(context, integral.variables[0], term) if self.cuts else ():
            if is_integer(root) or not integral.variables[0].summed:
                return self._cut_at(context, integral, root)
        return None

    def _cut_at(self, context: Context, integral: Integral, point: Term) -> Theorem[Mass]:
        x = integral.variables[0].symbol
        halves = ranges.cut(context, integral, x, point + int(x.integer))  # a term goes with those before it
        return reduce_with(context, halves, replace(self, cuts=self.cuts - 1).solve)

    def _localised(self, context: Context, integral: Integral) -> Theorem[Mass]:
        variable = integral.variables[0]
        reduction = intervals.localise(context, integral)
        interior, *germs = reduction.claim.parts
        if not isinstance(interior, intervals.Interior):
            raise TypeError(interior)
        try:
            inside = intervals.continuous_inside(context, interior, (), ())
        except Undetermined:
            raise
        except Refusal as refusal:
            for term in (
                compared_terms(refusal.condition, variable.symbol, context) if isinstance(refusal, Unproved) else ()
            ):
                if (pieces := self._cut(context, integral, term)) is not None:
                    return pieces
            inside = solve_interior(context, interior)
        masses = [self.solve(context, germ) for germ in germs]
        if all(mass.claim.positive is not TRUE for mass in masses) and inside.claim.finite is not FALSE:
            inside = solve_interior(context, interior, sample_points(variable))
        return structure.by_reduction(context, reduction, (inside, *masses))


def _attempts(context: Context, integral: Integral, solve: Solve) -> Iterator[Attempt]:
    variable = integral.variables[0]
    waves = [base_and_exponent(f)[0] for f in factors(integral.density) if has_circular_function(f, variable.symbol)]
    never_zero = all(context.entails(wave.differs(0)) for wave in waves)
    for averaging in (not never_zero, never_zero) if waves else (False,):
        yield partial(_Search(solve, averaging=averaging).solve, subject=integral)
    if any(True for _ in _kinks(integral.density, variable, only_jumps=False)):
        yield partial(_Search(solve, at_kinks=True).solve, subject=integral)
    yield partial(_factorised, integral, solve)
    if variable.summed and not context.assume(variable.domain).entails(integral.density > 0):
        yield from (partial(_from_term, integral, point, solve) for point in _landmarks(integral))
    for factor in factors(integral.density):
        if not factor.mentions(variable.symbol):
            continue
        if isinstance(base_and_exponent(factor)[0], Add):
            yield partial(_term_by_term, integral, factor, solve)
        elif isinstance(factor, Aggregate) and factor.kind == "Sum":
            yield partial(_index_by_index, integral, factor, solve)


def _landmarks(integral: Integral) -> Iterator[Term]:
    """Where a sum whose first terms vanish may have one that does not: the second, or at a whole parameter."""
    variable = integral.variables[0]
    if variable.lower is not None:
        yield variable.lower + 1
    whole = (node for node in integral.density.walk() if isinstance(node, Symbol) and node.integer)
    yield from (symbol for symbol in whole if symbol is not variable.symbol and symbol in integral.density.symbols)


def _from_term(integral: Integral, point: Term, solve: Solve, context: Context) -> Theorem[Mass]:
    halves = ranges.cut(context, integral, integral.variables[0].symbol, point)
    return reduce_with(context, halves, _Search(solve).solve)


def _factorised(integral: Integral, solve: Solve, context: Context) -> Theorem[Mass]:
    step = integrals.factorise_density(context, integral)
    if step.claim.parts == (integrals.simplified(context, integral),):
        raise Refusal("nothing factorises")
    return reduce_with(context, step, _Search(solve, at_kinks=True).solve)


def _term_by_term(integral: Integral, factor: Term, solve: Solve, context: Context) -> Theorem[Mass]:
    return reduce_with(context, integrals.term_by_term(context, integral, factor), solve)


def _index_by_index(integral: Integral, factor: Aggregate, solve: Solve, context: Context) -> Theorem[Mass]:
    return integrals.index_by_index(
        context, integral, factor, solve(*integrals.general_term(context, integral, factor))
    )


def solve_one(context: Context, integral: Integral, solve: Solve) -> Theorem[Mass]:
    """`solve` is for the other integrals that this one may reduce to."""
    return first_of(context, integral, _attempts(context, integral, solve))
