"""The state of one run of a program: the factors so far, and what is needed to finish them."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from propriety.errors import Place
from propriety.kernel.context import Context
from propriety.kernel.models.enclosure.ranges import Ranges, domain_box
from propriety.model.graph import Node, Scalar, Table, apply, below, is_rational, opaque
from propriety.model.model import Factor, Parameter, factors, requirement
from propriety.readers.stan.runtime.conditions import negation, unless_nan
from propriety.readers.stan.runtime.symbolic import plate_sum
from propriety.readers.stan.runtime.values import (
    Array,
    Fault,
    NotUnderstood,
    Plate,
    Rejected,
    Value,
    entries,
    is_table,
    nodes_in,
)
from propriety.terms import Condition, Term

BASE_STEPS = 4_000_000
STEPS_PER_DATUM = 20
# These can have a value where an argument has none.
_TOLERANT = ("opaque", "defined", "min", "max")
_NEVER = "a condition never holds"

# While a branch is tried, each write as (frame or array, key, former content).
Journal = list[tuple[Any, Any, Value]]


class Hazard(NamedTuple):
    """A value whose evaluation makes Stan reject the point if it is undefined, whether or not it is ever used."""

    value: Node
    place: Place | None
    operand: Scalar = 0  # Where this is NaN, Stan passes the NaN on and does not reject.


@dataclass
class Run:
    place: Place | None = None
    factors: list[Factor] = field(default_factory=list)
    hazards: list[Hazard] = field(default_factory=list)
    # Densities from which Stan drops terms that this reader keeps.
    unnormalized: dict[Node, Place | None] = field(default_factory=dict)
    # Outside the support of its variate each of these rejects the point, where the model's density is only zero.
    supports: dict[Node, Scalar] = field(default_factory=dict)
    parameters: list[Parameter] = field(default_factory=list)
    # What the declarations say of the data that is left out.
    given: list[Condition] = field(default_factory=list)
    journal: Journal | None = None
    plate_size: Term | None = None
    call_depth: int = 0
    steps: int = 0
    allowed_steps: int = BASE_STEPS
    _tables: dict[int, tuple[Array, Table | None]] = field(default_factory=dict)

    _ranges: Ranges = field(default_factory=lambda: Ranges(Context()))
    _boxed: int = 0

    @property
    def unknowns(self) -> list[Node]:
        return [unknown for parameter in self.parameters for unknown in parameter.unknowns]

    @property
    def ranges(self) -> Ranges:
        """Enclosures that hold at almost every point of the parameters' domain."""
        for parameter in self.parameters[self._boxed :]:
            self._ranges.known.update(domain_box(self._ranges, parameter))
        self._boxed = len(self.parameters)
        return self._ranges

    def spend(self, steps: int, foreseen: int = 0) -> None:
        self.steps += steps
        if self.steps + foreseen > self.allowed_steps:
            raise Fault(f"running the program takes more than the limit of {self.allowed_steps:,} steps")

    def outside_loop(self, value: Value) -> Value:
        """In a loop of symbolic length the general index is the loop's, and an entry may be only partly assigned."""
        if type(value) is Plate and self.plate_size is not None:
            raise NotUnderstood("a whole container of symbolic size is used in a loop of symbolic length")
        return value

    def may_be_empty(self, size: Term) -> bool:
        return not Context(*self.given).entails(size >= 1)

    def increment(self, log: Value) -> None:
        for term in [plate_sum(log.entry, log.size)] if type(log) is Plate else entries(log):
            if type(term) is Node and term.op == "density":
                self.factors.append(Factor(term, self.place))
            else:
                self.factors.extend(factors(term, self.place))

    def decided(self, value: Scalar) -> Scalar:
        """A condition or another whole number, as a plain one where its enclosure leaves no choice."""
        if type(value) is not Node:
            return value
        found = self.ranges(value)
        if not (found.bounded and found.total and found.low == found.high):
            return value
        # The enclosure of an unnormalized density is that of the normalized one.
        if self.unnormalized and value.op != "defined" and not self.unnormalized.keys().isdisjoint(below([value])):
            return value
        return int(found.low)

    def require_each(self, conditions: Value, complaint: str = _NEVER) -> None:
        if type(conditions) is Plate:
            self.increment(Plate(conditions.size, apply("require", self.decided(conditions.entry))))
        else:
            for condition in entries(conditions):
                self.require(condition, complaint)

    def require(self, condition: Scalar, complaint: str = _NEVER) -> None:
        if (condition := self.decided(condition)) == 0:
            raise Rejected(complaint)
        match condition:
            case Node(op="select", args=(test, then, 0)):
                self.require(test)
                self.require(then)
            case Node(op="select", args=(test, 0, otherwise)):
                self.require(negation(test))
                self.require(otherwise)
            case _:
                self.factors.extend(requirement(condition, self.place))

    def may_throw(self, value: Scalar, operand: Scalar = 0) -> Scalar:
        if type(value) is Node:
            self.hazards.append(Hazard(value, self.place, operand))
        return value

    def rejects_nan(self, *values: Value) -> None:
        """Stan checks these arguments, even if the result of the call is not used."""
        self.hazards.extend(Hazard(part, self.place) for value in values for part in nodes_in(value))

    def settle(self, first_factor: int = 0, first_hazard: int = 0) -> None:
        """Turns the latest hazards into requirements, except those that the latest factors already imply."""
        hazards, self.hazards[first_hazard:] = self.hazards[first_hazard:], []
        if not hazards:
            return
        logs = [factor.log for factor in self.factors[first_factor:]]
        summands = set(logs)
        pending = {(value, operand): place for value, place, operand in hazards if value not in summands}
        needed = self._needed_by(logs) if pending else set()
        for (value, operand), place in pending.items():
            if value in self.supports:
                self.factors.extend(requirement(self.decided(self.supports[value]), place))
            if value not in needed:
                self.factors.extend(requirement(self.decided(unless_nan(operand, apply("defined", value), 1)), place))

    def _needed_by(self, logs: Iterable[Scalar]) -> set[Node]:
        """The nodes without which some of `logs` is undefined."""
        seen: set[Node] = set()
        pending = list(logs)
        while pending:
            top = pending.pop()
            if type(top) is Node and top not in seen:
                seen.add(top)
                if top.op not in _TOLERANT and not (top.op == "plate_sum" and self.may_be_empty(top.args[2])):
                    pending.extend(top.args[:1] if top.op in ("select", "and", "or") else top.args)
        return seen

    def finish(self) -> tuple[Factor, ...]:
        self.settle()
        if self.unnormalized:
            for density in below(_beyond_sums(factor.log for factor in self.factors)):
                if density in self.unnormalized:
                    reason = "an unnormalized density is used other than as a term of the target"
                    self.factors.append(Factor(opaque(reason, *self.unknowns), self.unnormalized[density]))
                    break
        return tuple(self.factors)

    def table(self, matrix: Value) -> Table | None:
        """The table for a matrix of finite data that can no longer change."""
        if not is_table(matrix) or matrix.flags.writeable:
            return None
        if id(matrix) not in self._tables:
            self._tables[id(matrix)] = matrix, Table(matrix) if np.isfinite(matrix).all() else None
        return self._tables[id(matrix)][1]

    def reject_everything(self) -> None:
        self.factors.append(Factor(-math.inf, self.place))


def _beyond_sums(logs: Iterable[Scalar]) -> set[Node]:
    """The parts of `logs` in which a shift by a constant could change the density by more than a bounded factor."""
    seen: set[Node] = set()
    found: set[Node] = set()
    pending = list(logs)
    while pending:
        top = pending.pop()
        if type(top) is Node and top not in seen:
            seen.add(top)
            if top.op in ("add", "log_sum_exp", "plate_sum", "density") or (
                top.op == "mul" and is_rational(top.args[0])
            ):
                (found.update if top.op == "density" else pending.extend)(arg for arg in top.args if type(arg) is Node)
            elif top.op == "select":
                found.add(top.args[0])
                pending.extend(top.args[1:])
            else:
                found.add(top)
    return found
