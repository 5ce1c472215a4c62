"""Whether some comparisons can hold together, with a budget for the solver."""

from collections.abc import Iterable, Iterator

from propriety.kernel.arithmetic.linear import is_linear, solvable
from propriety.kernel.context import Context
from propriety.terms import Condition, Every, Relation, Symbol, all_of, by_rank, remembered

MAX_SOLVER_CALLS = 150


@remembered
def _solvable(conditions: frozenset[Condition]) -> bool | None:
    """The cases of one proof ask about the same comparisons again and again."""
    return solvable(sorted(conditions, key=by_rank))


class Feasibility:
    """Answers False only if the comparisons are impossible under the context."""

    def __init__(self, context: Context) -> None:
        self.context = context
        self.solver_calls = 0
        self._hypotheses = [a for a in context.assumptions if type(a) is not Every]
        self._answers: dict[frozenset[Condition], bool] = context.memory.setdefault(Feasibility, {})

    def __call__(self, relations: Iterable[Relation]) -> bool:
        key: frozenset[Condition] = frozenset(relations)
        if key not in self._answers:
            self._answers[key] = all(self._of_group(key, group) for group in self._groups(sorted(key, key=by_rank)))
        return self._answers[key]

    def _groups(self, relations: list[Condition]) -> Iterator[list[Condition]]:
        """The relations and the hypotheses, in groups that share no symbol."""
        groups: list[tuple[frozenset[Symbol], list[Condition]]] = []
        for condition in (*self._hypotheses, *relations):
            symbols, members, apart = condition.symbols, [condition], []
            for group in groups:
                if symbols.isdisjoint(group[0]):
                    apart.append(group)
                else:
                    symbols, members = symbols | group[0], group[1] + members
            groups = [*apart, (symbols, members)]
        return (members for _, members in groups)

    def _of_group(self, asked: frozenset[Condition], group: list[Condition]) -> bool:
        own = [member for member in group if member in asked]
        key = frozenset(own)
        if own and key not in self._answers:
            answer = _solvable(frozenset(group))
            exact = answer and all(map(is_linear, group))
            if answer is not False and not exact and self.solver_calls < MAX_SOLVER_CALLS:
                self.solver_calls += 1
                answer = self.context.allows(all_of(own))
            self._answers[key] = answer is not False
        return not own or self._answers[key]
