"""`check`."""

from time import perf_counter
from typing import Any

from propriety.api.answers.answer import answer_to
from propriety.api.trusted.replaying import Saved, accept


def check(saved: Saved, /, *, timeout: float | None = None) -> Any:
    """Replay a saved proof, and return the result that it proves.

    Raises `RejectedProof` if a step fails or the proof is not of the stated conclusion about the stated problem, and
    `InputError` if the file is no saved proof. With a timeout, a proof that takes longer raises `TimeoutError`.
    """
    if timeout is not None:
        from functools import partial

        from propriety.api.search.workers import Stopped, run_task

        if isinstance(outcome := run_task(partial(_rehearse, saved), timeout), Stopped):
            raise TimeoutError(outcome.reason)
    start = perf_counter()
    proved = accept(saved)
    answer = answer_to(proved.problem, proved.theorems)
    answer.seconds = perf_counter() - start
    return answer


def _rehearse(saved: Saved) -> None:
    accept(saved)
