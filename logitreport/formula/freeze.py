"""Replaces all that an expression learns from the rows by constants.

What is left works on each row alone.
"""

import functools
import inspect
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from logitreport.errors import FormulaError, suggestion
from logitreport.formula.functions import FACTOR_FUNCTIONS, FUNCTIONS, OPERATORS
from logitreport.formula.learn import Learner
from logitreport.formula.syntax import Call, Name, Node, walk
from logitreport.formula.use import Use

_NUMPY = {
    "minimum": "pmin",
    "maximum": "pmax",
    "where": "ifelse",
    "ceil": "ceiling",
    "isnan": "is.na",
}
_WHOLE_TERMS = ("poly", "ns", "bs", "rcs", "offset")
_MISSING_LEVEL = (
    'To keep missing values as a level of a text column, write ifelse(is.na(x), "not known", x).'
)
_ADVICE = {
    "cbind": "can only be the whole outcome, as in cbind(events, non_events) ~ age.",
    "strata": "asks for a matched analysis, which needs conditional logistic regression: an "
    "ordinary fit of matched sets is biased. Use survival::clogit in R.",
    "cluster": "does not go in the formula. Give that column as the option cluster.",
    "Surv": "is a time to an event, which needs survival analysis. For logistic regression, give "
    "an outcome with two values.",
    "Treatment": 'does not go in the formula. Write relevel(x, ref = "level"), or use the option '
    "reference.",
    **dict.fromkeys(
        ("as.integer", "as.double"),
        "is not available. Write as.numeric(x), inside floor() to drop fractions.",
    ),
    "as.character": "is not available. For categories, write factor(x). For the numbers that "
    "text spells, as.numeric(x) is enough.",
    "addNA": f"is not available. {_MISSING_LEVEL}",
    "Q": "is not needed. Put `backticks` around the name.",
    "interaction": "is not available. Join the variables with * or :.",
    "pol": "is not available. Write poly(x, 2, raw = TRUE).",
    **dict.fromkeys(("s", "te", "lo", "cr"), "is not available. For a curve, use ns() or rcs()."),
}


def plain_name(function: str) -> str:
    """A function's name without its package."""
    package, _, name = function.replace("::", ".", 1).partition(".")
    if package in ("np", "numpy") and (name in FUNCTIONS or name in _NUMPY):
        return _NUMPY.get(name, name)
    return function.rpartition("::")[2]


def refuse_exclude(node: Node) -> None:
    """Before any column is read, since the NULL of `exclude = NULL` would be taken for one."""
    for call in (each for each in walk(node) if isinstance(each, Call)):
        if plain_name(call.function) in FACTOR_FUNCTIONS and "exclude" in dict(call.keywords):
            raise FormulaError(
                f"In {call.text}, exclude is not available. {_MISSING_LEVEL} "
                "To drop a level, list it in the option missing."
            )


_signature = functools.lru_cache(maxsize=128)(inspect.signature)


def apply(function: Callable[..., Any], call: Call, learner: Learner) -> Any:
    """Call one of our functions with frozen arguments, matched by name as R matches them."""
    use = Use(call, learner)
    arguments = [freeze(argument, learner) for argument in call.arguments]
    signature = _signature(function)
    known = {
        name.rstrip("_").replace("_", "."): name
        for name, parameter in list(signature.parameters.items())[1:]
        if parameter.kind is not parameter.VAR_POSITIONAL
    }
    keywords = {}
    for given, value in call.keywords:
        fits = [given] if given in known else [name for name in known if name.startswith(given)]
        if len(fits) != 1 or known[fits[0]] in keywords:
            raise use.error(
                f'"{given}" is not an argument, or is repeated. {suggestion(given, known)}'
            )
        keywords[known[fits[0]]] = freeze(value, learner)
    # In R, unnamed arguments fill whichever places the named ones left.
    while arguments and (skipped := [name for name in known.values() if name not in keywords]):
        parameters = signature.parameters.values()
        if any(p.kind is p.VAR_POSITIONAL for p in parameters):
            break
        if signature.parameters[skipped[0]].kind is inspect.Parameter.KEYWORD_ONLY:
            break
        keywords[skipped[0]] = arguments.pop(0)
    try:
        signature.bind(use, *arguments, **keywords)
    except TypeError:
        raise use.error(f"the arguments do not fit. It takes: {', '.join(known)}.") from None
    return function(use, *arguments, **keywords)


def freeze(node: Node, learner: Learner) -> Node:
    if not isinstance(node, Call):
        return node
    name = plain_name(node.function)
    if name in OPERATORS:
        operands = [freeze(argument, learner) for argument in node.arguments]
        frozen = OPERATORS[name](Use(node, learner), *operands)
    elif name in FUNCTIONS:
        frozen = apply(FUNCTIONS[name], node, learner)
    else:
        raise _unknown_function(name, node)
    return frozen if isinstance(frozen, Name) else replace(frozen, text=node.text)


def _unknown_function(name: str, node: Call) -> FormulaError:
    if name in _WHOLE_TERMS:
        return FormulaError(f"{node.text} must be a term of its own, not part of an expression.")
    if name in _ADVICE:
        return FormulaError(f"{node.text} {_ADVICE[name]}")
    choices = [*FUNCTIONS, *_WHOLE_TERMS] if name[0] != "%" else ["%in%", "%%", "%/%"]
    return FormulaError(
        f'"{name}" is not a function that formulas can use. {suggestion(name, choices)}'
    )
