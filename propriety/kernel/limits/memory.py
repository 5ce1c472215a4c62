"""A search and the rule that checks it ask the same things under the same hypotheses. Each is worked out once."""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

from propriety.kernel.refusals import Refusal

F = TypeVar("F", bound=Callable[..., Any])


def once(function: F) -> F:
    """Keep the result, or the refusal, in the `memory` of the first argument, which is a context or an approach."""

    @wraps(function)
    def recall(owner: Any, *arguments: Any) -> Any:
        if (key := (function, arguments)) not in owner.memory:
            try:
                owner.memory[key] = function(owner, *arguments)
            except Refusal as refusal:
                owner.memory[key] = refusal
        if isinstance(found := owner.memory[key], Refusal):
            raise found
        return found

    return cast("F", recall)
