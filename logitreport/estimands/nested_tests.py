"""Tests one fitted model against a larger one, after checking that such a test is valid."""

import numpy as np
import pandas as pd

from logitreport.estimators.fit import Fitted
from logitreport.estimators.maximum_likelihood import working_chunks
from logitreport.estimators.profile_likelihood import JointTest
from logitreport.sample.sample import Chunk, Sample
from logitreport.estimands.likelihoods import hash_of, log_likelihood_of, used_columns
from logitreport.data.table import Floats
from logitreport.engine.conditioning import condition
from logitreport.errors import DataError, NotAvailableError
from logitreport.formula.encode import encode


def _positions(sample: Sample) -> int:
    """A hash of the numbers of the rows that were used."""
    hashes = sample.chunks.sum(lambda chunk: int(pd.util.hash_array(chunk.table.row_numbers).sum()))
    return hashes % 2**64


def same_rows(first: Fitted, second: Fitted) -> bool:
    """Whether both used the same individuals, as far as the columns that they share can tell."""
    if first.sample is None or second.sample is None:
        return False
    a, b = first.sample.totals, second.sample.totals
    shared = sorted(set(used_columns(first)) & set(used_columns(second)))
    # If each lost rows to a variable of its own, equal counts may yet be of different rows.
    both_lost_rows = all(
        any(count for name, count in each.flow.missing.items() if name not in shared)
        for each in (a, b)
    )
    return (
        (a.events, a.others) == (b.events, b.others)
        and first.outcome.variables == second.outcome.variables
        and not (both_lost_rows and _positions(first.sample) != _positions(second.sample))
        and first.options.design_columns == second.options.design_columns
        and hash_of(first.sample, shared) == hash_of(second.sample, shared)
    )


def nested_test(smaller: Fitted, larger: Fitted) -> JointTest | None:
    """By the larger model's method of inference. None if the smaller is no special case of it."""
    sample = larger.rows("A test between models")
    own = log_likelihood_of(smaller.rows("A test between models").chunks, smaller)
    if not set(smaller.design.variables) <= set(larger.design.variables):
        return None
    try:
        reduced = sample.redesigned(smaller.design)
        there = log_likelihood_of(reduced.chunks, smaller)
    except DataError:
        there = np.nan
    if not np.isclose(own, there, rtol=1e-9, atol=0):
        raise NotAvailableError(
            "The models differ in their rows, outcome or offset, so no test between them is valid. "
            "Fit both to the same complete rows."
        )
    terms, width = smaller.design.terms, larger.design.width

    def joined(chunk: Chunk) -> Chunk:
        return chunk.with_matrix(chunk.x.widened(encode(terms, chunk.table).to_array().T))

    both = condition(sample.chunks.map(joined))
    if both.kept.max() >= width:
        return None
    return larger.inference.joint([_restriction(smaller, larger)])[0]


def _restriction(smaller: Fitted, larger: Fitted) -> Floats:
    """What is zero in the smaller model, found in working columns, where no digits are lost."""
    inner, fit = smaller.inference.fit, larger.inference.fit
    assert inner is not None and fit is not None
    terms, to_working = smaller.design.terms, inner.coordinates.to_working

    def products(chunk: Chunk) -> tuple[Floats, Floats]:
        return chunk.x.cross(), chunk.x.sums(to_working(encode(terms, chunk.table)).to_array().T)

    own, mixed = working_chunks(fit).sum(products)
    allowed = np.linalg.solve(fit.root.T @ own @ fit.root, (mixed @ fit.root).T)
    free = np.linalg.qr(allowed, mode="complete").Q[:, len(mixed) :]
    kept = fit.coordinates.kept
    restriction = np.zeros((free.shape[1], larger.design.width))
    working = np.linalg.solve(fit.root.T, free)
    restriction[:, kept] = np.linalg.solve(fit.coordinates.basis[kept].T, working).T
    return restriction
