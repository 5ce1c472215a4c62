"""Posteriors under a prior that is restricted to growing boxes. The theorems are proved in docs/theory/limits.md."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace

from propriety.kernel.analysis.calculus import derivative
from propriety.kernel.analysis.domains import require_defined, require_smooth
from propriety.kernel.asymptotics.expansion import distance_variable
from propriety.kernel.claims import End, Integral, Mass, Subject, Variable
from propriety.kernel.context import Context
from propriety.kernel.limits.algebra import reduced
from propriety.kernel.limits.approach import Approach
from propriety.kernel.limits.memory import once
from propriety.kernel.limits.values import value_of
from propriety.kernel.problem import Posterior, canonical_variable
from propriety.kernel.refusals import Refusal, Undetermined
from propriety.kernel.structure import check_parametric, mass_of
from propriety.kernel.theorem import Theorem, rule
from propriety.terms import ONE, ZERO, Symbol, Term, add, canonical, substitute

MAX_FACTS = 8


@dataclass(frozen=True)
class Truncation(Subject):
    """`sets` has the posterior's variables, with bounds that move with the index. Each is as it was written."""

    posterior: Posterior
    prior: Term | None
    sets: tuple[Variable, ...]
    end: End

    def bound_symbols(self) -> frozenset[Symbol]:
        return self.posterior.bound_symbols()


@dataclass(frozen=True)
class Approximation:
    """The truncated posteriors tend to the posterior in total variation. Eventually the distance is `distance`, and its
    ratio to `order` has a finite limit that is not zero."""

    subject: Truncation
    distance: Term | None
    order: Term | None


@dataclass(frozen=True)
class Leak:
    """The truncated posteriors give each of the sets a probability that tends to zero, and each small neighbourhood of
    one of these ends a probability that tends to its share."""

    subject: Truncation
    shares: tuple[tuple[End, Term], ...]


class NotExhausting(Refusal):
    """The sets are proved not to grow to the whole domain."""


@once
def edges(context: Context, subject: Truncation) -> list[tuple[End, Term]]:
    """Each end of the domain at which the sets stop short, with their bound there. It moves steadily out to the end."""
    check_parametric(context, subject)
    approach, found = Approach(context, subject.end), []
    j, variables = approach.index, subject.bound_symbols()
    if [v.symbol for v in subject.sets] != [v.symbol for v in subject.posterior.variables] or j in variables:
        raise Refusal("the sets must bound the posterior's variables, in their order")
    if subject.posterior.density.mentions(j) or subject.posterior.moment is not None:
        raise Refusal("the posterior must not depend on the index")
    for written, part in zip(subject.posterior.variables, subject.sets, strict=True):
        whole, box = canonical_variable(written), canonical_variable(part)
        if whole.family or box.family or (whole.domain & box.domain).mentions(*variables - {whole.symbol}):
            raise Refusal("the domain and the sets must be boxes")
        if whole.domain.mentions(j):
            raise Refusal("the domain must not depend on the index")
        for side, point, stated in ((1, whole.lower, part.lower), (-1, whole.upper, part.upper)):
            if (None if stated is None else canonical(stated)) is point:
                continue
            if stated is None:
                raise NotExhausting(f"the sets go beyond the domain of {whole.symbol}")
            require_defined(stated, near := approach.near(stated))
            direction, limit = approach.limit(bound := canonical(stated))
            if direction != (-side if point is None else 0) or (
                point is not None and not approach.context.decide(limit.equals(point))
            ):
                raise NotExhausting(f"the bound {bound} does not tend to the end of the domain of {whole.symbol}")
            require_smooth(bound, j, near)
            if approach.sign(_rate(approach, bound)) != -side:
                raise NotExhausting(f"the sets do not grow within the domain of {whole.symbol}")
            found.append((End(whole.symbol, point, side), bound))
    return found


def _rate(approach: Approach, term: Term) -> Term:
    """The derivative with respect to the variable t that tends to infinity."""
    return derivative(term, approach.index) / derivative(distance_variable(approach.end), approach.index)


def decrease(approach: Approach, term: Term, summed: bool) -> Term:
    return term - substitute(term, {approach.index: approach.index + 1}) if summed else -_rate(approach, term)


def flux(approach: Approach, subject: Truncation, end: End, bound: Term) -> Term:
    """The rate at which the sets gain mass at one end of a single variable. A sum must gain one term a step."""
    density, speed = canonical(subject.posterior.density), decrease(approach, bound, end.variable.integer) * end.side
    if end.variable.integer and (speed is not ONE or approach.end != End(approach.index, None, -1)):
        raise Refusal("the sets do not gain one term at each step")
    return substitute(density, {end.variable: bound - end.side if end.variable.integer else bound}) * speed


def restricted(subject: Truncation) -> tuple[Integral, ...]:
    """The masses that must be finite and positive on each set: of the prior if it is given apart, and of the
    posterior."""
    sets = tuple(map(canonical_variable, subject.sets))
    return tuple(
        Integral(canonical(term), sets) for term in (subject.prior, subject.posterior.density) if term is not None
    )


def _require_hypotheses(approach: Approach, subject: Truncation, on_sets: tuple[Theorem[Mass], ...]) -> None:
    if len(on_sets) != len(restricted(subject)):
        raise Refusal("each restricted mass needs one theorem")
    for integral, theorem in zip(restricted(subject), on_sets, strict=True):
        approach.require_mass(integral, theorem, lambda mass: mass.proper)


def _outside(subject: Truncation, found: list[tuple[End, Term]]) -> Iterator[Integral]:
    """Disjoint boxes that make up the complement of a set."""
    box = {v.symbol: canonical_variable(v) for v in subject.posterior.variables}
    for end, bound in found:
        variable, beyond = box[end.variable], bound - end.side * int(end.variable.integer)
        tail = replace(variable, upper=beyond) if end.side > 0 else replace(variable, lower=beyond)
        yield Integral(canonical(subject.posterior.density), tuple((box | {end.variable: tail}).values()))
        box[end.variable] = replace(variable, lower=bound) if end.side > 0 else replace(variable, upper=bound)


@once
def losses(context: Context, subject: Truncation) -> list[Term] | None:
    """The posterior probabilities of those boxes, which add up to 1 - m_j/m, if they have closed forms."""
    approach, found = Approach(context, subject.end), edges(context, subject)
    whole = Integral(canonical(subject.posterior.density), tuple(map(canonical_variable, subject.posterior.variables)))
    near = approach.near(*(bound for _, bound in found))
    for _ in range(MAX_FACTS):
        try:
            mass = value_of(approach.context, whole)
            return [reduced(value_of(near, part) / mass, near) for part in _outside(subject, found)]
        except Undetermined as split:
            try:
                near = near.assume(next(case for case in split.cases if approach.eventually(case)))
            except (Refusal, StopIteration):
                return None
        except Refusal:
            return None
    return None


def order_of_sum(approach: Approach, parts: list[Term]) -> Term:
    """Of nonnegative terms. It serves where the parameters decide which of them is the greatest."""
    return add(*dict.fromkeys(map(approach.order, parts)))


@rule
def approximates(
    context: Context, subject: Truncation, mass: Theorem[Mass], on_sets: tuple[Theorem[Mass], ...], order: Term | None
) -> Approximation:
    """If the posterior is proper, and the sets grow to its domain, then the posterior under the prior restricted to a
    set is at the total variation distance 1 - m_j/m from it, which tends to zero. Its order follows from its closed
    form or, in one variable, from the rule of l'Hôpital or of Stolz."""
    approach, found = Approach(context, subject.end), edges(context, subject)
    approach.context.require(mass_of(subject.posterior, mass, approach.context).proper)
    _require_hypotheses(approach, subject, on_sets)
    parts = losses(context, subject)
    exact = None if parts is None else reduced(add(*parts), approach.near(*(bound for _, bound in found)))
    alike = exact
    with suppress(Refusal):
        if parts and order is (alike := order_of_sum(approach, parts)):
            return Approximation(subject, exact, order)
    if order is not None:
        approach.require_positive(order, *subject.bound_symbols())
        if alike is not None:
            approach.proportion(alike, order)
        elif len(subject.sets) == 1 and approach.ratio(order, ONE) == (0, ZERO):
            gain = add(*(flux(approach, subject, *edge) for edge in found))
            approach.proportion(gain, decrease(approach, order, subject.sets[0].summed))
        else:
            raise Refusal("the order of the distance is not known")
    return Approximation(subject, exact, order)


@rule
def leaks(context: Context, subject: Truncation, mass: Theorem[Mass], on_sets: tuple[Theorem[Mass], ...]) -> Leak:
    """If the posterior's mass is infinite, then m_j tends to infinity, and each set loses all its probability. In one
    variable the ends share it as they share the growth of m_j, by the rule of l'Hôpital or of Stolz."""
    approach, found = Approach(context, subject.end), edges(context, subject)
    approach.context.require(mass_of(subject.posterior, mass, approach.context).infinite)
    _require_hypotheses(approach, subject, on_sets)
    shares: list[Term] = [ONE] if len(found) == 1 else []
    if len(subject.sets) == 1 and len(found) == 2:
        try:
            lower, upper = (flux(approach, subject, *edge) for edge in found)
            direction, odds = approach.ratio(lower, upper)
            shares = [ONE, ZERO] if direction else [reduced(s / (odds + 1), approach.context) for s in (odds, ONE)]
        except Undetermined:
            raise
        except Refusal:
            shares = []
    return Leak(
        subject, tuple((end, share) for (end, _), share in zip(found, shares, strict=False) if share is not ZERO)
    )
