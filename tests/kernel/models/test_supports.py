"""A formula or a tolerance is used only where it is valid. Each case stands beside one in which it is."""

from fractions import Fraction

import pytest

from propriety.kernel.context import Context
from propriety.kernel.models import curves
from propriety.kernel.models.algebra.polynomials import polynomials_of
from propriety.kernel.models.algebra.rows import rows_of
from propriety.kernel.models.enclosure.ranges import domain_ranges
from propriety.kernel.models.growth.germs import ZERO
from propriety.kernel.models.growth.walls import Envelope
from propriety.kernel.refusals import Refusal
from propriety.model.graph import node
from propriety.model.model import Factor, Model
from propriety.readers.stan import read_stan

CONTEXT = Context()
HALF = Fraction(1, 2)


def model(parameters, body):
    return read_stan(f"parameters {{ {parameters} }} model {{ {body} }}", {}).model


def survival(name, *arguments):
    """A model whose one factor is a survival function, in a positive parameter that stands for each None."""
    (parameter,) = model("real<lower=0> r;", "").parameters
    call = node("log_ccdf", name, *(parameter.value if x is None else x for x in arguments))
    return Model((parameter,), (Factor(call, None),)), call


@pytest.mark.parametrize(("name", "rest"), [("weibull", (2, None)), ("lognormal", (0, None)), ("exponential", (None,))])
@pytest.mark.parametrize(("time", "defined"), [(1, True), (0, True), (-1, False)])
def test_a_survival_function_at_a_negative_time_is_not_taken_as_defined(name, rest, time, defined):
    made, call = survival(name, time, *rest)
    assert domain_ranges(CONTEXT, made)(call).total is defined


@pytest.mark.parametrize("scale", ["s", "square(s)"])
@pytest.mark.parametrize(("entry", "definite"), [("0.5", True), ("0.500000001", False)])
def test_the_tolerance_for_symmetry_is_not_applied_to_a_scaled_covariance(scale, entry, definite):
    made = model("real<lower=0> s;", f"[1, 2]' ~ multi_normal([0, 0]', {scale} * [[1, 0.5], [{entry}, 1]]);")
    (factor,), ranges = made.factors, domain_ranges(CONTEXT, made)
    assert ranges(factor.log).finite is definite
    assert bool(rows_of(ranges, factor.log)) is definite


def germ_as_the_parameter_grows(name, *arguments):
    made, call = survival(name, *arguments)
    return curves.Curve(CONTEXT, made, ((0, curves.as_tree(0), curves.as_tree(curves.TIME)),), (1,))(call)


@pytest.mark.parametrize(
    ("name", "inside", "outside"),
    [
        ("exponential", (1, None), (-1, None)),
        ("pareto", (2, 1, None), (HALF, 1, None)),
        ("pareto_type_2", (2, 1, 1, None), (HALF, 1, 1, None)),
    ],
)
class TestATailFormulaOutsideItsSupport:
    """There the formula exceeds 1, and grows with the parameter."""

    def test_is_not_followed_along_a_curve(self, name, inside, outside):
        assert germ_as_the_parameter_grows(name, *inside) != ZERO
        with pytest.raises(Refusal):
            germ_as_the_parameter_grows(name, *outside)

    def test_is_left_unread_by_the_overlap_rule(self, name, inside, outside):
        made, call = survival(name, *outside)
        envelope = Envelope(domain_ranges(CONTEXT, made), polynomials_of(made))
        envelope.include(call)
        assert (envelope.walls, envelope.terms, dict(envelope.powers)) == ([], [call], {})


def test_the_overlap_rule_reads_a_tail_formula_inside_its_support():
    made, call = survival("exponential", 1, None)
    envelope = Envelope(domain_ranges(CONTEXT, made), polynomials_of(made))
    envelope.include(call)
    assert call not in envelope.terms and (envelope.walls or envelope.terms)


def test_a_tail_from_the_edge_of_its_support_is_constant_along_a_curve():
    assert germ_as_the_parameter_grows("lognormal", 0, 0, None) == ZERO
