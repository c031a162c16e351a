"""Finds the step of a steady odds ratio: a readable unit, an SD, an IQR or a doubling."""

import math
from dataclasses import replace

import numpy as np

from logitreport.data.table import Numbers, Table
from logitreport.errors import OptionError
from logitreport.formula.calculus import derivative
from logitreport.formula.calls import TRUE
from logitreport.formula.design import Design, Predictor
from logitreport.formula.evaluate import evaluate
from logitreport.formula.freeze import plain_name
from logitreport.formula.syntax import Call, Constant, Name, Node, parse, walk
from logitreport.options.kinds import Step
from logitreport.sample.groups import features_of
from logitreport.sample.variables import Variable, kind_of

_LOGARITHMS = ("log", "log2", "log10")
_WRAPPERS = ("I", "as.numeric", "as.double")
_DOUBLING = Step(2.0, "doubling", multiplies=True)


def readable_unit(variable: Variable) -> float:
    """The power of ten that is at most two standard deviations."""
    spread = variable.spread
    if spread is None or not spread.sd > 0:
        return 1.0
    unit = 10.0 ** math.floor(math.log10(2 * spread.sd))
    return max(unit, 1.0) if spread.whole else unit


def _is_multiple(node: Node, name: str) -> bool:
    """Whether it is the variable times a positive constant, as after a change of unit."""
    match node:
        case Call("*" | "/", (inner, Constant(float(factor)))) | Call(
            "*", (Constant(float(factor)), inner)
        ):
            return factor > 0 and _is_multiple(inner, name)
    return node == Name(name)


def _on_log_scale(node: Node, name: str) -> Node:
    """Rewrites it, but for constants, so that the name stands for the variable's logarithm."""
    if not isinstance(node, Call):
        return Call("exp", (node,)) if node == Name(name) else node
    if node.function in _LOGARITHMS and _is_multiple(node.arguments[0], name):
        return Name(name)
    return replace(node, arguments=tuple(_on_log_scale(each, name) for each in node.arguments))


def _logarithms(design: Design, name: str) -> set[str]:
    nodes = (node for feature in features_of(design, name) for node in walk(feature))
    return {node.function for node in nodes if isinstance(node, Call)}.intersection(_LOGARITHMS)


def is_logarithmic(design: Design, variable: Variable) -> bool:
    """Whether the log-odds is a straight line in the variable's logarithm."""
    name = variable.name
    if variable.kind != "curved" or not _logarithms(design, name):
        return False
    predictors, offsets = (
        tuple(replace(each, expression=_on_log_scale(each.expression, name)) for each in part)
        for part in (design.predictors, design.offsets)
    )
    return kind_of(replace(design, predictors=predictors, offsets=offsets), name) == "affine"


def _is_standardised(predictor: Predictor) -> bool:
    """Only the text tells, since what `scale` learned is frozen as plain arithmetic."""
    if "scale" not in predictor.text and "standardize" not in predictor.text:
        return False
    node = parse(f"y ~ {predictor.text}")[1]
    while isinstance(node, Call) and plain_name(node.function) in _WRAPPERS:
        node = node.arguments[0]
    if not isinstance(node, Call):
        return False
    # With any other centre or scale, R does not divide by the SD.
    settings = (*node.arguments[1:], *(value for key, value in node.keywords if key != "x"))
    function = plain_name(node.function)
    return function == "standardize" or (function == "scale" and all(x == TRUE for x in settings))


def _scaled_step(design: Design, variable: Variable) -> Step | None:
    """Gives the SD that `scale` used, for a variable that is linear or logarithmic."""
    name = variable.name
    own = (each for each in design.predictors if each.variables == (name,))
    if (scaled := next(filter(_is_standardised, own), None)) is None:
        return None
    one = Table({name: Numbers(np.ones(1))}, np.arange(1))
    slope = evaluate(derivative(scaled.expression, name), one)
    assert isinstance(slope, Numbers)
    # At 1, the slope in a variable is also the slope in its natural logarithm.
    sd = 1 / abs(float(slope.values[0]))
    return Step(sd, "sd") if variable.kind == "affine" else Step(math.exp(sd), "sd", True)


def default_step(design: Design, variable: Variable) -> Step | None:
    """A variable without one has no steady odds ratio, or is better read at its quartiles."""
    if variable.kind == "affine":
        return _scaled_step(design, variable) or Step(readable_unit(variable))
    if not is_logarithmic(design, variable):
        return None
    doubles = _logarithms(design, variable.name) == {"log2"}
    return _scaled_step(design, variable) or (_DOUBLING if doubles else None)


def asked_step(design: Design, variable: Variable, asked: float | str) -> Step | None:
    """Gives the step that a number or a word means, if the variable can take it."""
    if is_logarithmic(design, variable):
        scaled = _scaled_step(design, variable) if asked == "sd" else None
        return _DOUBLING if asked == "doubling" else scaled
    if variable.kind != "affine" or asked == "doubling":
        return None
    if not isinstance(asked, str):
        return Step(asked)
    if asked == "sd" and (scaled := _scaled_step(design, variable)):
        return scaled
    # A published equation has no SD, and only stand-ins for its quartiles.
    if (spread := variable.spread) is None or not spread.sd > 0:
        return None
    size = spread.sd if asked == "sd" else spread.upper_quartile - spread.lower_quartile
    return Step(size, asked) if size > 0 else None


def holds(design: Design, variable: Variable, step: Step) -> bool:
    """Whether the step has the same odds ratio wherever along the variable it is taken."""
    return is_logarithmic(design, variable) if step.multiplies else variable.kind == "affine"


def refusal(design: Design, variable: Variable, asked: float | str) -> OptionError:
    """Says why `asked_step` found none."""
    name, spread = variable.name, variable.spread
    values = f'choose the values to compare: at={{"{name}": [low, high]}}.'
    number = f'Give the step as a number: per={{"{name}": 1}}.'
    if not variable.continuous:
        why = "has no single odds ratio per unit, as it is not continuous. Leave it out of per."
    elif is_logarithmic(design, variable):
        why = (
            "enters through its logarithm, so it has no single odds ratio per unit. "
            f'Give per={{"{name}": "doubling"}}, or {values}'
        )
    elif asked == "doubling":
        why = (
            "has one odds ratio per doubling only if it enters through its logarithm alone. "
            f"Write log2({name}) in the formula, or {values}"
        )
    elif variable.kind != "affine":
        why = f"has no single odds ratio per unit, as its effect is a curve. Instead, {values}"
    elif spread is None or not spread.sd > 0:
        why = f"has no known {str(asked).upper()} in this model. {number}"
    else:
        why = f"has an IQR of 0, as its quartiles are equal. {number}"
    return OptionError(f'per: "{name}" {why}')
