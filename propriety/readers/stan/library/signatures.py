"""The register of Stan's built-in functions: for a name and argument types, the result type and an implementation."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple

from propriety.readers.stan.runtime.kinds import INT, INTS, MATRIX, REAL, REALS, ROW, VECTOR, Kind
from propriety.readers.stan.runtime.values import Value

Implementation = Callable[..., Value]
ResultRule = Callable[..., Kind | None]

_NAMED = {"int": INT, "real": REAL, "vector": VECTOR, "row": ROW, "matrix": MATRIX, "ints": INTS, "reals": REALS}
_PATTERNS: dict[str, Callable[[Kind], bool]] = {
    **{name: kind.accepts for name, kind in _NAMED.items()},
    "line": (VECTOR, ROW).__contains__,
    "list": (VECTOR, ROW, INTS, REALS).__contains__,
    "grid": (VECTOR, ROW, MATRIX).__contains__,
    "flat": (VECTOR, ROW, MATRIX, INTS, REALS).__contains__,
    "scalars": lambda kind: kind.dimensions > 0 and kind.base in ("int", "real"),
    "sequence": lambda kind: kind.dimensions > 0 or kind in (VECTOR, ROW),
    "lines": (Kind("vector", 1), Kind("row_vector", 1)).__contains__,
    "array": lambda kind: kind.dimensions > 0,
    "container": lambda kind: kind.rank > 0,
    "any": lambda kind: kind.base != "void",
}


class Builtin(NamedTuple):
    result: Kind
    function: Implementation
    stateful: bool = False  # It takes the run as its first argument.
    plates: bool = False  # It accepts containers of symbolic size.


class Use(NamedTuple):
    """What a probability function needs to know of its call."""

    statement: bool = False  # It is a distribution statement, whose terms go straight to the target.
    differentiated: bool = False  # Stan takes some argument to depend on parameters.


class _Signature(NamedTuple):
    patterns: list[str] | None
    result: str | ResultRule
    function: Implementation
    stateful: bool
    plates: bool


SIGNATURES: dict[str, list[_Signature]] = defaultdict(list)


def define(
    names: str,
    patterns: str | None,
    result: str | ResultRule,
    function: Implementation,
    *,
    stateful: bool = False,
    plates: bool = False,
) -> None:
    """The first signature that fits is used. `result` is a type, `same` as the first argument, or a rule."""
    for name in names.split():
        SIGNATURES[name].append(
            _Signature(None if patterns is None else patterns.split(), result, function, stateful, plates)
        )


def find(name: str, kinds: Sequence[Kind]) -> Builtin | None:
    for patterns, rule, function, stateful, plates in SIGNATURES.get(name, ()):
        if patterns is None or (
            len(patterns) == len(kinds) and all(_PATTERNS[p](kind) for p, kind in zip(patterns, kinds, strict=True))
        ):
            result = rule(*kinds) if callable(rule) else kinds[0] if rule == "same" else _NAMED[rule]
            if result is not None:
                return Builtin(result, function, stateful, plates)
    return None
