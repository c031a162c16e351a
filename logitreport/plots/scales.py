"""One prediction as log-odds, odds and probability, side by side."""

from collections.abc import Mapping

import numpy as np
from scipy.special import expit

from logitreport.document.styles import Style
from logitreport.plots.canvas import Figure, dots, panels
from logitreport.plots.theme import COLOURS, DASHES, FULL_WIDTH, GRID


def scales_plot(style: Style, log_odds: float, words: Mapping[str, str]) -> Figure:
    log_odds = float(np.clip(log_odds, -30, 30))
    reach = max(4.0, 2 * np.ceil((abs(log_odds) + 1.5) / 2))
    x, chance = np.linspace(-reach, reach, 81), float(expit(log_odds))
    most_odds = max(4.0, float(f"{2 * np.exp(log_odds):.1g}"))
    scales = {
        "log_odds": (x, log_odds, [-reach, 0, reach]),
        "odds": (np.exp(x), np.exp(log_odds), [0, most_odds / 2, most_odds]),
        "probability": (expit(x), chance, [0, 0.5, 1]),
    }
    with panels(style, (1.5,), 3, FULL_WIDTH) as (figure, row):
        for axes, (name, (curve, own, ticks)) in zip(row, scales.items(), strict=True):
            axes.plot(x, curve, color=COLOURS[0])
            dots(axes, log_odds, own, size=5, zorder=4)
            margin = (ticks[-1] - ticks[0]) * 0.12
            axes.set(xlabel=words["x"], xticks=[-reach, 0, reach], yticks=ticks)
            axes.set_ylim(ticks[0] - margin, ticks[-1] + margin)
            axes.set_title(words[name])
        row[-1].hlines([0, 1], -reach, reach, color=GRID, linewidth=1, zorder=0)
        tangent = chance + chance * (1 - chance) * (x - log_odds)
        row[-1].plot(x, tangent, color=COLOURS[1], linestyle=DASHES[1], linewidth=1.2)
    return figure
