"""Data that is left out: sizes and bounds as terms, and sums over a symbolic number of entries."""

from propriety import terms
from propriety.model.graph import Node, Scalar, is_rational, node
from propriety.readers.stan.runtime.values import PLATE_INDEX, NotUnderstood
from propriety.terms import Term

_BUILDERS = {"add": terms.add, "mul": terms.mul, "symbol": lambda term: term}


def size_term(value: "Scalar | Term") -> Term:
    """A polynomial in the data that is left out."""
    if isinstance(value, Term):
        return value
    if is_rational(value):
        return terms.number(value)
    if type(value) is not Node or value.op not in _BUILDERS:
        raise NotUnderstood("a size or a bound depends in a complicated way on data that is left out")
    return _BUILDERS[value.op](*map(size_term, value.args))  # type: ignore[no-any-return, operator]


def plate_sum(entry: Scalar, size: Term) -> Scalar:
    return 0 if entry == 0 else node("plate_sum", entry, PLATE_INDEX.name, size)
