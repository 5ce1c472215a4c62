"""SymPy objects, spelled out in the syntax of a problem file, to be read and saved like any other problem."""

from __future__ import annotations

import numbers
import re
from collections.abc import Iterable, Mapping
from decimal import Decimal
from typing import Any

import sympy

from propriety.errors import InputError
from propriety.kernel.functions import FUNCTIONS
from propriety.kernel.problem import canonical_variable
from propriety.readers.declarations import DECLARING_KEYS, Declarations, subscripts
from propriety.readers.document import Document, Text, as_list
from propriety.readers.formula.parser import MAX_NESTING, parse
from propriety.readers.formula.scope import CONSTANTS, INFINITIES, TRUTHS
from propriety.readers.formula.tokens import MAX_FORMULA_LENGTH, tokenize
from propriety.readers.problem import ASSERTING_KEYS
from propriety.terms import canonical

_SIGNS = {
    "zero": "== 0", "positive": "> 0", "negative": "< 0",
    "nonnegative": ">= 0", "nonpositive": "<= 0", "nonzero": "!= 0",
}  # fmt: skip
_CONSTANTS = {
    sympy.pi: "π",
    sympy.E: "exp(1)",
    sympy.oo: "oo",
    -sympy.oo: "-oo",
    sympy.true: "true",
    sympy.false: "false",
}
_UNSUPPORTED_ASSUMPTIONS = ("even", "odd", "prime", "composite", "imaginary", "irrational", "noninteger", "infinite")
_REWRITTEN = {"cot": "tan", "sec": "cos", "csc": "sin", "coth": "tanh", "sech": "cosh", "csch": "sinh"}
SUM, PRODUCT, POWER, ATOM = range(4)


def spell_out(keys: Mapping[str, Any], base: Document) -> tuple[dict[str, Any], dict[str, Any]]:
    """The keys as strings, and the caller's symbols by the names that the strings use. The keys amend `base`."""
    writer = _Writer()
    found: dict[str, Any] = {}
    for key, value in keys.items():
        if key == "over":
            found[key] = [writer.variable(entry) for entry in _ranges(value)]
        elif key == "where" and isinstance(value, Mapping):
            found[key] = [f"{writer.entry(name, key)} = {writer.entry(body, key)}" for name, body in value.items()]
        elif isinstance(value, list | tuple | set | frozenset):
            found[key] = [writer.entry(entry, key) for entry in value]
        else:
            found[key] = value if isinstance(value, Mapping) else writer.entry(value, key)
    integers, signs = writer.assumptions()
    _extend(found, "integer", integers)
    variables = _declared(base.amended(found), ("over", "where", "integer")).variable_names if signs else set()
    _extend(found, "given", [stated for name, stated in signs.items() if name not in variables])
    if variables & signs.keys():
        _check_ranges(base.amended(found), signs)
    return found, writer.symbols


def _extend(keys: dict[str, Any], key: str, entries: list[str]) -> None:
    if entries:
        keys[key] = list(dict.fromkeys([*as_list(keys.get(key, ())), *entries]))


def _ranges(over: Any) -> list[Any]:
    """`(x, 0, oo)` is one variable, as in `integrate`."""
    if not isinstance(over, list | tuple | sympy.Tuple):
        return [over]
    single = not isinstance(over, list) and len(over) == 3 and isinstance(over[0], sympy.Symbol)
    named = len(over) == 3 and isinstance(over[0], str | sympy.Symbol) and isinstance(over[1], numbers.Number)
    return [over] if single or named else list(over)


class _Writer:
    def __init__(self) -> None:
        self.symbols: dict[str, Any] = {}
        self._names: dict[Any, str] = {}
        self._free: dict[Any, None] = {}  # symbols, and data at the index of their first use
        self._indices: list[Any] = []
        self._depth = 0

    def entry(self, value: Any, key: str) -> str:
        if isinstance(value, str):
            return value
        if isinstance(value, bool) or type(value).__name__ == "bool":
            if key in ASSERTING_KEYS and value:
                return "true"
            hint = 'Python\'s `a == 1` and `a != 1` compare expressions at once. Write Eq(a, 1), Ne(a, 1) or "a == 1".'
            raise InputError(f"`{key}` holds the Python value {value}, and not a condition", hint=hint)
        return self._write(_as_sympy(value, key))

    def variable(self, entry: Any) -> str:
        if isinstance(entry, str):
            return entry
        if isinstance(entry, sympy.core.relational.Relational) and entry.rel_op[0] in "<>":
            return self.entry(entry, "over")
        if isinstance(entry, sympy.Symbol):
            start = int(bool(entry.is_integer and entry.is_nonzero))
            entry = (entry, start if entry.is_nonnegative else -sympy.oo, -start if entry.is_nonpositive else sympy.oo)
        if (
            not isinstance(entry, tuple | list | sympy.Tuple)
            or len(entry) != 3
            or not isinstance(entry[0], str | sympy.Symbol)
        ):
            hint = "Write (x, 0, oo). SymPy turns `x > 0` into True if x is declared positive."
            raise InputError(f"`over` holds {entry}, which is not a variable with its bounds", hint=hint)
        symbol, lower, upper = entry
        lower, name, upper = (self.entry(part, "over") for part in (lower, symbol, upper))
        return f"{lower} <= {name} <= {upper}"

    def assumptions(self) -> tuple[list[str], dict[str, str]]:
        """The names of the whole numbers, and what is assumed of each name's sign."""
        integer, given = [], {}
        for free in list(self._free):
            symbol = free.base if isinstance(free, sympy.Indexed) else free
            name = self._name(symbol)
            for assumption in _UNSUPPORTED_ASSUMPTIONS:
                if symbol.assumptions0.get(assumption) and not symbol.is_zero:
                    raise InputError(f"the assumption that {symbol} is {assumption} cannot be stated here")
            integer += [name] * bool(symbol.is_integer)
            sign = next((text for assumption, text in _SIGNS.items() if symbol.assumptions0.get(assumption)), None)
            if symbol is not free:
                spare = (index for k in range(999) if (index := f"j{k or ''}") not in self.symbols)
                name += f"[{', '.join(next(spare) for _ in free.indices)}]"
            if sign or name in CONSTANTS:
                given[self._name(symbol)] = f"{name} {sign or '< oo'}"
        return integer, given

    def _name(self, symbol: Any) -> str:
        if symbol not in self._names:
            name = re.sub(r"\W+", "_", symbol.name.replace("\\", "").replace("}", "").replace("_{", "_")).lstrip("_")
            other = self.symbols.get(name)
            if other is not None and other.name == symbol.name and not (symbol.is_Dummy or other.is_Dummy):
                hint = "They differ in their assumptions. Make the symbol once, and use it everywhere."
                raise InputError(f"two different symbols are called {symbol.name}", hint=hint)
            name = name if _is_name(name) else f"v_{name}" if _is_name(f"v_{name}") else "v"
            while name in self.symbols:
                name += "_"
            self._names[symbol], self.symbols[name] = name, symbol
        return self._names[symbol]

    def _write(self, node: Any, level: int = SUM) -> str:
        self._depth += 1
        if self._depth > 2 * MAX_NESTING:
            raise InputError(f"the formula is nested more deeply than the limit of {2 * MAX_NESTING} operations")
        text, own = self._spell(node)
        self._depth -= 1
        if len(text) > MAX_FORMULA_LENGTH:
            raise InputError(f"a formula is longer than the limit of {MAX_FORMULA_LENGTH:,} characters")
        return text if own >= level else f"({text})"

    def _spell(self, node: Any) -> tuple[str, int]:
        if node in _CONSTANTS:
            return _CONSTANTS[node], ATOM
        if node.is_Rational or node.is_Float:
            if node.is_Rational and max(abs(node.p), node.q).bit_length() > 2000:
                raise InputError("a number is too long", hint="Use a symbol in its place.")
            is_double = node.is_Float and node._prec <= 53 and sympy.Float(float(node), precision=node._prec) == node
            text = repr(float(node)) if is_double else str(node)
            return text, PRODUCT if node < 0 or "/" in text else ATOM
        if isinstance(node, sympy.Indexed):
            self._free.setdefault(node)
            return f"{self._name(node.base)}[{', '.join(map(self._write, node.indices))}]", ATOM
        if isinstance(node, sympy.Symbol | sympy.Idx):
            symbol = node.label if isinstance(node, sympy.Idx) else node
            if symbol not in self._indices:
                self._free.setdefault(symbol)
            return self._name(symbol), ATOM
        if node.is_Add:
            return " + ".join(self._write(term) for term in node.as_ordered_terms()).replace("+ -", "- "), SUM
        if node.is_Mul:
            return self._product(node), PRODUCT
        if node.is_Pow:
            if node.exp is sympy.S.Half:
                return f"sqrt({self._write(node.base)})", ATOM
            return f"{self._write(node.base, ATOM)}^{self._write(node.exp, ATOM)}", POWER
        if node.is_Relational:
            return f"{self._write(node.lhs)} {node.rel_op} {self._write(node.rhs)}", SUM
        return self._call(node), ATOM

    def _product(self, node: Any) -> str:
        above, below, sign = list[str](), list[str](), ""
        for factor in node.args:
            if factor is sympy.S.NegativeOne:
                sign = "" if sign else "-"
            elif factor.is_Pow and factor.exp.is_Rational and factor.exp < 0:
                inverse = factor.base if factor.exp == -1 else sympy.Pow(factor.base, -factor.exp, evaluate=False)
                below.append(self._write(inverse, POWER))
            else:
                above.append(self._write(factor, POWER if above or sign else PRODUCT))
        return sign + "/".join(["*".join(above) or "1", *below])

    def _call(self, node: Any) -> str:
        name = type(node).__name__
        if isinstance(node, sympy.Sum | sympy.Product):
            return self._aggregate(name, node.function, node.limits)
        if isinstance(node, sympy.Piecewise):
            return f"Piecewise({', '.join(f'({self._write(v)}, {self._write(c)})' for v, c in node.args)})"
        if isinstance(node, sympy.Heaviside):
            return self._write(node.rewrite(sympy.Piecewise), ATOM)
        if isinstance(node, sympy.Contains) and isinstance(node.args[1], sympy.Interval):
            return self._write(node.args[1].as_relational(node.args[0]), ATOM)
        if isinstance(node, sympy.ITE | sympy.Implies | sympy.Xor | sympy.Equivalent):
            return self._write(node.to_nnf(simplify=False), ATOM)
        if isinstance(node, sympy.hyper) and len(node.ap) == len(node.bq) == 1:
            return f"hyp1f1({', '.join(map(self._write, (*node.ap, *node.bq, node.argument)))})"
        defined = not isinstance(node, sympy.core.function.AppliedUndef)
        if defined and name in _REWRITTEN:
            return f"(1/{_REWRITTEN[name]}({self._write(node.args[0])}))"
        if not defined or name not in (*FUNCTIONS, "exp", "And", "Or", "Not", "DiracDelta"):
            raise InputError(
                f"{str(node)[:60]} is not supported", hint=f"The functions are exp, sqrt, {', '.join(FUNCTIONS)}."
            )
        return f"{name}({', '.join(map(self._write, node.args))})"

    def _aggregate(self, kind: str, body: Any, limits: Any) -> str:
        *inner, (index, lower, upper) = limits
        self._indices.append(index.label if isinstance(index, sympy.Idx) else index)
        text = f"{self._aggregate(kind, body, inner) if inner else self._write(body)}, ({self._write(index)}"
        self._indices.pop()
        return f"{kind}({text}, {self._write(lower)}, {self._write(upper)}))"


def _is_name(name: str) -> bool:
    try:
        tokens = [(token.type, token.value) for token in tokenize(Text(name))]
    except InputError:
        return False
    return tokens == [("NAME", name)] and name not in (*INFINITIES, *TRUTHS, "π")


def _as_sympy(value: Any, key: str) -> Any:
    if isinstance(value, sympy.Basic):
        return value.label if isinstance(value, sympy.IndexedBase) else value
    if isinstance(value, numbers.Rational):
        return sympy.Rational(int(value.numerator), int(value.denominator))
    if isinstance(value, numbers.Real | Decimal) and (decimal := Decimal(str(value))) == decimal:
        return (
            sympy.Rational(*decimal.as_integer_ratio())
            if decimal.is_finite()
            else sympy.oo * (1 if decimal > 0 else -1)
        )
    raise InputError(f"`{key}` must be a string or a SymPy object, not {type(value).__name__} {value!r:.40}")


def _check_ranges(document: Document, signs: Mapping[str, str]) -> None:
    """SymPy has already simplified by a variable's sign, so its range must not reach beyond that."""
    declared = _declared(document, DECLARING_KEYS)
    inside = declared.context.assume(*(canonical_variable(variable).domain for variable in declared.variables))
    for variable in declared.variables:
        stated = signs.get(variable.symbol.name)
        if stated is None or (not variable.summed and stated.endswith("!= 0")):
            continue
        case, indices = inside, {}
        if family := variable.family:
            case = inside.assume(family.index >= canonical(family.lower), family.index <= canonical(family.upper))
            indices = dict.fromkeys(subscripts(parse(Text(stated))), family.index)
        if not case.entails(canonical(declared.scope.condition(parse(Text(stated)), indices))):
            hint = f"Make {variable.symbol} with real=True or integer=True alone, or change its bounds."
            raise InputError(
                f"the assumptions on {variable.symbol} say {stated}, and its range goes beyond that", hint=hint
            )


def _declared(document: Document, read: Iterable[str]) -> Declarations:
    return Declarations(Document({key: document.values[key] for key in read if key in document}))
