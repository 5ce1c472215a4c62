"""Names that are probably mistyped, and would otherwise silently become new parameters."""

import re
from collections.abc import Collection, Iterator, Mapping
from itertools import islice
from typing import NamedTuple
from unicodedata import name as character_name

from propriety.errors import InputError
from propriety.readers.formula.parser import Syntax
from propriety.readers.formula.scope import Scope

MOST_NAMES_COMPARED = 100
_GREEK = {
    chr(code): character_name(chr(code)).split()[-1].lower().replace("lamda", "lambda")
    for code in range(ord("α"), ord("ω") + 1)
}
# Cyrillic and Greek letters that look like Latin ones.
_LOOKALIKES = str.maketrans("аеорсхуіјѕο", "aeopcxyijso")
_OTHER_SHAPES = dict(zip("θφεπρκ", "ϑϕϵϖϱϰ", strict=True))
_FUNCTIONS = ("exp", "log", "ln", "sqrt")


class Names(NamedTuple):
    """`used` has the first use of each name in the formulas, and `declared` the names in the other keys."""

    variables: Mapping[str, Syntax]
    used: Mapping[str, Syntax]
    declared: Collection[str]
    scope: Scope


def slips(names: Names) -> Iterator[str]:
    """Warnings. A slip for a variable of integration is an error if it is beyond doubt."""
    declared = sorted(names.declared)[:MOST_NAMES_COMPARED]
    new = {name: use for name, use in names.scope.uses.items() if name not in names.declared}
    doubts = [_other_spelling_of_pi(names), _two_shapes_of_a_letter(names)]
    for use in islice(new.values(), MOST_NAMES_COMPARED):
        doubts.append(_product(use, names) or _mistyped(use, declared, names) or _function(use))
    if not any(doubts) and any(name in names.used for name in new):
        doubts = [_unused(variable, names) for variable in names.variables.values()]
    return (str(doubt) for doubt in doubts if doubt)


def _if_meant(name: str) -> str:
    return f"If `{name}` is another parameter, add `{name} < oo` to `given`."


def _mistyped(use: Syntax, declared: list[str], names: Names) -> InputError | None:
    name = use.word
    other = next((other for other in declared if is_slip(name, other, other not in names.used)), None)
    if other is None:
        return None
    doubt = use.error(f"`{name}` is not declared, and looks like `{other}`", f"Write `{other}`. {_if_meant(name)}")
    if other in names.variables and (other not in names.used or name.isascii() != other.isascii()):
        raise doubt
    return doubt


def _other_spelling_of_pi(names: Names) -> InputError | None:
    for name, other in (("π", "pi"), ("pi", "π")):
        if name in names.used and name not in names.declared and other in names.declared:
            use, message, hint = (
                names.used[name],
                f"`{name}` is the constant here, and not `{other}`",
                f"Write `{other}`.",
            )
            if other not in names.used:
                raise use.text.ambiguous(use.start, use.end, message, hint, "(4*atan(1))")
            return use.error(message, hint)
    return None


def _two_shapes_of_a_letter(names: Names) -> InputError | None:
    """Text pasted from a PDF may have either, so they are one letter, although some authors use both."""
    uses = (*names.used.values(), *names.scope.uses.values())
    typed = "".join({use.text.value for use in uses})
    for use in () if typed.isascii() else uses:
        if (other := _OTHER_SHAPES.get(use.word)) and use.word in typed and other in typed:
            return use.error(f"`{use.word}` and `{other}` are read as one name", "Rename one if they differ.")
    return None


def _product(use: Syntax, names: Names) -> InputError | None:
    """`bx` for b*x, or `sigma2` for sigma^2, where x and sigma are variables."""
    name = use.word
    if use.parts or name in _GREEK.values():
        return None
    for variable in names.variables:
        meant = ""
        if name == f"{variable}2" and f"{variable}1" not in names.scope.uses:
            meant = f"{variable}^2"
        for factor in (name.removesuffix(variable), name.removeprefix(variable)):
            is_name = factor in names.scope.uses or factor in _GREEK.values() or (len(factor) == 1 and factor.isalpha())
            # `sigmay` and `xm` are as likely to be subscripts, but a coefficient comes first
            if factor != name and is_name and (name.endswith(variable) or factor in names.scope.uses):
                meant = f"{factor}*{variable}"
        if meant and (variable in names.used or len(variable) == 1):
            return use.error(f"`{name}` is read as one name", f"Write `{meant}` if you mean that. {_if_meant(name)}")
    return None


def _function(use: Syntax) -> InputError | None:
    name = use.word
    if name.lower() in _FUNCTIONS:
        return use.error(f"`{name}` is read as a parameter here", f"Write the function as {name.lower()}(x).")
    if (name == "Pi" or (name == "E" and re.match(r"\s*(\^|\*\*)", use.text.value[use.end :]))) and not use.parts:
        hint = f"The constant is `{name.lower()}`. {_if_meant(name)}"
        return use.error(f"`{name}` is read as a parameter here", hint)
    return None


def _unused(variable: Syntax, names: Names) -> InputError | None:
    """With one variable that is in no formula, it is likely that another letter was used for it."""
    if len(names.variables) > 1 or variable.word in names.used:
        return None
    return variable.error(f"no formula mentions `{variable.word}`", "Check that `over` names the right variable.")


def _plain(name: str) -> str:
    return "".join(_GREEK.get(letter, letter) for letter in name.lower().translate(_LOOKALIKES) if letter != "_")


def is_slip(name: str, declared: str, unused: bool) -> bool:
    """`N` beside `n` is usual, so a change of case in one letter counts only if the declared name is never used."""
    first, second = _plain(name), _plain(declared)
    if first == second:
        return unused or name.lower() != declared.lower()
    if re.findall(r"\d", first) != re.findall(r"\d", second) or max(len(first), len(second)) < (3 if unused else 4):
        return False
    if {first.rstrip("0123456789"), second.rstrip("0123456789")} <= {*_GREEK.values()}:
        return False
    while first and first[:1] == second[:1]:
        first, second = first[1:], second[1:]
    while first and first[-1:] == second[-1:]:
        first, second = first[:-1], second[:-1]
    return max(len(first), len(second)) == 1 or (len(first) == 2 and first == second[::-1])
