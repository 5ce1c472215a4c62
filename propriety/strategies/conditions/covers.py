"""Two-level minimisation of a condition, modulo arithmetic.

A cube is a conjunction of comparisons. The condition and its negation are each listed as cubes. Each cube is widened
until it would meet the other list, cubes whose envelope still avoids that list are merged, covered ones are dropped,
and what the rest have in common is factored out.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import combinations

from propriety.kernel.analysis.simplify import solved_equations
from propriety.kernel.arithmetic.linear import is_linear
from propriety.kernel.context import Context
from propriety.strategies.conditions.atoms import tightened, weight, with_simple_atoms
from propriety.strategies.conditions.feasibility import Feasibility
from propriety.terms import (
    ANY_SIGN,
    FALSE,
    NEGATIVE,
    NONNEGATIVE,
    NONPOSITIVE,
    NONZERO,
    NULL,
    POSITIVE,
    TRUE,
    Aggregate,
    And,
    Condition,
    Indexed,
    Or,
    Relation,
    Symbol,
    Term,
    all_of,
    any_of,
    call,
    conjuncts,
    content,
    disjuncts,
    relation,
    remembered,
    substitute,
)

Cube = dict[Term, int]
MAX_STEPS = 20_000
MAX_MERGED = 12
_WIDER = {NULL: (NONNEGATIVE, NONPOSITIVE), POSITIVE: (NONZERO, NONNEGATIVE), NEGATIVE: (NONZERO, NONPOSITIVE)}
_NARROWER = {NONNEGATIVE: (NULL, POSITIVE), NONPOSITIVE: (NULL, NEGATIVE), NONZERO: (POSITIVE, NEGATIVE)}


class _TooLargeError(Exception):
    pass


def _relations(cube: Cube) -> list[Relation]:
    return [Relation(term, signs) for term, signs in cube.items()]


def _meet(first: Cube, second: Cube) -> Cube:
    return first | {term: signs & first.get(term, ANY_SIGN) for term, signs in second.items()}


def _without(cube: Cube, term: Term) -> Cube:
    return {other: signs for other, signs in cube.items() if other is not term}


def _tight(cube: Cube) -> Cube:
    parts = conjuncts(all_of(map(tightened, _relations(cube))))
    return {part.term: part.signs for part in parts if type(part) is Relation}


def _restricted(condition: Condition, cube: Cube) -> Condition:
    if type(condition) is Relation:
        signs = cube.get(condition.term, ANY_SIGN)
        return FALSE if not signs & condition.signs else condition if signs & ~condition.signs else TRUE
    if type(condition) is And or type(condition) is Or:
        return (all_of if type(condition) is And else any_of)(_restricted(part, cube) for part in condition.parts)
    return condition


@remembered
def _burden(term: Term) -> tuple[bool, bool, int]:
    """What is most worth getting rid of: data, then what is not linear, then length."""
    return any(isinstance(node, Indexed | Aggregate) for node in term.walk()), not is_linear(term), weight(term)


def _cost(condition: Condition) -> tuple[bool, int]:
    return any(isinstance(node, Indexed | Aggregate) for node in condition.walk()), weight(condition)


class _Minimiser:
    def __init__(self, context: Context) -> None:
        self.context = context
        self.feasibility = Feasibility(context)
        self.steps = 0

    def possible(self, cube: Cube) -> bool:
        if not all(cube.values()):
            return False
        self.steps += len(cube)
        if self.steps > MAX_STEPS:
            raise _TooLargeError
        return self.feasibility(_relations(cube))

    def cubes(self, condition: Condition, cube: Cube) -> Iterator[Cube]:
        """Possible cubes whose union is the part of `cube` in which the condition holds."""
        condition = _restricted(condition, cube)
        if condition is FALSE or not self.possible(cube):
            return
        if condition is TRUE:
            yield cube
        elif units := {part.term: part.signs for part in conjuncts(condition) if type(part) is Relation}:
            yield from self.cubes(condition, _meet(cube, units))
        elif type(condition) is Or:
            for part in condition.parts:
                yield from self.cubes(part, cube)
        else:
            shortest = min(conjuncts(condition), key=weight)
            atom = next(node for node in shortest.walk() if type(node) is Relation)
            for signs in (atom.signs, ANY_SIGN ^ atom.signs):
                yield from self.cubes(condition, _meet(cube, {atom.term: signs}))

    def avoids(self, cube: Cube, others: list[Cube]) -> bool:
        return not any(self.possible(_meet(cube, other)) for other in others)

    def covered(self, cube: Cube, others: Iterable[Cube]) -> bool:
        outside = ~any_of(all_of(_relations(other)) for other in others)
        return next(self.cubes(outside, cube), None) is None

    def widened(self, cube: Cube, outside: list[Cube]) -> Cube:
        for term in sorted(cube, key=_burden, reverse=True):
            if self.avoids(wider := _without(cube, term), outside):
                cube = wider
        for term, signs in list(cube.items()):
            choices = (cube | {term: wider} for wider in _WIDER.get(signs, ()))
            cube = next((choice for choice in choices if self.avoids(choice, outside)), cube)
        return cube

    def envelope(self, first: Cube, second: Cube) -> Cube:
        """The comparisons of each cube, weakened as far as it takes for the other cube to satisfy them."""
        found: Cube = {}
        for own, other in ((first, second), (second, first)):
            for term, signs in own.items():
                for sign in (NEGATIVE, NULL, POSITIVE):
                    if not signs & sign and self.possible(_meet(other, {term: sign})):
                        signs |= sign
                if signs != ANY_SIGN:
                    found[term] = signs
        return found

    def cover(self, inside: list[Cube], outside: list[Cube]) -> list[Cube]:
        found: list[Cube] = []
        for cube in sorted(inside, key=len):
            if not any(all(not cube.get(t, ANY_SIGN) & ~signs for t, signs in kept.items()) for kept in found):
                found.append(self.widened(cube, outside))
        found = self.irredundant(found)
        while 1 < len(found) <= MAX_MERGED:
            for first, second in combinations(found, 2):
                if self.avoids(merged := self.envelope(first, second), outside):
                    rest = [cube for cube in found if cube is not first and cube is not second]
                    found = self.irredundant([*rest, self.widened(merged, outside)])
                    break
            else:
                break
        return found

    def irredundant(self, cubes: list[Cube]) -> list[Cube]:
        for cube in sorted(cubes, key=lambda c: sorted(map(_burden, c), reverse=True), reverse=True):
            others = [other for other in cubes if other is not cube]
            if others and self.covered(cube, others):
                cubes = others
        return cubes

    def narrowed(self, cubes: list[Cube]) -> list[Cube]:
        """Boundary cases spelled as equations: `a > 1 or (a == 1 and b > 1)`, and `x == 0` if x cannot be less."""
        cubes = [_tight(cube) for cube in sorted(cubes, key=len)]
        for position in reversed(range(len(cubes))):
            others = cubes[:position] + cubes[position + 1 :]
            for term, signs in list(cubes[position].items()):
                for kept in _NARROWER.get(signs, ()):
                    if self.covered(cubes[position] | {term: signs ^ kept}, others):
                        cubes[position] = cubes[position] | {term: kept}
                        break
        return cubes

    def spelled(self, cube: Cube) -> Condition:
        """The cube with its equations used in its other comparisons."""
        parts: list[Condition] = [tightened(part) for part in _relations(cube)]
        for position in range(len(parts) if len(parts) > 1 else 0):
            equation = parts[position]
            if type(equation) is Relation and equation.signs == NULL and is_linear(equation.term):
                values = solved_equations(Context(equation))
                for other, part in enumerate(parts):
                    if other != position:
                        shorter = with_simple_atoms(substitute(part, values), self.context)
                        parts[other] = min(part, shorter, key=weight)
        return all_of(parts)

    def written(self, inside: list[Cube], outside: list[Cube], otherwise: Condition) -> Condition:
        self.steps = 0
        try:
            return _factored([self.spelled(cube) for cube in self.narrowed(self.cover(inside, outside))])
        except _TooLargeError:
            return otherwise


def _factored(alternatives: list[Condition]) -> Condition:
    counts = Counter(part for alternative in alternatives for part in conjuncts(alternative))
    common = max(counts, key=lambda part: (counts[part], weight(part)), default=None)
    if common is None or counts[common] < 2:
        return any_of(sorted(alternatives, key=weight))
    sharing = [all_of(p for p in conjuncts(a) if p is not common) for a in alternatives if common in conjuncts(a)]
    rest = _factored([a for a in alternatives if common not in conjuncts(a)])
    return any_of(sorted((*disjuncts(rest), common & _factored(sharing)), key=weight))


def _with_tight_atoms(condition: Condition) -> Condition:
    if type(condition) is And or type(condition) is Or:
        return (all_of if type(condition) is And else any_of)(map(_with_tight_atoms, condition.parts))
    return tightened(condition)


def tidy(condition: Condition, context: Context) -> Condition:
    """A short condition that is equivalent to this one under the context."""
    return _recalled(condition, context, both=False)[condition]


def tidy_with_complement(condition: Condition, context: Context) -> tuple[Condition, Condition]:
    """The same, and one that is equivalent to its negation."""
    known = _recalled(condition, context, both=True)
    return known[condition], known[~condition]


def _recalled(condition: Condition, context: Context, both: bool) -> dict[Condition, Condition]:
    """The context's table of short forms, with this condition in it."""
    known: dict[Condition, Condition] = context.memory.setdefault(tidy, {TRUE: TRUE, FALSE: FALSE})
    if condition not in known or (both and ~condition not in known):
        holds, fails = _tidy(with_simple_atoms(condition, context), context, both)
        known[condition] = known[holds] = holds
        if fails is not None:
            known[~condition] = known[fails] = known[~holds] = fails
            known[~fails] = holds
    return known


def _narrowest(comparison: Condition, context: Context) -> Condition:
    """One comparison, without the signs that it cannot have."""
    if type(atom := tightened(comparison)) is not Relation:
        return atom
    possible = Feasibility(context)
    signs = [s for s in (NEGATIVE, NULL, POSITIVE) if atom.signs & s and possible([Relation(atom.term, s)])]
    if signs and not possible([Relation(atom.term, ANY_SIGN ^ atom.signs)]):
        return TRUE
    return tightened(relation(atom.term, sum(signs)))


def _tidy(condition: Condition, context: Context, both: bool) -> tuple[Condition, Condition | None]:
    """The negation is left out if it is not wanted, and could not shorten the condition."""
    if type(condition) is Relation:
        return _narrowest(condition, context), _narrowest(~condition, context) if both else None
    minimiser = _Minimiser(context)
    try:
        inside = list(minimiser.cubes(condition, {}))
        outside = list(minimiser.cubes(~condition, {})) if inside else []
        if not inside or not outside:
            return (TRUE, FALSE) if inside else (FALSE, TRUE)
    except _TooLargeError:
        holds = TRUE if context.entails(condition) else condition if context.allows(condition) else FALSE
        return holds, ~holds
    holds = minimiser.written(inside, outside, condition)
    if len(inside) == 1 and len(outside) > MAX_MERGED:
        return holds, _with_tight_atoms(~holds)
    if not both and sum(type(node) is Relation for node in holds.walk()) <= 2:
        return holds, None
    fails = minimiser.written(outside, inside, ~holds)
    candidates = [holds, _with_tight_atoms(~fails)]
    necessary = all_of(part for part in conjuncts(candidates[1]) if type(part) is Relation)
    if type(holds) is Or and necessary is not TRUE and not context.entails(necessary):
        candidates.append(necessary & tidy(holds, context.assume(necessary)))
    if sum(type(part) is Or for part in conjuncts(condition)) > 1:
        candidates.append(all_of(tidy(part, context) for part in conjuncts(condition)))
    holds, fails = min(candidates, key=_cost), min(fails, _with_tight_atoms(~holds), key=_cost)
    return _with_magnitudes(holds, context), _with_magnitudes(fails, context)


def _with_magnitudes(condition: Condition, context: Context) -> Condition:
    """With Abs(s) in place of a split on the sign of s, where the two halves mirror each other."""
    terms = dict.fromkeys(node.term for node in condition.walk() if type(node) is Relation)
    for symbol in (term for term in terms if type(term) is Symbol):
        others = {term for term in terms if term is not symbol and term.mentions(symbol)}
        reflected = {content(substitute(term, {symbol: -symbol}))[1] for term in others}
        if len(others) > 1 and reflected == others and context.evident_signs(symbol) == ANY_SIGN:
            half = tidy(condition, context.assume(symbol >= 0))
            whole = substitute(half, {symbol: call("Abs", symbol)})
            if weight(whole) < weight(condition) and context.entails((whole | ~condition) & (~whole | condition)):
                return whole
    return condition


def is_void(condition: Condition, context: Context) -> bool:
    """Whether `tidy` would give `FALSE`. This does not spend time on the wording."""
    try:
        return next(_Minimiser(context).cubes(with_simple_atoms(condition, context), {}), None) is None
    except _TooLargeError:
        return not context.allows(condition)
