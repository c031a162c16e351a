"""Whether rows that were given for validation are among the fitted ones."""

from typing import Literal

import numpy as np
from scipy import special

from logitreport.estimators.fit import Fit
from logitreport.rows.tally import Tally
from logitreport.sample.chunks import Chunk
from logitreport.sample.fingerprint import hash_of, row_hashes, used_columns
from logitreport.sample.sample import Sample

Overlap = Literal["all", "some", None]
_BEYOND_CHANCE = 1e-9
_MOST_ROWS = 500_000


def overlap(fit: Fit, new: Sample, fingerprint: str, same_auc: bool) -> Overlap:
    """A saved model has no rows to compare, so it can only recognise all of them together."""
    own, given = fit.info.totals, new.totals
    same_counts = own and (own.events, own.others) == (given.events, given.others)
    # The hash is of exact values, and a file saved again may differ in their last digits.
    if same_counts and (same_auc or hash_of(new, used_columns(new)) == fingerprint):
        return "all"
    return "some" if fit.sample and _shares_rows(fit.sample, new) else None


def _shares_rows(own: Sample, new: Sample) -> bool:
    """Whether far more of the new rows equal a fitted one than could by coincidence.

    False where that cannot be told, as when a few categories make every row like many others.
    """
    names = used_columns(own)
    # Sampling by hash bounds the memory, and keeps a row in both sets or in neither.
    share = min(_MOST_ROWS / max(own.stored_rows, new.stored_rows), 1)

    def sampled(chunk: Chunk) -> Tally:
        hashes = row_hashes(chunk.table, names, rounded=True) >> np.uint64(11)
        kept = hashes < share * 2**53
        return Tally(((hashes[kept], chunk.individuals[kept]),), "never")

    fitted, given = own.chunks.sum(sampled), new.chunks.sum(sampled)
    # A stranger matches a fitted row about as often as a fitted row matches another. The
    # square root leaves a wide margin for a population that differs.
    counts = fitted.weights
    chance = np.sqrt(min((counts[counts > 1].sum() + 3) / max(counts.sum(), 1), 1))
    matched = np.count_nonzero(np.isin(given.values, fitted.values))
    return bool(special.bdtrc(matched - 1, len(given.values), chance) < _BEYOND_CHANCE)
