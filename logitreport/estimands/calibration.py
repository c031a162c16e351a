"""Curves and tables along the predicted risk: ROC, thresholds, net benefit and calibration."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy import special

from logitreport.data.table import Floats, Integers
from logitreport.engine.likelihood import risk
from logitreport.estimands.performance import regression
from logitreport.estimands.ranking import Ranking
from logitreport.estimators.estimates import critical_value
from logitreport.formula.bases import restricted_cubic, restricted_cubic_knots
from logitreport.rows.tally import Tally

_CURVE_POINTS = 300
_ROUND_RISKS = np.array(
    [*(m / 10**power for power in range(9, 1, -1) for m in (1, 2, 5)), *np.arange(1, 10) / 10]
)


def _from_the_top(weights: Floats) -> Floats:
    """The weight at or above each position, and zero past the end."""
    return np.append(np.cumsum(weights[::-1])[::-1], 0.0)


def roc_curve(ranking: Ranking) -> pd.DataFrame:
    """Gives a few hundred points, spread evenly along the curve."""
    hits, alarms = (_from_the_top(w)[::-1] / w.sum() for w in (ranking.events, ranking.others))
    kept = np.unique(
        np.searchsorted(hits + alarms, np.linspace(0, 2, _CURVE_POINTS)).clip(0, len(hits) - 1)
    )
    return pd.DataFrame({"false_positive_rate": alarms[kept], "sensitivity": hits[kept]})


def at_thresholds(ranking: Ranking, thresholds: Sequence[float] | Floats) -> pd.DataFrame:
    """A risk at or above the threshold counts as positive."""
    cuts = np.asarray(thresholds, float)
    events, others = ranking.population
    # The margin keeps a risk that equals the threshold from falling below it by rounding.
    first = np.searchsorted(ranking.log_odds, special.logit(cuts) - 1e-9)
    above = _from_the_top(events), _from_the_top(others)
    cases, controls = above[0][0], above[1][0]
    true, false = above[0][first], above[1][first]
    total, odds = cases + controls, cuts / (1 - cuts)
    with np.errstate(invalid="ignore"):
        columns = {
            "sensitivity": true / cases,
            "specificity": 1 - false / controls,
            "ppv": true / (true + false),
            "npv": (controls - false) / (cases - true + controls - false),
            "positive": (true + false) / total,
            "net_benefit": (true - false * odds) / total,
            "net_benefit_all": (cases - controls * odds) / total,
        }
    return pd.DataFrame(columns, pd.Index(cuts, name="threshold"))


def risk_quantiles(ranking: Ranking, shares: Sequence[float] | Floats) -> Floats:
    weights = np.add(*ranking.population)
    cumulative = np.cumsum(weights) / weights.sum()
    return np.asarray(ranking.risks[np.searchsorted(cumulative, shares).clip(0, len(weights) - 1)])


def default_thresholds(ranking: Ranking) -> list[float]:
    """Round risks around the middle half of those predicted. Real ones come from the clinic."""
    low, middle, high = risk_quantiles(ranking, [0.25, 0.5, 0.75]).clip(1e-9, 0.9)
    below, above = _ROUND_RISKS[low >= _ROUND_RISKS], _ROUND_RISKS[high <= _ROUND_RISKS]
    nearest = _ROUND_RISKS[np.abs(np.log(_ROUND_RISKS / middle)).argmin()]
    return sorted({float(below[-1]), float(nearest), float(above[0])})


def decision_curve(ranking: Ranking) -> pd.DataFrame:
    highest = float(np.clip(1.1 * risk_quantiles(ranking, [0.99])[0], 1e-6, 0.9))
    return at_thresholds(ranking, np.linspace(0, highest, 101)[1:]).reset_index()


def calibration_curve(ranking: Ranking, level: float, risks: Floats | None = None) -> pd.DataFrame:
    """The outcome's regression on a three-knot spline of the log-odds. Empty if it has none."""
    knots = restricted_cubic_knots(Tally.of(ranking.log_odds, ranking.events + ranking.others), 3)
    fit = None
    if len(knots) >= 3:
        spline = restricted_cubic(knots)

        def columns(log_odds: Floats) -> Floats:
            return np.vstack([np.ones_like(log_odds), spline(log_odds)])

        fit = regression(ranking, columns(ranking.log_odds), 0.0, np.eye(len(knots))[1])
    if fit is None:
        return pd.DataFrame(columns=["risk", "estimate", "conf_low", "conf_high"], dtype=float)
    if risks is None:
        low, high = risk_quantiles(ranking, [0.005, 0.995]).clip(1e-9, 1 - 1e-9).tolist()
        risks = np.linspace(low, high, 60)
    working = columns(special.logit(risks)).T @ fit.coordinates.basis
    estimate = working @ fit.beta
    critical = critical_value(level) if ranking.independent else np.nan
    margin = critical * np.linalg.norm(working @ fit.root, axis=1)
    limits = {"conf_low": risk(estimate - margin), "conf_high": risk(estimate + margin)}
    return pd.DataFrame({"risk": risks, "estimate": risk(estimate), **limits})


def quantile_bins(tally: Tally, count: int, *, as_r: bool = False) -> Integers:
    """The bin of each distinct value, between distinct quantiles and closed on the right.

    R's `cut` joins a large tie at the lowest value to the next bin, which only `as_r` does here.
    """
    if len(tally.values) <= count and not as_r:
        return np.arange(len(tally.values))
    edges = tally.quantiles(np.linspace(0, 1, count + 1))
    cuts = np.unique(edges)[1:-1] if as_r else np.unique(edges[1:-1])
    return np.unique(np.searchsorted(cuts, tally.values), return_inverse=True)[1]


def risk_groups(
    ranking: Ranking, count: int, *, population: bool = True, as_r: bool = False
) -> pd.DataFrame:
    """Observed and expected events in about `count` groups of equal size in the sample."""
    bins = quantile_bins(
        Tally.of(ranking.log_odds, ranking.events + ranking.others), count, as_r=as_r
    )
    events, others = ranking.population if population else (ranking.events, ranking.others)
    chance = ranking.risks if population else risk(ranking.log_odds + ranking.oversampling)
    totals = events + others
    sums = {"n": totals, "observed": events, "expected": totals * chance}
    sums["variance"] = totals * chance * (1 - chance)
    return pd.DataFrame({name: np.bincount(bins, values) for name, values in sums.items()})
