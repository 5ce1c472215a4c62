"""A countable space that is known by its shells, and the probabilities that depend on lengths alone."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Literal, NamedTuple

from propriety.kernel.analysis.domains import require_defined
from propriety.kernel.analysis.simplify import simplify
from propriety.kernel.claims import End, Subject, Variable
from propriety.kernel.context import Context
from propriety.kernel.limits.algebra import factored, reduced
from propriety.kernel.limits.approach import Approach
from propriety.kernel.limits.cases import leaves
from propriety.kernel.limits.families import indicator
from propriety.kernel.limits.memory import Kept, once
from propriety.kernel.limits.runs import runs
from propriety.kernel.limits.tables import Rows, is_defined, require_table, resolved
from propriety.kernel.limits.values import over_run
from propriety.kernel.refusals import Refusal
from propriety.kernel.structure import check_parametric
from propriety.kernel.theorem import Theorem, premise, rule
from propriety.terms import (
    NONNEGATIVE,
    NULL,
    POSITIVE,
    TRUE,
    ZERO,
    Condition,
    Symbol,
    Term,
    add,
    canonical,
    substitute,
)
from propriety.terms.algebra import expand


@dataclass(frozen=True)
class Shells(Subject):
    """The parameter θ has the length `length` and the datum x the length `observed`. Each formula is as it was written.

    `size` counts the points of a length, and `prior` is the weight of each of them. A step (s, p) says that x is longer
    than θ by s with probability p, on average over θ's shell. With a `degree`, the space is the Cayley graph of
    a group, the length is the distance from the identity, and x is one of the neighbours of θ, at random. `alike` says
    that the points of a shell have the same probabilities.
    """

    length: Symbol
    observed: Symbol
    size: Term
    steps: tuple[tuple[int, Term], ...]
    prior: Term
    event: Condition
    degree: Term | None = None
    alike: bool = False
    events: tuple[Condition, ...] = ()
    unknown: Symbol | None = None
    end: End | None = None

    def bound_symbols(self) -> frozenset[Symbol]:
        return frozenset((self.length, self.observed))

    def at(self, term: Term, length: Term) -> Term:
        return canonical(term) if length is self.length else substitute(canonical(term), {self.length: length})

    def weight(self, length: Term) -> Term:
        """The prior weight of a whole shell."""
        return self.at(self.size, length) * self.at(self.prior, length)

    def step(self, by: int, length: Term) -> Term:
        return add(*(self.at(chance, length) for offset, chance in self.steps if offset == by))

    def happens(self, event: Condition, length: Term, by: int) -> Term:
        """The probability, given the length of θ, of a step and the event."""
        lengths = {self.length: length, self.observed: length + by}
        return self.step(by, length) * indicator(substitute(canonical(event), lengths))

    @property
    def offsets(self) -> list[int]:
        return sorted({offset for offset, _ in self.steps})


@dataclass(frozen=True)
class Model:
    """The shells, the steps and the prior are what they claim to be. `tree` says that the Cayley graph has no cycle."""

    subject: Shells
    tree: bool


class Requirement(NamedTuple):
    """The term has one of these signs at each length that satisfies the condition."""

    term: Term
    signs: int
    failure: tuple[str, str]  # the part of the model that is otherwise at fault, and how
    where: Condition = TRUE


def requirements(space: Shells) -> Iterator[Requirement]:
    n = space.length
    yield Requirement(canonical(space.size), POSITIVE, ("shells", "the size of a shell is not positive"))
    yield Requirement(canonical(space.prior), NONNEGATIVE, ("prior", "the prior is negative"))
    for by in space.offsets:
        yield Requirement(space.step(by, n), NONNEGATIVE, ("steps", f"the probability of the step {by:+} is negative"))
        yield Requirement(space.step(by, n), NULL, ("steps", f"the step {by:+} leads to a negative length"), n + by < 0)
    yield Requirement(
        add(*(space.step(by, n) for by in space.offsets)) - 1,
        NULL,
        ("steps", "the probabilities of the steps do not sum to 1"),
    )
    if space.degree is not None:
        size, edges = canonical(space.size), ("degree", "the shells and the steps do not fit a graph of that degree")
        yield Requirement(size - 1, NULL, ("shells", "a group has one point of length 0"), n.equals(0))
        yield Requirement(size - canonical(space.degree), NULL, edges, n.equals(1))
        yield Requirement(size * space.step(1, n) - space.at(space.size, n + 1) * space.step(-1, n + 1), NULL, edges)
        for by in space.offsets:
            yield Requirement(
                space.step(by, n), NULL, edges, TRUE if abs(by) > 1 else n.equals(0) if by == 0 else ~TRUE
            )


def is_met(context: Context, requirement: Requirement) -> bool:
    def holds(case: Context) -> bool:
        term = resolved(requirement.term, case)
        if not case.evident_signs(term) & ~requirement.signs:
            return True
        return case.has_signs(factored(term, case), requirement.signs) or case.has_signs(term, requirement.signs)

    if not context.evident_signs(requirement.term) & ~requirement.signs:
        return True
    return not context.allows(requirement.where) or all(met for _, met in leaves(context, holds, requirement.where))


@rule
def well_posed(context: Context, space: Shells) -> Model:
    """The shells are not empty, the prior is nonnegative, and the steps are a probability law on lengths. In a Cayley
    graph of degree d each point but the identity has a shorter neighbour. If they have one on average, and no edge
    stays within a shell, the graph is a tree."""
    check_parametric(context, space)
    n, formulas = space.length, (space.size, space.prior, *(chance for _, chance in space.steps))
    if not n.integer or not space.observed.integer or any(term.mentions(space.observed) for term in formulas):
        raise Refusal("the shells, the steps and the prior must depend on the length of the parameter alone")
    inside = context.assume(n >= 0)
    for term in formulas:
        require_defined(term, inside)
    for event in (space.event, *space.events):
        require_defined(event, inside.assume(space.observed >= 0))
    if space.degree is not None:
        check_parametric(Context(space.degree > 0), space)
        require_defined(space.degree, context)
    for requirement in requirements(space):
        if not is_met(inside, requirement):
            raise Refusal(f"could not rule out that {requirement.failure[1]}")
    if space.degree is None:
        return Model(space, tree=False)
    cycle, parents = ("degree", "the graph has a cycle"), space.step(-1, n) * canonical(space.degree)
    no_cycle = Requirement(parents - 1, NULL, cycle, n >= 1), Requirement(space.step(0, n), NULL, cycle)
    return Model(space, all(is_met(inside, requirement) for requirement in no_cycle))


Name = Literal[
    "induced_prior", "risk_ratio", "given_parameter", "given_data", "prior_mass", "probability", "risk_of_parent"
]


@dataclass(frozen=True)
class Quantity:
    """The rows give the quantity of this name, for all lengths, or its limit at the subject's end.

    A probability under the marginal model is that of the event at `position` among the main one and the others.
    """

    subject: Shells
    name: Name
    position: int
    rows: Rows
    in_limit: bool = False


def variable_of(space: Shells, name: Name) -> Symbol:
    """The length that the quantity may depend on."""
    return space.observed if name in ("given_data", "risk_ratio") else space.length


def lengths(context: Context, space: Shells, name: Name) -> Context:
    if name in ("prior_mass", "probability"):
        return context
    return context.assume(variable_of(space, name) >= int(name == "risk_ratio"))


def _quotient(context: Context, top: Callable[[Context], Term], bottom: Callable[[Context], Term]) -> Rows:
    """The denominator is settled first, so that the cases of the numerator do not each ask about it."""

    def nonzero(case: Context) -> Term | None:
        value = factored(resolved(bottom(case), case), case)
        return value if case.decide(value.differs(0)) else None

    def ratio(value: Term | None, case: Context) -> Term | None:
        return None if value is None else reduced(resolved(top(case), case) / value, case)

    return tuple(
        row for case, value in leaves(context, nonzero) for row in leaves(context, partial(ratio, value), case)
    )


@once
def _general(context: Context, term: Term, n: Symbol) -> tuple[Term, Term]:
    """The formula for positive lengths if it is defined at 0 too, and what must be added to it there."""
    general = simplify(term, context.assume(n >= 1))
    if general is term or not is_defined(context.assume(n >= 0), general):
        return term, ZERO
    return general, expand(simplify(substitute(term, {n: ZERO}) - substitute(general, {n: ZERO}), context))


@once
def _flows(context: Context, space: Shells) -> dict[int, Term]:
    """The joint weight of a length and each step from it, without a branch at 0 that changes nothing."""
    n, found = space.length, {}
    for by in space.offsets:
        found[by] = flow = space.weight(n) * space.step(by, n)
        if by > 0 and (general := _general(context, flow, n))[1] is ZERO:
            found[by] = general[0]
    return found


def _summed(context: Context, term: Term, n: Symbol) -> Callable[[Context], Term]:
    """Over all lengths. The formula for positive ones is summed from 0 if it can be, which makes fewer cases."""
    general, correction = _general(context, term, n)
    sums = [(run, Kept[Term]()) for run in runs(context, general, Variable(n, ZERO))]
    return lambda case: add(correction, *(found.get(case, over_run, case, run, n) for run, found in sums))


@once
def formula(context: Context, model: Model, name: Name, position: int) -> Rows:
    """The quantity in each case. The context holds the range of its length."""
    space = model.subject
    n, k = space.length, space.observed
    events = space.events if name == "probability" else ()
    if not 0 <= position <= len(events) or (name == "risk_of_parent" and not model.tree):
        raise Refusal("there is no such quantity")
    event, weight = (space.event, *events)[position], space.weight(n)
    chance = add(*(space.happens(event, n, by) for by in space.offsets))

    def arriving(event: Condition) -> Callable[[Context], Term]:
        """The joint weight of the event and the length of x."""
        ways = {
            by: substitute(flow * indicator(substitute(canonical(event), {k: n + by})), {n: k - by})
            for by, flow in _flows(context, space).items()
        }
        return lambda case: add(*(way for by, way in ways.items() if case.decide(k >= by)))

    def fixed(term: Term) -> Callable[[Context], Term]:
        return lambda _: term

    match name:
        case "risk_ratio":
            return _quotient(context, fixed(space.weight(k + 1)), fixed(space.weight(k - 1)))
        case "given_data":
            return _quotient(context, arriving(event), arriving(TRUE))
        case "probability":
            return _quotient(context, _summed(context, weight * chance, n), _summed(context, weight, n))
    terms = {"induced_prior": weight, "given_parameter": chance, "risk_of_parent": 1 - space.step(1, n)}
    value = _summed(context, weight, n) if name == "prior_mass" else fixed(terms[name])
    return tuple(leaves(context, lambda case: reduced(resolved(value(case), case), case)))


@rule
def tabulated(context: Context, model: Theorem[Model], name: Name, position: int, rows: Rows) -> Quantity:
    """A sum over the space, of terms that depend on lengths alone, is a sum over the shells weighted by their sizes. So
    the lengths of θ and x have the joint weight size·prior·step, from which each probability follows by Bayes' rule."""
    claim = premise(model, Model, context)
    check_parametric(context, claim.subject)
    inside = lengths(context, claim.subject, name)
    require_table(inside, formula(inside, claim, name, position), rows)
    return Quantity(claim.subject, name, position, rows)


@once
def limit_of(context: Context, claim: Quantity) -> Rows:
    if (end := claim.subject.end) is None or claim.in_limit or claim.name not in ("given_data", "probability"):
        raise Refusal("nothing tends to a limit")

    def compute(case: Context) -> Term | None:
        approach = Approach(case, end)
        approach.require_context(case)
        value = next((value for condition, value in claim.rows if approach.eventually(condition)), None)
        return None if value is None else reduced(approach.finite_limit(value), approach.context)

    return tuple(leaves(context, compute))


@rule
def in_the_limit(context: Context, quantity: Theorem[Quantity], rows: Rows) -> Quantity:
    """If the hypotheses come to hold, the limit of a probability, with the length that it depends on held fixed, is
    that of the row which comes to apply."""
    claim = premise(quantity, Quantity, context)
    inside = lengths(context, claim.subject, claim.name)
    require_table(inside, limit_of(inside, claim), rows)
    return Quantity(claim.subject, claim.name, claim.position, rows, in_limit=True)
