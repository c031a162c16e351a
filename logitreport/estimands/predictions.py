"""Log-odds, odds and probabilities for profiles, and the contrast of two."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from logitreport.data.table import Floats, Table
from logitreport.engine.likelihood import risk
from logitreport.estimators.estimates import Estimates
from logitreport.estimators.fit import Fit
from logitreport.formula.encode import encode, offset_of
from logitreport.formula.evaluate import evaluate, gaps, refuse_invalid
from logitreport.rows.source import in_parallel


def refuse_undefined(fit: Fit, table: Table) -> None:
    for predictor in (*fit.design.predictors, *fit.design.offsets):
        if found := gaps(predictor.expression, evaluate(predictor.expression, table), table):
            refuse_invalid(predictor.text, found[1], table)


def encoded(fit: Fit, table: Table) -> tuple[Floats, Floats]:
    """The design's rows and the offset, for a few profiles."""
    offset = offset_of(fit.design, table)
    rows = encode(fit.design.terms, table).to_array()
    return rows, np.zeros(len(table)) if offset is None else offset


def _log_odds(fit: Fit, table: Table) -> Floats:
    """Gives estimates and limits as three array rows. An incomplete profile has NaN."""

    def of_block(block: Table) -> Floats:
        rows, offset = encoded(fit, block)
        with np.errstate(invalid="ignore"):
            linear = rows @ fit.coefficients.values + offset
            usable = fit.coefficients.estimable(rows) & np.isfinite(linear)
            found = fit.smooth(np.where(usable, linear, np.nan), rows)
        return np.array([found.estimate, found.conf_low, found.conf_high])

    size = int(np.clip(1_000_000 // fit.design.width, 500, 32_000))
    starts = range(0, max(len(table), 1), size)
    return np.hstack(list(in_parallel(of_block, [table.take(slice(i, i + size)) for i in starts])))


def predictions(fit: Fit, table: Table) -> pd.DataFrame:
    """Limits are made on the log-odds scale, so a probability's stay between 0 and 1."""
    fit.info.require("predictions", "risks")
    scale = dict(zip(("", "_low", "_high"), _log_odds(fit, table), strict=True))
    with np.errstate(over="ignore"):
        scales: dict[str, Any] = {"log_odds": np.asarray, "odds": np.exp, "probability": risk}
        columns = {
            name + suffix: transform(values)
            for name, transform in scales.items()
            for suffix, values in scale.items()
        }
    columns["outcome_variance"] = columns["probability"] * risk(-scale[""])
    return pd.DataFrame(columns, copy=False)


def risk_scales(fit: Fit, risks: Floats, gradients: Floats) -> dict[str, tuple[Floats, Floats]]:
    """Puts risks, and each later one against the first, on the scales where limits are made."""
    risks = np.where(fit.coefficients.estimable(gradients), risks, np.nan)
    with np.errstate(divide="ignore", invalid="ignore"):
        relative = gradients / risks[:, None]
        return {
            "risk": (risks, gradients),
            "logit": (np.log(risks / (1 - risks)), relative / (1 - risks[:, None])),
            "risk_difference": (risks[1:] - risks[0], gradients[1:] - gradients[0]),
            "risk_ratio": (np.log(risks[1:] / risks[0]), relative[1:] - relative[0]),
        }


def risk_measures(found: dict[str, Estimates]) -> dict[str, Estimates]:
    """Takes estimates back from `risk_scales`. No test makes sense for a risk, so it has none."""
    own, limits = found["risk"], found["logit"].transformed(risk)
    untested = np.full(len(own.estimate), np.nan)
    return {
        "risk": replace(limits, estimate=own.estimate, std_error=own.std_error, statistic=untested),
        "risk_difference": found["risk_difference"].transformed(lambda x: x.clip(-1, 1)),
        "risk_ratio": found["risk_ratio"].transformed(np.exp),
    }


def contrast(fit: Fit, first: Table, second: Table) -> pd.DataFrame:
    (a, a_offset), (b, b_offset) = encoded(fit, first), encoded(fit, second)
    measures = {"odds_ratio": fit.linear(a - b, a_offset - b_offset).transformed(np.exp)}
    if fit.info.has("risks"):
        rows = np.vstack([b, a])
        linear = rows @ fit.coefficients.values + np.append(b_offset, a_offset)
        scales = risk_scales(fit, risk(linear), rows * (risk(linear) * risk(-linear))[:, None])
        measures |= risk_measures({name: fit.smooth(*each) for name, each in scales.items()})
        del measures["risk"]
    frames = {name: pd.DataFrame(each.columns()) for name, each in measures.items()}
    return pd.concat(frames, names=["measure"]).droplevel(1)
