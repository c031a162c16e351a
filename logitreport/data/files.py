"""A path is opened by the reader for its suffix."""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from logitreport.data.delimited import open_delimited
from logitreport.data.frames import from_arrow
from logitreport.data.source import Series, Source
from logitreport.data.table import Request
from logitreport.data.workbook import open_workbook
from logitreport.errors import DataError, LogitReportError, OptionError, import_extra


def open_file(path: Path, request: Request) -> Source:
    with reading(path):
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
        if request.sheet is not None and opener is not open_workbook:
            raise OptionError(f'{path.name} is not a workbook. Leave out the option "sheet".')
        source = opener(path, request)
    if not len(source.row_numbers):
        raise DataError(f"{path.name} has no rows of data below its column names. Add them.")
    return replace(source, load=reading(path)(source.load))


@contextmanager
def reading(path: Path) -> Iterator[None]:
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
        raise DataError(
            f"{path.name} cannot be read as a {path.suffix} file ({error}). It may be damaged, "
            "protected by a password or of another format. Save it again."
        ) from error


def _open_parquet(path: Path, _: Request) -> Source:
    parquet = import_extra("pyarrow.parquet", "parquet", "Reading a Parquet file")
    with parquet.ParquetFile(path) as file:
        schema, rows = file.schema_arrow, file.metadata.num_rows
    # pandas stores an unnamed index under a name of this form.
    headers = [name for name in schema.names if not name.startswith("__index_level_")]

    def load(places: Sequence[int], _: Collection[int]) -> list[Series]:
        with parquet.ParquetFile(path) as file:
            table = file.read([headers[place] for place in set(places)])
        return [from_arrow(table.column(headers[place])) for place in places]

    return Source(path.name, headers, load, np.arange(1, rows + 1))


def _open_statistical(function: str, path: Path, request: Request) -> Source:
    library = import_extra("pyreadstat", "stats-files", "Reading a Stata, SPSS or SAS file")
    read = partial(getattr(library, function), str(path))
    if request.verbatim and function == "read_sav":
        read = partial(read, user_missing=True)
    about = read(metadataonly=True)[1]
    headers = about.column_names

    def load(places: Sequence[int], _: Collection[int]) -> list[Series]:
        frame = read(usecols=[headers[place] for place in places])[0]
        return [frame[headers[place]] for place in places]

    # Portable formats do not record their length.
    rows = about.number_rows or len(read(usecols=headers[:1])[0])
    return Source(
        path.name,
        headers,
        load,
        np.arange(1, rows + 1),
        labels={place: label for place, label in enumerate(about.column_labels) if label},
        value_labels={
            place: about.variable_value_labels.get(name, {}) for place, name in enumerate(headers)
        },
    )


_OPENERS: dict[str, Callable[[Path, Request], Source]] = {
    **dict.fromkeys([".csv", ".tsv", ".tab", ".txt"], open_delimited),
    **dict.fromkeys([".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"], open_workbook),
    **dict.fromkeys([".parquet", ".pq"], _open_parquet),
    ".dta": partial(_open_statistical, "read_dta"),
    **dict.fromkeys([".sav", ".zsav"], partial(_open_statistical, "read_sav")),
    ".sas7bdat": partial(_open_statistical, "read_sas7bdat"),
    ".xpt": partial(_open_statistical, "read_xport"),
}
