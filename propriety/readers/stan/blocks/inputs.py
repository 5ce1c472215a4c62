"""The data block: supplied values are checked against their declarations, and the rest become symbols."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches

import numpy as np

from propriety import terms
from propriety.model.graph import Node, Scalar, number, symbol
from propriety.readers.data.dataset import Dataset
from propriety.readers.data.numerals import Numerals
from propriety.readers.stan.blocks.constraints import demands, entry_name
from propriety.readers.stan.compiler.assignments import compile_shape
from propriety.readers.stan.compiler.scope import Frame, Scope
from propriety.readers.stan.language import syntax as ast
from propriety.readers.stan.runtime.kinds import INT, Kind
from propriety.readers.stan.runtime.run import STEPS_PER_DATUM
from propriety.readers.stan.runtime.symbolic import size_term
from propriety.readers.stan.runtime.values import (
    PLATE_INDEX,
    UNSUPPORTED_TYPE,
    Fault,
    NotUnderstood,
    Plate,
    Unshaped,
    Value,
    array_of,
    checked_shape,
    exact,
)
from propriety.terms import Every, Indexed, Symbol

MAX_SYMBOLS = 100_000


@dataclass
class Inputs:
    scope: Scope
    frame: Frame
    data: Dataset
    declarations: Sequence[ast.Declaration]
    symbols: list[Symbol] = field(default_factory=list)
    missing: list[str] = field(default_factory=list)  # The first entry of each variable that is not a number.

    def value(self, declaration: ast.Declaration) -> Value:
        name, kind = declaration.name, Kind.declared(declaration.type)
        if kind.base == "other":
            return Unshaped(UNSUPPORTED_TYPE)
        try:
            shape = compile_shape(declaration.type, self.scope)(self.frame)
            if (numerals := self.data.get(name)) is not None:
                return self._supplied(name, kind, checked_shape(shape), numerals)
            if kind == INT and (size := self._evident_size(name)) is not None:
                return size
            return self._left_out(name, kind, shape)
        except NotUnderstood as obstacle:
            self.symbols.append(family := self._symbol(name, kind))
            return Unshaped(f"`{name}` has no known size: {obstacle}", (symbol(family),))

    def admit(self, declaration: ast.Declaration, value: Value) -> None:
        """Checks data or transformed data against its type. What concerns symbols is assumed."""
        if type(value) is Unshaped:
            return
        # Without an assumption a verdict is only proved for more data than Stan accepts.
        try:
            for condition, complaint in demands(declaration, value, self.scope, self.frame):
                self.assume(self.scope.run.decided(condition), complaint)
        except NotUnderstood:
            return

    def assume(self, condition: Scalar, complaint: str) -> None:
        if condition == 0:
            raise Fault(complaint)
        if type(condition) is Node and condition.symbolic and condition.op in ("less", "less_equal"):
            low, high = map(size_term, condition.args)
            stated = low < high if condition.op == "less" else low <= high
            self.scope.run.given.append(Every((PLATE_INDEX,), stated) if stated.mentions(PLATE_INDEX) else stated)

    def slips(self) -> Iterator[str]:
        """Unused names in the data that may be meant for a variable that was left out."""
        declared = {declaration.name for declaration in self.declarations}
        unused = {name.lower().replace(".", "_").strip(): name for name in self.data.names() if name not in declared}
        for left_out in self.symbols[:100]:
            for close in get_close_matches(left_out.name.lower(), list(unused)[:1000], 1, 0.8):
                yield f"`{left_out.name}` is not in the data, so it stays symbolic. Was `{unused[close]}` meant for it?"

    def _supplied(self, name: str, kind: Kind, shape: tuple[int, ...], numerals: Numerals) -> Value:
        found, count = numerals.doubles.shape, math.prod(shape)
        # R and its JSON writers do not keep the shape of what has one entry or none.
        if found != shape and not (count == numerals.doubles.size <= 1):
            raise Fault(f"`{name}` is declared {_described(shape)}, but the data has it {_described(found)}")
        self.scope.run.allowed_steps += STEPS_PER_DATUM * count
        doubles = numerals.doubles.reshape(shape)
        if (gaps := np.isnan(doubles)).any():
            self.missing.append(entry_name(name, np.unravel_index(gaps.argmax(), shape)))
        value = doubles if numerals.texts is None else array_of(numerals.exact(), shape)
        if kind.base == "int":
            wrong = ~(np.abs(doubles) < 2**31) | (doubles != np.rint(doubles)) | (value != doubles)
            if wrong.any():
                entry = doubles[wrong][0]
                shown = "a missing value" if np.isnan(entry) else f"{entry:.15g}"
                raise Fault(
                    f"`{name}` is declared `int`, but the data holds {shown}, which is not one of Stan's integers"
                )
            value = exact(doubles.reshape(-1)).reshape(shape)
        return value if shape else number(value.item())

    def _evident_size(self, name: str) -> int | None:
        """A size that is left out, where supplied data has it."""
        for declaration in self.declarations:
            for axis, size in enumerate((*declaration.type.array, *declaration.type.sizes)):
                if isinstance(size, ast.Variable) and size.name == name:
                    numerals = self.data.get(declaration.name)
                    if numerals is not None and axis < max(1, numerals.doubles.ndim):
                        return int(np.atleast_1d(numerals.doubles).shape[axis])
        return None

    def _symbol(self, name: str, kind: Kind) -> Symbol:
        """Data that is named like the general index gets a name that nothing else has."""
        if name == PLATE_INDEX.name:
            while any(declaration.name == name for declaration in self.declarations):
                name += "_"
        return Symbol(name, kind.base == "int")

    def _left_out(self, name: str, kind: Kind, shape: Sequence[Value]) -> Value:
        family = self._symbol(name, kind)
        if 0 in shape:
            return array_of([], checked_shape(shape))
        if len(shape) == 1 and type(shape[0]) is Node:
            self.scope.run.given.append(size_term(shape[0]) >= 0)
            value: Value = Plate(size_term(shape[0]), symbol(Indexed(family, (PLATE_INDEX,))))
        elif math.prod(checked_shape(shape)) > MAX_SYMBOLS:
            raise NotUnderstood(f"it is left out, and has more than {MAX_SYMBOLS:,} entries")
        elif shape:
            indices = (tuple(terms.number(index + 1) for index in at) for at in np.ndindex(*shape))
            value = array_of([symbol(Indexed(family, at)) for at in indices], shape)
        else:
            value = symbol(family)
        self.symbols.append(family)
        return value


def _described(shape: tuple[int, ...]) -> str:
    return f"with size {' × '.join(map(str, shape))}" if shape else "as a single number"
