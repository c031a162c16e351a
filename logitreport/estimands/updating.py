"""Makes a new equation from a model: shrunk by one factor, or recalibrated in new people."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from logitreport.data.table import Floats
from logitreport.engine.fit import Maximum, fit_blocks
from logitreport.engine.likelihood import Block
from logitreport.errors import FitError, NotAvailableError, TooFewRowsError
from logitreport.estimators.equation import equation
from logitreport.estimators.estimates import Estimates
from logitreport.estimators.fit import Fit
from logitreport.estimators.info import required, unavailable
from logitreport.estimators.resampling import everyone
from logitreport.rows.matrix import Matrix
from logitreport.rows.source import Source, Threads
from logitreport.sample.disclosure import MIN_COUNT
from logitreport.sample.sample import Sample
from logitreport.sample.variables import Variable


def _line(blocks: Source[Block], rows: int, beta: Floats, *, slope: bool) -> Maximum:
    """Regresses the outcome on the sum of the terms, or on nothing beside it. Offsets stay."""

    def columns(block: Block) -> Block:
        ones = np.ones((1, len(block.x)))
        x = np.vstack([ones, block.x.combine(beta)]) if slope else ones
        offset = block.offset if slope else block.log_odds(beta)
        return Block(Matrix(x), block.events, block.others, offset)

    return fit_blocks(blocks.map(columns).keep(small=True), rows, 1 + slope, "ml")


def _moved(beta: Floats, shift: float, factor: float = 1.0) -> Floats:
    return np.append(factor * beta[0] + shift, factor * beta[1:])


def _require_intercept(fit: Fit, name: str) -> None:
    if not fit.design.intercept:
        raise NotAvailableError(
            f"{name} corrects the intercept, and the formula has none. Write it with one."
        )


def refuse_shrinking(fit: Fit) -> None:
    info = fit.info
    if info.history:
        required(unavailable("shrinkage", "already_" + info.last_step))
    info.require("shrinkage", "risks")
    required(info.lacks_repeating("shrinkage"))
    _require_intercept(fit, "Shrinkage")
    if fit.design.offsets:
        raise NotAvailableError(
            "Shrinkage by the calibration slope cannot go with an offset, which must keep its "
            'coefficient of 1. Use method="ridge".'
        )
    if fit.design.width == 1:
        raise NotAvailableError("The model has no coefficient to shrink. Add a predictor.")


def shrunk(fit: Fit, bootstrap: pd.DataFrame, resamples: int, seed: int) -> Fit:
    """The intercept makes the predicted events those observed, over any imputations."""
    if not (factor := float(bootstrap["corrected"]["calibration_slope"])) > 0:
        raise FitError(
            "The bootstrap gives no calibration slope above 0, so the model predicts nothing that "
            "shrinkage could keep. Use other predictors, or more data."
        )
    block, values = everyone(fit.rows()).block, factor * fit.coefficients.values
    found = _line(Threads([block]), len(block.x), values, slope=False)
    beta = replace(fit.coefficients, values=_moved(values, *found.coordinates.basis @ found.beta))
    failed = int(bootstrap["failed"]["calibration_slope"])
    record = {"kind": "shrinkage", "factor": factor, "resamples": resamples, "failed": failed}
    made = equation(fit.rows(), fit.info.method, beta, record | {"seed": seed})
    return replace(made, info=replace(made.info, options=fit.info.options))


def refuse_recalibrating(fit: Fit) -> None:
    info = fit.info
    info.require("recalibration", "performance")
    if info.options.case_control:
        raise NotAvailableError(
            "This model reads new rows as a case-control sample, whose share of events says "
            "nothing of risk. Fit it with the new population's prevalence instead."
        )
    if info.options.random_intercept:
        required(unavailable("recalibration", "random_intercept"))
    _require_intercept(fit, "Recalibration")


def _in_new_rows(old: Variable, new: Variable) -> Variable:
    """Keeps the levels and groups. The range grows, and what is usual is the new people's."""
    if old.typical is None and not old.groups:
        return new
    if not (old.spread and new.spread):
        return old
    low, high = min(old.spread[0], new.spread[0]), max(old.spread.maximum, new.spread.maximum)
    inner = min(old.studied + new.studied), max(old.studied + new.studied)
    found = replace(old, spread=new.spread._replace(minimum=low, maximum=high), inner=inner)
    if not old.continuous:
        return found
    return replace(found, typical=new.spread.median, untied=new.untied, centiles=new.centiles)


def recalibrated(fit: Fit, sample: Sample, slope: bool, about: Mapping[str, Any]) -> Fit:
    """The new rows become the model's own. `about` goes into the record of this step."""
    if sample.totals.individuals < MIN_COUNT:
        raise TooFewRowsError(f"Recalibration needs {MIN_COUNT} complete rows or more. Give more.")
    info, values, factor = fit.info, fit.coefficients.values, 1.0
    try:
        line = _line(sample.chunks, sample.stored_rows, values, slope=slope)
        estimates = line.coordinates.basis @ line.beta
        factor = float(estimates[-1]) if slope else 1.0
    except FitError:
        if not slope:
            raise
        factor = np.nan
    if not factor > 0:
        raise FitError(
            "The new rows give no calibration slope above 0: there the model ranks people no "
            "better than chance, or all alike, or perfectly. Check the outcome's coding and the "
            "units, or leave the slope out."
        )
    errors = np.linalg.norm(line.coordinates.basis @ line.root, axis=1)
    errors = errors if info.has("independence") else np.nan * errors
    found = Estimates.wald(estimates, errors, info.options.level, None)
    rows = np.column_stack([found.estimate, found.conf_low, found.conf_high]).tolist()
    before = info.totals and info.totals.counts | {"imputed": bool(info.imputation)}
    record = {"kind": "recalibration", "intercept": rows[0], "slope": rows[1] if slope else None}
    record |= {"source": sample.file, "earlier": before, "counts": sample.totals.counts, **about}

    # What was done to the first file says nothing of this one.
    applied = [each.name for each in sample.totals.flow.exclusions or ()]
    subset = {name: info.options.subset[name] for name in applied}
    options = replace(sample.definition.options, skip_rows=(), describe=(), subset=subset)
    criteria = {name: info.criteria[name] for name in applied}
    sample = sample.with_options(options)
    sample = replace(sample, formula=info.formula, labels=info.labels, criteria=criteria)
    known = {name: _in_new_rows(x, sample.variables[name]) for name, x in fit.variables.items()}
    beta = replace(fit.coefficients, values=_moved(values, estimates[0], factor))
    return equation(sample, info.method, beta, *info.history, record, described=known)
