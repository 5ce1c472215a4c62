"""Distribution statements, with their truncation."""

import math
from collections.abc import Callable, Sequence

from propriety.errors import InputError
from propriety.model.graph import Scalar, add, apply, log, mul
from propriety.readers.stan.compiler.expressions import compile_as, compile_expression
from propriety.readers.stan.compiler.overloads import bound, resolve, unresolved, use_of
from propriety.readers.stan.compiler.scope import Action, Frame, Scope
from propriety.readers.stan.language import syntax as ast
from propriety.readers.stan.library.edges import mass_below
from propriety.readers.stan.library.scalars import log_diff_exp
from propriety.readers.stan.library.signatures import Use
from propriety.readers.stan.runtime.kinds import INT, REAL, Kind
from propriety.readers.stan.runtime.values import Fault, NotUnderstood, Value, entrywise


def _function(
    statement: ast.Tilde, suffixes: Sequence[str], kinds: Sequence[Kind], scope: Scope, use: Use
) -> tuple[str, Callable[..., Value]]:
    """The first of the distribution's functions that exists, and its name. The last suffix is that of old programs."""
    *current, old = (f"{statement.distribution}_{suffix}" for suffix in suffixes)
    names = sorted(current, key=lambda name: name not in scope.functions) + [old] * (old in scope.functions)
    complaint = None
    for name in names:
        try:
            if function := resolve(name, kinds, scope, use):
                return name, bound(function, name, scope.run)
        except Fault as fault:
            complaint = complaint or fault
    named = next((name for name in names if name in scope.functions), statement.distribution)
    if isinstance(obstacle := complaint or unresolved(named, kinds, scope), Fault):
        raise InputError(str(obstacle), statement.place)
    raise obstacle


def compile_tilde(statement: ast.Tilde, scope: Scope) -> Action:
    run = scope.run
    arguments = [compile_expression(argument, scope) for argument in statement.arguments]
    kinds, evaluators = [argument.kind for argument in arguments], [argument.evaluate for argument in arguments]
    use = use_of(statement.arguments, scope, statement=True)
    name, density = _function(statement, ("lpdf", "lpmf", "log"), kinds, scope, use)
    truncate = _truncation(statement, name, kinds, scope) if statement.lower or statement.upper else None

    def tilde(frame: Frame) -> None:
        values = [evaluate(frame) for evaluate in evaluators]
        if (total := density(*values)) != 0:
            run.increment(total)
        if truncate:
            truncate(frame, values)

    return tilde


def _truncation(
    statement: ast.Tilde, name: str, kinds: Sequence[Kind], scope: Scope
) -> Callable[[Frame, Sequence[Value]], None]:
    run, family = scope.run, statement.distribution
    suffixes = ("lcdf", "cdf_log") if statement.upper else ("lccdf", "ccdf_log")
    discrete = name.endswith("_lpmf") or (name.endswith("_log") and kinds[0].base == "int")
    variate = INT if discrete else REAL
    lower, upper = (compile_as(variate, end, scope) if end else None for end in (statement.lower, statement.upper))
    own = name in scope.functions or f"{family}_{suffixes[0]}" in scope.functions
    # With a container among the arguments Stan calls a one-sided tail once, and a two-sided one for each entry.
    vectorised = any(kind.rank for kind in kinds[1:])
    if vectorised and (lower and upper if own else not upper and family in ("uniform", "pareto")):
        raise NotUnderstood(f"`{family}` is truncated, and has a container among its arguments")
    arguments = kinds[1:] if own else [INT if kind.base == "int" else REAL for kind in kinds[1:]]
    _, tail = _function(statement, suffixes, [variate, *arguments], scope, Use())

    def cumulative(at: Value, arguments: Sequence[Value]) -> Scalar:
        below = None if own else mass_below(family, at)
        return tail(at, *arguments) if below is None else log(below if upper else 1 - below)

    def truncate(frame: Frame, values: Sequence[Value]) -> None:
        low, high = (end(frame) if end else 0 for end in (lower, upper))
        below = add(low, -1) if discrete and lower else low

        def normalisation(*arguments: Value) -> Scalar:
            if lower and upper:
                return mul(-1, log_diff_exp(cumulative(high, arguments), cumulative(below, arguments)))
            return mul(-1, cumulative(high if upper else below, arguments))

        def confinement(outcome: Scalar) -> Scalar:
            pairs = [(low, outcome)] * (bool(lower) and low != -math.inf)
            pairs += [(outcome, high)] * (bool(upper) and high != math.inf)
            return add(*(apply("require", run.decided(apply("less_equal", a, b))) for a, b in pairs))

        if own and vectorised:
            run.increment(entrywise(confinement, values[0]))
            run.increment(normalisation(*values[1:]))
        else:
            run.increment(entrywise(lambda y, *rest: add(confinement(y), normalisation(*rest)), *values))

    return truncate
