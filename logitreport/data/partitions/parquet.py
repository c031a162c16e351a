"""Reads Parquet as partitions: a folder by its files, and a file by its row groups."""

import os
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np
import pandas as pd

from logitreport.data.levels import sort_levels
from logitreport.data.names import locate
from logitreport.data.partitions.common_types import Batch, Cells, Coded, coded
from logitreport.data.readers.files import reading
from logitreport.data.readers.frames import from_arrow, has_order
from logitreport.data.readers.precision import widen
from logitreport.data.readers.raw import Series
from logitreport.data.table import Numbers
from logitreport.data.typing.codes import ends_in_code
from logitreport.errors import DataError, import_extra

PARTITION_ROWS = 1_000_000
_BATCH_CELLS = 2_560_000
_HIVE_NULL = "__HIVE_DEFAULT_PARTITION__"
_TABLE_LOGS = ("_delta_log", ".hoodie")


@dataclass(frozen=True)
class Piece:
    """Some row groups of a file."""

    path: Path
    name: str
    keys: Mapping[str, str]
    """The columns that its folders give, as in `site=north`."""
    stamp: tuple[int, int] = (0, 0)
    groups: range = range(0)
    rows: range = range(0)


def list_files(folder: Path) -> list[Piece]:
    """All files but those whose names start with "." or "_", as in Arrow, Spark and Hive."""
    if not folder.is_dir():
        return [Piece(folder, folder.name, {})]

    def refuse(error: OSError) -> None:
        raise DataError(f'The folder "{error.filename}" cannot be read: {error.strerror}.')

    names = []
    for parent, folders, files in os.walk(folder, onerror=refuse, followlinks=True):
        if any(log in folders for log in _TABLE_LOGS):
            raise DataError(
                f'"{parent}" is a Delta or Hudi table, whose files include deleted rows. Export it '
                "as plain Parquet, or open it as a Dask frame with its own library."
            )
        folders[:] = filter(_is_data, folders)
        names += [Path(parent, f).relative_to(folder).as_posix() for f in filter(_is_data, files)]
    if not names:
        raise DataError(f'There are no Parquet files in the folder "{folder}". Check its name.')
    return [Piece(folder / name, name, _keys(name)) for name in sort_levels(names)]


def _is_data(name: str) -> bool:
    return not name.startswith((".", "_")) or (name.startswith("_") and "=" in name)


def _keys(name: str) -> dict[str, str]:
    pairs = (part.partition("=") for part in name.split("/")[:-1])
    return {unquote(key): unquote(value) for key, sign, value in pairs if sign}


def _stamp(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_size, status.st_mtime_ns


def _open(path: Path, **options: Any) -> Any:
    parquet = import_extra("pyarrow.parquet", "parquet", "Reading a Parquet file")
    return parquet.ParquetFile(path, **options)


def describe(file: Piece) -> tuple[list[Piece], dict[tuple[tuple[str, str], ...], list[str]]]:
    """From the footer alone: the file's pieces, and its name under its columns and their kinds."""
    try:
        stamp = _stamp(file.path)
        with _open(file.path) as opened:
            schema, about = opened.schema_arrow, opened.metadata
    except (OSError, ValueError) as error:
        raise DataError(
            f"{file.name} cannot be read as a Parquet file ({error}). Mend it or, if it is not "
            'data, start its name with "_". Workers of a cluster must see it at the same path.'
        ) from error
    pieces, first, start, end = [], 0, 1, 1
    for group in range(about.num_row_groups):
        end += about.row_group(group).num_rows
        if end - start >= PARTITION_ROWS or (group == about.num_row_groups - 1 and end > start):
            groups, rows = range(first, group + 1), range(start, end)
            pieces.append(replace(file, stamp=stamp, groups=groups, rows=rows))
            first, start = group + 1, end
    kinds = [(f.name, _kind(f.type)) for f in schema if not f.name.startswith("__index_level_")]
    coded = _may_hold_codes(about)
    kinds = [(name, "other" if name in coded else kind) for name, kind in kinds]
    kinds += [(key, "other") for key in file.keys if key not in schema.names]
    return pieces, {tuple(kinds): [file.name]} if pieces else {}


def _may_hold_codes(about: Any) -> set[str]:
    """The columns whose range ends in a number such as 999, or is not recorded."""
    names = set()
    for group in map(about.row_group, range(about.num_row_groups)):
        for column in map(group.column, range(group.num_columns)):
            if column.physical_type in ("INT32", "INT64", "FLOAT", "DOUBLE"):
                seen = column.statistics
                if seen is None or not seen.has_min_max or ends_in_code(seen.min_raw, seen.max_raw):
                    names.add(column.path_in_schema)
    return names


def _kind(stored: Any) -> str:
    from pyarrow import types

    if types.is_integer(stored) or types.is_floating(stored):
        return "numbers"
    return "logicals" if types.is_boolean(stored) else "other"


def read(piece: Piece, names: Sequence[str], plain: Collection[str]) -> Iterator[Batch]:
    """In batches, so that a huge row group is never in memory whole.

    Numbers in the `plain` columns skip pandas, which would take longer than reading them.
    """
    try:
        _check_unchanged(piece)
        with reading(piece.path):
            yield from _batches(piece, names, plain)
    except DataError:
        _check_unchanged(piece)
        raise
    _check_unchanged(piece)


def read_column(piece: Piece, name: str) -> Iterator[Series]:
    """One column as it is stored, for a look at a column that the model may not use."""
    with reading(piece.path), _open(piece.path) as file:
        schema = file.schema_arrow
        if name in schema.names:
            for rows in file.iter_batches(_BATCH_CELLS // 10, list(piece.groups), [name]):
                yield from_arrow(rows.column(0), schema.field(name))
        elif name in piece.keys:
            yield pd.Series([piece.keys[name]], dtype=object)


def _check_unchanged(piece: Piece) -> None:
    try:
        same = _stamp(piece.path) == piece.stamp
    except OSError:
        same = False
    if not same:
        raise DataError(
            f"{piece.name} has changed or gone since it was first read, so results would mix old "
            "and new rows. Fit the model again, to files that stay as they are."
        )


def _batches(piece: Piece, names: Sequence[str], plain: Collection[str]) -> Iterator[Batch]:
    with _open(piece.path) as file:
        schema, about = file.schema_arrow, file.metadata
    present = [*schema.names, *(key for key in piece.keys if key not in schema.names)]
    headers = {name: present[at] for name, at in locate(names, present, piece.name).items()}
    stored = [header for header in headers.values() if header in schema.names]
    # Text is read as codes, which is how Parquet mostly stores it.
    text = [each for each in stored if schema.field(each).type in ("string", "large_string")]
    options = {"read_dictionary": text, "pre_buffer": False, "buffer_size": 2**20}
    size, start = max(_BATCH_CELLS // max(len(stored), 10), 1000), piece.rows.start
    with _open(piece.path, metadata=about, **options) as file:
        for rows in file.iter_batches(size, list(piece.groups), stored, use_threads=False):
            columns: dict[str, Cells] = {}
            for name, header in headers.items():
                if header in stored:
                    columns[name] = _cells(
                        rows.column(header), schema.field(header), plain=name in plain
                    )
                else:
                    value = piece.keys[header]
                    codes = np.full(len(rows), -(value == _HIVE_NULL), np.int8)
                    columns[name] = Coded(codes, [value], untyped=True)
            yield Batch(piece.name, np.arange(start, start + len(rows)), columns)
            start += len(rows)


def _cells(column: Any, field: Any, *, plain: bool) -> Cells:
    if hasattr(column, "dictionary") and has_order(field):
        # Polars writes codes without a sign.
        codes = column.indices.cast("int32").fill_null(-1).to_numpy()
        return Coded(codes, column.dictionary.to_pylist(), hasattr(field.type, "index_type"))
    if plain and _kind(column.type) == "numbers":
        return Numbers(widen(column.to_numpy(zero_copy_only=False), exactly=False))
    return coded(from_arrow(column, field))
