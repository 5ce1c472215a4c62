"""Where a term is defined, continuous or smooth. Each check goes from the inside out, and raises if it fails."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from propriety.kernel.analysis.calculus import derivative
from propriety.kernel.analysis.simplify import unfold
from propriety.kernel.arithmetic.facts import domain_of_power
from propriety.kernel.context import Context
from propriety.kernel.functions import FUNCTIONS
from propriety.kernel.refusals import Refusal, Unproved
from propriety.terms import (
    NONZERO,
    NULL,
    ONE,
    TRUE,
    Add,
    Aggregate,
    And,
    Call,
    Condition,
    Indexed,
    Mul,
    Named,
    Node,
    Number,
    Or,
    Piecewise,
    Pow,
    Relation,
    Symbol,
    Term,
    all_of,
    any_of,
    by_rank,
    canonical,
    conjuncts,
    fresh_index,
    is_integer,
    renamed,
    replace,
    substitute,
    term_at,
)

MAX_ZERO_ORDER = 4
MAX_DERIVATIVE_SIZE = 40
MAX_JUMPS = 4
Guards = tuple[Condition, ...]
Needs = Iterator[tuple[Guards, Condition]]


class Undefined(Unproved):
    """A part of a formula is not proved to be defined or, if there is no part, the density to be nonnegative."""

    def __init__(self, condition: Condition, part: Node | None) -> None:
        super().__init__(condition)
        self.part = part

    def __str__(self) -> str:
        subject = "the density is nonnegative" if self.part is None else f"{self.part} is defined"
        return f"could not prove that {subject}, which needs {self.condition}"

    @property
    def failure(self) -> str:
        if self.part is None:
            return "the density is negative on a part of its domain"
        return f"{self.part} needs {self.condition}, which fails on a part of the domain"


def _own_domain(node: Node) -> Condition:
    """The condition for the node to be defined, given that its children are."""
    match node:
        case Pow():
            return domain_of_power(canonical(node.base), canonical(node.exponent))
        case Call(name, arguments):
            if name not in FUNCTIONS or FUNCTIONS[name].arity not in (len(arguments), -1):
                raise Refusal(f"{name} is not a function of {len(arguments)} arguments")
            return FUNCTIONS[name].domain(*map(canonical, arguments))
        case Piecewise(branches):
            return any_of(canonical(condition) for _, condition in branches)
        case Indexed() | Aggregate():
            parts = node.indices if isinstance(node, Indexed) else (node.lower, node.upper)
            if not all(is_integer(canonical(part)) for part in parts):
                raise Refusal(f"an index or a limit of {node} is not a whole number")
            if isinstance(node, Aggregate) and node.kind in ("Max", "Min"):
                return _count(node) >= 1
    return TRUE


def _count(whole: Aggregate) -> Term:
    return canonical(Aggregate("Sum", ONE, whole.index, whole.lower, whole.upper, whole.only))


def guarded_parts(node: Node, context: Context) -> Iterator[tuple[Node, Guards]]:
    """Each part, children first, with the conditions under which it is evaluated. Aggregates are opened."""
    seen: set[tuple[Node, Guards]] = set()

    def visit(part: Node, guards: Guards) -> Iterator[tuple[Node, Guards]]:
        if (part, guards) in seen or isinstance(part, Number | Symbol):
            return
        seen.add((part, guards))
        if isinstance(part, Piecewise):
            inner = guards
            for value, condition in part.branches:
                yield from visit(condition, inner)
                yield from visit(value, (*inner, canonical(condition)))
                inner = (*inner, ~canonical(condition))
        elif isinstance(part, Aggregate):
            yield from visit(part.lower, guards)
            yield from visit(part.upper, guards)
            index = fresh_index(node, part, *context.symbols, *guards)
            in_range = (*guards, index >= canonical(part.lower), index <= canonical(part.upper))
            only = renamed(part.only, part.index, index)
            yield from visit(only, in_range)
            yield from visit(renamed(part.body, part.index, index), (*in_range, canonical(only)))
        else:
            for child in (part.body,) if isinstance(part, Named) else part.children:
                yield from visit(child, guards)
        yield part, guards

    return visit(node, ())


def require_defined(node: Node, context: Context, continuous: frozenset[Symbol] = frozenset()) -> Context:
    """The node, as written, is defined except on a null set of the continuous variables.

    Returns the context without the null sets that were met.
    """
    for part, guards in guarded_parts(node, context):
        context = require_almost_everywhere(_own_domain(part), context, continuous, guards, part)
    return context


def has_defined_parts(term: Term, context: Context, *apart_from: Symbol) -> bool:
    """Whether each part that is free of these symbols is defined, whatever branch or aggregate it stands in."""
    try:
        for part in term.walk():
            if part.symbols <= term.symbols and not part.mentions(*apart_from):
                require_defined(part, context)
    except Refusal:
        return False
    return True


def is_meaningful(condition: Condition, context: Context) -> bool:
    """Whether each comparison is defined wherever the parts beside it leave the condition open.

    Questions about an undefined term are answered arbitrarily, so one that became a hypothesis could prove anything.
    """
    if not isinstance(condition, And | Or):
        try:
            require_defined(condition, context)
        except Refusal:
            return False
        return True
    pending = list(condition.parts)
    while settled := [part for part in pending if is_meaningful(part, context)]:
        if not (pending := [part for part in pending if part not in settled]):
            return True
        context = context.assume(*(part if isinstance(condition, And) else ~part for part in map(canonical, settled)))
    return False


def require_meaningful(condition: Condition, context: Context) -> None:
    if not is_meaningful(condition, context):
        raise Refusal(f"a term of {condition} may be undefined")


def require_almost_everywhere(
    condition: Condition, context: Context, continuous: frozenset[Symbol], guards: Guards = (), part: Node | None = None
) -> Context:
    """The condition holds under the guards, off a null set. Returns the context without that set."""
    for needed in conjuncts(condition):
        if context.evidently(needed) or context.assume(*guards).entails(needed):
            continue
        context = without_boundary(needed, context, continuous, guards)
        if not context.assume(*guards).entails(needed) and not (guards and context.entails(~all_of(guards))):
            raise Undefined(any_of((*(~g for g in guards), needed)), part)
    return context


def without_boundary(
    condition: Condition, context: Context, continuous: frozenset[Symbol], guards: Guards = ()
) -> Context:
    """The context, less the null sets on which an equality could make the condition fail, or choose a branch in it."""
    for atom in _fragile(condition):
        if atom.mentions(*continuous) and atom.symbols <= condition.symbols:
            for term in _thin_zeros(atom.term, context.assume(*guards), continuous):
                context = context.assume(any_of((*(~g for g in guards), term.differs(0))))
    return context


def _fragile(condition: Condition) -> Iterator[Relation]:
    if isinstance(condition, And | Or):
        for part in condition.parts:
            yield from _fragile(part)
        return
    for atom in condition.walk():
        if isinstance(atom, Relation) and not (atom is condition and atom.signs & NULL):
            yield atom


def _thin_zeros(term: Term, context: Context, continuous: frozenset[Symbol]) -> Iterator[Term]:
    """Factors of the term whose zeros form a null set.

    At almost every zero of a smooth function all its derivatives vanish, so it is enough that they never all do.
    """
    match term:
        case _ if not term.mentions(*continuous) or context.evident_signs(term) | NONZERO == NONZERO:
            return
        case Mul(parts):
            for part in parts:
                yield from _thin_zeros(part, context, continuous)
            return
        case Pow(inner, _) | Call("Abs", (inner,)):
            yield from _thin_zeros(inner, context, continuous)
            return
    for x in sorted(term.symbols & continuous, key=by_rank):
        try:
            require_smooth(term, x, context)
            derivatives = [term]
            for order in range(1, MAX_ZERO_ORDER + 1):
                earlier = {part for d in derivatives for part in d.walk()}
                derivatives.append(derivative(derivatives[-1], x))
                if len(nodes := tuple(derivatives[-1].walk())) > MAX_DERIVATIVE_SIZE:
                    break
                # To the solver a new function is a new unknown, and equations that each bring one are slow in vain.
                alone = order > 1 and any(isinstance(part, Call) and part not in earlier for part in nodes)
                if context.entails(any_of(d.differs(0) for d in (derivatives[-1:] if alone else derivatives))):
                    yield term
                    return
            slope = derivatives[1]
            if not slope.mentions(x):  # it is linear, with a slope that is seldom zero
                thin = [zero.differs(0) for zero in _thin_zeros(slope, context, continuous)]
                if context.assume(*thin).entails(slope.differs(0)):
                    yield term
                    return
        except Refusal:
            continue


def _needs(term: Term, x: Symbol, context: Context, needs: Callable[[Node], Condition]) -> Needs:
    """What each part that holds x needs, children first."""
    for part, guards in guarded_parts(term, context):
        if not part.mentions(x):
            continue
        if isinstance(part, Piecewise | Indexed) or (
            isinstance(part, Aggregate) and any(p.mentions(x) for p in (part.lower, part.upper, part.only))
        ):
            raise Refusal(f"{part} may jump")
        yield from ((guards, needed) for needed in conjuncts(needs(part)))


def _require_each(needs: Needs, context: Context) -> None:
    for guards, needed in needs:
        if not context.evidently(needed) and not context.assume(*guards).entails(needed):
            raise Unproved(any_of((*(~g for g in guards), needed)))


def require_continuous(term: Term, x: Symbol, context: Context) -> None:
    """The term is continuous in x on the set that the context describes, if its parts without x are defined."""

    def needs(part: Node) -> Condition:
        if isinstance(part, Pow) and part.exponent.mentions(x):
            return (part.base >= 0) & ((part.base > 0) | (part.exponent > 0))
        return _own_domain(part)

    _require_each(_needs(term, x, context, needs), context)


def require_locally_bounded(term: Term, x: Symbol, context: Context) -> None:
    """The term is continuous, or made of continuous ones by choosing branches and by operations that have no pole."""
    jumps = [node for node in term.walk() if isinstance(node, Piecewise) and node.mentions(x)]
    if not jumps:
        require_continuous(term, x, context)
        return
    match term:
        case Piecewise() | Add() | Mul() | Call("Abs" | "Max" | "Min"):
            parts = [part for part in term.children if isinstance(part, Term)]
        case Pow(base, exponent) if not base.mentions(x) and context.entails(base > 0):
            parts = [exponent]
        case Pow(base, exponent) if not exponent.mentions(x) and context.entails(exponent >= 0):
            parts = [base]
        case Aggregate() if not any(part.mentions(x) for part in (term.lower, term.upper, term.only)):
            body, counted = term_at(term, fresh_index(term, *context.symbols))
            parts, context = [body], context.assume(counted)
        case _ if len(jumps) <= MAX_JUMPS and jumps[0].symbols <= term.symbols:  # at each point it is one of these
            parts = [replace(term, {jumps[0]: value}) for value, _ in jumps[0].branches]
        case _:
            raise Refusal(f"{term} may jump")
    for part in parts:
        require_locally_bounded(part, x, context)


def require_bounded_near(term: Term, x: Symbol, point: Term, context: Context) -> None:
    """The term is continuous at the point, relative to the set on which it is defined."""
    if any(symbol.name[0] == "'" for symbol in point.symbols - context.symbols):
        raise Refusal("the point could be confused with the index of a sum")

    def needs(part: Node) -> Condition:
        if isinstance(part, Pow):
            needed = part.base.differs(0) | (part.exponent > 0 if part.exponent.mentions(x) else part.exponent >= 0)
        else:
            needed = _own_domain(part)
        return substitute(needed, {x: point})

    _require_each(_needs(term, x, context, needs), context)


def smoothness(term: Term, x: Symbol, context: Context) -> Needs:
    """Conditions under which the term is analytic in x. Each has a meaning where the earlier ones hold."""

    def needs(part: Node) -> Condition:
        match part:
            case Pow(base, Number(value)) if isinstance(value, int):
                return TRUE if value >= 0 else base.differs(0)
            case Pow(base, _):
                return base > 0
            case Call("Abs", (inner,)):
                return inner.differs(0)
            case Call("Max" | "Min") | Aggregate(kind="Max"):
                raise Refusal(f"{part} may have a kink")
            case Call(name, arguments):
                function = FUNCTIONS[name]
                apart = arguments[-1].differs(function.special_point) if function.near_special_point else TRUE
                return function.domain(*arguments) & apart
        return TRUE

    for form in dict.fromkeys((term, unfold(term))):
        yield from _needs(form, x, context, needs)


def require_smooth(term: Term, x: Symbol, context: Context) -> None:
    """The term is analytic in x at each point of the set that the context describes."""
    _require_each(smoothness(term, x, context), context)
