"""Posteriors that are stated by formulas."""

from collections.abc import Mapping
from typing import Any

from propriety.errors import InputError
from propriety.kernel.problem import Posterior
from propriety.readers.declarations import Declarations
from propriety.readers.document import Document
from propriety.readers.problem import Problem
from propriety.terms import Mul


def read_posterior(source: Document | Mapping[str, Any]) -> Problem:
    document = source if isinstance(source, Document) else Document(source)
    apart = [key for key in ("prior", "likelihood") if key in document]
    if apart and "density" in document:
        hint = "Give either `density`, or `prior` and `likelihood`."
        raise InputError(f"`density` and `{apart[0]}` cannot both be given", document.place(apart[0]), hint)
    if apart == ["likelihood"]:
        raise InputError("a `likelihood` needs a `prior`", document.place("likelihood"), "The flat prior is 1.")
    if not apart:
        document.text("density")
    declared = Declarations(document, ("density", "prior", "likelihood", "moment"))
    if not declared.variables:
        hint = 'Name each variable and its range in `over`, as in "tau > 0".'
        raise InputError("there is no variable to integrate over", document.place("over"), hint)
    terms, parts = declared.terms, {}
    density = terms["density"] if not apart else terms["prior"]
    if apart:
        parts["prior"] = Posterior(declared.restricted(density), declared.variables)
    if "likelihood" in terms:
        density = Mul((density, terms["likelihood"]))
    moment = declared.restricted(terms["moment"]) if "moment" in terms else None
    subject = Posterior(declared.restricted(density), declared.variables, moment)
    return Problem(declared, declared.context, subject, parts)
