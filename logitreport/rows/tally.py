"""Describes distributions by sums over blocks: weights by value, and moments."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]

MOST_VALUES = 16_384
GRID_STEP = 2.0**-10


@dataclass(frozen=True, eq=False)
class Tally:
    """Adding only gathers the pieces; they are sorted once, when first read.

    A source that must bring back little calls `shrunk`. Nothing else loses precision.
    """

    pieces: tuple[tuple[NDArray[Any], Floats | None], ...]
    shrinks_by: Literal["rank", "grid", "never"] = "rank"
    slack: float = 0.0
    """This bounds the error of any rank or, on a grid, of any value. It is zero if exact."""

    @staticmethod
    def of(values: Floats, weights: Floats | None = None) -> "Tally":
        """Makes the distribution of `values`, leaving out the missing."""
        present = ~np.isnan(values)
        if not present.all():
            values, weights = values[present], None if weights is None else weights[present]
        if weights is not None and (weights == 1).all():
            weights = None
        return Tally(((values, weights),))

    def __add__(self, other: "Tally") -> "Tally":
        grid = self.shrinks_by == "grid"
        slack = max(self.slack, other.slack) if grid else self.slack + other.slack
        return Tally(self.pieces + other.pieces, self.shrinks_by, slack)

    @cached_property
    def _sorted(self) -> tuple[NDArray[Any], Floats]:
        values = np.concatenate([values for values, _ in self.pieces])
        if all(weights is None for _, weights in self.pieces):
            distinct, counts = np.unique(values, return_counts=True)
            return distinct, counts.astype(float)
        weights = np.concatenate([np.ones(len(v)) if w is None else w for v, w in self.pieces])
        order = np.argsort(values)
        return _merge_runs(values[order], weights.take(order, axis=0))

    @property
    def values(self) -> NDArray[Any]:
        """Returns the distinct values, ascending."""
        return self._sorted[0]

    @property
    def weights(self) -> Floats:
        """Returns the total weight, or row of weights, at each value."""
        return self._sorted[1]

    @cached_property
    def _cumulative(self) -> Floats:
        return np.cumsum(self.weights)

    @property
    def total(self) -> float:
        return float(self.weights.sum())

    def ranked(self, positions: ArrayLike) -> Floats:
        """Finds the values at these positions, from 0, in the sorted list of all individuals."""
        found = np.searchsorted(self._cumulative, positions, side="right")
        return np.asarray(self.values[np.minimum(found, len(self.values) - 1)], float)

    def quantiles(self, shares: ArrayLike) -> Floats:
        """Finds R's default quantiles (type 7), with each value repeated as its weight says."""
        position = np.asarray(shares, float) * (self.total - 1)
        below = np.floor(position)
        low, high, part = self.ranked(below), self.ranked(below + 1), position - below
        return np.where(low == high, low, (1 - part) * low + part * high)

    def shrunk(self) -> "Tally":
        values, weights = self._sorted
        slack = self.slack
        if len(values) > MOST_VALUES and self.shrinks_by == "grid":
            values, weights = _merge_runs(np.round(values / GRID_STEP) * GRID_STEP, weights)
            slack = GRID_STEP / 2
        elif len(values) > MOST_VALUES and self.shrinks_by == "rank":
            # Light values merge into the next marked one. Both extremes stay as they are.
            spacing = self.total / (MOST_VALUES // 2)
            marks = np.searchsorted(self._cumulative, np.arange(0, self.total, spacing))
            marks = np.unique(np.append(np.minimum(marks, len(values) - 1), len(values) - 1))
            values, weights = values[marks], np.diff(self._cumulative[marks], prepend=0.0)
            slack += spacing
        return replace(self, pieces=((values, weights),), slack=slack)


def shrunk(total: Any) -> Any:
    """Shrinks each tally in a sum."""
    if isinstance(total, tuple):
        parts = map(shrunk, total)
        return total._make(parts) if hasattr(total, "_make") else tuple(parts)
    if isinstance(total, dict):
        return {key: shrunk(value) for key, value in total.items()}
    return total.shrunk() if isinstance(total, Tally) else total


def _merge_runs(values: NDArray[Any], weights: Floats) -> tuple[NDArray[Any], Floats]:
    starts = np.flatnonzero(np.append(True, values[1:] != values[:-1]))
    if len(starts) >= len(values):
        return values, weights
    return values[starts], np.add.reduceat(weights, starts, axis=0)


@dataclass(frozen=True)
class Moments:
    """Holds the weight, mean and sum of squares about it, which add without losing digits."""

    weight: float = 0.0
    mean: float = 0.0
    squares: float = 0.0

    @staticmethod
    def of(values: Floats, weights: Floats) -> "Moments":
        if np.isnan(values @ weights):
            values, weights = values[~np.isnan(values)], weights[~np.isnan(values)]
        if not (weight := float(weights.sum())):
            return Moments()
        mean = float(values @ weights) / weight
        return Moments(weight, mean, float((values - mean) ** 2 @ weights))

    def __add__(self, other: "Moments") -> "Moments":
        if not (self.weight and other.weight):
            return self if self.weight else other
        weight, gap = self.weight + other.weight, other.mean - self.mean
        between = gap**2 * self.weight * other.weight / weight
        mean = self.mean + gap * other.weight / weight
        return Moments(weight, mean, self.squares + other.squares + between)

    @property
    def sd(self) -> float:
        return float(np.sqrt(self.squares / (self.weight - 1))) if self.weight > 1 else np.nan
