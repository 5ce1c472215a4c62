"""The marginal in closed form with the posterior's law, and the full conditionals of a Gibbs sampler."""

from __future__ import annotations

from dataclasses import dataclass
from typing import cast

from propriety.kernel.analysis.simplify import simplify
from propriety.kernel.claims import Integral, Mass, Reduction, Variable
from propriety.kernel.context import Context
from propriety.kernel.integrals import rewrite
from propriety.kernel.multivariate.bounds import check_conditions, require_nonzero
from propriety.kernel.multivariate.elimination import closed_form, integrate_out, slice_of
from propriety.kernel.multivariate.factoring import magnitude
from propriety.kernel.problem import Posterior, well_posed
from propriety.kernel.ranges import limits, require_almost_surely
from propriety.kernel.refusals import Refusal
from propriety.kernel.structure import mass_of
from propriety.kernel.theorem import RULES, Theorem, premise, rule
from propriety.terms import NEGATIVE, Condition, Indexed, Symbol, Term, call, exp, substitute
from propriety.terms.algebra import factorise, linear


@dataclass(frozen=True)
class Law:
    """Given the variables in `given`, `statistic`, a function of `variable`, has the named law.

    The arguments are: normal (mean, variance), student (degrees of freedom, centre, squared scale), gamma and inverse
    gamma (shape, rate), beta and beta prime (two shapes), poisson (mean), binomial (trials, probability), and negative
    binomial (successes, their probability), which counts failures.
    """

    variable: Symbol
    statistic: Term
    name: str
    arguments: tuple[Term, ...]
    given: tuple[Symbol, ...]
    mean: Term | None


@dataclass(frozen=True)
class Marginal:
    """Where `condition` holds, the density's integral is `value` > 0, and the posterior is the product of the laws."""

    subject: Posterior
    condition: Condition
    value: Term
    laws: tuple[Law, ...]


@dataclass(frozen=True)
class Conditional:
    """Where a variable's full conditional is proper, and where improper, for almost all values of the others."""

    variable: Symbol
    proper: Condition
    improper: Condition


@dataclass(frozen=True)
class Conditionals:
    subject: Posterior
    conditionals: tuple[Conditional, ...]


def _mean(name: str, arguments: tuple[Term, ...], context: Context) -> Term | None:
    match name, arguments:
        case ("normal" | "poisson", (mean, *_)):
            return mean
        case "student", (freedom, centre, _) if context.entails(freedom > 1):
            return centre
        case "gamma", (shape, rate):
            return shape / rate
        case "inverse gamma", (shape, rate) if context.entails(shape > 1):
            return rate / (shape - 1)
        case "beta", (a, b):
            return a / (a + b)
        case "beta prime", (a, b) if context.entails(b > 1):
            return a / (b - 1)
        case "binomial", (trials, chance):
            return trials * chance
        case "negative binomial", (successes, chance):
            return successes * (1 - chance) / chance
    return None


def law_of(step: Theorem[Reduction]) -> Law:
    """The law, given the outer variables, of the variable that a step of `integrate_out` removes."""
    integral, symbol = step.arguments
    part = slice_of(step.context, integral, symbol)
    found = closed_form(step.context, part)
    x: Term = symbol if part.family is None else Indexed(symbol, (part.family.index,))
    name, arguments, power = found.law, found.arguments, found.power
    if name == "gamma" and part.context.has_signs(power, NEGATIVE):
        name, power = "inverse gamma", -power
    statistic = ((x - found.origin) * found.side) ** power
    if name == "log gamma":
        name, statistic = "gamma", exp(x * power)
    if name in ("beta", "beta prime"):
        statistic, arguments = statistic / arguments[2], arguments[:2]
    arguments = tuple(simplify(argument, part.context) for argument in arguments)
    mean = _mean(name, arguments, part.context)
    family = next(v.family for v in integral.variables if v.symbol is symbol)
    own = {part.family.index: family.index} if part.family and family else {}
    if family and any(term.mentions(family.index) for term in (statistic, *arguments)):
        raise Refusal(f"{family.index} is both an index and a parameter")
    statistic, *rest = (substitute(term, own) for term in (statistic, *arguments))
    given = tuple(v.symbol for v in part.outer if any(term.mentions(v.symbol) for term in (statistic, *rest)))
    return Law(symbol, statistic, name, tuple(rest), given, None if mean is None else substitute(factorise(mean), own))


def _of_density(reduction: Theorem[Reduction], context: Context) -> tuple[Posterior, Integral]:
    claim = premise(reduction, Reduction, context)
    if RULES[reduction.rule] is not well_posed:
        raise Refusal("the first premise must show that a posterior is well posed")
    return cast("tuple[Posterior, Integral]", (claim.subject, claim.parts[0]))


@rule
def in_closed_form(
    context: Context, condition: Condition, posed: Theorem[Reduction], steps: tuple[Theorem[Reduction], ...]
) -> Marginal:
    """If every variable is integrated out in turn, what is left is the marginal. Each step gives the law of its
    variable given those that are integrated after it."""
    case = context.assume(condition)
    posterior, integral = _of_density(posed, case)
    check_conditions(context, integral, condition)
    laws = []
    for step in steps:
        claim = premise(step, Reduction, case)
        if RULES[step.rule] not in (rewrite, integrate_out) or claim.subject != integral:
            raise Refusal("a step does not simplify the last integral, or integrate one of its variables")
        integral = cast("Integral", claim.parts[0])
        laws += [law_of(step)] if RULES[step.rule] is integrate_out else []
    if integral.variables:
        raise Refusal("a variable is left to integrate")
    require_nonzero(integral.density, case, ())
    return Marginal(posterior, condition, magnitude(simplify(integral.density, case), case), tuple(reversed(laws)))


def full_conditional(context: Context, integral: Integral, variable: Variable) -> tuple[Context, Integral]:
    """The integral over one variable, and the context in which the others are fixed where its range is not empty."""
    x, ends = variable.symbol, {1: [variable.lower], -1: [variable.upper]}
    fixed: list[Condition] = []
    for other in integral.variables:
        if other is variable:
            continue
        if not any(bound.mentions(x) for bound in limits(other)):
            fixed.append(other.domain)
            continue
        if other.family or other.summed or variable.summed:
            raise Refusal(f"could not find the range of {x} given {other.symbol}")
        for side, bound in ((1, other.lower), (-1, other.upper)):
            if bound is not None:
                line = linear((other.symbol - bound) * side, x)
                if line is None or line[0].symbols:
                    raise Refusal(f"could not find the range of {x} given {other.symbol}")
                if sign := context.sign(line[0]):
                    ends[sign].append(-line[1] / line[0])
                else:
                    fixed.append(line[1] > 0)
    lows, highs = ([end for end in ends[side] if end is not None] for side in (1, -1))
    if variable.family is None:
        fixed += [low <= high if variable.summed else low < high for low in lows for high in highs]
    lower, upper = call("Max", *lows) if lows else None, call("Min", *highs) if highs else None
    return context.assume(*fixed), Integral(integral.density, (Variable(x, lower, upper, variable.family),))


@rule
def of_full_conditionals(
    context: Context,
    condition: Condition,
    posed: Theorem[Reduction],
    proofs: tuple[tuple[Theorem[Mass] | None, Condition, Condition], ...],
) -> Conditionals:
    """A full conditional is the density as a function of one variable, or one family. It is proper where its mass is
    finite and positive. Null sets of the other variables are left out."""
    case = context.assume(condition)
    posterior, integral = _of_density(posed, case)
    check_conditions(context, integral, condition)
    if len(proofs) != len(integral.variables):
        raise Refusal("each variable needs one theorem")
    found = []
    for variable, (proof, proper, improper) in zip(integral.variables, proofs, strict=True):
        check_conditions(case, integral, proper, improper)
        if proof is None:
            case.require(~proper & ~improper)
        else:
            held, inner = full_conditional(case, integral, variable)
            mass, others = mass_of(inner, proof, held), tuple(v for v in integral.variables if v is not variable)
            require_almost_surely(mass.proper, held.assume(proper), others)
            require_almost_surely(mass.improper, held.assume(improper), others)
        found.append(Conditional(variable.symbol, condition & proper, condition & improper))
    return Conditionals(posterior, tuple(found))
