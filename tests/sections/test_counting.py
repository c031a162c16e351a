"""People are counted as people, records as records, and one of anything in the singular."""

import re

import numpy as np
import pandas as pd
import pytest

import logitreport as lr
from tests.cases import ROOT
from tests.sections.helpers import cells, trial, words

pytestmark = pytest.mark.filterwarnings("ignore::logitreport.FindingWarning")
DATA = ROOT / "tests/reference/data"
OURS = ["overview", "findings", "participants", "checks", "methods"]


def test_repeated_records_are_never_counted_as_people():
    model = lr.fit("y ~ trt + week", DATA / "bacteria.csv", cluster="ID", event="y")
    analyst, clinician = (words(model.report(audience=x)) for x in ("analyst", "clinician"))
    assert "220 records with complete data, from 50 clusters of ID" in analyst
    assert "Records analysed: 220" in analyst
    assert "220 records in 50 groups (one for each “ID”)" in clinician
    assert not re.search(r"\d (people|participants|individuals)", analyst + clinician)


def test_rows_are_spoken_of_only_where_they_are_not_people():
    text = words(lr.fit("diabetes ~ .", DATA / "pima_missing.csv").report(sections=OURS))
    assert "100 of 300 people (33%) were left out" in text
    assert not re.search(r"\brows?\b|individuals", text, re.I)
    counts = pd.DataFrame({"x": [0, 1, 2], "yes": [10, 20, 30], "no": [30, 20, 10]})
    text = words(lr.fit("cbind(yes, no) ~ x", counts).report(sections=OURS))
    assert "All 3 rows had complete data and were analysed. They stand for 120 people." in text


def test_one_is_singular():
    model = lr.fit("y ~ x", pd.DataFrame({"x": [*range(30), np.nan], "y": np.arange(31) == 12}))
    assert "is 1 event for 1 parameter besides the intercept, so" in model.findings[0].message
    assert "1 person was excluded" in words(model.report())
    text = words(model.report(audience="clinician")).replace("! ", "")
    assert "Only 1 person had" in text
    assert "1 more person with" in text


def test_only_what_is_missing_is_listed():
    data = pd.read_csv(DATA / "pima_missing.csv")
    gaps = data.columns[data.isna().any()]
    report = lr.fit(f"diabetes ~ age + {gaps[0]}", data).report()
    assert f"Only {gaps[0].replace('_', ' ')} had missing" in words(report)
    assert len(cells(report, "missing-values")) == 2
    data.loc[0, "age"] = np.nan
    rows = cells(lr.fit("diabetes ~ .", data).report(), "missing-values")
    assert len(rows) == len(gaps) + 2
    assert not any(count.startswith("0") for _, count in rows)


def test_the_baseline_table_has_whole_ages_and_capitals():
    report = trial().report(exposure="treatment")
    assert all(re.fullmatch(r"\d\d \(\d\d–\d\d\)", x) for x in cells(report, "baseline")[0][1:4])
    assert "Placebo (n" in words(report)
