"""Profiles in the data's own variables, checked against what the model has seen."""

import operator
import os
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from difflib import get_close_matches
from typing import Any, NamedTuple, TypeVar

import numpy as np
import pandas as pd

from logitreport.data.names import fold
from logitreport.data.read import read_table
from logitreport.data.table import Categories, Column, ColumnRequest, Table
from logitreport.data.typing.recoding import recoding_of
from logitreport.errors import DataError, listed, suggestion
from logitreport.estimators.fit import Fit
from logitreport.formula.mentions import kept_texts
from logitreport.formula.syntax import Scalar, parse
from logitreport.formula.values import label_of, read_label, typed_label
from logitreport.options import FitOptions
from logitreport.sample.columns import count_columns, decoded_columns, proportion_column
from logitreport.sample.new_values import as_fitted, recoded_scalar, typed_column
from logitreport.sample.variables import Variable

T = TypeVar("T")
Profile = Mapping[str, Scalar]


class Profiles(NamedTuple):
    table: Table
    index: "pd.Index[Any]"  # type: ignore[assignment]  # hides tuple.index


def typical(fit: Fit) -> dict[str, Scalar]:
    return {name: variable.typical for name, variable in fit.variables.items()}


def table_of(fit: Fit, profiles: Sequence[Profile]) -> Table:
    """Profiles of our own making. What they leave out is typical."""
    columns = {
        name: variable.column([profile.get(name, variable.typical) for profile in profiles])
        for name, variable in fit.variables.items()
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
    fit: Fit, also: Sequence[str] = (), layout: FitOptions | None = None
) -> ColumnRequest:
    """How to read new rows: their values as in the fit, and their file as `layout` says.

    The fitted file's sheet and skipped rows say nothing of another file.
    """
    file_options, layout = layout is not None, layout or FitOptions()
    known = fit.variables
    text = frozenset(name for name, variable in known.items() if variable.holds == "text")
    names = tuple(dict.fromkeys((*known, *also)))
    # A word such as "NA" that was a level in the fit is one here too.
    kept = kept_texts(*fit.info.outcome.expressions)
    kept |= {name: frozenset(map(str, known[name].levels)) for name in text}
    left, right = parse(fit.info.formula)
    limits = {name: _fraction_limit(variable) for name, variable in known.items()}
    return ColumnRequest(
        names,
        factors=text,
        kept=kept,
        text=text,
        missing=_by_variable(fit.info.options.missing, names),
        recode=_by_variable(fit.info.options.recode, names),
        new_rows=True,
        file_options=file_options,
        decoded=decoded_columns(left, right),
        counts=count_columns(left, fit.info.options),
        fractions=limits | proportion_column(left, fit.info.options),
        sheet=layout.sheet,
        encoding=layout.encoding,
        decimal=layout.decimal,
        skip_rows=layout.skip_rows,
        habits={
            name: value
            for name in ("encoding", "decimal")
            if (value := getattr(fit.info.options, name)) and not getattr(layout, name)
        },
    )


def _fraction_limit(variable: Variable) -> float:
    """Percentages above this are too large for the fitted values, which were therefore fractions.

    The margin keeps 60% from becoming 0.6 in a model that was fitted on 0% to 50%.
    """
    spread = variable.spread
    ends = (spread.minimum, spread.maximum) if spread else variable.levels
    size = max((abs(end) for end in ends if isinstance(end, float)), default=np.inf)
    return size * (2 if size <= 1 else 10) if size < 10 else np.inf


def _by_variable(option: Mapping[str, T], names: Collection[str]) -> dict[str, T]:
    """An option may spell a column's name in another case than the formula does."""
    spelled = {fold(name): name for name in names}
    return {
        name if name in names else spelled[fold(name)]: value
        for name, value in option.items()
        if name in names or (fold(name) in spelled and spelled[fold(name)] not in option)
    }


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
    fit: Fit, given: object, *, fill: bool = False, layout: FitOptions | None = None
) -> Profiles:
    """Reads profiles. With `fill`, what one leaves out is typical; the caller must show that."""
    if (records := _records(given)) is not None:
        table = _from_records(fit, records[0], fill)
        return Profiles(conformed(fit, table), records[1])
    if isinstance(given, Mapping):
        given = _recycled(given)
    from_file = isinstance(given, str | os.PathLike)
    table = read_table(given, replace(request_for(fit, layout=layout), scored=True))
    index = given.index if isinstance(given, pd.DataFrame) else pd.RangeIndex(len(table))
    return Profiles(conformed(fit, table, from_file=from_file), index)


def _recycled(columns: Mapping[Any, Any]) -> dict[Any, Any]:
    """Repeats a single value for every row, where other columns are lists."""
    listed_out = {k: v for k, v in columns.items() if pd.api.types.is_list_like(v)}
    size = max(map(operator.length_hint, listed_out.values()))
    return {name: listed_out.get(name, [value] * size) for name, value in columns.items()}


def _from_records(fit: Fit, records: Sequence[Mapping[Any, Any]], fill: bool) -> Table:
    known = fit.variables
    for row in records:
        absent = [name for name in known if name not in row]
        if (absent or fill) and (unknown := [str(name) for name in row if name not in known]):
            # Among a whole patient record, the likeliest slip is the name nearest to one lacking.
            near = (x for x in unknown if get_close_matches(fold(x), list(map(fold, absent))))
            if slip := [*near, *unknown * fill]:
                raise DataError(
                    f'A profile has "{slip[0]}", which is not in the model. '
                    f"{suggestion(slip[0], known)}"
                )
        if absent := [name for name in absent if not fill or known[name].typical is None]:
            raise DataError(
                f"A profile has no value for {listed(absent)}. "
                f"Give one for each of {listed(known, 30)}."
            )
    columns = {}
    missing, recode = (
        _by_variable(fit.info.options.missing, known),
        _by_variable(fit.info.options.recode, known),
    )
    for name, variable in known.items():
        codes = {read_label(typed_label(code)) for code in missing.get(name, ())}
        recoding = recoding_of(name, recode.get(name, {}))
        values = [
            recoded_scalar(variable, row[name], recoding) if name in row else variable.typical
            for row in records
        ]
        if codes:
            values = [None if read_label(label_of(value)) in codes else value for value in values]
        columns[name] = typed_column(variable, values)
    return Table(columns, np.arange(1, len(records) + 1), "the profiles")


def conformed(fit: Fit, table: Table, *, from_file: bool = False) -> Table:
    known = fit.variables
    return table.with_columns(
        {name: as_fitted(known[name], table.columns[name], from_file) for name in known}
    )
