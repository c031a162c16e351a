"""Reads the columns of all a study's analyses in one go."""

import re
from collections.abc import Sequence
from contextlib import suppress

from logitreport.data.kept import KeptData
from logitreport.errors import LogitReportError
from logitreport.formula.syntax import Call, Name, Node, names_in, parse
from logitreport.options import FitOptions, StudyOptions, validated
from logitreport.sample.columns import read_for


def expression_of(text: str) -> Node:
    return parse(f"y ~ {text}")[1]


def _nodes(options: StudyOptions) -> list[Node]:
    """What cannot be parsed is left for its own analysis to report."""
    changes, nodes = options.sensitivity.values(), list[Node]()
    criteria = (x for each in changes for x in _criteria(each.get("subset")))
    for text in (*options.subgroups, *options.outcomes, *criteria):
        with suppress(LogitReportError):
            nodes.append(expression_of(f"I({text})"))
    for text in options.candidates:
        with suppress(LogitReportError):
            nodes.append(expression_of(text))
    for each in changes:
        with suppress(LogitReportError):
            sides = parse(re.sub(r"^\s*~", ". ~", str(each.get("formula"))))
            nodes += [
                Call("I", (Name(x, text=x),), text=f"I({x})") for x in names_in(*sides) if x != "."
            ]
    return nodes


def _criteria(subset: object) -> list[str]:
    return [*validated(FitOptions, {"subset": subset}).subset.values()]


def _read(formula: str, data: object, options: FitOptions, more: Sequence[Node]) -> KeptData:
    left, right = parse(formula)
    found = read_for(left, Call("+", (right, *more)) if more else right, data, options)
    return KeptData(data, found.request, *found.opened)


def read_once(formula: str, data: object, options: StudyOptions) -> KeptData:
    """A column that cannot be read is left out, so that it stops only its own analysis."""
    fitting = options.of_fit

    def readable(nodes: Sequence[Node]) -> list[Node]:
        try:
            _read(formula, data, fitting, nodes)
        except LogitReportError:
            half = len(nodes) // 2
            return readable(nodes[:half]) + readable(nodes[half:]) if half else []
        return list(nodes)

    nodes = _nodes(options)
    try:
        return _read(formula, data, fitting, nodes)
    except LogitReportError:
        _read(formula, data, fitting, ())
        return _read(formula, data, fitting, readable(nodes))
