"""A search and the rule that checks it ask the same things under the same hypotheses. Each is worked out once."""

from collections.abc import Callable
from functools import wraps
from typing import Any, Generic, TypeVar, cast

from propriety.kernel.context import Context
from propriety.kernel.refusals import Refusal

F = TypeVar("F", bound=Callable[..., Any])
T = TypeVar("T")


def once(function: F) -> F:
    """Keep the result, or the refusal, in the `memory` of the first argument, which is a context or an approach."""

    @wraps(function)
    def recall(owner: Any, *arguments: Any) -> Any:
        if (found := owner.memory.get(key := (function, arguments), key)) is key:
            try:
                found = function(owner, *arguments)
            except Refusal as refusal:
                found = refusal
            owner.memory[key] = found
        if isinstance(found, Refusal):
            raise found.with_traceback(None)
        return found

    return cast("F", recall)


class Kept(Generic[T]):
    """One result that, once it is found under some hypotheses, serves in each case into which they are split."""

    def __init__(self) -> None:
        self._found: list[tuple[Context, T]] = []

    def get(self, context: Context, compute: Callable[..., T], *arguments: Any) -> T:
        for earlier, result in self._found:
            if context.includes(earlier):
                return result
        self._found.append((context, result := compute(*arguments)))
        return result
