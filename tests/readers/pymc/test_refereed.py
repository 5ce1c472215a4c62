"""Models that were once misread, each with the verdict that PyMC's own density has."""

import numpy as np
import pytest

from propriety import check, derive

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore")]

NAMES = {"np": np, "array": np.array, "inf": np.inf, "y": np.array([0.4, -1.2, 2.5])}
FLAT = "a = pm.Flat('a'); "
NORMAL = "a = pm.Normal('a'); "
SCALE = "s = pm.Exponential('s', 1); "

DECIDED = {
    "the shift of Wald is not negative": (
        "proper", FLAT + "pm.Wald('o', 1, 1, alpha=a, observed=[2]); pm.Potential('f', -a)",
    ),
    "observations that do not sum to zero": ("improper", SCALE + "pm.ZeroSumNormal('o', s, observed=y)"),
    "observations that do, up to rounding": ("proper", SCALE + "pm.ZeroSumNormal('o', s, observed=y - y.mean())"),
    "a range that starts at a fraction": ("proper", FLAT + "pm.Normal('o', a * pt.arange(0.5, 1.2), observed=[1])"),
    "a range with a fractional step": ("proper", FLAT + "pm.Normal('o', a * pt.arange(0, 1, 0.5), observed=[1, 2])"),
    "a certain success": ("improper", FLAT + "pm.Geometric('o', pt.minimum(pt.exp(a), 1), observed=[1])"),
    "a real number of trials": ("proper", "pm.Binomial('o', pm.Uniform('n', 3.1, 3.9), 0.5, observed=[3, 2])"),
    "too few real trials": ("improper", "pm.Binomial('o', pm.Uniform('n', 2.6, 2.9), 0.5, observed=[3, 2])"),
    "a rounded composition": (
        "proper", "pm.Dirichlet('o', pm.Exponential('c', 1, shape=3), observed=[[0.33, 0.33, 0.33], [0.2, 0.5, 0.3]])",
    ),
    "rounded probabilities": ("proper", NORMAL + "pm.Categorical('o', [0.333333] * 3, observed=[0, 1])"),
    "no exposure": ("proper", FLAT + "pm.Poisson('o', pt.exp(pt.log(array([0, 1])) + a), observed=[0, 1])"),
    "an option that is not offered": (
        "proper",
        FLAT + "pm.Categorical('o', logit_p=pt.switch(array([1, 0, 1]), a * np.arange(3), -inf), observed=[0, 2])",
    ),
    "an option that is chosen and not offered": (
        "improper",
        NORMAL + "pm.Categorical('o', logit_p=pt.switch(array([1, 0, 1]), a * np.arange(3), -inf), observed=[0, 1])",
    ),
    "a precision that NumPy inverted": (
        "proper", SCALE + "pm.MvNormal('o', 0, tau=s * np.linalg.inv(np.eye(3) + np.outer(y, y)), observed=y)",
    ),
}  # fmt: skip

# What is named, and a model that would otherwise get the opposite of its verdict.
REFUSED = {
    "do not have the shape": FLAT + "s = pm.HalfFlat('s'); "
    "pm.Normal('o', a, s, shape=3, observed=[1.5]); pm.Normal('p', a, s, observed=[2.5])",
    "a batch of ICAR": "pm.ICAR('x', W=1 - np.eye(3), shape=(3, 3))",
    "a transform of its own": "r = pm.LKJCorr('r', n=2, eta=1, default_transform=tr.Interval(0, 0.5)); "
    "pm.Potential('f', -2 * pt.log(1 - r))",
    "a transform of observations": SCALE + "pm.HalfNormal('o', s, observed=y, transform=tr.log)",
    "not a variable of the model": NORMAL + "pm.Normal('x', pm.Normal.dist(a))",
    "does not use them (in `hurdle`)": FLAT + "pm.Potential('f', 2 * a); "
    "pm.HurdleGamma('hurdle', 0.5, 1, pt.stack([1 - a, a]), observed=[0, 1])",
    "does not use them (in `time`)": FLAT + "pm.Potential('f', 2 * a); "
    "pm.Censored('time', pm.Exponential.dist(pt.stack([1 - a, a])), None, [0, inf], observed=[0, 1])",
    "does not use them (in `mixed`)": NORMAL + "pm.NormalMixture('mixed', [0.5, 0.5], a, [1, -1], observed=y)",
    "`chol` may be negative": FLAT + "pm.Potential('f', -pt.exp(a)); "
    "pm.MvNormal('o', 0, chol=pt.stack([[a, 0], [0, 1]]), observed=[[1, 2]])",
    "`tau` may not be symmetric": "pm.MvNormal('x', 0, tau=array([[1, -2], [2, 1.0]]))",
    "may not fit the type uint8": FLAT + "pm.Normal('o', a * pt.sqr(array([16], 'uint8')), observed=[1])",
    "in an array of integers": FLAT + "p = pm.Uniform('p'); "
    "pm.Normal('o', a * pt.eq(pt.zeros(1, 'int64')[0].set(p), 0), observed=[1])",
    "have different bounds": "pm.Uniform('x', array([1, 0]), array([2, 1]), transform=tr.ordered)",
    "may be equal": FLAT + "cuts = pt.stack([0, pt.maximum(pm.Flat('c'), 0)]); "
    "pm.OrderedProbit('o', a, cuts, observed=[0, 2])",
}  # fmt: skip


def build(source):
    import pymc as pm
    import pytensor.tensor as pt

    with pm.Model() as model:
        exec(source, {**NAMES, "pm": pm, "pt": pt, "tr": pm.distributions.transforms})
    return model


@pytest.mark.parametrize("name", DECIDED)
def test_verdict(name):
    expected, source = DECIDED[name]
    result = derive(build(source))
    assert result.verdict == expected
    assert check(result.proof.json()).conclusion() == result.conclusion()


@pytest.mark.parametrize("named", REFUSED)
def test_what_would_be_misread_is_named(named):
    result = derive(build(REFUSED[named]))
    assert result.verdict == "undecided" and named in result.headline()


def test_single_precision_keeps_an_exact_fit():
    import pytensor

    source = FLAT + "pm.Normal('o', a * np.arange(1, 4), pm.HalfFlat('s'), observed=[0.1, 0.2, 0.3])"
    with pytensor.config.change_flags(floatX="float32"):
        assert derive(build(source)).verdict == "improper"


def test_equal_cutpoints_are_not_rejected():
    """Where c is negative the middle category is empty, and the likelihood does not depend on c."""
    source = "c = pm.Flat('c'); pm.OrderedLogistic('o', 0.5, pt.stack([0, pt.maximum(c, 0)]), observed=[0, 2])"
    assert derive(build(source)).verdict != "proper"
