"""A validation that is unfair, or that the model fails, is a finding on every page."""

import numpy as np
import pandas as pd
import pytest

import logitreport as lr
from logitreport.cli import main
from tests.cases import ROOT
from tests.models import reloaded
from tests.sections.helpers import words

FORMULA = "diabetes ~ glucose + bmi + age"
TRAIN, TEST = (pd.read_csv(ROOT / f"examples/data/pima_{x}.csv") for x in ("train", "test"))
MODEL = lr.fit(FORMULA, TRAIN)


def found(data, model=MODEL):
    findings = model.report(validation=data).findings
    return {each.code: each.severity for each in findings if each not in model.findings}


def test_a_fair_test_has_no_finding_and_quotes_calibration_beside_the_auc():
    assert found(TEST) == {}
    answer = MODEL.report(validation=TEST).document.sections[1].blocks[0].text
    slope = MODEL.performance(TEST)["estimate"]["calibration_slope"]
    assert "AUC was 0.8" in answer and f"calibration slope was {slope:.2f}" in answer
    assert f"in {MODEL.predict(TEST)['probability'].mean():.1%} on average, against 32.8%" in answer


@pytest.mark.parametrize(
    "data",
    [
        TRAIN,
        TRAIN[::-1],
        TRAIN[20:],
        pd.concat([TEST, TRAIN[:150]]),
        TRAIN.assign(bmi=TRAIN["bmi"].astype("float32").astype(float))[1:],
    ],
    ids=["same", "reversed", "part", "mixed", "rounded"],
)
def test_fitted_rows_are_called_new_nowhere(data):
    assert found(data) == {"validation_overlap": "serious"}
    for audience in ("analyst", "clinician"):
        text = words(MODEL.report(validation=data, audience=audience))
        assert not [
            x for x in ("n new data", "separate data", "External", "were tested") if x in text
        ]


def test_rows_are_compared_and_not_predictions(tmp_path):
    weights = np.random.default_rng(1).uniform(1, 2, len(TRAIN))
    weighted = lr.fit(FORMULA, TRAIN.assign(w=weights), sampling_weights="w")
    assert "validation_overlap" in found(TRAIN.assign(w=weights)[5:], weighted)
    assert "validation_overlap" in found(TRAIN, reloaded(MODEL, tmp_path))
    # Other outcomes for the same predictors, as at a later visit, are other rows.
    swapped = TRAIN["diabetes"].map({"Yes": "No", "No": "Yes", "yes": "no", "no": "yes"})
    assert "validation_overlap" not in found(TRAIN.assign(diabetes=swapped))


def test_other_units_are_serious():
    expected = {"validation_range": "serious", "miscalibration": "serious"}
    assert found(TEST.assign(glucose=TEST["glucose"] / 18)) == expected


def test_mostly_incomplete_rows_are_serious_and_fail_strict(tmp_path):
    gappy = TEST.assign(bmi=TEST["bmi"].where(np.arange(len(TEST)) % 5 < 2))
    assert found(gappy)["validation_dropped"] == "serious"
    gappy.to_csv(path := tmp_path / "gappy.csv", index=False)
    train = str(ROOT / "examples/data/pima_train.csv")
    assert main(["report", FORMULA, train, "--validation", str(path), "--strict"]) == 3


def test_key_results_quote_the_corrected_figures():
    auc, slope = MODEL.validate(100)["corrected"][["auc", "calibration_slope"]]
    answer = MODEL.report(resamples=100).document.sections[1].blocks[0].text
    assert f"the AUC was {auc:.2f}" in answer and f"calibration slope {slope:.2f}" in answer


def test_the_same_people_are_known_with_one_column_changed():
    assert found(TRAIN.assign(bmi=TRAIN["bmi"].round()))["validation_overlap"] == "serious"


def test_later_visits_of_the_same_people_are_doubted():
    first, later = (rows[:200].assign(id=np.arange(200) // 2) for rows in (TRAIN, TEST))
    model = lr.fit(FORMULA, first, cluster="id")
    assert found(later, model) == {"validation_clusters": "warning"}
    assert "External" not in words(model.report(validation=later))
    assert found(later.assign(id=later["id"] + 1000), model) == {}


def test_a_saved_model_says_that_it_could_not_check(tmp_path):
    text = words(reloaded(MODEL, tmp_path).report(validation=TRAIN[:100]))
    assert "cannot tell whether some of these data were among those fitted" in text
    assert "External" not in text


def test_three_people_are_no_validation():
    with pytest.raises(lr.LogitReportError, match="fewer than 5 complete rows"):
        MODEL.report(validation=TEST[:3])
