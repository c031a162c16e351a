"""Finds the separator, the header and the decimal mark in the first lines of a text file."""

import csv
import io
import re
from collections import Counter
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

from logitreport.data.names import HEADER_ROWS, choose_header, count_names, fold
from logitreport.data.numerals import decimal_marks
from logitreport.data.readers.decoding import BYTES, Decoder
from logitreport.data.table import ColumnRequest
from logitreport.data.typing.checks import names_identifier
from logitreport.errors import DataError

SEPARATORS = ",;\t|"
_SERIAL_NAMES = ("n", "no", "no.", "nr", "#", "obs", "case", "index", "row")


class Layout(NamedTuple):
    above: int
    """The number of lines above the header."""
    separator: str
    spaced: bool = False
    """Spaces separate the values, and `tabbed` makes tabs of them."""


class _Row(NamedTuple):
    layout: Layout
    cells: list[str]


def find_layout(
    lines: Sequence[bytes], request: ColumnRequest, decoder: Decoder, source: str
) -> Layout:
    def rows(content: bytes, separator: str, spaced: bool = False) -> list[_Row]:
        found, above, parsed = [], 0, reader(content, separator)
        for cells in parsed:
            if any(map(str.strip, cells)):
                found.append(_Row(Layout(above, separator, spaced), decoder.texts(cells)))
            above = parsed.line_num
        return found

    content = b"".join(b"\n" if at in request.skip_rows else x for at, x in enumerate(lines, 1))
    tables = [table for each in SEPARATORS if (table := rows(content, each))]
    if not tables:
        raise DataError(f"{source} has no column names in its first {HEADER_ROWS} lines. Add them.")
    every = (row for table in tables for row in table)
    header = _header(sorted(every, key=lambda row: (row.layout.above, -len(row.cells))), request)
    if not (named := count_names(header.cells, request)):
        header = _header(max(tables, key=_regularity), request)
    if named < max(len(request.names), 1) and (table := rows(tabbed(content), "\t", spaced=True)):
        spaced = _header(table, request)
        width, bare = len(spaced.cells), re.sub(rb'"[^"]*"', b"", lines[spaced.layout.above])
        widths = [len(row.cells) for row in table if row.layout.above > spaced.layout.above]
        fitting = sum(each - width in (0, 1) for each in widths)
        if count_names(spaced.cells, request) > named:
            likely = 2 * fitting > len(widths)
        else:
            plain = len(header.cells) == 1 or b'" "' in lines[0]
            likely = plain and not named and spaced is table[0] and fitting == len(widths)
        if likely and width > 1 and set(bare).isdisjoint(SEPARATORS.encode()):
            return spaced.layout
    return header.layout


def _header(rows: Sequence[_Row], request: ColumnRequest) -> _Row:
    return rows[choose_header([row.cells for row in rows], request)]


def _regularity(rows: Sequence[_Row]) -> tuple[bool, int, int]:
    """The right separator cuts most lines into the same number of values."""
    # The wrong one also cuts quoted values in two.
    whole = [row for row in rows if not any(cell.count('"') % 2 for cell in row.cells)]
    width, count = Counter(len(row.cells) for row in whole or rows[:1]).most_common(1)[0]
    return width > 1, count if width > 1 else -count, width


def tabbed(content: bytes) -> bytes:
    """Whole lines, with a tab for each run of spaces between values."""
    # R's write.table puts a backslash before a quotation mark in a value.
    parts = content.replace(b'\\"', b'""').split(b'"')
    unquoted = re.sub(rb"[ \t]+", b"\t", b'"'.join(parts[::2]))
    parts[::2] = unquoted.replace(b"\t\n", b"\n").replace(b"\n\t", b"\n").lstrip(b"\t").split(b'"')
    return b'"'.join(parts)


def reader(content: bytes, separator: str) -> Any:
    """The rows of `content`, with their cells still to be decoded."""
    # Read with the wrong separator, a wide line is one value, and may pass the default limit.
    csv.field_size_limit(max(csv.field_size_limit(), min(len(content), 2**31 - 1)))
    return csv.reader(io.StringIO(str(content, BYTES)), delimiter=separator, skipinitialspace=True)


def has_row_names(
    headers: Sequence[str], sample: Sequence[Sequence[str]], quoted: bool, separator: str
) -> bool:
    """Whether rows with one value more than the header start with names, as R writes them.

    A header that has merely lost a name would put every value under the wrong one.
    """
    firsts = [row[0] for row in sample]
    if quoted:
        return len(set(firsts)) == len(firsts)
    named = names_identifier(headers[0]) or fold(headers[0]) in _SERIAL_NAMES
    return separator == "\t" and not named and firsts == [str(n + 1) for n in range(len(firsts))]


def decimal_mark(cells: Collection[str], separator: str) -> str | None:
    """The mark that the numbers show. Without a sign of it, semicolons hint at either."""
    marks = decimal_marks(cells)
    if separator == ",":
        # Here "1,2" is as likely a list of choices, so each column must prove its own commas.
        return None if marks == {","} else "."
    if len(marks) == 1:
        return marks.pop()
    return None if marks or separator == ";" else "."
