"""Lays out the clinician's bars and fields, and finds the type size that prints on one page."""

import math

from logitreport.document import blocks
from logitreport.document.wording import Text
from logitreport.render.layout import column_shares, display_width, on_paper

_SIZES = (9.5, 9.0, 8.5, 8.0, 7.5)
_PAGE_WIDTH, _PAGE_HEIGHT = 510, 718
"""The room inside the margins that A4 and Letter both have, in points."""
_CHARACTER = 0.46
"""The mean width of a character, in ems."""


def bar_rows(panels: list[blocks.Bars]) -> list[list[tuple[blocks.Bars, int]]]:
    """Packs panels, each with its width, into rows that are six wide."""
    rows: list[list[tuple[blocks.Bars, int]]] = []
    widths = {1: 2, 2: 4, 3: 4} if len(panels) > 2 else {1: 3, 2: 3}
    for panel in panels:
        width = widths.get(len(panel.headers) - 1, 6)
        if not (free := [row for row in rows if sum(each for _, each in row) + width <= 6]):
            rows.append([])
        (free or rows[-1:])[0].append((panel, width))
    return rows


def bar_room(document: blocks.Document, panel: blocks.Bars) -> tuple[float, float]:
    """Gives the ems that the labels, and the numbers, of all one-column panels need."""
    found = (each for section in document.sections for each in section.blocks)
    rows = [
        row.cells
        for each in (panel, *found)
        if isinstance(each, blocks.Bars) and len(each.headers) == 2
        for row in each.rows
    ]
    label, number = (max((display_width(str(x[k])) for x in rows), default=0) for k in (0, 1))
    return round(min(1 + 0.58 * label, 12), 1), round(min(0.6 + 0.49 * number, 8.5), 1)


def field_room(calculator: blocks.Calculator) -> float:
    """Gives the ems in which each choice shows whole, and a label takes about two lines."""
    needs = [8.5]
    for field in calculator.fields:
        needs.append(0.26 * display_width(str(field.label)))
        needs += [2.6 + 0.5 * display_width(str(words)) for words, _ in field.choices]
    return round(min(max(needs), 20), 1)


def _height(document: blocks.Document, width: float) -> float:
    """Estimates what `clinician.css` makes of a page this wide. Both lengths are in ems."""

    def lines(text: Text, size: float, share: float = 1) -> int:
        return math.ceil(display_width(str(text)) * _CHARACTER * size / (width * share))

    def of_panel(panel: blocks.Bars, sixths: int) -> float:
        is_grid, share = len(panel.headers) > 2, sixths / 6
        label = share * 0.85 / len(panel.headers) if is_grid else share * 0.33
        rows = [0.27 + 1.13 * lines(row.cells[0], 0.95, label) for row in panel.rows]
        head = 1.13 * lines(panel.headers[0].text, 1, label if is_grid else share * 0.5)
        return 1.4 + head + sum(rows) + (1.6 + 0.2 * len(rows)) * is_grid + 1.4 * len(panel.notes)

    def of_table(table: blocks.Table) -> float:
        shares = column_shares(table, round(width / _CHARACTER))
        texts = [[each.text for each in table.headers], *(row.cells for row in table.rows)]
        rows = (max(lines(x, 1, y) for x, y in zip(row, shares, strict=True)) for row in texts)
        asides = sum(0.4 + 1.25 * lines(each, 0.86) for each in (table.caption, *table.notes))
        return 0.6 + asides + sum(0.5 + 1.25 * each for each in rows)

    def of_block(block: blocks.Block) -> float:
        match block:
            case blocks.Paragraph(role="answer"):
                return 2.4 + 1.68 * lines(block.text, 1.27)
            case blocks.Paragraph():
                return 0.5 + 1.33 * lines(block.text, 0.86 if block.role == "note" else 1)
            case blocks.Bullets():
                return sum(map(of_block, block.items))
            case blocks.Listing():
                return sum(of_block(each) for item in block.items for each in item)
            case blocks.Heading():
                return 2.6
            case blocks.Verbatim():
                return 1.5 + 1.3 * len(block.lines)
            case blocks.Callout():
                return 1.2 + 1.33 * lines(f"{'':12}{block.title} {block.text}", 1)
            case blocks.IconArrays():
                return 11.5 if block.crowds[0].total <= 100 else 13.2
            case blocks.Figure():
                return 20
            case blocks.Table() if not isinstance(block, blocks.Bars):
                return of_table(block)
        return 0

    height = 4.4 + 2.15 * lines(document.title, 1.95, 0.66 if document.logo else 1)
    for section in on_paper(document).sections:
        panels = [each for each in section.blocks if isinstance(each, blocks.Bars)]
        height += 3 * bool(section.title) + sum(map(of_block, section.blocks))
        height += sum(max(of_panel(*each) for each in row) for row in bar_rows(panels))
    return height


def print_size(document: blocks.Document) -> float:
    """Gives the size in points. What no readable size can fit takes two pages at the largest."""
    heights = {size: size * _height(document, _PAGE_WIDTH / size) / _PAGE_HEIGHT for size in _SIZES}
    fallback = _SIZES[-1] if heights[_SIZES[-1]] < 1.1 else _SIZES[0]
    return next((size for size in _SIZES if heights[size] < 0.98), fallback)
