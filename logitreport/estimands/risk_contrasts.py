"""Limits and tests for risks, and for their differences and ratios.

Two risks' logits are far nearer to normal than their difference is. A contrast's limits are
therefore its extremes over the ellipse that the logits' errors and correlation mark out. They are
always possible, and tend to the delta method's as the ellipse shrinks.
"""

from collections.abc import Callable, Mapping
from dataclasses import replace

import numpy as np
from scipy import special

from logitreport.data.table import Floats
from logitreport.engine.likelihood import risk
from logitreport.estimators.estimates import Estimates, critical_value
from logitreport.estimators.fit import Fit

Differentiated = tuple[Floats, Floats]
"""Values, and a row of gradients for each."""

_GRID = np.linspace(-1, 1, 65)


def risk_scales(
    fit: Fit, risks: Differentiated, logits: Differentiated | None = None
) -> dict[str, Differentiated]:
    """Puts risks, and each later one against the first, on the scales where errors are needed."""
    values, gradients = risks
    values = np.where(fit.coefficients.estimable(gradients), values, np.nan)
    with np.errstate(divide="ignore", invalid="ignore"):
        relative = gradients / values[:, None]
        # What is left of a mean risk so near to 1 is rounding.
        rest = np.where(values < 1 - 1e-13, 1 - values, np.nan)
        logit, slopes = logits or (np.log(values / rest), relative / rest[:, None])
        logit = np.where(np.isnan(values), np.nan, logit)
        return {
            "risk": (values, gradients),
            "logit": (logit, slopes),
            "logit_difference": (logit[1:] - logit[0], slopes[1:] - slopes[0]),
            "risk_difference": (values[1:] - values[0], gradients[1:] - gradients[0]),
            "risk_ratio": (np.log(values[1:] / values[0]), relative[1:] - relative[0]),
        }


def _extremes(
    found: Mapping[str, Estimates], level: float, scale: Callable[[Floats], Floats]
) -> Floats:
    """Gives the least and greatest of scale(later logit) − scale(first), as two array rows."""
    logit, gap = found["logit"], found["logit_difference"]
    first, later, error = logit.std_error[0], logit.std_error[1:], gap.std_error
    # The first logit's error has a part that moves with the gap, and a part that does not.
    shared = (later**2 - first**2 - error**2) / np.where(error == 0, np.inf, 2 * error)
    shared = shared.clip(-first, first)
    apart = np.sqrt((first - shared) * (first + shared))
    radius, sides = critical_value(level, gap.df), np.array([[-1.0], [1.0]])
    # The first grid has the gap's own limits, so an interval agrees with the gap's test.
    best, span = np.zeros((1, 2, len(error))), np.pi
    for _ in range(4):
        angles = best + span * _GRID[:, None, None]
        along, across = radius * np.cos(angles), radius * np.sin(angles)
        base = logit.estimate[0] + shared * along + apart * across
        values = sides * (scale(base + gap.estimate + error * along) - scale(base))
        best, span = np.take_along_axis(angles, values.argmax(axis=0)[None], 0), span / 32
    return np.asarray(sides * values.max(axis=0))


def risk_measures(found: Mapping[str, Estimates], level: float) -> dict[str, Estimates]:
    """Takes estimates back from `risk_scales`. No test makes sense for a risk, so it has none.

    A difference and a ratio keep the delta method's errors, and share the test of equal logits.
    """
    own, limits, gap = found["risk"], found["logit"].transformed(risk), found["logit_difference"]
    untested = np.full(len(own.estimate), np.nan)
    low, high = limits.conf_low, limits.conf_high

    def contrast(name: str, ends: Floats) -> Estimates:
        tested = replace(found[name], statistic=gap.statistic, df=gap.df)
        return replace(tested, conf_low=ends[0], conf_high=ends[1])

    with np.errstate(all="ignore"):
        differences, ratios = (_extremes(found, level, each) for each in (risk, special.log_expit))
    # This binds only where a contrast has fewer degrees of freedom than one of its risks.
    possible = np.maximum(-high[0], low[1:] - 1), np.minimum(high[1:], 1 - low[0])
    return {
        "risk": replace(limits, estimate=own.estimate, std_error=own.std_error, statistic=untested),
        "risk_difference": contrast("risk_difference", differences.clip(*possible)),
        "risk_ratio": contrast("risk_ratio", ratios).transformed(np.exp),
    }
