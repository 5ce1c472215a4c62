"""Derivatives."""

from propriety.kernel.analysis.simplify import over_same_range
from propriety.kernel.functions import FUNCTIONS
from propriety.kernel.refusals import Refusal
from propriety.terms import (
    ONE,
    ZERO,
    Add,
    Aggregate,
    Call,
    Mul,
    Pow,
    Symbol,
    Term,
    add,
    fresh_index,
    log,
    mul,
    remembered,
    term_at,
)


@remembered
def derivative(term: Term, x: Symbol) -> Term:
    """It is the derivative wherever `domains.require_smooth` holds of the term."""
    if not term.mentions(x):
        return ZERO
    match term:
        case Symbol():
            return ONE
        case Add(terms):
            return add(*(derivative(summand, x) for summand in terms))
        case Mul(parts):
            return add(*(mul(derivative(p, x), *parts[:k], *parts[k + 1 :]) for k, p in enumerate(parts)))
        case Pow(base, exponent):
            along_exponent = term * log(base) * derivative(exponent, x) if exponent.mentions(x) else ZERO
            return exponent * base ** (exponent - 1) * derivative(base, x) + along_exponent
        case Call("Abs", (inner,)):
            return term / inner * derivative(inner, x)
        case Call(name, arguments):
            function = FUNCTIONS[name]
            if function.definition:
                return derivative(function.definition(*arguments), x)
            if function.derivative and not any(fixed.mentions(x) for fixed in arguments[:-1]):
                return function.derivative(*arguments) * derivative(arguments[-1], x)
        case Aggregate(kind="Sum") if not any(part.mentions(x) for part in (term.lower, term.upper, term.only)):
            index = fresh_index(term, x)
            return over_same_range(term, "Sum", derivative(term_at(term, index)[0], x), index)
    raise Refusal(f"cannot differentiate {term}")
