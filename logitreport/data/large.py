"""Parquet files or a Dask frame become partitions whose tables are typed alike."""

from collections.abc import Callable, Collection, Mapping, Sequence
from functools import partial
from itertools import accumulate, compress
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from logitreport.data import folder
from logitreport.data.context import Context, contexts_for
from logitreport.data.gaps import texts_among
from logitreport.data.names import select_columns
from logitreport.data.source import Source
from logitreport.data.survey import Batch, Reading, agree, coded, is_plain, look, typed
from logitreport.data.table import Numbers, Request, Table
from logitreport.errors import DataError
from logitreport.rows.partitioned import Partitioned
from logitreport.rows.scheduler import Scheduler

Tables = tuple[Partitioned[Table], Table]


def open_parquet(path: Path, request: Request, address: str | None) -> Tables:
    files, scheduler = folder.list_files(path), Scheduler(address)
    groups = [files[start : start + 16] for start in range(0, len(files), 16)]
    footers: Partitioned[folder.Piece] = Partitioned(scheduler, groups, [1] * len(groups))
    pieces, layouts = footers.sum(folder.describe)
    if not pieces:
        raise _no_rows(path.name)
    kinds: dict[str, set[str]] = {}
    for layout, (name, *_) in layouts.items():
        places = select_columns([header for header, _ in layout], request, name)
        if kinds and (odd := sorted(set(kinds) ^ set(places))):
            raise DataError(
                f'Column "{odd[0]}" is in only one of {pieces[0].name} and {name}. Give all files '
                "the same columns, or list the predictors in place of the dot."
            )
        for column, place in places.items():
            kinds.setdefault(column, set()).add(layout[place][1])
    stored: Partitioned[folder.Piece] = Partitioned(
        scheduler, [[piece] for piece in pieces], [len(piece.rows) for piece in pieces]
    )
    contexts = _contexts(path.name, [header for header, _ in next(iter(layouts))], request)
    plain = {name for name, context in contexts.items() if is_plain(context)}
    return _tables(
        lambda names: stored.split(partial(folder.read, names=names, plain=plain)), kinds, contexts
    )


def open_dask_frame(frame: Any, request: Request, address: str | None) -> Tables:
    headers, scheduler = [str(name) for name in frame.columns], Scheduler(address)
    places = select_columns(headers, request, "the data")
    names = list(places)
    parts = frame[[frame.columns[place] for place in places.values()]].to_delayed()
    whole: Partitioned[pd.DataFrame] = Partitioned(
        scheduler, [[p] for p in parts], [1] * len(parts)
    )
    found = whole.sum(lambda part: [(len(part), _digest(part), list(map(_kind, part.dtypes)))])
    ends = accumulate(length for length, _, _ in found)
    filled = [
        (part, range(end - length + 1, end + 1), digest)
        for part, (length, digest, _), end in zip(parts, found, ends, strict=True)
        if length
    ]
    if not filled:
        raise _no_rows("the data")
    kinds = {name: {each[at] for n, _, each in found if n} for at, name in enumerate(names)}
    stored: Partitioned[tuple[pd.DataFrame, range, int]] = Partitioned(
        scheduler, [[each] for each in filled], [len(rows) for _, rows, _ in filled]
    )
    batches = stored.map(lambda each: _batch(*each, names)).keep()
    return _tables(lambda _: batches, kinds, _contexts("the data", headers, request))


def _kind(dtype: Any) -> str:
    return "numbers" if dtype.kind in "iuf" else "logicals" if dtype.kind == "b" else "other"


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


def _contexts(name: str, headers: Sequence[str], request: Request) -> dict[str, Context]:
    source = Source(name, headers, _no_cells, np.arange(0))
    return contexts_for(select_columns(headers, request, name), source, request)


def _tables(
    batches: Callable[[Sequence[str]], Partitioned[Batch]],
    kinds: Mapping[str, set[str]],
    contexts: Mapping[str, Context],
) -> Tables:
    """Only the columns whose stored type leaves a doubt are surveyed."""
    doubtful = {
        name: context
        for name, context in contexts.items()
        if context.factor or kinds[name] not in ({"numbers"}, {"logicals"})
    }
    seen = batches(list(doubtful)).sum(partial(look, contexts=doubtful)) if doubtful else {}
    readings = {
        name: agree(seen[name], context) if name in seen else Reading(context, min(kinds[name]))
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
