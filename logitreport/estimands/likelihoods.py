"""Statistics of the whole fit. They describe individuals, however the rows were grouped."""

import zlib
from typing import NamedTuple

import numpy as np

from logitreport.estimands.coefficients import without
from logitreport.estimators.fit import Fitted
from logitreport.sample.sample import Chunk, Sample
from logitreport.data.table import Categories
from logitreport.engine.likelihood import Likelihood
from logitreport.rows.source import Source


class Likelihoods(NamedTuple):
    """With sampling weights there is no likelihood, and all but the counts are NaN."""

    log_likelihood: float
    deviance: float
    aic: float
    bic: float
    parameters: int
    iterations: int


def likelihoods(fitted: Fitted) -> Likelihoods:
    return fitted.remembered("likelihoods", _likelihoods)


def log_likelihood_of(chunks: Source[Chunk], fitted: Fitted) -> float:
    return Likelihood(chunks).at(fitted.estimates.coefficients[None])[0].value


def _likelihoods(fitted: Fitted) -> Likelihoods:
    sample, fit = fitted.rows("The likelihood"), fitted.inference.fit
    assert fit is not None
    value = fit.summit.point.value
    if fitted.method == "firth":
        value = log_likelihood_of(sample.chunks, fitted)
    if fitted.options.sampling_weights:
        value = np.nan
    count = len(fit.coordinates.kept)
    bic = -2 * value + count * float(np.log(sample.totals.individuals))
    return Likelihoods(value, -2 * value, -2 * value + 2 * count, bic, count, fit.summit.iterations)


def null_test(fitted: Fitted) -> tuple[float, int, float]:
    """The joint test of all terms but the intercept, by the model's method of inference."""
    terms = [term for term in fitted.design.terms if term.parts]
    return fitted.inference.joint([without(fitted, terms)])[0]


def fingerprint(fitted: Fitted) -> str:
    """A 64-bit hash of the values that were used. The order of the rows does not change it."""
    return fitted.remembered(
        "fingerprint", lambda _: hash_of(fitted.rows("The hash of the data"), used_columns(fitted))
    )


def used_columns(fitted: Fitted) -> list[str]:
    return sorted(
        {*fitted.outcome.variables, *fitted.design.variables, *fitted.options.design_columns}
    )


def hash_of(sample: Sample, names: list[str]) -> str:
    def of_chunk(chunk: Chunk) -> int:
        table = chunk.table
        hashes = np.zeros(len(table), np.uint64)
        for name in names:
            column = table.columns[name]
            if isinstance(column, Categories):
                codes = (
                    np.unique(column.codes)
                    if len(column.levels) > len(table)
                    else range(len(column.levels))
                )
                by_code = np.zeros(len(column.levels) + 1, np.uint64)
                by_code[codes] = [
                    zlib.crc32(column.levels[code].encode(errors="replace")) + 1 for code in codes
                ]
                hashes ^= by_code.take(column.codes)
            else:
                hashes ^= (column.values + 0.0).view(np.uint64)
            for _ in range(2):
                hashes ^= hashes >> np.uint64(32)
                hashes *= np.uint64(0x9E3779B97F4A7C15)
        return int(
            (hashes if table.repeats is None else hashes * table.repeats.astype(np.uint64)).sum()
        )

    return f"{sample.chunks.sum(of_chunk) % 2**64:016x}"
