"""The searches behind a result, for formulas and for programs."""

from collections.abc import Iterator
from typing import Any

from propriety.api.trusted.conclusions import MAIN
from propriety.api.trusted.conditions import ALMOST_ALL_DATA, GIBBS, MARGINAL
from propriety.kernel.theorem import Theorem
from propriety.readers.problem import Problem
from propriety.strategies.conclusion import conclude
from propriety.terms import FALSE

Found = Iterator[tuple[str, Theorem[Any]]]


def solve_formula(problem: Problem, marginal: bool = False, gibbs: bool = False) -> Found:
    from propriety.strategies.posterior import solve_posterior

    context = problem.context
    verdict = conclude(context, solve_posterior(context, problem.subject))
    yield MAIN, verdict
    if prior := problem.parts.get("prior"):
        from propriety.strategies.invariance import invariances

        mass = solve_posterior(context, prior)
        yield "prior", conclude(context, mass)
        for theorem in invariances(context, prior, mass):
            yield f"invariance under {theorem.claim.group} of {theorem.claim.variable}", theorem
    if marginal or gibbs:
        yield from closed_forms(verdict, marginal, gibbs)


def closed_forms(verdict: Theorem[Any], marginal: bool = False, gibbs: bool = False) -> Found:
    from propriety.strategies.multivariate import marginals

    context, posterior = verdict.context, verdict.claim.subject
    if marginal and (closed := marginals.marginal(context, posterior, verdict.claim.proper)):
        yield MARGINAL, closed
    if gibbs and (conditionals := marginals.gibbs(context, posterior)):
        yield GIBBS, conditionals


def solve_program(problem: Problem) -> Found:
    from propriety.kernel.models.generic_data import Averaged
    from propriety.strategies.models.search import almost_all_data, solve_model

    context = problem.context
    if "moment" in problem.document:
        from propriety.strategies.models.expectations import solve_expectation

        yield from ((MAIN, conclude(context, mass)) for mass in solve_expectation(context, problem.subject))
        return
    verdict = conclude(context, solve_model(context, problem.subject))
    yield MAIN, verdict
    found = (
        almost_all_data(context, problem.subject) if verdict.claim.proper is verdict.claim.improper is FALSE else None
    )
    if (
        found
        and isinstance(found.claim.subject, Averaged)
        and problem.are_separate_data(found.claim.subject.variates())
    ):
        yield ALMOST_ALL_DATA, found
