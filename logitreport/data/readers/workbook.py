"""Opens Excel and OpenDocument workbooks."""

from bisect import bisect_left, bisect_right
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from logitreport.data.names import HEADER_ROWS, choose_header, fold, tidy
from logitreport.data.numerals import parse_number, spell
from logitreport.data.readers.choice import choose_table, named_table
from logitreport.data.readers.headings import survey_headings
from logitreport.data.readers.raw import RawData, Series, check_skipped, outer_positions
from logitreport.data.readers.sheets import PERCENT, UNCALCULATED, Grid, read_sheets
from logitreport.data.table import ColumnRequest
from logitreport.errors import DataError, listed


def open_workbook(path: Path, request: ColumnRequest) -> RawData:
    sheets = read_sheets(path)
    names = list(sheets)
    if request.sheet is not None:
        names = [named_table(names, request.sheet, path.name, "sheet")]
    filled, last_rows = {}, {}
    for name in names:
        grid = sheets[name]()
        if source := _open_sheet(grid, path.name, request):
            filled[name], last_rows[source.load] = source, grid.numbers[-1]
    if not filled:
        raise DataError(f"{path.name} has nothing in {listed(names)}. Choose a sheet with data.")
    source = choose_table(filled, request, path.name, "sheet")
    check_skipped(request, last_rows[source.load], path.name)
    return source


def _open_sheet(grid: Grid, source: str, request: ColumnRequest) -> RawData | None:
    cells, numbers, skipped = grid.rows, grid.numbers, set(request.skip_rows)
    used = [
        i
        for i, row in enumerate(cells)
        if numbers[i] not in skipped and any(not isinstance(x, str) or x.strip() for x in row)
    ]
    if not used:
        return None
    top = [[spell(_shown(cell)) for cell in cells[i]] for i in used[:HEADER_ROWS]]
    header = choose_header(top, request)
    headers, header_row = top[header], numbers[used[header]]
    # A cell merged down several rows holds its value in the first alone.
    for first, last, place in grid.merged:
        span = cells[bisect_left(numbers, first) : bisect_right(numbers, last)]
        if header_row < first and span and place < len(headers):
            for row in span[1:] if numbers[bisect_left(numbers, first)] == first else ():
                row[place] = span[0][place]
    headings, questions = survey_headings(headers, top[header + 1 : header + 3])
    body = used[header + 1 + headings :]
    rows, row_numbers = [cells[i] for i in body], np.array([numbers[i] for i in body], int)
    named, left_out = ({*map(fold, names)} for names in (request.names, request.skipped))
    percentages: set[str] = set()

    def load(places: Sequence[int], verbatim: Collection[int]) -> list[Series]:
        columns = []
        for place in places:
            column, name = [row[place] for row in rows], fold(headers[place])
            texts = {cell for cell in column if isinstance(cell, str)}
            if any(text.startswith(PERCENT) for text in texts):
                percentages.add(name)
            needed = name in named or (request.everything and name not in left_out)
            if needed and not request.verbatim:
                where = f'Column "{tidy(headers[place])}" in {source}'
                _check_marks(column, texts, row_numbers, where)
            decimal = None if place in verbatim else request.decimal
            meanings = {text: _meaning(text, decimal, request.verbatim) for text in texts}
            column = [meanings[cell] if isinstance(cell, str) else cell for cell in column]
            columns.append(pd.Series(column, dtype=object))
        return columns

    gaps = np.diff(row_numbers, prepend=header_row) - 1
    return RawData(
        source,
        headers,
        load,
        row_numbers,
        {at: list(map(_shown, rows[at])) for at in outer_positions(len(rows))},
        untyped=True,
        labels=questions,
        percentages=percentages,
        empty_rows=np.repeat(np.arange(len(body)), gaps).tolist(),
    )


def _shown(cell: Any) -> Any:
    marked = isinstance(cell, str) and cell.startswith((PERCENT, UNCALCULATED))
    return (float(cell[1:]) if cell[1:] else "") if marked else cell


def _meaning(text: str, decimal: str | None, verbatim: bool) -> Any:
    if verbatim and text.startswith(PERCENT):
        return f"{spell(_shown(text))}%"
    number = parse_number(tidy(text), decimal) if decimal else None
    cell = _shown(text) if number is None else number
    return None if cell == "" else cell


def _check_marks(column: Sequence[Any], texts: set[str], numbers: Any, where: str) -> None:
    if UNCALCULATED in texts:
        raise DataError(
            f"{where} has formulas that were never calculated, in {column.count(UNCALCULATED):,} "
            f"of its rows from row {numbers[column.index(UNCALCULATED)]}. Open the workbook in a "
            "spreadsheet program, recalculate it and save it."
        )
    if not any(text.startswith(PERCENT) for text in texts):
        return
    # Beside 40%, a plain 0.3 could be 0.3% or 30%. A larger number, such as 999, is as it looks.
    for at, cell in enumerate(column):
        if type(cell) in (int, float) and 0 < abs(cell) <= 1:
            raise DataError(
                f"{where} is formatted as percentages, but has a plain {spell(cell)} in row "
                f"{numbers[at]}. Give the whole column one format."
            )
