"""Joining the steps of a proof about a model: finishing a reduction, and keeping the best of several attempts."""

from collections.abc import Callable, Collection, Iterable

from propriety.kernel import structure
from propriety.kernel.claims import Mass, Reduction
from propriety.kernel.context import Context
from propriety.kernel.models import priors
from propriety.kernel.models.checks import in_bounds
from propriety.kernel.refusals import Refusal
from propriety.kernel.theorem import Theorem
from propriety.model.model import Model
from propriety.terms import FALSE, TRUE, Condition

Finish = Callable[[Context, Model], Theorem[Mass]]


def then(context: Context, reduction: Theorem[Reduction], finish: Finish) -> Theorem[Mass]:
    """Finish the one model that a reduction leaves."""
    (rest,) = reduction.claim.parts
    return structure.by_reduction(context, reduction, (finish(context, rest),))  # type: ignore[arg-type]


def gathered(context: Context, model: Model, theorems: list[Theorem[Mass]]) -> Theorem[Mass]:
    """All that these theorems show between them."""
    return theorems[0] if len(theorems) == 1 else structure.by_cases(context, model, tuple((TRUE, t) for t in theorems))


def strongest(
    context: Context, found: list[Theorem[Mass]], new: Theorem[Mass], region: Callable[[Mass], Condition]
) -> list[Theorem[Mass]]:
    """These theorems and a new one, less any whose region lies within another's."""
    own = region(new.claim)
    if any(context.entails(~own | region(old.claim)) for old in found):
        return found
    return [*(old for old in found if not context.entails(~region(old.claim) | own)), new]


def first_finite(
    context: Context, model: Model, attempts: Iterable[Callable[[], Theorem[Mass] | None]]
) -> Theorem[Mass] | None:
    """The first attempt that shows the mass finite everywhere, or else those that show the most."""
    found: list[Theorem[Mass]] = []
    refusal = None
    for attempt in attempts:
        try:
            theorem = attempt()
        except Refusal as obstacle:
            refusal = refusal or obstacle
            continue
        if theorem is None:
            continue
        finite = theorem.claim.finite
        if context.entails(finite):
            return theorem
        if finite is not FALSE:
            found = strongest(context, found, theorem, lambda mass: mass.finite)
    if refusal and not found:
        raise refusal
    return gathered(context, model, found) if found else None


def positions_after(model: Model, dropped: Collection[int]) -> dict[int, int]:
    """Where each factor stands once these are dropped."""
    return {i: new for new, i in enumerate(i for i in range(len(model.factors)) if i not in dropped)}


def dropping(context: Context, model: Model, indices: Collection[int], finish: Finish) -> Theorem[Mass]:
    if not indices:
        return finish(context, model)
    return then(context, priors.drop_bounded(context, model, tuple(sorted(indices))), finish)


def widened(context: Context, model: Model, finish: Finish) -> Theorem[Mass]:
    return (
        then(context, priors.widen(context, model), finish) if in_bounds(model.parameters) else finish(context, model)
    )
