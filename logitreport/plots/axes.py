"""Axes for risks and for ratios. A ratio is drawn as its logarithm, which needs no minor ticks."""

import math

import numpy as np

from logitreport.data.table import Floats
from logitreport.document.styles import Style
from logitreport.plots.canvas import Axis

_OVERHANG = math.log(6)
"""How far past the estimates an interval may stretch the scale before it is clipped."""


def as_percent(axis: Axis, style: Style, low: float, high: float, most: int = 5) -> None:
    from matplotlib.ticker import MaxNLocator

    ticks = np.array(MaxNLocator(most, steps=[1, 2, 2.5, 5, 10]).tick_values(low, high))
    ticks = ticks[(ticks >= low) & (ticks <= high * (1 + 1e-9))]
    axis.set_ticks(ticks, [f"{style.significant(100 * tick, 6)}%" for tick in ticks])


def ratio_limits(estimates: Floats, limits: Floats) -> tuple[float, float]:
    """The logarithms of a scale's ends. It takes in 1 and the estimates, within reason."""
    with np.errstate(divide="ignore"):
        centres, ends = (
            np.log(np.append(each[~np.isnan(each)], 1)).clip(-14, 14)
            for each in (estimates, limits)
        )
    low = max(min(ends.min(), centres.min()), centres.min() - _OVERHANG)
    high = min(max(ends.max(), centres.max()), centres.max() + _OVERHANG)
    margin = 0.06 * (high - low) or 0.1
    return float(low - margin), float(high + margin)


def ratio_ticks(axis: Axis, style: Style, low: float, high: float, most: int) -> None:
    """Round ratios, with 1 among them, no closer than `most` to the axis allows."""
    gap, ticks = (high - low) / (most + 1), [1.0]
    powers = [10.0**power for power in sorted(range(-6, 7), key=abs)]
    candidates = [*powers, 2, 0.5, *(each * n for each in powers for n in (5, 2)), 1.5, 0.7]
    candidates += [
        1 + sign * size * 10.0**-k for k in range(1, 7) for size in (2, 1, 0.5) for sign in (1, -1)
    ]
    for ratio in candidates:
        place = math.log(ratio)
        if low <= place <= high and all(abs(place - math.log(tick)) >= gap for tick in ticks):
            ticks.append(ratio)
    axis.set_ticks(np.log(sorted(ticks)), [style.significant(tick, 8) for tick in sorted(ticks)])
