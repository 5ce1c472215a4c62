"""Refutation by z3, in real and integer arithmetic.

Whatever is not polynomial becomes an unknown, an atom, and true facts about the atoms are added. So "unsatisfiable"
is sound, and any other answer says nothing. z3's own division and powers are never used.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator
from fractions import Fraction
from itertools import combinations
from typing import NamedTuple

from propriety.kernel.arithmetic.aggregate_facts import facts_between_aggregates, facts_of_aggregate
from propriety.kernel.arithmetic.examples import has_example
from propriety.kernel.arithmetic.facts import (
    MAX_DEGREE,
    MAX_ROOT,
    facts_between,
    facts_of,
    facts_of_comparison,
    witness,
)
from propriety.kernel.arithmetic.linear import is_linear, solvable
from propriety.kernel.arithmetic.signs import SignTable, affine_form, instances
from propriety.terms import (
    ANY_SIGN,
    MINUS_ONE,
    NEGATIVE,
    NONZERO,
    NULL,
    POSITIVE,
    TRUE,
    Add,
    Aggregate,
    And,
    Condition,
    Every,
    Indexed,
    Mul,
    Node,
    Number,
    Or,
    Pow,
    Rational,
    Relation,
    Symbol,
    Term,
    Truth,
    is_integer,
    number,
    relation,
    remembered,
)
from propriety.terms.algebra import is_zero

MAX_ATOMS = 120
FACT_ROUNDS = 5
_COMPARISONS = {1: "<", 2: "=", 3: "<=", 4: ">", 5: "distinct", 6: ">="}


class Formula(NamedTuple):
    text: str
    atoms: tuple[Term, ...] = ()
    compared: tuple[Term, ...] = ()
    nonlinear: bool = False


def _literal(value: Rational) -> str:
    text = f"{abs(value)}.0" if isinstance(value, int) else f"(/ {abs(value.numerator)}.0 {value.denominator}.0)"
    return f"(- {text})" if value < 0 else text


def _apply(operator: str, nodes: Iterable[Node]) -> Formula:
    parts = [_translate(node) for node in nodes]
    return Formula(
        f"({operator} {' '.join(part.text for part in parts)})",
        tuple(dict.fromkeys(atom for part in parts for atom in part.atoms)),
        tuple(dict.fromkeys(term for part in parts for term in part.compared)),
        any(part.nonlinear for part in parts) or (operator == "*" and sum(bool(part.atoms) for part in parts) > 1),
    )


@remembered
def _translate(node: Node) -> Formula:
    match node:
        case Number(value):
            return Formula(_literal(value))
        case Add(parts) | Mul(parts):
            return _apply("+" if isinstance(node, Add) else "*", parts)
        case Pow(base, Number(value)) if abs(value.numerator) <= MAX_DEGREE and value.denominator <= MAX_ROOT:
            root = base if value.denominator == 1 else Pow(base, number(Fraction(1, value.denominator)))
            unit = root if value > 0 else Pow(root, MINUS_ONE)
            if unit is not node and value != 0:
                return _apply("*", [unit] * abs(value.numerator))
        case Relation(term, signs):
            return _comparison(term, signs)
        case And(parts) | Or(parts):
            return _apply("and" if isinstance(node, And) else "or", parts)
        case Truth(value):
            return Formula("true" if value else "false")
    if not isinstance(node, Term):
        raise TypeError("an assumption on every index must stand alone")
    return Formula(f"{{x{id(node)}}}", (node,))


def _comparison(term: Term, signs: int) -> Formula:
    left = _translate(term)
    text = f"({_COMPARISONS[signs]} {left.text} 0.0)"
    slope, core, offset = affine_form(term)
    if slope == 1 and is_integer(core) and signs != NULL:
        # Whole numbers are spelled out as gaps, which still hold when they are relaxed to reals.
        whole, sides = _translate(core).text, []
        if signs & POSITIVE:
            sides.append(f"(>= {whole} {_literal(-(offset // 1) if signs & NULL else -offset // 1 + 1)})")
        if signs & NEGATIVE:
            sides.append(f"(<= {whole} {_literal(-offset // 1 if signs & NULL else -(offset // 1) - 1)})")
        text = f"(or {' '.join(sides)})"
    transcendental = any(type(atom) is not Symbol for atom in left.atoms)
    return Formula(text, left.atoms, (term,) if transcendental else (), left.nonlinear)


def _ask(formulas: list[Formula], atoms: Collection[Term], linear: bool) -> str:
    """In a nonlinear question, whole numbers are relaxed to reals, where z3 has a complete method."""
    from propriety.kernel.arithmetic.z3_process import session

    # Names by position make the question the same in every run.
    names = {f"x{id(atom)}": f"x{position}" for position, atom in enumerate(atoms)}
    sorts = "".join(
        f"(declare-const x{position} {'Int' if linear and is_integer(atom) else 'Real'})"
        for position, atom in enumerate(atoms)
    )
    statement = " ".join(formula.text for formula in formulas).format_map(names)
    command = "(check-sat)" if linear else "(check-sat-using qfnra-nlsat)"
    return session().ask(f"(push){sorts}(assert (and {statement})){command}(pop)")


def _relevant(assumptions: Iterable[Condition], goal: Condition) -> list[Condition]:
    """The assumptions that are linked to the goal by a chain of shared symbols."""
    if goal is TRUE:
        return list(assumptions)
    symbols, rest = set(goal.symbols), list(assumptions)
    kept: list[Condition] = []
    while linked := [a for a in rest if not a.symbols or not symbols.isdisjoint(a.symbols)]:
        kept += linked
        rest = [a for a in rest if a not in linked]
        for assumption in linked if rest else ():
            symbols |= assumption.symbols
    return kept


class _Query:
    """A list of conditions, which grows by rounds of facts about the atoms that the last round brought."""

    def __init__(self, conditions: list[Condition], table: SignTable) -> None:
        self.general = [c for c in conditions if isinstance(c, Every)]
        self.table = table
        self.formulas: dict[Condition, Formula] = {}
        self.atoms: dict[Term, None] = {}
        self._seen: set[Term] = set()
        self._compared: dict[Term, bool] = {}
        self.add(c for c in conditions if not isinstance(c, Every))
        self.stated = [a for a in self.atoms if not isinstance(a, Symbol)]
        indices = [i for a in self.stated if isinstance(a, Indexed) for i in a.indices if is_integer(i)]
        nested = (n for a in self.stated for n in a.walk() if isinstance(n, Aggregate) and n.symbols <= a.symbols)
        indices += [witness("largest", whole) for whole in nested if whole.kind == "Max"]
        indices += [a for a in self.atoms if isinstance(a, Symbol) and a.name.startswith("'")]
        self.indices = tuple(dict.fromkeys(indices))

    def add(self, conditions: Iterable[Condition]) -> bool:
        before = len(self.formulas)
        for condition in conditions:
            if condition is not TRUE and condition not in self.formulas:
                formula = self.formulas[condition] = _translate(condition)
                self.atoms.update(dict.fromkeys(formula.atoms))
                for term in formula.compared:
                    self._compared.setdefault(term, False)
        return len(self.formulas) > before

    def evident_facts(self) -> Iterator[Condition]:
        for atom in self.stated:
            if (signs := self.table.signs(atom)) != ANY_SIGN:
                yield relation(atom, signs)
            if isinstance(atom, Indexed):
                yield from (instance for general in self.general for instance in instances(general, atom))

    def next_facts(self, pairs: bool) -> list[Condition]:
        fresh = [a for a in self.atoms if a not in self._seen and not isinstance(a, Symbol)]
        found: list[Condition] = []
        for atom in fresh:
            if isinstance(atom, Indexed):
                found += (instance for general in self.general for instance in instances(general, atom))
            else:
                found += facts_of_aggregate(atom, self.indices) if isinstance(atom, Aggregate) else facts_of(atom)
        for first, second in combinations([a for a in self.atoms if not isinstance(a, Symbol)] if pairs else (), 2):
            if isinstance(first, Aggregate) and isinstance(second, Aggregate):
                found += facts_between_aggregates(first, second, self.indices)
            elif second not in self._seen:
                found += facts_between(first, second)
        for term, done in self._compared.items():
            if not done:
                found += facts_of_comparison(term)
                self._compared[term] = True
        self._seen.update(fresh)
        return found

    def is_unsatisfiable(self) -> bool:
        formulas = list(self.formulas.values())
        linear = [formula for formula in formulas if not formula.nonlinear]
        if len(linear) < len(formulas):
            answer = _ask(formulas, self.atoms, linear=False)
            if answer == "unsat" or (answer == "sat" and not any(map(is_integer, self.atoms))):
                return answer == "unsat"
        return bool(linear) and _ask(linear, self.atoms, linear=True) == "unsat"


def refutes(assumptions: Iterable[Condition], goal: Condition) -> bool:
    """Whether the goal is proved impossible under the assumptions."""
    return _refutes(tuple(_relevant(assumptions, goal)), goal)


def _is_excluded(goal: Relation, table: SignTable) -> bool:
    if goal.signs == NONZERO:
        return is_zero(goal.term)
    sides = (side for side, sign in ((1, POSITIVE), (-1, NEGATIVE)) if not goal.signs & sign)
    return any(table.is_bounded_below(goal.term * side, bool(goal.signs & NULL)) for side in sides)


@remembered
def _refutes(assumptions: tuple[Condition, ...], goal: Condition) -> bool:
    conditions = [*assumptions, goal]
    if (answer := solvable(conditions)) is False or (answer and all(map(is_linear, conditions))):
        return not answer
    table = SignTable(assumptions)
    if type(goal) is Relation and _is_excluded(goal, table):
        return True
    if has_example(assumptions, goal):
        return False
    query = _Query(conditions, table)
    query.add(list(query.evident_facts()))
    if query.is_unsatisfiable():
        return True
    grown = False
    for turn in range(FACT_ROUNDS):
        if len(query.atoms) > MAX_ATOMS or not query.add(query.next_facts(pairs=turn < 3)):
            break
        grown = True
    return grown and query.is_unsatisfiable()
