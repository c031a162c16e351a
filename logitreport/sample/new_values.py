"""A variable's new values, typed as they were in the fit."""

from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from logitreport.data.names import tidy
from logitreport.data.numerals import as_float
from logitreport.data.table import Categories, Column, Numbers
from logitreport.data.typing.recoding import Recoding
from logitreport.data.typing.text import answers_among
from logitreport.errors import DataError, listed
from logitreport.formula.syntax import Scalar
from logitreport.formula.values import (
    as_categories,
    by_level,
    column_of,
    positions_in,
    spelled_value,
    unseen_level,
)
from logitreport.sample.variables import Variable


def as_scalar(variable: Variable, value: Any) -> Scalar:
    if isinstance(value, str):
        return tidy(value)
    if pd.api.types.is_scalar(value) and pd.isna(value):
        return None
    if isinstance(value, bool | np.bool_):
        return bool(value)
    if isinstance(value, Real | Decimal) and not isinstance(value, np.timedelta64):
        return as_float(value)
    raise _not_a_level(variable, value)


def recoded_scalar(variable: Variable, given: Any, recoding: Recoding) -> Scalar:
    value = as_scalar(variable, given)
    if (new := recoding.new("" if value is None else value)) is None:
        return value
    number = None if variable.holds == "text" else spelled_value(new)
    return (new or None) if number is None else number


def typed_column(variable: Variable, values: list[Scalar]) -> Column:
    if variable.holds != "text":
        values = [_untexted(variable, x) if isinstance(x, str) else x for x in values]
    elif not variable.numbers and (wrong := [x for x in values if isinstance(x, float)]):
        raise _not_a_level(variable, wrong[0])
    return column_of(tuple(values))


def _untexted(variable: Variable, text: str) -> float:
    """Only TRUE and FALSE may be spelled out: "1" for 1 suggests that columns were mixed up."""
    truth = spelled_value(text)
    if variable.holds != "logical" or not isinstance(truth, bool):
        raise _not_a_level(variable, text)
    return float(truth)


def _not_a_level(variable: Variable, value: object) -> DataError:
    wanted = f"one of {listed(variable.levels)}" if variable.levels else "a number"
    shown = listed([value])[:60]
    return DataError(f"{variable.name} must be {wanted} in this model, not {shown}.")


def as_fitted(variable: Variable, column: Column, from_file: bool) -> Column:
    """The column as the fit typed it. A level that the fit never saw is an error."""
    if variable.holds == "text":
        return _conformed_levels(variable, column, from_file)
    if isinstance(column, Categories):
        numbers: Sequence[Scalar] | None = column.numbers
        if numbers is None:
            used = set(np.unique(column.codes).tolist())
            numbers = [
                _untexted(variable, level) if code in used else np.nan
                for code, level in enumerate(column.levels)
            ]
        column = Numbers(by_level(column, numbers, np.nan))
    if (
        variable.holds == "logical"
        and (wrong := ~column.missing() & ~np.isin(column.values, (0, 1))).any()
    ):
        raise _not_a_level(variable, float(column.values[wrong][0]))
    return Numbers(column.values, variable.holds == "logical")


def _conformed_levels(variable: Variable, column: Column, from_file: bool) -> Column:
    labels = tuple(map(str, variable.levels))
    if isinstance(column, Numbers) and not (column.logical or variable.numbers or from_file):
        present = column.values[~column.missing()]
        if len(present):
            raise _not_a_level(variable, float(present[0]))
    # "Yes", "YES" and "Y" are one level, as they were in the fit.
    given = as_categories(column)
    words = answers_among((*labels, *given.levels))
    answers: dict[str | None, str] = {words[label]: label for label in labels if label in words}
    spelled = [x if x in labels else answers.get(words.get(x), x) for x in given.levels]
    found = positions_in(replace(given, levels=tuple(spelled)), labels)
    if variable.numbers:
        number_of = dict(zip(variable.order, variable.numbers, strict=True))
        by_number = positions_in(column, tuple(number_of[label] for label in labels))
        found = np.where(found == -2, by_number, found)
    if (found == -2).any():
        raise unseen_level(variable.name, column, found == -2, labels)
    return variable.column([*labels, None]).take(found)
