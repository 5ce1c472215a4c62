"""What to do when a formula is not proved to be defined and nonnegative: split on the parameters, or say why not."""

from __future__ import annotations

from collections.abc import Iterator
from fractions import Fraction
from itertools import islice, product

from propriety.errors import InputError
from propriety.kernel.analysis.domains import Undefined, require_defined
from propriety.kernel.analysis.simplify import simplify
from propriety.kernel.claims import Variable
from propriety.kernel.context import Context
from propriety.kernel.problem import Posterior
from propriety.kernel.refusals import Refusal, Undetermined
from propriety.kernel.univariate.intervals import is_occupied
from propriety.strategies.search import is_parametric
from propriety.terms import (
    NULL,
    ZERO,
    And,
    Call,
    Condition,
    Or,
    Relation,
    Symbol,
    Term,
    all_of,
    any_of,
    factors,
    relation,
    substitute,
)

MAX_SAMPLES = 40
_SHARES = (Fraction(1, 2), Fraction(1, 1000), Fraction(999, 1000), Fraction(1, 4), Fraction(3, 4))
_STEPS = (1, Fraction(1, 1000), 1000, Fraction(1, 2), 2, 4)


def _values(variable: Variable) -> Iterator[Term]:
    lower, upper = variable.lower, variable.upper
    if lower is not None and upper is not None:
        yield from (lower, upper) if variable.summed else (lower + (upper - lower) * share for share in _SHARES)
        return
    for step in (0, 1, 2, 3, 1000) if variable.summed else _STEPS:
        if upper is None:
            yield (ZERO if lower is None else lower) + step
        if lower is None:
            yield (ZERO if upper is None else upper) - step


def _samples(variables: tuple[Variable, ...]) -> Iterator[dict[Symbol, Term]]:
    for values in islice(product(*map(_values, variables)), MAX_SAMPLES):
        point: dict[Symbol, Term] = {}
        for variable, value in zip(variables, values, strict=True):
            point[variable.symbol] = substitute(value, point)
        yield point


def _robust(condition: Condition, continuous: list[Symbol]) -> Condition:
    """A stronger condition, which holds round any point at which it holds."""
    match condition:
        case Relation(term, signs) if term.mentions(*continuous):
            return relation(term, signs & ~NULL)
        case And(parts) | Or(parts):
            return (all_of if isinstance(condition, And) else any_of)(_robust(part, continuous) for part in parts)
    return condition


def _fails_somewhere(context: Context, variables: tuple[Variable, ...], condition: Condition) -> bool:
    if any(variable.family for variable in variables):
        return False
    failure = _robust(~condition, [v.symbol for v in variables if not v.summed]) & all_of(v.domain for v in variables)
    for point in _samples(variables):
        try:
            there = substitute(failure, point)
            if require_defined(there, context).entails(simplify(there, context)):
                return True
        except (Refusal, InputError):
            continue
    return False


def _sign_questions(posterior: Posterior, gap: Undefined) -> Iterator[Condition]:
    """Conditions on the parameters that may be what is missing."""
    for atom in gap.condition.walk():
        if isinstance(atom, Relation):
            yield from (factor >= 0 for factor in factors(atom.term) if is_parametric(factor, posterior))
    yield from (atom for atom in gap.condition.walk() if isinstance(atom, Relation) and is_parametric(atom, posterior))


def violation(
    context: Context, posterior: Posterior, variables: tuple[Variable, ...], gap: Undefined, proved: dict[Context, str]
) -> Refusal:
    """The refusal to raise. Where the formula is proved to fail, the reason is also put in `proved`."""
    if _fails_somewhere(context, variables, gap.condition):
        # The table knows some functions on only a part of their domain.
        if not isinstance(gap.part, Call) or gap.part.name == "log":
            proved[context] = gap.failure
        return Refusal(gap.failure)
    questions = [gap.condition] if is_parametric(gap.condition, posterior) else list(_sign_questions(posterior, gap))
    for question in (*questions, *(c for v in variables if is_parametric(c := is_occupied(v), posterior))):
        if context.allows(question) and context.allows(~question):
            return Undetermined(question, ~question)
    return Refusal(str(gap))
