"""Running a `for` loop: round by round, or once for all when the number of rounds is symbolic."""

from collections.abc import Sequence

from propriety.model.graph import Node, Scalar, add, below, opaque
from propriety.model.model import Factor
from propriety.readers.stan.compiler.scope import Action, Frame
from propriety.readers.stan.runtime.branches import undo, write
from propriety.readers.stan.runtime.run import Journal, Run
from propriety.readers.stan.runtime.symbolic import plate_sum, size_term
from propriety.readers.stan.runtime.values import GENERAL_INDEX, Fault, NotUnderstood, Plate, Rejected, Value
from propriety.terms import Term

_CARRIES = "a loop of symbolic length carries a value from round to round"
# After this many steps inside a loop, its cost is extrapolated, so that a hopeless one is refused early.
_SAMPLE_STEPS = 200_000


def over_values(run: Run, frame: Frame, position: int, values: Sequence[Value], body: Action) -> str | None:
    run.spend(len(values))
    start = run.steps
    for done, frame[position] in enumerate(values, 1):
        if (jump := body(frame)) and jump != "continue":
            run.steps -= len(values) - done
            return jump if jump == "return" else None
        if run.steps - start > _SAMPLE_STEPS:
            run.spend(0, foreseen=(run.steps - start) * (len(values) - done) // (10 * done))
    return None


def over_plate(
    run: Run, frame: Frame, position: int, ends: Sequence[Value], body: Action, scalars: Sequence[int]
) -> None:
    """One round with a general index. It may change that entry of containers of the same size, and of the outer
    `scalars` that it assigns it may add to each, or set each before it reads it."""
    first, last = ends
    if first != 1 or type(last) is not Node or last.varies or run.plate_size is not None:
        raise NotUnderstood("a loop with ends that are not known is nested, or does not run from 1 to a size")
    size, outer = size_term(last), run.journal
    first_factor, first_hazard = len(run.factors), len(run.hazards)
    journal = run.journal = []
    run.plate_size, frame[position] = size, GENERAL_INDEX
    before = frame[:position]
    carried = {at: opaque("the value from the last round") for at in scalars}
    try:
        for at, marker in carried.items():
            write(run, frame, at, marker)
        if body(frame) not in (None, "continue"):
            raise NotUnderstood("a loop of symbolic length is left early")
        run.settle(first_factor, first_hazard)
        made, results = run.factors[first_factor:], []
        for at, marker in carried.items():
            added = _added_to(marker, frame[at])
            unknown = opaque(
                "a variable is read after a loop of symbolic length that sets it", before[at], frame[at], last
            )
            results.append(frame[at] if added is None else added)
            write(run, frame, at, unknown if added is None else add(before[at], plate_sum(added, size)))
        results += _entries_set(journal, frame, before, size, scalars)
        if not set(carried.values()).isdisjoint(below([*results, *(factor.log for factor in made)])):
            raise NotUnderstood(_CARRIES)
    except (Fault, Rejected, NotUnderstood) as fault:
        undo(journal)
        run.spend(0)
        raise NotUnderstood(str(fault)) from None
    finally:
        run.journal, run.plate_size = outer, None
        del run.factors[first_factor:], run.hazards[first_hazard:]
    if outer is not None:
        outer.extend(journal)
    run.factors.extend(Factor(plate_sum(factor.log, size), factor.place) for factor in made)


def _added_to(marker: Node, value: Scalar) -> "Scalar | None":
    """What the value adds to the marker, if it is a sum that starts with the marker."""
    added: list[Scalar] = []
    while type(value) is Node and value.op == "add":
        value, *rest = value.args
        added += rest
    return add(*added) if value is marker else None


def _entries_set(journal: Journal, frame: Frame, before: Frame, size: Term, scalars: Sequence[int]) -> list[Scalar]:
    """The general entries that a round has written. Any other change to an outer container is not understood."""
    # An array of data is replaced by an exact copy when it is first written to.
    shared, found = set(map(id, (*before, *frame[: len(before)]))), []
    for container, key, former in journal:
        if id(container) in shared:
            raise NotUnderstood(_CARRIES)
        if container is frame and key < len(before) and key not in scalars:
            if type(former) is not Plate or type(frame[key]) is not Plate or former.size is not size:
                raise NotUnderstood(_CARRIES)
            found.append(frame[key].entry)
    return found
