"""The key results say no more, and no less, than the data do."""

import pandas as pd
import pytest

import logitreport as lr
from tests.cases import ROOT, TRIAL
from tests.samples import simulated
from tests.sections.helpers import cells, words


def test_a_u_shape_is_curved_and_unclear_only_between_two_values():
    report = lr.fit("bent ~ rcs(x, 4)", simulated()).report(exposure="x")
    text = words(report)
    assert "varied with x (joint test, p < 0.001). The relation was not a straight line" in text
    assert "The result for these two values is unclear" in text
    assert "by way of a low of" in text
    heading, comparison, bend = cells(report, "odds-ratios")
    assert bend == ["Non-linearity", "", "<0.001"]
    assert (heading, comparison[-1]) == (["x", "", "<0.001"], "")


def test_a_missing_interval_is_not_read_as_no_difference():
    model = lr.fit("mixed ~ arm", simulated(), cluster="arm")
    for options in ({"exposure": "arm"}, {}):
        text = words(model.report(sections=["key-results", "model"], **options))
        for phrase in ("— to —", "p = —", "compatible with no difference", "referred to F"):
            assert phrase not in text
        assert "These data give no" in text


def test_many_levels_get_one_joint_sentence_and_two_comparisons():
    model = lr.fit("pancreatitis ~ site", TRIAL, reference={"site": "Indiana"})
    text = words(model.report(exposure="site", sections=["key-results"]))
    assert (text.count("joint test"), text.count("(odds ratio")) == (1, 2)


def test_key_results_do_not_call_fitted_rows_new():
    data = pd.read_csv(ROOT / "examples/data/pima_train.csv")
    report = lr.fit("diabetes ~ glucose + bmi + age", data).report(validation=data[1:])
    assert "no fair test" in words(report)
    assert "In new data, the model" not in words(report)


@pytest.mark.parametrize(("yes", "no"), [("Y", "N"), ("Checked", "Unchecked"), ("T", "F")])
def test_any_words_for_yes_and_no_read_as_with_and_without(yes, no):
    data = pd.read_csv(TRIAL).replace({"trainee": {"yes": yes, "no": no}})
    report = lr.fit("pancreatitis ~ trainee", data).report(exposure="trainee")
    assert "higher with trainee than without trainee" in words(report)
