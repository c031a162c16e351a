"""A table in Word: journal rules, headings that repeat on each page, and no split rows."""

from typing import Any

from docx.shared import Emu, Pt

from logitreport.document.blocks import Table
from logitreport.document.wording import Wording, one_line
from logitreport.render.layout import (
    Cell,
    body_cells,
    group_headings,
    printed_widths,
    unbroken_runs,
)
from logitreport.render.word_styles import TABLE_FONT_SIZE, TEXT_WIDTH, element

_DIGIT_EMS = 0.556
_SMALLEST_FONT = 7.0
_CELL_MARGINS = Pt(11)
_ROWS_KEPT_TOGETHER = 15


def add_table(word: Any, table: Table, wording: Wording) -> None:
    size, widths = _fit(table)
    grid = word.add_table(0, len(table.headers))
    grid.autofit = False
    for column, width in zip(grid.columns, widths, strict=True):
        column.width = Emu(round(width))
    headings = [group_headings(table), [Cell(str(header.text)) for header in table.headers]]
    lines = [("heading", cells) for cells in headings if cells]
    last_heading = len(lines) - 1
    may_end_a_page = set()
    for rows, continues in unbroken_runs(body_cells(table)):
        if continues:
            name = wording.say("layout.continued", name=continues)
            lines.append(("group", [Cell(name, span=len(table.headers))]))
        lines += [(row.role, cells) for row, cells in rows]
        may_end_a_page.add(len(lines) - 1)
    # Looking a style up by name for each cell would take most of the time.
    style, usual = (text := word.styles["Table Text"]).style_id, text.font.size.pt

    for number, (role, cells) in enumerate(lines):
        row = grid.add_row()
        element(row._tr.get_or_add_trPr(), "cantSplit")
        if role == "heading":
            element(row._tr.trPr, "tblHeader")
        is_last = number == len(lines) - 1
        stays = number not in may_end_a_page or len(lines) <= _ROWS_KEPT_TOGETHER
        slots, index = row.cells, 0
        for cell in cells:
            slot = (
                slots[index] if cell.span == 1 else slots[index].merge(slots[index + cell.span - 1])
            )
            is_ruled = number == last_heading or (role == "heading" and bool(cell.text))
            _rule(slot, top=8 * (number == 0), bottom=8 if is_last else 4 * is_ruled)
            if role == "heading":
                element(slot._tc.tcPr, "vAlign", val="bottom")
            paragraph = slot.paragraphs[0]
            paragraph._p.style = style
            paragraph.paragraph_format.keep_with_next = bool(table.notes) if is_last else stays
            indent = len(cell.pad) + 2 * (role == "member" and index == 0)
            paragraph.paragraph_format.left_indent = Pt(indent * _DIGIT_EMS * size)
            run = paragraph.add_run(one_line(cell.text))
            run.bold = role == "heading" or (role == "group" and index == 0) or None
            run.font.size = Pt(size) if size < usual else None
            index += cell.span


def _fit(table: Table) -> tuple[float, list[float]]:
    """The type size and column widths that fill the page without breaking a number."""
    needs = printed_widths(table, break_intervals=False)
    room = max(TEXT_WIDTH - _CELL_MARGINS * len(needs), TEXT_WIDTH / 4)
    fitting = room / sum(least for least, _ in needs) / Pt(_DIGIT_EMS)
    size = min(max(int(2 * fitting) / 2, _SMALLEST_FONT), TABLE_FONT_SIZE)
    if fitting < _SMALLEST_FONT:
        needs = printed_widths(table, break_intervals=True)
    least_in_all = sum(least for least, _ in needs)
    character = min(Pt(size * _DIGIT_EMS), room / least_in_all)
    spare = room - least_in_all * character
    wishes = [most - least + 2 for least, most in needs]
    return size, [
        _CELL_MARGINS + least * character + spare * wish / sum(wishes)
        for (least, _), wish in zip(needs, wishes, strict=True)
    ]


def _rule(slot: Any, **eighths_of_a_point: int) -> None:
    if any(eighths_of_a_point.values()):
        borders = element(slot._tc.get_or_add_tcPr(), "tcBorders")
        for side, weight in eighths_of_a_point.items():
            if weight:
                element(borders, side, val="single", sz=weight, color="000000")
