"""Guesses at where a term vanishes. The kernel checks whatever is built on them."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction

from propriety.errors import InputError
from propriety.kernel.analysis.domains import require_defined
from propriety.kernel.analysis.simplify import normal_form, sign_equivalent, simplify
from propriety.kernel.claims import Variable
from propriety.kernel.context import Context
from propriety.kernel.functions import FUNCTIONS
from propriety.kernel.refusals import Refusal, Unproved
from propriety.terms import (
    NONZERO,
    ONE,
    PI,
    ZERO,
    Add,
    Call,
    Condition,
    E,
    Indexed,
    Mul,
    Node,
    Number,
    Pow,
    Relation,
    Symbol,
    Term,
    base_and_exponent,
    by_rank,
    call,
    exp,
    factors,
    log,
    number,
    replace,
    sqrt,
    substitute,
    summands,
)
from propriety.terms.algebra import as_fraction, coefficients, factorise, linear, separate, separate_sum

_SIMPLE_POINTS = (ZERO, ONE, -ONE, number(2), number(Fraction(1, 2)), E)
_QUARTER_TURNS = tuple(PI * Fraction(k, 2) for k in sorted(range(-8, 17), key=abs))
_KERNEL = Symbol("#unknown")


def roots(term: Term, x: Symbol, context: Context, fuel: int = 6) -> Iterator[Term]:
    """`context` is about the parameters. Asks for a case split where the existence of a root depends on them."""
    if not fuel or not term.mentions(x):
        return
    if isinstance(term, Mul):
        for factor in term.factors:
            yield from roots(factor, x, context, fuel)
    elif (polynomial := coefficients(term, x)) is not None:
        yield from _of_polynomial(list(polynomial), term, x, context, fuel)
    elif not isinstance(term, Add):
        yield from solutions(term, ZERO, x, context, fuel)
    else:
        constant, varying = separate_sum(term, x)
        weight, core = separate(varying, x)
        if not isinstance(varying, Add):
            if context.decide(weight.differs(0)):
                yield from solutions(core, -constant / weight, x, context, fuel)
        else:
            yield from _of_sum(term, x, context, fuel)


def compared_terms(node: Node, x: Symbol, context: Context) -> list[Term]:
    """The terms in x whose signs the node asks about."""
    found = (part.term for part in node.walk() if isinstance(part, Relation) and part.mentions(x))
    return [term for term in dict.fromkeys(found) if all(s.name[0] not in "'#" for s in term.symbols - context.symbols)]


def inner_roots(context: Context, variable: Variable, term: Term) -> Iterator[Term]:
    for guess in roots(term, variable.symbol, context):
        try:
            require_defined(guess, context)
        except Unproved:
            continue
        root = simplify(guess, context)
        if all(context.decide(simplify(side, context)) for side in _sides(variable, root)):
            yield root


def _sides(variable: Variable, point: Term) -> Iterator[Condition]:
    if variable.lower is not None:
        yield point > variable.lower
    if variable.upper is not None:
        yield point < variable.upper


def _of_polynomial(rising: list[Term], term: Term, x: Symbol, context: Context, fuel: int) -> Iterator[Term]:
    if len(rising) > 2 and len([f for f in factors(factorise(term)) if f.mentions(x)]) > 1:
        yield from roots(factorise(term), x, context, fuel - 1)
        return
    while rising and context.decide(sign_equivalent(rising[-1], context).equals(0)):
        rising.pop()
    match rising:
        case [b, a]:
            yield -b / a
        case [c, b, a] if b is not ZERO:
            discriminant = normal_form(b**2 - a * c * 4, context)
            sign = context.sign(sign_equivalent(discriminant, context))
            for side in {1: (-1, 1), 0: (0,), -1: ()}[sign]:
                yield (sqrt(factorise(discriminant)) * side - b) / (a * 2)
        case [c, *middle, a] if all(m is ZERO for m in middle):
            yield from solutions(x ** (len(rising) - 1), -c / a, x, context, fuel)
        case _:
            yield from _of_sum(term, x, context, fuel - 1)


def _guessed_roots(term: Term, x: Symbol, context: Context) -> Iterator[Term]:
    """Simple numbers, and the points at which a logarithm vanishes, as they do where a divergence is least."""
    lines = (linear(as_fraction(1 - z)[0], x) for z in _arguments_of_logarithms(term, x))
    ends = (-line[1] / line[0] for line in lines if line and context.has_signs(line[0], NONZERO))
    parameters = sorted((s for s in term.symbols - {x} if s.name[0] not in "'#"), key=by_rank)
    data = {node.base for node in term.walk() if isinstance(node, Indexed)}
    for point in dict.fromkeys((*_SIMPLE_POINTS, *ends, *(s for s in parameters if s not in data))):
        with suppress(Refusal, InputError):
            if normal_form(substitute(term, {x: point}), context) is ZERO:
                yield point


def _arguments_of_logarithms(term: Term, x: Symbol) -> Iterator[Term]:
    for node in term.walk():
        if isinstance(node, Call) and node.name == "log" and node.mentions(x) and node.symbols <= term.symbols:
            yield node.arguments[0]


def _of_sum(term: Term, x: Symbol, context: Context, fuel: int) -> Iterator[Term]:
    """Several summands vary."""
    yield from _guessed_roots(term, x, context)
    if (factored := factorise(term)) is not term and not isinstance(factored, Add):
        for factor in factors(factored):
            base, exponent = base_and_exponent(factor)
            if base is not term and not (isinstance(exponent, Number) and exponent.value < 0):
                yield from roots(base, x, context, fuel - 1)
        return
    for node in term.walk():
        if isinstance(node, Call) and node.name == "Abs" and node.mentions(x):
            for inner in (node.arguments[0], -node.arguments[0]):
                yield from roots(replace(term, {node: inner}), x, context, fuel - 1)
            return
        if isinstance(node, Call | Pow) and node.mentions(x):
            outer = replace(term, {node: _KERNEL})
            if not outer.mentions(x) and coefficients(outer, _KERNEL) is not None:
                for value in roots(outer, _KERNEL, context, fuel - 1):
                    yield from solutions(node, value, x, context, fuel - 1)
                return
    if len(summands(term)) == 2:
        first, second = summands(term)
        weight, core = separate(first / second, x)
        if len(factors(core)) == 1 and context.entails(weight.differs(0)):
            yield from solutions(core, -1 / weight, x, context, fuel - 1)


def solutions(term: Term, value: Term, x: Symbol, context: Context, fuel: int = 6) -> Iterator[Term]:
    """Where the term takes a value, by undoing its outermost operation."""
    inner: list[Term] = []
    match term:
        case Symbol():
            yield value
        case Add():
            inner = [term - value]
        case Mul((Number() as multiple, *_)):
            yield from solutions(term / multiple, value / multiple, x, context, fuel)
        case Mul():
            yield from _guessed_roots(term - value, x, context)
        case Pow(base, exponent) if not exponent.mentions(x):
            inner = [base - root for root in _real_roots(value, exponent, context)]
        case Pow(base, exponent) if value is ZERO:
            inner = [base]
        case Pow(base, exponent) if not base.mentions(x):
            if context.decide(value > 0) and context.decide(base.differs(1)):
                inner = [exponent - log(value) / log(base)]
        case Call("log", (z,)):
            inner = [z - exp(value)]
        case Call("Abs", (z,)):
            inner = [z - value, z + value]
        case Call("Max" | "Min", arguments):
            inner = [argument - value for argument in arguments]
        case Call("sin" | "cos" | "tan" as name, (z,)):
            if value.symbols and name != "tan":
                value = next((v for v in (ONE, -ONE, ZERO) if context.decide(value.equals(v))), value)
            angles = (*_QUARTER_TURNS, *(PI * Fraction(k, 12) for k in (2, 3, 4, 8, 9, 10)))
            inner = [z - a for a in angles if _takes(call(name, a), value, context)]
        case Call(name, arguments):
            alike = FUNCTIONS[name].same_sign(*arguments) if value is ZERO else None
            fixed, z = arguments[:-1], arguments[-1]
            inner = (
                [z - p for p in _SIMPLE_POINTS if _takes(call(name, *fixed, p), value, context)]
                if alike is None
                else [alike]
            )
    for equation in inner:
        yield from roots(equation, x, context, fuel - 1)


def _takes(term: Term, value: Term, context: Context) -> bool:
    try:
        require_defined(term, context)
    except Refusal:
        return False
    return simplify(term - value, context) is ZERO


def _real_roots(value: Term, exponent: Term, context: Context) -> list[Term]:
    if not context.has_signs(value, NONZERO) and context.decide(value.equals(0)):
        return [ZERO]
    if context.decide(exponent.equals(0)):
        return []
    parity = exponent.value % 2 if isinstance(exponent, Number) else None
    if context.decide(value > 0):
        root = value ** (1 / exponent)
        return [root, -root] if parity == 0 else [root]
    return [-((-value) ** (1 / exponent))] if parity == 1 else []
