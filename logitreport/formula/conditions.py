"""Functions that choose a value by a condition: dplyr's, and `as.logical`."""

from logitreport.errors import listed
from logitreport.formula.factors import as_held, recoded
from logitreport.formula.syntax import Call, Constant, Node
from logitreport.formula.use import TRUE, Use

_NA = Constant(None)
_TRUTHS = {
    **dict.fromkeys(("T", "TRUE", "true", "True"), "1"),
    **dict.fromkeys(("F", "FALSE", "false", "False"), "0"),
}


def case_when(use: Use, first: Node, *others: Node, _default: Node = _NA) -> Node:
    """The value of the first case that is true. A condition that is missing is not true."""
    result = _default
    for case in reversed((first, *others)):
        if not (isinstance(case, Call) and case.function == "~"):
            raise use.error(f'{case.text} is not a case. Write each as in age < 40 ~ "young".')
        test, value = case.arguments
        if test == TRUE:
            result = value
        else:
            holds = use.operation("%in%", use.operation("!", test), False)
            result = use.operation("ifelse", holds, value, result)
    return result


def if_else(use: Use, condition: Node, true: Node, false: Node, missing: Node = _NA) -> Node:
    chosen = use.operation("ifelse", condition, true, false)
    if missing == _NA:
        return chosen
    return use.operation("ifelse", use.operation("is.na", condition), missing, chosen)


def between(use: Use, x: Node, left: Node, right: Node) -> Node:
    return use.operation("&", use.operation(">=", x, left), use.operation("<=", x, right))


def coalesce(use: Use, first: Node, *others: Node) -> Node:
    *earlier, result = first, *others
    for x in reversed(earlier):
        result = use.operation("ifelse", use.operation("is.na", x), result, x)
    return result


def na_if(use: Use, x: Node, y: Node) -> Node:
    return use.operation("ifelse", use.operation("%in%", x, as_held(use, x, y)), None, x)


def as_logical(use: Use, x: Node) -> Node:
    if not isinstance(x, Constant) and use.learner.is_text(x):
        found = use.learner.levels(x, use.call.text)
        if not found.numbers:
            if odd := [label for label in found.labels() if label not in _TRUTHS]:
                raise use.error(
                    f"{listed(odd, 4)} would be missing, since R reads only TRUE and FALSE. "
                    f'Say which is true, as in I({x.text} == "{odd[-1]}").'
                )
            truths = recoded(use, x, tuple(_TRUTHS), tuple(_TRUTHS.values()), strict=True)
            x = use.operation("number", truths)
    return use.operation("!=", x, 0.0)
