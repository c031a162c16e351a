"""Firth's penalised likelihood, with the intercept re-estimated so that risks are not inflated."""

from dataclasses import replace

import numpy as np

from logitreport.engine.fit import Maximum
from logitreport.engine.likelihood import Likelihood
from logitreport.engine.scoring import Solution
from logitreport.estimators.coefficients import Coefficients
from logitreport.estimators.fit import Fit
from logitreport.estimators.info import ModelInfo
from logitreport.estimators.profile_likelihood import profile_for
from logitreport.estimators.scoring import Scoring, score
from logitreport.sample.sample import Sample


def estimate(sample: Sample) -> Fit:
    return finished(sample, score(sample, "firth"))


def finished(sample: Sample, scoring: Scoring) -> Fit:
    options = sample.definition.options
    info = ModelInfo.of(sample, "firth", options.inference_used, limits={})
    coefficients = _coefficients(scoring, info.design.intercept)
    return Fit(info, coefficients, sample, scoring, profile_for(options, scoring.maximum))


def _coefficients(scoring: Scoring, has_intercept: bool) -> Coefficients:
    """Predictions take the ordinary covariance at the new intercept, and contrasts Firth's own."""
    maximum = scoring.maximum
    if scoring.constant is None:
        return scoring.coefficients(maximum.root)
    plain, basis = Likelihood(maximum.likelihood.blocks), maximum.coordinates.basis
    (point,) = plain.at(scoring.beta[None], informed=1)
    moved = Maximum(plain, maximum.coordinates, Solution(point, 0 * scoring.beta, 0, True))
    own, constant = basis @ maximum.root, basis @ scoring.constant
    # Entries that are only rounding are judged in standard errors, to be free of units.
    errors = np.linalg.norm(own, axis=1)
    sizes = np.abs(constant) / np.where(errors > 0, errors, np.inf)
    constant = np.where(sizes > 1e-7 * sizes.max(), constant, 0.0)
    return replace(
        scoring.coefficients(moved.root),
        constant=np.eye(1, len(basis))[0] if has_intercept else constant,
        contrast_root=own,
    )
