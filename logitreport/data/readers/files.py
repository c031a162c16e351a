"""A path is opened by the reader for its suffix."""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from logitreport.data.names import fold, tidy
from logitreport.data.problems import Problem, ProblemsError
from logitreport.data.readers.decoding import ADVICE, CORRECTION, check_encoding
from logitreport.data.readers.delimited import open_delimited
from logitreport.data.readers.frames import from_arrow, is_all_text
from logitreport.data.readers.headings import without_headings
from logitreport.data.readers.r_files import open_r
from logitreport.data.readers.raw import (
    RawData,
    Series,
    check_skipped,
    refuse_options,
    without_rows,
)
from logitreport.data.readers.statistical import open_statistical
from logitreport.data.readers.workbook import open_workbook
from logitreport.data.table import ColumnRequest
from logitreport.errors import DataError, LogitReportError, import_extra


def open_file(path: Path, request: ColumnRequest) -> RawData:
    with reading(path, request):
        if path.is_dir():
            raise DataError(f'"{path}" is a folder. Name a data file in it.')
        if not path.exists():
            raise DataError(f'There is no file "{path}". Check its name and its folder.')
        gzipped = path.suffix.lower() == ".gz"
        opener = _OPENERS.get((path.with_suffix("") if gzipped else path).suffix.lower())
        if opener is None or (gzipped and opener is not open_delimited):
            raise DataError(
                f"The suffix of {path.name} is not that of a known format. Use "
                f"{', '.join(_OPENERS)}, or .gz after one of the first four."
            )
        refuse_options(request, path.name, usable=_OPTIONS.get(opener, ["encoding"]))
        check_encoding(request.encoding)
        source = opener(path, request)
    if opener not in (open_delimited, open_workbook):
        check_skipped(request, int(source.row_numbers.max(initial=0)), path.name)
        source = without_rows(source, request.skip_rows)
    _check_names(source, request)
    if not len(source.row_numbers):
        raise DataError(f"{path.name} has no rows of data below its column names. Add them.")
    # A report is better with a column's name than with a garbled label.
    labels = {at: text for at, text in source.labels.items() if tidy(text) not in source.garbled}
    return replace(source, load=reading(path, request)(source.load), labels=labels)


def _check_names(source: RawData, request: ColumnRequest) -> None:
    garbled = [name for name in map(tidy, source.headers) if name in source.garbled]
    lacking = [
        x for x in request.names if not x.isascii() and fold(x) not in map(fold, source.headers)
    ]
    if garbled and (lacking or request.everything):
        fault = f'{source.name} has the column "{garbled[0]}", which looks garbled.'
        raise ProblemsError([Problem(fault, ADVICE, correction=CORRECTION)], request)


@contextmanager
def reading(path: Path, request: ColumnRequest | None = None) -> Iterator[None]:
    """Each library has its own exceptions for a damaged file, with no common base."""
    try:
        yield
    except (LogitReportError, MemoryError):
        raise
    except PermissionError as error:
        raise DataError(
            f"{path.name} may not be read. Close it in other programs and check its permissions."
        ) from error
    except Exception as error:
        if isinstance(error, UnicodeError) or "requested encoding" in str(error):
            fault = f"{path.name} has text that cannot be decoded."
            raise ProblemsError([Problem(fault, ADVICE, correction=CORRECTION)], request) from error
        raise DataError(
            f"{path.name} cannot be read as a {path.suffix} file ({error}). It may be damaged, "
            "protected by a password or of another format. Save it again."
        ) from error


def _open_parquet(path: Path, _: ColumnRequest) -> RawData:
    parquet = import_extra("pyarrow.parquet", "parquet", "Reading a Parquet file")
    with parquet.ParquetFile(path) as file:
        schema, rows = file.schema_arrow, file.metadata.num_rows
    # pandas stores an unnamed index under a name of this form.
    headers = [name for name in schema.names if not name.startswith("__index_level_")]

    def load(places: Sequence[int], _: Collection[int]) -> list[Series]:
        with parquet.ParquetFile(path) as file:
            table = file.read([headers[place] for place in set(places)])
        return [from_arrow(table[headers[at]], schema.field(headers[at])) for at in places]

    source = RawData(path.name, headers, load, np.arange(1, rows + 1))
    return without_headings(source) if is_all_text(schema) else source


_OPENERS: dict[str, Callable[[Path, ColumnRequest], RawData]] = {
    **dict.fromkeys([".csv", ".tsv", ".tab", ".txt"], open_delimited),
    **dict.fromkeys([".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"], open_workbook),
    **dict.fromkeys([".parquet", ".pq"], _open_parquet),
    ".dta": partial(open_statistical, "read_dta"),
    **dict.fromkeys([".sav", ".zsav"], partial(open_statistical, "read_sav")),
    ".sas7bdat": partial(open_statistical, "read_sas7bdat"),
    ".xpt": partial(open_statistical, "read_xport"),
    **dict.fromkeys([".rds", ".rdata", ".rda"], open_r),
}
_OPTIONS: dict[object, list[str]] = {
    open_delimited: ["encoding", "decimal"],
    open_workbook: ["sheet", "decimal"],
    _open_parquet: [],
    open_r: ["sheet", "encoding"],
}
