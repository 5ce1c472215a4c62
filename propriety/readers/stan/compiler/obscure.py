"""A statement that is not understood, replaced by the least that can be said of it.

Whatever it assigns becomes an unknown function of whatever it mentions, and so does its effect on the target.
"""

from collections.abc import Callable
from functools import cached_property, partial

import numpy as np

from propriety.model.graph import Node, apply, opaque
from propriety.readers.stan.compiler.scope import Evaluator, Frame, Scope, Slot
from propriety.readers.stan.language import syntax as ast
from propriety.readers.stan.runtime.branches import write
from propriety.readers.stan.runtime.values import (
    GENERAL_INDEX,
    NotUnderstood,
    Unshaped,
    exact,
    nodes_in,
)

_READS_TARGET = ("target", "get_lp", "lp__")


def deferring(compiler: Callable[[], Evaluator]) -> Evaluator:
    """What is not understood is an obstacle only if it is run."""
    try:
        return compiler()
    except NotUnderstood as obstacle:
        return partial(_refuse, str(obstacle))


def _refuse(reason: str, frame: Frame) -> None:
    raise NotUnderstood(reason)


def assigned_in(part: ast.Node) -> list[str]:
    """The names that are assigned anywhere in it."""
    targets = (node.target for node in part.walk() if isinstance(node, ast.Assignment))
    return list(dict.fromkeys(variable.name for target in targets for variable in _assigned(target)))


def _assigned(target: ast.Expression) -> list[ast.Variable]:
    """The variables that an assignment to `target` changes."""
    if isinstance(target, ast.Indexed | ast.Projected):
        return _assigned(target.base)
    if isinstance(target, ast.Call) and target.name == "()":
        return [variable for member in target.arguments for variable in _assigned(member)]
    return [target] if isinstance(target, ast.Variable) else []


def escapes(statement: ast.Node, in_loop: bool = False) -> bool:
    """Whether control can leave the statement other than at its end."""
    if isinstance(statement, ast.Jump):
        return statement.token.value == "return" or not in_loop
    in_loop |= isinstance(statement, ast.For | ast.While)
    return any(escapes(child, in_loop) for child in statement.children() if isinstance(child, ast.Statement))


class Obscurer:
    """Stands in for one statement or expression. It may be applied after part of it has run."""

    def __init__(self, part: ast.Node, scope: Scope, first_local: int) -> None:
        self.run, self.part = scope.run, part
        self.chain, self.functions = scope.chain, scope.functions
        self.locals = range(first_local, scope.frame_size)

    @cached_property
    def visible(self) -> dict[str, Slot]:
        slots, link = {}, self.chain
        while link:
            slots[link.name], link = link.slot, link.earlier
        return slots

    def __call__(self, frame: Frame, reason: str) -> Node:
        """Records the effects, and returns a node that depends on all that the part depends on."""
        if escapes(self.part):
            raise NotUnderstood(reason)
        run, parts = self.run, list(self.part.walk())
        written = assigned_in(self.part)
        if isinstance(self.part, ast.Declaration):
            written.append(self.part.name)
        names = {part.name for part in parts if isinstance(part, ast.Variable | ast.Call)}
        positions = [*(self.visible[name].position for name in sorted(names & self.visible.keys())), *self.locals]
        inputs = [node for position in positions for node in nodes_in(frame[position])]
        if run.plate_size is not None:
            inputs.append(GENERAL_INDEX)
        # Stan has `_jacobian` functions of its own.
        called = {part.name for part in parts if isinstance(part, ast.Call)} | (names & self.functions.keys())
        calls_lp = any(name.endswith(("_lp", "_jacobian")) for name in called)
        if not names.isdisjoint(_READS_TARGET) or calls_lp:
            inputs += run.unknowns
        run.spend(len(parts) + len(inputs) // 64)
        run.place = self.part.place
        effect = opaque(reason, *dict.fromkeys(inputs))
        for name in dict.fromkeys(name for name in written if name in self.visible):
            position, kind, _ = self.visible[name]
            self._overwrite(frame, position, kind.rank or kind.base == "other", reason, effect)
        if calls_lp or "lp__" in written or any(isinstance(part, ast.Tilde | ast.Increment) for part in parts):
            run.increment(effect)
        else:
            run.increment(apply("require", apply("defined", effect)))
        return effect

    def _overwrite(self, frame: Frame, position: int, container: object, reason: str, effect: Node) -> None:
        former = frame[position]
        if type(former) is np.ndarray and former.size:  # An empty container takes the size of what it is given.
            array = frame[position] = exact(former)
            self.run.spend(array.size)
            for key in np.ndindex(array.shape):
                write(self.run, array, key, opaque(reason, effect))
        else:
            write(self.run, frame, position, Unshaped(reason, (effect,)) if container else opaque(reason, effect))
