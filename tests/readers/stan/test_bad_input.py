from pathlib import Path

import pytest

from benchmarks.fuzz_programs import READERS, trial
from propriety.errors import InputError
from propriety.readers.stan import read_stan
from propriety.readers.stan.language.source import Source


def refusal(program, data=None):
    with pytest.raises(InputError) as caught:
        read_stan(Source("m.stan", program), data)
    return str(caught.value)


@pytest.mark.parametrize(
    ("program", "message"),
    [
        ("// nothing", "is empty"),
        ("parameters { real a\n real b; }", "m.stan:1:19: expected `;` after `a`"),
        ("parameters { real a;", "ends too early"),
        ("model { } parameters { }", "out of order"),
        ("modle { }", "not a block"),
        ("model { /* open", "never closed"),
        ("parameters { real a; } model { target += −a; }", "Stan writes this as `-`"),
        ("parameters { real sigma; } model { Sigma ~ normal(0, 1); }", "Did you mean `sigma`?"),
        ("parameters { real a; real a; }", "already declared"),
        ("parameters { int k; }", "cannot be an `int`"),
        ("parameters { real a; } model { a = 1; }", "cannot be assigned"),
        ("parameters { vector[2] v; } model { target += v * v; }", "does not take the arguments (vector, vector)"),
        ("parameters { vector[2] v; } model { target += v[0]; }", "index 0 is outside the range 1 to 2"),
        ("parameters { vector[2] v; } model { v ~ normal([1, 2, 3], 1); }", "sizes [2] and [3] do not match"),
        ("parameters { real a; } model { a ~ poisson(1); }", "does not take the arguments"),
        ("parameters { real a; } model { a ~ normal(0); }", "does not take the arguments"),
        ("model { real<lower=0> x; }", "cannot have a constraint"),
        ("model { break; }", "not allowed here"),
        ("transformed data { target += 1; }", "only in the model block"),
        ('transformed data { reject("bad data"); }', '"bad data"'),
        ("transformed data { real<lower=0> x = log(0.5); }", "`x` must be at least its bound"),
        ("functions { void f() { } } model { target += f(); }", "returns no value"),
    ],
)
def test_invalid_programs(program, message):
    assert message in refusal(program)


@pytest.mark.parametrize(
    ("declaration", "value", "message"),
    [
        ("vector[3] y", [1, 2], "`y` is declared with size 3, but the data has it with size 2"),
        ("matrix[2, 1] y", [[1, 2]], "size 2 × 1, but the data has it with size 1 × 2"),
        ("real y", [1, 2], "as a single number"),
        ("vector<lower=0>[2] y", [1, -0.5], "`y[2]` is -0.5, but is declared to be at least 0"),
        ("array[2] int<upper=1> y", [2, 1], "`y[1]` is 2, but is declared to be at most 1"),
        ("vector<lower=0>[2] y", [1, None], "`y[2]` is missing"),
        ("int y", 2.5, "`y` is declared `int`"),
        ("int y", "2.00000000000000000001", "`y` is declared `int`"),
        ("simplex[2] y", [0.5, 0.6], "not a valid `simplex`"),
        ("ordered[2] y", [1, 1], "not a valid `ordered`"),
        ("cov_matrix[2] y", [[1, 2], [2, 1]], "not a valid `cov_matrix`"),
    ],
)
def test_data_that_does_not_fit_its_declaration(declaration, value, message):
    assert message in refusal(f"data {{ {declaration}; }}", {"y": value})


def test_a_missing_value_is_bad_input_where_it_reaches_a_distribution():
    program = "data { vector[2] y; } parameters { real a; } model { %s }"
    assert "`y[2]` is missing" in refusal(program % "y ~ normal(a, 1);", {"y": [1, None]})
    guarded = program % "for (n in 1:2) if (!is_nan(y[n])) y[n] ~ normal(a, 1);"
    assert len(read_stan(guarded, {"y": [1, None]}).model.factors) == 1


@pytest.mark.parametrize(
    "program",
    [
        "model { target += " + "-" * 20_000 + "1; }",
        "model { " + "{" * 20_000 + "}" * 20_000 + " }",
        "model { target += 1e999999999; }",
        "model { target += " + "9" * 10_000 + "; }",
        "model { " + "target += 1;" * 30_000 + " }",
        "model { for (i in 1:2000000000) target += i; }",
        "model { for (i in 1:100000) for (k in 1:100000) target += i; }",
        "model { while (1) { } }",
        "parameters { matrix[100000, 100000] M; }",
        "parameters { vector[5000000] v; }",
        "transformed data { vector[2] v = rep_vector(1, 2000000000); }",
        "functions { real f(real x) { return f(x); } } model { target += f(1); }",
    ],
    ids=lambda program: program[:50],
)
def test_limits(program):
    assert "limit" in refusal(program)


def test_huge_powers_and_many_parentheses_are_harmless():
    program = "parameters { real a; } model { target += 9^9^9^9 * " + "(" * 20_000 + "a" + ")" * 20_000 + "; }"
    assert len(read_stan(program).model.factors) == 1


def test_nested_subscripts_are_compiled_once():
    index = "k[" * 60 + "1" + "][1]" * 60
    program = f"parameters {{ vector[1] v; }} model {{ array[1, 1] int k = {{{{1}}}}; target += v[{index}]; }}"
    assert len(read_stan(program).model.factors) == 1


def test_include_cycles_and_bombs():
    with pytest.raises(InputError, match="`a` includes itself: a → b → a"):
        read_stan(Source("m", "#include a", {"a": "#include b", "b": '#include "a"'}))
    doubling = {f"f{i}": f"#include f{i + 1}\n" * 10 for i in range(15)} | {"f15": ""}
    with pytest.raises(InputError, match="larger than the limit"):
        read_stan(Source("m", "#include f0", doubling))


def test_programs_as_people_save_them(tmp_path):
    text = "// écart-type\nparameters { real a; }\nmodel { a ~ normal(0, 1); }\n"
    path = Path(tmp_path, "my modèle.stan")
    for content in (text.encode("utf-8-sig"), text.encode("cp1252"), text.replace("\n", "\r\n").encode()):
        path.write_bytes(content)
        assert [factor.place.line for factor in read_stan(path).model.factors] == [3]
    path.write_bytes(text.encode("utf-16"))
    with pytest.raises(InputError, match="not UTF-8"):
        read_stan(path)


@pytest.mark.parametrize("kind", READERS)
@pytest.mark.parametrize("count", [25, pytest.param(500, marks=pytest.mark.slow)])
def test_damaged_input_is_read_or_refused(kind, count):
    outcomes = {trial(kind, seed) for seed in range(count)}
    assert outcomes <= {"read", "refused"}
    assert len(outcomes) == 2 or count < 100
