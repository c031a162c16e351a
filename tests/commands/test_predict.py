import io

import numpy as np
import pandas as pd
import pyreadstat
import pytest

import logitreport as lr
from tests.projects import FORMULA, TRIAL, read, snapshot, write


@pytest.fixture
def model(folder):
    model = lr.fit(FORMULA, TRIAL)
    model.save("model.json")
    return model


def scored(text):
    return pd.read_csv(io.StringIO(text), dtype=str, keep_default_na=False)


def test_rows_keep_their_order_and_spelling(run, model):
    write(
        "new.csv",
        "id,age,treatment,probability,note\n"
        '007,60,placebo,high,=1+1\n008,,placebo,NA,"é, b"\n009,95.0,indomethacin,0.10,-3\n',
    )
    done = run("predict", "model.json", "new.csv", "-o", "scored.csv")
    found = scored(read("scored.csv"))
    assert found.iloc[:, :5].to_numpy().tolist() == [
        ["007", "60", "placebo", "high", "'=1+1"],
        ["008", "", "placebo", "NA", "é, b"],
        ["009", "95.0", "indomethacin", "0.10", "-3"],
    ]
    risks = [float(text or "nan") for text in found["predicted_probability"]]
    np.testing.assert_array_equal(risks, model.predict("new.csv")["probability"])
    assert "1 of 3 rows (the first is row 3)" in done.err
    assert done.err.count("[extrapolation]") == 1
    assert scored(run("predict", "model.json", "new.csv").out).equals(found)


def test_long_identifiers_in_parquet_keep_every_digit(run, model):
    ids = pd.array([2**62 + 1, None], dtype="Int64")
    pd.DataFrame({"id": ids, "age": [30, 40], "treatment": "placebo"}).to_parquet("new.parquet")
    found = scored(run("predict", "model.json", "new.parquet").out)
    assert found["id"].tolist() == [str(2**62 + 1), ""]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["model.json", "new.csv", "-o", "new.csv"], "is an input"),
        (["model.json", "new.csv", "-o", "s.xlsx"], "as CSV"),
        (["model.json", "new.csv", "-o", "s.csv"], 'no level "aspirin"'),
        (["new.csv", "model.json"], "new.csv"),
    ],
)
def test_bad_input_writes_nothing(run, model, folder, words, message):
    write("new.csv", "age,treatment\n60,aspirin\n")
    before = snapshot(folder)
    done = run("predict", *words)
    assert (done.code, done.out) == (2, "")
    assert message in done.err
    assert snapshot(folder) == before


@pytest.mark.parametrize("name", ["new.csv", "new.xlsx"])
def test_empty_rows_keep_their_places_and_odd_rows_are_flagged(run, model, name):
    rows = [["total", 60, "placebo", "-70,5"], [None] * 4, ["partial", 999, "placebo", "1,5"]]
    frame = pd.DataFrame(rows, columns=["op", "age", "treatment", "change"], dtype=object)
    frame.to_csv("new.csv", sep=";", index=False)
    frame.to_excel("new.xlsx", index=False)
    found = scored(run("predict", "model.json", name).out)
    assert found["change"].tolist() == ["-70,5", "", "1,5"]
    assert found["outside_range"].tolist() == ["", "", "age"]
    assert list(map(bool, found["probability"])) == [True, False, True]


def test_whole_numbers_from_spss_stay_whole(run, model):
    frame = pd.DataFrame({"id": [1, 2], "age": [30.5, 999], "treatment": "placebo"})
    pyreadstat.write_sav(frame, "new.sav", missing_ranges={"age": [999]})
    found = scored(run("predict", "model.json", "new.sav").out)
    assert found[["id", "age"]].to_numpy().tolist() == [["1", "30.5"], ["2", "999"]]
    assert found["probability"][1] == ""
