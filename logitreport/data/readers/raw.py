"""Defines `RawData`, which every reader returns, and the options that all readers share."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from logitreport.data.table import ColumnRequest, Integers
from logitreport.errors import OptionError

Series: TypeAlias = "pd.Series[Any]"
Loader = Callable[[Sequence[int], Collection[int]], Sequence[Series]]


@dataclass(frozen=True)
class RawData:
    """An opened file or frame. Columns go by position, because headers may repeat."""

    name: str
    headers: Sequence[str]
    load: Loader
    """Gives the columns at some positions. Those in the second argument keep their spelling."""
    row_numbers: Integers
    outer_rows: Mapping[int, Sequence[object]] = field(default_factory=dict)
    """The cells of the rows where totals would stand, by position."""
    untyped: bool = False
    """The format does not tell numbers from text, so text that spells a number is one."""
    decimal: str | None = "."
    """The decimal mark, or None if it could be either."""
    labels: Mapping[int, str] = field(default_factory=dict)
    value_labels: Mapping[int, Mapping[Any, str]] = field(default_factory=dict)
    empty_rows: Sequence[int] = ()
    """For each wholly empty row that was passed over, the position of the row below it."""
    reread: Callable[[Sequence[int], Integers], Sequence[Series]] | None = None
    """Gives some columns in some rows as written, where `load` has made words like NA missing."""
    decimal_given: bool = False
    """The user named the decimal mark, so the other one groups thousands."""
    garbled: Collection[str] = ()
    """Those of the texts loaded so far that were not decoded rightly."""
    percentages: Collection[str] = ()
    """The folded names of those columns loaded so far that have cells formatted as percentages."""
    files: Any = None
    """For rows that are gathered from partitions, the name of each one's file."""

    def row_name(self, position: int) -> str:
        file = self.name if self.files is None else self.files[position]
        return f"{self.row_numbers[position]}{f' of {file}' * bool(file != self.name)}"


def outer_positions(rows: int) -> list[int]:
    """A sheet's totals stand first or last, perhaps above other summaries and footnotes."""
    return sorted({*range(min(rows, 1)), *range(max(rows - 8, 0), rows)})


def without_rows(source: RawData, numbers: Collection[int]) -> RawData:
    """The same data, less the rows that have these numbers."""
    if not numbers:
        return source
    kept = ~np.isin(source.row_numbers, list(numbers))
    moved = np.cumsum(kept) - 1

    def load(places: Sequence[int], verbatim: Collection[int]) -> list[Series]:
        return [cells.iloc[kept].reset_index(drop=True) for cells in source.load(places, verbatim)]

    def reread(places: Sequence[int], rows: Integers) -> Sequence[Series]:
        return source.reread(places, np.flatnonzero(kept)[rows]) if source.reread else ()

    return replace(
        source,
        load=load,
        reread=reread if source.reread else None,
        row_numbers=source.row_numbers[kept],
        outer_rows={int(moved[at]): row for at, row in source.outer_rows.items() if kept[at]},
        empty_rows=(moved[~kept] + 1).tolist(),
    )


def check_skipped(request: ColumnRequest, last: int, source: str) -> None:
    if (row := max(request.skip_rows, default=0)) > last:
        raise OptionError(
            f"skip_rows has row {row}, but the last row of {source} is {last}. Give the numbers "
            "that messages give."
        )


def refuse_options(request: ColumnRequest, source: str, *, usable: Collection[str] = ()) -> None:
    """An option that could have no effect is a misunderstanding."""
    reasons = {
        "sheet": "it is not a workbook",
        "encoding": "its text is already decoded",
        "decimal": "its numbers are not stored as text",
    }
    for option, reason in reasons.items():
        if option not in usable and getattr(request, option) is not None:
            raise OptionError(
                f'The option "{option}" does not apply to {source}, as {reason}. Leave it out.'
            )
