"""Runs a program's blocks in order, with symbols for its parameters, and so builds its model."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np

from propriety.errors import InputError
from propriety.model.graph import UNDEFINED, Node, apply, below, opaque, uncollected, unknown
from propriety.model.model import Factor, Model, Parameter
from propriety.readers.data.dataset import Dataset
from propriety.readers.stan.blocks.constraints import demands
from propriety.readers.stan.blocks.inputs import Inputs
from propriety.readers.stan.blocks.unknowns import declare_parameter
from propriety.readers.stan.compiler.functions import compile_functions
from propriety.readers.stan.compiler.scope import Action, Frame, Scope
from propriety.readers.stan.compiler.statements import compile_sequence
from propriety.readers.stan.language import syntax as ast
from propriety.readers.stan.runtime.kinds import Kind
from propriety.readers.stan.runtime.run import Run
from propriety.readers.stan.runtime.values import Fault, NotUnderstood, Plate, Rejected, Unshaped, Value, nodes_in

_RECURSION_LIMIT = 12_000


class Lowering:
    def __init__(self, program: ast.Program, data: Dataset) -> None:
        self.program, self.run = program, Run()
        self.scope, self.frame = Scope(self.run, {}), Frame([None])
        self.inputs = Inputs(self.scope, self.frame, data, program.data)

    def model(self) -> Model:
        run = self.run
        with _deep_and_uncollected():
            try:
                self._fixed_blocks()
                return self._varying_blocks()
            except (Fault, Rejected) as fault:
                raise InputError(str(fault), run.place) from None
            except RecursionError:
                raise InputError("the program is nested too deeply", run.place) from None

    def _fixed_blocks(self) -> None:
        compile_functions(self.program.functions, self.scope)
        for declaration in self.program.data:
            self.run.place = declaration.place
            value = self.inputs.value(declaration)
            self.inputs.admit(declaration, value)
            self._bind(declaration, value)
        self._compiled(self.program.transformed_data)(self.frame)
        for declaration, value in self._declared(self.program.transformed_data):
            if type(value) is not Plate:
                self.inputs.admit(declaration, value)
        # A rejection here is an error and no part of the density, so a verdict is about the runs in which none occurs.
        self.run.factors.clear()
        self.run.hazards.clear()
        for value in self.frame:
            if type(value) is np.ndarray:
                value.flags.writeable = False

    def _varying_blocks(self) -> Model:
        run = self.run
        self.scope.first_differentiated = self.scope.frame_size
        try:
            for declaration in self.program.parameters:
                run.place = declaration.place
                self._parameter(declaration)
        except NotUnderstood as obstacle:
            # Without its domain nothing at all can be said.
            stand_in = unknown(declaration.name)
            return Model((Parameter(stand_in, run.place),), (Factor(opaque(str(obstacle), stand_in), run.place),))
        transformed = self._compiled(self.program.transformed_parameters)
        body = self._compiled([ast.Block(s[0].token, s)] if (s := self.program.model) else [])
        try:
            transformed(self.frame)
            for declaration, value in self._declared(self.program.transformed_parameters):
                self._enforce(declaration, value)
            body(self.frame)
        except Rejected:
            run.reject_everything()
        model = Model(tuple(run.parameters), run.finish())
        if self.inputs.missing:
            _refuse_missing(model, self.inputs.missing[0])
        return model

    def _parameter(self, declaration: ast.Declaration) -> None:
        value, parameters = declare_parameter(declaration, self.scope, self.frame)
        self._bind(declaration, value)
        self.run.parameters += parameters
        self.run.given.extend(parameter.plate[1] >= 0 for parameter in parameters if parameter.plate)

    def _enforce(self, declaration: ast.Declaration, value: Value) -> None:
        run = self.run
        try:
            if type(value) is Unshaped:
                raise NotUnderstood(value.reason)
            for condition, _ in demands(declaration, value, self.scope, self.frame):
                run.require_each(Plate(value.size, condition) if type(value) is Plate else condition)
        except NotUnderstood as obstacle:
            run.require(apply("defined", opaque(str(obstacle), *run.unknowns, *nodes_in(value))))

    def _bind(self, declaration: ast.Declaration, value: Value) -> None:
        self.scope.declare(declaration.name, Kind.declared(declaration.type), declaration)
        self.frame.append(value)

    def _compiled(self, statements: Sequence[ast.Statement]) -> Action:
        self.scope.first_writable = self.scope.frame_size
        action = compile_sequence(statements, self.scope)
        self.frame.extend([UNDEFINED] * (self.scope.frame_size - len(self.frame)))
        return action

    def _declared(self, statements: Sequence[ast.Statement]) -> Iterator[tuple[ast.Declaration, Value]]:
        """A block's own variables, which Stan checks when the block ends."""
        for statement in statements:
            if isinstance(statement, ast.Declaration):
                self.run.place = statement.place
                yield statement, self.frame[self.scope.names[statement.name].position]


def _refuse_missing(model: Model, entry: str) -> None:
    """Strictly such a density is zero everywhere, but the fault lies in the data."""
    seen: set[Node] = set()
    for factor in model.factors:
        seen.update(below([factor.log], seen))
        if UNDEFINED in seen:
            hint = "Stan has no missing values: drop these rows, or declare the entries as parameters."
            raise InputError(
                f"this statement uses a value that is not a number, and `{entry}` is missing", factor.place, hint
            )


@contextmanager
def _deep_and_uncollected() -> Iterator[None]:
    """Room for the deepest program that is accepted."""
    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(max(limit, _RECURSION_LIMIT))
    try:
        with uncollected():
            yield
    finally:
        sys.setrecursionlimit(limit)
