"""Problems about truncation, the chance of failure, Bayes factors and marginalization."""

from __future__ import annotations

from collections.abc import Iterable

from propriety.errors import InputError
from propriety.kernel.claims import Variable
from propriety.kernel.limits.bayes_factors import Comparison, Hypothesis
from propriety.kernel.limits.failure import Sampling
from propriety.kernel.limits.marginalization import Marginalization
from propriety.kernel.limits.truncation import Truncation
from propriety.kernel.problem import Posterior
from propriety.kernel.ranges import limits
from propriety.readers.declarations import Declarations
from propriety.readers.document import Document, suggestion
from propriety.readers.formula.parser import Syntax, parse, parse_list
from propriety.readers.formula.scope import free_names
from propriety.readers.limits import index_name, read_approach
from propriety.readers.posterior import read_posterior
from propriety.readers.problem import Problem
from propriety.terms import ONE, And, Condition, Mul, Symbol, Term, renamed


def entries(document: Document, key: str) -> list[Syntax]:
    return [entry for text in document.texts(key) for entry in parse_list(text)]


def names_in(syntaxes: Iterable[Syntax]) -> set[str]:
    return {name for syntax in syntaxes for name in free_names(syntax)}


def conjunction(declared: Declarations, syntaxes: list[Syntax]) -> Condition:
    parts = tuple(map(declared.scope.condition, syntaxes))
    return And(parts) if len(parts) > 1 else parts[0]


def _formulas(document: Document, key: str) -> list[str]:
    return [text.value for text in document.texts(key)]


def _require(document: Document, key: str, hint: str) -> None:
    if not document.texts(key):
        raise InputError(f"the key `{key}` is missing", document.place(), hint)


def _named(entry: Syntax, variables: tuple[Variable, ...]) -> Variable:
    for variable in variables:
        if entry.kind == "NAME" and entry.word == variable.symbol.name:
            return variable
    raise entry.error(
        f"`{entry.source}` is not a variable in `over`", suggestion(entry.source, (v.symbol.name for v in variables))
    )


def read_truncation(document: Document) -> Problem:
    _require(document, "as", 'Say how the sets grow, as in as = "j -> oo".')
    posterior = read_posterior(document)
    keys = ("density", "prior", "likelihood")
    declared = Declarations(
        document.updated({"over": document.values["truncation"]}), keys, parameters=index_name(document)
    )
    if declared.restricted(ONE) is not ONE:
        hint = "List the index in `integer`."
        raise InputError("the bounds of a sum must be whole numbers", document.place("truncation"), hint)
    boxes = {variable.symbol: variable for variable in declared.variables}
    for symbol in boxes.keys() - posterior.subject.bound_symbols():
        raise InputError(f"`{symbol}` is not a variable in `over`", document.place("truncation"))
    sets = tuple(
        Variable(
            v.symbol, v.lower if box.lower is None else box.lower, v.upper if box.upper is None else box.upper, v.family
        )
        for v in posterior.subject.variables
        for box in (boxes.get(v.symbol, v),)
    )
    end, prior = read_approach(declared), posterior.parts.get("prior")
    if posterior.subject.density.mentions(end.variable):
        raise InputError(
            f"the posterior mentions the index `{end.variable}`", document.place("as"), "Use another name."
        )
    if not any(bound.mentions(end.variable) for box in sets for bound in limits(box)):
        raise InputError(f"the sets do not depend on `{end.variable}`", document.place("truncation"))
    subject = Truncation(posterior.subject, prior and prior.density, sets, end)
    whole = Declarations(document, keys, parameters=declared.names - declared.variable_names)
    return Problem(whole, whole.context, subject)


def _with_data(document: Document, keys: tuple[str, ...], names: Iterable[str] = ()) -> tuple[Declarations, int]:
    """Declarations whose variables are those of `over` and then those of `observed`, and the number of the first."""
    document.text("sampling")
    _require(document, "over", 'Give the range of each parameter, as in "0 < theta < 1".')
    _require(document, "observed", 'Give the range of the data, as in "0 <= x <= n".')
    both = document.updated({"over": [*_formulas(document, "over"), *_formulas(document, "observed")]})
    declared = Declarations(both, keys, parameters=names)
    declared.document = document
    return declared, len(entries(document, "over"))


def read_failure(document: Document) -> Problem:
    if ("prior" in document) == ("fails" in document):
        hint = "With `prior`, the condition on the data is derived. With `fails`, it is taken as it stands."
        raise InputError("give exactly one of `prior` and `fails`", document.place(), hint)
    stated = entries(document, "fails")
    declared, count = _with_data(document, ("sampling", "prior"), names_in(stated))
    parameters, data, law = (
        declared.variables[:count],
        declared.variables[count:],
        declared.restricted(declared.terms["sampling"]),
    )
    posterior = Posterior(Mul((declared.terms["prior"], law)), parameters) if "prior" in document else None
    event = conjunction(declared, stated) if stated else None
    if event is not None and event.mentions(*(variable.symbol for variable in parameters)):
        raise InputError("`fails` is a condition on the data, and mentions a parameter", document.place("fails"))
    return Problem(declared, declared.context, Sampling(law, parameters, data, posterior, event))


def read_marginalization(document: Document) -> Problem:
    stated = parse(document.text("statistic"))
    if stated.kind != "comparison" or stated.word != "==" or stated.parts[0].kind != "NAME":
        raise stated.error("the statistic needs a name", 'Write it as in "z = y/x".')
    document.text("prior")
    declared, count = _with_data(document, ("sampling", "prior"), names_in([stated]))
    parameters, data = declared.variables[:count], declared.variables[count:]
    if (name := stated.parts[0]).word in declared.scope.uses or name.word in declared.scope.definitions:
        raise name.error(f"`{name.word}` already means something else", "Give the statistic a new name.")
    statistic = declared.scope.term(stated.parts[1])
    if statistic.mentions(*(v.symbol for v in parameters)) or not statistic.mentions(*(v.symbol for v in data)):
        raise stated.parts[1].error("a statistic is a function of the data in `observed`")
    interest = _named(parse(document.text("interest")), parameters).symbol
    law, prior = (declared.restricted(declared.terms[key]) for key in ("sampling", "prior"))
    subject = Marginalization(law, prior, parameters, data, interest, Symbol(name.word), statistic)
    return Problem(declared, declared.context, subject)


def _linked(variables: list[Variable], *formulas: Term) -> tuple[Variable, ...]:
    """The variables in the formulas, and those that a bound ties to them, whose ranges shape the prior too."""
    found = {v.symbol for v in variables if any(formula.mentions(v.symbol) for formula in formulas)}
    ties = [
        {v.symbol, *(w.symbol for w in variables if any(b.mentions(w.symbol) for b in limits(v)))} for v in variables
    ]
    while tie := next((tie for tie in ties if tie & found and not tie <= found), None):
        found |= tie
    return tuple(v for v in variables if v.symbol in found)


def read_comparison(document: Document) -> Problem:
    document.text("likelihood")
    null = entries(document, "null")
    point = bool(null) and all(entry.kind == "comparison" and entry.word == "==" for entry in null)
    keys = ("likelihood", "prior", "null_prior", "common_prior", *(() if point else ("null",)))
    document.text("prior")
    declared = Declarations(document, keys, parameters=(*names_in(null), *index_name(document)))
    terms, variables = declared.terms, declared.variables
    common = tuple(v for v in variables if v in [_named(entry, variables) for entry in entries(document, "common")])
    if "common_prior" in document and (
        not common or terms["common_prior"].mentions(*(v.symbol for v in variables if v not in common))
    ):
        raise InputError(
            "`common_prior` is the prior of the variables in `common`, and of no others", document.place("common_prior")
        )
    likelihood, fixed = terms["likelihood" if point else "null"], []
    for entry in null if point else ():
        if (variable := _named(entry.parts[0], variables)) in common or variable.family:
            raise entry.error(f"the null model cannot fix `{variable.symbol}`, which is common or indexed")
        fixed.append(variable)
        likelihood = renamed(likelihood, variable.symbol, declared.scope.term(entry.parts[1]))  # type: ignore[arg-type]

    free, null_prior = [v for v in variables if v not in common], terms.get("null_prior", ONE)
    of_null = _linked([v for v in free if v not in fixed], likelihood, null_prior)
    used = _linked(free, terms["likelihood"], terms["prior"])
    of_alternative = tuple(v for v in free if v in used or v not in of_null)
    models = (
        Hypothesis(declared.restricted(likelihood), declared.restricted(null_prior), of_null),
        Hypothesis(declared.restricted(terms["likelihood"]), declared.restricted(terms["prior"]), of_alternative),
    )
    for key, needing in (("null_prior", models[0].variables), ("common_prior", common)):
        if needing:
            _require(document, key, f"It is the prior of `{needing[0].symbol}`. The flat prior is 1.")
    end = read_approach(declared) if "as" in document else None
    return Problem(declared, declared.context, Comparison(models, common, terms.get("common_prior", ONE), end))
