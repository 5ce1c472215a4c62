"""Further problems that are solved on behalf of one answer, each in a worker and within a common time."""

from functools import partial
from time import monotonic
from typing import Any, NamedTuple

from propriety.api.search.solving import solve
from propriety.api.search.workers import Stopped, checkpoint, run_task
from propriety.errors import InputError
from propriety.readers.document import Document
from propriety.terms import FALSE, Condition

OUT_OF_TIME = "out of time"
DEFAULT_SECONDS = 60.0
LEAST_SECONDS_EACH = 5.0
SLOWDOWN = 10  # A further problem may take this many times as long as the first one did,
LARGEST_SHARE = 0.2  # but leaves time for others.


class Outcome(NamedTuple):
    verdict: str = "undecided"
    proper: Condition = FALSE
    improper: Condition = FALSE


def _outcome_of(result: Any) -> Outcome:
    return Outcome(result.verdict, result.regions["proper"], result.regions["improper"])


def _outcome(document: Document) -> Outcome:
    try:
        return _outcome_of(solve(document, lambda early: checkpoint(_outcome_of(early))))
    except InputError:
        return Outcome("error")


class Attempt:
    """Solves a problem from scratch. `cut_short` says whether any was left undone for lack of time."""

    def __init__(self, seconds: float | None, first_took: float) -> None:
        seconds = DEFAULT_SECONDS if seconds is None else seconds
        self._deadline = monotonic() + seconds
        self._each = max(LEAST_SECONDS_EACH, min(SLOWDOWN * first_took, LARGEST_SHARE * seconds))
        self.cut_short = False

    def __call__(self, document: Document) -> Outcome:
        left = min(self._deadline - monotonic(), self._each)
        value = run_task(partial(_outcome, document), left) if left > 0 else None
        if value is None or isinstance(value, Stopped):
            self.cut_short = True
            reached: Outcome = (value and value.checkpoint) or Outcome()
            return reached._replace(verdict=OUT_OF_TIME) if reached.verdict == "undecided" else reached
        return value
