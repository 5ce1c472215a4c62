"""Free variables. The sampler moves on the image of a variable's transform, so that is the variable's domain."""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from propriety.errors import Place
from propriety.model.distributions import density
from propriety.model.graph import PI, Node, Scalar, add, apply, matrix, mul, unknown
from propriety.model.model import Parameter, declare_constrained, declare_reals
from propriety.readers.pymc.arrays import Array, checked, exact, from_list, whole
from propriety.readers.pymc.laws import Law, Laws
from propriety.readers.pymc.steps import NotUnderstood, Step


class Declared(NamedTuple):
    """`prior` is given where the parameters are not the variable's own entries, and makes their log density."""

    value: Array
    parameters: list[Parameter]
    prior: Callable[[], Scalar] | None = None


def declare(step: Step, law: Laws | Array, bounds: Sequence[Array], place: Place) -> Declared:
    """`law` is the variable's distribution, or only its shape."""
    name, domain = step["name"], step["domain"]
    shape = checked(law.shape if isinstance(law, Laws) else whole(law).tolist())
    first: Law = law.laws.flat[0] if isinstance(law, Laws) and law.laws.size else Law()
    if first.lkj:
        return _lkj(step, law, bounds, place)
    if (first.confined and tuple(domain) != first.confined) or "cholesky" in domain:
        raise NotUnderstood(f"the transform of `{name}` does not match its distribution")
    if step["discrete"]:
        return _whole_numbers(step, law, shape, place)
    if first.discrete:
        raise NotUnderstood(f"`{name}` has atoms, and is sampled as a continuous variable")
    if domain == ["simplex"]:
        made = [declare_constrained(name, "simplex", shape[-1:], _from_one(at), place) for at in np.ndindex(shape[:-1])]
        return Declared(
            from_list([x for entries, _ in made for x in entries], shape), [p for _, ps in made for p in ps]
        )
    ends = [mul(-1, PI), PI] if domain == ["circular"] else [-math.inf, math.inf]
    limits = bounds or [from_list([end], ()) for end in ends]
    lower, upper = (np.broadcast_to(exact(limit), shape).flat for limit in limits)
    parameters = declare_reals(name, shape, lower, upper, place)
    value = from_list([parameter.value for parameter in parameters], shape)
    if "ordered" in domain or "descending" in domain:
        parameters = _ordered(parameters, shape[-1], "descending" in domain)
    if "zero-sum" in domain:
        for axis in range(-len(domain), 0):
            for line in _lines(value, axis):
                line[-1] = mul(-1, add(*line[:-1]))
    if "pinned" in step:
        value.flat[step["pinned"]] = 0
    kept = set(value.flat)
    return Declared(value, [parameter for parameter in parameters if parameter.value in kept])


def _from_one(at: Sequence[int]) -> tuple[int, ...]:
    return tuple(index + 1 for index in at)


def _lines(array: Array, axis: int) -> list[Array]:
    moved = np.moveaxis(array, axis, -1)
    return [moved[at] for at in np.ndindex(moved.shape[:-1])]


def _ordered(parameters: list[Parameter], length: int, descending: bool) -> list[Parameter]:
    """Along the last axis, each entry is bounded by the one before it.

    The order is that of the sampler's coordinates, and the map onto an interval with only an upper end reverses it.
    """

    def after(before: Parameter, entry: Parameter) -> Parameter:
        if (before.lower, before.upper) != (entry.lower, entry.upper):
            raise NotUnderstood(f"the entries of `{entry.name}` are ordered, and have different bounds")
        falls = descending != (entry.lower == -math.inf and entry.upper != math.inf)
        return entry._replace(upper=before.value) if falls else entry._replace(lower=before.value)

    return [after(parameters[i - 1], p) if i % length else p for i, p in enumerate(parameters)]


def _whole_numbers(step: Step, law: Laws | Array, shape: tuple[int, ...], place: Place) -> Declared:
    """A sum over the whole numbers k is an integral over u, with k = floor(u)."""
    if step["domain"]:
        raise NotUnderstood(f"the discrete variable `{step['name']}` has a transform")
    lower: list[Any] = [-math.inf] * math.prod(shape)
    upper: list[Any] = [math.inf] * math.prod(shape)
    if isinstance(law, Laws):
        laws = [one for one in law.laws.flat for _ in range(math.prod(law.event))]
        lower = [one.lower if type(one.lower) is int else -math.inf for one in laws]
        upper = [one.upper + 1 if type(one.upper) is int else math.inf for one in laws]
    parameters = declare_reals(step["name"], shape, lower, upper, place)
    return Declared(from_list([apply("floor", parameter.value) for parameter in parameters], shape), parameters)


def _lkj(step: Step, law: Any, bounds: Sequence[Array], place: Place) -> Declared:
    """PyMC's density of the factor L includes the Jacobian of L = diag(sd) C, so sd and C are the parameters."""
    name, (n, eta, deviations) = step["name"], law.laws.flat[0].lkj
    usual = (["cholesky"], []) if deviations else (["interval"], [{-1}, {1}])
    if law.laws.shape or (step["domain"], [set(exact(bound).flat) for bound in bounds]) != usual:
        raise NotUnderstood(f"`{name}` is a batch of LKJ matrices, or has a transform of its own")
    if not deviations:
        rows, parameters = declare_constrained(name, "corr_matrix", (n, n), (), place)
        entries = [rows[i][j] for i in range(n) for j in range(i + 1, n)]
        return Declared(from_list(entries), parameters, lambda: density("lkj_corr", matrix(rows), eta))
    rows, parameters = declare_constrained(f"{name}_corr", "cholesky_corr", (n, n), (), place)
    scales: list[Node] = [unknown(f"{name}_stds", i + 1) for i in range(n)]
    correlations = density("lkj_corr_cholesky", matrix(rows), eta) if parameters else 0
    return Declared(
        from_list([mul(scales[i], rows[i][j]) for i in range(n) for j in range(i + 1)]),
        [*(Parameter(scale, place, 0) for scale in scales), *parameters],
        lambda: add(*(one.log(scale) for one, scale in zip(deviations, scales, strict=True)), correlations),
    )
