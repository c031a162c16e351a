"""A forest plot: labels, odds ratios on a log axis, and their numbers in a column."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from logitreport.data.table import Floats
from logitreport.document.styles import Style
from logitreport.plots.axes import ratio_limits, ratio_ticks
from logitreport.plots.canvas import Axes, Figure, blank, dots, place
from logitreport.plots.measure import text_height, text_width, wrap
from logitreport.plots.theme import COLOURS, FULL_WIDTH, MUTED, SMALL_FONT_SIZE

_WIDEST_LABEL = 2.7
_INDENT = 0.16
_PADDING = 0.07
_PAGE_HEIGHT = 7.2
_ABOVE, _BELOW = 0.32, 0.55


class ForestRow(NamedTuple):
    label: str
    role: str
    text: str
    ratio: tuple[float, float, float] | None
    """The estimate and its limits. All are 1 in a reference row."""


def _wrapped(row: ForestRow) -> str:
    width = _WIDEST_LABEL - _INDENT * (row.role == "member")
    return wrap(row.label, width, bold=row.role == "group")


def _height(row: ForestRow) -> float:
    return max(text_height(_wrapped(row)), text_height("x")) + _PADDING


def pages(rows: Sequence[ForestRow]) -> list[slice]:
    """Parts that each fit a printed page, broken between variables where they can be."""
    starts, used, heading = [0], 0.0, 0
    for index, row in enumerate(rows):
        heading = heading if row.role == "member" else index
        used += _height(row)
        if used > _PAGE_HEIGHT and index > starts[-1]:
            starts.append(heading if heading > starts[-1] else index)
            used = sum(map(_height, rows[starts[-1] : index + 1]))
    return list(map(slice, starts, [*starts[1:], None]))


def forest_plot(
    style: Style, all_rows: Sequence[ForestRow], part: slice, *, heading: str, axis: str
) -> Figure:
    """The scale is that of all rows, so that the parts of a long plot match."""
    ratios = np.array([row.ratio for row in all_rows if row.ratio], float).reshape(-1, 3)
    low, high = ratio_limits(ratios[:, 0], ratios[:, 1:].ravel())
    rows = all_rows[part]
    heights = np.array([_height(row) for row in rows])
    centres, total = np.cumsum(heights) - heights / 2, float(heights.sum())
    left = 0.2 + max(
        _INDENT * (row.role == "member") + text_width(_wrapped(row), bold=row.role == "group")
        for row in all_rows
    )
    right = 0.2 + max(text_width(heading, bold=True), *(text_width(row.text) for row in all_rows))
    span = max(FULL_WIDTH - left - right, 1.7)
    width, height = left + span + right, total + _ABOVE + _BELOW
    with blank(width, height) as figure:
        axes = place(figure, style, left, _BELOW, span, total)

        def write(x: float, depth: float, text: str, bold: bool = False) -> None:
            y, weight = (_BELOW + total - depth) / height, "bold" if bold else "normal"
            figure.text(x / width, y, text, va="center", size=SMALL_FONT_SIZE, weight=weight)

        write(width - right + 0.15, -_ABOVE / 2, heading, bold=True)
        for row, centre in zip(rows, centres, strict=True):
            indent = 0.03 + _INDENT * (row.role == "member")
            write(indent, centre, _wrapped(row), row.role == "group")
            if row.text:
                write(width - right + 0.15, centre, row.text)
        drawn = [(y, *row.ratio) for row, y in zip(rows, centres, strict=True) if row.ratio]
        _draw_intervals(axes, np.array(drawn, float).reshape(-1, 4), low, high)
        ratio_ticks(axes.xaxis, style, low, high, int(span / 0.5))
        axes.set(xlim=(low, high), ylim=(total, 0), yticks=[], xlabel=axis)
        axes.spines["left"].set_visible(False)
    return figure


def _draw_intervals(axes: Axes, rows: Floats, low: float, high: float) -> None:
    depth, colour = rows[:, 0], COLOURS[0]
    with np.errstate(divide="ignore"):
        estimate, lower, upper = np.log(rows[:, 1:]).T
    reference = (lower == 0) & (upper == 0)
    axes.axvline(0, color=MUTED, linewidth=0.8)
    axes.hlines(depth, lower.clip(low, high), upper.clip(low, high), color=colour, linewidth=1.5)
    shapes = (
        (~reference & (estimate >= low) & (estimate <= high), estimate, "s", colour),
        (reference, estimate, "s", "white"),
        (np.fmin(lower, estimate) < low, np.full(len(rows), low), "<", colour),
        (np.fmax(upper, estimate) > high, np.full(len(rows), high), ">", colour),
    )
    for chosen, x, marker, fill in shapes:
        if chosen.any():
            points = x[chosen], depth[chosen]
            dots(axes, *points, colour, 5.5, shape=marker, mfc=fill, clip_on=False, zorder=4)
