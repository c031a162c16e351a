"""Tests one fitted model against a larger one, after checking that such a test is valid."""

import numpy as np
import pandas as pd

from logitreport.analysis.estimates import complement
from logitreport.analysis.fitted import Fitted
from logitreport.analysis.inference import JointTest
from logitreport.analysis.sample import Chunk, Sample
from logitreport.analysis.statistics import hash_of, log_likelihood_of, used_columns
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
    # Each of the smaller model's columns is aliased, which spells it out in the larger one's.
    fit = larger.inference.fit
    assert fit is not None
    kept = fit.coordinates.kept
    basis = fit.coordinates.basis[kept]
    allowed = np.linalg.solve(basis @ fit.root, both.null[kept][:, both.null[width:].any(axis=0)])
    restriction = np.zeros((len(free := complement(np.asarray(allowed))), width))
    restriction[:, kept] = np.linalg.solve((basis @ fit.root).T, free.T).T
    return larger.inference.joint([restriction])[0]
