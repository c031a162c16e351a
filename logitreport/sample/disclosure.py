"""The rules that keep a reader from picking out one person: what to pool, withhold or round."""

import math
from bisect import bisect_left
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from logitreport.data.table import Floats, Integers

MIN_COUNT = 5
"""No output describes fewer people than this, though it may say how many they are."""
_SHORT_SCALE = 10
_FEWEST_TRIMMED = 100


def too_few(size: float) -> bool:
    return 0 < size < MIN_COUNT


def are_small(counts: ArrayLike, least: float) -> NDArray[np.bool_]:
    """Marks the counts that the option `min_count` guards. None at all is not one of them."""
    counts = np.asarray(counts, float).round(6)
    return (counts > 0) & (counts < least)


def withheld(sizes: ArrayLike) -> NDArray[np.bool_]:
    """Marks the groups that are too small, and the next smallest if a total would give them away.

    Groups of one size are treated alike, so that tables agree whatever their order.
    """
    sizes = np.asarray(sizes, float)
    hidden = (sizes > 0) & (sizes < MIN_COUNT)
    if too_few(sizes[hidden].sum()) and (large := sizes >= MIN_COUNT).any():
        hidden |= sizes == sizes[large].min()
    return hidden


def described_cells(
    counts: Mapping[tuple[str, ...], Iterable[float]],
    names: Iterable[str],
    wanted: Callable[[float, float], bool],
) -> list[dict[str, Any]]:
    """Lists for a finding the cells whose events and non-events are `wanted`."""
    names, pairs = tuple(names), [tuple(each) for each in counts.values()]
    hidden = withheld([sum(pair) for pair in pairs])
    return [
        {"settings": [*zip(names, levels, strict=True)]}
        | {"events": None if is_hidden else events, "size": events + others}
        for levels, (events, others), is_hidden in zip(counts, pairs, hidden, strict=True)
        if wanted(events, others)
    ]


def safe_cuts(
    sizes: Floats, wanted: Iterable[int], outcomes: Sequence[Floats] = (), least: int = 0
) -> Integers:
    """Cuts a sequence before the `wanted` positions, in turn, unless that leaves too few between.

    Both ends are among the cuts. Nor may any of `outcomes` have a count under `least` between two.
    """
    before, cuts = np.append(0, np.cumsum(sizes)), [0, len(sizes)]
    sums = [np.append(0, np.cumsum(each)) for each in outcomes if least]
    for cut in wanted:
        place = bisect_left(cuts, cut)
        if cuts[place] != cut:
            low, high = cuts[place - 1 : place + 1]
            is_small = (are_small(np.diff(each[[low, cut, high]]), least).any() for each in sums)
            gaps = before[cut] - before[low], before[high] - before[cut]
            if min(gaps) >= MIN_COUNT and not any(is_small):
                cuts.insert(place, cut)
    return np.array(cuts)


def pooled_bars(heights: Floats, sizes: Floats) -> Floats:
    """Levels out a histogram over runs of small bars. Too few for that join the nearest bar."""
    found, small = heights.copy(), np.flatnonzero(sizes < MIN_COUNT)
    for run in np.split(small, np.flatnonzero(np.diff(small) > 1) + 1):
        if too_few(sizes[run].sum()) and len(run) < len(sizes):
            found[run[0] - 1 if run[0] else run[-1] + 1] += heights[run].sum()
            found[run] = 0
        elif len(run):
            for pool in np.split(run, safe_cuts(sizes[run], range(len(run)))[1:-1]):
                found[pool] = heights[pool].mean()
    return found


def round_below(size: float) -> float:
    """The largest of 1, 2 or 5 times a power of ten that does not exceed a positive number."""
    power = math.floor(math.log10(size))
    steps = (float(f"{first}e{each}") for each in (power, power - 1) for first in (5, 2, 1))
    return next(step for step in steps if step <= size)


def rounded_up(
    value: float, span: float, allowed: Callable[[float], bool] = math.isfinite
) -> float:
    """Rounds up by under an eighth of `span`, keeping the sign, and by less if not `allowed`."""
    step = round_below(span / 8)
    for _ in range(45):
        found = float(f"{math.ceil(round(value / step, 9)) * step:.15g}")
        if value <= found <= value + step and (value >= 0 or found < 0) and allowed(found):
            return found
        step = round_below(0.9 * step)
    return value


def is_short_scale(span: float, whole: bool) -> bool:
    """The ends of one are its levels, so they may be told."""
    return whole and span <= _SHORT_SCALE


def rounded_range(
    values: Floats, sizes: Floats, whole: bool, allowed: Callable[[float], bool]
) -> tuple[float, float]:
    """Gives a range that holds all these ascending values, but tells no one person's.

    An end that enough people share stays, as do the ends of a short scale.
    """
    low, high = float(values[0]), float(values[-1])
    if not 1e-300 < (span := high - low) < np.inf or is_short_scale(span, whole):
        return low, high
    # Whole numbers in steps of 1 would not be rounded at all.
    span = max(span, 16) if whole else span
    if too_few(sizes[0]):
        low = 0.0 - rounded_up(-low, span, lambda x: allowed(-x))
    return low, rounded_up(high, span, allowed) if too_few(sizes[-1]) else high


def inner_range(values: Floats, sizes: Floats, whole: bool) -> tuple[float, ...]:
    """Gives the range from the fifth person at each end, rounded inward as far as leaves few out.

    Unlike `rounded_range`, it holds no value beyond those studied. A small sample has none, since
    it would leave out too many.
    """
    span, total = float(values[-1]) - float(values[0]), float(sizes.sum())
    if not 1e-300 < span < np.inf or is_short_scale(span, whole) or total < _FEWEST_TRIMMED:
        return ()
    most = max(MIN_COUNT + 1, total / 200)

    def end(own: Floats, people: Floats) -> float:
        passed = np.cumsum(people)
        if not (place := int(np.searchsorted(passed, MIN_COUNT))):
            return float(own[0])
        limit = own[min(int(np.searchsorted(passed, most, "right")), len(own) - 1)]
        return rounded_up(float(own[place]), span, lambda x: bool(x <= limit))

    low, high = end(values, sizes), 0.0 - end(-values[::-1], sizes[::-1])
    return (low, high) if low < high else ()
