"""The simplest form of one comparison."""

from contextlib import suppress
from itertools import product

from propriety.errors import InputError
from propriety.kernel.analysis.simplify import sign_equivalent, simplify
from propriety.kernel.arithmetic.linear import is_linear
from propriety.kernel.context import Context
from propriety.kernel.refusals import Refusal
from propriety.terms import (
    FALSE,
    NEGATIVE,
    NONNEGATIVE,
    NONZERO,
    NULL,
    ONE,
    POSITIVE,
    TRUE,
    ZERO,
    Add,
    Aggregate,
    And,
    Condition,
    Indexed,
    Mul,
    Node,
    Number,
    Or,
    Pow,
    Relation,
    Symbol,
    Term,
    add,
    all_of,
    any_of,
    base_and_exponent,
    by_rank,
    coefficient_and_rest,
    factors,
    is_integer,
    relation,
    remembered,
    substitute,
    summands,
)
from propriety.terms.algebra import coefficients, expand, linear, whole_exponent
from propriety.terms.layout import Monomial, whole_multiple

MAX_FACTORS = 3


@remembered
def weight(node: Node) -> int:
    """Roughly the effort of reading the node. Numbers are free, and `!=` says less than an inequality."""
    own = 0 if isinstance(node, Add | Mul | Number | And | Or) else 1
    return own + sum(map(weight, node.children)) + (type(node) is Relation and node.signs == NONZERO)


@remembered
def tightened(condition: Condition) -> Condition:
    """A comparison of whole numbers with no slack in it: `J > 2` becomes `J >= 3`."""
    if type(condition) is not Relation:
        return condition
    parts = [coefficient_and_rest(summand) for summand in summands(condition.term)]
    varying = [Monomial(coefficient, (rest,)) for coefficient, rest in parts if factors(rest)]
    if not all(is_integer(part.factors[0]) for part in varying):
        return condition
    multiple, signs = whole_multiple(varying), condition.signs
    bound = -multiple * sum(coefficient for coefficient, rest in parts if not factors(rest))
    core = condition.term * multiple + bound
    if signs in (NULL, NONZERO):
        return condition if bound.denominator == 1 else FALSE if signs == NULL else TRUE
    if signs & POSITIVE:
        return core >= (-(-bound // 1) if signs & NULL else bound // 1 + 1)
    return core <= (bound // 1 if signs & NULL else -(-bound // 1) - 1)


def with_simple_atoms(condition: Condition, context: Context) -> Condition:
    """An equivalent condition, in which each comparison is as simple as the context allows."""
    key = (with_simple_atoms, condition)
    if key not in context.memory:
        result = condition
        if type(condition) is And or type(condition) is Or:
            result = (all_of if type(condition) is And else any_of)(
                with_simple_atoms(p, context) for p in condition.parts
            )
        elif type(condition) is Relation:
            result = _simple_comparison(condition, context)
        context.memory[key] = result
    found: Condition = context.memory[key]
    return found


def _simple_comparison(atom: Relation, context: Context) -> Condition:
    possible = context.evident_signs(atom.term)
    if not possible & atom.signs or not possible & ~atom.signs:
        return TRUE if possible & atom.signs else FALSE
    if (unweighted := _without_weights(atom.term, context)) is not None:
        return tightened(relation(unweighted, atom.signs))
    if is_linear(atom.term):
        return tightened(atom)
    if (positive := _positivity_of_data(atom.term, context)) is None:
        positive = _positivity_of_squares(atom.term, context)
    if positive is not None:
        return (positive if atom.signs & POSITIVE else FALSE) | (~positive if atom.signs & NULL else FALSE)
    try:
        term = simplify(atom.term, context)
        coefficient, factored = coefficient_and_rest(sign_equivalent(term, context))
    except Refusal:
        return atom
    powers = [(base_and_exponent(f)[0], times) if (times := whole_exponent(f)) else (f, 1) for f in factors(factored)]
    if coefficient and 0 < len(powers) <= MAX_FACTORS and (len(powers) > 1 or powers[0][1] != 1):
        return _by_signs_of_factors(coefficient > 0, powers, atom.signs, context)
    shortest = min(factored * coefficient, expand(term), term, key=lambda t: (not is_linear(t), weight(t)))
    solved = _about_its_root(shortest, atom.signs, context)
    return tightened(relation(shortest, atom.signs) if solved is None else solved)


def _about_its_root(term: Term, signs: int, context: Context) -> Condition | None:
    """`c < 1` for `sqrt(c) < 1`: a term in one symbol that vanishes at 0 or 1, and has one sign on each side."""
    if len(term.symbols) > 1 or is_linear(term) or any(isinstance(node, Indexed | Aggregate) for node in term.walk()):
        return None
    for symbol, root in product(term.symbols, (ONE, ZERO)):
        under_root = any(_is_root_of(node, symbol) for node in term.walk())
        defined = context.assume(symbol >= 0) if under_root else context
        with suppress(Refusal, InputError):
            if substitute(term, {symbol: root}) is ZERO:
                sides = {s: defined.assume(relation(symbol - root, s)).signs(term) for s in (NEGATIVE, POSITIVE)}
                if all(found in (NEGATIVE, POSITIVE) for found in sides.values()):
                    return relation(symbol - root, signs & NULL | sum(s for s, found in sides.items() if found & signs))
    return None


def _is_root_of(node: Node, symbol: Symbol) -> bool:
    return isinstance(node, Pow) and node.base is symbol and whole_exponent(node) is None


def _without_weights(term: Term, context: Context) -> Term | None:
    """A combination of nonnegative symbols, with weights of one sign, has that sign times the sign of their sum."""
    counts = [s for s in sorted(term.symbols, key=by_rank) if context.evident_signs(s) == NONNEGATIVE]
    if len(counts) < 2:
        return None
    signs = set()
    for symbol in counts:
        if (line := linear(term, symbol)) is None or line[0].mentions(*counts):
            return None
        term = line[1]
        signs.add(context.signs(line[0]))
    if term is not ZERO or signs not in ({POSITIVE}, {NEGATIVE}):
        return None
    return add(*counts) * (1 if signs == {POSITIVE} else -1)


def _positivity_of_squares(term: Term, context: Context) -> Condition | None:
    """When a sum of squares of linear forms is positive. They are found by completing the square in each symbol."""
    bases = []
    for symbol in sorted(term.symbols, key=by_rank):
        found = coefficients(term, symbol)
        if found is None or len(found) not in (1, 3):
            return None
        if len(found) == 3:
            if not isinstance(found[2], Number) or found[2].value <= 0 or not is_linear(found[1]):
                return None
            bases.append(symbol + found[1] / (found[2] * 2))
            term = expand(found[0] - found[1] ** 2 / (found[2] * 4))
    return any_of(with_simple_atoms(base.differs(0), context) for base in bases) if term is ZERO else None


def _positivity_of_data(term: Term, context: Context) -> Condition | None:
    """When a sum of nonnegative terms is positive, if some are sums of positive data: those need only be nonempty."""

    def over_positive_data(part: Term) -> bool:
        return (
            isinstance(part, Aggregate)
            and part.kind == "Sum"
            and part.only is TRUE
            and context.evident_signs(part.body) == POSITIVE
        )

    parts = [factors(coefficient_and_rest(summand)[1]) for summand in summands(term)]
    if not any(over_positive_data(factor) for part in parts for factor in part):
        return None
    if any(context.evident_signs(summand) & NEGATIVE for summand in summands(term)):
        return None

    def nonzero(factor: Term) -> Condition:
        found = (
            factor.upper >= factor.lower
            if isinstance(factor, Aggregate) and over_positive_data(factor)
            else factor.differs(0)
        )
        return with_simple_atoms(found, context)

    return any_of(all_of(map(nonzero, part)) for part in parts)


def _by_signs_of_factors(positive: bool, powers: list[tuple[Term, int]], signs: int, context: Context) -> Condition:
    def has(term: Term, sign: int) -> Condition:
        return tightened(relation(term, sign)) if context.evident_signs(term) & sign else FALSE

    ways = [has(base, NULL) for base, times in powers if times > 0 and signs & NULL]
    for choice in product((POSITIVE, NEGATIVE), repeat=len(powers)):
        flips = sum(times for (_, times), sign in zip(powers, choice, strict=True) if sign == NEGATIVE)
        if signs & (POSITIVE if (flips % 2 == 0) == positive else NEGATIVE):
            ways.append(all_of(has(base, sign) for (base, _), sign in zip(powers, choice, strict=True)))
    return any_of(ways)
