"""A proof being told. Each kernel rule has a narrator, which writes its step into the story.

The narrators of the rules in `kernel/NAME` are in `render/narration/NAME`, which is imported when a proof uses one.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from itertools import chain, count
from typing import Any, NamedTuple, TypeVar

from propriety.kernel.claims import End, Holds, Integral, Mass, Variable
from propriety.kernel.context import Context
from propriety.kernel.theorem import RULES, Theorem
from propriety.readers.problem import Problem
from propriety.render import phrases
from propriety.render.abbreviations import Abbreviations
from propriety.render.document import Block, Lemma, Math, Paragraph, Phrase
from propriety.strategies.conditions import is_void, tidy
from propriety.terms import FALSE, TRUE, Condition, Every, Named, Symbol, Term, all_of, conjuncts
from propriety.terms.printing import is_internal

Narrator = Callable[["Story", Theorem[Any]], None]
F = TypeVar("F", bound=Narrator)
_NARRATORS: dict[Any, Narrator] = {}
_LEADERS: dict[Any, Narrator] = {}


def narrates(*rules: Any) -> Callable[[F], F]:
    """Register the narrator of some rules. That of a reduction tells only the step, and the parts follow it."""

    def register(narrator: F) -> F:
        _NARRATORS.update(dict.fromkeys(rules, narrator))
        return narrator

    return register


def leads(*rules: Any) -> Callable[[F], F]:
    """Register a narrator for reductions that tells the parts too. It is given the theorem of `by_reduction`."""

    def register(narrator: F) -> F:
        _LEADERS.update(dict.fromkeys(rules, narrator))
        return narrator

    return register


def made_by(theorem: Theorem[Any], *rules: Any) -> bool:
    return RULES[theorem.rule] in rules


@cache
def load_narrators(topic: str) -> None:
    if find_spec(name := f"propriety.render.narration.{topic}"):
        import_module(name)


def leader_of(reduction: Theorem[Any]) -> Narrator | None:
    load_narrators(reduction.rule.partition(".")[0])
    return _LEADERS.get(RULES[reduction.rule])


class Finding(NamedTuple):
    """Something that happens where `region` holds. `part` is 0 for the density and 1 for its moment."""

    region: Condition
    words: Phrase
    part: int = 0


class Story:
    def __init__(self, problem: Problem, context: Context) -> None:
        self.problem, self.context = problem, context
        self.abbreviate = Abbreviations(problem.definitions, problem.declarations.terms.values(), context)
        self.taken = {*problem.declarations.scope.uses, *problem.declarations.scope.definitions}
        self.taken |= {symbol.name for symbol in context.symbols}
        self.names: dict[Any, Math] = {}  # of densities, and of whatever else a narrator has introduced
        self.variables: set[Symbol] = set()
        self.original_ends: dict[Any, End] = {}  # what the ends of a new variable are for the user's
        self.told: set[Any] = set()  # what the reader has already seen, in this case or around it
        self.written: dict[Math, Term] = {}  # what a name stands for, as the user wrote it
        self.moments: list[tuple[Condition, Mass, Mass]] = []  # in each case, of the density and of its moment
        self.lemmas: dict[str, Lemma] = {}
        self.escapes: list[Finding] = []
        self.obstacles: list[Finding] = []
        self.bounding_above = False  # then an infinite part says nothing about the whole
        self.part = 0
        self.listed: dict[Condition, Phrase] = {}  # how to refer to a condition that the statement has itemised
        self._blocks: list[Block] = []
        self._sentences: list[Phrase] = []
        self._lead: Phrase | None = None

    def phrase(self, template: str, *values: Any) -> Phrase:
        """See `render.phrases` for templates."""
        return phrases.phrase(template, *values, rewrite=self.abbreviate)

    def say(self, template: str, *values: Any) -> None:
        """Add a sentence to the paragraph."""
        self._sentences.append(self.phrase(template, *values))

    def sum_up(self, template: str, words: Phrase) -> None:
        """Say the sentence, unless the last one ended in the same words."""
        earlier = self._blocks[-1].sentences if self._blocks and isinstance(self._blocks[-1], Paragraph) else ()
        if not any(sentence.ends_with(words) for sentence in (*earlier, *self._sentences)[-1:]):
            self.close()
            self.say(template, words)

    def either(self, items: list[Any]) -> Phrase:
        """The items joined with commas and "or"."""
        return phrases.either(items, self.abbreviate)

    def paragraph(self, lead: str = "", *values: Any) -> None:
        """Start a paragraph, perhaps with a run-in heading."""
        if self._sentences:
            self._blocks.append(Paragraph(tuple(self._sentences), self._lead))
            self._sentences, self._lead = [], None
        if lead:
            self._lead = self.phrase(lead, *values)

    def add(self, *blocks: Block) -> None:
        if self._lead is not None and not self._sentences and blocks:
            self._blocks.append(Paragraph((), self._lead))
            self._lead = None
        self.paragraph()
        self._blocks += blocks

    def continue_with(self, blocks: Sequence[Block]) -> None:
        """Add what was told aside. Its first paragraph joins the present one, and its last stays open."""
        for position, block in enumerate(blocks):
            if isinstance(block, Paragraph):
                if position or block.lead is not None:
                    self.paragraph()
                    self._lead = block.lead or self._lead
                self._sentences += block.sentences
            else:
                self.add(block)

    @property
    def has_begun(self) -> bool:
        return bool(self._blocks or self._sentences)

    def retract(self, opening: str, ending: Phrase) -> None:
        """Take back the last sentence if it has this opening and ending, since the next one will repeat it."""
        if self._sentences and self._sentences[-1].spans[0] == opening and self._sentences[-1].ends_with(ending):
            self._sentences.pop()

    def close(self) -> None:
        """Start a paragraph for a conclusion, unless the present one is the only one, or is very short."""
        if self._blocks and (len(self._sentences) > 1 or len(self._blocks) > 1):
            self.paragraph()

    def finish(self) -> tuple[Block, ...]:
        """What has been said since the last call."""
        self.paragraph()
        blocks, self._blocks, self._lead = tuple(self._blocks), [], None
        return blocks

    @contextmanager
    def aside(self) -> Iterator[list[Block]]:
        """Collect what is said within, instead of adding it. The names that it introduces lapse afterwards."""
        outer = self._blocks, self._sentences, self._lead, self.names, self.taken, self.told
        written, self.written = self.written, dict(self.written)
        self._blocks, self._sentences, self._lead = [], [], None
        self.names, self.taken, self.told = dict(self.names), set(self.taken), set(self.told)
        collected: list[Block] = []
        try:
            yield collected
            collected += self.finish()
        finally:
            self._blocks, self._sentences, self._lead, self.names, self.taken, self.told = outer
            self.written = written

    def tell(self, theorem: Theorem[Any]) -> None:
        """Tell the proof of a theorem, with those of its premises."""
        from propriety.render.claims import tell_plainly

        load_narrators(theorem.rule.partition(".")[0])
        _NARRATORS.get(RULES[theorem.rule], tell_plainly)(self, theorem)

    def tell_all(self, theorems: Iterable[Theorem[Any]]) -> None:
        """Tell each of the theorems that the reader has not seen, as for the lemmas of a rule."""
        for theorem in theorems:
            key = theorem.claim if isinstance(theorem.claim, Holds) else theorem
            if key not in self.told:
                self.told.add(key)
                self.tell(theorem)

    def fresh(self, *letters: str, integer: bool = False) -> Symbol:
        """A symbol that means nothing yet: the first free one of the letters, or else the first with a subscript."""
        name = next(n for n in chain(letters, (f"{letters[0]}{k}" for k in count(1))) if n not in self.taken)
        self.taken.add(name)
        return Symbol(name, integer)

    def introduce(self, density: Term, variables: tuple[Variable, ...], *letters: str) -> Math:
        """Give a density a name such as g(τ), by which `function` then calls it. The caller says what it stands for."""
        letter = self.fresh(*letters or ("f", "g", "h"))
        self.taken |= {variable.symbol.name for variable in variables}
        self.variables |= {variable.symbol for variable in variables}
        arguments = [variable.symbol for variable in variables]
        self.names[density] = phrases.math("{}({})", letter, arguments) if variables else phrases.math("{}", letter)
        return self.names[density]

    def function(self, density: Term) -> Math | Term:
        """The density's name, or else the density."""
        return self.names.get(density, density)

    def integral(self, integral: Integral) -> Math:
        return phrases.integral_of(self.function(integral.density), integral.variables)

    def cite(self, name: str, page: str, statement: str, *values: Any) -> Phrase:
        """Carry the statement of a result that is not in the textbooks. Returns the words that refer to it."""
        self.lemmas.setdefault(name, Lemma(name, phrases.phrase(statement, *values), page))
        return phrases.phrase("the {}", name)

    def hypotheses(self, theorem: Theorem[Any]) -> Condition:
        """What the theorem assumes of the parameters, beyond the problem's own assumptions."""
        further = (a for a in theorem.context.assumptions if a not in self.context.assumptions)
        return all_of(a for a in further if not isinstance(a, Every))

    def escape(self, theorem: Theorem[Any], condition: Condition, template: str, *values: Any) -> None:
        """Note how the mass escapes where the condition holds. The words follow "the mass escapes"."""
        if not self.bounding_above and condition is not FALSE:
            values = tuple(self.original_ends.get(v, v) if isinstance(v, End) else v for v in values)
            case = all_of(
                part for part in conjuncts(self.hypotheses(theorem)) if not any(map(is_internal, part.symbols))
            )
            self.escapes.append(Finding(case & condition, self.phrase(template, *values), self.part))

    def exactly(self, context: Context, yes: Condition, no: Condition, words: tuple[str, str]) -> Phrase:
        """See `phrases.dichotomy`. The conditions are tidied first."""
        holds = tidy(yes, context)
        exact = holds is TRUE or no is ~yes or is_void(~yes & ~no, context)
        fails = FALSE if exact else tidy(no, context)
        found = phrases.dichotomy(words, holds, fails, exact=exact, rewrite=self.abbreviate)
        return found or self.phrase("not shown to be {}", words[0])

    def finiteness(self, theorem: Theorem[Mass], words: tuple[str, str] = ("finite", "infinite")) -> Phrase:
        return self.exactly(theorem.context, theorem.claim.finite, theorem.claim.infinite, words)


def index_letters(definitions: Iterable[Named], *nodes: Any) -> tuple[str, ...]:
    """The letters that the user sums over, in order of appearance."""
    indices = (getattr(part, "index", None) for node in (*definitions, *nodes) for part in node.walk())
    return tuple(
        dict.fromkeys(index.name for index in indices if isinstance(index, Symbol) and index.name[0] not in "'#")
    )
