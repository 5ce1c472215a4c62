"""True statements about the parts of a query that the solver treats as unknowns.

Each is guarded by the domain of the terms in it, so that it says nothing about where a term is undefined.
"""

from collections.abc import Iterator
from fractions import Fraction
from math import lcm

from propriety.kernel.arithmetic.balls import enclosure
from propriety.kernel.functions import FUNCTIONS
from propriety.kernel.functions.entry import implies, same_sign
from propriety.terms import (
    FALSE,
    ONE,
    TRUE,
    Aggregate,
    Call,
    Condition,
    Constant,
    E,
    Indexed,
    Mul,
    Node,
    Number,
    Piecewise,
    Pow,
    Symbol,
    Term,
    aggregate,
    all_of,
    coefficient_and_rest,
    content,
    exp,
    factors,
    is_integer,
    log,
    mul,
    number,
    remembered,
    substitute,
    summands,
)

MAX_ROOT = 6
MAX_DEGREE = 16


def unmerged(*factors: Term) -> Term:
    """A product that is left as it stands, since it is the solver that must learn its value."""
    return factors[0] if len(factors) == 1 else Mul(factors) if factors else ONE


def domain_of_power(base: Term, exponent: Term) -> Condition:
    if is_integer(exponent):
        return base.differs(0) | (exponent >= 0)
    return (base >= 0) & ((base > 0) | (exponent >= 0))


def witness(role: str, *about: Term) -> Term:
    """An index that is chosen, for this role, as a function of these terms."""
    return Indexed(Symbol(f"#{role}", True), about)


@remembered
def parts_exist(node: Node, at: tuple[tuple[Symbol, Term], ...] = ()) -> Condition:
    """Each root, denominator and logarithm in the node exists, in every branch, at these values of its free indices.

    Nothing else can cancel when a node is multiplied out, or put into a function or under a value of its index. So a
    fact that does any of that holds under this condition. Each part's own domain is read before the values go in.
    """
    if isinstance(node, Indexed) and node.base.name[0] == "#":  # a witness always exists
        return TRUE
    if isinstance(node, Aggregate):
        index = witness("undefined", node, *dict(at).values())  # one at which they do not exist, if there is one
        within = (*at, (node.index, index))
        taken = implies(substitute(node.only, dict(within)), parts_exist(node.body, within))
        in_range = (index >= substitute(node.lower, dict(at))) & (index <= substitute(node.upper, dict(at)))
        limits = parts_exist(node.lower, at) & parts_exist(node.upper, at)
        return limits & implies(in_range, parts_exist(node.only, within) & taken)
    own: Condition = TRUE
    if isinstance(node, Call) and node.name == "log":
        own = node.arguments[0] > 0
    elif isinstance(node, Pow) and node.base is not E:
        own = domain_of_power(node.base, node.exponent)
    return all_of(parts_exist(child, at) for child in node.children) & substitute(own, dict(at))


@remembered
def facts_of(atom: Term) -> tuple[Condition, ...]:
    ends = None if atom.symbols else enclosure(atom)
    return (*_facts_of(atom), *((atom >= ends[0], atom <= ends[1]) if ends else ()))


def _facts_of(atom: Term) -> Iterator[Condition]:
    match atom:
        case Pow(base, Number(-1)):
            yield base.equals(0) | unmerged(atom, base).equals(1)
        case Pow(base, Number(Fraction(numerator=1, denominator=root))) if root <= MAX_ROOT:
            yield implies(base >= 0, (atom >= 0) & unmerged(*[atom] * root).equals(base))
        case Pow(base, exponent):
            rising, falling = same_sign(atom - 1, exponent), same_sign(1 - atom, exponent)
            yield implies(base > 0, atom > 0)
            yield implies(base > 1, rising) if base is not E else rising & ((atom > exponent + 1) | exponent.equals(0))
            if base is E:
                yield from _of_geometric_mean(atom, exponent)
            else:
                yield implies((base > 0) & (base < 1), falling)
                yield implies(base.equals(1) | exponent.equals(0), atom.equals(1))
                yield implies(exponent.equals(1), atom.equals(base))
                yield implies(base.equals(0) & (exponent > 0), atom.equals(0))
                if is_integer(exponent):
                    mirror = (-base) ** exponent
                    opposite = FALSE if is_integer(exponent / 2) else atom.equals(-mirror)
                    yield implies(base < 0, atom.equals(mirror) | opposite)
        case Call(name, arguments):
            function = FUNCTIONS[name]
            found = list(function.facts(atom, *arguments))
            if (alike := function.same_sign(*arguments)) is not None:
                found.append(same_sign(atom, alike))
            if function.definition:
                found.append(atom.equals(function.definition(*arguments)))
            guard = function.domain(*arguments) & all_of(map(parts_exist, arguments))
            yield from (implies(guard, fact) for fact in found)  # apart, so that the linear ones can be used alone
        case Piecewise(branches):
            passed: Condition = TRUE
            for value, condition in branches:
                yield implies(passed & condition, atom.equals(value))
                passed &= ~condition


def _of_geometric_mean(mean: Term, exponent: Term) -> Iterator[Condition]:
    """This brings in the arithmetic mean, to which Jensen's inequality then applies."""
    for whole in factors(exponent):
        match whole:
            case Aggregate("Sum", Call("log", (u,)), index, lower, upper, only):
                total, count = aggregate("Sum", u, index, lower, upper, only), upper - lower + 1
                gap = unmerged(count, log(total) - log(count)) - whole
                if exponent is whole / count:
                    yield implies((total > 0) & (count > 0), same_sign(total - unmerged(count, mean), gap))


@remembered
def facts_between(first: Term, second: Term) -> tuple[Condition, ...]:
    return tuple(_facts_between(first, second))


def _facts_between(first: Term, second: Term) -> Iterator[Condition]:
    match first, second:
        case Call(name, (*others, u)), Call(other, (*more, v)) if name == other and others == more:
            function = FUNCTIONS[name]
            defined = function.domain(*others, u) & function.domain(*others, v)
            ordered = same_sign((first - second) * function.monotone, u - v)
            yield implies(defined, ordered if function.monotone else implies(u.equals(v), first.equals(second)))
        case Pow(b, u), Pow(c, v) if b is c and not (isinstance(u, Number) and isinstance(v, Number)):
            yield implies(TRUE if b is E else b > 1, same_sign(first - second, u - v))
            if b is not E:
                yield implies((b > 0) & (b < 1), same_sign(second - first, u - v))
            yield from _algebraic_relations(first, second)
        case Pow(b, u), Pow(c, v) if u is v and not isinstance(u, Number):
            for sign, side in ((1, u > 0), (-1, u < 0)):
                yield implies(
                    (b >= 0) & (c >= 0) & side & ((u > 0) | ((b > 0) & (c > 0))),
                    same_sign((first - second) * sign, b - c),
                )
        case (Call("log", (u,)), Pow(Constant("e"), v)) | (Pow(Constant("e"), v), Call("log", (u,))):
            yield implies(u > 0, same_sign(log(u) - v, u - exp(v)))


def _algebraic_relations(first: Pow, second: Pow) -> Iterator[Condition]:
    """Between two powers of one base, whose exponents have a simple ratio or difference."""
    positive = TRUE if first.base is E else (first.base > 0) & parts_exist(first.base)
    (p, u), (q, v) = (content(power.exponent) for power in (first, second))
    if u is v and max(abs((ratio := Fraction(p) / q).numerator), ratio.denominator) <= MAX_ROOT:
        left, right = [first] * ratio.denominator, [second] * abs(ratio.numerator)
        equal = unmerged(*left).equals(unmerged(*right)) if ratio > 0 else unmerged(*left, *right).equals(1)
        yield implies(positive, equal)
    elif isinstance(gap := first.exponent - second.exponent, Number):
        yield implies(positive, first.equals(unmerged(second, first.base**gap)))


def without_logarithms(term: Term) -> tuple[Term, Condition] | None:
    """For a constant plus a combination of logarithms: a term of the same sign, and the condition for that."""
    weights: dict[Term, Fraction] = {}
    constant: Term = number(0)
    for summand in summands(term):
        weight, rest = coefficient_and_rest(summand)
        if isinstance(rest, Call) and rest.name == "log":
            weights[rest.arguments[0]] = Fraction(weight)
        elif summand.symbols:
            return None
        else:
            constant += summand
    varying = [w for u, w in weights.items() if u.symbols]
    if not weights:
        return None
    scale = 1 / abs(varying[0]) if len(varying) == 1 else Fraction(lcm(*(w.denominator for w in weights.values())))
    if any(abs(w * scale) > (MAX_DEGREE if u.symbols else 1000) for u, w in weights.items()):
        return None
    above = mul(*(u ** (w * scale) for u, w in weights.items() if w > 0 and u.symbols))
    below = mul(*(u ** (-w * scale) for u, w in weights.items() if w < 0 and u.symbols))
    known = mul(exp(constant * scale), *(u ** (w * scale) for u, w in weights.items() if not u.symbols))
    return above - below / known if above is not ONE else known - below, parts_exist(term)


@remembered
def facts_of_comparison(term: Term) -> tuple[Condition, ...]:
    """What makes a comparison of this term with zero algebraic."""
    if len(summands(term)) < 2:
        return ()
    if found := without_logarithms(term):
        return (implies(found[1], same_sign(term, found[0])),)
    match term.children:
        case (Pow(Constant("e"), u), Number(value)) if value < 0 and value != -1:
            return (same_sign(term, u - log(number(-value))),)
    return tuple(_tangents(term))


def _tangents(term: Term) -> Iterator[Condition]:
    """Where a summand holds v·log v, as in a divergence, use that the logarithm is below its tangent at v."""
    logarithms = [[f for f in factors(part) if isinstance(f, Call) and f.name == "log"] for part in summands(term)]
    arguments = dict.fromkeys(found[0].arguments[0] for found in logarithms if found)
    for part, found in zip(summands(term), logarithms, strict=True):
        if found and (part / found[0]).mentions(*(v := found[0].arguments[0]).symbols):
            for u in (u for u in arguments if u is not v):
                gap = u - v - unmerged(v, log(u) - log(v))
                yield implies(parts_exist(log(u) - log(v)), (gap > 0) | (gap.equals(0) & u.equals(v)))
