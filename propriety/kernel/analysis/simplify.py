"""Rewriting under hypotheses. Each result is defined and equal to its input wherever the input is defined."""

from __future__ import annotations

from collections.abc import Iterator
from fractions import Fraction
from functools import partial
from typing import TypeVar

from propriety.kernel.arithmetic.facts import without_logarithms
from propriety.kernel.context import Context
from propriety.kernel.functions import FUNCTIONS
from propriety.kernel.functions.elementary import log_by_primes
from propriety.terms import (
    FALSE,
    NEGATIVE,
    NONNEGATIVE,
    NONPOSITIVE,
    NONZERO,
    NULL,
    ONE,
    POSITIVE,
    TRUE,
    ZERO,
    Add,
    Aggregate,
    Call,
    Condition,
    E,
    Every,
    Mul,
    Node,
    Number,
    Piecewise,
    Pow,
    Relation,
    Symbol,
    Term,
    add,
    aggregate,
    all_of,
    base_and_exponent,
    by_rank,
    call,
    coefficient_and_rest,
    conjuncts,
    exp,
    factors,
    fresh_index,
    is_integer,
    log,
    mirrored,
    mul,
    number,
    piecewise,
    rebuild,
    remembered,
    substitute,
    summands,
    term_at,
    transform,
)
from propriety.terms.algebra import (
    coefficients,
    expand,
    factorise,
    is_zero,
    linear,
    separate,
    separate_sum,
    whole_exponent,
)

N = TypeVar("N", Term, Condition)
MAX_UNROLLED = 12


@remembered
def unfold(term: Term) -> Term:
    """With each function that the table defines by others replaced by its definition."""

    def definition(node: Node) -> Term | None:
        if isinstance(node, Call) and (define := FUNCTIONS[node.name].definition):
            return unfold(define(*node.arguments))
        return None

    return transform(term, definition)


def by_recurrences(term: Term, context: Context) -> Term:
    """With whole numbers taken out of the arguments of the functions that have a recurrence."""

    def lowered(node: Node) -> Term | None:
        if not isinstance(node, Call) or not context.symbols.isdisjoint(node.symbols - term.symbols):
            return None  # an index that `transform` made up is not the context's symbol of that name
        *fixed, z = node.arguments
        shifted = any(isinstance(summand, Number) and 1 <= summand.value <= MAX_UNROLLED for summand in summands(z))
        increment = FUNCTIONS[node.name].increment(*fixed, z - 1) if shifted else None
        if increment is None or not context.entails(FUNCTIONS[node.name].domain(*fixed, z - 1)):
            return None
        return transform(call(node.name, *fixed, z - 1) + increment, lowered)

    return transform(term, lowered)


def open_aggregate(whole: Aggregate, context: Context, *avoid: Node) -> tuple[Symbol, Term, Context]:
    """A fresh index, the term at it, and the context in which that index takes part."""
    index = fresh_index(whole, *context.symbols, *avoid)
    body, counted = term_at(whole, index)
    return index, body, context.assume(counted)


def over_same_range(whole: Aggregate, kind: str, body: Term, index: Symbol, also: Condition = TRUE) -> Term:
    return aggregate(kind, body, index, whole.lower, whole.upper, substitute(whole.only, {whole.index: index}) & also)


def solved_equations(context: Context) -> dict[Symbol, Term]:
    """Values of symbols, in terms of the others, that the context's equations give."""
    if "solved" not in context.memory:
        solved: dict[Symbol, Term] = {}
        for assumption in conjuncts(all_of(context.assumptions)):
            if isinstance(assumption, Relation) and assumption.signs == NULL:
                for symbol, value in _solutions(substitute(assumption.term, solved), context):
                    solved = {s: substitute(v, {symbol: value}) for s, v in solved.items()} | {symbol: value}
                    break
        context.memory["solved"] = solved
    values: dict[Symbol, Term] = context.memory["solved"]
    return values


def _solutions(term: Term, context: Context) -> Iterator[tuple[Symbol, Term]]:
    """Those with a numerical slope come first."""
    lines = [(s, line) for s in sorted(term.symbols, key=by_rank) if s.name[0] != "'" and (line := linear(term, s))]
    for symbol, (slope, intercept) in sorted(lines, key=lambda item: (bool(item[1][0].symbols), item[0].integer)):
        if not context.evident_signs(slope) & NULL and (not symbol.integer or is_integer(intercept / slope)):
            yield symbol, -intercept / slope


def simplify(node: N, context: Context) -> N:
    """Use the context's equations, resolve kinks, split powers and logarithms, and take constants out of aggregates."""
    return _simplify(context, substitute(node, solved_equations(context)))


def _simplify(context: Context, node: N) -> N:
    if type(node) is Number or type(node) is Every:
        return node
    if (key := (_simplify, node)) not in context.memory:
        context.memory[key] = _rewrite(node, context)
    found: N = context.memory[key]
    return found


def _rewrite(node: Node, context: Context) -> Node:
    if type(node) is Aggregate:
        return _of_aggregate(node, context)
    if type(node) is Piecewise:
        return _of_piecewise(node, context)
    node = rebuild(node, partial(_simplify, context))  # type: ignore[type-var]
    if type(node) is Relation:
        return TRUE if context.entails(node) else FALSE if context.entails(~node) else node
    if isinstance(node, Term) and context.evident_signs(node) == NULL:
        return ZERO
    if type(node) is Pow:
        return _of_power(node.base, node.exponent, context)
    return _of_call(node, context) if type(node) is Call else node


def _of_piecewise(term: Piecewise, context: Context) -> Term:
    branches = []
    for value, written in term.branches:
        condition = simplify(written, context)
        if condition is not FALSE:
            branches.append((simplify(value, context.assume(condition)), condition))
            if condition is TRUE:
                break
            context = context.assume(~condition)
    return piecewise(branches or term.branches)


def _signed_factors(product: Term, context: Context, signs: int) -> tuple[list[Term], Term]:
    """Factors that have the given signs, once negative ones are negated, and what is left of the product."""
    taken: list[Term] = []
    left: list[Term] = []
    for factor in factors(product):
        if context.has_signs(factor, signs):
            taken.append(factor)
        elif context.has_signs(-factor, signs):
            base, exponent = base_and_exponent(factor)
            odd = isinstance(exponent, Number) and exponent.value % 2 == 1
            taken.append((-base) ** exponent if odd and isinstance(base, Add) else -factor)
            left.append(number(-1))
        else:
            left.append(factor)
    return taken, mul(*left)


def _of_power(base: Term, exponent: Term, context: Context) -> Term:
    if base is E:
        return mul(*map(_of_exponential, summands(exponent)))
    if base is ZERO and context.has_signs(exponent, POSITIVE):
        return ZERO
    if isinstance(base, Number) and base.value < 0 and is_integer(exponent):
        odd = add(*(rest for c, rest in map(coefficient_and_rest, summands(exponent)) if c % 2))
        return (-base) ** exponent * number(-1) ** odd
    if isinstance(base, Mul):
        taken, left = _signed_factors(base, context, NONNEGATIVE)
        if left is not ONE:
            taken, left = _signed_factors(base, context, POSITIVE)
        return mul(
            *(f**exponent if isinstance(f, Mul) else _of_power(f, exponent, context) for f in taken), left**exponent
        )
    if isinstance(base, Pow):
        if context.has_signs(base.base, NONNEGATIVE):
            return _of_power(base.base, base.exponent * exponent, context)
        if (whole_exponent(base) or 1) % 2 == 0:
            return _magnitude(base.base, context) ** (base.exponent * exponent)
    return base**exponent


def _of_exponential(exponent: Term) -> Term:
    """exp(a·log x) is x^a."""
    logarithms = [f for f in factors(exponent) if any(isinstance(n, Call) and n.name == "log" for n in f.walk())]
    if len(logarithms) == 1 and isinstance(only := logarithms[0], Call) and only.name == "log":
        return only.arguments[0] ** (exponent / only)
    return exp(exponent)


def _magnitude(term: Term, context: Context) -> Term:
    if context.has_signs(term, NONNEGATIVE):
        return term
    if context.has_signs(term, NONPOSITIVE):
        return -term
    if isinstance(term, Mul):
        return mul(*(_magnitude(factor, context) for factor in term.factors))
    if isinstance(term, Pow):
        return _magnitude(term.base, context) ** term.exponent
    return call("Abs", term)


def logarithm(term: Term, context: Context) -> Term:
    """log |term|, split as far as it goes. The term is simplified, and is not zero."""
    match term:
        case Number(value) if value:
            return log_by_primes(abs(Fraction(value)))
        case Mul(parts):
            return add(*(logarithm(part, context) for part in parts))
        case Pow(base, exponent) if isinstance(exponent, Number) or context.entails(base.differs(0)):
            return exponent * logarithm(base, context)
    return log(_magnitude(term, context))


def _of_call(term: Call, context: Context) -> Term:
    name, arguments = term.name, term.arguments
    if name == "Abs":
        return _magnitude(arguments[0], context)
    if name == "log":
        return logarithm(arguments[0], context)
    if name in ("Max", "Min"):
        kept = list(arguments)
        for argument in arguments:
            beaten = NONPOSITIVE if name == "Max" else NONNEGATIVE
            if any(other is not argument and context.has_signs(argument - other, beaten) for other in kept):
                kept.remove(argument)
        return call(name, *kept)
    function = FUNCTIONS[name]
    if function.definition and not term.symbols:
        return simplify(function.definition(*arguments), context)
    value = function.value(*arguments)
    return term if value is None or value is term else simplify(value, context)


def _of_aggregate(whole: Aggregate, context: Context) -> Term:
    lower, upper = simplify(whole.lower, context), simplify(whole.upper, context)
    if isinstance(span := upper - lower, Number) and 0 <= span.value < MAX_UNROLLED and whole.only is TRUE:
        terms = [simplify(term_at(whole, lower + k)[0], context) for k in range(int(span.value) + 1)]
        return call("Max", *terms) if whole.kind == "Max" else add(*terms) if whole.kind == "Sum" else mul(*terms)
    index = fresh_index(whole, *context.symbols)
    in_range = context.assume(index >= lower, index <= upper)
    only = simplify(substitute(whole.only, {whole.index: index}), in_range)
    if (narrowed := _narrowed(lower, upper, only, index, context)) is not None:
        return simplify(aggregate(whole.kind, substitute(whole.body, {whole.index: index}), index, *narrowed), context)
    occupied = only is TRUE and context.has_signs(span, NONNEGATIVE)
    if whole.kind != "Max" and not occupied and context.entails(span < 0):
        return ZERO if whole.kind == "Sum" else ONE
    inside = in_range.assume(only)
    body = simplify(substitute(whole.body, {whole.index: index}), inside)

    def over(kind: str, term: Term) -> Term:
        if (
            kind == "Sum"
            and only is TRUE
            and (degree := _degree(term, index)) is not None
            and context.entails(span >= -1)
        ):
            return expand(_power_sum(degree, upper) - _power_sum(degree, lower - 1))
        if kind == "Max" and only is TRUE and term in (index, -index):
            return upper if term is index else -lower
        return aggregate(kind, term, index, lower, upper, only)

    def total(term: Term) -> Term:
        constant, varying = separate(term, index)
        return constant * over("Sum", varying)

    if not occupied and any(not n.mentions(index) and _may_be_undefined(n, context) for n in body.walk()):
        return over(whole.kind, body)  # outside an empty range, that part would be undefined
    if whole.kind == "Sum":
        polynomial = only is TRUE and coefficients(body, index) is not None
        return add(*map(total, summands(expand(body)))) if polynomial else total(body)
    if whole.kind == "Max":
        shift, varying = separate_sum(body, index)
        constant, rest = separate(varying, index)
        sign = {POSITIVE: 1, NEGATIVE: -1}.get(context.evident_signs(constant))
        return shift + (over("Max", varying) if sign is None else constant * sign * over("Max", rest * sign))
    pieces, kept = [], []
    for factor in factors(body):
        base, exponent = base_and_exponent(factor)
        if not base.mentions(index) and (
            exponent is ONE or context.has_signs(base, POSITIVE) or not factor.mentions(index)
        ):
            pieces.append(base ** add(*map(total, summands(exponent))))
        else:
            kept.append(factor)
    return mul(*pieces, over("Product", mul(*kept)))


def _degree(term: Term, index: Symbol) -> int | None:
    return next((degree for degree in range(4) if term is index**degree), None)


def _power_sum(degree: int, n: Term) -> Term:
    """Its difference from n - 1 to n is n^degree."""
    return (n, n * (n + 1) / 2, n * (n + 1) * (n * 2 + 1) / 6, (n * (n + 1) / 2) ** 2)[degree]


def _narrowed(
    lower: Term, upper: Term, only: Condition, index: Symbol, context: Context
) -> tuple[Term, Term, Condition] | None:
    """The same indices, with one comparison of the index turned into limits."""
    for test in conjuncts(only):
        line = linear(test.term, index) if isinstance(test, Relation) else None
        if isinstance(test, Relation) and line and line[0] in (ONE, -ONE) and is_integer(point := -line[1] / line[0]):
            signs = test.signs if line[0] is ONE else mirrored(test.signs)
            if signs == NONZERO:
                signs = (
                    POSITIVE
                    if context.entails(point <= lower)
                    else NEGATIVE
                    if context.entails(point >= upper)
                    else signs
                )
            gap = int(not signs & NULL)
            first = lower if signs & NEGATIVE else simplify(call("Max", lower, point + gap), context)
            last = upper if signs & POSITIVE else simplify(call("Min", upper, point - gap), context)
            if signs != NONZERO:
                return first, last, all_of(other for other in conjuncts(only) if other is not test)
    return None


def _may_be_undefined(node: Node, context: Context) -> bool:
    if isinstance(node, Pow):
        return (whole_exponent(node) or -1) < 0 and not context.has_signs(node.base, POSITIVE)
    if isinstance(node, Call):
        return not context.entails(FUNCTIONS[node.name].domain(*node.arguments))
    return isinstance(node, Piecewise)


def normal_form(term: Term, context: Context) -> Term:
    """Simplified and multiplied out, so that what cancels does."""
    if type(term) is Number:
        return term
    expanded = expand(simplify(expand(term), context))
    return ZERO if is_zero(expanded) or _cancels_in_common_form(expanded, context) else expanded


def _cancels_in_common_form(term: Term, context: Context) -> bool:
    """Once functions are brought to the same arguments, and powers of numbers to the same bases."""

    def by_primes(node: Node) -> Term | None:
        if not isinstance(node, Pow) or not isinstance(node.base, Number) or node.base.value <= 0:
            return None
        fixed, varying = separate_sum(node.exponent, *node.exponent.symbols)
        primes = map(coefficient_and_rest, summands(log_by_primes(Fraction(node.base.value))))
        return mul(node.base**fixed, *(exp(prime) ** (varying * times) for times, prime in primes))

    if not isinstance(term, Add):
        return False
    common = transform(by_recurrences(term, context), by_primes)
    return common is not term and is_zero(common)


def sign_equivalent(term: Term, context: Context) -> Term:
    """A term of the same sign, with logarithms undone and the factors of known sign dropped."""
    term = normal_form(term, context)
    kept: list[Term] = []
    for factor in factors(factorise(term)):
        base, exponent = base_and_exponent(factor)
        if isinstance(exponent, Number) and exponent.value % 2 == 1:
            factor = base
        signs = context.evident_signs(factor)
        if signs in (POSITIVE, NEGATIVE):
            kept.append(number(1 if signs == POSITIVE else -1))
        else:
            found = without_logarithms(factor)
            kept.append(simplify(found[0], context) if found else factor)
    return mul(*kept)
