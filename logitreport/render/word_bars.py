"""Panels of bars in Word: side by side, as editable text in tables without rules."""

from typing import Any

from docx.shared import Emu

from logitreport.document.blocks import Bars
from logitreport.document.wording import one_line
from logitreport.render.one_page import bar_rows
from logitreport.render.word_styles import TEXT_WIDTH, element

_BAR_COLOUR = "14507A"
_STROKES = 60
"""The longest bar, in shaded spaces of a fifth of their usual width."""


def add_bars(word: Any, panels: list[Bars]) -> None:
    outer = word.add_table(0, 6)
    outer.autofit = False
    for column in outer.columns:
        column.width = Emu(TEXT_WIDTH // 6)
    for own in bar_rows(panels):
        row, start = outer.add_row(), 0
        element(row._tr.get_or_add_trPr(), "cantSplit")
        slots = row.cells
        for panel, span in own:
            slot = slots[start].merge(slots[start + span - 1])
            _add_panel(slot, panel, TEXT_WIDTH * (span / 6 - 0.02))
            start += span
        for paragraph in (each for slot in row.cells for each in slot.paragraphs):
            paragraph.style = "Table Text"


def _add_panel(slot: Any, panel: Bars, width: float) -> None:
    across, columns = panel.headers[1].group, len(panel.headers)
    blank = slot.paragraphs[0]._p
    # Alone, a heading takes the middle column too, and a bar takes it in the rows below.
    shares = [1 / columns] * columns if across else [0.36, 0.24, 0.4]
    table = slot.add_table(0, len(shares))
    blank.getparent().remove(blank)
    table.autofit = False
    margins = element(table._tbl.tblPr, "tblCellMar")
    if (look := table._tbl.tblPr.find("{*}tblLook")) is not None:
        look.addprevious(margins)  # Word reads these only in the schema's order.
    for side in ("left", "right"):
        element(margins, side, w=20, type="dxa")
    for share, column in zip(shares, table.columns, strict=True):
        column.width = Emu(round(width * share))

    def add_row(*, is_heading: bool = False) -> Any:
        cells = table.add_row().cells
        if across:
            return cells
        first, middle, last = cells
        return (first.merge(middle), last) if is_heading else (first, middle.merge(last))

    def write(cell: Any, text: object, *, bold: bool = False, length: float = 0) -> None:
        paragraph = cell.paragraphs[0]
        paragraph.style = "Table Text"
        if length:
            bar = paragraph.add_run("\xa0" * max(round(length * _STROKES), 1))
            element(bar._r.get_or_add_rPr(), "w", val=20)
            element(bar._r.get_or_add_rPr(), "shd", val="clear", color="auto", fill=_BAR_COLOUR)
        paragraph.add_run(" " * bool(length) + one_line(str(text))).bold = bold or None

    if across:
        cells = table.add_row().cells
        write(cells[1].merge(cells[-1]), across, bold=True)
    for place, (cell, header) in enumerate(
        zip(add_row(is_heading=True), panel.headers, strict=True)
    ):
        write(cell, header.text, bold=not place)
    for row, lengths in zip(panel.rows, panel.lengths, strict=True):
        for cell, text, length in zip(add_row(), row.cells, (0, *lengths), strict=True):
            write(cell, text, length=length)
    slot.paragraphs[-1].add_run(" ".join(map(one_line, panel.notes)) or "\xa0")
