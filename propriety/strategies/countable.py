"""The search for all that can be said of a countable space with a length."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from typing import Any

from propriety.kernel import structure
from propriety.kernel.analysis.simplify import simplify
from propriety.kernel.context import Context
from propriety.kernel.countable import paradoxes, shells
from propriety.kernel.countable.shells import Model, Name, Quantity, Shells
from propriety.kernel.limits import cases
from propriety.kernel.limits.algebra import factored, reduced
from propriety.kernel.limits.memory import once
from propriety.kernel.refusals import Refusal
from propriety.kernel.theorem import Theorem
from propriety.strategies.conditions import tidy
from propriety.strategies.limits.cases import Misstated, first_success, in_cases
from propriety.strategies.limits.priors import solve_priors
from propriety.strategies.limits.tables import tabulate
from propriety.strategies.roots import roots
from propriety.terms import (
    Number,
    Relation,
    Term,
    canonical,
    factors,
    is_integer,
    number,
    relation,
    remembered,
    substitute,
)
from propriety.terms.algebra import linear

LENGTHS_TRIED = 12
MAX_DIGITS = 4_000
Question = Callable[[], Theorem[Any] | None]


def _check_sizes(context: Context, space: Shells) -> None:
    general = simplify(canonical(space.size), context.assume(space.length >= 1))
    for length in range(LENGTHS_TRIED):
        size = simplify(space.at(general if length else space.size, number(length)), context)
        if isinstance(size, Number) and not is_integer(size):
            raise Misstated("shells", f"the shell of length {length} has {size} points")
        if size.symbols and length > 1:
            return


def _check_input(context: Context, space: Shells) -> None:
    """Raises `InputError` if, at some short length, the model is not one whatever the parameters are."""
    for length in range(LENGTHS_TRIED):
        at = {space.length: number(length)}
        for term, signs, (part, failure), where in shells.requirements(space):
            applies = context.entails(substitute(where, at))
            if applies and context.entails(~relation(factored(substitute(term, at), context), signs)):
                raise Misstated(part, f"{failure} at {space.length} = {length}")


def _model(context: Context, space: Shells) -> Theorem[Model]:
    _check_sizes(context, space)
    try:
        return shells.well_posed(context, space)
    except Refusal:
        _check_input(context, space)
        raise


@once
def _quantity(context: Context, model: Theorem[Model], name: Name, position: int) -> Theorem[Quantity]:
    inside = shells.lengths(context, model.claim.subject, name)
    rows = tabulate(inside, shells.formula(inside, model.claim, name, position))
    numbers = (
        node.value for _, value in rows if value is not None for node in value.walk() if isinstance(node, Number)
    )
    if any(max(abs(n.numerator), n.denominator) >= 10**MAX_DIGITS for n in numbers):
        raise Misstated(
            "prior", f"the answer has a number of more than {MAX_DIGITS:,} digits", "Use a symbol for the radius."
        )
    return shells.tabulated(context, model, name, position, rows)


def _limit(context: Context, quantity: Theorem[Quantity]) -> Theorem[Quantity]:
    inside = shells.lengths(context, quantity.claim.subject, quantity.claim.name)
    rows = tabulate(inside, shells.limit_of(inside, quantity.claim))
    return shells.in_the_limit(context, quantity, rows)


@remembered
def _witnesses(claim: Quantity) -> list[Term | None]:
    """Short lengths, great ones, and those beside the point where a row begins."""
    found: list[Term | None] = [*map(number, range(3))]
    length = shells.variable_of(claim.subject, claim.name)
    for atom in (node for condition, _ in claim.rows for node in condition.walk() if isinstance(node, Relation)):
        if atom.mentions(length) and (line := linear(atom.term, length)):
            found += (-line[1] / line[0] + shift for shift in (0, 1, -1))
    return [*dict.fromkeys(found), None]


def _is_beaten(context: Context, claim: Quantity, witness: Term | None, side: int) -> bool:
    """Whether the value at the next length is plainly further out, which saves an attempt at a proof."""
    length = shells.variable_of(claim.subject, claim.name)
    if not isinstance(witness, Number) or not any(v is not None and v.mentions(length) for _, v in claim.rows):
        return False
    with suppress(Refusal):
        here, beyond = (paradoxes.value_at(context, claim, length) for length in (witness, witness + 1))
        return context.evidently((here - beyond) * side > 0)
    return False


def _gap(context: Context, sampling: Theorem[Quantity], posterior: Theorem[Quantity]) -> Theorem[Any]:
    def search(claim: Quantity, side: int) -> tuple[Term | None, Term]:
        def at(witness: Term | None) -> tuple[Term | None, Term]:
            return witness, paradoxes.extreme(context, claim, witness, side)

        return first_success(
            (partial(at, w) for w in _witnesses(claim) if not _is_beaten(context, claim, w, side)), claim.subject
        )

    (p, q, r, s), values = zip(*(search(t.claim, side) for t in (sampling, posterior) for side in (1, -1)), strict=True)
    above, below = paradoxes.excesses(context, values[:2], values[2:])
    paradox = tidy(paradoxes.apart(context, above, below, (p, q, r, s)), context)
    lengths = shells.lengths(context, posterior.claim.subject, "given_data")
    outside = paradoxes.conflict(context, posterior.claim, *values[:2])
    conclude = partial(paradoxes.conglomerability, context, sampling, posterior, (p, q, r, s), paradox)
    with suppress(Refusal):  # the kernel may not see that the short form says the same
        return conclude(tidy(outside, lengths))
    return conclude(outside)


def _gaps(context: Context, sampling: Theorem[Quantity], posterior: Theorem[Quantity]) -> Theorem[Any]:
    return in_cases(context, sampling.claim.subject, lambda case: _gap(case, sampling, posterior))


def _balance(context: Context, sampling: Theorem[Quantity], posterior: Theorem[Quantity]) -> Theorem[Any]:
    unknown, difference = paradoxes.imbalance(context, sampling, posterior)
    values = [reduced(root, context) for factor in factors(difference) for root in roots(factor, unknown, context)]
    for value in values:
        with suppress(Refusal):
            return paradoxes.balanced(context, sampling, posterior, value)
    raise Refusal(f"found no single value of {unknown} that makes the two probabilities equal")


def questions(context: Context, space: Shells) -> dict[str, Question]:
    """All that can be asked of the space, by name. Each proves just what it rests on, and gives None if it is moot."""
    model = cache(partial(_model, context, space))

    def quantity(name: Name, position: int = 0) -> Theorem[Quantity]:
        return _quantity(context, model(), name, position)

    sampling, posterior = partial(quantity, "given_parameter"), partial(quantity, "given_data")

    def if_proper(find: Question) -> Theorem[Any] | None:
        """The marginal model is left out in silence, unless the problem asks about it."""
        try:
            quantity("prior_mass")
            return find()
        except Refusal as refusal:
            if space.events:
                raise Refusal(f"the marginal model needs a proper prior with sums in closed form: {refusal}") from None
        return None

    def limit_of(find: Question) -> Theorem[Any] | None:
        return (theorem := find()) and _limit(context, theorem)

    def limit_of_priors() -> Theorem[Any] | None:
        with suppress(Refusal):
            return paradoxes.limit_of_priors(
                context, model(), solve_priors(context, paradoxes.priors_on_lengths(space))
            )
        return None

    def on_a_tree(find: Question) -> Theorem[Any] | None:
        return find() if model().claim.tree else None

    found: dict[str, Question] = {"model": model}
    found |= {
        name: partial(quantity, name) for name in ("induced_prior", "risk_ratio", "given_parameter", "given_data")
    }
    found["gap"] = lambda: _gaps(context, sampling(), posterior())
    if space.unknown is not None:
        found["solution"] = lambda: _balance(context, sampling(), posterior())
    found["prior_mass"] = partial(if_proper, partial(quantity, "prior_mass"))
    events = [partial(if_proper, partial(quantity, "probability", k)) for k in range(len(space.events) + 1)]
    found |= {f"probability {k}": event for k, event in enumerate(events)}
    if space.end is not None:
        found["limit_at_fixed_data"] = partial(limit_of, posterior)
        found |= {f"limit of probability {k}": partial(limit_of, event) for k, event in enumerate(events)}
        found["limit_of_priors"] = limit_of_priors
    if space.degree is not None:
        risk = partial(quantity, "risk_of_parent")
        found["risk_of_parent"] = partial(on_a_tree, risk)
        found["equivariant_risk"] = partial(on_a_tree, lambda: paradoxes.dominates(context, model(), risk()))
    return found


def solve_shells(context: Context, space: Shells) -> Theorem[Any]:
    """A question that stays open does not stop the others, unless it is whether the space is a model at all."""
    answers: list[Theorem[Any] | None] = []
    obstacles: dict[str, None] = {}
    for question in questions(context, space).values():
        try:
            answers.append(question())
        except Refusal as refusal:
            if not answers:
                return structure.unknown(context, space, str(refusal))
            obstacles[str(refusal)] = None
    answers += (structure.unknown(context, space, obstacle) for obstacle in obstacles)
    return cases.together(context, space, tuple(filter(None, answers)))
