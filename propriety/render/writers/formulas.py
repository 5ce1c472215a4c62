"""Terms and conditions in TeX."""

from collections.abc import Sequence
from fractions import Fraction
from functools import cached_property

from propriety.render.writers.names import symbol_parts, upright
from propriety.render.writers.widths import LINE, TIMES, width
from propriety.terms import (
    HALF,
    MINUS_ONE,
    ONE,
    TRUE,
    Add,
    Aggregate,
    Call,
    Condition,
    E,
    Indexed,
    Mul,
    Named,
    Node,
    Number,
    Piecewise,
    Pow,
    Symbol,
    Term,
    base_and_exponent,
)
from propriety.terms.layout import (
    Monomial,
    gathered_constants,
    looks_negative,
    monomials,
    over_common_denominator,
    with_coefficient_absorbed,
)
from propriety.terms.printing import Printer

_ELEMENTARY = ("log", "sin", "cos", "tan", "sinh", "cosh", "tanh")
_FUNCTIONS = {name: f"\\{name}" for name in (*_ELEMENTARY, "exp")}
_FUNCTIONS |= {"asin": r"\arcsin", "acos": r"\arccos"}
_FUNCTIONS |= {"atan": r"\arctan", "Max": r"\max", "Min": r"\min", "gamma": r"\Gamma", "loggamma": r"\log\Gamma"}
_FUNCTIONS |= {"beta": r"\mathrm{B}", "digamma": r"\psi", "trigamma": r"\psi'", "Phi": r"\Phi", "zeta": r"\zeta"}
_FUNCTIONS |= {"DiracDelta": r"\delta", "lowergamma": r"\gamma", "uppergamma": r"\Gamma", "hyp1f1": "{}_1F_1"}
_FUNCTIONS |= {name: rf"\operatorname{{{name}}}" for name in ("erf", "erfc", "erfi", "floor")}
_FAMILIES = {"besselk": "K_{%s}", "besseli": "I_{%s}", "expint": "E_{%s}", "polygamma": r"\psi^{(%s)}"}
_OPERATORS = {"Sum": r"\sum", "Product": r"\prod", "Max": r"\max", "Min": r"\min"}
_TALL = (r"\frac", r"\sum", r"\prod", r"\binom", r"\begin", r"\Bigl", r"\biggl")
UNBROKEN = LINE - 8  # the widest that a fraction or a root may be


class TexPrinter(Printer):
    """`displayed` formulas stack their fractions. Brackets have fixed sizes, so that a line can break within them."""

    comparisons = ("", "<", "=", r"\le", ">", r"\ne", r"\ge")
    displayed = False
    _script = False

    @cached_property
    def _owners(self) -> dict[tuple[str, tuple[str, ...]], str]:
        return {}

    def _parts(self, name: str) -> tuple[str, tuple[str, ...]]:
        """Two names never look the same: the first to ask for a spelling keeps it."""
        parts = symbol_parts(name)
        return parts if self._owners.setdefault(parts, name) == name else (upright(name), ())

    def name(self, name: str, indices: Sequence[str] = ()) -> str:
        letter, subscripts = self._parts(name)
        below = ",".join((*subscripts, *indices))
        return f"{letter}_{{{below}}}" if below else letter

    def indexed(self, base: Symbol, indices: Sequence[Term]) -> str:
        return self.name(base.name, [self.script(index) for index in indices])

    def script(self, node: Term | Condition) -> str:
        outer, self._script = self._script, True
        text = self.write(node)
        self._script = outer
        return text

    def word(self, word: str) -> str:
        return (
            rf"\quad\text{{{word.strip()}}}\ \ "
            if self.displayed and word[0] == " " and not self._script
            else rf"\text{{{word}}}"
        )

    def constant(self, name: str) -> str:
        if name == "e":
            return r"\mathrm{e}" if "e" in self.taken else "e"
        return r"\boldsymbol{\pi}" if self.taken & {"pi", "π"} else r"\pi"

    def group(self, text: str, left: str = "(", right: str = ")") -> str:
        tall = any(mark in text for mark in _TALL)
        size = "bigg" if tall and self.displayed else "big" if tall or "(" in text else ""
        if self._script or not size:
            return f"{left} {text} {right}" if left != "(" else f"({text})"
        return rf"\{size}l{left} {text} \{size}r{right}"

    def goes_below(self, factor: Pow, product: Monomial) -> bool:
        if self.as_written or factor.base is E or not isinstance(factor.exponent, Number):
            return factor.exponent is MINUS_ONE and factor.base is not E
        powers = [f.exponent for f in product.factors if isinstance(f, Pow)]
        whole = all(isinstance(power, Number) and type(power.value) is int for power in powers)
        if len(product.factors) == 1 or not whole:
            return factor.exponent is MINUS_ONE and (
                whole or not factor.base.symbols or isinstance(factor.base, Call | Add)
            )
        return factor.exponent.value < 0

    def ordered(self, parts: Sequence[Monomial]) -> Sequence[Monomial]:
        """A sum over an index comes last, or else is bracketed, lest it seem to take in the terms that follow."""
        if self.as_written:
            last = max((k for k, part in enumerate(parts) if not _ends_open(part)), default=0)
            return [_bracketed(part) if k < last and _ends_open(part) else part for k, part in enumerate(parts)]
        closed = super().ordered([part for part in parts if not _ends_open(part)])
        return [*closed, *super().ordered([part for part in parts if _ends_open(part)])]

    def product(self, part: Monomial) -> str:
        if not self.as_written:
            part = with_coefficient_absorbed(_without_inner_fractions(part))
            part = Monomial(part.coefficient, tuple(gathered_constants(part.factors, self.variables)))
        above, below = self.numerator_and_denominator(part)
        if not below:
            return self._juxtaposed(above)
        if self.displayed and not self._script:
            return self._stacked(above, below)
        if len(below) == 1 and isinstance(below[0], Number) and _ends_open(part) and not self._script:
            top, rest = (above[0], above[1:]) if isinstance(above[0], Number) else (ONE, above)
            return rf"\tfrac{{{self.write(top)}}}{{{self.write(below[0])}}}{TIMES}{self._juxtaposed(rest)}"
        return self._slashed(above, below)

    def _slashed(self, above: list[Term], below: list[Term]) -> str:
        bottom = self._juxtaposed(below)
        top = self._juxtaposed(above, closed=True)
        return f"{top}/{self.group(bottom) if len(below) > 1 or _is_open(below[0]) else bottom}"

    def _stacked(self, above: list[Term], below: list[Term]) -> str:
        """Exponentials and long sums stand beside the fraction."""
        beside = [f for f in above if _is_open(f) or any(mark in self.factor(f) for mark in (*_TALL, r"\exp"))]
        if len(above) == 1 and below[-1].symbols and r"\exp" not in self.factor(above[0]):
            beside = []
        sides = [f for f in above if f not in beside], below
        self.displayed = False
        top, bottom = (self.write(side[0]) if len(side) == 1 else self._juxtaposed(side) for side in sides)
        self.displayed = True
        if max(width(top), width(bottom)) > UNBROKEN:
            return self._juxtaposed([*above, *(_reciprocal(factor) for factor in below)])
        fraction = rf"\frac{{{top}}}{{{bottom}}}"
        return fraction + TIMES + self._juxtaposed(beside) if beside else fraction

    def _juxtaposed(self, factors: Sequence[Term], *, closed: bool = False) -> str:
        found = ""
        for position, factor in enumerate(factors):
            last = position == len(factors) - 1
            text = self.write(factor) if last and not closed and isinstance(factor, Call) else self.factor(factor)
            if _is_open(factor) and (closed or not last):
                text = self.group(text)
            if position:
                spaced = not self._script and (
                    len(found) > 12 or "mathrm" in text + found or found.endswith(("}", "!", ")"))
                )
                found += r" \cdot " if text[0].isdigit() else rf"\,{TIMES}" if spaced else TIMES
            found += text
        return found or "1"

    def power(self, base: Term, exponent: Term) -> str:
        if base is E:
            simple = width(raised := self.script(exponent)) < 5 and not any(m in raised for m in (*_TALL, "e^", "/("))
            return f"{self.constant('e')}^{{{raised}}}" if simple else self.call("exp", (exponent,))
        if exponent is HALF and width(inside := self.write(base)) < UNBROKEN and not any(m in inside for m in _TALL):
            return rf"\sqrt{{{inside}}}"
        whole = isinstance(exponent, Number) and type(exponent.value) is int and exponent.value > 0
        if whole and isinstance(base, Call) and base.name in _ELEMENTARY and base.name != "log":
            return f"{_FUNCTIONS[base.name]}^{{{self.script(exponent)}}}{self.group(self.write(base.arguments[0]))}"
        text = self.factor(base)
        if isinstance(base, Pow | Aggregate) or (isinstance(base, Call) and _needs_brackets_to_be_raised(base)):
            text = self.group(self.write(base) if isinstance(base, Call) else text)
        return f"{text}^{{{self.script(exponent)}}}"

    def write(self, node: Node) -> str:
        """With nothing after it, log(x) needs no brackets."""
        if isinstance(node, Call) and node.name in _ELEMENTARY:
            argument = node.arguments[0]
            whole = isinstance(argument, Number) and type(argument.value) is int and argument.value > 0
            if (
                whole
                or isinstance(argument, Symbol | Indexed | Named)
                or (isinstance(argument, Call) and argument.name in ("log", "Abs"))
            ):
                return f"{_FUNCTIONS[node.name]} {self.write(argument)}"
        return super().write(node)

    def factor(self, term: Term) -> str:
        if isinstance(term, Piecewise):
            return rf"\left.{self.write(term)}\right\}}"
        return self.call(term.name, term.arguments) if isinstance(term, Call) else super().factor(term)

    def call(self, name: str, arguments: Sequence[Term]) -> str:
        first = arguments[0]
        if name == "Abs":
            return self.group(self.write(first), r"\lvert", r"\rvert")
        if name == "factorial":
            return (self.group(self.write(first)) if isinstance(first, Pow | Call) else self.factor(first)) + "!"
        if name == "binomial":
            return rf"\binom{{{self.write(first)}}}{{{self.write(arguments[1])}}}"
        if name == "polygamma" and isinstance(first, Number) and first.value in (0, 1):
            return self.call("trigamma" if first.value else "digamma", arguments[1:])
        if name in _FAMILIES:
            return _FAMILIES[name] % self.script(first) + self.group(self.write(arguments[1]))
        head = _FUNCTIONS.get(name) or self.name(name)
        return head + self.group(", ".join(map(self.write, arguments)))

    def piecewise(self, branches: Sequence[tuple[Term, Condition]]) -> str:
        displayed, self.displayed = self.displayed, False
        tests = (r"\text{otherwise}" if test is TRUE else rf"\text{{if }} {self.write(test)}" for _, test in branches)
        rows = r" \\ ".join(f"{self.write(value)} & {test}" for (value, _), test in zip(branches, tests, strict=True))
        self.displayed = displayed
        return rf"\begin{{cases}} {rows} \end{{cases}}"

    def aggregate(self, whole: Aggregate) -> str:
        index, lower, upper = map(self.script, (whole.index, whole.lower, whole.upper))
        if whole.kind == "Sum" and whole.body is ONE:
            among = rf"{index} \le {upper}" if whole.lower is ONE else rf"{lower} \le {index} \le {upper}"
            return rf"\#\{{{among}{'' if whole.only is TRUE else ' : ' + self.write(whole.only)}\}}"
        limits = rf"_{{{index}={lower}}}^{{{upper}}}"
        if whole.kind in ("Max", "Min") or whole.only is not TRUE:
            among = rf"{index} \le {upper}" if whole.lower is ONE else rf"{lower} \le {index} \le {upper}"
            limits = f"_{{{among}}}" if whole.only is TRUE else rf"_{{{among} :\, {self.script(whole.only)}}}"
        body = self.write(whole.body)
        bracketed = len(monomials(whole.body)) > 1 or looks_negative(whole.body)
        return f"{_OPERATORS[whole.kind]}{limits} {self.group(body) if bracketed else body}"


def _without_inner_fractions(part: Monomial) -> Monomial:
    """1/(2(a + b)) for 1/(4((a + b)/2))."""
    coefficient, found = part.coefficient, []
    for factor in part.factors:
        base, exponent = base_and_exponent(factor)
        if exponent is MINUS_ONE and isinstance(base, Add) and (halved := over_common_denominator(monomials(base))):
            coefficient, factor = coefficient / Fraction(halved.coefficient), Pow(halved.factors[0], MINUS_ONE)
        found.append(factor)
    return Monomial(coefficient, tuple(found)) if coefficient > 0 else part


def _is_open(term: Term) -> bool:
    """Whether what is written after the term would seem to be part of it."""
    return isinstance(term, Aggregate) and not (term.kind == "Sum" and term.body is ONE)


def _ends_open(part: Monomial) -> bool:
    return any(map(_is_open, part.factors))


def _bracketed(part: Monomial) -> Monomial:
    return Monomial(part.coefficient, tuple(Add((f,)) if _is_open(f) else f for f in part.factors))


def _needs_brackets_to_be_raised(term: Call) -> bool:
    return term.name in ("factorial", "loggamma") or term.name in _ELEMENTARY


def _reciprocal(term: Term) -> Term:
    if isinstance(term, Pow) and not isinstance(term.exponent, Add | Mul):
        return Pow(term.base, -term.exponent)
    return Pow(term, MINUS_ONE)
