"""From a problem as it was stated to its mass: first where it is well posed, then the integrals."""

from __future__ import annotations

from contextlib import suppress
from functools import partial

from propriety.errors import InputError
from propriety.kernel import problem, structure
from propriety.kernel.analysis.domains import Undefined
from propriety.kernel.analysis.simplify import simplify
from propriety.kernel.claims import Mass
from propriety.kernel.context import Context
from propriety.kernel.continuation import continue_function
from propriety.kernel.functions import FUNCTIONS
from propriety.kernel.problem import Posterior, canonical_variable
from propriety.kernel.theorem import Theorem
from propriety.strategies.integrals import solve_integral
from propriety.strategies.lemmas import with_lemmas
from propriety.strategies.search import is_parametric, is_settled, reduce_with, says_nothing, splitting
from propriety.strategies.violations import violation
from propriety.terms import NULL, TRUE, Aggregate, And, Call, Condition, Or, Relation, Term, all_of, canonical


def _degenerate_cases(context: Context, theorem: Theorem[Mass], density: Term) -> list[Condition]:
    """Where the mass is open, and an equation holds or something vanishes, the density may simplify as a whole."""
    mass, found = theorem.claim, list[Condition]()
    undecided = ~mass.proper & ~mass.improper
    for step in theorem.steps():
        extra = [a for a in step.context.assumptions if a not in context.assumptions]
        equation = not step.premises and any(isinstance(a, Relation) and a.signs == NULL for a in extra)
        if equation or (extra and getattr(step.claim, "zero", None) is TRUE):
            case = all_of(extra)
            usable = not case.mentions(*mass.subject.bound_symbols()) and all(s.name[0] != "'" for s in case.symbols)
            if usable and case not in found and context.allows(case & undecided):
                found.append(case)
    ties = (test.term.equals(0) for test in _tests(mass.finite & mass.positive))
    found = found or [tie for tie in ties if context.allows(~tie) and context.entails(~undecided | tie)][:1]
    wholes = (node for node in density.walk() if isinstance(node, Aggregate))
    for empty in dict.fromkeys(whole.upper < whole.lower for whole in wholes):
        if is_parametric(empty, mass.subject) and context.allows(empty & undecided) and context.allows(~empty):
            found += (case for case in (~empty, empty) if context.allows(case & undecided))
    return found


def _tests(condition: Condition) -> list[Relation]:
    parts = condition.parts if isinstance(condition, And | Or) else ()
    return [condition] if isinstance(condition, Relation) else [test for part in parts for test in _tests(part)]


def _sample_sizes(context: Context, mass: Mass) -> list[Condition]:
    """Cases for the number of data, if the answer asks about the data only because there may be none, or one."""
    wholes = {test: [n for n in test.walk() if isinstance(n, Aggregate)] for test in _tests(mass.proper)}
    tests = [test for test, inner in wholes.items() if inner]
    for span in (whole.upper - whole.lower for test in tests[:1] for whole in wholes[test][:1]):
        for partition in ((span >= 0, span < 0), (span > 0, span.equals(0), span < 0)):
            cases = [case for case in partition if context.allows(case)]
            held = [context.assume(case) for case in cases]
            if len(cases) > 1 and all(
                each.entails(test) or each.entails(~test)
                for each in held
                for test in (simplify(t, each) for t in tests)
            ):
                return cases
    return []


def solve_posterior(context: Context, posterior: Posterior, continued: tuple[str, ...] = ()) -> Theorem[Mass]:
    """Raises `InputError` if the formula is negative or undefined whatever the parameters are.

    `continued` names the functions that already stand for their continuations.
    """
    variables = tuple(map(canonical_variable, posterior.variables))
    violations: dict[Context, str] = {}

    def attempt(case: Context) -> Theorem[Mass]:
        try:
            reduction = with_lemmas(case, variables, lambda lemmas: problem.well_posed(case, posterior, lemmas))
        except Undefined as gap:
            if isinstance(gap.part, Call) and gap.part.name not in continued and FUNCTIONS[gap.part.name].continuation:
                step = continue_function(case, posterior, gap.part.name)
                with suppress(InputError):
                    wider = reduce_with(case, step, partial(solve_posterior, continued=(*continued, gap.part.name)))
                    if is_settled(case, wider):
                        return wider
            raise violation(case, posterior, variables, gap, violations) from None
        return reduce_with(case, reduction, solve_integral)

    def in_each(cases: list[Condition]) -> tuple[tuple[Condition, Theorem[Mass]], ...]:
        return tuple((case, splitting(context.assume(case), posterior, attempt)) for case in cases)

    theorem = splitting(context, posterior, attempt)
    if violations and says_nothing(theorem):
        leaves = [step.context for step in theorem.steps() if not step.premises]
        if all(leaf in violations for leaf in leaves):
            raise InputError(violations[leaves[0]], hint="Check the formula, the bounds in `over`, and `given`.")
    if cases := _sample_sizes(context, theorem.claim):
        return structure.by_cases(context, posterior, in_each(cases))
    if is_settled(context, theorem) or not (cases := _degenerate_cases(context, theorem, canonical(posterior.density))):
        return theorem
    return structure.by_cases(context, posterior, ((TRUE, theorem), *in_each(cases)))
