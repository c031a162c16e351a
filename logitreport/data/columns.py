"""A pandas column of any dtype becomes numbers or categories."""

import datetime
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from logitreport.data.checks import check_identifier_numbers, date_error
from logitreport.data.codes import check_codes, with_missing_codes
from logitreport.data.context import Context
from logitreport.data.names import tidy
from logitreport.data.numerals import as_float, spell
from logitreport.data.source import Series
from logitreport.data.table import Column, Numbers
from logitreport.data.text import EXACT_INTEGERS, from_text, recode

_DATES = (datetime.date, datetime.time, datetime.timedelta, np.datetime64, pd.Period)
_NUMBERS = (Real, Decimal)
_BOOLEANS = (bool, np.bool_)


def to_column(series: Series, context: Context, value_labels: Mapping[Any, str]) -> Column:
    coded = with_missing_codes(context, value_labels)
    column = _convert(series, coded)
    if isinstance(column, Numbers) and (codes := coded.missing_numbers()):
        # A float32 column holds 99.9 as a slightly different number.
        if series.dtype.kind == "f" and getattr(series.dtype, "itemsize", 8) == 4:
            codes = np.array(codes, np.float32).tolist()
        column = replace(
            column, values=np.where(np.isin(column.values, codes), np.nan, column.values)
        )
    if value_labels:
        column = _label(column, value_labels, context)
        if isinstance(column, Numbers):
            check_codes(column.values, value_labels, context)
    if isinstance(column, Numbers):
        check_identifier_numbers(column.values, context)
    return column


def _convert(series: Series, context: Context) -> Column:
    dtype = series.dtype
    if isinstance(dtype, pd.CategoricalDtype):
        return _from_categorical(series.array, context)
    if isinstance(dtype, pd.ArrowDtype) and hasattr(dtype.pyarrow_dtype, "index_type"):
        encoded: Any = series.array
        return _from_categorical(encoded.__arrow_array__().to_pandas().array, context)
    if dtype.kind not in "iufb":
        return _from_objects(series, context)
    if isinstance(dtype, np.dtype):
        values = np.asarray(series.values, np.float64)
    else:
        values = series.to_numpy(np.float64, na_value=np.nan)
    if context.factor and dtype.kind in "iu" and (np.abs(values) >= EXACT_INTEGERS).any():
        return _from_objects(series, context)
    return Numbers(values, logical=dtype.kind == "b")


def _from_categorical(values: Any, context: Context) -> Column:
    codes, categories = values.codes, values.categories.tolist()
    if not len(codes) or (codes[0] < 0 and codes.max() < 0):
        return Numbers(np.full(len(codes), np.nan))
    absent = {"", *context.missing_texts()}
    names = [tidy(spell(category)) for category in categories]
    kept = {
        name: value for name, value in zip(names, categories, strict=True) if name not in absent
    }
    column = recode(codes, names, list(kept))
    numeric = values.categories.dtype.kind in "iufb" or all(
        isinstance(category, _NUMBERS) for category in kept.values()
    )
    exact = numeric and len(set(map(float, kept.values()))) == len(kept)
    return replace(
        column, declared=True, numbers=tuple(map(float, kept.values())) if exact else None
    )


def _from_objects(series: Series, context: Context) -> Column:
    cells: Any = series.to_numpy() if series.dtype == object else series.array
    try:
        codes, distinct = pd.factorize(cells)
    except (TypeError, NotImplementedError):
        position = int(
            np.argmax(
                series.map(lambda cell: hasattr(cell, "__len__") and not isinstance(cell, str))
            )
        )
        raise _odd_error(position, series.iloc[position], context) from None
    values = distinct.tolist()
    kinds = set(map(type, values))
    if kinds <= {str}:
        return from_text(codes, values, context, context.source.untyped)
    for kind in kinds:
        odd = not issubclass(kind, (str, *_NUMBERS, *_BOOLEANS))
        if odd and context.checked:
            code = next(code for code, value in enumerate(values) if type(value) is kind)
            error = date_error if issubclass(kind, _DATES) else _odd_error
            raise error(int(np.argmax(codes == code)), values[code], context)
    as_typed = context.text and context.source.untyped
    if not as_typed and all(issubclass(kind, _NUMBERS + _BOOLEANS) for kind in kinds):
        numbers = np.array([*map(as_float, values), np.nan])
        if not (context.factor and len(np.unique(numbers)) < len(numbers)):
            logical = all(issubclass(kind, _BOOLEANS) for kind in kinds)
            return Numbers(numbers[codes], logical)
    # Text among real numbers or booleans is read as it would be in a file.
    untyped = any(issubclass(kind, _NUMBERS + _BOOLEANS) for kind in kinds)
    texts = [spell(value) for value in values]
    if untyped and any("," in text for text in texts):
        # A real 1.234 beside the text "1,5" must not be read as 1234.
        texts = [
            f"{text}0" if isinstance(value, _NUMBERS) and text[-4:-3] == "." else text
            for value, text in zip(values, texts, strict=True)
        ]
    return from_text(codes, texts, context, untyped)


def _odd_error(position: int, value: object, context: Context) -> Exception:
    fault = "which is neither a number nor text. Convert the column or leave it out of the formula."
    return context.error(position, value, fault)


def _label(column: Column, labels: Mapping[Any, str], context: Context) -> Column:
    """A factor in the order of the codes, if every value that occurs has a label."""
    numeric = isinstance(column, Numbers)
    values: list[Any]
    if isinstance(column, Numbers):
        codes, distinct = pd.factorize(column.values)
        values = distinct.tolist()
    else:
        codes, values = column.codes, list(column.levels)
    # Stata's lettered missing values have labels too.
    usable = sorted(value for value in labels if isinstance(value, str) != numeric)
    if not values or not set(values) <= set(usable):
        return column
    absent = {*context.missing_texts(), *context.missing_numbers()}
    named = {value: tidy(labels[value]) or spell(value) for value in usable}
    named = {value: name for value, name in named.items() if not {value, name} & absent}
    uses = Counter(named.values())
    named = {
        value: name if uses[name] == 1 else f"{name} ({spell(value)})"
        for value, name in named.items()
    }
    factor = recode(codes, [named.get(value) for value in values], list(named.values()))
    return replace(factor, declared=True, numbers=tuple(map(float, named)) if numeric else None)
