"""The tables of participants and of odds ratios."""

import pandas as pd

import logitreport as lr
from logitreport.document.select import find
from tests.cases import BIRTHWT, ROOT, TRIAL
from tests.samples import simulated
from tests.sections.helpers import cells, trial, words


def test_cases_and_controls_units_of_levels_and_the_level_counted():
    data = pd.read_csv(ROOT / "examples/data/oesophagus.csv")
    model = lr.fit("cbind(cases, controls) ~ alcohol", data, case_control=True)
    cases, controls = data[data["alcohol"] == "40-79"][["cases", "controls"]].sum()
    rows = [row[:2] for row in cells(model.report(units={"alcohol": "g/day"}), "odds-ratios")]
    assert ["40-79\xa0g/day", f"{cases}/{controls}"] in rows
    report = lr.fit("low ~ smoke", BIRTHWT).report(sections=["participants"])
    assert cells(report, "baseline")[0][0] == "Smoke: 1"


def test_small_things_read_well():
    report = trial().report(style="nejm", profiles={"age": 50})
    assert cells(report, "absolute-effects")[1][2] == "0.0 (reference)"
    assert cells(report, "profiles")[0][0] == "A. As chosen"
    assert "below −" not in words(report)
    assert [row[0] for row in cells(report, "thresholds")] == ["5%", "10%", "20%"]
    score = cells(report, "baseline")[-1]
    assert all(cell.count(".") == 3 for cell in score[1:-1])
    bent = lr.fit("bent ~ rcs(x, 4)", simulated()).report(sections=["performance"])
    assert "first beats" in find(bent.document, "decision").alt


def test_participants_say_what_was_done_to_the_file():
    options = {
        "skip_rows": [2, 5],
        "missing": {"age": [19]},
        "recode": {"sex": {"m": ["male", ""]}},
    }
    text = words(
        lr.fit("pancreatitis ~ sex + age", TRIAL, **options).report(sections=["participants"])
    )
    assert "Of 600 people" in text and "Rows 2 and 5 of the data were set aside first" in text
    assert "In sex, “male” or an empty cell became “m”." in text
    assert "read as missing: “19” in age." in text
