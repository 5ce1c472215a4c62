"""Non-conglomerability, the prior that removes it, the limit of the priors, and the risks of estimators."""

from __future__ import annotations

from dataclasses import dataclass

from propriety.kernel.analysis.domains import require_defined, require_meaningful
from propriety.kernel.analysis.simplify import simplify
from propriety.kernel.claims import End, Variable
from propriety.kernel.context import Context
from propriety.kernel.countable.shells import Model, Name, Quantity, Shells, lengths, variable_of
from propriety.kernel.limits.algebra import factored, reduced, sign_of
from propriety.kernel.limits.approach import Approach
from propriety.kernel.limits.families import Measures, Priors, Space
from propriety.kernel.limits.memory import once
from propriety.kernel.limits.priors import Limit
from propriety.kernel.limits.tables import resolved
from propriety.kernel.refusals import Refusal, Unproved
from propriety.kernel.theorem import Theorem, premise, rule
from propriety.kernel.univariate.intervals import require_inside
from propriety.terms import (
    NONNEGATIVE,
    NONPOSITIVE,
    ONE,
    POSITIVE,
    ZERO,
    Condition,
    Symbol,
    Term,
    all_of,
    any_of,
    call,
    relation,
    substitute,
)
from propriety.terms.algebra import is_zero, linear

# A length at which a probability is least or greatest, or None if it comes nearest to that for great lengths.
Witness = Term | None


@dataclass(frozen=True)
class Gap:
    """The infimum and supremum of the event's probability given θ, and given the length of x.

    `gap` is the distance between those two ranges, and `paradox` the condition for them to be disjoint. `outside` has
    the lengths of x at which the posterior probability is not in the first range.
    """

    subject: Shells
    given_parameter: tuple[Term, Term]
    given_data: tuple[Term, Term]
    gap: Term
    paradox: Condition
    outside: Condition


@dataclass(frozen=True)
class Balance:
    """For great lengths the event has the same probability given θ as given x if and only if the unknown is `value`."""

    subject: Shells
    value: Term


@dataclass(frozen=True)
class PriorLimit:
    subject: Shells
    limit: Limit


@dataclass(frozen=True)
class Risks:
    """Under 0/1 loss each best equivariant estimator has the risk `equivariant`. The neighbour of x that is nearer to
    the identity has a risk that is nowhere greater, and is less at the identity."""

    subject: Shells
    equivariant: Term


def _quantities(context: Context, *named: tuple[Theorem[Quantity], Name]) -> list[Quantity]:
    claims = [premise(theorem, Quantity, context) for theorem, _ in named]
    for claim, (_, name) in zip(claims, named, strict=True):
        if (claim.subject, claim.name, claim.position, claim.in_limit) != (claims[0].subject, name, 0, False):
            raise Refusal("a premise is about something else")
    return claims


@once
def value_at(context: Context, claim: Quantity, witness: Witness) -> Term:
    length = variable_of(claim.subject, claim.name)
    far = Approach(context, End(length, None, -1))
    if witness is not None:
        require_inside(context, Variable(length, ZERO), witness)
    for condition, value in claim.rows:
        if value is None:
            continue
        if far.eventually(condition) if witness is None else context.decide(substitute(condition, {length: witness})):
            if not value.mentions(length):
                return simplify(value, context)
            return reduced(
                far.finite_limit(value) if witness is None else substitute(value, {length: witness}), context
            )
    raise Refusal("the probability is not defined there")


def _sign(excess: Term, claim: Quantity, context: Context, inside: Context) -> Term:
    """What is free of the length is worked out once for all rows."""
    if excess.mentions(variable_of(claim.subject, claim.name)):
        return sign_of(excess, inside)
    return sign_of(excess, context)


@once
def extreme(context: Context, claim: Quantity, witness: Witness, side: int) -> Term:
    """The value at the witness, which is shown to be the least if `side` is 1, and the greatest if it is -1.

    A limit for great lengths is shown not to be attained.
    """
    bound = value_at(context, claim, witness)
    for condition, value in claim.rows:
        if value is not None:
            inside = lengths(context, claim.subject, claim.name).assume(condition)
            excess = _sign((value - bound) * side, claim, context, inside)
            holds = excess > 0 if witness is None else excess >= 0
            if not inside.entails(holds) and inside.allows():  # a row may apply only in another case
                raise Unproved(holds)
    return bound


def excesses(context: Context, sampling: tuple[Term, Term], posterior: tuple[Term, Term]) -> tuple[Term, Term]:
    """By how much each range lies above the other."""
    return reduced(sampling[0] - posterior[1], context), reduced(posterior[0] - sampling[1], context)


def apart(context: Context, above: Term, below: Term, witnesses: tuple[Witness, ...]) -> Condition:
    """That the two ranges have no point in common. They may touch at an end that one of them does not attain."""
    sides = ((above, (witnesses[0], witnesses[3])), (below, (witnesses[1], witnesses[2])))
    return any_of(relation(sign_of(gap, context), NONNEGATIVE if None in ends else POSITIVE) for gap, ends in sides)


@once
def conflict(context: Context, posterior: Quantity, least: Term, most: Term) -> Condition:
    found = []
    for condition, value in posterior.rows:
        if value is not None:
            inside = lengths(context, posterior.subject, posterior.name).assume(condition)
            beyond = (_sign(excess, posterior, context, inside) > 0 for excess in (least - value, value - most))
            found.append(condition & simplify(any_of(beyond), inside))
    return any_of(found)


def _positive_part(context: Context, *gaps: Term) -> Term:
    """Of the greater gap. If one is nonnegative, the other is not positive."""
    kept = [gap for gap in gaps if not context.has_signs(sign_of(gap, context), NONPOSITIVE)]
    certain = (gap for gap in kept if context.has_signs(sign_of(gap, context), NONNEGATIVE))
    return next(certain, call("Max", ZERO, *kept))


def _require_equivalent(context: Context, first: Condition, second: Condition) -> None:
    """The first is what a certificate states."""
    if first is not second:
        require_meaningful(first, context)
        context.require((~first | second) & (~second | first))


@rule
def conglomerability(
    context: Context,
    given_parameter: Theorem[Quantity],
    given_data: Theorem[Quantity],
    witnesses: tuple[Witness, Witness, Witness, Witness],
    paradox: Condition,
    outside: Condition,
) -> Gap:
    """Conglomerability fails for an event if each of its probabilities given θ is greater than each of those given x,
    or the other way round. No proper prior allows that, since both average to one probability."""
    sampling, posterior = _quantities(context, (given_parameter, "given_parameter"), (given_data, "given_data"))
    first = extreme(context, sampling, witnesses[0], 1), extreme(context, sampling, witnesses[1], -1)
    second = extreme(context, posterior, witnesses[2], 1), extreme(context, posterior, witnesses[3], -1)
    above, below = excesses(context, first, second)
    _require_equivalent(context, paradox, apart(context, above, below, witnesses))
    _require_equivalent(
        lengths(context, posterior.subject, posterior.name), outside, conflict(context, posterior, *first)
    )
    return Gap(sampling.subject, first, second, _positive_part(context, above, below), paradox, outside)


@once
def imbalance(
    context: Context, given_parameter: Theorem[Quantity], given_data: Theorem[Quantity]
) -> tuple[Symbol, Term]:
    """The unknown, and the difference between the limits of the two probabilities for great lengths."""
    sampling, posterior = _quantities(context, (given_parameter, "given_parameter"), (given_data, "given_data"))
    if (unknown := sampling.subject.unknown) is None:
        raise Refusal("there is nothing to solve for")
    return unknown, factored(value_at(context, sampling, None) - value_at(context, posterior, None), context)


@rule
def balanced(
    context: Context, given_parameter: Theorem[Quantity], given_data: Theorem[Quantity], value: Term
) -> Balance:
    """An equation between the limits of the two probabilities is solved by algebra."""
    unknown, difference = imbalance(context, given_parameter, given_data)
    if value.mentions(unknown, *given_data.claim.subject.bound_symbols()):
        raise Refusal("the solution mentions the unknown or a length")
    context.require(substitute(all_of(a for a in context.assumptions if a.mentions(unknown)), {unknown: value}))
    sign = sign_of(difference, context)
    line = linear(sign, unknown)
    if line and is_zero(line[0] * value + line[1]) and context.entails(line[0].differs(0)):
        require_defined(value, context)
    else:
        _require_equivalent(context, unknown.equals(value), sign.equals(0))
    return Balance(given_data.claim.subject, value)


def priors_on_lengths(space: Shells) -> Priors:
    if space.end is None:
        raise Refusal("nothing tends to a limit")
    return Priors(Measures(Space(Variable(space.length, ZERO)), space.end, space.prior))


@rule
def limit_of_priors(context: Context, model: Theorem[Model], limit: Theorem[Limit]) -> PriorLimit:
    """On a countable space vague convergence is convergence at each point, and the prior depends on lengths alone."""
    space, claim = premise(model, Model, context).subject, premise(limit, Limit, context)
    if claim.subject != priors_on_lengths(space):
        raise Refusal("a premise is about something else")
    return PriorLimit(space, claim)


@rule
def dominates(context: Context, model: Theorem[Model], risk: Theorem[Quantity]) -> Risks:
    """An equivariant estimator is x·g for a fixed g, and is right only if the step was the inverse of g. So its risk is
    at least 1 - 1/d, which a generator attains. On a tree, the parent of x is right just when the step made θ
    longer. Its risk is then 1/d, and 0 at the identity."""
    claim, (parent,) = premise(model, Model, context), _quantities(context, (risk, "risk_of_parent"))
    if claim.subject != parent.subject:
        raise Refusal("a premise is about something else")
    equivariant = reduced(resolved(1 - claim.subject.step(-1, ONE), context), context)  # on a tree, 1 - 1/d
    for condition, value in parent.rows:
        if value is not None:
            inside = lengths(context, claim.subject, parent.name).assume(condition)
            inside.require(sign_of(equivariant - value, inside) >= 0)
    return Risks(claim.subject, equivariant)
