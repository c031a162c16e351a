"""Codes such as 999 are refused if they stand far from the other values."""

import pandas as pd
import pytest
from pytest import approx

import logitreport as lr
from tests.data.reading import cells, read, refusal
from tests.data.studies import SOURCES, coded_ages, error_of, handed_over, odds_ratio, three_steps


@pytest.mark.parametrize("source", SOURCES)
def test_999_is_refused_until_missing_speaks_of_it(source, tmp_path):
    data = handed_over(coded_ages(), source, tmp_path)
    error = error_of("y ~ x", data)
    assert error.options == {"missing": {"x": [999]}}
    assert "from 40 to 60" in str(error)
    model = lr.fit("y ~ x", data, **error.options)
    assert (model.n, odds_ratio(model, per=10)) == (90, approx(3))
    assert lr.fit("y ~ x", data, missing={"x": []}).n == 94


@pytest.mark.parametrize(
    "right", ["ifelse(x == 999, NA, x)", "ifelse(x > 200, NA, x)", "I(x %in% c(99, 999)) + x"]
)
def test_a_formula_may_deal_with_the_code(right):
    model = lr.fit(f"y ~ {right}", coded_ages())
    assert odds_ratio(model, per=10) == approx(3)
    assert model.performance(coded_ages()).loc["auc", "estimate"] > 0.7
    assert error_of("y ~ I(x > 45)", coded_ages()).options == {"missing": {"x": [999]}}


def test_no_codes_on_the_command_line_and_in_a_saved_model(run):
    coded_ages().to_csv("a.csv", index=False)
    assert "--missing x=." in run("report", "y ~ x", "a.csv").err
    assert run("report", "y ~ x", "a.csv", "--missing", "x=", "--save-model", "m.json").code == 0
    assert (
        lr.load("m.json").performance("a.csv").equals(lr.load("m.json").performance(coded_ages()))
    )


def test_a_code_among_new_rows_spoils_no_validation():
    model = lr.fit("y ~ x", three_steps(40, 50, 60))
    with pytest.raises(lr.LogitReportError, match=r'(?s)"999" in rows 91.*fit the model again'):
        model.performance(coded_ages())


@pytest.mark.parametrize(
    ("values", "codes"),
    [
        ([*range(18, 46), 99], [99]),
        ([*range(40, 120), -9, -99], [-99, -9]),
        ([*range(18), 97, 98, 99], [97, 98, 99]),
        ([*range(18, 46), 77, 999], [999]),
        ([0, 1, 9], [9]),
        ([*range(18, 90), -1], [-1]),
        ([20.5, 30.1, 99.9], [99.9]),
    ],
)
def test_customary_codes(values, codes):
    frame = pd.DataFrame({"x": values * 2, "y": [0, 1] * len(values)})
    assert error_of("y ~ x", frame).options == {"missing": {"x": codes}}


@pytest.mark.parametrize(
    "values",
    [
        [*range(30, 80), 99],
        [78, 80, 82, 99],
        [92, 95, 99],
        [-1, 0, 1, 2, 50],
        [-9, -3, 0, 4],
        [0, 1, 2, 9],
        [0, 99],
        [3, 40, 700, 999],
    ],
)
def test_real_amounts_pass(values):
    assert cells(read({"x": values}, "x").columns["x"]) == values


def test_listing_one_code_does_not_excuse_another():
    data = {"x": [20, 30, 99, 999]}
    assert 'recode={"x": {"99": [99]}}' in refusal(data, "x", missing={"x": (999,)})
    table = read(data, "x", missing={"x": (999,)}, recode={"x": {"99": (99,)}})
    assert cells(table.columns["x"]) == [20, 30, 99, None]
