"""Replaces all that an expression learns from the rows by constants.

What is left works on each row alone.
"""

import inspect
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from logitreport.errors import FormulaError, suggestion
from logitreport.formula.functions import FUNCTIONS, OPERATORS
from logitreport.formula.learn import Learner
from logitreport.formula.operations import ARITHMETIC
from logitreport.formula.syntax import Call, Name, Node
from logitreport.formula.use import Use

_NUMPY = {"minimum": "pmin", "maximum": "pmax", "where": "ifelse", "ceil": "ceiling"}
_WHOLE_TERMS = ("poly", "ns", "bs", "rcs", "offset")


def plain_name(function: str) -> str:
    """A function's name without its package."""
    package, _, name = function.replace("::", ".", 1).partition(".")
    if package in ("np", "numpy") and (name in ARITHMETIC or name in _NUMPY):
        return _NUMPY.get(name, name)
    return function.rpartition("::")[2]


def apply(function: Callable[..., Any], call: Call, learner: Learner) -> Any:
    """Call one of our functions with frozen arguments, matched by name as R matches them."""
    use = Use(call, learner)
    arguments = [freeze(argument, learner) for argument in call.arguments]
    signature = inspect.signature(function)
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
    if name in OPERATORS and not node.text.startswith("minus("):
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
    if name == "cbind":
        return FormulaError("cbind(events, non_events) can only be the whole outcome.")
    if name == "strata":
        return FormulaError(
            f"{node.text} asks for a matched analysis, which needs conditional logistic regression: "
            "an ordinary fit of matched sets is biased. Use survival::clogit in R."
        )
    if name == "cluster":
        return FormulaError(f"Give {node.text} as the option cluster, not in the formula.")
    choices = [*FUNCTIONS, *_WHOLE_TERMS] if name[0] != "%" else ["%in%", "%%", "%/%"]
    return FormulaError(
        f'"{name}" is not a function that formulas can use. {suggestion(name, choices)}'
    )
