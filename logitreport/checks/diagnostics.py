"""Diagnostics of a fit: residuals, collinearity, influence and sample size."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from logitreport.engine.likelihood import risk
from logitreport.estimands.calibration import risk_groups
from logitreport.estimands.likelihoods import Likelihoods
from logitreport.estimands.ranking import Ranking
from logitreport.estimators.estimates import JointTest
from logitreport.estimators.fit import Fit
from logitreport.sample.chunks import Chunk

TARGET_SHRINKAGE = 0.9
MARGIN = 0.05


def hosmer_lemeshow(ranking: Ranking) -> JointTest:
    groups = risk_groups(ranking, 10, population=False, as_r=True)
    df, expected = len(groups) - 2, groups["expected"].to_numpy()
    if df < 1 or not ranking.independent:
        return JointTest(np.nan, 0, np.nan)
    variance = np.maximum(expected * (1 - expected / groups["n"].to_numpy()), 1e-300)
    statistic = float(((groups["observed"].to_numpy() - expected) ** 2 / variance).sum())
    return JointTest(statistic, df, float(special.chdtrc(df, statistic)))


def binned_residuals(ranking: Ranking) -> pd.DataFrame:
    """Observed less predicted by risk group, and the band that holds 95% if the model is right."""
    count = int(np.clip(np.sqrt(ranking.events.sum() + ranking.others.sum()), 5, 40))
    groups = risk_groups(ranking, count, population=False)
    band = special.ndtri(0.975) * np.sqrt(groups["variance"])
    sums = {"risk": groups["expected"], "residual": groups["observed"] - groups["expected"]}
    return pd.DataFrame(sums | {"band": band}).div(groups["n"], axis=0)


def variance_inflation(fit: Fit) -> pd.DataFrame:
    """Fox and Monette's generalised VIF by term. `adjusted` is comparable with an ordinary VIF."""
    design, estimates = fit.design, fit.coefficients
    maximum = fit.scored().maximum
    terms = [term for term in design.terms if term.parts]
    used = np.setdiff1d(np.arange(design.intercept, design.width), estimates.aliased)
    rows = []
    if len(terms) > 1 and design.intercept:
        root = (maximum.coordinates.basis @ maximum.root)[used]
        triangle = np.linalg.qr((root / np.linalg.norm(root, axis=1, keepdims=True)).T).R
        inverse = np.linalg.inv(triangle)
        for term in terms:
            if (own := np.isin(used, term.columns)).any():
                sides = (triangle[:, own], inverse[own].T)
                logarithm = 2 * sum(np.log(np.linalg.svdvals(side)).sum() for side in sides)
                whole, df = np.exp(min(logarithm, 700)), own.sum()
                rows.append((term.name, whole, df, np.exp(logarithm / df)))
    return pd.DataFrame(rows, columns=["term", "gvif", "df", "adjusted"]).set_index("term")


def influence(fit: Fit, count: int = 5) -> pd.DataFrame:
    """The rows that hold the individuals with the largest Cook's distance."""
    beta, covariance = fit.scored().beta, fit.scored().maximum.covariance

    def largest(chunk: Chunk) -> list[tuple[float, int]]:
        log_odds = chunk.log_odds(beta).clip(-300, 300)
        sampling = (chunk.events + chunk.others) / chunk.individuals
        variance = sampling * risk(log_odds) * risk(-log_odds)
        leverage = (chunk.x.quadratic(covariance) * variance).clip(0, 1 - 1e-12)
        odds = np.exp(log_odds)
        pearson = sampling * np.maximum((chunk.events > 0) / odds, (chunk.others > 0) * odds)
        distance = pearson * leverage / (1 - leverage) ** 2 / len(beta)
        least = np.partition(distance, -count)[-count] if len(distance) > count else -np.inf
        top = np.flatnonzero(distance >= least)
        # Rounding lets equal rows tie, so that they are listed in their own order.
        found = zip(distance[top].tolist(), chunk.table.row_numbers[top].tolist(), strict=True)
        return sorted((-float(f"{value:.11g}"), row) for value, row in found)[:count]

    rows = [(row, -value) for value, row in sorted(fit.scored().chunks.sum(largest))[:count]]
    return pd.DataFrame(rows, columns=["row", "cooks_distance"]).set_index("row")


class SampleSize(NamedTuple):
    """Riley's criteria for a prediction model, each as the individuals that it asks for."""

    shrinkage: float
    optimism: float
    overall_risk: float
    cox_snell_r2: float
    """Adjusted for overfitting. If it is not positive, the first two criteria are infinite."""


def sample_size(fit: Fit, own: Likelihoods) -> SampleSize:
    totals = fit.rows().totals
    size, rate = totals.individuals, totals.events / totals.individuals
    null = totals.events * np.log(rate) + totals.others * np.log1p(-rate)
    parameters, statistic = own.parameters - fit.design.intercept, 2 * (own.log_likelihood - null)
    overall = float(np.ceil((1.96 / MARGIN) ** 2 * rate * (1 - rate)))
    if statistic <= parameters:
        return SampleSize(np.inf, np.inf, overall, 0.0)
    r2 = float(-np.expm1(-statistic / size) * (1 - parameters / statistic))

    def needed(shrinkage: float) -> float:
        if r2 >= shrinkage:
            return np.nan
        return float(np.ceil(parameters / ((shrinkage - 1) * np.log1p(-r2 / shrinkage))))

    small_optimism = r2 / (r2 - MARGIN * np.expm1(2 * null / size))
    return SampleSize(needed(TARGET_SHRINKAGE), needed(small_optimism), overall, r2)
