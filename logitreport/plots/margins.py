"""Fit a grid of axes and their labels into a figure.

matplotlib's own layout engines draw the figure to measure it, which doubles its cost.
Here the margins come from the widths of the labels' characters.
"""

from collections.abc import Sequence

from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.figure import Figure

from logitreport.plots.measure import text_height, text_width, wrap
from logitreport.plots.theme import FONT_SIZE

_EDGE = 0.08
_GAP = 0.07
_TICK = 0.1


def arrange(figure: Figure, grid: Sequence[Sequence[Axes]], heights: Sequence[float]) -> None:
    """Keep the figure's width and each row's height, and make the figure as tall as that needs."""
    columns = list(zip(*grid, strict=True))
    for row, height in zip(grid, heights, strict=True):
        for axes in row:
            axes.set_ylabel(wrap(axes.get_ylabel(), max(height, 0.7), FONT_SIZE))
    tick_widths = [max(_tick_width(axes.yaxis) for axes in column) for column in columns]
    lefts = [
        _EDGE + ticks + max(_label_room(axes.get_ylabel()) for axes in column)
        for column, ticks in zip(columns, tick_widths, strict=True)
    ]
    # The last tick's label may be centred on the right-hand edge.
    right = _EDGE + max(_tick_width(axes.xaxis) for axes in columns[-1]) / 2
    across = figure.get_figwidth()
    width = max((across - sum(lefts) - right) / len(columns), 0.5)

    boxes = []
    down = _EDGE + _legend_height(figure)
    for row, height in zip(grid, heights, strict=True):
        for axes in row:
            axes.title.set_text(wrap(axes.get_title(), width, FONT_SIZE, bold=True))
            axes.set_xlabel(wrap(axes.get_xlabel(), width, FONT_SIZE))
        down += _GAP + max(_label_room(axes.get_title()) for axes in row) + height
        ticks_below = max(_tick_height(axes.xaxis) for axes in row)
        for index, axes in enumerate(row):
            boxes.append((axes, sum(lefts[: index + 1]) + index * width, down, height))
            axes.xaxis.set_label_coords(0.5, -(ticks_below + _GAP) / height)
            axes.yaxis.set_label_coords(-(tick_widths[index] + _GAP) / width, 0.5)
        down += ticks_below + max(_label_room(axes.get_xlabel()) for axes in row)

    up = down + _EDGE
    figure.set_size_inches(across, up)
    for axes, left, bottom, height in boxes:
        axes.set_position((left / across, 1 - bottom / up, width / across, height / up))


def _tick_labels(axis: Axis) -> list[str]:
    if not (axis.get_visible() and axis.majorTicks[0].label1.get_visible()):
        return []
    return axis.get_major_formatter().format_ticks(list(axis.get_majorticklocs()))


def _tick_width(axis: Axis) -> float:
    return max((_TICK + text_width(label) for label in _tick_labels(axis)), default=0.0)


def _tick_height(axis: Axis) -> float:
    return max((_TICK + text_height(label) for label in _tick_labels(axis)), default=0.0)


def _label_room(label: str) -> float:
    return _GAP + text_height(label, FONT_SIZE) if label else 0.0


def _legend_height(figure: Figure) -> float:
    renderer = RendererAgg(1, 1, figure.dpi)  # type: ignore[no-untyped-call]
    pixels = sum(key.get_window_extent(renderer).height for key in figure.legends)
    return float(pixels / figure.dpi)
