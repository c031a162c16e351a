"""Profiles in the data's own variables, checked against what the model has seen."""

import os
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from logitreport.analysis.fitted import Fitted
from logitreport.analysis.variables import Variable, variables
from logitreport.data.read import read_table
from logitreport.data.table import Categories, Column, Numbers, Request, Table
from logitreport.errors import DataError, listed, suggestion
from logitreport.findings import Finding
from logitreport.formula.syntax import Scalar
from logitreport.formula.values import by_level, label_of, positions_in, unseen_level

Profile = Mapping[str, Scalar]


class Profiles(NamedTuple):
    table: Table
    index: "pd.Index[Any]"


def typical(fitted: Fitted) -> dict[str, Scalar]:
    return {name: variable.typical for name, variable in variables(fitted).items()}


def table_of(fitted: Fitted, profiles: Sequence[Profile]) -> Table:
    """Profiles of our own making. What they leave out is typical."""
    columns = {
        name: variable.column([profile.get(name, variable.typical) for profile in profiles])
        for name, variable in variables(fitted).items()
    }
    return Table(columns, np.arange(1, len(profiles) + 1), "the profiles")


def values_of(table: Table) -> list[dict[str, Scalar]]:
    def values(column: Column) -> list[Scalar]:
        if isinstance(column, Categories):
            return [None if code < 0 else column.levels[code] for code in column.codes]
        kind = bool if column.logical else float
        return [None if np.isnan(value) else kind(value) for value in column.values]

    columns = {name: values(column) for name, column in table.columns.items()}
    return [{name: columns[name][row] for name in columns} for row in range(len(table))]


def request_for(
    fitted: Fitted, also: Sequence[str] = (), sheet: str | int | None = None
) -> Request:
    """How to read new rows: as the fitted ones were read."""
    known = variables(fitted)
    text = frozenset(name for name, variable in known.items() if variable.holds == "text")
    names = tuple(dict.fromkeys((*known, *also)))
    missing = {name: codes for name, codes in fitted.options.missing.items() if name in names}
    return Request(names, factors=text, text=text, sheet=sheet, missing=missing)


def _records(given: object) -> tuple[list[Mapping[Any, Any]], "pd.Index[Any]"] | None:
    """The profiles one by one, unless they are a file, a frame or a dict of columns."""
    if isinstance(given, pd.Series):
        given = given.to_dict()
    if isinstance(given, Mapping):
        if given and all(isinstance(value, Mapping) for value in given.values()):
            return list(given.values()), pd.Index(list(given), name="profile")
        columns = any(pd.api.types.is_list_like(value) for value in given.values())
        return None if columns else ([given], pd.RangeIndex(1))
    if isinstance(given, list | tuple):
        if not all(isinstance(record, Mapping) for record in given):
            raise DataError('Each profile must be a dict of values, such as {"age": 60}.')
        return list(given), pd.RangeIndex(len(given))
    return None


def read_profiles(
    fitted: Fitted, given: object, *, fill: bool = False, sheet: str | int | None = None
) -> Profiles:
    """With `fill`, a variable that a profile leaves out is typical; the caller must show it."""
    known = variables(fitted)
    if (records := _records(given)) is None:
        if isinstance(given, Mapping):
            size = max(len(value) for value in given.values() if pd.api.types.is_list_like(value))
            given = {k: v if pd.api.types.is_list_like(v) else [v] * size for k, v in given.items()}
        table = read_table(given, request_for(fitted, sheet=sheet))
        is_frame = isinstance(given, pd.DataFrame) and len(given) == len(table)
        index = (
            given.index
            if isinstance(given, pd.DataFrame) and is_frame
            else pd.RangeIndex(len(table))
        )
        from_file = isinstance(given, str | os.PathLike)
        return Profiles(conformed(fitted, table, from_file=from_file), index)
    rows, index = records
    for row in rows:
        absent = [name for name in known if name not in row]
        if (absent or fill) and (unknown := [str(name) for name in row if name not in known]):
            raise DataError(
                f'A profile has "{unknown[0]}", which is not in the model. {suggestion(unknown[0], known)}'
            )
        if absent := [name for name in absent if not fill or known[name].typical is None]:
            raise DataError(
                f"A profile has no value for {listed(absent)}. Give one for each of {listed(known, 30)}."
            )
    columns = {
        name: _typed(variable, [row.get(name, variable.typical) for row in rows])
        for name, variable in known.items()
    }
    table = Table(columns, np.arange(1, len(rows) + 1), "the profiles")
    return Profiles(conformed(fitted, table), index)


def _typed(variable: Variable, given: list[Any]) -> Column:
    values = [
        None if pd.api.types.is_scalar(value) and pd.isna(value) else value for value in given
    ]
    if variable.holds == "text" and any(isinstance(value, str) for value in values):
        if not all(value is None or isinstance(value, str) or variable.numbers for value in values):
            wrong = next(value for value in values if not isinstance(value, str | None))
            raise _not_a_level(variable, wrong)
        labels = [None if value is None else label_of(value).strip() for value in values]
        codes, levels = pd.factorize(np.array(labels, object))
        return Categories(codes, tuple(levels))
    for value in values:
        if not (
            value is None or pd.api.types.is_number(value) or pd.api.types.is_bool(value)
        ) or isinstance(value, complex):
            raise _not_a_level(variable, value)
    return Numbers(np.array(values, float))


def _not_a_level(variable: Variable, value: object) -> DataError:
    wanted = f"one of {listed(variable.levels)}" if variable.levels else "a number"
    return DataError(f"{variable.name} must be {wanted} in this model, not {listed([value])}.")


def conformed(fitted: Fitted, table: Table, *, from_file: bool = False) -> Table:
    known = variables(fitted)
    return table.with_columns(
        {name: _conformed(known[name], table.columns[name], from_file) for name in known}
    )


def _conformed(variable: Variable, column: Column, from_file: bool) -> Column:
    """The column as the fit typed it. A level that the fit never saw is an error."""
    present = ~column.missing()
    if variable.holds == "text":
        if isinstance(column, Numbers) and present.any() and not (variable.numbers or from_file):
            raise _not_a_level(variable, float(column.values[present][0]))
        aliases = [
            label_of(
                dict(zip(variable.order, variable.numbers, strict=False)).get(str(level), level)
            )
            for level in (variable.levels if variable.numbers else ())
        ]
        found = positions_in(column, variable.levels)
        found = np.where(found == -2, positions_in(column, tuple(aliases)), found)
        if (found == -2).any():
            raise unseen_level(variable.name, column, found == -2, variable.levels)
        return variable.column([*variable.levels, None]).take(found)
    if isinstance(column, Categories):
        if column.numbers is None and present.any():
            raise _not_a_level(variable, column.levels[column.codes[present][0]])
        column = Numbers(by_level(column, column.numbers or [np.nan] * len(column.levels), np.nan))
    if variable.holds == "logical" and (wrong := present & ~np.isin(column.values, (0, 1))).any():
        raise _not_a_level(variable, float(column.values[wrong][0]))
    return Numbers(column.values, variable.holds == "logical")


def extrapolation(fitted: Fitted, table: Table) -> tuple[Finding, ...]:
    outside = {}
    for name, variable in variables(fitted).items():
        column, spread = table.columns[name], variable.spread
        if spread is None or not isinstance(column, Numbers):
            continue
        beyond = column.values[(column.values < spread.minimum) | (column.values > spread.maximum)]
        if len(beyond):
            values = listed(np.unique(beyond).tolist(), 3)
            outside[name] = (
                f"{name} = {values} (range {spread.minimum:.6g} to {spread.maximum:.6g})"
            )
    details = {"values": list(outside.values()), "variables": list(outside)}
    return (Finding("extrapolation", "warning", details),) if outside else ()
