"""The count of powers along a ray of scales, statement by statement, so that a reader can add it up."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction
from math import inf
from typing import Any

from propriety.kernel.models.algebra.polynomials import Rational
from propriety.kernel.models.algebra.symbolic import as_term
from propriety.kernel.models.growth.orders import Direction
from propriety.model.graph import Scalar, add, exp, mul, show, sub
from propriety.model.model import Model, Parameter
from propriety.render.document import Code, Phrase
from propriety.render.narration.models.words import counted, free_letters, is_plain, listed, statements, symbol_of
from propriety.render.story import Story
from propriety.terms import Symbol, Term, number


def _moving_part(parameter: Parameter, speed: Rational) -> tuple[Scalar, Rational]:
    """The parameter, or its distance to the bound that it nears, with the power of t to which that is comparable."""
    x, lower, upper = parameter.value, parameter.lower, parameter.upper
    if lower == -inf:
        return (exp(x) if upper == inf else mul(-1, x) if speed > 0 else sub(upper, x)), speed
    if speed < 0:
        return sub(x, lower), speed
    return (x, speed) if upper == inf else (sub(upper, x), -speed)


class Count:
    """Exponents are those of t → ∞. They are shown as powers of the scale itself if only one moves, to 0 or to ∞."""

    def __init__(self, story: Story, model: Model, ray: Direction) -> None:
        self._story, self._parts = story, list[Phrase]()
        self._moving = [_moving_part(model.parameters[i], speed) for i, speed in ray.items()]
        self._jacobian = add(*(speed for i, (_, speed) in zip(ray, self._moving, strict=True) if _has_bound(model, i)))
        self._total: Scalar = self._jacobian
        (first, speed), *others = self._moving
        self._own = not others and is_plain(first)
        self._speed = speed if self._own else 1
        self._unit: Term = symbol_of(first) if self._own else Symbol(free_letters(story, model, "trT")[0])

    def power(self, exponent: Scalar, extra: int = 0) -> Term:
        return self._unit ** (as_term(mul(Fraction(1, self._speed), exponent)) + extra)

    def rates(self) -> Phrase:
        """As in ", with tau ≍ 1/t and sigma ≍ t as t → ∞", where a scale does not stand for itself."""
        story = self._story
        if self._own:
            return story.phrase("")
        rates = [story.phrase("{} $≍ {}$", Code(show(x)), self.power(speed)) for x, speed in self._moving]
        return story.phrase(", with {} for large ${}$", listed(story, rates), self._unit)

    def include(self, exponent: Scalar, template: str, *values: Any) -> None:
        """Add a term. The last place in the template takes its power."""
        if as_term(exponent) != number(0):
            self._parts.append(self._story.phrase(template, *values, self.power(exponent)))
            self._total = add(self._total, exponent)

    def rows(self, size: int | None, places: Iterable[Any], exponent: Scalar, noun: str = "term") -> None:
        """The size is None if the rows do not each divide by their scale."""
        which = "the terms" if size is None else counted(size, noun)
        verb = "gives" if size == 1 else "give"
        self.include(exponent, "{} of {} {} ${}$", which, statements(self._story, places), verb)

    def factors(self, shares: Iterable[tuple[Any, Scalar]], with_rows: Iterable[Any]) -> None:
        """The factors that are not rows, by the place of their statement."""
        by_place: defaultdict[Any, list[Scalar]] = defaultdict(list)
        for place, exponent in shares:
            by_place[place].append(exponent)
        shared = set(with_rows)
        for place, exponents in by_place.items():
            rest = "the rest of " * (place in shared)
            self.include(add(*exponents), rest + "{} gives ${}$", statements(self._story, [place]))

    def volume(
        self, dimension: int, levels: Sequence[Rational], rank: Callable[[Rational], int], order: Scalar
    ) -> None:
        """`rank` is that of the rows whose scales have at most a given order."""
        story, ranks = self._story, list[Phrase]()
        for level in sorted(set(levels))[:-1]:
            ranks.append(
                story.phrase("{} among the terms of scale ${}$ or less", str(found := rank(level)), self.power(level))
            )
            if found == dimension:
                break
        if dimension:
            self._parts.append(
                story.phrase(
                    "{} a volume ${}${}",
                    "the location fills" if dimension == 1 else f"the {dimension:,} locations fill",
                    self.power(order),
                    story.phrase(" (rank {})", ranks) if ranks else "",
                )
            )
            self._total = add(self._total, order)

    def tell(self, opening: Phrase, exponent: Scalar, closing: Any, *, above: bool) -> None:
        """Say the terms, and the integral to which they add up. `exponent` is the kernel's sum."""
        story, parts = self._story, list(self._parts)
        if (rest := as_term(exponent) - as_term(self._total)) != number(0):
            parts.append(story.phrase("the centring gives ${}$", self._unit ** (rest / self._speed)))
        if not self._own:
            parts.append(story.phrase("the Jacobian gives ${}$", self.power(self._jacobian, -1)))
        bound = "at most" if above else "at least"
        steady = "bounded" if above else "bounded away from 0"
        if parts:
            story.say("{} {}; any other factor is {}.", opening, parts, steady)
        else:
            story.say("{} every factor is {}.", opening, steady)
        end = story.phrase("$0$" if self._speed < 0 else "$∞$")
        integrand = self.power(exponent, -1)
        story.say(
            "So the mass there is {} a multiple of the integral of ${}$ near {}{}.", bound, integrand, end, closing
        )


def _has_bound(model: Model, index: int) -> bool:
    parameter = model.parameters[index]
    return parameter.lower != -inf or parameter.upper != inf
