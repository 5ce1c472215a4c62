"""The last step of every derivation: conditions that a person would write, checked by the kernel."""

from contextlib import suppress

from propriety.kernel import problem
from propriety.kernel.claims import Mass
from propriety.kernel.context import Context
from propriety.kernel.problem import Verdict
from propriety.kernel.refusals import Refusal
from propriety.kernel.theorem import Theorem
from propriety.strategies.conditions import is_void, tidy, tidy_with_complement
from propriety.terms import FALSE, Condition


def conclude(context: Context, theorem: Theorem[Mass]) -> Theorem[Verdict]:
    """The verdict, in tidy conditions as far as the kernel can confirm them, and otherwise as it was proved."""
    mass = theorem.claim
    proper, improper = tidy_with_complement(mass.proper, context)
    if not is_void(~mass.proper & ~mass.improper, context):
        improper = tidy(mass.improper, context)
    for stated in ((proper, improper), (proper, mass.improper), (mass.proper, improper)):
        with suppress(Refusal):
            return problem.conclude(context, theorem, *stated)
    return problem.conclude(context, theorem, mass.proper, mass.improper)


def undecided_region(verdict: Theorem[Verdict]) -> Condition:
    """What the verdict leaves open, tidied. It is `FALSE` when the two conditions cover every case."""
    context, claim = verdict.context, verdict.claim
    if claim.improper is ~claim.proper or context.entails(claim.proper | claim.improper):
        return FALSE
    region = tidy(claim.undecided, context)
    return claim.undecided if region is FALSE else region  # only the kernel may say that nothing is left open
