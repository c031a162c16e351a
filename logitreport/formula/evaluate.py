"""Evaluates a frozen expression on a table, with R's logic for missing values.

A frozen expression calls only the operations below, and each works row by row. The calculator's
script mirrors this table.
"""

import functools
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from logitreport.data.levels import sort_levels
from logitreport.data.table import Categories, Column, Floats, Integers, Numbers, Table
from logitreport.errors import DataError, FormulaError, listed
from logitreport.formula.syntax import Call, Constant, Name, Node, Scalar

Mask = NDArray[np.bool_]


def _round(x: Floats, digits: Floats) -> Floats:
    """R's rule: the nearer of the two candidates as doubles, and the even one on a tie."""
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
    **{name: getattr(np, name) for name in ["log", "log2", "log10", "log1p", "exp", "sqrt", "abs", "floor"]},
}
COMPARISONS: dict[str, Callable[[Any, Any], Any]] = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


def label_of(value: Scalar) -> str:
    """A value as R's `as.character` writes it, which is how a level is named."""
    if isinstance(value, bool):
        return "TRUE" if value else "FALSE"
    return format(value + 0.0, ".15g") if isinstance(value, float | int) else str(value)


def vector(node: Node) -> tuple[Scalar, ...]:
    if not isinstance(node, Constant):
        raise FormulaError(f"{node.text} must be fixed values here, such as 3 or c(1, 2).")
    return node.value if isinstance(node.value, tuple) else (node.value,)


def column_of(values: tuple[Scalar, ...]) -> Column:
    if any(isinstance(value, str) for value in values):
        levels = tuple(sort_levels({label_of(value) for value in values if value is not None}))
        position = {level: index for index, level in enumerate(levels)}
        codes = [-1 if value is None else position[label_of(value)] for value in values]
        return Categories(np.array(codes), levels)
    logical = all(value is None or isinstance(value, bool) for value in values)
    return Numbers(np.array(values, float), logical)


def two_values(column: Numbers) -> tuple[float, ...]:
    """The column's values if there are only one or two and none is missing, found without a sort."""
    values = column.values
    if not len(values) or len(set(values[:20].tolist())) > 2:
        return ()
    low, high = float(values.min()), float(values.max())
    return tuple(dict.fromkeys((low, high))) if ((values == low) | (values == high)).all() else ()


def as_categories(column: Column) -> Categories:
    if isinstance(column, Categories):
        return column
    missing = column.missing()
    if column.logical:
        codes = np.where(missing, -1, column.values > 0)
        return Categories(codes, ("FALSE", "TRUE"), numbers=(0.0, 1.0))
    if numbers := two_values(column):
        codes = (column.values != numbers[0]).view(np.int8)
    else:
        distinct = np.unique(column.values[~missing])
        codes = np.where(missing, -1, np.searchsorted(distinct, column.values))
        numbers = tuple(distinct.tolist())
    return Categories(codes, tuple(map(label_of, numbers)), numbers=numbers)


def by_level(column: Categories, values: Any, missing: Any) -> NDArray[Any]:
    """Each row's entry of `values`, which has one for each level."""
    return np.array([*values, missing]).take(column.codes)


def positions_in(column: Column, values: tuple[Scalar, ...]) -> Integers:
    """Where each row's value stands in `values`; -1 where it is missing, and -2 if absent."""
    found = as_categories(column)
    position = {label_of(value): index for index, value in enumerate(values) if value is not None}
    # A labelled value answers to its label and to its number.
    numbers = map(label_of, found.numbers) if found.numbers else found.levels
    pairs = zip(found.levels, numbers, strict=True)
    return by_level(found, [position.get(a, position.get(b, -2)) for a, b in pairs], -1)


def _numbers(column: Column, node: Call) -> Floats:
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
    if not any(isinstance(side, Categories) and side.numbers is None for side in sides):
        first, second = (_numbers(side, node) for side in sides)
    else:
        named = [as_categories(side) for side in sides]
        ordered = next((side.levels for side in named if side.declared), ())
        levels = tuple(dict.fromkeys((*ordered, *named[0].levels, *named[1].levels)))
        if node.function not in ("==", "!=") and len(levels) > len(ordered):
            raise FormulaError(f"{node.text} compares text that has no order. Use == or %in%.")
        first, second = (positions_in(side, levels) for side in named)
    return _logical(COMPARISONS[node.function](first, second), left.missing() | right.missing())


def _choose(node: Call, test: Column, yes: Column, no: Column) -> Column:
    truth, unknown = _numbers(test, node) != 0, test.missing()
    if isinstance(yes, Numbers) and isinstance(no, Numbers):
        chosen = np.where(unknown, np.nan, np.where(truth, yes.values, no.values))
        return Numbers(chosen, yes.logical and no.logical)
    levels = tuple(sort_levels({*as_categories(yes).levels, *as_categories(no).levels}))
    codes = np.where(truth, positions_in(yes, levels), positions_in(no, levels))
    return Categories(np.where(unknown, -1, codes), levels)


def _recode(node: Call, column: Column) -> Categories:
    """recode(x, values, labels, strict): a value not listed is missing or, if strict, an error."""
    values, labels, (strict,) = map(vector, node.arguments[1:])
    found = positions_in(column, values)
    if strict and (found == -2).any():
        raise unseen_level(node.text, column, found == -2, values)
    levels = {str(label): None for label in labels}
    position = {level: index for index, level in enumerate(levels)}
    codes = np.array([*(position[str(label)] for label in labels), -1, -1]).take(found)
    return Categories(codes, tuple(levels), declared=True)


def unseen_level(name: str, column: Column, unseen: Mask, known: tuple[Scalar, ...]) -> DataError:
    found = as_categories(column.take(unseen))
    value = (found.numbers if isinstance(column, Numbers) else found.levels) or ()
    return DataError(
        f"{name} has no level {listed([value[found.codes[0]]])} in this model. "
        f"Its levels are {listed(known)}."
    )


def _cut(node: Call, column: Column) -> Categories:
    """cut(x, breaks, labels, right, include_lowest)"""
    values = _numbers(column, node)
    breaks, labels, (right,), (lowest,) = map(vector, node.arguments[1:])
    edges = np.array(breaks, float)
    codes = np.searchsorted(edges, values, side="left" if right else "right") - 1
    if lowest:
        codes[values == edges[0 if right else -1]] = 0 if right else len(labels) - 1
    return Categories(np.where(codes < len(labels), codes, -1), tuple(map(str, labels)), True)


def _apply(node: Call, columns: list[Column]) -> Column:
    function, first = node.function, columns[0]
    if function in ARITHMETIC:
        return Numbers(ARITHMETIC[function](*(_numbers(column, node) for column in columns)))
    if function in COMPARISONS:
        return _compare(node, *columns)
    if function in ("&", "|"):
        left, right = (_numbers(column, node) for column in columns)
        unknown = np.isnan(left) | np.isnan(right)
        if function == "&":
            false = (left == 0) | (right == 0)
            return _logical(~false, unknown & ~false)
        true = (np.abs(left) > 0) | (np.abs(right) > 0)
        return _logical(true, unknown & ~true)
    match function:
        case "!":
            return _logical(_numbers(first, node) == 0, first.missing())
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


def _operands(node: Call) -> tuple[Node, ...]:
    return node.arguments[:1] if node.function in ("%in%", "recode", "cut") else node.arguments


def evaluate(node: Node, table: Table) -> Column:
    """A constant comes back with one row, and so broadcasts."""
    if isinstance(node, Name):
        return table.columns[node.name]
    if isinstance(node, Constant):
        return column_of(vector(node))
    with np.errstate(all="ignore"):
        return _apply(node, [evaluate(operand, table) for operand in _operands(node)])


def _undefined(node: Node, table: Table) -> tuple[Column, Any]:
    """The value, and where it is missing because of arithmetic such as log(-1), not the data."""
    if not isinstance(node, Call):
        return evaluate(node, table), np.False_
    columns, inherited = zip(*(_undefined(part, table) for part in _operands(node)), strict=True)
    result = _apply(node, list(columns))
    if node.function == "ifelse":
        caused = inherited[0] | np.where(_numbers(columns[0], node) != 0, *inherited[1:])
    else:
        caused = functools.reduce(np.logical_or, inherited)
    if node.function in ARITHMETIC:
        caused = caused | ~functools.reduce(np.logical_or, (part.missing() for part in columns))
    return result, caused & result.missing()


def gaps(node: Node, column: Column, table: Table) -> tuple[Mask, Mask] | None:
    """The rows where an evaluated expression is missing and where it is invalid, if any are."""
    if isinstance(column, Numbers):
        with np.errstate(all="ignore"):
            if np.isfinite(column.values @ column.values):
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
        raise DataError(
            f"{text} is infinite or undefined in {table.source}, row{'s' * (len(rows) > 1)} "
            f"{listed(rows, 5)}. Correct the values or change the term: a logarithm, for one, "
            "needs values above 0."
        )
