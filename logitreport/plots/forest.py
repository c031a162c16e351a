"""A forest plot: labels, odds ratios on a log axis, and their numbers in a column."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from logitreport.data.table import Floats
from logitreport.document.styles import Style
from logitreport.plots.axes import ratio_limits, ratio_ticks
from logitreport.plots.canvas import Axes, Figure, blank, dots, place
from logitreport.plots.measure import text_height, text_width, wrap
from logitreport.plots.theme import COLOURS, FONT_SIZE, FULL_WIDTH, MUTED, SMALL_FONT_SIZE

_WIDEST_LABEL = 2.7
_WIDEST_TITLE = 1.15
_INDENT = 0.16
_PADDING = 0.07
_PAGE_HEIGHT = 7.2
_TICKS = 0.38
_LINE = text_height("x")
_WIDEST_HEADING = 2.0
_NARROW_WIDTH, _NARROW_LABEL = 3.6, 1.85


class ForestRow(NamedTuple):
    label: str
    role: str
    text: str
    ratio: tuple[float, float, float] | None
    """The estimate and its limits. All are 1 in a reference row."""
    cells: tuple[str, ...] = ()
    """Its text in each further column."""


def _wrapped(row: ForestRow, narrow: bool = False) -> str:
    is_group = row.role == "group"
    width = (_NARROW_WIDTH - 0.1 if is_group else _NARROW_LABEL) if narrow else _WIDEST_LABEL
    return wrap(row.label, width - _indent(row), bold=is_group)


def _title(text: str, cells: float) -> str:
    """It may be as wide as its column's cells, and a little wider to keep a long word whole."""
    longest = max(text_width(word, bold=True) for word in text.split(" "))
    return wrap(text, max(_WIDEST_TITLE, cells, min(longest + 0.01, 2 * _WIDEST_TITLE)), bold=True)


def _indent(row: ForestRow) -> float:
    return _INDENT * (row.role == "member")


def _height(row: ForestRow, narrow: bool = False) -> float:
    return (
        text_height(_wrapped(row, narrow) or "x") + _PADDING + _LINE * (narrow and bool(row.text))
    )


def pages(rows: Sequence[ForestRow], continued: Callable[[str], str]) -> list[list[ForestRow]]:
    """Parts that each fit a printed page. One that starts within a variable names it again."""
    variables: list[list[ForestRow]] = []
    for row in rows:
        if row.role != "member" or not variables:
            variables.append([])
        variables[-1].append(row)
    parts: list[list[ForestRow]] = [[]]
    used = 0.0
    for own in variables:
        heights = list(map(_height, own))
        # A variable that is longer than a page starts wherever its first rows fit.
        heights_needed = [
            sum(heights if sum(heights) <= _PAGE_HEIGHT else heights[:3]),
            *heights[1:],
        ]
        for index, row in enumerate(own):
            if parts[-1] and used + heights_needed[index] > _PAGE_HEIGHT:
                parts.append([own[0]._replace(label=continued(own[0].label))] if index else [])
                used = sum(map(_height, parts[-1]))
            parts[-1].append(row)
            used += heights[index]
    return parts


def forest_plot(
    style: Style,
    all_rows: Sequence[ForestRow],
    rows: Sequence[ForestRow],
    *,
    heading: str,
    axis: str,
    narrow: bool = False,
    before: Sequence[str] = (),
    after: Sequence[str] = (),
) -> Figure:
    """The scale is that of all rows, so that the parts of a long plot match.

    `before` and `after` head further columns on either side. A narrow plot, for a phone, leaves
    those out, and has each row's numbers under its label.
    """
    further = () if narrow else (*before, *after)
    cells = [max(text_width(row.cells[k]) for row in all_rows) for k in range(len(further))]
    titles = [*map(_title, further, cells)]
    widths = [
        0.17 + max(text_width(x, bold=True), own) for x, own in zip(titles, cells, strict=True)
    ]
    ahead, behind = sum(widths[: len(before)]), sum(widths[len(before) :])
    ratios = np.array([row.ratio for row in all_rows if row.ratio], float).reshape(-1, 3)
    low, high = ratio_limits(ratios[:, 0], ratios[:, 1:].ravel())
    heights = np.array([_height(row, narrow) for row in rows])
    centres, total = np.cumsum(heights) - heights / 2, float(heights.sum())
    if narrow:
        left = 0.1 + max(_NARROW_LABEL, *(_INDENT + text_width(row.text) for row in all_rows))
        heading = wrap(heading, _NARROW_WIDTH - 0.1, bold=True)
        right, span = 0.15, max(_NARROW_WIDTH - left - 0.15, 1.2)
    else:
        left = (
            0.2
            + ahead
            + max(
                _indent(row) + text_width(_wrapped(row), bold=row.role == "group")
                for row in (*all_rows, *rows[:1])
            )
        )
        heading = wrap(heading, _WIDEST_HEADING, bold=True)
        numbers = (text_width(row.text) for row in all_rows)
        right = 0.2 + behind + max(text_width(heading, bold=True), *numbers)
        span = max(FULL_WIDTH - left - right, 1.7)
    above = max(map(text_height, [heading, *titles])) + 2 * _PADDING
    axis = wrap(axis, span + 2 * right, FONT_SIZE)
    below = _TICKS + text_height(axis, FONT_SIZE)
    width, height = left + span + right, total + above + below
    with blank(width, height) as figure:
        axes = place(figure, style, left, below, span, total)

        def write(x: float, depth: float, text: str, bold: bool = False, **look: Any) -> None:
            y, weight = (below + total - depth) / height, "bold" if bold else "normal"
            figure.text(
                x / width, y, text, va="center", size=SMALL_FONT_SIZE, weight=weight, **look
            )

        write(0.03 if narrow else width - right + 0.15, -above / 2, heading, bold=True)
        for k, title in enumerate(titles):
            x = left - ahead if k < len(before) else width - behind - ahead + 0.1
            x += sum(widths[:k])
            write(x, -above / 2, title, bold=True)
            for row, centre in zip(rows, centres, strict=True):
                if row.cells[k:] and row.cells[k]:
                    write(x, centre, row.cells[k])
        for row, centre, own in zip(rows, centres, heights, strict=True):
            indent, label = 0.03 + _indent(row), _wrapped(row, narrow)
            is_group, is_stacked = row.role == "group", narrow and bool(row.text)
            # A narrow plot's headings run on over the line at 1.
            backing = {"fc": "white", "lw": 0, "pad": 1} if narrow and is_group else None
            write(indent, centre - is_stacked * _LINE / 2, label, is_group, bbox=backing)
            if is_stacked:
                write(indent, centre + (own - _PADDING - _LINE) / 2, row.text, color=COLOURS[0])
            elif row.text:
                write(width - right + 0.15, centre, row.text)
        drawn = [(y, *row.ratio) for row, y in zip(rows, centres, strict=True) if row.ratio]
        _draw_intervals(axes, np.array(drawn, float).reshape(-1, 4), low, high)
        ratio_ticks(axes.xaxis, style, low, high, int(span / 0.5))
        axes.set(xlim=(low, high), ylim=(total, 0), yticks=[], xlabel=axis)
        axes.spines["left"].set_visible(False)
        if total > _PAGE_HEIGHT and not narrow:
            axes.tick_params(top=True, labeltop=True)
            axes.spines["top"].set_visible(True)
            axes.grid(axis="x")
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
