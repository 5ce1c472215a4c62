"""Absolute moments of a model's parameters, reduced to the masses of other models. See docs/theory/moments.md."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from propriety.kernel.claims import Reduction, Subject
from propriety.kernel.context import Context
from propriety.kernel.models.algebra.polynomials import polynomials_of
from propriety.kernel.models.algebra.ranks import Equation, System, restricted
from propriety.kernel.models.algebra.rows import Linearised, linearise, representative, rows_of
from propriety.kernel.models.algebra.symbolic import as_term
from propriety.kernel.models.checks import chosen, describe, in_bounds, require_fixed_size
from propriety.kernel.models.enclosure.ranges import Ranges, domain_ranges
from propriety.kernel.models.formulas import split_blocks
from propriety.kernel.models.priors import drop_bounded
from propriety.kernel.refusals import Refusal
from propriety.kernel.theorem import rule
from propriety.model.distributions import HALF, density
from propriety.model.graph import Node, Scalar, apply, below, div, is_op, is_rational, log, mul, sub, unknowns, varies
from propriety.model.model import Factor, Model
from propriety.terms import Symbol, Term

# Their last argument is a scale, and their kernels k fall so fast that |u|^n k(u) <= C k(u/2) and k(u + 1) >= c k(2u).
_LIGHT = ("normal", "double_exponential", "logistic", "lognormal")

# The arguments, counted from the variate, in which a log density is jointly concave when the others are fixed.
_CONCAVE_IN = {
    **dict.fromkeys(("normal", "double_exponential", "logistic", "gumbel"), (0, 1)),
    **dict.fromkeys(("multi_normal", "multi_normal_cholesky", "multi_normal_prec"), (0, 1)),
    **dict.fromkeys(("bernoulli", "bernoulli_logit", "poisson", "poisson_log", "neg_binomial_2_log"), (1,)),
    **dict.fromkeys(("categorical_logit", "multinomial_logit"), (1,)),
    **dict.fromkeys(("binomial", "binomial_logit"), (2,)),
    **dict.fromkeys(("ordered_logistic", "ordered_probit"), (1, 2)),
    "exponential": (0,),
}


@dataclass(frozen=True)
class Expectation(Subject):
    """Its mass is the model's, with the density multiplied by 1 + the sum of |x|^order over the entries x.

    `moment` is how the problem writes that.
    """

    model: Model
    entries: tuple[Node, ...]
    order: Scalar
    moment: Term

    def bound_symbols(self) -> frozenset[Symbol]:
        return self.model.bound_symbols()


def _ranges(context: Context, subject: Expectation) -> Ranges:
    ranges = domain_ranges(context, subject.model)
    if varies(subject.order) or not ranges.positive(subject.order):
        raise Refusal("the order of a moment must be positive")
    position, parameters = subject.model.position, subject.model.parameters
    if any(x not in position or parameters[position[x]].plate for x in subject.entries):
        raise Refusal("a moment is not of a single parameter of the model")
    return ranges


def _weighted(model: Model, factors: Sequence[Factor], size: Scalar, order: Scalar) -> Model:
    weight = [Factor(mul(order, log(size)))] if varies(size) else []
    return Model(model.parameters, (*factors, *weight), model.memory)


@rule
def at_least_the_mass(context: Context, subject: Expectation) -> Reduction:
    """The weight is at least 1."""
    return Reduction(subject, "at least", (subject.model,))


@rule
def by_weights(context: Context, subject: Expectation) -> Reduction:
    """Each |x|^k is one more factor of the model. That of a bounded entry is at most a constant."""
    ranges, model = _ranges(context, subject), subject.model
    sizes = (x if ranges(x).low >= 0 else apply("abs", x) for x in subject.entries if not ranges(x).bounded)
    return Reduction(
        subject, "comparable", (model, *(_weighted(model, model.factors, x, subject.order) for x in sizes))
    )


@rule
def within_block(context: Context, subject: Expectation, block: tuple[int, ...]) -> Reduction:
    """Parameters that nothing links to the block of the entries only contribute their mass."""
    part: Any
    part, rest = split_blocks(context, subject.model, block).claim.parts
    if any(x not in part.position for x in subject.entries):
        raise Refusal("an entry is outside the block")
    return Reduction(subject, "equal", (replace(subject, model=part), rest), "product")


def is_heavy(value: Any) -> bool:
    return is_op(value, "density") and value.args[0] in ("student_t", "cauchy")


def is_adjustable(ranges: Ranges, value: Any) -> bool:
    """Whether the factor is made of rows that `_adjusted` can widen and narrow."""
    if not (rows := rows_of(ranges, value)):
        return False
    if is_op(value, "density"):
        return value.args[0] in _LIGHT or (is_heavy(value) and not varies(rows[0].tail))
    return all(row.weight == 0 and not row.side for row in rows)


def _adjusted(factor: Factor, ratio: Scalar) -> Factor:
    """The factor with its scale multiplied by at least this, if it is over 1, and by at most this otherwise."""
    value: Any = factor.log
    if not is_op(value, "density"):
        return factor._replace(log=div(value, mul(ratio, ratio)))
    return factor._replace(log=density(*value.args[:-1], mul(ratio, value.args[-1])))


def _with_heavier_tail(context: Context, ranges: Ranges, factor: Factor, order: Scalar) -> Factor:
    call: Any = factor.log
    freedom = sub(rows_of(ranges, call)[0].tail or 0, order)
    context.require(as_term(freedom) > 0)
    return factor._replace(log=density("student_t", call.args[1], freedom, *call.args[-2:]))


def linear_system(ranges: Ranges, model: Model, locations: frozenset[Node], indices: Sequence[int]) -> Linearised:
    factors = chosen(model.factors, indices)
    for factor in factors:
        if not is_adjustable(ranges, factor.log):
            raise Refusal(f"{describe(factor)} is not a symmetric row")
    rows = [row for factor in factors for row in rows_of(ranges, factor.log)]
    return linearise(ranges, polynomials_of(model), rows, locations)


def _units(entries: Sequence[Node], system: Linearised, locations: frozenset[Node]) -> list[Equation]:
    if any(x in system.rescaled or x not in locations for x in entries):
        raise Refusal("the parameter is not a location of these rows")
    return [{(x, ()): 1} for x in entries]


@rule
def by_residuals(
    context: Context, subject: Expectation, locations: tuple[int, ...], groups: tuple[tuple[int, ...], ...]
) -> Reduction:
    """If each unbounded entry is a fixed affine function of the residuals r in each of m groups of rows, then |x|^k is
    at most a multiple of the product over the groups of 1 + sum of |r|^(k/m). And |r|^n times a row of scale s is at
    most a multiple of s^n times the row with twice the scale or, for Student's t with nu > n degrees of freedom, with
    nu - n of them."""
    ranges, model = _ranges(context, subject), subject.model
    require_fixed_size(model)
    among = frozenset(parameter.value for parameter in chosen(model.parameters, locations))
    indices = [i for group in groups for i in group]
    if not chosen(model.factors, indices):
        raise Refusal("there are no rows")
    scales: dict[Scalar, None] = {1: None} if len(groups) > 1 else {}
    for group in groups:
        system = linear_system(ranges, model, among, group)
        equations = [{key: c for key, c in equation.items() if key[0] is not None} for equation in system.equations]
        units = _units([x for x in subject.entries if not ranges(x).bounded], system, among)
        if System(ranges, equations).least_rank < System(ranges, [*equations, *units]).greatest_rank:
            raise Refusal("these rows do not determine the parameter")
        scales |= dict.fromkeys(representative(ranges, scale) for scale in system.scales)
    factors, share = list(model.factors), div(subject.order, len(groups))
    for i in indices:
        heavy = is_heavy(factors[i].log)
        factors[i] = _with_heavier_tail(context, ranges, factors[i], share) if heavy else _adjusted(factors[i], 2)
    return Reduction(subject, "at most", (model, *(_weighted(model, factors, s, subject.order) for s in scales)))


def is_within(ranges: Ranges, size: Scalar, scale: Scalar) -> bool:
    """Whether the size is at most a multiple of the scale."""
    size, scale = representative(ranges, size), representative(ranges, scale)
    return size is scale or ranges(representative(ranges, div(size, scale))).bounded


@rule
def by_shifting(context: Context, subject: Expectation, locations: tuple[int, ...], row: int) -> Reduction:
    """Let s be the scale of one of the rows in which some free locations occur. If they can move, and an entry x with
    them, so that only rows with scales of at least c s change, then a move by s costs each such row no more than
    halving its scale does, and one of x and x + s is of the size of s. So the mass is at least that with the weight s^k
    and those scales halved."""
    ranges, model = _ranges(context, subject), subject.model
    require_fixed_size(model)
    parameters = chosen(model.parameters, locations)
    among = frozenset(parameter.value for parameter in parameters)
    if not all(p.on_whole_line for p in parameters) or not among.isdisjoint(in_bounds(model.parameters)):
        raise Refusal("a location is bounded, or bounds another parameter")
    indices = [i for i, factor in enumerate(model.factors) if not among.isdisjoint(unknowns(factor.log))]
    system = linear_system(ranges, model, among, indices)
    if not all(ranges(row.residual).total for i in indices for row in rows_of(ranges, model.factors[i].log)):
        raise Refusal("a move may leave the region in which a row is defined")
    (size,) = chosen(system.scales, (row,))
    wide = {scale: is_within(ranges, size, scale) for scale in set(system.scales)}
    fixed = restricted((e for e, scale in zip(system.equations, system.scales, strict=True) if not wide[scale]), among)
    units = _units([x for x in subject.entries if x in among and x not in system.rescaled], system, among)
    if System(ranges, [*fixed, *units]).least_rank <= System(ranges, fixed).greatest_rank:
        raise Refusal("the rows of smaller scales hold the parameter in place")
    moved = set(indices)
    factors = [_adjusted(factor, HALF) if i in moved else factor for i, factor in enumerate(model.factors)]
    return Reduction(subject, "at least", (_weighted(model, factors, representative(ranges, size), subject.order),))


class Concavity:
    def __init__(self, ranges: Ranges) -> None:
        self._ranges = ranges
        self._affine: dict[Node, bool] = {}

    def affine(self, value: Any) -> bool:
        if not varies(value):
            return True
        for part in below((value,), self._affine):
            moving = [arg for arg in part.args if varies(arg)]
            linear = part.op in ("unknown", "add", "vector", "row_dot") or (
                len(moving) == 1 and (part.op in ("mul", "dot") or (part.op == "div" and not varies(part.args[1])))
            )
            self._affine[part] = linear and all(self._affine[arg] for arg in moving)
        return self._affine[value] and self._ranges(value).finite

    def concave(self, value: Any) -> bool:
        if self.affine(value):
            return True
        op, args = value.op, value.args
        if op == "mul" and is_rational(args[0]) and args[0] > 0:
            return self.concave(args[1])
        if op == "require":
            return is_op(args[0], "less", "less_equal") and all(map(self.affine, args[0].args))
        if op == "density" or (op in ("log_cdf", "log_ccdf") and args[0] in ("normal", "logistic", "gumbel")):
            name, *arguments = args
            if name in ("bernoulli", "binomial") and is_op(arguments[-1], "Phi", "inv_logit"):
                arguments[-1] = arguments[-1].args[0]
            allowed = _CONCAVE_IN.get(name, ())
            return all(self.affine(x) if i in allowed else not varies(x) for i, x in enumerate(arguments))
        rows = rows_of(self._ranges, value)
        squares = is_adjustable(self._ranges, value) and not any(varies(row.scale) for row in rows)
        return squares and all(self.affine(row.residual) for row in rows)


@rule
def by_concavity(context: Context, subject: Expectation, bounded: tuple[int, ...]) -> Reduction:
    """A log-concave function of finite mass falls at least exponentially, so it has every moment. Bounded factors may
    be left out first."""
    ranges, model = _ranges(context, subject), subject.model
    if bounded:
        (model,) = drop_bounded(context, model, bounded).claim.parts  # type: ignore[assignment]
    require_fixed_size(model)
    shapes = Concavity(ranges)
    if not all(p.kind == "real" and shapes.affine(p.lower) and shapes.affine(p.upper) for p in model.parameters):
        raise Refusal("the domain may not be convex")
    for factor in model.factors:
        if not shapes.concave(factor.log):
            raise Refusal(f"{describe(factor)} may not be concave")
    return Reduction(subject, "at most", (model,))
