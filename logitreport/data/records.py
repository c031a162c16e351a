"""Where the records of delimited text lie.

pandas parses the values, but says neither which line a row came from nor, when it reads only
some columns, that a line has too few or too many.
"""

import re
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from logitreport.data.table import Integers, Selection
from logitreport.errors import DataError

_NEWLINE, _QUOTE = b'\n"'


@dataclass(frozen=True, eq=False)
class Records:
    """Spans of `content`, each with its closing line end. A quoted value may hold more of them."""

    content: bytes
    starts: Integers
    ends: Integers
    lines: Integers
    widths: Integers
    """The number of values in each record."""

    def take(self, rows: Selection) -> "Records":
        return Records(
            self.content, self.starts[rows], self.ends[rows], self.lines[rows], self.widths[rows]
        )

    def joined(self) -> bytes:
        gaps = np.flatnonzero(self.starts[1:] != self.ends[:-1])
        starts, ends = (
            np.r_[self.starts[:1], self.starts[gaps + 1]],
            np.r_[self.ends[gaps], self.ends[-1:]],
        )
        view = memoryview(self.content)
        return b"".join(view[start:end] for start, end in zip(starts, ends, strict=True))


def find_records(content: bytes, separator: str, first_line: int, source: str) -> Records:
    """The records that are not wholly empty, in UTF-8 `content` that ends with a line end."""
    octets = np.frombuffer(content, np.uint8)
    breaks = np.flatnonzero(octets == _NEWLINE)
    separators = np.flatnonzero(octets == ord(separator))
    closing = np.arange(len(breaks))
    if _QUOTE in content:
        quoted = _quoted(content, separator, first_line, source)
        separators, closing = separators[~quoted[separators]], closing[~quoted[breaks]]
    ends = breaks[closing] + 1
    starts, lines = np.r_[0, ends[:-1]], np.r_[0, closing[:-1] + 1] + first_line
    widths = np.diff(np.searchsorted(separators, ends), prepend=0) + 1
    blank = re.compile(rf'\n(?:[ \t"{separator}]|\xc2\xa0)*+(?=\n)'.encode())
    empty = np.array([match.start() + 1 for match in blank.finditer(content)], np.intp)
    return Records(content, starts, ends, lines, widths).take(~np.isin(starts, empty))


def _quoted(content: bytes, separator: str, first_line: int, source: str) -> NDArray[np.bool_]:
    """Which bytes lie between quotation marks."""
    octets = np.frombuffer(content, np.uint8)
    marks = octets == _QUOTE
    places = np.flatnonzero(marks)
    neighbours = np.r_[octets[places[::2] - 1], octets[places[1::2] + 1]]
    if len(places) % 2 or not np.isin(neighbours, [_NEWLINE, _QUOTE, ord(separator)]).all():
        # Some marks are plain text, as in 5'10": only one that starts a value opens a quotation.
        marks[:] = False
        value = rf'(?<![^\n{separator}]) *+("(?:[^"]++|"")*+)("?)(?=( *+[\n{separator}])?)'
        for match in re.finditer(value.encode(), content):
            if not match[3] and _NEWLINE in match[1]:
                line = first_line + content.count(b"\n", 0, match.start())
                raise DataError(
                    f"Line {line} of {source} opens a quotation mark that is not closed. "
                    "Close it or remove it."
                )
            marks[match.start(1)] = marks[match.start(2)] = True
    return np.logical_xor.accumulate(marks, out=marks)
