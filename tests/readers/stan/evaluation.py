"""A model's log density at a point, in floating point, written without the reader."""

import math

import numpy as np
from scipy import special, stats

from propriety.model.distributions import DISTRIBUTIONS, expand
from propriety.model.graph import Node, below
from tests.model.test_distributions import REFERENCE

MULTIVARIATE = {
    "multi_normal": stats.multivariate_normal.logpdf,
    "multi_normal_prec": lambda y, mu, precision: stats.multivariate_normal.logpdf(y, mu, np.linalg.inv(precision)),
    "multi_normal_cholesky": lambda y, mu, root: stats.multivariate_normal.logpdf(y, mu, root @ root.T),
    "wishart": stats.wishart.logpdf,
    "inv_wishart": stats.invwishart.logpdf,
    "multi_student_t": lambda y, nu, mu, scale: stats.multivariate_t.logpdf(y, mu, scale, nu),
    "lkj_corr": lambda matrix, eta: (eta - 1) * np.linalg.slogdet(matrix)[1],
    "lkj_corr_cholesky": lambda root, eta: (
        (len(root) - np.arange(1, len(root) + 1) + 2 * eta - 2) @ np.log(root.diagonal())
    ),
}


def is_simplex(xs):
    return min(xs) >= 0 and abs(sum(xs) - 1) < 1e-8


def is_positive_definite(matrix):
    return np.allclose(matrix, matrix.T) and np.all(np.linalg.eigvalsh(matrix) > 0)


def is_cholesky(root):
    return not np.triu(root, 1).any() and np.all(root.diagonal() > 0)


ADMISSIBLE = {
    "positive": lambda x: x > 0, "nonnegative": lambda x: x >= 0, "count": lambda x: x >= 0,
    "unit": lambda x: 0 <= x <= 1, "open_unit": lambda x: 0 < x < 1, "binary": lambda x: 0 <= x <= 1,
    "positives": lambda xs: min(xs) > 0, "simplex": is_simplex, "ordered": lambda xs: np.all(np.diff(xs) > 0),
    "covariance": is_positive_definite, "correlation": is_positive_definite,
    "cholesky": is_cholesky, "cholesky_corr": is_cholesky,
}  # fmt: skip
OPERATIONS = {
    "add": lambda *xs: sum(xs), "mul": np.multiply, "div": np.divide, "pow": np.power, "pi": lambda: math.pi,
    "min": lambda *xs: np.min(xs), "max": lambda *xs: np.max(xs), "log_sum_exp": lambda *xs: special.logsumexp(xs),
    "softmax": lambda xs, i: special.softmax(xs)[int(i)], "exp": np.exp, "log": np.log, "abs": abs,
    "lgamma": special.gammaln, "tgamma": special.gamma, "inv_logit": special.expit, "Phi": special.ndtr,
    "tanh": np.tanh, "sin": np.sin, "cos": np.cos, "atan": np.arctan, "floor": np.floor, "undefined": lambda: math.nan,
    "less": np.less, "less_equal": np.less_equal, "equal": np.equal, "not": np.logical_not,
    "and": lambda *xs: all(xs), "or": lambda *xs: any(xs), "require": np.log, "vector": lambda *xs: xs,
    "matrix": lambda *rows: rows, "dot": np.dot, "cholesky": np.linalg.cholesky, "inverse": np.linalg.inv,
    "determinant": np.linalg.det, "entry": lambda array, i, j: array[int(i), int(j)],
    "correlation": lambda matrix, i, j: matrix[int(i), int(j)],
    "is_positive_definite": is_positive_definite, "is_simplex": is_simplex, "inv_Phi": special.ndtri,
    "digamma": special.digamma, "cbrt": np.cbrt, "order_statistic": lambda xs, i: np.sort(xs)[int(i)],
}  # fmt: skip


def log_density(model, point):
    """`point` maps each parameter's name to its value. Where the density is zero the result is -inf."""
    known, arrays = {}, {name: np.asarray(entries) for name, entries in point.items()}

    def value(item):
        if type(item) is not Node:
            return np.float64(item)
        for part in () if item in known else below([item], known):
            try:
                known[part] = np.float64(compute(part))
            except (np.linalg.LinAlgError, ValueError):
                known[part] = math.nan
        return known[item]

    def compute(node):
        op, args = node.op, node.args
        if op == "unknown":
            return arrays[args[0]][tuple(index - 1 for index in args[1:])]
        if op == "defined":
            return not np.isnan(value(args[0])).any()
        if op == "select":
            return math.nan if np.isnan(test := value(args[0])) else value(args[1] if test else args[2])
        if op == "row_dot":
            return args[0].values[args[1]] @ value(args[2])
        is_law = op in ("density", "log_cdf", "log_ccdf")
        operands = list(map(value, args[is_law:]))
        if any(np.isnan(x).any() if type(x) is np.ndarray else x != x for x in operands):
            return math.nan
        return distribution(node, *operands) if is_law else OPERATIONS[op](*operands)

    def distribution(node, variate, *rest):
        """By the table's formula where it has one, so that the table is compared too."""
        name, entry = node.args[0], DISTRIBUTIONS[node.args[0]]
        inside, *valid = (ADMISSIBLE.get(d, np.size)(x) for d, x in zip(entry.domains, (variate, *rest), strict=True))
        if not all(valid):
            return math.nan
        if name == "wishart" and rest[0] <= len(variate) - 1:
            return -math.inf
        if name in MULTIVARIATE:
            return MULTIVARIATE[name](variate, *rest) if inside else -math.inf
        if node.op != "density" and name == "von_mises":  # Stan counts from -π, and SciPy from half a turn before mu.
            mass = np.diff(REFERENCE[name](*rest).cdf([-math.pi, variate]))[0]
            return np.log(mass if node.op == "log_cdf" else 1 - mass)
        if node.op != "density":
            return getattr(REFERENCE[name](*rest), "logcdf" if node.op == "log_cdf" else "logsf")(variate)
        if not inside or (entry.needs and min(entry.needs(variate, *rest)) < 0):
            return -math.inf
        return REFERENCE[name](*rest).logpdf(variate) if (formula := expand(node)) is None else value(formula)

    def within_bounds(parameter):
        return parameter.kind != "real" or value(parameter.lower) <= value(parameter.value) <= value(parameter.upper)

    with np.errstate(all="ignore"):
        total = sum(value(factor.log) for factor in model.factors)
        return float(total) if all(map(within_bounds, model.parameters)) and not math.isnan(total) else -math.inf
