"""Opens frames in memory: pandas, Polars, Arrow and dicts of columns."""

import sys
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from logitreport.data.levels import sort_levels
from logitreport.data.readers.headings import without_headings
from logitreport.data.readers.raw import (
    RawData,
    Series,
    check_skipped,
    refuse_options,
    without_rows,
)
from logitreport.data.table import ColumnRequest
from logitreport.errors import DataError


class _Frame(NamedTuple):
    names: Sequence[object]
    rows: int
    column: Callable[[int], Series]
    row: Callable[[int], Sequence[object]]
    all_text: bool


def open_frame(data: Any, request: ColumnRequest) -> RawData:
    refuse_options(request, "a frame")
    frame = _frame(data)
    check_skipped(request, frame.rows, "the data")
    skipped = set(request.skip_rows)
    last = next((at for at in range(frame.rows)[::-1] if at + 1 not in skipped), None)
    source = RawData(
        "the data",
        [str(name) for name in frame.names],
        lambda places, _: [frame.column(place) for place in places],
        np.arange(1, frame.rows + 1),
        {} if last is None else {last: frame.row(last)},
    )
    return without_rows(without_headings(source) if frame.all_text else source, skipped)


def _frame(data: Any) -> _Frame:
    # Polars and Arrow are recognised without importing them.
    libraries = {kind.__module__.partition(".")[0] for kind in type(data).__mro__}
    if isinstance(data, Mapping):
        data = _from_mapping(data)
    if isinstance(data, pd.DataFrame):
        names = data.columns.tolist()
        # A totals row is known by its text, and fetching cells is slow.
        textual = [i + 1 for i, dtype in enumerate(data.dtypes.tolist()) if dtype.kind in "OU"]
        by_name = data.columns.is_unique and all(isinstance(name, str) for name in names)
        return _Frame(
            names,
            len(data),
            lambda place: from_pandas(data[names[place]] if by_name else data.iloc[:, place]),
            lambda row: [data.iat[row, i] for i in range(max(textual, default=0))],
            len(textual) == len(names),
        )
    if "polars" in libraries and hasattr(data, "to_series"):
        return _Frame(
            data.columns,
            len(data),
            lambda place: _from_polars(data.to_series(place)),
            data.row,
            all(str(dtype) == "String" for dtype in data.dtypes),
        )
    if "pyarrow" in libraries and hasattr(data, "column_names"):
        return _Frame(
            data.column_names,
            len(data),
            lambda place: from_arrow(data.column(place), data.schema.field(place)),
            lambda row: [column[row].as_py() for column in data.columns],
            is_all_text(data.schema),
        )
    remedy = (
        "Call its collect() first."
        if hasattr(data, "collect")
        else ("Give a path, a pandas or Polars frame, an Arrow table or a dict of columns.")
    )
    raise DataError(f"The data cannot be a {type(data).__name__}. {remedy}")


def _from_mapping(data: Mapping[Any, Any]) -> pd.DataFrame:
    columns = {}
    for name, values in data.items():
        if (
            not pd.api.types.is_list_like(values, allow_sets=False)
            or getattr(values, "ndim", 1) != 1
            or isinstance(values, Mapping)
        ):
            raise DataError(f'Column "{name}" in the data must be a list with one value a row.')
        # As objects, long whole numbers beside a None are not rounded. Rows go by position.
        dtype = None if hasattr(values, "dtype") else object
        columns[name] = pd.Series(values, dtype=dtype, copy=False).reset_index(drop=True)
    if len(by_length := {len(values): name for name, values in columns.items()}) > 1:
        lengths = ", ".join(f'"{name}" has {length:,}' for length, name in by_length.items())
        raise DataError(f"The columns of the data must have the same number of values: {lengths}.")
    return pd.DataFrame(columns, copy=False)


def from_pandas(cells: Series) -> Series:
    """An Arrow dictionary becomes a categorical, so that later steps know one kind of factor."""
    if isinstance(cells.dtype, pd.ArrowDtype) and hasattr(cells.dtype.pyarrow_dtype, "index_type"):
        encoded: Any = cells.array
        return pd.Series(encoded.__arrow_array__().to_pandas(), copy=False)
    return cells


def is_all_text(schema: Any) -> bool:
    return all(str(field.type) in ("string", "large_string", "string_view") for field in schema)


def has_order(field: Any) -> bool:
    """Whether an Arrow dictionary's order was chosen. Polars lists values as it meets them."""
    return not any(key.startswith(b"_PL_CATEGORICAL") for key in field.metadata or ())


def from_arrow(column: Any, field: Any) -> Series:
    if hasattr(column.type, "index_type") and not has_order(field):
        factor = pd.Series(column.to_pandas(), copy=False)
        return factor.cat.reorder_categories(sort_levels(factor.cat.categories))
    if hasattr(column.type, "index_type") or column.type == "double":
        return pd.Series(column.to_pandas(), copy=False)
    if column.type == "string_view":
        column = column.cast("large_string")
    return pd.Series(pd.arrays.ArrowExtensionArray(column), copy=False)


def _from_polars(column: Any) -> Series:
    """Polars does not need pyarrow, so this must work without it."""
    import polars as pl

    if column.dtype == pl.String and sys.modules.get("pyarrow"):
        # This spares a Python object for each of a million identifiers.
        return from_arrow(column.to_arrow(), None)
    if column.dtype in (pl.String, pl.Categorical):
        # A Polars categorical has no order of its own: only an Enum has.
        text = column.cast(pl.String)
        factor = _from_polars(text.cast(pl.Enum(text.drop_nulls().unique(maintain_order=True))))
        if column.dtype == pl.String:
            return factor.astype(object)
        return factor.cat.reorder_categories(sort_levels(factor.cat.categories))
    if column.dtype == pl.Enum:
        codes = column.to_physical().cast(pl.Int32).fill_null(-1).to_numpy()
        return pd.Series(pd.Categorical.from_codes(codes, column.dtype.categories.to_list()))
    if column.dtype.is_integer() and column.dtype not in (pl.Int128,):
        values = pd.arrays.IntegerArray(column.fill_null(0).to_numpy(), column.is_null().to_numpy())
        return pd.Series(values, copy=False)
    if column.dtype.is_float() or column.dtype == pl.Boolean:
        return pd.Series(column.to_numpy(), copy=False)
    return pd.Series(column.to_list(), dtype=object)
