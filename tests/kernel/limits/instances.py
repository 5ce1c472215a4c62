"""Families and problems from the input syntax, and the check that a rule refuses them."""

from dataclasses import replace

import pytest

from propriety.api.trusted.kinds import read_problem
from propriety.kernel.context import Context
from propriety.kernel.limits.families import Atom, approach_of
from propriety.kernel.problem import canonical_variable
from propriety.kernel.refusals import Refusal
from propriety.readers.document import Document
from propriety.strategies.limits.priors import _posed
from propriety.strategies.limits.vague import Search
from propriety.terms import Symbol, canonical

EMPTY = Context()
a, n, t, u = (Symbol(name) for name in "antu")


def problem(**keys):
    return read_problem(Document({key.rstrip("_"): value for key, value in keys.items()}))


def priors_of(density, over="t", likelihood=None, **keys):
    keys |= {"likelihood": likelihood} if likelihood else {}
    stated = problem(density=density, over=over, as_="n -> oo", **keys)
    return stated.parts.get("posterior", stated.subject)


def posed(*arguments, **keys):
    return _posed(EMPTY, priors_of(*arguments, **keys))


def family(*arguments, **keys):
    """As it is written, whether or not it is one of measures."""
    written = priors_of(*arguments, **keys).written
    atoms = tuple(Atom(canonical(atom.point), canonical(atom.weight)) for atom in written.atoms)
    space = replace(written.space, variable=canonical_variable(written.space.variable))
    return replace(written, space=space, density=canonical(written.density), atoms=atoms)


def approach(measures):
    return approach_of(EMPTY, measures)


def limit(measures, scale=None):
    return Search(EMPTY, measures).limit(measures, scale)


def refuses(rule, *arguments, match=None, under=EMPTY):
    """`match` names the reason, where a later check would refuse as well."""
    with pytest.raises(Refusal, match=match):
        rule(under, *arguments)
