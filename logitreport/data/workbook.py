"""Excel and OpenDocument workbooks."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from logitreport.data.names import HEADER_ROWS, choose_header, count_names, fold
from logitreport.data.numerals import spell
from logitreport.data.source import Series, Source, outer_positions
from logitreport.data.table import Request
from logitreport.errors import DataError, import_extra, listed, suggestion


def open_workbook(path: Path, request: Request) -> Source:
    calamine = import_extra("python_calamine", "excel", "Reading a workbook")
    # From an open file, calamine goes by the content, so a wrong suffix does no harm.
    with path.open("rb") as file:
        book = calamine.CalamineWorkbook.from_filelike(file)
    worksheet = calamine.SheetTypeEnum.WorkSheet
    names = [sheet.name for sheet in book.sheets_metadata if sheet.typ == worksheet]
    if request.sheet is not None:
        names = [_named_sheet(names, request.sheet, path.name)]
    # Asking for the merged cells of an OpenDocument file is an error.
    merges = path.suffix.lower() != ".ods"
    sheets = {}
    for name in names:
        sheet = book.get_sheet_by_name(name, load_merged_cells=merges)
        # An error such as #DIV/0! becomes text, to be refused as it would be in a CSV file.
        grid = [
            [cell.value if type(cell) is calamine.CellError else cell for cell in row]
            for row in sheet.to_python(skip_empty_area=False, preserve_errors=True)
        ]
        sheets[name] = _open_sheet(
            grid, sheet.merged_cell_ranges if merges else [], path.name, request
        )
    filled = {name: sheet for name, sheet in sheets.items() if sheet}
    if not filled:
        raise DataError(f"{path.name} has nothing in {listed(names)}. Choose a sheet with data.")
    needed = len({*request.names, *request.skipped})
    fitting = [name for name in filled if count_names(filled[name].headers, request) == needed]
    if len(fitting) == 1 or len(filled) == 1:
        return filled[next(iter(fitting or filled))]
    if fitting:
        raise DataError(
            f"Several sheets of {path.name} have the needed columns: {listed(fitting)}. "
            'Name one with the option "sheet".'
        )
    nearest = max(filled, key=lambda name: count_names(filled[name].headers, request))
    where = f'sheet "{nearest}" of {path.name}, nor has another of {listed(filled)} all the columns'
    return replace(filled[nearest], name=where)


def _named_sheet(names: list[str], sheet: str | int, source: str) -> str:
    for name in names:
        if fold(name) == fold(str(sheet)):
            return name
    if not str(sheet).isdecimal():
        raise DataError(f'Sheet "{sheet}" is not in {source}. {suggestion(str(sheet), names)}')
    if not 1 <= int(sheet) <= len(names):
        raise DataError(f"{source} has no sheet {sheet}. From 1, they are {listed(names)}.")
    return names[int(sheet) - 1]


def _open_sheet(
    grid: list[list[Any]], merged: Sequence[Any], source: str, request: Request
) -> Source | None:
    used = [
        i for i, row in enumerate(grid) if any(not isinstance(x, str) or x.strip() for x in row)
    ]
    if not used:
        return None
    top = [[spell(cell) for cell in grid[i]] for i in used[:HEADER_ROWS]]
    header = choose_header(top, request)
    # A cell merged down several rows holds its value in the first alone.
    for (first, place), (last, _) in merged:
        if used[header] < first < len(grid) and place < len(grid[first]):
            for row in grid[first + 1 : last + 1]:
                row[place] = grid[first][place]
    body = used[header + 1 :]
    rows = [grid[i] for i in body]

    def load(places: Sequence[int], _: Collection[int]) -> list[Series]:
        cells = ([None if row[place] == "" else row[place] for row in rows] for place in places)
        return [pd.Series(column, dtype=object) for column in cells]

    outer_rows = {position: rows[position] for position in outer_positions(len(rows))}
    empty = np.repeat(np.arange(len(body)), np.diff(used[header:]) - 1).tolist()
    return Source(
        source,
        top[header],
        load,
        np.array(body, int) + 1,
        outer_rows,
        untyped=True,
        empty_rows=empty,
    )
