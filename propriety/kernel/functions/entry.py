"""The shape of an entry in the table of functions."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

from propriety.terms import TRUE, ZERO, Condition, Term, call, relation
from propriety.terms.nodes import NEGATIVE, NULL, POSITIVE

Decide = Callable[[Condition], bool]
Sign = Callable[[Term], int]


class Estimate(NamedTuple):
    """The function is `main` plus terms of the order of each of `errors`."""

    main: Term
    errors: tuple[Term, ...] = ()


class Near(Protocol):
    """What can be asked near an end. Either question may raise, for the caller to split into cases."""

    def eventually(self, condition: Condition) -> bool: ...
    def grows(self, term: Term) -> bool: ...


def relative(main: Term, error: Term) -> Estimate:
    return Estimate(main, (main * error,))


@dataclass(frozen=True)
class Function:
    """All that the kernel knows of a function. Each field takes the arguments, of which the last is the variable.

    The function is continuous on `domain`. Unless it has a definition, it is analytic in its last argument there
    except at `special_point`. Every other field speaks of the domain only. An expansion takes the number of terms
    wanted and a way to decide conditions on the other arguments, which stay fixed.
    """

    name: str
    arity: int = 1
    domain: Callable[..., Condition] = lambda *_: TRUE
    definition: Callable[..., Term] | None = None  # in terms of other entries, which then supply what is missing here
    continuation: Callable[..., Term] | None = None  # the function on a larger domain, in terms of this one
    same_sign: Callable[..., Term | None] = lambda *_: None
    facts: Callable[..., Iterable[Condition]] = lambda *_: ()  # it takes the function's value first
    monotone: int = 0  # 1 if strictly increasing, -1 if strictly decreasing
    derivative: Callable[..., Term] | None = None
    value: Callable[..., Term | None] = lambda *_: None  # a simpler form at particular arguments
    increment: Callable[..., Term | None] = lambda *_: None  # f(z + 1) - f(z)
    period: Term | None = None
    special_point: Term = ZERO
    near_special_point: Callable[..., Estimate] | None = None
    near_infinity: Callable[..., Estimate] | None = None
    near_minus_infinity: Callable[..., Estimate] | None = None
    # For a function that is analytic in all its arguments where the last is positive, as it then is. All may move: it
    # takes the number of terms and a `Near`, and gives None unless they tend to a place that it knows.
    with_moving_order: Callable[..., Estimate | None] | None = None
    # An elementary term of the same sign, within constant factors of the function on its whole domain. It takes a way
    # to find signs first, and last any constant c, which is best the variable's constant part.
    comparable: Callable[..., Term] | None = None
    complements: Callable[..., Iterable[tuple[Term, Term]]] = lambda *_: ()  # levels L, each with a term like L - f
    difference: Callable[[Term, Term], Term] | None = None  # a term like f(u) - f(v), uniformly in both
    ball: Callable[..., Any] | None = None  # the function on FLINT's real balls


def distance_from_zero(u: Term, v: Term) -> Term:
    """Of the interval between two points."""
    return call("Max", call("Min", u, v), -call("Max", u, v), ZERO)


def same_sign(left: Term, right: Term) -> Condition:
    first, second, third = (relation(left, s) & relation(right, s) for s in (POSITIVE, NULL, NEGATIVE))
    return first | second | third


def implies(hypothesis: Condition, conclusion: Condition) -> Condition:
    return ~hypothesis | conclusion
