"""Parquet files or a Dask frame become partitions whose tables are typed alike."""

from collections.abc import Callable, Collection, Mapping, Sequence
from functools import partial
from itertools import accumulate, compress
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from logitreport.data.names import select_columns
from logitreport.data.numerals import spell
from logitreport.data.partitions import parquet
from logitreport.data.partitions.common_types import (
    Batch,
    Coded,
    Reading,
    Seen,
    agree,
    coded,
    is_plain,
    look,
    typed,
)
from logitreport.data.problems import Problem
from logitreport.data.readers.raw import RawData, check_skipped
from logitreport.data.table import ColumnRequest, Numbers, Table
from logitreport.data.typing.codes import ends_in_code
from logitreport.data.typing.context import ColumnContext, contexts_for
from logitreport.data.typing.examine import refuse, without_unknown
from logitreport.data.typing.imputations import imputation_column, stacked
from logitreport.data.typing.misread import has_import_id, question_rows
from logitreport.data.typing.missing_texts import texts_among
from logitreport.data.typing.totals import numbers_in
from logitreport.errors import DataError, OptionError
from logitreport.rows.partitioned import Partitioned
from logitreport.rows.scheduler import Scheduler

Tables = tuple[Partitioned[Table], Table]


def open_parquet(path: Path, request: ColumnRequest, address: str | None) -> Tables:
    files, scheduler = parquet.list_files(path), Scheduler(address)
    groups = [files[start : start + 16] for start in range(0, len(files), 16)]
    footers: Partitioned[parquet.Piece] = Partitioned(scheduler, groups, [1] * len(groups))
    pieces, layouts = footers.sum(parquet.describe)
    if not pieces:
        raise _no_rows(path.name)
    if request.skip_rows and len(files) > 1:
        raise OptionError(
            f"skip_rows cannot say in which file of {path.name} a row is. Remove the rows from "
            "their files, or open the folder as a Dask frame, whose rows are numbered throughout."
        )
    check_skipped(request, pieces[-1].rows[-1], path.name)
    kinds: dict[str, set[str]] = {}
    for layout, (name, *_) in layouts.items():
        places = _places([header for header, _ in layout], request, name)
        if kinds and (odd := sorted(set(kinds) ^ set(places))):
            raise DataError(
                f'Column "{odd[0]}" is in only one of {pieces[0].name} and {name}. Give all files '
                "the same columns, or list the predictors in place of the dot."
            )
        for column, place in places.items():
            kinds.setdefault(column, set()).add(layout[place][1])
    stored: Partitioned[parquet.Piece] = Partitioned(
        scheduler, [[piece] for piece in pieces], [len(piece.rows) for piece in pieces]
    )
    headers = [header for header, _ in next(iter(layouts))]
    if (at := imputation_column(headers)) is not None:
        batches = stored.split(partial(parquet.read, names=[headers[at]], plain=()))
        _refuse_stacked(headers[at], path.name, batches.map(_only_column), request)
    contexts = _contexts(path.name, headers, request)
    plain = {name for name, context in contexts.items() if is_plain(context)}
    return _tables(
        lambda names: stored.split(partial(parquet.read, names=names, plain=plain)),
        kinds,
        contexts,
        request,
    )


def open_dask_frame(frame: Any, request: ColumnRequest, address: str | None) -> Tables:
    headers, scheduler = [str(name) for name in frame.columns], Scheduler(address)
    places = _places(headers, request, "the data")
    if (at := imputation_column(headers)) is not None:
        column = frame[frame.columns[at]].to_delayed()
        copies: Partitioned[Any] = Partitioned(scheduler, [[p] for p in column], [1] * len(column))
        _refuse_stacked(headers[at], "the data", copies, request)
    names = list(places)
    parts = frame[[frame.columns[place] for place in places.values()]].to_delayed()
    whole: Partitioned[pd.DataFrame] = Partitioned(
        scheduler, [[p] for p in parts], [1] * len(parts)
    )
    found = whole.sum(
        lambda part: [(len(part), _digest(part), [_kind(x) for _, x in part.items()])]
    )
    ends = accumulate(length for length, _, _ in found)
    filled = [
        (part, range(end - length + 1, end + 1), digest)
        for part, (length, digest, _), end in zip(parts, found, ends, strict=True)
        if length
    ]
    if not filled:
        raise _no_rows("the data")
    check_skipped(request, filled[-1][1][-1], "the data")
    kinds = {name: {each[at] for n, _, each in found if n} for at, name in enumerate(names)}
    stored: Partitioned[tuple[pd.DataFrame, range, int]] = Partitioned(
        scheduler, [[each] for each in filled], [len(rows) for _, rows, _ in filled]
    )
    batches = stored.map(lambda each: _batch(*each, names)).keep()
    return _tables(lambda _: batches, kinds, _contexts("the data", headers, request), request)


def _places(headers: Sequence[str], request: ColumnRequest, source: str) -> dict[str, int]:
    if len(unknown := without_unknown(headers, request, source)[1]) > 1:
        refuse(unknown, request)
    return select_columns(headers, request, source)


def _only_column(batch: Batch) -> Any:
    (cells,) = batch.columns.values()
    return cells.series() if isinstance(cells, Coded) else cells


def _refuse_stacked(
    column: str, source: str, parts: Partitioned[Any], request: ColumnRequest
) -> None:
    found = parts.sum(
        lambda cells: dict.fromkeys(pd.Series(numbers_in(cells)).dropna().unique(), 1)
    )
    if len(found) > 1:
        refuse([stacked(column, source, list(found))], request)


def _kind(cells: Any) -> str:
    """Numbers that end in a code such as 999 are not plain, so they get surveyed."""
    if cells.dtype.kind in "iuf":
        return "other" if ends_in_code(cells.min(), cells.max()) else "numbers"
    return "logicals" if cells.dtype.kind == "b" else "other"


def _digest(part: pd.DataFrame) -> int:
    """Blind to the order of the rows, which a shuffle does not keep."""
    hashable = not any(dtype == np.dtype(object) for dtype in part.dtypes)
    return int(pd.util.hash_pandas_object(part, index=False, categorize=hashable).to_numpy().sum())


def _batch(part: pd.DataFrame, rows: range, digest: int, names: Sequence[str]) -> Batch:
    if len(part) != len(rows) or _digest(part) != digest:
        raise DataError(
            f"Rows {rows[0]:,} to {rows[-1]:,} of the Dask frame have changed since they were "
            "first read, so results would mix old and new rows. Leave its files alone, seed any "
            "random step or call its persist(), and fit the model again."
        )
    columns = {name: coded(part.iloc[:, at]) for at, name in enumerate(names)}
    return Batch("the data", np.arange(rows.start, rows.stop), columns)


def _no_rows(source: str) -> DataError:
    return DataError(f"There are no rows in {source}. Check any filter that made it.")


def _no_cells(places: Sequence[int], _: Collection[int]) -> list[Any]:
    return []


def _contexts(
    name: str, headers: Sequence[str], request: ColumnRequest
) -> dict[str, ColumnContext]:
    source = RawData(name, headers, _no_cells, np.arange(0))
    return contexts_for(select_columns(headers, request, name), source, request)


def _tables(
    batches: Callable[[Sequence[str]], Partitioned[Batch]],
    kinds: Mapping[str, set[str]],
    contexts: Mapping[str, ColumnContext],
    request: ColumnRequest,
) -> Tables:
    """Only the columns whose stored type leaves a doubt are surveyed."""
    if request.skip_rows:
        batches = partial(_skipping, batches, request.skip_rows)
    doubtful = {
        name: context
        for name, context in contexts.items()
        if context.factor
        or context.missing
        or context.recode
        or kinds[name] not in ({"numbers"}, {"logicals"})
    }
    seen = batches(list(doubtful)).sum(partial(look, contexts=doubtful)) if doubtful else {}
    if not request.scored and len(seen) == len(contexts):
        refuse(_question_rows(list(seen.values()), request), request)
    surveyed = agree(seen, contexts, request)
    readings = {
        name: surveyed.get(name) or Reading(context, min(kinds[name]))
        for name, context in contexts.items()
    }
    source = next(iter(contexts.values())).source.name
    texts = {
        name: texts_among(compress(each.positions, each.meanings.missing()))
        for name, each in readings.items()
        if each.positions is not None and each.meanings is not None
    }
    columns = dict.fromkeys(contexts, Numbers(np.zeros(0)))
    head = Table(columns, np.arange(0), source, missing_texts=texts)
    return batches(list(contexts)).map(partial(typed, readings=readings)), head


def _skipping(
    batches: Callable[[Sequence[str]], Partitioned[Batch]],
    rows: Sequence[int],
    names: Sequence[str],
) -> Partitioned[Batch]:
    return batches(names).map(partial(_without_rows, rows=rows))


def _without_rows(batch: Batch, rows: Sequence[int]) -> Batch:
    kept = np.flatnonzero(~np.isin(batch.row_numbers, rows))
    columns = {
        name: cells._replace(codes=cells.codes[kept])
        if isinstance(cells, Coded)
        else cells.take(kept)
        for name, cells in batch.columns.items()
    }
    return Batch(batch.source, batch.row_numbers[kept], columns)


def _question_rows(seen: Sequence[Seen], request: ColumnRequest) -> list[Problem]:
    """For columns that are all text. Each lists its values in the order in which they came."""
    found = [each.values for each in seen if each.values]
    tops = [next(iter(values.items())) for values in found]
    row = min(set(range(1, len(request.skip_rows) + 2)).difference(request.skip_rows))
    if len(found) < len(seen) or {place[1:] for _, place in tops} != {(tops[0][1][1], row)}:
        return []
    firsts = [
        (spell(value), count, [each for each, _, _ in values.values()])
        for (value, (count, _, _)), values in zip(tops, found, strict=True)
    ]
    marked = has_import_id(value for values in found for value in values)
    return question_rows(firsts, range(row, row + 1 + marked), tops[0][1][1])
