"""Which texts were read as missing, so that a report can say so."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from logitreport.data.names import tidy
from logitreport.data.source import Series, Source
from logitreport.data.table import Column


def texts_among(cells: Iterable[object]) -> tuple[str, ...]:
    """The distinct texts, but for that of an empty cell."""
    return tuple(sorted({tidy(cell) for cell in cells if isinstance(cell, str)} - {""}))


def missing_texts(
    source: Source, places: Mapping[str, int], loaded: Sequence[Series], typed: Mapping[str, Column]
) -> dict[str, tuple[str, ...]]:
    """By column, the texts in the cells that became missing, if there are any."""
    cells = dict(zip(places, loaded, strict=True))
    names = [name for name in places if source.reread or cells[name].dtype.kind not in "iufb"]
    gaps = {name: mask for name in names if (mask := typed[name].missing()).any()}
    if gaps and source.reread:
        rows = np.flatnonzero(np.logical_or.reduce(list(gaps.values())))
        cells = dict(zip(gaps, source.reread([places[name] for name in gaps], rows), strict=True))
        gaps = {name: missing[rows] for name, missing in gaps.items()}
    found = {
        name: texts_among(cells[name][missing].unique())
        for name, missing in gaps.items()
        if cells[name].dtype.kind not in "iufb"
    }
    return {name: texts for name, texts in found.items() if texts}
