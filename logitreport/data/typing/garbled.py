"""Refuses text that was decoded with the wrong encoding, here or before it was saved."""

import re
from collections.abc import Mapping
from typing import Any

from logitreport.data.levels import MAX_LEVELS
from logitreport.data.names import tidy
from logitreport.data.readers.decoding import ADVICE, CORRECTION
from logitreport.data.readers.raw import Series
from logitreport.data.table import Categories, Column
from logitreport.data.typing.context import ColumnContext

_DAMAGED_LETTER = re.compile("\ufffd|[ÂÃ][\x80-¿]")


def check_garbled(cells: Series, labels: Mapping[Any, str], context: ColumnContext) -> None:
    """Refuse a value, or its label, that the reader could not decode."""
    if not (garbled := context.source.garbled) or (cells.dtype.kind not in "OU" and not labels):
        return
    for value in cells.dropna().unique().tolist():
        text = labels.get(value, value)
        if isinstance(text, str) and tidy(text) in garbled:
            shown = "".join(each if each.isprintable() else "\ufffd" for each in text)
            cited = context.cite_cell(shown, cells.isin([value]))
            raise context.error(cited, "which looks garbled", ADVICE, correction=CORRECTION)


def check_split_levels(column: Column, context: ColumnContext) -> None:
    """Text that was garbled before it was saved does harm only if it splits a level in two."""
    if not (isinstance(column, Categories) and context.checked) or len(column.levels) > MAX_LEVELS:
        return
    for level in filter(_DAMAGED_LETTER.search, column.levels):
        pattern = "[^\0-\x7f]".join(map(re.escape, _DAMAGED_LETTER.split(level)))
        for twin in filter(re.compile(pattern).fullmatch, column.levels):
            if not _DAMAGED_LETTER.search(twin):
                raise context.error(
                    context.cite_first(column, level),
                    f'which is "{twin}" as garbled by a program that took the wrong encoding',
                    'Join them with "recode".',
                    recode={twin: (level,)},
                )
