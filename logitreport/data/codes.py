"""Labelled codes among measurements, such as 999 = "Unknown" among ages."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from logitreport.data.context import Context
from logitreport.data.names import tidy
from logitreport.data.numerals import spell
from logitreport.data.table import Floats

_NO_ANSWER = re.compile(
    r"unknown|missing|refus|declin|n[o'’]t know|no (answer|data|response)|^(n/?a|dk)$"
    r"|not (appl|avail|asked|answered|done|recorded|stated|measured|assessed)",
    re.IGNORECASE,
)
_ZERO = re.compile(r"(no|none|never|nil|zero)\b", re.IGNORECASE)
_SCALES = ((0, 10), (1, 10), (0, 100))


def with_missing_codes(context: Context, labels: Mapping[Any, str]) -> Context:
    """A label that is listed as missing stands for its code."""
    absent = context.missing_texts()
    codes = [code for code, label in labels.items() if tidy(label) in absent]
    return replace(context, missing=(*context.missing, *codes))


def check_codes(values: Floats, labels: Mapping[Any, str], context: Context) -> None:
    named = {code: tidy(label) for code, label in labels.items() if not isinstance(code, str)}
    distinct = np.unique(values[np.isfinite(values)])
    measured = distinct[~np.isin(distinct, list(named))]
    if not (context.checked and len(measured)):
        return
    for code in _apart(measured, named):
        if code in distinct:
            raise context.error(
                int(np.argmax(values == code)),
                code,
                f'a code labelled "{named[code]}", while its unlabelled values run from '
                f"{spell(float(measured[0]))} to {spell(float(measured[-1]))}. List the code or "
                f'its label under "missing" for "{context.name}" or, if it is a real amount, '
                "remove its label in the file.",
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
            if is_amount and not _NO_ANSWER.search(named[code]):
                edge = code
            else:
                yield code
