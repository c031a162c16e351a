"""A row of totals or other summaries, which must not be taken for a patient."""

import re
from collections.abc import Collection, Mapping
from typing import Any

import numpy as np
import pandas as pd

from logitreport.data.names import tidy
from logitreport.data.numerals import is_number, spell
from logitreport.data.source import Source
from logitreport.data.table import Categories, Column
from logitreport.data.text import MISSING_WORDS
from logitreport.errors import DataError, listed

_SUMMARY = re.compile(
    r"\s*(?:(?:grand |sub-? ?)?totals?|sum|summe|gesamt|totaal|totale|mean|average|median|overall"
    r"|all)(?: (?:patients|rows|sites|groups))?(?: ?\(.*\))?[\s:.]*",
    re.IGNORECASE,
)


def check_labelled_totals(source: Source, declared: Collection[int]) -> None:
    """Refuse an outer row headed "Total" or the like, in any column, needed or not."""
    for position, cells in source.outer_rows.items():
        for place, cell in enumerate(cells):
            if not isinstance(cell, str) or _is_empty(cell) or is_number(tidy(cell)):
                continue
            # "ALL" is a leukaemia.
            labelled = _SUMMARY.fullmatch(cell) and cell != "ALL" and place not in declared
            if labelled and _is_label(source, position, place):
                raise DataError(
                    f'Row {source.row_number(position)} of {source.name} has "{tidy(cell)}" in '
                    f'column "{tidy(source.headers[place])}", so it looks like a row of totals '
                    "or other summaries. Delete the row or, if it is real data, reword that cell."
                )
            break


def _is_label(source: Source, position: int, place: int) -> bool:
    """Whether the word stands out from its column, unlike a "Total" hip among "Partial" ones."""
    *before, word = source.outer_rows[position][: place + 1]
    leading = all(map(_is_empty, before))
    if not (leading or "total" in str(word).lower()):
        return False
    counts = source.load([place], [place])[0].value_counts().to_dict()
    alone = counts.pop(word, 0) == 1
    others = [tidy(spell(value)) for value in counts if not _is_empty(value)]
    among_numbers = bool(others) and all(map(is_number, others))
    return leading + alone + among_numbers >= 2


def _is_empty(cell: Any) -> bool:
    return cell.strip() in MISSING_WORDS if isinstance(cell, str) else pd.isna(cell) is True


def check_sums(columns: Mapping[str, Column], source: Source) -> None:
    """Refuse a last row in which each number is the sum of its column, with or without a label."""
    sums = []
    for name, column in columns.items():
        if not len(column) or isinstance(column, Categories):
            continue
        last, above = column.values[-1], column.values[:-1]
        if np.isnan(last):
            continue
        # A glance settles it for an outcome of 0 and 1, without a pass over the column.
        head = above[:64]
        if not np.isfinite(last) or (
            np.count_nonzero(head > abs(last) / 2) > 1 and not (head < 0).any()
        ):
            return
        above = above[np.isfinite(above)]
        with np.errstate(all="ignore"):
            if not abs(above.sum() - last) <= 1e-6 * abs(last):
                return
        if np.count_nonzero(above) >= 3:
            sums.append(name)
    if len(sums) < 2:
        return
    for column in columns.values():
        if isinstance(column, Categories):
            code = column.codes[-1]
            if code >= 0 and not _SUMMARY.fullmatch(column.levels[code]):
                return
    raise DataError(
        f"Row {source.row_number(len(columns[sums[0]]) - 1)} of {source.name} holds the sums of "
        f"the columns {listed(sums)}, so it looks like a row of totals. Delete the row."
    )
