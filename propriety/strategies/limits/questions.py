"""The searches for truncation, the chance of failure, Bayes factors and marginalization paradoxes."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import product
from typing import Any

from propriety.kernel.analysis.domains import Undefined
from propriety.kernel.asymptotics.expansion import distance_variable
from propriety.kernel.claims import Integral, Mass, Variable
from propriety.kernel.context import Context
from propriety.kernel.limits import bayes_factors, failure, marginalization, truncation
from propriety.kernel.limits.algebra import are_equal, reduced
from propriety.kernel.limits.approach import Approach
from propriety.kernel.limits.bayes_factors import Comparison
from propriety.kernel.limits.failure import Sampling, given_values
from propriety.kernel.limits.families import sample_points
from propriety.kernel.limits.marginalization import Marginalization
from propriety.kernel.limits.tables import checked_density
from propriety.kernel.limits.truncation import Truncation
from propriety.kernel.limits.values import value_of
from propriety.kernel.problem import Posterior, canonical_variable
from propriety.kernel.refusals import Refusal, Undetermined
from propriety.kernel.theorem import Theorem
from propriety.kernel.univariate.intervals import is_occupied
from propriety.strategies.conditions import tidy
from propriety.strategies.integrals import solve_integral
from propriety.strategies.limits.cases import Misstated, first_success, in_cases, is_about_parameters, require_mass
from propriety.strategies.limits.tables import tabulate
from propriety.strategies.posterior import solve_posterior
from propriety.strategies.roots import roots
from propriety.terms import (
    FALSE,
    ONE,
    Condition,
    Node,
    Relation,
    Term,
    add,
    canonical,
    log,
    relation,
    substitute,
    transform,
)
from propriety.terms.algebra import linear


def _check_density(context: Context, written: Term, variables: tuple[Variable, ...]) -> None:
    """Raises `InputError` if the formula is negative or undefined whatever the parameters are."""
    try:
        checked_density(context, written, variables)
    except Undefined:
        solve_posterior(context, Posterior(written, variables))
    except Refusal:
        return


def _check_law(context: Context, law: Term, parameters: tuple[Variable, ...], data: tuple[Variable, ...]) -> None:
    """Raises `InputError` if the law is seen not to be one."""
    held = given_values(context, parameters)
    _check_density(held, law, data)
    with suppress(Refusal):
        mass = value_of(held, Integral(checked_density(held, law, data), tuple(map(canonical_variable, data))))
        if not are_equal(mass, ONE, held) and (held.entails(mass.differs(1)) or _varies(mass, held, parameters)):
            hint = "Give the density of the data with its normalising constant, and their whole range in `observed`."
            raise Misstated("sampling", f"the sampling law has the total mass {mass}, and not 1", hint=hint)


def _varies(mass: Term, context: Context, parameters: tuple[Variable, ...]) -> bool:
    """Whether the mass differs from 1 at some simple value of the parameters."""
    points = zip(*(sample_points(canonical_variable(variable)) for variable in parameters), strict=False)
    values = ({v.symbol: p for v, p in zip(parameters, point, strict=True)} for point in points)
    return any(context.entails(reduced(substitute(mass, at), context).differs(1)) for at in values)


def _orders(context: Context, subject: Truncation) -> Iterator[Term]:
    """Guesses at the order of the distance: the tail integral of a flux that decays quickly, as a power, or slowly."""
    approach, t = Approach(context, subject.end), distance_variable(subject.end)
    if (parts := truncation.losses(context, subject)) is not None:
        whole = add(*parts)
        with suppress(Refusal):
            whole = truncation.order_of_sum(approach, parts)
        try:
            yield approach.order(whole)
        except Undetermined:
            yield truncation.order_of_sum(approach, parts)
    elif len(subject.sets) == 1:
        gain = approach.order(
            add(*(truncation.flux(approach, subject, *e) for e in truncation.edges(context, subject)))
        )
        yield from (gain * t, gain * t * log(t), gain)
        yield approach.order(gain**2 / truncation.decrease(approach, gain, summed=False))


def solve_truncation(context: Context, subject: Truncation) -> Theorem[Any]:
    def attempt(case: Context) -> Theorem[Any]:
        approach = Approach(case, subject.end)
        try:
            edges = truncation.edges(case, subject)
        except truncation.NotExhausting as fault:
            hint = "The sets in `truncation` must grow to the domain in `over`."
            raise Misstated("truncation", str(fault), hint) from None
        mass = solve_posterior(approach.context, subject.posterior)
        integrals = truncation.restricted(subject)
        facts = [is_occupied(variable) for variable in integrals[0].variables]
        facts += [(bound - end.point) * end.side > 0 for end, bound in edges if end.point is not None]
        near = approach.near(*(bound for _, bound in edges)).assume(*filter(approach.eventually, facts))
        on_sets = tuple(solve_integral(near, integral) for integral in integrals)
        for integral, theorem in zip(integrals, on_sets, strict=True):
            if near.entails(theorem.claim.infinite):
                raise Misstated("truncation", f"{integral.density} has infinite mass on the sets", "Use smaller sets.")
        if approach.context.entails(mass.claim.infinite):
            return truncation.leaks(case, subject, mass, on_sets)
        require_mass(mass, mass.claim.proper, mass.claim.improper, "the posterior has no mass")
        try:
            attempts = [
                partial(truncation.approximates, case, subject, mass, on_sets, o) for o in _orders(case, subject)
            ]
            return first_success(attempts, subject, approach.index)
        except Refusal as refusal:
            if is_about_parameters(refusal, subject, approach.index):
                raise
        return truncation.approximates(case, subject, mass, on_sets, None)

    return in_cases(context, subject, attempt, subject.end.variable)


def _solved(region: Condition, data: tuple[Variable, ...], context: Context) -> Condition:
    """With comparisons written as bounds on a datum. Asks for the signs of parameters where those matter."""
    observed = given_values(context, data)

    def bound(atom: Node) -> Condition | None:
        if not isinstance(atom, Relation):
            return None
        for x in (variable.symbol for variable in data if atom.mentions(variable.symbol) and not variable.family):
            if (line := linear(atom.term, x)) and not line[0].mentions(*(variable.symbol for variable in data)):
                side = context.sign(line[0])
                return relation((x + line[1] / line[0]) * side if side else line[1], atom.signs)
            for root, side in product(roots(atom.term, x, context), (1, -1)):
                guess = relation((x - root) * side, atom.signs)
                if observed.entails((~atom | guess) & (atom | ~guess)):
                    return guess
        return atom

    return transform(region, bound)


def solve_failure(context: Context, subject: Sampling) -> Theorem[Any]:
    _check_law(context, subject.law, subject.parameters, subject.data)

    def attempt(case: Context) -> Theorem[Any]:
        observed = given_values(case, subject.data)
        mass = None if subject.posterior is None else solve_posterior(observed, subject.posterior)
        stated = FALSE if subject.event is None else canonical(subject.event)
        region = tidy(stated if mass is None else ~mass.claim.proper, observed)

        def summed(region: Condition) -> Theorem[Any]:
            held = given_values(case, subject.parameters)
            rows = tabulate(held, failure.probability(held, subject, region))
            return failure.by_summation(case, subject, mass, region, rows)

        def null() -> Theorem[Any]:
            try:
                return failure.almost_never(case, subject, mass, region)
            except Undefined as fault:
                if fault.part is not None:
                    raise
            raise Refusal(f"found no closed form for the probability that {region}, and no proof that it is zero")

        sums = partial(summed, region), lambda: summed(_solved(region, subject.data, case))
        return first_success(sums if all(v.summed for v in subject.data) else (null, *sums), subject)

    return in_cases(context, subject, attempt)


def _mass(context: Context, integral: Integral) -> Theorem[Mass] | None:
    return None if bayes_factors.has_positive_value(context, integral) else solve_integral(context, integral)


def solve_comparison(context: Context, subject: Comparison) -> Theorem[Any]:
    _check_density(context, subject.common_prior, subject.common)
    for model in subject.models:
        _check_density(given_values(context, subject.common), model.prior, model.variables)
        _check_density(context, model.likelihood, (*subject.common, *model.variables))

    def attempt(case: Context) -> Theorem[Any]:
        held = given_values(case, subject.common)
        null, alternative = (_mass(held, bayes_factors.own_prior(case, subject, m)) for m in subject.models)
        priors = [prior for prior in (null, alternative) if prior]
        if any(held.entails(prior.claim.infinite) for prior in priors):
            return bayes_factors.arbitrary(case, subject, (null, alternative))
        for prior in priors:
            require_mass(prior, prior.claim.proper, prior.claim.improper, "a prior has no mass")
        marginals = []
        for position in (0, 1):
            if mass := _mass(case, bayes_factors.marginal(case, subject, subject.models[position])):
                if case.entails(mass.claim.improper):
                    return bayes_factors.undefined(case, subject, (null, alternative), position, mass)
                require_mass(mass, mass.claim.proper, mass.claim.improper, "a marginal likelihood is not finite")
            marginals.append(mass)
        return bayes_factors.defined(case, subject, (null, alternative), (marginals[0], marginals[1]))

    return in_cases(context, subject, attempt)


def solve_marginalization(context: Context, subject: Marginalization) -> Theorem[Any]:
    _check_law(context, subject.law, subject.parameters, subject.data)
    _check_density(context, subject.prior, subject.parameters)
    data = [variable.symbol for variable in reversed(subject.data) if subject.statistic.mentions(variable.symbol)]

    def attempt(case: Context) -> Theorem[Any]:
        return first_success((partial(marginalization.compare, case, subject, datum) for datum in data), subject)

    return in_cases(context, subject, attempt)
