"""A small risk curve, in people out of the page's denominator."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from logitreport.document.styles import Style
from logitreport.plots.canvas import panels
from logitreport.plots.curves import Band, _draw_bands

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def plain_curve(
    style: Style, bands: Sequence[Band], out_of: int, x_label: str, y_label: str
) -> Figure:
    scaled = [Band(band.label, band.x, *(out_of * each for each in band[2:])) for band in bands]
    heights = np.concatenate([each for band in scaled for each in (band.estimate, band.high)])
    with panels(style, (1.15,), width=3.9) as (figure, (axes,)):
        _draw_bands(figure, axes, scaled)
        axes.set_ylim(0, min(1.05 * max(float(np.nanmax(heights)), 1), out_of))
        axes.margins(x=0)
        axes.grid(axis="y")
        axes.set(xlabel=x_label, ylabel=y_label)
    return figure
