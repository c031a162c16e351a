"""Converts between constants, levels and columns."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from logitreport.data.levels import sort_levels
from logitreport.data.names import tidy
from logitreport.data.numerals import parse_number
from logitreport.data.table import Categories, Column, Integers, Numbers
from logitreport.errors import DataError, FormulaError, listed
from logitreport.formula.syntax import Constant, Node, Scalar

Mask = NDArray[np.bool_]


def label_of(value: Scalar) -> str:
    """Writes a value as R's `as.character` does, which is how a level is named."""
    if isinstance(value, bool):
        return "TRUE" if value else "FALSE"
    return format(float(value) + 0.0, ".15g") if isinstance(value, float | int) else str(value)


def typed_label(value: Scalar) -> str:
    """Gives the level that a user's value names."""
    return tidy(label_of(value))


def spelled_value(text: str) -> float | bool | None:
    """Reads the number or truth value that a file holding this text would give."""
    return {"true": True, "false": False}.get(text.lower(), parse_number(text))


def read_label(label: str) -> str:
    """Gives the level that this text would be if a file held it: "1" for "01"."""
    value = spelled_value(label)
    return label if value is None else label_of(value)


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
    """Finds a column's values without a sort, if it has only one or two and none is missing."""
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
    """Gives each row's entry of `values`, which has one for each level."""
    entries = np.append(values, missing) if isinstance(values, np.ndarray) else [*values, missing]
    return np.asarray(entries).take(column.codes)


def positions_in(column: Column, values: tuple[Scalar, ...]) -> Integers:
    """Finds each row's position in `values`: -1 where it is missing, and -2 if absent."""
    found = as_categories(column)
    position = {label_of(value): index for index, value in enumerate(values) if value is not None}
    # A labelled value answers to its label and to its number.
    numbers = map(label_of, found.numbers) if found.numbers else found.levels
    pairs = zip(found.levels, numbers, strict=True)
    return by_level(found, [position.get(a, position.get(b, -2)) for a, b in pairs], -1)


def unseen_level(name: str, column: Column, unseen: Mask, known: tuple[Scalar, ...]) -> DataError:
    found = as_categories(column.take(unseen))
    value = (found.numbers if isinstance(column, Numbers) else found.levels) or ()
    return DataError(
        f"{name} has no level {listed([value[found.codes[0]]])} in this model. "
        f"Its levels are {listed(known)}."
    )
