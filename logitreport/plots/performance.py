"""Plots along the predicted risk: ROC, calibration, net benefit and binned residuals."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from logitreport.document.styles import Style
from logitreport.plots.axes import as_percent
from logitreport.plots.canvas import Axes, Figure, dots, legend, panels, shade
from logitreport.plots.theme import COLOURS, DASHES, INK, MUTED

Words = Mapping[str, str]
_SQUARE_HEIGHT, _SQUARE_WIDTH = 2.7, 3.6


def _square(axes: Axes, style: Style, top: float, x_label: str, y_label: str) -> None:
    axes.plot([0, top], [0, top], color=MUTED, linewidth=0.9, linestyle=DASHES[1], zorder=1)
    for axis in (axes.xaxis, axes.yaxis):
        as_percent(axis, style, 0, top, 4)
    axes.set(xlim=(0, top), ylim=(0, top), xlabel=x_label, ylabel=y_label)


def roc_plot(style: Style, points: pd.DataFrame, words: Words) -> Figure:
    with panels(style, (_SQUARE_HEIGHT,), width=_SQUARE_WIDTH) as (figure, (axes,)):
        x, y = points["false_positive_rate"], points["sensitivity"]
        axes.plot(x, y, color=COLOURS[0], clip_on=False, zorder=3)
        _square(axes, style, 1, words["false_positives"], words["sensitivity"])
    return figure


def calibration_plot(
    style: Style, smooth: pd.DataFrame, groups: pd.DataFrame, words: Words
) -> Figure:
    top = min(1.08 * np.append(smooth[["risk", "estimate"]].to_numpy(), groups.to_numpy()).max(), 1)
    with panels(style, (_SQUARE_HEIGHT,), width=_SQUARE_WIDTH) as (figure, (axes,)):
        if smooth["conf_low"].notna().any():
            shade(axes, smooth["risk"], smooth["conf_low"], smooth["conf_high"], COLOURS[0])
        axes.plot(smooth["risk"], smooth["estimate"], color=COLOURS[0])
        dots(axes, groups["risk"], groups["share"], size=4, clip_on=False)
        _square(axes, style, top, words["predicted"], words["observed"])
    return figure


def decision_plot(style: Style, points: pd.DataFrame, words: Words) -> Figure:
    cuts = points["threshold"]
    model, everyone = 100 * points["net_benefit"], 100 * points["net_benefit_all"]
    top = 1.08 * max(model.max(), everyone.max(), 1e-9)
    with panels(style, (2.2,)) as (figure, (axes,)):
        lines = (
            (axes.plot(cuts, model, color=COLOURS[0], zorder=3), "model"),
            (axes.plot(cuts, everyone, color=COLOURS[1], linestyle=DASHES[1]), "all"),
            (axes.plot(cuts, 0 * cuts, color=INK, linestyle=DASHES[2], linewidth=1.2), "none"),
        )
        legend(figure, [(line, words[key]) for (line,), key in lines])
        as_percent(axes.xaxis, style, 0, cuts.max(), 6)
        axes.set(xlim=(0, cuts.max()), ylim=(-0.15 * top, top))
        axes.set(xlabel=words["threshold"], ylabel=words["net_benefit"])
    return figure


def residual_plot(style: Style, bins: pd.DataFrame, words: Words) -> Figure:
    risk, residual, band = bins["risk"], 100 * bins["residual"], 100 * bins["band"]
    outside = residual.abs() > band
    with panels(style, (2.2,)) as (figure, (axes,)):
        shade(axes, risk, -band, band, MUTED)
        axes.axhline(0, color=MUTED, linewidth=0.8)
        dots(axes, risk[~outside], residual[~outside], COLOURS[0])
        dots(axes, risk[outside], residual[outside], COLOURS[1], shape="D")
        as_percent(axes.xaxis, style, risk.min() - 0.04 * np.ptp(risk), risk.max(), 6)
        axes.set(xlabel=words["predicted"], ylabel=words["residual"])
    return figure
