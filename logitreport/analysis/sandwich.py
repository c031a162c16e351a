"""The middle of the sandwich covariance, for individuals or for clusters."""

from typing import NamedTuple

import numpy as np

from logitreport.analysis.sample import CLUSTER, Chunk
from logitreport.data.table import Floats, Numbers
from logitreport.engine.likelihood import risk
from logitreport.errors import DataError
from logitreport.rows.source import Source
from logitreport.rows.tally import Tally


class Meat(NamedTuple):
    matrix: Floats
    """With the factor G / (G − 1)."""
    clusters: int


def meat(chunks: Source[Chunk], coefficients: Floats, *, clustered: bool) -> Meat:
    def by_individual(chunk: Chunk) -> tuple[Floats, float]:
        log_odds, individuals = chunk.log_odds(coefficients), chunk.individuals
        squares = chunk.events * risk(-log_odds) ** 2 + chunk.others * risk(log_odds) ** 2
        # A sampling weight enters squared: once in `events` and `others`, and once here.
        sampling = (chunk.events + chunk.others) / individuals
        return chunk.x.cross(squares * sampling), float(individuals.sum())

    def by_cluster(chunk: Chunk) -> Tally:
        log_odds, column = chunk.log_odds(coefficients), chunk.table.columns[CLUSTER]
        assert isinstance(column, Numbers)
        residuals = chunk.events * risk(-log_odds) - chunk.others * risk(log_odds)
        clusters, members = np.unique(column.values, return_inverse=True)
        return Tally(((clusters, chunk.x.sums_by(members, len(clusters), residuals)),), "never")

    if clustered:
        scores = chunks.sum(by_cluster).weights
        matrix, count = scores.T @ scores, float(len(scores))
    else:
        matrix, count = chunks.sum(by_individual)
    if count < 2:
        raise DataError("All rows are in one cluster, and at least two are needed. Drop cluster.")
    return Meat(matrix * count / (count - 1), int(count))


def symmetric_root(matrix: Floats) -> Floats:
    """S with S·S' equal to a matrix that may be singular."""
    sizes = np.sqrt(matrix.diagonal()) + 1e-300
    values, vectors = np.linalg.eigh(matrix / sizes / sizes[:, None])
    return np.asarray(sizes[:, None] * vectors * np.sqrt(values.clip(0)))
