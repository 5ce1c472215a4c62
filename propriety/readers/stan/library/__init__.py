"""Stan's built-in operators, functions and distributions."""

from collections.abc import Sequence

from propriety.readers.stan.library.densities import find_density
from propriety.readers.stan.library.signatures import Builtin, Use, find
from propriety.readers.stan.runtime.kinds import Kind


def builtin(name: str, kinds: Sequence[Kind], use: Use) -> Builtin | None:
    return find(name, kinds) or find_density(name, kinds, use)
