"""The cone theorem: the comparison, the rays, and the way out along each ray that can fail."""

from __future__ import annotations

from math import gcd
from typing import Any

from propriety.kernel.claims import Mass
from propriety.kernel.context import Context
from propriety.kernel.multivariate.cone import Analysis, Test, analyse, by_cones
from propriety.kernel.multivariate.estimates import Orthant
from propriety.kernel.multivariate.fans import Point
from propriety.kernel.multivariate.sizes import Size
from propriety.kernel.theorem import Theorem
from propriety.render.document import Math
from propriety.render.narration.multivariate.charts import MOST_PARTS_SHOWN, chart_of, is_short, way_out
from propriety.render.narration.multivariate.letters import cite, lettered
from propriety.render.phrases import joined_by, math
from propriety.render.story import Story, narrates
from propriety.terms import (
    FALSE,
    ONE,
    TRUE,
    Add,
    Number,
    Symbol,
    Term,
    add,
    all_of,
    as_term,
    base_and_exponent,
    coefficient_and_rest,
    factors,
    mul,
    summands,
)
from propriety.terms.algebra import expand, factorise

MOST_PARTS_OF_EXPONENT = 14
_CONE_THEOREM = (
    "Call a function on the positive orthant algebraic if it is comparable to a product of real powers of sums of "
    "monomials with positive coefficients. Its slope at $d ∈ ℝ^{n}$ is its order in $r$ at $x_{i} = r^{d_{i}}$, "
    "as $r → ∞$. Let $f ≍ F e^{-R}$, where $R$ is bounded below and $F$ and $1 + |R|$ are algebraic, and let "
    "$T$ be the slope of $x_{1} ⋯ x_{n} F$. Cover $ℝ^{n}$ with finitely many cones, on each of which the "
    "slopes of $F$ and $1 + |R|$ are linear. Call a generator of a cone a free ray if $1 + |R|$ has slope zero there. "
    "Then $f$ is integrable if and only if $T < 0$ on each free ray."
)
_SUMS = "The cone theorem holds for variables that are summed over $1, 2, …$, with the constraint $d_{i} ≥ 0$ for each."
_GROWTH = (
    "If $-R$ in the cone theorem instead grows as a power of $r$ along a ray, uniformly when each $x_{i}$ is "
    "multiplied by a bounded factor, then $f$ is not integrable."
)
_LOGARITHMS = (
    "In the cone theorem, multiply $f$ by powers $(log(2 + A_{l}))^{b_{l}}$ with algebraic $A_{l} ≥ 1$. Let the "
    "cones form a pointed fan on which the slopes of the $A_{l}$ are linear too. Keep the cones that are spanned by "
    "free rays. Then $f$ is integrable if and only if $T ≤ 0$ on all of them, and on each nonzero "
    "one where $T$ vanishes identically, the dimension plus the sum of the $b_{l}$ is negative, where the sum is "
    "over those $A_{l}$ whose slope is not identically zero there."
)
_SLOW = (
    "In the cone theorem, multiply nonnegative terms of $R$ by positive powers of logarithms $log(2 + A_{l})$, with "
    "algebraic $A_{l} ≥ 1$. The conditions remain sufficient. The condition on a ray or a cone remains necessary if "
    "the new terms are bounded on it."
)


def _say(story: Story, template: str, *values: Any) -> None:
    story.say(lettered(story, template), *values)


def _vector(point: Point) -> Math:
    return math("({})", [as_term(entry) for entry in point])


def _lowest_powers(total: Term) -> Term:
    """x² + y² is comparable to (x + y)²."""
    monomials = [[base_and_exponent(factor) for factor in factors(term)] for term in summands(total)]
    powers = [power.value if isinstance(power, Number) else 1 for monomial in monomials for _, power in monomial]
    if not all(isinstance(base, Symbol) for monomial in monomials for base, _ in monomial):
        return total
    common = gcd(*(power.numerator for power in powers))
    return add(*(mul(*(base ** (power / common) for base, power in monomial)) for monomial in monomials)) ** common


def _shown(size: Size, analysis: Analysis) -> Term:
    """With sums such as 1 + x + y + xy taken apart, so that their factors join the others."""
    found = []
    for base, power in map(base_and_exponent, factors(size.term(analysis.variables))):
        parts = list(map(base_and_exponent, factors(factorise(base)))) if isinstance(base, Add) else []
        if not parts or any(coefficient_and_rest(term)[0] < 0 for part, _ in parts for term in summands(part)):
            parts = [(base, ONE)]
        for part, times in parts:
            total, common = base_and_exponent(_lowest_powers(part)) if isinstance(part, Add) else (part, ONE)
            found.append(total ** expand(common * times * power))
    return mul(*found)


def _compare(story: Story, theorem: Theorem[Mass], size: Size, analysis: Analysis) -> None:
    """Within a case the exponent is not written out, so that cases with one argument can be told as one."""
    name, bound, decay = story.function(theorem.arguments[0].density), _shown(size, analysis), analysis.decay
    if decay is not None and decay.size.is_one and not decay.slow:
        story.say("Uniformly, $${} ≍ {}$$.", name, bound)
    elif decay is None:
        where = story.phrase(lettered(story, ", where $R = {}$"), -size.exponent)
        _say(
            story,
            "Uniformly, $${} ≍ {} e^{-R}$${}.",
            name,
            bound,
            where if is_short(size.exponent, MOST_PARTS_SHOWN) else "",
        )
    else:
        shown = is_short(size.exponent, MOST_PARTS_OF_EXPONENT) and story.hypotheses(theorem) is TRUE
        _say(
            story,
            "Uniformly, $${} ≍ {} e^{-R}$$, where {} is bounded below and $1 + |R| ≍ {}${}.",
            name,
            bound,
            story.phrase(lettered(story, "$R = {}$" if shown else "$R$"), *[-size.exponent] * shown),
            _shown(decay.size, analysis),
            ", but for logarithms" if decay.slow else "",
        )


def _tell_critical_cones(story: Story, context: Context, analysis: Analysis) -> None:
    """Only those whose conditions do not follow from the rest."""
    critical = [test for test in analysis.tests if test.logarithmic]
    kept = list(analysis.tests)
    for test in critical:
        others = [other for other in kept if other is not test]
        if context.entails(~all_of(other.condition for other in others) | test.condition):
            kept = others
    shown = [test for test in kept if test.logarithmic]
    clause = lettered(story, "${} < 0$ if $T$ vanishes on the cone spanned by {}")
    clauses = [story.phrase(clause, test.order, [_vector(ray.direction) for ray in test.rays]) for test in shown]
    if critical:
        lemma = cite(story, "cone theorem with logarithms", _LOGARITHMS)
        if shown:
            _say(story, "Besides $T ≤ 0$, {} needs {}.", lemma, joined_by("; ", clauses))
        if len(shown) < len(critical):
            story.say("{} add no condition.", "The other cones" if shown else story.phrase("In {}, the cones", lemma))


def _tell_rays(story: Story, context: Context, analysis: Analysis, rays: list[Test]) -> None:
    """Rays with one slope share an equation."""
    lemma = cite(story, "cone theorem", _CONE_THEOREM)
    if any(x.integer for x in analysis.variables):
        cite(story, "cone theorem for sums", _SUMS)
    if not rays:
        story.say("The exponent is unbounded along every ray, so by {} the mass is finite.", lemma)
        return
    alike: dict[Term, list[Math]] = {}
    for test in sorted(rays, key=lambda test: repr(test.rays[0].direction)):
        alike.setdefault(test.order, []).append(_slope_at(story, test))
    listed = [math(" = ".join(["{}"] * (len(at) + 1)), *at, order) for order, at in alike.items()]
    one, where = len(rays) == 1, math("({})", list(analysis.variables))
    if all(context.entails(test.order < 0) for test in rays):
        verdict = ", which is negative" if one else ", which are negative"
    elif any(test.logarithmic or test.slow for test in analysis.tests):
        verdict = ""  # a later sentence gives the test
    else:
        verdict = ", which must be negative" if one else ", each of which must be negative"
    subject = "the only free ray of {} has the slope" if one else "the free rays of {} have the slopes"
    story.say("In the coordinates {}, " + subject + " {}{}.", where, lemma, listed, verdict)
    for test in rays:
        if not context.entails(test.free):
            story.say("The ray {} is free only if {}.", _vector(test.rays[0].direction), test.free)


def _slope_at(story: Story, test: Test) -> Math:
    return math(lettered(story, "$T{}$").strip("$"), _vector(test.rays[0].direction))


@narrates(by_cones)
def _by_cones(story: Story, theorem: Theorem[Mass]) -> None:
    integral, context = theorem.arguments[0], theorem.context
    analysis, chart = analyse(context, integral), chart_of(story, integral)
    if analysis.size is None:
        story.say("The integrand vanishes here.")
        return
    orthant = Orthant(context, analysis.variables)
    _compare(story, theorem, analysis.size, analysis)
    if analysis.growth is not None:
        direction = analysis.growth.direction
        cite(story, "cone theorem", _CONE_THEOREM)
        lemma = cite(story, "test for a rising exponent", _GROWTH)
        story.say("The exponent grows as a power along {}, so by {} the mass is infinite.", _vector(direction), lemma)
        way = way_out(story, chart, orthant, direction)
        story.escape(theorem, theorem.claim.infinite, "{}", way)
        return
    rays = [test for test in analysis.tests if not test.logarithmic and context.allows(test.free)]
    failing = [test for test in rays if not test.slow and context.entails(~test.condition)]
    _tell_rays(story, context, analysis, rays)
    if analysis.decay is not None and analysis.decay.slow:
        lemma = cite(story, "cone theorem with logarithms in the exponent", _SLOW)
        open_rays = [_vector(test.rays[0].direction) for test in rays if test.slow]
        where = story.phrase("can matter only along {}", open_rays) if open_rays else "do not matter"
        story.say("By {}, the logarithms {}.", lemma, where)
    if failing:
        story.say("Since ${} ≥ 0$, the mass is infinite.", _slope_at(story, failing[0]))
    elif theorem.claim.infinite is not FALSE and context.entails(theorem.claim.infinite) and not analysis.size.logs:
        story.say("They cannot all be negative, so the mass is infinite.")
    elif analysis.tests:
        _tell_critical_cones(story, context, analysis)
        story.sum_up("So the mass is {}.", story.finiteness(theorem))
    for test in analysis.tests:
        if not test.slow and context.allows(~test.condition):
            direction = tuple(sum(c[1:], c[0]) for c in zip(*(ray.direction for ray in test.rays), strict=True))
            story.escape(theorem, ~test.condition, "{}", way_out(story, chart, orthant, direction))
