"""What every strategy shares: case splits on demand, trying several ways, and finishing a reduction."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from itertools import count
from typing import Any

from propriety.kernel import structure
from propriety.kernel.claims import Mass, Reduction, Subject
from propriety.kernel.context import Context
from propriety.kernel.refusals import Refusal, Undetermined, Unproved
from propriety.kernel.theorem import Theorem
from propriety.terms import FALSE, TRUE, Condition, Node, Symbol

Attempt = Callable[[Context], Theorem[Mass]]
Solve = Callable[[Context, Any], Theorem[Mass]]
MAX_SPLITS = 10


def is_parametric(node: Node, subject: Subject, context: Context | None = None) -> bool:
    """Whether a proof about the subject can split on this. An index that the context holds fixed is a parameter."""
    loose = node.symbols - context.symbols if context else node.symbols
    return (
        bool(node.symbols) and not node.mentions(*subject.bound_symbols()) and all(s.name[0] not in "'#" for s in loose)
    )


def fresh_symbol(*nodes: Node) -> Symbol:
    """A real variable for a proof to name, whose name is in none of the nodes."""
    taken = {symbol.name for node in nodes for symbol in node.symbols}
    return Symbol(next(name for k in count() for letter in "uvw" if (name := letter + str(k or "")) not in taken))


def splitting(context: Context, subject: Subject, attempt: Attempt, splits: int = MAX_SPLITS) -> Theorem[Mass]:
    """Run the attempt, in each case that the kernel asks for. Any other refusal leaves that case unknown."""
    try:
        return attempt(context)
    except Refusal as refusal:
        cases: tuple[Condition, ...] = ()
        if isinstance(refusal, Undetermined):
            cases = refusal.cases
        elif isinstance(refusal, Unproved) and is_parametric(refusal.condition, subject, context):
            cases = (refusal.condition, ~refusal.condition)
        cases = tuple(case for case in cases if is_parametric(case, subject, context) and context.allows(case))
        if not splits or not cases or any(context.assume(case) is context for case in cases):
            return structure.unknown(context, subject, str(refusal))
    proofs = tuple((case, splitting(context.assume(case), subject, attempt, splits - 1)) for case in cases)
    return structure.by_cases(context, subject, proofs)


def reduce_with(context: Context, reduction: Theorem[Reduction], solve: Solve) -> Theorem[Mass]:
    """Solve each part, and draw the conclusion about the whole."""
    return structure.by_reduction(context, reduction, tuple(solve(context, part) for part in reduction.claim.parts))


def is_settled(context: Context, theorem: Theorem[Mass]) -> bool:
    """Whether it is known everywhere if the mass is proper."""
    mass = theorem.claim
    return context.entails(mass.proper | mass.improper)


def is_known(context: Context, theorem: Theorem[Mass]) -> bool:
    """Whether it is known everywhere if the mass is finite."""
    mass = theorem.claim
    return mass.infinite is ~mass.finite or context.entails(mass.finite | mass.infinite)


def says_nothing(theorem: Theorem[Mass]) -> bool:
    mass = theorem.claim
    return all(c is FALSE for c in (mass.finite, mass.infinite, mass.positive, mass.zero))


def first_of(context: Context, subject: Subject, attempts: Iterable[Attempt]) -> Theorem[Mass]:
    """The first attempt that settles the subject, or else all that the attempts show between them."""
    found: list[Theorem[Mass]] = []
    best: Theorem[Mass] | None = None
    for attempt in attempts:
        theorem = splitting(context, subject, attempt)
        if is_settled(context, theorem):
            return theorem
        if best is None or (not found and not says_nothing(theorem)):
            best = theorem
        if not says_nothing(theorem):
            found.append(theorem)
            if len(found) > 1:
                best = structure.by_cases(context, subject, tuple((TRUE, t) for t in found))
                if is_settled(context, best):
                    return best
    return best or structure.unknown(context, subject, "no rule applies")
