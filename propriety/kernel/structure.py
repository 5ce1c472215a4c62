"""The rules that put theorems about masses together, whatever their subjects are."""

from propriety.kernel.analysis.domains import is_meaningful, require_meaningful
from propriety.kernel.claims import Holds, Mass, Reduction, Subject
from propriety.kernel.context import Context
from propriety.kernel.refusals import Refusal
from propriety.kernel.theorem import Theorem, premise, rule
from propriety.terms import Condition, all_of, any_of

PROPERTIES = ("finite", "infinite", "positive", "zero")


def check_parametric(context: Context, subject: Subject) -> None:
    """Refuse a context that constrains what the subject integrates over."""
    if not context.symbols.isdisjoint(subject.bound_symbols()):
        raise Refusal("a hypothesis mentions a variable of integration")


def mass_of(subject: Subject, theorem: Theorem[Mass], context: Context) -> Mass:
    """The claim of a premise that must be about this subject."""
    mass = premise(theorem, Mass, context)
    if mass.subject is not subject and mass.subject != subject:
        raise Refusal("a premise is about something else")
    return mass


def with_lemmas(context: Context, lemmas: tuple[Theorem[Holds], ...]) -> Context:
    """The context, with the conclusion of each lemma wherever its hypotheses hold."""
    for lemma in lemmas:
        condition = premise(lemma, Holds, lemma.context).condition
        require_meaningful(all_of(a for a in lemma.context.assumptions if a not in context.assumptions), context)
        missing = [a for a in lemma.context.assumptions if not context.entails(a)]
        context = context.assume(~all_of(missing) | condition)
    return context


def mass_of_sum(subject: Subject, parts: list[Mass]) -> Mass:
    """A sum is finite or zero if every term is, and infinite or positive if any is."""
    return Mass(
        subject,
        all_of(part.finite for part in parts),
        any_of(part.infinite for part in parts),
        any_of(part.positive for part in parts),
        all_of(part.zero for part in parts),
    )


def _mass_of_product(subject: Subject, parts: list[Mass]) -> Mass:
    zero, positive = any_of(part.zero for part in parts), all_of(part.positive for part in parts)
    finite, infinite = all_of(part.finite for part in parts), any_of(part.infinite for part in parts)
    return Mass(subject, finite | zero, infinite & positive, positive, zero)


@rule
def unknown(context: Context, subject: Subject, obstacle: str) -> Mass:
    """Nothing is claimed. The obstacle is kept for the report."""
    return Mass(subject)


@rule
def by_reduction(context: Context, reduction: Theorem[Reduction], masses: tuple[Theorem[Mass], ...]) -> Mass:
    """An upper bound passes on finite and zero; a lower bound passes on infinite and positive."""
    claim = premise(reduction, Reduction, context)
    if len(masses) != len(claim.parts):
        raise Refusal("each part needs one theorem")
    parts = [mass_of(part, mass, context) for part, mass in zip(claim.parts, masses, strict=True)]
    whole = (mass_of_sum if claim.combination == "sum" else _mass_of_product)(claim.subject, parts)
    if claim.relation == "at most":
        return Mass(claim.subject, finite=whole.finite, zero=whole.zero)
    if claim.relation == "at least":
        return Mass(claim.subject, infinite=whole.infinite, positive=whole.positive)
    return whole


@rule
def by_cases(context: Context, subject: Subject, cases: tuple[tuple[Condition, Theorem[Mass]], ...]) -> Mass:
    """What is proved under a further hypothesis holds where that hypothesis does.

    The cases need neither exclude each other nor cover everything: two partial results combine with the case `true`.
    A case that may be undefined counts for nothing.
    """
    if any(not condition.symbols.isdisjoint(subject.bound_symbols()) for condition, _ in cases):
        raise Refusal("a case mentions a variable of integration")
    masses = [(condition, mass_of(subject, theorem, context.assume(condition))) for condition, theorem in cases]
    masses = [(condition, mass) for condition, mass in masses if is_meaningful(condition, context)]
    covered = context.entails(any_of(condition for condition, _ in masses))
    found = []
    for name in PROPERTIES:
        answers = {getattr(mass, name) for _, mass in masses}
        uniform = covered and len(answers) == 1
        found.append(answers.pop() if uniform else any_of(c & getattr(mass, name) for c, mass in masses))
    return Mass(subject, *found)
