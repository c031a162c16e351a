"""Passes over the rows that Qualtrics writes between the column names and the answers."""

from collections.abc import Sequence
from dataclasses import replace

from logitreport.data.readers.raw import RawData, without_rows

IMPORT_ID = '{"ImportId":'
_OWN_COLUMNS = {("StartDate", "Start Date"), ("ResponseId", "Response ID")}


def survey_headings(
    headers: Sequence[str], top: Sequence[Sequence[object]]
) -> tuple[int, dict[int, str]]:
    """How many of the `top` rows are headings, and the question that they give each column."""
    marked = [any(str(cell).startswith(IMPORT_ID) for cell in row) for row in top[:2]]
    if marked[:1] == [True]:
        return 1, {}
    # A workbook has the questions but no row of identifiers.
    if not top or not (any(marked) or _OWN_COLUMNS & set(zip(headers, top[0], strict=False))):
        return 0, {}
    questions = {at: cell for at, cell in enumerate(top[0]) if isinstance(cell, str) and cell}
    return 1 + any(marked), questions


def without_headings(source: RawData) -> RawData:
    """For columns that are all text, as an export is once another program has read it."""
    places = range(len(source.headers))
    telling = [at for at in places if source.headers[at] in dict(_OWN_COLUMNS)] or places[-1:]

    def headings(chosen: Sequence[int]) -> tuple[int, dict[int, str]]:
        top = zip(*(cells.iloc[:2].tolist() for cells in source.load(chosen, ())), strict=True)
        rows = [[cell if isinstance(cell, str) else "" for cell in row] for row in top]
        return survey_headings([source.headers[at] for at in chosen], rows)

    if not headings(telling)[0]:
        return source
    count, questions = headings(places)
    answers = without_rows(source, source.row_numbers[:count].tolist())
    # Only the headings made text of the numbers below them.
    return replace(answers, labels=questions, untyped=True)
