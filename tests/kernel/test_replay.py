import pkgutil
from collections.abc import Collection, Sequence
from fractions import Fraction
from importlib import import_module
from inspect import signature as parameters_of
from types import SimpleNamespace, UnionType
from typing import Literal, Union, get_args, get_origin

import pytest

import propriety.kernel
from propriety.kernel import structure
from propriety.kernel.claims import End, Holds, Integral, Mass
from propriety.kernel.context import Context
from propriety.kernel.refusals import Refusal
from propriety.kernel.replay import Replay, conforms, signature
from propriety.kernel.theorem import RULES, Theorem, premise
from propriety.terms import ONE, POSITIVE, Add, Relation, Symbol, aggregate

X = {"term": 0}


def run(*rows):
    replay = Replay({"problem": ()})
    for row in (["Symbol", "x", False], *rows):
        replay.add_term(row)
    replay.add_context([None])
    return replay


def test_every_rule_has_a_signature_that_can_be_saved():
    def savable(hint):
        origin = get_origin(hint)
        if origin in (tuple, frozenset, Sequence, Collection, Union, UnionType):
            return all(savable(part) for part in get_args(hint) if part is not Ellipsis)
        return origin in (Theorem, Literal) or (origin is None and hint not in (list, dict, set))

    for module in pkgutil.walk_packages(propriety.kernel.__path__, "propriety.kernel."):
        import_module(module.name)
    for name, rule in RULES.items():
        assert len(signature(rule)) == len(parameters_of(rule).parameters) - 1, name
        assert all(map(savable, signature(rule))), name


@pytest.mark.parametrize(
    ("value", "hint"),
    [
        (True, int),
        (Fraction(1, 2), int),
        ((1, "a"), tuple[int, ...]),
        ((1,), tuple[int, int]),
        (True, Literal[1]),
        (None, Symbol),
    ],
)
def test_a_value_of_the_wrong_type_does_not_conform(value, hint):
    assert not conforms(value, hint)


def test_terms_are_rebuilt_in_canonical_form():
    assert run(["Add", [X, X]]).value({"term": 1}) is 2 * Symbol("x")


def test_a_record_is_built_from_checked_fields():
    assert run().value({"new": ["kernel.claims.End", X, None, -1]}) == End(Symbol("x"), None, -1)


@pytest.mark.parametrize(
    "rows",
    [
        [["Constant", "tau"]],
        [["Call", "gamma", [X, X]]],
        [["Call", "system", [X]]],
        [["Relation", X, 9]],
        [["Pow", X, 2]],
        [["Add", [{"term": 1}]]],
        [["Add", [{"term": -1}]]],
        [["Indexed", X, [X]]],
        [["Number", 1], ["Truth", True], ["Aggregate", "Sum", X, X, {"term": 1}, {"term": 1}, {"term": 2}]],
        [["Relation", X, 4], ["Every", [], {"term": 1}], ["Or", [{"term": 2}]]],
    ],
    ids=str,
)
def test_a_malformed_term_is_refused(rows):
    with pytest.raises(Refusal):
        run(*rows)


@pytest.mark.parametrize(
    "saved",
    [
        {"new": ["kernel.theorem.Theorem"]},
        {"new": ["kernel.context.Context"]},
        {"new": ["errors.Place", "a"]},
        {"new": ["kernel.claims.End", X, None, "up"]},
        {"step": 0},
        {"term": 1},
    ],
    ids=str,
)
def test_only_plain_values_can_be_made(saved):
    with pytest.raises(Refusal):
        run(["Symbol", "#1", True]).value(saved)


@pytest.mark.parametrize("name", ["theorem.premise", "nowhere.rule", "..strategies.search.splitting", "rule"])
def test_only_rules_can_be_applied(name):
    with pytest.raises(Refusal):
        run().add_step({"rule": name, "context": 0, "arguments": []})


@pytest.mark.parametrize(
    ("step", "words"),
    [
        ({"rule": 5}, "name is malformed"),
        ({"rule": "structure..unknown"}, "name is malformed"),
        ({"rule": "missing.unknown"}, "kernel has no `missing"),
        ({"context": False}, "does not come before it"),
        ({"arguments": [{"within": ["problem"]}, "why", "more"]}, "wrong kind"),
    ],
)
def test_a_malformed_step_is_refused_with_its_fault(step, words):
    replay = run()
    replay.roots = {"problem": Integral(Symbol("x"), ())}
    good = {"rule": "structure.unknown", "context": 0, "arguments": [{"within": ["problem"]}, "why"]}
    replay.add_step(good)
    with pytest.raises(Refusal, match=words):
        replay.add_step(good | step)


def test_a_hypothesis_is_a_canonical_condition():
    x, replay = Symbol("x"), run()
    replay.roots = {"plain": x > 0, "written": Relation(Add((x, x)), POSITIVE)}
    replay.add_context([None, {"within": ["plain"]}])
    with pytest.raises(Refusal, match="not a condition"):
        replay.add_context([None, X])
    with pytest.raises(Refusal, match="canonical"):
        replay.add_context([None, {"within": ["written"]}])


def test_the_index_of_a_sum_cannot_be_referred_to():
    j, replay = Symbol("j", True), run()
    replay.roots = {"sum": aggregate("Sum", j**2, j, ONE, Symbol("n", True))}
    assert replay.value({"within": ["sum", "lower"]}) is ONE
    with pytest.raises(Refusal, match="index of a sum"):
        replay.value({"within": ["sum", "body"]})


def test_an_index_of_the_solver_cannot_be_an_argument():
    replay = run()
    replay.roots = {"problem": Integral(Symbol("#1"), ())}
    with pytest.raises(Refusal, match="canonical"):
        replay.add_step({"rule": "structure.unknown", "context": 0, "arguments": [{"within": ["problem"]}, "why"]})


def test_a_premise_is_a_theorem_of_the_kind_that_is_asked_for():
    context = Context()
    theorem = structure.unknown(context, Integral(ONE, ()), "why")
    assert premise(theorem, Mass, context) is theorem.claim
    with pytest.raises(Refusal):
        premise(theorem, Holds, context)
    with pytest.raises(Refusal):
        premise(SimpleNamespace(claim=theorem.claim, context=context), Mass, context)
