"""PyTensor's operations, as steps. Only an operation's exact class is recognised, since a subclass may differ."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from pytensor.compile.builders import OpFromGraph
from pytensor.graph.basic import Constant
from pytensor.graph.replace import graph_replace
from pytensor.tensor.subtensor import indices_from_subtensor

from propriety.readers.pymc.scalars import SCALAR_OPERATIONS
from propriety.readers.pymc.steps import NotUnderstood

# An op, its inputs and its options.
Translation = tuple[str, Sequence[Any], dict[str, Any]]

_PLAIN = {
    "Alloc": "alloc", "AllocEmpty": "empty", "ARange": "arange", "Dot": "dot", "Eye": "eye", "Join": "join",
    "MakeVector": "stack", "MatrixInverse": "inverse", "Reshape": "reshape", "Shape": "shape", "Tri": "tri",
}  # fmt: skip
_IDENTITIES = (
    "ScalarFromTensor", "TensorFromScalar", "SpecifyShape", "ViewOp", "DeepCopyOp", "ZeroGrad", "DisconnectedGrad",
    "DenseFromSparse",
)  # fmt: skip
_REDUCTIONS = {"Sum": "add", "Prod": "mul", "Max": "maximum", "Min": "minimum", "All": "and", "Any": "or"}
_GROWING = ("add", "sub", "mul", "neg", "abs", "sqr", "pow", "trunc", "dot", "matmul", "update")
_SCALAR_NAMES = {"scalarmaximum": "maximum", "scalarminimum": "minimum", "truediv": "true_div", "intdiv": "int_div"}


def class_name(thing: Any) -> str:
    """The name of a class of PyMC or PyTensor. Any other gets a name that no table has."""
    kind = type(thing)
    return kind.__name__ if kind.__module__.startswith(("pytensor.", "pymc.")) else f"{kind.__name__} (user-defined)"


def translate(variable: Any) -> Translation:
    """A step that could leave the range of its type of integer names that type, under `fits`."""
    name, inputs, options = _translate(variable)
    kind = getattr(variable, "dtype", "")
    if kind == "bool" or "int" in kind:
        if name == "update" and "float" in inputs[1].dtype:
            raise NotUnderstood("storing real numbers in an array of integers")
        narrowed = name == "identity" and not np.can_cast(inputs[0].dtype, kind)
        if narrowed or name in _GROWING or options.get("by") in _GROWING:
            options = {**options, "fits": kind}
    return name, inputs, options


def _translate(variable: Any) -> Translation:
    op, inputs = variable.owner.op, variable.owner.inputs
    if class_name(op) == "Blockwise":
        if class_name(op.core_op) == "Dot":
            return "matmul", inputs, {}
        op = op.core_op
        if variable.owner.op.batch_ndim(variable.owner):
            raise NotUnderstood(f"the batched operation {class_name(op)}")
    name = class_name(op)
    if name in _PLAIN:
        return _PLAIN[name], inputs, {}
    if name in _IDENTITIES:
        return "identity", inputs[:1], {}
    if name in _REDUCTIONS:
        return "reduce", inputs, {"by": _REDUCTIONS[name], "axes": None if op.axis is None else list(map(int, op.axis))}
    match name:
        case "Elemwise":
            return _scalar(op.scalar_op, variable)
        case "DimShuffle":
            return "dimshuffle", inputs, {"order": [axis if axis == "x" else int(axis) for axis in op.new_order]}
        case "Shape_i":
            return "shape", inputs, {"axis": int(op.i)}
        case "Softmax" | "LogSoftmax":
            return "softmax", inputs, {"axis": op.axis, "log": name == "LogSoftmax"}
        case "CumOp":
            return "accumulate", inputs, {"by": op.mode, "axis": op.axis}
        case "ExtractDiag":
            return "diagonal", inputs, {"offset": op.offset, "axes": [op.axis1, op.axis2]}
        case "AllocDiag" if inputs[0].ndim == 1 and not op.offset:
            return "diag", inputs, {}
        case "Nonzero":
            return "nonzero", inputs, {"axis": variable.index}
        case "Cholesky" if op.lower:
            return "cholesky", inputs, {}
        case "Assert" | "CheckAndRaise" | "CheckParameterValue":
            return "check", inputs, {"rejects": name == "CheckParameterValue"}
        case "Subtensor" | "AdvancedSubtensor" | "AdvancedSubtensor1":
            at, used = _subscripts(op, inputs[1:])
            return "index", [inputs[0], *used], {"at": at}
        case "IncSubtensor" | "AdvancedIncSubtensor" | "AdvancedIncSubtensor1" if not getattr(
            op, "ignore_duplicates", False
        ):
            at, used = _subscripts(op, inputs[2:])
            return "update", [*inputs[:2], *used], {"at": at, "adds": not op.set_instead_of_inc}
        case "StructuredDot":
            return "dot", inputs, {}
        case "Repeat":
            return "repeat", inputs, {"axis": op.axis}
    if isinstance(op, OpFromGraph) and type(op).__module__.startswith("pytensor."):
        arguments = dict(zip(op.inner_inputs, inputs, strict=True))
        return "identity", [graph_replace(op.inner_outputs[variable.index], arguments, strict=False)], {}
    if type(op).__module__.startswith("pytensor.scalar."):
        return _scalar(op, variable)
    raise NotUnderstood(f"the operation {name}")


def _scalar(op: Any, variable: Any) -> Translation:
    inputs, name = variable.owner.inputs, class_name(op).lower()
    name = _SCALAR_NAMES.get(name, name)
    if name == "second":
        return "broadcast", inputs[::-1], {}
    if name == "cast":
        if variable.dtype == "bool":
            return "bool", inputs, {}
        return "trunc" if "int" in variable.dtype and "float" in inputs[0].dtype else "identity", inputs, {}
    if name == "identity":
        return name, inputs, {}
    logical = name in ("and", "or", "invert")
    if logical != (variable.dtype == "bool") and name in ("and", "or", "invert", "add", "sub"):
        raise NotUnderstood(f"the operation {class_name(op)} on values of the type {variable.dtype}")
    if name not in SCALAR_OPERATIONS or "complex" in variable.dtype:
        raise NotUnderstood(f"the operation {class_name(op)}")
    return name, inputs, {}


def _subscripts(op: Any, inputs: Sequence[Any]) -> tuple[list[Any], list[Any]]:
    """Each subscript is "input" or "mask", which takes the next input, or None, or the three parts of a slice."""
    used: list[Any] = []

    def written(index: Any) -> Any:
        if isinstance(index, Constant) and (index.data is None or isinstance(index.data, slice)):
            index = index.data
        if getattr(index, "owner", None) and class_name(index.owner.op) == "MakeSlice":
            index = slice(*index.owner.inputs)
        if isinstance(index, slice):
            return [written(part) for part in (index.start, index.stop, index.step)]
        if index is None:
            return None
        used.append(index)
        return "mask" if getattr(index, "dtype", "") == "bool" else "input"

    listed = hasattr(op, "idx_list") and not class_name(op).endswith("1")
    return [written(index) for index in (indices_from_subtensor(inputs, op.idx_list) if listed else inputs)], used
