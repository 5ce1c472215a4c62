"""A domain cut into runs, on each of which a density has no branch or kink that depends on a linear term."""

from __future__ import annotations

from collections.abc import Iterator
from functools import reduce
from math import ceil, floor
from typing import NamedTuple

from propriety.kernel.arithmetic.linear import is_linear
from propriety.kernel.claims import Variable
from propriety.kernel.context import Context
from propriety.kernel.limits.memory import once
from propriety.kernel.limits.tables import is_defined
from propriety.terms import (
    FALSE,
    NEGATIVE,
    NULL,
    POSITIVE,
    TRUE,
    ZERO,
    Call,
    Node,
    Number,
    Relation,
    Symbol,
    Term,
    is_integer,
    number,
    remembered,
    transform,
)
from propriety.terms.algebra import expand, linear

MAX_CUTS = 12


class Run(NamedTuple):
    """The density between the greatest of the lower bounds and the least of the upper ones, which may cross."""

    density: Term
    lowers: tuple[Term, ...]
    uppers: tuple[Term, ...]

    def domain(self, x: Symbol, context: Context) -> Variable:
        def tightest(bounds: tuple[Term, ...], side: int) -> Term | None:
            def tighter(a: Term, b: Term) -> Term:
                return b if context.entails((b - a) * side >= 0) or not context.decide((a - b) * side >= 0) else a

            return reduce(tighter, bounds) if bounds else None

        return Variable(x, tightest(self.lowers, 1), tightest(self.uppers, -1))


def _value(node: Node, sign: int) -> Node:
    """Of a comparison or an absolute value, where its term has this sign."""
    if isinstance(node, Relation):
        return TRUE if node.signs & sign else FALSE
    inner: Term = node.children[0]  # type: ignore[assignment]
    return -inner if sign == NEGATIVE else inner


@remembered
def _with(density: Term, node: Node, value: Node) -> Term:
    return transform(density, lambda part: value if part is node else None if node in _within(part) else part)


@remembered
def _within(node: Node) -> frozenset[Node]:
    return frozenset((node,)).union(*map(_within, node.children))


def _sides(context: Context, density: Term, x: Symbol) -> list[Run] | None:
    """The density on each side of the first point at which it may change, and for a sum at that point."""
    for node in density.walk():
        match node:
            case Relation(inner, _) | Call("Abs", (inner,)) if inner.mentions(x) and node.symbols <= density.symbols:
                if (line := linear(inner, x)) is None or not context.entails(line[0].differs(0)):
                    continue
            case _:
                continue
        root = expand(-line[1] / line[0])
        if (x.integer and not is_integer(root) and not isinstance(root, Number)) or not (
            is_linear(root) or is_defined(context, root)
        ):
            continue
        before, at, after = (_value(node, sign) for sign in (NEGATIVE, NULL, POSITIVE)[:: context.sign(line[0])])
        if not x.integer:
            sides = [(before, (), (root,)), (after, (root,), ())]
        elif isinstance(root, Number) and not is_integer(root):
            sides = [(before, (), (number(floor(root.value)),)), (after, (number(ceil(root.value)),), ())]
        else:
            last, first = root - int(at is not before), root + int(at is before or at is not after)
            sides = [(before, (), (last,)), (after, (first,), ())]
            sides += [(at, (root,), (root,))] * (at is not before and at is not after)
        return [Run(_with(density, node, value), low, high) for value, low, high in sides]
    return None


@once
def runs(context: Context, density: Term, variable: Variable) -> list[Run]:
    """They part the domain, up to a null set. Some on which the density is zero, or that are empty, are left out."""

    def cut(run: Run, cuts: int) -> Iterator[Run]:
        if run.density is ZERO or any(context.evidently(low > high) for low in run.lowers for high in run.uppers):
            return
        if not cuts or (sides := _sides(context, run.density, variable.symbol)) is None:
            yield run
            return
        for side in sides:
            yield from cut(Run(side.density, run.lowers + side.lowers, run.uppers + side.uppers), cuts - 1)

    lowers, uppers = (() if bound is None else (bound,) for bound in (variable.lower, variable.upper))
    return list(cut(Run(density, lowers, uppers), MAX_CUTS))
