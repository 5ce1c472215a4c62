"""The changes worth trying on a model, whichever language it was written in.

prior      replace a prior that is missing or has fixed arguments: "normal", "lognormal" or "inv_gamma"
power      the same, by this power of the parameter; 0 is flat
bound      a new (lower, upper), in which None keeps a bound and an infinity removes it
zero_sum   make a vector sum to zero
pin        fix the entry at this position at zero, which drops its column from the design
"""

from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from math import inf
from typing import Any

from propriety.kernel.models.algebra.polynomials import polynomials_of
from propriety.kernel.models.algebra.ranks import Echelon
from propriety.kernel.models.enclosure.ranges import domain_ranges
from propriety.model.graph import Node, is_op, is_rational, unknowns, varies
from propriety.model.model import Model, Parameter
from propriety.readers.document import Document
from propriety.readers.problem import Problem
from propriety.strategies.models.reading import roles
from propriety.strategies.models.reading.roles import distribution_in
from propriety.strategies.repairs.changes import Change, Editor

PRIORS = {"normal": (0, 10), "lognormal": (0, 1), "inv_gamma": (2, 1)}
POWERS = (0, Fraction(-1, 2), -1, -2, -3, 1, 2)
NEAR, FAR = Fraction(1, 100), 100
VAGUE_SHAPE, VAGUE_SCALE = Fraction(1, 10), 100
MAX_DESIGN_TERMS = 200_000


@dataclass(frozen=True)
class Variable:
    """A declared parameter. `priors` are the densities of its entries, and `flat` says that some entry has none."""

    name: str
    entries: list[Parameter]
    priors: list[Any]
    flat: bool

    @property
    def lower(self) -> Any:
        return self.entries[0].lower

    @property
    def upper(self) -> Any:
        return self.entries[0].upper

    @property
    def positive(self) -> bool:
        return bool(self.lower == 0 and self.upper == inf)

    @property
    def own_prior(self) -> bool:
        """Whether its prior, if any, involves no other parameter, and so can be replaced."""
        return all(x.args[0] == self.name for call in self.priors for x in unknowns(call))


class ModelEditor(Editor):
    def __init__(self, problem: Problem, document: Document) -> None:
        self.problem, self.document = problem, document
        self.model: Model = problem.subject

    @cached_property
    def variables(self) -> dict[str, Variable]:
        context, model = self.problem.context, self.model
        assigned = roles.assign_priors(context, model)
        flat = roles.without_prior(context, model, assigned)
        priors = {k: distribution_in(model.factors[i].log) for i, own in assigned.items() for k in own}
        named: dict[str, list[int]] = {}
        for k, parameter in enumerate(model.parameters):
            named.setdefault(parameter.name, []).append(k)
        return {
            name: Variable(
                name, [model.parameters[k] for k in ks], [priors[k] for k in ks if k in priors], not flat.isdisjoint(ks)
            )
            for name, ks in named.items()
        }

    def _reals(self) -> list[Variable]:
        """Those without a proper prior come first."""
        return sorted((v for v in self.variables.values() if v.entries[0].kind == "real"), key=lambda v: not v.flat)

    def _scales(self) -> list[Variable]:
        return [v for v in self._reals() if v.positive and v.own_prior]

    def alternatives(self) -> Iterator[list[Change]]:
        for v in self.variables.values():
            if v.flat:
                names = list(PRIORS) if v.positive else ["normal"]
                yield [Change("prior", v.name, name) for name in names]
        for v in self._scales():
            if not v.flat:
                yield [Change("prior", v.name, name) for name in PRIORS if name != "normal"]
        for name, positions in self._dependent_columns().items():
            if len(self.variables[name].entries) > 1:
                yield [Change("zero_sum", name)]
            yield [Change("pin", name, position) for position in positions[::-1][:3]]
        for v in self._reals():
            if v.flat and v.positive:
                yield [Change("power", v.name, power) for power in POWERS]
            elif -inf != v.lower and v.upper != inf:
                yield [Change("power", v.name, 0)]
                yield [Change("bound", v.name, ends) for ends in ((None, inf), (-inf, None))]
        for v in self._reals():
            if v.positive:
                yield [
                    Change("bound", v.name, ends) for ends in ((NEAR, None), (None, FAR), (NEAR, FAR))[: 1 + 2 * v.flat]
                ]
            elif v.flat and is_rational(v.lower):
                yield [Change("bound", v.name, (None, v.lower + FAR - v.lower % FAR))]

    def wholesale(self) -> Iterator[list[Change]]:
        flat = [Change("prior", v.name, "normal") for v in self.variables.values() if v.flat]
        yield flat
        scales = {v.name for v in self._scales()}
        others = [change for change in flat if change.parameter not in scales]
        for prior in ("lognormal", "inv_gamma"):
            yield others + [Change("prior", v.name, prior) for v in self._scales()]
        yield flat + [Change("bound", v.name, (NEAR, None)) for v in self._scales()]
        for v in self._reals():
            for side, ends in ((v.upper, (None, inf)), (v.lower, (-inf, None))):
                if is_rational(side) and side != 0:
                    yield [*flat, Change("bound", v.name, ends), *[Change("prior", v.name, "normal")] * (not v.flat)]

    def limits(self) -> list[list[Change]]:
        found = []
        for v in self._reals():
            calls = [call for call in v.priors if call.args[1].op == "unknown"]
            if not calls or len(calls) < len(v.entries) or not all(is_rational(x) for c in calls for x in c.args[2:]):
                continue
            name, _, *arguments = calls[0].args
            if name in ("gamma", "inv_gamma") and max(arguments) <= VAGUE_SHAPE:
                found.append([Change("power", v.name, -1)])
            elif name == "uniform" and max(map(abs, arguments)) >= VAGUE_SCALE:
                ends = tuple(
                    sign * inf if abs(end) >= VAGUE_SCALE else None
                    for sign, end in zip((-1, 1), arguments, strict=True)
                )
                declared = any(end and bound != end for end, bound in zip(ends, (v.lower, v.upper), strict=True))
                found.append([Change("power", v.name, 0), *[Change("bound", v.name, ends)] * declared])
            elif _is_wide(name, arguments):
                found.append([Change("power", v.name, 0)])
        return found

    def _dependent_columns(self) -> dict[str, list[int]]:
        """The free entries that take part in a direction along which no linear predictor changes."""
        free = [p.value for v in self._reals() if v.flat for p in v.entries if (p.lower, p.upper) == (-inf, inf)]
        column, polynomials, echelon = {x: i for i, x in enumerate(free)}, polynomials_of(self.model), Echelon()
        ranges, work = domain_ranges(self.problem.context, self.model), 0
        calls: list[Any] = [factor.log for factor in self.model.factors if is_op(factor.log, "density")]
        for argument in dict.fromkeys(x for call in calls for x in _predictors(call)):
            work += len(unknowns(argument))
            if len(echelon.rows) == len(free) or work > MAX_DESIGN_TERMS:
                break
            slopes = (polynomials.affine(argument, column) or ({}, 0))[0]
            if slopes and not any(map(varies, slopes.values())):
                middles = {x: c if is_rational(c) else ranges(c).low for x, c in slopes.items()}
                echelon.add({column[x]: Fraction(c) for x, c in middles.items() if c and abs(c) != inf})  # type: ignore[arg-type]
        used = {i for pivot, row in echelon.rows.items() if row for i in (pivot, *row)}
        found: dict[str, list[int]] = {}
        for name, v in self.variables.items():
            if positions := [at for at, p in enumerate(v.entries) if column.get(p.value) in used]:
                found[name] = positions
        return found


def _predictors(call: Node) -> Iterator[Any]:
    variate, *arguments = call.args[1:]
    if varies(variate) and arguments and not is_op(variate, "vector", "matrix"):
        arguments[0] = variate - arguments[0]
    for argument in arguments:
        while is_op(argument, "Phi", "inv_logit", "exp"):
            argument = argument.args[0]
        yield from filter(varies, argument.args if is_op(argument, "vector") else (argument,))


def _is_wide(name: str, arguments: list[Any]) -> bool:
    if name == "exponential":
        return bool(arguments[0] * VAGUE_SCALE <= 1)
    return name in ("normal", "cauchy", "student_t", "double_exponential", "logistic") and arguments[-1] >= VAGUE_SCALE


def decimal(value: Any) -> str:
    return f"{float(value):.12g}"


def power_words(name: str, power: Any) -> str:
    return f"give `{name}` a flat prior" if power == 0 else f"give `{name}` the prior `{name}^{decimal(power)}`"


def bound_words(name: str, ends: tuple[Any, Any]) -> str:
    sides = [(side, end) for side, end in zip(("lower", "upper"), ends, strict=True) if end is not None]
    if abs(sides[0][1]) == inf:
        return f"remove the {' and '.join(side for side, _ in sides)} bound of `{name}`"
    return f"give `{name}` " + " and ".join(f"the {side} bound {decimal(end)}" for side, end in sides)
