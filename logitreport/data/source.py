"""What every file format and kind of frame offers to the reader."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import pandas as pd

from logitreport.data.table import Integers

Series: TypeAlias = "pd.Series[Any]"
Loader = Callable[[Sequence[int], Collection[int]], Sequence[Series]]


@dataclass(frozen=True)
class Source:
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

    def row_number(self, position: int) -> int:
        return int(self.row_numbers[position])


def outer_positions(rows: int) -> list[int]:
    """A sheet's totals stand first or last, perhaps above other summaries and footnotes."""
    return sorted({*range(min(rows, 1)), *range(max(rows - 8, 0), rows)})
