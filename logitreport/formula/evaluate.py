"""Evaluates a frozen expression on a table, and finds where it has no value."""

import functools
from typing import Any

import numpy as np

from logitreport.data.table import Column, Numbers, Table
from logitreport.errors import DataError, listed
from logitreport.formula.operations import ARITHMETIC, as_numbers, operate
from logitreport.formula.syntax import Call, Constant, Name, Node
from logitreport.formula.values import Mask, column_of, vector

_DOMAINS = {
    "log": "A logarithm needs values above 0. ",
    "sqrt(": "A square root needs values from 0 up. ",
    "/": "Nothing can be divided by 0. ",
}


def _operands(node: Call) -> tuple[Node, ...]:
    return node.arguments[:1] if node.function in ("%in%", "recode", "cut") else node.arguments


def evaluate(node: Node, table: Table) -> Column:
    """A constant comes back with one row, and so broadcasts."""
    if isinstance(node, Name):
        return table.columns[node.name]
    if isinstance(node, Constant):
        return column_of(vector(node))
    with np.errstate(all="ignore"):
        return operate(node, [evaluate(operand, table) for operand in _operands(node)])


def _undefined(node: Node, table: Table) -> tuple[Column, Any]:
    """Gives the value, and where arithmetic such as log(-1), not the data, made it missing."""
    if not isinstance(node, Call):
        return evaluate(node, table), np.False_
    columns, inherited = zip(*(_undefined(part, table) for part in _operands(node)), strict=True)
    result = operate(node, list(columns))
    if node.function == "ifelse":
        caused = inherited[0] | np.where(as_numbers(columns[0], node) != 0, *inherited[1:])
    else:
        caused = functools.reduce(np.logical_or, inherited)
    if node.function in ARITHMETIC:
        caused = caused | ~functools.reduce(np.logical_or, (part.missing() for part in columns))
    return result, caused & result.missing()


def gaps(node: Node, column: Column, table: Table) -> tuple[Mask, Mask] | None:
    """Finds the rows, if any, where an evaluated expression is missing and where it is invalid."""
    if isinstance(column, Numbers):
        with np.errstate(all="ignore"):
            if np.isfinite(np.dot(column.values, column.values)):
                return None
        # Past this size a cross-product overflows, so the value is as good as infinite.
        invalid = np.abs(column.values) > 1e140
    elif len(column) == 0 or column.codes.min() >= 0:
        return None
    else:
        invalid = np.zeros(len(column), bool)
    with np.errstate(all="ignore"):
        invalid = invalid | _undefined(node, table)[1]
    return column.missing() & ~invalid, invalid


def refuse_invalid(text: str, invalid: Mask, table: Table) -> None:
    if invalid.any():
        rows = table.row_numbers[invalid].tolist()
        rule = next((rule for sign, rule in _DOMAINS.items() if sign in text), "")
        raise DataError(
            f"{text} is infinite or undefined in {table.source}, row{'s' * (len(rows) > 1)} "
            f"{listed(rows, 5)}. {rule}Correct the values or change the term."
        )
