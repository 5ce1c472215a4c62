"""Writes a PyMC model down as steps. The graph is only read: nothing is compiled, rewritten or evaluated."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import pymc as pm
import pytensor
import pytensor.tensor as pt
from pymc.distributions import multivariate
from pymc.logprob.abstract import MeasurableOp
from pymc.pytensorf import constant_fold
from pytensor.compile import SharedVariable
from pytensor.graph.basic import Constant, equal_computations
from pytensor.graph.replace import graph_replace
from pytensor.graph.traversal import ancestors

from propriety.readers.pymc.families import FAMILIES
from propriety.readers.pymc.operations import Translation, class_name, translate
from propriety.readers.pymc.steps import NotUnderstood, Step

_CLASSES = {name: getattr(pm, name) for name in FAMILIES if hasattr(getattr(pm, name, None), "rv_type")}
_CLASSES |= {"LKJCholeskyCov": multivariate._LKJCholeskyCov, "LKJCorr": multivariate._LKJCorr}
_FAMILY_OF = {kind.rv_type: name for name, kind in _CLASSES.items()}
_COUNTS = {"Binomial": 1, "BetaBinomial": 1, "HyperGeometric": 3}  # How many first arguments are counts.
_INTERVALS = {
    "LogTransform": (0, math.inf), "LogExpM1": (0, math.inf), "LogOddsTransform": (0, 1),
}  # fmt: skip
_ORDERS = (["ordered"], ["descending"])


def describe(model: Any, uncentred: Sequence[Any] = ()) -> list[Step]:
    """The steps of a `pymc.Model`. If anything in its density is not understood, one step that names it.

    Where the model has one of the matrices `uncentred` less its column means, these are subtracted exactly.
    """
    writer = _Writer(model, uncentred)
    try:
        for variable in (*model.free_RVs, *model.observed_RVs, *model.potentials):
            writer.state(variable)
    except NotUnderstood as obstacle:
        return [{"id": 0, "op": "unknown", "of": [], "reason": f"{obstacle} is not understood (in `{variable.name}`)"}]
    return writer.steps


class _Writer:
    def __init__(self, model: Any, uncentred: Sequence[Any]) -> None:
        self.steps: list[Step] = []
        self._centred = [(design - design.mean(0), design) for design in uncentred]
        self._model = model
        self._ids: dict[Any, int] = {}
        self._registered = {*model.free_RVs, *model.observed_RVs}

    def _add(self, op: str, inputs: Sequence[int], **options: Any) -> int:
        self.steps.append({"id": len(self.steps), "op": op, "of": list(inputs), **options})
        return len(self.steps) - 1

    def _id(self, root: Any) -> int:
        """The step for a variable, with all that it needs. A long chain of operations needs no recursion."""
        root = root if hasattr(root, "owner") else pt.as_tensor_variable(root)
        pending: list[tuple[Any, Translation | None]] = [(root, None)]
        while pending:
            variable, found = pending.pop()
            if variable in self._ids:
                continue
            if found is None:
                found = self._translate(variable)
                pending += [(variable, found), *((part, None) for part in reversed(found[1]))]
            else:
                self._ids[variable] = self._add(found[0], [self._ids[part] for part in found[1]], **found[2])
        return self._ids[root]

    def _translate(self, variable: Any) -> Translation:
        if variable in self._registered:
            if variable not in self._model.observed_RVs:
                raise NotUnderstood(f"the use of `{variable.name}` before its definition")
            return "identity", [self._model.rvs_to_values[variable]], {}
        if variable.owner is None:
            return _constant(variable)
        if isinstance(variable.owner.op, MeasurableOp):
            return _distribution(variable)
        found = translate(variable)
        if found[0] == "dot" and isinstance(left := found[1][0], Constant):
            # Rounding would hide an exact fit or a dependence among the columns.
            for centred, design in self._centred:
                if np.array_equal(left.data, centred):
                    right = found[1][1]
                    means = pt.as_tensor(design.mean(0)[None])
                    return "sub", [pt.as_tensor(design).dot(right), means.dot(right)], {}
        return found

    def state(self, variable: Any) -> None:
        model, name = self._model, str(variable.name)
        if variable not in self._registered:
            self._add("potential", [self._id(variable)], name=name)
            return
        free, value = variable in model.free_RVs, model.rvs_to_values[variable]
        if not free and model.rvs_to_transforms.get(variable) is not None:
            raise NotUnderstood("a transform of observations")  # PyMC takes them to be on the sampler's scale.
        if class_name(variable.owner.op) == "PartialObservedRV":
            self._partly_observed(variable, free)
            return
        try:
            law = self._described(variable)
        except NotUnderstood as obstacle:
            self._by_logp(variable, free, obstacle)
            return
        if free:
            self._declare(variable, law)
        else:
            self._add("observed", [law, self._id(value)], name=name)

    def _described(self, variable: Any) -> int:
        op, inputs, options = _distribution(variable)
        return self._add(op, list(map(self._id, inputs)), **options)

    def _declare(self, variable: Any, law: int) -> None:
        """`law` is a distribution, or just a shape."""
        domain, bounds = _domain(self._model.rvs_to_transforms.get(variable), variable)
        inputs = [law, *map(self._id, bounds)]
        discrete = "float" not in variable.dtype
        self._ids[variable] = self._add("free", inputs, name=str(variable.name), domain=domain, discrete=discrete)

    def _partly_observed(self, variable: Any, free: bool) -> None:
        """The missing entries of a multivariate observation have no density but that of the whole."""
        (whole, mask), (observed, missing) = variable.owner.inputs[:2], variable.owner.outputs[:2]
        if missing not in self._registered or observed not in self._registered:
            raise NotUnderstood("a part of a partly observed variable")
        if free:
            self._declare(variable, self._id(pt.stack([mask.sum()])))
            return
        seen = self._model.rvs_to_values[observed]
        joined = pt.zeros(tuple(mask.shape))[mask].set(missing)[~mask].set(seen)
        self._add("observed", [self._id(whole), self._id(joined)], name=str(variable.name))

    def _by_logp(self, variable: Any, free: bool, obstacle: NotUnderstood) -> None:
        """A distribution that is not in the table is read as the formula of its log density."""
        stand_ins = {other: other.type() for other in self._registered if other is not variable}
        used = set(ancestors(variable.owner.inputs, blockers=stand_ins))
        stand_ins = {other: stand_in for other, stand_in in stand_ins.items() if other in used}
        self._ids |= {stand_in: self._id(other) for other, stand_in in stand_ins.items()}
        alone = graph_replace(variable, stand_ins) if stand_ins else variable
        value = variable.type() if free else self._model.rvs_to_values[variable]
        try:
            log = pm.logp(alone, value, warn_rvs=False)
        except Exception:  # PyMC has no one way of saying that it cannot derive a density.
            raise obstacle from None
        if free:
            shape = constant_fold(tuple(alone.shape), raise_not_constant=False)
            self._declare(variable, self._add("stack", list(map(self._id, shape))))
            self._ids[value] = self._ids[variable]
        self._add("potential", [self._id(log)], name=str(variable.name))


def _constant(variable: Any) -> Translation:
    if not isinstance(variable, Constant | SharedVariable):
        raise NotUnderstood(f"the input {variable} without a value")
    content = variable.get_value() if isinstance(variable, SharedVariable) else variable.data
    values = content.toarray() if hasattr(content, "toarray") else np.asarray(content)
    kind = {"f": "real", "i": "int", "u": "int", "b": "bool"}.get(values.dtype.kind)
    if kind is None:
        raise NotUnderstood(f"a value of the type {values.dtype}")
    if values.dtype == pytensor.config.floatX == "float32":  # Its shortest decimal is the one that was typed.
        values = values.astype(str).astype(np.float64)
    named = {"name": str(variable.name)} if variable.name else {}
    return "constant", [], {"type": kind, "shape": list(values.shape), "values": values.copy(), **named}


def _distribution(variable: Any) -> Translation:
    """Its inputs are the parameters, followed by the size if that is given."""
    node, op = variable.owner, variable.owner.op
    options: dict[str, Any] = {}
    size = None
    match class_name(op):
        case "TruncatedRV":
            family, inputs = (
                "Truncated",
                [op.base_rv_op.make_node(*node.inputs[:-2]).default_output(), *node.inputs[-2:]],
            )
        case "CensoredRV":
            family, inputs = "Censored", node.inputs
        case "MixtureRV" | "_HurdleRV":
            family, inputs = "Mixture" if class_name(op) == "MixtureRV" else "Hurdle", node.inputs[1:]
        case "RandomWalkRV":
            family, inputs = "RandomWalk", node.inputs[:2]
        case "AutoRegressiveRV":
            family, inputs, options = "AR", node.inputs[:4], {"order": op.ar_order, "constant": bool(op.constant_term)}
        case "_LKJCholeskyCovRV":
            family, inputs = "LKJCholeskyCov", node.inputs[1:]
        case _ if type(op) in _FAMILY_OF:
            family, inputs, size = _FAMILY_OF[type(op)], list(op.dist_params(node)), op.size_param(node)
        case name:
            raise NotUnderstood(f"the distribution {name}")
    # The table knows nothing of these, and PyMC's formulas give them a meaning.
    if family == "ICAR" and variable.ndim > 1:
        raise NotUnderstood("a batch of ICAR")
    if any("float" in count.dtype and _is_random(count) for count in inputs[: _COUNTS.get(family, 0)]):
        raise NotUnderstood(f"{family} with a count that is a real parameter")
    if family in ("MvNormal", "MvStudentT"):
        options["form"], inputs[-1] = _spread(inputs[-1])
    if family == "Categorical" and (ordinal := _ordered_probit(inputs[0])):
        family, inputs = "OrderedProbit", ordinal
    sizes = [size] if hasattr(size, "dtype") else []
    return "distribution", [*inputs, *sizes], {"family": family, "sized": len(sizes), "options": options}


def _is_random(variable: Any) -> bool:
    return any(part.owner and isinstance(part.owner.op, MeasurableOp) for part in ancestors([variable]))


def _made_by(variable: Any) -> str:
    op = variable.owner and variable.owner.op
    return class_name(getattr(op, "core_op", None) or getattr(op, "scalar_op", op))


def _unexpanded(variable: Any) -> Any:
    """The variable before axes of length one were put in front of it."""
    while _made_by(variable) == "DimShuffle" and variable.owner.op.is_left_expand_dims:
        variable = variable.owner.inputs[0]
    return variable


def _spread(covariance: Any) -> tuple[str, Any]:
    """The matrix that was passed as `chol`, `tau` or `cov`."""
    inner = _unexpanded(covariance)
    if _made_by(inner) == "MatrixInverse":
        return "tau", inner.owner.inputs[0]
    if _made_by(inner) == "Dot" and getattr((root := inner.owner.inputs[0]).tag, "lower_triangular", False):
        return ("chol", root) if equal_computations([inner], [root @ root.mT]) else ("cov", covariance)
    return "cov", covariance


def _ordered_probit(chances: Any) -> list[Any] | None:
    """The predictor, cutpoints and scale, if PyMC builds exactly these probabilities from them."""
    chances = _unexpanded(chances)
    if _made_by(chances) == "ViewOp":  # PyMC keeps the probabilities as a deterministic.
        chances = chances.owner.inputs[0]
    if _made_by(chances) != "Exp" or _made_by(chances.owner.inputs[0]) != "Join":
        return None
    parts = list(ancestors([chances.owner.inputs[0].owner.inputs[-1]]))
    gaps = (part.owner.inputs[0] for part in parts if _made_by(part) == "Subtensor")
    gap = next((gap for gap in gaps if _made_by(gap) == "Sub"), None)
    if gap is None:
        return None
    padded, cutpoints = map(_unexpanded, gap.owner.inputs)
    predictor = padded.owner.inputs[0] if _made_by(padded) == "DimShuffle" else padded
    for scale in (_unexpanded(part.owner.inputs[1]) for part in parts if _made_by(part) == "TrueDiv"):
        arguments = [predictor, cutpoints, scale]
        if scale.ndim < gap.ndim and equal_computations([chances], [pm.OrderedProbit.compute_p(*arguments)]):
            return arguments
    return None


def _domain(transform: Any, variable: Any) -> tuple[list[str], list[Any]]:
    """The set that a transform maps onto, as words, and the bounds if one of the words is "interval"."""
    match name := class_name(transform):
        case _ if transform is None:
            return [], []
        case _ if name in _INTERVALS:
            return ["interval"], list(_INTERVALS[name])
        case "CircularTransform":
            return ["circular"], []
        case "Interval" | "IntervalTransform" | "MultivariateIntervalTransform":
            lower, upper = transform.args_fn(*variable.owner.inputs)
            return ["interval"], [-math.inf if lower is None else lower, math.inf if upper is None else upper]
        case "Ordered":
            order = "ordered" if transform.ascending else "descending"
            return (["interval", order], [0, math.inf]) if transform.positive else ([order], [])
        case "SimplexTransform":
            return ["simplex"], []
        case "CholeskyCovPacked":
            return ["cholesky"], []
        case "ZeroSumTransform" if sorted(axis % variable.ndim for axis in transform.zerosum_axes) == list(
            range(variable.ndim - len(transform.zerosum_axes), variable.ndim)
        ):
            return ["zero-sum"] * len(transform.zerosum_axes), []
        case "ChainedTransform":
            links = [_domain(link, variable) for link in transform.transform_list]
            words, bounds = [word for link in links for word in link[0]], [b for link in links for b in link[1]]
            if len(links) == 1 or (len(links) == 2 and links[0][0] == ["interval"] and links[1][0] in _ORDERS):
                return words, bounds
    raise NotUnderstood(f"the transform {name}")
