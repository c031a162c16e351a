import io

import numpy as np
import pandas as pd
import pyreadstat
import pytest
from pytest import approx

import logitreport as lr
from tests.data.reading import cells, read
from tests.data.studies import SOURCES, error_of, handed_over, odds_ratio, three_steps, two_groups

TICKS = {"g": {"yes": ["x", "X"], "no": [""]}}


def recoded(values, recoding, **options):
    column = read({"x": values}, "x", recode={"x": recoding}, **options).columns["x"]
    return cells(column), getattr(column, "levels", None)


@pytest.mark.parametrize("source", SOURCES)
def test_blanks_become_a_level_and_no_comes_first(source, tmp_path):
    frame = two_groups(None, "x")
    frame.loc[59, "g"] = "X"
    model = lr.fit("y ~ g", handed_over(frame, source, tmp_path), recode=TICKS)
    assert (model.n, odds_ratio(model)) == (60, approx(4))


@pytest.mark.parametrize("source", SOURCES)
def test_text_becomes_numbers(source, tmp_path):
    data = handed_over(three_steps("<5", "3.5", "4.5"), source, tmp_path)
    model = lr.fit("y ~ x", data, recode={"x": {2.5: "<5"}})
    assert (model.n, odds_ratio(model)) == (90, approx(3))


@pytest.mark.parametrize("source", SOURCES)
def test_codes_become_labels_in_the_order_written(source, tmp_path):
    frame = two_groups(2, 1).assign(y=lambda d: 2 - d["y"])
    recode = {"g": {"placebo": [2], "active": ["1"]}, "y": {"yes": [1], "no": [2]}}
    model = lr.fit("y ~ g", handed_over(frame, source, tmp_path), recode=recode)
    assert odds_ratio(model) == approx(4)
    assert model.predict({"g": ["active", "placebo"]})["probability"].tolist() == approx(
        [2 / 3, 1 / 3]
    )


def test_values_that_are_not_listed_stay_and_keep_their_order():
    assert recoded(["b", "a", "c"], {"z": ("b",)}) == (["z", "a", "c"], ("a", "c", "z"))
    factor = pd.Categorical(["hi", "lo", "mid", None], ["lo", "mid", "hi"])
    assert recoded(factor, {"more": ("mid", "hi")}) == (
        ["more", "lo", "more", None],
        ("lo", "more"),
    )
    assert recoded([0, 1, 2, 3], {"2+": (2, 3)}) == (["0", "1", "2+", "2+"], ("0", "1", "2+"))


def test_numerals_that_were_categories_stay_categories():
    for values in (["1", "2", "3"], pd.Categorical([1, 2, 3])):
        assert recoded(values, {"2": (3,)}) == (["1", "2", "2"], ("1", "2"))


def test_logical_values_are_recoded():
    assert recoded([True, False], {"ill": (True,), "well": (False,)})[0] == ["ill", "well"]


def test_a_blank_differs_from_a_word_for_missing(csv):
    path = csv("y,x\n1,NA\n0,\n1,EU\n0,?\n")
    table = read(path, "x", recode={"x": {"America": ("NA",), "": ("?",)}})
    assert cells(table.columns["x"]) == ["America", None, "EU", None]
    table = read(path, "x", recode={"x": {"none": ("",)}}, missing={"x": ("?",)})
    assert cells(table.columns["x"]) == [None, "none", "EU", None]


def test_a_new_number_takes_a_point_in_a_file_with_decimal_commas(csv):
    table = read(csv("y;x\n1;<5\n0;7,5\n1;1,250\n"), "x", recode={"x": {"2.5": ("<5",)}})
    assert cells(table.columns["x"]) == [2.5, 7.5, 1.25]


def test_a_labelled_value_answers_to_its_code_and_its_label(tmp_path):
    labels = {"x": {1: "Never", 2: "Former", 3: "Current", 9: "Unknown"}}
    frame = pd.DataFrame({"x": [1, 2, 3, 9, np.nan]})
    pyreadstat.write_sav(frame, tmp_path / "a.sav", variable_value_labels=labels)
    recode = {"x": {"Ever": (2, "Current"), "Not asked": ("",)}}
    column = read(tmp_path / "a.sav", "x", recode=recode, missing={"x": (9,)}).columns["x"]
    assert cells(column) == ["Never", "Ever", "Ever", None, "Not asked"]
    assert column.levels == ("Never", "Ever", "Not asked")


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"recode": {"g": {"u": ["a"], "v": ["b", " a"]}}}, 'lists " a" under both "u" and "v"'),
        ({"recode": {"y": {"u": [1], "v": ["1.0"]}}}, 'under both "u" and "v"'),
        ({"recode": {"gg": {"u": ["a"]}}}, 'Column "gg" is not in the data. Did you mean "g"?'),
        ({"recode": {"g": ["a"]}}, "new values with their old ones"),
        ({"recode": {"g": {"u": "a"}}, "missing": {"g": "a"}}, 'both missing and recode list "a"'),
    ],
)
def test_a_contradiction_is_refused(options, words):
    assert words in str(error_of("y ~ g", two_groups(), **options))


def test_new_rows_are_recoded_alike_by_a_saved_model(run):
    raw = two_groups(None, "x").assign(y=lambda d: d["y"].map({1: "died", 0: "home"}))
    raw.to_csv("old.csv", index=False)
    flags = ["--recode", "G[yes]=x,X", "--recode", "G[no]=", "--recode", "y[1]=died"]
    done = run(
        "report", "y ~ g", "old.csv", *flags, "--recode", "y[0]=home", "--save-model", "m.json"
    )
    assert done.code == 0, done.err
    model, new = lr.load("m.json"), pd.DataFrame({"id": range(4), "g": ["X", None, "yes", "no"]})
    new.to_csv("new.csv", index=False)
    expected = approx([2 / 3, 1 / 3, 2 / 3, 1 / 3])
    for rows in (new, "new.csv", new.to_dict("records"), {"g": ["X", "", "yes", "no"]}):
        assert model.predict(rows)["probability"].tolist() == expected
    scored = pd.read_csv(io.StringIO(run("predict", "m.json", "new.csv").out))
    assert scored["probability"].tolist() == expected
    for rows in (raw, "old.csv", two_groups("no", "yes")):
        assert model.performance(rows).loc["auc", "estimate"] == approx(2 / 3)


def test_a_new_file_is_read_like_the_fitted_one_only_if_it_must_be(run):
    frame = three_steps(1.01, 1.02, 1.03).assign(g=["男", "女", "女"] * 30)
    layout = {"sep": ";", "decimal": ",", "float_format": "%.3f", "encoding": "gbk"}
    frame.to_csv("alike.csv", index=False, **layout)
    frame.to_csv("other.csv", index=False, float_format="%.3f")
    frame.to_parquet("other.parquet")
    model = lr.fit("y ~ g + x", "alike.csv", encoding="gbk", decimal=",", skip_rows=[2])
    model.save("m.json")
    expected = approx(model.predict(frame)["probability"].tolist())
    for path in ("alike.csv", "other.csv", "other.parquet"):
        assert model.predict(path)["probability"].tolist() == expected
        assert model.performance(path).equals(model.performance(frame))
        scored = pd.read_csv(io.StringIO(run("predict", "m.json", path).out))
        assert scored["probability"].tolist() == expected
        assert scored["g"].tolist() == frame["g"].tolist()


def test_a_profile_may_have_old_or_new_values():
    model = lr.fit("y ~ x", three_steps(1, 2, 3), recode={"x": {10: [1], 20: [2], 30: [3, "high"]}})
    risks = model.predict([{"x": 1}, model.typical(), {"x": "high"}])["probability"]
    assert risks.tolist() == approx([0.25, 0.5, 0.75])


def test_a_new_value_cannot_be_an_old_one_too():
    assert "I(g - 1)" in str(error_of("y ~ g", two_groups(1, 2), recode={"g": {0: [1], 1: [2]}}))


@pytest.mark.parametrize("source", SOURCES)
def test_a_recode_that_matches_nothing_is_refused(source, tmp_path):
    data = handed_over(three_steps(1, 2, 3).assign(g=["A", "B", "C"] * 30), source, tmp_path)
    for recode, words in (
        ({"x": {1: "none", 2: "low"}}, 'recode={"x": {"none": ["1"], "low": ["2"]}}'),
        ({"x": {"young": ["30-50"]}}, "Its values include"),
        ({"g": {"AB": ["a", "B"]}}, 'has "A". Match its case'),
    ):
        assert words in str(error_of("y ~ x + g", data, recode=recode))


@pytest.mark.parametrize("source", SOURCES)
def test_a_repair_survives_data_without_the_fault(source, tmp_path):
    frame = two_groups("Female", "Male").assign(x=range(30, 90), z=[1, 2, 4] * 20)
    recode = {"g": {"Male": ["male", "M"]}, "x": {5: ["<5"]}, "z": {"": ["?"], 99: [99]}}
    model = lr.fit("y ~ x + z + g", handed_over(frame, source, tmp_path), recode=recode)
    assert odds_ratio(model) == approx(odds_ratio(lr.fit("y ~ x + z + g", frame)))


@pytest.mark.parametrize("source", SOURCES)
def test_redcap_answers_need_no_options(source, tmp_path):
    frame = two_groups("Unchecked", "Checked").assign(y=lambda d: d["y"].map({1: "Y", 0: "N"}))
    assert odds_ratio(lr.fit("y ~ g", handed_over(frame, source, tmp_path))) == approx(4)


@pytest.mark.parametrize(
    "spellings",
    [("N", "Y", "y"), ("No", "Yes", "Y"), ("f", "t", "T"), ("unchecked", "CHECKED", "Checked")],
)
def test_answers_are_one_level_however_they_are_spelled(spellings):
    no, yes, other = spellings
    frame = two_groups(no, yes)
    frame.loc[59, "g"] = other
    model = lr.fit("y ~ g", frame)
    assert odds_ratio(model) == approx(4)
    assert model.predict({"g": other})["probability"][0] == approx(2 / 3)


@pytest.mark.parametrize(
    "levels", [("F", "M"), ("M", "N", "T"), ("F", "N", "T", "Y"), ("false", "M", "T", "true", "W")]
)
def test_other_letters_are_no_answers(levels):
    assert read({"x": levels}, "x").columns["x"].levels == levels
