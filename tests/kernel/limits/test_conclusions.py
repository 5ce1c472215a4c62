"""The rules that lead from a family as it was written to the limit of its priors or posteriors."""

from dataclasses import replace

import pytest

from propriety.kernel import problem
from propriety.kernel.claims import Family, Variable
from propriety.kernel.context import Context
from propriety.kernel.limits import cases, peaks, priors
from propriety.kernel.limits.families import Atom, limit_germs
from propriety.kernel.refusals import Refusal, Undetermined
from propriety.kernel.theorem import Theorem
from propriety.strategies.integrals import solve_integral
from propriety.strategies.univariate.ends import solve_germ
from propriety.terms import ONE, TRUE, TWO, Symbol, sqrt
from tests.kernel.limits.instances import EMPTY, a, approach, family, limit, n, posed, priors_of, refuses, t, u
from tests.notation import term

m = Symbol("m", True)


def density_of(subject, *hypotheses):
    return problem.well_posed(Context(*hypotheses or (n > 2,)), priors.density_as_written(subject), ())


def total_of(product):
    measures = product.claim.family
    return solve_integral(approach(measures).near(), priors.whole_density(measures))


def test_the_density_must_be_that_of_the_family_for_late_values():
    subject = priors_of("5 - n")
    refuses(priors.well_posed, subject, density_of(subject, n < 3))
    refuses(priors.well_posed, subject, density_of(priors_of("n")))
    stand_in = object.__new__(Theorem)  # no other rule reduces a posterior yet, so this stands for one that will
    for field in Theorem.__slots__:
        object.__setattr__(stand_in, field, "other" if field == "rule" else getattr(density_of(priors_of("n")), field))
    refuses(priors.well_posed, priors_of("n"), stand_in)
    plane = priors_of("5 - n", ["t", "u"])
    refuses(priors.jointly, plane, density_of(plane, n < 3), n)
    plane = priors_of("n", ["t", "u"])
    refuses(priors.well_posed, plane, density_of(plane))


@pytest.mark.parametrize(
    ("prior", "likelihood", "over"),
    [
        ("DiracDelta(t - 1/a)/n", None, "t"),
        ("DiracDelta(t)/(n*a^2)", None, "t"),
        ("DiracDelta(t)/n", "t^2/t^2", "t"),
        ("-DiracDelta(t)/n", None, "t"),
        ("DiracDelta(t + 1)/n", None, "t > 0"),
    ],
)
def test_an_atom_must_be_one(prior, likelihood, over):
    subject = priors_of(prior, over, likelihood)
    refuses(priors.well_posed, subject, density_of(subject))


def test_several_variables():
    plane = priors_of("exp(-(t^2 + u^2)/n)", ["t > 0", "u"])
    assert priors.jointly(EMPTY, plane, density_of(plane), ONE).claim.scale is ONE
    written, j = plane.written, Symbol("j", True)
    for wrong in (
        replace(plane, likelihood=t),
        replace(plane, written=replace(written, atoms=(Atom(ONE, n),))),
        replace(plane, written=replace(written, space=written.space.closure)),
        replace(plane, others=(Variable(u, n),)),
        replace(plane, others=(Variable(u, ONE, t),)),
        replace(plane, others=(Variable(u, term("Piecewise((0, t < 1), (1, true))")),)),
        replace(plane, others=(Variable(u), Variable(a, family=Family(j, ONE, TWO)))),
    ):
        refuses(priors.jointly, wrong, density_of(wrong), ONE)
    moving = replace(priors_of("exp(-t^2*n^2)"), others=(Variable(n),))
    refuses(priors.jointly, moving, density_of(moving, TRUE), ONE, match="open set")
    for scale in (-ONE, n):
        refuses(priors.jointly, plane, density_of(plane), scale)


def test_a_conclusion_is_about_its_own_family():
    flat, drifting = posed("exp(-t^2/n)"), peaks.tilted(EMPTY, family("exp(n*t)"), None)
    refuses(priors.converges, posed("exp(t - t^2/n)"), limit(flat.claim.family))
    refuses(priors.diverges, flat, drifting)
    refuses(priors.converges, posed("exp(n*t)"), drifting)
    refuses(priors.diverges, flat, limit(flat.claim.family))
    refuses(priors.converges, flat, limit(flat.claim.family, n))
    refuses(priors.converges, posed("exp(-n*t)", "t > 0"), limit(family("exp(-n*t)", "t >= 0")))
    refuses(priors.no_posteriors, posed("n"), total_of(posed("n")))


def test_posteriors_converge_only_if_they_are_tight():
    product = posed("exp(-t^2/n)", likelihood="1/sqrt(1 + t^2)")
    refuses(priors.converges, product, limit(product.claim.family))
    refuses(priors.no_posteriors, product, total_of(product))


def leaving(prior, likelihood, over="t"):
    product = posed(prior, over, likelihood)
    found = limit(product.claim.family)
    return product, found, total_of(product), *(solve_germ(EMPTY, germ) for germ in limit_germs(found.claim)[-1:])


def test_posteriors_diverge_only_if_they_exist_and_lose_mass():
    product, found, total, infinite = leaving("exp(-t^2/n)", "1")
    assert not priors.diverges(EMPTY, product, found, total, infinite).claim.partly
    refuses(priors.diverges, product, found, None, infinite)
    refuses(priors.diverges, *leaving("1/(1 + t^2/n)", "exp(t)"))
    tight = leaving("exp(-t^2/n)", "1/(1 + t^2)")
    refuses(priors.diverges, *tight)
    refuses(priors.diverges, *tight[:3])
    refuses(priors.diverges, *tight[:3], infinite)


def test_an_atom_that_runs_off_takes_part_of_the_mass():
    assert priors.diverges(EMPTY, *leaving("DiracDelta(t - 1) + DiracDelta(t - n)", "1")).claim.partly
    assert not priors.diverges(EMPTY, *leaving("DiracDelta(t - 1) + n*DiracDelta(t - n)", "1")).claim.partly
    refuses(priors.diverges, *leaving("DiracDelta(t - 1) + DiracDelta(t - n)/n", "1"))
    refuses(priors.diverges, *leaving("DiracDelta(t - 1) + DiracDelta(t - 1/n)", "1", "t > 0"))


def test_a_subsequence_has_a_new_index_and_reaches_the_end():
    flat = family("exp(-t^2/n)")
    for along, index in ((m + a, m), (1 / m, m), (t, t), (n, n), (term("m + 1/sin(m)^2", ["m"]), m)):
        refuses(priors.subsequence, flat, along, index, match="new|infinity|sin.m. != 0")
    refuses(priors.subsequence, flat, m, m, under=Context(m < 0))
    refuses(priors.subsequence, family("n"), t, t)
    refuses(priors.subsequence, family("exp(-t^2/n)", integer="n"), m / 2, m)


def test_two_subsequences_of_the_priors_must_differ():
    def along(stated, *terms):
        return tuple((k, limit(priors.subsequence(EMPTY, stated.claim.family, k, m))) for k in terms)

    flat, swinging = posed("exp(-t^2/n)"), posed("exp((-1)^n*t)", integer="n")
    both = along(swinging, m * 2, m * 2 + 1)
    assert priors.oscillates(EMPTY, swinging, m, both).claim.subject is swinging.claim.subject
    refuses(priors.oscillates, flat, m, along(flat, m * 2, m * 2 + 1))
    refuses(priors.oscillates, flat, m, both)
    refuses(priors.oscillates, swinging, m, both[:1])
    refuses(priors.oscillates, posed("exp((-1)^n*t)", likelihood="1", integer="n"), m, both)


def test_cases_are_defined_cover_everything_and_have_one_subject():
    flat = posed("exp(-t^2/n)")
    subject, found = flat.claim.subject, priors.converges(EMPTY, flat, limit(flat.claim.family))
    both = cases.in_cases(EMPTY, subject, ((a > 0, found), (a <= 0, found)))
    refuses(cases.in_cases, subject, ((a > 0, found),))
    refuses(cases.in_cases, subject, ((sqrt(a) >= 0, found),))
    refuses(cases.in_cases, subject, ((TRUE, both),))
    refuses(cases.in_cases, priors_of("n"), ((TRUE, found),))
    refuses(cases.together, priors_of("n"), (found,))


@pytest.mark.parametrize("bound", [lambda context: 0, lambda context: len(context.assumptions)])
def test_a_split_that_never_ends_is_refused(bound):
    asked = []

    def compute(context):
        asked.append(context)
        raise Undetermined(case := Symbol(f"a{bound(context)}") > 0, ~case)

    with pytest.raises(Refusal):
        list(cases.leaves(EMPTY, compute))
    assert len(asked) == (2 if bound(asked[-1]) == 0 else cases.MAX_SPLITS + 1)
