"""The probability of the data for which there is no posterior."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

from propriety.kernel.analysis.domains import require_almost_everywhere, require_defined, require_meaningful
from propriety.kernel.analysis.simplify import normal_form
from propriety.kernel.claims import Integral, Mass, Subject, Variable
from propriety.kernel.context import Context
from propriety.kernel.limits.cases import leaves
from propriety.kernel.limits.families import indicator
from propriety.kernel.limits.memory import once
from propriety.kernel.limits.tables import Rows, checked_density, require_table
from propriety.kernel.limits.values import value_of
from propriety.kernel.problem import Posterior, canonical_variable
from propriety.kernel.refusals import Refusal
from propriety.kernel.structure import check_parametric, mass_of
from propriety.kernel.theorem import Theorem, rule
from propriety.terms import (
    TRUE,
    ZERO,
    Add,
    Aggregate,
    Condition,
    Indexed,
    Mul,
    Node,
    Pow,
    Relation,
    Symbol,
    Term,
    any_of,
    canonical,
    replace,
    transform,
)
from propriety.terms.algebra import coefficients, whole_exponent


@dataclass(frozen=True)
class Sampling(Subject):
    """`law` is the density of the data. Either `posterior`, over the parameters, or `event` says when it fails."""

    law: Term
    parameters: tuple[Variable, ...]
    data: tuple[Variable, ...]
    posterior: Posterior | None
    event: Condition | None

    def bound_symbols(self) -> frozenset[Symbol]:
        return frozenset(variable.symbol for variable in (*self.parameters, *self.data))


@dataclass(frozen=True)
class Chance:
    """The rows give the probability of failure. The data that fail are those in `region`, or unless `exact` some of
    them."""

    subject: Sampling
    region: Condition
    rows: Rows
    exact: bool = True


def given_values(context: Context, variables: tuple[Variable, ...]) -> Context:
    return context.assume(*(canonical_variable(variable).domain for variable in variables))


def _is_exact(context: Context, subject: Sampling, mass: Theorem[Mass] | None, region: Condition) -> bool:
    """Checks the law, and that the region holds the data that fail. True if it is proved to hold no others."""
    check_parametric(context, subject)
    observed = given_values(context, subject.data)
    if observed.symbols & {variable.symbol for variable in subject.parameters}:
        raise Refusal("the range of the data depends on a parameter")
    if subject.posterior is not None and mass is not None:
        claim = mass_of(subject.posterior, mass, observed)
        works, fails = claim.proper, claim.improper
    elif subject.event is not None:
        require_defined(subject.event, observed)
        works, fails = ~canonical(subject.event), canonical(subject.event)
    else:
        raise Refusal("nothing says when the posterior fails")
    require_meaningful(region, observed)
    observed.require(region | works)
    checked_density(given_values(context, subject.parameters), subject.law, subject.data)
    return observed.entails(~region | fails)


@once
def probability(context: Context, subject: Sampling, region: Condition) -> Rows:
    integral = Integral(canonical(subject.law) * indicator(region), tuple(map(canonical_variable, subject.data)))
    return tuple(leaves(context, lambda case: value_of(case, integral)))


@rule
def by_summation(
    context: Context, subject: Sampling, mass: Theorem[Mass] | None, region: Condition, rows: Rows
) -> Chance:
    """The probability of failure is the sum or the integral of the sampling law over the data that fail."""
    if not _is_exact(context, subject, mass, region):
        raise Refusal(f"could not prove that the posterior fails whenever {region}")
    held = given_values(context, subject.parameters)
    require_table(held, probability(held, subject, region), rows)
    return Chance(subject, region, rows)


def _is_polynomial(node: Node, x: Symbol) -> bool:
    if isinstance(node, Aggregate):
        fixed = not any(part.mentions(x) for part in (node.lower, node.upper, node.only))
        return not node.mentions(x) or (fixed and node.kind == "Sum" and _is_polynomial(node.body, x))
    if not node.mentions(x) or isinstance(node, Indexed):
        return True
    whole = isinstance(node, Add | Mul) or (isinstance(node, Pow) and (whole_exponent(node) or 0) > 0)
    return whole and all(_is_polynomial(child, x) for child in node.children)


def _thin_polynomials(context: Context, region: Condition, variable: Variable) -> Iterator[Term]:
    """Terms of the region that are polynomials in a family of data, and are not zero along the axis of its
    first member."""
    x, family, t = variable.symbol, variable.family, Symbol("#first")
    if family is None or variable.summed or not context.entails(family.upper >= family.lower):
        return

    def on_axis(node: Node) -> Term | None:
        if not isinstance(node, Aggregate | Indexed) or not node.mentions(x):
            return None
        if not isinstance(node, Aggregate) or (node.lower, node.upper, node.only) != (family.lower, family.upper, TRUE):
            raise Refusal("the data are not summed over their whole range")
        first, other = (replace(node.body, {Indexed(x, (node.index,)): value}) for value in (t, ZERO))
        if first.mentions(x, node.index):
            raise Refusal("a sum mixes the data")
        return first + other * (family.upper - family.lower)

    for atom in region.walk():
        if isinstance(atom, Relation) and atom.symbols <= region.symbols and _is_polynomial(atom.term, x):
            with suppress(Refusal):
                along = coefficients(normal_form(transform(atom.term, on_axis), context), t) or ()
                if context.entails(any_of(coefficient.differs(0) for coefficient in along)):
                    yield atom.term


@rule
def almost_never(context: Context, subject: Sampling, mass: Theorem[Mass] | None, region: Condition) -> Chance:
    """Data that have a density fall with probability zero in a null set, such as the zeros of a polynomial."""
    exact = _is_exact(context, subject, mass, region)
    data = tuple(map(canonical_variable, subject.data))
    thin = (term.differs(0) for variable in data for term in _thin_polynomials(context, region, variable))
    continuous = frozenset(variable.symbol for variable in data if not variable.summed and not variable.family)
    require_almost_everywhere(~region, given_values(context, data).assume(*thin), continuous)
    return Chance(subject, region, ((TRUE, ZERO),), exact)
