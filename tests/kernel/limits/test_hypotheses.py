"""Each rule refuses when just one of its hypotheses fails."""

from dataclasses import replace

import pytest

from propriety.api.trusted.kinds import read_problem
from propriety.kernel.claims import Germ
from propriety.kernel.context import Context
from propriety.kernel.countable import paradoxes, shells
from propriety.kernel.limits import cases, failure, peaks, priors, truncation, vague
from propriety.kernel.limits.envelopes import envelope
from propriety.kernel.limits.families import Space, approach_of
from propriety.kernel.refusals import Refusal
from propriety.readers.document import Document
from propriety.strategies.countable import solve_shells
from propriety.strategies.integrals import solve_integral
from propriety.strategies.limits.priors import _posed
from propriety.strategies.limits.questions import solve_failure, solve_truncation
from propriety.strategies.limits.vague import Search
from propriety.strategies.univariate.ends import solve_germ
from propriety.terms import HALF, ONE, TRUE, ZERO, Symbol, number

EMPTY = Context()
t, n = Symbol("t"), Symbol("n")


def problem(**keys):
    return read_problem(Document({key.rstrip("_"): value for key, value in keys.items()}))


def posed(density, over="t", likelihood=None):
    subject = problem(density=density, over=over, as_="n -> oo", **({"likelihood": likelihood} if likelihood else {}))
    return _posed(EMPTY, subject.parts.get("posterior", subject.subject))


def family(density, over="t"):
    return posed(density, over).claim.family


def refuses(rule, *arguments, match=None):
    with pytest.raises(Refusal, match=match):
        rule(EMPTY, *arguments)


def dominated(measures, scale=ONE):
    approach = approach_of(EMPTY, measures)
    germs = [envelope(approach, measures, scale, end, HALF) for end in measures.space.closed_ends]
    return vague.dominated(EMPTY, measures, scale, HALF, tuple(solve_germ(EMPTY, germ) for germ in germs))


@pytest.mark.parametrize(
    ("density", "over"),
    [
        ("1 + n^2*exp(-n^4*(t - 1/n)^2)", "t"),
        ("1 + n*exp(-n*t)", "t >= 0"),
        ("1 + exp(-1/(n*t^2))/(n*t^2)", "t"),
        ("t^(1/n - 1)", "0 <= t < 1"),
        ("2 + sin(n)", "t"),
    ],
)
def test_convergence_at_each_point_is_not_enough(density, over):
    with pytest.raises(Refusal):
        dominated(family(density, over))


def test_the_same_families_converge_without_the_point():
    assert dominated(family("1 + n*exp(-n*t)", "t > 0")).claim.limit.densities[0][1] is ONE
    assert dominated(family("t^(1/n - 1)", "0 < t < 1")).claim.limit.densities[0][1] is 1 / t


def test_the_scale():
    measures = family("exp(-t^2/n)")
    for scale in (-ONE, t**2 + 1, 1 / n):
        refuses(vague.dominated, measures, scale, None, ())
    refuses(priors.converges, posed("exp(-t^2/n)"), dominated(measures, n), match="zero")


def test_a_closed_end_needs_its_own_theorem():
    measures = family("exp(-t/n)/sqrt(t)", "t >= 0")
    refuses(vague.dominated, measures, ONE, None, ())
    refuses(vague.dominated, measures, ONE, None, (solve_germ(EMPTY, Germ(ONE, measures.space.closed_ends[0])),))


def test_a_sum_needs_every_part_and_the_largest_scale():
    measures = family("DiracDelta(t) + exp(-t^2/n)/n")
    _, point, parts, scale = Search(EMPTY, measures).limit(measures).arguments
    refuses(vague.added, measures, point, parts[:1], scale, match="parts")
    refuses(vague.added, measures, point, parts, 1 / n, match="larger")
    refuses(vague.all_escape, measures, point, parts, match="may stay")


def test_atoms():
    refuses(vague.of_atom, family("DiracDelta(t - 1/n)", "t > 0"))
    refuses(vague.without_atom, family("DiracDelta(t - 1/n)"))
    refuses(vague.of_departed_atom, family("DiracDelta(t - 1/n)"), ONE)


def test_a_singular_end_needs_a_vanishing_order_and_no_other_pole():
    refuses(vague.at_singular_end, family("t^(1/n - 1/2)", "0 <= t < 1"), 1, n)
    refuses(vague.at_singular_end, family("(t*(1 - t))^(1/n - 1)", "0 <= t <= 1"), 1, n)
    refuses(vague.at_singular_end, family("t^(1/n - 1)", "0 < t < 1"), 1, n)


def test_peaks_and_drifts():
    refuses(peaks.drifts, family("exp(-n*t^2)"))
    refuses(peaks.drifts, family("exp(-n*t)", "t >= 0"))
    refuses(peaks.drifts, family("exp(t - t^2/n)"))
    refuses(peaks.drifts, family("exp(n*t)*Max(0, 1 - t)"))
    refuses(peaks.peaks, family("exp(-n*t^2)"), ONE)
    refuses(peaks.peaks, family("exp(-n*(t^2 - 1)^2)"), ONE)
    refuses(peaks.peaks, family("exp(-n*t)", "t > 0"), ZERO)


def test_concentration():
    refuses(peaks.by_markov, family("exp(-(t - 1/n)^2)"))
    refuses(vague.of_concentration, peaks.by_markov(EMPTY, family("exp(-n*t)", "t > 0")))
    heavy = family("1/sqrt(1 + n^2*t^2)")
    shape = solve_integral(EMPTY, peaks.rescaled(approach_of(EMPTY, heavy), heavy, ZERO, 1 / n)[1])
    refuses(peaks.by_rescaling, heavy, ZERO, 1 / n, shape)
    for weight in ("exp(t^4)", "t^2/(1 + t^2)"):
        refuses(peaks.reweighted, family(f"exp(-n*t^2)*{weight}"), peaks.by_markov(EMPTY, family("exp(-n*t^2)")))


def test_a_pile_needs_an_infinite_limit():
    measures = family("t^(1/n - 1/2)", "0 <= t < 1")
    (end,), inner = measures.space.closed_ends, dominated(replace(measures, space=Space(measures.space.variable)))
    each = solve_germ(approach_of(EMPTY, measures).near(), Germ(measures.density, end))
    refuses(peaks.piles_up, measures, ZERO, ((inner, each),), solve_germ(EMPTY, Germ(t**-HALF, end)))


def test_posteriors_need_tightness():
    product = posed("exp(-t^2/n)", likelihood="1/sqrt(1 + t^2)")
    measures = product.claim.family
    masses = tuple(solve_germ(EMPTY, germ) for germ in priors.tails(approach_of(EMPTY, measures), measures, ONE, None))
    refuses(priors.posteriors_converge, product, dominated(measures), None, masses)
    refuses(priors.posteriors_converge, product, dominated(measures), None, ())
    refuses(priors.converges, product, dominated(measures))
    refuses(priors.posteriors_escape, product, dominated(measures), None)


def test_a_conclusion_is_about_its_own_family():
    refuses(priors.converges, posed("exp(t - t^2/n)"), dominated(family("exp(-t^2/n)")))
    refuses(priors.diverges, posed("exp(-t^2/n)"), peaks.drifts(EMPTY, family("exp(n*t)")))


def test_subsequences_must_differ_and_reach_the_end():
    stated, m = posed("exp(-t^2/n)"), Symbol("m", True)
    along = [(k, dominated(priors.subsequence(EMPTY, stated.claim.family, k, m))) for k in (m * 2, m * 2 + 1)]
    refuses(priors.oscillates, stated, m, tuple(along), match="proportional")
    refuses(priors.subsequence, stated.claim.family, 1 / m, m)


def test_cases_must_cover():
    stated = posed("exp(-t^2/n)")
    limit = priors.converges(EMPTY, stated, dominated(stated.claim.family))
    refuses(cases.in_cases, stated.claim.subject, ((Symbol("a") > 0, limit),))


def test_truncation_checks_the_order_and_the_mass():
    j = Symbol("j")
    for density in ("1/(1 + t^2)", "1/(1 + t^2 + exp(-t))"):
        stated = problem(density=density, over="t > 0", truncation="t < j", as_="j -> oo")
        subject, mass, on_sets, order = solve_truncation(EMPTY, stated.subject).arguments
        assert order is 1 / j
        for wrong in (j**-2, j**-HALF, 1 + 1 / j):
            refuses(truncation.approximates, subject, mass, on_sets, wrong)
        refuses(truncation.approximates, subject, mass, (), order)
        refuses(truncation.leaks, subject, mass, on_sets)


def test_failure_checks_the_region_and_the_value():
    stated = problem(sampling="exp(-t)*t^x/x!", observed="x >= 0", over="t > 0", integer="x", prior="1/t")
    subject, mass, region, rows = solve_failure(EMPTY, stated.subject).arguments
    refuses(failure.by_summation, subject, mass, region, ((TRUE, ZERO),))
    refuses(failure.by_summation, subject, mass, ~TRUE, ((TRUE, ZERO),))
    refuses(failure.by_summation, subject, mass, TRUE, ((TRUE, ONE),))
    refuses(failure.almost_never, subject, mass, region)
    assert rows[0][1] is not ZERO


def test_tables_and_gaps_are_checked():
    steps = ["+1: Piecewise((1, l == 0), (2/3, true))", "-1: Piecewise((0, l == 0), (1/3, true))"]
    stated = problem(shells="Piecewise((1, l == 0), (3*2^(l - 1), true))", steps=steps)
    model, _, _, sampling, posterior, gap = solve_shells(EMPTY, stated.subject).arguments[1]
    rows, (_, _, witnesses, paradox, outside) = posterior.claim.rows, gap.arguments
    refuses(shells.tabulated, model, "given_data", 0, rows[:1])
    refuses(shells.tabulated, model, "given_data", 0, ((TRUE, rows[0][1]),))
    refuses(shells.tabulated, model, "risk_of_parent", 0, rows)
    refuses(paradoxes.conglomerability, sampling, posterior, witnesses, ~paradox, outside)
    refuses(paradoxes.conglomerability, posterior, sampling, witnesses, paradox, outside)
    for first in (ZERO, None, number(-1)):
        refuses(paradoxes.conglomerability, sampling, posterior, (first, *witnesses[1:]), paradox, outside)
