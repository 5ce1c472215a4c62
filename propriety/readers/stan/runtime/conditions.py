"""Comparisons and truth values. In Stan they have a value even where an operand is NaN."""

from propriety.model.graph import UNDEFINED, Node, Scalar, apply, node

_ALWAYS_DEFINED = frozenset(
    """unknown symbol pi add mul min max log_sum_exp softmax exp abs inv_logit tanh sin cos atan floor Phi vector dot
    row_dot less less_equal equal and or not defined select""".split()  # noqa: SIM905
)


def never_nan(value: Scalar, budget: int = 200) -> bool:
    """Whether the shape of a small expression shows that it is a number everywhere."""
    pending = [value]
    while pending and budget:
        top = pending.pop()
        if type(top) is Node:
            budget -= 1
            # A negative power is infinite where its base is 0, which for a varying base is taken to be almost nowhere.
            whole_power = top.op == "pow" and type(top.args[1]) is int and (top.args[1] > 0 or top.varies)
            if top.op not in _ALWAYS_DEFINED and not whole_power:
                return False
            if top.op not in ("less", "less_equal", "equal", "defined"):
                if any(type(argument) is float for argument in top.args):
                    return False
                pending.extend(top.args)
    return not pending


def unless_nan(operand: Scalar, value: Scalar, otherwise: Scalar) -> Scalar:
    """Where an operand is NaN, a comparison or `fmax` in Stan still has a value."""
    if operand is UNDEFINED:
        return otherwise
    return value if never_nan(operand) else apply("select", apply("defined", operand), value, otherwise)


def compare(relation: str, left: Scalar, right: Scalar) -> Scalar:
    value = apply(relation, left, right)
    return unless_nan(left, unless_nan(right, value, 0), 0) if type(value) is Node else value


def negation(condition: Scalar) -> Scalar:
    match condition := truth(condition):
        case Node(op="not", args=(inner,)):
            return inner  # type: ignore[no-any-return]
        case Node(op="less" | "less_equal" as relation, args=(left, right)):
            return node("less_equal" if relation == "less" else "less", right, left)
        case Node(op="select", args=(test, then, otherwise)):
            return node("select", test, negation(then), negation(otherwise))
    return apply("not", condition)


def truth(value: Scalar) -> Scalar:
    """1 where the value counts as true in Stan, and 0 elsewhere."""
    if type(value) is not Node:
        return int(value != 0)
    return value if _is_condition(value) else apply("not", compare("equal", value, 0))


def _is_condition(value: Scalar, depth: int = 8) -> bool:
    """Whether its shape, to a depth that bounds the cost, shows that the value is 0 or 1."""
    if type(value) is not Node:
        return value in (0, 1)
    if value.op == "select":
        return depth > 0 and all(_is_condition(branch, depth - 1) for branch in value.args[1:])
    return value.op in ("less", "less_equal", "equal", "and", "or", "not", "defined")
