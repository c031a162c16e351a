"""Finds missing-value codes among measurements, such as 999 among ages."""

import math
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import product, takewhile
from typing import Any

import numpy as np
import pandas as pd

from logitreport.data.names import tidy
from logitreport.data.numerals import parse_number, spell
from logitreport.data.problems import as_toml, in_shell
from logitreport.data.table import Floats
from logitreport.data.typing.context import ColumnContext

NO_ANSWER = re.compile(
    r"unknown|missing|refus|declin|^lost\b|n[o'’]t know|no (answer|data|response)|^(n/?[ak]|dk)$"
    r"|^(unk|tb[cd]|null)$|not (appl|avail|asked|answered|done|recorded|stated|measured|assessed)",
    re.IGNORECASE,
)
_ZERO = re.compile(r"(no|none|never|nil|zero)\b", re.IGNORECASE)
_SCALES = ((0, 10), (1, 10), (0, 100))
_NINES = {10.0**digits - 1 for digits in range(2, 10)} | {99.9, 99.99, 999.9, 999.99, 9999.9}
# These mostly stand beside the nines, for "refused" and "don't know". Alone, they must lie far off.
_OTHERS = {
    code
    for nines in (99, 999, 9999, 99999)
    for code in (nines - 1, nines - 2, nines // 9 * 8, nines // 9 * 7)
}
CUSTOMARY = frozenset(
    {9, -9, -8, -7, -1, *(s * code for code in _NINES | _OTHERS for s in (1, -1))}
)
ENDS = 8
"""So many of a column's lowest and highest values are enough to judge its codes."""


def with_missing_codes(context: ColumnContext, labels: Mapping[Any, str]) -> ColumnContext:
    """A label that is listed as missing stands for its code."""
    if not (labels and context.missing):
        return context
    absent = context.missing_texts()
    codes = [code for code, label in labels.items() if tidy(label) in absent]
    return replace(context, missing=(*context.missing, *codes))


def check_labelled_codes(values: Floats, labels: Mapping[Any, str], context: ColumnContext) -> None:
    named = {code: tidy(label) for code, label in labels.items() if not isinstance(code, str)}
    distinct = np.unique(values[np.isfinite(values)])
    measured = distinct[~np.isin(distinct, list(named))]
    if not (context.checked and len(measured)):
        return
    for code in _apart(measured, named):
        if code in distinct:
            raise context.error(
                context.cite_cell(code, values == code),
                f'a code labelled "{named[code]}", while its unlabelled values run from '
                f"{spell(float(measured[0]))} to {spell(float(measured[-1]))}",
                f'List the code or its label under "missing" for "{context.name}" or, if it is a '
                "real amount, remove its label in the file.",
                missing=(code,),
            )


def _apart(measured: Floats, named: Mapping[float, str]) -> Iterator[float]:
    """The codes beyond the measurements that do not carry their scale on to its ends."""
    below = sorted((code for code in named if code < measured[0]), reverse=True)
    above = sorted(code for code in named if code > measured[-1])
    ends = next((pair for pair in _SCALES if set(pair) <= named.keys()), ())
    step = np.diff(measured).max(initial=1)
    for edge, codes in ((measured[0], below), (measured[-1], above)):
        for code in codes:
            adjoins = abs(code - edge) <= step and (edge < 0 or code >= 0 or -code in named)
            is_amount = adjoins or code in ends or (code == 0 and _ZERO.match(named[code]))
            if is_amount and not NO_ANSWER.search(named[code]):
                edge = code
            else:
                yield code


def ends_of(values: Floats) -> Floats:
    """The lowest and the highest of the distinct finite values, in order."""
    distinct = np.unique(values[np.isfinite(values)])
    return np.r_[distinct[:ENDS], distinct[-ENDS:]] if len(distinct) > 2 * ENDS else distinct


def check_customary_codes(values: Floats, context: ColumnContext) -> None:
    """Refuse a number that commonly means "unknown", if it is far from all the others."""
    if not (context.checked and context.may_hold_codes and len(values)):
        return
    low, high = float(np.fmin.reduce(values)), float(np.fmax.reduce(values))
    if not ends_in_code(low, high) or _near_first_values(values, low, high):
        return
    ends = ends_of(values).tolist()
    meant = {parse_number(name) for old, name in context.recode.by_old.items() if old != ""}
    if codes := [code for code in _far_codes(ends) if code not in meant]:
        rest = [value for value in ends if value not in codes]
        name, code = as_toml(context.name), spell(codes[0])
        flag = in_shell(f"{context.name}=")
        real = (
            f'declare it with recode={{{name}: {{"{code}": [{code}]}}}}'
            if context.missing
            else f"list none, with missing={{{name}: []}} or --missing {flag}"
        )
        raise context.error(
            context.cite_all(values, {code: code for code in codes}),
            f"far from its other values, which run from {rest[0]:.6g} to {rest[-1]:.6g}",
            'Such a code usually stands for "unknown": list it under "missing". If it is real, '
            f"{real}.",
            missing=tuple(codes),
        )


def _near_first_values(values: Floats, low: float, high: float) -> bool:
    """Whether the first rows show that no end is far off, as for ranks to 9 or ages to 99."""
    first: list[float] = values[:64].tolist()
    real = _without_slips(sorted({x for x in first if math.isfinite(x) and not is_customary(x)}))
    if not real:
        return False
    least, most = min(real), max(real)
    near_below = low >= 0 or (least < 0 and least - low <= most - least)
    return near_below and high - most <= most - least


def _without_slips(values: list[float]) -> list[float]:
    """Sorted values, less one or two that tower over the rest, as 670 does over ages."""
    for kept in (values[:-2], values[:-1]):
        if len(kept) > 5 and values[len(kept)] - kept[-1] > 3 * (kept[-1] - kept[0]):
            return kept
    return values


def ends_in_code(lowest: Any, highest: Any) -> bool:
    """A glance that clears nearly every column, so that few have to be sorted."""
    if pd.isna(lowest):
        return False
    low, high = float(lowest), float(highest)
    below = low < 0 and is_customary(low) and (low != -1 or high > 10)
    return below or (high > 0 and is_customary(high) and (high != 9 or low in (0, 1)))


def is_customary(value: float) -> bool:
    # Single precision holds 99.9 only roughly.
    return value in CUSTOMARY or (value % 1 != 0 and float(f"{value:.7g}") in CUSTOMARY)


def _far_codes(ends: list[float]) -> list[float]:
    """The most customary codes, at either end of the sorted values, that lie far from the rest."""
    below = len(list(takewhile(lambda value: value < 0 and is_customary(value), ends)))
    above = len(list(takewhile(lambda value: value > 0 and is_customary(value), ends[::-1])))
    cuts = product(range(below + 1), range(above + 1))
    for low, high in sorted(cuts, key=sum, reverse=True):
        lower, rest, upper = ends[:low], ends[low : len(ends) - high], ends[len(ends) - high :]
        if len(rest) > 1 and _far_below(lower, rest) and _far_above(upper, rest):
            return lower + upper
    return []


def _spans(codes: list[float]) -> int:
    """By how many times the range of the real values the codes must miss them."""
    sizes = sorted(round(abs(code), 2) for code in codes)
    return 1 if any(size in _NINES and size < 2 * sizes[0] for size in sizes) else 3


def _far_above(codes: list[float], rest: list[float]) -> bool:
    if codes[:1] == [9]:
        # Counts reach 9 too often for it to be suspect beside anything but a yes and a no.
        return rest in ([0, 1], [1, 2])
    rest = _without_slips(rest)
    # The years 92 and 95 are close to 99, however narrow their range.
    return not codes or codes[0] - rest[-1] > max(
        _spans(codes) * (rest[-1] - rest[0]), codes[0] / 5
    )


def _far_below(codes: list[float], rest: list[float]) -> bool:
    if codes == [-1]:
        # It can be a step of a scale, unless the scale starts well above zero.
        return rest[0] >= 10
    # Among amounts that are never negative, distance does not matter.
    return not codes or rest[0] >= 0 or rest[0] - codes[-1] > _spans(codes) * (rest[-1] - rest[0])
