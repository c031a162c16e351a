import datetime
import sys

import pandas as pd
import pyreadstat
import pytest

from logitreport.data.read import read_verbatim
from logitreport.data.table import ColumnRequest
from logitreport.errors import LogitReportError, OptionError
from tests.data.reading import cells, contents, read, refusal

SHEET = [
    ["Trial"],
    [],
    ["id", " Y", "x", "g"],
    ["007", True, 1.5, 1],
    [],
    [8, False, "2", 2.5],
    [9],
]


def test_a_workbook_is_read_by_its_sheet_rows(workbook):
    path = workbook(Notes=[["About"], ["y"]], Data=SHEET, Empty=[])
    table = read(path, "y", "x", "g", text=["g"])
    assert table.row_numbers.tolist() == [4, 6, 7]
    assert contents(table) == {
        "y": ([True, False, None], True),
        "x": ([1.5, 2, None], False),
        "g": (["1", "2.5", None], ("1", "2.5")),
    }
    frame = read_verbatim(path, ColumnRequest(("y", "x")))
    assert frame[["id", "x"]].to_numpy().tolist() == [["007", "1.5"], ["8", "2"], ["9", ""]]


def test_choosing_a_sheet(workbook):
    path = workbook(First=[["x"], [1]], Second=[["x"], [2]])
    assert 'needed columns: "First", "Second"' in refusal(path, "x")
    for sheet in "Second", "second", 2, "2":
        assert cells(read(path, "x", sheet=sheet).columns["x"]) == [2]
    assert 'Did you mean "Second"?' in refusal(path, "x", sheet="Secnd")
    assert "no sheet 0" in refusal(path, "x", sheet=0)
    assert '"First", "Second"' in refusal(path, "z")


def test_a_merged_cell_applies_to_all_its_rows(workbook):
    path = workbook(merge="A2:A3", Data=[["site", "y"], ["a", 1], [None, 0], ["b", 1]])
    assert cells(read(path, "site").columns["site"]) == ["a", "a", "b"]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ([3, datetime.date(2020, 1, 2)], '"2020-01-02" in row 4, which is a date'),
        ([3, "#DIV/0!"], '"#DIV/0!" in row 4'),
        ([3, "<5"], '"<5" in row 4'),
        (["Total", 13], 'Row 4 of trial.xlsx has "Total"'),
    ],
)
def test_odd_cells_in_a_workbook(workbook, row, message):
    assert message in refusal(workbook(Data=[["id", "x"], [1, 6], [2, 7], row]), "x")


@pytest.mark.parametrize("suffix", ["dta", "sav"])
def test_labels_in_statistical_files(tmp_path, suffix):
    frame = pd.DataFrame({"arm": [2, 1, 9], "pain": [0, 4, 10], "same": [1, 2, 2]})
    getattr(pyreadstat, f"write_{suffix}")(
        frame,
        str(path := tmp_path / f"trial.{suffix}"),
        column_labels={"arm": "Treatment arm"},
        variable_value_labels={
            "arm": {2: "Active", 1: "Placebo", 9: "Unknown"},
            "pain": {0: "None", 10: "Worst"},
            "same": {1: "Other", 2: "Other"},
        },
    )
    table = read(path, "ARM", "pain", "same", missing={"arm": (9,)})
    assert contents(table) == {
        "ARM": (["Active", "Placebo", None], ("Placebo", "Active")),
        "pain": ([0, 4, 10], False),
        "same": (["Other (1)", "Other (2)", "Other (2)"], ("Other (1)", "Other (2)")),
    }
    assert (table.columns["ARM"].declared, table.columns["ARM"].numbers) == (True, (1, 2))
    assert table.labels == {"ARM": "Treatment arm"}
    assert read_verbatim(path, ColumnRequest(("arm",)))["arm"].tolist() == ["2", "1", "9"]


def test_declared_missing_codes(tmp_path):
    spss, stata = tmp_path / "a.sav", tmp_path / "a.dta"
    pyreadstat.write_sav(
        pd.DataFrame({"x": [25.0, 999.0]}),
        str(spss),
        missing_ranges={"x": [999]},
        variable_value_labels={"x": {999: "Refused"}},
    )
    pyreadstat.write_dta(
        pd.DataFrame({"x": [25, "a"]}), str(stata), missing_user_values={"x": ["a"]}
    )
    for path in spss, stata:
        assert cells(read(path, "x").columns["x"]) == [25, None]


def test_sas_transport(tmp_path):
    pyreadstat.write_xport(
        pd.DataFrame({"X": [1.5, None], "G": ["a", "b"]}), str(tmp_path / "a.xpt")
    )
    table = read(tmp_path / "a.xpt", "x", "g")
    assert contents(table) == {"x": ([1.5, None], False), "g": (["a", "b"], ("a", "b"))}
    assert len(table) == 2


def test_parquet_keeps_categories_and_leaves_out_the_index(tmp_path):
    frame = pd.DataFrame({"g": pd.Categorical(["a", "z", "a"], ["z", "a"])}, index=[5, 3, 9])
    frame.to_parquet(tmp_path / "a.parquet")
    table = read(tmp_path / "a.parquet", everything=True)
    assert contents(table) == {"g": (["a", "z", "a"], ("z", "a"))}


@pytest.mark.parametrize("suffix", ["xlsx", "parquet", "dta", "sav", "sas7bdat", "csv.gz"])
def test_damaged_files(csv, suffix):
    assert f"trial.{suffix} cannot be read" in refusal(csv("x\n1\n", name=f"trial.{suffix}"), "x")


def test_paths_that_are_no_data(csv, tmp_path):
    assert "is a folder" in refusal(tmp_path, "x")
    assert "There is no file" in refusal(tmp_path / "absent.csv", "x")
    assert "Use .csv, " in refusal(csv("x\n1\n", name="trial.pdf"), "x")
    with pytest.raises(OptionError, match="not a workbook"):
        read(csv("x\n1\n"), "x", sheet="Data")


def test_a_missing_extra_is_named(workbook, monkeypatch):
    monkeypatch.setitem(sys.modules, "python_calamine", None)
    with pytest.raises(LogitReportError, match=r'pip install "\.\[excel\]"'):
        read(workbook(Data=SHEET), "x")
