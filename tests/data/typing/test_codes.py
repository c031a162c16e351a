"""Codes that are not values: labelled numbers, error cells and Stata's letters."""

import pandas as pd
import pyreadstat
import pytest

from tests.data.reading import cells, read, refusal


def labelled(tmp_path, values, labels):
    path = tmp_path / "a.sav"
    frame = pd.DataFrame({"x": values}, dtype=float)
    pyreadstat.write_sav(frame, str(path), variable_value_labels={"x": labels})
    return path


@pytest.mark.parametrize("code", ["Unknown", 999])
def test_a_label_or_its_code_may_be_listed_as_missing(tmp_path, code):
    path = labelled(tmp_path, [40, 999, 61], {999: "Unknown"})
    assert cells(read(path, "x", missing={"x": (code,)}).columns["x"]) == [40, None, 61]


@pytest.mark.parametrize(
    ("values", "labels"),
    [
        ([40, 999, 61], {999: "Inconnu"}),
        ([0, -1, 1, 2], {-1: "Inconnu"}),
        ([7, 9, 8], {9: "Don't know"}),
        ([0, 99, 4, 5, 10], {0: "none", 10: "worst", 99: "Inconnu"}),
    ],
)
def test_a_code_beyond_the_measurements_is_refused(tmp_path, values, labels):
    message = refusal(labelled(tmp_path, values, labels), "x")
    assert f'"{values[1]}" in row 2, a code labelled "{labels[values[1]]}"' in message


@pytest.mark.parametrize(
    ("values", "labels"),
    [
        (list(range(11)), {0: "none", 10: "worst", 99: "Unknown"}),
        ([0, 40, 45, 100], {0: "best", 100: "worst"}),
        ([-2, -1, 0, 1, 2], {-2: "worse", 2: "better"}),
        ([88, 89, 90], {90: "90 or over"}),
        ([0, 10, 11], {0: "None"}),
    ],
)
def test_a_scale_labelled_at_its_ends_is_numbers(tmp_path, values, labels):
    assert cells(read(labelled(tmp_path, values, labels), "x").columns["x"]) == values


@pytest.fixture(params=["csv", "xlsx"])
def saved(request, tmp_path):
    def save(cell):
        path = tmp_path / f"a.{request.param}"
        frame = pd.DataFrame({"x": ["left", cell, "right"], "y": [0, 1, 0]})
        (frame.to_csv if request.param == "csv" else frame.to_excel)(path, index=False)
        return path

    return save


@pytest.mark.parametrize("cell", ["#REF!", "#NULL!", "#NAME?", "#DIV/0!", "#BEZUG!"])
def test_an_error_cell_is_no_level(saved, cell):
    assert f'"{cell}" in row 3, which is a spreadsheet' in refusal(saved(cell), "x", factors=["x"])
    column = read(saved(cell), "x", missing={"x": (cell,)}).columns["x"]
    assert cells(column) == ["left", None, "right"]


@pytest.mark.parametrize("cell", ["#N/A", ".a"])
def test_marks_that_can_only_mean_missing(saved, cell):
    assert cells(read(saved(cell), "x").columns["x"]) == ["left", None, "right"]
