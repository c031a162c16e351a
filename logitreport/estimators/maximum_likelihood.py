"""Runs the engine on a sample, and turns its maximum into estimates under the chosen inference."""

import os
from typing import cast

import numpy as np

from logitreport.checks.diagnosis import diagnose, separation_cause
from logitreport.estimators.coefficients import Estimates
from logitreport.estimators.fit import Fitted
from logitreport.estimators.profile_likelihood import Inference
from logitreport.sample.prepare import prepare
from logitreport.sample.sample import Chunk, Sample
from logitreport.estimators.sandwich import meat, symmetric_root, within_one_cluster
from logitreport.data.table import Floats
from logitreport.engine.fit import Fit, SeparatedError, fit_blocks, fit_shift
from logitreport.engine.likelihood import Likelihood
from logitreport.engine.scoring import Summit
from logitreport.engine.separation import ColumnGroup
from logitreport.errors import FitError
from logitreport.formula.design import Design
from logitreport.options import FitOptions
from logitreport.rows.source import Source, one_blas_thread


def fit_model(formula: str, data: object, options: FitOptions) -> Fitted:
    with one_blas_thread():
        prepared = prepare(formula, data, options)
        recipe, sample = prepared.recipe, prepared.sample
        inference = infer(sample, recipe.design, options)
        return Fitted(
            formula,
            options,
            recipe.outcome,
            recipe.design,
            inference,
            method_of(inference),
            sample.totals,
            sample,
            diagnose(prepared, inference),
            prepared.head.source,
            paths_among(data),
            prepared.head.labels,
            prepared.knot_rank_error,
        )


def paths_among(*given: object) -> tuple[str, ...]:
    paths = (each for each in given if isinstance(each, str | os.PathLike))
    return tuple(os.path.realpath(os.path.expanduser(path)) for path in paths)  # noqa: PTH111


def method_of(inference: Inference) -> str:
    return "firth" if inference.fit and inference.fit.likelihood.penalised else "ml"


def working_chunks(fit: Fit) -> Source[Chunk]:
    """The engine passes on the blocks that it was given, with only their matrix changed."""
    return cast(Source[Chunk], fit.likelihood.blocks)


def working_coefficients(fitted: Fitted, what: str) -> tuple[Fit, Floats]:
    """The fit, and the reported coefficients in its working coordinates."""
    fitted.rows(what)
    fit, estimates = fitted.inference.fit, fitted.estimates
    assert fit is not None
    constant = fit.coordinates.constant()
    if estimates.constant is None or constant is None:
        return fit, fit.maximum
    moved = estimates.coefficients - fit.coordinates.basis @ fit.maximum
    leading = np.argmax(np.abs(estimates.constant))
    return fit, fit.maximum + moved[leading] / estimates.constant[leading] * constant


def infer(sample: Sample, design: Design, options: FitOptions) -> Inference:
    robust = options.inference_used == "robust"
    groups = [ColumnGroup(np.array(t.columns), len(t.parts)) for t in design.terms if t.parts]
    try:
        method = "ml" if robust else options.method
        fit = fit_blocks(sample.chunks, sample.stored_rows, design.width, method, groups)
    except SeparatedError as error:
        remedy = (
            "Firth's method has no valid robust errors, so merge levels or remove the variable."
            if robust
            else 'Merge levels, remove the variable, or use method="auto" for Firth\'s estimate.'
        )
        cause = "; ".join(separation_cause(error.separation, sample, design))
        raise FitError(
            f"The outcome is separated by {cause}, so no maximum likelihood estimate exists. "
            f"{remedy}"
        ) from None
    basis = fit.coordinates.basis
    coefficients, constant = corrected(fit, sample.stored_rows)
    root, contrast_root, df, unseen = fit.root, None, None, None
    if constant is not None:
        plain = Likelihood(fit.likelihood.blocks)
        (point,) = plain.at(coefficients[None], informed=1)
        at_corrected = Fit(plain, fit.coordinates, Summit(point, 0 * coefficients, 0, True))
        root, contrast_root = at_corrected.root, basis @ fit.root
        constant = np.eye(design.width)[0] if design.intercept else _tidied(basis @ constant, fit)
    if robust:
        middle = meat(working_chunks(fit), coefficients, clustered=bool(options.cluster))
        if options.cluster:
            df = middle.clusters - 1
            directions = within_one_cluster(working_chunks(fit), coefficients, root, middle)
            unseen = basis @ directions if directions.size else None
        root = root @ symmetric_root(root.T @ middle.matrix @ root)
    estimates = Estimates(
        basis @ coefficients,
        basis @ root,
        fit.coordinates.null,
        np.flatnonzero(~np.isin(np.arange(design.width), fit.coordinates.kept, kind="table")),
        options.level,
        df,
        constant,
        contrast_root,
        unseen,
    )
    return Inference(options.inference_used, estimates, fit)


def _tidied(direction: Floats, fit: Fit) -> Floats:
    """Without the entries that are only rounding, judged in standard errors to be free of units."""
    errors = np.linalg.norm(fit.coordinates.basis @ fit.root, axis=1)
    sizes = np.abs(direction) / np.where(errors > 0, errors, np.inf)
    return np.where(sizes > 1e-7 * sizes.max(), direction, 0.0)


def corrected(fit: Fit, rows: int) -> tuple[Floats, Floats | None]:
    """The final working coefficients, and the direction in which any correction moved them.

    Firth's penalty pulls risks toward a half, so the intercept is then re-estimated until the
    predicted events equal those observed.
    """
    constant = fit.coordinates.constant() if fit.likelihood.penalised else None
    if constant is None:
        return fit.maximum, None
    shift = fit_shift(fit.likelihood.blocks, rows, fit.maximum).maximum[0]
    return fit.maximum + shift * constant, constant
