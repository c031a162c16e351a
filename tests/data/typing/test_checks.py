import datetime

import pandas as pd
import pytest

from logitreport.data.table import Categories, Numbers
from tests.data.reading import cells, read, refusal


@pytest.mark.parametrize("stray", ["<5", "12 kg", "unknown"])
def test_stray_text_never_makes_a_factor(csv, stray):
    path = csv(f"y,x\n1,7\n\n0,{stray}\n1,9\n")
    message = refusal(path, "x")
    assert f'Column "x" in trial.csv has "{stray}" in row 4' in message
    assert "factor(x)" in message
    assert cells(read(path, "x", factors=["x"]).columns["x"]) == ["7", stray, "9"]
    for values in [7, stray, 9], ["7", stray, "9"]:
        assert f'"{stray}" in row 2' in refusal({"x": values}, "x")


@pytest.mark.parametrize(
    ("values", "message"),
    [
        (["<5"] * 30 + ["6.1", "7"], '"<5" in rows 1, 2, 3 and 27 more'),
        ([f"{kg} kg" for kg in range(50, 90)], "mixed with units"),
        ([f"{kg} kg" for kg in range(50, 70)] * 3, "mixed with units"),
        ([f"{kg}.5" for kg in range(50, 70)] * 3, "a number stored as text"),
        ([str(age) for age in range(50, 70)] * 3 + ["."], "a number stored as text"),
        (["Male", "Female", "male"], '"male" in row 3, spelled otherwise than "Male"'),
        ([f"P{number}" for number in range(30)], "looks like an identifier"),
    ],
)
def test_text_that_needs_declaring(values, message):
    assert message in refusal({"x": values}, "x")
    assert isinstance(read({"x": values}, "x", factors=["x"]).columns["x"], Categories)
    assert read({"x": pd.Categorical(values)}, "x").columns["x"].declared


@pytest.mark.parametrize(
    "values",
    [
        ["10 mg", "20 mg", "40 mg"],
        ["0", "1-5", "6-10", "11+"],
        ["May", "June", "July"],
        [str(site) for site in range(40)] * 3,
    ],
)
def test_ordinary_factors_pass(values):
    assert cells(read({"x": values}, "x").columns["x"]) == values


def test_text_on_request_is_kept_unchecked(csv):
    table = read(csv("a,b\n01,1\n1,<5\nNA,2\n"), "a", "b", text=["a", "b"])
    assert [cells(column) for column in table.columns.values()] == [
        ["01", "1", None],
        ["1", "<5", "2"],
    ]


@pytest.mark.parametrize(
    "date",
    [
        *["2020-03-01", "1/3/20", "01.03.2020", "01MAR2020", "March 1, 2020", "2020-03-01T10:00"],
        datetime.date(2020, 3, 1),
        pd.Timestamp("2020-03-01", tz="UTC"),
        pd.Timedelta(days=3),
    ],
)
def test_dates_are_refused(date):
    assert "in row 2, which is a date" in refusal(pd.DataFrame({"x": [None, date]}), "x")


@pytest.mark.parametrize(
    "name", ["id", "ID", "patient_id", "PatientID", "record_id", "mrn", "subjid"]
)
def test_serial_numbers_are_no_predictors(name):
    data = {"y": [0, 1] * 5, name: range(101, 111)}
    assert '"101" in row 1, one of 10 different values' in refusal(data, name)
    assert "identifier" in refusal(data, "y", everything=True)
    assert isinstance(read(data, name, predictors=[]).columns[name], Numbers)
    assert isinstance(read(data, name, factors=[name]).columns[name], Numbers)


@pytest.mark.parametrize("name", ["year", "dose", "lipid", "OPIOID", "id_score", "cases"])
def test_measurements_are_not_identifiers(name):
    assert cells(read({name: range(1950, 2020)}, name).columns[name]) == list(range(1950, 2020))


ROWS = "id,events,n,op\n1,2,10,a\n2,3,12,b\n3,1,11,a\n4,4,9,b\n"


@pytest.mark.parametrize(
    ("extra", "message"),
    [
        ("Total,10,42,\n", 'Row 6 of trial.csv has "Total" in column "id"'),
        (",,,\nMean:,2.5,10.5,\nNote,,,\n", 'Row 7 of trial.csv has "Mean:" in column "id"'),
        (",10,42,\n", 'Row 6 of trial.csv holds the sums of the columns "events", "n"'),
        (",10,42,Total\n", "Row 6 of trial.csv holds the sums"),
    ],
)
def test_totals_rows_are_refused(csv, extra, message):
    assert message in refusal(csv(ROWS + extra), "events", "n")


def test_totals_in_a_frame(csv):
    frame = pd.read_csv(csv(ROWS + "Grand total,10,42,\n"))
    assert 'Row 5 of the data has "Grand total"' in refusal(frame, "n")


@pytest.mark.parametrize(
    "text",
    [
        "hip,y\nTotal,1\nPartial,0\nTotal,0\n",
        "y,hip\n1,Partial\n0,Partial\n0,Total\n",
        "dx,y\nAML,1\nCML,0\nALL,0\n",
    ],
)
def test_a_level_may_be_called_total(csv, text):
    assert cells(read(csv(text), "y").columns["y"]) == [1, 0, 0]


def test_a_units_row_is_refused(csv):
    message = refusal(csv("y,age\n,years\n1,60\n0,50\n"), "y", "age")
    assert 'Row 2 of trial.csv has "years"' in message
    assert "units" in message
