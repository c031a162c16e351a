"""Types each column once for all partitions, as if they were one file."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pandas as pd

from logitreport.data.levels import MAX_LEVELS, sort_levels
from logitreport.data.numerals import spell
from logitreport.data.problems import refuse
from logitreport.data.readers.frames import from_pandas
from logitreport.data.readers.precision import widened
from logitreport.data.readers.raw import Series
from logitreport.data.table import Categories, Column, ColumnRequest, Integers, Numbers, Table
from logitreport.data.typing.checks import names_identifier
from logitreport.data.typing.codes import check_customary_codes, ends_of
from logitreport.data.typing.columns import to_column
from logitreport.data.typing.context import ColumnContext
from logitreport.data.typing.examine import with_fixes
from logitreport.errors import DataError

_MODEL_ROWS = 100_000


class Coded(NamedTuple):
    """Text or a factor as it was stored: `values[codes]`, with -1 for missing."""

    codes: Integers
    values: list[Any]
    declared: bool = False
    untyped: bool = False

    def take(self, rows: Integers) -> "Coded":
        return self._replace(codes=self.codes[rows])

    def series(self) -> Series:
        cells = pd.Series(pd.Categorical.from_codes(self.codes, pd.Index(self.values)))
        return cells if self.declared else cells.astype(object)


def coded(series: Series) -> "Coded | Series":
    """Text and factors as `Coded`, and other columns as they are."""
    series = from_pandas(series)
    if isinstance(series.dtype, pd.CategoricalDtype):
        factor = widened(series).cat
        return Coded(np.asarray(factor.codes), factor.categories.tolist(), declared=True)
    if series.dtype.kind in "OU" and pd.api.types.infer_dtype(series) == "string":
        codes, values = pd.factorize(series)
        return Coded(codes, values.tolist())
    return series


Cells: TypeAlias = "Coded | Series | Numbers"


@dataclass(frozen=True, eq=False)
class Batch:
    """Consecutive rows of one partition, not yet typed."""

    source: str
    row_numbers: Integers
    columns: Mapping[str, Cells]

    def without_rows(self, numbers: Sequence[int]) -> "Batch":
        kept = np.flatnonzero(~np.isin(self.row_numbers, numbers))
        columns = {name: cells.take(kept) for name, cells in self.columns.items()}
        return Batch(self.source, self.row_numbers[kept], columns)


@dataclass(frozen=True)
class Survey:
    """What a column holds, as a sum over batches."""

    kinds: dict[str, str]
    """The first file with each of "numbers", "logicals" and "text"."""
    values: dict[Any, tuple[int, str, int]] | None
    """Each stored value's count, first file and first row. None if they are many or not text."""
    orders: tuple[tuple[Any, ...] | None, ...] = ()
    """The orders of levels that were declared, with None for plain text."""
    untyped: bool = False
    ends: dict[float, tuple[str, int]] = field(default_factory=dict)
    """The lowest and highest numbers, each with its first file and row."""

    def __add__(self, other: "Survey") -> "Survey":
        both = other.ends | self.ends
        ends = {value: both[value] for value in ends_of(np.array([*both])).tolist()}
        values = None
        if self.values is not None and other.values is not None:
            values = dict(self.values)
            for value, (count, file, row) in other.values.items():
                earlier, file, row = values.get(value, (0, file, row))
                values[value] = (earlier + count, file, row)
        if values is None or len(values) > MAX_LEVELS:
            return Survey(other.kinds | self.kinds, None, ends=ends)
        orders = tuple(dict.fromkeys(self.orders + other.orders))
        return Survey(other.kinds | self.kinds, values, orders, self.untyped or other.untyped)


def is_plain(context: ColumnContext) -> bool:
    """Whether stored numbers can be used as they are, with nothing to recode or check."""
    return not (
        context.factor or context.missing or context.recode or names_identifier(context.name)
    )


def survey(batch: Batch, context: ColumnContext) -> Survey:
    """What one column of a batch holds."""
    cells = _cells(batch, context)
    measured = context.recode.gives_numbers and context.recode.replaces_words and not context.text
    if isinstance(cells, Coded) and len(cells.values) <= MAX_LEVELS and not measured:
        counts = np.bincount(np.add(cells.codes, 1, dtype=np.intp))[1:]
        first = pd.Series(cells.codes).drop_duplicates()
        values = {
            cells.values[code]: (int(counts[code]), batch.source, int(batch.row_numbers[position]))
            for position, code in zip(first.index, first, strict=True)
            if code >= 0
        }
        if not values:
            return Survey({}, {})
        order = tuple(cells.values) if cells.declared else None
        return Survey({"text": batch.source}, values, (order,), cells.untyped)
    column = _typed_alone(batch, context)
    if column.missing().all():
        return Survey({}, {})
    if isinstance(column, Categories):
        return Survey({"text": batch.source}, None)
    ends = {
        value: (batch.source, int(batch.row_numbers[np.argmax(column.values == value)]))
        for value in ends_of(column.values).tolist()
    }
    return Survey({"logicals" if column.logical else "numbers": batch.source}, None, ends=ends)


def _cells(batch: Batch, context: ColumnContext) -> Cells:
    """Numbers that `recode` turns into labels are typed by value, as text is."""
    cells = batch.columns[context.name]
    if isinstance(cells, pd.Series) and not context.recode.gives_numbers:
        codes, values = pd.factorize(widened(cells))
        return Coded(codes, values.tolist())
    return cells


def _typed_alone(batch: Batch, context: ColumnContext) -> Column:
    cells = batch.columns[context.name]
    if isinstance(cells, Numbers):
        return cells
    source = replace(context.source, name=batch.source, row_numbers=batch.row_numbers)
    if isinstance(cells, Coded):
        # A few rows may all differ though the column is no identifier.
        context, source = replace(context, predictor=False), replace(source, untyped=cells.untyped)
        cells = cells.series()
    return to_column(cells, replace(context, source=source, may_hold_codes=False), {})


@dataclass(frozen=True, eq=False)
class ColumnType:
    """How every partition reads one column."""

    context: ColumnContext
    kind: str
    positions: Mapping[Any, int] | None = None
    meanings: Column | None = None
    """What the stored value at each of `positions` becomes. The last row is missing."""

    def column(self, batch: Batch) -> Column:
        cells = _cells(batch, self.context)
        if self.positions is not None and self.meanings is not None:
            if not isinstance(cells, Coded):
                return self.meanings.take(np.full(len(cells), -1))
            moves = [*(self.positions.get(value, -1) for value in cells.values), -1]
            return self.meanings.take(np.array(moves)).take(cells.codes.astype(np.intp))
        column = _typed_alone(batch, self.context)
        if isinstance(column, Categories):
            # Orders that differ between partitions would make the reference depend on the first.
            return replace(column, declared=False)
        if self.kind != "text":
            return Numbers(column.values, self.kind == "logicals")
        codes, values = pd.factorize(column.values)
        return Categories(codes, tuple(map(spell, values.tolist())))


def common_types(
    seen: Mapping[str, Survey], contexts: Mapping[str, ColumnContext], request: ColumnRequest
) -> dict[str, ColumnType]:
    """Gives a type for each column that was surveyed, or raises all their problems."""
    results = {name: with_fixes(partial(_common_type, seen[name]), contexts[name]) for name in seen}
    refuse([problem for _, problems in results.values() for problem in problems], request)
    return {name: kind for name, (kind, _) in results.items() if kind}


def _common_type(seen: Survey, context: ColumnContext) -> ColumnType:
    if seen.ends:
        files, rows = map(np.array, zip(*seen.ends.values(), strict=True))
        ends = np.array([*seen.ends])
        ends[np.isin(ends, context.missing_numbers())] = np.nan
        check_customary_codes(ends, _scattered(context, files, rows, seen))
    if seen.values:
        return _by_value(seen.values, seen, context)
    if "text" not in seen.kinds:
        return ColumnType(context, "logicals" if set(seen.kinds) == {"logicals"} else "numbers")
    other = seen.kinds.get("numbers") or seen.kinds.get("logicals")
    if other and not context.factor:
        raise DataError(
            f'Column "{context.name}" holds text in {seen.kinds["text"]} but numbers in '
            f"{'other partitions' if other == seen.kinds['text'] else other}. "
            "Store it with one type throughout."
        )
    return ColumnType(context, "text")


def _by_value(
    found: Mapping[Any, tuple[int, str, int]], seen: Survey, context: ColumnContext
) -> ColumnType:
    """Reads a scale model of the column, so that the checks and spellings are the whole one's."""
    counts, files, rows = map(np.array, zip(*found.values(), strict=True))
    repeats = np.ceil(counts * min(_MODEL_ROWS / counts.sum(), 1)).astype(int)
    order = _common_order(seen.orders)
    position = {value: index for index, value in enumerate(order or found)}
    codes = np.append(np.repeat([position[value] for value in found], repeats), -1)
    model = Coded(codes, list(position), order is not None).series()
    # The last row stands for the empty cells, whose place is not known.
    padded = repeats + (np.arange(len(repeats)) == len(repeats) - 1)
    column = to_column(
        model, _scattered(context, files.repeat(padded), rows.repeat(padded), seen), {}
    )
    meanings = column.take(np.append(np.cumsum(repeats) - 1, -1))
    return ColumnType(context, "text", {value: at for at, value in enumerate(found)}, meanings)


def _scattered(context: ColumnContext, files: Any, rows: Integers, seen: Survey) -> ColumnContext:
    """The context for cells that were gathered from these files and rows."""
    source = replace(context.source, row_numbers=rows, untyped=seen.untyped, files=files)
    return replace(context, source=source)


def _common_order(orders: tuple[tuple[Any, ...] | None, ...]) -> list[Any] | None:
    """The fullest declared order, if the others keep to it. Else the levels are sorted."""
    declared = [order for order in orders if order is not None]
    if len(declared) < len(orders):
        return None
    fullest = max(declared, key=len)
    if all(
        [value for value in fullest if value in own] == list(own)
        for own in map(dict.fromkeys, declared)
    ):
        return list(fullest)
    levels = {value for order in declared for value in order}
    by_name = {spell(value): value for value in levels}
    if len(by_name) < len(levels):
        return None
    return [by_name[name] for name in sort_levels(by_name)]


def to_table(batch: Batch, types: Mapping[str, ColumnType]) -> Table:
    columns = {name: each.column(batch) for name, each in types.items()}
    return Table(columns, batch.row_numbers, batch.source)
