"""What holds for almost all data, where nothing is proved of the data at hand."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from propriety.kernel.claims import Reduction, Subject
from propriety.kernel.context import Context
from propriety.kernel.models.checks import chosen, describe
from propriety.kernel.models.enclosure.ranges import Ranges, domain_ranges
from propriety.kernel.refusals import Refusal
from propriety.kernel.theorem import rule
from propriety.model.distributions import DISTRIBUTIONS, PERIODIC
from propriety.model.graph import is_op, varies
from propriety.model.model import Model, factors
from propriety.terms import Symbol


@dataclass(frozen=True)
class Averaged(Subject):
    """The model's mass, integrated over the observation in each of these factors, with all other data fixed.

    If this is finite, so is the model's mass for almost all values of those observations.
    """

    model: Model
    observations: tuple[int, ...]

    def bound_symbols(self) -> frozenset[Symbol]:
        return self.model.bound_symbols()

    def variates(self) -> Iterator[Any]:
        for position in self.observations:
            value: Any = self.model.factors[position].log
            value = value.args[0] if is_op(value, "plate_sum") else value
            component = value.args[0] if is_op(value, "log_sum_exp") else value
            terms: list[Any] = [factor.log for factor in factors(component)]
            yield from (term.args[1] for term in terms if _observes(term))


def is_observation(ranges: Ranges, value: Any) -> bool:
    """Whether a factor is a continuous density of one observation, or a mixture of such with bounded weights."""
    if is_op(value, "plate_sum"):
        value = value.args[0]
    variates = set()
    for component in value.args if is_op(value, "log_sum_exp") else (value,):
        terms = [factor.log for factor in factors(component)]
        densities: list[Any] = [term for term in terms if _observes(term)]
        if len(densities) != 1 or not all(_observes(term) or ranges.bounded_above(term) for term in terms):
            return False
        variates.add(densities[0].args[1])
    return len(variates) == 1


def _observes(term: Any) -> bool:
    entry = DISTRIBUTIONS.get(term.args[0]) if is_op(term, "density") else None
    return entry is not None and not entry.discrete and entry.name not in PERIODIC and not varies(term.args[1])


@rule
def average_over_data(context: Context, model: Model, observations: tuple[int, ...]) -> Reduction:
    """By Tonelli's theorem each observation's density integrates to one, which leaves the mass of the prior."""
    ranges = domain_ranges(context, model)
    for factor in chosen(model.factors, observations):
        if not is_observation(ranges, factor.log):
            raise Refusal(f"{describe(factor)} is not the density of an observation")
    return Reduction(Averaged(model, observations), "at most", (model.without(factors=set(observations)),))
