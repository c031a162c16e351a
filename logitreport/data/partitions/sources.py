"""Parquet files or a Dask frame become partitions whose tables are typed alike."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import accumulate, compress
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from logitreport.data.names import select_columns
from logitreport.data.partitions import parquet
from logitreport.data.partitions.common_types import (
    Batch,
    Cells,
    Coded,
    ColumnType,
    Survey,
    coded,
    common_types,
    is_plain,
    survey,
    to_table,
)
from logitreport.data.problems import Problem, refuse
from logitreport.data.readers.raw import RawData, Series, check_skipped
from logitreport.data.table import ColumnRequest, Numbers, Table
from logitreport.data.typing.codes import ends_in_code
from logitreport.data.typing.context import ColumnContext, contexts_for
from logitreport.data.typing.examine import without_unknown
from logitreport.data.typing.heading_rows import has_import_id, question_rows
from logitreport.data.typing.imputations import imputation_column, stacked
from logitreport.data.typing.missing_texts import texts_among
from logitreport.data.typing.totals import (
    LABEL_COLUMNS,
    labelled_totals,
    may_hold_labels,
    numbers_in,
)
from logitreport.data.typing.unmatched import telling_values, unmatched_recode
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
    stored = _partitioned(scheduler, pieces, [len(piece.rows) for piece in pieces])
    headers = [header for header, _ in next(iter(layouts))]
    contexts = _contexts(path.name, headers, request)
    shared = set.intersection(*({x for x, kind in each if kind == "other"} for each in layouts))
    labels = _screen_unused(
        lambda at: stored.split(partial(parquet.read_column, name=headers[at])),
        [at for at, header in enumerate(headers) if header in shared],
        contexts,
    )
    plain = {name for name, context in contexts.items() if is_plain(context)}
    return _tables(
        lambda names: stored.split(partial(parquet.read, names=names, plain=plain)),
        kinds,
        contexts,
        labels,
        can_skip=len(files) == 1,
    )


def open_dask_frame(frame: Any, request: ColumnRequest, address: str | None) -> Tables:
    headers, scheduler = [str(name) for name in frame.columns], Scheduler(address)
    places = _places(headers, request, "the data")
    contexts = _contexts("the data", headers, request)
    labels = _screen_unused(
        lambda at: _partitioned(scheduler, frame[frame.columns[at]].to_delayed()),
        [at for at, dtype in enumerate(frame.dtypes) if dtype.kind in "OU"],
        contexts,
    )
    names = [*places, *labels]
    parts = frame[[frame.columns[at] for at in (places | labels).values()]].to_delayed()
    found = _partitioned(scheduler, parts).sum(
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
    stored = _partitioned(scheduler, filled, [len(rows) for _, rows, _ in filled])
    batches = stored.map(lambda each: _batch(names, *each)).keep()
    return _tables(lambda _: batches, kinds, contexts, labels, can_skip=True)


def _partitioned(
    scheduler: Scheduler, parts: Sequence[Any], rows: Sequence[int] = ()
) -> Partitioned[Any]:
    return Partitioned(scheduler, [[part] for part in parts], rows or [1] * len(parts))


def _places(headers: Sequence[str], request: ColumnRequest, source: str) -> dict[str, int]:
    if len(unknown := without_unknown(headers, request, source)[1]) > 1:
        refuse(unknown, request)
    return select_columns(headers, request, source)


def _screen_unused(
    column: Callable[[int], Partitioned[Series]],
    textual: Sequence[int],
    contexts: Mapping[str, ColumnContext],
) -> dict[str, int]:
    """Refuses stacked imputations, and gives the unused columns that may label rows as totals."""
    context = next(iter(contexts.values()))
    request, headers, source = context.request, context.source.headers, context.source.name
    if (at := imputation_column(headers)) is not None:
        found = column(at).sum(
            lambda cells: dict.fromkeys(pd.Series(numbers_in(cells)).dropna().unique(), 1)
        )
        if len(found) > 1:
            refuse([stacked(headers[at], source, list(found))], request)
    used = select_columns(headers, request, source).values()
    unused = [at for at in textual if at < LABEL_COLUMNS and at not in used]
    return {headers[at]: at for at in unused if column(at).sum(may_hold_labels)}


def _totals(batch: Batch, places: Mapping[str, int], context: ColumnContext) -> list[Problem]:
    """Each batch is searched by itself, since a subtotal stands beside its rows or towers."""
    stored = {places[name]: _as_series(cells) for name, cells in batch.columns.items()}
    source = replace(context.source, name=batch.source, row_numbers=batch.row_numbers)
    if 0 in stored and len(batch.row_numbers) == 1:
        # A row of totals that was added to the rest is a partition of its own.
        outer = {0: stored[0].tolist()}
        source = replace(source, outer_rows=outer, load=lambda *_: [stored[0]])
    used = select_columns(source.headers, context.request, source.name).values()
    return labelled_totals(source, stored, {at: stored[at] for at in used}, context.request)


def _as_series(cells: Cells) -> Series:
    if isinstance(cells, Numbers):
        return pd.Series(cells.values, copy=False)
    return cells.series() if isinstance(cells, Coded) else cells


def _kind(cells: Any) -> str:
    """Numbers that end in a code such as 999 are not plain, so they get surveyed."""
    if cells.dtype.kind in "iuf":
        return "other" if ends_in_code(cells.min(), cells.max()) else "numbers"
    return "logicals" if cells.dtype.kind == "b" else "other"


def _digest(part: pd.DataFrame) -> int:
    """Blind to the order of the rows, which a shuffle does not keep."""
    hashable = not any(dtype == np.dtype(object) for dtype in part.dtypes)
    return int(pd.util.hash_pandas_object(part, index=False, categorize=hashable).to_numpy().sum())


def _batch(names: Sequence[str], part: pd.DataFrame, rows: range, digest: int) -> Batch:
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


def _contexts(
    name: str, headers: Sequence[str], request: ColumnRequest
) -> dict[str, ColumnContext]:
    source = RawData(name, headers, lambda *_: [], np.arange(0))
    return contexts_for(select_columns(headers, request, name), source, request)


def _tables(
    stored: Callable[[Sequence[str]], Partitioned[Batch]],
    kinds: Mapping[str, set[str]],
    contexts: Mapping[str, ColumnContext],
    labels: Mapping[str, int],
    can_skip: bool,
) -> Tables:
    """Only the columns whose stored type leaves a doubt are surveyed."""
    first = next(iter(contexts.values()))
    request, source = first.request, first.source.name

    def batches(names: Iterable[str]) -> Partitioned[Batch]:
        read, skipped = stored(list(names)), request.skip_rows
        return read.map(partial(Batch.without_rows, numbers=skipped)) if skipped else read

    doubtful = {
        name: context
        for name, context in contexts.items()
        if context.factor
        or context.missing
        or context.recode
        or kinds[name] not in ({"numbers"}, {"logicals"})
    }
    seen: dict[str, Survey] = {}
    if doubtful:
        seen = batches(doubtful).sum(lambda rows: {k: survey(rows, v) for k, v in doubtful.items()})
    rows = _question_rows(list(seen.values()), request) if len(seen) == len(contexts) else []
    # The survey does not list the values of a column that has very many.
    texts = [each.values for each in seen.values() if "text" in each.kinds]
    if labels or any(values is None or may_hold_labels(values) for values in texts):
        places = {**select_columns(first.source.headers, request, source), **labels}
        rows += batches(places).sum(partial(_totals, places=places, context=first))
    if not can_skip:
        rows = [Problem(f"{each.fault} {each.correction}") for each in rows]
    if recoded := {name: each for name, each in contexts.items() if each.recode}:
        rows += _unmatched(batches(recoded), recoded) if not request.new_rows else []
    refuse(rows, request)
    surveyed = common_types(seen, contexts, request)
    types = {
        name: surveyed.get(name) or ColumnType(context, min(kinds[name]))
        for name, context in contexts.items()
    }
    absent = {
        name: texts_among(compress(each.positions, each.meanings.missing()))
        for name, each in types.items()
        if each.positions is not None and each.meanings is not None
    }
    columns = dict.fromkeys(contexts, Numbers(np.zeros(0)))
    head = Table(columns, np.arange(0), source, missing_texts=absent)
    return batches(contexts).map(partial(to_table, types=types)), head


def _unmatched(batches: Partitioned[Batch], contexts: Mapping[str, ColumnContext]) -> list[Problem]:
    found = batches.sum(
        lambda batch: {
            name: telling_values(_as_series(batch.columns[name]), context, {})
            for name, context in contexts.items()
        }
    )
    return [x for name, values in found.items() for x in unmatched_recode(values, contexts[name])]


def _question_rows(seen: Sequence[Survey], request: ColumnRequest) -> list[Problem]:
    """For columns that are all text. Each lists its values in the order in which they came."""
    found = [each.values for each in seen if each.values]
    tops = [next(iter(values.items())) for values in found]
    row = min(set(range(1, len(request.skip_rows) + 2)).difference(request.skip_rows))
    if len(found) < len(seen) or {place[1:] for _, place in tops} != {(tops[0][1][1], row)}:
        return []
    firsts = [
        (next(iter(values)), {value: count for value, (count, _, _) in values.items()})
        for values in found
    ]
    marked = has_import_id(value for values in found for value in values)
    return question_rows(firsts, range(row, row + 1 + marked), tops[0][1][1])
