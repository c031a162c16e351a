"""Finds how a frozen expression depends on one variable: its shape, and its exact derivative."""

from dataclasses import replace
from math import log
from typing import Literal

import numpy as np

from logitreport.formula.bases import Basis
from logitreport.formula.design import Part, Predictor, Term
from logitreport.formula.operations import COMPARISONS
from logitreport.formula.syntax import Call, Constant, Name, Node, names_in

Shape = Literal["fixed", "stepped", "affine", "curved"]

STEPS = frozenset({*COMPARISONS, "&", "|", "!", "%in%", "is.na", "cut", "recode", "number"})
_FLAT = STEPS | {"floor", "ceiling", "round", "%/%"}
_ZERO, _ONE = Constant(0.0), Constant(1.0)


def combined(shapes: list[Shape], *, multiplied: bool = False) -> Shape:
    moving = [shape for shape in shapes if shape != "fixed"]
    if not moving:
        return "fixed"
    if len(set(moving)) > 1 or (multiplied and len(moving) > 1 and moving[0] == "affine"):
        return "curved"
    return moving[0]


def shape_of(node: Node, variable: str) -> Shape:
    if not isinstance(node, Call):
        return "affine" if node == Name(variable) else "fixed"
    parts = [shape_of(argument, variable) for argument in node.arguments]
    whole = combined(parts, multiplied=node.function == "*")
    if whole == "fixed":
        return whole
    if node.function in STEPS:
        return "stepped"
    keeps_lines = node.function in ("+", "minus", "*")
    keeps_lines |= node.function == "/" and parts[1] == "fixed"
    keeps_lines |= node.function == "ifelse" and parts[0] == "fixed"
    return whole if whole == "stepped" or keeps_lines else "curved"


def _call(function: str, *arguments: Node) -> Node:
    return Call(function, arguments)


def derivative(node: Node, variable: str) -> Node:
    """Jumps count for nothing: the slope is the one between them."""
    if not isinstance(node, Call):
        return _ONE if node == Name(variable) else _ZERO
    if node.function in _FLAT or variable not in names_in(node):
        return _ZERO
    u, *rest = node.arguments
    slopes = [derivative(argument, variable) for argument in node.arguments]
    partials: list[Node]
    match node.function:
        case "+" | "minus":
            return _call(node.function, *slopes)
        case "ifelse":
            return _call("ifelse", u, *slopes[1:])
        case "pmin" | "pmax" | "fmin" | "fmax":
            chosen: Node = _ZERO
            for argument, slope in reversed(list(zip(node.arguments, slopes, strict=True))):
                wins = _call("&", _call("==", node, argument), _call("!", _call("is.na", argument)))
                chosen = _call("ifelse", wins, slope, chosen)
            return chosen
        case "*":
            partials = [rest[0], u]
        case "/":
            partials = [_call("/", _ONE, rest[0]), _call("minus", _call("/", node, rest[0]))]
        case "^":
            lower = _call("^", u, _call("+", rest[0], Constant(-1.0)))
            partials = [_call("*", rest[0], lower), _call("*", node, _call("log", u))]
        case "%%":
            partials = [_ONE, _call("minus", _call("%/%", u, rest[0]))]
        case "exp":
            partials = [node]
        case "sqrt":
            partials = [_call("/", Constant(0.5), node)]
        case "abs":
            partials = [_call("+", _call(">", u, _ZERO), _call("minus", _call("<", u, _ZERO)))]
        case "log1p":
            partials = [_call("/", _ONE, _call("+", _ONE, u))]
        case name:
            scale = {"log": 1.0, "log2": log(2), "log10": log(10)}[name]
            partials = [_call("/", Constant(1 / scale), u)]
    chain = zip(partials, slopes, strict=True)
    return _call(
        "+", _ZERO, *(_call("*", outer, inner) for outer, inner in chain if inner != _ZERO)
    )


def _sloped(basis: Basis) -> Basis:
    powers = np.arange(1, basis.coefficients.shape[1])[:, None]
    return Basis(basis.knots, basis.coefficients[:, 1:] * powers)


def term_derivatives(term: Term, variable: str) -> list[Term]:
    """Gives terms of the same width whose columns add up to this one's derivative."""
    summands = []
    for index, part in enumerate(term.parts):
        predictor = part.predictor
        if predictor.levels is not None or variable not in predictor.variables:
            continue
        factors = [Predictor(predictor.text, derivative(predictor.expression, variable))]
        if predictor.basis is not None:
            factors.append(replace(predictor, basis=_sloped(predictor.basis)))
        parts = (*term.parts[:index], *(Part(f, False) for f in factors), *term.parts[index + 1 :])
        summands.append(Term(parts, term.columns))
    return summands
