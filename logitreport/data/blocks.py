"""Cuts a table into blocks, after collapsing identical rows where there are many."""

from dataclasses import replace

import numpy as np
import pandas as pd

from logitreport.data.table import Categories, Integers, Table

BLOCK_ROWS = 64_000
_TRIAL_ROWS = 8_000


def in_blocks(table: Table) -> list[Table]:
    """The cuts depend on the rows alone, so sums are the same on any number of cores."""
    if len(table) >= 2 * _TRIAL_ROWS and _repeats_often(table):
        table = _collapsed(table)
    count = -(-len(table) // BLOCK_ROWS)
    if len(table) > BLOCK_ROWS // 4:
        count += count % 2
    if count < 2:
        return [table]
    ends = [len(table) * index // count for index in range(count + 1)]
    return [table.take(slice(*ends[index : index + 2])) for index in range(count)]


def _repeats_often(table: Table) -> bool:
    trial = table.take(slice(0, None, len(table) // _TRIAL_ROWS))
    # Counting repeats among few rows estimates how many there are among all.
    most = len(trial) * (1 - min(2 * len(trial) / len(table), 0.5))
    return _patterns(trial, most) is not None


def _patterns(table: Table, most: float) -> Integers | None:
    """A number for each row, equal for identical rows; None once there are more than `most`."""
    key, size = np.zeros(len(table), np.int64), 1
    for column in table.columns.values():
        if isinstance(column, Categories):
            codes, count = column.codes, len(column.levels)
        else:
            codes, distinct = pd.factorize(column.values)
            count = len(distinct)
            if count > most:
                return None
        if size > 2**31:
            key, keys = pd.factorize(key)
            size = len(keys)
        # Codes start at -1, for missing.
        key *= count + 1
        key += codes
        size *= count + 1
    patterns, keys = pd.factorize(key)
    return patterns if len(keys) <= most else None


def _collapsed(table: Table) -> Table:
    patterns = _patterns(table, len(table) / 2)
    if patterns is None:
        return table
    repeats = np.bincount(patterns).astype(float)
    # Patterns are numbered as they first appear, so their running maximum finds those rows.
    first = np.searchsorted(np.maximum.accumulate(patterns), np.arange(len(repeats)))
    return replace(table.take(first), repeats=repeats)
