"""The limit of a family of priors, and that of its posteriors."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import combinations
from typing import Any

from propriety.errors import InputError
from propriety.kernel import problem
from propriety.kernel.analysis.domains import Undefined
from propriety.kernel.analysis.simplify import simplify
from propriety.kernel.claims import Germ, Reduction
from propriety.kernel.context import Context
from propriety.kernel.limits import priors as rules
from propriety.kernel.limits.approach import Approach
from propriety.kernel.limits.families import Measures, Priors, Vague, limit_germs
from propriety.kernel.limits.memory import Kept
from propriety.kernel.limits.priors import Posed
from propriety.kernel.problem import canonical_variable
from propriety.kernel.refusals import Refusal
from propriety.kernel.theorem import Theorem
from propriety.kernel.univariate.intervals import ends
from propriety.strategies.integrals import solve_integral
from propriety.strategies.lemmas import with_lemmas
from propriety.strategies.limits.cases import in_cases, is_about_parameters, require_mass
from propriety.strategies.limits.guesses import guess_scale
from propriety.strategies.limits.vague import Earlier, Search
from propriety.strategies.posterior import solve_posterior
from propriety.strategies.univariate.ends import solve_germ
from propriety.terms import PI, ZERO, Add, Call, Pow, Symbol, Term, canonical, coefficient_and_rest, factors
from propriety.terms.algebra import separate

_HINT = "Check the family, the bounds in `over`, and `given`."


def _check_atoms(approach: Approach, written: Measures) -> None:
    space = replace(written.space, variable=canonical_variable(written.space.variable))
    for atom in written.atoms:
        weight = canonical(atom.weight)
        for condition, failure in (
            (weight >= 0, f"the point mass at {atom.point} has the negative weight {weight}"),
            (space.contains(atom.point), f"the point mass at {atom.point} is outside the space"),
        ):
            if not approach.eventually(condition):
                raise InputError(failure, hint=_HINT)


def _ask_about_weights(approach: Approach, priors: Priors) -> None:
    """Raises `Undetermined` if the parameters decide the sign of a component of the density."""
    for factor in (density := canonical(priors.written.density), *factors(density)):
        for component in factor.terms if isinstance(factor, Add) else (factor,):
            approach.context.sign(separate(component, approach.index, *priors.bound_symbols())[0])


def _density(context: Context, priors: Priors) -> Theorem[Reduction]:
    """Raises `InputError` if the family is not one of measures, whatever the parameters are."""
    approach, density = Approach(context, priors.written.end), rules.density_as_written(priors)
    _check_atoms(approach, priors.written)
    near = approach.near(density.density, variables=priors.bound_symbols())
    variables = tuple(map(canonical_variable, density.variables))
    try:
        return with_lemmas(near, variables, partial(problem.well_posed, near, density))
    except Undefined:
        _ask_about_weights(approach, priors)
        for end in ends(variables[0]) if len(variables) == 1 else ():
            with suppress(Refusal):
                if Approach(near, end).sign(canonical(density.density)) < 0:
                    raise InputError("the density is negative near an end of the space", hint=_HINT) from None
        solve_posterior(near, density)
        raise


def _posed(context: Context, priors: Priors) -> Theorem[Posed]:
    return rules.well_posed(context, priors, _density(context, priors))


def _jointly(context: Context, priors: Priors) -> Theorem[Any]:
    density, written = _density(context, priors), rules.density_as_written(priors)
    variables = map(canonical_variable, written.variables)
    scale = guess_scale(Approach(context, priors.written.end), canonical(written.density), *variables)
    return rules.jointly(context, priors, density, scale)


def _subsequences(family: Measures, index: Symbol) -> Iterator[Term]:
    """Along which a sign that alternates, or a circular function of the index, is constant."""
    terms = (family.density, *(part for atom in family.atoms for part in (atom.point, atom.weight)))
    moving = [node for term in terms for node in term.walk() if node.mentions(family.end.variable)]
    if family.end.variable.integer:
        if any(isinstance(node, Pow) and coefficient_and_rest(node.base)[0] < 0 for node in moving):
            yield from (index * 2, index * 2 + 1)
    elif any(isinstance(node, Call) and node.name in ("sin", "cos") for node in moving):
        for quarter in range(4):
            t, end = PI * (index * 4 + quarter) / 2, family.end
            yield t * -end.side if end.point is None else end.point + t**-1 * end.side


def _oscillation(context: Context, posed: Theorem[Posed]) -> Theorem[Any]:
    family = posed.claim.family
    index = Symbol(f"{family.end.variable.name}'", True)
    found: list[tuple[Term, Theorem[Vague]]] = []
    for term in _subsequences(family, index):
        with suppress(Refusal):
            along = rules.subsequence(context, family, term, index)
            found.append((term, Search(context, along).limit(along)))
    for pair in combinations(found, 2):
        with suppress(Refusal):
            return rules.oscillates(context, posed, index, pair)
    raise Refusal("found no two subsequences with different limits")


def _of_priors(context: Context, posed: Theorem[Posed], earlier: Earlier) -> Theorem[Any]:
    family = posed.claim.family
    if simplify(family.density, context) is ZERO and not family.atoms:
        raise InputError("the family is zero, and so is no prior", hint=_HINT)
    search = Search(context, family, earlier)
    return search.first(
        lambda: rules.converges(context, posed, search.limit(family)),
        lambda: rules.diverges(context, posed, search.escape(family)),
        lambda: rules.converges(context, posed, search.peak(family)),
        lambda: rules.converges(context, posed, search.pile(family)),
        lambda: _oscillation(context, posed),
    )


def _without_limit(context: Context, posed: Theorem[Posed], search: Search) -> Theorem[Any]:
    """The posteriors do not exist, or their mass leaves: every compact part of the closure, or else of the space."""
    family, approach = posed.claim.family, search.approach
    near = approach.near(family.density, variables=family.bound_symbols())
    total = solve_integral(near, rules.whole_density(family))
    improper = rules.are_improper(family, total.claim)
    if near.entails(improper) or approach.eventually(improper):
        return rules.no_posteriors(context, posed, total)

    def beyond_limit(on: Measures) -> Theorem[Any]:
        limit = search.limit(on)

        def at(germ: Germ) -> Theorem[Any]:
            mass = solve_germ(search.base, germ)
            require_mass(mass, mass.claim.infinite, mass.claim.finite, "the limit has a finite mass")
            return rules.diverges(context, posed, limit, total, mass)

        by_an_atom = partial(rules.diverges, context, posed, limit, total)
        return search.first(*(partial(at, germ) for germ in limit_germs(limit.claim)), by_an_atom)

    def escaping(on: Measures) -> Theorem[Any]:
        return rules.diverges(context, posed, search.escape(on), total)

    spaces = dict.fromkeys((search.subject, family))
    return search.first(*(partial(way, on) for on in spaces for way in (beyond_limit, escaping)))


def _of_posteriors(context: Context, posed: Theorem[Posed], earlier: Earlier) -> Theorem[Any]:
    family = replace(posed.claim.family, space=posed.claim.family.space.closure)
    search = Search(context, family, earlier)

    def converges(find: Callable[[Measures], Theorem[Any]]) -> Theorem[Any]:
        return rules.converges(context, posed, search.tight(find(family)))

    try:
        return converges(search.limit)
    except Refusal as refusal:
        if is_about_parameters(refusal, family, family.end.variable):
            raise
    others = (search.concentration, search.pile, search.peak)
    return search.first(*(partial(converges, find) for find in others), partial(_without_limit, context, posed, search))


def solve_priors(context: Context, priors: Priors) -> Theorem[Any]:
    posed, solve = Kept[Theorem[Posed]](), _of_priors if priors.likelihood is None else _of_posteriors
    earlier: Earlier = defaultdict(Kept)

    def attempt(case: Context) -> Theorem[Any]:
        return _jointly(case, priors) if priors.others else solve(case, posed.get(case, _posed, case, priors), earlier)

    return in_cases(context, priors, attempt, priors.written.end.variable)
