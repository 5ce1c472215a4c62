"""The kernel's terms and conditions as SymPy objects."""

from collections.abc import Mapping
from typing import Any

import sympy

from propriety import terms
from propriety.terms import Node

_RELATIONS = {1: sympy.Lt, 2: sympy.Eq, 3: sympy.Le, 4: sympy.Gt, 5: sympy.Ne, 6: sympy.Ge}
_FUNCTIONS: dict[str, Any] = {
    "Phi": lambda z: (1 + sympy.erf(z / sympy.sqrt(2))) / 2,
    "hyp1f1": lambda a, b, z: sympy.hyper([a], [b], z),
}


def to_sympy(node: Node, symbols: Mapping[str, Any]) -> Any:
    """`symbols` are the caller's own. Any other name becomes a plain symbol, and an index a whole one."""

    def convert(part: Node) -> Any:
        return to_sympy(part, symbols)

    match node:
        case terms.Number(value):
            return sympy.Rational(value.numerator, value.denominator)
        case terms.Constant():
            return sympy.E if node is terms.E else sympy.pi
        case terms.Symbol(name):
            return symbols[name] if name in symbols else sympy.Symbol(name)
        case terms.Indexed(base, indices):
            family = symbols[base.name] if base.name in symbols else sympy.IndexedBase(base.name)
            return family[tuple(map(convert, indices))]
        case terms.Add(parts) | terms.Mul(parts) | terms.And(parts) | terms.Or(parts):
            return getattr(sympy, type(node).__name__)(*map(convert, parts))
        case terms.Pow(base, exponent):
            return convert(base) ** convert(exponent)
        case terms.Call(name, arguments):
            return (_FUNCTIONS.get(name) or getattr(sympy, name))(*map(convert, arguments))
        case terms.Piecewise(branches):
            pairs = [(convert(value), convert(condition)) for value, condition in branches]
            return sympy.Piecewise(*pairs) if pairs else sympy.nan
        case terms.Aggregate():
            return _aggregate(node, symbols)
        case terms.Named(_, body):
            return convert(body)
        case terms.Truth(value):
            return sympy.true if value else sympy.false
        case terms.Relation(term, signs):
            return _relation(convert(term), signs)
    raise TypeError(f"SymPy has no form for {node}")


def _relation(difference: Any, signs: int) -> Any:
    """With a symbol on the left, as in `a > 2 - J`, where there is one to put there."""
    summands = sympy.Add.make_args(difference)
    alone = [s for s in summands if (rest := s.as_coeff_Mul()[1]).is_Symbol and not (difference - s).has(rest)]
    if not alone:
        constant, rest = difference.as_coeff_Add()
        return _RELATIONS[signs](rest, -constant)
    chosen = min(
        alone, key=lambda s: (bool(s.as_coeff_Mul()[1].is_integer), str(s.as_coeff_Mul()[1]).isupper(), str(s))
    )
    slope, symbol = chosen.as_coeff_Mul()
    return _RELATIONS[signs if slope > 0 else terms.mirrored(signs)](symbol, (chosen - difference) / slope)


def _aggregate(whole: terms.Aggregate, symbols: Mapping[str, Any]) -> Any:
    taken = {symbol.name for symbol in whole.symbols} | {str(symbol) for symbol in symbols.values()}
    index = sympy.Symbol(
        next(n for k in range(99) for c in "jikl" if (n := f"{c}{k or ''}") not in taken), integer=True
    )
    body, only = (to_sympy(part, {**symbols, whole.index.name: index}) for part in (whole.body, whole.only))
    lower, upper = to_sympy(whole.lower, symbols), to_sympy(whole.upper, symbols)
    if whole.kind not in ("Sum", "Product"):  # SymPy's Max takes no range, so this is a function that it does not know
        return sympy.Function(whole.kind, real=True)(sympy.Lambda(index, sympy.Piecewise((body, only))), lower, upper)
    unit = int(whole.kind == "Product")
    return getattr(sympy, whole.kind)(sympy.Piecewise((body, only), (unit, True)), (index, lower, upper))
