"""A path or a frame becomes a `Table`."""

import os
from pathlib import Path

import numpy as np
import pandas as pd

from logitreport.data.levels import sort_levels
from logitreport.data.names import select_columns
from logitreport.data.table import Categories, Column, Numbers, Request, Table


def read_table(data: object, request: Request) -> Table:
    """Read the requested columns of a file or frame."""
    source = "the data"
    if isinstance(data, str | os.PathLike):
        source = Path(data).name
        data = pd.read_csv(
            data,
            keep_default_na=False,
            na_values=["", "NA", "N/A", "NaN", "."],
            float_precision="round_trip",
        )
    frame = pd.DataFrame(data)
    places = select_columns([str(name) for name in frame.columns], request, source)
    columns = {name: _column(frame.iloc[:, place]) for name, place in places.items()}
    return Table(columns, np.arange(1, len(frame) + 1), source)


def _column(series: pd.Series) -> Column:
    if isinstance(series.dtype, pd.CategoricalDtype):
        found = series.cat.categories
        numbers = tuple(map(float, found)) if found.dtype.kind in "iuf" else None
        return Categories(series.array.codes, tuple(map(str, found)), True, numbers)
    if series.dtype.kind in "iufb":
        return Numbers(series.to_numpy(np.float64, na_value=np.nan), series.dtype.kind == "b")
    levels = sort_levels(series.dropna().unique())
    return Categories(pd.Categorical(series, levels).codes, tuple(levels))
