"""A model: parameters with their domains, and factors whose product is the unnormalized posterior."""

import math
from collections import Counter
from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import product
from typing import Any, NamedTuple

from propriety.errors import Place
from propriety.model.graph import Node, Scalar, add, apply, below, is_op, is_rational, matrix, mul, unknown, vector
from propriety.terms.nodes import Symbol
from propriety.terms.subject import Subject

# Kinds of parameter whose domain is a bounded set of finite volume.
COMPACT_KINDS = ("simplex", "unit_vector", "corr_matrix", "cholesky_corr")


class Parameter(NamedTuple):
    """One real unknown between two bounds, or one constrained vector or matrix. The measure is Lebesgue's.

    `kind` is "real", one of `COMPACT_KINDS`, "cov_matrix" or "cholesky_cov". `value` is the unknown itself, or the
    vector or matrix of unknowns. Bounds may use earlier parameters. `plate` is the index name and the size term of a
    vector of symbolic size, of which `value` is then the general entry.
    """

    value: Node
    place: Place | None = None
    lower: Scalar = -math.inf
    upper: Scalar = math.inf
    kind: str = "real"
    plate: tuple[str, Any] | None = None

    @property
    def unknowns(self) -> tuple[Node, ...]:
        if self.kind == "real":
            return (self.value,)
        rows = self.value.args if self.value.op == "matrix" else (self.value,)
        return tuple(dict.fromkeys(entry for row in rows for entry in row.args if isinstance(entry, Node)))

    @property
    def on_whole_line(self) -> bool:
        return self.kind == "real" and self.lower == -math.inf and self.upper == math.inf

    @property
    def name(self) -> str:
        """The name under which it was declared."""
        return str(self.unknowns[0].args[0])


class Factor(NamedTuple):
    """One summand of the log density, with the statement that made it, and its row if it is part of another."""

    log: Scalar
    place: Place | None = None
    row: int = 0


@dataclass(frozen=True, eq=False)
class Model(Subject):
    """Its mass is the integral of exp(sum of the factors) over the parameters, with 0 where a factor is undefined."""

    parameters: tuple[Parameter, ...]
    factors: tuple[Factor, ...]
    # Analyses that depend only on the domains of the parameters.
    memory: dict[Any, Any] = field(default_factory=dict, repr=False)

    def __repr__(self) -> str:
        return f"Model({len(self.parameters)} parameters, {len(self.factors)} factors)"

    def without(
        self, parameters: Container[int] = (), factors: Container[int] = (), plus: Iterable[Factor] = ()
    ) -> "Model":
        """The model less the parameters and factors at these indices, with further factors at its end."""
        kept = [factor for i, factor in enumerate(self.factors) if i not in factors]
        return Model(
            tuple(p for i, p in enumerate(self.parameters) if i not in parameters), (*kept, *plus), self.memory
        )

    def bound_symbols(self) -> frozenset[Symbol]:
        """The indices of plates. A hypothesis on the general entry y[j] would be taken to hold of every entry."""
        return self._plate_indices

    @cached_property
    def _plate_indices(self) -> frozenset[Symbol]:
        symbolic = (factor.log for factor in self.factors if type(factor.log) is Node and factor.log.symbolic)
        names = {part.args[1] for part in below(symbolic) if part.op == "plate_sum"}
        names.update(parameter.plate[0] for parameter in self.parameters if parameter.plate)
        return frozenset(Symbol(name, True) for name in names)

    @cached_property
    def position(self) -> dict[Node, int]:
        """For each unknown, the index of its parameter."""
        return {entry: i for i, parameter in enumerate(self.parameters) for entry in parameter.unknowns}

    @cached_property
    def row_numbers(self) -> list[int]:
        """For each factor, its place from 1 among those of its kind in its statement: in a likelihood, its row."""
        seen, numbers = Counter[Any](), []
        for factor in self.factors:
            log: Any = factor.log
            kind = factor.place, getattr(log, "op", None), is_op(log, "density") and log.args[0]
            seen[kind] += 1
            numbers.append(factor.row or seen[kind])
        return numbers


def factors(log: Scalar, place: Place | None = None) -> list[Factor]:
    """The factors that adding `log` to the target makes: its summands, with numeric multiples distributed."""
    found = []
    pending: list[tuple[Any, Any]] = [(1, log)]
    while pending:
        weight, term = pending.pop()
        if is_op(term, "add"):
            pending.extend((weight, arg) for arg in reversed(term.args))
        elif is_op(term, "mul") and is_rational(term.args[0]) and term.args[0]:
            pending.append((mul(weight, term.args[0]), term.args[1]))
        elif not is_rational(term):
            found.append(Factor(mul(weight, term), place))
    return found


def requirement(condition: Scalar, place: Place | None = None) -> list[Factor]:
    """The factor that rejects every point at which `condition` fails."""
    return factors(apply("require", condition), place)


def declare_reals(
    name: str, shape: Sequence[int], lower: Iterable[Scalar], upper: Iterable[Scalar], place: Place | None = None
) -> list[Parameter]:
    """An array of real parameters in row-major order, with a bound for each (`itertools.repeat` for a common one)."""
    indices = product(*(range(1, size + 1) for size in shape))
    return [
        Parameter(unknown(name, *at), place, low, high) for at, low, high in zip(indices, lower, upper, strict=False)
    ]


def declare_constrained(
    name: str, kind: str, shape: Sequence[int], at: Sequence[int] = (), place: Place | None = None
) -> tuple[list[Any], list[Parameter]]:
    """One constrained vector or matrix, at index `at` of its array: its entries as (nested) lists, and its parameters.

    Besides the kinds of `Parameter`, `kind` may be "ordered", "positive_ordered" or "sum_to_zero", which become reals.
    """
    if len(shape) == 2:
        rows = [[_matrix_entry(name, kind, at, i + 1, j + 1) for j in range(shape[1])] for i in range(shape[0])]
        value = matrix(rows)
        return rows, [Parameter(value, place, kind=kind)] if value.varies else []
    entries = [unknown(name, *at, i + 1) for i in range(shape[0])]
    if kind in ("ordered", "positive_ordered"):
        lowers: list[Scalar] = [-math.inf if kind == "ordered" else 0, *entries]
        return entries, [Parameter(entry, place, low) for entry, low in zip(entries, lowers, strict=False)]
    if kind == "sum_to_zero" and entries:
        return [*entries[:-1], mul(-1, add(*entries[:-1]))], [Parameter(entry, place) for entry in entries[:-1]]
    if kind == "simplex" and len(entries) == 1:
        return [1], []
    return entries, [Parameter(vector(entries), place, kind=kind)] if entries else []


def _matrix_entry(name: str, kind: str, at: Sequence[int], i: int, j: int) -> Scalar:
    if kind.startswith("cholesky") and j > i:
        return 0
    if i == j and (kind == "corr_matrix" or (kind == "cholesky_corr" and i == 1)):
        return 1
    return unknown(name, *at, max(i, j), min(i, j))
