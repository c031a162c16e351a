"""Chooses among the sheets of a workbook, or the data frames of an R file."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from logitreport.data.names import count_names, fold
from logitreport.data.problems import Problem, ProblemsError
from logitreport.data.readers.raw import RawData
from logitreport.data.table import ColumnRequest
from logitreport.errors import DataError, listed, suggestion


def choose_table(
    tables: Mapping[str, RawData], request: ColumnRequest, file: str, kind: str
) -> RawData:
    """The one sheet or data frame with the requested columns, or else the one to complain of."""
    counts = {name: count_names(table.headers, request) for name, table in tables.items()}
    needed = len({*request.names, *request.skipped})
    fitting = [name for name in tables if counts[name] == needed]
    if not needed:
        # Notes and code books are small beside the data.
        sizes = {name: len(t.headers) * len(t.row_numbers) for name, t in tables.items()}
        fitting = [name for name in tables if 4 * sizes[name] >= max(sizes.values())]
        # A workspace does not show what it holds, as a workbook with one sheet does.
        if len(fitting) == 1 and (len(tables) > 1 or file.lower().endswith((".rdata", ".rda"))):
            return replace(tables[fitting[0]], name=f'{file} ({kind} "{fitting[0]}")')
    if len(fitting) == 1 or len(tables) == 1:
        return tables[next(iter(fitting or tables))]
    if fitting:
        what = "the needed columns" if needed else "data"
        problem = Problem(
            f"Several {kind}s of {file} have {what}: {listed(fitting)}.",
            'Name one with the option "sheet".',
            correction="Save the one to use in a file of its own.",
        )
        raise ProblemsError([problem], request)
    nearest = max(counts, key=counts.__getitem__)
    where = f'{kind} "{nearest}" of {file}, nor has another of {listed(tables)} all the columns'
    return replace(tables[nearest], name=where)


def named_table(names: Sequence[str], sheet: str | int, file: str, kind: str) -> str:
    """The sheet or data frame with this name, or at this position."""
    if sheet in names:
        return str(sheet)
    for name in names:
        if fold(name) == fold(str(sheet)):
            return name
    if not str(sheet).isdecimal():
        raise DataError(
            f'{kind.capitalize()} "{sheet}" is not in {file}. {suggestion(str(sheet), names)}'
        )
    if not 1 <= int(sheet) <= len(names):
        raise DataError(f"{file} has no {kind} {sheet}. From 1, they are {listed(names)}.")
    return names[int(sheet) - 1]
