"""Freezes the functions that choose a value by a condition: dplyr's, and `as.logical`."""

from logitreport.errors import listed
from logitreport.formula.calls import TRUE, FunctionCall
from logitreport.formula.factors import as_held, recoded
from logitreport.formula.syntax import Call, Constant, Node

_NA = Constant(None)
_TRUTHS = {
    **dict.fromkeys(("T", "TRUE", "true", "True"), "1"),
    **dict.fromkeys(("F", "FALSE", "false", "False"), "0"),
}


def case_when(call: FunctionCall, first: Node, *others: Node, _default: Node = _NA) -> Node:
    """Takes the value of the first case that is true. A condition that is missing is not true."""
    result = _default
    for case in reversed((first, *others)):
        if not (isinstance(case, Call) and case.function == "~"):
            raise call.error(f'{case.text} is not a case. Write each as in age < 40 ~ "young".')
        test, value = case.arguments
        if test == TRUE:
            result = value
        else:
            holds = call.operation("%in%", call.operation("!", test), False)
            result = call.operation("ifelse", holds, value, result)
    return result


def if_else(
    call: FunctionCall, condition: Node, true: Node, false: Node, missing: Node = _NA
) -> Node:
    chosen = call.operation("ifelse", condition, true, false)
    if missing == _NA:
        return chosen
    return call.operation("ifelse", call.operation("is.na", condition), missing, chosen)


def between(call: FunctionCall, x: Node, left: Node, right: Node) -> Node:
    return call.operation("&", call.operation(">=", x, left), call.operation("<=", x, right))


def coalesce(call: FunctionCall, first: Node, *others: Node) -> Node:
    *earlier, result = first, *others
    for x in reversed(earlier):
        result = call.operation("ifelse", call.operation("is.na", x), result, x)
    return result


def na_if(call: FunctionCall, x: Node, y: Node) -> Node:
    return call.operation("ifelse", call.operation("%in%", x, as_held(call, x, y)), None, x)


def as_logical(call: FunctionCall, x: Node) -> Node:
    if not isinstance(x, Constant) and call.learner.is_text(x):
        found = call.learner.levels(x, call.node.text)
        if not found.numbers:
            if odd := [label for label in found.labels() if label not in _TRUTHS]:
                raise call.error(
                    f"{listed(odd, 4)} would be missing, since R reads only TRUE and FALSE. "
                    f'Say which is true, as in I({x.text} == "{odd[-1]}").'
                )
            truths = recoded(call, x, tuple(_TRUTHS), tuple(_TRUTHS.values()), strict=True)
            x = call.operation("number", truths)
    return call.operation("!=", x, 0.0)
