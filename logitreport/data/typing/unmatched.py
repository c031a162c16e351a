"""Refuses a `recode` that misses its values, as one written from old to new does."""

from collections.abc import Collection, Mapping
from typing import Any

import numpy as np

from logitreport.data.names import tidy
from logitreport.data.numerals import is_number, parse_number, spell
from logitreport.data.problems import Problem, as_python
from logitreport.data.readers.precision import widened
from logitreport.data.readers.raw import Series
from logitreport.data.typing.context import ColumnContext
from logitreport.errors import listed

_FEW_VALUES = 10


def telling_values(
    cells: Series, context: ColumnContext, labels: Mapping[Any, str]
) -> dict[str, None]:
    """The first few values of a column, and all others that bear on its `recode`."""
    recoding = context.recode
    if not recoding or context.request.new_rows:
        return {}
    try:
        distinct = widened(cells).dropna().drop_duplicates()
    except (TypeError, NotImplementedError):
        # Nested values are refused elsewhere.
        return {}
    named = {str(name).casefold() for name in (*recoding.by_old, *recoding.new_values)}
    if distinct.dtype.kind in "iuf":
        numbers = [x for x in (*map(parse_number, named), *labels) if isinstance(x, int | float)]
        distinct = distinct[distinct.isin(numbers) | (np.arange(len(distinct)) <= _FEW_VALUES)]
    values = distinct.tolist() + [""] * cells.hasnans
    values += [labels[value] for value in values if value in labels]
    return dict.fromkeys(
        text
        for at, text in enumerate(tidy(spell(value)) for value in values)
        if at <= _FEW_VALUES or text.casefold() in named or recoding.new(text) is not None
    )


def unmatched_recode(values: Collection[str], context: ColumnContext) -> list[Problem]:
    """`values` are the telling ones. A repair whose fault is absent this time does no harm."""
    recoding = context.recode
    olds = {old: new for old, new in recoding.by_old.items() if isinstance(old, str) and old != new}
    start = f'recode for "{context.name}" lists'
    for old in (old for old in olds if old not in values):
        alike = [value for value in values if value.casefold() == old.casefold()]
        # Where several values differ only in case, as genotypes do, case is meant.
        if len(alike) == 1 and recoding.new(alike[0]) is None and alike[0] not in recoding.given:
            fault = f'{start} "{old}", but {context.source.name} has "{alike[0]}". Match its case.'
            return [Problem(fault, column=context.name)]
    if not (values and any(olds.values())) or any(recoding.new(x) is not None for x in values):
        return []
    new_occur = [new in values for new in recoding.new_values]
    if recoding.gives_numbers:
        # Among measurements, "<5" or "67 yrs" is no label for a code.
        amounts = all(any(map(str.isdecimal, old)) and not is_number(old) for old in olds)
        harmless = amounts and len(values) > _FEW_VALUES
    else:
        harmless = all(new_occur)
    if harmless:
        return []
    turned: dict[str, list[str]] = {}
    for old, new in olds.items():
        turned.setdefault(old, []).append(new)
    remedy = (
        f"Each new value comes first, then its old ones: recode={as_python({context.name: turned})}"
        if any(new_occur)
        else f"Its values include {listed([value for value in values if value][:6])}. List some "
        "of those after each new value, or leave the column out of recode."
    )
    fault = f"{start} old values of which none is in {context.source.name}: {listed(olds, 6)}."
    return [Problem(f"{fault} {remedy}", column=context.name)]
