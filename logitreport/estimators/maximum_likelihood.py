"""Maximum likelihood, with model-based or robust errors."""

from logitreport.estimators import firth, sandwich
from logitreport.estimators.fit import Fit
from logitreport.estimators.info import ModelInfo
from logitreport.estimators.profile_likelihood import profile_for
from logitreport.estimators.scoring import score
from logitreport.sample.sample import Sample


def estimate(sample: Sample) -> Fit:
    """Under `method="auto"`, separated data get Firth's estimate."""
    options = sample.definition.options
    if options.inference_used == "robust":
        remedy = (
            "Firth's method has no valid robust errors, so merge levels or remove the variable."
        )
        scoring = score(sample, "ml", remedy)
        coefficients, clusters = sandwich.robust(scoring, clustered=bool(options.cluster))
        df = clusters and clusters - 1
        info = ModelInfo.of(sample, "ml", "robust", clusters=clusters, df=df, limits={})
        return Fit(info, coefficients, sample, scoring)
    remedy = 'Merge levels, remove the variable, or use method="auto" for Firth\'s estimate.'
    scoring = score(sample, "ml" if options.method == "ml" else "auto", remedy)
    if scoring.method == "firth":
        return firth.finished(sample, scoring)
    info = ModelInfo.of(sample, "ml", options.inference_used, limits={})
    coefficients = scoring.coefficients(scoring.maximum.root)
    return Fit(info, coefficients, sample, scoring, profile_for(options, scoring.maximum))
