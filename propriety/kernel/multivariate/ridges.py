"""The reciprocal of a beta or Dirichlet integral, whose mass gathers along a ridge that no monomial describes."""

from __future__ import annotations

from propriety.kernel.analysis.domains import require_defined
from propriety.kernel.analysis.simplify import simplify, unfold
from propriety.kernel.claims import Integral, Reduction
from propriety.kernel.context import Context
from propriety.kernel.functions.gamma import gamma
from propriety.kernel.ranges import continuous_symbols, inside, require_almost_surely
from propriety.kernel.refusals import Refusal
from propriety.kernel.structure import check_parametric
from propriety.kernel.theorem import rule
from propriety.terms import HALF, Term, add, exp, mul
from propriety.terms.algebra import is_zero


@rule
def bound_dirichlet_constant(
    context: Context,
    integral: Integral,
    total: Term,
    shapes: tuple[Term, ...],
    weights: tuple[Term, ...],
    power: Term,
    above: bool,
) -> Reduction:
    """Let z_i > 0 have the sum Z, and let the constants c_i > 0 have the sum C. Put b_i = 1 + z_i and W = Σ b_i. By
    Stirling's formula, Γ(Z)/Π Γ(z_i) ≍ √W/Z · Π (z_i·√b_i/W) · Π (C/c_i)^(z_i) · exp(-W·K), where K is the
    Kullback–Leibler divergence of p = b/W from q = c/C. And Σ (p_i - q_i)²/2 ≤ K ≤ Σ (p_i - q_i)²/q_i."""
    check_parametric(context, integral)
    held = inside(context, integral.variables)
    if len(shapes) != len(weights) or not shapes or not is_zero(total - add(*shapes)):
        raise Refusal(f"the shapes do not add up to {total}, or do not have a weight each")
    for constant in (*weights, power):
        if constant.mentions(*integral.bound_symbols()):
            raise Refusal(f"{constant} is not constant")
        require_defined(constant, context)
        context.require(constant > 0)
    for shape in (total, *shapes):
        require_defined(shape, held, continuous_symbols(integral.variables))
        require_almost_surely(shape > 0, held, integral.variables)
    whole, scale = total + len(shapes), add(*weights)
    factors = [gamma(total) ** -power, whole ** (power * (HALF - len(shapes))), total**-power, scale ** (power * total)]
    for shape, weight in zip(shapes, weights, strict=True):
        gap = (shape + 1 - whole * weight / scale) ** 2 / whole * (HALF if above else scale / weight)
        factors += [gamma(shape) ** power, shape**power, (shape + 1) ** (power / 2)]
        factors += [weight ** -(power * shape), exp(-power * gap)]
    density = mul(simplify(unfold(integral.density), held), *(simplify(factor, held) for factor in factors))
    return Reduction(integral, "at most" if above else "at least", (Integral(density, integral.variables),))
