"""Puts a letter beside each point, clear of the other letters and of every point."""

from collections.abc import Sequence

import numpy as np

from logitreport.plots.canvas import Axes
from logitreport.plots.theme import MUTED, SMALL_FONT_SIZE

_ROOM = 0.15
"""The side of the square that a letter takes, in inches."""
_ANGLES = np.radians([90, 270, 135, 45, 225, 315, 180, 0, 112, 68, 248, 292, 158, 22, 202, 338])
_OFFSETS = np.concatenate([_ROOM * ring * np.exp(1j * _ANGLES) for ring in np.arange(1, 9, 0.6)])


def label_points(
    axes: Axes, points: Sequence[tuple[str, float, float]], size: tuple[float, float]
) -> None:
    """`size` is that of the axes in inches, at least. A letter that must move far gets a line."""
    (left, right), (bottom, top) = axes.get_xlim(), axes.get_ylim()
    across, up = size[0] / (right - left), size[1] / (top - bottom)
    places = np.array([complex((x - left) * across, (y - bottom) * up) for _, x, y in points])
    taken = np.zeros(0, complex)
    for (letter, x, y), place in zip(points, places, strict=True):
        tried = place + _OFFSETS
        gaps = tried[:, None] - taken
        on_letter = (np.maximum(abs(gaps.real), abs(gaps.imag)) < _ROOM).any(axis=1)
        distances = abs(tried[:, None] - places)
        outside = (abs(tried.real / size[0] - 0.5) > 0.5) | (abs(tried.imag / size[1] - 0.5) > 0.5)
        best = int(np.argmin(2 * on_letter + (distances.min(axis=1) < 0.8 * _ROOM) + outside))
        taken, offset = np.append(taken, tried[best]), _OFFSETS[best]
        at = x + offset.real / across, y + offset.imag / up
        axes.text(
            *at, letter, ha="center", va="center", size=SMALL_FONT_SIZE, weight="bold", zorder=5
        )
        if distances[best].min() < abs(offset) - 0.02 or abs(offset) > 1.1 * _ROOM:
            end = offset * (1 - 0.5 * _ROOM / abs(offset))
            line = [x, x + end.real / across], [y, y + end.imag / up]
            axes.plot(*line, color=MUTED, linewidth=0.6, zorder=3, scalex=False, scaley=False)
