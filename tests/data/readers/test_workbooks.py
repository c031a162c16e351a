import re
import time
import zipfile

import openpyxl
import pytest

from logitreport.data.read import read_verbatim
from logitreport.data.table import ColumnRequest
from tests.data.reading import cells, contents, read, refusal
from tests.data.samples import BASE, FILES, STEPS, assert_fits


def edited(path, old, new, target):
    with zipfile.ZipFile(path) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    assert any(re.search(old, part) for part in parts.values())
    with zipfile.ZipFile(target, "w") as archive:
        for name, part in parts.items():
            archive.writestr(name, re.sub(old, new, part))
    return target


def formatted(path, **formats):
    book = openpyxl.load_workbook(path)
    for address, code in formats.items():
        book.active[address].number_format = code
    book.save(path)
    return path


@pytest.mark.parametrize("suffix", ["xls", "ods", "xlsx"])
def test_what_libreoffice_writes(suffix):
    path = FILES / f"sheet.{suffix}"
    table = read(path, "y", "x", "site", "share", "twice", "blank")
    assert table.row_numbers.tolist() == [4, 6]
    assert {name: values for name, (values, _) in contents(table).items()} == {
        "y": [True, False],
        "x": [1.5, None],
        "site": ["Zürich", "Bern"],
        "share": [30, 7.5],
        "twice": [3, 0],
        "blank": [None, "x"],
    }
    assert "which is a date" in refusal(path, "day")
    assert '"#DIV/0!" in row 4' in refusal(path, "x", "ratio")
    assert read_verbatim(path, ColumnRequest(("x",)))["share"].tolist() == ["30%", "7.5%"]


def test_uncalculated_formulas_are_refused(workbook):
    rows = [[f"={x}+0" if at % 4 == 0 else x, y] for at, (x, y) in enumerate(STEPS.to_numpy())]
    path = workbook(Data=[["x", "y"], *rows])
    # XlsxWriter puts 0 in place of each result.
    zeros = edited(path, rb"</f><v ?/>|</f><v></v>", b"</f><v>0</v>", path.with_name("zeros.xlsx"))
    for each in path, zeros:
        assert "never calculated, in 23 of its rows from row 2. Open" in refusal(each, "y", "x")
        assert len(read(each, "y")) == 90


def test_an_uncalculated_formula_in_opendocument(tmp_path):
    result = b' office:value-type="float" office:value="3".*?</text:p>'
    path = edited(FILES / "sheet.ods", result, b">", tmp_path / "a.ods")
    assert "never calculated" in refusal(path, "twice")


def test_percentages_are_read_as_shown(workbook):
    path = workbook(Data=[["x", "y"], *STEPS.assign(x=0.3 + STEPS.x / 10).to_numpy().tolist()])
    formatted(path, **{f"A{row}": "0%" for row in range(2, 92)})
    model = assert_fits("y ~ x", path, 90, 3, per=10)
    assert "per 10%" in model.report(units={"x": "%"}).to_markdown()


def test_percentages_beside_other_formats(workbook):
    path = workbook(Data=[["a", "b", "c"], [0.07, 30, 0.4], [55, 40, 0.3]])
    formatted(path, A2="0.0 %", B2='0"%"', B3=r"0\%", C2="0%")
    assert contents(read(path, "a", "b")) == {"a": ([7, 55], False), "b": ([30, 40], False)}
    assert "plain 0.3 in row 3" in refusal(path, "c")


@pytest.mark.parametrize(("address", "value"), [("Z1048576", " "), ("XFD1048576", "end")])
def test_a_far_cell_costs_nothing(tmp_path, address, value):
    book = openpyxl.Workbook()
    for at, (y, g) in enumerate([("y", "g"), *BASE.to_numpy().tolist()], 5):
        book.active[f"C{at}"], book.active[f"E{at}"] = y, g
    book.active.merge_cells("E6:E35")
    book.active[address] = value
    book.save(path := tmp_path / "a.xlsx")
    start = time.process_time()
    table = read(path, "y", "g")
    assert time.process_time() - start < 1
    assert table.row_numbers.tolist()[:60] == list(range(6, 66))
    assert cells(table.columns["g"])[:60] == BASE.g.tolist()
