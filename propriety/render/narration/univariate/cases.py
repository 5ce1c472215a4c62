"""An end at which the order depends on the parameters."""

from collections.abc import Sequence
from typing import Any

from propriety.kernel.analysis.simplify import solved_equations
from propriety.kernel.claims import End, Germ, Mass
from propriety.kernel.context import Context
from propriety.kernel.theorem import Theorem
from propriety.kernel.univariate import ends
from propriety.render.document import Math
from propriety.render.narration.structure import Case, tell_cases
from propriety.render.narration.univariate.criteria import (
    Outcome,
    comparison_series,
    criterion,
    is_exponential,
    leading_term,
    swift_term,
    swift_words,
)
from propriety.render.narration.univariate.ends import as_clause, factor_words
from propriety.render.narration.univariate.estimates import (
    Factor,
    estimate,
    factors_of,
    printed_shape,
    rough,
)
from propriety.render.phrases import joined_by
from propriety.render.story import Story, made_by
from propriety.strategies.conditions import tidy
from propriety.terms import (
    FALSE,
    TRUE,
    Condition,
    Term,
    any_of,
    substitute,
)


def _specialises(general: Term, special: Term, case: Case) -> bool:
    """Whether the case's equations turn the one order into the other."""
    return general is special or substitute(general, solved_equations(case.theorem.context)) is special


def _common_order(column: Sequence[Factor], cases: Sequence[Case]) -> Factor | None:
    """A factor's estimate that holds in every case."""
    pairs = list(zip(column, cases, strict=True))
    return next((f for f in column if all(_specialises(f.shape.order, p.shape.order, case) for p, case in pairs)), None)


def _groups(cases: Sequence[Case], end: End) -> dict[Any, list[Case]]:
    """By order, or by sign if the density is swifter than any power. A boundary joins a case whose order it has."""
    groups: dict[Any, list[Case]] = {}
    for case in sorted(cases, key=lambda case: len(solved_equations(case.theorem.context))):
        context, asymptote = case.theorem.context, case.theorem.arguments[0].claim
        found, swift = printed_shape(context, asymptote), swift_term(context, asymptote)
        key: Any = swift[2] if swift else None
        if found and not swift:
            if found.errors or is_exponential(found, end):  # its terms may rank differently in different cases
                key = (found.order, found.errors, comparison_series(context, asymptote, "f"))
            else:
                key = next(
                    (k for k in groups if isinstance(k, Term) and _specialises(k, found.order, case)), found.order
                )
        groups.setdefault(key, []).append(case)
    return groups


def _tell_factors(
    story: Story, theorem: Theorem[Mass], germ: Germ, groups: list[list[Case]]
) -> list[list[Math]] | None:
    """Say what holds in every case. Returns the estimates that go with each group, or None if it has none."""
    cases = [case for group in groups for case in group]
    table = [factors_of(story, case.theorem.context, germ) for case in cases]
    rows = {case: row for case, row in zip(cases, table, strict=True) if row is not None and len(row) > 1}
    if len(rows) < len(cases):
        return None
    columns = list(zip(*rows.values(), strict=True))
    steady = [k for k, column in enumerate(columns) if _common_order(column, cases) is not None]
    alike = [
        generic._replace(shape=rough(generic.shape), converges=all(p.converges for p in columns[k]))
        for k in steady
        if (generic := _common_order(columns[k], cases)) is not None
    ]
    if steps := factor_words(story, alike, sharp=False):
        story.say("{} {}.", "In every case" if len(groups) > 1 else "Then", as_clause(story, steps))

    def estimates(case: Case) -> dict[int, Math]:
        varying = ((k, part) for k, part in enumerate(rows[case]) if k not in steady and not part.is_evident)
        return {k: estimate(p.shown, rough(p.shape), any(other.signed for other in columns[k])) for k, p in varying}

    if len(groups) <= 4 and all(estimates(case) == estimates(group[0]) for group in groups for case in group):
        return [list(estimates(group[0]).values()) for group in groups]
    for k in range(len(columns)):
        regions: dict[Math, Condition] = {}
        for case in cases:
            if words := estimates(case).get(k):
                regions[words] = regions.get(words, FALSE) | case.condition
        if clauses := [story.phrase("{} if {}", w, tidy(region, theorem.context)) for w, region in regions.items()]:
            story.say("We have {}.", joined_by("; ", clauses))
    return [[] for _ in groups]


def _is_contradictory(theorem: Theorem[Mass]) -> bool:
    """The search may split on a case that cannot occur. It shows as a density that both explodes and is integrable."""
    swift = swift_term(theorem.context, theorem.arguments[0].claim)
    return swift is not None and (theorem.claim.finite if swift[2] > 0 else theorem.claim.infinite) is TRUE


def _tell_leading_terms(story: Story, context: Context, germ: Germ, cases: list[Case]) -> None:
    regions: dict[Term, Condition] = {}
    for condition, theorem in cases:
        if swift := swift_term(theorem.context, theorem.arguments[0].claim):
            term = leading_term(theorem.context, germ.end, swift)
            regions[term] = regions.get(term, FALSE) | condition
    tidied = ((term, tidy(region, context)) for term, region in regions.items())
    clauses = [story.phrase("{}", t) if c is TRUE else story.phrase("{} if {}", t, c) for t, c in tidied]
    story.say("The leading term of $log {}$ is {}.", story.function(germ.density), joined_by("; ", clauses))


@tell_cases.register
def _by_orders(germ: Germ, story: Story, theorem: Theorem[Mass], cases: Sequence[Case]) -> bool:
    """Cases with one order are one case, and so are those that decay, or grow, faster than any power."""
    if not all(made_by(case.theorem, ends.integrability_test) for case in cases):
        return False
    covered = tidy(any_of(case.condition for case in cases), theorem.context)
    possible = [case for case in cases if not _is_contradictory(case.theorem)] or cases
    groups = _groups(possible, germ.end)
    for case in possible:
        story.escape(case.theorem, case.theorem.claim.infinite, "as {}", germ.end)
    if len(possible) == 1 and covered is TRUE:
        story.tell(possible[0].theorem)
        return True
    story.say("Let {}{}.", germ.end, "" if covered is TRUE else story.phrase(", and suppose that {}", covered))
    premises = _tell_factors(story, theorem, germ, list(groups.values()))
    name, context = story.function(germ.density), theorem.context.assume(any_of(case.condition for case in possible))
    for (key, group), steps in zip(groups.items(), premises or [[] for _ in groups], strict=True):
        condition = tidy(any_of(case.condition for case in group), context)
        if premises is None and isinstance(key, int) and len(group) > 1:
            _tell_leading_terms(story, context, germ, group)
        opening = story.phrase("So") if condition is TRUE else story.phrase("If {}, then", condition)
        opening = story.phrase("{} {}, so", opening, steps) if steps else opening
        finite = any_of(case.condition & case.theorem.claim.finite for case in group)
        infinite = any_of(case.condition & case.theorem.claim.infinite for case in group)
        first, outcome = group[0].theorem, Outcome(context.assume(condition), finite, infinite)
        asymptote = first.arguments[0].claim
        found = printed_shape(first.context, asymptote)
        if found is None:
            story.say("{} {} is eventually zero.", opening, name)
        elif isinstance(key, int) and (len(group) > 1 or steps or found.order is germ.density):
            good = "summable" if germ.end.variable.integer else "integrable there"
            words = swift_words(story, germ.end, key)
            story.say("{} {} {} and is {}{}.", opening, name, words, "not " * (key > 0), good)
        else:
            reason = criterion(story, outcome, asymptote, found, name, first.context)
            story.say("{} {}{}.", opening, estimate(name, rough(found)), reason)
    return True
