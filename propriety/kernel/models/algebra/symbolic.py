"""From a model's expressions to the terms in which conditions on its symbolic data are stated."""

from collections.abc import Callable, Mapping
from typing import Any

from propriety import terms
from propriety.kernel.refusals import Refusal
from propriety.model.graph import Node, below, is_rational, show
from propriety.terms import Term

_TRANSLATIONS: dict[str, Callable[..., Term]] = {
    "add": terms.add,
    "mul": terms.mul,
    "div": lambda x, y: x / y,
    "pow": terms.power,
    "exp": terms.exp,
    "log": terms.log,
    "pi": lambda: terms.PI,
    "inv_logit": lambda x: 1 / (1 + terms.exp(-x)),
    "log_sum_exp": lambda *xs: terms.log(terms.add(*map(terms.exp, xs))),
}
_FUNCTIONS = {"abs": "Abs", "min": "Min", "max": "Max", "lgamma": "loggamma"} | {
    name: name for name in ("Phi", "tanh", "sin", "cos", "atan")
}


def as_term(value: Any, known: Mapping[Node, Term] | None = None) -> Term:
    """A term that equals an elementary expression wherever that is defined. `known` gives terms for some nodes."""
    done: dict[Node, Term] = dict(known or {})

    def converted(part: Any) -> Term:
        if type(part) is not Node and not is_rational(part):
            raise Refusal(f"{show(value)} is not a formula in real numbers")
        return done[part] if type(part) is Node else terms.number(part)

    for part in below((value,), done):
        if part.op == "symbol":
            done[part] = part.args[0]
        elif part.op in _TRANSLATIONS:
            done[part] = _TRANSLATIONS[part.op](*map(converted, part.args))
        elif part.op in _FUNCTIONS:
            done[part] = terms.call(_FUNCTIONS[part.op], *map(converted, part.args))
        else:
            raise Refusal(f"{show(part)} is not a formula in real numbers")
    return converted(value)
