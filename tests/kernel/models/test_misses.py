"""The rules on missed rows, majorants and contrasts accept a certificate, and refuse it once one hypothesis fails."""

import numpy as np
import pytest

from propriety.kernel.context import Context
from propriety.kernel.models import majorants, misses, processes, residuals
from propriety.kernel.models.enclosure import spreads
from propriety.kernel.models.enclosure.intervals import Range
from propriety.kernel.models.enclosure.ranges import Ranges, domain_ranges
from propriety.kernel.refusals import Refusal
from propriety.model.graph import show
from propriety.readers.stan import read_stan

CONTEXT = Context()
PARAMETERS = "real a; real b; real<lower=0> c; real<lower=0> s; real<lower=0> t;"
TRIPLE = ((0, 1, 2),)


def model(body, data="", parameters=PARAMETERS):
    return read_stan(f"data {{ {data} }} parameters {{ {parameters} }} model {{ {body} }}", {}).model


def curve(mean, ys=(1, 3, 2), xs=(2, 3, 5), family="normal({}, s)"):
    return "".join(f"{y} ~ {family.format(mean.replace('X', f'({x}.0)'))};" for x, y in zip(xs, ys, strict=True))


def accepts(rule, subject, *certificate):
    try:
        return bool(rule(CONTEXT, subject, *certificate))
    except Refusal:
        return False


@pytest.mark.parametrize(
    "mean",
    [
        "a * inv_logit(b * (X - c))",
        "a + b * X ^ c",
        "a + b * X ^ c / (t + X ^ c)",
        "a * X / (c + X)",
        "a * exp(-c * exp(b * X))",
        "a + b * fmax(X - c, 0)",
        "(a + b) * log(X)",
        "a * (c + X) ^ b",
        "(X < c ? a : b)",
    ],
)
def test_a_monotone_curve_misses_a_turn_and_nothing_else(mean):
    assert accepts(misses.some_row_misses, model(curve(mean)), TRIPLE, "order", ())
    for ys, xs in (((1, 2, 3), (2, 3, 5)), ((1, 3, 3), (2, 3, 5)), ((1, 3, 2), (2, 5, 3))):
        assert not accepts(misses.some_row_misses, model(curve(mean, ys, xs)), TRIPLE, "order", ())


@pytest.mark.parametrize(
    "mean",
    [
        "a * X + b * X * X",
        "a * (b + X) ^ 2",
        "a / (b + X)",
        "a * X / (b + X)",
        "a * sin(b * X)",
        "(X < c ? a * X : b)",
        "(X - 2 * floor(c) - 1 ? a : b)",
        "(square(X - c) < t ? a : b)",
        "a * abs(b - X)",
        "a * X * exp(b * X)",
        "a * exp(b * X) + c * exp(t * X)",
        "a * X + b * exp(c * X)",
        "fmax(a * X, b * X + c)",
        "fmin(sqrt(a - X), 9) * b",
        "a * (c + X) ^ (b * X)",
        "a * (b + X) ^ (2 * floor(c))",
        "a * X * X / (c + X * X * X)",
    ],
)
def test_a_curve_that_can_turn_is_not_called_monotone(mean):
    assert not accepts(misses.some_row_misses, model(curve(mean)), TRIPLE, "order", ())


@pytest.mark.parametrize(
    ("mean", "missed", "fitted"),
    [
        ("exp(a + b * X)", (2, 4, 15), (2, 4, 16)),
        ("a * c ^ X", (-2, -4, -15), (-2, -4, -16)),
        ("a * exp(b * X)", (2, 4, 15), (1, 0, 0)),
        ("inv_logit(a + b * X)", (0.5, 0.75, 0.9), (0.5, 0.75, "27.0 / 28")),
        ("inv_logit(a + b * X)", (0.5, 0.75, 0.9), (0.5, 1, 1)),
        ("c * inv_logit(a + b * X)", None, (0.5, 0.75, 0.9)),
        ("log(c * X * exp(b * X)) - log(X)", None, (1, 2, 4)),
        ("log(c * exp(b * X))", (1, 2, 5), (1, 2, 4)),
        ("c + exp(a + b * X)", None, (2, 4, 15)),
    ],
)
def test_a_link_shows_only_what_no_limit_fits(mean, missed, fitted):
    assert not missed or accepts(misses.some_row_misses, model(curve(mean, missed)), TRIPLE, "link", ())
    assert not accepts(misses.some_row_misses, model(curve(mean, fitted)), TRIPLE, "link", ())


AVERAGE = "real e = 1 - a; e ~ normal(0, s); e = 2 - a - b * e; e ~ normal(0, s);"
TURN = curve("a * exp(b * X)")


@pytest.mark.parametrize(
    ("body", "certificate"),
    [
        (AVERAGE, (((0, 1),), "identity", ())),
        (AVERAGE.replace("2 - a", "1 - a"), (((0, 1),), "identity", ((1,),))),
        (AVERAGE, (((0, 1),), "identity", ((1,), (9,)))),
        (TURN, ((), "order", ())),
        (TURN, (TRIPLE, "other", ())),
        (TURN, (((0, 1),), "order", ())),
        (TURN, (TRIPLE * 2, "order", ())),
        (TURN + "1 ~ normal(a, s);", ((*TRIPLE, (3,)), "order", ())),
        (TURN.replace("1 ~ normal(", "target += normal_lcdf(1 | "), (TRIPLE, "order", ())),
        (TURN.replace("normal", "von_mises"), (TRIPLE, "order", ())),
    ],
)
def test_a_faulty_certificate_of_a_miss_is_refused(body, certificate):
    assert not accepts(misses.some_row_misses, model(body), *certificate)


def last_bound(theorem, part=0, place=-1):
    return theorem.claim.parts[part].factors[place].log


@pytest.mark.parametrize(
    ("declaration", "reach"),
    [
        ("real b;", "(exp(b) + exp(-b))*s"),
        ("real<lower=-1> b;", "(b + 2)*s"),
        ("real<upper=1> b;", "(-b + 2)*s"),
        ("real<lower=-1, upper=1> b;", "s"),
    ],
)
def test_an_unbounded_multiplier_weakens_the_miss(declaration, reach):
    subject = model(AVERAGE, parameters=PARAMETERS.replace("real b;", declaration))
    assert show(last_bound(misses.some_row_misses(CONTEXT, subject, ((0, 1),), "identity", ((1,),))).args[-1]) == reach


def test_misses_are_shared_among_the_scales():
    body = curve("a * exp(b * X)", family="cauchy({}, s)") * 2 + curve("a * exp(b * X)", family="cauchy({}, t)")
    theorem = misses.some_row_misses(CONTEXT, model(body), ((0, 1, 2), (3, 4, 5), (6, 7, 8)), "order", ())
    assert [last_bound(theorem, part).args[0].exponent([-1]) for part in (0, 1)] == [6 - 2 * 2, 3 - 2 * 2]


ARCH = "1 ~ normal(a, sqrt(s + t * square(a))); 2 ~ cauchy(a, sqrt(2 * s + c));"


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("+ c", "+ b"),
        ("2 * s", "t * s"),
        ("sqrt(2 * s + c)", "s + c"),
        ("sqrt(", "inv_sqrt("),
        ("sqrt(s + t * square(a))); 2 ~ cauchy(a, sqrt(2 * s + c)", "t); 2 ~ cauchy(a, t"),
        ("sqrt(s + t * square(a))); 2 ~ cauchy(a, sqrt(2 * s + c)", "(s + t)^-1); 2 ~ cauchy(a, (s + c)^-1"),
        ("1 ~ normal(a, sqrt(s + t * square(a)))", "target += 2 * normal_lpdf(1 | a, sqrt(s))"),
    ],
)
def test_a_floor_needs_a_common_power(old, new):
    assert accepts(misses.bound_by_floor, model(ARCH), (0, 1), 3)
    assert not accepts(misses.bound_by_floor, model(ARCH.replace(old, new)), (0, 1), 3)


def test_a_floor_is_positive():
    assert not accepts(misses.bound_by_floor, model("1 ~ normal(a, b); 2 ~ normal(a, b);"), (0, 1), 1)


@pytest.mark.parametrize(
    ("second", "bounds"),
    [
        ("2 ~ normal(a,", ["log(1/s + 1)", "-log(s + 1)", "cauchy(-a + 1, 0, s + 1)"]),
        ("1 ~ normal(a,", ["2*log(1/s + 1)", "-log(s + 1)", "cauchy(-a + 1, 0, s + 1)"]),
        ("2 ~ normal(b,", ["2*log(1/s + 1)", "-2*log(s + 1)"]),
    ],
)
def test_a_floor_counts_the_ties(second, bounds):
    theorem = misses.bound_by_floor(CONTEXT, model(f"1 ~ normal(a, s + t); {second} s + c);"), (0, 1), 3)
    assert [show(factor.log) for factor in theorem.claim.parts[0].factors] == bounds


def test_one_row_alone_keeps_no_cauchy_tail():
    theorem = misses.bound_by_floor(CONTEXT, model("1 ~ normal(a, s + t);"), (0,), 3)
    assert "cauchy" not in str([factor.log for factor in theorem.claim.parts[0].factors])


def process(kernel="gp_exp_quad_cov({0.0, 1, 3}, t, c)", y="[1, 2, 0]'", mean="[a, a, a]'", nugget="s"):
    return model(f"{y} ~ multi_normal({mean}, add_diag({kernel}, {nugget}));")


BLOCKS = "t * [[1, 1, 0], [1, 1, 0], [0, 0, 1]]"


@pytest.mark.parametrize(
    ("degree", "good", "bad"),
    [
        (2, {}, {"y": "[1, 2, 4]'"}),
        (2, {}, {"mean": "[a, a, b]'"}),
        (1, {"y": "[1, 2, 4]'"}, {"y": "[1, 1, 1]'", "mean": "[0, 0, 0]'"}),
        (0, {}, {"y": "[1, 1, 1]'"}),
        (0, {}, {"nugget": "[s, s, t]'"}),
        (0, {}, {"nugget": "b"}),
        (
            1,
            {"kernel": "gp_exp_quad_cov({0.0, 0, 3}, t, c)"},
            {"kernel": "gp_exp_quad_cov({0.0, 0, 3}, t, c)", "y": "[1, 1, 0]'"},
        ),
        (1, {"kernel": BLOCKS}, {"kernel": BLOCKS, "y": "[1, 1, 0]'"}),
        (1, {"kernel": BLOCKS}, {"kernel": BLOCKS, "nugget": "0"}),
    ],
)
def test_a_contrast_must_survive_the_polynomials_and_the_mean(degree, good, bad):
    assert accepts(processes.bound_by_contrast, process(**good), 0, degree)
    assert not accepts(processes.bound_by_contrast, process(**bad), 0, degree)


def test_a_contrast_needs_a_covariance_and_a_degree():
    assert not accepts(processes.bound_by_contrast, process(), 0, -1)
    assert not accepts(processes.bound_by_contrast, model("1 ~ normal(a, s);"), 0, 0)
    assert not accepts(
        processes.bound_by_contrast, model("[1, 2]' ~ multi_normal_prec([a, a]', [[s, 0], [0, s]]);"), 0, 0
    )


def test_too_many_polynomials_are_refused():
    with pytest.raises(Refusal):
        processes._monomials([[1] * 1000], 101)


def test_no_rule_takes_a_symbolic_size():
    subject = model(TURN + "y ~ normal(a, s);", "int N; vector[N] y;")
    assert not accepts(misses.some_row_misses, subject, TRIPLE, "order", ())
    assert not accepts(misses.bound_by_floor, subject, (0, 1, 2), 3)
    assert not accepts(majorants.bound_by_majorants, subject, (0,))
    assert not accepts(
        residuals.recognise_residuals, model("target += -abs(a); y ~ normal(a, s);", "int N; vector[N] y;"), (0,)
    )


@pytest.mark.parametrize(
    ("name", "profile"),
    [
        ("exp_quad", lambda d: np.exp(-d * d / 2)),
        ("exponential", lambda d: np.exp(-d)),
        ("matern32", lambda d: (1 + 3**0.5 * d) * np.exp(-(3**0.5) * d)),
        ("matern52", lambda d: (1 + 5**0.5 * d + 5 * d * d / 3) * np.exp(-(5**0.5) * d)),
    ],
)
@pytest.mark.parametrize(
    "points", [[[0], [1], [3], [4]], [[0, 0], [1, 0], [0, 2], [3, 1]], [[0, 0], [1, 1], [2, 2], [4, 4]]]
)
def test_the_least_eigenvalue_falls_no_faster_than_stated(name, profile, points):
    inputs = ", ".join(f"{point}'" for point in points)
    subject = process(f"gp_{name}_cov({{{inputs}}}, t, c)", "[1, 2, 0, 5]'", "[a, a, a, a]'")
    ranges = domain_ranges(CONTEXT, subject)
    ((_, kernel),) = spreads.split(ranges, subject.factors[-1].log.args[3]).singular
    distances = np.linalg.norm(np.array(points)[:, None] - np.array(points), axis=2)
    near, far = (np.linalg.eigvalsh(profile(distances / length))[0] for length in (60, 120))
    stated = processes.smoothness_of(ranges, processes.distinct_process(ranges, kernel))
    assert -0.6 < np.log2(near / far) / 2 - stated < 0.1


@pytest.mark.parametrize(
    ("entry", "semidefinite"),
    [
        ("t * exp(-square(x[i] - x[j]) / c)", True),
        ("t * exp(-c * abs(x[i] - x[j]))", True),
        ("t * exp(-square((x[i] - x[j]) / c) - square((z[i] - z[j]) / s))", True),
        ("t * exp(-square(z[i] - z[j]) / c)", True),
        ("t * exp(-hypot(x[i] - x[j], z[i] - z[j]) / c)", True),
        ("t * exp(-sqrt(abs(x[i] - x[j]) ^ 5) / c)", False),
        ("t * exp(square(x[i] - x[j]) / c)", False),
        ("t * exp(square(x[i] - x[j]) * b)", False),
        ("t * exp(c * abs(x[i] - x[j]))", False),
        ("t * exp(-abs(x[i] - x[j]) ^ 3 / c)", False),
        ("b * exp(-square(x[i] - x[j]) / c)", False),
        ("t * exp(-square(x[i] - x[j]) / c * (i > j ? 1 : 2))", False),
        ("t * exp(-square(x[i] - x[j]) / c) * (i == j ? 0.5 : 1)", False),
        ("t * (z[i] == z[j])", True),
        ("t * (abs(i - j) < 2)", False),
        ("t * (i >= j)", False),
    ],
)
def test_only_semidefinite_kernels_are_recognised(entry, semidefinite):
    subject = model(
        "vector[3] x = [0, 1, 3]'; vector[3] z = [2, 2, 5]'; matrix[3, 3] K;"
        f"for (i in 1:3) for (j in 1:3) K[i, j] = {entry};"
        "x ~ multi_normal(z, add_diag(K, 0.25));"
    )
    assert domain_ranges(CONTEXT, subject).bounded_above(subject.factors[-1].log) is semidefinite


@pytest.mark.parametrize(("jitter", "floor"), [("0.25", 0.5), ("s", 0)])
def test_a_cholesky_factor_is_at_least_the_root_of_the_jitter(jitter, floor):
    subject = model(f"target += cholesky_decompose(add_diag(gp_exp_quad_cov({{0.0, 1}}, t, c), {jitter}))[2, 2];")
    assert domain_ranges(CONTEXT, subject)(subject.factors[-1].log).low == pytest.approx(floor)


@pytest.mark.parametrize(
    ("factor", "bound"),
    [
        ("log_mix(0.5, normal_lpdf(1 | a, s), gamma_lpdf(1 | t, c))", "log(1/s + sqrt(t + 1))"),
        ("log(s + t * inv_logit(a) - b * b)", None),
        ("log_sum_exp(2 * normal_lpdf(1 | a, s), normal_lpdf(1 | a, t) + log(c))", None),
        ("log_sum_exp(0, -2 * normal_lpdf(1 | a, s))", None),
        ("log((s - t) ^ -2 + c / (a - b) + exp(a * b))", None),
    ],
)
def test_a_majorant_exceeds_its_factor_up_to_a_constant(factor, bound):
    subject = model(f"target += {factor};")
    last = len(subject.factors) - 1
    found = last_bound(majorants.bound_by_majorants(CONTEXT, subject, (last,)))
    assert bound is None or sorted(show(found)) == sorted(bound)
    generator, compared = np.random.default_rng(0), 0
    for _ in range(40):
        values = [*generator.normal(0, 3, 2), *np.exp(generator.normal(0, 3, 3))]
        at = Ranges(CONTEXT, {p.value: Range(x, x) for p, x in zip(subject.parameters, values, strict=True)}, True)
        if at(subject.factors[last].log).finite:
            compared += 1
            assert at(subject.factors[last].log).low <= at(found).high + 3
    assert compared > 5


@pytest.mark.parametrize(
    ("statement", "positive"),
    [
        ("0 ~ uniform(0, s);", True),
        ("2 ~ pareto(2, s);", True),
        ("2 ~ pareto_type_2(2, s, t);", True),
        ("0 ~ uniform(0, b);", False),
        ("target += pareto_lcdf(2 | 2, s);", False),
    ],
)
def test_a_datum_may_lie_on_the_lower_end_of_a_closed_support(statement, positive):
    subject = model(statement)
    assert all(domain_ranges(CONTEXT, subject)(factor.log).finite for factor in subject.factors) is positive


@pytest.mark.parametrize(
    ("factor", "accepted"),
    [
        ("-0.5 * square((1 - a) / s)", True),
        ("-t * (abs(1 - a) + abs((2 - b) / c)) / s", True),
        ("-dot_self([a, b] / s) * t", True),
        ("-2.5 * log1p(square(1 - a) / (4 * s))", True),
        ("-log1p(square((1 - a) / b))", True),
        ("-0.5 * square(a) / s - 0.5 * log(s) - 0.5 * log(s) - log(s) - 0.5 * log(t)", True),
        ("0.5 * square(a)", False),
        ("-b * abs(a)", False),
        ("-abs(a) / b", False),
        ("-(abs(a) + b) / s", False),
        ("-0.5 * log1p(square(a))", False),
        ("-(1 + t) * log1p(square(a))", False),
        ("-log1p(-square(a))", False),
        ("-log(2 + square(a))", False),
        ("-log1p(a * b)", False),
        ("-exp(1 + square(a))", False),
    ],
)
def test_a_written_out_density_is_restated_up_to_a_constant(factor, accepted):
    subject = model(f"target += {factor};")
    assert accepts(residuals.recognise_residuals, subject, (0,)) is accepted
    if accepted:
        (restated,) = residuals.recognise_residuals(CONTEXT, subject, (0,)).claim.parts
        gaps = []
        for values in np.random.default_rng(0).uniform(0.1, 5, (4, 5)):
            at = Ranges(CONTEXT, {p.value: Range(x, x) for p, x in zip(subject.parameters, values, strict=True)}, True)
            gaps.append(sum(at(f.log).low for f in subject.factors) - sum(at(f.log).low for f in restated.factors))
        assert np.ptp(gaps) < 1e-9


def test_a_logarithm_that_rejects_is_not_cancelled():
    subject = model("target += -square(a) / (square(b) + s) - 0.5 * log(b);")
    assert subject.factors[-1] in residuals.recognise_residuals(CONTEXT, subject, (0,)).claim.parts[0].factors


def test_the_weight_of_a_kernel_keeps_its_sign():
    body = "[1, 2]' ~ multi_normal([0, 0]', add_diag(-u * gp_exp_quad_cov({0.0, 1}, 1.0, c), c));"
    subject = model(body, parameters="real<upper=0> u; real<lower=0> c;")
    ranges = domain_ranges(CONTEXT, subject)
    ((weight, _),) = spreads.split(ranges, subject.factors[-1].log.args[3]).singular
    assert ranges.positive(weight)
