import json
import math
from fractions import Fraction

import numpy as np
import pytest

from propriety.errors import InputError
from propriety.model.distributions import density
from propriety.model.graph import add, below, log, mul, node, symbol, unknown, unknowns
from propriety.model.model import Model
from propriety.readers.stan import StanPosterior, read_stan
from propriety.terms import Every, Indexed, Symbol
from tests.readers.stan.evaluation import log_density

A, B = unknown("a"), unknown("b")
J = Symbol("J", integer=True)
j = Symbol("j", integer=True)
HIERARCHY = """
data { int<lower=2> J; vector[J] y; vector<lower=0>[J] s; real a; }
parameters { real mu; real<lower=0> tau; vector[J] theta; }
model { target += -a * log(tau); %s }
"""


def logs(body, data=None, before="", after=""):
    program = f"{before}\nparameters {{ real a; real b; }} {after}\nmodel {{ {body} }}"
    return [factor.log for factor in read_stan(program, data).model.factors]


def obscure(found):
    return [part for part in below(found) if part.op == "opaque"]


def test_old_syntax_gives_the_same_model():
    old = """
    functions { real own_log(real[] y, real m) { return normal_log(y, m, 1); } }
    data { int N; real y[N]; real offset; }  # a comment
    parameters { real a; real<lower=0> s[2]; }
    model { real m; m <- a + offset; if (offset<-1) m <- 0; y ~ own(m);
            increment_log_prob(normal_ccdf_log(1, a, s[2]) + poisson_log_log(3, a) + fabs(a)); }
    """
    new = """
    data { int N; array[N] real y; }
    parameters { real a; array[2] real<lower=0> s; }
    model { y ~ normal(a + 0.5, 1); target += normal_lccdf(1 | a, s[2]) + poisson_log_lpmf(3 | a) + abs(a); }
    """
    data = {"N": 2, "y": [1, 2], "offset": 0.5}
    first, second = (read_stan(program, data).model for program in (old, new))
    assert [f.log for f in first.factors] == [f.log for f in second.factors]
    assert [(p.value, p.lower) for p in first.parameters] == [(p.value, p.lower) for p in second.parameters]


def test_decimals_are_exact():
    assert logs("target += (0.1 + 0.2 - 0.3) * a + 1e-1 * b;") == [mul(Fraction(1, 10), B)]


def test_factors_keep_their_lines():
    model = read_stan("parameters {\n real a;\n}\nmodel {\n\n a ~ normal(0, 1);\n}").model
    assert (model.parameters[0].place.line, model.factors[0].place.line) == (2, 6)
    assert model.factors[0].place.text == " a ~ normal(0, 1);"


def test_what_cannot_affect_the_density_is_ignored():
    program = """
    functions { real unused(real x) { return mystery(x); } }
    parameters { real a; }
    model { print("a = ", a, target()); if (0) a ~ mystery(1); a ~ normal(0, 1); }
    generated quantities { real z = mystery_rng(a); }
    """
    assert [factor.log for factor in read_stan(program).model.factors] == [density("normal", A, 0, 1)]


@pytest.mark.parametrize(
    "body",
    [
        "a ~ mystery(b);",
        "target += mystery(a, b);",
        "real x = mystery(a); real y = mystery(b);",
        "real x = a; while (x > b) x -= 1;",
        "vector[2] v = [a, b]'; target += v[(a > 0) + 1];",
        "for (i in 1:3) { if (a > i) break; target += b; }",
        "a ~ normal(0, 1); target += -target();",
        "tuple(real, real) t = (a, b); target += t.1;",
        "target += b * normal_lupdf(a | 0, 1);",
        "array[0] real none; none ~ normal(a, b); target += mystery(a);",
    ],
)
def test_what_is_not_understood_is_kept_with_all_that_it_depends_on(body):
    assert frozenset().union(*map(unknowns, obscure(logs(body)))) == {A, B}


def test_an_unknown_value_spoils_only_the_entry_that_it_is_assigned_to():
    found = logs("vector[2] v; v[1] = a; v[2] = mystery(b); v ~ normal(0, 1);")
    assert density("normal", A, 0, 1) in found
    assert all(unknowns(part) == {B} for part in obscure(found))


def test_a_function_without_a_body_is_named():
    (part,) = obscure(logs("target += penalty(a);", before="functions { real penalty(real x); }"))
    assert "`penalty` is declared on line 1 but has no body" in part.args[0]


def test_a_certain_rejection_leaves_no_density():
    assert logs('if (2 > 1) reject("no");') == [-math.inf]
    assert -math.inf in logs("target += log_mix(0.5, exponential_lpdf(-1 | 1), a);")


def test_a_bound_that_always_holds_adds_nothing():
    assert logs("", after="transformed parameters { real<lower=0> s = exp(a); }") == []
    assert logs("", after="transformed parameters { real<lower=0> s = a; }") == [
        node("require", node("less_equal", 0, A))
    ]


def test_a_bounded_transformed_parameter_that_is_never_set_rejects():
    assert logs("", after="transformed parameters { real<lower=0> s; }") == [-math.inf]


def test_a_multiplier_must_be_positive():
    model = read_stan("parameters { real a; real<multiplier=a> b; }").model
    assert [factor.log for factor in model.factors] == [node("require", node("less", 0, A))]


def test_data_outside_a_dropped_uniform_is_not_called_impossible():
    assert -math.inf not in (found := logs("2 ~ uniform(0, 1);")) and obscure(found)


def test_conditions_on_irrational_data_are_decided():
    assert logs("if (log(3) > 1) target += a; else target += b;") == [A]


def test_a_long_sum_of_reciprocals_stays_small():
    (found,) = logs("real s = 0; for (i in 1:5000) s += 1.0 / i; target += s * a;")
    numbers = [arg for part in below([found]) for arg in part.args if type(arg) is Fraction]
    assert sum(numbers) == sum(Fraction(1, i) for i in range(1, 5001))
    assert max(number.denominator.bit_length() for number in numbers) < 4200


@pytest.mark.parametrize("statement", ["y ~ normal(X * v, 1);", "for (n in 1:3) y[n] ~ normal(X[n] * v, 1);"])
def test_a_design_matrix_stays_one_array(statement):
    program = "data { matrix[3, 2] X; vector[3] y; } parameters { vector[2] v; } model { %s }"
    model = read_stan(program % statement, {"X": np.arange(6.0).reshape(3, 2) / 10, "y": [1, 2, 3]}).model
    means = [factor.log.args[2] for factor in model.factors]
    assert [(mean.op, mean.args[0], mean.args[1]) for mean in means] == [
        ("row_dot", means[0].args[0], i) for i in range(3)
    ]


@pytest.mark.parametrize(
    "body",
    [
        "theta ~ normal(mu, tau);",
        "for (k in 1:J) { real m = mu; theta[k] ~ normal(m, tau); }",
        "real m; for (k in 1:J) { m = mu; theta[k] ~ normal(m, tau); }",
        "real lp = 0; for (k in 1:J) lp += normal_lpdf(theta[k] | mu, tau); target += lp;",
    ],
)
def test_data_that_is_left_out_stays_symbolic(body):
    posterior = read_stan(HIERARCHY % body)
    prior = density("normal", unknown("theta", "j"), unknown("mu"), unknown("tau"))
    exponent = mul(mul(-1, symbol(Symbol("a"))), log(unknown("tau")))
    assert [factor.log for factor in posterior.model.factors] == [exponent, node("plate_sum", prior, "j", J)]
    assert posterior.model.parameters[-1].plate == ("j", J)
    assert {J >= 2, Every((j,), Indexed(Symbol("s"), (j,)) >= 0)} <= set(posterior.given)
    assert [name.name for name in posterior.symbols] == ["J", "y", "s", "a"]


@pytest.mark.parametrize(
    "body",
    [
        "real m = mu; for (k in 1:J) { theta[k] ~ normal(m, tau); m = 0; }",
        "real m = mu; for (k in 1:J) { m += 1; theta[k] ~ normal(m, tau); }",
        "real m = mu; for (k in 1:J) m = m + m * theta[k] * tau; target += m;",
        "for (k in 2:J) theta[k] ~ normal(theta[k - 1] + mu, tau);",
        "for (k in 1:J) theta[k] ~ normal(sum(y * theta[k]) + mu, tau);",
        "for (k in 1:J) for (m in 1:J) theta[k] ~ normal(y[m] + mu, tau);",
        "for (k in 1:J + 1) theta[k] ~ normal(mu, tau);",
    ],
)
def test_a_symbolic_loop_whose_rounds_interact_is_not_understood(body):
    parts = obscure(factor.log for factor in read_stan(HIERARCHY % body).model.factors)
    assert frozenset().union(*map(unknowns, parts)) == {unknown("mu"), unknown("tau"), unknown("theta", "j")}


def test_a_size_is_taken_from_the_data_that_has_it():
    posterior = read_stan(HIERARCHY % "", {"y": [1, 2, 3], "S": [1, 1, 1]})
    assert len(posterior.model.parameters) == 5
    assert posterior.notes == ("`s` is not in the data, so it stays symbolic. Was `S` meant for it?",)


def test_constrained_matrices():
    model = read_stan(
        "parameters { sum_to_zero_matrix[2, 2] Z; column_stochastic_matrix[2, 3] P; } model { target += Z[2, 2]; }"
    ).model
    assert [parameter.kind for parameter in model.parameters] == ["real", "simplex", "simplex", "simplex"]
    assert model.parameters[2].unknowns == (unknown("P", 1, 2), unknown("P", 2, 2))
    assert [factor.log for factor in model.factors] == [unknown("Z", 1, 1)]


def test_jacobian_adds_to_the_target():
    after = "transformed parameters { jacobian += a + b; }"
    assert add(*logs("", after=after)) is add(A, B)


def test_a_saved_posterior_holds_its_includes_and_only_the_data_that_is_used(tmp_path):
    (tmp_path / "prior.stan").write_text("a ~ normal(y, 1);")
    (tmp_path / "m.stan").write_text("data { vector[2] y; } parameters { real a; } model {\n#include prior.stan\n}")
    (tmp_path / "d.json").write_text('{"y": [0.1, 1.00000000000000000001], "secret": "x"}')
    first = read_stan(tmp_path / "m.stan", tmp_path / "d.json")
    saved = json.dumps(first.to_json())
    (tmp_path / "prior.stan").unlink()
    assert StanPosterior.from_json(json.loads(saved)).model.factors == first.model.factors
    assert first.model.factors[1].log.args[2] == 1 + Fraction(1, 10**20)
    assert first.model.factors[1].place.source == "prior.stan"
    assert "secret" not in saved


def test_a_saved_posterior_opens_no_file(tmp_path):
    (tmp_path / "x.stan").write_text("model {}")
    saved = {"program": {"name": "m", "text": f"#include {tmp_path}/x.stan", "includes": {}}, "data": {}}
    with pytest.raises(InputError, match="cannot find the included file"):
        StanPosterior.from_json(saved)
    with pytest.raises(InputError, match="needs a `program`"):
        StanPosterior.from_json(saved | {"data": str(tmp_path / "x.stan")})


def test_a_category_without_probability_drops_out_of_a_mixture():
    found = logs("target += log_sum_exp(a + categorical_lpmf(2 | [1, 0]'), b);")
    assert found == [B]


@pytest.mark.parametrize(
    ("short", "written_out"),
    [
        ("sum(map_rect(job, [a]', {[b]', [2]'}, {{3.0}, {5.0}}, {{1}, {2}}))", "a * b * 3 + 1 + a * 2 * 5 + 2"),
        (
            "hmm_marginal([[a, b], [1, 2]], [[0.25, 0.75], [1, 0]], [0.5, 0.5]')",
            "log(0.5 * exp(a) * (0.25 * exp(b) + 0.75 * exp(2)) + 0.5 * exp(1) * exp(b))",
        ),
        ("matrix_power([[a, 1], [0, b]], 3)[1, 2]", "a^2 + a * b + b^2"),
        ("quad_form_sym([[a, 1], [1, b]], [2, 3]')", "4 * a + 12 + 9 * b"),
        ("fmod(-7.5, 2) * a + dims({[a, b]})[3] * b", "-1.5 * a + 2 * b"),
    ],
)
def test_functions_equal_their_definitions(short, written_out):
    program = """
    functions { vector job(vector s, vector t, array[] real r, array[] int i) { return s .* t * r[1] + i[1]; } }
    parameters { real a; real b; } model { target += %s; }
    """
    models = [read_stan(program % text).model for text in (short, written_out)]
    gaps = [np.diff([log_density(model, {"a": a, "b": b}) for model in models]) for a, b in ((0.3, 2), (-1.1, 0.7))]
    assert gaps[0] == pytest.approx(gaps[1])


@pytest.mark.parametrize(
    "use",
    [
        "y ~ normal(C * v, 1);",
        "for (n in 1:N) y[n] ~ normal(C[n] * v, 1);",
        "y ~ normal(C[, 1] * v[1] + v[2] * C[7, 2], 1);",
    ],
)
def test_centred_columns_mean_the_same_as_a_table_and_entry_by_entry(use):
    program = """
    data { int N; matrix[N, 2] X; vector[N] y; }
    transformed data { matrix[N, 2] C; C[, 2] = X[, 2]; C[, 1] = %s; }
    parameters { vector[2] v; } model { %s }
    """
    values = np.random.default_rng(0).normal(3, size=(1000, 3)).round(2)
    data = {"N": 1000, "X": values[:, :2], "y": values[:, 2]}
    table, plain = (
        read_stan(program % (centred, use), data).model.factors[-3:]
        for centred in ("X[, 1] - mean(X[, 1])", "X[, 1] + -sum(X[, 1] + 0) / N")
    )
    assert any(part.op == "row_dot" for part in below([table[0].log])) == ("C * v" in use)
    point = {"v": [0.3, -1.2]}
    assert log_density(Model((), table), point) == pytest.approx(log_density(Model((), plain), point))


def test_a_function_may_be_called_on_one_branch():
    found = logs(
        "real x = 0; if (a > 0) x = f(b); target += x;", before="functions { real f(real x) { return 2 * x; } }"
    )
    assert found == [node("select", node("less", 0, A), mul(2, B), 0)]


def test_outcomes_without_a_chance_drop_out_of_a_mixture():
    assert logs("target += log_sum_exp({bernoulli_lpmf(1 | 0), binomial_lpmf(1 | 2, 1), poisson_lpmf(2 | 0), b});") == [
        B
    ]
    assert -math.inf in logs("target += log_sum_exp(binomial_lpmf(3 | 2, 0), b);")


def test_infinite_offsets_and_truncation_points():
    assert logs("0 ~ bernoulli_logit(a + log(0));") == [density("bernoulli", 0, 0)]
    assert logs("a ~ normal(b, 1) T[negative_infinity(), positive_infinity()];") == [density("normal", A, B, 1)]


def test_a_rejected_region_becomes_plain_inequalities():
    assert logs('if (a < 0 || b >= 1) reject("outside");') == [
        node("require", node("less_equal", 0, A)),
        node("require", node("less", B, 1)),
    ]
