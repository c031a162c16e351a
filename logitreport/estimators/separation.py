"""Says which levels or terms separate the outcome."""

from typing import Any

import numpy as np

from logitreport.data.table import Floats, Numbers
from logitreport.engine.separation import Separation
from logitreport.formula.design import Term
from logitreport.formula.evaluate import evaluate
from logitreport.formula.values import as_categories, two_values
from logitreport.rows.source import add
from logitreport.sample.chunks import Chunk
from logitreport.sample.disclosure import described_cells
from logitreport.sample.sample import Sample


def separation_cause(separation: Separation, sample: Sample) -> dict[str, Any]:
    """Lists the `cells` that have one outcome only, other `terms`, and all their `variables`."""
    design = sample.definition.design
    terms = [term for term in design.terms if term.parts]
    terms = [terms[index] for index in separation.groups] or terms
    counted = sample.chunks.sum(lambda chunk: tuple(_cells(term, chunk) for term in terms))
    cells, unexplained = [], []
    for term, found in zip(terms, counted, strict=True):
        names = [part.predictor.text for part in term.parts]
        counts = {levels: found[levels].tolist() for levels in sorted(found) if levels}
        certain = described_cells(counts, names, lambda yes, no: not (yes and no))
        is_small = len(found) <= 4 * max(len(term.columns), 1) * len(term.parts)
        if certain and () not in found and is_small:
            cells += certain
        else:
            unexplained.append(term)
    return {
        "cells": cells,
        # A cell of an interaction is reached through its main effects, which are no cause for that.
        "terms": [
            t.name for t in unexplained if not any(t.predictors < o.predictors for o in terms)
        ],
        "variables": [n for n in design.variables if any(n in t.variables for t in terms)],
    }


def _cells(term: Term, chunk: Chunk) -> dict[tuple[str, ...], Floats]:
    """Counts events and non-events by the term's levels. The empty key says that it has none."""
    columns = [evaluate(part.predictor.expression, chunk.table) for part in term.parts]
    if not len(chunk.table):
        return {}
    if any(isinstance(column, Numbers) and not two_values(column) for column in columns):
        return {(): np.ones(2)}
    factors = [as_categories(column) for column in columns]
    key = np.zeros(len(chunk.table), np.int64)
    for factor in factors:
        key = key * len(factor.levels) + factor.codes
    _, first, members = np.unique(key, return_index=True, return_inverse=True)
    counts = [np.bincount(members, each) for each in (chunk.event_counts, chunk.other_counts)]
    cells: dict[tuple[str, ...], Floats] = {}
    for row, cell_counts in zip(first, np.column_stack(counts), strict=True):
        levels = tuple(factor.levels[factor.codes[row]] for factor in factors)
        cells[levels] = add(cells.get(levels), cell_counts)
    return cells
