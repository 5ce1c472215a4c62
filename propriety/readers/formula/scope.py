"""What names mean, and the terms and conditions that syntax stands for. They are built as written."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import count, pairwise

from propriety.errors import InputError
from propriety.kernel.functions import FUNCTIONS
from propriety.readers.data.decimals import exact_decimal
from propriety.readers.document import suggestion
from propriety.readers.formula.parser import Syntax, refuse_decimal_comma
from propriety.readers.formula.sizes import Sizes
from propriety.terms import (
    ANY_SIGN,
    FALSE,
    HALF,
    MINUS_ONE,
    ONE,
    PI,
    TRUE,
    ZERO,
    Add,
    Aggregate,
    And,
    Call,
    Condition,
    E,
    Indexed,
    Mul,
    Named,
    Number,
    Or,
    Piecewise,
    Pow,
    Relation,
    Symbol,
    Term,
    canonical,
    is_integer,
    number,
    sign_of_number,
)

SIGNS = {"<": 1, "==": 2, "<=": 3, ">": 4, "!=": 5, ">=": 6}
CONSTANTS = {"pi": PI, "π": PI, "e": E}
INFINITIES = ("oo", "inf", "Inf", "infinity", "Infinity", "infty")
TRUTHS = {"true": TRUE, "True": TRUE, "TRUE": TRUE, "false": FALSE, "False": FALSE, "FALSE": FALSE}
_RELATIONS = {"Eq": "==", "Ne": "!=", "Lt": "<", "Le": "<=", "Gt": ">", "Ge": ">="}
_AGGREGATES = ("Sum", "Product", "Count", "Max", "Min")
_ARITIES = {"exp": 1, "sqrt": 1, "pow": 2, "log1p": 1, "expm1": 1}
_COUNTED = {1: "one argument", 2: "two arguments", 3: "three arguments"}
_NAMES = (*FUNCTIONS, *_ARITIES, *_AGGREGATES, *_RELATIONS, "Piecewise", "And", "Or", "Not")
_ALIASES = {name.lower(): name for name in _NAMES if name != "Phi"} | {
    "ln": "log", "prod": "Product", "arctan": "atan", "arcsin": "asin", "arccos": "acos",
    "lgamma": "loggamma", "gammaln": "loggamma",
    "choose": "binomial", "fabs": "Abs",
}  # fmt: skip
# phi and φ are usually the normal density, and γ has several meanings, so these match in one case only.
_EXACT_ALIASES = {"Phi": "Phi", "Φ": "Phi", "Γ": "gamma", "ζ": "zeta"}

Bindings = Mapping[str, Term]


def function_name(word: str) -> str | None:
    return _EXACT_ALIASES.get(word) or _ALIASES.get(word.lower())


def limits_of(syntax: Syntax) -> tuple[Syntax, ...] | None:
    """The index and its limits, if this is an aggregate such as Sum(y[j], (j, 1, J))."""
    if syntax.kind == "call" and syntax.parts[-1].kind == "tuple" and function_name(syntax.word) in _AGGREGATES:
        limits = syntax.parts[-1].parts
        return limits if len(limits) == 3 and limits[0].kind == "NAME" and len(syntax.parts) > 1 else None
    return None


def free_names(syntax: Syntax) -> dict[str, Syntax]:
    """The names of symbols, data and abbreviations that no aggregate binds, each with its first use."""
    found = {syntax.word: syntax} if syntax.kind in ("NAME", "indexed") else {}
    parts, index = syntax.parts, None
    if limits := limits_of(syntax):
        index = limits[0].word
        inner = Syntax("call", syntax.word, parts[:-1])
        found = {name: use for name, use in free_names(inner).items() if name != index}
        parts = limits[1:]
    for part in parts:
        for name, use in free_names(part).items():
            found.setdefault(name, use)
    return found


def infinity_sign(syntax: Syntax) -> int:
    """1 for `oo`, -1 for `-oo`, and 0 for anything else."""
    if syntax.kind == "signed":
        return infinity_sign(syntax.parts[0]) * (-1 if syntax.word == "-" else 1)
    return int(syntax.kind == "NAME" and syntax.word in INFINITIES)


def negative(term: Term) -> Term:
    return number(-term.value) if type(term) is Number else Mul((MINUS_ONE, term))


def opposite(condition: Condition) -> Condition:
    """The negation, with its terms left as they were written."""
    match condition:
        case Relation(term, signs):
            return Relation(term, ANY_SIGN ^ signs)
        case And(parts) | Or(parts):
            return (Or if isinstance(condition, And) else And)(tuple(map(opposite, parts)))
    return ~condition


def comparison(left: Term, operator: str, right: Term) -> Condition:
    return Relation(left if right is ZERO else Add((left, negative(right))), SIGNS[operator])


@dataclass(frozen=True)
class Definition:
    """An entry of `where`. `head` is a name, `w[j]` or `f(x)`, and `outer` has the global names that the body uses."""

    head: Syntax
    body: Syntax
    outer: frozenset[str]


class Scope:
    """`integers` names the whole numbers, and `declared` the names that are not constants, even if spelled like one."""

    def __init__(self, integers: Iterable[str] = (), declared: Iterable[str] = ()) -> None:
        self.integers, self.declared = set(integers), set(declared)
        self.definitions: dict[str, Definition] = {}
        self.uses: dict[str, Syntax] = {}  # the first use of each symbol
        self._expansions: dict[tuple[str, tuple[Term, ...]], Term] = {}
        self._sizes = Sizes()

    def define(self, entry: Syntax) -> Term:
        """Add an entry of `where`, and return its general instance."""
        if entry.kind != "comparison" or entry.word != "==" or entry.parts[0].kind not in ("NAME", "indexed", "call"):
            raise entry.error("an entry of `where` defines one name", "Write it as `W = ...` or `w[j] = ...`.")
        head, body = entry.parts
        name, slots = head.word, [part.word for part in head.parts]
        if any(part.kind != "NAME" for part in head.parts) or len(set(slots)) < len(slots):
            raise head.error(f"the indices of `{name}` must be different names", f"Define it as `{name}[j] = ...`.")
        if name in self.definitions or name in (*INFINITIES, *TRUTHS) or (head.kind == "call" and function_name(name)):
            raise head.error(f"`{name}` is already defined")
        used = {part.word: part for part in body.walk() if part.word in self.definitions and part.kind == "call"}
        used |= {word: use for word, use in free_names(body).items() if word not in slots}
        if use := used.get(name) or self.uses.get(name):
            raise use.error(f"`{name}` is used before it is defined", "An entry of `where` may use only earlier ones.")
        outer = (self.definitions[word].outer if word in self.definitions else {word} for word in used)
        self.declared.add(name)
        self.definitions[name] = Definition(head, body, frozenset().union(*outer))
        return self.term(head, {slot: Symbol(slot, head.kind == "indexed") for slot in slots})

    def symbol(self, syntax: Syntax) -> Symbol:
        first = self.uses.setdefault(syntax.word, syntax)
        if len(first.parts) != len(syntax.parts):
            message = f"`{syntax.source}` and `{first.source}` use one name with different numbers of indices"
            raise syntax.error(message, "Give the indices each time, or use two names.")
        return Symbol(syntax.word, syntax.word in self.integers)

    def term(self, syntax: Syntax, bound: Bindings | None = None) -> Term:
        self._sizes.enter(syntax)
        try:
            term = self._term(syntax, bound or {})
        finally:
            self._sizes.depth -= 1
        if not self._sizes.depth:
            self._sizes.check(term, syntax)
        return term

    def _term(self, syntax: Syntax, bound: Bindings) -> Term:
        kind, word = syntax.kind, syntax.word
        if kind == "NUMBER":
            try:
                return number(int(word) if word.isdigit() and len(word) < 20 else exact_decimal(word))
            except InputError as error:
                raise syntax.error(error.message) from None
        if kind in ("NAME", "indexed"):
            return self._name(syntax, bound)
        if kind == "call":
            return self._call(syntax, bound)
        if kind not in ("sum", "product", "signed", "power", "root", "factorial", "magnitude"):
            raise _not_a_term(syntax)
        first, *rest = (self.term(part, bound) for part in syntax.parts)
        steps = zip(word.split(), rest, strict=False)
        match kind:
            case "sum":
                return Add((first, *(term if sign == "+" else negative(term) for sign, term in steps)))
            case "product":
                if word == "/" and type(first) is Number and type(rest[0]) is Number and rest[0] is not ZERO:
                    return first / rest[0]
                return Mul((first, *(term if sign == "*" else Pow(term, MINUS_ONE) for sign, term in steps)))
            case "signed":
                return first if word == "+" else negative(first)
            case "power" | "root":
                return Pow(first, rest[0] if rest else HALF)
        return Call("factorial" if kind == "factorial" else "Abs", (first,))

    def _name(self, syntax: Syntax, bound: Bindings) -> Term:
        word = syntax.word
        if word in bound:
            if syntax.parts:
                raise syntax.error(f"`{word}` is an index here, and cannot have indices of its own")
            return bound[word]
        if syntax.kind == "NAME":
            _refuse_subscript(syntax, (index for index, value in bound.items() if is_integer(value)))
        if word in self.definitions:
            return self._expand(syntax, bound)
        if word in INFINITIES:
            hint = "For an infinite sum, put its index in both `over` and `integer`."
            raise syntax.error("infinity can only be a bound in `over` or a side of a comparison", hint)
        if word in TRUTHS:
            raise _not_a_term(syntax)
        if syntax.parts:
            return Indexed(self.symbol(syntax), tuple(self.whole(part, bound) for part in syntax.parts))
        return CONSTANTS[word] if word in CONSTANTS and word not in self.declared else self.symbol(syntax)

    def whole(self, syntax: Syntax, bound: Bindings) -> Term:
        """An index, or a limit of one."""
        term = self.term(syntax, bound)
        self._sizes.check(term, syntax)
        if not is_integer(term) and not is_integer(canonical(term)):
            hint = "An index is bound by a sum or a product, as in Sum(y[j], (j, 1, J)), or listed in `integer`."
            raise syntax.error(f"`{syntax.source}` is not known to be a whole number", hint)
        return term

    def _expand(self, use: Syntax, bound: Bindings) -> Term:
        definition = self.definitions[use.word]
        head = definition.head
        if use.kind != head.kind or len(use.parts) != len(head.parts):
            hint = f"Write `{use.word}*(...)` for a product." if use.kind == "call" and head.kind == "NAME" else ""
            raise use.error(f"`{use.source}` does not match its definition, `{head.source}`", hint)
        for name in definition.outer.intersection(bound):
            if type(index := bound[name]) is Symbol and index.name == name and index.integer:
                hint = f"Define `{use.word}[{name}]` if it depends on the index, or else rename the index."
                raise use.error(f"`{use.word}` mentions `{name}`, which is an index here", hint)
        read = self.whole if use.kind == "indexed" else self.term
        arguments = tuple(read(part, bound) for part in use.parts)
        if (key := (use.word, arguments)) not in self._expansions:
            body = self.term(definition.body, {p.word: a for p, a in zip(head.parts, arguments, strict=True)})
            self._sizes.check(body, use)
            label = Indexed(Symbol(use.word), arguments) if arguments else Symbol(use.word)
            self._expansions[key] = body if use.kind == "call" else Named(label, body)
        return self._expansions[key]

    def _call(self, syntax: Syntax, bound: Bindings) -> Term:
        word, name = syntax.word, function_name(syntax.word)
        if word in self.definitions and (name is None or self.definitions[word].head.kind == "call"):
            return self._expand(syntax, bound)
        if name is None:
            close = suggestion(word, _NAMES) if len(word) > 2 else ""
            hint = f"Write `{word}*(...)` for a product, or define the function in `where`."
            if word.lower() in ("log2", "log10"):
                close, hint = "", f"Write log(x)/log({word[3:]})."
            raise syntax.error(f"unknown function `{word}`", f"{close} {hint}".strip())
        if limits_of(syntax):
            return self._aggregate(name, syntax.parts[:-1], syntax.parts[-1], bound)
        if name == "Piecewise":
            return Piecewise(tuple(self._branch(part, bound) for part in syntax.parts))
        if name not in FUNCTIONS and name not in _ARITIES:
            if name not in _AGGREGATES:
                raise _not_a_term(syntax)
            body = "y[j] == 0" if name == "Count" else "y[j]"
            raise syntax.error(f"`{word}` needs an index and its limits", f"Write {name}({body}, (j, 1, J)).")
        arity = _ARITIES.get(name) or FUNCTIONS[name].arity
        if len(syntax.parts) != arity and (arity > 0 or len(syntax.parts) < 2):
            refuse_decimal_comma(syntax.text, syntax.start, syntax.end)
            wanted = _COUNTED.get(arity, "several arguments, or an index and its limits")
            hint = f"Write `{word}*(...)` for a product with a symbol of that name." * (len(syntax.parts) == 1)
            hint = "Write a logarithm to the base b as log(x)/log(b)." if name == "log" else hint
            raise syntax.error(f"`{word}` takes {wanted}, and is given {len(syntax.parts)}", hint)
        return _applied(name, tuple(self.term(part, bound) for part in syntax.parts))

    def _branch(self, syntax: Syntax, bound: Bindings) -> tuple[Term, Condition]:
        if syntax.kind != "tuple" or len(syntax.parts) != 2:
            hint = "Write Piecewise((x, x < 1), (1/x, true))."
            raise syntax.error("a branch is a value and its condition, in brackets", hint)
        return self.term(syntax.parts[0], bound), self.condition(syntax.parts[1], bound)

    def _aggregate(self, kind: str, inside: tuple[Syntax, ...], limits: Syntax, bound: Bindings) -> Term:
        if len(limits.parts) != 3 or limits.parts[0].kind != "NAME" or (len(inside) > 1 and inside[-1].kind != "tuple"):
            raise limits.error("expected one term, and then an index with its limits", "Write (j, 1, J).")
        word = name = limits.parts[0].word
        lower, upper = (self.whole(part, bound) for part in limits.parts[1:])
        # An abbreviation's own index must not capture one that it is given.
        taken = {symbol.name for other, value in bound.items() if other != word for symbol in value.symbols}
        if name in taken:
            taken |= {part.word for syntax in inside for part in syntax.walk()} | self.uses.keys()
            name = next(fresh for k in count(1) if (fresh := f"{word}{k}") not in taken)
        index = Symbol(name, True)
        inner, only = {**bound, word: index}, TRUE
        if len(inside) > 1:  # as in SymPy, the first limits are the innermost
            outer_kind = "Sum" if kind == "Count" else kind
            body = self._aggregate(kind, inside[:-1], inside[-1], inner)
            return Aggregate(outer_kind, body, index, lower, upper, only)
        if kind == "Count":
            return Aggregate("Sum", ONE, index, lower, upper, self.condition(inside[0], inner))
        written, *filters = inside[0].parts if inside[0].kind == "argument" else inside
        chosen = self.condition(filters[0], inner) if filters else only
        return Aggregate(kind, self.term(written, inner), index, lower, upper, chosen)

    def condition(self, syntax: Syntax, bound: Bindings | None = None) -> Condition:
        bound, parts = bound or {}, syntax.parts
        name = function_name(syntax.word) if syntax.kind == "call" else syntax.kind
        if name == "NAME" and syntax.word in TRUTHS:
            return TRUTHS[syntax.word]
        if name in ("conjunction", "And", "disjunction", "Or"):
            return (And if name in ("conjunction", "And") else Or)(tuple(self.condition(p, bound) for p in parts))
        if name in ("negation", "Not") and len(parts) == 1:
            return opposite(self.condition(parts[0], bound))
        if name in _RELATIONS and len(parts) == 2:
            return self._compare(parts[0], _RELATIONS[name], parts[1], bound)
        if name in ("comparison", "interval"):
            operators = syntax.word.split()
            if name == "interval":
                parts, operators = (parts[1], parts[0], parts[2]), ["<" if b in "()" else "<=" for b in operators]
            links = zip(pairwise(parts), operators, strict=True)
            found = tuple(self._compare(left, operator, right, bound) for (left, right), operator in links)
            found = tuple(link for link in found if link is not TRUE)
            return And(found) if len(found) > 1 else next(iter(found), TRUE)
        hint = "Give each name its own condition, as in `a > 0, b > 0`." if name == "NAME" else ""
        raise syntax.error(f"expected a condition, such as `a > 0`, and found `{syntax.source}`", hint)

    def _compare(self, left: Syntax, operator: str, right: Syntax, bound: Bindings) -> Condition:
        if infinity_sign(left) or infinity_sign(right):
            for side in (left, right):
                if not infinity_sign(side):
                    self.term(side, bound)
            return TRUE if sign_of_number(infinity_sign(left) - infinity_sign(right)) & SIGNS[operator] else FALSE
        return comparison(self.term(left, bound), operator, self.term(right, bound))


def _applied(name: str, arguments: tuple[Term, ...]) -> Term:
    match name:
        case "exp":
            return Pow(E, arguments[0])
        case "sqrt":
            return Pow(arguments[0], HALF)
        case "pow":
            return Pow(*arguments)
        case "log1p":
            return Call("log", (Add((ONE, arguments[0])),))
        case "expm1":
            return Add((Pow(E, arguments[0]), MINUS_ONE))
    return Call(name, arguments)


def _refuse_subscript(name: Syntax, indices: Iterable[str]) -> None:
    """Within a sum over j, `y_j` and `yⱼ` would silently be one number for every j."""
    typed = name.source.strip("() ")
    for index in indices:
        stem = name.word.removesuffix(index)
        if stem != name.word and (stem.endswith("_") or not typed.endswith(index)):
            hint = f"Write `{stem.rstrip('_')}[{index}]`. If it does not depend on {index}, rename it."
            raise name.error(f"`{typed}` is one name, and has no index", hint)


def _not_a_term(syntax: Syntax) -> InputError:
    if syntax.kind == "tuple":
        refuse_decimal_comma(syntax.text, syntax.start, syntax.end)
        return syntax.error("expected a formula, and found a list in brackets")
    hint = "Write an indicator as Piecewise((1, x > 0), (0, true))."
    if syntax.word == "==":
        hint = "Give only the right-hand side, or put the definition in `where`."
    return syntax.error("expected a formula, and found a condition", hint)
