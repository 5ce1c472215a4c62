"""Where a model's density is positive: rules that find some mass, or none, or a smaller domain that holds it all."""

from collections.abc import Iterator, Mapping
from fractions import Fraction
from math import inf
from typing import Any

from propriety.kernel.claims import Mass, Reduction
from propriety.kernel.context import Context
from propriety.kernel.models.algebra.polynomials import Rational, polynomials_of
from propriety.kernel.models.checks import chosen, describe
from propriety.kernel.models.enclosure import intervals as iv
from propriety.kernel.models.enclosure.intervals import Range
from propriety.kernel.models.enclosure.ranges import DOMAINS, Ranges, domain_box, domain_ranges, formula
from propriety.kernel.refusals import Refusal
from propriety.kernel.theorem import rule
from propriety.model.distributions import DISTRIBUTIONS
from propriety.model.graph import Node, Scalar, is_op, is_rational, show, sub, unknowns
from propriety.model.model import Model, Parameter
from propriety.terms import TRUE

RADIUS = 2.0**-50


def near(value: Range) -> Range:
    """A closed interval that holds a neighbourhood of the value."""
    radius = RADIUS * max(abs(value.low), 2.0**-20)
    return Range(value.low - radius, value.high + radius)


def hold(ranges: Ranges, parameter: Parameter, value: Any) -> None:
    """Confine a parameter to a small box that has positive volume within its domain, wherever the earlier ones are.

    A real is held near `value`, a simplex near its centre, a unit vector near its first axis, a matrix near the
    identity. With `value` None, a real whose domain is never empty keeps all of it.
    """
    entries = parameter.unknowns
    if parameter.kind == "real":
        lower, upper = ranges(parameter.lower), ranges(parameter.upper)
        if value is None:
            box = domain_box(ranges, parameter)[parameter.value]
            inside = lower.under(inf) and upper.above(-inf) and ranges(sub(parameter.upper, parameter.lower)).above(0)
        else:
            box = near(iv.exactly(value)) if is_rational(value) else iv.ANYTHING
            inside = lower.high < box.low and box.high < upper.low
        if not (inside and lower.total and upper.total):
            raise Refusal(f"the value chosen for {show(parameter.value)} is not inside its bounds")
        ranges.known[parameter.value] = box
    elif parameter.kind == "simplex":
        ranges.known.update(dict.fromkeys(entries, near(iv.exactly(Fraction(1, len(entries))))))
    else:
        ones = entries[:1] if parameter.kind == "unit_vector" else [x for x in entries if x.args[-1] == x.args[-2]]
        ranges.known.update({x: near(iv.exactly(int(x in ones))) for x in entries})


@rule
def positive_near(context: Context, model: Model, point: tuple[Rational | None, ...], sharp: bool) -> Mass:
    """If every factor is defined and positive on a box of positive volume within the domain, the mass is positive."""
    ranges = Ranges(context, sharp=sharp)
    if len(point) != len(model.parameters):
        raise Refusal("each parameter needs a value")
    for parameter, value in zip(model.parameters, point, strict=True):
        hold(ranges, parameter, value)
    everywhere = domain_ranges(context, model)
    for factor in model.factors:
        found = everywhere(factor.log) if everywhere(factor.log).finite else ranges(factor.log)
        if not (found.total and found.above(-inf)):
            raise Refusal(f"found no point at which {describe(factor)} is defined and the density is positive")
    return Mass(model, positive=TRUE)


@rule
def vanishing_factor(context: Context, model: Model, index: int) -> Mass:
    """If one factor is zero or undefined on the whole domain, the mass is zero."""
    (factor,) = chosen(model.factors, (index,))
    if domain_ranges(context, model)(factor.log).high != -inf:
        raise Refusal(f"{describe(factor)} may be positive")
    return Mass(model, finite=TRUE, zero=TRUE)


@rule
def empty_domain(context: Context, model: Model, index: int) -> Mass:
    """If a parameter's lower bound is nowhere below its upper bound, the mass is zero."""
    (parameter,) = chosen(model.parameters, (index,))
    if parameter.plate or domain_ranges(context, model)(sub(parameter.upper, parameter.lower)).high > 0:
        raise Refusal(f"the domain of {parameter.name} may not be empty")
    return Mass(model, finite=TRUE, zero=TRUE)


def _nonnegative(log: Any) -> Iterator[Scalar]:
    """Expressions that are not negative wherever this factor is positive."""
    if is_op(log, "require"):
        tests = log.args[0].args if is_op(log.args[0], "and") else log.args
        yield from (sub(test.args[1], test.args[0]) for test in tests if is_op(test, "less", "less_equal"))
    elif is_op(log, "density") and (entry := DISTRIBUTIONS.get(log.args[0])):
        for arg, domain in zip(log.args[1:], entry.domains, strict=True):
            if type(arg) is Node and domain in DOMAINS and DOMAINS[domain].low == 0 and arg.op != "vector":
                yield from (arg, sub(1, arg)) if DOMAINS[domain].high == 1 else (arg,)
                if is_op(arg, "pow") and arg.args[1] == Fraction(1, 2):
                    yield arg.args[0]
        yield from formula(entry.needs, log, ()) if entry.needs else ()
    elif is_op(log, "log"):
        yield log.args[0]
    elif is_op(log, "mul") and is_op(log.args[1], "log"):
        yield log.args[1].args[0]


def implied_bounds(model: Model) -> Mapping[int, Parameter]:
    """The parameters whose numeric bounds can be tightened by a factor's support, by index, so tightened."""
    polynomials, changed = polynomials_of(model), dict[int, Parameter]()
    for value in dict.fromkeys(value for factor in model.factors for value in _nonnegative(factor.log)):
        if len(unknowns(value)) != 1:
            continue
        (x,), form = unknowns(value), polynomials(value)
        slope, index = form.get(((x, 1),)), model.position.get(x)
        if not slope or index is None or len(form) > 1 + (() in form):
            continue
        parameter, bound = changed.get(index, model.parameters[index]), Fraction(-form.get((), 0), slope)
        old = parameter.lower if slope > 0 else parameter.upper
        if parameter.kind == "real" and not isinstance(old, Node) and (bound > old if slope > 0 else bound < old):
            changed[index] = parameter._replace(lower=bound) if slope > 0 else parameter._replace(upper=bound)
    return changed


@rule
def narrow(context: Context, model: Model) -> Reduction:
    """Points outside a factor's support carry no mass, so bounds may be tightened to it."""
    changed = implied_bounds(model)
    parameters = tuple(changed.get(i, parameter) for i, parameter in enumerate(model.parameters))
    return Reduction(model, "equal", (Model(parameters, model.factors),))
