"""A percentage is read as it is shown, unless the model takes it as a fraction."""

import openpyxl
import pandas as pd
import pytest
from pytest import approx

import logitreport as lr
from tests.data.reading import read, refusal
from tests.data.studies import odds_ratio, three_steps


@pytest.fixture(params=["csv", "xlsx"])
def shown(request, tmp_path):
    """Writes a frame whose first column holds fractions, and shows them as percentages."""

    def write(frame):
        path, name = tmp_path / f"shown.{request.param}", frame.columns[0]
        if request.param == "csv":
            frame.assign(**{name: frame[name].map("{:.0%}".format)}).to_csv(path, index=False)
            return path
        frame.to_excel(path, index=False)
        book = openpyxl.load_workbook(path)
        for cell in book.active["A"][1:]:
            cell.number_format = "0%"
        book.save(path)
        return path

    return write


def test_a_percentage_is_a_number(shown):
    assert odds_ratio(lr.fit("y ~ x", shown(three_steps(0.3, 0.4, 0.5))), per=10) == approx(3)


@pytest.mark.parametrize("formula", ["y ~ x", "y ~ factor(x)"])
@pytest.mark.parametrize("steps", [(0.3, 0.4, 0.5), (30, 40, 50)])
def test_new_rows_take_the_scale_of_the_fit(shown, formula, steps):
    model, path = lr.fit(formula, three_steps(*steps)), shown(three_steps(0.3, 0.4, 0.5))
    assert model.predict(path)["probability"].unique() == approx([0.25, 0.5, 0.75])
    assert model.performance(path).equals(model.performance(three_steps(*steps)))


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("steps", [(0, 0.2, 0.4), (0, 20, 40)])
def test_a_percentage_beyond_the_fitted_range_keeps_that_scale(shown, steps):
    risks = lr.fit("y ~ x", three_steps(*steps)).predict(shown(pd.DataFrame({"x": [0.6]})))
    assert risks["probability"][0] == approx(0.9)


def test_a_proportion_may_be_shown_as_a_percentage(shown):
    path = shown(pd.DataFrame({"p": [0.25, 0.5, 0.75], "x": [1, 2, 3], "n": 40}))
    model = lr.fit("p ~ x", path, frequency_weights="n")
    assert (model.n_events, odds_ratio(model)) == (60, approx(3))
    assert model.performance(path).loc["observed_expected", "estimate"] == approx(1)
    assert odds_ratio(lr.fit("I(p / 100) ~ x", path, frequency_weights="n")) == approx(3)


def test_bands_stay_levels_and_a_plain_fraction_is_refused(csv):
    assert len(read(csv("x\n0%\n1-49%\n>50%\n"), "x").columns["x"].levels) == 3
    assert "among percentages" in refusal(csv("x\n30%\n0.4\n50%\n"), "x")
