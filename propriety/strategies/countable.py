"""The search for all that can be said of a countable space with a length."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from typing import Any

from propriety.kernel import structure
from propriety.kernel.analysis.simplify import simplify
from propriety.kernel.context import Context
from propriety.kernel.countable import paradoxes, shells
from propriety.kernel.countable.shells import Model, Name, Quantity, Shells
from propriety.kernel.limits import cases
from propriety.kernel.limits.algebra import factored, reduced
from propriety.kernel.refusals import Refusal
from propriety.kernel.theorem import Theorem
from propriety.strategies.conditions import tidy
from propriety.strategies.limits.cases import Misstated, first_success, in_cases
from propriety.strategies.limits.priors import solve_priors
from propriety.strategies.limits.tables import tabulate
from propriety.strategies.roots import roots
from propriety.terms import Number, Relation, Term, factors, is_integer, number, relation, substitute
from propriety.terms.algebra import linear

LENGTHS_TRIED = 12
MAX_DIGITS = 4_000


def _check_sizes(context: Context, space: Shells) -> None:
    for length in range(LENGTHS_TRIED):
        size = simplify(space.at(space.size, number(length)), context)
        if isinstance(size, Number) and not is_integer(size):
            raise Misstated("shells", f"the shell of length {length} has {size} points")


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


def _quantity(context: Context, model: Theorem[Model], name: Name, position: int = 0) -> Theorem[Quantity]:
    rows = tabulate(shells.lengths(context, model.claim.subject, name), shells.formula(model.claim, name, position))
    numbers = (
        node.value for _, value in rows if value is not None for node in value.walk() if isinstance(node, Number)
    )
    if any(max(abs(n.numerator), n.denominator) >= 10**MAX_DIGITS for n in numbers):
        raise Misstated(
            "prior", f"the answer has a number of more than {MAX_DIGITS:,} digits", "Use a symbol for the radius."
        )
    return shells.tabulated(context, model, name, position, rows)


def _limit(context: Context, quantity: Theorem[Quantity]) -> Theorem[Quantity]:
    claim = quantity.claim
    rows = tabulate(shells.lengths(context, claim.subject, claim.name), shells.limit_of(claim))
    return shells.in_the_limit(context, quantity, rows)


def _witnesses(claim: Quantity) -> list[Term | None]:
    """Short lengths, great ones, and those beside the point where a row begins."""
    found: list[Term | None] = [*map(number, range(3))]
    length = shells.variable_of(claim.subject, claim.name)
    for atom in (node for condition, _ in claim.rows for node in condition.walk() if isinstance(node, Relation)):
        if length is not None and atom.mentions(length) and (line := linear(atom.term, length)):
            found += (-line[1] / line[0] + shift for shift in (0, 1, -1))
    return [*dict.fromkeys(found), None]


def _gap(context: Context, sampling: Theorem[Quantity], posterior: Theorem[Quantity]) -> Theorem[Any]:
    def search(claim: Quantity, side: int) -> tuple[Term | None, Term]:
        def at(witness: Term | None) -> tuple[Term | None, Term]:
            return witness, paradoxes.extreme(context, claim, witness, side)

        return first_success((partial(at, witness) for witness in _witnesses(claim)), claim.subject)

    (p, q, r, s), values = zip(*(search(t.claim, side) for t in (sampling, posterior) for side in (1, -1)), strict=True)
    above, below = paradoxes.excesses(context, values[:2], values[2:])
    paradox = tidy(paradoxes.apart(context, above, below, (p, q, r, s)), context)
    lengths = shells.lengths(context, posterior.claim.subject, "given_data")
    outside = tidy(paradoxes.conflict(context, posterior.claim, *values[:2]), lengths)
    return paradoxes.conglomerability(context, sampling, posterior, (p, q, r, s), paradox, outside)


def _balance(context: Context, sampling: Theorem[Quantity], posterior: Theorem[Quantity]) -> Theorem[Any]:
    unknown, difference = paradoxes.imbalance(context, sampling, posterior)
    values = [reduced(root, context) for factor in factors(difference) for root in roots(factor, unknown, context)]
    for value in values:
        with suppress(Refusal):
            return paradoxes.balanced(context, sampling, posterior, value)
    raise Refusal(f"found no single value of {unknown} that makes the two probabilities equal")


def _results(context: Context, space: Shells) -> Iterator[Theorem[Any]]:
    def asked(find: Callable[[], Theorem[Any]]) -> Theorem[Any]:
        """A part that stays open does not stop the others."""
        try:
            return find()
        except Refusal as refusal:
            return structure.unknown(context, space, str(refusal))

    yield (model := _model(context, space))
    yield from (_quantity(context, model, "induced_prior"), _quantity(context, model, "risk_ratio"))
    yield (sampling := _quantity(context, model, "given_parameter"))
    yield (posterior := _quantity(context, model, "given_data"))
    yield in_cases(context, space, lambda case: _gap(case, sampling, posterior))
    if space.unknown is not None:
        yield asked(partial(_balance, context, sampling, posterior))
    moving = [posterior]
    try:
        mass = _quantity(context, model, "prior_mass")
        moving += [_quantity(context, model, "probability", position) for position in range(len(space.events) + 1)]
        yield from (mass, *moving[1:])
    except Refusal as refusal:
        if space.events:
            obstacle = f"the marginal model needs a proper prior whose sums have closed forms: {refusal}"
            yield structure.unknown(context, space, obstacle)
    if space.end is not None:
        yield from (asked(partial(_limit, context, quantity)) for quantity in moving)
        limit = solve_priors(context, paradoxes.priors_on_lengths(space))
        with suppress(Refusal):
            yield paradoxes.limit_of_priors(context, model, limit)
    if model.claim.tree:
        yield (risk := _quantity(context, model, "risk_of_parent"))
        yield asked(partial(paradoxes.dominates, context, model, risk))


def solve_shells(context: Context, space: Shells) -> Theorem[Any]:
    try:
        return cases.together(context, space, tuple(_results(context, space)))
    except Refusal as refusal:
        return structure.unknown(context, space, str(refusal))
