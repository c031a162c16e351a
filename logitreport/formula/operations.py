"""Carries out the operations of a frozen expression, row by row, with R's logic for missing values.

The calculator's script mirrors them.
"""

import functools
import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from logitreport.data.levels import sort_levels
from logitreport.data.table import Categories, Column, Floats, Integers, Numbers
from logitreport.errors import FormulaError, listed
from logitreport.formula.syntax import Call, Constant
from logitreport.formula.values import as_categories, by_level, positions_in, unseen_level, vector


def _round(x: Floats, digits: Floats) -> Floats:
    """Rounds as R does, to the nearer of two candidates as doubles, and the even one on a tie."""
    scale = 10.0**digits
    floor = np.floor(x * scale)
    down, up = floor / scale, np.ceil(x * scale) / scale
    nearer = np.where((x - down < up - x) | ((x - down == up - x) & (floor % 2 == 0)), down, up)
    return np.where(np.isfinite(nearer), nearer, x + 0 * digits)


def _fold(function: Callable[[Any, Any], Any]) -> Callable[..., Any]:
    return lambda *values: functools.reduce(function, values)


ARITHMETIC: dict[str, Callable[..., Any]] = {
    "+": _fold(np.add),
    "minus": np.negative,
    "*": np.multiply,
    "/": np.divide,
    "^": np.power,
    "%%": np.mod,
    "%/%": np.floor_divide,
    "pmin": _fold(np.minimum),
    "pmax": _fold(np.maximum),
    "fmin": _fold(np.fmin),
    "fmax": _fold(np.fmax),
    "round": _round,
    "ceiling": np.ceil,
    **{name: getattr(np, name) for name in ("log", "log2", "log10", "log1p")},
    **{name: getattr(np, name) for name in ("exp", "sqrt", "abs", "floor")},
}
COMPARISONS: dict[str, Callable[[Any, Any], Any]] = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


def as_numbers(column: Column, node: Call) -> Floats:
    if isinstance(column, Numbers):
        return column.values
    if column.numbers is not None:
        return by_level(column, column.numbers, np.nan)
    raise FormulaError(
        f"{node.text} needs numbers but was given text ({listed(column.levels, 4)}). "
        "Compare text with == or %in%, or convert it with as.numeric()."
    )


def _logical(truth: Any, unknown: Any) -> Numbers:
    return Numbers(np.where(unknown, np.nan, truth), logical=True)


def _compare(node: Call, left: Column, right: Column) -> Numbers:
    sides = (left, right)
    first: Floats | Integers
    second: Floats | Integers
    if not any(isinstance(side, Categories) and side.numbers is None for side in sides):
        first, second = (as_numbers(side, node) for side in sides)
    else:
        named = [as_categories(side) for side in sides]
        ordered = next((side.levels for side in named if side.declared), ())
        levels = tuple(dict.fromkeys((*ordered, *named[0].levels, *named[1].levels)))
        if node.function not in ("==", "!=") and len(levels) > len(ordered):
            raise FormulaError(
                f"{node.text} compares with a value outside {listed(ordered)}. Use one of them."
                if ordered
                else f"{node.text} compares text that has no order. Use == or %in%."
            )
        first, second = (positions_in(side, levels) for side in named)
    return _logical(COMPARISONS[node.function](first, second), left.missing() | right.missing())


def _choose(node: Call, test: Column, yes: Column, no: Column) -> Column:
    truth, unknown = as_numbers(test, node) != 0, test.missing()
    if isinstance(yes, Numbers) and isinstance(no, Numbers):
        chosen = np.where(unknown, np.nan, np.where(truth, yes.values, no.values))
        return Numbers(chosen, yes.logical and no.logical)
    # A plain NA is logical, but brings no levels FALSE and TRUE with it.
    sides = zip((yes, no), node.arguments[1:], strict=True)
    named = (as_categories(side).levels for side, given in sides if given != Constant(None))
    levels = tuple(sort_levels({level for each in named for level in each}))
    codes = np.where(truth, positions_in(yes, levels), positions_in(no, levels))
    return Categories(np.where(unknown, -1, codes), levels)


def _recode(node: Call, column: Column) -> Categories:
    """In recode(x, values, labels, strict), other values are missing or, if strict, errors."""
    values, labels, (strict,) = map(vector, node.arguments[1:])
    found = positions_in(column, values)
    if strict and (found == -2).any():
        raise unseen_level(node.text, column, found == -2, values)
    levels = {str(label): None for label in labels}
    position = {level: index for index, level in enumerate(levels)}
    codes = np.array([*(position[str(label)] for label in labels), -1, -1]).take(found)
    return Categories(codes, tuple(levels), declared=True)


def _cut(node: Call, column: Column) -> Categories:
    """Carries out cut(x, breaks, labels, right, include_lowest)."""
    values = as_numbers(column, node)
    breaks, labels, (right,), (lowest,) = map(vector, node.arguments[1:])
    edges = np.array(breaks, float)
    codes = np.searchsorted(edges, values, side="left" if right else "right") - 1
    if lowest:
        codes[values == edges[0 if right else -1]] = 0 if right else len(labels) - 1
    return Categories(np.where(codes < len(labels), codes, -1), tuple(map(str, labels)), True)


def operate(node: Call, columns: list[Column]) -> Column:
    function, first = node.function, columns[0]
    if function in ARITHMETIC:
        return Numbers(ARITHMETIC[function](*(as_numbers(column, node) for column in columns)))
    if function in COMPARISONS:
        return _compare(node, *columns)
    if function in ("&", "|"):
        left, right = (as_numbers(column, node) for column in columns)
        unknown = np.isnan(left) | np.isnan(right)
        if function == "&":
            false = (left == 0) | (right == 0)
            return _logical(~false, unknown & ~false)
        true = (np.abs(left) > 0) | (np.abs(right) > 0)
        return _logical(true, unknown & ~true)
    match function:
        case "!":
            return _logical(as_numbers(first, node) == 0, first.missing())
        case "is.na":
            return _logical(first.missing(), False)
        case "%in%":
            values = vector(node.arguments[1])
            if isinstance(first, Numbers) and not any(isinstance(v, str) for v in values):
                found = np.isin(first.values, np.array(values, float))
            else:
                found = positions_in(first, values) >= 0
            return _logical(found | (first.missing() & (None in values)), False)
        case "ifelse":
            return _choose(node, *columns)
        case "recode":
            return _recode(node, first)
        case "cut":
            return _cut(node, first)
        case "number":
            # number(x): the number that each level's label spells.
            found_levels = as_categories(first)
            return Numbers(by_level(found_levels, map(float, found_levels.levels), np.nan))
    raise FormulaError(f'The model uses an unknown operation, "{function}".')
