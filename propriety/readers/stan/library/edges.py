"""What Stan's probability functions do at and beyond the edge of a support, which is not always what the law says."""

import math
from collections.abc import Sequence

from propriety.model.distributions import DISTRIBUTIONS
from propriety.model.graph import PI, Node, Scalar, add, apply, mul, node, varies
from propriety.readers.stan.library.scalars import is_minus_infinity
from propriety.readers.stan.runtime.run import Run
from propriety.readers.stan.runtime.values import NotUnderstood

INVALID = "a distribution is given a variate or an argument that Stan rejects"
ON_LINK_SCALE = {"poisson_log": "poisson", "bernoulli_logit": "bernoulli"}
# Outside the support Stan gives these a density of zero. For every other it rejects the point.
_ZERO_OUTSIDE = frozenset(
    ("inv_gamma", "inv_chi_square", "scaled_inv_chi_square", "weibull", "pareto", "uniform", "beta_binomial")
)
# Stan rejects a variate of 0 in the density of these, and in every function of `frechet`.
_REJECTS_ZERO = frozenset(("gamma", "frechet", "loglogistic", "rayleigh"))
# Valid arguments can give these a density of 0 or ∞.
_MAY_VANISH = _ZERO_OUTSIDE | {
    "lognormal", "chi_square", "beta", "beta_proportion", "dirichlet", "bernoulli", "bernoulli_logit", "binomial",
    "poisson", "poisson_log", "categorical", "multinomial",
}  # fmt: skip
# These have a term (shape - 1) log y, which Stan drops if it is constant, even where it is infinite.
_POWER_OF_VARIATE = frozenset(("weibull", "beta", "beta_proportion", "dirichlet"))
# The `_lccdf` of these treats each entry by itself. That of the others is 0 in all if one entry is below the support.
_ENTRY_BY_ENTRY = frozenset(("exponential", "gamma", "weibull", "rayleigh", "frechet", "beta", "beta_proportion"))


def support(term: Node) -> Scalar:
    """The condition without which Stan rejects the point, where the law gives only a probability of 0."""
    family, variate, *arguments = term.args
    entry, is_density = DISTRIBUTIONS[family], term.op == "density"
    domain = entry.domains[0]
    if family == "uniform":
        return apply("less", *arguments)
    if family in _ZERO_OUTSIDE if is_density else entry.discrete:
        return 1
    if variate == 0 and (family in _REJECTS_ZERO if is_density else family == "frechet"):
        return 0
    pairs: list[tuple[Scalar, Scalar]] = []
    if domain in ("positive", "nonnegative", "count", "binary", "open_unit"):
        pairs.append((0, variate))
    if domain in ("binary", "open_unit"):
        pairs.append((variate, 1))
    if entry.needs and family not in _ZERO_OUTSIDE:
        pairs += [(0, add(need)) for need in entry.needs(variate, *arguments)]
    if family == "pareto_type_2" and not is_density:
        pairs.append((0, variate))
    if family == "von_mises" and not is_density:
        pairs += [(mul(-1, PI), variate), (variate, PI)]
    conditions = [apply("less_equal", *pair) for pair in pairs]
    if domain in ("simplex", "covariance", "correlation"):
        conditions.append(node("is_simplex" if domain == "simplex" else "is_positive_definite", variate))
    conditions = [condition for condition in conditions if condition != 1]
    return 0 if 0 in conditions else conditions[0] if len(conditions) == 1 else apply("and", *conditions)


def off_link_scale(term: Node) -> Node:
    """Stan allows these a predictor of -inf, as from an exposure of 0."""
    family, outcome, predictor = term.args
    if not is_minus_infinity(predictor):
        return term
    if family == "poisson_log" and (outcome == 0 or type(outcome) is Node):
        raise NotUnderstood(
            "Stan's `poisson_log` is NaN at a count of 0 with a log rate of -∞, as from an exposure of 0"
        )
    return node(term.op, ON_LINK_SCALE[family], outcome, 0)


def has_no_chance(run: Run, term: Node) -> bool:
    """Whether the outcome has probability 0 everywhere, which in a mixture does not reject the point."""
    match term.args:
        case ("categorical", outcome, chances) if chances.args[outcome - 1] == 0:
            run.require(node("is_simplex", chances))
            return True
        case ("bernoulli", 1, 0) | ("bernoulli", 0, 1):
            return True
        case ("binomial", int(outcome), int(trials), 0 | 1 as chance):
            return 0 <= outcome <= trials and outcome != trials * chance
        case ("poisson", int(outcome), 0):
            return outcome > 0
    return False


def check_dropped(run: Run, terms: Sequence[Node], differentiated: bool) -> None:
    """`~` and `_lupdf` drop what has no parameter in it. That changes only a constant, unless the constant is infinite.

    A call that is `differentiated` has an argument that Stan takes to depend on parameters, whatever its value.
    """
    family = terms[0].args[0]
    constant = family in _MAY_VANISH and not differentiated and not any(term.varies for term in terms)
    if constant and any(support(term) != 0 and not run.ranges(term).finite for term in terms):
        raise NotUnderstood(f"data may have no chance under a `{family}` that Stan drops as constant")
    if family in _POWER_OF_VARIATE and any(map(_has_fixed_power_of_zero, terms)):
        raise NotUnderstood(f"data lies on the edge of a `{family}`, where Stan may drop an infinite term")
    if family == "multi_normal_cholesky" and _has_fixed_bad_diagonal(run, terms[0].args[3]):
        raise NotUnderstood("a Cholesky factor has a diagonal that is not positive, whose logarithm Stan may drop")
    if family in _REJECTS_ZERO:  # Checks are never dropped.
        run.require(all(term.args[1] != 0 for term in terms), INVALID)


def _has_fixed_power_of_zero(term: Node) -> bool:
    family, variate, *arguments = term.args
    on_edge = 0 in variate.args if family == "dirichlet" else variate == 0 or (variate == 1 and family != "weibull")
    return on_edge and not all(map(varies, arguments))


def _has_fixed_bad_diagonal(run: Run, root: Node) -> bool:
    return not root.varies and any(run.decided(apply("less", 0, row.args[i])) == 0 for i, row in enumerate(root.args))


def check_tails(run: Run, terms: Sequence[Node]) -> None:
    """At some variates Stan's vectorised distribution functions return 0 at once, and forget the other entries."""
    for term in terms:
        if type(term.args[1]) is float or (term.op == "log_ccdf" and _may_cut_short(run, *term.args)):
            raise NotUnderstood(f"an entry is not inside the support of `{term.args[0]}`, so Stan may ignore the rest")


def _may_cut_short(run: Run, family: str, variate: Scalar, *arguments: Scalar) -> bool:
    entry = DISTRIBUTIONS[family]
    if family in ("uniform", "pareto"):
        pairs = [(arguments[0], variate)] + [(variate, arguments[1])] * (family == "uniform")
        return any(run.decided(apply("less_equal", *pair)) != 1 for pair in pairs)
    if entry.domains[0] == "real" or family in _ENTRY_BY_ENTRY:
        return False
    return run.decided(apply("less_equal", variate, -entry.discrete)) == 1


def mass_below(family: str, bound: Scalar) -> int | None:
    """0 or 1, for a point of truncation that is known to lie at an end of the support."""
    entry = DISTRIBUTIONS[family]
    if isinstance(bound, Node) or family == "frechet":
        return None
    if entry.discrete:
        return 0 if bound < 0 else None
    if family in ("normal", "student_t", "cauchy", "logistic"):
        return int(bound > 0) if type(bound) is float else None
    return 0 if bound == 0 and entry.domains[0] != "real" else None


def tail(run: Run, term: Node) -> Scalar:
    """Above its support Stan's uniform distribution has the tails that it has below."""
    if term.args[0] != "uniform":
        return term
    _, variate, _, high = term.args
    above = run.decided(apply("less", high, variate))
    return apply("select", above, -math.inf if term.op == "log_cdf" else 0, term)
