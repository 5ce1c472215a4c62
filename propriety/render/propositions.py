"""The proposition that a proof proves, and the findings that go with it."""

from collections.abc import Iterable, Iterator
from functools import singledispatch
from itertools import islice, product
from typing import Any

from propriety.kernel.context import Context
from propriety.kernel.problem import Verdict
from propriety.kernel.theorem import Theorem
from propriety.render.claims import describe
from propriety.render.document import Glyph, Math, Phrase, Written
from propriety.render.phrases import joined_by, math
from propriety.render.story import Finding, Story
from propriety.strategies.conclusion import undecided_region
from propriety.strategies.conditions import tidy
from propriety.strategies.conditions.atoms import weight
from propriety.terms import (
    FALSE,
    TRUE,
    And,
    Condition,
    Every,
    Indexed,
    Named,
    Node,
    Or,
    Symbol,
    Term,
    all_of,
    any_of,
    conjuncts,
)
from propriety.terms.layout import name_order
from propriety.terms.printing import is_internal

MOST_OBSTACLES = 4
MOST_WAYS = 3
DEEPEST_CONDITION = 3
_NUMERALS = ("i", "ii", "iii", "iv", "v", "vi", "vii", "viii")


@singledispatch
def set_out(subject: Any, story: Story) -> None:
    """Say what the problem is, up to the word "Then". Register each kind of subject."""
    state_assumptions(story, (), frozenset())
    story.say("Consider the posterior of the model.")


@singledispatch
def propose(claim: Any, story: Story, theorem: Theorem[Any]) -> None:
    """State the proposition. Register each kind of claim that can end a proof."""
    set_out(claim.subject, story)
    story.say("Then {}.", describe(claim, story, theorem) or "the claim below holds")


@propose.register
def _propose_verdict(claim: Verdict, story: Story, theorem: Theorem[Any]) -> None:
    set_out(claim.subject, story)
    if claim.proper is FALSE and claim.improper is FALSE:
        story.say("Whether it is proper has not been decided.")
        return
    story.say("Then {}.", verdict_words(story, theorem))
    if (region := undecided_region(theorem)) is not FALSE:
        story.say("Nothing is claimed if {}.", region)


def verdict_words(story: Story, theorem: Theorem[Verdict]) -> Phrase:
    claim = theorem.claim
    noun = "prior" if claim.subject is story.problem.parts.get("prior") else "posterior"
    yes, no = story.phrase("the {} is proper", noun), story.phrase("the {} is improper", noun)
    if (moment := getattr(claim.subject, "moment", None)) is not None:
        yes = story.phrase("{} and {} has a finite absolute mean", yes, Written(moment))
        no = story.phrase("{} or {} has no finite absolute mean", no, Written(moment))
    if claim.proper is TRUE or claim.improper is TRUE:
        return yes if claim.proper is TRUE else no
    if undecided_region(theorem) is FALSE:
        return story.phrase("{} if and only if {}", yes, _itemised(story, claim.proper))
    sides = [story.phrase("{} if {}", w, c) for w, c in ((yes, claim.proper), (no, claim.improper)) if c is not FALSE]
    return joined_by("; and ", sides)


def _itemised(story: Story, condition: Condition) -> Condition | Phrase:
    """Deep brackets give way to numbered alternatives, to which the end of the proof then refers."""
    if condition in story.listed:
        return story.listed[condition]
    ways = list(islice(_alternatives(condition), len(_NUMERALS) + 1)) if _depth(condition) > DEEPEST_CONDITION else []
    if not 2 < len(ways) <= len(_NUMERALS):
        return condition
    story.listed[condition] = story.phrase("one of (i)–({}) holds", _NUMERALS[len(ways) - 1])
    items = [story.phrase("({}) {}", numeral, way) for numeral, way in zip(_NUMERALS, ways, strict=False)]
    return story.phrase("one of the following holds: {}", joined_by("; ", items))


def _depth(condition: Condition) -> int:
    return 1 + max(map(_depth, condition.parts)) if isinstance(condition, And | Or) else 0


def _alternatives(condition: Condition) -> Iterator[Condition]:
    if isinstance(condition, Or):
        return (way for part in condition.parts for way in _alternatives(part))
    choices = (_alternatives(part) if isinstance(part, Or) else (part,) for part in conjuncts(condition))
    return (way for way in map(all_of, product(*choices)) if way is not FALSE)


def state_assumptions(story: Story, formulas: Iterable[Node], variables: frozenset[Symbol]) -> None:
    """Declare the parameters and data of the formulas, and state `given`."""
    given = story.problem.given or story.context.assumptions
    nodes = (*formulas, *given)
    symbols = sorted(
        {s for node in nodes for s in node.symbols} - variables, key=lambda s: (name_order(s.name), s.name)
    )
    families = {part.base: part for node in nodes for part in node.walk() if isinstance(part, Indexed)}
    general = {p.base: p for node in nodes for p in node.walk() if isinstance(p, Indexed) and _is_general(p)}
    clauses = []
    for whole, (one, many) in ((True, ("an integer", "integers")), (False, ("real", "real"))):
        found: list[Term] = [general.get(s, families.get(s, s)) for s in symbols if s.integer == whole]
        if found:
            single = len(found) == 1 and not isinstance(found[0], Indexed)
            clauses.append(story.phrase("{} be {}", found, one if single else many))
    plain = [Written(c) if story.problem.given else c for c in given if not isinstance(c, Every)]
    by_index: dict[tuple[Symbol, ...], list[Condition]] = {}
    for assumption in given:
        if isinstance(assumption, Every):
            by_index.setdefault(assumption.indices, []).append(assumption.condition)
    supposed = [story.phrase("that {}", plain)] if plain else []
    for indices, parts in by_index.items():
        joined = [Every(indices, part) for part in parts]
        if not any(isinstance(part, Or) for part in parts):
            joined = [Every(indices, And(tuple(inner for part in parts for inner in conjuncts(part))))]
        supposed.append(story.phrase("that {}", [Written(part) for part in joined]))
    if clauses:
        story.say("Let {}.", joined_by(" and let ", clauses))
    if supposed:
        story.say("Suppose {}.", joined_by(", and ", supposed))


def _is_general(datum: Indexed) -> bool:
    return all(isinstance(index, Symbol) and not is_internal(index) for index in datum.indices)


def state_definitions(story: Story, *formulas: Term | None) -> None:
    """Display the `where` entries that the problem uses."""
    nodes = (*(formula for formula in formulas if formula is not None), *story.problem.given)
    used = {defined_name(part) for node in nodes for part in node.walk() if isinstance(part, Named)}
    shown = [d for d in story.problem.definitions if defined_name(d) in used]
    equations = [math("{} = {}", Written(d.label), Written(d.body)) for d in shown]
    if len(equations) == 1:
        story.say("Put {}.", equations[0])
    elif equations:
        spaced = (piece for e in equations for piece in (Glyph(r",\qquad ", ",   "), *e.pieces))
        story.say("Put $${}$$.", Math(tuple(spaced)[1:]))


def defined_name(definition: Named) -> Node:
    return definition.label.base if isinstance(definition.label, Indexed) else definition.label


def _where(story: Story, region: Condition, opening: str, rest: Any) -> Phrase:
    if region is TRUE:
        return story.phrase("{}{}.", opening.capitalize(), rest)
    return story.phrase("If {}, {}{}.", region, opening, rest)


def _part_of(whole: Condition, region: Condition, context: Context) -> Condition:
    if region is whole or context.entails(~whole | region):
        return whole
    return tidy(region if context.entails(~region | whole) else region & whole, context)


def _regions(context: Context, found: Iterable[Finding], within: Condition) -> dict[Phrase, Condition]:
    regions: dict[Phrase, Condition] = {}
    for finding in found:
        if not any(map(is_internal, finding.region.symbols)):
            regions[finding.words] = regions.get(finding.words, FALSE) | finding.region
    tidied = {words: _part_of(within, region, context) for words, region in regions.items()}
    return {words: region for words, region in tidied.items() if region is not FALSE}


def _length(words: Phrase) -> int:
    pieces = (piece for span in words.spans if isinstance(span, Math) for piece in span.pieces)
    return sum(weight(piece) for piece in pieces if isinstance(piece, Node))


def _ways(story: Story, part: int, within: Condition, context: Context) -> dict[Condition, list[Phrase]]:
    """Enough of the simplest ways of escape to explain the region, grouped by where they occur."""
    regions = _regions(context, (e for e in story.escapes if e.part == part), within)
    ways: dict[Condition, list[Phrase]] = {}
    for words, region in regions.items():
        ways.setdefault(region, []).append(words)
    ways = {region: sorted(words, key=_length)[:MOST_WAYS] for region, words in ways.items()}
    for region in sorted(ways, key=lambda r: (_length(ways[r][0]), weight(r)), reverse=True):
        if len(ways) > 1 and context.entails(~region | any_of(other for other in ways if other is not region)):
            del ways[region]
    return {region: [w for w in words if _length(w) <= 2 * _length(words[0]) + 2] for region, words in ways.items()}


def _moment_failures(story: Story) -> Iterator[Phrase]:
    context = story.context
    improper = tidy(any_of(case & mass.improper for case, mass, _ in story.moments), context)
    proper = tidy(any_of(case & mass.proper for case, mass, _ in story.moments), context)
    no_mean = tidy(any_of(case & mass.proper & moment.infinite for case, mass, moment in story.moments), context)
    failures = (
        (improper, context, "the posterior itself is improper", "its mass escapes"),
        (
            no_mean,
            context.assume(proper),
            "the posterior is proper, but the absolute mean is infinite",
            "the integral for it diverges",
        ),
    )
    for part, (region, inside, fact, cause) in enumerate(failures):
        if region is not FALSE:
            ways = _ways(story, part, tidy(region, inside), inside)
            whole = len(ways) == 1 and inside.entails(~region | any_of(ways))
            causes = [story.phrase("{}", w) if whole else story.phrase("{} if {}", w, c) for c, w in ways.items()]
            reason = story.phrase(": {} {}", cause, joined_by("; and ", causes)) if causes else ""
            yield _where(story, region, fact, reason)


def findings(story: Story, theorem: Theorem[Any]) -> Iterator[Phrase]:
    """After the proof has been told: why the posterior is improper where it is, and what stopped the prover."""
    claim = theorem.claim
    if not isinstance(claim, Verdict):
        return
    if story.moments and claim.improper is not FALSE:
        yield from _moment_failures(story)
    else:
        for region, ways in _ways(story, 0, claim.improper, story.context).items():
            yield _where(story, region, "the mass escapes ", ways)
    if (undecided := undecided_region(theorem)) is not FALSE:
        obstacles: dict[Condition, Phrase] = {}
        for words, region in _regions(story.context, story.obstacles, undecided).items():
            obstacles.setdefault(region, words)  # the first attempt is the most natural one
        for region, words in list(obstacles.items())[:MOST_OBSTACLES]:
            yield _where(story, region, "the question is undecided: ", words)
