"""Which function a call means: one of the user's, or one of Stan's."""

import re
from collections.abc import Callable, Sequence
from difflib import get_close_matches
from functools import partial

import numpy as np

from propriety.model.distributions import DISTRIBUTIONS
from propriety.readers.stan.compiler.scope import Scope, UserFunction
from propriety.readers.stan.language import syntax as ast
from propriety.readers.stan.library import builtin
from propriety.readers.stan.library.signatures import SIGNATURES, Builtin, Use
from propriety.readers.stan.runtime.kinds import INT, Kind
from propriety.readers.stan.runtime.run import Run
from propriety.readers.stan.runtime.values import UNSUPPORTED_TYPE, Fault, NotUnderstood, Plate, Value

# These look only at a container's shape.
OF_SHAPE = frozenset(("size", "rows", "cols", "num_elements", "dims"))
_VIEWS = frozenset(("row", "col", "head", "tail", "segment", "block", "sub_col", "sub_row", "transpose", "diagonal"))


def use_of(arguments: Sequence[ast.Expression], scope: Scope, statement: bool = False) -> Use:
    return Use(statement, any(map(scope.differentiates, arguments)))


def resolve(name: str, kinds: Sequence[Kind], scope: Scope, use: Use) -> Builtin | None:
    """Of the user's functions and Stan's, the one that takes these arguments with the fewest promotions."""

    def promotions(function: UserFunction) -> int:
        return sum(map(tuple.__ne__, function.kinds, kinds))

    overloads = scope.functions.get(re.sub(r"_lup([dm])f$", r"_lp\1f", name), ())
    fitting = [f for f in overloads if len(f.kinds) == len(kinds) and all(map(Kind.accepts, f.kinds, kinds))]
    if not fitting:
        return builtin(name, kinds, use)
    chosen, *others = sorted(fitting, key=promotions)
    if others and promotions(others[0]) == promotions(chosen):
        raise Fault(f"two definitions of `{name}` fit the arguments {_listed(kinds)} equally well")
    if promotions(chosen) and (stans := _stans_own(name, kinds, use)):
        if stans.result == INT and all(kind.base == "int" for kind in kinds):
            return stans
        raise NotUnderstood(f"both the program's `{name}` and Stan's fit the arguments {_listed(kinds)}")
    if chosen.definition.body is None:
        raise NotUnderstood(f"`{name}` is declared on line {chosen.definition.token.line} but has no body")
    if chosen.result.base == "other":
        raise NotUnderstood(UNSUPPORTED_TYPE)
    return Builtin(chosen.result, lambda *values: chosen.call(*values), plates=True)  # type: ignore[misc]


def _stans_own(name: str, kinds: Sequence[Kind], use: Use) -> Builtin | None:
    try:
        return builtin(name, kinds, use)
    except Fault:
        return None


def _listed(kinds: Sequence[Kind]) -> str:
    return f"({', '.join(map(str, kinds))})"


def unresolved(name: str, kinds: Sequence[Kind], scope: Scope) -> Exception:
    """A fault, unless a later release of Stan, or a type that is not supported, could make the call valid."""
    if name == "()":
        return NotUnderstood(UNSUPPORTED_TYPE)
    overloads = scope.functions.get(name, ())
    users_only = overloads and name not in SIGNATURES and all(k.base != "other" for f in overloads for k in f.kinds)
    if users_only or not name.isidentifier():
        return Fault(f"`{name.replace('u-', '-')}` does not take the arguments {_listed(kinds)}")
    if name in SIGNATURES or overloads:
        return NotUnderstood(f"`{name}` is not supported for the arguments {_listed(kinds)}")
    if name.endswith("_rng"):
        return NotUnderstood(f"the result of `{name}` is not known")
    close = get_close_matches(name[:50], [*scope.functions, *DISTRIBUTIONS], 1, 0.8)
    hint = f" (is it a slip for `{close[0]}`?)" if close and close[0] != name else ""
    return NotUnderstood(f"`{name}` is not supported{hint}")


def bound(function: Builtin, name: str, run: Run) -> Callable[..., Value]:
    """The function as one of values alone."""
    call = partial(function.function, run) if function.stateful else function.function
    free = name in OF_SHAPE or name in _VIEWS

    def on_containers(*values: Value) -> Value:
        if not function.plates and Plate in map(type, values):
            raise NotUnderstood(f"`{name}` is applied to a container of symbolic size")
        result = run.outside_loop(call(*values))
        sizes = [value.size for value in (*values, result) if type(value) is np.ndarray and value.dtype == object]
        if sizes and not free:
            run.spend(max(sizes) // 8)
        return result

    return on_containers
