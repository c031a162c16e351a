"""Values that could be missing or could be levels: the word NA, and the blank beside a tick."""

import ast
import re

import numpy as np
import pandas as pd
import pytest

import logitreport as lr
from tests.cases import agree
from tests.formula.frames import refusal
from tests.samples import patients


def two_groups(first, second):
    """The odds of the event are 4 times as high in the second group."""
    counts = [10, 20, 20, 10]
    groups = [value for value in (first, second) for _ in range(30)]
    return pd.DataFrame({"y": np.repeat([1, 0, 1, 0], counts), "g": groups})


def advised_recode(formula, data):
    return ast.literal_eval(re.search(r"recode=(\{.*\})", refusal(lr.fit, formula, data))[1])


@pytest.fixture(params=["frame", "csv", "xlsx", "parquet", "folder"])
def stored(request, tmp_path):
    def store(frame):
        if request.param == "frame":
            return frame
        if request.param == "folder":
            (tmp_path / "parts").mkdir()
            frame[:25].to_parquet(tmp_path / "parts/1.parquet")
            frame[25:].to_parquet(tmp_path / "parts/2.parquet")
            return tmp_path / "parts"
        path = tmp_path / f"data.{request.param}"
        getattr(frame, f"to_{request.param.replace('xlsx', 'excel')}")(path, index=False)
        return path

    return store


def test_a_named_level_is_kept_in_the_fit_and_in_new_rows(stored, tmp_path):
    data = stored(two_groups("a", "NA"))
    lr.fit('y ~ factor(g, levels = c("a", "NA"))', data).save(tmp_path / "model.json")
    model = lr.load(tmp_path / "model.json")
    assert model.n == 60
    agree(model.odds_ratios()["estimate"], [4])
    agree(model.performance(data).loc["auc", "estimate"], 2 / 3)
    for new in ({"g": "NA"}, pd.DataFrame({"g": ["NA"]})):
        agree(model.predict(new)["probability"], [2 / 3])


@pytest.mark.parametrize(
    ("right", "n"),
    [
        ('relevel(factor(g), "NA")', 60),
        ('fct_collapse(g, north = "NA")', 60),
        ('C(g, Treatment("NA"))', 60),
        ('I("NA" == g)', 60),
        ('I(g %in% c("NA", "b"))', 60),
        ('factor(g, c("a", "b"), c("x", "NA"))', 30),
        ('factor(g, labels = c("x", "NA"))', 30),
        ('fct_other(g, keep = "a", other_level = "NA")', 30),
    ],
)
def test_any_function_may_name_it_but_a_new_label_does_not(right, n):
    data = two_groups("a", "NA")
    data.loc[:28:2, "g"] = "b"
    assert lr.fit(f"y ~ {right}", data).n == n


def test_naming_it_does_not_turn_measurements_into_levels(tmp_path):
    frame = two_groups("a", "b").assign(x=[*range(59), "NA"])
    frame.to_csv(tmp_path / "data.csv", index=False)
    message = refusal(lr.fit, 'y ~ ifelse(x == "NA", 0, x)', tmp_path / "data.csv")
    assert "otherwise holds numbers" in message


def test_the_outcome_may_name_it(stored):
    data = stored(two_groups("a", "NA"))
    model = lr.fit('g == "NA" ~ y', data)
    agree(model.performance(data).loc["auc", "estimate"], 2 / 3)


def test_the_report_says_which_texts_were_read_as_missing(stored, tmp_path):
    frame = two_groups("a", "b").assign(x=np.arange(60.0) % 7)
    frame.loc[[3, 4, 5, 40], "g"] = ["NA", None, "n/a", "NA"]
    frame.loc[9, "x"] = None
    lr.fit("y ~ g + x", stored(frame)).save(tmp_path / "model.json")
    page = lr.load(tmp_path / "model.json").report(sections=["participants"]).to_html()
    assert "read as missing: “NA”, “n/a” in g." in page


def test_words_among_numbers_are_reported_but_empty_cells_are_not(tmp_path):
    def page(gap):
        frame = two_groups(1, 2).astype(object)
        frame.loc[7, "g"] = gap
        frame.to_csv(tmp_path / "data.csv", index=False)
        return lr.fit("y ~ g", tmp_path / "data.csv").report(sections=["participants"]).to_html()

    assert "read as missing: “.” in g." in page(".")
    assert "read as missing" not in page("")


@pytest.mark.parametrize("formula", ["y ~ g", "g ~ y", "y ~ factor(g)"])
@pytest.mark.parametrize(("tick", "shown"), [("x", '"x"'), (1, "1")])
def test_blanks_beside_a_tick_are_said_to_be_dropped(formula, tick, shown):
    message = refusal(lr.fit, formula, two_groups(None, tick))
    assert f"is {shown} or blank, and its blanks (30) were dropped" in message
    assert f'recode={{"g": {{"no": [""], "yes": [{shown}]}}}}' in message


@pytest.mark.parametrize("formula", ["y ~ g", "g ~ y"])
@pytest.mark.parametrize(("blank", "tick"), [(None, "x"), ("NA", "x"), (None, 1), (None, True)])
def test_the_advised_recode_keeps_the_blanks(stored, formula, blank, tick):
    data = stored(two_groups(blank, tick))
    model = lr.fit(formula, data, recode=advised_recode(formula, data))
    assert model.n == 60
    agree(model.odds_ratios()["estimate"], [4])


def test_the_advised_recode_mends_a_near_miss(stored):
    frame = two_groups("Black", "White")
    frame.loc[40, "g"] = "Whte"
    data = stored(frame)
    model = lr.fit("y ~ g", data, recode=advised_recode("y ~ g", data))
    agree(model.odds_ratios()["estimate"], [4])


def test_the_advice_keeps_the_recode_that_was_given():
    data = two_groups(None, "x").assign(h=["p", "q"] * 30)
    message = refusal(lr.fit, "y ~ g + h", data, recode={"h": {"r": ["q"]}})
    assert 'recode={"h": {"r": ["q"]}, "g": {"no": [""], "yes": ["x"]}}' in message


def test_ticks_that_leave_no_row_are_named_together():
    data = two_groups(None, "x").assign(h=["x"] * 10 + [None] * 50)
    assert list(advised_recode("y ~ g + h", data)) == ["g", "h"]


def test_a_column_made_constant_by_the_gaps_of_another_is_no_tick():
    data = two_groups("a", "b").assign(x=[None] * 30 + list(range(30)))
    data.loc[0, "g"] = None
    assert "no effect to estimate" in refusal(lr.fit, "y ~ g + x", data)


def test_a_level_called_none_is_a_level(tmp_path):
    patients().replace({"g": {"a": "None"}}).to_csv(tmp_path / "data.csv", index=False)
    model = lr.fit("y ~ g", tmp_path / "data.csv", reference={"g": "None"})
    assert model.n == 600
    assert list(model.odds_ratios()["comparison"]) == ["b vs None", "c vs None"]
