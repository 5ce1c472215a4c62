"""A choice that depends on a parameter: both branches are run, and their effects are merged."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from propriety.model.graph import Node, Scalar, add, apply
from propriety.model.model import Factor
from propriety.readers.stan.runtime.conditions import negation
from propriety.readers.stan.runtime.run import Journal, Run
from propriety.readers.stan.runtime.values import Fault, NotUnderstood, Rejected, Unshaped, Value, entrywise


@dataclass
class _Outcome:
    rejected: bool = False
    value: Value = None
    factors: list[Factor] = field(default_factory=list)
    writes: dict[tuple[int, Any], tuple[Any, Value]] = field(default_factory=dict)


def write(run: Run, container: Any, key: Any, value: Value) -> None:
    """Sets one variable of a frame, or one entry of an array."""
    if run.journal is not None:
        run.journal.append((container, key, container[key]))
    container[key] = value


def undo(journal: Journal) -> None:
    for container, key, former in reversed(journal):
        container[key] = former


def either(run: Run, condition: Scalar, then: Callable[[], Value], otherwise: Callable[[], Value]) -> Value:
    """The value and the effects of `then` where the condition is 1, and of `otherwise` where it is 0."""
    if type(condition := run.decided(condition)) is not Node:
        return then() if condition else otherwise()
    run.spend(20)
    place = run.place
    first, second = _tried(run, then), _tried(run, otherwise)
    run.place = place
    if first.rejected or second.rejected:
        kept = second if first.rejected else first
        run.require(0 if kept.rejected else negation(condition) if first.rejected else condition)
        run.factors.extend(kept.factors)
        for (_, key), (container, value) in kept.writes.items():
            write(run, container, key, value)
        return kept.value
    merge = partial(_merged, condition)
    result = merge(first.value, second.value)
    merged = [
        (container, at[1], merge(*(o.writes.get(at, (None, container[at[1]]))[1] for o in (first, second))))
        for at, (container, _) in (first.writes | second.writes).items()
    ]
    for container, key, value in merged:
        write(run, container, key, value)
    for taken, outcome, other in ((condition, first, second), (negation(condition), second, first)):
        if any(factor.log == -math.inf for factor in other.factors):
            run.require(taken)
            run.factors.extend(outcome.factors)
            return result
    if first.factors or second.factors:
        run.increment(merge(*(add(*(factor.log for factor in o.factors)) for o in (first, second))))
    return result


def _tried(run: Run, branch: Callable[[], Value]) -> _Outcome:
    """Runs a branch, and takes back all that it did."""
    outcome, outer = _Outcome(), run.journal
    first_factor, first_hazard = len(run.factors), len(run.hazards)
    journal = run.journal = []
    try:
        outcome.value = branch()
        if type(outcome.value) is np.ndarray:
            outcome.value = outcome.value.copy()
        run.settle(first_factor, first_hazard)
        outcome.factors = run.factors[first_factor:]
        outcome.writes = {(id(container), key): (container, container[key]) for container, key, _ in journal}
    except Rejected:
        outcome.rejected = True
    except Fault as fault:
        run.spend(0)
        raise NotUnderstood(f"on a branch that depends on a parameter, {fault}") from None
    finally:
        run.journal = outer
        del run.factors[first_factor:], run.hazards[first_hazard:]
        undo(journal)
    return outcome


def _merged(condition: Node, first: Value, second: Value) -> Value:
    if first is second:
        return first
    shapes = [value.shape for value in (first, second) if type(value) is np.ndarray]
    if any(value is None or type(value) in (str, Unshaped) for value in (first, second)) or len(set(shapes)) > 1:
        raise NotUnderstood("the branches of a condition on a parameter end in different ways")
    return entrywise(lambda x, y: x if x == y else apply("select", condition, x, y), first, second)
