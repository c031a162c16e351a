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

from logitreport.data.names import fold, tidy
from logitreport.data.numerals import as_float, parse_number, spell
from logitreport.data.readers.precision import is_single, widen, widened
from logitreport.data.readers.raw import Series
from logitreport.data.table import Categories, Column, Integers, Numbers
from logitreport.data.typing.checks import check_identifier_numbers, date_error
from logitreport.data.typing.codes import (
    check_customary_codes,
    check_labelled_codes,
    with_missing_codes,
)
from logitreport.data.typing.context import ColumnContext
from logitreport.data.typing.garbled import check_garbled, check_split_levels
from logitreport.data.typing.recoding import Recoding
from logitreport.data.typing.text import (
    ANSWERS,
    EXACT_INTEGERS,
    MISSING_WORDS,
    answers_among,
    from_text,
    with_levels,
)

_DATES = (datetime.date, datetime.time, datetime.timedelta, np.datetime64, pd.Period)
_NUMBERS = (Real, Decimal)
_BOOLEANS = (bool, np.bool_)


def to_column(series: Series, context: ColumnContext, value_labels: Mapping[Any, str]) -> Column:
    """The typed column, with `missing` and `recode` applied. Its first fault is raised."""
    check_garbled(series, value_labels, context)
    coded = with_missing_codes(context, value_labels)
    if is_single(series.dtype):
        # There, a code such as 99999999 is held as another number.
        codes = widen(np.array(coded.missing_numbers(), np.float32)).tolist()
        coded = replace(coded, missing=(*coded.missing, *codes))
    series = widened(series, exactly=bool(coded.missing or context.recode))
    if context.recode:
        column = _without_codes(_recoded(series, coded, value_labels), coded)
        # Labels that are left can only mark codes among measurements.
        labels = {k: v for k, v in value_labels.items() if context.recode.new(k) is None}
    else:
        column, labels = _without_codes(_convert(series, coded), coded), dict(value_labels)
        column = _with_labels(column, labels, context) if labels else column
    if isinstance(column, Numbers):
        if labels:
            check_labelled_codes(column.values, labels, context)
        check_identifier_numbers(column.values, context)
        check_customary_codes(column.values, context)
        column = _on_scale(column, series, context)
    check_split_levels(column, context)
    return column


def _on_scale(column: Numbers, cells: Series, context: ColumnContext) -> Numbers:
    """Percentages are read as they are shown, unless the model takes them as fractions."""
    limit = context.request.fractions.get(context.name, np.inf)
    if limit == np.inf or cells.dtype.kind in "iufb" or not context.source.untyped:
        return column
    marked = fold(context.name) in context.source.percentages
    if not (marked or any(str(cell).rstrip().endswith("%") for cell in cells.unique())):
        return column
    sizes = np.abs(column.values[np.abs(column.values) > 0])
    # A few stray values must not decide for the others.
    if len(sizes) and np.quantile(sizes, 0.9, method="lower") > limit:
        return Numbers((column.values / 100).round(15))
    return column


def _without_codes(column: Column, context: ColumnContext) -> Column:
    if context.missing and isinstance(column, Numbers) and (codes := context.missing_numbers()):
        values = np.where(np.isin(column.values, codes), np.nan, column.values)
        return Numbers(values, column.logical)
    return column


def _recoded(series: Series, context: ColumnContext, labels: Mapping[Any, str]) -> Column:
    """The column with `recode` applied to its distinct values, before any of them is judged."""
    recoding = context.recode
    codes, cells, aliases, declared = _values_to_recode(series, context, labels)
    names = [recoding.new(cell) for cell in cells]
    for code, alias in aliases.items():
        names[code] = recoding.new(alias) if names[code] is None else names[code]
    if (blank := recoding.new("")) is not None:
        empty = series.isna().to_numpy() | (series.astype(object) == "" if declared else False)
        codes = np.where(empty, len(cells), codes.astype(np.intp))
        cells, names = [*cells, ""], [*names, blank]
    all_text = all(isinstance(cell, str) for cell in cells)
    untyped = not declared and (context.source.untyped or not all_text)
    if recoding.gives_numbers and not context.text and (untyped or recoding.replaces_words):
        # The rest are read on their own, since their decimal mark need not be that of the options.
        staying = [code for code, name in enumerate(names) if name is None]
        moves = np.full(len(cells) + 1, -1)
        moves[staying] = np.arange(len(staying))
        as_file = replace(context, source=replace(context.source, untyped=True), predictor=False)
        rest = _from_values(moves[codes], [cells[code] for code in staying], as_file)
        if isinstance(rest, Numbers):
            numbers = np.array([parse_number(name or "") for name in [*names, ""]], float)
            logical = rest.logical and {*recoding.new_values} <= {"0", "1"}
            return Numbers(np.where(moves[codes] < 0, numbers[codes], rest.values), logical)
    texts = [spell(cell) if name is None else name for cell, name in zip(cells, names, strict=True)]
    merged = with_levels(codes, texts, list(dict.fromkeys(texts)))
    known = {*recoding.new_values, *MISSING_WORDS, *context.missing_texts()}
    meant = declared or known.issuperset(merged.levels)
    column = from_text(
        merged.codes, merged.levels, replace(context, factor=context.factor or meant), untyped
    )
    if isinstance(column, Numbers):
        return column
    if known.issuperset(column.levels):
        order = _no_before_yes(recoding.new_values)
    elif declared:
        order = list(merged.levels)
    else:
        return column
    levels = [level for level in order if level in column.levels]
    return replace(with_levels(column.codes, column.levels, levels), declared=True)


def _values_to_recode(
    series: Series, context: ColumnContext, labels: Mapping[Any, str]
) -> tuple[Integers, list[Any], dict[int, Any], bool]:
    """Codes, values, the values' other names, and whether they are the levels of a factor.

    A labelled value answers to its label and to its number.
    """
    if labels or isinstance(series.dtype, pd.CategoricalDtype):
        column = to_column(series, replace(context, recode=Recoding(), factor=True), labels)
        if isinstance(column, Categories) and column.declared:
            return column.codes, list(column.levels), dict(enumerate(column.numbers or ())), True
    codes, values = _factorized(series, context)
    return codes, values, {at: labels[x] for at, x in enumerate(values) if x in labels}, False


def _no_before_yes(levels: list[str]) -> list[str]:
    meanings = {level: ANSWERS[word] for level, word in answers_among(levels).items()}
    paired = len(set(meanings.values())) == 2
    return sorted(levels, key=lambda level: meanings.get(level, 2)) if paired else levels


def _convert(series: Series, context: ColumnContext) -> Column:
    dtype = series.dtype
    if isinstance(dtype, pd.CategoricalDtype):
        return _from_categorical(series.array, context)
    if dtype.kind not in "iufb":
        return _from_values(*_factorized(series, context), context)
    if isinstance(dtype, np.dtype):
        values = np.asarray(series.values, np.float64)
    else:
        values = series.to_numpy(np.float64, na_value=np.nan)
    if context.factor and dtype.kind in "iu" and (np.abs(values) >= EXACT_INTEGERS).any():
        return _from_values(*_factorized(series, context), context)
    return Numbers(values, logical=dtype.kind == "b")


def _from_categorical(values: Any, context: ColumnContext) -> Column:
    codes, categories = values.codes, values.categories.tolist()
    if not len(codes) or (codes[0] < 0 and codes.max() < 0):
        return Numbers(np.full(len(codes), np.nan))
    absent = {"", *context.missing_texts()}
    names = [tidy(spell(category)) for category in categories]
    kept = {
        name: value for name, value in zip(names, categories, strict=True) if name not in absent
    }
    column = with_levels(codes, names, list(kept))
    numeric = values.categories.dtype.kind in "iufb" or all(
        isinstance(category, _NUMBERS) for category in kept.values()
    )
    exact = numeric and len(set(map(float, kept.values()))) == len(kept)
    numbers = tuple(map(float, kept.values())) if exact else None
    return Categories(column.codes, column.levels, declared=True, numbers=numbers)


def _factorized(series: Series, context: ColumnContext) -> tuple[Integers, list[Any]]:
    cells: Any = series.to_numpy() if series.dtype == object else series.array
    try:
        codes, distinct = pd.factorize(cells)
    except (TypeError, NotImplementedError):
        nested = series.map(lambda cell: hasattr(cell, "__len__") and not isinstance(cell, str))
        raise _odd_error(
            context.cite_cell(series.iloc[int(nested.argmax())], nested), context
        ) from None
    return codes, distinct.tolist()


def _from_values(codes: Integers, values: list[Any], context: ColumnContext) -> Column:
    kinds = set(map(type, values))
    if kinds <= {str}:
        return from_text(codes, values, context, context.source.untyped)
    for kind in kinds:
        odd = not issubclass(kind, (str, *_NUMBERS, *_BOOLEANS))
        if odd and context.checked:
            code = next(code for code, value in enumerate(values) if type(value) is kind)
            error = date_error if issubclass(kind, _DATES) else _odd_error
            raise error(context.cite_cell(values[code], codes == code), context)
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


def _odd_error(cited: str, context: ColumnContext) -> Exception:
    advice = "Convert the column or leave it out of the formula."
    return context.error(cited, "which is neither a number nor text", advice, unusable="objects")


def _with_labels(column: Column, labels: Mapping[Any, str], context: ColumnContext) -> Column:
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
    factor = with_levels(codes, [named.get(value) for value in values], list(named.values()))
    return replace(factor, declared=True, numbers=tuple(map(float, named)) if numeric else None)
