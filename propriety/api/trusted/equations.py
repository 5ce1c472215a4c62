"""Compares a claim with a list of quantities. Each entry of `claim` states a verdict, or one quantity."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from propriety.api.trusted.equalities import (
    VERIFIED,
    Outcome,
    compare_in_limit,
    compare_measures,
    compare_terms,
    refuted,
    refuted_where,
)
from propriety.api.trusted.quantities import StatedQuantities
from propriety.api.trusted.statements import UNDECIDED
from propriety.errors import InputError
from propriety.kernel.analysis.domains import require_defined, require_meaningful
from propriety.kernel.claims import Variable
from propriety.kernel.context import Context
from propriety.kernel.countable.shells import Shells
from propriety.kernel.limits.approach import Approach
from propriety.kernel.limits.failure import given_values
from propriety.kernel.limits.families import Priors
from propriety.kernel.limits.formulas import DELTA
from propriety.kernel.limits.marginalization import Marginals
from propriety.kernel.limits.truncation import Truncation
from propriety.kernel.problem import canonical_variable
from propriety.kernel.refusals import Refusal
from propriety.readers.document import Text, suggestion
from propriety.readers.formula.parser import parse
from propriety.readers.formula.scope import infinity_sign
from propriety.readers.limits import ScopeWithAtoms, density_and_atoms, has_atoms
from propriety.terms import (
    TRUE,
    ZERO,
    Condition,
    Term,
    all_of,
    canonical,
)

VERDICTS = ("converges", "diverges", "escapes", "derived", "defined", "arbitrary", "undefined", "paradox", "no paradox")
_ENTRY = re.compile(r"(?:(?P<path>\w+(?:\.\w+)*)\s*==?)?(?P<value>.*?)(?:\sif\s(?P<case>.*))?", re.DOTALL)


def _domain(answer: StatedQuantities) -> Context:
    """The hypotheses, with the ranges of the variables and what holds of an index near its end."""
    problem, subject = answer.problem, answer.problem.subject
    if isinstance(subject, Shells):
        return problem.context.assume(subject.length >= 0, subject.observed >= 0)
    if isinstance(subject, Priors):
        return given_values(
            Approach(problem.context, subject.written.end).near(), (subject.written.space.variable, *subject.others)
        )
    inside = Approach(problem.context, subject.end).near() if isinstance(subject, Truncation) else problem.context
    for step in (step for theorem in answer.theorems.values() for step in theorem.steps()):
        if isinstance(step.claim, Marginals):
            case = all_of(a for a in step.context.assumptions if a not in problem.context.assumptions)
            inside = inside.assume(~case | step.claim.statistic.domain)
    return given_values(inside, problem.declarations.variables)


def _derived(values: Any, path: list[str], context: Context, text: Text) -> Iterator[tuple[Context, Any]]:
    """The value that the path names, in each case that the context allows. It is None where nothing is known."""
    if not path:
        yield context, values
    elif isinstance(values, Mapping) and "cases" in values:
        for case in values["cases"]:
            if context.allows(case["if"]):
                yield from _derived(case, path, context.assume(case["if"]), text)
    elif isinstance(values, Mapping) and path[0].isdigit() and 1 <= int(path[0]) <= len(values):
        yield from _derived(list(values.values())[int(path[0]) - 1], path[1:], context, text)
    elif isinstance(values, Mapping) and path[0] in values:
        yield from _derived(values[path[0]], path[1:], context, text)
    elif isinstance(values, Mapping) and (hint := suggestion(path[0], values.keys() - {"headline"})):
        raise InputError(f"the answer has no quantity `{path[0]}`", text.place(), hint)
    else:
        yield context, None


def _up_to_a_factor(subject: Any, name: str) -> tuple[Variable, ...]:
    """The variables, if the quantity is a measure in them that counts only up to a positive factor."""
    if isinstance(subject, Priors) and name == "limit":
        return tuple(map(canonical_variable, (subject.written.space.variable, *subject.others)))
    if name in ("posterior", "matching_prior"):
        return tuple(canonical_variable(v) for v in subject.parameters if v.symbol is subject.interest)
    return (Variable(subject.length, ZERO),) if name == "limit_of_priors" else ()


def _may_both_hold(subject: Any, verdicts: set[str]) -> bool:
    """Mass that escapes may be said to diverge. That of posteriors may also converge, to an end of the space."""
    return verdicts == {"escapes", "diverges"} or (isinstance(subject, Priors) and verdicts == {"escapes", "converges"})


def _compare(context: Context, subject: Any, name: str, derived: Term, stated: Term, text: Text) -> Iterator[Outcome]:
    """`stated` is as it was written. It can be refuted wherever it is defined, but verified only if it always is."""
    if variables := _up_to_a_factor(subject, name):
        measures = [density_and_atoms(term, variables[0].symbol, text) for term in (derived, stated)]
        yield from compare_measures(context, measures[0], measures[1], variables)
        written = [measures[1][0], *(part for atom in measures[1][1] for part in (atom.point, atom.weight))]
    elif has_atoms(stated):
        raise InputError(f"`{name}` is not a measure, and cannot hold `{DELTA}`", text.place())
    else:
        written = [stated]
        if name in ("distance", "order", "scaling"):
            end = subject.written.end if isinstance(subject, Priors) else subject.end
            yield compare_in_limit(context, name, derived, canonical(stated), end)
        else:
            yield from compare_terms(context, derived, canonical(stated))
    try:
        for term in written:
            require_defined(term, context, frozenset(v.symbol for v in variables if not v.summed))
    except Refusal:
        yield Outcome(UNDECIDED)


def outcomes_of(answer: StatedQuantities, text: Text) -> Iterator[Outcome]:
    problem, entry = answer.problem, _ENTRY.fullmatch(text.value.strip())
    if entry is None or (entry["path"] is None and entry["value"].strip() not in VERDICTS):
        hint = f'Write a quantity, as in "limit = 1/theta", or one of the verdicts: {", ".join(VERDICTS)}.'
        raise InputError("this is not a claim about the answer", text.place(), hint)
    own = problem.declarations.scope
    scope = ScopeWithAtoms(own.integers, own.declared)
    scope.definitions = own.definitions

    def condition(written: str, context: Context) -> Condition:
        """One that may be undefined is neither verified nor refuted, as questions about it have arbitrary answers."""
        require_meaningful(found := scope.condition(parse(replace(text, value=written))), context)
        return canonical(found)

    context = _domain(answer)
    if not context.allows(case := condition(entry["case"], context) if entry["case"] else TRUE):
        raise InputError("the condition after `if` cannot hold", text.place())
    path, stated = (entry["path"] or "verdict").split("."), replace(text, value=entry["value"].strip())
    for inside, derived in _derived(answer.values, path, context.assume(case), text):
        if derived in (None, UNDECIDED, "conditional") or isinstance(derived, Mapping | list) or path[-1] == "headline":
            yield Outcome(UNDECIDED)
        elif path[-1] in ("verdict", "conditional_on"):
            alike = _may_both_hold(problem.subject, {derived, stated.value})
            yield Outcome(VERIFIED) if derived == stated.value else Outcome(UNDECIDED) if alike else refuted(inside)
        elif isinstance(derived, Condition):
            claimed = condition(stated.value, inside)
            apart = (claimed & ~derived) | (derived & ~claimed)
            yield refuted_where(inside, apart) if inside.allows(apart) else Outcome(VERIFIED)
        elif (infinite := infinity_sign(parse(stated))) or derived == "oo":
            yield Outcome(VERIFIED) if infinite > 0 and derived == "oo" else refuted(inside)
        else:
            yield from _compare(inside, problem.subject, path[-1], derived, scope.term(parse(stated)), text)
