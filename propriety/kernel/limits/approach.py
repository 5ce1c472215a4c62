"""An index that tends to an end: limits, what holds eventually, and expansions that are uniform in a variable."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple, TypeVar

from propriety.kernel.analysis.domains import require_continuous, require_defined
from propriety.kernel.analysis.simplify import simplify, solved_equations
from propriety.kernel.asymptotics.expansion import Expander, distance_variable
from propriety.kernel.asymptotics.monomials import Monomial, as_function, exponential_of
from propriety.kernel.asymptotics.series import Series, Vanishes, oscillates
from propriety.kernel.claims import End, Mass, Subject
from propriety.kernel.context import Context
from propriety.kernel.functions.entry import Estimate
from propriety.kernel.limits.memory import once
from propriety.kernel.refusals import Refusal, TooShallow
from propriety.kernel.structure import mass_of
from propriety.kernel.theorem import Theorem
from propriety.terms import (
    HALF,
    NEGATIVE,
    NULL,
    POSITIVE,
    ZERO,
    Add,
    Aggregate,
    Call,
    Condition,
    Node,
    Piecewise,
    Symbol,
    Term,
    canonical,
    exp,
    relation,
    remembered,
    substitute,
)

T = TypeVar("T")
DEPTHS = (1, 2, 3, 5)


class Tendency(NamedTuple):
    """`direction` is ±1 for ±∞, and 0 for the limit `value`."""

    direction: int
    value: Term


class _Uniform(Expander):
    """Expansions whose remainders are uniform on compact sets of the variables' values that the context allows.

    A sign is used only if the context proves it, and so only if it is the same for all those values. Every part
    without the index is checked to be continuous, and so then is every coefficient.
    """

    variables: tuple[Symbol, ...]  # the real ones: a compact set of whole numbers is finite

    def _require_continuous(self, term: Term) -> None:
        for variable in filter(term.mentions, self.variables):
            if isinstance(term, Aggregate) and term.mentions(self.x):
                raise Refusal(f"the expansion of {term} is not known to be uniform")
            if not term.mentions(self.x):
                require_continuous(term, variable, self.context)

    def of(self, term: Term) -> Series:
        if term not in self._found:
            self._require_continuous(term)
        return super().of(term)

    def log_of(self, term: Term) -> Series:
        self._require_continuous(term)
        return super().log_of(term)

    def _power(self, term: Term, base: Term, exponent: Term) -> Series:
        self._require_continuous(exponent)
        return super()._power(term, base, exponent)

    def _estimate(self, term: Call | Piecewise) -> Estimate | Series:
        ordered = isinstance(term, Call) and term.name not in ("Max", "Min", "beta", "binomial")
        if ordered and any(c.mentions(*self.variables) for c in term.children[:-1]):
            raise Refusal(f"the expansion of {term} is not known to be uniform in its order")
        found = super()._estimate(term)
        for coefficient in found.terms.values() if isinstance(found, Series) else ():
            self._require_continuous(coefficient)  # an argument may have settled on a value outside the domain
        return found

    def _has_nonzero_value(self, term: Term) -> bool:
        """The expansion was given up part of the way, so that some parts have not been checked."""
        if found := super()._has_nonzero_value(term):
            for part in term.walk():
                if isinstance(part, Term) and part.symbols <= term.symbols:
                    self._require_continuous(part)
        return found


@once
def _expander(context: Context, end: End, depth: int, variables: tuple[Symbol, ...]) -> Expander:
    expander = _Uniform(context, end, depth)
    expander.variables = tuple(variable for variable in variables if not variable.integer)
    return expander


@once
def _lasting(context: Context, index: Symbol) -> Context:
    kept = [a for a in context.assumptions if not a.mentions(index) and not oscillates(a)]
    return context if len(kept) == len(context.assumptions) else Context(*kept)


@remembered
def _own_sign(term: Term, end: End) -> int:
    """Of a term in the index alone, which is the same in every case."""
    return Approach(Context(), end).sign(term)


class Approach:
    """Hypotheses about the index, or about the phase of an oscillation, are set aside, since those move."""

    def __init__(self, context: Context, end: End) -> None:
        self.end, self.index = end, end.variable
        self.context = _lasting(context, self.index)
        self.memory: dict[Any, Any] = self.context.memory.setdefault((Approach, end), {})

    def expanding(self, use: Callable[[Expander], T], within: Context | None = None, *over: Symbol) -> T:
        """Use expansions of growing depth, which are locally uniform in the variables `over`."""
        for depth in DEPTHS:
            with suppress(TooShallow):
                return use(_expander(within or self.context, self.end, depth, over))
        raise Refusal("every term that was computed cancels")

    @once
    def limit(self, term: Term) -> Tendency:
        direction, value, _ = self.expanding(lambda expander: expander.limit(expander.of(term)))
        if oscillates(value):
            raise Refusal(f"{term} oscillates")
        return Tendency(direction, value)

    def finite_limit(self, term: Term) -> Term:
        direction, value = self.limit(term)
        if direction:
            raise Refusal(f"{term} is unbounded")
        return value

    @once
    def ratio(self, top: Term, bottom: Term) -> Tendency:
        """The limit of |top/bottom|, found from logarithms."""
        try:
            direction, value, _ = self.expanding(lambda e: e.limit(e.log_of(top / bottom)))
        except Vanishes:
            return Tendency(0, ZERO)
        if oscillates(value):
            raise Refusal(f"{top / bottom} oscillates")
        return Tendency(max(direction, 0), value if direction else simplify(exp(value), self.context))

    def proportion(self, top: Term, bottom: Term) -> Term:
        """That limit, if it is finite and not zero. Neither term is then zero, or changes its sign, near the end."""
        direction, value = self.ratio(top, bottom)
        if not direction and value is not ZERO:
            return value
        raise Refusal(f"{top} is not of the order of {bottom}")

    def eventually(self, condition: Condition) -> bool:
        return self.near().evidently(condition) or self.expanding(lambda expander: expander.eventually(condition))

    def require_eventually(self, condition: Condition) -> None:
        if not self.eventually(condition):
            raise Refusal(f"{condition} does not hold in the limit")

    @once
    def sign(self, term: Term) -> int:
        return self.expanding(lambda expander: expander.eventual_sign(expander.of(term)))

    def function(self, monomial: Monomial) -> Term:
        return simplify(as_function(monomial, distance_variable(self.end)), self.near())

    @once
    def order(self, term: Term) -> Term:
        """The simplest function whose ratio to the term has a finite limit that is not zero."""

        def growing(expander: Expander) -> Monomial:
            logarithm = expander.log_of(term)
            expander.limit(Series({}, logarithm.errors))
            large, level, _ = expander.by_size(logarithm)
            monomial = exponential_of({m: expander.normal(c) for m, c in large.items()})
            if oscillates(monomial) or oscillates(expander.normal(level)):
                raise Refusal(f"{term} oscillates")
            return monomial

        try:
            return self.function(self.expanding(growing))
        except Vanishes:
            raise Refusal(f"{term} is eventually zero") from None

    def near(self, *nodes: Node, variables: frozenset[Symbol] = frozenset()) -> Context:
        """Hypotheses that hold eventually, with the signs of the parts of the nodes that are free of the variables."""
        return self._near(nodes, variables)

    @once
    def _near(self, nodes: tuple[Node, ...], variables: frozenset[Symbol]) -> Context:
        gap = distance_variable(self.end) ** -1
        late = self.context.assume(gap**-1 > 2 if self.end.point is None else (gap > 0) & (gap < HALF))
        parts = (p for node in nodes for p in node.walk() if isinstance(p, Add | Call) and p.symbols <= node.symbols)
        facts = []
        for term in (canonical(part) for part in parts if part.mentions(self.index) and not part.mentions(*variables)):
            if late.evident_signs(term) not in (NEGATIVE, POSITIVE):
                with suppress(Refusal):
                    known = substitute(term, solved_equations(self.context))
                    sign = _own_sign(known, self.end) if len(known.symbols | gap.symbols) == 1 else self.sign(known)
                    facts.append(relation(term, (NULL, POSITIVE, NEGATIVE)[sign]))
        return late.assume(*facts)

    def require_positive(self, term: Term, *variables: Symbol) -> None:
        """For a term that a certificate brings in: it is free of the variables, and eventually defined and positive."""
        if term.mentions(*variables):
            raise Refusal(f"{term} mentions the variable")
        near = self.near(term)
        require_defined(term, near)
        if not near.entails(term > 0):
            self.require_eventually(term > 0)

    def require_context(self, other: Context, *variables: Symbol) -> None:
        """Each hypothesis of the other context holds eventually, whatever the variables are."""
        for assumption in other.assumptions:
            if assumption.mentions(*variables):
                raise Refusal("a hypothesis mentions a variable of integration")
            self.require_eventually(assumption)

    def require_mass(self, subject: Subject, theorem: Theorem[Mass], wanted: Callable[[Mass], Condition]) -> None:
        """What is wanted of a mass that depends on the index holds eventually."""
        self.require_context(theorem.context, *subject.bound_symbols())
        if not theorem.context.entails(condition := wanted(mass_of(subject, theorem, theorem.context))):
            self.require_eventually(condition)
