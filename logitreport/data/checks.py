"""Columns that would give a plausible but wrong model: dates, identifiers, numbers with text."""

import re

import numpy as np

from logitreport.data.context import Context
from logitreport.data.levels import MAX_LEVELS, as_factor
from logitreport.data.numerals import is_number
from logitreport.data.table import Categories, Floats
from logitreport.errors import DataError

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_DATE = re.compile(
    rf"(?:\d{{4}}([-/.])\d\d?\1\d\d?|\d\d?([-/.])\d\d?\2(?:\d\d){{1,2}}"
    rf"|\d\d?(?:st|nd|rd|th|\.)?[- /]?{_MONTH}[- /,]*(?:\d\d){{1,2}}"
    rf"|{_MONTH} \d\d?(?:st|nd|rd|th)?,? \d{{4}})(?:[ T:,]+\d\d?:\d\d.*)?",
    re.IGNORECASE,
)
_WITH_UNIT = re.compile(r"[<>≤≥~$€£]? ?-?\d[\d.,]*+ ?(\D*+[23]?)")
_HOLDER = "patient|pat|pt|subject|subj|participant|person|record|case|study|sample|row|serial|nhs"
_IDENTIFIER = re.compile(
    rf"(?:.* )?(?:id|identifier|mrn)|(?:{_HOLDER}) ?(?:id|no|nr|num|number)"
    r"|patient|subject|participant|record|pid|usubjid|seqn|row ?names?|unnamed 0"
)
_FEW_LEVELS = 10
# Excel translates its errors, as in #BEZUG! and #¡VALOR!. Err:502 is LibreOffice's.
_ERROR_CELL = re.compile(r"#[¡¿]?[^\W\d][\w/]+[!?]|#(?:NV|N/[BD]|GETTING_DATA)|#{4,}|Err:5\d\d")


def first_row(column: Categories, level: str) -> int:
    return int(np.argmax(column.codes == column.levels.index(level)))


def date_error(position: int, value: object, context: Context) -> DataError:
    return context.error(
        position,
        value,
        "which is a date or time. Give a number in its place, such as a year, an age or the "
        "days since entry, or leave the column out of the formula.",
    )


def check_dates(column: Categories, context: Context) -> None:
    sample = column.levels[:100]
    dates = list(filter(_DATE.fullmatch, sample))
    if 2 * len(dates) > len(sample):
        raise date_error(first_row(column, dates[0]), dates[0], context)


def check_error_cells(column: Categories, context: Context) -> None:
    """Even a declared factor cannot mean these."""
    if level := next(filter(_ERROR_CELL.fullmatch, column.levels), None):
        raise context.error(
            first_row(column, level),
            level,
            "which is a spreadsheet's error, not a value. Correct the cell, or list it under "
            f'"missing" for "{context.name}".',
        )


def check_text(column: Categories, context: Context, had_missing_words: bool) -> None:
    """Refuse to make a factor out of measurements."""
    levels = column.levels
    if len(levels) > MAX_LEVELS and not any(map(_WITH_UNIT.fullmatch, levels[:MAX_LEVELS])):
        # This is no measurement, and it will be refused for its many values.
        return
    numeric = np.array([is_number(level) for level in levels])
    many = len(levels) > _FEW_LEVELS
    if numeric.all():
        measured = had_missing_words or any("." in level or "," in level for level in levels)
        if many and measured and context.predictor:
            fault = "a number stored as text. Convert the column to numbers"
            raise _text_error(column, levels[0], fault, context)
        return
    stray = levels[int(numeric.argmin())]
    if numeric.any():
        present = column.codes[column.codes >= 0]
        if max(numeric.mean(), numeric[present].mean()) >= 0.5:
            fault = "but otherwise holds numbers. "
            if first_row(column, stray) == 0:
                fault += "If that row gives units, delete it. "
            fault += f'Correct the value, list it under "missing" for "{context.name}"'
            raise _text_error(column, stray, fault, context)
    if many:
        units = [match[1] for match in map(_WITH_UNIT.fullmatch, levels) if match]
        if len(units) > max(_FEW_LEVELS, len(levels) / 2) and len(set(units)) <= 3:
            fault = "and holds numbers mixed with units or signs. Keep only the numbers"
            raise _text_error(column, stray, fault, context)


def _text_error(column: Categories, level: str, fault: str, context: Context) -> DataError:
    remedy = f"or, if the values are categories, write {as_factor(context.name)} in the formula."
    return context.error(first_row(column, level), level, f"{fault} {remedy}")


def check_identifier_text(column: Categories, context: Context) -> None:
    distinct = len(column.levels)
    if not context.predictor or distinct < (5 if names_identifier(context.name) else 20):
        return
    # Nearly distinct measurements, bare or with a unit, get a better message from `check_text`.
    sample = column.levels[:100]
    measured = 2 * sum(bool(_WITH_UNIT.fullmatch(level)) for level in sample) > len(sample)
    if distinct >= 0.9 * np.count_nonzero(column.codes >= 0):
        if measured and not names_identifier(context.name):
            check_text(column, context, had_missing_words=True)
        level = column.levels[0]
        raise _identifier_error(first_row(column, level), level, distinct, context)


def check_identifier_numbers(values: Floats, context: Context) -> None:
    """Only its name tells a serial number from a measurement, so the name must say so."""
    if not (context.predictor and context.checked and names_identifier(context.name)):
        return
    rows = np.flatnonzero(np.isfinite(values))
    distinct = np.unique(values[rows])
    # With several rows a patient, identifiers repeat, but there are still many of them.
    if len(distinct) >= max(5, min(30, 0.9 * len(rows))) and (distinct % 1 == 0).all():
        raise _identifier_error(int(rows[0]), values[rows[0]], len(distinct), context)


def names_identifier(name: str) -> bool:
    words = re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+", name)
    return bool(_IDENTIFIER.fullmatch(" ".join(words).lower())) and name.isascii()


def _identifier_error(position: int, value: object, distinct: int, context: Context) -> DataError:
    return context.error(
        position,
        value,
        f"one of {distinct:,} different values, and looks like an identifier. Leave it out of the "
        f'formula (after a dot, with "- {context.name}") or, if you want a term for each value, '
        f"write {as_factor(context.name)}.",
    )
