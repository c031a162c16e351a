"""Fisher's test of a table of any shape, and the exact rank-sum test."""

import math

import numpy as np
from scipy.special import gammaln

from logitreport.data.table import Floats, Integers

_MOST_TABLES = 2_000_000
_MOST_STEPS = 30_000_000
_SIMULATIONS = 100_000
_TIE = 1e-7
"""Tables whose log-probabilities are this close are equally likely, as in R."""


def _log_weight(cells: Integers) -> Floats:
    return np.asarray(-gammaln(cells + 1.0).sum(axis=-1))


def _splits(total: int, room: Integers) -> Integers | None:
    """Lists the ways to share a total among columns with this much room, unless too many."""
    sizes = np.minimum(room[:-1], total) + 1
    if math.prod(sizes.tolist()) > _MOST_TABLES:
        return None
    first = np.indices(sizes.tolist()).reshape(len(sizes), -1).T
    found = np.column_stack([first, total - first.sum(axis=1)])
    return np.asarray(found[(found[:, -1] >= 0) & (found[:, -1] <= room[-1])])


def fisher_exact(table: Integers) -> float | None:
    """Sums the tables that are no likelier than this one. Gives None if they are too many.

    Rows are filled from the smallest. Partial tables that leave the same room are completed
    together, by the two largest rows.
    """
    table = table if len(table) >= table.shape[1] else table.T
    rows, columns = np.sort(table.sum(axis=1)), np.sort(table.sum(axis=0))
    limit = float(_log_weight(table.ravel())) + _TIE
    scale = float(gammaln(np.append(rows, columns) + 1.0).sum() - gammaln(rows.sum() + 1.0))
    room, weights = columns[None], np.zeros(1)
    for total in rows[:-2].tolist():
        splits = _splits(total, columns)
        if splits is None or len(splits) * len(room) > _MOST_TABLES:
            return None
        left = (room[:, None] - splits).reshape(-1, len(columns))
        fits = (left >= 0).all(axis=1)
        room, weights = left[fits], (weights[:, None] + _log_weight(splits)).ravel()[fits]
    order = np.lexsort(room.T)
    room, weights = room[order], weights[order]
    starts = np.flatnonzero(np.append(True, (room[1:] != room[:-1]).any(axis=1)))
    splits = _splits(int(rows[-2]), columns)
    if splits is None or (len(splits) + 500) * len(starts) > _MOST_STEPS:
        return None
    logs, p_value = _log_weight(splits), 0.0
    for left, before in zip(room[starts], np.split(weights, starts[1:]), strict=True):
        fits = (splits <= left).all(axis=1)
        endings = np.sort(logs[fits] + _log_weight(left - splits[fits]))
        sums = np.append(-np.inf, np.logaddexp.accumulate(endings))
        p_value += np.exp(scale + before + sums[np.searchsorted(endings, limit - before)]).sum()
    return min(float(p_value), 1.0)


def fisher_simulated(table: Integers) -> float:
    """Estimates Fisher's p-value from random tables with these margins, the same on every run."""
    from scipy.stats import random_table

    tables = random_table(table.sum(axis=1), table.sum(axis=0), seed=1)
    limit, batch = _log_weight(table.ravel()) + _TIE, _SIMULATIONS // 20
    draws = (np.asarray(tables.rvs(batch), np.int64).reshape(batch, -1) for _ in range(20))
    rarer = np.concatenate([_log_weight(each) <= limit for each in draws])
    return float((1 + rarer.sum()) / (1 + _SIMULATIONS))


def rank_sum_exact(statistic: int, first: int, second: int) -> float:
    """Gives the two-sided p-value of Mann and Whitney's U, where no values tie."""
    # The numbers of orderings with each U are the coefficients of a Gaussian binomial.
    ways = [1] + [0] * min(statistic, first * second - statistic)
    for k in range(1, first + 1):
        for u in range(len(ways) - 1, second + k - 1, -1):
            ways[u] -= ways[u - second - k]
        for u in range(k, len(ways)):
            ways[u] += ways[u - k]
    return min(2 * sum(ways) / math.comb(first + second, first), 1.0)
