"""Stan's probability functions, as entries of the table of distributions: one node for each observation."""

import math
import re
from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import partial
from operator import contains

import numpy as np

from propriety.model.distributions import DISTRIBUTIONS
from propriety.model.graph import Node, Scalar, add, apply, div, exp, is_rational, node, vector
from propriety.readers.stan.library import edges
from propriety.readers.stan.library.containers import total
from propriety.readers.stan.library.matrices import as_node, lower_triangle, product, symmetrized
from propriety.readers.stan.library.signatures import Builtin, Use
from propriety.readers.stan.runtime.conditions import never_nan
from propriety.readers.stan.runtime.kinds import INT, INTS, MATRIX, REAL, REALS, ROW, VECTOR, Kind
from propriety.readers.stan.runtime.run import Run
from propriety.readers.stan.runtime.values import (
    Array,
    Fault,
    NotUnderstood,
    Plate,
    Value,
    entries,
    entrywise,
    same_shape,
)

TOLERANCE = Fraction(1, 10**8)

_OPERATIONS = {
    "lpdf": "density", "lpmf": "density", "lupdf": "density", "lupmf": "density", "log": "density",
    "lcdf": "log_cdf", "cdf_log": "log_cdf", "cdf": "log_cdf", "lccdf": "log_ccdf", "ccdf_log": "log_ccdf",
}  # fmt: skip
_VECTORS = ("counts", "vector", "positives", "simplex", "ordered")
_MATRICES = ("covariance", "cholesky", "correlation", "cholesky_corr")
_INTEGERS = ("count", "binary", "category", "counts")
_LINEAR_MODELS = {
    f"{name}{infix}_glm": name
    for name, infix in (
        ("normal", "_id"), ("bernoulli_logit", ""), ("binomial_logit", ""), ("poisson_log", ""),
        ("neg_binomial_2_log", ""), ("ordered_logistic", ""), ("categorical_logit", ""),
    )
}  # fmt: skip
# The table has these for other readers.
_NOT_STANS = ("moyal", "wald")
_WITHOUT_TAILS = frozenset(("bernoulli_logit", "binomial_logit", "poisson_log", "neg_binomial_2_log", "hypergeometric"))

_LINES = (VECTOR, ROW, Kind("vector", 1), Kind("row_vector", 1))
_SCALARS = (INT, REAL, INTS, REALS, VECTOR, ROW)


def find_density(name: str, kinds: Sequence[Kind], use: Use) -> Builtin | None:
    """A function such as `normal_lpdf`."""
    for split in (match for suffix in _OPERATIONS if (match := re.fullmatch(rf"(\w+)_({suffix})", name))):
        family, suffix = split.groups()
        if _exists(family, suffix):
            if not _fits(family, kinds):
                raise Fault(f"`{name}` does not take the arguments ({', '.join(map(str, kinds))})")
            return Builtin(REAL, partial(_evaluate, family, suffix, use), stateful=True, plates=True)
    return None


def _exists(family: str, suffix: str) -> bool:
    entry = DISTRIBUTIONS.get("normal" if family == "std_normal" else _LINEAR_MODELS.get(family, family))
    if entry is None or family in _NOT_STANS:
        return False
    if _OPERATIONS[suffix] == "density":
        return suffix == "log" or suffix.endswith("mf") == entry.discrete
    return family not in _LINEAR_MODELS and family not in _WITHOUT_TAILS and not any(map(_rank, entry.domains))


def _rank(domain: str) -> int:
    return 1 if domain in _VECTORS else 2 if domain in _MATRICES else 0


def _fits(family: str, kinds: Sequence[Kind]) -> bool:
    allowed = _allowed_kinds(family)
    return len(allowed) == len(kinds) and all(map(contains, allowed, kinds))


def _allowed_kinds(family: str) -> list[Sequence[Kind]]:
    if family in _LINEAR_MODELS:
        plain = _allowed_kinds(_LINEAR_MODELS[family])
        if family == "categorical_logit_glm":
            return [plain[0], (MATRIX, ROW), (VECTOR,), (MATRIX,)]
        if family == "ordered_logistic_glm":
            return [plain[0], (MATRIX, ROW), (VECTOR,), (VECTOR,)]
        at = 1 + (family == "binomial_logit_glm")
        return [*plain[:at], (MATRIX, ROW), (INT, REAL, VECTOR), (VECTOR,), *plain[at + 1 :]]
    domains = ("real",) if family == "std_normal" else DISTRIBUTIONS[family].domains
    return [_kinds_of(domain, domains) for domain in domains]


def _kinds_of(domain: str, domains: Sequence[str]) -> Sequence[Kind]:
    if domain in _INTEGERS:
        return (INTS,) if domain == "counts" else (INT, INTS)
    if _rank(domain) == 1:
        return _LINES[::2] if domain == "ordered" else (VECTOR,) if domains[0] in _INTEGERS else _LINES
    return (MATRIX,) if _rank(domain) else (INT, REAL) if 2 in map(_rank, domains) else _SCALARS


def _evaluate(family: str, suffix: str, use: Use, run: Run, *arguments: Value) -> Scalar:
    operation = _OPERATIONS[suffix]
    terms, plate = _terms(operation, family, run, arguments)
    if not terms:
        return int(suffix == "cdf")
    dropped = use.statement or suffix in ("lupdf", "lupmf")
    if dropped:
        edges.check_dropped(run, terms, use.differentiated)
    if operation != "density" and (plate or len(terms) > 1):
        edges.check_tails(run, terms)

    def over_all(entry: Scalar) -> Value:
        return Plate(plate.size, entry) if plate else entry

    if use.statement:
        for term in terms:
            run.increment(over_all(term))
        return 0
    logs: list[Scalar] = []
    for term in terms:
        if operation == "density" and edges.has_no_chance(run, term):
            logs.append(total(over_all(-math.inf)))
            continue
        logs.append(log := total(over_all(term if operation == "density" else edges.tail(run, term))))
        support = edges.support(term)
        if operation != "density" or type(support) is not Node:
            run.require_each(over_all(support), edges.INVALID)
        elif type(log) is Node:
            run.supports[log] = apply("defined", total(over_all(apply("require", support)))) if plate else support
        run.may_throw(log)
        if dropped:
            run.unnormalized[term] = run.place
    return exp(add(*logs)) if suffix == "cdf" else add(*logs)


def _terms(operation: str, family: str, run: Run, arguments: Sequence[Value]) -> tuple[list[Node], Plate | None]:
    """A node for each observation, or the one for the general entry with a container that has their number."""
    if family == "std_normal":
        family, arguments = "normal", (*arguments, 0, 1)
    elif family in _LINEAR_MODELS:
        family = _LINEAR_MODELS[family]
        arguments = _with_predictor(run, family, *arguments)
    elif family == "multi_normal_cholesky" and np.ndim(arguments[0]) == np.ndim(arguments[1]) == 1:
        arguments = (*arguments[:2], lower_triangle(arguments[2]))  # For one vector Stan does not look at the rest.
    if plate := next((argument for argument in arguments if type(argument) is Plate), None):
        if any(map(_rank, DISTRIBUTIONS[family].domains)):
            raise NotUnderstood(f"`{family}` is applied to a container of symbolic size")
        _check_shared(run, family, arguments, plate)
        return [entrywise(partial(node, operation, family), *arguments).entry], plate
    terms = [node(operation, family, *row) for row in _observations(run, family, arguments)]
    return list(map(edges.off_link_scale, terms)) if family in edges.ON_LINK_SCALE else terms, None


def _observations(run: Run, family: str, arguments: Sequence[Value]) -> Iterator[Sequence[Value]]:
    columns, counts = [], []
    for position, (domain, argument) in enumerate(zip(DISTRIBUTIONS[family].domains, arguments, strict=True)):
        rank = _rank(domain)
        several = type(argument) is np.ndarray and argument.ndim > rank
        if rank:
            parts = argument if several else [argument]
            columns.append([_array_argument(domain, part, is_variate=position == 0) for part in parts])
        else:
            columns.append(entries(argument))
        if several:
            counts.append(len(argument))
    if not counts and not any(map(_rank, DISTRIBUTIONS[family].domains)):
        return iter([arguments])
    if counts:
        same_shape(*((count,) for count in counts))
    _check_sizes(family, arguments)
    if counts and not counts[0]:
        _check_shared(run, family, arguments)
    count = counts[0] if counts else 1
    return zip(*(column * count if len(column) == 1 else column for column in columns), strict=False)


def _check_sizes(family: str, arguments: Sequence[Value]) -> None:
    domains = DISTRIBUTIONS[family].domains
    sizes = [(size,) for d, a in zip(domains, arguments, strict=True) if _rank(d) for size in a.shape[-_rank(d) :]]
    if sizes:
        same_shape(*sizes)
    if domains[0] == "category":
        categories = sizes[0][0] + (domains[-1] == "ordered")
        for outcome in entries(arguments[0]):
            if type(outcome) is not int:
                raise NotUnderstood("a categorical outcome is not a known number")
            if not 1 <= outcome <= categories:
                raise Fault(f"the outcome {outcome} is not one of the {categories} categories")


def _check_shared(run: Run, family: str, arguments: Sequence[Value], plate: Plate | None = None) -> None:
    """For some distributions Stan checks the arguments that all observations share even when there are none."""
    for domain, argument in zip(DISTRIBUTIONS[family].domains[1:], arguments[1:], strict=True):
        left_out = type(argument) is Node and argument.symbolic and not argument.varies
        if left_out or type(argument) in (np.ndarray, Plate):
            continue
        valid = (domain == "real" and never_nan(argument)) or run.ranges.inside(argument, domain)
        if not valid and (plate is None or run.may_be_empty(plate.size)):
            raise NotUnderstood("Stan may or may not check the arguments of a distribution without observations")


def _array_argument(domain: str, value: Array, is_variate: bool) -> Node:
    """Numbers that meet a constraint only within Stan's tolerance are moved onto it."""
    if value.ndim == 2:
        return as_node(symmetrized(value) if domain in ("covariance", "correlation") else value)
    numbers = entries(value)
    if domain == "simplex" and all(map(is_rational, numbers)) and 0 < abs(sum(numbers) - 1) <= TOLERANCE:
        if is_variate:
            raise NotUnderstood("a simplex that is observed sums to 1 only up to rounding")
        numbers = entries(entrywise(div, value, total(value)))
    return vector(numbers)


def _with_predictor(run: Run, family: str, outcome: Value, *arguments: Value) -> tuple[Value, ...]:
    """The arguments of a `_glm` function, as those of the plain distribution."""
    leading = (outcome, arguments[0]) if family == "binomial_logit" else (outcome,)
    design, *rest = arguments[len(leading) - 1 :]
    rest = [0, *rest] if family == "ordered_logistic" else rest
    intercept, slopes, *trailing = rest
    if Plate in (type(design), type(slopes)):
        raise NotUnderstood("a design matrix has a symbolic size")
    linear = product(run, design, slopes)
    if family == "categorical_logit":
        same_shape(intercept.shape, linear.shape[-1:])
        intercept = np.broadcast_to(intercept, linear.shape)
    return (*leading, entrywise(add, intercept, linear), *trailing)
