"""Checks of a fit: linearity, residuals, collinearity, influence and sample size."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from logitreport.estimands.calibration import risk_groups
from logitreport.estimators.fit import Fitted
from logitreport.estimators.maximum_likelihood import working_chunks, working_coefficients
from logitreport.estimators.profile_likelihood import JointTest
from logitreport.estimands.ranking import own_ranking
from logitreport.sample.sample import Chunk
from logitreport.estimators.sandwich import meat
from logitreport.estimands.likelihoods import likelihoods
from logitreport.sample.variables import tallies, variables
from logitreport.data.table import Numbers
from logitreport.engine.likelihood import Likelihood, risk
from logitreport.checks.findings import Finding
from logitreport.formula.bases import Basis, restricted_cubic, restricted_cubic_knots

SPLINE_KNOTS = 4
TARGET_SHRINKAGE = 0.9
MARGIN = 0.05
MISFIT_P_VALUE = 0.001
MISFIT_DEPARTURE = 0.3
_LINEARITY = [*JointTest._fields, "adjusted_p_value", "departure"]


def linearity(fitted: Fitted) -> pd.DataFrame:
    """Score tests of adding a spline's curved columns, for each continuous variable without one.

    `adjusted_p_value` is Bonferroni's. `departure` is the root mean square, in log-odds, of the
    bend that the model leaves out.
    """
    return fitted.remembered("linearity", _linearity)


def misfit(fitted: Fitted) -> tuple[Finding, ...]:
    """A bend that is both beyond doubt and large. It takes a pass, so fitting does not look."""
    if fitted.sample is None and "linearity" not in fitted.results:
        return ()
    tests = linearity(fitted)
    gross = (tests["adjusted_p_value"] < MISFIT_P_VALUE) & (tests["departure"] > MISFIT_DEPARTURE)
    names = list(tests.index[gross])
    values = {"variables": names, "example": names[:1]}
    return (Finding("misfit", "serious", values),) if names else ()


def _linearity(fitted: Fitted) -> pd.DataFrame:
    fit, beta = working_coefficients(fitted, "Checking the model")
    flexible = {name for p in fitted.design.predictors if p.basis for name in p.variables}
    splines: dict[str, Basis] = {}
    for name, variable in variables(fitted).items():
        if variable.continuous and name not in flexible and not variable.can_be_missing:
            knots = restricted_cubic_knots(tallies(fitted)[name], SPLINE_KNOTS)
            if len(knots) >= 3:
                curved = restricted_cubic(knots).coefficients[..., 1:] / (knots[-1] - knots[0])
                splines[name] = Basis(knots, curved)
    index = pd.Index(list(splines), name="variable")
    if not splines:
        return pd.DataFrame([], index, _LINEARITY, float)

    def widened(chunk: Chunk) -> Chunk:
        columns = (
            (splines[n], c) for n in splines if isinstance(c := chunk.table.columns[n], Numbers)
        )
        return chunk.with_matrix(
            chunk.x.widened(np.vstack([basis(c.values) for basis, c in columns]))
        )

    chunks, width = working_chunks(fit).map(widened), len(beta)
    extended = np.append(beta, np.zeros(sum(basis.width for basis in splines.values())))
    (point,) = Likelihood(chunks).at(extended[None], informed=1)
    information = spread = point.information
    assert information is not None and spread is not None
    if fitted.inference.method == "robust":
        spread = meat(chunks, extended, clustered=bool(fitted.options.cluster)).matrix
    explained = np.linalg.solve(information[:width, :width], information[:width, width:])
    efficient = np.hstack([-explained.T, np.eye(len(extended) - width)])

    def variance(chunk: Chunk) -> float:
        chance = risk(chunk.log_odds(beta))
        return float((chunk.events + chunk.others) @ (chance * (1 - chance)))

    tests, weight = [], working_chunks(fit).sum(variance)
    for rows in np.split(efficient, np.cumsum([basis.width for basis in splines.values()])[:-1]):
        # What the model's own terms already span is left out of the test.
        sizes, directions = np.linalg.eigh(rows @ information @ rows.T)
        own = rows[:, width:] @ information[width:, width:] @ rows[:, width:].T
        rows = directions[:, sizes > 1e-9 * own.trace()].T @ rows
        score = rows @ point.score
        statistic = float(score @ np.linalg.pinv(rows @ spread @ rows.T, hermitian=True) @ score)
        if len(rows) > (fitted.estimates.df or np.inf):
            statistic = np.nan
        test = fitted.inference.test(statistic, len(rows))
        bend = score @ np.linalg.pinv(rows @ information @ rows.T, hermitian=True) @ score
        adjusted = np.minimum(test.p_value * len(splines), 1.0)
        tests.append((*test, adjusted, np.sqrt(max(bend, 0) / weight)))
    return pd.DataFrame(tests, index, _LINEARITY)


def hosmer_lemeshow(fitted: Fitted) -> JointTest:
    ranking = own_ranking(fitted)
    groups = risk_groups(ranking, 10, population=False, as_r=True)
    df, expected = len(groups) - 2, groups["expected"].to_numpy()
    if df < 1 or not ranking.independent:
        return JointTest(np.nan, 0, np.nan)
    variance = np.maximum(expected * (1 - expected / groups["n"].to_numpy()), 1e-300)
    statistic = float(((groups["observed"].to_numpy() - expected) ** 2 / variance).sum())
    return JointTest(statistic, df, float(special.chdtrc(df, statistic)))


def binned_residuals(fitted: Fitted) -> pd.DataFrame:
    """Observed less predicted by risk group, and the band that holds 95% if the model is right."""
    ranking = own_ranking(fitted)
    count = int(np.clip(np.sqrt(ranking.events.sum() + ranking.others.sum()), 5, 40))
    groups = risk_groups(ranking, count, population=False)
    size = groups["n"]
    return pd.DataFrame(
        {
            "risk": groups["expected"] / size,
            "residual": (groups["observed"] - groups["expected"]) / size,
            "band": special.ndtri(0.975) * np.sqrt(groups["variance"]) / size,
        }
    )


def variance_inflation(fitted: Fitted) -> pd.DataFrame:
    """Fox and Monette's generalised VIF by term. `adjusted` is comparable with an ordinary VIF."""
    design, estimates = fitted.design, fitted.estimates
    fit, _ = working_coefficients(fitted, "Checking the model")
    terms = [term for term in design.terms if term.parts]
    used = np.setdiff1d(np.arange(design.intercept, design.width), estimates.aliased)
    rows = []
    if len(terms) > 1 and design.intercept:
        root = (fit.coordinates.basis @ fit.root)[used]
        triangle = np.linalg.qr((root / np.linalg.norm(root, axis=1, keepdims=True)).T).R
        inverse = np.linalg.inv(triangle)
        for term in terms:
            if (own := np.isin(used, term.columns)).any():
                sides = (triangle[:, own], inverse[own].T)
                logarithm = 2 * sum(np.log(np.linalg.svdvals(side)).sum() for side in sides)
                whole, df = np.exp(min(logarithm, 700)), own.sum()
                rows.append((term.name, whole, df, np.exp(logarithm / df)))
    return pd.DataFrame(rows, columns=["term", "gvif", "df", "adjusted"]).set_index("term")


def influence(fitted: Fitted, count: int = 5) -> pd.DataFrame:
    """The rows that hold the individuals with the largest Cook's distance."""
    fit, beta = working_coefficients(fitted, "Checking the model")
    covariance = fit.covariance

    def largest(chunk: Chunk) -> list[tuple[float, int]]:
        log_odds = chunk.log_odds(beta).clip(-300, 300)
        sampling = (chunk.events + chunk.others) / chunk.individuals
        variance = sampling * risk(log_odds) * risk(-log_odds)
        leverage = (chunk.x.quadratic(covariance) * variance).clip(0, 1 - 1e-12)
        odds = np.exp(log_odds)
        pearson = sampling * np.maximum((chunk.events > 0) / odds, (chunk.others > 0) * odds)
        distance = pearson * leverage / (1 - leverage) ** 2 / len(beta)
        top = (
            np.flatnonzero(distance >= np.partition(distance, -count)[-count])
            if len(distance) > count
            else slice(None)
        )
        # Rounding lets equal rows tie, so that they are listed in their own order.
        found = zip(distance[top].tolist(), chunk.table.row_numbers[top].tolist(), strict=True)
        return sorted((-float(f"{value:.11g}"), row) for value, row in found)[:count]

    rows = [(row, -value) for value, row in sorted(working_chunks(fit).sum(largest))[:count]]
    return pd.DataFrame(rows, columns=["row", "cooks_distance"]).set_index("row")


class SampleSize(NamedTuple):
    """Riley's criteria for a prediction model, each as the individuals that it asks for."""

    shrinkage: float
    optimism: float
    overall_risk: float
    cox_snell_r2: float
    """Adjusted for overfitting. If it is not positive, the first two criteria are infinite."""


def sample_size(fitted: Fitted) -> SampleSize:
    totals = fitted.rows("The sample size check").totals
    size, rate = totals.individuals, totals.events / totals.individuals
    null = totals.events * np.log(rate) + totals.others * np.log1p(-rate)
    fit = likelihoods(fitted)
    parameters, statistic = (
        fit.parameters - fitted.design.intercept,
        2 * (fit.log_likelihood - null),
    )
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
