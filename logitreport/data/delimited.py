"""CSV and TSV files."""

import csv
import gzip
import io
from collections.abc import Collection, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from logitreport.data.names import HEADER_ROWS, choose_header, locate
from logitreport.data.numerals import decimal_marks, is_number
from logitreport.data.records import Records, find_records
from logitreport.data.source import Series, Source, outer_positions
from logitreport.data.table import Integers, Request
from logitreport.data.text import MISSING_WORDS
from logitreport.errors import DataError

_SEPARATORS = ",;\t|"
_SAMPLE_ROWS = 200
# From 3.1, pandas always rounds correctly and warns about this option.
_EXACT: dict[str, Any] = (
    {"float_precision": "round_trip"}
    if tuple(map(int, pd.__version__.split(".")[:2])) < (3, 1)
    else {}
)


def open_delimited(path: Path, request: Request) -> Source:
    content, separator, line = _from_header(_utf8(path), request, path.name)
    records = find_records(content, separator, line, path.name)
    headers = _cells(records.take(slice(1)), separator)[0]
    body = records.take(slice(1, None))
    headers = headers[: _check_widths(body, headers, separator, path.name)]
    sample = _cells(body.take(slice(_SAMPLE_ROWS)), separator)
    decimal = _decimal_mark({cell.strip() for row in sample for cell in row}, separator)

    def load(places: Sequence[int], verbatim: Collection[int]) -> list[Series]:
        if not places:
            return []
        missing: Any = {place: list(MISSING_WORDS) for place in places if place not in verbatim}
        # Told the user's own words too, pandas keeps such a column on its fast path.
        for name, place in locate(request.missing, headers, path.name).items():
            words = [code for code in request.missing[name] if isinstance(code, str)]
            missing.get(place, []).extend(word for word in words if not is_number(word))
        frame: Any = pd.read_csv(
            io.BytesIO(body.joined()),
            sep=separator,
            header=None,
            usecols=sorted(set(places)),
            dtype=dict.fromkeys(verbatim, str),
            na_values=missing,
            keep_default_na=False,
            # With no mark known, numbers that have one stay text, for a closer look.
            decimal=decimal or "\x01",
            skipinitialspace=True,
            low_memory=False,
            **_EXACT,
        )
        return [frame[place] for place in places]

    def reread(places: Sequence[int], rows: Integers) -> list[Series]:
        frame: Any = pd.read_csv(
            io.BytesIO(body.take(rows).joined()),
            sep=separator,
            header=None,
            usecols=list(places),
            dtype=object,
            na_filter=False,
            skipinitialspace=True,
        )
        return [frame[place] for place in places]

    outer = outer_positions(len(body.lines))
    outer_rows = dict(zip(outer, _cells(body.take(np.array(outer, int)), separator), strict=True))
    empty = [
        position
        for position in np.flatnonzero(body.starts != records.ends[:-1]).tolist()
        for _ in range(content.count(b"\n", records.ends[position], body.starts[position]))
    ]
    return Source(
        path.name,
        headers,
        load,
        body.lines,
        outer_rows,
        untyped=True,
        decimal=decimal,
        empty_rows=empty,
        reread=reread,
    )


def _utf8(path: Path) -> bytes:
    """The file's text, with every line ended by a line feed."""
    from bs4.dammit import UnicodeDammit

    with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
        text = UnicodeDammit(
            file.read(), user_encodings=["utf-8", "windows-1252", "latin-1"]
        ).unicode_markup
    if not text or not text.strip(f'{_SEPARATORS} \r\n"'):
        raise DataError(f"{path.name} is empty. It needs a row of column names, then the data.")
    if "\0" in text:
        raise DataError(
            f"{path.name} is not plain text. Give it the suffix of its real format, or save it "
            'as "CSV UTF-8".'
        )
    content = text.rstrip("\x1a").encode()
    if b"\r" in content:
        content = content.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    return content if content.endswith(b"\n") else content + b"\n"


def _from_header(content: bytes, request: Request, source: str) -> tuple[bytes, str, int]:
    """The content from the header on, its separator, and the header's line."""
    lines = list(islice(io.BytesIO(content), HEADER_ROWS))
    readings: list[tuple[int, str, list[str]]] = []
    for separator in _SEPARATORS:
        reader = _reader(b"".join(lines), separator)
        above = 0
        for cells in reader:
            if any(map(str.strip, cells)):
                readings.append((above, separator, cells))
            above = reader.line_num
    if not readings:
        raise DataError(f"{source} has no column names in its first {HEADER_ROWS} lines. Add them.")
    readings.sort(key=lambda reading: (reading[0], -len(reading[2])))
    above, separator, _ = readings[choose_header([cells for *_, cells in readings], request)]
    return content[sum(map(len, lines[:above])) :], separator, above + 1


def _reader(content: bytes, separator: str) -> Any:
    # Read with the wrong separator, a wide line is one value, and may pass the default limit.
    csv.field_size_limit(max(csv.field_size_limit(), min(len(content), 2**31 - 1)))
    return csv.reader(io.StringIO(content.decode()), delimiter=separator, skipinitialspace=True)


def _cells(records: Records, separator: str) -> list[list[str]]:
    return list(_reader(records.joined(), separator))


def _check_widths(body: Records, headers: list[str], separator: str, source: str) -> int:
    """The number of columns. The header, or every row, may end with a spare separator."""
    width = len(headers)
    usual = int(np.bincount(body.widths, minlength=1).argmax()) or width
    if usual < width and not "".join(headers[usual:]).strip():
        width = usual
    elif usual > width:
        spare = (separator * (usual - width) + "\n").encode()
        if all(body.content.endswith(spare, 0, end) for end in body.ends.tolist()):
            width = usual
    if (ragged := np.flatnonzero(body.widths != width)).size:
        record = body.take(ragged[:1])
        remedy = (
            f'Put quotation marks round any value that holds "{separator}", or add a column name.'
            if record.widths[0] > width
            else "Complete the line, or delete it if it is a note or a total."
        )
        raise DataError(
            f"Line {record.lines[0]} of {source} has {record.widths[0]} values where {width} are "
            f'expected: "{record.joined().decode().strip()[:60]}". {remedy}'
        )
    return width


def _decimal_mark(cells: Collection[str], separator: str) -> str | None:
    """The mark that the numbers show. Without a sign of it, semicolons hint at either."""
    marks = decimal_marks(cells)
    if separator == ",":
        # Here "1,2" is as likely a list of choices, so each column must prove its own commas.
        return None if marks == {","} else "."
    if len(marks) == 1:
        return marks.pop()
    return None if marks or separator == ";" else "."
