"""The keys that every kind of problem shares: `over`, `where`, `integer` and `given`."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from math import ceil, floor

from propriety.kernel.analysis.domains import guarded_parts
from propriety.kernel.claims import Family, Variable
from propriety.kernel.context import Context
from propriety.kernel.functions import FUNCTIONS
from propriety.readers.document import Document
from propriety.readers.formula.parser import Syntax, parse, parse_list
from propriety.readers.formula.ranges import OVER_HINT, Range, ranges_of, unclear_sides
from propriety.readers.formula.scope import (
    CONSTANTS,
    INFINITIES,
    Bindings,
    Scope,
    comparison,
    free_names,
    infinity_sign,
    limits_of,
)
from propriety.readers.formula.slips import Names, slips
from propriety.terms import (
    NONZERO,
    TRUE,
    ZERO,
    Add,
    And,
    Call,
    Condition,
    Constant,
    Every,
    Indexed,
    Named,
    Node,
    Number,
    Or,
    Piecewise,
    Relation,
    Symbol,
    Term,
    canonical,
    conjuncts,
    disjuncts,
    is_integer,
    number,
)
from propriety.terms.algebra import linear

DECLARING_KEYS = ("over", "where", "integer", "given")
_BETWEEN_NAMES = re.compile(r"(?<=\w) (?=\w)")
_WHOLLY_TABULATED = ("log", "tan", "asin", "acos", "atanh")


class Declarations:
    """A document's declarations, and the formulas under `keys`, which are read in their scope.

    `integers` and `variables` name what the caller declares itself, as a Stan program does. `parameters` are names
    that a free index of `given` cannot be.
    """

    def __init__(
        self,
        document: Document,
        keys: Iterable[str] = (),
        integers: Iterable[str] = (),
        variables: Iterable[str] = (),
        parameters: Iterable[str] = (),
        scope: type[Scope] = Scope,
    ) -> None:
        self.document = document
        self.formulas = {key: parse(document.text(key)) for key in keys if key in document}
        over, where, listed, given = (self._entries(key) for key in DECLARING_KEYS)
        for entry in listed:
            if entry.kind not in ("NAME", "indexed"):
                raise entry.error("`integer` lists names", "Put conditions such as `n >= 1` in `given`.")
        formulas = (*self.formulas.values(), *(entry.parts[-1] for entry in where if entry.parts))
        used = {name: use for formula in reversed(formulas) for name, use in free_names(formula).items()}
        self.ranges = ranges = ranges_of(over, used)
        self.variable_names = {*ranges, *variables}
        whole = {*integers, *(entry.word for entry in listed)}
        counts = {name for s in (*self.formulas.values(), *over, *where, *given) for name in _counts(s)}
        alone = (names for entry in given if len(names := free_names(entry).keys() - {*INFINITIES}) == 1)
        self.scope = scope(
            whole | (counts - self.variable_names), {*whole, *self.variable_names, *parameters}.union(*alone)
        )
        self.definitions = tuple(d for d in map(self.scope.define, where) if isinstance(d, Named))
        fractional = {_label(definition) for definition in self.definitions if not is_integer(canonical(definition))}
        for entry in listed:
            if entry.word in fractional:
                raise entry.error(f"`{entry.word}` is an abbreviation", "List the symbols that it is made of.")
        self._cuts: list[Condition] = []
        self.variables = tuple(self._variable(entry, found) for entry, found in zip(over, ranges.values(), strict=True))
        self._check_order(ranges.values())
        self.terms = {key: self.scope.term(syntax) for key, syntax in self.formulas.items()}
        self._parameters = {*parameters, *counts, *self.scope.uses}
        self._parameters |= {name for entry in given for name in free_names(entry).keys() - subscripts(entry)} & whole
        stated = [self.assumption(entry) for entry in given]
        self.given = tuple(condition for condition in stated if getattr(condition, "condition", condition) is not TRUE)
        self.context = Context(*(part for written in self.given for part in _split(canonical(written))))
        self._check_consistent(given, stated)
        self._check_tabulated(given, stated)
        self.names = frozenset((*parameters, *whole, *self.scope.uses, *self.scope.definitions))
        assumed = {name for entry in (*listed, *given) for name in free_names(entry)}
        self.warnings = tuple(self._doubts(over, used, {*assumed, *parameters}))

    def _doubts(self, over: list[Syntax], used: Mapping[str, Syntax], assumed: set[str]) -> Iterator[str]:
        settled = {*assumed, *self.variable_names, *self.scope.definitions}
        declared = settled.union(*map(free_names, over)) - {*INFINITIES, *(CONSTANTS.keys() - self.scope.declared)}
        variables = {name: found.variable for name, found in self.ranges.items()}
        yield from slips(Names(variables, used, declared, self.scope))
        yield from unclear_sides(over, used.keys() - settled)

    def reads_back(self, node: Node) -> bool:
        """Whether each name that the node is printed with would be read as it is meant.

        A whole number that shared a real parameter's name would make `0 < a < 1` impossible, and so imply anything.
        """
        if any(isinstance(part, Constant) and part.name in self.scope.declared for part in node.walk()):
            return False
        known = (self.names | self.variable_names) - self.scope.definitions.keys()
        return all(s.name in known and s.integer == (s.name in self.scope.integers) for s in node.symbols)

    def _entries(self, key: str) -> list[Syntax]:
        found = []
        for text in self.document.texts(key):
            if key == "integer":
                text = replace(text, value=_BETWEEN_NAMES.sub(",", text.value))
            entries = parse_list(text) if text.value.strip() else []
            if key == "over" and len(entries) > 1 and entries[-2].kind == "NAME" and entries[-1].kind != "NAME":
                hint = "Give each variable its own entry."
                raise entries[-2].error(f"it is ambiguous whether the bound also applies to `{entries[-2].word}`", hint)
            found += entries
        return found

    def _variable(self, entry: Syntax, found: Range) -> Variable:
        written, family, bound = found.variable, None, {}
        if written.word in self.scope.definitions:
            raise written.error(f"`{written.word}` is both a variable and an abbreviation in `where`")
        if entry.kind == "family":
            family = self.family(entry)
            bound = {entry.word: family.index}
        if [(part.kind, part.word) for part in written.parts] != [("NAME", index) for index in bound]:
            raise written.error("an indexed variable needs one index, and its range", OVER_HINT)
        symbol = self.scope.symbol(written)
        if (entry.parts[0] if family else entry).kind == "member" and not symbol.integer:
            raise entry.error(f"`..` is a range of whole numbers, and `{symbol}` is not listed in `integer`")
        limits: list[Term | None] = []
        for side, stated in ((-1, found.lower), (1, found.upper)):
            if stated and infinity_sign(stated[0]) == -side:
                raise stated[0].error(f"this bound leaves `{symbol}` no value", "Check the sign of the infinity.")
            if stated is None or infinity_sign(stated[0]):
                limits.append(None)
                continue
            limit = self.scope.term(stated[0], bound)
            limits.append(self._whole_limit(written, limit, side, stated[1]) if symbol.integer else limit)
        return Variable(symbol, limits[0], limits[1], family)

    def family(self, entry: Syntax) -> Family:
        lower, upper = (self.scope.whole(part, {}) for part in entry.parts[1].parts)
        for name in sorted({symbol.name for symbol in lower.symbols | upper.symbols}):
            if name == entry.word or (name in self.variable_names and entry.text.key != "over"):
                raise entry.parts[1].error(f"this range mentions `{name}`, which is not a parameter")
        return Family(Symbol(entry.word, True), lower, upper)

    def _whole_limit(self, variable: Syntax, limit: Term, side: int, strict: bool) -> Term | None:
        """The last whole number within a bound. If it has no formula, the bound cuts the density instead."""
        value = canonical(limit)
        if type(value) is Number and not any(part.symbols for part in limit.walk()) and type(value.value) is not int:
            return number(floor(value.value) if side > 0 else ceil(value.value))
        if is_integer(value):
            return limit if not strict else value - side if type(limit) is Number else Add((limit, number(-side)))
        if variable.parts:
            raise variable.error(f"the bounds of `{variable.source}` must be whole numbers")
        operator = ("<" if side > 0 else ">") + ("" if strict else "=")
        self._cuts.append(comparison(self.scope.symbol(variable), operator, limit))
        return None

    def restricted(self, term: Term) -> Term:
        """The term, made zero outside those bounds of summed variables that are not whole numbers."""
        return Piecewise(((term, And(tuple(self._cuts))), (ZERO, TRUE))) if self._cuts else term

    def _check_order(self, ranges: Iterable[Range]) -> None:
        later = {variable.symbol for variable in self.variables}
        for found, variable in zip(ranges, self.variables, strict=True):
            limits = (variable.lower, variable.upper, *(() if not (f := variable.family) else (f.lower, f.upper)))
            if names := [s.name for limit in limits if limit is not None for s in limit.symbols & later]:
                hint = "A bound may use parameters and earlier variables only. Change the order of `over`."
                raise found.variable.error(f"a bound of `{variable.symbol}` mentions `{min(names)}`", hint)
            later.remove(variable.symbol)

    def assumption(self, entry: Syntax) -> Condition:
        """A condition on the parameters, as written. With a free index it holds for every index."""
        if entry.kind == "family":
            family = self.family(entry)
            index = family.index
            inside = self.parametric(entry.parts[0], {entry.word: index})
            return Every(
                (index,), Or((comparison(index, "<", family.lower), comparison(index, ">", family.upper), inside))
            )
        free = subscripts(entry) - self._parameters - self.scope.definitions.keys()
        indices = {name: Symbol(name, True) for name in free_names(entry) if name in free}
        condition = self.parametric(entry, indices)
        return Every(tuple(indices.values()), condition) if indices else condition

    def parametric(self, syntax: Syntax, bound: Bindings | None = None) -> Condition:
        condition = self.scope.condition(syntax, bound)
        mentioned = {symbol.name for symbol in condition.symbols} - {*(bound or ())}
        if inside := sorted(mentioned & self.variable_names):
            use = free_names(syntax).get(inside[0], syntax)
            message = f"`{syntax.text.key}` is about parameters, and `{inside[0]}` is a variable of integration"
            raise use.error(message, "Put a variable's bounds in `over`." * (syntax.text.key == "given"))
        return condition

    def _check_consistent(self, given: list[Syntax], stated: list[Condition]) -> None:
        if is_contradictory(self.context):
            for count, entry in enumerate(given, 1):
                if is_contradictory(Context(*(part for c in stated[:count] for part in _split(canonical(c))))):
                    others = " together with the earlier ones" * (count > 1)
                    message = f"the assumptions contradict each other: `{entry.source}` cannot hold{others}"
                    raise entry.error(message, "Correct or remove an entry of `given`.")

    def _check_tabulated(self, given: list[Syntax], stated: list[Condition]) -> None:
        """The table would find gamma(a) positive in an assumption that is also meant for a negative a."""
        if not any(_is_partly_tabulated(node) for condition in stated for node in condition.walk()):
            return
        known = Context(*filter(_is_plain, self.context.assumptions))
        for entry, written in zip(given, stated, strict=True):
            condition = written.condition if type(written) is Every else written
            others = filter(_is_plain, disjuncts(canonical(condition)))
            for part, guards in guarded_parts(condition, inside := known.assume(*(~other for other in others))):
                if isinstance(part, Call) and _is_partly_tabulated(part):
                    domain = FUNCTIONS[part.name].domain(*map(canonical, part.arguments))
                    if not inside.assume(*guards).entails(domain):
                        message = f"in an assumption, {part.name} is understood only where {domain}"
                        raise entry.error(message, "Add that to `given`.")


def is_contradictory(context: Context) -> bool:
    return not context.allows() or any(_cannot_hold(a, context) for a in context.assumptions if type(a) is Every)


def _cannot_hold(assumption: Every, context: Context) -> bool:
    """A bound on the free index itself, as in `1 <= m and y[m] > 0`, fails for some index."""
    condition = assumption.condition
    if (
        type(condition) is Relation
        and condition.signs != NONZERO
        and not any(type(n) is Indexed for n in condition.walk())
    ):
        lines = (linear(condition.term, index) for index in assumption.indices)
        if any(line and type(line[0]) is Number and line[0] is not ZERO for line in lines):
            return True
    return not context.allows(condition)


def _is_partly_tabulated(node: Node) -> bool:
    """Whether the node is the value of a function that is real in more places than the table's domain."""
    return (
        type(node) is Call
        and node.name not in _WHOLLY_TABULATED
        and FUNCTIONS[node.name].domain(*map(canonical, node.arguments)) is not TRUE
    )


def _is_plain(condition: Condition) -> bool:
    return not any(map(_is_partly_tabulated, condition.walk()))


def _label(definition: Named) -> str:
    return repr(definition.label).partition("[")[0]


def _split(assumption: Condition) -> Iterator[Condition]:
    if type(assumption) is not Every:
        yield assumption
        return
    for part in conjuncts(assumption.condition):
        indices = tuple(index for index in assumption.indices if part.mentions(index))
        yield Every(indices, part) if indices else part


def subscripts(entry: Syntax) -> set[str]:
    """The names within square brackets."""
    indices = (index for node in entry.walk() if node.kind == "indexed" for index in node.parts)
    return {part.word for index in indices for part in index.walk() if part.kind == "NAME"}


def _counts(syntax: Syntax) -> Iterator[str]:
    """The names that stand alone as the limit of an index, and so can only be whole numbers."""
    for node in syntax.walk():
        for limit in node.parts[1].parts if node.kind == "family" else (limits_of(node) or ())[1:]:
            if limit.kind == "NAME" and limit.word not in CONSTANTS:
                yield limit.word
