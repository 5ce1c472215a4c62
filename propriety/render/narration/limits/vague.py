"""The steps that find a vague limit, a peak or an escape."""

from typing import Any

from propriety.kernel.limits import peaks, vague
from propriety.kernel.limits.algebra import reduced
from propriety.kernel.limits.envelopes import fixed_and_moving
from propriety.kernel.limits.families import Escape, Measures, Peak, Vague, approach_of
from propriety.kernel.limits.formulas import formula_of
from propriety.kernel.limits.ripples import smoothed
from propriety.kernel.theorem import Theorem
from propriety.render.claims import describe
from propriety.render.document import Math, Phrase
from propriety.render.narration.limits.cases import THEORY, tell_mass
from propriety.render.narration.limits.priors import as_one_term, eventually
from propriety.render.phrases import TIMES, math
from propriety.render.story import Story, narrates
from propriety.terms import ONE, ZERO, Add, Term


def _name(story: Story, family: Measures) -> Math:
    if family not in story.names:
        name = story.names[family] = math("{}_{{}}", story.fresh("g", "h", "r", "u", "v", "w"), family.end.variable)
        story.say("Put ${} = {}$ for {}.", name, as_one_term(family), family.space)
    return story.names[family]


def _scaled(story: Story, family: Measures, scale: Term) -> Math:
    name = story.names.get(family) or math("({})", as_one_term(family))
    factor = 1 / scale
    return name if scale is ONE else math("({}){}{}" if isinstance(factor, Add) else "{}{}{}", factor, TIMES, name)


def _limit(theorem: Theorem[Vague]) -> Term:
    claim = theorem.claim
    if claim.limit.is_zero:
        return ZERO
    constant, shape = formula_of(claim.limit, claim.subject.space, approach_of(theorem.context, claim.subject).context)
    return constant * shape


@describe.register
def _vague(claim: Vague, story: Story, theorem: Theorem[Any]) -> Phrase:
    multiple = "a positive multiple of " * (not claim.exact)
    scaled = _scaled(story, claim.subject, claim.scale)
    return story.phrase(
        "{} tends {} to {}{}", scaled, "weakly" if claim.tight else "vaguely", multiple, _limit(theorem)
    )


@describe.register
def _escape(claim: Escape, story: Story, theorem: Theorem[Any]) -> Phrase:
    return story.phrase(
        "each compact set is eventually null, or is outweighed by another by a factor that tends to infinity"
    )


@describe.register
def _peak(claim: Peak, story: Story, theorem: Theorem[Any]) -> Phrase:
    return story.phrase("suitable multiples of the measures tend vaguely to the point mass at {}", claim.point)


def _so(story: Story, theorem: Theorem[Any], opening: str = "So", *values: Any) -> None:
    story.say(f"{opening} {{}}.", *values, describe(theorem.claim, story, theorem))


@narrates(vague.dominated)
def _dominated(story: Story, theorem: Theorem[Vague]) -> None:
    family, scale, _, masses = theorem.arguments
    _name(story, family)
    scaled, variable = _scaled(story, family, scale), family.space.variable
    if variable.summed:
        story.say("At each point, expanding the logarithm gives ${} → {}$.", scaled, _limit(theorem))
        _so(story, theorem, "A compact set is finite, so")
        return
    if (smooth := smoothed(approach_of(theorem.context, family), family)) != family:
        story.say("By the lemma of Riemann and Lebesgue, the factor that oscillates may be replaced by its mean.")
        _name(story, smooth)
        scaled = _scaled(story, smooth, scale)
    story.say(
        "At each point ${} → {}$. The expansion of its logarithm in {} has coefficients that are continuous in {}, so "
        "the convergence is uniform on compact subsets of {}.",
        scaled, _limit(theorem), family.end.variable, family.x, variable,
    )  # fmt: skip
    for mass in masses:
        germ = mass.claim.subject
        bound = (
            story.phrase("bounded")
            if not germ.density.mentions(family.x)
            else story.phrase("at most a multiple of the integrable {}", germ.density)
        )
        story.say("As {}, it is {}, uniformly in {}.", germ.end, bound, family.end.variable)
    _so(story, theorem, "By dominated convergence")


@narrates(vague.of_atom)
def _of_atom(story: Story, theorem: Theorem[Any]) -> None:
    family = theorem.arguments[0]
    approach = approach_of(theorem.context, family)
    atom = vague.sole_atom(approach, family)
    if atom.weight is ZERO:
        story.say("The point {} eventually has no mass.", atom.point)
    elif (point := vague.resting_point(approach, family.space, atom)) is None:
        story.say("The point mass at {} leaves every compact set.", atom.point)
    else:
        moving = story.phrase(", which tends to {},", point) if point is not atom.point else ""
        story.say("The point {}{} has the mass {}.", atom.point, moving, atom.weight)


@narrates(vague.tight)
def _tight(story: Story, theorem: Theorem[Vague | Peak]) -> None:
    limit, _, masses = theorem.arguments
    story.tell(limit)
    story.paragraph("Tightness.")
    for mass in masses:
        germ = mass.claim.subject
        story.say(
            "As {}, a component of the scaled density is at most a constant times {}, {}; that bound is "
            "integrable there.", germ.end, germ.density, eventually(story, theorem.claim.subject.end),
        )  # fmt: skip
    if not masses:
        story.say("The measures stay within a compact set, but for a negligible part.")


@narrates(vague.at_singular_end)
def _at_singular_end(story: Story, theorem: Theorem[Vague]) -> None:
    family, side, _ = theorem.arguments
    point, order, rest = vague.singular_power(approach_of(theorem.context, family), family, side)
    distance = (family.x - point) * side
    story.say(
        "Here {} is {} times {}. The first factor, times {}, has a mass that tends to 1 on each neighbourhood of {}, "
        "and to 0 away from it. The second, once scaled, converges uniformly to a continuous function.",
        _name(story, family), distance ** (order - 1), rest, order, point,
    )  # fmt: skip
    _so(story, theorem)


def _tell_parts(story: Story, theorem: Theorem[Any]) -> None:
    family, point, parts = theorem.arguments[:3]
    if len(parts) == 1:
        story.names.setdefault(parts[0].claim.subject, _name(story, family))
    elif point is not None:
        story.say("Cut the space at ${} = {}$.", family.x, point)
    elif parts:
        story.say("Take the components of {} one by one.", _name(story, family))
    for part in parts:
        if len(parts) > 1:
            story.paragraph()
        if point is not None:
            story.names[part.claim.subject] = _name(story, family)
            story.say("Take {}.", part.claim.subject.space)
        story.tell(part)


@narrates(vague.added)
def _added(story: Story, theorem: Theorem[Vague]) -> None:
    family, _, parts, scale = theorem.arguments
    _tell_parts(story, theorem)
    if len(parts) != 1:
        approach = approach_of(theorem.context, family)
        story.paragraph()
        others = [part.claim.scale for part in parts if part.claim.scale is not scale]
        shares = [math("{} → {}", reduced(s / scale, approach.near()), approach.ratio(s, scale).value) for s in others]
        if shares:
            story.say("Divided by {}, the other scales give {}.", scale, shares)
        _so(story, theorem, "Adding the parts,")


@narrates(vague.all_escape)
def _all_escape(story: Story, theorem: Theorem[Escape]) -> None:
    _tell_parts(story, theorem)
    if any(isinstance(part.claim, Vague) for part in theorem.arguments[2]):
        story.say("The density of an escaping part, divided by the scale of a part that converges, tends to infinity.")
    _so(story, theorem, "So, for the whole,")


def _tell_tilt(story: Story, theorem: Theorem[Any]) -> Term | None:
    family = theorem.arguments[0]
    approach, name = approach_of(theorem.context, family), _name(story, family)
    if (found := peaks.tilt(approach, family)) is None:
        story.say("On each compact set {} is eventually zero.", name)
        return None
    fixed = fixed_and_moving(approach, family)[0]
    level = math("{}_{{}}", story.fresh("A", "B", "C"), family.end.variable)
    ratio = math("({}{}{})", 1 / fixed, TIMES, name) if fixed.mentions(family.x) else name
    story.say(
        "Uniformly on compact sets, $$log {} = {} + {}{}({} + o(1))$$, where {} does not depend on {}.",
        ratio, level, found.speed, TIMES, found.height, level, family.x,
    )  # fmt: skip
    return found.height


def _tilting(story: Story) -> Phrase:
    return story.cite(
        "tilting lemma",
        THEORY,
        "Let $log f_{n} = A_{n} + s_{n} (h + o(1))$ uniformly on compact sets, where $h$ is continuous and "
        "$s_{n} → ∞$. If "
        "$h$ is greater at some point than anywhere on a compact set, then that set's mass is negligible "
        "beside the mass of any neighbourhood of the point.",
    )


@narrates(peaks.tilted)
def _tilted(story: Story, theorem: Theorem[Peak | Escape]) -> None:
    if (height := _tell_tilt(story, theorem)) is None:
        return
    if isinstance(theorem.claim, Peak):
        story.say("The function {} is greatest at {} alone.", height, theorem.claim.point)
    else:
        story.say("The function {} has no maximum in the space.", height)
    _so(story, theorem, "By {},", _tilting(story))


@narrates(peaks.laplace)
def _laplace(story: Story, theorem: Theorem[Vague]) -> None:
    _, point, order, _ = theorem.arguments
    story.say(
        "The function {} is greatest at {} alone, and falls off as the power {} of the distance from it. Once scaled, "
        "the other factors converge uniformly on compact sets to a continuous function.",
        _tell_tilt(story, theorem), point, order,
    )  # fmt: skip
    _so(story, theorem, "By Laplace's method")


@narrates(peaks.by_markov)
def _by_markov(story: Story, theorem: Theorem[Vague]) -> None:
    family, point = theorem.claim.subject, theorem.claim.limit.atoms[0].point
    approach, variable = approach_of(theorem.context, family), family.space.variable
    mass, mean = peaks.summary(approach, family, 0), peaks.summary(approach, family, 1)
    moving = story.phrase(", which tends to {}", point) if mean is not point else ""
    story.say("The total mass of {} is {}. Normalised, it has the mean {}{}.", _name(story, family), mass, mean, moving)
    if peaks.is_an_end(approach.context, variable, point):
        _so(story, theorem, "That is an end of the space, so by Markov's inequality")
    else:
        _so(
            story,
            theorem,
            "Its variance, {}, tends to zero. By Chebyshev's inequality",
            peaks.summary(approach, family, 2),
        )


@narrates(peaks.by_rescaling)
def _by_rescaling(story: Story, theorem: Theorem[Vague]) -> None:
    family, centre, width, shape = theorem.arguments
    size, integral = peaks.rescaled(approach_of(theorem.context, family), family, centre, width)
    story.say(
        "Replace {} by {}. With the Jacobian, {} becomes {} times {}, which is free of {}.",
        family.x, centre + width * family.x, _name(story, family), size, integral.density, family.end.variable,
    )  # fmt: skip
    tell_mass(story, shape, "")
    story.paragraph()
    _so(story, theorem, "That mass is finite and positive, and the width {} tends to zero, so", width)


@narrates(peaks.reweighted)
def _reweighted(story: Story, theorem: Theorem[Vague]) -> None:
    family, inner = theorem.arguments
    weight = peaks.weight_and_rest(approach_of(theorem.context, family), family)[0]
    story.say("First leave out the factor {} of {}.", weight, _name(story, family))
    story.tell(inner)
    story.say("That factor is bounded and continuous, and is not zero at the point. So the same holds with it.")


@narrates(peaks.piles_up)
def _piles_up(story: Story, theorem: Theorem[Peak]) -> None:
    family, point, sides, limit = theorem.arguments
    story.say("First leave out the point {}.", point)
    for inner, _ in sides:
        story.names[inner.claim.subject] = _name(story, family)
        story.tell(inner)
    story.tell(limit)
    story.say(
        "The measures are all finite on one neighbourhood of that point. By Fatou's lemma, the scaled mass of any "
        "neighbourhood of it tends to infinity, while that of a compact set without it stays bounded."
    )
    _so(story, theorem)
