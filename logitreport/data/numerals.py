"""Reads numbers that are written as text, with either decimal mark."""

import math
import re
from collections.abc import Iterable
from typing import Any


def _numeral(decimal: str, grouping: str) -> re.Pattern[str]:
    whole = rf"(?:[0-9]+|[1-9][0-9]{{0,2}}(?:[{grouping} '’][0-9]{{3}})+)"
    digits = rf"(?:{whole}(?:[{decimal}][0-9]*)?|[{decimal}][0-9]+)"
    return re.compile(rf"[-+−]?(?:{digits}(?:[eE][-+]?[0-9]+)?|(?i:inf|infinity))")


_NUMERALS = {".": _numeral(".", ","), ",": _numeral(",", ".")}
_TO_PYTHON = {
    ".": str.maketrans("−", "-", ", '’"),
    ",": str.maketrans("−,", "-.", ". '’"),
}


def parse_number(text: str, mark: str = ".") -> float | None:
    """The number that `text` spells with this decimal mark, if any. Thousands may be grouped."""
    return float(text.translate(_TO_PYTHON[mark])) if _NUMERALS[mark].fullmatch(text) else None


def is_number(text: str) -> bool:
    return bool(_NUMERALS["."].fullmatch(text) or _NUMERALS[","].fullmatch(text))


def decimal_marks(texts: Iterable[str]) -> set[str]:
    """The marks that some number proves to be decimal, as "1,5" does and "1,500" does not."""
    marks = set()
    for text in texts:
        if "." in text or "," in text:
            fitting = [mark for mark, numeral in _NUMERALS.items() if numeral.fullmatch(text)]
            if len(fitting) == 1:
                marks.add(fitting[0])
    return marks


def as_float(number: Any) -> float:
    """Any kind of real number. One that is too large becomes infinite, to be refused as such."""
    try:
        return float(number)
    except OverflowError:
        return math.inf if number > 0 else -math.inf


def spell(cell: object) -> str:
    """A cell as text, with whole numbers as a spreadsheet shows them."""
    return str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)
