"""The letters of the lemmas, kept apart from the names in the problem and from those of new variables."""

import re
from itertools import chain
from string import ascii_uppercase

from propriety.render.document import Phrase
from propriety.render.story import Story

PAGE = "docs/theory/several-variables.md"
_SPARE = {"T": "SH", "R": "QV", "F": "GP", "f": "φψ", "x": "ξζ", "d": "ωδ", "r": "ρλ", "n": "Nν", "z": "ζξ", "b": "βγ"}
_SPARE |= {"p": "ρφ", "q": "ωψ", "k": "κν"}
_NAMES = {"φ": "phi", "ψ": "psi", "ξ": "xi", "ζ": "zeta", "ω": "omega", "δ": "delta", "ρ": "rho", "λ": "lambda"}
_NAMES |= {"ν": "nu", "β": "beta", "γ": "gamma", "κ": "kappa"}
_OWN = "TRFAZWKfxdrnbzpqk"
_LETTER = re.compile(rf"(?<![A-Za-z])[{_OWN}](?![A-Za-z])")


def _letters(story: Story) -> dict[str, str]:
    scope, found = story.problem.declarations.scope, dict[str, str]()
    used = {*scope.uses, *scope.definitions}
    for letter in _OWN:
        spare = (c for c in chain(_SPARE.get(letter, ""), ascii_uppercase) if c not in (*_OWN, *found.values()))
        found[letter] = next((c for c in chain(letter, spare) if used.isdisjoint((c, _NAMES.get(c)))), letter)
    return found


def lettered(story: Story, template: str) -> str:
    """The template, with another letter in its formulas for each one that the problem uses."""
    letters, parts = _letters(story), re.split(r"(\$+[^$]+\$+)", template)
    parts[1::2] = (_LETTER.sub(lambda found: letters[found[0]], formula) for formula in parts[1::2])
    return "".join(parts)


def cite(story: Story, name: str, statement: str) -> Phrase:
    return story.cite(name, PAGE, statement if name in story.lemmas else lettered(story, statement))
