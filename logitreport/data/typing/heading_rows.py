"""Finds rows of questions or of column names, which must not be taken for people."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from logitreport.data.levels import MAX_LEVELS
from logitreport.data.names import fold
from logitreport.data.numerals import spell
from logitreport.data.problems import Problem, to_skip
from logitreport.data.readers.headings import IMPORT_ID
from logitreport.data.readers.raw import RawData
from logitreport.data.table import Categories, Column
from logitreport.errors import listed

_FEWEST_ROWS = 10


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
            firsts.append((column.levels[code], column.counts()))
    second = [each.levels[each.codes[1]] for each in factors.values() if each.codes[1] >= 0]
    rows = source.row_numbers[: 1 + has_import_id(second)].tolist()
    return question_rows(firsts, rows, source.name)


def has_import_id(values: Iterable[object]) -> bool:
    return any(isinstance(value, str) and value.startswith(IMPORT_ID) for value in values)


def question_rows(
    firsts: Sequence[tuple[Any, Mapping[Any, int]]], rows: Sequence[int], source: str
) -> list[Problem]:
    """Each of `firsts` is a column's first value, with the counts of all its values."""
    if any(counts[value] > 1 for value, counts in firsts):
        return []
    # Among names or free text, a value that comes once is nothing special.
    odd = [
        spell(value)
        for value, counts in firsts
        if sum(counts.values()) >= max(_FEWEST_ROWS, 10 * ([*counts.values()].count(1) - len(rows)))
    ]
    if len(odd) < 2 and not any(len(value) > 3 and value.endswith(("?", "？")) for value in odd):
        return []
    fault = (
        f"Row {rows[0]} of {source} has {listed(odd, 4)}, which no other row has, so it looks "
        "like questions or descriptions."
    )
    return [to_skip(fault, rows, " or, if it is real data, move it below the next row")]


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
    fault = f"Row {rows[0]} of {source.name} repeats the column names, as where files were joined."
    return [to_skip(fault, rows)]
