"""Curves with confidence bands: predicted risk, and the odds ratio against a reference."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from logitreport.data.table import Floats
from logitreport.document.styles import Style
from logitreport.plots.axes import as_percent, ratio_limits, ratio_ticks
from logitreport.plots.canvas import Axes, Figure, dots, legend, panels, shade
from logitreport.plots.letters import label_points
from logitreport.plots.theme import (
    BAND_OPACITY,
    COLOURS,
    DASHES,
    FULL_WIDTH,
    INK,
    MUTED,
    SMALL_FONT_SIZE,
    WIDTH,
)

_MOST_LINES = 6
_STRIP = 0.13
"""The share of the risk axis that the data's distribution takes, below zero."""


class Band(NamedTuple):
    label: str
    x: Floats
    estimate: Floats
    low: Floats
    high: Floats


class Mark(NamedTuple):
    letter: str
    x: float
    risk: float
    band: int | None
    on_curve: bool


def _draw_bands(figure: Figure, axes: Axes, bands: Sequence[Band], key_title: str = "") -> None:
    entries = []
    for index, band in enumerate(bands):
        colour, opacity = COLOURS[index], BAND_OPACITY * min(1, 2.5 / len(bands))
        if np.isfinite(band.low).any():
            shade(axes, band.x, band.low, band.high, colour, alpha=opacity)
        lines = axes.plot(band.x, band.estimate, color=colour, ls=DASHES[index % len(DASHES)])
        # A group that the model cannot estimate has no line to name.
        entries += [(lines[0], band.label)] if np.isfinite(band.estimate).any() else []
    if entries and bands[0].label:
        legend(figure, entries, key_title)


def _draw_histogram(axes: Axes, histogram: pd.DataFrame, floor: float, height: float) -> None:
    edges = np.append(histogram["low"], histogram["high"].iloc[-1])
    bars = floor + 0.85 * height * histogram["share"] / histogram["share"].max()
    shade(axes, edges, floor, np.append(bars, floor), MUTED, step="post", alpha=0.4)


def risk_plot(
    style: Style,
    bands: Sequence[Band],
    marks: Sequence[Mark],
    histogram: pd.DataFrame | None,
    observed: pd.DataFrame | None,
    *,
    x_label: str,
    y_label: str,
    key_title: str,
) -> Figure:
    heights = [values for band in bands for values in (band.estimate, band.high)]
    heights.append(np.array([mark.risk for mark in marks]))
    heights += [] if observed is None else [observed["share"].to_numpy(float)]
    top = min(1.1 * float(np.nanmax(np.append(np.concatenate(heights), 1e-12))), 1.03)
    with panels(style) as (figure, (axes,)):
        _draw_bands(figure, axes, bands, key_title)
        if histogram is not None:
            _draw_histogram(axes, histogram, -_STRIP * top, _STRIP * top)
        if observed is not None:
            for index, own in observed.groupby("group"):
                colour = COLOURS[int(str(index))]
                dots(axes, own["value"], own["share"], colour, 5.5, shape="x", mew=1.3)
        as_percent(axes.yaxis, style, 0, min(top, 1))
        axes.set_ylim(0 if histogram is None else -_STRIP * top, top)
        axes.spines["left"].set_bounds(0, min(top, 1))
        axes.margins(x=0.02)
        axes.set(xlabel=x_label, ylabel=y_label)
        _draw_marks(axes, marks)
    return figure


def _draw_marks(axes: Axes, marks: Sequence[Mark]) -> None:
    for mark in marks:
        colour = INK if mark.band is None else COLOURS[mark.band]
        fill, edge = (colour, "white") if mark.on_curve else ("white", colour)
        look: dict[str, Any] = {"mfc": fill, "mec": edge, "mew": 1.1, "clip_on": False}
        dots(axes, mark.x, mark.risk, colour, 7 if mark.on_curve else 6, zorder=4, **look)
    label_points(axes, [(mark.letter, mark.x, mark.risk) for mark in marks], (WIDTH - 1, 2.5))


def ratio_plot(
    style: Style,
    bands: Sequence[Band],
    reference: float,
    histogram: pd.DataFrame | None,
    knots: Sequence[float],
    words: Mapping[str, str],
) -> Figure:
    """More subgroups than colours can tell apart get a small panel each."""
    low, high = ratio_limits(
        np.concatenate([[1.0], *(band.estimate for band in bands)]),
        np.concatenate([[1.0], *(limit for band in bands for limit in (band.low, band.high))]),
    )
    with np.errstate(divide="ignore"):
        logs = [
            Band(b.label, b.x, *(np.log(each).clip(low, high + 1) for each in b[2:])) for b in bands
        ]
    strip, (first, last) = 0 if histogram is None else _STRIP * (high - low), bands[0].x[[0, -1]]
    apart = len(bands) > _MOST_LINES
    layout = ([1.6] * math.ceil(len(bands) / 3), 3, FULL_WIDTH) if apart else ((2.5,), 1, WIDTH)
    sets = [[band._replace(label="")] for band in logs] if apart else [logs]
    with panels(style, *layout) as (figure, grid):
        for index, (axes, own) in enumerate(zip(grid, sets, strict=False)):
            axes.axhline(0, color=MUTED, linewidth=0.8)
            _draw_bands(figure, axes, own)
            dots(axes, reference, 0)
            if histogram is not None:
                _draw_histogram(axes, histogram, low - strip, strip)
            dots(
                axes, knots, [low - strip] * len(knots), size=6, shape="^", clip_on=False, zorder=4
            )
            ratio_ticks(axes.yaxis, style, low, high, 3 if apart else 6)
            axes.spines["left"].set_bounds(low, high)
            axes.set(xlim=(first, last), ylim=(low - strip, high))
            axes.set_xlabel(words["x"] * (index >= len(sets) - layout[1]))
            axes.set_ylabel(words["y"] * (index % 3 == 0))
            title = bands[index].label if apart else words["tests"]
            axes.set_title(title, weight="normal", size=SMALL_FONT_SIZE)
        for axes in grid[len(sets) :]:
            axes.set_visible(False)
    return figure


def plain_curve(
    style: Style, bands: Sequence[Band], out_of: int, x_label: str, y_label: str
) -> Figure:
    """Draws a small risk curve, in people out of the page's denominator."""
    scaled = [Band(band.label, band.x, *(out_of * each for each in band[2:])) for band in bands]
    heights = np.concatenate([each for band in scaled for each in (band.estimate, band.high)])
    with panels(style, (1.15,), width=3.9) as (figure, (axes,)):
        _draw_bands(figure, axes, scaled)
        axes.set_ylim(0, min(1.05 * max(float(np.nanmax(heights)), 1), out_of))
        axes.margins(x=0)
        axes.grid(axis="y")
        axes.set(xlabel=x_label, ylabel=y_label)
    return figure
