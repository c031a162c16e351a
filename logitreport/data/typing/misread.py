"""Values which show that a file was misread: garbled text, and rows of headings among the data."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from logitreport.data.levels import MAX_LEVELS
from logitreport.data.names import fold, tidy
from logitreport.data.problems import Problem
from logitreport.data.readers.decoding import REMEDY
from logitreport.data.readers.headings import IMPORT_ID
from logitreport.data.readers.raw import RawData, Series
from logitreport.data.table import Categories, Column
from logitreport.data.typing.context import ColumnContext
from logitreport.errors import listed

_DAMAGED_LETTER = re.compile("\ufffd|[ÂÃ][\x80-¿]")
_FEWEST_ROWS = 10


def check_garbled(cells: Series, labels: Mapping[Any, str], context: ColumnContext) -> None:
    """Refuse a value, or its label, that the reader could not decode."""
    if not (garbled := context.source.garbled) or (cells.dtype.kind not in "OU" and not labels):
        return
    for value in cells.dropna().unique().tolist():
        text = labels.get(value, value)
        if isinstance(text, str) and tidy(text) in garbled:
            position = int(np.argmax(cells.isin([value])))
            shown = "".join(each if each.isprintable() else "\ufffd" for each in text)
            raise context.error(position, shown, f"which looks garbled. {REMEDY}")


def check_split_levels(column: Column, context: ColumnContext) -> None:
    """Text that was garbled before it was saved does harm only if it splits a level in two."""
    if not (isinstance(column, Categories) and context.checked) or len(column.levels) > MAX_LEVELS:
        return
    for level in filter(_DAMAGED_LETTER.search, column.levels):
        pattern = "[^\0-\x7f]".join(map(re.escape, _DAMAGED_LETTER.split(level)))
        for twin in filter(re.compile(pattern).fullmatch, column.levels):
            if not _DAMAGED_LETTER.search(twin):
                raise context.error(
                    int(np.argmax(column.codes == column.levels.index(level))),
                    level,
                    f'which is "{twin}" as garbled by a program that took the wrong encoding. '
                    'Join them with "recode".',
                    recode={twin: (level,)},
                )


def heading_rows(columns: Mapping[str, Column], source: RawData) -> list[Problem]:
    """A first row of questions or descriptions, or else rows that repeat the column names."""
    factors = {name: each for name, each in columns.items() if isinstance(each, Categories)}
    if not factors or len(source.row_numbers) < 2:
        return []
    if len(factors) == len(columns) > 1 and (repeated := _repeated_names(factors, source)):
        return repeated
    if any(not each.take(slice(1)).missing()[0] for k, each in columns.items() if k not in factors):
        return []
    firsts = []
    for column in factors.values():
        if (code := column.codes[0]) >= 0:
            if code in column.codes[1:64]:
                return []
            counts = np.bincount(column.codes[column.codes >= 0])
            firsts.append((column.levels[code], int(counts[code]), counts.tolist()))
    second = [each.levels[each.codes[1]] for each in factors.values() if each.codes[1] >= 0]
    rows = [source.row_number(at) for at in range(1 + has_import_id(second))]
    return question_rows(firsts, rows, source.name)


def has_import_id(values: Iterable[object]) -> bool:
    return any(isinstance(value, str) and value.startswith(IMPORT_ID) for value in values)


def question_rows(
    firsts: Sequence[tuple[str, int, Sequence[int]]], rows: Sequence[int], source: str
) -> list[Problem]:
    """Each of `firsts` is a column's first value, its count and the counts of all its values."""
    if any(count > 1 for _, count, _ in firsts):
        return []
    # Among names or free text, a value that comes once is nothing special.
    odd = [
        value
        for value, _, counts in firsts
        if sum(counts) >= _FEWEST_ROWS and 10 * (counts.count(1) - len(rows)) <= sum(counts)
    ]
    if len(odd) < 2 and not any(len(value) > 3 and value.endswith(("?", "？")) for value in odd):
        return []
    message = (
        f"Row {rows[0]} of {source} has {listed(odd, 4)}, which no other row has, so it looks "
        'like questions or descriptions. Leave it out with "skip_rows" or, if it is real data, '
        "move it below the next row."
    )
    return [Problem(message, skip_rows=tuple(rows))]


def _repeated_names(factors: Mapping[str, Categories], source: RawData) -> list[Problem]:
    masks = []
    for name, column in factors.items():
        folded = [level.casefold() for level in column.levels[:MAX_LEVELS]]
        if fold(name) not in folded:
            return []
        masks.append(column.codes == folded.index(fold(name)))
    rows = source.row_numbers[masks[0]].tolist()
    # Real levels that are named like their columns do not always come together.
    if not rows or 4 * len(rows) > len(masks[0]) or (np.array(masks) != masks[0]).any():
        return []
    message = (
        f"Row {rows[0]} of {source.name} repeats the column names, as where files were joined. "
        'Leave such rows out with "skip_rows".'
    )
    return [Problem(message, skip_rows=tuple(rows))]
