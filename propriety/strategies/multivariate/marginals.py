"""The marginal in closed form, and the full conditionals of a Gibbs sampler. Both serve one variable too."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from typing import TypeVar

from propriety.kernel import integrals, problem
from propriety.kernel.claims import Integral, Mass, Reduction, Variable
from propriety.kernel.context import Context
from propriety.kernel.multivariate import elimination, marginals
from propriety.kernel.multivariate.marginals import Conditionals, Marginal
from propriety.kernel.problem import Posterior, canonical_variable
from propriety.kernel.refusals import Refusal, Undetermined, Unproved
from propriety.kernel.theorem import Theorem
from propriety.strategies.conditions import tidy
from propriety.strategies.integrals import solve_integral
from propriety.strategies.lemmas import with_lemmas
from propriety.strategies.multivariate.inner import closed_forms
from propriety.strategies.multivariate.one_sided import almost_surely
from propriety.strategies.multivariate.search import Search
from propriety.strategies.search import first_of, is_parametric
from propriety.terms import FALSE, TRUE, Condition, all_of

T = TypeVar("T")
MAX_ASSUMPTIONS = 30
MAX_ORDERS = 24


def _assuming(context: Context, posterior: Posterior, condition: Condition, attempt: Callable[[Condition], T]) -> T:
    """Run the attempt under the condition, strengthened by whatever the attempt needs of the parameters."""
    for _ in range(MAX_ASSUMPTIONS):
        try:
            return attempt(condition)
        except Unproved as gap:
            case = context.assume(condition)
            if not is_parametric(gap.condition, posterior) or not case.allows(gap.condition):
                raise
            condition &= gap.condition
    raise Refusal("too many conditions are needed")


def _posed(case: Context, posterior: Posterior) -> Theorem[Reduction]:
    variables = tuple(map(canonical_variable, posterior.variables))
    return with_lemmas(case, variables, lambda lemmas: problem.well_posed(case, posterior, lemmas))


def _integral(step: Theorem[Reduction]) -> Integral:
    part = step.claim.parts[0]
    if not isinstance(part, Integral):
        raise Refusal("the problem is not an integral")
    return part


def _chains(case: Context, integral: Integral, gaps: list[Unproved]) -> Iterator[tuple[Theorem[Reduction], ...]]:
    """Ways to integrate every variable out. What each failed way needed is noted in `gaps`."""
    if not integral.variables:
        yield ()
        return
    rewritten = integrals.rewrite(case, integral)
    simpler = _integral(rewritten)
    try:
        forms = closed_forms(case, simpler, gaps)
    except Undetermined as split:
        raise Unproved(split.cases[0]) from None
    for symbol in sorted(forms, key=lambda symbol: forms[symbol].law != "normal"):
        if len(gaps) > MAX_ORDERS:
            return
        try:
            step = elimination.integrate_out(case, simpler, symbol)
        except Refusal as refusal:
            gaps.append(refusal if isinstance(refusal, Unproved) else Unproved(FALSE))
            continue
        yield from ((rewritten, step, *rest) for rest in _chains(case, _integral(step), gaps))
    gaps.append(Unproved(FALSE))


def marginal(context: Context, posterior: Posterior, proper: Condition = TRUE) -> Theorem[Marginal] | None:
    """The marginal, if the table of integrals reaches it on all or a part of the region `proper`."""

    def attempt(condition: Condition) -> Theorem[Marginal]:
        case, gaps = context.assume(condition), list[Unproved]()
        posed = _posed(case, posterior)
        for steps in islice(_chains(case, _integral(posed), gaps), 1):
            return marginals.in_closed_form(context, condition, posed, steps)
        usable = (gap for gap in gaps if is_parametric(gap.condition, posterior) and case.allows(gap.condition))
        raise next(usable, Refusal("found no closed form"))

    try:
        found = _assuming(context, posterior, proper, attempt) if context.allows(proper) else None
        return found and _assuming(context, posterior, tidy(found.claim.condition, context), attempt)
    except Refusal:
        return None


def _conditional(
    case: Context, integral: Integral, variable: Variable
) -> tuple[Theorem[Mass] | None, Condition, Condition]:
    try:
        held, inner = marginals.full_conditional(case, integral, variable)
    except Refusal:
        return None, FALSE, FALSE
    search = Search(inner, solve_integral)
    proof = first_of(
        held, inner, (partial(search.eliminate, inner, variable.symbol), partial(search.any_way, integral=inner))
    )
    others = tuple(v for v in integral.variables if v is not variable)
    proper, improper = (tidy(almost_surely(c, held, others), case) for c in (proof.claim.proper, proof.claim.improper))
    return proof, proper, improper


def gibbs(context: Context, posterior: Posterior) -> Theorem[Conditionals] | None:
    """Where each variable's full conditional is proper for almost every value of the others."""

    def attempt(condition: Condition) -> Theorem[Conditionals]:
        case = context.assume(condition)
        posed = _posed(case, posterior)
        integral = _integral(posed)
        proofs = tuple(_conditional(case, integral, variable) for variable in integral.variables)
        return marginals.of_full_conditionals(context, condition, posed, proofs)

    try:
        return _assuming(context, posterior, TRUE, attempt)
    except Refusal:
        return None


def gibbs_trap(context: Context, conditionals: Conditionals, improper: Condition) -> Condition:
    """Where every full conditional is proper and the joint posterior is not."""
    return tidy(all_of(each.proper for each in conditionals.conditionals) & improper, context)
