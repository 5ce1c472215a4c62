"""Each rule about a family of measures refuses when just one of its hypotheses fails."""

from dataclasses import replace

import pytest

from propriety.kernel.claims import End, Family, Germ, Variable
from propriety.kernel.context import Context
from propriety.kernel.limits import peaks, vague
from propriety.kernel.limits.approach import Approach
from propriety.kernel.limits.envelopes import envelope
from propriety.kernel.limits.families import Atom, Space, approach_of, components
from propriety.kernel.limits.ripples import smoothed
from propriety.kernel.refusals import Refusal
from propriety.strategies.integrals import solve_integral
from propriety.strategies.univariate.ends import solve_germ
from propriety.terms import HALF, ONE, TWO, ZERO, Symbol, number
from tests.kernel.limits.instances import EMPTY, a, approach, family, limit, n, refuses, t, u
from tests.notation import term

LATE = Approach(EMPTY, End(n, None, -1))
WHOLE = {"over": "t >= 0", "integer": "t"}
AN_ATOM = (Atom(ZERO, ONE),)


def dominated(measures, scale=ONE, slack=HALF):
    germs = [envelope(approach(measures), measures, scale, end, slack) for end in measures.space.closed_ends]
    return vague.dominated(EMPTY, measures, scale, slack, tuple(solve_germ(EMPTY, germ) for germ in germs))


@pytest.mark.parametrize(
    ("question", "arguments", "reason"),
    [
        (LATE.limit, ["sin(n)"], None),
        (LATE.finite_limit, ["n"], None),
        (LATE.ratio, ["2 + sin(n)", "1"], None),
        (LATE.order, ["Max(0, 1 - n)"], None),
        (LATE.order, ["exp(n*sin(n))"], None),
        (LATE.sign, ["sin(1/n)^2 + cos(1/n)^2 - 1"], "cancels"),
        (LATE.require_positive, ["1 - n"], None),
        (LATE.require_positive, ["n + 1/a^2"], None),
        (LATE.require_positive, ["1 + t^2", "t"], None),
    ],
)
def test_limits_in_the_index(question, arguments, reason):
    with pytest.raises(Refusal, match=reason):
        question(*map(term, arguments))


@pytest.mark.parametrize(
    "text",
    [
        "1 + 1/(n*t^2)",
        "n*log(t^2)",
        "(1 + 1/n)^(1/t)",
        "(2 + 1/n)^(1/t)",
        "n^(1/t)",
        "besselk(t, n)",
        "Sum(1/(1 + t^2/n + y[j]^2), (j, 1, J))",
    ],
)
@pytest.mark.parametrize("way", ["of", "log_of"])
def test_an_expansion_must_be_uniform(text, way):
    with pytest.raises(Refusal, match=r"t != 0|t\^2 > 0|uniform"):
        LATE.expanding(lambda expander: getattr(expander, way)(term(text, ["J"])), EMPTY, t)


def test_the_parts_without_the_index_must_be_continuous():
    away = Context(t > -1)
    for use in (lambda e: e.log_of(term("2 + 1/t^2")), lambda e: e.of(term("(1 + 1/n)^(1/t)"))):
        with pytest.raises(Refusal, match="t != 0"):
            LATE.expanding(use, away, t)


def test_a_mass_that_moves_must_come_to_be_as_it_is_wanted():
    germ = Germ(t ** (n - 5), End(t, None, -1))
    LATE.require_mass(germ, solve_germ(EMPTY, germ), lambda mass: mass.infinite)
    for theorem in (solve_germ(EMPTY, germ), solve_germ(Context(n < 3), germ)):
        with pytest.raises(Refusal):
            LATE.require_mass(germ, theorem, lambda mass: mass.finite)
    with pytest.raises(Refusal):
        LATE.require_context(Context(t**2 + n > 0), t)


def test_a_family_must_be_well_formed():
    flat, j = family("exp(-t^2/n)"), Symbol("j", True)
    for variable in (Variable(t, None, n), Variable(t, family=Family(j, ONE, TWO)), Variable(t, ONE, ZERO)):
        refuses(approach_of, replace(flat, space=Space(variable)))
    for end in (End(t, None, -1), End(n, t, 1)):
        refuses(approach_of, replace(flat, end=end))
    refuses(approach_of, replace(flat, atoms=(Atom(t, ONE),)))
    many = family("*".join(f"(1 + t^2/n^{k})" for k in range(1, 6)))
    with pytest.raises(Refusal, match="too many"):
        components(approach(many), many)


@pytest.mark.parametrize(
    ("density", "over"),
    [
        ("1 + n^2*exp(-n^4*(t - 1/n)^2)", "t"),
        ("1 + n*exp(-n*t)", "t >= 0"),
        ("1 + exp(-1/(n*t^2))/(n*t^2)", "t"),
        ("t^(1/n - 1)", "0 <= t < 1"),
        ("exp(t/n)/t^2", "t"),
        ("2 + sin(n)", "t"),
        ("Max(0, Abs(t) - 5)*Max(0, 4 - Abs(t))*exp(t/n)", "t"),
        ("DiracDelta(t) + exp(t/n)", "t"),
    ],
)
def test_convergence_at_each_point_is_not_enough(density, over):
    measures = family(density, over)
    with pytest.raises(Refusal):
        dominated(measures)


def test_the_same_families_converge_without_the_point():
    assert dominated(family("1 + n*exp(-n*t)", "t > 0")).claim.limit.densities[0][1] is ONE
    assert dominated(family("t^(1/n - 1)", "0 < t < 1")).claim.limit.densities[0][1] is 1 / t


def test_the_scale():
    for scale in (-ONE, t**2 + 1, 1 / n):
        refuses(vague.dominated, family("exp(-t^2/n)"), scale, None, ())
    refuses(vague.of_atom, family("DiracDelta(t - n)"), -ONE)
    refuses(vague.at_singular_end, family("t^(1/n - 1)", "0 <= t < 1"), 1, -n)
    refuses(peaks.laplace, family("exp(-n*t^2)"), ZERO, TWO, -(n**-HALF))
    refuses(vague.added, *limit(family("DiracDelta(t) + exp(t/n)")).arguments[:3], -ONE)


@pytest.mark.parametrize(
    ("density", "slack", "reason"),
    [
        ("exp(t/n)", ZERO, None),
        ("exp(t/n)", -HALF, None),
        ("(t - 5)^(2*n)", HALF, "t > 5"),
        ("exp(n*t)", HALF, None),
        ("exp(n*(1 - 1/(1 + t^2)))", HALF, None),
        ("exp(-t^2*sin(n))", HALF, None),
        ("gamma(1 + t^2/n)", None, None),
    ],
)
def test_a_bound_must_hold_for_all_late_values_of_the_index(density, slack, reason):
    measures = family(density, integer="n")
    with pytest.raises(Refusal, match=reason):
        envelope(approach(measures), measures, ONE, End(t, None, -1), slack)


def test_a_closed_end_needs_its_own_theorem():
    measures = family("exp(-t/n)/sqrt(t)", "t >= 0")
    refuses(vague.dominated, measures, ONE, None, ())
    refuses(vague.dominated, measures, ONE, None, (solve_germ(EMPTY, Germ(ONE, measures.space.closed_ends[0])),))


@pytest.mark.parametrize("density", ["sin(n*t)", "1/(2 + sin(n*t))", "1 + t^2 + sin(n*t)", "2 + sin(n*t)*sin(2*n*t)"])
def test_only_a_fixed_nonnegative_polynomial_in_one_angle_is_averaged(density):
    measures = family(density)
    with pytest.raises(Refusal, match="oscillates"):
        smoothed(approach(measures), measures)


def test_a_slow_wave_is_not_averaged():
    for measures in (family("1 + sin(t/n)"), family("1 + sin(t + n)"), family("1 + sin(n*t)", **WHOLE)):
        assert smoothed(approach(measures), measures) == measures


def test_a_sum_needs_every_part_and_the_largest_scale():
    measures = family("DiracDelta(t) + exp(-t^2/n)/n")
    _, point, parts, scale = limit(measures).arguments
    refuses(vague.added, measures, point, parts[:1], scale)
    refuses(vague.added, measures, point, parts, 1 / n)
    refuses(vague.all_escape, measures, point, parts)


def test_a_weight_that_is_not_known_cannot_be_added_to_another():
    measures = family("n*exp(-n^4*t^4 - n^2*t^2) + DiracDelta(t - 1)")
    refuses(vague.added, measures, None, tuple(map(limit, components(approach(measures), measures))), ONE)


def test_a_cut_is_of_a_density_at_a_fixed_inner_point():
    flat = family("exp(t/n)", "t > 0")
    for measures, point in ((replace(flat, atoms=(Atom(ONE, ONE),)), ONE), (flat, n**2 + 1), (flat, -ONE)):
        with pytest.raises(Refusal):
            vague.parts_of(approach(measures), measures, point)


def test_atoms():
    assert vague.of_atom(EMPTY, family("DiracDelta(t - 1/n)")).claim.limit.atoms == AN_ATOM
    assert vague.of_atom(EMPTY, family("DiracDelta(t - 1/n)", "t > 0"), ONE).claim.limit.is_zero
    for measures in (
        family("DiracDelta(t) + DiracDelta(t - n)"),
        family("DiracDelta(t + 1/n)", "t >= 0"),
        family("-DiracDelta(t - 1/n)"),
        family("DiracDelta(t - 1/n)", **WHOLE),
    ):
        refuses(vague.of_atom, measures)


def test_tightness():
    runaway, flat = family("DiracDelta(t) + DiracDelta(t - n)"), family("exp(-t^2/n)")
    refuses(vague.tight, limit(runaway), None, ())
    masses = tuple(solve_germ(EMPTY, germ) for germ in vague.tails(approach(flat), flat, ONE, None))
    refuses(vague.tight, limit(flat), None, masses)
    refuses(vague.tight, peaks.tilted(EMPTY, family("exp(-n*t^2)"), ZERO), None, ())
    refuses(vague.tight, peaks.tilted(EMPTY, family("exp(n*t)"), None), None, ())
    assert not limit(runaway).claim.tight


def test_a_singular_end_needs_a_positive_vanishing_order_and_no_other_pole():
    refuses(vague.at_singular_end, family("t^(1/n - 1/2)", "0 <= t < 1"), 1, n)
    refuses(vague.at_singular_end, family("t^(-1/n - 1)", "0 <= t < 1"), 1, n)
    refuses(vague.at_singular_end, family("(t*(1 - t))^(1/n - 1)", "0 <= t <= 1"), 1, n)
    refuses(vague.at_singular_end, family("t^(1/n - 1)", "0 < t < 1"), 1, n)


@pytest.mark.parametrize(
    ("density", "over", "point", "reason"),
    [
        ("exp(-n*t^2)", "t", None, None),
        ("exp(-n*t)", "t >= 0", None, None),
        ("exp(t - t^2/n)", "t", None, None),
        ("exp(t/n)", "t", None, None),
        ("n*exp(t)", "t", None, "cancels"),
        ("exp(n*t)*Max(0, 1 - t)", "t", None, None),
        ("exp(n*t)/t^2", "t", None, None),
        ("exp(-n^t)", "t > 0", None, "varies"),
        ("exp(n*t*(2 + sin(n)))", "t", None, None),
        ("exp(n*atan(t + Abs(t)/2))", "t", None, None),
        ("exp(-n*t^2)", "t", "1", None),
        ("exp(-n*t^2)*sin(n)^2", "t", "0", None),
        ("exp(-n*(t^2 - 1)^2)", "t", "1", None),
        ("exp(-n*t)", "t > 0", "0", None),
        ("exp(-n*t^2)", "t", "1/(1 + n^2)", "no peak"),
        ("Piecewise((1, t > n), (0, true))", "t", "0", None),
        ("exp(-n*cosh(t)*(2 + Abs(t - 1)))", "t", "0", "t != 1"),
    ],
)
def test_a_tilt(density, over, point, reason):
    refuses(peaks.tilted, family(density, over), point and term(point), match=reason)


def test_a_tilt_waits_for_a_remainder_that_is_small_enough():
    """The first term gives a peak at 1, and the second, which is greater, one at 0."""
    measures, context = family("exp(-n*(t - 1)^2 + n^a*(atan(t/n) - t/n)*t)"), Context(a > u, u > 4)
    assert peaks.tilt(approach_of(context, measures), measures).speed is n ** (a - 3)


def test_a_peak_among_whole_numbers_is_not_found_by_its_slope():
    refuses(peaks.tilted, family("exp(-n*(t - 1)^2*(t - 3)^2)", **WHOLE), ONE, match="greatest")


@pytest.mark.parametrize(("order", "reason"), [(ONE, None), (number(4), None), (-TWO, "positive"), (a, "positive")])
def test_laplace_needs_the_order_of_the_peak(order, reason):
    measures = family("exp(-n*t^2)")
    assert peaks.laplace(EMPTY, measures, ZERO, TWO, n**-HALF).claim.limit.atoms == (Atom(ZERO, term("sqrt(pi)")),)
    refuses(peaks.laplace, measures, ZERO, order, n ** (-1 / order), match=reason)


def test_markov():
    refuses(peaks.by_markov, family("exp(-(t - 1/n)^2)"))
    refuses(peaks.by_markov, family("exp(-n*t)", "t > 0"))
    refuses(peaks.by_markov, family("a*exp(-n*t^2)"))
    refuses(peaks.by_markov, family("DiracDelta(t - 1) + exp(-n*t^2)"))
    refuses(peaks.by_markov, family("1/(1 + n*t^2)"))


@pytest.mark.parametrize(
    ("measures", "centre", "width", "reason"),
    [
        (family("DiracDelta(t - 1) + exp(-n^2*t^2)"), "0", "1/n", None),
        (family("exp(-n^2*t^2)", **WHOLE), "0", "1/n", "interval"),
        (family("exp(-n^2*t^2)"), "t/n", "1/n", "interval"),
        (family("exp(-n*t)", "t >= 0"), "0", "-1/n", None),
        (family("exp(-(n*t - 1/a)^2)"), "1/(a*n)", "1/n", None),
        (family("exp(-t^2/n^2)"), "0", "n", None),
        (family("exp(-n^2*(t + 1)^2)", "t > 0"), "-1", "1/n", None),
        (family("exp(-n^2*t^2 - t^4)"), "0", "1/n", "location"),
        (family("sqrt(1 - n*t)"), "0", "1/n", None),
    ],
)
def test_a_family_of_location_and_scale(measures, centre, width, reason):
    with pytest.raises(Refusal, match=reason):
        peaks.rescaled(approach(measures), measures, term(centre), term(width))


def rescaling(density, over="t"):
    measures = family(density, over)
    return measures, ZERO, 1 / n, solve_integral(EMPTY, peaks.rescaled(approach(measures), measures, ZERO, 1 / n)[1])


def test_rescaling_needs_a_finite_and_positive_mass():
    refuses(peaks.by_rescaling, *rescaling("1/sqrt(1 + n^2*t^2)"))
    refuses(peaks.by_rescaling, *rescaling("a*exp(-n^2*t^2)"))
    signed = peaks.by_rescaling(EMPTY, *rescaling("(2*n*t - 1)*exp(-n*t)", "t >= 0")).claim
    assert not signed.exact


def test_a_weight_must_be_bounded_continuous_and_not_zero():
    narrow = peaks.by_markov(EMPTY, family("1/(1 + n*t^2)^3"))
    for weight in ("exp(t^4)", "t^2/(1 + t^2)", "1/(t - 1)^2"):
        refuses(peaks.reweighted, family(f"{weight}/(1 + n*t^2)^3"), narrow)
    refuses(peaks.reweighted, family("exp(-t^2)/(1 + t^2/n)"), narrow)
    anywhere = Context(a >= 0)
    beta = peaks.by_markov(anywhere, family("t^(a*n)*(1 - t)^n", "0 <= t <= 1"))
    refuses(peaks.reweighted, family("exp(-1/t)*t^(a*n)*(1 - t)^n", "0 <= t <= 1"), beta, under=anywhere)


def test_only_a_tight_point_mass_is_reweighted():
    loose = family("exp(-n*t^2)")
    refuses(peaks.reweighted, loose, peaks.laplace(EMPTY, loose, ZERO, TWO, n**-HALF))
    for density in ("exp(-n*(t^2 - 1)^2)", "n/(1 + n^2*t^2)^2 + 1"):
        measures = family(density, "-2 <= t <= 2")
        refuses(peaks.reweighted, measures, limit(measures), match="one point")


def pile(density, over="0 <= t < 1", scales=(ONE,)):
    measures = family(density, over)
    parts = zip(peaks.punctured(approach(measures), measures, ZERO), scales, strict=True)
    near = approach(measures).near()
    sides = tuple((dominated(part, s), solve_germ(near, Germ(measures.density, end))) for (part, end), s in parts)
    inner = sides[-1][0].claim
    return measures, ZERO, sides, solve_germ(EMPTY, Germ(inner.limit.densities[0][1], End(t, ZERO, 1)))


def test_a_pile_needs_finite_measures_with_an_infinite_limit():
    measures, point, sides, infinite = pile("t^(1/n - 1)")
    assert peaks.piles_up(EMPTY, measures, point, sides, infinite).claim.point is ZERO
    refuses(peaks.piles_up, *pile("t^(1/n - 1/2)"))
    refuses(peaks.piles_up, *pile("t^(-1/n - 1)"))
    refuses(peaks.piles_up, *pile("t^(1/n - 1/2)")[:3], infinite)
    refuses(peaks.piles_up, *pile("1/(t^2 + 1/n)", "t", (n, ONE)))
    refuses(peaks.piles_up, replace(measures, space=Space(Variable(t, ZERO), frozenset({1}))), point, sides, infinite)
    refuses(peaks.piles_up, replace(measures, atoms=(Atom(HALF, n**2),)), point, sides, infinite, match="density")
    refuses(peaks.piles_up, family("1/(t^2 + 1/n)", **WHOLE), point, sides, infinite, match="interval")
