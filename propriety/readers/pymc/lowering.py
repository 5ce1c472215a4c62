"""Runs the steps of a PyMC model with symbols for its free variables, and so builds its model."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from propriety.errors import InputError, Place
from propriety.model.graph import UNDEFINED, Scalar, apply, is_op, is_rational, opaque, unknown
from propriety.model.model import Factor, Model, Parameter, factors
from propriety.readers.pymc import arrays
from propriety.readers.pymc.domains import declare
from propriety.readers.pymc.families import distribution
from propriety.readers.pymc.latents import sum_out
from propriety.readers.pymc.laws import Laws
from propriety.readers.pymc.scalars import Known
from propriety.readers.pymc.steps import STATEMENTS, NotUnderstood, Step, statement

SOURCE = "PyMC model"


def lower(steps: Sequence[Step]) -> Model:
    """If a step is not understood, a model of which nothing can be proved, and which names it."""
    lowering = Lowering(steps)
    try:
        lowering.run()
    except NotUnderstood as obstacle:
        stand_in, place = unknown("parameters"), Place(SOURCE, text="not understood")
        return Model((Parameter(stand_in, place),), (Factor(opaque(str(obstacle), stand_in), place),))
    return lowering.model()


class Lowering:
    """After `run`, `logs` adds up to PyMC's log density, constants included."""

    def __init__(self, steps: Sequence[Step]) -> None:
        self.logs: list[Factor] = []
        self._steps = steps
        self._known = Known()
        self._parameters: list[Parameter] = []
        self._discrete: list[Parameter] = []

    def run(self) -> None:
        values: dict[Any, Any] = {}
        seen: dict[Any, Step] = {}
        line = 0
        for position, step in enumerate(self._steps):
            try:
                op, inputs = step["op"], [values[key] for key in step["of"]]
                seen[step["id"]] = step
                if op == "unknown":
                    raise NotUnderstood(step["reason"])
                if op in STATEMENTS:
                    line += 1
                    value = self._state(step, inputs, Place(SOURCE, line, text=statement(seen, step)))
                else:
                    value = (distribution if op == "distribution" else arrays.run)(step, inputs, self._known)
                values[step["id"]] = value
            except NotUnderstood as obstacle:
                raise NotUnderstood(f"{obstacle}{self._within(position)}") from None
            except InputError:
                raise
            except (ValueError, IndexError) as error:
                raise InputError(f"the model cannot be evaluated{self._within(position)}: {error}") from None

    def _within(self, position: int) -> str:
        return next((f" (in `{step['name']}`)" for step in self._steps[position:] if step["op"] in STATEMENTS), "")

    def _state(self, step: Step, inputs: list[Any], place: Place) -> Any:
        if step["op"] == "potential":
            self._add(arrays.exact(inputs[0]), place)
            return None
        law, value = inputs[0], inputs[-1]
        if step["op"] == "free":
            value, parameters, prior = declare(step, law, inputs[1:], place)
            for parameter in parameters:
                if not self._known.ranges.known.keys().isdisjoint(parameter.unknowns):
                    raise NotUnderstood(f"two variables are named `{parameter.name}`")
                self._known.declare(parameter)
            self._parameters += parameters
            self._discrete += parameters if step["discrete"] else ()
            if prior:
                self.logs.append(Factor(prior(), place))
                return value
        elif value.dtype.kind == "f" and not np.isfinite(value).all():
            hint = "PyMC imputes missing values only in an array that is passed as `observed` itself, not in `Data`."
            raise InputError(f"an observation of `{step['name']}` is missing or infinite", hint=hint)
        if isinstance(law, Laws):
            # PyMC repeats an observation for each value of the arguments, and not for each entry of a `shape`.
            if any(size != 1 == seen for size, seen in zip(law.laws.shape, value.shape, strict=False)):
                raise NotUnderstood("the observations do not have the shape of their distribution")
            variates = arrays.packed(
                np.broadcast_to(value, (*value.shape[: value.ndim - len(law.event)], *law.event)), len(law.event)
            )
            self._add(arrays.each(lambda one, y: one.log(y), law.laws, variates), place)
        return value

    def _add(self, logs: Any, place: Place) -> None:
        self.logs += [Factor(log, place) for log in logs.flat]

    def model(self) -> Model:
        found = [
            factor for one in self.logs for factor in self._factors(one.log, one.place) if not _is_constant(factor.log)
        ]
        parameters = self._parameters
        if self._discrete:
            parameters, found = sum_out(parameters, found, self._discrete, self._known)
        return Model(tuple(parameters), tuple(found))

    def _factors(self, log: Scalar, place: Place | None) -> Iterator[Factor]:
        """A branch to minus infinity is a requirement."""
        for factor in factors(log, place):
            value: Any = factor.log
            if is_op(value, "select") and -math.inf in value.args[1:] and not is_op(value.args[0], "equal"):
                test, then, otherwise = value.args
                allowed = test if otherwise == -math.inf else apply("not", test)
                yield from factors(apply("require", self._known.decided(allowed)), place)
                yield from self._factors(then if otherwise == -math.inf else otherwise, place)
            elif value is UNDEFINED or (value == math.inf):
                raise InputError("this statement's log density is infinite or not a number", place)
            else:
                yield factor


def _is_constant(log: Any) -> bool:
    """The logarithm of a positive number changes no verdict."""
    log = log.args[1] if is_op(log, "mul") and is_rational(log.args[0]) else log
    return is_op(log, "log") and is_rational(log.args[0]) and log.args[0] > 0
