"""A table as CSV that is safe to open in a spreadsheet."""

import csv
import io
import re

from logitreport.document.blocks import Table
from logitreport.document.styles import MINUS
from logitreport.render.layout import flat_headings

_NUMBER = re.compile(r"[+-]?(?:\d[\d.,]*|[.,]\d+)(?:[eE][+-]?\d+)?")


def guard_cell(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    runs = text.startswith(("\t", "\r")) or text.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{text}" if runs and not _NUMBER.fullmatch(text.strip()) else text


def guarded_cells(table: Table) -> list[list[str]]:
    """The headings and rows as printed, but for a plain minus sign on a bare number."""
    lines = (flat_headings(table), *(map(str, row.cells) for row in table.rows))
    return [[*map(_cell, line)] for line in lines]


def to_csv(table: Table) -> str:
    text = io.StringIO()
    csv.writer(text).writerows(guarded_cells(table))
    return text.getvalue()


def _cell(text: str) -> str:
    plain = text.replace(MINUS, "-")
    return plain if _NUMBER.fullmatch(plain) else guard_cell(text)
