"""Reads the cells of a workbook's sheets, and what their formats and formulas say of them.

calamine gives values alone, in a grid that reaches to the furthest cell. So the XML of a sheet is
first rewritten, where that is needed: some cells become marked text, and wide gaps are closed.
"""

import io
import re
import zipfile
from collections.abc import Callable, Iterable, Sequence
from decimal import Decimal
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree import ElementTree

from logitreport.errors import import_extra

# No one types these characters, which Unicode keeps for private use.
PERCENT, UNCALCULATED = "\U0010fff0", "\U0010fff1"
_OLD_EXCEL = b"\xd0\xcf\x11\xe0"
_MOST_EMPTY_CELLS = 1_000_000
_CELL = rb"<(\w+:|)c\b([^>]*?%s[^>]*?)(?<!/)>(%s.*?)</\1c>"
_VALUE = re.compile(rb"<(?:\w+:)?v\b[^>/]*>([^<]+)<")
_FORMULA = rb"\s*<(?:\w+:)?f\b"
_ADDRESS = re.compile(rb'(<(?:\w+:)?(?:c|row)\b[^>]*?\br=")([A-Z]*)(\d+)')


class Grid(NamedTuple):
    rows: list[list[Any]]
    """All of one length, with "" for an empty cell."""
    numbers: Sequence[int]
    """The sheet's number for each of the rows."""
    merged: Sequence[tuple[int, int, int]]
    """For cells merged down: the numbers of the first and last rows, and the column's position."""


def read_sheets(path: Path) -> dict[str, Callable[[], Grid]]:
    """The format is known by the content, so a wrong suffix does no harm."""
    content = path.read_bytes()
    if content.startswith(_OLD_EXCEL):
        xlrd = import_extra("xlrd", "excel", "Reading a workbook")
        book = xlrd.open_workbook(
            file_contents=content,
            formatting_info=True,
            ragged_rows=True,
            ignore_workbook_corruption=True,
            logfile=io.StringIO(),
        )
        return {sheet.name: partial(_xls_grid, xlrd, sheet) for sheet in book.sheets()}
    calamine = import_extra("python_calamine", "excel", "Reading a workbook")
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        is_ods = "content.xml" in archive.namelist()
        changed, kept = (_ods_parts(archive), {}) if is_ods else _xlsx_parts(archive)
        content = _rezipped(archive, changed) if changed else content
    book = calamine.CalamineWorkbook.from_filelike(io.BytesIO(content))

    def grid(name: str) -> Grid:
        # Asking for the merged cells of an OpenDocument file is an error.
        sheet = book.get_sheet_by_name(name, load_merged_cells=not is_ods)
        # An error such as #DIV/0! becomes text, to be refused as it would be in a CSV file.
        rows = [
            [cell.value if type(cell) is calamine.CellError else cell for cell in row]
            for row in sheet.to_python(skip_empty_area=False, preserve_errors=True)
        ]
        numbers, columns = kept.get(name) or (range(1, len(rows) + 1), range(2**14))
        merged = [
            (first + 1, last + 1, columns.index(column))
            for (first, column), (last, _) in ([] if is_ods else sheet.merged_cell_ranges)
            if column in columns
        ]
        return Grid(rows, numbers[: len(rows)], merged)

    worksheet = calamine.SheetTypeEnum.WorkSheet
    return {s.name: partial(grid, s.name) for s in book.sheets_metadata if s.typ == worksheet}


def _is_percent(code: str) -> bool:
    """A sign in quotes, or after a backslash, is only shown: it does not multiply."""
    return "%" in re.sub(r'"[^"]*"|[\\_*].', "", code)


def _percent(fraction: str | float) -> str:
    return f"{PERCENT}{Decimal(f'{float(fraction):.15g}').scaleb(2)}"


def _xls_grid(xlrd: Any, sheet: Any) -> Grid:
    book = sheet.book
    formats = (book.format_map.get(style.format_key) for style in book.xf_list)
    percent = [bool(each and _is_percent(each.format_str or "")) for each in formats]

    def value(cell: Any) -> Any:
        if cell.ctype == xlrd.XL_CELL_NUMBER and percent[cell.xf_index]:
            return _percent(cell.value)
        if cell.ctype == xlrd.XL_CELL_DATE and 0 <= cell.value < 2_900_000:
            return xlrd.xldate_as_datetime(cell.value, book.datemode)
        if cell.ctype == xlrd.XL_CELL_ERROR:
            return xlrd.error_text_from_code[cell.value]
        return bool(cell.value) if cell.ctype == xlrd.XL_CELL_BOOLEAN else cell.value

    filled = [at for at in range(sheet.nrows) if any(x != "" for x in sheet.row_values(at))]
    rows = [list(map(value, sheet.row(at))) for at in filled]
    width = max(map(len, rows), default=0)
    return Grid(
        [row + [""] * (width - len(row)) for row in rows],
        [at + 1 for at in filled],
        [(first + 1, last, column) for first, last, column, _ in sheet.merged_cells],
    )


def _rezipped(archive: zipfile.ZipFile, changed: dict[str, bytes]) -> bytes:
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as copy:
        for name in archive.namelist():
            copy.writestr(name, changed.get(name) or archive.read(name))
    return file.getvalue()


def _ods_parts(archive: zipfile.ZipFile) -> dict[str, bytes]:
    def text(marked: str) -> bytes:
        return f'office:value-type="string" office:string-value="{marked}"'.encode()

    def percent(cell: re.Match[bytes]) -> bytes:
        value = re.search(rb'office:value="([^"]+)"', cell[0])
        marked = cell[0].replace(b'office:value-type="percentage"', b"")
        return marked.replace(value[0], text(_percent(float(value[1])))) if value else cell[0]

    xml = original = archive.read("content.xml")
    xml = re.sub(rb'<table:table-cell\b[^>]*office:value-type="percentage"[^>]*>', percent, xml)
    xml = re.sub(
        rb"(<table:table-cell\b(?![^>]*office:value-type)[^>]*table:formula=[^>]*?)"
        rb"(?=/>|></table:table-cell>)",
        rb"\1 " + text(UNCALCULATED),
        xml,
    )
    # A stray space far away must not stretch the grid.
    xml = re.sub(
        rb'(<table:table-cell\b[^>]*?) office:value-type="string"([^>]*)>'
        rb"<text:p>(?:\s|<text:s\b[^>]*/>)*</text:p>(?=</table:table-cell>)",
        rb"\1\2>",
        xml,
    )
    return {} if xml == original else {"content.xml": xml}


Kept = tuple[Sequence[int], Sequence[int]]
"""The numbers of the rows, and the positions of the columns, that a closed-up sheet has."""


def _xlsx_parts(archive: zipfile.ZipFile) -> tuple[dict[str, bytes], dict[str, Kept]]:
    names = archive.namelist()

    def elements(part: str, path: str) -> Iterable[ElementTree.Element]:
        return ElementTree.fromstring(archive.read(part)).iterfind(path) if part in names else ()

    codes = {"9": "0%", "10": "0.00%"}
    for each in elements("xl/styles.xml", "{*}numFmts/{*}numFmt"):
        codes[each.get("numFmtId", "")] = each.get("formatCode", "")
    styles = enumerate(elements("xl/styles.xml", "{*}cellXfs/{*}xf"))
    percent = [str(at) for at, xf in styles if _is_percent(codes.get(xf.get("numFmtId", ""), ""))]
    stale = any(
        each.get("fullCalcOnLoad") in ("1", "true")
        for each in elements("xl/workbook.xml", "{*}calcPr")
    )
    targets = {
        x.get("Id"): x.get("Target", "") for x in elements("xl/_rels/workbook.xml.rels", "*")
    }
    changed, kept = {}, {}
    for sheet in elements("xl/workbook.xml", "{*}sheets/{*}sheet"):
        target = targets.get(next((v for k, v in sheet.items() if k.endswith("}id")), None), "")
        if (part := target[1:] if target.startswith("/") else f"xl/{target}") not in names:
            continue
        original = archive.read(part)
        xml = _mark_percentages(_mark_uncalculated(original, stale), percent)
        if _is_sparse(xml):
            xml, kept[sheet.get("name", "")] = _closed_up(xml)
        if xml != original:
            changed[part] = xml
    return changed, kept


def _marked(cell: re.Match[bytes], text: str) -> bytes:
    prefix, attributes = cell[1].decode(), re.sub(r'\st="\w+"', "", cell[2].decode())
    return f'<{prefix}c{attributes} t="str"><{prefix}v>{text}</{prefix}v></{prefix}c>'.encode()


def _mark_uncalculated(xml: bytes, stale: bool) -> bytes:
    """Programs that write formulas leave their results out, or put 0 and ask for a calculation."""
    if b"</f>" not in xml and b":f>" not in xml:
        return xml
    formulas = re.compile(_CELL % (b"", _FORMULA), re.DOTALL)
    results = (result for cell in formulas.finditer(xml) for result in _VALUE.findall(cell[3]))
    stale = stale and all(result == b"0" for result in results)

    def mark(cell: re.Match[bytes]) -> bytes:
        # A formula's result may be empty text.
        has_result = _VALUE.search(cell[3]) or b't="str"' in cell[2]
        return cell[0] if has_result and not stale else _marked(cell, UNCALCULATED)

    return formulas.sub(mark, xml)


def _mark_percentages(xml: bytes, styles: Sequence[str]) -> bytes:
    def mark(cell: re.Match[bytes]) -> bytes:
        value = None if re.search(rb'\st="(?!n")', cell[2]) else _VALUE.search(cell[3])
        return _marked(cell, _percent(float(value[1]))) if value else cell[0]

    style = rf'\ss="(?:{"|".join(styles)})"'.encode()
    return re.sub(_CELL % (style, b""), mark, xml, flags=re.DOTALL) if styles else xml


def _position(letters: bytes) -> int:
    return sum((letter - 64) * 26**power for power, letter in enumerate(letters[::-1])) - 1


def _is_sparse(xml: bytes) -> bool:
    last = max((int(row) for *_, row in _ADDRESS.findall(xml[xml.rfind(b"row ") - 9 :])), default=0)
    width = max(map(_position, set(re.findall(rb' r="([A-Z]{2,3})\d', xml))), default=25) + 1
    return last * width > _MOST_EMPTY_CELLS + len(xml)


def _closed_up(xml: bytes) -> tuple[bytes, Kept]:
    """Without the rows and columns that have no cell."""
    addresses = _ADDRESS.findall(xml)
    numbers = sorted({int(row) for *_, row in addresses})
    columns = sorted({_position(letters) for _, letters, _ in addresses if letters})
    rows = {number: at for at, number in enumerate(numbers, 1)}
    spelled = {position: _letters(at) for at, position in enumerate(columns)} | {-1: b""}
    xml = _ADDRESS.sub(lambda x: b"%s%s%d" % (x[1], spelled[_position(x[2])], rows[int(x[3])]), xml)
    return xml, (numbers, columns)


def _letters(position: int) -> bytes:
    return (_letters(position // 26 - 1) if position >= 26 else b"") + bytes([65 + position % 26])
