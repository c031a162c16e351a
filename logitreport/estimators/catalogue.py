"""The estimator for each value of the option `method`."""

from collections.abc import Callable

from logitreport.estimators import firth, maximum_likelihood
from logitreport.estimators.fit import Fit
from logitreport.sample.sample import Sample

ESTIMATORS: dict[str, Callable[[Sample], Fit]] = {
    "auto": maximum_likelihood.estimate,
    "ml": maximum_likelihood.estimate,
    "firth": firth.estimate,
}


def estimate(sample: Sample) -> Fit:
    return ESTIMATORS[sample.definition.options.method](sample)
