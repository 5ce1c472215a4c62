"""Signs on an interval, by calculus."""

from __future__ import annotations

from propriety.kernel.analysis.calculus import derivative
from propriety.kernel.analysis.domains import require_defined, require_smooth
from propriety.kernel.analysis.simplify import by_recurrences, sign_equivalent, simplify, unfold
from propriety.kernel.asymptotics.expansion import Expander
from propriety.kernel.claims import End, Holds, Variable
from propriety.kernel.context import Context
from propriety.kernel.refusals import Refusal
from propriety.kernel.structure import with_lemmas
from propriety.kernel.theorem import Theorem, premise, rule
from propriety.terms import (
    ZERO,
    Call,
    Condition,
    Constant,
    Symbol,
    Term,
    add,
    base_and_exponent,
    factors,
    log,
    mul,
    substitute,
    summands,
)
from propriety.terms.algebra import expand, factorise


def _require_nonnegative_limit(context: Context, term: Term, end: End, depth: int) -> None:
    expander = Expander(context, end, depth)
    direction, value, _ = expander.limit(expander.of(term))
    if direction < 0:
        raise Refusal(f"{term} tends to minus infinity")
    context.require(value >= 0)


def _inside(context: Context, variable: Variable, lemmas: tuple[Theorem[Holds], ...]) -> Context:
    bounds = [bound for bound in (variable.lower, variable.upper) if bound is not None]
    if (
        variable.summed
        or variable.family
        or variable.symbol in context.symbols
        or any(b.mentions(variable.symbol) for b in bounds)
    ):
        raise Refusal("the rule is for a real variable of which nothing else is assumed")
    for bound in bounds:
        require_defined(bound, context)
    return with_lemmas(context.assume(variable.domain), lemmas)


def slope(term: Term, variable: Variable, context: Context) -> Term:
    """A term with the sign of the derivative."""
    return sign_equivalent(derivative(term, variable.symbol), context.assume(variable.domain))


@rule
def positive_by_monotonicity(
    context: Context, variable: Variable, term: Term, side: int, depth: int, lemmas: tuple[Theorem[Holds], ...]
) -> Holds:
    """A function that rises strictly away from an end of an interval (the lower one if `side` is 1), and whose limit
    there is not negative, is positive on the interval."""
    inside, x = _inside(context, variable, lemmas), variable.symbol
    require_smooth(term, x, require_defined(term, inside))
    _require_nonnegative_limit(context, term, End(x, variable.lower if side > 0 else variable.upper, side), depth)
    inside.require(slope(term, variable, context) * side > 0)
    return Holds(~variable.domain | (term > 0))


def decrement(term: Term, variable: Variable, step: int, inside: Context) -> Term:
    """f(x) - f(x + step), with each function's recurrence used to bring its arguments together."""
    difference = term - substitute(term, {variable.symbol: variable.symbol + step})
    return factorise(by_recurrences(simplify(unfold(difference), inside), inside))


@rule
def positive_by_descent(
    context: Context, variable: Variable, term: Term, step: int, depth: int, lemmas: tuple[Theorem[Holds], ...]
) -> Holds:
    """If f(x) > f(x + step) on a half-line to the right, and the limit of f is not negative, then f is positive."""
    inside, x = _inside(context, variable, lemmas), variable.symbol
    if variable.upper is not None or step < 1:
        raise Refusal("the steps leave the interval")
    require_defined(term, inside)
    _require_nonnegative_limit(context, term, End(x, None, -1), depth)
    inside.require(decrement(term, variable, step, inside) > 0)
    return Holds(~variable.domain | (term > 0))


def weighted(term: Term, weight: Term, inside: Context) -> Term:
    """The product, with the coefficient of each product of functions in its lowest terms."""
    collected: dict[Term, Term] = {}
    for summand in summands(expand(factorise(simplify(unfold(term), inside)) * weight)):
        functions = mul(*(f for f in factors(summand) if isinstance(base_and_exponent(f)[0], Call | Constant)))
        collected[functions] = collected.get(functions, ZERO) + summand / functions
    return add(*(factorise(coefficient) * functions for functions, coefficient in collected.items()))


@rule
def positive_by_weight(
    context: Context, variable: Variable, term: Term, weight: Term, lemmas: tuple[Theorem[Holds], ...]
) -> Holds:
    """A function is positive on an interval if its product with a positive weight is."""
    inside = _inside(context, variable, lemmas)
    require_defined(term, inside)
    require_defined(weight, inside)
    inside.require(weight > 0)
    inside.require(weighted(term, weight, context.assume(variable.domain)) > 0)
    return Holds(~variable.domain | (term > 0))


def log_ratio(greater: Term, smaller: Term, inside: Context) -> Term:
    return simplify(unfold(log(greater) - log(smaller)), inside)


@rule
def positive_by_logarithms(
    context: Context, variable: Variable, greater: Term, smaller: Term, lemmas: tuple[Theorem[Holds], ...]
) -> Holds:
    """Of two positive functions, that with the greater logarithm is the greater."""
    inside = _inside(context, variable, lemmas)
    for part in (greater, smaller):
        require_defined(part, inside).require(part > 0)
    inside.require(log_ratio(greater, smaller, context.assume(variable.domain)) > 0)
    return Holds(~variable.domain | (greater > smaller))


def _instance(context: Context, lemma: Theorem[Holds], real: Symbol, value: Term) -> Condition:
    if real in context.symbols or real.integer:
        raise Refusal("something is assumed of the variable")
    return substitute(premise(lemma, Holds, context).condition, {real: value})


@rule
def at_whole_numbers(context: Context, lemma: Theorem[Holds], real: Symbol, whole: Symbol) -> Holds:
    """What holds for every value of a real variable holds at the whole numbers."""
    return Holds(_instance(context, lemma, real, whole))


@rule
def at_values(context: Context, variable: Variable, lemma: Theorem[Holds], real: Symbol, value: Term) -> Holds:
    """What holds for every value of a real variable holds for those that a function takes on an interval."""
    require_defined(value, _inside(context, variable, ()))
    return Holds(~variable.domain | _instance(context, lemma, real, value))
