"""Programs that Stan runs otherwise than a plain reading suggests. Each truth is that of CmdStan 2.39."""

import math

import pytest

from propriety import InputError, derive
from propriety.model.graph import below, unknown
from propriety.readers.stan import read_stan
from propriety.readers.stan.observations import are_separate_data
from tests.readers.stan.evaluation import log_density

REAL, POSITIVE, ABOVE_ONE = "real a;", "real<lower=0> a;", "real<lower=1> a;"


def program(parameters, body, functions="", data=""):
    return f"functions {{ {functions} }} data {{ {data} }} parameters {{ {parameters} }} model {{ {body} }}"


def verdict(*parts):
    return derive(program(*parts)).verdict


def obstacles(text, data=None):
    factors = read_stan(text, data).model.factors
    return " ".join(part.args[0] for part in below(factor.log for factor in factors) if part.op == "opaque")


def rejects(body, a):
    return log_density(read_stan(program(REAL, body)).model, {"a": a}) == -math.inf


@pytest.mark.parametrize(
    "body",
    [
        "1 ~ bernoulli(0);",
        "2 ~ poisson(0);",
        "2 ~ binomial(3, 1);",
        "2 ~ categorical([1, 0]');",
        "{1, 1} ~ multinomial([1, 0]');",
        "for (y in {0.0, 1}) y ~ lognormal(0, 1);",
        "target += bernoulli_lupmf(1 | 0);",
        "2 ~ poisson(0 * size([a]));",
        "0 ~ weibull(2, exp(a));",
        "1 ~ beta(exp(a), 2);",
    ],
)
def test_an_infinite_constant_that_stan_drops_does_not_empty_the_posterior(body):
    assert "drop" in obstacles(program(REAL, body))


@pytest.mark.parametrize(
    "body", ["2 ~ poisson(0 * a);", "real z = 0; 2 ~ poisson(z);", "target += poisson_lpmf(2 | 0);", "-1 ~ poisson(1);"]
)
def test_an_infinite_constant_that_stan_keeps_does(body):
    assert verdict(REAL, f"a ~ normal(0, 1); {body}") == "improper"


@pytest.mark.parametrize(
    "body",
    [
        "target += lognormal_lccdf([0, 1] | a, 1);",
        "target += poisson_lccdf({-1, 2} | exp(a));",
        "target += pareto_lccdf([0.5, 2] | exp(a), 1);",
        "target += gamma_lcdf([1, positive_infinity()] | 1, exp(a));",
        "[3, 4] ~ pareto([1, exp(a)], 1) T[2, ];",
    ],
)
def test_a_vectorised_tail_that_stan_cuts_short_is_not_a_sum(body):
    assert obstacles(program(REAL, body))


def test_stans_uniform_tails_above_the_support():
    assert rejects("target += uniform_lcdf(a | 0, 1);", 2)
    assert not rejects("target += uniform_lccdf(a | 0, 1);", 2)


@pytest.mark.parametrize(
    ("body", "valid", "invalid"),
    [
        ("target += pareto_type_2_lccdf(a | -2, 1, 1);", 1, -1),
        ("target += von_mises_lcdf(a | 0, 1);", 3, 4),
        ("if (a < 0) 1 ~ frechet(2, 1) T[0, ];", 1, -1),
        ("if (a < 0) 0 ~ gamma(1, -a);", 1, -1),
        ("target += lbeta(a, 2);", 0.5, -0.5),
        ("target += lchoose(2, a);", 2.5, 3.5),
        ("target += log_rising_factorial(a, 2);", 0.5, -0.5),
        ("if (a < 0) target += matrix_power([[2.0]], -1);", 1, -1),
        ("if (a < 0) { real unused = tgamma(0); }", 1, -1),
        ("vector[2] unused = sort_asc([log(a), 1]');", 1, -1),
        ("target += log_mix([0.5, 0.5], [log(fmax(a, 0)), 0]);", 1, -1),
        ("target += log_mix([0.5, 0.5], [uniform_lpdf(a | 0, 2), 0]);", 1, -1),
        # A rejection is not a NaN, which these pass over.
        ("target += is_nan(log1m(a));", 0, 2),
        ("target += fmax(log1m(a), -1);", 0, 2),
        ("if (normal_lpdf(1 | 0, a) > 0) target += 1;", 1, -1),
        # And a NaN is not a rejection.
        ("real unused = log1p(log(a));", -1, 0.1),
    ],
)
def test_stan_checks_arguments(body, valid, invalid):
    assert (rejects(body, valid), rejects(body, invalid)) == (False, True)


@pytest.mark.parametrize(
    ("functions", "power"),
    [
        ("", "elt_divide(3, 2)"),
        ("", "elt_multiply(3, 1) / 2"),
        ("", "minus({-3})[1] / 2"),
        ("real max(real x, real y) { return x > y ? x : y; }", "max(3, 2) / 2"),
    ],
)
def test_whole_numbers_stay_whole(functions, power):
    assert verdict(ABOVE_ONE, f"target += -({power}) * log(a);", functions) == "improper"


def test_the_old_maximum_of_two_reals_is_read_unless_the_program_has_its_own():
    assert verdict("real a;", "target += -max(a, -a);") == "proper"
    assert verdict("real a;", "target += -max(a, -a);", "real max(real x, real y) { return x; }") == "improper"
    assert verdict(ABOVE_ONE, "target += -(max(3, 2) / 2) * log(a);") == "improper"


def test_a_helper_that_ends_in_log_does_not_replace_stans_distribution():
    helper = "real exponential_log(real y, real rate) { return -y * y; }"
    assert verdict("real<upper=0> a;", "a ~ exponential(1);", helper) == "improper"


def test_a_users_tail_with_a_vector_argument_is_counted_once():
    functions = """real own_lpdf(vector y, vector m) { return -0.5 * log(m[1]); }
                   real own_lccdf(real y, vector m) { return 0.5 * log(m[1]); }
                   real own_lcdf(real y, vector m) { return 0; }"""
    assert verdict(ABOVE_ONE, "[1, 2, 3]' ~ own([a]') T[0, ];", functions) == "improper"


def test_reduce_sum_of_nothing_is_zero():
    function = "real part(array[] real y, int first, int last, real a) { return -a * a; }"
    assert verdict(REAL, "array[0] real y; target += reduce_sum(part, y, 1, a);", function) == "improper"


@pytest.mark.parametrize(
    "body",
    [
        "int n = 3; for (i in 1:n) { n -= 2; target += a; }",
        "vector[2] u = [1, 2]'; for (x in u) { u[2] = 0; target += x * a; }",
        "if (normal_lupdf(0 | inv_logit(a), 10) < -1) target += a;",
        "if (is_inf(0 ^ -1)) target += a;",
        "0 ~ poisson_log(a + log(0));",
        "target += prod({65536, 65536}) * a;",
        "vector[0] v; v = mystery(a); target += sum(v) * a;",
        "vector[0] v; if (a > 0) { v = [1]'; v[1] = 2; } else { v = [3]'; } target += v * a;",
    ],
)
def test_what_only_a_run_of_stan_would_show_is_not_guessed(body):
    factors = read_stan(program(REAL, body)).model.factors
    assert any(part.op == "opaque" for factor in factors if factor.log.op != "require" for part in below([factor.log]))


def test_a_loop_may_fill_the_container_whose_size_ends_it():
    assert not obstacles(program(REAL, "matrix[2, 2] M; for (i in 1:size(M[1])) M[1, i] = a; target += M[1];"))


def test_stans_own_jacobian_functions_may_add_anything_to_the_target():
    text = "parameters { real a; } transformed parameters { real s = simplex_jacobian([a]')[1]; }"
    assert [factor.log.op for factor in read_stan(text).model.factors] == ["opaque"]


def test_a_symbolic_loop_does_not_add_once_to_a_copy_of_data():
    body = "vector[1] v = z; for (j in 1:J) v[1] += 0.5; target += -v[1] * log(a);"
    assert "from round to round" in obstacles(program(ABOVE_ONE, body, data="int J; vector[1] z;"), {"z": [0.5]})


def test_a_rejection_before_a_loop_that_may_be_empty_is_kept():
    body = "real u = log1m(a); for (n in 1:N) target += u;"
    for least, count in ((0, 2), (1, 1)):
        assert len(read_stan(program(REAL, body, data=f"int<lower={least}> N;")).model.factors) == count


def test_a_location_is_checked_without_observations():
    body = "y ~ normal(log(a), 1);"
    assert obstacles(program(REAL, body, data="int<lower=0> N; vector[N] y;"))
    assert not obstacles(program(REAL, body, data="int<lower=1> N; vector[N] y;"))


def test_left_out_data_keeps_distinct_symbols():
    assert verdict(ABOVE_ONE, "target += (j - j_ - 2) * log(a);", "", "real j; real j_;") == "conditional"


def test_an_assignment_reads_its_value_before_it_writes():
    text = program("vector[3] v;", "vector[3] u = v; u[{2, 3, 1}] = u; target += u[1];")
    assert [factor.log for factor in read_stan(text).model.factors] == [unknown("v", 3)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("transformed data { jacobian += 1; }", "only in the transformed parameters block"),
        ("transformed parameters { target += 1; }", "only in the model block"),
        ("model { target += normal_rng(0, 1); }", "`normal_rng` is allowed only"),
        ("transformed data { real x = normal_lupdf(0 | 0, 1); }", "`normal_lupdf` is allowed only"),
        ("transformed parameters { int k = 1; }", "cannot be an `int`"),
        ("functions { real f(vector[3] v) { return 1; } }", "no sizes"),
        ("functions { real f_lpmf(real y) { return 1; } }", "takes integers first"),
        ("functions { vector f_lpdf(vector y) { return y; } }", "returns a `real`"),
        ("functions { real f_lupdf(real y) { return y; } }", "comes with the `_lpdf`"),
        ("functions { real f(int n, real x); real f(real x, int n); } model { target += f(1, 1); }", "equally well"),
        ("model { normal_lpdf(1 | 0, 1); }", "is not used"),
        ("model { target += {1, 2} + 1; }", "does not take the arguments"),
        ("model { target += [1, 2]' / [[1, 0], [0, 1]]; }", "does not take the arguments"),
        ("model { {1.0} ~ multi_normal({0.0}, [[1]]); }", "does not take the arguments"),
        ("model { 1 ~ poisson(1) T[0.5, ]; }", "expected a value of type `int`"),
        ("model { target += 3000000000; }", "limit of Stan's integers"),
    ],
)
def test_ill_typed_programs_are_refused(text, message):
    with pytest.raises(InputError, match=message):
        read_stan(text)


@pytest.mark.parametrize(
    "body", ["1 ~ normal_cdf(a, 1);", "1 ~ multiply(a);", "1 ~ wald(exp(a), 1);", "1 ~ poisson_log(a) T[1, ];"]
)
def test_a_distribution_that_stan_lacks_is_given_no_meaning(body):
    assert "not supported" in obstacles(program(REAL, body))


def test_an_old_program_may_have_a_variable_named_jacobian():
    text = program(REAL, "real jacobian = a; jacobian += a; target += jacobian;")
    assert log_density(read_stan(text).model, {"a": 1}) == 2


@pytest.mark.parametrize(
    ("returned", "statement", "separate"),
    [
        ("normal_lpdf(y | m, s)", "y ~ own(m, s);", True),
        ("normal_lpdf(y | m, s) + normal_lpdf(m | y, s)", "y ~ own(m, s);", False),
        ("normal_lpdf(y | m + y, s)", "target += own_lpdf(y | m, s);", False),
        ("0", "target += normal_lpdf(y | m, s) + multiply_log(y, s);", False),
    ],
)
def test_a_datum_that_a_function_reads_again_is_not_free_to_vary(returned, statement, separate):
    function = f"real own_lpdf(real y, real m, real s) {{ return {returned}; }}"
    posterior = read_stan(program("real m; real<lower=0> s;", statement, function, "real y;"), {"y": 3})
    assert are_separate_data(posterior, [3]) == separate
