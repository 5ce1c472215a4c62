"""Signs that were proved by calculus."""

from propriety.kernel.analysis.calculus import derivative
from propriety.kernel.claims import End, Holds
from propriety.kernel.theorem import Theorem
from propriety.kernel.univariate import inequalities
from propriety.render.phrases import interval
from propriety.render.story import Story, narrates
from propriety.terms import ONE


@narrates(inequalities.positive_by_monotonicity)
def _by_monotonicity(story: Story, theorem: Theorem[Holds]) -> None:
    variable, term, side = theorem.arguments[:3]
    story.tell_all(theorem.premises)
    story.say(
        "On {} the function {} has the {} derivative {}, and its limit as {} is not negative, so it is positive.",
        interval(variable),
        term,
        "positive" if side > 0 else "negative",
        derivative(term, variable.symbol),
        End(variable.symbol, variable.lower if side > 0 else variable.upper, side),
    )


@narrates(inequalities.positive_by_descent)
def _by_descent(story: Story, theorem: Theorem[Holds]) -> None:
    variable, term, step = theorem.arguments[:3]
    story.tell_all(theorem.premises)
    x = variable.symbol
    u = story.fresh("u", "v", "r")
    fall = inequalities.decrement(term, variable, step, theorem.context.assume(variable.domain))
    story.say("Put ${}({}) = {}$.", u, x, term)
    story.say("The recurrence gives ${}({}) - {}({}) = {} > 0$ on {},", u, x, u, x + step, fall, interval(variable))
    story.say("and the limit of {} at infinity is not negative, so {} is positive there.", u, u)


@narrates(inequalities.positive_by_weight)
def _by_weight(story: Story, theorem: Theorem[Holds]) -> None:
    variable, term, weight = theorem.arguments[:3]
    story.tell_all(theorem.premises)
    product = inequalities.weighted(term, weight, theorem.context.assume(variable.domain))
    if product is term:
        story.say("On {} we have ${} > 0$.", interval(variable), term)
    elif weight is ONE:
        story.say("On {} we have ${} = {} > 0$.", interval(variable), term, product)
    elif theorem.premises:
        story.say("Dividing it by the positive factor {} gives ${} > 0$.", weight, term)
    else:
        story.say(
            "On {} the function {} is positive, since {} times it is {}.", interval(variable), term, weight, product
        )


@narrates(inequalities.positive_by_logarithms)
def _by_logarithms(story: Story, theorem: Theorem[Holds]) -> None:
    variable, greater, smaller = theorem.arguments[:3]
    story.tell_all(theorem.premises)
    story.say("So ${} > {}$ on {}, as their logarithms show.", greater, smaller, interval(variable))


@narrates(inequalities.at_values)
def _at_values(story: Story, theorem: Theorem[Holds]) -> None:
    story.tell_all(theorem.premises)
    story.say("Apply this with ${} = {}$.", *theorem.arguments[2:])


@narrates(inequalities.at_whole_numbers)
def _at_whole_numbers(story: Story, theorem: Theorem[Holds]) -> None:
    story.tell_all(theorem.premises)
