"""Cuts and substitutions. Those that lead to the cone theorem are told as a list of pieces, the others one by one."""

from typing import Any

from propriety.kernel import integrals, ranges, structure
from propriety.kernel.claims import Mass
from propriety.kernel.theorem import Theorem
from propriety.render.story import Story, leads, made_by, narrates


@narrates(ranges.over_empty_range)
def _empty(story: Story, theorem: Theorem[Mass]) -> None:
    story.say("The range {} is empty, so the mass is zero.", ranges.find(*theorem.arguments))


def _leads_to_cones(theorem: Theorem[Any]) -> bool:
    if made_by(theorem, structure.by_cases):
        return any(_leads_to_cones(proof) for _, proof in theorem.arguments[1])
    if made_by(theorem, structure.by_reduction):
        step, masses = theorem.arguments
        passes = made_by(step, ranges.cut, ranges.change_variable, integrals.rewrite)
        return any(map(_leads_to_cones, masses)) if passes else _leads_to_cones(step)
    return theorem.rule.startswith("multivariate.")


@leads(ranges.cut, ranges.change_variable)
def _change(story: Story, theorem: Theorem[Mass]) -> None:
    step = theorem.arguments[0]
    if len(step.arguments[0].variables) > 1 or _leads_to_cones(theorem):
        from propriety.render.narration.multivariate.regions import tell_pieces as tell
    elif made_by(step, ranges.cut):
        from propriety.render.narration.univariate.intervals import tell_stretches as tell
    else:
        from propriety.render.narration.univariate.intervals import tell_substitution as tell
    tell(story, theorem)
