"""Finds imputed copies of the data in one file, which must not count as more people."""

import re
from collections.abc import Sequence

import numpy as np

from logitreport.data.names import fold, tidy
from logitreport.data.problems import Problem
from logitreport.data.readers.raw import RawData
from logitreport.data.typing.totals import numbers_in

# mice, Stata, SPSS and SAS. R's read.csv puts an X before a leading underscore.
_NAMES = re.compile(r"\.imp|x?_mi_m|(?:x?_)?imputation_")


def imputation_column(headers: Sequence[str]) -> int | None:
    return next((at for at, name in enumerate(headers) if _NAMES.fullmatch(fold(name))), None)


def stacked_imputations(source: RawData) -> list[Problem]:
    if (place := imputation_column(source.headers)) is None:
        return []
    values = numbers_in(source.load([place], ())[0])
    found = np.unique(values[~np.isnan(values)]).tolist()
    if len(found) < 2:
        return []
    others = source.row_numbers[values > found[0]]
    return [stacked(tidy(source.headers[place]), source.name, found, tuple(others.tolist()))]


def stacked(
    column: str, source: str, found: Sequence[float], rows: tuple[int, ...] = ()
) -> Problem:
    """`found` are the numbers of the imputations, and `rows` those beyond the first of them."""
    remedy = (
        f'Keep only the original rows, where "{column}" is 0, for an analysis of complete cases.'
        if min(found) == 0
        else f'Use the data from before imputation, or keep only the rows where "{column}" is '
        f"{min(found):g}, though intervals from one imputation are still somewhat too narrow."
    )
    return Problem(
        f'Column "{column}" in {source} numbers {len(found):,} stacked copies of the data from '
        "multiple imputation. Fitted together, they would count each person many times and give "
        'intervals that are far too narrow. Pooling imputations ("imputation") is not available. '
        f"{remedy}",
        skip_rows=rows,
    )
