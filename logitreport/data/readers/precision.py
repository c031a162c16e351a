"""Restores numbers from single precision, which holds 0.2 as 0.20000000298."""

from typing import Any

import numpy as np
import pandas as pd

from logitreport.data.readers.raw import Series
from logitreport.data.table import Floats

_POWERS = 10.0 ** np.arange(23)
_SAMPLE = 1000


def is_single(dtype: Any) -> bool:
    stored = getattr(dtype, "numpy_dtype", dtype)
    return dtype.kind == "f" and getattr(stored, "itemsize", 8) == 4


def widened(cells: Series, *, exactly: bool = True) -> Series:
    """A column or factor of single-precision numbers, as `widen` gives them. Others stay."""
    if isinstance(cells.dtype, pd.CategoricalDtype) and is_single(cells.dtype.categories.dtype):
        levels = widen(cells.dtype.categories.to_numpy(np.float32))
        return cells.cat.rename_categories(levels.tolist())
    if not is_single(cells.dtype):
        return cells
    values = cells.to_numpy(np.float32, na_value=np.nan)
    return pd.Series(widen(values, exactly=exactly), copy=False)


def widen(values: Any, *, exactly: bool = True) -> Floats:
    """Double precision, with each single-precision number as it was typed.

    Without `exactly`, no time is spent on a long column of computed numbers, all different.
    """
    wide = np.asarray(values, np.float64)
    if values.dtype != np.float32 or not _has_fractions(values):
        return wide
    if not exactly and len(values) > 10 * _SAMPLE:
        sample = values[:: len(values) // _SAMPLE]
        sample = sample[np.isfinite(sample)]
        computed = np.unique(sample[_as_typed(sample, 5) == sample])
        if 2 * len(computed) > len(sample):
            return wide
    codes, bits = pd.factorize(values.view(np.int32))
    distinct = np.asarray(bits).view(np.float32)
    short = _as_typed(distinct, 6)
    rest = np.flatnonzero(short == distinct)
    short[rest] = _as_typed(distinct[rest], 7)
    return short[codes]


def _has_fractions(values: Any) -> bool:
    return bool((np.floor(values) < values).any())


@np.errstate(all="ignore")
def _as_typed(values: Any, digits: int) -> Floats:
    """Each number rounded to so many digits, if that is the same number in single precision."""
    wide: Floats = values.astype(np.float64)
    places = (digits - 1 - np.floor(np.log10(np.abs(values)))).astype(np.int8)
    scale = _POWERS.take(places, mode="clip")
    rounded = np.rint(wide * scale) / scale
    np.copyto(wide, rounded, where=rounded.astype(np.float32) == values)
    return wide


def narrow(values: Floats) -> Any:
    """Single precision for fractions that all came from it, as those converted from Stata do."""
    with np.errstate(all="ignore"):
        single = values.astype(np.float32)
    exact = np.array_equal(single, values, equal_nan=True)
    return single if exact and _has_fractions(values) else values
