"""Finds subtotals in a table of counts by their sums alone, whatever they are called."""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd

from logitreport.data.names import tidy
from logitreport.data.numerals import spell
from logitreport.data.problems import Problem
from logitreport.data.readers.raw import RawData, Series
from logitreport.data.table import Categories, ColumnRequest, Floats, Integers
from logitreport.data.typing import totals

_ODDS = 200
"""Counts of a and b match a sum by chance about once in a * b tries. This is the margin on that."""
_FIRST_ROWS = 20_000
"""Unless these have a subtotal, the runs of a longer table are not searched."""


def unworded_totals(
    source: RawData,
    searched: Mapping[int, totals.Searched],
    needed: Mapping[str, Series],
    request: ColumnRequest,
) -> list[Problem]:
    """Rows whose counts all add up a group of rows, which one of the `searched` columns marks."""
    columns = [totals.finite(totals.numbers_in(needed[x])) for x in request.counts if x in needed]
    if not columns or len(columns[0]) < 3:
        return []
    counts, meant = np.array(columns), totals.declared_places(source, request, factors=False)
    found: list[totals.Labelled] = []
    for place, cells in searched.items():
        if not _can_mark_groups(cells, place):
            continue
        codes, values = totals.distinct_cells(cells)
        runs = list(_beside_runs(codes[:_FIRST_ROWS], counts[:, :_FIRST_ROWS]))
        for rows in (*(runs and _beside_runs(codes, counts)), *_whole_levels(codes, counts)):
            if place in meant:
                # The same rows may be found through another column.
                return []
            word = tidy(spell(values[codes[rows[0]]])) if codes[rows[0]] >= 0 else ""
            found.append((place, word, rows.tolist()))
    # A word such as "Persons" tells the user more than the age beside it does.
    return totals.as_problems(sorted(found, key=lambda each: each[1][:1].isdecimal()), source)


def _can_mark_groups(cells: totals.Searched, place: int) -> bool:
    """Text can, and so can numbers in the first columns, if they repeat."""
    if isinstance(cells, Categories) or cells.dtype.kind not in "iufb":
        return True
    return place < totals.LABEL_COLUMNS and not cells.iloc[:200].is_unique


def _beside_runs(codes: Integers, counts: Floats) -> Iterator[Integers]:
    """Rows that add up a run of one value, as its first or last row or alone beside it."""
    edges = np.flatnonzero(np.r_[True, codes[1:] != codes[:-1], True])
    lengths = np.diff(edges)
    alone = np.r_[False, lengths == 1, False]
    before = np.pad(counts.cumsum(axis=1), ((0, 0), (1, 0)))
    filled = np.r_[0, counts.any(axis=0).cumsum()]
    for runs, end, shift, times in (
        ((lengths > 1) & alone[2:], 1, 0, 1),
        ((lengths > 1) & alone[:-2], 0, -1, 1),
        (lengths > 2, 1, -1, 2),
        (lengths > 2, 0, 0, 2),
    ):
        at = np.flatnonzero(runs)
        rows, sums = edges[at + end] + shift, before[:, edges[at + 1]] - before[:, edges[at]]
        several = filled[edges[at + 1]] - filled[edges[at]] > times
        rows = rows[(times * counts[:, rows] == sums).all(axis=0) & several]
        if _beyond_chance(counts[:, rows], len(at)):
            yield rows


def _whole_levels(codes: Integers, counts: Floats) -> Iterator[Integers]:
    """The rows of a level, such as "Persons", that counts as many as all other levels together."""
    levels = np.add(codes, 1, dtype=np.intp)
    sums = np.array([np.bincount(levels, column) for column in counts])
    if np.count_nonzero(sums.any(axis=0)) < 3:
        return
    for level in np.flatnonzero((2 * sums == sums.sum(axis=1, keepdims=True)).all(axis=0)):
        rows = np.flatnonzero(levels == level)
        # Each of its rows must add up those that have the same position in the other levels.
        positions = pd.Series(levels).groupby(levels).cumcount().to_numpy() % len(rows)
        stated = counts[:, rows]
        matched = np.array_equal([np.bincount(positions, x) for x in counts], 2 * stated)
        if matched and _beyond_chance(stated, len(rows)):
            yield rows


def _beyond_chance(stated: Floats, tries: int) -> bool:
    """Whether these counts, a column for each row that matched, are too large or too many."""
    sizes = np.abs(np.unique(stated, axis=1))
    # Round numbers agree more easily, so 3,000 tells no more than 30.
    for _ in range(3):
        sizes = np.where(sizes % 100 == 0, sizes / 10, sizes)
    evidence = np.log1p(sizes).sum(axis=0)
    # One column alone can add up by design, as when a trial has twice as many controls.
    if len(evidence) < (1 if len(stated) > 1 else 3):
        return False
    if 2 * stated.shape[1] > tries:
        return bool(evidence.sum() >= np.log(_ODDS * tries))
    return len(stated) > 1 and bool(np.median(evidence) >= np.log(_ODDS * tries))
