"""A regression with or without group effects, and the many ways of writing one in Stan and in PyMC."""

import random
import re
from collections.abc import Collection
from fractions import Fraction as F
from typing import Any, NamedTuple


class Prior(NamedTuple):
    """The density of a scale s has the order s^zero at 0 and s^infinity at ∞. Without a law it is that power."""

    zero: float
    infinity: float
    stan: str = ""
    pymc: str = ""


class Regression(NamedTuple):
    """The predictor is `rows` times the coefficients, plus a normal effect of scale tau for each of the `groups`."""

    family: str
    rows: list[list[Any]]
    outcomes: list[Any]
    flat: list[bool]  # for each coefficient; the others are normal
    sigma: Prior | None = None  # without it, a family that has a scale has the scale 2
    tau: Prior | None = None
    groups: tuple[int, ...] = ()
    unused: str = ""  # the prior of a parameter that nothing else uses: "flat" or "normal"


# Stan's name and arguments, and PyMC's. The predictor is ETA, and the scale is SD.
FAMILIES = {
    "normal": ("normal", "ETA, SD", "Normal", "ETA, SD"),
    "laplace": ("double_exponential", "ETA, SD", "Laplace", "ETA, SD"),
    "logistic": ("logistic", "ETA, SD", "Logistic", "ETA, SD"),
    "gumbel": ("gumbel", "ETA, SD", "Gumbel", "ETA, SD"),
    "cauchy": ("cauchy", "ETA, SD", "Cauchy", "ETA, SD"),
    "student": ("student_t", "3, ETA, SD", "StudentT", "nu=3, mu=ETA, sigma=SD"),
    "logit": ("bernoulli_logit", "ETA", "Bernoulli", "logit_p=ETA"),
    "inv_logit": ("bernoulli", "inv_logit(ETA)", "Bernoulli", "pm.math.sigmoid(ETA)"),
    "probit": ("bernoulli", "Phi(ETA)", "Bernoulli", "pm.math.invprobit(ETA)"),
    "cloglog": ("bernoulli", "inv_cloglog(ETA)", "Bernoulli", "1 - pt.exp(-pt.exp(ETA))"),
    "poisson": ("poisson_log", "ETA", "Poisson", "pt.exp(ETA)"),
    "exp_poisson": ("poisson", "exp(ETA)", "Poisson", "mu=pt.exp(ETA)"),
    "negative_binomial": ("neg_binomial_2_log", "ETA, 2", "NegativeBinomial", "mu=pt.exp(ETA), alpha=2"),
}
# The log density of Y, up to a constant, in functions that Stan and PyTensor both have.
BY_HAND = {
    "normal": "-log(SD) - 0.5 * square((Y - (ETA)) / SD)",
    "laplace": "-log(SD) - abs(Y - (ETA)) / SD",
    "cauchy": "-log(SD) - log1p(square((Y - (ETA)) / SD))",
    "logit": "Y * (ETA) - log1p(exp(ETA))",
    "poisson": "Y * (ETA) - exp(ETA)",
}
# A scale's parameter: whether it is positive, the scale in terms of it, and the logarithm of the Jacobian.
SCALES = {
    "log scale": (False, "exp(RAW)", "RAW"),
    "variance": (True, "sqrt(RAW)", "-0.5 * log(RAW)"),
    "precision": (True, "1 / sqrt(RAW)", "-1.5 * log(RAW)"),
}
CHANGES = (
    "non-centred", "multiplier", "permuted", "relabelled", "rescaled", "renamed", "reordered", "loop", "target",
    "by hand", "symbolic power", *SCALES,
)  # fmt: skip
_NEW_NAMES = {"beta": "gamma", "sigma": "lambda", "tau": "E", "u": "theta", "y": "I", "X": "t", "g": "x"}


def has_scale(family: str) -> bool:
    return "SD" in FAMILIES[family][1]


def with_other_data(model: Regression, changes: Collection[str], rng: random.Random) -> Regression:
    """Changes that keep every rank, exact fit and separating direction."""
    rows, outcomes, flat, groups = model.rows, model.outcomes, model.flat, model.groups
    if "rescaled" in changes:
        units = [rng.choice([F(1, 10), F(-5, 2), 1000]) for _ in flat]
        rows = [[x * unit for x, unit in zip(row, units, strict=True)] for row in rows]
        if flat[0]:
            rows = [[row[0], *(x + F(7, 10) * row[0] for x in row[1:])] for row in rows]
        if has_scale(model.family):
            outcomes = [F(3, 10) * y + F(11, 10) * row[0] for y, row in zip(outcomes, rows, strict=True)]
    if "permuted" in changes:
        down, across = (rng.sample(range(len(part)), len(part)) for part in (rows, flat))
        rows, outcomes = [[rows[i][j] for j in across] for i in down], [outcomes[i] for i in down]
        flat, groups = [flat[j] for j in across], tuple(groups[i] for i in down if groups)
    if "relabelled" in changes:
        labels = rng.sample(sorted(set(groups)), len(set(groups)))
        groups = tuple(labels[group - 1] for group in groups)
    return model._replace(rows=rows, outcomes=outcomes, flat=flat, groups=groups)


def data_of(model: Regression) -> dict[str, Any]:
    outcomes = list(map(float if has_scale(model.family) else int, model.outcomes))
    sizes = {"N": len(outcomes), "K": len(model.flat)}
    grouping = {"J": max(model.groups), "g": list(model.groups)} if model.groups else {}
    return {**sizes, "X": [list(map(float, row)) for row in model.rows], "y": outcomes, **grouping}


def _scales(model: Regression) -> dict[str, Prior]:
    return {name: prior for name, prior in (("sigma", model.sigma), ("tau", model.tau)) if prior}


def symbolic_powers(model: Regression, changes: Collection[str]) -> dict[str, F]:
    """The data that a Stan program is not given, with the values at which its condition is to be read."""
    powers = {f"{name}_power": F(prior.zero) for name, prior in _scales(model).items() if not prior.stan}
    return powers if "symbolic power" in changes else {}


def _in_pytensor(formula: str) -> str:
    return re.sub(r"\b(?=[a-z]\w*\()", "pt.", formula)


def _scale_form(changes: Collection[str]) -> tuple[bool, str, str] | None:
    return next((form for name, form in SCALES.items() if name in changes), None)


def _filled(text: str, model: Regression, outcome: str, predictor: str) -> str:
    return text.replace("Y", outcome).replace("SD", "sigma" if model.sigma else "2").replace("ETA", predictor)


def in_stan(model: Regression, changes: Collection[str], rng: random.Random) -> tuple[str, dict[str, Any]]:
    """A program and its data."""
    model = with_other_data(model, changes, rng)
    continuous = has_scale(model.family)
    data = ["int N", "int K", "matrix[N, K] X", "vector[N] y" if continuous else "array[N] int y"]
    parameters, derived, statements = ["vector[K] beta"], [], []

    def draw(variate: str, law: str, arguments: str, suffix: str = "lpdf") -> str:
        if "target" in changes:
            return f"target += {law}_{suffix}({variate} | {arguments})"
        return f"{variate} ~ {law}({arguments})"

    statements += [draw(f"beta[{j + 1}]", "normal", "1, 3") for j, flat in enumerate(model.flat) if not flat]
    for name, prior in _scales(model).items():
        if form := _scale_form(changes):
            value, jacobian = (text.replace("RAW", f"{name}_raw") for text in form[1:])
            parameters.append(f"real{'<lower=0>' * form[0]} {name}_raw")
            derived.append(f"real {name} = {value}")
            statements.append(f"target += {jacobian}")
        else:
            parameters.append(f"real<lower=0> {name}")
        if prior.stan:
            statements.append(draw(name, *prior.stan[:-1].split("(")))
        elif "symbolic power" in changes:
            data.append(f"real {name}_power")
            statements.append(f"target += {name}_power * log({name})")
        elif prior.zero:
            statements.append(f"target += {float(prior.zero)} * log({name})")
    by_hand = "by hand" in changes and BY_HAND.get(model.family)
    row = "[n]" * bool("loop" in changes or by_hand)
    predictor = f"X{row} * beta"
    if model.groups:
        data += ["int J", "array[N] int g"]
        predictor += f" + u[g{row}]"
        if "non-centred" in changes:
            parameters.append("vector[J] z")
            derived.append("vector[J] u = tau * z")
            statements.append(draw("z", "normal", "0, 1"))
        else:
            scale = (_scale_form(changes) or (True, "tau"))[1].replace("RAW", "tau_raw")
            parameters.append(f"vector{f'<offset=beta[1], multiplier={scale}>' * ('multiplier' in changes)}[J] u")
            statements.append("for (j in 1:J) " * bool(row) + draw("u" + "[j]" * bool(row), "normal", "0, tau"))
    law, arguments = FAMILIES[model.family][:2]
    likelihood = f"target += {by_hand}" if by_hand else draw("Y", law, arguments, "lpdf" if continuous else "lpmf")
    statements.append("for (n in 1:N) " * bool(row) + _filled(likelihood, model, f"y{row}", predictor))
    if model.unused:
        parameters.append("real spare")
        statements += [draw("spare", "normal", "0, 1")] * (model.unused != "flat")
    if "reordered" in changes:
        rng.shuffle(statements)
        if "multiplier" not in changes:
            rng.shuffle(parameters)
    blocks = {"data": data, "parameters": parameters, "transformed parameters": derived, "model": statements}
    text = " ".join(f"{name} {{ {''.join(f'{line}; ' for line in lines)}}}" for name, lines in blocks.items() if lines)
    if "renamed" not in changes:
        return text, data_of(model)
    renamed = re.sub(r"\w+\b(?!\()", lambda word: _NEW_NAMES.get(word[0], word[0]), text)
    return renamed, {_NEW_NAMES.get(name, name): value for name, value in data_of(model).items()}


def in_pymc(model: Regression, changes: Collection[str], rng: random.Random) -> tuple[str, dict[str, Any]]:
    """The statements of a model, and the arrays that they use."""
    model = with_other_data(model, changes, rng)
    entries = (f"pm.Flat('b{j}')" if flat else f"pm.Normal('b{j}', 1, 3)" for j, flat in enumerate(model.flat))
    lines = ["beta = pm.Flat('beta', shape=K)" if all(model.flat) else f"beta = pt.stack([{', '.join(entries)}])"]
    for name, prior in _scales(model).items():
        law, arguments = (prior.pymc or "HalfFlat()").split("(")
        if form := _scale_form(changes):
            value, jacobian = (_in_pytensor(text).replace("RAW", "raw") for text in form[1:])
            lines += [f"raw = pm.{'Half' * form[0]}Flat('{name}_raw')", f"{name} = {value}"]
            lines.append(f"pm.Potential('{name}_law', {jacobian} + pm.logp(pm.{law}.dist({arguments}, {name}))")
        else:
            lines.append(f"{name} = pm.{law}('{name}', {arguments}")
        if not prior.pymc and prior.zero:
            lines.append(f"pm.Potential('{name}_power', {float(prior.zero)} * pt.log({name}))")
    predictor = "pm.Data('X', X) @ beta"
    if model.groups:
        effects = "tau * pm.Normal('z', shape=J)" if "non-centred" in changes else "pm.Normal('u', 0, tau, shape=J)"
        predictor += f" + ({effects})[g - 1]"
    law, arguments = FAMILIES[model.family][2:]
    likelihood = f"pm.{law}('y', {arguments}, observed=Y)"
    if "by hand" in changes and model.family in BY_HAND:
        likelihood = f"pm.Potential('y', {_in_pytensor(BY_HAND[model.family])})"
    lines += [f"eta = {predictor}", _filled(likelihood, model, "y", "eta")]
    lines += [f"pm.{model.unused.title()}('spare')"] * bool(model.unused)
    return "; ".join(lines), data_of(model)
