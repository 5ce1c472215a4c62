"""What a problem file asserts: `claim`, `sufficient` and `necessary`."""

from typing import NamedTuple

from propriety.readers.declarations import subscripts
from propriety.readers.document import suggestion
from propriety.readers.formula.parser import Syntax, parse_list
from propriety.readers.formula.scope import comparison, free_names, opposite
from propriety.readers.problem import ASSERTING_KEYS, Problem
from propriety.terms import FALSE, ONE, ZERO, Aggregate, And, Condition, canonical


class Assertion(NamedTuple):
    """The posterior is asserted to be proper where `proper` holds, and improper where `improper` does.

    These are canonical, and may have lost a part of the domain of `written`.
    """

    proper: Condition
    improper: Condition
    written: Condition


def read_assertions(problem: Problem) -> dict[str, Assertion]:
    """The entries of a list, like those that commas separate, must all hold."""
    found = {}
    for key in ASSERTING_KEYS:
        if entries := [entry for text in problem.document.texts(key) for entry in parse_list(text)]:
            written = And(tuple(_condition(problem, entry) for entry in entries))
            stated = canonical(written)
            sides = FALSE if key == "necessary" else stated, FALSE if key == "sufficient" else ~stated
            found[key] = Assertion(*sides, written)
    return found


def _condition(problem: Problem, entry: Syntax) -> Condition:
    declared = problem.declarations
    known = declared.names
    if entry.kind == "family":
        family = declared.family(entry)
        fails = opposite(declared.parametric(entry.parts[0], {entry.word: family.index}))
        condition = comparison(Aggregate("Sum", ONE, family.index, family.lower, family.upper, fails), "==", ZERO)
    else:
        if index := min(subscripts(entry) & (free_names(entry).keys() - known), default=None):
            raise entry.error(f"the index `{index}` has no range", f"End the condition with `for {index} in 1..J`.")
        condition = declared.parametric(entry)
    if name := min((symbol.name for symbol in condition.symbols if symbol.name not in known), default=None):
        raise free_names(entry).get(name, entry).error(f"`{name}` is not in the problem", suggestion(name, known))
    return condition
