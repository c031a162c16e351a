"""Helpers for the tests of reading."""

import math

import pytest

from logitreport.data.read import read_table
from logitreport.data.table import ColumnRequest, Numbers
from logitreport.errors import DataError


def read(data, *names, **options):
    """Read `names`, all of them as predictors unless the options say otherwise."""
    options.setdefault("predictors", names)
    for option in {"predictors", "factors", "text", "skipped"} & options.keys():
        options[option] = frozenset(options[option])
    return read_table(data, ColumnRequest(names, **options))


def cells(column):
    if isinstance(column, Numbers):
        kind = bool if column.logical else float
        return [None if math.isnan(value) else kind(value) for value in column.values]
    return [None if code < 0 else column.levels[code] for code in column.codes]


def contents(table):
    """All that a model sees of a table, in a form that compares with ==."""
    return {
        name: (cells(column), column.logical if isinstance(column, Numbers) else column.levels)
        for name, column in table.columns.items()
    }


def refusal(data, *names, **options):
    with pytest.raises(DataError) as caught:
        read(data, *names, **options)
    return str(caught.value)
