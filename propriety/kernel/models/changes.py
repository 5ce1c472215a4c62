"""Rules that restate a model in a form that other rules can read."""

from collections import Counter
from collections.abc import Mapping, Sequence
from fractions import Fraction
from itertools import accumulate
from math import inf
from typing import Any

from propriety.kernel.claims import Reduction
from propriety.kernel.context import Context
from propriety.kernel.models.algebra.rows import rows_of
from propriety.kernel.models.checks import chosen, describe, occurring, require_fixed_size
from propriety.kernel.models.enclosure.ranges import domain_ranges
from propriety.kernel.refusals import Refusal
from propriety.kernel.theorem import rule
from propriety.model import graph
from propriety.model.distributions import density
from propriety.model.graph import Node, Scalar, add, below, exp, log, mul, node, sub, unknown, unknowns, varies
from propriety.model.model import Factor, Model, Parameter, factors

_LKJ = {"corr_matrix": "lkj_corr", "cholesky_corr": "lkj_corr_cholesky"}


def substituted(model: Model, values: Mapping[Node, Scalar], new: Mapping[int, list[Parameter]]) -> Model:
    """The model with these values for some unknowns, and these parameters in place of those at some indices."""
    parameters = [p for i, old in enumerate(model.parameters) for p in new.get(i, (old,))]
    roots = [*(factor.log for factor in model.factors), *(bound for p in parameters for bound in (p.lower, p.upper))]
    done: dict[Any, Any] = dict(values)
    for part in below(roots, values):
        args = [done.get(arg, arg) if type(arg) is Node else arg for arg in part.args]
        if any(a is not b for a, b in zip(args, part.args, strict=True)):
            done[part] = node(part.op, *args)
    return Model(
        tuple(p._replace(lower=done.get(p.lower, p.lower), upper=done.get(p.upper, p.upper)) for p in parameters),
        tuple(factor._replace(log=done.get(factor.log, factor.log)) for factor in model.factors),
    )


def _fresh(model: Model, name: str, *indices: Any) -> Node:
    if (made := unknown(name, *indices)) in model.position:
        raise Refusal(f"the name {name} is taken")
    return made


@rule
def take_logarithms(context: Context, model: Model, indices: tuple[int, ...]) -> Reduction:
    """A parameter on (0, ∞) is exp(z), for z on the whole line, with the Jacobian exp(z)."""
    require_fixed_size(model)
    new = {}
    for i, parameter in zip(indices, chosen(model.parameters, indices), strict=True):
        if (parameter.kind, parameter.lower, parameter.upper) != ("real", 0, inf):
            raise Refusal(f"{parameter.name} does not range over the positive numbers")
        new[i] = [Parameter(_fresh(model, f"log {parameter.name}", *parameter.value.args[1:]), parameter.place)]
    changed = substituted(model, {model.parameters[i].value: exp(z.value) for i, (z,) in new.items()}, new)
    return Reduction(model, "equal", (changed.without(plus=(Factor(z.value, z.place) for (z,) in new.values())),))


def is_unfoldable(parameter: Parameter) -> bool:
    small = parameter.kind not in ("real", "unit_vector") and len(parameter.value.args) <= 2
    return small or parameter.kind in ("simplex", "cholesky_cov", "cov_matrix")


def _unfolded(model: Model, parameter: Parameter) -> tuple[list[Parameter], dict[Node, Scalar], Scalar]:
    """Real parameters for a constrained one, its entries in terms of them, and the logarithm of the Jacobian."""
    entries, place, kind = parameter.unknowns, parameter.place, parameter.kind
    if kind == "simplex":
        shares = [_fresh(model, f"share of {parameter.name}", *entry.args[1:]) for entry in entries[:-1]]
        left = [1, *accumulate((sub(1, share) for share in shares), mul)]
        values = dict(zip(entries, map(mul, left, (*shares, 1)), strict=True))
        powers = (mul(k, log(sub(1, share))) for k, share in enumerate(reversed(shares)) if k)
        return [Parameter(share, place, 0, 1) for share in shares], values, add(*powers)
    diagonal = [x for x in entries if x.args[-1] == x.args[-2]]
    others = [x for x in entries if x not in diagonal]
    if kind == "cholesky_corr":
        return [Parameter(others[0], place, -1, 1)], {diagonal[0]: graph.sqrt(1 - graph.power(others[0], 2))}, 0
    if kind == "cov_matrix" and len(diagonal) > 2:
        factor = {x.args[-2:]: _fresh(model, f"factor of {parameter.name}", *x.args[1:]) for x in entries}
        products = (add(*(factor[i, k] * factor[j, k] for k in range(1, j + 1))) for i, j in factor)
        volume = add(*(mul(len(diagonal) - i + 1, log(x)) for (i, j), x in factor.items() if i == j))
        reals = [Parameter(x, place, 0 if i == j else -inf) for (i, j), x in factor.items()]
        return reals, dict(zip(entries, products, strict=True)), volume
    reals = [Parameter(x, place, 0) for x in diagonal]
    if kind != "cov_matrix" or not others:
        return [*reals, *(Parameter(x, place, *((-1, 1) if kind == "corr_matrix" else ())) for x in others)], {}, 0
    correlation, spread = (
        _fresh(model, f"correlation of {parameter.name}", *others[0].args[1:]),
        graph.sqrt(mul(*diagonal)),
    )
    return [*reals, Parameter(correlation, place, -1, 1)], {others[0]: mul(correlation, spread)}, log(spread)


@rule
def unfold(context: Context, model: Model) -> Reduction:
    """A simplex is a stick broken at fractions in (0, 1), and a Cholesky factor is its entries. A 2 by 2 covariance is
    its variances and its correlation r, and a larger one is L L'. The LKJ density of r is a beta one of (r + 1)/2."""
    require_fixed_size(model)
    values: dict[Node, Scalar] = {}
    new, jacobian = {}, []
    for i, parameter in enumerate(model.parameters):
        if is_unfoldable(parameter):
            new[i], entries, volume = _unfolded(model, parameter)
            values |= entries
            jacobian += factors(volume, parameter.place)
            for factor in model.factors if "corr" in parameter.kind else ():
                prior: Any = factor.log
                if graph.is_op(prior, "density") and prior.args[:2] == (_LKJ[parameter.kind], parameter.value):
                    values[prior] = density("beta", (new[i][0].value + 1) / 2, prior.args[2], prior.args[2]) - log(2)
    if not values.keys().isdisjoint(x for value in values.values() for x in unknowns(value)):
        raise Refusal("the shape of an LKJ density depends on a constrained parameter")
    changed = substituted(model, values, new)
    split = (part for factor in changed.factors for part in factors(factor.log, factor.place))
    return Reduction(model, "comparable", (Model(changed.parameters, (*split, *jacobian)),))


@rule
def bound_counts(context: Context, model: Model, indices: tuple[int, ...]) -> Reduction:
    """With R(x, k) = x (1 + x)^(k - 1), which is comparable to a rising factorial, a negative binomial probability of
    shape a and rate b is at most R(a, y) (1 + b)^-y exp(-a/(1 + b)), and a beta-binomial one R(a, y) R(b, n - y) /
    R(a + b, n), up to constants."""
    ranges, bounds = domain_ranges(context, model), Counter[Scalar]()
    cutoffs: dict[Scalar, None] = {}

    def rising(x: Scalar, count: int, sign: int = 1) -> None:
        bounds.update({x: sign, add(1, x): sign * (count - 1)} if count else {})

    for factor in chosen(model.factors, indices):
        if not is_overdispersed(factor.log) or not ranges(factor.log).finite:
            raise Refusal(f"{describe(factor)} is not the probability of a known count")
        name, y, *args = factor.log.args  # type: ignore[union-attr]
        if name == "beta_binomial":
            for x, count, sign in ((args[1], y, 1), (args[2], args[0] - y, 1), (add(*args[1:]), args[0], -1)):
                rising(x, count, sign)
        else:
            mean = exp(args[0]) if name.endswith("log") else args[0]
            shape, rate = args if name == "neg_binomial" else (args[1], graph.div(args[1], mean))
            rising(shape, y)
            bounds[add(1, rate)] -= y
            cutoffs[mul(-1, graph.div(shape, add(1, rate)))] = None
    place = model.factors[indices[0]].place if indices else None
    logs = (*(mul(count, log(x)) for x, count in bounds.items() if count), *cutoffs)
    return Reduction(model, "at most", (model.without(factors=set(indices), plus=(Factor(x, place) for x in logs)),))


def is_overdispersed(call: Any) -> bool:
    name = call.args[0] if graph.is_op(call, "density") else ""
    counts = call.args[1:3] if name == "beta_binomial" else call.args[1:2] if name.startswith("neg_binomial") else ()
    return bool(counts) and all(type(count) is int for count in counts)


@rule
def mix_heavy_tails(context: Context, model: Model, indices: tuple[int, ...]) -> Reduction:
    """A density with a tail of order |x|^-(nu+1) is at most a normal one whose scale is inflated by r > 1, averaged
    against r^-(nu+1). Where nu varies, its least value serves."""
    require_fixed_size(model)
    ranges, added, mixed = domain_ranges(context, model), list[Parameter](), list[Factor]()
    for factor in chosen(model.factors, indices):
        rows = rows_of(ranges, factor.log)
        if len(rows) != 1 or (tail := rows[0].tail) is None or rows[0].side:
            raise Refusal(f"{describe(factor)} is not a heavy-tailed density")
        tail = Fraction(max(ranges(tail).low, 0)) if varies(tail) else tail
        if not ranges.positive(tail) or not ranges.positive(rows[0].scale):
            raise Refusal(f"the tail of {describe(factor)} may be too heavy")
        inflation = _fresh(model, "r" if all(p.name != "r" for p in model.parameters) else "r'", len(added) + 1)
        added.append(Parameter(inflation, factor.place, 1))
        mixed.append(Factor(density("normal", rows[0].residual, 0, mul(rows[0].scale, inflation)), factor.place))
        mixed.append(Factor(mul(mul(-1, add(tail, 1)), log(inflation)), factor.place))
    rest = model.without(factors=set(indices), plus=mixed)
    return Reduction(model, "at most", (Model((*rest.parameters, *added), rest.factors),))


def conjugate_integral(context: Context, model: Model, parameter: Parameter, indices: Sequence[int]) -> Scalar:
    """The integral over a rate or a probability of its prior and the counts that depend on it, up to a constant."""
    ranges, x = domain_ranges(context, model), parameter.value
    kind = {(0, 1): "beta", (0, inf): "gamma"}.get((parameter.lower, parameter.upper))  # type: ignore[arg-type]
    logs: list[Any] = [model.factors[i].log for i in indices]
    calls: list[Any] = [value.args if graph.is_op(value, "density") else ("",) for value in logs]
    priors = [call for call in calls if call[0] == kind and call[1] is x]
    if len(priors) != 1:
        raise Refusal(f"{parameter.name} has no conjugate prior")
    successes: Scalar = 0
    size: Scalar = 0
    exposures: list[Scalar] = []
    for call in calls:
        if call is priors[0]:
            continue
        trials = 1 if call[0] == "bernoulli" else call[2] if call[0] == "binomial" else None
        if kind == "beta" and type(trials) is int and call[1] in range(trials + 1) and call[-1] is x:
            successes, size = add(successes, call[1]), add(size, trials)
        elif kind == "gamma" and call[0] == "poisson" and type(call[1]) is int and call[1] >= 0:
            left, right = call[2].args if graph.is_op(call[2], "mul") else (1, call[2])
            exposure = left if right is x else right
            if x not in (left, right) or not ranges.positive(exposure):
                raise Refusal(f"a rate is not a positive multiple of {parameter.name}")
            successes, size = add(successes, call[1]), add(size, exposure)
            exposures.append(mul(call[1], log(exposure)))
        else:
            raise Refusal(f"{parameter.name} occurs in a factor that is not conjugate")
    if len(calls) == 1:
        raise Refusal(f"{parameter.name} has no counts")
    a, b = priors[0][2:]
    if kind == "beta":
        return density("beta_binomial", successes, size, a, b)
    shares = add(*exposures, mul(mul(-1, successes), log(size))) if len(exposures) > 1 else 0
    return add(density("neg_binomial", successes, a, graph.div(b, size)), shares)


@rule
def integrate_conjugates(context: Context, model: Model, latent: tuple[tuple[int, tuple[int, ...]], ...]) -> Reduction:
    """Binomial counts with a beta probability are beta-binomial, and Poisson counts with a gamma rate are negative
    binomial in their total and multinomial in their shares. Each of `latent` is a parameter and its factors."""
    require_fixed_size(model)
    parameters, used = chosen(model.parameters, [k for k, _ in latent]), [i for _, own in latent for i in own]
    chosen(model.factors, used)
    marginals = []
    for parameter, (_, own) in zip(parameters, latent, strict=True):
        marginals += factors(conjugate_integral(context, model, parameter, own), model.factors[own[-1]].place)
    rest = model.without({k for k, _ in latent}, set(used), marginals)
    if not occurring(rest).isdisjoint(parameter.value for parameter in parameters):
        raise Refusal("a parameter that is integrated out occurs elsewhere")
    return Reduction(model, "comparable", (rest,))
