"""Log-odds, odds and probabilities for profiles, and the contrast of two."""

import numpy as np
import pandas as pd

from logitreport.estimators.fit import Fitted
from logitreport.data.table import Floats, Table
from logitreport.engine.likelihood import risk
from logitreport.formula.encode import encode, offset_of
from logitreport.formula.evaluate import evaluate, gaps, refuse_invalid
from logitreport.rows.source import in_parallel


def refuse_undefined(fitted: Fitted, table: Table) -> None:
    for predictor in (*fitted.design.predictors, *fitted.design.offsets):
        if found := gaps(predictor.expression, evaluate(predictor.expression, table), table):
            refuse_invalid(predictor.text, found[1], table)


def encoded(fitted: Fitted, table: Table) -> tuple[Floats, Floats]:
    """The design's rows and the offset, for a few profiles."""
    offset = offset_of(fitted.design, table)
    rows = encode(fitted.design.terms, table).to_array()
    return rows, np.zeros(len(table)) if offset is None else offset


def log_odds(fitted: Fitted, table: Table) -> tuple[Floats, Floats]:
    """With standard errors. Both are NaN for a profile that is incomplete or not estimable."""
    estimates = fitted.estimates

    def of_block(block: Table) -> Floats:
        rows, offset = encoded(fitted, block)
        with np.errstate(invalid="ignore"):
            linear = rows @ estimates.coefficients + offset
            usable = estimates.estimable(rows) & np.isfinite(linear)
            return np.where(usable, [linear, estimates.errors(rows)], np.nan)

    size = int(np.clip(1_000_000 // fitted.design.width, 500, 32_000))
    blocks = [
        table.take(slice(start, start + size)) for start in range(0, max(len(table), 1), size)
    ]
    estimate, error = np.hstack(list(in_parallel(of_block, blocks)))
    return estimate, error


def predictions(fitted: Fitted, table: Table) -> pd.DataFrame:
    """Limits are made on the log-odds scale, so a probability's stay between 0 and 1."""
    fitted.require_risks("Risks and odds")
    estimate, error = log_odds(fitted, table)
    margin = fitted.estimates.critical * error
    scale = {"": estimate, "_low": estimate - margin, "_high": estimate + margin}
    with np.errstate(over="ignore"):
        columns = {
            name + suffix: transform(values)
            for name, transform in (
                ("log_odds", np.asarray),
                ("odds", np.exp),
                ("probability", risk),
            )
            for suffix, values in scale.items()
        }
    columns["outcome_variance"] = columns["probability"] * risk(-estimate)
    return pd.DataFrame(columns, copy=False)


def exponentiated(table: dict[str, Floats]) -> dict[str, Floats]:
    """A ratio from its logarithm. The standard error and the test stay on the log scale."""
    with np.errstate(over="ignore"):
        return table | {name: np.exp(table[name]) for name in ("estimate", "conf_low", "conf_high")}


def risk_contrasts(
    fitted: Fitted, risks: Floats, gradients: Floats
) -> dict[str, dict[str, Floats]]:
    """Each later risk against the first, by the delta method."""
    estimates = fitted.estimates
    usable = estimates.estimable(gradients)
    risks = np.where(usable, risks, np.nan)
    unknown = 0 * (risks[1:] + risks[0])
    errors = estimates.errors(gradients[1:] - gradients[0]) + unknown
    difference = estimates.wald(risks[1:] - risks[0], errors)
    for limit in ("conf_low", "conf_high"):
        difference[limit] = difference[limit].clip(-1, 1)
    with np.errstate(divide="ignore", invalid="ignore"):
        relative = gradients / risks[:, None]
        ratio = estimates.wald(
            np.log(risks[1:] / risks[0]), estimates.errors(relative[1:] - relative[0])
        )
    return {"risk_difference": difference, "risk_ratio": exponentiated(ratio)}


def contrast(fitted: Fitted, first: Table, second: Table) -> pd.DataFrame:
    (a, a_offset), (b, b_offset) = encoded(fitted, first), encoded(fitted, second)
    measures = {"odds_ratio": exponentiated(fitted.inference.table(a - b, a_offset - b_offset))}
    if fitted.has_risks:
        rows = np.vstack([b, a])
        linear = rows @ fitted.estimates.coefficients + np.append(b_offset, a_offset)
        gradients = rows * (risk(linear) * risk(-linear))[:, None]
        measures |= risk_contrasts(fitted, risk(linear), gradients)
    records = {
        name: {key: value[0] for key, value in table.items()} for name, table in measures.items()
    }
    return pd.DataFrame.from_dict(records, orient="index").rename_axis("measure")
