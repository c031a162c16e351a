"""Icon arrays. One geometry serves the page's own SVG and the pictures of other formats."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from logitreport.document.blocks import Crowd
from logitreport.plots.canvas import Figure, blank
from logitreport.plots.theme import FULL_WIDTH

MOST_ICONS = 1000
_MARKED, _UNMARKED = "#14507a", "#c9d0d8"

Point = tuple[int, int]
Outline = Sequence[Point]
"""A start, then a control point and an end for each quadratic curve."""

_HEAD = [(10, 0), (14, 0), (14, 4), (14, 8), (10, 8), (6, 8), (6, 4), (6, 0), (10, 0)]
_BODY = [(3, 21), (2, 9), (10, 9), (18, 9), (17, 21)]
_DOT = [(4, 1), (7, 1), (7, 4), (7, 7), (4, 7), (1, 7), (1, 4), (1, 1), (4, 1)]


class IconGrid(NamedTuple):
    width: int
    height: int
    icons: list[list[Outline]]
    """In reading order."""


def grid(total: int) -> IconGrid:
    """People in rows of 20 or, past 100 of them, dots in rows of 50."""
    glyph, across, wide, tall = ([_HEAD, _BODY], 20, 20, 25) if total <= 100 else ([_DOT], 50, 8, 8)
    icons: list[list[Outline]] = [
        [[(x + i % across * wide, y + i // across * tall) for x, y in part] for part in glyph]
        for i in range(total)
    ]
    return IconGrid(across * wide, math.ceil(total / across) * tall, icons)


def svg_paths(total: int) -> list[str]:
    """Path data for each icon."""

    def path(outline: Outline) -> str:
        start, *rest = (f"{x} {y}" for x, y in outline)
        return f"M{start}Q{' '.join(rest)}Z"

    return ["".join(map(path, icon)) for icon in grid(total).icons]


def icon_plot(crowds: Sequence[Crowd]) -> Figure:
    """The arrays side by side, each under its name and its number."""
    from matplotlib.patches import PathPatch
    from matplotlib.path import Path

    from logitreport.plots.measure import wrap

    layout = grid(crowds[0].total)
    columns = 3 if len(crowds) in (3, 5, 6) else min(len(crowds), 2)
    gap = 0.3
    width = min((FULL_WIDTH + gap) / columns - gap, 2.9)
    height = width * layout.height / layout.width
    titles = [wrap(crowd.label, width * 0.9) for crowd in crowds]
    above = 0.3 + 0.17 * max(title.count("\n") + 1 for title in titles)
    across = columns * (width + gap) - gap
    down = math.ceil(len(crowds) / columns) * (above + height)
    with blank(across, down) as figure:
        for index, (crowd, title) in enumerate(zip(crowds, titles, strict=True)):
            left = index % columns * (width + gap) / across
            bottom = 1 - (index // columns + 1) * (above + height) / down
            axes = figure.add_axes((left, bottom, width / across, height / down))
            axes.set(xlim=(0, layout.width), ylim=(layout.height, 0))
            axes.set_axis_off()
            parts = layout.icons[: crowd.marked], layout.icons[crowd.marked :]
            for icons, colour in zip(parts, (_MARKED, _UNMARKED), strict=True):
                outlines = [part for icon in icons for part in icon]
                codes = [Path.CURVE3 if i else Path.MOVETO for p in outlines for i in range(len(p))]
                if outlines:
                    path = Path([point for part in outlines for point in part], codes)
                    axes.add_artist(PathPatch(path, facecolor=colour, linewidth=0))
            top = bottom + height / down
            figure.text(left, top + 0.07 / down, crowd.text, size=12, weight="bold", color=_MARKED)
            figure.text(left, top + 0.26 / down, title, va="bottom")
    return figure
